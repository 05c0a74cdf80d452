//! The command line: `codeatlas [--root PATH] [--config PATH] VERB [SUBJECT] [options]`.

use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand};
use codeatlas::LanguageName;

use crate::formats::OutputFormat;
use crate::subjects::{
    api, architecture, audit, code, docs, http, map, navigation, outline, postgres, proposal, purpose, testing,
};
use crate::tips::with_tips;

/// Tells what is true of a repository: what is dead, what is public, which routes exist, and what a change breaks and
/// which tests it needs, in TypeScript, JavaScript, Svelte, Python, Rust and Go.
#[derive(Args)]
#[command(version, max_term_width = 110, next_help_heading = "Common options")]
#[command(after_help = "Start with `codeatlas check`, at the top of a repository.\n\
    Exit status: 0 if nothing gates, 1 if something gates, 2 if the job could not be done.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The repository
    #[arg(long, global = true, value_name = "PATH", default_value = ".")]
    pub root: PathBuf,
    /// The configuration [default: codeatlas.json in the root, if it exists]
    #[arg(long, global = true, value_name = "PATH")]
    pub config: Option<PathBuf>,
    /// The file that holds the work of models [default: one for each repository, in the user's state folder]
    #[arg(long, global = true, value_name = "FILE")]
    pub ledger: Option<PathBuf>,
    /// The form of the output [default: text, or json with --out; for `docs`, markdown or as the file's name says]
    #[arg(long, global = true, ignore_case = true)]
    pub format: Option<OutputFormat>,
    /// Write the output to a file; for `map` and `init purpose`, a folder
    #[arg(long, global = true, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Report on these languages only: js, ts, svelte, py, rs, go
    #[arg(long, global = true, value_name = "LIST", value_delimiter = ',')]
    pub language: Vec<LanguageName>,
    /// Accepted for scripts; workspace members are always found
    #[arg(long, global = true)]
    pub workspace: bool,
    /// Say on stderr what the run did
    #[arg(long, short, global = true)]
    pub verbose: bool,
    /// Show no progress, warnings or notes on stderr
    #[arg(long, short, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
}

impl CommandFactory for Arguments {
    fn command() -> clap::Command {
        Arguments::augment_args(clap::Command::new("codeatlas"))
            .mut_subcommands(|verb| verb.subcommand_value_name("SUBJECT").subcommand_help_heading("Subjects"))
    }

    fn command_for_update() -> clap::Command {
        Arguments::command()
    }
}

impl Parser for Arguments {
    fn parse() -> Arguments {
        Arguments::try_parse().unwrap_or_else(|error| with_tips(error).exit())
    }
}

// With `defer`, a run defines the options of its own command only. Call `build` before reading those of another.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Fail on what is wrong; with no subject, in everything found
    Check {
        #[command(subcommand)]
        subject: Option<Check>,
        #[command(flatten)]
        options: code::CheckOptions,
        /// Check what a commit would hold now: leave out unstaged edits and untracked files
        #[arg(long, global = true)]
        staged: bool,
    },
    /// List what there is
    #[command(subcommand)]
    Scan(Scan),
    /// Show what uses what
    #[command(subcommand)]
    Usage(Usage),
    /// Record today's state, to compare with later
    #[command(subcommand)]
    Baseline(Baseline),
    /// Compare a contract with a baseline or a git revision
    #[command(subcommand)]
    Diff(Diff),
    /// Explain one thing and its neighbours
    #[command(subcommand)]
    Inspect(Inspect),
    /// Search names, paths, docs and text
    #[command(subcommand)]
    Find(Find),
    /// Show why something is alive or dead, or how one thing leads to another
    #[command(subcommand)]
    Trace(Trace),
    /// Review names: those that collide, and several for one thing
    #[command(subcommand)]
    Lexicon(crate::subjects::lexicon::Lexicon),
    /// Try migrations on a real server, or a change on a scratch copy
    #[command(subcommand)]
    Test(Test),
    /// Plan calls with generated inputs, and make them in a sandbox
    #[command(subcommand)]
    Fuzz(crate::subjects::fuzz::Fuzz),
    /// Have a model work through what is open, within a budget
    #[command(subcommand)]
    Run(Run),
    /// Hand out work to an agent
    #[command(subcommand)]
    Next(Next),
    /// Add an agent's work, or another machine's, to the ledger
    #[command(subcommand)]
    Record(Record),
    /// Make a change that passed the gate
    #[command(subcommand)]
    Apply(Apply),
    /// Undo a change that was applied
    #[command(subcommand)]
    Revert(Revert),
    /// Write reference documentation
    #[command(subcommand)]
    Docs(Docs),
    /// Propose configuration, guidance for agents or contracts; --write saves them
    #[command(subcommand)]
    Init(Init),
    /// Show the state of the index or of an audit
    #[command(subcommand)]
    Status(Status),
    /// Answer again after each change, until interrupted
    Watch {
        #[command(subcommand)]
        subject: Watch,
        #[command(flatten)]
        options: crate::watch::Watching,
    },
    /// Answer a coding agent
    #[command(subcommand)]
    Serve(Serve),
    /// Remove the index or the map
    #[command(subcommand)]
    Clean(Clean),
    /// List what is available or missing, with the command to get it
    Doctor,
    /// Print a script that completes commands and options in a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the man page; with --out, write one for each command in that folder; with --format markdown, the reference
    Man,
}

