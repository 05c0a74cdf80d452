//! Turns the bytes of one file into [`Facts`]. Nothing here knows of other files.

// @codeatlas-purpose v1
// module: crates.syntax.src.lib
// language: rs
// cohort: core
// super_cohort: codeatlas
// authority: reviewed
// source_basis: author
// purpose: Turns the bytes of one file into facts, so that no other crate needs a syntax tree.
// effects: unchecked, global_state
// constraint: Facts depend on the path and the bytes alone.
// constraint: A file that is not understood gets a boundary, and stops no run.
// risk: high
// @codeatlas-end

#![deny(clippy::disallowed_methods)]

mod arena;
mod builder;
pub mod editing;
mod go;
pub mod js;
mod lines;
mod lossless;
mod outliner;
mod python;
mod rust;
mod scopes;
mod skeleton;
mod spelling;
mod squeeze;
mod tree;
mod words;

use std::borrow::Cow;

use codeatlas_model::facts::Facts;
use codeatlas_model::facts::bodies::Bodies;
use codeatlas_model::facts::outline::Outline;
use codeatlas_model::facts::skeleton::Skeleton;
use codeatlas_model::{BoundaryKind, Family, FindingKind, Language, purpose};

pub use crate::arena::use_arena;
use crate::builder::Builder;
use crate::outliner::Outliner;
use crate::tree::Refusal;

/// For those who understand the arguments of a Rust macro.
pub mod rust_tokens {
    pub use crate::rust::attributes::entries;
    pub use crate::rust::lexer::{Token, TokenKind, lex, outermost};
}

/// Larger source files are not parsed. The largest written by hand have about 3 MiB.
pub const MAX_SOURCE_BYTES: usize = 8 << 20;

/// The stack that a thread needs to lower a file nested to the limit.
pub const STACK_BYTES: usize = 64 << 20;

/// The facts of a file. One with no language only has mentions.
pub fn lower(path: &str, language: Option<Language>, bytes: &[u8]) -> Facts {
    let text = decode(language, bytes);
    let Some(language) = language else {
        // A saved report or baseline names dead files too, as does a declared architecture. That is no sign of use.
        let is_report = text.contains(FindingKind::UnreachableFile.as_str())
            || text.contains(r#""schema_version": "codeatlas."#)
            || path.ends_with(".atlas.yaml");
        let is_data = has_nul(&text) || is_report || text.len() > MAX_SOURCE_BYTES;
        let mentions = if is_data { Vec::new() } else { words::mentions(&text, &[], true) };
        return Facts { mentions, ..Facts::default() };
    };
    let text = purpose::blanked(text);
    let mut builder = Builder::new(path, language, &text);
    let lowered = admit(&text).and_then(|()| match language.family() {
        Family::Js => js::lower(&mut builder),
        Family::Python => python::lower(&mut builder),
        Family::Rust => rust::lower(&mut builder),
        Family::Go => go::lower(&mut builder),
    });
    match lowered {
        Ok(()) => builder.finish(),
        Err(refusal) => Builder::new(path, language, &text).refuse(refusal),
    }
}

/// The contracts and docs of a source file. That of a file which [`lower`] refuses is empty.
pub fn outline(path: &str, language: Language, bytes: &[u8]) -> Outline {
    let text = purpose::blanked(decode(Some(language), bytes));
    let mut outliner = Outliner::new(path, language, &text);
    let outlined = admit(&text).and_then(|()| match language.family() {
        Family::Js => js::outline::walk(&mut outliner),
        Family::Python => python::outline::walk(&mut outliner),
        Family::Rust => rust::outline::walk(&mut outliner),
        Family::Go => go::outline::walk(&mut outliner),
    });
    outlined.map(|()| outliner.finish()).unwrap_or_default()
}

/// The code of a source file for the evaluator. That of a file which [`lower`] refuses is empty.
pub fn bodies(path: &str, language: Language, bytes: &[u8]) -> Bodies {
    let text = decode(Some(language), bytes);
    let lowered = admit(&text).and_then(|()| match language.family() {
        Family::Js => js::code::lower(language, &text),
        Family::Python => python::code::lower(language, &text),
        Family::Rust => rust::code::lower(path, language, &text),
        Family::Go => go::code::lower(&text),
    });
    lowered.unwrap_or_default()
}

/// A source file cut down to its declarations. That of a file which [`lower`] refuses is empty, as is that of a
/// notebook or of any document but a Svelte component.
pub fn skeleton(_path: &str, language: Language, bytes: &[u8]) -> Skeleton {
    let text = purpose::blanked(decode(Some(language), bytes));
    admit(&text).and_then(|()| skeleton::cut(language, &text)).unwrap_or_default()
}

/// Text as UTF-8, or as a byte order mark or a Python coding line declares it.
pub fn decode(language: Option<Language>, bytes: &[u8]) -> Cow<'_, str> {
    let declared = if language == Some(Language::Python) { python::declared_encoding(bytes) } else { None };
    declared.unwrap_or(encoding_rs::UTF_8).decode(bytes).0
}

fn admit(text: &str) -> Result<(), Refusal> {
    if text.len() > MAX_SOURCE_BYTES {
        Err(Refusal::new(BoundaryKind::FileTooLarge, format!("is larger than {} MiB", MAX_SOURCE_BYTES >> 20), 0))
    } else if has_nul(text) && (text.contains('\u{fffd}') || text.contains("\0\0")) {
        Err(Refusal::new(BoundaryKind::BinaryFile, "is binary, not source text".to_owned(), 0))
    } else {
        Ok(())
    }
}

/// Git's rule for telling binary files from text.
fn has_nul(text: &str) -> bool {
    memchr::memchr(0, &text.as_bytes()[..text.len().min(8000)]).is_some()
}
