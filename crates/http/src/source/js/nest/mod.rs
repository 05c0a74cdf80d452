//! NestJS. Decorators and the settings of an application are noted as they run, and make routes at the end.

mod modules;
mod routes;

use codeatlas_graph::evaluator::{Arguments, Call, Machine, Site, Value};
use rustc_hash::FxHashMap;

pub(super) use self::routes::finish;
use super::middleware::use_all;
use crate::source::routers::{Dialect, Role, RouterId, Routing, method_named};
use crate::source::templates::join_without_trailing_slash;

static DIALECT: Dialect = Dialect { name: "nestjs", join: join_without_trailing_slash, first_match: true };

const KIND: &str = "nest-application";

#[derive(Default)]
struct Noted {
    applications: Vec<Application>,
    /// The classes with `@Controller`.
    controllers: Vec<Value>,
    /// For each class or method, in the order of application.
    marks: FxHashMap<Value, Vec<Mark>>,
}

#[derive(Clone)]
struct Application {
    router: RouterId,
    module: Value,
    /// Express serves it, which tries routes in order.
    is_ordered: bool,
    /// It listens, or hands its server on.
    is_started: bool,
    /// The arguments of `setGlobalPrefix`.
    prefix: Arguments,
    versioning: Option<Value>,
}

/// A decorator that was applied.
#[derive(Clone)]
struct Mark {
    name: String,
    argument: Value,
    site: Site,
}

pub(super) fn names(package: &str, name: &str) -> bool {
    matches!((package, name), ("@nestjs/core", "NestFactory") | ("@nestjs/common", "Controller"))
}

pub(super) fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let (first, site) = (call.arguments.at(0), &call.site);
    if call.origin == "@nestjs/core.NestFactory.create" {
        let handle = machine.new_router(&DIALECT, KIND, Role::Application, site);
        let adapter = call.arguments.at(1);
        let is_ordered = matches!(adapter, Value::Nothing | Value::Object(_))
            || machine.origin(adapter).starts_with("@nestjs/platform-express");
        let (router, prefix) = (machine.router_of(handle)?, Arguments::default());
        let application =
            Application { router, module: first, is_ordered, is_started: false, prefix, versioning: None };
        machine.state::<Noted>().applications.push(application);
        return Some(handle);
    }
    if call.origin.starts_with("@nestjs/") && matches!(first, Value::Class(_) | Value::Function(_)) {
        return decorate(machine, call);
    }
    let router = machine.router_of_kind(call.receiver, KIND)?;
    let application = machine.state::<Noted>().applications.iter_mut().find(|own| own.router == router)?;
    match call.name.as_str() {
        "setGlobalPrefix" => application.prefix = call.arguments.clone(),
        "enableVersioning" => application.versioning = Some(first),
        "listen" | "init" | "getHttpAdapter" | "getHttpServer" => {
            application.is_started = true;
            return None;
        }
        "use" if call.arguments.values().any(|own| !machine.routers(own).is_empty()) => use_all(machine, router, call),
        _ => return None,
    }
    Some(call.receiver)
}

fn decorate(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let (made, target) = (machine.call_behind(call.callee)?, call.arguments.at(0));
    let name = made.name.as_str();
    match name {
        "applyDecorators" => {
            made.arguments.values().for_each(|inner| _ = machine.call(inner, call.arguments.clone(), &call.site));
            return Some(target);
        }
        "Controller" => machine.state::<Noted>().controllers.push(target),
        "Module" | "Version" | "ApiExcludeEndpoint" | "ApiExcludeController" => {}
        _ => {
            method_of_decorator(name)?;
            machine.settle(target);
        }
    }
    let mark = Mark { name: name.to_owned(), argument: made.arguments.at(0), site: call.site.clone() };
    machine.state::<Noted>().marks.entry(target).or_default().push(mark);
    Some(target)
}

fn method_of_decorator(name: &str) -> Option<codeatlas_model::Name> {
    const OTHERS: [&str; 8] = ["Search", "Propfind", "Proppatch", "Mkcol", "Copy", "Move", "Lock", "Unlock"];
    match name {
        "Sse" => method_named("GET"),
        _ if OTHERS.contains(&name) => Some(name.to_ascii_uppercase().into()),
        _ => method_named(name),
    }
}

/// The decorator of a class or method that holds, among those that `wanted` takes. A class inherits those of its bases.
fn mark(machine: &mut Machine<'_>, target: Value, wanted: impl Fn(&str) -> bool) -> Option<Mark> {
    let lineage = machine.lineage(target);
    let marks = &machine.state::<Noted>().marks;
    lineage.iter().find_map(|own| marks.get(own)?.iter().rfind(|mark| wanted(&mark.name))).cloned()
}
