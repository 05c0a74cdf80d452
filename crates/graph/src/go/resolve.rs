//! Which files the package clause, the imports and the `go:embed` patterns of a file name.

use std::cmp::Reverse;
use std::rc::Rc;

use codeatlas_db::{FileId, Repo};
use codeatlas_model::facts::{ImportId, ImportKind, Site};
use codeatlas_model::{BoundaryKind, Confidence, FindingKind, Language, Name, path};
use rustc_hash::FxHashMap;

use super::modules::{self, Layout, Module};
use super::{is_passed_over, is_test_file};
use crate::resolution::{Problem, Resolution, Resolved};
use crate::{globs, ignored};

/// Names that generators give their output. A folder in which git ignores one may be a generated package.
#[rustfmt::skip]
const GENERATED_NAMES: &[&str] = &[
    "a.go", "a.pb.go", "a.connect.go", "a.sql.go", "a_gen.go", "a.gen.go", "a_generated.go", "generated.go",
    "zz_generated.a.go", "a_templ.go", "a_mock.go", "mock_a.go", "bindata.go", "docs.go",
];

pub(super) struct Resolver<'db> {
    repo: Repo<'db>,
    layout: &'db Layout,
    folders: FxHashMap<String, Rc<Folder<'db>>>,
    /// By the manifest of the importing module.
    packages: FxHashMap<(Option<FileId>, &'db str), Answer>,
}

/// The Go files of one folder, in path order.
struct Folder<'db> {
    files: Vec<(&'db str, FileId)>,
    /// For each package name, the files that every build of it may compile.
    compiled: FxHashMap<&'db str, Vec<FileId>>,
    /// The package that an import of the folder means.
    name: &'db str,
}

#[derive(Clone)]
struct Answer {
    resolution: Resolution,
    requirement: Option<(FileId, Name)>,
    unlisted: bool,
}

