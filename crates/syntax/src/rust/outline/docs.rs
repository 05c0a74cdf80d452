//! Doc comments as the Markdown that rustdoc shows.

use crate::lines::{indentation, margin};
use crate::rust::doctests::is_rust;

/// Adds the lines of a comment and returns true, if it is a doc comment of the wanted kind.
pub(super) fn read(comment: &str, inner: bool, lines: &mut Vec<String>) -> bool {
    let (line_mark, block_mark) = if inner { ("//!", "/*!") } else { ("///", "/**") };
    if let Some(line) = comment.strip_prefix(line_mark).filter(|line| inner || !line.starts_with('/')) {
        lines.push(line.trim_end().to_owned());
        return true;
    }
    let block = comment.strip_prefix(block_mark).and_then(|rest| rest.strip_suffix("*/"));
    let Some(block) = block.filter(|block| inner || !block.starts_with('*')) else { return false };
    let is_starred = block.lines().skip(1).all(|line| line.trim().is_empty() || line.trim_start().starts_with('*'));
    let plain = |line: &str| line.trim_start().strip_prefix('*').filter(|_| is_starred).unwrap_or(line).to_owned();
    lines.extend(block.lines().map(plain));
    true
}

/// Without the common indentation and the hidden lines of examples, whose fences name their language.
pub(super) fn markdown(lines: &[String]) -> String {
    let common = margin(lines.iter().map(String::as_str));
    let mut markdown = String::new();
    // The open fence, and whether it holds Rust.
    let mut open: Option<(&str, bool)> = None;
    for line in lines.iter().map(|line| line.get(common..).unwrap_or("")) {
        let code = line.trim();
        let (fence, info) = code.split_at(code.len() - code.trim_start_matches(['`', '~']).len());
        match open {
            None if fence.len() >= 3 && !info.contains('`') => {
                let is_rust = is_rust(info);
                open = Some((fence, is_rust));
                markdown.extend([&line[..indentation(line)], fence, if is_rust { "rust" } else { info }]);
            }
            Some((_, true)) if code == "#" || code.starts_with("# ") => continue,
            _ => {
                open = open.filter(|(opening, _)| !(fence.starts_with(opening) && info.is_empty()));
                markdown.push_str(line);
            }
        }
        markdown.push('\n');
    }
    markdown
}
