//! Which public symbols the tests use.

use codeatlas_db::{FileId, Repo};
use codeatlas_graph::links::{self, Node};
use codeatlas_graph::projects::Projects;
use codeatlas_graph::reach::{Witness, Witnesses};
use codeatlas_graph::testing::{self, Context, TestMap, Vertex};
use codeatlas_model::config::Subject;
use codeatlas_model::directive::Instruction;
use codeatlas_model::facts::{DeclId, Site};
use codeatlas_model::finding::{EvidenceClass, Finding, Severity};
use codeatlas_model::language::LanguageName;
use codeatlas_model::testing::Relation;
use codeatlas_model::{Confidence, FindingKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_wanted;
use super::witness_report::{SymbolWitness, TestWitnessReport, WitnessStatus, WitnessSummary};
use crate::api::{Declarations, Effects, Inventory, Symbol, place};

/// The public symbols in `languages`, or else in the configured ones. Call it outside queries.
pub fn witnesses(repo: Repo<'_>, languages: &[LanguageName], configuration: &str) -> TestWitnessReport {
    let (inventory, map) = (Inventory::new(repo, languages), testing::map(repo));
    let (projects, mut declarations) = (&inventory.projects, Declarations::new(repo));
    let mut seen = FxHashSet::default();
    let mut public: Vec<(&Symbol, Vec<Node>)> = (inventory.symbols())
        .filter(|(_, symbol)| !symbol.is_supporting() && projects.file(symbol.file).left_out.is_none())
        .filter_map(|(_, symbol)| Some((symbol, declarations.nodes(symbol.file, symbol.item?))))
        .filter(|(symbol, nodes)| !nodes.is_empty() && seen.insert(symbol.node_id()))
        .collect();
    public.sort_by_key(|(symbol, _)| (symbol.path, symbol.span.line, symbol.span.column));

    let judge = Judge::new(repo, projects, map);
    let mut effects = Effects::new(repo, projects, public.iter().filter_map(|(own, _)| Some((own.file, own.item?))));
    let (mut symbols, mut findings) = (Vec::new(), Vec::new());
    let mut summary = WitnessSummary::default();
    for (symbol, nodes) in &public {
        let Some(item) = symbol.item else { continue };
        let (status, witness, reason) = judge.of(symbol.file, nodes);
        *match status {
            WitnessStatus::Observed => &mut summary.observed,
            WitnessStatus::DeclaredOnly => &mut summary.declared_only,
            WitnessStatus::Unknown => &mut summary.unknown,
            WitnessStatus::Unwitnessed => &mut summary.unwitnessed,
        } += 1;
        let is_ignored = |node: &Node| ignores(repo, node.file, FindingKind::UnwitnessedSymbol, node.part.decl());
        if status == WitnessStatus::Unwitnessed && !judge.has_unwitnessed_owner(nodes) && !nodes.iter().any(is_ignored)
        {
            findings.push(unwitnessed(symbol, &item.symbol()));
        }
        let test = match witness {
            Some(Witness::Named(test) | Witness::Reached(test) | Witness::Driven(test)) => {
                Some(repo.path(test).to_owned())
            }
            _ => None,
        };
        symbols.push(SymbolWitness {
            node_id: symbol.node_id(),
            path: symbol.path.to_owned(),
            line: symbol.span.line,
            symbol: item.symbol(),
            kind: symbol.contract.kind,
            language: symbol.language,
            status,
            test,
            direct: matches!(witness, Some(Witness::Named(_))),
            reason,
            callable: effects.complete(symbol.file, item, &symbol.contract).callable,
        });
    }
    let detached = detached(repo, map, languages, configuration);
    summary.detached = detached.len();
    findings.extend(detached);
    findings.retain(|finding| repo.config().severity(finding.kind) != Severity::Off);
    for finding in &mut findings {
        let info = repo.listing().get(&finding.path).map(|file| projects.file(file));
        if let Some(info) = info.filter(|_| finding.project.is_empty()) {
            finding.project = info.project.map_or("", |project| projects.list[project].id).to_owned();
            finding.source_disposition = info.disposition;
        }
        finding.gates =
            repo.config().severity(finding.kind) == Severity::Error && finding.confidence == Confidence::High;
    }
    findings.sort_by(|left, right| (&left.path, left.line).cmp(&(&right.path, right.line)));
    let passed = !findings.iter().any(|finding| finding.gates);
    TestWitnessReport { passed, baseline: None, base: None, selection: None, summary, symbols, findings }
}

struct Judge<'a, 'db> {
    repo: Repo<'db>,
    projects: &'a Projects<'db>,
    witnesses: Witnesses<'db>,
    /// The first context that declares each file a subject.
    declared: FxHashMap<Vertex, &'db Context>,
}

impl<'a, 'db> Judge<'a, 'db> {
    fn new(repo: Repo<'db>, projects: &'a Projects<'db>, map: &'db TestMap) -> Judge<'a, 'db> {
        let sets_up = |vertex: Vertex| map.dependents.of(vertex).iter().any(|(_, how)| *how == Relation::SetUp);
        let set_ups = repo.listing().files().iter().zip(0..).filter(|(file, vertex)| {
            let mut groups = map.dependents.of(*vertex).iter().filter(|(_, how)| *how == Relation::Holds);
            testing::is_test_side(&file.path) && (sets_up(*vertex) || groups.any(|(group, _)| sets_up(*group)))
        });
        let tests: Vec<FileId> =
            map.tests.iter().map(|test| test.file).chain(set_ups.map(|(file, _)| file.id)).collect();
        let mut drivers: Vec<_> =
            map.tests.iter().filter_map(|test| Some((test.file, test.drives.as_deref()?))).collect();
        drivers.sort_by_key(|(_, folder)| std::cmp::Reverse(*folder));
        drivers.dedup_by_key(|(_, folder)| *folder);
        let mut declared = FxHashMap::default();
        for context in map.contexts.iter().rev().filter(|context| !context.tests.is_empty()) {
            declared.extend(context.subjects.iter().flat_map(|(_, files)| files).map(|&file| (file, context)));
        }
        Judge { repo, projects, witnesses: Witnesses::new(repo, projects, &tests, &drivers), declared }
    }

    fn of(&self, file: FileId, nodes: &[Node]) -> (WitnessStatus, Option<Witness>, Option<String>) {
        let rank = |witness: &Witness| !matches!(witness, Witness::Named(_)) as u8 + !is_observed(witness) as u8;
        let witness = nodes.iter().filter_map(|&node| self.witnesses.of(node)).min_by_key(rank);
        if witness.as_ref().is_some_and(is_observed) {
            return (WitnessStatus::Observed, witness, None);
        }
        if let Some(Context { name, project, .. }) = self.declared.get(&self.projects.file(file).rank) {
            return (
                WitnessStatus::DeclaredOnly,
                None,
                Some(format!("A subject of the context `{name}` of `{project}`")),
            );
        }
        let reason = match witness {
            Some(Witness::Boundary(holder, index)) => Some(format!(
                "{} in {}",
                links::of_file(self.repo, holder).boundaries[index as usize].message,
                self.repo.path(holder)
            )),
            Some(Witness::Driven(test)) => Some(format!("{} may run a program that uses it", self.repo.path(test))),
            _ => nodes.iter().find_map(|&node| self.doubt(node)),
        };
        (if reason.is_some() { WitnessStatus::Unknown } else { WitnessStatus::Unwitnessed }, witness, reason)
    }

    /// A file that tests load and that cannot be read in full may use anything in it.
    fn doubt(&self, node: Node) -> Option<String> {
        let unparsed = links::of_file(self.repo, node.file).boundaries.iter().find(|own| own.site == Site::Unparsed);
        self.witnesses.of(Node::body(node.file)).and(unparsed).map(|boundary| boundary.message.clone())
    }

    /// A member goes with the finding about its type.
    fn has_unwitnessed_owner(&self, nodes: &[Node]) -> bool {
        nodes.iter().all(|node| {
            let members = &links::of_file(self.repo, node.file).members;
            let owner = members.iter().find(|member| Some(member.decl) == node.part.decl()).map(|member| member.owner);
            let parent = || Some(Node::decl(node.file, self.repo.interface(node.file).decl(node.part.decl()?).parent?));
            owner.or_else(parent).is_some_and(|owner| owner.part.decl().is_some() && self.witnesses.of(owner).is_none())
        })
    }
}

/// Whether a comment hides a kind of finding about a declaration, or else about the file.
fn ignores(repo: Repo<'_>, file: FileId, kind: FindingKind, decl: Option<DeclId>) -> bool {
    links::of_file(repo, file).directives.iter().any(|directive| {
        matches!(&directive.instruction, Instruction::Ignore { kinds } if kinds.contains(&kind))
            && decl.is_none_or(|decl| directive.targets.contains(&Site::Decl(decl)))
    })
}

fn is_observed(witness: &Witness) -> bool {
    matches!(witness, Witness::Named(_) | Witness::Reached(_))
}

fn unwitnessed(symbol: &Symbol<'_>, name: &str) -> Finding {
    let message = format!("No test uses `{name}`");
    let mut finding = Finding::new(FindingKind::UnwitnessedSymbol, symbol.path, Some(name), None, message);
    place(&mut finding, symbol.span);
    (finding.node_id, finding.evidence_class) = (Some(symbol.node_id()), EvidenceClass::Inferred);
    finding
}

/// Contexts with no tests, subjects with no files, and tests that are tied to no source in any way.
fn detached(repo: Repo<'_>, map: &TestMap, languages: &[LanguageName], configuration: &str) -> Vec<Finding> {
    let (mut findings, mut with_subjects) = (Vec::new(), FxHashSet::default());
    for Context { project, name, tests, subjects } in &map.contexts {
        let mut add = |specifier: Option<&str>, problem: String| {
            let (symbol, message) =
                (format!("{project}::{name}"), format!("The context `{name}` of `{project}` {problem}"));
            let mut finding = Finding::new(FindingKind::DetachedTest, configuration, Some(&symbol), specifier, message);
            finding.project = project.to_string();
            findings.push(finding);
        };
        if tests.is_empty() {
            add(None, "has no test file".to_owned());
        }
        for (subject, files) in subjects {
            let (Subject::Project(written) | Subject::Source(written)) = subject else { continue };
            match files.is_empty() {
                true => add(Some(written), format!("has the subject `{written}`, which matches no file")),
                false => with_subjects.extend(tests.iter().map(|&test| test as usize)),
            }
        }
    }
    for (position, test) in map.tests.iter().enumerate().filter(|(_, test)| is_wanted(repo, test, languages)) {
        let is_detached = test.is_detached && test.drives.is_none() && !with_subjects.contains(&position);
        if is_detached && !ignores(repo, test.file, FindingKind::DetachedTest, None) {
            let message = "This test loads no source of the repository, and declares no subject".to_owned();
            let mut finding = Finding::new(FindingKind::DetachedTest, repo.path(test.file), None, None, message);
            (finding.confidence, finding.evidence_class) = (Confidence::Medium, EvidenceClass::BoundaryLimited);
            findings.push(finding);
        }
    }
    findings
}
