//! What macros do to the items of a scope, and so whether a name that cannot be found is certainly absent.

use codeatlas_model::Name;
use codeatlas_model::facts::DeclKind;
use codeatlas_model::facts::rust::{
    GENERATED, GLOB, MacroKind, MountKind, Namespace, ScopeId, Target, Template, segments,
};

use super::{Def, Item, Names};
use crate::rust::conventions::{self, MacroEffect};
use crate::rust::modules::Place;

/// Macros that hand items to one another are followed this far.
const MAX_WRAPPER_DEPTH: usize = 4;

impl<'db> Names<'db> {
    /// What an attribute or a macro call does with items, if that is known.
    pub fn macro_effect(&mut self, place: Place, path: &str) -> Option<MacroEffect> {
        let defs = self.resolve_macro(place, path);
        let mut effects = defs.iter().map(|def| match def {
            Def::Item(item) if self.passes_items(place, *item, 0) => Some(MacroEffect::Passes),
            Def::Outside(origin) => conventions::macro_effect(origin),
            _ => conventions::macro_effect(path).filter(|effect| *effect == MacroEffect::Tests),
        });
        let first = effects.next()??;
        effects.all(|effect| effect == Some(first)).then_some(first)
    }

    pub fn is_plain_derive(&mut self, place: Place, path: &str) -> bool {
        self.resolve_macro(place, path)
            .iter()
            .all(|def| matches!(def, Def::Outside(origin) if conventions::is_plain_derive(origin)))
    }

    /// Whether an attribute beside a derive is a helper of that derive, and no macro.
    pub fn is_helper(&mut self, place: Place, path: &str) -> bool {
        conventions::AMBIGUOUS_HELPERS.contains(&path)
            || !path.contains(':')
                && self
                    .resolve(place, path, Namespace::Macro)
                    .iter()
                    .all(|def| matches!(def, Def::Outside(origin) if origin == path))
    }

