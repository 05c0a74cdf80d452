//! `check architecture`, and its part in plain `check`.

use std::io;

use codeatlas_architecture::{ArchitectureBoundary, ArchitectureMode, Checked, ComponentSummary, SHOWN, check, order};
use codeatlas_code::{BaseSummary, BaselineSummary, code_report, write_verdict};
use codeatlas_db::Repo;
use codeatlas_model::FindingKind;
use codeatlas_model::finding::Finding;
use codeatlas_report::text::{BOLD, Text, plain};
use codeatlas_report::{FINDING_FORMATS, Format, Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use super::modules::{ArchitectureModules, Declared};
use crate::error::Error;
use crate::registry::Request;
use crate::repository::Repository;
use crate::requests::CheckOptions;

/// The findings of `check code` that are about the borders of packages.
const OF_PACKAGES: [FindingKind; 2] = [FindingKind::UnexportedImport, FindingKind::SourceBypass];

/// `check architecture`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckArchitecture {
    pub modules: ArchitectureModules,
    pub mode: ArchitectureMode,
    pub options: CheckOptions,
}

/// How the imports of a repository agree with its declared architecture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ArchitectureReport {
    /// Whether nothing gates.
    pub passed: bool,
    pub mode: ArchitectureMode,
    pub graph_digest: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<BaseSummary>,
    /// The number of rules.
    pub rules: usize,
    pub components: Vec<ComponentSummary>,
    /// The production source files that belong to no component.
    pub unassigned_files: usize,
    pub boundaries: Vec<ArchitectureBoundary>,
    /// By path and line. `symbol` holds the id of the rule.
    pub findings: Vec<Finding>,
}

impl Request for CheckArchitecture {
    type Output = ArchitectureReport;
    const SCHEMA: &str = "codeatlas.architecture-check/v1";

    fn answer(&self, repository: &mut Repository) -> Result<ArchitectureReport, Error> {
        let declared = self.modules.compile(repository, self.mode)?;
        let (checked, base) = repository.check_architecture(&declared, &self.options, &OF_PACKAGES)?;
        let Checked { components, unassigned_files, boundaries, mut findings } = checked;
        let baseline = self.options.baseline.as_ref().map(|baseline| {
            baseline.about_architecture(true, &OF_PACKAGES).subtract_within(&self.options, &mut findings)
        });
        findings.retain(|finding| finding.gates || !self.options.gates_only);
        let graph = declared.compiled.graph;
        Ok(ArchitectureReport {
            passed: !findings.iter().any(|finding| finding.gates),
            mode: graph.mode,
            rules: graph.rule_count(),
            graph_digest: graph.digest,
            baseline,
            base,
            components,
            unassigned_files,
            boundaries,
            findings,
        })
    }
}

impl Repository {
    /// The findings that `check code` does not give.
    pub(crate) fn architecture_in_verdict(
        &mut self,
        declared: &Declared,
        options: &CheckOptions,
    ) -> Result<(Vec<Finding>, Option<BaseSummary>), Error> {
        self.check_architecture(declared, options, &[]).map(|(checked, base)| (checked.findings, base))
    }

    fn check_architecture(
        &mut self,
        declared: &Declared,
        CheckOptions { languages, base, .. }: &CheckOptions,
        of_code: &[FindingKind],
    ) -> Result<(Checked, Option<BaseSummary>), Error> {
        let base = base.as_deref().map(|revision| self.base(revision)).transpose()?;
        let (current, folder) = (&declared.compiled, declared.folder.as_deref().unwrap_or(""));
        let question = |repo: Repo<'_>, compiled: &_| {
            let mut checked = check(repo, compiled, folder, languages);
            if !of_code.is_empty() {
                let mut findings = code_report(repo, languages, &|kind| of_code.contains(&kind)).findings;
                findings
                    .iter_mut()
                    .for_each(|finding| finding.gates &= current.graph.mode == ArchitectureMode::Governing);
                checked.findings.extend(findings);
                checked.findings.sort_by(|left, right| order(left).cmp(&order(right)));
            }
            checked
        };
        let mut checked = self.analyse_imports(|repo| question(repo, current))?;
        // The base is judged by its own rules, so that tightening one is a change too. A change that brings the first
        // rules is not to blame for what was there.
        let earlier = |repo: Repo<'_>| question(repo, declared.in_revision(repo).as_ref().unwrap_or(current)).findings;
        let key = format!(
            "architecture {} {folder:?} {:?} {languages:?} {of_code:?}",
            current.graph.digest, current.lock.roots
        );
        let summary = base.map(|base| self.drop_known(&base, &key, &mut checked.findings, earlier)).transpose()?;
        Ok((checked, summary))
    }
}

impl Report for ArchitectureReport {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        text.findings(&self.findings, SHOWN)?;
        if let Some(first) = self.boundaries.first() {
            let (count, path) = (self.boundaries.len(), plain(&first.path));
            text.line(format_args!(
                "{BOLD}boundaries{BOLD:#}: {count}, where imports are not known; the first is {path}:{}\n",
                first.line
            ))?;
        }
        let files = counted(self.components.iter().map(|component| component.files).sum(), "file");
        let components = match (self.components.len(), self.unassigned_files) {
            (0, _) => String::new(),
            (count, 0) => format!("; {files} in {}", counted(count, "component")),
            (count, outside) => format!("; {files} in {}, and {outside} in none", counted(count, "component")),
        };
        let review = if self.mode == ArchitectureMode::Review { "; a review gates nothing" } else { "" };
        let scope = format!("{}{components}{review}", counted(self.rules, "rule"));
        write_verdict(text, Some(self.passed), self.baseline.as_ref(), self.base.as_ref(), &self.findings, &scope)
    }

    fn findings(&self) -> Option<&[Finding]> {
        Some(&self.findings)
    }

    fn passed(&self) -> bool {
        self.passed
    }
}
