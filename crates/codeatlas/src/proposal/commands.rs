//! The compile, test and benchmark gates, on a scratch copy.

use std::path::{Path, PathBuf};

use codeatlas_db::System;
use codeatlas_exec::interrupts::Delay;
use codeatlas_exec::process::{Deadline, Finished};
use codeatlas_exec::shell::{Line, Shell, Unconfined};
use codeatlas_host::Scratch;
use codeatlas_model::path;
use codeatlas_report::text::quoted;
use codeatlas_review::proposal::{Dimension, GateResult, GateStatus, Samples};

use super::gate::Candidate;
use super::{GateOptions, wrong};
use crate::error::Error;
use crate::repository::Repository;

/// With fewer, chance alone would too often look like a change.
pub(super) const MIN_RUNS: usize = 5;
const TESTS: &str = "{tests}";
const KEPT_LINES: usize = 30;

pub(super) struct Commands {
    pub options: GateOptions,
    /// That of the sandbox.
    pub runtime: Option<String>,
    pub scratch: Option<Scratch>,
    shell: Box<dyn Shell>,
    folder: PathBuf,
    shared: Vec<String>,
    left_out: Vec<PathBuf>,
    disk: std::sync::Arc<codeatlas_host::Disk>,
    _temporary: tempfile::TempDir,
    /// It goes last: dropping it lets a Ctrl-C end the process.
    delay: Delay,
}

impl Commands {
    /// The copy is made in `folder`, or else in a temporary one. `left_out` is what CodeAtlas itself writes.
    pub fn new(
        repository: &Repository,
        options: &GateOptions,
        folder: Option<PathBuf>,
        left_out: Vec<PathBuf>,
    ) -> Result<Commands, Error> {
        let (settings, mut options) = (repository.current_config()?.proposal, options.clone());
        for (own, configured) in [
            (&mut options.compile_command, settings.compile_command),
            (&mut options.test_command, settings.test_command),
            (&mut options.benchmark_command, settings.benchmark_command),
        ] {
            *own = own.take().or(configured).filter(|line| !line.trim().is_empty());
        }
        options.max_risk = options.max_risk.or(settings.max_risk);
        let made = tempfile::Builder::new()
            .prefix("codeatlas-")
            .tempdir()
            .and_then(|own| Ok((own.path().canonicalize()?, own)));
        let (place, temporary) = made.map_err(|cause| Error::io("make a folder in", &std::env::temp_dir(), cause))?;
        let (shell, runtime) = match options.isolate {
            true => repository.confined(&options).map(|(shell, runtime)| (shell, Some(runtime)))?,
            false => (Box::new(Unconfined { builds: place.join("target") }) as Box<dyn Shell>, None),
        };
        let (folder, shared, disk) = (folder.unwrap_or(place.join("copy")), settings.shared, repository.disk.clone());
        Ok(Commands {
            options,
            runtime,
            scratch: None,
            shell,
            folder,
            shared,
            left_out,
            disk,
            _temporary: temporary,
            delay: Delay::new(),
        })
    }

    pub fn is_stopped(&self) -> bool {
        self.delay.is_interrupted() || self.disk.is_cancelled()
    }

    /// Replaces the copy with one of the tree as it is now.
    pub fn copy(&mut self) -> Result<&mut Scratch, Error> {
        let _ = std::fs::remove_dir_all(&self.folder);
        let copy = std::fs::create_dir(&self.folder)
            .and_then(|()| Scratch::copy(&self.disk.root, &self.folder, &self.left_out));
        // A sandbox could not follow the links.
        let copy =
            copy.and_then(|own| if self.options.isolate { Ok(own) } else { own.share(&self.shared).map(|()| own) });
        Ok(self.scratch.insert(copy.map_err(|cause| Error::io("copy the tree to", &self.folder, cause))?))
    }

    pub fn put(&mut self, target: &str, bytes: &[u8]) -> Result<(), Error> {
        let scratch = self.scratch.as_mut().expect("a copy was made");
        scratch.put(target, bytes).map_err(|cause| Error::io("write", &self.folder.join(target), cause))
    }

