//! The subject `tests`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use codeatlas::{CheckTests, Runner, ScanTests, UsageTests};

use super::with;
use crate::arguments::Arguments;
use crate::output::run;

#[derive(Args)]
#[command(after_help = "With neither --changed nor --base, the change is what git has staged, unstaged and untracked.")]
pub struct Usage {
    /// A changed file or folder, relative to the root; repeatable
    #[arg(long, value_name = "PATH")]
    changed: Vec<PathBuf>,
    /// Take what changed since the merge base with this git revision, uncommitted work included
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Take what a commit would hold now: leave out unstaged edits and untracked files
    #[arg(long)]
    pub staged: bool,
    /// Print only the arguments for this runner, one run on each line, for `xargs -L1`
    #[arg(long, ignore_case = true)]
    runner: Option<Command>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Command {
    /// For `vitest run`
    Vitest,
    /// For `jest`
    Jest,
    /// For `pytest`
    Pytest,
    /// For `cargo nextest run`
    #[value(alias = "cargo")]
    Nextest,
    /// For `cargo test`: the doctests, which nextest does not run
    Rustdoc,
    /// For `go test`
    Go,
}

impl Usage {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut usage = UsageTests::default();
        usage.languages = arguments.language.clone();
        (usage.changed, usage.base) = (self.changed.clone(), self.base.clone());
        usage.runner = self.runner.map(|command| match command {
            Command::Vitest => Runner::Vitest,
            Command::Jest => Runner::Jest,
            Command::Pytest => Runner::Pytest,
            Command::Nextest => Runner::Cargo,
            Command::Rustdoc => Runner::Rustdoc,
            Command::Go => Runner::Go,
        });
        run(arguments, usage)
    }
}

pub fn scan(arguments: &Arguments) -> Result<bool> {
    run(arguments, with(|scan: &mut ScanTests| scan.languages = arguments.language.clone()))
}

pub fn check(arguments: &Arguments, options: codeatlas::CheckOptions) -> Result<bool> {
    run(arguments, with(|check: &mut CheckTests| check.options = options))
}
