//! Evaluates expressions.

use codeatlas_model::facts::bodies::{Entry, Expr, Key};
use codeatlas_model::{Family, Name};

use super::scopes::At;
use super::value::{List, Object};
use super::{
    Arguments, BYTES_PER_STEP, ELEMENTS_PER_STEP, Exit, Flow, MAX_ALTERNATIVES, MAX_NESTING, MAX_TEXT_BYTES, Machine,
    Value, text,
};

impl<'db> Machine<'db> {
    pub(super) fn evaluate(&mut self, at: At<'db>, code: &'db Expr) -> Flow {
        if !self.spend(1) {
            return Ok(Value::Unknown);
        }
        if self.nesting >= MAX_NESTING {
            self.note_limit();
            return Ok(Value::Unknown);
        }
        self.nesting += 1;
        let flow = self.step(at, code);
        self.nesting -= 1;
        flow
    }

    pub(super) fn sequence(&mut self, at: At<'db>, statements: &'db [Expr]) -> Flow {
        statements.iter().try_fold(Value::Nothing, |_, statement| self.evaluate(at, statement))
    }

    /// Evaluates arguments, or the entries of a list.
    pub(super) fn arguments(&mut self, at: At<'db>, entries: &'db [Entry]) -> Result<Arguments, Exit> {
        let mut arguments = Arguments::default();
        for Entry { key, value } in entries {
            let value = self.evaluate(at, value)?;
            match (key, value) {
                (Key::None, _) => arguments.positional.push(value),
                (Key::Named(name), _) => arguments.named.push((name.clone(), value)),
                (Key::Spread, Value::Object(object)) => {
                    let object = &self.heap.objects[object as usize];
                    arguments.named.extend(object.fields.iter().map(|(name, value)| (name.clone(), *value)));
                    arguments.open |= object.open;
                    self.spend(object.fields.len() / ELEMENTS_PER_STEP);
                }
                (Key::Spread, _) => {
                    let list = self.walked(value);
                    arguments.positional.extend(list.elements);
                    arguments.open |= list.open;
                }
                (Key::Computed(_), _) => arguments.open = true,
            }
        }
        Ok(arguments)
    }

    fn step(&mut self, at: At<'db>, code: &'db Expr) -> Flow {
        Ok(match code {
            Expr::Unknown => Value::Unknown,
            Expr::Nothing => Value::Nothing,
            Expr::Bool(value) => Value::Bool(*value),
            Expr::Integer(value) => Value::Integer(*value),
            Expr::Text(text) => self.new_text(text),
            Expr::Regex(parts) => self.new_regex(&parts[0], &parts[1]),
            Expr::Name(name) if name == "super" && self.family != Family::Go => self.super_value(),
            Expr::Name(name) => self.lookup(at, name),
            Expr::Path(scope, segments) => self.path(at, *scope, segments),
            Expr::Import(specifier) => self.import(at.file, specifier),
            Expr::Member(object, name) => return self.read_member(at, object, name),
            Expr::Index(object, key) => {
                let (object, key) = (self.evaluate(at, object)?, self.evaluate(at, key)?);
                self.index(object, key)
            }
            // Most context managers give themselves.
            Expr::Annotated(value, _) | Expr::Managed(value) => return self.evaluate(at, value),
            Expr::Call(call) => return self.evaluate_call(at, call),
            Expr::Template(parts) => return self.concatenate(at, parts, true),
            Expr::Add(parts) => return self.concatenate(at, parts, false),
            Expr::List(entries) => return self.list(at, entries),
            Expr::Record(entries) => return self.record(at, entries),
            Expr::Instance(class, entries) => return self.struct_literal(at, class, entries),
            Expr::Function(id) => self.new_closure(at, *id),
            Expr::Class(id) => self.new_class(at, *id),
            Expr::Block(statements) => return self.scoped(at, |machine, at| machine.sequence(at, statements)),
            Expr::Sequence(statements) => return self.sequence(at, statements),
            Expr::Let(pattern, code) => {
                let value = self.evaluate(at, code)?;
                return self.bind(at, pattern, value);
            }
            Expr::Assign(target, code) => return self.evaluate_assignment(at, target, code),
            Expr::If(parts) => return self.branch(at, parts),
            Expr::Or(parts) => return self.or(at, parts),
            Expr::Not(code) => {
                let value = self.evaluate(at, code)?;
                self.truth(value).map_or(Value::Unknown, |truth| Value::Bool(!truth))
            }
            Expr::Equal(sides) => {
                let (left, right) = (self.evaluate(at, &sides[0])?, self.evaluate(at, &sides[1])?);
                self.equal(left, right).map_or(Value::Unknown, Value::Bool)
            }
            Expr::For(each) => return self.repeat(at, each),
            Expr::Return(code) => {
                let value = self.evaluate(at, code)?;
                self.note_return(value);
                return Err(Exit::Return);
            }
            Expr::Skip => return Err(Exit::Skip),
            Expr::Throw => return Err(Exit::Throw),
            Expr::Export(name, code) => {
                self.export(at, name, code);
                Value::Nothing
            }
            Expr::ExportAll(code) | Expr::ImportAll(code) => {
                self.add_star(at, code);
                Value::Nothing
            }
        })
    }

