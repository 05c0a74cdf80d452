//! Proposals through the command line. The ignored tests need `cargo xtask isolation`.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

use crate::sandbox::{Outcome, Sandbox};

pub const TARGET: &str = "shop/cart.py";
pub const TESTS: [&str; 2] = ["--test-command", "python3 -S tests/test_cart.py"];

pub fn shop() -> Sandbox {
    Sandbox::unpacked(include_str!("../../../../testdata/proposal/shop.txtar"), "")
}

#[test]
fn every_command_gives_the_report_of_its_schema() {
    let sandbox = shop();
    let report = |line: &str| {
        Outcome::of(
            sandbox
                .command(&format!("{line} --format json"))
                .args(line.contains("proposal shop").then_some(TESTS).into_iter().flatten()),
        )
        .report()
    };
    assert_eq!(
        (sandbox.run("check purpose").status, &report("init purpose --write")["annotated"][1]),
        (1, &"shop/web.py".into())
    );
    assert!(
        fs::read_to_string(sandbox.path("AGENTS.md")).unwrap().contains("check purpose")
            && sandbox.path(".claude/skills/codeatlas-purpose/SKILL.md").exists()
    );
    assert_eq!(
        (&report("check purpose")["passed"], &report("scan purpose --authority FROZEN")["contracts"][0]["symbol"]),
        (&true.into(), &"fee".into())
    );
    assert_eq!(
        (&report("docs purpose --title Ours")["title"], &report("scan hooks --output ../hooks")["levels"][6]),
        (&"Ours".into(), &1.into())
    );
    assert!(
        sandbox.beside("hooks/agent_native_map.json").exists() && sandbox.beside("hooks/decanter_report.md").exists()
    );
    let refiner = sandbox.script("refiner", r#"echo '{"risk": "high"}'"#);
    assert_eq!(
        report(&format!("run purpose shop/web.py --changes-only --llm-command {refiner}"))["refinements"][0]["changes"]
            [0]["field"],
        "risk"
    );

    let (engine, predictor) = (
        sandbox.script("engine", r#"sed 's/cost 50/cost 49/' "$2" >"$4""#),
        sandbox.script("predictor", r#"echo '{"expected_decision": "merge"}'"#),
    );
    let mut run = sandbox.command(&format!(
        "run proposal {TARGET} --format json --engine shell --merge-mode auto --predictor-llm-command {predictor}"
    ));
    let run = Outcome::of(
        run.args(TESTS).arg("--engine-command").arg(format!("{engine} --before {{before}} --after {{after}}")),
    )
    .report();
    let (proposal, source) = (&run["proposals"][0], || fs::read_to_string(sandbox.path(TARGET)).unwrap());
    assert!(proposal["attribution_summary"]["prediction_was_correct"] == true && source().contains("cost 49"));
    assert_eq!(report(&format!("revert proposal {}", proposal["id"].as_str().unwrap()))["state"], "reverted");
    fs::write(sandbox.beside("after.py"), source().replace("cents = 0", "cents = 7")).unwrap();
    assert_eq!(
        Outcome::of(sandbox.command(&format!("test proposal {TARGET} --after ../after.py")).args(TESTS)).status,
        1
    );
    assert_eq!(report(&format!("test proposal {TARGET} --after ../after.py"))["decision"], "reject");
    assert_eq!(report("docs proposal")["totals"]["attempts"], 3);
}

/// strace kills the process as it enters each system call that writes, one after the other.
#[test]
#[ignore = "needs strace"]
fn a_kill_at_any_step_leaves_one_version_and_a_ledger_that_agrees() {
    let (sandbox, mut seen) = (shop(), std::collections::BTreeSet::new());
    let source = || fs::read_to_string(sandbox.path(TARGET)).unwrap();
    let versions = [source(), source().replace("cost 50", "cost 49")];
    fs::write(sandbox.beside("after.py"), &versions[1]).unwrap();
    let id = sandbox.run(&format!("test proposal {TARGET} --after ../after.py --format json")).json()["id"]
        .as_str()
        .unwrap()
        .to_owned();
    // It is named as a temporary file is, and must stay.
    fs::write(sandbox.path("shop/.cart.py.backup"), "mine").unwrap();
    let is_applied = || sandbox.run("docs proposal --format json").json()["proposals"][0]["state"] == "applied";
    for calls in ["write", "pwrite64", "fsync,fdatasync", "/^rename", "/^unlink", "fchmod"] {
        for step in 1.. {
            let killed = ["apply", "revert"].map(|verb| {
                let (plain, mut traced) = (sandbox.command(&format!("{verb} proposal {id}")), Command::new("strace"));
                traced
                    .args(["-o", "/dev/null", "-e", &format!("inject={calls}:signal=KILL:when={step}")])
                    .arg(plain.get_program());
                traced
                    .args(plain.get_args())
                    .envs(plain.get_envs().filter_map(|(name, own)| Some((name, own?))))
                    .current_dir(sandbox.path(""));
                let status = traced.output().unwrap().status;
                assert!(status.code().is_none_or(|code| code == 0));
                assert_eq!(source(), versions[usize::from(is_applied())], "{verb} at {calls} {step}");
                seen.extend((!status.success()).then(|| (verb, source() == versions[1])));
                assert_eq!(sandbox.run(&format!("{verb} proposal {id}")).status, 0);
                assert!(is_applied() == (verb == "apply") && source() == versions[usize::from(verb == "apply")]);
                assert_eq!(fs::read_dir(sandbox.path("shop")).unwrap().count(), 4);
                !status.success()
            });
            if killed == [false; 2] {
                break;
            }
        }
    }
    assert_eq!(seen.len(), 4, "each was killed before and after the rename");
}

#[test]
#[ignore = "downloads click and pytest"]
fn the_tutorial_runs_as_it_is_written() {
    let (sandbox, text) = (Sandbox::new(), include_str!("../../../../docs/tutorial.md"));
    let script: String = text.split("```sh\n").skip(1).map(|own| own.split("```").next().unwrap()).collect();
    sandbox.script("codeatlas", &format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_codeatlas")));
    let mut bash = Command::new("bash");
    bash.args(["-ec", &script]).current_dir(sandbox.beside("bin")).env("CODEATLAS_STATE_DIR", sandbox.beside("state"));
    bash.env("CODEATLAS_CACHE_DIR", sandbox.beside("cache"))
        .env("PATH", format!("{}:{}", sandbox.beside("bin").display(), std::env::var("PATH").unwrap()));
    let outcome = Outcome::of(&mut bash);
    assert_eq!(outcome.status, 0, "{}{}", outcome.stdout, outcome.stderr);
    for expected in [
        "Passed: 530 contracts",
        "reject[tests]",
        "# Morning brief\n\n3 proposals: 3 merge",
        "4 proposals: 3 merge, 0 review, 1 reject",
    ] {
        assert!(outcome.stdout.contains(expected), "{expected}: {}", outcome.stdout);
    }
}
