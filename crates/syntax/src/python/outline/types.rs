//! Annotations as structured types. Spellings that mean the same type give the same one.

use codeatlas_model::Family;
use codeatlas_model::contract::{Shape, Type, TypeParameter};
use codeatlas_model::facts::outline::MAX_TYPE_DEPTH;
use codeatlas_model::facts::python::is_identifier;

use super::Walker;
use crate::python::detailed::{
    Field, GRAMMAR, Kind, Node, Tree, bare, callee, has_prefix, split_attribute, split_subscript, string,
};
use crate::spelling::{self, joined, split_outside_brackets};

/// What may stand around the type of a variable or field without being part of it.
const QUALIFIERS: &[&str] = &["ClassVar", "Final", "Required", "NotRequired", "ReadOnly", "dataclasses.InitVar"];

#[rustfmt::skip]
const RENAMED: &[(&str, &str)] = &[
    ("List", "list"), ("Dict", "dict"), ("Set", "set"), ("FrozenSet", "frozenset"), ("Tuple", "tuple"),
    ("Type", "type"), ("Text", "str"), ("AbstractSet", "Set"), ("NoReturn", "Never"),
    ("Deque", "collections.deque"), ("DefaultDict", "collections.defaultdict"), ("Counter", "collections.Counter"),
    ("OrderedDict", "collections.OrderedDict"), ("ChainMap", "collections.ChainMap"), ("Pattern", "re.Pattern"),
    ("Match", "re.Match"), ("ContextManager", "contextlib.AbstractContextManager"),
    ("AsyncContextManager", "contextlib.AbstractAsyncContextManager"),
];

