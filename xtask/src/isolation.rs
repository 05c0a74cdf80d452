//! Runs the tests that need more than the binary: bubblewrap, a Docker engine of their own, strace, and Python's packages.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::setup::id;
use crate::{cargo, images, run, setup, workspace};

/// It has its own socket and data, and touches no network of this machine.
struct Engine {
    process: Child,
    folder: TempDir,
}

/// Runs those whose names hold `filter`.
pub fn test(filter: &str) -> Result<()> {
    setup::install(&[("bwrap", &["bubblewrap"]), ("dockerd", &["docker.io"]), ("strace", &["strace"])])?;
    let engine = Engine::start()?;
    let (folder, requirements) = (engine.folder.path(), workspace().join("testdata/fuzz/requirements.txt"));
    let (socket, environment) = (folder.join("socket"), folder.join("environment"));
    let [probe_image, image] =
        images::build(&images::Arguments { socket: socket.clone(), requirements: Some(requirements.clone()) })?;
    run(&mut setup::pip_install(&setup::virtual_environment(&environment)?, &requirements))?;
    let mut test = cargo();
    test.args(["test", "--workspace", "--locked", "--test", "main", "--", "--ignored", filter]);
    test.env("CODEATLAS_TEST_FOLDER", folder).env("CODEATLAS_TEST_PROBE_IMAGE", probe_image);
    run(test.env("CODEATLAS_TEST_IMAGE", image))
}

impl Engine {
    fn start() -> Result<Engine> {
        let folder = tempfile::Builder::new().prefix("codeatlas-").tempdir()?;
        let ([socket, settings, log], mut command) =
            (["socket", "settings.json", "log"].map(|own| folder.path().join(own)), as_root("dockerd"));
        fs::write(&settings, "{}")?;
        command.arg("--host").arg(format!("unix://{}", socket.display())).arg("--config-file").arg(settings);
        for (flag, name) in [("--data-root", "data"), ("--exec-root", "exec"), ("--pidfile", "pid")] {
            command.arg(flag).arg(folder.path().join(name));
        }
        command.args(["--iptables=false", "--ip-forward=false", "--ip-masq=false", "--bridge=none"]);
        command
            .args(["--containerd-namespace=codeatlas-test", "--containerd-plugins-namespace=codeatlas-test-plugins"]);
        command.args(["--group", &id("-g")]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?);
        let (mut engine, began) = (Engine { process: command.spawn()?, folder }, Instant::now());
        while !images::docker(&socket).arg("info").output()?.status.success() {
            let is_starting = engine.process.try_wait()?.is_none() && began.elapsed() < Duration::from_secs(60);
            ensure!(is_starting, "the Docker engine did not start:\n{}", fs::read_to_string(&log)?);
            std::thread::sleep(Duration::from_millis(200));
        }
        Ok(engine)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if let Ok(pid) = fs::read_to_string(self.folder.path().join("pid")) {
            let _ = run(as_root("sh").args(["-c", "kill $0", pid.trim()])).map(|()| self.process.wait());
        }
        // The engine leaves this mounted once a container has had the host's network.
        let _ = as_root("umount").arg(self.folder.path().join("exec/netns/default")).stderr(Stdio::null()).status();
        let _ = run(as_root("rm").args(["-rf", "--one-file-system"]).arg(self.folder.path()));
    }
}

fn as_root(program: impl AsRef<Path>) -> Command {
    let program = program.as_ref();
    if id("-u") == "0" {
        return Command::new(program);
    }
    let mut sudo = Command::new("sudo");
    sudo.arg(program);
    sudo
}
