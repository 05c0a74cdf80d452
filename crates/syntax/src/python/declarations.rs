//! Turns what a scope binds into declarations or locals.

use codeatlas_model::facts::python::{Binding, Class};
use codeatlas_model::facts::{Base, Decl, DeclId, DeclKind, Owner, ReferenceKind};
use rustc_hash::FxHashMap;

use super::bindings::{Bound, How};
use super::grammar::{Field, Kind, Node};
use super::names::Local;
use super::{Form, Lowerer, visibility};

impl<'t> Lowerer<'_, '_, 't> {
    pub(super) fn declare_module(&mut self, root: Node<'t>) {
        let found = self.scan(root);
        for (index, bound) in found.iter().enumerate() {
            let name = bound.name.text();
            match bound.how {
                How::Global | How::Nonlocal => {}
                How::Imported(binding) => self.globals.entry(name).or_default().imports.push(binding),
                _ if self.globals.get(name).is_some_and(|global| global.decl.is_some()) => {
                    self.globals.entry(name).or_default().value = None;
                }
                how => {
                    let decl = self.declare(&found[index..], None);
                    let global = self.globals.entry(name).or_default();
                    (global.decl, global.value) = (Some(decl), assigned_value(how));
                }
            }
        }
    }

    /// Declares the members of a class. A class that is defined twice has the members of both definitions.
    pub(super) fn declare_members(&mut self, class: DeclId, body: Node<'t>) {
        let found = self.scan(body);
        for (index, bound) in found.iter().enumerate() {
            match bound.how {
                How::Global | How::Nonlocal => {}
                // It becomes an attribute, which any code may read.
                How::Imported(Binding::Import(id) | Binding::Reexport(id)) => {
                    self.builder.refer(self.context.owner, Base::Import(id), Vec::new(), ReferenceKind::Value);
                }
                _ if self.members.contains_key(&(class, bound.name.text())) => {}
                _ => {
                    let member = self.declare(&found[index..], Some(class));
                    self.members.insert((class, bound.name.text()), member);
                    self.class_facts(class).members.push(member);
                }
            }
        }
    }

    /// Binds the locals of a function in the current scope, after its parameters.
    pub(super) fn declare_locals(&mut self, parameters: &[Bound<'t>], body: Node<'t>) {
        let mut locals: FxHashMap<&'t str, Option<Local<'t>>> = FxHashMap::default();
        let found = self.scan(body);
        let is_parameter = |name| parameters.iter().any(|parameter| parameter.name.text() == name);
        for bound in &found {
            let name = bound.name.text();
            let meaning = match (bound.how, locals.remove(name)) {
                (How::Imported(binding), Some(Some(Local::Global))) => {
                    self.globals.entry(name).or_default().imports.push(binding);
                    Some(Local::Global)
                }
                (How::Nonlocal, _) | (_, Some(None)) => None,
                (How::Global, _) | (_, Some(Some(Local::Global))) => Some(Local::Global),
                (How::Imported(Binding::Import(id) | Binding::Reexport(id)), earlier) => {
                    let mut imports = if let Some(Some(Local::Imports(ids))) = earlier { ids } else { Vec::new() };
                    imports.push(id);
                    Some(Local::Imports(imports))
                }
                (_, Some(Some(imports @ Local::Imports(_)))) => Some(imports),
                (how, None) if !is_parameter(name) => Some(assigned_value(how).map_or(Local::Unknown, Local::Value)),
                _ => Some(Local::Unknown),
            };
            locals.insert(name, meaning);
        }
        for (index, bound) in found.iter().enumerate().filter(|(_, bound)| matches!(bound.how, How::Global)) {
            let name = bound.name.text();
            if self.globals.get(name).is_none_or(|global| global.decl.is_none()) {
                let decl = self.declare(&found[index..=index], None);
                self.globals.entry(name).or_default().decl = Some(decl);
            }
            self.globals.entry(name).or_default().value = None;
        }
        let imports =
            || locals.values().filter_map(|local| if let Some(Local::Imports(ids)) = local { Some(ids) } else { None });
        if imports().next().is_some() && body.text().contains("locals()") {
            for &id in imports().flatten() {
                self.builder.refer(self.context.owner, Base::Import(id), Vec::new(), ReferenceKind::Value);
            }
        }
        for (name, meaning) in locals {
            meaning.into_iter().for_each(|meaning| self.scopes.bind(name, meaning));
        }
    }

    pub(super) fn class_facts(&mut self, decl: DeclId) -> &mut Class {
        let classes = &mut self.interface.classes;
        let index = classes.binary_search_by_key(&decl, |class| class.decl).unwrap_or_else(|index| {
            let (bases, members) = (Vec::new(), Vec::new());
            classes.insert(index, Class { decl, bases, metaclass: None, members, computes_private_names: false });
            index
        });
        &mut classes[index]
    }

    /// Declares the first of `bounds`. Overloads and property setters that follow it are part of it.
    fn declare(&mut self, bounds: &[Bound<'t>], parent: Owner) -> DeclId {
        let Bound { name, how } = bounds[0];
        let text = name.text();
        let kind = match how {
            How::Defined(whole) => match whole.field(Field::Definition).unwrap_or(whole).kind() {
                Kind::Class => DeclKind::Class,
                Kind::TypeAlias => DeclKind::Type,
                _ if parent.is_some() => DeclKind::Method,
                _ => DeclKind::Function,
            },
            _ if parent.is_some() => DeclKind::Field,
            _ if text.chars().any(char::is_lowercase) => DeclKind::Variable,
            _ => DeclKind::Constant,
        };
        let mut whole = match how {
            How::Defined(whole) | How::Assigned(whole) => whole.range(),
            _ => name.range(),
        };
        for next in bounds[1..].iter().take_while(|next| next.name.text() == text) {
            let How::Defined(next) = next.how else { break };
            let between = self.builder.text.get(whole.end..next.range().start).unwrap_or("");
            if !between.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
                break;
            }
            whole.end = next.range().end;
        }
        let mut decl = Decl::new(text, kind, visibility(text));
        // What shares its statement with other code cannot be deleted by itself.
        decl.hidden = self.form != Form::Source || text == "_" || matches!(how, How::Other | How::Global);
        if let Some(class) = parent {
            (decl.parent, decl.qualifier) = (parent, self.builder.decl(class).symbol().into());
        }
        self.builder.declare(decl, self.place(name.range()), self.place(whole))
    }
}

fn assigned_value(how: How<'_>) -> Option<Node<'_>> {
    if let How::Assigned(assignment) = how { assignment.field(Field::Right) } else { None }
}
