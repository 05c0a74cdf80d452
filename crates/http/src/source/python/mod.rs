//! The frameworks and clients of Python. A thing is known by its package and its last name, since packages offer one
//! thing from several modules.

mod clients;
mod django;
mod fastapi;
mod flask;
mod parameters;
mod rest_framework;
mod reversing;
mod tables;
mod views;
mod viewsets;

use codeatlas_db::{FileId, Repo};
use codeatlas_graph::evaluator::{Call, Given, Hooks, Machine, Value, naming};
use codeatlas_model::facts::python::{Binding, Interface};
use codeatlas_model::facts::{ImportId, InterfaceDetails, Owner, Uses};

use super::Watcher;
use super::routers::{Role, Routing};

pub(super) static SERVER: Watcher = Watcher {
    seeds: server_seeds,
    hooks: Hooks { call, member, outside: django::setting, given, ..Hooks::NONE },
    finish,
};

pub(super) static CLIENT: Watcher = Watcher {
    seeds: clients::seeds,
    hooks: Hooks { call: clients::call, member, outside: django::setting, given: clients::given, ..Hooks::NONE },
    finish: |_| {},
};

/// What makes routes that are not read, by package and name.
#[rustfmt::skip]
const UNREAD: &[(&str, &str)] = &[
    ("aiohttp", "Application"), ("bottle", "Bottle"), ("classy_fastapi", "Routable"), ("connexion", "App"),
    ("connexion", "AsyncApp"), ("connexion", "FlaskApp"), ("falcon", "App"), ("flask_appbuilder", "AppBuilder"),
    ("litestar", "Litestar"), ("ninja", "NinjaAPI"), ("pyramid", "Configurator"), ("sanic", "Sanic"),
    ("tornado", "Application"),
];

fn server_seeds(repo: Repo<'_>, file: FileId, uses: &Uses) -> Vec<Owner> {
    let mut owners = seeds(repo, file, uses, |package, name| {
        fastapi::is_seed(package, name)
            || flask::is_seed(package, name)
            || django::is_seed(package, name)
            || rest_framework::is_router(package, name)
    });
    owners.extend([django::ROOT, django::PATTERNS].iter().any(|name| binds(repo, file, name)).then_some(None));
    owners
}

/// The code that names an application whose routes are not read.
pub(super) fn unread_seeds(repo: Repo<'_>, file: FileId, uses: &Uses) -> Vec<Owner> {
    seeds(repo, file, uses, |package, name| UNREAD.contains(&(package, name)))
}

/// The code that names something imported. `wanted` gets the package, and each name that follows it.
fn seeds(repo: Repo<'_>, file: FileId, uses: &Uses, wanted: fn(&str, &str) -> bool) -> Vec<Owner> {
    let Some(interface) = interface(repo, file) else { return Vec::new() };
    let imports = repo.imports(file);
    let specifier = |id: ImportId| imports[id.0 as usize].specifier.as_str();
    let is_wanted = |specifier: &str, rest: &[&str]| {
        let mut names = specifier.split('.').chain(rest.iter().copied());
        names.next().is_some_and(|package| names.any(|name| wanted(package, name)))
    };
    naming(repo, file, uses, |imported, names| match (imported, names) {
        ("", [first, rest @ ..]) => {
            let mut bindings = interface.bound(first);
            bindings
                .any(|own| matches!(own, Binding::Import(id) | Binding::Reexport(id) if is_wanted(specifier(id), rest)))
                || interface.stars.iter().any(|&star| is_wanted(specifier(star), names))
        }
        _ => is_wanted(imported, names),
    })
}

fn interface(repo: Repo<'_>, file: FileId) -> Option<&Interface> {
    if let InterfaceDetails::Python(interface) = &repo.interface(file).details { Some(interface) } else { None }
}

fn binds(repo: Repo<'_>, file: FileId, name: &str) -> bool {
    interface(repo, file).is_some_and(|interface| interface.bound(name).next().is_some())
}

/// The package and the last name of an origin.
fn ends(origin: &str) -> (&str, &str) {
    (origin.split('.').next().unwrap_or(origin), origin.rsplit('.').next().unwrap_or(origin))
}

fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let (package, name) = ends(&call.origin);
    if UNREAD.contains(&(package, name)) {
        machine.unread_package(&call.site, package);
    }
    let hooks = [views::call, fastapi::call, flask::call, django::call, rest_framework::call];
    hooks.into_iter().find_map(|hook| hook(machine, call))
}

fn member(machine: &mut Machine<'_>, handle: Value, name: &str) -> Option<Value> {
    match (machine.handle(handle)?.0, name) {
        (fastapi::KIND, "router") => Some(handle),
        (rest_framework::ROUTER, "urls") => Some(machine.new_list(vec![handle])),
        _ => None,
    }
}

fn given(machine: &mut Machine<'_>, given: &Given) -> Option<Value> {
    let (package, name) = ends(&given.origin);
    let (dialect, kind) = match fastapi::router_type(package, name) {
        Some((dialect, _)) => (dialect, fastapi::KIND),
        None => flask::role(package, name).map(|_| (&flask::DIALECT, flask::KIND))?,
    };
    Some(machine.stand_in(dialect, kind, Role::Part, &given.site))
}

fn finish(machine: &mut Machine<'_>) {
    fastapi::finish(machine);
    flask::finish(machine);
    django::finish(machine);
}

/// A keyword that was written. Options that are passed on from an unknown caller are taken not to hold it.
fn option(call: &Call, name: &str) -> Value {
    call.arguments.named.iter().rfind(|(own, _)| own == name).map_or(Value::Nothing, |(_, value)| *value)
}
