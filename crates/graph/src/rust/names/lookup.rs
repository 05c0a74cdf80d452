//! One name in one scope: its items, its imports and its globs.

use std::rc::Rc;

use codeatlas_db::FileId;
use codeatlas_model::facts::rust::{GENERATED, GLOB, MacroKind, MountKind, Namespace, ScopeId, Target};
use codeatlas_model::facts::{DeclKind, Visibility};
use codeatlas_model::path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Def, Defs, Item, Names, add};
use crate::rust::modules::Place;

/// A chain of re-exports is followed this far.
const MAX_IMPORT_DEPTH: usize = 20_000;

/// Up to this many globs in a scope, asking each is cheaper than listing their names.
const FEW_GLOBS: usize = 8;

/// A `use`, by its position among the bindings of its file.
type Key = (FileId, usize, Namespace);

/// What imports mean. They can depend on one another in a circle, mostly through globs.
#[derive(Default)]
pub(super) struct Imports<'db> {
    settled: FxHashMap<Key, Defs>,
    /// Those being resolved, with how many were before them.
    open: FxHashMap<Key, usize>,
    /// Answers that were given while an import that they depend on was open. They last until none is.
    provisional: FxHashMap<Key, Defs>,
    /// The depth of the outermost open import that the current one has run into.
    reached: Option<usize>,
    /// By scope, and by whether its private globs count.
    globs: FxHashMap<(Place, bool), Rc<Globs<'db>>>,
    in_derive: bool,
}

/// Where the globs of a scope lead, arranged so that a lookup does not visit each of a thousand modules.
#[derive(Default)]
struct Globs<'db> {
    /// The modules that offer a name themselves, each with whether its private names are visible.
    offering: FxHashMap<&'db str, Vec<(Place, bool)>>,
    /// The modules that are asked for every name.
    always: Vec<(Place, bool)>,
    variants: FxHashMap<&'db str, Vec<Item>>,
}

impl<'db> Names<'db> {
    /// Adds what a name means in a scope. Returns whether it means something of this repository in every build.
    pub(super) fn lookup(&mut self, place: Place, name: &str, namespace: Namespace, defs: &mut Vec<Def>) -> bool {
        let before = defs.len();
        if self.declared(place, name, namespace, true, defs) {
            return true;
        }
        // No glob brings in another `std`, and asking would make most globs depend on themselves.
        if name == "std" {
            return false;
        }
        let mut pending = Vec::new();
        self.globs(place, true, name, &mut pending, defs);
        let mut seen: FxHashSet<(Place, bool)> = FxHashSet::default();
        while let Some((source, sees_private)) = pending.pop() {
            if source != place
                && seen.insert((source, sees_private))
                && !self.declared(source, name, namespace, sees_private, defs)
            {
                self.globs(source, sees_private, name, &mut pending, defs);
            }
        }
        // Finding a derive takes lookups too.
        if defs.len() == before
            && namespace != Namespace::Macro
            && !std::mem::replace(&mut self.imports.in_derive, true)
        {
            self.derived(place, name, defs);
            self.imports.in_derive = false;
        }
        false
    }

    /// Adds what one binding stands for.
    pub fn binding(&mut self, file: FileId, index: usize, namespace: Namespace, defs: &mut Vec<Def>) {
        let is_type = matches!(namespace, Namespace::Type | Namespace::Any);
        match &self.rust(file).bindings[index].target {
            &Target::Decl(decl, own) => {
                let item = Item { file, decl };
                let matches = namespace == Namespace::Pattern
                    && own == Namespace::Value
                    && self.decl(item).kind != DeclKind::Function;
                if matches || own == namespace || namespace == Namespace::Any {
                    add(defs, Def::Item(item));
                }
            }
            Target::Inline(module) if is_type => add(defs, Def::Module(Place::module(file, *module))),
            Target::Mount(mount) if is_type => {
                let files =
                    self.tree.of(file).mounts.get(*mount as usize).map_or(&[][..], |(_, _, found)| found.targets());
                files.iter().for_each(|&child| add(defs, Def::Module(Place::top(child))));
            }
            Target::Crate(name) if is_type && name == "self" => {
                self.crate_roots(file).into_iter().for_each(|root| add(defs, root))
            }
            Target::Crate(name) if is_type => {
                let is_declared = self.extern_crate(file, name, defs);
                if !is_declared {
                    add(defs, Def::Outside(name.clone()));
                }
            }
            Target::Use(path) => {
                self.imported((file, index, namespace), path).iter().for_each(|def| add(defs, def.clone()))
            }
            _ => {}
        }
    }

