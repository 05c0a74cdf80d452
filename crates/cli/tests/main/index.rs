//! The index between processes.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::sandbox::{DEAD, Outcome, Sandbox};

const CHECK: &str = "check code --format json";

fn metrics(command: &mut std::process::Command) -> Value {
    serde_json::from_str(&Outcome::of(command.env("CODEATLAS_METRICS", "1")).stderr).unwrap()
}

fn without_index(sandbox: &Sandbox) -> String {
    Outcome::of(sandbox.command(CHECK).env("CODEATLAS_SOURCE_INDEX", "off")).stdout
}

#[test]
fn eight_runs_at_once_agree() {
    let sandbox = Sandbox::new();
    for round in 0..4 {
        sandbox.write(&format!("src/extra{round}.js"), "import './main.js';\n");
        let runs: Vec<_> = (0..8)
            .map(|_| sandbox.command(CHECK).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
            .collect();
        let expected = without_index(&sandbox);
        for run in runs {
            let output = run.wait_with_output().unwrap();
            assert_eq!((String::from_utf8(output.stdout).unwrap(), output.stderr.len()), (expected.clone(), 0));
        }
        assert_eq!(metrics(&mut sandbox.command(CHECK))["queries_executed"], 0);
    }
}

/// A limit on file size ends the process by a signal in the middle of a write.
#[cfg(unix)]
#[test]
fn a_kill_during_a_write_loses_nothing() {
    let sandbox = Sandbox::new();
    for number in 0..200 {
        sandbox.write(&format!("src/file{number}.js"), "export const value = 1;\n");
    }
    let mut kills = 0;
    for blocks in [1, 8, 40, 70, 90, 120, 160, 240] {
        sandbox.write("src/main.js", format!("import './file{blocks}.js';\n"));
        let template = sandbox.command(CHECK);
        let mut limited = std::process::Command::new("sh");
        limited
            .arg("-c")
            .arg(format!("ulimit -c 0; ulimit -f {blocks}; exec \"$0\" {CHECK}"))
            .arg(template.get_program());
        limited
            .envs(template.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .current_dir(sandbox.path(""));
        kills += usize::from(limited.output().unwrap().status.code().is_none());
        assert_eq!(sandbox.run(CHECK).stdout, without_index(&sandbox), "{blocks} blocks");
    }
    assert!(kills >= 2, "only {kills} runs were killed");
}

#[cfg(unix)]
#[test]
fn a_read_only_cache_is_read_and_warned_of() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    assert_eq!(Outcome::of(&mut sandbox.unprivileged(CHECK)).stderr, "");
    let folder = sandbox.beside("cache/codeatlas/source-index/v1");
    let allow = |mode| {
        for path in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).chain([folder.clone()]) {
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        }
    };
    allow(0o555);
    sandbox.write("src/orphan.js", "export const somebody = 2;\n");
    let outcome = Outcome::of(&mut sandbox.unprivileged(&format!("{CHECK} --verbose")));
    allow(0o755);
    assert_eq!((outcome.status, outcome.gating()), (1, DEAD.map(String::from).to_vec()));
    assert!(
        outcome.stderr.starts_with("warning: cannot save the index") && outcome.stderr.contains("Parsed 1 of"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn the_environment_is_checked() {
    let sandbox = Sandbox::new();
    let (inside, around) = (sandbox.path("cache").display().to_string(), sandbox.beside("").display().to_string());
    for (name, value, expected) in [
        ("CODEATLAS_SOURCE_INDEX_DIR", "relative", "absolute"),
        ("CODEATLAS_SOURCE_INDEX_DIR", &inside, "overlaps"),
        ("CODEATLAS_SOURCE_INDEX_DIR", &around, "overlaps"),
        ("CODEATLAS_CACHE_DIR", "cache", "overlaps"),
        ("CODEATLAS_SOURCE_INDEX_MAX_BYTES", "1000", "16 MiB"),
        ("CODEATLAS_SOURCE_INDEX_MAX_BYTES", "lots", "16 MiB"),
    ] {
        let outcome = Outcome::of(sandbox.command(CHECK).env(name, value));
        assert!(outcome.status == 2 && outcome.stderr.contains(expected), "{name}={value}: {}", outcome.stderr);
    }
    for value in ["0", "false", "OFF"] {
        assert_eq!(metrics(sandbox.command(CHECK).env("CODEATLAS_SOURCE_INDEX", value))["writes"], 0);
    }
    assert!(!sandbox.beside("cache").exists());
}

#[test]
fn the_least_recently_used_index_is_evicted() {
    let sandbox = Sandbox::new();
    let folder = sandbox.beside("indexes");
    fs::create_dir(&folder).unwrap();
    let other = |digit: &str, days: u64| {
        let path = folder.join(format!("{0}-{0}.index", digit.repeat(16)));
        let file = fs::File::create(&path).unwrap();
        file.set_len(10 << 20).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
        path
    };
    let (newer, older) = (other("1", 1), other("2", 2));
    let mut check = sandbox.command(CHECK);
    let record =
        metrics(check.env("CODEATLAS_SOURCE_INDEX_DIR", &folder).env("CODEATLAS_SOURCE_INDEX_MAX_BYTES", "16777216"));
    assert_eq!((newer.exists(), older.exists()), (true, false));
    assert!(record["cache_bytes"].as_u64() < record["max_cache_bytes"].as_u64());
    assert_eq!(metrics(&mut check)["graph_hits"], 1);
}
