//! Classes, interfaces and their members.

use std::ops::Range;

use codeatlas_model::contract::{CallableContract, Contract, Modifier, Shape, Signature, SymbolKind, Type};
use codeatlas_model::facts::Visibility;
use codeatlas_model::facts::js::LinkRole;
use codeatlas_model::facts::outline::ItemId;

use super::comments::Doc;
use super::signatures::{literal_type, shown_generics, shown_type};
use super::values::shown_head;
use super::wiring::dotted;
use super::{Site, Walker};
use crate::js::grammar::{Dialect, Field, Kind, Node};
use crate::js::parts::{decorators, member_name, parameter_parts, parameters_of};
use crate::spelling::joined;

impl<'t> Walker<'_, '_, 't> {
    /// `statement` holds the decorators that stand before `export`.
    pub(super) fn class(&mut self, site: &Site, node: Node<'t>, statement: Node<'t>) {
        let Some(body) = node.field(Field::Body) else { return };
        let marks = self.printer.before(node, node.field(Field::Name).unwrap_or(body));
        let is_abstract = marks.starts_with("abstract");
        let mut contract = Contract::new(SymbolKind::Class, String::new());
        contract.modifiers.extend(is_abstract.then_some(Modifier::Abstract));
        contract.attributes.extend(decorators(statement).chain(decorators(node)).filter_map(decorator_name));
        let (id, extends) = self.container(site, node, contract, if is_abstract { "abstract class" } else { "class" });
        self.members(id, body);
        if self.source.dialect == Dialect::JavaScript {
            self.assigned_fields(id, body);
        }
        // Writing the first constructor changes this one.
        let name = "constructor".to_owned();
        let (parent, visibility, doc) = (Some(id), Visibility::Public, Doc::default());
        let implicit = Site { parent, visibility, name, doc, modifiers: Vec::new(), ..site.clone() };
        if !extends && self.earlier(&implicit, |_| true).is_none() {
            let mut contract = Contract::new(SymbolKind::Constructor, "constructor()".to_owned());
            contract.callable = Some(CallableContract::new(vec![Signature::default()]));
            self.add(&implicit, contract);
        }
    }

    pub(super) fn interface(&mut self, site: &Site, node: Node<'t>) {
        let (id, _) = self.container(site, node, Contract::new(SymbolKind::Interface, String::new()), "interface");
        node.field(Field::Body).into_iter().for_each(|body| self.members(id, body));
    }

    /// Adds a class or interface, or merges it with an earlier one. Also returns whether it extends something.
    fn container(&mut self, site: &Site, node: Node<'t>, mut contract: Contract, keyword: &str) -> (ItemId, bool) {
        contract.type_parameters = self.printer.type_parameters(node);
        contract.type_parameters.extend(self.printer.templates(&self.types(site)));
        contract.signature = format!("{keyword} {}{}", site.name, shown_generics(&contract.type_parameters));
        let mut extended = Vec::new();
        let outer = node.find(Kind::Heritage);
        let inner = outer.into_iter().flat_map(Node::children).filter(|clause| clause.kind() == Kind::Heritage);
        for clause in outer.filter(|outer| outer.find(Kind::Heritage).is_none()).into_iter().chain(inner) {
            let word = if clause.text().starts_with("implements") { "implements" } else { "extends" };
            let mut bases = Vec::new();
            for base in clause.children().filter(|base| base.kind() != Kind::TypeArguments) {
                bases.push(self.base(base, clause, word == "extends"));
                extended.extend((word == "extends").then_some(base));
            }
            contract.signature.extend([" ", word, " ", &joined(&bases, ", ")]);
            contract.bases.extend(bases);
        }
        let id = match self.earlier(site, |own| matches!(own.kind, SymbolKind::Class | SymbolKind::Interface)) {
            Some(id) => {
                let merged = &mut self.out.item(id).contract;
                if contract.kind == SymbolKind::Class {
                    std::mem::swap(merged, &mut contract);
                }
                merged.bases.extend(contract.bases);
                self.merge(id, site);
                id
            }
            None => self.add(site, contract),
        };
        extended.iter().for_each(|&base| self.extend(id, base));
        (id, !extended.is_empty())
    }

