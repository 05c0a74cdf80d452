//! Judges the files of a repository by the rules of a graph.

mod chains;
mod cycles;
mod direct;

use std::collections::BTreeMap;
use std::rc::Rc;

use codeatlas_model::FindingKind;
use codeatlas_model::finding::Severity;
use codeatlas_model::source::Timing;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::binding::{Bound, Part};
use crate::language::{Constraint, Rule, Selector};
use crate::locate::{Draft, Note};
use crate::sources::{FileRole, SourceImport, Spot};

/// One import of one file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Edge {
    file: u32,
    import: u32,
}

/// An edge with the file that it leads to, or `None` for an outside module.
type Hop = (Edge, Option<u32>);

/// What the judges of all rules share.
struct Court<'a> {
    bound: &'a Bound<'a>,
    incoming: Vec<Vec<Edge>>,
    /// The imports of outside modules.
    leaving: Vec<Edge>,
}

/// Judges by one rule.
struct Judge<'a> {
    court: &'a Court<'a>,
    bound: &'a Bound<'a>,
    rule: &'a Rule,
    excepted: FxHashSet<Edge>,
    /// By file and specifier, which is all that the id of a finding tells apart.
    breaches: BTreeMap<(u32, &'a str), Breach>,
    drafts: Vec<Draft>,
    /// The suppressions that hid something, each with its file.
    used: FxHashSet<(u32, u32)>,
}

struct Breach {
    chain: Vec<Hop>,
    message: String,
    suppressed: bool,
}

pub(crate) fn judge(bound: &Bound<'_>) -> Vec<Draft> {
    let (court, mut drafts, mut used) = (Court::new(bound), binding_faults(bound), FxHashSet::default());
    for rule in &bound.graph.rules {
        let (excepted, breaches, own, hidden) = Default::default();
        let mut judge = Judge { court: &court, bound, rule, excepted, breaches, drafts: own, used: hidden };
        judge.run();
        drafts.append(&mut judge.drafts);
        used.extend(judge.used);
    }
    for (file, at) in bound.sources.files.iter().zip(0..).filter(|(file, _)| file.is_reported()) {
        let mut earlier = FxHashMap::default();
        for (stale, _) in file.suppressions.iter().zip(0..).filter(|(_, index)| !used.contains(&(at, *index))) {
            let message = format!("This comment ignores `{}`, and there is no such finding here", stale.kind);
            let count = *earlier.entry(stale.kind).and_modify(|count| *count += 1).or_insert(1);
            let specifier = if count == 1 { stale.kind.to_string() } else { format!("{} ({count})", stale.kind) };
            let draft = Draft::new(FindingKind::StaleSuppression, Note::in_file(file, stale.at, message));
            drafts.push(Draft { specifier: Some(specifier), ..draft });
        }
    }
    drafts
}

fn binding_faults(bound: &Bound<'_>) -> Vec<Draft> {
    let unmatched = bound.matches.iter().filter(|(.., count)| *count == 0).map(|&(component, word, _)| {
        (component, word, format!("`{word}` in the component `{}` matches no source file", bound.id(component)))
    });
    let tied = bound.ties.iter().map(|(&(component, word, other), &file)| {
        let (own, other, file) = (bound.id(component), bound.id(other), &bound.file(file).path);
        (
            component,
            word,
            format!("`{own}` and `{other}` have an equal claim on {file}; make one path longer, or use `exclude`"),
        )
    });
    let draft = |(component, word, message): (usize, &str, String)| {
        let header = &bound.graph.components[component].header;
        let draft = Draft::new(FindingKind::InvalidBinding, Note::in_declaration(header, false, word, message));
        Draft { symbol: Some(header.id.clone()), specifier: Some(word.to_owned()), ..draft }
    };
    unmatched.chain(tied).map(draft).collect()
}

