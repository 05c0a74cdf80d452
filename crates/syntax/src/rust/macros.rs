//! Macro calls and `macro_rules!`. Nothing is expanded: tokens are searched for what they may name.

use std::ops::Range;

use codeatlas_model::facts::rust::{
    GENERATED, MacroKind, MacroName, Namespace, Paste, PathRole, Setting, Shape, Target, Template,
};
use codeatlas_model::facts::{Decl, DeclKind, Dynamic, Visibility};
use codeatlas_model::{BoundaryKind, Name};
use compact_str::format_compact;

use super::Lowering;
use super::attributes::{self, Attributes};
use super::branches::{self, Branch, MAX_MACRO_DEPTH};
use super::grammar::{Field, Node};
use super::lexer::{self, Token, TokenKind};
use super::members::Holder;
use super::paths::{Local, head};
use super::tokens::{self, Dialect, Found};
use crate::builder::make_set;

impl<'s> Lowering<'_, 's> {
    /// A macro call in an expression, a type or a pattern.
    pub(super) fn macro_call(&mut self, node: Node<'_>) {
        let Some((path, tokens, open)) = self.call_tokens(node) else { return };
        let found = self.arguments(&path, &tokens, open);
        if matches!(last_segment(&path), "quote" | "quote_spanned" | "parse_quote") {
            extend(&mut self.interface.quoted, &found);
        }
    }

    /// A macro call where an item can stand.
    pub(super) fn item_macro(&mut self, node: Node<'_>, attributes: Attributes<'s>, holder: Option<&Holder<'s>>) {
        let Some((path, tokens, open)) = self.call_tokens(node) else { return };
        if last_segment(&path) == "include" || tokens::makes_no_items(last_segment(&path)) {
            self.arguments(&path, &tokens, open);
            return;
        }
        let parts =
            if self.at.macro_depth < MAX_MACRO_DEPTH { branches::parse(self.text, &tokens, open) } else { None };
        let (of, outer) = (holder.map(|holder| holder.id), self.at);
        let decl = Decl { hidden: true, ..Decl::new(last_segment(&path), DeclKind::Block, Visibility::Private) };
        let decl = Decl { parent: of, ..decl };
        let shape = Shape::Expansion { call: Some(path.clone()), parsed: parts.is_some(), of };
        let id = self.declare(decl, shape, node.field(Field::Macro).unwrap_or(node).range(), node, &attributes);
        self.attribute_arguments(&attributes);
        let Some(parts) = parts else {
            let found = self.arguments(&path, &tokens, open);
            if holder.is_none() {
                self.bind(GENERATED, Visibility::Public, Target::Generator("".into(), MacroKind::Call, id));
                self.modules_among_tokens(&tokens, &found);
                self.modules_by_argument(&path, &tokens, open);
                let call = (self.module(), last_segment(&path).into());
                self.interface.outline.calls.push(call);
            }
            return;
        };
        self.refer(&path, Namespace::Macro, PathRole::Code);
        let mut found = Found::default();
        found.scan(&tokens, open + 1..tokens[open].close, Dialect::Opaque);
        // The items are about to be lowered, and these with them.
        found.includes.clear();
        found.pastes.clear();
        self.take(&tokens, &found);
        if holder.is_none() {
            self.bind(GENERATED, Visibility::Public, Target::Generator(path, MacroKind::Call, id));
        }
        for Branch { tree, predicate, .. } in parts {
            let setting = predicate.map(|predicate| attributes::condition(&tokens, predicate)).unwrap_or_default();
            self.at = outer;
            self.at.setting = attributes::merged(outer.setting, Setting { conditional: true, ..setting });
            (self.at.within, self.at.macro_depth) = (Some(id), outer.macro_depth + 1);
            self.items(tree.root(), holder);
        }
    }

    /// If a module or an `extern` block has an attribute macro, that macro may make anything of the tokens in it.
    pub(super) fn attribute_expansion(&mut self, node: Node<'_>, attributes: Attributes<'s>) {
        let outer = self.at.owner;
        if !attributes.macros.is_empty() {
            let decl = Decl { hidden: true, ..Decl::new("", DeclKind::Block, Visibility::Private) };
            let shape = Shape::Expansion { call: None, parsed: true, of: None };
            let name = node.field(Field::Name).unwrap_or(node).range();
            self.at.within = Some(self.declare(decl, shape, name, node, &attributes));
            let tokens = lexer::lex_range(self.text, node.range());
            let mut found = Found::default();
            found.scan(&tokens, 0..tokens.len(), Dialect::Opaque);
            found.includes.clear();
            self.take(&tokens, &found);
        }
        self.attribute_arguments(&attributes);
        self.at.owner = outer;
    }

    pub(super) fn macro_definition(&mut self, node: Node<'_>, attributes: Attributes<'s>) {
        let Some(name_node) = node.field(Field::Name) else { return };
        let (name, exported) = (self.name(name_node), attributes.macro_export);
        let visibility = if exported { Visibility::Public } else { Visibility::Private };
        let id = self.declare(
            Decl::new(name, DeclKind::Macro, visibility),
            Shape::Free,
            name_node.range(),
            node,
            &attributes,
        );
        self.bind(name, visibility, Target::Macro(id));

        let tokens = lexer::lex_range(self.text, name_node.range().end..node.range().end);
        let found = scan_rules(&tokens);
        self.take(&tokens, &found);
        let bound = self.interface.bindings.len();
        self.modules_among_tokens(&tokens, &found);
        let declares = self.interface.bindings[bound..].iter().filter_map(|binding| match binding.target {
            Target::Mount(mount) => Some((binding.name.clone(), mount)),
            _ => None,
        });
        let own = MacroName { module: self.module(), name: name.into(), exported, declares: declares.collect() };
        self.interface.outline.macros.push(own);
        let mut template = Template { passes_items: passes_items(&tokens), ..Template::default() };
        extend(&mut template, &found);
        tidy(&mut template);
        self.interface.templates.push((id, template));
    }

    /// A `macro_rules!` in a function. It is called there, so its names mean what they mean there.
    pub(super) fn local_macro(&mut self, node: Node<'_>) {
        let Some(name) = node.field(Field::Name) else { return };

        let tokens = lexer::lex_range(self.text, name.range().end..node.range().end);
        let mut found = scan_rules(&tokens);
        self.locals.macros.bind(self.name(name), Local::Macro(std::mem::take(&mut found.suffixes)));
        found.wholes.append(&mut found.prefixes);
        self.take(&tokens, &found);
    }

    pub(super) fn paste(&mut self, paste: &Paste, range: Range<usize>) {
        let dynamic = Dynamic {
            from: self.at.owner,
            kind: BoundaryKind::Macro,
            construct: "paste!".into(),
            subject: None,
            prefix: paste.prefix.clone(),
            suffix: paste.suffix.clone(),
        };
        self.builder.dynamic(dynamic, range);
        self.uses.pastes.push((self.at.scope, paste.clone()));
    }

    /// The path of a called macro, the tokens of the whole call, and the position of its opening bracket.
    fn call_tokens(&self, node: Node<'_>) -> Option<(Name, Vec<Token<'s>>, usize)> {
        let (path, tokens) = (head(node.field(Field::Macro)?)?, lexer::lex_range(self.text, node.range()));
        let open = lexer::call_bracket(&tokens)?;
        Some((path, tokens, open))
    }

    /// Records a call with all that its arguments name.
    fn arguments(&mut self, path: &str, tokens: &[Token<'s>], open: usize) -> Found<'s> {
        self.refer(path, Namespace::Macro, PathRole::Code);
        let (name, mut found) = (last_segment(path), Found::default());
        if tokens::reads_file(name) {
            self.include(tokens, open - 2, false);
            found.scan(tokens, open + 1..tokens[open].close, Dialect::Plain);
        } else if name == "concat_idents" {
            found.scan(tokens, open - 2..tokens.len(), Dialect::Opaque);
        } else if name != "cfg" {
            found.scan(tokens, open + 1..tokens[open].close, tokens::dialect_of(path));
            for string in tokens.iter().filter(|token| token.kind == TokenKind::Text) {
                self.string(string.start..string.end());
            }
        }
        if let Some(Local::Macro(suffixes)) = self.locals.macros.get(path) {
            let inside = |(argument, _): &(Name, _)| {
                suffixes
                    .iter()
                    .map(|suffix| (format_compact!("{argument}::{suffix}"), Namespace::Any))
                    .collect::<Vec<_>>()
            };
            let longer: Vec<_> = found.paths.iter().flat_map(inside).collect();
            found.paths.extend(longer);
        }
        self.take(tokens, &found);
        found
    }
}

/// Sorts the lists of a template, so that moving a token changes nothing.
pub(super) fn tidy(template: &mut Template) {
    make_set(&mut template.paths);
    make_set(&mut template.prefixes);
    make_set(&mut template.suffixes);
    make_set(&mut template.pastes);
}

fn extend(template: &mut Template, found: &Found<'_>) {
    // `$crate` means the same wherever the macro is called, but a macro that it leads to expands at the call.
    let at_call = |(path, namespace): &&(Name, Namespace)| !path.starts_with('$') || *namespace == Namespace::Macro;
    template.paths.extend(found.paths.iter().filter(at_call).cloned());
    template.prefixes.extend(found.prefixes.iter().cloned());
    template.suffixes.extend(found.suffixes.iter().cloned());
    template.pastes.extend(found.pastes.iter().map(|(paste, _)| paste.clone()));
}

pub(super) fn last_segment(path: &str) -> &str {
    path.rsplit(':').next().unwrap_or(path)
}

/// The insides of the right-hand sides of a `macro_rules!`, whose tokens start at its opening bracket.
fn bodies(tokens: &[Token<'_>]) -> impl Iterator<Item = Range<usize>> {
    let rules = lexer::outermost(tokens, 1..tokens.first().map_or(0, |open| open.close));
    rules.filter(|&index| tokens[index - 1].code() == "=>").map(|open| open + 1..tokens[open].close.max(open + 1))
}

fn scan_rules<'s>(tokens: &[Token<'s>]) -> Found<'s> {
    let mut found = Found::default();
    bodies(tokens).for_each(|body| found.scan(tokens, body, Dialect::Opaque));
    found
}

/// Whether a macro takes items and adds nothing to them but conditions and documentation.
pub(super) fn passes_items(tokens: &[Token<'_>]) -> bool {
    let text = |index: usize| tokens.get(index).map_or("", Token::code);
    let mut fragments =
        (0..tokens.len()).filter(|&index| text(index) == "$" && text(index + 2) == ":").map(|index| text(index + 3));
    let only_passes = |body: Range<usize>| {
        let mut index = body.start;
        while index < body.end {
            index += match (text(index), text(index + 1), text(index + 2)) {
                ("#", "[", "cfg" | "doc") => tokens[index + 1].close + 1 - index,
                ("#", "[", "cfg_attr") if matches!(text(index + 4), "docsrs" | "doc_cfg" | "doc") => {
                    tokens[index + 1].close + 1 - index
                }
                ("$", _, _) => 2,
                (_, "!", "{") => 3,
                (")" | "}" | "*" | "+", _, _) => 1,
                _ => return false,
            };
        }
        true
    };
    fragments.any(|fragment| fragment == "item") && bodies(tokens).all(only_passes)
}
