//! Finds migrations without configuration. Only SQL that something shows to be PostgreSQL's makes a contract.

use std::collections::BTreeSet;

use codeatlas_db::Repo;
use codeatlas_graph::globs;
use codeatlas_model::config::postgres::{MetaCommands, MigrationTool, PostgresContract, SqlSource, Transaction};
use codeatlas_model::source::is_sql;
use codeatlas_model::{Disposition, path};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::layouts;
use crate::source;
use crate::sql::{Lexeme, lexemes};
use crate::words::is_word;

const POSTGRES_FOLDERS: &[&str] = &["postgres", "postgresql", "pg", "pgsql", "psql", "supabase", "timescale"];
pub(crate) const OTHER_FOLDERS: &[&str] = &[
    "mysql",
    "mariadb",
    "sqlite",
    "sqlite3",
    "mssql",
    "sqlserver",
    "oracle",
    "clickhouse",
    "cassandra",
    "h2",
    "hsqldb",
    "duckdb",
    "snowflake",
    "bigquery",
    "spanner",
    "d1",
];
/// Words of SQL that only PostgreSQL has, and words that it lacks.
const POSTGRES_WORDS: &[&str] =
    &["bigserial", "timestamptz", "bytea", "plpgsql", "tsvector", "concurrently", "gen_random_uuid", "::"];
const OTHER_WORDS: &[&str] =
    &["auto_increment", "autoincrement", "pragma", "nvarchar", "varchar2", "innodb", "mergetree", "`"];
/// What a manifest that depends on a driver holds.
const DRIVERS: &[&str] =
    &["postgres", "\"pg\"", "slonik", "psycopg", "asyncpg", "jackc/pgx", "lib/pq", "@neondatabase/", "'pg'"];
/// Numbered SQL files are migrations in a folder whose path has one of these in a name.
const FOLDER_WORDS: &[&str] = &["migrat", "schema", "sql", "db", "database", "ddl", "patches", "drizzle"];
const SCHEMA_FILES: &[&str] = &["schema.sql", "structure.sql", "init.sql"];

/// A folder or file that was not taken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Passed {
    pub path: String,
    /// A sentence without its full stop.
    pub reason: String,
}

pub(super) fn discover(repo: Repo<'_>) -> (Vec<PostgresContract>, Vec<Passed>) {
    let ignored = repo.config().ignore.iter().filter_map(|pattern| globs::matcher(pattern)).collect::<Vec<_>>();
    let is_ignored = |file: &str| {
        std::iter::once(file).chain(path::ancestors(file)).any(|own| ignored.iter().any(|glob| glob.is_match(own)))
    };
    let is_own = |file: &&str| {
        is_sql(file)
            && matches!(Disposition::of_path(file), Disposition::Maintained | Disposition::Tooling)
            && !is_ignored(file)
    };
    let files: Vec<&str> = repo.listing().files().iter().map(|file| file.path.as_str()).filter(is_own).collect();
    let (mut contracts, mut passed) = (Vec::new(), Vec::new());
    for folder in files.iter().filter_map(|file| folder_of(file)).collect::<BTreeSet<_>>() {
        contracts.extend(consider(repo, folder, false, &mut passed));
    }
    // Beside migrations, such a file is a dump of their result.
    if contracts.is_empty() {
        let is_schema = |file: &&&str| SCHEMA_FILES.iter().any(|own| path::file_name(file).eq_ignore_ascii_case(own));
        contracts.extend(files.iter().filter(is_schema).filter_map(|file| consider(repo, file, true, &mut passed)));
    }
    let is_alone = contracts.len() == 1;
    for contract in &mut contracts {
        let package = layouts::package_of(repo, &contract.id).map_or("", |(folder, _)| folder);
        // The migrations of an example serve that example alone.
        let is_shared = is_alone && Disposition::of_path(&path::child(package, "file")) == Disposition::Maintained;
        contract.query_roots.extend((!is_shared && !package.is_empty()).then(|| package.to_owned()));
        contract.id = path::shown(&contract.id).to_owned();
    }
    (contracts, passed)
}

