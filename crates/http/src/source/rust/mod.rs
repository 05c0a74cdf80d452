//! The frameworks and clients of Rust. A router is changed in place, for its methods consume it.

mod actix;
mod axum;
mod clients;
mod origins;
mod rocket;

use codeatlas_graph::evaluator::{Arguments, Call, Given, Hooks, Machine, Site, Value};
use codeatlas_graph::rust_naming;
use codeatlas_model::BoundaryKind;

use self::origins::{is_one_of, within};
use super::Watcher;
use super::routers::{Dialect, Role, RouterId, Routing};

pub(super) static SERVER: Watcher = Watcher {
    seeds: |repo, file, uses| rust_naming(repo, file, uses, WORDS, is_seed),
    hooks: Hooks { call, given, ..Hooks::NONE },
    finish: |_| {},
};

pub(super) static CLIENT: Watcher = Watcher {
    seeds: |repo, file, uses| rust_naming(repo, file, uses, clients::WORDS, clients::is_seed),
    hooks: Hooks { call: clients::call, given: clients::given, ..Hooks::NONE },
    finish: |_| {},
};

/// Packages that have routers. The kind of a handle is the name of its type.
struct Framework {
    packages: &'static [&'static str],
    dialect: &'static Dialect,
    /// The types of routers, each with its role.
    types: &'static [(&'static str, Role)],
    /// A call of something in the packages, with its path there.
    function: fn(&mut Machine<'_>, &str, &Call) -> Option<Value>,
    /// A call of a method of a router. `None` if it adds no routes.
    method: fn(&mut Machine<'_>, RouterId, &Call) -> Option<Value>,
    /// Whether only a router can be what a method is called on.
    registers: fn(&mut Machine<'_>, &Call) -> bool,
}

const FRAMEWORKS: [&Framework; 3] = [&axum::FRAMEWORK, &actix::FRAMEWORK, &rocket::FRAMEWORK];

/// Code that makes or takes a router has one of these in a path.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "Router", "OpenApiRouter", "ApiRouter", "App", "Scope", "ServiceConfig", "scope", "resource", "Rocket", "AdHoc",
    "build", "custom", "ignite", "Route", "serve", "tide",
];

/// Routers whose routes are not read, by package and function.
const UNREAD: &[(&str, &str)] =
    &[("ntex", "App.new"), ("poem", "Route.new"), ("salvo", "Router.new"), ("tide", "new"), ("warp", "serve")];

fn is_seed(origin: &str) -> bool {
    let is_word = |name: &str| WORDS.contains(&name) && !matches!(name, "tide" | "Route");
    let names_router = |path: &str| match path.rsplit_once('.') {
        Some((owner, _)) if owner.contains(char::is_uppercase) => owner.split('.').any(is_word),
        _ => path.rsplit('.').next().is_some_and(is_word),
    };
    FRAMEWORKS.iter().any(|own| within(origin, own.packages).is_some_and(names_router)) || unread(origin).is_some()
}

fn unread(origin: &str) -> Option<&'static str> {
    let is_it = |(package, name): &&(&str, &str)| within(origin, &[package]).is_some_and(|own| is_one_of(own, &[name]));
    UNREAD.iter().find(is_it).map(|(package, _)| *package)
}

fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    if let Some(router) = machine.router_of(call.receiver) {
        return Some(method(machine, router, call));
    }
    if let Some(package) = unread(&call.origin) {
        machine.unread_package(&call.site, package);
    }
    // A handler with a layer around it is still that handler.
    if machine.function(call.receiver).is_some() && matches!(call.name.as_str(), "layer" | "with_state") {
        return Some(call.receiver);
    }
    FRAMEWORKS.into_iter().find_map(|framework| match within(&call.origin, framework.packages) {
        Some(path) => (framework.function)(machine, path, call),
        None if matches!(call.receiver, Value::Unknown | Value::Outside(_)) && (framework.registers)(machine, call) => {
            let receiver = stand_in(machine, framework, framework.types[0], &call.site);
            let router = machine.router_of(receiver)?;
            Some(method(machine, router, &Call { receiver, ..call.clone() }))
        }
        None => None,
    })
}

fn method(machine: &mut Machine<'_>, router: RouterId, call: &Call) -> Value {
    if call.name == "clone" {
        return machine.copy_router(router);
    }
    let name = machine.router(router).dialect.name;
    let framework = FRAMEWORKS.into_iter().find(|own| own.dialect.name == name);
    if let Some(value) = framework.and_then(|framework| (framework.method)(machine, router, call)) {
        return value;
    }
    let kind = machine.origin(call.receiver);
    match machine.extension(&kind, &call.name) {
        Value::Unknown if matches!(call.name.as_str(), "map" | "pipe") => fill(machine, call),
        Value::Unknown => call.receiver,
        own => {
            machine.call(own, Arguments::of([&[call.receiver][..], &call.arguments.positional].concat()), &call.site)
        }
    }
}

/// Hands a router to the function that is the last argument.
fn fill(machine: &mut Machine<'_>, call: &Call) -> Value {
    let function = call.arguments.positional.last().copied().unwrap_or_default();
    if machine.alternatives(function).iter().any(|one| machine.function(*one).is_none()) {
        machine.gap(&call.site, BoundaryKind::UnknownRouter, "The function that adds these routes is not known");
    }
    machine.call(function, Arguments::of([call.receiver]), &call.site);
    call.receiver
}

fn given(machine: &mut Machine<'_>, given: &Given) -> Option<Value> {
    FRAMEWORKS.into_iter().find_map(|framework| {
        let path = within(&given.origin, framework.packages)?;
        let of = framework.types.iter().find(|(name, _)| is_one_of(path, &[name]))?;
        Some(stand_in(machine, framework, *of, &given.site))
    })
}

/// A router of which only the type is known.
fn stand_in(
    machine: &mut Machine<'_>,
    framework: &Framework,
    (kind, role): (&'static str, Role),
    site: &Site,
) -> Value {
    // Whoever made it may have given it a prefix.
    let role = if role == Role::Either { Role::Part } else { role };
    machine.stand_in(framework.dialect, kind, role, site)
}
