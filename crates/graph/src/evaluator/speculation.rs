//! Runs all code in focus: the top of each file, and then each function that nothing called.
//!
//! Such a function is tried with unknown arguments. If code turns out to call it after all, that run is superseded.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use codeatlas_db::FileId;
use codeatlas_model::Family;
use codeatlas_model::facts::bodies::FunctionId;
use rustc_hash::FxHashMap;

use super::value::{Closure, push};
use super::{Arguments, Machine, Site, Standing, Value};

/// How many closures of one function are tried.
const MAX_TRIES: u32 = 4;

/// One stretch of evaluation, which hooks note beside what they find.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Run(u32);

#[derive(Default)]
pub(super) struct Runs {
    all: Vec<Details>,
    /// The run that tried a function or class.
    tried: FxHashMap<Value, Run>,
    /// Closures to try, callers first.
    queue: BinaryHeap<Reverse<(u32, u32)>>,
    tries: FxHashMap<(FileId, FunctionId), u32>,
    /// Counts the runs that the machine started by itself, and the turns that it took in an order of its own.
    starts: u32,
}

struct Details {
    standing: Standing,
    /// The run that made the closure which this one tries.
    parent: Option<Run>,
    is_speculative: bool,
    is_superseded: bool,
}

impl<'db> Machine<'db> {
    pub fn run_all(&mut self) {
        for standings in [&[Standing::Live, Standing::Test][..], &[Standing::Dead]] {
            for file in self.focus.files() {
                if self.focus.standing(file, "").is_some_and(|standing| standings.contains(&standing)) {
                    self.start(file);
                }
            }
            self.speculate(standings);
        }
    }

    /// Runs `work` as if it were code at the top of a file, and then tries the functions that it made.
    pub fn run_at(&mut self, file: FileId, work: impl FnOnce(&mut Machine<'db>)) {
        self.runs.starts += 1;
        self.run_apart(file, work);
        self.speculate(&[Standing::Live, Standing::Test, Standing::Dead]);
    }

    /// Runs `work` as if it were code at the top of a file, on fuel of its own. A hook may call this.
    pub fn run_apart(&mut self, file: FileId, work: impl FnOnce(&mut Machine<'db>)) {
        let run = self.begin_permanent_run(file);
        self.apart(run, Site::top(file), work);
    }

    pub fn run(&self) -> Run {
        self.context.run
    }

    /// Equal for things that happen in an order which the code decides.
    pub fn start_number(&self) -> u32 {
        self.runs.starts
    }

    /// Notes that code is about to run for the next element of a list.
    pub(super) fn begin_turn(&mut self, list: Value) {
        self.runs.starts += u32::from(self.heap.unsure.contains(&list));
    }

    /// Whether the run tried a function that code then called, so that what it found was found again in context.
    pub fn is_superseded(&self, run: Run) -> bool {
        let mut chain = std::iter::successors(Some(run), |run| self.runs.all[run.0 as usize].parent);
        chain.any(|run| self.runs.all[run.0 as usize].is_superseded)
    }

    /// Whether the run tried a function with unknown arguments.
    pub fn is_speculative(&self, run: Run) -> bool {
        self.runs.all[run.0 as usize].is_speculative
    }

    pub fn standing(&self, run: Run) -> Standing {
        self.runs.all[run.0 as usize].standing
    }

    /// Keeps a function from being tried, as a handler that only answers requests.
    pub fn settle(&mut self, function: Value) {
        if let Value::Function(id) = function {
            let original = self.heap.closures[id as usize].original;
            self.heap.closures[original as usize].settled = true;
        }
    }

    pub(super) fn begin_permanent_run(&mut self, file: FileId) -> Run {
        let standing = self.focus.standing(file, "").unwrap_or(Standing::Live);
        Run(push(&mut self.runs.all, Details { standing, parent: None, is_speculative: false, is_superseded: false }))
    }

    pub(super) fn begin_speculation(&mut self, tried: Value, site: &Site) -> Run {
        let parent = if let Value::Function(id) = tried { Some(self.heap.closures[id as usize].made_in) } else { None };
        let own = self.focus.standing(site.file, &site.symbol).unwrap_or(Standing::Live);
        let standing = parent.map_or(own, |parent| own.max(self.standing(parent)));
        let run =
            Run(push(&mut self.runs.all, Details { standing, parent, is_speculative: true, is_superseded: false }));
        self.runs.tried.insert(tried, run);
        run
    }

    pub(super) fn note_called(&mut self, called: Value) {
        // What a test gives to a function does not show all that the function may do.
        let is_live = |site: Site| self.focus.standing(site.file, &site.symbol) == Some(Standing::Live);
        if self.thorough && self.standing(self.run()) == Standing::Test && self.site_of(called).is_some_and(is_live) {
            return;
        }
        self.settle(called);
        let called = match called {
            Value::Function(id) => Value::Function(self.heap.closures[id as usize].original),
            class => class,
        };
        let current = self.context.run;
        let Some(&tried) = self.runs.tried.get(&called) else { return };
        // A function that its own callbacks call is not called by anything else for that.
        let mut chain = std::iter::successors(Some(current), |run| self.runs.all[run.0 as usize].parent);
        if chain.all(|run| run != tried)
            && self.standing(current) <= self.standing(tried)
            && !self.is_superseded(current)
        {
            self.runs.all[tried.0 as usize].is_superseded = true;
        }
    }

    pub(super) fn enqueue(&mut self, id: u32) {
        let Closure { at, function, .. } = &self.heap.closures[id as usize];
        if let Some(rank) = self.focus.rank(at.file, &function.symbol).filter(|_| !self.focus.is_generated(at.file)) {
            self.runs.queue.push(Reverse((rank, id)));
        }
    }

    fn start(&mut self, file: FileId) {
        self.runs.starts += 1;
        self.load(file);
        if matches!(self.family, Family::Rust | Family::Go) {
            for symbol in self.focus.symbols(file) {
                self.declared(file, symbol);
            }
        }
    }

    fn speculate(&mut self, standings: &[Standing]) {
        let mut later = Vec::new();
        while let Some(Reverse((rank, id))) = self.runs.queue.pop() {
            let Closure { at, id: code, function, settled, made_in, .. } = self.heap.closures[id as usize];
            if settled || self.is_superseded(made_in) {
                continue;
            }
            if self.focus.standing(at.file, &function.symbol).is_some_and(|own| !standings.contains(&own)) {
                later.push(Reverse((rank, id)));
                continue;
            }
            let tries = self.runs.tries.entry((at.file, code)).or_default();
            *tries += 1;
            if *tries <= MAX_TRIES {
                self.try_closure(id);
            }
        }
        self.runs.queue.extend(later);
    }

    fn try_closure(&mut self, id: u32) {
        let function = Value::Function(id);
        let Closure { class, function: code, .. } = self.heap.closures[id as usize];
        self.runs.starts += 1;
        let site = self.site_of(function).expect("a function has a site");
        let receiver = class.filter(|_| code.receiver.is_some()).map(|class| self.specimen(Value::Class(class)));
        // Making the instance may have called it.
        if !self.heap.closures[id as usize].settled {
            let run = self.begin_speculation(function, &site);
            let bound = receiver.map_or(function, |receiver| self.bind_receiver(function, receiver));
            let Value::Function(bound) = bound else { return };
            self.apart(run, site, |machine| {
                // The stack starts in the function itself.
                let top = machine.context.frames.pop();
                machine.run_closure(bound, &Arguments::unknown());
                machine.context.frames.extend(top);
            });
        }
    }
}
