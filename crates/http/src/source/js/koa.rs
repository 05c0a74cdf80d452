//! Koa, with its router.

use codeatlas_graph::evaluator::{Call, Machine, Value};

use super::middleware::{add_route, use_all};
use crate::source::routers::{Dialect, NewRoute, Role, Routing, method_named};
use crate::source::templates::{colons, join_without_trailing_slash};

pub(super) static DIALECT: Dialect = Dialect { name: "koa", join: join_without_trailing_slash, first_match: true };

pub(super) const ROUTER: &str = "koa-routes";
const APPLICATION: &str = "koa-application";

pub(super) fn names(package: &str, name: &str) -> bool {
    matches!(package, "koa" | "@koa/router" | "koa-router") && matches!(name, "" | "Router")
}

pub(super) fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let Call { arguments, site, name, .. } = call;
    match call.origin.as_str() {
        "koa" => return Some(machine.new_router(&DIALECT, APPLICATION, Role::Application, site)),
        "@koa/router" | "@koa/router.Router" | "koa-router" | "koa-router.Router" => {
            let (handle, prefix) =
                (machine.new_router(&DIALECT, ROUTER, Role::Part, site), machine.member(arguments.at(0), "prefix"));
            let (router, prefixes) = (machine.router_of(handle)?, machine.paths(colons, prefix, "prefix"));
            machine.router(router).prefixes = prefixes;
            return Some(handle);
        }
        "koa-mount" | "koa-compose" => {
            let inner: Vec<Value> = arguments.values().flat_map(|value| machine.flattened(value)).collect();
            inner.into_iter().find(|value| !machine.routers(*value).is_empty())?;
            let handle = machine.new_router(&DIALECT, ROUTER, Role::Part, site);
            let router = machine.router_of(handle)?;
            use_all(machine, router, call);
            return Some(handle);
        }
        _ => {}
    }
    if let Some(application) = machine.router_of_kind(call.receiver, APPLICATION).filter(|_| name == "use") {
        use_all(machine, application, call);
        return Some(call.receiver);
    }
    let router = machine.router_of_kind(call.receiver, ROUTER)?;
    match (name.as_str(), method_named(if name == "del" { "delete" } else { name })) {
        (_, Some(method)) => {
            // A route may have a name before its path.
            let second = machine.flattened(arguments.at(1));
            let is_named =
                arguments.positional.len() > 2 && matches!(second.first(), Some(Value::Text(_) | Value::Regex(..)));
            let paths = machine.paths(colons, arguments.at(usize::from(is_named)), "path");
            let handlers = arguments.positional.get(1 + usize::from(is_named)..).unwrap_or_default();
            add_route(machine, router, NewRoute::new(vec![method], paths, Value::Unknown, site), handlers, 1);
        }
        ("register", _) => {
            let (paths, methods) =
                (machine.paths(colons, arguments.at(0), "path"), machine.methods(arguments.at(1), site));
            add_route(machine, router, NewRoute::new(methods, paths, Value::Unknown, site), &[arguments.at(2)], 1);
        }
        ("prefix", _) => machine.router(router).prefixes = machine.paths(colons, arguments.at(0), "prefix"),
        ("use", _) => use_all(machine, router, call),
        ("routes" | "middleware" | "param", _) => {}
        _ => return None,
    }
    Some(call.receiver)
}
