//! Python docstrings as Markdown: the common parts of reStructuredText, and the Google and NumPy styles.

use super::comments::{Fences, Line, capitalised, fenced, indent};

/// Directives inside directives are read this deep.
const MAX_DEPTH: usize = 8;
/// Sections that list names.
#[rustfmt::skip]
const LISTS: [&str; 11] = [
    "Args", "Arguments", "Parameters", "Params", "Keyword Args", "Keyword Arguments", "Other Parameters", "Attributes",
    "Raises", "Warns", "Methods",
];
const SECTIONS: [&str; 10] =
    ["Returns", "Return", "Yields", "Example", "Examples", "Note", "Notes", "Warning", "See Also", "Todo"];

pub(super) fn markdown(docs: &str) -> String {
    blocks(&docs.lines().collect::<Vec<_>>(), 0)
}

fn blocks(lines: &[&str], depth: usize) -> String {
    if depth > MAX_DEPTH {
        return fenced("", lines);
    }
    let (mut out, mut at, mut fences) = (String::new(), 0, Fences::default());
    // The title of the list that is being written, and whether it is a NumPy section.
    let (mut list, mut in_numpy_list) = ("", false);
    let margin = lines.iter().filter(|line| !line.trim().is_empty()).map(|line| indent(line)).min().unwrap_or(0);
    while let Some(line) = lines.get(at).map(|line| line.get(margin..).unwrap_or_default().trim_end()) {
        at += 1;
        let (text, rest) = (line.trim_start(), &lines[at..]);
        if fences.read(line) != Line::Text && !is_underline(text) || text.is_empty() || text.starts_with("```") {
            out.extend([line, "\n"]);
            continue;
        }
        if is_underline(text) {
            fences = Fences::default();
            continue;
        }
        let is_inside = |next: &&&str| next.trim().is_empty() || indent(next) > margin + indent(line);
        let body = || &rest[..rest.iter().take_while(is_inside).count()];
        let inner = |first: &str| continued(first, body(), depth);
        let title = text.strip_suffix(':').filter(|title| LISTS.contains(title) || SECTIONS.contains(title));
        let previous = std::mem::take(&mut list);
        let written = if rest.first().is_some_and(|next| is_underline(next.trim())) {
            in_numpy_list = LISTS.contains(&text) || matches!(text, "Returns" | "Yields");
            out += &format!("\n# {}\n", inline(text));
            continue;
        } else if text.starts_with(">>>") {
            let count = rest.iter().take_while(|next| !next.trim().is_empty()).count();
            out += &fenced("python", &lines[at - 1..at + count]);
            at += count;
            continue;
        } else if let Some(marked) = text.strip_prefix(".. ") {
            directive(marked, body(), &inner)
        } else if let Some((field, first)) = field(text) {
            let written;
            (written, list) = field_entry(field, inner(first), previous);
            written
        } else if let Some(title) = title.filter(|title| LISTS.contains(title)) {
            format!("\n# {title}\n{}\n", google_list(body(), depth))
        } else if let Some(title) = title {
            format!("\n# {title}\n{}\n", blocks(body(), depth + 1))
        } else if in_numpy_list {
            item(text, inner(""))
        } else if let Some(lead) = line.strip_suffix("::") {
            let lead = if lead.trim().is_empty() || lead.ends_with(' ') { inline(lead) } else { inline(lead) + ":" };
            // In a list item, the block is indented further than the text that follows it.
            let start = first_indent(body());
            let count = body().iter().take_while(|next| next.trim().is_empty() || indent(next) >= start).count();
            out += &(lead + "\n");
            out.extend((start > 0).then(|| fenced("python", &rest[..count])));
            at += count;
            continue;
        } else {
            // Markup may go on in the next line.
            let is_open = |text: &str| {
                text.replace("``", "").matches('`').count() % 2 == 1 || text.matches("``").count() % 2 == 1
            };
            let next = rest.first().map(|next| next.trim()).filter(|next| is_open(line) && is_open(next));
            at += usize::from(next.is_some());
            out += &(inline(&next.map_or_else(|| line.to_owned(), |next| format!("{line} {next}"))) + "\n");
            continue;
        };
        out += &written;
        at += body().len();
        // The blank lines that end a list went with its last item.
        if body().last().is_some_and(|line| line.trim().is_empty()) && !in_numpy_list {
            out.push('\n');
        }
    }
    out
}

/// The rest of a line, and the lines that are indented below it.
fn continued(first: &str, body: &[&str], depth: usize) -> String {
    format!("{}\n{}", inline(first.trim()), blocks(body, depth + 1)).trim().to_owned()
}

fn item(name: &str, text: String) -> String {
    let colon = if text.is_empty() { "" } else { ": " };
    format!("- `` {} ``{colon}{}\n", name.trim().replace('\\', ""), text.replace('\n', "\n  "))
}

fn first_indent(lines: &[&str]) -> usize {
    lines.iter().find(|line| !line.trim().is_empty()).map_or(0, |line| indent(line))
}

