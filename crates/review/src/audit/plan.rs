//! The units of an audit, each with the key of all that its answer rests on.

use std::ops::Range;
use std::sync::Arc;

use codeatlas_db::FileId;
use codeatlas_graph::configured::configured;
use codeatlas_map::{EdgeKind, Graph, NodeId};
use codeatlas_model::BYTES_PER_TOKEN;
use codeatlas_model::config::audit::{Audit, Lens};
use codeatlas_model::contract::SymbolKind;
use codeatlas_model::ledger::{Key, digest};
use codeatlas_model::{Disposition, Language, spelled};
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{Choice, Marks, SkipReason, SkippedFile};
use super::replies::Claim;
use super::source::{Excerpt, Source};
use crate::History;
use crate::patterns::Patterns;

/// Part of every key. Raise it only when a change to the instructions makes earlier results worthless.
const INSTRUCTIONS: &str = "1";
const DEFAULT_LENS: &str = "Defects that change what the code does: wrong logic, unhandled errors and edge cases, \
    races, leaks, loss of data, and security flaws such as injection or missing checks of access. Not style.";

/// It holds the text that it was made from, so it stays true whatever is edited meanwhile.
pub struct Plan {
    /// Files by path, and then flows.
    pub units: Vec<Unit>,
    pub skipped: Vec<SkippedFile>,
    pub settings: Audit,
}

#[derive(Clone)]
pub struct Unit {
    pub pass: AuditPass,
    pub path: String,
    pub key: Key,
    /// The unit that decides its shard: itself, or the one whose finding it tests.
    pub origin: String,
    pub(super) title: String,
    pub(super) lenses: Arc<[Lens]>,
    pub(super) excerpts: Vec<Excerpt>,
    /// What the graph knows around it. For a file, it is empty until [`Plan::add_context`].
    pub(super) context: String,
    pub(super) claim: Option<Claim>,
    /// That of a file in a language that the graph reads. It holds for one revision.
    pub(super) node: Option<NodeId>,
}

spelled! {
    /// A pass in which a model is asked.
    AuditPass {
        /// Each file, with what the graph knows around it.
        File = "file",
        /// Each entry point, with what it calls.
        Flow = "flow",
        /// Each finding, by a model that tries to prove it wrong.
        Refutation = "refutation",
    }
}

/// What planning needs, and the plan does not keep.
pub(super) struct Planner<'db> {
    pub graph: Graph<'db>,
    /// The audited files, and the others that the graph has.
    pub sources: FxHashMap<FileId, Arc<Source>>,
    pub lenses: FxHashMap<FileId, Arc<[Lens]>>,
    pub max_bytes: usize,
    digests: FxHashMap<NodeId, String>,
}

