//! Drafts of contracts, from what is known of the code. Nothing in them is guessed.

use std::collections::BTreeSet;

use codeatlas_db::FileId;
use codeatlas_graph::projects::Projects;
use codeatlas_map::{Graph, NodeId};
use codeatlas_model::config::purpose::Risk;
use codeatlas_model::contract::{Effect, EffectKind};
use codeatlas_model::facts::Visibility;
use codeatlas_model::purpose::one_line;
use codeatlas_model::{Disposition, Language, path};

use super::contract::{Authority, Basis, PurposeContract, is_placeholder, module_of};
use super::reading::Contracts;
use super::sections::{Section, kinds, sections};

const MAX_CHARACTERS: usize = 300;
/// How many names a list gives.
const LISTED: usize = 3;
/// With this many users, a change is no longer of low risk.
const MANY_USERS: usize = 10;

/// The names that drafts get, in place of those of the folder and the package.
#[derive(Clone, Default)]
pub struct Cohorts {
    cohort: Option<String>,
    super_cohort: Option<String>,
}

impl Cohorts {
    /// Fails with a name that no contract may have.
    pub fn new(cohort: Option<&str>, super_cohort: Option<&str>) -> Result<Cohorts, String> {
        let [cohort, super_cohort] = [cohort, super_cohort].map(|own| own.map(one_line));
        let unfit = cohort.iter().chain(&super_cohort).find(|own| is_placeholder(own)).cloned();
        unfit.map_or(Ok(Cohorts { cohort, super_cohort }), Err)
    }
}

/// The drafts for all in one file that has no block yet.
pub struct Drafted {
    pub path: String,
    pub language: Language,
    /// Of the bytes that they were made from.
    pub content_hash: Option<u128>,
    pub drafts: Vec<PurposeContract>,
}

/// What a draft says of one file or definition.
struct Facts<'a> {
    name: &'a str,
    docs: &'a str,
    interface: String,
    effects: Vec<&'a Effect>,
    node: Option<NodeId>,
}

/// Call it outside queries.
pub fn draft(graph: Graph<'_>, files: &[(FileId, Contracts)], cohorts: &Cohorts, definitions: bool) -> Vec<Drafted> {
    let (repo, projects) = (graph.repo, Projects::new(graph.repo));
    let all = sections(repo, &files.iter().map(|(file, _)| *file).collect::<Vec<_>>());
    let drafted = |((file, known), sections): (&(FileId, Contracts), Vec<Section<'_>>)| {
        let (path, language, outline) = (repo.path(*file), repo.language(*file)?, repo.outline(*file));
        let module = module_of(path);
        let named = |given: &Option<String>, folder: &str| {
            let usual = || Some(one_line(path::file_name(folder))).filter(|own| !is_placeholder(own));
            given.clone().or_else(usual).unwrap_or_else(|| "root".to_owned())
        };
        let top = Some(projects.file(*file).package).filter(|own| !own.is_empty());
        let top = top.or(module.split('.').next().filter(|_| path.contains('/'))).unwrap_or("");
        let blank = PurposeContract {
            path: path.to_owned(),
            symbol: None,
            line: 1,
            language: language.name()?,
            authority: Authority::Draft,
            source_basis: Vec::new(),
            cohort: named(&cohorts.cohort, path::parent(path).strip_suffix("/src").unwrap_or(path::parent(path))),
            super_cohort: named(&cohorts.super_cohort, top),
            module: module.clone(),
            purpose: String::new(),
            interface: String::new(),
            used_by: String::new(),
            tests: String::new(),
            effects: Vec::new(),
            constraints: Vec::new(),
            risk: Risk::Low,
            metrics: Vec::new(),
        };
        let offered = outline
            .items
            .iter()
            .filter(|own| own.qualifier.is_empty() && own.visibility != Visibility::Private && !own.hidden);
        let of_file = Facts {
            name: &module,
            docs: &outline.docs,
            interface: listed(offered.map(|own| own.name.to_string()).collect(), 4 * LISTED),
            effects: sections.iter().flat_map(|own| &own.effects).collect(),
            node: graph.find(*file, None),
        };
        let mut drafts = Vec::from_iter((!known.has(None)).then(|| of_file.fill(graph, blank.clone())));
        let cohort_of_file = known.get(None).cloned().unwrap_or(blank);
        for Section { item, symbol, effects } in
            sections.iter().filter(|own| definitions && !known.has(Some(&one_line(&own.symbol))))
        {
            let (interface, node) =
                (shortened(&item.contract.signature.replace('\n', "; ")), graph.find(*file, Some(symbol)));
            let facts =
                Facts { name: &item.name, docs: &item.docs, interface, effects: effects.iter().collect(), node };
            let blank = PurposeContract {
                symbol: Some(one_line(symbol)),
                line: item.span.first_line,
                ..cohort_of_file.clone()
            };
            drafts.push(facts.fill(graph, blank));
        }
        Some(Drafted { path: path.to_owned(), language, content_hash: repo.content_hash(*file), drafts })
    };
    files.iter().zip(all).filter_map(drafted).filter(|own| !own.drafts.is_empty()).collect()
}

