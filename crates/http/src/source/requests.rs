//! Requests as every client makes them. Clients note them, and this decides where each one stands and what it asks for.

use std::collections::BTreeSet;

use codeatlas_graph::evaluator::text::{self, Piece};
use codeatlas_graph::evaluator::{Machine, Run, Site, Standing, Value};
use codeatlas_model::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::routers::method_of;
use super::{ClientCall, Origin, Place, place_of};

/// The state of the hooks that look for requests.
#[derive(Default)]
pub struct Requests {
    noted: Vec<Noted>,
}

struct Noted {
    call: ClientCall,
    run: Run,
    /// Outermost first.
    stack: Vec<Site>,
}

/// What clients do.
pub trait Requesting {
    /// Notes the request that the current call makes. `method` is a text or a constant. `base` is `Nothing` or the
    /// client's base URL, which counts unless `url` names a host.
    fn request(&mut self, client: &'static str, method: Value, base: Value, url: Value);
}

impl Requesting for Machine<'_> {
    fn request(&mut self, client: &'static str, method: Value, base: Value, url: Value) {
        let mut methods: Vec<Option<Name>> =
            self.alternatives(method).iter().map(|one| method_of(self, *one)).collect();
        methods.dedup();
        let bases = if base == Value::Nothing { vec![String::new()] } else { self.texts(base, "base") };
        let stack: Vec<Site> = self.stack().map(|(site, _)| site.clone()).collect();
        // `id ?? ""` gives a spelling with an empty segment, which the code does not mean to ask for.
        let mut urls = self.texts(url, "url");
        let is_whole = |url: &String| !url.replacen("://", "", 1).contains("//");
        if urls.iter().any(is_whole) {
            urls.retain(is_whole);
        }
        for url in urls {
            let site = &stack[supplier(self, &url)];
            let test = self.focus().standing(site.file, &site.symbol) == Some(Standing::Test);
            let place = place_of(self.repo, site);
            for (origin, path) in bases.iter().filter_map(|base| target(base, &url)) {
                for method in methods.iter().cloned() {
                    let (place, origin, path) = (place.clone(), origin.clone(), path.clone());
                    let call = ClientCall { place, method, origin, path, client: client.into(), test };
                    let noted = Noted { call, run: self.run(), stack: stack.clone() };
                    self.state::<Requests>().noted.push(noted);
                }
            }
        }
    }
}

/// A test client hands its request to the application, whatever host it names.
pub(super) fn without_host(machine: &mut Machine<'_>, url: Value) -> Value {
    let Some(text) = machine.text(url) else { return url };
    let Some(rest) = text.strip_prefix("http://").or(text.strip_prefix("https://")) else { return url };
    machine.new_text(rest.find('/').map_or("/", |slash| &rest[slash..]))
}

/// What was noted, without what a wrapper was seen to do alone if it was also seen with its callers.
pub(super) fn calls(machine: &mut Machine<'_>) -> Vec<ClientCall> {
    let noted = std::mem::take(&mut machine.state::<Requests>().noted);
    // The values that a test gives to production code say nothing of what that asks for.
    let is_tested = |call: &ClientCall, run: Run| !call.test && machine.standing(run) == Standing::Test;
    let mut in_context: FxHashMap<&[Site], FxHashSet<Run>> = FxHashMap::default();
    for Noted { stack, run, .. } in noted.iter().filter(|own| !is_tested(&own.call, own.run)) {
        (1..stack.len()).for_each(|start| _ = in_context.entry(&stack[start..]).or_default().insert(*run));
    }
    let in_production = |own: &&Noted| !is_tested(&own.call, own.run) && !machine.is_superseded(own.run);
    let places: BTreeSet<&Place> = noted.iter().filter(in_production).map(|own| &own.call.place).collect();
    let stands = |Noted { call, run, stack }: &&Noted| {
        if is_tested(call, *run) && places.contains(&call.place) {
            return false;
        }
        let is_repeated = in_context.get(stack.as_slice()).is_some_and(|runs| runs.iter().any(|other| other != run));
        !(machine.is_speculative(*run) && is_repeated || call.path.is_empty() && machine.is_superseded(*run))
    };
    noted.iter().filter(stands).map(|noted| noted.call.clone()).collect()
}

