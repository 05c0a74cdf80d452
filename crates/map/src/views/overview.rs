//! architecture.md. Every list in it is cut, so that its length hardly depends on the size of the repository.

use std::cmp::Reverse;

use codeatlas_graph::surface::{Exposure, Module, Target, surface};
use codeatlas_model::{Disposition, Family, path};
use codeatlas_report::counted;
use codeatlas_report::markdown::{code, outside_tables, prose};

use super::atlas::{Atlas, File, ranked};
use super::components::Component;
use super::flows::Flow;
use crate::{NodeId, cut};

/// How many rows a section has, and how many names a row.
const ROWS: usize = 20;
const NAMES: usize = 8;
const MAIN_FILES: usize = 4;

pub(super) fn write(atlas: &Atlas<'_, '_>, flows: &[Flow]) -> String {
    let languages = ranked(atlas.files.iter().map(|file| (file.language.as_str(), 1)));
    let languages: Vec<String> = languages.iter().map(|(name, count)| format!(", {count} {name}")).collect();
    let mut out = format!(
        "# Architecture of {}\n\n{} in {}{}. Written by `codeatlas docs map` from static analysis: it is no trace of \
         a run. Counts are of resolved edges between files that are neither tests nor tooling.\n",
        prose(atlas.title),
        counted(atlas.files.len(), "source file"),
        counted(atlas.components.len(), "component"),
        languages.concat(),
    );
    section(&mut out, "## Layout", layout(atlas));
    let entries = atlas.entry_points();
    section(&mut out, "## Entry points", rows(entries.iter(), ROWS, |file| format!("- {}", about(atlas, file, ""))));
    section(&mut out, "## Public API", public_api(atlas));
    section(&mut out, "## HTTP routes", routes(atlas));
    section(&mut out, "## Flows", flows.iter().map(|flow| flow_row(atlas, flow)).collect());
    let maintained = atlas.components.iter().enumerate().filter(|(_, own)| own.role == Disposition::Maintained);
    for (position, component) in maintained {
        section(&mut out, &format!("## {}", name(component)), details(atlas, position));
    }
    section(&mut out, "## Boundaries", boundaries(atlas));
    outside_tables(&out)
}

fn section(out: &mut String, heading: &str, rows: Vec<String>) {
    if !rows.is_empty() {
        *out += &format!("\n{heading}\n\n{}\n", rows.join("\n"));
    }
}

fn rows<T>(all: impl ExactSizeIterator<Item = T>, limit: usize, row: impl FnMut(T) -> String) -> Vec<String> {
    let more = all.len().checked_sub(limit + 1).map(|more| format!("- and {} more", more + 1));
    all.take(limit).map(row).chain(more).collect()
}

fn names<T>(all: impl ExactSizeIterator<Item = T>, name: impl FnMut(T) -> String) -> String {
    let more = all.len().checked_sub(NAMES + 1).map(|more| format!("{} more", more + 1));
    all.take(NAMES).map(name).chain(more).collect::<Vec<_>>().join(", ")
}

fn name(component: &Component<'_>) -> String {
    code(path::shown(component.folder))
}

fn explained(what: String, summary: &str) -> String {
    if summary.is_empty() { what } else { format!("{what}: {}", prose(&cut(summary, 120))) }
}

/// A file by its path below `folder`.
fn about(atlas: &Atlas<'_, '_>, file: &File<'_>, folder: &str) -> String {
    explained(code(path::below(folder, file.path).unwrap_or(file.path)), atlas.graph.node(file.node).summary)
}

fn layout(atlas: &Atlas<'_, '_>) -> Vec<String> {
    let mut sorted: Vec<&Component> = atlas.components.iter().collect();
    sorted.sort_by_key(|own| own.folder.split('/').collect::<Vec<_>>());
    let row = |own: &&Component<'_>| {
        let is_around =
            |other: &&&Component<'_>| !other.folder.is_empty() && path::below(other.folder, own.folder).is_some();
        let role = if own.role == Disposition::Maintained { String::new() } else { format!(", {}", own.role) };
        let what = format!("{} ({}{role})", name(own), counted(own.files.len(), "file"));
        format!("{}- {}", "  ".repeat(sorted.iter().filter(is_around).count()), explained(what, &own.summary))
    };
    sorted.iter().map(row).collect()
}

fn public_api(atlas: &Atlas<'_, '_>) -> Vec<String> {
    let (graph, repo) = (atlas.graph, atlas.graph.repo);
    let exports = |module: &'_ Module| {
        let own = module.exports.iter().filter(|own| own.owner().is_none() && own.exposure == Exposure::Importable);
        let centrality = |export: &codeatlas_graph::surface::Export| match export.target {
            Target::Item(_) => graph.find(export.file, Some(&export.name)).map_or(0, |node| graph.centrality(node)),
            _ => 0,
        };
        ranked(own.map(|export| (export.name.clone(), u32::from(centrality(export)))))
    };
    let is_mapped = |module: &&Module| {
        atlas.position_of_path(repo.path(module.file)).is_some_and(|at| atlas.files[at].is_maintained())
    };
    let modules = Family::ALL.into_iter().flat_map(|family| &surface(repo, family).modules).filter(is_mapped);
    let mut modules: Vec<_> = modules.map(|module| (module, exports(module))).filter(|own| !own.1.is_empty()).collect();
    // The modules at the top of a package come first.
    modules.sort_by_key(|(module, exports)| (module.name.split(['/', '.', ':']).count(), Reverse(exports.len())));
    rows(modules.iter(), ROWS, |(module, exports)| {
        let exports = names(exports.iter(), |(name, _)| code(name));
        format!("- {} ({}): {exports}", code(&module.name), code(repo.path(module.file)))
    })
}

