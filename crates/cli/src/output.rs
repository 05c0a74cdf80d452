//! Asks one request, and writes its report where the arguments say.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;

use anstream::{AutoStream, StripStream};
use anyhow::{Context, Result, bail};
use atomic_write_file::AtomicWriteFile;
use clap::ValueEnum;
use codeatlas::internal::{plain, quoted};
use codeatlas::{Format, Options, Printer, Report, Repository, Request};

use crate::arguments::Arguments;
use crate::formats::OutputFormat;
use crate::progress::Bar;

/// Returns whether nothing gates.
pub fn run<R: Request>(arguments: &Arguments, request: R) -> Result<bool> {
    run_as(arguments, request, format(arguments, R::Output::FORMATS)?, arguments.out.as_deref())
}

/// For a command whose `--out` is not where its report goes.
pub fn run_on_stdout<R: Request>(arguments: &Arguments, request: R) -> Result<bool> {
    run_as(arguments, request, format_on_stdout::<R>(arguments)?, None)
}

pub fn run_as<R: Request>(arguments: &Arguments, request: R, format: Format, file: Option<&Path>) -> Result<bool> {
    answer(arguments, request, |printer, report, _| {
        deliver::<R>(arguments, printer, report, format, file).map(|()| true)
    })
}

/// For a request that starts programs. One that met an `obstacle` has a report too, and still ends with status 2.
pub fn run_to_end<R: Request>(
    arguments: &Arguments,
    request: R,
    obstacle: impl FnOnce(&R::Output) -> Option<String>,
) -> Result<bool> {
    watch_interrupts()?;
    let format = format(arguments, R::Output::FORMATS)?;
    answer(arguments, request, |printer, report, _| {
        deliver::<R>(arguments, printer, report, format, arguments.out.as_deref())?;
        obstacle(report).map_or(Ok(true), |reason| bail!(reason))
    })
}

pub fn watch_interrupts() -> Result<()> {
    codeatlas::internal::watch_interrupts().context("cannot watch for Ctrl-C")
}

/// Asks, and hands the report and the root to `deliver` while the index is saved. That may fail the run too.
pub fn answer<R: Request>(
    arguments: &Arguments,
    request: R,
    deliver: impl FnOnce(&Printer, &R::Output, &Path) -> Result<bool>,
) -> Result<bool> {
    let mut options = options(arguments);
    let bar = Arc::new(Bar::new());
    if !arguments.quiet && io::stderr().is_terminal() {
        let bar = bar.clone();
        options.progress = Some(Arc::new(move |progress| bar.update(progress)));
    }
    let mut repository = Repository::open(options)?;
    if !arguments.language.is_empty() && arguments.command.ignores_languages() {
        remark(arguments, "warning: --language has no effect on this command");
    }
    let report = match arguments.command.is_staged() {
        true => repository.staged(|repository| repository.ask(&request)),
        false => repository.ask(&request),
    };
    bar.clear();
    // A mistyped target must not cost the analysis again. The error says more than a failure to save would.
    let report = report.inspect_err(|_| drop(repository.save()))?;
    let printer = repository.printer().program(program(arguments));

    let root = repository.root().to_owned();
    let (saved, delivered) = std::thread::scope(|scope| {
        let saving = scope.spawn(|| repository.save());
        let delivered = deliver(&printer, &report, &root);
        (saving.join(), delivered)
    });
    let passed = delivered? && report.passed();
    if let Ok(Err(error)) = saved {
        remark(arguments, &format!("warning: {error}; the answer is right, and the next run will be slower"));
    }
    report_costs(arguments, &repository);
    // The process is about to end, and freeing takes milliseconds.
    std::mem::forget((repository, report));
    Ok(passed)
}

pub fn options(arguments: &Arguments) -> Options {
    let mut options = Options::new(&arguments.root);
    (options.config, options.ledger) = (arguments.config.clone(), arguments.ledger.clone());
    options
}

/// Writes a report to a file, or else to stdout.
pub fn deliver<R: Request>(
    arguments: &Arguments,
    printer: &Printer,
    report: &R::Output,
    format: Format,
    file: Option<&Path>,
) -> Result<()> {
    let Some(file) = file else { return printed(write_stdout::<R>(printer, report, format)) };
    let written = rendered::<R>(printer, report, format).and_then(|bytes| write_file(file, &bytes));
    written.with_context(|| format!("cannot write {}", file.display()))?;
    // The name of a file does not choose its format, though a user may well expect that.
    let expected = OutputFormat::of_file(file).filter(|own| arguments.format.is_none() && format != Format::from(*own));
    let hint = expected.filter(|own| R::Output::FORMATS.contains(&Format::from(*own))).map(OutputFormat::name);
    let hint = hint.map(|name| format!(" as JSON; for what its name says, add --format {name}"));
    remark(arguments, &format!("Wrote {}{}", file.display(), hint.unwrap_or_default()));
    Ok(())
}

