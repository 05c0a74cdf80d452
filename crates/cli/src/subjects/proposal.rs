//! The subject `proposal`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};
use codeatlas::models::{EngineKind, ModelOptions};
use codeatlas::proposal::{
    ApplyProposal, DocsProposal, GateOptions, Piranha, RevertProposal, RunProposal, TestProposal,
};
use codeatlas::purpose::{Goal, GoalDirection, Risk};

use super::docs::publish;
use super::models::Models;
use super::purpose::Filter;
use super::values::{one_of, positive, read_input, time, words};
use super::with;
use crate::arguments::Arguments;
use crate::output::{run, run_to_end};

#[derive(Args)]
pub struct Test {
    /// A source file, relative to the root
    target: String,
    /// The file that holds its new version; - is stdin
    #[arg(long, value_name = "FILE")]
    after: PathBuf,
    #[command(flatten)]
    gate: Gate,
}

#[derive(Args)]
pub struct Named {
    /// The id of a proposal, or its last six digits
    id: String,
}

#[derive(Args)]
pub struct Run {
    /// A file, or a folder whose files with a contract are the portfolio [default: the root]
    target: Option<String>,
    /// What the engine is asked to do: the id of a prompt, or a sentence; repeatable [default: all, in turn]
    #[arg(long, value_name = "ID")]
    prompt: Vec<String>,
    /// For one file, go on after the first merge
    #[arg(long)]
    no_stop_on_merge: bool,
    /// The folder of the morning brief [default: a new one beside the proposals]
    #[arg(long, alias = "output", value_name = "DIR")]
    reports: Option<PathBuf>,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    models: Models,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    lab: Lab,
}

#[derive(Args)]
pub struct Docs {
    #[command(flatten)]
    goals: Goals,
    /// Also write the four parts as files in this folder
    #[arg(long, alias = "output", value_name = "DIR")]
    reports: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Gate")]
struct Gate {
    /// A line for sh, run at the top of the scratch copy [default: the language's compiler]
    #[arg(long, value_name = "COMMAND")]
    compile_command: Option<String>,
    /// A line for sh, in which {tests} stands for the test files that the change can break
    #[arg(long, value_name = "COMMAND")]
    test_command: Option<String>,
    /// A line for sh that prints lines such as "METRIC: latency_ms 12.5"
    #[arg(long, value_name = "COMMAND")]
    benchmark_command: Option<String>,
    /// Run the benchmark this often on each version
    #[arg(long, value_name = "N", default_value_t = GateOptions::default().benchmark_runs)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(5..=1000))]
    benchmark_runs: usize,
    #[command(flatten)]
    goals: Goals,
    /// Give up a command after this time [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = time)]
    command_timeout: Option<Duration>,
    /// Run the commands in verified sandboxes
    #[arg(long)]
    isolate: bool,
    /// A riskier change needs a review, and a riskier file is no part of a portfolio [default: medium]
    #[arg(long, value_name = "RISK", ignore_case = true, value_parser = one_of(Risk::ALL, Risk::as_str))]
    max_risk: Option<Risk>,
    /// Whether a merge waits for `apply proposal`, or is applied
    #[arg(long, value_name = "MODE", default_value = "review", ignore_case = true)]
    merge_mode: MergeMode,
    /// Where each proposal gets its folder [default: beside the ledger]
    #[arg(long, value_name = "DIR")]
    proposals_dir: Option<PathBuf>,
    /// Have this engine grade the constraints by the code, as ENGINE or ENGINE:MODEL
    #[arg(long, value_name = "ENGINE", value_parser = engine, conflicts_with = "grader_command")]
    grader: Option<ModelOptions>,
    /// Have this program grade the constraints
    #[arg(long, value_name = "COMMAND")]
    grader_command: Option<String>,
    /// Have this engine forecast each decision, as ENGINE or ENGINE:MODEL
    #[arg(long, value_name = "ENGINE", value_parser = engine, conflicts_with = "predictor_command")]
    predictor: Option<ModelOptions>,
    /// Have this program forecast each decision
    #[arg(long, alias = "predictor-llm-command", value_name = "COMMAND")]
    predictor_command: Option<String>,
}

#[derive(Args)]
struct Goals {
    /// A metric that should fall; repeatable
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    minimize: Vec<String>,
    /// A metric that should rise; repeatable
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    maximize: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Piranha")]
struct Lab {
    /// Optimise a copy in rounds, under verified isolation. The default engine is `utility`
    #[arg(long, requires_all = ["sandbox_root", "i_understand_piranha_is_destructive"])]
    piranha: bool,
    /// The folder of the copy that --piranha works on
    #[arg(long, value_name = "DIR", requires = "piranha")]
    sandbox_root: Option<PathBuf>,
    /// Agree that what an earlier run left in --sandbox-root is replaced
    #[arg(long, requires = "piranha")]
    i_understand_piranha_is_destructive: bool,
    /// How many rounds to run. Each ends with its first promotion [default: 5]
    #[arg(long, value_name = "N", value_parser = positive(), requires = "piranha")]
    rounds: Option<usize>,
    /// End a round after this many attempts [default: 10]
    #[arg(long, value_name = "N", value_parser = positive(), requires = "piranha")]
    max_attempts_per_round: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MergeMode {
    /// Wait for `apply proposal`
    Review,
    /// Apply it at once
    Auto,
}

impl Test {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut test = TestProposal::new(&self.target, read_input(&self.after)?);
        test.gate = self.gate.read()?;
        run_to_end(arguments, test, |_| None)
    }
}

impl Named {
    pub fn apply(&self, arguments: &Arguments) -> Result<bool> {
        run(arguments, ApplyProposal::new(&self.id))
    }

