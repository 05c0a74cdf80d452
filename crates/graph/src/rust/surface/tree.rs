//! The outlines of a crate, arranged by module.

use std::collections::VecDeque;
use std::rc::Rc;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::Name;
use codeatlas_model::contract::SymbolKind;
use codeatlas_model::facts::Visibility;
use codeatlas_model::facts::outline::{Item, ItemId, Outline};
use codeatlas_model::facts::rust::{MountKind, Namespace, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entity, joined};
use crate::rust::modules::Place;
use crate::rust::names::{self, Def, Names};

pub(super) struct Tree<'db> {
    pub names: Names<'db>,
    files: FxHashMap<FileId, File<'db>>,
    modules: FxHashMap<Place, Rc<Contents>>,
    homes: FxHashMap<Entity, Rc<Home>>,
    /// The modules of each crate that has been entered, by its root.
    crates: FxHashMap<FileId, Rc<[Place]>>,
}

struct File<'db> {
    outline: &'db Outline,
    members: Rc<[Vec<ItemId>]>,
    /// The items by where their names stand, which is how a declaration of the facts finds its own.
    at: FxHashMap<(u32, u32), Vec<ItemId>>,
}

/// What stands in a module, with the items of macro calls and included files among the rest. Tests are left out.
#[derive(Default)]
pub(super) struct Contents {
    /// The item of an inline module.
    pub item: Option<ItemId>,
    /// It is declared `pub`, or is the root of its crate.
    pub is_public: bool,
    pub conditions: Vec<Name>,
    pub items: Vec<Entity>,
    /// Each with the `mod` item that declares it.
    pub children: Vec<(Entity, Place)>,
    /// The module itself, and the files that it includes.
    pub parts: Vec<Place>,
}

/// Where an item stands.
pub(super) struct Home {
    pub place: Place,
    /// Those of the modules and macro calls around it.
    pub conditions: Vec<Name>,
}

impl<'db> Tree<'db> {
    pub fn new(repo: Repo<'db>) -> Tree<'db> {
        let (files, modules, homes, crates) = Default::default();
        Tree { names: Names::new(repo), files, modules, homes, crates }
    }

    /// Reads the crate that starts at a file, and returns its modules.
    pub fn enter(&mut self, root: FileId) -> Rc<[Place]> {
        if let Some(known) = self.crates.get(&root) {
            return known.clone();
        }
        let (mut places, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = VecDeque::from([(Place::top(root), None, Vec::new(), true)]);
        while let Some((place, item, conditions, is_public)) = pending.pop_front() {
            if !seen.insert(place) {
                continue;
            }
            places.push(place);
            let contents = Rc::new(Contents { is_public, ..self.read(place, item, conditions) });
            for &(declared, child) in &contents.children {
                let item = self.item(declared);
                let conditions = joined(&self.homes[&declared].conditions, &item.contract.conditions);
                let is_public = item.visibility == Visibility::Public;
                pending.push_back((child, Some(declared.item).filter(|_| !item.hidden), conditions, is_public));
            }
            self.modules.insert(place, contents);
        }
        self.crates.entry(root).or_insert(places.into()).clone()
    }

    /// The modules of the library that a file is in.
    pub fn library_of(&mut self, file: FileId) -> Rc<[Place]> {
        let mut targets = self.names.tree.of(file).crates.iter().map(|&krate| &self.names.layout.targets[krate]);
        targets.find(|target| target.kind.is_library()).map(|target| self.enter(target.root)).unwrap_or_default()
    }

    /// `None` for a module that only tests or programs have.
    pub fn module(&mut self, place: Place) -> Option<Rc<Contents>> {
        if !self.modules.contains_key(&place) {
            self.library_of(place.file);
        }
        self.modules.get(&place).cloned()
    }

    /// That of an item of a module, or else of the item that it is a member of.
    pub fn home(&mut self, entity: Entity) -> Option<Rc<Home>> {
        if !self.homes.contains_key(&entity) {
            self.library_of(entity.file);
        }
        let outline = self.file(entity.file).outline;
        let mut holders = std::iter::successors(Some(entity.item), |&item| outline.item(item).parent);
        holders.find_map(|item| self.homes.get(&Entity { item, ..entity }).cloned())
    }

    pub fn item(&mut self, entity: Entity) -> &'db Item {
        self.file(entity.file).outline.item(entity.item)
    }

    pub fn members(&mut self, of: Entity) -> Vec<Entity> {
        self.file(of.file).members[of.item.0 as usize].iter().map(|&item| Entity { item, ..of }).collect()
    }

    /// The item of a declaration. A procedural macro is the public one of two.
    pub fn entity(&mut self, declared: names::Item) -> Option<Entity> {
        let span = self.names.repo.spans(declared.file).decls.get(declared.decl.0 as usize)?;
        let file = self.file(declared.file);
        let listed = file.at.get(&(span.line, span.column))?.iter().filter(|&&item| !file.outline.item(item).hidden);
        let item = *listed.max_by_key(|&&item| file.outline.item(item).visibility == Visibility::Public)?;
        Some(Entity { file: declared.file, item })
    }

    fn file(&mut self, file: FileId) -> &File<'db> {
        self.files.entry(file).or_insert_with(|| {
            let outline = self.names.repo.outline(file);
            let mut at: FxHashMap<_, Vec<_>> = FxHashMap::default();
            outline.iter().for_each(|(id, item)| at.entry((item.span.line, item.span.column)).or_default().push(id));
            File { outline, members: outline.members().into(), at }
        })
    }

