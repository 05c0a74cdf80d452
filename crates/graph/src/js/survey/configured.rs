//! The roots that configuration files are, and those that they name.

use codeatlas_model::path::is_declaration;
use codeatlas_model::{Disposition, Language, Role, path};

use super::Surveyor;
use crate::js::data::Data;
use crate::js::documents::{Document, Kind};
use crate::js::layout::aliases::{BUNDLE_KEYS, Target, origins};
use crate::js::locate::{Hits, script_stem};
use crate::js::resolve::specifier::{is_package_name, is_relative};
use crate::survey::RootScope;

/// Keys whose values are where a program starts.
#[rustfmt::skip]
const ENTRY_KEYS: &[&str] = &[
    "main", "browser", "server", "ssr", "polyfills",
    "with", "script", "handler", "Handler", "pre", "post", "service_worker", "background", "js", "resources", "swSrc",
    "exposes", "clientModules", "preload", "middleware", "additionalEntryPoints", "content_scripts", "builds",
];
/// Keys whose values a test runner loads. They may be globs.
#[rustfmt::skip]
const TEST_KEYS: &[&str] = &[
    "setupFiles", "setupFilesAfterEnv", "globalSetup", "globalTeardown", "testMatch", "specPattern", "supportFile",
    "spec", "specs", "spec_files", "helpers", "testEnvironment", "moduleNameMapper", "snapshotSerializers",
];
/// Keys whose values another tool loads. They may be globs.
const LOADED_KEYS: &[&str] = &["stories", "schema", "migrations", "entities", "subscribers", "seeds"];
/// Keys whose values a tool only reads or skips.
#[rustfmt::skip]
const PASSIVE_KEYS: &[&str] = &[
    "exclude", "excludes", "excludedFiles", "coverage", "collectCoverageFrom", "coverageThreshold", "content", "purge",
    "rules", "external", "watch", "output", "outfile", "include", "includes", "files", "inputs", "outputs", "generates",
    "alias", "aliases", "project", "lint-staged", "nyc", "c8", "size-limit",
];
/// Fields of `package.json` that are read elsewhere, or that name no entry.
#[rustfmt::skip]
const MANIFEST_KEYS: &[&str] = &[
    "name", "main", "module", "browser", "types", "typings", "typesVersions", "exports", "imports", "bin", "scripts",
    "files", "sideEffects", "source", "svelte", "react-native", "unpkg", "jsdelivr", "publishConfig", "workspaces",
    "directories", "description", "wireit",
];
const TEST_RUNNERS: &[&str] =
    &["ava", "cypress", "jasmine", "jest", "jest-e2e", "karma", "mocha", "playwright", "vitest", "wdio"];

/// How a tool treats the strings under some key.
#[derive(Clone, Copy)]
struct Usage {
    role: Role,
    /// They surely name files, so they may be globs or lack an extension.
    sure: bool,
    /// They are the settings of a test runner.
    tests: bool,
    /// They are what a bundler builds.
    bundles: bool,
}

impl<'a> Surveyor<'a> {
    pub(super) fn add_configured(&mut self) {
        let layout = self.locator.layout;
        for &document in self.documents {
            if document.kind == Kind::Style {
                let plugins = document.data.texts().into_iter().filter(|text| script_stem(text).is_some());
                for file in plugins.flat_map(|text| self.resolver.lookup(&document.path, text)).collect::<Vec<_>>() {
                    self.root(file, Role::Tooling, RootScope::Exports, &format!("{} loads it", document.path));
                }
            }
            if document.kind == Kind::Deno || (document.kind != Kind::Package && !layout.configures(document)) {
                continue;
            }
            if Language::of_path(&document.path).is_some() {
                self.root(document.file, Role::Tooling, RootScope::Exports, "it configures a tool");
            }
            let tests = TEST_RUNNERS.contains(&document.tool());
            let usage =
                Usage { role: if tests { Role::Test } else { Role::Tooling }, sure: false, tests, bundles: false };
            let origins = origins(layout, document);
            if document.kind == Kind::Package {
                let own = |key: &str| !MANIFEST_KEYS.contains(&key) && !key.ends_with("ependencies");
                for (key, value) in document.data.fields().iter().filter(|(key, _)| own(key)) {
                    self.add_named(document, &origins, key, value, usage);
                }
            } else if !matches!(document.tool(), "knip" | "biome" | "turbo" | "components" | "lintstaged") {
                self.add_named(document, &origins, "", &document.data, usage);
            }
        }
        self.add_replacements();
        self.add_compiler_inputs();
    }

