//! A page as CommonMark with tables. Its only HTML is the anchors of its entries.

use super::prose::{Element, Piece, one_line};
use super::safety::{encoded, is_link, visible};
use super::{Block, Entry, Page, Prose, Span};
use crate::markdown::longest_run;

#[derive(Default)]
struct Writer {
    out: String,
    /// What starts each line, for each open quote and list item.
    indents: Vec<String>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    /// The line breaks that must come before more text.
    breaks: usize,
    /// The line holds nothing but indents and markers.
    fresh: bool,
    /// The cells of the current row, in a table.
    cells: Option<usize>,
}

pub(super) fn render(page: &Page) -> String {
    let mut writer = Writer { fresh: true, ..Writer::default() };
    writer.markup("# ");
    writer.text(&one_line(&page.title));
    page.description.iter().for_each(|text| writer.prose(&Prose::paragraph(&[Span::text(text)])));
    if let Some(url) = page.home_url.as_ref().filter(|url| is_link(url)) {
        let (link, name) = (Element::Link(url.clone()), Piece::Text(one_line(&page.name)));
        writer.separate(2);
        writer.prose(&Prose(vec![Piece::Open(link.clone()), name, Piece::Close(link)]));
    }
    page.blocks.iter().for_each(|block| writer.block(block));
    writer.groups(page.entries.iter().filter(|entry| entry.level == 0).collect());
    for (index, entry) in page.entries.iter().enumerate() {
        writer.separate(2);
        writer.markup(&format!("<a id=\"{}\"></a>", entry.anchor.0));
        writer.separate(2);
        writer.markup(&format!("{} ", "#".repeat(entry.level.min(4) + 2)));
        writer.code(&one_line(&entry.name));
        if !entry.label.is_empty() {
            writer.text(&format!(" ({})", one_line(&entry.label)));
        }
        entry.blocks.iter().for_each(|block| writer.block(block));
        if entry.level == 0 {
            let inner = page.entries[index + 1..].iter().take_while(|inner| inner.level > 0);
            writer.contents(inner.filter(|inner| inner.level == 1).collect());
        }
    }
    writer.out + "\n"
}

impl Writer {
    fn groups(&mut self, entries: Vec<&Entry>) {
        if entries.len() > 1 {
            self.open(&Element::List(None));
            for entry in entries {
                self.open(&Element::Item);
                self.markup("[");
                self.code(&one_line(&entry.name));
                self.markup(&format!("](#{})", entry.anchor.0));
                self.close(&Element::Item);
            }
            self.close(&Element::List(None));
        }
    }