impl Facts<'_> {
    fn fill(&self, graph: Graph<'_>, blank: PurposeContract) -> PurposeContract {
        let ((users, tests), effects) = (self.users(graph), kinds(self.effects.iter().copied()));
        let said = Some(shortened(codeatlas_map::first_paragraph(self.docs))).filter(|own| !is_placeholder(own));
        let basis = [
            (said.is_none(), Basis::Name),
            (said.is_some(), Basis::Docs),
            (!self.interface.is_empty(), Basis::Signature),
            (true, Basis::Effects),
            (!users.is_empty(), Basis::Callers),
            (!tests.is_empty(), Basis::Tests),
        ];
        let constraints = [
            (blank.symbol.is_some(), "Its signature stays the same."),
            (blank.symbol.is_none() && !self.interface.is_empty(), "The names that it offers stay."),
            (true, "It gains no other kind of effect."),
            (!tests.is_empty(), "Its tests keep passing."),
        ];
        let risk = self.risk(users.len());
        let words =
            Some(codeatlas_model::words::term(self.name)).filter(|own| !own.is_empty()).unwrap_or(self.name.into());
        PurposeContract {
            authority: Authority::Draft,
            source_basis: basis.into_iter().filter_map(|(holds, basis)| holds.then_some(basis)).collect(),
            purpose: said.unwrap_or_else(|| format!("Not documented. Its name says: {words}.")),
            interface: self.interface.clone(),
            used_by: listed(users.into_iter().collect(), LISTED),
            tests: listed(tests.into_iter().collect(), LISTED),
            effects,
            constraints: constraints.into_iter().filter(|(holds, _)| *holds).map(|(_, own)| own.to_owned()).collect(),
            risk,
            metrics: Vec::new(),
            ..blank
        }
    }

    fn risk(&self, users: usize) -> Risk {
        use EffectKind::{Console, Process, Randomness, Time, Unchecked};
        if self.effects.iter().any(|own| own.through.is_none() && matches!(own.kind, Process | Unchecked)) {
            Risk::High
        } else if users >= MANY_USERS || self.effects.iter().any(|own| !matches!(own.kind, Console | Randomness | Time))
        {
            Risk::Medium
        } else {
            Risk::Low
        }
    }

    /// The code that surely uses it, and the files of tests that do. A file is used through what it declares too.
    fn users(&self, graph: Graph<'_>) -> (BTreeSet<String>, BTreeSet<String>) {
        let (mut users, mut tests) = (BTreeSet::new(), BTreeSet::new());
        let Some(node) = self.node else { return (users, tests) };
        let (own, is_file) = (graph.node(node), graph.node(node).symbol.is_none());
        let parts = [node].into_iter().chain(if is_file { graph.members(node) } else { Vec::new() });
        for edge in parts.flat_map(|part| graph.incoming(part)).filter(|edge| !edge.possible && edge.from != node) {
            let user = graph.node(edge.from);
            let is_test =
                user.test || graph.file_of(edge.from).is_some_and(|file| file.disposition == Disposition::Test);
            match user.symbol {
                _ if is_test => tests.insert(user.path.to_owned()),
                _ if is_file && user.file == own.file => false,
                Some(symbol) if user.file == own.file => users.insert(symbol.to_owned()),
                _ if is_file => users.insert(user.path.to_owned()),
                _ => users.insert(user.id()),
            };
        }
        (users, tests)
    }
}

fn listed(names: Vec<String>, most: usize) -> String {
    let more = names.len().checked_sub(most + 1).map(|rest| format!(" and {} more", rest + 1));
    one_line(&(names[..names.len().min(most)].join(", ") + &more.unwrap_or_default()))
}

/// It adds only ASCII, which every encoding has.
fn shortened(text: &str) -> String {
    let text = one_line(text);
    text.char_indices()
        .nth(MAX_CHARACTERS)
        .map_or_else(|| text.clone(), |(end, _)| format!("{}...", text[..end].trim_end()))
}
