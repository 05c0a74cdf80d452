//! Where the names in contracts come from, and what export statements say beyond names.

use codeatlas_model::Name;
use codeatlas_model::facts::js::{Link, LinkRole};
use codeatlas_model::facts::outline::ItemId;
use rustc_hash::FxHashSet;

use super::Walker;
use super::comments::Doc;
use crate::js::grammar::{Field, Kind, Node};
use crate::js::hoist::{bound_names, declared_by, named};
use crate::js::mask::import_call;
use crate::js::modules::{imported_names, renaming};
use crate::js::parts::import_specifier;

impl<'t> Walker<'_, '_, 't> {
    pub(super) fn read_bindings(&mut self, root: Node<'t>) {
        let mut types = FxHashSet::default();
        for statement in root.children() {
            let node = declared_by(statement);
            match node.kind() {
                Kind::Import => self.import(node, &mut types),
                Kind::Lexical | Kind::Var => node.children().for_each(|declarator| self.variable_binding(declarator)),
                _ => self.declared.extend(named(node).map(|(name, ..)| name.text())),
            }
        }
        for statement in root.children().filter(|statement| statement.kind() == Kind::Export) {
            self.type_exports(statement, &types);
        }
        let tree = self.printer.tree;
        for doc in tree.comments.iter().filter_map(|comment| Doc::of(&tree.text()[comment.clone()])) {
            for (_, rest) in doc.tags().into_iter().filter(|(tag, _)| *tag == "import") {
                let Some((specifier, _, names)) = crate::js::jsdoc::import_clause(rest) else { continue };
                names.into_iter().for_each(|(local, path)| self.bind(local, specifier, &path));
            }
        }
    }

    fn bind(&mut self, local: &str, specifier: &str, path: &[&str]) {
        let path = path.iter().map(|&name| name.to_owned()).collect();
        self.imports.insert(local.to_owned(), (specifier.to_owned(), path));
    }

    fn import(&mut self, statement: Node<'t>, types: &mut FxHashSet<&'t str>) {
        let Some(specifier) = import_specifier(statement) else { return };
        for (local, name) in imported_names(statement) {
            self.bind(local, specifier, name.as_slice());
            types.extend(statement.find(Kind::TypeKeyword).map(|_| local));
        }
        let marked = statement.descendants().filter(|part| part.find(Kind::TypeKeyword).is_some());
        types.extend(marked.filter_map(renaming).map(|(_, local)| local));
    }

    fn variable_binding(&mut self, declarator: Node<'t>) {
        let Some(pattern) = declarator.field(Field::Name) else { return };
        let bindings = declarator
            .field(Field::Value)
            .and_then(required)
            .and_then(|(specifier, path)| Some((specifier, crate::js::loads::fixed_bindings(pattern, path)?)));
        match bindings {
            Some((specifier, names)) => names.into_iter().for_each(|(local, path)| self.bind(local, specifier, &path)),
            None => bound_names(pattern, &mut |name| _ = self.declared.insert(name.text())),
        }
    }

    fn type_exports(&mut self, statement: Node<'t>, types: &FxHashSet<&'t str>) {
        let (wiring, source) = (&mut self.out.outline.js, statement.field(Field::Source));
        let is_marked = statement.find(Kind::TypeKeyword).is_some() || statement.text().starts_with("export type *");
        if let Some(list) = statement.find(Kind::ExportClause) {
            for specifier in list.children() {
                let Some((name, exported)) = renaming(specifier) else { continue };
                if is_marked
                    || specifier.find(Kind::TypeKeyword).is_some()
                    || (source.is_none() && types.contains(name))
                {
                    wiring.type_exports.push(exported.into());
                }
            }
        } else if let Some(source) = source.filter(|_| is_marked) {
            match statement.find(Kind::NamespaceExport) {
                Some(namespace) => {
                    wiring.type_exports.extend(namespace.children().filter_map(Node::key).map(Name::from))
                }
                None => wiring.type_stars.extend(source.string().map(Name::from)),
            }
        }
    }

    /// Gives an item the names that were printed for it.
    pub(super) fn link_printed(&mut self, item: ItemId) {
        let outline = &self.out.outline;
        let owners = std::iter::successors(Some(item), |&inner| outline.item(inner).parent);
        let around = owners.flat_map(|owner| &outline.item(owner).contract.type_parameters);
        let variables: FxHashSet<String> =
            around.map(|parameter| parameter.name.clone()).chain(self.printer.variables.drain(..)).collect();
        let mut names = std::mem::take(&mut self.printer.names);
        names.sort();
        names.dedup();
        for (role, name) in names.iter().filter(|(_, name)| !variables.contains(name)) {
            self.link(item, *role, name);
        }
    }

    pub(super) fn link(&mut self, item: ItemId, role: LinkRole, dotted: &str) {
        let (specifier, path) = self.origin(dotted);
        let (specifier, path) = (specifier.map(Name::from), path.into_iter().map(Name::from).collect());
        self.out.outline.js.links.push(Link { item, role, specifier, path });
    }

    /// The module that a dotted name is imported from, and its path from there or from this file.
    pub(super) fn origin<'a>(&'a self, dotted: &'a str) -> (Option<&'a str>, Vec<&'a str>) {
        if let Some((specifier, length)) = import_call(dotted) {
            return (Some(specifier), dotted[length..].split('.').skip(1).collect());
        }
        let path: Vec<&str> = dotted.split('.').collect();
        match self.imports.get(path[0]) {
            Some((specifier, start)) => {
                (Some(specifier), start.iter().map(String::as_str).chain(path[1..].iter().copied()).collect())
            }
            None => (None, path),
        }
    }
}

/// The specifier and the path of `require('a').b`.
pub(super) fn required(value: Node<'_>) -> Option<(&str, Vec<&str>)> {
    let (root, path) = chain(value);
    let is_require = root.kind() == Kind::Call && root.callee()?.text() == "require";
    Some((root.arguments().next().filter(|_| is_require)?.string()?, path))
}

/// What a chain of members starts with, and the names after it.
pub(super) fn chain(node: Node<'_>) -> (Node<'_>, Vec<&str>) {
    let (mut root, mut path) = (node.bare(), Vec::new());
    while let Some((object, name)) = root.member() {
        path.push(name);
        root = object.bare();
    }
    path.reverse();
    (root, path)
}

/// `a.b.c`, if the node is nothing else.
pub(super) fn dotted(node: Node<'_>) -> Option<String> {
    let (root, path) = chain(node);
    (root.kind() == Kind::Identifier).then(|| [&[root.text()], &path[..]].concat().join("."))
}
