//! The frameworks and clients of Go. An origin starts with the import path, without its major version.

mod chi;
mod clients;
mod echo;
mod gin;
mod handlers;
mod standard;

use codeatlas_db::{FileId, Repo};
use codeatlas_graph::evaluator::{Call, Given, Hooks, Machine, Value, naming};
use codeatlas_model::facts::go::{likely_name, without_version};
use codeatlas_model::facts::{InterfaceDetails, Owner, Uses};

use super::Watcher;
use super::routers::{Dialect, Role, RouterId, Routing};

pub(super) static SERVER: Watcher =
    Watcher { seeds: server_seeds, hooks: Hooks { call, member, given, ..Hooks::NONE }, finish: |_| {} };

pub(super) static CLIENT: Watcher = Watcher {
    seeds: |repo, file, uses| seeds(repo, file, uses, clients::is_seed),
    hooks: Hooks { call: clients::call, given: clients::given, ..Hooks::NONE },
    finish: |_| {},
};

/// A package that has routers. The kind of their handles is the name of its dialect.
struct Framework {
    paths: &'static [&'static str],
    dialect: &'static Dialect,
    /// The functions that make a router.
    constructors: &'static [&'static str],
    role: Role,
    /// The types of routers, each with the role of a value of which nothing else is known.
    types: &'static [(&'static str, Role)],
    /// A call of a method of a router.
    method: fn(&mut Machine<'_>, RouterId, &Call) -> Option<Value>,
}

const FRAMEWORKS: [&Framework; 4] = [&standard::FRAMEWORK, &gin::FRAMEWORK, &chi::FRAMEWORK, &echo::FRAMEWORK];

/// Routers whose routes are not read, by package and constructor.
const UNREAD: &[(&str, &str)] = &[
    ("github.com/emicklei/go-restful", "WebService"),
    ("github.com/gofiber/fiber", "New"),
    ("github.com/gorilla/mux", "NewRouter"),
    ("github.com/grpc-ecosystem/grpc-gateway/v2/runtime", "NewServeMux"),
    ("github.com/julienschmidt/httprouter", "New"),
    ("github.com/kataras/iris", "New"),
];

fn server_seeds(repo: Repo<'_>, file: FileId, uses: &Uses) -> Vec<Owner> {
    seeds(repo, file, uses, |package, name| {
        let is_named =
            |own: &Framework| own.constructors.contains(&name) || own.types.iter().any(|(of, _)| *of == name);
        framework(package).is_some_and(is_named)
            || standard::is_seed(package, name)
            || UNREAD.contains(&(package, name))
    })
}

/// The code that names something of an imported package. `wanted` gets the package's path and the name.
fn seeds(repo: Repo<'_>, file: FileId, uses: &Uses, wanted: fn(&str, &str) -> bool) -> Vec<Owner> {
    let InterfaceDetails::Go(details) = &repo.interface(file).details else { return Vec::new() };
    let imported = details.packages.iter().map(|(alias, id)| {
        let specifier = repo.imports(file)[id.0 as usize].specifier.as_str();
        (if alias.is_empty() { likely_name(specifier) } else { alias }, without_version(specifier))
    });
    let is_watched = |package: &str| {
        package.starts_with("net/http") || framework(package).is_some() || UNREAD.iter().any(|(own, _)| *own == package)
    };
    let imported: Vec<(&str, &str)> = imported.filter(|(_, package)| is_watched(package)).collect();
    if imported.is_empty() {
        return Vec::new();
    }
    naming(repo, file, uses, |_, names| {
        imported.iter().any(|&(local, package)| match names {
            [name, ..] if local == "." => wanted(package, name),
            [qualifier, name, ..] => *qualifier == local && wanted(package, name),
            _ => false,
        })
    })
}

fn framework(package: &str) -> Option<&'static Framework> {
    FRAMEWORKS.into_iter().find(|framework| framework.paths.contains(&package))
}

fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    if let Some(router) = machine.router_of(call.receiver) {
        let name = machine.router(router).dialect.name;
        return (FRAMEWORKS.into_iter().find(|own| own.dialect.name == name)?.method)(machine, router, call);
    }
    let (package, name) = call.origin.rsplit_once('.')?;
    if UNREAD.contains(&(package, name)) {
        machine.unread_package(&call.site, package);
    }
    match framework(package).filter(|framework| framework.constructors.contains(&name)) {
        Some(&Framework { dialect, role, .. }) => Some(machine.new_router(dialect, dialect.name, role, &call.site)),
        None => standard::function(machine, call),
    }
}

/// A Gin engine embeds its first group.
fn member(_: &mut Machine<'_>, handle: Value, name: &str) -> Option<Value> {
    (name == "RouterGroup").then_some(handle)
}

fn given(machine: &mut Machine<'_>, given: &Given) -> Option<Value> {
    let (package, name) = given.origin.rsplit_once('.')?;
    let Framework { dialect, types, .. } = framework(package)?;
    let &(_, role) = types.iter().find(|(own, _)| *own == name)?;
    Some(machine.stand_in(dialect, dialect.name, role, &given.site))
}
