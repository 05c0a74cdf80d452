//! Judges one candidate: the analysis of both versions, the commands, the grades, and the record of it all.

use std::collections::BTreeMap;
use std::path::PathBuf;

use codeatlas_code::api::{baseline, diff, package_digests};
use codeatlas_db::System;
use codeatlas_db::editing::encode_like;
use codeatlas_model::config::purpose::Risk;
use codeatlas_model::finding::Finding;
use codeatlas_model::{Language, sha256};
use codeatlas_review::proposal::{
    Change, Claims, Decision, Dimension, GateResult, GateStatus, Prediction, Proposal, ProposalState, Rules,
    SYNTAX_NODES, Samples, Version,
};
use codeatlas_review::purpose::{Contracts, Goal, GoalDirection};

use super::commands::{Commands, skipped};
use super::proposer::Adviser;
use super::{GateOptions, wrong};
use crate::config::real_path;
use crate::error::Error;
use crate::models::question;
use crate::repository::Repository;
use crate::{Check, UsageTests};

pub(super) struct Gate {
    pub rules: Rules,
    /// It gets the folders of the proposals.
    pub proposals: PathBuf,
    grader: Option<Adviser>,
    predictor: Option<Adviser>,
    pub commands: Commands,
}

/// A new version of a file.
#[derive(Clone)]
pub(super) struct Candidate {
    pub target: String,
    pub language: Language,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    pub engine: String,
    pub prompt: Option<String>,
    /// Why it is rejected unseen.
    pub fault: Option<(Dimension, String)>,
}

impl Candidate {
    /// One that changes nothing yet.
    pub fn of(repository: &mut Repository, typed: &str, engine: &str) -> Result<Candidate, Error> {
        let typed = repository.below_root(typed);
        let found = repository.analyse(|repo| {
            let target = codeatlas_map::stored_path(repo, typed)?;
            let language =
                repo.listing().get(&target).and_then(|file| repo.language(file)).filter(|own| own.name().is_some());
            Ok((language.ok_or(format!("`{typed}` is no source file in a language that CodeAtlas reads"))?, target))
        });
        let (language, target) = found?.map_err(|cause: String| wrong(cause))?;
        let before = repository.disk.read(&target).map_err(|cause| Error::io("read", target.as_ref(), cause))?;
        Ok(Candidate {
            target,
            language,
            after: before.clone(),
            before,
            engine: engine.to_owned(),
            prompt: None,
            fault: None,
        })
    }
}

impl Gate {
    /// Piranha has its own folder for the copy, and its own rules.
    pub fn new(repository: &mut Repository, options: &GateOptions, piranha: Option<PathBuf>) -> Result<Gate, Error> {
        if !repository.disk.overlay().is_empty() {
            return Err(wrong("the commands see the files on the disk, so unsaved edits and revisions have no gate"));
        }
        repository.create_ledger()?;
        let ledger = real_path(&repository.ledger_file()?);
        let proposals = options.proposals.clone().unwrap_or_else(|| ledger.with_extension("proposals"));
        let made = std::fs::create_dir_all(&proposals).and_then(|()| proposals.canonicalize());
        let proposals = made.map_err(|cause| Error::io("make", &proposals, cause))?;
        keep_out_of_analysis(repository, &proposals)?;
        let [grader, predictor] = [&options.grader, &options.predictor]
            .map(|own| own.as_ref().map(|own| Adviser::new(repository, own, None)).transpose());
        let (is_piranha, commands) =
            (piranha.is_some(), Commands::new(repository, options, piranha, vec![ledger, proposals.clone()])?);
        let rules = Rules { max_risk: commands.options.max_risk.unwrap_or(Risk::Medium), piranha: is_piranha };
        Ok(Gate { rules, proposals, grader: grader?, predictor: predictor?, commands })
    }

