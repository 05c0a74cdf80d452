//! The files that the imports of one file name.
//!
//! For a name that may go on past a module, `targets` holds the module that the whole name stands for, and `through`
//! the module in which the rest of the name is to be looked up.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::facts::{Import, ImportId, ImportKind, Site};
use codeatlas_model::{BoundaryKind, Confidence, Disposition, FindingKind, Language, Name, path};
use rustc_hash::FxHashSet;

use super::finder::{Finder, Hit};
use super::layout::Need;
use super::{distributions, matches_wildcards, module_path, stdlib};
use crate::ignored::is_ignored;
use crate::resolution::{Problem, Resolution, Resolved};
use crate::shared::file_near;

/// Names in [`Resolved::neighbours`]: the package that is loaded before the file, and the file's stub.
pub(super) const PARENT: &str = "..";
pub(super) const STUB: &str = ".pyi";

/// What may follow a module's name in a file from which a build makes the module.
#[rustfmt::skip]
const BUILD_INPUTS: &[&str] = &[
    ".pyx", ".pyx.*", ".pxd", ".c", ".cc", ".cpp", ".cu", ".f90", ".pyf", ".rs", "module.c", ".py.*", ".pyc", "*.so",
    "*.pyd", ".i", ".ui", ".qrc",
];
/// Modules that a tool writes, or that each installation adds.
#[rustfmt::skip]
const GENERATED_NAMES: &[&str] = &[
    "*_pb2", "*_pb2_grpc", "_version", "__version__", "__config__", "*_rc", "ui_*", "local_settings", "settings_local",
];

pub(super) fn resolve(repo: Repo<'_>, file: FileId) -> Resolved {
    let finder = Finder::new(repo, file);
    let imports = repo.imports(file);
    let found = imports.iter().map(|import| resolve_import(&finder, import)).collect();
    let mut resolved = Resolved { imports: found, ..Resolved::default() };
    let module = module_path(repo.path(file));
    if repo.language(file) == Some(Language::Python) {
        resolved.neighbours.extend(finder.modules.enclosing(module).iter().map(|&init| (PARENT.into(), init)));
        if let Some([source, stubs @ ..]) = finder.modules.get(module).map(|entry| entry.files.as_slice()) {
            resolved.neighbours.extend(stubs.iter().filter(|_| *source == file).map(|&stub| (STUB.into(), stub)));
        }
    }
    account_for_dependencies(&finder, imports, &mut resolved);
    resolved
}

/// Why a package may have a submodule for which there is no Python file.
pub(super) fn explain_absence(finder: &Finder<'_>, folder: &str, name: &str) -> Option<Resolution> {
    let (repo, module) = (finder.repo, path::child(folder, name));
    let assets = repo.assets().paths();
    let assets = assets[assets.partition_point(|asset| asset.as_str() < module.as_str())..]
        .iter()
        .take_while(|x| x.starts_with(&module));
    let mut siblings = repo.listing().inside(folder).map(|file| &file.path).chain(assets);
    let is_input = |file: &Name| {
        let ending = file.strip_prefix(&module).filter(|ending| ending.starts_with('.') || *ending == "module.c");
        ending.is_some_and(|ending| BUILD_INPUTS.iter().any(|pattern| matches_wildcards(pattern, ending)))
    };
    let project = finder.layout.project(&module);
    let is_named = |built: &Name| built.rsplit(['.', '/']).next() == Some(name);
    let is_compiled = project.built_modules.iter().any(is_named) || (project.compiles && name.starts_with('_'));
    if is_compiled || siblings.any(is_input) || repo.listing().is_folder(&module) {
        return Some(Resolution::Outside);
    }
    let is_generated = GENERATED_NAMES.iter().any(|pattern| matches_wildcards(pattern, name))
        || [".py", "/__init__.py"].iter().any(|ending| is_ignored(repo, &format!("{module}{ending}")));
    let message = "names a module that is generated or not tracked".to_owned();
    is_generated.then_some(Resolution::Unknown { kind: BoundaryKind::GeneratedTarget, message })
}

