//! `fuzz code` and `fuzz http`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::PossibleValue;
use clap::{Arg, ArgMatches, Args, FromArgMatches, Subcommand, value_parser};
use codeatlas::Request;
use codeatlas::fuzz::{FuzzCode, FuzzHttp, FuzzOptions, FuzzReport, Limit, PlanSource, Profile};

use super::values::one_of;
use super::with;
use crate::arguments::Arguments;
use crate::output;

#[derive(Subcommand)]
pub enum Fuzz {
    /// Public Python functions, with Hypothesis
    Code {
        /// Fuzz only this function; repeatable
        #[arg(long, value_name = "PATH#NAME", conflicts_with_all = ["plan", "replay"])]
        symbol: Vec<String>,
        #[command(flatten)]
        options: Options,
    },
    /// An HTTP service, with Schemathesis
    Http {
        /// Call only this operation of the target; repeatable
        #[arg(long, value_name = "METHOD /path", conflicts_with_all = ["plan", "replay"])]
        operation: Vec<String>,
        /// How the service is exercised [default: standard]
        #[arg(long, ignore_case = true, value_parser = one_of(Profile::ALL, profile_value))]
        #[arg(conflicts_with_all = ["plan", "replay"])]
        profile: Option<Profile>,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(Args)]
pub struct Options {
    /// Plan for this target of the configuration [default: the only one]
    #[arg(long, value_name = "ID", conflicts_with_all = ["plan", "replay"])]
    target: Option<String>,
    /// Take this stored plan
    #[arg(long, value_name = "ID", conflicts_with = "replay")]
    plan: Option<String>,
    /// Plan to try this reproducer's failure again
    #[arg(long, value_name = "ID")]
    replay: Option<String>,
    /// Run the plan in a sandbox. Without --plan, only if it needs no review
    #[arg(long)]
    execute: bool,
    /// The same seed gives the same cases [default: one that follows from the source]
    #[arg(long, value_name = "N", conflicts_with_all = ["plan", "replay"])]
    seed: Option<u64>,
    /// Write what the sandboxes print to this file, with secrets masked
    #[arg(long, value_name = "FILE", requires = "execute")]
    log: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitFlags,
}

/// One flag for each limit.
struct LimitFlags(BTreeMap<Limit, u64>);

impl Fuzz {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        if !arguments.language.is_empty() {
            bail!("a target says what is fuzzed; leave out --language");
        }
        match self {
            Fuzz::Code { symbol, options } => {
                run(arguments, with(|own: &mut FuzzCode| (own.options, own.symbols) = (options.read(), symbol.clone())))
            }
            Fuzz::Http { operation, profile, options } => {
                let set = |own: &mut FuzzHttp| {
                    (own.options, own.operations, own.profile) = (options.read(), operation.clone(), *profile)
                };
                run(arguments, with(set))
            }
        }
    }
}

impl Options {
    fn read(&self) -> FuzzOptions {
        let source = (self.target.clone().map(PlanSource::Target))
            .or(self.plan.clone().map(PlanSource::Stored))
            .or(self.replay.clone().map(PlanSource::Replay));
        with(|own: &mut FuzzOptions| {
            (own.source, own.execute, own.seed) = (source.unwrap_or_default(), self.execute, self.seed);
            (own.limits, own.log, own.helper) = (self.limits.0.clone(), self.log.clone(), std::env::current_exe().ok());
        })
    }
}

impl Args for LimitFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(Limit::ALL.iter().map(|limit| {
            let flag = Arg::new(limit.as_str()).long(limit.flag()).value_name("N").value_parser(value_parser!(u64));
            flag.help(limit.about()).help_heading("Limits, which a flag can only lower").conflicts_with("plan")
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        LimitFlags::augment_args(command)
    }
}

impl FromArgMatches for LimitFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<LimitFlags, clap::Error> {
        Ok(LimitFlags(
            Limit::ALL.iter().filter_map(|limit| Some((*limit, *matches.get_one(limit.as_str())?))).collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        LimitFlags::from_arg_matches(matches).map(|given| self.0.extend(given.0))
    }
}

fn profile_value(profile: Profile) -> PossibleValue {
    PossibleValue::new(profile.as_str()).help(profile.about())
}

fn run<R: Request<Output = FuzzReport>>(arguments: &Arguments, request: R) -> Result<bool> {
    output::run_to_end(arguments, request, |report| {
        report.output.iter().for_each(|line| output::note(line));
        report.obstacle()
    })
}