    fn add_named(&mut self, document: &Document, origins: &[String], key: &str, value: &Data, outer: Usage) {
        let usage = match key {
            "include" | "files" | "require" | "file" if outer.tests => Usage { role: Role::Test, sure: true, ..outer },
            "files" if document.tool() == "svelte" => Usage { role: Role::Production, sure: true, ..outer },
            _ if key == "dirs" || (key.ends_with("Dirs") && document.tool() == "nuxt") => {
                return self.add_folders(document, origins, value);
            }
            _ if PASSIVE_KEYS.contains(&key) || key.to_ascii_lowercase().contains("ignore") => return,
            "optimizeDeps" | "deps" => return,
            _ if key == "test" || TEST_RUNNERS.contains(&key) => {
                Usage { role: Role::Test, sure: false, tests: true, ..outer }
            }
            _ if TEST_KEYS.contains(&key) => Usage { role: Role::Test, sure: true, ..outer },
            _ if BUNDLE_KEYS.contains(&key) && !outer.tests => {
                Usage { role: Role::Production, sure: true, bundles: true, ..outer }
            }
            _ if ENTRY_KEYS.contains(&key) && !outer.tests => Usage { role: Role::Production, sure: true, ..outer },
            _ if LOADED_KEYS.contains(&key) => Usage { sure: true, ..outer },
            _ => outer,
        };
        let texts = match value {
            Data::List(items) => {
                return items.iter().for_each(|item| self.add_named(document, origins, "", item, usage));
            }
            Data::Text(text) => vec![text.to_string()],
            _ => value.paths(),
        };
        for text in &texts {
            let mut hits = self.named_files(document, origins, text, usage);
            // The manifest has said better what is public about a bundle.
            hits.retain(|hit| !usage.bundles || !self.is_production_root(hit.id));
            let layout = self.locator.layout;
            let scope = match usage.role {
                Role::Test if text.contains('*') => RootScope::Runtime,
                _ if usage.bundles && layout.packages[layout.owner(&document.path)].published => {
                    RootScope::PublicSurface
                }
                _ => RootScope::Exports,
            };
            self.roots(hits, usage.role, &scope, &format!("{} names it", document.path));
        }
        let builds_path = matches!(value.callee(), Some("resolve" | "join" | "URL"));
        for (key, inner) in value.fields().iter().filter(|(key, _)| !builds_path && key != "$call" && key != "$regex") {
            // `server` and `browser` name an entry in some tools, and hold settings in others.
            let settings = matches!(key.as_str(), "port" | "host" | "proxy" | "fs" | "hmr" | "open");
            if !settings {
                self.add_named(document, origins, key, inner, usage);
            }
        }
    }

