//! What the attributes and doc comments of an item say of its contract.

use std::ops::Range;

use codeatlas_model::{Family, Name};

use super::docs;
use crate::rust::attributes::{arguments_at, condition, entries, path_at};
use crate::rust::grammar::{Kind, Node, Tree};
use crate::rust::lexer::{self, Token, TokenKind};
use crate::rust::literals;
use crate::spelling::spell;

/// Predicates nested deeper than this are kept whole.
const MAX_PREDICATE_DEPTH: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Marks {
    /// Where the first of them starts.
    pub start: Option<usize>,
    lines: Vec<String>,
    pub conditions: Vec<String>,
    pub test: bool,
    pub hidden: bool,
    pub deprecated: bool,
    pub non_exhaustive: bool,
    pub macro_export: bool,
    /// It stands in an `extern` block.
    pub is_foreign: bool,
    /// `repr`, and what decides the name or the use of a function.
    pub attributes: Vec<String>,
    /// Each path with its place, and the conditions of its `cfg_attr`.
    pub derives: Vec<(Name, Range<usize>, Vec<String>)>,
    pub path: Option<String>,
    /// The attribute that makes a procedural macro of a function, and the name of a derive.
    pub procedural: Option<(Name, Option<Name>)>,
}

impl Marks {
    /// The children of a list, each with what stands before it.
    pub fn of_children<'t>(tree: &Tree<'_>, list: Node<'t>, mut from: usize) -> Vec<(Node<'t>, Marks)> {
        let (mut children, mut marks) = (Vec::new(), Marks::default());
        for node in list.children() {
            marks.comments(tree, from..node.range().start, false);
            from = node.range().end;
            match node.kind() {
                Kind::Attribute => marks.attribute(tree.text(), node.range()),
                Kind::InnerAttribute | Kind::EmptyStatement => {}
                _ => children.push((node, std::mem::take(&mut marks))),
            }
        }
        children
    }

    /// The `//!` comments and `#![…]` attributes at the start of a body.
    pub fn inside(tree: &Tree<'_>, body: Node<'_>, from: usize) -> Marks {
        let mut marks = Marks::default();
        marks.read_inside(tree, body, from);
        marks
    }

    /// These with those at the start of a body.
    pub fn joined(&self, tree: &Tree<'_>, body: Node<'_>) -> Marks {
        let mut marks = self.clone();
        marks.read_inside(tree, body, body.range().start);
        Marks { start: self.start, ..marks }
    }

    pub fn within(mut self, around: &Marks) -> Marks {
        self.conditions.extend_from_slice(&around.conditions);
        self.test |= around.test;
        self.deprecated |= around.deprecated;
        self.is_foreign |= around.is_foreign;
        self.macro_export |= around.macro_export;
        self
    }

    /// What holds for the members of a listed item, whose own conditions need no repeating.
    pub fn below(&self) -> Marks {
        Marks { test: self.test, ..Marks::default() }
    }

    pub fn foreign(&self) -> Marks {
        Marks { is_foreign: true, ..Marks::default().within(self) }
    }

    pub fn docs(&self) -> String {
        docs::markdown(&self.lines)
    }

    fn read_inside(&mut self, tree: &Tree<'_>, body: Node<'_>, mut from: usize) {
        for node in body.children() {
            self.comments(tree, from..node.range().start, true);
            from = node.range().end;
            match node.kind() {
                Kind::InnerAttribute => self.attribute(tree.text(), node.range()),
                Kind::EmptyStatement => {}
                _ => return,
            }
        }
        self.comments(tree, from..body.range().end, true);
    }

    fn comments(&mut self, tree: &Tree<'_>, range: Range<usize>, inner: bool) {
        let following = &tree.comments[tree.comments.partition_point(|comment| comment.start < range.start)..];
        for comment in following.iter().take_while(|comment| comment.start < range.end) {
            if docs::read(&tree.text()[comment.clone()], inner, &mut self.lines) {
                self.start.get_or_insert(comment.start);
            }
        }
    }

    fn attribute(&mut self, text: &str, range: Range<usize>) {
        self.start.get_or_insert(range.start);
        let tokens = lexer::lex(&text[range.clone()], range.start);
        let Some(open) = tokens.iter().position(|token| token.kind == TokenKind::Open) else { return };
        // Each with the tokens of the predicate of its `cfg_attr`.
        let mut pending = vec![(open + 1..tokens[open].close, None::<Range<usize>>)];
        while let Some((range, when)) = pending.pop() {
            let (path, after) = path_at(&tokens, range.clone());
            let arguments = arguments_at(&tokens, after..range.end);
            let string = tokens[arguments.clone()].first().filter(|token| token.kind == TokenKind::Text);
            let mut listed = entries(&tokens, arguments.clone());
            match path.as_str() {
                "unsafe" => pending.push((arguments, when)),
                "cfg_attr" => {
                    let predicate = listed.next().filter(|own| !condition(&tokens, own.clone()).test);
                    pending.extend(listed.filter_map(|entry| Some((entry, Some(predicate.clone()?)))));
                }
                "cfg" if when.is_none() => {
                    self.test |= condition(&tokens, arguments.clone()).test;
                    let conditions = conditions(&tokens, arguments);
                    // Like a test, what only rustdoc compiles is in no build that a consumer links.
                    self.test |= conditions.iter().any(|own| is_for_rustdoc(own));
                    self.conditions.extend(conditions);
                }
                "test" | "bench" => self.test |= when.is_none(),
                "doc" if let Some(string) = string => {
                    self.lines.extend(literals::value(text, string).split('\n').map(str::to_owned));
                }
                "doc" => self.hidden |= when.is_none() && listed.any(|entry| tokens[entry.start].code() == "hidden"),
                "deprecated" => self.deprecated = true,
                "non_exhaustive" => self.non_exhaustive = true,
                "macro_export" => self.macro_export = true,
                "path" if when.is_none() => self.path = string.map(|path| path.text.to_owned()),
                "repr" => self.attributes.extend(listed.map(|entry| format!("repr({})", spelled(&tokens[entry])))),
                "no_mangle" | "export_name" | "target_feature" => self.attributes.push(spelled(&tokens[range])),
                "proc_macro" | "proc_macro_attribute" | "proc_macro_derive" => {
                    self.procedural = Some((path, listed.next().map(|entry| tokens[entry.start].text.into())));
                }
                "derive" => {
                    let when = when.map(|predicate| conditions(&tokens, predicate)).unwrap_or_default();
                    self.derives.extend(listed.map(|entry| {
                        let last = tokens[entry.end - 1];
                        (path_at(&tokens, entry).0, last.start..last.end(), when.clone())
                    }));
                }
                _ => {}
            }
        }
    }
}