fn resolve_import(finder: &Finder<'_>, import: &Import) -> Resolution {
    let (modules, specifier) = (finder.modules, import.specifier.as_str());
    let spare = match import.kind {
        ImportKind::Include => return Resolution::Outside,
        ImportKind::Path if specifier.contains('/') => {
            return Resolution::of(file_near(finder.repo.listing(), &finder.path, specifier).into_iter().collect());
        }
        ImportKind::Path => usize::MAX,
        ImportKind::Probe => 1,
        _ => 0,
    };
    let Some(hit @ Hit { trail, .. }) = finder.find(specifier, spare) else { return Resolution::Outside };
    let entry = trail.entry;
    if trail.left == 0 {
        let through = match spare {
            0 if entry.files.is_empty() => modules.enclosing(&entry.path),
            1.. if specifier.contains('.') => modules.get(path::parent(&entry.path)).map_or(&[][..], |up| &up.files),
            _ => &[],
        };
        Resolution::Found { targets: entry.files.clone(), through: through.to_vec() }
    } else if trail.left <= spare {
        Resolution::Found { targets: Vec::new(), through: entry.files.clone() }
    } else if spare == 0 && finder.is_certain(specifier, hit) {
        let absent = specifier.rsplit('.').nth(trail.left - 1).unwrap_or("");
        match explain_absence(finder, &entry.path, absent) {
            // Its package is loaded all the same.
            Some(Resolution::Outside) => Resolution::Found { targets: Vec::new(), through: entry.files.clone() },
            other => other.unwrap_or(Resolution::Missing),
        }
    } else {
        Resolution::Outside
    }
}

fn account_for_dependencies(finder: &Finder<'_>, imports: &[Import], resolved: &mut Resolved) {
    let requirements = || finder.layout.requirements(&finder.path);
    if requirements().next().is_none() && !finder.project.lists_dependencies {
        return;
    }
    let disposition = Disposition::of_path(&finder.path);
    let is_checked =
        finder.project.lists_dependencies && matches!(disposition, Disposition::Maintained | Disposition::Test);
    let (mut seen, mut reported) = (FxHashSet::default(), FxHashSet::default());
    for (import, index) in imports.iter().zip(0..) {
        let top = import.specifier.split('.').next().unwrap_or("");
        if top.is_empty() || import.kind == ImportKind::Include || stdlib::contains(top) {
            continue;
        }
        if seen.insert(distributions::significant_part(&import.specifier)) {
            let name = distributions::spelled_as_distribution(&import.specifier);
            let used = requirements().filter(|wanted| wanted.need != Need::Other && wanted.provides(&name));
            resolved.dependencies.extend(used.map(|wanted| (wanted.manifest, wanted.written.clone())));
        }
        // A test may write a module and then import it.
        let is_run = import.kind == ImportKind::Eager
            || (import.kind == ImportKind::Deferred && disposition != Disposition::Test);
        let is_required = is_run && !import.optional;
        if is_checked
            && is_required
            && resolved.imports[index as usize] == Resolution::Outside
            && reported.insert(top)
            && !finder.layout.declares(&finder.path, top)
            && !distributions::comes_unasked(top, requirements().map(|wanted| wanted.name.as_str()))
            && finder.modules.offering(top).is_empty()
            && path::ancestors(&finder.path).all(|folder| explain_absence(finder, folder, top).is_none())
        {
            resolved.problems.push(Problem {
                kind: FindingKind::UnlistedDependency,
                site: Site::Import(ImportId(index)),
                specifier: Some(top.into()),
                message: format!("`{top}` is imported, and no declared dependency is known to provide it"),
                confidence: if finder.project.has_unread_requirements { Confidence::Medium } else { Confidence::High },
            });
        }
    }
}
