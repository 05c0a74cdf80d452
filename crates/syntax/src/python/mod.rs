//! Python source, stubs and notebooks.
//!
//! Python decides what is local for a whole scope at once. So each scope's statements are first scanned for what they
//! bind, and then walked for what they use.

mod bindings;
mod calls;
pub(crate) mod code;
mod declarations;
pub(crate) mod detailed;
mod evaluate;
mod expressions;
mod grammar;
mod names;
mod notebook;
pub(crate) mod outline;
mod statements;
mod wrappers;

use std::ops::Range;

use codeatlas_model::facts::python::{self, Binding};
use codeatlas_model::facts::{DeclId, ImportId, InterfaceDetails, Owner, ReferenceKind, UsesDetails, Visibility};
use codeatlas_model::{Language, Name, path};
use rustc_hash::FxHashMap;

use self::calls::Pending;
use self::grammar::{GRAMMAR, Kind, Node};
use self::names::{Global, Local};
use crate::builder::{Builder, make_set};
use crate::scopes::Scopes;
use crate::tree::{Refusal, Tree};

pub(crate) fn lower(builder: &mut Builder<'_>) -> Result<(), Refusal> {
    let notebook = (builder.language == Language::Notebook).then(|| notebook::code(builder.text)).transpose()?;
    let text = notebook.as_deref().unwrap_or(builder.text);
    let mut tree = GRAMMAR.parse(text)?;
    forgive_type_defaults(&mut tree);
    let form = match path::extension(builder.path) {
        _ if notebook.is_some() => Form::Notebook,
        Some(extension) if extension.eq_ignore_ascii_case("pyi") => Form::Stub,
        _ => Form::Source,
    };
    if form != Form::Notebook {
        builder.absorb(&tree);
    } else if !tree.errors.is_empty() {
        builder.syntax_error(0);
    }
    let comments = tree.comments.iter().filter_map(|range| Some((range.start, text.get(range.clone())?)));
    let mut lowerer = Lowerer::new(builder, form);
    lowerer.uses.inline_metadata = comments.clone().any(|(_, comment)| comment.trim_end() == "# /// script");
    lowerer.type_comments = comments.rev().filter_map(|(start, text)| Some((start, type_comment(text)?))).collect();
    lowerer.interface.complete = tree.errors.is_empty();
    lowerer.module(tree.root());
    lowerer.finish();
    Ok(())
}

/// The encoding that a PEP 263 coding line declares.
pub(crate) fn declared_encoding(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let lines = bytes.split(|&byte| byte == b'\n').take(2).map(<[u8]>::trim_ascii_start);
    let label = lines.take_while(|line| line.is_empty() || line[0] == b'#').find_map(|line| {
        let rest = memchr::memmem::find_iter(line, b"coding").find_map(|start| match &line[start + 6..] {
            [b':' | b'=', rest @ ..] => Some(rest.trim_ascii_start()),
            _ => None,
        })?;
        let length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
        Some(String::from_utf8_lossy(&rest[..length]).to_ascii_lowercase().replace('_', "-"))
    })?;
    // Python and the web spell some labels differently.
    let label = match label.trim_end_matches("-unix").trim_end_matches("-dos") {
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "mac-roman" => "macintosh",
        "latin-9" => "l9",
        label => label,
    };
    let known = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
    // A coding line that can be read as ASCII is not in UTF-16.
    known(label).or_else(|| known(&label.replace('-', ""))).map(encoding_rs::Encoding::output_encoding)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Source,
    Stub,
    Notebook,
}

/// Where the walk is.
#[derive(Clone, Copy)]
struct Context {
    owner: Owner,
    level: Level,
    /// What a name means here. Anything but `Value` is an annotation, in which strings are code.
    kind: ReferenceKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Module,
    Class(DeclId),
    /// In a function, or in a class inside one.
    Local,
}

