//! Aliases, and how bundlers, test runners and import maps spell them.

use codeatlas_db::Listing;
use codeatlas_model::{Name, path};
use serde::{Deserialize, Serialize};

use super::{Layout, subpaths};
use crate::js::data::Data;
use crate::js::documents::{Document, Kind};

/// The aliases of one configuration.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::js) struct Table {
    pub aliases: Vec<Alias>,
    /// These are compiler `paths`: the first target that exists wins. Otherwise all count.
    pub compiler: bool,
}

/// A `*` in the key stands for anything, and fills the `*` of each target. With no target, it could not be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::js) struct Alias {
    pub key: Name,
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::js) enum Target {
    Path(Name),
    /// Another package.
    Module(Name),
    Outside,
}

const ALIAS_KEYS: &[&str] = &["alias", "aliases", "moduleNameMapper", "resolveAlias", "extraNodeModules"];
const BASE_KEYS: &[&str] = &["modulePaths", "moduleDirectories", "modules"];
/// Keys whose values a bundler starts from.
pub(in crate::js) const BUNDLE_KEYS: &[&str] =
    &["entry", "entries", "entryPoints", "entrypoints", "entryFile", "input"];

struct Reader<'a> {
    listing: &'a Listing,
    /// The folders that a relative path may start from, likeliest first.
    origins: Vec<String>,
    table: Table,
    opaque: bool,
}

impl Table {
    pub fn find<'a>(&self, specifier: &'a str) -> Option<(&Alias, &'a str)> {
        subpaths::best(&self.aliases, |alias| &alias.key, specifier)
    }

    /// Adds an alias for `key` itself and one for all below it.
    pub fn add_prefix(&mut self, key: &str, targets: &[Target]) {
        let key = key.trim_end_matches('/');
        let below = |target: &Target| match target {
            Target::Path(folder) => Target::Path(path::child(folder, "*").into()),
            Target::Module(name) => Target::Module(path::child(name.trim_end_matches('/'), "*").into()),
            Target::Outside => Target::Outside,
        };
        self.add(key, targets.to_vec());
        self.add(&format!("{key}/*"), targets.iter().map(below).collect());
    }

    fn add(&mut self, key: &str, targets: Vec<Target>) {
        match self.aliases.iter_mut().find(|alias| alias.key == key) {
            Some(alias) => alias.targets.extend(targets),
            None => self.aliases.push(Alias { key: key.into(), targets }),
        }
    }
}

impl Target {
    pub fn at(place: String) -> Target {
        if place.contains("node_modules") { Target::Outside } else { Target::Path(place.into()) }
    }
}

/// The folders that paths in a tool's configuration may be relative to.
pub(in crate::js) fn origins(layout: &Layout, document: &Document) -> Vec<String> {
    let folder = document.folder();
    let top = std::iter::once(&document.data).chain(document.data.items());
    let roots = top.flat_map(|data| [data.get("root"), data.get("rootDir"), data.get("jest").get("rootDir")]);
    let roots = roots.chain(document.data.under("context")).chain(document.data.under("testDir")).flat_map(Data::paths);
    let mut origins = vec![folder.to_owned()];
    origins.extend(roots.filter_map(|root| path::join(folder, &root)));
    origins.push(layout.packages[layout.owner(&document.path)].folder.to_string());
    origins.dedup();
    origins
}

pub(super) fn read(listing: &Listing, layout: &mut Layout, documents: &[&Document]) {
    for document in documents {
        let is_manifest = document.kind == Kind::Package;
        // The `aliases` of `components.json` tell a generator where to write, and resolve nothing.
        if !(is_manifest || layout.configures(document)) || matches!(document.tool(), "components" | "eslint") {
            continue;
        }
        let mut reader = Reader { listing, origins: origins(layout, document), table: Table::default(), opaque: false };
        let (mut bases, mut bundles) = (Vec::new(), Vec::new());
        if document.kind == Kind::Deno || document.tool().starts_with("import") {
            reader.import_map(&document.data);
        }
        document.data.visit("", &mut |key, value| {
            match key {
                _ if key.ends_with("ependencies") || matches!(key, "scripts" | "exports" | "imports") => {}
                _ if ALIAS_KEYS.contains(&key) || key == "_moduleAliases" => reader.aliases(value),
                _ if BASE_KEYS.contains(&key) || (key == "root" && document.tool() == "babel") => {
                    bases.extend(value.paths().iter().filter_map(|text| reader.folder(text)));
                    return true;
                }
                _ if BUNDLE_KEYS.contains(&key) => reader.bundles(value, &mut bundles),
                "extensions" | "moduleFileExtensions" | "sourceExts" => {
                    layout.extensions.extend(value.texts().into_iter().map(|text| text.trim_start_matches('.').into()));
                    let compound = value.texts().into_iter().filter_map(|text| text.rsplit_once('.'));
                    let suffixes = compound.map(|(suffix, _)| suffix).filter(|suffix| suffix.starts_with('.'));
                    layout.suffixes.extend(suffixes.map(Name::from));
                }
                _ => {
                    if value.callee() == Some("alias") {
                        reader.aliases(value.get("$arguments"));
                    }
                    return true;
                }
            }
            false
        });
        let owner = layout.owner(&document.path);
        layout.packages[owner].bundles.extend(bundles);
        if reader.table.aliases.is_empty() && bases.is_empty() && !reader.opaque {
            continue;
        }
        let mut folders = vec![Name::from(document.folder()), layout.packages[owner].folder.clone()];
        folders.dedup();
        for folder in folders {
            let scope = layout.scope(&folder);
            scope.tables.push(reader.table.clone());
            scope.bases.extend(bases.iter().cloned());
            scope.opaque |= reader.opaque;
        }
    }
}

