//! What only psql or a migration tool understands: backslash commands, rows after `COPY`, and variables.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::sql::hidden_length;
use crate::words::{first_word, is_word};

/// The commands that neither run SQL nor decide whether it runs.
const INERT: &[&str] = &[
    "restrict",
    "unrestrict",
    "set",
    "unset",
    "echo",
    "qecho",
    "warn",
    "timing",
    "pset",
    "encoding",
    "x",
    "t",
    "a",
    "o",
    "copy",
    "c",
    "connect",
];

#[derive(Default)]
pub(super) struct Prepared {
    pub text: String,
    /// The line and name of each command, without its backslash.
    pub commands: Vec<(u32, String)>,
    /// The line and name of the first use of each variable that has no value.
    pub unset: Vec<(u32, String)>,
}

/// `:NAME`, `:'NAME'`, `:"NAME"` or `${NAME}`.
struct Variable<'a> {
    name: &'a str,
    quote: Option<char>,
    length: usize,
}

pub(super) fn steers(command: &str) -> bool {
    !INERT.contains(&command)
}

/// Leaves out the commands and rows, and fills in the variables. Every line stays where it is.
pub(super) fn prepare(text: &str, configured: &BTreeMap<String, String>) -> Prepared {
    let (mut prepared, mut variables) = (Prepared::default(), configured.clone());
    let (mut at, mut line, mut statement, mut brackets) = (0, 1, None, 0_usize);
    while let Some(first) = text[at..].chars().next() {
        let (before, rest) = text.split_at(at);
        let mut length = hidden_length(before, rest).unwrap_or_else(|| first_word(rest).len().max(first.len_utf8()));
        let mut is_kept = true;
        match first {
            '\\' => {
                let line_length = rest.find('\n').unwrap_or(rest.len());
                let mut words = rest[1..line_length].split_whitespace();
                let command = words.next().unwrap_or("");
                if let ("set", Some(name)) = (command, words.next()) {
                    let value = words.collect::<Vec<_>>().join(" ");
                    variables.entry(name.to_owned()).or_insert_with(|| value.trim_matches('\'').to_owned());
                }
                prepared.commands.push((line, command.to_owned()));
                (length, is_kept) = (line_length, false);
                // `\g` and its kin end the statement.
                if statement.take().is_some() {
                    prepared.text.push(';');
                }
            }
            ';' => {
                if let Some(start) = statement.take().filter(|&start| is_copy_of_rows(&prepared.text[start..])) {
                    let copy = prepared.text.split_off(start);
                    prepared.text.extend(copy.matches('\n'));
                    (length, is_kept) = (rest.find("\n\\.").map_or(rest.len(), |end| end + 3), false);
                }
            }
            '[' => brackets += 1,
            ']' => brackets = brackets.saturating_sub(1),
            ':' if rest.starts_with("::") => length = 2,
            // In brackets, a colon makes a slice.
            ':' | '$' if brackets == 0 => {
                if let Some(Variable { name, length: own, .. }) = variable(rest) {
                    if !variables.contains_key(name) && prepared.unset.iter().all(|(_, known)| known != name) {
                        prepared.unset.push((line, name.to_owned()));
                    }
                    length = own;
                }
            }
            _ => {}
        }
        let piece = &rest[..length];
        if is_kept && first != ';' && !first.is_whitespace() && !piece.starts_with("--") && !piece.starts_with("/*") {
            statement.get_or_insert(prepared.text.len());
        }
        if is_kept {
            prepared.text.push_str(piece)
        } else {
            prepared.text.extend(piece.matches('\n'))
        }
        line += piece.matches('\n').count() as u32;
        at += length;
    }
    prepared.text = substitute(&prepared.text, &variables);
    prepared.text = name_unset(&prepared.text, &prepared.unset);
    prepared
}

/// Fills in variables, inside strings and function bodies too, as the tools that replace text do.
fn substitute(text: &str, variables: &BTreeMap<String, String>) -> String {
    replace(text, |found, span| {
        let value = variables.get(found.name)?;
        let text = match found.quote {
            Some(quote) => format!("{quote}{}{quote}", value.replace(quote, &quote.to_string().repeat(2))),
            None => value.clone(),
        };
        Some((span, text))
    })
}

/// Makes each of these variables a quoted name, with the word that it is a part of.
fn name_unset(text: &str, unset: &[(u32, String)]) -> String {
    replace(text, |found, span| {
        unset.iter().find(|(_, name)| name == found.name)?;
        let start = text[..span.start].trim_end_matches(is_word).len();
        let start = if text[span.start..].starts_with('$') { start } else { span.start };
        let end = span.end + first_word(&text[span.end..]).len();
        let quote = found.quote.unwrap_or('"');
        let name = format!("{quote}{}:{}{}{quote}", &text[start..span.start], found.name, &text[span.end..end]);
        (!text[..start].ends_with('"')).then_some((start..end, name))
    })
}

fn replace(text: &str, with: impl Fn(&Variable<'_>, Range<usize>) -> Option<(Range<usize>, String)>) -> String {
    let (mut replaced, mut done) = (String::with_capacity(text.len()), 0);
    // The second colon of a cast starts no variable, but one may follow it.
    let ends_cast = |at: usize| text[..at].ends_with(':') && !text[..at].ends_with("::");
    for (at, _) in text.match_indices([':', '$']).filter(|(at, _)| !ends_cast(*at)) {
        let found = variable(&text[at..]).and_then(|found| with(&found, at..at + found.length));
        if let Some((span, new)) = found.filter(|(span, _)| span.start >= done) {
            replaced.extend([&text[done..span.start], &new]);
            done = span.end;
        }
    }
    replaced + &text[done..]
}

fn variable(text: &str) -> Option<Variable<'_>> {
    if let Some(rest) = text.strip_prefix("${") {
        let name = &rest[..rest.find(|own| !is_word(own) && !":.-".contains(own))?];
        return rest[name.len()..].starts_with('}').then(|| Variable { name, quote: None, length: name.len() + 3 });
    }
    let rest = text.strip_prefix(':')?;
    let quote = rest.chars().next().filter(|own| matches!(own, '\'' | '"'));
    let rest = &rest[usize::from(quote.is_some())..];
    let name = Some(first_word(rest)).filter(|name| name.starts_with(|own: char| !own.is_ascii_digit()))?;
    let is_closed = quote.is_none_or(|quote| rest[name.len()..].starts_with(quote));
    is_closed.then(|| Variable { name, quote, length: name.len() + if quote.is_some() { 3 } else { 1 } })
}

fn is_copy_of_rows(statement: &str) -> bool {
    let mut words = statement.split_whitespace();
    words.next().is_some_and(|word| word.eq_ignore_ascii_case("copy"))
        && words.any(|word| word.eq_ignore_ascii_case("stdin"))
}
