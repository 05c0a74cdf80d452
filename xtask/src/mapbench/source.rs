//! The private copy of a task's repository, its aids, and the workspaces that are made from them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::conditions::Condition;
use super::tasks::{Kind, Task};
use crate::git::{git, git_in};
use crate::{absolute, copy, output};

pub const AIDS: &str = ".mapbench";
/// The files of a map that are no skeleton.
const VIEWS: [&str; 7] = [
    "architecture.md",
    "architecture.mmd",
    "index.html",
    "callgraph.json",
    "query.mjs",
    "AGENTS.md",
    ".codeatlas-map.json",
];

/// A repository or an image, with a commit. Tasks that have the same share one source.
pub type Origin = (PathBuf, Option<String>);

pub struct Source {
    scratch: TempDir,
    binary: PathBuf,
    /// The folder that it was copied from.
    origin: PathBuf,
    /// That of the repository. A plain folder has none.
    pub commit: Option<String>,
    /// The one commit of each workspace. It depends on the files alone.
    pub baseline: String,
}

impl Source {
    pub fn origin(task: &Task) -> Result<Origin> {
        let place = match &task.kind {
            Kind::Answer { repository, .. } => absolute(repository)?,
            Kind::Coding { environment, .. } => PathBuf::from(&environment.image),
        };
        Ok((place, task.commit.clone()))
    }

    pub fn of(task: &Task, binary: &Path) -> Result<Source> {
        let scratch = tempfile::tempdir()?;
        let (store, files) = (scratch.path().join("store"), scratch.path().join("files"));
        output(git_in(scratch.path()).args(["init", "--quiet", "--bare", "--template=", "store"]))?;
        let origin = match &task.kind {
            Kind::Answer { repository, .. } => fs::create_dir(&files).map_err(Into::into).and(absolute(repository))?,
            Kind::Coding { environment, .. } => environment.copy_app(&files).map(|()| files.clone())?,
        };
        let mut source = Source {
            scratch,
            binary: binary.to_owned(),
            origin: origin.clone(),
            commit: None,
            baseline: String::new(),
        };
        let tree = if origin.join(".git").exists() || origin.join("objects").exists() && origin.join("HEAD").exists() {
            let revision = format!("{}^{{commit}}", task.commit.as_deref().unwrap_or("HEAD"));
            let commit = output(git_in(&origin).args(["rev-parse", "--verify", "--end-of-options", &revision]))?;
            output(git(&store, &files).args(["fetch", "--quiet", "--depth=1"]).arg(&origin).arg(&commit))?;
            format!("{}^{{tree}}", source.commit.insert(commit))
        } else {
            ensure!(task.commit.is_none(), "{} is no git repository, and the task names a commit", origin.display());
            let staging = || {
                let mut git = git(&store, &origin);
                git.env("GIT_INDEX_FILE", source.path("staged"));
                git
            };
            output(staging().args(["add", "--all"])).and_then(|_| output(staging().arg("write-tree")))?
        };
        source.baseline = output(git(&store, &files).args(["commit-tree", "-m", "Baseline", &tree]))?;
        output(git(&store, &files).args(["update-ref", "HEAD", &source.baseline]))?;
        output(git(&store, &files).args(["read-tree", "--reset", "-u", "HEAD"]))?;
        if origin == files {
            fs::remove_dir_all(files.join(".git"))?;
        }
        ensure!(fs::symlink_metadata(files.join(AIDS)).is_err(), "the repository has its own {AIDS}");
        Ok(source)
    }

    pub fn require_apart(&self, task: &Task) -> Result<()> {
        let inside = task.folder.strip_prefix(&self.origin).is_ok_and(|below| self.path("files").join(below).exists());
        ensure!(!inside, "the grader of `{}` is part of its repository; keep tasks outside it", task.id);
        Ok(())
    }

    /// Makes the aids. The index that it leaves answers the queries.
    pub fn map(&self) -> Result<()> {
        let skeleton = self.path("skeleton");
        output(self.codeatlas().args(["docs", "map", "--out"]).arg(&skeleton))?;
        VIEWS.iter().try_for_each(|own| fs::rename(skeleton.join(own), self.path(own))).context("the map lacks a view")
    }

    /// On the private copy, so nothing that an agent writes configures it.
    pub fn codeatlas(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.envs(["CODEATLAS_CACHE_DIR", "CODEATLAS_STATE_DIR"].map(|name| (name, self.path("index"))));
        command.args(["--quiet", "--root"]).arg(self.path("files"));
        command
    }

    /// The id of the file or symbol that a name means.
    pub fn resolve(&self, name: &str) -> Result<String> {
        let report = output(self.codeatlas().args(["inspect", "code", "--depth=0", "--format=json", "--", name]))?;
        let report: serde_json::Value = serde_json::from_str(&report)?;
        Ok(report["targets"][0]["id"].as_str().context("the report has no target")?.to_owned())
    }

    /// Makes `folder`, with the whole source, one commit, and the aids of the condition.
    pub fn workspace(&self, folder: &Path, condition: Condition) -> Result<()> {
        copy(&self.path("files"), folder)?;
        let in_folder = |words: &[&str]| output(git_in(folder).args(words));
        in_folder(&["init", "--quiet", "--template="])?;
        output(git_in(folder).args(["fetch", "--quiet", "--no-write-fetch-head"]).arg(self.path("store")).arg("HEAD"))?;
        in_folder(&["reset", "--quiet", &self.baseline, "--"])?;
        fs::create_dir(folder.join(".git/info"))?;
        fs::write(folder.join(".git/info/exclude"), format!("/{AIDS}/\n"))?;
        for (is_given, name) in [(condition.outline, VIEWS[0]), (condition.skeleton, "skeleton")] {
            if is_given {
                fs::create_dir_all(folder.join(AIDS))?;
                copy(&self.path(name), &folder.join(AIDS).join(name))?;
            }
        }
        Ok(())
    }

    /// All that differs in a workspace, committed or not. Its own `.git` could name programs to run, and is not read.
    pub fn patch(&self, folder: &Path) -> Result<Vec<u8>> {
        let scratch = tempfile::tempdir()?;
        let private = |words: &[&str]| {
            output(git(&self.path("store"), folder).env("GIT_INDEX_FILE", scratch.path().join("index")).args(words))
        };
        let patch = scratch.path().join("patch");
        private(&["read-tree", "HEAD"])?;
        private(&["add", "--all"])?;
        let (to, without) = (format!("--output={}", patch.display()), format!(":!{AIDS}"));
        private(&["diff", "--cached", "--binary", "--no-renames", &to, &self.baseline, "--", &without])?;
        Ok(fs::read(patch)?)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }
}
