//! `diff postgres`.

use std::io;

use codeatlas_code::api::{summary_of_changes, write_changes};
use codeatlas_model::finding::Finding;
use codeatlas_postgres::live::{
    Earlier, Plan, PostgresBaseline, Receipt, RecordedContract, compare, findings, judge, plan,
};
use codeatlas_postgres::migrations::contracts;
use codeatlas_report::text::Text;
use codeatlas_report::{FINDING_FORMATS, Format, Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use super::replay::Job;
use super::{BaselinePostgres, DiffPostgres, EarlierPostgres};
use crate::base::Base;
use crate::baseline::read_versioned;
use crate::error::{Error, ErrorKind};
use crate::registry::Request;
use crate::repository::Repository;

const ADVISORY_LINES: usize = 10;

/// What changed in the PostgreSQL contracts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresDiffReport {
    /// Whether nothing gates.
    pub passed: bool,
    /// The merge base, under `--base`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_commit: Option<String>,
    /// The changes, and what the server refuses today. By path and line.
    pub findings: Vec<Finding>,
}

impl Request for DiffPostgres {
    type Output = PostgresDiffReport;
    const SCHEMA: &str = "codeatlas.postgres-diff/v1";

    fn answer(&self, repository: &mut Repository) -> Result<PostgresDiffReport, Error> {
        let (saved, base): (PostgresBaseline, _) = match &self.earlier {
            EarlierPostgres::File(file) => (read_versioned(file, BaselinePostgres::SCHEMA, "baseline postgres")?, None),
            EarlierPostgres::Baseline(saved) => (saved.clone(), None),
            EarlierPostgres::Base(revision) => (PostgresBaseline::default(), Some(repository.base(revision)?)),
        };
        let (jobs, config) = repository.postgres_jobs(self.target.as_deref())?;
        let expects_all = self.target.is_none();
        // Otherwise all would be new, and nothing could gate.
        let is_saved = |job: &&Job| saved.contracts().iter().any(|own| own.id == job.plan.contract);
        if let Some(job) = jobs.first().filter(|job| base.is_none() && !expects_all && !is_saved(job)) {
            let message = format!("the baseline has no contract `{}`; save one with this --target", job.plan.contract);
            return Err(Error::new(ErrorKind::Request, message));
        }
        let receipts = jobs.iter().map(Job::run).collect::<Result<Vec<_>, _>>()?;
        let contracts = match &base {
            Some(base) => &repository.postgres_at_base(base, (&jobs, &receipts), expects_all)?,
            None => saved.contracts(),
        };
        let now: Vec<(&Plan, &Receipt)> = jobs.iter().map(|job| &job.plan).zip(&receipts).collect();
        let mut found = compare(Earlier { contracts, is_saved: base.is_none(), expects_all }, &now);
        found.extend(now.iter().flat_map(|(plan, receipt)| findings(plan, receipt)));
        let (findings, base_commit) = (judge(&config, found, self.exact), base.map(|base| base.commit.clone()));
        Ok(PostgresDiffReport { passed: findings.iter().all(|finding| !finding.gates), base_commit, findings })
    }
}

impl Repository {
    /// Replays the contracts of the merge base, each where it runs today.
    fn postgres_at_base(
        &mut self,
        base: &Base,
        (jobs, receipts): (&[Job], &[Receipt]),
        expects_all: bool,
    ) -> Result<Vec<RecordedContract>, Error> {
        let plans: Vec<Plan> =
            self.analyse_base(base, |repo| (0..contracts(repo).all.len()).map(|at| plan(repo, at)).collect())?;
        let unusable = |cause: String| {
            let message = format!("at the merge base, {cause}; compare with another --base, or with --against FILE");
            Error::new(ErrorKind::Request, message)
        };
        let is_one_pair = plans.len() == 1 && jobs.len() == 1 && expects_all;
        let mut recorded = Vec::new();
        for plan in plans {
            let today = jobs.iter().zip(receipts).find(|(job, _)| job.plan.contract == plan.contract || is_one_pair);
            // With a configuration that git does not have, the base gets today's, whose sources may all be new.
            let is_new = plan.scripts.iter().all(|script| script.text.is_empty());
            let Some((job, receipt)) = today.filter(|_| !is_new) else {
                recorded.extend((!is_new).then(|| RecordedContract::new(&plan, &Receipt::default())));
                continue;
            };
            if let Some(cause) = plan.obstacle() {
                return Err(unusable(cause));
            }
            let earlier = Job { plan, target: job.target.clone() };
            let receipt = if earlier.plan == job.plan { receipt } else { &earlier.run()? };
            if let Some(fault) = receipt.failure.as_ref().and_then(|_| findings(&earlier.plan, receipt).pop()) {
                return Err(unusable(format!("{}:{}: {}", fault.path, fault.line, fault.message)));
            }
            recorded.push(RecordedContract::new(&earlier.plan, receipt));
        }
        Ok(recorded)
    }
}

impl Report for PostgresDiffReport {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let (changes, refused): (Vec<Finding>, Vec<Finding>) =
            self.findings.iter().cloned().partition(|finding| finding.compatibility.is_some());
        text.findings(&refused, ADVISORY_LINES)?;
        write_changes(text, &changes)?;
        let mut summary = summary_of_changes(&changes, "the PostgreSQL contracts");
        let faults = refused.iter().filter(|finding| finding.gates).count();
        summary.extend((faults > 0).then(|| format!(", and {}", counted(faults, "refused statement"))));
        let verdict = codeatlas_report::text::verdict(self.passed);
        text.line(format_args!("{verdict}: {summary}"))
    }

    fn findings(&self) -> Option<&[Finding]> {
        Some(&self.findings)
    }

    fn passed(&self) -> bool {
        self.passed
    }
}
