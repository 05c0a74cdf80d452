//! Reading and setting members and indexes.

use codeatlas_model::facts::bodies::STRUCT_TYPE;
use codeatlas_model::{Family, Name};

use super::value::List;
use super::{Binding, ELEMENTS_PER_STEP, Machine, Value, text};

/// A longer chain of members and calls is unknown.
pub(super) const MAX_ORIGIN_BYTES: usize = 400;

/// The tables of environment variables.
const ENVIRONMENTS: [&str; 7] = [
    "global.process.env",
    "process.env",
    "global.import.meta.env",
    "global.Bun.env",
    "$env/dynamic/private.env",
    "$env/dynamic/public.env",
    "os.environ",
];

impl Machine<'_> {
    /// `Nothing` if a record lacks it.
    pub fn member(&mut self, owner: Value, name: &str) -> Value {
        if !self.spend(1) {
            return Value::Unknown;
        }
        if let Some(value) = self.property(owner, name) {
            return value;
        }
        match owner {
            Value::OneOf(_) => self.for_each_alternative(owner, |machine, owner| machine.member(owner, name)),
            _ if name == STRUCT_TYPE => self.struct_type(owner),
            Value::Nothing => Value::Nothing,
            Value::Object(object) => self.object_member(object, name),
            Value::Class(class) => self.static_member(class, name),
            Value::Super(method) => self.super_member(method, name),
            Value::File(file) => self.module_member(file, name).unwrap_or_default(),
            Value::Namespace(number) => {
                let binding = self.binder.member(&Binding::Namespace(number), name);
                self.bound(binding)
            }
            Value::List(_) => name.parse().map_or(Value::Unknown, |index| self.index(owner, Value::Integer(index))),
            Value::Function(closure) if matches!(name, "__name__" | "name") => {
                self.new_text(&self.heap.closures[closure as usize].function.name)
            }
            // The member of an enum stands for its value.
            Value::Text(_) if name == "value" && self.family == Family::Python => owner,
            // A `URL` is its text.
            Value::Text(_) if self.family == Family::Js && matches!(name, "href" | "pathname" | "search" | "hash") => {
                let url = self.text(owner).unwrap_or_default();
                let path = url.split_once("://").and_then(|(_, rest)| rest.find('/').map(|slash| &rest[slash..]));
                match (name, path) {
                    ("href", _) => owner,
                    ("pathname", Some(path)) => self.new_text(path),
                    ("search" | "hash", Some(_)) => self.new_text(""),
                    _ => Value::Unknown,
                }
            }
            Value::Handle(_) => match (self.hooks.member)(self, owner, name) {
                Some(value) => value,
                None => self.outside_member(owner, name),
            },
            Value::Outside(_) => {
                (self.hooks.outside)(self, owner, name).unwrap_or_else(|| self.outside_member(owner, name))
            }
            _ => Value::Unknown,
        }
    }

    /// What was assigned to a member of a handle, a function or a value from outside.
    pub fn property(&self, owner: Value, name: &str) -> Option<Value> {
        let can_have = matches!(owner, Value::Handle(_) | Value::Outside(_) | Value::Function(_));
        can_have.then(|| self.heap.properties.get(&(owner, name.into())).copied())?
    }

    pub fn set_member(&mut self, owner: Value, name: &str, value: Value) {
        match owner {
            Value::OneOf(_) => self.alternatives(owner).into_iter().for_each(|one| self.set_member(one, name, value)),
            Value::Object(id) => {
                let may_keep = self.is_conditional() && id < self.context.old_objects;
                let old = self.heap.objects[id as usize].fields.get(name).copied().filter(|_| may_keep);
                let value = old.map_or(value, |old| self.join(old, value));
                self.heap.objects[id as usize].fields.insert(name.into(), value);
            }
            Value::Class(class) => {
                self.write(self.heap.classes[class as usize].members, name, super::scopes::Slot::Value(value));
            }
            Value::File(file) => self.set_module_member(file, name, value),
            Value::Namespace(number) => {
                let binding = self.binder.member(&Binding::Namespace(number), name);
                self.assign_item(&binding, value);
            }
            Value::Handle(_) | Value::Outside(_) | Value::Function(_) => {
                self.heap.properties.insert((owner, name.into()), value);
            }
            _ => {}
        }
    }

    pub fn index(&mut self, owner: Value, key: Value) -> Value {
        match (owner, key) {
            (Value::OneOf(_), _) => self.for_each_alternative(owner, |machine, owner| machine.index(owner, key)),
            (_, Value::OneOf(_)) => self.for_each_alternative(key, |machine, key| machine.index(owner, key)),
            (Value::List(list), Value::Integer(index)) => {
                let List { elements, open } = &self.heap.lists[list as usize];
                let position = if index < 0 { (!open).then(|| elements.len() as i64 + index) } else { Some(index) };
                let element = position.and_then(|position| elements.get(usize::try_from(position).ok()?));
                element.copied().unwrap_or(if *open { Value::Unknown } else { Value::Nothing })
            }
            _ => match (self.key(key), owner) {
                (Some(name), _) if self.is_environment(owner) => self.new_text(&text::hole(&name)),
                (Some(name), _) => self.member(owner, &name),
                // Type arguments.
                (None, Value::Class(_) | Value::Function(_)) => owner,
                (None, Value::Outside(_)) if self.family != Family::Js && !self.is_environment(owner) => owner,
                (None, Value::List(_)) if self.thorough => self.join_all(self.elements(owner).unwrap_or_default()),
                (None, Value::Object(_)) if self.thorough || self.family == Family::Js => {
                    let values: Vec<Value> = self.fields(owner).into_iter().map(|(_, value)| value).collect();
                    self.spend(values.len() / ELEMENTS_PER_STEP);
                    // Any function of a table may be the one that is called.
                    let is_table = values.iter().all(|value| matches!(value, Value::Function(_)));
                    if self.thorough || is_table { self.join_all(values) } else { Value::Unknown }
                }
                (None, _) => Value::Unknown,
            },
        }
    }

    pub(super) fn set_index(&mut self, owner: Value, key: Value, value: Value) {
        match (owner, self.key(key)) {
            (Value::List(list), _) => {
                let list = &mut self.heap.lists[list as usize];
                match (key, list.elements.len()) {
                    (Value::Integer(index), length) if (0..length as i64).contains(&index) => {
                        list.elements[index as usize] = value;
                    }
                    _ => self.append(owner, List { elements: vec![value], open: true }),
                }
            }
            (_, Some(name)) => self.set_member(owner, &name, value),
            (Value::Object(object), None) => {
                self.heap.objects[object as usize].open = true;
                self.escape(value);
            }
            _ => self.escape(value),
        }
    }

    pub(super) fn append(&mut self, list: Value, more: List) {
        let Value::List(id) = list else { return };
        self.spend(more.elements.len());
        let is_unsure = self.wary && self.is_conditional();
        let list = &mut self.heap.lists[id as usize];
        list.extend(&more);
        list.open |= is_unsure;
    }

    /// Spreads one record into another.
    pub(super) fn copy_fields(&mut self, from: Value, to: Value) {
        let sources = self.alternatives(from);
        for &source in &sources {
            let fields = self.fields(source);
            self.spend(fields.len());
            for (name, mut value) in fields {
                let old = if sources.len() > 1 { self.member(to, &name) } else { Value::Nothing };
                if !matches!(old, Value::Nothing | Value::Unknown) {
                    value = self.join(old, value);
                }
                self.set_member(to, &name, value);
            }
            let is_open = match source {
                Value::Object(source) => self.heap.objects[source as usize].open,
                _ => matches!(source, Value::Unknown | Value::Outside(_)),
            };
            if let Value::Object(object) = to {
                self.heap.objects[object as usize].open |= is_open;
            }
        }
    }

    /// Joins what `work` gives for each alternative. Code that uses a value has ruled out that it is missing.
    pub(super) fn for_each_alternative(
        &mut self,
        value: Value,
        mut work: impl FnMut(&mut Self, Value) -> Value,
    ) -> Value {
        if !matches!(value, Value::OneOf(_)) {
            return work(self, value);
        }
        let mut present = self.alternatives(value);
        present.retain(|value| !matches!(value, Value::Nothing | Value::Bool(false)));
        let outer = self.context.branch;
        if present.len() > 1 {
            self.enter_branch();
        }
        let results: Vec<Value> = present.into_iter().map(|value| work(self, value)).collect();
        self.context.branch = outer;
        self.join_all(results)
    }

    pub(super) fn outside_member(&mut self, owner: Value, name: &str) -> Value {
        let origin = self.origin(owner);
        if self.family == Family::Js && self.is_environment(owner) {
            return self.new_text(&text::hole(name));
        }
        // Go's patterns are put together from these constants.
        if let Some(method) = name.strip_prefix("Method").filter(|_| origin == "net/http") {
            return self.new_text(&method.to_ascii_uppercase());
        }
        let is_import = self.outside(owner).is_some_and(|own| own.owner == Value::Unknown && own.call.is_none());
        match name {
            "default" if is_import && self.family == Family::Js => owner,
            _ if origin.len() > MAX_ORIGIN_BYTES => Value::Unknown,
            _ => self.outside_named(owner, name, || [&origin, ".", name].concat().into()),
        }
    }

    fn is_environment(&self, value: Value) -> bool {
        matches!(value, Value::Outside(_)) && ENVIRONMENTS.contains(&self.origin(value).as_str())
    }

    fn key(&self, key: Value) -> Option<Name> {
        match key {
            Value::Integer(number) => Some(number.to_string().into()),
            _ => self.known_text(key).map(|text| Name::from(&*text)),
        }
    }
}
