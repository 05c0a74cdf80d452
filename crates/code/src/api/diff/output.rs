//! A diff as text and as Markdown.

use std::collections::BTreeSet;
use std::io;

use codeatlas_model::FindingKind;
use codeatlas_model::contract::Compatibility;
use codeatlas_model::finding::Finding;
use codeatlas_report::text::{BAD, BOLD, DIM, GOOD, Text, plain, verdict};
use codeatlas_report::{FINDING_FORMATS, Format, Report, Surroundings, counted, markdown, write_findings};

use super::ApiDiffReport;
use crate::api::rules::common_start;
use crate::api::versions::{Bump, BumpLevel, raised};

const VERDICTS: [(Compatibility, &str); 3] = [
    (Compatibility::Breaking, "Breaking"),
    (Compatibility::Review, "To review"),
    (Compatibility::Compatible, "Compatible"),
];
/// Text lists this many findings that do not gate.
const COMPATIBLE_LINES: usize = 50;
/// It shows this many overloads of one side, and this much of each.
const OVERLOADS: usize = 4;
const LINE_CHARACTERS: usize = 240;
/// A comment on GitHub holds 65,536 characters, so Markdown has this many rows for each verdict, of bounded length.
const ROWS: usize = 30;
const SIGNATURE_CHARACTERS: usize = 160;

impl Report for ApiDiffReport {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        write_changes(text, &self.findings)?;
        for bump in &self.bumps {
            text.line(format_args!("{BOLD}{}{BOLD:#} {}", plain(&bump.package), plain(&advice(bump))))?;
        }
        text.line(format_args!("{}: {}", verdict(self.passed), self.summary()))
    }

    fn write_as(&self, format: Format, around: &Surroundings<'_>, out: &mut dyn io::Write) -> io::Result<()> {
        if format != Format::Markdown {
            return write_findings(&self.findings, &[], format, around, out);
        }
        writeln!(out, "## CodeAtlas: {}\n", self.summary())?;
        for bump in self.bumps.iter().take(ROWS) {
            writeln!(out, "- {} {}", markdown::code(&bump.package), markdown::prose(&advice(bump)))?;
        }
        for (title, findings) in by_verdict(&self.findings) {
            writeln!(out, "\n### {title}\n\n| Change | Before | After |\n|---|---|---|")?;
            for finding in findings.iter().take(ROWS) {
                let [old, new] = differing_lines(finding, SIGNATURE_CHARACTERS)
                    .map(|lines| lines.first().map(|line| markdown::code(line)).unwrap_or_default());
                let place = markdown::code(&format!("{}:{}", finding.path, finding.line));
                writeln!(out, "| {} ({place}) | {old} | {new} |", markdown::prose(&finding.message))?;
            }
            if findings.len() > ROWS {
                writeln!(out, "\nAnd {} more.", findings.len() - ROWS)?;
            }
        }
        Ok(())
    }

    fn findings(&self) -> Option<&[Finding]> {
        Some(&self.findings)
    }

    fn passed(&self) -> bool {
        self.passed
    }
}

impl ApiDiffReport {
    fn summary(&self) -> String {
        summary_of_changes(&self.findings, "the public API")
    }
}

/// The findings of a diff by verdict, with the worst last, where a terminal shows them.
pub fn write_changes(text: &mut Text<'_>, findings: &[Finding]) -> io::Result<()> {
    for (title, findings) in by_verdict(findings).into_iter().rev() {
        let style = if findings.iter().any(|finding| finding.gates) { BAD } else { GOOD };
        text.line(format_args!("{style}{title}{style:#}: {}", findings.len()))?;
        let limit = if style == BAD { usize::MAX } else { COMPATIBLE_LINES };
        for finding in findings.iter().take(limit) {
            write_finding(text, finding)?;
        }
        if findings.len() > limit {
            text.line(format_args!("  {DIM}and {} more, which --format json lists{DIM:#}", findings.len() - limit))?;
        }
        text.line("")?;
    }
    Ok(())
}

