//! Binds the names of a scope before its code is walked.

use std::ops::Range;

use codeatlas_model::facts::js::ModuleSystem;
use codeatlas_model::facts::{Decl, DeclId, DeclKind, Owner, Visibility};

use super::grammar::{Field, Kind, Node};
use super::lowerer::{Binding, Lowerer, Meaning, Symbol};
use super::parts::is_constant;

impl<'t> Lowerer<'_, '_, 't> {
    pub fn hoist_module(&mut self, root: Node<'t>) {
        for statement in root.children() {
            match statement.kind() {
                Kind::Import => {
                    self.interface.system = ModuleSystem::Esm;
                    self.import_statement(statement);
                }
                Kind::Export => self.interface.system = ModuleSystem::Esm,
                Kind::Var => {}
                _ => self.hoist_vars(statement),
            }
        }
        for statement in root.children() {
            self.declare_statement(statement, None);
        }
    }

    /// Binds what the statements of a block declare, as locals.
    pub fn hoist_block(&mut self, block: Node<'t>) {
        for statement in block.children() {
            let node = declared_by(statement);
            match node.kind() {
                Kind::Lexical | Kind::Var => {
                    for declarator in node.children() {
                        if !self.alias_declarator(declarator, node.kind()) {
                            self.bind_local(declarator.field(Field::Name), hint(node, declarator));
                        }
                    }
                }
                Kind::Import => self.import_statement(node),
                Kind::SwitchCase => self.hoist_block(node),
                _ => {
                    if let Some((name, _, meaning)) = named(node) {
                        self.bind(name.text(), meaning, Binding::Local(None));
                    }
                }
            }
        }
    }

    /// Binds the `var`s inside a statement, which belong to the whole function.
    pub fn hoist_vars(&mut self, statement: Node<'t>) {
        match statement.kind() {
            Kind::Var => {
                statement.children().for_each(|declarator| self.bind_local(declarator.field(Field::Name), None))
            }
            Kind::Block
            | Kind::If
            | Kind::For
            | Kind::ForIn
            | Kind::Try
            | Kind::Catch
            | Kind::SwitchBody
            | Kind::SwitchCase
            | Kind::Compound => {
                if loop_keyword(statement) == Some("var") {
                    self.bind_local(statement.field(Field::Left), None);
                }
                statement.children().for_each(|child| self.hoist_vars(child));
            }
            _ => {}
        }
    }

    pub fn bind_local(&mut self, pattern: Option<Node<'t>>, hint: Option<Node<'t>>) {
        let Some(pattern) = pattern else { return };
        let hint = hint.filter(|_| pattern.kind() == Kind::Identifier);
        bound_names(pattern, &mut |name| self.values.bind(name.text(), Binding::Local(hint)));
    }

    /// Declares what a statement of the file or of a namespace names.
    fn declare_statement(&mut self, statement: Node<'t>, parent: Owner) {
        let node = declared_by(statement);
        let visibility = if statement.kind() == Kind::Export { Visibility::Public } else { Visibility::Private };
        if matches!(node.kind(), Kind::Lexical | Kind::Var) {
            let alone = node.children().nth(1).is_none();
            for declarator in node.children() {
                let Some(pattern) = declarator.field(Field::Name) else { continue };
                if parent.is_none() && self.alias_declarator(declarator, node.kind()) {
                    continue;
                }
                let kind = self.variable_kind(node, declarator);
                bound_names(pattern, &mut |name| {
                    let plain = pattern.kind() == Kind::Identifier;
                    let whole = if !plain {
                        name
                    } else if alone {
                        statement
                    } else {
                        declarator
                    };
                    let decl = Decl { parent, ..Decl::new(name.text(), kind, visibility) };
                    let id = self.declare(decl, name.text(), name.range(), whole.range());
                    self.symbols[id.0 as usize].hint = hint(node, declarator).filter(|_| plain);
                    self.publish(name.text(), id, Meaning::Value, parent);
                });
            }
            return;
        }
        let Some((name, kind, meaning)) = named(node) else { return };
        let decl = Decl { parent, ..Decl::new(name.text(), kind, visibility) };
        let id = self.declare(decl, name.text(), name.range(), statement.range());
        self.publish(name.text(), id, meaning, parent);
        if node.kind() == Kind::Function {
            self.symbols[id.0 as usize].hint = Some(node);
        }
        let Some(body) = node.field(Field::Body).filter(|_| self.has_members(statement)) else { return };
        self.symbols[id.0 as usize].container = true;
        for member in body.children() {
            if kind == DeclKind::Module {
                self.declare_statement(member, Some(id));
                continue;
            }
            let name = member.field(Field::Name).unwrap_or(member);
            if let Some(key) = name.key() {
                let decl = Decl { parent: Some(id), ..Decl::new(key, DeclKind::Variant, Visibility::Public) };
                let variant = self.declare(decl, key, name.range(), member.range());
                self.publish(key, variant, Meaning::Both, Some(id));
            }
        }
    }

    /// Whether a statement is an enum or namespace whose members are declarations of their own. Ambient ones describe
    /// code that lives elsewhere, and stand or fall as a whole.
    pub fn has_members(&self, statement: Node<'t>) -> bool {
        let node = declared_by(statement);
        matches!(node.kind(), Kind::Enum | Kind::Namespace)
            && node.field(Field::Name).is_some_and(|name| name.kind() == Kind::Identifier)
            && !self.types_only
            && statement.field(Field::Declaration).unwrap_or(statement).kind() != Kind::Ambient
    }

