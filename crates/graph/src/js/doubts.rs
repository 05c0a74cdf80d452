//! Who else may load a file, as far as its place in its package shows.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::facts::{Base, DeclKind, InterfaceDetails, Reference, Uses, Visibility};
use codeatlas_model::path::is_declaration;
use codeatlas_model::{Disposition, Role, path};

use super::layout::subpaths::capture;
use super::layout::{self, Package};
use crate::links::Links;
use crate::survey::{Root, RootScope};

/// Folders whose scripts people run.
const SCRIPT_WORDS: &[&str] = &["test", "perf", "bench", "benchmark", "script", "tool", "bin"];
/// Folders whose modules tools or readers take too.
const SAMPLE_WORDS: &[&str] =
    &["example", "demo", "playground", "sandbox", "scratch", "snippet", "codemod", "migration"];

pub(super) fn add(repo: Repo<'_>, file: FileId, uses: &Uses, links: &mut Links) {
    let (layout, own, interface) = (layout::of(repo), repo.path(file), repo.interface(file));
    let package = &layout.packages[layout.owner(own)];
    let exported =
        || interface.iter().filter(|(_, decl)| decl.parent.is_none() && decl.visibility == Visibility::Public);
    let inside = path::below(&package.folder, own).unwrap_or(own);
    let InterfaceDetails::Js(module) = &interface.details else { return };
    let exports_nothing = module.exports.is_empty() && module.stars.is_empty() && module.assigned.is_empty();
    let runs_code =
        || uses.references.iter().any(|own| own.from.is_none()) || uses.accesses.iter().any(|own| own.0.is_none());
    // A runner of load tests or benchmarks calls the default export.
    let has_default = || !module.assigned.is_empty() || module.exports.iter().any(|(name, _)| name == "default");
    let disposition = Disposition::of_path(inside);
    let is_named_as_test = Disposition::of_path(path::file_name(own)) == Disposition::Test;
    links.may_be_test_data = disposition == Disposition::Test && !is_named_as_test && !exports_nothing;
    if is_declaration(own) && exports_nothing {
        let reason = "the type checker reads it, and it exports nothing to import";
        links.roots.push(Root::new(file, Role::Tooling, RootScope::Everything, reason));
    } else if [".gen", ".generated"].iter().any(|ending| path::without_extension(own).ends_with(ending)) {
        let owners = interface.iter().map(|(id, _)| Some(id)).chain([None]);
        links.doubts.extend(owners.map(|owner| (owner, "Its name says that a tool generates this file".into())));
    } else if path::without_extension(inside).ends_with(".config")
        && !inside.contains("src/")
        && !inside.contains("config/")
    {
        links.doubts.push((None, "It is named like configuration, which a tool may load".into()));
    } else if disposition != Disposition::Maintained {
        let is_own_code = |own: &Reference| own.from.is_none() && matches!(own.base, Base::Decl(_));
        if exports_nothing {
            links
                .doubts
                .push((None, "It exports nothing and lies among tools or tests, so it may be run by hand".into()));
        } else if disposition == Disposition::Tooling && uses.references.iter().any(is_own_code) {
            links.doubts.push((None, "It runs its own code and lies among tools, so it may be run by hand".into()));
        }
    } else if lies_in(inside, SAMPLE_WORDS)
        || (lies_in(inside, SCRIPT_WORDS) && (exports_nothing || has_default() || runs_code()))
    {
        links.doubts.push((None, "It lies in a folder of experiments or tools, whose files may be run by hand".into()));
    } else if exports_nothing && package.has_src && !inside.starts_with("src/") && runs_code() {
        links.doubts.push((None, "It exports nothing and lies outside `src`, so it may be run by hand".into()));
    } else if ships_unguarded(package, inside) {
        let reason = "The package publishes this file and has no `exports` map, so its users can import it";
        links.doubts.push((None, reason.into()));
        links.doubts.extend(exported().map(|(id, _)| (Some(id), reason.into())));
    } else if publishes_all_types(package) {
        let reason = "A pattern in the package's `exports` offers the types of this file to its users";
        let is_type = |kind| matches!(kind, DeclKind::Type | DeclKind::Interface);
        links.doubts.extend(exported().filter(|(_, decl)| is_type(decl.kind)).map(|(id, _)| (Some(id), reason.into())));
        if exported().next().is_some() && exported().all(|(_, decl)| is_type(decl.kind)) {
            links.doubts.push((None, reason.into()));
        }
    }
}

/// Whether the first folder of a path has one of `words` in its name, as `loadTests` and `dev-tools` do.
fn lies_in(inside: &str, words: &[&str]) -> bool {
    let name = inside.split_once('/').map_or("", |(folder, _)| folder);
    let spaced: String =
        name.chars().flat_map(|c| c.is_uppercase().then_some('-').into_iter().chain(c.to_lowercase())).collect();
    spaced.split(['-', '_']).any(|word| words.contains(&word.trim_end_matches('s')))
}

/// Whether users of a package can import a file as it is: `files` lists it, or it lies beside the manifest.
fn ships_unguarded(package: &Package, inside: &str) -> bool {
    if !package.published || package.exports.is_some() || package.mains.is_empty() {
        return false;
    }
    let covers = |glob: &str| {
        let glob = path::join("", glob).unwrap_or_default();
        path::below(&glob, inside).is_some() || fast_glob::glob_match(&glob, inside)
    };
    let listed = package.files.iter().any(|glob| !glob.starts_with('!') && covers(glob));
    // Types are imported by path even from packages whose code is not, as in `library/types/hooks`.
    if is_declaration(inside) {
        return listed || package.files.is_empty();
    }
    let runnable = matches!(path::extension(inside), Some("js" | "mjs" | "cjs"));
    // Sources that ship beside a build are there for source maps.
    let beside_build = inside.starts_with("src/") && package.mains.iter().all(|main| !main.contains("src/"));
    runnable && !beside_build && (listed || (package.files.is_empty() && !inside.contains('/')))
}

fn publishes_all_types(package: &Package) -> bool {
    let targets = package.exports.iter().flat_map(|exports| &exports.0).flat_map(|(_, targets)| targets);
    package.published && targets.filter(|target| target.contains('*')).any(|target| capture("*.d.ts", target).is_some())
}
