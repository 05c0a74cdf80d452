//! The operations of each contract: what source serves, joined with what its document describes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use codeatlas_model::config::Config;
use codeatlas_model::config::http::HttpContract;
use codeatlas_model::language::LanguageName;
use codeatlas_model::language::is_selected;
use codeatlas_model::{BoundaryKind, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::filter;
use crate::openapi::{Details, Document, Documented, Documents, HttpExchange, HttpParameter};
use crate::source::{ANY_METHOD, Gap, Place, Route, Served};
use crate::template::{Index, Template, loose_shape, shape};

/// The contract of the routes that no document was found for.
const SOURCE: &str = "source";

pub struct Inventory<'a> {
    pub(crate) config: &'a Config,
    pub(crate) served: &'a Served,
    pub(crate) languages: &'a [LanguageName],
    /// By id.
    pub(crate) contracts: Vec<Contract<'a>>,
    /// By path, method and contract.
    pub(crate) entries: Vec<Entry<'a>>,
    pub(crate) gaps: Vec<Gap>,
    /// The documents that were found, and describe another server or repeat a listed one.
    pub(crate) other_documents: Vec<&'a str>,
}

pub(crate) struct Contract<'a> {
    pub id: &'a str,
    /// Absent if it was found without configuration.
    pub config: Option<&'a HttpContract>,
    /// With its path.
    pub document: Option<(&'a str, &'a Document)>,
}

/// An operation or a page.
pub(crate) struct Entry<'a> {
    pub contract: &'a str,
    pub method: &'a str,
    pub path: String,
    pub page: bool,
    pub routes: Vec<&'a Route>,
    /// With its position in the document.
    pub documented: Option<(usize, &'a Documented)>,
}

/// Routes by the requests that they take.
pub(crate) struct Routes<'a> {
    all: Vec<(&'a Route, Template)>,
    by_shape: FxHashMap<String, Vec<&'a Route>>,
    index: Index,
}

