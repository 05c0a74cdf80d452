//! `run proposal --piranha`: rounds of optimisation on a copy, in which only what is shown to be better survives.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use codeatlas_host::Scratch;
use codeatlas_model::{Disposition, Language};
use codeatlas_review::proposal::{Decision, Dimension, GateStatus, Proposal, SYNTAX_NODES};
use schemars::JsonSchema;
use serde::Serialize;

use super::campaign::Campaign;
use super::gate::{Candidate, Gate, affected_tests};
use super::proposer::Proposer;
use super::run::{PassedOver, ProposalRun, RunProposal};
use super::{GateOptions, wrong};
use crate::error::Error;
use crate::init::write_whole;
use crate::repository::Repository;

/// A file in the sandbox root. It names the repository whose runs may empty that folder.
const MARKER: &str = ".codeatlas-piranha";
const CHAMPION: &str = "champion";
/// Tests that pass with this in place of a module do not run it.
const POISON: &[u8] = b"raise RuntimeError('CodeAtlas checks that the tests run this module')\n";

/// The settings of Piranha. It changes Python files, and only in its own copy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Piranha {
    /// A new or empty folder, or that of an earlier run on this repository, whose champion is replaced.
    pub sandbox_root: PathBuf,
    /// Each ends with its first promotion.
    pub rounds: usize,
    pub attempts_per_round: usize,
}

/// Where Piranha got to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PiranhaResult {
    /// The sandbox that the probe verified.
    pub runtime: String,
    pub rounds: usize,
    /// The ids of the proposals that became the champion. `apply proposal` takes them in this order.
    pub promoted: Vec<String>,
    /// The folder of the copy. `champion.patch` lies beside it.
    pub champion: String,
    /// Whether every file of the source still has the bytes that it had at the start.
    pub source_unchanged: bool,
}

struct Lab<'a> {
    campaign: Campaign<'a>,
    /// The digests of the source.
    original: BTreeMap<String, String>,
    /// The files in which the champion differs from it, each before and after.
    champion: BTreeMap<String, [Vec<u8>; 2]>,
    /// The targets that the tests are known to run.
    vetted: HashSet<String>,
    result: PiranhaResult,
}

impl Piranha {
    pub fn new(sandbox_root: impl Into<PathBuf>) -> Piranha {
        Piranha { sandbox_root: sandbox_root.into(), rounds: 5, attempts_per_round: 10 }
    }

    pub(super) fn run(&self, repository: &mut Repository, request: &RunProposal) -> Result<ProposalRun, Error> {
        if request.gate.auto_merge {
            return Err(wrong("Piranha never changes the source; apply its proposals afterwards"));
        }
        let test_command = request.gate.test_command.clone().or(repository.current_config()?.proposal.test_command);
        if test_command.is_none_or(|own| own.trim().is_empty()) {
            return Err(wrong("Piranha needs tests of behaviour; give --test-command"));
        }
        let (root, _lock) = self.own(repository.root())?;
        let folder = root.join(CHAMPION);
        let proposer = Proposer::new(repository, &request.models, &request.prompts, Some(&folder))?;
        let gate = Gate::new(repository, &GateOptions { isolate: true, ..request.gate.clone() }, Some(folder.clone()))?;
        let mut lab = Lab::new(Campaign::new(repository, request, gate, proposer)?, &folder)?;
        let outcome = lab.compete(repository, self);
        repository.disk.edit_overlay(BTreeMap::clear);
        repository.look_again();
        let patch = |(path, versions): (&String, &[Vec<u8>; 2])| {
            let [old, new] = versions.each_ref().map(|own| codeatlas_db::decode(Some(Language::Python), own));
            Proposal::patch(path, &old, &new).0
        };
        write_whole(&root.join("champion.patch"), lab.champion.iter().map(patch).collect::<String>())?;
        lab.check_source(repository.root());
        lab.campaign.finish(outcome, Some(lab.result))
    }

