//! A quick, lazy reading of SQL that only tells words, signs and quoted text apart.
//!
//! PostgreSQL's scanner gives all tokens of a text or none. This one keeps nothing and refuses nothing, so it can find
//! the ends of statements and enforce the limits. The two must agree on where quotes and comments end.

const OPERATOR_SIGNS: &[u8] = b"+-*/<>=~!@#%^&|`?";

/// A word or number, a quoted text, an operator or another sign.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lexeme<'a> {
    pub text: &'a str,
    /// In bytes.
    pub start: usize,
}

/// Without comments. A quote or a comment that is left open is the last, and reaches to the end.
pub(crate) fn lexemes(text: &str) -> impl Iterator<Item = Lexeme<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let (before, rest) = text.split_at(at);
            let bytes = rest.as_bytes();
            let blank = if is_space(*bytes.first()?) { Some(1) } else { comment_length(bytes) };
            at += blank.or_else(|| hidden_length(before, rest)).unwrap_or_else(|| plain_length(bytes));
            if blank.is_none() {
                return Some(Lexeme { text: &text[before.len()..at], start: before.len() });
            }
        }
    })
}

/// A text from its first word or sign that is no comment.
pub(crate) fn after_comments(text: &str) -> &str {
    &text[lexemes(text).next().map_or(text.len(), |first| first.start)..]
}

/// The length of the comment, string or quoted name that `rest` starts with. `before` is the text up to there.
pub(crate) fn hidden_length(before: &str, rest: &str) -> Option<usize> {
    let ends_in_name = |text: &str| text.bytes().next_back().is_some_and(is_in_name);
    let bytes = rest.as_bytes();
    match bytes {
        [b'-', b'-', ..] | [b'/', b'*', ..] => comment_length(bytes).or(Some(rest.len())),
        [b'\'', ..] => {
            Some(quoted_length(bytes, before.strip_suffix(['e', 'E']).is_some_and(|own| !ends_in_name(own))))
        }
        [b'"', ..] => Some(quoted_length(bytes, false)),
        [b'$', second, ..] if !second.is_ascii_digit() && !ends_in_name(before) => {
            let name = bytes[1..].iter().take_while(|&&byte| byte != b'$' && is_in_name(byte)).count();
            let tag = rest.get(..name + 2).filter(|tag| tag.ends_with('$'))?;
            Some(rest[tag.len()..].find(tag).map_or(rest.len(), |at| at + 2 * tag.len()))
        }
        _ => None,
    }
}

impl Lexeme<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is this keyword, unquoted name or sign.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    /// A cast counts too.
    pub fn is_operator(&self) -> bool {
        self.text.bytes().next().is_some_and(|first| first == b':' || OPERATOR_SIGNS.contains(&first))
    }
}

/// `None` if the text starts with no comment, or with one that is never closed.
fn comment_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'-', b'-', ..] => Some(bytes.iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count()),
        [b'/', b'*', ..] => {
            let (mut at, mut depth) = (2, 1);
            while depth > 0 {
                match &bytes[at..] {
                    [] => return None,
                    [b'/', b'*', ..] => (at, depth) = (at + 2, depth + 1),
                    [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
                    _ => at += 1,
                }
            }
            Some(at)
        }
        _ => None,
    }
}

fn quoted_length(bytes: &[u8], has_escapes: bool) -> usize {
    let (quote, mut at) = (bytes[0], 1);
    loop {
        match bytes[at..] {
            [] => return at,
            [b'\\', _, ..] if has_escapes => at += 2,
            [one, two, ..] if one == quote && two == quote => at += 2,
            [one, ..] if one == quote => match has_escapes.then(|| continuation(&bytes[at + 1..])).flatten() {
                Some(gap) => at += gap + 2,
                None => return at + 1,
            },
            _ => at += 1,
        }
    }
}

/// How far it is to a string that continues the one before it, and so has the same escapes.
fn continuation(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        match bytes[at..] {
            [b'\'', ..] => return Some(at),
            [b'-', b'-', ..] => at += comment_length(&bytes[at..])?,
            [first, ..] if is_space(first) => at += 1,
            _ => return None,
        }
    }
}

/// The length of a lexeme that has no quotes.
fn plain_length(bytes: &[u8]) -> usize {
    match bytes {
        [first, ..] if is_in_name(*first) => bytes.iter().take_while(|&&byte| is_in_name(byte)).count(),
        [b':', b':', ..] => 2,
        [first, ..] if OPERATOR_SIGNS.contains(first) => {
            // A `+` or `-` may be an operator of its own, as in `a=-1`.
            let goes_on = |at: &usize| match &bytes[*at..] {
                [] | [b'+' | b'-', ..] | [b'/', b'*', ..] => false,
                [next, ..] => OPERATOR_SIGNS.contains(next),
            };
            1 + (1..).take_while(goes_on).count()
        }
        _ => 1,
    }
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

pub(super) fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}
