//! What all Go routers share: any `http.Handler` can be registered, and it may be a router itself.

use codeatlas_graph::evaluator::{Machine, Site, Value};
use codeatlas_model::Name;

use crate::source::Matches;
use crate::source::routers::{Mount, NewRoute, RouterId, Routing};
use crate::source::templates::Template;

/// Adds a route, unless the handler is a router or serves files. A router that is registered as a handler sees the
/// whole path, so the pattern that leads to it is no prefix.
pub(super) fn register(
    machine: &mut Machine<'_>,
    router: RouterId,
    methods: Vec<Name>,
    paths: Vec<Template>,
    handler: Value,
    site: &Site,
) {
    let inner: Vec<RouterId> = routers(machine, handler).into_iter().filter(|inner| *inner != router).collect();
    if !inner.is_empty() && paths.iter().any(Template::ends_in_wildcard) {
        inner.into_iter().for_each(|inner| mount(machine, router, inner, vec![Template::default()], site));
    } else if !serves_files(machine, handler) {
        let handler = serving_method(machine, handler).unwrap_or(handler);
        machine.add_route(router, NewRoute::new(methods, paths, handler, site));
    }
}

pub(super) fn mount(
    machine: &mut Machine<'_>,
    parent: RouterId,
    child: RouterId,
    prefixes: Vec<Template>,
    site: &Site,
) {
    let child = machine.router(child).handle;
    machine.mount(parent, child, Mount::new(prefixes, site));
}

/// The routers that a handler is, wraps, or holds in a field for its `ServeHTTP` to call.
pub(super) fn routers(machine: &mut Machine<'_>, handler: Value) -> Vec<RouterId> {
    let mut found = machine.routers(handler);
    for value in machine.unwrapped(handler) {
        if found.is_empty() && serving_method(machine, value).is_some() {
            for (_, field) in machine.fields(value) {
                found.extend(machine.routers(field));
            }
        }
    }
    found
}

fn serving_method(machine: &mut Machine<'_>, handler: Value) -> Option<Value> {
    machine.class_of(handler)?;
    Some(machine.member(handler, "ServeHTTP")).filter(|method| machine.function(*method).is_some())
}

/// Whether it is `http.FileServer`, under a few wrappers from outside at most.
fn serves_files(machine: &Machine<'_>, handler: Value) -> bool {
    let is_method = |value: &Value| machine.origin(*value).ends_with(".ServeHTTP");
    let inward = |value: &Value| match machine.outside(*value).filter(|_| is_method(value)) {
        Some(method) => Some(method.owner),
        None => machine.call_behind(*value)?.arguments.positional.last().copied(),
    };
    let mut chain = std::iter::successors(Some(handler), inward).take(8);
    chain.any(|value| machine.origin(value).starts_with("net/http.FileServer"))
}

/// Gin's and Echo's paths: `:name` and `*name` both run to the end of the segment, and `\:` is a colon.
pub(super) fn segments(written: &str) -> Vec<Template> {
    let (mut template, mut rest) = (Template::empty(written), written);
    while let Some(at) = rest.find([':', '*']) {
        let (before, from) = rest.split_at(at);
        let end = from.find('/').unwrap_or(from.len());
        rest = match before.strip_suffix('\\') {
            Some(before) => {
                template.push_text(&[before, &from[..1]].concat());
                &from[1..]
            }
            None => {
                template.push_text(before);
                template
                    .push_variable(&from[1..end], if from.starts_with(':') { Matches::Segment } else { Matches::Rest });
                &from[end..]
            }
        };
    }
    template.push_text(rest);
    vec![template]
}
