//! The crates that a file is in, and those that it can name.

use std::rc::Rc;

use codeatlas_db::FileId;
use codeatlas_model::facts::rust::{Namespace, Target};

use super::{Def, Names, add};
use crate::rust::cargo::{Dependency, Package, Section, TargetKind};
use crate::rust::conventions::{self, SYSROOT};
use crate::rust::modules::Place;

impl<'db> Names<'db> {
    /// The packages that compile a file, or else the one that it lies in.
    pub fn packages(&mut self, file: FileId) -> Rc<[usize]> {
        let (layout, placement) = (self.layout, self.tree.of(file));
        let of_file = || {
            let mut packages: Vec<usize> =
                placement.crates.iter().filter_map(|&krate| layout.targets[krate].package).collect();
            packages.dedup();
            if packages.is_empty() {
                packages.extend(layout.package_of(self.repo.path(file)));
            }
            packages.into()
        };
        self.packages.entry(file).or_insert_with(of_file).clone()
    }

    /// The dependencies that code in a file calls `name`, in any section.
    pub fn dependencies(&mut self, file: FileId, name: &str) -> Vec<(&'db Package, &'db Dependency)> {
        self.dependencies_where(file, |own| own.name == name)
    }

    /// The outside dependencies whose library may go by `name`, though their package does not.
    pub fn similar_dependencies(&mut self, file: FileId, name: &str) -> Vec<(&'db Package, &'db Dependency)> {
        self.dependencies_where(file, |own| {
            own.library.is_none()
                && own.section != Section::Workspace
                && conventions::may_be_library_of(name, &own.origin)
        })
    }

    fn dependencies_where(
        &mut self,
        file: FileId,
        wanted: impl Fn(&Dependency) -> bool,
    ) -> Vec<(&'db Package, &'db Dependency)> {
        let mut found = Vec::new();
        for &package in self.packages(file).iter() {
            let package = &self.layout.packages[package];
            found.extend(package.dependencies.iter().filter(|own| wanted(own)).map(|own| (package, own)));
        }
        found
    }

    /// What `crate` means. A file outside every crate may be meant as a crate of its own or as a part of its package.
    pub fn crate_roots(&mut self, file: FileId) -> Vec<Def> {
        let (targets, crates) = (&self.layout.targets, &self.tree.of(file).crates);
        let mut roots: Vec<Place> = crates.iter().map(|&krate| Place::top(targets[krate].root)).collect();
        if crates.is_empty() {
            let ancestors = self.ancestors(Place::top(file));
            roots.extend(
                ancestors
                    .iter()
                    .filter(|place| **place == Place::top(place.file) && self.tree.of(place.file).parents.is_empty()),
            );
            let own = self
                .packages(file)
                .iter()
                .flat_map(|&package| &targets[self.layout.packages[package].targets.clone()])
                .collect::<Vec<_>>();
            let main = own.into_iter().filter(|target| matches!(target.kind, TargetKind::Library | TargetKind::Binary));
            roots.extend(main.take(1).map(|target| Place::top(target.root)));
        }
        roots.into_iter().map(Def::Module).collect()
    }

    pub(super) fn is_edition_2015(&mut self, file: FileId) -> bool {
        self.packages(file).iter().any(|&package| self.layout.packages[package].edition_2015)
    }

    /// Adds the crate that a name means in every module: a dependency, or an `extern crate` of the root.
    pub(super) fn extern_prelude(&mut self, file: FileId, name: &str, defs: &mut Vec<Def>) {
        if self.extern_crate(file, name, defs) {
            return;
        }
        for &krate in &self.tree.of(file).crates {
            let root = Place::top(self.layout.targets[krate].root);
            let interface = self.rust(root.file);
            for index in interface.named(root.scope, name) {
                if matches!(interface.bindings[index].target, Target::Crate(_)) {
                    self.binding(root.file, index, Namespace::Type, defs);
                }
            }
        }
    }

    /// Adds the crate that Cargo passes to the compiler under a name, and returns whether there is one.
    pub(super) fn extern_crate(&mut self, file: FileId, name: &str, defs: &mut Vec<Def>) -> bool {
        let layout = self.layout;
        let library = |target: usize| Def::Module(Place::top(layout.targets[target].root));
        let dependencies = self.dependencies(file, name).into_iter().map(|(_, dependency)| dependency);
        let mut found: Vec<Def> =
            dependencies.map(|own| own.library.map_or_else(|| Def::Outside(own.origin.clone()), library)).collect();
        let packages = self.packages(file);
        let own = packages.iter().filter_map(|&package| layout.library_of(package));
        found.extend(own.filter(|&target| layout.targets[target].name == name).map(library));
        if found.is_empty() && SYSROOT.contains(&name) {
            found.push(Def::Outside("std".into()));
        }
        let any = !found.is_empty();
        found.into_iter().for_each(|def| add(defs, def));
        any
    }
}
