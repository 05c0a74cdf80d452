//! Follows a name through exports, imports and aliases to the items behind it.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::contract::SymbolKind;
use codeatlas_model::facts::js::{self, Link, LinkRole, ModuleSystem, Target};
use codeatlas_model::facts::outline::{Item, ItemId, Outline};
use codeatlas_model::facts::{Base, ImportId, InterfaceDetails, Site};
use codeatlas_model::{BoundaryKind, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::preferred;
use crate::js::locate::Locator;
use crate::resolution::{Resolution, resolved};
use crate::surface::Gap;

/// Longer chains of re-exports and aliases lead nowhere.
const MAX_HOPS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Item(FileId, ItemId),
    File(FileId),
    /// With the specifier, and the path from that module.
    Outside(FileId, ImportId, Vec<Name>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Found {
    pub place: Place,
    pub type_only: bool,
}

/// The names that a file exports, with those of its `export *` statements.
#[derive(Default)]
pub(super) struct Offer {
    /// Each with the file that names it, and whether it comes by an `export type *`.
    pub names: BTreeMap<Name, (FileId, bool)>,
    /// The files whose `module.exports` is a value that stands for the whole module.
    pub assigning: Vec<FileId>,
    pub gaps: Vec<Gap>,
}

/// The items of a file by owner.
struct Index<'db> {
    named: FxHashMap<(Option<ItemId>, &'db str), Vec<ItemId>>,
    members: Vec<Vec<ItemId>>,
}

pub(super) struct Names<'db> {
    pub repo: Repo<'db>,
    locator: Locator<'db>,
    outlines: RefCell<FxHashMap<FileId, &'db Outline>>,
    indexes: RefCell<FxHashMap<FileId, Rc<Index<'db>>>>,
    offers: RefCell<FxHashMap<FileId, Rc<Offer>>>,
    /// An entry is empty while it is being searched, which ends a cycle.
    found: RefCell<FxHashMap<(FileId, Name), Vec<Found>>>,
}

impl<'db> Names<'db> {
    pub fn new(locator: Locator<'db>) -> Names<'db> {
        let (outlines, indexes, offers, found) = Default::default();
        Names { repo: locator.repo, locator, outlines, indexes, offers, found }
    }

    pub fn outline(&self, file: FileId) -> &'db Outline {
        self.outlines.borrow_mut().entry(file).or_insert_with(|| self.repo.outline(file))
    }

    pub fn item(&self, file: FileId, id: ItemId) -> &'db Item {
        self.outline(file).item(id)
    }

    pub fn members(&self, file: FileId, id: ItemId) -> Vec<ItemId> {
        self.index(file).members[id.0 as usize].clone()
    }

    pub fn links(&self, file: FileId, id: ItemId) -> &'db [Link] {
        let links = &self.outline(file).js.links;
        &links[links.partition_point(|link| link.item < id)..links.partition_point(|link| link.item <= id)]
    }

    pub fn offer(&self, start: FileId) -> Rc<Offer> {
        if let Some(offer) = self.offers.borrow().get(&start) {
            return offer.clone();
        }
        let (mut offer, mut seen) = (Offer::default(), FxHashSet::from_iter([start]));
        // The nearest file that has a name hides the others. Each comes with whether its default is passed on.
        let mut pending = VecDeque::from([(start, false, true)]);
        while let Some((file, type_only, is_whole)) = pending.pop_front() {
            offer.gaps.extend(self.unparsed(file));
            let (Some(details), wiring) = (self.details(file), &self.outline(file).js) else { continue };
            let implicit = wiring.implicit_exports.iter().map(|&id| &self.item(file, id).name);
            for name in details.exports.iter().map(|(name, _)| name).chain(implicit) {
                if is_whole || name != "default" {
                    offer.names.entry(name.clone()).or_insert((file, type_only));
                }
            }
            let computed = wiring.computed.iter().filter(|(owner, _)| owner.is_none());
            let message = "Code adds exports here that cannot be listed";
            offer
                .gaps
                .extend(computed.map(|&(_, line)| Gap::new(file, Site::Line(line), BoundaryKind::Reflection, message)));
            let mut starred: Vec<(ImportId, bool)> = details.stars.iter().map(|&import| (import, false)).collect();
            for target in &details.assigned {
                match target.base {
                    Base::Import(import) if target.path.is_empty() => starred.push((import, is_whole)),
                    _ if offer.assigning.contains(&file) => {}
                    _ => offer.assigning.push(file),
                }
            }
            for (import, is_whole) in starred {
                let specifier = &self.repo.imports(file)[import.0 as usize].specifier;
                match self.imported(file, import) {
                    Some(next) if seen.insert(next) => {
                        pending.push_back((next, type_only || wiring.type_stars.contains(specifier), is_whole))
                    }
                    Some(_) => {}
                    None => {
                        let kind = match resolved(self.repo, file).import(import) {
                            Resolution::Unknown { kind, .. } => *kind,
                            _ => BoundaryKind::OutsideExports,
                        };
                        let message =
                            format!("All that `{specifier}` exports is passed on, and its source is not here");
                        offer.gaps.push(Gap::new(file, Site::Import(import), kind, message));
                    }
                }
            }
        }
        self.offers.borrow_mut().entry(start).or_insert(Rc::new(offer)).clone()
    }

    pub fn unparsed(&self, file: FileId) -> Option<Gap> {
        self.repo.spans(file).unparsed?;
        let unparsed = self.repo.uses(file).unparsed?;
        Some(Gap::new(file, Site::Unparsed, unparsed.kind, format!("This file {}", unparsed.message)))
    }

    /// What importing a name from a file gives.
    pub fn export(&self, file: FileId, name: &str, hops: usize) -> Vec<Found> {
        let key = (file, Name::from(name));
        if let Some(found) = self.found.borrow().get(&key) {
            return found.clone();
        }
        if hops > MAX_HOPS {
            return Vec::new();
        }
        self.found.borrow_mut().insert(key.clone(), Vec::new());
        let found = self.search(file, name, hops + 1);
        self.found.borrow_mut().insert(key, found.clone());
        found
    }

    fn search(&self, file: FileId, name: &str, hops: usize) -> Vec<Found> {
        let offer = self.offer(file);
        let Some(&(provider, by_type_star)) = offer.names.get(name) else {
            let assigned: Vec<Found> = offer.assigning.iter().flat_map(|&own| self.assigned(own, hops)).collect();
            let is_commonjs = self.details(file).is_some_and(|details| details.system == ModuleSystem::CommonJs);
            return match name {
                "default" if assigned.is_empty() && is_commonjs => vec![Found::of(Place::File(file))],
                "default" => assigned,
                _ => self.descend(assigned, &[name.into()], hops),
            };
        };
        let (exports, wiring) =
            (self.details(provider).map_or(&[][..], |own| &own.exports), &self.outline(provider).js);
        let named = exports[exports.partition_point(|(own, _)| own.as_str() < name)..].iter();
        let mut all: Vec<Found> = Vec::new();
        let targets =
            named.take_while(|(own, _)| own == name).flat_map(|(_, target)| self.target(provider, target, hops));
        let implicit = wiring.implicit_exports.iter().filter(|&&id| self.item(provider, id).name == name);
        for mut found in targets.chain(implicit.map(|&id| Found::of(Place::Item(provider, id)))) {
            found.type_only |= by_type_star || wiring.type_exports.iter().any(|own| own == name);
            if !all.contains(&found) {
                all.push(found);
            }
        }
        all
    }

    /// The value of `module.exports =` or `export =`.
    pub fn assigned(&self, file: FileId, hops: usize) -> Vec<Found> {
        let targets = self.details(file).into_iter().flat_map(|details| &details.assigned);
        targets.flat_map(|target| self.target(file, target, hops)).collect()
    }

    fn target(&self, file: FileId, target: &Target, hops: usize) -> Vec<Found> {
        match target.base {
            Base::Decl(decl) => {
                let start = self.declared(file, None, &self.repo.interface(file).decl(decl).name);
                self.descend(start, &target.path, hops)
            }
            Base::Import(import) => self.through(file, import, &target.path, hops),
            Base::Free(_) => Vec::new(),
        }
    }

    /// What a name in a contract stands for. A global stands for nothing.
    pub fn follow(&self, file: FileId, link: &Link, hops: usize) -> Vec<Found> {
        if let Some(specifier) = &link.specifier {
            let position = self.repo.imports(file).iter().position(|import| import.specifier == *specifier);
            return position.map_or(Vec::new(), |own| self.through(file, ImportId(own as u32), &link.path, hops));
        }
        let Some((first, rest)) = link.path.split_first() else { return Vec::new() };
        let owners = std::iter::successors(self.item(file, link.item).parent, |&own| self.item(file, own).parent);
        // Of the members of an owner, only those of a namespace are in scope.
        let is_visible = |found: &Found| {
            use SymbolKind::*;
            matches!(found.place, Place::Item(_, id) if (id != link.item || link.role != LinkRole::Alias)
                && !matches!(self.item(file, id).contract.kind, Field | Method | Property | Constructor | Variant))
        };
        let mut scopes = owners
            .map(Some)
            .chain([None])
            .map(|scope| self.declared(file, scope, first).into_iter().filter(is_visible).collect::<Vec<_>>());
        self.descend(scopes.find(|found| !found.is_empty()).unwrap_or_default(), rest, hops)
    }

    /// What an item stands for if it is another name for a function, class, namespace or constant, or else itself.
    pub fn unaliased(&self, mut found: Found, mut hops: usize) -> Found {
        while hops < MAX_HOPS
            && let Place::Item(file, id) = found.place
            && let Some(link) = self.links(file, id).first().filter(|link| link.role == LinkRole::Alias)
        {
            // A member of an alias is looked up through it, so a cycle of such aliases branches at each step.
            hops += if link.path.len() > 1 { MAX_HOPS / 8 } else { 1 };
            let rank = |target: &Found| match target.place {
                Place::Item(file, id) => match self.item(file, id).contract.kind {
                    SymbolKind::Interface | SymbolKind::Type => Some(1),
                    SymbolKind::Field | SymbolKind::Method | SymbolKind::Property | SymbolKind::Variant => None,
                    _ => Some(0),
                },
                Place::File(_) => Some(0),
                Place::Outside(..) => None,
            };
            let targets = self.follow(file, link, hops).into_iter().filter(|target| rank(target).is_some());
            let Some(target) = targets.min_by_key(rank) else { break };
            found.place = target.place;
        }
        found
    }

    fn through(&self, file: FileId, import: ImportId, path: &[Name], hops: usize) -> Vec<Found> {
        let start = self.imported(file, import).map(|next| Found::of(Place::File(next)));
        let found = self.descend(start.into_iter().collect(), path, hops);
        if found.is_empty() {
            return vec![Found::of(Place::Outside(file, import, path.to_vec()))];
        }
        // What `require` gives is the value that was assigned, where there is one.
        let assigned = |next: FileId| !self.offer(next).assigning.is_empty() && hops < MAX_HOPS;
        match found[0].place {
            Place::File(next) if path.is_empty() && assigned(next) => self.export(next, "default", hops),
            _ => found,
        }
    }

    fn descend(&self, mut all: Vec<Found>, path: &[Name], hops: usize) -> Vec<Found> {
        for name in path {
            let inside = |found: Found| {
                let members = match self.unaliased(found.clone(), hops).place {
                    Place::Item(file, id) => self.declared(file, Some(id), name),
                    Place::File(file) => self.export(file, name, hops),
                    Place::Outside(file, import, path) => {
                        vec![Found::of(Place::Outside(file, import, path.into_iter().chain([name.clone()]).collect()))]
                    }
                };
                members
                    .into_iter()
                    .map(move |member| Found { type_only: member.type_only || found.type_only, ..member })
            };
            all = all.into_iter().flat_map(inside).collect();
        }
        all
    }

    fn declared(&self, file: FileId, owner: Option<ItemId>, name: &str) -> Vec<Found> {
        let index = self.index(file);
        let named: &FxHashMap<(Option<ItemId>, &str), _> = &index.named;
        named.get(&(owner, name)).into_iter().flatten().map(|&id| Found::of(Place::Item(file, id))).collect()
    }

    fn imported(&self, file: FileId, import: ImportId) -> Option<FileId> {
        preferred(self.locator, resolved(self.repo, file).import(import).targets())
    }

    fn details(&self, file: FileId) -> Option<&'db js::Interface> {
        if let InterfaceDetails::Js(details) = &self.repo.interface(file).details { Some(details) } else { None }
    }

    fn index(&self, file: FileId) -> Rc<Index<'db>> {
        let mut indexes = self.indexes.borrow_mut();
        let index = indexes.entry(file).or_insert_with(|| {
            let (outline, mut named) = (self.outline(file), FxHashMap::<_, Vec<ItemId>>::default());
            outline.iter().for_each(|(id, item)| named.entry((item.parent, item.name.as_str())).or_default().push(id));
            Rc::new(Index { named, members: outline.members() })
        });
        index.clone()
    }
}

impl Found {
    pub fn of(place: Place) -> Found {
        Found { place, type_only: false }
    }
}