/// The position in the stack of the call that supplies the path: the innermost that was not handed it, and that no
/// tool wrote.
fn supplier(machine: &Machine<'_>, url: &str) -> usize {
    let frames: Vec<(&Site, &[Value])> = machine.stack().collect();
    let path = url.split('?').next().unwrap_or(url);
    let is_the_path = |value: Value| {
        let Some(given) = machine.text(value) else { return false };
        let given = given.split('?').next().unwrap_or(&given);
        let end = given.trim_matches('/');
        let is_most = given.contains('/') || path.trim_matches('/') == end;
        is_most && !end.is_empty() && !text::is_unknown(end) && path.trim_end_matches('/').ends_with(end)
    };
    let passes_on = |(site, arguments): &(&Site, &[Value])| {
        let mut given = arguments.iter().flat_map(|argument| machine.contents(*argument));
        machine.focus().is_generated(site.file) || given.any(is_the_path)
    };
    let mut supplier = 0;
    for (position, frame) in frames.iter().enumerate().skip(1) {
        // A callback has what the function around it was handed.
        let is_around = |(outer, _): &(&Site, &[Value])| outer.file == frame.0.file && outer.symbol == frame.0.symbol;
        if !passes_on(frame) && !frames[supplier + 1..position].iter().any(is_around) {
            supplier = position;
        }
    }
    supplier
}

/// `None` if it is no HTTP request.
fn target(base: &str, url: &str) -> Option<(Origin, String)> {
    let whole = match base {
        _ if base.is_empty() || scheme(url).is_some() => url.to_owned(),
        _ if text::is_unknown(url) => return Some((Origin::Unknown, String::new())),
        _ => super::templates::join_with_slash(base, url),
    };
    let whole = whole.split(['?', '#']).next().unwrap_or(&whole).trim();
    let (origin, path) = match scheme(whole) {
        Some((scheme, _)) if text::is_known(scheme) && !matches!(scheme, "" | "http" | "https") => return None,
        Some((_, rest)) => {
            let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            // Credentials are never shown.
            let host = host.rsplit('@').next().unwrap_or(host);
            let is_known = text::is_known(host.split(':').next().unwrap_or(host));
            let origin = if is_known { Origin::Host(text::shown(host).into()) } else { Origin::Unknown };
            (origin, if path.is_empty() && is_known { "/" } else { path })
        }
        None if whole.starts_with('/') => (Origin::Own, whole),
        None if whole.contains(' ') => return None,
        None => {
            let holes = text::pieces(whole).take_while(|piece| matches!(piece, Piece::Hole(_))).map(Piece::width);
            (Origin::Unknown, whole.get(holes.sum()..).unwrap_or_default().trim_start_matches("./"))
        }
    };
    Some((origin, shown(path)))
}

fn scheme(url: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = url
        .split_once("//")
        .map(|(scheme, rest)| (scheme.trim_end_matches(':'), rest))
        .or_else(|| url.split_once(':').filter(|(scheme, _)| matches!(*scheme, "data" | "blob" | "file" | "about")))?;
    (!scheme.contains(['/', '?'])).then_some((scheme, rest))
}

fn shown(path: &str) -> String {
    // A hole that hangs on the last word is most often the query.
    let mut pieces: Vec<Piece<'_>> = text::pieces(path).collect();
    let is_query =
        |name: &str| ["query", "qs", "params", "search"].iter().any(|word| name.to_lowercase().contains(word));
    if let [.., before, Piece::Hole(name)] = pieces.as_slice()
        && !matches!(before, Piece::Known(known) if known.ends_with('/'))
        && is_query(name)
    {
        pieces.pop();
    }
    if pieces.iter().all(|piece| matches!(piece, Piece::Hole(_))) {
        return String::new();
    }
    let mut shown = String::from(if path.starts_with('/') { "" } else { "/" });
    for piece in pieces {
        match piece {
            Piece::Known(known) => shown.push_str(known),
            Piece::Hole(name) => shown.extend(["{", name, "}"]),
        }
    }
    shown
}
