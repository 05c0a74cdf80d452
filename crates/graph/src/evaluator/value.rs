//! Values, and the arenas that hold what they stand for.

use std::rc::Rc;

use codeatlas_db::FileId;
use codeatlas_model::Name;
use codeatlas_model::facts::bodies::{Class, Function, FunctionId};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::scopes::{At, ScopeId};
use super::{MAX_ALTERNATIVES, MAX_ELEMENTS, MAX_TEXT_BYTES, Machine, Run, text};

/// The numbers are positions in the arenas of one [`Machine`], whose methods read them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Value {
    #[default]
    Unknown,
    Nothing,
    Bool(bool),
    Integer(i64),
    /// It may have holes.
    Text(u32),
    /// The texts of its source and of its flags.
    Regex(u32, u32),
    List(u32),
    /// A record, or an instance of a class.
    Object(u32),
    Function(u32),
    Class(u32),
    /// A JavaScript or Python module.
    File(FileId),
    /// A Go package, a Rust module or a Python folder, by the binder's number.
    Namespace(u32),
    /// Something of a dependency or of the language.
    Outside(u32),
    /// Something that the hooks made.
    Handle(u32),
    /// `super`, by the method that names it.
    Super(u32),
    OneOf(u32),
}

/// A place in the code, with the declaration that holds it. The symbol is empty at the top of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    pub symbol: Name,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(Name, Value)>,
    /// Something unknown was spread into them.
    pub open: bool,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Value,
    /// The [`Outside::origin`] of the callee. Empty if that is unknown or of this repository.
    pub origin: Name,
    /// What the callee is a member of, or else `Unknown`.
    pub receiver: Value,
    /// Its name as a member, or else the end of its origin.
    pub name: Name,
    pub arguments: Arguments,
    pub site: Site,
}

/// How code got to something outside the repository.
#[derive(Debug)]
pub struct Outside {
    /// The import and all that followed, with dots for members and `()` for calls: `express.Router().get`. A member
    /// of a handle starts with the handle's kind.
    pub origin: Name,
    /// What it is a member of, or else `Unknown`.
    pub owner: Value,
    /// The call that gave it.
    pub call: Option<Call>,
}

/// A parameter or field that nothing known was given for.
#[derive(Debug)]
pub struct Given {
    pub name: Name,
    /// Its declared type, or else `Unknown`.
    pub hint: Value,
    /// The [`Outside::origin`] of the hint, or empty.
    pub origin: Name,
    /// The function or class that declares it.
    pub owner: Value,
    pub site: Site,
}

/// A parameter of a function, as it is declared.
#[derive(Debug)]
pub struct Declaration {
    pub name: Name,
    pub hint: Value,
    pub default: Option<Value>,
    pub decorators: Vec<Value>,
}

#[derive(Clone, Default)]
pub(super) struct List {
    pub elements: Vec<Value>,
    /// It may hold more.
    pub open: bool,
}

#[derive(Clone, Default)]
pub(super) struct Object {
    pub fields: IndexMap<Name, Value, FxBuildHasher>,
    pub open: bool,
    pub class: Option<u32>,
    /// The part of an instance that a base class from outside made.
    pub base: Option<Value>,
}

#[derive(Clone)]
pub(super) struct Closure<'db> {
    pub at: At<'db>,
    pub id: FunctionId,
    pub function: &'db Function,
    /// The class whose body holds it.
    pub class: Option<u32>,
    /// The closure that this one binds, or else itself.
    pub original: u32,
    pub receiver: Option<Value>,
    /// Given ahead of those of a call.
    pub leading: Option<Rc<Arguments>>,
    pub decorators: Vec<Value>,
    pub made_in: Run,
    /// It was called, or needs no calling.
    pub settled: bool,
}

pub(super) struct ClassValue<'db> {
    pub at: At<'db>,
    pub class: &'db Class,
    pub members: ScopeId,
    pub bases: Vec<Value>,
    pub decorators: Vec<Value>,
    /// The instance that its methods are tried on.
    pub specimen: Option<Value>,
}

#[derive(Default)]
pub(super) struct Heap<'db> {
    pub texts: IndexSet<Rc<str>, FxBuildHasher>,
    pub lists: Vec<List>,
    pub objects: Vec<Object>,
    pub closures: Vec<Closure<'db>>,
    pub classes: Vec<ClassValue<'db>>,
    pub outsides: Vec<Rc<Outside>>,
    pub handles: Vec<(&'static str, usize)>,
    pub alternatives: IndexSet<Rc<[Value]>, FxBuildHasher>,
    /// Members of outside values, and imports under `Unknown`, so that each is one value.
    pub outside_members: FxHashMap<(Value, Name), Value>,
    pub bound: FxHashMap<(u32, Value), Value>,
    /// What was assigned to members of values that have no fields.
    pub properties: FxHashMap<(Value, Name), Value>,
    /// For the result of a call, the function or handle that went in.
    pub wrapped: FxHashMap<Value, Value>,
    /// The lists of which it is not known what comes first: sorted ones, and those that an unknown test filtered.
    pub unsure: FxHashSet<Value>,
}