    fn contents(&mut self, entries: Vec<&Entry>) {
        if entries.len() > 1 {
            let links = entries.iter().map(|entry| Span::code(&entry.name).linked(Some(&entry.anchor)));
            self.prose(&Prose::paragraph(&Span::list("Contents: ", links)));
        }
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Prose(prose) => {
                self.separate(2);
                self.prose(prose);
            }
            Block::Line(spans) | Block::Detail(spans) => self.prose(&Prose::paragraph(spans)),
            Block::Warning(spans) => {
                self.open(&Element::Quote);
                self.prose(&Prose::paragraph(spans));
                self.close(&Element::Quote);
            }
            Block::Code(language, spans) => {
                self.fenced(language, &visible(&spans.iter().map(|span| span.text.as_str()).collect::<String>()));
                let mut seen = std::collections::HashSet::new();
                let links =
                    spans.iter().filter(|span| span.target.as_ref().is_some_and(|target| seen.insert(&target.0)));
                self.prose(&Prose::paragraph(&Span::list(
                    "Types: ",
                    links.map(|span| Span { is_code: true, ..span.clone() }),
                )));
            }
            Block::Table(titles, rows) => self.prose(&Prose::table(titles, rows)),
        }
    }

    fn prose(&mut self, prose: &Prose) {
        for piece in &prose.0 {
            match piece {
                Piece::Open(element) => self.open(element),
                Piece::Close(element) => self.close(element),
                Piece::Text(text) => self.text(text),
                Piece::Code(code) => self.code(code),
                Piece::CodeBlock(language, code) => self.fenced(language, code),
                Piece::LineBreak if self.fresh || self.breaks > 0 => {}
                Piece::LineBreak => {
                    self.markup("  ");
                    self.separate(1);
                }
            }
        }
    }

    fn open(&mut self, element: &Element) {
        match element {
            Element::Paragraph | Element::Table => self.separate(2),
            Element::Heading => {
                self.separate(2);
                self.markup("**");
            }
            Element::Quote => {
                self.separate(2);
                self.indent("> ", "> ".to_owned());
            }
            Element::List(first) => {
                self.separate(2);
                // A long number would not start an item.
                self.lists.push(first.map(|first| first % 1_000_000));
            }
            Element::Item => {
                let number = self.lists.last_mut().and_then(|next| next.replace((*next)? + 1));
                let marker = number.map_or_else(|| "- ".to_owned(), |number| format!("{number}. "));
                self.indent(&marker, " ".repeat(marker.len()));
            }
            Element::Row(_) => {
                self.separate(1);
                self.markup("|");
                self.cells = Some(0);
            }
            Element::Cell => self.markup(" "),
            Element::Emphasis => self.markup("*"),
            Element::Strong => self.markup("**"),
            Element::Link(_) => self.markup("["),
        }
    }

    fn close(&mut self, element: &Element) {
        match element {
            Element::Paragraph | Element::Table => self.separate(2),
            Element::Heading => {
                self.markup("**");
                self.separate(2);
            }
            Element::Quote | Element::Item => {
                self.indents.pop();
                self.fresh = false;
                self.separate(if *element == Element::Item { 1 } else { 2 });
            }
            Element::List(_) => {
                self.lists.pop();
                self.separate(2);
            }
            Element::Row(is_head) => {
                if let Some(cells) = self.cells.take().filter(|_| *is_head) {
                    self.separate(1);
                    self.markup(&format!("|{}", "---|".repeat(cells)));
                }
            }
            Element::Cell => {
                self.markup(" |");
                self.cells = self.cells.map(|cells| cells + 1);
            }
            Element::Emphasis => self.markup("*"),
            Element::Strong => self.markup("**"),
            Element::Link(url) => self.markup(&format!("]({})", encoded(url))),
        }
    }

    fn text(&mut self, text: &str) {
        let starts_line = self.fresh || self.breaks > 0;
        let text = if starts_line { text.trim_start() } else { text };
        // The line may hold a number so far, which a dot would make the marker of a list.
        let mut at_start = starts_line
            || self.out.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with([' ', '\n'])
                && !self.out.ends_with(' ');
        let (mut escaped, mut characters, mut before) = (String::new(), text.chars().peekable(), ' ');
        while let Some(c) = characters.next() {
            let after = characters.peek().copied();
            let is_special = match c {
                '_' => !(before.is_alphanumeric() && after.is_some_and(char::is_alphanumeric)),
                '!' => after.is_none(),
                '.' | ')' => at_start && after.is_none_or(char::is_whitespace),
                '-' | '+' | '=' | ':' => at_start && escaped.is_empty(),
                _ => "\\`*[]|~#${}".contains(c),
            };
            match c {
                '<' => escaped.push_str("&lt;"),
                '>' => escaped.push_str("&gt;"),
                '&' if after != Some(' ') => escaped.push_str("&amp;"),
                _ => escaped.extend(is_special.then_some('\\').into_iter().chain([c])),
            }
            (at_start, before) = (at_start && c.is_ascii_digit(), c);
        }
        if !escaped.is_empty() {
            self.markup(&escaped);
        }
    }

    fn code(&mut self, code: &str) {
        // Renderers disagree on whether a pipe ends a cell inside code. Text is safe in all.
        if code.trim().is_empty() || self.cells.is_some() && code.contains('|') {
            return self.text(code);
        }
        let (fence, padding) = ("`".repeat(longest_run(code) + 1), if code.contains('`') { " " } else { "" });
        let gap = if self.breaks == 0 && self.out.ends_with('`') { " " } else { "" };
        self.markup(&format!("{gap}{fence}{padding}{code}{padding}{fence}"));
    }

    fn fenced(&mut self, language: &str, code: &str) {
        let fence = "`".repeat(longest_run(code).max(2) + 1);
        self.separate(2);
        self.markup(&format!("{fence}{language}"));
        for line in code.lines().chain([fence.as_str()]) {
            self.new_line(line.is_empty());
            self.out.push_str(line);
        }
        self.separate(2);
    }

    fn indent(&mut self, marker: &str, indent: String) {
        self.markup(marker);
        self.indents.push(indent);
        self.fresh = true;
    }

    fn separate(&mut self, breaks: usize) {
        if !self.fresh {
            self.breaks = self.breaks.max(breaks);
        }
    }

    fn markup(&mut self, markup: &str) {
        for left in (0..std::mem::take(&mut self.breaks)).rev() {
            self.new_line(left > 0);
        }
        self.out.push_str(markup);
        self.fresh = false;
    }

    fn new_line(&mut self, is_blank: bool) {
        let indent = self.indents.concat();
        self.out.extend(["\n", if is_blank { indent.trim_end() } else { &indent }]);
    }
}
