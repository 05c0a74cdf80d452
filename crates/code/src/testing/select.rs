//! Follows the test map backwards from what changed.

use std::collections::VecDeque;

use codeatlas_db::Repo;
use codeatlas_graph::testing::{Group, Test, TestMap, Vertex};
use codeatlas_model::language::LanguageName;
use codeatlas_model::testing::Relation;
use codeatlas_model::{Name, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bridges::Bridges;
use super::changes::{Change, ChangeKind, Reader, Start, TestChange};
use super::impact::{SelectedTest, TestLink, TestSelection};
use super::{is_wanted, runners_of};

/// A longer chain is cut short.
const MAX_LINKS: usize = 48;

/// How a vertex was first reached.
#[derive(Clone, Copy)]
struct Step {
    /// A position among the changes.
    change: u32,
    /// The vertex that it needs, or `None` at the start.
    needed: Option<Vertex>,
    /// `None` for the changed file itself.
    relation: Option<Relation>,
}

/// The tests that `changes` can break, in `languages` or else the configured ones.
pub fn select(repo: Repo<'_>, changes: &[Change], bridges: &Bridges, languages: &[LanguageName]) -> TestSelection {
    select_tests(repo, changes, bridges, languages).0
}

pub(super) fn select_tests<'db>(
    repo: Repo<'db>,
    changes: &[Change],
    bridges: &Bridges,
    languages: &[LanguageName],
) -> (TestSelection, Vec<&'db Test>) {
    let reader = Reader::new(repo);
    let (map, changes) = (reader.map, expanded(repo, changes));
    let starts: Vec<Start> = changes.iter().map(|change| reader.start(change, bridges)).collect();
    let requesters = bridges.dependents(&reader, &starts);
    let by_values = search(&reader, &starts, &requesters, false);
    let by_types = map.tests.iter().any(|test| test.checks_types).then(|| search(&reader, &starts, &requesters, true));

    let (mut tests, mut selected) = (Vec::new(), Vec::new());
    for test in map.tests.iter().filter(|test| is_wanted(repo, test, languages)) {
        let mut searches = std::iter::once(&by_values).chain(by_types.iter().filter(|_| test.checks_types));
        let Some((steps, step)) = searches.find_map(|steps| Some((steps, steps[test.vertex as usize]?))) else {
            continue;
        };
        let changed = &changes[step.change as usize].path;
        selected.push(test);
        tests.push(SelectedTest {
            path: reader.files[test.file_vertex as usize].path.to_string(),
            project: test.project.to_string(),
            runners: runners_of(test),
            changed: changed.clone(),
            chain: chain(&reader, steps, test, changed),
        });
    }
    let reaches_test: FxHashSet<&str> = tests.iter().map(|test| test.changed.as_str()).collect();
    let describe = |(change, start): (Change, &Start)| TestChange {
        // No test loads the code of a server that tests only send requests to.
        kind: if start.kind == ChangeKind::Untested && reaches_test.contains(&*change.path) {
            ChangeKind::Source
        } else {
            start.kind
        },
        path: change.path,
        fallback: start.fallback.as_ref().map(|fallback| fallback.describe()),
    };
    let selection = TestSelection {
        selection_complete: starts.iter().all(|start| start.fallback.is_none()),
        total_tests: map.tests.iter().filter(|test| is_wanted(repo, test, languages)).count(),
        changes: changes.into_iter().zip(&starts).map(describe).collect(),
        tests,
    };
    (selection, selected)
}

/// A folder stands for the files in it. The result is sorted.
fn expanded(repo: Repo<'_>, changes: &[Change]) -> Vec<Change> {
    let mut all = Vec::new();
    for change in changes {
        let files = repo.listing().below(&change.path).iter().map(|file| &file.path);
        let before = all.len();
        let inside = files.chain(assets_below(repo, &change.path));
        all.extend(inside.map(|file| Change { path: file.to_string(), is_new: change.is_new }));
        if all.len() == before {
            all.push(change.clone());
        }
    }
    all.sort();
    all.dedup_by(|later, earlier| later.path == earlier.path);
    all
}

fn assets_below<'a>(repo: Repo<'a>, folder: &'a str) -> impl Iterator<Item = &'a Name> {
    let (assets, start) = (repo.assets().paths(), path::child(folder, ""));
    let after = assets[assets.partition_point(|asset| asset.as_str() < start.as_str())..].iter();
    after.take_while(move |asset| path::below(folder, asset).is_some())
}

