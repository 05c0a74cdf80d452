//! The node kinds that the JavaScript, TypeScript and TSX grammars share, and parsing around their gaps.

use std::ops::Range;
use std::sync::LazyLock;

use codeatlas_model::Language;

use super::mask;
use crate::spelling;
use crate::tree::{self, Grammar, Refusal, syntax};

syntax! {
    named {
        Identifier = "identifier" | "shorthand_property_identifier",
        TypeName = "type_identifier",
        Property = "property_identifier",
        PrivateName = "private_property_identifier",
        ComputedName = "computed_property_name",
        This = "this",
        ImportKeyword = "import",
        MetaProperty = "meta_property",
        String = "string",
        Template = "template_string",
        Substitution = "template_substitution",
        Number = "number",
        Boolean = "true" | "false",
        Regex = "regex",
        Nothing = "null" | "undefined",
        Super = "super",
        Sequence = "sequence_expression",
        Object = "object",
        Pair = "pair",
        Array = "array",
        Spread = "spread_element",
        Member = "member_expression" | "nested_identifier",
        Subscript = "subscript_expression",
        Call = "call_expression",
        New = "new_expression",
        Arguments = "arguments",
        Await = "await_expression",
        Parenthesized = "parenthesized_expression",
        Cast = "as_expression" | "satisfies_expression" | "non_null_expression",
        PrefixCast = "type_assertion",
        Assignment = "assignment_expression",
        Effect = "augmented_assignment_expression" | "update_expression" | "yield_expression" | "throw_statement",
        Binary = "binary_expression",
        Unary = "unary_expression",
        Ternary = "ternary_expression",
        FunctionExpression = "function_expression" | "generator_function",
        Arrow = "arrow_function",
        ClassExpression = "class",
        JsxTag = "jsx_opening_element" | "jsx_self_closing_element",
        JsxAttribute = "jsx_attribute",
        JsxExpression = "jsx_expression",
        JsxInert = "jsx_closing_element" | "jsx_namespace_name",

        ObjectPattern = "object_pattern",
        ArrayPattern = "array_pattern",
        PairPattern = "pair_pattern",
        ShorthandPattern = "shorthand_property_identifier_pattern",
        DefaultPattern = "assignment_pattern" | "object_assignment_pattern",
        RestPattern = "rest_pattern",
        Parameters = "formal_parameters",
        Parameter = "required_parameter" | "optional_parameter",

        Block = "statement_block",
        ExpressionStatement = "expression_statement",
        If = "if_statement",
        For = "for_statement",
        ForIn = "for_in_statement",
        Try = "try_statement",
        Catch = "catch_clause",
        Return = "return_statement",
        Jump = "break_statement" | "continue_statement",
        SwitchBody = "switch_body",
        SwitchCase = "switch_case" | "switch_default",
        Compound = "while_statement" | "do_statement" | "labeled_statement" | "with_statement" | "switch_statement"
            | "else_clause" | "finally_clause",

        Lexical = "lexical_declaration" | "using_declaration",
        Var = "variable_declaration",
        Declarator = "variable_declarator",
        Function = "function_declaration" | "generator_function_declaration" | "function_signature",
        Class = "class_declaration" | "abstract_class_declaration",
        Interface = "interface_declaration",
        TypeAlias = "type_alias_declaration",
        Enum = "enum_declaration",
        EnumAssignment = "enum_assignment",
        Namespace = "internal_module" | "module",
        Ambient = "ambient_declaration",
        ImportAlias = "import_alias",

        Heritage = "class_heritage" | "extends_clause" | "implements_clause" | "extends_type_clause",
        Method = "method_definition",
        MethodSignature = "method_signature" | "abstract_method_signature",
        PropertySignature = "property_signature",
        FieldDefinition = "field_definition" | "public_field_definition",
        StaticBlock = "class_static_block",
        Decorator = "decorator",
        Accessibility = "accessibility_modifier",

        Import = "import_statement",
        ImportClause = "import_clause",
        ImportRequire = "import_require_clause",
        NamedImports = "named_imports",
        NamespaceImport = "namespace_import",
        Export = "export_statement",
        ExportClause = "export_clause",
        NamespaceExport = "namespace_export",

        TypeAnnotation = "type_annotation",
        TypeArguments = "type_arguments",
        TypeParameters = "type_parameters",
        QualifiedType = "nested_type_identifier",
        GenericType = "generic_type",
        TypeQuery = "type_query",
        LiteralType = "literal_type",
        FunctionType = "function_type" | "constructor_type" | "call_signature" | "construct_signature",
        ConditionalType = "conditional_type",
        Infer = "infer_type",
        IndexSignature = "index_signature",
        MappedClause = "mapped_type_clause",
        ObjectType = "object_type" | "interface_body",
        UnionType = "union_type",
        IntersectionType = "intersection_type",
        ArrayType = "array_type",
        TupleType = "tuple_type",
        TemplateType = "template_literal_type",
        TypeSubstitution = "template_type",
        ReadonlyType = "readonly_type",
        ParenthesizedType = "parenthesized_type",
        PredefinedType = "predefined_type",
    }
    tokens {
        Default = "default",
        Static = "static",
        TypeKeyword = "type",
    }
    fields {
        Alias = "alias",
        Alternative = "alternative",
        Argument = "argument",
        Arguments = "arguments",
        Body = "body",
        Condition = "condition",
        Consequence = "consequence",
        Constraint = "constraint",
        Constructor = "constructor",
        Declaration = "declaration",
        Function = "function",
        Index = "index",
        Key = "key",
        Left = "left",
        Module = "module",
        Name = "name",
        Object = "object",
        Parameter = "parameter",
        Parameters = "parameters",
        Pattern = "pattern",
        Property = "property",
        ReturnType = "return_type",
        Right = "right",
        Source = "source",
        Type = "type",
        Value = "value",
    }
}

