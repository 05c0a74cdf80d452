//! Functions, constants and types.

use codeatlas_model::Name;
use codeatlas_model::facts::bodies::{Class, Expr, Function, Parameter, Pattern, item_symbol};
use codeatlas_model::facts::rust::ScopeId;
use compact_str::{ToCompactString, format_compact};

use super::Lowering;
use crate::rust::branches;
use crate::rust::grammar::{Field, Kind, Node};
use crate::rust::members::type_name;
use crate::rust::paths::head;

/// Types that the evaluator takes for their argument.
const POINTERS: &[&str] = &["Arc", "Box", "Rc", "Option"];

impl<'s> Lowering<'s> {
    /// `qualifier` is the name of the trait or type whose members these are.
    pub(super) fn items(&mut self, list: Node<'_>, qualifier: Option<&str>) {
        for (node, attributes) in attributed(list) {
            let (name, body) = (node.field(Field::Name).map(|name| self.name(name)), node.field(Field::Body));
            match (node.kind(), body) {
                (Kind::Module, Some(body)) => {
                    let (outer, own) = (self.module_attributes.len(), self.attributes(&attributes));
                    self.module_attributes.extend(own);
                    self.within(body, |this| this.items(body, None));
                    self.module_attributes.truncate(outer);
                }
                (Kind::Impl | Kind::Trait, Some(body)) => {
                    let Some(subject) = node.field(Field::Type).or(node.field(Field::Name)) else { continue };
                    self.subject = head(bound(node, subject).unwrap_or(subject));
                    self.items(body, Some(self.name(type_name(subject))));
                    self.subject = None;
                }
                (Kind::MacroCall, _) => self.item_macro(node, qualifier),
                (Kind::Statement, _) if let Some(call) = node.find(Kind::MacroCall) => self.item_macro(call, qualifier),
                (Kind::Error, _) => self.items(node, qualifier),
                _ if let Some(name) = name => {
                    let symbol = qualifier.map_or(name.into(), |qualifier| format_compact!("{qualifier}.{name}"));
                    self.symbol =
                        item_symbol(&symbol, if let ScopeId::Module(module) = self.scope { module } else { 0 });
                    let value = self.item(node, &attributes);
                    let items = if is_for_tests(&attributes) { &mut self.stand_ins } else { &mut self.bodies.items };
                    items.extend(value.map(|value| (self.symbol.clone(), value)));
                }
                _ => {}
            }
        }
    }