    /// The real path of the sandbox root, and a lock on it.
    fn own(&self, source: &Path) -> Result<(PathBuf, std::fs::File), Error> {
        let root: PathBuf = self.sandbox_root.components().collect();
        let (marker, owner) = (root.join(MARKER), format!("{}\n", source.display()));
        let refuse = |why: &str| Err(wrong(format!("the sandbox root {} {why}; name a new folder", root.display())));
        let is_empty = || std::fs::read_dir(&root).is_ok_and(|mut all| all.next().is_none());
        if root.is_symlink() {
            return refuse("is a symbolic link");
        } else if codeatlas_host::machine::overlapping(&root, source).is_some() {
            return refuse("overlaps the source");
        } else if root.exists()
            && !is_empty()
            && (marker.is_symlink() || std::fs::read_to_string(&marker).ok().is_none_or(|own| own != owner))
        {
            return refuse("exists, and no run of Piranha on this repository made it");
        } else if !marker.exists() {
            write_whole(&marker, owner)?;
        }
        let opened = std::fs::File::open(&marker).and_then(|lock| Ok((root.canonicalize()?, lock)));
        let (real, lock) = opened.map_err(|cause| Error::io("open", &root, cause))?;
        if lock.try_lock().is_err() {
            return refuse("is in use");
        }
        // If it were a link, it would be written through.
        let _ = std::fs::remove_file(real.join("champion.patch"));
        Ok((real, lock))
    }
}

