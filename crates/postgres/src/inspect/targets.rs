//! What the targets of `inspect postgres` name.

use codeatlas_db::Repo;
use codeatlas_model::{path, selector};

use crate::catalog::{Catalog, Table};
use crate::check::hint;
use crate::described::PostgresQuery;
use crate::migrations::{catalog, contracts};
use crate::sql::DEFAULT_SCHEMA;

/// An id is named by `query_` and at least this many digits.
const MIN_DIGITS: usize = 6;

/// Positions among the contracts, and then among their tables, columns or migrations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    Table(usize, usize),
    Column(usize, usize, usize),
    Migration(usize, usize),
    Query(usize),
}

pub(super) fn resolve(repo: Repo<'_>, queries: &[PostgresQuery], written: &str) -> Result<Vec<Target>, String> {
    let contracts = contracts(repo);
    let qualified = written.split_once("::").and_then(|(id, rest)| Some((contracts.position(id)?, rest)));
    let (chosen, rest) = qualified.map_or((None, written), |(position, rest)| (Some(position), rest));
    let databases = || (0..contracts.all.len()).filter(|position| chosen.is_none_or(|own| own == *position));
    let kinds = ["table", "view", "column", "query", "migration"];
    let typed = rest
        .split_once(':')
        .and_then(|(kind, name)| Some((*kinds.iter().find(|own| own.eq_ignore_ascii_case(kind))?, name)));
    let (kind, name) = typed.map_or((None, rest), |(kind, name)| (Some(kind), name.trim()));
    let may_be = |wanted: &str| kind.is_none_or(|kind| kind == wanted || (kind, wanted) == ("view", "table"));
    let file = path::join("", &name.replace('\\', "/")).unwrap_or_default();

    let mut found = Vec::new();
    // As written, and then as SQL would read it.
    for spelling in [name.to_owned(), name.replace('"', ""), name.to_lowercase()] {
        for database in databases().filter(|_| found.is_empty()).collect::<Vec<_>>() {
            for (position, table) in catalog(repo, database).tables.iter().enumerate() {
                match after_table(table, &spelling) {
                    Some("") if may_be("table") => found.push(Target::Table(database, position)),
                    Some(rest) if may_be("column") => {
                        let column = table.columns.iter().position(|own| rest.strip_prefix('.') == Some(&own.name));
                        found.extend(column.map(|column| Target::Column(database, position, column)));
                    }
                    _ => {}
                }
            }
        }
    }
    for database in databases().filter(|_| may_be("migration")) {
        let migrations = repo.unpack(&contracts.all[database].migrations).iter().enumerate();
        let own = migrations.filter(|(_, own)| {
            let is_folder = path::parent(&own.path) == file && !path::file_name(&own.path).contains(&own.version);
            own.path == file || own.version == name || path::file_name(&own.path) == name || is_folder
        });
        found.extend(own.map(|(position, _)| Target::Migration(database, position)));
    }
    let is_named = |query: &PostgresQuery| {
        (name.len() >= "query_".len() + MIN_DIGITS && query.id.starts_with(name))
            || query.path == file
            || query.file.as_ref() == Some(&file)
            || format!("{}:{}", query.path, query.line) == file
            || selector::node_id(&query.path, query.symbol.as_deref()) == file
    };
    let is_chosen = |query: &PostgresQuery| {
        chosen.is_none_or(|own| query.contract.as_ref() == Some(&contracts.all[own].settings.id))
    };
    let named = queries.iter().enumerate().filter(|(_, own)| may_be("query") && is_named(own) && is_chosen(own));
    found.extend(named.map(|(position, _)| Target::Query(position)));
    match found.is_empty() {
        true => Err(unknown(written, name, &databases().map(|own| catalog(repo, own)).collect::<Vec<_>>())),
        false => Ok(found),
    }
}

/// What follows the name of the table, with or without its schema.
fn after_table<'a>(table: &Table, name: &'a str) -> Option<&'a str> {
    let in_schema = name.strip_prefix(&table.schema).and_then(|rest| rest.strip_prefix('.')?.strip_prefix(&table.name));
    in_schema.or_else(|| name.strip_prefix(&table.name))
}

fn unknown(written: &str, name: &str, catalogs: &[&Catalog]) -> String {
    let qualified = format!("{DEFAULT_SCHEMA}.{name}");
    let removal = catalogs.iter().flat_map(|own| own.removals.iter().rev()).find(|own| {
        let full = own.column.iter().fold(own.table.to_string(), |table, column| format!("{table}.{column}"));
        full == name || full == qualified
    });
    if let Some(removal) = removal {
        return format!("`{written}` is gone: {}:{} {}", removal.origin.path, removal.origin.line, removal.fate());
    }
    let tables = catalogs.iter().flat_map(|own| &own.tables);
    let names = tables.flat_map(|table| {
        let columns = table.columns.iter().map(move |column| format!("{}.{}", table.name, column.name));
        columns.chain([table.name.clone()])
    });
    let short = name.strip_prefix(DEFAULT_SCHEMA).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name);
    let hint = Some(hint(short, names.collect::<Vec<_>>().iter().map(String::as_str))).filter(|own| !own.is_empty());
    format!(
        "`{written}` is no table, column, query or migration{}",
        hint.as_deref().unwrap_or("; `scan postgres` lists them")
    )
}
