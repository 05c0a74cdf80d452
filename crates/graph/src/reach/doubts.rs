//! The last stage: dead code that something unknown may use, and all that this code uses in turn.

use std::cell::LazyCell;

use codeatlas_db::{FileId, Obstacle};
use codeatlas_model::facts::{Site, Visibility};
use codeatlas_model::finding::BoundaryEffect;
use codeatlas_model::{BoundaryKind, Confidence, Disposition, Family, name_hash, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::walk::{Map, Step, Walk};
use super::{Origin, Stages};
use crate::configured::configured;
use crate::links::{Boundary, Node, Part, Reach};
use crate::mentions;
use crate::survey::surveys;

/// A reason not to gate.
#[derive(Clone, Debug)]
pub struct Doubt {
    pub path: String,
    /// `None` for a path that is not a file of the listing.
    pub site: Option<(FileId, Site)>,
    pub message: String,
    pub confidence: Confidence,
    /// The node that the message speaks of, if it is about one. Other nodes with this doubt are used by that one.
    pub subject: Option<Node>,
}

/// A boundary that limits the completeness of a project.
pub struct Limit {
    pub project: Option<usize>,
    pub kind: BoundaryKind,
    pub effect: BoundaryEffect,
    pub path: String,
    pub site: Option<(FileId, Site)>,
    pub message: String,
    /// What it may use, in words.
    pub reach: String,
}

type Packages<'db> = FxHashSet<(&'db str, Family)>;

pub(super) fn packages_in_production<'db>(map: Map<'_, 'db>, walk: &Walk) -> Packages<'db> {
    let loaded = map.projects.sources.iter().filter(|&&file| is_reached(map, walk, Node::body(file)));
    loaded.map(|&file| map.projects.file(file)).filter_map(|info| Some((info.package, info.family()?))).collect()
}

/// The packages that are tools: tooling reaches most of their maintained files. A script beside a program whose entry
/// point is unknown does not make that program dead.
pub(super) fn packages_of_tooling<'db>(map: Map<'_, 'db>, before: &Walk, after: &Walk) -> Packages<'db> {
    let mut tallies: FxHashMap<(&str, Family), (u32, u32)> = FxHashMap::default();
    for &file in &map.projects.sources {
        let (info, body) = (map.projects.file(file), Node::body(file));
        if let (Disposition::Maintained, Some(family), false) =
            (info.disposition, info.family(), is_reached(map, before, body))
        {
            let (reached, all) = tallies.entry((info.package, family)).or_default();
            *reached += u32::from(is_reached(map, after, body));
            *all += 1;
        }
    }
    tallies.into_iter().filter(|(_, (reached, all))| reached * 2 >= *all).map(|(package, _)| package).collect()
}

pub(super) fn follow<'db>(stages: &mut Stages<'_, 'db>, walk: &mut Walk, unrooted: &Packages<'db>) -> Vec<Limit> {
    let map = stages.map;
    let dead_files: Vec<FileId> =
        map.projects.sources.iter().copied().filter(|&file| !is_reached(map, walk, Node::body(file))).collect();
    let mut mentions = mentions::of(stages.repo, map.projects, &dead_files);
    let mut doubter = Doubter { stages, walk, limits: Vec::new(), dead_names: None };
    doubter.missing_roots(unrooted);
    doubter.unreadable_parts();
    doubter.test_data();
    let mut own = doubter.own_doubts();
    // Each round may reach code that holds more boundaries and mentions, or whose declarations have doubts.
    loop {
        let known = doubter.stages.origins.len();
        doubter.raise_own(&mut own);
        for mention in mentions.extract_if(.., |mention| speaks(map, doubter.walk, mention.by)).collect::<Vec<_>>() {
            let doubt = doubter.doubt(mention.by, mention.site, format!("This text names `{}`", mention.word));
            let file = Node::body(mention.of);
            doubter.raise(Doubt { subject: Some(file), ..doubt }, [file]);
        }
        doubter.boundaries();
        if doubter.stages.origins.len() == known && doubter.walk.met_boundaries.is_empty() {
            break;
        }
    }
    doubter.list_boundaries();
    doubter.limits
}

