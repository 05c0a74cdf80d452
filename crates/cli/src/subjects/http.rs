//! The subject `http`.

use anyhow::Result;
use clap::Args;
use codeatlas::{BaselineHttp, CheckHttp, DiffHttp, DocsHttp, EarlierHttp, InitHttp, InspectHttp};

use super::comparison::Comparison;
use super::with;
use crate::arguments::Arguments;
use crate::output::run;

#[derive(Args)]
pub struct Scan {
    /// List only the paths that match a pattern such as '/v1/**'; repeatable
    #[arg(long, value_name = "PATTERN")]
    path: Vec<String>,
    /// List only this operation; repeatable
    #[arg(long, value_name = "METHOD /path")]
    operation: Vec<String>,
}

impl Scan {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut scan = codeatlas::ScanHttp::default();
        (scan.languages, scan.paths, scan.operations) =
            (arguments.language.clone(), self.path.clone(), self.operation.clone());
        run(arguments, scan)
    }
}

#[derive(Args)]
pub struct Usage {}

impl Usage {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        run(arguments, with(|request: &mut codeatlas::UsageHttp| request.languages = arguments.language.clone()))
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
        let mut diff = DiffHttp::new(self.comparison.earlier(EarlierHttp::File, EarlierHttp::Base)?);
        (diff.languages, diff.exact) = (arguments.language.clone(), self.comparison.exact);
        run(arguments, diff)
    }
}

#[derive(Args)]
pub struct Inspect {
    /// 'METHOD /path', /path, an operationId or a handler as PATH#SYMBOL, each after an optional CONTRACT::
    #[arg(required = true, value_name = "TARGET")]
    targets: Vec<String>,
    /// Follow references to schemas this far
    #[arg(long, value_name = "N", default_value_t = InspectHttp::DEPTH)]
    depth: usize,
    /// List at most this many schemas
    #[arg(long, value_name = "N", default_value_t = InspectHttp::MAX_NODES)]
    max_nodes: usize,
}

impl Inspect {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        // Without quotes, the shell makes two words of an operation.
        let is_split = |left: &String, right: &String| {
            left.rsplit("::")
                .next()
                .is_some_and(|method| codeatlas::internal::operation_key(&format!("{method} {right}")).is_some())
                && !left.contains(' ')
        };
        let mut inspect = InspectHttp::new(self.targets.chunk_by(is_split).map(|words| words.join(" ")));
        (inspect.languages, inspect.depth, inspect.max_nodes) =
            (arguments.language.clone(), self.depth, self.max_nodes);
        run(arguments, inspect)
    }
}

#[derive(Args)]
pub struct Docs {
    /// Write nothing, and fail unless the file of --out is up to date
    #[arg(long)]
    check: bool,
}

impl Docs {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let request = with(|docs: &mut DocsHttp| docs.languages = arguments.language.clone());
        super::docs::publish(arguments, "http", request, self.check, None)
    }
}

pub fn baseline(arguments: &Arguments) -> Result<bool> {
    run(arguments, with(|baseline: &mut BaselineHttp| baseline.languages = arguments.language.clone()))
}

pub fn check(arguments: &Arguments, options: codeatlas::CheckOptions) -> Result<bool> {
    run(arguments, with(|check: &mut CheckHttp| check.options = options))
}

pub fn init(arguments: &Arguments, write: bool) -> Result<bool> {
    run(arguments, with(|init: &mut InitHttp| init.write = write))
}
