//! `watch code` and `watch map`. The only time here is how long a test waits before it gives up.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::Value;

use crate::sandbox::{DEAD, Outcome, Sandbox};

struct Watcher {
    process: Child,
    /// Those of stdout and stderr.
    lines: Receiver<String>,
}

impl Watcher {
    fn start(sandbox: &Sandbox, line: &str) -> Watcher {
        let ((reader, writer), (sender, lines)) = (std::io::pipe().unwrap(), mpsc::channel());
        let process = sandbox.command(line).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        std::thread::spawn(move || BufReader::new(reader).lines().try_for_each(|line| sender.send(line.unwrap())));
        Watcher { process, lines }
    }

    /// States between two may be reported too.
    fn until(&self, wanted: &str, holds: impl Fn(&str) -> bool) {
        while !holds(&self.lines.recv_timeout(Duration::from_secs(60)).expect(wanted)) {}
    }

    fn until_gating(&self, expected: &[&str]) {
        self.until(&expected.join(" "), |line| {
            let outcome = Outcome { status: 0, stdout: line.to_owned(), stderr: String::new() };
            serde_json::from_str::<Value>(line).is_ok() && outcome.gating() == expected
        });
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

#[test]
fn atomic_saves_and_new_folders_are_seen() {
    for options in ["", " --poll 20"] {
        let sandbox = Sandbox::new();
        let watcher = Watcher::start(&sandbox, &format!("watch code --format json{options}"));
        watcher.until_gating(&DEAD);
        for name in ["first", "second"] {
            sandbox.write("src/.main.js.swap", format!("import './orphan.js';\nfunction {name}() {{}}"));
            fs::rename(sandbox.path("src/.main.js.swap"), sandbox.path("src/main.js")).unwrap();
            watcher.until_gating(&[&format!("src/main.js#{name}"), "src/orphan.js#nobody"]);
        }
        fs::remove_dir_all(sandbox.path("src")).unwrap();
        sandbox.write("src/main.js", "");
        sandbox.write("src/a/b/late.js", "");
        watcher.until_gating(&["src/a/b/late.js"]);
        sandbox.write("src/main.js", "import './a/b/late.js';");
        watcher.until_gating(&[]);
        sandbox.write("src/a/b/late.js", "function deep() {}");
        watcher.until_gating(&["src/a/b/late.js#deep"]);
    }
}

#[test]
fn branches_and_commits_are_seen() {
    let sandbox = Sandbox::new();
    ["init -q -b main", "add -A", "commit -qm one", "switch -qc work"].iter().for_each(|line| sandbox.git(line));
    sandbox.write("lib/extra.js", "");
    let watcher = Watcher::start(&sandbox, "watch code --format json");
    let against_head = Watcher::start(&sandbox, "watch code --base HEAD --format json");
    against_head.until_gating(&["lib/extra.js"]);
    ["add -A", "commit -qm two"].iter().for_each(|line| sandbox.git(line));
    against_head.until_gating(&[]);
    for _ in 0..2 {
        watcher.until_gating(&[&["lib/extra.js"], &DEAD[..]].concat());
        sandbox.git("switch -q main");
        watcher.until_gating(&DEAD);
        sandbox.git("switch -q work");
    }
    sandbox.write("lib/more.js", "");
    against_head.until_gating(&["lib/more.js"]);
}

#[test]
fn a_broken_configuration_passes() {
    let sandbox = Sandbox::new();
    let watcher = Watcher::start(&sandbox, "watch code --format json");
    watcher.until_gating(&DEAD);
    sandbox.write("codeatlas.json", "{ \"ignore\": ");
    watcher.until("an error", |line| line.starts_with("error: ") && line.contains("codeatlas.json:1:"));
    assert_eq!(sandbox.run("watch code").status, 2);
    sandbox.write("codeatlas.json", r#"{ "ignore": ["src/main.js"] }"#);
    watcher.until_gating(&DEAD[1..]);
}

#[test]
fn the_map_follows_the_source() {
    let sandbox = Sandbox::new();
    let watcher = Watcher::start(&sandbox, "watch map --out maps/shop");
    watcher.until("a map", |line| line.starts_with("Mapped 2 source files"));
    fs::rename(sandbox.path("src/orphan.js"), sandbox.path("src/adopted.js")).unwrap();
    watcher.until("a removal", |line| line.ends_with("in maps/shop, removed 1"));
    assert!(sandbox.path("maps/shop/src/adopted.js").exists() && !sandbox.path("maps/shop/src/orphan.js").exists());
    assert_eq!(sandbox.run("docs map --check --out maps/shop").status, 0);
}
