//! Turns routers into routes with full paths, once all code has run.

use codeatlas_graph::evaluator::{Machine, Site, Standing, Value, text};
use codeatlas_model::{BoundaryKind, Disposition, Family};
use rustc_hash::FxHashSet;

use super::routers::{Entry, Mount, NewRoute, Role, Router, Routers, When};
use super::templates::{Join, Template};
use super::{Gap, Route, Served, place_of};

/// Routers that are mounted in each other many times over stop here.
const MAX_VISITS: usize = 200_000;
const MAX_MOUNT_DEPTH: usize = 64;

struct Walk<'a, 'db> {
    machine: &'a mut Machine<'db>,
    routers: &'a [Router],
    served: Served,
    /// The routers from the application down to the current one.
    trail: Vec<usize>,
    prefixes: Vec<(Template, Join)>,
    visits: usize,
}

/// What holds of all that is below some mounts.
#[derive(Clone, Copy)]
struct Around {
    conditional: bool,
    in_schema: bool,
    is_ordered: bool,
}

pub(super) fn served(machine: &mut Machine<'_>) -> Served {
    let Routers { all, gaps } = std::mem::take(machine.state::<Routers>());
    let mut walk =
        Walk { machine, routers: &all, served: Served::default(), trail: Vec::new(), prefixes: Vec::new(), visits: 0 };
    walk.visit_roots();
    for (when, site, kind, message) in gaps {
        if !walk.machine.is_superseded(when.run) && walk.machine.standing(when.run) == Standing::Live {
            walk.gap(&site, kind, "", message);
        }
    }
    for site in walk.machine.limits().to_vec() {
        walk.gap(&site, BoundaryKind::EvaluationLimit, "", "This code is too large or too deep to follow".into());
    }
    let Served { mut routes, mut gaps } = walk.served;
    let mut seen = FxHashSet::default();
    routes.retain(|route| {
        let places = [&route.application, &route.registered].map(|place| (place.path.clone(), place.line));
        let handler = route.handler.as_ref().map(|place| (place.path.clone(), place.line));
        seen.insert((places, handler, route.method.clone(), route.path.clone()))
    });
    gaps.sort();
    gaps.dedup();
    Served { routes, gaps }
}

