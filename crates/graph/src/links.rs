//! The third stage: the edges that leave each file, as numbers, so that reachability reads no facts.

use codeatlas_db::{Db, FileId, Packed, Repo, SHARD_FILES, Shard, persisted};
use codeatlas_model::directive::{Directive, Instruction};
use codeatlas_model::facts::{Base, DeclId, ImportId, ImportKind, Owner, ReferenceKind, Site, Uses};
use codeatlas_model::finding::BoundaryEffect;
use codeatlas_model::{BoundaryKind, Confidence, Family, FindingKind, Name, Role, name_hash, path};
use serde::{Deserialize, Serialize};

use crate::resolution::{Problem, Resolution, resolved};
use crate::survey::{Root, RootScope};
use crate::toolchain;

/// A file's body, the set of its exports, or one of its declarations. Reaching any of them loads the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node {
    pub file: FileId,
    pub part: Part,
}

/// A node within its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Part(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edge {
    pub from: Part,
    pub to: Node,
    pub kind: EdgeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum EdgeKind {
    /// The target file is loaded or compiled.
    Loads,
    /// The code names the target. A reference to [`Part::EXPORTS`] uses a module as a whole.
    Refers,
    /// The language or a framework uses the target without naming it: `init`, a dunder, a registering decorator.
    Keeps,
    /// Like `Keeps`, under a test runner only.
    Tests,
    /// From [`Part::EXPORTS`] to each thing that the file offers, through re-exports.
    Exports,
    /// If the source is public API, so is the target: a type in its signature, an item of a public module. This alone
    /// keeps nothing alive.
    Exposes,
}

/// A declaration that lives when its file and its owner do, and, if it has a key, live code accesses that key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub decl: DeclId,
    pub owner: Node,
    pub key: Option<MemberKey>,
    /// For [`Reach::Members`].
    pub name: Name,
    /// It is public API when its owner is.
    pub public: bool,
}

/// A member name within the scope in which accesses can mean it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MemberKey(#[serde(with = "postcard::fixint::le")] u32);

/// Something unknown. It counts while the code that holds it may be live.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Boundary {
    pub from: Owner,
    pub site: Site,
    pub kind: BoundaryKind,
    pub effect: BoundaryEffect,
    pub reach: Reach,
    /// A sentence without its full stop, as in "`import()` loads a computed path".
    pub message: String,
}

/// What a boundary may use, in the family of its file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reach {
    Nodes(Vec<Node>),
    /// The files in and below a folder, with their exports.
    Folder(Name),
    /// The keyed members of live owners whose names start and end so.
    Members {
        prefix: Name,
        suffix: Name,
    },
    /// The files and declarations whose name has one of these sorted hashes. It only lowers confidence.
    Words(Vec<u32>),
}

/// All that one file adds to the graph.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Links {
    pub decl_count: u32,
    /// The declarations that are not hidden.
    pub symbol_count: u32,
    pub generated: bool,
    /// Only tests or tooling compile the file, wherever it lies.
    pub auxiliary: bool,
    /// If it is live and no code imports it, its exports are for whatever loads it by its path.
    pub may_be_test_data: bool,
    /// Sorted once the linker is done.
    pub edges: Vec<Edge>,
    /// Sorted once the linker is done.
    pub accesses: Vec<(Part, MemberKey)>,
    pub members: Vec<Member>,
    /// Roots that only the file's content shows, such as a `main` guard. They may name other files.
    pub roots: Vec<Root>,
    pub boundaries: Vec<Boundary>,
    /// If this file or declaration turns out dead, it does not gate, and neither does what it uses. With the reason, a
    /// sentence without its full stop. Once the linker is done they are sorted, and the first for each stands.
    pub doubts: Vec<(Owner, Name)>,
    /// Declarations that are a `needless_export` if only their own file uses them.
    pub droppable_exports: Vec<DeclId>,
    pub problems: Vec<Problem>,
    /// As in [`crate::resolution::Resolved`], for uses that only linking finds.
    pub dependencies: Vec<(FileId, Name)>,
    /// The files that must load before this one runs.
    pub eager_imports: Vec<(ImportId, FileId)>,
    pub directives: Vec<Directive>,
}

impl Part {
    pub const BODY: Part = Part(0);
    pub const EXPORTS: Part = Part(1);

    pub fn of(owner: Owner) -> Part {
        owner.map_or(Part::BODY, |decl| Part(decl.0 + 2))
    }

    pub fn decl(self) -> Option<DeclId> {
        self.0.checked_sub(2).map(DeclId)
    }
}

impl Node {
    pub fn body(file: FileId) -> Node {
        Node { file, part: Part::BODY }
    }

    pub fn exports(file: FileId) -> Node {
        Node { file, part: Part::EXPORTS }
    }

    pub fn decl(file: FileId, decl: DeclId) -> Node {
        Node { file, part: Part::of(Some(decl)) }
    }
}

impl MemberKey {
    /// `scope` is empty for a name that any code of the family may access, or else names a file or package.
    pub fn new(family: Family, scope: &str, name: &str) -> MemberKey {
        MemberKey(name_hash(name) ^ name_hash(scope).rotate_left(7).wrapping_add(family as u32))
    }
}

impl Links {
    /// For each declaration, its owner if it is a [`Member`].
    pub fn owners(&self) -> Vec<Option<Node>> {
        let mut owners = vec![None; self.decl_count as usize];
        for member in &self.members {
            owners[member.decl.0 as usize] = Some(member.owner);
        }
        owners
    }

    pub fn edge(&mut self, from: Owner, to: Node, kind: EdgeKind) {
        self.edges.push(Edge { from: Part::of(from), to, kind });
    }

