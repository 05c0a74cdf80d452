//! The report of `usage http`.

use std::collections::BTreeMap;
use std::io;

use codeatlas_db::Repo;
use codeatlas_model::finding::{EvidenceClass, Finding};
use codeatlas_model::language::is_selected;
use codeatlas_model::{Confidence, FindingKind, selector, spelled};
use codeatlas_report::text::{BOLD, DIM, Text, plain, quoted};
use codeatlas_report::{FINDING_FORMATS, Format, Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use crate::check::{doubt, finding, finished};
use crate::inventory::{Inventory, may_hide};
use crate::linking::{HttpCallStatus, Link, Linker};
use crate::scan::{HttpBoundary, HttpPlace, place, write_boundaries};
use crate::source::{self, ClientCall, Origin};

/// Text output lists this many unmatched calls, and this many boundaries.
const SHOWN: usize = 10;

/// Who calls what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpUsage {
    /// By path and method.
    pub operations: Vec<HttpOperationUsage>,
    /// Every client call, by path and line.
    pub calls: Vec<HttpCall>,
    pub boundaries: Vec<HttpBoundary>,
    /// The operations with no known caller, and the calls that match nothing.
    pub findings: Vec<Finding>,
}

/// An operation with its callers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpOperationUsage {
    pub method: String,
    pub path: String,
    pub contract: String,
    pub usage: HttpUsageClass,
    /// By path and line.
    pub callers: Vec<HttpCaller>,
}

spelled! {
    /// The best that is known of an operation's callers. Others may exist outside the repository.
    HttpUsageClass {
        /// Code that is no test calls it.
        Called = "called",
        /// Only tests call it.
        TestOnly = "test_only",
        /// Each call that fits it fits other operations too.
        Ambiguous = "ambiguous",
        NoKnownCaller = "no_known_caller",
    }
}

/// A call of an operation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpCaller {
    #[serde(flatten)]
    pub place: HttpPlace,
    /// Such as `fetch` or `supertest`.
    pub client: String,
    /// A test makes it.
    pub test: bool,
    /// High if the whole request is known, medium if its base or method is assumed, low if it fits several operations.
    pub confidence: Confidence,
}

/// A request that code makes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpCall {
    #[serde(flatten)]
    pub place: HttpPlace,
    /// Absent if it is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// The path of the request, with each unknown part as `{name}`. Empty if nothing of it is known.
    pub url_path: String,
    /// The host that it names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The path follows a base URL that could not be evaluated.
    pub unknown_base: bool,
    /// Such as `fetch` or `supertest`.
    pub client: String,
    /// A test makes it.
    pub test: bool,
    pub status: HttpCallStatus,
    /// The operations that it reaches, as `METHOD /path`.
    pub operations: Vec<String>,
    /// High if the whole request is known, medium if its base or method is assumed, low if it fits several operations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<Confidence>,
}

/// The calls of the repository, each with where it leads.
pub(crate) struct Linked {
    calls: Vec<(ClientCall, Link)>,
    /// For each entry of the inventory.
    pub callers: Vec<Vec<HttpCaller>>,
}

impl Linked {
    pub fn new(repo: Repo<'_>, inventory: &Inventory<'_>, linker: &Linker<'_>) -> Linked {
        let mut linked = Linked { calls: Vec::new(), callers: vec![Vec::new(); inventory.entries.len()] };
        for call in source::calls(repo).into_iter().filter(|call| is_selected(inventory.languages, &call.place.path)) {
            let link = linker.link(&call);
            for &at in &link.entries {
                let (client, test, confidence) = (call.client.to_string(), call.test, link.confidence);
                let (caller, all) =
                    (HttpCaller { place: place(&call.place), client, test, confidence }, &mut linked.callers[at]);
                // One line may make the same request with several values.
                match all.last_mut().filter(|last| last.place == caller.place) {
                    Some(last) => last.confidence = last.confidence.max(confidence),
                    None => all.push(caller),
                }
            }
            linked.calls.push((call, link));
        }
        linked
    }
}

/// Call it outside queries.
pub fn usage(repo: Repo<'_>, inventory: &Inventory<'_>) -> HttpUsage {
    let linker = Linker::new(inventory, &[]);
    let Linked { calls, callers } = Linked::new(repo, inventory, &linker);
    let (mut operations, mut findings) = (Vec::new(), Vec::new());
    for (entry, callers) in inventory.entries.iter().zip(callers).filter(|(entry, _)| !entry.page) {
        let (key, usage) = (entry.key(), class(&callers));
        if usage == HttpUsageClass::NoKnownCaller {
            let (message, place) =
                (format!("No known code calls `{key}`"), entry.routes.first().map(|own| &own.registered));
            let place = place.unwrap_or(entry.place());
            let mut found = finding(FindingKind::UncalledOperation, place, (entry.contract, &key), None, message);
            (found.confidence, found.evidence_class) = (Confidence::Medium, EvidenceClass::BoundaryLimited);
            findings.push(found);
        }
        let (method, path, contract) = (entry.method.to_owned(), entry.path.clone(), entry.contract.to_owned());
        operations.push(HttpOperationUsage { method, path, contract, usage, callers });
    }
    // Where nothing is served, every call goes elsewhere.
    let unmatched = calls.iter().filter(|(_, link)| link.status == HttpCallStatus::Unmatched && !operations.is_empty());
    findings.extend(unmatched.map(|(one, link)| unmatched_finding(inventory, &linker, one, link)));
    HttpUsage {
        operations,
        calls: calls.iter().map(|(one, link)| call(inventory, one, link)).collect(),
        boundaries: inventory.gaps.iter().map(HttpBoundary::from).collect(),
        findings: finished(repo, findings),
    }
}

