//! Moving through the module tree, and the macros that are in scope by their place in it.

use std::rc::Rc;

use codeatlas_db::FileId;
use codeatlas_model::facts::rust::{MACRO_USE, MountKind, Namespace, ScopeId, Target};

use super::{Def, Item, Names, add};
use crate::rust::modules::Place;

impl Names<'_> {
    pub fn module_of(&mut self, place: Place) -> Place {
        Place::module(place.file, self.rust(place.file).module_of(place.scope))
    }

    /// A scope, and the others that `include!` makes one with it.
    pub fn parts(&mut self, place: Place) -> impl Iterator<Item = Place> + use<> {
        let mut others = Vec::new();
        let (mut current, mut done) = (Some(place), 0);
        while let Some(part) = current {
            let hosts = if part.scope == ScopeId::FILE { self.tree.of(part.file).hosts.as_slice() } else { &[] };
            for joined in
                self.mounted(part, MountKind::Include).into_iter().map(Place::top).chain(hosts.iter().copied())
            {
                if joined != place && !others.contains(&joined) {
                    others.push(joined);
                }
            }
            (current, done) = (others.get(done).copied(), done + 1);
        }
        std::iter::once(place).chain(others)
    }

    /// The files of the mounts of one kind in a module.
    pub fn mounted(&mut self, place: Place, kind: MountKind) -> Vec<FileId> {
        let placement = self.tree.of(place.file);
        if !placement.has_unnamed_mounts {
            return Vec::new();
        }
        let mounts = self.rust(place.file).outline.mounts.iter().zip(&placement.mounts);
        let here = mounts.filter(|(mount, _)| mount.kind == kind && ScopeId::Module(mount.module) == place.scope);
        here.flat_map(|(_, (_, _, found))| found.targets()).copied().collect()
    }

    pub fn parents(&mut self, module: Place) -> Vec<Place> {
        let mut parents = Vec::new();
        for part in self.parts(module) {
            let modules = &self.rust(part.file).outline.modules;
            match part.scope {
                ScopeId::Module(index) if index > 0 => {
                    parents.extend(modules[index as usize].parent.map(|parent| Place::module(part.file, parent)));
                }
                _ => parents.extend(&self.tree.of(part.file).parents),
            }
        }
        parents
    }

    /// A module and all that hold it. It can see what is private to these.
    pub fn ancestors(&mut self, module: Place) -> Rc<[Place]> {
        if let Some(known) = self.ancestors.get(&module) {
            return known.clone();
        }
        let all: Rc<[Place]> = self.climb(module, |_, _| true).into();
        self.ancestors.insert(module, all.clone());
        all
    }

    /// Adds the `macro_rules!` of a name that the text before a place may have brought into scope.
    pub(super) fn textual_macros(&mut self, place: Place, name: &str, defs: &mut Vec<Def>) {
        let candidates = self.tree.macros_named(name);
        if candidates.is_empty() {
            return;
        }
        let module = self.module_of(place);
        let ancestors = self.ancestors(module);
        let crates = &self.tree.of(place.file).crates;
        for &(_, home, exported) in candidates {
            let is_same_crate = self.tree.of(home.file).crates.iter().any(|krate| crates.contains(krate));
            let is_near = is_same_crate || crates.is_empty();
            if (exported && is_same_crate)
                || (is_near && self.climb(home, Names::passes_macros_on).iter().any(|at| ancestors.contains(at)))
            {
                self.macros_at(home, name, defs);
            }
        }
        for library in self.macro_use_crates(place.file).iter().filter_map(Def::module) {
            self.lookup(library, name, Namespace::Macro, defs);
        }
    }

    /// The crates whose macros `#[macro_use] extern crate` brings into the crates of a file.
    pub(super) fn macro_use_crates(&mut self, file: FileId) -> Vec<Def> {
        let mut crates = Vec::new();
        for root in self.crate_roots(file).iter().filter_map(Def::module) {
            for index in self.rust(root.file).named(root.scope, MACRO_USE) {
                self.binding(root.file, index, Namespace::Type, &mut crates);
            }
        }
        crates
    }

    /// `#[macro_export]` puts a macro at the root of its crate, wherever it is defined.
    pub(super) fn exported_macros(&mut self, place: Place, name: &str, defs: &mut Vec<Def>) {
        if place.scope != ScopeId::FILE {
            return;
        }
        let (tree, targets) = (self.tree, &self.layout.targets);
        for &(_, home, exported) in tree.macros_named(name) {
            if exported && tree.of(home.file).crates.iter().any(|&krate| targets[krate].root == place.file) {
                self.macros_at(home, name, defs);
            }
        }
    }

    pub fn macros_at(&mut self, home: Place, name: &str, defs: &mut Vec<Def>) {
        let interface = self.rust(home.file);
        for binding in &interface.bindings[interface.named(home.scope, name)] {
            if let Target::Macro(decl) = binding.target {
                add(defs, Def::Item(Item { file: home.file, decl }));
            }
        }
    }

    fn passes_macros_on(&mut self, module: Place) -> bool {
        let index = self.rust(module.file).module_of(module.scope) as usize;
        (index == 0 && self.tree.of(module.file).macro_use)
            || self.rust(module.file).outline.modules.get(index).is_some_and(|own| own.macro_use)
    }

    /// A module, and its ancestors as long as each child passes a test.
    fn climb(&mut self, module: Place, passes: fn(&mut Self, Place) -> bool) -> Vec<Place> {
        let mut all: Vec<Place> = self.parts(module).collect();
        let mut done = 0;
        while let Some(&current) = all.get(done) {
            done += 1;
            if !passes(self, current) {
                continue;
            }
            for parent in self.parents(current) {
                if !all.contains(&parent) {
                    all.extend(self.parts(parent));
                }
            }
        }
        all
    }
}
