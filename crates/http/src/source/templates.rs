//! Paths as frameworks write them, read into one form.

use codeatlas_graph::evaluator::text::{self, Piece};

use super::{Matches, Variable};

/// A path with more optional parts than this takes the rest as required.
pub const MAX_VARIANTS: usize = 16;

/// A path or a part of one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template {
    /// With each variable as `{name}`.
    pub path: String,
    pub variables: Vec<Variable>,
    /// As the framework writes it.
    pub pattern: String,
}

/// Reads a text that may have holes. Optional parts give several templates.
pub type Syntax = fn(&str) -> Vec<Template>;

/// Puts a prefix and a path together.
pub type Join = fn(&str, &str) -> String;

impl Template {
    /// A text with no syntax. Its holes are unknown parts.
    pub fn literal(written: &str) -> Template {
        let mut template = Template::empty(written);
        template.push_text(written);
        template
    }

    /// No path yet, for a syntax to fill.
    pub fn empty(written: &str) -> Template {
        Template { pattern: text::shown(written), ..Template::default() }
    }

    pub fn push_text(&mut self, literal: &str) {
        for piece in text::pieces(literal) {
            match piece {
                Piece::Known(known) => self.path.push_str(known),
                Piece::Hole(name) => self.push_variable(name, Matches::Unknown),
            }
        }
    }

    pub fn push_variable(&mut self, name: &str, matches: Matches) {
        let name = match (text::pieces(name).next(), &matches) {
            (Some(Piece::Known(name) | Piece::Hole(name)), _) => name,
            (None, Matches::Rest) => "path",
            (None, _) => "value",
        };
        self.path.extend(["{", name, "}"]);
        self.variables.push(Variable { name: name.into(), matches });
    }

    pub fn below(&self, prefix: &Template, join: Join) -> Template {
        Template {
            path: join(&prefix.path, &self.path),
            variables: [prefix.variables.as_slice(), &self.variables].concat(),
            pattern: join(&prefix.pattern, &self.pattern),
        }
    }

    pub fn ends_in_wildcard(&self) -> bool {
        self.variables.last().is_some_and(|last| last.matches == Matches::Rest)
    }

    /// Whether a regular expression in it looks ahead or behind. The path leaves that out, so it says too much.
    pub fn looks_around(&self) -> bool {
        self.pattern.split('(').skip(1).any(is_lookaround)
    }

    /// The path up to its first unknown part, if it has one.
    pub fn before_unknown(&self) -> Option<&str> {
        let unknown = self.variables.iter().find(|variable| variable.matches == Matches::Unknown)?;
        self.path.find(&format!("{{{}}}", unknown.name)).map(|at| &self.path[..at])
    }

    /// Whether it says no more than that some path stands there.
    pub fn is_unknown(&self) -> bool {
        let unknown = self.variables.iter().filter(|variable| variable.matches == Matches::Unknown);
        let length: usize = unknown.map(|variable| variable.name.len() + 2).sum();
        length > 0 && length + self.path.matches('/').count() == self.path.len()
    }
}

/// One slash between the two, and `/` below a prefix is the prefix.
pub fn join_without_trailing_slash(prefix: &str, path: &str) -> String {
    join_with_slash(prefix, if path == "/" { "" } else { path })
}

/// One slash between the two, unless the path is empty.
pub fn join_with_slash(prefix: &str, path: &str) -> String {
    if path.is_empty() {
        return prefix.to_owned();
    }
    [prefix.trim_end_matches('/'), "/", path.trim_start_matches('/')].concat()
}

pub fn join_as_written(prefix: &str, path: &str) -> String {
    [prefix, path].concat()
}

/// `:id`, `:id?`, `:id(\d+)`, `:id{\d+}`, `:rest*`, `:rest+`, `*`, `*rest`, `(.*)`, `{/:optional}`.
pub fn colons(written: &str) -> Vec<Template> {
    let mut all = vec![Template::empty(written)];
    read_colons(written, &mut all, 0);
    all.dedup();
    all
}

