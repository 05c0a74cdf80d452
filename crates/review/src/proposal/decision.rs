//! From evidence to objections. A proposal with none is a `merge`.

use codeatlas_model::config::purpose::Risk;

use super::evidence::{Change, Version};
use super::record::Decision::{Merge, Reject, Review};
use super::record::{Decision, Dimension, GateStatus, Grade, MetricChange, Proposal, ProposalEvidence, ProposalState};
use crate::purpose::{Authority, EDITABLE, LOCKED, PurposeContract, named};

/// A change of more lines than these is of medium risk, or of high risk.
const MANY_LINES: [usize; 2] = [50, 200];

#[derive(Clone, Copy)]
pub struct Rules {
    pub max_risk: Risk,
    /// Nobody will review it, so all that is not shown to be safe and better is rejected.
    pub piranha: bool,
}

impl Proposal {
    /// One that nothing is known against yet. `digests` are those of the two versions.
    #[doc(hidden)]
    pub fn new(id: String, target: &str, engine: &str, [before, after]: [String; 2]) -> Proposal {
        Proposal {
            id,
            target: target.to_owned(),
            module: crate::purpose::module_of(target),
            engine: engine.to_owned(),
            prompt: None,
            piranha: false,
            decision: Merge,
            reasons: Vec::new(),
            risk: Risk::Low,
            state: ProposalState::Proposed,
            gates: Vec::new(),
            constraints: Vec::new(),
            metrics: Vec::new(),
            evidence: ProposalEvidence::default(),
            prediction_summary: None,
            attribution_summary: None,
            before,
            after,
            lines_added: 0,
            lines_removed: 0,
            folder: String::new(),
        }
    }
}

impl Rules {
    /// All that is known before any command runs. The proposal has its evidence.
    pub fn judge_text(self, proposal: &mut Proposal, change: &Change<'_>) {
        let doubt = self.doubt();
        if change.before.contracts.parses && !change.after.contracts.parses {
            // What else is said of a broken file would be noise.
            proposal.evidence =
                ProposalEvidence { affected_tests: proposal.evidence.affected_tests.clone(), ..Default::default() };
            return proposal.object(Reject, Dimension::Compile, "The new version has a syntax error");
        } else if !change.after.contracts.parses {
            proposal.object(doubt, Dimension::Compile, "The file cannot be parsed, so little is known of the change");
        }
        self.judge_contracts(proposal, change);
        self.judge_zones(proposal, change.before);
        let evidence = proposal.evidence.clone();
        for (all, decision, dimension) in [
            (evidence.api_breaks, Reject, Dimension::Api),
            (evidence.changed_signatures, doubt, Dimension::Api),
            (evidence.new_effects, doubt, Dimension::Effects),
            (evidence.new_capabilities, doubt, Dimension::Effects),
            (evidence.architecture_violations, Reject, Dimension::Architecture),
            (evidence.new_findings, Reject, Dimension::Check),
            (evidence.new_dead_code, doubt, Dimension::DeadCode),
        ] {
            all.into_iter().for_each(|message| proposal.object(decision, dimension, message));
        }
    }

    /// The rest, once the proposal has its grades, gates and metrics.
    pub fn judge_runs(self, proposal: &mut Proposal, change: &Change<'_>) {
        let doubt = self.doubt();
        for own in proposal.constraints.clone().into_iter().filter(|own| own.grade != Grade::Pass) {
            let message =
                format!("{} \"{}\" of {}: {}", own.grade, own.constraint, named(own.symbol.as_deref()), own.reason);
            proposal.object(if own.grade == Grade::Fail { Reject } else { doubt }, Dimension::Constraints, message);
        }
        for own in
            proposal.gates.clone().into_iter().filter(|own| own.status == GateStatus::Failed && own.command.is_some())
        {
            let what = own.detail.lines().next().unwrap_or("failed");
            proposal.object(Reject, own.gate, format!("`{}` {what}", own.command.unwrap_or_default()));
        }
        let declared: Vec<_> = proposal.metrics.iter().filter(|own| own.direction.is_some()).cloned().collect();
        for own in declared.iter().filter(|own| matches!(own.change, MetricChange::Regressed | MetricChange::Missing)) {
            proposal.object(
                if own.change == MetricChange::Missing { doubt } else { Reject },
                Dimension::Benchmark,
                own.sentence(),
            );
        }
        if self.piranha && proposal.decision == Merge && declared.iter().all(|own| own.change != MetricChange::Improved)
        {
            let all: Vec<String> = declared.iter().map(|own| own.sentence()).collect();
            proposal.object(
                Reject,
                Dimension::Benchmark,
                format!("No metric improved by more than noise: {}", all.join("; ")),
            );
        }
        let (risk, why) = risk(proposal, change);
        proposal.risk = risk;
        if risk > self.max_risk && proposal.decision != Reject {
            proposal.object(doubt, Dimension::Risk, format!("The risk is {risk}, and may be {}: {why}", self.max_risk));
        }
    }

