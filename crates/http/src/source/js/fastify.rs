//! Fastify, with its plugins and the folders that `@fastify/autoload` reads.

use codeatlas_db::FileId;
use codeatlas_graph::evaluator::text::{self, Piece};
use codeatlas_graph::evaluator::{Arguments, Call, Machine, Site, Value};
use codeatlas_model::{BoundaryKind, Disposition, path};
use rustc_hash::FxHashMap;

use crate::source::routers::{Dialect, Mount, NewRoute, Role, RouterId, Routing, method_named};
use crate::source::templates::{Template, colons, join_without_trailing_slash};

pub(super) static DIALECT: Dialect = Dialect { name: "fastify", join: join_without_trailing_slash, first_match: false };

pub(super) const KIND: &str = "fastify-instance";

const AUTOLOAD: [&str; 4] =
    ["@fastify/autoload", "@fastify/autoload.fastifyAutoload", "fastify-autoload", "fastify-autoload.fastifyAutoload"];

/// For a file whose plugin the command `fastify start` runs, the instance that it is given.
#[derive(Default)]
struct Started(FxHashMap<FileId, Value>);

pub(super) fn names(package: &str, name: &str) -> bool {
    package == "fastify" && matches!(name, "" | "fastify" | "FastifyInstance") || AUTOLOAD.contains(&package)
}

pub(super) fn makes_application(origin: &str) -> bool {
    matches!(origin, "fastify" | "fastify.fastify")
}

pub(super) fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let Call { arguments, site, name, .. } = call;
    let first = arguments.at(0);
    if makes_application(&call.origin) {
        return Some(machine.new_router(&DIALECT, KIND, Role::Application, site));
    }
    let is_autoload = name == "register" && AUTOLOAD.contains(&machine.origin(first).as_str());
    let mut instance = call.receiver;
    let is_given = machine.router_of_kind(call.receiver, KIND).is_some_and(|router| machine.router(router).given);
    if is_autoload && (instance == Value::Unknown || is_given) {
        instance = match machine.state::<Started>().0.get(&site.file) {
            Some(&known) => known,
            None => machine.new_router(&DIALECT, KIND, Role::Application, site),
        };
        machine.state::<Started>().0.insert(site.file, instance);
    }
    let router = machine.router_of_kind(instance, KIND)?;
    match (name.as_str(), method_named(name)) {
        (_, Some(method)) => {
            let (options, handler) = match arguments.positional[..] {
                [_, options, handler, ..] => (options, handler),
                [_, options @ Value::Object(_)] => (options, machine.member(options, "handler")),
                _ => (Value::Nothing, arguments.at(1)),
            };
            let route = NewRoute::new(vec![method], machine.paths(colons, first, "path"), handler, site);
            add_route(machine, router, route, options);
        }
        ("route", _) => {
            let [method, url, path, handler] =
                ["method", "url", "path", "handler"].map(|key| machine.member(first, key));
            let url = if machine.text(path).is_some() { path } else { url };
            let route = NewRoute::new(machine.methods(method, site), machine.paths(colons, url, "path"), handler, site);
            add_route(machine, router, route, first);
        }
        ("register", _) => {
            let options = match arguments.at(1) {
                function @ Value::Function(_) => machine.call(function, Arguments::of([instance]), site),
                Value::Nothing => machine.new_record([]),
                options => options,
            };
            if is_autoload {
                autoload(machine, router, options, site)
            } else {
                register(machine, router, first, options, site)
            }
        }
        // Its callback is no plugin, and registers on the instance around it.
        ("after", _) => _ = machine.call(first, Arguments::unknown(), site),
        (name, _) if ["add", "set", "decorate", "with"].iter().any(|start| name.starts_with(start)) => {}
        _ => return None,
    }
    Some(call.receiver)
}

fn add_route(machine: &mut Machine<'_>, router: RouterId, mut route: NewRoute, options: Value) {
    let schema = machine.member(options, "schema");
    route.in_schema = machine.member(schema, "hide") != Value::Bool(true);
    machine.add_route(router, route);
}

