//! What manifests and configuration say about resolution: packages, aliases and where build output comes from.

pub(super) mod aliases;
mod packages;
pub(super) mod subpaths;
mod tsconfig;

use std::collections::BTreeMap;

use codeatlas_db::{Db, FileId, Packed, Repo, Workspace, persisted};
use codeatlas_model::{Family, Name, path};
use serde::{Deserialize, Serialize};

use self::aliases::Table;
use self::subpaths::Subpaths;
use super::conventions::{self, Framework};
use super::documents::{self, Document, Kind};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Layout {
    /// Sorted by folder. The first is the repository's root, which may have no manifest.
    pub packages: Vec<Package>,
    /// The positions of the packages that have a name, sorted by it.
    pub named: Vec<usize>,
    pub scopes: BTreeMap<Name, Scope>,
    /// For a folder that a compiler writes to, the folders that it may read from.
    pub outputs: BTreeMap<Name, Vec<Name>>,
    /// The entry fields of each `package.json` that only redirects imports of its folder.
    pub redirects: BTreeMap<Name, Vec<Name>>,
    /// What may stand between a module's name and its extension, such as `.ios`.
    pub suffixes: Vec<Name>,
    /// The extensions, without their dot, that configuration lets an import leave out.
    pub extensions: Vec<Name>,
    /// The names that `jsxFactory` and `jsxFragmentFactory` start with.
    pub jsx_factories: Vec<Name>,
    pub frameworks: Vec<Framework>,
    /// The compiler options that name modules or files, each with the file that holds it.
    pub compiler_inputs: Vec<CompilerInput>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Package {
    pub folder: Name,
    pub manifest: Option<FileId>,
    /// The position of the package around this one.
    pub parent: Option<usize>,
    /// The position of the package whose workspace this one belongs to, or its own if it declares one.
    pub workspace: Option<usize>,
    pub name: Option<Name>,
    pub published: bool,
    /// It has a folder `src`.
    pub has_src: bool,
    /// Its manifest is a `package.json` that could be read, so it declares all that it imports.
    pub lists_dependencies: bool,
    pub exports: Option<Subpaths>,
    pub imports: Subpaths,
    pub types_versions: Subpaths,
    /// `main`, `module`, `types` and the like.
    pub mains: Vec<Name>,
    pub files: Vec<Name>,
    /// Sorted by name.
    pub dependencies: Vec<Dependency>,
    /// What a bundler builds: the name of the output without its extension, and the path of the source.
    pub bundles: Vec<(Name, Name)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Dependency {
    pub name: Name,
    /// The package of this repository that it may mean.
    pub local: Option<usize>,
    /// The package manager links that package, and does not fetch a published version of it.
    pub linked: bool,
}

/// How bare specifiers are read in and below one folder.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Scope {
    pub tables: Vec<Table>,
    /// Folders that are searched like `node_modules`.
    pub bases: Vec<Name>,
    /// Folders that relative imports see as one.
    pub root_dirs: Vec<Name>,
    /// Specifiers that a tool provides. A `*` stands for anything.
    pub virtuals: Vec<Name>,
    /// A `tsconfig.json` or `jsconfig.json` governs the folder.
    pub compiled: bool,
    /// Configuration defines aliases that could not be read.
    pub opaque: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct CompilerInput {
    pub config: Name,
    pub option: Name,
    /// As if imported from `folder`.
    pub specifier: Name,
    pub folder: Name,
}

pub(super) fn of(repo: Repo<'_>) -> &Layout {
    repo.unpack(js_layout(repo.db, repo.workspace))
}

impl Layout {
    /// The position of the package that a file belongs to.
    pub fn owner(&self, file: &str) -> usize {
        path::ancestors(file).find_map(|folder| self.at(folder)).unwrap_or(0)
    }

    pub fn at(&self, folder: &str) -> Option<usize> {
        self.packages.binary_search_by(|package| package.folder.as_str().cmp(folder)).ok()
    }

    /// A package and those around it, nearest first.
    pub fn chain(&self, package: usize) -> impl Iterator<Item = &Package> {
        let positions = std::iter::successors(Some(package), |&inner| self.packages[inner].parent);
        positions.map(|position| &self.packages[position])
    }

    /// Whether the package, or one around it, depends on `name`.
    pub fn declares(&self, package: usize, name: &str) -> bool {
        self.chain(package).any(|package| package.dependency(name).is_some())
    }

    /// The package that `name` means as seen from another, and whether the two share a workspace.
    pub fn by_name(&self, from: usize, name: &str) -> Option<(usize, bool)> {
        let name_of = |&position: &usize| self.packages[position].name.as_deref().unwrap_or("");
        let start = self.named.partition_point(|position| name_of(position) < name);
        let mut candidates = self.named[start..].iter().copied().take_while(|position| name_of(position) == name);
        let member = self.chain(from).filter_map(|package| package.workspace).find_map(|workspace| {
            candidates.clone().find(|&position| self.packages[position].workspace == Some(workspace))
        });
        let mut published = || candidates.find(|&position| self.packages[position].published);
        member.map(|position| (position, true)).or_else(|| Some((published()?, false)))
    }

    /// Whether a document configures a tool, and is not a module that happens to be named like configuration.
    pub fn configures(&self, document: &Document) -> bool {
        let folder = document.folder();
        let beside_manifest = || self.at(folder).is_some() || self.scopes.get(folder).is_some_and(|own| own.compiled);
        let hidden = || path::file_name(&document.path).starts_with('.') || path::file_name(folder).starts_with('.');
        match document.kind {
            Kind::Tool | Kind::Deno => true,
            Kind::MaybeTool => hidden() || (path::file_name(folder) != "src" && beside_manifest()),
            _ => false,
        }
    }

    /// Whether a file is part of a project template, which a generator copies and never loads.
    pub fn is_template(&self, file: &str) -> bool {
        if !file.contains("template") {
            return false;
        }
        let owner = self.owner(file);
        // A member of a workspace is a real package, whatever it is called.
        let host = self.chain(owner).find(|package| package.workspace.is_some()).unwrap_or(&self.packages[0]);
        let generates = host.name.as_deref().is_some_and(|name| name.contains("create-") || name.contains("cli"));
        let has_manifest = self.packages[owner].folder != host.folder;
        let folders = path::parent(path::below(&host.folder, file).unwrap_or(file)).split('/');
        folders.take_while(|folder| has_manifest || !matches!(*folder, "src" | "app" | "lib")).any(|folder| {
            folder == "template"
                || folder.starts_with("template-")
                || (folder == "templates" && (generates || has_manifest))
        })
    }

    pub fn scope(&mut self, folder: &str) -> &mut Scope {
        self.scopes.entry(folder.into()).or_default()
    }
}

impl Package {
    pub fn dependency(&self, name: &str) -> Option<&Dependency> {
        let position = self.dependencies.binary_search_by(|dependency| dependency.name.as_str().cmp(name)).ok()?;
        Some(&self.dependencies[position])
    }
}

persisted!(js_layout);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn js_layout(db: &dyn Db, _workspace: Workspace) -> Packed<Layout> {
    let repo = Repo::new(db);
    // Commands ask for entries in any repository.
    let has_source = repo.listing().of_family(Family::Js).next().is_some();
    let documents = if has_source { documents::all(repo) } else { Vec::new() };
    let mut layout = Layout::default();
    packages::read(&mut layout, &documents);
    for package in &mut layout.packages {
        package.has_src = repo.listing().is_folder(&path::child(&package.folder, "src"));
    }
    tsconfig::read(repo, &mut layout, &documents);
    aliases::read(repo.listing(), &mut layout, &documents);
    conventions::detect(repo.listing(), &mut layout, &documents);
    for list in [&mut layout.suffixes, &mut layout.extensions] {
        list.sort_unstable();
        list.dedup();
    }
    repo.pack(layout)
}
