//! Ties the words of a graph to files.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use codeatlas_model::path;
use fast_glob::glob_match;
use rustc_hash::FxHashMap;

use crate::language::{ArchitectureGraph, Component, Selector};
use crate::sources::{FileRole, SourceFile, SourceImport, Sources};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
/// A file whose name starts so stands for its folder, and is no entry of it.
const FRONT_FILES: [&str; 5] = ["__init__.", "index.", "lib.rs", "main.rs", "mod.rs"];

pub(crate) struct Bound<'a> {
    pub graph: &'a ArchitectureGraph,
    pub sources: &'a Sources,
    /// For each file, a position in the graph's components.
    pub owners: Vec<Option<usize>>,
    /// For each component, its files.
    pub members: Vec<Vec<u32>>,
    /// Each path and package of each component, with the number of files that it matches.
    pub matches: Vec<(usize, &'a str, usize)>,
    /// A component and its word, another whose claim is as strong, and the first file that they both claim.
    pub ties: BTreeMap<(usize, &'a str, usize), u32>,
    selected: RefCell<FxHashMap<String, Rc<Part>>>,
}

/// Files and outside modules that a rule takes as one.
#[derive(Clone, Default)]
pub(crate) struct Part {
    pub label: String,
    /// Sorted.
    pub files: Vec<u32>,
    pub external: Vec<String>,
    /// What the paths of `public` are relative to.
    pub folders: Vec<String>,
}

/// The strength of a component's claim on a file: the depth of its fixed folders, then a glob over a plain path.
type Claim = (usize, bool);

impl<'a> Bound<'a> {
    pub fn new(graph: &'a ArchitectureGraph, sources: &'a Sources) -> Bound<'a> {
        let (owners, members) = (vec![None; sources.files.len()], vec![Vec::new(); graph.components.len()]);
        let (matches, ties, selected) = Default::default();
        let mut bound = Bound { graph, sources, owners, members, matches, ties, selected };
        let mut claims: Vec<(Claim, Option<(usize, &str)>)> = vec![Default::default(); sources.files.len()];
        for (index, component) in graph.components.iter().enumerate() {
            let mut excluded = Vec::new();
            for pattern in &component.exclude {
                let files = bound.matching(".", pattern);
                bound.matches.push((index, pattern, files.len()));
                excluded.extend(files);
            }
            excluded.sort_unstable();
            for (word, claim, files) in bound.claims_of(component) {
                bound.matches.push((index, word, files.len()));
                for file in files.into_iter().filter(|file| excluded.binary_search(file).is_err()) {
                    let (owner, (best, rival)) = (&mut bound.owners[file as usize], &mut claims[file as usize]);
                    if owner.is_none() || claim > *best {
                        (*owner, *best, *rival) = (Some(index), claim, None);
                    } else if claim == *best && *owner != Some(index) {
                        *rival = Some((index, word));
                    }
                }
            }
        }
        for ((owner, (_, rival)), file) in bound.owners.iter().zip(claims).zip(0..) {
            let Some(owner) = *owner else { continue };
            bound.members[owner].push(file);
            if let Some((other, word)) = rival {
                bound.ties.entry((other, word, owner)).or_insert(file);
            }
        }
        bound
    }

    pub fn file(&self, file: u32) -> &'a SourceFile {
        &self.sources.files[file as usize]
    }

    pub fn id(&self, component: usize) -> &'a str {
        &self.graph.components[component].header.id
    }

    /// What messages call a file's surroundings: its component, or else the file.
    pub fn home(&self, file: u32) -> &'a str {
        self.owners[file as usize].map_or(&self.file(file).path, |owner| self.id(owner))
    }

    /// The files that a path or glob names below a folder. One that names a folder takes all that is in it, and a
    /// source file may be named without its extension.
    pub fn matching(&self, folder: &str, pattern: &str) -> Vec<u32> {
        let prefix = if folder == "." { String::new() } else { format!("{folder}/") };
        let below = |start: &str, accepts: &dyn Fn(&str, &SourceFile) -> bool| {
            let (files, start) = (&self.sources.files, [&prefix, start].concat());
            let first = files.partition_point(|file| file.path.as_str() < start.as_str());
            let near = files[first..].iter().zip(first as u32..).take_while(|(file, _)| file.path.starts_with(&start));
            near.filter(|(file, _)| accepts(&file.path[prefix.len()..], file)).map(|(_, at)| at).collect::<Vec<_>>()
        };
        if pattern == "." {
            return below("", &|_, _| true);
        }
        let spelled_out = below(pattern, &|rest, file| {
            let is_module = file.role != FileRole::Data && path::without_extension(rest) == pattern;
            rest == pattern || path::below(pattern, rest).is_some() || is_module
        });
        let Some((glob, wild)) = self.glob_in(&prefix, pattern).filter(|_| spelled_out.is_empty()) else {
            return spelled_out;
        };
        let (inside, start) = (format!("{glob}/**"), pattern.len() - glob.len());
        below(&pattern[..wild], &|rest, _| glob_match(glob, &rest[start..]) || glob_match(&inside, &rest[start..]))
    }

    /// All that one selector names.
    pub fn select(&self, text: &str) -> Rc<Part> {
        if let Some(known) = self.selected.borrow().get(text) {
            return known.clone();
        }
        let mut part = Part { label: text.to_owned(), ..Part::default() };
        match Selector::of(text) {
            Selector::External(name) => part.external.push(name.to_owned()),
            Selector::Path(written) => {
                let pattern = written.trim_start_matches("./").trim_end_matches('/');
                let pattern = path::shown(pattern);
                part.files = match written.ends_with("*/") {
                    true => self.matching(".", &format!("{pattern}/*")),
                    false => self.matching(".", pattern),
                };
                (part.label, part.folders) = (pattern.to_owned(), vec![self.fixed_folder(pattern).to_owned()]);
            }
            selector => {
                for index in self.components(selector) {
                    let component = &self.graph.components[index];
                    part.files.extend(&self.members[index]);
                    part.folders.extend(component.paths.iter().map(|pattern| self.fixed_folder(pattern).to_owned()));
                    part.folders.extend(component.packages.iter().flat_map(|name| self.folders_of(name)).cloned());
                }
                part.files.sort_unstable();
            }
        }
        self.selected.borrow_mut().entry(text.to_owned()).or_insert(Rc::new(part)).clone()
    }

    /// A part for each component or entry that a selector with a final `*` names, or else one for all that it names.
    pub fn spread(&self, text: &str) -> Vec<Rc<Part>> {
        let (whole, pattern) = (self.select(text), text.trim_start_matches("./").trim_end_matches('/'));
        match Selector::of(text) {
            selector @ Selector::Components(_) => {
                let is_named = |id: &str| {
                    selector.covers(id) && self.components(Selector::Component(id)).any(|at| self.id(at) == id)
                };
                let ids = self.components(selector).map(|index| self.id(index));
                let outermost = ids.filter(|id| !id.match_indices('.').any(|(dot, _)| is_named(&id[..dot])));
                outermost.map(|id| self.select(id)).collect()
            }
            Selector::Path(_) if pattern.ends_with('*') && !pattern.ends_with("**") => {
                let mut entries: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
                let glob = self.glob_in("", pattern).map_or(pattern, |(glob, _)| glob);
                for &file in &whole.files {
                    if let Some(entry) = entry(self.file(file), pattern.len() - glob.len(), glob) {
                        entries.entry(entry).or_default().push(file);
                    }
                }
                let part = |(entry, files): (&str, _)| {
                    Rc::new(Part {
                        label: entry.to_owned(),
                        files,
                        external: Vec::new(),
                        folders: vec![entry.to_owned()],
                    })
                };
                entries.into_iter().map(part).collect()
            }
            _ => vec![whole],
        }
    }

    /// Positions in the graph's components.
    pub fn components<'s>(&'s self, selector: Selector<'s>) -> impl Iterator<Item = usize> + 's {
        let start = if let Selector::Component(start) | Selector::Components(start) = selector { start } else { "" };
        let first = self.graph.components.partition_point(|component| component.header.id.as_str() < start);
        let near = (first..self.graph.components.len()).take_while(move |&index| self.id(index).starts_with(start));
        near.filter(move |&index| selector.covers(self.id(index)))
    }

    fn claims_of(&self, component: &'a Component) -> Vec<(&'a str, Claim, Vec<u32>)> {
        let depth = |folder: &str| if folder == "." { 0 } else { folder.split('/').count() };
        let mut claims = Vec::new();
        for pattern in &component.paths {
            let fixed = self.fixed_folder(pattern);
            claims.push((pattern.as_str(), (depth(fixed), fixed != pattern), self.matching(".", pattern)));
        }
        for name in &component.packages {
            let folders: Vec<_> = self.folders_of(name).collect();
            let own = |folder: &&String| {
                self.matching(folder, ".")
                    .into_iter()
                    .filter(|&file| self.file(file).package == **folder)
                    .collect::<Vec<_>>()
            };
            let deepest = folders.iter().map(|folder| depth(folder)).max().unwrap_or(0);
            claims.push((name, (deepest, false), folders.iter().flat_map(own).collect()));
        }
        claims
    }

    fn folders_of<'s>(&'s self, package: &'s str) -> impl Iterator<Item = &'a String> + 's {
        self.sources.packages.iter().filter(move |own| own.name == package).map(|own| &own.folder)
    }

    /// The start of a pattern that has no wildcard.
    fn fixed_folder<'p>(&self, pattern: &'p str) -> &'p str {
        let glob = self.glob_in("", pattern).filter(|_| !self.starts_a_path(pattern));
        glob.map_or(pattern, |(_, wild)| path::shown(path::parent(&pattern[..wild])))
    }

    /// The end of a pattern that is read as a glob, and where in the pattern its first wildcard stands.
    ///
    /// Brackets are also in the names of real folders, such as `[slug]`. Those below `prefix` stand for themselves.
    fn glob_in<'p>(&self, prefix: &str, pattern: &'p str) -> Option<(&'p str, usize)> {
        let is_real = |folder: &&str| folder.contains(WILDCARDS) && self.starts_a_path(&[prefix, folder].concat());
        let start = pattern.rmatch_indices('/').map(|(slash, _)| &pattern[..=slash]).find(is_real).map_or(0, str::len);
        Some((&pattern[start..], start + pattern[start..].find(WILDCARDS)?))
    }

    fn starts_a_path(&self, start: &str) -> bool {
        let files = &self.sources.files;
        files
            .get(files.partition_point(|file| file.path.as_str() < start))
            .is_some_and(|file| file.path.starts_with(start))
    }
}

