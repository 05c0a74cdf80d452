//! Where candidates come from: a model, or the rewrites of the engine `utility`.

use std::collections::HashSet;
use std::path::Path;

use codeatlas_db::editing::{encode_like, python_rewrites};
use codeatlas_model::ledger::{Key, Subject, digest};
use codeatlas_model::{Language, sha256};
use codeatlas_review::History;
use codeatlas_review::proposal::{Decision, Dimension, Proposal, prompts};
use codeatlas_review::purpose::Goal;

use super::gate::Candidate;
use super::wrong;
use crate::error::Error;
use crate::models::{Chosen, EngineKind, ModelOptions, Question, Session, question};
use crate::repository::Repository;

/// A model in one role, asked one question at a time.
pub(super) struct Adviser {
    chosen: Chosen,
    /// A command whose model has no name may be another one in the next run.
    command: String,
    history: History,
    session: Session,
}

pub(super) enum Proposer {
    /// With the digests of the versions that it has given in this run.
    Utility(HashSet<String>),
    /// With its tasks by id, which take turns.
    Model(Box<Adviser>, Vec<(String, String)>),
}

impl Adviser {
    /// The budget of a run counts its proposals, so only the settings of single calls apply here.
    pub fn new(repository: &mut Repository, options: &ModelOptions, folder: Option<&Path>) -> Result<Adviser, Error> {
        let mut options = options.clone();
        (options.progress, options.budget.duration, options.budget.max_attempts) = (None, None, None);
        let (chosen, ledger) = (repository.choose_engine_in(&options, folder)?, repository.create_ledger()?);
        let history = repository.history(Subject::Reply, chosen.model.clone())?;
        Ok(Adviser {
            chosen,
            command: digest(&options.command),
            history,
            session: repository.session(ledger, &options),
        })
    }

    /// The reply, or why there is none. One that the ledger has for the same `attempt` is not paid for again.
    pub fn ask(
        &mut self,
        question: Question,
        attempt: usize,
        check: impl Fn(&str) -> Result<(), String>,
    ) -> Result<Result<String, String>, Error> {
        let (unit, content) = (format!("{}:{}", question.task, question.unit), digest([&question.prompt]));
        let key = Key { unit, content, context: attempt.to_string(), prompt: self.command.clone() };
        let keys = Vec::from_iter(self.history.result(&key).is_none().then_some(&key));
        let accept = |_, reply: &str| check(reply).map(|()| reply.into());
        self.session.ask_all(
            (Subject::Reply, ""),
            (&self.chosen, &mut self.history),
            &keys,
            |_| question.clone(),
            accept,
        )?;
        self.session.require_running()?;
        let failure = || {
            self.session
                .runner
                .obstacle
                .clone()
                .or(self.session.outcomes.failed.get(&key.unit).cloned())
                .unwrap_or_default()
        };
        Ok(self.history.result(&key).map(|own| String::from_utf8_lossy(&own.body).into_owned()).ok_or_else(failure))
    }

    /// `earlier` are the proposals for this same text. It gives nothing if the engine cannot be used.
    fn propose(
        &mut self,
        blank: Candidate,
        (id, task): &(String, String),
        goals: &[Goal],
        earlier: &[&Proposal],
    ) -> Result<Option<Candidate>, Error> {
        let text = codeatlas_db::decode(Some(blank.language), &blank.before).into_owned();
        let prompt = prompts::proposal((&blank.target, &text), task, goals, earlier);
        let mut asked = question("proposal.propose", &blank.target, prompt);
        asked.before = Some(text.clone());
        let check = |reply: &str| if reply.trim().is_empty() { Err("the reply is empty".to_owned()) } else { Ok(()) };
        let after = self.ask(asked, earlier.len(), check)?.and_then(|reply| {
            let after = encode_like(blank.language, &blank.before, &prompts::file_in(&reply, &text));
            after.ok_or("the file's encoding lacks a character of the reply".to_owned())
        });
        let blank = Candidate { prompt: Some(id.clone()), ..blank };
        Ok(match after {
            Ok(after) => Some(Candidate { after, ..blank }),
            Err(_) if self.session.runner.obstacle.is_some() => None,
            Err(why) => {
                Some(Candidate { fault: Some((Dimension::Engine, format!("The engine gave no file: {why}"))), ..blank })
            }
        })
    }
}

