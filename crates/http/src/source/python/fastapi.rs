//! FastAPI, and Starlette, which it extends.

use codeatlas_graph::evaluator::{Call, Machine, Site, Value};
use rustc_hash::FxHashSet;

use super::tables::Row;
use super::{ends, option, parameters, views};
use crate::source::ANY_METHOD;
use crate::source::routers::{Dialect, Entry, Mount, NewRoute, Role, RouterId, Routing, method_named};
use crate::source::templates::{Template, braces, join_as_written, join_with_slash};

static FASTAPI: Dialect = Dialect { name: "fastapi", join: join_as_written, first_match: true };
static STARLETTE: Dialect = Dialect { name: "starlette", ..FASTAPI };

pub(super) const KIND: &str = "starlette-router";

/// Tables that hold themselves stop here.
const MAX_DEPTH: usize = 8;

/// What holds for all the routes below a router, whenever they are added.
#[derive(Default)]
struct Inherited {
    /// Their dependencies may read query parameters.
    with_query: Vec<RouterId>,
    hidden: Vec<RouterId>,
}

pub(super) fn router_type(package: &str, name: &str) -> Option<(&'static Dialect, Role)> {
    Some(match (package, name) {
        ("fastapi", "FastAPI") => (&FASTAPI, Role::Application),
        ("fastapi", "APIRouter") | ("fastapi_utils" | "fastapi_restful", "InferringRouter") => (&FASTAPI, Role::Part),
        ("starlette", "Starlette") => (&STARLETTE, Role::Application),
        ("starlette", "Router") => (&STARLETTE, Role::Either),
        _ => return None,
    })
}

pub(super) fn is_seed(package: &str, name: &str) -> bool {
    router_type(package, name).is_some() || is_row(package, name)
}

fn is_row(package: &str, name: &str) -> bool {
    matches!(package, "fastapi" | "starlette")
        && matches!(name, "Route" | "APIRoute" | "Mount" | "Host" | "WebSocketRoute" | "APIWebSocketRoute")
}

pub(super) fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let (Call { arguments, site, .. }, (package, name)) = (call, ends(&call.origin));
    if let Some((dialect, role)) = router_type(package, name) {
        let handle = machine.new_router(dialect, KIND, role, site);
        let (router, prefix) = (machine.router_of(handle)?, option(call, "prefix"));
        machine.router(router).prefixes = machine.paths(braces, prefix, "prefix");
        let prefix = if prefix == Value::Nothing { machine.new_text("") } else { prefix };
        machine.set_member(handle, "prefix", prefix);
        inherit(machine, router, call);
        let by_position = arguments.positional.get(usize::from(role == Role::Application)).copied();
        add_table(machine, router, by_position.unwrap_or(option(call, "routes")), site, 0);
        return Some(handle);
    }
    if is_row(package, name) {
        return Some(Row::note(machine, call));
    }
    if package != KIND {
        return None;
    }
    if let Some(decorator) = machine.call_behind(call.callee) {
        let router = machine.router_of_kind(decorator.receiver, KIND)?;
        let is_route =
            matches!(decorator.name.as_str(), "route" | "api_route") || method_named(&decorator.name).is_some();
        is_route.then(|| add_route(machine, router, &decorator, arguments.at(0), 1))?;
        return Some(arguments.at(0));
    }
    if let (Some(router), "append" | "extend" | "insert") = (owner_of_routes(machine, call.receiver), name) {
        add_table(machine, router, *arguments.positional.last()?, site, 0);
        return Some(Value::Nothing);
    }
    let router = machine.router_of_kind(call.receiver, KIND)?;
    match name {
        "add_api_route" => add_route(machine, router, call, arguments.get(1, "endpoint"), 2),
        "add_route" => add_route(machine, router, call, arguments.get(1, "route"), 2),
        "mount" | "host" => mount(machine, router, call, 0),
        "include_router" => {
            let child = arguments.get(0, "router");
            let mut mount = Mount::new(machine.paths(braces, option(call, "prefix"), "prefix"), site);
            mount.in_schema = option(call, "include_in_schema") != Value::Bool(false);
            mount.is_foreign = machine.outside(child).is_some();
            if parameters::may_read_query(machine, option(call, "dependencies")) {
                let children = machine.routers(child);
                machine.state::<Inherited>().with_query.extend(children);
            }
            machine.mount(router, child, mount);
        }
        _ => return None,
    }
    Some(Value::Nothing)
}

