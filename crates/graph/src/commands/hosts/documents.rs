//! JSON, YAML and TOML files. CI services, task runners and process managers share a small set of keys, so one walk
//! reads them all.

use codeatlas_model::path;
use serde_json::{Map, Value};

use super::{Format, Purpose, Script, Sink, define, expanded, quoted, variable_name, with_variables};
use crate::commands::shell::{self, Variables};
use crate::shared::lists;

/// Keys whose value is shell text, or a list of such texts.
const SCRIPT_KEYS: &str = "run script before_script after_script commands cmds commands_pre commands_post install \
    before_install after_success bash sh pwsh shell exec call composite chain sequence program pre_build post_build \
    pre_install post_install build_script test_script buildCommand startCommand preDeployCommand devCommand \
    postCreateCommand release_command dockerCommand";
/// Keys whose value is shell text, or a list of words. They are joined in this order.
const COMMAND_KEYS: &[&str] = &["entrypoint", "entry", "command", "cmd", "args"];
/// Keys whose value maps names to tasks.
const TASK_TABLES: &str = "scripts tasks processes hooks lint-staged simple-git-hooks";
const FOLDER_KEYS: &str = "working-directory working_directory workingDirectory working_dir workingDir cwd dir rootDir";
const VARIABLE_KEYS: &[&str] = &["env", "environment", "variables", "vars"];
/// The keys of `package.json` and the tools of `pyproject.toml` that hold commands.
const MANIFEST_KEYS: &str = "scripts lint-staged simple-git-hooks husky nodemonConfig wireit nx";
const PYTHON_TOOLS: &str = "poe pdm hatch taskipy rye pixi tox cibuildwheel";
/// Parts of the names of files that describe how the product runs.
const DEPLOYMENTS: &str =
    "compose ecosystem pm2 process nodemon fly. render. heroku app. serverless deploy k8s kubernetes";

pub(super) fn read(format: Format, host: &str, text: &str, sink: Sink<'_>) {
    let documents: Option<Vec<Value>> = match format {
        Format::Json => jsonc_parser::parse_to_serde_value(text, &Default::default()).ok().map(|value| vec![value]),
        Format::Toml => toml::from_str(text).ok().map(|value| vec![value]),
        _ => serde_saphyr::from_str_multiple(text).ok(),
    };
    let (name, here) = (path::file_name(host), shell::anchored(path::parent(host)));
    let own_folder = ["action_path", "GITHUB_ACTION_PATH", "TASKFILE_DIR", "projectRoot"];
    let deploys = !host.contains(".github/") && DEPLOYMENTS.split(' ').any(|part| host.contains(part));
    let mut scope = Scope {
        name: String::new(),
        purpose: if deploys { Purpose::Serve } else { Purpose::Other },
        folder: String::new(),
        contexts: Vec::new(),
        variables: own_folder.into_iter().map(|name| (name.to_owned(), here.clone())).collect(),
    };
    for mut document in documents.into_iter().flatten() {
        let only = |value: &mut Value, keys| value.as_object_mut().map(|map| map.retain(|key, _| lists(keys, key)));
        if name == "package.json" {
            only(&mut document, MANIFEST_KEYS);
            (scope.folder, scope.purpose) = (here.clone(), Purpose::Other);
        } else if name == "pyproject.toml" {
            document = document.get_mut("tool").map(Value::take).unwrap_or_default();
            only(&mut document, PYTHON_TOOLS);
        } else if name.starts_with("action.") {
            let stages = ["pre", "main", "post"].iter().filter_map(|stage| document.get("runs")?.get(stage)?.as_str());
            for file in stages {
                Scope { purpose: Purpose::Serve, ..scope.clone() }.emit(&quoted(["node", file]), sink);
            }
        }
        scope.walk(&document, sink);
    }
}

/// What the enclosing objects say about the commands inside them.
#[derive(Clone)]
struct Scope {
    name: String,
    purpose: Purpose,
    folder: String,
    contexts: Vec<String>,
    variables: Variables,
}