impl Reader<'_> {
    fn import_map(&mut self, data: &Data) {
        let scoped = data.get("scopes").fields().iter().map(|(_, imports)| imports);
        for (key, value) in std::iter::once(data.get("imports")).chain(scoped).flat_map(Data::fields) {
            let target = match value.text().filter(|text| text.starts_with(['.', '/'])) {
                Some(text) => path::join(&self.origins[0], text).map_or(Target::Outside, Target::at),
                None => Target::Outside,
            };
            self.table.add_prefix(key, &[target]);
        }
    }

    fn aliases(&mut self, value: &Data) {
        let named = [("find", "replacement"), ("name", "alias")];
        match value {
            Data::List(items) => items.iter().for_each(|item| self.aliases(item)),
            Data::Null => self.opaque = true,
            _ if value.callee().is_some() => self.opaque = true,
            _ if !value.get("entries").is_null() => self.aliases(value.get("entries")),
            _ if let Some((key, target)) = named.iter().find(|(key, _)| !value.get(key).is_null()) => {
                match (value.get(key).text(), value.get(key).get("$regex").text()) {
                    (Some(text), _) => self.alias(text, value.get(target)),
                    (_, Some(regex)) => self.regex_alias(regex, value.get(target)),
                    _ => self.opaque = true,
                }
            }
            _ => value.fields().iter().for_each(|(key, target)| self.alias(key, target)),
        }
    }

    fn alias(&mut self, key: &str, value: &Data) {
        if key.starts_with('^') || key.contains(['(', '\\']) {
            return self.regex_alias(key, value);
        }
        let targets = self.targets(value);
        match key.strip_suffix('$').filter(|exact| !exact.is_empty()) {
            Some(exact) => self.table.add(exact, targets),
            None if key.contains('*') => self.table.add(key, targets),
            None => self.table.add_prefix(key, &targets),
        }
    }

    /// Reads a regular expression that is literal text around at most one wildcard.
    fn regex_alias(&mut self, regex: &str, value: &Data) {
        let mut key = regex.trim_start_matches('^').to_owned();
        let anchored = key.ends_with('$') && !key.ends_with("\\$") && key.pop().is_some();
        for wildcard in ["(.*?)", "(.+?)", "(.*)", "(.+)", ".*", ".+"] {
            key = key.replace(wildcard, "*");
        }
        if key.contains(['(', '[', '|', '?', '+'])
            || key.matches('*').count() > 1
            || key.starts_with(['*', '\\']) && !key.starts_with("\\$")
        {
            // Those that map by extension, as for style sheets, hide no alias.
            self.opaque |= !regex.contains("\\.");
            return;
        }
        let (key, targets) = (key.replace('\\', ""), self.targets(value));
        if anchored || key.contains('*') {
            self.table.add(&key, targets)
        } else {
            self.table.add_prefix(&key, &targets)
        }
    }

    fn targets(&self, value: &Data) -> Vec<Target> {
        if *value == Data::Flag(false) {
            return vec![Target::Outside];
        }
        let target = |text: &String| {
            let text = text.replace("$1", "*").replace("\\1", "*");
            match self.place(&text) {
                Some(place) => Some(Target::at(place)),
                None if text.contains("node_modules") => Some(Target::Outside),
                // A path that leads nowhere was probably misread.
                None => (!text.starts_with(['.', '/', '<'])).then(|| Target::Module(text.into())),
            }
        };
        value.paths().iter().filter_map(target).collect()
    }

    fn bundles(&self, value: &Data, bundles: &mut Vec<(Name, Name)>) {
        let named = value.fields().iter().filter(|_| value.callee().is_none());
        let named = named.flat_map(|(name, source)| source.paths().into_iter().map(move |source| (Some(name), source)));
        for (name, source) in named.chain(value.paths().into_iter().map(|source| (None, source))) {
            let Some(source) = self.place(&source).filter(|source| !source.contains('*')) else { continue };
            let stem = path::file_name(path::without_extension(&source));
            bundles.push((name.map_or(stem, |name| path::file_name(name)).into(), source.as_str().into()));
        }
    }

    fn folder(&self, text: &str) -> Option<Name> {
        self.place(text).filter(|folder| self.listing.is_folder(folder)).map(Name::from)
    }

    /// The repository path that a text means, if something is there.
    fn place(&self, text: &str) -> Option<String> {
        let exists = |place: &String| {
            let fixed = place.split_once('*').map_or(place.as_str(), |(start, _)| path::parent(start));
            let is_stem = |file: &str| path::without_extension(file) == fixed || file == fixed;
            self.listing.is_folder(fixed) || self.listing.inside(path::parent(fixed)).any(|file| is_stem(&file.path))
        };
        let relative = text.trim_start_matches("<rootDir>");
        self.origins.iter().filter_map(|origin| path::join(origin, relative)).find(exists)
    }
}
