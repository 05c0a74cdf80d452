//! Django's URL configurations. Code builds lists of rows, and they are read from `ROOT_URLCONF` once all of it has run.

use codeatlas_db::FileId;
use codeatlas_graph::evaluator::{Call, Machine, Site, Value};
use codeatlas_model::BoundaryKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tables::Row;
use super::views::{self, Handlers};
use super::{binds, ends, option, rest_framework, viewsets};
use crate::source::routers::{Dialect, Mount, NewRoute, Role, RouterId, Routing};
use crate::source::templates::{Template, angles, join_as_written, regex};
use crate::source::{ANY_METHOD, Matches};

static DIALECT: Dialect = Dialect { name: "django", join: join_as_written, first_match: true };

const KIND: &str = "django-urls";
pub(super) const ROOT: &str = "ROOT_URLCONF";
pub(super) const PATTERNS: &str = "urlpatterns";
/// The variable that `i18n_patterns` puts first.
pub(super) const LANGUAGE: &str = "language";

/// The files that set [`ROOT`].
#[derive(Default)]
struct Settings(Option<Vec<FileId>>);

pub(super) enum Target {
    View(Value),
    /// A module or a list, with the names of its instance and its application.
    Include {
        source: Value,
        namespaces: [Value; 2],
        site: Site,
    },
}

#[derive(Default)]
struct Reader {
    /// The router of each list or module that was read.
    routers: FxHashMap<Value, Value>,
    rows: FxHashSet<Value>,
    /// Routers with the lists that are still to be read into them.
    pending: Vec<(RouterId, Value, Site)>,
}

pub(super) fn is_seed(package: &str, name: &str) -> bool {
    package == "django" && matches!(name, "path" | "re_path" | "url" | "include" | "i18n_patterns")
}

pub(super) fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let is_of_urls = call.origin.starts_with("django.urls.") || call.origin.starts_with("django.conf.urls.");
    match ends(&call.origin) {
        (_, "i18n_patterns") if is_of_urls => {
            let row = Row::note(machine, call);
            Some(machine.new_list(vec![row]))
        }
        (package, name) if is_of_urls && is_seed(package, name) => Some(Row::note(machine, call)),
        // They serve files.
        (_, "static") if is_of_urls => Some(machine.new_list(Vec::new())),
        ("django", "staticfiles_urlpatterns") => Some(machine.new_list(Vec::new())),
        _ => None,
    }
}

/// A text or a list in `django.conf.settings`. Flags stay unknown, for they differ between deployments.
pub(super) fn setting(machine: &mut Machine<'_>, owner: Value, name: &str) -> Option<Value> {
    if machine.origin(owner) != "django.conf.settings" {
        return None;
    }
    let values: Vec<Value> =
        settings(machine).into_iter().map(|file| machine.member(Value::File(file), name)).collect();
    let value = values.into_iter().filter(|value| *value != Value::Unknown).reduce(|a, b| machine.join(a, b))?;
    let is_fixed = |value: &Value| matches!(value, Value::Text(_) | Value::List(_));
    machine.alternatives(value).iter().all(is_fixed).then_some(value)
}

pub(super) fn finish(machine: &mut Machine<'_>) {
    let mut reader = Reader::default();
    for file in settings(machine) {
        machine.run_at(file, |machine| {
            for urls in roots(machine, file) {
                let handle = reader.router(machine, Value::File(urls), &Site::top(urls));
                let router = machine.router_of(handle).expect("it is a router");
                machine.router(router).served = true;
                reader.read_pending(machine);
            }
        });
    }
    // What no settings lead to may be included in a way that is not known, or be part of a reusable application.
    for file in binding(machine, PATTERNS) {
        machine.run_at(file, |machine| {
            let patterns = machine.member(Value::File(file), PATTERNS);
            if !machine.flattened(patterns).iter().any(|row| reader.rows.contains(row)) {
                reader.router(machine, Value::File(file), &Site::top(file));
                reader.read_pending(machine);
            }
        });
    }
}

pub(super) fn settings(machine: &mut Machine<'_>) -> Vec<FileId> {
    let files = machine.state::<Settings>().0.take().unwrap_or_else(|| binding(machine, ROOT));
    machine.state::<Settings>().0.insert(files).clone()
}

