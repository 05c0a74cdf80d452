//! The members of exported classes, and the private types that signatures lead to.

use codeatlas_db::FileId;
use codeatlas_model::contract::{Contract, Shape, SymbolKind, Type};
use codeatlas_model::facts::outline::TYPE_VARIABLE;
use codeatlas_model::facts::{Site, Visibility};
use codeatlas_model::{BoundaryKind, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::offers::Found;
use super::{Builder, Place};
use crate::python::link::names::Meaning;
use crate::surface::{Export, Exposure, Gap, Module, Target, types_of_calls};

/// How many bases are followed from one class.
const MAX_ANCESTORS: usize = 200;
/// Classes inside classes are listed to this depth, which also ends the listing of one that inherits itself.
const MAX_NESTING: usize = 4;

/// Special names that every object answers to, or that no user calls.
#[rustfmt::skip]
const UNLISTED: &[&str] = &[
    "__annotations__", "__del__", "__dict__", "__dir__", "__doc__", "__getstate__", "__module__", "__ne__",
    "__post_init__", "__reduce__", "__reduce_ex__", "__repr__", "__setstate__", "__sizeof__", "__slots__", "__str__",
    "__weakref__",
];
/// Bases from outside the repository that add nothing which a subclass would also declare.
#[rustfmt::skip]
const EMPTY_BASES: &[&str] = &[
    "ABC", "Enum", "Flag", "Generic", "IntEnum", "IntFlag", "NamedTuple", "Protocol", "StrEnum", "TypedDict",
    "BaseException", "Exception", "AssertionError", "KeyError", "LookupError", "NotImplementedError", "RuntimeError",
    "TypeError", "ValueError", "Warning", "DeprecationWarning", "FutureWarning", "RuntimeWarning", "UserWarning",
];

impl Builder<'_> {
    /// Adds an export with all its members.
    pub(super) fn add_item(&mut self, module: &mut Module, export: Export, place: Place) {
        if is_class(&self.item(place).contract) && export.name.matches('.').count() < MAX_NESTING {
            let (lineage, foreign) = self.lineage(place);
            let mut members: FxHashMap<&str, (Place, bool)> = FxHashMap::default();
            let mut order = Vec::new();
            for &(file, class) in &lineage {
                for id in self.indexed(file).members[class.0 as usize].clone() {
                    let (name, own) = (self.item((file, id)).name.as_str(), ((file, id), (file, class) != place));
                    // A bare assignment only sets what a base declares.
                    let is_bare =
                        |contract: &Contract| contract.kind == SymbolKind::Field && contract.signature == name;
                    match members.get(name) {
                        None => order.push(name),
                        Some(&(nearer, _))
                            if is_bare(&self.item(nearer).contract) && !is_bare(&self.item(own.0).contract) => {}
                        Some(_) => continue,
                    }
                    members.insert(name, own);
                }
            }
            for (place, inherited) in order.iter().map(|name| members[name]) {
                let item = self.item(place);
                if item.visibility == Visibility::Public && !item.internal && !UNLISTED.contains(&item.name.as_str()) {
                    let member = Export { inherited, ..export.member(&item.name, place.0, Target::Item(place.1)) };
                    self.add_item(module, member, place);
                }
            }
            let reason = match foreign {
                Some(base) => {
                    Some(format!("`{}` also has the members of `{base}`, which is not in the repository", export.name))
                }
                None => members
                    .contains_key("__getattr__")
                    .then(|| format!("`__getattr__` may give `{}` any member", export.name)),
            };
            let (file, site) = (place.0, Site::Line(self.item(place).span.line));
            module.gaps.extend(reason.map(|message| Gap {
                file,
                site,
                kind: BoundaryKind::Reflection,
                owner: export.name.clone(),
                message,
            }));
        }
        module.exports.push(export);
    }

    /// Adds the types that the module's signatures name and that no module offers.
    pub(super) fn add_supporting(&mut self, module: &mut Module, importable: &FxHashSet<Place>) {
        let mut taken: FxHashSet<Name> = module.exports.iter().map(|export| export.name.clone()).collect();
        let (mut seen, mut next) = (FxHashSet::default(), 0);
        while let Some(export) = module.exports.get(next) {
            next += 1;
            let Some((file, id)) = export.item() else { continue };
            let contract = &self.item((file, id)).contract;
            // The members of a private base are already listed as inherited.
            let in_bases = contract.bases.iter().flat_map(|base| &base.parts);
            let mut pending: Vec<&Type> =
                types_of_calls(contract).chain(&contract.declared_type).chain(in_bases).collect();
            while let Some(own) = pending.pop() {
                pending.extend(&own.parts);
                if own.shape != Shape::Named || !seen.insert((file, head(own))) {
                    continue;
                }
                let Some(Found::Item(place)) = self.resolve(file, head(own)) else { continue };
                let item = self.item(place);
                let is_type = match item.contract.kind {
                    SymbolKind::Type => item.contract.declared_type.is_some() && !is_type_variable(&item.contract),
                    _ => is_class(&item.contract),
                };
                if is_type && item.parent.is_none() && !importable.contains(&place) && taken.insert(item.name.clone()) {
                    let export = Export::new(&item.name, place.0, Target::Item(place.1));
                    self.add_item(module, Export { exposure: Exposure::Supporting, ..export }, place);
                }
            }
        }
    }

    /// A class and its ancestors in the order in which members are looked up, and the first base that is unknown.
    fn lineage(&mut self, class: Place) -> (Vec<Place>, Option<Name>) {
        let (mut visits, mut pending, mut foreign) = (Vec::new(), vec![class], None);
        while let Some(place) = pending.pop().filter(|_| visits.len() < MAX_ANCESTORS) {
            visits.push(place);
            for base in self.item(place).contract.bases.iter().rev() {
                match self.resolve(place.0, head(base)) {
                    Some(Found::Item(parent)) if parent != place && is_class(&self.item(parent).contract) => {
                        pending.push(parent);
                    }
                    _ if EMPTY_BASES.contains(&head(base).rsplit('.').next().unwrap_or("")) => {}
                    _ => foreign = foreign.or(Some(Name::from(head(base)))),
                }
            }
        }
        // A base that several others share comes after all of them.
        let mut seen = FxHashSet::from_iter([class]);
        let mut lineage: Vec<Place> =
            visits.into_iter().rev().filter(|&place| seen.insert(place)).chain([class]).collect();
        lineage.reverse();
        (lineage, foreign)
    }

    /// What a dotted name means at the top of a file.
    fn resolve(&mut self, file: FileId, dotted: &str) -> Option<Found> {
        let path: Vec<Name> = dotted.split('.').map(Name::from).collect();
        let start = self.names.global(file, &path[0]);
        let ends = self.names.walk(&start, &path[1..]);
        let rest = ends.first()?.1;
        let meanings: Vec<Meaning> =
            ends.into_iter().filter(|(_, own)| *own == rest).map(|(meaning, _)| meaning).collect();
        match self.choose(&meanings, 4)? {
            Found::Item(outer) => {
                rest.iter().try_fold(outer, |(file, id), name| self.find(file, Some(id), name)).map(Found::Item)
            }
            other => Some(other),
        }
    }
}

pub(super) fn is_type_variable(contract: &Contract) -> bool {
    contract.attributes.iter().any(|own| own == TYPE_VARIABLE)
}

fn is_class(contract: &Contract) -> bool {
    matches!(contract.kind, SymbolKind::Class | SymbolKind::Enum)
}

/// The name of a type without its arguments.
fn head(own: &Type) -> &str {
    own.text.trim_start_matches("Annotated[").split(['[', ',', '(']).next().unwrap_or("")
}
