//! Plans the cells, checks the controls, and works through what is open.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use codeatlas_exec::interrupts::Delay;
use codeatlas_model::ledger::Shard;
use codeatlas_model::sha256;

use super::agent::Agent;
use super::results::{Cell, Config, GRADE, Provenance, RUN, Results, VERSION};
use super::source::{Origin, Source};
use super::tasks::{Catalog, Kind, Task};
use super::{cell, conditions, page};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    catalog: Catalog,
    /// The id of a task; repeatable [default: all]
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    task: Vec<String>,
    /// `smoke` takes the first task of each language
    #[arg(long, value_parser = ["all", "smoke"], default_value = "all", conflicts_with = "task")]
    task_set: String,
    /// A clone or a folder, in place of the one that the tasks name
    #[arg(long, value_name = "DIR", conflicts_with = "deepswe")]
    repo: Option<PathBuf>,
    /// Names of conditions, `targeted` for five or `factorial` for all eight
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "targeted")]
    conditions: Vec<String>,
    /// Fresh runs of each task under each condition
    #[arg(long, default_value_t = 3, value_parser = RangedU64ValueParser::<usize>::new().range(1..=1000))]
    runs: usize,
    /// One run each, marked as a test of the set-up
    #[arg(long, conflicts_with = "runs")]
    smoke: bool,
    #[command(flatten)]
    agent: Agent,
    /// Of one run [default: 1200, or that of a coding task]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    /// Whether to report the cost that the agent's events give
    #[arg(long, value_parser = ["agent", "off"], default_value = "agent")]
    pricing: String,
    /// Cells at once
    #[arg(long, default_value_t = 1, value_parser = RangedU64ValueParser::<usize>::new().range(1..=256))]
    concurrency: usize,
    /// Take one of N shares of the cells
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Check the tasks and their controls, list the cells, and start no agent and no container
    #[arg(long)]
    dry_run: bool,
    /// Results that it holds are continued [default: a new folder in benchmark-results]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Regrade {
    results: PathBuf,
    #[command(flatten)]
    catalog: Catalog,
    /// [default: a new folder in benchmark-results]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(options: &Options, binary: &Path) -> Result<()> {
    let (conditions, tasks) = (conditions::named(&options.conditions)?, options.tasks()?);
    let agent = options.agent.words()?;
    let mut config = Config {
        schema_version: VERSION.to_owned(),
        codeatlas: sha256(std::fs::read(binary)?),
        agent: options.agent.clone(),
        conditions: conditions.iter().map(|own| own.name.to_owned()).collect(),
        runs: if options.smoke { 1 } else { options.runs },
        smoke: options.smoke,
        pricing: options.pricing != "off",
        timeout: options.timeout,
        tasks: BTreeMap::new(),
        regraded_from: None,
    };
    // A Ctrl-C waits until the copies are removed.
    let (delay, mut sources, mut origins) = (Delay::new(), BTreeMap::new(), BTreeMap::new());
    for task in &tasks {
        ensure!(!delay.is_interrupted(), "interrupted");
        let (prompt, files) = (sha256(&task.prompt), task.digest()?);
        let mut provenance = Provenance { commit: None, baseline: String::new(), prompt, files };
        if !(options.dry_run && matches!(task.kind, Kind::Coding { .. })) {
            let origin = Source::origin(task).with_context(|| task.id.clone())?;
            let source = match sources.entry(origin.clone()) {
                Entry::Occupied(shared) => shared.into_mut(),
                Entry::Vacant(new) => new.insert(Source::of(task, binary).with_context(|| task.id.clone())?),
            };
            cell::check_controls(task, Some(&*source))?;
            (provenance.commit, provenance.baseline) = (source.commit.clone(), source.baseline.clone());
            origins.insert(task.id.as_str(), (task, origin));
        }
        config.tasks.insert(task.id.clone(), provenance);
    }
    let is_own = |cell: &Cell<'_>| options.shard.is_none_or(|own| own.holds(&cell.name));
    if options.dry_run {
        let cells: Vec<String> = config.cells().into_iter().filter(is_own).map(|own| own.name + "\n").collect();
        println!("{}{} runs of `{}` are planned, and none was started", cells.concat(), cells.len(), agent.join(" "));
        return Ok(());
    }
    let results = Results::create(options.out.as_deref(), config)?;
    let cells = open_cells(&results, is_own);
    let needed: BTreeSet<&Origin> = cells.iter().map(|own| &origins[own.task].1).collect();
    needed.into_iter().try_for_each(|origin| sources[origin].map())?;
    work(&results, &cells, options.concurrency, |cell, folder| {
        let (task, origin) = &origins[cell.task];
        if !folder.join(RUN).exists() {
            let condition = conditions.iter().find(|own| own.name == cell.condition).expect("it was planned");
            cell::run((task, &sources[origin]), *condition, &results.config, folder)?;
        }
        Ok(task)
    })
}

