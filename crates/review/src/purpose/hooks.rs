//! `scan hooks`: how safely each section can be observed or changed by an agent. spec/purpose/hooks.md has the levels.

use std::io;

use codeatlas_code::api::Inventory;
use codeatlas_db::{FileId, Repo};
use codeatlas_map::{EdgeKind, Graph};
use codeatlas_model::contract::{Effect, EffectKind};
use codeatlas_model::directive::Instruction;
use codeatlas_model::facts::Site;
use codeatlas_model::{FindingKind, selector, spelled, words};
use codeatlas_report::page::{Anchors, Block, Entry, PAGE_FORMATS, Page, Span};
use codeatlas_report::text::{BOLD, DIM, Text, plain};
use codeatlas_report::{Format, Report, Surroundings, counted};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::contract::Authority;
use super::reading::{Contracts, Scope};
use super::sections::{Section, sections};
use crate::patterns::Patterns;

/// In the name of a section or of a parameter. A hook there would record them.
#[rustfmt::skip]
const SECRETS: &[&str] = &[
    "password", "passwd", "passphrase", "secret", "credential", "credentials", "api key", "private key", "access token",
    "refresh token", "encrypt", "decrypt",
];
/// How many prohibited zones text output names.
const SHOWN: usize = 20;

/// Every section with its level.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HookMap {
    /// How many sections each level from 0 to 6 has.
    pub levels: [usize; 7],
    /// By path and line.
    pub sections: Vec<HookSection>,
}

/// A function, a method or a type, or a file that could not be parsed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HookSection {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    pub line: u32,
    pub end_line: u32,
    /// From 0 to 6.
    pub level: usize,
    pub name: HookLevel,
    pub prohibited: bool,
    pub reason: String,
    /// It makes calls that the graph cannot follow, so its level may be too low.
    pub uncertain: bool,
    /// They are proposed, and never installed.
    pub passive_hooks: Vec<PassiveHook>,
}

spelled! {
    /// How much a hook at a section could disturb or expose.
    HookLevel {
        /// It is a type, or nothing reaches it.
        Inert = "inert",
        /// It has no known effect.
        Pure = "pure",
        /// It has none, and is public or serves a route.
        Boundary = "boundary",
        /// It uses the clock, randomness, the environment or the console.
        Ambient = "ambient",
        /// It changes state that outlives the call.
        Stateful = "stateful",
        /// It reaches files, the network, a database, or code that is prohibited for its effects.
        External = "external",
        /// No agent hooks or changes it without a review.
        Prohibited = "prohibited",
    }
}

spelled! {
    /// An observation that changes nothing.
    PassiveHook {
        CallCount = "call_count",
        Latency = "latency",
        /// The types of the errors that leave it.
        Errors = "errors",
        /// The types and sizes of its arguments and results, and never their values.
        Shapes = "shapes",
    }
}

