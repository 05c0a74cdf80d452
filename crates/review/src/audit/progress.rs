//! The reports of `scan`, `status`, `next` and `record audit`.

use std::collections::BTreeMap;
use std::io;

use codeatlas_model::BYTES_PER_TOKEN;
use codeatlas_report::text::{BOLD, DIM, Text, plain, quoted};
use codeatlas_report::{Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use super::files::{SkipReason, SkippedFile};
use super::plan::{AuditPass, Plan, Unit};
use crate::{Coverage, History, OpenUnit, UnitState};

/// How far an audit is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditProgress {
    /// Of the pass over files, which covers every line. Each part of a large file counts.
    pub coverage: Coverage,
    pub flows: Coverage,
    /// One for each finding so far.
    pub refutations: Coverage,
    /// The findings that are neither refuted nor dismissed.
    pub standing: usize,
    /// The units that were tried and are still open.
    pub failures: Vec<OpenUnit>,
}

/// The units of an audit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditScan {
    #[serde(flatten)]
    pub progress: AuditProgress,
    pub units: Vec<AuditUnit>,
    /// Images, archives and lock files are not listed.
    pub skipped: Vec<SkippedFile>,
}

/// A file, a part of one, or a flow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditUnit {
    /// Its name, `@`, and its version.
    pub id: String,
    pub path: String,
    pub pass: AuditPass,
    pub state: UnitState,
    /// Of a flow, these are the lines of its entry point.
    pub line: u32,
    pub end_line: u32,
}

/// Coverage, and what the rest would cost.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditStatus {
    /// What is checked out. The audit is of the working tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(flatten)]
    pub progress: AuditProgress,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimate: Option<AuditEstimate>,
}

/// What the open units would cost. Each new finding adds a call to refute it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditEstimate {
    pub calls: usize,
    /// The bytes of their packs, divided by four.
    pub tokens: usize,
}

/// Units for an agent to work on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditBatch {
    #[serde(flatten)]
    pub progress: AuditProgress,
    pub pass: AuditPass,
    /// Empty once the pass is done.
    pub units: Vec<HandedUnit>,
}

/// A unit with all that a model needs for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HandedUnit {
    /// For `record audit`.
    pub id: String,
    pub path: String,
    /// The task, the lenses, the context, the numbered source and the form of the reply.
    pub pack: String,
}

/// What was added to the ledger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditRecord {
    /// The id of the unit, unless ledgers were merged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// How many entries are new.
    pub added: usize,
    #[serde(flatten)]
    pub progress: AuditProgress,
}

impl Plan {
    pub fn progress(&self, history: &History) -> AuditProgress {
        let refutations = self.units_of(AuditPass::Refutation, history);
        let all = || self.units.iter().chain(&refutations);
        let of = |pass| history.coverage(all().filter(|unit| unit.pass == pass).map(|unit| &unit.key));
        AuditProgress {
            coverage: of(AuditPass::File),
            flows: of(AuditPass::Flow),
            refutations: of(AuditPass::Refutation),
            standing: self.findings(history).iter().filter(|own| own.stands()).count(),
            failures: all().filter_map(|unit| history.failure(&unit.key)).collect(),
        }
    }

    pub fn scan(self, history: &History) -> AuditScan {
        let listed = |unit: &Unit| {
            let ((line, end_line), state) = (unit.excerpts[0].lines().into_inner(), history.state(&unit.key));
            AuditUnit { id: unit.id(), path: unit.path.clone(), pass: unit.pass, state, line, end_line }
        };
        AuditScan {
            progress: self.progress(history),
            units: self.units.iter().map(listed).collect(),
            skipped: self.skipped,
        }
    }

