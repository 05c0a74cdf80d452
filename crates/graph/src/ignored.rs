//! Why a path may exist though it is not listed. An import of such a path is not broken.
//!
//! Ask only after a lookup has failed: the answers read files.

use codeatlas_db::{Db, Repo, Workspace};
use codeatlas_model::{BoundaryKind, Name, path};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::resolution::Resolution;

/// Whether a `.gitignore` covers `file`, which need not exist, or it is [out of sight](out_of_sight).
pub(crate) fn is_ignored(repo: Repo<'_>, file: &str) -> bool {
    let verdict = path::ancestors(file).find_map(|folder| {
        let rules = rules(repo.db, repo.workspace, folder.into()).as_ref()?;
        let matched = rules.matched_path_or_any_parents(path::below(folder, file)?, false);
        (!matched.is_none()).then(|| matched.is_ignore())
    });
    verdict.unwrap_or(false) || out_of_sight(repo, file).is_some()
}

/// What an import of `file` comes to if that lies where the walk does not look, or cannot.
pub(crate) fn out_of_sight(repo: Repo<'_>, file: &str) -> Option<Resolution> {
    let listing = repo.listing();
    let holds = |folder: &str| folder == file || path::below(folder, file).is_some();
    let submodules = listing.get(".gitmodules").and_then(|list| repo.text(list)).unwrap_or_default();
    let mut settings = submodules.lines().filter_map(|line| line.split_once('='));
    let is_of_tool = |folder: &str| {
        let name = path::file_name(folder);
        (name.starts_with('.') || name == "node_modules") && !listing.is_folder(folder)
    };
    let (kind, message) = if listing.obstacles().iter().any(|(place, _)| holds(place)) {
        (BoundaryKind::UnreadableFile, "leads to a path that cannot be read")
    } else if settings.any(|(key, value)| key.trim() == "path" && holds(value.trim().trim_matches('"'))) {
        (BoundaryKind::GeneratedTarget, "leads into a git submodule, which may not be checked out")
    } else if path::ancestors(file).any(is_of_tool) {
        (BoundaryKind::GeneratedTarget, "leads into a folder that a tool fills")
    } else {
        return None;
    };
    Some(Resolution::Unknown { kind, message: message.to_owned() })
}

#[salsa::tracked(returns(ref), no_eq)]
fn rules(db: &dyn Db, _workspace: Workspace, folder: Name) -> Option<Gitignore> {
    let repo = Repo::new(db);
    let text = repo.text(repo.listing().get(&path::child(&folder, ".gitignore"))?)?;
    let mut builder = GitignoreBuilder::new(".");
    for line in text.lines() {
        // Git passes over a pattern that it cannot read.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok()
}
