//! What consumers can import.

mod augmentations;
mod entries;
mod lister;
mod names;

use codeatlas_db::Repo;
use rustc_hash::FxHashSet;

use self::lister::Lister;
use self::names::Names;
use super::locate::Locator;
use crate::surface::{Export, Module};

pub(super) fn modules(repo: Repo<'_>) -> Vec<Module> {
    let locator = Locator::new(repo);
    let names = Names::new(locator);
    let entries = entries::all(locator);
    if entries.is_empty() {
        return Vec::new();
    }
    let added = augmentations::all(locator, &names);
    let mut listers: Vec<Lister> = entries.into_iter().map(|entry| Lister::of(&names, &added, entry)).collect();
    let exports = listers.iter().flat_map(|lister| &lister.module.exports);
    let importable: FxHashSet<_> = exports.filter_map(Export::item).collect();
    listers.iter_mut().for_each(|lister| lister.add_supporting(&importable));
    listers.into_iter().map(Lister::finish).collect()
}
