//! Classes and their instances.

use codeatlas_model::facts::bodies::{ClassId, Entry, Expr, Key, Pattern};
use codeatlas_model::{Family, Name};

use super::scopes::At;
use super::value::{ClassValue, Object, push};
use super::{Arguments, Binding, Flow, Given, Machine, Site, Value, last_name};

/// A class with more ancestors than this loses the rest.
const MAX_LINEAGE: usize = 64;
/// The property, which no code can name, that leads from a base to its instance.
const INSTANCE: &str = "<instance>";
/// What Python's test runners call before a test method.
const SET_UPS: [&str; 6] = ["setUpClass", "setUpTestData", "setup_class", "setUp", "asyncSetUp", "setup_method"];

impl<'db> Machine<'db> {
    /// A class and its bases, nearest first. Those from outside are among them.
    pub fn lineage(&self, class: Value) -> Vec<Value> {
        // A base that several share comes after all of them.
        let (mut all, mut seen, mut pending) = (Vec::new(), Vec::new(), vec![(class, false)]);
        while let Some((next, is_done)) = pending.pop() {
            if is_done {
                all.push(next);
            } else if !seen.contains(&next) && seen.len() < MAX_LINEAGE {
                seen.push(next);
                pending.push((next, true));
                if let Value::Class(id) = next {
                    pending.extend(self.heap.classes[id as usize].bases.iter().map(|base| (*base, false)));
                }
            }
        }
        all.reverse();
        all
    }

    /// The instance of the subclass that a handle is the base of, or else the handle.
    pub fn extended(&self, handle: Value) -> Value {
        self.property(handle, INSTANCE).unwrap_or(handle)
    }

    pub fn class_of(&self, instance: Value) -> Option<Value> {
        let Value::Object(object) = instance else { return None };
        self.heap.objects[object as usize].class.map(Value::Class)
    }

    /// An instance of a class: the first that code made, or else one made from unknown arguments.
    pub(super) fn specimen(&mut self, class: Value) -> Value {
        let Value::Class(id) = class else { return Value::Unknown };
        if let Some(specimen) = self.heap.classes[id as usize].specimen {
            return specimen;
        }
        let site = self.site_of(class).expect("a class has a site");
        let run = self.begin_speculation(class, &site);
        self.apart(run, site.clone(), |machine| {
            let instance = machine.instantiate(id, Arguments::unknown(), &site);
            if machine.family == Family::Python {
                machine.prepare_specimen(class, instance, &site);
            }
            instance
        })
    }

    fn prepare_specimen(&mut self, class: Value, instance: Value, site: &Site) {
        // An attribute that a class sets to `None` is there for subclasses to fill in.
        for (name, value) in self.lineage(class).into_iter().flat_map(|own| self.fields(own)).collect::<Vec<_>>() {
            if value == Value::Nothing && self.member(instance, &name) == Value::Nothing {
                self.set_member(instance, &name, Value::Unknown);
            }
        }
        for name in SET_UPS {
            if let method @ Value::Function(_) = self.member(instance, name) {
                self.call(method, Arguments::unknown(), site);
            }
        }
    }

    pub(super) fn new_class(&mut self, at: At<'db>, id: ClassId) -> Value {
        let class = at.bodies.class(id);
        let base = |base| {
            let base = self.evaluate(at, base).unwrap_or_default();
            self.whole(base)
        };
        let bases = class.bases.iter().map(base).collect();
        let (inner, decorators) = (self.new_scope(at), Vec::new());
        let value = ClassValue { at, class, members: inner.scope, bases, decorators, specimen: None };
        let number = push(&mut self.heap.classes, value);
        self.scopes[inner.scope as usize].class = Some(number);
        self.declare(inner, &class.body, !self.focus.holds(at.file));
        self.heap.classes[number as usize].decorators = self.decorate(at, &class.decorators, Value::Class(number));
        Value::Class(number)
    }

