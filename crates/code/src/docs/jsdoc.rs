//! JSDoc and TSDoc as Markdown. A comment is Markdown itself, followed by block tags.

use super::comments::{Fences, Line, capitalised, fenced};

/// Tags that only introduce more text. The text before the first tag has the empty one.
const TEXT_TAGS: &[&str] = &["", "description", "desc", "remarks", "summary", "module", "fileoverview", "file"];
/// Tags that only tools read.
#[rustfmt::skip]
const HIDDEN_TAGS: &[&str] = &[
    "public", "type", "packageDocumentation", "privateRemarks", "override", "inheritDoc", "inheritdoc", "function",
    "class", "constructor", "typedef", "readonly", "async", "interface", "satisfies",
];

pub(super) fn markdown(docs: &str) -> String {
    let (mut out, mut list) = (String::new(), "");
    for (tag, text) in &blocks(docs) {
        let (text, title) = (text.trim_matches('\n'), title_of(tag));
        let previous = std::mem::take(&mut list);
        out += &match title.as_str() {
            _ if HIDDEN_TAGS.contains(tag) => continue,
            _ if TEXT_TAGS.contains(tag) => {
                // On its own line, `@module` is followed by a name.
                let text = if *tag == "module" { after_name(text) } else { text };
                format!("\n{text}\n")
            }
            "Parameters" | "Type parameters" | "Properties" => {
                list = tag;
                let heading = if previous == list { String::new() } else { format!("\n# {title}\n") };
                heading + &parameter(text)
            }
            "Example" if text.contains("```") => format!("\n# Example\n{text}\n"),
            "Example" => format!("\n# Example\n{}", fenced("ts", &text.lines().collect::<Vec<_>>())),
            _ => {
                let (declared, text) =
                    if text.starts_with('{') && !tag.starts_with("default") { braced(text) } else { ("", text) };
                let declared = if declared.is_empty() { String::new() } else { format!("`` {declared} `` ") };
                let gap = if text.starts_with("```") { "\n" } else { " " };
                match declared.is_empty() && text.trim().is_empty() {
                    true if *tag == "deprecated" || tag.starts_with("return") => continue,
                    true => format!("\n**{title}**\n"),
                    false => format!("\n**{title}:**{gap}{declared}{}\n", without_dash(text)),
                }
            }
        };
    }
    out
}

/// Each tag with its text.
fn blocks(docs: &str) -> Vec<(&str, String)> {
    let (mut blocks, mut fences) = (vec![("", String::new())], Fences::default());
    for line in docs.lines() {
        let is_text = fences.read(line) == Line::Text;
        let tagged = line.trim_start().strip_prefix('@').filter(|_| is_text);
        let tagged = tagged.map(|rest| rest.split_once([' ', '\t']).unwrap_or((rest, "")));
        let line = match tagged.filter(|(tag, _)| !tag.is_empty() && tag.chars().all(|c| c.is_ascii_alphabetic())) {
            Some((tag, rest)) => {
                // The rest may open a code block.
                fences.read(rest);
                blocks.push((tag, String::new()));
                rest
            }
            None => line,
        };
        if let Some((_, text)) = blocks.last_mut() {
            text.extend([if is_text { inline_links(line) } else { line.to_owned() }, "\n".to_owned()]);
        }
    }
    blocks
}

fn after_name(text: &str) -> &str {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    if first.trim().contains(' ') { text } else { rest }
}

fn title_of(tag: &str) -> String {
    let title = match tag {
        "param" | "arg" | "argument" => "Parameters",
        "template" | "typeParam" => "Type parameters",
        "property" | "prop" => "Properties",
        "return" => "Returns",
        "exception" => "Throws",
        "defaultValue" => "Default",
        _ => return capitalised(tag),
    };
    title.to_owned()
}

/// `{Type} [name=default] - text` as an item of a list.
fn parameter(text: &str) -> String {
    let (declared, rest) = braced(text);
    let end =
        if rest.starts_with('[') { closing(rest, '[', ']').map(|at| at + 1) } else { rest.find(char::is_whitespace) };
    let (name, rest) = rest.split_at(end.unwrap_or(rest.len()));
    let name = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name);
    let declared = if declared.is_empty() { String::new() } else { format!(" (`` {declared} ``)") };
    let rest = without_dash(rest).replace('\n', "\n  ");
    format!("- `` {name} ``{declared}{}{rest}\n", if rest.is_empty() { "" } else { ": " })
}

/// A dash may stand between a tag and its text.
fn without_dash(text: &str) -> &str {
    let text = text.trim_start();
    text.strip_prefix('-').filter(|rest| rest.starts_with(char::is_whitespace)).map_or(text, str::trim_start)
}

/// What stands in the braces that a text starts with, and the rest.
fn braced(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let end = closing(text, '{', '}').filter(|_| text.starts_with('{'));
    end.map_or(("", text), |end| (text[1..end].trim(), text[end + 1..].trim_start()))
}

fn closing(text: &str, open: char, close: char) -> Option<usize> {
    let mut depth = 0;
    text.find(|c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    })
}

/// `{@link target}`, `{@link target text}` and `{@link target | text}`.
fn inline_links(line: &str) -> String {
    let mut parts = line.split("{@link");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |out, part| {
        let tag = part.trim_start_matches("code").trim_start_matches("plain").split_once('}');
        let Some((inside, rest)) = tag else { return out + "{@link" + part };
        let (target, text) = inside.trim().split_once([' ', '|']).unwrap_or((inside.trim(), ""));
        out + &match text.trim_start_matches([' ', '|']) {
            "" if target.contains("://") => format!("<{target}>{rest}"),
            "" => format!("[`{target}`](<{target}>){rest}"),
            text => format!("[{text}](<{target}>){rest}"),
        }
    })
}
