use std::fs;

use codeatlas::{
    CheckCode, Completeness, FindingKind, IndexLocation, InitCode, LanguageName, Options, Report, Repository,
};

use crate::project::Project;

const SITE: &str = r#"
-- web/src/start.js --
import { used } from './shared.js';
used();
export const hook = 1;
-- web/src/shared.js --
export function used() {}
export function probe() {}
export function build() {}
export function plugged() {}
-- web/src/api.js --
export const offered = 1;
-- web/src/plugins/audio.js --
import { plugged } from '../shared.js';
function register() { plugged(); }
-- web/src/orphan.js --
-- web/verify/run.js --
import { probe } from '../src/shared.js';
probe();
-- web/make/run.js --
import { build } from '../src/shared.js';
build();
-- elsewhere/loose.js --
"#;

const PROJECTS: &str = r#"{ "projects": [{
  "id": "web", "root": "web", "languages": ["js"], "require_complete": true,
  "contexts": {
    "application": { "role": "production", "entrypoints": ["src/start.js"] },
    "api": { "role": "production", "scope": "public_surface", "entrypoints": ["./src/api.js"] },
    "unit": { "role": "test", "entrypoints": ["verify/**/*.js"], "subjects": [{ "project": "web" }, { "source": "src/**" }] },
    "build": { "role": "tooling", "entrypoints": ["make"] }
  },
  "assume_reachable": ["src/plugins/**/*.js"]
}] }"#;

fn error_of(config: &str) -> String {
    let project = Project::new(SITE);
    project.write("codeatlas.json", config);
    let mut options = Options::new(project.root());
    options.index = IndexLocation::Off;
    let error = Repository::open(options).err().expect("the configuration is refused").to_string();
    error.split_once("codeatlas.json:").unwrap().1.to_owned()
}

#[test]
fn contexts_give_roots_their_roles() {
    let project = Project::new(SITE);
    project.write("codeatlas.json", format!("\u{feff}{}", PROJECTS.replace('\n', "\r\n")));
    let report = project.check().0;
    let found: Vec<_> = report
        .findings
        .iter()
        .map(|found| (found.kind, found.node_id.as_deref().unwrap(), found.contexts.join(",")))
        .collect();
    assert_eq!(
        found,
        [
            (FindingKind::UnconsumedPublicSymbol, "web/src/api.js#offered", "api".to_owned()),
            (FindingKind::UnreachableFile, "web/src/orphan.js", String::new()),
            (FindingKind::TestOnly, "web/src/shared.js#probe", "unit".to_owned()),
            (FindingKind::ToolingOnly, "web/src/shared.js#build", "build".to_owned()),
            (FindingKind::UnusedSymbol, "web/src/start.js#hook", String::new()),
        ]
    );
    assert_eq!(report.findings[2].roots, ["web/verify/run.js"]);
    assert_eq!((report.projects.len(), report.projects[0].completeness), (1, Completeness::Complete));
}

