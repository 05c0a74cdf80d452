//! The walk over statements, which decides who owns each use.

use codeatlas_model::facts::python::{Value, is_dunder, is_identifier};
use codeatlas_model::facts::{DeclId, ReferenceKind};

use super::bindings::{self, Bound, alias_name};
use super::grammar::{Field, Kind, Node, literal, split_attribute};
use super::names::Local;
use super::{Context, Form, Level, Lowerer, is_main_test, wrappers};

/// Calls that only make a value, by the start of their full name.
#[rustfmt::skip]
const PURE_MODULES: &[&str] = &[
    "collections.", "contextvars.", "dataclasses.", "datetime.", "decimal.", "enum.", "fractions.", "ipaddress.",
    "itertools.", "math.", "operator.", "os.path.", "re.", "string.", "textwrap.", "types.", "typing.",
    "typing_extensions.", "weakref.",
];
#[rustfmt::skip]
const PURE_CALLS: &[&str] = &[
    "bool", "bytearray", "bytes", "chr", "classmethod", "dict", "float", "frozenset", "functools.partial", "int", "len",
    "list", "logging.getLogger", "max", "min", "object", "ord", "os.environ.get", "os.getenv", "pathlib.Path",
    "property", "range", "set", "sorted", "staticmethod", "str", "struct.Struct", "threading.Lock", "threading.RLock",
    "threading.local", "tuple", "zip",
];
/// Variables whose strings name modules even without a dot.
#[rustfmt::skip]
const MODULE_LISTS: &[&str] = &[
    "pytest_plugins", "extensions", "INSTALLED_APPS", "ROOT_URLCONF", "CELERY_IMPORTS", "imports", "SPIDER_MODULES",
];

impl<'t> Lowerer<'_, '_, 't> {
    pub(super) fn block(&mut self, block: Node<'t>) {
        for statement in block.children() {
            self.pass_type_comments(statement.range().start);
            self.visit(statement);
        }
    }

    pub(super) fn pass_type_comments(&mut self, offset: usize) {
        while let Some((_, annotation)) = self.type_comments.pop_if(|(start, _)| *start < offset) {
            self.quoted(annotation);
        }
    }

    pub(super) fn expression_statement(&mut self, statement: Node<'t>) {
        for child in statement.children() {
            match child.kind() {
                Kind::String if literal(child).is_some() => self.builder.comment(self.place(child.range())),
                Kind::Assignment | Kind::AugmentedAssignment => self.assignment(child),
                Kind::Call if self.extends_all(child) => {}
                kind => {
                    let runs = matches!(kind, Kind::Call | Kind::Await);
                    self.uses.runs_statements |= runs && self.context.level == Level::Module;
                    self.visit(child);
                }
            }
        }
    }

    pub(super) fn conditional(&mut self, statement: Node<'t>) {
        let condition = statement.field(Field::Condition).map_or("", Node::text);
        self.uses.main_guard |= self.context.level == Level::Module && is_main_test(condition);
        self.visit_children(statement);
    }

    pub(super) fn assignment(&mut self, assignment: Node<'t>) {
        let (Some(left), right) = (assignment.field(Field::Left), assignment.field(Field::Right)) else { return };
        let name = if left.kind() == Kind::Identifier { left.text() } else { "" };
        if let (Level::Module, Some(right)) = (self.context.level, right) {
            if name == "__all__" {
                self.visit_in(Context { kind: ReferenceKind::Type, ..self.context }, assignment.field(Field::Type));
                return self.list_in_all(right);
            }
            self.interface.adds_submodules |= name == "__path__";
            if MODULE_LISTS.contains(&name) || name.ends_with("_APPS") {
                self.module_names(right);
            }
        }
        self.assigned_item(left, right);
        let single = assignment.kind() == Kind::Assignment
            && assignment.role() != Field::Right
            && right.is_none_or(|right| right.kind() != Kind::Assignment);
        let decl = self.declared(name).filter(|_| single);
        let mut owner = self.context.owner;
        match (decl, right) {
            (Some(decl), Some(right)) if !self.is_pure(right) => self.uses.effectful.push(decl),
            (Some(decl), _) => owner = Some(decl),
            (None, _) if assignment.kind() == Kind::Assignment => self.target(left),
            (None, _) => self.visit(left),
        }
        if let (Some(decl), Some(right), Level::Module) = (decl, right, self.context.level) {
            self.note_value(decl, name, right);
        }
        let annotation = assignment.field(Field::Type);
        let kind = if decl.is_some() { ReferenceKind::Signature } else { ReferenceKind::Type };
        self.visit_in(Context { owner: decl.or(owner), kind, ..self.context }, annotation);
        let is_alias = annotation.is_some_and(|annotation| annotation.text().ends_with("TypeAlias"));
        self.visit_in(Context { owner, kind: if is_alias { kind } else { self.context.kind }, ..self.context }, right);
    }

