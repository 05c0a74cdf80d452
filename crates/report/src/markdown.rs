//! Markdown for a pull request comment or a job summary.

use std::io;

use codeatlas_model::finding::Finding;

use crate::text::plain;
use crate::{by_kind, counted};

/// A comment on GitHub holds 65,536 characters.
const GATING_ROWS: usize = 100;
const ADVISORY_ROWS: usize = 10;

pub(crate) fn write(findings: &[Finding], failures: &[String], out: &mut dyn io::Write) -> io::Result<()> {
    let gating = by_kind(findings.iter().filter(|finding| finding.gates)).concat();
    let verdict = match gating.len() {
        0 if failures.is_empty() => "nothing gates".to_owned(),
        0 => "failed".to_owned(),
        count => counted(count, "gating finding"),
    };
    writeln!(out, "## CodeAtlas: {verdict}")?;
    for failure in failures {
        writeln!(out, "\n{}", outside_tables(&prose(failure)))?;
    }
    if !gating.is_empty() {
        table(&gating, GATING_ROWS, out)?;
    }
    for group in by_kind(findings.iter().filter(|finding| !finding.gates)) {
        writeln!(out, "\n<details><summary>Advisory: {} ({})</summary>", group[0].kind, group.len())?;
        table(&group, ADVISORY_ROWS, out)?;
        writeln!(out, "\n</details>")?;
    }
    Ok(())
}

fn table(findings: &[&Finding], limit: usize, out: &mut dyn io::Write) -> io::Result<()> {
    writeln!(out, "\n| Kind | Place | Finding |\n|---|---|---|")?;
    for finding in findings.iter().take(limit) {
        let place = code(&format!("{}:{}", finding.path, finding.line));
        let note = finding.evidence.first().map(|note| format!(". {} ({})", prose(&note.message), code(&note.path)));
        writeln!(out, "| {} | {place} | {}{} |", finding.kind, prose(&finding.message), note.unwrap_or_default())?;
    }
    if findings.len() > limit {
        writeln!(out, "\nAnd {} more.", findings.len() - limit)?;
    }
    Ok(())
}

/// A message, in which backticks enclose names.
pub fn prose(text: &str) -> String {
    let parts = text.split('`').enumerate();
    parts.map(|(index, part)| if index % 2 == 1 { code(part) } else { escaped(part) }).collect()
}

/// A code span that fits a cell of a table. GitHub links and renders nothing in it.
pub fn code(text: &str) -> String {
    let text = plain(text).replace('|', "\\|");
    let longest_run = longest_run(&text);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// What [`code`] and [`prose`] gave, for a place outside tables. There, a code span would show the escape of a `|`.
pub fn outside_tables(markdown: &str) -> String {
    markdown.replace("\\|", "|")
}

/// The most backticks in a row. A fence around the text needs more.
pub fn longest_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn escaped(text: &str) -> String {
    let escape = |c: char| if "\\*_[]<>|&~#!$@".contains(c) { format!("\\{c}") } else { c.to_string() };
    plain(text).chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_leave_their_cell() {
        assert_eq!(code("a|`b`\n"), "`` a\\|`b`\\n ``");
        assert_eq!(prose("`<b>` and <img>"), "`<b>` and \\<img\\>");
    }

    #[test]
    fn a_bar_is_escaped_in_tables_only() {
        assert_eq!(outside_tables(&prose(r"`a | b\|c` or \|")), r"`a | b\|c` or \\|");
    }
}
