//! Conditions and loops. Where a condition is unknown, both ways are taken and what they bind is joined.

use codeatlas_model::facts::bodies::{Bodies, Expr, For, Yields};
use codeatlas_model::{Family, Name};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::scopes::{At, ScopeId, Slot};
use super::value::List;
use super::{ELEMENTS_PER_STEP, Exit, Flow, Machine, Value, text};

/// What a branch would have left in older scopes.
type Writes = IndexMap<(ScopeId, Name), Slot, FxBuildHasher>;

impl<'db> Machine<'db> {
    /// Whether a value counts as true, if that is known.
    pub fn truth(&self, value: Value) -> Option<bool> {
        let by_content = |is_empty: bool, open: bool| match self.family {
            Family::Python if is_empty => (!open).then_some(false),
            _ => Some(true),
        };
        match value {
            Value::Unknown | Value::Outside(_) => None,
            Value::Nothing => Some(false),
            Value::Bool(truth) => Some(truth),
            // Rust tests a value only by a pattern, which is not modelled.
            _ if self.family == Family::Rust => None,
            Value::Integer(number) => Some(number != 0),
            Value::Text(_) => self.text(value).filter(|text| !text::is_unknown(text)).map(|text| !text.is_empty()),
            Value::List(list) => {
                let list = &self.heap.lists[list as usize];
                by_content(list.elements.is_empty(), list.open || self.thorough)
            }
            Value::Object(object) => {
                let object = &self.heap.objects[object as usize];
                by_content(object.fields.is_empty() && object.class.is_none(), object.open || self.thorough)
            }
            Value::OneOf(_) => agreed(self.alternatives(value).into_iter().map(|value| self.truth(value))),
            _ => Some(true),
        }
    }

    pub(super) fn equal(&self, left: Value, right: Value) -> Option<bool> {
        let is_vague = |value: Value| match value {
            Value::Unknown | Value::Outside(_) => true,
            _ => self.text(value).is_some_and(|text| !text::is_known(&text)),
        };
        match (left, right) {
            (Value::OneOf(_), _) => agreed(self.alternatives(left).into_iter().map(|left| self.equal(left, right))),
            (_, Value::OneOf(_)) => self.equal(right, left),
            (Value::Nothing, Value::Text(_)) => self.equal(right, left),
            (Value::Text(_), Value::Nothing) => self.text(left).filter(|text| !text::is_unknown(text)).map(|_| false),
            _ if is_vague(left) || is_vague(right) => None,
            _ if left == right => Some(true),
            (Value::List(_), Value::List(_)) | (Value::Object(_), Value::Object(_)) => None,
            _ => Some(false),
        }
    }

    pub(super) fn branch(&mut self, at: At<'db>, [condition, then, otherwise]: &'db [Expr; 3]) -> Flow {
        let condition = self.evaluate(at, condition)?;
        if let Some(truth) = self.truth(condition) {
            // A check that seems to fail more likely rests on a value that was not followed.
            return match self.evaluate(at, if truth { then } else { otherwise }) {
                Err(Exit::Throw) => Ok(Value::Unknown),
                flow => flow,
            };
        }
        let first = self.tentatively(|machine| machine.evaluate(at, then));
        let second = self.tentatively(|machine| machine.evaluate(at, otherwise));
        self.merge(first, second)
    }

    pub(super) fn or(&mut self, at: At<'db>, [first, second]: &'db [Expr; 2]) -> Flow {
        let first = self.evaluate(at, first)?;
        if self.truth(first) == Some(true) {
            return Ok(first);
        }
        let second = match self.truth(first) {
            Some(_) => self.evaluate(at, second),
            None => self.maybe(|machine| machine.evaluate(at, second)),
        };
        Ok(second.map_or(first, |second| self.or_else(first, second)))
    }

