//! `docs proposal`: what all proposals of a ledger say of engines and metrics, and what to run next.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use codeatlas_report::page::{Block, PAGE_FORMATS, Page, Span};
use codeatlas_report::text::Text;
use codeatlas_report::{Format, Report, Surroundings, counted};
use schemars::JsonSchema;
use serde::Serialize;

use super::metrics::{SYNTAX_NODES, median, range, shown};
use super::record::{Decision, Dimension, MetricChange, Proposal};
use crate::purpose::{Goal, GoalDirection};

/// A target with this many proposals, all rejected, is not worth the next call.
const HOPELESS: usize = 3;

/// What the proposals of a ledger add up to.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ProposalAnalytics {
    pub totals: Tally,
    pub engine_comparison: BTreeMap<String, Tally>,
    /// The metrics of the frontier.
    pub objectives: Vec<Goal>,
    /// Of the proposals that were not rejected and have all objectives, those that no other beats on all.
    pub pareto_frontier: Vec<ParetoPoint>,
    pub noise_floor: BTreeMap<String, NoiseFloor>,
    pub recommended_next_run: NextRun,
    /// The oldest first.
    pub proposals: Vec<Proposal>,
}

/// How some proposals fared.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Tally {
    pub attempts: usize,
    pub merge: usize,
    pub review: usize,
    pub reject: usize,
    /// How many had a forecast, and how many of those were right.
    pub predictions: usize,
    pub correct_predictions: usize,
    /// By what they failed on first.
    pub failures: BTreeMap<Dimension, usize>,
}

/// A proposal with its objectives after the change.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ParetoPoint {
    pub id: String,
    pub target: String,
    pub engine: String,
    /// In the order of the objectives.
    pub values: Vec<f64>,
}

/// How much a metric moves when the code does not.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NoiseFloor {
    /// How many proposals have it.
    pub proposals: usize,
    /// The median range of repeated runs on one version. It is unknown if none was repeated.
    pub floor: Option<f64>,
    pub widest: Option<f64>,
    pub within_noise: usize,
}

/// What the ledger suggests. It is a rule of thumb.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NextRun {
    /// Each has the best share of merges, counted as if it had one more merge and one more failure.
    pub engine: Option<String>,
    pub prompt: Option<String>,
    /// Those with a proposal that was not rejected.
    pub targets: Vec<String>,
    /// Those with three or more, all rejected.
    pub avoid: Vec<String>,
    pub notes: Vec<String>,
}

impl Tally {
    pub(super) fn of<'a>(proposals: impl IntoIterator<Item = &'a Proposal>) -> Tally {
        let mut tally = Tally::default();
        for own in proposals {
            tally.attempts += 1;
            match own.decision {
                Decision::Merge => tally.merge += 1,
                Decision::Review => tally.review += 1,
                Decision::Reject => tally.reject += 1,
            }
            let was_correct = own.attribution_summary.as_ref().and_then(|own| own.prediction_was_correct);
            tally.predictions += usize::from(was_correct.is_some());
            tally.correct_predictions += usize::from(was_correct == Some(true));
            own.dimension().into_iter().for_each(|own| *tally.failures.entry(own).or_default() += 1);
        }
        tally
    }

    pub(super) fn by(proposals: &[Proposal], key: fn(&Proposal) -> Option<&String>) -> BTreeMap<String, Tally> {
        let mut groups: BTreeMap<&String, Vec<&Proposal>> = BTreeMap::new();
        proposals.iter().for_each(|own| key(own).into_iter().for_each(|key| groups.entry(key).or_default().push(own)));
        groups.into_iter().map(|(key, all)| (key.clone(), Tally::of(all))).collect()
    }

    #[doc(hidden)]
    pub fn sentence(&self) -> String {
        format!(
            "{}: {} merge, {} review, {} reject",
            counted(self.attempts, "proposal"),
            self.merge,
            self.review,
            self.reject
        )
    }

    pub(super) fn table(title: &'static str, all: &BTreeMap<String, Tally>) -> Option<Block> {
        let row = |(name, own): (&String, &Tally)| {
            let numbers = [own.attempts, own.merge, own.review, own.reject].map(|own| own.to_string());
            let rest = [
                format!("{} of {}", own.correct_predictions, own.predictions),
                own.usual_failure().map(|own| own.to_string()).unwrap_or_default(),
            ];
            [Span::code(name)]
                .into_iter()
                .chain(numbers.into_iter().chain(rest).map(Span::text))
                .map(|cell| vec![cell])
                .collect()
        };
        let titles = vec![title, "Attempts", "Merge", "Review", "Reject", "Right forecasts", "Fails most on"];
        (!all.is_empty()).then(|| Block::Table(titles, all.iter().map(row).collect()))
    }

    fn usual_failure(&self) -> Option<Dimension> {
        self.failures.iter().rev().max_by_key(|(_, count)| **count).map(|(own, _)| *own)
    }
}

