//! Finds the entry that a name in a signature or a doc comment means. A name in doubt gets no link.

use codeatlas_db::{FileId, Repo};
use codeatlas_graph::links;
use codeatlas_model::contract::SymbolKind;
use codeatlas_model::language::LanguageName;
use codeatlas_model::path;
use codeatlas_report::page::{Anchor, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::Layout;
use super::wrapping::wrapped;
use crate::api::is_word;

/// Qualifiers that mean "in this package".
const NEARBY: [&str; 3] = ["crate", "self", "super"];

pub(super) struct Links<'a> {
    layout: &'a Layout<'a>,
    /// The documented declarations that a file holds or refers to, by the name that they are declared with.
    in_reach: FxHashMap<(FileId, &'a str), Vec<usize>>,
    by_public_name: FxHashMap<&'a str, Vec<usize>>,
    modules: FxHashMap<String, &'a Anchor>,
}

impl<'a> Links<'a> {
    pub fn new(repo: Repo<'a>, layout: &'a Layout<'a>) -> Links<'a> {
        let mut declared: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (index, node) in layout.documented() {
            let is_outermost =
                node.parent.is_none_or(|parent| layout.nodes[parent].symbol.contract.kind == SymbolKind::Module);
            if let Some(item) = node.symbol.item.filter(|_| is_outermost) {
                declared.entry((node.symbol.file, item.name.as_str())).or_default().push(index);
            }
        }
        let mut in_reach = declared.clone();
        for file in layout.documented().map(|(_, node)| node.symbol.file).collect::<FxHashSet<_>>() {
            let edges = &links::of_file(repo, file).edges;
            for target in
                edges.iter().map(|edge| edge.to).filter(|target| target.file != file).collect::<FxHashSet<_>>()
            {
                let Some(decl) = target.part.decl() else { continue };
                let name = repo.interface(target.file).decl(decl).name.as_str();
                if let Some(nodes) = declared.get(&(target.file, name)) {
                    in_reach.entry((file, name)).or_default().extend(nodes);
                }
            }
        }
        let mut by_public_name: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (index, node) in layout.nodes.iter().enumerate().filter(|(index, _)| layout.target(*index).is_some()) {
            by_public_name.entry(node.symbol.name).or_default().push(index);
        }
        let modules = layout.modules.iter().map(|(module, anchor)| (module.name.replace("::", "."), anchor)).collect();
        Links { layout, in_reach, by_public_name, modules }
    }

    /// The signature of a node, in which the names of types are links.
    pub fn signature(&self, index: usize) -> Vec<Span> {
        let symbol = self.layout.nodes[index].symbol;
        let text = &wrapped(symbol.language, &symbol.contract.signature);
        let signatures = symbol.contract.callable.iter().flat_map(|callable| &callable.signatures);
        let owner = self.layout.nodes[index].parent.map(|parent| &self.layout.nodes[parent].symbol.contract);
        let variables = (signatures.flat_map(|signature| &signature.type_parameters))
            .chain(&symbol.contract.type_parameters)
            .chain(owner.into_iter().flat_map(|owner| &owner.type_parameters));
        let variables: FxHashSet<&str> = variables.map(|variable| variable.name.as_str()).collect();
        let (mut spans, mut written, mut start, mut own_name) = (Vec::new(), 0, 0, symbol.item.map(|item| &item.name));
        for piece in text.split_inclusive(|c| !is_word(c)) {
            let word = piece.trim_end_matches(|c| !is_word(c));
            let (before, after) = (&text[..start], &text[start + word.len()..]);
            let is_label = after.starts_with("?:") || after.starts_with(": ");
            let is_declared = own_name.take_if(|name| *name == word).is_some() && !after.starts_with(')');
            if !is_label
                && !is_declared
                && !variables.contains(word)
                && let Some(target) = self.type_named(index, qualifier(before), word)
            {
                spans.extend([Span::text(&text[written..start]), Span::text(word).linked(Some(target))]);
                written = start + word.len();
            }
            start += piece.len();
        }
        spans.push(Span::text(&text[written..]));
        spans
    }

    pub fn module(&self, name: &str) -> Option<&'a Anchor> {
        self.modules.get(&name.replace("::", ".")).copied()
    }

    /// The trait of an implementation.
    pub fn implemented(&self, index: usize) -> Span {
        let symbol = self.layout.nodes[index].symbol;
        let text = symbol.contract.bases.first().map_or(symbol.short_name(), |base| &base.text);
        let text = text.strip_prefix("impl ").unwrap_or(text);
        let path = text.split('<').next().unwrap_or(text);
        let word = path.rsplit("::").next().unwrap_or(path);
        Span::code(text).linked(self.type_named(index, qualifier(&path[..path.len() - word.len()]), word))
    }

    /// What a doc comment of a module or node means by a name such as `Type`, `crate::a::Type::member` or `Type#member`.
    pub fn named(&self, module: usize, from: Option<usize>, written: &str) -> Option<Anchor> {
        let own = self.layout.modules[module].0;
        // In Rust, `#` leads to a heading.
        let written = written.split(|c| c == '#' && own.language == LanguageName::Rs).next()?;
        let name = written.trim_matches('`').rsplit('@').next()?.trim_start_matches(['~', '*', '&', '.']);
        let name = name.trim_end_matches("()").trim_end_matches('!').replace("::", ".").replace('#', ".");
        if name.is_empty() || !name.chars().all(|c| is_word(c) || "./-".contains(c)) {
            return None;
        }
        let nodes = &self.layout.nodes;
        let mut scopes =
            std::iter::successors(from, |index| nodes[*index].parent).map(|index| nodes[index].symbol.name);
        let member = name.strip_prefix("Self.").unwrap_or(&name);
        let here =
            |name: &str| self.by_public_name.get(name)?.iter().copied().find(|index| nodes[*index].module == module);
        let found = scopes.find_map(|scope| here(&format!("{scope}.{member}"))).or_else(|| here(&name));
        let cuts = std::iter::once(0).chain(name.match_indices('.').map(|(at, _)| at + 1));
        let anywhere = |cut: usize| {
            let (qualifier, candidates) = (qualifier(&name[..cut]), self.by_public_name.get(&name[cut..])?);
            let package = |module: usize| self.layout.modules[module].0.package;
            let fits = |index: &usize| match qualifier.filter(|qualifier| !NEARBY.contains(qualifier)) {
                Some(qualifier) => self.is_in(*index, qualifier),
                None => package(nodes[*index].module) == package(module),
            };
            self.only(candidates.iter().copied().filter(fits))
        };
        let own = own.name.replace("::", ".");
        let nearby = match name.strip_prefix("crate").filter(|rest| rest.is_empty() || rest.starts_with('.')) {
            Some(rest) => format!("{}{rest}", own.split('.').next().unwrap_or_default()),
            None => format!("{own}.{name}"),
        };
        let is_function = written.contains("()") || written.starts_with("fn@");
        let as_module = || self.modules.get(&name).or(self.modules.get(&nearby)).filter(|_| !is_function).copied();
        let target = found.and_then(|index| self.layout.target(index)).or_else(as_module);
        target.or_else(|| cuts.into_iter().find_map(anywhere)).cloned()
    }

    fn type_named(&self, from: usize, qualifier: Option<&str>, word: &str) -> Option<&'a Anchor> {
        use SymbolKind::{Class, Component, Enum, Interface, Struct, Trait, Type, Union};
        let (nodes, file) = (&self.layout.nodes, self.layout.nodes[from].symbol.file);
        let fits = |index: &usize| {
            matches!(
                nodes[*index].symbol.contract.kind,
                Class | Struct | Union | Enum | Interface | Trait | Type | Component
            ) && qualifier.is_none_or(|qualifier| NEARBY.contains(&qualifier) || self.is_in(*index, qualifier))
        };
        let candidates = self.in_reach.get(&(file, word))?.iter().copied().filter(fits);
        let own = candidates.clone().filter(|index| qualifier.is_none() && nodes[*index].symbol.file == file);
        self.only(own).or_else(|| self.only(candidates))
    }

    /// Whether a qualifier leads to the module or the file of a node. `std::net` does not lead to another crate's `net`.
    fn is_in(&self, index: usize, qualifier: &str) -> bool {
        let node = &self.layout.nodes[index];
        let (module, last) = (self.layout.modules[node.module].0.name, parts(qualifier).last());
        let starts_here =
            |first| Some(first) == last || NEARBY.contains(&first) || parts(module).any(|own| own == first);
        parts(qualifier).next().is_some_and(starts_here)
            && (parts(module).last() == last
                || Some(path::file_name(path::without_extension(node.symbol.path))) == last)
    }

    /// The entry of the one declaration among the candidates. A type and a value of one name in one file count as one.
    fn only(&self, candidates: impl Iterator<Item = usize>) -> Option<&'a Anchor> {
        let nodes = &self.layout.nodes;
        let homes: Vec<usize> = candidates.filter_map(|index| nodes[index].home).collect();
        let place = |index: usize| (nodes[index].module, nodes[index].symbol.file, nodes[index].symbol.name);
        let first = *homes.iter().min()?;
        self.layout.target(first).filter(|_| homes.iter().all(|home| place(*home) == place(first)))
    }
}

/// The path before the `.` or `::` that `before` ends with.
fn qualifier(before: &str) -> Option<&str> {
    let rest = before.strip_suffix("::").or(before.strip_suffix('.').filter(|rest| !rest.ends_with('.')))?;
    rest.rsplit(|c| !is_word(c) && !".:/".contains(c)).next()
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split([':', '.', '/']).filter(|part| !part.is_empty())
}