fn register(machine: &mut Machine<'_>, router: RouterId, plugin: Value, options: Value, site: &Site) {
    let plugin = if matches!(plugin, Value::File(_)) { machine.member(plugin, "default") } else { plugin };
    let chain = machine.unwrapped(plugin);
    let prefix = machine.member(options, "prefix");
    let prefixes = machine.paths(colons, prefix, "prefix");
    let Some(&function) = chain.iter().find(|own| matches!(own, Value::Function(_))) else {
        if machine.outside(plugin).is_none() || machine.origin(plugin).starts_with("global.require()") {
            machine.mount(router, Value::Unknown, Mount::new(prefixes, site));
        }
        return;
    };
    // `fastify-plugin` makes a plugin work on its parent, so its prefix is not applied.
    let is_shared = machine.call_behind(plugin).is_some_and(|wrapping| {
        wrapping.origin.starts_with("fastify-plugin")
            && machine.member(wrapping.arguments.at(1), "encapsulate") != Value::Bool(true)
    });
    let instance =
        if is_shared { machine.router(router).handle } else { machine.new_group(router, KIND, prefixes, site) };
    machine.call(function, Arguments::of([instance, options, Value::Unknown]), site);
}

fn autoload(machine: &mut Machine<'_>, router: RouterId, settings: Value, site: &Site) {
    let repo = machine.repo;
    let [folder, options, by_folder, parameters] =
        ["dir", "options", "dirNameRoutePrefix", "routeParams"].map(|key| machine.member(settings, key));
    let prefix = match machine.member(options, "prefix") {
        // Unknown options are those of the command line, passed on.
        Value::Unknown
            if matches!(options, Value::Unknown | Value::Object(_))
                && machine.fields(options).iter().all(|(key, _)| key != "prefix") =>
        {
            Value::Nothing
        }
        prefix => prefix,
    };
    let prefixes = machine.paths(colons, prefix, "prefix");
    let folder = machine.text(folder).and_then(|written| match text::pieces(&written).collect::<Vec<_>>()[..] {
        // The unknown start is the folder of the file, however the code asks for it.
        [Piece::Hole(_), Piece::Known(rest)] => {
            path::join(path::parent(repo.path(site.file)), rest.trim_start_matches('/'))
        }
        _ => None,
    });
    let filters = ["ignoreFilter", "matchFilter", "indexPattern", "scriptPattern", "maxDepth"];
    let is_filtered =
        filters.iter().any(|key| !matches!(machine.member(settings, key), Value::Nothing | Value::Unknown));
    let Some(folder) =
        folder.filter(|folder| repo.listing().is_folder(folder) && !matches!(by_folder, Value::Function(_)))
    else {
        return machine.mount(router, Value::Unknown, Mount::new(prefixes, site));
    };
    if is_filtered {
        machine.gap(
            site,
            BoundaryKind::UnknownRouter,
            "The filters that choose which files are loaded here are not applied",
        );
    }
    let outer = machine.new_group(router, KIND, prefixes, site);
    let Some(outer) = machine.router_of(outer) else { return };
    let stem = |file: &str| path::without_extension(path::file_name(file)).to_owned();
    for file in repo.listing().below(&folder) {
        let is_script = matches!(path::extension(&file.path), Some("js" | "cjs" | "mjs" | "ts" | "cts" | "mts"));
        let (name, inside) = (stem(&file.path), path::below(&folder, &file.path).unwrap_or(""));
        let is_hidden =
            name != "index" && repo.listing().inside(path::parent(&file.path)).any(|own| stem(&own.path) == "index");
        let is_other = name.ends_with(".d")
            || name.starts_with('.')
            || name.to_lowercase().replace(['_', '-'], "").starts_with("autohook");
        if !is_script || is_hidden || is_other || Disposition::of_path(inside) == Disposition::Test {
            continue;
        }
        let module = machine.load(file.id);
        let plugin = machine.member(module, "default");
        if !machine.unwrapped(plugin).iter().any(|own| matches!(own, Value::Function(_))) {
            continue;
        }
        let own = ["autoPrefix", "prefixOverride"]
            .map(|key| machine.member(module, key))
            .map(|value| machine.known_text(value));
        let mut written =
            if by_folder == Value::Bool(false) { String::new() } else { format!("/{}", path::parent(inside)) };
        if parameters == Value::Bool(true) {
            written = written.replace("__", ":").replace("/_", "/:");
        }
        let (parent, written) = match own {
            [_, Some(replacement)] => (router, replacement.to_string()),
            [Some(prefix), _] => (outer, prefix.to_string()),
            _ => (outer, written),
        };
        let prefixes = if written == "/" { vec![Template::default()] } else { colons(&written) };
        let options = [("prefix".into(), machine.new_text(&prefixes[0].pattern))];
        let options = machine.new_record(options);
        register(machine, parent, plugin, options, site);
    }
}
