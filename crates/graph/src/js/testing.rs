//! Test files, their runners, and what those load before them.

use codeatlas_db::{FileId, ListedFile};
use codeatlas_model::path::is_declaration;
use codeatlas_model::testing::{Relation, Runner};
use codeatlas_model::{Disposition, Family, Language, path};
use rustc_hash::FxHashSet;

use super::data::Data;
use super::documents::{self, Document, Kind};
use super::layout::aliases::origins;
use super::locate::{Locator, script_stem};
use super::resolve::Resolver;
use super::resolve::specifier::package_name;
use crate::testing::builder::Builder;
use crate::testing::needs::{Mark, Start};
use crate::testing::{Run, Script, Vertex, is_test_side, scripts};

const TEST_ENDINGS: &[&str] = &["test", "spec", "e2e", "cy", "tst"];
const TYPE_TEST_WORDS: &[&str] = &["test-d", "spec-d", "typetest", "type-test", ".tst.", "dtslint"];
/// What the names of files hold that a runner loads with the tests, though they lie among them.
const SET_UP_WORDS: &[&str] = &["setup", "teardown", "bootstrap", "global", "hooks", "register", "preload", "helper"];
/// Tools whose configuration decides how a runner reads source.
const COMPILERS: &[&str] = &["vite", "babel", "swc", "svelte", "craco", "bunfig", "wdio", "playwright", "tap"];
/// With one of these, a type error fails a test.
const TYPE_CHECKERS: &[&str] = &["ts-jest", "ts-node", "ts-mocha", "tsd", "karma-typescript", "@ava/typescript"];
/// Keys under which a runner's configuration names files that it does not load before each test.
#[rustfmt::skip]
const PASSIVE_KEYS: &[&str] = &[
    "include", "includeSource", "exclude", "coverage", "collectCoverageFrom", "coverageThreshold", "testMatch",
    "specPattern", "spec", "alias", "build", "optimizeDeps", "projects", "workspace", "deps", "server", "ssr",
    "entry", "entryPoints",
];
const PACKAGE_RUNNERS: &[&str] =
    &["vitest", "jest", "react-scripts", "mocha", "ava", "jasmine", "karma", "tap", "tape", "uvu", "borp"];

struct Finder<'db> {
    locator: Locator<'db>,
    /// The folders whose compiler options have `verbatimModuleSyntax`.
    verbatim: Vec<&'db str>,
    /// The folders whose configuration speaks of Vitest's `typecheck`.
    typechecked: Vec<&'db str>,
    scripts: &'db [Script],
    /// The documents that configure a runner or a compiler, each with its runner.
    configurations: Vec<(&'db Document, Option<Runner>)>,
}

pub(crate) fn add(builder: &mut Builder<'_>) {
    let repo = builder.repo;
    if builder.sources(Family::Js).next().is_none() {
        return;
    }
    let (locator, documents) = (Locator::new(repo), documents::all(repo));
    let configurations = documents.iter().filter_map(|&document| Some((document, configured_runner(document)?)));
    let folders = |wanted: fn(&Document) -> bool| {
        documents.iter().filter(|document| wanted(document)).map(|&document| document.folder()).collect()
    };
    let finder = Finder {
        locator,
        verbatim: folders(|document| {
            let option = document.data.get("compilerOptions").get("verbatimModuleSyntax");
            document.kind == Kind::Compiler && *option == Data::Flag(true)
        }),
        typechecked: folders(|document| document.words.iter().any(|word| word == "typecheck")),
        scripts: scripts(repo),
        configurations: configurations.collect(),
    };
    let mut resolver = Resolver::new(locator);
    let set_ups = finder.set_ups(builder, &mut resolver);
    finder.add_tests(builder, &set_ups);
    for (folder, runner, files) in set_ups {
        let fits = |run: &Run| runner.is_none_or(|runner| run.runner == runner || run.runner == Runner::Unknown);
        let tests = |folder| {
            let tests = builder.tests_below(folder).filter(|(file, test)| is_js(file) && test.runs.iter().any(fits));
            tests.map(|(_, test)| test.vertex).collect::<Vec<Vertex>>()
        };
        // Configuration that lies apart from the tests is for those of its package.
        let package = &locator.layout.packages[locator.layout.owner(&path::child(folder, "-"))].folder;
        let tests = Some(tests(folder)).filter(|tests| !tests.is_empty()).unwrap_or_else(|| tests(package));
        let group = builder.group(None);
        files.into_iter().for_each(|file| builder.need_file(group, Relation::Holds, file));
        tests.into_iter().for_each(|test| builder.need(test, Relation::SetUp, group));
    }
    finder.add_compiler_inputs(builder, &mut resolver);
    finder.add_unmapped(builder);
    for package in &locator.layout.packages {
        for local in package.dependencies.iter().filter_map(|dependency| dependency.local) {
            let products = [package, &locator.layout.packages[local]].map(|own| builder.product(&own.folder));
            builder.need(products[0], Relation::MayRun, products[1]);
        }
    }
}

