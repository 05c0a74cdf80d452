//! A flat copy of a tree-sitter tree.
//!
//! One walk copies kinds, fields and ranges into a vector, and tree-sitter's tree is dropped. Lowering then has cheap
//! random access and matches on enums. The walk bounds the depth, so lowering may recurse.

mod native;

use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use codeatlas_model::BoundaryKind;

use crate::arena;
use crate::squeeze::{Positions, Squeezed};

/// Deeper trees are not lowered. A chain of `+` or `else if` takes one or two levels a link.
const MAX_DEPTH: usize = 5000;
/// A step is a hundred shifts or reductions. This many take half a gigabyte, and cover 6 MiB of ordinary code.
const MAX_STEPS: usize = 50_000;
/// After this much text, a grammar's expanded table would have paid for its making.
const EXPAND_AFTER_BYTES: usize = 128 << 10;

/// Declares the node kinds and fields that a front end cares about, as the enums `Kind` and `Field`.
///
/// A named node that is not listed is `Kind::Other`. A token that is not listed is left out of the tree.
macro_rules! syntax {
    (
        named { $($named:ident = $($named_text:literal)|+,)* }
        tokens { $($token:ident = $($token_text:literal)|+,)* }
        fields { $($field:ident = $field_text:literal,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Kind { Other, Error, $($named,)* $($token,)* }

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Field { None, $($field,)* }

        impl $crate::tree::Syntax for Kind {
            type Field = Field;
            const ERROR: Kind = Kind::Error;
            const KINDS: &[Kind] = &[Kind::Other, Kind::Error, $(Kind::$named,)* $(Kind::$token,)*];
            const FIELDS: &[Field] = &[Field::None, $(Field::$field,)*];

            fn numbers(self, field: Field) -> [u8; 2] {
                [self as u8, field as u8]
            }

            fn of(name: &str, named: bool) -> Option<Kind> {
                match (name, named) {
                    $(($($named_text)|+, true) => Some(Kind::$named),)*
                    $(($($token_text)|+, false) => Some(Kind::$token),)*
                    _ => named.then_some(Kind::Other),
                }
            }

            fn field(name: &str) -> Field {
                match name {
                    $($field_text => Field::$field,)*
                    _ => Field::None,
                }
            }
        }
    };
}
pub(crate) use syntax;

/// Implemented by [`syntax!`].
pub(crate) trait Syntax: Copy + PartialEq + 'static {
    type Field: Copy + PartialEq;
    const ERROR: Self;
    const KINDS: &[Self];
    const FIELDS: &[Self::Field];
    /// The positions in `KINDS` and `FIELDS`.
    fn numbers(self, field: Self::Field) -> [u8; 2];
    fn of(name: &str, named: bool) -> Option<Self>;
    fn field(name: &str) -> Self::Field;
}

/// Why a file is not lowered at all.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub kind: BoundaryKind,
    /// Completes the sentence "This file …".
    pub message: String,
    pub offset: usize,
}

impl Refusal {
    pub fn new(kind: BoundaryKind, message: String, offset: usize) -> Refusal {
        Refusal { kind, message, offset }
    }
}

/// A tree-sitter language with its ids mapped to a front end's enums. Keep it in a `LazyLock`.
pub(crate) struct Grammar<K: Syntax> {
    language: tree_sitter::Language,
    expanded: OnceLock<tree_sitter::Language>,
    parsed_bytes: AtomicUsize,
    symbols: Vec<Symbol<K>>,
    fields: Vec<K::Field>,
    indentation_matters: bool,
}

#[derive(Clone, Copy)]
enum Symbol<K> {
    Named(K),
    Token(K),
    Comment,
    Skipped,
}

pub(crate) struct Tree<'s, K: Syntax> {
    text: &'s str,
    entries: Vec<Entry<K>>,
    /// Comments are not nodes, so that they never stand between two children.
    pub comments: Vec<Range<usize>>,
    /// Where the parser skipped text or invented a token, in source order.
    pub errors: Vec<Range<usize>>,
}

