//! How any report becomes text, JSON, SARIF, GitHub annotations or Markdown. Nothing here knows a subject.

// @codeatlas-purpose v1
// module: crates.report.src.lib
// language: rs
// cohort: core
// super_cohort: codeatlas
// authority: reviewed
// source_basis: author
// purpose: Writes any report in each of its formats, so that a subject defines its output once.
// effects: none
// constraint: Text from the repository stays text in a terminal and in a page.
// constraint: It knows no subject.
// risk: medium
// @codeatlas-end

#![deny(clippy::disallowed_methods)]

mod github;
pub mod json;
pub mod markdown;
pub mod page;
mod sarif;
pub mod text;

use std::io;

use codeatlas_model::finding::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use crate::text::Text;

/// The answer to a request.
pub trait Report: Serialize + JsonSchema {
    /// Writes the report for a person to read.
    #[doc(hidden)]
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()>;

    /// The forms that it can be written in.
    const FORMATS: &'static [Format] = &[Format::Text, Format::Json];

    /// In JSON, containers deeper than this stay on one line.
    #[doc(hidden)]
    const BROKEN_LEVELS: usize = json::BROKEN_LEVELS;

    /// Writes one of [`Report::FORMATS`] that is neither text nor JSON. By default it shows the findings.
    #[doc(hidden)]
    fn write_as(&self, format: Format, around: &Surroundings<'_>, out: &mut dyn io::Write) -> io::Result<()> {
        write_findings(self.findings().unwrap_or_default(), &self.failures(), format, around, out)
    }

    /// The findings, if this kind of report has any.
    fn findings(&self) -> Option<&[Finding]> {
        None
    }

    /// Why the report fails a check, apart from its findings.
    #[doc(hidden)]
    fn failures(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether nothing gates.
    fn passed(&self) -> bool {
        true
    }
}

/// A form of output. Each report has its [`Report::FORMATS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal, with ANSI styles.
    Text,
    Json,
    /// SARIF 2.1.0.
    Sarif,
    /// Workflow commands of GitHub Actions.
    Github,
    Markdown,
    /// One page that loads nothing.
    Html,
    Mermaid,
    /// Routes as an HQA application inventory.
    HqaInventory,
}

/// The formats of a report with findings.
pub const FINDING_FORMATS: &[Format] = &[Format::Text, Format::Json, Format::Sarif, Format::Github, Format::Markdown];

/// What a renderer needs beside the report.
pub struct Surroundings<'a> {
    pub schema_version: &'a str,
    /// The text of a file, for showing source lines.
    pub source: &'a dyn Fn(&str) -> Option<String>,
    /// The start of a command that the reader can run next, with the options that select this repository.
    pub program: &'a str,
    /// The root, relative to the top of its git repository. GitHub places annotations from there.
    pub prefix: &'a str,
}

/// A report as JSON shows it.
#[derive(Serialize)]
struct Versioned<'a, R> {
    schema_version: &'a str,
    #[serde(flatten)]
    report: &'a R,
}

pub fn write<R: Report>(
    report: &R,
    format: Format,
    around: &Surroundings<'_>,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    match format {
        _ if !R::FORMATS.contains(&format) => Err(unsupported(format)),
        Format::Text => report.write_text(&mut Text::new(out, around)),
        Format::Json => {
            json::write(&Versioned { schema_version: around.schema_version, report }, R::BROKEN_LEVELS, out)
        }
        _ => report.write_as(format, around, out),
    }
}

/// Findings as SARIF, GitHub annotations or Markdown.
pub fn write_findings(
    findings: &[Finding],
    failures: &[String],
    format: Format,
    around: &Surroundings<'_>,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    match format {
        Format::Sarif => json::write(&sarif::log(findings, failures, around.prefix), json::BROKEN_LEVELS, out),
        Format::Github => github::write(findings, failures, around.prefix, out),
        Format::Markdown => markdown::write(findings, failures, out),
        _ => Err(unsupported(format)),
    }
}

fn unsupported(format: Format) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, format!("this report has no form {format:?}"))
}

/// The JSON Schema of a report, with its `schema_version`.
pub fn schema<R: JsonSchema>(schema_version: &str) -> serde_json::Value {
    let generator = schemars::generate::SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut schema = generator.into_root_schema_for::<R>().to_value();
    schema["title"] = schema_version.into();
    if let Some(properties) = schema["properties"].as_object_mut() {
        properties.shift_insert(0, "schema_version".to_owned(), serde_json::json!({ "const": schema_version }));
    }
    if let Some(required) = schema["required"].as_array_mut() {
        required.insert(0, "schema_version".into());
    }
    schema
}

/// `count` with a noun in the right number.
pub fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}s"),
    }
}

/// At most `limit` characters of a text, with a mark where there were more.
pub fn cut(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or_else(|| text.to_owned(), |(end, _)| [text[..end].trim_end(), "…"].concat())
}

/// Findings by kind, in the order of the kinds.
fn by_kind<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Vec<&'a Finding>> {
    let mut sorted: Vec<&Finding> = findings.collect();
    sorted.sort_by_key(|finding| (finding.kind, std::cmp::Reverse(finding.confidence)));
    sorted.chunk_by(|left, right| left.kind == right.kind).map(<[_]>::to_vec).collect()
}
