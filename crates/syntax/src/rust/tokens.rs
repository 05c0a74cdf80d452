//! Finds what a run of tokens may name, when no grammar says what they mean.

use std::ops::Range;

use codeatlas_model::Name;
use codeatlas_model::facts::rust::{Access, Namespace, Paste};
use compact_str::format_compact;

use super::lexer::{self, Token, TokenKind};

/// Macros of the standard library whose arguments are expressions and patterns, and mean what they say.
#[rustfmt::skip]
const PLAIN_MACROS: &[&str] = &[
    "assert", "assert_eq", "assert_ne", "dbg", "debug_assert", "debug_assert_eq", "debug_assert_ne", "eprint",
    "eprintln", "format", "format_args", "matches", "panic", "print", "println", "todo", "try", "unimplemented",
    "unreachable", "vec", "write", "writeln",
];

/// Attributes whose arguments name no item. Macros of these names, such as a logger's `warn!`, take code.
const ATTRIBUTES_WITHOUT_NAMES: &[&str] = &["allow", "cfg", "deny", "deprecated", "expect", "forbid", "repr", "warn"];

/// Keys of attributes whose value is shown to people or written to data.
#[rustfmt::skip]
const LABELS: &[&str] = &[
    "about", "alias", "aliases", "author", "column_name", "conflicts_with", "content", "default_missing_value",
    "default_value", "description", "doc", "env", "expected", "expecting", "feature", "help", "help_heading", "id",
    "js_name", "long", "long_about", "long_help", "message", "name", "note", "operation_id", "reason", "rename",
    "rename_all", "rename_all_fields", "requires", "short", "since", "summary", "tag", "title", "to_string",
    "value_name", "visible_alias",
];

/// How much is known of the language that the tokens are in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Ordinary Rust.
    Plain,
    /// Whatever some macro accepts: any word may end up as the name of a member.
    Opaque,
}

#[derive(Default)]
pub(super) struct Found<'s> {
    /// They may start with `$crate`.
    pub paths: Vec<(Name, Namespace)>,
    /// Modules of which any item may be used.
    pub wholes: Vec<Name>,
    pub accesses: Vec<(Access, &'s str)>,
    pub interpolated: Vec<&'s str>,
    pub prefixes: Vec<Name>,
    pub suffixes: Vec<Name>,
    pub pastes: Vec<(Paste, Range<usize>)>,
    /// The positions of the `mod` tokens of `mod name;`.
    pub modules: Vec<usize>,
    /// The positions of the names of macros that read a file.
    pub includes: Vec<usize>,
}

struct Scanner<'a, 's> {
    tokens: &'a [Token<'s>],
    found: &'a mut Found<'s>,
    /// Each of these holds up to a position.
    opaque_until: usize,
    attribute_until: usize,
    import_until: usize,
    /// The name of the attribute that was entered last.
    attribute: &'s str,
    /// The open lists of a use tree, with where each closes.
    lists: Vec<(usize, Name)>,
    /// What the tokens import themselves. A glob has no name.
    imports: Vec<(&'s str, Name)>,
}

pub(super) fn dialect_of(macro_path: &str) -> Dialect {
    let name = macro_path.strip_prefix("std::").or(macro_path.strip_prefix("core::")).unwrap_or(macro_path);
    if PLAIN_MACROS.contains(&name) { Dialect::Plain } else { Dialect::Opaque }
}

/// Whether a macro of the standard library adds nothing where an item can stand.
pub(super) fn makes_no_items(name: &str) -> bool {
    matches!(name, "cfg" | "compile_error" | "env" | "option_env")
}

pub(super) fn reads_file(name: &str) -> bool {
    matches!(name, "include" | "include_str" | "include_bytes" | "include_dir")
}

