//! `baseline findings`: today's findings, saved so that only new ones gate.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use codeatlas_code::BaselineSummary;
use codeatlas_model::finding::Finding;
use codeatlas_model::language::LanguageName;
use codeatlas_model::{FindingKind, Language};
use codeatlas_report::text::Text;
use codeatlas_report::{Report, counted};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::config::Source;
use crate::error::{Error, ErrorKind};
use crate::registry::Request;
use crate::repository::Repository;
use crate::requests::CheckOptions;
use crate::verdict::Check;

/// `baseline findings`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BaselineFindings {
    /// Record these languages only. Empty means the configured ones.
    pub languages: Vec<LanguageName>,
}

/// Findings that were reviewed and accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Baseline {
    /// By path, kind and name, so that moving code leaves the file as it is.
    pub findings: Vec<BaselineEntry>,
    /// The PostgreSQL migrations, by contract and in their order. They stand for all of their lints.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub migrations: Vec<BaselineMigration>,
}

/// A migration that is taken to have been applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BaselineMigration {
    pub contract: String,
    pub path: String,
    pub version: String,
    /// It runs once, unlike a bootstrap or a repeatable migration, so it must not be edited.
    pub versioned: bool,
    /// Of the part that migrates up.
    pub sha256: String,
    /// A hash of that part which comments and spacing do not change.
    pub statements: String,
}

/// A finding without its position. A check matches it by kind, path, symbol and specifier.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BaselineEntry {
    pub path: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub specifier: Option<String>,
    /// The id of the finding.
    #[serde(default)]
    pub id: String,
}

impl Baseline {
    /// Reads a file that `baseline findings` wrote.
    pub fn read(file: &Path) -> Result<Baseline, Error> {
        read_versioned(file, BaselineFindings::SCHEMA, "baseline findings")
    }

    /// The entries that are about routes, or the others. A check of one subject cannot tell what is fixed in another.
    pub(crate) fn about_routes(&self, wanted: bool) -> Baseline {
        let kinds = FindingKind::ALL.iter().filter(|kind| kind.is_about_routes());
        let is_wanted = |entry: &&BaselineEntry| {
            let specifier = entry.specifier.as_deref().unwrap_or("");
            let is_stale = entry.kind == FindingKind::StaleSuppression.as_str();
            let named = if is_stale { specifier.split(' ').next().unwrap_or("") } else { &entry.kind };
            // Both checks report a malformed route.
            kinds.clone().any(|kind| kind.as_str() == named) == wanted
                || specifier.to_ascii_lowercase().starts_with("@codeatlas-http")
        };
        self.only(is_wanted)
    }

    /// The entries that only the declared architecture gives, or the others, and in both cases those of `shared` kinds.
    pub(crate) fn about_architecture(&self, wanted: bool, shared: &[FindingKind]) -> Baseline {
        let kinds =
            FindingKind::ALL.iter().filter(|kind| kind.is_of_architecture() || **kind == FindingKind::InvalidBinding);
        let names_one = |text: &str| kinds.clone().any(|kind| text.starts_with(kind.as_str()));
        let is_wanted = |entry: &&BaselineEntry| {
            let is_own = match entry.kind == FindingKind::StaleSuppression.as_str() {
                true => entry.specifier.as_deref().is_some_and(|named| names_one(named) || named.contains(" -> ")),
                false => names_one(&entry.kind),
            };
            is_own == wanted || shared.iter().any(|kind| kind.as_str() == entry.kind)
        };
        self.only(is_wanted)
    }

    /// The entries that only the subject `postgres` gives, or the others.
    pub(crate) fn about_sql(&self, wanted: bool) -> Baseline {
        let kinds = FindingKind::ALL.iter().filter(|kind| kind.is_about_sql());
        self.only(|entry| {
            let is_stale = entry.kind == FindingKind::StaleSuppression.as_str();
            let named = if is_stale { entry.specifier.as_deref().unwrap_or("") } else { &entry.kind };
            let is_in_sql = entry.path.to_ascii_lowercase().ends_with(".sql");
            (is_in_sql || kinds.clone().any(|kind| named.starts_with(kind.as_str()))) == wanted
        })
    }

