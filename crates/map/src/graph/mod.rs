//! The third stage, and the handle through which the graph is read.

mod dispatch;
mod index;
pub(crate) mod layout;
mod overlay;
mod places;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::contract::SymbolKind;
use codeatlas_model::facts::outline::{Item, ItemId};
use codeatlas_model::joined::Thing;
use codeatlas_model::{Disposition, Language, selector, spelled};
use serde::{Deserialize, Serialize};

use self::index::{CHUNK_NODES, Chunk, Entry, Index, edge_index};
use self::layout::Layout;
pub use self::overlay::Overlay;
pub use self::places::Boundary;
use crate::{linking, reading};

/// The files and declarations of a repository, and the edges between them. Make it outside queries.
#[derive(Clone, Copy)]
pub struct Graph<'db> {
    pub repo: Repo<'db>,
    pub(crate) layout: &'db Layout,
    index: &'db Index,
    pub(crate) overlay: Option<&'db Overlay<'db>>,
}

/// A node's position in the order of paths and symbols. It holds for one revision; [`Node::id`] is what lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u32);

/// A file, or a declaration or member in it. What a function declares inside itself belongs to that function.
#[derive(Clone, Copy, Debug)]
pub struct Node<'db> {
    /// It means nothing for a `thing`.
    pub file: FileId,
    pub path: &'db str,
    /// `Type.member`, or `None` for the file.
    pub symbol: Option<&'db str>,
    /// The last name of the symbol.
    pub name: &'db str,
    pub kind: Option<SymbolKind>,
    /// Where the name stands.
    pub line: u32,
    pub first_line: u32,
    pub last_line: u32,
    /// On one line, and cut where it is long.
    pub signature: &'db str,
    /// The first paragraph of the docs, in the same way.
    pub summary: &'db str,
    /// Compiled for tests only, in a file that also holds other code.
    pub test: bool,
    /// In the outline of the file, which has the whole docs and contract.
    pub item: Option<ItemId>,
    /// What it is, if it is a node of the overlay.
    pub thing: Option<&'db Thing>,
}

#[derive(Clone, Copy, Debug)]
pub struct SourceFile<'db> {
    pub node: NodeId,
    pub language: Language,
    pub disposition: Disposition,
    /// Its id and folder. A file outside every configured project has none.
    pub project: Option<(&'db str, &'db str)>,
}

/// There is at most one of each kind between two nodes. [`Graph::lines`] says where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub kind: EdgeKind,
    /// The target is one of several that the code may mean, or only has the right name.
    pub possible: bool,
}

spelled! {
    /// How one node uses another.
    EdgeKind {
        /// It calls a function, method or macro, reads a property, or renders a component.
        Calls = "calls",
        /// It makes a value of a class, struct or variant.
        Constructs = "constructs",
        /// It derives from a type, or embeds it.
        Extends = "extends",
        Implements = "implements",
        /// It takes the place of a method of a base, an interface or a trait.
        Overrides = "overrides",
        UsesType = "uses_type",
        /// It names a field, a variable, or a function that it does not call.
        References = "references",
        /// Between files.
        Imports = "imports",
        /// It calls an HTTP operation.
        Requests = "requests",
        /// From an operation or a page to its code.
        HandledBy = "handled_by",
        /// It sends a query in SQL.
        Sends = "sends",
        /// From a query, or the code of an ORM, to a table or a column.
        Reads = "reads",
        Writes = "writes",
        /// From the schema file of an ORM to a table or a column.
        Declares = "declares",
        /// From a table or a column to its migration.
        CreatedBy = "created_by",
    }
}