impl<'s> Found<'s> {
    pub fn scan(&mut self, tokens: &[Token<'s>], range: Range<usize>, dialect: Dialect) {
        let opaque_until = if dialect == Dialect::Opaque { range.end } else { 0 };
        Scanner { opaque_until, ..Scanner::new(tokens, self) }.run(range);
    }

    /// `range` holds the arguments of the attribute.
    pub fn scan_attribute(&mut self, tokens: &[Token<'s>], range: Range<usize>, attribute: &'s str) {
        Scanner { opaque_until: range.end, attribute_until: range.end, attribute, ..Scanner::new(tokens, self) }
            .run(range);
    }
}

impl<'a, 's> Scanner<'a, 's> {
    fn new(tokens: &'a [Token<'s>], found: &'a mut Found<'s>) -> Scanner<'a, 's> {
        let (lists, imports) = (Vec::new(), Vec::new());
        Scanner { tokens, found, opaque_until: 0, attribute_until: 0, import_until: 0, attribute: "", lists, imports }
    }

    fn run(mut self, range: Range<usize>) {
        let (first_path, first_prefix) = (self.found.paths.len(), self.found.prefixes.len());
        let mut index = range.start;
        while index < range.end.min(self.tokens.len()) {
            while self.lists.last().is_some_and(|(close, _)| *close <= index) {
                self.lists.pop();
            }
            index = self.step(index);
        }
        // A name may also mean what the tokens import under it.
        self.imports.sort_unstable();
        self.imports.dedup();
        let imports = &self.imports;
        let meanings = |path: &Name| {
            let first = path.split(':').next().unwrap_or("");
            let globs = imports.iter().take_while(|(name, _)| name.is_empty());
            let from = imports.partition_point(|(name, _)| *name < first);
            let named = imports[from..].iter().take_while(|(name, _)| *name == first).filter(|_| first != path);
            let globbed = globs.map(|(_, module)| format_compact!("{module}::{path}"));
            globbed.chain(named.map(|(_, item)| format_compact!("{item}{}", &path[first.len()..]))).collect::<Vec<_>>()
        };
        let Found { paths, prefixes, .. } = self.found;
        let longer = paths[first_path..]
            .iter()
            .flat_map(|(path, namespace)| meanings(path).into_iter().map(|path| (path, *namespace)));
        paths.extend(longer.collect::<Vec<_>>());
        let of_prefix = |prefix: &Name| meanings(&format_compact!("{prefix}::self"));
        prefixes.extend(prefixes[first_prefix..].iter().flat_map(of_prefix).collect::<Vec<_>>());
    }

    /// Reads what starts at a position, and returns the position after it.
    fn step(&mut self, index: usize) -> usize {
        let token = self.tokens[index];
        match (token.kind, token.text) {
            (TokenKind::Text, _) => self.string(index),
            (TokenKind::Word, _) => return self.word(index),
            (TokenKind::Open, "[") if self.before(index, 1) == "#" => {
                self.attribute_until = self.attribute_until.max(token.close);
                self.attribute = self.text(index + 1);
            }
            (TokenKind::Open, "[") => return self.paste(index, "").unwrap_or(index + 1),
            (TokenKind::Keyword, "use") if index >= self.import_until => {
                let mut rest = lexer::outermost(self.tokens, index..self.tokens.len());
                self.import_until = rest.find(|&at| matches!(self.text(at), ";" | "}")).unwrap_or(self.tokens.len());
            }
            (TokenKind::Keyword, "mod") if self.is_word(index + 1) && self.text(index + 2) == ";" => {
                self.found.modules.push(index);
            }
            (TokenKind::Other, "*") if matches!(self.before(index, 1), "{" | ",") => {
                self.imports.extend(self.lists.last().map(|(_, path)| ("", path.clone())));
            }
            _ => {}
        }
        index + 1
    }

    fn word(&mut self, index: usize) -> usize {
        let (word, previous, next) = (self.text(index), self.before(index, 1), self.text(index + 1));
        let (opaque, in_attribute) = (index < self.opaque_until, index < self.attribute_until);
        if previous == "." && self.before(index, 2) != ".." {
            let plain = if matches!(next, "(" | "::") { Access::Method } else { Access::Field };
            self.found.accesses.push((if opaque { Access::Any } else { plain }, word));
            return index + 1;
        }
        let is_label = (previous == "[" && ATTRIBUTES_WITHOUT_NAMES.contains(&word))
            || (word == "rename" && self.attribute == "serde");
        if in_attribute && next == "(" && is_label {
            return self.tokens[index + 1].close + 1;
        }
        if in_attribute && next == "=" && previous != "::" {
            return index + 1;
        }
        let mut end = index + 1;
        while self.text(end) == "::" && self.is_word(end + 1) {
            end += 2;
        }
        let words = || self.tokens[index..end].iter().step_by(2).map(|token| token.text);
        // After `$name`, `#name`, `Self` or `<T>::`, nothing says whose member a word is.
        let variable = matches!(previous, "$" | "#") && word != "crate";
        if variable
            || (previous == "::" && matches!(self.before(index, 2), ">" | "]" | ")" | "*" | "+"))
            || word == "Self"
        {
            self.found.accesses.extend(words().skip(usize::from(variable)).map(|word| (Access::Any, word)));
        }
        if variable {
            // What `quote!` interpolates is a variable or an item.
            if previous == "#" {
                self.found.interpolated.push(word);
            }
            if end > index + 1 {
                self.found.suffixes.push(join("", words().skip(1)));
            }
            return end;
        }
        let path = match (self.lists.last(), previous) {
            (Some((_, list)), "{" | ",") if word == "self" => list.clone(),
            (Some((_, list)), "{" | ",") => join(&format_compact!("{list}::"), words()),
            (_, "::") => join("::", words()),
            (_, "$") => join("$", words()),
            _ => join("", words()),
        };
        if end == index + 1 && next != "!" {
            self.found.accesses.push((if opaque { Access::Any } else { Access::Field }, word));
            // The label of a field or of an argument.
            if !opaque && matches!((previous, next), ("{" | ",", ":") | (",", "=")) {
                return end;
            }
        }
        self.path(path, end)
    }

    /// Records a path that ends before `end`, by what follows it.
    fn path(&mut self, path: Name, end: usize) -> usize {
        let last = self.text(end - 1);
        let mut namespace = Namespace::Any;
        match (self.text(end), self.text(end + 1)) {
            ("!", "(" | "[" | "{") => {
                let close = self.tokens[end + 1].close;
                if reads_file(last) {
                    self.found.includes.push(end - 1);
                } else if last == "cfg" {
                    return close + 1;
                } else if last == "concat_idents" {
                    self.paste_parts(end - 1, end + 2..close, "");
                } else if dialect_of(&path) == Dialect::Opaque {
                    self.opaque_until = self.opaque_until.max(close);
                }
                namespace = Namespace::Macro;
            }
            ("::", "{") => self.lists.push((self.tokens[end + 1].close, path.clone())),
            ("::", "*") => {
                let start = self.tokens[..end].iter().rev().take(32).position(|token| token.code() == "use");
                if start.is_some_and(|distance| matches!(self.before(end, distance + 2), "pub" | ")")) {
                    self.found.wholes.push(path.clone());
                }
                self.imports.push(("", path.clone()));
            }
            ("::", "$" | "#") => self.found.prefixes.push(path.clone()),
            ("::", "[") => {
                if let Some(after) = self.paste(end + 1, &path) {
                    self.found.paths.push((path, Namespace::Type));
                    return after;
                }
            }
            ("as", alias) if end <= self.import_until => self.imports.push((alias, path.clone())),
            _ if end <= self.import_until => {
                let name =
                    if last == "self" { self.lists.last().map(|(close, _)| self.list_name(*close)) } else { None };
                self.imports.push((name.unwrap_or(last), path.clone()));
            }
            _ => {}
        }
        // The macro may put the path into a module of its own.
        if let Some(inner) = path.strip_prefix("super::") {
            self.found.paths.push((inner.into(), namespace));
        }
        if path != "self" {
            self.found.paths.push((path, namespace));
        }
        end
    }

    /// The segment before the list of a use tree that closes at a position.
    fn list_name(&self, close: usize) -> &'s str {
        let before = &self.tokens[..close.min(self.tokens.len())];
        before.iter().rposition(|token| token.close == close).map_or("self", |open| self.before(open, 2))
    }

