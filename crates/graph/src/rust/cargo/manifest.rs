//! `Cargo.toml`, and what a package inherits from its workspace.

use codeatlas_db::FileId;
use codeatlas_model::path;
use toml::de::{DeTable, DeValue};

use crate::shared::{line_at, toml_fault};

pub(super) type Value<'t> = DeValue<'t>;

pub(super) struct Manifest<'t> {
    pub file: FileId,
    pub folder: &'t str,
    /// What could be read of it.
    pub root: Value<'t>,
    /// The line and the message of its first mistake.
    pub error: Option<(u32, String)>,
    text: &'t str,
}

/// Sorted by folder.
pub(super) struct Manifests<'t>(pub Vec<Manifest<'t>>);

impl<'t> Manifest<'t> {
    pub fn parse(file: FileId, folder: &'t str, text: &'t str) -> Manifest<'t> {
        let (table, errors) = DeTable::parse_recoverable(text);
        let error = errors.first().map(|error| toml_fault(text, error));
        let mut manifest = Manifest { file, folder, root: Value::Table(table.into_inner()), error, text };
        if manifest.error.is_none() && manifest.package().is_none() && !manifest.is_workspace() {
            manifest.error = Some((1, "has neither `[package]` nor `[workspace]`".to_owned()));
        }
        manifest
    }

    pub fn package(&self) -> Option<&Value<'t>> {
        get(&self.root, &["package"]).or(get(&self.root, &["project"]))
    }

    /// A manifest that cannot be read is taken for a package, so that its targets are still roots.
    pub fn package_name(&self) -> Option<&str> {
        let written = self.package().and_then(|package| text(package, &["name"]));
        written.or((self.package().is_some() || !self.is_workspace()).then(|| path::file_name(self.folder)))
    }

    pub fn is_workspace(&self) -> bool {
        get(&self.root, &["workspace"]).is_some()
    }

    pub fn line(&self, offset: usize) -> u32 {
        line_at(self.text, offset)
    }
}

impl<'t> Manifests<'t> {
    /// The position of the workspace root of a package.
    pub fn workspace_of(&self, manifest: &Manifest<'t>) -> Option<usize> {
        let named = manifest.package().and_then(|package| text(package, &["workspace"]));
        if let Some(folder) = named {
            return self.position(&path::join(manifest.folder, folder)?);
        }
        let holds = |workspace: &Manifest<'_>, key| {
            let mut folders =
                strings(&workspace.root, &["workspace", key]).filter_map(|folder| path::join(workspace.folder, folder));
            folders.any(|folder| folder == manifest.folder || path::below(&folder, manifest.folder).is_some())
        };
        let around = std::iter::once(manifest.folder).chain(path::ancestors(manifest.folder));
        around.filter_map(|folder| self.position(folder)).find(|&position| {
            let workspace = &self.0[position];
            workspace.is_workspace() && (!holds(workspace, "exclude") || holds(workspace, "members"))
        })
    }

    /// A string of `[package]`, which `key.workspace = true` takes from the workspace.
    pub fn inherited<'a>(&'a self, manifest: &'a Manifest<'t>, key: &str) -> Option<&'a str> {
        let own = get(manifest.package()?, &[key])?;
        let shared = || text(&self.0[self.workspace_of(manifest)?].root, &["workspace", "package", key]);
        // The workspace may lie outside the repository.
        Some(own.as_str().or_else(shared).unwrap_or(""))
    }

    pub fn allows_dead_code(&self, manifest: &Manifest<'t>) -> bool {
        let lints = match self.workspace_of(manifest) {
            Some(workspace) if flag(&manifest.root, &["lints", "workspace"]) == Some(true) => {
                get(&self.0[workspace].root, &["workspace", "lints", "rust"])
            }
            _ => get(&manifest.root, &["lints", "rust"]),
        };
        let lint = ["dead_code", "dead-code", "unused"].iter().find_map(|lint| get(lints?, &[lint]));
        lint.and_then(|lint| lint.as_str().or(text(lint, &["level"]))) == Some("allow")
    }

    pub fn position(&self, folder: &str) -> Option<usize> {
        self.0.binary_search_by(|manifest| manifest.folder.cmp(folder)).ok()
    }
}

pub(super) fn get<'a, 't>(value: &'a Value<'t>, keys: &[&str]) -> Option<&'a Value<'t>> {
    keys.iter().try_fold(value, |value, key| Some(value.get(*key)?.get_ref()))
}

pub(super) fn text<'a>(value: &'a Value<'_>, keys: &[&str]) -> Option<&'a str> {
    get(value, keys)?.as_str()
}

pub(super) fn flag(value: &Value<'_>, keys: &[&str]) -> Option<bool> {
    get(value, keys)?.as_bool()
}

pub(super) fn strings<'a>(value: &'a Value<'_>, keys: &[&str]) -> impl Iterator<Item = &'a str> + use<'a> {
    let list = get(value, keys).and_then(Value::as_array).into_iter().flat_map(|list| list.iter());
    list.filter_map(|entry| entry.get_ref().as_str()).collect::<Vec<_>>().into_iter()
}

/// The keys of a table, each with its offset in the file and its value.
pub(super) fn entries<'a, 't>(table: Option<&'a Value<'t>>) -> impl Iterator<Item = (&'a str, usize, &'a Value<'t>)> {
    let table = table.and_then(Value::as_table).into_iter().flatten();
    table.map(|(key, value)| (key.get_ref().as_ref(), key.span().start, value.get_ref()))
}
