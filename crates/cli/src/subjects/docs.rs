//! `docs code`, and how every reference is written or compared.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use codeatlas::internal::quoted;
use codeatlas::{DocsCode, Format, Report, Request};

use super::with;
use crate::arguments::Arguments;
use crate::formats::OutputFormat;
use crate::output::{self, note};

/// Failures past this number are only counted.
const SHOWN_FAILURES: usize = 50;

/// The file below the root that the configuration names for a report.
type Configured<T> = fn(&T) -> Option<&str>;

#[derive(Args)]
pub struct Docs {
    /// Write nothing, and fail unless the file of --out or `docs.output` is up to date
    #[arg(long)]
    check: bool,
}

impl Docs {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let request = with(|docs: &mut DocsCode| docs.languages = arguments.language.clone());
        publish(arguments, "code", request, self.check, Some(|reference| reference.output.as_deref()))
    }
}

/// Writes a reference to `--out`, or else to the configured file, or else to stdout.
pub fn publish<R: Request>(
    arguments: &Arguments,
    subject: &str,
    request: R,
    check: bool,
    configured: Option<Configured<R::Output>>,
) -> Result<bool> {
    const NO_FILE: &str = "--check needs a file to compare with; name it with --out";
    ensure!(!check || arguments.out.is_some() || configured.is_some(), NO_FILE);
    let asked = arguments.format.or(arguments.out.as_deref().map(format_of));
    let asked = asked.map(|own| output::require_offered(own, R::Output::FORMATS)).transpose()?;
    output::answer(arguments, request, |printer, report, root| {
        // The configured file is not overwritten with another format.
        let own = configured.and_then(|file_of| file_of(report)).map(|file| root.join(file));
        let own = own.filter(|file| asked.is_none_or(|asked| asked == Format::from(format_of(file))));
        let file = arguments.out.clone().or(own).map(|file| shown(&file));
        let format = asked.or(file.as_deref().map(|file| format_of(file).into())).unwrap_or(Format::Markdown);
        let is_current = match (file.as_deref(), check) {
            (None, true) => bail!("{NO_FILE}, or set docs.output"),
            (Some(file), true) => is_current(arguments, file, &output::rendered::<R>(printer, report, format)?)?,
            (file, false) => output::deliver::<R>(arguments, printer, report, format, file).map(|()| true)?,
        };
        let failures = report.failures();
        failures.iter().take(SHOWN_FAILURES).for_each(|failure| note(failure));
        if failures.len() > SHOWN_FAILURES {
            note(&format!(
                "and {} more; `docs {subject} --format json` lists them all",
                failures.len() - SHOWN_FAILURES
            ));
        }
        Ok(is_current)
    })
}

fn format_of(file: &Path) -> OutputFormat {
    OutputFormat::of_file(file).unwrap_or(OutputFormat::Markdown)
}

/// It also says so, or how to bring the file up to date.
fn is_current(arguments: &Arguments, file: &Path, expected: &[u8]) -> Result<bool> {
    let Some(problem) = staleness(file, expected)? else {
        output::remark(arguments, &format!("{} is up to date", file.display()));
        return Ok(true);
    };
    let again = std::env::args_os().skip(1).filter(|word| word != "--check");
    let again: Vec<_> = again.map(|word| quoted(&word.to_string_lossy())).collect();
    note(&format!("{} {problem}; run: codeatlas {}", file.display(), again.join(" ")));
    Ok(false)
}

/// From the current folder, if the file lies below it.
fn shown(file: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    file.strip_prefix(here).unwrap_or(file).to_owned()
}

/// How a file differs from what would be written. Git and editors change line ends and byte order marks.
fn staleness(file: &Path, expected: &[u8]) -> Result<Option<String>> {
    let found = match std::fs::read(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Some("does not exist".to_owned())),
        other => other.with_context(|| format!("cannot read {}", file.display()))?,
    };
    let (found, expected) = (String::from_utf8_lossy(&found), String::from_utf8_lossy(expected));
    let (found, expected) = (found.trim_start_matches('\u{feff}').trim_end().lines(), expected.trim_end().lines());
    let same = found.clone().zip(expected.clone()).take_while(|(found, expected)| found == expected).count();
    Ok(found.ne(expected).then(|| format!("is out of date from line {}", same + 1)))
}
