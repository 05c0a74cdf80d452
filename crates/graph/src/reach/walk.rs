//! The worklist that spreads liveness along edges.

use std::collections::VecDeque;

use codeatlas_db::{FileId, Listing};
use codeatlas_model::finding::BoundaryEffect;
use codeatlas_model::{Family, Name};
use rustc_hash::FxHashSet;

use super::nodes::Nodes;
use crate::links::{EdgeKind, Node, Part, Reach};
use crate::projects::Projects;

/// What a walk reads.
#[derive(Clone, Copy)]
pub(super) struct Map<'a, 'db> {
    pub nodes: &'a Nodes<'db>,
    pub projects: &'a Projects<'db>,
    pub listing: &'db Listing,
}

/// How a node was first reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// It is where the walk started.
    Start,
    /// It is public API of the root where the walk started.
    Public,
    Edge(Node, EdgeKind),
    /// It is the file of a live declaration.
    Holds(Node),
    /// It is a member, and this node made its owner live or accessed its name.
    Member(Node),
    /// With the position in the node's [`crate::links::Links::boundaries`].
    Boundary(Node, u32),
}

/// The set of live nodes does not depend on the order of edges. Steps do, unless the walk keeps them.
#[derive(Clone)]
pub(super) struct Walk {
    /// For each node, the origin that was current when it was reached.
    origins: Vec<u32>,
    /// Kept for `trace` only.
    steps: Option<Vec<Step>>,
    pub usage: Vec<Usage>,
    pub origin: u32,
    /// Reach a file or a type with all that it holds. A finding about it is the only one, so nothing inside may be
    /// dead in a way that makes other code gate.
    pub takes_whole: bool,
    /// Enter no boundary, whatever its effect, and list them all in `met_boundaries`.
    pub defers_boundaries: bool,
    queue: VecDeque<Node>,
    accessed_keys: Vec<bool>,
    accessed_members: Vec<bool>,
    entered_reaches: FxHashSet<(Option<Family>, Name, Option<Name>)>,
    /// The edges that wait for a test runner, or `None` once one runs.
    test_edges: Option<Vec<(Node, Node)>>,
    /// Boundaries that lower confidence, met since the last call of `take`.
    pub met_boundaries: Vec<(FileId, u32)>,
}

/// Who uses a node.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub in_own_file: bool,
    pub from_outside: bool,
    /// Code in another file has an edge to it.
    pub imported: bool,
    /// It appears in the signature of live code.
    pub exposed: bool,
}

const UNREACHED: u32 = u32::MAX;

impl Walk {
    pub fn new(nodes: &Nodes<'_>, keep_steps: bool) -> Walk {
        Walk {
            origins: vec![UNREACHED; nodes.count()],
            steps: keep_steps.then(|| vec![Step::Start; nodes.count()]),
            usage: vec![Usage::default(); nodes.count()],
            origin: 0,
            takes_whole: false,
            defers_boundaries: false,
            queue: VecDeque::new(),
            accessed_keys: vec![false; nodes.key_count()],
            accessed_members: vec![false; nodes.members.len()],
            entered_reaches: FxHashSet::default(),
            test_edges: Some(Vec::new()),
            met_boundaries: Vec::new(),
        }
    }

    pub fn origin_of(&self, index: usize) -> Option<u32> {
        Some(self.origins[index]).filter(|origin| *origin != UNREACHED)
    }

    pub fn step_to(&self, index: usize) -> Option<Step> {
        self.steps.as_ref().map(|steps| steps[index])
    }

    pub fn keeps_steps(&self) -> bool {
        self.steps.is_some()
    }

    /// Starts to follow the edges of test runners, and returns those that were waiting.
    pub fn start_tests(&mut self) -> Vec<(Node, Node)> {
        self.test_edges.take().unwrap_or_default()
    }

    pub fn reach(&mut self, map: Map<'_, '_>, node: Node, step: Step) {
        let index = map.nodes.index(node);
        match step {
            Step::Public | Step::Holds(_) => {}
            Step::Edge(from, _) if from == node => {}
            Step::Edge(from, kind) if from.file == node.file && kind != EdgeKind::Exports => {
                self.usage[index].in_own_file = true;
            }
            Step::Edge(..) => (self.usage[index].from_outside, self.usage[index].imported) = (true, true),
            _ => self.usage[index].from_outside = true,
        }
        if self.origins[index] == UNREACHED {
            self.origins[index] = self.origin;
            if let Some(steps) = &mut self.steps {
                steps[index] = step;
            }
            self.queue.push_back(node);
        }
    }

