//! The modules and crates that the `use` declarations and paths of a Rust file name.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::Name;
use codeatlas_model::facts::rust::{self, GLOB, Namespace, PathRole, ScopeId, segments};
use codeatlas_model::facts::{ImportKind, Site, UsesDetails};
use rustc_hash::FxHashMap;

use super::modules::Place;
use super::names::{Def, Names};
use crate::imported::{Imported, Target};

/// A `use` of a `use` is followed this far.
const MAX_HOPS: usize = 16;

/// Where a path leads.
struct End<'a> {
    target: Target,
    /// The segments that follow the module.
    rest: Vec<&'a str>,
}

pub(super) fn of(repo: Repo<'_>, files: &[FileId]) -> Vec<Vec<Imported>> {
    let mut names = Names::new(repo);
    files.iter().map(|&file| of_file(&mut names, file)).collect()
}

fn of_file(names: &mut Names<'_>, file: FileId) -> Vec<Imported> {
    let UsesDetails::Rust(uses) = names.repo.uses(file).details else { return Vec::new() };
    let imports = names.repo.imports(file);
    let declared = (uses.imports.iter())
        .map(|&(scope, id, test)| (scope, imports[id.0 as usize].specifier.as_str(), Site::Import(id), test));
    let in_code = uses.paths.iter().filter(|path| path.role != PathRole::Doctest && path.path.contains(':'));
    let in_code = in_code.map(|path| {
        let test = path.from.is_some_and(|owner| uses.items[owner.0 as usize].setting.test);
        (path.scope, path.path.as_str(), path.from.map_or(Site::File, Site::Decl), test)
    });
    let ancestors = names.ancestors(Place::top(file));
    let (mut all, mut specifiers) = (Vec::new(), FxHashMap::default());
    for (scope, path, site, test) in declared.chain(in_code) {
        let (place, written) = (Place { file, scope }, segments(path).collect::<Vec<_>>());
        let Some(End { target, rest }) = follow(names, file, place, written.clone(), 0) else { continue };
        let module = &written[..written.len().saturating_sub(rest.len())];
        let (specifier, enclosing) = match &target {
            Target::Outside { name, third_party } => {
                (name.split('/').take(if *third_party { 1 } else { 2 }).collect::<Vec<_>>().join("::"), false)
            }
            Target::Files(files) => {
                // What a `use` brings into scope is accounted for there, unless the path goes on to a module inside it.
                let is_covered = !matches!(site, Site::Import(_)) && binding(names, place, written[0]).is_some();
                if files[0] == file || (is_covered && module.len() < 2) {
                    continue;
                }
                // `crate` alone would not tell one target from another.
                let is_vague = module.iter().all(|segment| matches!(*segment, "crate" | "self" | "super"));
                let spelled = || written[..written.len().min(module.len() + usize::from(is_vague))].join("::");
                let specifier = specifiers.entry(files[0]).or_insert_with(spelled);
                (specifier.clone(), ancestors.iter().any(|around| around.file == files[0]))
            }
        };
        let names = rest.first().filter(|name| **name != GLOB).map(|name| Name::from(*name)).into_iter().collect();
        all.push(Imported { test, enclosing, names, ..Imported::new(site, &specifier, ImportKind::Eager, target) });
    }
    all.dedup();
    all
}

/// Follows a path that stands at `place`, for the file `own`, through the modules that it spells out.
fn follow<'a, 'db: 'a>(
    names: &mut Names<'db>,
    own: FileId,
    place: Place,
    path: Vec<&'a str>,
    hops: usize,
) -> Option<End<'a>> {
    let (&first, mut rest) = path.split_first().filter(|_| hops < MAX_HOPS)?;
    let through = |names: &mut Names<'db>, (place, used): (Place, &'db str), rest: &[&'a str]| {
        follow(names, own, place, segments(used).chain(rest.iter().copied()).collect(), hops + 1)
    };
    if let Some(end) = binding(names, place, first).and_then(|found| through(names, found, rest)) {
        return Some(end);
    }
    let mut module = match names.resolve_import(place, first, Namespace::Type).into_iter().next()? {
        Def::Module(module) => module,
        Def::Outside(name) if !name.contains(':') => {
            let segments: Vec<&str> = [name.as_str()].into_iter().chain(rest.iter().copied()).collect();
            let target = Target::Outside { name: segments.join("/").into(), third_party: name != "std" };
            return Some(End { target, rest: rest.to_vec() });
        }
        _ => return None,
    };
    // A glob brought in a module of another crate, and the glob's own import accounts for that.
    if !same_crate(names, own, module.file) && !names.tree.of(module.file).parents.is_empty() {
        return None;
    }
    while let Some((&segment, after)) = rest.split_first() {
        let next = match segment {
            "super" => names.parents(module).first().copied(),
            _ => child(names, module, segment),
        };
        let Some(next) = next else { break };
        (module, rest) = (next, after);
    }
    // A module around the file is no front that the file goes through: `crate::Error` means the module of `Error`.
    let is_around = module.file == own || names.ancestors(Place::top(own)).contains(&module);
    if let Some((&name, after)) = rest.split_first().filter(|_| is_around) {
        if let Some(found) = binding(names, module, name) {
            return through(names, found, after);
        }
        if let Some(Def::Item(item)) = names.resolve_import(module, name, Namespace::Any).first()
            && item.file != module.file
            && same_crate(names, own, item.file)
        {
            module = Place::top(item.file);
        }
    }
    Some(End { target: Target::Files(vec![module.file]), rest: rest.to_vec() })
}

/// The path of the `use` that binds a name in a scope or in the blocks around it, with its place.
fn binding<'db>(names: &mut Names<'db>, mut place: Place, name: &str) -> Option<(Place, &'db str)> {
    let interface = names.rust(place.file);
    loop {
        let mut bound = interface.bindings[interface.named(place.scope, name)].iter().map(|own| &own.target);
        if name == GLOB || bound.clone().any(|own| matches!(own, rust::Target::Mount(_) | rust::Target::Inline(_))) {
            return None;
        }
        let used = bound.find_map(|own| match own {
            // As in `use anyhow::anyhow`, where the first segment is still the crate.
            rust::Target::Use(path) if segments(path).next() != Some(name) => Some(path.as_str()),
            _ => None,
        });
        match (used, place.scope) {
            (None, ScopeId::Block(block)) => place.scope = interface.blocks[block as usize],
            _ => return used.map(|path| (place, path)),
        }
    }
}

/// The module that `mod name` declares in another.
fn child(names: &mut Names<'_>, module: Place, name: &str) -> Option<Place> {
    let mut defs = Vec::new();
    for part in names.parts(module) {
        let interface = names.rust(part.file);
        for index in interface.named(part.scope, name) {
            if matches!(interface.bindings[index].target, rust::Target::Mount(_) | rust::Target::Inline(_)) {
                names.binding(part.file, index, Namespace::Type, &mut defs);
            }
        }
    }
    defs.iter().find_map(Def::module)
}

fn same_crate(names: &Names<'_>, left: FileId, right: FileId) -> bool {
    let (left, right) = (&names.tree.of(left).crates, &names.tree.of(right).crates);
    left.is_empty() || left.iter().any(|krate| right.contains(krate))
}