/// A field such as `:param name:`, and the title of its list, if it is in one. `previous` is that of the field before.
fn field_entry(field: &str, text: String, previous: &'static str) -> (String, &'static str) {
    let (kind, name) = field.split_once(' ').unwrap_or((field, ""));
    let list = match kind {
        "param" | "parameter" | "arg" | "argument" | "key" | "keyword" => "Parameters",
        "raise" | "raises" | "except" | "exception" => "Raises",
        "var" | "ivar" | "cvar" => "Attributes",
        "type" => previous,
        _ => "",
    };
    let written = match kind {
        "meta" => String::new(),
        "type" => format!("  ({text})\n"),
        "return" | "returns" => format!("\n**Returns:** {text}\n\n"),
        "rtype" => format!("\n**Return type:** {text}\n\n"),
        _ if list.is_empty() || name.is_empty() => format!("\n**{}:** {text}\n\n", capitalised(field)),
        _ if list == previous => item(name, text),
        _ => format!("\n# {list}\n{}", item(name, text)),
    };
    (written, list)
}

/// The entries of a section such as `Args:`, each `name: text`.
fn google_list(body: &[&str], depth: usize) -> String {
    let start = first_indent(body);
    let entry = |lines: &[&str]| match lines[0].split_once(':') {
        Some((name, first)) => item(name, continued(first, &lines[1..], depth)),
        None => continued(lines[0], &lines[1..], depth) + "\n",
    };
    let entries = body.chunk_by(|_, next| next.trim().is_empty() || indent(next) > start);
    entries.filter(|lines| !lines[0].trim().is_empty()).map(entry).collect()
}

fn directive(marked: &str, body: &[&str], inner: &dyn Fn(&str) -> String) -> String {
    if let Some((name, url)) = marked.strip_prefix('_').and_then(|target| target.split_once(": ")) {
        return format!("\n[{}]: {url}\n\n", name.trim_matches('`'));
    }
    // Without `::` it is a comment.
    let Some((name, argument)) = marked.split_once("::") else { return String::new() };
    let argument = argument.trim();
    let versioned = |verb: &str| {
        let (version, first) = argument.split_once(' ').unwrap_or((argument, ""));
        format!("\n*{verb} in version {version}.* {}\n\n", inner(first))
    };
    match name.trim() {
        "code-block" | "code" | "sourcecode" | "doctest" | "testcode" => {
            let options = body.iter().take_while(|line| line.trim_start().starts_with(':')).count();
            fenced(argument, &body[options..])
        }
        "versionadded" => versioned("Added"),
        "versionchanged" => versioned("Changed"),
        "deprecated" => versioned("Deprecated"),
        "admonition" => format!("\n> **{}**\n>\n> {}\n\n", inline(argument), inner("").replace('\n', "\n> ")),
        name => {
            let title = capitalised(if name == "seealso" { "see also" } else { name });
            format!("\n> **{title}:** {}\n\n", inner(argument).replace('\n', "\n> "))
        }
    }
}

/// `:name argument: text`, as opposed to a role such as :class:`Name`.
fn field(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.strip_prefix(':')?.split_once(':')?;
    (name.starts_with(char::is_alphabetic) && (rest.is_empty() || rest.starts_with(' '))).then_some((name, rest))
}

fn is_underline(text: &str) -> bool {
    text.len() >= 3 && ['-', '=', '~', '^'].iter().any(|mark| text.trim_matches(*mark).is_empty())
}

/// Roles and references become links. Literals are code in both languages, and `__name__` is not bold.
fn inline(line: &str) -> String {
    let (mut out, mut rest) = (String::new(), line);
    let plain = |text: &str| text.replace("__", "\\_\\_");
    while let Some((before, after)) = rest.split_once('`') {
        let fence = if after.starts_with('`') { "``" } else { "`" };
        let Some((inside, after)) = after[fence.len() - 1..].split_once(fence) else { break };
        let named =
            before.strip_suffix(':').map(|name| name.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == ':'));
        let role = named
            .filter(|start| fence == "`" && before.len() > start.len() + 2 && before[start.len()..].starts_with(':'));
        let (text, target) = inside.strip_suffix('>').and_then(|both| both.rsplit_once('<')).unwrap_or(("", inside));
        out += &plain(role.unwrap_or(before));
        rest = after;
        out += &match (role, text.trim()) {
            (Some(_), "") => {
                let shown = if target.starts_with('~') { target.rsplit('.').next().unwrap_or(target) } else { target };
                format!("[`{}`](<{target}>)", shown.trim_start_matches(['~', '.', '!']))
            }
            (Some(_), text) => format!("[{text}](<{target}>)"),
            (None, text) if fence == "`" && after.starts_with('_') => {
                rest = after.trim_start_matches('_');
                if text.is_empty() { format!("[{target}]") } else { format!("[{text}](<{target}>)") }
            }
            _ => format!("{fence}{inside}{fence}"),
        };
    }
    out + &plain(rest)
}
