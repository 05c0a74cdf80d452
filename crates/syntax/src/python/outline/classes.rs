//! Classes and their members.

use codeatlas_model::contract::{Contract, Modifier, Parameter, SymbolKind, TypeParameter};
use codeatlas_model::facts::outline::ItemId;
use rustc_hash::FxHashMap;

use super::scope::{self, Binding, Group, Place};
use super::types::{parameter_list, show_parameters};
use super::{Walker, docs};
use crate::python::detailed::{
    Field, Kind, Node, bare, callee, decorators, formals, keyword, own_code, positional, split_attribute,
    split_subscript, string, targets, undecorated,
};
use crate::spelling::joined;

/// Classes nested deeper than this have no members.
const MAX_NESTING: usize = 32;

#[rustfmt::skip]
const DATACLASSES: &[&str] = &[
    "dataclasses.dataclass", "pydantic.dataclasses.dataclass", "attrs.define", "attrs.frozen", "attrs.mutable",
    "attr.define", "attr.frozen", "attr.mutable", "attr.dataclass",
];

/// What a class makes of the assignments in its body.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Flavour {
    #[default]
    Plain,
    Enum,
    Protocol,
    TypedDict,
    NamedTuple,
    Dataclass,
    /// A Pydantic model.
    Model,
}

#[derive(Clone)]
pub(super) struct ClassInfo {
    pub id: ItemId,
    pub flavour: Flavour,
    pub type_parameters: Vec<TypeParameter>,
    pub is_frozen: bool,
    /// Its keys are required unless they say otherwise.
    pub is_total: bool,
    /// The parameters of the constructor that is made for it, in the order of its fields.
    pub fields: Vec<Parameter>,
    /// A base in another file may add to `fields`.
    pub has_foreign_base: bool,
    nesting: usize,
}

impl ClassInfo {
    pub fn new(id: ItemId, flavour: Flavour) -> ClassInfo {
        let (type_parameters, fields) = (Vec::new(), Vec::new());
        let is_frozen = flavour == Flavour::NamedTuple;
        ClassInfo {
            id,
            flavour,
            type_parameters,
            is_frozen,
            is_total: true,
            fields,
            has_foreign_base: false,
            nesting: 0,
        }
    }
}

impl Flavour {
    /// What a base makes of a class, by its short origin.
    pub fn of(base: &str) -> Flavour {
        match base {
            "enum.Enum" | "enum.IntEnum" | "enum.StrEnum" | "enum.Flag" | "enum.IntFlag" | "enum.ReprEnum" => {
                Flavour::Enum
            }
            "Protocol" => Flavour::Protocol,
            "TypedDict" | "mypy_extensions.TypedDict" => Flavour::TypedDict,
            "NamedTuple" | "collections.namedtuple" => Flavour::NamedTuple,
            "pydantic.BaseModel" | "pydantic_settings.BaseSettings" | "sqlmodel.SQLModel" => Flavour::Model,
            _ => Flavour::Plain,
        }
    }

    /// The contract of a class with no bases.
    pub fn contract(self, name: &str) -> Contract {
        let kind = if self == Flavour::Enum { SymbolKind::Enum } else { SymbolKind::Class };
        let mut contract = Contract::new(kind, format!("class {name}"));
        contract
            .modifiers
            .extend(matches!(self, Flavour::Protocol | Flavour::TypedDict).then_some(Modifier::Structural));
        contract
    }
}

impl<'t> Walker<'_, '_, 't> {
    pub(super) fn class(&mut self, group: &Group<'t>, owner: Option<&ClassInfo>) {
        let (whole, node) = (group.main().whole, undecorated(group.main().whole));
        let Some(body) = node.field(Field::Body) else { return };
        let mut info = ClassInfo::new(ItemId(0), Flavour::Plain);
        let (mut bases, mut generic) = (Vec::new(), None);
        for base in positional(node).map(bare) {
            let head = split_subscript(base).map_or(callee(base), |(head, _)| head);
            let (short, local) = (self.origins.short(head), self.classes.get(head.text()));
            let flavour = match local.map(|local| local.flavour) {
                Some(inherited @ (Flavour::Enum | Flavour::TypedDict | Flavour::Model)) => inherited,
                _ if base.kind() == Kind::Call => Flavour::Plain,
                _ => Flavour::of(&short),
            };
            info.flavour = if flavour == Flavour::Plain { info.flavour } else { flavour };
            info.fields.splice(..0, local.iter().flat_map(|local| local.fields.iter().cloned()));
            let is_marker = matches!(short.as_str(), "Generic" | "Protocol" | "object" | "abc.ABC" | "NamedTuple");
            info.has_foreign_base |= local.map_or(!is_marker, |local| local.has_foreign_base);
            let mut base = self.annotation(base);
            if matches!(short.as_str(), "Generic" | "Protocol") && !base.parts.is_empty() {
                generic = Some(self.mentioned_parameters(base.parts.iter()));
                (base.text, base.parts) = (short.clone(), Vec::new());
            }
            bases.extend((short != "Generic" && short != "object").then_some(base));
        }
        info.type_parameters = self.declared_parameters(parameter_list(node));
        if info.type_parameters.is_empty() {
            info.type_parameters = generic.unwrap_or_else(|| self.mentioned_parameters(bases.iter()));
        }
        let dataclass = decorators(whole).find(|&own| DATACLASSES.contains(&self.origins.short(callee(own)).as_str()));
        if let Some(decorator) = dataclass {
            info.flavour = Flavour::Dataclass;
            info.is_frozen =
                is_set(decorator, "frozen", Kind::True) || self.origins.last(callee(decorator)) == "frozen";
        }
        info.is_frozen |= info.flavour == Flavour::NamedTuple;
        info.is_total = !is_set(node, "total", Kind::False);
        info.nesting = owner.map_or(0, |owner| owner.nesting + 1);

        let mut contract = info.flavour.contract(group.name());
        let marks = self.marks(whole);
        contract.modifiers.extend(marks.modifiers);
        contract.attributes = marks.attributes;
        let metaclass = keyword(node, "metaclass").map(|metaclass| self.origins.last(metaclass));
        contract.attributes.extend(metaclass.map(|metaclass| format!("metaclass={metaclass}")));
        contract.signature += &show_parameters(&info.type_parameters);
        contract.signature.extend((!bases.is_empty()).then(|| format!("({})", joined(&bases, ", "))));
        (contract.bases, contract.type_parameters) = (bases, info.type_parameters.clone());
        info.id = self.add(group, owner, contract, docs::docstring(body));
        if info.nesting < MAX_NESTING {
            self.members(&mut info, body, dataclass, group.main());
        }
        if owner.is_none() {
            self.classes.insert(group.name(), info);
        }
    }

