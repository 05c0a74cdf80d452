//! Which packages have consumers outside the repository, as far as their manifests tell.

use codeatlas_db::Repo;
use codeatlas_graph::links;
use codeatlas_graph::projects::Projects;
use codeatlas_graph::surface::surface;
use codeatlas_graph::survey::{RootScope, surveys};
use codeatlas_model::{Disposition, Family, Role, path};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::versions::{crate_setting, text_in};

#[derive(Serialize, Deserialize)]
pub struct Published {
    /// As the API names it.
    pub name: String,
    pub folder: String,
    pub family: Family,
    /// A crate or a Go module that builds a program. What it exports is often there only for that.
    pub is_program: bool,
}

/// The packages whose manifests do not keep them from being published.
pub fn published(repo: Repo<'_>) -> Vec<Published> {
    let packages = surveys(repo).flat_map(|survey| &survey.packages);
    let packages =
        packages.filter(|own| Disposition::of_path(&path::child(&own.folder, "-")) == Disposition::Maintained);
    let open: FxHashSet<(&str, Family)> = packages
        .map(|own| (own.folder.as_str(), own.family))
        .filter(|(folder, family)| !is_private(repo, folder, *family))
        .collect();
    let (projects, mut all) = (Projects::new(repo), Vec::<Published>::new());
    for family in Family::ALL.into_iter().filter(|family| open.iter().any(|(_, own)| own == family)) {
        let programs = programs(repo, &projects, family);
        for module in &surface(repo, family).modules {
            let (name, folder) = (module.package.to_string(), projects.file(module.file).package);
            if open.contains(&(folder, family)) && all.last().is_none_or(|last| last.name != name) {
                all.push(Published { name, folder: folder.to_owned(), family, is_program: programs.contains(folder) });
            }
        }
    }
    all
}

fn is_private(repo: Repo<'_>, folder: &str, family: Family) -> bool {
    match family {
        Family::Js => {
            let manifest = text_in(repo, folder, "package.json").and_then(|own| serde_json::from_str(&own).ok());
            manifest.is_none_or(|own: serde_json::Value| {
                own["private"] == true || own["private"] == "true" || own["name"].is_null()
            })
        }
        // PyPI refuses a classifier that starts so.
        Family::Python => ["pyproject.toml", "setup.cfg", "setup.py"]
            .iter()
            .any(|name| text_in(repo, folder, name).is_some_and(|own| own.contains("Private ::"))),
        Family::Rust => {
            let [publish, version] = ["publish", "version"].map(|key| crate_setting(repo, folder, key));
            // Cargo publishes no crate without a version, and takes that for 0.0.0.
            publish.is_some_and(|own| own.as_bool() == Some(false) || own.as_array().is_some_and(Vec::is_empty))
                || version.is_none_or(|own| own.as_str().is_none_or(|version| version == "0.0.0"))
        }
        Family::Go => false,
    }
}

/// The folders of the packages with a `main`.
fn programs<'db>(repo: Repo<'db>, projects: &Projects<'db>, family: Family) -> FxHashSet<&'db str> {
    if !matches!(family, Family::Rust | Family::Go) {
        return FxHashSet::default();
    }
    let linked = repo.shards().iter().flat_map(|&shard| links::of_shard(repo, shard)).flat_map(|own| &own.roots);
    let roots = surveys(repo).flat_map(|survey| &survey.roots).chain(linked);
    let started = roots.filter(|root| root.role == Role::Production && root.scope != RootScope::PublicSurface);
    let has_main = |file| repo.interface(file).decls.iter().any(|decl| decl.name == "main");
    let files = started.filter(|root| projects.file(root.file).family() == Some(family) && has_main(root.file));
    files
        .map(|root| projects.file(root.file))
        .filter(|own| own.disposition == Disposition::Maintained)
        .map(|own| own.package)
        .collect()
}
