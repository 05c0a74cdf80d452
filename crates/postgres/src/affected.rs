//! The code that a change to a migration can break. It goes by words, so that it parses no SQL and errs towards more.

use std::collections::BTreeSet;

use codeatlas_db::Repo;
use codeatlas_model::path;
use rustc_hash::FxHashSet;

use crate::catalog::Catalog;
use crate::migrations::{Contract, Migration, catalog, contracts};
use crate::source::{self, diesel};
use crate::words::words;

/// A statement with one of these words may concern tables that it does not name.
const FAR_REACHING: &[&str] =
    &["function", "procedure", "type", "domain", "extension", "do", "schema", "cascade", "role"];

pub struct Affected {
    /// Each with whether only its tests do.
    pub files: BTreeSet<(String, bool)>,
    /// No ORM, and no code that could not be read, may use the tables unseen.
    pub is_complete: bool,
}

/// The files that use what a migration touches, or `None` if `file` belongs to none. Call it outside queries.
pub fn affected(repo: Repo<'_>, file: &str) -> Option<Affected> {
    let (database, migration) = migration_of(repo, file)?;
    let text = repo.listing().get(file).and_then(|own| repo.sql(own)).unwrap_or_default();
    let written: FxHashSet<String> = words(repo.unpack(&migration.text).as_str()).chain(words(&text)).collect();
    let tables = touched(repo, catalog(repo, database), &contracts(repo).all[database], &written);
    let has = |name: &str| tables.as_ref().is_none_or(|tables| tables.contains(&name.to_lowercase()));
    let (found, uses) = (source::found(repo), diesel::uses(repo));
    let queries = found.queries.iter().filter(|own| own.dynamic.is_some() || words(&own.text).any(|word| has(&word)));
    let queries =
        queries.map(|own| (&own.path, own.test)).chain(found.fragments.iter().map(|own| (&own.path, own.test)));
    let mapped = uses.iter().filter(|own| has(&own.table.name)).map(|own| (&own.path, own.test));
    let files = queries.chain(mapped).map(|(path, test)| (path.clone(), test)).collect();
    let is_known = !found.queries.is_empty() || !uses.is_empty();
    Some(Affected { files, is_complete: is_known && found.unread.is_empty() && source::mappers(repo).next().is_none() })
}

/// The contract and the migration that a file is, or goes with as its way down or its settings.
pub fn migration_of<'db>(repo: Repo<'db>, file: &str) -> Option<(usize, &'db Migration)> {
    let is_it = |own: &&Migration| {
        let has_folder =
            path::file_name(path::parent(&own.path)).replace('-', "").contains(&own.version.replace('-', ""));
        own.path == file
            || own.path == file.replace(".down.", ".up.")
            || has_folder
                && !path::file_name(&own.path).contains(&own.version)
                && path::parent(&own.path) == path::parent(file)
    };
    let mut all = contracts(repo).all.iter().enumerate();
    all.find_map(|(position, contract)| Some((position, repo.unpack(&contract.migrations).iter().find(is_it)?)))
}

/// The names of the tables, in lower case, or `None` if it may be any.
fn touched(
    repo: Repo<'_>,
    catalog: &Catalog,
    contract: &Contract,
    written: &FxHashSet<String>,
) -> Option<FxHashSet<String>> {
    let names =
        catalog.tables.iter().map(|table| &table.name).chain(catalog.removals.iter().map(|own| &own.table.name));
    let mut tables: FxHashSet<String> =
        names.map(|name| name.to_lowercase()).filter(|name| written.contains(name)).collect();
    if tables.is_empty() || FAR_REACHING.iter().any(|word| written.contains(*word)) {
        return None;
    }
    // A routine may use one of them when any other is written.
    for migration in repo.unpack(&contract.migrations) {
        let text = repo.unpack(&migration.text).to_lowercase();
        if ["function", "procedure", " rule "].iter().any(|word| text.contains(word))
            && words(&text).any(|word| tables.contains(&word))
        {
            return None;
        }
    }
    let named = tables.clone();
    for table in catalog.tables.iter().filter(|own| named.contains(&own.name.to_lowercase())) {
        // A key decides what becomes of a row when the one that it refers to goes.
        let keys = table.constraints.iter().filter(|_| written.contains("constraint"));
        let others = keys.filter_map(|own| Some(&own.references.as_ref()?.table)).chain(&table.parents);
        tables.extend(others.map(|other| other.name.to_lowercase()));
    }
    // Views of them, and their partitions, at any depth.
    loop {
        let before = tables.len();
        for table in &catalog.tables {
            let mut sources = table.reads.iter().map(|read| &read.table).chain(&table.parents);
            if sources.any(|source| tables.contains(&source.name.to_lowercase())) {
                tables.insert(table.name.to_lowercase());
            }
        }
        if tables.len() == before {
            return Some(tables);
        }
    }
}
