//! Lowers Rust.
//!
//! Items of modules, `impl` blocks and traits become declarations. Items in a function body are locals: they hide
//! names, and what they use counts as used by the function.

pub(crate) mod attributes;
mod bodies;
pub(crate) mod branches;
pub(crate) mod code;
mod doctests;
pub(crate) mod grammar;
mod imports;
mod items;
pub(crate) mod lexer;
mod literals;
mod macros;
mod members;
mod mounts;
pub(crate) mod outline;
mod paths;
mod tokens;

use std::ops::Range;

use codeatlas_model::Name;
use codeatlas_model::facts::rust::{Access, Interface, Module, PathUse, ScopeId, Setting, Uses};
use codeatlas_model::facts::{InterfaceDetails, Owner, UsesDetails};
use rustc_hash::{FxHashMap, FxHashSet};

use self::grammar::{Node, Tree};
use self::paths::Locals;
use crate::builder::{Builder, make_set};
use crate::tree::Refusal;

pub(crate) fn lower(builder: &mut Builder<'_>) -> Result<(), Refusal> {
    let tree = grammar::parse(builder.text, 0..builder.text.len())?;
    lower_tree(builder, &tree);
    Ok(())
}

/// Returns the scopes that it opened, by where each starts.
fn lower_tree<'s>(builder: &mut Builder<'s>, tree: &Tree<'s>) -> FxHashMap<usize, ScopeId> {
    let text = builder.text;
    builder.absorb(tree);
    let mut interface = Interface { partial: !tree.errors.is_empty(), ..Interface::default() };
    interface.outline.modules.push(Module::default());
    let mut lowering = Lowering {
        builder,
        text,
        comments: &tree.comments,
        interface,
        uses: Uses::default(),
        paths: FxHashSet::default(),
        accesses: FxHashSet::default(),
        locals: Locals::new(),
        scopes: FxHashMap::default(),
        at: Context {
            owner: None,
            scope: ScopeId::FILE,
            setting: Setting::default(),
            within: None,
            signature: false,
            macro_depth: 0,
        },
    };
    lowering.module_body(tree.root());
    lowering.doctests();
    let scopes = std::mem::take(&mut lowering.scopes);
    lowering.finish();
    scopes
}

struct Lowering<'b, 's> {
    builder: &'b mut Builder<'s>,
    text: &'s str,
    comments: &'b [Range<usize>],
    interface: Interface,
    uses: Uses,
    paths: FxHashSet<PathUse>,
    accesses: FxHashSet<(Owner, Access, Name)>,
    locals: Locals<'s>,
    scopes: FxHashMap<usize, ScopeId>,
    at: Context,
}

/// Where the walk stands. Whoever changes it puts it back.
#[derive(Clone, Copy)]
struct Context {
    owner: Owner,
    scope: ScopeId,
    setting: Setting,
    /// The declaration whose macros get to see the items here.
    within: Owner,
    signature: bool,
    /// How many macro calls have been parsed as items around this point.
    macro_depth: usize,
}

impl<'s> Lowering<'_, 's> {
    /// The text of an identifier, without `r#`.
    fn name(&self, node: Node<'_>) -> &'s str {
        let text = self.text.get(node.range()).unwrap_or("");
        text.strip_prefix("r#").unwrap_or(text)
    }

    fn module(&self) -> u32 {
        self.interface.module_of(self.at.scope)
    }

    fn finish(self) {
        let (mut interface, mut uses) = (self.interface, self.uses);
        interface.bindings.sort_by(|left, right| (left.scope, &left.name).cmp(&(right.scope, &right.name)));
        interface.bindings.dedup();
        make_set(&mut interface.outline.calls);
        macros::tidy(&mut interface.quoted);
        uses.paths = self.paths.into_iter().collect();
        uses.paths.sort_unstable();
        uses.accesses = self.accesses.into_iter().collect();
        uses.accesses.sort_unstable();
        make_set(&mut uses.data);
        self.builder.set_details(InterfaceDetails::Rust(interface), UsesDetails::Rust(uses));
    }
}
