//! Byte offsets as lines and columns, and the indentation of lines.

use std::ops::Range;

use codeatlas_model::facts::Span;

/// The range of a name, and of the whole construct around it.
pub(crate) type Place = (Range<usize>, Range<usize>);

pub(crate) struct Lines<'s> {
    text: &'s str,
    starts: Vec<usize>,
    /// The last offset asked for and its column, so that a minified line is counted once.
    last: (usize, u32),
}

impl<'s> Lines<'s> {
    pub fn new(text: &'s str) -> Lines<'s> {
        let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1)).collect();
        Lines { text, starts, last: (0, 1) }
    }

    pub fn line(&self, offset: usize) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    fn characters(&self, range: Range<usize>) -> u32 {
        self.text.get(range).map_or(0, |text| text.chars().count() as u32)
    }

    /// The line of an offset, and its column in bytes.
    pub fn position(&self, offset: usize) -> (u32, u32) {
        let line = self.line(offset);
        (line, (offset - self.starts[line as usize - 1]) as u32 + 1)
    }

    pub fn span(&mut self, (name, whole): &Place) -> Span {
        let line = self.line(name.start);
        let start = self.starts[line as usize - 1];
        let line_end = self.starts.get(line as usize).map_or(self.text.len(), |next| next - 1);
        let (from, known) = if (start..=line_end).contains(&self.last.0) { self.last } else { (start, 1) };
        let column = (known + self.characters(from..name.start)).saturating_sub(self.characters(name.start..from));
        self.last = (name.start, column);
        let name = self.text.get(name.start..name.end.min(line_end)).unwrap_or("");
        Span {
            line,
            column,
            width: name.trim_end().chars().take(200).count() as u32,
            first_line: self.line(whole.start),
            last_line: self.line(whole.end.saturating_sub(1).max(whole.start)),
        }
    }

    /// The line that a comment speaks of: its own if code stands there, the one before a docstring, or else the next
    /// that is neither blank nor a comment.
    pub fn annotated_line(&self, comment: &Range<usize>) -> u32 {
        let (first, last) = (self.line(comment.start), self.line(comment.end.saturating_sub(1)));
        let text_of = |line: u32| {
            let end = self.starts.get(line as usize).copied().unwrap_or(self.text.len());
            self.text[self.starts[line as usize - 1]..end].trim()
        };
        if !self.text[self.starts[first as usize - 1]..comment.start].trim().is_empty() {
            return first;
        }
        if !text_of(last).ends_with(self.text[comment.clone()].trim_end().lines().last().unwrap_or("").trim()) {
            return last;
        }
        if self.text[comment.start..].starts_with(['"', '\'']) {
            return first - 1;
        }
        let is_code = |line: &u32| {
            let text = text_of(*line);
            // In JavaScript and Rust, `#` starts a private name or an attribute.
            let marks: &[&str] =
                if self.text[comment.start..].starts_with('#') { &["#"] } else { &["//", "/*", "* ", "*/"] };
            !(text.is_empty() || text == "*" || marks.iter().any(|mark| text.starts_with(mark)))
        };
        (last + 1..=self.starts.len() as u32).find(is_code).unwrap_or(last)
    }
}

/// Whether only spaces and tabs stand before an offset on its line.
pub(crate) fn starts_line(text: &str, offset: usize) -> bool {
    text[..offset].trim_end_matches([' ', '\t']).bytes().last().is_none_or(|last| last == b'\n')
}

/// How many spaces and tabs a line starts with.
pub(crate) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The indentation that the lines which are not blank share.
pub(crate) fn margin<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
    lines.filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0)
}

/// Docs without their margin. The first line follows an opening mark, and has a margin of its own.
pub(crate) fn dedent(docs: &str) -> String {
    let (first, rest) = docs.split_once('\n').unwrap_or((docs, ""));
    let margin = margin(rest.lines());
    let rest = rest.lines().map(|line| &line[margin.min(indentation(line))..]);
    std::iter::once(first.trim_start()).chain(rest).collect::<Vec<_>>().join("\n")
}
