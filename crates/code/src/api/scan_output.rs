//! A scan as text and as a Mermaid flowchart.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use codeatlas_model::contract::SymbolKind;
use codeatlas_report::text::{BOLD, DIM, Text, mermaid_label, plain};
use codeatlas_report::{Format, Report, Surroundings, counted};

use super::inventory::{ApiBoundary, PublicName};
use super::scan::{ScanReport, ScanScope, ScanSymbol, ScanVisibility};

/// Text lists this many boundaries.
const BOUNDARIES: usize = 10;

/// A module of the public API, or a file.
struct Section<'a> {
    title: &'a str,
    path: Option<&'a str>,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    name: &'a str,
    owner: Option<&'a str>,
    symbol: &'a ScanSymbol,
    public: Option<&'a PublicName>,
}

impl Report for ScanReport {
    const FORMATS: &'static [Format] = &[Format::Text, Format::Json, Format::Mermaid];

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        for section in self.sections() {
            let path = section.path.map(|path| format!("  {DIM}{}{DIM:#}", plain(path))).unwrap_or_default();
            text.line(format_args!("{BOLD}{}{BOLD:#}{path}", plain(section.title)))?;
            let mut depths: BTreeMap<&str, usize> = BTreeMap::new();
            for row in &section.rows {
                let depth = row.owner.and_then(|owner| depths.get(owner)).map_or(1, |depth| depth + 1);
                depths.insert(row.name, depth);
                let mut notes = format!("  {DIM}{}{DIM:#}", plain(&row.notes(&section, depth > 1).join("; ")));
                for line in row.symbol.contract.signature.lines() {
                    text.line(format_args!("{}{}{}", "  ".repeat(depth), plain(line), std::mem::take(&mut notes)))?;
                }
            }
            text.line("")?;
        }
        write_boundaries(text, &self.boundaries)?;
        let public = self.symbols.iter().filter(|symbol| !symbol.exports.is_empty()).count();
        let (all, modules) = (counted(self.symbols.len(), "declaration"), counted(self.modules.len(), "module"));
        match self.scope {
            ScanScope::Public if self.modules.is_empty() => {
                text.line("No package here has a public API")?;
                text.next("List the declarations of all source", "scan code --scope source")
            }
            _ if public == self.symbols.len() => text.line(format_args!("{all} in the public API of {modules}")),
            _ => text.line(format_args!("{all}, {public} of them in the public API of {modules}")),
        }
    }

    fn write_as(&self, _mermaid: Format, _: &Surroundings<'_>, out: &mut dyn io::Write) -> io::Result<()> {
        writeln!(out, "flowchart LR")?;
        for (number, section) in self.sections().iter().enumerate() {
            writeln!(out, "  subgraph s{number}[\"{}\"]\n    direction LR", mermaid_label(section.title))?;
            let (mut boxes, mut box_of) = (Vec::<Vec<String>>::new(), BTreeMap::<&str, usize>::new());
            for row in &section.rows {
                match row.owner.and_then(|owner| Some((owner, *box_of.get(owner)?))) {
                    Some((owner, at)) => {
                        boxes[at].push(mermaid_label(row.name.strip_prefix(owner).unwrap_or(row.name)))
                    }
                    None => {
                        let title = mermaid_label(&format!("{} {}", row.symbol.contract.kind, row.name));
                        box_of.insert(row.name, boxes.len());
                        boxes.push(vec![format!("<b>{title}</b>")]);
                    }
                }
            }
            for (at, lines) in boxes.iter().enumerate() {
                writeln!(out, "    s{number}n{at}[\"{}\"]", lines.join("<br>"))?;
            }
            for row in &section.rows {
                for base in &row.symbol.contract.bases {
                    let name = base.text.split(['<', '[']).next().unwrap_or_default();
                    if let (Some(from), Some(to)) = (box_of.get(row.name), box_of.get(name)) {
                        writeln!(out, "    s{number}n{from} --> s{number}n{to}")?;
                    }
                }
            }
            writeln!(out, "  end")?;
        }
        Ok(())
    }
}

