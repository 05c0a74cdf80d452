//! `scan code`, `baseline code` and `diff code` as a maintainer runs them.

use std::fs;
use std::path::Path;

use crate::sandbox::{Outcome, Sandbox};

const SHOP: &str = "export function open(options?: URL): void {}\nexport function close_all(): void {}\n";

fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", r#"{ "name": "shop", "version": "1.2.3", "types": "./dist/index.d.ts" }"#);
    sandbox.write("src/index.ts", SHOP);
    sandbox
}

#[test]
fn a_baseline_and_a_base_give_the_same_findings() {
    let sandbox = library();
    sandbox.commit();
    assert_eq!(sandbox.run("baseline code --workspace --out .codeatlas/baselines/api.json").status, 0);
    sandbox.write("src/index.ts", "export function open(mode: string, options?: URL): void {}\n");
    let outcome = sandbox.run("diff code --workspace --against .codeatlas/baselines/api.json");
    let expected = "\
Breaking: 2
  src/index.ts:1  The function `close_all` is gone from `shop`
    - function close_all(): void
  src/index.ts:1  The function `open` of `shop` changed: it has the new required parameter `mode` before `options`
    - function open(options?: URL): void
    + function open(mode: string, options?: URL): void

shop needs a major release: 2.0.0 after 1.2.3
Failed: 2 changes to the public API (2 breaking)
";
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, expected));
    assert_eq!(sandbox.run("diff code --base HEAD").stdout, expected);
}

#[test]
fn only_exact_fails_on_additions_and_moves() {
    let sandbox = library();
    sandbox.commit();
    sandbox.write("src/shop.ts", SHOP);
    for index in ["export * from './shop';\n", &format!("{SHOP}export const late = true;\n")] {
        sandbox.write("src/index.ts", index);
        assert_eq!(
            ["diff code --base HEAD", "diff code --base HEAD --exact"].map(|own| sandbox.run(own).status),
            [0, 1]
        );
    }
    assert_eq!(sandbox.run("diff code").status, 2);
}

#[test]
fn staged_leaves_out_what_a_commit_would_not_hold() {
    let sandbox = library();
    sandbox.write("src/index.test.ts", "import { open } from './index';\nopen();\n");
    sandbox.commit();
    sandbox.write("src/index.ts", "export function open(): void {}\n");
    let answers = || {
        let tests = sandbox.run("usage tests --staged --format json").json();
        (sandbox.run("diff code --staged --base HEAD").status, tests["tests"].as_array().unwrap().len())
    };
    assert_eq!(answers(), (0, 0));
    sandbox.git("add -A");
    sandbox.write("src/index.ts", SHOP);
    assert_eq!(answers(), (1, 1));
}

#[test]
fn a_long_signature_is_shown_where_it_differs() {
    let sandbox = library();
    let fields: String = (0..40).map(|number| format!("field{number}: URL; ")).collect();
    let write =
        |last| sandbox.write("src/index.ts", format!("export function open(options: {{ {fields}last: {last} }}) {{}}"));
    write("Date");
    sandbox.commit();
    write("Blob");
    let text = sandbox.run("diff code --base HEAD").stdout;
    assert_eq!((text.matches("last: Date").count(), text.matches("last: Blob").count()), (2, 2), "{text}");
    assert!(!text.contains("field1:"), "{text}");
}

#[test]
fn the_stored_baseline_of_every_language_still_opens() {
    let sandbox = library();
    sandbox.write("pyproject.toml", "[project]\nname = \"till\"\nversion = \"0.4.0\"\n");
    sandbox.write("till/__init__.py", "def ring(price: int, *, tax=0) -> str: ...\n");
    sandbox.write("Cargo.toml", "[package]\nname = \"stock\"\nversion = \"2.0.0\"\n");
    sandbox.write("src/lib.rs", "#[non_exhaustive]\npub enum Level<T: Clone> { Low(T) }\n");
    sandbox.write("go.mod", "module example.com/door\n");
    sandbox.write("door.go", "package door\n\nfunc Open(keys ...string) error { return nil }\n");
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/formats/code-baseline.v1.json");
    let compare = || Outcome::of(sandbox.command("diff code --exact --format json --against").arg(&sample));
    assert_eq!((compare().status, compare().json()["findings"].to_string()), (0, "[]".to_owned()));
    for file in ["src/index.ts", "till/__init__.py", "src/lib.rs", "door.go"] {
        fs::write(sandbox.path(file), if file == "door.go" { "package door\n" } else { "" }).unwrap();
    }
    let json = compare().json();
    let gone: Vec<_> = json["findings"].as_array().unwrap().iter().map(|own| own["symbol"].as_str().unwrap()).collect();
    assert_eq!(gone, ["Open", "close_all", "open", "Level", "ring"]);
}

#[test]
fn declaration_contract_reads_built_declarations_that_git_ignores() {
    let sandbox = library();
    sandbox.write(".gitignore", "dist\n");
    sandbox.write("dist/index.d.ts", "export * from './parts/door';\n");
    sandbox.write("dist/parts/door.d.ts", "export declare function open(): void;\n");
    sandbox.commit();
    let paths = || {
        let json = sandbox.run("scan code --format json").json();
        json["symbols"]
            .as_array()
            .unwrap()
            .iter()
            .map(|own| own["path"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(paths(), ["src/index.ts"; 2]);
    sandbox.write("codeatlas.json", r#"{ "docs": { "declaration_contract": true } }"#);
    assert_eq!(paths(), ["dist/parts/door.d.ts"]);
    // No commit holds them, so two revisions are compared by their source.
    sandbox.commit();
    assert_eq!(sandbox.run("diff code --base HEAD --exact").status, 0);
    assert_eq!(paths(), ["dist/parts/door.d.ts"]);
    sandbox.write("codeatlas.json", "{}");
    assert_eq!(paths(), ["src/index.ts"; 2]);
}

#[test]
fn mermaid_has_a_box_for_each_name() {
    let chart = library().run("scan code --format mermaid").stdout;
    assert!(chart.starts_with("flowchart LR\n") && chart.contains("[\"<b>function close_all</b>\"]"), "{chart}");
}

#[test]
fn text_lists_an_inherited_member_once() {
    let sandbox = library();
    let doors = "export class Door extends Part { open() {} }\nexport class Gate extends Door {}\n";
    sandbox.write("src/index.ts", format!("class Part {{ mend() {{}} }}\n{doors}"));
    let text = sandbox.run("scan code").stdout;
    assert!(text.contains("    mend()") && text.matches("open()").count() == 1, "{text}");
}
