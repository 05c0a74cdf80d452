//! The queries in files of SQL: those that sqlc, pgtyped, aiosql and the like give a name, and those that stand alone.

use codeatlas_db::{Db, Packed, Repo, Shard, Workspace, persisted};
use codeatlas_graph::evaluator::text;
use codeatlas_model::path;
use codeatlas_model::source::is_sql;

use super::placeholders::{self, Numbered, Style, replaced};
use super::{Dynamic, DynamicReason, Library, Query, QueryDoubt, drivers, is_in_migrations, is_own, is_test_path};
use crate::migrations::{OTHER_FOLDERS, contracts};
use crate::sql::{self, after_comments};
use crate::words::{first_word, is_word};

/// A file with more statements and no names holds data.
const MAX_UNNAMED: usize = 200;
const QUERY_WORDS: &[&str] = &["select", "insert", "update", "delete", "merge", "with", "values"];

pub(super) fn queries(repo: Repo<'_>) -> &[Query] {
    repo.unpack(postgres_query_files(repo.db, repo.workspace)).as_slice()
}

persisted!(postgres_query_files, shard_query_files);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn postgres_query_files(db: &dyn Db, _workspace: Workspace) -> Packed<Vec<Query>> {
    let repo = Repo::new(db);
    let shards = repo.shards().iter().filter(|_| drivers::any(repo) || !contracts(repo).all.is_empty());
    repo.pack(shards.flat_map(|&shard| repo.unpack(shard_query_files(db, shard))).cloned().collect())
}

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn shard_query_files(db: &dyn Db, shard: Shard) -> Packed<Vec<Query>> {
    let (repo, mut queries) = (Repo::new(db), Vec::new());
    for (file, _) in repo.files_of(shard) {
        let path = repo.path(file);
        if !is_sql(path) || !is_own(repo, file) {
            continue;
        }
        let (contracts, dialects) = (contracts(repo), drivers::dialects(repo, None, path));
        let holds = |folder: &String| folder == path || path::below(folder, path).is_some();
        let settings = || contracts.all.iter().map(|own| &own.settings);
        let is_root = settings().any(|own| own.query_roots.iter().any(|root| holds(root) && !root.is_empty()));
        let is_migration = settings()
            .flat_map(|own| own.bootstrap_sources.iter().chain(&own.migration_sources))
            .any(|own| holds(&own.path));
        let has_contract = !contracts.of_file(path).is_empty();
        let is_foreign =
            path.to_ascii_lowercase().split(|own: char| !own.is_alphanumeric()).any(|own| OTHER_FOLDERS.contains(&own));
        if is_migration || is_in_migrations(path) || is_foreign || !has_contract && !dialects.postgres {
            continue;
        }
        for mut query in read(path, &repo.sql(file).unwrap_or_default()) {
            // Without a name it may be a script that is run by hand, against any schema.
            let is_meant = query.symbol.is_some() || is_root && contracts.all.iter().any(|own| own.is_configured);
            query.doubt =
                dialects.other.then_some(QueryDoubt::OtherDatabase).or((!is_meant).then_some(QueryDoubt::NotSent));
            queries.push(query);
        }
    }
    repo.pack(queries)
}

fn read(path: &str, content: &str) -> Vec<Query> {
    let parts = named(content);
    let (mut counted, mut line) = (0, 1);
    let query = |(name, start, end): (Option<&str>, usize, usize)| {
        let written = content[start..end].trim_start();
        let start = end - written.len();
        line += content[counted..start].matches('\n').count() as u32;
        counted = start;
        let semicolon = sql::lexemes(written).last().filter(|own| own.is(";"));
        let marked = marked(&written[..semicolon.map_or(written.len(), |own| own.start)]);
        let numbered = placeholders::numbered(&marked);
        let reason = match text::is_known(&marked) {
            true => numbered.needs_expansion().then_some(DynamicReason::Expansion),
            false => Some(DynamicReason::Interpolation),
        };
        let (Numbered { text, parameters }, dynamic) =
            (numbered, reason.map(|reason| Dynamic { reason, variants: Vec::new() }));
        let (symbol, library, test) = (name.map(str::to_owned), Library::File, is_test_path(path));
        Query { path: path.to_owned(), line, symbol, library, text, parameters, file: None, test, dynamic, doubt: None }
    };
    let parts = if parts.is_empty() { unnamed(content) } else { parts };
    parts.into_iter().filter(|(_, start, end)| !after_comments(&content[*start..*end]).is_empty()).map(query).collect()
}

