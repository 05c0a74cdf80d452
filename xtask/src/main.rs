//! Set-up, checks and benchmarks: `cargo xtask --help`.

// @codeatlas-purpose v1
// module: xtask.src.main
// language: rs
// cohort: tooling
// super_cohort: codeatlas
// authority: reviewed
// source_basis: author
// purpose: Takes a new machine from a clone to a build, the tests and the benchmarks, with one command each.
// effects: process, filesystem, environment, console
// constraint: The task test runs every lint and test that CI runs.
// constraint: It installs what is missing, or says what to install.
// risk: low
// @codeatlas-end

mod bench;
mod fuzz;
mod git;
mod images;
mod isolation;
mod mapbench;
mod ollama;
mod scripts;
mod setup;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use etcetera::BaseStrategy;

/// The library as a program that depends on it gets it: without the features that the workspace turns on.
const LIBRARY_ALONE: &str = "--package=codeatlas";

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build CodeAtlas, and run `codeatlas check` on a repository
    Check {
        repository: OsString,
        /// Passed on to `codeatlas check`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Run the lints, all tests, and `codeatlas check` on this repository
    Test,
    /// Run only the tests that need bubblewrap, a Docker engine, strace or downloads
    Isolation {
        /// A part of the names of the tests to run
        #[arg(default_value = "")]
        filter: String,
    },
    /// Feed our own parsers with damaged inputs
    Fuzz(fuzz::Arguments),
    /// Build the probe image and the workload image of the backend `container`, and print their ids
    Images(images::Arguments),
    /// Run descriptions and semantic search against a private Ollama. It downloads 350 MB of models once
    Ollama,
    /// Run rustfmt, clippy, ESLint, tsc, ruff and mypy
    Lint,
    /// Write the JSON Schemas in schemas/ and the command reference anew
    Schemas,
    /// Measure speed beside other tools, how much planted dead code is found, or how well a search finds changed files
    Bench(bench::Arguments),
    /// Measure whether each part of the map helps a coding agent
    Mapbench(Box<mapbench::Arguments>),
}

fn main() -> ExitCode {
    perform(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn perform(task: Task) -> Result<ExitCode> {
    setup::system_packages()?;
    match task {
        Task::Check { repository, arguments } => {
            let mut check = Command::new(binary(None)?);
            let status = check.arg("--root").arg(repository).arg("check").args(arguments).status()?;
            return Ok(ExitCode::from(status.code().unwrap_or(2) as u8));
        }
        Task::Test => {
            setup::postgres()?;
            lint()?;
            run(cargo().args(["test", "--workspace", "--locked"]))?;
            run(cargo().args(["test", LIBRARY_ALONE, "--test", "main", "--locked", "_absent::"]))?;
            if cfg!(target_os = "linux") {
                isolation::test("")?;
            }
            // The tests built it. `cargo run` would choose other features, and build the dependencies again.
            let binary = target_folder().join("debug/codeatlas");
            scripts::test(workspace(), &binary)?;
            run(Command::new(binary).current_dir(workspace()).arg("check"))?;
        }
        Task::Isolation { filter } => isolation::test(&filter)?,
        Task::Fuzz(arguments) => fuzz::test(&arguments)?,
        Task::Images(arguments) => {
            let [probe, workload] = images::build(&arguments)?;
            println!("probe_image {probe}\nimage {workload}");
        }
        Task::Ollama => ollama::test()?,
        Task::Lint => lint()?,
        Task::Schemas => {
            run(cargo()
                .args(["test", "--workspace", "--test", "main", "--", "schemas_are_current", "reference_is_current"])
                .env("WRITE_SCHEMAS", "1"))?;
        }
        Task::Bench(arguments) => bench::run(arguments)?,
        Task::Mapbench(arguments) => mapbench::run(*arguments)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn lint() -> Result<()> {
    setup::lint_tools()?;
    scripts::check(workspace())?;
    run(cargo().args(["fmt", "--all", "--check"]))?;
    for packages in ["--workspace", LIBRARY_ALONE] {
        run(cargo().args(["clippy", packages, "--all-targets", "--locked", "--", "-D", "warnings"]))?;
    }
    Ok(())
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

/// Cargo's own configuration can move it too, which shows in where this program lies.
fn target_folder() -> PathBuf {
    let named = std::env::var_os("CARGO_TARGET_DIR").map(PathBuf::from);
    let own = || Some(std::env::current_exe().ok()?.parent()?.parent()?.to_owned());
    workspace().join(named.or_else(own).unwrap_or_else(|| "target".into()))
}

fn cache_folder() -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy()?.cache_dir().join("codeatlas"))
}

fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(workspace());
    cargo
}

/// The one that is given, or else a fresh release build.
fn binary(given: Option<&Path>) -> Result<PathBuf> {
    match given {
        Some(binary) => absolute(binary),
        None => run(cargo().args(["build", "--release", "--locked", "--package", "codeatlas-cli"]))
            .map(|()| target_folder().join("release/codeatlas")),
    }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot find {}", path.display()))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    run(Command::new("cp").arg("-RPp").arg(from).arg(to))
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start `{}`", shown(command)))?;
    ensure!(status.success(), "`{}` failed", shown(command));
    Ok(())
}

/// What it prints, without the space around it.
fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start `{}`", shown(command)))?;
    ensure!(output.status.success(), "`{}` failed: {}", shown(command), String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn shown(command: &Command) -> String {
    words(command).join(" ")
}

fn words(command: &Command) -> Vec<String> {
    [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.display().to_string()).collect()
}
