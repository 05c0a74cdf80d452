//! What consumers can import: the exported names of each package that is neither a program nor internal.

mod members;
mod names;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::contract::{Contract, Modifier, Shape, SymbolKind, Type};
use codeatlas_model::facts::{Site, Visibility};
use codeatlas_model::{BoundaryKind, Disposition, Family, path};
use rustc_hash::FxHashSet;

use self::names::{Declared, Names};
use super::{is_passed_over, modules};
use crate::surface::{Export, Exposure, Gap, Module, Target, types_of_calls};

pub(super) fn modules(repo: Repo<'_>) -> Vec<Module> {
    let (mut names, mut seen) = (Names::new(repo), FxHashSet::default());
    let mut modules = Vec::new();
    for file in repo.listing().of_family(Family::Go) {
        if !is_public_folder(repo, &file.path) || seen.contains(path::parent(&file.path)) {
            continue;
        }
        let files = names.files_beside(file.id);
        if names.package_name(file.id).is_some_and(|name| !matches!(name, "main" | "")) && files.contains(&file.id) {
            seen.insert(path::parent(&file.path));
            modules.push(Collector::package(repo, &mut names, &files));
        }
    }
    modules
}

fn is_public_folder(repo: Repo<'_>, file: &str) -> bool {
    let (in_module, import_path) = modules::layout(repo).package_of(file);
    // Programs are left out anyway, so a package under `tools` is a library.
    let folders: Vec<&str> = path::parent(file).split('/').filter(|folder| *folder != "tools").collect();
    Disposition::of_path(&path::child(&folders.join("/"), "package.go")) == Disposition::Maintained
        && !in_module.split('/').any(is_passed_over)
        && !import_path.split('/').any(|folder| folder == "internal")
}

struct Collector<'n, 'db> {
    repo: Repo<'db>,
    names: &'n mut Names<'db>,
    module: Module,
    /// The declarations that are listed or wait for it.
    met: FxHashSet<Declared>,
    waiting: Vec<(Declared, Export)>,
}

