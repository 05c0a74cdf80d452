//! axum, and the routers of utoipa-axum and aide that wrap it.

use codeatlas_graph::evaluator::{Call, Machine, Site, Value};
use codeatlas_model::{BoundaryKind, Name};

use super::Framework;
use super::origins::{attributes, chain, is_one_of, within};
use crate::source::routers::{Dialect, Mount, NewRoute, Role, RouterId, Routing, method_named, method_of};
use crate::source::templates::{Template, braces, join_as_written, join_with_slash, join_without_trailing_slash};
use crate::source::{ANY_METHOD, Matches};

static DIALECT: Dialect = Dialect { name: "axum", join: join_without_trailing_slash, first_match: false };

pub(super) static FRAMEWORK: Framework = Framework {
    packages: &["axum", "utoipa_axum", "aide"],
    dialect: &DIALECT,
    types: &[("Router", Role::Either), ("OpenApiRouter", Role::Either), ("ApiRouter", Role::Either)],
    function,
    method,
    registers: |machine, call| call.name == "route" && is_method_router(machine, call.arguments.at(1)),
};

/// `{id}` and `{*rest}`, or `:id` and `*rest` as before 0.8. Since then, no segment may start as those did.
fn syntax(written: &str) -> Vec<Template> {
    let respelled = written.split('/').map(|segment| match segment.split_at_checked(1) {
        Some((":", name)) => format!("{{{name}}}"),
        Some(("*", _)) => format!("{{{segment}}}"),
        _ => segment.to_owned(),
    });
    let read = braces(&respelled.collect::<Vec<_>>().join("/"));
    read.into_iter().map(|template| Template { pattern: Template::empty(written).pattern, ..template }).collect()
}

fn function(machine: &mut Machine<'_>, path: &str, call: &Call) -> Option<Value> {
    if is_one_of(path, &["serve"]) || call.name == "serve" && path.starts_with("Server.") {
        for router in machine.routers(*call.arguments.positional.last()?) {
            machine.router(router).served = true;
        }
        return None;
    }
    let owner = path.rsplit_once('.')?.0;
    let (kind, role) = FRAMEWORK.types.iter().find(|(name, _)| is_one_of(owner, &[name]))?;
    match call.name.as_str() {
        "new" | "default" | "with_openapi" => Some(machine.new_router(&DIALECT, kind, *role, &call.site)),
        "from" => Some(call.arguments.at(0)),
        _ => None,
    }
}

fn method(machine: &mut Machine<'_>, router: RouterId, call: &Call) -> Option<Value> {
    let Call { arguments, site, .. } = call;
    let (first, second) = (arguments.at(0), arguments.at(1));
    match call.name.as_str() {
        "route" | "route_with_tsr" | "api_route" | "api_route_with" => {
            let paths = machine.paths(syntax, first, "path");
            add_routes(machine, router, &paths, second, site);
        }
        "route_service" if !serves_files(machine, second) => {
            let paths = machine.paths(syntax, first, "path");
            add_service(machine, router, paths, second, site);
        }
        "nest" | "nest_service" | "nest_api_service" if !serves_files(machine, second) => {
            let prefixes = machine.paths(syntax, first, "prefix");
            if call.name == "nest" || second == Value::Unknown || !machine.routers(second).is_empty() {
                machine.mount(router, second, Mount::new(prefixes, site));
            } else {
                let mut rest = Template::literal("/");
                rest.push_variable("", Matches::Rest);
                let below = prefixes.iter().map(|prefix| rest.below(prefix, join_with_slash)).collect();
                add_service(machine, router, below, second, site);
            }
        }
        "merge" if !is_viewer(machine, first) => {
            machine.mount(router, first, Mount::new(vec![Template::default()], site));
        }
        "fallback_service" if !machine.routers(first).is_empty() => {
            machine.mount(router, first, Mount::new(vec![Template::default()], site));
        }
        "routes" => machine.alternatives(first).into_iter().for_each(|own| add_documented(machine, router, own, site)),
        "split_for_parts" => return Some(machine.new_list(vec![call.receiver, Value::Unknown])),
        "into_make_service" | "into_make_service_with_connect_info" => machine.router(router).served = true,
        // The router has given way to its document.
        "into_openapi" | "to_openapi" | "get_openapi" => return Some(Value::Unknown),
        _ => return None,
    }
    Some(call.receiver)
}

