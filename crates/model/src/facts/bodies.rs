//! The code of one file in a small form that is the same for all languages, for the evaluator to run.
//!
//! It keeps what can carry a text, a table, an object or a function from one place to another, and every call.
//! Arithmetic, types and the like become [`Expr::Unknown`]. It takes a second parse, so it is made on demand.

use serde::{Deserialize, Serialize};

use crate::Name;

/// Code nested deeper than this is [`Expr::Unknown`]. A chain of calls takes two levels a link.
pub const MAX_DEPTH: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bodies {
    /// What runs when the file is loaded. Functions that the language hoists come first.
    pub top: Vec<Expr>,
    /// In Rust and Go, where order means nothing: each function, method, type and constant by its symbol, as
    /// [`item_symbol`] gives it. In Python: the imports for the type checker. They are evaluated when first needed.
    pub items: Vec<(Name, Expr)>,
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
}

/// A position in [`Bodies::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FunctionId(pub u32);

/// A position in [`Bodies::classes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClassId(pub u32);

/// Statements are expressions too. Names are looked up when the code is evaluated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Expr {
    #[default]
    Unknown,
    /// `null`, `undefined`, `None`, `nil`.
    Nothing,
    Bool(bool),
    Integer(i64),
    /// With its escapes undone.
    Text(Name),
    /// A regular expression literal, as its source and its flags.
    Regex(Box<[Name; 2]>),
    Name(Name),
    /// A Rust path of several segments, or the name of a macro, whose last segment then ends in `!`. The number tells
    /// the language's binder which scope of the file it stands in.
    Path(u32, Vec<Name>),
    /// The module that a specifier names, as [`super::Import::specifier`] has it.
    Import(Name),
    Member(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    /// Also `new`, a JSX element, a tagged template and a macro.
    Call(Box<Call>),
    /// The texts of the parts, one after another: a template, an f-string, `format!`.
    Template(Vec<Expr>),
    /// `+`, which joins texts or lists.
    Add(Vec<Expr>),
    /// A list, tuple or set. Only [`Key::None`] and [`Key::Spread`] mean anything in it.
    List(Vec<Entry>),
    /// An object, dict or map.
    Record(Vec<Entry>),
    /// A struct literal: the type, and its fields.
    Instance(Box<Expr>, Vec<Entry>),
    /// A value, and the [`Parameter::hint`] of the type that a local variable or an assertion gives it.
    Annotated(Box<Expr>, Box<Expr>),
    /// What Python's `with` enters.
    Managed(Box<Expr>),
    Function(FunctionId),
    Class(ClassId),
    /// Runs each in a new scope, and has the value of the last.
    Block(Vec<Expr>),
    /// Runs each in the current scope, and has the value of the last. An operator that is not modelled is its operands
    /// followed by `Unknown`, so that the calls in them are kept.
    Sequence(Vec<Expr>),
    /// Binds names in the current scope. In Python, every assignment to a local name is one.
    Let(Pattern, Box<Expr>),
    /// Sets a name, a member or an index.
    Assign(Box<Expr>, Box<Expr>),
    /// A condition and two branches. `match`, `switch` and `catch` are chains with an unknown condition, and `a && b`
    /// has `Bool(false)` as its second branch.
    If(Box<[Expr; 3]>),
    /// The first value if it is set, or else the second: `||`, `??`, `or`.
    Or(Box<[Expr; 2]>),
    Not(Box<Expr>),
    Equal(Box<[Expr; 2]>),
    /// Has the list of the values of its body, so it is also a comprehension. Other loops run over `Unknown`.
    For(Box<For>),
    Return(Box<Expr>),
    /// `continue` and `break`. It ends this turn of the loop.
    Skip,
    /// `throw`, `raise`, `panic`.
    Throw,
    /// Offers a value to importers, in JavaScript. It is evaluated when it is first read.
    Export(Name, Box<Expr>),
    /// `export * from`.
    ExportAll(Box<Expr>),
    /// Python's `from … import *`.
    ImportAll(Box<Expr>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub callee: Expr,
    pub arguments: Vec<Entry>,
    /// Where the last name of the callee stands, so that each link of a chain has its own place.
    pub line: u32,
    pub column: u32,
}

/// An argument, an element or a field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub key: Key,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Key {
    /// It goes by position.
    None,
    Named(Name),
    Computed(Expr),
    /// All that a list or a record holds: `...`, `*`, `**`.
    Spread,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct For {
    pub pattern: Pattern,
    pub over: Expr,
    pub yields: Yields,
    pub body: Expr,
}

/// What a loop binds at each turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Yields {
    /// The elements of a list, or the keys of a record.
    Elements,
    /// JavaScript's `for … in`.
    Keys,
    /// Go's `range`: a list of the index or key, and the value.
    Pairs,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pattern {
    Ignore,
    Name(Name),
    /// By position.
    List(Vec<Pattern>),
    /// By member.
    Record(Vec<(Name, Pattern)>),
    /// Last in a list or a record: all that the others left.
    Rest(Box<Pattern>),
    /// With the value to take when there is none.
    Default(Box<Pattern>, Box<Expr>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// Its own name, or empty.
    pub name: Name,
    /// The symbol of the innermost declaration that is or holds it. Empty in code at the top of the file.
    pub symbol: Name,
    pub line: u32,
    /// What the object that it is called on is bound to: `this`, `self`, `cls`, a Go receiver. Its hint names the type,
    /// in a language whose methods stand outside their class.
    pub receiver: Option<Parameter>,
    pub parameters: Vec<Parameter>,
    /// Decorators and attributes, outermost first.
    pub decorators: Vec<Expr>,
    /// Reading it as a member calls it: a getter, a `@property`.
    pub getter: bool,
    /// Its value is the function's too, so it ends in `Nothing` where only `return` gives one.
    pub body: Expr,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub pattern: Pattern,
    pub takes: Takes,
    /// The declared type as the name that it starts with, behind any reference or pointer.
    pub hint: Option<Expr>,
    /// Decorators, and the extras of Python's `Annotated`.
    pub decorators: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Takes {
    /// The next position, or the keyword of its name.
    One,
    Keyword,
    OtherPositions,
    OtherKeywords,
}

/// A class, or a struct of Rust or Go.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Class {
    pub symbol: Name,
    pub line: u32,
    pub bases: Vec<Expr>,
    pub decorators: Vec<Expr>,
    /// Binds the methods and the values that all instances share. Functions in it do not see these names.
    pub body: Vec<Expr>,
    /// The member that initialises an instance. Without one, arguments set `fields`.
    pub constructor: Option<Name>,
    /// In order, each with its hint.
    pub fields: Vec<(Name, Option<Expr>)>,
    /// The fields whose members are also those of an instance.
    pub embedded: Vec<Name>,
}

/// The member that a Go type switch reads: the struct that a value is or is an instance of, if that is known.
pub const STRUCT_TYPE: &str = "<struct>";

/// The keyword argument that marks the call of a tag. It lists the source of each value in the template. The others are
/// as JavaScript has them: the list of its texts, and then the values.
pub const TAGGED: &str = "<tagged>";

/// Stands between a symbol and the number of its inline module.
const IN_MODULE: char = '\u{1f}';

/// Tells apart the items that have one [`super::Decl::symbol`] in several modules of a Rust file. The file itself is 0.
pub fn item_symbol(symbol: &str, module: u32) -> Name {
    if module == 0 { symbol.into() } else { format!("{symbol}{IN_MODULE}{module}").into() }
}

/// The [`super::Decl::symbol`] of an item.
pub fn declared_symbol(item: &str) -> &str {
    item.split(IN_MODULE).next().unwrap_or(item)
}

impl Bodies {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }

    pub fn class(&self, id: ClassId) -> &Class {
        &self.classes[id.0 as usize]
    }

    pub fn add_function(&mut self, function: Function) -> Expr {
        self.functions.push(function);
        Expr::Function(FunctionId(self.functions.len() as u32 - 1))
    }

    pub fn add_class(&mut self, class: Class) -> Expr {
        self.classes.push(class);
        Expr::Class(ClassId(self.classes.len() as u32 - 1))
    }
}

impl Expr {
    pub fn member(self, name: &str) -> Expr {
        Expr::Member(Box::new(self), name.into())
    }

    pub fn call(self, arguments: Vec<Entry>, (line, column): (u32, u32)) -> Expr {
        Expr::Call(Box::new(Call { callee: self, arguments, line, column }))
    }

    pub fn annotated(self, hint: Option<Expr>) -> Expr {
        match hint {
            Some(hint) => Expr::Annotated(Box::new(self), Box::new(hint)),
            None => self,
        }
    }

    pub fn bind(name: &str, value: Expr) -> Expr {
        Expr::Let(Pattern::Name(name.into()), Box::new(value))
    }

    pub fn branch(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        Expr::If(Box::new([condition, then, otherwise]))
    }

    /// An unknown value that keeps the calls among `operands`.
    pub fn opaque(operands: impl IntoIterator<Item = Expr>) -> Expr {
        let mut kept: Vec<Expr> = operands.into_iter().filter(|operand| !operand.is_inert()).collect();
        if kept.is_empty() {
            return Expr::Unknown;
        }
        kept.push(Expr::Unknown);
        Expr::Sequence(kept)
    }

    /// Visits the code directly inside it, but not that of the functions and classes that it makes.
    pub fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        let (own, entries): (Option<&Expr>, &[Entry]) = match self {
            Expr::Template(all) | Expr::Add(all) | Expr::Block(all) | Expr::Sequence(all) => {
                return all.iter().for_each(visit);
            }
            Expr::If(parts) => return parts.iter().for_each(visit),
            Expr::Or(parts) | Expr::Equal(parts) => return parts.iter().for_each(visit),
            Expr::Index(left, right) | Expr::Assign(left, right) => {
                return [&**left, right].into_iter().for_each(visit);
            }
            Expr::For(each) => return [&each.over, &each.body].into_iter().for_each(visit),
            Expr::Member(inner, _) | Expr::Let(_, inner) | Expr::Not(inner) | Expr::Return(inner) => (Some(inner), &[]),
            Expr::Export(_, inner) | Expr::ExportAll(inner) | Expr::ImportAll(inner) => (Some(inner), &[]),
            Expr::Annotated(value, _) | Expr::Managed(value) => (Some(value), &[]),
            Expr::Call(call) => (Some(&call.callee), &call.arguments),
            Expr::Instance(class, entries) => (Some(class), entries),
            Expr::List(entries) | Expr::Record(entries) => (None, entries),
            _ => return,
        };
        own.into_iter().chain(entries.iter().map(|entry| &entry.value)).for_each(&mut visit);
    }

    /// Whether evaluating it does nothing but give a value.
    pub fn is_inert(&self) -> bool {
        match self {
            Expr::Member(object, _) | Expr::Not(object) | Expr::Annotated(object, _) => object.is_inert(),
            Expr::Unknown | Expr::Nothing | Expr::Bool(_) | Expr::Integer(_) | Expr::Text(_) | Expr::Regex(_) => true,
            _ => matches!(self, Expr::Name(_) | Expr::Path(..)),
        }
    }
}

impl Entry {
    pub fn positional(value: Expr) -> Entry {
        Entry { key: Key::None, value }
    }

    pub fn named(name: &str, value: Expr) -> Entry {
        Entry { key: Key::Named(name.into()), value }
    }
}

impl Parameter {
    pub fn new(pattern: Pattern) -> Parameter {
        Parameter { pattern, takes: Takes::One, hint: None, decorators: Vec::new() }
    }
}
