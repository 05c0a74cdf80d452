//! `apply proposal` and `revert proposal`.
//!
//! The ledger notes the intent, one rename replaces the file, and the ledger notes the outcome. A process that ends
//! between the two notes has left the old file or the new one, and that tells the next reader which.

use std::io;
use std::path::Path;

use codeatlas_host::Ledger;
use codeatlas_model::ledger::{State, Subject};
use codeatlas_model::sha256;
use codeatlas_report::Report;
use codeatlas_report::text::{Text, plain};
use codeatlas_review::proposal::{Decision, Proposal, ProposalState};
use schemars::JsonSchema;
use serde::Serialize;

use super::store::entry;
use super::wrong;
use crate::error::Error;
use crate::init::write_whole;
use crate::ledger::unusable;
use crate::registry::Request;
use crate::repository::Repository;

/// `apply proposal ID`. It refuses a rejected one, and a file that is not as the proposal found it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ApplyProposal {
    /// An id, or the digits after its hyphen.
    pub id: String,
}

/// `revert proposal ID`. It refuses a file that is not as the proposal left it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RevertProposal {
    pub id: String,
}

/// What became of a proposal's file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ProposalChange {
    pub id: String,
    pub target: String,
    pub state: ProposalState,
    /// It is false if the proposal was in that state already.
    pub written: bool,
}

impl ApplyProposal {
    pub fn new(id: impl Into<String>) -> ApplyProposal {
        ApplyProposal { id: id.into() }
    }
}

impl RevertProposal {
    pub fn new(id: impl Into<String>) -> RevertProposal {
        RevertProposal { id: id.into() }
    }
}

impl Request for ApplyProposal {
    type Output = ProposalChange;
    const SCHEMA: &str = "codeatlas.proposal-change/v1";

    fn answer(&self, repository: &mut Repository) -> Result<ProposalChange, Error> {
        repository.replace(&self.id, ProposalState::Applied)
    }
}

impl Request for RevertProposal {
    type Output = ProposalChange;
    const SCHEMA: &str = ApplyProposal::SCHEMA;

    fn answer(&self, repository: &mut Repository) -> Result<ProposalChange, Error> {
        repository.replace(&self.id, ProposalState::Reverted)
    }
}

impl Repository {
    pub(super) fn replace(&mut self, typed: &str, state: ProposalState) -> Result<ProposalChange, Error> {
        let (mut ledger, rows) = (self.ledger_for(Subject::Proposal, None)?, self.proposals()?);
        // Once the file changes again, it no longer tells what an earlier process did.
        for (proposal, owed) in rows.iter().filter_map(|row| Some((&row.proposal, row.owed?))) {
            if self.read_target(proposal).is_ok() {
                let versions = [stored_text(&ledger, &proposal.before)?, stored_text(&ledger, &proposal.after)?];
                remove_leftovers(&self.root().join(&proposal.target), &versions);
            }
            ledger.add(Subject::Proposal, &[entry(proposal, owed, Vec::new())]).map_err(unusable)?;
        }
        let proposal = named(rows.iter().map(|row| &row.proposal), typed)?;
        let Proposal { id, target, before, after, .. } = proposal;
        let (from, to, done) = if state == ProposalState::Applied {
            (before, after, State::Applied)
        } else {
            (after, before, State::Reverted)
        };
        let now = sha256(self.read_target(proposal)?);
        let bytes = stored_text(&ledger, to)?.ok_or_else(|| wrong(format!("the ledger lacks the text of {id}")))?;
        let change = |written| Ok(ProposalChange { id: id.clone(), target: target.clone(), state, written });
        match proposal.state {
            _ if proposal.decision == Decision::Reject => {
                return Err(wrong(format!("{id} was rejected: {}", proposal.reasons[0].message)));
            }
            own if own == state && now == *to => return change(false),
            ProposalState::Proposed if state == ProposalState::Reverted => {
                return Err(wrong(format!("{id} was never applied")));
            }
            own if own == state => {
                return Err(wrong(format!("{id} is {state} already, and {target} has changed since")));
            }
            _ if now != *from => {
                return Err(wrong(format!(
                    "{target} has changed since; it stays as it is, and the patch is in {}",
                    proposal.folder
                )));
            }
            _ => {}
        }
        ledger.add(Subject::Proposal, &[entry(proposal, State::Replacing, Vec::new())]).map_err(unusable)?;
        write_whole(&self.root().join(target), bytes)?;
        ledger.add(Subject::Proposal, &[entry(proposal, done, Vec::new())]).map_err(unusable)?;
        self.look_again();
        change(true)
    }
}

fn named<'a>(all: impl Iterator<Item = &'a Proposal>, typed: &str) -> Result<&'a Proposal, Error> {
    // Shells complete the path of its folder.
    let wanted = typed.trim().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let is_named = |own: &&Proposal| {
        [own.id.as_str(), own.id.rsplit('-').next().unwrap_or_default()]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(wanted))
    };
    match all.filter(is_named).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => Err(wrong(format!("the ledger has no proposal `{typed}`; `docs proposal --format json` lists them"))),
        _ => Err(wrong(format!("several proposals end in `{typed}`; give the whole id"))),
    }
}

/// The version of a file that has this SHA-256.
fn stored_text(ledger: &Ledger, digest: &str) -> Result<Option<Vec<u8>>, Error> {
    let mut bytes = None;
    ledger.visit(Subject::File, Some(digest), &mut |entry| bytes = Some(entry.body)).map_err(unusable)?;
    Ok(bytes.filter(|own| sha256(own) == digest))
}

/// A write that was cut off leaves its temporary file, which is `.NAME.` and six letters or digits. A user's
/// `.NAME.backup` is named alike, so only a file that holds the start of one of the `versions` goes.
fn remove_leftovers(file: &Path, versions: &[Option<Vec<u8>>]) {
    let is_copy = |bytes: Vec<u8>| versions.iter().flatten().any(|own| own.starts_with(&bytes));
    let start = format!(".{}.", file.file_name().unwrap_or_default().to_string_lossy());
    let is_temporary = |rest: &str| rest.len() == 6 && rest.bytes().all(|own| own.is_ascii_alphanumeric());
    for entry in file.parent().and_then(|own| std::fs::read_dir(own).ok()).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().strip_prefix(&start).is_some_and(is_temporary)
            && std::fs::read(entry.path()).is_ok_and(is_copy)
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

impl Report for ProposalChange {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        text.line(plain(&format!(
            "{} {} {} in {}",
            self.id,
            if self.written { "is" } else { "was already" },
            self.state,
            self.target
        )))
    }
}
