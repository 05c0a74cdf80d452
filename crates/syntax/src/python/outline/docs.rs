//! Docstrings, and the comments that Sphinx takes for the docs of an attribute.

use super::scope::Binding;
use crate::lines::dedent;
use crate::python::detailed::{Kind, Node, bare, string};

/// The docstring of a module or block, without its indentation.
pub(super) fn docstring(body: Node<'_>) -> String {
    let first = body.children().next().filter(|first| first.kind() == Kind::ExpressionStatement);
    first.and_then(|first| string(bare(first.children().next()?))).map_or_else(String::new, |text| dedent(&text))
}

/// The string after an assignment, or else the `#:` comments above or beside it.
pub(super) fn of_attribute(text: &str, binding: &Binding<'_>) -> String {
    if let Some(docs) = binding.docstring.and_then(string) {
        return dedent(&docs);
    }
    let range = binding.whole.range();
    let (before, after) = (text.get(..range.start).unwrap_or(""), text.get(range.end..).unwrap_or(""));
    let before = before.trim_end_matches([' ', '\t']);
    let above = before.lines().rev().map_while(|line| line.trim_start().strip_prefix("#:"));
    let mut lines: Vec<&str> = if before.ends_with('\n') { above.collect() } else { Vec::new() };
    lines.reverse();
    lines.extend(after.trim_start_matches([' ', '\t']).strip_prefix("#:").and_then(|rest| rest.lines().next()));
    lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// An indented notice is about a parameter.
pub(super) fn deprecates(docs: &str) -> bool {
    docs.lines().any(|line| line.starts_with(".. deprecated::") || line.starts_with("Deprecated:"))
}

pub(super) fn hides(docs: &str) -> bool {
    docs.lines().any(|line| line.trim() == ":meta private:")
}
