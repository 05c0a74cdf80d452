//! Where the source and a document disagree.

use codeatlas_model::FindingKind::{ParameterMismatch, UndocumentedOperation, UnimplementedOperation};
use codeatlas_model::finding::{EvidenceClass, Finding};
use rustc_hash::FxHashSet;

use super::{Draft, doubt, finding, note};
use crate::filter;
use crate::inventory::{Contract, Entry, Inventory, Routes, may_hide, takes};
use crate::openapi::Documented;
use crate::source::{ANY_METHOD, Gap, Place, Route};
use crate::template::{Index, Template, variables};

const DIRECTIVE: &str = "directive";

struct Checker<'a> {
    routes: Routes<'a>,
    /// The documented operations of all contracts.
    documented: Vec<(&'a Entry<'a>, Template)>,
    index: Index,
    /// The contracts that have a route.
    with_routes: FxHashSet<&'a str>,
    /// Each contract with the applications that serve one of its documented operations, and with `None` if any does.
    described: FxHashSet<(&'a str, Option<(&'a str, u32)>)>,
    gaps: Vec<&'a Gap>,
}

pub(super) fn drafts<'a>(inventory: &'a Inventory<'a>) -> Vec<Draft<'a>> {
    if inventory.contracts.iter().all(|contract| contract.document.is_none()) {
        return Vec::new();
    }
    let (checker, mut drafts) = (Checker::new(inventory), Vec::new());
    for entry in inventory.operations() {
        let contract = inventory.contract(entry.contract);
        let Some((file, document)) = contract.document else { continue };
        let top = Place::top(file);
        let mut own: Vec<Draft> = match entry.documented {
            None => {
                let mut draft = checker.undocumented(entry);
                if let Some((finding, _)) = draft.as_mut().filter(|_| !document.is_complete) {
                    doubt(finding, &top, "The document has paths that cannot be read");
                }
                draft.into_iter().collect()
            }
            Some((_, operation)) => {
                let missing = entry.routes.is_empty().then(|| checker.unimplemented(contract, entry, operation));
                let mut own = parameters(entry, operation);
                own.extend(missing.flatten().map(|finding| (finding, None)));
                own.retain(|(finding, _)| !operation.ignored.contains(&finding.kind));
                own
            }
        };
        if contract.config.is_none() {
            // Only the configuration can say that a document is meant to be complete and current.
            let why = "No configured contract names this document; `init http` proposes one";
            own.retain(|_| checker.with_routes.contains(entry.contract));
            own.iter_mut().for_each(|(finding, _)| doubt(finding, &top, why));
        }
        drafts.append(&mut own);
    }
    drafts
}

impl<'a> Checker<'a> {
    fn new(inventory: &'a Inventory<'a>) -> Checker<'a> {
        let documented = inventory.entries.iter().filter(|entry| entry.documented.is_some());
        let documented: Vec<_> = documented.map(|entry| (entry, Template::of_path(&entry.path))).collect();
        let routes =
            || documented.iter().flat_map(|(entry, _)| entry.routes.iter().map(|route| (entry.contract, *route)));
        let described = routes().flat_map(|(id, route)| [(id, None), (id, Some(application(route)))]).collect();
        let served = inventory.served;
        // A comment that declares routes stands in for what could not be followed in its file.
        let declared = served.routes.iter().filter(|route| route.framework == DIRECTIVE);
        let declared: FxHashSet<&str> = declared.map(|route| route.registered.path.as_str()).collect();
        Checker {
            routes: Routes::new(served.routes.iter()),
            index: Index::of(documented.iter().map(|(_, template)| template)),
            with_routes: inventory
                .entries
                .iter()
                .filter(|one| !one.routes.is_empty())
                .map(|one| one.contract)
                .collect(),
            described,
            documented,
            gaps: served.gaps.iter().filter(|gap| !declared.contains(gap.place.path.as_str())).collect(),
        }
    }

    fn undocumented(&self, entry: &Entry<'a>) -> Option<Draft<'a>> {
        let route =
            entry.routes.iter().copied().filter(|route| route.in_schema).min_by_key(|route| route.conditional)?;
        let (template, key) = (entry.template(), entry.key());
        let is_method = |other: &Entry<'_>| takes(entry.method, other.method) || takes(other.method, entry.method);
        let is_open = template.has_unknown_part() || template.has_wildcard() && template.has_literal_text();
        if is_open && self.documented.iter().any(|(other, own)| is_method(other) && template.covers(own)) {
            return None;
        }
        let wanted = Template::of_path(&entry.path);
        let wider = self.index.covering(&wanted).into_iter().map(|at| &self.documented[at]);
        let wider: Vec<_> = wider.filter(|(_, own)| own.covers(&wanted)).collect();
        // Another contract may describe it, and one operation describes a route that takes more methods than its own.
        let stands_for = |other: &Entry<'_>| match other.contract == entry.contract {
            true => is_method(other) && (entry.method, other.method) != ("GET", "HEAD"),
            false => other.routes.iter().any(|own| std::ptr::eq(*own, route)),
        };
        if wider.iter().any(|(other, own)| *own == wanted && stands_for(other)) {
            return None;
        }
        let message = format!("`{key}` is served, and the document does not describe it");
        let mut finding = finding(UndocumentedOperation, &route.registered, (entry.contract, &key), None, message);
        if let Some((other, _)) = wider.iter().find(|(other, _)| other.contract == entry.contract && is_method(other)) {
            let place = other.documented.map_or(&route.registered, |(_, operation)| &operation.place);
            doubt(&mut finding, place, format!("`{}` may be meant to describe it", other.key()));
        }
        let is_apart = self.described.contains(&(entry.contract, None))
            && !self.described.contains(&(entry.contract, Some(application(route))))
            && route.framework != DIRECTIVE;
        let doubts = [
            (template.has_unknown_part(), "A part of its path is not known"),
            (template.has_wildcard(), "It has a wildcard, which OpenAPI cannot express"),
            (route.conditional, "It is registered in a branch that may not run"),
            (entry.method == "OPTIONS", "It may only answer the preflight requests of browsers"),
            (entry.method == ANY_METHOD && entry.path == "/", "It may only answer the requests that no route takes"),
            (is_apart, "The document describes no route of this application; narrow `source_roots` if it is another"),
        ];
        if let Some((_, why)) = doubts.into_iter().find(|(holds, _)| *holds) {
            doubt(&mut finding, &route.registered, why);
        }
        Some((finding, Some(route)))
    }

    fn unimplemented(&self, contract: &Contract<'_>, entry: &Entry<'_>, operation: &Documented) -> Option<Finding> {
        let is_complete = contract.config.is_some_and(|own| own.source_complete);
        let (key, place) = (entry.key(), &operation.place);
        let takers: Vec<_> = self.routes.covering(entry.method, &entry.path).collect();
        if !is_complete && !self.with_routes.contains(entry.contract)
            || contract.config.is_some_and(|own| !filter::keeps(own, entry.method, &entry.path))
            || takers.iter().any(|(_, own)| own.has_unknown_part() && own.has_literal_text())
        {
            return None;
        }
        let message = format!("`{key}` is documented, and no route serves it");
        let mut finding = finding(UnimplementedOperation, place, (entry.contract, &key), None, message);
        finding.evidence_class = EvidenceClass::Inferred;
        // A route that takes every path is a fallback.
        let takers = takers.into_iter().filter(|(_, own)| own.has_literal_text() || !own.has_wildcard());
        if let Some((route, _)) = takers.min_by_key(|(_, own)| own.generality()) {
            doubt(&mut finding, &route.registered, format!("`{}` may serve it", route.key()));
        }
        let is_own = |gap: &Gap| contract.config.is_none_or(|own| filter::is_in_roots(own, &gap.place.path));
        if let Some(gap) = self.gaps.iter().find(|gap| is_own(gap) && may_hide(gap, &entry.path)) {
            doubt(&mut finding, &gap.place, &gap.message);
        }
        if contract.config.is_some() && !is_complete {
            doubt(&mut finding, place, "The contract does not set `source_complete`, so a route may have been missed");
        }
        Some(finding)
    }
}