    pub fn export(&mut self, to: Node) {
        self.edges.push(Edge { from: Part::EXPORTS, to, kind: EdgeKind::Exports });
    }

    pub fn access(&mut self, from: Owner, key: MemberKey) {
        self.accesses.push((Part::of(from), key));
    }
}

/// The links of each slot of a shard.
pub fn of_shard(repo: Repo<'_>, shard: Shard) -> &[Links] {
    repo.unpack(shard_links(repo.db, shard)).as_slice()
}

pub fn of_file(repo: Repo<'_>, file: FileId) -> &Links {
    &of_shard(repo, repo.shard_of(file))[file.slot()]
}

/// Brings the links of a shard up to date without decoding them.
pub fn warm(db: &dyn Db, shard: Shard) {
    shard_links(db, shard);
}

persisted!(shard_links);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn shard_links(db: &dyn Db, shard: Shard) -> Packed<Vec<Links>> {
    let repo = Repo::new(db);
    let mut all = vec![Links::default(); SHARD_FILES];
    for family in Family::ALL {
        let files = toolchain::files_of(repo, shard, family);
        if files.is_empty() {
            continue;
        }
        let mut linker = toolchain::of(family).linker(repo);
        for file in files {
            let (uses, links) = (repo.uses(file), &mut all[file.slot()]);
            link_imports(repo, file, &uses, links);
            linker.link(file, &uses, links);
            finish(repo, file, uses, links);
        }
    }
    repo.pack(all)
}

fn link_imports(repo: Repo<'_>, file: FileId, uses: &Uses, links: &mut Links) {
    let (imports, resolved) = (repo.imports(file), resolved(repo, file));
    for reference in uses.references.iter().filter(|reference| reference.kind == ReferenceKind::Load) {
        let Base::Import(id) = reference.base else { continue };
        let (from, import, site) = (reference.from, &imports[id.0 as usize], Site::Import(id));
        match (resolved.import(id), import.kind) {
            (Resolution::Found { targets, through }, kind) => {
                for &file in through {
                    links.edge(from, Node::body(file), EdgeKind::Loads);
                }
                if kind == ImportKind::Pattern {
                    links.boundaries.push(Boundary {
                        from,
                        site,
                        kind: BoundaryKind::DynamicImport,
                        effect: BoundaryEffect::MayUse,
                        reach: Reach::Nodes(targets.iter().copied().map(Node::exports).collect()),
                        message: format!("Any file that matches `{}` may be loaded", import.specifier),
                    });
                    continue;
                }
                for &target in targets {
                    links.edge(from, Node::body(target), EdgeKind::Loads);
                    if kind == ImportKind::Eager && from.is_none() && target != file {
                        links.eager_imports.push((id, target));
                    }
                }
            }
            (Resolution::Unknown { kind, message }, _) => links.boundaries.push(Boundary {
                from,
                site,
                kind: *kind,
                effect: BoundaryEffect::LowersConfidence,
                reach: Reach::Nodes(Vec::new()),
                message: format!("The import `{}` {message}", import.specifier),
            }),
            (Resolution::Outside | Resolution::Missing, _) => {}
        }
    }
    for (index, (import, resolution)) in imports.iter().zip(&resolved.imports).enumerate() {
        let speculative = matches!(import.kind, ImportKind::Pattern | ImportKind::Path | ImportKind::Probe);
        if *resolution == Resolution::Missing && !import.optional && !speculative {
            links.problems.push(Problem {
                kind: FindingKind::UnresolvedImport,
                site: Site::Import(ImportId(index as u32)),
                specifier: Some(import.specifier.clone()),
                message: format!("`{}` names no file in this repository", import.specifier),
                confidence: Confidence::High,
            });
        }
    }
    links.problems.extend(resolved.problems.iter().cloned());
    links.dependencies.extend(resolved.dependencies.iter().cloned());
}

fn finish(repo: Repo<'_>, file: FileId, uses: Uses, links: &mut Links) {
    let interface = repo.interface(file);
    links.decl_count = interface.decls.len() as u32;
    links.symbol_count = interface.decls.iter().filter(|decl| !decl.hidden).count() as u32;
    links.generated = interface.generated;
    if interface.shebang {
        links.roots.push(Root::new(file, Role::Tooling, RootScope::Runtime, "it starts with a shebang"));
    }
    if let Some(unparsed) = uses.unparsed {
        let reach = unparsed.words.map_or_else(|| Reach::Folder(path::parent(repo.path(file)).into()), Reach::Words);
        let message = format!("This file {}", unparsed.message);
        links.doubts.push((None, message.as_str().into()));
        let (site, effect) = (Site::Unparsed, BoundaryEffect::LowersConfidence);
        links.boundaries.push(Boundary { from: None, site, kind: unparsed.kind, effect, reach, message });
    }
    for (index, directive) in uses.directives.iter().enumerate() {
        if let Instruction::Malformed { text, problem } = &directive.instruction {
            links.problems.push(Problem {
                kind: FindingKind::MalformedDirective,
                site: Site::Directive(index as u32),
                specifier: Some(text.into()),
                message: problem.clone(),
                confidence: Confidence::High,
            });
        }
    }
    links.directives = uses.directives;
    links.doubts.sort_by_key(|(owner, _)| *owner);
    links.doubts.dedup_by_key(|(owner, _)| *owner);
    links.edges.sort_unstable();
    links.edges.dedup();
    links.accesses.sort_unstable();
    links.accesses.dedup();
    links.dependencies.sort_unstable();
    links.dependencies.dedup();
}