struct Entry<K: Syntax> {
    kind: K,
    field: K::Field,
    named: bool,
    start: u32,
    end: u32,
    /// The first entry that is not a descendant.
    after: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'t, K: Syntax> {
    tree: &'t Tree<'t, K>,
    index: u32,
}

impl<K: Syntax> Grammar<K> {
    pub fn new(language: impl Into<tree_sitter::Language>) -> Grammar<K> {
        let language = language.into();
        let symbol = |id: u16| {
            let (name, named) = (language.node_kind_for_id(id).unwrap_or(""), language.node_kind_is_named(id));
            match K::of(name, named) {
                _ if named && matches!(name, "comment" | "line_comment" | "block_comment" | "html_comment") => {
                    Symbol::Comment
                }
                _ if name == "line_continuation" => Symbol::Skipped,
                Some(kind) if named => Symbol::Named(kind),
                Some(kind) => Symbol::Token(kind),
                None => Symbol::Skipped,
            }
        };
        let symbols = (0..language.node_kind_count() as u16).map(symbol).collect();
        let field = |id: u16| K::field(language.field_name_for_id(id).unwrap_or(""));
        let fields = (0..=language.field_count() as u16).map(field).collect();
        let indentation_matters = language.name() == Some("python");
        let (expanded, parsed_bytes) = (OnceLock::new(), AtomicUsize::new(0));
        Grammar { language, expanded, parsed_bytes, symbols, fields, indentation_matters }
    }

    pub fn parse<'s>(&self, text: &'s str) -> Result<Tree<'s, K>, Refusal> {
        self.parse_part(text, text.as_bytes(), 0)
    }

    /// Parses `input` in place of the bytes of `text` from `offset` on: a script inside markup, or a masked copy.
    /// Ranges and texts of the nodes refer to `text`.
    pub fn parse_part<'s>(&self, text: &'s str, input: &[u8], offset: usize) -> Result<Tree<'s, K>, Refusal> {
        // Error recovery can take quadratic time. Counting steps, not seconds, keeps the answer reproducible.
        let allowed = 2000 + input.len() / 8;
        let squeezed = Squeezed::new(input, self.indentation_matters);
        let parse = || self.run_parser(&squeezed.bytes, allowed.min(MAX_STEPS));
        // SAFETY: The parser ends with its closure, and the flat tree refers to nothing of tree-sitter's.
        let flat = unsafe { arena::scope(parse, |parsed| self.flatten(parsed, text, squeezed.positions(offset))) };
        flat.unwrap_or_else(|| match allowed > MAX_STEPS {
            true => Err(Refusal::new(BoundaryKind::FileTooLarge, "has too many tokens to parse".to_owned(), offset)),
            false => Err(Refusal::new(BoundaryKind::ParseError, "is too ambiguous to parse".to_owned(), offset)),
        })
    }

    /// Gives nothing once the steps are used up.
    fn run_parser(&self, input: &[u8], steps: usize) -> Option<tree_sitter::Tree> {
        let run = |language: &tree_sitter::Language, recovers: bool| {
            let (mut steps_left, mut met_error) = (steps, false);
            let mut step = |state: &tree_sitter::ParseState| {
                (steps_left, met_error) = (steps_left.saturating_sub(1), state.has_error());
                if steps_left == 0 || met_error && !recovers {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            };
            let mut parser = tree_sitter::Parser::new();
            parser.set_language(language).expect("the grammars suit this tree-sitter");
            let options = tree_sitter::ParseOptions::new().progress_callback(&mut step);
            let read = &mut |start, _| input.get(start..).unwrap_or_default();
            let tree = parser.parse_with_options(read, None, Some(options));
            let has_error = tree.as_ref().map_or(met_error, |tree| tree.root_node().has_error());
            (tree, has_error)
        };
        if self.parsed_bytes.fetch_add(input.len(), Ordering::Relaxed) + input.len() > EXPAND_AFTER_BYTES {
            // Recovery from an error depends on the order of a row, and no tree may depend on what was parsed before.
            if let (tree, false) = run(self.expanded.get_or_init(|| native::expanded(&self.language)), false) {
                return tree;
            }
        }
        run(&self.language, true).0
    }

    fn flatten<'s>(
        &self,
        parsed: &tree_sitter::Tree,
        text: &'s str,
        mut at: Positions<'_>,
    ) -> Result<Tree<'s, K>, Refusal> {
        let (nodes, offset) = (native::list_nodes(parsed), at.end(0));
        let entries = Vec::with_capacity(nodes.len());
        let mut tree = Tree { text, entries, comments: Vec::new(), errors: Vec::new() };
        // The entries whose children are being copied, each with its node. Ends are placed last, in source order.
        let mut open: Vec<(usize, &native::Visible)> = Vec::new();
        let range = |at: &mut Positions<'_>, node: &native::Visible| {
            let start = at.start(node.start as usize);
            start..at.end(node.end as usize).max(start)
        };
        let mut next = 0;
        while let Some(node) = nodes.get(next as usize) {
            // ERROR has an id outside the symbol table.
            let symbol = self.symbols.get(node.symbol as usize).copied();
            if symbol.is_none() || node.is_missing {
                tree.errors.push(range(&mut at, node));
            }
            let symbol = symbol.unwrap_or(Symbol::Named(K::ERROR));
            let named = matches!(symbol, Symbol::Named(_));
            next = if named { next + 1 } else { node.after };
            match symbol {
                Symbol::Comment => tree.comments.push(range(&mut at, node)),
                Symbol::Skipped => {}
                Symbol::Named(kind) | Symbol::Token(kind) => {
                    let (start, field) = (at.start(node.start as usize) as u32, self.fields[node.field as usize]);
                    if next < node.after && open.len() >= MAX_DEPTH {
                        let message = format!("nests deeper than {MAX_DEPTH} levels");
                        return Err(Refusal::new(BoundaryKind::NestingTooDeep, message, start as usize));
                    }
                    open.push((tree.entries.len(), node));
                    tree.entries.push(Entry { kind, field, named, start, end: start, after: 0 });
                }
            }
            while let Some((index, node)) = open.pop_if(|(_, node)| node.after <= next) {
                let after = tree.entries.len() as u32;
                let entry = &mut tree.entries[index];
                (entry.after, entry.end) = (after, entry.start.max(at.end(node.end as usize) as u32));
            }
        }
        // A missing token that the grammar hides shows only in the root.
        if parsed.root_node().has_error() && tree.errors.is_empty() {
            tree.errors.push(offset..offset);
        }
        Ok(tree)
    }
}

