//! `--base`, on real git repositories.

use std::path::Path;
use std::process::Command;

use codeatlas::{CheckCode, CodeReport, Error, IndexLocation, Metrics, Options, Repository};

use crate::project::Project;

const APPLICATION: &str = r#"
-- package.json --
{ "private": true, "scripts": { "start": "node src/main.js" } }
-- src/main.js --
import { price } from './shop.js';
console.log(price());
-- src/shop.js --
import { rate } from './tax.js';
import './lost.js';
export function price() { return rate() * 100; }
function forgotten() { return 'nobody has called this for years'; }
-- src/tax.js --
export function rate() { return 2; }
-- src/orphan.js --
export function first() { return 1; }
export function second() { return 2; }
"#;
const NOTHING: [&str; 0] = [];

pub fn git(folder: &Path, line: &str) {
    let mut command = Command::new("git");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").current_dir(folder);
    let settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"];
    let output =
        command.args(settings.iter().flat_map(|setting| ["-c", setting])).args(line.split(' ')).output().unwrap();
    assert!(output.status.success(), "git {line}: {}", String::from_utf8_lossy(&output.stderr));
}

pub fn commit(folder: &Path) {
    git(folder, "add -A");
    git(folder, "commit -q --allow-empty -m work");
}

/// On the branch `work`, which has just left `main`.
pub fn branched(archive: &str) -> Project {
    let project = Project::new(archive);
    branch(&project);
    project
}

pub fn branch(project: &Project) {
    git(&project.root(), "init -q -b main");
    commit(&project.root());
    git(&project.root(), "switch -q -c work");
}

pub fn edit(project: &Project, file: &str, old: &str, new: &str) {
    let text = std::fs::read_to_string(project.root().join(file)).unwrap();
    assert!(text.contains(old), "{file} lacks {old}");
    project.write(file, text.replace(old, new));
}

fn request(revision: &str) -> CheckCode {
    let mut check = CheckCode::default();
    check.options.base = Some(revision.to_owned());
    check
}

fn check_at(root: &Path, revision: &str) -> Result<CodeReport, Error> {
    let mut options = Options::new(root);
    options.index = IndexLocation::Off;
    Repository::open(options)?.ask(&request(revision))
}

/// Checks with the index, and makes sure that it changes no answer.
fn check(project: &Project) -> (CodeReport, Metrics) {
    let mut repository = project.open_indexed();
    let report = repository.ask(&request("main")).unwrap();
    repository.save().unwrap();
    assert_eq!(report, check_at(&project.root(), "main").unwrap());
    (report, repository.metrics())
}

fn gating(report: &CodeReport) -> Vec<String> {
    let gating = report.findings.iter().filter(|finding| finding.gates);
    gating.map(|finding| finding.node_id.clone().or(finding.specifier.clone()).unwrap()).collect()
}

fn introduced(project: &Project) -> Vec<String> {
    gating(&check(project).0)
}

fn changed_files(project: &Project) -> usize {
    check(project).0.base.unwrap().changed_files
}

fn refusal(root: &Path, revision: &str) -> String {
    check_at(root, revision).unwrap_err().to_string()
}

#[test]
fn only_what_the_change_introduced_is_reported_wherever_it_lies() {
    let project = branched(APPLICATION);
    let (report, _) = check(&project);
    assert_eq!((report.passed, report.findings.len(), report.base.unwrap().known), (Some(true), 0, 3));
    edit(&project, "src/shop.js", "import { rate } from './tax.js';", "const rate = () => 2;");
    assert_eq!(introduced(&project), ["src/tax.js"]);
    commit(&project.root());
    project.write("src/staged.js", "export const staged = 1;\n");
    git(&project.root(), "add -A");
    project.write("src/né w.js", "export const untracked = 1;\n");
    assert_eq!(introduced(&project), ["src/né w.js", "src/staged.js", "src/tax.js"]);
}

#[test]
fn later_work_on_the_other_branch_is_not_the_change() {
    let project = branched(APPLICATION);
    git(&project.root(), "switch -q main");
    project.remove("src/orphan.js");
    project.write("src/theirs.js", "console.log('left behind by someone else');\n");
    commit(&project.root());
    git(&project.root(), "switch -q work");
    commit(&project.root());
    assert_eq!(introduced(&project), NOTHING);
    git(&project.root(), "merge -q --no-commit main");
    assert_eq!(introduced(&project), NOTHING);
}

