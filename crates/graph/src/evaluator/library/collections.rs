//! Methods of lists and records.

use codeatlas_model::Family;

use crate::evaluator::value::{List, Object};
use crate::evaluator::{Arguments, Call, ELEMENTS_PER_STEP, Machine, Site, Value};

impl Machine<'_> {
    pub(super) fn list_method(&mut self, call: &Call) -> Option<Value> {
        let Call { receiver, arguments, site, .. } = call;
        let (receiver, first) = (*receiver, arguments.at(0));
        let given = |skipped: usize| List {
            elements: arguments.positional.iter().skip(skipped).copied().collect(),
            open: arguments.open,
        };
        match call.name.as_str() {
            "append" if self.family == Family::Rust => self.append(receiver, self.listed(first)),
            "concat" if self.family == Family::Rust => {
                let is_text = self.flattened(receiver).iter().any(|part| matches!(part, Value::Text(_)));
                return if is_text {
                    Some(self.joined(receiver, ""))
                } else {
                    self.list_function(receiver, "flat", arguments, site)
                };
            }
            "push" | "append" | "add" => self.append(receiver, given(0)),
            "unshift" => self.insert(receiver, Value::Integer(0), given(0)),
            "insert" => self.insert(receiver, first, given(1)),
            "extend" | "update" | "extend_from_slice" => self.append(receiver, self.listed(first)),
            "forEach" | "for_each" => _ = self.mapped(receiver, first, site),
            "reverse" => {
                let Value::List(id) = receiver else { return None };
                self.walked(receiver);
                self.heap.lists[id as usize].elements.reverse();
                return Some(receiver);
            }
            name if name.starts_with("sort") => {
                self.heap.unsure.insert(receiver);
                return Some(receiver);
            }
            // Which elements go is not followed, so the list is no longer known in full.
            "pop" | "shift" | "splice" | "remove" | "discard" | "clear" | "retain" | "truncate" => {
                self.append(receiver, List { elements: Vec::new(), open: true });
                return None;
            }
            _ => return self.list_function(receiver, &call.name, arguments, site),
        }
        Some(Value::Nothing)
    }

    /// The methods that leave a list as it is.
    pub(super) fn list_function(
        &mut self,
        own: Value,
        name: &str,
        arguments: &Arguments,
        site: &Site,
    ) -> Option<Value> {
        let (mut list, first) = (self.walked(own), arguments.at(0));
        let mut is_unsure =
            matches!(name, "toSorted" | "sorted" | "set" | "frozenset") || self.heap.unsure.contains(&own);
        match name {
            "map" => list = self.mapped(own, first, site),
            "flatMap" | "flat_map" => {
                let mapped = self.mapped(own, first, site);
                let mapped = self.list_of(mapped);
                list.elements = self.flattened(mapped);
            }
            "flat" | "flatten" => list.elements = self.flattened(own),
            "filter" => {
                let verdicts = match first {
                    Value::Function(_) => self.mapped(own, first, site).elements,
                    _ => list.elements.clone(),
                };
                is_unsure |= verdicts.iter().any(|verdict| self.truth(*verdict).is_none());
                let kept =
                    list.elements.iter().zip(verdicts).filter(|(_, verdict)| self.truth(*verdict) != Some(false));
                list.elements = kept.map(|(element, _)| *element).collect();
            }
            "concat" | "chain" => {
                for more in arguments.values() {
                    let elements = self.elements(more).unwrap_or(vec![more]);
                    if !self.spend(elements.len() / ELEMENTS_PER_STEP) {
                        return None;
                    }
                    list.extend(&List { elements, open: false });
                }
            }
            "entries" | "enumerate" => {
                let numbered =
                    list.elements.iter().zip(0..).map(|(element, index)| vec![Value::Integer(index), *element]);
                list.elements = numbered.collect::<Vec<_>>().into_iter().map(|pair| self.new_list(pair)).collect();
            }
            "toReversed" | "reversed" | "rev" => list.elements.reverse(),
            "slice" if !arguments.positional.is_empty() => return None,
            "slice" | "copy" | "values" | "toSorted" | "sorted" | "list" | "tuple" | "set" | "frozenset" => {}
            "fold" | "reduce" => {
                let (step, start) = if name == "fold" { (arguments.at(1), first) } else { (first, arguments.at(1)) };
                let elements = self.elements(own)?.into_iter();
                return Some(elements.fold(start, |sum, element| self.call(step, Arguments::of([sum, element]), site)));
            }
            "join" => {
                let separator = self.known_text(first).or((first == Value::Nothing).then(|| ",".into()))?;
                return Some(self.joined(own, &separator));
            }
            "includes" | "contains" | "has" | "__contains__" => {
                let answers: Vec<_> =
                    self.elements(own)?.into_iter().map(|element| self.equal(element, first)).collect();
                let is_absent = !self.thorough && answers.iter().all(|answer| *answer == Some(false));
                return (is_absent || answers.contains(&Some(true))).then_some(Value::Bool(!is_absent));
            }
            _ => return None,
        }
        let result = self.list_of(list);
        if is_unsure {
            self.heap.unsure.insert(result);
        }
        Some(result)
    }

    pub(super) fn record_method(&mut self, call: &Call) -> Option<Value> {
        let Call { receiver, arguments, site, .. } = call;
        let (receiver, first, second) = (*receiver, arguments.at(0), arguments.at(1));
        if self.class_of(receiver).is_some() {
            return None;
        }
        match call.name.as_str() {
            "get" | "pop" => {
                let found = self.index(receiver, first);
                return Some(if found == Value::Nothing { second } else { found });
            }
            "setdefault" => {
                let found = self.index(receiver, first);
                if found != Value::Nothing {
                    return Some(found);
                }
                self.set_index(receiver, first, second);
                return Some(second);
            }
            "set" | "insert" => self.set_index(receiver, first, second),
            "update" => {
                self.copy_fields(first, receiver);
                arguments.named.iter().for_each(|(name, value)| self.set_member(receiver, name, *value));
            }
            "forEach" => {
                for (name, value) in self.fields(receiver) {
                    let key = self.new_text(&name);
                    self.call(first, Arguments::of([value, key]), site);
                }
            }
            "iter" | "into_iter" if self.family == Family::Rust => return self.record_function(receiver, "entries"),
            name => return self.record_function(receiver, name),
        }
        Some(Value::Nothing)
    }

    pub(super) fn record_function(&mut self, own: Value, name: &str) -> Option<Value> {
        let open = match self.whole(own) {
            Value::Object(object) => self.heap.objects[object as usize].open,
            Value::File(_) | Value::Class(_) => false,
            _ => return None,
        };
        if name == "copy" {
            let copy = self.object_of(Object::default());
            self.copy_fields(own, copy);
            return Some(copy);
        }
        let fields = matches!(name, "keys" | "values" | "entries" | "items").then(|| self.fields(own))?;
        let elements = fields.into_iter().map(|(key, value)| match (name, self.new_text(&key)) {
            ("keys", key) => key,
            ("values", _) => value,
            (_, key) => self.new_list(vec![key, value]),
        });
        let elements = elements.collect();
        Some(self.list_of(List { elements, open }))
    }

    /// A record from a record or from a list of pairs.
    pub(super) fn record_from(&mut self, source: Value) -> Value {
        let record = self.object_of(Object::default());
        match self.elements(source) {
            None => self.copy_fields(source, record),
            Some(pairs) => {
                for pair in pairs {
                    let [key, value] = [0, 1].map(|position| self.index(pair, Value::Integer(position)));
                    self.set_index(record, key, value);
                }
            }
        }
        record
    }

    fn insert(&mut self, list: Value, position: Value, more: List) {
        let count = more.elements.len();
        self.append(list, more);
        if let (Value::List(id), Value::Integer(position @ 0..)) = (list, position)
            && let Some(moved) = self.heap.lists[id as usize].elements.get_mut(position as usize..)
        {
            moved.rotate_right(count.min(moved.len()));
        }
    }

    fn mapped(&mut self, list: Value, function: Value, site: &Site) -> List {
        let List { elements, open } = self.walked(list);
        let extra = usize::from(self.family == Family::Js);
        let apply = |machine: &mut Self, element: Value, index: Value| {
            machine.begin_turn(list);
            machine.call(function, Arguments::of(&[element, index][..1 + extra]), site)
        };
        let mut results: Vec<Value> =
            elements.iter().zip(0..).map(|(element, index)| apply(self, *element, Value::Integer(index))).collect();
        if open {
            results.extend(self.maybe(|machine| Ok(apply(machine, Value::Unknown, Value::Unknown))));
        } else if elements.is_empty() && !self.thorough {
            self.settle(function);
        }
        List { elements: results, open }
    }
}
