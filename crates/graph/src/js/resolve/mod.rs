//! The files that each import names.

mod absent;
mod bare;
mod loose;
pub(super) mod packages;
pub(super) mod specifier;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::facts::{Import, ImportId, ImportKind, Site};
use codeatlas_model::{BoundaryKind, Confidence, Disposition, FindingKind, Language, Name, path};
use rustc_hash::FxHashMap;

use self::specifier::{bare_path, is_relative};
use super::layout::Scope;
use super::locate::{self, Hits, Locator};
use super::neighbours;
use crate::resolution::{Problem, Resolution, Resolved};

pub(super) struct Resolver<'a> {
    locator: Locator<'a>,
    /// What each subpath of a package of this repository leads to.
    subpaths: FxHashMap<(usize, String), Hits<'a>>,
    /// The source files of a package by the last segment of their specifier. Built when an alias must be guessed.
    by_last_segment: FxHashMap<usize, FxHashMap<&'a str, Hits<'a>>>,
}

/// The file that imports.
struct Importer<'a> {
    path: &'a str,
    typed: bool,
    package: usize,
    disposition: Disposition,
    template: bool,
    /// Nearest first, each with its folder.
    scopes: Vec<(&'a str, &'a Scope)>,
}

/// What one specifier comes to.
#[derive(Default)]
struct Outcome<'a> {
    hits: Hits<'a>,
    /// What it is if there are no hits. `None` is outside the repository.
    failure: Option<Resolution>,
    problem: Option<(FindingKind, Confidence, String)>,
    /// The hits are where an alias that could not be read probably leads.
    guessed: bool,
    /// The files in the folder that a path names.
    in_folder: Hits<'a>,
}

pub(super) fn files(repo: Repo<'_>, files: &[FileId]) -> Vec<Resolved> {
    let mut resolver = Resolver::new(Locator::new(repo));
    files.iter().map(|&file| resolver.file(file)).collect()
}

impl<'a> Resolver<'a> {
    pub fn new(locator: Locator<'a>) -> Resolver<'a> {
        Resolver { locator, subpaths: FxHashMap::default(), by_last_segment: FxHashMap::default() }
    }

    /// The source files that a specifier names for a file at `from`, which need not exist.
    pub fn lookup(&mut self, from: &str, specifier: &str) -> Vec<FileId> {
        let outcome = self.module(&self.importer(from), bare_path(specifier));
        if outcome.guessed { Vec::new() } else { locate::sources(outcome.hits) }
    }

    fn file(&mut self, file: FileId) -> Resolved {
        let repo = self.locator.repo;
        let importer = self.importer(repo.path(file));
        let mut resolved =
            Resolved { neighbours: neighbours::twins(self.locator, importer.path), ..Resolved::default() };
        for (index, import) in repo.imports(file).iter().enumerate() {
            let request = self.request(&importer, &import.specifier);
            let outcome = match import.kind {
                ImportKind::Pattern => self.pattern(&importer, &import.specifier),
                ImportKind::Path | ImportKind::Probe => self.path(&importer, request),
                _ => self.module(&importer, request),
            };
            self.add_dependencies(&importer, request, &mut resolved.dependencies);
            add(&mut resolved, &importer, ImportId(index as u32), import, outcome);
        }
        resolved
    }

    /// A specifier without a bundler's additions, unless they are part of a file's name.
    fn request<'s>(&self, importer: &Importer<'_>, specifier: &'s str) -> &'s str {
        let request = bare_path(specifier);
        let is_file = || {
            let target = path::join(path::parent(importer.path), specifier);
            target.is_some_and(|target| !self.locator.find(&target, importer.typed).is_empty())
        };
        if request.len() < specifier.len() && is_relative(specifier) && is_file() { specifier } else { request }
    }

    fn importer<'b>(&self, file: &'b str) -> Importer<'b>
    where
        'a: 'b,
    {
        let layout = self.locator.layout;
        Importer {
            path: file,
            typed: Language::of_path(file) != Some(Language::JavaScript),
            package: layout.owner(file),
            disposition: Disposition::of_path(file),
            template: layout.is_template(file),
            scopes: path::ancestors(file).filter_map(|folder| Some((folder, layout.scopes.get(folder)?))).collect(),
        }
    }

