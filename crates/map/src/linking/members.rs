//! Looks names up in modules and types.

use std::rc::Rc;

use codeatlas_db::FileId;
use codeatlas_graph::evaluator::Binding;
use codeatlas_model::contract::SymbolKind;
use codeatlas_model::{Family, Name};

use super::library;
use super::resolver::{Resolver, is_type, is_variable};
use super::value::{Target, Value};
use crate::reading::term::Term;

/// A type's further ancestors are left out.
pub(crate) const MAX_ANCESTORS: usize = 64;

/// A type and its ancestors, in the order in which members are looked up.
#[derive(Default)]
pub(super) struct Lineage {
    types: Vec<Target>,
    /// Some ancestor is not of the repository.
    is_open: bool,
}

impl Resolver<'_> {
    /// What a name means in a file whose locals do not bind it.
    pub fn global(&mut self, file: FileId, name: &str) -> Value {
        if self.family == Family::Go {
            let binding = self.binder.free(file, name);
            let own = self.find(file, name).filter(|_| binding == Binding::Unknown);
            return match self.bound(binding) {
                Value::Unknown => own.map_or(Value::Outside, Value::Symbol),
                value => value,
            };
        }
        self.top_level(file, name, false).unwrap_or(Value::Outside)
    }

    /// A field or method. Rust keeps the two apart, and `is_called` says which is meant.
    pub fn member(&mut self, object: &Value, name: &str, is_called: bool) -> Value {
        self.each(object, |resolver, one| {
            resolver.nested(Value::Unknown, |resolver| resolver.member_of_one(one, name, is_called))
        })
    }

    /// Each thing that `receiver` may be, with its method of this name.
    pub fn methods(&mut self, receiver: &Value, name: &str) -> Vec<(Value, Value)> {
        let mut found = Vec::new();
        for written in receiver.alternatives() {
            if let Some(own) = self.literal_member(written, name) {
                found.push((written.clone(), Value::Symbol(own)));
                continue;
            }
            for one in self.settle(written.clone()).alternatives() {
                let inside = match one {
                    Value::Wrapped(inner) if !library::is_of_wrapper(name) => self.settle((**inner).clone()),
                    _ => one.clone(),
                };
                for holder in inside.alternatives() {
                    let method = match holder {
                        Value::Wrapped(_) if library::is_of_wrapper(name) => Value::Outside,
                        _ => self.member(holder, name, true),
                    };
                    found.push((holder.clone(), method));
                }
            }
        }
        found
    }

    /// The member of a type or an ancestor, after the first `skipped` of them.
    pub fn inherited(&mut self, class: Target, name: &str, skipped: usize) -> Option<Value> {
        let lineage = self.lineage(class);
        let mut assigned = None;
        for &owner in lineage.types.iter().skip(skipped) {
            let symbol = [&self.symbol(owner).name, ".", name].concat();
            if let Some(own) = self.find(owner.file, &symbol) {
                return Some(Value::Symbol(own));
            }
            if let Some(method) = self.detached_method(owner, name).filter(|_| self.family == Family::Go) {
                return Some(method);
            }
            assigned =
                assigned.or(named(&self.declared(owner.file).bindings, &symbol).next().map(|term| (owner, term)));
        }
        assigned.map(|(owner, term)| self.value(owner.file, term))
    }

    /// What calling an instance runs.
    pub fn call_method(&mut self, class: Target) -> Option<Target> {
        let found = self.inherited(class, if self.family == Family::Python { "__call__" } else { "[call]" }, 0);
        if let Some(Value::Symbol(method)) = found { Some(method) } else { None }
    }

    pub fn constructor(&mut self, class: Target, skipped: usize) -> Option<Target> {
        let name = match self.family {
            Family::Python => "__init__",
            Family::Js => "constructor",
            _ => return None,
        };
        if let Some(Value::Symbol(method)) = self.inherited(class, name, skipped) { Some(method) } else { None }
    }

    /// The type that a term names.
    pub fn named_type(&mut self, file: FileId, term: &Term) -> Option<Target> {
        let class = self.value(file, term);
        if let Value::Instance(target) = self.instance(class) { Some(target) } else { None }
    }

    pub fn is_open(&mut self, class: Target) -> bool {
        self.lineage(class).is_open
    }

    fn member_of_one(&mut self, object: &Value, name: &str, is_called: bool) -> Value {
        if let Some(own) = self.literal_member(object, name) {
            return Value::Symbol(own);
        }
        match object {
            Value::Module(file) => self.offered(*file, name),
            Value::Namespace(number) => {
                let binding = self.binder.member(&Binding::Namespace(*number), name);
                self.bound(binding)
            }
            Value::Symbol(own) if is_variable(self.symbol(*own).kind) => {
                let held = self.settle(object.clone());
                self.member(&held, name, is_called)
            }
            Value::Symbol(own) if self.symbol(*own).is_alias => {
                let aliased = self.instance(object.clone());
                self.member(&aliased, name, is_called)
            }
            Value::Symbol(class) if is_type(self.symbol(*class).kind) => self.of_type(*class, name, true),
            Value::Instance(class) if name == "__class__" => Value::Symbol(*class),
            Value::Instance(class) => self.of_type(*class, name, is_called),
            Value::Super(class) => self.inherited(*class, name, 1).unwrap_or(Value::Outside),
            Value::Wrapped(inner) => self.member(inner, name, is_called),
            Value::Unknown | Value::Either(_) | Value::Nothing | Value::Local => Value::Unknown,
            _ => Value::Outside,
        }
    }

    /// A member of an object literal, a namespace or a function.
    fn literal_member(&mut self, object: &Value, name: &str) -> Option<Target> {
        let (Value::Symbol(holder), Family::Js) = (object, self.family) else { return None };
        let symbol = [&self.symbol(*holder).name, ".", name].concat();
        self.find(holder.file, &symbol)
    }

    fn of_type(&mut self, class: Target, name: &str, is_called: bool) -> Value {
        let is_rust = self.family == Family::Rust;
        let detached = if is_rust && is_called { self.detached_method(class, name) } else { None };
        match detached.or_else(|| self.inherited(class, name, 0)) {
            Some(Value::Symbol(own)) if is_rust && !is_called && !is_variable(self.symbol(own).kind) => {
                let hidden_field = named(&self.declared(own.file).bindings, &self.symbol(own).name).next();
                hidden_field.map_or(Value::Unknown, |field| self.value(own.file, field))
            }
            Some(found) => found,
            None if self.is_open(class) && self.family != Family::Python => Value::Outside,
            None => Value::Unknown,
        }
    }

    /// A method that stands outside its type, as those of Rust and Go do.
    fn detached_method(&mut self, class: Target, name: &str) -> Option<Value> {
        let binding = match self.family {
            Family::Go => Binding::Item(class.file, self.symbol(class).name.clone()),
            Family::Rust => self.bindings.get(&class).filter(|own| matches!(own, Binding::Item(..)))?.clone(),
            _ => return None,
        };
        let method = self.binder.member(&binding, name);
        Some(self.bound(method)).filter(|found| *found != Value::Unknown)
    }

    /// Depth first, with a shared ancestor after all that derive from it.
    fn lineage(&mut self, class: Target) -> Rc<Lineage> {
        if let Some(known) = self.known.lineages.get(&class) {
            return known.clone();
        }
        self.known.lineages.insert(class, Rc::default());
        let mut lineage = Lineage { types: vec![class], is_open: false };
        let mut bases: Vec<_> = self.symbol(class).bases.iter().collect();
        bases.sort_by_key(|base| base.implements);
        for base in bases {
            let Some(base) = self.named_type(class.file, &base.term).filter(|base| *base != class) else {
                lineage.is_open = true;
                continue;
            };
            let inherited = self.nested(Rc::default(), |resolver| resolver.lineage(base));
            lineage.types.retain(|own| !inherited.types.contains(own));
            lineage.types.extend(&inherited.types);
            lineage.types.truncate(MAX_ANCESTORS);
            lineage.is_open |= inherited.is_open;
        }
        let lineage = Rc::new(lineage);
        self.known.lineages.insert(class, lineage.clone());
        lineage
    }

    /// What an importer gets under a name.
    fn offered(&mut self, file: FileId, name: &str) -> Value {
        if let Some(found) = self.top_level(file, name, self.family == Family::Js) {
            return found;
        }
        if self.family == Family::Python {
            let submodule = self.binder.member(&Binding::File(file), name);
            return self.bound(submodule);
        }
        match self.top_level(file, "", true) {
            Some(whole) if name == "default" => whole,
            Some(whole) => self.member(&whole, name, false),
            None if name == "default" => Value::Module(file),
            None => Value::Unknown,
        }
    }

    /// The value of `module.exports`, for a module that is called.
    pub fn whole_module(&mut self, file: FileId) -> Value {
        self.top_level(file, "", true).or_else(|| self.top_level(file, "default", true)).unwrap_or(Value::Unknown)
    }

    /// A name of a file's top level, or else one of its exports.
    fn top_level(&mut self, file: FileId, name: &str, is_export: bool) -> Option<Value> {
        if let Some(own) = self.find(file, name).filter(|_| !is_export) {
            return Some(Value::Symbol(own));
        }
        let key = (file, Name::from(name), is_export);
        if let Some(known) = self.known.names.get(&key) {
            return known.clone();
        }
        self.known.names.insert(key.clone(), None);
        let declared = self.declared(file);
        let term = named(if is_export { &declared.exports } else { &declared.bindings }, name).next();
        let mut found = term.map(|term| self.value(file, term));
        let has_stars = if self.family == Family::Js { is_export && !matches!(name, "" | "default") } else { true };
        for star in declared.stars.iter().rev().filter(|_| has_stars) {
            if let (None, Value::Module(module)) = (&found, self.value(file, star)) {
                found = self.nested(None, |resolver| resolver.top_level(module, name, is_export));
            }
        }
        // `from . import name` in a package asks the package itself, which is still being answered.
        if self.family == Family::Python && found == Some(Value::Unknown) {
            let submodule = self.binder.member(&Binding::File(file), name);
            found = if matches!(submodule, Binding::File(_)) { Some(self.bound(submodule)) } else { found };
        }
        self.known.names.insert(key, found.clone());
        found
    }
}

/// Whether calls of a method on a value of this kind of type may run another's.
pub(super) fn is_virtual(family: Family, kind: SymbolKind) -> bool {
    matches!(family, Family::Js | Family::Python) || matches!(kind, SymbolKind::Trait | SymbolKind::Interface)
}

fn named<'a>(sorted: &'a [(Name, Term)], name: &str) -> impl Iterator<Item = &'a Term> + use<'a> {
    let start = sorted.partition_point(|(own, _)| own.as_str() < name);
    sorted[start..sorted.partition_point(|(own, _)| own.as_str() <= name)].iter().map(|(_, term)| term)
}
