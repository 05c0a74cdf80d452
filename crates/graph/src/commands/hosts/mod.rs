//! The files that hold commands, and the shell text in them.

mod docker;
mod documents;
mod recipes;
mod settings;

use codeatlas_db::ListedFile;
use codeatlas_model::path;
use serde::{Deserialize, Serialize};

use super::shell::{self, Variables};
use crate::shared::lists;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Format {
    Shell,
    /// A file with no extension, which is a shell script if its shebang says so.
    Script,
    Make,
    Just,
    Docker,
    Procfile,
    /// tox, systemd, supervisord and uWSGI.
    Ini,
    /// A pm2 process list written in JavaScript.
    Ecosystem,
    Json,
    Yaml,
    Toml,
}

/// What a script is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Purpose {
    Serve,
    Build,
    Test,
    Other,
}

/// Commands that run in one shell.
#[derive(Clone, Copy)]
pub(super) struct Script<'a> {
    pub text: &'a str,
    /// The task, target or job. It may be empty.
    pub name: &'a str,
    pub purpose: Purpose,
    /// The working folder, as a word. A relative one is looked for from the host's folder upwards.
    pub folder: &'a str,
    /// Folders that are copied or mounted where the script runs.
    pub contexts: &'a [String],
    pub variables: &'a Variables,
}

