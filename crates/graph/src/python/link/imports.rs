//! What importing does beyond loading the named file, which imports name nothing, and what a module offers.

use codeatlas_db::FileId;
use codeatlas_model::facts::python::{Binding, is_dunder};
use codeatlas_model::facts::{Base, Import, ImportId, ImportKind, ReferenceKind, Site};
use codeatlas_model::{Confidence, FindingKind, path};
use rustc_hash::FxHashSet;

use super::FileLinker;
use super::names::Meaning;
use super::references::node_of;
use crate::links::{EdgeKind, Node};
use crate::python::finder::Finder;
use crate::python::resolve::{STUB, explain_absence};
use crate::python::{is_package, module_path};
use crate::resolution::{Problem, Resolution, resolved};

impl FileLinker<'_, '_> {
    pub(super) fn link_imports(&mut self) {
        let (repo, resolved) = (self.repo, resolved(self.repo, self.file));
        for (relation, neighbour) in &resolved.neighbours {
            self.links.edge(None, Node::body(*neighbour), EdgeKind::Loads);
            if relation == STUB {
                self.links.export(Node::exports(*neighbour));
            }
        }
        for &star in &self.interface.stars {
            for &package in resolved.import(star).targets() {
                let listed = self.names.interface(package).all.iter().flat_map(|all| &all.names);
                for submodule in listed.flat_map(|name| self.names.listed_submodule(package, name)) {
                    if let Meaning::Module(file) = submodule {
                        self.links.edge(None, Node::body(file), EdgeKind::Loads);
                    }
                }
            }
        }
        self.order_loading();
        let problems = std::mem::take(&mut self.links.problems);
        self.links.problems = problems.into_iter().filter(|problem| self.holds(problem)).collect();
        for ((import, resolution), index) in repo.imports(self.file).iter().zip(&resolved.imports).zip(0..) {
            if let (ImportKind::Probe, false, Resolution::Found { targets, through }) =
                (import.kind, import.optional, resolution)
                && targets.is_empty()
                && self.names_nothing(import, through)
            {
                self.links.problems.push(Problem {
                    kind: FindingKind::UnresolvedImport,
                    site: Site::Import(ImportId(index)),
                    specifier: Some(import.specifier.clone()),
                    message: format!("`{}` names no module, and nothing in one", import.specifier),
                    confidence: Confidence::High,
                });
            }
        }
    }

    pub(super) fn link_exports(&mut self) {
        let (interface, imports) = (self.interface, self.repo.imports(self.file));
        let bases = self.uses.references.iter().map(|reference| &reference.base);
        let used: FxHashSet<&str> =
            bases.filter_map(|base| if let Base::Free(name) = base { Some(name.as_str()) } else { None }).collect();
        for (name, binding) in &interface.bindings {
            let is_collected = self.is_test && self.is_test_name(name);
            if (!interface.offers(name) || is_dunder(name)) && !is_collected {
                continue;
            }
            let id = match *binding {
                Binding::Decl(decl) => {
                    self.links.export(Node::decl(self.file, decl));
                    continue;
                }
                Binding::Reexport(id) => id,
                // An import that the module does not use itself can only be there for others.
                Binding::Import(id) if is_package(self.path) || is_collected || !used.contains(name.as_str()) => id,
                Binding::Import(_) => continue,
            };
            let import = &imports[id.0 as usize];
            if import.kind == ImportKind::Probe && import.specifier.contains('.') || import.specifier != name {
                for node in self.names.import(self.file, id).iter().filter_map(node_of) {
                    self.links.export(node);
                    if is_collected && node.part.decl().is_some() {
                        self.links.edge(None, node, EdgeKind::Keeps);
                    }
                }
            }
        }
        for name in interface.all.iter().flat_map(|all| &all.names) {
            let meanings = self.names.attribute(&Meaning::Module(self.file), name);
            meanings.iter().filter_map(node_of).for_each(|node| self.links.export(node));
        }
        if interface.all.as_ref().is_none_or(|all| all.computed) {
            for &module in
                interface.stars.iter().flat_map(|&star| resolved(self.repo, self.file).import(star).targets())
            {
                self.links.export(Node::exports(module));
                if self.is_test {
                    self.links.edge(None, Node::exports(module), EdgeKind::Keeps);
                }
            }
        }
    }

