//! `import` and `export` statements.

use codeatlas_model::facts::js::{Caution, ModuleSystem, Target};
use codeatlas_model::facts::{Base, Decl, DeclId, DeclKind, ImportId, ImportKind, Visibility};

use super::grammar::{Field, Kind, Node};
use super::hoist::{bound_names, declared_by, named};
use super::lowerer::{Binding, Lowerer, Meaning};
use super::parts::own_name;

impl<'t> Lowerer<'_, '_, 't> {
    pub fn import_statement(&mut self, statement: Node<'t>) {
        let required = statement.find(Kind::ImportRequire);
        let clause = statement.find(Kind::ImportClause);
        let list =
            clause.and_then(|clause| clause.children().next()).filter(|first| first.kind() == Kind::NamedImports);
        let Some(import) = self.source_of(statement, required.unwrap_or(statement), list) else { return };
        for (local, name) in imported_names(statement) {
            self.bind_alias(local, Meaning::Both, import, name.into_iter().collect());
        }
    }

    /// An export that is not a named declaration.
    pub fn export_statement(&mut self, statement: Node<'t>) {
        let list = statement.find(Kind::ExportClause);
        let renamings = list.into_iter().flat_map(Node::children).filter_map(renaming);
        if let Some(import) = self.source_of(statement, statement, list) {
            let from = |path: Vec<_>| Target { base: Base::Import(import), path };
            match statement.find(Kind::NamespaceExport) {
                Some(namespace) => {
                    let name = namespace.children().next().and_then(Node::key).unwrap_or("default");
                    self.export(name, from(Vec::new()));
                }
                None if list.is_none() => self.interface.stars.push(import),
                None => renamings.for_each(|(name, exported)| self.export(exported, from(vec![name.into()]))),
            }
        } else if list.is_some() {
            renamings.for_each(|(name, exported)| self.export_binding(name, exported, statement));
        } else if let Some(value) = statement.field(Field::Value) {
            for target in self.exported_value("default", None, value, statement) {
                self.export("default", target);
            }
        } else if statement.text().trim_start_matches("export").trim_start().starts_with("as") {
            // `export as namespace` offers the module as a global.
            self.uses.ambient = true;
            self.refer_own_exports(None);
        } else if let Some(value) = statement.children().next() {
            self.assign_module(value, statement);
        }
    }

    pub fn export_declaration(&mut self, statement: Node<'t>, node: Node<'t>) {
        let written = statement.find(Kind::Default).is_some();
        let default = written || statement.text().starts_with("export default ");
        // The name of an anonymous signature comes from a mask.
        if let Some(&id) =
            named(node).filter(|_| default && !written).and_then(|(name, ..)| self.declared.get(&(None, name.text())))
        {
            self.builder.decl(id).hidden = true;
        }
        declared_names(node, &mut |name| self.export_binding(name, if default { "default" } else { name }, statement));
    }

    /// In a block such as `declare module`, whatever an export names is in use.
    pub fn nested_export(&mut self, statement: Node<'t>) {
        let list = statement.find(Kind::ExportClause);
        if let Some(import) = self.source_of(statement, statement, list) {
            self.refer_module(import, None);
        } else if let Some(list) = list {
            list.children().filter_map(renaming).for_each(|(name, _)| self.mention_words(name));
        } else {
            self.walk_children(statement);
        }
    }