    /// Reaches what a boundary of `file` may use. Words are left to the caller, as they need names.
    pub fn enter(&mut self, map: Map<'_, '_>, file: FileId, reach: &Reach, step: Step) {
        let family = map.projects.file(file).family();
        match reach {
            Reach::Nodes(nodes) => nodes.iter().for_each(|&node| self.reach(map, node, step)),
            Reach::Folder(folder) if self.entered_reaches.insert((family, folder.clone(), None)) => {
                self.enter_folder(map, folder, family, step);
            }
            Reach::Members { prefix, suffix }
                if self.entered_reaches.insert((family, prefix.clone(), Some(suffix.clone()))) =>
            {
                for (index, (file, member)) in map.nodes.members.iter().enumerate() {
                    if !self.accessed_members[index]
                        && member.name.starts_with(prefix.as_str())
                        && member.name.ends_with(suffix.as_str())
                        && map.projects.file(*file).family() == family
                    {
                        self.accessed_members[index] = true;
                        self.try_member(map, index, step);
                    }
                }
            }
            _ => {}
        }
    }

    /// Reaches the source files below a folder, of one family or of all.
    pub fn enter_folder(&mut self, map: Map<'_, '_>, folder: &str, family: Option<Family>, step: Step) {
        for file in map.listing.below(folder) {
            if file.language.is_some_and(|language| family.is_none_or(|family| language.family() == family)) {
                self.reach(map, Node::exports(file.id), step);
            }
        }
    }

    /// Spreads until nothing new is reached.
    pub fn run(&mut self, map: Map<'_, '_>) {
        self.order_from(map, 0);
        while let Some(node) = self.queue.pop_front() {
            let known = self.queue.len();
            self.visit(map, node);
            self.order_from(map, known);
        }
    }

    /// Edges are sorted by file id, which differs between indexes. A path that is shown must not.
    fn order_from(&mut self, map: Map<'_, '_>, start: usize) {
        if self.keeps_steps() {
            let mut found: Vec<Node> = self.queue.drain(start..).collect();
            found.sort_by_key(|node| (map.projects.file(node.file).rank, node.part));
            self.queue.extend(found);
        }
    }

    fn visit(&mut self, map: Map<'_, '_>, node: Node) {
        let nodes = map.nodes;
        for edge in nodes.edges(node) {
            match (edge.kind, &mut self.test_edges) {
                (EdgeKind::Exposes, _) => self.usage[nodes.index(edge.to)].exposed = true,
                (EdgeKind::Tests, Some(waiting)) => waiting.push((node, edge.to)),
                _ => self.reach(map, edge.to, Step::Edge(node, edge.kind)),
            }
        }
        if self.takes_whole {
            nodes.by_owner.get(nodes.index(node)).for_each(|member| self.accessed_members[member] = true);
            if node.part == Part::BODY {
                nodes.of_file(node.file).for_each(|part| self.reach(map, part, Step::Member(node)));
            }
        }
        if node.part == Part::BODY {
            nodes.members_in(node.file).for_each(|member| self.try_member(map, member, Step::Member(node)));
        } else {
            self.reach(map, Node::body(node.file), Step::Holds(node));
        }
        nodes.by_owner.get(nodes.index(node)).for_each(|member| self.try_member(map, member, Step::Member(node)));
        for key in nodes.accessed_keys(node) {
            if !std::mem::replace(&mut self.accessed_keys[key], true) {
                for member in nodes.by_key.get(key) {
                    self.accessed_members[member] = true;
                    self.try_member(map, member, Step::Member(node));
                }
            }
        }
        for (boundary, index) in nodes.links(node.file).boundaries.iter().zip(0..) {
            if Part::of(boundary.from) != node.part {
                continue;
            }
            if boundary.effect == BoundaryEffect::MayUse && !self.defers_boundaries {
                self.enter(map, node.file, &boundary.reach, Step::Boundary(node, index));
            } else {
                self.met_boundaries.push((node.file, index));
            }
        }
    }

    fn try_member(&mut self, map: Map<'_, '_>, index: usize, step: Step) {
        let (file, member) = map.nodes.members[index];
        let is_live = |node: Node| self.origins[map.nodes.index(node)] != UNREACHED;
        if (member.key.is_none() || self.accessed_members[index]) && is_live(member.owner) && is_live(Node::body(file))
        {
            self.reach(map, Node::decl(file, member.decl), step);
        }
    }
}
