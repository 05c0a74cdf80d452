//! The names that one module offers to other crates.

use std::collections::VecDeque;
use std::rc::Rc;

use codeatlas_db::FileId;
use codeatlas_model::contract::SymbolKind;
use codeatlas_model::facts::outline::Item;
use codeatlas_model::facts::rust::{Binding, GLOB, MountKind, Namespace, ScopeId, Target, segments};
use codeatlas_model::facts::{Site, Visibility};
use codeatlas_model::{BoundaryKind, Name};
use compact_str::format_compact;
use rustc_hash::FxHashSet;

use super::tree::Tree;
use super::{Entity, joined};
use crate::rust::modules::Place;
use crate::rust::names::{self, Def};
use crate::surface::Gap;

pub(super) struct Offer {
    pub name: Name,
    pub what: Offered,
    pub conditions: Vec<Name>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Offered {
    Module(Place),
    Item(Entity),
    /// With where it comes from.
    Outside(FileId, Site, Name),
}

/// The names that keep a glob from bringing in others of their namespace: those of a module, and of the modules that
/// glob-import it on the way from the one being listed.
struct Shadow<'db> {
    names: FxHashSet<(&'db str, Namespace)>,
    outer: Option<Rc<Shadow<'db>>>,
}

/// A module whose names a glob brings in.
struct Source<'db> {
    place: Place,
    conditions: Vec<Name>,
    shadow: Option<Rc<Shadow<'db>>>,
}

impl<'db> Tree<'db> {
    pub fn offers(&mut self, module: Place, gaps: &mut Vec<Gap>) -> Vec<Offer> {
        let (mut offers, mut seen) = (self.exported_macros(module), FxHashSet::from_iter([module]));
        let mut pending = VecDeque::from([Source { place: module, conditions: Vec::new(), shadow: None }]);
        while let Some(source) = pending.pop_front() {
            let (mut own, mut globs) = (Vec::new(), Vec::new());
            self.declared(source.place, &mut own, &mut globs, gaps);
            for offer in own {
                let key = (offer.name.as_str(), self.namespace(&offer.what));
                let mut shadows = std::iter::successors(source.shadow.as_deref(), |shadow| shadow.outer.as_deref());
                if !shadows.any(|shadow| shadow.names.contains(&key)) {
                    offers.push(Offer { conditions: joined(&source.conditions, offer.conditions), ..offer });
                }
            }
            globs.retain(|(place, _)| seen.insert(*place));
            if !globs.is_empty() {
                let shadow = Some(Rc::new(Shadow { names: self.shadowing(source.place), outer: source.shadow }));
                pending.extend(globs.into_iter().map(|(place, conditions)| Source {
                    place,
                    conditions: joined(&source.conditions, conditions),
                    shadow: shadow.clone(),
                }));
            }
        }
        let mut listed = FxHashSet::default();
        offers.retain(|offer| listed.insert((offer.name.clone(), offer.what.clone(), offer.conditions.clone())));
        offers
    }

    /// `#[macro_export]` puts a macro at the root of its crate, wherever it is defined.
    fn exported_macros(&mut self, module: Place) -> Vec<Offer> {
        let places = self.library_of(module.file);
        let mut offers = Vec::new();
        for &place in places.iter().filter(|_| places[0] == module) {
            for &entity in self.module(place).iter().flat_map(|contents| &contents.items) {
                let item = self.item(entity);
                if item.contract.kind == SymbolKind::Macro {
                    offers.extend(self.offer(&item.name, entity, &[]));
                }
            }
        }
        offers
    }

    /// Adds the public items, modules and re-exports of a module, and the modules that its public globs lead to.
    fn declared(
        &mut self,
        module: Place,
        offers: &mut Vec<Offer>,
        globs: &mut Vec<(Place, Vec<Name>)>,
        gaps: &mut Vec<Gap>,
    ) {
        let Some(contents) = self.module(module) else { return };
        for &part in &contents.parts {
            self.unread(part, gaps);
        }
        for &(declared, child) in &contents.children {
            let item = self.item(declared);
            if is_offered(item) {
                offers.extend(self.module_offer(&item.name, child, &[]));
            }
        }
        for &entity in &contents.items {
            let item = self.item(entity);
            match item.contract.kind {
                SymbolKind::Reexport if is_offered(item) => self.reexport(entity, offers, globs, gaps),
                SymbolKind::Macro if item.hidden => gaps.extend(self.names_in_doubt(entity)),
                SymbolKind::Module if is_offered(item) && !contents.children.iter().any(|(own, _)| *own == entity) => {
                    let message = format!("The file of the module `{}` is not in the repository", item.name);
                    gaps.push(gap(entity.file, item, BoundaryKind::GeneratedTarget, message));
                }
                SymbolKind::Module | SymbolKind::Macro | SymbolKind::Implementation | SymbolKind::Reexport => {}
                _ => offers.extend(self.offer(&item.name, entity, &[])),
            }
        }
    }