fn is_method_router(machine: &Machine<'_>, value: Value) -> bool {
    within(&machine.origin(value), FRAMEWORK.packages).is_some()
}

fn add_service(machine: &mut Machine<'_>, router: RouterId, paths: Vec<Template>, service: Value, site: &Site) {
    if is_method_router(machine, service) {
        add_routes(machine, router, &paths, service, site);
    } else {
        machine.add_route(router, NewRoute::new(vec![ANY_METHOD.into()], paths, service, site));
    }
}

/// Adds what a chain such as `get(list).post(create).layer(limit)` answers.
fn add_routes(machine: &mut Machine<'_>, router: RouterId, paths: &[Template], method_router: Value, site: &Site) {
    let mut pending = machine.alternatives(method_router);
    while let Some(next) = pending.pop() {
        if !is_method_router(machine, next) {
            machine.unknown_method(site);
            continue;
        }
        for Call { name, arguments, .. } in chain(machine, next) {
            let (methods, handler) = match name.trim_end_matches("_service").trim_end_matches("_with") {
                "on" => (filtered(machine, arguments.at(0), site), arguments.at(1)),
                "merge" => {
                    pending.extend(machine.alternatives(arguments.at(0)));
                    continue;
                }
                name => (Vec::from_iter(method_named(name)), arguments.at(0)),
            };
            if !methods.is_empty() && !serves_files(machine, handler) {
                machine.add_route(router, NewRoute::new(methods, paths.to_vec(), handler, site));
            }
        }
    }
}

/// The methods of `MethodFilter::GET.or(MethodFilter::POST)`.
fn filtered(machine: &mut Machine<'_>, filter: Value, site: &Site) -> Vec<Name> {
    let links = chain(machine, filter);
    let start = links.first().map_or(filter, |first| first.receiver);
    let all = machine.new_list([start].into_iter().chain(links.iter().map(|link| link.arguments.at(0))).collect());
    machine.methods(all, site)
}

/// Adds the handlers of `routes!`, each where its `#[utoipa::path]` says.
fn add_documented(machine: &mut Machine<'_>, router: RouterId, routes: Value, site: &Site) {
    let listed = chain(machine, routes).into_iter().next().filter(|first| first.name == "routes!");
    for handler in listed.map_or(vec![Value::Unknown], |listed| listed.arguments.positional) {
        let Some(Call { arguments, .. }) = attributes(machine, handler, &["utoipa"]).pop() else {
            machine.gap(site, BoundaryKind::UnknownRouter, "The handlers of these routes are not known");
            continue;
        };
        let words = machine.flattened(arguments.named("method")).into_iter().chain([arguments.at(0)]);
        let methods = words.filter_map(|word| method_named(&method_of(machine, word)?)).collect();
        let context = machine.paths(syntax, arguments.named("context_path"), "prefix");
        let own = machine.paths(syntax, arguments.named("path"), "path");
        let paths = context.iter().flat_map(|start| own.iter().map(|path| path.below(start, join_as_written)));
        machine.add_route(router, NewRoute::new(methods, paths.collect(), handler, site));
    }
}

/// Whether it is tower-http's `ServeDir` or `ServeFile`, under a few wrappers from outside at most.
fn serves_files(machine: &Machine<'_>, service: Value) -> bool {
    let inward = |value: &Value| {
        let mut links = chain(machine, *value).into_iter().rev();
        links.find(|link| link.name.ends_with("service"))?.arguments.positional.last().copied()
    };
    let mut wrapped = std::iter::successors(Some(service), inward).take(8);
    wrapped.any(|value| within(&machine.origin(value), &["tower_http"]).is_some_and(|path| path.contains("Serve")))
}

/// Whether it is a page that shows the OpenAPI document.
fn is_viewer(machine: &Machine<'_>, value: Value) -> bool {
    within(&machine.origin(value), &["utoipa_swagger_ui", "utoipa_redoc", "utoipa_rapidoc", "utoipa_scalar"]).is_some()
}
