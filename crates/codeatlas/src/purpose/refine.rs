//! `run purpose`: a model suggests better words for contracts. The source is never written.

use std::io;

use codeatlas_db::Repo;
use codeatlas_model::ledger::{Key, Subject, digest};
use codeatlas_model::selector::Selector;
use codeatlas_report::Report;
use codeatlas_report::text::{BOLD, Text, plain};
use codeatlas_review::OpenUnit;
use codeatlas_review::purpose::{Authority, Cohorts, PurposeContract, PurposeFilter, Refinement, inventory};
use schemars::JsonSchema;
use serde::Serialize;

use super::PurposeScope;
use crate::error::{Error, ErrorKind};
use crate::models::{ModelOptions, RunSummary, question};
use crate::registry::Request;
use crate::repository::Repository;

/// Of longer code, a model reads the start, and is told so.
const MAX_CHARACTERS: usize = 60_000;

/// `run purpose [TARGET]`. It needs the feature `review`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunPurpose {
    /// `path` or `path#symbol`, or a folder for the drafts of its files. Code without a contract gets a draft first.
    pub target: String,
    /// Leave out the refined contracts, and give only what would change.
    pub changes_only: bool,
    pub models: ModelOptions,
}

/// What a model would change, for review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PurposeRun {
    #[serde(flatten)]
    pub run: RunSummary,
    pub refinements: Vec<Refinement>,
    pub failures: Vec<OpenUnit>,
}

impl Request for RunPurpose {
    type Output = PurposeRun;
    const SCHEMA: &str = "codeatlas.purpose-run/v1";

    fn answer(&self, repository: &mut Repository) -> Result<PurposeRun, Error> {
        let (chosen, ledger) =
            (repository.choose_engine(&self.models)?, repository.ledger_for(Subject::Purpose, None)?);
        let (contracts, mut history) =
            (self.contracts(repository)?, repository.history(Subject::Purpose, chosen.model.clone())?);
        let prompts: Vec<String> = repository.analyse(|repo| {
            contracts.iter().map(|own| own.refinement_prompt(&code_of(repo, own).unwrap_or_default())).collect()
        })?;
        let key = |(own, prompt): (&PurposeContract, &String)| Key {
            unit: own.id(),
            content: digest([prompt]),
            ..Key::default()
        };
        let keys: Vec<Key> = contracts.iter().zip(&prompts).map(key).collect();
        let open: Vec<usize> = (0..keys.len()).filter(|&at| history.result(&keys[at]).is_none()).collect();
        let mut session = repository.session(ledger, &self.models);
        let ask = |at: usize| question("purpose.refine", &keys[open[at]].unit, prompts[open[at]].clone());
        let accept = |at: usize, reply: &str| contracts[open[at]].refined(reply).map(|_| reply.into());
        let open_keys: Vec<&Key> = open.iter().map(|&at| &keys[at]).collect();
        session.ask_all((Subject::Purpose, "contracts"), (&chosen, &mut history), &open_keys, ask, accept)?;
        let refined = |(own, key): (&PurposeContract, &Key)| {
            own.refined(&String::from_utf8_lossy(&history.result(key)?.body)).ok()
        };
        let mut refinements: Vec<Refinement> = contracts.iter().zip(&keys).filter_map(refined).collect();
        refinements.iter_mut().filter(|_| self.changes_only).for_each(|own| own.contract = None);
        Ok(PurposeRun {
            run: session.finish()?,
            refinements,
            failures: keys.iter().filter_map(|key| history.failure(key)).collect(),
        })
    }
}

impl RunPurpose {
    fn contracts(&self, repository: &mut Repository) -> Result<Vec<PurposeContract>, Error> {
        let is_there = |own: &Selector<'_>| own.project.is_none() && repository.root().join(own.path).exists();
        let (target, whole) = (self.target.trim(), (self.target.trim(), None));
        let (path, symbol) =
            Selector::readings(target).into_iter().find(is_there).map_or(whole, |own| (own.path, own.symbol));
        let scope = PurposeScope { path: path.to_owned(), languages: Vec::new() };
        let (found, is_file) =
            repository.in_scope(&scope, |repo, own| (inventory(repo, own, &PurposeFilter::default()), own.is_file))?;
        let drafts =
            repository.drafts(&scope, Cohorts::default(), symbol.is_some())?.into_iter().flat_map(|own| own.drafts);
        let is_wanted =
            |own: &PurposeContract| own.symbol.as_deref() == symbol && (is_file || own.authority == Authority::Draft);
        let all: Vec<PurposeContract> = found.contracts.into_iter().chain(drafts).filter(is_wanted).collect();
        let nothing =
            || Error::new(ErrorKind::Request, format!("`{target}` has no valid contract to refine, and gets no draft"));
        if all.is_empty() && is_file { Err(nothing()) } else { Ok(all) }
    }
}

/// Without blocks and blank lines.
fn code_of(repo: Repo<'_>, contract: &PurposeContract) -> Option<String> {
    let file = repo.listing().get(&contract.path)?;
    let item = repo.outline(file).items.iter().find(|item| Some(item.symbol()) == contract.symbol);
    let (first, last) = item.map_or((1, u32::MAX), |item| (item.span.first_line, item.span.last_line));
    let text = codeatlas_model::purpose::blanked(repo.skim(file)?.into()).into_owned();
    let lines = text.lines().take(last as usize).skip(first as usize - 1).filter(|own| !own.trim().is_empty());
    let code = codeatlas_map::cut(&lines.collect::<Vec<_>>().join("\n"), MAX_CHARACTERS);
    Some(if code.ends_with('…') { code + "\n(The rest is left out.)" } else { code })
}

impl Report for PurposeRun {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        for own in &self.refinements {
            text.line(format_args!(
                "{BOLD}{}{BOLD:#}{}",
                plain(&own.id),
                if own.changes.is_empty() { ": no change" } else { "" }
            ))?;
            for change in &own.changes {
                let sides = [("-", &change.before, &change.after), ("+", &change.after, &change.before)];
                let lines = sides.into_iter().flat_map(|(mark, all, others)| {
                    all.iter().filter(|own| !others.contains(own)).map(move |own| (mark, own))
                });
                lines
                    .into_iter()
                    .try_for_each(|(mark, value)| text.line(plain(&format!("{mark} {}: {value}", change.field))))?;
            }
            if !own.ignored.is_empty() {
                text.line(plain(&format!("Passed over as locked or unknown: {}", own.ignored.join(", "))))?;
            }
            own.contract.iter().try_for_each(|contract| text.document(&format!("\n{}\n", contract.block())))?;
        }
        OpenUnit::write_text(&self.failures, text)?;
        self.run.write_text(text)
    }
}
