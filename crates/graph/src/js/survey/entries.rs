//! The roots that manifests declare.

use codeatlas_model::path::is_declaration;
use codeatlas_model::{BoundaryKind, Disposition, Name, Role, path};
use rustc_hash::FxHashSet;

use super::Surveyor;
use crate::js::data::Data;
use crate::js::documents::{Document, Kind};
use crate::js::layout::Package;
use crate::js::layout::subpaths::{Subpaths, capture};
use crate::js::locate::{Hits, Locator, is_source, script_stem};
use crate::js::resolve::packages::subpath_files;
use crate::survey::RootScope;

impl<'a> Surveyor<'a> {
    pub(super) fn add_entries(&mut self) {
        let layout = self.locator.layout;
        let linked = layout.packages.iter().flat_map(|package| &package.dependencies).filter(|own| own.linked);
        let consumed: FxHashSet<usize> = linked.filter_map(|dependency| dependency.local).collect();
        for &document in self.documents.iter().filter(|own| matches!(own.kind, Kind::Package | Kind::Deno)) {
            let position = layout.owner(&document.path);
            let package = &layout.packages[position];
            if package.manifest == Some(document.file) {
                let scope = match consumed.contains(&position) && has_only_importers(package) {
                    // These are what a tool or host takes when it loads a package by name.
                    true => RootScope::Named(vec!["default".into(), "handler".into()]),
                    false => RootScope::PublicSurface,
                };
                self.add_package(package, document, &scope);
                self.add_programs(package, document);
            } else if document.kind == Kind::Deno {
                let targets = document.data.get("exports").texts();
                let hits = targets.iter().flat_map(|target| self.locator.entry(package, target)).collect();
                self.roots(hits, Role::Production, &RootScope::PublicSurface, &format!("{} exports it", document.path));
            } else if layout.redirects.get(document.folder()).is_some_and(|mains| !mains.is_empty()) {
                let reason = format!("{} names it as an entry", document.path);
                self.roots(
                    self.locator.folder(document.folder(), false),
                    Role::Production,
                    &RootScope::PublicSurface,
                    &reason,
                );
            }
        }
    }

    fn add_package(&mut self, package: &Package, manifest: &Document, scope: &RootScope) {
        let (locator, data) = (self.locator, &manifest.data);
        let entries = |targets: Vec<&str>| -> Hits<'a> {
            targets.into_iter().flat_map(|target| locator.entry(package, target)).collect()
        };
        let mut hits = entries(package.mains.iter().map(|main| main.as_str()).collect());
        let subpaths =
            package.exports.iter().flat_map(|exports| &exports.0).map(|(key, targets)| (key.as_str(), targets));
        for (key, targets) in subpaths.chain(package.exports.is_none().then_some((".", &package.mains))) {
            if key.contains('*') {
                hits.extend(pattern_files(locator, package, key));
            } else if package.exports.is_none() || !targets.is_empty() {
                let files = subpath_files(locator, package, key);
                let built = |target: &&Name| {
                    script_stem(target).is_some()
                        && path::join(&package.folder, target).is_some_and(|own| locator.is_output(&own))
                };
                if let Some(target) = targets.iter().find(built).filter(|_| files.is_empty() && package.published) {
                    let message = format!("names the entry `{target}`, whose source is not known");
                    self.notice(manifest.file, 1, BoundaryKind::GeneratedTarget, message);
                }
                hits.extend(files);
            }
        }
        let published = data.get("publishConfig");
        let others = [published.get("exports"), published.get("main"), data.get("browser"), data.get("typesVersions")];
        hits.extend(entries(others.into_iter().flat_map(Data::texts).filter(|target| !target.contains('*')).collect()));
        if package.published {
            // A file that is published by name is meant to be imported by name.
            let named = package.files.iter().filter(|file| script_stem(file).is_some() && !file.contains(['*', '!']));
            hits.extend(entries(named.map(|file| file.as_str()).collect()));
        }
        self.roots(hits, Role::Production, scope, &format!("{} names it as an entry", manifest.path));
    }

    fn add_programs(&mut self, package: &Package, manifest: &Document) {
        let (locator, data) = (self.locator, &manifest.data);
        let reason = format!("{} names it as a program", manifest.path);
        for target in data.get("bin").texts() {
            let mut hits = locator.entry(package, target);
            if hits.is_empty() {
                let usual = ["src/cli", "src/bin", "src/main", "src/index"].into_iter();
                hits = usual.map(|own| locator.entry(package, own)).find(|hits| !hits.is_empty()).unwrap_or_default();
            }
            self.roots(hits, Role::Production, &RootScope::Runtime, &reason);
        }
        if let Some(folder) = data.get("directories").get("bin").text() {
            self.roots(locator.entry(package, &format!("{folder}/*")), Role::Production, &RootScope::Runtime, &reason);
        }
        if data.get("scripts").get("start").is_null() && manifest.kind == Kind::Package {
            let server = locator.listing.get(&path::child(&package.folder, "server.js"));
            server
                .into_iter()
                .for_each(|file| self.root(file, Role::Production, RootScope::Runtime, "`npm start` runs it"));
        }
    }
}

/// The files that a pattern of `exports` lets users load. One that offers only types loads nothing.
pub(in crate::js) fn pattern_files<'a>(locator: Locator<'a>, package: &Package, key: &str) -> Hits<'a> {
    let Some(Subpaths(exports)) = &package.exports else { return Vec::new() };
    let targets = exports.iter().filter(|(own, _)| own == key).flat_map(|(_, targets)| targets);
    let mut hits: Hits = Vec::new();
    for target in targets {
        let files = locator.entry(package, target).into_iter().filter(|file| is_source(file));
        hits.extend(files.filter(|file| !is_declaration(target) || is_declaration(&file.path)));
    }
    // A more specific key with `null` takes files back out.
    for (blocked, _) in exports.iter().filter(|(_, targets)| targets.is_empty()) {
        let Some(captured) = capture(key, blocked) else { continue };
        for target in exports.iter().filter(|(own, _)| own == key).flat_map(|(_, targets)| targets) {
            let hidden = locator.entry(package, &target.replace('*', captured));
            let hidden: FxHashSet<_> = hidden.iter().map(|file| file.id).collect();
            hits.retain(|file| !hidden.contains(&file.id));
        }
    }
    hits.retain(|file| {
        Disposition::of_path(path::below(&package.folder, &file.path).unwrap_or("")) != Disposition::Test
    });
    hits
}

/// Whether all users of a package are in this repository and import it, so that its unused exports can be told.
fn has_only_importers(package: &Package) -> bool {
    let name = package.name.as_deref().unwrap_or("");
    !package.published && !["config", "plugin", "preset", "loader", "theme"].iter().any(|kind| name.contains(kind))
}