impl ProposalAnalytics {
    /// With no `objectives`, they are the metrics that the proposals declared.
    #[doc(hidden)]
    pub fn new(proposals: Vec<Proposal>, mut objectives: Vec<Goal>) -> Result<ProposalAnalytics, String> {
        let metrics = || proposals.iter().flat_map(|own| &own.metrics);
        let names: BTreeSet<&str> = metrics().map(|own| own.name.as_str()).collect();
        if let Some(goal) = objectives.iter().find(|own| !names.is_empty() && !names.contains(own.name.as_str())) {
            return Err(format!(
                "no proposal has the metric `{}`; there are {}",
                goal.name,
                Vec::from_iter(names).join(", ")
            ));
        }
        if objectives.is_empty() {
            let declared: BTreeMap<&String, _> =
                metrics().filter_map(|own| Some((&own.name, own.direction?))).collect();
            objectives.extend(declared.into_iter().map(|(name, direction)| Goal::new(name, direction)));
        }
        let floor = |name: &str| {
            let all: Vec<_> = metrics().filter(|own| own.name == name).collect();
            let repeated =
                all.iter().flat_map(|own| [&own.samples_before, &own.samples_after]).filter(|own| own.len() > 1);
            let ranges: Vec<f64> = repeated.map(|own| range(own)).collect();
            let within_noise = all.iter().filter(|own| own.change == MetricChange::WithinNoise).count();
            let widest = ranges.iter().copied().reduce(f64::max);
            (name.to_owned(), NoiseFloor { proposals: all.len(), floor: median(&ranges), widest, within_noise })
        };
        let (noise_floor, totals) = (names.iter().copied().map(floor).collect(), Tally::of(&proposals));
        Ok(ProposalAnalytics {
            engine_comparison: Tally::by(&proposals, |own| Some(&own.engine)),
            pareto_frontier: frontier(&proposals, &objectives),
            recommended_next_run: NextRun::new(&proposals, &totals, &noise_floor),
            totals,
            objectives,
            noise_floor,
            proposals,
        })
    }

    fn page(&self) -> Page {
        let (line, cell) = (|text: String| Block::Line(vec![Span::text(text)]), |text: String| vec![Span::text(text)]);
        let number = |own: Option<f64>| own.map_or("unknown".to_owned(), |own| shown(own).to_string());
        let mut blocks = vec![line(format!("{}.", self.totals.sentence()))];
        blocks.extend(Tally::table("Engine", &self.engine_comparison));
        let point = |own: &ParetoPoint| {
            let values =
                self.objectives.iter().zip(&own.values).map(|(goal, value)| format!("{} {}", goal.name, shown(*value)));
            vec![
                vec![Span::code(&own.id)],
                vec![Span::code(&own.target)],
                cell(own.engine.clone()),
                cell(values.collect::<Vec<_>>().join(", ")),
            ]
        };
        blocks.push(match self.pareto_frontier.is_empty() {
            true => line(
                "There is no Pareto frontier: it needs metrics with a direction, and proposals that were not rejected."
                    .to_owned(),
            ),
            false => Block::Table(
                vec!["Pareto frontier", "Target", "Engine", "Metrics"],
                self.pareto_frontier.iter().map(point).collect(),
            ),
        });
        let noise = |(name, own): (&String, &NoiseFloor)| {
            vec![
                vec![Span::code(name)],
                cell(number(own.floor)),
                cell(number(own.widest)),
                cell(format!("{} of {}", own.within_noise, own.proposals)),
            ]
        };
        let titles = vec!["Metric", "Noise floor", "Widest range", "Changes within noise"];
        blocks.extend(
            (!self.noise_floor.is_empty()).then(|| Block::Table(titles, self.noise_floor.iter().map(noise).collect())),
        );
        blocks.extend([
            line("Recommended next run:".to_owned()),
            Block::Code("yaml", cell(self.recommended_next_run.yaml().trim_end().to_owned())),
        ]);
        Page { title: "Proposals".to_owned(), name: "Proposals".to_owned(), blocks, ..Page::default() }
    }
}

