//! `pyproject.toml`, with the tables of the common build backends, and the other manifests in TOML.

use codeatlas_model::path;
use toml::Value;

use super::{Fault, Manifest, requirements};
use crate::python::layout::Need;
use crate::shared::toml_fault;

/// In these paths, `*` stands for every key of a table or item of an array, and `/` separates keys.
#[rustfmt::skip]
const SOURCE_FOLDERS: &[&str] = &[
    "tool/setuptools/packages/find/where", "tool/pdm/build/package-dir", "tool/uv/build-backend/module-root",
    "tool/maturin/python-source", "tool/hatch/build/sources", "tool/hatch/build/targets/wheel/sources",
];
#[rustfmt::skip]
const PACKAGE_NAMES: &[&str] = &[
    "tool/setuptools/packages", "tool/setuptools/py-modules", "tool/setuptools/packages/find/include",
    "tool/flit/module/name", "tool/flit/metadata/module", "tool/uv/build-backend/module-name",
    "tool/maturin/module-name", "tool/maturin/python-packages", "project/import-names",
];
#[rustfmt::skip]
const PACKAGE_PATHS: &[&str] = &[
    "tool/hatch/build/packages", "tool/hatch/build/targets/wheel/packages", "tool/pdm/build/includes",
    "tool/scikit-build/wheel/packages",
];
/// Patterns for files of any kind.
#[rustfmt::skip]
const INCLUDED_FILES: &[&str] = &[
    "tool/hatch/build/include", "tool/hatch/build/only-include", "tool/hatch/build/targets/wheel/include",
    "tool/hatch/build/targets/wheel/only-include",
];
#[rustfmt::skip]
const SEARCH_FOLDERS: &[&str] = &[
    "build-system/backend-path", "tool/mypy/mypy_path", "tool/pyright/extraPaths",
];
#[rustfmt::skip]
const ENTRY_POINTS: &[&str] = &[
    "project/scripts/*", "project/gui-scripts/*", "project/entry-points/*/*", "tool/poetry/scripts/*",
    "tool/poetry/scripts/*/reference", "tool/poetry/scripts/*/callable", "tool/poetry/plugins/*/*",
    "tool/poetry/build", "tool/poetry/build/script", "tool/flit/scripts/*", "tool/pdm/scripts/*/call",
    "tool/setuptools/script-files", "tool/setuptools/cmdclass/*", "tool/setuptools/dynamic/*/attr",
    "tool/hatch/build/hooks/custom/path", "tool/hatch/build/targets/*/hooks/custom/path", "tool/hatch/version/path",
    "build-system/build-backend", "tool/fastapi/entrypoint", "tool/mypy/plugins",
    "tool/django-stubs/django_settings_module",
];
#[rustfmt::skip]
const BUILT_MODULES: &[&str] = &[
    "tool/maturin/module-name", "tool/setuptools/ext-modules/*/name", "tool/setuptools-rust/ext-modules/*/target",
    "tool/setuptools_scm/write_to", "tool/setuptools_scm/version_file", "tool/hatch/build/hooks/vcs/version-file",
    "tool/pdm/version/write_to",
];
#[rustfmt::skip]
const OTHER_REQUIREMENTS: &[&str] = &[
    "build-system/requires", "dependency-groups/*", "tool/uv/dev-dependencies", "tool/pdm/dev-dependencies/*",
    "tool/hatch/envs/*/dependencies", "tool/hatch/envs/*/extra-dependencies", "tool/rye/dev-dependencies",
    "tool/tox/env_run_base/deps", "tool/tox/env/*/deps",
];
const COMPILING_BACKENDS: &[&str] = &["maturin", "mesonpy", "scikit_build_core.build"];

