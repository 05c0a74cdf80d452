//! Binds queries and Diesel code to the tables and columns of one contract.

use std::collections::{BTreeMap, BTreeSet};

use codeatlas_db::Repo;
use rustc_hash::{FxHashMap, FxHashSet};

use super::PostgresUser;
use crate::catalog::{Catalog, ConstraintKind, ObjectName, Table};
use crate::migrations::{catalog, contracts};
use crate::resolve::{Access, Use, resolve};
use crate::source::diesel::DieselUse;
use crate::source::{Found, Library, QueryDoubt};
use crate::sql::{self, DEFAULT_SCHEMA};
use crate::words::words;

/// A table, or one of its columns.
type Object = (ObjectName, Option<String>);

pub(crate) struct Users<'db> {
    catalog: &'db Catalog,
    /// The tables by their names in lower case.
    by_word: FxHashMap<String, Vec<&'db Table>>,
    users: BTreeMap<Object, BTreeSet<PostgresUser>>,
    /// The words of the functions, triggers and policies that the migrations create.
    routine_words: FxHashSet<String>,
}

impl<'db> Users<'db> {
    /// `contract` is a position among the contracts. The code of those that depend on it counts too.
    pub fn new(repo: Repo<'db>, contract: usize, found: &Found, diesel: &[DieselUse]) -> Users<'db> {
        let (contracts, catalog) = (contracts(repo), catalog(repo, contract));
        let id = &contracts.all[contract].settings.id;
        let reaches = |other: usize| contracts.with_dependencies(other).iter().any(|own| own.settings.id == *id);
        let sharing: Vec<bool> = (0..contracts.all.len()).map(reaches).collect();
        let is_own = |path: &str| contracts.of_file(path).into_iter().any(|other| sharing[other]);
        let mut all = Users {
            catalog,
            by_word: FxHashMap::default(),
            users: BTreeMap::new(),
            routine_words: FxHashSet::default(),
        };
        catalog.tables.iter().for_each(|table| all.by_word.entry(table.name.to_lowercase()).or_default().push(table));
        let user = |path: &String, line, symbol: &Option<String>, library, test| PostgresUser {
            path: path.clone(),
            line,
            symbol: symbol.clone(),
            library,
            access: None,
            through: None,
            test,
        };
        for query in found.queries.iter().filter(|own| own.doubt != Some(QueryDoubt::Migration) && is_own(&own.path)) {
            let user = user(&query.path, query.line, &query.symbol, query.library, query.test);
            query.forms().for_each(|text| all.add_text(text, &user));
        }
        for own in found.fragments.iter().filter(|own| is_own(&own.path)) {
            all.add_words(&own.text, &user(&own.path, own.line, &own.symbol, own.library, own.test), true);
        }
        for own in diesel.iter().filter(|own| is_own(&own.path)) {
            let user = user(&own.path, own.line, &own.symbol, Library::Diesel, own.test);
            all.add((own.table.clone(), own.column.clone()), PostgresUser { access: Some(own.access), ..user });
        }
        all.pass_on();
        for migration in contracts.with_dependencies(contract).into_iter().flat_map(|own| repo.unpack(&own.migrations))
        {
            let statements = sql::split(repo.unpack(&migration.text).as_str());
            all.routine_words
                .extend(statements.iter().filter(|own| is_routine(own.text)).flat_map(|own| words(own.text)));
        }
        all
    }

    /// Whether no code but that of tests is known to use anything.
    pub fn is_empty(&self) -> bool {
        self.users.values().flatten().all(|user| user.test)
    }

    /// By path and line.
    pub fn of(&self, table: &ObjectName, column: Option<&str>) -> Vec<PostgresUser> {
        self.users.get(&(table.clone(), column.map(str::to_owned))).into_iter().flatten().cloned().collect()
    }

    pub fn is_needed_by_database(&self, table: &Table, column: Option<&str>) -> bool {
        let is_named = |name: &str| self.routine_words.contains(&name.to_lowercase());
        let is_key = |column: &str| {
            let mut keys = table.constraints.iter().filter(|own| own.kind == ConstraintKind::PrimaryKey);
            let mut references =
                self.catalog.tables.iter().flat_map(|own| &own.constraints).filter_map(|own| own.references.as_ref());
            keys.any(|key| key.columns.iter().any(|own| own == column))
                || references.any(|own| own.columns.iter().any(|own| own == column) && own.table == table.id())
        };
        match column {
            Some(column) => is_named(&table.name) && is_named(column) || is_key(column),
            None => is_named(&table.name),
        }
    }

    /// Whoever uses a column uses its table.
    fn add(&mut self, (table, column): Object, user: PostgresUser) {
        if column.is_some() {
            self.users.entry((table.clone(), None)).or_default().insert(user.clone());
        }
        self.users.entry((table, column)).or_default().insert(user);
    }

    fn add_text(&mut self, text: &str, user: &PostgresUser) {
        for statement in sql::split(text) {
            let resolved = sql::parse(statement.text).map(|tree| resolve(self.catalog, &[DEFAULT_SCHEMA], &tree)).ok();
            match resolved.as_ref().filter(|own| !own.is_partial) {
                // The search path of the session may lead to a table of another schema.
                Some(own) => {
                    let missing = own.missing.iter().filter(|own| own.column.is_none()).flat_map(|own| &own.tables);
                    let namesakes = missing.filter_map(|table| self.by_word.get(&table.name.to_lowercase()));
                    self.add_mentions(statement.text, namesakes.flatten().copied().collect(), true, user);
                }
                None => self.add_words(statement.text, user, false),
            }
            for Use { table, column, access } in resolved.into_iter().flat_map(|own| own.uses) {
                self.add((table, column), PostgresUser { access: Some(access), ..user.clone() });
            }
        }
    }

    /// Notes each table that a text has the name of, with those of its columns that it has too. A clause need not name
    /// the table of its columns.
    fn add_words(&mut self, text: &str, user: &PostgresUser, is_clause: bool) {
        let words: FxHashSet<String> = words(text).collect();
        let tables: Vec<&Table> = words.iter().filter_map(|word| self.by_word.get(word)).flatten().copied().collect();
        match is_clause && tables.is_empty() {
            true => self.add_mentions(text, self.catalog.tables.iter().collect(), false, user),
            false => self.add_mentions(text, tables, true, user),
        }
    }

    /// `are_named` says that the text uses the tables, whether or not it has one of their columns.
    fn add_mentions(&mut self, text: &str, tables: Vec<&Table>, are_named: bool, user: &PostgresUser) {
        let words: FxHashSet<String> = words(text).collect();
        let is_star = |(at, _): (usize, &str)| {
            let before = text[..at].trim_end();
            let last = before.rsplit(char::is_whitespace).next().unwrap_or(before);
            before.ends_with(['.', ','])
                || ["select", "(select", "returning"].iter().any(|own| last.eq_ignore_ascii_case(own))
        };
        let has_star = are_named && text.match_indices('*').any(is_star);
        for table in tables {
            let columns = table.columns.iter().filter(|column| has_star || words.contains(&column.name.to_lowercase()));
            let objects = columns.map(|column| Some(column.name.clone())).chain(are_named.then_some(None));
            objects.for_each(|column| _ = self.users.entry((table.id(), column)).or_default().insert(user.clone()));
        }
    }

    /// Whoever uses a view reads what that reads, and whoever uses a table may use its partitions and children.
    fn pass_on(&mut self) {
        let mut onward: BTreeMap<Object, Vec<(Object, bool)>> = BTreeMap::new();
        for table in &self.catalog.tables {
            for read in &table.reads {
                let columns = read.columns.iter().cloned().map(Some).chain([None]);
                onward
                    .entry((table.id(), None))
                    .or_default()
                    .extend(columns.map(|own| ((read.table.clone(), own), true)));
            }
            for parent in &table.parents {
                for column in table.columns.iter().map(|own| Some(own.name.clone())).chain([None]) {
                    onward.entry((parent.clone(), column.clone())).or_default().push(((table.id(), column), false));
                }
            }
        }
        let starts = onward.keys().filter_map(|object| Some((object, self.users.get(object)?)));
        let mut pending: Vec<(Object, PostgresUser)> =
            starts.flat_map(|(object, users)| users.iter().map(|user| (object.clone(), user.clone()))).collect();
        while let Some((object, user)) = pending.pop() {
            for (next, is_view) in onward.get(&object).into_iter().flatten() {
                let through = user.through.clone().or_else(|| Some(object.0.to_string()));
                let access = user.access.map(|own| if *is_view { Access::Read } else { own });
                let user = PostgresUser { through, access, ..user.clone() };
                if self.users.entry(next.clone()).or_default().insert(user.clone()) {
                    pending.push((next.clone(), user));
                }
            }
        }
    }
}

/// Whether a statement creates code that the server runs later.
fn is_routine(statement: &str) -> bool {
    let mut words = words(statement);
    words.next().as_deref() == Some("create")
        && words.take(4).any(|word| ["function", "procedure", "trigger", "policy", "rule"].contains(&word.as_str()))
}