    fn module(&mut self, importer: &Importer<'_>, specifier: &str) -> Outcome<'a> {
        if is_relative(specifier) { self.relative(importer, specifier) } else { self.bare(importer, specifier) }
    }

    fn relative(&mut self, importer: &Importer<'_>, specifier: &str) -> Outcome<'a> {
        let Some(target) = path::join(path::parent(importer.path), specifier) else { return Outcome::default() };
        let names_folder = specifier.ends_with('/') || matches!(path::file_name(specifier), "." | "..");
        let mut hits = if names_folder { self.locator.folder(&target, importer.typed) } else { Vec::new() };
        if hits.is_empty() {
            hits = self.locator.find(&target, importer.typed);
        }
        if hits.is_empty() {
            hits = self.through_root_dirs(importer, &target);
        }
        if hits.is_empty() {
            return if importer.provides(specifier) { Outcome::default() } else { self.absent(importer, &target) };
        }
        Outcome { problem: self.bypass(importer, &hits), ..Outcome::of(hits) }
    }

    fn through_root_dirs(&self, importer: &Importer<'_>, target: &str) -> Hits<'a> {
        let roots = || importer.scopes.iter().flat_map(|(_, scope)| &scope.root_dirs);
        let inside = roots().filter_map(|root| path::below(root, target));
        let candidates = inside.flat_map(|rest| roots().map(move |root| path::child(root, rest)));
        first_hits(candidates.map(|candidate| self.locator.module(&candidate, importer.typed)))
    }
}

impl Importer<'_> {
    /// Whether a framework makes up a module of this name.
    fn provides(&self, specifier: &str) -> bool {
        let mut virtuals = self.scopes.iter().flat_map(|(_, scope)| &scope.virtuals);
        virtuals.any(|key| super::layout::subpaths::capture(key, specifier).is_some())
    }

    /// Whether some of the aliases that apply here are not known.
    fn has_unread_aliases(&self) -> bool {
        self.scopes.iter().any(|(_, scope)| scope.opaque)
    }
}

impl<'a> Outcome<'a> {
    fn of(hits: Hits<'a>) -> Outcome<'a> {
        Outcome { hits, ..Outcome::default() }
    }

    fn unknown(kind: BoundaryKind, message: impl Into<String>) -> Outcome<'a> {
        Outcome { failure: Some(Resolution::Unknown { kind, message: message.into() }), ..Outcome::default() }
    }
}

fn first_hits<'a>(mut candidates: impl Iterator<Item = Hits<'a>>) -> Hits<'a> {
    candidates.find(|hits| !hits.is_empty()).unwrap_or_default()
}

fn add(resolved: &mut Resolved, importer: &Importer<'_>, id: ImportId, import: &Import, outcome: Outcome<'_>) {
    // The imports of a template or fixture are meant for the project that is made from it.
    let foreign = importer.template || matches!(importer.disposition, Disposition::Fixture | Disposition::Generated);
    if let Some((kind, confidence, message)) = outcome.problem.filter(|_| !foreign && !import.optional) {
        let specifier = match kind {
            FindingKind::UnlistedDependency => specifier::package_name(bare_path(&import.specifier)).into(),
            _ => import.specifier.clone(),
        };
        // A type leaves no trace in what is shipped, so going around the exports for one breaks nothing.
        let erased = kind == FindingKind::SourceBypass && import.kind == ImportKind::Type;
        let confidence = if erased { confidence.min(Confidence::Medium) } else { confidence };
        let specifier: Option<Name> = Some(specifier);
        if !resolved.problems.iter().any(|problem| problem.kind == kind && problem.specifier == specifier) {
            resolved.problems.push(Problem { kind, site: Site::Import(id), specifier, message, confidence });
        }
    }
    let resolution = match outcome.failure {
        Some(failure) if outcome.hits.is_empty() && !foreign => failure,
        _ => Resolution::of(locate::sources(outcome.hits)),
    };
    let guesses = resolution.targets().iter().filter(|_| outcome.guessed);
    resolved.neighbours.extend(guesses.map(|&file| (neighbours::of_import(neighbours::GUESS, id), file)));
    let in_folder = locate::sources(outcome.in_folder).into_iter();
    resolved.neighbours.extend(in_folder.map(|file| (neighbours::of_import(neighbours::IN_FOLDER, id), file)));
    resolved.imports.push(resolution);
}
