//! What is wrong in each migration, taken alone.
//!
//! Every entry in the index costs each later run some time, so a few migrations share one.

use codeatlas_db::{Db, Packed, Repo, Workspace, persisted};
use codeatlas_model::config::postgres::Lint;
use codeatlas_model::{FindingKind, Language};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::draft::{Draft, Lines, Spot, excerpt, tell_apart};
use super::{comments, lints};
use crate::contract::MAX_POSITION;
use crate::migrations::{Problem, ProblemKind, Stage, contracts};
use crate::sql::{self, Fault, Token, TokenKind};

const BATCH: usize = 16;
pub(super) const PAST_LIMIT: &str = "It is past a limit of CodeAtlas, and a server may take it";
/// What a template engine fills in before a server sees the text.
const TEMPLATE_MARKS: &[&str] = &["{{", "{%", "<%", "%(", "${", "@extschema"];

#[derive(Serialize, Deserialize)]
pub(super) struct Review {
    pub drafts: Vec<Draft>,
    /// A hash of its tokens, which comments and spacing do not change.
    pub statements: String,
    /// A comment in it allows edits.
    pub may_change: bool,
}

/// All that the reviews of a batch read. It is not packed, so that texts compare by content and not by their place.
#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
struct Batch {
    contract: String,
    lint: Lint,
    scripts: Vec<Script>,
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
struct Script {
    path: String,
    text: Packed<String>,
    stage: Stage,
    in_transaction: bool,
    problems: Vec<Problem>,
}

/// One for each migration of a contract, in their order.
pub(super) fn reviews(repo: Repo<'_>, contract: usize) -> impl Iterator<Item = &Review> {
    let count = contracts(repo).all.get(contract).map_or(0, |own| repo.unpack(&own.migrations).len());
    (0..count.div_ceil(BATCH))
        .flat_map(move |batch| repo.unpack(migration_reviews(repo.db, repo.workspace, contract, batch)))
}

/// A finding for SQL that PostgreSQL's parser refuses, or that it is not given.
pub(super) fn invalid_sql(path: &str, spot: Spot, sql: &str, fault: &Fault) -> Draft {
    let lead = if fault.is_limit { "This SQL is not checked" } else { "PostgreSQL cannot parse this" };
    let mut draft = Draft::new(FindingKind::InvalidSql, path, spot, format!("{lead}: {}", fault.message));
    if fault.is_limit {
        draft.doubt(PAST_LIMIT);
    } else if let Some(mark) = TEMPLATE_MARKS.iter().find(|mark| sql.contains(**mark)) {
        draft.doubt(format!("It holds `{mark}`, which a tool may fill in first"));
    }
    draft
}

persisted!(migration_batch, migration_reviews);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn migration_batch(db: &dyn Db, _workspace: Workspace, contract: usize, batch: usize) -> Batch {
    let repo = Repo::new(db);
    // An old memo may ask for a contract that is gone.
    let Some(contract) = contracts(repo).all.get(contract) else { return Batch::default() };
    let scripts = repo.unpack(&contract.migrations).iter().skip(batch * BATCH).take(BATCH).map(|migration| Script {
        path: migration.path.clone(),
        text: migration.text.clone(),
        stage: migration.stage,
        in_transaction: migration.in_transaction,
        problems: contract.problems.iter().filter(|problem| problem.path == migration.path).cloned().collect(),
    });
    Batch { contract: contract.settings.id.clone(), lint: contract.settings.lint.clone(), scripts: scripts.collect() }
}

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn migration_reviews(db: &dyn Db, workspace: Workspace, contract: usize, batch: usize) -> Packed<Vec<Review>> {
    let (repo, batch) = (Repo::new(db), migration_batch(db, workspace, contract, batch));
    repo.pack(batch.scripts.iter().map(|script| review(batch, script, repo.unpack(&script.text).as_str())).collect())
}

fn review(batch: &Batch, script: &Script, text: &str) -> Review {
    let (path, lines) = (script.path.as_str(), Lines::new(text));
    let mut drafts: Vec<Draft> = script.problems.iter().filter_map(|problem| of_problem(problem, &lines)).collect();
    let (mut sound, mut broken, mut digest) = (Vec::new(), Vec::new(), Sha256::new());
    // A server does not get such a text as it stands here.
    let unknown = script
        .problems
        .iter()
        .find(|problem| matches!(problem.kind, ProblemKind::UnsetVariable | ProblemKind::SkippedMetaCommand));
    for statement in sql::split(text) {
        let whole = statement.span();
        let spot = |offset: usize| lines.spot(lines.word(statement.start + offset), &whole);
        let fault = sql::parse(statement.text).err();
        let tokens = scan_into(&mut digest, statement.text, fault.as_ref().is_some_and(|fault| fault.is_limit));
        let draft = if let Some(fault) = fault {
            broken.push(whole.clone());
            Some(invalid_sql(path, spot(fault.offset), statement.text, &fault))
        } else if script.stage != Stage::Bootstrap && lints::is_too_long(&tokens) {
            broken.push(whole.clone());
            let message = "This statement is not linted: it has too many conditions, fields or subscripts";
            let mut draft = Draft::new(FindingKind::InvalidSql, path, spot(0), message.to_owned());
            draft.doubt(PAST_LIMIT);
            Some(draft)
        } else {
            sound.push(whole.clone());
            unbound_placeholder(&tokens).map(|token| {
                let message = format!("There is no parameter {}: a migration is run without any", token.text);
                Draft::new(FindingKind::InvalidPlaceholder, path, spot(token.start), message)
            })
        };
        if let Some(mut draft) = draft {
            unknown.iter().for_each(|problem| draft.doubt_at(path, problem.line, &problem.message));
            drafts.push(draft.named(None, &excerpt(statement.text)));
        }
    }
    // A bootstrap runs on an empty database, where no lock keeps anybody waiting.
    if script.stage != Stage::Bootstrap {
        let lints = lints::drafts(path, &lines, (&sound, &broken), &batch.lint, script.in_transaction);
        let assured = comments::assured(text);
        drafts.extend(lints.into_iter().filter(|lint| !assured.iter().any(|own| own.contains(&lint.spot.line))));
    }
    let (ignores, mut malformed) = comments::in_sql(path, &lines);
    drafts.append(&mut malformed);
    comments::apply(&ignores, &mut drafts);
    tell_apart(&mut drafts);
    drafts.iter_mut().for_each(|draft| draft.contract.clone_from(&batch.contract));
    Review {
        drafts,
        statements: digest.finalize().iter().take(8).map(|byte| format!("{byte:02x}")).collect(),
        may_change: ignores.iter().any(|ignore| ignore.kind == FindingKind::MigrationChanged),
    }
}

/// Adds the tokens of a statement to a hash, and gives them. One that is past a limit may be huge, and gives none.
fn scan_into<'a>(digest: &mut Sha256, statement: &'a str, is_past_limit: bool) -> Vec<Token<'a>> {
    let mut add = |text: &str| [text, "\0"].into_iter().for_each(|part| digest.update(part));
    let (tokens, unscanned) = if is_past_limit { (Vec::new(), None) } else { sql::tokens(statement) };
    if is_past_limit {
        sql::lexemes(statement).for_each(|own| add(own.text));
    }
    let rest = unscanned.and_then(|fault| statement.get(fault.offset..));
    tokens.iter().map(|token| token.text).chain(rest).chain([";"]).for_each(add);
    tokens
}

