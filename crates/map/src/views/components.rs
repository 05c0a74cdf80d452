//! Divides the files into a few dozen folders: packages first, then those that hold the most or are used the most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use codeatlas_db::Repo;
use codeatlas_model::{Disposition, path};
use rustc_hash::FxHashSet;

use super::atlas::{File, ranked};
use crate::outline::folder_summaries;

/// More than this cannot be taken in at a glance, whatever the size of the repository.
const MAX_COMPONENTS: usize = 32;
/// Packages take their places first. The folders inside them still get half of the number that is wanted.
const MAX_PACKAGES: usize = 32;
/// And this many for the folders at the top that hold only tests or tooling.
const MAX_ASIDE: usize = 8;
/// A package with only so many files beside its source folder is one component with that.
const MAX_BESIDE: u32 = 3;

/// A folder, without those of its folders that are components too.
pub(super) struct Component<'db> {
    pub folder: &'db str,
    pub summary: String,
    /// Maintained if any of its files is, and else that of most.
    pub role: Disposition,
    pub files: Vec<usize>,
    /// The other components that its maintained files use, each with the number of edges. The largest first.
    pub uses: Vec<(usize, u32)>,
}

#[derive(Default)]
struct Folder<'db> {
    children: BTreeSet<&'db str>,
    files: u32,
    /// The maintained files at any depth, and those outside that use one of its files.
    maintained: u32,
    users: u32,
    holds_package: bool,
}

/// Also gives each file its component.
pub(super) fn divide<'db>(repo: Repo<'db>, files: &mut [File<'db>]) -> Vec<Component<'db>> {
    let chosen = choose(&folders(files));
    let mut members: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (position, file) in files.iter().enumerate() {
        let folder = path::ancestors(file.path).find(|folder| chosen.contains(folder));
        members.entry(folder.unwrap_or("")).or_default().push(position);
    }
    for (component, own) in members.values().enumerate() {
        own.iter().for_each(|&position| files[position].component = component);
    }
    let summaries = folder_summaries(repo, &members.keys().copied().collect::<Vec<_>>());
    let component = |((folder, own), summary): ((&'db str, Vec<usize>), String)| {
        let maintained = own.iter().map(|&position| &files[position]).filter(|file| file.is_maintained());
        let uses = maintained.flat_map(|file| &file.uses).filter(|(used, _)| files[**used].is_maintained());
        let mut uses = ranked(uses.map(|(used, count)| (files[*used].component, *count)));
        uses.retain(|(used, _)| *used != files[own[0]].component);
        let roles = ranked(own.iter().map(|&position| (files[position].role, 1)));
        let role = roles.iter().find(|(role, _)| *role == Disposition::Maintained).unwrap_or(&roles[0]).0;
        Component { folder, summary, role, files: own, uses }
    };
    members.into_iter().zip(summaries).map(component).collect()
}

fn folders<'db>(files: &[File<'db>]) -> BTreeMap<&'db str, Folder<'db>> {
    let mut folders = BTreeMap::from([("", Folder::default())]);
    for file in files {
        let (maintained, mut child) = (u32::from(file.is_maintained()), None);
        for place in path::ancestors(file.path) {
            let folder = folders.entry(place).or_default();
            folder.children.extend(child.replace(place));
            (folder.files, folder.maintained) = (folder.files + 1, folder.maintained + maintained);
            folder.holds_package |= file.is_maintained() && place.len() <= file.package.len();
        }
    }
    for file in files.iter().filter(|file| file.is_maintained()) {
        let used = file.uses.keys().flat_map(|&used| path::ancestors(files[used].path));
        for place in used.filter(|place| path::below(place, file.path).is_none()).collect::<FxHashSet<_>>() {
            folders.entry(place).or_default().users += 1;
        }
    }
    folders
}

fn choose<'db>(folders: &BTreeMap<&'db str, Folder<'db>>) -> FxHashSet<&'db str> {
    let root = &folders[""];
    let wanted = (2 * root.maintained.isqrt() as usize).clamp(4, MAX_COMPONENTS);
    // A folder that only leads to one other, as `src` often does, stands for that.
    let narrowed = |place: &'db str| {
        let only_child = |place: &&'db str| {
            let folder = &folders[place];
            let is_package = folder.holds_package && folder.children.iter().all(|own| !folders[own].holds_package);
            let whole = folder.children.iter().copied().find(|own| folders[own].maintained == folder.maintained);
            whole.filter(|_| !is_package)
        };
        std::iter::successors(Some(place), only_child).last().unwrap_or(place)
    };
    let candidates = |place: &'db str| {
        let children = folders[place].children.iter().filter(|child| folders[*child].maintained > 0);
        children.map(|child| narrowed(child)).map(|child| {
            let folder = &folders[child];
            (folder.holds_package, folder.maintained + folder.users, Reverse(child))
        })
    };
    let (mut chosen, mut waiting) = (FxHashSet::default(), candidates("").collect::<BinaryHeap<_>>());
    let (mut packages, mut others) = (0, 0);
    while let Some((holds_package, _, Reverse(place))) = waiting.pop() {
        let folder = &folders[place];
        // Where all that a package holds is in one folder, the folders of that are the next finer division.
        let is_whole = |child: &Folder<'_>| {
            let rest = folder.maintained - child.maintained;
            rest == 0 || holds_package && !child.holds_package && rest <= MAX_BESIDE && child.maintained > rest
        };
        let whole = folder.children.iter().find(|child| is_whole(&folders[*child]));
        waiting.extend(candidates(whole.map_or(place, |child| narrowed(child))));
        let (count, limit) = match holds_package {
            true => (&mut packages, MAX_PACKAGES),
            false if folder.maintained == 1 && root.maintained > wanted as u32 => continue,
            false => (&mut others, wanted.saturating_sub(packages).max(wanted / 2)),
        };
        if *count < limit {
            *count += 1;
            chosen.insert(place);
        }
    }
    let aside = root.children.iter().filter(|child| folders[*child].maintained == 0);
    chosen.extend(ranked(aside.map(|child| (*child, folders[child].files))).iter().take(MAX_ASIDE).map(|own| own.0));
    chosen
}
