//! Macro calls and attributes, whose arguments are tokens.

use std::ops::Range;

use codeatlas_model::facts::bodies::{Entry, Expr, Key};
use compact_str::format_compact;

use super::Lowering;
use crate::rust::attributes::{entries, path_at};
use crate::rust::branches::MAX_MACRO_DEPTH;
use crate::rust::grammar::{self, Field, Kind, Node};
use crate::rust::lexer::{self, Token, TokenKind};
use crate::rust::literals;
use crate::rust::macros::last_segment;

const DIVERGING: &[&str] = &["bail", "panic", "todo", "unimplemented", "unreachable"];

/// Their arguments are no code that runs.
const WITHOUT_CODE: &[&str] = &["cfg", "env", "html", "json", "parse_quote", "quote", "stringify", "view"];

/// They say nothing of what a function does.
const INERT_ATTRIBUTES: &[&str] = &["allow", "cfg", "deny", "doc", "expect", "inline", "must_use", "warn"];

impl<'s> Lowering<'s> {
    /// The attributes in one `#[…]`, as calls of macros.
    pub(super) fn attribute(&mut self, node: Node<'_>) -> Vec<Expr> {
        let tokens = lexer::lex_range(self.text, node.range());
        let Some(open) = tokens.iter().position(|token| token.kind == TokenKind::Open) else { return Vec::new() };
        let (mut pending, mut calls) = (Vec::from_iter(entries(&tokens, open + 1..tokens[open].close)), Vec::new());
        while let Some(range) = pending.pop() {
            let (path, after) = path_at(&tokens, range.clone());
            let open = tokens[after..range.end].first().filter(|open| open.kind == TokenKind::Open);
            let list = open.map_or(after..after, |open| after + 1..open.close);
            if path == "cfg_attr" {
                pending.extend(entries(&tokens, list).skip(1));
            } else if !path.is_empty() && !INERT_ATTRIBUTES.contains(&path.as_str()) {
                let (arguments, place) = (self.settings(&tokens, list), self.lines.position(tokens[after - 1].start));
                calls.push(self.path(&format_compact!("{path}!")).call(arguments, place));
            }
        }
        calls
    }

