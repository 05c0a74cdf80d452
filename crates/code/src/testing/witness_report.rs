//! The report of `check tests`.

use std::io;

use codeatlas_model::contract::{CallableContract, SymbolKind};
use codeatlas_model::finding::Finding;
use codeatlas_model::language::LanguageName;
use codeatlas_model::spelled;
use codeatlas_report::text::{BOLD, DIM, Text, plain, verdict};
use codeatlas_report::{FINDING_FORMATS, Format, Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use super::TestSelection;
use crate::report::{BaseSummary, BaselineSummary};

/// How many entries of each kind text output shows.
const SHOWN: usize = 15;

/// The evidence that tests use each public symbol.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TestWitnessReport {
    /// Whether nothing gates.
    pub passed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<BaseSummary>,
    /// The tests that the change since the merge base needs.
    #[serde(flatten)]
    pub selection: Option<TestSelection>,
    pub summary: WitnessSummary,
    /// By path and line.
    pub symbols: Vec<SymbolWitness>,
    /// By path and line.
    pub findings: Vec<Finding>,
}

/// The number of public symbols with each status, and of detached tests, contexts and subjects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WitnessSummary {
    pub observed: usize,
    pub declared_only: usize,
    pub unwitnessed: usize,
    pub unknown: usize,
    pub detached: usize,
}

/// One public declaration.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SymbolWitness {
    /// A selector, as `trace code` takes it.
    pub node_id: String,
    pub path: String,
    pub line: u32,
    pub symbol: String,
    pub kind: SymbolKind,
    pub language: LanguageName,
    pub status: WitnessStatus,
    /// A test or set-up file that uses it, or that may.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// Whether that file names it, rather than code that uses it.
    pub direct: bool,
    /// The context that declares it a subject, or why nothing is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callable: Option<CallableContract>,
}

spelled! {
    /// What shows that a test uses a symbol.
    WitnessStatus {
        /// References lead to it from a test.
        Observed = "observed",
        /// None do, and it lies in a declared subject of a test context.
        DeclaredOnly = "declared_only",
        /// A test may reach it in a way that static analysis cannot follow.
        Unknown = "unknown",
        /// Nothing.
        Unwitnessed = "unwitnessed",
    }
}

impl Report for TestWitnessReport {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        TestSelection::write_in_check(text, self.selection.as_ref(), self.base.as_ref())?;
        text.findings(&self.findings, SHOWN)?;
        for status in [WitnessStatus::DeclaredOnly, WitnessStatus::Unknown].into_iter().filter(|_| self.base.is_none())
        {
            let symbols: Vec<_> = self.symbols.iter().filter(|symbol| symbol.status == status).collect();
            if symbols.is_empty() {
                continue;
            }
            text.line(format_args!("{BOLD}{status}{BOLD:#}: {}", symbols.len()))?;
            for SymbolWitness { path, line, symbol, reason, .. } in symbols.iter().take(SHOWN) {
                let reason = plain(reason.as_deref().unwrap_or(""));
                text.line(format_args!("  {}:{line}  {}  {DIM}{reason}{DIM:#}", plain(path), plain(symbol)))?;
            }
            text.more(symbols.len(), SHOWN)?;
            text.line("")?;
        }
        let WitnessSummary { observed, declared_only, unwitnessed, unknown, detached } = self.summary;
        text.line(format_args!(
            "{}: of {}, {observed} observed, {declared_only} declared only, {unknown} unknown, {unwitnessed} unwitnessed; \
             {detached} detached",
            verdict(self.passed),
            counted(observed + declared_only + unwitnessed + unknown, "public symbol")
        ))?;
        self.base.iter().try_for_each(|base| base.write_text(text))?;
        if let Some(baseline) = &self.baseline {
            text.line(format_args!("The baseline hides {}", counted(baseline.known, "finding")))?;
        }
        if self.findings.len().max(unknown).max(declared_only) > SHOWN && self.base.is_none() {
            text.next("See everything", "check tests --format json")?;
        }
        Ok(())
    }

    fn findings(&self) -> Option<&[Finding]> {
        Some(&self.findings)
    }

    fn passed(&self) -> bool {
        self.passed
    }
}
