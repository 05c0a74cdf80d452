//! `check postgres`, alone and as a part of `check`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;

use codeatlas_code::{BaseSummary, BaselineSummary, write_verdict};
use codeatlas_db::Repo;
use codeatlas_model::change::ChangedPath;
use codeatlas_model::finding::Finding;
use codeatlas_model::{FindingKind, path};
use codeatlas_postgres::affected::migration_of;
use codeatlas_postgres::check::{PostgresScope, check, is_present, scope, stranded};
use codeatlas_postgres::described::passed_over;
use codeatlas_postgres::migrations::contracts;
use codeatlas_postgres::scan::{NO_MIGRATIONS, SHOWN, write_boundaries, write_passed_over};
use codeatlas_postgres::source;
use codeatlas_report::text::{BOLD, DIM, Text, quoted};
use codeatlas_report::{FINDING_FORMATS, Format, Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use super::history;
use super::requests::CheckPostgres;
use crate::baseline::BaselineMigration;
use crate::error::Error;
use crate::registry::Request;
use crate::repository::Repository;
use crate::requests::CheckOptions;
use crate::verdict::{Part, Unanalysed};

/// Up to this many advisory lints are listed. Of more, this many rules are counted.
const SHOWN_LINTS: usize = 5;

/// What is wrong in migrations and queries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresCheckReport {
    /// Whether nothing gates.
    pub passed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<BaseSummary>,
    /// Whether a base or a baseline told which migrations are new. If not, `unsafe_migration` only advises.
    pub knows_new_migrations: bool,
    #[serde(flatten)]
    pub scope: PostgresScope,
    /// By path and line.
    pub findings: Vec<Finding>,
}

/// The findings, before a baseline's entries are taken out.
struct Judged {
    findings: Vec<Finding>,
    base: Option<BaseSummary>,
    knows_new_migrations: bool,
    /// How many lints were left out because the baseline holds their migrations.
    accepted: usize,
}

impl Request for CheckPostgres {
    type Output = PostgresCheckReport;
    const SCHEMA: &str = "codeatlas.postgres-check/v1";

    fn answer(&self, repository: &mut Repository) -> Result<PostgresCheckReport, Error> {
        let CheckOptions { languages, gates_only, baseline, .. } = &self.options;
        let Judged { mut findings, base, knows_new_migrations, accepted } = repository.judge_postgres(&self.options)?;
        let mut baseline =
            baseline.as_ref().map(|baseline| baseline.about_sql(true).subtract_within(&self.options, &mut findings));
        baseline.iter_mut().for_each(|summary| summary.known += accepted);
        findings.retain(|finding| finding.gates || !gates_only);
        Ok(PostgresCheckReport {
            passed: findings.iter().all(|finding| !finding.gates),
            baseline,
            base,
            knows_new_migrations,
            scope: repository.analyse(|repo| scope(repo, languages))?,
            findings,
        })
    }
}

impl Repository {
    /// `None` if the repository has no PostgreSQL. The baseline's entries are not taken out yet.
    pub(crate) fn postgres_in_verdict(&mut self, options: &CheckOptions) -> Result<Option<Part>, Error> {
        if !self.postgres(is_present)? {
            return Ok(None);
        }
        let Judged { mut findings, base, knows_new_migrations, .. } = self.judge_postgres(options)?;
        // Nothing can be done about a migration that ran years ago.
        findings.retain(|finding| knows_new_migrations || finding.gates || !is_lint(finding));
        Ok(Some((findings, base)))
    }

    /// `changed` are the paths of a change, and `is_checked` says that the verdict has the subject.
    pub(crate) fn unanalysed_sql(
        &mut self,
        changed: Option<&[&str]>,
        is_checked: bool,
    ) -> Result<Vec<Unanalysed>, Error> {
        self.analyse(|repo| {
            let mut passed = if is_checked { passed_over(repo) } else { contracts(repo).passed.clone() };
            let is_below = |file: &&str, place: &str| *file == place || path::below(place, file).is_some();
            passed.retain(|own| changed.is_none_or(|all| all.iter().any(|file| is_below(file, &own.path))));
            let mut all: Vec<_> =
                passed.iter().map(|own| Unanalysed::new("postgres", Some(&own.path), &own.reason)).collect();
            if is_checked && changed.is_none_or(|all| all.iter().any(|file| migration_of(repo, file).is_some())) {
                let names: BTreeSet<&str> = source::mappers(repo).map(|mapper| mapper.name.as_str()).collect();
                all.extend(names.iter().map(|name| {
                    Unanalysed::new("postgres", None, format!("The queries that {name} builds are not read"))
                }));
            }
            all
        })
    }

    /// What `baseline findings` records of the migrations.
    pub(crate) fn migrations_for_baseline(&mut self) -> Result<Vec<BaselineMigration>, Error> {
        self.analyse(history::record)
    }

