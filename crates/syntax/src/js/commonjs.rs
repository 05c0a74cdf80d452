//! Assignments to `module.exports` and `exports`.
//!
//! Only top-level statements are read as exports. Anywhere else the assigned value simply counts as used.

use codeatlas_model::Name;
use codeatlas_model::facts::js::{ModuleSystem, OWN_EXPORTS};
use codeatlas_model::facts::{Base, ReferenceKind};

use super::grammar::{Field, Kind, Node};
use super::lowerer::{Lowerer, Tail, names};
use super::parts::entry_parts;

impl<'t> Lowerer<'_, '_, 't> {
    /// Lowers a statement if it is an export.
    pub fn commonjs_export(&mut self, statement: Node<'t>) -> bool {
        let lowered = statement.children().next().is_some_and(|expression| match expression.kind() {
            Kind::Assignment => self.export_assignment(expression, statement).is_some(),
            Kind::Call => self.export_call(expression).is_some(),
            _ => false,
        });
        if lowered {
            self.note_commonjs();
        }
        lowered
    }

    pub fn note_commonjs(&mut self) {
        if self.interface.system == ModuleSystem::Script {
            self.interface.system = ModuleSystem::CommonJs;
        }
    }

    pub fn is_exports(&self, node: Node<'t>) -> bool {
        self.is_global(node, "exports")
            || node.member().is_some_and(|(object, name)| name == "exports" && self.is_global(object, "module"))
    }

    pub fn refer_own_exports(&mut self, tail: Tail<'_>) {
        let path = names(tail).map(Name::from).collect();
        self.builder.refer(self.context.owner, Base::Free(OWN_EXPORTS.into()), path, ReferenceKind::Value);
    }

    /// `module.exports = value` and `export = value`.
    pub fn assign_module(&mut self, value: Node<'t>, statement: Node<'t>) {
        if value.kind() == Kind::Object {
            return self.export_properties(value);
        }
        let targets = self.exported_value("module.exports", None, value, statement);
        self.interface.assigned.extend(targets);
    }

    fn export_assignment(&mut self, assignment: Node<'t>, statement: Node<'t>) -> Option<()> {
        let (left, value) = (assignment.field(Field::Left)?, assignment.field(Field::Right)?);
        if self.is_exports(left) {
            let chained = value.kind() == Kind::Assignment && self.export_assignment(value, statement).is_some();
            if !chained {
                self.assign_module(value, statement);
            }
            return Some(());
        }
        let (_, name) = left.member().filter(|(object, _)| self.is_exports(*object))?;
        self.export_named(name, left.children().last()?, value, statement);
        Some(())
    }

    /// `Object.assign(exports, { … })`
    fn export_call(&mut self, call: Node<'t>) -> Option<()> {
        let mut arguments = call.arguments();
        let is_export = call.callee()?.text() == "Object.assign"
            && self.is_exports(arguments.next()?)
            && arguments.clone().all(|argument| argument.kind() == Kind::Object);
        is_export.then(|| arguments.for_each(|object| self.export_properties(object)))
    }

    fn export_properties(&mut self, object: Node<'t>) {
        for entry in object.children() {
            match entry_parts(entry).and_then(|(key, value)| Some((key.key()?, key, value))) {
                Some((name, key, value)) => self.export_named(name, key, value, entry),
                None if entry.kind() == Kind::Spread => {
                    entry.children().take(1).for_each(|all| self.export_spread(all))
                }
                None => self.walk(entry),
            }
        }
    }

    /// Spreading a module into the exports passes on all of its own.
    fn export_spread(&mut self, value: Node<'t>) {
        let module = self.required(value).filter(|(_, path)| path.is_empty()).map(|(import, _)| import);
        let aliased = || match self.target(value).filter(|target| target.path.is_empty())?.base {
            Base::Import(import) => Some(import),
            _ => None,
        };
        let Some(import) = module.or_else(aliased) else { return self.walk(value) };
        self.builder.load(None, import);
        self.walk_around_required(value);
        self.interface.stars.push(import);
    }

    fn export_named(&mut self, name: &'t str, key: Node<'t>, value: Node<'t>, whole: Node<'t>) {
        if name == "__esModule" {
            return;
        }
        for target in self.exported_value(name, Some(key), value, whole) {
            self.export(name, target);
        }
    }
}