pub(super) fn finish(machine: &mut Machine<'_>) {
    let Inherited { mut with_query, hidden } = std::mem::take(machine.state::<Inherited>());
    let mut seen = FxHashSet::default();
    while let Some(router) = with_query.pop() {
        if seen.insert(router.0) {
            for (_, entry) in &mut machine.router(router).entries {
                match entry {
                    Entry::Route(route) => route.query = None,
                    Entry::Mount(mount) => with_query.extend(mount.child),
                }
            }
        }
    }
    for router in hidden {
        for (_, entry) in &mut machine.router(router).entries {
            let (Entry::Route(NewRoute { in_schema, .. }) | Entry::Mount(Mount { in_schema, .. })) = entry;
            *in_schema = false;
        }
    }
}

fn inherit(machine: &mut Machine<'_>, router: RouterId, call: &Call) {
    if parameters::may_read_query(machine, option(call, "dependencies")) {
        machine.state::<Inherited>().with_query.push(router);
    }
    if option(call, "include_in_schema") == Value::Bool(false) {
        machine.state::<Inherited>().hidden.push(router);
    }
}

/// The router of `router.routes`.
fn owner_of_routes(machine: &mut Machine<'_>, routes: Value) -> Option<RouterId> {
    let outside = machine.outside(routes).filter(|outside| ends(&outside.origin) == (KIND, "routes"))?;
    machine.router_of(outside.owner)
}

fn add_table(machine: &mut Machine<'_>, router: RouterId, table: Value, site: &Site, depth: usize) {
    for value in machine.flattened(table).into_iter().filter(|value| *value != Value::Nothing) {
        let row = machine.unwrapped(value).into_iter().find_map(|value| Row::of(machine, value));
        let Some(row) = row.filter(|_| depth < MAX_DEPTH) else {
            let other = owner_of_routes(machine, value).map_or(Value::Unknown, |other| machine.router(other).handle);
            machine.mount(router, other, Mount::new(vec![Template::default()], site));
            continue;
        };
        row.add(machine, router, |machine| match row.call.name.as_str() {
            "Route" | "APIRoute" => add_route(machine, router, &row.call, row.call.arguments.get(1, "endpoint"), 2),
            "Mount" | "Host" => mount(machine, router, &row.call, depth + 1),
            _ => {}
        });
    }
}

fn mount(machine: &mut Machine<'_>, router: RouterId, call: &Call, depth: usize) {
    let Call { arguments, site, .. } = call;
    let is_host = call.name.eq_ignore_ascii_case("host");
    let path = if is_host { Value::Nothing } else { arguments.get(0, "path") };
    let mut mount = Mount::new(machine.paths(braces, path, "prefix"), site);
    mount.join = Some(join_with_slash);
    mount.may_pass = is_host;
    let mut child = arguments.get(1, "app");
    if child == Value::Nothing {
        child = machine.new_router(&STARLETTE, KIND, Role::Part, site);
        let inner = machine.router_of(child).expect("it is a router");
        add_table(machine, inner, arguments.get(2, "routes"), site, depth);
    }
    let chain = machine.unwrapped(child);
    if !chain.iter().any(|value| machine.origin(*value).ends_with(".StaticFiles()")) {
        mount.is_foreign = machine.outside(child).is_some();
        // A mounted application has a document of its own.
        mount.in_schema = machine.router(router).dialect.name != FASTAPI.name;
        machine.mount(router, child, mount);
    }
}

/// `methods_at` is the position at which the call may list its methods.
fn add_route(machine: &mut Machine<'_>, router: RouterId, call: &Call, endpoint: Value, methods_at: usize) {
    let Call { arguments, site, name, .. } = call;
    let paths = machine.paths(braces, arguments.get(0, "path"), "path");
    let listed = arguments.positional.get(methods_at).copied().unwrap_or(option(call, "methods"));
    let is_plain = matches!(name.as_str(), "route" | "add_route" | "Route");
    if is_plain && matches!(endpoint, Value::Class(_)) {
        let mut handlers = views::handlers(machine, endpoint, site);
        views::restrict(machine, &mut handlers, listed);
        return views::add(machine, router, &paths, handlers, site);
    }
    let methods = match (method_named(name), listed) {
        (Some(method), _) => vec![method],
        // An instance is an application of its own.
        (None, Value::Nothing) if is_plain && machine.class_of(endpoint).is_some() => vec![ANY_METHOD.into()],
        (None, Value::Nothing) => vec!["GET".into()],
        (None, listed) => machine.methods(listed, site),
    };
    let mut route = NewRoute::new(methods, paths, endpoint, site);
    let is_documented = !is_plain || machine.router(router).dialect.name != FASTAPI.name;
    route.in_schema = is_documented && option(call, "include_in_schema") != Value::Bool(false);
    if !is_plain {
        route.query = parameters::query(machine, endpoint, option(call, "dependencies"));
    }
    machine.add_route(router, route);
}