    /// Adds what the scope itself binds to a name, and returns whether that hides its globs.
    fn declared(
        &mut self,
        place: Place,
        name: &str,
        namespace: Namespace,
        sees_private: bool,
        defs: &mut Vec<Def>,
    ) -> bool {
        let mut hides = false;
        for part in self.parts(place) {
            let interface = self.rust(part.file);
            for index in interface.named(part.scope, name) {
                let binding = &interface.bindings[index];
                if sees_private || binding.visibility != Visibility::Private {
                    let mut own = Vec::new();
                    self.binding(part.file, index, namespace, &mut own);
                    // Nothing says in which namespace an outside name lives, though a short path mostly ends in a module.
                    let is_there = |def: &Def| match def {
                        Def::Outside(path) => namespace == Namespace::Type || path.matches("::").count() > 1,
                        Def::Unknown(_) => false,
                        _ => true,
                    };
                    hides |= !binding.conditional && namespace != Namespace::Any && own.iter().any(is_there);
                    own.into_iter().for_each(|def| add(defs, def));
                }
            }
            if matches!(namespace, Namespace::Type | Namespace::Any) {
                if let Some(path) = self.declared_by_macros.get(&part).and_then(|own| own.get(name)) {
                    add(defs, Def::Outside(path.clone()));
                    hides = true;
                }
                let files = self.mounted(part, MountKind::Folder).into_iter();
                let named = files.filter(|&file| {
                    path::without_extension(path::file_name(self.repo.path(file))).replace('-', "_") == name
                });
                named.for_each(|file| add(defs, Def::Module(Place::top(file))));
                let expanded = self.tree.of(part.file).expanded.iter();
                let named = expanded.filter(|(module, own, _)| ScopeId::Module(*module) == part.scope && own == name);
                named.for_each(|&(.., file)| add(defs, Def::Module(Place::top(file))));
            }
        }
        if matches!(namespace, Namespace::Macro | Namespace::Any) {
            self.exported_macros(place, name, defs);
        }
        hides
    }

    /// Queues the modules that the globs of a scope import from, and adds the variant of that name of each enum.
    fn globs(
        &mut self,
        place: Place,
        sees_private: bool,
        name: &str,
        pending: &mut Vec<(Place, bool)>,
        defs: &mut Vec<Def>,
    ) {
        let globs = match self.imports.globs.get(&(place, sees_private)) {
            Some(known) => known.clone(),
            None => {
                let outer = self.imports.reached.take();
                let globs = Rc::new(self.arrange_globs(place, sees_private));
                if self.imports.reached.is_none() {
                    self.imports.globs.insert((place, sees_private), globs.clone());
                }
                self.imports.reached = self.imports.reached.into_iter().chain(outer).min();
                globs
            }
        };
        pending.extend(globs.always.iter().chain(globs.offering.get(name).into_iter().flatten()));
        globs.variants.get(name).into_iter().flatten().for_each(|&of| add(defs, Def::Member(of, name.into())));
    }