    fn base(&mut self, base: Node<'t>, clause: Node<'t>, is_extended: bool) -> Type {
        if let Some(name) = dotted(base) {
            let arguments = clause.find(Kind::TypeArguments).into_iter().flat_map(Node::children);
            let parts: Vec<Type> = arguments.map(|argument| self.printer.declared(argument)).collect();
            let text = if parts.is_empty() { name } else { format!("{name}<{}>", joined(&parts, ", ")) };
            return Type::new(text, Shape::Named, parts);
        }
        let declared = self.printer.declared(base);
        // Its members are listed as inherited, so it need not be listed itself.
        let name = declared.text.split('<').next().unwrap_or("");
        self.printer.names.retain(|(_, own)| !is_extended || own != name);
        declared
    }

    /// Gives an item the members of a type or class.
    pub(super) fn extend(&mut self, id: ItemId, base: Node<'t>) {
        let name = base.field(Field::Name).filter(|_| base.kind() == Kind::GenericType).unwrap_or(base);
        let is_type = matches!(name.kind(), Kind::TypeName | Kind::QualifiedType);
        let is_computed = matches!(name.text(), "Omit" | "Pick" | "Partial" | "Required" | "Readonly" | "ReturnType");
        match dotted(name).or_else(|| is_type.then(|| name.text().to_owned())).filter(|_| !is_computed) {
            Some(name) => self.link(id, LinkRole::Extends, &name),
            None => self.computed(Some(id), base),
        }
    }

    pub(super) fn members(&mut self, owner: ItemId, body: Node<'t>) {
        let mut leading: Vec<Node<'t>> = Vec::new();
        for member in body.children() {
            if member.kind() == Kind::Decorator {
                leading.push(member);
                continue;
            }
            let count = self.out.outline.items.len();
            self.member(owner, member, leading.first().unwrap_or(&member).range().start..member.range().end);
            let names = leading.drain(..).chain(decorators(member)).filter_map(decorator_name);
            if let Some(item) = self.out.outline.items.get_mut(count) {
                item.contract.attributes.extend(names);
            }
        }
    }

    pub(super) fn member(&mut self, owner: ItemId, member: Node<'t>, whole: Range<usize>) {
        let Some(first) = member_name(member).or(member.field(Field::Parameters)) else { return };
        let marks = self.printer.before(member, first);
        let mut site = self.site(Some(owner), first, whole);
        self.mark(&mut site, &marks, first);
        match member.kind() {
            Kind::FunctionType => {
                site.name = if marks.contains("new") { "[new]" } else { "[call]" }.to_owned();
                self.function(&site, SymbolKind::Method, member);
            }
            Kind::IndexSignature => {
                let key = member.children().nth(1).map(|key| self.printer.print(key)).unwrap_or_default();
                site.name = format!("[key: {key}]");
                site.modifiers.push(Modifier::Optional);
                self.value(&site, SymbolKind::Field, member.field(Field::Type), None, false);
            }
            Kind::PropertySignature | Kind::FieldDefinition => {
                let is_fixed = site.modifiers.contains(&Modifier::Readonly);
                self.value(&site, SymbolKind::Field, member.field(Field::Type), member.field(Field::Value), is_fixed);
            }
            _ if marks.ends_with("get") || marks.ends_with("set") => {
                self.accessor(site, member, marks.ends_with("get"))
            }
            _ if site.name == "constructor" => {
                self.function(&site, SymbolKind::Constructor, member);
                parameters_of(member).for_each(|parameter| self.parameter_property(owner, parameter));
            }
            _ => _ = self.function(&site, SymbolKind::Method, member),
        }
    }

