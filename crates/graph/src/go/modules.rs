//! The modules of the repository, and which of them provides an import path.

use std::cmp::Reverse;

use codeatlas_db::{Db, FileId, Packed, Repo, Workspace, persisted};
use codeatlas_model::{BoundaryKind, Family, Name, path};
use serde::{Deserialize, Serialize};

use super::manifest::{Manifest, inside_module};
use crate::shared::common_segments;
use crate::survey::Notice;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Layout {
    /// Sorted by folder.
    pub modules: Vec<Module>,
    /// The `go.work` files, sorted by folder.
    workspaces: Vec<Module>,
    /// The positions of the modules that have a path, sorted by that.
    by_path: Vec<(Name, usize)>,
    pub notices: Vec<Notice>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Module {
    pub file: FileId,
    pub folder: Name,
    pub manifest: Manifest,
}

/// Where in the repository a package would lie.
pub(super) struct Provider {
    pub folder: String,
    /// The build reads this folder, and not a published version of it.
    pub certain: bool,
}

pub(super) fn layout(repo: Repo<'_>) -> &Layout {
    repo.unpack(go_layout(repo.db, repo.workspace))
}

impl Layout {
    pub fn module_of(&self, file: &str) -> Option<&Module> {
        path::ancestors(file).find_map(|folder| at(&self.modules, folder))
    }

    /// The path of a file's folder inside its module, and the path that the folder is imported by.
    pub fn package_of<'a>(&self, file: &'a str) -> (&'a str, String) {
        let module = self.module_of(file);
        let in_module = path::parent(path::below(module.map_or("", |module| &module.folder), file).unwrap_or(file));
        let module_path = module.and_then(|module| module.manifest.path.as_deref()).unwrap_or("");
        (in_module, if in_module.is_empty() { module_path.to_owned() } else { path::child(module_path, in_module) })
    }

    /// `module` and the modules that share a `go.work` with it, after the `go.work` itself.
    pub fn build_of<'a>(&'a self, module: &'a Module) -> Vec<&'a Module> {
        let manifest = path::child(&module.folder, "go.mod");
        let Some(workspace) = path::ancestors(&manifest).find_map(|folder| at(&self.workspaces, folder)) else {
            return vec![module];
        };
        let members = workspace.manifest.members.iter();
        let members = members.filter_map(|member| at(&self.modules, &path::join(&workspace.folder, member)?));
        let members: Vec<&Module> = members.collect();
        if !members.iter().any(|member| member.file == module.file) {
            return vec![module];
        }
        [workspace, module].into_iter().chain(members.into_iter().filter(|member| member.file != module.file)).collect()
    }

    /// The folders that may hold a package for code of `module`, by the longest module path first.
    pub fn providers(&self, module: &Module, build: &[&Module], package: &str) -> Vec<Provider> {
        let required = module.manifest.requirement(package).map_or(0, |required| required.path.len());
        let mut providers = Vec::new();
        for prefix in std::iter::once(package).chain(path::ancestors(package)).filter(|prefix| !prefix.is_empty()) {
            let in_build = build.iter().find_map(|member| {
                let replacement = member.manifest.replacements.iter().find(|(path, _)| path == prefix);
                match replacement {
                    _ if member.manifest.path.as_deref() == Some(prefix) => Some(member.folder.to_string()),
                    Some((_, folder)) if folder.starts_with('.') => path::join(&member.folder, folder),
                    _ => None,
                }
            });
            // A replacement may be a submodule that is not checked out.
            let certain = in_build.as_ref().is_some_and(|folder| at(&self.modules, folder).is_some());
            let root = in_build.or_else(|| Some(self.nearest(prefix, &module.folder)?.folder.to_string()));
            let folder = root.and_then(|root| path::join(&root, inside_module(prefix, package)?));
            providers.extend(folder.map(|folder| Provider { folder, certain: certain && prefix.len() >= required }));
        }
        // The packages of the module `std` are imported without its name.
        if module.manifest.path.as_deref() == Some("std") {
            providers.push(Provider { folder: path::child(&module.folder, package), certain: false });
        }
        providers
    }

    /// Of the modules with this path, the one that shares most folders with `near`.
    fn nearest(&self, module_path: &str, near: &str) -> Option<&Module> {
        let start = self.by_path.partition_point(|(path, _)| path.as_str() < module_path);
        let same = self.by_path[start..].iter().take_while(|(path, _)| path == module_path);
        same.map(|(_, index)| &self.modules[*index]).min_by_key(|module| Reverse(common_segments(&module.folder, near)))
    }
}

fn at<'a>(modules: &'a [Module], folder: &str) -> Option<&'a Module> {
    modules.binary_search_by(|module| module.folder.as_str().cmp(folder)).ok().map(|index| &modules[index])
}

persisted!(go_layout);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn go_layout(db: &dyn Db, _workspace: Workspace) -> Packed<Layout> {
    let repo = Repo::new(db);
    let mut layout = Layout::default();
    for (name, list) in [("go.mod", &mut layout.modules), ("go.work", &mut layout.workspaces)] {
        for file in repo.listing().named(name) {
            let text = repo.text(file.id);
            let manifest = Manifest::parse(text.as_deref().unwrap_or(""));
            if let Some(line) = manifest.fault.or(text.is_none().then_some(1)) {
                let message = format!("has a line that is not valid in {name}");
                let kind = BoundaryKind::InvalidManifest;
                layout.notices.push(Notice { file: file.id, family: Family::Go, line, kind, message });
            }
            list.push(Module { file: file.id, folder: path::parent(&file.path).into(), manifest });
        }
        list.sort_by(|left, right| left.folder.cmp(&right.folder));
    }
    let paths =
        layout.modules.iter().enumerate().filter_map(|(index, module)| Some((module.manifest.path.clone()?, index)));
    layout.by_path = paths.collect();
    layout.by_path.sort_unstable();
    repo.pack(layout)
}
