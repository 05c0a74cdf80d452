//! Stores plans, decides whether one may run, and stores its receipt.

use std::fs::File;

use codeatlas_exec::fuzz::{Execution, HttpInputs, execute};
use codeatlas_exec::state::State;
use codeatlas_model::execution::*;

use super::planning::{Planned, Wish, wrong};
use super::{FuzzOptions, FuzzReport, PlanSource, Subject};
use crate::error::{Error, ErrorKind};
use crate::repository::Repository;

impl Repository {
    pub(super) fn fuzz(
        &mut self,
        subject: Subject,
        options: &FuzzOptions,
        selection: Selection,
    ) -> Result<FuzzReport, Error> {
        if !self.disk.overlay().is_empty() {
            return Err(wrong("a run sees the files on the disk, so no plan is made of unsaved edits or a revision"));
        }
        let folder = codeatlas_host::machine::state_folder(options.state.clone(), self.root());
        let state = State::new(folder.map_err(|cause| Error::new(ErrorKind::Configuration, cause))?);
        let is_narrowed = options.seed.is_some() || selection != Selection::default();
        let mut wish = Wish {
            subject,
            target: None,
            selection,
            seed: options.seed,
            limits: Limits(options.limits.clone()),
            reproducer: None,
        };
        match &options.source {
            PlanSource::Stored(_) | PlanSource::Replay(_) if is_narrowed => {
                return Err(wrong("a plan and a reproducer fix their own seed, profile, functions and operations"));
            }
            PlanSource::Stored(_) if !options.limits.is_empty() => {
                return Err(wrong("a plan fixes its limits; make a new one"));
            }
            PlanSource::Stored(id) => {
                return self.fuzz_stored(subject, &state, &id.trim().to_ascii_lowercase(), options);
            }
            PlanSource::Replay(id) => {
                let own = reproducer(&state, id, subject)?;
                let selection = Selection { reproducer: Some(id.trim().to_ascii_lowercase()), ..own.selection.clone() };
                wish = Wish {
                    target: Some(own.target.clone()),
                    selection,
                    seed: Some(own.seed),
                    reproducer: Some(own),
                    ..wish
                };
            }
            PlanSource::Target(id) => wish.target = Some(id.clone()),
            PlanSource::OnlyTarget => {}
        }
        wish.selection.profile =
            (subject == Subject::Http).then(|| wish.selection.profile.unwrap_or(Profile::Standard));
        let planned = self.plan(&wish)?;
        let id = state.save(&planned.plan, planned.plan.limits.get(Limit::Artifact)).map_err(unwritable)?;
        let mut report = FuzzReport::new(&id, &state.path::<Plan>(&id), planned.plan.clone());
        match &planned.plan.review_reasons[..] {
            _ if !options.execute => {}
            reasons @ [_, ..] if planned.plan.block_reasons.is_empty() => {
                let reason = format!(
                    "it needs a review, since {}; then run it with --plan {id} --execute",
                    reasons.join(", and ")
                );
                keep(&state, &mut report, Receipt::blocked(Some(reason)))?;
            }
            _ => self.execute(&state, &planned, options, &mut report)?,
        }
        Ok(report)
    }

    /// It runs only if the repository still gives exactly that plan.
    fn fuzz_stored(
        &mut self,
        subject: Subject,
        state: &State,
        id: &str,
        options: &FuzzOptions,
    ) -> Result<FuzzReport, Error> {
        let plan: Plan = state.load(id).map_err(wrong)?;
        if matches!(plan.work, Work::Code(_)) != (subject == Subject::Code) {
            return Err(wrong("that plan is of the other subject"));
        }
        let mut report = FuzzReport::new(id, &state.path::<Plan>(id), plan.clone());
        if !options.execute {
            return Ok(report);
        }
        let wish = Wish {
            subject,
            target: Some(plan.target.clone()),
            selection: plan.selection.clone(),
            seed: Some(plan.seed),
            limits: plan.limits.clone(),
            reproducer: plan.selection.reproducer.as_ref().map(|own| reproducer(state, own, subject)).transpose()?,
        };
        let change = match self.plan(&wish) {
            Ok(planned) if planned.plan == plan => {
                return self.execute(state, &planned, options, &mut report).map(|()| report);
            }
            Ok(planned) => {
                let (old, new) = (Stored::json(&plan), Stored::json(&planned.plan));
                let changed = old.as_object().into_iter().flatten().filter(|(key, value)| new[key] != **value);
                format!(
                    "it would now differ in {}",
                    changed.map(|(key, _)| format!("`{key}`")).collect::<Vec<_>>().join(", ")
                )
            }
            Err(error) if matches!(error.kind(), ErrorKind::Request | ErrorKind::Configuration) => error.to_string(),
            Err(error) => return Err(error),
        };
        keep(state, &mut report, Receipt::blocked(Some(format!("the plan is stale, so make a new one: {change}"))))?;
        Ok(report)
    }

    fn execute(
        &self,
        state: &State,
        planned: &Planned,
        options: &FuzzOptions,
        report: &mut FuzzReport,
    ) -> Result<(), Error> {
        if let Some(reason) = report.obstacle() {
            return keep(state, report, Receipt::blocked(Some(reason)));
        }
        let log = options.log.as_ref().map(|file| File::create(file).map_err(|cause| Error::io("write", file, cause)));
        let guard = |method: &str, path: &str| planned.http.as_ref()?.0.guard.operation(method, path);
        let execution = Execution {
            plan: &planned.plan,
            root: self.root(),
            state,
            helper: options.helper.as_deref().unwrap_or("codeatlas".as_ref()),
            programs: &Vec::from_iter(planned.commands.iter().map(|own| own.command.as_str())),
            log: log.transpose()?,
            http: planned.http.as_ref().map(|(scope, headers)| HttpInputs {
                files: &scope.files,
                headers,
                guard: &guard,
            }),
            is_cancelled: &{
                let disk = self.disk.clone();
                move || codeatlas_db::System::is_cancelled(&*disk)
            },
        };
        execute(execution, |receipt, output| {
            let is_interrupted = receipt.outcome == RunOutcome::Interrupted;
            report.output = output;
            keep(state, report, receipt)?;
            if is_interrupted { Err(Error::new(ErrorKind::Cancelled, "the run was cancelled")) } else { Ok(()) }
        })
    }
}

fn reproducer(state: &State, id: &str, subject: Subject) -> Result<Reproducer, Error> {
    let own: Reproducer = state.load(id).map_err(wrong)?;
    if own.arguments.is_some() == (subject == Subject::Code) {
        Ok(own)
    } else {
        Err(wrong("that reproducer is of the other subject"))
    }
}

/// What a run did is kept whatever its size.
fn keep(state: &State, report: &mut FuzzReport, receipt: Receipt) -> Result<(), Error> {
    let stored = PlanReceipt { plan_id: report.plan_id.clone(), receipt };
    report.receipt_id = Some(state.save(&stored, u64::MAX).map_err(unwritable)?);
    report.receipt = Some(stored.receipt);
    Ok(())
}

fn unwritable(cause: codeatlas_exec::Error) -> Error {
    Error::new(ErrorKind::Io, cause)
}
