//! Calls that import or look up something by a string.

use std::ops::Range;

use codeatlas_model::facts::python::{ComputedImport, Dotted, Piece, is_identifier};
use codeatlas_model::facts::{Base, DeclId, DeclKind, Dynamic, Import, ImportKind, Owner, ReferenceKind};
use codeatlas_model::{BoundaryKind, Name};
use compact_str::format_compact;
use rustc_hash::FxHashSet;

use super::evaluate::{affixes, push};
use super::grammar::{Field, Kind, Node, argument, arguments, innermost, literal, positional, split_attribute};
use super::names::path_of;
use super::{Context, Level, Lowerer};
use crate::builder::make_set;

/// Functions that import what their first argument names.
#[rustfmt::skip]
const LOADERS: &[&str] = &[
    "__import__", "importlib.__import__", "importlib.import_module", "pkgutil.resolve_name", "pydoc.locate",
    "runpy.run_module", "django.utils.module_loading.import_string", "werkzeug.utils.import_string",
];
/// Functions that run a file.
#[rustfmt::skip]
const FILE_LOADERS: &[&str] = &[
    "importlib.util.spec_from_file_location", "importlib.machinery.SourceFileLoader", "imp.load_source",
    "runpy.run_path",
];

/// Dynamic constructs, held back until the rest of the file can narrow them.
#[derive(Default)]
pub(super) struct Pending<'t> {
    dynamics: Vec<(Dynamic, Range<usize>, Option<Vec<Piece>>)>,
    /// The arguments of `startswith`, which pick from the names that the same code enumerates.
    prefixes: Vec<(Owner, &'t str)>,
    /// Folders whose files the code lists.
    listed: Vec<String>,
    /// The code asks `pkgutil` which modules to import.
    discovers: bool,
    /// The classes of this file that it instantiates.
    called: FxHashSet<DeclId>,
}

impl<'t> Lowerer<'_, '_, 't> {
    pub(super) fn call(&mut self, call: Node<'t>) {
        let Some(callee) = call.field(Field::Function) else { return };
        let called = self.own_class(callee);
        self.pending.called.extend(called);
        // Builtins such as `isinstance` call nothing on a class.
        if callee.kind() != Kind::Identifier || self.globals.contains_key(callee.text()) {
            for argument in arguments(call) {
                let is_keyword = argument.kind() == Kind::Keyword;
                self.hand_over(if is_keyword { argument.field(Field::Value) } else { Some(argument) });
            }
        }
        if !self.special_call(call, callee) {
            let values = Context { kind: ReferenceKind::Value, ..self.context };
            call.children().for_each(|part| self.visit_in(values, Some(part)));
        }
    }

    /// Notes a value that is passed on, if it is a class of this file.
    pub(super) fn hand_over(&mut self, value: Option<Node<'t>>) {
        let class = value.and_then(|value| self.own_class(value));
        self.uses.handed_over.extend(class);
    }

    /// Handles `globals()[key]` and `sys.modules[key]`.
    pub(super) fn namespace_item(&mut self, subject: Node<'t>, item: Node<'t>) -> bool {
        let Some(key) = item.field(Field::Subscript) else { return false };
        let own = self.is_own_namespace(subject);
        if own && item.role() != Field::Left {
            self.look_up("globals", None, Some(key), item);
        } else if self.is_own_module(item) {
            self.look_up("globals", None, None, item);
        }
        self.interface.open |= own && item.role() == Field::Left;
        own
    }

    /// Notes assignments that change how imports work.
    pub(super) fn assigned_item(&mut self, left: Node<'t>, right: Option<Node<'t>>) {
        let subject = left.field(Field::Value).filter(|_| left.kind() == Kind::Subscript).unwrap_or(left);
        if !subject.text().starts_with("sys.") {
            return;
        }
        match self.origin(subject).as_deref() {
            Some("sys.modules") => self.interface.adds_submodules = true,
            Some("sys.path") => {
                let lists = right.into_iter().flat_map(|right| std::iter::once(right).chain(right.children()));
                let entries = lists.filter(|list| list.kind() == Kind::Sequence).flat_map(Node::children);
                entries.for_each(|entry| self.search_folder(entry));
            }
            _ => {}
        }
    }