impl<'db> Collector<'_, 'db> {
    fn package(repo: Repo<'db>, names: &mut Names<'db>, files: &[FileId]) -> Module {
        let first = repo.path(files[0]);
        let layout = modules::layout(repo);
        let module = layout.module_of(first);
        let package = module.map(|module| module.manifest.path.clone().unwrap_or(module.folder.clone()));
        let import_path = Some(layout.package_of(first).1).filter(|import_path| !import_path.is_empty());
        let name = import_path.as_deref().or(names.package_name(files[0])).unwrap_or("").into();
        // A licence often stands directly before the package clause too.
        let rank = |file: &&FileId| {
            let docs = &repo.outline(**file).docs;
            (docs.is_empty(), path::file_name(repo.path(**file)) != "doc.go", !docs.starts_with("Package "))
        };
        let file = *files.iter().min_by_key(rank).unwrap_or(&files[0]);
        let package = package.filter(|own| !own.is_empty()).unwrap_or(path::shown("").into());
        let module = Module::new(package, name, file);
        let mut collector = Collector { repo, names, module, met: FxHashSet::default(), waiting: Vec::new() };
        for &file in files {
            if let Some(unparsed) = repo.uses(file).unparsed {
                let message = "The file could not be read in full, so its package may export more";
                collector.module.gaps.push(Gap::new(file, Site::Unparsed, unparsed.kind, message));
            }
            let items = repo.outline(file).iter();
            for (id, item) in
                items.filter(|(_, item)| item.qualifier.is_empty() && item.visibility == Visibility::Public)
            {
                collector.met.insert((file, id));
                collector.waiting.push(((file, id), Export::new(&item.name, file, Target::Item(id))));
            }
        }
        while !collector.waiting.is_empty() {
            for (declared, export) in std::mem::take(&mut collector.waiting) {
                collector.list(declared, export);
            }
        }
        collector.module
    }

    fn list(&mut self, declared: Declared, mut export: Export) {
        self.support(declared);
        let found = members::of(self.names, declared);
        let contract = &self.names.item(declared).contract;
        export.modifiers.extend((found.is_sealed && !contract.has(Modifier::Sealed)).then_some(Modifier::Sealed));
        for outside in found.outside {
            let name = &self.names.item(declared).name;
            let site = self
                .repo
                .interface(declared.0)
                .iter()
                .find(|(_, decl)| decl.name == *name && decl.qualifier.is_empty());
            let site = site.map_or(Site::File, |(id, _)| Site::Decl(id));
            let message =
                format!("`{}` has the members of `{outside}`, which is not declared in this repository", export.name);
            let (kind, owner) = (BoundaryKind::OutsideExports, export.name.clone());
            self.module.gaps.push(Gap { file: declared.0, site, kind, owner, message });
        }
        let mut members = Vec::new();
        for (member, inherited) in found.members {
            self.support(member);
            let listed = export.member(&self.names.item(member).name, member.0, Target::Item(member.1));
            members.push(Export { inherited, ..listed });
        }
        self.module.exports.push(export);
        self.module.exports.extend(members);
    }

    /// Lists the types in a contract that consumers cannot name.
    fn support(&mut self, declared: Declared) {
        let contract = &self.names.item(declared).contract;
        let mut found = Vec::new();
        for name in names_in(contract) {
            found.extend(self.names.types(declared.0, name));
        }
        // In `var Default = newClient()`, the function shows the type.
        let maker = contract.value.as_deref().and_then(|value| value.split('(').next());
        for maker in maker.map_or(Vec::new(), |maker| self.names.get(declared.0, maker)) {
            let made = self.names.item(maker).contract.callable.iter().flat_map(|callable| &callable.signatures);
            let mut names = Vec::new();
            made.flat_map(|signature| &signature.result.declared_type).for_each(|result| named(result, &mut names));
            found.extend(names.into_iter().flat_map(|name| self.names.types(maker.0, name)));
        }
        // What stands behind an alias, a defined type or an embedded interface shows in their members.
        let passes_members = matches!(contract.kind, SymbolKind::Type | SymbolKind::Interface);
        let behind = contract.declared_type.iter().chain(&contract.bases).filter(|_| passes_members);
        let behind: Vec<Declared> =
            behind.flat_map(|behind| self.names.types(declared.0, names::head(behind))).collect();
        for (file, id) in found {
            let (item, own_path) = (self.names.item((file, id)), self.repo.path(file));
            let is_importable = item.visibility == Visibility::Public && is_public_folder(self.repo, own_path);
            let is_shown = item.contract.kind != SymbolKind::Type && behind.contains(&(file, id));
            if is_importable || is_shown || !self.met.insert((file, id)) {
                continue;
            }
            let is_own = path::parent(own_path) == path::parent(self.repo.path(self.module.file));
            let package = self.names.package_name(file).filter(|_| !is_own);
            let name = package.map_or(item.name.to_string(), |package| format!("{package}.{}", item.name));
            let export = Export { exposure: Exposure::Supporting, ..Export::new(&name, file, Target::Item(id)) };
            self.waiting.push(((file, id), export));
        }
    }
}

/// The names of the types that a contract speaks of, apart from its own type parameters.
fn names_in(contract: &Contract) -> Vec<&str> {
    let signatures = contract.callable.iter().flat_map(|callable| &callable.signatures);
    let mut names = Vec::new();
    types_of_calls(contract)
        .chain(&contract.declared_type)
        .chain(&contract.bases)
        .for_each(|own| named(own, &mut names));
    let generics = signatures.flat_map(|signature| &signature.type_parameters).chain(&contract.type_parameters);
    let bounds = generics.clone().flat_map(|parameter| &parameter.bounds);
    names.extend(bounds.flat_map(|bound| bound.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.'))));
    names.retain(|name| !generics.clone().any(|parameter| parameter.name == *name));
    names
}

fn named<'t>(of: &'t Type, names: &mut Vec<&'t str>) {
    names.extend((of.shape == Shape::Named).then(|| names::head(of)));
    of.parts.iter().chain(of.fields.iter().map(|field| &field.declared_type)).for_each(|part| named(part, names));
}