impl<'a> Inventory<'a> {
    /// With no `languages`, it keeps to the configured ones.
    pub fn new(
        config: &'a Config,
        served: &'a Served,
        documents: &'a Documents<'_>,
        languages: &'a [LanguageName],
    ) -> Inventory<'a> {
        let mut inventory = Inventory {
            config,
            served,
            languages: if languages.is_empty() { &config.languages } else { languages },
            contracts: Vec::new(),
            entries: Vec::new(),
            gaps: served.gaps.iter().cloned().chain(documents.gaps()).collect(),
            other_documents: Vec::new(),
        };
        let documents: Vec<(&str, &Document)> = documents.read.iter().map(|(file, one)| (*file, &**one)).collect();
        for own in &config.http.contracts {
            let routes = served.routes.iter().filter(|route| filter::owns(own, route));
            let routes = Routes::new(routes.filter(|route| filter::keeps(own, &route.method, &route.path)));
            let document = documents.iter().copied().find(|(file, _)| Some(*file) == own.openapi.as_deref());
            let documented = document.map(|(_, document)| routes.documented(&own.id, document)).unwrap_or_default();
            let rest: Vec<&Route> = routes.beside(&documented).collect();
            inventory.add(Contract { id: &own.id, config: Some(own), document }, documented, rest);
        }
        if config.http.contracts.is_empty() {
            inventory.discover(documents);
        }
        let languages = inventory.languages;
        inventory.entries.retain_mut(|entry| {
            let had_routes = !entry.routes.is_empty();
            entry.routes.retain(|route| is_selected(languages, &route.registered.path));
            !had_routes || !entry.routes.is_empty()
        });
        inventory.gaps.retain(|gap| is_selected(languages, &gap.place.path));
        inventory.gaps.sort();
        inventory.gaps.dedup();
        inventory.contracts.sort_by_key(|contract| contract.id);
        inventory.entries.sort_by(|left, right| left.order().cmp(&right.order()));
        inventory
    }

    pub fn is_empty(&self) -> bool {
        self.contracts.is_empty()
    }

    pub(crate) fn contract(&self, id: &str) -> &Contract<'a> {
        let found = self.contracts.binary_search_by_key(&id, |contract| contract.id);
        &self.contracts[found.expect("an entry has a contract")]
    }

    pub(crate) fn operations(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().filter(|entry| !entry.page)
    }

    /// Those of each contract that has a document. They are parsed anew on each call.
    pub(crate) fn details(&self) -> BTreeMap<&'a str, Details> {
        self.contracts.iter().filter_map(|contract| Some((contract.id, contract.document?.1.details()))).collect()
    }

    /// A document may be that of a service which the repository only calls. It counts if the routes fit it.
    fn discover(&mut self, documents: Vec<(&'a str, &'a Document)>) {
        let routes = Routes::new(self.served.routes.iter());
        let endpoints = self.served.routes.iter().filter(|route| !route.page).count();
        let read = documents.into_iter().map(|(file, document)| (file, document, routes.documented(file, document)));
        let mut documents: Vec<_> = read.collect();
        // The closest fit comes first. Of two copies, the one in YAML is more often the original.
        documents.sort_by_cached_key(|(file, _, entries)| {
            let served = entries.iter().filter(|entry| routes.fits(entry.method, &entry.path)).count() as isize;
            let size = if endpoints == 0 { -(entries.len() as isize) } else { entries.len() as isize };
            (Reverse(served), size, file.ends_with("json"), file.len(), *file)
        });
        let (mut adopted, mut taken) = (Vec::new(), FxHashSet::default());
        let mut applications = FxHashMap::default();
        let key = |entry: &Entry<'a>| (entry.method, loose_shape(&entry.path));
        for (file, document, mut entries) in documents {
            let new = entries.iter().filter(|entry| !taken.contains(&key(entry)));
            let served = new.filter(|entry| routes.fits(entry.method, &entry.path)).count();
            let fits = match endpoints {
                0 => !file.ends_with(".snap"),
                _ => 2 * served >= entries.len() || served > 1 && 2 * served >= endpoints,
            };
            let is_copy = entries.iter().all(|entry| taken.contains(&key(entry)));
            if !fits || is_copy && !entries.is_empty() || entries.is_empty() && endpoints > 0 {
                self.other_documents.push(file);
                continue;
            }
            // Two services that have no source here may both have `/health`.
            entries.retain(|entry| entry.routes.is_empty() || !taken.contains(&key(entry)));
            taken.extend(entries.iter().map(key));
            for route in entries.iter().flat_map(|entry| &entry.routes) {
                applications.entry((&route.application.path, route.application.line)).or_insert(file);
            }
            adopted.push((file, document, entries));
        }
        let mut rest: BTreeMap<&str, Vec<&Route>> = BTreeMap::new();
        for route in routes.beside(adopted.iter().flat_map(|(.., entries)| entries)) {
            let id = applications.get(&(&route.application.path, route.application.line)).copied();
            rest.entry(id.unwrap_or(SOURCE)).or_default().push(route);
        }
        for (id, document, entries) in adopted {
            let contract = Contract { id, config: None, document: Some((id, document)) };
            self.add(contract, entries, rest.remove(id).unwrap_or_default());
        }
        if let Some(routes) = rest.remove(SOURCE) {
            self.add(Contract { id: SOURCE, config: None, document: None }, Vec::new(), routes);
        }
        self.other_documents.sort_unstable();
    }

    fn add(&mut self, contract: Contract<'a>, documented: Vec<Entry<'a>>, rest: Vec<&'a Route>) {
        let mut grouped: BTreeMap<_, Vec<&Route>> = BTreeMap::new();
        for route in rest {
            grouped.entry((&route.path, route.method.as_str(), route.page)).or_default().push(route);
        }
        self.entries.extend(documented);
        self.entries.extend(grouped.into_iter().map(|((path, method, page), routes)| Entry {
            contract: contract.id,
            method,
            path: path.clone(),
            page,
            routes,
            documented: None,
        }));
        self.gaps.extend(contract.document.iter().flat_map(|(_, document)| document.gaps.iter().cloned()));
        self.contracts.push(contract);
    }
}

impl<'a> Routes<'a> {
    pub fn new(routes: impl Iterator<Item = &'a Route>) -> Routes<'a> {
        let all: Vec<_> = routes.map(|route| (route, Template::of_route(route).loosened())).collect();
        let mut by_shape: FxHashMap<String, Vec<&Route>> = FxHashMap::default();
        for (route, _) in all.iter().filter(|(_, template)| !template.has_unknown_part()) {
            by_shape.entry(loose_shape(&route.path)).or_default().push(route);
        }
        Routes { index: Index::of(all.iter().map(|(_, template)| template)), all, by_shape }
    }

    /// The routes that take every request of an operation, however they spell its path.
    pub fn covering(&self, method: &str, path: &str) -> impl Iterator<Item = &(&'a Route, Template)> {
        let wanted = Template::of_path(path);
        let found = self.index.covering(&wanted).into_iter().map(|at| &self.all[at]);
        found.filter(move |(route, template)| takes(&route.method, method) && template.covers(&wanted))
    }

    /// The routes with the path of an operation. Its own method and its own final slash come before any other.
    fn serving(&self, method: &str, path: &str) -> Vec<&'a Route> {
        let alike = self.by_shape.get(&loose_shape(path)).into_iter().flatten().copied();
        let found: Vec<&Route> = alike.filter(|route| takes(&route.method, method)).collect();
        let rank = |route: &Route| (route.method != method, shape(&route.path) != shape(path));
        let best = found.iter().map(|route| rank(route)).min();
        found.into_iter().filter(|route| Some(rank(route)) == best).collect()
    }

