//! Tells the findings that a change introduced from those that its base had.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use codeatlas_code::{BaseSummary, CodeReport, CompletenessReason, ProjectSummary, code_report};
use codeatlas_db::Repo;
use codeatlas_model::change::ChangedPath;
use codeatlas_model::finding::Finding;
use codeatlas_model::language::LanguageName;
use codeatlas_model::{FindingKind, Name, path};
use serde::{Deserialize, Serialize};

use super::Base;
use crate::error::Error;
use crate::repository::Repository;

/// A finding or a boundary without its position.
#[derive(Serialize, Deserialize)]
struct Known {
    kind: Name,
    path: Name,
    symbol: Name,
    specifier: Name,
    gates: bool,
    /// The files of an import cycle.
    members: Vec<Name>,
}

/// Pairs each new finding with at most one old one.
struct Matching<'a> {
    old: &'a [Known],
    new: &'a [Known],
    taken: Vec<bool>,
    matched: Vec<bool>,
}

impl Repository {
    /// Drops from `findings` those that `question` also gives on the base, unless they gate only now.
    ///
    /// `key` names the question and every argument of it: the base's findings are kept in the index under it.
    pub(crate) fn drop_known(
        &mut self,
        base: &Base,
        key: &str,
        findings: &mut Vec<Finding>,
        question: impl Fn(Repo<'_>) -> Vec<Finding> + Sync,
    ) -> Result<BaseSummary, Error> {
        let old: Vec<Known> =
            self.remember_base(base, key, |repo| question(repo).iter().map(Known::finding).collect())?;
        Ok(base.subtract(&old, findings))
    }

    /// Leaves the findings and the boundaries that the change introduced.
    pub(crate) fn drop_known_code(
        &mut self,
        base: &Base,
        languages: &[LanguageName],
        report: &mut CodeReport,
    ) -> Result<BaseSummary, Error> {
        let (mut findings, boundaries) = self.remember_base(base, &format!("code {languages:?}"), |repo| {
            let report = code_report(repo, languages, &|_| true);
            (report.findings.iter().map(Known::finding).collect::<Vec<_>>(), Known::boundaries(&report.projects))
        })?;
        findings.retain(|old| !old.target().is_some_and(|target| base.tree.was_in_submodule(&target)));
        let mut matched = base.matching(&boundaries, &Known::boundaries(&report.projects)).matched.into_iter();
        for project in &mut report.projects {
            project.completeness_reasons.retain(|_| matched.next() == Some(false));
        }
        Ok(base.subtract(&findings, &mut report.findings))
    }
}

impl Base {
    fn subtract(&self, old: &[Known], findings: &mut Vec<Finding>) -> BaseSummary {
        let new: Vec<Known> = findings.iter().map(Known::finding).collect();
        let Matching { taken, matched, .. } = self.matching(old, &new);
        let mut matched = matched.into_iter();
        findings.retain(|_| matched.next() == Some(false));
        let mut summary = BaseSummary::default();
        (summary.commit, summary.changed_files) = (self.commit.clone(), self.changes.len());
        (summary.known, summary.fixed) = (new.len() - findings.len(), taken.iter().filter(|taken| !**taken).count());
        summary
    }

