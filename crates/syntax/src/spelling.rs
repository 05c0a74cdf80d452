//! One spelling for source text, whatever its layout, comments, quotes and trailing commas.

use std::ops::Range;

use codeatlas_model::Family;
use codeatlas_model::contract::Type;

use crate::tree::{Syntax, Tree};

/// Marks that are spaced as one.
const JOINED: [&str; 16] =
    ["...", "===", "!==", "..=", "::", "=>", "->", "<-", "==", "!=", "&&", "||", "??", "**", "..", "?."];

impl<K: Syntax> Tree<'_, K> {
    /// The canonical spelling of a range of the file.
    pub fn spell(&self, range: Range<usize>, family: Family) -> String {
        let mut code = String::new();
        self.push_code(range, &mut code);
        spell(&code, family)
    }

    /// Appends a range of the file, with a space for each comment.
    pub fn push_code(&self, range: Range<usize>, code: &mut String) {
        let comments = &self.comments[self.comments.partition_point(|comment| comment.start < range.start)..];
        let mut from = range.start;
        for comment in comments.iter().take_while(|comment| comment.end <= range.end) {
            code.extend([self.text().get(from..comment.start).unwrap_or(""), " "]);
            from = comment.end;
        }
        code.push_str(self.text().get(from..range.end).unwrap_or(""));
    }
}

/// The operator in the text between two operands, where comments of C's two kinds may stand too.
pub(crate) fn operator(between: &str) -> &str {
    let mut rest = between.trim_start();
    while let Some(start @ ("//" | "/*")) = rest.get(..2) {
        let end = if start == "//" { "\n" } else { "*/" };
        rest = rest[2..].split_once(end).map_or("", |(_, after)| after.trim_start());
    }
    let word = rest.split(char::is_whitespace).next().unwrap_or("");
    let comment = word.as_bytes().windows(2).position(|pair| matches!(pair, b"//" | b"/*"));
    &word[..comment.unwrap_or(word.len())]
}

/// The parts of spelled code between the marks that no bracket or string encloses.
pub(crate) fn split_outside_brackets(text: &str, mark: char) -> Vec<&str> {
    let (mut depth, mut in_string) = (0, false);
    let splits = |c: char| {
        in_string ^= c == '"';
        if !in_string {
            depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        }
        c == mark && depth == 0 && !in_string
    };
    text.split(splits).map(str::trim).collect()
}

pub(crate) fn joined(types: &[Type], separator: &str) -> String {
    types.iter().map(|own| own.text.as_str()).collect::<Vec<_>>().join(separator)
}

/// The canonical spelling of code that holds no comments.
pub(crate) fn spell(code: &str, family: Family) -> String {
    let tokens = tokens(code, family);
    let mut spelled = String::with_capacity(code.len());
    // For each open bracket, the commas directly inside it.
    let mut commas: Vec<u32> = Vec::new();
    let mut last: Option<usize> = None;
    for (index, &token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1).copied().unwrap_or("");
        match token {
            "(" | "[" | "{" => commas.push(0),
            ")" | "]" | "}" => drop(commas.pop()),
            // In a macro's `$(…,)*`, the separator is part of what repeats.
            "," | ";"
                if family == Family::Rust
                    && next == ")"
                    && matches!(tokens.get(index + 2), Some(&("*" | "?" | "+")))
                    && is_repetition(&tokens[..index]) => {}
            "," | ";" if matches!(next, ")" | "]" | "}" | ">" | "") => {
                // In `(a,)`, the comma makes the tuple.
                let lone = next == ")" && commas.last() == Some(&0) && opens_tuple(&tokens[..index]);
                if !(lone && matches!(family, Family::Python | Family::Rust)) {
                    continue;
                }
            }
            "," => commas.last_mut().into_iter().for_each(|count| *count += 1),
            _ => {}
        }
        if let Some(last) = last
            && is_spaced(last.checked_sub(1).map_or("", |before| tokens[before]), tokens[last], token, family)
        {
            spelled.push(' ');
        }
        push_token(&mut spelled, token, family);
        last = Some(index);
    }
    spelled
}

