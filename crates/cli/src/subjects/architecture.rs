//! The subject `architecture`.

use std::path::{self, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use codeatlas::{
    ApprovalScope, ArchitectureInspection, ArchitectureMode, ArchitectureModules, BaselineArchitecture,
    CheckArchitecture, DiffArchitecture, Format, InitArchitecture, InspectArchitecture, LockArchitecture, Report,
    ScanArchitecture,
};

use super::values::one_of;
use super::with;
use crate::arguments::Arguments;
use crate::output::{format, run, run_as};

#[derive(Args)]
struct Modules {
    /// The root modules [default: `architecture.modules` of the configuration]
    #[arg(value_name = "MODULE")]
    roots: Vec<PathBuf>,
    /// The folder that every module must lie in [default: the root]
    #[arg(long, value_name = "PATH")]
    source_root: Option<PathBuf>,
}

#[derive(Args)]
struct Mode {
    /// Take accepted declarations only, or proposed and unresolved ones too; a review gates nothing
    #[arg(long, default_value = "governing", ignore_case = true)]
    #[arg(value_parser = one_of(ArchitectureMode::ALL, ArchitectureMode::as_str))]
    mode: ArchitectureMode,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    modules: Modules,
    #[command(flatten)]
    mode: Mode,
}

#[derive(Args)]
pub struct Baseline {
    #[command(flatten)]
    modules: Modules,
    #[command(flatten)]
    mode: Mode,
    /// Also write the lock, which holds the digest of each module
    #[arg(long, value_name = "FILE")]
    lock_out: Option<PathBuf>,
}

#[derive(Args)]
pub struct Scan {
    #[command(flatten)]
    modules: Modules,
    /// Your name for the repository
    #[arg(long, value_name = "ID")]
    repository_id: String,
    /// Your name for this observation
    #[arg(long, value_name = "ID")]
    observation_id: String,
    /// The full id of the commit that is checked out
    #[arg(long, value_name = "SHA")]
    source_commit: String,
    /// The time to record, such as 2026-01-31T12:00:00Z
    #[arg(long, value_name = "TIME")]
    observed_at: String,
}

#[derive(Args)]
pub struct Diff {
    /// The governing graph that `baseline architecture` wrote
    #[arg(long, value_name = "FILE")]
    against: PathBuf,
    /// The observation that `scan architecture` wrote
    #[arg(long, value_name = "FILE")]
    observation: PathBuf,
    /// Your name for this report
    #[arg(long, value_name = "ID")]
    conformance_id: String,
    /// The time that exceptions expire against, such as 2026-01-31T12:00:00Z
    #[arg(long, value_name = "TIME")]
    as_of: String,
    /// A file of exceptions; repeatable
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,
    /// Leave out what the graph also finds in the merge base with this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
}

#[derive(Args)]
pub struct Inspect {
    /// component:ID or capability:ID [default: all components, as Mermaid]
    target: Option<String>,
    #[command(flatten)]
    modules: Modules,
    #[command(flatten)]
    mode: Mode,
    /// List only the providers that are approved for this scope
    #[arg(long, value_name = "SCOPE", ignore_case = true)]
    #[arg(value_parser = one_of(ApprovalScope::ALL, ApprovalScope::as_str))]
    approval_scope: Option<ApprovalScope>,
    /// How many dependencies away from a component to look
    #[arg(long, value_name = "N", default_value = "1")]
    depth: usize,
}

impl Modules {
    fn read(&self) -> ArchitectureModules {
        with(|own: &mut ArchitectureModules| {
            (own.roots, own.source_root) = (self.roots.clone(), self.source_root.clone())
        })
    }
}

impl Check {
    pub fn run(&self, arguments: &Arguments, options: codeatlas::CheckOptions) -> Result<bool> {
        let mut check = CheckArchitecture::default();
        (check.modules, check.mode, check.options) = (self.modules.read(), self.mode.mode, options);
        run(arguments, check)
    }
}

impl Baseline {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut baseline = BaselineArchitecture::default();
        (baseline.modules, baseline.mode) = (self.modules.read(), self.mode.mode);
        let Some(file) = &self.lock_out else { return run(arguments, baseline) };
        let graph_file = arguments.out.as_ref().map(path::absolute).transpose()?;
        ensure!(
            graph_file != Some(path::absolute(file)?),
            "--out and --lock-out name the same file; give each its own"
        );
        run(arguments, baseline.clone())?;
        run_as(arguments, with(|lock: &mut LockArchitecture| lock.baseline = baseline), Format::Json, Some(file))
    }
}

impl Scan {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut scan = ScanArchitecture::default();
        scan.modules = self.modules.read();
        (scan.repository_id, scan.observation_id) = (self.repository_id.clone(), self.observation_id.clone());
        (scan.source_commit, scan.observed_at) = (self.source_commit.clone(), self.observed_at.clone());
        run(arguments, scan)
    }
}

impl Diff {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut diff = DiffArchitecture::default();
        (diff.against, diff.observation) = (self.against.clone(), self.observation.clone());
        (diff.conformance_id, diff.as_of) = (self.conformance_id.clone(), self.as_of.clone());
        (diff.policies, diff.languages, diff.base) =
            (self.policy.clone(), arguments.language.clone(), self.base.clone());
        run(arguments, diff)
    }
}

impl Inspect {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut inspect = InspectArchitecture::default();
        (inspect.modules, inspect.mode, inspect.target) = (self.modules.read(), self.mode.mode, self.target.clone());
        (inspect.approval_scope, inspect.depth) = (self.approval_scope, self.depth);
        let is_module = |word: &mut String| {
            let is_named = word.starts_with("component:") || word.starts_with("capability:");
            !is_named && [".yaml", ".yml"].iter().any(|ending| word.to_lowercase().ends_with(ending))
        };
        inspect.modules.roots.extend(inspect.target.take_if(is_module).map(PathBuf::from));
        let is_drawn = inspect.target.is_none() && arguments.format.is_none() && arguments.out.is_none();
        let format = if is_drawn { Format::Mermaid } else { format(arguments, ArchitectureInspection::FORMATS)? };
        run_as(arguments, inspect, format, arguments.out.as_deref())
    }
}

pub fn init(arguments: &Arguments, write: bool) -> Result<bool> {
    run(arguments, with(|init: &mut InitArchitecture| init.write = write))
}