/// `Some(None)` for the configuration of a compiler, which any runner may use.
fn configured_runner(document: &Document) -> Option<Option<Runner>> {
    match document.kind {
        Kind::Package => {
            ["jest", "mocha", "ava"].into_iter().find(|key| !document.data.get(key).is_null()).map(Runner::named)
        }
        Kind::Deno => path::file_name(&document.path).starts_with("deno").then_some(Some(Runner::Deno)),
        Kind::Tool | Kind::MaybeTool => match document.tool() {
            "playwright" => Some(Some(Runner::Playwright)),
            "vite" => Some(Some(Runner::Vitest)),
            "bunfig" => Some(Some(Runner::Bun)),
            tool => Runner::named(tool).map(Some).or(COMPILERS.contains(&tool).then_some(None)),
        },
        _ => None,
    }
}

fn is_js(file: &ListedFile) -> bool {
    file.language.map(Language::family) == Some(Family::Js)
}

fn is_type_test(file: &str) -> bool {
    TYPE_TEST_WORDS.iter().any(|word| file.contains(word))
}

fn is_named_as_test(file: &str) -> bool {
    let stem = path::without_extension(path::file_name(file));
    // Cypress calls its set-up file `e2e`.
    let mut parts = stem.split('.').skip(1).chain(stem.rsplit(['_', '-', '.']).next()).filter(|_| stem != "e2e");
    parts.any(|part| TEST_ENDINGS.contains(&part)) || is_type_test(path::file_name(file))
}

/// What a file among the tests is to its runner. It may be both, or neither.
struct Part {
    is_test: bool,
    /// The runner loads it before the tests around it.
    is_set_up: bool,
}

/// `is_loaded` says that configuration names the file, or that code imports it.
fn part_of(builder: &Builder<'_>, file: &ListedFile, is_loaded: bool) -> Part {
    let (id, needs) = (file.id, builder.needs(file.id));
    let name = path::file_name(&file.path).to_ascii_lowercase();
    let is_helper = is_loaded || is_declaration(&file.path);
    let is_sample = builder.projects.file(id).disposition == Disposition::Fixture;
    let is_program = builder.is(id, Start::Entry) && !is_test_side(&file.path);
    let ends_as_helper = path::without_extension(&name).rsplit('.').next().is_some_and(|last| {
        name.matches('.').count() > 2 && ["helper", "util"].iter().any(|word| last.starts_with(word))
    });
    let is_support = (!builder.is(id, Start::Test) || file.path.contains("cypress/"))
        && ["/support/", "/plugins/"].iter().any(|own| file.path.contains(own));
    let (is_test, is_set_up) = match () {
        () if is_helper && ends_as_helper && needs.has(Mark::Exports) => (false, false),
        () if is_named_as_test(&file.path) || needs.has(Mark::Tests) => (true, false),
        () if is_helper || is_sample => (false, false),
        () if builder.is_declared_test(id) => (true, false),
        () if is_program => (false, false),
        () if is_support => (false, true),
        () if SET_UP_WORDS.iter().any(|word| name.contains(word)) => {
            (!needs.has(Mark::Exports) && builder.is(id, Start::Test) && !name.contains("setup"), true)
        }
        () => (!needs.has(Mark::Exports) || is_type_test(&file.path), false),
    };
    Part { is_test, is_set_up }
}

