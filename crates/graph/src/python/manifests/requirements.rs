//! pip's requirements files.

use codeatlas_model::path;

use super::{Fault, Manifest};
use crate::python::distributions;
use crate::python::layout::Need;

/// Words that mark a file or an extra as one for working on the project.
#[rustfmt::skip]
const DEVELOPMENT: &[&str] = &[
    "all", "bench", "benchmark", "build", "ci", "dev", "develop", "development", "doc", "docs", "lint", "local", "test",
    "testing", "tests", "typing",
];

pub(super) fn read(manifest: &mut Manifest<'_>) -> Result<(), Fault> {
    let (known, text) = (manifest.project.requirements.len(), manifest.text);
    for (line, number) in text.lines().zip(1..) {
        let specification = line.split_once("#egg=").map_or(line, |(_, name)| name);
        manifest.require(specification, Need::Runtime, Some(number));
        manifest.project.has_unread_requirements |= is_unread(manifest.path, specification);
    }
    manifest.project.lists_dependencies = true;
    let added = &mut manifest.project.requirements[known..];
    let is_frozen = text.contains("==") && added.iter().any(|wanted| distributions::is_sign_of_freezing(&wanted.name));
    if is_frozen || text.contains("# via") {
        added.iter_mut().for_each(|wanted| wanted.need = Need::Other);
    }
    Ok(())
}

/// Whether a line of `file` installs something without naming it: from a URL, or from a list that is not read.
fn is_unread(file: &str, line: &str) -> bool {
    let mut words = line.split_whitespace().skip_while(|word| matches!(*word, "-e" | "--editable"));
    match (words.next(), words.next()) {
        (Some("-r" | "--requirement"), Some(list)) => {
            !path::join(path::parent(file), list).is_some_and(|list| list.contains("requirements"))
        }
        (Some(first), _) => first.starts_with(char::is_alphabetic) && first.contains("://"),
        (None, _) => false,
    }
}

pub(super) fn is_for_development(name: &str) -> bool {
    name.split(|c: char| !c.is_alphanumeric()).any(|word| DEVELOPMENT.contains(&word.to_ascii_lowercase().as_str()))
}

pub(super) fn need_of_extra(extra: &str) -> Need {
    if is_for_development(extra) { Need::Other } else { Need::Extra }
}

#[cfg(test)]
mod tests {
    #[test]
    fn urls_and_unknown_lists_hide_names() {
        for (file, line, expected) in [
            ("requirements.txt", "-e git+https://example.com/clip.git@v1", true),
            ("requirements.txt", "clip @ git+https://example.com/clip.git", false),
            ("requirements.txt", "--index-url https://example.com/simple", false),
            ("requirements.txt", "-r deps/base.txt", true),
            ("requirements/prod.txt", "-r base.txt", false),
        ] {
            assert_eq!(super::is_unread(file, line), expected, "{line}");
        }
    }
}