/// The file itself, and then its declarations by symbol. This reads only the file's shard.
pub fn nodes_of_file(repo: Repo<'_>, file: FileId) -> Vec<Node<'_>> {
    let count = repo.language(file).map_or(0, |_| reading::labels(repo, file).len());
    (0..count).map(|symbol| Node::new(repo, file, symbol)).collect()
}

impl<'db> Node<'db> {
    fn new(repo: Repo<'db>, file: FileId, symbol: usize) -> Node<'db> {
        let (label, place) = (&reading::labels(repo, file)[symbol], &reading::places(repo, file)[symbol]);
        Node {
            file,
            path: repo.path(file),
            symbol: label.kind.map(|_| label.symbol.as_str()),
            name: &label.symbol[label.name_start as usize..],
            kind: label.kind,
            line: place.line,
            first_line: place.first_line,
            last_line: place.last_line,
            signature: &place.signature,
            summary: &label.summary,
            test: label.test,
            item: place.item,
            thing: None,
        }
    }

    fn of_thing(thing: &'db Thing) -> Node<'db> {
        Node {
            file: FileId(u32::MAX),
            path: &thing.path,
            symbol: None,
            name: &thing.id,
            kind: None,
            line: thing.line,
            first_line: thing.line,
            last_line: thing.line,
            signature: &thing.about,
            summary: "",
            test: false,
            item: None,
            thing: Some(thing),
        }
    }

    /// `path` or `path#symbol`, which is also a selector.
    pub fn id(&self) -> String {
        self.thing.map_or_else(|| selector::node_id(self.path, self.symbol), |thing| thing.id.clone())
    }

    /// The symbol of the type or namespace that it is a member of.
    pub fn owner(&self) -> Option<&'db str> {
        self.symbol?.strip_suffix(self.name)?.strip_suffix('.')
    }

    pub fn kind_name(&self) -> &'static str {
        self.thing.map(|thing| thing.kind.as_str()).or(self.kind.map(SymbolKind::as_str)).unwrap_or("file")
    }
}

impl<'db> Graph<'db> {
    pub fn new(repo: Repo<'db>) -> Graph<'db> {
        Graph { repo, layout: Layout::of(repo), index: edge_index(repo.db, repo.workspace), overlay: None }
    }

    pub fn with(self, overlay: &'db Overlay<'db>) -> Graph<'db> {
        Graph { overlay: Some(overlay), ..self }
    }

    /// Changes with any node, edge, boundary, line or contract.
    pub fn digest(self) -> u64 {
        let db = self.repo.db;
        let of_shard =
            |&shard| reading::shard_readings(db, shard).digest.wrapping_add(linking::shard_linkings(db, shard).digest);
        let all = self.repo.shards().iter().map(of_shard).chain(self.overlay.map(|overlay| overlay.digest));
        all.fold(self.index.digest, u64::wrapping_add)
    }

    /// Makes the index of words now, and not at the first search.
    pub fn prepare_search(self) {
        crate::search::Terms::of(self.repo);
    }

    /// Each file, followed by its declarations, and then the nodes of the overlay.
    pub fn nodes(self) -> impl ExactSizeIterator<Item = NodeId> {
        (0..self.layout.nodes + self.overlay.map_or(0, |overlay| overlay.things.len() as u32)).map(NodeId)
    }

    /// The nodes of the overlay.
    pub fn things(self) -> impl Iterator<Item = (NodeId, &'db Thing)> {
        (self.layout.nodes..).map(NodeId).zip(self.overlay.into_iter().flat_map(|overlay| overlay.things))
    }

    /// In path order.
    pub fn files(self) -> impl Iterator<Item = SourceFile<'db>> {
        self.layout.files.iter().filter_map(move |laid| self.file_of(NodeId(laid.first)))
    }

    /// A node of the overlay has none.
    pub fn file_of(self, node: NodeId) -> Option<SourceFile<'db>> {
        let laid = self.thing(node).is_none().then(|| self.layout.holder(node))?;
        let project = laid.project.map(|project| &self.layout.projects[project as usize]);
        let project = project.map(|(id, folder)| (id.as_str(), folder.as_str()));
        Some(SourceFile { node: NodeId(laid.first), language: laid.language, disposition: laid.disposition, project })
    }

    pub fn node(self, node: NodeId) -> Node<'db> {
        if let Some(thing) = self.thing(node) {
            return Node::of_thing(thing);
        }
        let laid = self.layout.holder(node);
        Node::new(self.repo, laid.file, (node.0 - laid.first) as usize)
    }

    /// The node of a source file, or of a symbol in it.
    pub fn find(self, file: FileId, symbol: Option<&str>) -> Option<NodeId> {
        let labels = self.repo.language(file).map(|_| reading::labels(self.repo, file))?;
        let position = labels.binary_search_by(|own| own.symbol.as_str().cmp(symbol.unwrap_or(""))).ok()?;
        Some(NodeId(self.layout.laid(file).first + position as u32))
    }

    /// The whole contract and docs of a declaration. This decodes the outline of its file.
    pub fn item(self, node: NodeId) -> Option<&'db Item> {
        let node = self.node(node);
        node.item.map(|item| self.repo.outline(node.file).item(item))
    }

    /// All that a file or a type holds, at any depth and by line. A type's methods in other files come last.
    pub fn members(self, node: NodeId) -> Vec<NodeId> {
        if self.thing(node).is_some() {
            let owner = Some((node.0 - self.layout.nodes) as usize);
            return self.things().filter(|(_, thing)| thing.owner == owner).map(|(member, _)| member).collect();
        }
        let (own, range) = (self.node(node), self.layout.range(self.layout.position(node)));
        let prefix = own.symbol.map_or_else(String::new, |symbol| [symbol, "."].concat());
        let labels = reading::labels(self.repo, own.file);
        let start = labels.partition_point(|label| label.symbol.as_str() <= prefix.as_str());
        let count = labels[start..].partition_point(|label| label.symbol.starts_with(&prefix));
        let mut members: Vec<NodeId> = range.skip(start).take(count).map(NodeId).collect();
        members.sort_by_cached_key(|&member| self.node(member).line);
        if own.kind.is_some_and(linking::is_type) {
            let strays = &self.repo.unpack(&self.index.strays).methods;
            let after = strays[strays.partition_point(|(owner, _)| *owner < node)..].iter();
            members.extend(after.take_while(|(owner, _)| *owner == node).map(|(_, method)| method));
        }
        members
    }

    /// Those of the overlay first. By kind, with resolved edges before possible ones, and maintained code before tests
    /// and the like.
    pub fn outgoing(self, node: NodeId) -> impl Iterator<Item = Edge> + 'db {
        let across = self.overlay.and_then(|overlay| overlay.outgoing.get(&node)).into_iter().flatten();
        across.copied().chain(self.entries(node).0.iter().map(move |entry| entry.edge(node)))
    }

    /// In the same order.
    pub fn incoming(self, node: NodeId) -> impl Iterator<Item = Edge> + 'db {
        let across = self.overlay.and_then(|overlay| overlay.incoming.get(&node)).into_iter().flatten();
        across.copied().chain(self.entries(node).1.iter().map(move |entry| entry.edge(node)))
    }

    /// From 0, for what nothing uses, to 255. It grows by 16 each time a node's PageRank doubles.
    pub fn centrality(self, node: NodeId) -> u8 {
        self.repo.unpack(&self.index.centrality).get(node.0 as usize).copied().unwrap_or(0)
    }

    /// The contexts in which a file is a root, such as `production`.
    pub fn contexts(self, file: NodeId) -> impl Iterator<Item = &'db str> {
        let roots = self.repo.unpack(&self.index.roots);
        let after = roots[roots.partition_point(|(own, _)| *own < file)..].iter();
        after.take_while(move |(own, _)| *own == file).map(|(_, context)| context.as_str())
    }

    pub(crate) fn thing(self, node: NodeId) -> Option<&'db Thing> {
        self.overlay?.things.get(node.0.checked_sub(self.layout.nodes)? as usize)
    }

    fn chunk(self, node: NodeId) -> &'db Chunk {
        self.repo.unpack(&self.repo.unpack(&self.index.chunks)[node.0 as usize / CHUNK_NODES])
    }

    fn entries(self, node: NodeId) -> (&'db [Entry], &'db [Entry]) {
        if self.thing(node).is_some() {
            return (&[], &[]);
        }
        let (chunk, at) = (self.chunk(node), node.0 as usize % CHUNK_NODES);
        let start = at.checked_sub(1).map_or(0, |before| chunk.ends[before]);
        let all = &chunk.entries[start as usize..chunk.ends[at] as usize];
        all.split_at(all.partition_point(|entry| !entry.is_incoming()))
    }
}
