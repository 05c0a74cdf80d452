//! The contracts of a repository: for each database, the SQL that builds it, in order and as a server gets it.

mod discovery;
mod layouts;
mod psql;
mod scripts;
mod sections;
#[cfg(test)]
mod tests;

use codeatlas_db::{Db, Packed, Repo, Workspace, persisted};
use codeatlas_model::config::postgres::{MigrationTool, PostgresContract};
use codeatlas_model::spelled;
use serde::{Deserialize, Serialize};

pub(crate) use self::discovery::OTHER_FOLDERS;
pub use self::discovery::Passed;
use crate::catalog::{Catalog, Origin, Script, Table, fold};

#[derive(Default, Serialize, Deserialize)]
pub struct Contracts {
    /// In the order of the configuration, or else of their paths.
    pub all: Vec<Contract>,
    /// SQL that looks like migrations, and that nothing shows to be PostgreSQL's.
    pub passed: Vec<Passed>,
}

#[derive(Serialize, Deserialize)]
pub struct Contract {
    /// As it is configured, or as `init postgres` would propose it. The tool of each source is filled in.
    pub settings: PostgresContract,
    pub is_configured: bool,
    /// In the order in which they run, the bootstrap first. Those of `depends_on` are not among them.
    pub migrations: Packed<Vec<Migration>>,
    /// By the order of the migrations.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Migration {
    pub path: String,
    /// What its tool knows it by.
    pub version: String,
    pub tool: MigrationTool,
    pub stage: Stage,
    /// The tool wraps it in a transaction.
    pub in_transaction: bool,
    /// The SHA-256 of the part that migrates up, before variables are filled in. Line endings do not count.
    pub sha256: String,
    /// What a server gets, on the lines that it has in the file. All else is left blank.
    pub text: Packed<String>,
}

/// Why some SQL cannot be taken as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub path: String,
    pub line: u32,
    /// The variable, command or version.
    pub subject: String,
    /// A sentence without its full stop.
    pub message: String,
}

spelled! {
    Stage {
        Bootstrap = "bootstrap",
        /// It is applied once, so it must not be edited afterwards.
        Versioned = "versioned",
        /// It is applied again whenever it changes.
        Repeatable = "repeatable",
    }
}

spelled! {
    ProblemKind {
        /// A configured path, or a file that a journal lists, holds no SQL.
        MissingSource = "missing_source",
        /// Too large, not readable, or written in another language than SQL.
        UnreadMigration = "unread_migration",
        /// The tool needs a marker for the part that migrates up, and the file has none.
        MissingSection = "missing_section",
        DuplicateVersion = "duplicate_version",
        /// It stands as a quoted name, such as `":SCHEMA"`, so a syntax error in that file proves nothing.
        UnsetVariable = "unset_variable",
        RejectedMetaCommand = "rejected_meta_command",
        /// A psql command that runs or skips SQL, such as `\i`, was left out.
        SkippedMetaCommand = "skipped_meta_command",
    }
}

pub fn contracts(repo: Repo<'_>) -> &Contracts {
    repo.unpack(postgres_contracts(repo.db, repo.workspace))
}

/// The catalog after all migrations of the contract at a position of [`Contracts::all`].
pub fn catalog(repo: Repo<'_>, contract: usize) -> &Catalog {
    repo.unpack(postgres_catalog(repo.db, repo.workspace, contract))
}

persisted!(postgres_contracts, postgres_catalog);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn postgres_contracts(db: &dyn Db, _workspace: Workspace) -> Packed<Contracts> {
    let repo = Repo::new(db);
    let configured = &repo.config().postgres.contracts;
    let (settings, passed) =
        if configured.is_empty() { discovery::discover(repo) } else { (configured.clone(), Vec::new()) };
    let all = settings.into_iter().map(|settings| scripts::read(repo, settings, !configured.is_empty())).collect();
    repo.pack(Contracts { all, passed })
}

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn postgres_catalog(db: &dyn Db, _workspace: Workspace, contract: usize) -> Packed<Catalog> {
    let repo = Repo::new(db);
    let scripts = contracts(repo).with_dependencies(contract).into_iter().flat_map(|own| {
        repo.unpack(&own.migrations).iter().map(move |migration| {
            let hides = |problem: &&Problem| problem.path == migration.path && problem.hides_sql();
            let unread = own.problems.iter().find(hides).map(|problem| (problem.line, problem.message.as_str()));
            Script { path: &migration.path, text: repo.unpack(&migration.text).as_str(), unread }
        })
    });
    repo.pack(fold(scripts))
}

impl Contracts {
    /// A contract after all that it depends on, in the order in which they run.
    pub fn with_dependencies(&self, contract: usize) -> Vec<&Contract> {
        let (mut order, mut seen, mut pending) = (Vec::new(), vec![false; self.all.len()], vec![(contract, false)]);
        // An old memo may ask for a contract that is gone.
        while let Some((position, is_done)) = pending.pop().filter(|(position, _)| *position < self.all.len()) {
            if is_done {
                order.push(&self.all[position]);
            } else if !std::mem::replace(&mut seen[position], true) {
                pending.push((position, true));
                let ids = self.all[position].settings.depends_on.iter().rev();
                pending.extend(ids.filter_map(|id| self.position(id)).map(|other| (other, false)));
            }
        }
        order
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.all.iter().position(|contract| contract.settings.id == id)
    }

    /// The positions of the contracts that the queries of a file may go to: those with the deepest root above it.
    pub fn of_file(&self, file: &str) -> Vec<usize> {
        let depth = |contract: &Contract| match &contract.settings.query_roots[..] {
            [] => Some(0),
            roots => {
                let above =
                    roots.iter().filter(|root| *root == file || codeatlas_model::path::below(root, file).is_some());
                above.map(String::len).max()
            }
        };
        let deepest = self.all.iter().filter_map(depth).max();
        (0..self.all.len()).filter(|&position| deepest.is_some() && depth(&self.all[position]) == deepest).collect()
    }
}

impl Contract {
    /// Whether a table of its catalog is its own, and not that of a contract which it depends on.
    pub(crate) fn owns(&self, repo: Repo<'_>, table: &Table) -> bool {
        let has = |origin: &Origin| repo.unpack(&self.migrations).iter().any(|own| own.path == origin.path);
        self.settings.depends_on.is_empty() || table.defined.as_ref().is_none_or(has)
    }
}

impl Problem {
    /// Whether SQL may run that is not in the migration's text.
    fn hides_sql(&self) -> bool {
        match self.kind {
            ProblemKind::RejectedMetaCommand => psql::steers(&self.subject),
            kind => !matches!(kind, ProblemKind::DuplicateVersion | ProblemKind::UnsetVariable),
        }
    }
}