    pub(super) fn instantiate(&mut self, id: u32, arguments: Arguments, site: &Site) -> Value {
        self.note_called(Value::Class(id));
        let instance = self.object_of(Object { class: Some(id), open: true, ..Object::default() });
        self.heap.classes[id as usize].specimen.get_or_insert(instance);
        let lineage = self.lineage(Value::Class(id));
        self.construct(instance, &lineage, arguments, site);
        instance
    }

    pub(super) fn struct_literal(&mut self, at: At<'db>, class: &'db Expr, entries: &'db [Entry]) -> Flow {
        let class = self.evaluate(at, class)?;
        let Value::Class(id) = class else {
            // Hooks see the literal of a type from outside as a call with keywords.
            if entries.iter().any(|entry| matches!(entry.key, Key::Computed(_))) {
                return self.record(at, entries);
            }
            let (arguments, site) = (self.arguments(at, entries)?, self.site());
            let result = self.call(class, arguments.clone(), &site);
            let result = if result == Value::Unknown { self.object_of(Object::default()) } else { result };
            arguments.named.iter().for_each(|(name, value)| self.set_member(result, name, *value));
            return Ok(result);
        };
        let (arguments, site) = (self.arguments(at, entries)?, self.site());
        Ok(self.instantiate(id, arguments, &site))
    }

    pub(super) fn object_member(&mut self, id: u32, name: &str) -> Value {
        let (instance, object) = (Value::Object(id), &self.heap.objects[id as usize]);
        let (own, open) = (object.fields.get(name).copied(), object.open);
        let Some(class) = object.class else {
            let missing = if open { Value::Unknown } else { Value::Nothing };
            return own.map_or(missing, |own| self.as_member(own, instance, true));
        };
        if let Some(own) = own.filter(|own| *own != Value::Unknown) {
            return if self.family == Family::Js { self.as_member(own, instance, true) } else { own };
        }
        let lineage = self.lineage(Value::Class(class));
        let may_be_shared = own.is_none() && self.family != Family::Rust;
        if let Some(shared) = may_be_shared.then(|| self.inherited(&lineage, name)).flatten() {
            if self.is_switch(&lineage, name, shared) {
                return Value::Unknown;
            }
            return self.as_member(shared, instance, true);
        }
        if let Some(hinted) = self.hinted_field(&lineage, name) {
            self.heap.objects[id as usize].fields.insert(name.into(), hinted);
            return hinted;
        }
        if own.is_some() {
            return Value::Unknown;
        }
        let mut found = Value::Unknown;
        for part in self.parts(instance) {
            found = self.deeper(|machine| machine.member(part, name));
            if found != Value::Unknown && !matches!(found, Value::Outside(_)) {
                break;
            }
        }
        found
    }

    /// Whether a field of pydantic's settings is a flag or a choice, which each deployment sets in its environment.
    fn is_switch(&mut self, lineage: &[Value], name: &str, default: Value) -> bool {
        let is_choice = |owner: &Value| {
            let fields = self.class_number(*owner).map_or(&[][..], |id| &self.heap.classes[id as usize].class.fields);
            fields.iter().any(|(own, hint)| {
                own == name && matches!(hint, Some(Expr::Name(hint) | Expr::Member(_, hint)) if hint == "Literal")
            })
        };
        self.family == Family::Python
            && lineage.iter().any(|base| self.origin(*base).ends_with(".BaseSettings"))
            && (matches!(default, Value::Nothing | Value::Bool(_)) || lineage.iter().any(is_choice))
    }

    /// What an instance gets its other members from: its base from outside, and its embedded fields.
    pub(super) fn parts(&mut self, instance: Value) -> Vec<Value> {
        let (Value::Object(id), Some(Value::Class(class))) = (instance, self.class_of(instance)) else {
            return Vec::new();
        };
        let embedded = &self.heap.classes[class as usize].class.embedded;
        let fields = embedded.iter().map(|name| match self.heap.objects[id as usize].fields.get(name) {
            Some(value) if *value != Value::Unknown => *value,
            _ => {
                let hinted = self.hinted_field(&[Value::Class(class)], name).unwrap_or_default();
                self.heap.objects[id as usize].fields.insert(name.clone(), hinted);
                hinted
            }
        });
        let mut parts: Vec<Value> = fields.collect();
        parts.extend(self.heap.objects[id as usize].base);
        parts
    }

