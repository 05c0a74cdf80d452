//! The report of `usage postgres`: who reads and writes each table and column.

mod text;
mod users;

use codeatlas_db::Repo;
use codeatlas_model::finding::{EvidenceClass, Finding};
use codeatlas_model::language::LanguageName;
use codeatlas_model::{Confidence, Disposition, FindingKind, path, spelled};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::users::Users;
use crate::catalog::{Origin, Table, TableKind};
use crate::check::finished;
use crate::migrations::{Passed, catalog, contracts};
use crate::resolve::Access;
use crate::scan::is_selected;
use crate::source::{self, DynamicReason, Library};

/// Who uses what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresUsage {
    /// Views too. By contract, schema and name.
    pub tables: Vec<PostgresTableUsage>,
    pub static_queries: usize,
    /// These may use more than their known text names.
    pub dynamic_queries: Vec<PostgresDynamicQuery>,
    /// The libraries in use that write SQL of their own, which is not read.
    pub unread_libraries: Vec<String>,
    /// The code that could not be read whole.
    pub passed_over: Vec<Passed>,
    /// The tables and columns with no known user. None gates.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresTableUsage {
    pub contract: String,
    pub schema: String,
    pub name: String,
    pub kind: TableKind,
    pub usage: PostgresUsageClass,
    /// Those of its columns too. By path and line.
    pub users: Vec<PostgresUser>,
    /// In their order.
    pub columns: Vec<PostgresColumnUsage>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresColumnUsage {
    pub name: String,
    pub usage: PostgresUsageClass,
    /// By path and line.
    pub users: Vec<PostgresUser>,
}

/// A place that uses a table or column.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresUser {
    pub path: String,
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    pub library: Library,
    /// Absent if the place only has the name among the words of SQL that cannot be parsed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    /// The view or the parent table that the place names, as `schema.name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
    pub test: bool,
}

/// A query whose text is made at run time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresDynamicQuery {
    pub path: String,
    pub line: u32,
    pub reason: DynamicReason,
    pub test: bool,
}

spelled! {
    /// The best that is known of the users of a table or column. Others may exist outside the repository.
    PostgresUsageClass {
        /// Code that is no test reads it, and perhaps writes it.
        Read = "read",
        /// SQL that cannot be parsed has its name, and is no test's.
        Mentioned = "mentioned",
        /// Code that is no test writes it, and none is known to read it.
        WrittenOnly = "written_only",
        TestOnly = "test_only",
        /// A function, trigger or policy of the migrations has its name, or a key needs it.
        DatabaseOnly = "database_only",
        NoKnownUser = "no_known_user",
    }
}

/// Call it outside queries.
pub fn usage(repo: Repo<'_>, languages: &[LanguageName]) -> PostgresUsage {
    let (contracts, found, diesel) = (contracts(repo), source::found(repo), source::diesel::uses(repo));
    let (mut tables, mut findings) = (Vec::new(), Vec::new());
    for (position, contract) in contracts.all.iter().enumerate() {
        let (id, users) = (&contract.settings.id, Users::new(repo, position, &found, &diesel));
        let is_near =
            |mapper: &&source::Mapper| contracts.of_file(&path::child(&mapper.folder, "file")).contains(&position);
        // Where most queries are not seen, that none is seen to use a table says nothing.
        let is_blind =
            users.is_empty() || !found.unread.is_empty() || source::mappers(repo).any(|mapper| is_near(&mapper));
        for table in catalog(repo, position).tables.iter().filter(|table| contract.owns(repo, table)) {
            let mut own = table_usage(id, table, &users);
            findings.extend(unused(table, &own).into_iter().filter(|_| !is_blind));
            let lists = own.columns.iter_mut().map(|column| &mut column.users).chain([&mut own.users]);
            lists.for_each(|users| users.retain(|user| is_selected(repo, languages, &user.path)));
            tables.push(own);
        }
    }
    let queries = || found.queries.iter().filter(|query| is_selected(repo, languages, &query.path));
    let dynamic = queries().filter_map(|query| {
        let (path, reason) = (query.path.clone(), query.dynamic.as_ref()?.reason);
        Some(PostgresDynamicQuery { path, line: query.line, reason, test: query.test })
    });
    let mut unread_libraries: Vec<String> = source::mappers(repo).map(|mapper| mapper.name.clone()).collect();
    unread_libraries.sort();
    unread_libraries.dedup();
    PostgresUsage {
        tables,
        static_queries: queries().filter(|query| query.dynamic.is_none()).count(),
        dynamic_queries: dynamic.collect(),
        unread_libraries,
        passed_over: found.unread.clone(),
        findings: finished(repo, findings),
    }
}

fn table_usage(contract: &str, table: &Table, all: &Users<'_>) -> PostgresTableUsage {
    let of = |column: Option<&str>| {
        let users = all.of(&table.id(), column);
        let class = |user: &PostgresUser| match (user.test, user.access) {
            (true, _) => PostgresUsageClass::TestOnly,
            (_, Some(Access::Read)) => PostgresUsageClass::Read,
            (_, Some(_)) => PostgresUsageClass::WrittenOnly,
            (_, None) => PostgresUsageClass::Mentioned,
        };
        let without = match all.is_needed_by_database(table, column) {
            true => PostgresUsageClass::DatabaseOnly,
            false => PostgresUsageClass::NoKnownUser,
        };
        (users.iter().map(class).min().unwrap_or(without), users)
    };
    let columns = table.columns.iter().map(|column| {
        let (usage, users) = of(Some(&column.name));
        PostgresColumnUsage { name: column.name.clone(), usage, users }
    });
    let ((usage, users), contract) = (of(None), contract.to_owned());
    let (schema, name) = (table.schema.clone(), table.name.clone());
    PostgresTableUsage { contract, schema, name, kind: table.kind, usage, users, columns: columns.collect() }
}

/// The columns of a table that has no user are not listed again, nor those that it has from a parent.
fn unused(table: &Table, usage: &PostgresTableUsage) -> Vec<Finding> {
    let finding = |kind, name: String, origin: Option<&Origin>| {
        let (Origin { path, line }, message) = (origin?, format!("No known code uses `{name}`"));
        let mut finding = Finding::new(kind, path, Some(&name), None, message);
        (finding.line, finding.first_line, finding.last_line) = (*line, *line, *line);
        (finding.project, finding.source_disposition) = (usage.contract.clone(), Disposition::of_path(path));
        (finding.confidence, finding.evidence_class) = (Confidence::Medium, EvidenceClass::BoundaryLimited);
        Some(finding)
    };
    if usage.usage == PostgresUsageClass::NoKnownUser {
        return Vec::from_iter(finding(FindingKind::UnusedTable, table.id().to_string(), table.defined.as_ref()));
    }
    let columns = table.columns.iter().zip(&usage.columns);
    let unused = columns.filter(|(column, own)| own.usage == PostgresUsageClass::NoKnownUser && !column.inherited);
    let findings = unused.filter_map(|(column, _)| {
        let origin = column.defined.as_ref().or(table.defined.as_ref());
        finding(FindingKind::UnusedColumn, format!("{}.{}", table.id(), column.name), origin)
    });
    findings.collect()
}