impl<'a> Lab<'a> {
    fn new(mut campaign: Campaign<'a>, folder: &Path) -> Result<Lab<'a>, Error> {
        let scratch = campaign.gate.commands.copy()?;
        if let Some(link) = scratch.links.first() {
            return Err(wrong(format!(
                "{link} is a symbolic link, which could lead out of the copy; Piranha takes none"
            )));
        }
        let (original, options) = (scratch.digests().clone(), campaign.gate.commands.options.clone());
        if let Some((path, fault)) = campaign.invalid.first() {
            return Err(wrong(format!("Piranha needs valid contracts, and one in {path} is not: {fault}")));
        }
        let lines = [&options.compile_command, &options.test_command, &options.benchmark_command];
        for (path, contracts) in std::mem::take(&mut campaign.targets) {
            let is_judge = lines.iter().copied().flatten().any(|line| {
                line.split(|c: char| c.is_whitespace() || "'\"".contains(c))
                    .any(|own| own.trim_start_matches("./") == path)
            });
            let (goals, has_benchmark) = (campaign.gate.goals(&contracts), options.benchmark_command.is_some());
            let reason = match () {
                _ if Language::of_path(&path) != Some(Language::Python) => "it is not Python",
                _ if is_judge || Disposition::of_path(&path) == Disposition::Test => {
                    "it is part of the tests or the benchmark"
                }
                _ if contracts.get(None).is_none() => "it has no valid contract",
                _ if goals.is_empty() => "no metric is declared; give --minimize or --maximize",
                _ if !has_benchmark && goals.iter().any(|own| own.name != SYNTAX_NODES) => {
                    "its metrics need --benchmark-command"
                }
                _ => {
                    campaign.targets.push_back((path, contracts));
                    continue;
                }
            };
            campaign.passed_over.insert(0, PassedOver { path, reason: reason.to_owned() });
        }
        campaign.require_targets()?;
        let (runtime, champion) =
            (campaign.gate.commands.runtime.clone().unwrap_or_default(), folder.display().to_string());
        let result = PiranhaResult { runtime, rounds: 0, promoted: Vec::new(), champion, source_unchanged: true };
        Ok(Lab { campaign, original, champion: BTreeMap::new(), vetted: HashSet::new(), result })
    }

    fn compete(&mut self, repository: &mut Repository, settings: &Piranha) -> Result<(), Error> {
        self.campaign.most = self.campaign.most.min(settings.rounds.saturating_mul(settings.attempts_per_round));
        let (mut left_in_round, mut was_untested) = (0, false);
        while (left_in_round > 0 || self.result.rounds < settings.rounds) && self.campaign.may_go_on() {
            // A model is paid only for a target whose tests are known to run it.
            let is_free = matches!(self.campaign.proposer, Proposer::Utility(_));
            let target = self.campaign.targets[0].0.clone();
            let mut candidate = if is_free { self.campaign.propose(repository)? } else { None };
            if (!is_free || candidate.is_some()) && !self.vet(repository, &target)? {
                self.campaign.targets.retain(|(path, _)| *path != target);
                self.campaign
                    .passed_over
                    .push(PassedOver { path: target, reason: "the tests pass without it".to_owned() });
                was_untested = true;
                continue;
            } else if !is_free {
                candidate = self.campaign.propose(repository)?;
            }
            let Some(candidate) = candidate else { continue };
            if left_in_round == 0 {
                (left_in_round, self.result.rounds) = (settings.attempts_per_round, self.result.rounds + 1);
            }
            left_in_round = if self.challenge(repository, candidate)? { 0 } else { left_in_round.saturating_sub(1) };
        }
        match was_untested && self.vetted.is_empty() {
            true => {
                Err(wrong("Piranha needs tests of behaviour, and the test command passes without any of its targets"))
            }
            false => Ok(()),
        }
    }

    /// Whether the tests pass with the target, and fail without it.
    fn vet(&mut self, repository: &mut Repository, target: &str) -> Result<bool, Error> {
        if self.vetted.contains(target) {
            return Ok(true);
        }
        let (bytes, tests) = (Candidate::of(repository, target, "")?.before, affected_tests(repository, target)?);
        let commands = &mut self.campaign.gate.commands;
        let (broken, whole) = (commands.test((target, POISON), &tests)?, commands.test((target, &bytes), &tests)?);
        if whole.status == GateStatus::Failed {
            return Err(wrong(format!("the tests fail in the sandbox before any change: they {}", whole.detail)));
        }
        self.vetted.extend((broken.status == GateStatus::Failed).then(|| target.to_owned()));
        Ok(self.vetted.contains(target))
    }

    /// Returns whether the candidate is the new champion.
    fn challenge(&mut self, repository: &mut Repository, mut candidate: Candidate) -> Result<bool, Error> {
        let mut touched = self.check_source(repository.root());
        let commands = &mut self.campaign.gate.commands;
        if touched.is_empty() {
            touched = commands.scratch.as_ref().map(Scratch::tampered).unwrap_or_default();
            if !touched.is_empty() {
                commands.copy()?;
                self.champion.iter().try_for_each(|(path, [_, after])| commands.put(path, after))?;
            }
        }
        if !touched.is_empty() {
            let names = codeatlas_map::cut(&touched.join(", "), 200);
            candidate.fault =
                Some((Dimension::Tampering, format!("While the engine ran, these files changed: {names}")));
        }
        let Candidate { target, before, after, .. } = candidate.clone();
        let proposal = self.campaign.evaluate(repository, candidate)?;
        if proposal.decision != Decision::Merge {
            return Ok(false);
        }
        self.result.promoted.push(proposal.id.clone());
        self.campaign.gate.commands.put(&target, &after)?;
        repository.overlay(&target, after.clone())?;
        self.champion.entry(target).or_insert([before, Vec::new()])[1] = after;
        Ok(true)
    }

    /// Only an engine's command or a person can change the source. The champion would then be of other code.
    fn check_source(&mut self, root: &Path) -> Vec<String> {
        let changed = Scratch::changed(root, &self.original);
        if let Some(path) = changed.first() {
            (self.result.source_unchanged, self.campaign.obstacle) =
                (false, Some(format!("{path} has changed in the source")));
        }
        changed
    }
}
