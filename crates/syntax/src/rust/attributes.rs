//! What the attributes of an item say, under every configuration.

use std::ops::Range;

use codeatlas_model::Name;
use codeatlas_model::facts::rust::{Keep, Namespace, Setting};

use super::lexer::{self, Token, TokenKind};
use super::tokens::{Dialect, Found};

/// Attributes that the compiler knows, and that change nothing about what is used.
#[rustfmt::skip]
const INERT: &[&str] = &[
    "automatically_derived", "cold", "collapse_debuginfo", "coverage", "crate_name", "crate_type",
    "debugger_visualizer", "deprecated", "feature", "fundamental", "ignore", "inline", "instruction_set", "link",
    "link_name", "link_ordinal", "may_dangle", "must_use", "naked", "no_builtins", "no_implicit_prelude", "no_link",
    "no_main", "no_std", "non_exhaustive", "optimize", "recursion_limit", "should_panic", "stable", "target_feature",
    "thread_local", "track_caller", "type_length_limit", "unstable", "windows_subsystem",
];

/// Attributes that hand an item to the linker or the compiler.
#[rustfmt::skip]
const LINKED: &[&str] = &[
    "alloc_error_handler", "export_name", "global_allocator", "lang", "link_section", "no_mangle", "panic_handler",
    "start", "used",
];

