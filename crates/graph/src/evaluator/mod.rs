//! The one bounded evaluator: it runs [`codeatlas_model::facts::bodies`] across files, with unknown values for all
//! that only a real run would show.
//!
//! It knows no framework. A subject watches the calls that leave the repository through [`Hooks`], and stands for its
//! routers or clients by handles. Files in the [`Focus`] are run as if loaded, and then each function in it that
//! nothing called is called with unknown arguments. Other code runs only as far as a value is asked of it.

mod binder;
mod branches;
mod calls;
mod classes;
mod declared_types;
mod expressions;
mod focus;
mod library;
mod members;
mod modules;
mod reading;
mod scopes;
mod speculation;
pub mod text;
mod value;

use std::any::{Any, TypeId};

use codeatlas_db::{FileId, Repo};
use codeatlas_model::{Family, Name};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::binder::{Binder, Binding, of as binder};
use self::calls::Frame;
pub use self::focus::{Focus, Seed, Standing, is_mock, naming};
use self::modules::{Module, Thunk};
use self::scopes::{Scope, Write};
pub use self::speculation::Run;
use self::speculation::Runs;
use self::value::Heap;
pub use self::value::{Arguments, Call, Declaration, Given, Outside, Site, Value};

/// The steps that one file's top level or one uncalled function may take.
const RUN_FUEL: u32 = 1_000_000;
/// The steps that all of them together may take, besides [`FUEL_PER_FILE`] for each file in focus.
const TOTAL_FUEL: u64 = 10_000_000;
const FUEL_PER_FILE: u64 = 20_000;
/// The steps that a call of code outside the focus may take to give its value.
const ASIDE_FUEL: u32 = 3_000;
const MAX_CALL_DEPTH: usize = 32;
const MAX_ASIDE_DEPTH: u32 = 6;
/// Bounds the evaluator's own stack.
const MAX_NESTING: u32 = 4_000;
/// A value with more alternatives than this is unknown.
const MAX_ALTERNATIVES: usize = 8;
const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_ELEMENTS: usize = 1 << 16;
/// Going through a text or a list costs a step for so many bytes or elements.
const BYTES_PER_STEP: usize = 64;
const ELEMENTS_PER_STEP: usize = 4;

