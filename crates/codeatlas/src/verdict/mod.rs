//! Bare `check`: one verdict on every subject found in the repository.

mod api;
mod chains;
mod markdown;
mod unanalysed;

use std::io;

use codeatlas_code::testing::{self, TestSelection};
use codeatlas_code::{BaseSummary, BaselineSummary, ProjectSummary, write_findings_text};
use codeatlas_db::Repo;
use codeatlas_http::source;
use codeatlas_model::Family;
use codeatlas_model::finding::Finding;
use codeatlas_report::text::{BOLD, Text, plain};
use codeatlas_report::{FINDING_FORMATS, Format, Report, Surroundings, write_findings};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::unanalysed::Unanalysed;
use crate::base::Base;
use crate::error::{Error, ErrorKind};
use crate::registry::Request;
use crate::repository::Repository;
use crate::requests::CheckOptions;
use crate::testing::changes_since;

/// How many reasons text output gives for what was not analysed.
const SHOWN: usize = 5;

/// `check`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Check {
    pub options: CheckOptions,
}

/// The findings of every subject that was checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckReport {
    /// Whether nothing gates and every project that must be complete is.
    pub passed: bool,
    /// The subjects that were checked.
    pub subjects: Vec<String>,
    /// What was not, as a whole or in part. It fails nothing.
    pub unanalysed: Vec<Unanalysed>,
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

/// The findings of one subject, and what `--base` took out of them.
pub(crate) type Part = (Vec<Finding>, Option<BaseSummary>);

impl Check {
    /// The verdict on what changed since the merge base with a git revision.
    pub fn since(revision: impl Into<String>) -> Check {
        Check { options: CheckOptions { base: Some(revision.into()), ..CheckOptions::default() } }
    }
}

impl Request for Check {
    type Output = CheckReport;
    const SCHEMA: &str = "codeatlas.check/v1";

    fn answer(&self, repository: &mut Repository) -> Result<CheckReport, Error> {
        // Declarations that are not valid fail before any source is read.
        let declared = repository.configured_architecture()?;
        let (options, languages) = (&self.options, &self.options.languages);
        // No commit holds built declarations, so both sides of the API would show today's.
        repository.request.without_built_files |= options.base.is_some();
        let base = options.base.as_deref().map(|revision| repository.base(revision)).transpose()?;
        let mut code = repository.code_since(base.as_deref(), languages)?;
        base.iter().try_for_each(|base| repository.warm_verdict(base))?;
        let (mut subjects, mut unanalysed) = (vec!["code".to_owned()], Vec::new());
        let architecture = declared.map(|declared| repository.architecture_in_verdict(&declared, options));
        let others = [
            ("code", base.as_ref().map(|base| repository.api_in_verdict(base, languages)).transpose()),
            ("architecture", architecture.transpose()),
            ("http", repository.http_in_verdict(options)),
            ("postgres", repository.postgres_in_verdict(options)),
            ("purpose", repository.purpose_in_verdict(options)),
        ];
        for (subject, found) in others {
            let (findings, base) = match found {
                Ok(Some(part)) => part,
                Ok(None) => continue,
                // What the others found still holds.
                Err(error) if error.kind() == ErrorKind::Internal => {
                    unanalysed.push(Unanalysed::new(subject, None, error));
                    continue;
                }
                Err(error) => return Err(error),
            };
            subjects.extend((subject != "code").then(|| subject.to_owned()));
            code.findings.extend(findings);
            if let Some((all, own)) = code.base.as_mut().zip(base) {
                (all.known, all.fixed) = (all.known + own.known, all.fixed + own.fixed);
            }
        }
        code.findings.sort_by(|left, right| (&left.path, left.line).cmp(&(&right.path, right.line)));
        unanalysed.extend(repository.unanalysed(base.as_deref(), &subjects)?);
        if let Some(base) = &base {
            let has_http = subjects.iter().any(|subject| subject == "http");
            let joined = if has_http { repository.joined_http()? } else { Default::default() };
            let (changes, gone) = (changes_since(base), repository.served_at(base, &code.findings)?);
            let bridges = repository.bridges(&changes, &joined, (&gone, &code.findings))?;
            code.selection = Some(repository.analyse(|repo| testing::select(repo, &changes, &bridges, languages))?);
            repository.add_chains(base, &joined, &gone, &mut code.findings)?;
        }
        code.baseline = options.baseline.as_ref().map(|baseline| baseline.subtract_within(options, &mut code.findings));
        code.findings.retain(|finding| finding.gates || !options.gates_only);
        code.judge();
        Ok(CheckReport {
            passed: code.passed(),
            subjects,
            unanalysed,
            baseline: code.baseline,
            base: code.base,
            selection: code.selection,
            projects: code.projects,
            findings: code.findings,
        })
    }
}

impl Repository {
    /// The subjects are asked one after the other. This does their slow parts side by side first.
    fn warm_verdict(&mut self, base: &Base) -> Result<(), Error> {
        let (has_http, changes) = (self.may_have_http(true)?, changes_since(base));
        self.run(|state| {
            let is_served = has_http && !source::routes(Repo::new(&state.db)).routes.is_empty();
            let calls = Family::ALL.map(|family| {
                move |repo: Repo<'_>| {
                    if is_served {
                        source::warm_calls(repo, family);
                    }
                }
            });
            let tests = |repo: Repo<'_>| drop(testing::select(repo, &changes, &testing::Bridges::default(), &[]));
            let [js, python, rust, go] = &calls;
            state.db.warm_together(&[rust, python, go, js, &crate::postgres::warm, &tests]);
        })
    }
}

impl Report for CheckReport {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        TestSelection::write_in_check(text, self.selection.as_ref(), self.base.as_ref())?;
        if !self.unanalysed.is_empty() {
            text.line(format_args!("{BOLD}not analysed{BOLD:#}: {}", self.unanalysed.len()))?;
            for Unanalysed { subject, path, reason } in self.unanalysed.iter().take(SHOWN) {
                let place = path.as_ref().map_or_else(String::new, |path| format!("{path}: "));
                text.line(plain(&format!("  {subject}  {place}{reason}")))?;
            }
            text.line("")?;
        }
        write_findings_text(
            text,
            Some(self.passed),
            self.baseline.as_ref(),
            self.base.as_ref(),
            &self.projects,
            &self.findings,
        )
    }

    fn write_as(&self, format: Format, around: &Surroundings<'_>, out: &mut dyn io::Write) -> io::Result<()> {
        match (format, &self.base) {
            (Format::Markdown, Some(base)) => markdown::write(self, base, out),
            (Format::Markdown, None) => {
                write_findings(&self.findings, &self.failures(), format, around, out)?;
                markdown::write_unanalysed(&self.unanalysed, out)
            }
            _ => write_findings(&self.findings, &self.failures(), format, around, out),
        }
    }

    fn findings(&self) -> Option<&[Finding]> {
        Some(&self.findings)
    }

    fn failures(&self) -> Vec<String> {
        self.projects.iter().filter_map(ProjectSummary::failure).collect()
    }

    fn passed(&self) -> bool {
        self.passed
    }
}