/// Built-in derives that read every field.
const COMPARING_DERIVES: &[&str] = &["Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];
const OTHER_DERIVES: &[&str] = &["Clone", "Copy", "Debug", "Default"];

#[derive(Default)]
pub(super) struct Attributes<'s> {
    /// Where the first one starts.
    pub start: Option<usize>,
    pub setting: Setting,
    /// Under some configuration, dead code is allowed.
    pub sometimes_dead: bool,
    pub keep: Keep,
    pub macro_use: bool,
    pub macro_export: bool,
    /// The fields are read as a whole: by a comparison, or through a fixed layout.
    pub whole: bool,
    pub has_representation: bool,
    pub has_derive: bool,
    /// The files that `path` names, and whether it does so under every configuration.
    pub paths: Vec<(Token<'s>, bool)>,
    /// The name under which a procedural macro is used. It is empty if that is the name of the function.
    pub procedural: Option<&'s str>,
    /// A folder that a derive embeds.
    pub folder: Option<Token<'s>>,
    pub macros: Vec<Name>,
    pub derives: Vec<Name>,
    /// What the arguments name, with the tokens that its positions refer to.
    pub arguments: Vec<(Vec<Token<'s>>, Found<'s>)>,
}

impl<'s> Attributes<'s> {
    /// Adds `#[…]` or `#![…]`.
    pub fn read(&mut self, text: &'s str, range: Range<usize>) {
        self.start.get_or_insert(range.start);
        let tokens = lexer::lex(&text[range.clone()], range.start);
        let Some(open) = tokens.iter().position(|token| token.kind == TokenKind::Open) else { return };
        let mut found = Found::default();
        let mut pending = vec![(open + 1..tokens[open].close, true)];
        while let Some((range, always)) = pending.pop() {
            self.attribute(&tokens, range, always, &mut pending, &mut found);
        }
        if !(found.paths.is_empty() && found.accesses.is_empty()) {
            self.arguments.push((tokens, found));
        }
    }

    fn attribute(
        &mut self,
        tokens: &[Token<'s>],
        range: Range<usize>,
        always: bool,
        pending: &mut Vec<(Range<usize>, bool)>,
        found: &mut Found<'s>,
    ) {
        let (path, after) = path_at(tokens, range.clone());
        let arguments = arguments_at(tokens, after..range.end);
        let first = tokens[arguments.clone()].first();
        let names_dead_code = || {
            let mut lints = entries(tokens, arguments.clone()).filter(|entry| entry.len() == 1);
            lints.any(|entry| matches!(tokens[entry.start].code(), "dead_code" | "unused" | "warnings"))
        };
        match path.as_str() {
            "" => {}
            "unsafe" => pending.push((arguments, always)),
            "cfg_attr" => pending.extend(entries(tokens, arguments).skip(1).map(|entry| (entry, false))),
            "cfg" if always => {
                // Such an item is there to carry the examples in its documentation.
                if tokens[arguments.clone()].iter().any(|word| word.code() == "doctest") {
                    self.keep = self.keep.max(Keep::Test);
                }
                self.setting = merged(self.setting, condition(tokens, arguments));
            }
            "cfg" => self.setting.conditional = true,
            "allow" | "expect" if names_dead_code() && always => self.setting.allows_dead_code = Some(true),
            "allow" | "expect" => {
                self.sometimes_dead |= names_dead_code();
                self.setting.allows_unused_macros |=
                    always && tokens[arguments].iter().any(|lint| lint.code() == "unused_macros");
            }
            "warn" | "deny" | "forbid" => {
                if always && tokens[arguments].iter().any(|lint| matches!(lint.code(), "dead_code" | "unused")) {
                    self.setting.allows_dead_code = Some(false);
                }
            }
            "test" | "bench" => {
                (self.keep, self.setting.test) = (self.keep.max(Keep::Test), self.setting.test || always)
            }
            "macro_use" => self.macro_use = true,
            "macro_export" => self.macro_export = true,
            "repr" => (self.whole, self.has_representation) = (true, true),
            "default" => self.keep = self.keep.max(Keep::WithOwner),
            "path" if first.is_some_and(|path| path.kind == TokenKind::Text) => {
                self.paths.extend(first.map(|path| (*path, always)));
            }
            "proc_macro" | "proc_macro_attribute" | "proc_macro_derive" => {
                (self.keep, self.procedural) = (Keep::Always, Some(first.map_or("", |name| name.text)));
            }
            "doc"
                if first.is_some_and(|value| value.kind == TokenKind::Text)
                    || tokens.get(after).is_some_and(|open| open.text == "(") => {}
            "doc" | "test_runner" => found.scan(tokens, arguments, Dialect::Opaque),
            "derive" => {
                self.has_derive = true;
                for (derive, _) in entries(tokens, arguments).map(|entry| path_at(tokens, entry)) {
                    let name = derive.rsplit(':').next().unwrap_or("");
                    self.whole |= COMPARING_DERIVES.contains(&name);
                    if !COMPARING_DERIVES.contains(&name) && !OTHER_DERIVES.contains(&name) && !name.is_empty() {
                        self.derives.push(derive.clone());
                    }
                    found.paths.push((derive, Namespace::Macro));
                }
            }
            name if LINKED.contains(&name) || INERT.contains(&name) => {
                if LINKED.contains(&name) {
                    self.keep = Keep::Always;
                }
                // A macro may make the value, as in `#[link_name = prefixed!(open)]`.
                if tokens[arguments.clone()].iter().any(|token| token.code() == "!") {
                    found.scan(tokens, arguments, Dialect::Opaque);
                }
            }
            name if ["rustfmt::", "clippy::", "diagnostic::", "rustc_"].iter().any(|tool| name.starts_with(tool)) => {}
            name => {
                if name == "folder" {
                    self.folder = first.filter(|folder| folder.kind == TokenKind::Text).copied();
                }
                found.scan_attribute(tokens, arguments, tokens[after - 1].text);
                found.paths.push((path.clone(), Namespace::Macro));
                self.macros.push(path);
            }
        }
    }
}

/// The setting of code under `inner` that stands in code under `outer`.
pub(super) fn merged(outer: Setting, inner: Setting) -> Setting {
    Setting {
        test: outer.test || inner.test,
        conditional: outer.conditional || inner.conditional,
        allows_dead_code: inner.allows_dead_code.or(outer.allows_dead_code),
        allows_unused_macros: outer.allows_unused_macros || inner.allows_unused_macros,
    }
}

/// What a `cfg` predicate says.
pub(super) fn condition(tokens: &[Token<'_>], predicate: Range<usize>) -> Setting {
    let test = needs_test(tokens, predicate.clone(), 0);
    Setting { test, conditional: !(test && predicate.len() == 1), ..Setting::default() }
}

/// Whether the `#[…]` at a range leaves its item to tests only.
pub(crate) fn marks_test(text: &str, range: Range<usize>) -> bool {
    let mut attributes = Attributes::default();
    attributes.read(text, range);
    attributes.setting.test
}

fn needs_test(tokens: &[Token<'_>], predicate: Range<usize>, depth: usize) -> bool {
    const MAX_DEPTH: usize = 16;
    let inner = |entry| needs_test(tokens, entry, depth + 1);
    match &tokens[predicate.clone()] {
        [name] => matches!(name.code(), "test" | "doctest"),
        [name, open, ..] if open.kind == TokenKind::Open && depth < MAX_DEPTH => {
            let mut entries = entries(tokens, predicate.start + 2..open.close).peekable();
            match name.code() {
                "all" => entries.any(inner),
                "any" => entries.peek().is_some() && entries.all(inner),
                _ => false,
            }
        }
        _ => false,
    }
}

/// The parts of a list between its commas.
pub fn entries(tokens: &[Token<'_>], list: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let commas = lexer::outermost(tokens, list.clone()).filter(|&index| tokens[index].code() == ",");
    let entry = |start: &mut usize, end: usize| Some(std::mem::replace(start, end + 1)..end);
    commas.chain([list.end]).scan(list.start, entry).filter(|entry| !entry.is_empty())
}

/// The arguments in what follows the path of an attribute: those in its brackets, or the value after its `=`.
pub(super) fn arguments_at(tokens: &[Token<'_>], rest: Range<usize>) -> Range<usize> {
    match tokens.get(rest.start).filter(|_| !rest.is_empty()) {
        Some(open) if open.kind == TokenKind::Open => rest.start + 1..open.close,
        Some(_) => rest.start + 1..rest.end,
        None => rest.start..rest.start,
    }
}

/// The path that a range starts with, and the position after it.
pub(super) fn path_at(tokens: &[Token<'_>], range: Range<usize>) -> (Name, usize) {
    let is_part =
        |token: &&Token<'_>| matches!(token.kind, TokenKind::Word | TokenKind::Keyword) || token.code() == "::";
    let parts = tokens[range.clone()].iter().take_while(is_part);
    (parts.clone().map(|token| token.text).collect(), range.start + parts.count())
}
