//! Calls, and the modules that they load: `require`, `import()`, mocks and globs.

use codeatlas_model::BoundaryKind;
use codeatlas_model::facts::{ImportId, ImportKind};

use super::grammar::{Field, Kind, Node};
use super::lowerer::{Binding, Lowerer, Meaning, Step, Tail};
use super::paths::{UNKNOWN, glob_of, suffix_of_regex};

/// What a call does with the module that its first argument names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Loader {
    /// Returns it.
    Require,
    /// Returns a promise of it.
    Import,
    /// Hands its path to code that may use all of it.
    Resolve,
    /// Needs the file, and uses nothing in it.
    Mock,
}

#[rustfmt::skip]
const TEST_LOADERS: &[(&str, Loader)] = &[
    ("mock", Loader::Mock), ("doMock", Loader::Mock), ("unmock", Loader::Mock), ("doUnmock", Loader::Mock),
    ("dontMock", Loader::Mock), ("setMock", Loader::Mock), ("unstable_mockModule", Loader::Mock),
    ("requireActual", Loader::Require), ("requireMock", Loader::Require), ("createMockFromModule", Loader::Require),
    ("importActual", Loader::Import), ("importMock", Loader::Import),
];

/// Functions that call their argument and take the default export of the module that it promises.
#[rustfmt::skip]
const LAZY_COMPONENTS: &[(&str, &str)] = &[
    ("react", "lazy"), ("preact/compat", "lazy"), ("solid-js", "lazy"), ("next/dynamic", "default"),
    ("vue", "defineAsyncComponent"),
];

impl<'t> Lowerer<'_, '_, 't> {
    pub fn call(&mut self, node: Node<'t>, tail: Tail<'_>) {
        let Some(callee) = node.callee() else { return self.walk_children(node) };
        if let Some((loader, _)) = self.loader(callee) {
            let imports = self.load_argument(node, false);
            let tail = if loader == Loader::Require || self.context.in_type { tail } else { None };
            if loader != Loader::Mock {
                imports.into_iter().for_each(|import| self.refer_module(import, tail));
            }
            return;
        }
        let (mut first, mut second) = (node.arguments().next(), node.arguments().nth(1));
        match callee.member() {
            Some((promise, "then" | "catch")) if self.is_promised(promise) => return self.then(node, callee, promise),
            Some((object, name)) if object.kind() == Kind::MetaProperty && name.starts_with("glob") => {
                return self.glob(node);
            }
            Some((object, "context")) if self.is_global(object, "require") => return self.require_context(node),
            Some((object, "spyOn")) if self.is_test_runner(object) => {
                if let (Some(object), Some(name)) = (first, second.and_then(Node::string)) {
                    self.value(object, Some(&Step(name, None)));
                    self.force_access(name);
                    (first, second) = (None, None);
                }
            }
            None if self.is_global(callee, "eval") => self.eval(node),
            _ => self.joined_path(node),
        }
        if let Some(body) = first.filter(|first| first.kind() == Kind::Arrow).and_then(|arrow| arrow.field(Field::Body))
            && self.is_promised(body)
            && self.origin(callee).is_some_and(|origin| LAZY_COMPONENTS.contains(&origin))
        {
            self.promised_module(body, Some(&Step("default", None)));
            first = None;
        }
        // As in `stub(object, 'method')` and `Reflect.get(object, 'method')`.
        if let Some(name) = second.and_then(Node::string) {
            self.force_access(name);
        }
        for part in node.children() {
            match part.kind() {
                Kind::Subscript if part.member().is_none() => self.computed_member(part, true),
                Kind::Arguments => part.children().skip(usize::from(first.is_none())).for_each(|rest| self.walk(rest)),
                _ => self.walk(part),
            }
        }
    }

    /// An expression whose value is not used. A module that it loads is only run.
    pub fn discarded(&mut self, expression: Node<'t>) {
        let mut node = expression;
        while matches!(node.kind(), Kind::Await | Kind::Unary | Kind::Parenthesized) {
            let Some(inner) = node.children().next() else { break };
            node = inner;
        }
        match self.loader_of(node) {
            Some(Loader::Require | Loader::Import) => drop(self.load_argument(node, false)),
            _ => self.walk(expression),
        }
    }

    /// Lowers an awaited expression if it promises a module.
    pub fn promised_module(&mut self, promise: Node<'t>, tail: Tail<'_>) -> bool {
        let promised = self.is_promised(promise);
        if promised {
            self.load_argument(promise, false).into_iter().for_each(|import| self.refer_module(import, tail));
        }
        promised
    }

    /// The module that an expression loads by a fixed name, and the members that it takes.
    pub fn required(&mut self, node: Node<'t>) -> Option<(ImportId, Vec<&'t str>)> {
        let node = node.bare();
        if let Some((object, name)) = node.member() {
            let (import, mut path) = self.required(object)?;
            path.push(name);
            return Some((import, path));
        }
        let (call, expected) = match node.kind() {
            Kind::Await => (node.children().next()?, Loader::Import),
            _ => (node, Loader::Require),
        };
        let callee = call.field(Field::Function)?;
        let argument = call.arguments().next()?;
        let specifier = argument.string()?;
        let (loader, optional) = self.loader(callee).filter(|(loader, _)| *loader == expected)?;
        self.walk(callee);
        let kind = self.import_kind(loader, optional);
        Some((
            self.import(specifier, kind, optional || self.context.guarded, argument.range(), call.range()),
            Vec::new(),
        ))
    }