    /// Each gate runs only if those before it have not failed. The copy has the earlier version afterwards.
    pub fn run_all(
        &mut self,
        candidate: &Candidate,
        tests: &[String],
        samples: &mut [Samples; 2],
    ) -> Result<Vec<GateResult>, Error> {
        let mut gates = vec![self.compile(candidate)?];
        for gate in [Dimension::Tests, Dimension::Benchmark] {
            gates.push(match gates.iter().any(|own| own.status == GateStatus::Failed) {
                true => skipped(gate, "an earlier gate failed"),
                false if gate == Dimension::Tests => self.test((&candidate.target, &candidate.after), tests)?,
                false => self.benchmark(candidate, samples)?,
            });
        }
        self.put(&candidate.target, &candidate.before).map(|()| gates)
    }

    /// `tests` are the files that the version can break.
    pub fn test(&mut self, version: (&str, &[u8]), tests: &[String]) -> Result<GateResult, Error> {
        let words: Vec<String> = tests.iter().map(|own| argument(own)).collect();
        match self.options.test_command.clone() {
            None => Ok(skipped(Dimension::Tests, "there is no --test-command")),
            Some(line) if line.contains(TESTS) && tests.is_empty() => {
                Ok(skipped(Dimension::Tests, "no test reaches the file"))
            }
            Some(line) => {
                Ok(judged(Dimension::Tests, &line, &self.run(version, &line.replace(TESTS, &words.join(" ")))?))
            }
        }
    }

    fn compile(&mut self, Candidate { target, before, after, .. }: &Candidate) -> Result<GateResult, Error> {
        let Some(line) = self.options.compile_command.clone().or_else(|| compiler(target)) else {
            return Ok(skipped(Dimension::Compile, "it parses, and there is no --compile-command"));
        };
        let result = judged(Dimension::Compile, &line, &self.run((target, after), &line)?);
        // The usual compiler may be missing, or older than the code.
        let is_guess = result.status == GateStatus::Failed && self.options.compile_command.is_none();
        match is_guess && self.run((target, before), &line)?.complaint().is_some() {
            true => {
                Ok(skipped(Dimension::Compile, "it parses, and the usual compiler fails on the earlier version too"))
            }
            false => Ok(result),
        }
    }

    fn benchmark(&mut self, candidate: &Candidate, samples: &mut [Samples; 2]) -> Result<GateResult, Error> {
        let Some(line) = self.options.benchmark_command.clone() else {
            return Ok(skipped(Dimension::Benchmark, "there is no --benchmark-command"));
        };
        // In this order, a machine that grows slower or faster treats both versions alike.
        for side in [0, 1, 1, 0].into_iter().cycle().take(self.options.benchmark_runs.max(MIN_RUNS).saturating_mul(2)) {
            let finished = self.run((&candidate.target, [&candidate.before, &candidate.after][side]), &line)?;
            if let Some(complaint) = finished.complaint() {
                samples.iter_mut().for_each(|own| own.add(""));
                let on_before = skipped(Dimension::Benchmark, &format!("on the earlier version, it {complaint}"));
                return Ok(if side == 0 { on_before } else { judged(Dimension::Benchmark, &line, &finished) });
            }
            samples[side].add(&finished.stdout);
        }
        Ok(GateResult::new(Dimension::Benchmark, GateStatus::Passed, Some(&line), ""))
    }

    fn run(&mut self, (target, bytes): (&str, &[u8]), line: &str) -> Result<Finished, Error> {
        self.put(target, bytes)?;
        let (text, python_path) = (self.in_copy(line), python_path(&self.folder, target));
        let (delay, disk) = (&self.delay, &self.disk);
        let is_stopped = || delay.is_interrupted() || disk.is_cancelled();
        let line = Line { text: &text, folder: &self.folder, python_path: &python_path };
        let finished = self.shell.run(&line, &Deadline::new(self.options.timeout, &is_stopped));
        match is_stopped() {
            true => Err(crate::models::stopped()),
            false => finished.map_err(wrong),
        }
    }

    /// A whole path into the repository would run the code as it was.
    fn in_copy(&self, line: &str) -> String {
        let root = self.disk.root.to_string_lossy();
        let ends_word = |c: char| c.is_whitespace() || "'\":;&|()<>,".contains(c);
        let (mut moved, mut done) = (String::new(), 0);
        for (at, _) in line.match_indices(&*root) {
            let before = line[..at].rsplit(|c| ends_word(c) || c == '=').next().unwrap_or("");
            let below = line[at + root.len()..].split(ends_word).next().unwrap_or("");
            // With the root `/app`, `-I/app` names it, and `src/app` does not.
            let starts_path = before.is_empty() || before.starts_with('-') && !before.contains('/');
            let is_inside = below.is_empty() || below.starts_with('/');
            if starts_path && is_inside && self.folder.join(format!(".{below}")).exists() {
                moved.extend([&line[done..at], "."]);
                done = at + root.len();
            }
        }
        moved + &line[done..]
    }
}

