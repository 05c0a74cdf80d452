//! The `@codeatlas-…` comments that concern SQL: those that hide a finding, hide nothing or are wrong.

use std::ops::{Range, RangeInclusive};

use codeatlas_db::{Db, FileId, Packed, Repo, Shard, persisted};
use codeatlas_graph::links;
use codeatlas_model::FindingKind;
use codeatlas_model::directive::{self, Instruction, MARKER};
use codeatlas_model::facts::Site;
use serde::{Deserialize, Serialize};

use super::draft::{Draft, Lines, Spot};
use crate::sql;

/// A `@codeatlas-ignore` comment, once for each kind that it names.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ignore {
    pub kind: FindingKind,
    pub path: String,
    spot: Spot,
    /// The lines that it speaks of.
    reach: RangeInclusive<u32>,
}

impl Ignore {
    pub fn hides(&self, draft: &Draft) -> bool {
        let is_reached = self.reach.contains(&draft.spot.line) || self.reach.contains(&draft.spot.first_line);
        draft.kind == self.kind && draft.path == self.path && is_reached
    }
}

/// The suppressions in a text of SQL, and a finding for each comment that is wrong.
///
/// One speaks of the statement that it stands in or behind, or else of the next.
pub(super) fn in_sql(path: &str, lines: &Lines<'_>) -> (Vec<Ignore>, Vec<Draft>) {
    let (text, mut ignores, mut malformed) = (lines.text, Vec::new(), Vec::new());
    if !text.contains(MARKER) {
        return (ignores, malformed);
    }
    let (tokens, fault) = sql::tokens(text);
    let statements: Vec<Range<usize>> = sql::split(text).iter().map(sql::Statement::span).collect();
    // Comments are what lies between tokens.
    let starts = tokens.iter().map(|token| token.start).chain([fault.map_or(text.len(), |fault| fault.offset)]);
    let gaps = std::iter::once(0).chain(tokens.iter().map(|token| token.end())).zip(starts);
    for (mut at, end) in gaps {
        for line in text.get(at..end).unwrap_or("").split_inclusive('\n') {
            let span = at + line.len() - line.trim_start().len()..at + line.len();
            at = span.end;
            let Some(instruction) = directive::parse(line) else { continue };
            let spot = lines.spot(span.clone(), &(span.start..span.start));
            match instruction {
                Instruction::Ignore { kinds } => {
                    let own = statements.get(statements.partition_point(|own| lines.line(own.end) < spot.line));
                    let own = own.map_or(spot.line..=spot.line, |own| lines.line(own.start)..=lines.line(own.end));
                    ignores.extend(kinds.into_iter().map(|kind| {
                        let reach = if kind == FindingKind::InvalidMigration { 1..=u32::MAX } else { own.clone() };
                        Ignore { kind, path: path.to_owned(), spot, reach }
                    }));
                }
                Instruction::Malformed { text, problem } => {
                    malformed.push(Draft::new(FindingKind::MalformedDirective, path, spot, problem).named(None, &text));
                }
                Instruction::DenyFuzzing { .. } | Instruction::Route { .. } => {}
            }
        }
    }
    (ignores, malformed)
}

/// The lines that diesel-guard's comments enclose. Their author has weighed the risk already.
pub(super) fn assured(text: &str) -> Vec<RangeInclusive<u32>> {
    let (mut blocks, mut start) = (Vec::new(), None);
    for (line, number) in text.lines().zip(1..) {
        match line.trim().strip_prefix("--").map(|comment| comment.trim().to_ascii_lowercase()).as_deref() {
            Some("safety-assured:start") => start = start.or(Some(number)),
            Some("safety-assured:end") => blocks.extend(start.take().map(|start| start..=number)),
            _ => {}
        }
    }
    blocks
}

/// The suppressions in source files. One speaks of its own line, or of the next with code, and of a declaration there.
pub(super) fn in_code(repo: Repo<'_>) -> Vec<Ignore> {
    let mut ignores = Vec::new();
    for (file, index, kinds, targets) in repo.shards().iter().flat_map(|&own| repo.unpack(shard_ignores(repo.db, own)))
    {
        let (spans, text) = (repo.spans(*file), repo.text(*file).unwrap_or_default());
        let (span, lines) = (spans.of(Site::Directive(*index)), Lines::new(&text));
        let is_code = |line: &u32| {
            let own = &text[lines.content(*line)];
            !own.is_empty()
                && (own.starts_with("#[") || !["//", "/*", "*", "#"].iter().any(|mark| own.starts_with(mark)))
        };
        let line = (span.line..=lines.line(text.len())).find(is_code).unwrap_or(span.line);
        let declarations = targets.iter().filter(|site| matches!(site, Site::Decl(_)));
        let last = declarations.map(|site| spans.of(*site).last_line).fold(line, u32::max);
        let spot = Spot { column: span.column, end_column: span.column + span.width, ..Spot::of_line(span.line) };
        let path = repo.path(*file);
        ignores.extend(kinds.iter().map(|&kind| Ignore { kind, path: path.to_owned(), spot, reach: line..=last }));
    }
    ignores.sort_by(|left, right| left.path.cmp(&right.path));
    ignores
}

/// Whether any source file has such a suppression. It costs almost nothing.
pub(super) fn any_in_code(repo: Repo<'_>) -> bool {
    repo.shards().iter().any(|&shard| !repo.unpack(shard_ignores(repo.db, shard)).is_empty())
}

/// Takes out what the comments hide, and adds a finding for each that hides nothing.
pub(super) fn apply(ignores: &[Ignore], drafts: &mut Vec<Draft>) {
    let mut stale = Vec::new();
    for ignore @ Ignore { kind, path, spot, .. } in
        ignores.iter().filter(|ignore| ignore.kind.is_always_checked_in_sql())
    {
        let before = drafts.len();
        drafts.retain(|draft| !ignore.hides(draft));
        if drafts.len() == before {
            let message = format!("This comment ignores `{kind}`, and there is no such finding here");
            stale.push(Draft::new(FindingKind::StaleSuppression, path, *spot, message).named(None, kind.as_str()));
        }
    }
    drafts.append(&mut stale);
}

/// A comment's file, its position among the directives there, the kinds that it names, and what it stands before.
type Directive = (FileId, u32, Vec<FindingKind>, Vec<Site>);

persisted!(shard_ignores);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn shard_ignores(db: &dyn Db, shard: Shard) -> Packed<Vec<Directive>> {
    let (repo, mut found) = (Repo::new(db), Vec::new());
    for (slot, links) in links::of_shard(repo, shard).iter().enumerate() {
        for (directive, index) in links.directives.iter().zip(0..) {
            let Instruction::Ignore { kinds } = &directive.instruction else { continue };
            let own: Vec<FindingKind> = kinds.iter().copied().filter(|kind| kind.is_always_checked_in_sql()).collect();
            found.extend((!own.is_empty()).then(|| (shard.file(db, slot), index, own, directive.targets.clone())));
        }
    }
    repo.pack(found)
}
