//! One run: the runner makes the calls, and each outcome goes to the ledger before the next counts.

use std::collections::BTreeMap;
use std::io;

use codeatlas_db::System;
use codeatlas_exec::models::{Attempt, Deadline, Ending, Question, Runner};
use codeatlas_host::Ledger;
use codeatlas_model::ledger::{self, Entry, Failure, Key, Shard, State, Subject};
use codeatlas_model::with;
use codeatlas_report::counted;
use codeatlas_report::text::{Text, plain};
use codeatlas_review::History;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Chosen, ModelOptions};
use crate::error::{Error, ErrorKind};
use crate::ledger::unusable;
use crate::repository::Repository;

/// How much of a reply that did not count the ledger keeps.
const KEPT_CHARACTERS: usize = 1 << 20;

/// What a run spent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RunSummary {
    pub calls: usize,
    /// How many results are new.
    pub recorded: usize,
    pub ending: Ending,
    /// Why work that was tried is not done. A budget that ran out is no such reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
}

pub(crate) struct Session {
    /// It is closed first: dropping the runner lets a Ctrl-C end the process.
    pub ledger: Ledger,
    pub runner: Runner,
    commit: Option<String>,
    pub outcomes: Outcomes,
}

/// What the calls of a run have come to.
#[derive(Default)]
pub(crate) struct Outcomes {
    recorded: usize,
    /// Each unit that was tried in vain, with the last reason.
    pub failed: BTreeMap<String, String>,
}

pub(crate) fn question(task: &str, unit: &str, prompt: String) -> Question {
    with(|own: &mut Question| (own.task, own.unit, own.prompt) = (task.to_owned(), unit.to_owned(), prompt))
}

impl Repository {
    /// A ledger that no other process uses for this work. Read the history only after this.
    pub(crate) fn ledger_for(&self, subject: Subject, shard: Option<Shard>) -> Result<Ledger, Error> {
        let (mut ledger, shard) = (self.create_ledger()?, shard.map(|own| format!("-{own}").replace('/', "of")));
        ledger.take_turn(&format!("{subject}{}", shard.unwrap_or_default())).map_err(unusable)?;
        Ok(ledger)
    }

    pub(crate) fn session(&mut self, ledger: Ledger, options: &ModelOptions) -> Session {
        // A run may well end by a signal. A failure here costs time only.
        let _ = self.save();
        let disk = self.disk.clone();
        let runner =
            Runner::new(options.budget.clone(), options.progress.clone(), Box::new(move || disk.is_cancelled()));
        let commit = codeatlas_host::head_commit(self.root());
        Session { ledger, runner, commit, outcomes: Outcomes::default() }
    }
}

impl Session {
    /// Asks about each key, and first about those that have failed least. `accept` makes the result of a reply.
    pub fn ask_all(
        &mut self,
        (subject, stage): (Subject, &str),
        (chosen, history): (&Chosen, &mut History),
        keys: &[&Key],
        question: impl Fn(usize) -> Question + Sync,
        accept: impl Fn(usize, &str) -> Result<Vec<u8>, String>,
    ) -> Result<(), Error> {
        let mut order: Vec<usize> = (0..keys.len()).collect();
        order.sort_by_cached_key(|&at| history.failures(keys[at]));
        let Session { ledger, runner, commit, outcomes } = self;
        let settle = |job: usize, attempt: Attempt<String>| {
            let outcome = match attempt {
                Attempt::Replied(reply) => accept(order[job], &reply).map_err(|reason| (reason, Some(reply))),
                Attempt::Failed(reason, reply) => Err((reason, reply)),
            };
            let (key, complaint) = (keys[order[job]], outcome.as_ref().err().map(|(reason, _)| reason.clone()));
            let (state, body) =
                outcome.map_or_else(|(reason, reply)| failure(reason, reply.as_deref()), |own| (State::Done, own));
            let entry = Entry { commit: commit.clone(), ..Entry::new(key, chosen.model.as_deref(), state, body) };
            ledger.add(subject, std::slice::from_ref(&entry)).map_err(unusable)?;
            history.add(entry);
            outcomes.add(&key.unit, complaint.as_deref());
            Ok(complaint)
        };
        let ask = |job: usize, complaint: Option<&str>, deadline: &Deadline<'_>| {
            let mut question = question(order[job]);
            question.prompt.extend(complaint.map(|own| format!("\nAn earlier reply was refused, because {own}.\n")));
            chosen.engine.ask(&question, deadline)
        };
        runner.run(stage, keys.len(), ask, settle)
    }

    /// Fails once the run was stopped.
    pub fn require_running(&self) -> Result<(), Error> {
        if self.runner.ending == Ending::Interrupted { Err(stopped()) } else { Ok(()) }
    }

    pub fn finish(self) -> Result<RunSummary, Error> {
        self.require_running()?;
        let Outcomes { recorded, failed } = self.outcomes;
        let open = failed.first_key_value().map(|(unit, reason)| {
            format!("{} gave no result, such as {unit}: {reason}; run again to retry", counted(failed.len(), "unit"))
        });
        let Runner { calls, ending, ref obstacle, .. } = self.runner;
        Ok(RunSummary { calls, recorded, ending, obstacle: obstacle.clone().or(open) })
    }
}

impl Outcomes {
    /// An attempt with no complaint gave a result.
    pub fn add(&mut self, unit: &str, complaint: Option<&str>) {
        if let Some(reason) = complaint {
            self.failed.insert(unit.to_owned(), reason.to_owned());
        } else {
            self.failed.remove(unit);
            self.recorded += 1;
        }
    }
}

pub(crate) fn stopped() -> Error {
    Error::new(ErrorKind::Cancelled, "the run was stopped; the ledger has its results so far")
}

/// The state and the body of an attempt that gave no result.
pub(crate) fn failure(reason: String, reply: Option<&str>) -> (State, Vec<u8>) {
    let reply = reply.map(|own| codeatlas_map::cut(own, KEPT_CHARACTERS));
    (State::Failed, ledger::body(&Failure { reason, reply }))
}

impl RunSummary {
    pub(crate) fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let ending = match self.ending {
            Ending::Duration => "; the time is up, so run again to go on",
            Ending::MaxAttempts => "; the calls are used up, so run again to go on",
            _ => "",
        };
        text.line(plain(&format!("{} gave {}{ending}", counted(self.calls, "call"), counted(self.recorded, "result"))))
    }
}
