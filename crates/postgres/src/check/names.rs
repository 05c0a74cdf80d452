//! Tables and columns that code names and a catalog lacks, and all that may explain them.

use codeatlas_db::Repo;
use codeatlas_model::FindingKind;
use codeatlas_report::text::{did_you_mean, likest};
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, Spot};
use crate::catalog::{Catalog, ObjectName, Removal};
use crate::described::readings;
use crate::migrations::{catalog, contracts};
use crate::source::{Query, QueryDoubt};
use crate::words::is_word;

/// How alike a name must be to be suggested, from 0 to 1.
const LIKENESS: f64 = 0.85;

pub(super) struct Names<'db> {
    repo: Repo<'db>,
    /// The tables that queries create, each with whether only tests do.
    created: FxHashMap<&'db str, bool>,
    /// The queries outside tests that may create or alter tables, with their words in lower case.
    definitions: Vec<(&'db Query, FxHashSet<String>)>,
}

/// Where a name is used.
pub(super) struct User<'a> {
    pub path: &'a str,
    pub spot: Spot,
    /// A position among the contracts.
    pub database: usize,
    pub is_test: bool,
}

impl<'db> Names<'db> {
    pub fn new(repo: Repo<'db>) -> Names<'db> {
        let mut names = Names { repo, created: FxHashMap::default(), definitions: Vec::new() };
        for (query, reading) in readings(repo) {
            reading.creates.iter().for_each(|table| *names.created.entry(table).or_insert(true) &= query.test);
            let words = || query.forms().flat_map(|text| text.split(|letter| !is_word(letter)));
            let has = |wanted: [&str; 2]| words().any(|word| wanted.iter().any(|own| word.eq_ignore_ascii_case(own)));
            if !query.test && has(["create", "alter"]) && has(["table", "view"]) {
                names.definitions.push((query, words().map(str::to_lowercase).collect()));
            }
        }
        names
    }

    /// `None` if the application makes the table itself.
    pub fn table(&self, user: &User<'_>, table: &ObjectName) -> Option<Draft> {
        if self.is_created(user, table) {
            return None;
        }
        let (contracts, own) = (contracts(self.repo), catalog(self.repo, user.database));
        let databases = contracts.of_file(user.path);
        let mut draft = match own.removal(table, None) {
            Some(removal) => removed(user, &format!("table {table}"), removal),
            None => {
                let hint = hint(&table.name, own.tables.iter().map(|other| other.name.as_str()));
                let message = format!("No migration creates the table {table}{hint}");
                let mut draft = Draft::new(FindingKind::UnknownTable, user.path, user.spot, message);
                let settings = databases.iter().map(|&position| &contracts.all[position].settings);
                if let Some(open) = settings.into_iter().find(|settings| !settings.source_complete) {
                    draft.doubt(format!("Something else may, since `{}` does not set `source_complete`", open.id));
                }
                draft
            }
        };
        let mut boundaries = databases.iter().flat_map(|&position| &catalog(self.repo, position).boundaries);
        if let Some(boundary) = boundaries.find(|one| one.any_table || one.tables.contains(&table.name)) {
            draft.doubt_at(&boundary.origin.path, boundary.origin.line, &boundary.message);
        }
        let mut draft = self.finished(draft, user, table.to_string(), &table.name);
        doubt_namesakes(&mut draft, own, table, None);
        Some(draft)
    }

    /// `tables` are those that the name could have belonged to.
    pub fn column(&self, user: &User<'_>, tables: &[ObjectName], column: &str) -> Option<Draft> {
        if tables.iter().any(|table| self.is_created(user, table)) {
            return None;
        }
        let own = catalog(self.repo, user.database);
        let removal = tables.iter().find_map(|table| own.removal(table, Some(column)));
        let owner = removal.map(|removal| &removal.table).or(tables.first().filter(|_| tables.len() == 1));
        let name = owner.map_or_else(|| column.to_owned(), |table| format!("{table}.{column}"));
        let mut draft = match removal {
            Some(removal) => removed(user, &format!("column {name}"), removal),
            None => {
                let known = tables.iter().filter_map(|table| own.table(&table.schema, &table.name));
                let hint = hint(column, known.flat_map(|table| &table.columns).map(|other| other.name.as_str()));
                let lead = match tables {
                    [] => "Nothing in this query has a".to_owned(),
                    [table] => format!("{table} has no"),
                    _ => format!(
                        "None of {} has a",
                        tables.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
                    ),
                };
                Draft::new(FindingKind::UnknownColumn, user.path, user.spot, format!("{lead} column `{column}`{hint}"))
            }
        };
        tables.iter().for_each(|table| doubt_namesakes(&mut draft, own, table, Some(column)));
        Some(self.finished(draft, user, name, column))
    }

    fn is_created(&self, user: &User<'_>, table: &ObjectName) -> bool {
        self.created.get(table.name.as_str()).is_some_and(|by_tests| user.is_test || !by_tests)
    }

    fn finished(&self, mut draft: Draft, user: &User<'_>, symbol: String, word: &str) -> Draft {
        let word = word.to_lowercase();
        if let Some((query, _)) = self.definitions.iter().find(|(_, words)| words.contains(&word)) {
            let whose =
                if query.doubt == Some(QueryDoubt::Migration) { "A migration in code" } else { "The application" };
            draft.doubt_at(&query.path, query.line, format!("{whose} may define it here"));
        }
        draft.symbol = Some(symbol);
        draft.contract.clone_from(&contracts(self.repo).all[user.database].settings.id);
        draft
    }
}

fn doubt_namesakes(draft: &mut Draft, catalog: &Catalog, table: &ObjectName, column: Option<&str>) {
    let mut others = catalog.tables.iter().filter(|other| other.name == table.name && other.schema != table.schema);
    if let Some(other) = others.find(|other| column.is_none_or(|name| other.column(name).is_some())) {
        draft.doubt(format!("A `search_path` may lead to {}", other.id()));
    }
}

fn removed(user: &User<'_>, what: &str, removal: &Removal) -> Draft {
    let (fate, origin) = (removal.fate(), &removal.origin);
    let message = format!("The {what} is still used here, but a migration {fate}");
    let mut draft = Draft::new(FindingKind::DroppedColumnInUse, user.path, user.spot, message);
    draft.evidence.push((origin.path.clone(), origin.line, format!("This statement {fate}")));
    draft
}

pub(crate) fn hint<'a>(wrong: &str, known: impl Iterator<Item = &'a str>) -> String {
    // The same name in another schema is no slip of the pen.
    let best = likest(wrong, known, LIKENESS).filter(|name| *name != wrong);
    best.map(|name| did_you_mean(Some(name))).unwrap_or_default()
}
