//! SQL text, read by PostgreSQL's own scanner and parser within limits that keep them off the end of the stack.

mod expressions;
mod lexemes;
mod names;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;

pub use pg_query::NodeEnum as Tree;

pub(crate) use self::expressions::{children, column_names, output_name, text_of, written};
pub(crate) use self::lexemes::{Lexeme, after_comments, hidden_length, lexemes};
pub use self::names::{DEFAULT_SCHEMA, quoted};
pub(crate) use self::names::{Qualified, strings, type_text, typed, user_type};
pub use self::statements::{Fault, Statement, parse, split};
pub use self::tokens::{Token, TokenKind, tokens};