/// Grouped by the file that answers them, as there may be hundreds.
fn routes(atlas: &Atlas<'_, '_>) -> Vec<String> {
    let routes = atlas.inputs.routes;
    let file_of = |position: usize| routes[position].handler.as_ref().map(|handler| handler.0.as_str());
    rows(ranked((0..routes.len()).map(|position| (file_of(position), 1))).iter(), ROWS, |(file, _)| {
        let own: Vec<usize> = (0..routes.len()).filter(|&position| file_of(position) == *file).collect();
        let own = names(own.iter(), |&at| code(&format!("{} {}", routes[at].method, routes[at].path)));
        format!("- {}: {own}", file.map_or_else(|| "Only in OpenAPI".to_owned(), code))
    })
}

fn flow_row(atlas: &Atlas<'_, '_>, flow: &Flow) -> String {
    let route = flow.route.map(|position| &atlas.inputs.routes[position]);
    let (mut steps, mut file) = (Vec::from_iter(route.map(|own| code(&format!("{} {}", own.method, own.path)))), "");
    for node in flow.steps.iter().map(|&step| atlas.graph.node(step)) {
        let id = node.id();
        steps.push(code(if std::mem::replace(&mut file, node.path) == node.path { &id[file.len()..] } else { &id }));
    }
    format!("- {}", steps.join(" → "))
}

fn details(atlas: &Atlas<'_, '_>, position: usize) -> Vec<String> {
    let (graph, component) = (atlas.graph, &atlas.components[position]);
    let files = || component.files.iter().map(|&file| &atlas.files[file]).filter(|file| file.is_maintained());
    let users = atlas.components.iter().enumerate().flat_map(|(user, own)| {
        own.uses.iter().filter(|(used, _)| *used == position).map(move |(_, count)| (user, *count))
    });
    let counted_name = |(other, count): &(usize, u32)| format!("{} ({count})", name(&atlas.components[*other]));
    let externals = ranked(files().flat_map(|file| file.externals).map(|name| (name, 1)));
    let outside_users = |node: NodeId| {
        let is_outside = |user: NodeId| atlas.maintained(user).is_some_and(|file| file.component != position);
        graph.incoming(node).filter(|edge| !edge.possible && is_outside(edge.from)).count() as u32
    };
    // What uses a member uses its type.
    let whole = |node: NodeId| {
        graph.find(graph.node(node).file, graph.node(node).owner()).filter(|own| graph.node(*own).symbol.is_some())
    };
    let symbols = files().flat_map(|file| file.symbols.iter().copied());
    let mut offered = ranked(symbols.map(|node| (whole(node).unwrap_or(node), outside_users(node))));
    offered.retain(|(_, count)| *count > 0);
    let below = |node: NodeId| {
        let id = graph.node(node).id();
        code(path::below(component.folder, &id).unwrap_or(&id))
    };
    let lists = [
        ("Uses", names(component.uses.iter(), counted_name)),
        ("Used by", names(ranked(users).iter(), counted_name)),
        ("Offers", names(offered.iter(), |(node, _)| below(*node))),
        ("Third party", names(externals.iter(), |(name, _)| code(name))),
    ];
    let mut lines: Vec<String> =
        lists.iter().filter(|(_, list)| !list.is_empty()).map(|(title, list)| format!("- {title}: {list}")).collect();
    let mut main: Vec<&File> = files().collect();
    main.sort_by_cached_key(|file| Reverse(file.nodes().map(|node| u32::from(graph.centrality(node))).sum::<u32>()));
    if main.len() > 1 {
        lines.push("- Main files:".to_owned());
        lines.extend(main.iter().take(MAIN_FILES).map(|file| format!("  - {}", about(atlas, file, component.folder))));
    }
    lines
}

fn boundaries(atlas: &Atlas<'_, '_>) -> Vec<String> {
    let mut found = Vec::new();
    for file in atlas.files.iter().filter(|file| file.is_maintained()) {
        let all = file.nodes().flat_map(|node| atlas.graph.boundaries(node, (true, false)));
        found.extend(all.map(|boundary| (boundary.kind, file.path)));
    }
    let row = |(kind, count): &(&str, u32)| {
        let files = ranked(found.iter().filter(|(own, _)| own == kind).map(|(_, file)| (*file, 1)));
        let most: Vec<String> = files.iter().take(3).map(|(file, count)| format!("{} ({count})", code(file))).collect();
        format!("- {}: {count}, the most in {}", code(kind), most.join(", "))
    };
    let mut lines: Vec<String> = ranked(found.iter().map(|(kind, _)| (*kind, 1))).iter().map(row).collect();
    if !lines.is_empty() {
        lines.insert(0, "Edges may be missing at these places. `inspect` shows those of a symbol.\n".to_owned());
    }
    lines
}