    /// The arguments of an attribute. A word in them is a text, and `name(a, b)` is a list under that name. Only
    /// constants are looked up, so that describing a type does not load its file.
    fn settings(&mut self, tokens: &[Token<'s>], list: Range<usize>) -> Vec<Entry> {
        let text = self.text;
        let word = |range: Range<usize>| match &tokens[range] {
            [only] if only.kind == TokenKind::Text => Expr::Text(literals::value(text, only).into()),
            [only] => Expr::Text(only.text.into()),
            _ => Expr::Unknown,
        };
        let words = |open: usize| {
            Expr::List(entries(tokens, open + 1..tokens[open].close).map(word).map(Entry::positional).collect())
        };
        let mut settings = Vec::new();
        for range in entries(tokens, list) {
            settings.push(match &tokens[range.clone()] {
                [name, open, ..] if open.kind == TokenKind::Open => Entry::named(name.text, words(range.start + 1)),
                [name, sign, value @ ..] if sign.code() == "=" => Entry::named(
                    name.text,
                    match value {
                        [open, ..] if open.kind == TokenKind::Open => words(range.start + 2),
                        [.., last] if last.kind != TokenKind::Text && last.text.contains(char::is_lowercase) => {
                            Expr::Unknown
                        }
                        _ => self.plain(tokens, range.start + 2..range.end),
                    },
                ),
                _ => Entry::positional(word(range)),
            });
        }
        settings
    }

    pub(super) fn macro_call(&mut self, range: Range<usize>) -> Expr {
        if self.macro_depth >= MAX_MACRO_DEPTH {
            return Expr::Unknown;
        }
        self.macro_depth += 1;
        let lowered = self.expansion(&lexer::lex_range(self.text, range));
        self.macro_depth -= 1;
        lowered.unwrap_or_default()
    }

    fn expansion(&mut self, tokens: &[Token<'s>]) -> Option<Expr> {
        let (path, bang) = path_at(tokens, 0..tokens.len());
        let (name, open) = (last_segment(&path), tokens.get(bang + 1).filter(|_| bang > 0)?);
        if DIVERGING.contains(&name) {
            return Some(Expr::Throw);
        }
        if name == "cfg" && open.close == bang + 3 && tokens[bang + 2].code() == "test" {
            return Some(Expr::Bool(false));
        }
        let close = tokens.get(open.close).filter(|_| open.kind == TokenKind::Open && !WITHOUT_CODE.contains(&name))?;
        let mut arguments = self.plain_list(tokens, bang + 2..open.close);
        if arguments.iter().any(|argument| argument.value == Expr::Unknown)
            && let Some(tree) = grammar::parse_list(self.text, open.start..close.end())
            && let Some(list) = tree.root().descendants().find(|list| list.kind() == Kind::List)
        {
            let elements = list.children().filter(|element| element.kind() != Kind::Attribute);
            arguments = elements.map(|element| self.argument(element)).collect();
        }
        Some(match name {
            "format" | "format_args" | "format_compact" | "formatcp" => self.template(arguments),
            "concat" | "concatcp" => Expr::Template(arguments.into_iter().map(|argument| argument.value).collect()),
            "vec" => Expr::List(arguments),
            _ => self.path(&format_compact!("{path}!")).call(arguments, self.lines.position(tokens[bang - 1].start)),
        })
    }

    fn argument(&mut self, node: Node<'_>) -> Entry {
        match node.field(Field::Left).filter(|name| node.kind() == Kind::Assignment && name.kind() == Kind::Identifier)
        {
            Some(name) => Entry::named(self.name(name), self.field(node, Field::Right)),
            None => Entry::positional(self.expression(node)),
        }
    }

    /// A list of literals, paths, macro calls and lists of these. Anything else in it is unknown.
    fn plain_list(&mut self, tokens: &[Token<'s>], list: Range<usize>) -> Vec<Entry> {
        if self.macro_depth > MAX_MACRO_DEPTH {
            return vec![Entry::positional(Expr::Unknown)];
        }
        self.macro_depth += 1;
        let entry = |range: Range<usize>| match &tokens[range.clone()] {
            [name, sign, _, ..] if sign.code() == "=" => {
                Entry::named(name.text, self.plain(tokens, range.start + 2..range.end))
            }
            _ => Entry::positional(self.plain(tokens, range)),
        };
        let entries = entries(tokens, list).map(entry).collect();
        self.macro_depth -= 1;
        entries
    }

    fn plain(&mut self, tokens: &[Token<'s>], range: Range<usize>) -> Expr {
        let (path, after) = path_at(tokens, range.clone());
        let mut pairs = tokens[range.start..after].windows(2);
        let is_path = pairs.all(|pair| pair[0].code() == "::" || pair[1].code() == "::");
        let closes = |open: &Token<'_>| open.kind == TokenKind::Open && open.close + 1 == range.end;
        match (path.as_str(), &tokens[after..range.end]) {
            ("true" | "false", []) => Expr::Bool(path == "true"),
            ("", [only]) if only.kind == TokenKind::Text => Expr::Text(literals::value(self.text, only).into()),
            ("", [only]) => literals::integer(only.text).map_or(Expr::Unknown, Expr::Integer),
            ("", [open, ..]) if closes(open) && open.text != "{" => {
                Expr::List(self.plain_list(tokens, after + 1..open.close))
            }
            _ if !is_path || path.is_empty() || matches!(path.as_str(), "Some" | "Ok") => Expr::Unknown,
            (_, []) => self.value(&path),
            (_, [bang, open, ..]) if bang.code() == "!" && closes(open) => {
                self.macro_call(tokens[range.start].start..tokens[open.close].end())
            }
            _ => Expr::Unknown,
        }
    }

    /// The parts of a format string. A value that is formatted in some special way is unknown.
    fn template(&mut self, arguments: Vec<Entry>) -> Expr {
        let Some(Entry { value: Expr::Text(format), .. }) = arguments.first().cloned() else {
            return Expr::opaque(arguments.into_iter().map(|argument| argument.value));
        };
        let mut arguments: Vec<Entry> = arguments.into_iter().skip(1).collect();
        let (mut parts, mut rest, mut next) = (Vec::new(), format.as_str(), 0..);
        while let Some(at) = rest.find(['{', '}']) {
            let (before, brace) = rest.split_at(at);
            let inner = brace[1..].split_once('}').filter(|_| brace.starts_with('{') && !brace.starts_with("{{"));
            let Some((inner, after)) = inner else {
                parts.push(Expr::Text(rest[..=at].into()));
                rest = brace[1..].strip_prefix(&brace[..1]).unwrap_or(&brace[1..]);
                continue;
            };
            let (name, specification) = inner.split_once(':').unwrap_or((inner, ""));
            let named = || arguments.iter().position(|own| matches!(&own.key, Key::Named(key) if key == name));
            let position = if name.is_empty() { next.next() } else { name.parse().ok().or_else(named) };
            let value = match position.map(|position| arguments.get_mut(position)) {
                Some(Some(argument)) if argument.value.is_inert() => argument.value.clone(),
                Some(argument) => argument.map(|argument| std::mem::take(&mut argument.value)).unwrap_or_default(),
                None => self.value(name),
            };
            parts.extend([
                Expr::Text(before.into()),
                if specification.is_empty() { value } else { Expr::opaque([value]) },
            ]);
            rest = after;
        }
        parts.push(Expr::Text(rest.into()));
        parts.retain(|part| !matches!(part, Expr::Text(text) if text.is_empty()));
        Expr::Template(parts)
    }
}
