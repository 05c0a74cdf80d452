//! `run outline`: a model describes each file, and then each folder from what it holds.

use std::collections::BTreeMap;
use std::io;

use codeatlas_host::machine::variable;
use codeatlas_map::Description;
use codeatlas_model::ledger::{self, Key, Shard, Subject};
use codeatlas_report::Report;
use codeatlas_report::text::{BOLD, DIM, Text, plain};
use codeatlas_review::descriptions::{self, Subjects};
use codeatlas_review::{Coverage, History, OpenUnit};
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, ErrorKind};
use crate::models::{Chosen, EngineKind, ModelOptions, Question, RunSummary, Session, question};
use crate::registry::Request;
use crate::repository::Repository;

const MODEL: &str = "atlas";
const MAX_FILE_TOKENS: usize = 10_000;
const MAX_PRIMER_CHARACTERS: usize = 8_000;
const MAX_REPLY_TOKENS: u32 = 160;
/// How many units a dry run names in text.
const SHOWN: usize = 20;

/// `run outline`: describes what has no description for what it holds now. It needs the feature `review`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOutline {
    /// A folder or a file. Empty means the root.
    pub path: String,
    /// By default, Ollama with the models of the key `outline`.
    pub models: ModelOptions,
    /// Describe the files of this shard. Folders need them all, and wait for a run without one.
    pub shard: Option<Shard>,
    /// Describe everything again.
    pub force: bool,
    /// Only tell what would be described.
    pub dry_run: bool,
    /// Then make the embeddings of `find code --semantic`.
    pub embed: bool,
}

/// What a run described, and what is left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OutlineRun {
    /// A dry run has none.
    #[serde(flatten)]
    pub run: Option<RunSummary>,
    pub files: Coverage,
    pub folders: Coverage,
    /// The files and folders that are still to be described. A folder ends with `/`.
    pub open: Vec<String>,
    pub failures: Vec<OpenUnit>,
}

/// The model of files or that of folders, with its results.
struct Writer {
    /// `file` or `folder`.
    kind: &'static str,
    chosen: Chosen,
    history: History,
    /// Of all that it has been given.
    keys: Vec<Key>,
}

impl Request for RunOutline {
    type Output = OutlineRun;
    const SCHEMA: &str = "codeatlas.outline-run/v1";

    fn answer(&self, repository: &mut Repository) -> Result<OutlineRun, Error> {
        let settings = repository.current_config()?.outline;
        let primer = repository.written_primer()?.unwrap_or_default();
        let primer = codeatlas_map::cut(primer.replace("\r\n", "\n").trim(), MAX_PRIMER_CHARACTERS);
        let max_tokens = variable("ATLAS_MAX_FILE_TOKENS").map(|typed| typed.parse()).transpose().map_err(|_| {
            Error::new(ErrorKind::Configuration, "ATLAS_MAX_FILE_TOKENS must be a number above 0, such as 10000")
        })?;
        let max_tokens = max_tokens.or(settings.max_file_tokens).map_or(MAX_FILE_TOKENS, usize::from);
        let ledger = (!self.dry_run).then(|| repository.ledger_for(Subject::Outline, self.shard)).transpose()?;
        let mut of_files = self.writer(repository, "file", variable("ATLAS_FILE_MODEL").or(settings.file_model))?;
        let mut of_folders = self.writer(repository, "folder", variable("ATLAS_DIR_MODEL").or(settings.dir_model))?;
        let place = repository.below_root(&self.path);
        let is_wanted = |key: &Key| self.force || of_files.history.result(key).is_none();
        let subjects = repository.analyse(|repo| Subjects::new(repo, (place, &primer), max_tokens, &is_wanted))?;
        let mut subjects = subjects.map_err(|cause| Error::new(ErrorKind::Request, cause))?;
        subjects.files.retain(|file| self.shard.is_none_or(|shard| shard.holds(&file.key.unit)));
        subjects.folders.retain(|_| self.shard.is_none());

        let mut session = ledger.map(|ledger| repository.session(ledger, &self.models));
        let mut known = BTreeMap::new();
        let files = std::mem::take(&mut subjects.files).into_iter().map(|file| (file.key, file.prompt));
        of_files.describe(session.as_mut(), files.collect(), &mut known)?;
        // The prompt of a folder holds the descriptions of those in it.
        for level in subjects.folders.chunk_by(|left, right| left.depth == right.depth) {
            let asked = level.iter().map(|folder| {
                let (key, prompt) = subjects.about_folder(folder, &known);
                let prompt = (self.force || of_folders.history.result(&key).is_none()).then_some(prompt);
                (key, prompt)
            });
            let asked = asked.collect();
            of_folders.describe(session.as_mut(), asked, &mut known)?;
        }
        if let Some(session) = session.as_mut().filter(|_| self.embed && self.shard.is_none()) {
            let models = ModelOptions { model: None, ..self.models.clone() };
            repository.embed_all(session, &models)?;
        }

        let units = of_files.keys.iter().chain(&of_folders.keys).map(|key| &key.unit);
        Ok(OutlineRun {
            run: session.map(Session::finish).transpose()?,
            files: of_files.history.coverage(&of_files.keys),
            folders: of_folders.history.coverage(&of_folders.keys),
            open: units.filter(|unit| self.dry_run && self.force || !known.contains_key(*unit)).cloned().collect(),
            failures: of_files.failures().chain(of_folders.failures()).collect(),
        })
    }
}

