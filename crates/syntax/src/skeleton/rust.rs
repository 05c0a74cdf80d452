//! The skeleton of a Rust file.

use std::ops::Range;

use super::cuts::{Cuts, is_short};
use crate::lossless::{self, Comments};
use crate::rust::attributes::marks_test;
use crate::rust::branches;
use crate::rust::grammar::{self, Field, Kind};
use crate::tree::Refusal;

type Node<'s> = lossless::Node<'s, Kind>;

const DOC_MARKS: &[&str] = &["///", "//!", "/**", "/*!"];

pub(super) fn cut(text: &str) -> Result<Cuts<'_>, Refusal> {
    let parsed = grammar::parse(text, 0..text.len())?;
    let root = lossless::build(&parsed, 0..text.len());
    let mut cuts = Cuts::of(&root, &parsed.errors);
    tree(&mut cuts, &root, 0);
    Ok(cuts)
}

/// Cuts a file, or the items in a macro call that stands in `depth` others.
fn tree(cuts: &mut Cuts<'_>, root: &Node<'_>, depth: usize) {
    items(cuts, root, depth);
    let mut documented = 0..0;
    root.comments().iter().for_each(|run| comments(cuts, run, &mut documented));
}

fn items(cuts: &mut Cuts<'_>, parent: &Node<'_>, depth: usize) {
    cuts.sweep(parent);
    let mut is_test = false;
    for node in parent.children() {
        let body = || node.field(Field::Body);
        match node.kind() {
            Kind::Attribute => {
                is_test |= marks_test(cuts.text, node.range());
                continue;
            }
            Kind::Function => cuts.body(body()),
            Kind::Module if is_test => cuts.body(body()),
            Kind::Module | Kind::ForeignModule | Kind::Impl | Kind::Trait => {
                body().iter().for_each(|body| items(cuts, body, depth));
            }
            // An `impl` in `const _: () = { … }` counts outside it too.
            Kind::Const if let Some(block) = node.find(Kind::Block).filter(|own| own.find(Kind::Impl).is_some()) => {
                items(cuts, &block, depth);
            }
            Kind::Const | Kind::Static => {
                if let Some(value) = node.field(Field::Value).filter(|value| !is_short(value.text())) {
                    cuts.replace(value.padded_range(), " _");
                }
            }
            Kind::MacroDefinition => {
                node.field(Field::Name).iter().for_each(|name| cuts.replace(name.range().end..node.range().end, " {}"));
            }
            Kind::MacroCall => macro_call(cuts, &node, depth),
            Kind::Statement if let Some(call) = node.find(Kind::MacroCall) => macro_call(cuts, &call, depth),
            Kind::Error => items(cuts, &node, depth),
            Kind::Use | Kind::ExternCrate | Kind::InnerAttribute | Kind::EmptyStatement => {}
            Kind::Struct | Kind::Union | Kind::Enum | Kind::TypeAlias | Kind::AssociatedType => {}
            _ => cuts.drop(&node),
        }
        is_test = false;
    }
}

/// Arguments that are items, as those of `cfg_if!`, are cut as items.
fn macro_call(cuts: &mut Cuts<'_>, call: &Node<'_>, depth: usize) {
    if let Some(branches) = branches::of_call(cuts.text, call.range(), depth) {
        for branch in branches {
            tree(cuts, &lossless::build(&branch.tree, branch.range), depth + 1);
        }
    } else if let Some(arguments) = call.find(Kind::TokenTree).filter(|arguments| !is_short(arguments.text())) {
        cuts.hollow(&arguments);
    }
}

/// `documented` is the last list of attributes that had docs before it. Docs inside it continue those.
fn comments(cuts: &mut Cuts<'_>, run: &Comments<'_, Kind>, documented: &mut Range<usize>) {
    let text = cuts.text;
    let mark = |comment: &Range<usize>| {
        let own = &text[comment.clone()];
        let is_ruler = ["////", "/***", "/**/"].iter().any(|start| own.starts_with(start));
        DOC_MARKS.iter().copied().find(|mark| own.starts_with(mark) && !is_ruler)
    };
    let (docs, others): (Vec<_>, Vec<_>) = run.ranges.iter().cloned().partition(|comment| mark(comment).is_some());
    cuts.comments(&others);
    // The docs in a macro call are cut with the items that it holds.
    if run.parent.kind() == Kind::TokenTree {
        return;
    }
    for group in docs.chunk_by(|one, other| mark(one) == mark(other)) {
        let (first, Some(mark)) = (&group[0], mark(&group[0])) else { continue };
        let attribute = if mark.ends_with('!') { Kind::InnerAttribute } else { Kind::Attribute };
        let is_later =
            documented.contains(&first.start) && run.previous.as_ref().is_some_and(|own| own.kind() == attribute);
        let is_orphan = attribute == Kind::Attribute && run.next.as_ref().is_some_and(|next| !cuts.keeps(next));
        if is_later || is_orphan || (attribute == Kind::InnerAttribute && cuts.is_licence(run, first.clone())) {
            cuts.comments(group);
            continue;
        } else if mark.starts_with("//") {
            cuts.line_docs(group, mark);
        } else {
            cuts.block_docs(first, mark);
            cuts.comments(&group[1..]);
        }
        let mut following = std::iter::successors(run.next.clone(), Node::next_sibling);
        let end =
            following.find(|node| node.kind() != attribute).map_or(run.parent.range().end, |own| own.range().start);
        *documented = first.start..end;
    }
}
