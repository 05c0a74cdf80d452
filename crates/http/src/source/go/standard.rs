//! `net/http`: `ServeMux`, the default one, and the calls that serve any handler.

use codeatlas_graph::evaluator::{Call, Machine, Run, Value, text};
use codeatlas_model::Name;

use super::{Framework, handlers};
use crate::source::ANY_METHOD;
use crate::source::routers::{Dialect, Role, RouterId, Routing};
use crate::source::templates::{Syntax, Template, braces, join_with_slash};

static DIALECT: Dialect = Dialect { name: "net/http", join: join_with_slash, first_match: false };

pub(super) static FRAMEWORK: Framework = Framework {
    paths: &["net/http"],
    dialect: &DIALECT,
    constructors: &["NewServeMux", "ServeMux"],
    role: Role::Either,
    types: &[("ServeMux", Role::Either)],
    method,
};

/// The handle of `http.DefaultServeMux` in the run that used it last. A run may be dropped with all that it made.
#[derive(Default)]
struct DefaultMux(Option<(Run, Value)>);

pub(super) fn is_seed(package: &str, name: &str) -> bool {
    let names = ["Handle", "HandleFunc", "DefaultServeMux", "Server", "Serve", "ServeTLS"];
    package == "net/http" && (names.contains(&name) || name.starts_with("ListenAndServe"))
}

pub(super) fn function(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let arguments = &call.arguments;
    let served = match call.origin.strip_prefix("net/http.")? {
        "Handle" | "HandleFunc" | "DefaultServeMux.Handle" | "DefaultServeMux.HandleFunc" => {
            let router = default_mux(machine, call)?;
            return method(machine, router, call);
        }
        "StripPrefix" => return strip_prefix(machine, call),
        "ListenAndServe" | "Serve" | "ServeTLS" => arguments.at(1),
        "ListenAndServeTLS" => arguments.at(3),
        "Server" => arguments.named("Handler"),
        name if name.starts_with("Server().") && call.name.contains("Serve") => {
            machine.property(call.receiver, "Handler")?
        }
        _ => return None,
    };
    for router in handlers::routers(machine, served) {
        machine.router(router).served = true;
    }
    None
}

fn method(machine: &mut Machine<'_>, router: RouterId, call: &Call) -> Option<Value> {
    matches!(call.name.as_str(), "Handle" | "HandleFunc").then(|| handle(machine, router, call, patterns))
}

/// Registers a pattern that may start with a method.
pub(super) fn handle(machine: &mut Machine<'_>, router: RouterId, call: &Call, syntax: Syntax) -> Value {
    for pattern in machine.texts(call.arguments.at(0), "pattern") {
        let spaced = pattern.trim_start().split_once([' ', '\t']).filter(|(method, _)| !method.contains('/'));
        let (method, path) = spaced.unwrap_or((ANY_METHOD, &pattern));
        if text::is_known(method) {
            let (methods, paths) = (vec![Name::from(method.to_ascii_uppercase())], syntax(path.trim_start()));
            handlers::register(machine, router, methods, paths, call.arguments.at(1), &call.site);
        } else {
            machine.unknown_method(&call.site);
        }
    }
    Value::Nothing
}

/// A host before the path is dropped, and a slash at the end takes all below it.
fn patterns(written: &str) -> Vec<Template> {
    let host = written.split_once('/').map(|(host, _)| host).filter(|host| text::is_known(host));
    let path = &written[host.map_or(0, str::len)..];
    let mut templates = if path.ends_with('/') { braces(&format!("{path}*")) } else { braces(path) };
    templates.iter_mut().for_each(|template| template.pattern = text::shown(path));
    templates
}

fn default_mux(machine: &mut Machine<'_>, call: &Call) -> Option<RouterId> {
    let run = machine.run();
    let handle = match machine.state::<DefaultMux>().0 {
        Some((own, handle)) if own == run => handle,
        _ => machine.new_router(&DIALECT, DIALECT.name, Role::Application, &call.site),
    };
    machine.state::<DefaultMux>().0 = Some((run, handle));
    machine.router_of(handle)
}

/// Around a router, it is a router that holds the other under the prefix.
fn strip_prefix(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let inner = Some(handlers::routers(machine, call.arguments.at(1))).filter(|inner| !inner.is_empty())?;
    let prefixes = machine.paths(|written| vec![Template::literal(written)], call.arguments.at(0), "prefix");
    let handle = machine.new_router(&DIALECT, DIALECT.name, Role::Either, &call.site);
    let outer = machine.router_of(handle)?;
    inner.into_iter().for_each(|inner| handlers::mount(machine, outer, inner, prefixes.clone(), &call.site));
    Some(handle)
}