/// Sure links are followed before guessed ones, and those before fallbacks, so each test gets its best reason.
fn search(
    reader: &Reader<'_>,
    starts: &[Start],
    requesters: &FxHashMap<Vertex, Vec<Vertex>>,
    with_types: bool,
) -> Vec<Option<Step>> {
    let mut search = Search {
        map: reader.map,
        requesters,
        steps: vec![None; reader.map.dependents.vertex_count()],
        sure: VecDeque::new(),
        guessed: VecDeque::new(),
        with_types,
    };
    for is_itself in [true, false] {
        for (start, change) in starts.iter().zip(0..) {
            let known = start.known.iter().filter(|(_, relation)| relation.is_none() == is_itself);
            known.for_each(|&(vertex, relation)| search.reach(vertex, Step { change, needed: None, relation }));
        }
        if is_itself {
            // A request to a changed handler says more than a table that a changed migration touches.
            search.sure.clone().into_iter().for_each(|vertex| search.reach_requesters(vertex));
        }
    }
    search.run();
    let mut seen = FxHashSet::default();
    for (start, change) in starts.iter().zip(0..) {
        if let Some(fallback) = start.fallback.as_ref().filter(|fallback| seen.insert(*fallback)) {
            let step = Step { change, needed: None, relation: Some(Relation::Fallback) };
            reader.vertices(fallback).into_iter().for_each(|vertex| search.reach(vertex, step));
        }
    }
    search.run();
    search.steps
}

struct Search<'db> {
    map: &'db TestMap,
    requesters: &'db FxHashMap<Vertex, Vec<Vertex>>,
    steps: Vec<Option<Step>>,
    sure: VecDeque<Vertex>,
    guessed: VecDeque<(Vertex, Step)>,
    with_types: bool,
}

impl Search<'_> {
    fn reach(&mut self, vertex: Vertex, step: Step) {
        if self.steps[vertex as usize].is_none() {
            self.steps[vertex as usize] = Some(step);
            self.sure.push_back(vertex);
        }
    }

    fn reach_requesters(&mut self, vertex: Vertex) {
        let change = self.steps[vertex as usize].map_or(0, |step| step.change);
        for &requester in self.requesters.get(&vertex).into_iter().flatten() {
            self.reach(requester, Step { change, needed: Some(vertex), relation: Some(Relation::Requests) });
        }
    }

    fn run(&mut self) {
        loop {
            while let Some(vertex) = self.sure.pop_front() {
                let change = self.steps[vertex as usize].map_or(0, |step| step.change);
                self.reach_requesters(vertex);
                for &(dependent, relation) in self.map.dependents.of(vertex) {
                    let step = Step { change, needed: Some(vertex), relation: Some(relation) };
                    match relation {
                        Relation::Types if !self.with_types => {}
                        _ if relation >= Relation::MayLoad => self.guessed.push_back((dependent, step)),
                        _ => self.reach(dependent, step),
                    }
                }
            }
            if self.guessed.is_empty() {
                return;
            }
            std::mem::take(&mut self.guessed).into_iter().for_each(|(vertex, step)| self.reach(vertex, step));
        }
    }
}

/// The links from a test to the change. A group without a name passes its relation on to the file in it.
fn chain(reader: &Reader<'_>, steps: &[Option<Step>], test: &Test, changed: &str) -> Vec<TestLink> {
    let (mut links, mut carried) = (Vec::<TestLink>::new(), None);
    let mut step = steps[test.vertex as usize];
    while let Some(Step { needed, relation: Some(relation), .. }) = step.filter(|_| links.len() < MAX_LINKS) {
        let shown = match needed.map(|vertex| vertex as usize) {
            None => Some(changed),
            Some(vertex) => match vertex.checked_sub(reader.files.len()).map(|group| &reader.map.groups[group]) {
                None => Some(reader.files[vertex].path.as_str()),
                Some(Group::Files(shown)) => shown.as_deref(),
                Some(Group::Test(_)) => None,
            },
        };
        let relation = carried.take().filter(|_| relation == Relation::Holds).unwrap_or(relation);
        let last = links.last().map_or(reader.files[test.file_vertex as usize].path.as_str(), |link| &link.path);
        match shown {
            None => carried = Some(relation),
            Some(shown) if shown == last => {}
            Some(shown) => links.push(TestLink { relation, path: shown.to_owned() }),
        }
        step = needed.and_then(|vertex| steps[vertex as usize]);
    }
    links
}
