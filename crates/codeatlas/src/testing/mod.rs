//! The requests of `scan tests`, `usage tests` and `check tests`.

use std::path::PathBuf;

use codeatlas_code::testing::{
    self, Change, TestImpactReport, TestInventoryReport, TestSelection, TestWitnessReport, witnesses,
};
use codeatlas_model::language::LanguageName;
use codeatlas_model::testing::Runner;

use crate::base::Base;
use crate::config;
use crate::error::{Error, ErrorKind};
use crate::registry::{Request, Schema, of};
use crate::repository::Repository;
use crate::requests::CheckOptions;

/// What the crate exports of this module.
pub(crate) mod public {
    pub use codeatlas_code::testing::{
        ChangeKind, DuplicateCommand, RunnerArguments, SelectedTest, SymbolWitness, TestChange, TestContext, TestFile,
        TestImpactReport, TestInventoryReport, TestLink, TestProject, TestScript, TestSelection, TestSubject,
        TestWitnessReport, WitnessStatus, WitnessSummary,
    };
    pub use codeatlas_model::config::Subject;
    pub use codeatlas_model::testing::{Relation, Runner};

    pub use super::{CheckTests, ScanTests, UsageTests};
}

pub(crate) fn schemas() -> Vec<Schema> {
    vec![of::<ScanTests>(), of::<UsageTests>(), of::<CheckTests>()]
}

/// `scan tests`: test files, their runners and contexts, and the scripts that start them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScanTests {
    /// Report on these languages only. Empty means the configured ones.
    pub languages: Vec<LanguageName>,
}

/// `usage tests`: the tests that a change can break.
///
/// With neither `changed` nor `base`, the change is what git has staged, unstaged and untracked.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct UsageTests {
    /// Select tests in these languages only. Empty means the configured ones.
    pub languages: Vec<LanguageName>,
    /// Files or folders, absolute or relative to the root.
    pub changed: Vec<PathBuf>,
    /// Add what changed since the merge base with this git revision.
    pub base: Option<String>,
    /// Give the arguments of this runner alone, even if it has nothing to run, and show nothing else as text. It is one
    /// of `Vitest`, `Jest`, `Pytest`, `Cargo`, `Rustdoc` and `Go`.
    pub runner: Option<Runner>,
}

/// `check tests`: which public symbols the tests use.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckTests {
    pub options: CheckOptions,
}

impl Request for ScanTests {
    type Output = TestInventoryReport;
    const SCHEMA: &str = "codeatlas.testing-inventory/v1";

    fn answer(&self, repository: &mut Repository) -> Result<TestInventoryReport, Error> {
        repository.analyse(|repo| testing::inventory(repo, &self.languages))
    }
}

impl Request for UsageTests {
    type Output = TestImpactReport;
    const SCHEMA: &str = "codeatlas.testing-impact/v1";

    fn answer(&self, repository: &mut Repository) -> Result<TestImpactReport, Error> {
        use Runner::{Cargo, Go, Jest, Pytest, Rustdoc, Vitest};
        if let Some(runner) = self.runner.filter(|own| !matches!(own, Vitest | Jest | Pytest | Cargo | Rustdoc | Go)) {
            return Err(Error::new(ErrorKind::Request, format!("no arguments can be made for the runner `{runner}`")));
        }
        let base = match &self.base {
            Some(revision) => Some(repository.base(revision)?),
            None if self.changed.is_empty() => Some(repository.uncommitted().map_err(|cause| {
                Error::new(cause.kind(), format!("{cause}; or name the changed paths with --changed"))
            })?),
            None => None,
        };
        let mut changes = base.as_deref().map(changes_since).unwrap_or_default();
        for given in &self.changed {
            // Shells on Windows, and tools there, write paths with backslashes.
            let written = repository.root().join(given.to_string_lossy().replace('\\', "/"));
            let relative = |file: &PathBuf| config::relative(repository.root(), file);
            let path = relative(&written).or_else(|| relative(&config::real_path(&written))).ok_or_else(|| {
                let (given, root) = (given.display(), repository.root().display());
                Error::new(ErrorKind::Request, format!("the changed path {given} lies outside the root, {root}"))
            })?;
            changes.push(Change { path, is_new: false });
        }
        let (joined, mut broken, mut gone) = (repository.joined_http()?, Vec::new(), Vec::new());
        if let Some(base) = base.as_deref().filter(|_| !joined.things.is_empty()) {
            broken = repository.broken_calls(base, &[])?;
            gone = repository.served_at(base, &broken)?;
        }
        let bridges = repository.bridges(&changes, &joined, (&gone, &broken))?;
        let mut report =
            repository.analyse(|repo| testing::impact(repo, &changes, &bridges, &self.languages, self.runner))?;
        report.base_commit = base.filter(|_| self.base.is_some()).map(|base| base.commit.clone());
        Ok(report)
    }
}

impl Request for CheckTests {
    type Output = TestWitnessReport;
    const SCHEMA: &str = "codeatlas.testing-witness/v2";

    fn answer(&self, repository: &mut Repository) -> Result<TestWitnessReport, Error> {
        let CheckOptions { languages, gates_only, baseline, base } = &self.options;
        let base = base.as_deref().map(|revision| repository.base(revision)).transpose()?;
        let file = config::relative(repository.root(), &config::real_path(&repository.config_file));
        let file = file.as_deref().unwrap_or("codeatlas.json");
        let mut report = repository.analyse(|repo| witnesses(repo, languages, file))?;
        if let Some(base) = &base {
            let earlier = |repo: codeatlas_db::Repo<'_>| witnesses(repo, languages, file).findings;
            report.base =
                Some(repository.drop_known(base, &format!("tests {languages:?}"), &mut report.findings, earlier)?);
            report.selection = Some(repository.select_tests(base, languages)?);
        }
        report.baseline =
            baseline.as_ref().map(|own| own.about_tests().subtract_within(&self.options, &mut report.findings));
        report.findings.retain(|finding| finding.gates || !gates_only);
        report.passed = !report.findings.iter().any(|finding| finding.gates);
        Ok(report)
    }
}

impl Repository {
    /// The tests that the change since `base` can break through code alone.
    pub(crate) fn select_tests(&mut self, base: &Base, languages: &[LanguageName]) -> Result<TestSelection, Error> {
        let changes = changes_since(base);
        self.analyse(|repo| testing::select(repo, &changes, &testing::Bridges::default(), languages))
    }
}

/// A rename changes both of its paths.
pub(crate) fn changes_since(base: &Base) -> Vec<Change> {
    let mut changes = Vec::new();
    for change in &base.changes {
        changes.push(Change { path: change.path().to_owned(), is_new: change.old.is_none() });
        changes.extend(change.rename().map(|(old, _)| Change { path: old.to_owned(), is_new: false }));
    }
    changes
}