    /// Walks what [`Lowerer::required`] passes over: types, and the options of `import()`.
    pub fn walk_around_required(&mut self, node: Node<'t>) {
        for part in std::iter::once(node).chain(node.descendants()) {
            match part.kind() {
                Kind::TypeAnnotation | Kind::TypeArguments => self.walk_children(part),
                Kind::Cast | Kind::Arguments => part.children().skip(1).for_each(|inner| self.walk(inner)),
                _ => {}
            }
        }
    }

    /// Binds the names of `const … = require(…)` to the module, if they are all fixed.
    pub fn alias_declarator(&mut self, declarator: Node<'t>, keyword: Kind) -> bool {
        let (Some(pattern), Some(value)) = (declarator.field(Field::Name), declarator.field(Field::Value)) else {
            return false;
        };
        let Some((import, path)) = self.required(value) else { return false };
        let Some(bindings) = fixed_bindings(pattern, path) else { return false };
        // A `var` may be declared again with another value.
        if keyword == Kind::Var && bindings.iter().any(|(name, _)| self.values.get(name).is_some()) {
            return false;
        }
        if self.context.functions == 0 {
            self.note_commonjs();
        }
        bindings.into_iter().for_each(|(name, path)| self.bind_alias(name, Meaning::Value, import, path));
        self.aliased.insert(declarator.range().start, import);
        true
    }

    /// Binds the parameter of `import(…).then(parameter => …)`.
    pub fn receive_module(&mut self, pattern: Node<'t>, import: ImportId) {
        match fixed_bindings(pattern, Vec::new()) {
            Some(names) => {
                names.into_iter().for_each(|(name, path)| self.bind_alias(name, Meaning::Value, import, path))
            }
            None => self.refer_module(import, None),
        }
    }

    fn then(&mut self, call: Node<'t>, callee: Node<'t>, promise: Node<'t>) {
        let caught = callee.member().is_some_and(|(_, name)| name == "catch");
        let imports = self.load_argument(promise, caught || call.arguments().nth(1).is_some());
        call.find(Kind::TypeArguments).into_iter().for_each(|types| self.walk(types));
        let callback = call.arguments().next().filter(|callback| callback.is_function() && !caught);
        match (callback, imports.as_slice()) {
            (Some(callback), &[import]) => {
                self.function(callback, Some(import));
                call.arguments().skip(1).for_each(|argument| self.walk(argument));
            }
            _ => {
                imports.into_iter().for_each(|import| self.refer_module(import, None));
                call.arguments().for_each(|argument| self.walk(argument));
            }
        }
    }

    /// Loads what the first argument of a loader names, and returns the imports whose names are fixed.
    fn load_argument(&mut self, call: Node<'t>, caught: bool) -> Vec<ImportId> {
        let mut imports = Vec::new();
        let Some((callee, argument)) = call.callee().zip(call.arguments().next()) else { return imports };
        let Some((loader, optional)) = self.loader(callee) else { return imports };
        self.walk(callee);
        // `vi.mock(import('./x'))`
        let argument = argument.arguments().next().filter(|_| self.is_promised(argument)).unwrap_or(argument);
        let kind = self.import_kind(loader, optional);
        if kind == ImportKind::Eager {
            self.note_commonjs();
        }
        let mut choices = vec![argument];
        while let Some(choice) = choices.pop() {
            if let Some(specifier) = choice.string() {
                let optional = optional || caught || self.context.guarded || choice.range() != argument.range();
                let import = self.import(specifier, kind, optional, choice.range(), call.range());
                self.builder.load(self.context.owner, import);
                imports.push(import);
            } else if choice.kind() == Kind::Ternary {
                choice.field(Field::Condition).into_iter().for_each(|condition| self.walk(condition));
                choices
                    .extend([Field::Alternative, Field::Consequence].into_iter().filter_map(|side| choice.field(side)));
            } else {
                imports.extend(self.load_computed(choice, callee, loader));
                self.walk(choice);
            }
        }
        call.find(Kind::TypeArguments).into_iter().chain(call.arguments().skip(1)).for_each(|rest| self.walk(rest));
        imports
    }

    fn load_computed(&mut self, argument: Node<'t>, callee: Node<'t>, loader: Loader) -> Option<ImportId> {
        let text = self.text_of(argument);
        if !text.contains(UNKNOWN) {
            return Some(self.load(&text, ImportKind::Deferred, true, argument.range()));
        }
        if text.starts_with(UNKNOWN) {
            self.path_in_unknown_folder(&text, argument);
            if matches!(loader, Loader::Require | Loader::Import) {
                self.dynamic(BoundaryKind::DynamicImport, callee.text(), None, ("", ""), argument);
            }
        } else if !text.contains("://") && !text.starts_with("data:") {
            let glob = glob_of(&text);
            self.load(&glob, ImportKind::Pattern, true, argument.range());
            if glob.ends_with("./*") {
                self.load(&format!("{glob}/index.*"), ImportKind::Pattern, true, argument.range());
            }
        }
        None
    }

