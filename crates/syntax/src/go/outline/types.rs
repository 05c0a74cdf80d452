//! Types and signatures. Their texts are put together from the parts, so that two ways to write one type are equal.

use codeatlas_model::contract::{Parameter, ParameterRole, Shape, Signature, Type, TypeField, TypeParameter};
use codeatlas_model::facts::outline::MAX_TYPE_DEPTH;

use super::Walk;
use crate::go::grammar::{self, Field, Kind, Node, fields, names};
use crate::spelling::{joined, split_outside_brackets};

impl<'t> Walk<'_, '_, 't> {
    pub(super) fn type_of(&self, node: Node<'t>, depth: usize) -> Type {
        let opaque = || Type::new(self.spell(node.range()), Shape::Other, Vec::new());
        if depth >= MAX_TYPE_DEPTH { opaque() } else { self.structure(node, depth + 1).unwrap_or_else(opaque) }
    }

    fn structure(&self, node: Node<'t>, depth: usize) -> Option<Type> {
        let part = |field| Some(self.type_of(node.field(field)?, depth));
        let first = || Some(self.type_of(node.children().next()?, depth));
        let around =
            |before: &str, shape, inner: Type| Type::new(format!("{before}{}", inner.text), shape, vec![inner]);
        Some(match node.kind() {
            Kind::Identifier => named(node.text()),
            Kind::QualifiedType => {
                named(&format!("{}.{}", node.field(Field::Package)?.text(), node.field(Field::Name)?.text()))
            }
            Kind::GenericType => {
                let arguments = node.field(Field::TypeArguments)?.children();
                let arguments: Vec<Type> = arguments.map(|argument| self.type_of(argument, depth)).collect();
                Type::new(format!("{}[{}]", part(Field::Type)?.text, joined(&arguments, ", ")), Shape::Named, arguments)
            }
            Kind::Parenthesized => first()?,
            Kind::PointerType => pointer(first()?),
            Kind::NegatedType => around("~", Shape::Other, first()?),
            Kind::ListType => {
                let element = part(Field::Element)?;
                let brackets = self.spell(node.range().start..node.field(Field::Element)?.range().start);
                match (brackets.as_str(), element.text.as_str()) {
                    ("[]", "byte" | "uint8") => Type::new("[]byte", Shape::Bytes, Vec::new()),
                    _ => around(&brackets, Shape::List, element),
                }
            }
            Kind::MapType => {
                let (key, value) = (part(Field::Key)?, part(Field::Value)?);
                Type::new(format!("map[{}]{}", key.text, value.text), Shape::Map, vec![key, value])
            }
            Kind::ChannelType => {
                let direction = self.spell(node.range().start..node.field(Field::Value)?.range().start);
                around(&format!("{direction} "), Shape::Other, part(Field::Value)?)
            }
            Kind::FunctionType | Kind::FunctionLiteral => function("func", self.signature(node, depth)),
            Kind::MethodElement => function(node.field(Field::Name)?.text(), self.signature(node, depth)),
            Kind::TypeElement => match self.sorted(node, depth) {
                mut only if only.len() == 1 => only.remove(0),
                terms => Type::new(joined(&terms, " | "), Shape::Union, terms),
            },
            Kind::InterfaceType => match self.sorted(node, depth) {
                none if none.is_empty() => named("any"),
                elements => Type::new(format!("interface{{ {} }}", joined(&elements, "; ")), Shape::Other, elements),
            },
            Kind::StructType => {
                let mut record = Type::new("struct{}", Shape::Record, Vec::new());
                let mut lines = Vec::new();
                for (name, field) in fields(node) {
                    let (line, declared) = self.field_type(name, field, depth)?;
                    lines.push(line);
                    record.fields.push(TypeField::new(name.text(), false, declared));
                }
                if !lines.is_empty() {
                    record.text = format!("struct{{ {} }}", lines.join("; "));
                }
                record
            }
            _ => return None,
        })
    }

    fn sorted(&self, list: Node<'t>, depth: usize) -> Vec<Type> {
        let mut types: Vec<Type> = list.children().map(|child| self.type_of(child, depth)).collect();
        types.sort_by(|left, right| left.text.cmp(&right.text));
        types
    }

    /// A field as it is shown, and its type.
    pub(super) fn field_type(&self, name: Node<'t>, field: Node<'t>, depth: usize) -> Option<(String, Type)> {
        let declared = self.type_of(field.field(Field::Type)?, depth);
        let declared = if field.text().starts_with('*') { pointer(declared) } else { declared };
        let name = field.field(Field::Name).map_or(String::new(), |_| format!("{} ", name.text()));
        let tag = tag(field).map_or(String::new(), |tag| format!(" `{tag}`"));
        Some((format!("{name}{}{tag}", declared.text), declared))
    }

