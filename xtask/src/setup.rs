//! Installs what a machine with only Rust lacks, or says exactly what to install.

// The tests must find the server where the product does.
#[path = "../../crates/exec/src/postgres/programs.rs"]
mod postgres_programs;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::{cargo, run};

/// What is needed, with the Debian packages that provide it.
type Need<'a> = (&'a str, &'a [&'a str]);

/// The grammars and the allocator are C; git tells which ignored files are tracked.
const PROGRAMS: &[Need<'_>] = &[("cc", &["gcc", "libc6-dev"]), ("ar", &["binutils"]), ("git", &["git"])];
/// The bindings of PostgreSQL's parser are generated with it.
const LIBCLANG: Need<'_> = ("libclang (or LIBCLANG_PATH, its folder)", &["libclang-dev"]);
const POSTGRES: Need<'_> = ("PostgreSQL's initdb and postgres", &["postgresql"]);

pub fn system_packages() -> Result<()> {
    // Elsewhere the C compiler is the one that Rust links with, under another name.
    let needed = PROGRAMS.iter().filter(|(program, _)| cfg!(target_os = "linux") || *program == "git");
    let mut missing = missing_programs(needed);
    missing.extend((cfg!(target_os = "linux") && !has_libclang()).then_some(LIBCLANG));
    install_packages(&missing)
}

/// The tests start clusters of their own from the server's programs.
pub fn postgres() -> Result<()> {
    if postgres_programs::folder().is_some() { Ok(()) } else { install_packages(&[POSTGRES]) }
}

/// Debian ships what makes a virtual environment apart from the interpreter.
fn python() -> Result<()> {
    let is_whole = answers(Command::new("python3").args(["-c", "import ensurepip"]));
    if is_whole { Ok(()) } else { install_packages(&[("python3 with venv", &["python3-venv"])]) }
}

/// Makes a virtual environment, or keeps the one that is there. Returns its interpreter.
pub fn virtual_environment(folder: &Path) -> Result<PathBuf> {
    python()?;
    run(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
    Ok(folder.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" }))
}

pub fn pip_install(python: &Path, requirements: &Path) -> Command {
    let mut pip = Command::new(python);
    pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"]).arg(requirements);
    pip
}

/// Takes each program with its Debian packages.
pub fn install(needed: &[Need<'_>]) -> Result<()> {
    install_packages(&missing_programs(needed.iter()))
}

pub fn lint_tools() -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !answers(cargo().args([subcommand, "--version"])) {
            run(Command::new("rustup").args(["component", "add", component]))
                .with_context(|| format!("{component} not found; install it for your Rust toolchain"))?;
        }
    }
    Ok(())
}

/// A `PATH` with some programs that Debian lacks, each with its package on conda-forge. Missing ones go to `folder`.
pub fn path_with(folder: &Path, programs: &[(&str, &str)]) -> Result<OsString> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&inherited).chain([folder.join("bin")]))?;
    if let Some((missing, _)) =
        programs.iter().find(|own| !env::split_paths(&path).any(|folder| folder.join(own.0).is_file()))
    {
        let mut create = Command::new("micromamba");
        create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        run(create.arg(folder).args(programs.iter().map(|(_, package)| package)))
            .with_context(|| format!("{missing} not found; install it, or install micromamba, which fetches it"))?;
    }
    Ok(path)
}

/// The number of this user, or with `-g` of its group.
pub fn id(flag: &str) -> String {
    Command::new("id")
        .arg(flag)
        .output()
        .map_or(String::new(), |own| String::from_utf8_lossy(&own.stdout).trim().to_owned())
}

fn missing_programs<'a>(needed: impl Iterator<Item = &'a Need<'a>>) -> Vec<Need<'a>> {
    needed.filter(|(program, _)| !answers(Command::new(program).arg("--version"))).copied().collect()
}

/// Looks for `libclang.so` itself: the numbered libraries alone come without the headers that bindgen needs.
fn has_libclang() -> bool {
    let parents = ["/usr/lib", "/usr/lib64", "/usr/local", "/usr/local/lib"].map(Path::new);
    let children = parents.iter().flat_map(|parent| parent.read_dir().into_iter().flatten().flatten());
    let configured = Command::new("llvm-config").arg("--libdir").output().ok();
    let configured = configured.map(|output| PathBuf::from(String::from_utf8_lossy(&output.stdout).trim_end()));
    let mut folders =
        children.map(|child| child.path().join("lib")).chain(parents.map(Path::to_owned)).chain(configured);
    env::var_os("LIBCLANG_PATH").is_some() || folders.any(|folder| folder.join("libclang.so").exists())
}

fn install_packages(missing: &[Need<'_>]) -> Result<()> {
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    let packages: Vec<&str> = missing.iter().flat_map(|(_, packages)| packages.iter().copied()).collect();
    let advice = format!("{names} not found; on Debian or Ubuntu run: sudo apt-get install {}", packages.join(" "));
    let is_root = id("-u") == "0";
    if !is_root || !answers(Command::new("apt-get").arg("--version")) {
        bail!(advice);
    }
    run(Command::new("apt-get").arg("update")).context(advice.clone())?;
    let mut install = Command::new("apt-get");
    install.env("DEBIAN_FRONTEND", "noninteractive").args(["install", "--yes", "--no-install-recommends"]);
    run(install.args(packages)).context(advice)
}

fn answers(command: &mut Command) -> bool {
    command.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}
