//! Which entries of a folder are left out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use codeatlas_model::path;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;

use crate::git::Checkout;
use crate::map_folder::MapFolder;

/// Never source, whether or not an ignore file says so.
#[rustfmt::skip]
pub(crate) const SKIPPED_NAMES: &[&str] = &[
    ".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", ".svelte-kit", ".next", ".nuxt", ".tox", ".nox",
];
/// A folder with one of these is a virtual environment or a cache.
pub(crate) const SKIP_MARKERS: &[&str] = &["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"];

/// Tells whether the walk leaves a path out even if git tracks it.
pub(crate) fn skipped(root: &Path) -> impl FnMut(&str) -> bool {
    let mut known: FxHashMap<String, (bool, BTreeSet<String>)> = FxHashMap::default();
    move |place| {
        let leaves_out = |folder: &str| {
            let (is_marked, map) = known.entry(folder.to_owned()).or_insert_with(|| {
                let folder = root.join(folder);
                (SKIP_MARKERS.iter().any(|name| folder.join(name).exists()), map_entries(&folder))
            });
            *is_marked || place[folder.len() + 1..].split('/').next().is_some_and(|name| map.contains(name))
        };
        place.split('/').any(|name| SKIPPED_NAMES.contains(&name))
            || path::ancestors(place).filter(|folder| !folder.is_empty()).any(leaves_out)
    }
}

/// The entries of a folder that a map is made of. Its skeletons look like source, and its text names every file.
pub(super) fn map_entries(folder: &Path) -> BTreeSet<String> {
    MapFolder::open(folder).map(|map| map.entries()).unwrap_or_default()
}

/// Whether an ignored entry is a TypeScript declaration file, or a folder that a build writes them to.
pub(super) fn leads_to_declarations(name: &str, is_folder: bool, is_in_ignored_folder: bool) -> bool {
    const OUTPUT: &[&str] = &["dist", "build", "lib", "out", "types", "typings", "es", "esm", "cjs"];
    match is_folder {
        true => is_in_ignored_folder || name.split(['-', '_']).next().is_some_and(|start| OUTPUT.contains(&start)),
        false => path::is_declaration(name),
    }
}

/// An ignore file, read when first needed, and those of the folders above it.
pub(super) struct Rules<'a> {
    above: Option<&'a Rules<'a>>,
    /// Each file with the folder that its patterns are relative to, strongest first.
    files: Vec<(PathBuf, PathBuf)>,
    matchers: OnceLock<Vec<Gitignore>>,
}

impl<'a> Rules<'a> {
    /// The rules that the rest of a git repository sets for `root`.
    pub fn outside(root: &Path, checkout: Option<&Checkout>) -> Rules<'a> {
        let mut rules = Rules { above: None, files: Vec::new(), matchers: OnceLock::new() };
        let Some(Checkout { top, common_folder, .. }) = checkout else { return rules };
        let folders = root.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        rules.files.extend(folders.map(|folder| (folder.join(".gitignore"), folder.to_owned())));
        rules.files.push((common_folder.join("info/exclude"), top.clone()));
        // A root that the repository ignores is no part of it.
        if root.ancestors().take_while(|folder| folder != top).any(|folder| rules.ignores(folder, true)) {
            (rules.files, rules.matchers) = (Vec::new(), OnceLock::new());
        }
        rules
    }

    pub fn inside(&'a self, folder: &Path) -> Rules<'a> {
        Rules {
            above: Some(self),
            files: vec![(folder.join(".gitignore"), folder.to_owned())],
            matchers: OnceLock::new(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(file, _)| file.as_path())
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let chain = std::iter::successors(Some(self), |rules| rules.above);
        let matchers =
            chain.flat_map(|rules| rules.matchers.get_or_init(|| rules.files.iter().filter_map(read).collect()));
        let mut verdicts =
            matchers.filter(|matcher| path != matcher.path()).map(|matcher| matcher.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

fn read((file, folder): &(PathBuf, PathBuf)) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    for line in codeatlas_db::decode(None, &std::fs::read(file).ok()?).lines() {
        // Git passes over a pattern that it cannot read.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok()
}
