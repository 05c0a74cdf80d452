//! The members of exported types, from `impl` blocks anywhere in their crate, and the types that signatures leak.

use std::rc::Rc;

use codeatlas_model::contract::{Contract, Modifier, SymbolKind};
use codeatlas_model::facts::outline::Item;
use codeatlas_model::facts::rust::{Namespace, segments};
use codeatlas_model::{BoundaryKind, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::offers::{gap, is_offered};
use super::tree::Tree;
use super::{Entity, joined};
use crate::rust::modules::Place;
use crate::rust::names::Def;
use crate::surface::{Export, Exposure, Gap, Module, Target, types_of_calls};

/// Derives that write one `impl` of the trait of their name, whichever crate they come from.
const BUILT_IN_DERIVES: &[&str] =
    &["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];

/// Names that many crates and modules declare, so that one type often has an `impl` for each of several.
const COMMON_NAMES: &[&str] = &["Error", "Write"];

struct Members<'t, 'db> {
    tree: &'t mut Tree<'db>,
    /// The modules of the library being listed.
    own: FxHashSet<Place>,
    importable: FxHashSet<Entity>,
    /// The types that cannot be imported and that signatures name, in the order in which they were met.
    supporting: Vec<Entity>,
    met: FxHashSet<Entity>,
    /// The roots of the crates whose blocks and macro calls have been sorted.
    sorted: FxHashSet<Place>,
    blocks: FxHashMap<Entity, Vec<Entity>>,
    /// The macro calls, by crate and by each type that their tokens name.
    calls: FxHashMap<(Place, &'db str), Vec<Entity>>,
    /// Traits with an `impl` for a type parameter.
    blanket: FxHashSet<Entity>,
}

/// Adds members to the modules of one library, and supporting types to the first.
pub(super) fn add(tree: &mut Tree<'_>, modules: &mut [Module]) {
    let importable: FxHashSet<Entity> =
        modules.iter().flat_map(|module| &module.exports).filter_map(entity_of).collect();
    let own = tree.enter(modules[0].file).iter().copied().collect();
    let (supporting, sorted, blocks, calls, blanket) = Default::default();
    let met = importable.clone();
    let mut members = Members { tree, own, importable, supporting, met, sorted, blocks, calls, blanket };
    for module in modules.iter_mut() {
        for export in std::mem::take(&mut module.exports) {
            members.list(export, module);
        }
    }
    let mut done = 0;
    while let Some(&entity) = members.supporting.get(done) {
        done += 1;
        let export = Export::new(&members.tree.item(entity).name, entity.file, Target::Item(entity.item));
        let conditions = members.tree.home(entity).map(|home| home.conditions.clone()).unwrap_or_default();
        members.list(Export { exposure: Exposure::Supporting, conditions, ..export }, &mut modules[0]);
    }
}

fn entity_of(export: &Export) -> Option<Entity> {
    export.item().map(|(file, item)| Entity { file, item })
}

impl<'db> Members<'_, 'db> {
    /// Adds an export with all its members.
    fn list(&mut self, mut export: Export, module: &mut Module) {
        let Some(entity) = entity_of(&export) else { return module.exports.push(export) };
        let item = self.tree.item(entity);
        self.meet_types(entity);
        let kind = item.contract.kind;
        if matches!(
            kind,
            SymbolKind::Struct | SymbolKind::Enum | SymbolKind::Union | SymbolKind::Trait | SymbolKind::Type
        ) {
            let root = self.sort_crate_of(entity);
            for block in self.blocks.get(&entity).cloned().unwrap_or_default() {
                self.block(&export, block, module);
            }
            let calls = root.and_then(|root| self.calls.get(&(root, item.name.as_str())));
            for call in calls.cloned().unwrap_or_default() {
                module.gaps.push(self.macro_gap(&export, call));
            }
        }
        if kind == SymbolKind::Trait && self.is_sealed(entity) {
            export.modifiers.push(Modifier::Sealed);
        }
        self.list_members(&export, entity, &[], module);
        module.exports.push(export);
    }

    /// Adds what stands in `holder` to `owner`.
    fn list_members(&mut self, owner: &Export, holder: Entity, conditions: &[Name], module: &mut Module) {
        let block = self.tree.item(holder);
        // The methods of a trait's `impl` are those of the trait.
        let types_only = block.contract.kind == SymbolKind::Implementation && !block.hidden;
        for member in self.tree.members(holder) {
            let item = self.tree.item(member);
            match item.contract.kind {
                SymbolKind::Macro if block.contract.kind == SymbolKind::Macro && !block.hidden => {}
                SymbolKind::Macro if !types_only && !item.test => {
                    let Some(home) = self.tree.home(member) else { continue };
                    if self.tree.names_in_doubt(member).is_some() || block.contract.kind == SymbolKind::Trait {
                        module.gaps.push(self.macro_gap(owner, member));
                    }
                    let conditions = joined(conditions, self.tree.conditions_given_by(home.place, item));
                    self.list_members(owner, member, &conditions, module);
                }
                SymbolKind::Implementation => self.derive(owner, member, module),
                kind if is_offered(item) && (!types_only || kind == SymbolKind::Type) => {
                    let export = member_export(owner, &item.name, member, conditions);
                    self.meet_types(member);
                    self.list_members(&export, member, &[], module);
                    module.exports.push(export);
                }
                _ => {}
            }
        }
    }

    fn derive(&mut self, owner: &Export, derive: Entity, module: &mut Module) {
        let (item, Some(home)) = (self.tree.item(derive), self.tree.home(derive)) else { return };
        let path = item.contract.bases.first().map_or("", |base| &base.text);
        let name = item.name.trim_start_matches("impl ");
        let is_implied = name == "Display" || name.starts_with("From<");
        if !(BUILT_IN_DERIVES.contains(&name) || is_implied || self.tree.names.is_plain_derive(home.place, path)) {
            let message = format!("The derive `{path}` may add members to this type");
            module.gaps.push(Gap { owner: owner.name.clone(), ..gap(derive.file, item, BoundaryKind::Macro, message) });
        }
        let name = self.distinct_name(home.place, item);
        module.exports.push(member_export(owner, &name, derive, &[]));
    }

    fn block(&mut self, owner: &Export, block: Entity, module: &mut Module) {
        let (item, Some(home)) = (self.tree.item(block), self.tree.home(block)) else { return };
        if item.hidden {
            return self.list_members(owner, block, &home.conditions, module);
        }
        // No consumer can use an `impl` whose header names something that it never meets.
        let header = item.contract.bases.iter().chain(&item.contract.declared_type).flat_map(|own| paths(&own.text));
        let named: Vec<Entity> = header.flat_map(|path| self.resolve(home.place, &item.contract, path)).collect();
        let is_usable = named.into_iter().all(|named| {
            Some(named) == entity_of(owner) || self.importable.contains(&named) || {
                let item = self.tree.item(named);
                item.contract.kind == SymbolKind::Type || (is_offered(item) && !self.is_own(named))
            }
        });
        if is_usable && !item.internal {
            let mut name = self.distinct_name(home.place, item);
            if !name.contains(" for ") && entity_of(owner).is_some_and(|own| self.tree.item(own).name != item.qualifier)
            {
                name.extend([" for ", &item.qualifier]);
            }
            let export = member_export(owner, &name, block, &home.conditions);
            self.list_members(&export, block, &[], module);
            module.exports.push(export);
        }
    }

    /// The name of an `impl`, in which `Error` has become `io::Error` or `serde_json::Error`.
    fn distinct_name(&mut self, place: Place, item: &Item) -> String {
        let header = item.contract.bases.iter().chain(&item.contract.declared_type).flat_map(|own| paths(&own.text));
        let mut written =
            header.filter(|path| segments(path).next_back().is_some_and(|last| COMMON_NAMES.contains(&last)));
        let mut name = String::new();
        for piece in item.name.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
            if let Some(path) = COMMON_NAMES.contains(&word).then(|| written.next()).flatten()
                && (word, name.as_str()) != ("Error", "impl ")
                && let [Def::Outside(origin), ..] = &*self.tree.names.resolve(place, path, Namespace::Type)
            {
                let module = segments(origin).rev().nth(1).filter(|_| origin.starts_with("std::"));
                name.extend([module.or(segments(origin).next()).unwrap_or(""), "::"]);
            }
            name.push_str(piece);
        }
        name
    }

    fn macro_gap(&mut self, owner: &Export, call: Entity) -> Gap {
        let item = self.tree.item(call);
        let message = format!("The macro `{}!` may add members to `{}`", item.name, owner.name);
        Gap { owner: owner.name.clone(), ..gap(call.file, item, BoundaryKind::Macro, message) }
    }

    /// Sorts the `impl` blocks and macro calls of an item's crate by type, and returns the crate's root.
    fn sort_crate_of(&mut self, entity: Entity) -> Option<Place> {
        let places: Rc<[Place]> = self.tree.library_of(entity.file);
        let root = *places.first()?;
        if !self.sorted.insert(root) {
            return Some(root);
        }
        let inside: FxHashSet<Place> = places.iter().copied().collect();
        for &place in places.iter() {
            for &entity in self.tree.module(place).iter().flat_map(|contents| &contents.items) {
                let item = self.tree.item(entity);
                if item.contract.kind == SymbolKind::Implementation {
                    for owner in self.owners(entity, &inside) {
                        self.blocks.entry(owner).or_default().push(entity);
                    }
                } else if item.contract.kind == SymbolKind::Macro && item.hidden {
                    for name in self.tree.types_in_doubt(entity) {
                        self.calls.entry((root, name)).or_default().push(entity);
                    }
                }
            }
        }
        Some(root)
    }

    /// Where a block is listed: with the first type of its crate in its subject, or else with its trait, or else with
    /// the first such type among the trait's arguments.
    fn owners(&mut self, block: Entity, inside: &FxHashSet<Place>) -> Vec<Entity> {
        let (contract, Some(home)) = (&self.tree.item(block).contract, self.tree.home(block)) else {
            return Vec::new();
        };
        let header = contract.declared_type.iter().chain(&contract.bases).flat_map(|own| paths(&own.text));
        for path in header.filter(|path| !is_parameter(contract, path)) {
            let named = self.tree.names.resolve(home.place, path, Namespace::Type);
            let meant = self.tree.names.without_aliases(&named);
            let mut owners = self.entities(&meant);
            owners.retain(|&owner| self.tree.home(owner).is_some_and(|home| inside.contains(&home.place)));
            if !owners.is_empty() {
                if contract.declared_type.as_ref().is_some_and(|subject| is_parameter(contract, &subject.text)) {
                    self.blanket.extend(&owners);
                }
                return owners;
            }
        }
        Vec::new()
    }

    /// Whether it has a supertrait that consumers can neither name nor get from a blanket `impl`, or a member that they
    /// must write and cannot.
    fn is_sealed(&mut self, entity: Entity) -> bool {
        if self.tree.members(entity).into_iter().any(|member| self.is_unwritable(member)) {
            return true;
        }
        let (mut pending, mut seen) = (vec![entity], FxHashSet::default());
        while let Some(current) = pending.pop() {
            let (contract, Some(home)) = (&self.tree.item(current).contract, self.tree.home(current)) else { continue };
            for path in contract.bases.iter().filter_map(|base| paths(&base.text).next()) {
                for base in self.resolve(home.place, contract, path).into_iter().filter(|base| seen.insert(*base)) {
                    if self.is_own(base) && !self.importable.contains(&base) && !self.blanket.contains(&base) {
                        return true;
                    }
                    pending.push(base);
                }
            }
        }
        false
    }

    /// Whether a required member of a trait is hidden, or has a type that consumers cannot name.
    fn is_unwritable(&mut self, member: Entity) -> bool {
        let item = self.tree.item(member);
        let is_unnamed = |this: &mut Self, named: Entity| {
            !this.importable.contains(&named) && this.tree.item(named).contract.kind != SymbolKind::Type
        };
        item.contract.has(Modifier::Abstract)
            && (item.internal || self.own_types(member).into_iter().any(|named| is_unnamed(self, named)))
    }

    /// Notes the types in an item's contract that consumers get values of, and cannot name.
    fn meet_types(&mut self, entity: Entity) {
        for named in self.own_types(entity) {
            if is_offered(self.tree.item(named)) && self.met.insert(named) {
                self.supporting.push(named);
            }
        }
    }

    /// The types of this library that an item's contract names.
    fn own_types(&mut self, entity: Entity) -> Vec<Entity> {
        let (contract, Some(home)) = (&self.tree.item(entity).contract, self.tree.home(entity)) else {
            return Vec::new();
        };
        let written = contract.declared_type.iter().chain(types_of_calls(contract)).flat_map(|own| paths(&own.text));
        let mut types: Vec<Entity> = written.flat_map(|path| self.resolve(home.place, contract, path)).collect();
        types.retain(|named| self.is_own(*named));
        types
    }

    fn resolve(&mut self, place: Place, contract: &Contract, path: &str) -> Vec<Entity> {
        if is_parameter(contract, path) {
            return Vec::new();
        }
        let defs = self.tree.names.resolve(place, path, Namespace::Type);
        self.entities(&defs)
    }

    fn entities(&mut self, defs: &[Def]) -> Vec<Entity> {
        defs.iter().filter_map(|def| self.tree.entity(def.item()?)).collect()
    }

    fn is_own(&mut self, entity: Entity) -> bool {
        self.tree.home(entity).is_some_and(|home| self.own.contains(&self.tree.names.module_of(home.place)))
    }
}

fn member_export(owner: &Export, name: &str, member: Entity, conditions: &[Name]) -> Export {
    let export = owner.member(name, member.file, Target::Item(member.item));
    Export { conditions: joined(&export.conditions, conditions.iter().cloned()), ..export }
}

fn is_parameter(contract: &Contract, path: &str) -> bool {
    let signatures = contract.callable.iter().flat_map(|callable| &callable.signatures);
    signatures.flat_map(|own| &own.type_parameters).chain(&contract.type_parameters).any(|own| own.name == path)
}

/// The paths in a type that end in the name of a type or trait.
fn paths(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | ':' | '\'')));
    words.filter(|word| !matches!(*word, "" | "mut" | "dyn" | "impl" | "const" | "for") && !word.starts_with('\''))
}
