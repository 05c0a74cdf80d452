//! What all commands that take a selector share.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::path;
use codeatlas_model::selector::Selector;

/// The source file that a selector names. Its path is relative to the root or, failing that, to one of `projects`,
/// each an id with its folder.
pub fn selected_file<'a>(
    repo: Repo<'_>,
    selector: &Selector<'_>,
    projects: impl Iterator<Item = (&'a str, &'a str)>,
) -> Result<Option<FileId>, String> {
    let source = |folder: &str| {
        let file = repo.listing().get(&path::join(folder, selector.path)?)?;
        repo.language(file).map(|_| file)
    };
    if let Some(file) = source("").filter(|_| selector.project.is_none()) {
        return Ok(Some(file));
    }
    let projects = projects.filter(|(own, _)| selector.project.is_none_or(|id| id == *own));
    match &projects.filter_map(|(id, folder)| Some((id, source(folder)?))).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [(_, file)] => Ok(Some(*file)),
        several => {
            let choices: Vec<String> =
                several.iter().take(5).map(|(id, _)| format!("{id}::{}", selector.path)).collect();
            Err(format!("`{}` is in several projects; qualify it, as in {}", selector.path, choices.join(", ")))
        }
    }
}

/// Why a path names no source file.
pub fn no_such_source(repo: Repo<'_>, wanted: &str) -> String {
    if is_source_folder(repo, wanted) {
        return format!("`{wanted}` is a folder; name a file or a symbol in it");
    }
    let sources = repo.listing().files().iter().filter(|file| file.language.is_some());
    let hint = nearest(wanted, sources.map(|file| file.path.as_str()));
    format!("`{wanted}` is not a source file of this repository{hint}")
}

pub fn is_source_folder(repo: Repo<'_>, typed: &str) -> bool {
    path::join("", typed).is_some_and(|folder| repo.listing().below(&folder).iter().any(|file| file.language.is_some()))
}

/// Whether few enough slips turn one name into the other: one for every four letters, and at most two.
pub fn is_misspelling(typed: &str, name: &str) -> bool {
    let slips = (typed.chars().count() / 4).min(2);
    typed.chars().count().abs_diff(name.chars().count()) <= slips && strsim::osa_distance(typed, name) <= slips
}

/// The end of a message that suggests the likeliest of `known`, or nothing.
pub fn nearest<'a>(wanted: &str, known: impl Iterator<Item = &'a str>) -> String {
    let likeness = |name: &str| match name.ends_with(&format!("/{wanted}")) {
        true => 1.0,
        false => strsim::normalized_damerau_levenshtein(&wanted.to_lowercase(), &name.to_lowercase()),
    };
    let best = known.map(|name| (likeness(name), name)).max_by(|left, right| left.0.total_cmp(&right.0));
    best.filter(|(likeness, _)| *likeness > 0.6)
        .map_or_else(String::new, |(_, name)| format!("; did you mean `{name}`?"))
}
