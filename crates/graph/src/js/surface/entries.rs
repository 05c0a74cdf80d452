//! The subpaths that packages offer, and the file that says what each exports.

use std::collections::BTreeMap;

use codeatlas_db::FileId;
use codeatlas_model::path::is_declaration;
use codeatlas_model::{Disposition, Family, Language, Name, path};
use rustc_hash::FxHashSet;

use crate::configured::configured;
use crate::js::documents::{self, Document};
use crate::js::layout::Package;
use crate::js::locate::{self, Locator, script_stem};
use crate::js::resolve::packages::subpath_files;
use crate::js::survey::entries::pattern_files;
use crate::projects::Projects;
use crate::survey::{RootScope, surveys};

pub(super) struct Entry {
    pub package: Name,
    pub name: Name,
    pub file: FileId,
    /// The other files that conditions of `exports` lead to, each with its condition.
    pub variants: Vec<(Name, FileId)>,
}

pub(super) fn all(locator: Locator<'_>) -> Vec<Entry> {
    let (repo, projects, documents) = (locator.repo, Projects::new(locator.repo), documents::all(locator.repo));
    let roots = surveys(repo).flat_map(|survey| &survey.roots).filter(|root| root.scope == RootScope::PublicSurface);
    let public: FxHashSet<FileId> = roots.map(|root| root.file).collect();
    let ignored: FxHashSet<FileId> = configured(repo).ignored.iter().copied().collect();
    let mut entries = Vec::new();
    for package in &locator.layout.packages {
        let Some(manifest) = documents.iter().find(|document| Some(document.file) == package.manifest) else {
            continue;
        };
        let is_offered = match Disposition::of_path(&manifest.path) {
            // It only leads old resolvers to a subpath of the package around it.
            _ if package.mains.iter().any(|main| main.starts_with("../")) => false,
            Disposition::Maintained => !locator.layout.is_template(&manifest.path),
            Disposition::Tooling => package.published && manifest.path.starts_with("tool"),
            _ => false,
        };
        for (subpath, files) in subpaths(locator, package).into_iter().filter(|_| is_offered) {
            let is_public = files.iter().any(|file| public.contains(file));
            let is_reported = |file: &FileId| projects.file(*file).project.is_some() && !ignored.contains(file);
            let Some(file) = preferred(locator, &files).filter(|file| is_public && is_reported(file)) else { continue };
            let (name, variants) = (package_name(package), variants(locator, package, manifest, &subpath, file));
            entries.push(Entry { name: [&name, &subpath[1..]].concat().into(), package: name, file, variants });
        }
    }
    let mut taken: FxHashSet<FileId> = entries.iter().map(|entry| entry.file).collect();
    for (_, root) in configured(repo).roots.iter().filter(|(_, root)| root.scope == RootScope::PublicSurface) {
        let info = projects.file(root.file);
        if info.family() == Some(Family::Js) && info.disposition != Disposition::Test && taken.insert(root.file) {
            let package = package_name(&locator.layout.packages[locator.layout.owner(info.path)]);
            entries.push(Entry { package, name: info.path.into(), file: root.file, variants: Vec::new() });
        }
    }
    entries
}

/// Of the files that stand for one module, the one to read its API from.
pub(super) fn preferred(locator: Locator<'_>, files: &[FileId]) -> Option<FileId> {
    let repo = locator.repo;
    let rank = |&file: &FileId| {
        let (path, language) = (repo.path(file), repo.language(file));
        // `lib` and `types` hold source as often as output, so they only count where something else is left.
        let is_built = locator.is_output(path);
        match language {
            _ if is_declaration(path) && repo.config().docs.declaration_contract => (0, false),
            _ if is_declaration(path) => (if is_built { 4 } else { 2 }, false),
            Some(Language::TypeScript | Language::Tsx | Language::Svelte) => (1, is_built),
            _ => (if is_built { 5 } else { 3 }, false),
        }
    };
    files
        .iter()
        .copied()
        .filter(|&file| repo.language(file).is_some_and(|own| own.family() == Family::Js))
        .min_by_key(rank)
}