fn application(route: &Route) -> (&str, u32) {
    (&route.application.path, route.application.line)
}

fn parameters<'a>(entry: &Entry<'a>, operation: &Documented) -> Vec<Draft<'a>> {
    let (key, route, mut drafts) = (entry.key(), entry.routes.first().copied(), Vec::new());
    let declared = |location: &'static str| {
        let own = operation.parameters.iter().filter(move |(own, ..)| own == location);
        own.map(|(_, name, required)| (name.as_str(), *required))
    };
    let mut report = |place: &Place, name: &str, message: String, why_not_sure: Option<&str>| {
        let mut finding = finding(ParameterMismatch, place, (entry.contract, &key), Some(name), message);
        if let Some(why) = why_not_sure {
            doubt(&mut finding, place, why);
        }
        if *place != operation.place {
            note(&mut finding, &operation.place, "The document describes it here");
        }
        drafts.push((finding, route));
    };
    let (names, place): (Vec<&str>, _) = (variables(&operation.path).collect(), &operation.place);
    for name in names.iter().filter(|name| operation.parameters_known && !declared("path").any(|own| own.0 == **name)) {
        report(place, name, format!("The document of `{key}` does not declare the path parameter `{name}`"), None);
    }
    for (name, _) in declared("path").filter(|(name, _)| !names.contains(name)) {
        report(
            place,
            name,
            format!("The document of `{key}` declares a path parameter `{name}` that the path lacks"),
            None,
        );
    }
    let Some(route) = route else { return drafts };
    for (own, theirs) in route.variables.iter().rev().zip(names.iter().rev()) {
        if own.name != *theirs && own.matches != crate::source::Matches::Rest {
            let message = format!("`{key}` has the path parameter `{}`, which the document calls `{theirs}`", own.name);
            report(&route.registered, &own.name, message, Some("Requests are the same under both names"));
        }
    }
    let Some(query) = route.query.as_ref().filter(|_| operation.parameters_known) else { return drafts };
    let why_not_sure = (entry.routes.len() > 1 || route.conditional).then_some("Another route may serve it");
    for (name, is_required) in query {
        let (problem, why_not_sure) = match (is_required, declared("query").find(|(own, _)| own == name)) {
            (true, None) => ("is required, and the document lacks it", why_not_sure),
            (true, Some((_, false))) => ("is required, and the document makes it optional", why_not_sure),
            (false, None) => {
                ("is read, and the document lacks it", Some("It is optional, and may be hidden on purpose"))
            }
            (false, Some((_, true))) => ("is optional, and the document requires it", Some("The handler may check it")),
            _ => continue,
        };
        report(&route.registered, name, format!("The query parameter `{name}` of `{key}` {problem}"), why_not_sure);
    }
    for (name, _) in declared("query").filter(|(name, _)| query.iter().all(|(own, _)| own != name)) {
        let message =
            format!("The query parameter `{name}` of `{key}` is documented, and the handler does not declare it");
        report(&route.registered, name, message, Some("Other code may read it from the request"));
    }
    drafts
}
