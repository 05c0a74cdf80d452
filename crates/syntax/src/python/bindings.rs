//! The scan of one scope for the names that it binds. It also records the scope's imports.

use codeatlas_model::Name;
use codeatlas_model::facts::python::Binding;
use codeatlas_model::facts::{Base, Import, ImportId, ImportKind, ReferenceKind};
use compact_str::format_compact;

use super::grammar::{Field, Kind, Node};
use super::{Form, Level, Lowerer, is_main_test, module_name};

/// Handlers that catch a failed import.
const IMPORT_ERRORS: &[&str] = &["ImportError", "ModuleNotFoundError", "Exception", "BaseException"];
/// Words in a condition that make an import depend on the machine.
const ENVIRONMENT_TESTS: &[&str] = &["version_info", "platform", "os.name", "find_spec", "exists", "is_file", "isfile"];

pub(super) struct Bound<'t> {
    pub name: Node<'t>,
    pub how: How<'t>,
}

#[derive(Clone, Copy)]
pub(super) enum How<'t> {
    /// A function, class or type alias, with its decorators.
    Defined(Node<'t>),
    /// The only target of an assignment.
    Assigned(Node<'t>),
    Imported(Binding),
    /// A loop variable, one of several targets, and the like.
    Other,
    Global,
    Nonlocal,
}

/// What the statements around an import say about it.
#[derive(Clone, Copy)]
struct Guard {
    kind: ImportKind,
    optional: bool,
}

impl<'t> Lowerer<'_, '_, 't> {
    /// What the statements of a scope bind, in source order.
    pub(super) fn scan(&mut self, body: Node<'t>) -> Vec<Bound<'t>> {
        let kind = match self.context.level {
            _ if self.form == Form::Stub => ImportKind::Type,
            Level::Module => ImportKind::Eager,
            _ => ImportKind::Deferred,
        };
        let mut found = Vec::new();
        self.scan_children(body, Guard { kind, optional: self.form != Form::Source }, &mut found);
        if body.text().contains(":=") {
            walrus_targets(body, &mut found);
        }
        found
    }

    pub(super) fn import(&mut self, import: Import, at: Node<'t>, whole: Node<'t>) -> ImportId {
        self.builder.import(import, self.place(at.range()), self.place(whole.range()))
    }

    fn scan_children(&mut self, node: Node<'t>, guard: Guard, found: &mut Vec<Bound<'t>>) {
        for child in node.children() {
            self.scan_statement(child, guard, found);
        }
    }

    fn scan_statement(&mut self, node: Node<'t>, guard: Guard, found: &mut Vec<Bound<'t>>) {
        match node.kind() {
            Kind::ExpressionStatement => node.children().for_each(|child| assignment_targets(child, true, found)),
            Kind::Function | Kind::Class | Kind::Decorated => {
                let name = node.field(Field::Definition).unwrap_or(node).field(Field::Name);
                found.extend(name.map(|name| Bound { name, how: How::Defined(node) }));
            }
            Kind::TypeAlias => found.extend(alias_name(node).map(|name| Bound { name, how: How::Defined(node) })),
            Kind::Import => self.plain_import(node, guard, found),
            Kind::ImportFrom => self.import_from(node, guard, found),
            Kind::Global => found.extend(node.children().map(|name| Bound { name, how: How::Global })),
            Kind::Nonlocal => found.extend(node.children().map(|name| Bound { name, how: How::Nonlocal })),
            Kind::If => {
                let condition = node.field(Field::Condition).map_or("", Node::text);
                let optional = guard.optional || ENVIRONMENT_TESTS.iter().any(|test| condition.contains(test));
                let kind = match condition.rsplit('.').next() {
                    Some("TYPE_CHECKING" | "MYPY" | "False") if !condition.contains(' ') => ImportKind::Type,
                    _ if is_main_test(condition) => ImportKind::Deferred,
                    _ => guard.kind,
                };
                for child in node.children() {
                    let kind = if child.role() == Field::Consequence { kind } else { guard.kind };
                    self.scan_statement(child, Guard { kind, optional }, found);
                }
            }
            Kind::Try => {
                let caught = node.children().any(|clause| clause.kind() == Kind::Except && catches_imports(clause));
                for child in node.children() {
                    let optional = guard.optional || (caught && child.role() == Field::Body);
                    self.scan_statement(child, Guard { optional, ..guard }, found);
                }
            }
            Kind::With | Kind::Except => {
                let head = || node.children().filter(|child| child.kind() != Kind::Block);
                let parts = head().flat_map(|child| std::iter::once(child).chain(child.descendants()));
                parts.filter(|part| part.role() == Field::Alias).for_each(|alias| targets(alias, found));
                let optional = guard.optional || (node.kind() == Kind::With && head().any(names_import_error));
                self.scan_children(node, Guard { optional, ..guard }, found);
            }
            Kind::For => {
                node.field(Field::Left).into_iter().for_each(|left| targets(left, found));
                self.scan_children(node, guard, found);
            }
            Kind::CasePattern => captures(node, found),
            Kind::Block | Kind::Clause | Kind::Case | Kind::While | Kind::Error => {
                self.scan_children(node, guard, found);
            }
            _ => {}
        }
    }

    fn plain_import(&mut self, statement: Node<'t>, guard: Guard, found: &mut Vec<Bound<'t>>) {
        for (module, alias) in imported(statement) {
            let specifier = module_name(module.text());
            let id = self.load(specifier.clone(), guard, module, statement);
            let Some(top) = module.children().next() else { continue };
            let binding = match alias {
                None if top.text() != specifier => {
                    self.dotted_imports.entry(specifier).or_insert(id);
                    let probe = Import { specifier: top.text().into(), kind: ImportKind::Probe, optional: true };
                    Binding::Import(self.import(probe, module, statement))
                }
                Some(alias) if alias.text() == specifier => Binding::Reexport(id),
                _ => Binding::Import(id),
            };
            found.push(Bound { name: alias.unwrap_or(top), how: How::Imported(binding) });
        }
    }

    fn import_from(&mut self, statement: Node<'t>, guard: Guard, found: &mut Vec<Bound<'t>>) {
        let Some(module) = statement.field(Field::Module) else { return };
        let specifier = module_name(module.text());
        let id = self.load(specifier.clone(), guard, module, statement);
        if statement.find(Kind::Wildcard).is_some() && !self.interface.stars.contains(&id) {
            self.interface.stars.push(id);
        }
        let dot = if specifier.ends_with('.') { "" } else { "." };
        for (name, alias) in imported(statement) {
            let specifier = format_compact!("{specifier}{dot}{}", name.text());
            let probe = self.load(specifier, Guard { kind: ImportKind::Probe, ..guard }, name, statement);
            if self.form == Form::Notebook {
                self.builder.refer(None, Base::Import(probe), Vec::new(), ReferenceKind::Value);
            }
            match (self.context.level, guard.kind) {
                (Level::Module, ImportKind::Type) if self.form != Form::Stub => self.interface.type_imports.push(probe),
                (Level::Module, _) => self.interface.type_imports.retain(|&other| other != probe),
                _ => {}
            }
            let repeated = alias.is_some_and(|alias| alias.text() == name.text());
            let binding = if repeated { Binding::Reexport(probe) } else { Binding::Import(probe) };
            found.push(Bound { name: alias.unwrap_or(name), how: How::Imported(binding) });
        }
    }

    fn load(&mut self, specifier: Name, guard: Guard, at: Node<'t>, whole: Node<'t>) -> ImportId {
        let id = self.import(Import { specifier, kind: guard.kind, optional: guard.optional }, at, whole);
        self.builder.load(self.context.owner, id);
        id
    }
}

/// The names that an assignment to `node` binds.
pub(super) fn targets<'t>(node: Node<'t>, found: &mut Vec<Bound<'t>>) {
    match node.kind() {
        Kind::Identifier => found.push(Bound { name: node, how: How::Other }),
        Kind::Targets | Kind::Sequence | Kind::Parenthesized => node.children().for_each(|part| targets(part, found)),
        _ => {}
    }
}

/// The name of a `type` statement. The grammar also takes `type(x).y = z` for one.
pub(super) fn alias_name(statement: Node<'_>) -> Option<Node<'_>> {
    let left = statement.field(Field::Left)?.children().next()?;
    let name = if left.kind() == Kind::GenericType { left.children().next()? } else { left };
    (name.kind() == Kind::Identifier).then_some(name)
}

fn assignment_targets<'t>(node: Node<'t>, first: bool, found: &mut Vec<Bound<'t>>) {
    if !matches!(node.kind(), Kind::Assignment | Kind::AugmentedAssignment) {
        return;
    }
    let (Some(left), right) = (node.field(Field::Left), node.field(Field::Right)) else { return };
    let chained = right.filter(|right| right.kind() == Kind::Assignment);
    if first && chained.is_none() && node.kind() == Kind::Assignment && left.kind() == Kind::Identifier {
        found.push(Bound { name: left, how: How::Assigned(node) });
    } else {
        targets(left, found);
    }
    chained.into_iter().for_each(|next| assignment_targets(next, false, found));
}

/// The names that a pattern of a `match` statement captures.
fn captures<'t>(node: Node<'t>, found: &mut Vec<Bound<'t>>) {
    match node.kind() {
        Kind::Identifier => targets(node, found),
        Kind::DottedName if node.children().count() > 1 => {}
        Kind::ClassPattern | Kind::KeywordPattern => node.children().skip(1).for_each(|part| captures(part, found)),
        _ => node.children().for_each(|part| captures(part, found)),
    }
}

fn walrus_targets<'t>(node: Node<'t>, found: &mut Vec<Bound<'t>>) {
    for child in node.children().filter(|child| !matches!(child.kind(), Kind::Function | Kind::Class | Kind::Lambda)) {
        if child.kind() == Kind::Walrus {
            child.field(Field::Name).into_iter().for_each(|name| targets(name, found));
        }
        walrus_targets(child, found);
    }
}

/// What an import statement lists, each with its alias.
fn imported(statement: Node<'_>) -> impl Iterator<Item = (Node<'_>, Option<Node<'_>>)> {
    statement.children().filter(|child| child.role() == Field::Name).filter_map(|child| match child.kind() {
        Kind::AliasedImport => Some((child.field(Field::Name)?, child.field(Field::Alias))),
        _ => Some((child, None)),
    })
}

fn catches_imports(clause: Node<'_>) -> bool {
    let mut caught = clause.children().filter(|child| child.kind() != Kind::Block).peekable();
    caught.peek().is_none() || caught.any(names_import_error)
}

fn names_import_error(node: Node<'_>) -> bool {
    let mut parts = std::iter::once(node).chain(node.descendants());
    parts.any(|part| part.kind() == Kind::Identifier && IMPORT_ERRORS.contains(&part.text()))
}