    pub(super) fn finish_dynamics(&mut self) {
        let Pending { mut dynamics, prefixes, listed, discovers, called } = std::mem::take(&mut self.pending);
        self.uses.handed_over.retain(|class| !called.contains(class));
        make_set(&mut self.uses.handed_over);
        // A string that is seen to reach an import needs no second boundary.
        let imported: FxHashSet<Owner> =
            dynamics.iter().filter(|(.., pieces)| pieces.is_some()).map(|(own, ..)| own.from).collect();
        self.uses.computed_imports.retain(|string| {
            !imported.contains(&string.from)
                || !dynamics.iter().any(|(.., pieces)| pieces.as_ref() == Some(&string.pieces))
        });
        dynamics.sort_by_key(|(_, range, _)| range.start);
        let mut index = 0;
        for (dynamic, range, pieces) in dynamics {
            let from = dynamic.from;
            let unknown = pieces.as_deref().is_some_and(|pieces| {
                pieces.iter().all(|piece| *piece == Piece::Unknown || *piece == Piece::Text(".".into()))
            });
            let mut variants = vec![dynamic.clone()];
            if unknown && discovers {
                continue;
            } else if unknown && !listed.is_empty() {
                let patterns = listed.iter().map(|folder| vec![Piece::Folder(folder.into()), Piece::Unknown]);
                let imports = patterns.map(|pieces| ComputedImport { from, dynamic: Some(index), pieces });
                self.uses.computed_imports.extend(imports);
            } else if let Some(pieces) = pieces {
                self.uses.computed_imports.push(ComputedImport { from, dynamic: Some(index), pieces });
            } else if dynamic.prefix.is_empty() && dynamic.suffix.is_empty() {
                let picked = prefixes.iter().filter(|(owner, _)| *owner == from).take(8);
                variants.extend(picked.map(|&(_, prefix)| Dynamic { prefix: prefix.into(), ..dynamic.clone() }));
            }
            for variant in variants {
                self.builder.dynamic(variant, self.place(range.clone()));
                index += 1;
            }
        }
    }

    /// Whether the call has been dealt with in full.
    fn special_call(&mut self, call: Node<'t>, callee: Node<'t>) -> bool {
        let receiver = split_attribute(callee).map(|(object, _)| object);
        let first = || positional(call).next();
        let is = |this: &Self, names: &[&str]| this.origin(callee).is_some_and(|full| names.contains(&full.as_str()));
        match self.last_name(callee) {
            // A logger's name looks like a module's, and loads nothing.
            "getLogger" | "get_logger" if first().is_some_and(|name| literal(name).is_some()) => {
                self.visit(callee);
                arguments(call).skip(1).for_each(|argument| self.visit(argument));
                return true;
            }
            "getattr" | "hasattr" if is(self, &["getattr", "hasattr"]) => return self.attribute_call(call, true),
            "setattr" | "delattr" | "object" | "spy" => return self.attribute_call(call, false),
            "dir" | "vars" | "getmembers" if is(self, &["dir", "vars", "inspect.getmembers"]) => {
                let construct = Name::from(self.last_name(callee));
                match first() {
                    // An instance's variables are not members of its class.
                    Some(subject) if construct == "vars" && subject.text() == "self" => {}
                    Some(subject) => self.look_up(&construct, Some(subject), None, call),
                    None => {}
                }
            }
            "globals" | "locals" if self.is_own_namespace(call) => {
                self.interface.open = true;
                self.look_up("globals", None, None, call);
            }
            "get" | "update" | "setdefault" if receiver.is_some_and(|object| self.is_own_namespace(object)) => {
                if callee.text().ends_with("get") {
                    self.look_up("globals", None, first(), call);
                } else {
                    self.interface.open = true;
                }
                call.children().skip(1).for_each(|arguments| self.visit(arguments));
                return true;
            }
            "eval" | "exec" if is(self, &["eval", "exec"]) => {
                self.interface.open = true;
                match first().and_then(literal) {
                    Some(code) => self.quoted(code),
                    None if positional(call).count() == 1 => self.look_up("eval", None, None, call),
                    None => {}
                }
            }
            "methodcaller" | "attrgetter" => {
                let names = positional(call).filter_map(literal).flat_map(|name| name.split('.'));
                names.for_each(|name| self.builder.access(self.context.owner, name));
            }
            "startswith" => {
                let prefix = first().and_then(literal).filter(|text| is_identifier(text) && text.len() > 2);
                self.pending.prefixes.extend(prefix.map(|prefix| (self.context.owner, prefix)));
            }
            "cast" | "ForwardRef" | "TypeVar" | "NewType" | "NamedTuple" | "TypedDict" | "assert_type" => {
                let skipped = usize::from(!matches!(self.last_name(callee), "cast" | "ForwardRef"));
                let types = Context { kind: ReferenceKind::Type, ..self.context };
                let strings = positional(call).skip(skipped).filter(|argument| argument.kind() == Kind::String);
                strings.for_each(|string| self.visit_in(types, Some(string)));
            }
            "__import__" | "import_module" | "resolve_name" | "locate" | "run_module" | "import_string"
                if is(self, LOADERS) =>
            {
                self.load_call(call, callee);
            }
            "spec_from_file_location" | "SourceFileLoader" | "load_source" | "run_path" if is(self, FILE_LOADERS) => {
                match positional(call).last().and_then(|file| self.location(file)) {
                    Some(file) => self.named_in_string(format_compact!("./{file}"), call),
                    None => self.computed_import(call, callee, vec![Piece::Unknown]),
                }
            }
            "iter_modules" | "walk_packages" if is(self, &["pkgutil.iter_modules", "pkgutil.walk_packages"]) => {
                self.discovery(call, callee);
            }
            "from_object" | "config_from_object" | "include" | "importorskip" | "find_spec" | "autodiscover_tasks" => {
                match first() {
                    Some(own) if own.text() == "__name__" => self.look_up("globals", None, None, call),
                    names => names.into_iter().for_each(|names| self.module_names(names)),
                }
            }
            "autodiscover_modules" if is(self, &["django.utils.module_loading.autodiscover_modules"]) => {
                for name in positional(call).filter_map(literal) {
                    self.computed_import(call, callee, vec![Piece::Unknown, Piece::Text(format_compact!(".{name}"))]);
                }
            }
            "insert" | "append" if is(self, &["sys.path.insert", "sys.path.append"]) => {
                positional(call).last().into_iter().for_each(|folder| self.search_folder(folder));
            }
            "insert" | "append" | "extend" | "update" | "setdefault" => {
                let changed = receiver.map_or("", Node::text);
                self.interface.adds_submodules |= matches!(changed, "__path__" | "sys.meta_path" | "sys.modules");
            }
            "addsitedir" | "syspath_prepend" => first().into_iter().for_each(|folder| self.search_folder(folder)),
            "listdir" | "scandir" => self.pending.listed.extend(first().and_then(|folder| self.location(folder))),
            "iterdir" | "glob" | "rglob" => {
                let folder = receiver.and_then(|folder| self.location(folder));
                let folder =
                    folder.or_else(|| Some(self.location(first()?).filter(|glob| glob.contains('/'))? + "/.."));
                self.pending.listed.extend(folder);
            }
            _ => {}
        }
        false
    }