type Sink<'a> = &'a mut dyn FnMut(Script<'_>);

const JSON_FILES: &str = "package.json project.json deno.json deno.jsonc nodemon.json app.json vercel.json railway.json \
    ecosystem.json ecosystem.config.json pm2.json process.json processes.json .lintstagedrc.json .huskyrc.json \
    launch.json tasks.json devcontainer.json .devcontainer.json composer.json";
const TOML_FILES: &str = "pyproject.toml pixi.toml hatch.toml tox.toml poe_tasks.toml mise.toml .mise.toml Makefile.toml \
    fly.toml netlify.toml railway.toml nixpacks.toml .air.toml";
/// The starts of the names of YAML files, after any leading dot.
const YAML_NAMES: &str = "action docker-compose compose taskfile pre-commit- lefthook gitlab-ci travis azure-pipelines \
    bitbucket-pipelines drone woodpecker cirrus appveyor cloudbuild buildspec amplify codemagic readthedocs goreleaser \
    gitpod render heroku app. serverless ecosystem pm2 process moon. mprocs skaffold deployment cronjob";
/// The folders in which every YAML file may hold commands.
const YAML_FOLDERS: &str = "workflows .circleci .gitlab .buildkite .woodpecker .semaphore .azure-pipelines .tekton .ci ci \
    taskfiles .taskfiles k8s kubernetes deploy";

impl Format {
    pub fn of(file: &ListedFile) -> Option<Format> {
        let name = path::file_name(&file.path);
        if file.language.is_some() {
            return (name.starts_with("ecosystem.") || name.starts_with("pm2.")).then_some(Format::Ecosystem);
        }
        let lower = name.to_ascii_lowercase();
        let plain = lower.trim_start_matches('.');
        let (stem, extension) = (plain.split('.').next()?, path::extension(&lower));
        let in_folder = |folders| path::parent(&file.path).split('/').any(|folder| lists(folders, folder));
        Some(match extension {
            Some("json" | "jsonc") => lists(JSON_FILES, name).then_some(Format::Json)?,
            Some("toml") => lists(TOML_FILES, name).then_some(Format::Toml)?,
            Some("yml" | "yaml") => {
                let named = YAML_NAMES.split_ascii_whitespace().any(|start| plain.starts_with(start));
                (named || in_folder(YAML_FOLDERS)).then_some(Format::Yaml)?
            }
            Some("sh" | "bash" | "zsh" | "bats" | "bat" | "cmd" | "ps1" | "cron") => Format::Shell,
            Some("mk" | "make") => Format::Make,
            Some("just") => Format::Just,
            Some("dockerfile" | "containerfile") => Format::Docker,
            Some("service") => Format::Ini,
            Some("ini" | "conf") => {
                let known = ["tox", "supervisor", "uwsgi"].iter().any(|tool| file.path.contains(tool));
                known.then_some(Format::Ini)?
            }
            Some("md" | "txt" | "rst" | "dockerignore") => return None,
            _ if stem.starts_with("dockerfile") || stem == "containerfile" => Format::Docker,
            _ if matches!(stem, "makefile" | "gnumakefile") => Format::Make,
            _ if stem == "justfile" => Format::Just,
            _ if stem == "procfile" => Format::Procfile,
            Some(_) => return None,
            None if name == "Pipfile" => Format::Toml,
            None if lists("jenkinsfile crontab flaskenv envrc", plain) || in_folder(".husky .githooks") => {
                Format::Shell
            }
            // LICENSE, CODEOWNERS and dot-files are never scripts.
            None => name.starts_with(|c: char| c.is_lowercase() || c.is_ascii_digit()).then_some(Format::Script)?,
        })
    }
}

impl Purpose {
    /// The purpose that the name of a task or script suggests.
    fn of_name(name: &str) -> Purpose {
        let purposes = name.split(|c: char| !c.is_alphanumeric()).filter_map(|word| {
            let word = word.to_ascii_lowercase();
            let word = ["pre", "post"].iter().find_map(|hook| word.strip_prefix(hook)).unwrap_or(&word);
            [
                (Purpose::Test, "test tests testenv e2e spec coverage"),
                (Purpose::Serve, "start serve server dev develop prod production worker entrypoint"),
                (Purpose::Build, "build bundle compile watch run"),
            ]
            .into_iter()
            .find_map(|(purpose, words)| lists(words, word).then_some(purpose))
        });
        purposes.reduce(|first, next| if next == Purpose::Test { next } else { first }).unwrap_or(Purpose::Other)
    }
}

impl<'a> Script<'a> {
    fn new(text: &'a str, name: &'a str, variables: &'a Variables) -> Script<'a> {
        Script { text, name, purpose: Purpose::of_name(name), folder: "", contexts: &[], variables }
    }
}

/// Passes on each script of a host. A host that is malformed has none: the names in it still count as mentions.
pub(super) fn read(format: Format, host: &str, text: &str, sink: Sink<'_>) {
    match format {
        Format::Script if !has_shell_shebang(text) => {}
        Format::Shell | Format::Script => shell_script(host, text, sink),
        Format::Make => recipes::make(host, text, sink),
        Format::Just => recipes::just(host, text, sink),
        Format::Docker => docker::read(text, sink),
        Format::Procfile => settings::procfile(text, sink),
        Format::Ini => settings::ini(host, text, sink),
        Format::Ecosystem => settings::ecosystem(text, sink),
        Format::Json | Format::Yaml | Format::Toml => documents::read(format, host, text, sink),
    }
}

fn has_shell_shebang(text: &str) -> bool {
    let line = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or("");
    line.split_whitespace().any(|word| lists("sh bash dash ash zsh ksh bats", path::file_name(word)))
}

fn shell_script(host: &str, text: &str, sink: Sink<'_>) {
    let (file, folder) = (shell::anchored(host), shell::anchored(path::parent(host)));
    let known = [("0", &file), ("BASH_SOURCE", &file), ("PSScriptRoot", &folder), ("BATS_TEST_DIRNAME", &folder)];
    let variables = known.into_iter().map(|(name, value)| (name.to_owned(), value.clone())).collect();
    let text = text.replace("%~dp0", "${PSScriptRoot}/");
    sink(Script { purpose: Purpose::of_name(path::file_name(host)), ..Script::new(&text, "", &variables) });
}

/// Shell text for a command that is given word by word. Variables in the words are left to expand.
fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().map(|word| format!("\"{}\" ", word.replace('"', "\\\""))).collect()
}

/// `text` with each `open … close` replaced by the shell variable that the last name inside it has, as
/// `${{ matrix.file }}` by `${file}`.
fn with_variables(text: &str, open: &str, close: &str) -> String {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(open)
        && let Some((inside, after)) = after.split_once(close)
    {
        let name = inside.trim().trim_end_matches("()").rsplit('.').next().unwrap_or("");
        result.extend([before.strip_suffix('$').unwrap_or(before), "${", &variable_name(name), "}"]);
        rest = after;
    }
    result + rest
}

fn variable_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// The value of `text` as one word, with its variables expanded.
fn expanded(text: &str, variables: &Variables) -> String {
    let assignment = shell::commands(&format!("value={}", quoted([text])), "", variables).pop();
    assignment.and_then(|mut command| command.settings.pop()).map(|(_, value)| value).unwrap_or_default()
}

/// Sets a variable. Returns the assignment as shell text, since some variables tell a program what to load.
fn define(name: &str, value: &str, variables: &mut Variables) -> String {
    let (name, assignment) = (variable_name(name), quoted([value]));
    variables.insert(name.clone(), expanded(value, variables));
    format!("{name}={assignment}")
}

/// The lines of a text, with those that end in a backslash joined to the next.
fn joined_lines(text: &str) -> Vec<String> {
    let (mut lines, mut continued) = (Vec::<String>::new(), false);
    for line in text.lines().map(str::trim_end) {
        let content = line.strip_suffix('\\').unwrap_or(line);
        match lines.last_mut().filter(|_| continued) {
            Some(_) if line.trim_start().starts_with('#') => continue,
            Some(last) => last.extend([" ", content]),
            None => lines.push(content.to_owned()),
        }
        continued = content.len() < line.len();
    }
    lines
}