    /// The names of results are left out: a body gives them for its own use.
    pub(super) fn signature(&self, callable: Node<'t>, depth: usize) -> Signature {
        let mut signature = Signature::default();
        signature.type_parameters = self.type_parameters(callable);
        signature.parameters =
            callable.field(Field::Parameters).map_or(Vec::new(), |list| self.parameters(list, depth));
        let mut results: Vec<Type> = match callable.field(Field::Result) {
            Some(list) if list.kind() == Kind::ParameterList => {
                self.parameters(list, depth).into_iter().filter_map(|result| result.declared_type).collect()
            }
            single => single.into_iter().map(|result| self.type_of(result, depth)).collect(),
        };
        let tuple = |parts: Vec<Type>| Type::new(format!("({})", joined(&parts, ", ")), Shape::Tuple, parts);
        signature.result.declared_type = Some(match results.as_slice() {
            [] => Type::new("()", Shape::Unit, Vec::new()),
            [_] => results.remove(0),
            [success @ .., last] if last.text == "error" => {
                let success = if let [only] = success { only.clone() } else { tuple(success.to_vec()) };
                Type::new(format!("({})", joined(&results, ", ")), Shape::Result, vec![success, last.clone()])
            }
            _ => tuple(results),
        });
        signature
    }

    fn parameters(&self, list: Node<'t>, depth: usize) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for group in list.children() {
            let is_variadic = group.kind() == Kind::VariadicParameter;
            let role = if is_variadic { ParameterRole::Variadic } else { ParameterRole::Positional };
            let declared = group.field(Field::Type).map(|declared| self.type_of(declared, depth));
            let unnamed = group.field(Field::Name).is_none().then_some("_");
            for name in names(group).map(Node::text).chain(unnamed) {
                let mut parameter = Parameter::new(name, role);
                parameter.declared_type = declared.clone();
                parameters.push(parameter);
            }
        }
        parameters
    }

    pub(super) fn type_parameters(&self, generic: Node<'t>) -> Vec<TypeParameter> {
        let groups = generic.field(Field::TypeParameters).into_iter().flat_map(Node::children);
        let of_group = |group: Node<'t>| {
            let bound = group.field(Field::Type).map_or(String::new(), |bound| self.type_of(bound, 0).text);
            names(group).map(move |name| type_parameter(name.text(), &bound))
        };
        groups.flat_map(of_group).collect()
    }
}

pub(super) fn tag(field: Node<'_>) -> Option<String> {
    field.field(Field::Tag).map(grammar::string)
}

pub(super) fn named(name: &str) -> Type {
    let shape = match name {
        "any" => Shape::Any,
        "bool" => Shape::Boolean,
        "string" => Shape::String,
        "rune" => Shape::Character,
        "float32" | "float64" => Shape::Float,
        "byte" | "uintptr" => Shape::Integer,
        _ => match name.strip_prefix('u').unwrap_or(name).strip_prefix("int") {
            Some("" | "8" | "16" | "32" | "64") => Shape::Integer,
            _ => Shape::Named,
        },
    };
    Type::new(name, shape, Vec::new())
}

pub(super) fn pointer(to: Type) -> Type {
    Type::new(format!("*{}", to.text), Shape::Reference, vec![to])
}

/// Its parts are the parameters, and then the result.
fn function(head: &str, signature: Signature) -> Type {
    let text = format!("{head}{}", display(&signature, false));
    let parameters = signature.parameters.into_iter().filter_map(|parameter| parameter.declared_type);
    Type::new(text, Shape::Function, parameters.chain(signature.result.declared_type).collect())
}

fn type_parameter(name: &str, bound: &str) -> TypeParameter {
    TypeParameter::new(name, Some(bound.to_owned()).filter(|bound| bound != "any").into_iter().collect(), None)
}

/// The type parameters in a spelled list such as `[K comparable, A, B any]`.
pub(super) fn type_parameters_in(list: &str) -> Vec<TypeParameter> {
    let (mut parameters, mut waiting) = (Vec::new(), Vec::new());
    for entry in split_outside_brackets(list.get(1..list.len() - 1).unwrap_or(""), ',') {
        let (name, bound) =
            entry.split_at(entry.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(entry.len()));
        waiting.push(name);
        if !bound.is_empty() {
            parameters.extend(waiting.drain(..).map(|name| type_parameter(name, bound.trim())));
        }
    }
    parameters
}

/// What follows the name of a function.
pub(super) fn display(signature: &Signature, with_names: bool) -> String {
    let with_names = with_names && signature.parameters.iter().any(|parameter| parameter.name != "_");
    let parameters = signature.parameters.iter().map(|parameter| {
        let name = if with_names { format!("{} ", parameter.name) } else { String::new() };
        let dots = if parameter.role == ParameterRole::Variadic { "..." } else { "" };
        format!("{name}{dots}{}", parameter.declared_type.as_ref().map_or("", |declared| &declared.text))
    });
    let result = signature.result.declared_type.as_ref().filter(|result| result.shape != Shape::Unit);
    let result = result.map_or(String::new(), |result| format!(" {}", result.text));
    format!("{}({}){result}", brackets(&signature.type_parameters), parameters.collect::<Vec<_>>().join(", "))
}

pub(super) fn brackets(parameters: &[TypeParameter]) -> String {
    let shown =
        parameters.iter().map(|each| format!("{} {}", each.name, each.bounds.first().map_or("any", |bound| bound)));
    if parameters.is_empty() { String::new() } else { format!("[{}]", shown.collect::<Vec<_>>().join(", ")) }
}