    /// Handles a call whose first two arguments are an object and the name of one of its attributes.
    fn attribute_call(&mut self, call: Node<'t>, reads: bool) -> bool {
        let (Some(subject), Some(key)) = (positional(call).next(), positional(call).nth(1)) else { return false };
        let named = literal(key).is_some_and(is_identifier);
        if !reads && !named {
            self.interface.open |= self.is_own_module(subject);
            return false;
        }
        self.look_up("getattr", Some(subject), Some(key), call);
        call.children().take(1).for_each(|callee| self.visit(callee));
        // A module that is asked for a name is not used as a whole, and so the subject is only said to be asked.
        let (is_own, is_name) = (self.is_own_module(subject), self.dotted(subject).is_some());
        if is_name && (is_own || !named) {
            let path = path_of(subject).into_iter().chain(["__getattribute__".into()]).collect();
            self.refer(innermost(subject).text(), path);
        }
        arguments(call).skip(usize::from(is_own || is_name)).for_each(|argument| self.visit(argument));
        true
    }

    /// Records a look-up of `key`, or of every name, in `subject` or else in this module.
    fn look_up(&mut self, construct: &str, subject: Option<Node<'t>>, key: Option<Node<'t>>, at: Node<'t>) {
        let subject = subject.filter(|&subject| !self.is_own_module(subject));
        let construct = if subject.is_none() && construct != "eval" { "globals" } else { construct };
        let pieces = key.map(|key| self.pieces(key)).unwrap_or_default();
        if let [Piece::Text(name)] = pieces.as_slice() {
            let owner = self.context.owner;
            return match subject {
                None => self.builder.refer(owner, Base::Free(name.clone()), Vec::new(), ReferenceKind::Value),
                Some(subject) if innermost(subject).kind() == Kind::Identifier => {
                    let path = path_of(subject).into_iter().chain([name.clone()]).collect();
                    self.refer(innermost(subject).text(), path);
                }
                Some(_) => self.builder.access(owner, name),
            };
        }
        let (prefix, suffix) = affixes(&pieces);
        let subject = subject.and_then(|subject| self.dotted(class_of(subject)));
        if let Some(Dotted { base: Base::Decl(class), path }) = &subject
            && path.is_empty()
            && prefix.starts_with('_')
            && !prefix.contains(char::is_alphanumeric)
            && !suffix.contains(char::is_alphanumeric)
        {
            self.class_facts(*class).computes_private_names = true;
        }
        let dynamic = Dynamic {
            from: self.context.owner,
            kind: BoundaryKind::Reflection,
            construct: construct.into(),
            subject: subject.map(|subject| (subject.base, subject.path)),
            prefix,
            suffix,
        };
        self.pending.dynamics.push((dynamic, at.range(), None));
    }

