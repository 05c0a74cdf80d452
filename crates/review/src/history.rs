//! What the ledger says of one subject.

use std::io;

use codeatlas_model::ledger::{Entry, Failure, Key, State};
use codeatlas_model::spelled;
use codeatlas_report::counted;
use codeatlas_report::text::{DIM, Text, plain};
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;

/// How many open units text output names.
const SHOWN: usize = 10;

#[derive(Default)]
pub struct History {
    /// The oldest first.
    by_unit: FxHashMap<String, Vec<Entry>>,
    /// The units that have had a result, without the numbers of their parts.
    known: FxHashSet<String>,
    /// Only its results count. With none, those of any model do.
    pub model: Option<String>,
}

/// How much of some work is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Coverage {
    pub total: usize,
    /// These have a result for the code as it is now.
    pub done: usize,
    /// These have one for other code, another prompt or another model.
    pub stale: usize,
}

/// A unit whose last attempt gave no result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OpenUnit {
    pub unit: String,
    /// On this version of it.
    pub attempts: usize,
    pub reason: String,
}

spelled! {
    /// Whether a unit has a result.
    UnitState {
        Open = "open",
        Stale = "stale",
        Done = "done",
    }
}

impl History {
    pub fn add(&mut self, entry: Entry) {
        if entry.state == State::Done {
            self.known.insert(whole(&entry.key.unit).to_owned());
        }
        self.by_unit.entry(entry.key.unit.clone()).or_default().push(entry);
    }

    /// The latest first.
    pub fn of(&self, unit: &str, state: State) -> impl Iterator<Item = &Entry> {
        self.by_unit.get(unit).into_iter().flatten().rev().filter(move |entry| entry.state == state)
    }

    pub fn result(&self, key: &Key) -> Option<&Entry> {
        self.matching(key, State::Done).next()
    }

    pub fn state(&self, key: &Key) -> UnitState {
        match self.result(key) {
            Some(_) => UnitState::Done,
            None if self.known.contains(whole(&key.unit)) => UnitState::Stale,
            None => UnitState::Open,
        }
    }

    pub fn failure(&self, key: &Key) -> Option<OpenUnit> {
        let last = self.matching(key, State::Failed).next().filter(|_| self.result(key).is_none())?;
        let reason = last.json::<Failure>().unwrap_or_default().reason;
        Some(OpenUnit { unit: key.unit.clone(), attempts: self.failures(key), reason })
    }

    pub fn failures(&self, key: &Key) -> usize {
        self.matching(key, State::Failed).count()
    }

    pub fn coverage<'a>(&self, keys: impl IntoIterator<Item = &'a Key>) -> Coverage {
        let mut coverage = Coverage::default();
        for state in keys.into_iter().map(|key| self.state(key)) {
            coverage.total += 1;
            coverage.done += usize::from(state == UnitState::Done);
            coverage.stale += usize::from(state == UnitState::Stale);
        }
        coverage
    }

    fn matching(&self, key: &Key, state: State) -> impl Iterator<Item = &Entry> {
        let counts = |entry: &Entry| self.model.as_ref().is_none_or(|model| *model == entry.model);
        self.of(&key.unit, state).filter(move |entry| entry.key == *key && counts(entry))
    }
}

impl OpenUnit {
    #[doc(hidden)]
    pub fn write_text(all: &[OpenUnit], text: &mut Text<'_>) -> io::Result<()> {
        for OpenUnit { unit, attempts, reason, .. } in all.iter().take(SHOWN) {
            text.line(plain(&format!("{unit} is open after {}: {reason}", counted(*attempts, "attempt"))))?;
        }
        match all.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => text.line(format_args!("{DIM}and {more} more; --format json lists all{DIM:#}")),
        }
    }
}

impl std::fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} of {} done", self.done, self.total)?;
        if self.stale > 0 { write!(formatter, ", {} stale", self.stale) } else { Ok(()) }
    }
}

/// The part 2 of a file is `path#2`.
fn whole(unit: &str) -> &str {
    unit.rsplit_once('#').filter(|(_, part)| part.parse::<u32>().is_ok()).map_or(unit, |(whole, _)| whole)
}
