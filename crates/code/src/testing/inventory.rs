//! The report of `scan tests`.

use std::collections::BTreeMap;
use std::io;

use codeatlas_db::Repo;
use codeatlas_graph::testing::{self, Test};
use codeatlas_model::Language;
use codeatlas_model::config::Subject;
use codeatlas_model::language::LanguageName;
use codeatlas_model::testing::Runner;
use codeatlas_report::text::{BOLD, DIM, Text, plain};
use codeatlas_report::{Report, counted, cut};
use schemars::JsonSchema;
use serde::Serialize;

use super::{is_wanted, runners_of, tally};

/// The tests of a repository, and what starts them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TestInventoryReport {
    /// Those that have tests, by id.
    pub projects: Vec<TestProject>,
    /// The configured contexts with the role `test`, and for each project one named `test` with its other tests.
    pub contexts: Vec<TestContext>,
    /// By path.
    pub tests: Vec<TestFile>,
    /// By path, and then as written.
    pub scripts: Vec<TestScript>,
    pub duplicate_commands: Vec<DuplicateCommand>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TestProject {
    pub id: String,
    /// The number of its test files.
    pub tests: usize,
    pub runners: Vec<Runner>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TestContext {
    pub project: String,
    pub name: String,
    /// Whether `codeatlas.json` defines it.
    pub configured: bool,
    /// Its test files.
    pub roots: Vec<String>,
    pub subjects: Vec<TestSubject>,
}

/// What a context says that it exercises.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TestSubject {
    /// As the configuration has it.
    pub subject: Subject,
    /// The number of files that it matches.
    pub files: usize,
}

/// A file that holds tests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TestFile {
    pub path: String,
    pub project: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<LanguageName>,
    pub runners: Vec<Runner>,
}

/// A script of a package or a task runner that starts a runner, or is named as a test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TestScript {
    /// The file that defines it.
    pub path: String,
    pub name: String,
    pub command: String,
    /// Those that the command itself names.
    pub runners: Vec<Runner>,
    /// It only prints or exits.
    pub no_op: bool,
    /// It passes when it finds no test.
    pub allows_empty: bool,
}

/// A command that several scripts have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DuplicateCommand {
    /// With single spaces between its words.
    pub command: String,
    /// Each as `path#name`.
    pub scripts: Vec<String>,
}

/// The tests in `languages`, or else in the configured ones.
pub fn inventory(repo: Repo<'_>, languages: &[LanguageName]) -> TestInventoryReport {
    let map = testing::map(repo);
    let wanted = |test: &&Test| is_wanted(repo, test, languages);
    let file = |test: &Test| TestFile {
        path: repo.path(test.file).to_owned(),
        project: test.project.to_string(),
        language: repo.language(test.file).and_then(Language::name),
        runners: runners_of(test),
    };
    let (mut contexts, mut is_listed) = (Vec::new(), vec![false; map.tests.len()]);
    for context in &map.contexts {
        context.tests.iter().for_each(|&test| is_listed[test as usize] = true);
        let tests = context.tests.iter().map(|&test| &map.tests[test as usize]).filter(wanted);
        let subjects = context.subjects.iter();
        contexts.push(TestContext {
            project: context.project.to_string(),
            name: context.name.to_string(),
            configured: true,
            roots: tests.map(|test| repo.path(test.file).to_owned()).collect(),
            subjects: subjects.map(|(own, files)| TestSubject { subject: own.clone(), files: files.len() }).collect(),
        });
    }
    let mut by_project: BTreeMap<&str, (TestProject, Vec<String>)> = BTreeMap::new();
    for (test, is_listed) in map.tests.iter().zip(is_listed).filter(|(test, _)| wanted(test)) {
        let empty = || (TestProject { id: test.project.to_string(), tests: 0, runners: Vec::new() }, Vec::new());
        let (project, others) = by_project.entry(&test.project).or_insert_with(empty);
        project.tests += 1;
        project.runners.extend(runners_of(test));
        project.runners.sort_unstable();
        project.runners.dedup();
        others.extend((!is_listed).then(|| repo.path(test.file).to_owned()));
    }
    let mut projects = Vec::new();
    for (project, roots) in by_project.into_values() {
        if !roots.is_empty() {
            let (project, name) = (project.id.clone(), "test".to_owned());
            contexts.push(TestContext { project, name, configured: false, roots, subjects: Vec::new() });
        }
        projects.push(project);
    }
    contexts.sort_by(|left, right| (&left.project, &left.name).cmp(&(&right.project, &right.name)));
    let scripts: Vec<TestScript> = (testing::scripts(repo).iter())
        .map(|script| TestScript {
            path: script.host.to_string(),
            name: script.name.clone(),
            command: script.command.clone(),
            runners: script.runners.clone(),
            no_op: script.is_no_op,
            allows_empty: script.allows_empty,
        })
        .collect();
    let (tests, duplicate_commands) = (map.tests.iter().filter(wanted).map(file).collect(), duplicates(&scripts));
    TestInventoryReport { projects, contexts, tests, scripts, duplicate_commands }
}

