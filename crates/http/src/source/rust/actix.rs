//! actix-web, and the packages that mirror its builders to document them.

use codeatlas_graph::evaluator::{Arguments, Call, Machine, Site, Value, text};
use codeatlas_model::Name;

use super::origins::{attributes, chain, is_one_of, within};
use super::{Framework, fill};
use crate::source::ANY_METHOD;
use crate::source::routers::{Dialect, Mount, NewRoute, Role, RouterId, Routing, method_named};
use crate::source::templates::{Template, braces, join_as_written};

static DIALECT: Dialect = Dialect { name: "actix-web", join: join_as_written, first_match: true };

/// That of a scope or resource with a guard, which may leave a request to what follows.
static GUARDED: Dialect = Dialect { first_match: false, ..DIALECT };

pub(super) static FRAMEWORK: Framework = Framework {
    packages: &["actix_web", "actix_web_codegen", "utoipa_actix_web", "paperclip", "apistos"],
    dialect: &DIALECT,
    types: &[
        ("ServiceConfig", Role::Part),
        ("Scope", Role::Part),
        ("Resource", Role::Part),
        ("App", Role::Application),
    ],
    function,
    method,
    registers,
};

/// The property of a resource that holds the guard which names its methods.
const METHOD_GUARD: &str = "method guard";

/// A path that is not empty gets its first slash if it lacks one.
fn syntax(written: &str) -> Vec<Template> {
    let start = text::known_start(written);
    if start.is_empty() || start.starts_with('/') { braces(written) } else { braces(&format!("/{written}")) }
}

fn function(machine: &mut Machine<'_>, path: &str, call: &Call) -> Option<Value> {
    let (first, site) = (call.arguments.at(0), &call.site);
    let kind = match path {
        _ if is_one_of(path, &["App.new"]) => {
            return Some(machine.new_router(&DIALECT, "App", Role::Application, site));
        }
        _ if is_one_of(path, &["HttpServer.new"]) => {
            machine.call(first, Arguments::default(), site);
            return Some(Value::Unknown);
        }
        _ if is_one_of(path, &["services!"]) => return Some(machine.new_list(call.arguments.positional.clone())),
        _ if is_one_of(path, &["scope", "Scope.new"]) => "Scope",
        _ if is_one_of(path, &["resource", "Resource.new"]) => "Resource",
        _ => return None,
    };
    if machine.router_of(first).is_some() {
        return Some(first);
    }
    let handle = machine.new_router(&DIALECT, kind, Role::Part, site);
    let (router, prefixes) = (machine.router_of(handle)?, machine.paths(syntax, first, "prefix"));
    machine.router(router).prefixes = prefixes;
    Some(handle)
}

fn registers(machine: &mut Machine<'_>, call: &Call) -> bool {
    let last = call.arguments.positional.last().copied().unwrap_or_default();
    match call.name.as_str() {
        "route" => within(&machine.origin(last), FRAMEWORK.packages).is_some(),
        "service" => {
            matches!(machine.handle(last), Some(("Scope" | "Resource", _)))
                || !attributes(machine, last, FRAMEWORK.packages).is_empty()
        }
        _ => false,
    }
}

fn method(machine: &mut Machine<'_>, router: RouterId, call: &Call) -> Option<Value> {
    let Call { arguments, site, receiver, .. } = call;
    let (first, is_resource) = (arguments.at(0), machine.origin(*receiver) == "Resource");
    let own = vec![Template::default()];
    match call.name.as_str() {
        "configure" => return Some(fill(machine, call)),
        "service" => machine.flattened(first).into_iter().for_each(|one| add_service(machine, router, one, site)),
        "route" if is_resource => add_route(machine, router, own, first, site),
        "route" => {
            let paths = machine.paths(syntax, first, "path");
            add_route(machine, router, paths, arguments.at(1), site);
        }
        "guard" if is_resource && guarded_methods(machine, first, site).is_some() => {
            machine.set_member(*receiver, METHOD_GUARD, first);
        }
        "guard" => machine.router(router).dialect = &GUARDED,
        "to" => {
            let methods = default_methods(machine, router, site);
            machine.add_route(router, NewRoute::new(methods, own, first, site));
        }
        "split_for_parts" => return Some(machine.new_list(vec![*receiver, Value::Unknown])),
        name => machine.add_route(router, NewRoute::new(vec![method_named(name)?], own, first, site)),
    }
    Some(*receiver)
}