    fn matching<'a>(&self, old: &'a [Known], new: &'a [Known]) -> Matching<'a> {
        let renames = || self.changes.iter().filter_map(ChangedPath::rename);
        let (moved_to, moved_from): (HashMap<_, _>, HashMap<_, _>) =
            renames().map(|(old, new)| ((old, new), (new, old))).unzip();
        let changed: HashSet<&str> = self.changes.iter().map(ChangedPath::path).collect();
        let mut matching = Matching { old, new, taken: vec![false; old.len()], matched: vec![false; new.len()] };
        let now = |known: &'a Known| moved_to.get(known.path.as_str()).copied().unwrap_or(&known.path);

        let same = |known: &'a Known, place| Some((&known.kind, place, &known.symbol, &known.specifier));
        matching.pair(|old| same(old, now(old)), |new| same(new, &new.path));
        // A file that moves spells the same broken import another way.
        let target = |known: &'a Known, place| Some((&known.kind, place, &known.symbol, known.target()?));
        matching.pair(|old| target(old, now(old)), |new| target(new, &new.path));
        // Code that went from one changed file to another, as when a file is split or rewritten while it moves.
        let named = |known: &'a Known, place| {
            let is_named = !known.symbol.is_empty() || !known.specifier.is_empty();
            (is_named && changed.contains(place)).then_some((&known.kind, &known.symbol, &known.specifier))
        };
        matching.pair(|old| named(old, now(old)), |new| named(new, &new.path));
        // A member keeps its name when its type gets another.
        let member = |known: &'a Known, place| {
            let (_, name) = known.symbol.rsplit_once('.')?;
            (known.kind == FindingKind::UnusedSymbol.as_str()).then_some((place, name))
        };
        matching.pair(|old| member(old, now(old)), |new| member(new, new.path.as_str()));
        // A cycle is reported in its first file, which a rename can change.
        let members = |known: &'a Known, moves: bool| {
            let place = |member: &'a Name| moved_to.get(member.as_str()).copied().filter(|_| moves).unwrap_or(member);
            Some(known.members.iter().map(place).collect::<BTreeSet<&str>>()).filter(|members| !members.is_empty())
        };
        matching.pair(|old| members(old, true), |new| members(new, false));

        // What lies in a dead file or a dead type has no finding of its own, and was dead all the same.
        let is_dead = |old: &&Known| {
            [FindingKind::UnreachableFile, FindingKind::UnusedSymbol].iter().any(|kind| old.kind == kind.as_str())
        };
        let dead: HashMap<_, _> =
            old.iter().filter(is_dead).map(|old| ((now(old), old.symbol.as_str()), old.gates)).collect();
        let unmatched = new.iter().zip(&mut matching.matched).filter(|(_, matched)| !**matched);
        for (new, matched) in unmatched.filter(|(new, _)| new.kind == FindingKind::UnusedSymbol.as_str()) {
            let (owner, name) = new.symbol.rsplit_once('.').unwrap_or(("", &new.symbol));
            let gated = ["", owner].iter().find_map(|owner| dead.get(&(new.path.as_str(), *owner)));
            let then = moved_from.get(new.path.as_str()).copied().unwrap_or(&new.path);
            *matched = gated.is_some_and(|gated| *gated || !new.gates)
                && self.tree.old_bytes(then).is_none_or(|bytes| has_word(&String::from_utf8_lossy(bytes), name));
        }
        matching
    }
}

impl<'a> Matching<'a> {
    /// Pairs what is left by a key. A finding that gates takes only one that gated.
    fn pair<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(&'a Known) -> Option<K>,
        new_key: impl Fn(&'a Known) -> Option<K>,
    ) {
        let mut free: HashMap<K, [Vec<usize>; 2]> = HashMap::new();
        for (index, old) in self.old.iter().enumerate().filter(|(index, _)| !self.taken[*index]) {
            if let Some(key) = old_key(old) {
                free.entry(key).or_default()[usize::from(old.gates)].push(index);
            }
        }
        for gates in [true, false] {
            for (new, matched) in
                self.new.iter().zip(&mut self.matched).filter(|(new, matched)| new.gates == gates && !**matched)
            {
                let Some([advisory, gating]) = new_key(new).and_then(|key| free.get_mut(&key)) else { continue };
                let partner = if gates { gating.pop() } else { advisory.pop().or_else(|| gating.pop()) };
                *matched = partner.is_some();
                // An advisory that now gates was not fixed.
                if let Some(index) = partner.or_else(|| advisory.pop()) {
                    self.taken[index] = true;
                }
            }
        }
    }
}

impl Known {
    fn finding(finding: &Finding) -> Known {
        let steps = finding.evidence.iter().filter(|_| finding.kind == FindingKind::ImportCycle);
        Known {
            kind: finding.kind.as_str().into(),
            path: finding.path.as_str().into(),
            symbol: finding.symbol.as_deref().unwrap_or_default().into(),
            specifier: finding.specifier.as_deref().unwrap_or_default().into(),
            gates: finding.gates,
            members: steps.map(|step| step.path.as_str().into()).collect(),
        }
    }

    fn boundaries(projects: &[ProjectSummary]) -> Vec<Known> {
        let known = |reason: &CompletenessReason, gates| Known {
            kind: reason.kind.as_str().into(),
            path: reason.path.as_str().into(),
            symbol: Name::default(),
            specifier: Name::default(),
            gates,
            members: Vec::new(),
        };
        let reasons = projects
            .iter()
            .flat_map(|project| project.completeness_reasons.iter().map(move |reason| (reason, project)));
        reasons.map(|(reason, project)| known(reason, project.require_complete)).collect()
    }

    /// The path that a relative import names.
    fn target(&self) -> Option<String> {
        let (folder, rest) = (path::parent(&self.path), self.specifier.trim_start_matches('.'));
        match self.specifier.len() - rest.len() {
            0 => None,
            dots if path::extension(&self.path).is_some_and(|extension| extension.starts_with("py")) => {
                path::join(folder, &("../".repeat(dots - 1) + &rest.replace('.', "/")))
            }
            _ => path::join(folder, &self.specifier),
        }
    }
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && !"_$#".contains(c)).any(|own| own == word)
}
