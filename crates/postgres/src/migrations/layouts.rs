//! Which tool a folder of migrations belongs to, and the order in which that tool runs them.

use codeatlas_db::{FileId, ListedFile, Repo};
use codeatlas_model::config::postgres::MigrationTool;
use codeatlas_model::path;
use codeatlas_model::source::is_sql;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::{Stage, sections};

const MANIFESTS: &[&str] = &[
    "Cargo.toml",
    "package.json",
    "go.mod",
    "pyproject.toml",
    "requirements.txt",
    "Pipfile",
    "setup.py",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
];

/// One migration of a folder.
pub(super) struct Entry {
    pub path: String,
    /// `None` if a journal lists a file that is not there.
    pub file: Option<FileId>,
    pub version: String,
    pub stage: Stage,
}

/// Drizzle's `meta/_journal.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Journal {
    pub dialect: String,
    entries: Vec<JournalEntry>,
}

#[derive(Deserialize)]
struct JournalEntry {
    tag: String,
}

/// A run of digits by its value, or a run of other characters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece<'a> {
    Number(usize, &'a str),
    Text(&'a str),
}

pub(super) fn tool_of(repo: Repo<'_>, folder: &str) -> MigrationTool {
    let listing = repo.listing();
    let has = |name: &str| in_subfolders(repo, folder, name).next().is_some();
    let files: Vec<&ListedFile> = listing.inside(folder).filter(|file| is_sql(&file.path)).collect();
    if listing.get(&path::child(folder, "meta/_journal.json")).is_some() || has("migration.sql") && has("snapshot.json")
    {
        MigrationTool::Drizzle
    } else if has("migration.sql") {
        MigrationTool::Prisma
    } else if has("up.sql") {
        MigrationTool::Diesel
    } else if listing.below(folder).iter().any(|file| flyway_version(&file.path).is_some()) {
        MigrationTool::Flyway
    } else if let Some(tool) = files.iter().find_map(|file| sections::tool_of(&repo.sql(file.id)?)) {
        tool
    } else if package_of(repo, folder)
        .is_some_and(|(_, manifests)| manifests.contains("sqlx") && manifests.contains("[package]"))
    {
        MigrationTool::Sqlx
    } else if files.iter().any(|file| has_ending(&file.path, ".up.sql")) {
        MigrationTool::GolangMigrate
    } else {
        MigrationTool::Plain
    }
}

pub(super) fn entries(repo: Repo<'_>, folder: &str, tool: MigrationTool, recursive: bool) -> Vec<Entry> {
    let listing = repo.listing();
    let entry = |file: &ListedFile, version: &str| Entry {
        path: file.path.to_string(),
        file: Some(file.id),
        version: version.to_owned(),
        stage: Stage::Versioned,
    };
    let by_folder = |name: &'static str, version: fn(&str) -> String| {
        let files = in_subfolders(repo, folder, name);
        let mut all: Vec<Entry> =
            files.map(|file| entry(file, &version(path::file_name(path::parent(&file.path))))).collect();
        all.sort_by(|left, right| left.version.cmp(&right.version));
        all
    };
    let files: Vec<&ListedFile> =
        if recursive { listing.below(folder).iter().collect() } else { listing.inside(folder).collect() };
    let ups = without_downs(&files).into_iter();
    match tool {
        MigrationTool::Diesel => by_folder("up.sql", |name| name.split('_').next().unwrap_or(name).replace('-', "")),
        MigrationTool::Prisma => by_folder("migration.sql", str::to_owned),
        MigrationTool::Drizzle => match journal(repo, folder) {
            Some(journal) => (journal.entries.into_iter())
                .map(|JournalEntry { tag }| {
                    let path = path::child(folder, &format!("{tag}.sql"));
                    Entry { file: listing.get(&path), path, version: tag, stage: Stage::Versioned }
                })
                .collect(),
            None => by_folder("migration.sql", str::to_owned),
        },
        MigrationTool::Flyway => flyway_entries(listing.below(folder)),
        MigrationTool::Plain => {
            // Beside numbered migrations, a file such as `schema.sql` or `seed.sql` is none.
            let is_numbered = |file: &&ListedFile| !number_of(&file.path).is_empty();
            let any_numbered = ups.clone().any(|file| is_numbered(&file));
            let code = files.iter().copied().filter(|file| file.language.is_some() && is_numbered(file));
            let own = ups.filter(|file| is_numbered(file) || !any_numbered).chain(code);
            let mut all: Vec<Entry> =
                own.map(|file| entry(file, path::below(folder, &file.path).unwrap_or(&file.path))).collect();
            all.sort_by(|left, right| pieces(&left.version).cmp(pieces(&right.version)));
            all
        }
        _ => {
            let is_go = |file: &&ListedFile| file.path.ends_with(".go") && !file.path.ends_with("_test.go");
            let code = files.iter().copied().filter(|file| tool == MigrationTool::Goose && is_go(file));
            let own = ups
                .filter(|file| tool != MigrationTool::GolangMigrate || has_ending(&file.path, ".up.sql"))
                .chain(code);
            let mut all: Vec<Entry> =
                own.map(|file| entry(file, number_of(&file.path))).filter(|own| !own.version.is_empty()).collect();
            // dbmate goes by the names of the files, the others by the numbers in them.
            if tool != MigrationTool::Dbmate {
                all.sort_by(|left, right| pieces(&left.version).cmp(pieces(&right.version)));
            }
            all
        }
    }
}

