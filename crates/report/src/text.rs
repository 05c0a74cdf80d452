//! Output for a terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use codeatlas_model::finding::Finding;
use codeatlas_model::{Confidence, FindingKind};

use crate::{Surroundings, by_kind};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const ADVICE: Style = AnsiColor::Yellow.on_default().bold();

/// Gating findings past this number take one line each.
const SNIPPETS: usize = 25;

pub struct Text<'a> {
    out: &'a mut dyn io::Write,
    around: &'a Surroundings<'a>,
}

/// Text from the repository, with everything that could steer a terminal made visible.
pub fn plain(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// The word that the last line of a check starts with.
pub fn verdict(passed: bool) -> String {
    if passed { format!("{GOOD}Passed{GOOD:#}") } else { format!("{BAD}Failed{BAD:#}") }
}

/// The known name that is most like a wrong one, in any letter case, if its likeness is at least `least`, out of 1.
pub fn likest<'a>(wrong: &str, known: impl Iterator<Item = &'a str>, least: f64) -> Option<&'a str> {
    // No name that people type is longer.
    let wrong: String = wrong.to_lowercase().chars().take(200).collect();
    let scored = known.map(|name| (strsim::jaro_winkler(&wrong, &name.to_lowercase()), name));
    Some(scored.filter(|(likeness, _)| *likeness >= least).max_by(|left, right| left.0.total_cmp(&right.0))?.1)
}

/// Ends a sentence about a wrong name.
pub fn did_you_mean(name: Option<&str>) -> String {
    name.map_or_else(|| ".".to_owned(), |name| format!("; did you mean `{name}`?"))
}

/// One word of a shell command.
pub fn quoted(word: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || "_-./#:@+".contains(c);
    match word.chars().all(is_safe) && !word.starts_with('#') {
        true => word.to_owned(),
        false => format!("'{}'", plain(word).replace('\'', r"'\''")),
    }
}

/// Text for a quoted Mermaid label. Everything that Mermaid, Markdown or HTML could read becomes an entity code.
pub fn mermaid_label(text: &str) -> String {
    let letters: Vec<char> = plain(text).chars().collect();
    let is_letter = |at: usize| letters.get(at).is_some_and(|c| c.is_alphanumeric());
    // Inside a word, `_` is no emphasis.
    let is_safe = |at: usize, c: char| {
        is_letter(at) || " .,/-".contains(c) || (c == '_' && at > 0 && is_letter(at - 1) && is_letter(at + 1))
    };
    let coded = |(at, &c): (usize, &char)| if is_safe(at, c) { c.to_string() } else { format!("#{};", c as u32) };
    letters.iter().enumerate().map(coded).collect()
}

impl<'a> Text<'a> {
    pub(crate) fn new(out: &'a mut dyn io::Write, around: &'a Surroundings<'a>) -> Text<'a> {
        Text { out, around }
    }

    /// The caller passes text from the repository through [`plain`].
    pub fn line(&mut self, line: impl Display) -> io::Result<()> {
        writeln!(self.out, "{line}")
    }

    /// Several lines from the repository or from a model. They keep their tabs.
    pub fn document(&mut self, text: &str) -> io::Result<()> {
        text.lines().try_for_each(|line| self.line(line.split('\t').map(plain).collect::<Vec<_>>().join("\t")))
    }

    /// Ends an indented list that shows at most `limit` of `all` entries.
    pub fn more(&mut self, all: usize, limit: usize) -> io::Result<()> {
        match all.saturating_sub(limit) {
            0 => Ok(()),
            more => self.line(format_args!("  {DIM}and {more} more{DIM:#}")),
        }
    }

    /// Names a command that the reader can run next.
    pub fn next(&mut self, purpose: &str, arguments: &str) -> io::Result<()> {
        writeln!(self.out, "{DIM}{purpose}:{DIM:#} {} {arguments}", self.around.program)
    }

    /// What gates, with its source line, and then the rest by kind, at most `limit` of each.
    pub fn findings(&mut self, findings: &[Finding], limit: usize) -> io::Result<()> {
        let gating = by_kind(findings.iter().filter(|finding| finding.gates)).concat();
        for finding in gating.iter().take(SNIPPETS) {
            self.snippet(finding)?;
        }
        for group in by_kind(gating.iter().skip(SNIPPETS).copied()) {
            self.line(format_args!("{BAD}error[{}]{BAD:#}: {} more", group[0].kind, group.len()))?;
            self.list(&group, usize::MAX)?;
        }
        self.groups(findings, false, limit)
    }

    /// As [`Text::findings`], with no source lines and at most `limit` of those that gate too.
    pub fn briefly(&mut self, findings: &[Finding], limit: usize) -> io::Result<()> {
        self.groups(findings, true, limit).and_then(|()| self.groups(findings, false, limit))
    }

    fn groups(&mut self, findings: &[Finding], gates: bool, limit: usize) -> io::Result<()> {
        let (style, level) = if gates { (BAD, "error") } else { (ADVICE, "advisory") };
        for group in by_kind(findings.iter().filter(|finding| finding.gates == gates)) {
            self.line(format_args!("{style}{level}[{}]{style:#}: {}", group[0].kind, group.len()))?;
            self.list(&group, limit)?;
        }
        Ok(())
    }

    fn snippet(&mut self, finding: &Finding) -> io::Result<()> {
        let (message, path) = (plain(&finding.message), plain(&finding.path));
        let source = (finding.kind != FindingKind::UnreachableFile).then(|| (self.around.source)(&finding.path));
        let source = source.flatten().unwrap_or_default();
        let group = Group::with_title(Level::ERROR.primary_title(message).id(finding.kind.as_str()));
        let mut group = match source.lines().nth(finding.line as usize - 1) {
            Some(line) => {
                let offset =
                    |column: u32| line.char_indices().nth(column as usize - 1).map_or(line.len(), |(at, _)| at);
                let name = AnnotationKind::Primary.span(offset(finding.column)..offset(finding.end_column));
                group.element(Snippet::source(line).line_start(finding.line as usize).path(path).annotation(name))
            }
            None => group.element(Origin::path(path)),
        };
        for evidence in &finding.evidence {
            let note = format!("{}:{}: {}", evidence.path, evidence.line, evidence.message);
            group = group.element(Level::NOTE.message(plain(&note).into_owned()));
        }
        writeln!(self.out, "{}\n", Renderer::styled().render(&[group]))
    }

    fn list(&mut self, findings: &[&Finding], limit: usize) -> io::Result<()> {
        for finding in findings.iter().take(limit) {
            writeln!(self.out, "  {}:{}  {}", plain(&finding.path), finding.line, plain(&finding.message))?;
            if let Some(why) = finding.evidence.first().filter(|_| finding.confidence != Confidence::High) {
                let place = match why.path == finding.path && why.line == finding.line {
                    true => String::new(),
                    false => format!(" ({}:{})", plain(&why.path), why.line),
                };
                writeln!(self.out, "    {DIM}{}{place}{DIM:#}", plain(&why.message))?;
            }
        }
        self.more(findings.len(), limit)?;
        self.line("")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_the_repository_stays_text() {
        assert_eq!(plain("a\u{1b}[2J\nb"), "a\\u{1b}[2J\\nb");
        assert_eq!(quoted("src/a.ts#run"), "src/a.ts#run");
        assert_eq!(quoted("it's $(x).ts"), r"'it'\''s $(x).ts'");
    }
}