impl Plan {
    /// Call it outside queries.
    pub fn new(graph: Graph<'_>, marks: &Marks) -> Plan {
        let (repo, mut settings) = (graph.repo, graph.repo.config().audit.clone());
        if settings.lenses.is_empty() {
            let (id, prompt) = ("defects".to_owned(), DEFAULT_LENS.to_owned());
            settings.lenses.push(Lens { id, prompt, include: Vec::new(), exclude: Vec::new(), tests: true });
        }
        let (choice, files) = (Choice::new(repo.config(), marks), repo.listing().files());
        let read = repo.skim_all(&files.iter().map(|file| file.id).collect::<Vec<_>>(), |file, text| {
            let reason = choice.reason_to_skip(file, text);
            let text = text.filter(|text| reason.is_none() || Language::of_file(file, text.as_bytes()).is_some());
            (reason, text.map(|text| Source::new(file, text)))
        });
        let max_bytes = settings.max_unit_tokens.saturating_mul(BYTES_PER_TOKEN);
        let (sources, lenses, digests) = Default::default();
        let (mut planner, mut skipped) = (Planner { graph, sources, lenses, max_bytes, digests }, Vec::new());
        let ignored: FxHashSet<&FileId> = configured(repo).ignored.iter().collect();
        let scopes: Vec<_> =
            settings.lenses.iter().map(|own| [&own.include, &own.exclude].map(|own| Patterns::new(own))).collect();
        let mut sets: FxHashMap<Vec<usize>, Arc<[Lens]>> = FxHashMap::default();
        for (file, (reason, source)) in files.iter().zip(read) {
            let is_test = matches!(Disposition::of_path(&file.path), Disposition::Test | Disposition::Fixture);
            let applies = |&at: &usize| {
                let [include, exclude] = &scopes[at];
                include.admits(&file.path) && !exclude.matches(&file.path) && (settings.lenses[at].tests || !is_test)
            };
            let set: Vec<usize> = (0..scopes.len()).filter(applies).collect();
            let reason = match reason {
                Some(SkipReason::NotSource) => reason,
                _ if ignored.contains(&file.id) => Some(SkipReason::Excluded),
                // An unreadable file gates, so that is the reason only for one that would be audited.
                None | Some(SkipReason::Unreadable) if set.is_empty() => Some(SkipReason::NoLens),
                _ => reason,
            };
            match reason {
                Some(reason) => skipped.push(SkippedFile { path: file.path.to_string(), reason }),
                None => {
                    let chosen = |set: &Vec<usize>| set.iter().map(|&at| settings.lenses[at].clone()).collect();
                    planner.lenses.insert(file.id, sets.entry(set).or_insert_with_key(chosen).clone());
                }
            }
            planner.sources.extend(source.map(|source| (file.id, source)));
        }
        let mut units: Vec<Unit> = files.iter().flat_map(|file| planner.parts_of(file.id)).collect();
        units.extend(planner.flows(&Patterns::new(&settings.entrypoints)));
        Plan { units, skipped, settings }
    }

    /// Those of refutation follow from the results of the others.
    pub fn units_of(&self, pass: AuditPass, history: &History) -> Vec<Unit> {
        match pass {
            AuditPass::Refutation => self.units.iter().flat_map(|unit| unit.refutations(history)).collect(),
            _ => self.units.iter().filter(|unit| unit.pass == pass).cloned().collect(),
        }
    }
}

impl Unit {
    /// Its name with its version, so that a reply cannot be taken for one about other code.
    pub fn id(&self) -> String {
        format!("{}@{}", self.key.unit, self.key.version())
    }

    pub fn refutations(&self, history: &History) -> Vec<Unit> {
        let refutation = |claim: Claim| {
            // The claim names its excerpt and not its line, so code above it may come and go.
            let said = digest([format!("{} {} {}", claim.excerpt, claim.offset, claim.length), claim.wording()]);
            let (unit, prompt) =
                (format!("refute:{}:{}", self.key.unit, &said[..8]), digest([&self.key.prompt, &said]));
            let (key, path) = (Key { unit, prompt, ..self.key.clone() }, claim.path.clone());
            Unit { pass: AuditPass::Refutation, key, path, claim: Some(claim), ..self.clone() }
        };
        self.claims(history).into_iter().map(refutation).collect()
    }

    pub(super) fn new(
        pass: AuditPass,
        [unit, content, context]: [String; 3],
        lenses: &Arc<[Lens]>,
        excerpts: Vec<Excerpt>,
    ) -> Unit {
        let mut asked: Vec<String> = lenses.iter().map(|lens| digest([&lens.id, lens.prompt.trim()])).collect();
        asked.sort_unstable();
        let prompt = digest(asked.iter().map(String::as_str).chain([INSTRUCTIONS]));
        Unit {
            pass,
            path: excerpts[0].source.path.clone(),
            origin: unit.clone(),
            key: Key { unit, content, context, prompt },
            title: String::new(),
            lenses: lenses.clone(),
            excerpts,
            context: String::new(),
            claim: None,
            node: None,
        }
    }
}