impl Scope {
    fn walk(&self, value: &Value, sink: Sink<'_>) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.walk(item, sink)),
            Value::Object(object) => self.entered(object, sink).object(object, sink),
            _ => {}
        }
    }

    fn object(&self, object: &Map<String, Value>, sink: Sink<'_>) {
        let parts = COMMAND_KEYS.iter().filter_map(|key| object.get(*key)).filter_map(command_line);
        self.emit(&parts.collect::<Vec<_>>().join(" "), sink);
        for (key, value) in object {
            match value {
                _ if lists(SCRIPT_KEYS, key) => self.task(value, sink),
                Value::Object(tasks) if lists(TASK_TABLES, key) => {
                    tasks.iter().for_each(|(name, task)| self.named(name).task(task, sink));
                }
                Value::Object(jobs) if lists("jobs services targets", key) => {
                    jobs.iter().for_each(|(name, job)| self.named(name).walk(job, sink));
                }
                Value::Array(_) if lists(TASK_TABLES, key) => self.task(value, sink),
                // A health check of a compose service.
                Value::Array(words) if key == "test" && words.iter().all(Value::is_string) => {
                    self.emit(&quoted(words.iter().filter_map(Value::as_str)), sink);
                }
                _ => self.walk(value, sink),
            }
        }
    }

    /// The lines of a list share one shell in some tools and not in others, so both readings count.
    fn task(&self, value: &Value, sink: Sink<'_>) {
        match value {
            Value::String(text) => self.emit(text, sink),
            Value::Array(items) => {
                let lines: Vec<String> = items.iter().filter_map(command_line).collect();
                lines.iter().for_each(|line| self.emit(line, sink));
                if lines.len() > 1 && lines.iter().any(|line| line.contains("cd ") || line.contains('=')) {
                    self.emit(&lines.join("\n"), sink);
                }
                self.walk(value, sink);
            }
            _ => self.walk(value, sink),
        }
    }

    fn named(&self, name: &str) -> Scope {
        let purpose = Some(Purpose::of_name(name)).filter(|&purpose| purpose != Purpose::Other);
        Scope { name: name.to_owned(), purpose: purpose.unwrap_or(self.purpose), ..self.clone() }
    }

    /// This scope with the variables and the folder that an object sets.
    fn entered(&self, object: &Map<String, Value>, sink: Sink<'_>) -> Scope {
        let mut scope = self.clone();
        let matrix = object.get("strategy").and_then(|strategy| strategy.get("matrix")?.as_object());
        for (name, choices) in matrix.into_iter().flatten() {
            let choices: Vec<String> = strings(choices).map(str::to_owned).collect();
            if !choices.is_empty() {
                scope.variables.insert(variable_name(name), shell::any_of(&choices));
            }
        }
        let mut assignments = String::new();
        for variables in VARIABLE_KEYS.iter().filter_map(|key| object.get(*key)) {
            let mapped = variables.as_object().into_iter().flatten();
            let mapped = mapped.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)));
            for (name, value) in mapped.chain(strings(variables).filter_map(shell::setting)) {
                assignments += &define(name, &shell_text(value), &mut scope.variables);
            }
        }
        let defaults = object.get("defaults").and_then(|defaults| defaults.get("run")?.as_object());
        let folder = FOLDER_KEYS.split(' ').find_map(|key| object.get(key).or_else(|| defaults?.get(key))?.as_str());
        if let Some(folder) = folder {
            scope.folder = expanded(&shell_text(folder), &scope.variables);
        }
        let build = object.get("build").and_then(|build| build.get("context").unwrap_or(build).as_str());
        let volumes = object.get("volumes").into_iter().flat_map(strings).filter_map(|volume| volume.split(':').next());
        scope.contexts.extend(build.into_iter().chain(volumes).map(str::to_owned));
        scope.emit(&assignments, sink);
        scope
    }

    fn emit(&self, text: &str, sink: Sink<'_>) {
        if !text.is_empty() {
            let Scope { name, purpose, folder, contexts, variables } = self;
            sink(Script { text: &shell_text(text), name, purpose: *purpose, folder, contexts, variables });
        }
    }
}

/// Text with the templates of GitHub, Task and Nx turned into shell variables.
fn shell_text(text: &str) -> String {
    let text = text.replace("{projectRoot}", "${projectRoot}").replace("{workspaceRoot}", "${workspaceRoot}");
    with_variables(&text, "{{", "}}")
}

fn command_line(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim_end().to_owned()),
        Value::Array(_) => Some(quoted(strings(value))),
        _ => None,
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
