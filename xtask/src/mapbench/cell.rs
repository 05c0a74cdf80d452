//! One run of the agent on one task under one condition, and the grading of what it leaves.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::agent::Tools;
use super::conditions::Condition;
use super::events::{Metrics, Trace};
use super::graders::Grade;
use super::results::{ANSWER, Config, GRADE, PATCH, RUN};
use super::source::Source;
use super::tasks::{Kind, Task};
use super::{read_json, write_json};

#[derive(Serialize, Deserialize)]
pub struct Run {
    /// By the clock of the harness.
    pub seconds: f64,
    /// Why it did not end with an answer. It then scores 0.
    pub failure: Option<String>,
    pub metrics: Metrics,
}

pub fn run((task, source): (&Task, &Source), condition: Condition, config: &Config, folder: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let workspace = scratch.path().canonicalize()?.join("workspace");
    source.workspace(&workspace, condition)?;
    let container = match &task.kind {
        Kind::Coding { environment, .. } => Some(environment.start(&[(&workspace, super::container::APP)])?),
        Kind::Answer { .. } => None,
    };
    let prompt = format!("The current folder is a repository.\n{}\n{}\n", condition.notice(), task.prompt);
    let query = condition.callgraph.then(|| source.codeatlas());
    let (tools, began) = (Tools { workspace: &workspace, query, container: container.as_ref() }, Instant::now());
    let finished = config.agent.run(&prompt, &tools, config.timeout.map_or(task.time, Duration::from_secs))?;
    let seconds = began.elapsed().as_secs_f64();
    // Nothing may write while the patch is taken.
    let patch = container.map(drop).map(|()| source.patch(&workspace));
    let Trace { answer, mut metrics } = Trace::of(&finished.stdout, &workspace);
    metrics.cost = metrics.cost.filter(|_| config.pricing);
    fs::create_dir_all(folder)?;
    for (name, text) in [
        ("prompt.md", prompt.as_str()),
        ("events.jsonl", &finished.stdout),
        ("stderr.txt", &finished.stderr),
        (ANSWER, answer.as_deref().unwrap_or("")),
    ] {
        fs::write(folder.join(name), text)?;
    }
    let mut failure = finished.complaint().or(answer.err());
    match patch {
        Some(Ok(patch)) => fs::write(folder.join(PATCH), patch)?,
        Some(Err(error)) => failure = Some(format!("left a workspace that git cannot read: {error:#}")),
        None => {}
    }
    write_json(&folder.join(RUN), &Run { seconds, failure, metrics })
}

/// From the stored files alone: the workspace is gone.
pub fn grade(task: &Task, folder: &Path) -> Result<Grade> {
    let run: Run = read_json(&folder.join(RUN))?;
    let file = if matches!(task.kind, Kind::Coding { .. }) { PATCH } else { ANSWER };
    let grade = match run.failure {
        Some(why) => Grade::new(0.0, 1.0, format!("The agent {why}")),
        None => judge(task, &fs::read(folder.join(file))?, &run.metrics)?,
    };
    write_json(&folder.join(GRADE), &grade).map(|()| grade)
}

/// A grader that passes nothing at all, or fails a right answer, would waste every run.
pub fn check_controls(task: &Task, source: Option<&Source>) -> Result<()> {
    let check = || {
        source.iter().try_for_each(|own| own.require_apart(task))?;
        let mut controls = vec![("an empty answer", "", false)];
        if let Kind::Answer { grader, .. } = &task.kind {
            controls.push(("the prompt", &task.prompt, false));
            for (source, symbol) in source.iter().flat_map(|own| grader.symbols().into_iter().map(move |id| (own, id)))
            {
                let id = source.resolve(symbol)?;
                ensure!(id == *symbol, "its grader names `{symbol}`, whose id is `{id}`");
            }
        }
        controls.extend(task.reference.as_deref().map(|own| ("the reference", own, true)));
        for (name, answer, passes) in controls {
            let grade = judge(task, answer.as_bytes(), &Metrics::default())?;
            ensure!(grade.passed == passes, "{name} {}: {}", if passes { "fails" } else { "passes" }, grade.detail);
        }
        Ok(())
    };
    check().with_context(|| format!("the task `{}` fails its controls", task.id))
}

fn judge(task: &Task, answer: &[u8], metrics: &Metrics) -> Result<Grade> {
    match &task.kind {
        Kind::Answer { grader, .. } => grader.grade(&String::from_utf8_lossy(answer), metrics, &task.folder),
        Kind::Coding { environment, .. } => environment.verify(&task.folder.join("tests"), answer),
    }
}
