//! Lexical scopes, and binding patterns in them.

use codeatlas_db::FileId;
use codeatlas_model::facts::bodies::{Bodies, Pattern};
use codeatlas_model::{Family, Name};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::value::{List, Object, push};
use super::{Binding, Flow, Machine, Value};

pub(super) type ScopeId = u32;

/// Where code is evaluated.
#[derive(Clone, Copy)]
pub(super) struct At<'db> {
    pub file: FileId,
    pub bodies: &'db Bodies,
    pub scope: ScopeId,
}

#[derive(Default)]
pub(super) struct Scope {
    pub parent: Option<ScopeId>,
    pub names: IndexMap<Name, Slot, FxBuildHasher>,
    /// The class whose body it is.
    pub class: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slot {
    Value(Value),
    /// Evaluated when it is first read.
    Thunk(u32),
}

/// A write inside an undecided branch, with what it replaced.
pub(super) struct Write {
    pub scope: ScopeId,
    pub name: Name,
    pub old: Option<Slot>,
}

impl<'db> Machine<'db> {
    pub(super) fn new_scope(&mut self, at: At<'db>) -> At<'db> {
        At { scope: push(&mut self.scopes, Scope { parent: Some(at.scope), ..Scope::default() }), ..at }
    }

    /// Runs `work` in a new scope, which is freed unless something has captured a scope since.
    pub(super) fn scoped<T>(&mut self, at: At<'db>, work: impl FnOnce(&mut Self, At<'db>) -> T) -> T {
        let captures = |machine: &Self| {
            machine.heap.closures.len() + machine.heap.classes.len() + machine.thunks.len() + machine.modules.len()
        };
        let (before, inner) = (captures(self), self.new_scope(at));
        let result = work(self, inner);
        if captures(self) == before {
            self.scopes.truncate(inner.scope as usize);
        }
        result
    }

    /// The innermost scope that binds a name.
    pub(super) fn scope_of(&self, at: At<'db>, name: &str) -> Option<ScopeId> {
        let mut chain = std::iter::successors(Some(at.scope), |&scope| self.scopes[scope as usize].parent);
        chain.find(|&scope| self.scopes[scope as usize].names.contains_key(name))
    }

    pub(super) fn read(&mut self, scope: ScopeId, name: &str) -> Option<Value> {
        let slot = *self.scopes[scope as usize].names.get(name)?;
        Some(self.value_of(slot, name))
    }

    pub(super) fn value_of(&mut self, slot: Slot, name: &str) -> Value {
        match slot {
            Slot::Value(value) => value,
            Slot::Thunk(thunk) => self.force(thunk, name),
        }
    }

    pub(super) fn write(&mut self, scope: ScopeId, name: &str, slot: Slot) {
        let old = self.scopes[scope as usize].names.insert(name.into(), slot);
        if scope < self.context.old_scopes {
            self.context.journal.push(Write { scope, name: name.into(), old });
        }
    }

    pub(super) fn lookup(&mut self, at: At<'db>, name: &str) -> Value {
        if let Some(scope) = self.scope_of(at, name) {
            let value = self.read(scope, name).unwrap_or_default();
            let is_captured = self.context.frames.last().is_some_and(|frame| scope < frame.first_scope);
            return if is_captured { self.unless_volatile(at, name, value) } else { value };
        }
        if let Some(value) = self.imported_by_star(at.file, name) {
            return value;
        }
        let binding = self.binder.free(at.file, name);
        let is_item = matches!(binding, Binding::Item(..));
        let value = self.bound(binding);
        if is_item { self.unless_volatile(at, name, value) } else { value }
    }

    pub(super) fn assign(&mut self, at: At<'db>, name: &str, value: Value) {
        match self.scope_of(at, name) {
            Some(scope) => self.write(scope, name, Slot::Value(value)),
            None => {
                let binding = self.binder.free(at.file, name);
                if !self.assign_item(&binding, value) {
                    self.write(self.modules[&at.file].scope, name, Slot::Value(value));
                }
            }
        }
    }

    /// Binds the names of a pattern in `at`. Defaults are evaluated there too.
    pub(super) fn bind(&mut self, at: At<'db>, pattern: &'db Pattern, value: Value) -> Flow {
        match pattern {
            Pattern::Ignore => {}
            Pattern::Name(name) => self.write(at.scope, name, Slot::Value(value)),
            Pattern::Rest(inner) => return self.bind(at, inner, value),
            Pattern::Default(inner, default) => {
                let mut all = self.alternatives(value);
                if let Some(missing) = all.iter_mut().find(|value| **value == Value::Nothing) {
                    *missing = self.evaluate(at, default)?;
                }
                let value = self.join_all(all);
                return self.bind(at, inner, value);
            }
            Pattern::List(patterns) => {
                for (position, pattern) in patterns.iter().enumerate() {
                    let part = match (pattern, value) {
                        (Pattern::Rest(_), Value::List(list)) => {
                            let List { elements, open } = &self.heap.lists[list as usize];
                            let rest =
                                List { elements: elements.iter().skip(position).copied().collect(), open: *open };
                            self.list_of(rest)
                        }
                        (Pattern::Rest(_), _) => Value::Unknown,
                        _ => self.part(value, position),
                    };
                    self.bind(at, pattern, part)?;
                }
            }
            Pattern::Record(patterns) => {
                for (name, pattern) in patterns {
                    let part = match (pattern, value) {
                        (Pattern::Rest(_), Value::Object(object)) => {
                            let mut rest = Object { class: None, ..self.heap.objects[object as usize].clone() };
                            rest.fields.retain(|own, _| patterns.iter().all(|(taken, _)| taken != own));
                            self.object_of(rest)
                        }
                        (Pattern::Rest(_), _) => Value::Unknown,
                        _ => self.member(value, name),
                    };
                    self.bind(at, pattern, part)?;
                }
            }
        }
        Ok(Value::Nothing)
    }

    /// One position of a value that is taken apart. In Go, a single value stands for the first of several results.
    fn part(&mut self, value: Value, position: usize) -> Value {
        self.for_each_alternative(value, |machine, value| match value {
            Value::List(_) => machine.index(value, Value::Integer(position as i64)),
            Value::Object(_) if machine.family == Family::Rust => machine.index(value, Value::Integer(position as i64)),
            _ if position == 0 && machine.family == Family::Go => value,
            _ => Value::Unknown,
        })
    }
}

/// The names that a pattern binds.
pub(super) fn names_of<'p>(pattern: &'p Pattern, names: &mut Vec<&'p Name>) {
    match pattern {
        Pattern::Ignore => {}
        Pattern::Name(name) => names.push(name),
        Pattern::List(patterns) => patterns.iter().for_each(|pattern| names_of(pattern, names)),
        Pattern::Record(patterns) => patterns.iter().for_each(|(_, pattern)| names_of(pattern, names)),
        Pattern::Rest(inner) | Pattern::Default(inner, _) => names_of(inner, names),
    }
}
