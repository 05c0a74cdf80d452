//! The queries that run the evaluator. An edit reruns it only if it read the file.

use codeatlas_db::{Db, FileId, Packed, Repo, Shard, Workspace, persisted};
use codeatlas_graph::evaluator::{Focus, Machine, Seed, Standing};
use codeatlas_graph::links::{Node, Part};
use codeatlas_graph::reach::Reachability;
use codeatlas_model::directive::Instruction;
use codeatlas_model::{BoundaryKind, Family};
use serde::{Deserialize, Serialize};

use super::{ClientCall, Gap, Place, Served, Watcher, mounting, python, requests, watcher};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Side {
    Server,
    Client,
}

#[derive(Serialize, Deserialize)]
struct Foci {
    /// One for each family.
    families: Vec<Packed<Focus>>,
    /// The files outside tests that have a `@codeatlas-http` comment, in path order.
    with_directives: Vec<FileId>,
    /// The files that may register routes, and could not be read whole.
    unread: Vec<Gap>,
}

pub(super) fn served(repo: Repo<'_>, family: Family) -> &Served {
    repo.unpack(family_routes(repo.db, repo.workspace, family))
}

pub(super) fn calls(repo: Repo<'_>, family: Family) -> &[ClientCall] {
    repo.unpack(family_calls(repo.db, repo.workspace, family)).as_slice()
}

pub(super) fn files_with_directives(repo: Repo<'_>) -> &[FileId] {
    &repo.unpack(foci(repo.db, repo.workspace, Side::Server)).with_directives
}

pub(super) fn unread(repo: Repo<'_>) -> &[Gap] {
    &repo.unpack(foci(repo.db, repo.workspace, Side::Server)).unread
}

/// Parses the files in focus in parallel. It is for the driver, not for a query.
pub(super) fn prepare(repo: Repo<'_>, side: Side) {
    Family::ALL.into_iter().for_each(|family| prepare_family(repo, side, family));
}

pub(super) fn prepare_family(repo: Repo<'_>, side: Side, family: Family) {
    repo.prepare_together(family, focus(repo, side, family).files());
}

/// Whether a file of the shard names a server framework. The driver asks for all shards in parallel.
pub fn has_seeds(db: &dyn Db, shard: Shard) -> bool {
    !Repo::new(db).unpack(shard_seeds(db, shard, Side::Server)).is_empty()
}

persisted!(shard_seeds, foci, family_focus, family_routes, family_calls);

fn focus(repo: Repo<'_>, side: Side, family: Family) -> &Focus {
    repo.unpack(family_focus(repo.db, repo.workspace, side, family))
}

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn shard_seeds(db: &dyn Db, shard: Shard, side: Side) -> Packed<Vec<Seed>> {
    let (repo, mut seeds) = (Repo::new(db), Vec::new());
    for (file, language) in repo.files_of(shard) {
        if let Some(language) = language {
            let (uses, node) = (repo.uses(file), |owner| Node { file, part: Part::of(owner) });
            let owners = (watcher(language.family(), side).seeds)(repo, file, &uses);
            seeds.extend(owners.into_iter().map(|owner| Seed { node: node(owner), is_read: true }));
            if (language.family(), side) == (Family::Python, Side::Server) {
                let owners = python::unread_seeds(repo, file, &uses);
                seeds.extend(owners.into_iter().map(|owner| Seed { node: node(owner), is_read: false }));
            }
        }
    }
    repo.pack(seeds)
}

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn foci(db: &dyn Db, _workspace: Workspace, side: Side) -> Packed<Foci> {
    let repo = Repo::new(db);
    let reach = Reachability::new(repo, false);
    let seeds = repo.shards().iter().flat_map(|&shard| repo.unpack(shard_seeds(db, shard, side)));
    let of_family = |family: Family| {
        let own: Vec<Seed> = seeds
            .clone()
            .copied()
            .filter(|seed| reach.projects.file(seed.node.file).family() == Some(family))
            .collect();
        repo.pack(if own.is_empty() {
            Focus::default()
        } else {
            Focus::new(repo, &reach, family, &own, side == Side::Client)
        })
    };
    let has_directive = |file: &FileId| {
        let mut directives = reach.links(*file).directives.iter();
        directives.any(|directive| matches!(directive.instruction, Instruction::Route { .. }))
            && reach.projects.file(*file).left_out.is_none()
            && Standing::of(&reach, Node::body(*file)) != Standing::Test
    };
    let with_directives = reach.projects.sources.iter().copied().filter(has_directive).collect();
    let families: Vec<Packed<Focus>> = Family::ALL.into_iter().map(of_family).collect();
    let in_focus = |file| families.iter().any(|focus| repo.unpack(focus).holds(file));
    let unread = reach.projects.sources.iter().filter_map(|&file| unread_gap(&reach, file, &in_focus)).collect();
    repo.pack(Foci { families, with_directives, unread })
}

fn unread_gap(reach: &Reachability<'_>, file: FileId, in_focus: &dyn Fn(FileId) -> bool) -> Option<Gap> {
    let (links, info) = (reach.links(file), reach.projects.file(file));
    let boundary = links.boundaries.iter().find(|boundary| match boundary.kind {
        BoundaryKind::FileTooLarge | BoundaryKind::NestingTooDeep | BoundaryKind::UnreadableFile => true,
        // Imports outlive a syntax error, so the focus knows whether such a file matters.
        BoundaryKind::ParseError => in_focus(file),
        _ => false,
    })?;
    let is_own = !links.generated && info.left_out.is_none();
    (is_own && Standing::of(reach, Node::body(file)) == Standing::Live).then(|| Gap {
        place: Place::top(info.path),
        kind: boundary.kind,
        prefix: String::new(),
        message: boundary.message.clone(),
    })
}

/// Shields one family from changes to the focus of another.
#[salsa::tracked(returns(ref), persist, lru = 0)]
fn family_focus(db: &dyn Db, workspace: Workspace, side: Side, family: Family) -> Packed<Focus> {
    Repo::new(db).unpack(foci(db, workspace, side)).families[family as usize].clone()
}

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn family_routes(db: &dyn Db, _workspace: Workspace, family: Family) -> Packed<Served> {
    let repo = Repo::new(db);
    repo.pack(mounting::served(&mut run(repo, family, Side::Server)))
}

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn family_calls(db: &dyn Db, _workspace: Workspace, family: Family) -> Packed<Vec<ClientCall>> {
    let repo = Repo::new(db);
    repo.pack(requests::calls(&mut run(repo, family, Side::Client)))
}

fn run(repo: Repo<'_>, family: Family, side: Side) -> Machine<'_> {
    let Watcher { hooks, finish, .. } = watcher(family, side);
    let mut machine = Machine::new(repo, family, focus(repo, side, family), *hooks);
    machine.thorough = side == Side::Client;
    machine.run_all();
    finish(&mut machine);
    machine
}
