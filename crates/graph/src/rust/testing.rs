//! Cargo compiles a crate as a whole, so its tests need all of its files and of the crates that it depends on. Only
//! the modules that hold nothing but tests are told apart.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::facts::rust::{Keep, MountKind, PathRole, Shape};
use codeatlas_model::facts::{ImportKind, UsesDetails};
use codeatlas_model::testing::{Relation, Runner};
use codeatlas_model::{Family, Language, Name, path};

use super::cargo::{self, Layout, Section, Target, TargetKind};
use super::modules::{self, ModuleTree};
use crate::links::{EdgeKind, Links};
use crate::shared::lists;
use crate::testing::builder::Builder;
use crate::testing::needs::Mark;
use crate::testing::{CargoTarget, Run, Vertex};

/// Crates that make a library loadable from another language.
const BINDINGS: &[(Family, &str)] =
    &[(Family::Python, "pyo3 uniffi cpython"), (Family::Js, "napi neon wasm_bindgen uniffi")];
/// Crates with which a test runs the binaries of any package.
const BINARY_RUNNERS: &str = "assert_cmd escargot trycmd snapbox insta_cmd rexpect expectrl xshell duct";

/// Whether a file holds tests, and whether it holds doctests that use a crate.
pub(crate) fn held(repo: Repo<'_>, file: FileId, links: &Links) -> (bool, bool) {
    let UsesDetails::Rust(uses) = repo.uses(file).details else { return (false, false) };
    let is_for_tests = modules::tree(repo).of(file).is_for_tests() || links.auxiliary;
    let run = links.edges.iter().filter(|edge| edge.kind == EdgeKind::Tests && edge.to.file == file);
    let mut run = run.filter_map(|edge| uses.items.get(edge.to.part.decl()?.0 as usize));
    let tests = run.any(|item| item.setting.test || !item.attributes.is_empty())
        || uses.items.iter().any(|item| {
            // A macro among tests may well make more of them.
            let is_call = matches!(item.shape, Shape::Expansion { call: Some(_), of: None, .. });
            item.keep == Keep::Test || (is_call && (is_for_tests || item.setting.test))
        });
    let includes_docs =
        || repo.imports(file).iter().any(|own| own.kind != ImportKind::Type && own.specifier.ends_with(".md"));
    (tests, uses.paths.iter().any(|used| used.role == PathRole::Doctest) || includes_docs())
}

pub(crate) fn add(builder: &mut Builder<'_>) {
    if builder.sources(Family::Rust).next().is_none() {
        return;
    }
    let (layout, tree) = (cargo::layout(builder.repo), modules::tree(builder.repo));
    let built = layout.targets.iter().map(|target| builder.group(Some(&target.path))).collect();
    let crates = Crates { layout, tree, built };
    for (position, target) in layout.targets.iter().enumerate() {
        crates.add_build(builder, position, target);
        crates.add_tests(builder, position, target);
    }
    // Within a crate, what refers to production code needs the crate anyway.
    for file in builder.sources(Family::Rust) {
        let is_shared = |other: FileId| tree.of(other).production && !crates.is_test_target(other);
        for &(other, relation) in builder.needs(file.id).files.iter().filter(|(other, _)| !is_shared(*other)) {
            let is_stand_in = is_shared(file.id) && !tree.of(other).crates.is_empty();
            if !is_stand_in {
                builder.need_file(builder.vertex(file.id), relation, other);
            } else if builder.is_test(file.id) {
                let test = builder.test_mut(file.id).vertex;
                builder.need_file(test, relation, other);
            }
        }
    }
    crates.add_bindings(builder);
}

struct Crates<'db> {
    layout: &'db Layout,
    tree: &'db ModuleTree,
    /// For each target, what building it without its tests takes.
    built: Vec<Vertex>,
}

