//! The state of a walk: scopes, the current owner, and what a name refers to.

use std::ops::Range;

use codeatlas_model::facts::js::{self, Caution, ModuleSystem, Target};
use codeatlas_model::facts::{
    Base, DeclId, Dynamic, Import, ImportId, ImportKind, InterfaceDetails, Owner, ReferenceKind, UsesDetails,
};
use codeatlas_model::{BoundaryKind, Language, Name, path};
use rustc_hash::FxHashMap;

use super::documents::Source;
use super::grammar::{Field, Kind, Node, Parsed, is_name_byte};
use super::parts::unescape;
use crate::builder::{Builder, make_set};
use crate::scopes::Scopes;

/// Longer chains of members are cut, which can only keep more alive.
const MAX_PATH: usize = 5;

pub(super) struct Lowerer<'b, 's, 't> {
    pub builder: &'b mut Builder<'s>,
    pub source: &'t Source<'t>,
    pub values: Scopes<'t, Binding<'t>>,
    pub types: Scopes<'t, Binding<'t>>,
    pub context: Context,
    pub aliases: Vec<Alias<'t>>,
    /// By [`DeclId`].
    pub symbols: Vec<Symbol<'t>>,
    /// Declarations by parent and name. Those that share both are merged.
    pub declared: FxHashMap<(Owner, &'t str), DeclId>,
    /// The imports of the declarators that became aliases, by their offset.
    pub aliased: FxHashMap<usize, ImportId>,
    /// The top-level statements that one declaration owns, in source order.
    pub regions: Vec<(Range<usize>, DeclId)>,
    pub interface: js::Interface,
    pub uses: js::Uses,
    /// A `.d.ts` file.
    pub types_only: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    pub owner: Owner,
    /// Types here are seen by those who use the owner.
    pub signature: bool,
    pub in_type: bool,
    pub functions: u32,
    /// Inside `try`, or in a block that only describes a module.
    pub guarded: bool,
    /// The class that `this` belongs to, which has no declaration if it is local.
    pub class: Option<Owner>,
}

#[derive(Clone, Copy)]
pub(super) enum Binding<'t> {
    /// With the initializer of a constant, or else the type annotation.
    Local(Option<Node<'t>>),
    Decl(DeclId),
    /// A position in [`Lowerer::aliases`].
    Alias(usize),
}

/// A name for a module or for something in it.
pub(super) struct Alias<'t> {
    pub name: &'t str,
    pub import: ImportId,
    pub path: Vec<&'t str>,
    pub used: bool,
}

#[derive(Default)]
pub(super) struct Symbol<'t> {
    /// As in [`Binding::Local`], or the function itself.
    pub hint: Option<Node<'t>>,
    /// It is an enum or namespace, so the member names after it matter.
    pub container: bool,
    pub children: Vec<(&'t str, DeclId, Meaning)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Value,
    Type,
    Both,
}

/// The member names that follow an expression, kept on the stack.
pub(super) type Tail<'a> = Option<&'a Step<'a>>;
pub(super) struct Step<'a>(pub &'a str, pub Tail<'a>);

pub(super) fn names<'a>(tail: Tail<'a>) -> impl Iterator<Item = &'a str> {
    std::iter::successors(tail, |step| step.1).map(|step| step.0).take(MAX_PATH)
}

impl<'b, 's, 't> Lowerer<'b, 's, 't> {
    pub fn new(builder: &'b mut Builder<'s>, source: &'t Source<'t>) -> Self {
        let stem = path::without_extension(path::file_name(builder.path));
        let types_only = builder.language == Language::TypeScript && stem.split('.').skip(1).any(|part| part == "d");
        Lowerer {
            builder,
            source,
            values: Scopes::new(),
            types: Scopes::new(),
            context: Context::default(),
            aliases: Vec::new(),
            symbols: Vec::new(),
            declared: FxHashMap::default(),
            aliased: FxHashMap::default(),
            regions: Vec::new(),
            interface: js::Interface::default(),
            uses: js::Uses::default(),
            types_only,
        }
    }

    pub fn lower(mut self, parsed: &'t Parsed<'t>) {
        let root = parsed.tree.root();
        self.hoist_module(root);
        for statement in root.children() {
            self.declaration(statement, None);
        }
        for hidden in &parsed.hidden {
            self.context.owner = self.owner_at(hidden);
            self.mention_words(self.source.code.get(hidden.clone()).unwrap_or(""));
        }
        self.comments(&parsed.tree.comments);
        self.context = Context::default();
        self.export_implicitly(root);
        self.host();
        self.finish();
    }

