//! An inspection as text: under each node, the edges that were followed from it.

use std::io;

use codeatlas_report::text::{DIM, Text, plain};
use codeatlas_report::{Report, counted};
use indexmap::IndexMap;

use super::{Certainty, CodeEdge, CodeInspection, CodeNode, write_within};
use crate::{EdgeKind, cut};

/// An edge is shown with this many of its lines, and a node with this many of its boundaries.
const SHOWN_LINES: usize = 4;
const SHOWN_BOUNDARIES: usize = 5;

impl Report for CodeInspection {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        write_within(text, &self.lines(), self.budget)?;
        self.continuation.iter().try_for_each(|cursor| {
            let more = counted(self.remaining_nodes, "more node");
            text.line(format_args!("{DIM}{more}; repeat with{DIM:#} --cursor {cursor}"))
        })
    }
}

/// What stands under one heading: a node that was asked for, edges, and boundaries.
type Section<'a> = (Option<&'a CodeNode>, Vec<&'a CodeEdge>, Vec<String>);

impl CodeInspection {
    pub(super) fn lines(&self) -> Vec<String> {
        let mut sections: IndexMap<&str, Section<'_>> = IndexMap::new();
        for node in self.nodes.iter().filter(|node| node.distance == Some(0)) {
            sections.entry(&node.id).or_default().0 = Some(node);
        }
        for edge in &self.edges {
            sections.entry(if edge.is_incoming { &edge.to } else { &edge.from }).or_default().1.push(edge);
        }
        for boundary in &self.boundaries {
            sections.entry(&boundary.node).or_default().2.push(format!(":{} {}", boundary.line, boundary.message));
        }
        let (mut lines, mut file) = (Vec::new(), "");
        for (id, (node, edges, boundaries)) in sections {
            // A symbol of the file that was named last needs no path.
            let heading = short(id, file);
            let own = node.map(|node| node.path.as_str()).filter(|path| id.starts_with(path));
            file = own.unwrap_or_else(|| id.split('#').next().unwrap_or(id));
            match node {
                Some(node) if self.targets.iter().any(|target| target.id == id) => {
                    lines.push(match id.starts_with(&node.path) {
                        true => format!("{id} :{}-{}  {}", node.line, node.end_line, node.kind),
                        false => format!("{id}  {}:{}  {}", node.path, node.line, node.kind),
                    });
                    lines.extend(node.signature.iter().chain(&node.summary).map(|text| format!("  {text}")));
                }
                Some(node) => lines.push(format!(
                    "{heading} :{}  {}",
                    node.line,
                    cut(node.signature.as_deref().unwrap_or(""), 100)
                )),
                None => lines.push(heading.to_owned()),
            }
            for same in edges.chunk_by(|left, right| title(left) == title(right)) {
                rows(&mut lines, &title(same[0]), same.iter().map(|edge| row(edge, file)));
            }
            let more = boundaries.len().checked_sub(SHOWN_BOUNDARIES + 1).map(|more| format!("and {} more", more + 1));
            rows(&mut lines, "unknown", boundaries.into_iter().take(SHOWN_BOUNDARIES).chain(more));
        }
        lines.iter().map(|line| plain(line).into_owned()).collect()
    }
}

/// One row stands beside its title, and several below it.
fn rows(lines: &mut Vec<String>, title: &str, rows: impl Iterator<Item = String>) {
    match &rows.collect::<Vec<_>>()[..] {
        [] => {}
        [only] => lines.push(format!("  {title}: {only}")),
        several => {
            lines.push(format!("  {title}:"));
            lines.extend(several.iter().map(|row| format!("    {row}")));
        }
    }
}

fn row(edge: &CodeEdge, file: &str) -> String {
    let all = std::iter::once(&edge.line).chain(&edge.other_lines);
    let lines: Vec<String> = all.take(SHOWN_LINES).map(u32::to_string).collect();
    let more = if edge.other_lines.len() >= SHOWN_LINES { ",…" } else { "" };
    let elsewhere = if edge.from.starts_with(&edge.path) { "" } else { &edge.path };
    format!(
        "{} {elsewhere}:{}{more}",
        short(if edge.is_incoming { &edge.from } else { &edge.to }, file),
        lines.join(",")
    )
}

/// `#symbol`, for one of `file`. The name of a folder may hold a `#` too.
fn short<'a>(id: &'a str, file: &str) -> &'a str {
    id.strip_prefix(file).filter(|rest| rest.starts_with('#') && !rest.contains('/')).unwrap_or(id)
}

fn title(edge: &CodeEdge) -> String {
    let doubt = if edge.certainty == Certainty::Possible { "possibly " } else { "" };
    [doubt, phrase(edge.kind, edge.is_incoming)].concat()
}

pub(super) fn phrase(kind: EdgeKind, is_incoming: bool) -> &'static str {
    let phrases = match kind {
        EdgeKind::Calls => ["calls", "called by"],
        EdgeKind::Constructs => ["constructs", "constructed by"],
        EdgeKind::Extends => ["extends", "extended by"],
        EdgeKind::Implements => ["implements", "implemented by"],
        EdgeKind::Overrides => ["overrides", "overridden by"],
        EdgeKind::UsesType => ["uses the type", "used as a type by"],
        EdgeKind::References => ["refers to", "referred to by"],
        EdgeKind::Imports => ["imports", "imported by"],
        EdgeKind::Requests => ["requests", "requested by"],
        EdgeKind::HandledBy => ["is handled by", "handles"],
        EdgeKind::Sends => ["sends", "sent by"],
        EdgeKind::Reads => ["reads", "read by"],
        EdgeKind::Writes => ["writes", "written by"],
        EdgeKind::Declares => ["declares", "declared by"],
        EdgeKind::CreatedBy => ["is created by", "creates"],
    };
    phrases[usize::from(is_incoming)]
}