impl<'db> Resolver<'db> {
    pub fn new(repo: Repo<'db>) -> Resolver<'db> {
        Resolver { repo, layout: modules::layout(repo), folders: FxHashMap::default(), packages: FxHashMap::default() }
    }

    /// The neighbours of a folder's first file are all its files, each with its package. The others name only the first.
    pub fn file(&mut self, file: FileId) -> Resolved {
        let (own_path, imports) = (self.repo.path(file), self.repo.imports(file));
        let module = self.layout.module_of(own_path);
        let in_module = path::below(module.map_or("", |module| &module.folder), own_path).unwrap_or(own_path);
        if in_module.starts_with("vendor/") {
            return Resolved { imports: vec![Resolution::Outside; imports.len()], ..Resolved::default() };
        }
        let (folder_path, built) = (path::parent(own_path), !in_module.split('/').any(is_passed_over));
        let folder = self.folder(folder_path);
        let shown = if folder.files.first().is_some_and(|(_, first)| *first == file) { usize::MAX } else { 1 };
        let neighbours = folder.files.iter().take(shown).map(|&(package, file)| (package.into(), file)).collect();
        let mut resolved = Resolved { neighbours, ..Resolved::default() };
        for (import, id) in imports.iter().zip(0..) {
            let specifier = import.specifier.as_str();
            let resolution = match import.kind {
                ImportKind::Module if import.optional || is_passed_over(path::file_name(own_path)) => {
                    Resolution::Outside
                }
                ImportKind::Module => Resolution::of(folder.loaded_by(file, specifier, is_test_file(own_path))),
                ImportKind::Include => Resolution::of(self.embedded(folder_path, specifier)),
                _ if specifier.starts_with('.') => {
                    let target = path::join(folder_path, specifier);
                    target.map_or(Resolution::Outside, |target| {
                        self.first_file(&target).unwrap_or_else(|| self.absent(&target))
                    })
                }
                _ => {
                    let answer = self.package(module, specifier);
                    resolved.dependencies.extend(answer.requirement);
                    if answer.unlisted && built && !import.optional {
                        resolved.problems.push(unlisted(ImportId(id), specifier));
                    }
                    answer.resolution
                }
            };
            resolved.imports.push(if resolution == Resolution::Missing && !built {
                Resolution::Outside
            } else {
                resolution
            });
        }
        resolved
    }

    /// The first file of the program in a folder.
    pub fn program(&mut self, folder: &str) -> Option<FileId> {
        self.folder(folder).compiled.get("main")?.first().copied()
    }

    fn package(&mut self, module: Option<&'db Module>, package: &'db str) -> Answer {
        let key = (module.map(|module| module.file), package);
        if let Some(answer) = self.packages.get(&key) {
            return answer.clone();
        }
        let answer = match module.filter(|module| module.manifest.path.is_some()) {
            Some(module) => self.in_module(module, package),
            None => Answer { resolution: self.without_module(package), requirement: None, unlisted: false },
        };
        self.packages.entry(key).or_insert(answer).clone()
    }

    fn in_module(&mut self, module: &'db Module, package: &str) -> Answer {
        let build = self.layout.build_of(module);
        let providers = self.layout.providers(module, &build, package);
        let found = providers.iter().find_map(|provider| self.first_file(&provider.folder));
        let certain = providers.first().filter(|provider| provider.certain);
        let resolution = found.or_else(|| Some(self.absent(&certain?.folder))).unwrap_or(Resolution::Outside);
        let requirement =
            build.iter().find_map(|member| Some((member.file, member.manifest.requirement(package)?.path.clone())));
        let unlisted =
            is_hosted(package) && requirement.is_none() && !providers.iter().any(|provider| provider.certain);
        Answer { resolution, requirement, unlisted: unlisted && module.manifest.fault.is_none() }
    }

    /// With no `go.mod`, the path of the repository is unknown, so the longest ending that names a folder counts.
    fn without_module(&mut self, package: &str) -> Resolution {
        let endings = package.match_indices('/').map(|(slash, _)| &package[slash + 1..]);
        let mut folders =
            [package].into_iter().chain(endings).flat_map(|ending| [ending.to_owned(), format!("src/{ending}")]);
        folders.find_map(|folder| self.first_file(&folder)).unwrap_or(Resolution::Outside)
    }

    fn first_file(&mut self, folder: &str) -> Option<Resolution> {
        let folder = self.folder(folder);
        let first = folder.compiled.get(folder.name).and_then(|files| files.first());
        // A package of tests or of `mage` files can still be imported by its like.
        Some(Resolution::of(vec![*first.or(folder.files.first().map(|(_, file)| file))?]))
    }

    /// A folder that should hold a package, and has no Go file.
    fn absent(&self, folder: &str) -> Resolution {
        let unknown =
            |message: &str| Resolution::Unknown { kind: BoundaryKind::GeneratedTarget, message: message.to_owned() };
        let is_schema =
            |file: &str| matches!(path::extension(file), Some("proto" | "thrift" | "templ" | "y" | "graphqls"));
        if let Some(unseen) = ignored::out_of_sight(self.repo, folder) {
            unseen
        } else if GENERATED_NAMES.iter().any(|name| ignored::is_ignored(self.repo, &path::child(folder, name))) {
            unknown("names a package whose files git ignores")
        } else if self.repo.listing().inside(folder).any(|file| is_schema(&file.path)) {
            unknown("names a package that is yet to be generated")
        } else {
            Resolution::Missing
        }
    }

    /// The source files that a pattern embeds. A folder brings all that is below it.
    fn embedded(&self, folder: &str, pattern: &str) -> Vec<FileId> {
        let patterns = [pattern.to_owned(), format!("{pattern}/**")];
        let files = patterns.iter().flat_map(|pattern| globs::matching(self.repo.listing(), folder, pattern));
        files.filter(|file| file.language.is_some()).map(|file| file.id).collect()
    }

    fn folder(&mut self, folder_path: &str) -> Rc<Folder<'db>> {
        if let Some(folder) = self.folders.get(folder_path) {
            return folder.clone();
        }
        let mut folder = Folder { files: Vec::new(), compiled: FxHashMap::default(), name: "" };
        let mut unnamed = Vec::new();
        for file in self.repo.listing().inside(folder_path).filter(|file| file.language == Some(Language::Go)) {
            let clause = self.repo.imports(file.id).iter().find(|import| import.kind == ImportKind::Module);
            let package = clause.map_or("", |clause| clause.specifier.as_str());
            folder.files.push((package, file.id));
            if !is_test_file(&file.path) && !is_passed_over(path::file_name(&file.path)) {
                match clause {
                    Some(clause) if clause.optional => {}
                    Some(_) => folder.compiled.entry(package).or_default().push(file.id),
                    None => unnamed.push(file.id),
                }
            }
        }
        let rank =
            |name: &'db str, count: usize| (name != "main", count, name == path::file_name(folder_path), Reverse(name));
        let likeliest = folder.compiled.iter().max_by_key(|(name, files)| rank(name, files.len()));
        folder.name = likeliest.map_or("", |(name, _)| name);
        // A file that could not be read belongs with its neighbours.
        folder.compiled.entry(folder.name).or_default().extend(unnamed);
        self.folders.entry(folder_path.to_owned()).or_insert(Rc::new(folder)).clone()
    }
}

impl Folder<'_> {
    fn loaded_by(&self, file: FileId, package: &str, is_test: bool) -> Vec<FileId> {
        let package = package.strip_suffix("_test").filter(|_| is_test).unwrap_or(package);
        match self.compiled.get(package).map(Vec::as_slice) {
            Some([first, others @ ..]) if *first == file => others.to_vec(),
            Some([first, ..]) => vec![*first],
            _ => Vec::new(),
        }
    }
}

/// Only the standard library has paths that start without a host name.
pub(super) fn is_hosted(package: &str) -> bool {
    package.split('/').next().is_some_and(|host| host.contains('.'))
}

fn unlisted(import: ImportId, package: &str) -> Problem {
    Problem {
        kind: FindingKind::UnlistedDependency,
        site: Site::Import(import),
        specifier: Some(package.into()),
        message: format!("No module that go.mod requires provides `{package}`"),
        confidence: Confidence::High,
    }
}