    pub fn revert(&self, arguments: &Arguments) -> Result<bool> {
        run(arguments, RevertProposal::new(&self.id))
    }
}

impl Run {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut request = RunProposal::default();
        (request.target, request.languages) = (self.target.clone().unwrap_or_default(), arguments.language.clone());
        (request.filter, request.prompts, request.keep_going) =
            (self.filter.read(), self.prompt.clone(), self.no_stop_on_merge);
        (request.models, request.gate, request.reports) =
            (self.models.read(arguments)?, self.gate.read()?, self.reports.clone());
        anyhow::ensure!(
            request.models.budget.jobs == 1,
            "each proposal may change what the next starts from; leave out --jobs"
        );
        request.piranha = self.lab.sandbox_root.as_ref().map(|root| {
            let mut piranha = Piranha::new(root);
            piranha.rounds = self.lab.rounds.unwrap_or(piranha.rounds);
            piranha.attempts_per_round = self.lab.max_attempts_per_round.unwrap_or(piranha.attempts_per_round);
            piranha
        });
        run_to_end(arguments, request, |report| report.obstacle.clone())
    }
}

impl Docs {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let docs =
            with(|own: &mut DocsProposal| (own.objectives, own.reports) = (self.goals.read(), self.reports.clone()));
        publish(arguments, "proposal", docs, false, None)
    }
}

impl Gate {
    fn read(&self) -> Result<GateOptions> {
        let model = |named: &Option<ModelOptions>, command: &Option<String>| {
            let command = command
                .as_deref()
                .map(words)
                .transpose()?
                .map(|words| with(|own: &mut ModelOptions| own.command = words));
            let mut model = named.clone().or(command);
            // The gate goes on without its answer.
            model.iter_mut().for_each(|own| own.budget.retries = 0);
            anyhow::Ok(model)
        };
        let mut gate = GateOptions::default();
        (gate.compile_command, gate.test_command) = (self.compile_command.clone(), self.test_command.clone());
        (gate.benchmark_command, gate.benchmark_runs, gate.goals) =
            (self.benchmark_command.clone(), self.benchmark_runs, self.goals.read());
        (gate.max_risk, gate.auto_merge, gate.proposals) =
            (self.max_risk, self.merge_mode == MergeMode::Auto, self.proposals_dir.clone());
        (gate.timeout, gate.isolate, gate.helper) =
            (self.command_timeout.unwrap_or(gate.timeout), self.isolate, std::env::current_exe().ok());
        (gate.grader, gate.predictor) =
            (model(&self.grader, &self.grader_command)?, model(&self.predictor, &self.predictor_command)?);
        Ok(gate)
    }
}

impl Goals {
    fn read(&self) -> Vec<Goal> {
        let sides = [(&self.minimize, GoalDirection::Minimize), (&self.maximize, GoalDirection::Maximize)];
        sides
            .into_iter()
            .flat_map(|(names, direction)| names.iter().map(move |name| Goal::new(name.trim(), direction)))
            .collect()
    }
}

/// The name of an Ollama model may hold a colon too.
fn engine(typed: &str) -> Result<ModelOptions, String> {
    let (name, model) = typed.split_once(':').map_or((typed, None), |(name, model)| (name, Some(model.to_owned())));
    let kind = EngineKind::ALL.iter().copied().find(|own| name.trim().eq_ignore_ascii_case(own.as_str()));
    let kind = kind.ok_or("expected claude, codex, gemini or ollama, with :MODEL after it if you like")?;
    Ok(with(|own: &mut ModelOptions| (own.kind, own.model) = (Some(kind), model)))
}