    /// Those of the options come first, and win.
    pub fn goals(&self, contracts: &Contracts) -> Vec<Goal> {
        let mut goals: Vec<Goal> = Vec::new();
        for goal in self.commands.options.goals.iter().chain(contracts.valid.iter().flat_map(|own| &own.metrics)) {
            goals.extend(goals.iter().all(|own| own.name != goal.name).then(|| goal.clone()));
        }
        let needs_one = self.rules.piranha && goals.is_empty() && self.commands.options.benchmark_command.is_none();
        goals.extend(needs_one.then(|| Goal::new(SYNTAX_NODES, GoalDirection::Minimize)));
        goals
    }

    pub fn evaluate(&mut self, repository: &mut Repository, candidate: Candidate) -> Result<Proposal, Error> {
        let Candidate { target, language, before, after, .. } = &candidate;
        let mut proposal =
            Proposal::new(super::store::new_id(), target, &candidate.engine, [before, after].map(sha256));
        (proposal.prompt, proposal.piranha) = (candidate.prompt.clone(), self.rules.piranha);
        let [old, new] = [before, after].map(|own| codeatlas_db::decode(Some(*language), own));
        let (patch, counts) = Proposal::patch(target, &old, &new);
        [proposal.lines_added, proposal.lines_removed] = counts;
        let unchanged = (before == after).then(|| (Dimension::Engine, "It changes nothing".to_owned()));
        match candidate.fault.clone().or(unchanged) {
            Some((dimension, message)) => proposal.object(Decision::Reject, dimension, message),
            None => self.judge(repository, &candidate, &mut proposal)?,
        }
        repository.keep_proposal(&mut proposal, &self.proposals, [before, after], &patch)?;
        if self.commands.options.auto_merge && proposal.decision == Decision::Merge {
            proposal.state = repository.replace(&proposal.id, ProposalState::Applied)?.state;
        }
        Ok(proposal)
    }

    fn judge(
        &mut self,
        repository: &mut Repository,
        candidate: &Candidate,
        proposal: &mut Proposal,
    ) -> Result<(), Error> {
        let target = &candidate.target;
        let (before, old_api) = repository.with_file(target, &candidate.before, |own| version(own, target))?;
        let ((after, new_api), tests) = repository
            .with_file(target, &candidate.after, |own| Ok((version(own, target)?, affected_tests(own, target)?)))?;
        let packages = old_api.keys().chain(new_api.keys()).filter(|own| old_api.get(*own) != new_api.get(*own));
        let api = api_changes(repository, candidate, &packages.cloned().collect::<Vec<_>>())?;
        let (change, goals) = (Change { before: &before, after: &after }, self.goals(&before.contracts));
        proposal.module = before.contracts.get(None).map_or(proposal.module.clone(), |own| own.module.clone());
        proposal.evidence = change.evidence(&api, tests);
        if let Some(predictor) = &mut self.predictor {
            let asked = question("proposal.predict", target, Prediction::prompt(&change, &goals));
            let reply = predictor.ask(asked, 0, |reply| Prediction::read(Ok(reply)).error.map_or(Ok(()), Err))?;
            proposal.prediction_summary = Some(Prediction::read(reply.as_deref().map_err(String::as_str)));
        }
        self.rules.judge_text(proposal, &change);
        proposal.constraints = Claims::new(&change).literally();
        match proposal.decision {
            Decision::Reject => skip_commands(proposal),
            _ => self.try_out(candidate, &change, &goals, proposal)?,
        }
        self.rules.judge_runs(proposal, &change);
        if self.rules.piranha && proposal.decision == Decision::Merge {
            self.require_tests_of_changes(repository, candidate, &before, proposal)?;
        }
        proposal.attribution_summary = proposal.prediction_summary.as_ref().map(|own| own.attribute(proposal));
        Ok(())
    }

