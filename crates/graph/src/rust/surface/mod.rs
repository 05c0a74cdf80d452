//! What consumers can import: the public paths of each library, and the members of the types at their ends.

mod expansions;
mod members;
mod offers;
mod tree;

use std::collections::VecDeque;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::facts::Site;
use codeatlas_model::facts::outline::ItemId;
use codeatlas_model::{BoundaryKind, Name};
use compact_str::format_compact;
use rustc_hash::FxHashMap;

use self::offers::Offered;
use self::tree::Tree;
use super::modules::Place;
use crate::surface::{Export, Gap, Module, Target};

/// Modules that re-export one another have paths without number. Each is listed under this many.
const MAX_PATHS_TO_MODULE: usize = 16;

/// An item of an outline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Entity {
    file: FileId,
    item: ItemId,
}

pub(super) fn modules(repo: Repo<'_>) -> Vec<Module> {
    let mut tree = Tree::new(repo);
    let layout = tree.names.layout;
    let mut modules = Vec::new();
    for target in layout.targets.iter().filter(|target| target.public && target.kind.is_library()) {
        let package = target.package.and_then(|package| layout.packages[package].name.as_ref()).unwrap_or(&target.name);
        tree.enter(target.root);
        let mut own = public_modules(&mut tree, package, &target.name, target.root);
        members::add(&mut tree, &mut own);
        modules.append(&mut own);
    }
    modules
}

/// A path to a module that is yet to be listed.
struct Route {
    name: Name,
    /// The module, and those on the way to it.
    chain: Vec<Place>,
    conditions: Vec<Name>,
}

/// The modules of a library with their top-level names. The root comes first.
fn public_modules(tree: &mut Tree<'_>, package: &Name, library: &Name, root: FileId) -> Vec<Module> {
    let mut modules: Vec<Module> = Vec::new();
    // A module that has a file for each platform is listed once.
    let mut positions: FxHashMap<Name, usize> = FxHashMap::default();
    let mut visits: FxHashMap<Place, usize> = FxHashMap::default();
    let first = Route { name: library.clone(), chain: vec![Place::top(root)], conditions: Vec::new() };
    let mut pending = VecDeque::from([first]);
    while let Some(Route { name, chain, conditions }) = pending.pop_front() {
        let place = chain[chain.len() - 1];
        let position = *positions.entry(name.clone()).or_insert_with(|| {
            let item = tree.module(place).and_then(|own| own.item);
            modules.push(Module { item, ..Module::new(package.clone(), name.clone(), place.file) });
            modules.len() - 1
        });
        let module = &mut modules[position];
        let visits = visits.entry(place).or_default();
        *visits += 1;
        if *visits > MAX_PATHS_TO_MODULE {
            let message =
                format!("More than {MAX_PATHS_TO_MODULE} paths lead to this module, so this one is not listed");
            module.gaps.push(Gap::new(place.file, Site::File, BoundaryKind::EvaluationLimit, message));
            continue;
        }
        for offer in tree.offers(place, &mut module.gaps) {
            let conditions = joined(&conditions, offer.conditions);
            let (file, target) = match offer.what {
                Offered::Module(child) if chain.contains(&child) => continue,
                Offered::Module(child) => {
                    let (name, chain) = (format_compact!("{name}::{}", offer.name), [&chain[..], &[child]].concat());
                    pending.push_back(Route { name, chain, conditions });
                    continue;
                }
                Offered::Item(entity) => (entity.file, Target::Item(entity.item)),
                Offered::Outside(file, site, origin) => (file, Target::Outside(site, origin)),
            };
            module.exports.push(Export { conditions, ..Export::new(&offer.name, file, target) });
        }
    }
    modules
}

/// Both lists of conditions as one sorted set.
fn joined(known: &[Name], more: impl IntoIterator<Item = impl Into<Name>>) -> Vec<Name> {
    let mut all: Vec<Name> = known.iter().cloned().chain(more.into_iter().map(Into::into)).collect();
    all.sort();
    all.dedup();
    all
}