    /// Visits what is assigned to. Binding a name is no use of it, except through `global`.
    pub(super) fn target(&mut self, node: Node<'t>) {
        match node.kind() {
            Kind::Identifier if !matches!(self.scopes.get(node.text()), Some(Local::Global)) => {}
            Kind::Targets | Kind::Sequence => node.children().for_each(|part| self.target(part)),
            _ => self.visit(node),
        }
    }

    /// A function or class, with its decorators.
    pub(super) fn definition(&mut self, whole: Node<'t>) {
        let node = whole.field(Field::Definition).unwrap_or(whole);
        let name = node.field(Field::Name).map_or("", Node::text);
        let decl = self.declared(name);
        self.interface.open |= self.context.level == Level::Module && name == "__getattr__";
        let context = Context { owner: decl.or(self.context.owner), kind: ReferenceKind::Value, ..self.context };
        self.within(context, |this| {
            let mut is_static = false;
            let decorators = whole.children().filter(|child| child.kind() == Kind::Decorator);
            for decorator in decorators.filter_map(|decorator| decorator.children().next()) {
                is_static |= decorator.text() == "staticmethod";
                if this.extends_namesake(decorator, name) {
                    continue;
                }
                if let Some(decl) = decl {
                    this.uses.decorators.push((decl, this.value(decorator)));
                }
                this.visit(decorator);
            }
            let mark = this.scopes.enter();
            node.field(Field::TypeParameters).into_iter().for_each(|list| this.type_parameters(list));
            if node.kind() == Kind::Class {
                this.class(node, decl);
            } else {
                if let (Some(decl), Level::Module) = (decl, this.context.level) {
                    this.interface.values.extend(wrappers::classify(node).map(|value| (decl, value)));
                }
                this.function(node, is_static);
            }
            this.scopes.leave(mark);
        });
    }

    /// Whether a decorator adds to an earlier definition of the same name, as `@size.setter` does. In a class,
    /// `@show.register` may mean the module's `show`.
    fn extends_namesake(&self, decorator: Node<'t>, name: &str) -> bool {
        let is_ambiguous = self.context.level != Level::Module && self.globals.contains_key(name);
        split_attribute(decorator).is_some_and(|(object, method)| {
            object.text() == name && (!is_ambiguous || matches!(method, "getter" | "setter" | "deleter"))
        })
    }

    pub(super) fn type_alias(&mut self, statement: Node<'t>) {
        let Some(name) = alias_name(statement) else { return self.visit_children(statement) };
        let owner = self.declared(name.text()).or(self.context.owner);
        self.within(Context { owner, kind: ReferenceKind::Signature, ..self.context }, |this| {
            let mark = this.scopes.enter();
            let mut left = statement.field(Field::Left).into_iter().flat_map(Node::descendants);
            if let Some(list) = left.find(|node| node.kind() == Kind::TypeParameters) {
                this.type_parameters(list);
            }
            this.visit_in(this.context, statement.field(Field::Right));
            this.scopes.leave(mark);
        });
    }

    /// A function or lambda.
    pub(super) fn function(&mut self, node: Node<'t>, is_static: bool) {
        let is_member = self.context.level != Level::Local;
        let kind = if is_member { ReferenceKind::Signature } else { ReferenceKind::Type };
        let signature = Context { kind, ..self.context };
        let mut parameters: Vec<Bound<'t>> = Vec::new();
        for parameter in node.field(Field::Parameters).into_iter().flat_map(Node::children) {
            if parameter.kind() == Kind::Parameter {
                self.visit_in(signature, parameter.field(Field::Type));
                self.visit_in(self.context, parameter.field(Field::Value));
                parameter.children().take(1).for_each(|name| bindings::targets(name, &mut parameters));
            } else {
                bindings::targets(parameter, &mut parameters);
            }
        }
        self.visit_in(signature, node.field(Field::ReturnType));
        let Some(body) = node.field(Field::Body) else { return };
        let mark = self.scopes.enter();
        for (index, parameter) in parameters.iter().enumerate() {
            let meaning = match self.context.level {
                Level::Class(class) if index == 0 && !is_static => Local::Receiver(class),
                _ => Local::Unknown,
            };
            self.scopes.bind(parameter.name.text(), meaning);
        }
        self.within(Context { level: Level::Local, kind: ReferenceKind::Value, ..self.context }, |this| {
            if node.kind() == Kind::Function {
                this.declare_locals(&parameters, body);
            }
            this.visit(body);
        });
        self.scopes.leave(mark);
    }