impl List {
    /// What does not fit makes it open.
    pub fn extend(&mut self, more: &List) {
        let room = MAX_ELEMENTS.saturating_sub(self.elements.len());
        self.elements.extend(more.elements.iter().take(room));
        self.open |= more.open || more.elements.len() > room;
    }
}

impl Site {
    pub fn top(file: FileId) -> Site {
        Site { file, line: 1, column: 0, symbol: Name::default() }
    }
}

impl Arguments {
    pub fn of(positional: impl Into<Vec<Value>>) -> Arguments {
        Arguments { positional: positional.into(), ..Arguments::default() }
    }

    /// Arguments of which nothing is known.
    pub fn unknown() -> Arguments {
        Arguments { open: true, ..Arguments::default() }
    }

    /// `Nothing` if it was not given.
    pub fn at(&self, position: usize) -> Value {
        self.positional.get(position).copied().unwrap_or(self.absent())
    }

    /// `Nothing` if it was not given.
    pub fn named(&self, name: &str) -> Value {
        self.keyword(name).unwrap_or(self.absent())
    }

    /// An argument that may be given either way.
    pub fn get(&self, position: usize, name: &str) -> Value {
        self.keyword(name).unwrap_or_else(|| self.at(position))
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.positional.iter().copied().chain(self.named.iter().map(|(_, value)| *value))
    }

    pub(super) fn keyword(&self, name: &str) -> Option<Value> {
        self.named.iter().rev().find(|(own, _)| own == name).map(|(_, value)| *value)
    }

    fn absent(&self) -> Value {
        if self.open { Value::Unknown } else { Value::Nothing }
    }
}

/// Adds to an arena, and gives the position.
pub(super) fn push<T>(arena: &mut Vec<T>, entry: T) -> u32 {
    arena.push(entry);
    arena.len() as u32 - 1
}

impl Machine<'_> {
    pub fn new_text(&mut self, text: &str) -> Value {
        if text.len() > MAX_TEXT_BYTES || !text.is_ascii() && !text::is_whole(text) {
            return Value::Unknown;
        }
        let known = self.heap.texts.get_index_of(text);
        Value::Text(known.unwrap_or_else(|| self.heap.texts.insert_full(text.into()).0) as u32)
    }

    pub fn new_list(&mut self, elements: Vec<Value>) -> Value {
        self.list_of(List { elements, open: false })
    }

    pub fn new_record(&mut self, fields: impl IntoIterator<Item = (Name, Value)>) -> Value {
        self.object_of(Object { fields: fields.into_iter().collect(), ..Object::default() })
    }

    /// A value that stands for something of the hooks. `kind` starts the origin of its members.
    pub fn new_handle(&mut self, kind: &'static str, number: usize) -> Value {
        self.effects += 1;
        Value::Handle(push(&mut self.heap.handles, (kind, number)))
    }

    /// What an import of a dependency gives, with members after dots.
    pub fn new_outside(&mut self, origin: &str) -> Value {
        self.outside_named(Value::Unknown, origin, || origin.into())
    }

    /// A value that may be either.
    pub fn join(&mut self, left: Value, right: Value) -> Value {
        if left == right {
            return left;
        }
        let mut all = self.alternatives(left);
        for value in self.alternatives(right) {
            if !all.contains(&value) {
                all.push(value);
            }
        }
        if all.len() > MAX_ALTERNATIVES {
            return Value::Unknown;
        }
        Value::OneOf(self.heap.alternatives.insert_full(all.into()).0 as u32)
    }

    pub(super) fn join_all(&mut self, values: impl IntoIterator<Item = Value>) -> Value {
        let mut values: Vec<Value> = values.into_iter().collect();
        values.dedup();
        if values.len() > MAX_ALTERNATIVES {
            return Value::Unknown;
        }
        values.into_iter().reduce(|left, right| self.join(left, right)).unwrap_or_default()
    }

    pub(super) fn list_of(&mut self, mut list: List) -> Value {
        list.open |= list.elements.len() > MAX_ELEMENTS;
        list.elements.truncate(MAX_ELEMENTS);
        self.spend(list.elements.len());
        Value::List(push(&mut self.heap.lists, list))
    }

    pub(super) fn object_of(&mut self, object: Object) -> Value {
        self.spend(object.fields.len());
        Value::Object(push(&mut self.heap.objects, object))
    }

    pub(super) fn outside_named(&mut self, owner: Value, name: &str, origin: impl FnOnce() -> Name) -> Value {
        let outsides = &mut self.heap.outsides;
        let new = || Value::Outside(push(outsides, Rc::new(Outside { origin: origin(), owner, call: None })));
        *self.heap.outside_members.entry((owner, name.into())).or_insert_with(new)
    }

    /// Takes fuel, and tells whether there was enough.
    pub(super) fn spend(&mut self, steps: usize) -> bool {
        let (context, steps) = (&mut self.context, steps as u32);
        if context.aside_depth > 0 {
            context.aside_fuel = context.aside_fuel.saturating_sub(steps);
            if context.aside_fuel == 0 {
                return false;
            }
        } else {
            context.fuel = context.fuel.saturating_sub(steps);
        }
        self.total_fuel = self.total_fuel.saturating_sub(steps.into());
        context.fuel > 0 && self.total_fuel > 0
    }
}
