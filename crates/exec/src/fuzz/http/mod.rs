//! Fuzzes an HTTP service. The fuzzer, the adapter and the server each have a sandbox without a network, and every
//! request between them passes through the proxy here.

mod adapter;
mod messages;
mod proxy;
mod service;

use std::collections::BTreeMap;

use codeatlas_model::config::fuzz::Header;
use codeatlas_model::execution::{Failure, FailureKind, HttpWork, Limit, OperationRun, Plan, Profile, Work};
use codeatlas_model::with;
use serde::Deserialize;
use serde_json::{Value, json};

use self::adapter::Adapter;
use self::messages::{Mode, Request};
use self::proxy::Proxy;
use self::service::Service;
use super::{Record, Run};
use crate::Error;
use crate::sandbox::{Sandbox, Stop, lock};

/// The position of the planned operation that a method and a path are for, unless they may reach any other.
pub type Guard<'a> = &'a (dyn Fn(&str, &str) -> Option<usize> + Sync);

/// What a plan covers by a digest alone.
pub struct HttpInputs<'a> {
    /// The files of the OpenAPI document.
    pub files: &'a [Value],
    pub headers: &'a [Header],
    pub guard: Guard<'a>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Message {
    Request { id: u64, mode: Mode, request: Request },
    Failure { operation: usize, kind: FailureKind, message: String },
    Unusable { operation: Option<usize>, reason: String },
    Link { name: String, followed: u64 },
    Done,
}

/// The value of each variable that a plan refers to.
pub(super) fn secrets(plan: &Plan) -> Result<BTreeMap<String, String>, Error> {
    let Work::Http(work) = &plan.work else { return Ok(BTreeMap::new()) };
    let value = |name: &String| match std::env::var(name) {
        Ok(value) if !value.trim().is_empty() => Ok((name.clone(), value)),
        _ => Err(Error(format!("the target needs the variable {name}, which is not set"))),
    };
    work.secret_environment.values().chain(work.headers.iter().flat_map(|(_, name)| name)).map(value).collect()
}

pub(super) fn fuzz(
    run: &Run<'_>,
    work: &HttpWork,
    inputs: &HttpInputs<'_>,
    secrets: &BTreeMap<String, String>,
    record: &mut Record,
) -> Result<(), Stop> {
    let (plan, limits) = (run.plan, &run.plan.limits);
    let empty = |operation: &str| with(|own: &mut OperationRun| own.operation = operation.to_owned());
    record.receipt.operations = work.operations.iter().map(|own| empty(&own.operation)).collect();
    for (position, file) in inputs.files.iter().enumerate() {
        run.folder.add(&format!("files/document/{position}.json"), file.to_string(), 0o644)?;
    }
    let mut environment = work.environment.clone();
    environment.extend(work.secret_environment.iter().map(|(name, holder)| (name.clone(), secrets[holder].clone())));
    let header = |own: &Header| {
        let value = own.value_env.as_ref().map(|name| &secrets[name]).or(own.value.as_ref());
        (own.name.clone(), value.map_or("", |own| own.trim()).to_owned())
    };
    let headers: Vec<(String, String)> = inputs.headers.iter().map(header).collect();
    if let Some((name, _)) = headers.iter().find(|own| !messages::is_header(own)) {
        return Err(Error(format!("the header `{name}` has a value that HTTP does not allow")).into());
    }
    let settings = json!({
        "version": plan.engine.version, "seed": plan.seed, "operations": work.operations,
        "is_documented": work.document_digest.is_some(), "is_stateful": plan.selection.profile == Some(Profile::Stateful),
        "max_cases": limits.get(Limit::Cases), "workers": limits.get(Limit::Concurrency),
    });
    // It loads while the server starts, and its first request waits.
    let mut fuzzer = run.start("fuzzer", "operations", &settings)?;
    let mut service = Service::start(run, work, &environment)?;
    let mut adapter = work.request_adapter.as_ref().map(|own| Adapter::start(run, own, &environment)).transpose()?;
    let proxy = Proxy::new(run, work, inputs.guard, headers, (&service, adapter.as_ref()), record);
    let stop = proxy.greet().err().unwrap_or_else(|| {
        std::thread::scope(|scope| {
            // Each makes one request at a time, so their number is the concurrency.
            for _ in 0..limits.get(Limit::Concurrency) {
                scope.spawn(|| run.clock.stop(serve(run, &proxy, &fuzzer).err().unwrap_or(Stop::Finished)));
            }
        });
        run.clock.stop(Stop::Finished)
    });
    drop(proxy);
    [fuzzer.remove(), adapter.as_mut().map_or(Ok(()), Adapter::remove), service.remove()]
        .into_iter()
        .collect::<Result<(), _>>()?;
    let is_judged = matches!(stop, Stop::Finished | Stop::Early(_)) && record.receipt.calls > 0;
    if is_judged && plan.selection.profile != Some(Profile::Stateful) {
        let failures = missing_coverage(work, &record.receipt.operations).into_iter();
        let failures = failures.filter(|own| work.sought.as_ref().is_none_or(|sought| *sought == own.signature()));
        failures.for_each(|failure| drop(record.add_failure(plan, failure, None)));
    }
    match (stop, record.receipt.operations.iter().find_map(|own| Some((&own.operation, own.error.as_ref()?)))) {
        (Stop::Finished, Some((operation, error))) => Err(Stop::Early(format!("{operation} lacks cases: {error}"))),
        (Stop::Finished, None) if record.receipt.calls == 0 => Err(Stop::Early("no request could be made".to_owned())),
        (stop, _) => Err(stop),
    }
}

fn serve(run: &Run<'_>, proxy: &Proxy<'_>, fuzzer: &Sandbox) -> Result<(), Stop> {
    loop {
        let message = fuzzer.next(run.clock)?;
        let record = || lock(&proxy.record);
        match message {
            Message::Request { id, mode, request } => {
                record().add_case(&request);
                fuzzer.send(&json!({ "id": id, "response": proxy.fuzzed(request, mode)? }));
            }
            Message::Failure { operation, kind, message } => proxy.fail(operation, kind, message)?,
            Message::Unusable { operation, reason } => {
                match operation.filter(|&at| at < record().receipt.operations.len()) {
                    Some(at) => record().receipt.operations[at].error = Some(reason),
                    None => return Err(Error(reason).into()),
                }
            }
            Message::Link { name, followed } => *record().receipt.links.entry(name).or_default() += followed,
            Message::Done => return Ok(()),
        }
    }
}

fn missing_coverage(work: &HttpWork, runs: &[OperationRun]) -> Vec<Failure> {
    let has_no_success: fn(&OperationRun) -> bool = |own| own.positive_successes == 0;
    let budgets = [
        (work.positive_coverage.max_operations_without_success, has_no_success, "No valid request succeeded"),
        (
            work.positive_coverage.max_authentication_rejection_only_operations,
            OperationRun::is_authentication_only,
            "Every valid request was refused for its credentials",
        ),
    ];
    let mut failures = Vec::new();
    for (most, is_short, what) in budgets {
        let short: Vec<_> =
            work.operations.iter().zip(runs).filter(|(own, run)| !own.expected_non_success && is_short(run)).collect();
        let Some(most) = most.filter(|most| short.len() as u64 > *most) else { continue };
        let message = format!("{what}, and `positive_coverage` allows that for {most}");
        failures.extend(short.iter().map(|(own, _)| {
            Failure::new(FailureKind::PositiveCoverage, &own.operation, message.clone(), (&own.path, own.line))
        }));
    }
    failures
}
