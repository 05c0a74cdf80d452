//! From what a user types to a node.

use std::cmp::Reverse;

use codeatlas_code::targets::{is_source_folder, nearest, no_such_source, selected_file};
use codeatlas_db::FileId;
use codeatlas_model::Language;
use codeatlas_model::selector::Selector;
use rustc_hash::FxHashMap;

use crate::search::{Field, Terms, words};
use crate::{Graph, NodeId, nodes_of_file};

/// An ambiguous name is answered with this many candidates.
const MAX_CANDIDATES: usize = 8;
/// And one that nothing has with this many similar ones.
const MAX_SUGGESTIONS: usize = 3;

/// The node that a selector or a short name such as `Cart.total` means.
pub fn select(graph: Graph<'_>, target: &str) -> Result<NodeId, String> {
    let (repo, target) = (graph.repo, target.trim());
    if target.is_empty() {
        return Err("a target is empty; give PATH, PATH#SYMBOL or a name".to_owned());
    }
    if let Some(thing) = thing(graph, target, false)? {
        return Ok(thing);
    }
    let readings = Selector::readings(target);
    for selector in &readings {
        let projects = graph.layout.projects.iter().map(|(id, folder)| (id.as_str(), folder.as_str()));
        if let Some(file) = selected_file(repo, selector, projects)? {
            return within(graph, file, selector.symbol);
        }
    }
    // A bare file name is a short name too, and may have a symbol after it.
    let first = readings[0];
    let is_file = Language::of_path(first.path).is_some();
    let (name, symbol) = if is_file { (first.path, first.symbol) } else { (target, None) };
    let is_path = name.contains(['/', '\\']) || is_file && first.project.is_some();
    if !is_path {
        let found = short_name(graph, &name.trim_end_matches("()").replace("::", "."));
        match found[..] {
            [] => {}
            [only] if symbol.is_none() => return Ok(only),
            [only] => return within(graph, graph.node(only).file, symbol),
            _ if symbol.is_none() => return Err(ambiguous(graph, name, found)),
            // The symbol may tell the files of that name apart.
            _ => {
                let holders = found.iter().filter_map(|&file| within(graph, graph.node(file).file, symbol).ok());
                return match holders.collect::<Vec<_>>() {
                    none if none.is_empty() => Err(ambiguous(graph, name, found)),
                    one if one.len() == 1 => Ok(one[0]),
                    several => Err(ambiguous(graph, target, several)),
                };
            }
        }
    }
    if let Some(thing) = thing(graph, target, true)? {
        return Ok(thing);
    } else if target.split_whitespace().last().is_some_and(|path| path.starts_with('/')) && !is_file {
        let things = graph.things().map(|(_, thing)| thing.id.as_str());
        return Err(format!("`{target}` is no operation or page of this repository{}", nearest(target, things)));
    }
    if is_file || name.contains(['/', '\\']) || is_source_folder(repo, name) {
        return Err(no_such_source(repo, first.path));
    }
    let similar: Vec<String> = similar(graph, target).map(|node| graph.node(node).id()).collect();
    Err(match similar.is_empty() {
        true => format!("nothing is named `{target}`; `find code` searches names, paths and docs"),
        false => format!("nothing is named `{target}`; the nearest are {}", similar.join(", ")),
    })
}

fn thing(graph: Graph<'_>, target: &str, by_bare_name: bool) -> Result<Option<NodeId>, String> {
    let found = graph.overlay.map(|overlay| overlay.named(target, by_bare_name)).unwrap_or_default();
    let mut ids: Vec<String> = found.iter().map(|&node| graph.node(node).id()).collect();
    // Two services may have the same operation, and nothing tells them apart.
    ids.dedup();
    ids.truncate(MAX_CANDIDATES);
    match ids.len() {
        0 | 1 => Ok(found.first().copied()),
        _ => Err(format!("`{target}` is ambiguous; write one of {}", ids.join(", "))),
    }
}

fn within(graph: Graph<'_>, file: FileId, symbol: Option<&str>) -> Result<NodeId, String> {
    let symbol = symbol.map(|symbol| symbol.replace("::", "."));
    if let Some(found) = graph.find(file, symbol.as_deref()) {
        return Ok(found);
    }
    let (nodes, path, symbol) = (nodes_of_file(graph.repo, file), graph.repo.path(file), symbol.unwrap_or_default());
    let named = nodes.iter().filter(|node| node.name == symbol).filter_map(|node| graph.find(file, node.symbol));
    match named.collect::<Vec<_>>() {
        none if none.is_empty() => Err(format!(
            "{path} declares no `{symbol}`{}",
            nearest(&symbol, nodes.iter().filter_map(|node| node.symbol))
        )),
        one if one.len() == 1 => Ok(one[0]),
        several => Err(ambiguous(graph, &symbol, several)),
    }
}

/// A whole symbol goes before a member or a file of that name, and the exact spelling before any other.
fn short_name(graph: Graph<'_>, name: &str) -> Vec<NodeId> {
    let terms = Terms::of(graph.repo);
    let mut found = terms.named(graph.repo, name);
    if found.is_empty() {
        found = terms.spelled_like(graph.repo, name);
    }
    let has_whole = found.iter().any(|(_, is_whole)| *is_whole);
    found.into_iter().filter(|(_, is_whole)| *is_whole || !has_whole).map(|(node, _)| node).collect()
}

/// The nodes that a name may be a misspelling of, and then those whose names have the most of its words.
fn similar(graph: Graph<'_>, name: &str) -> impl Iterator<Item = NodeId> {
    let (repo, terms) = (graph.repo, Terms::of(graph.repo));
    let mut likeness: FxHashMap<NodeId, u32> = FxHashMap::default();
    for word in words(name) {
        terms.visit(repo, &word, false, |node, field, _| {
            if field == Field::Name {
                *likeness.entry(node).or_default() += 1;
            }
        });
    }
    likeness.extend(terms.misspelled_as(repo, name).into_iter().map(|node| (node, u32::MAX)));
    let mut found = Vec::from_iter(likeness);
    found.sort_by_cached_key(|&(node, likeness)| {
        let prior = terms.prior(repo, node);
        (Reverse(likeness), prior.is_aside(), prior.words(), Reverse(graph.centrality(node)), node)
    });
    found.into_iter().take(MAX_SUGGESTIONS).map(|(node, _)| node)
}

fn ambiguous(graph: Graph<'_>, name: &str, mut nodes: Vec<NodeId>) -> String {
    let terms = Terms::of(graph.repo);
    nodes.sort_by_key(|&node| (terms.prior(graph.repo, node).is_aside(), Reverse(graph.centrality(node)), node));
    let shown: Vec<String> = nodes.iter().take(MAX_CANDIDATES).map(|&node| graph.node(node).id()).collect();
    let more = match nodes.len() - shown.len() {
        0 => String::new(),
        more => format!(", or of the {more} more that `find code` lists"),
    };
    format!("`{name}` is ambiguous; write one of {}{more}", shown.join(", "))
}