    /// Reads `[<get_ $name>]`, if that starts at `open`.
    fn paste(&mut self, open: usize, within: &str) -> Option<usize> {
        let close = self.tokens[open].close;
        let is_paste = self.text(open + 1) == "<" && close > open + 3 && self.text(close - 1) == ">";
        if !is_paste || self.tokens[open..close].iter().any(|token| token.code() == "::") {
            return None;
        }
        self.paste_parts(open, open + 2..close - 1, within);
        Some(close + 1)
    }

    fn paste_parts(&mut self, start: usize, parts: Range<usize>, within: &str) {
        if matches!(
            self.before(start, 1),
            "fn" | "struct" | "enum" | "const" | "static" | "mod" | "type" | "trait" | "let"
        ) {
            return;
        }
        let (mut prefix, mut suffix, mut computed) = (Name::default(), Name::default(), false);
        for index in parts.clone() {
            let token = &self.tokens[index];
            match self.before(index, 1) {
                ":" => {}
                _ if token.code() == "$" => (suffix, computed) = (Name::default(), true),
                "$" => {}
                _ if !token.text.bytes().all(lexer::is_word_byte) => {}
                _ if computed => suffix.push_str(token.text),
                _ => prefix.push_str(token.text),
            }
        }
        let range = self.tokens[start].start..self.tokens[parts.end.min(self.tokens.len()) - 1].end();
        self.found.pastes.push((Paste { within: within.into(), prefix, suffix }, range));
    }

