use std::fs;
use std::path::Path;
use std::process::Stdio;

use crate::sandbox::{DEAD, Outcome, Sandbox, validate};

#[test]
fn text_leads_with_what_gates_and_names_the_next_command() {
    let sandbox = Sandbox::new();
    sandbox.write("src/seed.js", "");
    sandbox.write("README.md", "# Shop\nRun src/seed.js\n");
    let outcome = sandbox.run("check");
    let expected = "\
error[unreachable_file]: No root reaches this file
--> src/orphan.js

error[unused_symbol]: The function `forgotten` is never used
 --> src/main.js:3:10
  |
3 | function forgotten() {}
  |          ^^^^^^^^^

advisory[unreachable_file]: 1
  src/seed.js:1  No root reaches this file
    This text names `src/seed.js` (README.md:2)

Failed: 2 gating findings, 1 advisory; 3 source files in 1 project
See why: codeatlas trace code src/orphan.js
";
    assert_eq!((outcome.status, outcome.stdout.as_str(), outcome.stderr.as_str()), (1, expected, ""));
    assert!(include_str!("../../../../README.md").contains(expected), "the README shows other output");
    assert_eq!(
        sandbox.run("check code --workspace --gates-only --format json").json()["findings"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn exit_status_tells_gates_from_failures() {
    let sandbox = Sandbox::new();
    for (line, status) in [
        ("check code", 1),
        ("usage code", 0),
        ("trace code src/orphan.js", 0),
        ("check --language py,Go", 0),
        ("check nothing", 2),
        ("--root missing check", 2),
        ("--config missing.json check", 2),
        ("trace code missing.js", 2),
        ("status index --format sarif", 2),
        ("check --baseline package.json", 2),
    ] {
        let outcome = sandbox.run(line);
        assert_eq!(
            (outcome.status, outcome.stderr.contains("error")),
            (status, status == 2),
            "{line}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn a_mistake_names_the_way_out() {
    let sandbox = Sandbox::new();
    for (line, status, said) in [
        ("find forgotten", 2, "a subject follows `find`: code\n"),
        ("diff --base HEAD", 2, "a subject follows `diff`: code, http, postgres, architecture\n"),
        ("check nothing", 2, "a subject follows `check`: code, tests, "),
        ("check src", 2, "run: codeatlas --root src check\n"),
        ("src", 2, "run: codeatlas --root src check\n"),
        ("docs code --out ../api.sarif", 2, "no form `sarif`; use --format with one of text, json, markdown, html\n"),
        ("docs purpose --check", 2, "name it with --out\n"),
        ("check --out ../report.sarif", 1, "as JSON; for what its name says, add --format sarif\n"),
        ("check --out ../report.json", 1, "Wrote ../report.json\n"),
        ("scan outline --language py", 0, "--language has no effect"),
    ] {
        let outcome = sandbox.run(line);
        assert!(outcome.status == status && outcome.stderr.contains(said), "{line}: {}", outcome.stderr);
    }
}

#[test]
fn output_is_the_same_wherever_the_checkout_lies_and_writes_nothing_there() {
    let (first, second) = (Sandbox::new(), Sandbox::new());
    assert_eq!(first.run("check --format json").stdout, second.run("check --format json").stdout);
    assert_eq!(fs::read_dir(first.path("")).unwrap().count(), 2);
}

#[test]
fn a_saved_report_keeps_no_file_from_gating() {
    let sandbox = Sandbox::new();
    for format in ["json", "text", "sarif", "markdown", "github"] {
        assert_eq!(sandbox.run(&format!("check --format {format} --out reports/{format}.txt")).stdout, "");
    }
    assert!(!fs::read_to_string(sandbox.path("reports/text.txt")).unwrap().contains('\u{1b}'));
    assert_eq!(sandbox.run("check --format json").gating(), DEAD);
}

#[test]
fn a_baseline_hides_old_findings_wherever_they_move() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("baseline findings --out baseline.json").status, 0);
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/formats/findings-baseline.v1.json");
    assert_eq!(fs::read_to_string(sandbox.path("baseline.json")).unwrap(), fs::read_to_string(&sample).unwrap());
    assert_eq!(Outcome::of(sandbox.command("check --baseline").arg(sample)).status, 0);

    sandbox.write("src/main.js", "\n\n\n\nfunction forgotten() {}\nfunction recent() {}\n");
    fs::remove_file(sandbox.path("src/orphan.js")).unwrap();
    let outcome = sandbox.run("check code --baseline baseline.json --format json");
    assert_eq!((outcome.status, outcome.gating()), (1, vec!["src/main.js#recent".to_owned()]));
    assert_eq!(outcome.json()["baseline"], serde_json::json!({ "known": 1, "fixed": 1 }));
}

#[test]
fn a_narrowed_check_calls_no_entry_of_a_baseline_fixed_that_it_did_not_look_for() {
    let sandbox = Sandbox::new();
    sandbox.run("baseline findings --out ../baseline.json");
    fs::remove_file(sandbox.path("src/orphan.js")).unwrap();
    sandbox.commit();
    for (line, fixed) in [
        ("check --language js", 1),
        ("check --language py", 0),
        ("check --base HEAD", 0),
        ("check code --base HEAD", 0),
        ("check tests", 0),
    ] {
        let report = sandbox.run(&format!("{line} --baseline ../baseline.json --format json")).json();
        assert_eq!(report["baseline"]["fixed"], fixed, "{line}");
    }
}

#[test]
fn a_consumer_tree_uses_public_symbols() {
    let sandbox = Sandbox::new();
    let exports = r#"{ ".": "./src/index.js", "./lazy": "./src/lazy.js", "./all": "./src/all.js" }"#;
    sandbox.write("package.json", format!(r#"{{ "name": "@kit/library", "exports": {exports} }}"#));
    sandbox.write("src/index.js", "export { inner as renamed } from './inner.js';\nexport const named = 1, idle = 2, passed = 3, byPath = 4, unwanted = 5;");
    sandbox.write("src/inner.js", "export const inner = 1;");
    sandbox.write("src/lazy.js", "export const later = 1, never = 2;");
    sandbox.write("src/all.js", "export const first = 1, second = 2;");
    sandbox.write(
        "../application/main.ts",
        "import { named, idle, renamed } from '@kit/library';
         import { unwanted } from 'another-library';
         import { byPath } from '../project/src/index.js';
         import * as all from '@kit/library/all';
         export { passed } from '@kit/library';
         const { later } = await import('@kit/library/lazy');
         console.log(named, renamed, unwanted, byPath, later, all);",
    );
    let unconsumed = |options: &str| {
        let report = sandbox.run(&format!("usage code --scope public --format json{options}")).json();
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| found["symbol"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(unconsumed("").len(), 10);
    assert_eq!(unconsumed(" --consumer-root ../application"), ["unwanted", "never"]);
    assert_eq!(sandbox.run("usage code --scope public --consumer-root missing").status, 2);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    let mut child =
        sandbox.command("usage code --format json").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn every_report_fits_its_schema() {
    let sandbox = Sandbox::new();
    sandbox.write("src/broken.js", "import './gone.js'; let = ;;; )");
    for line in [
        "check",
        "check code",
        "usage code",
        "trace code src/main.js",
        "init code",
        "baseline findings",
        "status index",
        "clean index",
    ] {
        sandbox.run(&format!("{line} --format json")).report();
    }
    validate("config.v1", &sandbox.run("init code").json());
    let metrics =
        serde_json::from_str(&Outcome::of(sandbox.command("check").env("CODEATLAS_METRICS", "1")).stderr).unwrap();
    validate("source-index-metrics.v1", &metrics);
}