    fn read(&mut self, module: Place, item: Option<ItemId>, conditions: Vec<Name>) -> Contents {
        let mut contents = Contents { item, conditions, parts: vec![module], ..Contents::default() };
        let mut done = 0;
        while let Some(&place) = contents.parts.get(done) {
            let holder = item.filter(|_| done == 0);
            done += 1;
            let included = self.names.mounted(place, MountKind::Include).into_iter().map(Place::top);
            let included: Vec<Place> = included.filter(|part| !contents.parts.contains(part)).collect();
            contents.parts.extend(included);

            let file = self.file(place.file);
            let top = || file.outline.iter().filter(|(_, item)| item.parent.is_none()).map(|(id, _)| id).collect();
            let items: Vec<ItemId> = holder.map_or_else(top, |holder| file.members[holder.0 as usize].clone());
            let home = Rc::new(Home { place, conditions: contents.conditions.clone() });
            let mut pending: Vec<_> = items.into_iter().rev().map(|item| (item, home.clone())).collect();
            // How many inline modules of each name have come so far.
            let mut inline: FxHashMap<&str, usize> = FxHashMap::default();
            while let Some((id, home)) = pending.pop() {
                let entity = Entity { file: place.file, item: id };
                let item = self.item(entity);
                if item.contract.kind == SymbolKind::Module {
                    let children = self.children(place, item, &mut inline).into_iter().filter(|_| !item.test);
                    contents.children.extend(children.map(|child| (entity, child)));
                } else if item.contract.kind == SymbolKind::Macro && item.hidden {
                    let conditions = joined(&home.conditions, self.conditions_given_by(place, item));
                    let inside = Rc::new(Home { place, conditions });
                    pending.extend(self.members(entity).into_iter().rev().map(|own| (own.item, inside.clone())));
                }
                if !item.test {
                    contents.items.push(entity);
                    self.homes.insert(entity, home);
                }
            }
        }
        contents
    }

    /// The modules that one `mod` item declares.
    fn children(&mut self, place: Place, item: &'db Item, inline: &mut FxHashMap<&'db str, usize>) -> Vec<Place> {
        let interface = self.names.rust(place.file);
        let mut bindings = interface.named(place.scope, &item.name);
        let mut defs = Vec::new();
        if item.hidden {
            let is_own = |&index: &usize| match (&interface.bindings[index].target, &item.contract.value) {
                (Target::Mount(mount), Some(path)) => interface.outline.mounts[*mount as usize].specifier == path,
                (Target::Mount(_), None) => true,
                _ => false,
            };
            for index in bindings.filter(is_own) {
                self.names.binding(place.file, index, Namespace::Type, &mut defs);
            }
        } else {
            let earlier = inline.entry(&item.name).or_default();
            let mut inline =
                bindings.by_ref().filter(|&own| matches!(interface.bindings[own].target, Target::Inline(_)));
            if let Some(index) = inline.nth(*earlier) {
                self.names.binding(place.file, index, Namespace::Type, &mut defs);
            }
            *earlier += 1;
        }
        defs.iter().filter_map(Def::module).collect()
    }
}