    fn string(&mut self, index: usize) {
        let text = self.tokens[index].text;
        if text.contains('{') {
            self.captures(index);
        }
        if index >= self.attribute_until {
            return;
        }
        let key = if self.before(index, 1) == "=" { self.before(index, 2) } else { "" };
        let is_path = text.bytes().all(|byte| lexer::is_word_byte(byte) || byte == b':');
        let is_message =
            matches!(self.attribute, "error" | "display" | "strum") && !key.ends_with("with") && !key.ends_with("fn");
        if LABELS.contains(&key) || ((is_message || (key.is_empty() && !is_path)) && !text.ends_with(')')) {
            return;
        }
        if is_path && key == "with" && self.attribute == "serde" {
            let functions =
                ["serialize", "deserialize"].map(|name| (format_compact!("{text}::{name}"), Namespace::Value));
            self.found.paths.extend(functions);
        } else if is_path && matches!(key, "with" | "module") {
            self.found.wholes.push(text.into());
        }
        let tokens = lexer::lex(text, self.tokens[index].start);
        let is_prose = tokens.windows(2).any(|pair| pair.iter().all(|token| token.kind == TokenKind::Word));
        if !is_prose || text.contains(['(', '{']) {
            let mut inner = Found::default();
            inner.scan(&tokens, 0..tokens.len(), Dialect::Opaque);
            self.found.paths.append(&mut inner.paths);
            self.found.accesses.append(&mut inner.accesses);
        }
    }

    /// The names that a format string takes from its surroundings: `{name}` and `{:width$}`.
    fn captures(&mut self, index: usize) {
        let mut rest = self.tokens[index].text;
        let mut given: Option<Vec<&str>> = None;
        while let Some((_, after)) = rest.split_once('{') {
            if let Some(escaped) = after.strip_prefix('{') {
                rest = escaped;
                continue;
            }
            let length = after.find(['{', '}']).unwrap_or(after.len());
            rest = &after[length..];
            let (argument, format) = after[..length].split_once(':').unwrap_or((&after[..length], ""));
            let counts = format.split_inclusive('$').filter_map(|part| part.strip_suffix('$')).filter_map(|part| {
                let word = part.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
                Some(word.trim_start_matches('0'))
            });
            for name in counts.chain([argument.trim_end()]).filter(|_| rest.starts_with('}')) {
                if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') || !name.bytes().all(lexer::is_word_byte)
                {
                    continue;
                }
                if !given.get_or_insert_with(|| self.named_arguments(index)).contains(&name) {
                    self.found.paths.push((name.into(), Namespace::Value));
                }
            }
        }
    }

    /// The `name = value` arguments between a format string and the next string.
    fn named_arguments(&self, string: usize) -> Vec<&'s str> {
        let arguments = lexer::outermost(self.tokens, string + 1..self.tokens.len());
        let arguments = arguments.take_while(|&index| !matches!(self.text(index), ")" | "]" | "}" | ";" | "\""));
        let named = arguments.filter(|&index| self.before(index, 1) == "," && self.text(index + 1) == "=");
        named.map(|index| self.text(index)).collect()
    }

    fn text(&self, index: usize) -> &'s str {
        self.tokens.get(index).map_or("", Token::code)
    }

    fn before(&self, index: usize, distance: usize) -> &'s str {
        index.checked_sub(distance).map_or("", |index| self.text(index))
    }

    fn is_word(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|token| token.kind == TokenKind::Word)
    }
}

fn join<'s>(start: &str, words: impl Iterator<Item = &'s str>) -> Name {
    let mut path = Name::from(start);
    for (position, word) in words.enumerate() {
        path.push_str(if position == 0 { "" } else { "::" });
        path.push_str(word);
    }
    path
}
