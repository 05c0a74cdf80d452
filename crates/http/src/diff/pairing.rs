//! Which operation of the earlier contracts is which of today's, and what is gone.

use codeatlas_model::contract::Compatibility::{self, Breaking, Review};
use rustc_hash::FxHashMap;

use crate::baseline::{HttpBaseline, RecordedOperation};
use crate::inventory::{Inventory, Routes, may_hide};
use crate::source::{ANY_METHOD, Gap, Place};
use crate::template::{Template, loose_shape, shape};

pub(super) struct Pairing<'a> {
    /// Each earlier operation that still exists, with its position among today's.
    pub kept: Vec<(&'a RecordedOperation, usize)>,
    pub removed: Vec<Removal<'a>>,
    /// Positions among today's.
    pub added: Vec<usize>,
}

pub(super) struct Removal<'a> {
    pub operation: &'a RecordedOperation,
    pub verdict: Compatibility,
    /// Completes a sentence about the operation.
    pub what: &'static str,
    /// What remains of it, or why it may not be gone.
    pub note: Option<(Place, String)>,
    /// Nothing answers its requests any more.
    pub is_gone: bool,
}

type Key = fn(&RecordedOperation) -> Option<String>;

/// From the surest to the loosest. Names of parameters never count, and a contract may have been renamed.
const KEYS: [Key; 4] = [
    |one| Some(format!("{} {}", shape(&one.path), one.contract)),
    |one| Some(format!("{} {}", loose_shape(&one.path), one.contract)),
    |one| Some(loose_shape(&one.path)),
    |one| Some(format!("{} {}", loose_shape(one.documented_as.as_ref()?), one.contract)),
];

/// `new` is the baseline of `inventory`.
pub(super) fn pair<'a>(old: &'a HttpBaseline, new: &HttpBaseline, inventory: &Inventory<'_>) -> Pairing<'a> {
    let (mut kept, mut gone) = (Vec::new(), old.operations.iter().collect::<Vec<_>>());
    let mut is_taken = vec![false; new.operations.len()];
    for (key, is_by_document) in KEYS.into_iter().zip([false, false, false, true]) {
        let mut free: FxHashMap<(&str, String), Vec<usize>> = FxHashMap::default();
        for (at, one) in new.operations.iter().enumerate().rev().filter(|(at, _)| !is_taken[*at]) {
            key(one).into_iter().for_each(|key| free.entry((&one.method, key)).or_default().push(at));
        }
        gone.retain(|one| {
            let candidates = key(one).and_then(|key| free.get_mut(&(one.method.as_str(), key)));
            // A route that moved under another prefix is gone, whatever the document calls it.
            let is_same = |at: &mut usize| !(is_by_document && one.served && new.operations[*at].served);
            let Some(at) = candidates.and_then(|candidates| candidates.pop_if(is_same)) else { return true };
            is_taken[at] = true;
            kept.push((*one, at));
            false
        });
    }
    let added: Vec<usize> = (0..is_taken.len()).filter(|at| !is_taken[*at]).collect();
    let judge = Judge::new(old, new, inventory, &added);
    let mut removed: Vec<Removal> = gone.into_iter().filter_map(|one| judge.removal(one, None)).collect();
    let entries: Vec<_> = inventory.operations().collect();
    for (one, at) in &kept {
        let (now, place) = (&new.operations[*at], entries[*at].place().clone());
        if one.served && !now.served {
            removed.extend(judge.removal(one, Some(place)));
        } else if one.documented_as.is_some() && now.documented_as.is_none() {
            removed.push(judge.undocumented(one, place));
        }
    }
    Pairing { kept, removed, added }
}

struct Judge<'a> {
    inventory: &'a Inventory<'a>,
    routes: Routes<'a>,
    added: Vec<(&'a RecordedOperation, Template)>,
    /// The boundaries that the earlier contracts did not have. An operation was visible beside the others.
    new_gaps: Vec<&'a Gap>,
}

