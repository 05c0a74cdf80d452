//! `diff code`: one finding for each declaration that changed, and the release that the changes ask for.

mod compare;
mod locate;
mod names;
mod output;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use codeatlas_db::Repo;
use codeatlas_graph::projects::Projects;
use codeatlas_model::contract::Compatibility;
use codeatlas_model::finding::{Evidence, EvidenceClass, Finding, Severity};
use codeatlas_model::{Family, FindingKind, selector};
use schemars::JsonSchema;
use serde::Serialize;

use self::compare::Change;
use self::locate::Locator;
use self::names::Names;
pub use self::output::{summary_of_changes, write_changes};
use super::baseline::ApiBaseline;
use super::declarations::place;
use super::inventory::{Selection, family_of};
use super::versions::{Bump, BumpLevel, raised};

/// A message gives this many reasons, and a finding names this many other exports.
const LISTED: usize = 4;

/// What changed in the public API.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ApiDiffReport {
    /// Whether nothing gates.
    pub passed: bool,
    /// The commit that the working tree was compared with, if it was not a baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_commit: Option<String>,
    /// One for each package that changed.
    pub bumps: Vec<Bump>,
    /// By module and name. `specifier` is the module, and `symbol` the name that consumers write.
    pub findings: Vec<Finding>,
}

/// Compares in the languages that both sides cover. `repo` is the revision of `new`. With `exact`, everything gates.
pub fn diff(repo: Repo<'_>, old: &ApiBaseline, new: &ApiBaseline, exact: bool) -> ApiDiffReport {
    let names =
        Names::pair([old, new], &|own| Selection(&old.languages).has(own) && Selection(&new.languages).has(own));
    let (mut changes, mut locator) = (compare::changes(&names), Locator::new(repo));
    changes.retain(|change| repo.config().severity(change.kind) != Severity::Off);
    for change in changes.iter_mut().filter(|change| change.compatibility() == Compatibility::Breaking) {
        let doubt = locator.doubt(change);
        change.limit(doubt.as_deref());
    }
    let bumps = bumps(old, new, &changes);
    let mut by_declaration: BTreeMap<_, Vec<&Change>> = BTreeMap::new();
    for change in &changes {
        let subject = match change.entry() {
            Some(entry) => (&entry.declaration.path, Some(&entry.declaration.symbol)),
            None if change.kind == FindingKind::ApiChanged => (&change.module.package, None),
            None => (&change.module.name, None),
        };
        by_declaration.entry((change.kind, subject)).or_default().push(change);
    }
    let projects = Projects::new(repo);
    let mut findings = Vec::new();
    for mut group in by_declaration.into_values() {
        group.sort_by_key(|change| prominence(change));
        let mut finding = finding(&group, &mut locator);
        finding.project = projects.around(&finding.path).map(|at| projects.list[at].id.to_owned()).unwrap_or_default();
        finding.gates = repo.config().severity(finding.kind) == Severity::Error
            && (exact || finding.compatibility != Some(Compatibility::Compatible));
        findings.push(finding);
    }
    findings.sort_by(|left, right| {
        (&left.specifier, &left.symbol, left.kind, &left.path).cmp(&(
            &right.specifier,
            &right.symbol,
            right.kind,
            &right.path,
        ))
    });
    findings.dedup_by(|later, earlier| later.id == earlier.id && later.compatibility == earlier.compatibility);
    ApiDiffReport { passed: findings.iter().all(|finding| !finding.gates), base_commit: None, bumps, findings }
}

/// The name that stands for a declaration is the one most affected, and then the one that consumers most likely use.
fn prominence<'a>(change: &Change<'_, 'a>) -> impl Ord + use<'a> {
    let name = change.entry().map(|entry| {
        let is_renamed = entry.name.name != entry.declaration.symbol;
        (entry.name.supporting, entry.name.inherited, is_renamed)
    });
    (Reverse(change.compatibility()), name, change.module.name.len(), change.module.name.as_str())
}

