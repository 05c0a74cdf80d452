//! Turns each library's placeholders into PostgreSQL's.
//!
//! Until a text is whole, a placeholder is a mark with its name, as an unknown part is a hole of the evaluator.

use codeatlas_graph::evaluator::text;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::sql::{self, TokenKind};
use crate::words::{first_word, is_word};

/// Starts a placeholder that is the same wherever its name occurs.
const NAMED: char = '\u{E002}';
/// Starts one that takes a value of its own.
const SINGLE: char = '\u{E003}';
const END: char = '\u{E004}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    /// `$1`, or marks already.
    Server,
    /// `%s` and `%(name)s`. They are replaced inside quotes too.
    Percent,
    /// SQLAlchemy's `:name`, which is replaced inside quotes too.
    Colon,
    /// `:name`, outside quotes and comments.
    ColonInCode,
    /// `@name`, outside quotes and comments.
    At,
    /// `?`, outside quotes and comments.
    Question,
}

/// A text as the server gets it.
pub(super) struct Numbered {
    /// With holes as `{name}`.
    pub text: String,
    pub parameters: Vec<Option<String>>,
}

pub(super) fn single(name: &str) -> String {
    format!("{SINGLE}{name}{END}")
}

pub(super) fn named(name: &str) -> String {
    format!("{NAMED}{name}{END}")
}

/// Replaces the placeholders of a style by marks.
pub(super) fn marked(text: &str, style: Style) -> String {
    match style {
        Style::Server => text.to_owned(),
        Style::Percent => replaced(text, false, percent),
        Style::Colon => replaced(text, false, |before, rest| match rest.starts_with("\\:") {
            true => Some((2, ":".to_owned())),
            // `:a::int` is no placeholder for SQLAlchemy.
            false => signed(':', before, rest).filter(|(length, _)| !rest[*length..].starts_with(':')),
        }),
        Style::ColonInCode => replaced(text, true, |before, rest| {
            // Go's sqlx reads `::` as one colon, so a cast takes four.
            if rest.starts_with("::::") {
                return Some((4, "::".to_owned()));
            }
            // pgtyped marks a value that is never null with `!`.
            let (length, mark) = signed(':', before, rest)?;
            Some((length + usize::from(rest[length..].starts_with('!') && !rest[length..].starts_with("!=")), mark))
        }),
        Style::At => replaced(text, true, |before, rest| signed('@', before, rest).filter(|_| !before.ends_with('<'))),
        Style::Question => replaced(text, true, |_, rest| rest.starts_with('?').then(|| (1, single("")))),
    }
}

/// Numbers the marks in their order, after any `$n` that the text has itself.
pub(super) fn numbered(marked: &str) -> Numbered {
    let marked = marked.trim().replace("\r\n", "\n");
    let mut parts = marked.split_inclusive([NAMED, SINGLE]);
    let mut last = parts.next().unwrap_or("");
    let (mut text, mut parameters) = (last.trim_end_matches([NAMED, SINGLE]).to_owned(), Vec::new());
    if last.len() < marked.len() {
        parameters.resize(highest_number(&marked), None);
    }
    let mut positions = FxHashMap::default();
    for part in parts {
        let (name, rest) = part.trim_end_matches([NAMED, SINGLE]).split_once(END).unwrap_or(("", part));
        let next = parameters.len();
        let position = if last.ends_with(NAMED) { *positions.entry(name).or_insert(next) } else { next };
        parameters.extend((position == next).then(|| Some(name.to_owned()).filter(|name| !name.is_empty())));
        // A name may hold `$`, so the placeholder would become part of it.
        let space = if text.ends_with(is_word) { " " } else { "" };
        text.extend([space, "$", &(position + 1).to_string(), rest]);
        last = part;
    }
    Numbered { text: text::shown(&text), parameters }
}

impl Numbered {
    /// Whether a value stands where the server takes no parameter, as in `IN $1`, or inside quotes.
    pub fn needs_expansion(&self) -> bool {
        if self.parameters.is_empty() {
            return false;
        }
        let tokens = sql::tokens(&self.text).0;
        let seen: FxHashSet<&str> =
            tokens.iter().filter(|own| own.kind == TokenKind::Param).map(|own| own.text).collect();
        let is_quoted = seen.len() < self.parameters.len();
        let fails_at_one = |statement: &sql::Statement<'_>| {
            sql::parse(statement.text).is_err_and(|fault| {
                let at = tokens.partition_point(|token| token.start < statement.start + fault.offset);
                let near = tokens.iter().take(at + 1).skip(at.saturating_sub(1));
                !fault.is_limit && near.into_iter().any(|token| token.kind == TokenKind::Param)
            })
        };
        is_quoted || sql::split(&self.text).iter().any(fails_at_one)
    }
}