impl<'a> Judge<'a> {
    fn new(old: &HttpBaseline, new: &'a HttpBaseline, inventory: &'a Inventory<'a>, added: &[usize]) -> Judge<'a> {
        let mut known: FxHashMap<_, usize> = FxHashMap::default();
        old.boundaries.iter().for_each(|one| *known.entry((&*one.path, one.kind, &*one.prefix)).or_default() += 1);
        let mut is_new = |gap: &&'a Gap| {
            let count = known.get_mut(&(gap.place.path.as_str(), gap.kind, gap.prefix.as_str()));
            count.filter(|count| **count > 0).map(|count| *count -= 1).is_none()
        };
        Judge {
            inventory,
            routes: Routes::new(inventory.served.routes.iter()),
            added: added.iter().map(|&at| (&new.operations[at], new.operations[at].template())).collect(),
            new_gaps: inventory.served.gaps.iter().filter(&mut is_new).collect(),
        }
    }

    /// An operation that today's lack, or that has lost its route and is still documented at `documented`.
    fn removal<'o>(&self, operation: &'o RecordedOperation, documented: Option<Place>) -> Option<Removal<'o>> {
        let what = if documented.is_some() { "is no longer served" } else { "was removed" };
        let unsure = |place: &Place, why: String| {
            Some(Removal { operation, verdict: Review, what, note: Some((place.clone(), why)), is_gone: false })
        };
        let (method, path, template) = (&operation.method, &operation.path, operation.template());
        let file = Place::top(&operation.file);
        let is_added =
            |method: &str, path: &str| self.added.iter().any(|(one, _)| one.method == method && one.path == path);
        for (route, own) in self.routes.covering(method, path) {
            if *own == template && route.method != *method && operation.documented_as.is_none() {
                return None;
            } else if *own == template && route.method != *method && documented.is_none() {
                return Some(self.undocumented(operation, route.registered.clone()));
            } else if *own == template && (route.page || !self.is_listed(method, path)) {
                return unsure(&route.registered, "It is still served, as a page or outside the contracts".to_owned());
            } else if is_added(&route.method, &route.path) && own.has_literal_text() {
                return unsure(&route.registered, format!("The new `{}` may take its requests", route.key()));
            }
        }
        let replaces = |(one, own): &&(&RecordedOperation, Template)| {
            let is_open = template.has_unknown_part() || *method == ANY_METHOD && *own == template;
            is_open && (one.method == *method || *method == ANY_METHOD) && template.covers(own)
        };
        if let Some((one, _)) = self.added.iter().find(replaces) {
            return unsure(&file, format!("The new `{}` may be all that it served", one.key()));
        }
        if let Some(gap) = self.new_gaps.iter().find(|gap| operation.served && may_hide(gap, path)) {
            return unsure(&gap.place, gap.message.clone());
        }
        let contract = self.inventory.contracts.iter().find(|contract| contract.id == operation.contract);
        if let Some((_, document)) = contract.and_then(|own| own.document).filter(|(_, own)| !own.is_complete)
            && let Some(gap) = document.gaps.first().filter(|_| !operation.served)
        {
            return unsure(&gap.place, gap.message.clone());
        }
        let note = documented.map(|place| (place, "The document still describes it".to_owned()));
        Some(Removal { operation, verdict: verdict(operation), what, note, is_gone: true })
    }

    fn undocumented<'o>(&self, operation: &'o RecordedOperation, route: Place) -> Removal<'o> {
        let has_document =
            self.inventory.contracts.iter().any(|own| own.id == operation.contract && own.document.is_some());
        let verdict = if has_document { verdict(operation) } else { Review };
        let note = Some((route, "Source still serves it".to_owned()));
        Removal { operation, verdict, what: "is no longer documented", note, is_gone: false }
    }

    /// Whether a contract lists a route for an operation. It is then another service's.
    fn is_listed(&self, method: &str, path: &str) -> bool {
        self.inventory
            .operations()
            .any(|one| one.method == method && !one.routes.is_empty() && loose_shape(&one.path) == loose_shape(path))
    }
}

/// Deprecation announces a removal. Whether its time has come is for a person to say.
fn verdict(operation: &RecordedOperation) -> Compatibility {
    if operation.exchange.deprecated { Review } else { Breaking }
}
