//! Lists the names of one module, their members, and the types that their signatures need.

use std::collections::VecDeque;

use codeatlas_db::FileId;
use codeatlas_model::contract::{Modifier, SymbolKind};
use codeatlas_model::facts::js::LinkRole;
use codeatlas_model::facts::outline::ItemId;
use codeatlas_model::facts::{Site, Visibility};
use codeatlas_model::{BoundaryKind, Name};
use rustc_hash::FxHashSet;

use super::augmentations::{Augmentations, Located};
use super::entries::Entry;
use super::names::{Found, Names, Place};
use crate::surface::{Export, Exposure, Gap, Module, Target};

/// Namespaces that hold each other can multiply the names without end.
const MAX_EXPORTS: usize = 500_000;
const MAX_NESTING: usize = 32;

pub(super) struct Lister<'n, 'db> {
    pub module: Module,
    names: &'n Names<'db>,
    augmentations: &'n Augmentations,
    /// What is being listed, outermost first.
    open: Vec<Place>,
    /// Items whose signatures are still to be searched for supporting types.
    unsearched: VecDeque<Located>,
    /// Bases whose members cannot be listed as inherited.
    opaque_bases: Vec<Located>,
    exposure: Exposure,
    conditions: Vec<Name>,
}

impl<'n, 'db> Lister<'n, 'db> {
    pub fn of(names: &'n Names<'db>, augmentations: &'n Augmentations, entry: Entry) -> Lister<'n, 'db> {
        let Entry { package, name, file, variants } = entry;
        let module = Module::new(package, name, file);
        let (unsearched, opaque_bases, conditions) = Default::default();
        let (open, exposure) = (vec![Place::File(file)], Exposure::Importable);
        let mut lister = Lister { module, names, augmentations, open, unsearched, opaque_bases, exposure, conditions };
        let mut listed = FxHashSet::default();
        lister.file(file, None, false, &mut listed);
        for (condition, variant) in variants {
            lister.conditions = vec![condition];
            lister.file(variant, None, false, &mut listed);
        }
        lister.conditions.clear();
        lister
    }

    pub fn add_supporting(&mut self, importable: &FxHashSet<Located>) {
        let (names, mut seen) = (self.names, FxHashSet::default());
        self.exposure = Exposure::Supporting;
        while let Some((file, id)) = self.unsearched.pop_front() {
            let mut needed = std::mem::take(&mut self.opaque_bases);
            for link in
                names.links(file, id).iter().filter(|link| matches!(link.role, LinkRole::Type | LinkRole::Value))
            {
                for found in names.follow(file, link, 0) {
                    let Place::Item(file, id) = found.place else { continue };
                    let kind = names.item(file, id).contract.kind;
                    let is_value = matches!(kind, SymbolKind::Function | SymbolKind::Constant | SymbolKind::Variable);
                    let fits = if link.role == LinkRole::Type { !is_value } else { !is_type(kind) };
                    // A member comes with its owner.
                    let owners = std::iter::successors(Some(id), |&own| names.item(file, own).parent);
                    let is_importable = importable.contains(&(file, id));
                    // What stands in a `declare module` is listed with the interface that it adds to.
                    let outermost = owners.last().filter(|own| !names.item(file, *own).name.is_empty());
                    needed.extend(outermost.filter(|_| fits && !is_importable).map(|outermost| (file, outermost)));
                }
            }
            for (file, id) in needed.into_iter().filter(|own| !importable.contains(own) && seen.insert(*own)) {
                self.add(None, &names.item(file, id).name, Found::of(Place::Item(file, id)), false);
            }
        }
    }

    pub fn finish(mut self) -> Module {
        let mut seen = FxHashSet::default();
        self.module.gaps.retain(|gap| seen.insert((gap.file, gap.site, gap.owner.clone())));
        self.module
    }

    fn file(&mut self, file: FileId, owner: Option<&Export>, type_only: bool, listed: &mut FxHashSet<Name>) {
        let (names, offer) = (self.names, self.names.offer(file));
        offer.gaps.iter().for_each(|gap| self.add_gap(owner, gap.clone()));
        for name in offer.names.keys().filter(|name| listed.insert((*name).clone())) {
            for found in names.export(file, name, 0) {
                self.add(owner, name, Found { type_only: found.type_only || type_only, ..found }, false);
            }
        }
        let has_default = listed.contains("default");
        for found in offer.assigning.iter().flat_map(|&assigning| names.assigned(assigning, 0)) {
            match found.place {
                Place::Item(file, id) if self.is_namespace(file, id) => self.members(owner, (file, id), listed),
                _ if !has_default => {
                    listed.insert("default".into());
                    self.add(owner, "default", found, false);
                }
                _ => {}
            }
        }
    }

    /// Whether an item is nothing but its members.
    fn is_namespace(&self, file: FileId, id: ItemId) -> bool {
        let contract = &self.names.item(file, id).contract;
        let is_object = contract.declared_type.is_none() && contract.value.is_none();
        matches!(contract.kind, SymbolKind::Module | SymbolKind::Constant | SymbolKind::Variable) && is_object
    }

