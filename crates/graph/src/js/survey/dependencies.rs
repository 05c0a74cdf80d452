//! Which declared dependencies need an import to count as used.

use std::collections::BTreeSet;

use codeatlas_db::{Db, Packed, Repo, Workspace, persisted};
use codeatlas_model::{Confidence, Language, Name, path};
use rustc_hash::FxHashSet;

use crate::commands;
use crate::js::data::Data;
use crate::js::documents::{Document, Kind, command_words, kind_of, tool_name};
use crate::js::layout::Layout;
use crate::js::layout::subpaths::capture;
use crate::js::locate::Locator;
use crate::js::resolve::specifier::{package_name, types_package};
use crate::shared::is_copied;
use crate::survey::Dependency;

/// What compilers use on their own: JSX runtimes, helpers and the compilers of components.
#[rustfmt::skip]
const IMPLICIT: &[&str] = &[
    "typescript", "tslib", "react", "react-dom", "vue-template-compiler", "preact", "solid-js", "svelte", "vue",
    "@babel/runtime", "@swc/helpers", "@swc/core",
];

/// Packages whose program is not named by a part of their name.
#[rustfmt::skip]
const PROGRAMS: &[(&str, &str)] = &[
    ("@angular/cli", "ng"), ("@nestjs/cli", "nest"), ("@changesets/cli", "changeset"), ("@arethetypeswrong/cli", "attw"),
    ("npm-run-all", "run-p"), ("npm-run-all", "run-s"), ("npm-run-all2", "run-p"), ("npm-run-all2", "run-s"),
    ("npm-run-all2", "npm-run-all"), ("npm-check-updates", "ncu"), ("firebase-tools", "firebase"), ("aws-cdk", "cdk"),
    ("@typescript/native-preview", "tsgo"), ("@vue/cli-service", "vue-cli-service"), ("@sveltejs/kit", "svelte-kit"),
    ("@sveltejs/package", "svelte-package"), ("@graphql-codegen/cli", "graphql-codegen"), ("commitizen", "cz"),
    ("@tauri-apps/cli", "tauri"), ("@capacitor/cli", "cap"), ("serverless", "sls"), ("typeorm", "typeorm-ts-node-commonjs"),
    ("react-email", "email"), ("pm2", "pm2-runtime"),
    ("lint-staged", "lintstaged"), ("ts-node-dev", "tsnd"), ("netlify-cli", "ntl"), ("start-server-and-test", "start-test"),
];

/// What tools let configuration leave out of a plugin's name.
#[rustfmt::skip]
const AFFIXES: &[&str] = &[
    "eslint-plugin-*", "eslint-config-*", "eslint-import-resolver-*", "babel-plugin-*", "babel-preset-*", "plugin-*",
    "preset-*", "jest-environment-*", "karma-*", "*-cli", "*-loader", "remark-*", "conventional-changelog-*",
];

/// For each package of the layout, the dependencies that no script, configuration or other dependency accounts for.
pub(super) fn checked(locator: Locator<'_>, documents: &[&Document]) -> Vec<Vec<Dependency>> {
    let layout = locator.layout;
    let mut words: Vec<FxHashSet<&str>> = vec![FxHashSet::default(); layout.packages.len()];
    let mut manifests: Vec<Option<&Document>> = vec![None; layout.packages.len()];
    for &document in documents {
        let owner = layout.owner(&document.path);
        add_words(layout, document, &mut words[owner]);
        if layout.packages[owner].manifest == Some(document.file) {
            manifests[owner] = Some(document);
        }
    }
    for (host, own) in locator.repo.unpack(script_words(locator.repo.db, locator.repo.workspace)) {
        words[layout.owner(host)].extend(own.iter().map(Name::as_str));
    }
    // A data file beside the manifest may be named after the tool that reads it.
    for (package, words) in layout.packages.iter().zip(&mut words) {
        let beside = locator.listing.inside(&package.folder).filter(|file| file.language.is_none());
        words.extend(beside.map(|file| tool_name(path::file_name(&file.path))));
    }
    let mut implied: Vec<FxHashSet<&str>> = vec![FxHashSet::default(); layout.packages.len()];
    for framework in &layout.frameworks {
        let convention = framework.convention();
        let own = convention.dependencies.split_whitespace().filter(|_| !convention.markers.is_empty());
        implied[layout.owner(&path::child(&framework.folder, "*"))]
            .extend(own.chain(convention.implies.split_whitespace()));
    }
    // What a package runs may be installed by one around it. Children come after their parents.
    let root_words = words[0].clone();
    for position in (1..layout.packages.len()).rev() {
        let parent = layout.packages[position].parent.unwrap_or(0);
        let (inner_words, inner_implied) = (words[position].clone(), implied[position].clone());
        words[parent].extend(inner_words);
        implied[parent].extend(inner_implied);
    }
    let check = |(position, manifest): (usize, &Option<&Document>)| {
        let Some(manifest) = manifest else { return Vec::new() };
        if is_copied(&manifest.path) || layout.is_template(&manifest.path) {
            return Vec::new();
        }
        // CI files and shared configuration at the root may run a member's tools.
        let is_named = |word: &str| words[position].contains(word);
        let is_tool = |name: &str| {
            let shared =
                |word: &str| root_words.contains(word) && !manifest.data.get("devDependencies").get(name).is_null();
            IMPLICIT.contains(&name)
                || spellings(name).any(|word| is_named(word) || shared(word))
                || implied[position].iter().any(|key| capture(key, name).is_some())
        };
        unaccounted(layout, position, manifest, &manifests, &is_tool)
    };
    manifests.iter().enumerate().map(check).collect()
}

