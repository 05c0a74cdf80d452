//! `scan tests`, `usage tests` and `check tests`.

use std::fs;

use codeatlas::{
    CheckCode, CheckTests, ErrorKind, FindingKind, Format, Relation, Repository, Runner, ScanTests, TestImpactReport,
    UsageTests, WitnessStatus,
};

use crate::project::{Project, split, testdata};

fn request(changed: &[&str]) -> UsageTests {
    let mut usage = UsageTests::default();
    usage.changed = changed.iter().map(Into::into).collect();
    usage
}

fn select(repository: &mut Repository, changed: &str) -> TestImpactReport {
    repository.ask(&request(&[changed])).unwrap()
}

fn case(name: &str) -> Project {
    Project::new(fs::read(testdata().join("selection").join(name).with_extension("txtar")).unwrap())
}

/// What `--runner` prints.
fn arguments(project: &Project, runner: Runner, changed: &[&str]) -> String {
    let (mut repository, mut usage, mut out) = (project.open(), request(changed), Vec::new());
    usage.runner = Some(runner);
    let report = repository.ask(&usage).unwrap();
    repository.printer().write::<UsageTests>(&report, Format::Text, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

/// Each header line of an archive in `testdata/selection` is `exact PATH: TESTS` or `fallback PATH: TESTS`, with exactly
/// the tests that a change of the path selects. `*` stands for all.
#[test]
fn changes_select_exactly_their_tests() {
    let mut faults = Vec::new();
    for entry in fs::read_dir(testdata().join("selection")).unwrap() {
        let file = entry.unwrap().path();
        let archive = fs::read(&file).unwrap();
        let project = Project::new(&archive);
        let mut repository = project.open();
        let all: Vec<String> =
            repository.ask(&ScanTests::default()).unwrap().tests.into_iter().map(|test| test.path).collect();
        assert!(all.len() > 1, "{}", file.display());
        for line in split(&archive).0.lines().filter(|line| !line.starts_with('#')) {
            let (change, expected) = line.split_once(':').unwrap();
            let (kind, changed) = change.split_once(' ').unwrap();
            let expected = if expected == " *" { all.join(" ") } else { expected.trim().to_owned() };
            let selection = select(&mut repository, changed).selection;
            let found = selection.tests.iter().map(|test| test.path.as_str()).collect::<Vec<_>>().join(" ");
            let ends_at_change =
                selection.tests.iter().all(|test| test.chain.last().map_or(&test.path, |link| &link.path) == changed);
            if found != expected || selection.selection_complete != (kind == "exact") || !ends_at_change {
                faults.push(format!("{}: {line}\n  found {found}; {:?}", file.display(), selection.changes));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_chain_leads_from_the_test_to_the_change() {
    let project = case("pytest");
    let test = select(&mut project.open(), "src/shop/db.py").selection.tests.remove(0);
    let chain: Vec<_> = test.chain.iter().map(|link| (link.relation, link.path.as_str())).collect();
    assert_eq!(chain, [(Relation::SetUp, "tests/stored/conftest.py"), (Relation::Imports, "src/shop/db.py")]);
}

#[test]
fn a_changed_path_may_be_written_in_any_way_that_stays_inside_the_root() {
    let project = case("go");
    let mut repository = project.open();
    let expected = select(&mut repository, "cart/cart.go");
    for written in ["./cart/cart.go", "cart\\cart.go", project.root().join("cart/cart.go").to_str().unwrap()] {
        assert_eq!(select(&mut repository, written), expected, "{written}");
    }
    assert_eq!(select(&mut repository, "cart/").selection.tests.len(), 1);
    assert_eq!(repository.ask(&request(&["../other.go"])).unwrap_err().kind(), ErrorKind::Request);
}

#[test]
fn a_deleted_file_selects_the_tests_of_other_packages_that_imported_it() {
    let project = Project::new(
        "-- a/package.json --\n{\"name\": \"a\"}\n-- b/package.json --\n{\"name\": \"b\"}\n\
         -- b/uses.test.js --\nimport '../a/gone.js';\n-- b/other.test.js --\n",
    );
    let tests = select(&mut project.open(), "a/gone.js").selection.tests;
    assert_eq!(tests.iter().map(|test| test.path.as_str()).collect::<Vec<_>>(), ["b/uses.test.js"]);
}

#[test]
fn each_runner_gets_its_own_arguments() {
    let workspace = case("workspace");
    let changed = ["packages/core/src/index.ts"];
    assert_eq!(
        arguments(&workspace, Runner::Vitest, &changed),
        "--root packages/ui --passWithNoTests packages/ui/src/Button.test.ts\n"
    );
    assert_eq!(
        arguments(&workspace, Runner::Jest, &changed),
        "--projects packages/core --passWithNoTests --runTestsByPath packages/core/src/index.test.ts\n"
    );
    assert_eq!(arguments(&case("go"), Runner::Go, &["sums/zero.go"]), "./cart ./sums ./tagged/...\n");
    let cargo = case("cargo");
    assert_eq!(
        arguments(&cargo, Runner::Cargo, &["app/tests/all/second.rs"]),
        "'--no-tests=pass' '--package=app' '--filterset=package(=app) & kind(=test) & binary(=all) & test(/(^|::|#)(second)::/)'\n"
    );
    assert_eq!(arguments(&cargo, Runner::Rustdoc, &["kit/src/lib.rs"]), "--doc '--package=shop-core'\n");
}

#[test]
fn names_stay_single_words_and_an_empty_selection_runs_nothing() {
    let project = Project::new("-- -x/test_it's $(a).py --\n-- [id]/inner/test_b.py --\n-- lone.py --\n");
    assert_eq!(arguments(&project, Runner::Pytest, &["-x"]), "'./-x/test_it'\\''s $(a).py'\n");
    assert_eq!(arguments(&project, Runner::Pytest, &["[id]"]), "'--ignore=-x/test_it'\\''s $(a).py' .\n");
    for runner in [Runner::Vitest, Runner::Jest, Runner::Pytest, Runner::Cargo, Runner::Rustdoc, Runner::Go] {
        let line = arguments(&project, runner, &["lone.py"]);
        assert!(!line.trim().is_empty() && !line.contains("test_"), "{runner}: {line}");
    }
}

#[test]
fn vitest_is_kept_from_files_whose_paths_hold_a_selected_one() {
    let project = Project::new("-- a.test.ts --\n-- a.test.tsx --\n-- [id]/DatA.test.ts --\n-- b.test.ts --\n");
    assert_eq!(
        arguments(&project, Runner::Vitest, &["a.test.ts"]),
        "--passWithNoTests '--exclude=\\[id\\]/DatA.test.ts' '--exclude=a.test.tsx' a.test.ts\n"
    );
    let members = Project::new(
        "-- vitest.config.ts --\nexport default { test: { projects: ['p'] } };\n-- package.json --\n{}\n\
         -- p/package.json --\n{\"name\": \"p\"}\n-- p/a.test.ts --\n-- p/sub/a.test.ts --\n",
    );
    let line = arguments(&members, Runner::Vitest, &["p/a.test.ts"]);
    assert_eq!(line, "--passWithNoTests '--exclude=sub/a.test.ts' p/a.test.ts\n");
}

#[test]
fn a_method_is_witnessed_by_the_test_that_calls_it() {
    let project = Project::new(
        "-- package.json --\n{\"name\": \"shop\", \"main\": \"cart.js\"}\n\
         -- cart.js --\nexport class Cart { constructor() { this.clear() } clear() {} }\n\
         -- a.test.js --\nimport { Cart } from './cart.js';\nnew Cart();\n\
         -- b.test.js --\nimport { Cart } from './cart.js';\nnew Cart().clear();\n",
    );
    let report = project.open().ask(&CheckTests::default()).unwrap();
    let clear = report.symbols.iter().find(|own| own.symbol == "Cart.clear").unwrap();
    assert_eq!((clear.test.as_deref(), clear.direct), (Some("b.test.js"), true));
}

#[test]
fn a_comment_hides_an_untested_symbol_and_a_detached_test() {
    let project = Project::new(
        "-- package.json --\n{\"name\": \"shop\", \"main\": \"cart.js\"}\n\
         -- cart.js --\n// @codeatlas-ignore unwitnessed_symbol: it needs a printer\nexport function print() {}\n\
         export function add() {}\n\
         -- a.test.js --\n// @codeatlas-ignore detached_test: it tests the runtime\n",
    );
    let mut repository = project.open();
    let findings = repository.ask(&CheckTests::default()).unwrap().findings;
    assert_eq!(findings.iter().map(|own| own.symbol.as_deref()).collect::<Vec<_>>(), [Some("add")]);
    let findings = repository.ask(&CheckCode::default()).unwrap().findings;
    assert!(findings.iter().all(|own| own.kind != FindingKind::StaleSuppression));
}

#[test]
fn a_folder_of_snapshots_stands_for_them() {
    let project = Project::new("-- a.test.js --\n-- b.test.js --\n-- __snapshots__/a.test.js.snap --\n-- a.png --\n");
    let selection = select(&mut project.open(), "__snapshots__").selection;
    assert_eq!(selection.tests.iter().map(|test| test.path.as_str()).collect::<Vec<_>>(), ["a.test.js"]);
    assert!(selection.selection_complete);
}

#[test]
fn an_edit_that_changes_no_import_leaves_the_map_alone() {
    let project = case("vitest");
    let run = || {
        let mut repository = project.open_indexed();
        let report = select(&mut repository, "src/price.ts");
        repository.save().unwrap();
        (report, repository.metrics().queries.contains_key("test_map"))
    };
    let (first, was_mapped) = run();
    assert!(was_mapped);
    project.write(
        "src/price.ts",
        "import type { Item } from './shapes';\nconst tax = 2;\nexport const price = () => tax;",
    );
    assert_eq!(run(), (first, false));
    project.write("src/view.test.tsx", "import './price';");
    assert_eq!(run(), (select(&mut project.open(), "src/price.ts"), true));
}

#[test]
fn scripts_are_listed_with_their_runners_and_weaknesses() {
    let project = Project::new(
        r#"-- package.json --
{ "scripts": { "test": "tsc && cross-env CI=1 vitest run --passWithNoTests", "lint": "eslint test", "check": "node --test",
  "test:later": "echo \"no jest yet\" && exit 0", "setup": "npm install jest" } }
-- tool/package.json --
{ "name": "tool", "scripts": { "test": "node  --test" } }
-- Makefile --
test:
	python -m pytest
	go test ./...
test-all: test # and later more
-- pyproject.toml --
[tool.tox.env.lint]
commands = [["ruff", "check"]]
[tool.tox.env_run_base]
commands = [["pytest", "-v"]]
"#,
    );
    let report = project.open().ask(&ScanTests::default()).unwrap();
    let scripts: Vec<_> =
        report.scripts.iter().map(|own| (own.name.as_str(), &own.runners[..], own.no_op, own.allows_empty)).collect();
    let expected: [(_, &[Runner], _, _); 7] = [
        ("test", &[Runner::Pytest, Runner::Go], false, false),
        ("test-all", &[], false, false),
        ("test", &[Runner::Vitest], false, true),
        ("check", &[Runner::Node], false, false),
        ("test:later", &[], true, false),
        ("tox", &[Runner::Pytest], false, false),
        ("test", &[Runner::Node], false, false),
    ];
    assert_eq!(scripts, expected);
    assert_eq!(report.scripts[5].command, "pytest -v");
    assert_eq!(report.duplicate_commands.len(), 1);
    assert_eq!(report.duplicate_commands[0].scripts, ["package.json#check", "tool/package.json#test"]);
}

#[test]
fn public_symbols_are_told_apart_by_their_evidence() {
    let project = Project::new(
        r#"-- codeatlas.json --
{ "severity": { "unwitnessed_symbol": "error" }, "projects": [{ "id": "shop", "contexts": {
  "outside": { "role": "test", "entrypoints": ["tests/smoke.rs"], "subjects": [{ "source": "src/mail.rs" }, { "source": "old/**" }] }
} }] }
-- Cargo.toml --
[package]
name = "shop"
edition = "2021"
-- src/lib.rs --
pub mod mail;
pub fn named(count: u8) { reached() }
pub fn reached() {}
pub fn served() {}
pub struct Idle;
impl Idle { pub fn wait(&self) {} }
#[test]
fn inline() { named(1) }
-- src/mail.rs --
pub fn send() {}
-- src/main.rs --
fn main() { shop::served() }
-- tests/smoke.rs --
#[test]
fn runs() {}
-- web/alone.test.js --
"#,
    );
    let report = project.open().ask(&CheckTests::default()).unwrap();
    let found: Vec<_> = report.symbols.iter().map(|own| (own.symbol.as_str(), own.status, own.direct)).collect();
    let expected = [
        ("named", WitnessStatus::Observed, true),
        ("reached", WitnessStatus::Observed, false),
        ("served", WitnessStatus::Unknown, false),
        ("Idle", WitnessStatus::Unwitnessed, false),
        ("Idle.wait", WitnessStatus::Unwitnessed, false),
        ("send", WitnessStatus::DeclaredOnly, false),
    ];
    assert_eq!(found, expected);
    assert!(report.symbols[0].callable.is_some());
    let findings: Vec<_> = report.findings.iter().map(|own| (own.kind, own.path.as_str(), own.gates)).collect();
    let expected = [
        (FindingKind::DetachedTest, "codeatlas.json", false),
        (FindingKind::UnwitnessedSymbol, "src/lib.rs", true),
        (FindingKind::DetachedTest, "web/alone.test.js", false),
    ];
    assert_eq!(findings, expected);
    assert!(!report.passed);
}
