//! The node kinds that lowering matches on, and a second parse for syntax that is newer than the grammar.

use std::ops::Range;
use std::sync::LazyLock;

use crate::spelling;
use crate::tree::{self, Grammar, Refusal, Tree, syntax};

pub(super) type Node<'t> = tree::Node<'t, Kind>;

syntax! {
    named {
        PackageClause = "package_clause",
        ImportDeclaration = "import_declaration",
        ImportSpec = "import_spec",
        Function = "function_declaration",
        Method = "method_declaration",
        Declaration = "const_declaration" | "var_declaration" | "type_declaration",
        VarSpecList = "var_spec_list",
        ConstSpec = "const_spec",
        VarSpec = "var_spec",
        TypeSpec = "type_spec",
        TypeAlias = "type_alias",
        Identifier = "identifier" | "type_identifier",
        Iota = "iota",
        Selector = "selector_expression",
        QualifiedType = "qualified_type",
        GenericType = "generic_type",
        PointerType = "pointer_type",
        StructType = "struct_type",
        InterfaceType = "interface_type",
        MapType = "map_type",
        ListType = "slice_type" | "array_type" | "implicit_length_array_type",
        ChannelType = "channel_type",
        FunctionType = "function_type",
        NegatedType = "negated_type",
        TypeElement = "type_elem" | "type_constraint",
        FieldDeclaration = "field_declaration",
        MethodElement = "method_elem",
        ParameterList = "parameter_list",
        Parameter = "parameter_declaration" | "type_parameter_declaration",
        VariadicParameter = "variadic_parameter_declaration",
        FunctionLiteral = "func_literal",
        CompositeLiteral = "composite_literal",
        LiteralValue = "literal_value",
        KeyedElement = "keyed_element",
        Call = "call_expression",
        Conversion = "type_conversion_expression",
        Binary = "binary_expression",
        String = "raw_string_literal" | "interpreted_string_literal",
        Integer = "int_literal",
        Float = "float_literal",
        Rune = "rune_literal",
        Boolean = "true" | "false",
        Nil = "nil",
        Unary = "unary_expression",
        Index = "index_expression",
        Assertion = "type_assertion_expression",
        Instantiation = "type_instantiation_expression",
        Parenthesized = "parenthesized_expression" | "parenthesized_type",
        Spread = "variadic_argument",
        Block = "block",
        Statements = "statement_list",
        Wrapper = "expression_statement" | "go_statement" | "defer_statement" | "labeled_statement" | "literal_element",
        Assignment = "assignment_statement",
        Step = "inc_statement" | "dec_statement",
        Return = "return_statement",
        Jump = "break_statement" | "continue_statement",
        If = "if_statement",
        For = "for_statement",
        Switch = "expression_switch_statement" | "select_statement",
        Case = "expression_case" | "type_case" | "communication_case",
        DefaultCase = "default_case",
        TypeSwitch = "type_switch_statement",
        Binding = "short_var_declaration" | "range_clause" | "receive_statement",
    }
    tokens {
        Define = ":=",
    }
    fields {
        Alias = "alias",
        Alternative = "alternative",
        Arguments = "arguments",
        Body = "body",
        Communication = "communication",
        Condition = "condition",
        Consequence = "consequence",
        Element = "element",
        Function = "function",
        Index = "index",
        Initializer = "initializer",
        Key = "key",
        Left = "left",
        Length = "length",
        Member = "field",
        Name = "name",
        Operand = "operand",
        Package = "package",
        Parameters = "parameters",
        Path = "path",
        Receiver = "receiver",
        Result = "result",
        Right = "right",
        Tag = "tag",
        Type = "type",
        TypeArguments = "type_arguments",
        TypeParameters = "type_parameters",
        Value = "value",
    }
}

static GRAMMAR: LazyLock<Grammar<Kind>> = LazyLock::new(|| Grammar::new(tree_sitter_go::LANGUAGE));

/// How far a closing bracket is looked for.
const MAX_BRACKETED_BYTES: usize = 4096;

/// The tree of a file, and the ranges that had to be hidden from the parser.
pub(crate) fn parse(text: &str) -> Result<(Tree<'_, Kind>, Vec<Range<usize>>), Refusal> {
    let tree = GRAMMAR.parse(text)?;
    if tree.errors.is_empty() {
        return Ok((tree, Vec::new()));
    }
    let mut masked = text.as_bytes().to_vec();
    // The grammar wants a line end after a last `type`, `var` or `const`.
    masked.push(b'\n');
    // It takes only a type in `new(…)`. Under another name, the call takes an expression.
    for (start, _) in text.match_indices("new(") {
        if bracketed(text, start + 3)
            .is_some_and(|argument| !is_only_a_type(&text[argument.start + 1..argument.end - 1]))
        {
            masked[start] = b'N';
        }
    }
    let hidden: Vec<_> =
        text.match_indices("\nfunc (").filter_map(|(start, _)| method_type_parameters(text, start + 6)).collect();
    hidden.iter().for_each(|range| masked[range.clone()].fill(b' '));
    let mut second = GRAMMAR.parse_part(text, &masked, 0)?;
    // It also wants one before the `)` of a group, and invents it. Nothing is lost then.
    second.errors.retain(|error| !(error.is_empty() && (error.start == 0 || is_end_of_group(text, error.start))));
    Ok(if second.errors.is_empty() { (second, hidden) } else { (tree, Vec::new()) })
}

