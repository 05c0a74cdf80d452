//! Sandboxes. One sees its source read-only, writes only to a scratch folder in its own memory, and has no network.
//! Lines of JSON on its standard streams are its only way in or out.

mod bubblewrap;
mod clock;
mod container;
mod log;
mod python;
mod verify;

use std::io::{self, BufRead, BufReader, PipeWriter, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use codeatlas_model::config::execution::Backend as BackendName;
use codeatlas_model::execution::{Isolation, Limit, Limits};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::bubblewrap::Bubblewrap;
pub use self::clock::{Clock, Stop};
use self::container::Container;
pub use self::log::Log;
pub use self::python::Python;
pub use self::verify::{nonce, require, verify};
use crate::Error;
use crate::process::TICK;
use crate::state::RunFolder;

/// Where a sandbox finds the files of its run, and the fuzzing engines.
pub const FILES: &str = "/codeatlas/files";
pub const ENGINES: &str = "/opt/codeatlas/engines";
const ENVIRONMENT: [(&str, &str); 7] = [
    ("HOME", codeatlas_probe::SCRATCH),
    ("HYPOTHESIS_STORAGE_DIRECTORY", "/tmp/.hypothesis"),
    ("LANG", "C.UTF-8"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("PYTHONHASHSEED", "0"),
    ("PYTHONUNBUFFERED", "1"),
    ("USER", "codeatlas"),
];

/// A way to make sandboxes. Nothing may run in one before [`verify`] has passed.
pub trait Backend: Sync {
    /// Its name and version.
    fn runtime(&self) -> String;

    fn start(&self, job: &Job<'_>, streams: Streams) -> Result<Box<dyn Running>, Error>;
}

pub trait Running: Send + Sync {
    /// Returns once nothing of the sandbox is left.
    fn remove(&mut self) -> Result<(), Error>;
}

pub struct Job<'a> {
    /// What messages and the log call it.
    pub name: &'static str,
    pub program: Program,
    /// It starts in this folder.
    pub source: &'a Path,
    /// It sees this folder at [`FILES`].
    pub files: &'a Path,
    pub max_memory_bytes: u64,
    pub max_processes: u64,
    pub max_scratch_bytes: u64,
    pub max_output_bytes: u64,
}

pub enum Program {
    Probe,
    /// With its arguments.
    Python(Vec<String>),
}

/// The sandbox's ends of its standard streams. The input is a socket, which can be hung up while a write to it waits.
pub struct Streams {
    input: UnixStream,
    output: PipeWriter,
    errors: PipeWriter,
}

/// Dropping it removes it.
pub struct Sandbox {
    name: &'static str,
    running: Option<Box<dyn Running>>,
    input: UnixStream,
    sent: Sender<String>,
    received: Mutex<Receiver<Result<Vec<u8>, String>>>,
    /// It ends when the log has all of the sandbox's output.
    logged: Mutex<Receiver<()>>,
}

/// `helper` is a `codeatlas` binary. Bubblewrap mounts the `programs`, and the folder that `engines` gives.
pub fn backend(
    isolation: &Isolation,
    folder: &RunFolder,
    (helper, programs): (&Path, &[&str]),
    engines: impl FnOnce(&Python) -> Result<Option<PathBuf>, Stop>,
) -> Result<Box<dyn Backend>, Stop> {
    folder.add("files/hosts", "127.0.0.1 localhost\n::1 localhost\n", 0o644)?;
    if isolation.backend == BackendName::Container {
        let [socket, probe, image] =
            [&isolation.socket, &isolation.probe_image, &isolation.image].map(|own| own.as_deref().unwrap_or_default());
        return Ok(Box::new(Container::new(socket, probe, image)?));
    }
    let (version, python) = (Bubblewrap::version()?, Python::find()?);
    Ok(Box::new(Bubblewrap::new(version, helper, &python, engines(&python)?, programs)?))
}

impl<'a> Job<'a> {
    pub fn new(
        name: &'static str,
        program: Program,
        (source, files): (&'a Path, &'a Path),
        limits: &Limits,
    ) -> Job<'a> {
        let [max_memory_bytes, max_processes, max_scratch_bytes, max_output_bytes] =
            [Limit::Memory, Limit::Processes, Limit::Scratch, Limit::Output].map(|limit| limits.get(limit));
        Job { name, program, source, files, max_memory_bytes, max_processes, max_scratch_bytes, max_output_bytes }
    }
}

impl Sandbox {
    pub fn start(backend: &dyn Backend, job: &Job<'_>, log: &Arc<Log>) -> Result<Sandbox, Error> {
        let (name, most) = (job.name, job.max_output_bytes);
        let failed = |cause: io::Error| Error(format!("cannot start the {name}: {cause}"));
        let (input, their_input) = UnixStream::pair().map_err(failed)?;
        let ((output, their_output), (errors, their_errors)) =
            (io::pipe().map_err(failed)?, io::pipe().map_err(failed)?);
        let mut writer = input.try_clone().map_err(failed)?;
        let running = backend.start(job, Streams { input: their_input, output: their_output, errors: their_errors })?;
        let ((sent, to_send), (lines, received)) = (mpsc::channel::<String>(), mpsc::sync_channel(4));
        let ((is_logging, logged), log) = (mpsc::channel(), log.clone());
        thread::spawn(move || to_send.iter().try_for_each(|line| writer.write_all(line.as_bytes())));
        thread::spawn(move || {
            log.copy(name, errors, most);
            drop(is_logging);
        });
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            loop {
                let mut line = Vec::new();
                let message = match output.by_ref().take(most).read_until(b'\n', &mut line) {
                    Ok(_) if line.ends_with(b"\n") && line.trim_ascii().is_empty() => continue,
                    Ok(_) if line.ends_with(b"\n") => Ok(line),
                    Ok(size) if size as u64 == most => Err("wrote a line of more than `max_output_bytes`".to_owned()),
                    _ => return,
                };
                if lines.send(message).is_err() {
                    return;
                }
            }
        });
        Ok(Sandbox { name, running: Some(running), input, sent, received: received.into(), logged: logged.into() })
    }

    /// It never waits. A sandbox that has ended shows that to [`Sandbox::receive`].
    pub fn send(&self, message: &impl Serialize) {
        let _ = self.sent.send(serde_json::to_string(message).expect("all keys are text") + "\n");
    }

    /// The next message, or `None` if none comes within `patience`.
    pub fn receive<T: DeserializeOwned>(&self, clock: &Clock<'_>, patience: Duration) -> Result<Option<T>, Stop> {
        let (began, broken) = (Instant::now(), |what: String| Stop::Broken(Error(format!("the {} {what}", self.name))));
        loop {
            clock.check()?;
            let next = lock(&self.received).recv_timeout(TICK.min(patience));
            match next {
                // The text of a message may hold a secret, and so may serde's complaint about it.
                Ok(line) => {
                    let message = serde_json::from_slice(&line.map_err(broken)?).map(Some);
                    return message.map_err(|_| broken("wrote a line on stdout that is no message".to_owned()));
                }
                Err(RecvTimeoutError::Disconnected) => return Err(broken("ended early".to_owned())),
                Err(RecvTimeoutError::Timeout) if began.elapsed() >= patience => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    /// Waits as long as the run may last.
    pub fn next<T: DeserializeOwned>(&self, clock: &Clock<'_>) -> Result<T, Stop> {
        self.receive(clock, Duration::MAX).map(|message| message.expect("the clock ends the wait"))
    }

    pub fn remove(&mut self) -> Result<(), Error> {
        let Some(mut running) = self.running.take() else { return Ok(()) };
        let _ = self.input.shutdown(Shutdown::Both);
        // Whatever waits to hand over a message must not keep the sandbox's other output back.
        *self.received.get_mut().unwrap_or_else(PoisonError::into_inner) = mpsc::channel().1;
        let removed = running.remove();
        let _ = self.logged.get_mut().unwrap_or_else(PoisonError::into_inner).recv_timeout(Duration::from_secs(1));
        removed.map_err(|cause| Error(format!("the {} was not removed: {cause}", self.name)))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = self.remove();
    }
}

/// A thread that panicked must not keep the others from removing their sandboxes.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
