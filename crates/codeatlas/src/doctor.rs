//! `doctor`: what this machine and this checkout offer, and how to get the rest.

use std::io;

use codeatlas_exec::models::Agent;
use codeatlas_host::machine::{find_program, first_line, install_command};
use codeatlas_model::config::engine::EngineKind;
use codeatlas_report::text::{BAD, DIM, GOOD, Text, plain};
use codeatlas_report::{Report, counted};
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::Error;
use crate::registry::Request;
use crate::repository::Repository;

/// Each with the command that installs it. The graph takes their place in an audit.
const LANGUAGE_SERVERS: [(&str, &str); 5] = [
    ("typescript-language-server", "npm install --global typescript-language-server typescript"),
    ("svelteserver", "npm install --global svelte-language-server"),
    ("pyright-langserver", "npm install --global pyright"),
    ("rust-analyzer", "rustup component add rust-analyzer"),
    ("gopls", "go install golang.org/x/tools/gopls@latest"),
];

/// `doctor`. It changes nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Doctor {}

/// What is available, and what is missing. The static commands need none of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnosis {
    pub version: String,
    pub requirements: Vec<Requirement>,
}

/// Something that some commands need.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Requirement {
    pub name: String,
    pub available: bool,
    /// What was found, or why it is missing.
    pub detail: String,
    pub needed_for: String,
    /// An engine, of which any one will do, or a language server, which CodeAtlas does without.
    pub optional: bool,
    /// The command that gets it, if it is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

/// What was found, or else why not and the fix.
type Found = Result<String, (String, String)>;

impl Request for Doctor {
    type Output = Diagnosis;
    const SCHEMA: &str = "codeatlas.doctor/v1";

    fn answer(&self, repository: &mut Repository) -> Result<Diagnosis, Error> {
        let all = [
            ("git", "--base, and the tests of uncommitted work", program("git", ["git", "git", "Git.Git"])),
            ("history", "--base", history(repository)),
            ("index", "answers in milliseconds after an edit", index(repository)),
            ("postgres", "test, baseline and diff postgres without --target", postgres()),
            ("bwrap", "fuzz --execute without a container engine", bubblewrap()),
            ("python3", "fuzz --execute without a container engine", python()),
            ("node", "query.mjs in a map, and the npm wrapper", program("node", ["nodejs", "node", "OpenJS.NodeJS"])),
        ];
        let requirement = |(name, needed_for, found): (&str, &str, Found)| {
            let (available, (detail, fix)) =
                (found.is_ok(), found.map_or_else(|(why, fix)| (why, Some(fix)), |own| (own, None)));
            Requirement {
                name: name.to_owned(),
                available,
                detail,
                needed_for: needed_for.to_owned(),
                optional: false,
                fix,
            }
        };
        let ledger = ("ledger", "audits, descriptions and proposals", ledger(repository));
        let engines = engines(repository).map(|(name, found)| (name, "run audit, as its engine", found));
        let servers = LANGUAGE_SERVERS.map(|(name, fix)| (name, "your agent's own navigation", located(name, fix)));
        let optional = engines.into_iter().chain(servers).map(|own| Requirement { optional: true, ..requirement(own) });
        let requirements = all.into_iter().chain([ledger]).map(requirement).chain(optional).collect();
        Ok(Diagnosis { version: env!("CARGO_PKG_VERSION").to_owned(), requirements })
    }
}

/// It is not started: an agent may log in or update itself.
fn located(name: &str, fix: &str) -> Found {
    find_program(name).map(|file| file.display().to_string()).ok_or_else(|| ("not on PATH".to_owned(), fix.to_owned()))
}

