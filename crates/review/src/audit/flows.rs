//! Flows: an entry point with all that it calls, across files and languages.

use std::collections::{BTreeMap, VecDeque};

use codeatlas_map::{Edge, EdgeKind, NodeId, SourceFile};
use codeatlas_model::Disposition;
use codeatlas_model::joined::ThingKind;
use codeatlas_model::ledger::digest;
use rustc_hash::FxHashSet;

use super::context::section;
use super::plan::{AuditPass, Planner, Unit, is_callable};
use super::source::Excerpt;
use crate::patterns::Patterns;

impl Planner<'_> {
    pub(super) fn flows(&self, named: &Patterns) -> Vec<Unit> {
        self.entry_points(named).into_iter().filter_map(|(entry, served)| self.flow(entry, &served)).collect()
    }

    /// Each with the operations and pages that it serves.
    fn entry_points(&self, named: &Patterns) -> BTreeMap<NodeId, Vec<&str>> {
        let (graph, mut entries) = (self.graph, BTreeMap::<NodeId, Vec<&str>>::new());
        let is_shipped = |node: &NodeId| {
            let is_test = |file: SourceFile<'_>| matches!(file.disposition, Disposition::Test | Disposition::Fixture);
            !graph.node(*node).test && !graph.file_of(*node).is_none_or(is_test)
        };
        for (node, thing) in
            graph.things().filter(|(_, own)| matches!(own.kind, ThingKind::Operation | ThingKind::Page))
        {
            let handlers = graph.outgoing(node).filter(|edge| edge.kind == EdgeKind::HandledBy).map(|edge| edge.to);
            handlers.filter(is_shipped).for_each(|handler| entries.entry(handler).or_default().push(&thing.id));
        }
        for file in graph.files().map(|file| file.node) {
            let (own, runs_code) =
                (graph.node(file), || graph.outgoing(file).any(|edge| edge.kind == EdgeKind::Calls && !edge.possible));
            let starts: Vec<NodeId> = if named.matches(own.path) {
                self.functions(file).chain(runs_code().then_some(file)).collect()
            } else {
                let main = graph.contexts(file).next().and_then(|_| graph.find(own.file, Some("main")));
                // The top level of a tool's configuration is no program.
                let is_program = graph.contexts(file).any(|context| !matches!(context, "test" | "tooling"));
                main.or((is_program && runs_code()).then_some(file)).into_iter().filter(is_shipped).collect()
            };
            starts.into_iter().for_each(|start| _ = entries.entry(start).or_default());
        }
        entries
    }

    /// The nearest code comes first. What does not fit is named, and the pass over files covers it.
    fn flow(&self, entry: NodeId, served: &[&str]) -> Option<Unit> {
        let (graph, own) = (self.graph, self.graph.node(entry));
        let lenses = self.lenses.get(&own.file)?;
        let mut waiting = VecDeque::from([entry]);
        // A page is served by its whole file, whose functions the framework calls.
        if !served.is_empty() && graph.file_of(entry).is_some_and(|file| file.node == entry) {
            waiting.extend(self.functions(entry));
        }
        let mut seen: FxHashSet<NodeId> = waiting.iter().copied().collect();
        let (mut excerpts, mut room, mut beyond, mut across) = (Vec::new(), self.max_bytes, Vec::new(), Vec::new());
        while let Some(node) = waiting.pop_front() {
            let step = graph.node(node);
            if let Some(thing) = step.thing {
                across.push(format!("{} {}", thing.id, thing.about));
            } else if let Some(source) = self.sources.get(&step.file).filter(|_| self.lenses.contains_key(&step.file)) {
                let pieces = self.own_bytes(node);
                if node != entry && (!beyond.is_empty() || pieces.iter().map(|own| own.len()).sum::<usize>() > room) {
                    beyond.push(step.id());
                    continue;
                }
                for bytes in pieces.into_iter().flat_map(|piece| source.split(piece, self.max_bytes, &[])) {
                    let Some(left) = room.checked_sub(bytes.len()) else {
                        beyond.push(format!("the rest of {}", step.id()));
                        break;
                    };
                    room = left;
                    excerpts.push(Excerpt { source: source.clone(), bytes, label: step.id() });
                }
            } else {
                continue;
            }
            let next = graph.outgoing(node).filter(|edge| self.is_followed(edge)).map(|edge| edge.to);
            waiting.extend(next.filter(|next| seen.insert(*next)));
        }
        if excerpts.is_empty() {
            return None;
        }
        let content = digest(excerpts.iter().flat_map(|own| [&own.label, own.text()]));
        let reason = if served.is_empty() { String::new() } else { format!(", which serves {}", served.join(", ")) };
        let key = [format!("flow:{}", own.id()), content, digest(served)];
        let context = [
            section("Operations, queries and tables that the flow reaches", across, self.max_bytes / 8),
            section("Also called, and left out for lack of room", beyond, self.max_bytes / 8),
        ];
        let title = format!("the flow from {}{reason}", own.id());
        Some(Unit { title, context: context.concat(), ..Unit::new(AuditPass::Flow, key, lenses, excerpts) })
    }

    fn functions(&self, file: NodeId) -> impl Iterator<Item = NodeId> {
        self.graph.members(file).into_iter().filter(|&own| self.graph.node(own).kind.is_some_and(is_callable))
    }

    fn is_followed(&self, edge: &Edge) -> bool {
        use EdgeKind::{Calls, Constructs, HandledBy, Reads, References, Requests, Sends, Writes};
        match edge.kind {
            Calls | Constructs | Requests | HandledBy | Sends | Reads | Writes => !edge.possible,
            // A function that is passed on is called by another.
            References => !edge.possible && self.graph.node(edge.to).kind.is_some_and(is_callable),
            _ => false,
        }
    }
}
