//! The report of `scan postgres`: the contracts, their migrations, the catalog that those build, and the queries.

use std::io;

use codeatlas_db::Repo;
use codeatlas_model::config::postgres::MigrationTool;
use codeatlas_model::language::{self, LanguageName};
use codeatlas_report::text::{BOLD, DIM, Text, plain, quoted};
use codeatlas_report::{Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::{CatalogBoundary, ObjectName, Table, UserType};
use crate::described::{PostgresQuery, passed_over, queries};
use crate::migrations::{Contract, Migration, Passed, Stage, catalog, contracts};
use crate::notation::one_line;

/// How many boundaries text output shows.
pub const SHOWN: usize = 20;

/// What the repository holds of PostgreSQL.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresInventory {
    pub contracts: Vec<PostgresContractSummary>,
    /// Migrations that nothing shows to be PostgreSQL's, and code that could not be read whole.
    pub passed_over: Vec<Passed>,
    pub catalog: PostgresCatalog,
    /// By path and line.
    pub queries: Vec<PostgresQuery>,
}

/// One database.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresContractSummary {
    pub id: String,
    /// False if it was found by its layout.
    pub configured: bool,
    pub source_complete: bool,
    pub depends_on: Vec<String>,
    /// Empty means the whole repository.
    pub query_roots: Vec<String>,
    /// In the order in which they run, the bootstrap first.
    pub migrations: Vec<PostgresMigration>,
}

/// A file of SQL that builds a database.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresMigration {
    pub path: String,
    /// What its tool knows it by.
    pub version: String,
    pub tool: MigrationTool,
    pub stage: Stage,
    pub in_transaction: bool,
    /// Of the part that migrates up. Line endings do not count.
    pub sha256: String,
}

/// The objects that the migrations leave, by contract, schema and name. A contract has those of its dependencies too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresCatalog {
    /// Views too.
    pub tables: Vec<InContract<Table>>,
    pub types: Vec<InContract<UserType>>,
    pub sequences: Vec<InContract<ObjectName>>,
    pub functions: Vec<InContract<ObjectName>>,
    pub extensions: Vec<InContract<PostgresExtension>>,
    /// What the migrations may have changed besides.
    pub boundaries: Vec<InContract<CatalogBoundary>>,
}

