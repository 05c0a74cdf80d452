//! Edges to whole files: test modules, embedded files and generated code.

use codeatlas_model::facts::rust::{MountKind, Namespace, ScopeId, Target};
use codeatlas_model::facts::{DeclId, ImportId, ImportKind, Site};
use codeatlas_model::finding::BoundaryEffect;
use codeatlas_model::{BoundaryKind, Disposition, name_hash};

use super::FileLinker;
use crate::links::{Boundary, EdgeKind, Node, Reach};
use crate::resolution::{Resolution, resolved};
use crate::rust::modules::Place;
use crate::rust::names::{Def, Item};
use crate::rust::{conventions, generators};

impl FileLinker<'_, '_> {
    pub(super) fn mounts(&mut self) {
        let path = self.names.repo.path(self.file);
        if self.placement.crates.is_empty() && conventions::is_compiler_test(path) {
            self.links.doubts.push((None, "Test harnesses compile the files of such a folder one by one".into()));
        }
        for &(.., target) in &self.placement.expanded {
            self.links.edge(None, Node::body(target), EdgeKind::Loads);
        }
        let outline = &self.names.rust(self.file).outline;
        for (mount, (_, _, found)) in outline.mounts.iter().zip(&self.placement.mounts) {
            for &target in found.targets().iter().filter(|_| mount.setting.test) {
                self.links.edge(None, Node::body(target), EdgeKind::Tests);
            }
            // A file that is not read as Rust may name anything that is in scope, like one that the build writes.
            let is_unread = found.targets().iter().any(|&target| self.names.repo.language(target).is_none());
            let is_ignored = matches!(found, Resolution::Unknown { .. });
            if mount.kind == MountKind::Generated {
                self.modules_named_by_generators(mount.module);
            }
            if mount.kind == MountKind::Generated || is_unread || is_ignored {
                let mut imports = self.names.repo.imports(self.file).iter();
                let import =
                    imports.position(|import| import.specifier == mount.specifier && import.kind != ImportKind::Type);
                let in_scope = self.names.items_matching(Place::module(self.file, mount.module), &|_| true);
                self.links.boundaries.push(Boundary {
                    from: None,
                    site: import.map_or(Site::File, |index| Site::Import(ImportId(index as u32))),
                    kind: BoundaryKind::GeneratedTarget,
                    effect: BoundaryEffect::LowersConfidence,
                    reach: Reach::Nodes(in_scope.into_iter().map(Item::node).collect()),
                    message: "Code that cannot be read joins this module, and may use its items".to_owned(),
                });
            }
        }
    }

    /// Generated code may re-export all of a module that its sources name.
    fn modules_named_by_generators(&mut self, module: u32) {
        let Some(&package) = self.names.packages(self.file).first() else { return };
        let (words, interface) = (&generators::words(self.names.repo)[package], self.names.rust(self.file));
        let mut defs = Vec::new();
        for index in interface.within(ScopeId::Module(module)) {
            let binding = &interface.bindings[index];
            if matches!(binding.target, Target::Mount(_)) && words.binary_search(&name_hash(&binding.name)).is_ok() {
                self.names.binding(self.file, index, Namespace::Type, &mut defs);
            }
        }
        for def in defs {
            if let Def::Module(named) = def {
                self.links.edge(None, Node::exports(named.file), EdgeKind::Keeps);
                self.links.export(Node::exports(named.file));
            }
        }
    }

    /// A source file that is read as data, or compiled by a test, is used with all that is in it.
    pub(super) fn data(&mut self) {
        for &(from, import) in &self.uses.data {
            for &target in resolved(self.names.repo, self.file).import(import).targets() {
                if !self.names.tree.of(target).crates.is_empty() {
                    continue;
                }
                let is_test = Disposition::of_path(self.names.repo.path(target)) == Disposition::Test;
                let decls = (0..self.names.decls(target).len() as u32).map(|index| Node::decl(target, DeclId(index)));
                for node in decls.chain([Node::body(target)]) {
                    self.links.edge(from, node, if is_test { EdgeKind::Tests } else { EdgeKind::Keeps });
                }
            }
        }
    }
}