/// Only a routine or a prepared statement has parameters of its own.
fn unbound_placeholder<'a>(tokens: &[Token<'a>]) -> Option<Token<'a>> {
    let declares = tokens.iter().take(4).any(|word| word.is_any(&["prepare", "function", "procedure"]));
    let is_bound = |token: &Token<'_>| {
        declares && token.text[1..].parse().is_ok_and(|number: u32| (1..=MAX_POSITION).contains(&number))
    };
    tokens.iter().copied().find(|token| token.kind == TokenKind::Param && !is_bound(token))
}

fn of_problem(problem: &Problem, lines: &Lines<'_>) -> Option<Draft> {
    let Problem { kind, path, line, subject, message } = problem;
    let content = lines.content(*line);
    let spot = if content.is_empty() { Spot::of_line(*line) } else { lines.spot(content.clone(), &content) };
    let draft = Draft::new(FindingKind::InvalidMigration, path, spot, message.clone());
    let mut draft = draft.named(Some(kind.to_string()), subject);
    match kind {
        // There is nothing wrong with a migration in code. The catalog has a boundary for it.
        ProblemKind::UnreadMigration if Language::of_path(path).is_some() => return None,
        ProblemKind::UnreadMigration | ProblemKind::UnsetVariable | ProblemKind::SkippedMetaCommand => {
            draft.doubt("Its tool may run it all the same, but not all that it does is known");
        }
        ProblemKind::MissingSource
        | ProblemKind::MissingSection
        | ProblemKind::DuplicateVersion
        | ProblemKind::RejectedMetaCommand => {}
    }
    Some(draft)
}
