//! From a path to the files that it names: extensions, index files, and build output traced back to its source.

use codeatlas_db::{FileId, ListedFile, Listing, Repo};
use codeatlas_model::path::{DECLARATIONS, is_declaration};
use codeatlas_model::{Family, Language, path};

use super::layout::{self, Layout, Package};

/// The files that a path names, source or not.
pub(super) type Hits<'a> = Vec<&'a ListedFile>;

const TYPED_FIRST: &[&str] = &[".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs"];
const PLAIN_FIRST: &[&str] = &[".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"];
/// What bundlers try after the script extensions.
#[rustfmt::skip]
const OTHER_MODULES: &[&str] = &[
    ".vue", ".svelte", ".astro", ".mdx", ".json", ".json5", ".node", ".coffee", ".res", ".elm", ".gts", ".gjs", ".marko",
    ".graphql", ".gql", ".hbs", ".es6", ".js.flow",
];

#[rustfmt::skip]
const OUTPUT_FOLDERS: &[&str] = &[
    "dist", "build", "lib", "out", "output", "es", "esm", "cjs", "umd", "types", "typings", "distribution", "compiled",
    "built", "bundle", "package", "bin", "target", "release", ".build", ".dist",
];
/// Folders inside the output that stand for a format or mode, and for no folder of the source.
#[rustfmt::skip]
const FORMAT_FOLDERS: &[&str] = &[
    "mjs", "commonjs", "module", "modern", "legacy", "prod", "production", "dev", "development", "dts", "src", "node",
    "browser", "main", "js", "ts", "typescript", "esnext", "iife", "import", "require", "declarations", "source",
];
const SOURCE_FOLDERS: &[&str] = &["src", "source", "src/lib", "lib", ""];

#[derive(Clone, Copy)]
pub(super) struct Locator<'a> {
    pub repo: Repo<'a>,
    pub listing: &'a Listing,
    pub layout: &'a Layout,
}

pub(super) fn is_source(file: &ListedFile) -> bool {
    file.language.is_some_and(|language| language.family() == Family::Js)
}

/// The source files among some hits, each once.
pub(super) fn sources(mut hits: Hits<'_>) -> Vec<FileId> {
    hits.retain(|file| is_source(file));
    hits.sort_unstable_by_key(|file| &file.path);
    hits.dedup_by_key(|file| file.id);
    hits.into_iter().map(|file| file.id).collect()
}

/// A path without the ending of a script or declaration file, if it has one.
pub(super) fn script_stem(file: &str) -> Option<&str> {
    DECLARATIONS.iter().chain(TYPED_FIRST).find_map(|ending| file.strip_suffix(ending))
}

impl<'a> Locator<'a> {
    pub fn new(repo: Repo<'a>) -> Locator<'a> {
        Locator { repo, listing: repo.listing(), layout: layout::of(repo) }
    }

    /// What importing a path loads. `typed` says that the importer is TypeScript.
    pub fn find(self, target: &str, typed: bool) -> Hits<'a> {
        let mut hits = self.module(target, typed);
        // Output that is committed is as much a use of its source as output that is not.
        if hits.is_empty() || target.contains("dist/") || self.compiled_from(target).next().is_some() {
            hits.extend(self.built(target, false));
        }
        hits
    }

