//! Types, statements and expressions, walked with their lexical scopes.

use codeatlas_model::facts::go::{Key, is_exported, template_members};
use codeatlas_model::facts::{Dynamic, ReferenceKind};
use codeatlas_model::{BoundaryKind, Name};

use super::grammar::{Field, Kind, Node, names};
use super::{Local, Lowering};

impl<'t> Lowering<'_, '_, 't> {
    pub(super) fn walk(&mut self, node: Node<'t>) {
        match node.kind() {
            Kind::Identifier => self.refer(node.text(), None),
            Kind::Selector => self.selector(node.field(Field::Operand), node.field(Field::Member)),
            Kind::QualifiedType => {
                if let Some((package, name)) = node.field(Field::Package).zip(node.field(Field::Name)) {
                    self.refer(package.text(), Some(name.text()));
                }
            }
            Kind::String if node.text().contains("{{") => {
                template_members(node.text()).for_each(|member| self.builder.access(self.owner, member));
            }
            Kind::String => {}
            Kind::Block | Kind::If | Kind::For | Kind::Switch | Kind::Case | Kind::DefaultCase | Kind::TypeSwitch => {
                let mark = self.scopes.enter();
                for child in node.children().filter(|child| child.role() != Field::Alias) {
                    self.walk(child);
                    if node.kind() == Kind::TypeSwitch && child.role() == Field::Value {
                        self.type_cases(node);
                        break;
                    }
                }
                self.scopes.leave(mark);
            }
            Kind::Binding if node.find(Kind::Define).is_some() => {
                self.walk_field(node, Field::Right);
                self.bind_list(node.field(Field::Left));
            }
            Kind::ConstSpec | Kind::VarSpec => {
                self.walk_field(node, Field::Type);
                self.walk_field(node, Field::Value);
                self.bind_names(node);
            }
            Kind::TypeSpec | Kind::TypeAlias => {
                let is_struct = node.field(Field::Type).is_some_and(|definition| definition.kind() == Kind::StructType);
                if let Some(name) = node.field(Field::Name) {
                    self.scopes.bind(name.text(), if is_struct { Local::Struct } else { Local::Other });
                }
                self.type_definition(node);
            }
            Kind::FunctionLiteral => self.callable(node),
            Kind::Parameter | Kind::VariadicParameter => self.walk_field(node, Field::Type),
            Kind::FieldDeclaration => {
                let mut names = names(node).peekable();
                let private = names.peek().is_some() && !names.any(|name| is_exported(name.text()));
                let outer = std::mem::replace(&mut self.kind, ReferenceKind::Type);
                self.kind = if private { self.kind } else { outer };
                self.walk_field(node, Field::Type);
                self.kind = outer;
            }
            // A type needs each method of an interface to implement it, whether or not anything calls the method.
            Kind::MethodElement => {
                node.field(Field::Name).into_iter().for_each(|name| self.builder.access(self.owner, name.text()));
                self.walk_children(node);
            }
            Kind::CompositeLiteral => {
                self.walk_field(node, Field::Type);
                node.field(Field::Body).into_iter().for_each(|body| self.literal(body, node.field(Field::Type)));
            }
            Kind::Call => {
                self.reflection(node);
                self.walk_children(node);
            }
            _ => self.walk_children(node),
        }
    }

    /// A function, method or function literal. Its parameters are in scope in the body only.
    pub(super) fn callable(&mut self, node: Node<'t>) {
        let (mark, outer) = (self.scopes.enter(), self.kind);
        self.type_parameters(node);
        self.walk_field(node, Field::Parameters);
        self.walk_field(node, Field::Result);
        let lists = node.children().filter(|part| part.kind() == Kind::ParameterList);
        lists.flat_map(Node::children).for_each(|parameter| self.bind_names(parameter));
        self.kind = ReferenceKind::Value;
        self.walk_field(node, Field::Body);
        self.kind = outer;
        self.scopes.leave(mark);
    }

    pub(super) fn type_definition(&mut self, spec: Node<'t>) {
        let mark = self.scopes.enter();
        self.type_parameters(spec);
        self.walk_field(spec, Field::Type);
        self.scopes.leave(mark);
    }

    fn type_parameters(&mut self, node: Node<'t>) {
        if let Some(list) = node.field(Field::TypeParameters) {
            list.children().for_each(|parameter| self.bind_names(parameter));
            self.walk(list);
        }
    }

    /// In `switch v := x.(type)`, `v` is bound after the types of each case.
    fn type_cases(&mut self, switch: Node<'t>) {
        for case in switch.children().skip_while(|child| child.role() != Field::Value).skip(1) {
            let mark = self.scopes.enter();
            case.children().filter(|part| part.role() == Field::Type).for_each(|part| self.walk(part));
            self.bind_list(switch.field(Field::Alias));
            case.children().filter(|part| part.role() != Field::Type).for_each(|part| self.walk(part));
            self.scopes.leave(mark);
        }
    }