    pub fn template(&mut self, item: Item) -> Option<&'db Template> {
        let templates = &self.rust(item.file).templates;
        templates.binary_search_by_key(&item.decl, |(decl, _)| *decl).ok().map(|at| &templates[at].1)
    }

    /// The segment of an import from `crate`, `self` or `super` that its module declares under no configuration.
    pub fn missing_segment<'p>(&mut self, place: Place, path: &'p str) -> Option<&'p str> {
        let mut walked = Name::default();
        for segment in segments(path).filter(|segment| *segment != GLOB) {
            // Macros give what they declare beside an item such names.
            if !matches!(segment, "crate" | "self" | "super") && !segment.starts_with("__") {
                let holders = self.resolve_import(place, &walked, Namespace::Type);
                let has_rival =
                    |holder: &Def| matches!(holder, Def::Module(module) if self.may_have_rival(*module, segment));
                if holders.iter().any(has_rival) {
                    return None;
                }
                let lacks = |holder: &Def| matches!(holder, Def::Module(module) if self.lacks(*module, segment));
                if !holders.is_empty() && holders.iter().all(lacks) {
                    return Some(segment);
                }
            }
            walked.extend([if walked.is_empty() { "" } else { "::" }, segment]);
        }
        None
    }

    /// Whether a name may mean anything in a scope or the blocks and the module around it.
    pub fn may_be_in_scope(&mut self, place: Place, name: &str) -> bool {
        self.may_declare(place, name, true)
            || match place.scope {
                ScopeId::Block(block) => {
                    let scope = self.rust(place.file).blocks[block as usize];
                    self.may_be_in_scope(Place { scope, ..place }, name)
                }
                ScopeId::Module(_) => false,
            }
    }

    /// The items that a scope declares or imports under a name that passes a test.
    pub fn items_matching(&mut self, place: Place, wanted: &dyn Fn(&str) -> bool) -> Vec<Item> {
        let mut defs = Vec::new();
        for scope in self.with_glob_sources(place).0 {
            let interface = self.rust(scope.file);
            for index in interface.within(scope.scope).filter(|&index| wanted(&interface.bindings[index].name)) {
                match interface.bindings[index].target {
                    Target::Macro(decl) => defs.push(Def::Item(Item { file: scope.file, decl })),
                    _ => {
                        let mut own = Vec::new();
                        self.binding(scope.file, index, Namespace::Any, &mut own);
                        defs.append(&mut own);
                    }
                }
            }
        }
        defs.iter().filter_map(Def::item).collect()
    }

    /// Whether a macro, and each that it hands its items to, passes them on.
    fn passes_items(&mut self, place: Place, called: Item, depth: usize) -> bool {
        let Some(template) = self.template(called).filter(|own| own.passes_items && depth < MAX_WRAPPER_DEPTH) else {
            return false;
        };
        template.paths.iter().filter(|(_, namespace)| *namespace == Namespace::Macro).all(|(path, _)| {
            let inner = self.resolve_macro(place, path);
            inner.iter().all(|def| matches!(def, Def::Item(inner) if self.passes_items(place, *inner, depth + 1)))
        })
    }

    /// A macro that cannot be found comes from the prelude, `#[macro_use]` or an outside glob, under its own name.
    fn resolve_macro(&mut self, place: Place, path: &str) -> Vec<Def> {
        let mut defs = self.resolve_import(place, path, Namespace::Macro);
        defs.retain(|def| !matches!(def, Def::Unknown(_)));
        if defs.is_empty() {
            defs.push(Def::Outside(path.trim_start_matches(':').into()));
        }
        defs
    }

    /// Asks the cheap questions first, since nearly every import is sound.
    fn lacks(&mut self, module: Place, name: &str) -> bool {
        if !self.rust(module.file).named(module.scope, name).is_empty() {
            return false;
        }
        let mut defs = Vec::new();
        self.lookup(module, name, Namespace::Any, &mut defs);
        defs.is_empty() && !self.may_declare(module, name, false)
    }

    /// With `as_crate`, an import that itself starts with the name does not count, as in `use rand::rand;`.
    fn may_declare(&mut self, place: Place, name: &str, as_crate: bool) -> bool {
        let (scopes, others) = self.with_glob_sources(place);
        let may_give = |source: &Def| match source {
            Def::Item(item) if self.decl(*item).kind == DeclKind::Enum => self.variants(*item).any(|own| own == name),
            _ => true,
        };
        if others.iter().any(may_give) || self.tree.macros_named(name).iter().any(|(_, _, exported)| *exported) {
            return true;
        }
        scopes.into_iter().any(|scope| {
            let interface = self.rust(scope.file);
            let mut mounts = interface.outline.mounts.iter().zip(&self.tree.of(scope.file).mounts);
            let is_open = mounts.any(|(mount, (kind, _, found))| {
                let unseen = matches!(kind, MountKind::Include | MountKind::Generated) && found.targets().is_empty();
                ScopeId::Module(mount.module) == scope.scope && (unseen || *kind == MountKind::Folder)
            });
            let declares = |index: usize| match &interface.bindings[index].target {
                Target::Use(path) | Target::Crate(path) => !as_crate || segments(path).next() != Some(name),
                _ => true,
            };
            interface.partial
                || is_open
                || interface.named(scope.scope, name).any(declares)
                || self.has_generators(scope)
        })
    }

    /// Whether a macro may declare a name anew for the configurations in which the scope does not.
    fn may_have_rival(&mut self, place: Place, name: &str) -> bool {
        let interface = self.rust(place.file);
        interface.bindings[interface.named(place.scope, name)].iter().all(|binding| binding.conditional)
            && self.has_generators(place)
    }

    fn has_generators(&mut self, place: Place) -> bool {
        let interface = self.rust(place.file);
        interface.bindings[interface.named(place.scope, GENERATED)].iter().any(|binding| match &binding.target {
            Target::Generator(path, ..) if path.is_empty() => true,
            Target::Generator(path, MacroKind::Derive, _) => !self.is_plain_derive(place, path),
            Target::Generator(path, MacroKind::Helper, _) if self.is_helper(place, path) => false,
            Target::Generator(path, ..) => !matches!(self.macro_effect(place, path), Some(MacroEffect::Passes)),
            _ => false,
        })
    }

    /// A scope with all that its globs lead to: the modules, and the rest.
    fn with_glob_sources(&mut self, place: Place) -> (Vec<Place>, Vec<Def>) {
        let (mut scopes, mut others): (Vec<Place>, _) = (self.parts(place).collect(), Vec::new());
        let mut seen: rustc_hash::FxHashSet<Place> = scopes.iter().copied().collect();
        let mut done = 0;
        while let Some(&scope) = scopes.get(done) {
            done += 1;
            for source in self.glob_sources(scope, true) {
                match source {
                    Def::Module(module) => scopes.extend(self.parts(module).filter(|part| seen.insert(*part))),
                    other => others.push(other),
                }
            }
        }
        (scopes, others)
    }
}