    /// Like [`Locator::find`] for a path that a manifest gives, which may be built wherever it lies.
    pub fn entry(self, package: &Package, target: &str) -> Hits<'a> {
        let Some(target) = path::join(&package.folder, target) else { return Vec::new() };
        if target.contains('*') {
            return self.glob(&target, true);
        }
        let mut hits = self.module(&target, false);
        let committed_output = self.is_output(&target) && !hits.iter().any(|hit| is_typed_source(hit));
        if hits.is_empty() || committed_output {
            hits.extend(self.built(&target, true));
        }
        // The compiler may write beside the source.
        if let Some(stem) = script_stem(&target).filter(|_| !hits.is_empty() && !is_declaration(&target)) {
            hits.extend(self.file(stem, true));
        }
        hits
    }

    /// A file, or else the entry or index of a folder.
    pub fn module(self, target: &str, typed: bool) -> Hits<'a> {
        let mut hits = self.file(target, typed);
        if !hits.iter().any(|hit| is_source(hit) && !is_declaration(&hit.path)) {
            hits.extend(self.folder(target, typed));
        }
        hits
    }

    pub fn folder(self, folder: &str, typed: bool) -> Hits<'a> {
        let package = self.layout.at(folder).map(|position| &self.layout.packages[position]);
        let mains = package.map(|package| &package.mains).or_else(|| self.layout.redirects.get(folder));
        let mut hits = Vec::new();
        for main in mains.into_iter().flatten().filter_map(|main| path::join(folder, main)) {
            let count = hits.len();
            hits.extend(self.plain(&main, typed));
            if hits.len() == count || self.is_output(&main) {
                hits.extend(self.built(&main, true));
            }
        }
        if !hits.iter().any(|hit| !is_declaration(&hit.path)) {
            hits.extend(self.file(&path::child(folder, "index"), typed));
        }
        hits
    }

    /// A file named with its extension, without it, or with the extension that the compiler gives it.
    pub fn file(self, target: &str, typed: bool) -> Hits<'a> {
        let followed = self.listing.follow_links(target);
        let target = followed.as_deref().unwrap_or(target);
        let written_as: &[&str] = match path::extension(target) {
            Some("js") => &[".ts", ".tsx", ".jsx"],
            Some("jsx") => &[".tsx", ".ts"],
            Some("mjs") => &[".mts"],
            Some("cjs") => &[".cts"],
            _ => &[],
        };
        let stem = if written_as.is_empty() { target } else { path::without_extension(target) };
        let nearby = self.starting(stem);
        let ending = |ending: &str| nearby.iter().find(|file| &file.path[stem.len()..] == ending);
        let first = |endings: &[&str]| endings.iter().find_map(|own| ending(own));
        let mut hits: Hits = ending(&target[stem.len()..]).into_iter().collect();
        let order = if typed { TYPED_FIRST } else { PLAIN_FIRST };
        if !written_as.is_empty() {
            hits.extend(first(written_as).filter(|_| typed || hits.is_empty()));
        } else if !hits.iter().any(|hit| is_source(hit)) {
            hits.extend(first(order).or_else(|| first(OTHER_MODULES)));
        }
        hits.extend(DECLARATIONS.iter().filter_map(|own| ending(own)));
        for file in nearby.iter().filter(|_| !self.layout.suffixes.is_empty()) {
            let variant = script_stem(&file.path[stem.len()..]);
            if variant.is_some_and(|variant| self.layout.suffixes.iter().any(|suffix| suffix == variant)) {
                hits.push(file);
            }
        }
        if hits.is_empty() && !self.listing.links().is_empty() && followed.is_none() {
            let linked = order.iter().find_map(|ending| self.listing.follow_links(&[stem, ending].concat()));
            hits.extend(linked.and_then(|real| self.starting(&real).first().filter(|file| file.path == real)));
        }
        // Pages and ES modules name files by URL.
        if hits.is_empty() && target.contains("%20") {
            return self.file(&target.replace("%20", " "), typed);
        }
        hits
    }

    /// The source files that a path with `*` and `**` may name. With `deep`, a `*` also spans folders.
    pub fn glob(self, pattern: &str, deep: bool) -> Hits<'a> {
        let hits = self.matching(pattern, deep);
        if !hits.is_empty() && !self.is_output(pattern) {
            return hits;
        }
        let mut from_source = self.source_stems(pattern, deep).into_iter().map(|stem| self.matching(&stem, deep));
        hits.into_iter().chain(from_source.find(|hits| !hits.is_empty()).unwrap_or_default()).collect()
    }

    /// Whether a path lies where builds write.
    pub fn is_output(self, target: &str) -> bool {
        let package = &self.layout.packages[self.layout.owner(target)];
        let first = path::below(&package.folder, target).and_then(|inside| inside.split('/').next());
        first.is_some_and(is_output_name) || self.compiled_from(target).next().is_some()
    }

    /// The files whose path starts with `prefix`, up to the first in a folder of that name.
    pub fn starting(self, prefix: &str) -> &'a [ListedFile] {
        let files = self.listing.files();
        let files = &files[files.partition_point(|file| file.path.as_str() < prefix)..];
        let fits = |file: &ListedFile| {
            file.path.strip_prefix(prefix).is_some_and(|rest| rest.bytes().next().is_none_or(|byte| byte <= b'.'))
        };
        &files[..files.iter().take_while(|file| fits(file)).count()]
    }

    fn plain(self, target: &str, typed: bool) -> Hits<'a> {
        let hits = self.file(target, typed);
        if hits.is_empty() { self.file(&path::child(target, "index"), typed) } else { hits }
    }

    fn matching(self, pattern: &str, deep: bool) -> Hits<'a> {
        let before = |marks: &[char]| path::parent(&pattern[..pattern.find(marks).unwrap_or(pattern.len())]);
        // Braces may be part of a folder's name.
        let is_literal = pattern.contains('{') && self.listing.is_folder(before(&['*']));
        let fixed = if is_literal { before(&['*']) } else { before(&['*', '{']) };
        let rest = pattern[fixed.len()..].trim_start_matches('/');
        let base = self.listing.follow_links(fixed).unwrap_or_else(|| fixed.to_owned());
        let fits = |name: &str| match deep {
            true => layout::subpaths::capture(rest, name).is_some(),
            false => fast_glob::glob_match(rest, name),
        };
        let names = |file: &ListedFile| {
            let Some(name) = path::below(&base, &file.path) else { return false };
            let Some(stem) = script_stem(name) else { return fits(name) };
            let emitted = if name.ends_with("mts") {
                ".mjs"
            } else if name.ends_with("cts") {
                ".cjs"
            } else {
                ".js"
            };
            fits(name)
                || fits(stem)
                || (is_typed_source(file) && fits(&[stem, emitted].concat()))
                || stem.strip_suffix("/index").is_some_and(fits)
        };
        self.listing.below(&base).iter().filter(|file| is_source(file) && names(file)).collect()
    }

    /// The source of build output.
    fn built(self, target: &str, declared: bool) -> Hits<'a> {
        if path::extension(target).is_some_and(|extension| matches!(extension, "json" | "css" | "wasm" | "node")) {
            return Vec::new();
        }
        let stems = self.source_stems(target, declared);
        let sources = |stem: &str| self.plain(stem, true).into_iter().filter(|hit| is_source(hit)).collect::<Hits>();
        let package = &self.layout.packages[self.layout.owner(target)];
        let name = path::file_name(target).split('.').next().unwrap_or("");
        let bundles = package.bundles.iter().filter(|(output, _)| !stems.is_empty() && output == name);
        // `index.esm.min.js` is built from `index.ts`.
        let shortened = stems.iter().filter_map(|stem| Some(&stem[..stem.rfind(name)? + name.len()]));
        let candidates = stems.iter().map(String::as_str).chain(bundles.map(|(_, source)| source.as_str()));
        candidates.chain(shortened).map(sources).find(|hits| !hits.is_empty()).unwrap_or_default()
    }

    /// Where the source of an output may lie, without its extension, likeliest first.
    fn source_stems(self, target: &str, declared: bool) -> Vec<String> {
        let stem = script_stem(target).unwrap_or(target);
        // With its ending, `dist/types.js` is not taken for the output folder `dist/types`.
        let compiled = self.compiled_from(target).map(|own| script_stem(&own).unwrap_or(&own).to_owned());
        let mut stems: Vec<String> = compiled.collect();
        let package = &self.layout.packages[self.layout.owner(target)];
        let Some(inside) = path::below(&package.folder, stem) else { return stems };
        let mut add = |rest: &str| {
            let folders = SOURCE_FOLDERS.iter().filter_map(|folder| path::join(&package.folder, folder));
            stems.extend(folders.filter_map(|folder| path::join(&folder, rest)).filter(|own| own != stem));
        };
        if declared {
            add(inside);
        }
        let (first, mut rest) = inside.split_once('/').unwrap_or((inside, ""));
        // `lib`, `bin` and `types` hold source as often as output: an import there is only traced if git ignores it.
        let unmistakable = first.starts_with("dist") || matches!(first, "build" | "out");
        if is_output_name(first) && (declared || unmistakable || crate::ignored::is_ignored(self.repo, target)) {
            add(rest);
            while let Some((_, deeper)) = rest.split_once('/').filter(|(folder, _)| is_format_name(folder)) {
                rest = deeper;
                add(rest);
            }
        }
        stems
    }

    /// The places that compiler options map an output path back to.
    pub fn compiled_from(self, target: &str) -> impl Iterator<Item = String> {
        let outputs =
            std::iter::once(target).chain(path::ancestors(target)).filter(|_| !self.layout.outputs.is_empty());
        let mapped = outputs.filter_map(|folder| Some((&target[folder.len()..], self.layout.outputs.get(folder)?)));
        mapped.flat_map(|(rest, sources)| sources.iter().filter_map(move |source| path::join(source, rest)))
    }
}

fn is_typed_source(file: &ListedFile) -> bool {
    matches!(file.language, Some(Language::TypeScript | Language::Tsx)) && !is_declaration(&file.path)
}

fn is_output_name(folder: &str) -> bool {
    folder.split(['-', '_']).next().is_some_and(|start| OUTPUT_FOLDERS.contains(&start))
}

fn is_format_name(folder: &str) -> bool {
    let versioned = folder.trim_end_matches(|c: char| c.is_ascii_digit());
    is_output_name(versioned) || FORMAT_FOLDERS.contains(&versioned) || versioned == "fesm"
}
