//! Flask, what copies its interface, and the resources of Flask-RESTful and Flask-RESTX.

use codeatlas_graph::evaluator::{Call, Machine, Site, Value};

use super::{ends, option, views};
use crate::source::ANY_METHOD;
use crate::source::routers::{Dialect, Mount, NewRoute, Role, RouterId, Routers, Routing, method_named};
use crate::source::templates::{Template, angles, join_with_slash};

pub(super) static DIALECT: Dialect = Dialect { name: "flask", join: join_with_slash, first_match: false };

pub(super) const KIND: &str = "flask-router";
/// An `Api` or a `Namespace`.
const API: &str = "flask-api";

/// The router for what is registered on `current_app`.
#[derive(Default)]
struct Current(Option<Value>);

pub(super) fn role(package: &str, name: &str) -> Option<Role> {
    match (package, name) {
        ("flask", "Flask") | ("quart", "Quart") | ("apiflask", "APIFlask") => Some(Role::Application),
        ("flask" | "quart" | "flask_smorest", "Blueprint") | ("apiflask", "APIBlueprint") => Some(Role::Part),
        _ => None,
    }
}

pub(super) fn is_seed(package: &str, name: &str) -> bool {
    role(package, name).is_some() || is_api(package, name) || package == "flask" && registers(name)
}

fn is_api(package: &str, name: &str) -> bool {
    matches!(package, "flask_restful" | "flask_restx" | "flask_restplus" | "flask_smorest")
        && matches!(name, "Api" | "Namespace")
}

fn registers(name: &str) -> bool {
    matches!(name, "route" | "add_url_rule" | "register_blueprint")
}

pub(super) fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let (Call { arguments, site, .. }, (package, name)) = (call, ends(&call.origin));
    let first = arguments.at(0);
    if let Some(role) = role(package, name) {
        let prefix = arguments.positional.get(5).copied().unwrap_or(option(call, "url_prefix"));
        return Some(new_router(machine, KIND, role, if role == Role::Part { prefix } else { Value::Nothing }, site));
    }
    if is_api(package, name) {
        return Some(if name == "Api" { new_api(machine, call) } else { new_namespace(machine, call) });
    }
    if (package, name) == ("werkzeug", "DispatcherMiddleware") {
        dispatch(machine, call);
        return None;
    }
    if package == KIND && call.origin.ends_with(".config.from_object") {
        configure(machine, call);
        return Some(Value::Nothing);
    }
    if let Some(decorator) = machine.call_behind(call.callee) {
        let is_route =
            matches!(decorator.name.as_str(), "route" | "resource") || method_named(&decorator.name).is_some();
        let (router, kind) = is_route.then(|| receiver(machine, &decorator))??;
        match kind {
            API => add_resource(machine, router, &decorator, first, 0),
            _ => add_rule(machine, router, &decorator, first),
        }
        return Some(first);
    }
    let (router, _) = receiver(machine, call)?;
    match name {
        "add_url_rule" => add_rule(machine, router, call, arguments.get(2, "view_func")),
        "add_resource" => add_resource(machine, router, call, arguments.get(0, "resource"), 1),
        "register_blueprint" => mount(machine, router, arguments.get(0, "blueprint"), option(call, "url_prefix"), site),
        "add_namespace" => mount(machine, router, arguments.get(0, "ns"), arguments.get(1, "path"), site),
        "init_app" => attach(machine, call.receiver, arguments.get(0, "app"), site),
        "namespace" => {
            let namespace = new_namespace(machine, call);
            mount(machine, router, namespace, Value::Nothing, site);
            return Some(namespace);
        }
        _ => return None,
    }
    Some(Value::Nothing)
}

pub(super) fn finish(machine: &mut Machine<'_>) {
    let Some(current) = machine.state::<Current>().0 else { return };
    let all = machine.state::<Routers>().all.iter();
    let applications = all.filter(|router| router.dialect.name == DIALECT.name && router.role == Role::Application);
    for (application, site) in applications.map(|router| (router.handle, router.site.clone())).collect::<Vec<_>>() {
        machine.run_at(site.file, |machine| attach(machine, current, application, &site));
    }
}

fn receiver(machine: &mut Machine<'_>, call: &Call) -> Option<(RouterId, &'static str)> {
    let mut handle = call.receiver;
    if machine.origin(handle) == "flask.current_app" && (registers(&call.name) || method_named(&call.name).is_some()) {
        let known = machine.state::<Current>().0;
        handle = known.unwrap_or_else(|| machine.new_router(&DIALECT, KIND, Role::Part, &call.site));
        machine.state::<Current>().0 = Some(handle);
    }
    [KIND, API].into_iter().find_map(|kind| Some((machine.router_of_kind(handle, kind)?, kind)))
}

