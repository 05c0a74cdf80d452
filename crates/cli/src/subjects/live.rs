//! The commands of the subject `postgres` that need a server.

use anyhow::{Result, bail};
use clap::Args;
use codeatlas::{BaselinePostgres, DiffPostgres, EarlierPostgres, Request, TestPostgres};

use super::comparison::Comparison;
use super::with;
use crate::arguments::Arguments;

#[derive(Args)]
pub struct Server {
    /// Run only this target's contract, on its server [default: each contract's one target, or a throwaway cluster]
    #[arg(long, value_name = "ID")]
    target: Option<String>,
}

impl Server {
    pub fn test(&self, arguments: &Arguments) -> Result<bool> {
        run(arguments, with(|test: &mut TestPostgres| test.target = self.target.clone()))
    }

    pub fn baseline(&self, arguments: &Arguments) -> Result<bool> {
        run(arguments, with(|baseline: &mut BaselinePostgres| baseline.target = self.target.clone()))
    }
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    comparison: Comparison,
    #[command(flatten)]
    server: Server,
}

impl Diff {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut diff = DiffPostgres::new(self.comparison.earlier(EarlierPostgres::File, EarlierPostgres::Base)?);
        (diff.target, diff.exact) = (self.server.target.clone(), self.comparison.exact);
        run(arguments, diff)
    }
}

fn run<R: Request>(arguments: &Arguments, request: R) -> Result<bool> {
    if !arguments.language.is_empty() {
        bail!("a replay covers the queries of every language; leave out --language");
    }
    crate::output::watch_interrupts()?;
    crate::output::run(arguments, request)
}
