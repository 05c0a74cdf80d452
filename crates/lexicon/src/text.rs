//! `lexicon code` for a terminal.

use std::io;

use codeatlas_report::text::{BOLD, DIM, Text, plain};
use codeatlas_report::{Report, counted};

use crate::report::{LexiconCandidate, LexiconProvider, LexiconReport, LexiconRule, LexiconSuppression, LexiconTier};

/// What the project declared is shown whole. Of the other candidates, this many are.
const CANDIDATES: usize = 30;
const SYMBOLS: usize = 4;
const SHAPE_WIDTH: usize = 72;
const LISTED: usize = 8;

impl Report for LexiconReport {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let declared = self.candidates.iter().filter(|own| own.tier == LexiconTier::Project).count();
        let shown = &self.candidates[..self.candidates.len().min(declared + CANDIDATES)];
        shown.iter().try_for_each(|candidate| write_candidate(candidate, text))?;
        let (symbols, files) = (counted(self.symbols, "symbol"), counted(self.files, "maintained file"));
        let count = |rule: &LexiconRule| (self.candidates.iter().filter(|own| own.rule == *rule).count(), *rule);
        let by_rule = LexiconRule::ALL.iter().map(count).filter(|(count, _)| *count > 0);
        let all = counted(self.candidates.len(), "candidate");
        text.line(format_args!("{BOLD}{all}{BOLD:#} among {symbols} in {files}. Nothing here gates."))?;
        write_list(text, "By rule", by_rule.map(|(count, rule)| format!("{count} {rule}")))?;
        write_list(
            text,
            "Set aside as deliberate",
            self.set_aside.iter().map(|own| format!("{} {}", own.matches, own.reason)),
        )?;
        write_list(
            text,
            "Repeated terms",
            self.repeated_terms.iter().take(LISTED).map(|own| format!("{} ({})", own.term, own.names)),
        )?;
        let exposed = self.packages.iter().filter(|own| own.public_symbols > 0);
        write_list(
            text,
            "Public symbols",
            exposed.map(|own| format!("{} of {} in {}", own.public_symbols, own.symbols, own.package)),
        )?;
        write_list(text, "Not read in full", self.unread_files.iter().map(|own| own.path.clone()))?;
        write_policy(text, &self.suppressions, &self.providers)?;
        if let Some(dismiss) = shown.iter().find_map(|own| own.dismiss.as_ref()) {
            let entry = dismiss.entry.to_string();
            text.line(format_args!(
                "{DIM}To dismiss the first, add to {} with a reason:{DIM:#} {}",
                dismiss.key,
                plain(&entry)
            ))?;
        }
        match self.candidates.len() - shown.len() {
            0 if shown.is_empty() => Ok(()),
            0 => text.next("The evidence and the dismissal of each", "lexicon code --format json"),
            more => text.next(&format!("{more} more, and the dismissal of each"), "lexicon code --format json"),
        }
    }
}

/// The suppressions that applied, and the credit that the providers' licences ask for.
pub(crate) fn write_policy(
    text: &mut Text<'_>,
    suppressions: &[LexiconSuppression],
    providers: &[LexiconProvider],
) -> io::Result<()> {
    write_list(text, "Suppressed", suppressions.iter().map(|own| own.terms.join(" / ")))?;
    providers.iter().try_for_each(|own| {
        let LexiconProvider { id, version, attribution, license, indexed_relations, records, .. } = own;
        let line = format!("{id} {version}, {indexed_relations} of {records} records used. {attribution} ({license})");
        text.line(format_args!("{DIM}Provider:{DIM:#} {}", plain(&line)))
    })
}

fn write_candidate(candidate: &LexiconCandidate, text: &mut Text<'_>) -> io::Result<()> {
    let LexiconCandidate { rule, confidence, symbols, evidence, .. } = candidate;
    text.line(format_args!("{BOLD}{rule}{BOLD:#} {DIM}({confidence}){DIM:#} {}", plain(&evidence[0].reason)))?;
    let shared = evidence[0].structure.as_ref().map(|own| &own.shape);
    // Both names get a line, however often the first is declared.
    let mut order: Vec<_> = symbols.iter().collect();
    if let Some(at) = order.iter().position(|own| own.symbol != order[0].symbol).filter(|at| *at >= SYMBOLS) {
        order.swap(at, SYMBOLS - 1);
    }
    for symbol in order.into_iter().take(SYMBOLS) {
        let is_named = candidate.terms.len() > 1 || candidate.tier == LexiconTier::Project;
        let name = if is_named { format!("  {}", symbol.symbol) } else { String::new() };
        let public = if symbol.public { "  public" } else { "" };
        let shape = symbol.shape.as_ref().filter(|own| !is_named && Some(*own) != shared);
        let shape = shape.map(|own| format!("  {}", shortened(own))).unwrap_or_default();
        let (path, line) = (plain(&symbol.path), symbol.line);
        text.line(format_args!("  {path}:{line}{}{DIM}{public}{}{DIM:#}", plain(&name), plain(&shape)))?;
    }
    text.more(symbols.len() + candidate.omitted_symbols, symbols.len().min(SYMBOLS))?;
    shared.map_or(Ok(()), |shape| text.line(format_args!("  {DIM}{}{DIM:#}", plain(&shortened(shape)))))?;
    text.line("")
}

/// Nothing if the list is empty.
fn write_list(text: &mut Text<'_>, title: &str, items: impl Iterator<Item = String>) -> io::Result<()> {
    let items: Vec<String> = items.collect();
    let more = if items.len() > LISTED { format!(" and {} more", items.len() - LISTED) } else { String::new() };
    match items[..items.len().min(LISTED)].join(", ").as_str() {
        "" => Ok(()),
        list => text.line(format_args!("{DIM}{title}:{DIM:#} {}{more}", plain(list))),
    }
}

fn shortened(shape: &str) -> String {
    match shape.char_indices().nth(SHAPE_WIDTH) {
        Some((at, _)) => format!("{}…", &shape[..at]),
        None => shape.to_owned(),
    }
}