fn new_router(machine: &mut Machine<'_>, kind: &'static str, role: Role, prefix: Value, site: &Site) -> Value {
    let handle = machine.new_router(&DIALECT, kind, role, site);
    let router = machine.router_of(handle).expect("it is a router");
    machine.router(router).prefixes = machine.paths(angles, prefix, "prefix");
    handle
}

fn new_api(machine: &mut Machine<'_>, call: &Call) -> Value {
    let by_position = call.arguments.positional.get(1).filter(|_| call.origin.starts_with("flask_restful"));
    let api = new_router(machine, API, Role::Part, by_position.copied().unwrap_or(option(call, "prefix")), &call.site);
    attach(machine, api, call.arguments.get(0, "app"), &call.site);
    api
}

fn new_namespace(machine: &mut Machine<'_>, call: &Call) -> Value {
    let mut path = call.arguments.get(2, "path");
    if path == Value::Nothing {
        let slash = machine.new_text("/");
        path = machine.concatenated(&[(slash, ""), (call.arguments.get(0, "name"), "name")]);
    }
    new_router(machine, API, Role::Part, path, &call.site)
}

fn attach(machine: &mut Machine<'_>, child: Value, parent: Value, site: &Site) {
    for parent in machine.routers(parent) {
        machine.mount(parent, child, Mount::new(vec![Template::default()], site));
    }
}

/// A prefix stands in place of the child's own.
fn mount(machine: &mut Machine<'_>, parent: RouterId, child: Value, prefix: Value, site: &Site) {
    let mut mount = Mount::new(machine.paths(angles, prefix, "prefix"), site);
    mount.replaces_prefix = prefix != Value::Nothing;
    mount.is_foreign = machine.outside(child).is_some();
    machine.mount(parent, child, mount);
}

/// Werkzeug's `DispatcherMiddleware` serves applications below the one that it wraps.
fn dispatch(machine: &mut Machine<'_>, call: &Call) {
    let main = call.arguments.get(0, "app");
    let main = machine.outside(main).filter(|own| own.origin.ends_with(".wsgi_app")).map_or(main, |own| own.owner);
    let known = machine.routers(main).first().copied();
    let parent = known.unwrap_or_else(|| {
        let handle = machine.new_router(&DIALECT, KIND, Role::Application, &call.site);
        machine.router_of(handle).expect("it is a router")
    });
    for (prefix, child) in machine.fields(call.arguments.get(1, "mounts")) {
        let child =
            machine.outside(child).filter(|own| own.origin.ends_with(".wsgi_app")).map_or(child, |own| own.owner);
        let prefix = machine.new_text(&prefix);
        mount(machine, parent, child, prefix, &call.site);
    }
}

/// Takes the texts of a configuration, which may be prefixes. Its flags differ between deployments.
fn configure(machine: &mut Machine<'_>, call: &Call) {
    let mut source = call.arguments.at(0);
    if let Some(module) = machine.known_text(source) {
        source = machine.import(call.site.file, &module);
    }
    for owner in machine.lineage(machine.class_of(source).unwrap_or(source)).into_iter().rev() {
        for (name, value) in machine.fields(owner) {
            if machine.text(value).is_some_and(|text| text.is_empty() || text.starts_with('/')) {
                machine.set_member(call.receiver, &name, value);
            }
        }
    }
}

fn add_rule(machine: &mut Machine<'_>, router: RouterId, call: &Call, view: Value) {
    let paths = machine.paths(angles, call.arguments.get(0, "rule"), "rule");
    let (mut listed, site) = (option(call, "methods"), &call.site);
    let class = views::as_view(machine, view).map_or(view, |made| made.receiver);
    if matches!(class, Value::Class(_)) {
        if listed == Value::Nothing {
            listed = machine.member(class, "methods");
        }
        let mut handlers = views::handlers(machine, class, site);
        views::restrict(machine, &mut handlers, listed);
        handlers.iter_mut().filter(|(method, _)| method == ANY_METHOD).for_each(|(method, _)| *method = "GET".into());
        return views::add(machine, router, &paths, handlers, site);
    }
    let methods = match (method_named(&call.name), listed) {
        (Some(method), _) => vec![method],
        (None, Value::Nothing) => vec!["GET".into()],
        (None, listed) => machine.methods(listed, site),
    };
    machine.add_route(router, NewRoute::new(methods, paths, view, site));
}

/// The paths are the arguments from position `first` on.
fn add_resource(machine: &mut Machine<'_>, router: RouterId, call: &Call, class: Value, first: usize) {
    let mut urls: Vec<Value> = call.arguments.positional.iter().skip(first).copied().collect();
    urls.extend((urls.is_empty() && call.arguments.open).then_some(Value::Unknown));
    let paths: Vec<Template> = urls.into_iter().flat_map(|url| machine.paths(angles, url, "url")).collect();
    for class in machine.alternatives(class) {
        let mut handlers = views::handlers(machine, class, &call.site);
        views::restrict(machine, &mut handlers, option(call, "methods"));
        views::add(machine, router, &paths, handlers, &call.site);
    }
}