/// Something of one database. JSON shows its fields beside `contract`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "{T}InContract")]
#[non_exhaustive]
pub struct InContract<T> {
    pub contract: String,
    #[serde(flatten)]
    pub item: T,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresExtension {
    pub name: String,
}

/// Call it outside queries.
pub fn scan(repo: Repo<'_>, languages: &[LanguageName]) -> PostgresInventory {
    let (contracts, mut all) = (contracts(repo), PostgresCatalog::default());
    for (position, contract) in contracts.all.iter().enumerate() {
        let (id, own) = (&contract.settings.id, catalog(repo, position).clone());
        all.tables.extend(InContract::each(id, own.tables));
        all.types.extend(InContract::each(id, own.types));
        all.sequences.extend(InContract::each(id, own.sequences));
        all.functions.extend(InContract::each(id, own.functions));
        all.extensions.extend(InContract::each(id, own.extensions.into_iter().map(|name| PostgresExtension { name })));
        all.boundaries.extend(InContract::each(id, own.boundaries));
    }
    PostgresInventory {
        contracts: contracts.all.iter().map(|contract| summary(repo, contract)).collect(),
        passed_over: passed_over(repo),
        catalog: all,
        queries: queries(repo).into_iter().filter(|query| is_selected(repo, languages, &query.path)).collect(),
    }
}

/// Whether a report on these languages, or with none on the configured ones, has a file. Every report has SQL files.
pub(crate) fn is_selected(repo: Repo<'_>, languages: &[LanguageName], file: &str) -> bool {
    language::is_selected(if languages.is_empty() { &repo.config().languages } else { languages }, file)
}

fn summary(repo: Repo<'_>, contract: &Contract) -> PostgresContractSummary {
    PostgresContractSummary {
        id: contract.settings.id.clone(),
        configured: contract.is_configured,
        source_complete: contract.settings.source_complete,
        depends_on: contract.settings.depends_on.clone(),
        query_roots: contract.settings.query_roots.clone(),
        migrations: repo.unpack(&contract.migrations).iter().map(PostgresMigration::of).collect(),
    }
}

impl PostgresMigration {
    pub(crate) fn of(migration: &Migration) -> PostgresMigration {
        let Migration { path, version, tool, stage, in_transaction, sha256, .. } = migration.clone();
        PostgresMigration { path, version, tool, stage, in_transaction, sha256 }
    }
}

impl<T> InContract<T> {
    pub(crate) fn each(contract: &str, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = InContract<T>> {
        items.into_iter().map(move |item| InContract { contract: contract.to_owned(), item })
    }
}

impl Report for PostgresInventory {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        for contract in &self.contracts {
            let mut tools: Vec<&str> = contract.migrations.iter().map(|own| own.tool.as_str()).collect();
            tools.dedup();
            let (id, migrations) = (plain(&contract.id), counted(contract.migrations.len(), "migration"));
            tools.push(if contract.configured { "configured" } else { "found by its layout" });
            text.line(format_args!("{BOLD}{id}{BOLD:#}: {migrations} {DIM}({}){DIM:#}", tools.join(", ")))?;
            let tables = self.catalog.tables.iter().filter(|own| own.contract == contract.id);
            let rows: Vec<_> = tables.map(|own| (plain(&own.item.id().to_string()).into_owned(), &own.item)).collect();
            let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(60);
            for (name, table) in rows {
                let (columns, kind) = (counted(table.columns.len(), "column"), table.kind.as_str().replace('_', " "));
                let more = if table.columns_complete { "" } else { ", perhaps more" };
                text.line(format_args!("  {name:width$}  {DIM}{kind}, {columns}{more}{DIM:#}"))?;
            }
            text.line("")?;
        }
        write_queries(text, &self.queries)?;
        write_boundaries(text, &self.catalog.boundaries)?;
        write_passed_over(text, &self.passed_over)?;
        let columns = self.catalog.tables.iter().map(|own| own.item.columns.len()).sum();
        text.line(format_args!(
            "{} with {} and {}; {}, {} of them dynamic",
            counted(self.contracts.len(), "contract"),
            counted(self.catalog.tables.len(), "table"),
            counted(columns, "column"),
            counted(self.queries.len(), "query"),
            self.queries.iter().filter(|query| query.dynamic).count(),
        ))?;
        match self.catalog.tables.first() {
            Some(first) => {
                text.next("See one", &format!("inspect postgres {}", quoted(&format!("table:{}", first.item.id()))))
            }
            None if self.contracts.is_empty() => text.line(NO_MIGRATIONS),
            None => Ok(()),
        }
    }
}

fn write_queries(text: &mut Text<'_>, queries: &[PostgresQuery]) -> io::Result<()> {
    for query in queries {
        let class =
            query.dynamic_reason.map_or_else(|| query.query_contract.class.to_string(), |_| "dynamic".to_owned());
        text.line(format_args!(
            "{}:{}  {DIM}{class}{DIM:#}  {}",
            plain(&query.path),
            query.line,
            plain(&one_line(&query.sql))
        ))?;
    }
    if queries.is_empty() { Ok(()) } else { text.line("") }
}

pub const NO_MIGRATIONS: &str =
    "No PostgreSQL migrations were found. If there are some, name them under `postgres.contracts` in codeatlas.json";

pub fn write_boundaries(text: &mut Text<'_>, boundaries: &[InContract<CatalogBoundary>]) -> io::Result<()> {
    if boundaries.is_empty() {
        return Ok(());
    }
    text.line(format_args!("{BOLD}boundaries{BOLD:#}: {}", boundaries.len()))?;
    for CatalogBoundary { kind, origin, message, .. } in boundaries.iter().take(SHOWN).map(|own| &own.item) {
        text.line(format_args!("  {}:{}  {kind}: {}", plain(&origin.path), origin.line, plain(message)))?;
    }
    text.more(boundaries.len(), SHOWN)?;
    text.line("")
}

pub fn write_passed_over(text: &mut Text<'_>, passed: &[Passed]) -> io::Result<()> {
    passed.iter().take(SHOWN).try_for_each(|Passed { path, reason }| {
        text.line(format_args!("{DIM}Passed over {}: {}{DIM:#}", plain(path), plain(reason)))
    })
}
