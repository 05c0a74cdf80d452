//! What a file offers: the edges from its set of exports.

use codeatlas_db::FileId;
use codeatlas_model::facts::js::Target;
use codeatlas_model::facts::{Base, DeclKind};
use codeatlas_model::path::is_declaration;

use super::names::{Module, Names, Place};
use crate::links::{Links, Node};

pub(super) fn link(names: &mut Names<'_>, file: FileId, links: &mut Links) {
    let module = names.module(file);
    for (name, target) in &module.details.exports {
        offer(names, file, target, links);
        if let Base::Decl(id) = target.base
            && name != "default"
            && !is_declaration(names.repo.path(file))
            && module.exported("default").iter().all(|(_, default)| default != target)
            && !module.details.assigned.contains(target)
        {
            links.droppable_exports.push(id);
        }
    }
    module.details.assigned.iter().for_each(|target| offer(names, file, target, links));
    links.droppable_exports.sort_unstable();
    links.droppable_exports.dedup();

    // `export *` passes on everything but the default and what this file exports itself.
    let is_hidden = |name: &str| name == "default" || !module.exported(name).is_empty();
    let hides = |starred: Module<'_>| starred.details.exports.iter().any(|(name, _)| is_hidden(name));
    for (starred, cut) in names.through_stars(file, hides) {
        let inner = names.module(starred);
        if cut || !hides(inner) {
            links.export(Node::exports(starred));
            continue;
        }
        let visible = inner.details.exports.iter().filter(|(name, _)| !is_hidden(name)).map(|(_, target)| target);
        visible.chain(&inner.details.assigned).for_each(|target| offer(names, starred, target, links));
    }
}

/// Whoever takes all exports may call any method of an exported class, and read any member of an enum.
fn offer(names: &mut Names<'_>, file: FileId, target: &Target, links: &mut Links) {
    let (mut places, mut nodes) = (Vec::new(), Vec::new());
    names.resolve(file, &target.base, &target.path, &mut places);
    for place in places {
        names.whole(place, &mut nodes);
        if let Place::Decl(file, decl) = place
            && !matches!(names.module(file).interface.decl(decl).kind, DeclKind::Type | DeclKind::Function)
        {
            nodes.extend(super::members::offered(names, file, decl));
        }
    }
    nodes.into_iter().for_each(|node| links.export(node));
}
