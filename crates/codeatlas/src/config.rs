//! Reads `codeatlas.json` strictly, and makes its paths relative to the root.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use codeatlas_graph::globs;
use codeatlas_model::config::{Config, Subject};
use codeatlas_model::finding::Severity;
use codeatlas_report::text::{did_you_mean, likest};
use codeatlas_review::patterns::Patterns;

use crate::error::{Error, ErrorKind};
use crate::repository::Options;

pub(crate) const FILE_NAME: &str = "codeatlas.json";

pub(crate) struct Loaded {
    /// Canonical.
    pub root: PathBuf,
    /// Where the configuration is, or would be.
    pub file: PathBuf,
    pub config: Config,
}

/// Makes a path of the configuration relative to the root.
pub(crate) type Rebase<'a> = &'a dyn Fn(&mut String) -> Result<(), Error>;

/// A JSON file, for errors that point into it.
pub(crate) struct Source<'a> {
    file: &'a Path,
    pub text: String,
    kind: ErrorKind,
}

pub(crate) fn load(root: &Path, named: Option<&Path>) -> Result<Loaded, Error> {
    let file = named.map_or_else(|| root.join(FILE_NAME), Path::to_owned);
    let root = folder(root).map_err(|cause| Error::io("open the root", root, cause))?;
    if named.is_none() && !file.exists() {
        return Ok(Loaded { root, file, config: Config::default() });
    }
    let source = Source::read(&file, ErrorKind::Configuration)?;
    // In `init code > codeatlas.json`, the shell has emptied the file before we start.
    if source.text.is_empty() {
        return Ok(Loaded { root, file, config: Config::default() });
    }
    let (root, config) = interpret(&source, root, true)?;
    Ok(Loaded { root, file, config })
}

/// The configuration that the file gave when it held `bytes`, if that is valid and has the same root.
pub(crate) fn load_earlier(options: &Options, root: &Path, bytes: &[u8]) -> Option<Config> {
    let file = options.config.clone().unwrap_or_else(|| options.root.join(FILE_NAME));
    let source =
        Source { file: &file, text: codeatlas_db::decode(None, bytes).into_owned(), kind: ErrorKind::Configuration };
    let (own_root, config) = interpret(&source, folder(&options.root).ok()?, false).ok()?;
    (own_root == root).then_some(config)
}

/// With no symbolic link in it, even if the file does not exist.
pub(crate) fn real_path(file: &Path) -> PathBuf {
    let beside = || Some(Path::new(".").join(file).parent()?.canonicalize().ok()?.join(file.file_name()?));
    file.canonicalize().ok().or_else(beside).unwrap_or_else(|| file.to_owned())
}

/// The root and the configuration. Only a `current` one must name folders that exist now.
fn interpret(source: &Source<'_>, mut root: PathBuf, current: bool) -> Result<(PathBuf, Config), Error> {
    let (file, mut config): (_, Config) = (source.file, source.parse()?);
    let beside = file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut base = folder(beside).map_err(|cause| Error::io("open", beside, cause))?;
    if let Some(named) = config.root.take() {
        root = folder(&base.join(named.replace('\\', "/")))
            .map_err(|cause| source.at(&named, format!("cannot open this root: {cause}")))?;
        base = root.clone();
    }
    validate(&config, source)?;
    let rebase = |path: &mut String| {
        // A file kept outside the repository describes it from the root.
        let inside = [&base, &root].into_iter().find_map(|from| relative(&root, &from.join(path.replace('\\', "/"))));
        *path = inside.ok_or_else(|| source.at(path, format!("`{path}` lies outside the root {}", root.display())))?;
        Ok::<(), Error>(())
    };
    config.entrypoints.iter_mut().chain(&mut config.ignore).try_for_each(rebase)?;
    crate::architecture::prepare(&mut config.architecture, &rebase)?;
    crate::audit::prepare(&config.audit, source)?;
    crate::models::prepare(&config, source)?;
    crate::docs::prepare(&mut config.docs, source, &rebase)?;
    crate::fuzz::settings::prepare(&mut config, source, &rebase)?;
    crate::http::prepare(&mut config.http, source, &rebase)?;
    crate::lexicon::prepare(&config.lexicon, source)?;
    crate::outline::prepare(&mut config.outline, source, &rebase)?;
    crate::postgres::prepare(&mut config.postgres, source, &rebase)?;
    crate::purpose::prepare(&mut config, source, &rebase)?;
    for project in &mut config.projects {
        let written = project.root.clone();
        rebase(&mut project.root)?;
        if current && !root.join(&project.root).is_dir() {
            return Err(
                source.at(&written, format!("the root `{written}` of the project `{}` is not a folder", project.id))
            );
        }
        let entrypoints = project.contexts.values_mut().flat_map(|context| &mut context.entrypoints);
        entrypoints.chain(&mut project.assume_reachable).for_each(|glob| *glob = glob.replace('\\', "/"));
    }
    Ok((root, config))
}

