//! The doc comments of each language as Markdown. The result is untrusted like its source: the page makes it safe.

use codeatlas_model::language::LanguageName;
use codeatlas_report::markdown::longest_run;

use super::{jsdoc, restructured};

pub(super) fn markdown(language: LanguageName, docs: &str) -> String {
    match language {
        LanguageName::Py => restructured::markdown(docs),
        LanguageName::Rs => rustdoc(docs),
        LanguageName::Go => godoc(docs),
        _ => jsdoc::markdown(docs),
    }
}

/// Follows the fenced code blocks of a text, line by line.
#[derive(Default)]
pub(super) struct Fences<'a> {
    open: Option<&'a str>,
}

#[derive(PartialEq)]
pub(super) enum Line<'a> {
    Text,
    /// With what follows the fence.
    Opens(&'a str),
    Code,
    Closes,
}

impl<'a> Fences<'a> {
    pub fn read(&mut self, line: &'a str) -> Line<'a> {
        let line = line.trim();
        let info = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
        let fence = &line[..line.len() - info.len()];
        match self.open {
            Some(open) if info.is_empty() && fence.starts_with(open) => {
                self.open = None;
                Line::Closes
            }
            Some(_) => Line::Code,
            None if fence.len() >= 3 && !info.contains('`') => {
                self.open = Some(fence);
                Line::Opens(info)
            }
            None => Line::Text,
        }
    }
}

/// A code block of lines, without the indent that they share.
pub(super) fn fenced(language: &str, lines: &[&str]) -> String {
    let shared = lines.iter().filter(|line| !line.trim().is_empty()).map(|line| indent(line)).min().unwrap_or(0);
    let code: Vec<&str> = lines.iter().map(|line| line.get(shared..).unwrap_or_default()).collect();
    let code = code.join("\n");
    let fence = "`".repeat(longest_run(&code).max(2) + 1);
    format!("\n{fence}{language}\n{}\n{fence}\n\n", code.trim_matches('\n'))
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

pub(super) fn capitalised(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

/// Rustdoc takes an unmarked code block for Rust, and hides its lines that start with `#`.
fn rustdoc(docs: &str) -> String {
    const ATTRIBUTES: [&str; 7] =
        ["rust", "ignore", "no_run", "should_panic", "compile_fail", "edition", "test_harness"];
    let (mut out, mut fences, mut is_rust) = (String::new(), Fences::default(), false);
    for line in docs.lines() {
        match (fences.read(line), line.trim_start()) {
            (Line::Opens(info), _) => {
                is_rust =
                    info.is_empty() || ATTRIBUTES.iter().any(|attribute| info.trim_start().starts_with(attribute));
                let fence = line.trim_end().strip_suffix(info).unwrap_or(line);
                out.extend([fence, if is_rust { "rust" } else { info }]);
            }
            (Line::Code, code) if is_rust && (code == "#" || code.starts_with("# ")) => continue,
            (Line::Code, code) if is_rust && code.starts_with("##") => out += &line.replacen('#', "", 1),
            _ => out += line,
        }
        out.push('\n');
    }
    out
}

/// Go's comments are plain text with headings, lists, indented code and links in brackets.
fn godoc(docs: &str) -> String {
    let is_item = |line: &str| {
        let marker = line.split_whitespace().next().unwrap_or_default();
        matches!(marker, "-" | "*" | "+" | "•")
            || marker.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let (lines, mut out, mut at) = (docs.lines().collect::<Vec<_>>(), String::new(), 0);
    while let Some(&line) = lines.get(at) {
        let indented =
            lines[at..].iter().take_while(|next| indent(line) > 0 && (indent(next) > 0 || next.is_empty())).count();
        let block = &lines[at..at + indented.max(1)];
        at += block.len();
        if indented > 0 && !is_item(line) {
            out += &fenced("go", block);
            continue;
        }
        // A definition of a link may follow a line of text here, and not in Markdown.
        if line.starts_with('[') && line.contains("]: ") {
            out.extend(["\n", line, "\n"]);
            continue;
        }
        for line in block.iter().map(|line| line.trim()) {
            let (marker, text) = match line.split_once([' ', '\t']).filter(|_| is_item(line)) {
                Some((marker, text)) => (if marker.ends_with(['.', ')']) { marker } else { "-" }, text),
                None => ("", line),
            };
            // A star marks a pointer. Backticks are common enough to be read as code.
            let parts = text.split('`').enumerate();
            let parts = parts.map(|(index, part)| {
                if index % 2 == 1 {
                    part.to_owned()
                } else {
                    qualified_links(&part.replace('*', "\\*").replace("[\\*", "[*"))
                }
            });
            out.extend([marker, " ", &parts.collect::<Vec<_>>().join("`"), "\n"]);
        }
        out += if indented > 0 { "\n" } else { "" };
    }
    out
}

/// `[io.Reader]` names a symbol even when this page does not hold it, so it is shown as code.
fn qualified_links(text: &str) -> String {
    let mut parts = text.split('[');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |out, part| {
        let is_link = |(name, rest): &(&str, &str)| {
            name.rsplit_once('.').is_some_and(|(_, last)| last.starts_with(char::is_uppercase))
                && name.chars().all(|c| c.is_alphanumeric() || "_./*".contains(c))
                && !out.ends_with(char::is_alphanumeric)
                && !rest.starts_with(char::is_alphanumeric)
        };
        match part.split_once(']').filter(is_link) {
            Some((name, rest)) => out + "[`" + name + "`]" + rest,
            None => out + "[" + part,
        }
    })
}
