//! The requests of the subject `code`.

use std::path::{Path, PathBuf};

use codeatlas_code::{CodeReport, TraceReport, code_report, trace};
use codeatlas_graph::consumers::{self, Use};
use codeatlas_model::FindingKind;
use codeatlas_model::language::LanguageName;

use crate::base::Base;
use crate::baseline::Baseline;
use crate::config;
use crate::error::{Error, ErrorKind};
use crate::registry::Request;
use crate::repository::{Options, Repository};

/// `check code`: what gates, and the advisories.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckCode {
    pub options: CheckOptions,
}

/// What every check accepts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Report on these languages only. Empty means the configured ones.
    pub languages: Vec<LanguageName>,
    /// Leave out the findings that do not gate.
    pub gates_only: bool,
    /// Leave out the findings that this baseline holds.
    pub baseline: Option<Baseline>,
    /// Report only what changed since the merge base with this git revision.
    pub base: Option<String>,
}

/// `usage code`: what is used, with no verdict and no findings about directives.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct UsageCode {
    /// Report on these languages only. Empty means the configured ones.
    pub languages: Vec<LanguageName>,
    pub scope: UsageScope,
    /// Other trees whose JavaScript, TypeScript and Svelte imports count as consumers of public symbols.
    pub consumer_roots: Vec<PathBuf>,
}

/// Which code [`UsageCode`] asks about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UsageScope {
    #[default]
    Source,
    /// Only the public symbols that have no known consumer.
    Public,
}

/// `trace code TARGET`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TraceCode {
    /// `path`, `path#symbol` or `project::path#symbol`.
    pub target: String,
}

impl TraceCode {
    pub fn new(target: impl Into<String>) -> TraceCode {
        TraceCode { target: target.into() }
    }
}

impl Request for CheckCode {
    type Output = CodeReport;
    const SCHEMA: &str = "codeatlas.code-check/v1";

    fn answer(&self, repository: &mut Repository) -> Result<CodeReport, Error> {
        let CheckOptions { languages, gates_only, baseline, base } = &self.options;
        let base = base.as_deref().map(|revision| repository.base(revision)).transpose()?;
        let mut report = repository.code_since(base.as_deref(), languages)?;
        report.selection = base.map(|base| repository.select_tests(&base, languages)).transpose()?;
        report.baseline = baseline.as_ref().map(|baseline| {
            baseline
                .without_purpose()
                .about_routes(false)
                .about_sql(false)
                .about_architecture(false, &[])
                .subtract_within(&self.options, &mut report.findings)
        });
        report.findings.retain(|finding| finding.gates || !gates_only);
        report.judge();
        Ok(report)
    }
}

impl Repository {
    /// All findings about code, or those that are new since `base`.
    pub(crate) fn code_since(&mut self, base: Option<&Base>, languages: &[LanguageName]) -> Result<CodeReport, Error> {
        let mut report = self.analyse(|repo| code_report(repo, languages, &|_| true))?;
        self.check_code_exclusions()?;
        report.base = base.map(|base| self.drop_known_code(base, languages, &mut report)).transpose()?;
        Ok(report)
    }
}

impl Request for UsageCode {
    type Output = CodeReport;
    const SCHEMA: &str = "codeatlas.code-usage/v1";

    fn answer(&self, repository: &mut Repository) -> Result<CodeReport, Error> {
        let wanted = |kind| match self.scope {
            UsageScope::Source => !matches!(kind, FindingKind::MalformedDirective | FindingKind::StaleSuppression),
            UsageScope::Public => kind == FindingKind::UnconsumedPublicSymbol,
        };
        let mut uses = Vec::new();
        for root in &self.consumer_roots {
            uses.extend(outside_uses(repository, root)?);
        }
        repository.analyse(|repo| {
            let (mut report, consumed) =
                (code_report(repo, &self.languages, &wanted), consumers::consumed(repo, &uses));
            report.findings.retain(|finding| {
                finding.kind != FindingKind::UnconsumedPublicSymbol
                    || finding.node_id.as_ref().is_none_or(|id| !consumed.contains(id))
            });
            report
        })
    }
}

/// What the tree at `root` imports from outside itself, as seen from `library`.
fn outside_uses(library: &Repository, root: &Path) -> Result<Vec<Use>, Error> {
    let mut consumer = Repository::open(Options { root: root.to_owned(), config: None, ..library.options.clone() })?;
    let mut uses = consumer.analyse(consumers::uses)?;
    // Failing to save costs time only, and saving the library's own index reports the same cause.
    let _ = consumer.save();
    let inside_library = |path: &Path| config::relative(library.root(), &consumer.root().join(path));
    uses.retain(|found| inside_library(Path::new(found.file.as_str())).is_none());
    for found in uses.iter_mut().filter(|found| found.specifier.starts_with('.')) {
        let target = Path::new(found.file.as_str()).with_file_name(found.specifier.as_str());
        found.specifier = inside_library(&target).map(|path| format!("./{path}").into()).unwrap_or_default();
    }
    Ok(uses)
}

impl Request for TraceCode {
    type Output = TraceReport;
    const SCHEMA: &str = "codeatlas.code-trace/v1";

    fn answer(&self, repository: &mut Repository) -> Result<TraceReport, Error> {
        let target = repository.below_root(&self.target);
        repository.analyse(|repo| trace(repo, target))?.map_err(|cause| Error::new(ErrorKind::Request, cause))
    }
}
