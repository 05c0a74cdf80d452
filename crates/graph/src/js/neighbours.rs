//! Files that resolution ties to a file without an import of them, and the links that follow.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::facts::{ImportId, Site, Uses};
use codeatlas_model::finding::BoundaryEffect;
use codeatlas_model::path::is_declaration;
use codeatlas_model::{BoundaryKind, Name, path};

use super::doubts;
use super::locate::{Locator, script_stem};
use crate::links::{Boundary, EdgeKind, Links, Node, Reach};
use crate::resolution::resolved;
use crate::toolchain::Linker;

/// The neighbour declares the types of the file.
const TYPES: &str = "types";
/// The same specifier names the neighbour and the file.
const TWIN: &str = "twin";
/// An alias that could not be read probably leads to the neighbour.
pub(super) const GUESS: &str = "guess";
/// The neighbour lies in a folder whose path the file holds.
pub(super) const IN_FOLDER: &str = "folder";

/// Adds to what the linker of names finds.
pub(super) struct WithNeighbours<'db> {
    pub repo: Repo<'db>,
    pub names: Box<dyn Linker + 'db>,
}

/// The name of the neighbours that one import gives.
pub(super) fn of_import(relation: &str, import: ImportId) -> Name {
    compact_str::format_compact!("{relation} {}", import.0)
}

/// The files that differ from this one in their extension alone.
pub(super) fn twins(locator: Locator<'_>, file: &str) -> Vec<(Name, FileId)> {
    let Some(stem) = script_stem(file).filter(|_| !is_declaration(file)) else { return Vec::new() };
    // Files such as `.mts` and `.cjs` are always imported with their extension.
    let ambiguous = |file: &str| matches!(path::extension(file), Some("js" | "jsx" | "ts" | "tsx"));
    let others =
        locator.starting(stem).iter().filter(|other| other.path != file && script_stem(&other.path) == Some(stem));
    let relation = |other: &str| match is_declaration(other) {
        true => Some(TYPES),
        false => (ambiguous(file) && ambiguous(other)).then_some(TWIN),
    };
    others.filter_map(|other| Some((relation(&other.path)?.into(), other.id))).collect()
}

impl Linker for WithNeighbours<'_> {
    fn link(&mut self, file: FileId, uses: &Uses, links: &mut Links) {
        self.names.link(file, uses, links);
        let repo = self.repo;
        for group in resolved(repo, file).neighbours.chunk_by(|a, b| a.0 == b.0) {
            let ((name, first), files) = (&group[0], group.iter().map(|(_, other)| *other));
            let (relation, index) = name.split_once(' ').unwrap_or((name, ""));
            let Ok(index) = index.parse::<u32>() else {
                if relation == TYPES {
                    files.for_each(|other| links.edge(None, Node::exports(other), EdgeKind::Keeps));
                } else {
                    let message =
                        format!("Tools differ on whether an import means this file or `{}`", repo.path(*first));
                    links.doubts.push((None, message.into()));
                }
                continue;
            };
            let (site, specifier) = (Site::Import(ImportId(index)), &repo.imports(file)[index as usize].specifier);
            let (kind, effect, nodes, message) = if relation == GUESS {
                let message = format!(
                    "No readable configuration defines `{specifier}`, which is taken to mean `{}`",
                    repo.path(*first)
                );
                (BoundaryKind::UnresolvedAlias, BoundaryEffect::MayUse, files.map(Node::body).collect(), message)
            } else {
                let message = format!("`{specifier}` is the path of a folder, whose files may be loaded");
                (
                    BoundaryKind::DynamicImport,
                    BoundaryEffect::LowersConfidence,
                    files.map(Node::exports).collect(),
                    message,
                )
            };
            links.boundaries.push(Boundary { from: None, site, kind, effect, reach: Reach::Nodes(nodes), message });
        }
        doubts::add(repo, file, uses, links);
    }

    fn lookup(&mut self, file: FileId, name: &str) -> Vec<Node> {
        self.names.lookup(file, name)
    }
}