#[test]
fn a_boundary_fails_a_project_that_must_be_complete() {
    let project = Project::new("-- main.js --\nconsole.log(1);\n");
    let contexts = r#""contexts": { "app": { "role": "production", "entrypoints": ["main.js"] } }"#;
    project.write(
        "codeatlas.json",
        format!(r#"{{ "projects": [{{ "id": "app", "require_complete": true, {contexts} }}] }}"#),
    );
    assert!(project.check().0.passed());
    project.write("main.js", "await import(process.argv[2]);\n");
    let report = project.check().0;
    assert_eq!(
        (report.passed(), report.projects[0].completeness, report.findings.len()),
        (false, Completeness::Partial, 0)
    );
}

#[test]
fn severity_and_languages_filter() {
    let project = Project::new("-- a.js --\nimport './b.js';\n-- b.js --\nimport './a.js';\n-- c.js --\n-- d.ts --\n");
    project.write("codeatlas.json", r#"{ "entrypoints": ["a.js"] }"#);
    assert_eq!(project.gating(), ["c.js", "d.ts"]);
    let mut check = CheckCode::default();
    check.options.languages = vec![LanguageName::Ts];
    assert_eq!(project.open().ask(&check).unwrap().findings.len(), 1);
    project.write(
        "codeatlas.json",
        r#"{ "entrypoints": ["a.js"], "severity": { "import_cycle": "error", "unreachable_file": "warn" } }"#,
    );
    assert_eq!((project.gating(), project.check().0.findings.len()), (vec!["a.js".to_owned()], 3));
    project.write(
        "codeatlas.json",
        r#"{ "entrypoints": ["a.js"], "severity": { "import_cycle": "off" }, "languages": ["js"] }"#,
    );
    assert_eq!(project.check().0.findings.len(), 1);
}

#[test]
fn paths_are_relative_to_the_file() {
    let project = Project::new(SITE);
    let dead_files = |config: &str| {
        project.write("settings/atlas.json", config);
        let mut options = Options::new(project.root());
        (options.index, options.config) = (IndexLocation::Off, Some(project.root().join("settings/atlas.json")));
        let findings = Repository::open(options).unwrap().ask(&CheckCode::default()).unwrap().findings;
        findings
            .into_iter()
            .filter(|found| found.path.contains("orphan") && found.gates)
            .map(|found| found.path)
            .collect::<Vec<_>>()
    };
    assert_eq!(dead_files(r#"{ "entrypoints": ["../web/src/start.js"] }"#), ["web/src/orphan.js"]);
    assert_eq!(dead_files(r#"{ "root": "..\\web", "entrypoints": ["src\\start.js"] }"#), ["src/orphan.js"]);
}

#[test]
fn errors_give_line_column_and_the_nearest_key() {
    for (config, expected) in [
        ("{\n  \"entrypoint\": []\n}", "2:3: unknown key `entrypoint`; did you mean `entrypoints`?"),
        (
            "{\"projects\": [{\"id\": \"é\", \"Contexts\": {}}]}",
            "1:27: unknown key `Contexts`; did you mean `contexts`?",
        ),
        ("{\r\n\"languages\": [\"python\"]}", "2:15: unknown value `python`; did you mean `py`?"),
        (
            "{\"severity\": {\"unused_symbols\": \"off\"}}",
            "1:15: unknown value `unused_symbols`; did you mean `unused_symbol`?",
        ),
        ("{\"severity\": {\"test_only\": \"error\"}}", "1:15: `test_only` never gates"),
        ("{\n// why\n}", "2:1: JSON has no comments"),
        ("{\"ignore\": [],}", "1:15: trailing comma"),
        ("{\"ignore\": [], \"ignore\": []}", "1:23: duplicate key `ignore`"),
        ("{\"ignore\": [\"src/{a\"]}", "1:13: `src/{a` is not a glob"),
        ("{\"projects\": [{\"id\": \"a\"}, {\"id\": \"a\"}]}", "1:35: the project id `a` is empty or used twice"),
        (
            "{\"projects\": [{\"id\": \"a\", \"root\": \"wbe\"}]}",
            "1:35: the root `wbe` of the project `a` is not a folder",
        ),
        ("[]", "1:1: expected a JSON object"),
        ("none", "1:1: expected a JSON object"),
    ] {
        let error = error_of(config);
        assert!(error.starts_with(expected), "{config}: {error}");
    }
}

#[test]
fn init_writes_only_when_asked_and_changes_no_finding() {
    let project = Project::new(SITE);
    project.write(
        "web/package.json",
        r#"{ "name": "web", "main": "src/api.js", "scripts": { "start": "node src/start.js" } }"#,
    );
    project.write("codeatlas.json", r#"{ "include_private": true }"#);
    let (before, mut init) = (project.gating(), InitCode::default());
    let stored = || fs::read_to_string(project.root().join("codeatlas.json")).unwrap();
    let proposal = project.open().ask(&init).unwrap();
    assert!(!stored().contains("projects"));

    init.write = true;
    assert!(project.open().ask(&init).unwrap().written);
    let written: serde_json::Value = serde_json::from_str(&stored()).unwrap();
    assert_eq!(written, serde_json::Value::from(proposal.config));
    assert_eq!(written["include_private"], true);
    assert_eq!(written["projects"][1]["contexts"]["public-api"]["entrypoints"][0], "src/api.js");
    assert_eq!(project.gating(), before);
    assert!(!project.open().ask(&init).unwrap().written);
}

#[test]
fn an_empty_file_configures_nothing() {
    let project = Project::new("-- package.json --\n{ \"main\": \"main.js\" }\n-- main.js --\n-- orphan.js --\n");
    let without = project.check().0;
    project.write("codeatlas.json", "");
    assert_eq!(project.check().0, without);
}
