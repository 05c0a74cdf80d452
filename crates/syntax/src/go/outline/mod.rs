//! Contracts and docs.
//!
//! A method may stand in another file than its type, so it has a qualifier and no parent.

mod constraints;
pub(crate) mod docs;
mod effects;
mod types;
mod values;

use std::ops::Range;

use codeatlas_model::Family;
use codeatlas_model::contract::{CallableContract, Contract, Modifier, Receiver, SymbolKind};
use codeatlas_model::facts::go::{is_exported, likely_name};
use codeatlas_model::facts::outline::{Item, ItemId};
use rustc_hash::FxHashMap;

use super::grammar::{self, Field, Kind, Node, bare_type, names, specifications};
use super::visibility;
use crate::outliner::Outliner;
use crate::spelling::joined;
use crate::tree::{Refusal, Tree};

pub(crate) fn walk(outliner: &mut Outliner<'_>) -> Result<(), Refusal> {
    let (tree, hidden) = grammar::parse(outliner.text)?;
    let mut walk = Walk { outliner, tree: &tree, hidden, imported: FxHashMap::default(), conditions: Vec::new() };
    walk.file(tree.root());
    Ok(())
}

struct Walk<'o, 's, 't> {
    outliner: &'o mut Outliner<'s>,
    tree: &'t Tree<'t, Kind>,
    /// The type parameters of methods, which the parser did not see. In source order.
    hidden: Vec<Range<usize>>,
    /// Import paths by local name.
    imported: FxHashMap<&'t str, &'t str>,
    conditions: Vec<String>,
}

/// Where an item is written.
#[derive(Clone, Copy)]
struct Written<'t> {
    name: Node<'t>,
    whole: Node<'t>,
    /// The parenthesized declaration around it, whose docs count where it has none.
    group: Option<Node<'t>>,
}

impl<'t> Walk<'_, '_, 't> {
    fn file(&mut self, root: Node<'t>) {
        for node in root.children() {
            match node.kind() {
                Kind::PackageClause => {
                    let header = self.tree.comments.iter().take_while(|comment| comment.start < node.range().start);
                    let header = header.map(|comment| &self.tree.text()[comment.clone()]);
                    self.conditions = constraints::of_file(self.outliner.path, header);
                    self.outliner.outline.docs = docs::before(self.tree, node);
                }
                Kind::ImportDeclaration => {
                    for (spec, _, path) in grammar::imports(node) {
                        self.imported.insert(spec.field(Field::Name).map_or(likely_name(path), Node::text), path);
                    }
                }
                Kind::Function | Kind::Method => self.function(node),
                Kind::Declaration => self.group(node),
                Kind::Error => self.file(node),
                _ => {}
            }
        }
    }

    fn function(&mut self, function: Node<'t>) {
        let Some(name) = function.field(Field::Name) else { return };
        let receiver = grammar::receiver_type(function);
        let mut signature = self.signature(function, 0);
        let hidden = self.hidden.get(self.hidden.partition_point(|range| range.start < name.range().end));
        if let Some(hidden) = hidden.filter(|hidden| self.tree.text()[name.range().end..hidden.start].trim().is_empty())
        {
            signature.type_parameters = types::type_parameters_in(&self.spell(hidden.clone()));
        }
        let receiver_type = receiver.map(|receiver| self.type_of(receiver, 0).text);
        signature.receiver =
            receiver_type.as_ref().map(|text| if text.starts_with('*') { Receiver::Mutable } else { Receiver::Value });
        let on = receiver_type.map_or(String::new(), |text| format!("({text}) "));
        let kind = if receiver.is_some() { SymbolKind::Method } else { SymbolKind::Function };
        let mut contract = Contract::new(kind, format!("func {on}{}{}", name.text(), types::display(&signature, true)));
        contract.callable = Some(CallableContract::new(vec![signature]));
        let Some(id) = self.add(Written { name, whole: function, group: None }, contract, None) else { return };
        let effects = effects::of_function(function, &self.imported);
        let item = self.outliner.item(id);
        item.qualifier = receiver.map_or("", |receiver| bare_type(receiver).text()).into();
        item.effects = effects;
    }

    fn group(&mut self, group: Node<'t>) {
        let single = specifications(group).nth(1).is_none();
        // A constant with no value repeats the type and the expression of the last that has one.
        let mut repeated = None;
        for (spec, iota) in specifications(group).zip(0..) {
            let is_alone = single && !self.tree.text()[group.range().start..spec.range().start].contains('(');
            let (whole, group) = if is_alone { (group, None) } else { (spec, Some(group)) };
            repeated = Some(spec).filter(|spec| spec.field(Field::Value).is_some()).or(repeated);
            for (index, name) in names(spec).enumerate() {
                let written = Written { name, whole, group };
                match spec.kind() {
                    Kind::TypeSpec | Kind::TypeAlias => self.type_spec(spec, written),
                    Kind::ConstSpec => {
                        let contract = self.constant(name.text(), repeated.unwrap_or(spec), index, iota);
                        self.add(written, contract, None);
                    }
                    Kind::VarSpec => {
                        let contract = self.variable(name.text(), spec, index);
                        self.add(written, contract, None);
                    }
                    _ => {}
                }
            }
        }
    }

