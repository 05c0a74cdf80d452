//! Hono, and its OpenAPI subclass.

use codeatlas_graph::evaluator::{Call, Machine, Standing, Value};
use rustc_hash::FxHashMap;

use super::middleware::{add_route, is_path};
use crate::source::routers::{Dialect, Entry, Mount, NewRoute, Role, Routers, Routing, method_named};
use crate::source::templates::{braces, colons, join_without_trailing_slash};

pub(super) static DIALECT: Dialect = Dialect { name: "hono", join: join_without_trailing_slash, first_match: true };

pub(super) const KIND: &str = "hono-application";

/// For what `basePath` gave, the application whose routes it shares.
#[derive(Default)]
struct Bases(FxHashMap<Value, Value>);

pub(super) fn names(package: &str, name: &str) -> bool {
    match package {
        "hono" | "hono/tiny" | "hono/quick" | "@hono/hono" => name == "Hono",
        "hono/factory" => name == "createFactory",
        _ => package == "@hono/zod-openapi" && name == "OpenAPIHono",
    }
}

pub(super) fn makes_application(origin: &str) -> bool {
    origin == "hono/factory.createFactory().createApp"
        || origin.rsplit_once('.').is_some_and(|(package, name)| name.ends_with("Hono") && names(package, name))
}

pub(super) fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let Call { arguments, site, name, .. } = call;
    let first = arguments.at(0);
    match call.origin.as_str() {
        origin if makes_application(origin) => return Some(machine.new_router(&DIALECT, KIND, Role::Either, site)),
        "@hono/zod-openapi.createRoute" => return Some(first),
        "hono/factory.createFactory().createHandlers" => return Some(machine.new_list(arguments.positional.clone())),
        _ => {}
    }
    let router = machine.router_of_kind(call.receiver, KIND)?;
    let rest = |skipped: usize| -> Vec<Value> {
        arguments.values().skip(skipped).chain(arguments.open.then_some(Value::Unknown)).collect()
    };
    let has_path = matches!(first, Value::Text(_)) || arguments.positional.len() > 1 && is_path(machine, first);
    match (name.as_str(), method_named(name)) {
        (_, Some(method)) => {
            let paths =
                if has_path { machine.paths(colons, first, "path") } else { machine.router(router).last_paths.clone() };
            let route = NewRoute::new(vec![method], paths, Value::Unknown, site);
            add_route(machine, router, route, &rest(usize::from(has_path)), 1);
        }
        ("on", _) => {
            let (methods, paths) = (machine.methods(first, site), machine.paths(colons, arguments.at(1), "path"));
            add_route(machine, router, NewRoute::new(methods, paths, Value::Unknown, site), &rest(2), 1);
        }
        ("openapi", _) => {
            let [method, path, hidden] = ["method", "path", "hide"].map(|key| machine.member(first, key));
            let mut route = NewRoute::new(
                machine.methods(method, site),
                machine.paths(braces, path, "path"),
                arguments.at(1),
                site,
            );
            (route.may_pass, route.in_schema) = (true, hidden != Value::Bool(true));
            machine.add_route(router, route);
        }
        ("doc" | "doc31", _) => {
            let mut route =
                NewRoute::new(vec!["GET".into()], machine.paths(colons, first, "path"), Value::Unknown, site);
            route.in_schema = false;
            machine.add_route(router, route);
        }
        ("route" | "mount", _) => {
            let mount = Mount::new(machine.paths(colons, first, "prefix"), site);
            let child = arguments.at(1);
            let based =
                machine.unwrapped(child).into_iter().find_map(|own| machine.state::<Bases>().0.get(&own).copied());
            machine.mount(router, based.unwrap_or(child), mount);
        }
        ("basePath", _) => {
            let prefixes = machine.paths(colons, first, "prefix");
            let (group, whole) = (machine.new_group(router, KIND, prefixes, site), whole(machine, call.receiver));
            machine.state::<Bases>().0.insert(group, whole);
            return Some(group);
        }
        ("use", _) => {
            let path = if has_path { first } else { machine.new_text("*") };
            machine.router(router).last_paths = machine.paths(colons, path, "path");
        }
        ("onError" | "notFound", _) => {}
        _ => return None,
    }
    Some(call.receiver)
}

/// Whatever reads `fetch` of an application serves it.
pub(super) fn member(machine: &mut Machine<'_>, handle: Value, name: &str) -> Option<Value> {
    if matches!(name, "fetch" | "fire") && machine.handle(handle)?.0 == KIND {
        machine.state::<Vec<Served>>().push(Served(handle));
    }
    None
}

struct Served(Value);

/// Of the applications that nothing mounts, those are served whose `fetch` is read, or that a file in use exports as
/// its default.
pub(super) fn finish(machine: &mut Machine<'_>) {
    let mut offered: Vec<Value> = std::mem::take(machine.state::<Vec<Served>>()).into_iter().map(|own| own.0).collect();
    let all = &machine.state::<Routers>().all;
    if all.iter().all(|router| router.dialect.name != DIALECT.name) {
        return;
    }
    let entries = all.iter().flat_map(|router| &router.entries);
    let mounted: Vec<_> =
        entries.filter_map(|(_, entry)| if let Entry::Mount(mount) = entry { mount.child } else { None }).collect();
    let mounted: rustc_hash::FxHashSet<Value> = mounted.into_iter().map(|child| machine.router(child).handle).collect();
    let focus = machine.focus();
    for file in focus.files().filter(|&file| focus.standing(file, "") == Some(Standing::Live)) {
        machine.run_at(file, |machine| offered.extend(machine.declared(file, "default")));
    }
    for handle in offered {
        let whole = whole(machine, handle);
        let is_application = machine.handle(whole).is_some_and(|(kind, _)| kind == KIND) && !mounted.contains(&whole);
        if let Some(router) = machine.router_of(whole).filter(|_| is_application) {
            let router = machine.router(router);
            router.served |= !router.given;
        }
    }
}

fn whole(machine: &mut Machine<'_>, handle: Value) -> Value {
    machine.state::<Bases>().0.get(&handle).copied().unwrap_or(handle)
}
