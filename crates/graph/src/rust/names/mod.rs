//! Name resolution: what a path means in a scope, under any configuration.

mod certainty;
mod crates;
mod lookup;
mod places;

use std::rc::Rc;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::Name;
use codeatlas_model::facts::rust::{Interface, Namespace, ScopeId, segments};
use codeatlas_model::facts::{Decl, DeclId, DeclKind, InterfaceDetails};
use compact_str::format_compact;
use rustc_hash::FxHashMap;

use self::lookup::Imports;
use super::cargo::{self, Layout};
use super::conventions::PRELUDE;
use super::modules::{self, ModuleTree, Place};
use crate::links::Node;

/// An alias of an alias is followed this far.
const MAX_ALIAS_DEPTH: usize = 32;

/// Something that a path can mean.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Def {
    Module(Place),
    Item(Item),
    /// A variant or an associated item of a type or trait, which may be declared anywhere.
    Member(Item, Name),
    /// With its path, which starts with the name of its package.
    Outside(Name),
    /// Something in a module or type that could not be found, with its name.
    Unknown(Name),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Item {
    pub file: FileId,
    pub decl: DeclId,
}

pub(super) type Defs = Rc<[Def]>;

/// Resolves names for the files of one shard, and remembers the answers.
pub(super) struct Names<'db> {
    pub repo: Repo<'db>,
    pub layout: &'db Layout,
    pub tree: &'db ModuleTree,
    /// The modules that macros are known to declare in a scope, each with the outside path that stands for it.
    pub declared_by_macros: FxHashMap<Place, FxHashMap<Name, Name>>,
    interfaces: FxHashMap<FileId, &'db codeatlas_model::facts::Interface>,
    paths: FxHashMap<(Place, Namespace, Name), Defs>,
    imports: Imports<'db>,
    ancestors: FxHashMap<Place, Rc<[Place]>>,
    packages: FxHashMap<FileId, Rc<[usize]>>,
}

impl Def {
    pub fn module(&self) -> Option<Place> {
        if let Def::Module(module) = self { Some(*module) } else { None }
    }

    pub fn item(&self) -> Option<Item> {
        if let Def::Item(item) = self { Some(*item) } else { None }
    }
}

impl Item {
    pub fn node(self) -> Node {
        Node::decl(self.file, self.decl)
    }
}

impl<'db> Names<'db> {
    pub fn new(repo: Repo<'db>) -> Names<'db> {
        Names {
            repo,
            layout: cargo::layout(repo),
            tree: modules::tree(repo),
            declared_by_macros: FxHashMap::default(),
            interfaces: FxHashMap::default(),
            paths: FxHashMap::default(),
            imports: Imports::default(),
            ancestors: FxHashMap::default(),
            packages: FxHashMap::default(),
        }
    }

    /// What a path in code means.
    pub fn resolve(&mut self, place: Place, path: &str, namespace: Namespace) -> Defs {
        let key = (place, namespace, Name::from(path));
        if let Some(known) = self.paths.get(&key) {
            return known.clone();
        }
        let defs: Defs = self.follow(place, path, namespace, false).into();
        self.paths.insert(key, defs.clone());
        defs
    }

    /// What the path of a `use` means.
    pub fn resolve_import(&mut self, place: Place, path: &str, namespace: Namespace) -> Vec<Def> {
        self.follow(place, path, namespace, true)
    }

    /// What a path means in a crate of its own that depends on the package of `file`.
    pub fn resolve_from_outside(&mut self, file: FileId, path: &str) -> Vec<Def> {
        let mut rest = segments(path);
        let mut start = Vec::new();
        self.extern_crate(file, rest.next().unwrap_or(""), &mut start);
        if start.is_empty() { start } else { self.descend(start, rest, Namespace::Any) }
    }

    /// What is left of `defs` when type aliases are replaced by what they stand for.
    pub fn without_aliases(&mut self, defs: &[Def]) -> Vec<Def> {
        let (mut found, mut pending) = (Vec::new(), defs.to_vec());
        let mut steps = 0;
        while let Some(def) = pending.pop() {
            match def {
                Def::Item(item) if self.decl(item).kind == DeclKind::Type => {
                    let aliases = &self.rust(item.file).aliases;
                    let alias =
                        aliases.binary_search_by_key(&item.decl, |(decl, ..)| *decl).ok().map(|at| &aliases[at]);
                    steps += 1;
                    let meant = alias.filter(|_| steps <= MAX_ALIAS_DEPTH).map(|(_, scope, path)| {
                        self.resolve(Place { file: item.file, scope: *scope }, path, Namespace::Type)
                    });
                    match meant.filter(|meant| !meant.is_empty()) {
                        Some(meant) => pending.extend(meant.iter().cloned()),
                        None => found.push(Def::Unknown(Name::default())),
                    }
                }
                def => add(&mut found, def),
            }
        }
        found
    }

    pub fn decls(&mut self, file: FileId) -> &'db [Decl] {
        &self.interface(file).decls
    }

