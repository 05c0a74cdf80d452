//! The findings of `check http`.

mod comments;
mod conformance;
mod shadows;

use codeatlas_db::Repo;
use codeatlas_graph::configured::configured;
use codeatlas_model::config::Config;
use codeatlas_model::finding::{Evidence, EvidenceClass, Finding, Severity};
use codeatlas_model::language::is_selected;
use codeatlas_model::{Confidence, Disposition, FindingKind};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::comments::has_comments;
use crate::inventory::Inventory;
use crate::source::{Place, Route};

/// A finding, with the route whose comments may suppress it.
type Draft<'a> = (Finding, Option<&'a Route>);

/// By path and line. Call it outside queries.
pub fn check(repo: Repo<'_>, inventory: &Inventory<'_>) -> Vec<Finding> {
    let mut drafts = conformance::drafts(inventory);
    drafts.extend(shadows::drafts(inventory));
    let mut findings = comments::apply(repo, drafts);
    findings.retain(|finding| is_selected(inventory.languages, &finding.path));
    finished(repo, findings)
}

/// A finding about an operation, at the start of a line.
pub(crate) fn finding(
    kind: FindingKind,
    place: &Place,
    (contract, operation): (&str, &str),
    detail: Option<&str>,
    message: String,
) -> Finding {
    let mut finding = Finding::new(kind, &place.path, Some(operation), detail, message);
    (finding.line, finding.first_line, finding.last_line) = (place.line, place.line, place.line);
    (finding.project, finding.source_disposition) = (contract.to_owned(), Disposition::of_path(&place.path));
    finding
}

/// Keeps a finding from gating, and says why.
pub(crate) fn doubt(finding: &mut Finding, place: &Place, why: impl Into<String>) {
    finding.confidence = finding.confidence.min(Confidence::Medium);
    finding.evidence_class = EvidenceClass::BoundaryLimited;
    note(finding, place, why);
}

pub(crate) fn note(finding: &mut Finding, place: &Place, message: impl Into<String>) {
    finding.evidence.push(Evidence::new(&place.path, place.line, message.into()));
}

/// Applies `ignore` and `severity`, keeps one finding for each id, and sorts by path and line.
pub(crate) fn finished(repo: Repo<'_>, mut findings: Vec<Finding>) -> Vec<Finding> {
    let config = repo.config();
    if findings.is_empty() {
        return findings;
    }
    let ignored: FxHashSet<&str> = configured(repo).ignored.iter().map(|&file| repo.path(file)).collect();
    findings.retain(|finding| config.severity(finding.kind) != Severity::Off && !ignored.contains(&*finding.path));
    findings.iter_mut().for_each(|finding| finding.gates = gates(config, finding));
    findings.sort_by(|left, right| (&left.id, right.gates, left.line).cmp(&(&right.id, left.gates, right.line)));
    findings.dedup_by(|later, earlier| later.id == earlier.id);
    underline(repo, &mut findings);
    findings.sort_by(|left, right| order(left).cmp(&order(right)));
    findings
}

fn order(finding: &Finding) -> impl Ord {
    (&finding.path, finding.line, finding.kind, &finding.symbol, &finding.specifier)
}

fn gates(config: &Config, finding: &Finding) -> bool {
    config.severity(finding.kind) == Severity::Error
        && finding.confidence == Confidence::High
        && finding.kind.can_gate()
}

/// Routes and calls know their line only, so a finding that gates points at the text of that line.
fn underline(repo: Repo<'_>, findings: &mut [Finding]) {
    let mut by_file: FxHashMap<String, Vec<&mut Finding>> = FxHashMap::default();
    for finding in findings.iter_mut().filter(|finding| finding.gates && finding.end_column == 1) {
        by_file.entry(finding.path.clone()).or_default().push(finding);
    }
    for (file, findings) in by_file {
        let text = repo.listing().get(&file).and_then(|file| repo.skim(file)).unwrap_or_default();
        let lines: Vec<&str> = text.lines().collect();
        for finding in findings {
            let Some(line) = lines.get((finding.line as usize).saturating_sub(1)) else { continue };
            finding.column = line.chars().take_while(|c| c.is_whitespace()).count() as u32 + 1;
            finding.end_column = finding.column + line.trim().chars().take(200).count() as u32;
        }
    }
}
