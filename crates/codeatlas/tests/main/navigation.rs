//! `find code`, `inspect code` and `trace code FROM TO`.

use std::collections::{BTreeMap, BTreeSet};

use codeatlas::{
    Certainty, CodeInspection, Direction, EdgeKind, FindCode, Format, InspectCode, LanguageName, Metrics, Repository,
    Request, ScanCode, ScanScope, TracePath,
};

use crate::project::Project;

const SHOP: &str = r#"
-- web/package.json --
{ "private": true, "scripts": { "start": "node src/main.ts" } }
-- web/src/main.ts --
import { PaymentService } from './payments/service';
export function registerRoutes() {
  new PaymentService().process();
}
-- web/src/payments/service.ts --
import { writeFileSync } from 'node:fs';
export class PaymentService {
  process() {
    validateCard();
    save('paid');
  }
}
/** Rejects a card that has expired.
 * @returns nothing */
export function validateCard() {}
// @codeatlas-fuzz deny: it writes the ledger
export function save(entry: string) {
  writeFileSync('ledger', entry);
}
-- web/src/payments/service.test.ts --
export function validateCard() {}
-- admin/package.json --
{ "name": "admin", "private": true }
-- admin/src/main.ts --
export function save() {}
export function validateUser() {}
-- report.py --
def validate_report():
    pass
"#;

fn ask<R: Request>(request: &R) -> Result<R::Output, String> {
    Project::new(SHOP).open().ask(request).map_err(|error| error.to_string())
}

fn found(request: &FindCode) -> Vec<String> {
    ask(request).unwrap().matches.into_iter().map(|node| node.id).collect()
}

