//! What the frameworks that chain middleware have in common.

use codeatlas_graph::evaluator::{Call, Machine, Value};
use codeatlas_model::Name;
use codeatlas_model::facts::bodies::{Function, Takes};

use crate::source::ANY_METHOD;
use crate::source::routers::{Mount, NewRoute, RouterId, Routing};
use crate::source::templates::{Template, colons};

/// Whether an argument is a path, and not a handler or middleware.
pub(super) fn is_path(machine: &Machine<'_>, value: Value) -> bool {
    let all = machine.flattened(value);
    let is_setting = |value: &Value| match machine.outside(*value) {
        Some(outside) => outside.call.as_ref().is_none_or(|call| matches!(call.name.as_str(), "get" | "getOrThrow")),
        None => *value == Value::Unknown,
    };
    all.iter().any(|value| matches!(value, Value::Text(_) | Value::Regex(..)))
        || !all.is_empty() && all.iter().all(is_setting)
}

/// Adds a route whose last handler answers. One with more than `own_parameters` also takes `next`.
pub(super) fn add_route(
    machine: &mut Machine<'_>,
    router: RouterId,
    mut route: NewRoute,
    handlers: &[Value],
    own_parameters: usize,
) {
    let handlers: Vec<Value> = handlers
        .iter()
        .flat_map(|handler| match machine.elements(*handler) {
            Some(_) => machine.flattened(*handler),
            None => vec![*handler],
        })
        .collect();
    route.handler = handlers.last().copied().unwrap_or_default();
    let chain = machine.unwrapped(route.handler);
    let functions: Vec<_> = chain.iter().filter_map(|value| machine.function(*value)).collect();
    let takes_next = |function: &&Function| {
        function.parameters.len() > own_parameters || function.parameters.iter().any(|own| own.takes != Takes::One)
    };
    let is_plain = matches!(route.handler, Value::Function(_)) && !functions.iter().any(takes_next);
    route.may_pass = handlers.len() != 1 || !is_plain;
    // What takes every request only to pass it on is middleware.
    let is_for_all = route.methods.iter().all(|method: &Name| method == ANY_METHOD || method == "OPTIONS");
    let is_cors = machine.origin(route.handler).contains("cors");
    if !(is_for_all
        && route.paths.iter().all(Template::ends_in_wildcard)
        && (is_cors || functions.last().is_some_and(takes_next)))
    {
        machine.add_route(router, route);
    }
}

/// `use(path?, ...middleware)`, where some of the middleware may be routers.
pub(super) fn use_all(machine: &mut Machine<'_>, router: RouterId, call: &Call) {
    let mut arguments = call.arguments.positional.as_slice();
    let path = arguments.first().copied().filter(|first| arguments.len() > 1 && is_path(machine, *first));
    if path.is_some() {
        arguments = &arguments[1..];
    }
    let prefixes = machine.paths(colons, path.unwrap_or(Value::Nothing), "prefix");
    let mut children: Vec<Value> = Vec::new();
    for &argument in arguments {
        children.extend(if machine.elements(argument).is_some() {
            machine.flattened(argument)
        } else {
            vec![argument]
        });
    }
    children.extend(call.arguments.open.then_some(Value::Unknown));
    for (position, &child) in children.iter().enumerate() {
        // Middleware that is made from this router does not mount it on itself.
        let is_router = machine.routers(child).iter().any(|own| *own != router);
        let is_loaded = machine.origin(child).starts_with("global.require()");
        let may_be_router = (child == Value::Unknown || is_loaded) && position + 1 == children.len();
        if is_router || may_be_router {
            // What wraps a router decides which requests reach it, as `vhost` does.
            let may_pass = matches!(child, Value::Outside(_) | Value::Function(_));
            machine.mount(router, child, Mount { may_pass, ..Mount::new(prefixes.clone(), &call.site) });
        }
    }
}
