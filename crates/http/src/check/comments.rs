//! The `@codeatlas-…` comments that concern HTTP: those that hide a finding, hide nothing or are wrong.

use codeatlas_db::{Db, FileId, Packed, Repo, Shard, persisted};
use codeatlas_graph::links;
use codeatlas_graph::projects::Projects;
use codeatlas_model::directive::{Directive, Instruction, MARKER};
use codeatlas_model::facts::Site;
use codeatlas_model::finding::Finding;
use codeatlas_model::{Confidence, Disposition, FindingKind};
use rustc_hash::FxHashMap;

use super::Draft;
use crate::source::Place;

/// Whether any comment concerns HTTP. It costs almost nothing.
pub fn has_comments(repo: Repo<'_>) -> bool {
    comments(repo).next().is_some()
}

/// What no comment hides, and the findings about comments.
pub(super) fn apply(repo: Repo<'_>, mut drafts: Vec<Draft<'_>>) -> Vec<Finding> {
    let projects = std::cell::LazyCell::new(|| Projects::new(repo));
    let (mut own, mut stale) = (Vec::new(), FxHashMap::default());
    for (file, index, directive) in comments(repo) {
        let (path, span) = (repo.path(*file), repo.spans(*file).of(Site::Directive(*index)));
        let mut report = |kind, specifier: &str, message| {
            let mut finding = Finding::new(kind, path, None, Some(specifier), message);
            (finding.line, finding.first_line, finding.last_line) = (span.line, span.first_line, span.last_line);
            (finding.column, finding.end_column) = (span.column, span.column + span.width);
            finding.source_disposition = Disposition::of_path(path);
            if links::of_file(repo, *file).generated {
                finding.confidence = Confidence::Medium;
            }
            if let (Some(project), None) = (projects.file(*file).project, projects.file(*file).left_out) {
                finding.project = projects.list[project].id.to_owned();
                own.push(finding);
            }
        };
        let kinds = match &directive.instruction {
            Instruction::Ignore { kinds } => kinds.as_slice(),
            Instruction::Malformed { text, problem } => {
                report(FindingKind::MalformedDirective, text, problem.clone());
                continue;
            }
            _ => continue,
        };
        let lines = span.line..=annotated_line(&repo.skim(*file).unwrap_or_default(), span.line, span.column);
        let is_at = |place: &Place| place.path == path && lines.contains(&place.line);
        let is_target = |place: &Place| {
            let is_named = |site: &Site| matches!(site, Site::Decl(id) if place.symbol.as_deref() == Some(&repo.interface(*file).decl(*id).symbol()));
            place.path == path && directive.targets.iter().any(is_named)
        };
        for &kind in kinds.iter().filter(|kind| kind.is_about_routes()) {
            let before = drafts.len();
            drafts.retain(|(finding, route)| {
                let is_meant = route.is_some_and(|route| {
                    is_at(&route.registered) || route.handler.iter().any(|place| is_at(place) || is_target(place))
                });
                finding.kind != kind || !is_meant
            });
            if drafts.len() == before {
                // Several stale comments in one file need ids of their own.
                let count: &mut usize = stale.entry((*file, kind)).or_default();
                *count += 1;
                let specifier = if *count == 1 { kind.to_string() } else { format!("{kind} ({count})") };
                let message = format!("This comment ignores `{kind}`, and there is no such finding here");
                report(FindingKind::StaleSuppression, &specifier, message);
            }
        }
    }
    own.extend(drafts.into_iter().map(|(finding, _)| finding));
    own
}

/// The line that a comment speaks of: its own if code stands before it, or else the next with code.
fn annotated_line(text: &str, line: u32, column: u32) -> u32 {
    let is_code = |text: &str| {
        let text = text.trim_start();
        let is_comment = ["//", "/*", "*", "#", "<!--"].iter().any(|mark| text.starts_with(mark));
        !text.is_empty() && (!is_comment || text.starts_with("#["))
    };
    let mut lines = text.lines().zip(1..).skip(line as usize - 1);
    let before: String = lines.next().map_or("", |(text, _)| text).chars().take(column as usize - 1).collect();
    if is_code(&before) { line } else { lines.find(|(text, _)| is_code(text)).map_or(line, |(_, line)| line) }
}

fn comments(repo: Repo<'_>) -> impl Iterator<Item = &(FileId, u32, Directive)> {
    repo.shards().iter().flat_map(move |&shard| repo.unpack(shard_comments(repo.db, shard)))
}

persisted!(shard_comments);

/// Each with its position among the directives of its file.
#[salsa::tracked(returns(ref), persist, lru = 0)]
fn shard_comments(db: &dyn Db, shard: Shard) -> Packed<Vec<(FileId, u32, Directive)>> {
    let (repo, mut found) = (Repo::new(db), Vec::new());
    let is_ours = |directive: &Directive| match &directive.instruction {
        Instruction::Ignore { kinds } => kinds.iter().any(|kind| kind.is_about_routes()),
        Instruction::Malformed { text, .. } => text[MARKER.len()..].to_ascii_lowercase().starts_with("http"),
        Instruction::Route { .. } => true,
        Instruction::DenyFuzzing { .. } => false,
    };
    for (slot, links) in links::of_shard(repo, shard).iter().enumerate() {
        let own = links.directives.iter().zip(0..).filter(|(directive, _)| is_ours(directive));
        found.extend(own.map(|(directive, index)| (shard.file(db, slot), index, directive.clone())));
    }
    repo.pack(found)
}
