//! The subject `postgres`.

use anyhow::Result;
use codeatlas::{InitPostgres, ScanPostgres};

use super::with;
use crate::arguments::Arguments;
use crate::output::run;

#[derive(clap::Args)]
pub struct Inspect {
    /// table:SCHEMA.NAME, column:TABLE.NAME, query:ID, migration:VERSION, PATH, PATH:LINE or PATH#SYMBOL, each after an
    /// optional CONTRACT::
    #[arg(required = true, value_name = "TARGET")]
    targets: Vec<String>,
    /// Follow foreign keys, views and queries this far
    #[arg(long, value_name = "N", default_value_t = codeatlas::InspectHttp::DEPTH)]
    depth: usize,
    /// List at most this many other tables and queries
    #[arg(long, value_name = "N", default_value_t = codeatlas::InspectHttp::MAX_NODES)]
    max_nodes: usize,
}

impl Inspect {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut inspect = codeatlas::InspectPostgres::new(&self.targets);
        (inspect.languages, inspect.depth, inspect.max_nodes) =
            (arguments.language.clone(), self.depth, self.max_nodes);
        run(arguments, inspect)
    }
}

#[derive(clap::Args)]
pub struct Docs {
    /// Write nothing, and fail unless the file of --out is up to date
    #[arg(long)]
    check: bool,
}

impl Docs {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let request = with(|docs: &mut codeatlas::DocsPostgres| docs.languages = arguments.language.clone());
        super::docs::publish(arguments, "postgres", request, self.check, None)
    }
}

pub fn scan(arguments: &Arguments) -> Result<bool> {
    run(arguments, with(|scan: &mut ScanPostgres| scan.languages = arguments.language.clone()))
}

pub fn usage(arguments: &Arguments) -> Result<bool> {
    run(arguments, with(|usage: &mut codeatlas::UsagePostgres| usage.languages = arguments.language.clone()))
}

pub fn check(arguments: &Arguments, options: codeatlas::CheckOptions) -> Result<bool> {
    run(arguments, with(|check: &mut codeatlas::CheckPostgres| check.options = options))
}

pub fn init(arguments: &Arguments, write: bool) -> Result<bool> {
    run(arguments, with(|init: &mut InitPostgres| init.write = write))
}
