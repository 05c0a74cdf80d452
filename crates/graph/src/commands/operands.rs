//! Finds the words of a command that name code, and says how each is used.

use codeatlas_model::{Family, Language, Name, Role, path};
use serde::{Deserialize, Serialize};

use super::programs::{self, Kind, Program};
use super::shell::{self, Variables};
use crate::shared::lists;

/// Wrappers and nested command strings are followed this far.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Operand {
    /// The working folder, as a word.
    pub folder: Name,
    pub word: Name,
    /// The language that the program expects. Without it, the word must name its file in full.
    pub family: Option<Family>,
    pub usage: Usage,
    /// The role that the program implies, whatever it was started for.
    pub role: Option<Role>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Usage {
    Run,
    /// Loaded by a tool, which may use its exports.
    Loaded,
    /// Loaded for this one name.
    Named(Name),
    /// A file, a glob or a folder of tests.
    Suite,
}

/// The operands of all commands in shell text.
pub(super) fn of_text(text: &str, folder: &str, variables: &Variables) -> Vec<Operand> {
    let mut operands = Vec::new();
    Reader { operands: &mut operands, folder: folder.to_owned(), input: "", depth: 0 }.text(text, variables);
    operands
}

struct Reader<'a> {
    operands: &'a mut Vec<Operand>,
    folder: String,
    /// The here-document of the command.
    input: &'a str,
    depth: usize,
}

