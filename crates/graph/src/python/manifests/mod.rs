//! Reads every manifest into a [`Layout`].

mod ini;
mod packaging;
mod pyproject;
mod requirements;
mod setup_script;

use std::collections::BTreeMap;

use codeatlas_db::{FileId, ListedFile, Repo};
use codeatlas_model::{BoundaryKind, Disposition, Family, Name, path};

use self::packaging::Packaging;
use super::distributions;
use super::layout::{EntryPoint, Layout, Need, Project, Requirement};
use super::modules::Modules;
use crate::shared::is_copied;
use crate::survey::Notice;

/// A project while its manifests are read.
#[derive(Default)]
struct Draft {
    project: Project,
    packaging: Packaging,
}

/// One manifest, and the project that it adds to.
struct Manifest<'a> {
    file: FileId,
    path: &'a str,
    /// The folder from which its paths are meant.
    folder: &'a str,
    text: &'a str,
    project: &'a mut Project,
    packaging: &'a mut Packaging,
}

/// The line and the description of a fault.
type Fault = (u32, String);
type Reader = fn(&mut Manifest<'_>) -> Result<(), Fault>;

pub(super) fn read(repo: Repo<'_>) -> Layout {
    let modules = Modules::of(repo);
    let manifests = repo.listing().files().iter().filter_map(|file| Some((file, classify(file, modules)?)));
    let manifests: Vec<_> = manifests.collect();
    let mut drafts = BTreeMap::from([("", Draft::default())]);
    drafts.extend(manifests.iter().filter_map(|(_, (_, home))| Some(((*home)?, Draft::default()))));
    let mut layout = Layout::default();
    for (file, (reader, home)) in manifests {
        let owner = path::ancestors(&file.path).find(|folder| drafts.contains_key(folder)).unwrap_or("");
        let (Some(text), Some(draft)) = (repo.text(file.id), drafts.get_mut(owner)) else { continue };
        let (folder, Draft { project, packaging }) = (home.unwrap_or(path::parent(&file.path)), draft);
        let (known, listed) = (project.requirements.len(), project.lists_dependencies);
        let mut manifest = Manifest { file: file.id, path: &file.path, folder, text: &text, project, packaging };
        if let Err((line, message)) = reader(&mut manifest) {
            let (family, kind) = (Family::Python, BoundaryKind::InvalidManifest);
            layout.notices.push(Notice { file: file.id, family, line, kind, message });
        }
        if home.is_none() || requirements::is_for_development(path::below(folder, &file.path).unwrap_or("")) {
            project.requirements[known..].iter_mut().for_each(|requirement| requirement.need = Need::Other);
            // What the docs or the tests need says nothing of what the code may import.
            project.lists_dependencies = listed;
        }
    }
    for (folder, Draft { mut project, packaging }) in drafts {
        project.folder = folder.into();
        layout.mounts.extend(packaging.mounts.iter().cloned());
        packaging.settle(&mut project, modules);
        let tops = project.published.iter().map(|top| (path::file_name(top).into(), path::parent(top).into()));
        layout.installed.extend(tops);
        layout.projects.push(project);
    }
    layout.installed.sort_unstable();
    layout
}

/// The reader for a file, and the folder that it makes a project, if it does.
fn classify<'a>(file: &'a ListedFile, modules: &Modules) -> Option<(Reader, Option<&'a str>)> {
    let (folder, name) = (path::parent(&file.path), path::file_name(&file.path));
    let is_listed_in = |extension| matches!(extension, Some("txt" | "in"));
    let (reader, home): (Reader, _) = match name {
        "pyproject.toml" => (pyproject::read, Some(folder)),
        "Pipfile" => (pyproject::read_pipfile, Some(folder)),
        "setup.py" if !modules.is_package(folder) || folder.is_empty() => (setup_script::read, Some(folder)),
        "setup.cfg" => (ini::read, Some(folder)),
        "pytest.ini" | ".pytest.ini" | "tox.ini" => (ini::read, None),
        "pytest.toml" | ".pytest.toml" => (pyproject::read_pytest, None),
        "manage.py" => (read_manage_script, None),
        ".flaskenv" => (ini::read_environment, None),
        "METADATA" if folder.ends_with(".dist-info") => (ini::read_metadata, Some(path::parent(folder))),
        "entry_points.txt" if folder.ends_with(".dist-info") => (ini::read_entry_points, Some(path::parent(folder))),
        "RECORD" if folder.ends_with(".dist-info") => (ini::read_record, Some(path::parent(folder))),
        _ if !is_listed_in(path::extension(name)) => return None,
        _ if path::file_name(folder) == "requirements" => (requirements::read, Some(path::parent(folder))),
        _ if name.contains("requirements") => {
            let is_main = Disposition::of_path(&file.path) == Disposition::Maintained && !modules.is_package(folder);
            let has_code = modules.get(folder).is_some();
            (requirements::read, ((is_main && has_code) || folder.is_empty()).then_some(folder))
        }
        _ => return None,
    };
    (!is_copied(&file.path)).then_some((reader, home))
}