/// Call it outside queries.
pub fn hooks(graph: Graph<'_>, scope: &Scope) -> HookMap {
    let repo = graph.repo;
    let is_dead = |kind| matches!(kind, FindingKind::UnreachableFile | FindingKind::UnusedSymbol);
    let dead = codeatlas_code::code_report(repo, &[], &is_dead).findings.into_iter().filter(|own| own.gates);
    let dead: FxHashSet<String> = dead.filter_map(|own| own.node_id).collect();
    let public: FxHashSet<String> = Inventory::new(repo, &[]).symbols().map(|(_, own)| own.node_id()).collect();
    let (needing, mut map) =
        (scope.needing.iter().collect::<FxHashSet<_>>(), HookMap { levels: [0; 7], sections: Vec::new() });
    let files: Vec<(FileId, Contracts)> =
        scope.contracts(repo).into_iter().filter(|(own, _)| needing.contains(own)).collect();
    let zones = prohibited_files(repo);
    for ((file, contracts), sections) in files.iter().zip(sections(repo, &scope.needing)) {
        let path = repo.path(*file);
        if !contracts.parses {
            let whole =
                HookSection::new(path, None, (HookLevel::Prohibited, "the file could not be parsed".to_owned()), true);
            map.sections.push(whole);
            continue;
        }
        for section in &sections {
            let (node, id) = (graph.find(*file, Some(&section.symbol)), selector::node_id(path, Some(&section.symbol)));
            let owner = selector::node_id(path, Some(&section.item.qualifier));
            let serves = node.is_some_and(|own| graph.incoming(own).any(|edge| edge.kind == EdgeKind::HandledBy));
            let level = match prohibition(repo, *file, (contracts, &zones), section) {
                Some(reason) => (HookLevel::Prohibited, reason),
                None if section.is_type() => {
                    (HookLevel::Inert, "it is a type, whose methods have their own levels".to_owned())
                }
                None if [path, &id, &owner].iter().any(|own| dead.contains(*own)) => {
                    (HookLevel::Inert, "no root reaches it".to_owned())
                }
                None => by_effects(&section.effects, serves || public.contains(&id)),
            };
            let uncertain = node.is_some_and(|own| !graph.boundaries(own, (true, false)).is_empty());
            map.sections.push(HookSection::new(path, Some(section), level, uncertain));
        }
    }
    map.sections.iter().for_each(|own| map.levels[own.level] += 1);
    map
}

pub fn prohibited_files(repo: Repo<'_>) -> Patterns {
    Patterns::new(repo.config().purpose.as_ref().map_or(&[][..], |own| &own.prohibited))
}

/// Why a section is a prohibited zone, if it is one. `zones` are the [`prohibited_files`].
pub fn prohibition(
    repo: Repo<'_>,
    file: FileId,
    (contracts, zones): (&Contracts, &Patterns),
    section: &Section<'_>,
) -> Option<String> {
    let owners = [None, Some(section.item.qualifier.as_str()), Some(&section.symbol)];
    let is_owner = |site: &Site| match site {
        Site::Decl(decl) => owners.contains(&Some(&repo.interface(file).decl(*decl).symbol())),
        _ => false,
    };
    let directives = &codeatlas_graph::links::of_file(repo, file).directives;
    let mut denials = directives.iter().filter(|own| matches!(own.instruction, Instruction::DenyFuzzing { .. }));
    let is_denied = denials.any(|own| own.targets.iter().any(is_owner));
    let signatures = section.item.contract.callable.iter().flat_map(|own| &own.signatures);
    let mut names =
        signatures.flat_map(|own| &own.parameters).map(|own| own.name.as_str()).chain([section.symbol.as_str()]);
    let is_secret =
        |name: &&str| SECRETS.iter().any(|secret| format!(" {} ", words::term(name)).contains(&format!(" {secret} ")));
    let grave =
        section.item.effects.iter().find(|(kind, _)| matches!(kind, EffectKind::Process | EffectKind::Unchecked));
    let reasons = [
        zones.matches(repo.path(file)).then(|| "`purpose.prohibited` names its file".to_owned()),
        owners
            .iter()
            .any(|own| contracts.get(*own).is_some_and(|own| own.authority == Authority::Frozen))
            .then(|| "its contract is frozen".to_owned()),
        is_denied.then(|| "a comment forbids fuzzing it".to_owned()),
        grave.map(|(kind, evidence)| format!("it has the effect `{kind}` through `{evidence}`")),
        names.find(is_secret).filter(|_| !section.is_type()).map(|name| format!("`{name}` is the name of a secret")),
    ];
    reasons.into_iter().flatten().next()
}