/// Whether a tool takes two versions for one.
pub(super) fn is_same_version(tool: MigrationTool, left: &str, right: &str) -> bool {
    match tool {
        MigrationTool::Sqlx | MigrationTool::Goose | MigrationTool::GolangMigrate | MigrationTool::Flyway => {
            pieces(left).eq(pieces(right))
        }
        _ => left == right,
    }
}

pub(super) fn journal(repo: Repo<'_>, folder: &str) -> Option<Journal> {
    serde_json::from_str(&repo.text(repo.listing().get(&path::child(folder, "meta/_journal.json"))?)?).ok()
}

/// The nearest folder with a manifest at or above this one, and the text of its manifests.
pub(super) fn package_of<'a>(repo: Repo<'_>, folder: &'a str) -> Option<(&'a str, String)> {
    std::iter::once(folder).chain(path::ancestors(folder)).find_map(|folder| {
        let files = MANIFESTS.iter().filter_map(|name| repo.listing().get(&path::child(folder, name)));
        let texts: Vec<String> = files.filter_map(|file| repo.text(file)).collect();
        (!texts.is_empty()).then(|| (folder, texts.concat()))
    })
}

/// The digits that a file's name starts with.
pub(super) fn number_of(file: &str) -> &str {
    let name = path::file_name(file);
    &name[..name.len() - name.trim_start_matches(|own: char| own.is_ascii_digit()).len()]
}

/// The letter and version of a name such as `V1_2__add_users.sql`, with dots and without zeros at its end.
pub(super) fn flyway_version(file: &str) -> Option<(char, String)> {
    let (head, _) = Some(path::file_name(file)).filter(|name| is_sql(name))?.split_once("__")?;
    let version = head.strip_prefix(['V', 'B'])?.replace('_', ".");
    let is_version = version.split('.').all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()));
    is_version.then(|| (head.as_bytes()[0] as char, version.trim_end_matches(".0").to_owned()))
}

/// An empty database starts from the newest baseline, and the repeatable migrations come last.
fn flyway_entries(files: &[ListedFile]) -> Vec<Entry> {
    let entry =
        |file: &ListedFile, version, stage| Entry { path: file.path.to_string(), file: Some(file.id), version, stage };
    let mut versioned: Vec<_> = files.iter().filter_map(|file| Some((flyway_version(&file.path)?, file))).collect();
    versioned.sort_by(|(left, _), (right, _)| pieces(&left.1).cmp(pieces(&right.1)).then(right.0.cmp(&left.0)));
    let start = versioned.iter().rposition(|((letter, _), _)| *letter == 'B').unwrap_or(0);
    let versioned = versioned.drain(start..).map(|((_, version), file)| entry(file, version, Stage::Versioned));
    let repeatable = files.iter().filter(|file| is_sql(&file.path)).filter_map(|file| {
        let description = path::without_extension(path::file_name(&file.path)).strip_prefix("R__")?;
        Some(entry(file, description.replace('_', " "), Stage::Repeatable))
    });
    let mut repeatable: Vec<Entry> = repeatable.collect();
    repeatable.sort_by(|left, right| left.version.cmp(&right.version));
    versioned.chain(repeatable).collect()
}

fn in_subfolders<'db>(repo: Repo<'db>, folder: &str, name: &str) -> impl Iterator<Item = &'db ListedFile> {
    let depth = folder.matches('/').count() + usize::from(!folder.is_empty()) + 1;
    let is_wanted =
        move |file: &str| path::file_name(file).eq_ignore_ascii_case(name) && file.matches('/').count() == depth;
    repo.listing().below(folder).iter().filter(move |file| is_wanted(&file.path))
}

/// The files of SQL that migrate up. A name may end in `_down` by chance, so such a file needs another of its version.
fn without_downs<'a>(files: &[&'a ListedFile]) -> Vec<&'a ListedFile> {
    const DOWN: [&str; 3] = ["down", "undo", "rollback"];
    let stem = |file: &'a ListedFile| path::without_extension(path::file_name(&file.path));
    let parts = |file: &'a ListedFile| stem(file).split(['_', '-', '.']);
    let version = |file: &'a ListedFile| -> Vec<&str> {
        parts(file).take_while(|part| !part.is_empty() && number_of(part) == *part).collect()
    };
    let is_down = |word: &str| DOWN.iter().any(|own| word.eq_ignore_ascii_case(own));
    let is_marked = |file: &'a ListedFile| is_down(stem(file)) || stem(file).split('.').skip(1).any(is_down);
    let may_be_down = |file: &'a ListedFile| parts(file).next_back().is_some_and(is_down);
    let mut ups: Vec<&ListedFile> =
        files.iter().copied().filter(|file| is_sql(&file.path) && !is_marked(file)).collect();
    let versions: FxHashSet<Vec<&str>> = ups.iter().copied().filter(|file| !may_be_down(file)).map(version).collect();
    ups.retain(|file| !may_be_down(file) || !versions.contains(&version(file)));
    ups
}

fn has_ending(file: &str, ending: &str) -> bool {
    file.to_ascii_lowercase().ends_with(ending)
}

fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let is_number = rest.chars().next()?.is_ascii_digit();
        let piece;
        (piece, rest) = rest.split_at(rest.find(|own: char| own.is_ascii_digit() != is_number).unwrap_or(rest.len()));
        let digits = piece.trim_start_matches('0');
        Some(if is_number { Piece::Number(digits.len(), digits) } else { Piece::Text(piece) })
    })
}
