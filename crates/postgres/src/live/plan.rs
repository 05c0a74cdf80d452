//! What a server is to be given for one contract.

use std::collections::BTreeSet;
use std::ops::Range;

use codeatlas_db::Repo;
use codeatlas_model::path;

use crate::catalog::Catalog;
use crate::contract::QueryBlockKind;
use crate::described::{self, PostgresQuery};
use crate::migrations::{Problem, ProblemKind, Stage, catalog, contracts};
use crate::source::Library;
use crate::sql::{self, Token};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub contract: String,
    /// The configuration says that nothing else creates tables. `None` for a contract that was found.
    pub source_complete: Option<bool>,
    /// The schemas to create before the scripts run.
    pub schemas: Vec<String>,
    /// In the order in which they run, those of dependencies first.
    pub scripts: Vec<PlannedScript>,
    pub queries: Vec<PlannedQuery>,
    /// The tables that the application creates itself, such as temporary ones.
    pub made_by_queries: BTreeSet<String>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedScript {
    pub path: String,
    /// The path of the configured source that holds it.
    pub source: String,
    pub version: String,
    pub stage: Stage,
    pub sha256: String,
    pub in_transaction: bool,
    /// On the lines of the file.
    pub text: String,
    pub statements: Vec<PlannedStatement>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedStatement {
    /// In the text of its script.
    pub span: Range<usize>,
    pub line: u32,
    pub creates_role: Option<String>,
    /// It changes the server and not the database, and dropping the new roles does not undo that.
    pub is_outside: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedQuery {
    pub id: String,
    pub path: String,
    pub line: u32,
    /// Its SQL, or why it is not prepared.
    pub text: Result<String, String>,
    /// Its driver may send the types of parameters, which a server must otherwise infer.
    pub sends_types: bool,
    /// Why it may not be meant for the database that the migrations end in.
    pub doubt: Option<&'static str>,
}

/// The plan of the contract at a position of [`contracts`].
pub fn plan(repo: Repo<'_>, position: usize) -> Plan {
    let all = contracts(repo);
    let contract = &all.all[position];
    let mut plan = Plan {
        contract: contract.settings.id.clone(),
        source_complete: contract.is_configured.then_some(contract.settings.source_complete),
        ..Plan::default()
    };
    for own in all.with_dependencies(position) {
        plan.problems.extend(own.problems.iter().cloned());
        for migration in repo.unpack(&own.migrations) {
            let sources = own.settings.migration_sources.iter().map(|source| &source.path);
            let source = sources.filter(|source| path::below(source, &migration.path).is_some()).max();
            plan.add(PlannedScript {
                source: source.unwrap_or(&migration.path).clone(),
                version: migration.version.clone(),
                stage: migration.stage,
                sha256: migration.sha256.clone(),
                in_transaction: migration.in_transaction,
                ..PlannedScript::new(&migration.path, repo.unpack(&migration.text).as_str())
            });
        }
    }
    let values = all.with_dependencies(position).into_iter().flat_map(|own| own.settings.variables.values());
    plan.schemas = given_schemas(values, catalog(repo, position), &plan.scripts);
    plan.made_by_queries = described::readings(repo).flat_map(|(_, reading)| reading.creates.clone()).collect();
    let is_own = |query: &PostgresQuery| query.contract.as_ref() == Some(&plan.contract);
    plan.queries = described::queries(repo).into_iter().filter(is_own).map(planned).collect();
    plan
}

impl Plan {
    /// Appends a script, and cuts it into statements.
    pub fn add(&mut self, mut script: PlannedScript) {
        let mut statements: Vec<PlannedStatement> = Vec::new();
        for statement in sql::split(&script.text) {
            let verb = statement.text.split(|own: char| !own.is_ascii_alphabetic()).next().unwrap_or("");
            // Rows may be most of a script.
            let words = if verb.eq_ignore_ascii_case("insert") { Vec::new() } else { sql::tokens(statement.text).0 };
            let is_own = |role: &Token<'_>| {
                let mut earlier = self.scripts.iter().flat_map(|own| &own.statements).chain(&statements);
                earlier.any(|own| own.creates_role.is_some() && own.creates_role == role.name())
            };
            let (creates_role, is_outside) = reach(&words, is_own);
            let span = statement.span();
            statements.push(PlannedStatement { span, line: statement.line, creates_role, is_outside });
        }
        script.statements = statements;
        self.scripts.push(script);
    }

    /// Why the migrations cannot be replayed as their tool would run them.
    pub fn obstacle(&self) -> Option<String> {
        // The configuration allows these to be left out.
        let mut obstacles = self.problems.iter().filter(|own| own.kind != ProblemKind::SkippedMetaCommand);
        let Problem { path, line, message, .. } = obstacles.next()?;
        let more = match obstacles.count() {
            0 => String::new(),
            count => format!(" (and {count} more, which `check postgres` lists)"),
        };
        Some(format!("the contract `{}` cannot be replayed: {path}:{line}: {message}{more}", self.contract))
    }

    /// Why a replay may not give the whole database.
    pub fn gap(&self) -> Option<String> {
        let cause = match (self.problems.first(), self.source_complete) {
            (Some(Problem { path, line, message, .. }), _) => {
                format!("{path}:{line}: {message}; put that SQL in the file, or list it as a source")
            }
            (None, Some(false)) => "set its `source_complete` to true, if its sources create every table".to_owned(),
            (None, _) => return None,
        };
        Some(format!("a baseline needs all the SQL of the contract `{}`: {cause}", self.contract))
    }

    /// The place of the first statement that a shared server must not be given.
    pub fn first_outside(&self) -> Option<String> {
        self.scripts.iter().find_map(|script| {
            let statement = script.statements.iter().find(|statement| statement.is_outside)?;
            Some(format!("{}:{}", script.path, statement.line))
        })
    }
}

impl PlannedScript {
    /// A versioned migration outside a transaction. [`Plan::add`] finds its statements.
    pub fn new(path: &str, text: &str) -> PlannedScript {
        PlannedScript {
            path: path.to_owned(),
            source: String::new(),
            version: path.to_owned(),
            stage: Stage::Versioned,
            sha256: String::new(),
            in_transaction: false,
            text: text.to_owned(),
            statements: Vec::new(),
        }
    }
}

/// The schemas that a variable names and no script creates. The tool that fills in such a name makes the schema too.
fn given_schemas<'a>(
    values: impl Iterator<Item = &'a String>,
    catalog: &Catalog,
    scripts: &[PlannedScript],
) -> Vec<String> {
    // Whether the value stands in quotes decides its case.
    let mut schemas: BTreeSet<String> =
        values.flat_map(|value| [value.trim_matches('"').to_owned(), value.to_ascii_lowercase()]).collect();
    schemas.retain(|name| {
        catalog.tables.iter().any(|own| own.schema == *name) || catalog.functions.iter().any(|own| own.schema == *name)
    });
    for script in scripts {
        if schemas.is_empty() {
            break;
        }
        for words in sql::tokens(&script.text).0.windows(3) {
            if (words[0].is("create") || words[0].is("rename")) && (words[1].is("schema") || words[1].is("to")) {
                schemas.remove(&words[2].name().unwrap_or_default());
            }
        }
    }
    schemas.into_iter().collect()
}