    fn named_files(&mut self, document: &Document, origins: &[String], text: &str, usage: Usage) -> Hits<'a> {
        let (locator, layout) = (self.locator, self.locator.layout);
        let spelled = text.starts_with("<rootDir>") || is_relative(text) || Language::of_path(text).is_some();
        if !(usage.sure || spelled) || text.starts_with('!') || text.contains(['$', '\n']) && !text.contains('/') {
            return Vec::new();
        }
        let text = text.trim_start_matches("<rootDir>");
        let places = || origins.iter().filter_map(|origin| path::join(origin, text));
        if text.contains('*') || (usage.sure && text.contains('{')) {
            // With an `exports` map, building every file does not make every file an entry.
            let guarded = usage.bundles && layout.packages[layout.owner(&document.path)].exports.is_some();
            let globs = places().filter(|_| usage.sure && !guarded).map(|glob| plain_glob(&glob));
            return globs.map(|glob| locator.glob(&glob, false)).find(|hits| !hits.is_empty()).unwrap_or_default();
        }
        let find = |place: String| {
            let mut hits = if spelled && !usage.sure { locator.file(&place, true) } else { Vec::new() };
            if (usage.sure && !origins.contains(&place)) || (hits.is_empty() && script_stem(&place).is_some()) {
                hits = locator.find(&place, true);
            }
            // A function is named as `file.export`.
            if hits.is_empty() && usage.role == Role::Production && Language::of_path(&place).is_none() {
                hits = locator.file(path::without_extension(&place), true);
            }
            hits
        };
        let package = &layout.packages[layout.owner(&document.path)];
        let built = std::iter::once(text).filter(|text| usage.role == Role::Production && script_stem(text).is_some());
        let mut candidates = places().map(find).chain(built.map(|text| locator.entry(package, text)));
        candidates.find(|hits| !hits.is_empty()).unwrap_or_default()
    }

    /// Folders whose exports a plugin imports automatically.
    fn add_folders(&mut self, document: &Document, origins: &[String], value: &Data) {
        for folder in value.paths() {
            let places = origins.iter().flat_map(|origin| [origin.clone(), path::child(origin, "app")]);
            let globs = places.filter_map(|origin| path::join(&origin, folder.trim_start_matches(['~', '@'])));
            let hits =
                globs.flat_map(|glob| [format!("{glob}/*"), glob]).flat_map(|glob| self.locator.glob(&glob, false));
            self.roots(
                hits.collect(),
                Role::Production,
                &RootScope::Exports,
                &format!("{} names its folder", document.path),
            );
        }
    }

    /// An alias that replaces a package with a file also serves the dependencies that import that package.
    fn add_replacements(&mut self) {
        let (locator, layout) = (self.locator, self.locator.layout);
        for (folder, scope) in &layout.scopes {
            let package = layout.owner(&path::child(folder, "*"));
            for alias in scope.tables.iter().filter(|table| !table.compiler).flat_map(|table| &table.aliases) {
                if !is_package_name(&alias.key) || layout.by_name(package, &alias.key).is_some() {
                    continue;
                }
                for target in &alias.targets {
                    if let Target::Path(place) = target {
                        let reason = format!("an alias puts it in the place of `{}`", alias.key);
                        self.roots(locator.file(place, true), Role::Tooling, &RootScope::Exports, &reason);
                    }
                }
            }
        }
    }

    fn add_compiler_inputs(&mut self) {
        let locator = self.locator;
        for input in &locator.layout.compiler_inputs {
            let reason = format!("{} names it in `{}`", input.config, input.option);
            if input.option == "typeRoots" {
                let mut hits = locator.glob(&format!("{}/**", input.specifier.trim_start_matches("./")), false);
                hits.retain(|hit| is_declaration(&hit.path));
                self.roots(hits, Role::Tooling, &RootScope::Everything, &reason);
                continue;
            }
            for file in self.resolver.lookup(&path::child(&input.folder, "tsconfig.json"), &input.specifier) {
                let own = locator.repo.path(file);
                let role = match Disposition::of_path(own) {
                    Disposition::Maintained if !is_declaration(own) => Role::Production,
                    Disposition::Test => Role::Test,
                    _ => Role::Tooling,
                };
                if !self.is_production_root(file) {
                    self.root(file, role, RootScope::Exports, &reason);
                }
            }
        }
    }
}

/// A glob with its extended groups, such as `@(a|b)` and `?(x)`, written with braces.
fn plain_glob(glob: &str) -> String {
    let mut plain = glob.to_owned();
    for (group, brace) in [("?(", "{,"), ("*(", "{,"), ("@(", "{"), ("+(", "{"), (".(", ".{")] {
        plain = plain.replace(group, brace);
    }
    if plain == glob { plain } else { plain.replace(')', "}").replace('|', ",") }
}
