//! The report of `usage tests`.

use std::io;

use codeatlas_db::Repo;
use codeatlas_model::language::LanguageName;
use codeatlas_model::testing::{Relation, Runner};
use codeatlas_report::text::{BOLD, DIM, Text, plain};
use codeatlas_report::{Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use super::arguments::{self, RunnerArguments};
use super::bridges::Bridges;
use super::changes::{Change, ChangeKind, TestChange};
use super::select::select_tests;
use super::tally;
use crate::report::BaseSummary;

/// How many tests a check lists, and how many changes of a kind any text does.
const SHOWN: usize = 10;

/// The tests that a change can break.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TestSelection {
    /// False when a change needed a fallback. The selection is then wider than the graph shows to be needed.
    pub selection_complete: bool,
    /// The number of test files that there are.
    pub total_tests: usize,
    /// By path.
    pub changes: Vec<TestChange>,
    /// By path.
    pub tests: Vec<SelectedTest>,
}

/// A file of tests, and why it is selected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SelectedTest {
    pub path: String,
    pub project: String,
    pub runners: Vec<Runner>,
    /// One changed path that can break it.
    pub changed: String,
    /// How it needs that path, starting from the test. Empty if the test itself changed.
    pub chain: Vec<TestLink>,
}

/// The test, or the path of the link before, needs `path`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TestLink {
    pub relation: Relation,
    /// A file. A crate goes by its root file.
    pub path: String,
}

/// The tests that a change needs, and how to run them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TestImpactReport {
    /// The merge base, when the change is taken from one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_commit: Option<String>,
    #[serde(flatten)]
    pub selection: TestSelection,
    /// One for each run that the selection takes.
    pub runs: Vec<RunnerArguments>,
    /// Text shows nothing but the arguments.
    #[serde(skip)]
    is_for_runner: bool,
}

/// With a `runner`, the runs are those of that one alone, and there is at least one.
pub fn impact(
    repo: Repo<'_>,
    changes: &[Change],
    bridges: &Bridges,
    languages: &[LanguageName],
    runner: Option<Runner>,
) -> TestImpactReport {
    let (selection, tests) = select_tests(repo, changes, bridges, languages);
    let runs = arguments::runs(repo, &tests, runner);
    TestImpactReport { base_commit: None, selection, runs, is_for_runner: runner.is_some() }
}

impl Report for TestImpactReport {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        if self.is_for_runner {
            return self.runs.iter().try_for_each(|run| text.line(run.line()));
        }
        self.selection.write_tests(text, usize::MAX)?;
        let untested = self.selection.changes.iter().filter(|change| change.kind == ChangeKind::Untested);
        write_changes(text, "loaded by no test", untested.collect())?;
        self.selection.write_summary(text)?;
        for same in self.runs.chunk_by(|left, right| left.runner == right.runner) {
            let (flag, command) = arguments::command(same[0].runner);
            text.line(format_args!("{DIM}To run them, add:{DIM:#} --runner {flag} | xargs -L1 {command}"))?;
        }
        Ok(())
    }
}

impl TestSelection {
    /// The part of a check's text that is about the tests to run.
    #[doc(hidden)]
    pub fn write_in_check(text: &mut Text<'_>, selection: Option<&Self>, base: Option<&BaseSummary>) -> io::Result<()> {
        let Some((selection, base)) = selection.filter(|own| own.total_tests > 0).zip(base) else { return Ok(()) };
        selection.write_tests(text, SHOWN)?;
        selection.write_summary(text)?;
        if selection.tests.len() > SHOWN {
            text.next("See all tests", &format!("usage tests --base {:.10}", base.commit))?;
        }
        text.line("")
    }

    /// Up to `limit` tests. Where there are more, those with the surest and shortest chains.
    #[doc(hidden)]
    pub fn nearest(&self, limit: usize) -> Vec<&SelectedTest> {
        let mut tests: Vec<&SelectedTest> = self.tests.iter().collect();
        if tests.len() > limit {
            let is_loose = |link: &TestLink| link.relation >= Relation::MayLoad || link.relation == Relation::Compiles;
            let is_request = |test: &SelectedTest| test.chain.iter().all(|link| link.relation == Relation::Requests);
            tests.sort_by_key(|test| (test.chain.iter().any(is_loose), test.chain.len(), !is_request(test)));
            tests.truncate(limit);
        }
        tests
    }

    /// As in "3 of 40 test files (pytest 3)".
    #[doc(hidden)]
    pub fn share(&self) -> String {
        let runners = tally(self.tests.iter().flat_map(|test| &test.runners));
        let runners = if runners.is_empty() { runners } else { format!(" ({runners})") };
        format!("{} of {}{runners}", self.tests.len(), counted(self.total_tests, "test file"))
    }

    fn write_tests(&self, text: &mut Text<'_>, limit: usize) -> io::Result<()> {
        for same in self.nearest(limit).chunk_by(|left, right| left.chain == right.chain) {
            same.iter().try_for_each(|test| text.line(format_args!("{BOLD}{}{BOLD:#}", plain(&test.path))))?;
            let links = same[0].chain.iter().map(|link| format!("{} {}", phrase(link.relation), plain(&link.path)));
            let why = Some(links.collect::<Vec<_>>().join(", which ")).filter(|why| !why.is_empty());
            let each = if same.len() > 1 { "each " } else { "" };
            text.line(format_args!("  {DIM}{each}{}{DIM:#}", why.as_deref().unwrap_or("changed")))?;
        }
        if self.tests.len() > limit {
            text.line(format_args!("{DIM}and {} more{DIM:#}", self.tests.len() - limit))?;
        }
        if !self.tests.is_empty() {
            text.line("")?;
        }
        write_changes(text, "fallback", self.changes.iter().filter(|change| change.fallback.is_some()).collect())
    }

    fn write_summary(&self, text: &mut Text<'_>) -> io::Result<()> {
        text.line(format_args!(
            "Selected {} for {}{}",
            self.share(),
            counted(self.changes.len(), "changed path"),
            if self.selection_complete { "" } else { ", with a fallback" }
        ))
    }
}

fn write_changes(text: &mut Text<'_>, title: &str, changes: Vec<&TestChange>) -> io::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    text.line(format_args!("{BOLD}{title}{BOLD:#}: {}", changes.len()))?;
    for TestChange { path, kind, fallback } in changes.iter().take(SHOWN) {
        let cause = match kind {
            ChangeKind::New => "is new, and no test is seen to load it",
            ChangeKind::Deleted => "is deleted, ignored or misspelled",
            ChangeKind::Manifest => "configures the project",
            ChangeKind::Migration => "is a migration, and not all users of its tables are known",
            _ => "is not source",
        };
        match fallback {
            Some(scope) => text.line(format_args!("  {} {cause}, so it may affect {}", plain(path), plain(scope)))?,
            None => text.line(format_args!("  {}", plain(path)))?,
        }
    }
    text.more(changes.len(), SHOWN)?;
    text.line("")
}

fn phrase(relation: Relation) -> String {
    match relation {
        Relation::SetUp => "is set up by".to_owned(),
        Relation::Compiles => "is compiled with".to_owned(),
        Relation::MayRun => "starts a program that may run".to_owned(),
        Relation::Declared => "has the declared subject".to_owned(),
        Relation::Requests => "sends a request to".to_owned(),
        Relation::Queries => "uses a table of".to_owned(),
        Relation::Types => "imports types from".to_owned(),
        Relation::Fallback => "is in the fallback for".to_owned(),
        other => other.as_str().replace('_', " "),
    }
}
