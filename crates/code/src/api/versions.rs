//! The versions that manifests declare, and the one that a change asks for.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::{Family, path, spelled};
use schemars::JsonSchema;
use serde::Serialize;

/// The release that the changes to one package ask for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Bump {
    pub package: String,
    /// What the decided changes ask for.
    pub level: BumpLevel,
    /// Whether a change under review would make it major if it turned out to break.
    pub major_if_review_breaks: bool,
    /// The version before the changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_version: Option<String>,
    /// The one that the manifest declares now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_version: Option<String>,
    /// The old version raised by `level`. Below 1.0.0, the first number that is not zero counts as the major one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggested_version: Option<String>,
}

spelled! {
    /// How large a release is, in the terms of semantic versioning.
    BumpLevel {
        /// Consumers can do neither less nor more.
        Patch = "patch",
        /// They can do more.
        Minor = "minor",
        /// Some of their code breaks.
        Major = "major",
    }
}

impl Bump {
    /// Whether the manifest now declares a version that announces a break.
    #[doc(hidden)]
    pub fn is_major_release(&self) -> bool {
        let numbers = |version: &str| {
            let plain = version.split(['-', '+']).next().unwrap_or(version).split('.');
            plain.map_while(|number| number.parse().ok()).collect::<Vec<u64>>()
        };
        let needed =
            self.old_version.as_deref().and_then(|old| raised(old.split(['-', '+']).next()?, BumpLevel::Major));
        needed
            .zip(self.new_version.as_deref())
            .is_some_and(|(needed, new)| numbers(new).into_iter().chain([0, 0]).take(3).ge(numbers(&needed)))
    }
}

/// The version of the package in `folder`, whose first module is `top`. One that is computed, as from a git tag, is
/// unknown.
pub(super) fn declared_version(repo: Repo<'_>, folder: &str, top: FileId, family: Family) -> Option<String> {
    let text = |folder: &str, name: &str| text_in(repo, folder, name);
    let at = |value: &toml::Value, keys: &[&str]| {
        keys.iter().try_fold(value, |value, key| value.get(key))?.as_str().map(str::to_owned)
    };
    match family {
        Family::Js => {
            let manifest: serde_json::Value = serde_json::from_str(&text(folder, "package.json")?).ok()?;
            manifest["version"].as_str().map(str::to_owned)
        }
        Family::Python => {
            let declared = toml_in(repo, folder, "pyproject.toml").and_then(|manifest| {
                at(&manifest, &["project", "version"]).or_else(|| at(&manifest, &["tool", "poetry", "version"]))
            });
            declared.or_else(|| assigned_version(&text(folder, "setup.cfg")?, "version")).or_else(|| {
                let (beside, name) = (path::parent(repo.path(top)), path::file_name(repo.path(top)));
                let files = [name, "__version__.py", "_version.py", "version.py", "__about__.py"];
                files.iter().find_map(|name| assigned_version(&text(beside, name)?, "__version__"))
            })
        }
        Family::Rust => crate_setting(repo, folder, "version")?.as_str().map(str::to_owned),
        Family::Go => None,
    }
}

/// A key of `[package]` in the manifest of a crate, or what it inherits from its workspace.
pub(super) fn crate_setting(repo: Repo<'_>, folder: &str, key: &str) -> Option<toml::Value> {
    let own = toml_in(repo, folder, "Cargo.toml")?.get("package")?.get(key)?.clone();
    if !own.is_table() {
        return Some(own);
    }
    let manifest = path::child(folder, "Cargo.toml");
    let mut manifests = path::ancestors(&manifest).filter_map(|folder| toml_in(repo, folder, "Cargo.toml"));
    manifests.find_map(|own| own.get("workspace").cloned())?.get("package")?.get(key).cloned()
}

pub(super) fn text_in(repo: Repo<'_>, folder: &str, name: &str) -> Option<String> {
    repo.text(repo.listing().get(&path::child(folder, name))?)
}

fn toml_in(repo: Repo<'_>, folder: &str, name: &str) -> Option<toml::Value> {
    toml::from_str(&text_in(repo, folder, name)?).ok()
}

/// The version that a line such as `name = "1.2"` or `name: str = "1.2"` spells out.
fn assigned_version(text: &str, name: &str) -> Option<String> {
    let mut assignments = text.lines().filter_map(|line| line.strip_prefix(name)?.split_once('='));
    let (_, value) = assignments.find(|(between, _)| between.trim().is_empty() || between.starts_with(':'))?;
    let version = value.split('#').next()?.trim().trim_matches(['"', '\'']);
    let is_plain = version.chars().all(|c| c.is_ascii_alphanumeric() || ".+-".contains(c));
    (is_plain && version.starts_with(|c: char| c.is_ascii_digit())).then(|| version.to_owned())
}

/// The release after a plain `MAJOR.MINOR.PATCH` or `MAJOR.MINOR`. A pre-release has no settled successor.
pub(super) fn raised(version: &str, level: BumpLevel) -> Option<String> {
    let mut numbers = version.split('.').map(|number| number.parse().ok()).collect::<Option<Vec<u64>>>()?;
    if !(2..=3).contains(&numbers.len()) {
        return None;
    }
    numbers.resize(3, 0);
    let zeros = numbers.iter().take_while(|number| **number == 0).count();
    let place = (zeros + BumpLevel::Major as usize - level as usize).min(2);
    numbers[place] = numbers[place].checked_add(1)?;
    numbers[place + 1..].fill(0);
    Some(format!("{}.{}.{}", numbers[0], numbers[1], numbers[2]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_number_that_is_not_zero_is_the_major_one() {
        let all = |version| [BumpLevel::Major, BumpLevel::Minor, BumpLevel::Patch].map(|level| raised(version, level));
        assert_eq!(all("1.2.3").map(Option::unwrap), ["2.0.0", "1.3.0", "1.2.4"]);
        assert_eq!(all("0.2.3").map(Option::unwrap), ["0.3.0", "0.2.4", "0.2.4"]);
        assert_eq!(all("0.0.3").map(Option::unwrap), ["0.0.4", "0.0.4", "0.0.4"]);
        assert_eq!(all("3.1").map(Option::unwrap), ["4.0.0", "3.2.0", "3.1.1"]);
        assert_eq!(all("2.0.0-rc.1"), [None, None, None]);
    }

    #[test]
    fn a_version_may_have_an_annotation() {
        let text = "__version__info = '0'\n__version__: Final[str] = \"1.2.0\"  # the release\n";
        assert_eq!(assigned_version(text, "__version__").as_deref(), Some("1.2.0"));
        assert_eq!(assigned_version("__version__ = read()", "__version__"), None);
    }
}