pub fn format(arguments: &Arguments, offered: &[Format]) -> Result<Format> {
    match arguments.format {
        Some(asked) => require_offered(asked, offered),
        None if arguments.out.is_some() => Ok(Format::Json),
        None => Ok(Format::Text),
    }
}

pub fn require_offered(asked: OutputFormat, offered: &[Format]) -> Result<Format> {
    let is_offered = |format: &OutputFormat| offered.contains(&Format::from(*format));
    if !is_offered(&asked) {
        let names = OutputFormat::value_variants().iter().copied().filter(is_offered).map(OutputFormat::name);
        let names = names.collect::<Vec<_>>().join(", ");
        bail!("this command has no form `{}`; use --format with one of {names}", asked.name());
    }
    Ok(asked.into())
}

/// For a command whose `--out` is not where its report goes.
pub fn format_on_stdout<R: Request>(arguments: &Arguments) -> Result<Format> {
    arguments.format.map_or(Ok(Format::Text), |_| format(arguments, R::Output::FORMATS))
}

/// How a suggested command must begin to mean the same repository.
pub fn program(arguments: &Arguments) -> String {
    let root = Some(&arguments.root).filter(|root| *root != Path::new("."));
    let options = [("--root", root), ("--config", arguments.config.as_ref()), ("--ledger", arguments.ledger.as_ref())];
    let options = options
        .iter()
        .filter_map(|(flag, path)| Some(format!(" {flag} {}", quoted(&path.as_ref()?.to_string_lossy()))));
    format!("codeatlas{}", options.collect::<String>())
}

fn write_stdout<R: Request>(printer: &Printer, report: &R::Output, format: Format) -> io::Result<()> {
    let stdout = io::stdout().lock();
    let stream: Box<dyn Write> =
        if format == Format::Text { Box::new(AutoStream::auto(stdout)) } else { Box::new(stdout) };
    let mut out = io::BufWriter::with_capacity(1 << 16, stream);
    printer.write::<R>(report, format, &mut out).and_then(|()| out.flush())
}

/// How a write to stdout went. A reader that closes the pipe has what it wanted.
pub fn printed(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write the output"),
    }
}

/// A report as a file holds it.
pub fn rendered<R: Request>(printer: &Printer, report: &R::Output, format: Format) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match format {
        Format::Text => printer.write::<R>(report, format, &mut StripStream::new(&mut bytes))?,
        _ => printer.write::<R>(report, format, &mut bytes)?,
    }
    Ok(bytes)
}

/// A file that is already there, such as a baseline, is replaced whole or not at all.
pub fn write_file(file: &Path, bytes: &[u8]) -> io::Result<()> {
    if file.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(file, bytes);
    }
    if let Some(folder) = file.parent() {
        std::fs::create_dir_all(folder)?;
    }
    let mut out = AtomicWriteFile::open(file)?;
    out.write_all(bytes)?;
    out.commit()
}

pub fn report_costs(arguments: &Arguments, repository: &Repository) {
    let wanted = std::env::var_os("CODEATLAS_METRICS").is_some_and(|value| value == "1");
    if !wanted && !arguments.verbose {
        return;
    }
    let metrics = repository.metrics();
    if metrics.graph_hits + metrics.graph_misses == 0 {
        return;
    }
    if arguments.verbose {
        note(&format!(
            "Parsed {} of {} files, ran {} queries and wrote {} bytes of index in {} ms",
            metrics.parser_fact_misses,
            metrics.input_files,
            metrics.queries_executed,
            metrics.written_bytes,
            metrics.elapsed_ms
        ));
    }
    if wanted {
        let _ = writeln!(io::stderr(), "{}", metrics.to_json());
    }
}

/// A note that `--quiet` leaves out.
pub fn remark(arguments: &Arguments, message: &str) {
    if !arguments.quiet {
        note(message);
    }
}

/// A closed stderr is no reason to fail.
pub fn note(message: &str) {
    let _ = writeln!(io::stderr(), "{}", plain(message));
}