    pub fn decl(&mut self, item: Item) -> &'db Decl {
        self.interface(item.file).decl(item.decl)
    }

    /// A file that was not lowered as Rust has an empty interface, and may declare anything.
    pub fn rust(&mut self, file: FileId) -> &'db Interface {
        static UNKNOWN: std::sync::LazyLock<Interface> =
            std::sync::LazyLock::new(|| Interface { partial: true, ..Interface::default() });
        match &self.interface(file).details {
            InterfaceDetails::Rust(interface) => interface,
            _ => &UNKNOWN,
        }
    }

    fn interface(&mut self, file: FileId) -> &'db codeatlas_model::facts::Interface {
        self.interfaces.entry(file).or_insert_with(|| self.repo.interface(file))
    }

    fn follow(&mut self, place: Place, path: &str, namespace: Namespace, import: bool) -> Vec<Def> {
        let mut rest = segments(path);
        let global = path.starts_with(':');
        let Some(first) = rest.next() else { return self.crate_roots(place.file) };
        let first_namespace = if rest.clone().next().is_some() { Namespace::Type } else { namespace };
        let mut defs = Vec::new();
        if matches!(first, "crate" | "self" | "super") {
            let module = self.module_of(place);
            match first {
                "crate" => defs = self.crate_roots(place.file),
                "self" => defs.push(Def::Module(module)),
                _ => defs.extend(self.parents(module).into_iter().map(Def::Module)),
            }
            return self.descend(defs, rest, namespace);
        }
        if (global || import) && self.is_edition_2015(place.file) {
            let roots = self.crate_roots(place.file);
            defs = self.descend(roots, std::iter::once(first), first_namespace);
            defs.retain(|def| !matches!(def, Def::Unknown(_)));
        }
        let mut hidden = !defs.is_empty();
        if !hidden && !global {
            hidden = self.lexical(place, first, first_namespace, &mut defs);
        }
        if matches!(first_namespace, Namespace::Macro | Namespace::Any) && !global {
            self.textual_macros(place, first, &mut defs);
        }
        if !hidden && matches!(first_namespace, Namespace::Type | Namespace::Any) {
            self.extern_prelude(place.file, first, &mut defs);
            if defs.is_empty() && PRELUDE.binary_search(&first).is_ok() {
                defs.push(Def::Outside(format_compact!("std::{first}")));
            }
        }
        self.descend(defs, rest, namespace)
    }

    /// Looks in the blocks around a place, then in their module. Returns whether what it found hides the preludes.
    fn lexical(&mut self, mut place: Place, name: &str, namespace: Namespace, defs: &mut Vec<Def>) -> bool {
        loop {
            let hidden = self.lookup(place, name, namespace, defs);
            match place.scope {
                ScopeId::Block(block) if !hidden => place.scope = self.rust(place.file).blocks[block as usize],
                _ => return hidden,
            }
        }
    }

    fn descend<'p>(
        &mut self,
        mut defs: Vec<Def>,
        rest: impl Iterator<Item = &'p str>,
        namespace: Namespace,
    ) -> Vec<Def> {
        let mut rest = rest.peekable();
        while let Some(segment) = rest.next() {
            let namespace = if rest.peek().is_some() { Namespace::Type } else { namespace };
            let mut next = Vec::new();
            if defs.is_empty() {
                next.push(Def::Unknown(segment.into()));
            }
            for def in defs {
                match def {
                    Def::Module(module) if segment == "super" => {
                        self.parents(module).into_iter().for_each(|parent| add(&mut next, Def::Module(parent)));
                    }
                    def if segment == "self" => add(&mut next, def),
                    Def::Module(module) => {
                        self.lookup(module, segment, namespace, &mut next);
                    }
                    Def::Item(item) => add(&mut next, Def::Member(item, segment.into())),
                    Def::Member(..) => next.extend([def, Def::Unknown(segment.into())]),
                    Def::Outside(path) => add(&mut next, Def::Outside(format_compact!("{path}::{segment}"))),
                    Def::Unknown(_) => next.extend([def, Def::Unknown(segment.into())]),
                }
            }
            defs = next;
        }
        defs
    }
}

fn add(defs: &mut Vec<Def>, def: Def) {
    if !defs.contains(&def) {
        defs.push(def);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_prelude_can_be_searched() {
        assert!(super::PRELUDE.is_sorted());
    }
}