fn unaccounted(
    layout: &Layout,
    position: usize,
    manifest: &Document,
    manifests: &[Option<&Document>],
    is_tool: &dyn Fn(&str) -> bool,
) -> Vec<Dependency> {
    let declared = &layout.packages[position].dependencies;
    let locals = declared.iter().filter_map(|dependency| manifests[dependency.local?]);
    let peers = locals.chain([manifest]).flat_map(|own| own.data.get("peerDependencies").fields());
    let peers: FxHashSet<&str> = peers.map(|(name, _)| name.as_str()).collect();
    let others = || declared.iter().map(|other| other.name.as_str()).filter(|other| !other.starts_with("@types/"));
    let is_peer = |name: &str| {
        let develops = manifest.data.get("dependencies").get(name).is_null();
        peers.contains(name) || others().any(|other| other != name && probably_needs(other, name, develops))
    };
    let local_program = |name: &str| {
        let local = layout.packages[position].dependency(name).and_then(|dependency| manifests[dependency.local?]);
        local.is_some_and(|local| !local.data.get("bin").is_null())
    };
    let needs_import = |name: &str| !is_tool(name) && !is_peer(name) && !local_program(name);
    let reported = |name: &str| match name.starts_with("@types/") {
        // Types with no package of their own declare globals.
        true => {
            declared.iter().any(|typed| types_package(&typed.name) == name && needs_import(&typed.name))
                && !is_tool(name)
        }
        false => needs_import(name),
    };
    let dependency = |(name, line): &(Name, u32)| {
        let develops = manifest.data.get("dependencies").get(name).is_null();
        let confidence = if develops { Confidence::Medium } else { Confidence::High };
        Dependency { manifest: manifest.file, name: name.clone(), line: *line, confidence }
    };
    manifest.lines.iter().filter(|(name, _)| reported(name)).map(dependency).collect()
}

/// Whether one package probably loads another. Peers cannot be read without installing, but names tell much:
/// `graphql-yoga` needs `graphql`, and `size-limit` finds `@size-limit/file`.
fn probably_needs(user: &str, name: &str, develops: bool) -> bool {
    let scope_of = |package| path::parent(package).trim_start_matches('@');
    let (scope, shared) = (scope_of(name), matches!(path::file_name(name), "core" | "common" | "dom"));
    user.split(['@', '/', '-']).any(|part| part == name)
        || user.strip_prefix(name).is_some_and(|rest| rest.starts_with('-'))
        || (!scope.is_empty() && scope == scope_of(user) && (shared || develops && user.ends_with("/core")))
        || (develops && scope == user)
        || (name.contains("eslint-plugin") && user.contains("eslint-config") && user != "eslint-config-prettier")
}

/// The words by which a script or configuration may mean a package.
fn spellings(name: &str) -> impl Iterator<Item = &str> {
    let (scope, last) = name.split_once('/').unwrap_or(("", name));
    let generic = matches!(last, "cli" | "core" | "test" | "dev" | "eslint-plugin" | "eslint-config" | "parser");
    let by_scope = [scope, scope.trim_start_matches('@')].into_iter().filter(move |_| generic);
    let shortened = AFFIXES.iter().filter_map(move |affix| capture(affix, last));
    let programs = PROGRAMS.iter().filter(move |(package, _)| *package == name).map(|(_, program)| *program);
    [name].into_iter().chain((!generic).then_some(last)).chain(by_scope).chain(shortened).chain(programs)
}

fn add_words<'a>(layout: &Layout, document: &'a Document, words: &mut FxHashSet<&'a str>) {
    let mut add = |text: &'a str| words.extend(package_words(text));
    let configures = layout.configures(document);
    if configures {
        add(document.tool());
    } else if document.path.contains(".husky/") {
        add("husky");
    } else if matches!(document.kind, Kind::MaybeTool | Kind::Workspaces) {
        return;
    }
    document.words.iter().for_each(|word| add(word));
    let lists_packages =
        |key: &str| key.ends_with("ependencies") || matches!(key, "overrides" | "resolutions" | "pnpm");
    let describes = |key: &str| matches!(key, "name" | "description" | "keywords" | "repository" | "homepage" | "bugs");
    document.data.visit("", &mut |key, value: &'a Data| {
        if document.kind == Kind::Package && (lists_packages(key) || describes(key)) || key == "$call" {
            return false;
        }
        add(key);
        value.text().into_iter().for_each(&mut add);
        true
    });
}

/// The names of packages and programs that the words of a text may mean.
fn package_words(text: &str) -> impl Iterator<Item = &str> {
    command_words(text).filter(|word| !word.is_empty()).flat_map(|word| {
        let word = word.rsplit_once("node_modules/").map_or(word, |(_, inside)| inside).trim_start_matches(".bin/");
        // A version may follow, as in `npx tool@1`.
        let word = word.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(word, |(name, _)| name);
        [package_name(word), word.split('/').next().unwrap_or(word)]
    })
}

persisted!(script_words);

/// Each file of commands that is no [`Document`], such as a compose file, with the [`package_words`] of its scripts.
#[salsa::tracked(returns(ref), persist, lru = 0)]
fn script_words(db: &dyn Db, _workspace: Workspace) -> Packed<Vec<(Name, BTreeSet<Name>)>> {
    let repo = Repo::new(db);
    let texts = commands::texts(repo, |host| kind_of(host, Language::of_path(host)).is_none());
    repo.pack(texts.map(|(host, text)| (host.clone(), package_words(&text).map(Name::from).collect())).collect())
}
