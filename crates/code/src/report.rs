//! The report of `usage code` and `check code`.

use std::collections::BTreeMap;
use std::io;

use codeatlas_model::BoundaryKind;
use codeatlas_model::finding::{BoundaryEffect, Finding};
use codeatlas_model::language::LanguageName;
use codeatlas_report::text::{BAD, BOLD, DIM, Text, plain, quoted, verdict};
use codeatlas_report::{FINDING_FORMATS, Format, Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use crate::testing::TestSelection;

/// How many advisories of a kind, and how many boundaries, text output shows.
const SHOWN_IN_CHECK: usize = 5;
const SHOWN_IN_USAGE: usize = 50;

/// Dead code and broken imports.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CodeReport {
    /// Whether nothing gates and every project that must be complete is. Only a check has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<BaseSummary>,
    /// The tests that the change since the merge base needs.
    #[serde(flatten)]
    pub selection: Option<TestSelection>,
    pub projects: Vec<ProjectSummary>,
    /// By path and line.
    pub findings: Vec<Finding>,
}

/// What a baseline took out of a check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BaselineSummary {
    /// Findings that are in the baseline, and left out of the report.
    pub known: usize,
    /// Entries of the baseline that match no finding.
    pub fixed: usize,
}

/// What `--base` compared with, and what that took out of a check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BaseSummary {
    /// The merge base.
    pub commit: String,
    /// The files that were added, edited, renamed or deleted since.
    pub changed_files: usize,
    /// Findings that the merge base has too, and that are left out of the report.
    pub known: usize,
    /// Findings of the merge base that no longer occur.
    pub fixed: usize,
}

/// A configured project, or a package that was found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ProjectSummary {
    pub id: String,
    pub root: String,
    pub completeness: Completeness,
    pub completeness_reasons: Vec<CompletenessReason>,
    /// Whether anything but `complete` fails a check.
    pub require_complete: bool,
    pub files: u32,
    pub symbols: u32,
    /// The number of files in each language.
    pub languages: BTreeMap<LanguageName, u32>,
}

/// How much of a project static analysis can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Completeness {
    /// No boundary limits it.
    Complete,
    Partial,
    /// It has no source file in a supported language.
    Unsupported,
}

/// A boundary: a place where static analysis stops.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CompletenessReason {
    pub path: String,
    pub line: u32,
    pub kind: BoundaryKind,
    pub effect: BoundaryEffect,
    pub message: String,
    /// What the effect applies to.
    pub reach: String,
}

impl CodeReport {
    pub(crate) fn new(projects: Vec<ProjectSummary>, findings: Vec<Finding>) -> CodeReport {
        CodeReport { passed: None, baseline: None, base: None, selection: None, projects, findings }
    }

    /// Makes this report a check.
    #[doc(hidden)]
    pub fn judge(&mut self) {
        let complete = !self.projects.iter().any(ProjectSummary::fails);
        self.passed = Some(complete && !self.findings.iter().any(|finding| finding.gates));
    }
}

impl BaseSummary {
    #[doc(hidden)]
    pub fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let (changed, known) = (counted(self.changed_files, "file"), counted(self.known, "older finding"));
        text.line(format_args!(
            "Since {:.10}: {changed} changed, {} fixed, {known} left out",
            self.commit,
            counted(self.fixed, "finding")
        ))
    }
}

impl ProjectSummary {
    fn fails(&self) -> bool {
        // Under `--base`, the reasons are those that the change introduced.
        self.require_complete
            && (self.completeness == Completeness::Unsupported || !self.completeness_reasons.is_empty())
    }

    /// Why the project fails a check, if it does.
    #[doc(hidden)]
    pub fn failure(&self) -> Option<String> {
        let cause = match self.completeness_reasons.len() {
            0 => "it has no source file in a supported language".to_owned(),
            count => format!("it has {}", counted(count, "boundary")),
        };
        self.fails().then(|| format!("The project `{}` must be complete, and {cause}", self.id))
    }
}

impl Report for CodeReport {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        TestSelection::write_in_check(text, self.selection.as_ref(), self.base.as_ref())?;
        write_findings_text(
            text,
            self.passed,
            self.baseline.as_ref(),
            self.base.as_ref(),
            &self.projects,
            &self.findings,
        )
    }

    fn findings(&self) -> Option<&[Finding]> {
        Some(&self.findings)
    }

    fn failures(&self) -> Vec<String> {
        self.projects.iter().filter(|_| self.passed.is_some()).filter_map(ProjectSummary::failure).collect()
    }

    fn passed(&self) -> bool {
        self.passed != Some(false)
    }
}

