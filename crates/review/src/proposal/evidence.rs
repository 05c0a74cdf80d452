//! The two versions of a proposal's file, and what the analysis shows of the step between them.

use std::collections::{BTreeMap, BTreeSet};

use codeatlas_db::editing::{python_reach, python_size, python_without};
use codeatlas_db::{FileId, Repo};
use codeatlas_model::Language;
use codeatlas_model::contract::{Compatibility, Contract, Effect};
use codeatlas_model::facts::{Span, Visibility};
use codeatlas_model::finding::Finding;
use codeatlas_model::{FindingKind, purpose};

use super::record::ProposalEvidence;
use crate::purpose::{Contracts, prohibited_files, prohibition, sections};

/// A file as the gate sees it.
#[derive(Clone, Default)]
pub struct Version {
    pub text: String,
    pub contracts: Contracts,
    /// In Python, the nodes of its syntax tree.
    pub size: Option<usize>,
    /// All that `check` finds in the repository with this version in it.
    pub findings: Vec<Finding>,
    /// `purpose.prohibited` names the file.
    pub(super) is_prohibited: bool,
    pub(super) sections: BTreeMap<String, Part>,
    /// Of what is not private.
    signatures: BTreeMap<String, Contract>,
    reach: BTreeSet<String>,
    /// The lines that belong to no function.
    pub(super) rest: Vec<String>,
}

/// A section of a version, or another declaration that has a contract.
#[derive(Clone)]
pub(super) struct Part {
    /// Those of a type are without its methods.
    lines: Vec<String>,
    is_function: bool,
    /// Where its name stands.
    line: u32,
    effects: Vec<Effect>,
    pub prohibition: Option<String>,
}

pub struct Change<'a> {
    pub before: &'a Version,
    pub after: &'a Version,
}

impl Version {
    /// Call it outside queries.
    pub fn of(repo: Repo<'_>, file: FileId) -> Version {
        let text = repo.skim(file).unwrap_or_default();
        let contracts = Contracts::of(repo, file);
        // Contracts are compared by themselves.
        let mut rest: Vec<String> =
            purpose::blanked(text.as_str().into()).lines().map(|own| own.trim_end().to_owned()).collect();
        let sections = parts(repo, file, &contracts, &mut rest);
        rest.retain(|line| !line.is_empty());
        let items = repo.outline(file).items.iter();
        let offered = items.filter(|own| own.visibility != Visibility::Private && !own.test && !own.hidden);
        let python = (repo.language(file) == Some(Language::Python)).then_some(text.as_str());
        Version {
            contracts,
            size: python.map(python_size),
            findings: Vec::new(),
            is_prohibited: prohibited_files(repo).matches(repo.path(file)),
            sections,
            signatures: offered.map(|own| (own.symbol(), own.contract.clone())).collect(),
            reach: python.map(python_reach).unwrap_or_default(),
            rest,
            text,
        }
    }

    /// A Python file in which one function raises as soon as it is called.
    pub fn without(&self, symbol: &str) -> Option<String> {
        python_without(&self.text, self.sections.get(symbol)?.line)
    }
}

impl Change<'_> {
    /// `api` has the findings of the API diff.
    pub fn evidence(&self, api: &[Finding], affected_tests: Vec<String>) -> ProposalEvidence {
        let (before, after) = (self.before, self.after);
        let known: BTreeSet<(&str, bool)> = before.findings.iter().map(|own| (own.id.as_str(), own.gates)).collect();
        let new =
            after.findings.iter().filter(|own| !known.contains(&(&own.id, own.gates)) && !own.kind.is_about_purpose());
        let sentence = |own: &Finding| format!("{} ({}:{})", own.message, own.path, own.line);
        let mut evidence = ProposalEvidence { affected_tests, ..ProposalEvidence::default() };
        for finding in new.filter(|own| own.gates) {
            match finding.kind {
                FindingKind::UnreachableFile | FindingKind::UnusedSymbol => &mut evidence.new_dead_code,
                kind if kind.is_of_architecture() => &mut evidence.architecture_violations,
                _ => &mut evidence.new_findings,
            }
            .push(sentence(finding));
        }
        evidence.api_breaks =
            api.iter().filter(|own| own.compatibility == Some(Compatibility::Breaking)).map(sentence).collect();
        for (symbol, old) in &before.signatures {
            evidence.changed_signatures.extend(match after.signatures.get(symbol) {
                None => Some(format!("`{symbol}` is gone")),
                Some(new) => (new != old).then(|| format!("`{}` is now `{}`", old.signature, new.signature)),
            });
        }
        let had = |symbol: &String, effect: &Effect| {
            // A new function may take over what another did.
            let mut earlier =
                before.sections.iter().filter(|(own, _)| *own == symbol || !before.sections.contains_key(symbol));
            earlier.any(|(_, part)| part.effects.iter().any(|own| own.kind == effect.kind))
        };
        for (symbol, part) in after.sections.iter().filter(|(_, own)| own.is_function) {
            let mut gained: Vec<&Effect> = part.effects.iter().filter(|own| !had(symbol, own)).collect();
            gained.dedup_by_key(|own| own.kind);
            let sentence =
                |own: &Effect| format!("`{symbol}` gains the effect `{}` through `{}`", own.kind, own.evidence);
            evidence.new_effects.extend(gained.into_iter().map(sentence));
        }
        evidence.new_capabilities =
            after.reach.difference(&before.reach).map(|own| format!("It now uses `{own}`")).collect();
        let lines = |version: &'_ Version, symbol: &String| version.sections.get(symbol).map(|own| own.lines.clone());
        let symbols: BTreeSet<&String> = before.sections.keys().chain(after.sections.keys()).collect();
        evidence.changed_sections =
            symbols.into_iter().filter(|own| lines(before, own) != lines(after, own)).cloned().collect();
        evidence
    }
}

/// By symbol. The lines of functions are left empty in `lines`.
fn parts(repo: Repo<'_>, file: FileId, contracts: &Contracts, lines: &mut [String]) -> BTreeMap<String, Part> {
    let mut lines_of = |span: Span, is_function: bool| -> Vec<String> {
        let own = lines.iter_mut().take(span.last_line as usize).skip(span.first_line as usize - 1);
        let own = own.filter(|line| !line.is_empty());
        own.map(|line| if is_function { std::mem::take(line) } else { line.clone() }).collect()
    };
    let (zones, mut parts) = (prohibited_files(repo), BTreeMap::new());
    let mut sections: Vec<_> = sections(repo, &[file]).into_iter().flatten().collect();
    sections.sort_by_key(|own| own.is_type());
    for section in sections {
        let (span, is_function) = (section.item.span, !section.is_type());
        let prohibition = prohibition(repo, file, (contracts, &zones), &section);
        let lines = lines_of(span, is_function);
        parts.insert(
            section.symbol,
            Part { lines, is_function, line: span.line, effects: section.effects, prohibition },
        );
    }
    // Such as a constant or a property.
    for item in repo.outline(file).items.iter().filter(|own| !own.hidden && contracts.has(Some(&own.symbol()))) {
        parts.entry(item.symbol()).or_insert_with(|| Part {
            lines: lines_of(item.span, false),
            is_function: false,
            line: item.span.line,
            effects: Vec::new(),
            prohibition: None,
        });
    }
    parts
}