    /// A module offers what its `__getattr__` refers to in other files.
    pub(super) fn export_lazy_names(&mut self) {
        let Some(Binding::Decl(getter)) = self.interface.bound("__getattr__").next() else { return };
        let edges =
            self.links.edges.iter().filter(|edge| edge.from.decl() == Some(getter) && edge.to.file != self.file);
        let offered: Vec<Node> = edges.filter(|edge| edge.kind == EdgeKind::Refers).map(|edge| edge.to).collect();
        offered.into_iter().for_each(|node| self.links.export(node));
    }

    /// Corrects which files must load first: `from a import b` loads a submodule `b`, and the packages around a file
    /// are already loading when it runs.
    fn order_loading(&mut self) {
        let (repo, own) = (self.repo, self.path);
        let (imports, resolved) = (repo.imports(self.file), resolved(repo, self.file));
        let loads = self.uses.references.iter().filter(|load| load.kind == ReferenceKind::Load && load.from.is_none());
        let eager = imports.iter().filter(|import| import.kind == ImportKind::Eager);
        let eager: FxHashSet<&str> =
            eager.map(|own| own.specifier.strip_suffix('.').unwrap_or(&own.specifier)).collect();
        for load in loads {
            if let Base::Import(id) = load.base
                && let Import { kind: ImportKind::Probe, specifier, .. } = &imports[id.0 as usize]
                && let Some(&target) = resolved.import(id).targets().first()
                && target != self.file
                && specifier.rsplit_once('.').is_some_and(|(module, _)| eager.contains(module))
            {
                self.links.eager_imports.push((id, target));
            }
        }
        self.links.eager_imports.retain(|&(_, target)| {
            let target = self.names.view(target).path;
            !(is_package(target) && path::below(path::parent(target), own).is_some())
        });
    }

    /// Whether a problem that resolution found stands, given what only linking can see.
    fn holds(&self, problem: &Problem) -> bool {
        match (problem.kind, &problem.specifier) {
            (FindingKind::UnlistedDependency, _) => !self.details.inline_metadata,
            (FindingKind::UnresolvedImport, Some(specifier)) => {
                let Some(hit) = Finder::new(self.repo, self.file).find(specifier, 0) else { return true };
                !hit.trail.entry.files.iter().any(|&module| self.names.interface(module).adds_submodules)
            }
            _ => true,
        }
    }

    /// Whether `from a import b` is certain to fail, where `a` is `modules` and has no submodule `b`.
    fn names_nothing(&mut self, import: &Import, modules: &[FileId]) -> bool {
        let name = import.specifier.rsplit('.').next().unwrap_or("");
        if is_dunder(name) || modules.iter().any(|&module| self.may_bind(module, name)) {
            return false;
        }
        let finder = Finder::new(self.repo, self.file);
        finder.find(&import.specifier, 1).is_some_and(|hit| {
            let entry = hit.trail.entry;
            let is_folder = entry.is_package || entry.files.is_empty();
            let is_itself = entry.path == module_path(self.path) && !is_folder;
            finder.is_certain(&import.specifier, hit)
                && hit.trail.left == 1
                && !is_itself
                && !(is_folder && explain_absence(&finder, &entry.path, name).is_some())
        })
    }

    /// Whether a module binds a name, or has any way to that its source does not show.
    fn may_bind(&self, module: FileId, name: &str) -> bool {
        let (mut pending, mut seen) = (vec![module], FxHashSet::default());
        while let Some(module) = pending.pop() {
            let interface = self.names.interface(module);
            // A package that imports a name from itself does not bind it by that.
            let is_other = |binding| module != self.file || matches!(binding, Binding::Decl(_));
            if interface.bound(name).any(is_other) || interface.open || !interface.complete {
                return true;
            }
            for &star in &interface.stars {
                let targets = self.names.view(module).resolutions[star.0 as usize].targets();
                if targets.is_empty() {
                    return true;
                }
                pending.extend(targets.iter().filter(|&&target| seen.insert(target)));
            }
        }
        false
    }
}
