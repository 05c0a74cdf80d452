//! Where a name comes from, as the file's own imports show it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::Group;
use crate::python::detailed::{Field, Kind, Node, bare, imported, split_attribute};

/// Longer chains of attributes and calls have no known origin.
const MAX_LINKS: usize = 12;
/// Modules that offer the same types under the same names.
const TYPING: &[&str] = &["typing.", "typing_extensions.", "collections.abc.", "builtins."];

pub(super) struct Origins<'t> {
    /// Those of all scopes. The first import of a name counts.
    imports: FxHashMap<&'t str, String>,
    declared: FxHashSet<&'t str>,
}

impl<'t> Origins<'t> {
    pub fn new(root: Node<'t>, groups: &[Group<'t>]) -> Origins<'t> {
        let mut imports = FxHashMap::default();
        let statements = root.descendants().filter(|node| matches!(node.kind(), Kind::Import | Kind::ImportFrom));
        for import in statements.flat_map(imported) {
            imports.entry(import.bound).or_insert_with(|| match import.member {
                Some(member) => format!("{}.{member}", import.module),
                None if import.is_aliased => import.module.into(),
                None => import.bound.to_owned(),
            });
        }
        Origins { imports, declared: groups.iter().map(Group::name).collect() }
    }

    /// The full name of a builtin or an imported thing, with `()` for each call on the way.
    pub fn of(&self, node: Node<'_>) -> Option<String> {
        self.with_locals(node, &FxHashMap::default())
    }

    /// As [`Origins::of`], in a function whose locals have these origins.
    pub fn with_locals(&self, mut node: Node<'_>, locals: &FxHashMap<&str, Option<String>>) -> Option<String> {
        let mut links = Vec::new();
        while links.len() < MAX_LINKS * 2 {
            node = bare(node);
            if let Some((object, name)) = split_attribute(node) {
                links.extend([name.text(), "."]);
                node = object;
            } else if let Some(called) = node.field(Field::Function) {
                links.extend([")", "("]);
                node = called;
            } else if node.kind() == Kind::Identifier {
                let root = match (locals.get(node.text()), self.imports.get(node.text())) {
                    (Some(local), _) => local.as_deref()?,
                    (None, Some(import)) => import,
                    (None, None) if self.declared.contains(node.text()) => return None,
                    (None, None) => node.text(),
                };
                return Some(std::iter::once(root).chain(links.into_iter().rev()).collect());
            } else {
                break;
            }
        }
        None
    }

    /// As [`Origins::of`], but what the typing modules offer goes by its own name. Empty if there is no origin.
    pub fn short(&self, node: Node<'_>) -> String {
        let origin = self.of(node).unwrap_or_default();
        TYPING.iter().find_map(|module| origin.strip_prefix(module)).map_or_else(|| origin.clone(), str::to_owned)
    }

    /// The last part of a name, as its own module spells it.
    pub fn last(&self, node: Node<'_>) -> String {
        let name = self.of(node).unwrap_or_else(|| node.text().to_owned());
        name.rsplit('.').next().unwrap_or("").trim().to_owned()
    }
}
