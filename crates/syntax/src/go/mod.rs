//! Go: declarations, imports, and the names that no local scope binds.
//!
//! Package-level names and the names of imported packages depend on other files, so both stay free for the linker.

mod bodies;
pub(crate) mod code;
mod comments;
mod declarations;
pub(crate) mod grammar;
pub(crate) mod outline;

use std::ops::Range;

use codeatlas_model::facts::go::{Interface, Key, Uses, is_exported};
use codeatlas_model::facts::{Base, DeclId, InterfaceDetails, Owner, ReferenceKind, UsesDetails, Visibility};
use codeatlas_model::{Name, path};
use rustc_hash::FxHashSet;

use crate::builder::Builder;
use crate::scopes::Scopes;
use crate::tree::Refusal;

pub(crate) fn lower(builder: &mut Builder<'_>) -> Result<(), Refusal> {
    let (tree, hidden) = grammar::parse(builder.text)?;
    builder.absorb(&tree);
    let mut lowering = Lowering {
        text: builder.text,
        builder,
        scopes: Scopes::new(),
        owner: None,
        kind: ReferenceKind::Value,
        imported: Vec::new(),
        extents: Vec::new(),
        keys: FxHashSet::default(),
        interface: Interface::default(),
        uses: Uses::default(),
    };
    lowering.file(tree.root(), &tree.comments);
    lowering.owner = None;
    hidden.into_iter().for_each(|range| lowering.refer_to_words(&lowering.text[range]));
    lowering.comments(&tree.comments);
    let Lowering { interface, mut uses, keys, .. } = lowering;
    uses.keys = keys.into_iter().collect();
    uses.keys.sort_unstable();
    builder.set_details(InterfaceDetails::Go(interface), UsesDetails::Go(uses));
    Ok(())
}

fn visibility(name: &str) -> Visibility {
    if is_exported(name) { Visibility::Public } else { Visibility::Private }
}

struct Lowering<'b, 's, 't> {
    builder: &'b mut Builder<'s>,
    text: &'t str,
    scopes: Scopes<'t, Local>,
    owner: Owner,
    /// The kind of the references that the walk finds now.
    kind: ReferenceKind,
    /// The name that each import most likely has here, and its path.
    imported: Vec<(&'t str, &'t str)>,
    /// The text of each declaration and of the group around it, in source order.
    extents: Vec<Extent>,
    keys: FxHashSet<Key>,
    interface: Interface,
    uses: Uses,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Local {
    Struct,
    Other,
}

struct Extent {
    decl: DeclId,
    own: Range<usize>,
    group: Range<usize>,
}

impl<'t> Lowering<'_, '_, 't> {
    /// Records `name` or `name.member`.
    fn refer(&mut self, name: &str, member: Option<&str>) {
        if self.scopes.get(name).is_some() {
            member.into_iter().for_each(|member| self.builder.access(self.owner, member));
        } else if name != "_" {
            let path = member.into_iter().map(Name::from).collect();
            self.builder.refer(self.owner, Base::Free(name.into()), path, self.kind);
        }
    }

    /// Records every name and `package.Name` of a text that is not parsed.
    fn refer_to_words(&mut self, text: &str) {
        let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.'));
        for mut parts in words.map(|word| word.split('.')) {
            if let Some(name) = parts.next().filter(|name| !name.is_empty()) {
                self.refer(name, parts.next());
            }
        }
    }

    /// The path of the import that `name` stands for here.
    fn import_path(&self, name: &str) -> Option<&'t str> {
        let import = self.imported.iter().find(|(local, _)| *local == name);
        import.filter(|_| self.scopes.get(name).is_none()).map(|(_, path)| *path)
    }

    fn is_test_file(&self) -> bool {
        path::without_extension(self.builder.path).ends_with("_test")
    }
}
