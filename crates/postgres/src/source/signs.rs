//! What a text shows without being parsed: whether it is a statement, and whether a source file may hold one.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::Family;
use serde::{Deserialize, Serialize};

use crate::words::{first_word, is_word};

/// How much of a text is searched for the word that confirms its first.
const LOOKAHEAD_BYTES: usize = 2000;

/// The words that start a statement. Prose starts with some of them too, so one of the others must follow unless the
/// first is in capitals.
#[rustfmt::skip]
const STARTS: &[(&str, &[&str])] = &[
    ("select", &["from", "as", "(", "$", "*", "1"]),
    ("insert", &["into"]),
    ("update", &["set"]),
    ("delete", &["from"]),
    ("merge", &["into"]),
    ("with", &["select", "returning", "insert", "update", "delete"]),
    ("create", &["table", "index", "view", "schema", "extension", "function", "type", "database", "trigger", "role"]),
    ("alter", &["table", "index", "view", "schema", "sequence", "type", "database", "role"]),
    ("drop", &["table", "index", "view", "schema", "extension", "function", "type", "database", "trigger", "role"]),
    ("truncate", &["table", "cascade", "restart"]),
    ("refresh", &["materialized"]),
    ("copy", &["stdin", "stdout"]),
    ("lock", &["table"]),
    ("set", &["local", "transaction", "search_path", "constraints"]),
    ("explain", &["select"]),
    ("do", &["$"]),
    ("call", &["$"]),
    ("grant", &[]),
    ("revoke", &[]),
    ("vacuum", &[]),
    ("analyze", &[]),
    ("listen", &[]),
    ("notify", &[]),
    ("show", &[]),
    ("savepoint", &[]),
];
/// Statements of one word.
const BARE: &[&str] = &["begin", "commit", "rollback", "vacuum", "analyze", "checkpoint"];

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Signs {
    /// It has a string that looks like a statement, or names what sends one.
    pub may_send: bool,
    pub may_declare_tables: bool,
}

pub(super) fn of_file(repo: Repo<'_>, file: FileId, family: Family) -> Signs {
    repo.sql_signs(file, || {
        let Some(text) = repo.skim(file) else { return Signs { may_send: true, may_declare_tables: false } };
        let words: &[&str] = match family {
            Family::Js => &[".query", "Raw", ".unsafe", "sql`", "sql<", "sql.", "postgres", "slonik"],
            Family::Python => &[".execute", ".fetch", ".prepare", "sqlalchemy", "psycopg", "asyncpg"],
            Family::Rust => &["sql_query", "sqlx", "batch_execute", "postgres", "sql(", "sql::<", ".sql\""],
            Family::Go => &[".Query", ".Exec", ".Prepare", ".Named", ".Queue", ".Select", "sqlx"],
        };
        let mut strings = text.match_indices(['"', '\'', '`']).map(|(at, _)| &text[at + 1..]);
        let may_send = words.iter().any(|word| text.contains(word))
            || strings.any(|rest| has_start(after_escaped_breaks(rest), false));
        Signs { may_send, may_declare_tables: family == Family::Rust && text.contains("table!") }
    })
}

/// Whether a text looks like a whole statement, not like prose or a clause.
pub(super) fn is_statement(text: &str) -> bool {
    let code = after_comments(text);
    has_start(text, true) || BARE.iter().any(|own| code.trim_end().trim_end_matches(';').eq_ignore_ascii_case(own))
}

/// Whether a text that is known to be SQL starts as a statement does.
pub(super) fn starts_statement(sql: &str) -> bool {
    let first = first_word(after_comments(sql));
    let others = ["values", "table", "unlisten", "reset", "release", "start", "comment", "reindex"];
    STARTS.iter().map(|(own, _)| own).chain(BARE).chain(&others).any(|own| first.eq_ignore_ascii_case(own))
}

/// Unlike the reader of SQL, it passes over any white space, and a comment that is cut short.
fn after_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        text = match (text.strip_prefix("--"), text.strip_prefix("/*")) {
            (Some(rest), _) => rest.split_once('\n').map_or("", |(_, after)| after),
            (_, Some(rest)) => rest.split_once("*/").map_or("", |(_, after)| after),
            _ => return text,
        };
    }
}

/// `is_whole` says that the text ends where the string does. Otherwise a string may be continued by the next.
fn has_start(text: &str, is_whole: bool) -> bool {
    let code = after_comments(&text[..text.floor_char_boundary(LOOKAHEAD_BYTES)]);
    let first = first_word(code);
    let Some((_, confirming)) = STARTS.iter().find(|(own, _)| first.eq_ignore_ascii_case(own)) else {
        return text.len() > LOOKAHEAD_BYTES && is_whole && code.is_empty();
    };
    let rest = &code[first.len()..];
    let confirms = |own: &&str| match own.starts_with(is_word) {
        true => rest.split(|letter| !is_word(letter)).any(|word| word.eq_ignore_ascii_case(own)),
        false => rest.contains(own),
    };
    let is_spaced = rest.starts_with(char::is_whitespace) || !is_whole && rest.starts_with('\\');
    is_spaced && (!first.contains(char::is_lowercase) || confirming.iter().any(confirms))
}

fn after_escaped_breaks(mut source: &str) -> &str {
    while let Some(rest) = source.strip_prefix("\\n").or(source.strip_prefix('\\')) {
        source = rest;
    }
    source
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_are_told_from_prose_and_clauses() {
        for text in ["select 1", "-- why\n/* so */ SELECT now()", "update a\nset b = 1", "begin;", "LISTEN jobs"] {
            assert!(is_statement(text), "{text}");
        }
        for text in ["Select a plan", "update", "DELETE", "Delete this item?", "AND a = 1", "-- select 1", ""] {
            assert!(!is_statement(text), "{text}");
        }
    }
}
