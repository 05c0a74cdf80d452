//! The Python projects of a repository, as their manifests describe them. Adding a module leaves this unchanged.

use codeatlas_db::{Db, FileId, Packed, Repo, Workspace, persisted};
use codeatlas_model::{Disposition, Name, path};
use serde::{Deserialize, Serialize};

use super::{distributions, manifests};
use crate::survey::Notice;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Layout {
    /// Sorted by folder. The first is that of the repository's root, whether or not it has a manifest.
    pub projects: Vec<Project>,
    /// The top-level names that projects publish, sorted, each with its source root.
    pub installed: Vec<(Name, Name)>,
    /// Packages whose folder has another name, each with that folder.
    pub mounts: Vec<(Name, Name)>,
    pub notices: Vec<Notice>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Project {
    pub folder: Name,
    pub name: Option<Name>,
    /// The folders from which its modules are imported.
    pub roots: Vec<Name>,
    /// The top-level packages and modules that it distributes, as paths without an extension.
    pub published: Vec<Name>,
    pub requirements: Vec<Requirement>,
    /// A manifest that people edit says what the code may import.
    pub lists_dependencies: bool,
    /// Some of what it requires is not known by name.
    pub has_unread_requirements: bool,
    /// Frameworks that are in use without being required.
    pub frameworks: Vec<Name>,
    pub entries: Vec<EntryPoint>,
    /// Modules that the build makes, by dotted name or by path.
    pub built_modules: Vec<Name>,
    /// The build compiles extension modules.
    pub compiles: bool,
    /// Patterns that replace or add to pytest's defaults.
    pub test_files: Vec<Name>,
    pub test_names: Vec<Name>,
    /// pytest's `testpaths` and `norecursedirs`.
    pub test_folders: Vec<Name>,
    pub skipped_folders: Vec<Name>,
    /// pytest runs the doctests of every module.
    pub runs_doctests: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Requirement {
    pub name: Name,
    pub written: Name,
    /// What [`distributions::modules_of`] says.
    pub modules: Vec<Name>,
    pub manifest: FileId,
    pub line: u32,
    pub need: Need,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Need {
    Runtime,
    /// Part of an optional feature.
    Extra,
    /// For development or building, or pinned because something else needs it.
    Other,
}

#[derive(Serialize, Deserialize)]
pub(super) struct EntryPoint {
    pub manifest: FileId,
    /// `module`, `module:name` or a path.
    pub target: Name,
}

impl Layout {
    pub fn of(repo: Repo<'_>) -> &Layout {
        repo.unpack(python_layout(repo.db, repo.workspace))
    }

    pub fn project(&self, file: &str) -> &Project {
        self.around(file).next().unwrap_or(&self.projects[0])
    }

    /// The requirements of a file's project and of those around it, such as a workspace.
    pub fn requirements<'a>(&'a self, file: &str) -> impl Iterator<Item = &'a Requirement> {
        self.around(file).flat_map(|project| &project.requirements)
    }

    /// Whether a requirement may provide a top-level module, or a part of it.
    pub fn declares(&self, file: &str, top: &str) -> bool {
        let top = distributions::normalised(top);
        let mut modules = self.requirements(file).flat_map(|requirement| &requirement.modules);
        modules.any(|module| distributions::may_extend(module, &top))
    }

    pub fn uses_framework(&self, file: &str, framework: &str) -> bool {
        self.around(file).any(|project| {
            let required = project.requirements.iter().flat_map(|requirement| &requirement.modules);
            project.frameworks.iter().chain(required).any(|name| name == framework)
        })
    }

    /// The source roots from which projects publish a top-level name.
    pub fn publishers<'a>(&'a self, top: &'a str) -> impl Iterator<Item = &'a str> {
        let start = self.installed.partition_point(|(name, _)| name.as_str() < top);
        self.installed[start..].iter().take_while(move |(name, _)| name == top).map(|(_, root)| root.as_str())
    }

    fn around<'a>(&'a self, file: &str) -> impl Iterator<Item = &'a Project> {
        let index = |folder| self.projects.binary_search_by(|project| project.folder.as_str().cmp(folder)).ok();
        path::ancestors(file).filter_map(index).map(|index| &self.projects[index])
    }
}

impl Project {
    /// Whether a file or module is part of what the project distributes.
    pub fn publishes(&self, file: &str) -> bool {
        self.published_part(file).is_some()
    }

    /// Whether users may import a file by a name in which no part starts with an underscore.
    pub fn is_public(&self, file: &str) -> bool {
        self.published_part(file).is_some_and(|part| {
            let module = super::module_path(part);
            let inner = part.split_once('/').map_or("", |(_, inner)| inner);
            module.split('/').all(|segment| !segment.starts_with('_') && !segment.contains(['-', ' ', '.']))
                && !matches!(path::file_name(module), "conftest" | "tests")
                && !(inner.contains("tests/") && Disposition::of_path(inner) == Disposition::Test)
        })
    }

    /// The path from the top-level package on.
    pub fn published_part<'a>(&self, file: &'a str) -> Option<&'a str> {
        let holds = |top: &&Name| path::below(top, file).is_some() || **top == path::without_extension(file);
        let top = self.published.iter().find(holds)?;
        path::below(path::parent(top), file)
    }
}

impl Requirement {
    /// Takes a module's name spelled as a distribution's.
    pub fn provides(&self, imported: &str) -> bool {
        let matches =
            if FRAMEWORK_PREFIXES.contains(&imported) { distributions::covers } else { distributions::may_extend };
        self.modules.iter().any(|module| matches(module, imported))
    }
}

/// Names with which the plugins of a framework start. Importing the framework does not use them.
const FRAMEWORK_PREFIXES: &[&str] = &["django", "flask", "fastapi", "pydantic", "requests", "sqlalchemy", "langchain"];

persisted!(python_layout);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn python_layout(db: &dyn Db, _workspace: Workspace) -> Packed<Layout> {
    let repo = Repo::new(db);
    repo.pack(manifests::read(repo))
}