    fn load_call(&mut self, call: Node<'t>, callee: Node<'t>) {
        let Some(name) = argument(call, 0, "name") else { return };
        let mut pieces = self.pieces(name);
        let package = argument(call, 1, "package").filter(|_| self.last_name(callee) == "import_module");
        if let Some(package) = package {
            let relative = matches!(pieces.first(), Some(Piece::Text(text)) if text.starts_with('.'));
            if relative || pieces == [Piece::Unknown] {
                let name = std::mem::replace(&mut pieces, self.pieces(package));
                push(&mut pieces, Piece::Text(if relative { "" } else { "." }.into()));
                name.into_iter().for_each(|piece| push(&mut pieces, piece));
            }
        }
        match pieces.as_slice() {
            [Piece::Text(name)] if !name.contains("..") => self.named_in_string(name.replace(':', ".").into(), call),
            _ => self.computed_import(call, callee, pieces),
        }
    }

    fn discovery(&mut self, call: Node<'t>, callee: Node<'t>) {
        let Some(folders) = argument(call, 0, "path") else { return };
        let folders = self.constant(folders.text()).unwrap_or(folders);
        let start = match split_attribute(folders) {
            _ if folders.text() == "__path__" => Some(vec![Piece::Folder(".".into())]),
            Some((package, "__path__")) => self.dotted(package).map(|mut package| {
                package.path.push("__name__".into());
                vec![Piece::Name(package), Piece::Text(".".into())]
            }),
            _ => folders.children().find_map(|x| self.location(x)).map(|folder| vec![Piece::Folder(folder.into())]),
        };
        let Some(mut pieces) = start else { return };
        pieces.push(if self.last_name(callee) == "walk_packages" { Piece::Descendants } else { Piece::Unknown });
        self.pending.discovers = true;
        self.computed_import(call, callee, pieces);
    }

    fn computed_import(&mut self, call: Node<'t>, callee: Node<'t>, pieces: Vec<Piece>) {
        let dynamic = Dynamic {
            from: self.context.owner,
            kind: BoundaryKind::DynamicImport,
            construct: self.last_name(callee).into(),
            subject: None,
            prefix: Name::default(),
            suffix: Name::default(),
        };
        self.pending.dynamics.push((dynamic, call.range(), Some(pieces)));
    }

    fn search_folder(&mut self, folder: Node<'t>) {
        if let Some(location) = self.location(folder) {
            let import = Import { specifier: location.into(), kind: ImportKind::Include, optional: true };
            self.import(import, folder, folder);
        }
    }

    fn own_class(&mut self, node: Node<'t>) -> Option<DeclId> {
        let name = (node.kind() == Kind::Identifier).then(|| node.text())?;
        let decl = self.globals.get(name)?.decl?;
        (self.builder.decl(decl).kind == DeclKind::Class).then_some(decl)
    }

    fn is_own_namespace(&self, node: Node<'t>) -> bool {
        let text = node.text();
        text == "globals()" || (self.context.level == Level::Module && matches!(text, "locals()" | "vars()"))
    }

    fn is_own_module(&self, node: Node<'t>) -> bool {
        self.constant(node.text()).unwrap_or(node).text() == "sys.modules[__name__]"
    }
}

/// The `x` of `type(x)` and `x.__class__`, which has the same members.
fn class_of(node: Node<'_>) -> Node<'_> {
    match split_attribute(node) {
        Some((instance, "__class__")) => instance,
        _ if node.kind() == Kind::Call && node.text().starts_with("type(") => positional(node).next().unwrap_or(node),
        _ => node,
    }
}
