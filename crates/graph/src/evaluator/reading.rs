//! What hooks can learn of a value.

use std::rc::Rc;

use codeatlas_model::Name;
use codeatlas_model::facts::bodies::{Function, Pattern};
use rustc_hash::FxHashSet;

use super::calls::parameter_name;
use super::value::List;
use super::{Call, Declaration, ELEMENTS_PER_STEP, Machine, Outside, Site, Value, text};

/// How many values are looked at inside one argument.
const MAX_CONTENTS: usize = 96;
const MAX_WRAPPERS: usize = 32;

impl<'db> Machine<'db> {
    /// What a value may be. Most values have one alternative.
    pub fn alternatives(&self, value: Value) -> Vec<Value> {
        match value {
            Value::OneOf(id) => self.heap.alternatives[id as usize].to_vec(),
            _ => vec![value],
        }
    }

    /// A text, which may have holes.
    pub fn text(&self, value: Value) -> Option<Rc<str>> {
        if let Value::Text(id) = value { Some(self.heap.texts[id as usize].clone()) } else { None }
    }

    /// A text with no holes.
    pub fn known_text(&self, value: Value) -> Option<Rc<str>> {
        self.text(value).filter(|text| text::is_known(text))
    }

    /// Each text that a value may be. Whatever is no text is a hole called `name`.
    pub fn texts(&self, value: Value, name: &str) -> Vec<String> {
        let mut all = self.alternatives(value);
        if all.len() > 1 {
            all.retain(|value| !matches!(value, Value::Nothing | Value::Bool(false)));
        }
        let spelled = all.into_iter().map(|value| match value {
            Value::Integer(number) => number.to_string(),
            _ => self.text(value).map_or_else(|| text::hole(name), |text| text.to_string()),
        });
        let mut texts: Vec<String> = spelled.collect();
        texts.dedup();
        if texts.is_empty() { vec![text::hole(name)] } else { texts }
    }

    /// The source of a regular expression.
    pub fn regex(&self, value: Value) -> Option<Rc<str>> {
        if let Value::Regex(id, _) = value { self.text(Value::Text(id)) } else { None }
    }

    pub(super) fn new_regex(&mut self, source: &str, flags: &str) -> Value {
        match (self.new_text(source), self.new_text(flags)) {
            (Value::Text(source), Value::Text(flags)) => Value::Regex(source, flags),
            _ => Value::Unknown,
        }
    }

    /// The elements of a list. If it may hold more, the last is `Unknown`.
    pub fn elements(&self, value: Value) -> Option<Vec<Value>> {
        let is_list = self.alternatives(value).iter().any(|value| matches!(value, Value::List(_)));
        let List { mut elements, open } = is_list.then(|| self.listed(value))?;
        elements.extend(open.then_some(Value::Unknown));
        Some(elements)
    }

    /// A value, or what it holds if it is a list, with each alternative by itself. Lists may nest.
    pub fn flattened(&self, value: Value) -> Vec<Value> {
        let (mut flat, mut pending, mut seen) = (Vec::new(), vec![value], FxHashSet::default());
        while let Some(next) = pending.pop() {
            match next {
                Value::List(_) if !seen.insert(next) => {}
                Value::List(_) => pending.extend(self.elements(next).unwrap_or_default().into_iter().rev()),
                Value::OneOf(_) => pending.extend(self.alternatives(next).into_iter().rev()),
                _ => flat.push(next),
            }
        }
        flat
    }