fn planned(query: PostgresQuery) -> PlannedQuery {
    use Library::{Asyncpg, DatabaseSql, Drizzle, Kysely, Pg, Pgx, Slonik};
    let contract = &query.query_contract;
    // Policy and effects keep a query from being run, not from being prepared.
    let blocks = contract.block_reasons.iter().map(|block| block.kind);
    let reason = blocks.filter(|&kind| kind >= QueryBlockKind::DynamicSql).min();
    let reason = reason.map_or(contract.class.as_str(), QueryBlockKind::as_str).to_owned();
    let in_test = query.test.then_some("A test may make tables of its own, or want the query to fail");
    PlannedQuery {
        text: if contract.can_be_prepared() { Ok(query.sql) } else { Err(reason) },
        sends_types: !matches!(query.library, Pg | Slonik | Drizzle | Kysely | Asyncpg | DatabaseSql | Pgx),
        doubt: query.doubt.map(|doubt| doubt.about().trim_end_matches('.')).or(in_test),
        id: query.id,
        path: query.path,
        line: query.line,
    }
}

/// The role that a statement creates, and whether it changes anything else that databases share.
fn reach(words: &[Token<'_>], is_own: impl Fn(&Token<'_>) -> bool) -> (Option<String>, bool) {
    let is = |at: usize, any: &[&str]| words.get(at).is_some_and(|word| word.is_any(any));
    let is_role = is(1, &["role", "user", "group"]) && !(is(2, &["mapping"]) && is(3, &["for", "if"]));
    if is(0, &["create"]) && is_role {
        return (words.get(2).and_then(Token::name), false);
    }
    let names_others = |names: &[Token<'_>]| names.iter().any(|word| !word.is(",") && !is_own(word));
    let is_outside = match words.get(2..).unwrap_or_default() {
        rest if is(0, &["alter"]) && is_role => names_others(&rest[..rest.len().min(1)]) || is(3, &["rename"]),
        rest if is(0, &["drop"]) && is_role => {
            names_others(&rest[if is(2, &["if"]) { rest.len().min(2) } else { 0 }..])
        }
        _ if is(0, &["create", "alter", "drop"]) => {
            is(1, &["database", "tablespace", "subscription", "system", "owned"])
        }
        // Without `ON`, it is the membership of a role.
        rest if is(0, &["grant", "revoke"]) => match words.iter().position(|word| word.is("on")) {
            Some(on) => is(on + 1, &["database", "tablespace", "parameter"]),
            None => !words.get(1).into_iter().chain(rest).any(is_own),
        },
        _ => is(0, &["reassign"]) || (is(0, &["prepare"]) && is(1, &["transaction"])),
    };
    (None, is_outside)
}