pub fn regrade(options: &Regrade) -> Result<()> {
    let earlier = Results::open(&options.results)?;
    let (mut config, ids) = (earlier.config.clone(), Vec::from_iter(earlier.config.tasks.keys().cloned()));
    config.regraded_from.get_or_insert(sha256(serde_json::to_vec(&earlier.config)?));
    let tasks = options.catalog.load(&ids)?;
    for (task, provenance) in tasks.iter().zip(config.tasks.values_mut()) {
        ensure!(sha256(&task.prompt) == provenance.prompt, "the prompt of `{}` has changed; run it again", task.id);
        cell::check_controls(task, None)?;
        provenance.files = task.digest()?;
    }
    let results = Results::create(options.out.as_deref(), config)?;
    results.copy_cells(&earlier, false)?;
    let cells = open_cells(&results, |cell| results.path(cell).join(RUN).exists());
    work(&results, &cells, 1, |cell, _| Ok(tasks.iter().find(|own| own.id == cell.task).expect("it was loaded")))
}

impl Options {
    fn tasks(&self) -> Result<Vec<Task>> {
        let (mut tasks, mut languages) = (self.catalog.load(&self.task)?, BTreeSet::new());
        tasks.retain_mut(|task| {
            let language = match &mut task.kind {
                Kind::Coding { language, .. } => language.clone(),
                Kind::Answer { repository, .. } => {
                    self.repo.iter().for_each(|own| repository.clone_from(own));
                    String::new()
                }
            };
            self.task_set == "all" || languages.insert(language)
        });
        Ok(tasks)
    }
}

fn open_cells<'a>(results: &'a Results, is_own: impl Fn(&Cell<'_>) -> bool) -> Vec<Cell<'a>> {
    results.config.cells().into_iter().filter(|own| is_own(own) && !results.path(own).join(GRADE).exists()).collect()
}

/// `answer` sees to it that a cell has run, and its error ends the work. That of a grader leaves one cell open.
fn work<'a>(
    results: &Results,
    cells: &[Cell<'_>],
    threads: usize,
    answer: impl Fn(&Cell<'_>, &Path) -> Result<&'a Task> + Sync,
) -> Result<()> {
    let (queue, is_broken) = (Mutex::new(cells.iter().zip(1..)), AtomicBool::new(false));
    let next = || queue.lock().expect("no thread panics").next().filter(|_| !is_broken.load(Ordering::Relaxed));
    let worker = || {
        let mut errors = Vec::new();
        while let Some((cell, number)) = next() {
            let folder = results.path(cell);
            let task = answer(cell, &folder).inspect_err(|_| is_broken.store(true, Ordering::Relaxed));
            match task.and_then(|task| cell::grade(task, &folder)) {
                Ok(grade) => eprintln!("{number}/{} {}: {:.2}", cells.len(), cell.name, grade.score / grade.max_score),
                Err(error) => errors.push(format!("{}: {error:#}", cell.name)),
            }
        }
        errors
    };
    let errors: Vec<String> = std::thread::scope(|scope| {
        let all: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        all.into_iter().flat_map(|own| own.join().expect("no thread panics")).collect()
    });
    page::write(results)?;
    ensure!(errors.is_empty(), "{}\nGo on with --out {}", errors.join("\n"), results.folder.display());
    Ok(())
}
