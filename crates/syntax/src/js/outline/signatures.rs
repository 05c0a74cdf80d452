//! How functions, methods and constructors are called.

use codeatlas_model::contract::{
    CallableContract, Contract, Parameter, ParameterRole, Signature, SymbolKind, Type, TypeParameter,
};

use super::comments::Doc;
use super::printer::{Printer, simple};
use crate::js::grammar::{Field, Kind, Node};
use crate::js::parts::{parameter_parts, parameters_of};

const PARAMETER_TAGS: &[&str] = &["param", "arg", "argument"];

impl<'t> Printer<'t> {
    /// `head` is what a reader sees before the parameters. `types` is the comment that gives the types, if one does.
    pub fn callable(&mut self, kind: SymbolKind, head: &str, node: Node<'t>, types: &Doc) -> Contract {
        let mut contract = Contract::new(kind, String::new());
        let overloads = types.split(&["overload"]);
        let docs = if overloads.is_empty() { std::slice::from_ref(types) } else { &overloads };
        let mut signatures = Vec::new();
        for doc in docs {
            let mut signature = self.documented_signature(doc);
            if overloads.is_empty() {
                self.declared_signature(node, &mut signature, &mut contract.attributes);
            }
            signatures.push(signature);
        }
        contract.signature = signatures.iter().map(|own| shown(head, own)).collect::<Vec<_>>().join("\n");
        contract.callable = Some(CallableContract::new(signatures));
        contract
    }

    pub fn documented_signature(&mut self, doc: &Doc) -> Signature {
        let mut signature = Signature::default();
        signature.type_parameters = self.templates(doc);
        let all = doc.all(PARAMETER_TAGS);
        for tagged in all.iter().filter(|tagged| !tagged.name.contains('.')) {
            let is_rest = tagged.written.is_some_and(|written| written.starts_with("..."));
            let role = if is_rest { ParameterRole::Variadic } else { ParameterRole::Positional };
            let mut parameter = Parameter::new(tagged.name, role);
            parameter.required &= !tagged.optional;
            parameter.declared_type = self.documented_parameter(tagged, &all);
            signature.parameters.push(parameter);
        }
        signature.result.declared_type = doc.written(&["returns", "return"]).map(|written| self.documented(written));
        signature
    }

    /// Puts what the code declares in the place of what its comment says.
    fn declared_signature(&mut self, node: Node<'t>, signature: &mut Signature, attributes: &mut Vec<String>) {
        let documented = std::mem::take(&mut signature.parameters);
        signature.type_parameters.extend(self.type_parameters(node));
        for (position, part) in parameters_of(node).enumerate() {
            let (pattern, default) = parameter_parts(part);
            let declared = part.field(Field::Type).map(|annotation| self.declared(annotation));
            if pattern.kind() == Kind::This {
                attributes.extend(declared.map(|declared| format!("this: {}", declared.text)));
                continue;
            }
            let rest = pattern.children().next().filter(|_| pattern.kind() == Kind::RestPattern);
            let role = if rest.is_some() { ParameterRole::Variadic } else { ParameterRole::Positional };
            let mut parameter = Parameter::new(self.print(rest.unwrap_or(pattern)), role);
            let is_named = rest.unwrap_or(pattern).kind() == Kind::Identifier;
            let tagged = documented.iter().find(|own| own.name == parameter.name);
            let tagged = tagged.or(documented.get(position).filter(|_| !is_named));
            let is_marked = self.is_optional(pattern) || tagged.is_some_and(|own| !own.required);
            parameter.required &= default.is_none() && !is_marked;
            parameter.declared_type =
                declared.or_else(|| tagged?.declared_type.clone()).or_else(|| default.and_then(literal_type));
            parameter.default = default.map(|default| self.print(default));
            signature.parameters.push(parameter);
        }
        // A position before a required one must be filled, whatever its default.
        let last = signature.parameters.iter().rposition(|parameter| parameter.required).unwrap_or(0);
        signature.parameters[..last].iter_mut().for_each(|parameter| parameter.required = true);
        if let Some(result) = node.field(Field::ReturnType).or(node.field(Field::Type)) {
            signature.result.declared_type = Some(self.declared(result));
        }
        let first = node.children().find(|part| part.role() != Field::None || part.kind() == Kind::TypeParameters);
        let marks = first.map(|first| self.before(node, first)).unwrap_or_default();
        signature.result.asynchronous = marks.split(' ').any(|word| word == "async");
        signature.result.generator = marks.contains('*');
    }

    pub fn type_parameters(&mut self, node: Node<'t>) -> Vec<TypeParameter> {
        let mut parameters = Vec::new();
        for parameter in node.find(Kind::TypeParameters).into_iter().flat_map(Node::children) {
            let mut part = |field| Some(self.print(parameter.field(field)?.children().next()?));
            let (bounds, default) = (part(Field::Constraint).into_iter().collect(), part(Field::Value));
            let name = parameter.field(Field::Name).unwrap_or(parameter).text();
            self.variables.push(name.to_owned());
            parameters.push(TypeParameter::new(name, bounds, default));
        }
        parameters
    }
}

/// The type that the compiler gives a variable which starts with a literal.
pub(super) fn literal_type(value: Node<'_>) -> Option<Type> {
    Some(simple(match value.kind() {
        Kind::String | Kind::Template => "string",
        Kind::Number if value.text().ends_with('n') => "bigint",
        Kind::Number => "number",
        Kind::Unary if value.text().starts_with('-') => return literal_type(value.field(Field::Argument)?),
        Kind::Boolean => "boolean",
        Kind::Regex => "RegExp",
        _ => return None,
    }))
}

pub(super) fn shown(head: &str, signature: &Signature) -> String {
    let parameters = signature.parameters.iter().map(|parameter| {
        let is_rest = parameter.role == ParameterRole::Variadic;
        let mark = if parameter.required || is_rest || parameter.default.is_some() { "" } else { "?" };
        let default = parameter.default.as_ref().map(|default| format!(" = {default}")).unwrap_or_default();
        let dots = if is_rest { "..." } else { "" };
        format!("{dots}{}{mark}{}{default}", parameter.name, shown_type(parameter.declared_type.as_ref()))
    });
    let (parameters, result) = (parameters.collect::<Vec<_>>().join(", "), &signature.result);
    let (generics, mode) =
        (shown_generics(&signature.type_parameters), if result.asynchronous { "async " } else { "" });
    let (marks, name) =
        head.split_at(if head.starts_with("function ") { 0 } else { head.rfind(' ').map_or(0, |at| at + 1) });
    format!("{marks}{mode}{name}{generics}({parameters}){}", shown_type(result.declared_type.as_ref()))
}

pub(super) fn shown_type(declared: Option<&Type>) -> String {
    declared.map(|declared| format!(": {}", declared.text)).unwrap_or_default()
}

pub(super) fn shown_generics(parameters: &[TypeParameter]) -> String {
    let each = parameters.iter().map(|parameter| {
        let bounds = parameter.bounds.iter().map(|bound| format!(" extends {bound}"));
        let default = parameter.default.iter().map(|default| format!(" = {default}"));
        std::iter::once(parameter.name.clone()).chain(bounds).chain(default).collect::<String>()
    });
    if parameters.is_empty() { String::new() } else { format!("<{}>", each.collect::<Vec<_>>().join(", ")) }
}