    fn fits(&self, method: &str, path: &str) -> bool {
        let mut others = self.covering(method, path);
        !self.serving(method, path).is_empty()
            || others.any(|(_, own)| own.has_unknown_part() && own.has_literal_text())
    }

    /// The operations of a document with their routes. A proxy may take off the path of a server, so that counts only
    /// where the routes have it.
    fn documented(&self, contract: &'a str, document: &'a Document) -> Vec<Entry<'a>> {
        let join = |base: &str, path: &str| {
            if path == "/" && !base.is_empty() { base.to_owned() } else { [base, path].concat() }
        };
        let score = |base: &str| {
            let operations = document.operations.iter();
            operations.filter(|one| !self.serving(&one.method, &join(base, &one.path)).is_empty()).count()
        };
        let mut scores: Vec<(usize, &str)> = document.bases.iter().map(|base| (score(base), base.as_str())).collect();
        scores.sort_by_key(|(score, _)| Reverse(*score));
        scores.retain(|(score, _)| *score > 0);
        let is_stripped = scores.first().is_none_or(|(best, _)| *best < score(""));
        let shared: Vec<&str> = if is_stripped { vec![""] } else { scores.iter().map(|(_, base)| *base).collect() };
        let mut entries = Vec::new();
        for (at, operation) in document.operations.iter().enumerate() {
            let entry = |base: &str| {
                let path = join(base, &operation.path);
                let routes = self.serving(&operation.method, &path);
                // Parameters keep the names that source gives them.
                let path = routes.first().map_or(path, |route| route.path.clone());
                Entry {
                    contract,
                    method: &operation.method,
                    path,
                    page: false,
                    routes,
                    documented: Some((at, operation)),
                }
            };
            let own = operation.bases.iter().flatten().map(String::as_str);
            let bases: Vec<&str> = if operation.bases.is_some() && !is_stripped {
                own.collect()
            } else {
                own.chain(shared.iter().copied()).collect()
            };
            let mut found: Vec<Entry> =
                bases.iter().map(|base| entry(base)).filter(|entry| !entry.routes.is_empty()).collect();
            found.dedup_by(|later, earlier| later.path == earlier.path);
            if found.is_empty() {
                found.push(entry(if is_stripped { "" } else { bases.first().unwrap_or(&"") }));
            }
            entries.append(&mut found);
        }
        entries
    }

    /// The routes that need an entry of their own. One that takes every method is more than any documented operation.
    fn beside<'e>(&self, entries: impl IntoIterator<Item = &'e Entry<'a>>) -> impl Iterator<Item = &'a Route>
    where
        'a: 'e,
    {
        let routes =
            entries.into_iter().flat_map(|entry| entry.routes.iter().filter(|route| route.method == entry.method));
        let used: FxHashSet<*const Route> = routes.map(|route| std::ptr::from_ref(*route)).collect();
        self.all.iter().map(|(route, _)| *route).filter(move |route| !used.contains(&std::ptr::from_ref(*route)))
    }
}

impl Entry<'_> {
    pub fn key(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub fn template(&self) -> Template {
        self.routes.first().map_or_else(|| Template::of_path(&self.path), |route| Template::of_route(route).loosened())
    }

    /// Where it is documented, or else registered.
    pub fn place(&self) -> &Place {
        self.documented.map_or_else(|| &self.routes[0].registered, |(_, operation)| &operation.place)
    }

    /// The query parameters that its only handler declares, each with whether it is required.
    pub fn query(&self) -> Option<&[(Name, bool)]> {
        if let [route] = self.routes[..] { route.query.as_deref() } else { None }
    }

    /// What its document says, or else what its handler declares.
    pub fn exchange(&self, details: &BTreeMap<&str, Details>) -> HttpExchange {
        let parameter = |(name, required): &(Name, bool)| HttpParameter {
            name: name.to_string(),
            location: "query".to_owned(),
            required: *required,
            ..HttpParameter::default()
        };
        match self.documented {
            Some((at, own)) => details.get(self.contract).map_or_else(
                || HttpExchange { deprecated: own.deprecated, ..HttpExchange::default() },
                |details| details.exchanges[at].clone(),
            ),
            None => HttpExchange {
                parameters: self.query().into_iter().flatten().map(parameter).collect(),
                ..HttpExchange::default()
            },
        }
    }

    fn order(&self) -> (&str, &str, &str, bool) {
        (&self.path, self.method, self.contract, self.page)
    }
}

/// Whether a route with the method `own` answers a request with another.
pub(crate) fn takes(own: &str, method: &str) -> bool {
    own == method || own == ANY_METHOD || (own, method) == ("GET", "HEAD")
}

/// Whether routes at a path may be hidden behind a gap. Those of a router that nothing mounts are not served.
pub(crate) fn may_hide(gap: &Gap, path: &str) -> bool {
    gap.kind != BoundaryKind::UnmountedRouter && shape(path).starts_with(&loose_shape(&gap.prefix))
}