    pub(super) fn static_member(&mut self, id: u32, name: &str) -> Value {
        let (class, lineage) = (Value::Class(id), self.lineage(Value::Class(id)));
        if let Some(shared) = self.inherited(&lineage, name) {
            return self.as_member(shared, class, false);
        }
        if matches!(name, "__name__" | "name") {
            return self.new_text(&last_name(&self.heap.classes[id as usize].class.symbol));
        }
        self.inherited_from_outside(class, &lineage, name)
    }

    /// The hooks see the class as the receiver of what it inherits from outside.
    fn inherited_from_outside(&mut self, class: Value, lineage: &[Value], name: &str) -> Value {
        let Some(&base) = lineage.iter().find(|base| matches!(base, Value::Outside(_))) else {
            return Value::Unknown;
        };
        let origin = self.origin(base);
        self.outside_named(class, name, || [&origin, ".", name].concat().into())
    }

    pub(super) fn super_value(&self) -> Value {
        let mut methods = self.context.frames.iter().rev().filter_map(|frame| frame.closure);
        methods.find(|&method| self.heap.closures[method as usize].class.is_some()).map_or(Value::Unknown, Value::Super)
    }

    pub(super) fn super_member(&mut self, method: u32, name: &str) -> Value {
        let (receiver, above) = self.above(method);
        if let Some(shared) = self.inherited(&above, name) {
            return self.as_member(shared, receiver, true);
        }
        match receiver {
            Value::Object(id) => {
                self.heap.objects[id as usize].base.map_or(Value::Unknown, |base| self.member(base, name))
            }
            Value::Class(_) => self.inherited_from_outside(receiver, &above, name),
            _ => Value::Unknown,
        }
    }

    /// Runs the constructor of the bases of a method's class.
    pub(super) fn construct_super(&mut self, method: u32, arguments: Arguments, site: &Site) {
        let (receiver, above) = self.above(method);
        self.construct(receiver, &above, arguments, site);
    }

    /// A stand-in for a value of which only the declared type is known.
    pub(super) fn given(&mut self, at: At<'db>, name: &str, hint: Option<&'db Expr>, owner: Value) -> Value {
        let hint = hint.map_or(Value::Unknown, |hint| self.evaluate(at, hint).unwrap_or_default());
        let site = self.site_of(owner).unwrap_or_else(|| self.site());
        let given = Given { name: name.into(), hint, origin: self.origin(hint), owner, site };
        if let Some(value) = (self.hooks.given)(self, &given) {
            return value;
        }
        // Any type that implements a Rust trait shows what its methods may call.
        let hint = if self.thorough && matches!(hint, Value::Namespace(_)) { self.member(hint, "Self") } else { hint };
        match hint {
            Value::Class(id) => match self.heap.classes[id as usize].specimen {
                // Another instance's texts would be a guess.
                None if !self.focus.holds(self.heap.classes[id as usize].at.file) => self.blank(id),
                Some(_) if !self.focus.holds(self.heap.classes[id as usize].at.file) && !self.thorough => {
                    self.blank(id)
                }
                _ => self.specimen(hint),
            },
            _ => Value::Unknown,
        }
    }

    fn blank(&mut self, class: u32) -> Value {
        self.object_of(Object { class: Some(class), open: true, ..Object::default() })
    }

    fn above(&self, method: u32) -> (Value, Vec<Value>) {
        let closure = &self.heap.closures[method as usize];
        let (receiver, own) =
            (closure.receiver.unwrap_or_default(), closure.class.map_or(Value::Unknown, Value::Class));
        let lineage =
            self.lineage(self.class_of(receiver).or(self.class_number(receiver).map(Value::Class)).unwrap_or(own));
        (receiver, lineage.into_iter().skip_while(|class| *class != own).skip(1).collect())
    }

