//! The parts of constructs that facts, outlines and code for the evaluator all take apart.

use super::grammar::{Field, Kind, Node};

/// The name of a member of a class or an interface.
pub(super) fn member_name(member: Node<'_>) -> Option<Node<'_>> {
    member.parts().find(|part| matches!(part.role(), Field::Name | Field::Property))
}

/// The name that a function or class expression gives itself.
pub(super) fn own_name(value: Node<'_>) -> Option<Node<'_>> {
    value.field(Field::Name).filter(|_| matches!(value.kind(), Kind::FunctionExpression | Kind::ClassExpression))
}

pub(super) fn decorators(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    node.children().filter(|part| part.kind() == Kind::Decorator)
}

/// Whether a declaration of variables, or an enum, starts with `const`.
pub(super) fn is_constant(declaration: Node<'_>) -> bool {
    declaration.text().starts_with("const")
}

/// Whether a node is spelled as CommonJS's exports, whatever its names are bound to.
pub(super) fn is_exports(node: Node<'_>) -> bool {
    matches!(node.text(), "exports" | "module.exports")
}

/// The value of `export = value`.
pub(super) fn export_assignment(statement: Node<'_>) -> Option<Node<'_>> {
    statement.text().strip_prefix("export")?.trim_start().starts_with('=').then(|| statement.children().next())?
}

/// The module that an `import` statement names.
pub(super) fn import_specifier(statement: Node<'_>) -> Option<&str> {
    statement.find(Kind::ImportRequire).unwrap_or(statement).field(Field::Source)?.string()
}

/// The key and the value of an entry of an object literal.
pub(super) fn entry_parts(entry: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    match entry.kind() {
        Kind::Identifier => Some((entry, entry)),
        Kind::Pair => entry.field(Field::Key).zip(entry.field(Field::Value)),
        Kind::Method => Some((entry.field(Field::Name)?, entry)),
        _ => None,
    }
}

pub(super) fn parameters_of(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let listed = function.field(Field::Parameters).into_iter().flat_map(Node::children);
    listed.filter(|part| part.kind() != Kind::Decorator).chain(function.field(Field::Parameter))
}

/// The pattern of a parameter and its default.
pub(super) fn parameter_parts(parameter: Node<'_>) -> (Node<'_>, Option<Node<'_>>) {
    let (pattern, default) = match parameter.kind() {
        Kind::Parameter => (parameter.field(Field::Pattern), parameter.field(Field::Value)),
        Kind::DefaultPattern => (parameter.field(Field::Left), parameter.field(Field::Right)),
        _ => (None, None),
    };
    (pattern.unwrap_or(parameter), default)
}

/// The value of what stands between the quotes of a string.
pub(super) fn unescape(written: &str) -> String {
    let (mut text, mut rest) = (String::new(), written);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        text.push_str(plain);
        let Some(mark) = escaped.chars().next() else { return text };
        rest = &escaped[mark.len_utf8()..];
        let digits = match mark {
            'u' if rest.starts_with('{') => rest.find('}').map_or(0, |close| close + 1),
            'u' => 4,
            'x' => 2,
            _ => 0,
        };
        let code = rest.get(..digits).and_then(|own| u32::from_str_radix(own.trim_matches(['{', '}']), 16).ok());
        rest = &rest[code.map_or(0, |_| digits)..];
        match mark {
            _ if code.is_some() => text.extend(code.and_then(char::from_u32)),
            'n' => text.push('\n'),
            'r' => text.push('\r'),
            't' => text.push('\t'),
            '\r' => rest = rest.strip_prefix('\n').unwrap_or(rest),
            '\n' => {}
            _ => text.push(mark),
        }
    }
    text + rest
}
