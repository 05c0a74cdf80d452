//! A small application with one dead file and one dead function, and a cache of its own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

pub struct Sandbox {
    folder: tempfile::TempDir,
}

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let sandbox = Sandbox { folder: tempfile::tempdir().unwrap() };
        sandbox.write("package.json", r#"{ "private": true, "scripts": { "start": "node src/main.js" } }"#);
        sandbox.write("src/main.js", "console.log(1);\n\nfunction forgotten() {}\n");
        sandbox.write("src/orphan.js", "export const nobody = 1;\n");
        sandbox
    }

    /// The files of a txtar archive that lie in `folder`, in place of the usual ones.
    pub fn unpacked(archive: &str, folder: &str) -> Sandbox {
        let sandbox = Sandbox { folder: tempfile::tempdir().unwrap() };
        let parts = archive.split("\n-- ").skip(1).filter_map(|part| part.strip_prefix(folder)?.split_once(" --"));
        parts.for_each(|(name, text)| sandbox.write(name, format!("{}\n", text.trim_start())));
        sandbox
    }

    /// A path beside the project.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.beside("project").join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// A shell script in the folder `bin` beside the project, which it knows as `$HERE`. Another process writes it, so that
    /// no thread of this one holds it open while it starts.
    pub fn script(&self, name: &str, body: &str) -> String {
        let file = self.beside("bin").join(name);
        fs::create_dir_all(self.beside("bin")).unwrap();
        let text = format!("#!/bin/sh\nHERE=${{0%/*}}\n{body}\n");
        let write = ["-c", "printf %s \"$1\" >\"$0\" && chmod +x \"$0\""];
        assert!(Command::new("sh").args(write).arg(&file).arg(text).status().unwrap().success());
        file.to_str().unwrap().to_owned()
    }

    pub fn git(&self, line: &str) {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(self.path(""));
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(line.split(' '));
        assert!(git.output().unwrap().status.success(), "git {line}");
    }

    pub fn commit(&self) {
        ["init -q -b main", "add -A", "commit -qm work"].iter().for_each(|line| self.git(line));
    }

    /// What a script left in `$HERE`.
    pub fn noted(&self, name: &str) -> String {
        fs::read_to_string(self.beside("bin").join(name)).unwrap_or_default()
    }

    pub fn command(&self, line: &str) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_codeatlas").into(), line)
    }

    /// A command that file permissions apply to, even where the tests run as root.
    #[cfg(unix)]
    pub fn unprivileged(&self, line: &str) -> Command {
        use std::os::unix::fs::{MetadataExt, PermissionsExt};
        use std::os::unix::process::CommandExt;
        if fs::metadata(self.folder.path()).unwrap().uid() != 0 {
            return self.command(line);
        }
        // Another process copies, so that no thread of this one holds the program open for writing while it starts.
        let program = self.beside("codeatlas");
        if !program.exists() {
            assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_codeatlas")).arg(&program).status().unwrap().success());
        }
        fs::set_permissions(self.folder.path(), fs::Permissions::from_mode(0o777)).unwrap();
        let mut command = self.command_of(program, line);
        command.uid(65534).gid(65534);
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }

    fn command_of(&self, program: PathBuf, line: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("CODEATLAS_CACHE_DIR", self.beside("cache"))
            .env("CODEATLAS_STATE_DIR", self.beside("state"))
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.current_dir(self.path("")).args(line.split(' '));
        command
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }

    /// The report of a command that succeeded, checked against its schema.
    pub fn report(&self) -> Value {
        assert!(self.status < 2, "{}", self.stderr);
        let report = self.json();
        validate(
            &report["schema_version"].as_str().unwrap().trim_start_matches("codeatlas.").replace('/', "."),
            &report,
        );
        report
    }

    /// The files and symbols that gate.
    pub fn gating(&self) -> Vec<String> {
        let json = self.json();
        let gating = json["findings"].as_array().unwrap().iter().filter(|finding| finding["gates"] == true);
        gating.map(|finding| finding["node_id"].as_str().unwrap().to_owned()).collect()
    }
}

pub fn validate(schema: &str, value: &Value) {
    let file = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("../../schemas/{schema}.schema.json"));
    let (mut compiler, mut compiled) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:schema", serde_json::from_slice(&fs::read(file).unwrap()).unwrap()).unwrap();
    let index = compiler.compile("urn:schema", &mut compiled).unwrap();
    compiled.validate(value, index).unwrap_or_else(|error| panic!("{schema}: {error:#}"));
}

pub const DEAD: [&str; 2] = ["src/main.js#forgotten", "src/orphan.js"];
