//! The subjects `purpose` and `hooks`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use codeatlas::CheckOptions;
use codeatlas::contract::EffectKind;
use codeatlas::purpose::{
    Authority, CheckPurpose, DocsPurpose, InitPurpose, PurposeFilter, PurposeLevel, PurposeScope, Risk, RunPurpose,
    ScanHooks, ScanPurpose,
};

use super::docs::publish;
use super::models::Models;
use super::values::one_of;
use super::with;
use crate::arguments::Arguments;
use crate::output::{run, run_on_stdout, run_to_end};

#[derive(Args)]
struct Place {
    /// A folder or a file, relative to the root [default: the root]
    path: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Filters on contracts")]
pub struct Filter {
    /// Only this cohort
    #[arg(long, value_name = "NAME")]
    cohort: Option<String>,
    /// Only this super-cohort
    #[arg(long, value_name = "NAME")]
    super_cohort: Option<String>,
    /// Only this authority
    #[arg(long, ignore_case = true, value_parser = one_of(Authority::ALL, Authority::as_str))]
    authority: Option<Authority>,
    /// Only this risk
    #[arg(long, ignore_case = true, value_parser = one_of(Risk::ALL, Risk::as_str))]
    risk: Option<Risk>,
    /// Only those that list this effect
    #[arg(long, ignore_case = true, value_parser = one_of(EffectKind::ALL, EffectKind::as_str))]
    effect: Option<EffectKind>,
}

#[derive(Args)]
pub struct Scan {
    #[command(flatten)]
    place: Place,
    /// Print one whole contract: PATH or MODULE, with #SYMBOL for a definition
    #[arg(long, value_name = "ID")]
    show: Option<String>,
    /// Only those of files, or of definitions
    #[arg(long, ignore_case = true, value_parser = one_of(PurposeLevel::ALL, PurposeLevel::as_str))]
    level: Option<PurposeLevel>,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Args)]
pub struct Docs {
    #[command(flatten)]
    place: Place,
    /// The heading of the report
    #[arg(long)]
    title: Option<String>,
    /// Write nothing, and fail unless the file of --out is up to date
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Args)]
#[command(after_help = "--out names a folder outside the root, which gets an annotated copy of the tree.")]
pub struct Init {
    #[command(flatten)]
    place: Place,
    /// Add the drafts to the source, and tell coding agents about contracts
    #[arg(long)]
    write: bool,
    /// Install no skill and no block in AGENTS.md
    #[arg(long, requires = "write")]
    no_guidance: bool,
    /// Draft nothing for functions, methods and types
    #[arg(long)]
    files_only: bool,
    /// The cohort of the drafts [default: each file's folder]
    #[arg(long, value_name = "NAME")]
    cohort: Option<String>,
    /// Their super-cohort [default: each file's package]
    #[arg(long, value_name = "NAME")]
    super_cohort: Option<String>,
    /// Write cpc_inventory.json, manifest.json and report.md in this folder
    #[arg(long, alias = "output", value_name = "DIR")]
    reports: Option<PathBuf>,
}

#[derive(Args)]
pub struct Run {
    /// PATH or PATH#SYMBOL, or a folder for the drafts of its files [default: the root]
    target: Option<String>,
    /// Show only what would change
    #[arg(long)]
    changes_only: bool,
    #[command(flatten)]
    models: Models,
}

#[derive(Args)]
pub struct Hooks {
    #[command(flatten)]
    place: Place,
    /// Also write agent_native_map.json and decanter_report.md in this folder
    #[arg(long, alias = "output", value_name = "DIR")]
    reports: Option<PathBuf>,
}

impl Place {
    fn read(&self, arguments: &Arguments) -> PurposeScope {
        with(|own: &mut PurposeScope| {
            (own.path, own.languages) = (self.path.clone().unwrap_or_default(), arguments.language.clone())
        })
    }
}

impl Filter {
    pub fn read(&self) -> PurposeFilter {
        with(|own: &mut PurposeFilter| {
            (own.cohort, own.super_cohort) = (self.cohort.clone(), self.super_cohort.clone());
            (own.authority, own.risk, own.effect) = (self.authority, self.risk, self.effect);
        })
    }
}

impl Scan {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut scan = ScanPurpose::default();
        (scan.scope, scan.filter, scan.show) = (self.place.read(arguments), self.filter.read(), self.show.clone());
        scan.filter.level = self.level;
        run(arguments, scan)
    }
}

impl Docs {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut docs = DocsPurpose::default();
        (docs.scope, docs.filter, docs.title) = (self.place.read(arguments), self.filter.read(), self.title.clone());
        publish(arguments, "purpose", docs, self.check, None)
    }
}

impl Init {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut init = InitPurpose::default();
        (init.scope, init.cohort, init.super_cohort) =
            (self.place.read(arguments), self.cohort.clone(), self.super_cohort.clone());
        (init.files_only, init.write, init.without_guidance) = (self.files_only, self.write, self.no_guidance);
        (init.reports, init.copy) = (self.reports.clone(), arguments.out.clone());
        run_on_stdout(arguments, init)
    }
}

impl Run {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut request = RunPurpose::default();
        (request.target, request.changes_only) = (self.target.clone().unwrap_or_default(), self.changes_only);
        request.models = self.models.read(arguments)?;
        run_to_end(arguments, request, |report| report.run.obstacle.clone())
    }
}

impl Hooks {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        run(
            arguments,
            with(|own: &mut ScanHooks| (own.scope, own.reports) = (self.place.read(arguments), self.reports.clone())),
        )
    }
}

pub fn check(arguments: &Arguments, options: CheckOptions) -> Result<bool> {
    run(arguments, with(|check: &mut CheckPurpose| check.options = options))
}
