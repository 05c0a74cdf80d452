//! Cuts a script into statements, and parses one.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Tree;
use super::lexemes::{Lexeme, lexemes};

/// Brackets inside one another.
const MAX_NESTING: usize = 250;
/// The depth of a tree. Each chained operator, join or `UNION` adds one. The parser allows itself 2 MiB of stack.
const MAX_DEPTH: usize = 500;
const MAX_QUOTED_CHARS: usize = 40;

/// Why a text is no statement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// As PostgreSQL words it, such as `syntax error at or near "FORM"`.
    pub message: String,
    /// In bytes, from the start of the text.
    pub offset: usize,
    /// It may be valid, but is past a limit.
    pub is_limit: bool,
}

/// One statement of a script, without the comments before it and the semicolon after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statement<'a> {
    pub text: &'a str,
    /// In bytes.
    pub start: usize,
    /// From 1.
    pub line: u32,
}

/// A broken statement costs no other, unless it leaves a quote open. Then it is the last.
pub fn split(script: &str) -> Vec<Statement<'_>> {
    let (mut rest, mut counted, mut line) = (lexemes(script), 0, 1);
    let statement = |Range { start, end }| {
        line += script[counted..start].matches('\n').count() as u32;
        counted = start;
        Statement { text: &script[start..end], start, line }
    };
    std::iter::from_fn(|| next_statement(&mut rest)).map(statement).collect()
}

/// The tree of a text that holds one statement. Locations in it are bytes of that text.
pub fn parse(statement: &str) -> Result<Tree, Fault> {
    check_limits(statement)?;
    let parsed = pg_query::parse(statement, 0).map_err(|error| Fault::of(error, statement))?;
    let mut trees = parsed.protobuf.stmts.into_iter().filter_map(|raw| raw.stmt?.node);
    match (trees.next(), trees.next()) {
        (Some(tree), None) => Ok(tree),
        (first, _) => {
            let message = if first.is_some() { "more than one statement" } else { "no statement" };
            Err(Fault { message: message.to_owned(), offset: 0, is_limit: false })
        }
    }
}

/// Whether a recursive parser may be given a statement.
fn check_limits(statement: &str) -> Result<(), Fault> {
    /// What is known of the tree inside one pair of brackets.
    #[derive(Default)]
    struct Level {
        /// Joins and set operations, which lie above all items.
        chained: usize,
        deepest_item: usize,
        /// Of the current item of a list.
        operators: usize,
        deepest_inner: usize,
    }
    let depth = |level: &Level| level.chained + level.deepest_item.max(level.operators + level.deepest_inner);
    let (mut outer, mut level) = (Vec::<Level>::new(), Level::default());
    for lexeme in lexemes(statement) {
        let is_any = |words: &[&str]| lexeme.is_any(words);
        if is_any(&["(", "[", "case"]) {
            outer.push(std::mem::take(&mut level));
        } else if let Some(around) = outer.pop_if(|_| is_any(&[")", "]", "end"])) {
            let inner = depth(&std::mem::replace(&mut level, around));
            level.deepest_inner = level.deepest_inner.max(inner + 1);
        } else if is_any(&["union", "intersect", "except", "join"]) {
            level.chained += 1;
        } else if is_any(&[",", ";", "or", "and", "when", "select"]) {
            // These make flat lists.
            level.deepest_item = level.deepest_item.max(level.operators + level.deepest_inner);
            (level.operators, level.deepest_inner) = (0, 0);
        } else if lexeme.is_operator() || is_any(&["not", "is", "isnull", "notnull", "in", "collate", "at", "operator"])
        {
            level.operators += 1;
        }
        let message = if outer.len() > MAX_NESTING {
            format!("brackets nest deeper than {MAX_NESTING} levels")
        } else if depth(&level) > MAX_DEPTH {
            format!("more than {MAX_DEPTH} operators, joins or set operations are chained")
        } else {
            continue;
        };
        return Err(Fault { message, offset: lexeme.start, is_limit: true });
    }
    Ok(())
}

impl Statement<'_> {
    /// In bytes of the script.
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

impl Fault {
    pub(super) fn of(error: pg_query::Error, text: &str) -> Fault {
        let message = match error {
            pg_query::Error::Conversion(cause) => {
                return Fault { message: "a NUL byte".to_owned(), offset: cause.nul_position(), is_limit: false };
            }
            pg_query::Error::Parse(message) | pg_query::Error::Scan(message) => message,
            other => other.to_string(),
        };
        let is_limit = message.contains("stack depth") || message.contains("memory exhausted");
        // The library passes on no position, only the text that stands there.
        let Some((cause, near)) = message.split_once(" at or near \"") else {
            let offset = if message.ends_with("end of input") { text.trim_end().len() } else { 0 };
            return Fault { message, offset, is_limit };
        };
        let near = near.strip_suffix('"').unwrap_or(near);
        let offset = if cause.starts_with("unterminated") { text.rfind(near) } else { position(text, near, &message) };
        let shown: String = near.lines().next().unwrap_or("").chars().take(MAX_QUOTED_CHARS).collect();
        Fault { message: format!("{cause} at or near \"{shown}\""), offset: offset.unwrap_or(0), is_limit }
    }
}

/// The first `near` up to which the text fails as the whole does.
fn position(text: &str, near: &str, message: &str) -> Option<usize> {
    let starts: Vec<usize> = text.match_indices(near).map(|(start, _)| start).collect();
    let fails = |start: usize| {
        let head = &text[..start + near.len()];
        let error = if message.starts_with("syntax error") {
            pg_query::split_with_parser(head).err()
        } else {
            pg_query::split_with_scanner(head).err()
        };
        matches!(error, Some(pg_query::Error::Split(own)) if own == message)
    };
    starts.get(starts.partition_point(|&start| !fails(start))).or(starts.first()).copied()
}

/// Takes the lexemes of one statement and its semicolon, and gives the span of the former.
fn next_statement<'a>(rest: &mut impl Iterator<Item = Lexeme<'a>>) -> Option<Range<usize>> {
    let first = rest.find(|own| !own.is(";"))?;
    let (mut last, mut is_rule, mut is_routine, mut depth) = (first, false, false, 0_usize);
    for (position, own) in rest.enumerate() {
        if position < 3 && first.is("create") {
            is_rule |= own.is("rule");
            is_routine |= own.is_any(&["function", "procedure"]);
        }
        // Only the actions of a rule and the body after `BEGIN ATOMIC` hold statements.
        let opens_body = is_routine && (own.is("atomic") && last.is("begin") || own.is("case") && depth > 0);
        if own.is(";") && depth == 0 {
            break;
        } else if opens_body || is_rule && own.is("(") {
            depth += 1;
        } else if is_routine && own.is("end") || is_rule && own.is(")") {
            depth = depth.saturating_sub(1);
        }
        last = own;
    }
    Some(first.start..last.end())
}