/// The operator of a binary expression or an assignment. Tokens are not in the tree, so it is read from the text.
pub(super) fn operator<'t>(node: Node<'t>) -> &'t str {
    let after = node.field(Field::Left).map_or(0, |left| left.range().end - node.range().start);
    let before = node.field(Field::Right).map_or(after, |right| right.range().start - node.range().start);
    spelling::operator(node.text().get(after..before).unwrap_or(""))
}

/// The names that a declaration, a field or a parameter introduces.
pub(super) fn names(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    node.children().filter(|part| part.role() == Field::Name)
}

/// The type that a method belongs to, as written.
pub(super) fn receiver_type(function: Node<'_>) -> Option<Node<'_>> {
    function.field(Field::Receiver)?.children().next()?.field(Field::Type)
}

/// The entries of an `import` declaration, each with the literal of its path and the path itself.
pub(super) fn imports(declaration: Node<'_>) -> impl Iterator<Item = (Node<'_>, Node<'_>, &str)> {
    declaration.descendants().filter(|spec| spec.kind() == Kind::ImportSpec).filter_map(|spec| {
        let literal = spec.field(Field::Path)?;
        Some((spec, literal, literal.text().trim_matches(['"', '`'])))
    })
}

/// The specifications of a `const`, `var` or `type` declaration.
pub(super) fn specifications(group: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    group.find(Kind::VarSpecList).unwrap_or(group).children()
}

/// A type without its pointers, parentheses and type arguments.
pub(super) fn bare_type(mut node: Node<'_>) -> Node<'_> {
    while matches!(node.kind(), Kind::PointerType | Kind::Parenthesized | Kind::GenericType | Kind::Instantiation) {
        let Some(inner) = node.children().next() else { break };
        node = inner;
    }
    node
}

/// Each field of a struct with its declaration. An embedded one goes by the name of its type.
pub(super) fn fields(definition: Node<'_>) -> impl Iterator<Item = (Node<'_>, Node<'_>)> {
    let declarations = definition.children().flat_map(Node::children);
    declarations.filter(|field| field.kind() == Kind::FieldDeclaration).flat_map(|field| {
        let embedded = field.field(Field::Type).filter(|_| field.field(Field::Name).is_none()).map(bare_type);
        let embedded = embedded.map(|embedded| embedded.field(Field::Name).unwrap_or(embedded));
        names(field).chain(embedded).map(move |name| (name, field))
    })
}

/// The value of an integer literal.
pub(super) fn integer(literal: &str) -> Option<i128> {
    let digits = literal.replace('_', "").to_ascii_lowercase();
    let prefixes = [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8), ("", 10)];
    prefixes.iter().find_map(|(prefix, radix)| i128::from_str_radix(digits.strip_prefix(prefix)?, *radix).ok())
}

/// The text that a string literal stands for.
pub(super) fn string(literal: Node<'_>) -> String {
    let is_raw = literal.text().starts_with('`');
    let piece = |piece: Node<'_>| {
        let Some(escape) = piece.text().strip_prefix('\\').filter(|_| !is_raw) else {
            return piece.text().replace('\r', "");
        };
        let code = match escape.split_at_checked(1).unwrap_or_default() {
            ("x" | "u" | "U", digits) => u32::from_str_radix(digits, 16).ok(),
            (letter, "") => "abtnvfr".find(letter).map(|index| index as u32 + 7),
            _ => u32::from_str_radix(escape, 8).ok(),
        };
        code.and_then(char::from_u32).map_or(escape.to_owned(), String::from)
    };
    literal.children().map(piece).collect()
}

fn is_end_of_group(text: &str, offset: usize) -> bool {
    text.get(offset..).is_some_and(|rest| rest.trim_start_matches(' ').starts_with(')'))
}

/// Whether a text is a type that cannot be read as an expression.
fn is_only_a_type(text: &str) -> bool {
    let text = text.trim_start_matches(['*', ' ']);
    let starts = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    let is_literal = text.ends_with(['}', ')']) && !text.ends_with("interface{}") && !text.ends_with("struct{}");
    starts(&["struct{", "struct {", "interface{", "interface {", "func(", "chan ", "chan<-", "<-chan"])
        || (starts(&["[", "map["]) || text.ends_with(']') && text.contains(',')) && !is_literal
}

/// The `[T any]` of `func (r R) Name[T any](…)`, given the offset of the receiver.
fn method_type_parameters(text: &str, receiver: usize) -> Option<Range<usize>> {
    let after = bracketed(text, receiver)?.end;
    let bracket = after + text[after..].find(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | ' '))?;
    bracketed(text, bracket).filter(|_| text[bracket..].starts_with('['))
}

/// From the bracket at `start` to just after the one that closes it.
fn bracketed(text: &str, start: usize) -> Option<Range<usize>> {
    let mut open = 0;
    let length = text[start..].bytes().take(MAX_BRACKETED_BYTES).position(|byte| {
        open += i32::from(matches!(byte, b'(' | b'[')) - i32::from(matches!(byte, b')' | b']'));
        open == 0
    })?;
    Some(start..start + length + 1)
}