    /// It estimates the cost of `open`, if that is given.
    pub fn status(&self, history: &History, commit: Option<String>, open: Option<&[Unit]>) -> AuditStatus {
        let estimate = open.map(|open| AuditEstimate {
            calls: open.len(),
            tokens: open.iter().map(|unit| unit.pack().len().div_ceil(BYTES_PER_TOKEN)).sum(),
        });
        AuditStatus { commit, progress: self.progress(history), estimate }
    }

    pub fn batch(&self, history: &History, pass: AuditPass, units: &[Unit]) -> AuditBatch {
        let handed = |unit: &Unit| HandedUnit { id: unit.id(), path: unit.path.clone(), pack: unit.pack() };
        AuditBatch { progress: self.progress(history), pass, units: units.iter().map(handed).collect() }
    }

    pub fn record(&self, history: &History, unit: Option<String>, added: usize) -> AuditRecord {
        AuditRecord { unit, added, progress: self.progress(history) }
    }
}

impl AuditProgress {
    #[doc(hidden)]
    pub fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        OpenUnit::write_text(&self.failures, text)?;
        text.line(format_args!("{BOLD}Files{BOLD:#}        {}", self.coverage))?;
        text.line(format_args!("{BOLD}Flows{BOLD:#}        {}", self.flows))?;
        text.line(format_args!("{BOLD}Refutations{BOLD:#}  {}", self.refutations))?;
        text.line(format_args!("{BOLD}Findings{BOLD:#}     {} standing", self.standing))
    }

    /// The first that has an open unit.
    fn open_pass(&self) -> Option<AuditPass> {
        let all = [self.coverage, self.flows, self.refutations].into_iter().zip(AuditPass::ALL);
        all.filter(|(own, _)| own.done < own.total).map(|(_, pass)| *pass).next()
    }

    fn write_next(&self, text: &mut Text<'_>) -> io::Result<()> {
        match self.open_pass() {
            Some(AuditPass::File) => text.next("Next", "next audit"),
            Some(pass) => text.next("Next", &format!("next audit --pass {pass}")),
            None => text.next("Read the findings", "docs audit"),
        }
    }
}

impl Report for AuditScan {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let mut by_reason: BTreeMap<SkipReason, Vec<&str>> = BTreeMap::new();
        self.skipped.iter().for_each(|own| by_reason.entry(own.reason).or_default().push(&own.path));
        for (reason, files) in by_reason {
            let (count, example) = (counted(files.len(), "file"), plain(files[0]));
            text.line(format_args!("{DIM}Left out as {reason}: {count}, such as {example}{DIM:#}"))?;
        }
        self.progress.write_text(text)?;
        match self.progress.open_pass() {
            Some(_) => text.next("What the rest would cost", "status audit --estimate"),
            None => Ok(()),
        }
    }
}

impl Report for AuditStatus {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        if let Some(commit) = &self.commit {
            text.line(format_args!("{DIM}The working tree at {commit:.12}{DIM:#}"))?;
        }
        self.progress.write_text(text)?;
        match self.estimate {
            Some(AuditEstimate { calls, tokens }) => text.line(format_args!(
                "The rest takes {} and about {tokens} tokens of input, and one more call for each finding",
                counted(calls, "call")
            )),
            None => Ok(()),
        }
    }
}

impl Report for AuditBatch {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        for unit in &self.units {
            text.document(&unit.pack)?;
            text.line("")?;
            text.next("Save the reply, and run", &format!("record audit {} --findings FILE", quoted(&unit.id)))?;
            text.line("")?;
        }
        if self.units.is_empty() {
            text.line(format_args!("No unit of the {} pass is left", self.pass))?;
            self.progress.write_next(text)?;
        }
        Ok(())
    }
}

impl Report for AuditRecord {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        match &self.unit {
            Some(unit) => text.line(format_args!("Recorded {}. Files: {}", plain(unit), self.progress.coverage))?,
            None => {
                text.line(format_args!("Merged {}", counted(self.added, "new entry")))?;
                self.progress.write_text(text)?;
            }
        }
        self.progress.write_next(text)
    }
}
