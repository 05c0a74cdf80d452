//! What another repository imports from this one.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::facts::{Base, ImportKind, InterfaceDetails, ReferenceKind, UsesDetails};
use codeatlas_model::{Family, Name, selector};
use rustc_hash::FxHashSet;

use super::Js;
use super::locate::{self, Locator};
use super::resolve::packages::subpath_files;
use super::resolve::specifier::{bare_path, package_name, split_package};
use crate::links::{self, Node, Part};
use crate::toolchain::Toolchain;

/// A name that a file takes from a module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    pub file: Name,
    pub specifier: Name,
    /// `None` for all that the module offers.
    pub name: Option<Name>,
}

/// Everything that the files of a consumer import. A name that is only imported counts: removing it would break that.
pub fn uses(repo: Repo<'_>) -> Vec<Use> {
    let mut found = Vec::new();
    for file in repo.listing().of_family(Family::Js) {
        let (imports, uses) = (repo.imports(file.id), repo.uses(file.id));
        let mut add = |base: &Base, path: &[Name]| {
            if let Base::Import(import) = base {
                // The default export of a CommonJS build is the whole module.
                let name = path.first().filter(|name| *name != "default").cloned();
                found.push(Use {
                    file: file.path.clone(),
                    specifier: imports[import.0 as usize].specifier.clone(),
                    name,
                });
            }
        };
        for reference in &uses.references {
            let is_computed =
                matches!(reference.base, Base::Import(id) if imports[id.0 as usize].kind == ImportKind::Pattern);
            if reference.kind != ReferenceKind::Load || is_computed {
                add(&reference.base, &reference.path);
            }
        }
        if let (InterfaceDetails::Js(module), UsesDetails::Js(details)) =
            (&repo.interface(file.id).details, &uses.details)
        {
            let named = module.exports.iter().chain(&details.idle_imports).map(|(_, target)| target);
            named.chain(&module.assigned).for_each(|target| add(&target.base, &target.path));
            module.stars.iter().for_each(|import| add(&Base::Import(*import), &[]));
        }
    }
    found
}

/// The ids of the symbols that `uses` take. A relative specifier in them starts at this repository's root.
pub fn consumed(repo: Repo<'_>, uses: &[Use]) -> FxHashSet<String> {
    let wanted: FxHashSet<_> = uses.iter().map(|found| (found.specifier.as_str(), found.name.as_deref())).collect();
    let (mut linker, mut pending) = (Js.linker(repo), Vec::new());
    for (specifier, name) in wanted {
        for file in files(repo, specifier) {
            pending.extend(name.map_or_else(|| vec![Node::exports(file)], |name| linker.lookup(file, name)));
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(node) = pending.pop() {
        if seen.insert(node) && node.part == Part::EXPORTS {
            let edges = &links::of_file(repo, node.file).edges;
            pending.extend(edges.iter().filter(|edge| edge.from == Part::EXPORTS).map(|edge| edge.to));
        }
    }
    let symbol = |node: &Node| Some(repo.interface(node.file).decl(node.part.decl()?).symbol());
    seen.iter().filter_map(|node| Some(selector::node_id(repo.path(node.file), Some(&symbol(node)?)))).collect()
}

fn files(repo: Repo<'_>, specifier: &str) -> Vec<FileId> {
    if specifier.starts_with('.') {
        return Js.entry(repo, "", bare_path(specifier)).into_iter().collect();
    }
    let (locator, name) = (Locator::new(repo), package_name(specifier));
    let packages = locator.layout.packages.iter().filter(|package| package.name.as_deref() == Some(name));
    let of_package = |package: &super::layout::Package| match specifier.contains('*') {
        true => locator
            .listing
            .below(&package.folder)
            .iter()
            .filter(|file| locate::is_source(file))
            .map(|file| file.id)
            .collect(),
        false => locate::sources(subpath_files(locator, package, &split_package(bare_path(specifier)).1)),
    };
    packages.flat_map(of_package).collect()
}