    fn path(&mut self, at: At<'db>, scope: u32, segments: &'db [Name]) -> Value {
        if let [name] = segments
            && self.scope_of(at, name).is_some()
        {
            return self.lookup(at, name);
        }
        let binding = self.binder.path(at.file, scope, segments);
        self.bound(binding)
    }

    fn read_member(&mut self, at: At<'db>, object: &'db Expr, name: &str) -> Flow {
        let object = self.evaluate(at, object)?;
        let value = self.member(object, name);
        let is_older = |frame: &super::Frame| matches!(object, Value::Object(id) if id < frame.first_object);
        Ok(if self.context.frames.last().is_some_and(is_older) { self.unless_volatile(at, name, value) } else { value })
    }

    fn evaluate_assignment(&mut self, at: At<'db>, target: &'db Expr, code: &'db Expr) -> Flow {
        let value = self.evaluate(at, code)?;
        match target {
            Expr::Name(name) => self.assign(at, name, value),
            Expr::Path(_, segments) if segments.len() == 1 => self.assign(at, &segments[0], value),
            Expr::Member(object, name) => {
                let object = self.evaluate(at, object)?;
                self.set_member(object, name, value);
            }
            Expr::Index(object, key) => {
                let (object, key) = (self.evaluate(at, object)?, self.evaluate(at, key)?);
                self.set_index(object, key, value);
            }
            _ => {}
        }
        Ok(value)
    }

    fn list(&mut self, at: At<'db>, entries: &'db [Entry]) -> Flow {
        let arguments = self.arguments(at, entries)?;
        Ok(self.list_of(List { open: arguments.open || !arguments.named.is_empty(), elements: arguments.positional }))
    }

    pub(super) fn record(&mut self, at: At<'db>, entries: &'db [Entry]) -> Flow {
        let record = self.object_of(Object::default());
        for Entry { key, value } in entries {
            let value = self.evaluate(at, value)?;
            match key {
                Key::Named(name) => self.set_member(record, name, value),
                Key::Computed(key) => {
                    let key = self.evaluate(at, key)?;
                    self.set_index(record, key, value);
                }
                Key::Spread => self.copy_fields(value, record),
                Key::None => self.set_index(record, Value::Unknown, value),
            }
        }
        Ok(record)
    }

    fn concatenate(&mut self, at: At<'db>, parts: &'db [Expr], is_template: bool) -> Flow {
        let mut named = Vec::with_capacity(parts.len());
        for part in parts {
            named.push((self.evaluate(at, part)?, name_of(part)));
        }
        let all: Vec<Value> = named.iter().flat_map(|(value, _)| self.alternatives(*value)).collect();
        if is_template || all.iter().any(|value| matches!(value, Value::Text(_))) {
            return Ok(self.concatenated(&named));
        }
        if all.iter().any(|value| matches!(value, Value::List(_))) {
            let mut joined = List::default();
            for (value, _) in named {
                joined.extend(&self.listed(value));
            }
            return Ok(self.list_of(joined));
        }
        Ok(Value::Unknown)
    }

    /// The texts of values, one after another. An unknown one is a hole with the given name.
    pub fn concatenated(&mut self, parts: &[(Value, &str)]) -> Value {
        let mut texts = vec![String::new()];
        for &(value, name) in parts {
            let mut endings = self.texts(value, name);
            if texts.len() * endings.len() > MAX_ALTERNATIVES {
                endings = vec![text::hole(name)];
            }
            match endings.as_slice() {
                [only] => texts.iter_mut().for_each(|start| start.push_str(only)),
                _ => {
                    texts = texts.iter().flat_map(|start| endings.iter().map(move |end| start.clone() + end)).collect()
                }
            }
            if texts.iter().all(|text| text.len() > MAX_TEXT_BYTES) {
                break;
            }
        }
        self.spend(
            parts.len() / ELEMENTS_PER_STEP + texts.iter().map(|text| text.len() / BYTES_PER_STEP).sum::<usize>(),
        );
        let values: Vec<Value> = texts.iter().map(|text| self.new_text(text)).collect();
        self.join_all(values)
    }
}

/// What to call the value of some code where it is unknown.
fn name_of(mut code: &Expr) -> &str {
    loop {
        code = match code {
            Expr::Name(name) | Expr::Member(_, name) | Expr::Text(name) => return name,
            Expr::Path(_, segments) => return segments.last().map_or("", Name::as_str),
            Expr::Index(_, key) => key,
            Expr::Or(parts) => &parts[0],
            Expr::Call(call) => match (&call.callee, call.arguments.first()) {
                (_, Some(first)) => &first.value,
                (Expr::Member(object, _), None) => object,
                (callee, None) => callee,
            },
            _ => return "",
        }
    }
}
