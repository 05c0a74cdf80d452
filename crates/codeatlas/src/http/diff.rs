//! `baseline http` and `diff http`.

use std::io;
use std::path::PathBuf;

use codeatlas_code::api::write_changes;
use codeatlas_http::{Documents, HttpBaseline, Inventory, source};
use codeatlas_model::FindingKind;
use codeatlas_model::finding::Finding;
use codeatlas_model::language::LanguageName;
use codeatlas_report::text::{DIM, Text, plain};
use codeatlas_report::{FINDING_FORMATS, Format, Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Unreadable, documents};
use crate::base::Base;
use crate::baseline::read_versioned;
use crate::error::{Error, ErrorKind};
use crate::registry::Request;
use crate::repository::Repository;

/// `baseline http`: the contracts, to compare with later.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BaselineHttp {
    /// Record the routes of these languages only. Empty means the configured ones.
    pub languages: Vec<LanguageName>,
}

/// `diff http`: what changed in the contracts, and what that means for clients.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DiffHttp {
    pub earlier: EarlierHttp,
    /// Compare the routes of these languages only. Empty means the configured ones.
    pub languages: Vec<LanguageName>,
    /// Let every change gate, not only those that break clients.
    pub exact: bool,
}

/// What [`DiffHttp`] compares the working tree with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum EarlierHttp {
    /// A file that `baseline http` wrote.
    File(PathBuf),
    /// An answer to [`BaselineHttp`].
    Baseline(HttpBaseline),
    /// The merge base with a git revision.
    Base(String),
}

/// What changed in the HTTP contracts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpDiffReport {
    /// Whether nothing gates.
    pub passed: bool,
    /// The merge base, under `--base`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_commit: Option<String>,
    /// Why an earlier document could not be compared.
    pub unreadable: Vec<String>,
    /// By path and line.
    pub findings: Vec<Finding>,
}

impl Request for BaselineHttp {
    type Output = HttpBaseline;
    const SCHEMA: &str = "codeatlas.http-baseline/v1";

    fn answer(&self, repository: &mut Repository) -> Result<HttpBaseline, Error> {
        repository.http(&self.languages, Unreadable::Stops, |_, inventory| codeatlas_http::baseline(inventory, true))
    }
}

impl DiffHttp {
    pub fn new(earlier: EarlierHttp) -> DiffHttp {
        DiffHttp { earlier, languages: Vec::new(), exact: false }
    }
}

impl Request for DiffHttp {
    type Output = HttpDiffReport;
    const SCHEMA: &str = "codeatlas.http-diff/v1";

    fn answer(&self, repository: &mut Repository) -> Result<HttpDiffReport, Error> {
        let (mut base_commit, mut unreadable) = (None, Vec::new());
        let old = match &self.earlier {
            EarlierHttp::File(file) => &read_versioned(file, BaselineHttp::SCHEMA, "baseline http")?,
            EarlierHttp::Baseline(old) => old,
            EarlierHttp::Base(revision) => {
                let (base, disk) = (repository.base(revision)?, repository.disk.clone());
                let unindexed =
                    repository.analyse(|repo| documents(repo, &disk).unindexed.first().map(|own| own.0.to_owned()))?;
                if let Some(file) = unindexed {
                    let message = format!(
                        "the merge base has no readable version of {file}, which git ignores or is too large; \
                         save a baseline there with `baseline http --out FILE`, and compare with --against FILE"
                    );
                    return Err(Error::new(ErrorKind::Request, message));
                }
                let old;
                (old, unreadable) = repository.http_at_base(&base, &self.languages, true)?;
                base_commit = Some(base.commit.clone());
                &{ old }
            }
        };
        let findings = repository.http(&self.languages, Unreadable::Stops, |repo, inventory| {
            codeatlas_http::diff(repo, inventory, old, true, self.exact)
        })?;
        Ok(HttpDiffReport { passed: findings.iter().all(|finding| !finding.gates), base_commit, unreadable, findings })
    }
}

impl Repository {
    /// The contracts at the merge base, and the faults of its documents. A change may be what repairs those.
    pub(crate) fn http_at_base(
        &mut self,
        base: &Base,
        languages: &[LanguageName],
        with_schemas: bool,
    ) -> Result<(HttpBaseline, Vec<String>), Error> {
        // The index's format cannot read a struct that leaves out its empty fields.
        let (kept, faults) =
            self.remember_base(base, &format!("http baseline {languages:?} {with_schemas}"), |repo| {
                let (served, documents) =
                    (source::routes(repo), Documents::new(repo, &|_| Err("git does not have it".to_owned())));
                let old = codeatlas_http::baseline(
                    &Inventory::new(repo.config(), &served, &documents, languages),
                    with_schemas,
                );
                (
                    serde_json::to_string(&old).expect("a baseline is plain data"),
                    documents.faults.iter().map(ToString::to_string).collect(),
                )
            })?;
        Ok((serde_json::from_str(&kept).map_err(|cause| Error::new(ErrorKind::Internal, cause))?, faults))
    }
}

impl Report for HttpDiffReport {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        write_changes(text, &self.findings)?;
        for fault in &self.unreadable {
            text.line(format_args!(
                "{DIM}Only routes were compared, because at the merge base: {}{DIM:#}",
                plain(fault)
            ))?;
        }
        let calls = self.findings.iter().filter(|finding| finding.kind == FindingKind::BrokenHttpCall).count();
        let changes = self.findings.iter().filter(|finding| finding.kind != FindingKind::BrokenHttpCall);
        let mut summary =
            codeatlas_code::api::summary_of_changes(&changes.cloned().collect::<Vec<_>>(), "the HTTP contracts");
        summary.extend((calls > 0).then(|| format!(", and {}", counted(calls, "broken call"))));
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