    fn arrange_globs(&mut self, place: Place, sees_private: bool) -> Globs<'db> {
        let (sources, mut globs) = (self.glob_sources(place, sees_private), Globs::default());
        let (is_hub, module) = (sources.len() > FEW_GLOBS && self.imports.reached.is_none(), self.module_of(place));
        for source in sources {
            match source {
                Def::Module(source) => {
                    let entry @ (_, sees_private) = (source, self.ancestors(module).contains(&source));
                    let (interface, placement) = (self.rust(source.file), self.tree.of(source.file));
                    let bindings = interface.bindings[interface.within(source.scope)].iter();
                    let visible = bindings.filter(|own| sees_private || own.visibility != Visibility::Private);
                    let is_plain = !placement.parents.is_empty()
                        && placement.hosts.is_empty()
                        && placement.expanded.is_empty()
                        && !self.declared_by_macros.contains_key(&source)
                        && !placement.has_unnamed_mounts;
                    if is_hub && is_plain && visible.clone().all(|own| own.name != GLOB) {
                        visible.for_each(|own| globs.offering.entry(&own.name).or_default().push(entry));
                    } else {
                        globs.always.push(entry);
                    }
                }
                Def::Item(of) => self.variants(of).for_each(|name| globs.variants.entry(name).or_default().push(of)),
                _ => {}
            }
        }
        globs
    }

    /// What the globs of a scope import from. One that names nothing gives [`Def::Unknown`].
    pub(super) fn glob_sources(&mut self, place: Place, sees_private: bool) -> Vec<Def> {
        let mut sources = Vec::new();
        for part in self.parts(place) {
            let interface = self.rust(part.file);
            for index in interface.named(part.scope, GLOB) {
                let binding = &interface.bindings[index];
                if sees_private || binding.visibility != Visibility::Private {
                    let mut own = Vec::new();
                    self.binding(part.file, index, Namespace::Type, &mut own);
                    if own.is_empty() && matches!(binding.target, Target::Use(_)) {
                        own.push(Def::Unknown(GLOB.into()));
                    }
                    sources.append(&mut own);
                }
            }
        }
        sources
    }

    /// The outside modules from which a glob or a `#[macro_use]` brings names into a scope.
    pub fn outside_sources(&mut self, place: Place, namespace: Namespace) -> Vec<codeatlas_model::Name> {
        let module = self.module_of(place);
        let (ancestors, mut seen) = (self.ancestors(module), FxHashSet::default());
        let mut pending = vec![Def::Module(place), Def::Module(module)];
        if namespace == Namespace::Macro {
            pending.extend(self.macro_use_crates(place.file));
        }
        let mut sources = Vec::new();
        while let Some(def) = pending.pop() {
            match def {
                Def::Outside(path) => sources.push(path),
                Def::Module(own) if seen.insert(own) => {
                    pending.extend(self.glob_sources(own, own == place || ancestors.contains(&own)));
                }
                _ => {}
            }
        }
        sources
    }

    pub(super) fn variants(&mut self, of: Item) -> impl Iterator<Item = &'db str> + use<'db> {
        let following = self.decls(of.file)[of.decl.0 as usize + 1..].iter();
        following
            .take_while(move |decl| decl.parent == Some(of.decl) && decl.kind == DeclKind::Variant)
            .map(|decl| decl.name.as_str())
    }

    /// A name that nothing declares, such as `OrderBuilder`, may be made by a derive on `Order`.
    fn derived(&mut self, place: Place, name: &str, defs: &mut Vec<Def>) {
        let interface = self.rust(place.file);
        for binding in &interface.bindings[interface.named(place.scope, GENERATED)] {
            if let Target::Generator(derive, MacroKind::Derive, decl) = &binding.target {
                let item = Item { file: place.file, decl: *decl };
                if name.contains(self.decl(item).name.as_str()) && !self.is_plain_derive(place, derive) {
                    add(defs, Def::Item(item));
                }
            }
        }
    }

    fn imported(&mut self, key: Key, path: &str) -> Defs {
        let (file, index, namespace) = key;
        let imports = &mut self.imports;
        if let Some(known) = imports.settled.get(&key) {
            return known.clone();
        }
        let depth = imports.open.len();
        let provisional = imports.provisional.get(&key);
        let blocked =
            imports.open.get(&key).copied().or((provisional.is_some() || depth > MAX_IMPORT_DEPTH).then_some(0));
        if let Some(blocked) = blocked {
            imports.reached = Some(imports.reached.map_or(blocked, |reached| reached.min(blocked)));
            return provisional.cloned().unwrap_or_default();
        }
        imports.open.insert(key, depth);
        let outer = imports.reached.take();
        let scope = self.rust(file).bindings[index].scope;
        let defs: Defs = self.resolve_import(Place { file, scope }, path, namespace).into();
        let imports = &mut self.imports;
        imports.open.remove(&key);
        let reached = imports.reached.filter(|&reached| reached < depth);
        if reached.is_some() { &mut imports.provisional } else { &mut imports.settled }.insert(key, defs.clone());
        imports.reached = reached.into_iter().chain(outer).min();
        if depth == 0 {
            imports.provisional.clear();
        }
        defs
    }
}