#[test]
fn moved_files_and_shifted_lines_make_nothing_new() {
    let project = branched(APPLICATION);
    let root = project.root();
    std::fs::create_dir(root.join("src/deep")).unwrap();
    std::fs::rename(root.join("src/shop.js"), root.join("src/deep/store.js")).unwrap();
    std::fs::rename(root.join("src/orphan.js"), root.join("src/deep/stray.js")).unwrap();
    edit(&project, "src/deep/store.js", "'./", "'../");
    edit(&project, "src/deep/store.js", "export", "\n\n// The price.\nexport");
    edit(&project, "src/main.js", "./shop.js", "./deep/store.js");
    assert_eq!((introduced(&project).len(), changed_files(&project)), (0, 3));
    commit(&root);
    edit(&project, "src/deep/store.js", "// The price.", "function added() {}");
    assert_eq!(introduced(&project), ["src/deep/store.js#added"]);
}

#[test]
fn a_dead_function_that_moves_is_old_and_one_that_is_copied_is_new() {
    let project = branched(APPLICATION);
    edit(&project, "src/tax.js", "export", "function forgotten() {}\nexport");
    assert_eq!(introduced(&project), ["src/tax.js#forgotten"]);
    edit(&project, "src/shop.js", "function forgotten", "// function forgotten");
    assert_eq!(introduced(&project), NOTHING);
}

#[test]
fn a_dead_method_stays_old_when_its_class_is_renamed() {
    let manifest = "-- pyproject.toml --\n[project]\nname = \"till\"\nscripts = { till = \"till:main\" }\n";
    let source = "class _Cart:\n    def _spare(self): pass\ndef main():\n    _Cart()\n";
    let project = branched(&format!("{manifest}-- till/__init__.py --\n{source}"));
    project.write("till/__init__.py", source.replace("_Cart", "_Basket"));
    assert_eq!((introduced(&project).len(), check(&project).0.base.unwrap().known), (0, 1));
    project.write("till/__init__.py", source.replace("_spare", "_other"));
    assert_eq!(introduced(&project), ["till/__init__.py#_Cart._other"]);
}

#[test]
fn a_renamed_file_starts_no_new_cycle() {
    let project = branched(APPLICATION);
    edit(&project, "src/tax.js", "export", "import './shop.js';\nexport");
    commit(&project.root());
    git(&project.root(), "branch -f main");
    git(&project.root(), "mv src/tax.js src/duty.js");
    edit(&project, "src/shop.js", "tax.js", "duty.js");
    assert!(project.check().0.findings.iter().any(|finding| finding.kind == codeatlas::FindingKind::ImportCycle));
    assert_eq!(check(&project).0.findings, []);
}

#[test]
fn what_lay_in_a_dead_file_was_dead_before() {
    let project = branched(APPLICATION);
    edit(&project, "src/main.js", "console", "import { first } from './orphan.js';\nfirst();\nconsole");
    assert_eq!(introduced(&project), NOTHING);
    edit(&project, "src/orphan.js", "export function first", "function third() {}\nexport function first");
    assert_eq!(introduced(&project), ["src/orphan.js#third"]);
}

#[test]
fn the_base_has_its_own_configuration_and_an_advisory_that_gates_now_is_new() {
    let project =
        branched(&format!("{APPLICATION}-- codeatlas.json --\n{{ \"severity\": {{ \"unused_symbol\": \"warn\" }} }}"));
    assert_eq!(check(&project).0.findings, []);
    project.write("codeatlas.json", "{}");
    assert_eq!(introduced(&project), ["src/shop.js#forgotten"]);
    project.remove("codeatlas.json");
    assert_eq!(introduced(&project), ["src/shop.js#forgotten"]);
}

