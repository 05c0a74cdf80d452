//! `check architecture`.

use codeatlas_db::{Db, FileId, Packed, Repo, persisted};
use codeatlas_model::BoundaryKind;
use codeatlas_model::finding::Finding;
use codeatlas_model::language::LanguageName;
use codeatlas_model::language::is_selected;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::binding::Bound;
use crate::language::{ArchitectureGraph, Compiled};
use crate::locate::{Draft, Locator};
use crate::rules;
use crate::sources::{self, FileRole, Gap, Sources};
use crate::summary::{self, ComponentDependency, ComponentSummary};

/// How many advisories of a kind text output shows.
pub const SHOWN: usize = 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub drafts: Vec<Draft>,
    pub components: Vec<ComponentSummary>,
    pub dependencies: Vec<ComponentDependency>,
    unassigned_files: usize,
    gaps: Vec<(FileId, Gap)>,
}

/// A graph as JSON. It holds no positions, so an edit to a module's layout or comments judges nothing again.
#[salsa::interned(persist, revisions = usize::MAX)]
struct Declared<'db> {
    #[returns(ref)]
    graph: String,
}

persisted!(architecture_verdict);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn architecture_verdict<'db>(db: &'db dyn Db, declared: Declared<'db>) -> Packed<Verdict> {
    let repo = Repo::new(db);
    let graph: ArchitectureGraph = serde_json::from_str(declared.graph(db)).expect("this build wrote the graph");
    let (sources, ids) = Sources::of(repo);
    let bound = Bound::new(&graph, &sources);
    let production =
        || (0..ids.len()).filter(|&at| sources.files[at].role == FileRole::Production && !sources.files[at].left_out);
    let gaps = production().flat_map(|at| sources::gaps(repo, ids[at]).iter().cloned().zip(std::iter::repeat(ids[at])));
    repo.pack(Verdict {
        drafts: rules::judge(&bound),
        components: summary::components(&bound),
        dependencies: summary::dependencies(&bound),
        unassigned_files: production().filter(|&at| bound.owners[at].is_none()).count(),
        gaps: gaps.map(|(gap, file)| (file, gap)).collect(),
    })
}

pub(crate) fn verdict<'db>(repo: Repo<'db>, graph: &ArchitectureGraph) -> &'db Verdict {
    let declared = Declared::new(repo.db, serde_json::to_string(graph).expect("all keys are text"));
    repo.unpack(architecture_verdict(repo.db, declared))
}

/// What a check finds.
pub struct Checked {
    pub components: Vec<ComponentSummary>,
    pub unassigned_files: usize,
    pub boundaries: Vec<ArchitectureBoundary>,
    pub findings: Vec<Finding>,
}

/// A place where production code may import something that cannot be known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ArchitectureBoundary {
    pub path: String,
    pub line: u32,
    pub kind: BoundaryKind,
    pub message: String,
}

/// `folder` is the source root, relative to the root. The report is about `languages`, or else the configured ones.
pub fn check(repo: Repo<'_>, compiled: &Compiled, folder: &str, languages: &[LanguageName]) -> Checked {
    let (graph, config) = (&compiled.graph, repo.config());
    let (verdict, mut locator) = (verdict(repo, graph), Locator::new(Some(repo), Some((compiled, folder))));
    let languages = if languages.is_empty() { &config.languages } else { languages };
    let findings = locator.findings(
        verdict.drafts.iter().filter(|draft| is_selected(languages, &draft.at.path)),
        config,
        graph.mode,
    );
    let gaps = verdict.gaps.iter().filter(|(file, _)| is_selected(languages, repo.path(*file)));
    let boundary = |(file, (site, kind, message)): &(FileId, Gap)| ArchitectureBoundary {
        path: repo.path(*file).to_owned(),
        line: locator.span(*file, *site, "").line,
        kind: *kind,
        message: message.clone(),
    };
    let mut boundaries: Vec<_> = gaps.map(boundary).collect();
    boundaries.sort();
    boundaries.dedup();
    Checked { components: verdict.components.clone(), unassigned_files: verdict.unassigned_files, boundaries, findings }
}
