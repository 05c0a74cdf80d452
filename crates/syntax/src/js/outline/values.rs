//! Functions, variables and the members of object literals.

use codeatlas_model::contract::{Contract, Modifier, Receiver, Shape, SymbolKind, Type};
use codeatlas_model::facts::Visibility;
use codeatlas_model::facts::js::LinkRole;
use codeatlas_model::facts::outline::{ItemId, MAX_TYPE_DEPTH};

use super::printer::unwrapped;
use super::signatures::{literal_type, shown_type};
use super::wiring::{chain, dotted, required};
use super::{Site, Walker};
use crate::js::grammar::{Field, Kind, Node};
use crate::js::hoist::bound_names;
use crate::js::parts::{entry_parts, is_constant};

/// Signatures show no longer value.
const MAX_SHOWN_BYTES: usize = 100;

impl<'t> Walker<'_, '_, 't> {
    /// Adds a function, or an overload to the one before it.
    pub(super) fn function(&mut self, site: &Site, kind: SymbolKind, node: Node<'t>) -> ItemId {
        let has_body = node.field(Field::Body).is_some();
        let earlier = self.earlier(site, |own| own.kind == kind).filter(|id| self.overloaded.contains(id));
        if let Some(id) = earlier.filter(|_| has_body) {
            self.merge(id, site);
            self.add_effects(id, node);
            return id;
        }
        let head = match kind {
            SymbolKind::Function => format!("function {}", site.name),
            _ if site.name == "[call]" => String::new(),
            _ if site.name == "[new]" => "new".to_owned(),
            _ => shown_head(site),
        };
        let mut contract = self.printer.callable(kind, &head, node, &self.types(site));
        let is_bound = kind == SymbolKind::Method && !site.modifiers.contains(&Modifier::Static);
        for signature in contract.callable.iter_mut().flat_map(|callable| &mut callable.signatures) {
            signature.receiver = is_bound.then_some(Receiver::Instance);
        }
        let id = match earlier {
            Some(id) => {
                let merged = &mut self.out.item(id).contract;
                merged.signature.extend(["\n", &contract.signature]);
                if let (Some(all), Some(added)) = (&mut merged.callable, contract.callable) {
                    all.signatures.extend(added.signatures);
                }
                // One overload that is still meant for use keeps the function so.
                merged.modifiers.retain(|own| *own != Modifier::Deprecated || site.doc.has(&["deprecated"]));
                self.out.item(id).internal &= site.doc.has(&["internal"]);
                self.merge(id, site);
                id
            }
            None => self.add(site, contract),
        };
        if has_body {
            self.add_effects(id, node)
        } else {
            _ = self.overloaded.insert(id)
        }
        id
    }

    pub(super) fn variables(&mut self, node: Node<'t>, statement: Node<'t>, parent: Option<ItemId>, seen: Visibility) {
        let is_constant = is_constant(node);
        let kind = if is_constant { SymbolKind::Constant } else { SymbolKind::Variable };
        for (position, declarator) in node.children().enumerate() {
            let (Some(pattern), value) = (declarator.field(Field::Name), declarator.field(Field::Value)) else {
                continue;
            };
            let whole = if position == 0 { statement.range() } else { declarator.range() };
            let mut names = Vec::new();
            bound_names(pattern, &mut |name| names.push(name));
            for name in names {
                if parent.is_none() && value.and_then(required).is_some() && self.imports.contains_key(name.text()) {
                    continue;
                }
                let site = Site { visibility: seen, ..self.site(parent, name, whole.clone()) };
                if pattern.kind() == Kind::Identifier {
                    self.value(&site, kind, declarator.field(Field::Type), value, is_constant);
                } else {
                    self.value(&site, kind, None, None, false);
                }
            }
        }
    }

    /// A variable or a field. `is_fixed` says that a literal is its type, and not only its first value.
    pub(super) fn value(
        &mut self,
        site: &Site,
        kind: SymbolKind,
        annotation: Option<Node<'t>>,
        written: Option<Node<'t>>,
        is_fixed: bool,
    ) {
        let (value, asserted, is_frozen) = written.map_or((None, None, false), |written| {
            let (value, asserted, is_frozen) = uncast(written);
            (Some(value), asserted, is_frozen)
        });
        let is_member = kind == SymbolKind::Field;
        let as_function = if is_member { SymbolKind::Method } else { SymbolKind::Function };
        let annotation = annotation.and_then(|own| own.children().next()).or(asserted).map(unwrapped);
        let documented = self.types(site).written(&["type"]).map(|written| self.printer.documented(written));
        let mut contract = Contract::new(kind, String::new());
        let (mut object, mut alias) = (None, None);
        match (annotation, value) {
            (Some(own), _) if own.kind() == Kind::FunctionType && !is_member && !own.text().starts_with(['n', 'a']) => {
                let id = self.function(site, as_function, own);
                return value.into_iter().for_each(|value| self.add_effects(id, value));
            }
            (Some(own), _) => contract.declared_type = Some(self.printer.declared(own)),
            _ if documented.is_some() => contract.declared_type = documented,
            (None, Some(value)) if value.is_function() => {
                self.function(site, as_function, value);
                return;
            }
            (None, Some(value)) if value.kind() == Kind::ClassExpression => return self.class(site, value, value),
            (None, Some(value)) if value.kind() == Kind::Object && self.depth(site) < MAX_TYPE_DEPTH => {
                object = Some(value)
            }
            (None, Some(value)) => {
                alias = dotted(value).filter(|_| kind != SymbolKind::Variable);
                self.infer(&mut contract, value, is_fixed || is_frozen);
            }
            (None, None) => {}
        }
        let head = match kind {
            SymbolKind::Constant => format!("const {}", site.name),
            SymbolKind::Variable => format!("let {}", site.name),
            _ => shown_head(site),
        };
        let shown = match &contract.value {
            _ if object.is_some() => " = { … }".to_owned(),
            Some(value) if value.len() <= MAX_SHOWN_BYTES => format!(" = {value}"),
            Some(value) => format!(" = {}…", &value[..value.floor_char_boundary(MAX_SHOWN_BYTES)]),
            None => String::new(),
        };
        contract.signature = format!("{head}{}{shown}", shown_type(contract.declared_type.as_ref()));
        let id = self.add(site, contract);
        alias.into_iter().for_each(|target| self.link(id, LinkRole::Alias, &target));
        match object {
            Some(object) => self.object(id, object, is_frozen || site.modifiers.contains(&Modifier::Const)),
            None => value.into_iter().for_each(|value| self.add_effects(id, value)),
        }
    }