fn add_service(machine: &mut Machine<'_>, router: RouterId, service: Value, site: &Site) {
    let (declared, origin) = (attributes(machine, service, FRAMEWORK.packages), machine.origin(service));
    let is_redirect = |first: &Call| first.name == "redirect" || first.origin.ends_with("Redirect.new");
    if let Some(redirect) = chain(machine, service).into_iter().next().filter(is_redirect) {
        let paths = machine.paths(syntax, redirect.arguments.at(0), "path");
        return machine.add_route(router, NewRoute::new(vec![ANY_METHOD.into()], paths, Value::Unknown, site));
    }
    let holds_no_routes = within(&origin, &["actix_files", "actix_web_static_files"]).is_some()
        || origin.starts_with("utoipa_")
        || service == Value::Nothing;
    if declared.is_empty() && !holds_no_routes {
        return machine.mount(router, service, Mount::new(vec![Template::default()], site));
    }
    // `#[scope]` stands on the module around the handler.
    let scope = declared.iter().find(|attribute| attribute.name == "scope");
    let prefix = scope.map_or(Value::Nothing, |scope| scope.arguments.at(0));
    for Call { name, arguments, .. } in &declared {
        let methods = match name.as_str() {
            "route" => {
                let named = arguments.named.iter().filter(|(key, _)| key == "method");
                named.flat_map(|(_, method)| machine.methods(*method, site)).collect()
            }
            name if let Some(method) = method_named(name) => vec![method],
            _ => continue,
        };
        let prefix = Some((prefix, "prefix")).filter(|_| scope.is_some());
        let path = machine.concatenated(&Vec::from_iter(prefix.into_iter().chain([(arguments.at(0), "path")])));
        let (paths, may_pass) = (machine.paths(syntax, path, "path"), arguments.named("guard") != Value::Nothing);
        machine.add_route(router, NewRoute { may_pass, ..NewRoute::new(methods, paths, service, site) });
    }
}

/// Adds a route such as `web::get().to(list)`.
fn add_route(machine: &mut Machine<'_>, router: RouterId, paths: Vec<Template>, route: Value, site: &Site) {
    for route in machine.alternatives(route) {
        if within(&machine.origin(route), FRAMEWORK.packages).is_none() {
            machine.unknown_method(site);
            continue;
        }
        let mut new = NewRoute::new(default_methods(machine, router, site), paths.clone(), Value::Unknown, site);
        for Call { name, arguments, .. } in chain(machine, route) {
            match name.as_str() {
                "to" | "service" => new.handler = arguments.at(0),
                "method" => new.methods = machine.methods(arguments.at(0), site),
                "guard" => match guarded_methods(machine, arguments.at(0), site) {
                    Some(methods) => new.methods = methods,
                    None => new.may_pass = true,
                },
                name if let Some(method) = method_named(name) => new.methods = vec![method],
                _ => {}
            }
        }
        machine.add_route(router, new);
    }
}

/// What a route answers if it names no method itself.
fn default_methods(machine: &mut Machine<'_>, router: RouterId, site: &Site) -> Vec<Name> {
    let handle = machine.router(router).handle;
    let guard = machine.property(handle, METHOD_GUARD);
    guard.and_then(|guard| guarded_methods(machine, guard, site)).unwrap_or(vec![ANY_METHOD.into()])
}

/// The methods of `guard::Get()` or `guard::Any(guard::Get()).or(guard::Post())`. `None` for any other guard.
fn guarded_methods(machine: &mut Machine<'_>, guard: Value, site: &Site) -> Option<Vec<Name>> {
    within(&machine.origin(guard), FRAMEWORK.packages)?;
    let mut methods = Vec::new();
    for Call { name, arguments, .. } in chain(machine, guard) {
        methods.extend(match name.as_str() {
            "Any" | "or" => guarded_methods(machine, arguments.at(0), site)?,
            "Method" => machine.methods(arguments.at(0), site),
            "All" => return None,
            name => vec![method_named(name)?],
        });
    }
    Some(methods)
}
