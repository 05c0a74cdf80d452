//! Boundaries for computed imports and reflection, each with the narrowest reach that is safe.

use codeatlas_db::FileId;
use codeatlas_model::facts::python::{ComputedImport, Piece, Value};
use codeatlas_model::facts::{Base, DeclKind, Dynamic, ImportKind, Owner, Site};
use codeatlas_model::finding::BoundaryEffect::{self, LowersConfidence, MayUse};
use codeatlas_model::{BoundaryKind, Disposition, Name, path};

use super::FileLinker;
use super::classes::SUBCLASSES;
use super::names::Meaning;
use super::references::node_of;
use crate::links::{Boundary, Node, Reach};
use crate::python::finder::Finder;
use crate::python::modules::{Entry, Modules};
use crate::python::{matches_wildcards, module_path};
use crate::resolution::{Resolution, resolved};

/// How many strings that name modules make a table of what a file loads.
const TABLE_ROWS: usize = 3;

/// A module's name as far as it is known, with `*` for a computed part and `**` for any number of segments.
struct Pattern {
    /// The module or folder in which the name starts, where the code says so.
    anchor: Option<String>,
    dotted: String,
}

impl<'db> FileLinker<'_, 'db> {
    pub(super) fn link_dynamics(&mut self) {
        for import in &self.details.computed_imports {
            self.link_computed_import(import);
        }
        for (dynamic, index) in self.uses.dynamics.iter().zip(0..) {
            if dynamic.kind == BoundaryKind::Reflection {
                self.link_reflection(dynamic, Site::Dynamic(index));
            }
        }
        for (from, _) in self.uses.accesses.iter().filter(|(_, name)| name == SUBCLASSES) {
            let reach = Reach::Members { prefix: SUBCLASSES.into(), suffix: Name::default() };
            let message = "`__subclasses__` lists the subclasses of an unknown class".to_owned();
            self.boundary(
                (*from, from.map_or(Site::File, Site::Decl)),
                BoundaryKind::Reflection,
                LowersConfidence,
                reach,
                message,
            );
        }
    }

    fn link_reflection(&mut self, dynamic: &Dynamic, site: Site) {
        let Dynamic { from, construct, prefix, suffix, .. } = dynamic;
        let is_telling = prefix.contains(char::is_alphanumeric) || suffix.contains(char::is_alphanumeric);
        let fits = |name: &str| name.starts_with(prefix.as_str()) && name.ends_with(suffix.as_str());
        let subjects = match &dynamic.subject {
            None if construct == "globals" || construct == "eval" => vec![(Meaning::Module(self.file), &[][..])],
            None => Vec::new(),
            Some((base, path)) => {
                let start = self.names.base(self.file, base);
                self.names.walk(&start, path)
            }
        };
        let (mut reached, mut is_module) = (Vec::new(), false);
        for (subject, _) in subjects.into_iter().filter(|(_, rest)| rest.is_empty()) {
            match subject {
                Meaning::Module(module) => {
                    is_module = true;
                    let interface = self.names.interface(module);
                    for (name, _) in interface.bindings.iter().filter(|(name, _)| fits(name)) {
                        let meanings = self.names.global(module, name);
                        reached.extend(meanings.iter().filter_map(node_of).filter(|node| node.part.decl().is_some()));
                    }
                    reached.extend((!interface.stars.is_empty()).then_some(Node::exports(module)));
                }
                Meaning::Decl(file, decl) if !is_telling => {
                    let instance = self.names.interface(file).value(decl).and_then(|value| match value {
                        Value::Call(class) => self.names.dotted(file, class).pop(),
                        _ => None,
                    });
                    let (file, class) =
                        if let Some((Meaning::Decl(f, c), _)) = instance { (f, c) } else { (file, decl) };
                    reached.extend(self.members_in_lineage(file, class, fits));
                }
                Meaning::Outside(_) if !is_telling => return,
                _ => {}
            }
        }
        let place = (*from, site);
        let message = match (prefix.as_str(), suffix.as_str()) {
            ("", "") => format!("`{construct}` uses names that are only known at run time"),
            _ => format!("`{construct}` uses any name that matches `{prefix}*{suffix}`"),
        };
        if is_telling && !is_module {
            let reach = Reach::Members { prefix: prefix.clone(), suffix: suffix.clone() };
            return self.boundary(place, dynamic.kind, MayUse, reach, message);
        }
        if reached.is_empty() && !prefix.is_empty() && !is_module {
            let members = self.decls.iter().filter(|(_, decl)| decl.parent.is_some() && fits(&decl.name));
            reached.extend(members.map(|(id, _)| Node::decl(self.file, id)));
        }
        let serves_attributes = construct == "globals" && self.interface.bound("__getattr__").next().is_some();
        // With nothing known of the name, a private one is unlikely: code that wants it spells it out.
        let is_likely = |node: &Node| {
            let Some(decl) = node.part.decl().map(|decl| self.names.view(node.file).decls.decl(decl)) else {
                return true;
            };
            let is_served = serves_attributes && matches!(decl.kind, DeclKind::Constant | DeclKind::Variable);
            is_telling || !prefix.is_empty() || !decl.name.starts_with('_') || is_served
        };
        let (likely, unlikely): (Vec<_>, Vec<_>) = reached.into_iter().partition(is_likely);
        for (effect, nodes) in [(MayUse, likely), (LowersConfidence, unlikely)] {
            if !nodes.is_empty() {
                self.boundary(place, dynamic.kind, effect, Reach::Nodes(nodes), message.clone());
            }
        }
    }

    fn link_computed_import(&mut self, import: &ComputedImport) {
        let Pattern { anchor, dotted } = self.pattern(&import.pieces);
        let top = dotted.split('.').next().unwrap_or("");
        // Any string with dots gets here, and looking among modules makes this shard depend on which files exist.
        let is_plausible =
            anchor.is_some() || !self.project.publishes(self.path) || self.layout.publishers(top).next().is_some();
        let is_public = self.is_public && dotted.contains('*') && !dotted.split('.').any(|part| part.starts_with('_'));
        if import.dynamic.is_none() && (!is_plausible || is_public || top.contains('*')) {
            return;
        }
        let dynamic = import.dynamic.map(|index| (index, &self.uses.dynamics[index as usize].construct));
        let place =
            (import.from, dynamic.map_or(import.from.map_or(Site::File, Site::Decl), |(at, _)| Site::Dynamic(at)));
        let construct = dynamic.map_or("A string".to_owned(), |(_, construct)| format!("`{construct}`"));
        if anchor.is_none() && !dotted.contains(char::is_alphanumeric) {
            return self.link_unknown_import(place, &construct);
        }
        let (modules, segments) = (Modules::of(self.repo), dotted.split('.').map(Name::from).collect::<Vec<_>>());
        let fixed = segments.iter().take_while(|segment| !segment.contains('*')).count();
        let finder = Finder::new(self.repo, self.file);
        let (starts, rest): (Vec<&Entry>, _) = match &anchor {
            Some(anchor) => (Vec::from_iter(modules.get(anchor)), &segments[..]),
            None if fixed > 0 => {
                let Some(hit) = finder.find(&segments[..fixed].join("."), usize::MAX) else { return };
                (vec![hit.trail.entry], &segments[fixed - hit.trail.left..])
            }
            None if top == "*" => (self.packages_in_project(modules), &segments[1..]),
            None => (finder.roots().filter_map(|root| modules.get(root)).collect(), &segments[..]),
        };
        let (mut matched, mut deeper) = (Vec::new(), Vec::new());
        let mut pending: Vec<(&Entry, &[Name])> = starts.into_iter().map(|entry| (entry, rest)).collect();
        while let Some((entry, rest)) = pending.pop() {
            let Some((segment, after)) = rest.split_first() else {
                matched.extend(&entry.files);
                deeper.extend((entry.is_package && dotted.ends_with('*')).then_some(entry));
                continue;
            };
            let children = entry.children.iter().filter(|child| matches_wildcards(segment, child));
            let children: Vec<&Entry> = children.filter_map(|child| modules.child(&entry.path, child)).collect();
            if segment == "**" {
                pending.extend(children.iter().map(|&child| (child, rest)));
            }
            // The rest of the name may be something in the module.
            if children.is_empty() && !rest.iter().any(|segment| segment.contains('*')) && top != "*" {
                for &module in &entry.files {
                    self.link_named(import.from, module, rest);
                }
            } else if entry.children.is_empty() && fixed > 0 && rest.len() == 1 && segments.len() - fixed == 1 {
                matched.extend(&entry.files);
            }
            pending.extend(children.into_iter().map(|child| (child, after)));
        }
        // Public modules are live anyway.
        matched.retain(|&module| dynamic.is_some() || !self.project.is_public(self.names.view(module).path));
        let shown = anchor.map_or_else(|| dotted.clone(), |anchor| path::child(&anchor, &dotted).replace('/', "."));
        let message = format!("{construct} may load any module that matches `{shown}`");
        let nodes: Vec<Node> = matched.into_iter().flat_map(|module: FileId| self.module_contents(module)).collect();
        if !nodes.is_empty() {
            self.boundary(place, BoundaryKind::DynamicImport, MayUse, Reach::Nodes(nodes), message.clone());
        }
        // The computed part may itself hold dots.
        let below = deeper.into_iter().flat_map(|package| self.repo.listing().below(&package.path));
        let below = below.filter(|file| file.language.is_some() && !file.path.contains("/_"));
        let nodes: Vec<Node> = below.map(|file| Node::exports(file.id)).collect();
        if !nodes.is_empty() && !self.project.publishes(self.path) {
            self.boundary(place, BoundaryKind::DynamicImport, LowersConfidence, Reach::Nodes(nodes), message);
        }
    }

    /// A library's public loader is given names by its users, who know no private module. Its private loaders are
    /// unlikely to reach a distant one.
    fn link_unknown_import(&mut self, place: (Owner, Site), construct: &str) {
        let folder = path::parent(self.path);
        // A file that spells out modules in strings most likely loads those.
        let has_table = || {
            let imports = self.repo.imports(self.file).iter().zip(&resolved(self.repo, self.file).imports);
            let strings = imports.filter(|(import, _)| import.kind == ImportKind::Path);
            strings.filter(|(_, found)| matches!(found, Resolution::Found { .. })).count() >= TABLE_ROWS
        };
        let reach = if self.is_public {
            Reach::Nodes(Vec::new())
        } else if self.project.publishes(self.path) || has_table() {
            let siblings = self.repo.listing().inside(folder).filter(|file| file.language.is_some());
            Reach::Nodes(siblings.map(|file| Node::exports(file.id)).collect())
        } else {
            Reach::Folder(folder.into())
        };
        let message = format!("{construct} loads a module whose name is only known at run time");
        self.boundary(place, BoundaryKind::DynamicImport, LowersConfidence, reach, message);
    }

    /// Code that is given a package, or its name, may list it and import what it finds.
    pub(super) fn link_passed_package(&mut self, from: Owner, folder: &str) {
        let init = path::child(folder, "__init__.py");
        let project = self.layout.project(&init);
        let is_top = project.roots.iter().any(|root| root == path::parent(folder));
        if !is_top && !project.is_public(&init) && path::below(folder, self.path).is_none() {
            let message = format!("The package in {folder} is passed on, and may be searched for modules");
            let place = (from, from.map_or(Site::File, Site::Decl));
            self.boundary(place, BoundaryKind::DynamicImport, LowersConfidence, Reach::Folder(folder.into()), message);
        }
    }

    fn packages_in_project(&self, modules: &'db Modules) -> Vec<&'db Entry> {
        let is_own = |entry: &&Entry| {
            let inside = path::child(&entry.path, "-");
            let is_maintained = || Disposition::of_path(&inside) == Disposition::Maintained;
            !entry.children.is_empty() && path::below(&self.project.folder, &inside).is_some() && is_maintained()
        };
        let mut packages: Vec<&Entry> = modules.entries().filter(is_own).collect();
        packages.sort_unstable_by_key(|entry| &entry.path);
        packages
    }

    fn pattern(&mut self, pieces: &[Piece]) -> Pattern {
        let (mut anchor, mut dotted) = (None, String::new());
        for (index, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Text(text) => dotted.push_str(&text.replace(':', ".")),
                Piece::Folder(folder) => {
                    anchor = path::join(path::parent(self.path), folder);
                    dotted.push('.');
                }
                Piece::Descendants => dotted.push_str("**"),
                Piece::Name(name) => {
                    let named = match (&name.base, &name.path[..]) {
                        (Base::Free(own), []) if own.starts_with("__") => {
                            Some((Meaning::Module(self.file), std::slice::from_ref(own)))
                        }
                        _ => self.names.dotted(self.file, name).into_iter().next(),
                    };
                    match named.as_ref().map(|(meaning, rest)| (meaning, rest.first().map(Name::as_str))) {
                        Some((&Meaning::Module(file), Some("__name__"))) if index == 0 => {
                            anchor = Some(module_path(self.names.view(file).path).to_owned());
                        }
                        Some((&Meaning::Module(file), Some("__package__"))) if index == 0 => {
                            anchor = Some(path::parent(self.names.view(file).path).to_owned());
                        }
                        Some((Meaning::Folder(folder), Some("__name__"))) if index == 0 => {
                            anchor = Some(folder.to_string())
                        }
                        Some((&Meaning::Decl(file, decl), None))
                            if let Some(Value::Text(text)) = self.names.interface(file).value(decl) =>
                        {
                            dotted.push_str(text);
                        }
                        _ if dotted.ends_with('*') => {}
                        _ => dotted.push('*'),
                    }
                }
                Piece::Unknown if dotted.ends_with('*') => {}
                Piece::Unknown => dotted.push('*'),
            }
        }
        // The first dot joins the name to its package, and each further one goes up.
        let dots = dotted.len() - dotted.trim_start_matches('.').len();
        if dots > 0 {
            let start = anchor.unwrap_or_else(|| path::parent(self.path).to_owned());
            anchor = Some((1..dots).fold(start.as_str(), |folder, _| path::parent(folder)).to_owned());
        }
        Pattern { anchor, dotted: dotted.split_off(dots) }
    }

    fn boundary(
        &mut self,
        (from, site): (Owner, Site),
        kind: BoundaryKind,
        effect: BoundaryEffect,
        reach: Reach,
        message: String,
    ) {
        self.links.boundaries.push(Boundary { from, site, kind, effect, reach, message });
    }
}