    /// The fields of an object, what a module offers, or what the body of a class binds, in order.
    pub fn fields(&mut self, value: Value) -> Vec<(Name, Value)> {
        match self.whole(value) {
            Value::Object(id) => self.heap.objects[id as usize].fields.iter().map(|(k, v)| (k.clone(), *v)).collect(),
            module @ Value::File(file) => {
                self.module_names(file).into_iter().map(|name| (name.clone(), self.member(module, &name))).collect()
            }
            Value::Class(id) => {
                let scope = self.heap.classes[id as usize].members;
                let names: Vec<Name> = self.scopes[scope as usize].names.keys().cloned().collect();
                names.into_iter().filter_map(|name| Some((name.clone(), self.read(scope, &name)?))).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn outside(&self, value: Value) -> Option<Rc<Outside>> {
        if let Value::Outside(id) = value { Some(self.heap.outsides[id as usize].clone()) } else { None }
    }

    /// The call of something outside that gave a value.
    pub fn call_behind(&self, value: Value) -> Option<Call> {
        self.outside(value)?.call.clone()
    }

    /// The [`Outside::origin`] of a value, or the kind of a handle, or else nothing.
    pub fn origin(&self, value: Value) -> Name {
        match value {
            Value::Outside(id) => self.heap.outsides[id as usize].origin.clone(),
            Value::Handle(id) => Name::const_new(self.heap.handles[id as usize].0),
            _ => Name::default(),
        }
    }

    /// The kind and number of a handle.
    pub fn handle(&self, value: Value) -> Option<(&'static str, usize)> {
        if let Value::Handle(id) = value { Some(self.heap.handles[id as usize]) } else { None }
    }

    /// A value and what stands behind it, outermost first: what a CommonJS module exports as a whole, the function or
    /// handle that a wrapper was given, and the base from outside or the embedded fields of an instance.
    pub fn unwrapped(&mut self, value: Value) -> Vec<Value> {
        let mut chain = vec![value];
        let mut next = 0;
        while let Some(&current) = chain.get(next).filter(|_| chain.len() < MAX_WRAPPERS) {
            let mut inner = self.parts(current);
            inner.extend(self.alternatives(current));
            inner.push(self.whole(current));
            inner.extend(self.heap.wrapped.get(&current));
            for value in inner {
                if !chain.contains(&value) {
                    chain.push(value);
                }
            }
            next += 1;
        }
        chain
    }

    /// The code of a function.
    pub fn function(&self, value: Value) -> Option<&'db Function> {
        if let Value::Function(id) = value { Some(self.heap.closures[id as usize].function) } else { None }
    }

    /// Where a function or class is declared.
    pub fn site_of(&self, value: Value) -> Option<Site> {
        let (file, line, symbol) = match value {
            Value::Function(id) => {
                let closure = &self.heap.closures[id as usize];
                (closure.at.file, closure.function.line, &closure.function.symbol)
            }
            Value::Class(id) => {
                let class = &self.heap.classes[id as usize];
                (class.at.file, class.class.line, &class.class.symbol)
            }
            _ => return None,
        };
        Some(Site { file, line, column: 0, symbol: symbol.clone() })
    }

    /// The decorators or attributes of a function or class, outermost first.
    pub fn decorators(&self, value: Value) -> Vec<Value> {
        match value {
            Value::Function(id) => {
                self.heap.closures[self.heap.closures[id as usize].original as usize].decorators.clone()
            }
            Value::Class(id) => self.heap.classes[id as usize].decorators.clone(),
            _ => Vec::new(),
        }
    }

    /// The parameters of a function, without its receiver.
    pub fn parameters(&mut self, value: Value) -> Vec<Declaration> {
        let Value::Function(id) = value else { return Vec::new() };
        let (at, function) = (self.heap.closures[id as usize].at, self.heap.closures[id as usize].function);
        let mut evaluate = |code| self.evaluate(at, code).unwrap_or_default();
        let declared = function.parameters.iter().map(|parameter| Declaration {
            name: parameter_name(parameter).into(),
            hint: parameter.hint.as_ref().map_or(Value::Unknown, &mut evaluate),
            default: if let Pattern::Default(_, code) = &parameter.pattern { Some(evaluate(code)) } else { None },
            decorators: parameter.decorators.iter().map(&mut evaluate).collect(),
        });
        declared.collect()
    }

    /// A value and the first values inside it, nearest first.
    pub fn contents(&self, value: Value) -> Vec<Value> {
        let (mut all, mut next) = (vec![value], 0);
        while let Some(&current) = all.get(next) {
            let room = MAX_CONTENTS.saturating_sub(all.len());
            match current {
                Value::OneOf(_) => all.extend(self.alternatives(current).into_iter().take(room)),
                Value::List(id) => all.extend(self.heap.lists[id as usize].elements.iter().take(room)),
                Value::Object(id) => {
                    let object = &self.heap.objects[id as usize];
                    all.extend(object.base.iter().chain(object.fields.values()).take(room));
                }
                _ => {}
            }
            next += 1;
        }
        all
    }

    /// [`Machine::listed`], for code that goes through the list and pays for that.
    pub(super) fn walked(&mut self, value: Value) -> List {
        let list = self.listed(value);
        self.spend(list.elements.len() / ELEMENTS_PER_STEP);
        list
    }

    /// All that a value may hold as a list. What is no list may hold anything.
    pub(super) fn listed(&self, value: Value) -> List {
        let mut all = List::default();
        for value in self.alternatives(value) {
            match value {
                Value::List(id) => {
                    let list = &self.heap.lists[id as usize];
                    // Alternatives mostly start alike.
                    let shared = all.elements.iter().zip(&list.elements).take_while(|(old, new)| old == new).count();
                    all.elements.extend(&list.elements[shared..]);
                    all.open |= list.open;
                }
                Value::Nothing | Value::Bool(false) => {}
                _ => all.open = true,
            }
        }
        all
    }
}
