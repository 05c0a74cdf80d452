//! Imports and exports, of both module systems.

use codeatlas_model::facts::bodies::{Entry, Expr};

use super::Coder;
use crate::js::grammar::{Field, Kind, Node};
use crate::js::hoist::declared_by;
use crate::js::modules::{declared_names, imported_names, renaming};
use crate::js::parts::{entry_parts, export_assignment, import_specifier, is_exports, own_name};

impl<'t> Coder<'t> {
    pub(super) fn import(&mut self, statement: Node<'t>) -> Expr {
        let Some(specifier) = import_specifier(statement) else { return Expr::Nothing };
        let module = || Expr::Import(specifier.into());
        let names = imported_names(statement).into_iter();
        let bound: Vec<Expr> =
            names.map(|(local, name)| Expr::bind(local, name.into_iter().fold(module(), Expr::member))).collect();
        if bound.is_empty() { module() } else { Expr::Sequence(bound) }
    }

    pub(super) fn export(&mut self, statement: Node<'t>) -> Expr {
        let module = statement.field(Field::Source).and_then(Node::string).map(|source| Expr::Import(source.into()));
        let declaration = declared_by(statement);
        if let Some(list) = statement.find(Kind::ExportClause) {
            let value = |name: &str| module.clone().map_or_else(|| Expr::Name(name.into()), |own| own.member(name));
            let all = list.children().filter_map(renaming).map(|(name, exported)| export(exported, value(name)));
            return Expr::Sequence(all.filter(|_| statement.find(Kind::TypeKeyword).is_none()).collect());
        }
        if let Some(module) = module {
            return match statement.find(Kind::NamespaceExport) {
                Some(namespace) => export(namespace.children().next().and_then(Node::key).unwrap_or("default"), module),
                None => Expr::ExportAll(Box::new(module)),
            };
        }
        if declaration.kind() != Kind::Export {
            let is_default = statement.find(Kind::Default).is_some();
            let mut all = vec![self.declaration(declaration, statement)];
            if !all[0].is_inert() && statement.find(Kind::Ambient).is_none() {
                declared_names(declaration, &mut |name| {
                    all.push(export(if is_default { "default" } else { name }, Expr::Name(name.into())))
                });
                return Expr::Sequence(all);
            }
            return Expr::Nothing;
        }
        match (statement.field(Field::Value), export_assignment(statement)) {
            (Some(value), _) if value.kind() == Kind::ClassExpression => {
                export("default", self.declaring("default", |coder| coder.class(value, statement)))
            }
            (Some(value), _) => export("default", self.declaring("default", |coder| coder.expression(value))),
            (None, Some(value)) => self.assign_module(value),
            _ => Expr::Nothing,
        }
    }

    /// An assignment to `module.exports` or to a member of it.
    pub(super) fn commonjs(&mut self, node: Node<'t>) -> Option<Expr> {
        if let (Some(value), true) = without_export(Some(node)) {
            return Some(self.assign_module(value));
        }
        let (left, value) =
            node.field(Field::Left).zip(node.field(Field::Right)).filter(|_| node.kind() == Kind::Assignment)?;
        let (_, name) = left.member().filter(|(object, _)| is_exports(*object))?;
        Some(export(name, self.declaring(name, |coder| coder.named_value(value, name))))
    }

    fn assign_module(&mut self, value: Node<'t>) -> Expr {
        if value.kind() == Kind::Object {
            let entries = value.children().map(|entry| match entry_parts(entry).and_then(|(key, _)| key.key()) {
                Some(name) => self.declaring(name, |coder| coder.entry(entry)),
                None => self.entry(entry),
            });
            return export_whole(Expr::Record(entries.collect::<Vec<Entry>>()));
        }
        export_whole(match own_name(value) {
            Some(name) => self.declaring(name.text(), |coder| coder.expression(value)),
            None => self.expression(value),
        })
    }
}

/// The value in `module.exports = value` and whether it is assigned so, or else the node itself.
pub(super) fn without_export(mut node: Option<Node<'_>>) -> (Option<Node<'_>>, bool) {
    let mut is_exported = false;
    while let Some(assignment) = node.map(Node::bare).filter(|own| own.kind() == Kind::Assignment)
        && assignment.field(Field::Left).is_some_and(is_exports)
    {
        (node, is_exported) = (assignment.field(Field::Right), true);
    }
    (node, is_exported)
}

pub(super) fn export_whole(value: Expr) -> Expr {
    export("module.exports", value)
}

fn export(name: &str, value: Expr) -> Expr {
    Expr::Export(name.into(), Box::new(value))
}
