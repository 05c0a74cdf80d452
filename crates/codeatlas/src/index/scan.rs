//! `scan index`: does now what the next questions would have to.

use std::io;

use codeatlas_db::State;
use codeatlas_map::{IndexTier, Tiers};
use codeatlas_model::Language;
use codeatlas_report::text::{DIM, Text, plain};
use codeatlas_report::{Report, counted};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::comparison::{Comparison, IndexChange, IndexedFile, TierCounts};
use super::{CleanIndex, listed};
use crate::error::{Error, ErrorKind};
use crate::registry::Request;
use crate::repository::Repository;
use crate::requests::CheckCode;

/// How many files text output names.
const SHOWN: usize = 20;

/// `scan index`. It saves the index.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScanIndex {
    /// Remove the index first.
    pub force: bool,
    /// Only tell what would be indexed.
    pub dry_run: bool,
    /// Parse only the files that this text names, one on each line, as a path or as `git status --porcelain` does.
    pub list: Option<Vec<u8>>,
}

/// What was indexed, or would be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct IndexScan {
    pub dry_run: bool,
    /// Of the working tree, or of the listed files.
    pub tiers: TierCounts,
    /// By path, without those of the tier `skip`.
    pub files: Vec<IndexedFile>,
    /// The lines of a list that name no file inside the root.
    pub ignored: Vec<String>,
}

impl Request for ScanIndex {
    type Output = IndexScan;
    const SCHEMA: &str = "codeatlas.index-scan/v1";

    fn answer(&self, repository: &mut Repository) -> Result<IndexScan, Error> {
        if !repository.settings.enabled && !self.dry_run {
            let message = "the index is off: CODEATLAS_SOURCE_INDEX says so, or there is no cache folder";
            return Err(Error::new(ErrorKind::Configuration, message));
        }
        if self.force && !self.dry_run {
            repository.ask(&CleanIndex::default())?;
        }
        let mut scan = match &self.list {
            Some(list) => self.index_listed(repository, &codeatlas_db::decode(None, list)),
            None => self.index_all(repository)?,
        };
        scan.files.retain(|file| file.tier != IndexTier::Skip);
        if !self.dry_run {
            repository.save()?;
        }
        Ok(scan)
    }
}

impl ScanIndex {
    fn index_all(&self, repository: &mut Repository) -> Result<IndexScan, Error> {
        let Comparison { tiers, changes, .. } = Comparison::with_index(repository, !self.force)?;
        if !self.dry_run {
            repository.ask(&CheckCode::default())?;
            repository.navigate_across(|graph| graph.prepare_search())?;
        }
        Ok(IndexScan { dry_run: self.dry_run, tiers, files: changes, ignored: Vec::new() })
    }

    /// Facts are found by content, so the next question finds these without parsing.
    fn index_listed(&self, repository: &mut Repository, list: &str) -> IndexScan {
        let (disk, prefix) = (repository.disk.clone(), codeatlas_host::prefix_in_repository(repository.root()));
        let (mut paths, mut ignored) = (Vec::new(), Vec::new());
        for line in list.split(['\n', '\0']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match listed::file_of(line, &disk.root, &prefix) {
                Some(path) => paths.push(path),
                None => ignored.push(line.to_owned()),
            }
        }
        paths.sort_unstable();
        paths.dedup();
        // The caller has chosen these files, so `skip_patterns` do not apply.
        let tiers = Tiers::default();
        let listed = |path: String| IndexedFile {
            tier: tiers.of(&path, Language::of_path(&path)),
            path,
            change: IndexChange::Listed,
        };
        let files: Vec<IndexedFile> = paths.into_iter().map(listed).collect();
        if !self.dry_run {
            let store = repository.stored_facts();
            let prepare = |IndexedFile { path, .. }: &IndexedFile| {
                let size = disk.root.join(path).metadata().map_or(0, |metadata| metadata.len());
                if let (State::File(state), bytes) = disk.load(path, size) {
                    store.prepare_details(path, &state, &bytes);
                }
            };
            repository.pool.install(|| files.par_iter().filter(|file| file.tier != IndexTier::Skip).for_each(prepare));
        }
        IndexScan { dry_run: self.dry_run, tiers: TierCounts::of(files.iter().map(|file| file.tier)), files, ignored }
    }
}

impl Report for IndexScan {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let shown = if self.dry_run || self.files.len() <= SHOWN { SHOWN } else { 0 };
        for file in self.files.iter().take(shown) {
            text.line(format_args!("{:8} {:5} {}", file.change, file.tier, plain(&file.path)))?;
        }
        if shown > 0 && self.files.len() > shown {
            text.line(format_args!("{DIM}and {} more; --format json lists all{DIM:#}", self.files.len() - shown))?;
        }
        if let Some(first) = self.ignored.first() {
            let lines = counted(self.ignored.len(), "line");
            text.line(format_args!("{DIM}Passed over {lines} with no file, such as `{}`{DIM:#}", plain(first)))?;
        }
        let done = match (self.files.len(), self.dry_run) {
            (0, _) => "Nothing to index".to_owned(),
            (count, true) => format!("Would index {}", counted(count, "file")),
            (count, false) => format!("Indexed {}", counted(count, "file")),
        };
        let TierCounts { full, light, skip } = self.tiers;
        text.line(format_args!("{done}. In all: {full} full, {light} light, {skip} skipped"))
    }
}
