//! The roots that conventions give by a file's place and name.

use codeatlas_db::ListedFile;
use codeatlas_model::path::is_declaration;
use codeatlas_model::{Family, Language, Name, Role, path};

use super::Surveyor;
use crate::js::conventions::{ALL, Convention, EVERYWHERE, NONE, WHOLE};
use crate::js::data::{Data, NULL};
use crate::survey::RootScope;

/// Runners that find tests by their names. The others run whatever lies in a test folder.
const NAME_RUNNERS: &[&str] = &["jest", "vitest", "@playwright/test", "react-scripts", "cypress"];
const FOLDER_RUNNERS: &[&str] = &["mocha", "ava", "tap", "tape", "uvu", "jasmine", "qunit", "karma", "borp"];
const SERVED_FOLDERS: &[&str] = &["public", "static", "wwwroot"];

impl Surveyor<'_> {
    pub(super) fn add_conventional(&mut self) {
        let (listing, layout) = (self.locator.listing, self.locator.layout);
        let mut owned: Vec<Vec<&ListedFile>> = vec![Vec::new(); layout.packages.len()];
        for file in listing.of_family(Family::Js).filter(|file| file.language.and_then(Language::name).is_some()) {
            owned[layout.owner(&file.path)].push(file);
        }
        for framework in layout.frameworks.iter().filter(|framework| !framework.convention().entries.is_empty()) {
            let files = &owned[layout.owner(&path::child(&framework.folder, "*"))];
            let start = files.partition_point(|file| file.path.as_str() < path::child(&framework.folder, "").as_str());
            for (file, inside) in
                files[start..].iter().map_while(|file| Some((file, path::below(&framework.folder, &file.path)?)))
            {
                self.apply(framework.convention(), file, inside);
                for (chosen, usual) in &framework.moves {
                    if let Some(rest) = path::below(chosen, inside) {
                        self.apply(framework.convention(), file, &path::child(usual, rest));
                    }
                }
            }
        }
        for (position, files) in owned.iter().enumerate() {
            let folder = &layout.packages[position].folder;
            let declares = |runners: &[&str]| runners.iter().any(|runner| layout.declares(position, runner));
            let runs_folders = declares(FOLDER_RUNNERS) || !declares(NAME_RUNNERS);
            let tests_declarations = self.tests_declarations(position);
            for file in files {
                if tests_declarations {
                    self.root(
                        file.id,
                        Role::Test,
                        RootScope::Exports,
                        "the package's test is that its exports compile",
                    );
                }
                let inside = path::below(folder, &file.path).unwrap_or(&file.path);
                EVERYWHERE.iter().for_each(|convention| self.apply(convention, file, inside));
                if runs_folders && path::parent(inside).split('/').any(|own| matches!(own, "test" | "tests" | "spec")) {
                    self.root(file.id, Role::Test, RootScope::Runtime, "it lies in a test folder");
                }
                if layout.is_template(&file.path) {
                    self.root(file.id, Role::Tooling, RootScope::Everything, "it is part of a project template");
                }
            }
            self.add_served(folder, files, layout.packages[position].manifest.is_some());
        }
    }

    /// Whether a package is private, and its whole test is that the compiler can write declarations for it.
    fn tests_declarations(&self, position: usize) -> bool {
        let package = &self.locator.layout.packages[position];
        let data = |name: &str| {
            let file = path::child(&package.folder, name);
            let found = self.documents.binary_search_by(|document| document.path.as_str().cmp(&file));
            found.map_or(&NULL, |position| &self.documents[position].data)
        };
        let test = data("package.json").get("scripts").get("test").text().unwrap_or("");
        let last = test.rsplit("&&").next().and_then(|command| command.split_whitespace().next());
        matches!(last, Some("tsc" | "vue-tsc"))
            && !test.contains("--noEmit")
            && !package.published
            && package.exports.is_none()
            && *data("tsconfig.json").get("compilerOptions").get("declaration") == Data::Flag(true)
    }

    fn apply(&mut self, convention: &Convention, file: &ListedFile, inside: &str) {
        let stem = path::without_extension(inside);
        let Some(entry) = convention.entries.iter().find(|entry| fast_glob::glob_match(entry.glob, stem)) else {
            return;
        };
        let scope = match entry.exports {
            NONE => RootScope::Runtime,
            WHOLE => RootScope::Everything,
            _ if entry.exports == ALL || file.language == Some(Language::Svelte) || is_declaration(inside) => {
                RootScope::Exports
            }
            names => RootScope::Named(names.split_whitespace().map(Name::from).collect()),
        };
        self.root(file.id, entry.role, scope, &format!("{} loads it by its path", convention.name));
    }

    /// Scripts that a server hands out as they are, to pages that need not be in the repository.
    fn add_served(&mut self, folder: &str, files: &[&ListedFile], has_manifest: bool) {
        let is_served = |file: &ListedFile| {
            let folders: Vec<&str> = path::parent(path::below(folder, &file.path).unwrap_or("")).split('/').collect();
            let depth = folders.iter().position(|own| SERVED_FOLDERS.contains(own));
            matches!(path::extension(&file.path), Some("js" | "mjs"))
                && depth.is_some_and(|depth| {
                    !has_manifest || depth <= 1 || folders[0] != "src" || folders[depth - 1] == "resources"
                })
        };
        let (served, others): (Vec<&ListedFile>, Vec<&ListedFile>) = files.iter().partition(|file| is_served(file));
        if served.is_empty() {
            return;
        }
        // They say nothing of where the rest of the package starts, so they are never its only production root.
        let known = others.is_empty() || others.iter().any(|file| self.is_production_root(file.id));
        for file in served {
            self.root(
                file.id,
                if known { Role::Production } else { Role::Tooling },
                RootScope::Everything,
                "it is served as it is",
            );
        }
    }
}
