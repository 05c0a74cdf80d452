//! The evaluator's limits and what an edit makes it repeat, as the routes that it finds show them.

use codeatlas::{BoundaryKind, HttpInventory, Metrics, ScanHttp};

use crate::project::Project;

const TWO_SERVERS: &str = r#"
-- package.json --
{ "name": "shop", "private": true, "scripts": { "start": "node web/main.js" }, "dependencies": { "express": "5" } }
-- web/main.js --
import express from 'express';
import { PREFIX } from './settings.js';
import { total } from './cart.js';
const app = express();
app.get(`${PREFIX}/cart`, (request, response) => response.json(total()));
app.listen(80);
-- web/settings.js --
export const PREFIX = '/v1';
-- web/cart.js --
export function total() {
  return 1;
}
-- go.mod --
module example.com/post

go 1.22
-- main.go --
package main

import "net/http"

func main() {
	http.HandleFunc("GET /parcels", func(http.ResponseWriter, *http.Request) {})
	http.ListenAndServe(":81", nil)
}
"#;

/// Loads the index, scans, and saves.
fn scan(project: &Project) -> (HttpInventory, Metrics) {
    let mut repository = project.open_indexed();
    let inventory = repository.ask(&ScanHttp::default()).unwrap();
    repository.save().unwrap();
    (inventory, repository.metrics())
}

fn paths(inventory: &HttpInventory) -> Vec<&str> {
    inventory.operations.iter().map(|operation| operation.path.as_str()).collect()
}

fn evaluations(metrics: &Metrics) -> u64 {
    metrics.queries.get("family_routes").copied().unwrap_or(0)
}

/// An application whose own file runs `code` between two routes.
fn around(code: &str) -> HttpInventory {
    let project = Project::new(TWO_SERVERS);
    project.remove("main.go");
    let start = "import express from 'express';\nconst app = express();\napp.get('/before', () => {});";
    project.write("web/main.js", format!("{start}\n{code}\napp.get('/after', () => {{}});\napp.listen(80);\n"));
    project.open().ask(&ScanHttp::default()).unwrap()
}

#[test]
fn a_check_of_code_evaluates_nothing() {
    let (_, metrics) = Project::new(TWO_SERVERS).check();
    assert!(!metrics.queries.contains_key("foci") && evaluations(&metrics) == 0, "{metrics:?}");
}

#[test]
fn an_edit_repeats_only_the_evaluation_that_read_the_file() {
    let project = Project::new(TWO_SERVERS);
    assert_eq!(paths(&scan(&project).0), ["/parcels", "/v1/cart"]);
    assert_eq!(evaluations(&scan(&project).1), 0);

    project.write("web/cart.js", "export function total() {\n  return 1 + 1;\n}\n");
    assert_eq!(evaluations(&scan(&project).1), 0);

    project.write("web/settings.js", "export const PREFIX = '/v22';\n");
    let (inventory, metrics) = scan(&project);
    assert_eq!((paths(&inventory), evaluations(&metrics)), (vec!["/parcels", "/v22/cart"], 1));
}

#[test]
fn routes_after_random_edits_equal_those_of_a_run_without_an_index() {
    let (project, mut random) = (Project::new(TWO_SERVERS), fastrand::Rng::with_seed(5));
    let mut seen = std::collections::BTreeSet::new();
    for step in 0..24 {
        let (own, other) = (random.usize(..3), random.usize(..3));
        let value = match random.usize(..4) {
            0 => format!(
                "import {{ PREFIX as rest }} from './part{other}.js';\nexport const PREFIX = '/s{step}' + rest;"
            ),
            1 => format!("export {{ PREFIX }} from './part{other}.js';"),
            2 => "export const PREFIX = process.env.PREFIX;".to_owned(),
            _ => format!("export const PREFIX = '/s{step}';"),
        };
        project.write(&if own == 0 { "web/settings.js".into() } else { format!("web/part{own}.js") }, value);
        let indexed = scan(&project).0;
        assert_eq!(indexed, project.open().ask(&ScanHttp::default()).unwrap(), "step {step}");
        seen.insert(paths(&indexed).join(" "));
    }
    assert!(seen.len() > 3, "{seen:?}");
}