    /// The markup of a document is not parsed, so it may use whatever the scripts bind.
    fn host(&mut self) {
        let text = self.builder.text;
        for range in &self.source.files {
            let import = Import { specifier: text[range.clone()].into(), kind: ImportKind::Path, optional: true };
            let import = self.builder.import(import, range.clone(), range.clone());
            self.builder.load(None, import);
        }
        if self.builder.language.name().is_some() {
            return;
        }
        for index in 0..self.aliases.len() {
            self.refer(Binding::Alias(index), None, ReferenceKind::Value);
        }
        for id in (0..self.symbols.len() as u32).map(DeclId) {
            self.builder.decl(id).hidden = true;
            self.caution(id, Caution::Implicit);
        }
        if self.builder.language != Language::Html {
            for member in text.split('.').skip(1).map(super::grammar::leading_name).filter(|name| !name.is_empty()) {
                self.builder.access(None, member);
            }
        }
    }

    fn finish(mut self) {
        for (index, alias) in self.aliases.iter().enumerate().filter(|(_, alias)| !alias.used) {
            let target = self.target_of(Binding::Alias(index));
            self.uses.idle_imports.extend(target.map(|target| (alias.name.into(), target)));
        }
        if self.builder.language == Language::Svelte {
            self.interface.system = ModuleSystem::Esm;
        }
        make_set(&mut self.interface.exports);
        make_set(&mut self.interface.heritage);
        make_set(&mut self.uses.cautions);
        make_set(&mut self.uses.forced_accesses);
        make_set(&mut self.uses.jsx_owners);
        make_set(&mut self.uses.requesters);
        self.builder.set_details(InterfaceDetails::Js(self.interface), UsesDetails::Js(self.uses));
    }

