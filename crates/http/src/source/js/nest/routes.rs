//! A route's path is the global prefix, the version, and the paths of its module, controller and method.

use codeatlas_graph::evaluator::{Machine, Value};
use codeatlas_model::Name;
use codeatlas_model::facts::bodies::Expr;
use rustc_hash::{FxHashMap, FxHashSet};

use super::modules::Modules;
use super::{Application, DIALECT, KIND, Noted, mark, method_of_decorator};
use crate::source::ANY_METHOD;
use crate::source::routers::{Mount, NewRoute, Role, Routing, method_of};
use crate::source::templates::{Template, colons, join_with_slash};
use crate::template;

/// A method of a controller that answers requests.
struct Endpoint {
    route: NewRoute,
    /// The paths of its controller.
    prefixes: Vec<Template>,
    /// Its own or its controller's, or else `Nothing`.
    version: Value,
}

pub(in crate::source::js) fn finish(machine: &mut Machine<'_>) {
    let mut served = FxHashSet::default();
    let applications = machine.state::<Noted>().applications.clone();
    // Code makes a second application of the same module to read settings or to write its OpenAPI document.
    let is_spare = |own: &Application| {
        !own.is_started && applications.iter().any(|other| other.is_started && other.module == own.module)
    };
    for application in applications.iter().filter(|own| !is_spare(own)) {
        let site = machine.router(application.router).site.clone();
        machine.run_at(site.file, |machine| {
            let modules = Modules::of(machine, application.module, &site);
            served.extend(modules.controllers.iter().flat_map(|(controller, _)| machine.lineage(*controller)));
            serve(machine, application, &modules);
        });
    }
    // Whether one of the others may be mounted after all is decided as for any router.
    for controller in machine.state::<Noted>().controllers.clone() {
        let Some(site) = machine.site_of(controller).filter(|_| served.insert(controller)) else { continue };
        machine.run_at(site.file, |machine| {
            let handle = machine.new_router(&DIALECT, KIND, Role::Part, &site);
            let Some(router) = machine.router_of(handle) else { return };
            for Endpoint { route, prefixes, .. } in endpoints(machine, controller) {
                let group = machine.new_group(router, KIND, prefixes, &site);
                machine.router_of(group).into_iter().for_each(|group| machine.add_route(group, route.clone()));
            }
        });
    }
}

fn serve(machine: &mut Machine<'_>, application: &Application, modules: &Modules) {
    let site = machine.router(application.router).site.clone();
    let prefix = modules.setting(machine, application.prefix.at(0));
    let (global, excluded) = (paths(machine, prefix, "prefix"), exclusions(machine, application.prefix.at(1)));
    let by_path = application.versioning.filter(|options| {
        let kind = machine.member(*options, "type");
        kind == Value::Nothing || machine.origin(kind).ends_with(".URI")
    });
    let mut all = Vec::new();
    for &(controller, module) in &modules.controllers {
        let mut above = vec![Template::default()];
        for &path in modules.paths.get(&module).into_iter().flatten() {
            above = product(&above, &paths(machine, path, "module"));
        }
        for Endpoint { mut route, prefixes, version } in endpoints(machine, controller) {
            let versions = by_path.map_or(vec![Template::default()], |own| versions(machine, modules, own, version));
            // Other kinds of versioning let routes share a path.
            route.may_pass |= !application.is_ordered || application.versioning != by_path;
            for prefix in product(&above, &prefixes) {
                for own in &route.paths {
                    let whole = own.below(&prefix, DIALECT.join);
                    let is_excluded = excluded.iter().any(|(method, pattern)| {
                        (method == ANY_METHOD || *method == route.methods[0]) && covers(pattern, &whole)
                    });
                    let start = if is_excluded { versions.clone() } else { product(&global, &versions) };
                    let route = NewRoute { paths: vec![own.clone()], ..route.clone() };
                    all.push((controller, product(&start, std::slice::from_ref(&prefix)), route));
                }
            }
        }
    }
    // Controllers with the same route are most often alternatives, of which a condition chooses one.
    let key = |prefixes: &[Template], route: &NewRoute| {
        let paths = product(prefixes, &route.paths).into_iter().map(|own| template::shape(&own.path));
        (route.methods.clone(), paths.collect::<Vec<_>>())
    };
    let last: FxHashMap<_, Value> = all.iter().map(|(own, prefixes, route)| (key(prefixes, route), *own)).collect();
    for (controller, prefixes, mut route) in all {
        route.may_pass |= last[&key(&prefixes, &route)] != controller;
        let group = machine.new_group(application.router, KIND, prefixes, &site);
        machine.router_of(group).into_iter().for_each(|group| machine.add_route(group, route.clone()));
    }
    for site in &modules.unknown {
        machine.mount(application.router, Value::Unknown, Mount::new(vec![Template::default()], site));
    }
}