    fn reexport(
        &mut self,
        entity: Entity,
        offers: &mut Vec<Offer>,
        globs: &mut Vec<(Place, Vec<Name>)>,
        gaps: &mut Vec<Gap>,
    ) {
        let (item, Some(home)) = (self.item(entity), self.home(entity)) else { return };
        let (name, path) = (item.name.as_str(), item.contract.value.as_deref().unwrap_or(""));
        let conditions = joined(&home.conditions, &item.contract.conditions);
        let outside = |origin: Name| Offer {
            name: name.into(),
            what: Offered::Outside(entity.file, Site::Line(item.span.line), origin),
            conditions: conditions.clone(),
        };
        let namespace = if name == GLOB { Namespace::Type } else { Namespace::Any };
        let mut defs = self.names.resolve_import(home.place, path, namespace);
        let last = segments(path).next_back().unwrap_or("");
        // A name such as `OrderBuilder` leads to the type whose derive may declare it.
        defs.retain(|def| match def {
            Def::Item(own) => self.names.decl(*own).name == last || !self.is_derived(*own, last),
            Def::Unknown(_) => false,
            _ => true,
        });
        if name == GLOB && !defs.iter().any(|def| matches!(def, Def::Module(_) | Def::Item(_))) {
            let message = format!("`{path}::*` passes on names that are not declared in the repository");
            return gaps.push(gap(entity.file, item, BoundaryKind::OutsideExports, message));
        }
        if defs.is_empty() && name != "_" {
            offers.push(outside(format_compact!("macro#{last}")));
        }
        for def in defs.into_iter().filter(|_| name != "_") {
            match def {
                Def::Module(module) if name == GLOB => globs.push((module, conditions.clone())),
                Def::Module(module) => offers.extend(self.module_offer(name, module, &conditions)),
                Def::Item(own) if name != GLOB => {
                    offers.extend(self.entity(own).and_then(|own| self.offer(name, own, &conditions)));
                }
                Def::Item(of) | Def::Member(of, _) => {
                    for member in self.entity(of).map(|of| self.members(of)).unwrap_or_default() {
                        let variant = self.item(member);
                        let is_meant = !matches!(&def, Def::Member(_, wanted) if *wanted != variant.name);
                        if variant.contract.kind == SymbolKind::Variant && is_meant {
                            offers.extend(self.offer(
                                if name == GLOB { &variant.name } else { name },
                                member,
                                &conditions,
                            ));
                        }
                    }
                }
                Def::Outside(origin) if name != GLOB => offers.push(outside(origin.replacen("::", "#", 1).into())),
                _ => {}
            }
        }
    }

    fn is_derived(&mut self, declared: names::Item, name: &str) -> bool {
        let has_derive =
            |binding: &Binding| matches!(binding.target, Target::Generator(_, _, decl) if decl == declared.decl);
        name.contains(self.names.decl(declared).name.as_str())
            && self.names.rust(declared.file).bindings.iter().any(has_derive)
    }

    fn offer(&mut self, name: &str, entity: Entity, conditions: &[Name]) -> Option<Offer> {
        let item = self.item(entity);
        let home = self.home(entity).filter(|_| is_offered(item) && !item.hidden)?;
        let conditions = joined(conditions, home.conditions.iter().cloned());
        Some(Offer { name: name.into(), what: Offered::Item(entity), conditions })
    }

    fn module_offer(&mut self, name: &str, module: Place, conditions: &[Name]) -> Option<Offer> {
        // `pub use task::spawn` passes on the function, and not a private module of the same name.
        let contents = self.module(module).filter(|contents| contents.is_public)?;
        let conditions = joined(conditions, contents.conditions.iter().cloned());
        Some(Offer { name: name.into(), what: Offered::Module(module), conditions })
    }

    /// Adds a gap for each part of a module that could not be read.
    fn unread(&mut self, place: Place, gaps: &mut Vec<Gap>) {
        let (file, interface, placement) = (place.file, self.names.rust(place.file), self.names.tree.of(place.file));
        if interface.partial {
            gaps.push(Gap::new(
                file,
                Site::Unparsed,
                BoundaryKind::ParseError,
                "Some of this file could not be parsed",
            ));
        }
        for (mount, (kind, _, found)) in interface.outline.mounts.iter().zip(&placement.mounts) {
            let is_unseen = matches!(kind, MountKind::Include | MountKind::Generated) && found.targets().is_empty();
            if is_unseen && ScopeId::Module(mount.module) == place.scope && !mount.setting.test {
                let message = "This module includes a file that is not in the repository";
                gaps.push(Gap::new(file, Site::File, BoundaryKind::GeneratedTarget, message));
            }
        }
    }

    /// What a module binds in every build, privately too.
    fn shadowing(&mut self, module: Place) -> FxHashSet<(&'db str, Namespace)> {
        let interface = self.names.rust(module.file);
        let mut names = FxHashSet::default();
        for index in interface.within(module.scope) {
            let binding = &interface.bindings[index];
            for namespace in [Namespace::Type, Namespace::Value].into_iter().filter(|_| !binding.conditional) {
                let mut defs = Vec::new();
                self.names.binding(module.file, index, namespace, &mut defs);
                // Nothing says in which namespace an outside name lives, so only the case of its name tells.
                let is_there = |def: &Def| match def {
                    Def::Outside(_) | Def::Unknown(_) => binding.name.starts_with(char::is_uppercase),
                    _ => true,
                };
                names.extend(defs.iter().any(is_there).then_some((binding.name.as_str(), namespace)));
            }
        }
        names
    }

    fn namespace(&mut self, offered: &Offered) -> Namespace {
        match offered {
            Offered::Item(entity) => match self.item(*entity).contract.kind {
                SymbolKind::Function | SymbolKind::Constant | SymbolKind::Variable => Namespace::Value,
                SymbolKind::Macro => Namespace::Macro,
                _ => Namespace::Type,
            },
            _ => Namespace::Type,
        }
    }
}

pub(super) fn is_offered(item: &Item) -> bool {
    item.visibility == Visibility::Public && !item.test && !item.internal
}

pub(super) fn gap(file: FileId, at: &Item, kind: BoundaryKind, message: String) -> Gap {
    Gap::new(file, Site::Line(at.span.line), kind, message)
}