    fn judge_postgres(&mut self, options: &CheckOptions) -> Result<Judged, Error> {
        let base = options.base.as_deref().map(|revision| self.base(revision)).transpose()?;
        self.check_query_exclusions()?;
        let question = |repo: Repo<'_>| check(repo, &options.languages);
        let (mut findings, lints_always_gate) =
            self.postgres(|repo| (question(repo), repo.config().severity.contains_key(&FindingKind::UnsafeMigration)))?;
        let mut summary = None;
        if let Some(base) = &base {
            let mut own =
                self.drop_known(base, &format!("postgres {:?}", options.languages), &mut findings, question)?;
            let earlier = self.remember_base(base, "postgres migrations", history::record)?;
            let compared = self.analyse(|repo| history::compare(repo, &earlier))?;
            // A file that only now counts as a migration, or is linted by other rules, is still old.
            let changed: HashSet<&str> = base.changes.iter().map(ChangedPath::path).collect();
            own.known += drop_lints(&mut findings, |path| !changed.contains(path) || compared.unchanged.contains(path));
            findings.extend(compared.findings.into_iter().filter(|finding| changed.contains(finding.path.as_str())));
            findings.extend(self.analyse(|repo| stranded(repo, &options.languages, &|path| changed.contains(path)))?);
            summary = Some(own);
        }
        let recorded = options.baseline.as_ref().map(|own| &own.migrations).filter(|own| !own.is_empty());
        let mut accepted = 0;
        if let Some(earlier) = recorded {
            let compared = self.analyse(|repo| history::compare(repo, earlier))?;
            accepted = drop_lints(&mut findings, |path| compared.unchanged.contains(path));
            // Under a base, what happened before it is not this change's doing.
            findings.extend(compared.findings.into_iter().filter(|_| base.is_none()));
        }
        let knows_new_migrations = base.is_some() || recorded.is_some();
        if knows_new_migrations {
            findings.sort_by(|left, right| (&left.path, left.line).cmp(&(&right.path, right.line)));
        } else if !lints_always_gate {
            findings.iter_mut().filter(|finding| is_lint(finding)).for_each(|finding| finding.gates = false);
        }
        Ok(Judged { findings, base: summary, knows_new_migrations, accepted })
    }
}

fn is_lint(finding: &Finding) -> bool {
    finding.kind == FindingKind::UnsafeMigration
}

/// Returns how many there were.
fn drop_lints(findings: &mut Vec<Finding>, is_old: impl Fn(&str) -> bool) -> usize {
    findings.extract_if(.., |finding| is_lint(finding) && is_old(&finding.path)).count()
}

impl Report for PostgresCheckReport {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let is_old = |finding: &&Finding| !self.knows_new_migrations && is_lint(finding) && !finding.gates;
        let old: Vec<&Finding> = self.findings.iter().filter(is_old).collect();
        if old.len() > SHOWN_LINTS {
            let others: Vec<Finding> = self.findings.iter().filter(|own| !is_old(own)).cloned().collect();
            text.findings(&others, SHOWN)?;
            write_lint_summary(text, &old)?;
        } else {
            text.findings(&self.findings, SHOWN)?;
        }
        let PostgresScope { contracts, static_queries, dynamic_queries, passed_over, boundaries, .. } = &self.scope;
        write_boundaries(text, boundaries)?;
        write_passed_over(text, passed_over)?;
        let migrations = counted(contracts.iter().map(|contract| contract.migrations).sum(), "migration");
        let unchecked =
            if *dynamic_queries > 0 { format!(" ({dynamic_queries} more are dynamic)") } else { String::new() };
        let scope = format!("{migrations} and {}{unchecked}", counted(*static_queries, "query"));
        write_verdict(text, Some(self.passed), self.baseline.as_ref(), self.base.as_ref(), &self.findings, &scope)?;
        if contracts.is_empty() {
            text.line(NO_MIGRATIONS)?;
        }
        if let Some(first) = self.findings.iter().find(|own| own.gates && own.kind != FindingKind::MigrationChanged) {
            text.next("See why", &format!("inspect postgres {}", quoted(&first.path)))?;
        }
        if !old.is_empty() {
            text.next("Gate on new migrations", "check postgres --base main")?;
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

/// `lints` are sorted by path.
fn write_lint_summary(text: &mut Text<'_>, lints: &[&Finding]) -> io::Result<()> {
    let migrations = counted(lints.chunk_by(|left, right| left.path == right.path).count(), "migration");
    let (kind, count) = (FindingKind::UnsafeMigration, lints.len());
    text.line(format_args!("{BOLD}advisory[{kind}]{BOLD:#}: {count} in {migrations} that may have run already"))?;
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    lints.iter().for_each(|lint| *counts.entry(lint.symbol.as_deref().unwrap_or_default()).or_default() += 1);
    let mut rules: Vec<_> = counts.into_iter().collect();
    rules.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    rules.iter().take(SHOWN_LINTS).try_for_each(|(rule, count)| text.line(format_args!("{count:6}  {rule}")))?;
    let more = rules.len().saturating_sub(SHOWN_LINTS);
    let more = if more > 0 { format!("and {}; ", counted(more, "more rule")) } else { String::new() };
    text.line(format_args!("  {DIM}{more}--format json lists each{DIM:#}\n"))
}