impl Walker<'_, '_, '_> {
    pub(super) fn annotation(&self, node: Node<'_>) -> Type {
        self.read_type(self.tree, node, 0, &mut Vec::new())
    }

    /// The type of a variable, and which of [`QUALIFIERS`] stand around it.
    pub(super) fn qualified(&self, node: Node<'_>) -> (Option<Type>, Vec<&'static str>) {
        let mut qualifiers = Vec::new();
        let declared = self.read_type(self.tree, node, 0, &mut qualifiers);
        (Some(declared).filter(|declared| !declared.text.is_empty()), qualifiers)
    }

    /// Those of PEP 695. They are read from the text, since the grammar does not know their defaults.
    pub(super) fn declared_parameters(&self, list: Option<Node<'_>>) -> Vec<TypeParameter> {
        let text = list.map(|list| spell(self.tree, list)).unwrap_or_default();
        let inner = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or("");
        let read = |text: &str| self.read_quoted(text, 0, &mut Vec::new()).text;
        let parameters = split_outside_brackets(inner, ',').into_iter().filter(|part| !part.is_empty());
        parameters
            .map(|parameter| {
                let sides = split_outside_brackets(parameter, '=');
                let (name, bound) = sides[0].split_once(':').map_or((sides[0], None), |(name, x)| (name, Some(x)));
                let bounds = bound.map(read).into_iter().collect();
                TypeParameter::new(name.replace(' ', ""), bounds, sides.get(1).map(|default| read(default)))
            })
            .collect()
    }

    /// The file's type variables that some types mention, in order.
    pub(super) fn mentioned_parameters<'a>(&self, types: impl Iterator<Item = &'a Type>) -> Vec<TypeParameter> {
        let mut found = Vec::new();
        let words = types.flat_map(|own| own.text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        for parameter in words.filter_map(|word| self.type_variables.get(word)) {
            found.extend((!found.contains(parameter)).then(|| parameter.clone()));
        }
        found
    }

    fn read_type(&self, tree: &Tree<'_>, node: Node<'_>, depth: usize, qualifiers: &mut Vec<&'static str>) -> Type {
        let node = bare(node);
        let other = || Type::new(spell(tree, node), Shape::Other, Vec::new());
        let part = |node| self.read_type(tree, node, depth + 1, &mut Vec::new());
        match node.kind() {
            _ if depth > MAX_TYPE_DEPTH => other(),
            Kind::None => none(),
            Kind::String | Kind::Concatenated => {
                string(node).map_or_else(other, |text| self.read_quoted(&text, depth + 1, qualifiers))
            }
            Kind::Binary if node.find(Kind::Bar).is_some() => {
                let (mut pending, mut parts) = (vec![node], Vec::new());
                while let Some(next) = pending.pop().map(bare) {
                    match next.kind() == Kind::Binary && next.find(Kind::Bar).is_some() {
                        true => pending.extend(next.children()),
                        false => parts.push(part(next)),
                    }
                }
                union(parts)
            }
            Kind::Sequence => {
                let parts: Vec<Type> = node.children().map(part).collect();
                let (open, close) = if node.text().starts_with('[') { ('[', ']') } else { ('(', ')') };
                Type::new(format!("{open}{}{close}", joined(&parts, ", ")), Shape::Other, parts)
            }
            Kind::Identifier | Kind::Attribute | Kind::MemberType | Kind::Subscript | Kind::GenericType => {
                let (head, arguments) = split_subscript(node).unwrap_or((node, Vec::new()));
                let short = self.origins.short(head);
                if let Some(&qualifier) = QUALIFIERS.iter().find(|&&qualifier| qualifier == short) {
                    qualifiers.push(qualifier);
                    let inner = arguments.first().map(|&inner| self.read_type(tree, inner, depth + 1, qualifiers));
                    return inner.unwrap_or_else(|| Type::new("", Shape::Any, Vec::new()));
                }
                match (short.as_str(), &arguments[..]) {
                    ("Optional", &[inner]) => union(vec![part(inner), none()]),
                    ("Union", [_, ..]) => union(arguments.into_iter().map(part).collect()),
                    ("Literal", [_, ..]) => union(arguments.iter().map(|&value| literal(tree, value)).collect()),
                    ("Annotated", &[inner, ref extras @ ..]) => {
                        let mut inner = self.read_type(tree, inner, depth + 1, qualifiers);
                        let is_prose = |extra: Node<'_>| {
                            let name = self.origins.last(callee(bare(extra)));
                            matches!(name.as_str(), "Doc" | "deprecated") || string(bare(extra)).is_some()
                        };
                        let kept: Vec<_> = extras.iter().filter(|x| !is_prose(**x)).map(|&x| spell(tree, x)).collect();
                        if !kept.is_empty() {
                            inner.text = format!("Annotated[{}, {}]", inner.text, kept.join(", "));
                        }
                        inner
                    }
                    _ => applied(self.type_name(tree, head), arguments.into_iter().map(part).collect()),
                }
            }
            _ => other(),
        }
    }

    fn read_quoted(&self, text: &str, depth: usize, qualifiers: &mut Vec<&'static str>) -> Type {
        let text = text.trim();
        // Brackets allow the line breaks that a long annotation has.
        let source = format!("({text}\n)");
        let tree = GRAMMAR.parse(&source).ok().filter(|tree| tree.errors.is_empty());
        let read = tree.as_ref().and_then(|tree| {
            let expression = tree.root().children().next()?.children().next()?;
            Some(self.read_type(tree, expression, depth, qualifiers))
        });
        read.unwrap_or_else(|| Type::new(quoted(text), Shape::Other, Vec::new()))
    }

    /// A name of the typing modules has one spelling however it is imported. Any other stays as written.
    fn type_name(&self, tree: &Tree<'_>, head: Node<'_>) -> String {
        let (origin, short) = (self.origins.of(head).unwrap_or_default(), self.origins.short(head));
        let renamed = RENAMED.iter().find(|(old, _)| *old == short && !origin.starts_with("collections.abc."));
        match renamed {
            Some((_, new)) if origin != short => (*new).to_owned(),
            _ if origin != short || RENAMED.iter().any(|(_, new)| *new == origin) => short,
            _ if split_attribute(head).is_none() && is_identifier(head.text()) => head.text().to_owned(),
            _ => spell(tree, head),
        }
    }
}

/// The canonical spelling of an expression, whatever its brackets, and however its strings are quoted or split.
pub(super) fn spell(tree: &Tree<'_>, node: Node<'_>) -> String {
    let node = bare(node);
    let (mut code, mut from) = (String::new(), node.range().start);
    for part in std::iter::once(node).chain(node.descendants()) {
        if let Some(value) = (part.range().start >= from).then(|| string(part)).flatten() {
            tree.push_code(from..part.range().start, &mut code);
            code.extend([if has_prefix(part, &['b']) { " b" } else { " " }, &quoted(&value)]);
            from = part.range().end;
        } else if part.range().start >= from && matches!(part.kind(), Kind::Integer | Kind::Float) {
            tree.push_code(from..part.range().start, &mut code);
            code.push_str(&number(part.text()));
            from = part.range().end;
        }
    }
    tree.push_code(from..node.range().end, &mut code);
    spelling::spell(&code, Family::Python)
}