/// The modules that a file of settings names as [`ROOT`].
pub(super) fn roots(machine: &mut Machine<'_>, settings: FileId) -> Vec<FileId> {
    let root = machine.member(Value::File(settings), ROOT);
    let modules = machine.alternatives(root).into_iter().map(|name| module_named(machine, settings, name));
    modules.filter_map(|module| if let Value::File(file) = module { Some(file) } else { None }).collect()
}

/// The paths of a row, and each thing that it may lead to.
pub(super) fn read(machine: &mut Machine<'_>, row: &Call) -> (Vec<Template>, Vec<Target>) {
    let Call { arguments, site, name, .. } = row;
    if name == "i18n_patterns" {
        let mut prefixes = angles(&format!("<{LANGUAGE}>/"));
        // It takes the codes of languages only.
        prefixes[0].variables[0].matches = Matches::Constrained(LANGUAGE.into());
        prefixes.extend((option(row, "prefix_default_language") == Value::Bool(false)).then(Template::default));
        let rows = arguments.positional.iter().copied().chain(arguments.open.then_some(Value::Unknown)).collect();
        let rows = machine.new_list(rows);
        return (prefixes, included(machine, rows, Value::Nothing, site));
    }
    let route = arguments.get(0, if name == "url" { "regex" } else { "route" });
    let mut targets = Vec::new();
    for view in machine.alternatives(arguments.get(1, "view")) {
        let (chain, origin) = (machine.unwrapped(view), machine.origin(view));
        if let Some(row) = chain.iter().find_map(|own| Row::of(machine, *own).filter(|row| row.call.name == "include"))
        {
            let Call { arguments, site, .. } = &row.call;
            targets.extend(included(machine, arguments.get(0, "arg"), arguments.get(1, "namespace"), site));
        } else if matches!(view, Value::List(_)) || origin.ends_with(".urls") {
            targets.extend(included(machine, view, Value::Nothing, site));
        } else if !(origin.starts_with("django.") && origin.ends_with(".serve")) {
            targets.push(Target::View(view));
        }
    }
    (machine.paths(if name == "path" { angles } else { regex }, route, "route"), targets)
}

fn included(machine: &mut Machine<'_>, what: Value, namespace: Value, site: &Site) -> Vec<Target> {
    let targets = machine.alternatives(what).into_iter().map(|source| {
        let (source, application) = match machine.elements(source).as_deref() {
            Some(&[source, application @ Value::Text(_), ..]) => (source, application),
            _ => (source, Value::Nothing),
        };
        let source = module_named(machine, site.file, source);
        Target::Include { source, namespaces: [namespace, application], site: site.clone() }
    });
    targets.collect()
}

fn binding(machine: &Machine<'_>, name: &str) -> Vec<FileId> {
    machine.focus().files().filter(|&file| binds(machine.repo, file, name)).collect()
}

/// The module that a text names, or else the value itself.
fn module_named(machine: &mut Machine<'_>, file: FileId, name: Value) -> Value {
    match (machine.known_text(name), name) {
        (Some(name), _) => machine.import(file, &name),
        (None, Value::Text(_)) => Value::Unknown,
        _ => name,
    }
}

impl Reader {
    /// The handle of the router for a module or a list.
    fn router(&mut self, machine: &mut Machine<'_>, source: Value, site: &Site) -> Value {
        *self.routers.entry(source).or_insert_with(|| {
            let (patterns, site) = match source {
                Value::File(file) => (machine.member(source, PATTERNS), Site::top(file)),
                _ => (source, site.clone()),
            };
            let handle = machine.new_router(&DIALECT, KIND, Role::Part, &site);
            self.pending.push((machine.router_of(handle).expect("it is a router"), patterns, site));
            handle
        })
    }

    fn read_pending(&mut self, machine: &mut Machine<'_>) {
        while let Some((router, patterns, site)) = self.pending.pop() {
            for value in machine.flattened(patterns) {
                self.rows.extend(machine.handle(value).map(|_| value));
                if let Some(row) = Row::of(machine, value) {
                    row.add(machine, router, |machine| self.row(machine, router, &row.call));
                } else if let Some(patterns) = rest_framework::patterns(machine, value) {
                    patterns.into_iter().for_each(|pattern| add_generated(machine, router, pattern));
                } else {
                    self.include(machine, router, value, vec![Template::default()], &site);
                }
            }
        }
    }