impl Command {
    pub fn is_staged(&self) -> bool {
        match self {
            Command::Check { staged, .. } => *staged,
            Command::Diff(Diff::Code(diff)) => diff.staged,
            Command::Diff(Diff::Http(diff)) => diff.staged,
            Command::Usage(Usage::Tests(usage)) => usage.staged,
            _ => false,
        }
    }

    /// These accept `--language`, as all do, and have nothing that it could narrow.
    pub fn ignores_languages(&self) -> bool {
        match self {
            Command::Init(subject) => !matches!(subject, Init::Purpose(_)),
            Command::Scan(Scan::Architecture(_) | Scan::Outline(_) | Scan::Index(_))
            | Command::Inspect(Inspect::Code(_) | Inspect::Outline(_) | Inspect::Architecture(_))
            | Command::Run(Run::Outline(_) | Run::Purpose(_))
            | Command::Baseline(Baseline::Architecture(_))
            | Command::Test(Test::Proposal(_))
            | Command::Docs(Docs::Proposal(_))
            | Command::Status(Status::Index)
            | Command::Trace(_) => true,
            _ => false,
        }
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Check {
    /// Dead code and broken imports
    Code,
    /// Public symbols that no test uses
    Tests,
    /// Routes against their OpenAPI document, and routes that can never match
    Http,
    /// Migrations against squawk's rules, and queries against the tables that the migrations leave
    Postgres,
    /// Imports against the declared architecture
    Architecture(architecture::Check),
    /// Files that no audit covers, and confirmed findings
    Audit(audit::Scope),
    /// Purpose contracts that are missing or not valid
    Purpose,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Scan {
    /// The public API, or every declaration, with its contract
    Code(api::Scan),
    /// Tests, their runners and the scripts that start them
    Tests,
    /// The operations that source serves and OpenAPI documents describe
    Http(http::Scan),
    /// Migrations, the tables that they leave, and the queries of the application
    Postgres,
    /// Files and imports as evidence, for `diff architecture --observation`
    Architecture(architecture::Scan),
    /// The tree of folders and files, with a line about each
    Outline(outline::Scan),
    /// Bring the index up to date, so that no question has to wait for that
    Index(outline::Index),
    /// The units of an audit, and the files that it leaves out
    Audit(audit::Scope),
    /// The purpose contracts
    Purpose(purpose::Scan),
    /// How safely each function can be observed or changed, from level 0 to 6
    Hooks(purpose::Hooks),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Usage {
    /// What is used by nothing, by tests alone or by tooling alone
    Code(code::Usage),
    /// The tests that a change needs
    Tests(testing::Usage),
    /// The callers of each operation, and calls that match none
    Http(http::Usage),
    /// The readers and writers of each table and column
    Postgres,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Baseline {
    /// The public API, for `diff code --against`
    Code,
    /// The HTTP contracts, for `diff http --against`
    Http,
    /// The migrations, catalog and queries after a clean replay, for `diff postgres --against`
    Postgres(crate::subjects::live::Server),
    /// The compiled declarations, for `diff architecture --against`
    Architecture(architecture::Baseline),
    /// Today's findings, so that `check --baseline` gates on new ones only
    Findings,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Diff {
    /// What changed in the public API, and whether it breaks callers
    Code(api::Diff),
    /// What changed in the HTTP contracts, and whether it breaks clients
    Http(http::Diff),
    /// What changed in the migrations, catalog and queries, and whether it breaks deployments
    Postgres(crate::subjects::live::Diff),
    /// A saved observation against a saved governing graph
    Architecture(architecture::Diff),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Inspect {
    /// Files and symbols with what they use and what uses them
    Code(navigation::Inspect),
    /// An operation with its handler, schemas and callers
    Http(http::Inspect),
    /// A table, column, query or migration, with its users and neighbours
    Postgres(postgres::Inspect),
    /// The components as a diagram, one with its neighbours, or the approved providers of a capability
    Architecture(architecture::Inspect),
    /// A file with its signatures, or a folder with its entries and exports
    Outline(outline::Inspect),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Find {
    /// The files and symbols that some words fit best
    Code(navigation::Find),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Trace {
    /// The path from a root that keeps a file or symbol alive, or a shortest path between two
    Code(navigation::Trace),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Test {
    /// Replay the migrations in a new database, and prepare the queries there
    Postgres(crate::subjects::live::Server),
    /// Judge a new version of a file: merge, review or reject
    Proposal(Box<proposal::Test>),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Apply {
    /// Replace its file, unless that has changed since
    Proposal(proposal::Named),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Revert {
    /// Restore its file, unless that has changed since
    Proposal(proposal::Named),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Docs {
    /// The API reference, in Markdown or HTML
    Code(docs::Docs),
    /// The reference of the HTTP operations
    Http(http::Docs),
    /// The reference of the database, with a diagram
    Postgres(postgres::Docs),
    /// A folder with the architecture, skeletons, the call graph and a page to explore
    Map(map::Docs),
    /// The findings of the audit, in Markdown or SARIF
    Audit(audit::Docs),
    /// The purpose contracts, by cohort
    Purpose(purpose::Docs),
    /// Engines compared, the Pareto frontier, the noise floor, and what to run next
    Proposal(proposal::Docs),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Init {
    /// Projects and their entry points
    Code(Write),
    /// HTTP contracts, from the OpenAPI documents and applications found
    Http(Write),
    /// PostgreSQL contracts, from the migrations found
    Postgres(Write),
    /// An architecture that accepts today's dependencies between packages, and no others
    Architecture(Write),
    /// A block for AGENTS.md that tells agents about the map
    Map(Write),
    /// The primer, written in your editor and tidied by a model
    Outline(outline::Init),
    /// A skill that tells Claude Code, Codex and Gemini CLI how to audit
    Audit(Write),
    /// Drafts of purpose contracts, from what is known of the code
    Purpose(purpose::Init),
}

#[derive(Args)]
pub struct Write {
    /// Write it to its file, keeping what is there
    #[arg(long)]
    pub write: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Status {
    /// The size of the index, and how far it is behind the files
    Index,
    /// How much of the code has a current result
    Audit(audit::Status),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Run {
    /// Describe each file, and then each folder
    Outline(outline::Run),
    /// Audit each file and each flow, and try to refute the findings
    Audit(audit::Run),
    /// Suggest better words for purpose contracts, and write nothing
    Purpose(purpose::Run),
    /// Have an engine propose changes to a file or a portfolio, and gate each
    Proposal(Box<proposal::Run>),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Next {
    /// Units that have no result, each with all that a model needs
    Audit(audit::Next),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Record {
    /// The findings of one unit, or whole ledgers
    Audit(audit::Record),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Watch {
    /// Dead code and broken imports, as `check code` reports them
    Code(code::CheckOptions),
    /// The map, as `docs map` writes it
    Map,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Serve {
    /// The Model Context Protocol, on stdin and stdout
    Mcp,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Clean {
    /// The files that `docs map` wrote
    Map,
    /// The index of this repository
    Index {
        /// Remove the indexes of all repositories
        #[arg(long)]
        all: bool,
    },
}
