//! What is wrong in the queries of the application, and in its declarations of tables.

use std::collections::BTreeSet;

use codeatlas_db::{Db, Packed, Repo, Workspace, persisted};
use codeatlas_model::FindingKind;

use super::draft::{Draft, Lines, Spot, excerpt, tell_apart};
use super::migrations::{PAST_LIMIT, invalid_sql};
use super::names::{Names, User};
use super::{comments, declarations};
use crate::contract::LeadingComment;
use crate::described::{Reading, readings};
use crate::migrations::contracts;
use crate::source::{Library, Query, QueryDoubt};
use crate::sql::{Token, after_comments, tokens};
use crate::words::is_word;

/// The text of a query is looked for this many lines past where it would end if it started at its call.
const SLACK_LINES: u32 = 3;

pub(super) fn drafts(repo: Repo<'_>) -> &[Draft] {
    repo.unpack(query_findings(repo.db, repo.workspace)).as_slice()
}

persisted!(query_findings);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn query_findings(db: &dyn Db, _workspace: Workspace) -> Packed<Vec<Draft>> {
    let repo = Repo::new(db);
    let (all, names) = (readings(repo).collect::<Vec<_>>(), Names::new(repo));
    let text_of = |path: &str| repo.listing().get(path).and_then(|file| repo.sql(file)).unwrap_or_default();
    let (mut drafts, mut ignores) = (declarations::drafts(repo, &names), comments::in_code(repo));
    let faulty: Vec<_> = all.iter().filter(|(_, own)| !own.is_sound()).collect();
    for same in faulty.chunk_by(|left, right| left.0.path == right.0.path) {
        let text = text_of(&same[0].0.path);
        let lines = Lines::new(&text);
        same.iter().for_each(|(query, reading)| drafts.extend(of_query(repo, &names, query, reading, &lines)));
    }
    let with_comments = all.iter().filter(|(query, _)| query.text.contains(codeatlas_model::directive::MARKER));
    let files: BTreeSet<&str> = with_comments.filter_map(|(query, _)| sql_file(query)).collect();
    for path in files {
        let (mut own, mut malformed) = comments::in_sql(path, &Lines::new(&text_of(path)));
        ignores.append(&mut own);
        drafts.append(&mut malformed);
    }
    for (query, reading) in &all {
        let (Some(path), Some(LeadingComment::Malformed { line, text, problem })) = (sql_file(query), &reading.comment)
        else {
            continue;
        };
        let is_same = |own: &Draft| own.path == path && own.specifier.as_ref() == Some(text);
        if !drafts.iter().any(is_same) {
            let spot = Spot::of_line(if query.file.is_some() { *line } else { query.line + line - 1 });
            drafts.push(Draft::new(FindingKind::MalformedDirective, path, spot, problem.clone()).named(None, text));
        }
    }
    comments::apply(&ignores, &mut drafts);
    tell_apart(&mut drafts);
    repo.pack(drafts)
}

impl Reading {
    fn is_sound(&self) -> bool {
        self.faults.is_empty() && self.placeholder_fault.is_none() && self.missing.is_empty()
    }
}

fn sql_file(query: &Query) -> Option<&str> {
    query.file.as_deref().or((query.library == Library::File).then_some(&query.path))
}

fn of_query(repo: Repo<'_>, names: &Names<'_>, query: &Query, reading: &Reading, source: &Lines<'_>) -> Vec<Draft> {
    let (path, sql) = (query.path.as_str(), Lines::new(&query.text));
    let spot = |offset: usize| locate(query, &sql, offset, source);
    let mut drafts: Vec<Draft> = Vec::new();
    drafts.extend(reading.faults.iter().map(|fault| invalid_sql(path, spot(fault.offset), &query.text, fault)));
    if let Some(fault) = &reading.placeholder_fault {
        let mut draft = Draft::new(FindingKind::InvalidPlaceholder, path, spot(fault.offset), fault.message.clone());
        if let Some(why) = server_may_take(query, fault.offset) {
            draft.doubt(why);
        }
        drafts.push(draft);
    }
    // A migration sees the tables of its time.
    if let Some(database) = reading.database.filter(|_| query.doubt != Some(QueryDoubt::Migration)) {
        let mut seen = BTreeSet::new();
        for missing in reading.missing.iter().filter(|own| seen.insert((&own.tables, &own.column))) {
            let user = User { path, spot: spot(missing.offset), database, is_test: query.test };
            drafts.extend(match &missing.column {
                Some(column) => names.column(&user, &missing.tables, column),
                None => missing.tables.first().and_then(|table| names.table(&user, table)),
            });
        }
    }
    let contract = reading.database.map_or("", |position| &contracts(repo).all[position].settings.id);
    for draft in &mut drafts {
        (draft.specifier, draft.contract) = (Some(excerpt(after_comments(&query.text))), contract.to_owned());
        draft.evidence.extend(query.file.iter().map(|file| (file.clone(), 1, "The SQL is in this file".to_owned())));
        if let Some(doubt) = query.doubt {
            draft.doubt(doubt.about().trim_end_matches('.'));
        } else if query.test {
            draft.doubt("A test may have tables of its own, or expect the query to fail");
        }
    }
    drafts
}

/// Why a placeholder that blocks the contract of a query may yet be right.
fn server_may_take(query: &Query, offset: usize) -> Option<&'static str> {
    let tokens = tokens(&query.text).0;
    let number = |token: &Token<'_>| token.text.strip_prefix('$')?.parse::<u16>().ok().filter(|own| *own > 0);
    let (own, all) = (number(tokens.iter().find(|token| token.start == offset)?)?, tokens.iter().filter_map(number));
    let all: BTreeSet<u16> = all.collect();
    if (1..own).all(|earlier| all.contains(&earlier)) {
        return Some(PAST_LIMIT);
    }
    // A server refuses an unused parameter only because it cannot tell its type.
    let sends_types = matches!(query.library, Library::Sqlx | Library::Diesel);
    sends_types.then_some("Its library sends the type of each value, so a server may take an unused one")
}

/// Where the word at an offset of a query stands in its source, or else the line of the query.
///
/// The text may come from elsewhere, and its placeholders and escapes are spelled otherwise in the source.
fn locate(query: &Query, sql: &Lines<'_>, offset: usize, source: &Lines<'_>) -> Spot {
    let (word, own_line) = (sql.word(offset), sql.line(offset));
    let whole = source.content(query.line);
    let (wanted, before) =
        (&sql.text[word.clone()], &sql.text[sql.content(own_line).start.min(word.start)..word.start]);
    let first = query.line + own_line - 1;
    let on = |line: u32, before: &str| {
        let content = source.content(line);
        let text = &source.text[content.clone()];
        let pattern = [before, wanted].concat();
        let mut starts = text.match_indices(&pattern).map(|(at, _)| at);
        let at =
            starts.find(|&at| !text[..at].ends_with(is_word) && !text[at + pattern.len()..].starts_with(is_word))?;
        Some(content.start + at + before.len())
    };
    let lines = || (first..=first + SLACK_LINES).filter(|_| !wanted.trim().is_empty() && query.file.is_none());
    let start = lines().find_map(|line| on(line, before)).or_else(|| lines().find_map(|line| on(line, "")));
    match start {
        Some(start) => source.spot(start..start + wanted.len(), &(whole.start..start)),
        None => source.spot(whole.clone(), &whole),
    }
}
