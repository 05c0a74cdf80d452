//! The report of `inspect postgres`: tables, columns, queries and migrations, with what lies around them.

mod targets;
mod text;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use codeatlas_db::Repo;
use codeatlas_model::FindingKind;
use codeatlas_model::finding::Finding;
use codeatlas_model::language::LanguageName;
use schemars::JsonSchema;
use serde::Serialize;

use self::targets::{Target, resolve};
use crate::catalog::{Catalog, CatalogBoundary, ObjectName, Origin, Removal, Table};
use crate::check::check;
use crate::described::{PostgresQuery, queries};
use crate::migrations::{catalog, contracts};
use crate::notation::neighbours;
use crate::scan::{InContract, PostgresMigration, is_selected};
use crate::source::diesel::{self, DieselUse};

/// Some parts of a database, and what lies around them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresInspection {
    /// The nearest first.
    pub tables: Vec<InspectedTable>,
    /// The nearest first, and then by path and line.
    pub queries: Vec<InspectedQuery>,
    /// The declarations whose Diesel code names a named table or column, by path and line.
    pub diesel_users: Vec<InspectedUser>,
    /// Those that are named.
    pub migrations: Vec<InContract<PostgresMigration>>,
    /// What a named migration took away, or any took from a named table.
    pub removals: Vec<InContract<Removal>>,
    /// How many more tables, queries and users lie beyond the depth or the limit.
    pub omitted_nodes: usize,
    pub boundaries: Vec<InContract<CatalogBoundary>>,
    /// What `check postgres` says of the targets.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct InspectedTable {
    pub contract: String,
    /// How many steps lead here from a target. It is 0 for a named table, and for that of a named column.
    pub distance: usize,
    /// The columns that are named, unless the whole table is.
    pub named_columns: Vec<String>,
    #[serde(flatten)]
    pub table: Table,
    /// The tables that have a foreign key to it or inherit from it, and the views that read it.
    pub dependents: Vec<ObjectName>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct InspectedQuery {
    /// It is 0 for a named query, and 1 for one that uses a named table or column.
    pub distance: usize,
    #[serde(flatten)]
    pub query: PostgresQuery,
}

/// Code that builds queries, at the first place where it names a target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct InspectedUser {
    pub path: String,
    pub line: u32,
    pub symbol: Option<String>,
    pub test: bool,
}

/// The position of a contract, and the name of a table in it.
type Key = (usize, ObjectName);

struct Inspector<'db> {
    repo: Repo<'db>,
    depth: usize,
    /// How many more tables, queries and users may be listed.
    room: usize,
    /// The named tables, each with its named columns, or with none if all of it is named.
    named: BTreeMap<Key, Vec<String>>,
    /// The tables of the named migrations and queries.
    near: Vec<Key>,
    all: PostgresInspection,
}

/// Beside the targets, it lists at most `max_nodes` tables and queries, `depth` steps away. Call it outside queries.
pub fn inspect(
    repo: Repo<'_>,
    written: &[String],
    languages: &[LanguageName],
    (depth, max_nodes): (usize, usize),
) -> Result<PostgresInspection, String> {
    let mut queries = queries(repo);
    queries.retain(|query| is_selected(repo, languages, &query.path));
    let targets = written.iter().map(|own| resolve(repo, &queries, own.trim())).collect::<Result<Vec<_>, _>>()?;
    let targets: BTreeSet<Target> = targets.into_iter().flatten().collect();
    let (named, near, all) = Default::default();
    let mut inspector = Inspector { repo, depth, room: max_nodes, named, near, all };
    inspector.add_targets(&targets, &queries);
    for (position, query) in queries.into_iter().enumerate() {
        if !targets.contains(&Target::Query(position)) && inspector.uses_target(&query) && inspector.admits(1) {
            inspector.all.queries.push(InspectedQuery { distance: 1, query });
        }
    }
    inspector.add_tables();
    for user in diesel_users(repo, &inspector.named) {
        if is_selected(repo, languages, &user.path) && inspector.admits(1) {
            inspector.all.diesel_users.push(user);
        }
    }
    inspector.add_history();
    let mut findings = check(repo, languages);
    findings.retain(|finding| inspector.all.concerns(finding));
    // With no base, nothing shows the migration to be new.
    findings.iter_mut().for_each(|own| own.gates &= own.kind != FindingKind::UnsafeMigration);
    Ok(PostgresInspection { findings, ..inspector.all })
}

impl<'db> Inspector<'db> {
    fn add_targets(&mut self, targets: &BTreeSet<Target>, queries: &[PostgresQuery]) {
        let repo = self.repo;
        for &target in targets {
            match target {
                Target::Table(database, table) => {
                    self.named.insert((database, catalog(repo, database).tables[table].id()), Vec::new());
                }
                Target::Column(database, table, _) if targets.contains(&Target::Table(database, table)) => {}
                Target::Column(database, table, column) => {
                    let table = &catalog(repo, database).tables[table];
                    self.named.entry((database, table.id())).or_default().push(table.columns[column].name.clone());
                }
                Target::Migration(database, position) => {
                    let own = &repo.unpack(&contracts(repo).all[database].migrations)[position];
                    self.near.extend(shaped_by(catalog(repo, database), &own.path).map(|table| (database, table)));
                    self.all.migrations.extend(InContract::each(self.id(database), [PostgresMigration::of(own)]));
                }
                Target::Query(position) => {
                    let query = &queries[position];
                    let (database, tables) = (self.database_of(query), query.query_contract.tables.iter());
                    self.near.extend(tables.filter_map(|used| Some((database?, used.table.clone()))));
                    self.all.queries.push(InspectedQuery { distance: 0, query: query.clone() });
                }
            }
        }
    }