/// How a subject takes part. Each hook gives `None` for what is not its business.
#[derive(Clone, Copy)]
pub struct Hooks {
    /// A call of something that the repository does not define. A decorator is applied by a call too.
    pub call: fn(&mut Machine<'_>, &Call) -> Option<Value>,
    /// A call of a function that it does define, before that runs.
    pub enter: fn(&mut Machine<'_>, &Call) -> Option<Value>,
    /// A member of a handle is read, and nothing was assigned to it.
    pub member: fn(&mut Machine<'_>, Value, &str) -> Option<Value>,
    /// A member of something outside is read, and nothing was assigned to it.
    pub outside: fn(&mut Machine<'_>, Value, &str) -> Option<Value>,
    /// A parameter or field has no known value.
    pub given: fn(&mut Machine<'_>, &Given) -> Option<Value>,
}

pub struct Machine<'db> {
    pub repo: Repo<'db>,
    pub family: Family,
    /// Looks for every call that may happen, at the price of some that do not: a loop over an empty list runs once.
    pub thorough: bool,
    /// A list that grows in a branch which may not be taken counts as open, so that no text joined from it is known.
    pub wary: bool,
    focus: &'db Focus,
    hooks: Hooks,
    /// What the hooks keep, by its type.
    state: FxHashMap<TypeId, Box<dyn Any>>,
    binder: Box<dyn Binder + 'db>,
    heap: Heap<'db>,
    scopes: Vec<Scope>,
    modules: FxHashMap<FileId, Module<'db>>,
    thunks: Vec<Thunk<'db>>,
    context: Context,
    /// For each undecided branch that has run, the one around it.
    branches: Vec<Option<u32>>,
    runs: Runs,
    calls: calls::History,
    escaped: FxHashSet<Value>,
    /// Counts what the hooks took on, to tell the calls that matter to them.
    effects: u64,
    nesting: u32,
    total_fuel: u64,
    limits: Vec<Site>,
}

/// What belongs to one run. Loading a file or forcing a name starts a run of its own, whoever asks first.
#[derive(Default)]
struct Context {
    run: Run,
    fuel: u32,
    /// How many calls deep the run is in code outside the focus, and the steps left there.
    aside_depth: u32,
    aside_fuel: u32,
    frames: Vec<Frame>,
    /// The innermost undecided branch that the code stands in.
    branch: Option<u32>,
    /// A `continue` or `break` may have been taken in a loop that is running.
    may_have_skipped: bool,
    /// Scopes and objects below these counts are older than the innermost such branch.
    old_scopes: u32,
    old_objects: u32,
    journal: Vec<Write>,
}

/// Why evaluation does not go on to the next statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Skip,
    Return,
    Throw,
}

type Flow = Result<Value, Exit>;

impl Hooks {
    pub const NONE: Hooks = Hooks {
        call: |_, _| None,
        enter: |_, _| None,
        member: |_, _, _| None,
        outside: |_, _, _| None,
        given: |_, _| None,
    };
}

impl<'db> Machine<'db> {
    pub fn new(repo: Repo<'db>, family: Family, focus: &'db Focus, hooks: Hooks) -> Machine<'db> {
        Machine {
            repo,
            family,
            thorough: false,
            wary: false,
            focus,
            hooks,
            state: FxHashMap::default(),
            binder: binder::of(repo, family),
            heap: Heap::default(),
            scopes: Vec::new(),
            modules: FxHashMap::default(),
            thunks: Vec::new(),
            context: Context::default(),
            branches: Vec::new(),
            runs: Runs::default(),
            calls: calls::History::default(),
            escaped: FxHashSet::default(),
            effects: 0,
            nesting: 0,
            total_fuel: TOTAL_FUEL + FUEL_PER_FILE * focus.files().count() as u64,
            limits: Vec::new(),
        }
    }

    /// The one value of a type that the machine keeps for the hooks.
    pub fn state<T: Default + 'static>(&mut self) -> &mut T {
        let state = self.state.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        state.downcast_mut().expect("a state is kept under its type")
    }

    pub fn focus(&self) -> &'db Focus {
        self.focus
    }

    /// Whether the code that runs now stands in a branch that may not be taken.
    pub fn is_conditional(&self) -> bool {
        self.context.branch.is_some()
    }

    /// The innermost such branch.
    pub fn current_branch(&self) -> Option<u32> {
        self.context.branch
    }

    /// Whether a function or a loop that is running may have been left before it got here.
    pub fn may_have_left(&self) -> bool {
        self.context.may_have_skipped || self.context.frames.iter().any(|frame| frame.returned.is_some())
    }

    /// Whether a handle was given to code that is not known.
    pub fn has_escaped(&self, handle: Value) -> bool {
        self.escaped.contains(&handle)
    }

    /// Where evaluation of code in focus was cut short.
    pub fn limits(&self) -> &[Site] {
        &self.limits
    }

    /// Runs `work` apart from the current run, with its own fuel.
    fn apart<T>(&mut self, run: Run, site: Site, work: impl FnOnce(&mut Self) -> T) -> T {
        let fuel = if self.focus.holds(site.file) { RUN_FUEL } else { RUN_FUEL / 16 };
        let context = Context { run, fuel, frames: vec![Frame::top(site.clone())], ..Context::default() };
        let outer = std::mem::replace(&mut self.context, context);
        let result = work(self);
        if (self.context.fuel == 0 || self.total_fuel == 0) && self.focus.holds(site.file) {
            self.limits.push(site);
        }
        self.context = outer;
        result
    }
}

/// The last name of a dotted one.
fn last_name(dotted: &str) -> Name {
    dotted.rsplit('.').next().unwrap_or(dotted).into()
}
