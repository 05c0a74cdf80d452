//! Express.

use codeatlas_graph::evaluator::{Call, Machine, Value};
use codeatlas_model::facts::bodies::Expr;

use super::middleware::{add_route, use_all};
use crate::source::routers::{Dialect, NewRoute, Role, Routing, method_named};
use crate::source::templates::{Template, colons, join_without_trailing_slash};

pub(super) static DIALECT: Dialect = Dialect { name: "express", join: join_without_trailing_slash, first_match: true };

/// That of a router whose middleware may leave it, and hand a request to what follows.
static GUARDED: Dialect = Dialect { first_match: false, ..DIALECT };

pub(super) const KIND: &str = "express-router";
/// What `route(path)` gives.
const ROUTE: &str = "express-route";

pub(super) fn names(package: &str, name: &str) -> bool {
    matches!(package, "express" | "express-serve-static-core" | "express-promise-router")
        && matches!(name, "" | "Router" | "Express" | "Application" | "IRouter")
}

pub(super) fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let Call { arguments, site, name, .. } = call;
    match call.origin.as_str() {
        "express" => return Some(machine.new_router(&DIALECT, KIND, Role::Application, site)),
        "express.Router" | "express-promise-router" => {
            return Some(machine.new_router(&DIALECT, KIND, Role::Part, site));
        }
        _ => {}
    }
    let method = method_named(name).filter(|_| name != "any");
    if let Some(route) = machine.router_of_kind(call.receiver, ROUTE) {
        let new = NewRoute::new(vec![method?], vec![Template::default()], Value::Unknown, site);
        // Here `all` mostly guards the methods that follow it.
        let is_guard = name == "all"
            && arguments.values().all(|own| machine.function(own).is_none_or(|own| own.parameters.len() > 2));
        if !is_guard {
            add_route(machine, route, new, &arguments.positional, 2);
        }
        return Some(call.receiver);
    }
    let router = machine.router_of_kind(call.receiver, KIND)?;
    match (name.as_str(), method) {
        // It reads a setting.
        ("get", _) if arguments.positional.len() < 2 && !arguments.open => return Some(Value::Unknown),
        (_, Some(method)) => {
            let paths = machine.paths(colons, arguments.at(0), "path");
            let handlers: Vec<Value> =
                arguments.values().skip(1).chain(arguments.open.then_some(Value::Unknown)).collect();
            add_route(machine, router, NewRoute::new(vec![method], paths, Value::Unknown, site), &handlers, 2);
        }
        ("route", _) => {
            let paths = machine.paths(colons, arguments.at(0), "path");
            return Some(machine.new_group(router, ROUTE, paths, site));
        }
        ("use", _) => {
            if arguments.values().any(|middleware| may_leave_router(machine, middleware)) {
                machine.router(router).dialect = &GUARDED;
            }
            use_all(machine, router, call);
        }
        ("set" | "enable" | "disable" | "engine" | "param" | "on", _) => {}
        _ => return None,
    }
    Some(call.receiver)
}

/// Whether middleware may call `next("router")`.
fn may_leave_router(machine: &mut Machine<'_>, middleware: Value) -> bool {
    let functions = machine.unwrapped(middleware).into_iter().filter_map(|value| machine.function(value));
    let mut pending: Vec<&Expr> = functions.map(|function| &function.body).collect();
    while let Some(code) = pending.pop() {
        if matches!(code, Expr::Text(text) if text == "router") {
            return true;
        }
        code.for_each_child(|child| pending.push(child));
    }
    false
}
