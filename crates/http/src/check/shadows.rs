//! Routes that no request can reach.

use codeatlas_model::FindingKind;
use rustc_hash::FxHashMap;

use super::{Draft, doubt, finding, note};
use crate::inventory::Inventory;
use crate::source::{ANY_METHOD, Route};
use crate::template::{Index, Template};

pub(super) fn drafts<'a>(inventory: &'a Inventory<'a>) -> Vec<Draft<'a>> {
    let listed = inventory.entries.iter().flat_map(|entry| entry.routes.iter().map(|route| (*route, entry.contract)));
    let contracts: FxHashMap<*const Route, &str> = listed.map(|(route, id)| (std::ptr::from_ref(route), id)).collect();
    let mut drafts = Vec::new();
    for routes in inventory.served.routes.chunk_by(|left, right| left.application == right.application) {
        let (mut earlier, mut index) = (Vec::<(&Route, Template)>::new(), Index::default());
        for route in routes.iter().filter(|route| route.first_match) {
            let template = Template::of_route(route);
            if template.has_unknown_part() {
                continue;
            }
            let hides = |(first, own): &&(&Route, Template)| {
                (first.method == route.method || first.method == ANY_METHOD)
                    && first.registered != route.registered
                    && (*own == template || !own.has_mixed_segment() && own.covers(&template))
            };
            let first = index.covering(&template).into_iter().map(|at| &earlier[at]).find(hides);
            if let (Some((first, own)), Some(contract)) = (first, contracts.get(&std::ptr::from_ref(route))) {
                let (key, other) = (route.key(), first.key());
                let message = match *own == template && first.method == route.method {
                    true => format!("`{key}` is registered again, and only the first is reached"),
                    false => format!("`{key}` is never reached: `{other}` takes its requests"),
                };
                let mut finding =
                    finding(FindingKind::ShadowedRoute, &route.registered, (contract, &key), None, message);
                if first.handler.is_some() && first.handler == route.handler {
                    doubt(&mut finding, &first.registered, "Both have the same handler");
                } else if route.conditional && *own == template {
                    doubt(
                        &mut finding,
                        &route.registered,
                        "It may be registered only where registering the first has failed",
                    );
                }
                note(&mut finding, &first.registered, format!("`{other}` is registered first"));
                drafts.push((finding, Some(route)));
            }
            if first.is_none() && !route.conditional {
                index.insert(&template, earlier.len());
                earlier.push((route, template));
            }
        }
    }
    drafts
}