    /// Runs `walk` in a changed context.
    pub fn within(&mut self, context: Context, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.context, context);
        walk(self);
        self.context = outer;
    }

    /// Runs `walk` for the head of a declaration.
    pub fn owned_by(&mut self, owner: Owner, walk: impl FnOnce(&mut Self)) {
        self.within(Context { owner, signature: owner.is_some(), ..self.context }, walk);
    }

    pub fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let (values, types) = (self.values.enter(), self.types.enter());
        walk(self);
        self.values.leave(values);
        self.types.leave(types);
    }

    pub fn bind(&mut self, name: &'t str, meaning: Meaning, binding: Binding<'t>) {
        if meaning != Meaning::Type {
            self.values.bind(name, binding);
        }
        if meaning != Meaning::Value {
            self.types.bind(name, binding);
        }
    }

    pub fn bind_alias(&mut self, name: &'t str, meaning: Meaning, import: ImportId, path: Vec<&'t str>) {
        self.bind(name, meaning, Binding::Alias(self.aliases.len()));
        self.aliases.push(Alias { name, import, path, used: false });
    }

    pub fn value_binding(&self, name: &str) -> Option<Binding<'t>> {
        let store = || name.strip_prefix('$').filter(|_| self.builder.language == Language::Svelte);
        // The grammar reads some type arguments as comparisons.
        self.values.get(name).or_else(|| self.values.get(store()?)).or_else(|| self.types.get(name)).copied()
    }

    pub fn type_binding(&self, name: &str) -> Option<Binding<'t>> {
        self.types.get(name).or_else(|| self.values.get(name)).copied()
    }

    /// Whether a node is this name, and nothing in the file binds it.
    pub fn is_global(&self, node: Node<'t>, name: &str) -> bool {
        node.kind() == Kind::Identifier && node.text() == name && self.values.get(name).is_none()
    }

    /// The initializer or type annotation of the variable that a node names.
    pub fn hint(&self, node: Node<'t>) -> Option<Node<'t>> {
        match self.values.get(node.text()).filter(|_| node.kind() == Kind::Identifier)? {
            Binding::Local(hint) => *hint,
            Binding::Decl(id) => self.symbols[id.0 as usize].hint,
            Binding::Alias(_) => None,
        }
    }

    pub fn refer(&mut self, binding: Binding<'t>, tail: Tail<'_>, kind: ReferenceKind) {
        let (base, path) = match binding {
            Binding::Local(_) => return,
            Binding::Decl(id) if self.symbols[id.0 as usize].container => {
                (Base::Decl(id), names(tail).map(Name::from).collect())
            }
            Binding::Decl(id) if self.context.owner == Some(id) => return,
            Binding::Decl(id) => (Base::Decl(id), Vec::new()),
            Binding::Alias(index) => {
                let alias = &mut self.aliases[index];
                alias.used = true;
                let known = alias.path.iter().copied().map(Name::from);
                (Base::Import(alias.import), known.chain(names(tail).map(Name::from)).collect())
            }
        };
        self.builder.refer(self.context.owner, base, path, kind);
    }

    pub fn refer_module(&mut self, import: ImportId, tail: Tail<'_>) {
        let path = names(tail).map(Name::from).collect();
        self.builder.refer(self.context.owner, Base::Import(import), path, ReferenceKind::Value);
    }

    pub fn type_use(&self) -> ReferenceKind {
        if self.context.signature { ReferenceKind::Signature } else { ReferenceKind::Type }
    }

    /// Counts every word of a text that was not parsed as a use.
    pub fn mention_words(&mut self, text: &str) {
        for word in text.split(|c: char| c.is_ascii() && !is_name_byte(c as u8)).filter(|word| !word.is_empty()) {
            for binding in [self.values.get(word).copied(), self.types.get(word).copied()].into_iter().flatten() {
                self.refer(binding, None, ReferenceKind::Value);
            }
        }
    }

    pub fn target_of(&self, binding: Binding<'t>) -> Option<Target> {
        match binding {
            Binding::Local(_) => None,
            Binding::Decl(id) => Some(Target { base: Base::Decl(id), path: Vec::new() }),
            Binding::Alias(index) => {
                let Alias { import, path, .. } = &self.aliases[index];
                Some(Target { base: Base::Import(*import), path: path.iter().copied().map(Name::from).collect() })
            }
        }
    }

    /// What a name or a chain of members stands for, unless it is local or global.
    pub fn target(&self, node: Node<'t>) -> Option<Target> {
        let node = node.bare();
        let (object, name) = match node.kind() {
            Kind::Identifier => return self.target_of(self.value_binding(node.text())?),
            Kind::TypeName => return self.target_of(self.type_binding(node.text())?),
            Kind::GenericType => return self.target(node.field(Field::Name)?),
            Kind::TypeAnnotation => return self.target(node.children().next()?),
            Kind::QualifiedType => (node.field(Field::Module)?, node.field(Field::Name)?.text()),
            _ => node.member()?,
        };
        let mut target = self.target(object)?;
        target.path.push(name.into());
        Some(target)
    }

    /// The package that a name or chain comes from, without `node:`, and the last name taken from it. A global comes
    /// from the empty package.
    pub fn origin(&self, node: Node<'t>) -> Option<(&str, &'t str)> {
        if let Some((object, name)) = node.member() {
            return Some((self.origin(object)?.0, name));
        }
        if node.kind() != Kind::Identifier {
            return None;
        }
        match self.values.get(node.text()) {
            None => Some(("", node.text())),
            Some(Binding::Alias(index)) => {
                let alias = &self.aliases[*index];
                let package = self.builder.specifier(alias.import).trim_start_matches("node:");
                Some((package, alias.path.last().copied().unwrap_or("default")))
            }
            Some(_) => None,
        }
    }

    /// Registers an import, without carrying it out.
    pub fn import(
        &mut self,
        specifier: &str,
        kind: ImportKind,
        optional: bool,
        at: Range<usize>,
        whole: Range<usize>,
    ) -> ImportId {
        let optional = optional || matches!(self.builder.language, Language::Html | Language::Mdx);
        // In a pattern, a backslash is the glob's.
        let is_escaped = kind != ImportKind::Pattern && ["\\u", "\\x"].iter().any(|own| specifier.contains(own));
        let specifier = if is_escaped { unescape(specifier).into() } else { specifier.into() };
        let import = Import { specifier, kind, optional };
        self.builder.import(import, self.source.place(at), self.source.place(whole))
    }

    /// Registers an import that the current owner carries out.
    pub fn load(&mut self, specifier: &str, kind: ImportKind, optional: bool, at: Range<usize>) -> ImportId {
        let id = self.import(specifier, kind, optional, at.clone(), at);
        self.builder.load(self.context.owner, id);
        id
    }

    pub fn dynamic(
        &mut self,
        kind: BoundaryKind,
        construct: &str,
        subject: Option<Target>,
        ends: (&str, &str),
        at: Node<'t>,
    ) {
        let dynamic = Dynamic {
            from: self.context.owner,
            kind,
            construct: construct.into(),
            subject: subject.map(|target| (target.base, target.path)),
            prefix: ends.0.into(),
            suffix: ends.1.into(),
        };
        self.builder.dynamic(dynamic, self.source.place(at.range()));
    }

    pub fn caution(&mut self, id: DeclId, caution: Caution) {
        self.uses.cautions.push((id, caution));
    }

    /// The declaration that a range lies in or stands directly before.
    pub fn owner_at(&self, range: &Range<usize>) -> Owner {
        let (region, id) = self.regions.get(self.regions.partition_point(|(region, _)| region.end <= range.start))?;
        let gap = self.source.code.get(range.end..region.start);
        gap.is_none_or(|gap| gap.trim_start().is_empty()).then_some(*id)
    }
}