fn text<R: Request>(repository: &mut Repository, request: &R) -> String {
    let (report, mut out) = (repository.ask(request).unwrap(), Vec::new());
    repository.printer().write::<R>(&report, Format::Text, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn find_ranks_by_name_path_docs_and_use() {
    let card = "web/src/payments/service.ts#validateCard";
    for query in ["validateCard", "validate_card", "VALIDATECARD", "payment validate", "expired", "valid"] {
        assert_eq!(found(&FindCode::new(query))[0], card, "{query}");
    }
    assert_eq!(found(&FindCode::new("save")), ["web/src/payments/service.ts#save", "admin/src/main.ts#save"]);
    let summary = ask(&FindCode::new("expired")).unwrap().matches.remove(0).summary;
    assert_eq!(summary.as_deref(), Some("Rejects a card that has expired."));
    let mut request = FindCode::new("validate");
    request.limit = 1;
    assert_eq!(ask(&request).unwrap().omitted, 3);
    request.languages = vec!["py".parse::<LanguageName>().unwrap()];
    assert_eq!(found(&request), ["report.py#validate_report"]);
    assert!(found(&FindCode::new("nowhere")).is_empty());
    assert!(ask(&FindCode::new(" ::")).unwrap_err().contains("no word"));
}

#[test]
fn find_reads_bodies_takes_a_sentence_and_follows_an_edit() {
    let project = Project::new(
        "-- a.py --\ndef parse_one(): pass\ndef parse_two(): pass\ndef parse_three(): pass\n\
         -- b.py --\ndef parse_all_of_them(): pass\n-- c.py --\ndef f():\n    raise ValueError('Quota exceeded')\n",
    );
    let found = |query: &str| {
        let mut repository = project.open_indexed();
        let found = repository.ask(&FindCode::new(query)).unwrap().matches;
        repository.save().map(|()| found.into_iter().map(|node| node.id).collect::<Vec<_>>()).unwrap()
    };
    assert_eq!(found("parsing")[..2], ["a.py#parse_one", "b.py#parse_all_of_them"]);
    let filler: String = (0..30).map(|number| format!("word{number} ")).collect();
    assert_eq!(found(&format!("{filler} exceeding quotas")), ["c.py"]);
    project.write("c.py", "def f():\n    raise ValueError('Full')\n");
    assert!(found("quota").is_empty());
}

#[test]
fn every_kind_of_target_names_its_node() {
    let resolved = |target: &str| ask(&InspectCode::new([target])).map(|page| page.targets[0].id.clone());
    let process = "web/src/payments/service.ts#PaymentService.process";
    let selectors = [process, "web::src/payments/service.ts#process", "src/payments/service.ts#process"];
    for target in selectors.into_iter().chain(["service.ts#process", "PaymentService::process", " process ", "Process"])
    {
        assert_eq!(resolved(target).unwrap(), process, "{target}");
    }
    // Two files have that name, and one has that symbol.
    assert_eq!(resolved("main.ts#registerRoutes").unwrap(), "web/src/main.ts#registerRoutes");
    for (target, problem) in [
        ("src/main.ts", "qualify it, as in admin::src/main.ts, web::src/main.ts"),
        ("save", "write one of web/src/payments/service.ts#save, admin/src/main.ts#save"),
        ("web/src/mian.ts", "did you mean `web/src/main.ts`?"),
        ("web/src/main.ts#registerRoute", "did you mean `registerRoutes`?"),
        ("web/src", "is a folder"),
        ("web", "is a folder"),
        (".", "is a folder"),
        ("svae", "the nearest are web/src/payments/service.ts#save, admin/src/main.ts#save"),
        // It stands in a body, and in no name.
        ("ledger", "`find code` searches"),
        ("register", "the nearest are web/src/main.ts#registerRoutes"),
    ] {
        let error = resolved(target).unwrap_err();
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn a_symbol_has_the_contract_and_policy_of_a_scan() {
    let mut scan = ScanCode::default();
    scan.scope = ScanScope::Source;
    let (scanned, page) = (ask(&scan).unwrap(), ask(&InspectCode::new(["web/src/payments/service.ts#save"])).unwrap());
    let listed = scanned.symbols.iter().find(|symbol| symbol.source_policy.is_some()).unwrap();
    assert!(!listed.contract.callable.as_ref().unwrap().effects.is_empty());
    assert_eq!(
        (page.nodes[0].contract.as_ref(), &page.nodes[0].source_policy),
        (Some(&listed.contract), &listed.source_policy)
    );
}

#[test]
fn an_inspection_reads_as_text() {
    let expected = "\
web/src/payments/service.ts#PaymentService.process :3-6  method
  process()
  calls:
    #save :5
    #validateCard :4
  called by: web/src/main.ts#registerRoutes :3
";
    assert_eq!(text(&mut Project::new(SHOP).open(), &InspectCode::new(["process"])), expected);
}

#[test]
fn a_path_leads_one_way() {
    let path = ask(&TracePath::new("registerRoutes", "service.ts#save")).unwrap();
    let steps: Vec<_> = path.steps.iter().map(|step| (step.symbol.as_deref().unwrap(), step.from_line)).collect();
    assert_eq!(steps, [("registerRoutes", None), ("PaymentService.process", Some(3)), ("save", Some(5))]);
    let back = ask(&TracePath::new("service.ts#save", "registerRoutes")).unwrap();
    assert!(back.steps.is_empty() && back.reverse_exists);
    let mut imports = TracePath::new("web/src/main.ts", "service.ts");
    imports.edges.kinds = vec![EdgeKind::Imports];
    assert_eq!(ask(&imports).unwrap().steps[1].id, "web/src/payments/service.ts");
}

type Edge = (String, String, EdgeKind, Certainty);

/// Python functions in two packages that call one another at random. Returns who calls whom.
fn random_project(random: &mut fastrand::Rng) -> (Project, Vec<String>, BTreeSet<(String, String)>) {
    let project = Project::new("-- p0/pyproject.toml --\n-- p1/pyproject.toml --\n");
    let id = |file: usize, function: usize| format!("p{}/m{file}.py#f{function}", file % 2);
    let (mut ids, mut calls) = (Vec::new(), BTreeSet::new());
    for file in 0..6 {
        let mut code: String = (0..6).map(|other| format!("import p{}.m{other}\n", other % 2)).collect();
        for function in 0..5 {
            ids.push(id(file, function));
            code += &format!("def f{function}(hook):\n    {}\n", if random.bool() { "hook()" } else { "pass" });
            for _ in 0..random.usize(0..4) {
                let (other, callee) = (random.usize(0..6), random.usize(0..5));
                let module = if other == file { String::new() } else { format!("p{}.m{other}.", other % 2) };
                code += &format!("    {module}f{callee}(None)\n");
                calls.insert((id(file, function), id(other, callee)));
            }
        }
        project.write(&format!("p{}/m{file}.py", file % 2), code + "if __name__ == '__main__':\n    pass\n");
    }
    (project, ids, calls)
}

/// All that a page holds, each by its identity.
fn contents(page: &CodeInspection) -> Vec<String> {
    let value = serde_json::to_value(page).unwrap();
    let lists = ["projects", "nodes", "edges", "contexts", "boundaries"];
    lists
        .iter()
        .flat_map(|list| value[list].as_array().unwrap().iter().map(move |own| format!("{list} {own}")))
        .collect()
}

#[test]
fn pages_add_up_to_the_slice() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (project, ids, calls) = random_project(&mut random);
        let mut repository = project.open();
        for _ in 0..12 {
            let mut request = InspectCode::new((0..random.usize(1..3)).map(|_| random.choice(&ids).unwrap()));
            (request.direction, request.depth) = (*random.choice(Direction::ALL).unwrap(), random.usize(0..5));
            (request.max_nodes, request.contracts) = (1000, false);
            let whole = repository.ask(&request).unwrap();

            // The slice as the generated calls give it.
            let mut distances: BTreeMap<&String, usize> = request.targets.iter().map(|id| (id, 0)).collect();
            let mut edges: BTreeSet<Edge> = BTreeSet::new();
            for distance in 0..request.depth {
                for (from, to) in &calls {
                    for (near, far, way) in [(from, to, Direction::Incoming), (to, from, Direction::Outgoing)] {
                        if request.direction != way && distances.get(near) == Some(&distance) {
                            distances.entry(far).or_insert(distance + 1);
                            edges.insert((from.clone(), to.clone(), EdgeKind::Calls, Certainty::Resolved));
                        }
                    }
                }
            }
            assert_eq!(
                whole.nodes.iter().map(|node| (&node.id, node.distance.unwrap())).collect::<BTreeMap<_, _>>(),
                distances
            );
            let mut listed: Vec<Edge> =
                whole.edges.iter().map(|own| (own.from.clone(), own.to.clone(), own.kind, own.certainty)).collect();
            listed.sort();
            assert_eq!(listed, Vec::from_iter(edges), "seed {seed}: {request:?}");

            request.max_nodes = random.usize(1..8);
            let (mut expected, mut gathered, mut offset) = (contents(&whole), Vec::new(), 0);
            loop {
                request.budget = random.bool().then(|| random.usize(1..120));
                let page = repository.ask(&request).unwrap();
                let omitted = &page.omitted;
                let elsewhere =
                    omitted.projects + omitted.nodes + omitted.edges + omitted.contexts + omitted.boundaries;
                assert_eq!((contents(&page).len() + elsewhere, page.page_offset), (expected.len(), offset));
                offset += page.nodes.len();
                assert!(
                    (1..=request.max_nodes).contains(&page.nodes.len())
                        && page.remaining_nodes == whole.nodes.len() - offset
                );
                gathered.extend(contents(&page));
                request.cursor = page.continuation;
                if request.cursor.is_none() {
                    break;
                }
            }
            expected.sort();
            gathered.sort();
            assert_eq!(gathered, expected, "seed {seed}: {request:?}");
        }
    }
}

#[test]
fn a_changed_request_or_graph_rejects_a_cursor() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (project, ids, _) = random_project(&mut random);
        let (mut repository, mut request) =
            (project.open(), InspectCode::new([&ids[0], &ids[random.usize(1..ids.len())]]));
        request.max_nodes = 1;
        request.cursor = repository.ask(&request).unwrap().continuation;
        let changes: [fn(&mut InspectCode); 7] = [
            |request| request.depth += 1,
            |request| request.max_nodes += 1,
            |request| request.direction = Direction::Incoming,
            |request| request.targets.reverse(),
            |request| request.edges.resolved_only = true,
            |request| request.edges.kinds.push(EdgeKind::Calls),
            |request| request.cursor.as_mut().unwrap().replace_range(..1, "2"),
        ];
        for change in changes {
            let mut changed = request.clone();
            change(&mut changed);
            assert!(repository.ask(&changed).unwrap_err().to_string().contains("another request"), "{changed:?}");
        }
        let path = ids[random.usize(..ids.len())].split('#').next().unwrap();
        let code = std::fs::read_to_string(project.root().join(path)).unwrap();
        let call = code.replace("def f4(hook):\n", "def f4(hook):\n    f0(hook);").replace(";    ", "; ");
        for edited in
            [format!("\n{code}"), format!("{code}def more(): pass\n"), code.replace("f3(hook)", "f3(hook=1)"), call]
        {
            project.write(path, edited);
            assert!(repository.ask(&request).unwrap_err().to_string().contains("stale"));
        }
        // The same code gives the same digest, in another process and after another history.
        project.write(path, code);
        assert_eq!(repository.ask(&request).unwrap(), project.open().ask(&request).unwrap());
        request.cursor = Some("é".repeat(13));
        assert!(repository.ask(&request).unwrap_err().to_string().contains("not one that"));
    }
}