impl NextRun {
    fn new(proposals: &[Proposal], totals: &Tally, noise: &BTreeMap<String, NoiseFloor>) -> NextRun {
        let best = |key| {
            let share = |own: &Tally| (own.merge + 1) as f64 / (own.attempts + 2) as f64;
            let all = Tally::by(proposals, key).into_iter().rev();
            all.max_by(|left, right| share(&left.1).total_cmp(&share(&right.1))).map(|(name, _)| name)
        };
        let mut next = NextRun {
            engine: best(|own| own.prompt.as_ref().and(Some(&own.engine))),
            prompt: best(|own| own.prompt.as_ref()),
            ..NextRun::default()
        };
        for (target, own) in Tally::by(proposals, |own| Some(&own.target)) {
            match own.reject == own.attempts {
                true => next.avoid.extend((own.attempts >= HOPELESS).then_some(target)),
                false => next.targets.push(target),
            }
        }
        next.notes
            .extend(proposals.is_empty().then(|| "There is no proposal yet; start with `run proposal`".to_owned()));
        next.notes.extend(
            totals
                .usual_failure()
                .map(|own| format!("Most objections are on `{own}`: {} of {}", totals.failures[&own], totals.attempts)),
        );
        next.notes.extend(noise.is_empty().then(|| "No metric was measured; give --benchmark-command".to_owned()));
        let drowned = noise
            .iter()
            .filter(|(_, own)| own.within_noise * 2 > own.proposals && own.floor.is_some_and(|own| own > 0.0));
        next.notes.extend(
            drowned.map(|(name, _)| format!("Most changes of `{name}` are within noise; make the benchmark steadier")),
        );
        next
    }

    /// Each value is JSON, which YAML reads as it is.
    #[doc(hidden)]
    pub fn yaml(&self) -> String {
        let fields = serde_json::to_value(self).expect("all keys are text");
        fields.as_object().into_iter().flatten().map(|(key, value)| format!("{key}: {value}\n")).collect()
    }
}

fn frontier(proposals: &[Proposal], objectives: &[Goal]) -> Vec<ParetoPoint> {
    let point = |own: &Proposal| {
        let value = |goal: &Goal| own.metrics.iter().find(|metric| metric.name == goal.name)?.metric_after;
        let values = objectives.iter().map(value).collect::<Option<Vec<f64>>>().filter(|all| !all.is_empty())?;
        Some(ParetoPoint { id: own.id.clone(), target: own.target.clone(), engine: own.engine.clone(), values })
    };
    // The sizes of two files cannot be compared.
    let is_of_file = objectives.iter().any(|goal| goal.name == SYNTAX_NODES);
    let beats = |one: &ParetoPoint, other: &ParetoPoint| {
        let mut pairs = objectives.iter().zip(one.values.iter().zip(&other.values));
        (one.target == other.target || !is_of_file)
            && one.values != other.values
            && pairs.all(
                |(goal, (own, other))| {
                    if goal.direction == GoalDirection::Minimize { own <= other } else { own >= other }
                },
            )
    };
    let mut frontier: Vec<ParetoPoint> = Vec::new();
    for new in proposals.iter().filter(|own| own.decision != Decision::Reject).filter_map(point) {
        frontier.retain(|own| !beats(&new, own));
        frontier.extend((!frontier.iter().any(|own| beats(own, &new))).then_some(new));
    }
    frontier
}

impl Report for ProposalAnalytics {
    const FORMATS: &'static [Format] = PAGE_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        self.page().write_text(text)
    }

    fn write_as(&self, format: Format, _: &Surroundings<'_>, out: &mut dyn io::Write) -> io::Result<()> {
        self.page().write(format, out)
    }
}