    /// Runs the commands. Only what passes them gets its metrics, and is worth a model's grades.
    fn try_out(
        &mut self,
        candidate: &Candidate,
        change: &Change<'_>,
        goals: &[Goal],
        proposal: &mut Proposal,
    ) -> Result<(), Error> {
        // Piranha keeps its copy, which is the champion.
        if !self.rules.piranha {
            self.commands.copy()?;
        }
        let mut samples = [change.before, change.after].map(|own| Samples::of_size(own.size));
        proposal.gates = self.commands.run_all(candidate, &proposal.evidence.affected_tests, &mut samples)?;
        if proposal.gates.iter().any(|own| own.status == GateStatus::Failed) {
            return Ok(());
        }
        proposal.metrics = samples[0].compare(&samples[1], goals);
        let claims = Claims::new(change);
        if let Some((grader, prompt)) = self.grader.as_mut().zip(claims.prompt()) {
            let asked = question("proposal.grade", &candidate.target, prompt);
            let reply = grader.ask(asked, 0, |own| codeatlas_review::reply::json(own).map(drop))?;
            proposal.constraints = claims.by_model(reply.as_deref().map_err(String::as_str));
        }
        Ok(())
    }

    /// Emptying a function that no test calls would pass the tests, and improve any metric.
    fn require_tests_of_changes(
        &mut self,
        repository: &Repository,
        candidate: &Candidate,
        before: &Version,
        proposal: &mut Proposal,
    ) -> Result<(), Error> {
        for symbol in proposal.evidence.changed_sections.clone() {
            let broken = repository.pool.install(|| before.without(&symbol));
            let Some(broken) = broken.and_then(|own| encode_like(candidate.language, &candidate.before, &own)) else {
                continue;
            };
            if self.commands.test((&candidate.target, &broken), &proposal.evidence.affected_tests)?.status
                != GateStatus::Failed
            {
                proposal.object(Decision::Reject, Dimension::Tests, format!("The tests pass without `{symbol}`"));
            }
        }
        self.commands.put(&candidate.target, &candidate.before)
    }
}

/// For a proposal that its text has sunk.
fn skip_commands(proposal: &mut Proposal) {
    let gates = [Dimension::Compile, Dimension::Tests, Dimension::Benchmark];
    proposal.gates = gates.map(|gate| skipped(gate, "it is rejected already")).into();
    if proposal.dimension() == Some(Dimension::Compile) {
        proposal.gates[0] = GateResult::new(Dimension::Compile, GateStatus::Failed, None, "");
        proposal.constraints.clear();
    }
}

pub(super) fn affected_tests(repository: &mut Repository, target: &str) -> Result<Vec<String>, Error> {
    let usage = UsageTests { changed: vec![target.into()], ..UsageTests::default() };
    Ok(repository.ask(&usage)?.selection.tests.into_iter().map(|test| test.path).collect())
}

/// With a digest of the API of each package.
fn version(repository: &mut Repository, target: &str) -> Result<(Version, BTreeMap<String, u64>), Error> {
    let findings = repository.ask(&Check::default())?.findings;
    let (version, api) = repository
        .analyse(|repo| (repo.listing().get(target).map(|file| Version::of(repo, file)), package_digests(repo, &[])))?;
    let mut version = version.ok_or_else(|| wrong(format!("`{target}` is gone")))?;
    version.findings = findings;
    Ok((version, api))
}

fn api_changes(repository: &mut Repository, candidate: &Candidate, packages: &[String]) -> Result<Vec<Finding>, Error> {
    if packages.is_empty() {
        return Ok(Vec::new());
    }
    let old = repository.with_file(&candidate.target, &candidate.before, |own| {
        own.analyse(|repo| baseline(repo, &[], Some(packages)))
    })?;
    repository.with_file(&candidate.target, &candidate.after, |own| {
        own.analyse(|repo| diff(repo, &old, &baseline(repo, &[], Some(packages)), false).findings)
    })
}

/// The copies of source in a folder inside the root would count as dead files, and as targets.
fn keep_out_of_analysis(repository: &Repository, folder: &std::path::Path) -> Result<(), Error> {
    let file = folder.join(".gitignore");
    match folder.strip_prefix(repository.root()) {
        Ok(below) if below.as_os_str().is_empty() => {
            Err(wrong("the proposals need a folder of their own, and not the root"))
        }
        Ok(_) if !file.exists() => crate::init::write_whole(&file, "/.gitignore\n/runs/\n/*/[0-9]*T[0-9]*Z-*/\n"),
        _ => Ok(()),
    }
}