impl Reader<'_> {
    fn text(&mut self, text: &str, variables: &Variables) {
        for command in shell::commands(text, &self.folder, variables) {
            let (folder, input) = (command.folder, command.input.as_str());
            let mut reader = Reader { operands: self.operands, folder, input, depth: self.depth + 1 };
            for (name, value) in &command.settings {
                reader.setting(name, value);
            }
            reader.command(&command.words);
        }
    }

    fn nested(&mut self, text: &str) {
        if self.depth < MAX_DEPTH {
            self.text(text, &Variables::default());
        }
    }

    /// Environment variables through which a program is told what to load.
    fn setting(&mut self, name: &str, value: &str) {
        match name {
            "NODE_OPTIONS" => self.nested(&format!("node {value}")),
            "FLASK_APP" | "QUART_APP" | "APP_MODULE" | "CELERY_APP" => self.object(value, Some(Role::Production)),
            "DJANGO_SETTINGS_MODULE" | "CELERY_CONFIG_MODULE" => self.object(value, None),
            _ => {}
        }
    }

    fn command(&mut self, words: &[String]) {
        let Some((first, arguments)) = words.split_first().filter(|_| self.depth < MAX_DEPTH) else { return };
        self.depth += 1;
        let program = programs::named(first);
        // `scripts/test` and `bin/install` are the project's own, whatever their names suggest.
        if is_source(first) || first.contains('/') {
            self.push(first, None, Usage::Run, None);
        } else if arguments.is_empty() && first.contains(':') && first.contains('.') {
            self.object(first, None);
        }
        match program.kind {
            Kind::Inert => {}
            Kind::Interpreter(family) => self.interpreter(program, family, path::file_name(first), arguments),
            Kind::Wrapper => self.wrapper(program, arguments),
            Kind::Shell => {
                let is_script = |word: &&String| !word.starts_with('-');
                arguments.iter().filter(is_script).for_each(|script| self.nested(script));
                self.nested(self.input);
            }
            Kind::Bundler if arguments.iter().any(|flag| flag == "--noEmit") => {}
            _ => self.tool(program, arguments),
        }
    }

    fn wrapper(&mut self, program: &Program, mut rest: &[String]) {
        while let Some(word) = rest.first() {
            if let Some((name, value)) = shell::setting(word) {
                self.setting(name, value);
            } else if word == "-m" {
                return self.module(&rest[1..]);
            } else if word.starts_with('-') {
                // `pnpm -r` takes no value, unlike `node -r`.
                let switch = lists("-r -c", word) && !lists(program.valued, word);
                rest = if switch { &rest[1..] } else { self.flag(program, rest) };
                continue;
            } else if word.contains(' ') && !is_source(word) || rest.len() == 1 && word.contains(' ') {
                return self.nested(word);
            } else if !lists(program.verbs, word) {
                return self.command(rest);
            }
            rest = &rest[1..];
        }
    }

    fn interpreter(&mut self, program: &Program, family: Family, name: &str, mut rest: &[String]) {
        let as_tool = |reader: &mut Self, like: &str, rest| reader.tool(programs::named(like), rest);
        let (bundled, watcher) = (matches!(name, "bun" | "deno"), name == "nodemon");
        while let Some(word) = rest.first() {
            let value = rest.get(1).map_or("", String::as_str);
            match (family, word.as_str()) {
                (Family::Python, "-m") => return self.module(&rest[1..]),
                (Family::Python, "-c") => return self.inline(family, value),
                (Family::Js, "-e" | "--eval" | "-p" | "--print") if !watcher => return self.inline(family, value),
                (Family::Js, "--test") => return as_tool(self, "jest", rest),
                (_, "test" | "bench") if bundled && !is_source(word) => return as_tool(self, "jest", rest),
                (_, "build" | "bundle" | "compile") if bundled => return as_tool(self, "esbuild", rest),
                (_, "fmt" | "lint" | "check" | "task" | "install" | "add") if bundled => return,
                (_, "x") if bundled => return self.wrapper(programs::named("npx"), &rest[1..]),
                // The remaining operands are appended to the command.
                (_, "-x" | "--exec") if watcher => {
                    let operands = rest.iter().skip(2).filter(|word| !word.starts_with('-'));
                    let rest = operands.filter(|word| !word.contains('*')).fold(value.to_owned(), |a, b| a + " " + b);
                    return self.nested(&rest);
                }
                (_, flag) if flag.starts_with('-') => rest = self.flag(program, rest),
                (_, verb) if lists(program.verbs, verb) && rest.len() > 1 => rest = &rest[1..],
                _ if word.contains("node_modules/") => return self.command(rest),
                _ => {
                    self.push(word, Some(family), Usage::Run, None);
                    let delegates = bundled && programs::named(word).kind != Kind::Other;
                    return if delegates { self.command(rest) } else { as_tool(self, "", &rest[1..]) };
                }
            }
        }
        self.inline(family, self.input);
    }

    /// What follows `python -m`.
    fn module(&mut self, words: &[String]) {
        let Some(module) = words.first() else { return };
        if programs::named(module).kind == Kind::Other {
            self.push(module, Some(Family::Python), Usage::Run, None);
            self.push(&format!("{module}.__main__"), Some(Family::Python), Usage::Run, None);
        }
        self.command(words);
    }

    fn tool(&mut self, program: &Program, mut rest: &[String]) {
        if program.kind == Kind::Go && !rest.first().is_some_and(|verb| lists("run build install", verb)) {
            return;
        }
        while let Some(word) = rest.first() {
            if word.starts_with('-') {
                rest = self.flag(program, rest);
                continue;
            }
            let test = Some(Role::Test);
            match program.kind {
                _ if lists(program.verbs, word) => {}
                Kind::Server if !word.contains("//") => self.object(word, Some(Role::Production)),
                Kind::FolderRunner => self.push(word, Some(Family::Js), Usage::Suite, test),
                Kind::TestRunner => {
                    let file = word.split("::").next().unwrap_or(word);
                    let is_module = !is_source(file) && file.contains('.') && !file.contains(['/', '*']);
                    self.push(file, is_module.then_some(Family::Python), Usage::Loaded, test);
                }
                Kind::Bundler => {
                    let entry = shell::setting(word).map_or(word.as_str(), |(_, entry)| entry);
                    if is_source(entry) || entry.contains('/') {
                        self.push(entry, family_of(entry).or(Some(Family::Js)), Usage::Loaded, None);
                    }
                }
                Kind::Go if is_source(word) || word.starts_with('.') => {
                    self.push(word, Some(Family::Go), Usage::Run, None);
                }
                // As in `docker run image node app.js`, `timeout 5 python job.py` and a line of a crontab.
                Kind::Other if !matches!(programs::named(word).kind, Kind::Other | Kind::Inert) => {
                    return self.command(rest);
                }
                Kind::Other => self.argument(word),
                _ => {}
            }
            rest = &rest[1..];
        }
    }

    /// A word given to a program that is not known.
    fn argument(&mut self, word: &str) {
        match (shell::setting(word), word.split_once(' ')) {
            (Some((name, value)), _) => self.setting(name, value),
            (_, Some((first, _))) if first == "cd" || programs::named(first).kind != Kind::Other => self.nested(word),
            // A glob is far more often given to a checker than to something that runs its matches.
            _ if is_source(word) && !word.contains(['*', shell::UNKNOWN]) => self.push(word, None, Usage::Loaded, None),
            _ => {}
        }
    }

    /// Reads the flag that `words` starts with, and returns the words after it and its value.
    fn flag<'w>(&mut self, program: &Program, words: &'w [String]) -> &'w [String] {
        let (flag, joined) = words[0].split_once('=').map_or((words[0].as_str(), None), |(a, b)| (a, Some(b)));
        let next = words.get(1).map(String::as_str).filter(|next| !next.starts_with('-'));
        let Some(value) = joined.or(next) else { return &words[1..] };
        let is_js = matches!(program.kind, Kind::Interpreter(Family::Js) | Kind::FolderRunner);
        if lists(program.valued, flag) || programs::PASSIVE_FLAGS.iter().any(|start| flag.starts_with(start)) {
            // The value is of no interest.
        } else if lists(programs::FOLDER_FLAGS, flag) && program.kind != Kind::Other {
            self.folder = shell::inside(&self.folder, value);
        } else if lists(programs::MODULE_FLAGS, flag) && matches!(program.kind, Kind::Other | Kind::Server) {
            self.object(value, None);
            // Celery looks for its application in this submodule too.
            self.object(&format!("{value}.celery"), None);
        } else if value.contains(' ') && (lists(programs::COMMAND_FLAGS, flag) || flag == "-c") {
            self.nested(value);
        } else if lists(programs::LOADING_FLAGS, flag) {
            let role = (flag == "-c" || flag.starts_with("--config")).then_some(Role::Tooling);
            let role =
                if matches!(program.kind, Kind::TestRunner | Kind::FolderRunner) { Some(Role::Test) } else { role };
            if let Some(module) = value.strip_prefix("python:") {
                self.object(module, role);
            } else if is_source(value) || value.starts_with("./") || is_js && value.contains('/') {
                self.push(value, family_of(value).or(Some(Family::Js)), Usage::Loaded, role);
            } else if program.kind == Kind::Other {
                return &words[1..];
            }
        } else if joined.is_none() {
            return &words[1..];
        } else if program.kind != Kind::Checker {
            self.argument(value);
        }
        &words[if joined.is_some() { 1 } else { 2 }..]
    }

    /// A Python file or module, with or without `:name` or `:factory()`.
    fn object(&mut self, word: &str, role: Option<Role>) {
        let (module, name) = word.split_once(':').unwrap_or((word, ""));
        let name = name.split(['(', '.']).next().unwrap_or("");
        if !module.is_empty() && !module.starts_with(|c: char| c.is_ascii_digit()) {
            let usage = if name.is_empty() { Usage::Loaded } else { Usage::Named(name.into()) };
            self.push(module, Some(Family::Python), usage, role);
        }
    }

    /// The modules that a program written on the command line imports.
    fn inline(&mut self, family: Family, code: &str) {
        if family == Family::Js {
            let relative =
                code.split(['\'', '"', '`']).filter(|part| part.starts_with("./") || part.starts_with("../"));
            return relative.for_each(|specifier| self.push(specifier, Some(family), Usage::Loaded, None));
        }
        for statement in code.split([';', '\n']) {
            let words: Vec<&str> = statement.split([' ', '\t', '\r', ',']).filter(|word| !word.is_empty()).collect();
            match words.as_slice() {
                ["import", modules @ ..] => modules.iter().for_each(|module| self.object(module, None)),
                ["from", module, "import", names @ ..] => {
                    for name in names {
                        self.object(&format!("{module}:{name}"), None);
                        self.object(&format!("{module}.{name}"), None);
                    }
                }
                _ => {}
            }
        }
    }

    fn push(&mut self, word: &str, family: Option<Family>, usage: Usage, role: Option<Role>) {
        if !word.contains("node_modules/") && !word.contains("site-packages/") && !word.contains("://") {
            let family = family_of(word).or(family);
            self.operands.push(Operand { folder: self.folder.as_str().into(), word: word.into(), family, usage, role });
        }
    }
}

fn family_of(word: &str) -> Option<Family> {
    Language::of_path(word).map(Language::family)
}

fn is_source(word: &str) -> bool {
    family_of(word).is_some()
}
