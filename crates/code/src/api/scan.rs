//! `scan code`: declarations with their contracts, and the public names of each.

use std::collections::BTreeMap;

use codeatlas_db::{FileId, Repo};
use codeatlas_graph::projects::FileInfo;
use codeatlas_graph::surface::Target;
use codeatlas_model::contract::{Contract, SymbolKind};
use codeatlas_model::facts::Visibility;
use codeatlas_model::facts::outline::{Item, ItemId, Outline};
use codeatlas_model::language::LanguageName;
use codeatlas_model::{Disposition, Language, selector, spelled};
use schemars::JsonSchema;
use serde::Serialize;

use super::declarations::Declarations;
use super::effects::Effects;
use super::inventory::{ApiBoundary, Inventory, Module, PublicName, Selection, Symbol};

/// Declarations with their contracts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ScanReport {
    pub scope: ScanScope,
    /// What consumers import from, by package and name.
    pub modules: Vec<ScanModule>,
    /// By path, and then in source order.
    pub symbols: Vec<ScanSymbol>,
    pub boundaries: Vec<ApiBoundary>,
}

/// What a consumer imports names from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ScanModule {
    pub package: String,
    /// As a consumer writes it.
    pub name: String,
    pub path: String,
    pub language: LanguageName,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub docs: String,
}

/// One declaration.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ScanSymbol {
    /// A selector for the declaration.
    pub node_id: String,
    /// As declared. Members are named `Type.member`.
    pub symbol: String,
    /// The symbol that it is declared in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    pub path: String,
    pub line: u32,
    pub language: LanguageName,
    pub visibility: ScanVisibility,
    #[serde(flatten)]
    pub contract: Contract,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub docs: String,
    /// The names by which consumers know it. With none, it is no part of the public API.
    pub exports: Vec<PublicName>,
    /// What comments in the source ask for. It says nothing of types or effects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_policy: Option<SourcePolicy>,
}

/// What directives say of a declaration.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SourcePolicy {
    /// The reason of its `@codeatlas-fuzz deny`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fuzz_deny: Option<String>,
}

/// Which code a scan lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ScanScope {
    /// What consumers can import.
    #[default]
    Public,
    /// Every source file but tests and generated code.
    Source,
}

spelled! {
    /// Which code the declaration itself lets use it.
    ScanVisibility {
        /// Any that can reach its module or owner.
        Public = "public",
        /// Subclasses, or part of its package.
        Restricted = "restricted",
        /// Marked as no part of the API, by `@internal` or `#[doc(hidden)]`.
        Internal = "internal",
        Private = "private",
    }
}

/// A declaration within its file: an item, or else a name that has none.
type Key<'db> = (u32, Option<ItemId>, &'db str);

struct Listed<'a, 'db> {
    file: FileId,
    item: Option<&'db Item>,
    names: Vec<(&'a Module<'db>, &'a Symbol<'db>)>,
}