    /// Applies the words before a member's name, and the tags that stand for them in JavaScript.
    fn mark(&mut self, site: &mut Site, marks: &str, name: Node<'t>) {
        let types = self.types(site);
        let has = |word: &str| marks.split([' ', '[']).any(|own| own == word) || types.has(&[word]);
        let words = [Modifier::Static, Modifier::Readonly, Modifier::Abstract, Modifier::Protected];
        site.modifiers.extend(words.into_iter().filter(|word| has(word.as_str())));
        site.modifiers.extend(self.printer.is_optional(name).then_some(Modifier::Optional));
        if has("private") || name.kind() == Kind::PrivateName {
            site.visibility = Visibility::Private;
        } else if has("protected") {
            site.visibility = Visibility::Restricted;
        }
    }

    fn accessor(&mut self, mut site: Site, member: Node<'t>, is_getter: bool) {
        let types = self.types(&site);
        let annotation = match is_getter {
            true => member.field(Field::ReturnType),
            false => parameters_of(member).next().and_then(|parameter| parameter.field(Field::Type)),
        };
        let declared = annotation.map(|annotation| self.printer.declared(annotation)).or_else(|| {
            types.written(&["type", "returns", "return", "param"]).map(|written| self.printer.documented(written))
        });
        let earlier = self.earlier(&site, |own| own.kind == SymbolKind::Property);
        site.modifiers.extend((is_getter && earlier.is_none()).then_some(Modifier::Readonly));
        let id = earlier.unwrap_or_else(|| self.add(&site, Contract::new(SymbolKind::Property, String::new())));
        let contract = &mut self.out.item(id).contract;
        if earlier.is_some() {
            contract.modifiers.retain(|modifier| *modifier != Modifier::Readonly);
        }
        let (read, written) = match (contract.declared_type.take(), is_getter) {
            (other, true) => (declared, other),
            (other, false) => (other, declared),
        };
        let differs = |written: &&Type| read.as_ref().is_some_and(|read| read != *written);
        contract.attributes.extend(written.as_ref().filter(differs).map(|written| format!("set: {}", written.text)));
        contract.declared_type = read.or(written);
        contract.signature = format!("{}{}", shown_head(&site), shown_type(contract.declared_type.as_ref()));
        self.merge(id, &site);
        self.add_effects(id, member);
    }

    fn parameter_property(&mut self, owner: ItemId, parameter: Node<'t>) {
        let (name, default) = parameter_parts(parameter);
        let marks = self.printer.before(parameter, name);
        if name.kind() == Kind::Identifier && !marks.is_empty() {
            let mut site = self.site(Some(owner), name, parameter.range());
            self.mark(&mut site, &marks, name);
            let literal = default.filter(|default| literal_type(*default).is_some());
            self.value(&site, SymbolKind::Field, parameter.field(Field::Type), literal, false);
        }
    }

    /// In JavaScript, `this.name = …` in a method declares a field.
    fn assigned_fields(&mut self, owner: ItemId, body: Node<'t>) {
        let methods =
            body.children().filter(|member| member.kind() == Kind::Method && member.find(Kind::Static).is_none());
        let mut own_from = 0;
        for node in methods.flat_map(Node::descendants) {
            if matches!(node.kind(), Kind::Function | Kind::FunctionExpression | Kind::Method | Kind::FieldDefinition) {
                own_from = own_from.max(node.range().end);
            }
            let left =
                node.field(Field::Left).filter(|_| node.kind() == Kind::Assignment && node.range().start >= own_from);
            let target = left.filter(|left| left.member().is_some_and(|(object, _)| object.kind() == Kind::This));
            let Some(name) = target.and_then(|target| target.children().last()) else { continue };
            let mut site = self.site(Some(owner), name, node.range());
            self.mark(&mut site, if name.text().starts_with('_') { "private" } else { "" }, name);
            if self.earlier(&site, |_| true).is_none() {
                self.value(&site, SymbolKind::Field, None, None, false);
            }
        }
    }
}

/// Its arguments are left out: they configure a framework, and callers do not see them.
fn decorator_name(decorator: Node<'_>) -> Option<String> {
    let inner = decorator.children().next()?;
    Some(format!("@{}", dotted(inner.callee().unwrap_or(inner))?))
}