    /// The type of a value where syntax shows it, or else the value, from which the compiler infers one.
    fn infer(&mut self, contract: &mut Contract, value: Node<'t>, is_fixed: bool) {
        let class = value.callee().filter(|_| value.kind() == Kind::New).and_then(dotted);
        let is_exact = is_fixed && value.kind() != Kind::Regex && value.find(Kind::Substitution).is_none();
        if let Some(class) = class {
            let arguments = value.find(Kind::TypeArguments).map(|own| self.printer.print(own)).unwrap_or_default();
            contract.declared_type = Some(Type::new(format!("{class}{arguments}"), Shape::Named, Vec::new()));
            self.printer.names.push((LinkRole::Type, class));
        } else if let Some(widened) = literal_type(value).filter(|_| !is_exact) {
            contract.declared_type = Some(widened);
        } else {
            contract.value = Some(self.printer.print(value));
        }
    }

    fn depth(&self, site: &Site) -> usize {
        std::iter::successors(site.parent, |&inner| self.out.outline.item(inner).parent).count()
    }

    fn object(&mut self, id: ItemId, object: Node<'t>, is_frozen: bool) {
        for entry in object.children() {
            let Some((key, value)) = entry_parts(entry) else {
                match entry.children().next().and_then(dotted) {
                    Some(source) => self.link(id, LinkRole::Extends, &source),
                    None => self.computed(Some(id), entry),
                }
                continue;
            };
            if entry.kind() == Kind::Method {
                self.member(id, entry, entry.range());
                continue;
            }
            let mut site = self.site(Some(id), key, entry.range());
            if is_frozen {
                site.modifiers.extend([Modifier::Readonly, Modifier::Const]);
            }
            self.value(&site, SymbolKind::Field, None, Some(value), is_frozen);
        }
    }

    /// `Point.origin = …` and `Point.prototype.move = …` add members to a function, class or object.
    pub(super) fn expando(&mut self, statement: Node<'t>) -> Option<()> {
        let assignment = statement.find(Kind::Assignment)?;
        let (left, value) = (assignment.field(Field::Left)?, assignment.field(Field::Right)?);
        let (root, path) = chain(left);
        let owners = self.known.get(&(None, root.text().into()))?;
        let id = owners.iter().copied().find(|&id| {
            let contract = &self.out.outline.item(id).contract;
            contract.declared_type.is_none() && !matches!(contract.kind, SymbolKind::Interface | SymbolKind::Type)
        })?;
        let mut site = self.site(Some(id), left.children().last()?, statement.range());
        let is_object = matches!(self.out.item(id).contract.kind, SymbolKind::Constant | SymbolKind::Variable);
        match path[..] {
            ["prototype"] if value.kind() == Kind::Object => self.object(id, value, false),
            ["prototype"] => self.computed(Some(id), statement),
            ["prototype", _] | [_] => {
                site.modifiers.extend((path.len() == 1 && !is_object).then_some(Modifier::Static));
                if self.earlier(&site, |_| true).is_none() {
                    self.value(&site, SymbolKind::Field, None, Some(value), false);
                }
            }
            _ => {}
        }
        Some(())
    }
}

/// The name of a member with the words before it.
pub(super) fn shown_head(site: &Site) -> String {
    let words = [Modifier::Protected, Modifier::Static, Modifier::Abstract, Modifier::Readonly];
    let words =
        words.into_iter().filter(|word| site.modifiers.contains(word)).map(|word| format!("{} ", word.as_str()));
    let mark = if site.modifiers.contains(&Modifier::Optional) { "?" } else { "" };
    format!("{}{}{mark}", words.collect::<String>(), site.name)
}

/// A value without its casts, the type that the outermost gives it, and whether it is `as const` or frozen.
fn uncast(mut value: Node<'_>) -> (Node<'_>, Option<Node<'_>>, bool) {
    let (mut asserted, mut is_frozen) = (None, false);
    loop {
        let inner = match value.kind() {
            Kind::Parenthesized | Kind::Cast => value.children().next(),
            Kind::Call if value.callee().is_some_and(|own| own.text() == "Object.freeze") => value.arguments().next(),
            _ => None,
        };
        let Some(inner) = inner else { return (value, asserted, is_frozen) };
        let after = value.text()[inner.range().end - value.range().start..].trim_start();
        if value.kind() == Kind::Cast && after.starts_with("as") {
            asserted = asserted.or(value.children().nth(1));
            is_frozen |= value.children().nth(1).is_none();
        }
        is_frozen |= value.kind() == Kind::Call;
        value = inner;
    }
}