fn class(callers: &[HttpCaller]) -> HttpUsageClass {
    let of = |caller: &HttpCaller| match (caller.confidence, caller.test) {
        (Confidence::Low, _) => HttpUsageClass::Ambiguous,
        (_, true) => HttpUsageClass::TestOnly,
        (_, false) => HttpUsageClass::Called,
    };
    callers.iter().map(of).min().unwrap_or(HttpUsageClass::NoKnownCaller)
}

fn unmatched_finding(inventory: &Inventory<'_>, linker: &Linker<'_>, one: &ClientCall, link: &Link) -> Finding {
    let (request, place) = (call(inventory, one, link).request(), &one.place);
    let mut message = format!("`{request}` matches no operation");
    let methods = linker.other_methods(one);
    if !methods.is_empty() {
        message += &format!("; that path takes {}", methods.join(", "));
    }
    let mut found = finding(FindingKind::UnmatchedHttpCall, place, ("", &request), None, message);
    found.node_id = Some(selector::node_id(&place.path, place.symbol.as_deref()));
    found.evidence_class = EvidenceClass::Inferred;
    if one.test {
        doubt(&mut found, place, "A test may ask for what does not exist");
        found.confidence = Confidence::Low;
    } else if one.origin == Origin::Unknown {
        doubt(&mut found, place, "Its base URL is not known, and may be that of another service");
    } else if let Some(gap) = inventory.gaps.iter().find(|gap| may_hide(gap, &one.path)) {
        doubt(&mut found, &gap.place, &gap.message);
    }
    found
}

fn call(inventory: &Inventory<'_>, call: &ClientCall, link: &Link) -> HttpCall {
    let mut operations: Vec<String> = link.entries.iter().map(|&at| inventory.entries[at].key()).collect();
    operations.dedup();
    HttpCall {
        place: place(&call.place),
        method: call.method.as_deref().map(str::to_owned),
        url_path: call.path.clone(),
        host: if let Origin::Host(host) = &call.origin { Some(host.to_string()) } else { None },
        unknown_base: call.origin == Origin::Unknown,
        client: call.client.to_string(),
        test: call.test,
        status: link.status,
        operations,
        confidence: (link.status == HttpCallStatus::Matched).then_some(link.confidence),
    }
}

impl HttpCall {
    /// As `METHOD host/path`, with `?` for an unknown method and `…` for an unknown base.
    #[doc(hidden)]
    pub fn request(&self) -> String {
        let origin = self.host.as_deref().unwrap_or(if self.unknown_base { "…" } else { "" });
        format!("{} {origin}{}", self.method.as_deref().unwrap_or("?"), self.url_path)
    }
}

impl Report for HttpUsage {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let mut counts = Vec::new();
        for (usage, title) in [
            (HttpUsageClass::Called, "called"),
            (HttpUsageClass::TestOnly, "called by tests only"),
            (HttpUsageClass::Ambiguous, "perhaps called"),
            (HttpUsageClass::NoKnownCaller, "with no known caller"),
        ] {
            let own: Vec<_> = self.operations.iter().filter(|one| one.usage == usage).collect();
            let Some(width) = own.iter().map(|one| one.path.chars().count().min(60)).max() else { continue };
            counts.push(format!("{} {title}", own.len()));
            text.line(format_args!("{BOLD}{title}{BOLD:#}: {}", own.len()))?;
            for HttpOperationUsage { method, path, callers, .. } in own {
                let (method, path) = (plain(method), plain(path));
                match callers.iter().min_by_key(|one| (one.confidence == Confidence::Low, one.test)) {
                    Some(HttpCaller { place, .. }) => {
                        let more =
                            if callers.len() > 1 { format!(" and {} more", callers.len() - 1) } else { String::new() };
                        let place = format!("{}:{}{more}", plain(&place.path), place.line);
                        text.line(format_args!("  {method:7} {path:width$}  {DIM}{place}{DIM:#}"))?;
                    }
                    None => text.line(format_args!("  {method:7} {path}"))?,
                }
            }
            text.line("")?;
        }
        let unmatched = self.findings.iter().filter(|finding| finding.kind == FindingKind::UnmatchedHttpCall);
        text.findings(&unmatched.cloned().collect::<Vec<_>>(), SHOWN)?;
        write_boundaries(text, &self.boundaries, SHOWN)?;
        let mut statuses: BTreeMap<HttpCallStatus, usize> = BTreeMap::new();
        self.calls.iter().for_each(|call| *statuses.entry(call.status).or_default() += 1);
        let statuses = statuses.into_iter().map(|(status, count)| match status {
            HttpCallStatus::Outside => format!("{count} to pages or routes outside the contracts"),
            HttpCallStatus::Foreign => format!("{count} to other hosts"),
            HttpCallStatus::Unknown => format!("{count} with an unknown path"),
            _ => format!("{count} {status}"),
        });
        for (all, parts) in [
            (counted(self.operations.len(), "operation"), counts),
            (counted(self.calls.len(), "call"), statuses.collect()),
        ] {
            text.line(format_args!("{all}{}{}", if parts.is_empty() { "" } else { ": " }, parts.join(", ")))?;
        }
        if self.operations.iter().any(|one| one.usage != HttpUsageClass::Called) {
            text.line(format_args!("{DIM}Clients outside the repository may call any operation{DIM:#}"))?;
        }
        match self.operations.iter().find(|one| !one.callers.is_empty()) {
            Some(one) => text.next(
                "See the callers of one",
                &format!("inspect http {}", quoted(&format!("{} {}", one.method, one.path))),
            ),
            None => Ok(()),
        }
    }

    fn findings(&self) -> Option<&[Finding]> {
        Some(&self.findings)
    }
}
