//! Adds purpose contracts to a file, and changes nothing else.

use std::ops::Range;

use codeatlas_model::{Language, purpose};

use super::encode_like;
use super::pieces::Document;
use crate::lines::indentation;

/// Comments with one of these speak for the whole file, and some count only at its very top.
#[rustfmt::skip]
const PRAGMAS: &[&str] = &[
    "coding:", "coding=", "//!", "/*!", "@jsx", "@flow", "@ts-nocheck", "@ts-check", "-environment", "<reference",
    "eslint-env", "eslint-disable ", "@license", "SPDX-", "Copyright", "go:build", "+build", purpose::END,
];

/// One block to add.
pub struct Insertion {
    /// The first line of its definition, with the decorators. The block of the file has none.
    pub line: Option<u32>,
    pub entries: Vec<(&'static str, String)>,
}

/// The new bytes of a file, or what completes the sentence "It is left as it is, because it …".
pub fn annotate(language: Language, bytes: &[u8], insertions: &[Insertion]) -> Result<Vec<u8>, String> {
    let text = crate::decode(Some(language), bytes);
    let document = Document::parse(language, &text).map_err(|refusal| refusal.message)?;
    if !document.parses {
        return Err("has syntax that could not be parsed".to_owned());
    } else if encode_like(language, bytes, &text).is_none_or(|own| own != bytes) {
        return Err("has bytes that are not valid in its encoding".to_owned());
    }
    let line_end =
        if text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    let starts: Vec<usize> = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let top = if language == Language::Svelte { 0 } else { after_header(&text, &document.comments) };
    let mut pending = Vec::new();
    for Insertion { line, entries } in insertions {
        let start = line.map_or(Some(top), |line| starts.get(line as usize - 1).copied()).ok_or("has changed")?;
        let rest = &text[start..];
        let indent = if line.is_some() { &rest[..indentation(rest)] } else { "" };
        if line.is_some() && !document.is_code(start) {
            continue;
        }
        let style = if line.is_none() && language == Language::Svelte { Language::Html } else { language };
        let mut block = purpose::format(entries, style, indent).join(line_end) + line_end;
        // Go would take it for the docs of what follows.
        block.extend((language == Language::Go || line.is_none() && !rest.is_empty()).then_some(line_end));
        block.insert_str(0, if start == text.len() && start > 0 && !text.ends_with('\n') { line_end } else { "" });
        // Python holds a file to its coding line, and `ascii` is read here as a wider encoding.
        if encode_like(language, bytes, "é").is_none_or(|own| !own.ends_with("é".as_bytes())) {
            block = block.chars().map(|c| if c.is_ascii() || text.contains(c) { c } else { '?' }).collect();
        }
        pending.push((above_comments(&text, &document.comments, start, indent).max(top), line.is_some(), block));
    }
    pending.sort_by_key(|(offset, is_definition, _)| (*offset, *is_definition));
    let edited = document.with_comments(pending.into_iter().map(|(offset, _, block)| (offset, block)).collect());
    let encoded = encode_like(language, bytes, &edited).filter(|own| crate::decode(Some(language), own) == edited);
    let is_same = Document::parse(language, &edited).is_ok_and(|own| own.parses && own.shape() == document.shape());
    encoded.filter(|_| is_same).ok_or_else(|| "would not be the same code with the comments".to_owned())
}

/// The start of the line after the shebang, the licence and the pragmas. Comments that touch the first code are its own.
fn after_header(text: &str, comments: &[Range<usize>]) -> usize {
    let next_line = |at: usize| text[at..].find('\n').map_or(text.len(), |end| at + end + 1);
    let mut top = if text.starts_with("#!") && !text.starts_with("#![") { next_line(0) } else { 0 };
    let mut at = top;
    for comment in comments.iter().filter(move |comment| comment.start >= top) {
        if !text[at.min(comment.start)..comment.start].trim().is_empty() {
            break;
        }
        let (own, end) = (&text[comment.clone()], next_line(comment.end));
        let is_apart = text[end..next_line(end)].trim().is_empty() && !own.starts_with("///");
        if text[comment.end..end].trim().is_empty() && (is_apart || PRAGMAS.iter().any(|pragma| own.contains(pragma))) {
            top = end;
        }
        at = comment.end;
    }
    while top > 0 && top < text.len() && text[top..next_line(top)].trim().is_empty() {
        top = next_line(top);
    }
    top
}

/// Docs and orders such as `eslint-disable-next-line` must stay beside their definition.
fn above_comments(text: &str, comments: &[Range<usize>], mut start: usize, indent: &str) -> usize {
    for comment in comments[..comments.partition_point(|own| own.start < start)].iter().rev() {
        let touches =
            text.get(comment.end..start).is_some_and(|gap| gap.trim().is_empty() && gap.matches('\n').count() == 1);
        let before = text[..comment.start].strip_suffix(indent).filter(|own| own.is_empty() || own.ends_with('\n'));
        match before.filter(|_| touches && !text[comment.clone()].contains(purpose::END)) {
            Some(before) => start = before.len(),
            None => break,
        }
    }
    start
}