fn is_reached(map: Map<'_, '_>, walk: &Walk, node: Node) -> bool {
    walk.origin_of(map.nodes.index(node)).is_some()
}

/// What a certainly dead file says of another keeps nothing.
fn speaks(map: Map<'_, '_>, walk: &Walk, file: FileId) -> bool {
    map.projects.file(file).language.is_none() || is_reached(map, walk, Node::body(file))
}

struct OwnDoubt<'db> {
    node: Node,
    /// For a declaration, the type or file that holds it.
    holder: Option<Node>,
    reason: &'db str,
}

struct Doubter<'s, 'a, 'db> {
    stages: &'s mut Stages<'a, 'db>,
    walk: &'s mut Walk,
    limits: Vec<Limit>,
    /// Dead nodes by the hash of their name, each with whether other files can name it.
    dead_names: Option<FxHashMap<u32, Vec<(Node, bool)>>>,
}

impl<'db> Doubter<'_, '_, 'db> {
    fn missing_roots(&mut self, unrooted: &Packages<'db>) {
        let map = self.stages.map;
        let mut listed = FxHashSet::default();
        for &file in &map.projects.sources {
            let info = map.projects.file(file);
            let Some(package) = info.family().map(|family| (info.package, family)).filter(|key| unrooted.contains(key))
            else {
                continue;
            };
            // A private declaration is dead whatever the entry point is, so only files and exports are in doubt.
            let folder = path::shown(info.package);
            let message = "No entry point was found in this project; name one in codeatlas.json".to_owned();
            if !is_reached(map, self.walk, Node::body(file)) && listed.insert(package) {
                let reach = in_folder(info.package);
                self.limit(info.project, BoundaryKind::NoRoot, folder, None, message.clone(), reach);
            }
            let doubt =
                Doubt { path: folder.to_owned(), site: None, message, confidence: Confidence::Low, subject: None };
            self.raise(doubt, [Node::body(file), Node::exports(file)]);
        }
        for (folder, entry) in &configured(self.stages.repo).missing {
            let file = path::join(folder, entry).unwrap_or_else(|| entry.clone());
            let message = "The configuration lists this entry point, and no such source file exists".to_owned();
            self.limit(map.projects.around(&file), BoundaryKind::NoRoot, &file, None, message, "nothing".to_owned());
        }
    }

    /// Manifests that could not be understood, and folders and links that could not be entered.
    fn unreadable_parts(&mut self) {
        let (repo, map) = (self.stages.repo, self.stages.map);
        for notice in surveys(repo).flat_map(|survey| &survey.notices) {
            let (info, site) = (map.projects.file(notice.file), Site::Line(notice.line));
            if info.left_out.is_none() {
                let (folder, message) = (path::parent(info.path), format!("This file {}", notice.message));
                self.limit(
                    info.project,
                    notice.kind,
                    info.path,
                    Some((notice.file, site)),
                    message.clone(),
                    in_folder(folder),
                );
                self.raise_folder(self.doubt(notice.file, site, message), folder, Some(notice.family));
            }
        }
        for (place, obstacle) in repo.listing().obstacles() {
            let (project, folder) = (map.projects.around(place), path::parent(place));
            match obstacle {
                Obstacle::BrokenLink(cause) => {
                    let message = format!("This symbolic link is not followed: {cause}");
                    self.limit(project, BoundaryKind::BrokenLink, place, None, message, "nothing".to_owned());
                }
                Obstacle::UnreadableFolder(cause) => {
                    let message = format!("This folder cannot be read: {cause}");
                    self.limit(project, BoundaryKind::UnreadableFile, place, None, message.clone(), in_folder(folder));
                    let doubt = Doubt {
                        path: place.to_string(),
                        site: None,
                        message,
                        confidence: Confidence::Low,
                        subject: None,
                    };
                    self.raise_folder(doubt, folder, None);
                }
            }
        }
    }