    pub(super) fn item(&mut self, node: Node<'_>, attributes: &[Node<'_>]) -> Option<Expr> {
        Some(match node.kind() {
            Kind::Function => self.function(node, attributes),
            Kind::Const | Kind::Static => self.field(node, Field::Value),
            Kind::Struct | Kind::Enum | Kind::Union => self.class(node, attributes),
            _ => return None,
        })
    }

    /// A function or a closure.
    pub(super) fn function(&mut self, node: Node<'_>, attributes: &[Node<'_>]) -> Expr {
        let name = node.field(Field::Name);
        let mut function = Function {
            name: name.map_or("", |name| self.name(name)).into(),
            symbol: self.symbol.clone(),
            line: self.lines.line(name.unwrap_or(node).range().start),
            decorators: self.attributes(attributes),
            ..Function::default()
        };
        if !function.decorators.is_empty() {
            function.decorators.splice(..0, self.module_attributes.iter().cloned());
        }
        let mark = self.locals.enter();
        let list = node.field(Field::Parameters).into_iter().flat_map(Node::children);
        let mut list = list.filter(|own| own.kind() != Kind::Attribute).peekable();
        let is_receiver = |own: &Node<'_>| {
            own.kind() == Kind::SelfParameter || own.field(Field::Pattern).is_some_and(|name| name.text() == "self")
        };
        if list.next_if(is_receiver).is_some() {
            self.locals.bind("self", ());
            let hint = self.subject.as_ref().map(|_| self.path("Self"));
            function.receiver = Some(Parameter { hint, ..Parameter::new(Pattern::Name("self".into())) });
        }
        // The tree leaves out a `_` between the bars of a closure.
        let mut from = node.field(Field::Parameters).map_or(0, |list| list.range().start);
        for own in list {
            let before = self.text.get(from..own.range().start).filter(|_| node.kind() == Kind::Closure).unwrap_or("");
            function.parameters.extend(before.matches('_').map(|_| Parameter::new(Pattern::Ignore)));
            from = own.range().end;
            let pattern = if own.kind() == Kind::Parameter { own.field(Field::Pattern) } else { Some(own) };
            let mut parameter = Parameter::new(pattern.map_or(Pattern::Ignore, |pattern| self.pattern(pattern)));
            let declared = own.field(Field::Type).filter(|_| own.kind() == Kind::Parameter);
            parameter.hint = declared.and_then(|declared| self.hint(declared));
            function.parameters.push(parameter);
        }
        function.body = self.field(node, Field::Body);
        self.locals.leave(mark);
        self.bodies.add_function(function)
    }

    fn class(&mut self, node: Node<'_>, attributes: &[Node<'_>]) -> Expr {
        let line = self.lines.line(node.field(Field::Name).unwrap_or(node).range().start);
        let decorators = self.attributes(attributes);
        let mut class = Class { symbol: self.symbol.clone(), line, decorators, ..Class::default() };
        let list = node.field(Field::Body).into_iter().flat_map(Node::children);
        for field in list.filter(|own| !matches!(own.kind(), Kind::Attribute | Kind::Visibility | Kind::Variant)) {
            let (name, declared): (Name, _) = match (field.kind(), field.field(Field::Name)) {
                (Kind::FieldDeclaration, Some(name)) => (self.name(name).into(), field.field(Field::Type)),
                _ => (class.fields.len().to_compact_string(), Some(field)),
            };
            class.fields.push((name, declared.and_then(|declared| self.hint(declared))));
        }
        self.bodies.add_class(class)
    }

    fn attributes(&mut self, attributes: &[Node<'_>]) -> Vec<Expr> {
        attributes.iter().flat_map(|attribute| self.attribute(*attribute)).collect()
    }

    pub(super) fn hint(&self, mut declared: Node<'_>) -> Option<Expr> {
        loop {
            declared = match declared.kind() {
                Kind::PointerType => declared.field(Field::Type)?,
                Kind::GenericType if POINTERS.contains(&type_name(declared).text()) => {
                    declared.find(Kind::TypeArguments)?.children().next()?
                }
                Kind::OpaqueType => declared.field(Field::Trait)?,
                _ => return head(declared).map(|path| self.path(&path)),
            }
        }
    }

    fn item_macro(&mut self, call: Node<'_>, qualifier: Option<&str>) {
        let branches = branches::of_call(self.text, call.range(), self.macro_depth);
        self.macro_depth += 1;
        for branch in branches.unwrap_or_default() {
            self.items(branch.tree.root(), qualifier);
        }
        self.macro_depth -= 1;
    }
}

/// The trait that `impl<T: Trait> Other for T` asks of its subject.
fn bound<'t>(block: Node<'t>, subject: Node<'t>) -> Option<Node<'t>> {
    let is_subject = |own: &Node<'t>| own.field(Field::Name).is_some_and(|name| name.text() == subject.text());
    block.find(Kind::TypeParameters)?.children().find(is_subject)?.field(Field::Bounds)?.children().next()
}

pub(super) fn is_for_tests(attributes: &[Node<'_>]) -> bool {
    let is_it = |text: String| text == "#[cfg(test)]" || text.starts_with("#[cfg(all(test,");
    attributes.iter().any(|attribute| is_it(attribute.text().split_whitespace().collect()))
}

/// The children of a list, each with its attributes.
pub(super) fn attributed(list: Node<'_>) -> impl Iterator<Item = (Node<'_>, Vec<Node<'_>>)> {
    let mut attributes = Vec::new();
    list.children().filter_map(move |node| match node.kind() {
        Kind::Attribute => {
            attributes.push(node);
            None
        }
        Kind::InnerAttribute | Kind::EmptyStatement | Kind::Label => None,
        _ => Some((node, std::mem::take(&mut attributes))),
    })
}
