//! Contracts and docs.
//!
//! A name may be bound many times in one scope: by overloads, a property's setter, or the branches of an `if`. So each
//! scope is first gathered by name, and then each name becomes one item.

mod classes;
mod docs;
mod effects;
mod functions;
mod origins;
mod records;
mod scope;
mod types;
mod variables;

use std::ops::Range;

use codeatlas_model::Language;
use codeatlas_model::contract::{Contract, Modifier, TypeParameter};
use codeatlas_model::facts::outline::{Item, ItemId};
use rustc_hash::FxHashMap;

use self::classes::ClassInfo;
use self::origins::Origins;
use self::scope::{Binding, Group};
use super::detailed::{GRAMMAR, Kind, Tree, undecorated};
use super::visibility;
use crate::outliner::Outliner;
use crate::tree::Refusal;

pub(crate) fn walk(outliner: &mut Outliner<'_>) -> Result<(), Refusal> {
    // Nothing can import a notebook.
    if outliner.language == Language::Notebook {
        return Ok(());
    }
    let tree = GRAMMAR.parse(outliner.text)?;
    let groups = scope::gather(&tree, tree.root());
    outliner.outline.docs = docs::docstring(tree.root());
    let mut walker = Walker {
        is_stub: outliner.path.to_ascii_lowercase().ends_with(".pyi"),
        out: outliner,
        tree: &tree,
        origins: Origins::new(tree.root(), &groups),
        type_variables: FxHashMap::default(),
        classes: FxHashMap::default(),
    };
    groups.iter().for_each(|group| walker.note_type_variable(group));
    groups.iter().for_each(|group| walker.declare(group, None));
    Ok(())
}

struct Walker<'o, 's, 't> {
    out: &'o mut Outliner<'s>,
    tree: &'t Tree<'t>,
    is_stub: bool,
    origins: Origins<'t>,
    /// Those that the file makes with `TypeVar` and the like.
    type_variables: FxHashMap<&'t str, TypeParameter>,
    /// The top-level classes so far.
    classes: FxHashMap<&'t str, ClassInfo>,
}

impl<'t> Walker<'_, '_, 't> {
    fn declare(&mut self, group: &Group<'t>, owner: Option<&ClassInfo>) {
        match undecorated(group.main().whole).kind() {
            Kind::Function => self.function(group, owner),
            Kind::Class => self.class(group, owner),
            Kind::TypeAlias => self.type_statement(group, owner),
            _ => self.variable(group, owner),
        }
    }

    /// Adds the item of a name, with what its place and docs say about it.
    fn add(&mut self, group: &Group<'t>, owner: Option<&ClassInfo>, mut contract: Contract, docs: String) -> ItemId {
        let Binding { name, .. } = group.main();
        contract.conditions = group.conditions();
        contract.modifiers.extend(group.is_type_only().then_some(Modifier::TypeOnly));
        contract.modifiers.extend(docs::deprecates(&docs).then_some(Modifier::Deprecated));
        let id = self.add_item(name.text(), owner, contract, (name.range(), group.range()));
        let item = self.out.item(id);
        (item.internal, item.docs) = (docs::hides(&docs), docs);
        id
    }

    fn add_item(
        &mut self,
        name: &str,
        owner: Option<&ClassInfo>,
        contract: Contract,
        (at, whole): (Range<usize>, Range<usize>),
    ) -> ItemId {
        let mut item = Item::new(name, visibility(name), contract);
        if let Some(owner) = owner {
            (item.parent, item.qualifier) = (Some(owner.id), self.out.item(owner.id).symbol().into());
        }
        self.out.add(item, at, whole)
    }
}
