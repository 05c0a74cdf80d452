//! `scan code`, `baseline code` and `diff code`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use codeatlas::{BaselineCode, DiffCode, EarlierApi, ScanCode, ScanScope};

use super::comparison::Comparison;
use super::with;
use crate::arguments::Arguments;
use crate::output::run;

#[derive(Args)]
pub struct Scan {
    /// Which code to list
    #[arg(long, default_value = "public", ignore_case = true)]
    scope: Scope,
    /// Add private and internal declarations
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Scope {
    /// What consumers can import
    Public,
    /// Every source file but tests and generated code
    Source,
}

impl Scan {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut scan = ScanCode::default();
        scan.languages = arguments.language.clone();
        scan.scope = if self.scope == Scope::Source { ScanScope::Source } else { ScanScope::Public };
        scan.all = self.all;
        run(arguments, scan)
    }
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    comparison: Comparison,
    /// Take what a commit would hold now: leave out unstaged edits and untracked files
    #[arg(long)]
    pub staged: bool,
}

impl Diff {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut diff = DiffCode::new(self.comparison.earlier(EarlierApi::File, EarlierApi::Base)?);
        diff.languages = arguments.language.clone();
        diff.exact = self.comparison.exact;
        run(arguments, diff)
    }
}

pub fn baseline(arguments: &Arguments) -> Result<bool> {
    run(arguments, with(|baseline: &mut BaselineCode| baseline.languages = arguments.language.clone()))
}