impl<'s, K: Syntax> Tree<'s, K> {
    pub fn text(&self) -> &'s str {
        self.text
    }

    pub fn root(&self) -> Node<'_, K> {
        Node { tree: self, index: 0 }
    }
}

impl<'t, K: Syntax> Node<'t, K> {
    pub fn kind(self) -> K {
        self.entry().kind
    }

    /// The field of its parent that this node fills.
    pub fn role(self) -> K::Field {
        self.entry().field
    }

    pub fn range(self) -> Range<usize> {
        self.entry().start as usize..self.entry().end as usize
    }

    pub fn text(self) -> &'t str {
        self.tree.text.get(self.range()).unwrap_or("")
    }

    /// Named children and listed tokens.
    pub fn parts(self) -> impl Iterator<Item = Node<'t, K>> + Clone {
        let (tree, after) = (self.tree, self.entry().after);
        let mut next = self.index + 1;
        std::iter::from_fn(move || {
            let node = (next < after).then_some(Node { tree, index: next })?;
            next = node.entry().after;
            Some(node)
        })
    }

    /// Named children.
    pub fn children(self) -> impl Iterator<Item = Node<'t, K>> + Clone {
        self.parts().filter(|part| part.entry().named)
    }

    /// Everything below this node, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Node<'t, K>> + Clone {
        (self.index + 1..self.entry().after).map(move |index| Node { tree: self.tree, index })
    }

    pub fn field(self, field: K::Field) -> Option<Node<'t, K>> {
        self.parts().find(|part| part.role() == field)
    }

    /// The first child or token of a kind.
    pub fn find(self, kind: K) -> Option<Node<'t, K>> {
        self.parts().find(|part| part.kind() == kind)
    }

    fn entry(self) -> &'t Entry<K> {
        &self.tree.entries[self.index as usize]
    }
}