#[test]
fn code_that_never_ends_or_explodes_costs_no_other_route() {
    let doubling = "let text = '/a';\nfor (const _ of Array(64).fill(0)) text += text;\n".to_owned();
    for code in [
        "while (true) { if (Math.random()) break; }".to_owned(),
        "function again(n) { return again(n + 1); }\nconst never = again(0);".to_owned(),
        "const knot = {};\nknot.self = knot;\nconst deep = knot.self.self.self.path;".to_owned(),
        format!("{doubling}{}", "text = text + text;\n".repeat(64)),
        format!("const nested = {}1{};", "[".repeat(500), "]".repeat(500)),
        format!("const chain = 'a'{};", " + 'a'".repeat(1_000)),
    ] {
        assert_eq!(paths(&around(&code)), ["/after", "/before"], "{code:.80}");
    }
}

#[test]
fn a_text_that_is_too_large_is_never_built() {
    let (text, many) = ("a".repeat(60_000), "text,".repeat(2_000));
    for path in [format!("[{many}].join('')"), "text.replaceAll('a', text)".into(), "text.replace(/a/g, text)".into()] {
        let inventory = around(&format!("const text = '{text}';\napp.get({path}, () => {{}});"));
        let kinds: Vec<_> = inventory.boundaries.iter().map(|boundary| boundary.kind).collect();
        assert_eq!(
            (paths(&inventory), kinds),
            (vec!["/after", "/before"], vec![BoundaryKind::UnknownPath]),
            "{path:.40}"
        );
    }
}

#[test]
fn a_list_that_lost_an_element_is_not_known_in_full() {
    let inventory = around("const parts = ['', 'a', 'b'];\nparts.pop();\napp.get(parts.join('/'), () => {});");
    assert!(!paths(&inventory).contains(&"/a/b") && inventory.boundaries[0].kind == BoundaryKind::UnknownPath);
}

#[test]
fn running_out_of_steps_is_a_boundary() {
    let calls = (0..30).map(|level| format!("function f{level}(a) {{ f{0}(a); f{0}(a); }}\n", level + 1));
    for code in [
        format!("{}function f30(a) {{}}\nf0(app);", calls.collect::<String>()),
        format!("let list = [1];\n{}", "list = [...list, ...list];\n".repeat(64)),
    ] {
        let inventory = around(&code);
        assert_eq!(paths(&inventory), ["/before"]);
        assert!(inventory.boundaries.iter().any(|boundary| boundary.path == "web/main.js"), "{inventory:?}");
    }
}

#[test]
fn a_file_that_cannot_be_read_whole_is_a_boundary() {
    for (code, kind) in [
        (format!("const chain = 'a'{};", " + 'a'".repeat(6_000)), BoundaryKind::NestingTooDeep),
        ("app.get('/torn', (request, => {".to_owned(), BoundaryKind::ParseError),
    ] {
        let boundaries = around(&code).boundaries;
        assert!(boundaries.iter().any(|one| one.kind == kind && one.path == "web/main.js"), "{boundaries:?}");
    }
}

#[test]
fn a_decorator_that_ends_like_an_accessor_makes_none() {
    let class = "const reset = (own) => own, widget = reset;\n\
        class Paths { @reset one() { return '/one'; } @widget two() { return '/two'; } get three() { return '/three'; } }";
    let routes =
        "const all = new Paths();\nfor (const path of [all.one(), all.two(), all.three]) app.get(path, () => {});";
    assert_eq!(paths(&around(&format!("{class}\n{routes}"))), ["/after", "/before", "/one", "/three", "/two"]);
}

#[test]
fn a_replacement_follows_the_flags_of_its_pattern() {
    let all = "['/axax'.replace(/x/, '1'), '/bxbx'.replace(/x/g, '2'), '/cXcx'.replace(new RegExp('x', 'gi'), '3')]";
    let inventory = around(&format!("for (const path of {all}) app.get(path, () => {{}});"));
    assert_eq!(paths(&inventory), ["/a1ax", "/after", "/b2b2", "/before", "/c3c3"]);
}