fn folder(path: &Path) -> std::io::Result<PathBuf> {
    std::fs::read_dir(path)?;
    path.canonicalize()
}

/// Where `path` lies below `root`, going by its text alone.
pub(crate) fn relative(root: &Path, path: &Path) -> Option<String> {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal.strip_prefix(root).ok().map(codeatlas_host::slashed)
}

fn validate(config: &Config, source: &Source<'_>) -> Result<(), Error> {
    let mut ids = BTreeSet::new();
    let mut patterns: Vec<&String> = config.entrypoints.iter().chain(&config.ignore).collect();
    for project in &config.projects {
        if project.id.trim().is_empty() || !ids.insert(&project.id) {
            return Err(source.at(&project.id, format!("the project id `{}` is empty or used twice", project.id)));
        }
        patterns.extend(&project.assume_reachable);
        patterns.extend(project.contexts.values().flat_map(|context| &context.entrypoints));
    }
    let contexts = config.projects.iter().flat_map(|project| project.contexts.values());
    for subject in contexts.flat_map(|context| &context.subjects) {
        match subject {
            Subject::Project(id) if !ids.contains(id) => {
                let hint = nearest(id, ids.iter().map(|id| id.as_str()));
                return Err(source.at(id, format!("no project has the id `{id}`{hint}")));
            }
            Subject::Source(pattern) => patterns.push(pattern),
            _ => {}
        }
    }
    for pattern in patterns {
        if pattern.starts_with('!')
            || pattern.trim().is_empty()
            || globs::matcher(&pattern.replace('\\', "/")).is_none()
        {
            return Err(no_glob(pattern, source));
        }
    }
    match config.severity.iter().find(|(kind, severity)| **severity == Severity::Error && !kind.can_gate()) {
        Some((kind, _)) => Err(source.at(kind.as_str(), format!("`{kind}` never gates; use `warn` or `off`"))),
        None => Ok(()),
    }
}

/// For globs that [`Patterns`] will read.
pub(crate) fn check_patterns<'a>(mut all: impl Iterator<Item = &'a String>, source: &Source<'_>) -> Result<(), Error> {
    all.find(|pattern| Patterns::matcher(pattern).is_none()).map_or(Ok(()), |pattern| Err(no_glob(pattern, source)))
}

fn no_glob(pattern: &str, source: &Source<'_>) -> Error {
    source.at(pattern, format!("`{pattern}` is not a glob; use *, **, ?, [abc] and {{a,b}}, with no leading `!`"))
}

impl<'a> Source<'a> {
    pub fn read(file: &'a Path, kind: ErrorKind) -> Result<Source<'a>, Error> {
        let bytes = std::fs::read(file).map_err(|cause| Error::io("read", file, cause))?;
        Ok(Source { file, text: codeatlas_db::decode(None, &bytes).into_owned(), kind })
    }

    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, Error> {
        // Serde would also read a struct from an array.
        if !self.text.trim_start().starts_with(['{', '/']) {
            return Err(
                self.error(self.text.len() - self.text.trim_start().len(), "expected a JSON object, such as {}")
            );
        }
        serde_json::from_str(&self.text).map_err(|error| {
            let line_start: usize =
                self.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let end = self.text.floor_char_boundary(line_start + error.column());
            let message = error.to_string();
            let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
            let mut names = message.split('`').skip(1).step_by(2);
            let last = self.text.floor_char_boundary(end.saturating_sub(1));
            match (message.split(' ').take(2).collect::<Vec<_>>().as_slice(), names.next()) {
                (["unknown", what], Some(name)) => {
                    let start = self.text[..end].rfind(&format!("\"{name}\"")).unwrap_or(last);
                    let (what, valid) = (if *what == "field" { "key" } else { "value" }, names.collect::<Vec<_>>());
                    let hint = nearest(name, valid.iter().copied());
                    self.error(start, format!("unknown {what} `{name}`{hint} Valid here: {}", valid.join(", ")))
                }
                _ if self.text[last..].starts_with("//") || self.text[last..].starts_with("/*") => {
                    self.error(last, "JSON has no comments; remove this one")
                }
                _ => self.error(last, message.replace("field", "key")),
            }
        })
    }

    /// An error at the last place where a string stands in the file.
    pub fn at(&self, value: &str, message: String) -> Error {
        self.error(self.text.rfind(&serde_json::Value::from(value).to_string()).unwrap_or(0), message)
    }

    fn error(&self, offset: usize, message: impl std::fmt::Display) -> Error {
        let before = &self.text[..offset];
        let (line, column) = (before.split('\n').count(), before.rsplit('\n').next().unwrap_or("").chars().count() + 1);
        Error::new(self.kind, format!("{}:{line}:{column}: {message}", self.file.display()))
    }
}

pub(crate) fn nearest<'a>(wrong: &str, valid: impl Iterator<Item = &'a str>) -> String {
    did_you_mean(likest(wrong, valid, 0.0))
}