#[test]
fn a_first_or_repaired_configuration_holds_for_the_base_too() {
    for old in ["", "-- codeatlas.json --\n{ broken"] {
        let project = branched(&format!("{APPLICATION}-- src/bad.js --\nfunction (\n{old}"));
        project.write("codeatlas.json", r#"{ "projects": [{ "id": "app", "require_complete": true }] }"#);
        assert!(project.check().0.projects[0].failure().is_some());
        assert_eq!(check(&project).0.passed, Some(true));
        edit(&project, "src/tax.js", "return 2;", "return 2 (;");
        assert_eq!(check(&project).0.passed, Some(false));
    }
}

#[test]
fn files_that_git_ignores_or_only_converts_are_no_change() {
    let project = branched(&format!("{APPLICATION}-- .gitignore --\n/built.js\n-- logo.png --\nimage"));
    let root = project.root();
    project.write("built.js", "export const built = 1;\n");
    project.write("../mine", "scratch.js\n");
    git(&root, &format!("config core.excludesFile {}", root.join("../mine").display()));
    project.write("src/scratch.js", "export const scratch = 1;\n");
    project.write("node_modules/left/index.js", "");
    project.write("logo.png", "image");
    git(&root, "config core.autocrlf true");
    edit(&project, "src/shop.js", "\n", "\r\n");
    git(&root, "rm -q --cached src/tax.js");
    let index = std::fs::read(root.join(".git/index")).unwrap();
    assert_eq!((introduced(&project).len(), changed_files(&project)), (0, 0));
    assert_eq!(std::fs::read(root.join(".git/index")).unwrap(), index);
    project.write("logo.png", "other");
    project.write(".gitignore", "");
    assert_eq!((introduced(&project), changed_files(&project)), (vec!["built.js".to_owned()], 3));
}

#[test]
fn few_or_many_untracked_files_are_new_and_another_repository_is_not() {
    let project = branched(APPLICATION);
    project.write("src/inner/theirs.js", "export const theirs = 1;\n");
    git(&project.root().join("src/inner"), "init -q");
    for count in [2, 100] {
        (0..count).for_each(|number| project.write(&format!("src/[{number}].js"), "export {};\n"));
        assert_eq!((introduced(&project).len(), changed_files(&project)), (count, count));
    }
    commit(&project.root().join("src/inner"));
    commit(&project.root());
    git(&project.root(), "branch -f main");
    project.remove("src/orphan.js");
    project.write("src/orphan.js/index.js", "console.log('a folder, where git has a file');\n");
    assert_eq!(introduced(&project), ["src/orphan.js/index.js"]);
}

#[cfg(unix)]
#[test]
fn a_file_that_git_stores_in_another_form_is_read_as_it_was_checked_out() {
    let project =
        Project::new(format!("{APPLICATION}-- .gitattributes --\nshop.js filter=secret\n*.js text eol=crlf\n"));
    git(&project.root(), "init -q -b main");
    for step in ["clean", "smudge"] {
        git(&project.root(), &format!("config filter.secret.{step} tr\ta-z\tn-za-m"));
    }
    commit(&project.root());
    edit(&project, "src/tax.js", "\n", "\r\n");
    assert_eq!(changed_files(&project), 0);
    edit(&project, "src/shop.js", "export", "function added() {}\nexport");
    assert_eq!(introduced(&project), ["src/shop.js#added"]);
}

#[test]
fn a_partial_clone_fetches_once_or_says_what_to_run() {
    let project = branched(APPLICATION);
    let root = project.root();
    git(&root, "config uploadpack.allowFilter true");
    edit(&project, "src/tax.js", "export", "function one() {}\nexport");
    edit(&project, "src/shop.js", "export", "function two() {}\nexport");
    commit(&root);
    let [online, offline] = ["online", "offline"].map(|name| {
        git(&root, &format!("clone -q --filter=blob:none file://{} ../{name}", root.display()));
        root.join("..").join(name)
    });
    let packs = || {
        let files = std::fs::read_dir(online.join(".git/objects/pack")).unwrap().map(|file| file.unwrap().path());
        files.filter(|file| file.extension().is_some_and(|extension| extension == "pack")).count()
    };
    let (before, expected) = (packs(), ["src/shop.js#two", "src/tax.js#one"]);
    assert_eq!(gating(&check_at(&online, "origin/main").unwrap()), expected);
    assert_eq!(packs(), before + 1);

    let reach = |folder: &str| git(&offline, &format!("remote set-url origin file://{}{folder}", root.display()));
    reach("/gone");
    let message = refusal(&offline, "origin/main");
    assert!(message.contains("partial clone"), "{message}");
    reach("");
    git(&offline, message.rsplit('`').nth(1).unwrap().strip_prefix("git ").unwrap());
    reach("/gone");
    assert_eq!(gating(&check_at(&offline, "origin/main").unwrap()), expected);
}

#[test]
fn what_a_sparse_checkout_lacks_is_not_deleted() {
    let project = branched(APPLICATION);
    git(&project.root(), "sparse-checkout set --no-cone /* !/src/tax.js");
    assert!(project.gating().len() > 3);
    assert_eq!(introduced(&project), NOTHING);
}

#[cfg(unix)]
#[test]
fn links_lead_where_they_did() {
    let project = branched(APPLICATION);
    let link = |target: &str| std::os::unix::fs::symlink(target, project.root().join("src/lost.js")).unwrap();
    project.write("src/found.js", "console.log('found');\n");
    link("found.js");
    commit(&project.root());
    git(&project.root(), "branch -f main");
    project.remove("src/lost.js");
    link("found.js");
    assert_eq!(changed_files(&project), 0);
    project.remove("src/lost.js");
    assert_eq!(introduced(&project), ["src/found.js", "./lost.js"]);
}

#[test]
fn a_submodule_is_compared_with_the_commit_that_the_base_names() {
    let library = branched("-- index.js --\nexport function used() {}\nfunction old() {}\n");
    let project = branched(APPLICATION);
    git(&project.root(), &format!("submodule -q add {} src/library", library.root().display()));
    edit(&project, "src/main.js", "console", "import { used } from './library/index.js';\nused();\nconsole");
    assert_eq!(introduced(&project), ["src/library/index.js#old"]);
    commit(&project.root());
    git(&project.root(), "branch -f main");
    assert_eq!(introduced(&project), NOTHING);
    edit(&project, "src/library/index.js", "function old", "function fresh() {}\nfunction old");
    assert_eq!(introduced(&project), ["src/library/index.js#fresh"]);
    commit(&project.root().join("src/library"));
    assert_eq!(introduced(&project), ["src/library/index.js#fresh"]);
    git(&project.root(), "rm -q -f src/library");
    assert_eq!(introduced(&project), ["./library/index.js"]);
}

#[test]
fn a_root_below_the_top_of_a_linked_worktree_with_a_detached_head() {
    let project = branched(&format!("{}-- other.js --\n", APPLICATION.replace("\n-- ", "\n-- we b/")));
    git(&project.root(), "worktree add -q --detach ../linked");
    let root = project.root().join("../linked/we b");
    std::fs::write(root.join("src/tax.js"), "export function rate() {}\nfunction spare() {}\n").unwrap();
    std::fs::write(root.join("../other.js"), "// Outside the root.\n").unwrap();
    project.write(".git/info/exclude", "mine.js\n");
    std::fs::write(root.join("src/mine.js"), "export const mine = 1;\n").unwrap();
    std::fs::write(root.join("src/new.js"), "export const fresh = 1;\n").unwrap();
    let report = check_at(&root, "main").unwrap();
    assert_eq!(gating(&report), ["src/new.js", "src/tax.js#spare"]);
    assert_eq!(report.base.map(|base| (base.changed_files, base.known)), Some((2, 3)));
}

#[test]
fn the_fetch_that_a_shallow_clone_is_told_to_run_works() {
    let project = branched(APPLICATION);
    project.write("src/new.js", "export const fresh = 1;\n");
    commit(&project.root());
    for (name, options, revision) in
        [("a", "", "origin/main"), ("b", "", "main"), ("c", " --no-single-branch", "origin/main")]
    {
        git(&project.root(), &format!("clone -q --depth 1{options} file://{} ../{name}", project.root().display()));
        let clone = project.root().join("..").join(name);
        let message = refusal(&clone, revision);
        assert!(message.contains("shallow"), "{message}");
        git(&clone, message.rsplit('`').nth(1).unwrap().strip_prefix("git ").unwrap());
        assert_eq!(gating(&check_at(&clone, revision).unwrap()), ["src/new.js"]);
    }
}

#[test]
fn a_base_that_cannot_be_found_is_explained() {
    let project = Project::new(APPLICATION);
    let root = project.root();
    assert!(refusal(&root, "main").contains("not in a git repository"));
    git(&root, "init -q -b main");
    assert!(refusal(&root, "main").contains("no commit yet"));
    project.write(".gitignore", "/scratch\n");
    commit(&root);
    assert!(refusal(&root, "mian").contains("no commit `mian`"));
    assert!(refusal(&root, "--octopus").contains("no git revision"));
    assert!(refusal(&root, "^main").contains("no git revision"));
    assert!(refusal(&root, "main...HEAD").contains("use `--base main`"));
    project.write("scratch/a.js", "");
    assert!(refusal(&root.join("scratch"), "main").contains("does not track `scratch`"));
    git(&root, "switch -q --orphan apart");
    commit(&root);
    assert!(refusal(&root, "main").contains("no commit in common"));
}

#[test]
fn the_base_shares_facts_and_is_kept_in_the_index() {
    let project = branched(APPLICATION);
    edit(&project, "src/tax.js", "export", "function one() {}\nexport");
    let (_, cold) = check(&project);
    // Four sources, and the old text of one.
    assert_eq!((cold.parser_fact_misses, cold.queries["code_analysis"]), (5, 2));
    edit(&project, "src/main.js", "console", "function two() {}\nconsole");
    let (report, warm) = check(&project);
    assert_eq!(gating(&report), ["src/main.js#two", "src/tax.js#one"]);
    assert_eq!((warm.parser_fact_misses, warm.queries["code_analysis"]), (1, 1));
    commit(&project.root());
    assert_eq!(check(&project).1.queries_executed, 0);
    git(&project.root(), "branch -f main");
    assert_eq!(introduced(&project), NOTHING);
}
