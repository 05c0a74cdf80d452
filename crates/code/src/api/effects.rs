//! What a call may do: the effects of its own body, and those of the code that it names.

use std::collections::VecDeque;

use codeatlas_db::{FileId, Repo};
use codeatlas_graph::links::{self, EdgeKind, MemberKey, Node, Part};
use codeatlas_graph::projects::Projects;
use codeatlas_model::contract::{Contract, Effect, EffectKind, SymbolKind};
use codeatlas_model::facts::DeclKind;
use codeatlas_model::facts::outline::Item;
use codeatlas_model::selector;
use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::block_reasons;
use super::declarations::Declarations;

pub struct Effects<'db> {
    repo: Repo<'db>,
    declarations: Declarations<'db>,
    /// For each kind that a node reaches, the nearest evidence.
    nearest: FxHashMap<(Node, EffectKind), Origin<'db>>,
}

#[derive(Clone, Copy)]
struct Origin<'db> {
    file: FileId,
    item: &'db Item,
    evidence: &'db str,
}

/// The part of the graph that some callables reach.
#[derive(Default)]
struct Reached<'db> {
    nodes: FxHashSet<Node>,
    users: FxHashMap<Node, Vec<Node>>,
    files: FxHashSet<FileId>,
    sources: Vec<(Node, EffectKind, Origin<'db>)>,
    /// Calls that no edge shows: of a class's constructor, and of a member by another of the same owner.
    implied: FxHashMap<Node, Vec<Node>>,
}

impl<'db> Effects<'db> {
    /// Follows the code of these items, and no other.
    pub fn new(
        repo: Repo<'db>,
        projects: &Projects<'db>,
        items: impl IntoIterator<Item = (FileId, &'db Item)>,
    ) -> Effects<'db> {
        let (mut declarations, mut reached) = (Declarations::new(repo), Reached::default());
        let callables = items.into_iter().filter(|(_, item)| item.contract.callable.is_some());
        let mut waiting: Vec<Node> = callables.flat_map(|(file, item)| declarations.nodes(file, item)).collect();
        while let Some(node) = waiting.pop() {
            if reached.nodes.insert(node) {
                reached.read(repo, &mut declarations, node.file);
                for used in reached.used_by(repo, node) {
                    reached.users.entry(used).or_default().push(node);
                    waiting.push(used);
                }
            }
        }
        // Breadth first from sources in path order, so that among equally near ones the first wins.
        reached.sources.sort_by_key(|(node, kind, _)| (projects.file(node.file).rank, node.part, *kind));
        let (mut waiting, mut nearest) = (VecDeque::from(reached.sources), FxHashMap::default());
        while let Some((node, kind, origin)) = waiting.pop_front() {
            nearest.entry((node, kind)).or_insert_with(|| {
                waiting.extend(reached.users.get(&node).into_iter().flatten().map(|user| (*user, kind, origin)));
                origin
            });
        }
        Effects { repo, declarations, nearest }
    }

    /// The contract of an item that was given to [`Effects::new`], with its effects and block reasons.
    pub fn complete(&mut self, file: FileId, item: &'db Item, contract: &Contract) -> Contract {
        let mut complete = contract.clone();
        let Some(callable) = &mut complete.callable else { return complete };
        callable.block_reasons = block_reasons(contract);
        callable.effects = item.effects.iter().map(|(kind, evidence)| Effect::new(*kind, evidence.as_str())).collect();
        let nodes = self.declarations.nodes(file, item);
        for &kind in EffectKind::ALL.iter().filter(|kind| item.effects.iter().all(|(own, _)| own != *kind)) {
            if let Some(origin) = nodes.iter().find_map(|node| self.nearest.get(&(*node, kind))) {
                let mut effect = Effect::new(kind, origin.evidence);
                effect.through = Some(selector::node_id(self.repo.path(origin.file), Some(&origin.item.symbol())));
                callable.effects.push(effect);
            }
        }
        callable.effects.sort();
        complete
    }
}

impl<'db> Reached<'db> {
    fn read(&mut self, repo: Repo<'db>, declarations: &mut Declarations<'db>, file: FileId) {
        if !self.files.insert(file) {
            return;
        }
        let outline = repo.outline(file);
        for item in &outline.items {
            let mut nodes = declarations.nodes(file, item);
            if let (SymbolKind::Constructor, Some(class)) = (item.contract.kind, item.parent) {
                let classes = declarations.nodes(file, outline.item(class));
                classes.iter().for_each(|class| self.implied.entry(*class).or_default().extend(&nodes));
                nodes.extend(classes);
            }
            for (kind, evidence) in &item.effects {
                self.sources.extend(nodes.iter().map(|node| (*node, *kind, Origin { file, item, evidence })));
            }
        }
        let links = links::of_file(repo, file);
        let mut siblings: FxHashMap<(Node, MemberKey), Vec<Node>> = FxHashMap::default();
        for member in &links.members {
            if let Some(key) = member.key {
                siblings.entry((member.owner, key)).or_default().push(Node::decl(file, member.decl));
            }
        }
        let owners = links.owners();
        for &(part, key) in &links.accesses {
            let node = Node { file, part };
            let owner = part.decl().and_then(|decl| owners[decl.0 as usize]).unwrap_or(node);
            if let Some(members) = siblings.get(&(owner, key)) {
                self.implied.entry(node).or_default().extend(members);
            }
        }
    }

    fn used_by(&self, repo: Repo<'db>, node: Node) -> Vec<Node> {
        let edges = &links::of_file(repo, node.file).edges;
        let own = edges[edges.partition_point(|edge| edge.from < node.part)..].iter();
        let named = own.take_while(|edge| edge.from == node.part).filter(|edge| edge.kind == EdgeKind::Refers);
        let named = named.map(|edge| edge.to).filter(|to| holds_code(repo, to.file, to.part));
        named.chain(self.implied.get(&node).into_iter().flatten().copied()).collect()
    }
}

/// Naming a type or a module runs nothing.
fn holds_code(repo: Repo<'_>, file: FileId, part: Part) -> bool {
    use DeclKind::{Class, Constant, Field, Function, Macro, Method, Variable};
    let kind = part.decl().map(|decl| repo.interface(file).decl(decl).kind);
    matches!(kind, Some(Function | Method | Class | Constant | Variable | Field | Macro))
}