fn package_name(package: &Package) -> Name {
    package.name.clone().unwrap_or_else(|| path::shown(&package.folder).into())
}

/// Each subpath with its files, in the order of the manifest's conditions.
fn subpaths(locator: Locator<'_>, package: &Package) -> BTreeMap<String, Vec<FileId>> {
    let files_of =
        |subpath: &str| subpath_files(locator, package, subpath).iter().map(|file| file.id).collect::<Vec<_>>();
    let Some(exports) = &package.exports else {
        let mut subpaths = BTreeMap::from([(".".to_owned(), files_of("."))]);
        let named = package.files.iter().filter(|file| !file.contains(['*', '!'])).filter_map(|file| script_stem(file));
        let redirects = locator.layout.redirects.iter().filter(|(_, mains)| !mains.is_empty());
        let folders = redirects
            .filter(|(folder, _)| locator.layout.packages[locator.layout.owner(folder)].folder == package.folder);
        for inside in named.chain(folders.filter_map(|(folder, _)| path::below(&package.folder, folder))) {
            let subpath = format!("./{}", inside.trim_start_matches("./"));
            let files = files_of(&subpath);
            if !files.iter().any(|file| subpaths["."].contains(file)) {
                subpaths.insert(subpath, files);
            }
        }
        return subpaths;
    };
    let mut subpaths = BTreeMap::new();
    for (key, targets) in exports.0.iter().filter(|(_, targets)| !targets.is_empty()) {
        if !key.contains('*') {
            subpaths.insert(key.to_string(), files_of(key));
            continue;
        }
        let with_extension = targets.iter().all(|target| target.ends_with('*'));
        for file in locate::sources(pattern_files(locator, package, key)) {
            let fillings = fillings(locator.repo.path(file), with_extension);
            let mut named = fillings.iter().map(|filling| key.replacen('*', filling, 1));
            let leads_here = |subpath: &String| {
                let mut hits = exports.targets(subpath).into_iter().flat_map(|own| locator.entry(package, &own));
                hits.any(|hit| hit.id == file)
            };
            subpaths.extend(named.find(leads_here).map(|subpath| (subpath.clone(), files_of(&subpath))));
        }
    }
    subpaths
}

/// What a `*` may stand for to name a file, shortest first.
fn fillings(file: &str, with_extension: bool) -> Vec<String> {
    let stem = script_stem(file).unwrap_or(path::without_extension(file));
    let loaded = match &file[stem.len()..] {
        ".ts" | ".tsx" | ".d.ts" => ".js",
        ".mts" | ".d.mts" => ".mjs",
        ".cts" | ".d.cts" => ".cjs",
        own => own,
    };
    let whole = [stem, if with_extension { loaded } else { "" }].concat();
    let forms = [Some(whole.as_str()), Some(file), stem.strip_suffix("/index")].into_iter().flatten();
    let endings =
        forms.flat_map(|form| form.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]).map(|at| &form[at..]));
    endings.map(str::to_owned).collect()
}

fn variants(
    locator: Locator<'_>,
    package: &Package,
    manifest: &Document,
    subpath: &str,
    main: FileId,
) -> Vec<(Name, FileId)> {
    let exports = manifest.data.get("exports");
    let has_subpaths = exports.fields().iter().any(|(key, _)| key.starts_with('.'));
    let conditions = if has_subpaths { exports.get(subpath) } else { exports };
    let mut variants: Vec<(Name, FileId)> = Vec::new();
    // A declaration file speaks for all conditions.
    for (condition, value) in conditions.fields().iter().filter(|_| !is_declaration(locator.repo.path(main))) {
        let hits = value.texts().into_iter().flat_map(|target| locator.entry(package, target));
        let file = preferred(locator, &hits.map(|hit| hit.id).collect::<Vec<_>>());
        let is_new = |file: &FileId| *file != main && variants.iter().all(|(_, known)| known != file);
        let is_source = |file: &FileId| !locator.is_output(locator.repo.path(*file));
        variants.extend(file.filter(is_new).filter(is_source).map(|file| (condition.clone(), file)));
    }
    variants
}