/// The outermost folder around a file that matches a glob, or else the file without its extensions.
///
/// The glob is about what follows the first `start` bytes of the path.
fn entry<'a>(file: &'a SourceFile, start: usize, glob: &str) -> Option<&'a str> {
    let mut folders = file.path.match_indices('/').map(|(slash, _)| &file.path[..slash]);
    folders.find(|folder| folder.get(start..).is_some_and(|rest| glob_match(glob, rest))).or_else(|| {
        let name = path::file_name(&file.path);
        let is_front = FRONT_FILES.iter().any(|front| name.starts_with(front));
        let stem = name.split('.').next().filter(|stem| !stem.is_empty() && !is_front)?;
        (file.role != FileRole::Data).then(|| &file.path[..file.path.len() - name.len() + stem.len()])
    })
}

impl Part {
    pub fn union(parts: impl IntoIterator<Item = Rc<Part>>) -> Rc<Part> {
        let mut parts: Vec<Rc<Part>> = parts.into_iter().collect();
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let label = parts.iter().map(|part| part.label.as_str()).collect::<Vec<_>>().join(", ");
        let mut all = Part { label, ..Part::default() };
        for part in parts {
            all.files.extend(&part.files);
            all.external.extend_from_slice(&part.external);
            all.folders.extend_from_slice(&part.folders);
        }
        all.files.sort_unstable();
        all.files.dedup();
        Rc::new(all)
    }

    pub fn has(&self, file: u32) -> bool {
        self.files.binary_search(&file).is_ok()
    }

    /// Whether it names the outside module that a file imports, or a module around that.
    pub fn has_external(&self, file: &SourceFile, import: &SourceImport) -> bool {
        let Some(name) = import.external.as_deref() else { return false };
        self.external.iter().any(|written| {
            let pattern = match path::extension(&file.path) {
                _ if written == "*" => return import.third_party,
                Some("rs") => written.replace("::", "/").replace('-', "_"),
                Some("py" | "pyi" | "pyw" | "ipynb") => written.replace('.', "/").replace('-', "_"),
                _ => written.clone(),
            };
            glob_match(&pattern, name) || glob_match(pattern + "/**", name)
        })
    }

    /// Whether an import leads into it.
    pub fn takes(&self, file: &SourceFile, import: &SourceImport) -> bool {
        import.targets.iter().any(|&target| self.has(target)) || self.has_external(file, import)
    }
}