    fn row(&mut self, machine: &mut Machine<'_>, router: RouterId, call: &Call) {
        let (mut paths, targets) = read(machine, call);
        // A site that may be moved below any path is listed once, where it stands by default.
        if paths.iter().any(Template::is_unknown) && !paths.iter().all(Template::is_unknown) {
            paths.retain(|path| !path.is_unknown());
            machine.gap(&call.site, BoundaryKind::UnknownPath, "Another path may be computed at run time");
        }
        for target in targets {
            match target {
                Target::Include { source, site, .. } => self.include(machine, router, source, paths.clone(), &site),
                Target::View(view) => {
                    let handlers = handlers(machine, view, &call.site);
                    views::add(machine, router, &paths, handlers, &call.site);
                }
            }
        }
    }

    fn include(&mut self, machine: &mut Machine<'_>, parent: RouterId, source: Value, at: Vec<Template>, site: &Site) {
        let is_read = machine.alternatives(source).iter().any(|own| matches!(own, Value::File(_) | Value::List(_)));
        let child = if is_read { self.router(machine, source, site) } else { Value::Unknown };
        let is_foreign = machine.outside(source).is_some();
        machine.mount(parent, child, Mount { is_foreign, ..Mount::new(at, site) });
    }
}

fn add_generated(machine: &mut Machine<'_>, router: RouterId, pattern: rest_framework::Pattern) {
    let rest_framework::Pattern { paths, name, handlers, row } = pattern;
    row.add(machine, router, |machine| {
        for (method, handler) in handlers {
            let route = NewRoute::new(vec![method], paths.clone(), handler, &row.call.site);
            // Each router of a list has an index, and that the first hides the others is no fault.
            machine.add_route(router, NewRoute { may_pass: name == rest_framework::ROOT_VIEW, ..route });
        }
    });
}

/// A function takes every method, unless a decorator restricts it.
fn handlers(machine: &mut Machine<'_>, view: Value, site: &Site) -> Handlers {
    let mut chain = machine.unwrapped(view);
    let mut handlers = vec![(ANY_METHOD.into(), view)];
    if let Some(made) = views::as_view(machine, view) {
        let class = made.receiver;
        handlers = match made.arguments.get(0, "actions") {
            actions @ Value::Object(_) => viewsets::mapped(machine, class, actions, true),
            _ => views::handlers(machine, class, site),
        };
        for allowed in [machine.member(class, "http_method_names"), option(&made, "http_method_names")] {
            views::restrict(machine, &mut handlers, allowed);
        }
        chain.extend([class, machine.member(class, "dispatch")]);
    }
    let wrappers = chain.iter().filter_map(|value| Some(machine.call_behind(*value)?.callee));
    let decorators: Vec<Value> = wrappers.chain(chain.iter().flat_map(|value| machine.decorators(*value))).collect();
    for decorator in decorators {
        let allowed = allowed_by(machine, decorator);
        views::restrict(machine, &mut handlers, allowed);
    }
    handlers
}

/// The list of the methods that a decorator lets through, or `Unknown`.
fn allowed_by(machine: &mut Machine<'_>, mut decorator: Value) -> Value {
    if let Some(call) = machine.call_behind(decorator).filter(|call| call.name == "method_decorator")
        && machine.known_text(call.arguments.get(1, "name")).is_none_or(|name| &*name == "dispatch")
    {
        decorator = call.arguments.get(0, "decorator");
    }
    let listed = machine.call_behind(decorator).and_then(|call| call.arguments.values().next());
    let only = match (ends(&machine.origin(decorator)), listed) {
        (("django", "require_http_methods()") | ("rest_framework", "api_view()"), Some(listed)) => return listed,
        (("django", "require_GET" | "require_safe") | ("rest_framework", "api_view()"), _) => "GET",
        (("django", "require_POST"), _) => "POST",
        _ => return Value::Unknown,
    };
    let only = machine.new_text(only);
    machine.new_list(vec![only])
}