pub(super) type Node<'t> = tree::Node<'t, Kind>;
pub(super) type Tree<'s> = tree::Tree<'s, Kind>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    JavaScript,
    TypeScript,
    Tsx,
}

pub(crate) struct Parsed<'s> {
    pub tree: Tree<'s>,
    /// Types that a mask kept from the parser.
    pub hidden: Vec<Range<usize>>,
}

static JAVASCRIPT: LazyLock<Grammar<Kind>> = LazyLock::new(|| Grammar::new(tree_sitter_javascript::LANGUAGE));
static TYPESCRIPT: LazyLock<Grammar<Kind>> =
    LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TYPESCRIPT));
static TSX: LazyLock<Grammar<Kind>> = LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TSX));

impl Dialect {
    pub fn of(language: Language) -> Dialect {
        match language {
            Language::TypeScript => Dialect::TypeScript,
            Language::Tsx => Dialect::Tsx,
            _ => Dialect::JavaScript,
        }
    }

    fn grammar(self) -> &'static Grammar<Kind> {
        match self {
            Dialect::JavaScript => &JAVASCRIPT,
            Dialect::TypeScript => &TYPESCRIPT,
            Dialect::Tsx => &TSX,
        }
    }
}

/// Parses once if it can. After an error it tries bolder masks, and reads JavaScript as TSX, which covers most of Flow.
pub(crate) fn parse(text: &str, dialect: Dialect) -> Result<Parsed<'_>, Refusal> {
    let attempt = |dialect: Dialect, masked: &mask::Masked<'_>| {
        let tree = dialect.grammar().parse_part(text, &masked.bytes, 0)?;
        Ok(Parsed { tree, hidden: masked.hidden.clone() })
    };
    let damage = |parsed: &Parsed<'_>| parsed.tree.errors.iter().map(|error| error.len() + 1).sum::<usize>();
    let first = mask::certain(text, dialect);
    let mut best = attempt(dialect, &first)?;
    let typed = (dialect == Dialect::JavaScript).then_some(Dialect::Tsx);
    for retry in std::iter::once(dialect).chain(typed) {
        if best.tree.errors.is_empty() {
            break;
        }
        let masked = mask::bold(text, retry);
        if (retry != dialect || masked.bytes != first.bytes)
            && let Ok(parsed) = attempt(retry, &masked)
            && damage(&parsed) < damage(&best)
        {
            best = parsed;
        }
    }
    Ok(best)
}

impl<'t> Node<'t> {
    /// The expression inside any parentheses and casts.
    pub(super) fn bare(self) -> Node<'t> {
        let mut node = self;
        loop {
            let inner = match node.kind() {
                Kind::Parenthesized | Kind::Cast => node.children().next(),
                Kind::PrefixCast => node.children().last(),
                _ => None,
            };
            let Some(inner) = inner else { return node };
            node = inner;
        }
    }

    /// The text between the quotes of a string, or of a template without substitutions.
    pub(super) fn string(self) -> Option<&'t str> {
        let plain = match self.kind() {
            Kind::String => true,
            Kind::Template => self.find(Kind::Substitution).is_none(),
            _ => false,
        };
        let text = self.text();
        if plain { text.get(1..text.len().checked_sub(1)?) } else { None }
    }

    /// The name that a key spells, unless it is computed.
    pub(super) fn key(self) -> Option<&'t str> {
        match self.kind() {
            Kind::ComputedName => self.children().next()?.string(),
            Kind::String => self.string(),
            _ => Some(self.text()),
        }
    }

    /// The arguments of a call or of `new`.
    pub(super) fn arguments(self) -> impl Iterator<Item = Node<'t>> + Clone {
        self.find(Kind::Arguments).into_iter().flat_map(Node::children)
    }

    /// What a call or `new` invokes.
    pub(super) fn callee(self) -> Option<Node<'t>> {
        self.parts().find(|part| matches!(part.role(), Field::Function | Field::Constructor))
    }

    /// The two halves of `object.name`.
    pub(super) fn member(self) -> Option<(Node<'t>, &'t str)> {
        match self.kind() {
            Kind::Member => Some((self.field(Field::Object)?, self.field(Field::Property)?.text())),
            Kind::Subscript => Some((self.field(Field::Object)?, self.field(Field::Index)?.string()?)),
            _ => None,
        }
    }

    /// The left side, operator and right side of a binary expression.
    pub(super) fn operation(self) -> Option<(Node<'t>, &'t str, Node<'t>)> {
        let (left, right) = (self.field(Field::Left)?, self.field(Field::Right)?);
        let start = self.range().start;
        let between = self.text().get(left.range().end - start..right.range().start - start)?;
        Some((left, spelling::operator(between), right))
    }

    pub(super) fn is_function(self) -> bool {
        matches!(self.kind(), Kind::Arrow | Kind::FunctionExpression | Kind::Method)
    }
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

/// The name that a text starts with, which may be empty.
pub(super) fn leading_name(text: &str) -> &str {
    &text[..text.bytes().take_while(|&byte| is_name_byte(byte)).count()]
}