/// Django's `manage.py` puts its own folder on `sys.path`.
fn read_manage_script(manifest: &mut Manifest<'_>) -> Result<(), Fault> {
    if manifest.text.to_ascii_lowercase().contains("django") {
        manifest.project.frameworks.push("django".into());
        manifest.root(".");
    }
    Ok(())
}

impl Manifest<'_> {
    /// Adds a requirement such as `name[extra] >= 1`, found at a line or else wherever the text first has it.
    fn require(&mut self, specification: &str, need: Need, line: Option<u32>) {
        let specification = specification.trim();
        let end = specification.find(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')));
        let (written, rest) = specification.split_at(end.unwrap_or(specification.len()));
        if !written.starts_with(char::is_alphanumeric) || rest.starts_with([':', '+', '/']) {
            return;
        }
        let name = distributions::normalised(written);
        let (modules, line) = (distributions::modules_of(&name), line.unwrap_or_else(|| self.line_of(specification)));
        let requirement = Requirement { name, written: written.into(), modules, manifest: self.file, line, need };
        self.project.requirements.push(requirement);
    }

    /// Adds an entry point such as `name = module:function [extra]`, or only its right side.
    fn entry(&mut self, entry: &str) {
        let target = entry.rsplit('=').next().and_then(|target| target.split(['[', '(']).next()).unwrap_or("");
        let target: Name = target.split_whitespace().collect();
        if !target.is_empty() {
            self.project.entries.push(EntryPoint { manifest: self.file, target });
        }
    }

    fn root(&mut self, relative: &str) {
        self.project.roots.extend(self.path(relative));
    }

    fn path(&self, relative: &str) -> Option<Name> {
        path::join(self.folder, relative.trim()).map(Name::from)
    }

    /// Applies one of pytest's options.
    fn pytest_option<'v>(&mut self, key: &str, values: impl Iterator<Item = &'v str>) {
        let mut words = values.flat_map(str::split_whitespace);
        while let Some(word) = words.next() {
            match key {
                "pythonpath" | "python_paths" => self.root(word),
                "python_files" => self.project.test_files.push(word.into()),
                "python_classes" | "python_functions" => self.project.test_names.push(word.into()),
                "testpaths" => self.project.test_folders.extend(path::join(self.folder, word).map(Name::from)),
                "norecursedirs" => self.project.skipped_folders.push(word.into()),
                "addopts" if word == "--doctest-modules" => self.project.runs_doctests = true,
                "DJANGO_SETTINGS_MODULE" => self.entry(word),
                "addopts" if word == "-p" => words.next().into_iter().for_each(|plugin| self.entry(plugin)),
                "addopts" if let Some(plugin) = word.strip_prefix("-p") => self.entry(plugin),
                "addopts" if word.starts_with("--ds=") => self.entry(word),
                _ => {}
            }
        }
    }

    /// The first line that has a requirement in quotes or at its start.
    fn line_of(&self, specification: &str) -> u32 {
        let is_whole = |line: &str| {
            let is_key = line.trim_start().strip_prefix(specification).is_some_and(|rest| !rest.starts_with('-'));
            is_key || line.split(['"', '\'']).any(|part| part == specification)
        };
        let index = self.text.lines().position(is_whole);
        index.or_else(|| self.text.lines().position(|line| line.contains(specification))).unwrap_or(0) as u32 + 1
    }
}