    pub(crate) fn without_purpose(&self) -> Baseline {
        self.only(|entry| !FindingKind::ALL.iter().any(|kind| kind.is_about_purpose() && kind.as_str() == entry.kind))
    }

    fn only(&self, is_wanted: impl Fn(&&BaselineEntry) -> bool) -> Baseline {
        Baseline { findings: self.findings.iter().filter(is_wanted).cloned().collect(), migrations: Vec::new() }
    }

    pub(crate) fn about_tests(&self) -> Baseline {
        let kinds = [FindingKind::UnwitnessedSymbol, FindingKind::DetachedTest];
        self.only(|entry| kinds.iter().any(|kind| kind.as_str() == entry.kind))
    }

    pub(crate) fn subtract(&self, findings: &mut Vec<Finding>) -> BaselineSummary {
        self.subtract_within(&CheckOptions::default(), findings)
    }

    /// An entry counts as fixed only if a check with these `options` would have found it. One with a base would not.
    pub(crate) fn subtract_within(&self, options: &CheckOptions, findings: &mut Vec<Finding>) -> BaselineSummary {
        let accepted: HashSet<Key<'_>> = self.findings.iter().map(BaselineEntry::key).collect();
        let found: HashSet<Key<'_>> = findings.iter().map(key_of).collect();
        let is_sought = |path: &str| {
            let language = Language::of_path(path).and_then(Language::name);
            options.base.is_none()
                && (options.languages.is_empty() || language.is_some_and(|own| options.languages.contains(&own)))
        };
        let mut summary = BaselineSummary::default();
        summary.fixed = accepted.difference(&found).filter(|(path, ..)| is_sought(path)).count();
        let before = findings.len();
        findings.retain(|finding| !accepted.contains(&key_of(finding)));
        summary.known = before - findings.len();
        summary
    }
}

/// A path, a kind, a symbol and a specifier.
type Key<'a> = (&'a str, &'a str, Option<&'a str>, Option<&'a str>);

impl BaselineEntry {
    fn key(&self) -> Key<'_> {
        (&self.path, &self.kind, self.symbol.as_deref(), self.specifier.as_deref())
    }
}

fn key_of(finding: &Finding) -> Key<'_> {
    (&finding.path, finding.kind.as_str(), finding.symbol.as_deref(), finding.specifier.as_deref())
}

/// Reads a file that `command` wrote with the `schema_version` that is `expected`.
pub(crate) fn read_versioned<T: DeserializeOwned>(file: &Path, expected: &str, command: &str) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Version {
        #[serde(default)]
        schema_version: serde_json::Value,
    }
    let source = Source::read(file, ErrorKind::Request)?;
    let found = source.parse::<Version>()?.schema_version;
    if found != expected {
        let message =
            format!("this is not a `{expected}` but `{found}`; write one with `codeatlas {command} --out FILE`");
        return Err(source.at("schema_version", message));
    }
    source.parse()
}

impl Request for BaselineFindings {
    type Output = Baseline;
    const SCHEMA: &str = "codeatlas.findings-baseline/v1";

    fn answer(&self, repository: &mut Repository) -> Result<Baseline, Error> {
        let mut check = Check::default();
        check.options.languages = self.languages.clone();
        let entry = |Finding { path, kind, symbol, specifier, id, .. }| BaselineEntry {
            path,
            kind: kind.to_string(),
            symbol,
            specifier,
            id,
        };
        let found = repository.ask(&check)?.findings.into_iter();
        let mut findings: Vec<_> = found.filter(|own| own.kind != FindingKind::UnsafeMigration).map(entry).collect();
        findings.sort();
        Ok(Baseline { findings, migrations: repository.migrations_for_baseline()? })
    }
}

impl Report for Baseline {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let migrations = Some(self.migrations.len()).filter(|count| *count > 0);
        let migrations = migrations.map(|count| format!(" and {}", counted(count, "migration"))).unwrap_or_default();
        text.line(format_args!("A baseline would hold {}{migrations}", counted(self.findings.len(), "finding")))?;
        text.next("Save it", "baseline findings --out codeatlas-baseline.json")?;
        text.next("Then gate on new findings only", "check --baseline codeatlas-baseline.json")
    }
}
