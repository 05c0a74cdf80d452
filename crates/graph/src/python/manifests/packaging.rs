//! Which packages a project distributes, and from which folders.

use codeatlas_model::{Name, path};

use crate::python::layout::Project;
use crate::python::matches_wildcards;
use crate::python::modules::{Entry, Modules};

/// Top-level names that automatic discovery passes over.
#[rustfmt::skip]
const NOT_DISTRIBUTED: &[&str] = &[
    "benchmark", "benchmarks", "bin", "build", "ci", "conftest", "doc", "docs", "example", "examples", "manage",
    "noxfile", "scripts", "setup", "tasks", "test", "tests", "tools",
];

/// What the manifests of one project say about its distribution.
#[derive(Default)]
pub(super) struct Packaging {
    /// A build backend or a setup script makes a distribution.
    pub built: bool,
    /// A manifest says that the project is not a package.
    pub disabled: bool,
    /// The folders that hold the packages.
    pub sources: Vec<Name>,
    /// Packages and modules, as dotted names or patterns.
    pub names: Vec<Name>,
    /// Packages and modules, as paths.
    pub paths: Vec<Name>,
    /// Packages whose folder has another name, each with that folder.
    pub mounts: Vec<(Name, Name)>,
    /// The backend searches the source folders.
    pub discovers: bool,
    /// With no package named, the backend takes all that a source folder holds, as setuptools does.
    pub takes_source_folder: bool,
}

impl Packaging {
    /// Fills in the project's roots and what it publishes.
    pub fn settle(mut self, project: &mut Project, modules: &Modules) {
        let conventional = Name::from(path::child(&project.folder, "src"));
        let has_src = modules.get(&conventional).is_some_and(|entry| entry.files.is_empty());
        self.sources.extend(self.paths.iter().map(|top| path::parent(top).into()));
        let is_stated = self.sources.iter().any(|source| *source != project.folder);
        if self.sources.is_empty() {
            self.sources.extend(has_src.then(|| conventional.clone()).into_iter().chain([project.folder.clone()]));
        }
        if !self.disabled && (self.built || project.name.is_some()) {
            project.published = self.published(project, modules, is_stated || has_src);
            project.published.extend(self.mounts.iter().map(|(_, folder)| folder.clone()));
            project.published.retain(|top| !top.is_empty());
        }
        let added = std::mem::take(&mut project.roots);
        let roots = self.sources.into_iter().chain(added).chain([project.folder.clone()]);
        for root in roots.chain(has_src.then_some(conventional)) {
            if !project.roots.contains(&root) {
                project.roots.push(root);
            }
        }
    }

    fn published(&self, project: &Project, modules: &Modules, has_source_folder: bool) -> Vec<Name> {
        let folders = self.sources.iter().filter_map(|source| modules.get(source));
        let tops =
            folders.flat_map(|folder| folder.children.iter().filter_map(|name| modules.child(&folder.path, name)));
        let is_in_source_folder = |top: &Entry| has_source_folder && path::parent(&top.path) != project.folder;
        let is_package = |top: &Entry| top.is_package || is_in_source_folder(top);
        let select = |wanted: &dyn Fn(&str, &Entry) -> bool| -> Vec<Name> {
            tops.clone().filter(|top| wanted(path::file_name(&top.path), top)).map(|top| top.path.clone()).collect()
        };
        let is_listed = |name: &str| {
            self.names.iter().any(|pattern| matches_wildcards(pattern.split('.').next().unwrap_or(""), name))
        };
        let letters = |name: &str| name.to_lowercase().replace(['-', '_', '.'], "");
        let own_name = project.name.as_deref().map(letters);
        let discovered = || select(&|name, top| is_package(top) && !NOT_DISTRIBUTED.contains(&name));
        let mut published = select(&|name, _| is_listed(name) && !matches!(name, "test" | "tests"));
        published.extend(self.paths.iter().map(|top| path::without_extension(top).into()));
        if self.discovers {
            published.extend(discovered());
        }
        if published.is_empty() {
            published = select(&|name, top| {
                let is_taken = self.takes_source_folder && is_in_source_folder(top) && !NOT_DISTRIBUTED.contains(&name);
                // A lone script that bears the project's name is no library.
                is_taken || ((is_package(top) || self.built) && Some(letters(name)) == own_name)
            });
        }
        if published.is_empty() && (self.built || has_source_folder) {
            published = discovered();
        }
        published.sort_unstable();
        published.dedup();
        published
    }
}
