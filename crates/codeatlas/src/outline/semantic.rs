//! `find code --semantic`: embeddings, kept in the ledger by their text and model.

use std::collections::{BTreeMap, HashMap};

use codeatlas_exec::models::{Attempt, Deadline};
use codeatlas_host::machine::variable;
use codeatlas_map::{Candidates, CodeMatches};
use codeatlas_model::language::LanguageName;
use codeatlas_model::ledger::{Entry, Key, State, Subject, UNNAMED, digest};

use crate::error::{Error, ErrorKind};
use crate::ledger::unusable;
use crate::models::{Chosen, ModelOptions, Session};
use crate::navigation::FindCode;
use crate::repository::Repository;

const MODEL: &str = "all-minilm";
/// How many texts one call embeds.
const BATCH: usize = 32;

impl Repository {
    pub(crate) fn find_by_meaning(&mut self, find: &FindCode, models: &ModelOptions) -> Result<CodeMatches, Error> {
        let refuse = |reason: String| Error::new(ErrorKind::Request, reason);
        if find.query.trim().is_empty() {
            return Err(refuse("the query is empty; say what the code does".to_owned()));
        }
        let (chosen, candidates) = (self.embedder(models)?, self.candidates(&find.languages)?);
        let (ledger, mut query) = (self.create_ledger()?, Vec::new());
        let mut session = self.session(ledger, models);
        session.embed(&chosen, &[&find.query], "query", |_, _, vectors| {
            query = vectors.concat();
            Ok(())
        })?;
        let (texts, mut similarities) = (candidates.texts(), HashMap::new());
        if !query.is_empty() {
            session.vectors(&chosen, &texts, Some(query.len()), |text, vector| {
                similarities.insert(text, cosine(&query, vector));
            })?;
        }
        let obstacle = session.finish()?.obstacle;
        let all: Option<Vec<f32>> = texts.iter().map(|text| similarities.get(text.as_str()).copied()).collect();
        let incomplete = || obstacle.unwrap_or("the budget ended before all code was embedded; run again".to_owned());
        let all = all.filter(|_| !query.is_empty()).ok_or_else(|| refuse(incomplete()))?;
        Ok(candidates.rank(&find.query, &all, find.limit, find.budget))
    }

    pub(super) fn embed_all(&mut self, session: &mut Session, models: &ModelOptions) -> Result<(), Error> {
        session.vectors(&self.embedder(models)?, &self.candidates(&[])?.texts(), None, |_, _| {})
    }

    fn embedder(&self, models: &ModelOptions) -> Result<Chosen, Error> {
        let configured = variable("ATLAS_EMBEDDING_MODEL").or(self.current_config()?.outline.embedding_model);
        match models.engine {
            Some(_) => self.choose_engine(models),
            None => self.ollama(models.model.clone().or(configured).unwrap_or_else(|| MODEL.to_owned())),
        }
    }

    fn candidates(&mut self, languages: &[LanguageName]) -> Result<Candidates, Error> {
        let described = self.described()?;
        self.navigate(|graph| {
            let languages = if languages.is_empty() { &graph.repo.config().languages } else { languages };
            Candidates::new(graph, languages, &described)
        })
    }
}

impl Session {
    /// Visits the vector of each text, from the ledger or else from the engine. One of another `size` is from a model
    /// that had the same name.
    fn vectors<'a>(
        &mut self,
        chosen: &Chosen,
        texts: &'a [String],
        size: Option<usize>,
        mut visit: impl FnMut(&'a str, &[f32]),
    ) -> Result<(), Error> {
        let mut missing: BTreeMap<String, &String> = texts.iter().map(|text| (digest([text]), text)).collect();
        let model = chosen.model.as_deref();
        let mut stored = |entry: Entry| {
            let fits = entry.model == model.unwrap_or(UNNAMED) && size.is_none_or(|size| entry.body.len() == size * 4);
            if let Some(text) = fits.then(|| missing.remove(&entry.key.unit)).flatten() {
                visit(text, &entry.body.as_chunks().0.iter().map(|own| f32::from_le_bytes(*own)).collect::<Vec<_>>());
            }
        };
        self.ledger.visit(Subject::Embedding, None, &mut stored).map_err(unusable)?;
        let missing: Vec<&'a String> = missing.into_values().collect();
        self.embed(chosen, &missing, "embeddings", |ledger, texts, vectors| {
            let entry = |(text, vector): (&&'a String, &Vec<f32>)| {
                visit(text, vector);
                let key = Key { unit: digest([text]), ..Key::default() };
                Entry::new(&key, model, State::Done, vector.iter().flat_map(|own| own.to_le_bytes()).collect())
            };
            ledger.add(Subject::Embedding, &texts.iter().zip(vectors).map(entry).collect::<Vec<_>>()).map_err(unusable)
        })
    }

    fn embed<'a>(
        &mut self,
        chosen: &Chosen,
        texts: &[&'a String],
        stage: &str,
        mut keep: impl FnMut(&mut codeatlas_host::Ledger, &[&'a String], &[Vec<f32>]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let batches: Vec<_> = texts.chunks(BATCH).collect();
        let Session { ledger, runner, outcomes, .. } = self;
        let settle = |at: usize, attempt: Attempt<Vec<Vec<f32>>>| {
            let is_sound = |all: &[Vec<f32>]| {
                let is_whole =
                    |own: &Vec<f32>| own.len() == all[0].len().max(1) && own.iter().all(|own| own.is_finite());
                all.len() == batches[at].len() && all.iter().all(is_whole)
            };
            let complaint = match attempt {
                Attempt::Replied(vectors) if is_sound(&vectors) => {
                    keep(ledger, batches[at], &vectors).map(|()| None)?
                }
                Attempt::Replied(_) => Some("the engine did not give one vector for each text".to_owned()),
                Attempt::Failed(reason, _) => Some(reason),
            };
            outcomes.add(&format!("batch {} of the {stage}", at + 1), complaint.as_deref());
            Ok(complaint)
        };
        let ask = |at: usize, _: Option<&str>, deadline: &Deadline<'_>| {
            chosen.engine.embed(&batches[at].iter().map(|&text| text.clone()).collect::<Vec<_>>(), deadline)
        };
        runner.run(stage, batches.len(), ask, settle)
    }
}

fn cosine(left: &[f32], right: &[f32]) -> f32 {
    let dot = |left: &[f32], right: &[f32]| left.iter().zip(right).map(|(a, b)| a * b).sum::<f32>();
    dot(left, right) / (dot(left, left) * dot(right, right)).sqrt().max(f32::MIN_POSITIVE)
}
