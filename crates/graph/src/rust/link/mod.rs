//! Turns what a Rust file names into edges.

mod dependencies;
mod exports;
mod items;
mod keys;
mod macros;
mod mounts;
mod paths;

use std::rc::Rc;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::Name;
use codeatlas_model::facts::rust::{self, Namespace, ScopeId};
use codeatlas_model::facts::{Decl, DeclId, Owner, Uses, UsesDetails};
use rustc_hash::{FxHashMap, FxHashSet};

use self::macros::Expansion;
use super::cargo::TargetKind;
use super::modules::{Place, Placement};
use super::names::{Def, Item, Names};
use crate::links::{EdgeKind, Links, Node};
use crate::toolchain::Linker;

pub(super) fn linker<'db>(repo: Repo<'db>) -> Box<dyn Linker + 'db> {
    Box::new(ShardLinker { names: Names::new(repo), private_members: FxHashMap::default() })
}

struct ShardLinker<'db> {
    names: Names<'db>,
    private_members: FxHashMap<FileId, Rc<FxHashSet<&'db str>>>,
}

struct FileLinker<'a, 'db> {
    names: &'a mut Names<'db>,
    /// The names of the private methods and fields of each file.
    private_members: &'a mut FxHashMap<FileId, Rc<FxHashSet<&'db str>>>,
    file: FileId,
    placement: &'db Placement,
    decls: &'db [Decl],
    uses: &'a rust::Uses,
    links: &'a mut Links,
    /// The macro calls that only pass their items on. The items speak for themselves, so the tokens do not count.
    transparent: FxHashSet<DeclId>,
    /// What a call of a macro of this repository brings into a scope.
    expansions: FxHashMap<(ScopeId, Item), Rc<Expansion>>,
    /// The first segments of paths that have been checked against the manifest, with scope and condition.
    checked_crates: FxHashSet<(ScopeId, Name, bool)>,
}

impl Linker for ShardLinker<'_> {
    fn link(&mut self, file: FileId, uses: &Uses, links: &mut Links) {
        let (UsesDetails::Rust(uses), dynamics) = (&uses.details, &uses.dynamics) else { return };
        let mut linker = FileLinker {
            placement: self.names.tree.of(file),
            decls: self.names.decls(file),
            names: &mut self.names,
            private_members: &mut self.private_members,
            file,
            uses,
            links,
            transparent: FxHashSet::default(),
            expansions: FxHashMap::default(),
            checked_crates: FxHashSet::default(),
        };
        let ships = linker.crates().any(|kind| kind.is_library() || kind == TargetKind::Binary);
        linker.links.auxiliary = linker.placement.is_for_tests() || !(ships || linker.placement.crates.is_empty());
        linker.items();
        linker.entry_point();
        linker.imports();
        linker.paths();
        linker.imports_for_macros();
        linker.accesses();
        linker.pastes(dynamics.iter().map(|dynamic| dynamic.from));
        linker.mounts();
        linker.data();
        linker.exports();
    }

    fn lookup(&mut self, file: FileId, name: &str) -> Vec<Node> {
        let declared = self.names.decls(file).iter().zip(0..).filter(|(decl, _)| !decl.hidden && decl.symbol() == name);
        let mut nodes: Vec<Node> = declared.map(|(_, index)| Node::decl(file, DeclId(index))).collect();
        if nodes.is_empty() {
            let defs = self.names.resolve(Place::top(file), name, Namespace::Any);
            nodes.extend(defs.iter().filter_map(Def::item).map(Item::node));
        }
        nodes
    }
}

impl FileLinker<'_, '_> {
    fn place(&self, scope: ScopeId) -> Place {
        Place { file: self.file, scope }
    }

    fn node(&self, decl: DeclId) -> Node {
        Node::decl(self.file, decl)
    }

    fn item(&self, decl: DeclId) -> &rust::Item {
        &self.uses.items[decl.0 as usize]
    }

    fn is_test(&self, owner: Owner) -> bool {
        self.placement.is_for_tests() || owner.is_some_and(|owner| self.item(owner).setting.test)
    }

    fn is_transparent(&self, owner: Owner) -> bool {
        owner.is_some_and(|owner| self.transparent.contains(&owner))
    }

    /// Makes the file use a declaration, under a test runner only if `test`.
    fn keep(&mut self, decl: DeclId, test: bool) {
        self.links.edge(None, self.node(decl), if test { EdgeKind::Tests } else { EdgeKind::Keeps });
    }
}
