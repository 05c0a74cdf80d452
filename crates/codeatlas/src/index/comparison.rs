//! How the working tree differs from the index on disk. Nothing is parsed or written.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};

use codeatlas_db::{FileState, State, Workspace};
use codeatlas_host::index::Index;
use codeatlas_host::{Manifest, Seen};
use codeatlas_map::{IndexTier, Tiers};
use codeatlas_model::config::Config;
use codeatlas_model::{Language, spelled};
use schemars::JsonSchema;
use serde::Serialize;

use crate::database::Database;
use crate::error::{Error, ErrorKind};
use crate::repository::Repository;

/// How many files each tier of the outline has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TierCounts {
    pub full: usize,
    pub light: usize,
    pub skip: usize,
}

/// A file that the index has to catch up with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct IndexedFile {
    pub path: String,
    pub tier: IndexTier,
    pub change: IndexChange,
}

spelled! {
    /// Why a file is indexed.
    IndexChange {
        Added = "added",
        Modified = "modified",
        Deleted = "deleted",
        /// It was asked for by name.
        Listed = "listed",
    }
}

pub(super) struct Comparison {
    /// How many files the index knows, if one for this build is there and whole.
    pub known: Option<u64>,
    pub tiers: TierCounts,
    /// By path.
    pub changes: Vec<IndexedFile>,
}

impl TierCounts {
    pub(super) fn of(tiers: impl Iterator<Item = IndexTier>) -> TierCounts {
        let mut counts = TierCounts::default();
        for tier in tiers {
            match tier {
                IndexTier::Full => counts.full += 1,
                IndexTier::Light => counts.light += 1,
                _ => counts.skip += 1,
            }
        }
        counts
    }
}

impl Comparison {
    /// Without `is_used`, it is as if there were no index.
    pub fn with_index(repository: &Repository, is_used: bool) -> Result<Comparison, Error> {
        let Config { outline, .. } = repository.current_config()?;
        let tiers = Tiers::new(&outline.skip_patterns).map_err(|(_, why)| Error::new(ErrorKind::Configuration, why))?;
        let stored = (is_used && repository.settings.enabled).then(|| stored(repository)).flatten();
        let known = stored.as_ref().map(|(_, states)| states.len() as u64);
        let (mut manifest, states) = stored.unwrap_or_default();
        let before: BTreeSet<String> = manifest.files().into_iter().collect();
        let disk = &repository.disk;
        let seen = repository.pool.install(|| manifest.refresh(disk)).changes;
        let after: BTreeSet<String> = manifest.files().into_iter().collect();
        let tier = |file: &String| tiers.of(file, states.get(file).map_or(Language::of_path(file), |own| own.language));
        let change = |file: &String| match (states.get(file), seen.get(file.as_str())) {
            _ if !after.contains(file) => Some(IndexChange::Deleted),
            _ if !before.contains(file) => Some(IndexChange::Added),
            (Some(old), Some(Seen::Stale(size))) => {
                (repository.disk.load(file, *size).0 != State::File(old.clone())).then_some(IndexChange::Modified)
            }
            _ => None,
        };
        let changed = |file: &String| Some(IndexedFile { change: change(file)?, tier: tier(file), path: file.clone() });
        let changes = before.union(&after).filter_map(changed).collect();
        Ok(Comparison { known, tiers: TierCounts::of(after.iter().map(tier)), changes })
    }
}

fn stored(repository: &Repository) -> Option<(Manifest, HashMap<String, FileState>)> {
    let loaded = Index::new(&repository.settings, repository.root()).load()?;
    let (manifest, _, store, revision) = Database::decode_store(&loaded.payload, loaded.pack)?;
    let db = Database::decode_revision(revision, store, repository.disk.clone())?;
    let states = || Workspace::get(&db).files(&db).map(|(path, state)| (path.to_owned(), state.clone())).collect();
    // A damaged pack unwinds.
    Some((manifest, catch_unwind(AssertUnwindSafe(states)).ok()?))
}