pub(super) fn read(manifest: &mut Manifest<'_>) -> Result<(), Fault> {
    let root = parse(manifest.text)?;
    let strings = |places: &[&str]| -> Vec<&str> { places.iter().flat_map(|place| strings(&root, place)).collect() };
    let is_set = |place: &str| !select(&root, place).is_empty();
    if let Some(name) = strings(&["project/name", "tool/poetry/name"]).first() {
        manifest.project.name = Some((*name).into());
    }
    let switches = ["tool/uv/package", "tool/poetry/package-mode", "tool/pdm/distribution"];
    manifest.packaging.disabled = switches.iter().any(|place| select(&root, place) == [&Value::Boolean(false)]);
    manifest.packaging.built |= is_set("build-system") || is_set("tool/setuptools");
    manifest.packaging.discovers |=
        is_set("tool/setuptools/packages/find") && !is_set("tool/setuptools/packages/find/include");
    let backend = strings(&["build-system/build-backend"]).pop().unwrap_or("");
    manifest.packaging.takes_source_folder |= backend.starts_with("setuptools.");
    manifest.project.compiles |= COMPILING_BACKENDS.contains(&backend);
    for pattern in strings(INCLUDED_FILES) {
        let top = pattern.split('/').find(|segment| !matches!(*segment, "" | "." | "src"));
        manifest.packaging.names.extend(top.filter(|top| !top.contains('*')).map(Into::into));
    }
    manifest.packaging.names.extend(strings(PACKAGE_NAMES).into_iter().map(Into::into));
    manifest.project.built_modules.extend(strings(BUILT_MODULES).iter().map(|x| x.trim_end_matches(".py").into()));
    strings(SOURCE_FOLDERS).into_iter().for_each(|folder| manifest.package_folder("", folder));
    strings(PACKAGE_PATHS).into_iter().for_each(|package| manifest.package_path(package));
    strings(SEARCH_FOLDERS).into_iter().for_each(|folder| manifest.root(folder));
    strings(ENTRY_POINTS).into_iter().for_each(|entry| manifest.entry(entry));
    for (package, folder) in pairs(&root, "tool/setuptools/package-dir") {
        manifest.package_folder(package, folder.as_str().unwrap_or(""));
    }
    for package in select(&root, "tool/poetry/packages/*") {
        let field = |key| package.get(key).and_then(Value::as_str).unwrap_or("");
        manifest.package_path(&path::child(field("from"), field("include")));
    }
    for place in ["tool/pytest/ini_options", "tool/pytest"] {
        pytest_options(manifest, &root, place);
    }

    manifest.project.lists_dependencies |= is_set("project/dependencies") || is_set("tool/poetry/dependencies");
    strings(&["project/dependencies"]).into_iter().for_each(|wanted| manifest.require(wanted, Need::Runtime, None));
    for (extra, list) in pairs(&root, "project/optional-dependencies") {
        let need = requirements::need_of_extra(extra);
        self::strings(list, "*").into_iter().for_each(|wanted| manifest.require(wanted, need, None));
    }
    strings(OTHER_REQUIREMENTS).into_iter().for_each(|wanted| manifest.require(wanted, Need::Other, None));
    require_keys(manifest, &root, "tool/poetry/dependencies", Need::Runtime);
    require_keys(manifest, &root, "tool/poetry/dev-dependencies", Need::Other);
    require_keys(manifest, &root, "tool/poetry/group/*/dependencies", Need::Other);
    Ok(())
}

pub(super) fn read_pipfile(manifest: &mut Manifest<'_>) -> Result<(), Fault> {
    let root = parse(manifest.text)?;
    manifest.project.lists_dependencies = true;
    require_keys(manifest, &root, "packages", Need::Runtime);
    require_keys(manifest, &root, "dev-packages", Need::Other);
    Ok(())
}

pub(super) fn read_pytest(manifest: &mut Manifest<'_>) -> Result<(), Fault> {
    pytest_options(manifest, &parse(manifest.text)?, "pytest");
    Ok(())
}

impl Manifest<'_> {
    /// Applies an item of setuptools' `package_dir`. The empty package stands for all.
    pub(super) fn package_folder(&mut self, package: &str, folder: &str) {
        let Some(folder) = self.path(folder) else { return };
        if package.is_empty() {
            self.packaging.sources.push(folder);
        } else {
            self.packaging.mounts.push((package.into(), folder));
        }
    }

    /// Adds a package by its path, which may end in a glob.
    fn package_path(&mut self, package: &str) {
        let fixed = package.split_once('*').map_or(package, |(start, _)| path::parent(start));
        self.packaging.paths.extend(self.path(fixed).filter(|top| top != self.folder));
    }
}

fn parse(text: &str) -> Result<Value, Fault> {
    text.parse().map(Value::Table).map_err(|error| toml_fault(text, &error))
}

fn pytest_options(manifest: &mut Manifest<'_>, root: &Value, place: &str) {
    for (key, value) in pairs(root, place) {
        manifest.pytest_option(key, strings(value, "").into_iter());
    }
}

fn require_keys(manifest: &mut Manifest<'_>, root: &Value, place: &str, need: Need) {
    for (name, _) in pairs(root, place).filter(|(name, _)| *name != "python") {
        manifest.require(name, need, None);
    }
}

fn select<'v>(root: &'v Value, place: &str) -> Vec<&'v Value> {
    place.split('/').filter(|key| !key.is_empty()).fold(vec![root], |values, key| {
        let children = values.into_iter().flat_map(|value| match (key, value) {
            ("*", Value::Table(table)) => table.values().collect(),
            ("*", Value::Array(items)) => items.iter().collect(),
            _ => Vec::from_iter(value.get(key)),
        });
        children.collect()
    })
}

/// The strings at a place, alone or in arrays.
fn strings<'v>(root: &'v Value, place: &str) -> Vec<&'v str> {
    let items = |value: &'v Value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    select(root, place).into_iter().flat_map(items).filter_map(Value::as_str).collect()
}

fn pairs<'v>(root: &'v Value, place: &str) -> impl Iterator<Item = (&'v str, &'v Value)> + use<'v> {
    let tables = select(root, place).into_iter().filter_map(Value::as_table);
    tables.flatten().map(|(key, value)| (key.as_str(), value))
}