impl<'a> Walk<'a, '_> {
    /// The routers with routes that are served or that nothing mounts, and the packages that mount something unknown.
    fn roots(&self) -> (Vec<usize>, FxHashSet<String>) {
        let routers = self.routers;
        let mut is_used = vec![false; routers.len()];
        let mut with_unknown_mounts = FxHashSet::default();
        for router in routers.iter().filter(|router| !self.machine.is_superseded(router.when.run)) {
            for (_, entry) in self.entries(router) {
                match entry {
                    Entry::Mount(Mount { child: Some(child), .. }) => is_used[child.0] = true,
                    Entry::Mount(Mount { is_foreign: true, .. }) => {}
                    Entry::Mount(_) => _ = with_unknown_mounts.insert(self.package(router)),
                    Entry::Route(_) => {}
                }
            }
            if let Some(original) = router.original {
                is_used[original.0] = true;
            }
        }
        let is_root = |&index: &usize| {
            let router = &routers[index];
            let is_real = !router.given || self.machine.standing(router.when.run) != Standing::Dead;
            is_real && (router.served || !is_used[index]) && !self.machine.is_superseded(router.when.run)
        };
        let mut roots: Vec<usize> = (0..routers.len()).filter(is_root).collect();
        roots.retain(|&index| self.holds_routes(index));
        // Examples and scripts count only in a repository that has nothing else.
        let is_main = |index: &usize| {
            Disposition::of_path(self.machine.repo.path(routers[*index].site.file)) != Disposition::Tooling
        };
        if roots.iter().any(is_main) {
            roots.retain(is_main);
        }
        roots.retain(|&index| !is_benchmark(self.machine.repo.path(routers[index].site.file)));
        (roots, with_unknown_mounts)
    }

    /// Lists the routes of each root, or says why not.
    fn visit_roots(&mut self) {
        let (routers, (roots, with_unknown_mounts)) = (self.routers, self.roots());
        let is_served = |router: &Router| {
            let is_handed_on = router.role == Role::Either && self.machine.has_escaped(router.handle);
            router.served || router.role == Role::Application || is_handed_on && !router.given
        };
        let sure = roots.iter().map(|&index| &routers[index]).filter(|router| is_served(router));
        let serving: FxHashSet<_> = sure.map(|router| (self.package(router), router.dialect.name)).collect();
        let with_servers: FxHashSet<_> = serving.iter().map(|(package, _)| package.clone()).collect();
        let sure: Vec<bool> = roots.iter().map(|&index| is_served(&routers[index])).collect();
        for (index, is_sure) in roots.into_iter().zip(sure) {
            let (router, package) = (&routers[index], self.package(&routers[index]));
            let is_alone = !serving.contains(&(package.clone(), router.dialect.name));
            let may_be_mounted = router.given
                || self.machine.has_escaped(router.handle)
                || with_unknown_mounts.contains(&package)
                || !with_servers.contains(&package);
            let is_dead = self.machine.standing(router.when.run) == Standing::Dead;
            let around = Around { conditional: false, in_schema: true, is_ordered: true };
            if is_sure || router.role == Role::Either && is_alone {
                self.visit(index, false, around);
            } else if may_be_mounted && !(is_dead && with_servers.contains(&package)) {
                let message = "Where this router is mounted is not known".to_owned();
                self.gap(&router.site, BoundaryKind::UnknownPath, "", message);
                self.prefixes.push((Template::literal(&text::hole("prefix")), router.dialect.join));
                self.visit(index, false, Around { is_ordered: false, ..around });
                self.prefixes.clear();
            } else {
                let message = "Nothing mounts this router, so its routes are left out".to_owned();
                self.gap(&router.site, BoundaryKind::UnmountedRouter, "", message);
            }
        }
    }

    /// What was registered by code that runs. Dead code counts for a router that it made itself.
    fn entries(&self, router: &'a Router) -> impl Iterator<Item = &'a (When, Entry)> + use<'a> {
        let standing = self.machine.standing(router.when.run);
        let counts = |(when, _): &&(When, Entry)| {
            !self.machine.is_superseded(when.run) && self.machine.standing(when.run) <= standing
        };
        router.entries.iter().filter(counts).collect::<Vec<_>>().into_iter()
    }

    /// Whether a router has entries. One that only stands in for an unknown value must have more than empty groups.
    fn holds_routes(&self, root: usize) -> bool {
        let (mut pending, mut seen) = (vec![root], FxHashSet::default());
        while let Some(index) = pending.pop() {
            for (_, entry) in self.entries(&self.routers[index]) {
                match entry {
                    Entry::Mount(Mount { child: Some(child), .. }) if self.routers[root].given => {
                        pending.extend(seen.insert(child.0).then_some(child.0));
                    }
                    _ => return true,
                }
            }
        }
        false
    }

    fn package(&self, router: &Router) -> String {
        self.machine.focus().package(router.site.file).unwrap_or_default().to_owned()
    }

    fn visit(&mut self, index: usize, skips_prefix: bool, around: Around) {
        let router = &self.routers[index];
        if self.trail.contains(&index) {
            return;
        }
        if self.visits > MAX_VISITS || self.trail.len() > MAX_MOUNT_DEPTH {
            let message = "Routers are mounted in each other too often to list".to_owned();
            return self.gap(&router.site, BoundaryKind::EvaluationLimit, "", message);
        }
        self.trail.push(index);
        let own = if skips_prefix { &[Template::default()][..] } else { &router.prefixes };
        for prefix in own {
            self.enter(prefix, router.dialect.join, &router.site);
            let mut start = None;
            for (when, entry) in self.entries(router) {
                self.visits += 1;
                // A branch that holds the whole application, such as the command `serve`, puts no route in doubt.
                let is_sure = self.machine.lies_in(self.routers[self.trail[0]].when.branch, when.branch);
                let around = Around {
                    conditional: around.conditional || when.conditional || !is_sure || own.len() > 1,
                    is_ordered: around.is_ordered
                        && !when.may_have_left
                        && *start.get_or_insert(when.start) == when.start,
                    ..around
                };
                match entry {
                    Entry::Route(route) => self.route(router, route, around),
                    Entry::Mount(mount) => self.mount(router, mount, around),
                }
            }
            self.prefixes.pop();
        }
        self.trail.pop();
    }

    fn enter(&mut self, prefix: &Template, join: Join, site: &Site) {
        if let Some(known) = prefix.before_unknown() {
            let known = self.mounted(&Template::literal(known));
            self.gap_at(site, BoundaryKind::UnknownPath, &known, "A prefix is computed at run time");
        }
        self.prefixes.push((prefix.clone(), join));
    }

    fn mount(&mut self, parent: &Router, mount: &Mount, around: Around) {
        for prefix in &mount.prefixes {
            let Some(child) = mount.child else {
                let below = self.mounted(prefix);
                let message = match mount.is_foreign {
                    true => "The routes that a dependency adds here are not listed",
                    false => "What is mounted here is not known",
                };
                self.gap_at(&mount.site, BoundaryKind::UnknownRouter, &below, message);
                continue;
            };
            if self.routers[child.0].entries.is_empty() && !self.machine.has_escaped(self.routers[child.0].handle) {
                continue;
            }
            self.enter(prefix, mount.join.unwrap_or(parent.dialect.join), &mount.site);
            let is_ordered = around.is_ordered && parent.dialect.first_match && !mount.may_pass;
            let around = Around { in_schema: around.in_schema && mount.in_schema, is_ordered, ..around };
            self.visit(child.0, mount.replaces_prefix, around);
            self.prefixes.pop();
        }
    }

    fn route(&mut self, router: &Router, route: &NewRoute, around: Around) {
        let repo = self.machine.repo;
        let chain = self.machine.unwrapped(route.handler);
        let is_code = |value: &&Value| matches!(value, Value::Function(_) | Value::Class(_));
        let handler = chain.iter().rfind(is_code).and_then(|handler| self.machine.site_of(*handler));
        for own in &route.paths {
            if let Some(known) = own.before_unknown() {
                let known = self.mounted(&Template::literal(known));
                self.gap_at(&route.site, BoundaryKind::UnknownPath, &known, "A path is computed at run time");
            }
            if own.is_unknown() {
                continue;
            }
            let whole = self.mounted(own);
            let may_pass = route.may_pass || whole.looks_around();
            let Template { path, variables, pattern } = whole;
            // FastAPI fills a parameter from the path if a prefix names it.
            let mut query = route.query.clone();
            if let (Some(query), Family::Python) = (&mut query, self.machine.family) {
                query.retain(|(name, _)| variables.iter().all(|variable| variable.name != name));
            }
            self.visits += route.methods.len();
            self.served.routes.extend(route.methods.iter().map(|method| Route {
                method: method.clone(),
                path: path.clone(),
                variables: variables.clone(),
                pattern: pattern.clone(),
                page: route.page,
                framework: router.dialect.name.into(),
                family: self.machine.family,
                application: place_of(repo, &self.routers[self.trail[0]].site),
                first_match: router.dialect.first_match && around.is_ordered && !may_pass,
                conditional: around.conditional,
                in_schema: around.in_schema && route.in_schema,
                registered: place_of(repo, &route.site),
                handler: handler.as_ref().map(|site| place_of(repo, site)),
                query: query.clone(),
            }));
        }
    }

    fn mounted(&self, own: &Template) -> Template {
        let prefixes = self.prefixes.iter().rev().filter(|(prefix, _)| !prefix.path.is_empty());
        let mut whole = prefixes.fold(own.clone(), |below, (prefix, join)| below.below(prefix, *join));
        if !whole.path.starts_with('/') {
            whole.path.insert(0, '/');
        }
        whole
    }

    fn gap_at(&mut self, site: &Site, kind: BoundaryKind, below: &Template, message: &str) {
        let prefix = below.before_unknown().unwrap_or(&below.path);
        self.gap(site, kind, if prefix == "/" { "" } else { prefix }, message.to_owned());
    }

    fn gap(&mut self, site: &Site, kind: BoundaryKind, prefix: &str, message: String) {
        let place = place_of(self.machine.repo, site);
        self.served.gaps.push(Gap { place, kind, prefix: prefix.to_owned(), message });
    }
}

/// A benchmark registers routes only to time them.
fn is_benchmark(file: &str) -> bool {
    file.split('/').any(|folder| matches!(folder, "bench" | "benches" | "benchmark" | "benchmarks"))
}