    /// Adds a declaration, or merges it into an earlier one of the same name.
    pub fn declare(&mut self, mut decl: Decl, key: &'t str, name: Range<usize>, whole: Range<usize>) -> DeclId {
        let (name, whole) = (self.source.place(name), self.source.place(whole));
        if let Some(&id) = self.declared.get(&(decl.parent, key)) {
            let merged = self.builder.decl(id);
            merged.visibility = merged.visibility.max(decl.visibility);
            if matches!(merged.kind, DeclKind::Type | DeclKind::Interface | DeclKind::Module) {
                merged.kind = decl.kind;
            }
            self.builder.extend(id, whole);
            return id;
        }
        let parent = decl.parent;
        if let Some(parent) = parent {
            decl.qualifier = self.builder.decl(parent).symbol().into();
        }
        let id = self.builder.declare(decl, name, whole);
        self.declared.insert((parent, key), id);
        self.symbols.push(Symbol::default());
        id
    }

    fn publish(&mut self, name: &'t str, id: DeclId, meaning: Meaning, parent: Owner) {
        match parent {
            None => self.bind(name, meaning, Binding::Decl(id)),
            Some(parent) => self.symbols[parent.0 as usize].children.push((name, id, meaning)),
        }
    }

    fn variable_kind(&self, declaration: Node<'t>, declarator: Node<'t>) -> DeclKind {
        let otherwise = if is_constant(declaration) { DeclKind::Constant } else { DeclKind::Variable };
        declarator.field(Field::Value).map_or(otherwise, |value| self.value_kind(value, otherwise))
    }

    pub fn value_kind(&self, value: Node<'t>, otherwise: DeclKind) -> DeclKind {
        let value = value.bare();
        let wraps_component = || {
            let origin = value.callee().and_then(|callee| self.origin(callee));
            matches!(origin, Some(("react" | "preact/compat", "memo" | "forwardRef")))
        };
        match value.kind() {
            Kind::ClassExpression => DeclKind::Class,
            Kind::Call if wraps_component() => DeclKind::Function,
            _ if value.is_function() => DeclKind::Function,
            _ => otherwise,
        }
    }
}

/// The declaration behind `export` and `declare`, or else the statement itself.
pub(super) fn declared_by(statement: Node<'_>) -> Node<'_> {
    let inner = match statement.kind() {
        Kind::Export => statement.field(Field::Declaration),
        Kind::Ambient => statement.children().next().filter(|inner| inner.kind() != Kind::Block),
        Kind::ExpressionStatement => statement.children().next().filter(|inner| inner.kind() == Kind::Namespace),
        _ => None,
    };
    inner.map_or(statement, declared_by)
}

/// The one name that a declaration other than a variable binds.
pub(super) fn named(node: Node<'_>) -> Option<(Node<'_>, DeclKind, Meaning)> {
    let (kind, meaning) = match node.kind() {
        Kind::Function => (DeclKind::Function, Meaning::Value),
        Kind::Class => (DeclKind::Class, Meaning::Both),
        Kind::Interface => (DeclKind::Interface, Meaning::Type),
        Kind::TypeAlias => (DeclKind::Type, Meaning::Type),
        Kind::Enum => (DeclKind::Enum, Meaning::Both),
        Kind::Namespace => (DeclKind::Module, Meaning::Both),
        Kind::ImportAlias => return Some((node.children().next()?, DeclKind::Constant, Meaning::Both)),
        _ => return None,
    };
    // `namespace A.B` declares `A`.
    let name = std::iter::successors(node.field(Field::Name), |name| name.field(Field::Object)).last()?;
    (name.kind() != Kind::String).then_some((name, kind, meaning))
}

pub(super) fn bound_names<'t>(pattern: Node<'t>, each: &mut impl FnMut(Node<'t>)) {
    let inner = match pattern.kind() {
        Kind::Identifier | Kind::ShorthandPattern => return each(pattern),
        Kind::ObjectPattern | Kind::ArrayPattern | Kind::RestPattern => {
            return pattern.children().for_each(|child| bound_names(child, each));
        }
        Kind::PairPattern => pattern.field(Field::Value),
        Kind::DefaultPattern => pattern.field(Field::Left),
        Kind::Parameter => pattern.field(Field::Pattern),
        _ => None,
    };
    if let Some(inner) = inner {
        bound_names(inner, each);
    }
}

/// The keyword with which a `for … in` or `for … of` declares its variable.
pub(super) fn loop_keyword(node: Node<'_>) -> Option<&str> {
    let left = (node.kind() == Kind::ForIn).then(|| node.field(Field::Left))??;
    let head = node.text().get(..left.range().start - node.range().start)?.trim_end();
    ["const", "let", "var", "using"].into_iter().find(|keyword| head.ends_with(keyword))
}

fn hint<'t>(declaration: Node<'t>, declarator: Node<'t>) -> Option<Node<'t>> {
    let value = declarator.field(Field::Value).map(Node::bare);
    let lasting = |value: &Node<'t>| is_constant(declaration) || matches!(value.kind(), Kind::New | Kind::Call);
    value.filter(lasting).or_else(|| declarator.field(Field::Type))
}