    fn selector(&mut self, operand: Option<Node<'t>>, member: Option<Node<'t>>) {
        let Some((operand, member)) = operand.zip(member) else { return };
        if operand.kind() == Kind::Identifier {
            return self.refer(operand.text(), Some(member.text()));
        }
        self.builder.access(self.owner, member.text());
        self.walk(operand);
    }

    /// The braces of a composite literal. Nested ones may leave their type out.
    fn literal(&mut self, body: Node<'t>, mut of: Option<Node<'t>>) {
        while let Some(outer) = of.filter(|of| matches!(of.kind(), Kind::PointerType | Kind::GenericType)) {
            of = outer.children().next();
        }
        let value_type = of.and_then(|of| of.field(Field::Element).or(of.field(Field::Value)));
        for element in body.children() {
            let keyed = element.kind() == Kind::KeyedElement;
            for part in element.children() {
                let is_key = keyed && part.role() == Field::Key;
                let Some(inner) = (if keyed { part.children().next() } else { Some(part) }) else { continue };
                match inner.kind() {
                    Kind::LiteralValue if is_key => self.literal(inner, of.and_then(|of| of.field(Field::Key))),
                    Kind::LiteralValue => self.literal(inner, value_type),
                    Kind::Identifier if is_key => self.key(inner.text(), of),
                    _ => self.walk(inner),
                }
            }
        }
    }

    fn key(&mut self, name: &str, of: Option<Node<'t>>) {
        let text = |field| of.and_then(|of| of.field(field)).map_or("", Node::text);
        let literal = match of.map(|of| (of.kind(), of.text())) {
            _ if self.scopes.get(name).is_some() => return,
            Some((Kind::StructType, _)) => return,
            Some((Kind::MapType | Kind::ListType, _)) => return self.refer(name, None),
            Some((Kind::QualifiedType, _)) => (text(Field::Package), text(Field::Name)),
            Some((Kind::Identifier, own)) => match self.scopes.get(own) {
                Some(Local::Struct) => return,
                Some(Local::Other) => ("", ""),
                None => ("", own),
            },
            _ => ("", ""),
        };
        self.keys.insert(Key { from: self.owner, name: name.into(), literal: (literal.0.into(), literal.1.into()) });
    }

    /// Calls through which exported methods are found by name at run time.
    fn reflection(&mut self, call: Node<'t>) {
        let Some(callee) = call.field(Field::Function).filter(|callee| callee.kind() == Kind::Selector) else { return };
        let (operand, name) = (callee.field(Field::Operand), callee.field(Field::Member).map_or("", Node::text));
        let reflects = match name {
            // Asking whether a type has any method finds none.
            "NumMethod" if self.text.get(call.range().end..).is_some_and(compares_with_zero) => false,
            "MethodByName" | "NumMethod" => self.imported.iter().any(|(_, path)| *path == "reflect"),
            "Register" | "RegisterName" => operand.and_then(|name| self.import_path(name.text())) == Some("net/rpc"),
            _ => false,
        };
        if !reflects {
            return;
        }
        let argument = call.field(Field::Arguments).and_then(|list| list.children().next());
        let argument = argument.filter(|_| name == "MethodByName");
        if let Some(member) = argument.and_then(string_value) {
            return self.builder.access(self.owner, member);
        }
        let end = |side| {
            let operands =
                std::iter::successors(argument, |sum| sum.field(side).filter(|_| sum.kind() == Kind::Binary));
            Name::from(operands.last().and_then(string_value).unwrap_or(""))
        };
        let (from, kind, prefix, suffix) = (self.owner, BoundaryKind::Reflection, end(Field::Left), end(Field::Right));
        self.builder
            .dynamic(Dynamic { from, kind, construct: name.into(), subject: None, prefix, suffix }, call.range());
    }

    fn bind_names(&mut self, node: Node<'t>) {
        names(node).for_each(|name| self.scopes.bind(name.text(), Local::Other));
    }

    fn bind_list(&mut self, list: Option<Node<'t>>) {
        list.into_iter().flat_map(Node::children).for_each(|name| self.scopes.bind(name.text(), Local::Other));
    }

    fn walk_field(&mut self, node: Node<'t>, field: Field) {
        if let Some(child) = node.field(field) {
            self.walk(child);
        }
    }

    fn walk_children(&mut self, node: Node<'t>) {
        node.children().for_each(|child| self.walk(child));
    }
}

fn string_value(node: Node<'_>) -> Option<&str> {
    (node.kind() == Kind::String).then(|| node.text().trim_matches(['"', '`']))
}

fn compares_with_zero(rest: &str) -> bool {
    [" == 0", " != 0", " > 0"].iter().any(|comparison| rest.starts_with(comparison))
}