/// The contract of a folder of migrations or a schema file. One of an unknown database is added to `passed`.
fn consider(repo: Repo<'_>, path: &str, is_schema: bool, passed: &mut Vec<Passed>) -> Option<PostgresContract> {
    let tool = if is_schema { MigrationTool::Plain } else { layouts::tool_of(repo, path) };
    let listed = if is_schema { Vec::new() } else { layouts::entries(repo, path, tool, false) };
    let own = listed.iter().filter_map(|entry| entry.file).chain(repo.listing().get(path));
    let (mut creates_table, mut is_postgres) = (false, None);
    for text in own.filter(|&file| repo.language(file).is_none()).filter_map(|file| repo.sql(file)) {
        let (creates, says) = skim(&text);
        (creates_table, is_postgres) = (creates_table || creates, is_postgres.or(says));
        if creates_table && is_postgres.is_some() {
            break;
        }
    }
    // Numbered files that create no table are seeds, reports or repairs of data.
    if !creates_table && tool == MigrationTool::Plain {
        return None;
    }
    // Migrations often lie beside the packages that use them, in none.
    let has_driver = || {
        layouts::package_of(repo, path).is_some_and(|(_, text)| DRIVERS.iter().any(|own| text.contains(own)))
            || source::has_only_postgres_drivers(repo, path)
    };
    match declared_dialect(repo, path).or(is_postgres) {
        Some(false) => None,
        None if !has_driver() => {
            let reason = "Nothing shows that this SQL is for PostgreSQL".to_owned();
            passed.push(Passed { path: path.to_owned(), reason });
            None
        }
        _ => Some(contract(path, tool, is_schema)),
    }
}

/// Whether a script creates a table, and whether its words show it to be PostgreSQL's or not to be.
fn skim(script: &str) -> (bool, Option<bool>) {
    let (mut creates_table, mut is_postgres, mut is_other) = (false, false, false);
    let (mut earlier, mut last) = (Lexeme::default(), Lexeme::default());
    for word in lexemes(script) {
        creates_table |= last.is("create") && word.is("table");
        is_other |= word.is_any(OTHER_WORDS);
        // `extension` and `serial` are also common names of columns.
        let is_type = || earlier.is_any(&["(", ",", "column"]) && last.text.ends_with(|own| is_word(own) || own == '"');
        is_postgres |=
            word.is_any(POSTGRES_WORDS) || last.is("create") && word.is("extension") || word.is("serial") && is_type();
        (earlier, last) = (last, word);
    }
    (creates_table, (is_postgres || is_other).then_some(!is_other))
}

fn contract(path: &str, tool: MigrationTool, is_schema: bool) -> PostgresContract {
    let source = SqlSource {
        path: path.to_owned(),
        tool: Some(tool),
        transaction: Transaction::Auto,
        psql_meta_commands: MetaCommands::Strip,
        recursive: false,
    };
    let mut contract = PostgresContract { id: path.to_owned(), ..PostgresContract::default() };
    if is_schema { &mut contract.bootstrap_sources } else { &mut contract.migration_sources }.push(source);
    contract
}

/// The folder of migrations that a file would belong to.
fn folder_of(file: &str) -> Option<&str> {
    let (name, folder) = (path::file_name(file).to_ascii_lowercase(), path::parent(file));
    if matches!(name.as_str(), "up.sql" | "migration.sql") && !layouts::number_of(folder).is_empty() {
        Some(path::parent(folder))
    } else if layouts::flyway_version(file).is_some() {
        // Flyway also looks into subfolders, and one for each vendor is common.
        let is_top = |own: &&str| {
            let name = path::file_name(own).to_ascii_lowercase();
            name.starts_with("migration") || [POSTGRES_FOLDERS, OTHER_FOLDERS].concat().contains(&name.as_str())
        };
        path::ancestors(file).find(is_top).or(Some(folder))
    } else {
        let is_named = FOLDER_WORDS.iter().any(|word| folder.to_ascii_lowercase().contains(word));
        (!layouts::number_of(file).is_empty() && (is_named || name.ends_with(".up.sql"))).then_some(folder)
    }
}

/// Whether a tool's own files, or the names of folders, say that the SQL is PostgreSQL's.
fn declared_dialect(repo: Repo<'_>, folder: &str) -> Option<bool> {
    let lock = || {
        let lock: toml::Table =
            repo.text(repo.listing().get(&path::child(folder, "migration_lock.toml"))?)?.parse().ok()?;
        Some(lock.get("provider")?.as_str()?.to_owned())
    };
    let named =
        layouts::journal(repo, folder).map(|journal| journal.dialect).filter(|own| !own.is_empty()).or_else(lock);
    let in_path = || {
        folder.to_ascii_lowercase().rsplit(|own: char| !own.is_ascii_alphanumeric()).find_map(|word| {
            POSTGRES_FOLDERS.contains(&word).then_some(true).or(OTHER_FOLDERS.contains(&word).then_some(false))
        })
    };
    named.map(|own| POSTGRES_FOLDERS.contains(&own.as_str())).or_else(in_path)
}
