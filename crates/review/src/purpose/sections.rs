//! The definitions that can have a contract, with what they are known to do.

use codeatlas_code::api::Effects;
use codeatlas_db::{FileId, Repo};
use codeatlas_graph::projects::Projects;
use codeatlas_model::contract::{Effect, EffectKind, SymbolKind};
use codeatlas_model::facts::outline::{Item, Outline};
use rustc_hash::{FxHashMap, FxHashSet};

/// A function, a method or a type.
pub struct Section<'db> {
    pub item: &'db Item,
    pub symbol: String,
    /// Its own, and one of each further kind that the code it uses has. A type has those of its methods.
    pub effects: Vec<Effect>,
}

impl Section<'_> {
    pub fn is_type(&self) -> bool {
        self.item.contract.callable.is_none()
    }
}

/// For each file, in source order. Call it outside queries.
pub fn sections<'db>(repo: Repo<'db>, files: &[FileId]) -> Vec<Vec<Section<'db>>> {
    repo.prepare::<Outline>(files.iter().copied());
    let items = files.iter().flat_map(|&file| definitions(repo.outline(file)).map(move |item| (file, item)));
    let mut effects = Effects::new(repo, &Projects::new(repo), items);
    let of_file = |&file: &FileId| {
        let section = |item: &'db Item| {
            let effects =
                effects.complete(file, item, &item.contract).callable.map(|own| own.effects).unwrap_or_default();
            Section { item, symbol: item.symbol(), effects }
        };
        let mut all: Vec<Section> = definitions(repo.outline(file)).map(section).collect();
        let mut of_members: FxHashMap<&str, Vec<Effect>> = FxHashMap::default();
        for member in all.iter().filter(|own| !own.item.qualifier.is_empty()) {
            let item: &'db Item = member.item;
            of_members.entry(item.qualifier.as_str()).or_default().extend_from_slice(&member.effects);
        }
        for own in all.iter_mut().filter(|own| own.is_type()) {
            own.effects = of_members.remove(own.symbol.as_str()).unwrap_or_default();
        }
        all
    };
    files.iter().map(of_file).collect()
}

/// Of several with one name, or on one line, only the first has a place for a block.
pub(super) fn definitions(outline: &Outline) -> impl Iterator<Item = &Item> {
    use SymbolKind::{Class, Constructor, Enum, Function, Interface, Method, Struct, Trait, Type};
    let (mut names, mut lines) = (FxHashSet::default(), FxHashSet::default());
    outline.items.iter().filter(move |item| {
        let owner = item.parent.map(|own| outline.item(own));
        matches!(item.contract.kind, Function | Method | Constructor | Class | Struct | Enum | Trait | Interface)
            && !(item.test || item.hidden)
            && owner.is_none_or(|own| {
                !matches!(own.contract.kind, Interface | Type) && own.span.line != item.span.first_line
            })
            && names.insert(item.symbol())
            && lines.insert(item.span.first_line)
    })
}

pub(super) fn kinds<'a>(effects: impl IntoIterator<Item = &'a Effect>) -> Vec<EffectKind> {
    effects.into_iter().map(|own| own.kind).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
