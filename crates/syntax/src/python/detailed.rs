//! tree-sitter-python in the detail that outlines and the evaluator need. The first parse of a file keeps less.

use std::sync::LazyLock;

use codeatlas_model::Name;

use super::module_name;
use crate::tree::{self, Grammar, syntax};

pub(super) type Node<'t> = tree::Node<'t, Kind>;
pub(super) type Tree<'t> = tree::Tree<'t, Kind>;

pub(crate) static GRAMMAR: LazyLock<Grammar<Kind>> = LazyLock::new(|| Grammar::new(tree_sitter_python::LANGUAGE));

syntax! {
    named {
        AliasedImport = "aliased_import",
        Arguments = "argument_list",
        AsPattern = "as_pattern",
        Assignment = "assignment",
        Attribute = "attribute",
        AugmentedAssignment = "augmented_assignment",
        Await = "await",
        Binary = "binary_operator" | "union_type",
        Block = "block",
        Boolean = "boolean_operator",
        Call = "call",
        Case = "case_clause",
        Class = "class_definition",
        Comparison = "comparison_operator",
        Comprehension = "list_comprehension" | "set_comprehension" | "dictionary_comprehension"
            | "generator_expression",
        Concatenated = "concatenated_string",
        Conditional = "conditional_expression",
        Constrained = "constrained_type",
        Decorated = "decorated_definition",
        Decorator = "decorator",
        Delete = "delete_statement",
        Dictionary = "dictionary",
        DoubleSplat = "dictionary_splat" | "dictionary_splat_pattern",
        Elif = "elif_clause",
        Ellipsis = "ellipsis",
        Else = "else_clause",
        Except = "except_clause",
        ExpressionStatement = "expression_statement",
        False = "false",
        Finally = "finally_clause",
        Float = "float",
        For = "for_statement",
        ForIn = "for_in_clause",
        Function = "function_definition",
        GenericType = "generic_type",
        Global = "global_statement" | "nonlocal_statement",
        Identifier = "identifier",
        If = "if_statement",
        IfClause = "if_clause",
        Import = "import_statement",
        ImportFrom = "import_from_statement",
        Integer = "integer",
        Interpolation = "interpolation",
        Keyword = "keyword_argument",
        KeywordSeparator = "keyword_separator",
        Lambda = "lambda",
        Match = "match_statement",
        MemberType = "member_type",
        None = "none",
        Not = "not_operator",
        Pair = "pair",
        Parameter = "typed_parameter" | "default_parameter" | "typed_default_parameter",
        Parenthesized = "parenthesized_expression",
        Pass = "pass_statement",
        PositionalSeparator = "positional_separator",
        Raise = "raise_statement",
        Return = "return_statement",
        Sequence = "list" | "tuple" | "set" | "expression_list" | "pattern_list" | "tuple_pattern" | "list_pattern",
        Skip = "break_statement" | "continue_statement",
        Splat = "list_splat" | "list_splat_pattern",
        String = "string",
        StringContent = "string_content",
        Subscript = "subscript",
        True = "true",
        Try = "try_statement",
        Type = "type",
        TypeAlias = "type_alias_statement",
        TypeParameters = "type_parameter",
        Unary = "unary_operator",
        Walrus = "named_expression",
        While = "while_statement",
        Wildcard = "wildcard_import",
        With = "with_statement",
        WithItem = "with_item",
        Yield = "yield",
    }
    tokens {
        And = "and",
        Async = "async",
        Bar = "|",
        Equals = "==" | "is",
        Differs = "!=" | "is not",
        Percent = "%",
        Plus = "+" | "+=",
    }
    fields {
        Alias = "alias",
        Alternative = "alternative",
        Arguments = "arguments",
        Attribute = "attribute",
        Body = "body",
        Condition = "condition",
        Consequence = "consequence",
        Definition = "definition",
        Function = "function",
        Left = "left",
        Module = "module_name",
        Name = "name",
        Parameters = "parameters",
        ReturnType = "return_type",
        Right = "right",
        Superclasses = "superclasses",
        Type = "type",
        TypeParameters = "type_parameters",
        Value = "value",
    }
}

/// One entry of a parameter list, other than a `/` or `*`.
#[derive(Clone, Copy)]
pub(super) struct Formal<'t> {
    pub name: &'t str,
    /// `Identifier`, `Splat` or `DoubleSplat`.
    pub form: Kind,
    pub before_slash: bool,
    pub after_star: bool,
    pub annotation: Option<Node<'t>>,
    pub default: Option<Node<'t>>,
}

/// A name that an import statement binds.
pub(super) struct Imported<'t> {
    pub bound: &'t str,
    pub module: Name,
    /// The `b` of `from a import b`.
    pub member: Option<&'t str>,
    pub is_aliased: bool,
}