impl Crates<'_> {
    fn has_binary(&self, package: &cargo::Package) -> bool {
        package.targets.clone().any(|own| self.layout.targets[own].kind == TargetKind::Binary)
    }

    fn is_test_target(&self, file: FileId) -> bool {
        self.tree.of(file).crates.iter().all(|&target| self.layout.targets[target].kind == TargetKind::Test)
    }

    /// Whether nothing but its own tests, and the files that refer to it, can be broken by a file.
    fn stands_alone(&self, builder: &Builder<'_>, file: FileId, target: &Target) -> bool {
        let placement = self.tree.of(file);
        // The name of a test that a macro makes is a mount too, which leads nowhere.
        let mut mounts = placement.mounts.iter();
        let has_children = mounts.any(|(kind, _, found)| *kind != MountKind::Guessed || !found.targets().is_empty());
        let shares = placement.macro_use || has_children || !placement.hosts.is_empty();
        builder.needs(file).has(Mark::Tests) && file != target.root && !shares
    }

    fn add_build(&self, builder: &mut Builder<'_>, position: usize, target: &Target) {
        let built = self.built[position];
        for &file in &self.tree.crates[position] {
            if target.kind != TargetKind::Test && self.tree.of(file).production {
                builder.need_file(built, Relation::Holds, file);
            }
        }
        let Some(package) = target.package.map(|package| &self.layout.packages[package]) else { return };
        let section = if target.kind == TargetKind::Build { Section::Build } else { Section::Normal };
        let libraries = package.dependencies.iter().filter(|own| own.section == section).filter_map(|own| own.library);
        let siblings = package.targets.clone().filter(|&other| {
            let kind = self.layout.targets[other].kind;
            other != position && target.kind != TargetKind::Build && (kind.is_library() || kind == TargetKind::Build)
        });
        libraries.chain(siblings).for_each(|other| builder.need(built, Relation::Compiles, self.built[other]));
    }

    fn add_tests(&self, builder: &mut Builder<'_>, position: usize, target: &Target) {
        let kind = match target.kind {
            TargetKind::Library => "lib",
            TargetKind::Macros => "proc-macro",
            TargetKind::Binary => "bin",
            TargetKind::Test => "test",
            TargetKind::Bench | TargetKind::Example | TargetKind::Build => return,
        };
        let files = &self.tree.crates[position];
        let harness = builder.group(None);
        builder.need(harness, Relation::Holds, self.built[position]);
        for &file in files {
            let is_built = target.kind != TargetKind::Test && self.tree.of(file).production;
            if !is_built && !self.stands_alone(builder, file, target) {
                builder.need_file(harness, Relation::Holds, file);
            }
        }
        self.add_development_needs(builder, harness, target);
        if !builder.may_be_test(target.root) {
            return;
        }
        let package = target.package.map(|package| &self.layout.packages[package]);
        let run = |runner, module| {
            let name = package.and_then(|package| package.name.clone());
            let cargo =
                name.map(|package| CargoTarget { package, kind: kind.into(), name: target.name.clone(), module });
            Run { runner, folder: package.map(|package| package.workspace.clone()).unwrap_or_default(), cargo }
        };
        // A test crate may have a harness of its own, and then no attribute shows its tests.
        let is_bare = target.kind == TargetKind::Test && !files.iter().any(|&own| builder.needs(own).has(Mark::Tests));
        let with_programs = package.filter(|package| target.kind == TargetKind::Test && self.has_binary(package));
        let mut files = files.clone();
        files.sort_by_key(|&file| builder.vertex(file));
        for file in files {
            let needs = builder.needs(file);
            let tests = needs.has(Mark::Tests) || (is_bare && file == target.root);
            let doctests = needs.has(Mark::Doctests) && target.kind.is_library();
            let runs = [
                tests.then(|| run(Runner::Cargo, self.module_name(builder.repo, file))),
                doctests.then(|| run(Runner::Rustdoc, None)),
            ];
            for run in runs.into_iter().flatten() {
                let test = builder.test(file, run);
                builder.need(test, Relation::Compiles, harness);
                builder.test_mut(file).drives = with_programs.map(|package| package.folder.clone());
            }
        }
    }

    /// Development dependencies, and the programs that Cargo builds for an integration test to run.
    fn add_development_needs(&self, builder: &mut Builder<'_>, harness: Vertex, target: &Target) {
        let Some(package) = target.package.map(|package| &self.layout.packages[package]) else { return };
        let development = || package.dependencies.iter().filter(|own| own.section == Section::Development);
        for library in development().filter_map(|own| own.library) {
            builder.need(harness, Relation::Compiles, self.built[library]);
        }
        let runs_any = package.dependencies.iter().any(|own| lists(BINARY_RUNNERS, &own.origin));
        let has_binary = self.has_binary(package);
        for (position, other) in self.layout.targets.iter().enumerate() {
            let is_own = other.package == target.package;
            let may_run = match other.kind {
                TargetKind::Binary if is_own => target.kind == TargetKind::Test || runs_any,
                TargetKind::Binary => runs_any && !has_binary,
                TargetKind::Example => is_own && runs_any,
                _ => false,
            };
            if may_run {
                builder.need(harness, Relation::MayRun, self.built[position]);
            }
        }
    }

    /// The name that every crate gives the file's module.
    fn module_name(&self, repo: Repo<'_>, file: FileId) -> Option<Name> {
        let placement = self.tree.of(file);
        let mounts = placement.parents.iter().flat_map(|parent| &self.tree.of(parent.file).mounts);
        let mut mounts = mounts.filter(|(.., found)| found.targets().contains(&file)).peekable();
        let is_plain = mounts.peek().is_some() && mounts.all(|(kind, ..)| *kind == MountKind::Named);
        let is_root = placement.crates.iter().any(|&target| self.layout.targets[target].root == file);
        let own = path::without_extension(repo.path(file));
        let name = path::file_name(own.strip_suffix("/mod").unwrap_or(own));
        (is_plain && !is_root && placement.hosts.is_empty()).then(|| name.into())
    }

    /// A program needs its crate, and any test of another language may load a library that is built for that language.
    fn add_bindings(&self, builder: &mut Builder<'_>) {
        for (target, &built) in self.layout.targets.iter().zip(&self.built) {
            let Some(package) = target.package.map(|package| &self.layout.packages[package]) else { continue };
            if target.kind == TargetKind::Binary {
                builder.need(builder.vertex(target.root), Relation::Compiles, built);
            }
            for (family, crates) in BINDINGS.iter().filter(|_| target.kind == TargetKind::Library) {
                if !package.dependencies.iter().any(|own| lists(crates, &own.origin)) {
                    continue;
                }
                let tests =
                    builder.tests_below("").filter(|(file, _)| file.language.map(Language::family) == Some(*family));
                let tests: Vec<Vertex> = tests.map(|(_, test)| test.vertex).collect();
                tests.into_iter().for_each(|test| builder.need(test, Relation::MayLoad, built));
            }
        }
    }
}
