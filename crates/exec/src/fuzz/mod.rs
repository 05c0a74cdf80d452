//! The one way that a plan is run: set up, verify the isolation, call the target, remove everything, leave a receipt.

mod engines;
mod functions;
mod http;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use codeatlas_model::execution::{Failure, Limit, Plan, Receipt, Reproducer, RunOutcome, Stored, Work, digest};
use serde_json::Value;

pub use self::engines::fingerprint;
pub use self::http::HttpInputs;
use crate::Error;
use crate::sandbox::{self, Backend, Clock, Job, Log, Python, Sandbox, Stop};
use crate::state::{RunFolder, State};

/// For the download of the engines, and the probe.
const SET_UP_TIME: Duration = Duration::from_secs(900);

/// A plan that was just found to be current, with what it needs beside itself.
pub struct Execution<'a> {
    pub plan: &'a Plan,
    pub root: &'a Path,
    pub state: &'a State,
    /// A `codeatlas` binary, which holds the probe.
    pub helper: &'a Path,
    /// Those that the plan starts by name.
    pub programs: &'a [&'a str],
    /// It gets what the sandboxes print.
    pub log: Option<File>,
    /// For a plan of the subject `http`.
    pub http: Option<HttpInputs<'a>>,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// What the fuzzing of either subject works with.
struct Run<'a> {
    plan: &'a Plan,
    root: &'a Path,
    backend: &'a dyn Backend,
    folder: &'a RunFolder,
    clock: &'a Clock<'a>,
    log: &'a Arc<Log>,
}

/// What a run has done so far.
struct Record {
    receipt: Receipt,
    /// The sum of the digests of the cases, so that their order does not count.
    cases: u128,
    /// One for each failure: the arguments of a function.
    arguments: Vec<Option<String>>,
}

/// `finish` gets the receipt, and the last output of a run that broke off. Ctrl-C ends the process only after it.
pub fn execute<T>(mut execution: Execution<'_>, finish: impl FnOnce(Receipt, Vec<String>) -> T) -> T {
    let (plan, began) = (execution.plan, Instant::now());
    let mut clock = Clock::new(SET_UP_TIME, execution.is_cancelled);
    let mut record = Record { receipt: Receipt::blocked(None), cases: 0, arguments: Vec::new() };
    let secrets = http::secrets(plan);
    let log = Arc::new(Log::new(execution.log.take(), secrets.iter().flatten().map(|(_, value)| value.as_str())));
    let stop = match secrets {
        Ok(secrets) => run(&execution, &secrets, &mut clock, &log, &mut record).err().unwrap_or(Stop::Finished),
        Err(error) => error.into(),
    };
    let Record { mut receipt, cases, arguments } = record;
    let has_started = receipt.outcome != RunOutcome::Blocked;
    let verdict = if receipt.failures.is_empty() { RunOutcome::Passed } else { RunOutcome::Failed };
    receipt.complete = matches!(stop, Stop::Finished);
    (receipt.outcome, receipt.reason) = match stop {
        Stop::Interrupted => (RunOutcome::Interrupted, None),
        Stop::Finished => (verdict, None),
        Stop::Early(reason) if receipt.calls > 0 => (verdict, Some(reason)),
        Stop::Early(reason) | Stop::Broken(Error(reason)) if has_started => (RunOutcome::Error, Some(reason)),
        Stop::Early(reason) | Stop::Broken(Error(reason)) => (RunOutcome::Blocked, Some(reason)),
    };
    (receipt.cases_digest, receipt.elapsed_ms) = (format!("{cases:032x}"), began.elapsed().as_millis() as u64);
    save_reproducers(&execution, &mut receipt.failures, arguments);
    let has_broken = matches!(receipt.outcome, RunOutcome::Error | RunOutcome::Blocked);
    finish(receipt, if has_broken { log.tail() } else { Vec::new() })
}

/// A replay has its reproducer already. A failure whose reproducer cannot be saved is still reported, with none.
fn save_reproducers(execution: &Execution<'_>, failures: &mut [Failure], arguments: Vec<Option<String>>) {
    let (plan, plan_id) = (execution.plan, Stored::id(execution.plan));
    for (failure, arguments) in failures.iter_mut().zip(arguments) {
        let reproducer = Reproducer {
            plan_id: plan_id.clone(),
            target: plan.target.clone(),
            selection: plan.selection.clone(),
            seed: plan.seed,
            limits: plan.limits.clone(),
            failure: failure.clone(),
            arguments,
        };
        let save = || execution.state.save(&reproducer, plan.limits.get(Limit::Artifact)).ok();
        failure.reproducer_id = plan.selection.reproducer.clone().or_else(save);
    }
}

fn run(
    execution: &Execution<'_>,
    secrets: &BTreeMap<String, String>,
    clock: &mut Clock<'_>,
    log: &Arc<Log>,
    record: &mut Record,
) -> Result<(), Stop> {
    let (plan, folder) = (execution.plan, &execution.state.run_folder()?);
    engines::add_harness(folder)?;
    let engines = |python: &Python| engines::installed(execution.state, python, folder, clock).map(Some);
    let backend = &*sandbox::backend(&plan.isolation, folder, (execution.helper, execution.programs), engines)?;
    let nonce = sandbox::nonce();
    (record.receipt.runtime, record.receipt.nonce) = (Some(backend.runtime()), Some(nonce.clone()));
    record.receipt.capabilities = sandbox::verify(backend, folder, &nonce, (clock, log))?;
    sandbox::require(&record.receipt.capabilities)?;
    record.receipt.outcome = RunOutcome::Error;
    clock.restart(plan.limits.time(Limit::RunTime));
    let run = Run { plan, root: execution.root, backend, folder, clock, log };
    match (&plan.work, &execution.http) {
        (Work::Code(work), _) => functions::fuzz(&run, work, record),
        (Work::Http(work), Some(inputs)) => http::fuzz(&run, work, inputs, secrets, record),
        (Work::Http(_), None) => Err(Error("the plan's document was not given".to_owned()).into()),
    }
}

impl Run<'_> {
    /// Starts one module of the harness, and gives it its settings.
    fn start(&self, name: &'static str, module: &str, settings: &Value) -> Result<Sandbox, Error> {
        let files = self.folder.path().join("files");
        let job = Job::new(name, engines::program(module), (self.root, &files), &self.plan.limits);
        Sandbox::start(self.backend, &job, self.log).inspect(|sandbox| sandbox.send(settings))
    }
}

impl Record {
    /// Counts a call that is about to be made, unless that would pass the limit.
    fn admit(&mut self, plan: &Plan) -> Result<(), Stop> {
        if self.receipt.calls == plan.limits.get(Limit::Calls) {
            return Err(Stop::Early("it reached `max_calls`".to_owned()));
        }
        self.receipt.calls += 1;
        Ok(())
    }

    fn add_case(&mut self, case: &impl serde::Serialize) {
        self.cases = self.cases.wrapping_add(u128::from_str_radix(&digest(case)[..32], 16).unwrap_or_default());
    }

    fn add_failure(&mut self, plan: &Plan, failure: Failure, arguments: Option<String>) -> Result<(), Stop> {
        self.receipt.failures.push(failure);
        self.arguments.push(arguments);
        match self.receipt.failures.len() as u64 >= plan.limits.get(Limit::Failures) {
            true => Err(Stop::Early("it reached `max_failures`".to_owned())),
            false => Ok(()),
        }
    }
}