/// What gates, the advisories, the boundaries, a summary, and the next command.
pub fn write_findings_text(
    text: &mut Text<'_>,
    passed: Option<bool>,
    baseline: Option<&BaselineSummary>,
    base: Option<&BaseSummary>,
    projects: &[ProjectSummary],
    findings: &[Finding],
) -> io::Result<()> {
    let shown = if passed.is_some() { SHOWN_IN_CHECK } else { SHOWN_IN_USAGE };
    for project in projects.iter().filter(|_| passed.is_some()) {
        if let Some(failure) = project.failure() {
            text.line(format_args!("{BAD}error[require_complete]{BAD:#}{BOLD}: {}{BOLD:#}", plain(&failure)))?;
            write_boundaries(text, project.completeness_reasons.iter().collect(), SHOWN_IN_USAGE)?;
        }
    }
    text.findings(findings, shown)?;
    let others = projects.iter().filter(|project| passed.is_none() || !project.fails());
    let boundaries: Vec<_> = others.flat_map(|project| &project.completeness_reasons).collect();
    let cut = boundaries.len() > shown || findings.iter().filter(|finding| !finding.gates).count() > shown;
    if !boundaries.is_empty() {
        text.line(format_args!("{BOLD}boundaries{BOLD:#}: {}", boundaries.len()))?;
        write_boundaries(text, boundaries, shown)?;
    }

    let gating = findings.iter().filter(|finding| finding.gates).count();
    let files = counted(projects.iter().map(|project| project.files as usize).sum(), "source file");
    write_verdict(
        text,
        passed,
        baseline,
        base,
        findings,
        &format!("{files} in {}", counted(projects.len(), "project")),
    )?;
    let traceable = findings.iter().filter(|finding| finding.node_id.is_some());
    if let Some(node) =
        traceable.min_by_key(|finding| (!finding.gates, finding.kind)).and_then(|first| first.node_id.as_ref())
    {
        text.next("See why", &format!("trace code {}", quoted(node)))?;
    }
    if cut {
        text.next("See everything", "usage code --format json")?;
    }
    if gating > 10 && passed.is_some() && baseline.is_none() && base.is_none() {
        text.next("Accept these for now", "baseline findings --out codeatlas-baseline.json")?;
    }
    Ok(())
}

/// The counts of a check, and what a baseline and a base took out. `scope` says what was checked.
pub fn write_verdict(
    text: &mut Text<'_>,
    passed: Option<bool>,
    baseline: Option<&BaselineSummary>,
    base: Option<&BaseSummary>,
    findings: &[Finding],
    scope: &str,
) -> io::Result<()> {
    let gating = findings.iter().filter(|finding| finding.gates).count();
    let verdict = passed.map_or_else(String::new, |passed| verdict(passed) + ": ");
    let advisories = counted(findings.len() - gating, "advisory");
    text.line(format_args!("{verdict}{}, {advisories}; {scope}", counted(gating, "gating finding")))?;
    if let Some(BaselineSummary { known, fixed }) = baseline {
        text.line(format_args!(
            "The baseline hides {}; {fixed} of its entries no longer occur",
            counted(*known, "finding")
        ))?;
    }
    base.map_or(Ok(()), |base| base.write_text(text))
}

/// Files that were not read come first: they are the boundaries that a user can do most about.
fn write_boundaries(text: &mut Text<'_>, mut boundaries: Vec<&CompletenessReason>, limit: usize) -> io::Result<()> {
    boundaries.sort_by_key(|boundary| std::cmp::Reverse((boundary.kind, boundary.effect)));
    for CompletenessReason { path, line, kind, effect, message, reach } in boundaries.iter().take(limit) {
        text.line(format_args!("  {}:{line}  {kind}: {}", plain(path), plain(message)))?;
        let effect = if *effect == BoundaryEffect::MayUse { "Counts as used" } else { "Does not gate" };
        if reach != "nothing" {
            text.line(format_args!("    {DIM}{effect}: {}{DIM:#}", plain(reach)))?;
        }
    }
    text.more(boundaries.len(), limit)?;
    text.line("")
}
