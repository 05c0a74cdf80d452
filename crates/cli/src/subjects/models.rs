//! The options of every command that asks a model.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValue;
use codeatlas::models::{Budget, EngineKind, ModelOptions};

use super::values::{one_of, positive, time, words};
use crate::arguments::Arguments;
use crate::progress::meter;

#[derive(Args)]
#[command(next_help_heading = "Engine and budget")]
pub struct Models {
    /// How the model is reached [default: as configured]
    #[arg(long, visible_alias = "agent", ignore_case = true, value_parser = one_of(EngineKind::ALL, engine_value))]
    engine: Option<EngineKind>,
    /// A program with its arguments. It gets the prompt on stdin, and runs without a shell
    #[arg(long, visible_alias = "llm-command", value_name = "COMMAND")]
    engine_command: Option<String>,
    /// Ask this model. The results of others do not count
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Make this many calls at once
    #[arg(long, short, visible_alias = "parallel", value_name = "N", default_value_t = 1, value_parser = positive())]
    jobs: usize,
    /// Start no call after this time, such as 90s, 20m or 8h
    #[arg(long, value_name = "TIME", value_parser = time)]
    duration: Option<Duration>,
    /// Make at most this many calls, or proposals
    #[arg(long, value_name = "N", value_parser = positive())]
    max_attempts: Option<usize>,
    /// Try a unit this many more times
    #[arg(long, value_name = "N", default_value_t = Budget::default().retries)]
    retries: u32,
    /// Give up a call after this time [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = time)]
    timeout: Option<Duration>,
}

impl Models {
    pub fn read(&self, arguments: &Arguments) -> Result<ModelOptions> {
        let mut options = ModelOptions::default();
        (options.kind, options.model, options.progress) = (self.engine, self.model.clone(), meter(arguments));
        options.command = self.engine_command.as_deref().map(words).transpose()?.unwrap_or_default();
        let budget = &mut options.budget;
        (budget.jobs, budget.duration, budget.max_attempts) = (self.jobs, self.duration, self.max_attempts);
        (budget.retries, budget.timeout) = (self.retries, self.timeout.unwrap_or(budget.timeout));
        Ok(options)
    }
}

fn engine_value(kind: EngineKind) -> PossibleValue {
    PossibleValue::new(kind.as_str()).help(kind.about()).aliases((kind == EngineKind::Command).then_some("shell"))
}