fn read_colons(mut rest: &str, all: &mut Vec<Template>, depth: usize) {
    while let Some(at) = rest.find([':', '*', '{', '(', '\\']) {
        let (before, from) = rest.split_at(at);
        all.iter_mut().for_each(|template| template.push_text(before));
        let (name, after) = word(&from[1..]);
        let mut without = Vec::new();
        rest = match (from.as_bytes()[0], enclosed(from)) {
            (b'{', Some((inner, after))) if depth < MAX_VARIANTS => {
                without = all.clone();
                read_colons(inner, all, depth + 1);
                after.strip_prefix('?').unwrap_or(after)
            }
            (b'(', Some((inner, after))) => {
                all.iter_mut().for_each(|template| template.push_variable("", constraint(inner)));
                after
            }
            (b'*', _) => {
                all.iter_mut().for_each(|template| template.push_variable(name, Matches::Rest));
                after
            }
            (b':', _) if !name.is_empty() => {
                let rule = enclosed(after).filter(|(inner, _)| !inner.starts_with(['/', '.']) || is_any(inner));
                let (matches, after) =
                    rule.map_or((Matches::Segment, after), |(rule, after)| (constraint(rule), after));
                let modifier = after.chars().next().filter(|modifier| "?*+".contains(*modifier));
                if matches!(modifier, Some('?' | '*')) {
                    without = all.clone();
                    for template in &mut without {
                        template.path.truncate(template.path.strip_suffix(['/', '.']).unwrap_or(&template.path).len());
                    }
                }
                let matches = if matches!(modifier, Some('*' | '+')) { Matches::Rest } else { matches };
                all.iter_mut().for_each(|template| template.push_variable(name, matches.clone()));
                &after[usize::from(modifier.is_some())..]
            }
            (first, _) => {
                // A backslash or a second colon makes the next character plain.
                let start = usize::from(first == b'\\' || from.starts_with("::"));
                let end = start + from[start..].chars().next().filter(char::is_ascii).map_or(0, char::len_utf8);
                all.iter_mut().for_each(|template| template.push_text(&from[start..end]));
                &from[end..]
            }
        };
        if all.len() + without.len() <= MAX_VARIANTS {
            all.splice(..0, without);
        }
    }
    all.iter_mut().for_each(|template| template.push_text(rest));
}

/// `{id}`, `{id:int}`, `{id:[0-9]+}`, `{rest:path}`, `{*rest}`, `{rest...}`, `{rest}*`, `{$}`, and `*` at the end.
pub fn braces(written: &str) -> Vec<Template> {
    let (mut template, mut rest) = (Template::empty(written), written);
    while let Some((at, (inner, after))) = rest.find('{').and_then(|at| Some((at, enclosed(&rest[at..])?))) {
        template.push_text(&rest[..at]);
        let (name, rule) = inner.split_once(':').unwrap_or((inner, ""));
        let bare = name.trim().trim_start_matches('*').trim_end_matches("...");
        match rule.trim() {
            _ if inner == "$" => {}
            _ if bare.len() < name.trim().len() || after == "*" => template.push_variable(bare, Matches::Rest),
            "path" => template.push_variable(bare, Matches::Rest),
            "" | "str" => template.push_variable(bare, Matches::Segment),
            rule => template.push_variable(bare, constraint(rule)),
        }
        rest = if after == "*" { "" } else { after };
    }
    template.push_text(rest.strip_suffix('*').unwrap_or(rest));
    if rest.ends_with('*') {
        template.push_variable("", Matches::Rest);
    }
    vec![template]
}

/// `<id>`, `<int:id>`, `<any(a, b):kind>`, `<path:rest>`, `<rest..>`.
pub fn angles(written: &str) -> Vec<Template> {
    let (mut template, mut rest) = (Template::empty(written), written);
    while let Some((before, (inner, after))) = rest.split_once('<').and_then(|(a, b)| Some((a, b.split_once('>')?))) {
        template.push_text(before);
        let (converter, name) = inner.rsplit_once(':').unwrap_or(("", inner));
        let matches = match converter {
            _ if name.ends_with("..") => Matches::Rest,
            "path" => Matches::Rest,
            "" | "str" | "string" => Matches::Segment,
            converter => Matches::Constrained(converter.into()),
        };
        template.push_variable(name.trim_end_matches(".."), matches);
        rest = after;
    }
    template.push_text(rest);
    vec![template]
}

/// A regular expression. Each group is a variable, but for one that only makes a part optional or lists words.
pub fn regex(written: &str) -> Vec<Template> {
    let mut all = vec![Template::empty(written)];
    read_ways(written, &mut all, 0);
    all.dedup();
    all
}

/// Gives each template a copy for each of the alternatives that `|` separates.
fn read_ways(rule: &str, all: &mut Vec<Template>, depth: usize) {
    let (before, mut ways, mut start, mut at) = (std::mem::take(all), Vec::new(), 0, 0);
    while at < rule.len() {
        if rule[at..].starts_with('|') {
            ways.push(&rule[start..at]);
            start = at + 1;
        }
        at += atom_length(&rule[at..]);
    }
    for way in ways.into_iter().chain([&rule[start..]]).take((MAX_VARIANTS / before.len()).max(1)) {
        let mut own = before.clone();
        read_regex(way, &mut own, depth + 1);
        all.extend(own);
    }
}

/// That of the group, class, escape, hole or character that a regular expression starts with.
fn atom_length(rule: &str) -> usize {
    match rule.chars().next() {
        Some('(' | '[') => enclosed(rule).map_or(1, |(_, after)| rule.len() - after.len()),
        Some('\\') => 1 + character_or_hole(&rule[1..]),
        _ => character_or_hole(rule),
    }
}

fn character_or_hole(rule: &str) -> usize {
    let first = &rule[..rule.chars().next().map_or(0, char::len_utf8)];
    match text::is_known(first) {
        true => first.len(),
        false => text::pieces(rule).next().map_or(0, Piece::width).min(rule.len()),
    }
}