    /// The decision on what is unknown, or is a person's to decide.
    fn doubt(self) -> Decision {
        if self.piranha { Reject } else { Review }
    }

    fn judge_contracts(self, proposal: &mut Proposal, Change { before, after }: &Change<'_>) {
        let (changed, doubt) = (proposal.evidence.changed_sections.clone(), self.doubt());
        let mut object = |decision, message: String| proposal.object(decision, Dimension::Contract, message);
        if before.contracts.get(None).is_none() {
            object(doubt, "The file had no valid contract to keep; see `check purpose`".to_owned());
        } else if self.piranha && before.contracts.texts != after.contracts.texts {
            object(Reject, "The contracts are not the same, byte for byte".to_owned());
        }
        let was_invalid = |symbol: &Option<String>| before.contracts.invalid.iter().any(|(own, _)| own == symbol);
        for (symbol, faults) in after.contracts.invalid.iter().filter(|(own, _)| !was_invalid(own)) {
            object(Reject, format!("The contract of {} is not valid: {}", named(symbol.as_deref()), faults[0].1));
        }
        for old in &before.contracts.valid {
            let (symbol, name) = (old.symbol.as_deref(), named(old.symbol.as_deref()));
            let holds =
                |section: &String| symbol.is_none_or(|own| section == own || section.starts_with(&format!("{own}.")));
            if old.authority == Authority::Frozen && (symbol.is_none() || changed.iter().any(holds)) {
                object(Reject, format!("The contract of {name} is frozen"));
            }
            let Some(new) = after.contracts.get(symbol) else {
                if symbol.is_none_or(|own| after.sections.contains_key(own)) && !after.contracts.has(symbol) {
                    object(Reject, format!("The contract of {name} is gone"));
                }
                continue;
            };
            for (fields, decision) in [(LOCKED, Reject), (EDITABLE, doubt)] {
                let edited = fields.iter().filter(|field| old.change(new, field).is_some());
                edited.for_each(|field| object(decision, format!("`{field}` changed in the contract of {name}")));
            }
        }
        let added = after.contracts.valid.iter().filter(|own| !before.contracts.has(own.symbol.as_deref()));
        for new in added.filter(|own| own.authority != Authority::Draft) {
            let name = named(new.symbol.as_deref());
            object(doubt, format!("The new contract of {name} calls itself {}", new.authority));
        }
    }

    fn judge_zones(self, proposal: &mut Proposal, before: &Version) {
        let zone = |symbol: &String| {
            let reason = before.sections.get(symbol)?.prohibition.as_ref()?;
            Some(format!("`{symbol}` is a prohibited zone: {reason}"))
        };
        let mut zones: Vec<String> = proposal.evidence.changed_sections.iter().filter_map(zone).collect();
        if zones.is_empty() && before.is_prohibited {
            zones.push("The file is a prohibited zone: `purpose.prohibited` names it".to_owned());
        }
        zones.into_iter().for_each(|message| proposal.object(self.doubt(), Dimension::Risk, message));
    }
}

/// The highest that anything gives, and what gives it.
fn risk(proposal: &Proposal, Change { before, after }: &Change<'_>) -> (Risk, String) {
    let of_file = before.contracts.get(None);
    let nearest = |symbol: &String| {
        let mut owners = std::iter::successors(Some(symbol.as_str()), |own| Some(own.rsplit_once('.')?.0));
        owners.find_map(|own| before.contracts.get(Some(own))).or(of_file)
    };
    let touched = proposal.evidence.changed_sections.iter().filter_map(nearest);
    let contracts = touched.chain(of_file.filter(|_| before.rest != after.rest));
    let stated =
        |own: &PurposeContract| (own.risk, format!("the contract of {} says so", named(own.symbol.as_deref())));
    let lines = proposal.lines_added + proposal.lines_removed;
    let by_size =
        (Risk::ALL[MANY_LINES.iter().filter(|most| lines > **most).count()], format!("it changes {lines} lines"));
    let is_tested = proposal.gates.iter().any(|own| own.gate == Dimension::Tests && own.status != GateStatus::Skipped);
    let untested = (!is_tested && proposal.decision != Reject)
        .then(|| (Risk::High, "no tests ran; give --test-command".to_owned()));
    [by_size]
        .into_iter()
        .chain(contracts.map(stated))
        .chain(untested)
        .max_by_key(|(risk, _)| *risk)
        .expect("there is one")
}