    /// The alternatives of `first` that are set, and `second` if some are not. A variable of the environment counts as
    /// not set, which is how the program runs unless it is told otherwise.
    pub fn or_else(&mut self, first: Value, second: Value) -> Value {
        let is_unset = |value: &Value| {
            self.truth(*value) == Some(false) || self.text(*value).is_some_and(|text| text::is_unknown(&text))
        };
        let mut all = self.alternatives(first);
        let is_vague = |value: &Value| matches!(value, Value::Unknown | Value::Outside(_));
        if all.iter().any(|value| is_unset(value) || is_vague(value)) {
            all.retain(|value| !is_unset(value));
            all.push(second);
        }
        self.join_all(all)
    }

    pub(super) fn repeat(&mut self, at: At<'db>, each: &'db For) -> Flow {
        let outer = self.context.may_have_skipped;
        let flow = self.take_turns(at, each);
        self.context.may_have_skipped = outer;
        flow
    }

    fn take_turns(&mut self, at: At<'db>, each: &'db For) -> Flow {
        let over = self.evaluate(at, &each.over)?;
        let turns = self.turns(over, each.yields);
        let body = |machine: &mut Self, at: At<'db>, value: Value| {
            machine.bind(at, &each.pattern, value)?;
            machine.evaluate(at, &each.body)
        };
        // What a Python loop binds outlives it.
        let turn = |machine: &mut Self, value: Value| match machine.family {
            Family::Python => body(machine, at, value),
            _ => machine.scoped(at, |machine, at| body(machine, at, value)),
        };
        let mut results = List { elements: Vec::new(), open: turns.open };
        for &value in &turns.elements {
            self.begin_turn(over);
            match turn(self, value) {
                Ok(result) => results.elements.push(result),
                Err(Exit::Skip) => {}
                Err(exit) => return Err(exit),
            }
        }
        if turns.open || self.thorough && turns.elements.is_empty() {
            results.elements.extend(self.maybe(|machine| turn(machine, Value::Unknown)));
        }
        Ok(self.list_of(results))
    }

    /// Whether code in the branch `inner` runs only if that in `outer` does. `None` is outside every branch.
    pub fn lies_in(&self, inner: Option<u32>, outer: Option<u32>) -> bool {
        outer.is_none()
            || std::iter::successors(inner, |own| self.branches[*own as usize]).any(|own| Some(own) == outer)
    }

    /// Returns the branch to go back to.
    pub(super) fn enter_branch(&mut self) -> Option<u32> {
        self.branches.push(self.context.branch);
        self.context.branch.replace(self.branches.len() as u32 - 1)
    }

    /// Runs code that may not run.
    pub(super) fn maybe(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let (flow, writes) = self.tentatively(work);
        let _ = self.merge((flow, writes), (Ok(Value::Unknown), Writes::default()));
        flow
    }

    /// A flag or an empty start value tells nothing if some function of the file assigns to its name.
    pub(super) fn unless_volatile(&mut self, at: At<'db>, name: &str, value: Value) -> Value {
        let is_empty = || self.text(value).is_some_and(|text| text.is_empty());
        if !matches!(value, Value::Nothing | Value::Bool(_) | Value::Integer(_)) && !is_empty() {
            return value;
        }
        let module = self.modules.get_mut(&at.file).expect("the file is loaded");
        if module.assigned.get_or_insert_with(|| assigned(at.bodies)).contains(name) { Value::Unknown } else { value }
    }

    fn turns(&mut self, over: Value, yields: Yields) -> List {
        let (keys, values): (Vec<Value>, List) = match over {
            Value::Object(object) if self.heap.objects[object as usize].class.is_none() => {
                let (open, fields) = (self.heap.objects[object as usize].open, self.fields(over));
                self.spend(fields.len() / ELEMENTS_PER_STEP);
                let keys = fields.iter().map(|(name, _)| self.new_text(name)).collect();
                if yields == Yields::Elements {
                    return List { elements: keys, open };
                }
                (keys, List { elements: fields.into_iter().map(|(_, value)| value).collect(), open })
            }
            _ => {
                let list = self.walked(over);
                ((0..list.elements.len() as i64).map(Value::Integer).collect(), list)
            }
        };
        let elements = match yields {
            Yields::Elements => values.elements,
            Yields::Keys => keys,
            Yields::Pairs => keys.into_iter().zip(values.elements).map(|(k, v)| self.new_list(vec![k, v])).collect(),
        };
        List { elements, open: values.open }
    }

    /// Runs one way of a branch, and takes back what it wrote to older scopes.
    fn tentatively(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> (Flow, Writes) {
        let context = &mut self.context;
        let outer = (context.old_scopes, context.old_objects, context.journal.len());
        (context.old_scopes, context.old_objects) = (self.scopes.len() as u32, self.heap.objects.len() as u32);
        let branch = self.enter_branch();
        let flow = work(self);
        let context = &mut self.context;
        context.branch = branch;
        (context.old_scopes, context.old_objects) = (outer.0, outer.1);
        let mut writes = Writes::default();
        for write in context.journal.drain(outer.2..).rev() {
            let names = &mut self.scopes[write.scope as usize].names;
            let written = match write.old {
                Some(old) => names.insert(write.name.clone(), old),
                None => names.shift_remove(&write.name),
            };
            if let Some(written) = written {
                writes.entry((write.scope, write.name)).or_insert(written);
            }
        }
        writes.reverse();
        (flow, writes)
    }

    fn merge(&mut self, (first, mut left): (Flow, Writes), (second, mut right): (Flow, Writes)) -> Flow {
        // What a way that throws wrote is lost. One that returns may have set something that outlives the call.
        for (flow, writes) in [(first, &mut left), (second, &mut right)] {
            let first_scope = self.context.frames.last().map_or(0, |frame| frame.first_scope);
            match flow {
                Err(Exit::Throw) => writes.clear(),
                Err(Exit::Return) => writes.retain(|(scope, _), _| *scope < first_scope),
                _ => {}
            }
        }
        self.context.may_have_skipped |= [first, second].contains(&Err(Exit::Skip));
        let goes_on = [first, second].map(|flow| !matches!(flow, Err(Exit::Return | Exit::Throw)));
        let only_right = right.keys().filter(|key| !left.contains_key(*key));
        for key in left.keys().chain(only_right) {
            let old = self.scopes[key.0 as usize].names.get(&key.1).copied();
            let sides = [(&left, goes_on[0]), (&right, goes_on[1])];
            let slots = sides.map(|(writes, goes_on)| writes.get(key).copied().or(old.filter(|_| goes_on)));
            let slot = match slots {
                [Some(left), Some(right)] if left != right => {
                    let (left, right) = (self.value_of(left, &key.1), self.value_of(right, &key.1));
                    Slot::Value(self.join(left, right))
                }
                [Some(slot), _] | [_, Some(slot)] => slot,
                [None, None] => continue,
            };
            self.write(key.0, &key.1, slot);
        }
        match (first, second) {
            (Ok(left), Ok(right)) => Ok(self.join(left, right)),
            (Ok(value), Err(_)) | (Err(_), Ok(value)) => Ok(value),
            (Err(left), Err(right)) => Err(left.min(right)),
        }
    }
}

fn agreed(mut answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let first = answers.next()??;
    answers.all(|answer| answer == Some(first)).then_some(first)
}

/// The names and members that functions other than constructors assign to.
fn assigned(bodies: &Bodies) -> FxHashSet<&str> {
    let constructors: FxHashSet<&Name> = bodies.classes.iter().filter_map(|class| class.constructor.as_ref()).collect();
    let functions = bodies.functions.iter().filter(|function| !constructors.contains(&function.name));
    let (mut pending, mut names) = (functions.map(|function| &function.body).collect::<Vec<_>>(), FxHashSet::default());
    while let Some(code) = pending.pop() {
        if let Expr::Assign(target, _) = code
            && let Expr::Name(name) | Expr::Member(_, name) = &**target
        {
            names.insert(name.as_str());
        }
        code.for_each_child(|child| pending.push(child));
    }
    names
}
