//! Finds the tools, and installs the peers that are missing.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::definitions::Tool;

/// What the placeholders in a tool's definition stand for.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub binary: &'a Path,
    pub peers: &'a Path,
}

impl Places<'_> {
    pub fn command(self, tool: &Tool, cache: &Path) -> Command {
        let mut command = Command::new(self.program(tool));
        command.args(tool.command.iter().skip(1).map(|word| self.fill(word, cache)));
        command.envs(tool.environment.iter().map(|(name, value)| (name, self.fill(value, cache))));
        command
    }

    /// Makes a tool ready to run, and returns the version that it reports.
    pub fn prepare(self, tool: &Tool) -> Result<String> {
        let program = self.program(tool);
        if !Path::new(&program).exists() {
            self.install(tool)?;
        }
        let output = Command::new(&program).arg("--version").envs(&tool.environment).output();
        let output = output.with_context(|| format!("cannot start {program}"))?;
        ensure!(output.status.success(), "`{program} --version` failed");
        let text = String::from_utf8_lossy(&output.stdout);
        let version =
            text.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit())).unwrap_or("?");
        let as_pinned = tool.version.is_empty() || tool.version == version;
        Ok(if as_pinned { version.to_owned() } else { format!("{version} (not the pinned {})", tool.version) })
    }

    fn install(self, tool: &Tool) -> Result<()> {
        // Standard output is kept for the tables.
        let run = |command: &mut Command| crate::run(command.stdout(std::io::stderr()));
        if !tool.npm.is_empty() {
            std::fs::create_dir_all(self.peers)?;
            run(Command::new("npm").args(["install", "--save-exact", "--prefix"]).arg(self.peers).args(&tool.npm))?;
        }
        if !tool.pip.is_empty() {
            let python = crate::setup::virtual_environment(&self.peers.join("venv"))?;
            run(Command::new(python).args(["-m", "pip", "install"]).args(&tool.pip))?;
        }
        Ok(())
    }

    fn program(self, tool: &Tool) -> String {
        self.fill(tool.command.first().map_or("", String::as_str), Path::new(""))
    }

    fn fill(self, word: &str, cache: &Path) -> String {
        let places = [("{binary}", self.binary), ("{peers}", self.peers), ("{cache}", cache)];
        places.iter().fold(word.to_owned(), |word, (name, place)| word.replace(name, &place.to_string_lossy()))
    }
}