    fn add(&mut self, owner: Option<&Export>, name: &str, written: Found, inherited: bool) {
        let names = self.names;
        let mut modifiers = Vec::new();
        if let Place::Item(file, id) = written.place {
            let item = names.item(file, id);
            if item.internal && (self.exposure == Exposure::Importable || owner.is_some()) {
                return;
            }
            let kept = [Modifier::Deprecated, Modifier::Static].into_iter().filter(|own| item.contract.has(*own));
            modifiers.extend(kept.filter(|_| names.unaliased(written.clone(), 0) != written));
        }
        let Found { place, type_only } = names.unaliased(written, 0);
        let (file, target) = match &place {
            Place::Item(file, id) => (*file, Target::Item(*id)),
            Place::File(file) => (*file, Target::Namespace),
            Place::Outside(file, import, path) => {
                let specifier = &names.repo.imports(*file)[import.0 as usize].specifier;
                let origin =
                    if path.is_empty() { specifier.clone() } else { format!("{specifier}#{}", path.join(".")).into() };
                (*file, Target::Outside(Site::Import(*import), origin))
            }
        };
        let has_value = !matches!(place, Place::Item(file, id) if is_type(names.item(file, id).contract.kind));
        // What a dependency offers may be a type anyway.
        modifiers
            .extend((type_only && has_value && !matches!(place, Place::Outside(..))).then_some(Modifier::TypeOnly));
        let export =
            owner.map_or_else(|| Export::new(name, file, target.clone()), |own| own.member(name, file, target.clone()));
        let export =
            Export { modifiers, inherited, exposure: self.exposure, conditions: self.conditions.clone(), ..export };
        self.module.exports.push(export.clone());
        if self.open.contains(&place) {
            return;
        }
        if self.open.len() > MAX_NESTING || self.module.exports.len() > MAX_EXPORTS {
            let message = format!("Names nest deeper than {MAX_NESTING} levels, or are more than {MAX_EXPORTS}");
            return self.add_gap(None, Gap::new(file, Site::File, BoundaryKind::NestingTooDeep, message));
        }
        self.open.push(place.clone());
        match place {
            Place::Item(file, id) => self.members(Some(&export), (file, id), &mut FxHashSet::default()),
            Place::File(file) => self.file(file, Some(&export), type_only, &mut FxHashSet::default()),
            Place::Outside(..) => {}
        }
        self.open.pop();
    }

    /// Adds the members of an item, and then those of its bases that nothing nearer hides.
    fn members(&mut self, owner: Option<&Export>, start: Located, listed: &mut FxHashSet<Name>) {
        let (names, mut seen, mut pending) = (self.names, FxHashSet::from_iter([start]), vec![start]);
        let is_class = |(file, id): Located| names.item(file, id).contract.kind == SymbolKind::Class;
        while let Some((file, id)) = pending.pop() {
            self.unsearched.push_back((file, id));
            if names.item(file, id).parent.is_none() {
                names.unparsed(file).into_iter().for_each(|gap| self.add_gap(owner, gap));
            }
            for &(_, line) in names.outline(file).js.computed.iter().filter(|(own, _)| *own == Some(id)) {
                let message = "Members come from an expression here, and cannot be listed";
                self.add_gap(owner, Gap::new(file, Site::Line(line), BoundaryKind::Reflection, message));
            }
            let augmentations = self.augmentations;
            let added = |to: Located| augmentations.get(&to).map_or(&[][..], Vec::as_slice);
            let (merged, inherited) = (added((file, id)), (file, id) != start && !added(start).contains(&(file, id)));
            let members = names.members(file, id);
            for &member in &members {
                let item = names.item(file, member);
                let is_static = item.contract.has(Modifier::Static) || item.contract.kind == SymbolKind::Constructor;
                let is_passed = !inherited || !is_static || (is_class(start) && is_class((file, id)));
                if item.visibility != Visibility::Private && is_passed && !listed.contains(&item.name) {
                    self.add(owner, &item.name, Found::of(Place::Item(file, member)), inherited);
                }
            }
            listed.extend(members.iter().map(|&member| names.item(file, member).name.clone()));
            for link in names.links(file, id).iter().filter(|link| link.role == LinkRole::Extends).rev() {
                let found = names.follow(file, link, 0).into_iter().map(|found| names.unaliased(found, 0).place);
                let takes_type =
                    matches!(names.item(file, id).contract.kind, SymbolKind::Interface | SymbolKind::Component);
                let is_other = |place: &Place| matches!(*place, Place::Item(file, id) if is_type(names.item(file, id).contract.kind) != takes_type);
                let Some(base) = found.min_by_key(is_other) else { continue };
                if let Place::Item(base_file, base_id) = base {
                    let (base, contract) = ((base_file, base_id), &names.item(base_file, base_id).contract);
                    if contract.declared_type.is_none() && contract.value.is_none() {
                        pending.extend(seen.insert(base).then_some(base));
                        continue;
                    }
                    self.opaque_bases.push(base);
                }
                let from = link.specifier.iter().chain(&link.path).map(Name::as_str).collect::<Vec<_>>().join(".");
                let message = format!("The members that come from `{from}` cannot be listed");
                let site = Site::Line(names.item(file, id).span.line);
                self.add_gap(owner, Gap::new(file, site, BoundaryKind::OutsideExports, message));
            }
            // They come before the bases, whose members they may hide.
            pending.extend(merged.iter().rev().filter(|own| seen.insert(**own)));
        }
    }

    fn add_gap(&mut self, owner: Option<&Export>, gap: Gap) {
        self.module.gaps.push(Gap { owner: owner.map(|owner| owner.name.clone()).unwrap_or_default(), ..gap });
    }
}

fn is_type(kind: SymbolKind) -> bool {
    matches!(kind, SymbolKind::Interface | SymbolKind::Type)
}
