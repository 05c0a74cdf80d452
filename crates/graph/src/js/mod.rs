//! JavaScript, TypeScript and the documents that host them.
//!
//! `documents` parses manifests and configuration, and `layout` keeps what they say about resolution. `locate` turns
//! paths into files, `resolve` specifiers into paths, and `link` names into declarations. `survey` finds the roots.

pub(crate) mod binder;
pub mod consumers;
mod conventions;
mod data;
mod documents;
mod doubts;
mod imported;
mod layout;
mod link;
mod locate;
mod neighbours;
mod resolve;
mod surface;
mod survey;
pub(crate) mod testing;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::path::is_declaration;
use codeatlas_model::{Name, path};

use self::locate::{Locator, is_source};
use self::neighbours::WithNeighbours;
use self::resolve::Resolver;
use crate::imported::Imported;
use crate::resolution::Resolved;
use crate::survey::Survey;
use crate::toolchain::{Linker, Toolchain};

pub(crate) struct Js;

/// A folder in which the conventions of a framework hold.
pub struct FrameworkUse<'db> {
    pub folder: &'db str,
    /// Each folder that configuration chose, with the usual place that it stands for.
    pub moves: &'db [(Name, Name)],
}

/// Where the framework that the table of conventions calls `name` is in force, project templates aside.
pub fn uses_of_framework<'db>(repo: Repo<'db>, name: &str) -> Vec<FrameworkUse<'db>> {
    let layout = layout::of(repo);
    let named = layout.frameworks.iter().filter(|framework| framework.convention().name == name);
    let real = named.filter(|framework| !layout.is_template(&path::child(&framework.folder, "*")));
    real.map(|framework| FrameworkUse { folder: &framework.folder, moves: &framework.moves }).collect()
}

impl Toolchain for Js {
    fn survey(&self, repo: Repo<'_>) -> Survey {
        survey::of(repo)
    }

    fn resolve(&self, repo: Repo<'_>, files: &[FileId]) -> Vec<Resolved> {
        resolve::files(repo, files)
    }

    fn imported(&self, repo: Repo<'_>, files: &[FileId]) -> Vec<Vec<Imported>> {
        files.iter().map(|&file| imported::of(repo, file)).collect()
    }

    fn linker<'db>(&self, repo: Repo<'db>) -> Box<dyn Linker + 'db> {
        Box::new(WithNeighbours { repo, names: link::linker(repo) })
    }

    fn surface(&self, repo: Repo<'_>) -> Vec<crate::surface::Module> {
        surface::modules(repo)
    }

    fn entry(&self, repo: Repo<'_>, folder: &str, word: &str) -> Option<FileId> {
        let locator = Locator::new(repo);
        let hits = locator.find(&path::join(folder, word)?, false);
        // Where output is committed, its source comes last and is what matters.
        let runnable = hits.iter().rev().find(|hit| is_source(hit) && !is_declaration(&hit.path));
        runnable.map(|hit| hit.id).or_else(|| {
            // A preloaded module may be a package of the workspace, or lie behind an alias.
            let is_specifier = word.starts_with(['@', '#']);
            is_specifier.then(|| Resolver::new(locator).lookup(&path::child(folder, "*"), word).pop())?
        })
    }
}