impl<'a> Court<'a> {
    fn new(bound: &'a Bound<'a>) -> Court<'a> {
        let mut court = Court { bound, incoming: vec![Vec::new(); bound.sources.files.len()], leaving: Vec::new() };
        for (source, file) in bound.sources.files.iter().zip(0..) {
            for (own, import) in source.imports.iter().zip(0..) {
                own.targets.iter().for_each(|&target| court.incoming[target as usize].push(Edge { file, import }));
                court.leaving.extend(own.external.is_some().then_some(Edge { file, import }));
            }
        }
        court
    }

    fn import(&self, edge: Edge) -> &'a SourceImport {
        &self.bound.file(edge.file).imports[edge.import as usize]
    }

    fn edges_of(&self, file: u32) -> impl Iterator<Item = Edge> + use<> {
        (0..self.bound.file(file).imports.len() as u32).map(move |import| Edge { file, import })
    }

    /// The imports that lead into a part.
    fn entering(&self, part: &Part) -> Vec<Hop> {
        let to_files =
            part.files.iter().flat_map(|&to| self.incoming[to as usize].iter().map(move |&edge| (edge, Some(to))));
        let leaving = if part.external.is_empty() { &[][..] } else { &self.leaving };
        let outside = leaving.iter().filter(|&&edge| part.has_external(self.bound.file(edge.file), self.import(edge)));
        to_files.chain(outside.map(|&edge| (edge, None))).collect()
    }
}

impl<'a> Judge<'a> {
    fn run(&mut self) {
        self.read_exceptions();
        match &self.rule.constraint {
            Constraint::Layers { layers, within, strict } => self.layers(layers, within, *strict),
            Constraint::Independent { parts } => self.independent(parts),
            Constraint::MustNotUse { subject, targets } => self.must_not_use(subject, targets),
            Constraint::MustUse { subject, targets } => self.must_use(subject, targets),
            Constraint::Acyclic { parts } => self.acyclic(parts),
            Constraint::AcyclicFiles { subject } => self.acyclic_files(subject),
            Constraint::Assigned { subject } => self.assigned(subject),
            Constraint::MayUse { subject, targets, types, tests } => self.may_use(subject, [targets, types, tests]),
            Constraint::MayUseExternal { subject, targets } => self.may_use_external(subject, targets),
            Constraint::OnlyUsedBy { subject, users } => self.only_used_by(subject, users),
            Constraint::Public { subject, paths } => self.public(subject, paths),
        }
        for ((_, specifier), Breach { chain, message, suppressed }) in std::mem::take(&mut self.breaches) {
            if !suppressed {
                let draft = self.breach_draft(&chain, message);
                self.drafts.push(Draft { specifier: Some(specifier.to_owned()), ..draft });
            }
        }
    }

    fn read_exceptions(&mut self) {
        for (from, to) in &self.rule.except {
            let (importers, imported) = (self.bound.select(from), self.bound.select(to));
            let edges = importers.files.iter().flat_map(|&file| self.court.edges_of(file));
            let own: Vec<_> =
                edges.filter(|&edge| imported.takes(self.bound.file(edge.file), self.court.import(edge))).collect();
            if own.is_empty() {
                let message = format!("The exception `{from} -> {to}` matches no import");
                self.fault(FindingKind::StaleSuppression, &format!("{from} -> {to}"), message);
            }
            self.excepted.extend(own);
        }
    }

    /// Whether the rule sees an import.
    fn counts(&self, edge: Edge) -> bool {
        let import = self.court.import(edge);
        let timing = match import.timing {
            Timing::Type => self.rule.type_imports,
            Timing::Deferred => self.rule.deferred_imports,
            _ => true,
        };
        timing
            && (self.rule.test_imports || !self.bound.file(edge.file).is_for_tests(import))
            && !self.excepted.contains(&edge)
    }

    /// Whether what the rule says of whole files holds for this one.
    fn applies_to(&self, file: u32) -> bool {
        let file = self.bound.file(file);
        file.is_reported() && (self.rule.test_imports || file.role != FileRole::Test)
    }

    /// The imports of a part that the rule sees.
    fn leaving(&self, part: &Part) -> Vec<Edge> {
        part.files.iter().flat_map(|&file| self.court.edges_of(file)).filter(|&edge| self.counts(edge)).collect()
    }

    /// What each selector names. A path that names nothing is a fault.
    fn each(&mut self, selectors: &[String]) -> Vec<Rc<Part>> {
        let parts: Vec<_> = selectors.iter().map(|selector| self.bound.select(selector)).collect();
        for (selector, part) in selectors.iter().zip(&parts) {
            if part.files.is_empty() && matches!(Selector::of(selector), Selector::Path(_)) {
                self.unmatched(selector);
            }
        }
        parts
    }

    fn all(&mut self, selectors: &[String]) -> Rc<Part> {
        Part::union(self.each(selectors))
    }