    fn type_spec(&mut self, spec: Node<'t>, written: Written<'t>) {
        let Some(definition) = spec.field(Field::Type) else { return };
        let mut contract = Contract::new(SymbolKind::Type, String::new());
        contract.type_parameters = self.type_parameters(spec);
        let is_alias = spec.kind() == Kind::TypeAlias;
        contract.modifiers.extend(is_alias.then_some(Modifier::Alias));
        let is_private = |name: Node<'_>| !is_exported(name.text());
        let shown = match definition.kind() {
            Kind::StructType if !is_alias => {
                contract.kind = SymbolKind::Struct;
                let is_opaque = grammar::fields(definition).any(|(name, _)| is_private(name));
                contract.modifiers.extend(is_opaque.then_some(Modifier::Opaque));
                "struct".to_owned()
            }
            Kind::InterfaceType if !is_alias => {
                contract.kind = SymbolKind::Interface;
                let is_sealed = definition.children().flat_map(names).any(is_private);
                contract.modifiers.extend(is_sealed.then_some(Modifier::Sealed));
                let embedded = definition.children().filter(|element| element.kind() == Kind::TypeElement);
                contract.bases = embedded.map(|element| self.type_of(element, 0)).collect();
                contract.bases.sort_by(|left, right| left.text.cmp(&right.text));
                match contract.bases.as_slice() {
                    [] => "interface".to_owned(),
                    bases => format!("interface{{ {} }}", joined(bases, "; ")),
                }
            }
            _ => contract.declared_type.insert(self.type_of(definition, 0)).text.clone(),
        };
        let (parameters, equals) = (types::brackets(&contract.type_parameters), if is_alias { "= " } else { "" });
        contract.signature = format!("type {}{parameters} {equals}{shown}", written.name.text());
        let Some(owner) = self.add(written, contract, None) else { return };
        match definition.kind() {
            Kind::StructType => grammar::fields(definition).for_each(|(name, field)| self.field(name, field, owner)),
            Kind::InterfaceType => definition.children().for_each(|element| self.requirement(element, owner)),
            _ => {}
        }
    }

    fn field(&mut self, name: Node<'t>, field: Node<'t>, owner: ItemId) {
        let Some((signature, declared)) = self.field_type(name, field, 0) else { return };
        let mut contract = Contract::new(SymbolKind::Field, signature);
        contract.modifiers.extend(field.field(Field::Name).is_none().then_some(Modifier::Embedded));
        contract.attributes.extend(types::tag(field));
        contract.declared_type = Some(declared);
        self.add(Written { name, whole: field, group: None }, contract, Some(owner));
    }

    /// A method of an interface.
    fn requirement(&mut self, element: Node<'t>, owner: ItemId) {
        let Some(name) = element.field(Field::Name) else { return };
        let mut signature = self.signature(element, 0);
        signature.receiver = Some(Receiver::Instance);
        let shown = format!("{}{}", name.text(), types::display(&signature, true));
        let mut contract = Contract::new(SymbolKind::Method, shown);
        contract.modifiers.push(Modifier::Abstract);
        contract.callable = Some(CallableContract::new(vec![signature]));
        self.add(Written { name, whole: element, group: None }, contract, Some(owner));
    }

    /// Blank names declare nothing.
    fn add(&mut self, written: Written<'t>, mut contract: Contract, parent: Option<ItemId>) -> Option<ItemId> {
        let Written { name, whole, group } = written;
        if name.text() == "_" {
            return None;
        }
        let shared = group.map(|group| docs::before(self.tree, group)).unwrap_or_default();
        let own = [docs::before(self.tree, whole), docs::after(self.tree, whole)];
        let is_deprecated = own.iter().chain([&shared]).any(|docs| docs::deprecates(docs));
        contract.modifiers.extend(is_deprecated.then_some(Modifier::Deprecated));
        contract.conditions = self.conditions.clone();
        let mut item = Item::new(name.text(), visibility(name.text()), contract);
        item.docs = own.into_iter().find(|docs| !docs.is_empty()).unwrap_or(shared);
        item.parent = parent;
        item.qualifier = parent.map(|parent| self.outliner.item(parent).name.clone()).unwrap_or_default();
        Some(self.outliner.add(item, name.range(), whole.range()))
    }

    fn spell(&self, range: Range<usize>) -> String {
        self.tree.spell(range, Family::Go)
    }
}
