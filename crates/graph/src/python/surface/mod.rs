//! What consumers can import.
//!
//! Python hides nothing, so this follows the conventions that type checkers do: `__all__`, leading underscores, and
//! imports that are written as re-exports.

mod members;
mod offers;

use std::collections::BTreeMap;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::facts::outline::{Item, ItemId, Outline};
use codeatlas_model::{Disposition, Language, Name, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Layout, Project};
use super::link::names::Names;
use super::module_path;
use super::modules::Modules;
use crate::configured::configured;
use crate::surface::{Export, Module};
use crate::survey::RootScope;

/// An item of some file's outline.
type Place = (FileId, ItemId);

struct Builder<'db> {
    repo: Repo<'db>,
    names: Names<'db>,
    /// The files of public modules, each with the module's name.
    public: FxHashMap<FileId, Name>,
    outlines: FxHashMap<FileId, Indexed<'db>>,
}

struct Indexed<'db> {
    outline: &'db Outline,
    members: Vec<Vec<ItemId>>,
    by_name: FxHashMap<(Option<ItemId>, &'db str), ItemId>,
}

pub(super) fn modules(repo: Repo<'_>) -> Vec<Module> {
    let (layout, index) = (Layout::of(repo), Modules::of(repo));
    let roots = configured(repo).roots.iter().filter(|(_, root)| root.scope == RootScope::PublicSurface);
    let entries: FxHashSet<FileId> = roots.map(|(_, root)| root.file).collect();
    let mut found: BTreeMap<(Name, Name), &[FileId]> = BTreeMap::new();
    for file in repo.listing().files().iter().filter(|file| file.language == Some(Language::Python)) {
        let project = layout.project(&file.path);
        let entry = index.get(module_path(&file.path)).filter(|entry| entry.files.contains(&file.id));
        if let Some(entry) = entry.filter(|_| entries.contains(&file.id) || is_offered(project, &file.path)) {
            let package = project.name.clone().unwrap_or_else(|| path::shown(&project.folder).into());
            found.entry((package, dotted_name(layout, index, &file.path))).or_insert(&entry.files);
        }
    }
    let public = found.iter().flat_map(|((_, name), files)| files.iter().map(|&file| (file, name.clone()))).collect();
    let mut builder = Builder { repo, names: Names::new(repo), public, outlines: FxHashMap::default() };
    let mut modules: Vec<Module> = Vec::new();
    for ((package, name), files) in found {
        let mut module = Module::new(package, name, files[0]);
        builder.add_names(&mut module, files, None);
        modules.push(module);
    }
    let exports = modules.iter().flat_map(|module| &module.exports).filter(|export| export.owner().is_none());
    let importable: FxHashSet<Place> = exports.filter_map(Export::item).collect();
    modules.iter_mut().for_each(|module| builder.add_supporting(module, &importable));
    modules
}

impl<'db> Builder<'db> {
    fn indexed(&mut self, file: FileId) -> &Indexed<'db> {
        self.outlines.entry(file).or_insert_with(|| {
            let outline = self.repo.outline(file);
            let by_name = outline.iter().map(|(id, item)| ((item.parent, item.name.as_str()), id)).collect();
            Indexed { outline, members: outline.members(), by_name }
        })
    }

    fn item(&mut self, (file, id): Place) -> &'db Item {
        self.indexed(file).outline.item(id)
    }

    fn find(&mut self, file: FileId, parent: Option<ItemId>, name: &str) -> Option<Place> {
        self.indexed(file).by_name.get(&(parent, name)).map(|&id| (file, id))
    }
}

/// A folder named `test` or `tools` inside a package can be API. An example project, or a copied package, is not.
fn is_offered(project: &Project, file: &str) -> bool {
    let name = path::file_name(file);
    project.is_public(file)
        && Disposition::of_path(&path::child(&project.folder, "-")) == Disposition::Maintained
        && project.published_part(file).is_some_and(|part| Disposition::of_path(part) != Disposition::Generated)
        && !(name.starts_with("test_") || name == "setup.py")
}

fn dotted_name(layout: &Layout, index: &Modules, file: &str) -> Name {
    let module = module_path(file);
    let mounted = layout.mounts.iter().find_map(|(package, folder)| match path::below(folder, module) {
        _ if folder == module => Some(package.to_string()),
        rest => Some(format!("{package}.{}", rest?)),
    });
    let published = || layout.project(file).published_part(file).map(module_path);
    let by_packages = || path::below(path::ancestors(module).find(|folder| !index.is_package(folder))?, module);
    mounted.as_deref().or_else(published).or_else(by_packages).unwrap_or(module).replace('/', ".").into()
}
