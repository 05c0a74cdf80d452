//! Shell completions and man pages, from the same definition as `--help`.

use std::io::{self, Write};

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::arguments::Arguments;
use crate::formats::OutputFormat;
use crate::output::{printed, write_file};

pub fn completions(arguments: &Arguments, shell: Shell) -> Result<bool> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "codeatlas", &mut script);
    deliver(arguments, &script)
}

/// With `--out`, a page for each command in that folder.
pub fn pages(arguments: &Arguments) -> Result<bool> {
    if arguments.format == Some(OutputFormat::Markdown) {
        return deliver(arguments, crate::reference::markdown().as_bytes());
    }
    match &arguments.out {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(Arguments::command(), folder))
            .with_context(|| format!("cannot write in {}", folder.display()))?,
        None => printed(clap_mangen::Man::new(Arguments::command()).render(&mut io::stdout()))?,
    }
    Ok(true)
}

fn deliver(arguments: &Arguments, bytes: &[u8]) -> Result<bool> {
    match &arguments.out {
        Some(file) => write_file(file, bytes).with_context(|| format!("cannot write {}", file.display()))?,
        None => printed(io::stdout().write_all(bytes))?,
    }
    Ok(true)
}
