//! Checks the JavaScript and Python that CodeAtlas ships or benchmarks with, and runs the tests that need Node.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{run, setup};

const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
const TESTS: &str = "xtask/scripts/tests";
const WRAPPER: &str = "bin/codeatlas.js";
const TYPE_CHECKS: &[&str] =
    &["--allowJs", "--checkJs", "--noEmit", "--strict", "--skipLibCheck", "--target", "es2022"];
/// Types are sought in a folder that is not there, which keeps Node's globals out of pages.
const IN_BROWSER: &[&str] = &["--lib", "es2022,dom,dom.iterable", "--typeRoots", "none"];
const IN_NODE: &[&str] = &["--lib", "es2022", "--types", "node", "--module", "node16"];

pub fn check(workspace: &Path) -> Result<()> {
    let tools = node_tools(workspace)?;
    check_javascript(workspace, &tools)?;
    check_python(workspace, &tools.join("venv"))
}

/// Runs each `*.test.mjs`, with the path of the binary in `CODEATLAS`.
pub fn test(workspace: &Path, binary: &Path) -> Result<()> {
    setup::install(&[("chromium", &["chromium"])])?;
    let tools = node_tools(workspace)?;
    let linters = [("actionlint", "actionlint=1.7"), ("shellcheck", "shellcheck=0.11")];
    let path = setup::path_with(&tools.join("action-linters"), &linters)?;
    // A module finds packages only in the folders above it, so the tests run from a copy beside them.
    let copies = tempfile::tempdir_in(tools)?;
    let mut node = Command::new("node");
    node.current_dir(workspace).env("CODEATLAS", binary).env("PATH", path).args(["--test", "--test-reporter=spec"]);
    for file in files(&workspace.join(TESTS), "mjs")? {
        let copy = copies.path().join(file.file_name().unwrap_or_default());
        fs::copy(&file, &copy)?;
        node.args(copy.to_string_lossy().ends_with(".test.mjs").then_some(&copy));
    }
    run(&mut node)
}

/// A crate's `.js` file is for a page, and shares its scope with the others in its folder. A `.mjs` file is for Node.
fn check_javascript(workspace: &Path, tools: &Path) -> Result<()> {
    let (scripts, modules) = (files(&workspace.join("crates"), "js")?, files(&workspace.join("crates"), "mjs")?);
    let modules = [modules, files(&workspace.join("xtask/src"), "mjs")?].concat();
    let tool = |file: &str, folder: &Path| {
        let mut node = Command::new("node");
        node.current_dir(folder).arg(tools.join("node_modules").join(file));
        node
    };
    let mut eslint = tool("eslint/bin/eslint.js", workspace);
    eslint.args(["--max-warnings", "0", "--config"]).arg(tools.join("eslint.config.mjs"));
    run(eslint.args(&scripts).args(&modules).args([WRAPPER, TESTS]))?;
    let pages: BTreeSet<_> = scripts.iter().map(|script| script.parent()).collect();
    for page in pages {
        let own = scripts.iter().filter(|script| script.parent() == page);
        run(tool("typescript/bin/tsc", tools).args(TYPE_CHECKS).args(IN_BROWSER).args(own))?;
    }
    run(tool("typescript/bin/tsc", tools).args(TYPE_CHECKS).args(IN_NODE).args(&modules).arg(workspace.join(WRAPPER)))
}

fn check_python(workspace: &Path, environment: &Path) -> Result<()> {
    let interpreter = setup::virtual_environment(environment)?;
    let scripts = [files(&workspace.join("benches"), "py")?, files(&workspace.join("crates"), "py")?].concat();
    let module = |name: &str| {
        let mut python = Command::new(&interpreter);
        python.current_dir(environment).args(["-m", name]);
        python
    };
    // The harness is checked against the types of its engines.
    for requirements in ["xtask/scripts/requirements.txt", crate::images::ENGINES_LOCK] {
        run(&mut setup::pip_install(&interpreter, &workspace.join(requirements)))?;
    }
    run(module("ruff").args(["check", "--no-cache", "--line-length", "120"]).args(&scripts))?;
    run(module("mypy").args(["--strict", "--python-version", "3.11"]).args(&scripts))
}

fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in ignore::Walk::new(folder) {
        files.extend(Some(entry?.into_path()).filter(|file| file.extension().is_some_and(|own| own == extension)));
    }
    Ok(files)
}

/// The folder that holds the locked versions of the tools. They are put there unless they are there.
fn node_tools(workspace: &Path) -> Result<PathBuf> {
    let tools = crate::cache_folder()?.join("script-checks");
    fs::create_dir_all(&tools).with_context(|| format!("cannot create {}", tools.display()))?;
    setup::install(&[("node", &["nodejs"]), (NPM, &["npm"])])?;
    for file in ["package.json", "package-lock.json", "eslint.config.mjs"] {
        fs::copy(workspace.join("xtask/scripts").join(file), tools.join(file))?;
    }
    // `npm ci` empties this folder, so the mark outlives only an installation that ended.
    let (mark, lock) = (tools.join("node_modules/.installed"), fs::read(tools.join("package-lock.json"))?);
    if !fs::read(&mark).is_ok_and(|installed| installed == lock) {
        run(Command::new(NPM).current_dir(&tools).args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]))?;
        fs::write(mark, lock)?;
    }
    Ok(tools)
}
