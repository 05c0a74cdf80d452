//! `init purpose`: drafts contracts, and writes them to an inventory, a copy or the source.

use std::io;
use std::path::{Path, PathBuf};

use codeatlas_db::editing::{Insertion, annotate};
use codeatlas_db::{System, content_hash};
use codeatlas_host::Scratch;
use codeatlas_report::text::{DIM, Text, plain};
use codeatlas_report::{Format, Report, counted};
use codeatlas_review::purpose::{self, Cohorts, Drafted, PurposeContract, PurposeInventory, PurposeReport};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::{DocsPurpose, PurposeScope, ScanPurpose};
use crate::error::{Error, ErrorKind};
use crate::guidance::{Guidance, GuidanceFile, Skill};
use crate::init::write_whole;
use crate::registry::Request;
use crate::repository::Repository;

/// Where an annotated copy has its inventory. That marks it as a folder that may be written again.
const IN_COPY: &str = ".codeatlas/purpose";
const SKILL: Skill = Skill { name: "codeatlas-purpose", text: include_str!("SKILL.md") };
const BLOCK: &str = "<!-- codeatlas:purpose:begin -->
## Purpose contracts

- A comment that starts with `@codeatlas-purpose` says what its code is for. Read it before you change that code, and keep
  each of its constraints. Ask before you change one, or any code whose `authority` is `frozen`.
- Give a new file its contract with `codeatlas init purpose PATH --write`. The skill `codeatlas-purpose` has examples.
- Your work is not done until `codeatlas check purpose` passes.
<!-- codeatlas:purpose:end -->
";

/// `init purpose`. Code that has a block keeps it, so a second run changes nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InitPurpose {
    pub scope: PurposeScope,
    /// By default, the name of each file's folder.
    pub cohort: Option<String>,
    /// By default, that of its package.
    pub super_cohort: Option<String>,
    /// Draft nothing for functions, methods and types.
    pub files_only: bool,
    /// Write `cpc_inventory.json`, `manifest.json` and `report.md` in this folder.
    pub reports: Option<PathBuf>,
    /// Write an annotated copy of the tree to this folder.
    pub copy: Option<PathBuf>,
    /// Annotate the source itself.
    pub write: bool,
    /// With `write`, install no skill and no block in AGENTS.md.
    pub without_guidance: bool,
}

/// The drafts, and where they went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PurposeInitReport {
    /// Whether the source or a copy was written.
    pub written: bool,
    /// The files that get drafts.
    pub annotated: Vec<String>,
    pub refused: Vec<RefusedFile>,
    pub guidance: Vec<GuidanceFile>,
    pub contracts: Vec<PurposeContract>,
}

/// A file that is left as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RefusedFile {
    pub path: String,
    pub reason: String,
}

impl Request for InitPurpose {
    type Output = PurposeInitReport;
    const SCHEMA: &str = "codeatlas.purpose-init/v1";

    fn answer(&self, repository: &mut Repository) -> Result<PurposeInitReport, Error> {
        let drafted = repository.drafts(&self.scope, self.cohorts()?, !self.files_only)?;
        let mut copy = self.copy.as_deref().map(|folder| copy_to(repository, folder)).transpose()?;
        let (disk, root) = (repository.disk.clone(), repository.root());
        let edits: Vec<_> = repository.pool.install(|| drafted.par_iter().map(|own| annotated(&*disk, own)).collect());
        let written = self.write || copy.is_some();
        let mut report = PurposeInitReport {
            written,
            annotated: Vec::new(),
            refused: Vec::new(),
            guidance: Vec::new(),
            contracts: Vec::new(),
        };
        for (Drafted { path, drafts, content_hash: hash, .. }, edit) in drafted.into_iter().zip(edits) {
            let done = edit.and_then(|bytes| {
                copy.as_mut().map_or(Ok(()), |own| own.put(&path, &bytes)).map_err(|cause| cause.to_string())?;
                if self.write { replace_unchanged(&root.join(&path), hash, &bytes) } else { Ok(()) }
            });
            match done {
                Ok(()) => {
                    report.annotated.push(path);
                    report.contracts.extend(drafts);
                }
                Err(reason) => report.refused.push(RefusedFile { path, reason }),
            }
        }
        if self.write && !self.without_guidance {
            report.guidance = Guidance::install(root, &SKILL, Some(BLOCK), true)?.files;
        }
        for folder in self.reports.iter().cloned().chain(self.copy.as_ref().map(|own| own.join(IN_COPY))) {
            write_inventory(repository, &report, &folder)?;
        }
        Ok(report)
    }
}