#[test]
fn a_budget_bounds_the_text() {
    let (project, ids, _) = random_project(&mut fastrand::Rng::with_seed(1));
    let (mut repository, mut inspect, mut find) =
        (project.open(), InspectCode::new(&ids[..3]), FindCode::new("f1 f2 f3"));
    (inspect.depth, inspect.budget, find.budget) = (4, Some(100), Some(80));
    let (page, matches) = (text(&mut repository, &inspect), text(&mut repository, &find));
    assert!(page.len() <= 400 && page.contains("--cursor"), "{page}");
    assert!(matches.len() <= 320 && matches.contains("--budget"), "{matches}");
}

/// Asks in a new process, and compares with a run that has no index.
fn indexed(project: &Project) -> Metrics {
    let (mut repository, mut request) = (project.open_indexed(), InspectCode::new(["total"]));
    (request.contracts, request.depth) = (false, 2);
    assert_eq!(repository.ask(&request).unwrap(), project.open().ask(&request).unwrap());
    repository.save().unwrap();
    repository.metrics()
}

#[test]
fn an_edit_redoes_little() {
    let project = Project::new("-- till/__init__.py --\ndef total() -> int:\n    return 1\ndef tax(): pass\n");
    for number in 0..140 {
        project.write(
            &format!("till/part{number}.py"),
            format!("from till import total\ndef part{number}():\n    total()\n"),
        );
    }
    indexed(&project);
    assert_eq!(indexed(&project).queries_executed, 0);
    let ran = |code: &str| {
        project.write("till/__init__.py", code);
        let metrics = indexed(&project);
        ["shard_linkings", "edge_index", "term_index"].map(|query| metrics.queries.get(query).copied().unwrap_or(0))
    };
    assert_eq!(ran("\ndef total() -> int:\n    return 2\ndef tax(): pass\n"), [1, 0, 0]);
    assert_eq!(ran("\ndef total() -> int:\n    return tax()\ndef tax(): pass\n"), [1, 1, 0]);
    project.write("till/a.py", "from till import total\ntotal()\n");
    project.remove("till/part7.py");
    indexed(&project);
}