    fn test_data(&mut self) {
        let map = self.stages.map;
        for &file in map.projects.sources.iter().filter(|&&file| map.nodes.links(file).may_be_test_data) {
            let body = Node::body(file);
            if is_reached(map, self.walk, body) && !self.walk.usage[map.nodes.index(body)].imported {
                let message = "Nothing imports this file among tests, so a test may load it by its path".to_owned();
                self.raise(self.doubt(file, Site::File, message), [Node::exports(file)]);
            }
        }
    }

    /// The doubts that linkers have about single files and declarations.
    fn own_doubts(&self) -> Vec<OwnDoubt<'db>> {
        let (repo, map) = (self.stages.repo, self.stages.map);
        let mut own = Vec::new();
        for &file in &map.projects.sources {
            let links = map.nodes.links(file);
            let stated =
                links.doubts.iter().map(|(owner, reason)| (Node { file, part: Part::of(*owner) }, reason.as_str()));
            let generated = map
                .nodes
                .of_file(file)
                .take_while(|_| links.generated)
                .map(|node| (node, "A tool generates this file"));
            let owners = LazyCell::new(|| links.owners());
            for (node, reason) in stated.chain(generated).filter(|(node, _)| !is_reached(map, self.walk, *node)) {
                let parent = |decl| Node { file, part: Part::of(repo.interface(file).decl(decl).parent) };
                let holder = node.part.decl().map(|decl| owners[decl.0 as usize].unwrap_or_else(|| parent(decl)));
                own.push(OwnDoubt { node, holder, reason });
            }
        }
        own
    }

    /// A doubt about a declaration counts once its file and its holder may be live. Until then it goes with them.
    fn raise_own(&mut self, own: &mut Vec<OwnDoubt<'_>>) {
        let map = self.stages.map;
        let is_ready = |doubt: &mut OwnDoubt<'_>| {
            doubt
                .holder
                .is_none_or(|holder| speaks(map, self.walk, doubt.node.file) && is_reached(map, self.walk, holder))
        };
        for OwnDoubt { node, reason, .. } in own.extract_if(.., is_ready).collect::<Vec<_>>() {
            let doubt = self.doubt(node.file, node.part.decl().map_or(Site::File, Site::Decl), reason.to_owned());
            self.raise(Doubt { subject: Some(node), ..doubt }, [node]);
        }
    }

    fn boundaries(&mut self) {
        let map = self.stages.map;
        let mut met = std::mem::take(&mut self.walk.met_boundaries);
        met.sort_by_key(|&(file, index)| (map.projects.file(file).rank, index));
        for (file, index) in met {
            let boundary = &map.nodes.links(file).boundaries[index as usize];
            if is_foreign(map, file) {
                continue;
            }
            let doubt = self.doubt(file, boundary.site, boundary.message.clone());
            if let Reach::Words(words) = &boundary.reach {
                let named = self.named_by(file, words);
                self.raise(doubt, named);
            } else {
                self.stages.begin(self.walk, Origin::Doubt(doubt));
                self.walk.enter(map, file, &boundary.reach, Step::Start);
                self.walk.run(map);
            }
        }
    }

    fn named_by(&mut self, file: FileId, words: &[u32]) -> Vec<Node> {
        let (repo, map) = (self.stages.repo, self.stages.map);
        let names = self.dead_names.get_or_insert_with(|| {
            let mut names: FxHashMap<u32, Vec<(Node, bool)>> = FxHashMap::default();
            let dead = map.projects.sources.iter().flat_map(|&file| map.nodes.of_file(file));
            for node in dead.filter(|&node| !is_reached(map, self.walk, node)) {
                let info = map.projects.file(node.file);
                if let Some(decl) = node.part.decl().map(|decl| repo.interface(node.file).decl(decl)) {
                    let visible = decl.visibility != Visibility::Private || info.family() != Some(Family::Js);
                    names.entry(name_hash(&decl.name)).or_default().push((node, visible));
                } else if !is_reached(map, self.walk, Node::body(node.file)) {
                    mentions::names(info.path)
                        .for_each(|name| names.entry(name_hash(name)).or_default().push((node, true)));
                }
            }
            names
        });
        let family = map.projects.file(file).family();
        let named = words.iter().filter_map(|word| names.get(word)).flatten();
        let (files, decls): (Vec<_>, Vec<_>) = named
            .filter(|(node, visible)| {
                (*visible || node.file == file) && map.projects.file(node.file).family() == family
            })
            .map(|(node, _)| *node)
            .partition(|node| node.part.decl().is_none());
        // To use a declaration of a dead file, the text would have to name that file too.
        files.into_iter().chain(decls.into_iter().filter(|node| speaks(map, self.walk, node.file))).collect()
    }

    /// Boundaries in certainly dead code limit nothing.
    fn list_boundaries(&mut self) {
        let map = self.stages.map;
        for &file in &map.projects.sources {
            let info = map.projects.file(file);
            for boundary in &map.nodes.links(file).boundaries {
                let unread = boundary.site == Site::Unparsed && boundary.kind != BoundaryKind::ParseError;
                let is_live = is_reached(map, self.walk, Node { file, part: Part::of(boundary.from) });
                if unread || (is_live && !is_foreign(map, file)) {
                    let reach = if is_foreign(map, file) { "nothing".to_owned() } else { describe(map, boundary) };
                    let (Boundary { kind, effect, site, .. }, message) = (boundary, boundary.message.clone());
                    let (project, path, site) = (info.project, info.path.to_owned(), Some((file, *site)));
                    self.limits.push(Limit { project, kind: *kind, effect: *effect, path, site, message, reach });
                }
            }
        }
    }

    fn doubt(&self, file: FileId, site: Site, message: String) -> Doubt {
        let path = self.stages.map.projects.file(file).path.to_owned();
        Doubt { path, site: Some((file, site)), message, confidence: Confidence::Medium, subject: None }
    }

    fn raise(&mut self, doubt: Doubt, nodes: impl IntoIterator<Item = Node>) {
        let map = self.stages.map;
        self.stages.begin(self.walk, Origin::Doubt(doubt));
        nodes.into_iter().for_each(|node| self.walk.reach(map, node, Step::Start));
        self.walk.run(map);
    }

    fn raise_folder(&mut self, doubt: Doubt, folder: &str, family: Option<Family>) {
        self.stages.begin(self.walk, Origin::Doubt(doubt));
        self.walk.enter_folder(self.stages.map, folder, family, Step::Start);
        self.walk.run(self.stages.map);
    }

    fn limit(
        &mut self,
        project: Option<usize>,
        kind: BoundaryKind,
        path: &str,
        site: Option<(FileId, Site)>,
        message: String,
        reach: String,
    ) {
        let effect = BoundaryEffect::LowersConfidence;
        self.limits.push(Limit { project, kind, effect, path: path.to_owned(), site, message, reach });
    }
}

/// Fixtures are broken on purpose, and bundles repeat every name of their sources. Neither casts doubt.
fn is_foreign(map: Map<'_, '_>, file: FileId) -> bool {
    let info = map.projects.file(file);
    info.left_out.is_some() && matches!(info.disposition, Disposition::Fixture | Disposition::Generated)
}

fn in_folder(folder: &str) -> String {
    format!("the files and exports in {}", path::shown(folder))
}

fn describe(map: Map<'_, '_>, boundary: &Boundary) -> String {
    match &boundary.reach {
        Reach::Folder(folder) => in_folder(folder),
        Reach::Members { prefix, suffix } => format!("the members named {prefix}*{suffix}"),
        Reach::Words(_) => "what this file names".to_owned(),
        Reach::Nodes(nodes) => {
            let mut files: Vec<&str> = nodes.iter().map(|node| map.projects.file(node.file).path).collect();
            files.sort_unstable();
            files.dedup();
            let what = if nodes.iter().all(|node| node.part.decl().is_some()) { "declarations in " } else { "" };
            match files[..] {
                [] => "nothing".to_owned(),
                [only] => format!("{what}{only}"),
                [first, ..] => format!("{what}{first} and {} more", files.len() - 1),
            }
        }
    }
}