    fn glob(&mut self, call: Node<'t>) {
        let Some(first) = call.arguments().next() else { return };
        let patterns = first.children().filter(|_| first.kind() == Kind::Array).chain([first]);
        for (pattern, glob) in patterns.filter_map(|pattern| Some((pattern, pattern.string()?))) {
            if !glob.starts_with('!') {
                self.load(glob, ImportKind::Pattern, true, pattern.range());
            }
        }
        call.find(Kind::TypeArguments).into_iter().for_each(|types| self.walk(types));
    }

    /// Webpack's `require.context(folder, recursive = true, regex)`.
    fn require_context(&mut self, call: Node<'t>) {
        let mut arguments = call.arguments();
        let Some((first, folder)) = arguments.next().and_then(|first| Some((first, first.string()?))) else { return };
        let depth = if arguments.next().is_some_and(|recursive| recursive.text() == "false") { "" } else { "**/" };
        let regex = arguments.next().and_then(|regex| regex.field(Field::Pattern));
        let suffix = regex.and_then(|regex| suffix_of_regex(regex.text())).unwrap_or_default();
        self.load(
            &format!("{}/{depth}*{suffix}", folder.trim_end_matches('/')),
            ImportKind::Pattern,
            true,
            first.range(),
        );
    }

    fn import_kind(&self, loader: Loader, optional: bool) -> ImportKind {
        match loader {
            _ if self.context.in_type => ImportKind::Type,
            Loader::Require if self.context.functions == 0 && !optional => ImportKind::Eager,
            _ => ImportKind::Deferred,
        }
    }

    fn is_promised(&self, node: Node<'t>) -> bool {
        self.loader_of(node) == Some(Loader::Import)
    }

    fn loader_of(&self, call: Node<'t>) -> Option<Loader> {
        let callee = (call.kind() == Kind::Call).then(|| call.callee())??;
        Some(self.loader(callee)?.0)
    }

    /// What a callee does, and whether the module may be absent.
    fn loader(&self, callee: Node<'t>) -> Option<(Loader, bool)> {
        match callee.kind() {
            Kind::ImportKeyword => Some((Loader::Import, false)),
            Kind::Identifier => self.require(callee).map(|optional| (Loader::Require, optional)),
            _ => match callee.member()? {
                (object, "resolve") if object.kind() == Kind::MetaProperty || self.require(object).is_some() => {
                    Some((Loader::Resolve, true))
                }
                (object, name) => {
                    let (_, loader) = TEST_LOADERS.iter().find(|(known, _)| *known == name)?;
                    self.is_test_runner(object).then_some((*loader, true))
                }
            },
        }
    }

    /// If a name is a `require` function, whether it may belong to a loader with rules of its own.
    fn require(&self, name: Node<'t>) -> Option<bool> {
        if name.kind() != Kind::Identifier {
            return None;
        }
        match self.hint(name).filter(|hint| hint.kind() == Kind::Call) {
            Some(made) => {
                let from_here = made.arguments().next().is_some_and(|base| base.text() == "import.meta.url");
                (self.origin(made.callee()?)? == ("module", "createRequire")).then_some(!from_here)
            }
            None if name.text() != "require" => None,
            None => match self.values.get("require") {
                None => Some(false),
                Some(Binding::Local(_) | Binding::Decl(_)) => Some(true),
                Some(Binding::Alias(_)) => None,
            },
        }
    }

    fn is_test_runner(&self, object: Node<'t>) -> bool {
        object.kind() == Kind::Identifier
            && matches!(
                self.origin(object),
                Some(("" | "vitest" | "@jest/globals" | "bun:test", "vi" | "vitest" | "jest"))
            )
    }
}

/// Each name of a pattern with the members that lead to it, unless a rest, a default or a computed key is involved.
pub(super) fn fixed_bindings<'t>(pattern: Node<'t>, path: Vec<&'t str>) -> Option<Vec<(&'t str, Vec<&'t str>)>> {
    if pattern.kind() == Kind::Identifier {
        return Some(vec![(pattern.text(), path)]);
    }
    let mut bindings = Vec::new();
    for entry in (pattern.kind() == Kind::ObjectPattern).then_some(pattern)?.children() {
        let below = |key| path.iter().copied().chain([key]).collect();
        match entry.kind() {
            Kind::ShorthandPattern => bindings.push((entry.text(), below(entry.text()))),
            Kind::PairPattern => {
                bindings.extend(fixed_bindings(entry.field(Field::Value)?, below(entry.field(Field::Key)?.key()?))?);
            }
            _ => return None,
        }
    }
    Some(bindings)
}