    /// A part for each selector, or for each thing that its final `*` matches.
    fn spread(&mut self, selectors: &[String]) -> Vec<Rc<Part>> {
        self.each(selectors);
        selectors.iter().flat_map(|selector| self.bound.spread(selector)).collect()
    }

    /// A list of selectors is one part.
    fn parts(&mut self, groups: &[Vec<String>]) -> Vec<Rc<Part>> {
        groups
            .iter()
            .flat_map(|group| if group.len() == 1 { self.spread(group) } else { vec![self.all(group)] })
            .collect()
    }

    fn unmatched(&mut self, word: &str) {
        let message = format!("`{word}` in the rule `{}` matches no source file", self.rule.header.id);
        self.fault(FindingKind::InvalidBinding, word, message);
    }

    /// A finding about the rule itself.
    fn fault(&mut self, kind: FindingKind, word: &str, message: String) {
        let draft = Draft::new(kind, Note::in_declaration(&self.rule.header, true, word, message));
        self.drafts.push(Draft {
            symbol: Some(self.rule.header.id.clone()),
            specifier: Some(word.to_owned()),
            ..draft
        });
    }

    /// A finding about a whole file, unless a comment in it ignores the kind.
    fn file_breach(&mut self, kind: FindingKind, file: u32, message: String) {
        let source = self.bound.file(file);
        match source.suppressions.iter().position(|suppression| suppression.kind == kind) {
            Some(index) => drop(self.used.insert((file, index as u32))),
            None => self.drafts.push(self.draft(kind, Note::in_file(source, Spot::TOP, message))),
        }
    }

    /// Blames the first import of a chain. Of several chains for one specifier, a certain and short one is kept.
    fn breach(&mut self, chain: Vec<Hop>, message: impl FnOnce() -> String) {
        let (court, first) = (self.court, chain[0].0);
        if !self.bound.file(first.file).is_reported() {
            return;
        }
        let import = court.import(first);
        self.used.extend(import.suppressed_by.map(|index| (first.file, index)));
        let rank = |chain: &[Hop]| (court.import(chain[0].0).uncertain, chain.len(), chain[0].0);
        let key = (first.file, import.specifier.as_str());
        let suppressed =
            import.suppressed_by.is_some() || self.breaches.get(&key).is_some_and(|known| known.suppressed);
        match self.breaches.get_mut(&key) {
            Some(known) if rank(&known.chain) <= rank(&chain) => known.suppressed = suppressed,
            _ => drop(self.breaches.insert(key, Breach { chain, message: message(), suppressed })),
        }
    }

    fn breach_draft(&self, chain: &[Hop], message: String) -> Draft {
        let step = |&(edge, target): &Hop| {
            let (file, import) = (self.bound.file(edge.file), self.court.import(edge));
            let what = match target.map(|target| self.bound.file(target).path.as_str()) {
                Some(target) if target.ends_with(".go") => format!("the package {}", import.specifier),
                Some(target) => target.to_owned(),
                None => format!("the outside module {}", import.specifier),
            };
            let verb = match import.timing {
                _ if import.uncertain => "may import",
                Timing::Type => "imports types from",
                _ => "imports",
            };
            Note::at_import(file, import, format!("This {verb} {what}"))
        };
        let (file, import) = (self.bound.file(chain[0].0.file), self.court.import(chain[0].0));
        let mut draft = self.draft(FindingKind::ForbiddenDependency, Note::at_import(file, import, message));
        draft.notes.splice(..0, chain.iter().map(step));
        Draft { uncertain: import.uncertain, ..draft }
    }

    fn draft(&self, kind: FindingKind, at: Note) -> Draft {
        let header = &self.rule.header;
        let reason = header.description.as_ref().map_or(String::new(), |description| format!(": {description}"));
        let notes = vec![Note::in_declaration(header, true, "", format!("The rule `{}`{reason}", header.id))];
        let advisory = self.rule.severity != Severity::Error;
        Draft { symbol: Some(header.id.clone()), advisory, notes, ..Draft::new(kind, at) }
    }
}

/// For each file of some part, the position of the smallest part that has it.
fn positions(parts: &[Rc<Part>]) -> FxHashMap<u32, usize> {
    let mut by_size: Vec<usize> = (0..parts.len()).collect();
    by_size.sort_by_key(|&index| std::cmp::Reverse((parts[index].files.len(), index)));
    by_size.into_iter().flat_map(|index| parts[index].files.iter().map(move |&file| (file, index))).collect()
}