/// Such as `2 changes to the public API (1 breaking, 1 compatible)`.
pub fn summary_of_changes(findings: &[Finding], subject: &str) -> String {
    let counts = by_verdict(findings).into_iter().map(|(title, own)| format!("{} {}", own.len(), title.to_lowercase()));
    match findings.len() {
        0 => format!("no change to {subject}"),
        all => format!("{} to {subject} ({})", counted(all, "change"), counts.collect::<Vec<_>>().join(", ")),
    }
}

/// The worst first.
fn by_verdict(findings: &[Finding]) -> Vec<(&'static str, Vec<&Finding>)> {
    let of = |verdict| findings.iter().filter(|own| own.compatibility == Some(verdict)).collect::<Vec<_>>();
    VERDICTS.iter().map(|(verdict, title)| (*title, of(*verdict))).filter(|(_, own)| !own.is_empty()).collect()
}

fn write_finding(text: &mut Text<'_>, finding: &Finding) -> io::Result<()> {
    text.line(format_args!("  {}:{}  {}", plain(&finding.path), finding.line, plain(&finding.message)))?;
    let is_brief = finding.compatibility == Some(Compatibility::Compatible) && finding.kind != FindingKind::ApiChanged;
    if is_brief {
        return Ok(());
    }
    let [old, new] = differing_lines(finding, LINE_CHARACTERS);
    for (mark, style, lines) in [('-', BAD, old), ('+', GOOD, new)] {
        for line in lines.iter().take(OVERLOADS) {
            text.line(format_args!("    {style}{mark}{style:#} {}", plain(line)))?;
        }
        if lines.len() > OVERLOADS {
            text.line(format_args!("    {style}{mark}{style:#} {DIM}and {} more{DIM:#}", lines.len() - OVERLOADS))?;
        }
    }
    finding.evidence.iter().try_for_each(|note| text.line(format_args!("    {DIM}{}{DIM:#}", plain(&note.message))))
}

/// Completes a sentence about the package.
fn advice(bump: &Bump) -> String {
    let mut advice = format!("needs a {} release", bump.level);
    if let (Some(old), Some(next)) = (&bump.old_version, &bump.suggested_version) {
        advice += &format!(": {next} after {old}");
    }
    if bump.major_if_review_breaks {
        let major = bump.old_version.as_deref().and_then(|old| raised(old, BumpLevel::Major));
        advice += &format!(", or {} if a change under review breaks", major.as_deref().unwrap_or("a major one"));
    }
    if let Some(new) = bump.new_version.as_ref().filter(|_| bump.new_version != bump.old_version) {
        advice += &format!(". Its manifest now says {new}");
    }
    advice
}

/// The old and the new signature without the overloads that stayed as they were. Of a line longer than `width`, the
/// part where it starts to differ.
fn differing_lines(finding: &Finding, width: usize) -> [Vec<String>; 2] {
    let [old, new] = [&finding.old_signature, &finding.new_signature].map(|own| own.as_deref().unwrap_or(""));
    let [old, new] = [(old, new), (new, old)].map(|(own, other)| {
        let kept: BTreeSet<&str> = other.lines().collect();
        own.lines().filter(|line| !kept.contains(line)).collect::<Vec<_>>()
    });
    let excerpt = |line: &str, other: &str| {
        let is_long = line.chars().count().max(other.chars().count()) > width;
        let start = if is_long { common_start(line, other, width / 3) } else { 0 };
        let shown: String = line[start..].chars().take(width).collect();
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        format!("{}{shown}{}", dots(start > 0), dots(start + shown.len() < line.len()))
    };
    [(&old, &new), (&new, &old)].map(|(own, other)| {
        own.iter().enumerate().map(|(at, line)| excerpt(line, other.get(at).unwrap_or(&""))).collect()
    })
}
