//! The operations, pages, queries, tables and migrations of other subjects, as more nodes and edges of the graph.

use std::collections::BTreeMap;

use codeatlas_model::joined::{End, Joined, Thing, ThingKind, TieKind};
use codeatlas_model::path;
use rustc_hash::FxHashMap;

use super::{Edge, EdgeKind, Graph, NodeId};
use crate::reading;

/// Its nodes are numbered after those of the source.
pub struct Overlay<'a> {
    pub(super) things: &'a [Thing],
    first: u32,
    pub(super) digest: u64,
    /// By kind, with resolved edges before possible ones.
    pub(super) outgoing: FxHashMap<NodeId, Vec<Edge>>,
    pub(super) incoming: FxHashMap<NodeId, Vec<Edge>>,
    /// Each edge with its file and its lines there.
    pub(super) places: BTreeMap<Edge, (&'a str, Vec<u32>)>,
}

impl<'a> Overlay<'a> {
    pub fn new(graph: Graph<'_>, joined: &'a Joined) -> Overlay<'a> {
        let first = graph.layout.nodes;
        let node = |end: &End| match end {
            End::Thing(position) => Some(NodeId(first + *position as u32)),
            End::Code(path, symbol) => {
                let file = graph.repo.listing().get(path)?;
                graph.find(file, symbol.as_deref()).or_else(|| graph.find(file, None))
            }
        };
        let (mut places, mut tests) = (BTreeMap::<Edge, (&str, Vec<u32>)>::new(), FxHashMap::default());
        for tie in &joined.ties {
            let (Some(from), Some(to), Some(kind)) = (node(&tie.from), node(&tie.to), kind(tie.kind)) else { continue };
            let edge = Edge { from, to, kind, possible: tie.possible };
            let (_, lines) = places.entry(edge).or_insert((&tie.path, Vec::new()));
            lines.extend((!lines.contains(&tie.line)).then_some(tie.line));
            tests.insert(edge, tie.test);
        }
        let mut edges: Vec<Edge> = places.keys().copied().collect();
        edges.dedup_by_key(|edge| (edge.from, edge.to, edge.kind));
        edges.sort_by_key(|edge| (edge.kind, edge.possible, tests[edge]));
        let (mut outgoing, mut incoming) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for edge in edges {
            outgoing.entry(edge.from).or_default().push(edge);
            incoming.entry(edge.to).or_default().push(edge);
        }
        Overlay { things: &joined.things, first, digest: reading::digest(joined), outgoing, incoming, places }
    }

    /// The nodes that a target may mean. A name that says no kind, such as `users.email`, counts only `by_bare_name`.
    pub(crate) fn named(&self, target: &str, by_bare_name: bool) -> Vec<NodeId> {
        let means = |thing: &Thing, fold: fn(&str) -> String| {
            let (name, wanted) = (thing.id.split_once(':').map_or(&*thing.id, |(_, name)| name), fold(target));
            let short = name.strip_prefix("public.").unwrap_or(name);
            let bare = match thing.kind {
                ThingKind::Operation => thing.id.split_once(' ').map(|(_, path)| path),
                ThingKind::Page | ThingKind::Table | ThingKind::Column => Some(short),
                _ => None,
            };
            let is_path =
                thing.kind == ThingKind::Migration && path::join("", target).is_some_and(|own| own == thing.id);
            let is_bare = (by_bare_name || target.starts_with('/'))
                && bare.is_some_and(|own| fold(own) == wanted || fold(name) == wanted);
            is_path || is_bare || fold(&thing.id) == wanted || fold(&format!("{}:{short}", thing.kind)) == wanted
        };
        let found = |fold| {
            let all = self.things.iter().zip(self.first..);
            all.filter(|(thing, _)| means(thing, fold)).map(|(_, node)| NodeId(node)).collect::<Vec<_>>()
        };
        Some(found(str::to_owned)).filter(|exact| !exact.is_empty()).unwrap_or_else(|| found(loosely))
    }
}

/// Whatever the letter case, the spacing, and the names and syntax of parameters.
fn loosely(name: &str) -> String {
    let name = name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let segments = name.trim_end_matches('/').split('/');
    segments.map(|own| if own.starts_with(['{', ':', '[', '<']) { "{}" } else { own }).collect::<Vec<_>>().join("/")
}

fn kind(tie: TieKind) -> Option<EdgeKind> {
    Some(match tie {
        TieKind::Requests => EdgeKind::Requests,
        TieKind::HandledBy => EdgeKind::HandledBy,
        TieKind::Sends => EdgeKind::Sends,
        TieKind::Reads => EdgeKind::Reads,
        TieKind::Writes => EdgeKind::Writes,
        TieKind::Declares => EdgeKind::Declares,
        TieKind::CreatedBy => EdgeKind::CreatedBy,
        // A path through a router would lead from any operation to every handler.
        TieKind::ServedBy => return None,
    })
}
