//! `check http`, alone and as a part of `check`.

use std::io;

use codeatlas_code::{BaseSummary, BaselineSummary, write_verdict};
use codeatlas_db::Repo;
use codeatlas_http::{HttpInventory, Inventory, source};
use codeatlas_model::FindingKind;
use codeatlas_model::finding::Finding;
use codeatlas_model::language::LanguageName;
use codeatlas_report::text::{Text, quoted};
use codeatlas_report::{FINDING_FORMATS, Format, Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Unreadable, documents};
use crate::base::Base;
use crate::error::Error;
use crate::registry::Request;
use crate::repository::Repository;
use crate::requests::CheckOptions;

/// How many advisories of a kind, and how many boundaries, text output shows.
const SHOWN: usize = 20;

/// `check http`: routes against their OpenAPI document, and routes that no request reaches.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckHttp {
    pub options: CheckOptions,
}

/// The inventory, and what is wrong in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpCheckReport {
    /// Whether nothing gates.
    pub passed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<BaseSummary>,
    #[serde(flatten)]
    pub inventory: HttpInventory,
    /// By path and line.
    pub findings: Vec<Finding>,
}

impl Request for CheckHttp {
    type Output = HttpCheckReport;
    const SCHEMA: &str = "codeatlas.http-check/v1";

    fn answer(&self, repository: &mut Repository) -> Result<HttpCheckReport, Error> {
        let CheckOptions { languages, gates_only, baseline, base } = &self.options;
        let since = base.as_deref().map(|revision| repository.base(revision)).transpose()?;
        let (inventory, mut findings) = repository.http(languages, Unreadable::Stops, |repo, inventory| {
            (codeatlas_http::scan(inventory, &[], &[]), codeatlas_http::check(repo, inventory))
        })?;
        let base = repository.keep_new_http(&self.options, &mut findings, true)?;
        if let Some(since) = since {
            findings.extend(repository.broken_calls(&since, languages)?);
            findings.sort_by(|left, right| (&left.path, left.line).cmp(&(&right.path, right.line)));
        }
        let baseline =
            baseline.as_ref().map(|baseline| baseline.about_routes(true).subtract_within(&self.options, &mut findings));
        findings.retain(|finding| finding.gates || !gates_only);
        Ok(HttpCheckReport {
            passed: findings.iter().all(|finding| !finding.gates),
            baseline,
            base,
            inventory,
            findings,
        })
    }
}

impl Repository {
    /// Under `--base`, leaves the findings that the change introduced.
    pub(super) fn keep_new_http(
        &mut self,
        options: &CheckOptions,
        findings: &mut Vec<Finding>,
        with_malformed: bool,
    ) -> Result<Option<BaseSummary>, Error> {
        let Some(revision) = &options.base else { return Ok(None) };
        let (base, disk, languages) = (self.base(revision)?, self.disk.clone(), &options.languages);
        // Git has no version of these, so both sides read them from the disk.
        let unindexed = self.analyse(|repo| format!("{:?}", documents(repo, &disk).unindexed))?;
        let question = |repo: Repo<'_>| {
            let (served, documents) = (source::routes(repo), documents(repo, &disk));
            let mut old = codeatlas_http::check(repo, &Inventory::new(repo.config(), &served, &documents, languages));
            old.retain(|finding| with_malformed || finding.kind != FindingKind::MalformedDirective);
            old
        };
        let key = format!("http {languages:?} {with_malformed} {unindexed}");
        self.drop_known(&base, &key, findings, question).map(Some)
    }

    /// The calls of operations that the change removed.
    pub(crate) fn broken_calls(&mut self, base: &Base, languages: &[LanguageName]) -> Result<Vec<Finding>, Error> {
        let (old, _) = self.http_at_base(base, languages, false)?;
        self.http(languages, Unreadable::IsBoundary, |repo, inventory| {
            codeatlas_http::broken_calls(repo, inventory, &old)
        })
    }
}

impl Report for HttpCheckReport {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        text.findings(&self.findings, SHOWN)?;
        self.inventory.write_summary(text, SHOWN)?;
        let scope = counted(self.inventory.operations.len(), "operation");
        write_verdict(text, Some(self.passed), self.baseline.as_ref(), self.base.as_ref(), &self.findings, &scope)?;
        let about_operation = self.findings.iter().filter(|finding| finding.kind.is_about_routes());
        if let Some(key) = about_operation.min_by_key(|finding| !finding.gates).and_then(|first| first.symbol.as_ref())
        {
            text.next("See why", &format!("inspect http {}", quoted(key)))?;
        }
        if self.inventory.contracts.iter().any(|contract| contract.schema_present && !contract.configured) {
            text.next("Gate on the document", "init http --write")?;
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