impl Repository {
    #[cfg(all(feature = "fuzz", unix))]
    fn confined(&self, options: &GateOptions) -> Result<(Box<dyn Shell>, String), Error> {
        let (config, unverified) =
            (self.current_config()?, |cause| wrong(format!("this host cannot confine the commands: {cause}")));
        let (isolation, missing) = crate::fuzz::isolation(&config, (config.proposal.image.clone(), "`proposal.image`"));
        missing.into_iter().next().map_or(Ok(()), |reason| Err(unverified(reason)))?;
        let state =
            codeatlas_exec::state::State::new(codeatlas_host::machine::state_folder(None, self.root()).map_err(wrong)?);
        let lines = [&options.compile_command, &options.test_command, &options.benchmark_command];
        let programs: Vec<&str> =
            lines.into_iter().filter_map(|line| line.as_ref()?.split_whitespace().next()).collect();
        let helper = options.helper.as_deref().unwrap_or("codeatlas".as_ref());
        let shell =
            codeatlas_exec::shell::Confined::new(&isolation, config.execution.limits, &state, (helper, &programs));
        let shell = shell.map_err(|cause| unverified(cause.to_string()))?;
        let runtime = shell.runtime();
        Ok((Box::new(shell), runtime))
    }

    #[cfg(not(all(feature = "fuzz", unix)))]
    fn confined(&self, _: &GateOptions) -> Result<(Box<dyn Shell>, String), Error> {
        Err(wrong("isolation is not built in; it needs Unix, and the feature `fuzz` of the crate `codeatlas`"))
    }
}

pub(super) fn skipped(gate: Dimension, why: &str) -> GateResult {
    GateResult::new(gate, GateStatus::Skipped, None, why)
}

fn judged(gate: Dimension, line: &str, finished: &Finished) -> GateResult {
    let Some(failure) = finished.failure() else { return GateResult::new(gate, GateStatus::Passed, Some(line), "") };
    let end = |stream: &String| {
        let lines: Vec<&str> = stream.trim().lines().collect();
        lines[lines.len().saturating_sub(KEPT_LINES)..]
            .iter()
            .map(|own| format!("\n{}", codeatlas_map::cut(own, 400)))
            .collect::<String>()
    };
    GateResult::new(
        gate,
        GateStatus::Failed,
        Some(line),
        [failure, end(&finished.stdout), end(&finished.stderr)].concat(),
    )
}

/// TypeScript and Svelte have none that needs no set-up.
fn compiler(target: &str) -> Option<String> {
    let (file, folder) = (argument(target), quoted(&format!("./{}", path::parent(target))));
    Some(match path::extension(target)?.to_ascii_lowercase().as_str() {
        "py" | "pyi" | "pyw" => format!(
            "python3 -I -c 'import sys; compile(open(sys.argv[1], \"rb\").read(), sys.argv[1], \"exec\")' {file}"
        ),
        "js" | "mjs" | "cjs" => format!("node --check {file}"),
        "rs" => format!("cd {folder} && cargo check --quiet --all-targets"),
        "go" => format!("cd {folder} && go build -o /dev/null ."),
        _ => return None,
    })
}

/// No path may pass for an option.
fn argument(file: &str) -> String {
    quoted(&format!("{}{file}", if file.starts_with('-') { "./" } else { "" }))
}

fn python_path(copy: &Path, target: &str) -> Vec<String> {
    let is_package = |folder: &&str| copy.join(folder).join("__init__.py").exists();
    let above = path::ancestors(target).filter(is_package).last().filter(|own| !own.is_empty()).map(path::parent);
    let source = path::ancestors(target).find(|own| path::file_name(own) == "src" && !is_package(own));
    let is_python = codeatlas_model::Language::of_path(target) == Some(codeatlas_model::Language::Python);
    above.into_iter().chain(source).chain([""]).filter(|_| is_python).map(str::to_owned).collect()
}