fn duplicates(scripts: &[TestScript]) -> Vec<DuplicateCommand> {
    let mut by_command: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for script in scripts.iter().filter(|script| !script.command.is_empty()) {
        by_command.entry(one_line(&script.command)).or_default().push(format!("{}#{}", script.path, script.name));
    }
    let shared = by_command.into_iter().filter(|(_, scripts)| scripts.len() > 1);
    shared.map(|(command, scripts)| DuplicateCommand { command, scripts }).collect()
}

fn one_line(command: &str) -> String {
    command.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A command, cut to what fits a line.
fn brief(command: &str) -> String {
    cut(&plain(&one_line(&command.replace('\n', "; "))), 90)
}

impl Report for TestInventoryReport {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        for project in &self.projects {
            let runners = project.runners.iter().map(|runner| runner.as_str()).collect::<Vec<_>>().join(", ");
            let tests = counted(project.tests, "test file");
            text.line(format_args!("{BOLD}{}{BOLD:#}  {tests} {DIM}({runners}){DIM:#}", plain(&project.id)))?;
        }
        for context in self.contexts.iter().filter(|context| context.configured) {
            let files = counted(context.subjects.iter().map(|subject| subject.files).sum(), "file");
            let (name, project, roots) =
                (plain(&context.name), plain(&context.project), counted(context.roots.len(), "root"));
            text.line(format_args!(
                "context {BOLD}{name}{BOLD:#} of {project}: {roots}, {files} as declared subjects"
            ))?;
        }
        for same in self.scripts.chunk_by(|left, right| left.path == right.path) {
            text.line(format_args!("\n{BOLD}{}{BOLD:#}", plain(&same[0].path)))?;
            for script in same {
                let flags = [(script.no_op, " [does nothing]"), (script.allows_empty, " [passes with no tests]")];
                let flags: String = flags.iter().filter(|(holds, _)| *holds).map(|(_, flag)| *flag).collect();
                text.line(format_args!("  {}{flags}  {DIM}{}{DIM:#}", plain(&script.name), brief(&script.command)))?;
            }
        }
        if !self.duplicate_commands.is_empty() {
            text.line(format_args!("\n{BOLD}duplicate commands{BOLD:#}: {}", self.duplicate_commands.len()))?;
        }
        for DuplicateCommand { command, scripts } in &self.duplicate_commands {
            let (first, others) = (plain(&scripts[0]), counted(scripts.len() - 1, "other"));
            text.line(format_args!("  {}  {DIM}{first} and {others}{DIM:#}", brief(command)))?;
        }
        let runners = tally(self.tests.iter().flat_map(|test| &test.runners));
        text.line(format_args!(
            "{}{}{} in {}; {}",
            if self.projects.is_empty() && self.scripts.is_empty() { "" } else { "\n" },
            counted(self.tests.len(), "test file"),
            if runners.is_empty() { runners } else { format!(" ({runners})") },
            counted(self.projects.len(), "project"),
            counted(self.scripts.len(), "script")
        ))
    }
}