/// `[T, U: int = bool]`, or nothing.
pub(super) fn show_parameters(parameters: &[TypeParameter]) -> String {
    let show = |own: &TypeParameter| {
        let bounds = own.bounds.iter().flat_map(|bound| [": ", bound]);
        let default = own.default.iter().flat_map(|default| [" = ", default]);
        std::iter::once(own.name.as_str()).chain(bounds).chain(default).collect::<String>()
    };
    let shown: Vec<String> = parameters.iter().map(show).collect();
    if shown.is_empty() { String::new() } else { format!("[{}]", shown.join(", ")) }
}

fn quoted(value: &str) -> String {
    serde_json::Value::from(value).to_string()
}

/// A number in lower case, with no separators and with digits on both sides of its point.
fn number(text: &str) -> String {
    let text = text.to_ascii_lowercase().replace('_', "").replace("e+", "e");
    let Some((whole, fraction)) = text.split_once('.') else { return text };
    let zero = |has_digits: bool| if has_digits { "" } else { "0" };
    [zero(!whole.is_empty()), whole, ".", zero(fraction.starts_with(|c: char| c.is_ascii_digit())), fraction].concat()
}

fn none() -> Type {
    Type::new("None", Shape::Unit, Vec::new())
}

fn literal(tree: &Tree<'_>, value: Node<'_>) -> Type {
    match bare(value).kind() {
        Kind::None => none(),
        _ => Type::new(format!("Literal[{}]", spell(tree, value)), Shape::Literal, Vec::new()),
    }
}

fn union(mut pending: Vec<Type>) -> Type {
    let (mut parts, mut optional) = (Vec::new(), false);
    while let Some(part) = pending.pop() {
        match part.shape {
            Shape::Unit => optional = true,
            Shape::Optional | Shape::Union if !part.text.starts_with("Annotated[") => {
                optional |= part.shape == Shape::Optional;
                pending.extend(part.parts);
            }
            _ => parts.push(part),
        }
    }
    parts.sort_by(|left, right| left.text.cmp(&right.text));
    parts.dedup();
    let text = parts.iter().map(|part| part.text.as_str()).collect::<Vec<_>>().join(" | ");
    let whole = match parts.len() {
        0 => return none(),
        1 => parts.remove(0),
        _ => Type::new(&text, Shape::Union, parts),
    };
    if optional { Type::new(text + " | None", Shape::Optional, vec![whole]) } else { whole }
}

fn applied(name: String, mut parts: Vec<Type>) -> Type {
    let text = if parts.is_empty() { name.clone() } else { format!("{name}[{}]", joined(&parts, ", ")) };
    let shape = match (name.as_str(), &parts[..]) {
        ("Any" | "object", []) => Shape::Any,
        ("Never", []) => Shape::Never,
        ("bool", []) => Shape::Boolean,
        ("int", []) => Shape::Integer,
        ("float", []) => Shape::Float,
        ("str" | "LiteralString", []) => Shape::String,
        ("bytes" | "bytearray", []) => Shape::Bytes,
        ("list" | "Sequence" | "MutableSequence" | "Iterable" | "Collection", [] | [_]) => Shape::List,
        ("set" | "frozenset" | "Set" | "MutableSet", [] | [_]) => Shape::Set,
        ("dict" | "Mapping" | "MutableMapping", [] | [_, _]) => Shape::Map,
        ("tuple", []) => Shape::List,
        ("tuple", [_, rest]) if rest.text == "..." => Shape::List,
        ("tuple", _) => Shape::Tuple,
        ("Awaitable", [_]) | ("Coroutine", [_, _, _]) => Shape::Future,
        ("Callable", _) => Shape::Function,
        _ => Shape::Named,
    };
    let any = || Type::new("Any", Shape::Any, Vec::new());
    match shape {
        Shape::List | Shape::Set => parts.resize_with(1, any),
        Shape::Map => parts.resize_with(2, any),
        Shape::Tuple => parts.retain(|part| part.text != "()"),
        Shape::Future => drop(parts.drain(..parts.len() - 1)),
        _ => {}
    }
    Type::new(text, shape, parts)
}

/// The list of type parameters of a function, class or `type` statement.
pub(super) fn parameter_list(definition: Node<'_>) -> Option<Node<'_>> {
    definition.field(Field::TypeParameters).or_else(|| bare(definition.field(Field::Left)?).find(Kind::TypeParameters))
}