    fn class(&mut self, node: Node<'t>, decl: Option<DeclId>) {
        for argument in node.field(Field::Superclasses).into_iter().flat_map(Node::children) {
            let keyword = argument.field(Field::Name).filter(|_| argument.kind() == Kind::Keyword);
            let value = self.value(keyword.and(argument.field(Field::Value)).unwrap_or(argument));
            match (decl, keyword.map(Node::text)) {
                (Some(decl), None) => self.class_facts(decl).bases.push(value),
                (Some(decl), Some("metaclass")) => self.class_facts(decl).metaclass = Some(value),
                _ => {}
            }
            let kind = if keyword.is_none() { ReferenceKind::Signature } else { ReferenceKind::Value };
            self.visit_in(Context { kind, ..self.context }, Some(argument));
        }
        let Some(body) = node.field(Field::Body) else { return };
        self.within(Context { level: decl.map_or(Level::Local, Level::Class), ..self.context }, |this| {
            if let Some(decl) = decl {
                this.class_facts(decl);
                this.declare_members(decl, body);
            } else {
                this.scan(body);
            }
            this.block(body);
        });
    }

    fn type_parameters(&mut self, list: Node<'t>) {
        for parameter in list.children().filter(|parameter| parameter.kind() == Kind::Type) {
            // After a default's `=`, the grammar takes the default for a parameter.
            let before = list.text().get(..parameter.range().start - list.range().start).unwrap_or("");
            let name = parameter.descendants().find(|node| node.kind() == Kind::Identifier);
            if let Some(name) = name.filter(|_| !before.trim_end().ends_with('=')) {
                self.scopes.bind(name.text(), Local::Unknown);
            }
        }
        self.visit_in(Context { kind: ReferenceKind::Type, ..self.context }, Some(list));
    }

    fn note_value(&mut self, decl: DeclId, name: &str, right: Node<'t>) {
        let value = match literal(right) {
            Some(text) => {
                let named_so = ["PACKAGE", "PKG", "MODULE"].iter().any(|word| name.contains(word));
                let fits = text.split('.').all(|part| part.is_empty() || is_identifier(part));
                if fits && (named_so || text.contains('.')) { Value::Text(text.into()) } else { Value::Unknown }
            }
            None => self.value(right),
        };
        let redefined = self.constant(name).is_none();
        if value != Value::Unknown || redefined {
            self.interface.values.push((decl, value));
        }
    }

    fn is_pure(&self, initializer: Node<'t>) -> bool {
        let mut skipped_to = 0;
        std::iter::once(initializer).chain(initializer.descendants()).all(|node| match node.kind() {
            _ if node.range().start < skipped_to => true,
            Kind::Lambda => {
                skipped_to = node.range().end;
                true
            }
            Kind::Call => node.field(Field::Function).is_some_and(|callee| {
                let known = |full: &str| PURE_CALLS.contains(&full) || PURE_MODULES.iter().any(|m| full.starts_with(m));
                split_attribute(callee).is_some_and(|(object, _)| object.kind() == Kind::String)
                    || self.origin(callee).is_some_and(|origin| known(&origin))
            }),
            Kind::Await | Kind::Walrus => false,
            _ => true,
        })
    }

    /// Handles `__all__.append(…)` and `__all__.extend(…)`.
    fn extends_all(&mut self, call: Node<'t>) -> bool {
        let method = call.field(Field::Function).and_then(split_attribute);
        let extends = method.is_some_and(|(list, name)| list.text() == "__all__" && name != "remove");
        if extends && let Some(arguments) = call.field(Field::Arguments) {
            self.list_in_all(arguments);
        }
        extends
    }

    fn list_in_all(&mut self, node: Node<'t>) {
        let all = self.interface.all.get_or_insert_default();
        match (node.kind(), literal(node)) {
            (_, Some(name)) => all.names.push(name.into()),
            (Kind::Sequence | Kind::Parenthesized | Kind::Binary | Kind::Arguments | Kind::Targets, _) => {
                node.children().for_each(|part| self.list_in_all(part));
            }
            _ if node.text() == "__all__" => {}
            _ => {
                all.computed = true;
                let constant = self.constant(node.text()).filter(|_| self.form == Form::Source);
                let strings = node.descendants().chain(constant.into_iter().flat_map(Node::descendants));
                let words = strings.filter_map(literal).flat_map(str::split_whitespace);
                let names = words.filter(|word| is_identifier(word) && !is_dunder(word)).map(Into::into);
                self.interface.all.get_or_insert_default().names.extend(names);
                self.visit(node);
            }
        }
    }
}
