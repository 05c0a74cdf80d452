//! The scripts of packages and task runners that start tests, or are named as if they did.

use codeatlas_db::{Db, Packed, Repo, Workspace, persisted};
use codeatlas_model::testing::Runner;
use codeatlas_model::{Name, path};
use serde::{Deserialize, Serialize};

use super::hosts::{self, Format, Purpose};
use super::programs::{self, Kind};
use super::{host_files, shell};
use crate::shared::lists;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Script {
    pub host: Name,
    pub name: String,
    pub command: String,
    /// Sorted.
    pub runners: Vec<Runner>,
    /// It only prints or exits.
    pub is_no_op: bool,
    /// It passes when it finds no test.
    pub allows_empty: bool,
    /// The configuration and set-up files that it gives its runner, as written.
    pub(crate) preloads: Vec<String>,
}

const HOSTS: &str = "package.json project.json deno.json deno.jsonc pyproject.toml tox.ini tox.toml Pipfile pixi.toml \
    hatch.toml poe_tasks.toml mise.toml .mise.toml Makefile.toml Taskfile.yml Taskfile.yaml";
const IDLE_PROGRAMS: &str = "echo printf true : exit";
const EMPTY_FLAGS: &str = "--passWithNoTests --pass-with-no-tests --passWithNoTests=true --no-tests=pass \
    --no-tests=warn --permit-no-files --allow-none --suppress-no-test-exit-code --if-present";
const PRELOAD_FLAGS: &str = "-r --require --import --loader --experimental-loader --preload -c --config --file \
    --setupFiles --setupFilesAfterEnv --globalSetup";
/// Programs that are test runners when this word follows them.
#[rustfmt::skip]
const SUBCOMMANDS: &[(&str, &str, Runner)] = &[
    ("node tsx", "--test", Runner::Node), ("bun", "test", Runner::Bun), ("deno", "test", Runner::Deno),
    ("playwright", "test", Runner::Playwright), ("react-scripts craco", "test", Runner::Jest),
    ("cargo cross", "test nextest llvm-cov tarpaulin", Runner::Cargo), ("go", "test", Runner::Go),
    ("manage.py django-admin", "test", Runner::Unittest),
];

/// In the order of their files, and then as written.
pub fn scripts(repo: Repo<'_>) -> &[Script] {
    repo.unpack(test_scripts(repo.db, repo.workspace)).as_slice()
}

persisted!(test_scripts);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn test_scripts(db: &dyn Db, workspace: Workspace) -> Packed<Vec<Script>> {
    let (repo, mut scripts) = (Repo::new(db), Vec::new());
    for host in repo.unpack(host_files(db, workspace)) {
        if !matches!(host.format, Format::Make | Format::Just) && !lists(HOSTS, path::file_name(&host.path)) {
            continue;
        }
        // A recipe comes line by line.
        let mut own: Vec<(Script, bool)> = Vec::new();
        let text = repo.text(host.file).unwrap_or_default();
        let is_tox = lists("pyproject.toml tox.toml", path::file_name(&host.path));
        hosts::read(host.format, &host.path, &text, &mut |part| {
            let commands = shell::commands(part.text, "", part.variables);
            let mut shown = part.text.trim().replace(shell::UNKNOWN, "…");
            // In TOML, tox's commands are lists of words, and come without the name of their environment.
            let is_unnamed = is_tox && part.name.is_empty();
            if is_unnamed {
                let [command] = &commands[..] else { return };
                if command.words.is_empty() || runner_at(&command.words).is_none() {
                    return;
                }
                shown = shown.replace('"', "");
                if own.iter().any(|(script, _)| script.command.lines().any(|line| line == shown)) {
                    return;
                }
            }
            let name = if is_unnamed { "tox" } else { part.name };
            if own.last().is_none_or(|(script, _)| script.name != name) {
                let (host, name) = (host.path.clone(), name.to_owned());
                own.push((Script { host, name, is_no_op: true, ..Script::default() }, part.purpose == Purpose::Test));
            }
            if let Some((script, _)) = own.last_mut() {
                script.command = [script.command.as_str(), &shown].join("\n").trim().to_owned();
                commands.iter().for_each(|command| script.read(&command.words));
            }
        });
        own.retain(|(script, is_named)| !script.name.is_empty() && (*is_named || !script.runners.is_empty()));
        if matches!(host.format, Format::Make | Format::Just) {
            let program = if host.format == Format::Make { "make" } else { "just" };
            own.iter_mut().for_each(|(script, _)| script.add_prerequisites(program, &text));
        }
        scripts.extend(own.into_iter().map(|(script, _)| script));
    }
    repo.pack(scripts)
}

impl Script {
    /// A target runs its prerequisites first, so it does something even with no recipe.
    fn add_prerequisites(&mut self, program: &str, text: &str) {
        let rules = text.lines().filter_map(|line| line.strip_prefix(&self.name)?.trim_start().strip_prefix(':'));
        let mut lists = rules.filter_map(|rest| rest.split(['#', ';']).next()).map(str::trim);
        if let Some(targets) = lists.find(|targets| !targets.is_empty() && !targets.contains('=')) {
            self.command = format!("{program} {targets}\n{}", self.command).trim().to_owned();
            self.is_no_op = false;
        }
    }

    fn read(&mut self, words: &[String]) {
        let Some(first) = words.first() else { return };
        self.is_no_op &= lists(IDLE_PROGRAMS, first);
        let only_names = matches!(programs::named(first).kind, Kind::Inert | Kind::Checker);
        if only_names || words.iter().any(|word| lists("install add", word)) {
            return;
        }
        let known = self.runners.len();
        self.runners.extend((0..words.len()).find_map(|position| runner_at(&words[position..])));
        self.allows_empty |= words.iter().any(|word| lists(EMPTY_FLAGS, word))
            || words.windows(2).any(|pair| pair[0] == "--no-tests" && pair[1] != "fail");
        for (position, word) in words.iter().enumerate().filter(|_| self.runners.len() > known) {
            let next = || words.get(position + 1).map(|next| (word.as_str(), next.as_str()));
            let value = word.split_once('=').or_else(next).filter(|(flag, _)| lists(PRELOAD_FLAGS, flag));
            self.preloads.extend(value.map(|(_, value)| value.to_owned()));
        }
        self.runners.sort_unstable();
        self.runners.dedup();
    }
}

/// The runner that the first of these words starts. Wrappers and interpreters may stand before it.
fn runner_at(words: &[String]) -> Option<Runner> {
    let name = path::file_name(&words[0]);
    let name = if words[0].contains("node_modules/") { path::without_extension(name) } else { name };
    let follows = |verbs: &str| match verbs.starts_with('-') {
        true => words.iter().any(|word| word == verbs),
        false => words[1..].iter().find(|word| !word.starts_with(['+', '-'])).is_some_and(|word| lists(verbs, word)),
    };
    match SUBCOMMANDS.iter().find(|(names, ..)| lists(names, name)) {
        Some((.., Runner::Cargo)) if words.iter().any(|word| word == "--doc") => Some(Runner::Rustdoc),
        Some((_, verbs, runner)) => follows(verbs).then_some(*runner),
        None if name == "unittest" => Some(Runner::Unittest),
        None if name == "gotestsum" => Some(Runner::Go),
        None => Runner::named(name),
    }
}
