//! Roots from command lines.
//!
//! A host is a file that holds commands. `hosts` takes its scripts out, `shell` splits them into commands, `operands`
//! picks the words that name code, and `locate` finds the files. Only the last step reads the listing, so a new source
//! file parses nothing again.

mod hosts;
mod locate;
mod operands;
mod programs;
mod shell;
pub(crate) mod test_scripts;

use codeatlas_db::{Db, FileId, Packed, Repo, Workspace, persisted};
use codeatlas_model::{Disposition, Name, Role, path};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use self::hosts::{Format, Purpose};
use self::locate::Bases;
use self::operands::{Operand, Usage};
use crate::shared::is_copied;
use crate::survey::{Root, RootScope};

/// The source files that package scripts, CI files, Makefiles, Dockerfiles and shell scripts run, in any language.
pub(crate) fn roots(repo: Repo<'_>) -> Vec<Root> {
    let tasks = repo.unpack(tasks(repo.db, repo.workspace));
    let located: Vec<_> = tasks.iter().map(|task| task.locate(repo)).collect();
    // A script that starts the product passes its purpose on to the shell scripts that it runs.
    let serving = tasks.iter().zip(&located).filter(|(task, _)| task.purpose == Purpose::Serve);
    let served: FxHashSet<FileId> = serving.flat_map(|(_, files)| files.iter().map(|(_, file)| *file)).collect();
    let mut roots = Vec::new();
    let mut seen = FxHashSet::default();
    for (task, files) in tasks.iter().zip(&located) {
        let purpose = if served.contains(&task.host.file) { Purpose::Serve } else { task.purpose };
        for &(operand, file) in files.iter().filter(|(_, file)| repo.language(*file).is_some()) {
            let role = operand.role.unwrap_or_else(|| role(purpose, &task.host, repo.path(file)));
            if seen.insert((file, role, &operand.usage)) {
                let (verb, scope) = match &operand.usage {
                    Usage::Run => ("runs", RootScope::Runtime),
                    Usage::Named(name) => ("loads", RootScope::Named(vec![name.clone()])),
                    Usage::Loaded | Usage::Suite => ("loads", RootScope::Exports),
                };
                roots.push(Root::new(file, role, scope, format!("{} {verb} it{}", task.host.path, task.place)));
            }
        }
    }
    roots
}

/// The path of each host that is `wanted`, with the text of all its scripts.
pub(crate) fn texts(repo: Repo<'_>, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = (&Name, String)> {
    let hosts = repo.unpack(host_files(repo.db, repo.workspace)).iter().filter(move |host| wanted(&host.path));
    hosts.map(move |host| {
        let (text, mut scripts) = (repo.text(host.file).unwrap_or_default(), String::new());
        hosts::read(host.format, &host.path, &text, &mut |script| scripts.extend([script.text, "\n"]));
        (&host.path, scripts)
    })
}

#[derive(Clone, Serialize, Deserialize)]
struct Host {
    file: FileId,
    path: Name,
    format: Format,
}

/// A script, reduced to the words that may name code.
#[derive(Serialize, Deserialize)]
struct Task {
    host: Host,
    /// Completes "… runs it".
    place: String,
    purpose: Purpose,
    /// Folders that are copied or mounted where the script runs.
    contexts: Vec<String>,
    operands: Vec<Operand>,
}

impl Task {
    fn locate(&self, repo: Repo<'_>) -> Vec<(&Operand, FileId)> {
        let mut folders: Vec<Name> = Vec::new();
        for ancestor in path::ancestors(&self.host.path) {
            let contexts = self.contexts.iter().filter_map(|context| path::join(ancestor, context));
            folders.extend(contexts.filter(|folder| repo.listing().is_folder(folder)).map(Name::from));
            folders.push(ancestor.into());
        }
        let ambiguous = matches!(self.host.format, Format::Shell | Format::Script | Format::Docker);
        let bases = Bases { folders: &folders, ambiguous };
        let files = |operand| locate::files(repo, &bases, operand).into_iter().map(move |file| (operand, file));
        self.operands.iter().flat_map(files).collect()
    }
}

fn role(purpose: Purpose, host: &Host, file: &str) -> Role {
    // The scripts of a package under `examples/` start that package's product.
    let file = path::below(path::parent(&host.path), file).filter(|_| host.format == Format::Json).unwrap_or(file);
    match (purpose, Disposition::of_path(file)) {
        // `node scripts/start.js` launches something else. As an entry point, it would make all of that look dead.
        (Purpose::Serve, Disposition::Tooling) if host.format == Format::Json => Role::Tooling,
        (Purpose::Serve, _) | (Purpose::Build, Disposition::Maintained) => Role::Production,
        (Purpose::Test, Disposition::Tooling) => Role::Tooling,
        (Purpose::Test, _) => Role::Test,
        (Purpose::Build | Purpose::Other, _) => Role::Tooling,
    }
}

persisted!(host_files, tasks);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn host_files(db: &dyn Db, _workspace: Workspace) -> Packed<Vec<Host>> {
    let repo = Repo::new(db);
    let hosts = repo.listing().files().iter().filter_map(|file| {
        let format = Format::of(file)?;
        (!is_copied(&file.path)).then(|| Host { file: file.id, path: file.path.clone(), format })
    });
    repo.pack(hosts.collect())
}

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn tasks(db: &dyn Db, workspace: Workspace) -> Packed<Vec<Task>> {
    let repo = Repo::new(db);
    let mut tasks = Vec::new();
    for host in repo.unpack(host_files(db, workspace)) {
        let Some(text) = repo.text(host.file) else { continue };
        hosts::read(host.format, &host.path, &text, &mut |script| {
            let operands = operands::of_text(script.text, script.folder, script.variables);
            if !operands.is_empty() {
                let place = if script.name.is_empty() { String::new() } else { format!(" in `{}`", script.name) };
                let contexts = script.contexts.to_vec();
                tasks.push(Task { host: host.clone(), place, purpose: script.purpose, contexts, operands });
            }
        });
    }
    repo.pack(tasks)
}
