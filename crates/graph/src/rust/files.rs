//! The files that a Rust file names. What a `use` names is the linker's question, since it depends on declarations.

use codeatlas_db::{FileId, ListedFile, Repo};
use codeatlas_model::facts::rust::{MountKind, PACKAGE_FOLDER};
use codeatlas_model::facts::{Import, ImportKind};
use codeatlas_model::{BoundaryKind, Disposition, Language, path};

use super::{cargo, modules};
use crate::globs;
use crate::ignored::{is_ignored, out_of_sight};
use crate::resolution::{Resolution, Resolved};

pub(super) fn resolve(repo: Repo<'_>, file: FileId) -> Resolved {
    let mut resolved = Resolved::default();
    for import in repo.imports(file) {
        let resolution = match import.kind {
            ImportKind::Type => Resolution::Outside,
            ImportKind::Pattern => {
                let files = globs::matching(repo.listing(), package_folder(repo, file), &import.specifier);
                Resolution::of(files.iter().filter(|file| file.language.is_some()).map(|file| file.id).collect())
            }
            ImportKind::Path => Resolution::of(compiled_by_tests(repo, file, &import.specifier)),
            _ => mounted(repo, file, import).unwrap_or_else(|| data(repo, file, &import.specifier, &mut resolved)),
        };
        resolved.imports.push(resolution);
    }
    resolved
}

/// The repository path of a file that a macro or `#[path]` names from `folder`.
pub(super) fn locate(folder: &str, package_folder: &str, written: &str) -> Option<String> {
    match written.strip_prefix(PACKAGE_FOLDER) {
        Some(inside) => path::join(package_folder, inside),
        None if written.starts_with('/') || written.contains(':') => None,
        None => path::join(folder, written),
    }
}

/// What it means that none of these paths is listed.
pub(super) fn absent(repo: Repo<'_>, candidates: &[String]) -> Resolution {
    let is_elsewhere = |file: &String| repo.assets().contains(file) || repo.listing().follow_links(file).is_some();
    if candidates.is_empty() || candidates.iter().any(is_elsewhere) {
        Resolution::Outside
    } else if let Some(unseen) = candidates.iter().find_map(|file| out_of_sight(repo, file)) {
        unseen
    } else if candidates.iter().any(|file| is_ignored(repo, file)) {
        Resolution::Unknown { kind: BoundaryKind::GeneratedTarget, message: "names a file that git ignores".to_owned() }
    } else {
        Resolution::Missing
    }
}

/// Adds the files of `other`, which replace any way of having none.
pub(super) fn merge(known: &mut Resolution, other: &Resolution) {
    let mut targets = known.targets().to_vec();
    targets.extend(other.targets().iter().filter(|target| !known.targets().contains(target)));
    if !targets.is_empty() {
        *known = Resolution::of(targets);
    }
}

/// Equal imports are one, so this may stand for several mounts.
fn mounted(repo: Repo<'_>, file: FileId, import: &Import) -> Option<Resolution> {
    let kind_of = |kind: MountKind| match kind {
        MountKind::Named | MountKind::Path | MountKind::Folder => ImportKind::Module,
        MountKind::Guessed => ImportKind::Probe,
        MountKind::Include | MountKind::Generated => ImportKind::Include,
    };
    let mounts = modules::tree(repo).of(file).mounts.iter();
    let mut same =
        mounts.filter(|(kind, specifier, _)| *specifier == import.specifier && kind_of(*kind) == import.kind);
    let mut resolution = same.next()?.2.clone();
    same.for_each(|(_, _, other)| merge(&mut resolution, other));
    Some(resolution)
}

/// The file of an `include_str!` or `include_bytes!`.
fn data(repo: Repo<'_>, file: FileId, specifier: &str, resolved: &mut Resolved) -> Resolution {
    let Some(wanted) = locate(path::parent(repo.path(file)), package_folder(repo, file), specifier) else {
        return Resolution::Outside;
    };
    let Some(target) = repo.listing().get(&wanted) else {
        let is_compiled = !modules::tree(repo).of(file).crates.is_empty();
        // Data that is out of sight hides no use of code.
        return if is_compiled && out_of_sight(repo, &wanted).is_none() {
            absent(repo, &[wanted])
        } else {
            Resolution::Outside
        };
    };
    // Markdown becomes documentation, and its examples are tests.
    let layout = cargo::layout(repo);
    if let Some(package) = layout.package_of(repo.path(file)).filter(|_| wanted.ends_with(".md")) {
        let (package, text) = (&layout.packages[package], repo.text(target).unwrap_or_default());
        let named = package.dependencies.iter().filter(|dependency| text.contains(&format!("{}::", dependency.name)));
        resolved.dependencies.extend(named.map(|dependency| (package.manifest, dependency.key.clone())));
    }
    if repo.language(target).is_some() { Resolution::of(vec![target]) } else { Resolution::Outside }
}

/// The files outside every crate that a string names as a path, a folder or a glob.
fn compiled_by_tests(repo: Repo<'_>, file: FileId, written: &str) -> Vec<FileId> {
    // A string such as `**/*.rs` or `tests/` is more likely data than a list of test cases.
    let fixed = &written[..written.find(['*', '?', '[', '{']).unwrap_or(written.len())];
    let folder =
        path::parent(fixed.trim_start_matches(['.', '/']).trim_end_matches(if fixed == written { '/' } else { '\0' }));
    if folder.is_empty() {
        return Vec::new();
    }
    let is_case = |found: &&ListedFile| {
        found.language == Some(Language::Rust)
            && modules::tree(repo).of(found.id).crates.is_empty()
            && Disposition::of_path(&found.path) != Disposition::Maintained
    };
    let search = |base: &str| {
        let below = path::join(base, written).map_or(&[][..], |folder| repo.listing().below(&folder));
        let matching = globs::matching(repo.listing(), base, written);
        below.iter().chain(matching).filter(is_case).map(|found| found.id).collect::<Vec<_>>()
    };
    let found = search(package_folder(repo, file));
    if found.is_empty() { search(path::parent(repo.path(file))) } else { found }
}

fn package_folder(repo: Repo<'_>, file: FileId) -> &str {
    let layout = cargo::layout(repo);
    layout.package_of(repo.path(file)).map_or("", |package| &layout.packages[package].folder)
}
