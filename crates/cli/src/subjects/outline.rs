//! The subjects `outline` and `index`.

use std::io::Read;

use anyhow::{Context, Result};
use clap::Args;
use codeatlas::models::Shard;
use codeatlas::{Format, InitOutline, InspectOutline, RunOutline, ScanIndex, ScanOutline};

use super::models::Models;
use super::values::positive;
use super::with;
use crate::arguments::Arguments;
use crate::editor::Editor;
use crate::output::{answer, deliver, format, note, run, run_to_end, watch_interrupts};

#[derive(Args)]
pub struct Scan {
    /// A folder, relative to the root [default: the root]
    path: Option<String>,
    /// List only this many levels below it
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// Keep the text to about this many tokens, leaving out the deepest entries first
    #[arg(long, value_name = "TOKENS", value_parser = positive())]
    budget: Option<usize>,
}

#[derive(Args)]
pub struct Inspect {
    /// A file or a folder, relative to the root
    path: String,
    /// Keep the text to about this many tokens
    #[arg(long, value_name = "TOKENS", value_parser = positive())]
    budget: Option<usize>,
}

#[derive(Args)]
pub struct Index {
    /// Remove the index first, and parse everything again
    #[arg(long)]
    force: bool,
    /// Show what would be indexed, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Parse only the files that stdin names, as paths or as `git status --porcelain` does
    #[arg(long, conflicts_with = "force")]
    stdin: bool,
}

#[derive(Args)]
pub struct Run {
    /// A folder or a file, relative to the root [default: the root]
    path: Option<String>,
    /// Describe everything again
    #[arg(long)]
    force: bool,
    /// Accepted for scripts; what has a current description is always passed over
    #[arg(long, conflicts_with = "force")]
    incremental: bool,
    /// Show what would be described, and ask nothing
    #[arg(long)]
    dry_run: bool,
    /// Then make the embeddings of `find code --semantic`
    #[arg(long, conflicts_with_all = ["dry_run", "shard"])]
    embed: bool,
    /// Describe the files of the share I of N, and no folders
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    models: Models,
}

#[derive(Args)]
pub struct Init {
    /// Save it, and then do `run outline`
    #[arg(long)]
    write: bool,
    /// Stop once it is saved
    #[arg(long, requires = "write")]
    no_run: bool,
    #[command(flatten)]
    models: Models,
}

impl Run {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut request = RunOutline::default();
        (request.path, request.models) = (self.path.clone().unwrap_or_default(), self.models.read(arguments)?);
        (request.shard, request.force, request.dry_run, request.embed) =
            (self.shard, self.force, self.dry_run, self.embed);
        run_to_end(arguments, request, |report| report.run.as_ref()?.obstacle.clone())
    }
}

impl Init {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        // The editor's folder outlasts an error, so the arguments are checked first.
        let (format, models) = (format(arguments, &[Format::Text, Format::Json])?, self.models.read(arguments)?);
        let editor = Editor::new("primer.md")?;
        let drafts = editor.folder();
        let mut init = InitOutline::new(move |text| editor.edit(text));
        (init.models, init.write) = (models, self.write);
        let mut goes_on = self.write && !self.no_run;
        watch_interrupts()?;
        let answered = answer(arguments, init, |printer, report, _| {
            report.unrefined.iter().for_each(|why| note(&format!("warning: no model tidied the primer: {why}")));
            goes_on &= report.unrefined.is_none();
            deliver::<InitOutline>(arguments, printer, report, format, arguments.out.as_deref()).map(|()| true)
        });
        // The author's text is the one thing here that cannot be made again.
        if answered.is_ok() || std::fs::read_dir(&drafts).is_ok_and(|mut all| all.next().is_none()) {
            let _ = std::fs::remove_dir_all(&drafts);
        } else {
            note(&format!("What you wrote is in {}", drafts.display()));
        }
        let models = self.models.read(arguments)?;
        match answered? && goes_on {
            // The report of the primer has taken stdout.
            true => answer(arguments, with(|run: &mut RunOutline| run.models = models), |_, report, _| {
                note(&format!("Files: {}. Folders: {}", report.files, report.folders));
                report.run.as_ref().and_then(|run| run.obstacle.clone()).map_or(Ok(true), |why| anyhow::bail!(why))
            }),
            false => Ok(true),
        }
    }
}

impl Scan {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut scan = ScanOutline::default();
        (scan.path, scan.depth, scan.budget) = (self.path.clone().unwrap_or_default(), self.depth, self.budget);
        run(arguments, scan)
    }
}

impl Inspect {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        run(arguments, with(|peek: &mut InspectOutline| (peek.path, peek.budget) = (self.path.clone(), self.budget)))
    }
}

impl Index {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut scan = with(|scan: &mut ScanIndex| (scan.force, scan.dry_run) = (self.force, self.dry_run));
        if self.stdin {
            std::io::stdin().read_to_end(scan.list.insert(Vec::new())).context("cannot read stdin")?;
        }
        run(arguments, scan)
    }
}