/// `group` holds the changes to each name of one declaration.
fn finding(group: &[&Change<'_, '_>], locator: &mut Locator<'_>) -> Finding {
    let (change, entry) = (group[0], group[0].entry());
    let (module, symbol) = (change.module.name.as_str(), entry.map(|entry| entry.name.name.as_str()));
    let path = entry.map_or(&change.module.path, |entry| &entry.declaration.path);
    let mut finding = Finding::new(change.kind, path, symbol, Some(module), message(change));
    if let Some(entry) = entry {
        if let Some(span) = locator.span(entry.declaration) {
            place(&mut finding, span);
        }
        finding.node_id = change.new.map(|_| selector::node_id(path, Some(&entry.declaration.symbol)));
    }
    finding.compatibility = Some(change.compatibility());
    finding.old_signature = change.old.map(|entry| entry.contract.signature.clone());
    finding.new_signature = change.new.map(|entry| entry.contract.signature.clone());
    if change.is_limited {
        finding.evidence_class = EvidenceClass::BoundaryLimited;
    }
    if entry.is_some_and(|entry| entry.name.supporting) {
        finding.evidence.push(Evidence::new(
            path,
            finding.line,
            "Consumers cannot import it, and meet it in signatures".to_owned(),
        ));
    }
    let others = group.iter().filter_map(|other| Some((other.entry()?.name.name.as_str(), other.module.name.as_str())));
    let mut others: Vec<_> = others.filter(|other| (Some(other.0), other.1) != (symbol, module)).collect();
    others.dedup();
    if !others.is_empty() {
        let names = listed(others.iter().map(|(name, module)| format!("`{name}` in `{module}`")).collect(), ", ");
        finding.evidence.push(Evidence::new(path, finding.line, format!("Also as {names}")));
    }
    finding
}

fn message(change: &Change<'_, '_>) -> String {
    let module = &change.module.name;
    let subject = match change.entry() {
        Some(entry) => format!("The {} `{}`", entry.contract.kind, entry.name.name),
        None => format!("The module `{module}`"),
    };
    let event = match (change.kind, change.entry().is_some()) {
        (FindingKind::ApiRemoved, true) => format!("is gone from `{module}`"),
        (FindingKind::ApiRemoved, false) => "is gone".to_owned(),
        (FindingKind::ApiAdded, true) => format!("is new in `{module}`"),
        (FindingKind::ApiAdded, false) => "is new".to_owned(),
        (FindingKind::ApiMoved, _) => format!("of `{module}` moved"),
        (_, true) => format!("of `{module}` changed"),
        (_, false) => "changed".to_owned(),
    };
    let mut reasons: Vec<_> = change.reasons.iter().filter(|reason| !reason.text.is_empty()).collect();
    // Beside a reason that gates, harmless ones only distract. The signatures show them.
    let is_harmless = change.compatibility() == Compatibility::Compatible;
    reasons.retain(|reason| is_harmless || reason.compatibility != Compatibility::Compatible);
    reasons.sort_by_key(|reason| Reverse(reason.compatibility));
    match listed(reasons.iter().map(|reason| reason.text.clone()).collect(), "; ") {
        reasons if reasons.is_empty() => format!("{subject} {event}"),
        reasons => format!("{subject} {event}: {reasons}"),
    }
}

fn listed(mut entries: Vec<String>, separator: &str) -> String {
    if entries.len() > LISTED + 1 {
        let more = entries.drain(LISTED..).count();
        entries.push(format!("and {more} more"));
    }
    entries.join(separator)
}

fn bumps(old: &ApiBaseline, new: &ApiBaseline, changes: &[Change<'_, '_>]) -> Vec<Bump> {
    let mut levels: BTreeMap<(&str, Family), (BumpLevel, bool)> = BTreeMap::new();
    for change in changes {
        let key = (change.module.package.as_str(), family_of(change.module.language));
        let (level, has_review) = levels.entry(key).or_insert((BumpLevel::Patch, false));
        *has_review |= change.compatibility() == Compatibility::Review;
        *level = (*level).max(match (change.compatibility(), change.kind) {
            (Compatibility::Breaking, _) => BumpLevel::Major,
            (_, FindingKind::ApiMoved) => BumpLevel::Patch,
            _ => BumpLevel::Minor,
        });
    }
    let bump = |((package, family), (level, has_review)): ((&str, Family), (BumpLevel, bool))| {
        let [old_version, new_version] = [old, new].map(|side| {
            side.packages.iter().find(|own| own.name == package && family_of(own.language) == family)?.version.clone()
        });
        Bump {
            package: package.to_owned(),
            level,
            major_if_review_breaks: has_review && level != BumpLevel::Major,
            suggested_version: old_version.as_deref().and_then(|version| raised(version, level)),
            old_version,
            new_version,
        }
    };
    levels.into_iter().map(bump).collect()
}
