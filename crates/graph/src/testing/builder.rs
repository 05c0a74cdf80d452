//! The test map while it is put together.

use std::collections::BTreeMap;
use std::ops::Range;

use codeatlas_db::{FileId, ListedFile, Repo};
use codeatlas_model::config::Subject;
use codeatlas_model::testing::{Relation, Runner};
use codeatlas_model::{Disposition, Family, Language, Name, Role, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::needs::{self, Mark, Needs, Start};
use super::{Context, Dependents, Group, Run, Test, TestMap, Vertex, is_test_side};
use crate::configured;
use crate::projects::Projects;
use crate::shared::{file_near, is_copied};
use crate::survey::surveys;

pub(crate) struct Builder<'db> {
    pub repo: Repo<'db>,
    pub projects: Projects<'db>,
    pub files: &'db [ListedFile],
    pub configuration: Vec<Vertex>,
    /// By the vertex of their file.
    pub(super) tests: BTreeMap<Vertex, Test>,
    /// As (needed, dependent, relation).
    pub(super) edges: Vec<(Vertex, Vertex, Relation)>,
    /// The vertex for the product below each folder.
    pub(super) products: BTreeMap<&'db str, Vertex>,
    groups: Vec<Group>,
    needs: Vec<&'db Needs>,
    starts: FxHashSet<(FileId, Start)>,
    /// The files that the configuration calls tests.
    declared: FxHashSet<FileId>,
    folders: FxHashMap<(&'db str, Family), Vertex>,
}

impl<'db> Builder<'db> {
    pub(super) fn new(repo: Repo<'db>) -> Builder<'db> {
        let needs: Vec<&Needs> = repo.shards().iter().flat_map(|&shard| needs::of_shard(repo, shard)).collect();
        let surveyed = surveys(repo).flat_map(|survey| &survey.roots);
        let roots = surveyed.chain(configured::configured(repo).roots.iter().map(|(_, root)| root));
        let mut starts: FxHashSet<_> = roots.filter_map(|root| Some((root.file, Start::of(root)?))).collect();
        starts.extend(needs.iter().flat_map(|needs| &needs.roots));
        starts.extend(configured::configured(repo).assumed.iter().map(|&file| (file, Start::Entry)));
        Builder {
            repo,
            projects: Projects::new(repo),
            files: repo.listing().files(),
            configuration: Vec::new(),
            tests: BTreeMap::new(),
            edges: Vec::new(),
            products: BTreeMap::new(),
            groups: Vec::new(),
            needs,
            starts,
            declared: FxHashSet::default(),
            folders: FxHashMap::default(),
        }
    }

    pub fn vertex(&self, file: FileId) -> Vertex {
        self.projects.file(file).rank
    }

    pub fn needs(&self, file: FileId) -> &'db Needs {
        self.needs[file.0 as usize]
    }

    pub fn is(&self, file: FileId, start: Start) -> bool {
        self.starts.contains(&(file, start))
    }

    pub fn is_declared_test(&self, file: FileId) -> bool {
        self.declared.contains(&file)
    }

    pub fn is_test(&self, file: FileId) -> bool {
        self.tests.contains_key(&self.vertex(file))
    }

    /// Whether a runner of this repository may collect the file. The tests of a sample project belong to that.
    pub fn may_be_test(&self, file: FileId) -> bool {
        let info = self.projects.file(file);
        let is_foreign = info.disposition == Disposition::Generated || is_copied(&path::child(info.package, "-"));
        !is_foreign || self.repo.config().no_default_ignore
    }

    pub fn sources(&self, family: Family) -> impl Iterator<Item = &'db ListedFile> + use<'db> {
        self.repo.listing().of_family(family)
    }

    /// The vertices of the files in and below a folder.
    pub fn below(&self, folder: &str) -> Range<Vertex> {
        let files = self.repo.listing().below(folder);
        let start = files.first().map_or(0, |first| self.vertex(first.id));
        start..start + files.len() as Vertex
    }

    /// The tests in and below a folder, each with its file.
    pub fn tests_below(&self, folder: &str) -> impl Iterator<Item = (&'db ListedFile, &Test)> {
        self.tests.range(self.below(folder)).map(|(&vertex, test)| (&self.files[vertex as usize], test))
    }

    pub fn need(&mut self, dependent: Vertex, relation: Relation, needed: Vertex) {
        self.edges.push((needed, dependent, relation));
    }

    pub fn need_file(&mut self, dependent: Vertex, relation: Relation, needed: FileId) {
        self.need(dependent, relation, self.vertex(needed));
    }

    /// Forgets that a file holds the paths of these others.
    pub fn drop_names(&mut self, file: Vertex, named: &FxHashSet<Vertex>) {
        if !named.is_empty() {
            self.edges.retain(|(needed, dependent, how)| {
                *dependent != file || *how != Relation::Names || !named.contains(needed)
            });
        }
    }

    /// A new vertex that stands for several files.
    pub fn group(&mut self, shown: Option<&str>) -> Vertex {
        self.push(Group::Files(shown.map(Into::into)))
    }

    /// Makes a file a test, and returns the vertex for running it.
    pub fn test(&mut self, file: FileId, run: Run) -> Vertex {
        let file_vertex = self.vertex(file);
        if !self.tests.contains_key(&file_vertex) {
            let (info, vertex) = (*self.projects.file(file), self.push(Group::Test(0)));
            let project = info.project.map_or(path::shown(info.package), |project| self.projects.list[project].id);
            self.need(vertex, Relation::Holds, file_vertex);
            let (project, runs) = (project.into(), Vec::new());
            let (checks_types, drives, is_detached) = (false, None, false);
            let test = Test { file, file_vertex, vertex, project, runs, checks_types, drives, is_detached };
            self.tests.insert(file_vertex, test);
        }
        let test = self.test_mut(file);
        test.runs.push(run);
        test.vertex
    }

    pub fn test_mut(&mut self, file: FileId) -> &mut Test {
        self.tests.get_mut(&self.projects.file(file).rank).expect("it was made a test")
    }

    /// The vertex for all code below a folder that is not there for tests, in any language. It is filled in last.
    pub fn product(&mut self, folder: &'db str) -> Vertex {
        if let Some(&known) = self.products.get(folder) {
            return known;
        }
        let vertex = self.group(None);
        *self.products.entry(folder).or_insert(vertex)
    }

    /// For each vertex so far, whether it surely loads a file with this mark.
    pub fn loaders_of(&self, mark: Mark) -> Vec<bool> {
        let marked: Vec<_> = self.files.iter().filter(|file| self.needs(file.id).has(mark)).collect();
        if marked.is_empty() {
            return vec![false; self.files.len() + self.groups.len()];
        }
        let is_sure = |how| matches!(how, Relation::Imports | Relation::SetUp | Relation::Holds | Relation::Compiles);
        self.dependents().closure(marked.iter().map(|file| self.vertex(file.id)), is_sure)
    }

    /// For each vertex so far, whether a test needs it through the relations that `follows` accepts.
    pub(super) fn needed_by_tests(&self, follows: impl Fn(Relation) -> bool) -> Vec<bool> {
        let reversed = self.edges.iter().map(|&(needed, dependent, how)| (dependent, needed, how)).collect();
        let tests = self.tests.values().map(|test| test.vertex);
        Dependents::new(self.files.len() + self.groups.len(), reversed).closure(tests, follows)
    }

    pub(super) fn dependents(&self) -> Dependents {
        Dependents::new(self.files.len() + self.groups.len(), self.edges.clone())
    }

    /// The edges that each file gives by itself. Those of Rust files depend on their crate, so Rust adds its own.
    pub(super) fn add_files(&mut self) {
        let mut by_name: FxHashMap<&str, Vec<&ListedFile>> = FxHashMap::default();
        for file in self.files.iter().filter(|file| file.language.is_some()) {
            by_name.entry(path::file_name(&file.path)).or_default().push(file);
        }
        for (file, vertex) in self.files.iter().zip(0..) {
            let (needs, Some(family)) = (self.needs(file.id), file.language.map(Language::family)) else { continue };
            for &(other, relation) in needs.files.iter().filter(|_| family != Family::Rust) {
                self.need_file(vertex, relation, other);
            }
            for word in &needs.mentions {
                let namesakes = by_name.get(path::file_name(word)).map_or(&[][..], Vec::as_slice);
                if let Some(named) = self.mentioned(file, word, namesakes) {
                    self.need_file(vertex, Relation::Names, named);
                }
            }
            if needs.has(Mark::Opaque) {
                let product = self.product(self.projects.file(file.id).package);
                self.need(vertex, Relation::MayLoad, product);
            }
        }
    }

    /// Adds the folders that computed imports may load from. No such import means a test, so those must be known.
    pub(super) fn add_folders(&mut self) {
        for (file, vertex) in self.files.iter().zip(0..) {
            let Some(family) = file.language.map(Language::family) else { continue };
            for folder in &self.needs(file.id).folders {
                let group = self.folders.get(&(folder.as_str(), family)).copied().unwrap_or_else(|| {
                    let group = self.group(None);
                    for inside in self.repo.listing().below(folder) {
                        if inside.language.map(Language::family) == Some(family) && !self.is_test(inside.id) {
                            self.need_file(group, Relation::Holds, inside.id);
                        }
                    }
                    *self.folders.entry((folder, family)).or_insert(group)
                });
                self.need(vertex, Relation::MayLoad, group);
            }
        }
    }

    /// The configured contexts of tests. Until the map is finished, they name their tests by the vertex of the file.
    pub(super) fn add_contexts(&mut self) -> Vec<Context> {
        let (repo, mut contexts) = (self.repo, Vec::new());
        for project in &repo.config().projects {
            for (name, context) in project.contexts.iter().filter(|(_, context)| context.role == Role::Test) {
                let roots = context.entrypoints.iter().flat_map(|glob| configured::sources(repo, &project.root, glob));
                let roots: Vec<FileId> = roots.collect();
                self.declared.extend(&roots);
                let subjects = context.subjects.iter().map(|own| (own.clone(), self.subject(&project.root, own)));
                let (tests, subjects) = (roots.iter().map(|&file| self.vertex(file)).collect(), subjects.collect());
                contexts.push(Context { project: project.id.as_str().into(), name: name.into(), tests, subjects });
            }
        }
        contexts
    }

    pub(super) fn finish(mut self, mut contexts: Vec<Context>) -> TestMap {
        let is_needed = self.needed_by_tests(|how| how != Relation::MayRun);
        let tests: Vec<Test> = std::mem::take(&mut self.tests).into_values().collect();
        for (test, position) in tests.iter().zip(0..) {
            self.groups[test.vertex as usize - self.files.len()] = Group::Test(position);
        }
        for context in &mut contexts {
            let position = |vertex: &Vertex| tests.binary_search_by_key(vertex, |test| test.file_vertex).ok();
            context.tests = context.tests.iter().filter_map(position).map(|position| position as u32).collect();
            context.tests.sort_unstable();
            context.tests.dedup();
        }
        let packages = surveys(self.repo).flat_map(|survey| &survey.packages);
        let mut packages: Vec<Name> = packages.map(|package| package.folder.clone()).collect();
        packages.sort_unstable();
        packages.dedup();
        self.configuration.sort_unstable();
        let dependents = Dependents::new(self.files.len() + self.groups.len(), self.edges);
        let Builder { groups, configuration, .. } = self;
        TestMap { tests, groups, dependents, is_needed, packages, configuration, contexts }
    }

    fn push(&mut self, group: Group) -> Vertex {
        self.groups.push(group);
        (self.files.len() + self.groups.len() - 1) as Vertex
    }

    /// The file that a word names from its own folder or one above, or else the only one whose path ends like it.
    fn mentioned(&self, by: &ListedFile, word: &str, namesakes: &[&ListedFile]) -> Option<FileId> {
        let ending = word.trim_start_matches(['.', '/']);
        match namesakes {
            [] => None,
            [only] if is_test_side(&by.path) && only.path.ends_with(ending) => Some(only.id),
            _ => file_near(self.repo.listing(), &by.path, word),
        }
    }

    fn subject(&self, root: &str, subject: &Subject) -> Vec<Vertex> {
        let files = match subject {
            Subject::Source(glob) => configured::files(self.repo, root, glob),
            Subject::Project(id) => {
                let is_inside = |file: &&ListedFile| {
                    let project = self.projects.file(file.id).project.map(|project| self.projects.list[project].id);
                    project == Some(id) && file.language.is_some() && !is_test_side(&file.path)
                };
                self.files.iter().filter(is_inside).collect()
            }
            _ => Vec::new(),
        };
        files.into_iter().map(|file| self.vertex(file.id)).collect()
    }
}

impl Run {
    pub(crate) fn new(runner: Runner, folder: &str) -> Run {
        Run { runner, folder: folder.into(), cargo: None }
    }
}