/// A folder, the runner of the tests there that it is about, and the files that are loaded before them.
type SetUp<'db> = (&'db str, Option<Runner>, Vec<FileId>);

impl<'db> Finder<'db> {
    fn set_ups(&self, builder: &mut Builder<'db>, resolver: &mut Resolver<'db>) -> Vec<SetUp<'db>> {
        let (layout, mut set_ups) = (self.locator.layout, Vec::new());
        for &(document, runner) in &self.configurations {
            let data = match (document.kind, runner) {
                (Kind::Package, Some(runner)) => document.data.get(runner.as_str()),
                (Kind::Deno, _) => continue,
                _ => &document.data,
            };
            let origins = origins(layout, document);
            let mut files_of = |value: &Data| -> Vec<FileId> {
                let paths = if value.text().is_some() || value.callee().is_some() { value.paths() } else { Vec::new() };
                paths.iter().flat_map(|text| self.named(resolver, &origins, text)).collect()
            };
            let (mut loaded, mut passive) = (vec![document.file], FxHashSet::default());
            data.visit("", &mut |key, value| {
                let is_passive = PASSIVE_KEYS.contains(&key) || key.to_ascii_lowercase().contains("ignore");
                if is_passive {
                    value.visit("", &mut |_, inner| {
                        passive.extend(files_of(inner));
                        true
                    });
                } else if key == "moduleNameMapper" {
                    // Those that lead to the product are aliases, which resolution has followed.
                    let targets = value.fields().iter().flat_map(|(_, target)| files_of(target));
                    loaded.extend(
                        targets.filter(|&file| builder.projects.file(file).disposition != Disposition::Maintained),
                    );
                    return false;
                } else {
                    loaded.extend(files_of(value));
                }
                !is_passive
            });
            for nested in ["projects", "workspace"].iter().flat_map(|key| data.under(key)) {
                let settings = ["setupFiles", "setupFilesAfterEnv", "globalSetup", "globalTeardown", "testEnvironment"];
                let values = settings.iter().flat_map(|key| nested.under(key)).flat_map(Data::items);
                loaded.extend(values.flat_map(&mut files_of));
            }
            let vertex = builder.vertex(document.file);
            let passive: FxHashSet<Vertex> = passive.into_iter().map(|file| builder.vertex(file)).collect();
            builder.drop_names(vertex, &passive);
            builder.configuration.push(vertex);
            set_ups.push((document.folder(), runner, loaded));
        }
        for script in self.scripts.iter().filter(|script| !script.preloads.is_empty()) {
            let folder = path::parent(&script.host);
            let files = script.preloads.iter().flat_map(|text| self.named(resolver, &[folder.to_owned()], text));
            set_ups.push((folder, script.runners.first().copied(), files.collect()));
        }
        set_ups
    }

    /// The source files that a string of configuration names.
    fn named(&self, resolver: &mut Resolver<'db>, origins: &[String], text: &str) -> Vec<FileId> {
        let text = text.trim_start_matches("<rootDir>/");
        if text.contains(['*', '$', '\n']) || !text.contains(['/', '.']) {
            return Vec::new();
        }
        let as_file = |origin: &String| {
            let hits = path::join(origin, text).map(|place| self.locator.file(&place, true)).unwrap_or_default();
            super::locate::sources(hits)
        };
        let found = origins.iter().map(as_file).find(|files| !files.is_empty());
        match found {
            None if !text.starts_with('.') => resolver.lookup(&path::child(&origins[0], "-.ts"), text),
            _ => found.unwrap_or_default(),
        }
    }

    fn add_tests(&self, builder: &mut Builder<'db>, set_ups: &[SetUp<'db>]) {
        let (listing, layout) = (self.locator.listing, self.locator.layout);
        let configured: FxHashSet<FileId> = set_ups.iter().flat_map(|(.., files)| files.iter().copied()).collect();
        let needed = builder.sources(Family::Js).flat_map(|file| &builder.needs(file.id).files);
        let imported: FxHashSet<FileId> = needed
            .filter(|(_, how)| matches!(how, Relation::Imports | Relation::Types))
            .map(|(file, _)| *file)
            .collect();
        let in_playwright = builder.loaders_of(Mark::Runner(Runner::Playwright));
        let mut shared: Vec<&ListedFile> = Vec::new();
        for file in builder.sources(Family::Js) {
            let id = file.id;
            let is_root = builder.is(id, Start::Test) || builder.is(id, Start::Support);
            if !(builder.is_declared_test(id) || (is_root && builder.may_be_test(id))) {
                continue;
            }
            if let Some((folder, name)) = format!("/{}", file.path).split_once("/__mocks__/") {
                let mocked = path::join(folder.trim_start_matches('/'), script_stem(name).unwrap_or(name));
                let mocked = mocked.map(|stem| self.locator.module(&stem, true)).unwrap_or_default();
                mocked.iter().for_each(|real| builder.need_file(builder.vertex(real.id), Relation::SetUp, id));
                shared.extend(mocked.is_empty().then_some(file));
                continue;
            }
            let is_loaded = configured.contains(&id) || imported.contains(&id);
            let Part { is_test, is_set_up } = part_of(builder, file, is_loaded);
            shared.extend(is_set_up.then_some(file));
            if is_test {
                let run = self.run_of(builder, file, in_playwright[builder.vertex(id) as usize]);
                let checks_types = self.checks_types(&file.path, run.runner);
                builder.test(id, run);
                builder.test_mut(id).checks_types = checks_types;
            }
        }
        for file in shared {
            let package = &layout.packages[layout.owner(&file.path)].folder;
            let is_mock = file.path.contains("__mocks__/");
            let has_tests = |folder: &&str| !is_mock && builder.tests_below(folder).any(|(test, _)| test.id != file.id);
            let folder = path::ancestors(&file.path).find(|folder| has_tests(folder) || folder == package);
            let tests =
                listing.below(folder.unwrap_or(package)).iter().filter(|own| is_js(own) && builder.is_test(own.id));
            for test in tests.collect::<Vec<_>>() {
                let vertex = builder.test_mut(test.id).vertex;
                builder.need_file(vertex, Relation::SetUp, file.id);
            }
        }
    }

    fn run_of(&self, builder: &Builder<'_>, file: &ListedFile, in_playwright: bool) -> Run {
        let layout = self.locator.layout;
        let own = layout.owner(&file.path);
        let imported = builder.needs(file.id).marks.iter().find_map(|mark| match mark {
            Mark::Runner(runner) => Some(*runner),
            _ => None,
        });
        let in_cypress = file.path.contains(".cy.") || file.path.split('/').any(|folder| folder == "cypress");
        let shown = imported.or(in_playwright.then_some(Runner::Playwright)).or(in_cypress.then_some(Runner::Cypress));
        let is_general = |runner: &Runner| !matches!(runner, Runner::Playwright | Runner::Cypress);
        let fits = |runner: &Runner| shown.map_or(is_general(runner), |shown| shown == *runner);
        for folder in path::ancestors(&file.path) {
            let configurations = self.configurations.iter().filter(|(document, _)| document.folder() == folder);
            let configured = configurations.filter_map(|&(document, runner)| match document.tool() {
                "vite" if !layout.declares(own, "vitest") => None,
                "bunfig" => None,
                _ => runner.filter(fits),
            });
            let package = layout.at(folder).map(|package| &layout.packages[package]);
            let declared =
                PACKAGE_RUNNERS.iter().filter(|name| package.is_some_and(|own| own.dependency(name).is_some()));
            let scripts =
                self.scripts.iter().filter(|script| package.is_some() && path::parent(&script.host) == folder);
            let started = scripts.flat_map(|script| script.runners.iter().copied()).filter(|own| *own < Runner::Pytest);
            let others = || declared.filter_map(|name| Runner::named(name)).chain(started).find(fits);
            if let Some(runner) = configured.min().or_else(others) {
                return Run::new(runner, self.project_list_around(runner, folder, own).unwrap_or(folder));
            }
        }
        Run::new(shown.unwrap_or(Runner::Unknown), &layout.packages[own].folder)
    }

    /// The outermost folder of the same package whose configuration lists projects. That one knows all their settings.
    fn project_list_around(&self, runner: Runner, folder: &str, package: usize) -> Option<&'db str> {
        let lists = self.configurations.iter().filter(|(document, own)| {
            *own == Some(runner)
                && path::below(document.folder(), folder).is_some()
                && self.locator.layout.owner(&document.path) == package
                && (document.path.contains(".workspace.") || !document.data.under("projects").is_empty())
        });
        lists.map(|(document, _)| document.folder()).min_by_key(|folder| folder.len())
    }

    fn checks_types(&self, file: &str, runner: Runner) -> bool {
        let layout = self.locator.layout;
        let own = layout.owner(file);
        let lies_in = |folders: &[&str]| folders.iter().any(|folder| path::below(folder, file).is_some());
        // `verbatimModuleSyntax` makes `import { type A }` load its module. SvelteKit sets it in a file that git ignores.
        let keeps_imports = layout.declares(own, "@sveltejs/kit") || lies_in(&self.verbatim);
        let is_checked = match runner {
            Runner::Vitest => lies_in(&self.typechecked),
            Runner::Deno | Runner::Karma => true,
            _ => TYPE_CHECKERS.iter().any(|name| layout.declares(own, name)),
        };
        is_checked || keeps_imports || is_type_test(file)
    }

    /// Build output whose source is not known may come from any of its package. An asset of a package goes by the
    /// manifest, which every fallback for that package includes.
    fn add_unmapped(&self, builder: &mut Builder<'db>) {
        let layout = self.locator.layout;
        for file in builder.sources(Family::Js) {
            let (own, vertex) = (layout.owner(&file.path), builder.vertex(file.id));
            for (specifier, is_output) in &builder.needs(file.id).unmapped {
                let home = match specifier.starts_with('.') {
                    true => path::join(path::parent(&file.path), specifier).map(|place| layout.owner(&place)),
                    false => layout.by_name(own, package_name(specifier)).map(|(package, _)| package),
                };
                // What production code imports from its own package is generated for it, not from it.
                let Some(home) = home.filter(|&home| home != own || is_test_side(&file.path)) else { continue };
                let package = &layout.packages[home];
                package
                    .manifest
                    .into_iter()
                    .for_each(|manifest| builder.need_file(vertex, Relation::MayLoad, manifest));
                if *is_output {
                    let product = builder.product(&package.folder);
                    builder.need(vertex, Relation::MayLoad, product);
                }
            }
        }
    }

    /// The runtime that JSX compiles to and the declarations that every file sees are imported by no code.
    fn add_compiler_inputs(&self, builder: &mut Builder<'db>, resolver: &mut Resolver<'db>) {
        let (layout, runtimes) = (self.locator.layout, builder.group(None));
        for input in layout.compiler_inputs.iter().filter(|input| input.option == "jsxImportSource") {
            let files = resolver.lookup(&path::child(&input.folder, "tsconfig.json"), &input.specifier);
            files.into_iter().for_each(|file| builder.need_file(runtimes, Relation::Holds, file));
        }
        let mut ambient = std::collections::BTreeMap::new();
        for file in builder.sources(Family::Js) {
            let (vertex, stem) = (builder.vertex(file.id), script_stem(&file.path).unwrap_or(""));
            if matches!(path::file_name(stem.trim_end_matches("/index")), "jsx-runtime" | "jsx-dev-runtime") {
                builder.need(runtimes, Relation::Holds, vertex);
            }
            if builder.needs(file.id).has(Mark::Jsx) {
                builder.need(vertex, Relation::Compiles, runtimes);
            }
            if is_declaration(&file.path) && builder.is(file.id, Start::Entry) {
                let package = layout.packages[layout.owner(&file.path)].folder.as_str();
                let group = *ambient.entry(package).or_insert_with(|| builder.group(None));
                builder.need(group, Relation::Holds, vertex);
            }
        }
        for (package, group) in ambient {
            let tests: Vec<Vertex> = builder.tests_below(package).map(|(_, test)| test.vertex).collect();
            tests.into_iter().for_each(|test| builder.need(test, Relation::Types, group));
        }
    }
}
