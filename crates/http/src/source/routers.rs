//! Routers as every framework has them: routes and other routers under prefixes. Frameworks fill them in.

use codeatlas_graph::evaluator::{Machine, Run, Site, Value, text};
use codeatlas_model::{BoundaryKind, Name};

use super::ANY_METHOD;
use super::templates::{Join, Syntax, Template};

/// What the routers of one framework have in common.
pub struct Dialect {
    pub name: &'static str,
    pub join: Join,
    /// Of the routes that match a request, the first registered takes it.
    pub first_match: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is served unless it is mounted.
    Application,
    /// It is served only where it is mounted.
    Part,
    /// One type does both. If none of a package is seen to be served, each that is not mounted counts as served.
    Either,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RouterId(pub(super) usize);

#[derive(Clone)]
pub struct Router {
    pub dialect: &'static Dialect,
    pub role: Role,
    /// Stands before all that it holds. There is one for each alternative.
    pub prefixes: Vec<Template>,
    /// It is handed to a server, or listens itself.
    pub served: bool,
    /// It stands for a parameter or field whose value is not known.
    pub given: bool,
    /// The path for a next link of a chain that names none.
    pub last_paths: Vec<Template>,
    pub site: Site,
    pub handle: Value,
    pub entries: Vec<(When, Entry)>,
    pub(super) when: When,
    /// The router that it is a copy of.
    pub(super) original: Option<RouterId>,
}

/// The circumstances in which code did something.
#[derive(Clone, Copy)]
pub struct When {
    pub(super) run: Run,
    pub(super) start: u32,
    pub(super) branch: Option<u32>,
    /// It may not happen even if its branch runs.
    pub(super) conditional: bool,
    pub(super) may_have_left: bool,
}

#[derive(Clone)]
pub enum Entry {
    Route(NewRoute),
    Mount(Mount),
}

#[derive(Clone)]
pub struct NewRoute {
    pub methods: Vec<Name>,
    pub paths: Vec<Template>,
    /// A function or class, or whatever wraps one.
    pub handler: Value,
    pub site: Site,
    pub page: bool,
    pub in_schema: bool,
    /// It may leave a request to a later route: it has a guard, or its handler takes `next`.
    pub may_pass: bool,
    /// As in [`super::Route`].
    pub query: Option<Vec<(Name, bool)>>,
}

#[derive(Clone)]
pub struct Mount {
    pub prefixes: Vec<Template>,
    /// `None` for something that may hold routes and is not known.
    pub child: Option<RouterId>,
    pub site: Site,
    /// The prefix stands in place of the child's own.
    pub replaces_prefix: bool,
    pub in_schema: bool,
    /// An unknown child is known to come from a dependency, so it is none of this repository's routers.
    pub is_foreign: bool,
    /// A request may get past it, as one for another host does.
    pub may_pass: bool,
    /// In place of the parent's.
    pub join: Option<Join>,
}

/// The state of the hooks that look for routes.
#[derive(Default)]
pub struct Routers {
    pub all: Vec<Router>,
    pub(super) gaps: Vec<(When, Site, BoundaryKind, String)>,
}

impl NewRoute {
    pub fn new(methods: Vec<Name>, paths: Vec<Template>, handler: Value, site: &Site) -> NewRoute {
        let site = site.clone();
        NewRoute { methods, paths, handler, site, page: false, in_schema: true, may_pass: false, query: None }
    }
}

impl Mount {
    pub fn new(prefixes: Vec<Template>, site: &Site) -> Mount {
        Mount {
            prefixes,
            child: None,
            site: site.clone(),
            replaces_prefix: false,
            in_schema: true,
            is_foreign: false,
            may_pass: false,
            join: None,
        }
    }
}

/// The method that a name such as `get`, `POST` or `all` stands for.
pub fn method_named(name: &str) -> Option<Name> {
    const METHODS: [&str; 9] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE", "CONNECT"];
    let is_any = name.eq_ignore_ascii_case("all") || name.eq_ignore_ascii_case(ANY_METHOD);
    let known = METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(name));
    known.or(is_any.then_some(ANY_METHOD)).map(Name::const_new)
}

/// The method that a text names, or a constant of a library such as `http.MethodGet` or `Method::GET`.
pub fn method_of(machine: &Machine<'_>, value: Value) -> Option<Name> {
    if let Some(text) = machine.known_text(value) {
        let is_token = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
        return method_named(&text).or(is_token.then(|| text.to_ascii_uppercase().into()));
    }
    let origin = machine.origin(value);
    let last = origin.rsplit('.').next()?;
    method_named(last.strip_prefix("Method").unwrap_or(last))
}

/// What frameworks do with routers.
pub trait Routing {
    /// A handle of this kind for a new router.
    fn new_router(&mut self, dialect: &'static Dialect, kind: &'static str, role: Role, site: &Site) -> Value;

