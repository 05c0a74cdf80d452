//! `diff http`: what changed in the contracts, and what that means for clients.

mod constraints;
mod exchanges;
mod pairing;
mod rules;
mod schemas;
mod shapes;

use std::borrow::Cow;
use std::collections::BTreeMap;

use codeatlas_db::Repo;
use codeatlas_model::FindingKind::{BrokenHttpCall, OperationAdded, OperationChanged, OperationRemoved};
use codeatlas_model::contract::Compatibility::{self, Breaking, Compatible, Review};
use codeatlas_model::finding::{EvidenceClass, Finding, Severity};
use codeatlas_model::language::is_selected;
use codeatlas_model::{Confidence, selector};
use rustc_hash::FxHashSet;

pub(crate) use self::exchanges::described;
use self::pairing::{Removal, pair};
use self::schemas::Schemas;
use self::shapes::Table;
use crate::baseline::{HttpBaseline, RecordedOperation, baseline};
use crate::check::{doubt, finding, finished, note};
use crate::inventory::Inventory;
use crate::linking::{HttpCallStatus, Linker};
use crate::source::{self, Place};

/// By path and line. Only what breaks gates, or with `exact` every change. Call it outside queries.
///
/// `with_schemas` must be as it was for `old`.
pub fn diff(
    repo: Repo<'_>,
    inventory: &Inventory<'_>,
    old: &HttpBaseline,
    with_schemas: bool,
    exact: bool,
) -> Vec<Finding> {
    let (old, new) = (&selected(old, inventory), baseline(inventory, with_schemas));
    let (pairing, entries) = (pair(old, &new, inventory), inventory.operations().collect::<Vec<_>>());
    let mut findings = broken(repo, inventory, &pairing.removed);
    let mut report =
        |kind, verdict: Compatibility, place: &Place, one: &RecordedOperation, detail: Option<&str>, message| {
            let mut found = finding(kind, place, (&one.contract, &one.key()), detail, message);
            found.compatibility = Some(verdict);
            if verdict == Review {
                found.confidence = Confidence::Medium;
            }
            findings.push(found);
            findings.len() - 1
        };
    let mut schemas = BTreeMap::new();
    for &(before, at) in &pairing.kept {
        let after = &new.operations[at];
        let tables = || Schemas::new(table(old, &before.contract), table(&new, &after.contract));
        let schemas = schemas.entry((&before.contract, &after.contract)).or_insert_with(tables);
        let mut changes = exchanges::compare(before, after, schemas);
        changes.extend(moved_base(old, &new, before, after).map(|clause| (Review, clause)));
        for (verdict, clause) in changes {
            let message = format!("`{}`: {clause}", after.key());
            report(OperationChanged, verdict, entries[at].place(), after, Some(&clause), message);
        }
    }
    for &at in &pairing.added {
        let one = &new.operations[at];
        report(OperationAdded, Compatible, entries[at].place(), one, None, format!("`{}` is new", one.key()));
    }
    let mut notes = Vec::new();
    for removal @ Removal { operation, verdict, what, .. } in &pairing.removed {
        let place = Place::top(&operation.file);
        let since = if operation.exchange.deprecated { "; it was deprecated" } else { "" };
        let message = format!("`{}` {what}{since}", operation.key());
        notes.push((report(OperationRemoved, *verdict, &place, operation, None, message), &removal.note));
    }
    for (at, (place, why)) in notes.into_iter().filter_map(|(at, note)| Some((at, note.as_ref()?))) {
        note(&mut findings[at], place, why);
    }
    let mut findings = finished(repo, findings);
    for found in findings.iter_mut().filter(|found| found.kind != BrokenHttpCall) {
        let is_error = repo.config().severity(found.kind) == Severity::Error;
        found.gates = is_error && (exact || found.compatibility == Some(Breaking));
    }
    findings
}

/// The calls of operations that `old` has and today's contracts lack. It needs no schemas.
pub fn broken_calls(repo: Repo<'_>, inventory: &Inventory<'_>, old: &HttpBaseline) -> Vec<Finding> {
    let old = &selected(old, inventory);
    finished(repo, broken(repo, inventory, &pair(old, &baseline(inventory, false), inventory).removed))
}