impl Planner<'_> {
    /// The bytes of a node without those of the functions and types in it, which are nodes themselves.
    pub fn own_bytes(&self, node: NodeId) -> Vec<Range<usize>> {
        let (graph, own) = (self.graph, self.graph.node(node));
        let Some(source) = self.sources.get(&own.file) else { return Vec::new() };
        let members = graph.members(node).into_iter().map(|member| graph.node(member));
        let is_apart = |kind| {
            is_callable(kind) || own.kind.is_none() && !matches!(kind, SymbolKind::Variable | SymbolKind::Constant)
        };
        let apart = members.filter(|member| member.file == own.file && member.kind.is_some_and(is_apart));
        // What shares a line with the name of its owner cannot be told from it.
        let apart = apart.filter(|member| own.kind.is_none() || member.first_line > own.line);
        let mut holes: Vec<_> = apart.map(|member| source.bytes_of(member.first_line, member.last_line)).collect();
        holes.sort_by_key(|hole| hole.start);
        let (mut rest, mut pieces) = (source.bytes_of(own.first_line, own.last_line), Vec::new());
        for hole in holes.into_iter().filter(move |hole| hole.start < rest.end) {
            pieces.push(rest.start..hole.start.max(rest.start));
            rest.start = hole.end.clamp(rest.start, rest.end);
        }
        pieces.push(rest);
        pieces.retain(|piece| !source.text[piece.clone()].trim().is_empty());
        pieces
    }

    fn parts_of(&mut self, file: FileId) -> Vec<Unit> {
        let (Some(lenses), Some(source)) = (self.lenses.get(&file).cloned(), self.sources.get(&file).cloned()) else {
            return Vec::new();
        };
        let (graph, node) = (self.graph, self.graph.find(file, None));
        let members = node.map(|node| graph.members(node)).unwrap_or_default();
        let context = self.digest_of_used(file, node.iter().chain(&members));
        let declared = members.iter().map(|&member| graph.node(member));
        let mut starts: Vec<u32> =
            declared.filter(|own| own.kind != Some(SymbolKind::Field)).map(|own| own.first_line).collect();
        starts.sort_unstable();
        let pieces = source.split(0..source.text.len(), self.max_bytes, &starts);
        let (count, path) = (pieces.len(), &source.path);
        let part = |(bytes, number): (Range<usize>, usize)| {
            let (unit, title) = match count {
                1 => (path.clone(), format!("the file {path}")),
                _ => (format!("{path}#{number}"), format!("part {number} of {count} of the file {path}")),
            };
            let content = digest([&source.digest, &format!("{bytes:?}")]);
            let excerpts = vec![Excerpt { source: source.clone(), bytes, label: String::new() }];
            Unit { title, node, ..Unit::new(AuditPass::File, [unit, content, context.clone()], &lenses, excerpts) }
        };
        pieces.into_iter().zip(1..).map(part).collect()
    }

    /// Covers the symbols of other files that some nodes use. Who uses those nodes is no part of it, so a new caller
    /// makes nothing stale.
    fn digest_of_used<'a>(&mut self, file: FileId, nodes: impl Iterator<Item = &'a NodeId>) -> String {
        let graph = self.graph;
        let edges = nodes.flat_map(|&node| graph.outgoing(node)).filter(|edge| {
            let used = graph.node(edge.to);
            // A component is a file, and is called.
            used.thing.is_none() && used.file != file && (used.kind.is_some() || edge.kind == EdgeKind::Calls)
        });
        let mut used: Vec<NodeId> = edges.map(|edge| edge.to).collect();
        used.sort_unstable();
        used.dedup();
        for &node in &used {
            if !self.digests.contains_key(&node) {
                self.digests.insert(node, self.digest_of(node));
            }
        }
        digest(used.iter().map(|node| &self.digests[node]))
    }

    fn digest_of(&self, node: NodeId) -> String {
        let own = self.graph.node(node);
        let Some(source) = self.sources.get(&own.file) else { return own.id() };
        if own.kind.is_none_or(|kind| kind == SymbolKind::Component) {
            return digest([&own.id(), &source.digest]);
        }
        let lines = self.own_bytes(node).into_iter().flat_map(|piece| source.text[piece].lines());
        digest(lines.filter(|line| !line.trim().is_empty()).chain([own.id().as_str()]))
    }
}

pub(super) fn is_callable(kind: SymbolKind) -> bool {
    use SymbolKind::{Constructor, Function, Macro, Method, Property};
    matches!(kind, Function | Method | Constructor | Property | Macro)
}
