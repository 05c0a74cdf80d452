//! Builds the probe image and the workload image from this machine's files, so that no registry is needed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::{cargo, output, run, setup, target_folder, workspace};

pub const ENGINES_LOCK: &str = "crates/exec/src/fuzz/requirements.txt";
const QUESTION: &str = "import os, sys, sysconfig; \
    print(os.path.realpath(sys.executable), *map(sysconfig.get_path, ['stdlib', 'purelib']), sep='\\n')";
/// Parts of the standard library that no run needs.
const LEFT_OUT: &[&str] = &["site-packages", "test", "idlelib", "config-*", "*.opt-?.pyc"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The socket of the engine that gets the images
    #[arg(long, value_name = "PATH", default_value = "/var/run/docker.sock")]
    pub socket: PathBuf,
    /// A file of pip that lists more packages for the workload image: those that the fuzzed code needs
    #[arg(long, value_name = "FILE")]
    pub requirements: Option<PathBuf>,
}

/// The ids of the probe image and of the workload image.
pub fn build(arguments: &Arguments) -> Result<[String; 2]> {
    setup::install(&[("docker", &["docker.io"])])?;
    let folder = tempfile::tempdir()?;
    let [probe, workload, tools] = ["probe", "workload", "tools"].map(|own| folder.path().join(own));
    run(cargo().args(["build", "--locked", "--package", "codeatlas-probe"]))?;
    fs::create_dir(&probe)?;
    fs::copy(target_folder().join("debug/codeatlas-probe"), probe.join("codeatlas-probe"))?;
    add_libraries(&probe)?;

    let installer = setup::virtual_environment(&tools)?;
    // The interpreter itself is asked, and not an environment's link to it.
    let answer = output(Command::new(installer.canonicalize()?).args(["-I", "-c", QUESTION]))?;
    let [python, standard, packages] = answer.lines().map(Path::new).collect::<Vec<_>>()[..] else {
        anyhow::bail!("Python did not say where its files are");
    };
    let mut archive = Command::new("tar");
    archive.args(LEFT_OUT.iter().map(|own| format!("--exclude={own}"))).args(["-c", "-C", "/"]);
    archive.args([python, standard].map(|own| own.strip_prefix("/").unwrap_or(own)));
    fs::create_dir_all(workload.join("opt/codeatlas/bin"))?;
    piped(&mut archive, Command::new("tar").arg("-xC").arg(&workload))?;
    for name in ["python", "python3"] {
        run(Command::new("ln").arg("-s").arg(python).arg(workload.join("opt/codeatlas/bin").join(name)))?;
    }
    // The commands of a proposal are lines for it.
    fs::copy("/bin/sh", workload.join("opt/codeatlas/bin/sh"))?;
    let install = |file: &Path, to: &Path| {
        let mut pip = setup::pip_install(&installer, file);
        run(pip.args(["--only-binary", ":all:", "--target"]).arg(workload.join(to.strip_prefix("/")?)))
    };
    install(&workspace().join(ENGINES_LOCK), "/opt/codeatlas/engines".as_ref())?;
    arguments.requirements.iter().try_for_each(|file| install(file, packages))?;
    add_libraries(&workload)?;

    let import = |root: &Path| {
        run(Command::new("chmod").args(["-R", "a+rX"]).arg(root))?;
        let mut import = docker(&arguments.socket);
        import.args(["import", "--change", "ENV PATH=/opt/codeatlas/bin", "-"]);
        piped(Command::new("tar").args(["--owner=0", "--group=0", "-cC"]).arg(root).arg("."), &mut import)
    };
    Ok([import(&probe)?, import(&workload)?])
}

/// No context or variable of the user's decides which engine it talks to.
pub fn docker(socket: &Path) -> Command {
    let mut docker = Command::new("docker");
    docker.arg("--host").arg(format!("unix://{}", socket.display()));
    docker
}

/// Copies in the shared libraries that the programs and modules below `root` load.
fn add_libraries(root: &Path) -> Result<()> {
    let files = ignore::WalkBuilder::new(root).standard_filters(false).build().flatten().map(|own| own.into_path());
    let loads = |file: &PathBuf| {
        file.extension().is_some_and(|own| own == "so")
            || file.parent().is_some_and(|own| own == root || own.ends_with("bin"))
    };
    // It fails if one of the files is a script, and still lists the others.
    let listed = Command::new("ldd").args(files.filter(|own| own.is_file() && loads(own))).output()?;
    let listed = String::from_utf8_lossy(&listed.stdout);
    let paths = listed
        .lines()
        .filter_map(|line| line.rsplit("=> ").next()?.trim().rsplit_once(" (0x"))
        .map(|own| Path::new(own.0));
    let libraries: BTreeSet<&Path> = paths.filter(|own| own.is_absolute() && !own.starts_with(root)).collect();
    run(Command::new("cp").args(["--parents", "--dereference"]).args(libraries).arg(root))
}

fn piped(first: &mut Command, second: &mut Command) -> Result<String> {
    let mut source = first.stdout(Stdio::piped()).spawn()?;
    let answer = output(second.stdin(source.stdout.take().context("there is no pipe")?))?;
    ensure!(source.wait()?.success(), "{first:?} failed");
    Ok(answer)
}
