//! The rules of squawk, run in this process.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use codeatlas_model::FindingKind;
use codeatlas_model::config::postgres::Lint;
use squawk_linter::{Linter, Rule, Version, Violation};
use squawk_syntax::SourceFile;

use super::draft::{Draft, Lines, Spot, excerpt};
use crate::sql::Token;

/// Squawk nests what PostgreSQL keeps in a flat list, and walks its tree by recursion.
const MAX_LINKS: usize = 5_000;

/// A migration that breaks these may be safe: a role or a tool can set the timeouts, and the others are house style.
const HABITS: &[Rule] = &[
    Rule::RequireLockTimeout,
    Rule::RequireStatementTimeout,
    Rule::PreferBigintOverInt,
    Rule::PreferBigintOverSmallint,
    Rule::PreferIdentity,
    Rule::PreferRobustStmts,
    Rule::PreferTextField,
    Rule::PreferTimestampTz,
    Rule::BanCharField,
    Rule::RequireEnumValueOrdering,
];

/// The names that `include` and `exclude` take, apart from older spellings.
pub fn rule_names() -> Vec<String> {
    enum_iterator::all::<Rule>().map(|rule| rule.to_string()).filter(|name| is_rule(name)).collect()
}

pub fn is_rule(name: &str) -> bool {
    name.parse::<Rule>().is_ok()
}

pub fn is_version(text: &str) -> bool {
    text.parse::<Version>().is_ok()
}

/// Whether a statement that PostgreSQL parses may still be too deep for squawk.
pub(super) fn is_too_long(tokens: &[Token<'_>]) -> bool {
    let (mut outer, mut links) = (Vec::new(), 0);
    tokens.iter().any(|token| {
        let is_any = |words: &[&str]| token.is_any(words);
        links += usize::from(is_any(&["and", "or", ".", "["]));
        // The items of a list lie side by side.
        if is_any(&["(", "["]) {
            outer.push(links);
        } else if is_any(&[")", "]"]) {
            links = outer.pop().unwrap_or(links);
        } else if token.is(",") {
            links = outer.last().copied().unwrap_or(0);
        }
        links > MAX_LINKS
    })
}

/// `sound` holds the statements that are within the limits and parse, and `broken` the others, both in order.
pub(super) fn drafts(
    path: &str,
    lines: &Lines<'_>,
    (sound, broken): (&[Range<usize>], &[Range<usize>]),
    settings: &Lint,
    in_transaction: bool,
) -> Vec<Draft> {
    // Squawk's parser has no limit of its own on nesting, so it sees nothing that is past ours.
    let mut text = lines.text.to_owned();
    for span in broken {
        let blank: String = lines.text[span.clone()].bytes().map(|own| if own == b'\n' { '\n' } else { ' ' }).collect();
        text.replace_range(span.clone(), &blank);
    }
    let lint = || {
        let parsed = SourceFile::parse(&text);
        let unread: Vec<usize> = parsed.errors().iter().map(|error| error.range().start().into()).collect();
        (linter(settings, in_transaction).lint(&parsed, &text), unread)
    };
    let Ok((violations, unread)) = catch_unwind(AssertUnwindSafe(lint)) else {
        let message = "This migration was not linted".to_owned();
        let mut draft = Draft::new(FindingKind::InvalidMigration, path, Spot::of_line(1), message);
        draft.doubt("It hit a fault in squawk");
        return vec![draft];
    };
    let statement = |offset: usize| sound.get(sound.partition_point(|span| span.end < offset));
    let mut unread: Vec<usize> = unread.into_iter().filter_map(|offset| Some(statement(offset)?.start)).collect();
    unread.sort_unstable();
    let included = rules(&settings.include);
    let draft = |Violation { code, message, text_range, help, .. }| {
        let span: Range<usize> = text_range.into();
        let whole = statement(span.start).filter(|own| own.start <= span.start).unwrap_or(&span);
        let message = match code {
            Rule::UnusedIgnore => format!("A squawk-ignore comment has the {message}"),
            _ => format!("{} [{code}]", message.trim_end_matches('.')),
        };
        let draft = Draft::new(FindingKind::UnsafeMigration, path, lines.spot(span.clone(), whole), message);
        let mut draft = draft.named(Some(code.to_string()), &excerpt(&text[whole.clone()]));
        draft.evidence.extend(help.map(|help| (path.to_owned(), draft.spot.line, help.trim_end_matches('.').into())));
        if unread.binary_search(&whole.start).is_ok() {
            draft.doubt("Squawk does not understand all of this statement");
        } else if HABITS.contains(&code) && !included.iter().any(|own| *own == code || own.expands_to().contains(&code))
        {
            draft.doubt("This rule gates only if the contract's `lint.include` names it");
        }
        draft
    };
    violations.into_iter().map(draft).collect()
}

fn linter(settings: &Lint, in_transaction: bool) -> Linter {
    let mut linter = Linter::with_rules(&rules(&settings.include), &rules(&settings.exclude));
    linter.settings.assume_in_transaction = in_transaction;
    linter.settings.pg_version = settings.pg_version.as_ref().and_then(|own| own.parse().ok()).unwrap_or_default();
    linter
}

/// The names were checked when the configuration was read.
fn rules(names: &[String]) -> Vec<Rule> {
    names.iter().filter_map(|name| name.parse().ok()).collect()
}
