//! `watch code` and `watch map`: one request, asked again after each change.

mod changes;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use codeatlas::internal::{Revision, git_folder, revision, watched_folders};
use codeatlas::{CheckCode, DocsMap, Format, Printer, Report, Repository, Request};

use self::changes::Changes;
use crate::arguments::Arguments;
use crate::output::{self, note};
use crate::subjects::{code, with};

#[derive(Args)]
pub struct Watching {
    /// Look every so many milliseconds, where the file system sends no events
    #[arg(long, global = true, value_name = "MS", value_parser = clap::value_parser!(u64).range(1..))]
    poll: Option<u64>,
}

/// One request, and what was last said of it.
struct Watched<'a, R> {
    arguments: &'a Arguments,
    request: R,
    format: Format,
    file: Option<&'a Path>,
    /// A commit changes the answer, though no file does.
    reads_git: bool,
    /// Each report takes the place of the last on a terminal.
    clears: bool,
    last: Option<(Revision, Vec<u8>)>,
}

impl Watching {
    pub fn code(&self, arguments: &Arguments, options: &code::CheckOptions) -> Result<bool> {
        let request = options.read(arguments).map(|options| with(|check: &mut CheckCode| check.options = options))?;
        let (format, file) = (output::format(arguments, codeatlas::CodeReport::FORMATS)?, arguments.out.as_deref());
        let reads_git = request.options.base.is_some();
        self.run(Watched { arguments, request, format, file, reads_git, clears: true, last: None })
    }

    pub fn map(&self, arguments: &Arguments) -> Result<bool> {
        let (request, format) =
            (crate::subjects::map::request(arguments), output::format_on_stdout::<DocsMap>(arguments)?);
        self.run(Watched { arguments, request, format, file: None, reads_git: false, clears: false, last: None })
    }

    /// Ends only if the first answer cannot be given, or nobody reads any more.
    fn run<R: Request>(&self, mut watched: Watched<'_, R>) -> Result<bool> {
        let arguments = watched.arguments;
        let mut repository = Repository::open(output::options(arguments))?;
        let printer = repository.printer().program(output::program(arguments));
        let (mut changes, git_folder) = (Changes::new(self.poll.map(Duration::from_millis)), git_folder(&repository));
        let (mut is_first, mut complaint) = (true, None);
        loop {
            match watched.update(&mut repository, &printer) {
                Ok(()) => complaint = None,
                Err(error)
                    if error.downcast_ref::<io::Error>().is_some_and(|own| own.kind() == io::ErrorKind::BrokenPipe) =>
                {
                    return Ok(true);
                }
                Err(error) if is_first => return Err(error),
                // A configuration that is half written, or a merge under way, will pass.
                Err(error) => {
                    let message = format!("error: {error:#}");
                    if complaint.as_ref() != Some(&message) {
                        note(&message);
                    }
                    (complaint, watched.last) = (Some(message), None);
                }
            }
            // A failure costs the next process time, and nothing else.
            let _ = repository.save();
            let found_folders = changes.follow(watched_folders(&repository));
            if std::mem::take(&mut is_first) {
                output::remark(arguments, "Watching for changes; Ctrl-C ends this");
            }
            if !found_folders {
                changes.wait(git_folder.as_deref(), complaint.is_some());
            }
        }
    }
}

impl<R: Request> Watched<'_, R> {
    /// Reports if source or the answer changed. A log in the repository changes with each report, and must cause none.
    fn update(&mut self, repository: &mut Repository, printer: &Printer) -> Result<()> {
        let now = revision(repository)?;
        if !self.reads_git && self.last.as_ref().is_some_and(|(then, _)| *then == now) {
            return Ok(());
        }
        let report = repository.ask(&self.request)?;
        let bytes = output::rendered::<R>(printer, &report, self.format)?;
        let is_first = self.last.is_none();
        if self
            .last
            .replace((now, bytes.clone()))
            .is_some_and(|(then, said)| then.sources == now.sources && said == bytes)
        {
            return Ok(());
        }
        output::report_costs(self.arguments, repository);
        let mut out = anstream::stdout().lock();
        match self.format {
            _ if self.file.is_some() => output::deliver::<R>(self.arguments, printer, &report, self.format, self.file)?,
            Format::Text => {
                match self.clears && !is_first {
                    true if io::stdout().is_terminal() => write!(io::stdout(), "\x1b[2J\x1b[H")?,
                    true => writeln!(out)?,
                    false => {}
                }
                printer.write::<R>(&report, self.format, &mut out)?;
            }
            // One line for each report.
            Format::Json | Format::Sarif => {
                writeln!(
                    io::stdout(),
                    "{}",
                    String::from_utf8(bytes)?.split('\n').map(str::trim_ascii).collect::<String>()
                )?;
            }
            _ => io::stdout().write_all(&bytes)?,
        }
        Ok(out.flush()?)
    }
}