fn engines(repository: &Repository) -> [(&'static str, Found); 4] {
    let agent = |kind: EngineKind| (kind.as_str(), located(kind.as_str(), Agent::installation(kind)));
    let url = repository.current_config().and_then(|config| crate::models::ollama_url(&config));
    let fix = if cfg!(target_os = "linux") {
        "curl -fsSL https://ollama.com/install.sh | sh".to_owned()
    } else {
        install_command(["ollama", "ollama", "Ollama.Ollama"])
    };
    let ollama = url.map_err(|error| (error.to_string(), "unset OLLAMA_URL".to_owned())).and_then(|url| {
        // The address may hold a password.
        let place = url.split_once("://").and_then(|(_, rest)| rest.rsplit('@').next()).unwrap_or_default();
        located("ollama", &fix).map(|file| format!("{file}; its server is expected at {place}"))
    });
    [agent(EngineKind::Claude), agent(EngineKind::Codex), agent(EngineKind::Gemini), ("ollama", ollama)]
}

fn ledger(repository: &Repository) -> Found {
    let fix = || "export CODEATLAS_LEDGER=/a/writable/file.sqlite".to_owned();
    let file = repository.ledger_file().map_err(|error| (error.to_string(), fix()))?;
    codeatlas_host::Ledger::open(&file).map_err(|cause| (cause, fix()))?;
    let folder = crate::config::real_path(&file).parent().map(|own| own.to_owned()).unwrap_or_default();
    let writable = codeatlas_host::machine::can_write(&folder).map(|()| file.display().to_string());
    writable.map_err(|cause| (format!("cannot write in {}: {cause}", folder.display()), fix()))
}

fn program(name: &str, packages: [&str; 3]) -> Found {
    first_line(name.as_ref(), &["--version"], None).ok_or_else(|| ("not on PATH".to_owned(), install_command(packages)))
}

fn bubblewrap() -> Found {
    match cfg!(target_os = "linux") {
        true => program("bwrap", ["bubblewrap"; 3]),
        false => Err(("it needs Linux".to_owned(), install_command(["docker.io", "--cask docker", "Microsoft.WSL"]))),
    }
}

fn python() -> Found {
    let question = "import ensurepip, sys; assert sys.version_info >= (3, 11); print('Python', sys.version.split()[0])";
    let fix = || install_command(["python3-venv", "python", "Python.Python.3.13"]);
    first_line("python3".as_ref(), &["-I", "-S", "-c", question], None)
        .ok_or_else(|| ("3.11 or later, with venv, is not on PATH".to_owned(), fix()))
}

fn history(repository: &Repository) -> Found {
    let git = |arguments: &[&str]| first_line("git".as_ref(), arguments, Some(repository.root()));
    let missing = |why: &str, fix: &str| Err((why.to_owned(), fix.to_owned()));
    match (git(&["rev-parse", "--is-shallow-repository"]).as_deref(), git(&["rev-parse", "--short", "HEAD"])) {
        (None, _) => missing("git finds no repository here", "git init"),
        (_, None) => missing("there is no commit yet", "git commit"),
        (Some("true"), _) => missing("a shallow clone may lack the merge base", "git fetch --unshallow"),
        (_, Some(commit)) => Ok(format!("whole, at {commit}")),
    }
}

fn index(repository: &Repository) -> Found {
    let (folder, fix) =
        (&repository.settings.folder, "export CODEATLAS_SOURCE_INDEX=1 CODEATLAS_CACHE_DIR=/a/writable/folder");
    match repository.settings.enabled.then(|| codeatlas_host::machine::can_write(folder)) {
        Some(Ok(())) => Ok(folder.display().to_string()),
        Some(Err(cause)) => Err((format!("cannot write in {}: {cause}", folder.display()), fix.to_owned())),
        None => Err(("it is turned off, or there is no cache folder".to_owned(), fix.to_owned())),
    }
}

#[cfg(feature = "live-postgres")]
fn postgres() -> Found {
    let server = codeatlas_exec::postgres::programs::folder().map(|folder| folder.join("postgres"));
    let fix = || install_command(["postgresql", "postgresql", "PostgreSQL.PostgreSQL.17"]);
    server
        .and_then(|server| first_line(&server, &["--version"], None))
        .ok_or_else(|| ("initdb and postgres were not found".to_owned(), fix()))
}

#[cfg(not(feature = "live-postgres"))]
fn postgres() -> Found {
    Err(("not built in".to_owned(), "cargo add codeatlas --features live-postgres".to_owned()))
}

impl Report for Diagnosis {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        for Requirement { name, detail, needed_for, optional, fix, .. } in &self.requirements {
            let (style, word) = match fix {
                Some(_) if *optional => (DIM, "absent"),
                Some(_) => (BAD, "missing"),
                None => (GOOD, "ok"),
            };
            text.line(format_args!("{style}{word:8}{style:#}{name:9} {}", plain(detail)))?;
            if let Some(fix) = fix {
                text.line(format_args!("{:18}{DIM}For {needed_for}, run:{DIM:#} {fix}", ""))?;
            }
        }
        let missing = self.requirements.iter().filter(|own| !own.available && !own.optional).count();
        match missing {
            0 => text.line(format_args!("CodeAtlas {} has all that it needs", self.version)),
            _ => text.line(format_args!(
                "CodeAtlas {} lacks {}. Plain `check` needs none",
                self.version,
                counted(missing, "thing")
            )),
        }
    }
}