fn broken(repo: Repo<'_>, inventory: &Inventory<'_>, removed: &[Removal<'_>]) -> Vec<Finding> {
    let gone: Vec<&RecordedOperation> = removed.iter().filter(|one| one.is_gone).map(|one| one.operation).collect();
    if gone.is_empty() {
        return Vec::new();
    }
    let (before, after) = (Linker::new(inventory, &gone), Linker::new(inventory, &[]));
    let mut findings = Vec::new();
    for call in source::calls(repo).iter().filter(|call| is_selected(inventory.languages, &call.place.path)) {
        let link = before.link(call);
        let Some(operation) = link.entries.iter().find_map(|at| Some(gone[at.checked_sub(inventory.entries.len())?]))
        else {
            continue;
        };
        let (key, place) = (operation.key(), &call.place);
        let message = format!("This calls `{key}`, which the change removed");
        let mut found = finding(BrokenHttpCall, place, (&operation.contract, &key), place.symbol.as_deref(), message);
        found.node_id = Some(selector::node_id(&place.path, place.symbol.as_deref()));
        (found.compatibility, found.evidence_class) = (Some(Breaking), EvidenceClass::Inferred);
        let now = after.link(call);
        let mut takers = now.entries.iter().map(|&at| &inventory.entries[at]);
        // A fallback takes any request, and gives this one no answer.
        let taker = takers.find(|one| !one.routes.is_empty() && one.template().has_literal_text() || !operation.served);
        match link.confidence {
            Confidence::Low => doubt(&mut found, place, "The call fits other operations too"),
            Confidence::Medium => doubt(&mut found, place, "The base URL or the method of the call is not known"),
            _ if call.test => doubt(&mut found, place, "A test may make sure that the operation is gone"),
            _ => {}
        }
        if let Some(taker) = taker.filter(|_| now.status == HttpCallStatus::Matched) {
            doubt(&mut found, taker.place(), format!("`{}` now takes this request", taker.key()));
        }
        findings.push(found);
    }
    findings
}

/// Without what today's inventory leaves out: the routes of other languages, and the documents of other servers.
fn selected<'a>(old: &'a HttpBaseline, inventory: &Inventory<'_>) -> Cow<'a, HttpBaseline> {
    let routes =
        inventory.served.routes.iter().filter(|route| !is_selected(inventory.languages, &route.registered.path));
    let others: FxHashSet<(&str, &str)> = routes.map(|route| (&*route.method, &*route.path)).collect();
    let is_kept = |one: &RecordedOperation| {
        is_selected(inventory.languages, &one.file)
            && !others.contains(&(&one.method, &one.path))
            && (one.served || !inventory.other_documents.contains(&one.contract.as_str()))
    };
    let mut old = Cow::Borrowed(old);
    if !old.operations.iter().all(is_kept) {
        old.to_mut().operations.retain(is_kept);
    }
    old
}

fn table<'a>(baseline: &'a HttpBaseline, contract: &str) -> Table<'a> {
    let own = baseline.schemas.iter().filter(|one| one.contract == contract);
    own.map(|one| (one.name.as_str(), &one.schema)).collect()
}

/// Says so if no server of a documented operation has kept its path.
fn moved_base(
    old: &HttpBaseline,
    new: &HttpBaseline,
    before: &RecordedOperation,
    after: &RecordedOperation,
) -> Option<String> {
    let addresses = |baseline: &HttpBaseline, one: &RecordedOperation| {
        let (contract, path) =
            (baseline.contracts.iter().find(|own| own.id == one.contract)?, one.documented_as.as_ref()?);
        let addresses = contract.base_paths.iter().map(|base| format!("{base}{path}"));
        Some(addresses.collect::<Vec<_>>()).filter(|all| !all.is_empty())
    };
    let (was, is) = (addresses(old, before)?, addresses(new, after)?);
    let shape = |path: &String| crate::template::loose_shape(path);
    let is_kept = was.iter().any(|old| is.iter().any(|new| shape(old) == shape(new)));
    (!is_kept).then(|| format!("its servers now have it at `{}`, not at `{}`", is[0], was[0]))
}