    /// A declaration file exports all its declarations, unless it has an export list or an export assignment. Without
    /// imports and exports, a file's types are global.
    pub fn export_implicitly(&mut self, root: Node<'t>) {
        let script = self.interface.system == ModuleSystem::Script;
        let is_type = |statement: Node<'t>| {
            statement.kind() == Kind::Ambient || matches!(statement.kind(), Kind::Interface | Kind::TypeAlias)
        };
        if script && (self.types_only || (root.children().next().is_some() && root.children().all(is_type))) {
            self.uses.ambient = true;
            (0..self.symbols.len() as u32).for_each(|index| self.caution(DeclId(index), Caution::Implicit));
        } else if self.types_only && root.children().all(|statement| declared_by(statement).kind() != Kind::Export) {
            for statement in root.children().filter(|statement| statement.kind() != Kind::Export) {
                self.export_declaration(statement, declared_by(statement));
            }
        }
    }

    /// What an exported expression stands for: the binding that it names, or a new declaration.
    pub fn exported_value(
        &mut self,
        name: &'t str,
        at: Option<Node<'t>>,
        value: Node<'t>,
        whole: Node<'t>,
    ) -> Vec<Target> {
        if value.kind() == Kind::Identifier {
            let targets = self.bound_targets(value.text());
            if !targets.is_empty() {
                return targets;
            }
        }
        if let Some((import, path)) = self.required(value) {
            self.builder.load(None, import);
            self.walk_around_required(value);
            return vec![Target { base: Base::Import(import), path: path.into_iter().map(Into::into).collect() }];
        }
        // A function or class that is the whole export is known by its own name.
        let at = at.or_else(|| own_name(value));
        let name = at.and_then(Node::key).unwrap_or(name);
        let decl = Decl::new(name, self.value_kind(value, DeclKind::Constant), Visibility::Public);
        let decl = Decl { hidden: at.is_none() && name != "default", ..decl };
        let id = self.declare(decl, name, at.unwrap_or(whole).range(), whole.range());
        self.initializer(id, value, whole);
        vec![Target { base: Base::Decl(id), path: Vec::new() }]
    }

    pub fn export(&mut self, name: &str, target: Target) {
        self.interface.exports.push((name.into(), target));
    }

    fn export_binding(&mut self, name: &str, exported: &str, statement: Node<'t>) {
        let is_prop = self.source.instance.contains(&statement.range().start);
        for target in self.bound_targets(name) {
            match target.base {
                Base::Decl(id) if is_prop => self.caution(id, Caution::Implicit),
                _ => self.export(exported, target),
            }
        }
    }

    /// The value and the type that a name stands for, which become public.
    fn bound_targets(&mut self, name: &str) -> Vec<Target> {
        let bindings = [self.values.get(name).copied(), self.types.get(name).copied()];
        let mut targets = Vec::new();
        for binding in bindings.into_iter().flatten() {
            if let Binding::Decl(id) = binding {
                self.builder.decl(id).visibility = Visibility::Public;
            }
            targets.extend(self.target_of(binding));
        }
        targets.dedup();
        targets
    }

    /// Loads the module after `from`. `list` holds the names, if the statement has nothing else.
    fn source_of(&mut self, statement: Node<'t>, holder: Node<'t>, list: Option<Node<'t>>) -> Option<ImportId> {
        let source = holder.field(Field::Source)?;
        let marked = |node: Node<'t>| node.find(Kind::TypeKeyword).is_some();
        let erased = self.types_only
            || marked(statement)
            || ["export type ", "import typeof "].iter().any(|start| statement.text().starts_with(start))
            || list.is_some_and(|list| list.children().next().is_some() && list.children().all(marked));
        let kind = if erased { ImportKind::Type } else { ImportKind::Eager };
        let import = self.import(source.string()?, kind, self.context.guarded, source.range(), statement.range());
        self.builder.load(self.context.owner, import);
        Some(import)
    }
}

/// The names that an import binds, each with the export that it takes, unless it takes the whole module.
pub(super) fn imported_names(statement: Node<'_>) -> Vec<(&str, Option<&str>)> {
    let required = statement.find(Kind::ImportRequire);
    let mut names = Vec::new();
    for part in statement.find(Kind::ImportClause).or(required).into_iter().flat_map(Node::children) {
        match part.kind() {
            Kind::Identifier => names.push((part.text(), required.is_none().then_some("default"))),
            Kind::NamespaceImport => names.extend(part.children().map(|name| (name.text(), None))),
            Kind::NamedImports => {
                names.extend(part.children().filter_map(renaming).map(|(name, local)| (local, Some(name))))
            }
            _ => {}
        }
    }
    names
}

/// The two names of `a as b`.
pub(super) fn renaming(specifier: Node<'_>) -> Option<(&str, &str)> {
    let name = specifier.field(Field::Name).or_else(|| specifier.find(Kind::Default))?.key()?;
    Some((name, specifier.field(Field::Alias).and_then(Node::key).unwrap_or(name)))
}

pub(super) fn declared_names<'t>(node: Node<'t>, each: &mut impl FnMut(&'t str)) {
    if let Some((name, ..)) = named(node) {
        each(name.text());
    } else if matches!(node.kind(), Kind::Lexical | Kind::Var) {
        for pattern in node.children().filter_map(|declarator| declarator.field(Field::Name)) {
            bound_names(pattern, &mut |name| each(name.text()));
        }
    }
}