impl RunOutline {
    fn writer(&self, repository: &Repository, kind: &'static str, model: Option<String>) -> Result<Writer, Error> {
        let chosen = repository.describer(&self.models, model)?;
        let history = repository.history(Subject::Outline, chosen.model.clone())?;
        Ok(Writer { kind, chosen, history, keys: Vec::new() })
    }
}

impl Writer {
    /// Asks about those that have a prompt, unless the run is dry. All that have a description are added to `known`.
    fn describe(
        &mut self,
        session: Option<&mut Session>,
        all: Vec<(Key, Option<String>)>,
        known: &mut BTreeMap<String, Description>,
    ) -> Result<(), Error> {
        if let Some(session) = session {
            let (keys, prompts): (Vec<&Key>, Vec<&String>) =
                all.iter().filter_map(|(key, own)| Some((key, own.as_ref()?))).unzip();
            let (task, stage) = (format!("outline.{}", self.kind), format!("{}s", self.kind));
            let ask = |at: usize| {
                let mut question: Question = question(&task, &keys[at].unit, prompts[at].clone());
                question.max_reply_tokens = Some(MAX_REPLY_TOKENS);
                question
            };
            let accept = |_, reply: &str| descriptions::parse(reply).map(|own| ledger::body(&own));
            session.ask_all((Subject::Outline, &stage), (&self.chosen, &mut self.history), &keys, ask, accept)?;
        }
        for (key, _) in all {
            known.extend(descriptions::recorded(&self.history, &key).map(|own| (key.unit.clone(), own)));
            self.keys.push(key);
        }
        Ok(())
    }

    fn failures(&self) -> impl Iterator<Item = OpenUnit> {
        self.keys.iter().filter_map(|key| self.history.failure(key))
    }
}

impl Repository {
    /// Ollama with the `configured` model, unless the options name another engine or model.
    pub(super) fn describer(&self, options: &ModelOptions, configured: Option<String>) -> Result<Chosen, Error> {
        let is_ollama =
            options.kind == Some(EngineKind::Ollama) && options.command.is_empty() && options.engine.is_none();
        match options.names_engine() && !is_ollama {
            true => self.choose_engine(options),
            false => self.ollama(options.model.clone().or(configured).unwrap_or_else(|| MODEL.to_owned())),
        }
    }
}

impl Report for OutlineRun {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        if self.run.is_none() {
            self.open
                .iter()
                .take(SHOWN)
                .try_for_each(|unit| text.line(format_args!("Would describe {}", plain(unit))))?;
            if self.open.len() > SHOWN {
                text.line(format_args!("{DIM}and {} more; --format json lists all{DIM:#}", self.open.len() - SHOWN))?;
            }
        }
        OpenUnit::write_text(&self.failures, text)?;
        text.line(format_args!("{BOLD}Files{BOLD:#}    {}", self.files))?;
        text.line(format_args!("{BOLD}Folders{BOLD:#}  {}", self.folders))?;
        self.run.iter().try_for_each(|run| run.write_text(text))
    }
}
