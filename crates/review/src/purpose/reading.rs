//! The contracts of a file, each checked against the code that it stands before, and which files need one.

use codeatlas_db::{FileId, Repo};
use codeatlas_graph::configured::configured;
use codeatlas_model::facts::outline::Outline;
use codeatlas_model::language::LanguageName;
use codeatlas_model::path::is_declaration;
use codeatlas_model::purpose::{Block, Blocks, END, VERSION};
use codeatlas_model::{Disposition, Language};
use rustc_hash::FxHashSet;

use super::contract::{Fault, PurposeContract, named};
use crate::patterns::Patterns;

/// What one file has.
#[derive(Clone, Debug, Default)]
pub struct Contracts {
    pub valid: Vec<PurposeContract>,
    /// For each block that is not: its symbol, and its faults with their lines.
    pub invalid: Vec<(Option<String>, Vec<Fault>)>,
    /// Of each block, valid or not.
    pub texts: Vec<String>,
    pub parses: bool,
}

/// The source files in some languages, by path.
#[derive(Clone)]
pub struct Scope {
    /// The user named one file, and no folder.
    pub is_file: bool,
    pub files: Vec<FileId>,
    /// Those of them that need a contract.
    pub needing: Vec<FileId>,
}

impl Scope {
    /// An empty list of languages means the configured ones, and an empty place the root. Call it outside queries.
    pub fn new(repo: Repo<'_>, languages: &[LanguageName], place: &str) -> Result<Scope, String> {
        let languages = if languages.is_empty() { &repo.config().languages } else { languages };
        let (top, settings) =
            (codeatlas_map::stored_path(repo, place)?, repo.config().purpose.clone().unwrap_or_default());
        let (include, exclude) = (Patterns::new(&settings.include), Patterns::new(&settings.exclude));
        let ignored: FxHashSet<&FileId> = configured(repo).ignored.iter().collect();
        let is_wanted = |file: &&codeatlas_db::ListedFile| {
            (file.path == top || codeatlas_model::path::below(&top, &file.path).is_some())
                && file
                    .language
                    .and_then(Language::name)
                    .is_some_and(|own| languages.is_empty() || languages.contains(&own))
                && (include.matches(&file.path)
                    || !matches!(Disposition::of_path(&file.path), Disposition::Fixture | Disposition::Generated))
                && !exclude.matches(&file.path)
                && !ignored.contains(&file.id)
        };
        let files: Vec<FileId> = repo.listing().files().iter().filter(is_wanted).map(|file| file.id).collect();
        let is_usual = |file: FileId| {
            let path = repo.path(file);
            Disposition::of_path(path) == Disposition::Maintained
                && !repo.interface(file).generated
                && !is_declaration(path)
        };
        let needs = |&file: &FileId| {
            if settings.include.is_empty() { is_usual(file) } else { include.matches(repo.path(file)) }
        };
        let candidates: Vec<FileId> = files.iter().copied().filter(needs).collect();
        let is_written = repo.skim_all(&candidates, |_, text| text.is_some_and(|own| !own.trim().is_empty()));
        let needing = candidates.into_iter().zip(is_written).filter_map(|(file, keep)| keep.then_some(file)).collect();
        Ok(Scope { is_file: repo.listing().get(&top).is_some(), files, needing })
    }

    /// A file that the user names is wanted, whether or not it needs a contract.
    pub fn named(self) -> Scope {
        if self.is_file { Scope { needing: self.files.clone(), ..self } } else { self }
    }

    /// The files that have a block or need one, with what they have. Only those are parsed.
    pub fn contracts(&self, repo: Repo<'_>) -> Vec<(FileId, Contracts)> {
        let mentions = |_: &str, text: Option<&str>| {
            text.is_some_and(|own| own.to_ascii_lowercase().contains(codeatlas_model::purpose::BEGIN))
        };
        let marked: FxHashSet<FileId> = self
            .files
            .iter()
            .zip(repo.skim_all(&self.files, mentions))
            .filter_map(|(file, is)| is.then_some(*file))
            .collect();
        let needing: FxHashSet<&FileId> = self.needing.iter().collect();
        let files: Vec<FileId> =
            self.files.iter().copied().filter(|own| marked.contains(own) || needing.contains(own)).collect();
        repo.prepare::<Blocks>(files.iter().copied());
        repo.prepare::<Outline>(marked.iter().copied());
        files.into_iter().map(|file| (file, Contracts::of(repo, file))).collect()
    }
}

impl Contracts {
    pub fn of(repo: Repo<'_>, file: FileId) -> Contracts {
        let Blocks { blocks, parses } = repo.detail::<Blocks>(file);
        let mut all = Contracts { parses, ..Contracts::default() };
        let Some(language) = repo.language(file).and_then(Language::name) else { return all };
        let mut seen = FxHashSet::default();
        for block in blocks {
            let symbol = block.entries.iter().find(|own| own.key == "symbol").map(|own| own.value.clone());
            let read = PurposeContract::read(&block.entries, (repo.path(file), language), block.first_line);
            let misplaced = match seen.insert(symbol.clone()) {
                true => misplacement(&block, symbol.as_deref().filter(|_| parses), || repo.outline(file)),
                false => Some(format!("it is the second for {}", named(symbol.as_deref()))),
            };
            match (misplaced, read) {
                (Some(fault), _) => all.invalid.push((symbol, vec![(block.first_line, fault)])),
                (None, Err(faults)) => all.invalid.push((symbol, faults)),
                (None, Ok(contract)) => all.valid.push(contract),
            }
            all.texts.push(block.text);
        }
        if let Some(PurposeContract { module, cohort, super_cohort, .. }) = all.get(None).cloned() {
            for own in &mut all.valid {
                (own.module, own.cohort, own.super_cohort) = (module.clone(), cohort.clone(), super_cohort.clone());
            }
        }
        all
    }

    pub fn get(&self, symbol: Option<&str>) -> Option<&PurposeContract> {
        self.valid.iter().find(|own| own.symbol.as_deref() == symbol)
    }

    /// Whether there is a block for it, valid or not.
    pub fn has(&self, symbol: Option<&str>) -> bool {
        self.get(symbol).is_some() || self.invalid.iter().any(|(own, _)| own.as_deref() == symbol)
    }
}

fn misplacement<'a>(block: &Block, symbol: Option<&str>, outline: impl FnOnce() -> &'a Outline) -> Option<String> {
    if !block.is_closed {
        return Some(format!("it does not end with `{END}`"));
    } else if block.version != VERSION {
        return Some(format!("its version is `{}`, and this CodeAtlas reads `{VERSION}`", block.version));
    }
    let symbol = symbol?;
    let follows = |span: &codeatlas_model::facts::Span| (span.first_line..=span.line).contains(&block.code_line);
    let next: Vec<String> =
        outline().items.iter().filter(|item| follows(&item.span) && !item.hidden).map(|item| item.symbol()).collect();
    match next.first() {
        _ if next.iter().any(|own| codeatlas_model::purpose::one_line(own) == symbol) => None,
        Some(other) => Some(format!("it names `{symbol}`, and stands before `{other}`")),
        None => Some(format!("it names `{symbol}`, and stands before no definition")),
    }
}
