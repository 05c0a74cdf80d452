//! `check purpose`.

use std::io;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::finding::{EvidenceClass, Finding, Severity};
use codeatlas_model::purpose::one_line;
use codeatlas_model::{Confidence, Disposition, FindingKind, selector};
use codeatlas_report::text::{BAD, GOOD, Text};
use codeatlas_report::{FINDING_FORMATS, Format, Report, counted};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::contract::{Authority, PurposeContract};
use super::reading::{Contracts, Scope};
use super::sections::definitions;

/// Whether the code has the contracts that it needs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PurposeCheck {
    pub passed: bool,
    /// How many need a contract.
    pub files: usize,
    /// How many valid ones there are.
    pub contracts: usize,
    pub drafts: usize,
    pub findings: Vec<Finding>,
}

/// `narrow` may take findings out before they are judged.
pub fn check(repo: Repo<'_>, scope: &Scope, narrow: impl FnOnce(&mut Vec<Finding>)) -> PurposeCheck {
    let all = scope.contracts(repo);
    let mut findings = findings(repo, scope, &all);
    narrow(&mut findings);
    let valid = || all.iter().flat_map(|(_, own)| &own.valid);
    let (contracts, drafts) = (valid().count(), valid().filter(|own| own.authority == Authority::Draft).count());
    PurposeCheck {
        passed: !findings.iter().any(|own| own.gates),
        files: scope.needing.len(),
        contracts,
        drafts,
        findings,
    }
}

/// By path and line.
fn findings(repo: Repo<'_>, scope: &Scope, all: &[(FileId, Contracts)]) -> Vec<Finding> {
    use FindingKind::{DraftContract, InvalidContract, MissingContract, StaleContract};
    let (needing, mut findings) = (scope.needing.iter().collect::<FxHashSet<_>>(), Vec::new());
    let wants_definitions = repo.config().purpose.as_ref().is_some_and(|own| own.definitions);
    for (file, contracts) in all {
        let (path, first) = (repo.path(*file), findings.len());
        let mut add = |kind, symbol: Option<&str>, line, message: String| {
            let (mut finding, severity) =
                (Finding::new(kind, path, symbol, None, message), repo.config().severity(kind));
            (finding.line, finding.first_line, finding.last_line) = (line, line, line);
            (finding.node_id, finding.source_disposition) =
                (Some(selector::node_id(path, symbol)), Disposition::of_path(path));
            // A block may lie in what could not be parsed.
            if kind == MissingContract && !contracts.parses {
                (finding.confidence, finding.evidence_class) = (Confidence::Low, EvidenceClass::BoundaryLimited);
                finding.message.push_str(" that can be seen: the file could not be parsed");
            }
            finding.gates = severity == Severity::Error && finding.confidence == Confidence::High;
            findings.extend((severity != Severity::Off).then_some(finding));
        };
        if needing.contains(file) && !contracts.has(None) {
            add(MissingContract, None, 1, "This file has no purpose contract".to_owned());
        }
        let needed = (wants_definitions && needing.contains(file)).then(|| definitions(repo.outline(*file)));
        for item in needed.into_iter().flatten().filter(|own| !contracts.has(Some(&one_line(&own.symbol())))) {
            let symbol = item.symbol();
            add(MissingContract, Some(&symbol), item.span.line, format!("`{symbol}` has no purpose contract"));
        }
        for (symbol, faults) in &contracts.invalid {
            let all: Vec<&str> = faults.iter().map(|(_, fault)| fault.as_str()).collect();
            add(
                InvalidContract,
                symbol.as_deref(),
                faults[0].0,
                format!("This contract is not valid: {}", all.join("; ")),
            );
        }
        for contract in &contracts.valid {
            let (symbol, line) = (contract.symbol.as_deref(), contract.line);
            if let Some(message) = unlisted_effect(repo, *file, contract) {
                add(StaleContract, symbol, line, message);
            }
            if contract.authority == Authority::Draft {
                add(DraftContract, symbol, line, "Nobody has reviewed this contract".to_owned());
            }
        }
        findings[first..].sort_by_key(|own| own.line);
    }
    findings
}

/// Only what its own code shows counts, so that an edit elsewhere makes no contract stale.
fn unlisted_effect(repo: Repo<'_>, file: FileId, contract: &PurposeContract) -> Option<String> {
    let own =
        definitions(repo.outline(file)).filter(|item| contract.symbol.as_ref().is_none_or(|own| *own == item.symbol()));
    let (kind, evidence) = own.flat_map(|item| &item.effects).find(|(kind, _)| !contract.effects.contains(kind))?;
    Some(format!("The code has the effect `{kind}` through `{evidence}`, which its contract does not list"))
}

impl Report for PurposeCheck {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let (invalid, rest): (Vec<_>, Vec<_>) =
            self.findings.iter().cloned().partition(|own| own.kind == FindingKind::InvalidContract);
        text.findings(&invalid, usize::MAX)?;
        text.briefly(&rest, 20)?;
        let all = format!(
            "{}, {} of them drafts; {} {} one",
            counted(self.contracts, "contract"),
            self.drafts,
            counted(self.files, "file"),
            if self.files == 1 { "needs" } else { "need" }
        );
        match self.findings.iter().filter(|own| own.gates).count() {
            0 => text.line(format_args!("{GOOD}Passed{GOOD:#}: {all}"))?,
            count => text.line(format_args!("{BAD}Failed{BAD:#}: {}; {all}", counted(count, "gating finding")))?,
        }
        match rest.iter().any(|own| own.kind == FindingKind::MissingContract && own.gates) {
            true => text.next("Draft them", "init purpose --write"),
            false => Ok(()),
        }
    }

    fn findings(&self) -> Option<&[Finding]> {
        Some(&self.findings)
    }

    fn passed(&self) -> bool {
        self.passed
    }
}