fn endpoints(machine: &mut Machine<'_>, controller: Value) -> Vec<Endpoint> {
    let Some(options) = mark(machine, controller, |name| name == "Controller") else { return Vec::new() };
    let [path, version, host] = match options.argument {
        options @ Value::Object(_) => ["path", "version", "host"].map(|key| machine.member(options, key)),
        path => [path, Value::Nothing, Value::Nothing],
    };
    let is_hidden = |machine: &mut Machine<'_>, target: Value| {
        mark(machine, target, |name| name.starts_with("ApiExclude"))
            .is_some_and(|own| own.argument != Value::Bool(false))
    };
    let (prefixes, in_schema) = (paths(machine, path, "controller"), !is_hidden(machine, controller));
    let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
    for class in machine.lineage(controller) {
        for (_, handler) in machine.fields(class).into_iter().filter(|(name, _)| seen.insert(name.clone())) {
            let Some(function) = machine.function(handler) else { continue };
            let Some(verb) = mark(machine, handler, |name| method_of_decorator(name).is_some()) else { continue };
            let (methods, own) =
                (Vec::from_iter(method_of_decorator(&verb.name)), paths(machine, verb.argument, "path"));
            let mut route = NewRoute::new(methods, own, handler, &verb.site);
            let mut decorators = function.parameters.iter().flat_map(|parameter| &parameter.decorators);
            route.may_pass = host != Value::Nothing || decorators.any(is_next);
            route.in_schema = in_schema && !is_hidden(machine, handler);
            let version = mark(machine, handler, |name| name == "Version").map_or(version, |own| own.argument);
            all.push(Endpoint { route, prefixes: prefixes.clone(), version });
        }
    }
    all
}

/// Whether a decorator hands a parameter the function that passes a request on.
fn is_next(decorator: &Expr) -> bool {
    let Expr::Call(call) = decorator else { return false };
    matches!(&call.callee, Expr::Name(name) | Expr::Member(_, name) if name == "Next")
}

/// The segments that versioning by URI puts before a route.
fn versions(machine: &mut Machine<'_>, modules: &Modules, options: Value, own: Value) -> Vec<Template> {
    let [prefix, default] = ["prefix", "defaultVersion"].map(|key| machine.member(options, key));
    let prefix = match prefix {
        Value::Nothing => machine.new_text("v"),
        Value::Bool(false) => machine.new_text(""),
        prefix => modules.setting(machine, prefix),
    };
    let mut all = Vec::new();
    for version in machine.flattened(if own == Value::Nothing { default } else { own }) {
        if version == Value::Nothing || machine.origin(version).ends_with(".VERSION_NEUTRAL") {
            all.push(Template::default());
        } else {
            let version = modules.setting(machine, version);
            let segment = machine.concatenated(&[(prefix, "prefix"), (version, "version")]);
            all.extend(paths(machine, segment, "version"));
        }
    }
    all
}

/// The methods and paths that the options of a global prefix keep it from.
fn exclusions(machine: &mut Machine<'_>, options: Value) -> Vec<(Name, Template)> {
    let (listed, mut all) = (machine.member(options, "exclude"), Vec::new());
    for entry in machine.flattened(listed).into_iter().filter(|entry| *entry != Value::Nothing) {
        let [path, method] = match entry {
            Value::Object(_) => ["path", "method"].map(|key| machine.member(entry, key)),
            path => [path, Value::Nothing],
        };
        let method = method_of(machine, method).unwrap_or(ANY_METHOD.into());
        all.extend(paths(machine, path, "path").into_iter().map(|path| (method.clone(), path)));
    }
    all.retain(|(_, path)| path.before_unknown().is_none());
    all
}

fn covers(pattern: &Template, route: &Template) -> bool {
    match pattern.ends_in_wildcard() {
        true => {
            let start = template::shape(&pattern.path);
            template::shape(&route.path).starts_with(start.strip_suffix("{}").unwrap_or(&start))
        }
        false => template::Template::of_path(&pattern.path).covers(&template::Template::of_path(&route.path)),
    }
}

/// Each starts with a slash and ends without one, or is empty.
fn paths(machine: &mut Machine<'_>, value: Value, name: &str) -> Vec<Template> {
    let mut all = machine.paths(colons, value, name);
    for text in all.iter_mut().flat_map(|own| [&mut own.path, &mut own.pattern]) {
        *text = join_with_slash("", text.trim_end_matches('/'));
    }
    all
}

fn product(prefixes: &[Template], paths: &[Template]) -> Vec<Template> {
    prefixes.iter().flat_map(|prefix| paths.iter().map(|path| path.below(prefix, DIALECT.join))).collect()
}