    pub(super) fn construct(&mut self, instance: Value, lineage: &[Value], mut arguments: Arguments, site: &Site) {
        let Value::Object(object) = instance else { return };
        let classes: Vec<u32> = lineage.iter().filter_map(|class| self.class_number(*class)).collect();
        let declared = |&id: &u32| Some((id, self.heap.classes[id as usize].class.constructor.as_ref()?));
        if let Some((id, name)) = classes.iter().find_map(declared) {
            let constructor = self.inherited(&[Value::Class(id)], name).unwrap_or_default();
            let constructor = self.as_member(constructor, instance, true);
            self.call(constructor, arguments, site);
            return;
        }
        let fields = classes.iter().rev().flat_map(|&id| &self.heap.classes[id as usize].class.fields);
        let mut names: Vec<Name> = fields.map(|(name, _)| name.clone()).collect();
        if self.family == Family::Rust {
            names.extend((names.len()..arguments.positional.len()).map(|position| position.to_string().into()));
        }
        let by_position = names.into_iter().zip(arguments.positional.iter().copied());
        self.heap.objects[object as usize].fields.extend(by_position.chain(arguments.named.iter().cloned()));
        if self.family == Family::Js {
            arguments.named.clear();
        }
        let bases = lineage.iter().filter(|base| matches!(base, Value::Outside(_)));
        let mut made = bases.map(|base| self.call(*base, arguments.clone(), site));
        let first = made.next();
        let is_handle = |value: &Value| matches!(value, Value::Handle(_));
        let base = first.filter(is_handle).or_else(|| made.find(is_handle)).or(first);
        self.heap.objects[object as usize].base = base;
        if let Some(handle) = base.filter(is_handle) {
            self.set_member(handle, INSTANCE, instance);
        }
    }

    pub(super) fn inherited(&mut self, lineage: &[Value], name: &str) -> Option<Value> {
        lineage.iter().find_map(|class| {
            let ClassValue { at, class, members, .. } = self.heap.classes[self.class_number(*class)? as usize];
            self.read(members, name).or_else(|| {
                let stands_apart = matches!(self.family, Family::Rust | Family::Go);
                let owner = stands_apart.then(|| Binding::Item(at.file, class.symbol.clone()))?;
                let method = self.binder.member(&owner, name);
                Some(self.bound(method)).filter(|method| *method != Value::Unknown)
            })
        })
    }

    fn hinted_field(&mut self, lineage: &[Value], name: &str) -> Option<Value> {
        lineage.iter().find_map(|&owner| {
            let ClassValue { at, class, .. } = self.heap.classes[self.class_number(owner)? as usize];
            let (_, hint) = class.fields.iter().find(|(own, _)| own == name)?;
            Some(self.given(at, name, hint.as_ref(), owner))
        })
    }

    /// Binds a method to what it is read from, and calls a getter.
    pub(super) fn as_member(&mut self, member: Value, owner: Value, of_instance: bool) -> Value {
        let Value::Function(id) = member else { return member };
        let closure = &self.heap.closures[id as usize];
        let (function, is_bound) = (closure.function, closure.receiver.is_some());
        let takes_owner = match (&function.receiver, self.family) {
            (None, _) => false,
            (_, Family::Rust | Family::Go) => of_instance,
            // Read from its class, a Python method takes the instance as an argument, unless it takes the class.
            (Some(receiver), Family::Python) => {
                let is_self = matches!(&receiver.pattern, Pattern::Name(name) if name == "self");
                closure.class.is_some() && (of_instance || !is_self)
            }
            _ => true,
        };
        let bound = if takes_owner && !is_bound { self.bind_receiver(member, owner) } else { member };
        if function.getter && (of_instance || self.family == Family::Js) {
            let site = self.site();
            return self.call(bound, Arguments::default(), &site);
        }
        bound
    }

    fn class_number(&self, class: Value) -> Option<u32> {
        if let Value::Class(id) = class { Some(id) } else { None }
    }
}
