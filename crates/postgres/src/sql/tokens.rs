//! The tokens of a text.

use pg_query::protobuf::KeywordKind;
pub use pg_query::protobuf::Token as TokenKind;

use super::lexemes::{Lexeme, is_space};
use super::statements::Fault;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    lexeme: Lexeme<'a>,
    pub(super) keyword: KeywordKind,
}

/// The tokens without comments, as far as the text has tokens, and the fault that ends them early.
pub fn tokens(text: &str) -> (Vec<Token<'_>>, Option<Fault>) {
    let (mut end, mut fault) = (text.len(), None);
    // The scanner gives all tokens or none. A fault may hide an earlier one only once: that of a NUL.
    for _ in 0..3 {
        // With no token to give, the library makes a slice from a null pointer.
        if text[..end].bytes().all(is_space) {
            break;
        }
        match pg_query::scan_tokens(&text[..end]) {
            Ok(scanned) => {
                let tokens = scanned.iter().filter_map(|token| {
                    let (start, end) = (token.start as usize, token.end as usize);
                    Some(Token {
                        kind: token.token(),
                        lexeme: Lexeme { text: text.get(start..end)?, start },
                        keyword: token.keyword_kind(),
                    })
                });
                let is_code = |token: &Token<'_>| !matches!(token.kind, TokenKind::SqlComment | TokenKind::CComment);
                return (tokens.filter(is_code).collect(), fault);
            }
            Err(error) => {
                let found = Fault::of(error, &text[..end]);
                end = found.offset;
                fault = Some(found);
            }
        }
    }
    (Vec::new(), fault)
}

impl<'a> std::ops::Deref for Token<'a> {
    type Target = Lexeme<'a>;

    fn deref(&self) -> &Lexeme<'a> {
        &self.lexeme
    }
}

impl Token<'_> {
    /// The name that it gives where a name may stand.
    pub fn name(&self) -> Option<String> {
        match self.text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inner) => Some(inner.replace("\"\"", "\"")),
            None if self.kind == TokenKind::Ident || self.keyword != KeywordKind::NoKeyword => {
                Some(self.text.to_ascii_lowercase())
            }
            None => None,
        }
    }

    /// What stands between the quotes of a string. Backslash escapes are left as they are.
    pub fn string(&self) -> Option<String> {
        if self.kind != TokenKind::Sconst {
            return None;
        }
        match self.text.strip_prefix('$') {
            Some(rest) => {
                let tag = rest.find('$')? + 2;
                Some(self.text.get(tag..self.text.len() - tag)?.to_owned())
            }
            None => Some(self.text.split_once('\'')?.1.strip_suffix('\'')?.replace("''", "'")),
        }
    }
}
