//! What the evaluator asks about JavaScript's names.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::facts::ImportId;
use codeatlas_model::path::is_declaration;

use super::locate::Locator;
use super::resolve::Resolver;
use crate::evaluator::{Binder, Binding};
use crate::resolution::{Resolution, resolved};

pub(crate) fn new<'db>(repo: Repo<'db>) -> Box<dyn Binder + 'db> {
    Box::new(Names { repo })
}

struct Names<'db> {
    repo: Repo<'db>,
}

impl Binder for Names<'_> {
    fn import(&mut self, file: FileId, specifier: &str) -> Binding {
        let repo = self.repo;
        if specifier.is_empty() {
            return Binding::File(file);
        }
        let written = repo.imports(file).iter().position(|import| import.specifier == specifier);
        let targets = match written.map(|position| resolved(repo, file).import(ImportId(position as u32))) {
            Some(Resolution::Found { targets, .. }) => targets.clone(),
            Some(Resolution::Outside) => Vec::new(),
            Some(_) => return Binding::Unknown,
            None => Resolver::new(Locator::new(repo)).lookup(repo.path(file), specifier),
        };
        // Where output is committed beside its source, the source is what is in focus.
        let runnable = targets.iter().copied().filter(|&target| !is_declaration(repo.path(target)));
        match runnable.min_by_key(|&target| repo.path(target).contains("dist/")) {
            Some(target) => Binding::File(target),
            None if specifier.starts_with(['.', '/']) || !targets.is_empty() => Binding::Unknown,
            None => Binding::Outside(package(specifier).into()),
        }
    }

    fn free(&mut self, _file: FileId, name: &str) -> Binding {
        match name {
            "window" | "globalThis" | "self" | "global" => Binding::Outside("global".into()),
            "this" | "arguments" => Binding::Unknown,
            _ => Binding::Outside(["global.", name].concat().into()),
        }
    }
}

/// A specifier without the scheme and version that Node and Deno allow in it.
pub fn package(specifier: &str) -> String {
    let Some(rest) = ["node:", "npm:", "jsr:"].iter().find_map(|scheme| specifier.strip_prefix(scheme)) else {
        return specifier.to_owned();
    };
    let Some((at, _)) = rest.match_indices('@').find(|(at, _)| *at > 0) else { return rest.to_owned() };
    [&rest[..at], rest[at..].find('/').map_or("", |slash| &rest[at + slash..])].concat()
}
