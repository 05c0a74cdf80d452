//! Where an import is looked for. What `sys.path` holds depends on how a program is started, so the likely folders come
//! first, and then any folder that has the module.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::facts::ImportKind;
use codeatlas_model::{Disposition, path};

use super::layout::{Layout, Project};
use super::modules::{Modules, Trail};
use super::stdlib;
use crate::shared::common_segments;

/// Modules that are loaded before any script runs, so that no file can take their place.
const PRELOADED: &[&str] = &["abc", "builtins", "codecs", "io", "os", "site", "stat", "sys", "time"];

pub(super) struct Finder<'db> {
    pub repo: Repo<'db>,
    pub modules: &'db Modules,
    pub layout: &'db Layout,
    pub project: &'db Project,
    /// The importing file, which need not exist.
    pub path: String,
    /// The folders that are expected on `sys.path`, in order.
    roots: Vec<String>,
    /// How many of them come before the standard library.
    early: usize,
    published: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Hit<'db> {
    pub trail: Trail<'db>,
    /// It was found in a folder that is not expected on `sys.path`, or in place of the standard library.
    guessed: bool,
}

impl<'db> Finder<'db> {
    pub fn new(repo: Repo<'db>, file: FileId) -> Finder<'db> {
        let (own, modules) = (repo.path(file), Modules::of(repo));
        let mut added = search_folders(repo, file);
        // A test runner loads the `conftest.py` files above a test before the test.
        if Disposition::of_path(own) == Disposition::Test {
            for conftest in path::ancestors(own).filter_map(|folder| modules.child(folder, "conftest")?.files.first()) {
                added.extend(search_folders(repo, *conftest));
            }
        }
        Finder::with_roots(repo, own.to_owned(), added)
    }

    /// For a command that runs in a folder, or a manifest that lies there.
    pub fn in_folder(repo: Repo<'db>, folder: &str) -> Finder<'db> {
        Finder::with_roots(repo, path::child(folder, "-"), vec![folder.to_owned()])
    }

    fn with_roots(repo: Repo<'db>, file: String, mut roots: Vec<String>) -> Finder<'db> {
        let (modules, layout) = (Modules::of(repo), Layout::of(repo));
        let project = layout.project(&file);
        let published = project.publishes(&file);
        let base = path::ancestors(&file).find(|folder| !modules.is_package(folder)).unwrap_or("");
        let is_script = base == path::parent(&file) && !published;
        roots.extend(is_script.then(|| base.to_owned()));
        let early = roots.len();
        let own_base = (!published).then_some(base);
        for root in own_base.into_iter().chain(project.roots.iter().map(|root| root.as_str())) {
            if !roots.iter().any(|known| known == root) {
                roots.push(root.to_owned());
            }
        }
        Finder { repo, modules, layout, project, path: file, roots, early, published }
    }

    pub fn roots(&self) -> impl Iterator<Item = &str> {
        self.roots.iter().map(String::as_str)
    }

    /// The path of the module that a whole dotted name stands for.
    pub fn module(&self, dotted: &str) -> Option<String> {
        self.find(dotted, 0).filter(|hit| hit.trail.left == 0).map(|hit| hit.trail.entry.path.to_string())
    }

    /// The best match for a name of which the last `spare` segments need not be modules.
    pub fn find(&self, dotted: &str, spare: usize) -> Option<Hit<'db>> {
        let name = dotted.trim_start_matches('.');
        if name.len() < dotted.len() {
            let folder = path::ancestors(&self.path).nth(dotted.len() - name.len() - 1)?;
            return Some(Hit { trail: self.modules.follow(self.repo, folder, name)?, guessed: false });
        }
        let top = name.split('.').next().filter(|top| !top.is_empty())?;
        let follow = |root: &str| self.modules.follow(self.repo, root, name).filter(|trail| trail.followed > 0);
        let fits = |trail: &Trail<'_>| trail.left <= spare && !trail.entry.files.is_empty();
        let is_other = |trail: &Trail<'_>| trail.entry.path != path::without_extension(&self.path);
        if stdlib::contains(top) {
            let early = self.roots[..self.early].iter().filter(|_| !top.starts_with('_') && !PRELOADED.contains(&top));
            let shadow = early.filter_map(|root| follow(root)).find(|trail| fits(trail) && is_other(trail));
            return shadow.map(|trail| Hit { trail, guessed: true });
        }
        let mounted = self.layout.mounts.iter().filter_map(|(package, folder)| {
            let rest = name.strip_prefix(package.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('.'))?;
            self.modules.follow(self.repo, folder, rest).map(|trail| Trail { followed: trail.followed + 1, ..trail })
        });
        let own = self.roots.iter().filter_map(|root| follow(root));
        let installed = self.layout.publishers(top).filter_map(follow);
        let mut partial: Option<Trail<'db>> = None;
        for trail in own.chain(mounted).chain(installed) {
            if fits(&trail) {
                return Some(Hit { trail, guessed: false });
            }
            partial = partial.filter(|best| best.followed >= trail.followed).or(Some(trail));
        }
        let guess = || {
            let nearby = path::ancestors(&self.path).take(if self.published { 1 } else { usize::MAX });
            let convincing = |trail: &Trail<'_>| fits(trail) && is_other(trail) && trail.left <= trail.followed;
            let elsewhere = || {
                let candidates = self.modules.offering(top).iter().filter(|folder| self.may_search(folder));
                let candidates = candidates.rev().filter_map(|root| follow(root)).filter(convincing);
                candidates.max_by_key(|trail| common_segments(&trail.entry.path, &self.path))
            };
            let found = nearby.filter_map(follow).find(convincing).or_else(elsewhere);
            found.filter(|_| !self.layout.declares(&self.path, top))
        };
        let guessed = guess().map(|trail| Hit { trail, guessed: true });
        guessed.or_else(|| partial.map(|trail| Hit { trail, guessed: false }))
    }

    /// Whether a folder is worth a guess. Installed code does not import from tests or from inside another package.
    fn may_search(&self, folder: &str) -> bool {
        let inside = path::child(folder, "-");
        let disposition = Disposition::of_path(&inside);
        let from = Disposition::of_path(&self.path);
        let is_apart = matches!(disposition, Disposition::Test | Disposition::Fixture) || self.published;
        (!is_apart || from != Disposition::Maintained) && !self.layout.project(&inside).publishes(&inside)
    }

    /// Whether a name that led to `hit` can mean nothing outside the repository.
    pub fn is_certain(&self, dotted: &str, Hit { trail, guessed }: Hit<'_>) -> bool {
        let top = dotted.split('.').next().unwrap_or("");
        if guessed || top.is_empty() {
            return !guessed;
        }
        let module = trail.entry.path.as_str();
        let passed = || std::iter::once(module).chain(path::ancestors(module)).take(trail.followed);
        let top_path = passed().last().unwrap_or("");
        let is_inside = path::below(top_path, &self.path).is_some();
        let is_published = self.layout.project(module).publishes(module);
        if passed().any(|module| self.modules.get(module).is_some_and(|entry| !entry.files.is_empty())) {
            let is_itself = top_path == path::without_extension(&self.path);
            !is_itself && (is_inside || is_published || !self.layout.declares(&self.path, top))
        } else {
            // Other distributions can add to a namespace package.
            !self.layout.declares(&self.path, top) && (trail.followed > 1 || (is_inside && !is_published))
        }
    }
}

/// The folders that a file adds to `sys.path`. A relative one may be meant from the file or from its project.
fn search_folders(repo: Repo<'_>, file: FileId) -> Vec<String> {
    let own = repo.path(file);
    let added = repo.imports(file).iter().filter(|import| import.kind == ImportKind::Include);
    let folders = added.flat_map(|import| {
        let project = Layout::of(repo).project(own).folder.as_str();
        let anchored = import.specifier.starts_with(path::file_name(own));
        [Some(path::parent(own)), (!anchored).then_some(project)].map(|from| path::join(from?, &import.specifier))
    });
    folders.flatten().collect()
}
