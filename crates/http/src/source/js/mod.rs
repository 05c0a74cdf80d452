//! The frameworks and clients of JavaScript.

mod clients;
mod express;
mod fastify;
mod files;
mod generated;
mod hono;
mod koa;
mod middleware;
mod nest;
mod next;
mod sveltekit;

use codeatlas_db::{FileId, Repo};
use codeatlas_graph::evaluator::{Call, Given, Hooks, Machine, Value, naming};
use codeatlas_graph::js_package;
use codeatlas_model::facts::{Owner, Uses};

use super::Watcher;
use super::routers::{Dialect, Role, Routing};

/// As the table of conventions names them.
pub(super) const FILE_ROUTERS: [&str; 2] = [next::NAME, sveltekit::NAME];

pub(super) static SERVER: Watcher =
    Watcher { seeds, hooks: Hooks { call, member: hono::member, given, ..Hooks::NONE }, finish };

pub(super) static CLIENT: Watcher = Watcher {
    seeds: clients::seeds,
    hooks: Hooks { call: clients::call, enter: generated::enter, given: clients::given, ..Hooks::NONE },
    finish: |_| {},
};

/// For each framework, whether a name from a package makes a router or is the type of one.
const NAMES: &[fn(&str, &str) -> bool] = &[express::names, fastify::names, hono::names, koa::names, nest::names];

fn seeds(repo: Repo<'_>, file: FileId, uses: &Uses) -> Vec<Owner> {
    naming(repo, file, uses, |specifier, path| {
        let is_dependency = !specifier.is_empty() && !specifier.starts_with('.');
        is_dependency && {
            let (package, name) = (js_package(specifier), path.iter().find(|name| **name != "default").unwrap_or(&""));
            NAMES.iter().any(|names| names(&package, name))
        }
    })
}

fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    [express::call, fastify::call, hono::call, koa::call, nest::call].into_iter().find_map(|hook| hook(machine, call))
}

fn given(machine: &mut Machine<'_>, given: &Given) -> Option<Value> {
    let (package, name) = given.origin.rsplit_once('.').unwrap_or((&given.origin, ""));
    let (dialect, kind): (&'static Dialect, _) = match (package, name) {
        _ if express::names(package, name) && !name.is_empty() => (&express::DIALECT, express::KIND),
        ("fastify", "FastifyInstance") => (&fastify::DIALECT, fastify::KIND),
        (_, "Hono" | "OpenAPIHono") if hono::names(package, name) => (&hono::DIALECT, hono::KIND),
        ("@koa/router" | "koa-router", "" | "Router") => (&koa::DIALECT, koa::ROUTER),
        _ => return None,
    };
    Some(machine.stand_in(dialect, kind, Role::Part, &given.site))
}

fn finish(machine: &mut Machine<'_>) {
    hono::finish(machine);
    nest::finish(machine);
    next::finish(machine);
    sveltekit::finish(machine);
}
