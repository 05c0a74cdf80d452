//! The subject `audit`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use codeatlas::CheckOptions;
use codeatlas::audit::{
    AuditPass, AuditScope, CheckAudit, DocsAudit, InitAudit, MergeLedgers, NextAudit, RecordAudit, RunAudit, ScanAudit,
    StatusAudit,
};
use codeatlas::models::Shard;

use super::docs::publish;
use super::models::Models;
use super::values::{one_of, positive, read_input};
use super::with;
use crate::arguments::Arguments;
use crate::output::{run, run_to_end};

#[derive(Args)]
pub struct Scope {
    /// Count only the results of this model [default: engine.model, or else any]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Take only the share I of N of the units
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

#[derive(Args)]
pub struct Status {
    /// Tell how many calls and tokens the open units take
    #[arg(long)]
    estimate: bool,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Args)]
pub struct Docs {
    /// Write nothing, and fail unless the file of --out is up to date
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Args)]
pub struct Next {
    /// Hand out this many
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = positive())]
    batch: usize,
    /// The pass to take them from
    #[arg(long, default_value = "file", ignore_case = true, value_parser = one_of(AuditPass::ALL, AuditPass::as_str))]
    pass: AuditPass,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Args)]
pub struct Record {
    /// An id from `next audit`
    #[arg(required_unless_present = "merge", requires = "findings")]
    unit: Option<String>,
    /// The JSON array that the unit asks for; - is stdin
    #[arg(long, value_name = "FILE")]
    findings: Option<PathBuf>,
    /// The model that wrote it [default: engine.model]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Add all that these ledgers hold
    #[arg(long, value_name = "LEDGER", num_args = 1.., conflicts_with_all = ["unit", "findings", "model"])]
    merge: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Run {
    /// Do only these passes [default: all]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of(AuditPass::ALL, AuditPass::as_str))]
    pass: Vec<AuditPass>,
    /// Take only the share I of N of the units
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    models: Models,
}

impl Scope {
    pub fn scan(&self, arguments: &Arguments) -> Result<bool> {
        let scope = self.read(arguments)?;
        run(arguments, with(|scan: &mut ScanAudit| scan.scope = scope))
    }

    pub fn check(&self, arguments: &Arguments, options: CheckOptions) -> Result<bool> {
        let scope = self.read(arguments)?;
        run(arguments, with(|check: &mut CheckAudit| (check.scope, check.options) = (scope, options)))
    }

    fn read(&self, arguments: &Arguments) -> Result<AuditScope> {
        all_languages(arguments)?;
        Ok(with(|scope: &mut AuditScope| (scope.model, scope.shard) = (self.model.clone(), self.shard)))
    }
}

impl Status {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let scope = self.scope.read(arguments)?;
        run(arguments, with(|status: &mut StatusAudit| (status.scope, status.estimate) = (scope, self.estimate)))
    }
}

impl Docs {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let scope = self.scope.read(arguments)?;
        publish(arguments, "audit", with(|docs: &mut DocsAudit| docs.scope = scope), self.check, None)
    }
}

impl Next {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let scope = self.scope.read(arguments)?;
        run(
            arguments,
            with(|next: &mut NextAudit| (next.scope, next.pass, next.batch) = (scope, self.pass, self.batch)),
        )
    }
}

impl Record {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let (Some(unit), Some(file)) = (&self.unit, &self.findings) else {
            return run(arguments, with(|merge: &mut MergeLedgers| merge.ledgers = self.merge.clone()));
        };
        let mut record = RecordAudit::new(unit, read_input(file)?);
        record.model = self.model.clone();
        run(arguments, record)
    }
}

impl Run {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        all_languages(arguments)?;
        let mut request = RunAudit::default();
        (request.models, request.shard, request.passes) = (self.models.read(arguments)?, self.shard, self.pass.clone());
        run_to_end(arguments, request, |report| report.run.obstacle.clone())
    }
}

pub fn init(arguments: &Arguments, write: bool) -> Result<bool> {
    run(arguments, with(|init: &mut InitAudit| init.write = write))
}

fn all_languages(arguments: &Arguments) -> Result<()> {
    ensure!(arguments.language.is_empty(), "an audit covers every language; narrow it with `audit.exclude` or a lens");
    Ok(())
}