impl ScanReport {
    /// In the public scope, what is listed for a module is not listed again for its file.
    fn sections(&self) -> Vec<Section<'_>> {
        let mut sections = Vec::new();
        if self.scope == ScanScope::Public {
            let mut rows: BTreeMap<(&str, &str), Vec<Row>> = BTreeMap::new();
            for symbol in &self.symbols {
                // An inherited member stands under its own type, unless that is not listed.
                let has_home = symbol.exports.iter().any(|public| !public.inherited);
                for public in symbol.exports.iter().filter(|public| !(public.inherited && has_home)) {
                    let row = Row { name: &public.name, owner: public.owner.as_deref(), symbol, public: Some(public) };
                    rows.entry((&public.package, &public.module)).or_default().push(row);
                }
            }
            for module in &self.modules {
                let Some(mut rows) = rows.remove(&(module.package.as_str(), module.name.as_str())) else { continue };
                let is_supporting = |row: &Row| row.public.is_some_and(|public| public.supporting);
                rows.sort_by(|left, right| {
                    let by_name = || left.name.split('.').cmp(right.name.split('.'));
                    is_supporting(left).cmp(&is_supporting(right)).then_with(by_name)
                });
                sections.push(Section { title: &module.name, path: Some(&module.path), rows });
            }
        }
        for file in self.symbols.chunk_by(|left, right| left.path == right.path) {
            let rest = file.iter().filter(|symbol| self.scope == ScanScope::Source || symbol.exports.is_empty());
            let rows: Vec<Row> = rest
                .map(|symbol| Row { name: &symbol.symbol, owner: symbol.parent.as_deref(), symbol, public: None })
                .collect();
            sections.extend((!rows.is_empty()).then(|| Section { title: &file[0].path, path: None, rows }));
        }
        sections
    }
}

impl Row<'_> {
    fn notes(&self, section: &Section<'_>, is_nested: bool) -> Vec<String> {
        let symbol = self.symbol;
        let mut notes = vec![match section.path.unwrap_or(section.title) == symbol.path || is_nested {
            true => format!(":{}", symbol.line),
            false => format!("{}:{}", symbol.path, symbol.line),
        }];
        match self.public {
            _ if is_nested => {}
            Some(public) if public.supporting => notes.push("not importable".to_owned()),
            Some(_) if self.name != symbol.symbol && symbol.contract.kind != SymbolKind::Module => {
                notes.push(format!("as {}", self.name));
            }
            Some(_) => {}
            None => {
                let importable = symbol.exports.iter().filter(|public| !public.supporting && !public.inherited);
                let modules: BTreeSet<&str> = importable.map(|public| public.module.as_str()).collect();
                notes.extend((!modules.is_empty()).then(|| format!("from {}", Vec::from_iter(modules).join(", "))));
                notes.extend(self.owner.map(|owner| format!("in {owner}")));
            }
        }
        if symbol.visibility != ScanVisibility::Public {
            notes.push(symbol.visibility.to_string());
        }
        let effects = symbol.contract.callable.iter().flat_map(|callable| &callable.effects);
        let mut kinds: Vec<&str> = effects.map(|effect| effect.kind.as_str()).collect();
        kinds.dedup();
        notes.extend((!kinds.is_empty()).then(|| format!("effects: {}", kinds.join(", "))));
        let denial = symbol.source_policy.as_ref().and_then(|policy| policy.fuzz_deny.as_ref());
        notes.extend(denial.map(|reason| format!("never fuzzed: {reason}")));
        notes
    }
}

fn write_boundaries(text: &mut Text<'_>, boundaries: &[ApiBoundary]) -> io::Result<()> {
    let places: BTreeSet<_> = boundaries.iter().map(|own| (&own.path, own.line, &own.message)).collect();
    if places.is_empty() {
        return Ok(());
    }
    text.line(format_args!("{BOLD}More names may come from {}{BOLD:#}", counted(places.len(), "place")))?;
    let mut told = BTreeSet::new();
    let shown: Vec<_> =
        places.iter().filter(|(path, _, message)| told.insert((path, message))).take(BOUNDARIES).collect();
    for (path, line, message) in &shown {
        text.line(format_args!("  {}:{line}  {}", plain(path), plain(message)))?;
    }
    if places.len() > shown.len() {
        text.line(format_args!("  {DIM}and {} more, which --format json lists{DIM:#}", places.len() - shown.len()))?;
    }
    text.line("")
}