impl Proposer {
    /// Each of `prompts` is the id of a task, or its text. A command runs in `folder`, if there is one.
    pub fn new(
        repository: &mut Repository,
        options: &ModelOptions,
        prompts: &[String],
        folder: Option<&Path>,
    ) -> Result<Proposer, Error> {
        let config = repository.current_config()?;
        let usual = config
            .engine
            .kind
            .or((config.engine.command.is_empty() && folder.is_some()).then_some(EngineKind::Utility));
        if (if options.names_engine() { options.kind } else { usual }) == Some(EngineKind::Utility)
            && options.command.is_empty()
        {
            return Ok(Proposer::Utility(HashSet::new()));
        }
        let mut known: Vec<(String, String)> = config.proposal.prompts.into_iter().collect();
        if known.is_empty() {
            known.extend(prompts::TASKS.map(|(id, text)| (id.to_owned(), text.to_owned())));
        }
        let chosen = |typed: &String| match known.iter().find(|(id, _)| id.eq_ignore_ascii_case(typed.trim())) {
            Some(task) => Ok(task.clone()),
            None if typed.trim().contains(' ') => Ok((format!("custom-{:.6}", digest([typed])), typed.clone())),
            None => Err(wrong(format!(
                "there is no prompt `{typed}`{}",
                crate::config::nearest(typed, known.iter().map(|own| own.0.as_str()))
            ))),
        };
        let tasks =
            if prompts.is_empty() { known.clone() } else { prompts.iter().map(chosen).collect::<Result<_, _>>()? };
        Ok(Proposer::Model(Box::new(Adviser::new(repository, options, folder)?), tasks))
    }

    pub fn name(&self) -> String {
        match self {
            Proposer::Utility(_) => EngineKind::Utility.to_string(),
            Proposer::Model(adviser, _) => {
                adviser.chosen.model.clone().unwrap_or_else(|| EngineKind::Command.to_string())
            }
        }
    }

    /// Why no further call can succeed.
    pub fn obstacle(&self) -> Option<String> {
        if let Proposer::Model(adviser, _) = self { adviser.session.runner.obstacle.clone() } else { None }
    }

    /// `earlier` are all proposals for the target. It gives nothing if it has nothing new, or cannot be used.
    pub fn propose(
        &mut self,
        pool: &rayon::ThreadPool,
        blank: Candidate,
        goals: &[Goal],
        earlier: &[&Proposal],
    ) -> Result<Option<Candidate>, Error> {
        let digest = sha256(&blank.before);
        let on_this: Vec<&Proposal> = earlier.iter().copied().filter(|own| own.before == digest).collect();
        match self {
            Proposer::Utility(_) if blank.language != Language::Python => Ok(None),
            Proposer::Utility(given) => Ok(pool.install(|| next_rewrite(blank, &on_this, given))),
            Proposer::Model(adviser, tasks) => {
                adviser.propose(blank, &tasks[earlier.len() % tasks.len()], goals, &on_this)
            }
        }
    }
}

/// `earlier` are the proposals for this same text, and `given` the digests of the versions that this run has had.
fn next_rewrite(blank: Candidate, earlier: &[&Proposal], given: &mut HashSet<String>) -> Option<Candidate> {
    let text = codeatlas_db::decode(Some(blank.language), &blank.before).into_owned();
    let ranked = python_rewrites(&text).into_iter().filter_map(|rewrite| {
        let after = encode_like(blank.language, &blank.before, &rewrite.apply(&text))?;
        let digest = sha256(&after);
        let same: Vec<_> = earlier.iter().filter(|own| own.after == digest).collect();
        let is_waiting = same.iter().any(|own| own.decision != Decision::Reject && !own.piranha);
        (!is_waiting && !given.contains(&digest)).then_some((same.len(), digest, rewrite.rule, after))
    });
    // What was rejected in an earlier run may pass other gates, and comes last.
    let (_, digest, rule, after) = ranked.min_by_key(|own| own.0)?;
    given.insert(digest);
    Some(Candidate { after, prompt: Some(rule.to_owned()), ..blank })
}
