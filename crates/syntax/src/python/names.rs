//! What a name means at the current point of the walk.

use codeatlas_model::Name;
use codeatlas_model::facts::python::{Binding, Dotted, Value};
use codeatlas_model::facts::{Base, DeclId, ImportId};

use super::grammar::{Field, Kind, Node, attributes, innermost, split_attribute};
use super::{Level, Lowerer};

pub(super) enum Local<'t> {
    Unknown,
    /// It is assigned once, to this.
    Value(Node<'t>),
    /// The `self` or `cls` of a method of this class.
    Receiver(DeclId),
    Imports(Vec<ImportId>),
    /// A `global` statement hides what enclosing functions bind.
    Global,
}

#[derive(Default)]
pub(super) struct Global<'t> {
    pub decl: Option<DeclId>,
    pub imports: Vec<Binding>,
    /// What it is assigned, if that happens once.
    pub value: Option<Node<'t>>,
}

impl<'t> Lowerer<'_, '_, 't> {
    /// Records a use of `name` with the attributes that follow it.
    pub(super) fn refer(&mut self, name: &str, path: Vec<Name>) {
        let (owner, kind) = (self.context.owner, self.context.kind);
        if let Some(member) = self.member(name) {
            // Until the class binds the name, it means what it does outside, so both count.
            self.builder.refer(owner, Base::Decl(member), path.clone(), kind);
        }
        match self.scopes.get(name) {
            Some(Local::Imports(ids)) => {
                for &id in ids {
                    let Dotted { base, path } = self.longest_import(name, Base::Import(id), path.clone());
                    self.builder.refer(owner, base, path, kind);
                }
            }
            Some(&Local::Receiver(class)) if path.iter().any(|name| name == "__subclasses__") => {
                self.builder.refer(owner, Base::Decl(class), path, kind);
            }
            None | Some(Local::Global) if self.globals.contains_key(name) || !self.interface.stars.is_empty() => {
                let Dotted { base, path } = self.longest_import(name, Base::Free(name.into()), path);
                self.builder.refer(owner, base, path, kind);
            }
            _ => path.iter().for_each(|member| self.builder.access(owner, member)),
        }
    }

    /// An expression as a name that the linker can look up.
    pub(super) fn dotted(&self, node: Node<'t>) -> Option<Dotted> {
        let root = Some(innermost(node)).filter(|root| root.kind() == Kind::Identifier)?;
        let name = root.text();
        let base = match (self.member(name), self.scopes.get(name)) {
            (Some(member), _) if !self.globals.contains_key(name) => Base::Decl(member),
            (_, Some(Local::Imports(ids))) => Base::Import(ids[0]),
            (_, Some(&Local::Receiver(class))) => Base::Decl(class),
            (_, Some(Local::Unknown | Local::Value(_))) => return None,
            (_, None | Some(Local::Global)) => Base::Free(name.into()),
        };
        Some(self.longest_import(name, base, path_of(node)))
    }

    /// A decorator, base class or initializer.
    pub(super) fn value(&self, node: Node<'t>) -> Value {
        let value = match node.kind() {
            Kind::Call => node.field(Field::Function).and_then(|callee| self.dotted(callee)).map(Value::Call),
            Kind::Subscript | Kind::Parenthesized => node.children().next().map(|inner| self.value(inner)),
            _ => self.dotted(node).map(Value::Name),
        };
        value.unwrap_or(Value::Unknown)
    }

    /// The full name of a builtin or an imported thing, such as `len` or `os.path.join`.
    pub(super) fn origin(&self, node: Node<'t>) -> Option<Name> {
        let root = Some(innermost(node)).filter(|root| root.kind() == Kind::Identifier)?.text();
        let mut origin = match self.specifier_of(root) {
            Some(specifier) => Name::from(specifier),
            None if self.scopes.get(root).is_none() && !self.globals.contains_key(root) => Name::from(root),
            None => return None,
        };
        path_of(node).iter().for_each(|name| origin.extend([".", name]));
        Some(origin)
    }

    /// The last part of a name as its own module spells it.
    pub(super) fn last_name(&self, node: Node<'t>) -> &str {
        match split_attribute(node) {
            Some((_, name)) => name,
            None if node.kind() != Kind::Identifier => "",
            None => self.specifier_of(node.text()).and_then(|full| full.rsplit('.').next()).unwrap_or(node.text()),
        }
    }

    /// What a variable was assigned, if that happened once.
    pub(super) fn constant(&self, name: &str) -> Option<Node<'t>> {
        match self.scopes.get(name) {
            Some(Local::Value(value)) => Some(*value),
            None | Some(Local::Global) => self.globals.get(name).filter(|global| global.imports.is_empty())?.value,
            _ => None,
        }
    }

    /// The declaration that a statement at this level makes under a name.
    pub(super) fn declared(&self, name: &str) -> Option<DeclId> {
        if self.context.level == Level::Module { self.globals.get(name)?.decl } else { self.member(name) }
    }

    fn member(&self, name: &str) -> Option<DeclId> {
        let Level::Class(class) = self.context.level else { return None };
        self.members.get(&(class, name)).copied()
    }

    fn specifier_of(&self, name: &str) -> Option<&str> {
        let id = match self.scopes.get(name) {
            Some(Local::Imports(ids)) => ids[0],
            None | Some(Local::Global) => match self.globals.get(name)?.imports.first()? {
                Binding::Import(id) | Binding::Reexport(id) => *id,
                Binding::Decl(_) => return None,
            },
            _ => return None,
        };
        Some(self.builder.specifier(id))
    }

    /// After `import a.b`, `a.b.c` is `c` of that import, even where `a` is a namespace with no file to look in.
    fn longest_import(&self, name: &str, base: Base, mut path: Vec<Name>) -> Dotted {
        if self.dotted_imports.is_empty() || path.is_empty() || self.specifier_of(name) != Some(name) {
            return Dotted { base, path };
        }
        let (mut spelled, mut longest) = (Name::from(name), (base, 0));
        for (index, segment) in path.iter().enumerate().take(16) {
            spelled.extend([".", segment]);
            if let Some(&id) = self.dotted_imports.get(&spelled) {
                longest = (Base::Import(id), index + 1);
            }
        }
        path.drain(..longest.1);
        Dotted { base: longest.0, path }
    }
}

/// The `b` and `c` of `a.b.c`.
pub(super) fn path_of(node: Node<'_>) -> Vec<Name> {
    let mut path: Vec<Name> = attributes(node).map(Name::from).collect();
    path.reverse();
    path
}