fn tokens(code: &str, family: Family) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), code.trim_start());
    while let Some(first) = rest.chars().next() {
        let word = |from: usize| rest[from..].find(|c| !is_word(c)).map_or(rest.len(), |length| from + length);
        let is_lifetime = family == Family::Rust && first == '\'' && word(1) > 1 && !rest[word(1)..].starts_with('\'');
        let length = match first {
            _ if is_lifetime => word(1),
            '"' | '\'' | '`' => {
                let mut escaped = false;
                let closes = |c: char| {
                    !std::mem::replace(&mut escaped, false) && {
                        escaped = c == '\\';
                        c == first
                    }
                };
                rest[1..].find(closes).map_or(rest.len(), |end| end + 2)
            }
            _ if is_word(first) => word(0),
            _ => JOINED.iter().find(|mark| rest.starts_with(**mark)).map_or(first.len_utf8(), |mark| mark.len()),
        };
        // A backslash outside a string continues a line.
        tokens.extend(Some(&rest[..length]).filter(|token| *token != "\\"));
        rest = rest[length..].trim_start();
    }
    tokens
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

/// Whether the bracket that is open at the end of `tokens` follows no callee.
fn opens_tuple(tokens: &[&str]) -> bool {
    before_bracket(tokens).is_none_or(|before| !ends_operand(before))
}

fn is_repetition(tokens: &[&str]) -> bool {
    before_bracket(tokens) == Some("$")
}

fn before_bracket<'t>(tokens: &[&'t str]) -> Option<&'t str> {
    let mut depth = 0;
    let open = tokens.iter().rposition(|token| {
        depth += i32::from(*token == ")") - i32::from(*token == "(");
        depth < 0
    });
    Some(tokens[open?.checked_sub(1)?])
}

fn ends_operand(token: &str) -> bool {
    token.ends_with(|c| is_word(c) || ")]}>\"'`".contains(c)) && !matches!(token, "=>" | "->")
}

fn is_spaced(before: &str, left: &str, right: &str, family: Family) -> bool {
    let is_infix = |previous: &str, token: &str| match token {
        "=" | "=>" | "->" | "==" | "!=" | "===" | "!==" | "||" | "??" | "|" => true,
        "&" | "&&" if family == Family::Rust => false,
        "*" if matches!(family, Family::Go | Family::Rust) => false,
        "&" | "&&" | "+" | "-" | "*" | "/" | "%" => ends_operand(previous),
        _ => false,
    };
    let starts_operand = right.starts_with(|c| is_word(c) || "\"'`".contains(c));
    let is_prefix = family == Family::Python && left.len() <= 2 && left.chars().all(|c| "rbfuRBFU".contains(c));
    match (left, right) {
        ("{", "}") | (_, "," | ";" | ")" | "]") | ("(" | "[", _) => false,
        ("," | ";" | ":", _) => true,
        ("{", _) | (_, "}" | "{") if family == Family::Js => true,
        _ if is_prefix && right.starts_with(['"', '\'']) => false,
        (_, "[" | "(" | "&" | "*") if family == Family::Rust && left.starts_with('\'') => true,
        ("]", _) if family == Family::Go => false,
        ("mut" | "const" | "dyn" | "impl" | "extends" | "keyof" | "readonly" | "chan", "[" | "(" | "&" | "*") => true,
        _ => is_infix(before, left) || is_infix(left, right) || (ends_operand(left) && starts_operand),
    }
}

/// Where both kinds of quote make a string, double ones are canonical.
fn push_token(spelled: &mut String, token: &str, family: Family) {
    let inner = token.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    match inner.filter(|inner| matches!(family, Family::Js | Family::Python) && !inner.contains('"')) {
        Some(inner) => spelled.extend(["\"", &inner.replace("\\'", "'"), "\""]),
        None => spelled.push_str(&token.replace("\r\n", "\n")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_are_no_part_of_an_operator() {
        for between in [" + ", "+", " /* é */ + // b\n", " // a\r\n  +/* b */", "/*/ */+"] {
            assert_eq!(operator(between), "+", "{between}");
        }
        assert_eq!([operator(" / /* a */ "), operator(" /* é")], ["/", ""]);
    }

    #[test]
    fn layout_quotes_and_trailing_commas_do_not_count() {
        for (family, written, canonical) in [
            (Family::Js, "Map<\n string ,{a:'x';}[],\n>|null", r#"Map<string, { a: "x" }[]> | null"#),
            (Family::Js, "(a : number,)=>-1", "(a: number) => -1"),
            (Family::Python, "f( b'a', (1,), g(2,),)", r#"f(b"a", (1,), g(2))"#),
            (Family::Rust, "& 'a  mut [ Vec< 'x' > ]", "&'a mut [Vec<'x'>]"),
            (Family::Rust, "impl Fn( u8 )->u8+Send", "impl Fn(u8) -> u8 + Send"),
            (Family::Rust, "$( $key ; )* $( , )?", "$($key;)*$(,)?"),
            (Family::Go, "map[ string ] * []byte", "map[string]*[]byte"),
        ] {
            assert_eq!(spell(written, family), canonical);
        }
    }
}