/// The parameters of a function or lambda.
pub(super) fn formals(function: Node<'_>) -> Vec<Formal<'_>> {
    let (mut all, mut after_star) = (Vec::<Formal<'_>>::new(), false);
    for node in function.field(Field::Parameters).into_iter().flat_map(Node::children) {
        let head = if node.kind() == Kind::Parameter { node.children().next().unwrap_or(node) } else { node };
        match head.kind() {
            Kind::PositionalSeparator => all.iter_mut().for_each(|formal| formal.before_slash = true),
            Kind::KeywordSeparator => after_star = true,
            form => {
                let name = head.children().next().unwrap_or(head).text();
                let (annotation, default) = (node.field(Field::Type), node.field(Field::Value));
                all.push(Formal { name, form, before_slash: false, after_star, annotation, default });
                after_star |= form == Kind::Splat;
            }
        }
    }
    all
}

pub(super) fn imported(statement: Node<'_>) -> impl Iterator<Item = Imported<'_>> {
    let from = statement.field(Field::Module).map(|module| module_name(module.text()));
    statement.children().filter(|child| child.role() == Field::Name).map(move |child| {
        let (name, alias) = (child.field(Field::Name).unwrap_or(child), child.field(Field::Alias));
        let bound = alias.or(name.children().next()).unwrap_or(name).text();
        let (module, member) =
            from.clone().map_or_else(|| (module_name(name.text()), None), |from| (from, Some(name.text())));
        Imported { bound, module, member, is_aliased: alias.is_some() }
    })
}

/// An expression without the brackets around it, and an annotation as its expression.
pub(super) fn bare(mut node: Node<'_>) -> Node<'_> {
    while let (Kind::Parenthesized | Kind::Type, Some(inner)) = (node.kind(), node.children().next()) {
        node = inner;
    }
    node
}

/// The function or class behind its decorators.
pub(super) fn undecorated(whole: Node<'_>) -> Node<'_> {
    whole.field(Field::Definition).unwrap_or(whole)
}

pub(super) fn decorators(whole: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    whole.children().filter(|child| child.kind() == Kind::Decorator).filter_map(|child| child.children().next())
}

/// What is called, or the expression itself if it is no call.
pub(super) fn callee(node: Node<'_>) -> Node<'_> {
    node.field(Field::Function).unwrap_or(node)
}

/// The `a` and the `b` of `a.b`.
pub(super) fn split_attribute(node: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let mut parts = matches!(node.kind(), Kind::Attribute | Kind::MemberType).then(|| node.children())?;
    Some((bare(parts.next()?), parts.last()?))
}

/// The `a`, and the `b` and `c`, of `a[b, c]`.
pub(super) fn split_subscript(node: Node<'_>) -> Option<(Node<'_>, Vec<Node<'_>>)> {
    let mut parts = matches!(node.kind(), Kind::Subscript | Kind::GenericType).then(|| node.children())?;
    let head = parts.next()?;
    Some((head, node.find(Kind::TypeParameters).map_or_else(|| parts.collect(), |list| list.children().collect())))
}

/// The arguments of a call, or the bases of a class, that have no keyword.
pub(super) fn positional(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let arguments = call.find(Kind::Arguments).into_iter().flat_map(Node::children);
    arguments.filter(|argument| argument.kind() != Kind::Keyword)
}

pub(super) fn keyword<'t>(call: Node<'t>, name: &str) -> Option<Node<'t>> {
    let mut arguments = call.find(Kind::Arguments)?.children();
    arguments.find(|argument| argument.field(Field::Name).is_some_and(|own| own.text() == name))?.field(Field::Value)
}

/// Everything below a function or block that belongs to its own scope.
pub(super) fn own_code(body: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut skipped_to = 0;
    body.descendants().filter(move |node| {
        let is_own = node.range().start >= skipped_to;
        if is_own && matches!(node.kind(), Kind::Function | Kind::Class | Kind::Lambda) {
            skipped_to = node.range().end;
        }
        is_own
    })
}

/// The leaves of an assignment's target.
pub(super) fn targets(target: Node<'_>) -> Vec<Node<'_>> {
    match target.kind() {
        Kind::Sequence | Kind::Parenthesized | Kind::Splat => target.children().flat_map(targets).collect(),
        _ => vec![target],
    }
}

/// The value of a string, or of adjacent ones, with no interpolation.
pub(super) fn string(node: Node<'_>) -> Option<String> {
    match node.kind() {
        Kind::Concatenated => node.children().map(string).collect(),
        Kind::String if node.find(Kind::Interpolation).is_none() => {
            Some(node.find(Kind::StringContent).map_or_else(String::new, |content| unescape(node, content)))
        }
        _ => None,
    }
}

/// Whether a string has one of some letters before its quote.
pub(super) fn has_prefix(string: Node<'_>, letters: &[char]) -> bool {
    string.text().chars().take_while(char::is_ascii_alphabetic).any(|c| letters.contains(&c.to_ascii_lowercase()))
}

/// The value of one run of text in a string.
pub(super) fn unescape(string: Node<'_>, content: Node<'_>) -> String {
    let mut text = content.text().replace("\r\n", "\n");
    if has_prefix(string, &['f', 't']) {
        text = text.replace("{{", "{").replace("}}", "}");
    }
    if has_prefix(string, &['r']) {
        return text;
    }
    let (mut value, mut rest) = (String::with_capacity(text.len()), text.as_str());
    while let Some((before, after)) = rest.split_once('\\') {
        let number = |digits: std::ops::Range<usize>, radix| {
            let code = u32::from_str_radix(after.get(digits.clone())?, radix).ok()?;
            Some((Some(char::from_u32(code)?), digits.end))
        };
        let escape = match after.chars().next() {
            Some('\n') => Some((None, 1)),
            Some(own @ ('\\' | '\'' | '"')) => Some((Some(own), 1)),
            Some('x') => number(1..3, 16),
            Some('u') => number(1..5, 16),
            Some('U') => number(1..9, 16),
            Some('0'..='7') => (1..=3).rev().find_map(|length| number(0..length, 8)),
            letter => letter.and_then(|c| "abfnrtv".find(c)).map(|at| ("\x07\x08\x0c\n\r\t\x0b".chars().nth(at), 1)),
        };
        let (character, length) = escape.unwrap_or((Some('\\'), 0));
        value.extend(before.chars().chain(character));
        rest = &after[length..];
    }
    value + rest
}
