//! The `codeatlas` command.

// @codeatlas-purpose v1
// module: crates.cli.src.main
// language: rs
// cohort: interfaces
// super_cohort: codeatlas
// authority: reviewed
// source_basis: author
// purpose: Turns a command line into a request of the library, and its report into output and an exit status.
// effects: console, filesystem, environment, process, time, global_state, unchecked
// constraint: The status is 0 if nothing gates, 1 if something does, and 2 if the job could not be done.
// constraint: Commands and flags keep working in every later release.
// risk: high
// @codeatlas-end

mod arguments;
mod editor;
mod formats;
mod manual;
mod mcp;
mod output;
mod progress;
mod reference;
mod subjects;
mod tips;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use codeatlas::internal::plain;
use codeatlas::{BaselineFindings, CleanIndex, InitCode, StatusIndex};

use crate::arguments::{
    Apply, Arguments, Baseline, Check, Clean, Command, Diff, Docs, Find, Init, Inspect, Next, Record, Revert, Run,
    Scan, Serve, Status, Test, Trace, Usage, Watch,
};
use crate::output::run;
use crate::subjects::{api, architecture, audit, code, http, map, postgres, purpose, testing, with};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if let Some(status) = codeatlas_probe::main() {
        return status;
    }
    // SAFETY: No other thread runs yet, and nothing else in this program touches tree-sitter.
    unsafe { codeatlas::internal::use_arena() };
    match dispatch(&Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            let red = anstyle::AnsiColor::Red.on_default().bold();
            anstream::eprintln!("{red}error{red:#}: {}", plain(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}

/// Returns whether nothing gates.
fn dispatch(arguments: &Arguments) -> Result<bool> {
    match &arguments.command {
        Command::Check { subject, options, .. } => {
            let options = options.read(arguments)?;
            match subject {
                None => run(arguments, with(|check: &mut codeatlas::Check| check.options = options)),
                Some(Check::Code) => code::check(arguments, options),
                Some(Check::Tests) => testing::check(arguments, options),
                Some(Check::Http) => http::check(arguments, options),
                Some(Check::Postgres) => postgres::check(arguments, options),
                Some(Check::Architecture(check)) => check.run(arguments, options),
                Some(Check::Audit(scope)) => scope.check(arguments, options),
                Some(Check::Purpose) => purpose::check(arguments, options),
            }
        }
        Command::Scan(Scan::Code(scan)) => scan.run(arguments),
        Command::Scan(Scan::Tests) => testing::scan(arguments),
        Command::Scan(Scan::Http(scan)) => scan.run(arguments),
        Command::Scan(Scan::Postgres) => postgres::scan(arguments),
        Command::Scan(Scan::Architecture(scan)) => scan.run(arguments),
        Command::Scan(Scan::Outline(scan)) => scan.run(arguments),
        Command::Scan(Scan::Index(scan)) => scan.run(arguments),
        Command::Scan(Scan::Audit(scope)) => scope.scan(arguments),
        Command::Scan(Scan::Purpose(scan)) => scan.run(arguments),
        Command::Scan(Scan::Hooks(scan)) => scan.run(arguments),
        Command::Usage(Usage::Code(usage)) => usage.run(arguments),
        Command::Usage(Usage::Tests(usage)) => usage.run(arguments),
        Command::Usage(Usage::Http(usage)) => usage.run(arguments),
        Command::Usage(Usage::Postgres) => postgres::usage(arguments),
        Command::Baseline(Baseline::Code) => api::baseline(arguments),
        Command::Baseline(Baseline::Http) => http::baseline(arguments),
        Command::Baseline(Baseline::Postgres(server)) => server.baseline(arguments),
        Command::Baseline(Baseline::Architecture(baseline)) => baseline.run(arguments),
        Command::Baseline(Baseline::Findings) => {
            run(arguments, with(|baseline: &mut BaselineFindings| baseline.languages = arguments.language.clone()))
        }
        Command::Diff(Diff::Code(diff)) => diff.run(arguments),
        Command::Diff(Diff::Http(diff)) => diff.run(arguments),
        Command::Diff(Diff::Postgres(diff)) => diff.run(arguments),
        Command::Diff(Diff::Architecture(diff)) => diff.run(arguments),
        Command::Inspect(Inspect::Http(inspect)) => inspect.run(arguments),
        Command::Inspect(Inspect::Postgres(inspect)) => inspect.run(arguments),
        Command::Inspect(Inspect::Architecture(inspect)) => inspect.run(arguments),
        Command::Inspect(Inspect::Code(inspect)) => inspect.run(arguments),
        Command::Inspect(Inspect::Outline(inspect)) => inspect.run(arguments),
        Command::Find(Find::Code(find)) => find.run(arguments),
        Command::Trace(Trace::Code(trace)) => trace.run(arguments),
        Command::Lexicon(lexicon) => lexicon.run(arguments),
        Command::Test(Test::Postgres(server)) => server.test(arguments),
        Command::Test(Test::Proposal(test)) => test.run(arguments),
        Command::Apply(Apply::Proposal(named)) => named.apply(arguments),
        Command::Revert(Revert::Proposal(named)) => named.revert(arguments),
        Command::Fuzz(fuzz) => fuzz.run(arguments),
        Command::Run(Run::Outline(run)) => run.run(arguments),
        Command::Run(Run::Audit(run)) => run.run(arguments),
        Command::Run(Run::Purpose(run)) => run.run(arguments),
        Command::Run(Run::Proposal(run)) => run.run(arguments),
        Command::Next(Next::Audit(next)) => next.run(arguments),
        Command::Record(Record::Audit(record)) => record.run(arguments),
        Command::Docs(Docs::Audit(docs)) => docs.run(arguments),
        Command::Docs(Docs::Purpose(docs)) => docs.run(arguments),
        Command::Docs(Docs::Proposal(docs)) => docs.run(arguments),
        Command::Docs(Docs::Code(docs)) => docs.run(arguments),
        Command::Docs(Docs::Http(docs)) => docs.run(arguments),
        Command::Docs(Docs::Postgres(docs)) => docs.run(arguments),
        Command::Docs(Docs::Map(docs)) => docs.run(arguments),
        Command::Init(Init::Code(given)) => run(arguments, with(|init: &mut InitCode| init.write = given.write)),
        Command::Init(Init::Http(given)) => http::init(arguments, given.write),
        Command::Init(Init::Postgres(given)) => postgres::init(arguments, given.write),
        Command::Init(Init::Architecture(given)) => architecture::init(arguments, given.write),
        Command::Init(Init::Map(given)) => map::init(arguments, given.write),
        Command::Init(Init::Outline(init)) => init.run(arguments),
        Command::Init(Init::Audit(given)) => audit::init(arguments, given.write),
        Command::Init(Init::Purpose(init)) => init.run(arguments),
        Command::Watch { subject: Watch::Code(check), options } => options.code(arguments, check),
        Command::Watch { subject: Watch::Map, options } => options.map(arguments),
        Command::Serve(Serve::Mcp) => mcp::serve(arguments),
        Command::Clean(Clean::Map) => map::clean(arguments),
        Command::Doctor => run(arguments, codeatlas::Doctor::default()),
        Command::Completions { shell } => manual::completions(arguments, *shell),
        Command::Man => manual::pages(arguments),
        Command::Status(Status::Index) => run(arguments, StatusIndex::default()),
        Command::Status(Status::Audit(status)) => status.run(arguments),
        Command::Clean(Clean::Index { all }) => run(arguments, with(|clean: &mut CleanIndex| clean.all = *all)),
    }
}