/// The conditions that a `cfg` predicate joins with `all`.
pub(super) fn conditions(tokens: &[Token<'_>], predicate: Range<usize>) -> Vec<String> {
    let mut all = Vec::new();
    let mut pending: Vec<_> = entries(tokens, predicate).map(|entry| (entry, 0)).collect();
    while let Some((entry, depth)) = pending.pop() {
        match &tokens[entry.clone()] {
            [name, open, ..] if name.code() == "all" && open.kind == TokenKind::Open && depth < MAX_PREDICATE_DEPTH => {
                pending.extend(entries(tokens, entry.start + 2..open.close).map(|inner| (inner, depth + 1)));
            }
            whole => all.push(spelled(whole)),
        }
    }
    // A macro's parameter says nothing, and consumers always build without rustdoc.
    let negated =
        |own: &str| own.strip_prefix("not(").and_then(|rest| rest.strip_suffix(')')).is_some_and(is_for_rustdoc);
    all.retain(|own| !own.starts_with('$') && !negated(own));
    all.reverse();
    all
}

fn is_for_rustdoc(predicate: &str) -> bool {
    matches!(predicate, "doc" | "docsrs" | "doctest")
}

/// The canonical spelling of some tokens.
pub(super) fn spelled(tokens: &[Token<'_>]) -> String {
    let quote = |token: &Token<'_>| if token.kind == TokenKind::Text { "\"" } else { "" };
    let code: String = tokens.iter().flat_map(|token| [quote(token), token.text, quote(token), " "]).collect();
    spell(&code.replace("$ ", "$"), Family::Rust)
}