/// `all` adds the private declarations of the files in scope.
pub fn scan(repo: Repo<'_>, languages: &[LanguageName], scope: ScanScope, all: bool) -> ScanReport {
    let (inventory, config) = (Inventory::new(repo, languages), repo.config());
    let (projects, all) = (&inventory.projects, all || config.include_private);
    let mut listed: BTreeMap<Key, Listed> = BTreeMap::new();
    for (module, symbol) in inventory.symbols() {
        let rank = projects.file(symbol.file).rank;
        let key = match symbol.export.target {
            Target::Item(id) => (rank, Some(id), ""),
            _ => (rank, None, symbol.name),
        };
        let entry = listed.entry(key).or_insert(Listed { file: symbol.file, item: symbol.item, names: Vec::new() });
        entry.names.push((module, symbol));
    }
    let selection = Selection::new(repo, languages);
    let is_selected = |info: &FileInfo| info.language.and_then(Language::name).is_some_and(|own| selection.has(own));
    let mut files: Vec<FileId> = match scope {
        ScanScope::Source => {
            projects.sources.iter().copied().filter(|file| is_source(repo, *file, projects.file(*file))).collect()
        }
        ScanScope::Public if all => listed.values().map(|entry| entry.file).collect(),
        ScanScope::Public => Vec::new(),
    };
    files.dedup();
    files.retain(|file| is_selected(projects.file(*file)));
    repo.prepare::<Outline>(files.iter().copied());
    for file in files {
        let outline = repo.outline(file);
        let mut shown = Vec::with_capacity(outline.items.len());
        for (id, item) in outline.iter() {
            let key = (projects.file(file).rank, Some(id), "");
            let is_open = all || item.hidden || visibility(item) == ScanVisibility::Public;
            let is_inside = item.parent.is_none_or(|parent| shown[parent.0 as usize]);
            shown.push(listed.contains_key(&key) || (is_open && is_inside && (!item.test || config.no_default_ignore)));
            if shown[id.0 as usize] && !item.hidden {
                listed.entry(key).or_insert(Listed { file, item: Some(item), names: Vec::new() });
            }
        }
    }
    if !config.include_types {
        listed.retain(|_, entry| entry.item.is_none_or(|item| !is_of_type(repo.outline(entry.file), item)));
    }
    let mut effects = Effects::new(repo, projects, listed.values().filter_map(|entry| Some((entry.file, entry.item?))));
    let mut declarations = Declarations::new(repo);
    let symbols = listed.values().map(|entry| entry.symbol(repo, &mut effects, &mut declarations)).collect();
    let modules = inventory.modules.iter().map(|module| ScanModule {
        package: module.package.to_owned(),
        name: module.name.to_owned(),
        path: module.path.to_owned(),
        language: module.language,
        docs: module.docs.to_owned(),
    });
    let boundaries = inventory.modules.iter().flat_map(|module| module.boundaries.iter().cloned()).collect();
    ScanReport { scope, modules: modules.collect(), symbols, boundaries }
}

fn is_source(repo: Repo<'_>, file: FileId, info: &FileInfo<'_>) -> bool {
    let is_maintained = || info.disposition != Disposition::Test && !repo.interface(file).generated;
    info.left_out.is_none() && (repo.config().no_default_ignore || is_maintained())
}

/// Whether an item exists for the type checker only, or is a member of one that does.
fn is_of_type(outline: &Outline, item: &Item) -> bool {
    let mut owners = std::iter::successors(Some(item), |item| Some(outline.item(item.parent?)));
    owners.any(|item| matches!(item.contract.kind, SymbolKind::Interface | SymbolKind::Trait | SymbolKind::Type))
}

fn visibility(item: &Item) -> ScanVisibility {
    match item.visibility {
        Visibility::Private => ScanVisibility::Private,
        _ if item.internal => ScanVisibility::Internal,
        Visibility::Restricted => ScanVisibility::Restricted,
        Visibility::Public => ScanVisibility::Public,
    }
}

impl<'db> Listed<'_, 'db> {
    fn symbol(&self, repo: Repo<'db>, effects: &mut Effects<'db>, declarations: &mut Declarations<'db>) -> ScanSymbol {
        let exports = self.names.iter().map(|(module, symbol)| PublicName::new(module, symbol));
        let (path, exports) = (repo.path(self.file).to_owned(), exports.collect());
        let Some(item) = self.item else {
            let first = self.names[0].1;
            return ScanSymbol {
                node_id: first.node_id(),
                symbol: first.name.to_owned(),
                parent: None,
                path,
                line: first.span.line,
                language: first.language,
                visibility: ScanVisibility::Public,
                contract: first.contract.clone().into_owned(),
                docs: first.docs.to_owned(),
                exports,
                source_policy: None,
            };
        };
        let source_policy = declarations.source_policy(self.file, item);
        ScanSymbol {
            node_id: selector::node_id(&path, Some(&item.symbol())),
            symbol: item.symbol(),
            parent: (!item.qualifier.is_empty()).then(|| item.qualifier.to_string()),
            path,
            line: item.span.line,
            language: repo.language(self.file).and_then(Language::name).unwrap_or(LanguageName::Js),
            visibility: visibility(item),
            contract: effects.complete(self.file, item, &item.contract),
            docs: item.docs.clone(),
            exports,
            source_policy,
        }
    }
}
