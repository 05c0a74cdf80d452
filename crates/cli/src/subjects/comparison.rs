//! The options that `diff code`, `diff http` and `diff postgres` share.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

#[derive(Args)]
pub struct Comparison {
    /// Compare with the file that `baseline` wrote for this subject
    #[arg(long, value_name = "FILE", conflicts_with = "base")]
    against: Option<PathBuf>,
    /// Compare with the merge base with this git revision, uncommitted work included
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Fail on every change, not only on those that break
    #[arg(long)]
    pub exact: bool,
}

impl Comparison {
    /// What to compare with, as the subject's own type.
    pub fn earlier<T>(&self, file: fn(PathBuf) -> T, base: fn(String) -> T) -> Result<T> {
        match (&self.against, &self.base) {
            (Some(path), _) => Ok(file(path.clone())),
            (None, Some(revision)) => Ok(base(revision.clone())),
            (None, None) => bail!("there is nothing to compare with; give --base REV or --against FILE"),
        }
    }
}
