//! `diff architecture`: a saved observation against a saved graph.

use std::collections::BTreeMap;
use std::io;

use codeatlas_model::config::Config;
use codeatlas_model::finding::{Evidence, Finding};
use codeatlas_model::language::LanguageName;
use codeatlas_model::language::is_selected;
use codeatlas_model::spelled;
use codeatlas_report::text::{BAD, GOOD, Text, plain};
use codeatlas_report::{FINDING_FORMATS, Format, Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use crate::binding::Bound;
use crate::check::SHOWN;
use crate::language::ArchitectureGraph;
use crate::language::yaml::did_you_mean;
use crate::locate::Locator;
use crate::observation::{ArchitectureObservation, Occasion, instant, label};
use crate::policy::{Exception, Leniency, Policy};
use crate::rules;

/// How an observation agrees with a governing graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ArchitectureConformance {
    /// Whether nothing gates.
    pub passed: bool,
    pub conformance_id: String,
    /// The time that exceptions expire against, in UTC.
    pub as_of: String,
    pub graph_digest: String,
    pub observation: Occasion,
    pub observation_digest: String,
    /// The source was observed under other declarations than those of the graph. The graph governs all the same.
    pub declarations_changed: bool,
    /// By id.
    pub(crate) exceptions: Vec<ExceptionOutcome>,
    /// The findings that an exception waives.
    pub waived: Vec<Finding>,
    /// By path and line. `symbol` holds the id of the rule.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub(crate) struct ExceptionOutcome {
    id: String,
    policy: String,
    state: ExceptionState,
    disposition: Leniency,
    reason: String,
    expires: String,
    /// The ids of the findings that it covers.
    findings: Vec<String>,
}

spelled! {
    /// What an exception did.
    ExceptionState {
        Applied = "applied",
        Expired = "expired",
        /// It covers no finding.
        Unused = "unused",
    }
}

/// What a graph finds in an observation. The configuration has no say in that.
pub fn observed_findings(
    graph: &ArchitectureGraph,
    observation: &ArchitectureObservation,
    languages: &[LanguageName],
) -> Vec<Finding> {
    let drafts = rules::judge(&Bound::new(graph, &observation.sources));
    let wanted = drafts.iter().filter(|draft| is_selected(languages, &draft.at.path));
    Locator::new(None, None).findings(wanted, &Config::default(), graph.mode)
}

/// Applies policies to the `findings` of an observation. An error names the value that is wrong.
pub fn conform(
    graph: &ArchitectureGraph,
    observation: &ArchitectureObservation,
    findings: Vec<Finding>,
    policies: &[Policy],
    (id, as_of): (&str, &str),
) -> Result<ArchitectureConformance, String> {
    let (as_of, observed_at) = (instant(as_of)?, &observation.occasion.observed_at);
    if as_of < instant(observed_at)? {
        return Err(format!("{as_of} lies before the observation, which was made at {observed_at}"));
    }
    let mut judged: Vec<(Finding, Option<Leniency>)> = findings.into_iter().map(|finding| (finding, None)).collect();
    let mut outcomes = Vec::new();
    for (file, exception) in exceptions(graph, policies)? {
        let Exception { id, disposition, reason, expires, .. } = exception;
        let (is_expired, mut covered) = (*expires <= as_of, Vec::new());
        for (finding, leniency) in judged.iter_mut().filter(|(finding, _)| exception.covers(finding)) {
            let message = match is_expired {
                true => format!("The exception `{}` expired at {expires}", id.text),
                false => format!("The exception `{}` makes this {disposition} until {expires}: {reason}", id.text),
            };
            finding.evidence.push(Evidence::new(file, id.place.line, message));
            finding.gates &= is_expired;
            *leniency = (*leniency).max((!is_expired).then_some(*disposition));
            covered.push(finding.id.clone());
        }
        outcomes.push(ExceptionOutcome {
            id: id.text.clone(),
            policy: file.to_owned(),
            state: match covered.len() {
                _ if is_expired => ExceptionState::Expired,
                0 => ExceptionState::Unused,
                _ => ExceptionState::Applied,
            },
            disposition: *disposition,
            reason: reason.clone(),
            expires: expires.to_string(),
            findings: covered,
        });
    }
    let waived = judged.extract_if(.., |(_, leniency)| *leniency == Some(Leniency::Waived));
    let waived = waived.map(|(finding, _)| finding).collect();
    Ok(ArchitectureConformance {
        passed: !judged.iter().any(|(finding, _)| finding.gates),
        conformance_id: label(id, "conformance")?,
        as_of: as_of.to_string(),
        graph_digest: graph.digest.clone(),
        observation: observation.occasion.clone(),
        observation_digest: observation.digest.clone(),
        declarations_changed: observation.graph_digest != graph.digest,
        exceptions: outcomes,
        waived,
        findings: judged.into_iter().map(|(finding, _)| finding).collect(),
    })
}

/// The exceptions of all policies by id, each with its file.
fn exceptions<'a>(graph: &ArchitectureGraph, policies: &'a [Policy]) -> Result<Vec<(&'a str, &'a Exception)>, String> {
    let headers = graph.rules.iter().map(|rule| &rule.header).chain(graph.components.iter().map(|one| &one.header));
    let (known, mut all): (Vec<_>, _) = (headers.map(|header| header.id.as_str()).collect(), BTreeMap::new());
    for Policy { file, exceptions } in policies {
        for exception @ Exception { id, rule, .. } in exceptions {
            let fault = if !known.contains(&rule.text.as_str()) {
                let hint = did_you_mean(&rule.text, known.iter().copied());
                rule.place.fault(format!("the graph has no rule `{}`{hint}", rule.text))
            } else if let Some((other, _)) = all.insert(&id.text, (file.as_str(), exception)) {
                id.place.fault(format!("the exception `{}` is already declared in {other}", id.text))
            } else {
                continue;
            };
            return Err(fault.within(file).to_string());
        }
    }
    Ok(all.into_values().collect())
}

impl Report for ArchitectureConformance {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        text.findings(&self.findings, SHOWN)?;
        for ExceptionOutcome { id, state, disposition, reason, expires, findings, .. } in &self.exceptions {
            let outcome = match state {
                ExceptionState::Applied => {
                    format!("covers {} as {disposition} until {expires}", counted(findings.len(), "finding"))
                }
                ExceptionState::Expired => format!("expired at {expires}"),
                ExceptionState::Unused => "covers no finding".to_owned(),
            };
            text.line(format_args!("The exception `{id}` {outcome}: {}", plain(reason)))?;
        }
        if self.declarations_changed {
            text.line("The source was observed under other declarations than those of the saved graph")?;
        }
        let (commit, verdict) = (plain(&self.observation.source_commit), if self.passed { GOOD } else { BAD });
        text.line(format_args!(
            "{verdict}{}{verdict:#}: {}, {} waived; commit {commit:.10} as of {}",
            if self.passed { "Passed" } else { "Failed" },
            counted(self.findings.iter().filter(|finding| finding.gates).count(), "gating finding"),
            self.waived.len(),
            self.as_of
        ))
    }

    fn findings(&self) -> Option<&[Finding]> {
        Some(&self.findings)
    }

    fn passed(&self) -> bool {
        self.passed
    }
}
