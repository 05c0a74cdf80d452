//! Saves declarations from syntax errors.
//!
//! One unclosed bracket makes the parser take the rest of a file for a body, or for no code at all. Indentation still
//! tells where the next declaration starts.

use std::ops::Range;

use super::cuts::Cuts;
use crate::lines::starts_line;
use crate::lossless::Node;
use crate::tree::{Refusal, Syntax};

/// Words that start a declaration in any of the languages.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "async", "class", "def", "enum", "export", "fn", "func", "function", "impl", "interface", "mod", "namespace", "pub",
    "struct", "trait", "type",
];
/// With indentation, these mostly declare locals.
const BINDINGS: &[&str] = &["const", "let", "static", "var"];

/// Cuts a text, and then each piece of its broken statements by itself.
pub(super) fn cut<'s>(
    text: &'s str,
    cutter: impl Fn(&'s str) -> Result<Cuts<'s>, Refusal>,
) -> Result<Cuts<'s>, Refusal> {
    let mut cuts = cutter(text)?;
    let mut broken = std::mem::take(&mut cuts.broken);
    broken.retain(|range| pieces(text, range.clone()).len() > 1);
    cuts.undo(&broken);
    for piece in broken.into_iter().flat_map(|range| pieces(text, range)) {
        match cutter(&text[piece.clone()]) {
            Ok(own) => cuts.absorb(own, piece.start),
            Err(_) => cuts.remove(piece),
        }
    }
    Ok(cuts)
}

impl<'s> Cuts<'s> {
    /// No cuts yet in a text whose tree has `errors`.
    pub fn of<K: Syntax>(root: &Node<'s, K>, errors: &[Range<usize>]) -> Cuts<'s> {
        let mut cuts = Cuts::new(root.text());
        let is_broken = |range: &Range<usize>| {
            let next = errors.get(errors.partition_point(|error| error.start < range.start));
            next.is_some_and(|error| error.start <= range.end)
        };
        cuts.broken = match root.kind() == K::ERROR {
            true => vec![root.range()],
            false => root.children().map(|statement| statement.range()).filter(is_broken).collect(),
        };
        cuts
    }

    /// Removes the loose tokens of a syntax error, but for the lines that start a declaration.
    pub fn sweep<K: Syntax>(&mut self, node: &Node<'_, K>) {
        if node.kind() != K::ERROR {
            return;
        }
        node.tokens().for_each(|token| self.remove(token));
        for word in node.tokens().chain(node.children().map(|child| child.range())) {
            let rest = &self.text[word.start..];
            if KEYWORDS.contains(&&rest[..word.len()]) && starts_line(self.text, word.start) {
                self.spare(word.start..word.start + rest.find('\n').unwrap_or(rest.len()));
            }
        }
    }
}

/// Splits a range before the lines without indentation that start a declaration, or the docs and attributes of one.
fn pieces(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let (mut starts, mut offset, mut previous) = (vec![range.start], range.start, None::<&str>);
    for line in text[range.clone()].split_inclusive('\n') {
        let starts_piece = |previous: &str| match previous.trim_end() {
            "" | "}" | "};" => line.starts_with(|c: char| c.is_alphabetic() || "@#/_".contains(c)),
            _ if previous.trim_start().starts_with(['@', '#', '/', '*']) => false,
            _ => line.split_once(' ').is_some_and(|(word, _)| KEYWORDS.contains(&word) || BINDINGS.contains(&word)),
        };
        if previous.replace(line).is_some_and(starts_piece) {
            starts.push(offset);
        }
        offset += line.len();
    }
    starts.push(range.end);
    // The line ends stay outside, where no unclosed body can take them.
    starts.windows(2).map(|pair| pair[0]..pair[0] + text[pair[0]..pair[1]].trim_end().len()).collect()
}