impl InitPurpose {
    fn cohorts(&self) -> Result<Cohorts, Error> {
        let cohorts = Cohorts::new(self.cohort.as_deref(), self.super_cohort.as_deref());
        cohorts.map_err(|name| Error::new(ErrorKind::Request, format!("`{name}` is no name for a cohort")))
    }
}

impl Repository {
    pub(super) fn drafts(
        &mut self,
        asked: &PurposeScope,
        cohorts: Cohorts,
        definitions: bool,
    ) -> Result<Vec<Drafted>, Error> {
        let scope = self.scope(asked);
        self.navigate(|graph| {
            let scope = scope(graph.repo)?.named();
            let (mut files, needing) =
                (scope.contracts(graph.repo), scope.needing.iter().collect::<std::collections::HashSet<_>>());
            files.retain(|(file, _)| needing.contains(file));
            Ok(purpose::draft(graph, &files, &cohorts, definitions))
        })?
    }
}

fn annotated(disk: &dyn System, drafted: &Drafted) -> Result<Vec<u8>, String> {
    let bytes = disk.read(&drafted.path).ok().filter(|own| Some(content_hash(own)) == drafted.content_hash);
    let insertion =
        |own: &PurposeContract| Insertion { line: own.symbol.as_ref().map(|_| own.line), entries: own.entries() };
    let insertions: Vec<Insertion> = drafted.drafts.iter().map(insertion).collect();
    annotate(drafted.language, &bytes.ok_or("it has changed meanwhile")?, &insertions)
        .map_err(|why| format!("it {why}"))
}

/// Drafting a large tree takes long enough for an editor to save.
fn replace_unchanged(file: &Path, hash: Option<u128>, bytes: &[u8]) -> Result<(), String> {
    if std::fs::read(file).ok().map(|own| content_hash(&own)) != hash {
        return Err("it has changed meanwhile".to_owned());
    }
    write_whole(file, bytes).map_err(|error| error.to_string())
}

fn write_inventory(repository: &Repository, report: &PurposeInitReport, folder: &Path) -> Result<(), Error> {
    let summary = PurposeReport::new("Drafts".to_owned(), PurposeInventory::of(report.contracts.clone()));
    repository.write_report::<ScanPurpose>(&summary.inventory, Format::Json, &folder.join("cpc_inventory.json"))?;
    repository.write_report::<DocsPurpose>(&summary, Format::Markdown, &folder.join("report.md"))?;
    let manifest = PurposeInitReport { contracts: Vec::new(), ..report.clone() };
    repository.write_report::<InitPurpose>(&manifest, Format::Json, &folder.join("manifest.json"))
}

fn copy_to(repository: &Repository, folder: &Path) -> Result<Scratch, Error> {
    let (root, failed) = (repository.root(), |cause| Error::io("copy the tree to", folder, cause));
    let is_taken =
        std::fs::read_dir(folder).is_ok_and(|mut all| all.next().is_some()) && !folder.join(IN_COPY).is_dir();
    let refuse =
        |why: &str| Err(Error::new(ErrorKind::Request, format!("{} {why}; name a new folder", folder.display())));
    match codeatlas_host::machine::overlapping(folder, root) {
        // A copy in the tree would be analysed as more source.
        Some(_) => refuse("overlaps the root"),
        None if is_taken => refuse("holds files that are no annotated copy"),
        None => {
            let folder =
                std::fs::create_dir_all(folder.join(IN_COPY)).and_then(|()| folder.canonicalize()).map_err(failed)?;
            Scratch::copy(root, &folder, &[]).map_err(failed)
        }
    }
}

impl Report for PurposeInitReport {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        if let Some(first) = self.contracts.first().filter(|_| !self.written) {
            text.line(format_args!("{DIM}The first, for {}:{DIM:#}", plain(&first.id())))?;
            text.document(&first.block())?;
        }
        self.refused
            .iter()
            .try_for_each(|own| text.line(plain(&format!("{} is left as it is: {}", own.path, own.reason))))?;
        self.guidance
            .iter()
            .filter(|own| own.written)
            .try_for_each(|own| text.line(format_args!("Wrote {}", plain(&own.path))))?;
        let all = format!("{} for {}", counted(self.contracts.len(), "draft"), counted(self.annotated.len(), "file"));
        match (self.contracts.len(), self.written) {
            (0, _) => text.line("There is nothing to draft"),
            (_, true) => text.line(format_args!("Wrote {all}")),
            (_, false) => {
                text.line(format_args!("Made {all}. --write adds them, and --out DIR makes an annotated copy"))
            }
        }
    }
}