fn is_lookaround(group: &str) -> bool {
    ["?=", "?!", "?<=", "?<!"].iter().any(|start| group.starts_with(start))
}

fn read_regex(mut rest: &str, all: &mut Vec<Template>, depth: usize) {
    while let Some(first) = rest.chars().next() {
        let (atom, after) = rest.split_at(atom_length(rest));
        let counted = enclosed(after).filter(|_| after.starts_with('{')).map_or(after, |(_, after)| after);
        let next = counted.trim_start_matches(['*', '+', '?']);
        let (repeat, whole) = (&after[..after.len() - next.len()], &rest[..rest.len() - next.len()]);
        let before = all.clone();
        let group = atom.strip_prefix('(').and_then(|group| group.strip_suffix(')'));
        let named = group.and_then(|group| group.strip_prefix("?P<").or(group.strip_prefix("?<"))?.split_once('>'));
        let is_class = first == '[' || atom.strip_prefix('\\').is_some_and(|c| c.starts_with(char::is_alphabetic));
        let mut push =
            |name: &str, rule: &str| all.iter_mut().for_each(|own| own.push_variable(name, constraint(rule)));
        match (group, named) {
            (Some(group), _) if is_lookaround(group) || group.starts_with("?i") => {}
            (_, Some((name, rule))) => push(name, rule),
            (Some(group), _) if depth < MAX_VARIANTS && (group.starts_with("?:") || group.contains(['<', '|'])) => {
                read_ways(group.strip_prefix("?:").unwrap_or(group), all, depth);
            }
            (Some(group), _) => push("", group),
            _ if matches!(atom, "^" | "$" | "\\A" | "\\Z") => {}
            _ if is_class || !matches!(repeat, "" | "?") => push("", whole),

            _ => all.iter_mut().for_each(|template| template.push_text(atom.strip_prefix('\\').unwrap_or(atom))),
        }
        // An optional slash is one path, spelled with it.
        if repeat == "?" && !matches!(atom, "/" | "\\/") && all.len() + before.len() <= MAX_VARIANTS {
            all.splice(..0, before);
        }
        rest = next;
    }
}

/// What a regular expression lets a variable match.
fn constraint(rule: &str) -> Matches {
    match rule {
        _ if is_any(rule) => Matches::Rest,
        "[^/]+" | "[^/]*" | "[^\\/]+" => Matches::Segment,
        rule => Matches::Constrained(text::shown(rule).into()),
    }
}

fn is_any(rule: &str) -> bool {
    matches!(rule, ".*" | ".+" | ".*?" | ".+?" | "*")
}

fn word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// What stands in the brackets that a text starts with, and what follows them.
fn enclosed(text: &str) -> Option<(&str, &str)> {
    let open = text.bytes().next()?;
    let close = b")}]"[b"({[".iter().position(|known| *known == open)?];
    let (mut depth, mut is_escaped) = (0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = true,
            _ if byte == open => depth += 1,
            _ if byte == close && depth == 1 => return Some((&text[1..at], &text[at + 1..])),
            _ if byte == close => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn syntaxes() {
        let cases: [(Syntax, &str, &str); 19] = [
            (colons, "/a/:id(\\d+)/b/:name{[a-z]{2}}", "/a/{id}/b/{name}"),
            (colons, "/a/:id?", "/a /a/{id}"),
            (colons, "/a{/:id}/b", "/a/b /a/{id}/b"),
            (colons, "/f/:name{.:ext}", "/f/{name} /f/{name}.{ext}"),
            (colons, "/f/*", "/f/{path}"),
            (colons, "/f/*tile/é", "/f/{tile}/é"),
            (colons, "/jobs\\:run/a::b", "/jobs:run/a:b"),
            (braces, "/a/{id:[0-9]{4}}/{*rest}", "/a/{id}/{rest}"),
            (braces, "/a/{$}", "/a/"),
            (braces, "/a/*", "/a/{path}"),
            (angles, "/a/<int:id>/<rest..>", "/a/{id}/{rest}"),
            (regex, "^archive/(?P<year>[0-9]{4})/?$", "archive/{year}/"),
            (regex, "^feed\\.(?:rss|atom)$", "feed.rss feed.atom"),
            (regex, "^a/(?:page-(?P<n>\\d+)/)?$", "a/ a/page-{n}/"),
            (regex, "^a/\\d+/(.*)", "a/{value}/{path}"),
            (regex, "^a$|^b/[x|y]\\Z", "a b/{value}"),
            (regex, "^(?:new|(?P<id>\\d+))/$", "new/ {id}/"),
            (regex, "^a\\|é", "a|é"),
            (regex, "^(unclosed[", "(unclosed{value}"),
        ];
        for (syntax, written, expected) in cases {
            let paths: Vec<String> = syntax(written).into_iter().map(|template| template.path).collect();
            assert_eq!(paths.join(" "), expected, "{written}");
        }
    }
}