/// `replace` gets what stands before a place and from there on. It gives a length, and what is to stand for that.
pub(super) fn replaced(text: &str, only_code: bool, replace: impl Fn(&str, &str) -> Option<(usize, String)>) -> String {
    let (mut result, mut at) = (String::with_capacity(text.len()), 0);
    while let Some(first) = text[at..].chars().next() {
        let (before, rest) = text.split_at(at);
        let hidden = only_code.then(|| sql::hidden_length(before, rest)).flatten();
        let (length, replacement) = match hidden.is_none().then(|| replace(before, rest)).flatten() {
            Some((length, replacement)) => (length, Some(replacement)),
            None => (hidden.unwrap_or(first.len_utf8()), None),
        };
        result.push_str(replacement.as_deref().unwrap_or(&rest[..length]));
        at += length;
    }
    result
}

fn percent(_before: &str, rest: &str) -> Option<(usize, String)> {
    let after = rest.strip_prefix('%')?;
    // The name is the key of a mapping, so it need not be a word.
    let name = after.strip_prefix('(').and_then(|inner| inner.split(['(', ')', '\n']).next());
    match (name, after.chars().next()?) {
        (Some(name), _) => {
            let format = after[1 + name.len()..].strip_prefix(')')?;
            format.starts_with(['s', 'b', 't']).then(|| (name.len() + 4, named(name)))
        }
        (None, '%') => Some((2, "%".to_owned())),
        (None, format) => matches!(format, 's' | 'b' | 't').then(|| (2, single(""))),
    }
}

/// A name after a sign, where that is no cast, operator or slice.
fn signed(sign: char, before: &str, rest: &str) -> Option<(usize, String)> {
    let name = first_word(rest.strip_prefix(sign)?);
    let is_free = !before.ends_with(|own: char| own == sign || is_word(own));
    (is_free && name.starts_with(|own: char| !own.is_numeric())).then(|| (1 + name.len(), named(name)))
}

/// Bounded, for it sizes a list. A query with a higher number is refused later.
fn highest_number(text: &str) -> usize {
    const MAX_NUMBER: usize = 2048;
    let tokens = if text.contains('$') { sql::tokens(text).0 } else { Vec::new() };
    let numbers = tokens.iter().filter(|own| own.kind == TokenKind::Param).filter_map(|own| own.text[1..].parse().ok());
    numbers.max().unwrap_or(0).min(MAX_NUMBER)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_style_is_numbered_with_its_names() {
        for (style, written, sent, names) in [
            (Style::Percent, "a = %s AND b LIKE 'x%%' LIMIT%s", "a = $1 AND b LIKE 'x%' LIMIT $2", "?,?"),
            (Style::Percent, "%(a)s, %(b)b, %(a)s", "$1, $2, $1", "a,b"),
            (Style::Colon, r"x::int = :id AND t = '10\:30' OR y = :id", "x::int = $1 AND t = '10:30' OR y = $1", "id"),
            (Style::ColonInCode, "a[1:n], ':no', :é!, :b::int -- :c", "a[1:n], ':no', $1, $2::int -- :c", "é,b"),
            (Style::ColonInCode, "a::::int + :b", "a::int + $1", "b"),
            (Style::Percent, "%(user.id)s", "$1", "user.id"),
            (Style::At, "$1, a @> @tags, b <@c, '@no'", "$1, a @> $2, b <@c, '@no'", "?,tags"),
            (Style::Question, "? '?' ?\r\n?", "$1 '?' $2\n$3", "?,?,?"),
            (Style::Server, "$99999999", "$99999999", ""),
        ] {
            let Numbered { text, parameters } = numbered(&marked(written, style));
            let parameters: Vec<&str> = parameters.iter().map(|name| name.as_deref().unwrap_or("?")).collect();
            assert_eq!((text.as_str(), parameters.join(",").as_str()), (sent, names));
        }
    }

    #[test]
    fn only_a_fault_at_a_placeholder_is_put_down_to_the_client() {
        let needs = |text: &str| numbered(&marked(text, Style::Percent)).needs_expansion();
        assert!(
            needs("SELECT 1 WHERE a IN %s") && needs("SELECT * FROM t %s") && needs("SELECT interval '%s days', %s")
        );
        assert!(!needs("SELECT a FROM t WHERE b = %s") && !needs("SELECT a FORM t WHERE b = %s"));
    }
}
