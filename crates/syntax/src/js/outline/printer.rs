//! Types and values in one spelling, with no function bodies.

use codeatlas_model::Family;
use codeatlas_model::contract::{Shape, Type, TypeField};
use codeatlas_model::facts::js::LinkRole;
use codeatlas_model::facts::outline::MAX_TYPE_DEPTH;

use crate::js::grammar::{Field, Kind, Node, Tree, leading_name};
use crate::js::parts::decorators;
use crate::spelling::spell;

/// Stands for a part with a spelling of its own while the text around it is spelled.
const HOLE: &str = "$ªº$";

pub(super) struct Printer<'t> {
    pub tree: &'t Tree<'t>,
    /// The dotted names in what was printed.
    pub names: Vec<(LinkRole, String)>,
    /// The type variables that it declares.
    pub variables: Vec<String>,
}

impl<'t> Printer<'t> {
    pub fn new(tree: &'t Tree<'t>) -> Printer<'t> {
        Printer { tree, names: Vec::new(), variables: Vec::new() }
    }

    /// The words and marks that stand in a node before one of its parts, after any decorators.
    pub fn before(&self, node: Node<'t>, part: Node<'t>) -> String {
        let start =
            decorators(node).map(|decorator| decorator.range().end).filter(|&end| end <= part.range().start).max();
        self.tree.spell(start.unwrap_or(node.range().start)..part.range().start, Family::Js).replace('*', " * ")
    }

    /// Whether a `?` follows a name.
    pub fn is_optional(&self, name: Node<'t>) -> bool {
        self.tree.text()[name.range().end..].trim_start().starts_with('?')
    }

    pub fn print(&mut self, node: Node<'t>) -> String {
        let node = unwrapped(node);
        if let Some(text) = self.special(node) {
            return text;
        }
        let (mut code, mut parts, mut from) = (String::new(), Vec::new(), node.range().start);
        self.flatten(node, &mut from, &mut code, &mut parts);
        self.tree.push_code(from..node.range().end, &mut code);
        let (spelled, mut parts) = (spell(&code, Family::Js).replace("] - ?:", "]-?:"), parts.into_iter());
        spelled.split(HOLE).flat_map(|piece| [piece.to_owned(), parts.next().unwrap_or_default()]).collect()
    }

    /// The type in an annotation, or the node itself as a type.
    pub fn declared(&mut self, node: Node<'t>) -> Type {
        let is_annotation = node.text().starts_with(':');
        self.shaped(node.children().next().filter(|_| is_annotation).unwrap_or(node), 0)
    }

    fn shaped(&mut self, node: Node<'t>, depth: usize) -> Type {
        let node = unwrapped(node);
        let text = self.print(node);
        if depth >= MAX_TYPE_DEPTH {
            return Type::new(text, Shape::Other, Vec::new());
        }
        let (shape, parts): (Shape, Vec<Node<'t>>) = match node.kind() {
            Kind::UnionType => (Shape::Union, operands(node)),
            Kind::IntersectionType => (Shape::Intersection, operands(node)),
            Kind::ArrayType => (Shape::List, node.children().collect()),
            Kind::TupleType => (Shape::Tuple, node.children().collect()),
            Kind::FunctionType => (Shape::Function, Vec::new()),
            Kind::ObjectType => return self.record(node, text, depth),
            Kind::ReadonlyType if let Some(inner) = node.children().next() => {
                let mut inner = self.shaped(inner, depth + 1);
                inner.text = text;
                return inner;
            }
            Kind::Parameter if let Some(inner) = node.field(Field::Type).and_then(|own| own.children().next()) => {
                // The label of a tuple's element means nothing.
                let is_plain = node
                    .field(Field::Name)
                    .is_some_and(|name| name.kind() == Kind::Identifier && !self.is_optional(name));
                if is_plain {
                    return self.shaped(inner, depth + 1);
                }
                (Shape::Other, Vec::new())
            }
            Kind::GenericType => {
                let arguments: Vec<_> = node.find(Kind::TypeArguments).into_iter().flat_map(Node::children).collect();
                let shape = match (node.field(Field::Name).map_or("", Node::text), arguments.len()) {
                    ("Array" | "ReadonlyArray", 1) => Shape::List,
                    ("Set" | "ReadonlySet", 1) => Shape::Set,
                    ("Map" | "ReadonlyMap" | "Record", 2) => Shape::Map,
                    ("Promise" | "PromiseLike", 1) => Shape::Future,
                    ("Uint8Array", _) => Shape::Bytes,
                    _ => Shape::Named,
                };
                (shape, arguments)
            }
            kind => (simple_shape(&text, kind), Vec::new()),
        };
        let mut parts: Vec<Type> = parts.into_iter().map(|part| self.shaped(part, depth + 1)).collect();
        if shape == Shape::Union {
            parts.sort_by(|left, right| left.text.cmp(&right.text));
            parts.dedup();
        }
        Type::new(text, shape, parts)
    }

    fn record(&mut self, node: Node<'t>, text: String, depth: usize) -> Type {
        let mut record = Type::new(text, Shape::Record, Vec::new());
        for member in node.children() {
            let name = member.field(Field::Name).filter(|_| member.kind() != Kind::IndexSignature);
            let Some(name) = name else { return Type::new(record.text, Shape::Other, Vec::new()) };
            let declared = match member.field(Field::Type).and_then(|annotation| annotation.children().next()) {
                Some(declared) => self.shaped(declared, depth + 1),
                None if member.kind() == Kind::PropertySignature => simple("any"),
                None => Type::new(self.print(member), Shape::Function, Vec::new()),
            };
            record.fields.push(TypeField::new(self.key(name), !self.is_optional(name), declared));
        }
        record
    }

    /// The name of a member, without quotes.
    pub fn key(&mut self, name: Node<'t>) -> String {
        name.key().map_or_else(|| self.tree.spell(name.range(), Family::Js), str::to_owned)
    }

    /// Copies code up to the end of each part that is spelled on its own.
    fn flatten(&mut self, node: Node<'t>, from: &mut usize, code: &mut String, parts: &mut Vec<String>) {
        if node.kind() == Kind::TypeParameters {
            let names = node.children().filter_map(|parameter| parameter.field(Field::Name));
            self.variables.extend(names.map(|name| name.text().to_owned()));
        } else if matches!(node.kind(), Kind::Infer | Kind::MappedClause) {
            self.variables.extend(node.children().next().map(|name| name.text().to_owned()));
        }
        let stands_alone = matches!(node.kind(), Kind::TypeAnnotation | Kind::TypeArguments | Kind::TupleType);
        for child in node.children() {
            let own = match child.kind() {
                Kind::ParenthesizedType if stands_alone || !is_compound(unwrapped(child)) => Some(self.print(child)),
                _ if node.is_function() && child.role() == Field::Body => Some("…".to_owned()),
                Kind::Identifier if child.role() == Field::Parameter => Some(format!("({})", child.text())),
                Kind::String if matches!(child.role(), Field::Name | Field::Key) => {
                    child.string().filter(|key| !key.is_empty() && leading_name(key) == *key).map(str::to_owned)
                }
                _ => self.special(child),
            };
            let Some(own) = own else {
                self.flatten(child, from, code, parts);
                continue;
            };
            self.tree.push_code(*from..child.range().start, code);
            code.extend([" ", HOLE, " "]);
            parts.push(own);
            *from = child.range().end;
        }
    }

    /// What formatters write in more ways than spacing covers, and the names.
    fn special(&mut self, node: Node<'t>) -> Option<String> {
        Some(match node.kind() {
            Kind::ObjectType => {
                let members: Vec<_> = node.children().map(|member| self.print(member)).collect();
                if members.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", members.join("; ")) }
            }
            Kind::UnionType | Kind::IntersectionType => {
                let mut parts: Vec<_> =
                    operands(node).into_iter().map(|part| self.operand(part, node.kind())).collect();
                if node.kind() == Kind::IntersectionType {
                    return Some(parts.join(" & "));
                }
                let is_empty = |text: &str| matches!(text, "null" | "undefined" | "void");
                parts.sort_by(|left, right| (is_empty(left), left).cmp(&(is_empty(right), right)));
                parts.dedup();
                parts.join(" | ")
            }
            Kind::ConditionalType | Kind::Ternary => {
                let condition = match node.field(Field::Condition) {
                    Some(condition) => self.print(condition),
                    None => {
                        let left = self.operand(node.field(Field::Left)?, node.kind());
                        format!("{left} extends {}", self.operand(node.field(Field::Right)?, node.kind()))
                    }
                };
                let then = self.print(node.field(Field::Consequence)?);
                format!("{condition} ? {then} : {}", self.print(node.field(Field::Alternative)?))
            }
            Kind::TypeName | Kind::QualifiedType => {
                let name = self.tree.spell(node.range(), Family::Js);
                self.names.push((LinkRole::Type, name.clone()));
                name
            }
            Kind::TypeQuery if matches!(node.children().next()?.kind(), Kind::Identifier | Kind::Member) => {
                let name = self.tree.spell(node.children().next()?.range(), Family::Js);
                self.names.push((LinkRole::Value, name.clone()));
                format!("typeof {name}")
            }
            Kind::Template | Kind::TemplateType => {
                let parts = node.children().map(|part| match (part.kind(), part.children().next()) {
                    (Kind::Substitution | Kind::TypeSubstitution, Some(inner)) => format!("${{{}}}", self.print(inner)),
                    _ => part.text().replace('\r', ""),
                });
                format!("`{}`", parts.collect::<String>())
            }
            Kind::Regex => node.text().to_owned(),
            Kind::Number => node.text().to_ascii_lowercase().replace('_', ""),
            Kind::ClassExpression => "class …".to_owned(),
            Kind::Parenthesized if !is_compound(node.children().next()?) => self.print(node.children().next()?),
            _ => return None,
        })
    }

    /// With the parentheses that it needs beside an operator, and no others.
    fn operand(&mut self, node: Node<'t>, operator: Kind) -> String {
        let (node, text) = (unwrapped(node), self.print(node));
        match node.kind() {
            Kind::FunctionType | Kind::ConditionalType => format!("({text})"),
            Kind::UnionType if operator == Kind::IntersectionType => format!("({text})"),
            _ => text,
        }
    }
}

