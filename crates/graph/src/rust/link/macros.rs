//! Calls of this repository's macros, whose bodies name things in the scope of the call, and pasted names.

use std::rc::Rc;

use codeatlas_model::facts::rust::{Namespace, Paste, PathRole, PathUse, ScopeId, Shape, Target, Template};
use codeatlas_model::facts::{DeclId, DeclKind, Owner, Site, Visibility};
use codeatlas_model::finding::BoundaryEffect;
use codeatlas_model::{BoundaryKind, Name};
use compact_str::format_compact;
use rustc_hash::FxHashSet;

use super::FileLinker;
use crate::links::{Boundary, Node, Reach};
use crate::rust::cargo::TargetKind;
use crate::rust::modules::Place;
use crate::rust::names::{Def, Item};

/// What a macro, with those that it calls, names in one scope.
#[derive(Default)]
pub(super) struct Expansion {
    defs: Vec<Def>,
    /// Modules of which an argument names an item.
    modules: Vec<Place>,
    /// Paths inside a module that an argument names.
    suffixes: Vec<Name>,
    pastes: Vec<Paste>,
}

impl<'db> FileLinker<'_, 'db> {
    /// `arguments` holds the paths among the tokens that the macro is given, and others of the same owner.
    pub(super) fn call(&mut self, call: &PathUse, called: Item, arguments: &[PathUse], exposes: bool) {
        let Some(expansion) = self.expand(call.scope, called, call.namespace) else { return };
        let mut defs = expansion.defs.clone();
        let is_parametric = !(expansion.modules.is_empty() && expansion.suffixes.is_empty());
        for argument in arguments.iter().filter(|argument| is_parametric && argument.role == PathRole::Tokens) {
            for &module in &expansion.modules {
                defs.extend_from_slice(&self.names.resolve(module, &argument.path, Namespace::Any));
            }
            for suffix in &expansion.suffixes {
                let path = format_compact!("{}::{suffix}", argument.path);
                defs.extend_from_slice(&self.names.resolve(self.place(argument.scope), &path, Namespace::Any));
            }
        }
        defs.iter().for_each(|def| self.refer(call.from, def, exposes));
        // The boundaries of the macro itself cover members, and the items around its definition.
        if called.file != self.file || call.scope != self.item(called.decl).scope {
            for paste in &expansion.pastes {
                self.pasted_items(call.from, call.from.map_or(Site::File, Site::Decl), call.scope, paste);
            }
        }
    }

    pub(super) fn pastes(&mut self, owners: impl Iterator<Item = Owner>) {
        for (((scope, paste), from), index) in self.uses.pastes.iter().zip(owners).zip(0..) {
            let site = Site::Dynamic(index);
            self.pasted_items(from, site, *scope, paste);
            if !is_unbounded(paste) {
                let reach = Reach::Members { prefix: paste.prefix.clone(), suffix: paste.suffix.clone() };
                self.links.boundaries.push(boundary(from, site, paste, reach));
            }
        }
    }

    /// An import that no code uses may be there for an outside macro, whose expansion cannot be seen.
    pub(super) fn imports_for_macros(&mut self) {
        let mut used: Option<FxHashSet<Node>> = None;
        let mut seen = FxHashSet::default();
        for (item, id) in self.uses.items.iter().zip((0..).map(DeclId)) {
            let Shape::Expansion { call: Some(call), parsed: false, .. } = &item.shape else { continue };
            let place = self.place(item.scope);
            let is_outside =
                self.names.resolve(place, call, Namespace::Macro).iter().all(|def| !matches!(def, Def::Item(_)));
            if !is_outside || !seen.insert(item.scope) {
                continue;
            }
            let (interface, mut defs) = (self.names.rust(self.file), Vec::new());
            for index in interface.within(item.scope) {
                let binding = &interface.bindings[index];
                if matches!(binding.target, Target::Use(_)) && binding.visibility == Visibility::Private {
                    self.names.binding(self.file, index, Namespace::Any, &mut defs);
                }
            }
            let used = used.get_or_insert_with(|| self.links.edges.iter().map(|edge| edge.to).collect());
            let unused = defs.into_iter().filter_map(|def| match def {
                Def::Item(own) if self.names.decl(own).kind != DeclKind::Trait && !used.contains(&own.node()) => {
                    Some(own.node())
                }
                _ => None,
            });
            let nodes: Vec<Node> = unused.collect();
            if !nodes.is_empty() {
                self.links.boundaries.push(Boundary {
                    from: None,
                    site: Site::Decl(id),
                    kind: BoundaryKind::Macro,
                    effect: BoundaryEffect::LowersConfidence,
                    reach: Reach::Nodes(nodes),
                    message: format!("The macro `{call}` may use what this module imports"),
                });
            }
        }
    }

    fn expand(&mut self, scope: ScopeId, called: Item, namespace: Namespace) -> Option<Rc<Expansion>> {
        if namespace != Namespace::Macro && self.names.decl(called).kind != DeclKind::Macro {
            return None;
        }
        if let Some(known) = self.expansions.get(&(scope, called)) {
            return Some(known.clone());
        }
        let (place, mut expansion) = (self.place(scope), Expansion::default());
        let (mut macros, mut done) = (vec![called], 0);
        while let Some(&current) = macros.get(done) {
            done += 1;
            // `$crate` is the crate of the macro.
            let located =
                |path: &'db str| path.strip_prefix('$').map_or((place, path), |path| (Place::top(current.file), path));
            for template in self.templates(current) {
                for (path, namespace) in &template.paths {
                    let (place, path) = located(path);
                    if path.contains(':') {
                        self.use_dependency(path);
                    }
                    let mut defs = self.names.resolve(place, path, *namespace).to_vec();
                    if *namespace == Namespace::Macro {
                        defs.extend_from_slice(&self.names.resolve(Place::top(current.file), path, *namespace));
                    }
                    for def in defs {
                        match def {
                            Def::Item(inner) if *namespace == Namespace::Macro && !macros.contains(&inner) => {
                                macros.push(inner)
                            }
                            Def::Outside(_) | Def::Unknown(_) | Def::Module(_) => continue,
                            _ => {}
                        }
                        expansion.defs.push(def);
                    }
                }
                for (place, prefix) in template.prefixes.iter().map(|prefix| located(prefix)) {
                    // Another macro may import the module for this one, mostly from where both are defined.
                    let defs = [place, Place::top(current.file)]
                        .map(|place| self.names.resolve(place, prefix, Namespace::Type))
                        .concat();
                    expansion.modules.extend(defs.iter().filter_map(Def::module));
                }
                expansion.suffixes.extend_from_slice(&template.suffixes);
                expansion.pastes.extend_from_slice(&template.pastes);
            }
        }
        let expansion = Rc::new(expansion);
        self.expansions.insert((scope, called), expansion.clone());
        Some(expansion)
    }

    /// The body of a `macro_rules!`, or all that the crate of a procedural macro quotes.
    fn templates(&mut self, called: Item) -> Vec<&'db Template> {
        if let Some(template) = self.names.template(called) {
            return vec![template];
        }
        let (tree, targets) = (self.names.tree, &self.names.layout.targets);
        let crates = tree.of(called.file).crates.iter().filter(|&&krate| targets[krate].kind == TargetKind::Macros);
        crates.flat_map(|&krate| &tree.crates[krate]).map(|&file| &self.names.rust(file).quoted).collect()
    }

    fn pasted_items(&mut self, from: Owner, site: Site, scope: ScopeId, paste: &Paste) {
        let (prefix, suffix) = (paste.prefix.to_lowercase(), paste.suffix.to_lowercase());
        let fits = |name: &str| {
            let name = name.to_lowercase();
            name.starts_with(prefix.as_str()) && name.ends_with(suffix.as_str())
        };
        let place = self.place(scope);
        let mut scopes = vec![place, self.names.module_of(place)];
        if !paste.within.is_empty() {
            let holders = self.names.resolve(place, paste.within.trim_start_matches('$'), Namespace::Type);
            scopes = holders.iter().filter_map(Def::module).collect();
        }
        scopes.dedup();
        let mut nodes: Vec<Node> =
            scopes.into_iter().flat_map(|scope| self.names.items_matching(scope, &fits)).map(Item::node).collect();
        if is_unbounded(paste) {
            let members = self.decls.iter().zip(0..).filter(|(decl, _)| !decl.qualifier.is_empty());
            nodes.extend(members.map(|(_, index)| Node::decl(self.file, DeclId(index))));
        }
        if !nodes.is_empty() {
            self.links.boundaries.push(boundary(from, site, paste, Reach::Nodes(nodes)));
        }
    }
}

/// Whether nothing is known of the name.
fn is_unbounded(paste: &Paste) -> bool {
    paste.prefix.chars().chain(paste.suffix.chars()).all(|character| character == '_')
}

fn boundary(from: Owner, site: Site, paste: &Paste, reach: Reach) -> Boundary {
    let (effect, message) = if is_unbounded(paste) {
        (BoundaryEffect::LowersConfidence, "A macro pastes a name together from its arguments".to_owned())
    } else {
        (BoundaryEffect::MayUse, format!("A macro pastes together a name like `{}*{}`", paste.prefix, paste.suffix))
    };
    Boundary { from, site, kind: BoundaryKind::Macro, effect, reach, message }
}
