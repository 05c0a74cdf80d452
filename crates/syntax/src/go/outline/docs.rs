//! Doc comments, as `go doc` finds them.

use std::ops::Range;

use crate::go::grammar::{Kind, Node};
use crate::lines::starts_line;
use crate::tree::Tree;

/// The comments that end on the line before a node, with no blank line among them.
pub(super) fn before(tree: &Tree<'_, Kind>, node: Node<'_>) -> String {
    let (text, mut start) = (tree.text(), node.range().start);
    let earlier = &tree.comments[..tree.comments.partition_point(|comment| comment.start < start)];
    let adjacent = earlier.iter().rev().take_while(|comment| {
        let between = text.get(comment.end..std::mem::replace(&mut start, comment.start)).unwrap_or("");
        starts_line(text, comment.start) && between.trim_start().is_empty() && between.matches('\n').count() <= 1
    });
    prose(text, &earlier[earlier.len() - adjacent.count()..])
}

/// The comment after a field or a specification, on its last line.
pub(super) fn after(tree: &Tree<'_, Kind>, node: Node<'_>) -> String {
    let (text, end) = (tree.text(), node.range().end);
    let next = tree.comments.get(tree.comments.partition_point(|comment| comment.start < end));
    let beside = next.filter(|comment| text[end..comment.start].bytes().all(|byte| matches!(byte, b' ' | b'\t')));
    let beside = beside.filter(|_| !matches!(node.kind(), Kind::Function | Kind::Method));
    beside.map(|comment| prose(text, std::slice::from_ref(comment))).unwrap_or_default()
}

/// Whether a paragraph starts with `Deprecated:`.
pub(super) fn deprecates(docs: &str) -> bool {
    docs.split("\n\n").any(|paragraph| paragraph.trim_start().starts_with("Deprecated:"))
}

fn prose(text: &str, comments: &[Range<usize>]) -> String {
    let mut lines = Vec::new();
    for comment in comments.iter().map(|comment| &text[comment.clone()]) {
        match comment.strip_prefix("//") {
            Some(line) if is_directive(line) => {}
            Some(line) => lines.push(line.strip_prefix(' ').unwrap_or(line).trim_end()),
            None => {
                let inner = comment.trim_start_matches("/*").trim_end_matches("*/");
                lines.extend(inner.trim_start_matches(' ').lines().map(str::trim_end));
            }
        }
    }
    lines.join("\n").trim_matches('\n').to_owned()
}

/// A line for a tool, such as `//go:noinline`. `line` follows the slashes.
pub(crate) fn is_directive(line: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_named =
        |(tool, rest): (&str, &str)| !tool.is_empty() && tool.chars().all(is_plain) && rest.starts_with(is_plain);
    ["line ", "extern ", "export ", " +build "].iter().any(|start| line.starts_with(start))
        || line.split_once(':').is_some_and(is_named)
}