/// Each query that a comment names, from the start of that comment to the next.
fn named(content: &str) -> Vec<(Option<&str>, usize, usize)> {
    let (mut parts, mut at, mut open_comment) = (Vec::<(Option<&str>, usize, usize)>::new(), 0, None);
    for line in content.split_inclusive('\n') {
        let code = line.trim_start();
        open_comment = open_comment.or(code.starts_with("/*").then_some(at));
        let after = match code.strip_prefix("--") {
            Some(rest) => rest.trim_start().strip_prefix("name:"),
            None => {
                open_comment.and_then(|_| code.split_once("@name ").or(code.split_once("/* name:"))).map(|(_, own)| own)
            }
        };
        let name = after.and_then(|own| own.trim_start().split(|letter| !is_word(letter) && letter != '-').next());
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            let start = open_comment.unwrap_or(at);
            parts.last_mut().into_iter().for_each(|last| last.2 = start);
            parts.push((Some(name), start, content.len()));
        }
        open_comment = open_comment.filter(|_| !code.contains("*/"));
        at += line.len();
    }
    parts
}

/// Each statement with the comments before it, unless the file is a script that does more than query.
fn unnamed(content: &str) -> Vec<(Option<&str>, usize, usize)> {
    let statements = sql::split(content);
    let is_query = |own: &sql::Statement<'_>| {
        QUERY_WORDS.iter().any(|word| first_word(own.text.trim_start_matches('(')).eq_ignore_ascii_case(word))
    };
    if statements.len() > MAX_UNNAMED || !statements.iter().all(is_query) {
        return Vec::new();
    }
    let mut last = 0;
    let part = |own: &sql::Statement<'_>| {
        // What stands on the line of the last semicolon belongs to the statement before.
        let between = &content[last..own.start];
        let start = if last == 0 {
            0
        } else {
            between.rfind(';').and_then(|_| between.find('\n')).map_or(own.start, |at| last + at)
        };
        last = own.span().end;
        (None, start, last)
    };
    statements.iter().map(part).collect()
}

/// A file does not say which tool reads it, and no two of their placeholders look alike.
fn marked(written: &str) -> String {
    let templated = replaced(written, true, |before, rest| sqlc_macro(before, rest).or_else(|| template_field(rest)));
    let with_colons = placeholders::marked(&templated, Style::ColonInCode);
    placeholders::marked(&with_colons, Style::At)
}

fn sqlc_macro(before: &str, rest: &str) -> Option<(usize, String)> {
    let function = first_word(rest.strip_prefix("sqlc.").filter(|_| !before.ends_with(is_word))?);
    let (argument, _) = rest["sqlc.".len() + function.len()..].strip_prefix('(')?.split_once(')')?;
    let name = argument.trim().trim_matches(['\'', '"']);
    let spelled = match function {
        "arg" | "narg" => placeholders::named(name),
        "embed" => format!("{name}.*"),
        _ => text::hole(name),
    };
    Some(("sqlc.()".len() + function.len() + argument.len(), spelled))
}

/// What a program fills in: `{}`, `{{ .Name }}`, `${name}`, `%s`, `%name%`, psql's `:'name'`, or psycopg's `%(name)s`.
fn template_field(rest: &str) -> Option<(usize, String)> {
    let line = || &rest[..rest.floor_char_boundary(200)];
    let until = |end: &str| line()[1..].find(end).map(|at| 1 + at + end.len());
    let length = match rest.as_bytes() {
        [b'{', b'{', ..] => until("}}")?,
        [b'{', ..] | [b'$', b'{', ..] => until("}")?,
        [b'%', b'(', ..] => {
            let name = first_word(&rest[2..]);
            return rest[2 + name.len()..].starts_with(")s").then(|| (name.len() + 4, placeholders::named(name)));
        }
        [b'%', ..] => match first_word(&rest[1..]) {
            name if !name.is_empty() && rest[1 + name.len()..].starts_with('%') => name.len() + 2,
            "s" | "d" | "v" => 2,
            _ => return None,
        },
        [b':', b'\'' | b'"', ..] => 3 + first_word(&rest[2..]).len(),
        _ => return None,
    };
    Some((length, text::hole(rest.get(..length)?)))
}