    /// A router for a parameter or field of which only the type is known.
    fn stand_in(&mut self, dialect: &'static Dialect, kind: &'static str, role: Role, site: &Site) -> Value;
    /// A new router that is mounted on `parent`.
    fn new_group(&mut self, parent: RouterId, kind: &'static str, prefixes: Vec<Template>, site: &Site) -> Value;

    /// A router with the same entries, in a language where routers are values.
    fn copy_router(&mut self, router: RouterId) -> Value;

    /// The routers that a value is or wraps.
    fn routers(&mut self, value: Value) -> Vec<RouterId>;

    /// The router that a handle from [`Routing::new_router`] stands for.
    fn router_of(&mut self, handle: Value) -> Option<RouterId>;
    /// The same, if the handle is of this kind.
    fn router_of_kind(&mut self, handle: Value, kind: &str) -> Option<RouterId>;

    fn router(&mut self, id: RouterId) -> &mut Router;

    /// The paths that a text, a regular expression or a list of them stands for. An unknown one is called `name`.
    fn paths(&mut self, syntax: Syntax, value: Value, name: &str) -> Vec<Template>;

    /// The methods in a text or a list. One that is unknown is a gap.
    fn methods(&mut self, value: Value, site: &Site) -> Vec<Name>;

    fn add_route(&mut self, router: RouterId, route: NewRoute);

    /// Mounts each router behind `child`. If there is none, the mount is a gap.
    fn mount(&mut self, parent: RouterId, child: Value, mount: Mount);

    /// Notes that routes may be missing. The message has no full stop.
    fn gap(&mut self, site: &Site, kind: BoundaryKind, message: &str);

    fn unknown_method(&mut self, site: &Site) {
        self.gap(site, BoundaryKind::UnknownPath, "The method of a route is computed at run time");
    }

    fn unread_package(&mut self, site: &Site, package: &str) {
        self.gap(site, BoundaryKind::UnknownRouter, &format!("The routes of `{package}` are not read"));
    }
}

impl Routing for Machine<'_> {
    fn new_router(&mut self, dialect: &'static Dialect, kind: &'static str, role: Role, site: &Site) -> Value {
        let number = self.state::<Routers>().all.len();
        let router = Router {
            dialect,
            role,
            prefixes: vec![Template::default()],
            served: false,
            given: false,
            last_paths: vec![Template::literal("/")],
            site: site.clone(),
            handle: self.new_handle(kind, number),
            entries: Vec::new(),
            when: When::now(self),
            original: None,
        };
        let handle = router.handle;
        self.state::<Routers>().all.push(router);
        handle
    }

    fn stand_in(&mut self, dialect: &'static Dialect, kind: &'static str, role: Role, site: &Site) -> Value {
        let handle = self.new_router(dialect, kind, role, site);
        self.state::<Routers>().all.last_mut().expect("it was just made").given = true;
        handle
    }

    fn new_group(&mut self, parent: RouterId, kind: &'static str, prefixes: Vec<Template>, site: &Site) -> Value {
        let dialect = self.router(parent).dialect;
        let group = self.new_router(dialect, kind, Role::Part, site);
        self.mount(parent, group, Mount::new(prefixes, site));
        group
    }

    fn copy_router(&mut self, router: RouterId) -> Value {
        let (original, number) = (self.router(router).clone(), self.state::<Routers>().all.len());
        let (kind, _) = self.handle(original.handle).expect("a router has a handle");
        let handle = self.new_handle(kind, number);
        let copy = Router { handle, original: Some(router), when: When::now(self), ..original };
        self.state::<Routers>().all.push(copy);
        handle
    }

    fn routers(&mut self, value: Value) -> Vec<RouterId> {
        self.unwrapped(value).into_iter().filter_map(|value| self.router_of(value)).collect()
    }

    fn router_of(&mut self, handle: Value) -> Option<RouterId> {
        let (_, number) = self.handle(handle)?;
        self.state::<Routers>().all.get(number).filter(|router| router.handle == handle).map(|_| RouterId(number))
    }

    fn router_of_kind(&mut self, handle: Value, kind: &str) -> Option<RouterId> {
        self.handle(handle).filter(|(own, _)| *own == kind)?;
        self.router_of(handle)
    }

    fn router(&mut self, id: RouterId) -> &mut Router {
        &mut self.state::<Routers>().all[id.0]
    }

    fn paths(&mut self, syntax: Syntax, value: Value, name: &str) -> Vec<Template> {
        let mut all = self.flattened(value);
        if all.len() > 1 {
            all.retain(|value| *value != Value::Nothing);
        }
        let read = all.into_iter().flat_map(|value| match (self.text(value), self.regex(value)) {
            (Some(text), _) => syntax(&text),
            (_, Some(source)) => super::templates::regex(&source),
            _ if value == Value::Nothing => vec![Template::default()],
            _ => vec![Template::literal(&text::hole(name))],
        });
        read.collect()
    }

    fn methods(&mut self, value: Value, site: &Site) -> Vec<Name> {
        let methods: Vec<_> = self.flattened(value).into_iter().map(|value| method_of(self, value)).collect();
        if methods.contains(&None) {
            self.unknown_method(site);
        }
        methods.into_iter().flatten().collect()
    }

    fn add_route(&mut self, router: RouterId, route: NewRoute) {
        self.unwrapped(route.handler).into_iter().for_each(|function| self.settle(function));
        let when = When::now(self);
        let router = self.router(router);
        router.last_paths.clone_from(&route.paths);
        router.entries.push((when, Entry::Route(route)));
    }

    fn mount(&mut self, parent: RouterId, child: Value, mount: Mount) {
        let (children, mut when) = (self.routers(child), When::now(self));
        when.conditional |= children.len() > 1;
        let is_unknown = children.is_empty() || self.alternatives(child).contains(&Value::Unknown);
        let children = children.into_iter().map(Some).chain(is_unknown.then_some(None));
        self.router(parent)
            .entries
            .extend(children.map(|child| (when, Entry::Mount(Mount { child, ..mount.clone() }))));
    }

    fn gap(&mut self, site: &Site, kind: BoundaryKind, message: &str) {
        let when = When::now(self);
        self.state::<Routers>().gaps.push((when, site.clone(), kind, message.to_owned()));
    }
}

impl When {
    fn now(machine: &Machine<'_>) -> When {
        let (branch, may_have_left) = (machine.current_branch(), machine.may_have_left());
        When { run: machine.run(), start: machine.start_number(), branch, conditional: false, may_have_left }
    }
}
