//! The parts of tree-sitter-python that lowering tells apart.

use std::sync::LazyLock;

use crate::tree::{self, Grammar, syntax};

pub(super) type Node<'t> = tree::Node<'t, Kind>;

pub(super) static GRAMMAR: LazyLock<Grammar<Kind>> = LazyLock::new(|| Grammar::new(tree_sitter_python::LANGUAGE));

syntax! {
    named {
        AliasedImport = "aliased_import",
        Arguments = "argument_list",
        AsPattern = "as_pattern",
        Assignment = "assignment",
        Attribute = "attribute",
        AugmentedAssignment = "augmented_assignment",
        Await = "await",
        Binary = "binary_operator",
        Block = "block",
        Call = "call",
        Case = "case_clause",
        CasePattern = "case_pattern",
        Class = "class_definition",
        ClassPattern = "class_pattern",
        Clause = "elif_clause" | "else_clause" | "finally_clause" | "match_statement",
        Comprehension = "list_comprehension" | "set_comprehension" | "dictionary_comprehension"
            | "generator_expression",
        Concatenated = "concatenated_string",
        Conditional = "conditional_expression",
        Decorated = "decorated_definition",
        Decorator = "decorator",
        DottedName = "dotted_name",
        Except = "except_clause",
        ExpressionStatement = "expression_statement",
        For = "for_statement",
        ForIn = "for_in_clause",
        Function = "function_definition",
        FutureImport = "future_import_statement",
        GenericType = "generic_type",
        Global = "global_statement",
        Identifier = "identifier",
        If = "if_statement",
        Import = "import_statement",
        ImportFrom = "import_from_statement",
        Interpolation = "interpolation",
        Keyword = "keyword_argument",
        KeywordPattern = "keyword_pattern",
        Lambda = "lambda",
        MemberType = "member_type",
        Nonlocal = "nonlocal_statement",
        Pair = "pair",
        Parameter = "typed_parameter" | "default_parameter" | "typed_default_parameter",
        Parenthesized = "parenthesized_expression",
        Return = "return_statement",
        Sequence = "list" | "tuple" | "set" | "expression_list",
        SplatPattern = "splat_pattern",
        String = "string",
        StringContent = "string_content",
        Subscript = "subscript",
        Targets = "pattern_list" | "tuple_pattern" | "list_pattern" | "list_splat_pattern" | "dictionary_splat_pattern"
            | "as_pattern_target" | "list_splat",
        Try = "try_statement",
        Type = "type",
        TypeAlias = "type_alias_statement",
        TypeParameters = "type_parameter",
        Walrus = "named_expression",
        While = "while_statement",
        Wildcard = "wildcard_import",
        With = "with_statement",
    }
    tokens {
        Plus = "+",
        Percent = "%",
        Slash = "/",
    }
    fields {
        Alias = "alias",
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
        Object = "object",
        Parameters = "parameters",
        ReturnType = "return_type",
        Right = "right",
        Subscript = "subscript",
        Superclasses = "superclasses",
        Type = "type",
        TypeParameters = "type_parameters",
        Value = "value",
    }
}

/// The text of a string without interpolations, with its escapes as written.
pub(super) fn literal(node: Node<'_>) -> Option<&str> {
    let plain = node.kind() == Kind::String && node.find(Kind::Interpolation).is_none();
    plain.then(|| node.find(Kind::StringContent).map_or("", Node::text))
}

pub(super) fn arguments(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    call.find(Kind::Arguments).into_iter().flat_map(Node::children)
}

/// The arguments of a call that have no keyword.
pub(super) fn positional(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    arguments(call).filter(|argument| argument.kind() != Kind::Keyword)
}

/// The argument of a call at a position or under a keyword.
pub(super) fn argument<'t>(call: Node<'t>, position: usize, keyword: &str) -> Option<Node<'t>> {
    let is_named = |argument: &Node<'t>| argument.field(Field::Name).is_some_and(|name| name.text() == keyword);
    positional(call).nth(position).or_else(|| arguments(call).find(is_named)?.field(Field::Value))
}

/// The `a` and the `b` of `a.b`.
pub(super) fn split_attribute(node: Node<'_>) -> Option<(Node<'_>, &str)> {
    let mut parts = (node.kind() == Kind::Attribute).then(|| node.children())?;
    Some((parts.next()?, parts.last()?.text()))
}

/// The `a` of `a.b.c`.
pub(super) fn innermost(mut node: Node<'_>) -> Node<'_> {
    while let Some((object, _)) = split_attribute(node) {
        node = object;
    }
    node
}

/// The `c` and then the `b` of `a.b.c`.
pub(super) fn attributes(node: Node<'_>) -> impl Iterator<Item = &str> {
    std::iter::successors(split_attribute(node), |&(object, _)| split_attribute(object)).map(|(_, name)| name)
}
