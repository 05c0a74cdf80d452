//! Tokens, for the Rust that has no syntax tree: macro arguments, attributes, their strings and doctests.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier, or a keyword that can start a path.
    Word,
    Keyword,
    /// A string. Its text is what stands between the quotes.
    Text,
    Open,
    /// Punctuation, a closing bracket, a number, a character or a lifetime.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'s> {
    pub kind: TokenKind,
    pub text: &'s str,
    pub start: usize,
    /// The position of the token that closes this one. It is past the end if none does.
    pub close: usize,
}

impl<'s> Token<'s> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Its text, unless it is a string, so that `"::"` is never taken for `::`.
    pub fn code(&self) -> &'s str {
        if self.kind == TokenKind::Text { "\"" } else { self.text }
    }
}

/// The tokens of `source`, which starts at `offset` in its file.
pub fn lex(source: &str, offset: usize) -> Vec<Token<'_>> {
    let bytes = source.as_bytes();
    let mut tokens: Vec<Token<'_>> = Vec::with_capacity(source.len() / 4);
    let mut open = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let (kind, start, end, next) = match (bytes[at], bytes.get(at + 1).copied().unwrap_or(0)) {
            (b' ' | b'\t' | b'\r' | b'\n', _) => {
                at += 1;
                continue;
            }
            (b'/', b'/') => {
                at = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
                continue;
            }
            (b'/', b'*') => {
                at = comment_end(bytes, at);
                continue;
            }
            (b'"', _) => {
                let end = quote_end(bytes, at + 1, b'"');
                (TokenKind::Text, at + 1, end, end + 1)
            }
            (b'\'', next) => {
                let width = source[at + 1..].chars().next().map_or(0, char::len_utf8);
                let end = if next == b'\\' || bytes.get(at + 1 + width) == Some(&b'\'') {
                    (quote_end(bytes, at + 1, b'\'') + 1).min(bytes.len())
                } else {
                    word_end(bytes, at + 1)
                };
                (TokenKind::Other, at, end, end)
            }
            (b'0'..=b'9', _) => {
                let end = word_end(bytes, at);
                (TokenKind::Other, at, end, end)
            }
            (byte, _) if is_word_byte(byte) => word(source, at),
            (b'(' | b'[' | b'{', _) => {
                open.push(tokens.len());
                (TokenKind::Open, at, at + 1, at + 1)
            }
            (b')' | b']' | b'}', _) => {
                if let Some(opening) = open.pop() {
                    tokens[opening].close = tokens.len();
                }
                (TokenKind::Other, at, at + 1, at + 1)
            }
            (b':', b':') | (b'.', b'.') | (b'=' | b'!' | b'<', b'=') | (b'=' | b'-', b'>') => {
                (TokenKind::Other, at, at + 2, at + 2)
            }
            _ => (TokenKind::Other, at, at + 1, at + 1),
        };
        tokens.push(Token { kind, text: &source[start..end], start: offset + start, close: tokens.len() });
        at = next;
    }
    for unclosed in open {
        tokens[unclosed].close = tokens.len();
    }
    tokens
}

/// The tokens of a range of a file.
pub(super) fn lex_range(text: &str, range: Range<usize>) -> Vec<Token<'_>> {
    lex(text.get(range.clone()).unwrap_or(""), range.start)
}

/// The position of the bracket that opens the arguments, among the tokens of a macro call.
pub(super) fn call_bracket(tokens: &[Token<'_>]) -> Option<usize> {
    tokens.iter().position(|token| token.kind == TokenKind::Open).filter(|&open| open >= 2)
}

/// The positions of the tokens of a range that no bracket inside the range encloses.
pub fn outermost(tokens: &[Token<'_>], range: Range<usize>) -> impl Iterator<Item = usize> {
    let end = range.end.min(tokens.len());
    let inside = move |index: usize| (index < end).then_some(index);
    std::iter::successors(inside(range.start), move |&index| inside(tokens[index].close + 1))
}

/// An identifier, a keyword or a string with a prefix: its kind, its text and where the next token may start.
fn word(source: &str, at: usize) -> (TokenKind, usize, usize, usize) {
    let bytes = source.as_bytes();
    let end = word_end(bytes, at);
    let hashes = bytes[end..].iter().take_while(|&&byte| byte == b'#').count();
    match (&source[at..end], bytes.get(end + hashes)) {
        ("r" | "br" | "cr", Some(b'"')) => {
            let start = end + hashes + 1;
            let closes = |quote: &usize| bytes[start + quote + 1..].starts_with(&bytes[end..end + hashes]);
            let length = memchr::memchr_iter(b'"', &bytes[start..]).find(closes).unwrap_or(bytes.len() - start);
            (TokenKind::Text, start, start + length, start + length + 1 + hashes)
        }
        ("r", Some(&byte)) if hashes == 1 && is_word_byte(byte) => {
            let raw_end = word_end(bytes, end + 1);
            (TokenKind::Word, end + 1, raw_end, raw_end)
        }
        ("b" | "c", Some(b'"' | b'\'')) if hashes == 0 => (TokenKind::Other, at, end, end),
        (
            "_" | "as" | "async" | "await" | "break" | "const" | "continue" | "dyn" | "else" | "enum" | "extern"
            | "false" | "fn" | "for" | "if" | "impl" | "in" | "let" | "loop" | "match" | "mod" | "move" | "mut" | "pub"
            | "ref" | "return" | "static" | "struct" | "trait" | "true" | "type" | "unsafe" | "use" | "where" | "while",
            _,
        ) => (TokenKind::Keyword, at, end, end),
        _ => (TokenKind::Word, at, end, end),
    }
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn word_end(bytes: &[u8], at: usize) -> usize {
    at + bytes[at..].iter().take_while(|&&byte| is_word_byte(byte)).count()
}

fn quote_end(bytes: &[u8], mut at: usize, quote: u8) -> usize {
    while at < bytes.len() && bytes[at] != quote {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at.min(bytes.len())
}

fn comment_end(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 0;
    while let Some(pair) = bytes.get(at..at + 2) {
        match pair {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return at + 2,
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(source: &str) -> Vec<&str> {
        lex(source, 0).iter().map(|token| token.text).collect()
    }

    #[test]
    fn literals_hide_what_they_hold() {
        assert_eq!(
            texts(r##"r#type::f('"', "a\"b", r#"c"d"#) /* x /* y */ */ &'é z"##),
            ["type", "::", "f", "(", "'\"'", ",", r#"a\"b"#, ",", "c\"d", ")", "&", "'é", "z"]
        );
    }

    #[test]
    fn unfinished_tokens_end_with_the_text() {
        for source in ["\"é\\", "r#\"é", "'", "'\\", "/* é", "(((", "r#", "'\\é"] {
            let tokens = lex(source, 0);
            assert!(tokens.iter().all(|token| token.close <= tokens.len()), "{source}");
        }
    }
}
