//! Names that come and go.

use codeatlas_model::Family;
use codeatlas_model::contract::{Contract, Modifier, Receiver, Shape, SymbolKind};

use super::{Judge, bare_name, quote};

/// What every Python class inherits.
#[rustfmt::skip]
const OF_EVERY_OBJECT: &[&str] = &[
    "__init__", "__new__", "__repr__", "__str__", "__eq__", "__ne__", "__hash__", "__format__", "__dir__", "__del__",
    "__getattribute__", "__setattr__", "__delattr__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__",
    "__init_subclass__", "__subclasshook__", "__sizeof__", "__slots__", "__bool__", "__copy__", "__deepcopy__",
    "__post_init__",
];
const OF_EVERY_EXCEPTION: &[&str] = &["args", "with_traceback", "add_note"];
/// Traits that the standard library implements for whatever implements another.
const BLANKET_TRAITS: &[&str] = &["Into", "TryInto", "TryFrom", "ToString", "ToOwned", "IntoIterator", "IntoFuture"];
/// Traits that the compiler implements by itself.
const AUTO_TRAITS: &[&str] = &["Send", "Sync", "Unpin", "UnwindSafe", "RefUnwindSafe"];
/// Common Rust traits, with all the items that they declare between them.
#[rustfmt::skip]
const TRAIT_ITEMS: &[(&[&str], &[&str])] = &[
    (&["Copy", "Send", "Sync", "Unpin", "UnwindSafe", "RefUnwindSafe", "FusedIterator", "Eq"], &[]),
    (&["Clone", "Default"], &["clone", "clone_from", "default"]),
    (&["Debug", "Display", "Hash"], &["fmt", "to_string", "hash", "hash_slice"]),
    (&["PartialEq", "PartialOrd", "Ord"], &["eq", "ne", "cmp", "partial_cmp", "lt", "le", "gt", "ge", "min", "max", "clamp"]),
    (&["From", "Into", "TryFrom", "TryInto", "FromStr"], &["from", "into", "try_from", "try_into", "from_str"]),
    (&["AsRef", "AsMut", "Borrow", "BorrowMut"], &["as_ref", "as_mut", "borrow", "borrow_mut"]),
    (&["IntoIterator", "FromIterator", "Extend"], &["into_iter", "from_iter", "extend"]),
    (&["Index", "IndexMut", "Drop"], &["index", "index_mut", "drop"]),
    (&["Serialize", "Deserialize"], &["serialize", "deserialize"]),
];