fn by_effects(effects: &[Effect], is_boundary: bool) -> (HookLevel, String) {
    let level = |effect: &Effect| match effect.kind {
        EffectKind::Console | EffectKind::Environment | EffectKind::Randomness | EffectKind::Time => HookLevel::Ambient,
        EffectKind::GlobalState => HookLevel::Stateful,
        _ => HookLevel::External,
    };
    match effects.iter().max_by_key(|own| (level(own), own.through.is_none())) {
        Some(own) => {
            let place = own.through.as_ref().map(|place| format!(" in {place}")).unwrap_or_default();
            (level(own), format!("it has the effect `{}` through `{}`{place}", own.kind, own.evidence))
        }
        None if is_boundary => (HookLevel::Boundary, "it has no known effect, and outside code calls it".to_owned()),
        None => (HookLevel::Pure, "it has no known effect".to_owned()),
    }
}

impl HookSection {
    fn new(
        path: &str,
        section: Option<&Section<'_>>,
        (name, reason): (HookLevel, String),
        uncertain: bool,
    ) -> HookSection {
        let count = match name {
            HookLevel::Pure | HookLevel::Boundary if !uncertain => 4,
            HookLevel::Pure | HookLevel::Boundary | HookLevel::Ambient => 3,
            _ => 0,
        };
        let (line, end_line) = section.map_or((1, 1), |own| (own.item.span.line, own.item.span.last_line));
        let (symbol, passive_hooks) = (section.map(|own| own.symbol.clone()), PassiveHook::ALL[..count].into());
        let (level, prohibited) = (name as usize, name == HookLevel::Prohibited);
        HookSection {
            path: path.to_owned(),
            symbol,
            line,
            end_line,
            level,
            name,
            prohibited,
            reason,
            uncertain,
            passive_hooks,
        }
    }

    fn id(&self) -> String {
        selector::node_id(&self.path, self.symbol.as_deref())
    }
}

impl HookMap {
    #[doc(hidden)]
    pub fn page(&self) -> Page {
        let (mut anchors, mut entries, mut rows) = (Anchors::default(), Vec::new(), Vec::new());
        for (level, name) in HookLevel::ALL.iter().enumerate() {
            let texts = [level.to_string(), name.to_string(), self.levels[level].to_string(), name.about().to_owned()];
            rows.push(texts.map(|own| vec![Span::text(own)]).into());
            let row = |own: &HookSection| {
                let hooks = Span::list("", own.passive_hooks.iter().map(|hook| Span::code(hook.as_str())));
                let doubt = if own.uncertain { "; some calls are not followed" } else { "" };
                vec![vec![Span::code(own.id())], vec![Span::text(format!("{}{doubt}", own.reason))], hooks]
            };
            let table = Block::Table(
                vec!["Section", "Why", "Passive hooks"],
                self.sections.iter().filter(|own| own.level == level).map(row).collect(),
            );
            let entry = Entry {
                anchor: anchors.claim(name.as_str()),
                level: 0,
                name: name.to_string(),
                label: format!("level {level}"),
                blocks: vec![table],
            };
            entries.extend((self.levels[level] > 0).then_some(entry));
        }
        entries.reverse();
        let blocks = vec![Block::Table(vec!["Level", "Name", "Sections", "Meaning"], rows)];
        Page { title: "Hook levels".to_owned(), name: "Hook levels".to_owned(), blocks, entries, ..Page::default() }
    }
}

impl Report for HookMap {
    const FORMATS: &'static [Format] = PAGE_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        for own in self.sections.iter().filter(|own| own.prohibited).take(SHOWN) {
            text.line(plain(&format!("prohibited  {}  {}", own.id(), own.reason)))?;
        }
        for (level, name) in HookLevel::ALL.iter().enumerate() {
            text.line(format_args!(
                "{BOLD}{level} {name:10}{BOLD:#} {:6}  {DIM}{}{DIM:#}",
                self.levels[level],
                name.about()
            ))?;
        }
        let hooked = self.sections.iter().filter(|own| !own.passive_hooks.is_empty()).count();
        text.line(format_args!(
            "{}, {hooked} with passive hooks; --format markdown lists all",
            counted(self.sections.len(), "section")
        ))
    }

    fn write_as(&self, format: Format, _: &Surroundings<'_>, out: &mut dyn io::Write) -> io::Result<()> {
        self.page().write(format, out)
    }
}