    fn members(&mut self, info: &mut ClassInfo, body: Node<'t>, dataclass: Option<Node<'t>>, class: &Binding<'t>) {
        let mut groups = scope::gather(self.tree, body);
        if let Flavour::Dataclass | Flavour::NamedTuple = info.flavour {
            self.collect_fields(info, body, dataclass);
            let is_written = groups.iter().any(|group| group.name() == "__init__");
            if !is_written && !dataclass.is_some_and(|decorator| is_set(decorator, "init", Kind::False)) {
                self.add_constructor(info, class);
            }
        }
        add_instance_attributes(&mut groups);
        let by_name: FxHashMap<&str, &Group<'t>> = groups.iter().map(|group| (group.name(), group)).collect();
        let first = self.out.outline.items.len();
        for group in &groups {
            // `get = fetch` is the same method under another name.
            let aliased = group.main().value.filter(|_| group.main().name.role() == Field::Left);
            let aliased = aliased.and_then(|value| by_name.get(value.text())?.definitions().last());
            match aliased {
                Some(whole) => self.function(&Group::new(vec![Binding { whole, ..group.main().clone() }]), Some(info)),
                None => self.declare(group, Some(info)),
            }
        }
        let members = self.out.outline.items[first..].iter().filter(|member| member.parent == Some(info.id));
        if info.flavour != Flavour::Protocol && members.into_iter().any(|x| x.contract.has(Modifier::Abstract)) {
            self.out.item(info.id).contract.modifiers.push(Modifier::Abstract);
        }
    }
}

/// Whether a call has a keyword with the value `True` or `False`.
pub(super) fn is_set(call: Node<'_>, name: &str, value: Kind) -> bool {
    keyword(call, name).is_some_and(|given| given.kind() == value)
}

/// Adds the attributes that the constructor assigns on `self`.
fn add_instance_attributes(groups: &mut Vec<Group<'_>>) {
    let initialisers = groups.iter().filter(|group| matches!(group.name(), "__init__" | "__post_init__"));
    let mut found = Vec::new();
    for method in initialisers.flat_map(Group::definitions).map(undecorated) {
        let (Some(receiver), Some(body)) = (formals(method).first().copied(), method.field(Field::Body)) else {
            continue;
        };
        let blocks = std::iter::once(body).chain(own_code(body).filter(|node| node.kind() == Kind::Block));
        for block in blocks {
            let following = block.children().skip(1).map(Some).chain([None]);
            for (statement, next) in block.children().zip(following) {
                let next = next.filter(|next| next.kind() == Kind::ExpressionStatement);
                let docstring = next.and_then(|next| next.children().next()).filter(|next| string(*next).is_some());
                for whole in std::iter::successors(statement.find(Kind::Assignment), |x| x.find(Kind::Assignment)) {
                    let attributes = whole.field(Field::Left).into_iter().flat_map(targets).filter_map(split_attribute);
                    let own = attributes.filter(|(object, _)| object.text() == receiver.name);
                    found.extend(own.map(|(_, name)| Binding {
                        name,
                        whole,
                        value: None,
                        docstring,
                        place: Place::default(),
                    }));
                }
            }
        }
    }
    found.sort_by_key(|binding| binding.name.range().start);
    let mut by_name: FxHashMap<&str, usize> = groups.iter().map(Group::name).zip(0..).collect();
    for binding in found {
        let index = *by_name.entry(binding.name.text()).or_insert(groups.len());
        match groups.get_mut(index) {
            None => groups.push(Group::new(vec![binding])),
            Some(group) => group.annotate(binding),
        }
    }
}