struct Lowerer<'b, 's, 't> {
    builder: &'b mut Builder<'s>,
    form: Form,
    context: Context,
    scopes: Scopes<'t, Local<'t>>,
    globals: FxHashMap<&'t str, Global<'t>>,
    members: FxHashMap<(DeclId, &'t str), DeclId>,
    /// The modules of statements like `import a.b`, which code then spells out.
    dotted_imports: FxHashMap<Name, ImportId>,
    /// Those not yet passed, last first, each with its offset.
    type_comments: Vec<(usize, &'t str)>,
    pending: Pending<'t>,
    interface: python::Interface,
    uses: python::Uses,
}

impl<'b, 's, 't> Lowerer<'b, 's, 't> {
    fn new(builder: &'b mut Builder<'s>, form: Form) -> Self {
        Lowerer {
            builder,
            form,
            context: Context { owner: None, level: Level::Module, kind: ReferenceKind::Value },
            scopes: Scopes::new(),
            globals: FxHashMap::default(),
            members: FxHashMap::default(),
            dotted_imports: FxHashMap::default(),
            type_comments: Vec::new(),
            pending: Pending::default(),
            interface: python::Interface::default(),
            uses: python::Uses::default(),
        }
    }

    fn module(&mut self, root: Node<'t>) {
        self.declare_module(root);
        self.block(root);
        self.pass_type_comments(usize::MAX);
    }

    /// Runs `walk` in another context.
    fn within(&mut self, context: Context, walk: impl FnOnce(&mut Self)) {
        // Nothing in a stub or a notebook is reported, so all of it counts as used.
        let owner = context.owner.filter(|_| self.form == Form::Source);
        let outer = std::mem::replace(&mut self.context, Context { owner, ..context });
        walk(self);
        self.context = outer;
    }

    /// The place of some code in the file. A notebook's code is not a part of the file's text.
    fn place(&self, range: Range<usize>) -> Range<usize> {
        if self.form == Form::Notebook { 0..0 } else { range }
    }

    fn finish(mut self) {
        self.finish_dynamics();
        let interface = &mut self.interface;
        interface.open |= interface.adds_submodules;
        for (name, global) in self.globals {
            let bindings = global.decl.map(Binding::Decl).into_iter().chain(global.imports);
            interface.bindings.extend(bindings.map(|binding| (name.into(), binding)));
        }
        make_set(&mut interface.bindings);
        interface.values.sort_by_key(|(decl, _)| *decl);
        // A name with several definitions has no one value.
        interface.values.dedup_by(|later, first| {
            if later.0 == first.0 && later.1 != first.1 {
                first.1 = python::Value::Unknown;
            }
            later.0 == first.0
        });
        if let Some(all) = &mut interface.all {
            make_set(&mut all.names);
        }
        self.builder.set_details(InterfaceDetails::Python(self.interface), UsesDetails::Python(self.uses));
    }
}

fn visibility(name: &str) -> Visibility {
    if name.starts_with('_') && !python::is_dunder(name) { Visibility::Private } else { Visibility::Public }
}

/// A module's name without the spaces and line breaks that may stand around its dots.
fn module_name(written: &str) -> Name {
    written.split(|c: char| c.is_ascii_whitespace() || c == '\\').collect()
}

/// Whether a condition is `__name__ == "__main__"`.
fn is_main_test(condition: &str) -> bool {
    condition.contains("__name__") && condition.contains("__main__") && !condition.contains("!=")
}

fn type_comment(comment: &str) -> Option<&str> {
    let annotation = comment.strip_prefix('#')?.trim_start().strip_prefix("type:")?.split('#').next()?.trim();
    (!annotation.starts_with("ignore")).then_some(annotation)
}

/// The grammar does not know defaults of type parameters, as in `class Box[T = int]`, but it recovers inside the
/// brackets and keeps the names.
fn forgive_type_defaults(tree: &mut Tree<'_, Kind>) {
    if tree.errors.is_empty() {
        return;
    }
    let lists = tree.root().descendants().filter(|node| node.kind() == Kind::TypeParameters);
    let lists: Vec<_> = lists.filter(|list| list.text().contains('=')).map(Node::range).collect();
    tree.errors.retain(|error| {
        let before = &lists[..lists.partition_point(|list| list.start <= error.start)];
        !before.iter().rev().take(8).any(|list| error.end <= list.end)
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coding_lines() {
        for (source, expected) in [
            ("# -*- coding: latin-1 -*-\r\n", Some("windows-1252")),
            ("#!/usr/bin/python\n# vim: set fileencoding=KOI8_R :\n", Some("KOI8-R")),
            ("# coding=cp932\n", Some("Shift_JIS")),
            ("import os\n# coding: latin-1\n", None),
            ("\n\n# coding: latin-1\n", None),
            ("# coding: unheard-of\n", None),
        ] {
            assert_eq!(declared_encoding(source.as_bytes()).map(|encoding| encoding.name()), expected, "{source}");
        }
    }
}