    /// Those that keys, views and inheritance lead to, the nearest first.
    fn add_tables(&mut self) {
        let mut dependents = BTreeMap::<Key, BTreeSet<ObjectName>>::new();
        for database in 0..contracts(self.repo).all.len() {
            for table in &catalog(self.repo, database).tables {
                for other in neighbours(table) {
                    dependents.entry((database, other.clone())).or_default().insert(table.id());
                }
            }
        }
        let starts = self.named.keys().map(|key| (key.clone(), 0)).chain(self.near.drain(..).map(|key| (key, 1)));
        let (mut queue, mut seen) = (starts.collect::<VecDeque<_>>(), BTreeSet::new());
        while let Some((key, distance)) = queue.pop_front() {
            let table = catalog(self.repo, key.0).table(&key.1.schema, &key.1.name);
            let Some(table) = table.filter(|_| seen.insert(key.clone())) else { continue };
            let dependents: Vec<ObjectName> = dependents.remove(&key).into_iter().flatten().collect();
            queue.extend(neighbours(table).chain(&dependents).map(|other| ((key.0, other.clone()), distance + 1)));
            if self.admits(distance) {
                let (contract, table) = (self.id(key.0).to_owned(), table.clone());
                let named_columns = self.named.get(&key).cloned().unwrap_or_default();
                self.all.tables.push(InspectedTable { contract, distance, named_columns, table, dependents });
            }
        }
    }

    /// The removals and boundaries of the named migrations and tables.
    fn add_history(&mut self) {
        let is_named = |origin: &Origin| self.all.migrations.iter().any(|own| own.item.path == origin.path);
        for (database, contract) in contracts(self.repo).all.iter().enumerate() {
            let (id, own) = (&contract.settings.id, catalog(self.repo, database));
            let is_whole = |table: &ObjectName| self.named.get(&(database, table.clone())).is_some_and(Vec::is_empty);
            let removals = own.removals.iter().filter(|own| is_named(&own.origin) || is_whole(&own.table));
            self.all.removals.extend(InContract::each(id, removals.cloned()));
            let reaches = |own: &CatalogBoundary| {
                self.named.keys().any(|key| key.0 == database && (own.any_table || own.tables.contains(&key.1.name)))
            };
            let boundaries = own.boundaries.iter().filter(|own| is_named(&own.origin) || reaches(own));
            self.all.boundaries.extend(InContract::each(id, boundaries.cloned()));
        }
    }

    fn uses_target(&self, query: &PostgresQuery) -> bool {
        let database = self.database_of(query);
        query.query_contract.tables.iter().any(|used| {
            let columns = database.and_then(|database| self.named.get(&(database, used.table.clone())));
            columns.is_some_and(|own| own.is_empty() || own.iter().any(|column| used.columns.contains(column)))
        })
    }

    /// Whether something at a distance is listed. It is counted either way.
    fn admits(&mut self, distance: usize) -> bool {
        let fits = distance == 0 || (distance <= self.depth && self.room > 0);
        self.room -= usize::from(fits && distance > 0);
        self.all.omitted_nodes += usize::from(!fits);
        fits
    }

    fn id(&self, database: usize) -> &'db str {
        &contracts(self.repo).all[database].settings.id
    }

    fn database_of(&self, query: &PostgresQuery) -> Option<usize> {
        contracts(self.repo).position(query.contract.as_ref()?)
    }
}

fn diesel_users(repo: Repo<'_>, named: &BTreeMap<Key, Vec<String>>) -> Vec<InspectedUser> {
    let mut uses = if named.is_empty() { Vec::new() } else { diesel::uses(repo) };
    let mut seen = BTreeSet::new();
    uses.retain(|used| {
        let mut targets =
            contracts(repo).of_file(&used.path).into_iter().filter_map(|own| named.get(&(own, used.table.clone())));
        targets.any(|columns| columns.is_empty() || used.column.as_ref().is_some_and(|own| columns.contains(own)))
            && seen.insert((used.path.clone(), used.symbol.clone()))
    });
    uses.into_iter()
        .map(|DieselUse { path, line, symbol, test, .. }| InspectedUser { path, line, symbol, test })
        .collect()
}

/// The tables that a migration made, or gave a column to or took one from.
fn shaped_by<'a>(catalog: &'a Catalog, path: &'a str) -> impl Iterator<Item = ObjectName> {
    let is_here = move |origin: &Option<Origin>| origin.as_ref().is_some_and(|own| own.path == path);
    let grown = catalog
        .tables
        .iter()
        .filter(move |own| is_here(&own.defined) || own.columns.iter().any(|one| is_here(&one.defined)));
    let shrunk = catalog.removals.iter().filter(move |own| own.origin.path == path);
    grown.map(Table::id).chain(shrunk.map(|own| own.table.clone()))
}

impl PostgresInspection {
    fn concerns(&self, finding: &Finding) -> bool {
        let is_named = |path: &str| self.migrations.iter().any(|own| own.item.path == path);
        let mut queries = self.queries.iter().filter(|own| own.distance == 0).map(|own| &own.query);
        let mut tables = self.tables.iter().filter(|own| own.distance == 0 && own.named_columns.is_empty());
        is_named(&finding.path)
            || finding.evidence.iter().any(|evidence| is_named(&evidence.path))
            || queries.any(|own| own.path == finding.path && own.line == finding.first_line)
            || tables.any(|own| {
                finding.symbol.as_ref().is_some_and(|name| name.starts_with(&format!("{}.", own.table.id())))
            })
    }
}