/// A type that is one keyword or name.
pub(super) fn simple(text: &str) -> Type {
    Type::new(text, simple_shape(text, Kind::TypeName), Vec::new())
}

fn simple_shape(text: &str, kind: Kind) -> Shape {
    match text {
        "void" | "undefined" => Shape::Unit,
        "null" => Shape::Null,
        "never" => Shape::Never,
        "any" | "unknown" => Shape::Any,
        "boolean" => Shape::Boolean,
        "bigint" => Shape::Integer,
        "number" => Shape::Float,
        "string" => Shape::String,
        "Uint8Array" | "ArrayBuffer" | "Buffer" => Shape::Bytes,
        _ if kind == Kind::LiteralType => Shape::Literal,
        _ if matches!(kind, Kind::TypeName | Kind::QualifiedType) => Shape::Named,
        _ => Shape::Other,
    }
}

/// A type without its parentheses, or without the `|` that may lead a single one.
pub(super) fn unwrapped(mut node: Node<'_>) -> Node<'_> {
    while matches!(node.kind(), Kind::ParenthesizedType | Kind::UnionType | Kind::IntersectionType)
        && node.children().nth(1).is_none()
        && let Some(inner) = node.children().next()
    {
        node = inner;
    }
    node
}

/// All parts of a union or intersection, however they are grouped.
pub(super) fn operands(node: Node<'_>) -> Vec<Node<'_>> {
    let (mut parts, mut pending) = (Vec::new(), vec![node]);
    while let Some(part) = pending.pop().map(unwrapped) {
        if part.kind() == node.kind() { pending.extend(part.children()) } else { parts.push(part) }
    }
    parts.reverse();
    parts
}

fn is_compound(node: Node<'_>) -> bool {
    let is_type = matches!(node.kind(), Kind::TypeName | Kind::QualifiedType | Kind::GenericType | Kind::ObjectType);
    let is_value = matches!(node.kind(), Kind::Identifier | Kind::Member | Kind::Call | Kind::Object | Kind::String);
    !(is_type || is_value || matches!(node.kind(), Kind::PredefinedType | Kind::LiteralType | Kind::ArrayType))
}
