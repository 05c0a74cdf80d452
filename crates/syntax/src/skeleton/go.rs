//! The skeleton of a Go file.

use std::ops::Range;

use super::cuts::{Cuts, is_short};
use crate::go::grammar::{self, Field, Kind};
use crate::go::outline::docs::is_directive;
use crate::lines::starts_line;
use crate::lossless::{self, Comments};
use crate::tree::Refusal;

type Node<'s> = lossless::Node<'s, Kind>;

/// Comments that say when a file is compiled and what a variable holds.
const DIRECTIVES: &[&str] = &["//go:build ", "//go:embed "];

pub(super) fn cut(text: &str) -> Result<Cuts<'_>, Refusal> {
    let (parsed, _) = grammar::parse(text)?;
    let root = lossless::build(&parsed, 0..text.len());
    let mut cuts = Cuts::of(&root, &parsed.errors);
    declarations(&mut cuts, &root);
    root.comments().iter().for_each(|run| comments(&mut cuts, run));
    Ok(cuts)
}

fn declarations(cuts: &mut Cuts<'_>, parent: &Node<'_>) {
    cuts.sweep(parent);
    for node in parent.children() {
        match node.kind() {
            Kind::PackageClause | Kind::ImportDeclaration | Kind::TypeSpec | Kind::TypeAlias => {}
            Kind::Function | Kind::Method => cuts.body(node.field(Field::Body)),
            Kind::Declaration | Kind::VarSpecList | Kind::Error => declarations(cuts, &node),
            Kind::ConstSpec | Kind::VarSpec => {
                node.field(Field::Value).iter().flat_map(Node::children).for_each(|own| value(cuts, &own));
            }
            _ => cuts.drop(&node),
        }
    }
}

fn value(cuts: &mut Cuts<'_>, node: &Node<'_>) {
    match node.kind() {
        Kind::FunctionLiteral => cuts.body(node.field(Field::Body)),
        _ if is_short(node.text()) => {}
        Kind::CompositeLiteral | Kind::Call | Kind::Selector | Kind::Unary => {
            for part in node.children().filter(|part| !matches!(part.role(), Field::Type | Field::TypeArguments)) {
                value(cuts, &part);
            }
        }
        _ if matches!(node.role(), Field::Body | Field::Arguments) => cuts.hollow(node),
        _ => cuts.replace(node.range(), "_"),
    }
}

/// Docs are what `go doc` shows: the comments right above a declaration, and one beside a field or a specification.
fn comments(cuts: &mut Cuts<'_>, run: &Comments<'_, Kind>) {
    let text = cuts.text;
    let is_member = |node: &Node<'_>| {
        use Kind::*;
        matches!(node.kind(), FieldDeclaration | MethodElement | ConstSpec | VarSpec | TypeSpec | TypeAlias)
    };
    let mut ranges = &run.ranges[..];
    if let Some(previous) = &run.previous
        && !text[previous.range().end..ranges[0].start].contains('\n')
    {
        if !is_member(previous) && previous.kind() != Kind::Declaration {
            cuts.comments(&ranges[..1]);
        }
        ranges = &ranges[1..];
    }
    let documented = run.next.as_ref().filter(|next| {
        is_member(next)
            || matches!(next.kind(), Kind::PackageClause | Kind::Function | Kind::Method | Kind::Declaration)
    });
    let above = documented.map_or(0, |next| {
        let mut below = next.range().start;
        let is_adjacent = |comment: &&Range<usize>| {
            starts_line(text, comment.start)
                && text[comment.end..std::mem::replace(&mut below, comment.start)].matches('\n').count() == 1
        };
        ranges.iter().rev().take_while(is_adjacent).count()
    });
    let (mut docs, mut others) = (Vec::new(), Vec::new());
    for (index, comment) in ranges.iter().enumerate() {
        let own = &text[comment.clone()];
        if !DIRECTIVES.iter().any(|start| own.starts_with(start)) {
            let is_prose = index >= ranges.len() - above && !own.strip_prefix("//").is_some_and(is_directive);
            if is_prose { &mut docs } else { &mut others }.push(comment.clone());
        }
    }
    cuts.comments(&others);
    let is_block = |comment: &Range<usize>| text[comment.clone()].starts_with("/*");
    match &docs[..] {
        [] => {}
        [first, ..] if cuts.is_licence(run, first.clone()) => cuts.comments(&docs),
        [first, rest @ ..] if is_block(first) => {
            cuts.block_docs(first, "/*");
            cuts.comments(rest);
        }
        _ => {
            let (lines, rest) = docs.split_at(docs.iter().position(is_block).unwrap_or(docs.len()));
            cuts.line_docs(lines, "//");
            cuts.comments(rest);
        }
    }
}