impl Judge<'_> {
    /// `siblings` are the members that its owner had.
    pub fn added<'c>(&mut self, new: &Contract, mut siblings: impl Iterator<Item = &'c Contract>) {
        let Some((owner, _)) = self.owner else { return self.compatible("") };
        match (self.family(), owner.kind, new.kind) {
            // Callers of a trait's method do not see whether an implementation overrides it.
            (_, SymbolKind::Implementation, _) => {}
            (_, _, SymbolKind::Implementation) => {
                let is_limit = self.name.contains('!') || implemented(new) == "Drop";
                self.compatible_if(!is_limit, if is_limit { "it limits what can be done with values" } else { "" });
            }
            (Family::Rust, SymbolKind::Enum, SymbolKind::Variant) if !owner.has(Modifier::NonExhaustive) => {
                self.breaking("the enum is exhaustive, so a `match` on it no longer is");
            }
            (Family::Rust, SymbolKind::Struct | SymbolKind::Variant, SymbolKind::Field)
                if !owner.has(Modifier::NonExhaustive) && !owner.has(Modifier::Opaque) =>
            {
                self.breaking("literals and patterns that list every field now lack one");
            }
            (Family::Rust, _, SymbolKind::Field) if owner.attributes.iter().any(|own| own.starts_with("repr(")) => {
                self.review("the type has a fixed layout");
            }
            (Family::Rust, SymbolKind::Trait, _) if !new.has(Modifier::Abstract) || owner.has(Modifier::Sealed) => {
                let is_safe = keeps_dyn(new) || !siblings.all(keeps_dyn);
                self.compatible_if(is_safe, if is_safe { "" } else { "the trait may no longer be usable as `dyn`" });
            }
            (Family::Go, SymbolKind::Struct, SymbolKind::Field)
                if is_incomparable(new) && !owner.has(Modifier::Opaque) && !siblings.any(is_incomparable) =>
            {
                self.review("values of the struct can no longer be compared with `==`");
            }
            (Family::Js, SymbolKind::Component, _) if !new.has(Modifier::Optional) && new.callable.is_none() => {
                self.breaking_if(new.declared_type.is_some(), "users of the component must now pass it");
            }
            (Family::Js, SymbolKind::Enum, _) if self.before.of(Family::Js, self.type_name).returned => {
                self.review("consumers get values of the enum, and may handle each in turn");
            }
            (_, SymbolKind::Class, SymbolKind::Constructor) => self.constructor_added(owner, new),
            _ if self.must_be_written(new) => {
                let is_written = match self.family() {
                    Family::Js if self.supporting => self.is_given(),
                    // Consumers cannot name an unexported interface, and may only ever be handed one.
                    Family::Go => !self.supporting,
                    _ => true,
                };
                self.breaking_if(is_written, "whatever implements or builds its owner must now provide it");
            }
            _ => self.compatible(""),
        }
    }

    /// `gained` are the members that its owner has now and did not have, and `kept` all that it has now.
    pub fn removed<'c>(
        &mut self,
        old: &Contract,
        mut gained: impl Iterator<Item = &'c Contract>,
        mut kept: impl Iterator<Item = &'c Contract>,
    ) {
        let Some((_, owner)) = self.owner else { return self.breaking("") };
        // A Python class with such a base has a gap, which limits the verdict.
        let unknown_base = owner.bases.iter().find(|base| !self.after.declares(self.family(), &base.text));
        match (self.family(), old.kind, unknown_base) {
            _ if owner.kind == SymbolKind::Implementation => {}
            (_, SymbolKind::Implementation, _) => {
                let name = implemented(old);
                let is_special = BLANKET_TRAITS.contains(&name) || AUTO_TRAITS.contains(&name) || name == "Drop";
                let is_local = self.after.declares(Family::Rust, name);
                let is_replaced =
                    gained.any(|own| implemented(own) == name || is_local && !implemented(own).is_empty());
                let is_certain =
                    !is_special && !is_replaced && owner.kind != SymbolKind::Trait && !self.name.contains('!');
                self.breaking_if(is_certain, if is_certain { "" } else { "another implementation may cover it" });
            }
            (Family::Rust, SymbolKind::Method | SymbolKind::Function | SymbolKind::Constant | SymbolKind::Field, _)
                if kept.any(|own| implemented(own) == "Deref") && !old.has(Modifier::Static) =>
            {
                self.review("the type may still reach it through `Deref`");
            }
            (Family::Rust, SymbolKind::Method | SymbolKind::Function | SymbolKind::Constant, _)
                if gained.any(|own| own.kind == SymbolKind::Implementation && self.may_declare(implemented(own))) =>
            {
                self.review("a trait that the type now implements may provide it");
            }
            (Family::Python, ..) if OF_EVERY_OBJECT.contains(&self.name) => {
                self.review("the class falls back on what every object does");
            }
            (Family::Python, ..) if OF_EVERY_EXCEPTION.contains(&self.name) && !owner.bases.is_empty() => {
                self.review("an exception inherits it");
            }
            (Family::Js, SymbolKind::Constructor, _) => match owner.bases.is_empty() {
                true => self.breaking("it is now private"),
                false => self.review("the class now inherits one, or has a private one"),
            },
            (Family::Js, _, Some(base)) if owner.kind != SymbolKind::Enum => {
                self.review(format!("the base {} may still provide it", quote(&base.text)));
            }
            _ => self.breaking(""),
        }
    }

    /// Whether a trait may have an item of this name.
    fn may_declare(&self, name: &str) -> bool {
        let known = TRAIT_ITEMS.iter().find(|(traits, _)| traits.contains(&name));
        known.is_none_or(|(_, items)| items.contains(&self.name))
    }

    fn must_be_written(&self, member: &Contract) -> bool {
        let has_body = self.family() == Family::Python && member.callable.is_some();
        let is_required = self.owner_is_structural() && !member.has(Modifier::Optional) && !has_body;
        !self.owner_had(Modifier::Sealed) && (member.has(Modifier::Abstract) || is_required)
    }

    /// Whether consumers pass values of the owner to the API.
    pub(super) fn is_given(&self) -> bool {
        self.before.of(Family::Js, self.type_name).given
    }

    fn constructor_added(&mut self, owner: &Contract, new: &Contract) {
        let mut signatures = new.callable.iter().flat_map(|callable| &callable.signatures);
        let needs_arguments = signatures.all(|signature| signature.parameters.iter().any(|own| own.required));
        match (owner.bases.is_empty(), needs_arguments) {
            (false, _) => self.review("it replaces the one that the class inherited"),
            // JavaScript's default constructor is listed, so the old one was private.
            (true, true) if self.family() == Family::Python => {
                self.breaking_if(
                    owner.attributes.is_empty(),
                    "the class was built without arguments, and now needs some",
                );
            }
            (true, _) => self.compatible(""),
        }
    }
}

/// The bare name of the trait of a Rust implementation, and else nothing.
fn implemented(contract: &Contract) -> &str {
    let base = contract.bases.first().filter(|_| contract.kind == SymbolKind::Implementation);
    base.map_or("", |base| bare_name(&base.text))
}

/// Whether a trait with this item is certain to stay usable as `dyn`.
fn keeps_dyn(item: &Contract) -> bool {
    let Some(callable) = &item.callable else { return item.kind == SymbolKind::Implementation };
    callable.signatures.iter().all(|signature| {
        let mut generics = signature.type_parameters.iter();
        let is_sized = generics.clone().any(|own| own.name == "Self" && own.bounds.iter().any(|own| own == "Sized"));
        let types = signature.parameters.iter().flat_map(|own| &own.declared_type);
        let mut words = types.chain(&signature.result.declared_type).flat_map(|own| super::words(&own.text));
        is_sized
            || (signature.receiver.is_some_and(|receiver| receiver != Receiver::Value)
                && generics.all(|own| own.name.starts_with('\''))
                && !signature.result.asynchronous
                && !words.any(|word| word == "Self" || word == "impl"))
    })
}

fn is_incomparable(field: &Contract) -> bool {
    let declared = field.declared_type.as_ref().filter(|_| field.kind == SymbolKind::Field);
    declared.is_some_and(|own| own.text.starts_with("[]") || matches!(own.shape, Shape::Map | Shape::Function))
}
