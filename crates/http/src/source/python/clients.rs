//! Requests through requests, httpx and aiohttp, and through the frameworks' test clients.

use codeatlas_db::{FileId, Repo};
use codeatlas_graph::evaluator::{Arguments, Call, Given, Machine, Value};
use codeatlas_model::facts::{Owner, Uses};
use codeatlas_model::{Disposition, path};
use rustc_hash::FxHashMap;

use super::{binds, django, ends, option, rest_framework, reversing};
use crate::source::requests::{Requesting, without_host};

/// The kind of a client's handle is its name in reports.
const LIBRARIES: [&str; 3] = ["requests", "httpx", "aiohttp"];
const TEST_CLIENT: &str = "test client";

const VERBS: [&str; 7] = ["get", "post", "put", "patch", "delete", "head", "options"];

/// What each pytest fixture gave.
#[derive(Default)]
struct Fixtures(FxHashMap<Value, Value>);

pub(super) fn seeds(repo: Repo<'_>, file: FileId, uses: &Uses) -> Vec<Owner> {
    let mut owners = super::seeds(repo, file, uses, |package, name| {
        client_type(package, name).is_some()
            || LIBRARIES.contains(&package) && (VERBS.contains(&name) || takes_method(name))
    });
    // A test gets its client from a fixture or a base class, which it need not name.
    let is_test = Disposition::of_path(repo.path(file)) == Disposition::Test || repo.path(file).ends_with("tests.py");
    let paths = uses.references.iter().flat_map(|reference| reference.path.iter().map(|name| (reference.from, name)));
    let members = uses.accesses.iter().map(|(owner, name)| (*owner, name)).chain(paths);
    let sends = |name: &str| name == "test_client" || is_test && (VERBS.contains(&name) || name == "client");
    owners.extend(members.filter(|(_, name)| sends(name)).map(|(owner, _)| owner));
    owners.extend(binds(repo, file, django::ROOT).then_some(None));
    owners
}

fn client_type(package: &str, name: &str) -> Option<&'static str> {
    match (package, name) {
        ("requests", "Session" | "session") => Some("requests"),
        ("httpx", "Client" | "AsyncClient") => Some("httpx"),
        ("aiohttp", "ClientSession") => Some("aiohttp"),
        ("fastapi" | "starlette", "TestClient") | ("flask", "FlaskClient") | ("werkzeug", "Client") => {
            Some(TEST_CLIENT)
        }
        ("django", "Client" | "AsyncClient") | ("rest_framework", "APIClient") => Some(TEST_CLIENT),
        _ => None,
    }
}

/// Whether the method is the first argument, and the URL the second.
fn takes_method(name: &str) -> bool {
    matches!(name, "request" | "Request" | "stream" | "build_request" | "generic")
}

pub(super) fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let (Call { arguments, receiver, name, .. }, (package, _)) = (call, ends(&call.origin));
    if let Some(kind) = client_type(package, name).or((name == "test_client").then_some(TEST_CLIENT)) {
        return Some(new_client(machine, kind, call));
    }
    let urls = [reversing::call, django::call, rest_framework::call];
    if let Some(value) = urls.into_iter().find_map(|hook| hook(machine, call)) {
        return Some(value);
    }
    let owner = machine.origin(*receiver);
    let is_of_test_case = matches!(package, "django" | "rest_framework" | "flask_testing")
        && (owner.ends_with("TestCase().client") || owner.ends_with("TestCase().async_client"));
    let (client, base) = match machine.handle(*receiver) {
        Some((kind, _)) if kind == TEST_CLIENT || LIBRARIES.contains(&kind) => {
            (kind, machine.property(*receiver, "base_url").unwrap_or(Value::Nothing))
        }
        _ if is_of_test_case => (TEST_CLIENT, Value::Nothing),
        _ => (LIBRARIES.into_iter().find(|own| *own == owner.trim_end_matches(".api"))?, Value::Nothing),
    };
    let (method, position) = match name.as_str() {
        name if VERBS.contains(&name) => (machine.new_text(name), 0),
        name if takes_method(name) => (arguments.get(0, "method"), 1),
        "open" if client == TEST_CLIENT => {
            let get = machine.new_text("GET");
            (machine.or_else(arguments.named("method"), get), 0)
        }
        _ => return None,
    };
    let url =
        Some(option(call, "path")).filter(|path| *path != Value::Nothing).unwrap_or(arguments.get(position, "url"));
    let url = if client == TEST_CLIENT { without_host(machine, url) } else { url };
    machine.request(client, method, base, url);
    Some(Value::Unknown)
}

fn new_client(machine: &mut Machine<'_>, mut kind: &'static str, call: &Call) -> Value {
    let transport = machine.origin(option(call, "transport"));
    if option(call, "app") != Value::Nothing || matches!(ends(&transport).1, "ASGITransport()" | "WSGITransport()") {
        kind = TEST_CLIENT;
    }
    let base = if kind == "aiohttp" { call.arguments.get(0, "base_url") } else { option(call, "base_url") };
    let base = if kind == TEST_CLIENT { without_host(machine, base) } else { base };
    let client = machine.new_handle(kind, 0);
    machine.set_member(client, "base_url", base);
    client
}

pub(super) fn given(machine: &mut Machine<'_>, given: &Given) -> Option<Value> {
    let function = machine.function(given.owner);
    let takes_fixtures = function.is_some_and(|own| own.name.starts_with("test")) || is_fixture(machine, given.owner);
    if let Some(value) = parametrized(machine, given) {
        return Some(value);
    }
    let fixture = takes_fixtures.then(|| fixture(machine, given)).flatten();
    if let Some(value) = fixture.filter(|value| !matches!(value, Value::Unknown | Value::Nothing)) {
        return Some(value);
    }
    let (package, name) = ends(&given.origin);
    // pytest-django and pytest-flask offer these.
    let is_of_plugin = takes_fixtures
        && fixture.is_none()
        && matches!(given.name.as_str(), "client" | "admin_client" | "async_client");
    let kind = client_type(package, name).or(is_of_plugin.then_some(TEST_CLIENT))?;
    let client = machine.new_handle(kind, 0);
    if matches!(kind, "httpx" | "aiohttp") {
        machine.set_member(client, "base_url", Value::Unknown);
    }
    Some(client)
}

/// Any of the values that `pytest.mark.parametrize` lists for a parameter.
fn parametrized(machine: &mut Machine<'_>, given: &Given) -> Option<Value> {
    machine.decorators(given.owner).into_iter().find_map(|decorator| {
        let mark = machine.call_behind(decorator).filter(|call| call.origin == "pytest.mark.parametrize")?;
        let names: Vec<_> = machine.flattened(mark.arguments.get(0, "argnames"));
        let names = names.into_iter().map(|name| machine.known_text(name)).collect::<Option<Vec<_>>>()?.join(",");
        let position = names.split(',').position(|name| name.trim() == given.name)?;
        // With `indirect`, the values go to a fixture.
        let rows = machine
            .elements(mark.arguments.get(1, "argvalues"))
            .filter(|_| option(&mark, "indirect") == Value::Nothing)?;
        let values = rows.into_iter().map(|row| match machine.call_behind(row) {
            Some(call) if call.origin == "pytest.param" => call.arguments.at(position),
            _ if names.contains(',') => machine.index(row, Value::Integer(position as i64)),
            _ => row,
        });
        let values: Vec<Value> = values.collect();
        values.into_iter().reduce(|left, right| machine.join(left, right))
    })
}

/// The value of the nearest fixture with the parameter's name: in its class, its file, or a `conftest.py` above.
fn fixture(machine: &mut Machine<'_>, given: &Given) -> Option<Value> {
    let (repo, own) = (machine.repo, given.site.file);
    let class = given.site.symbol.split_once('.').and_then(|(class, _)| machine.declared(own, class));
    let above =
        path::ancestors(repo.path(own)).filter_map(|folder| repo.listing().get(&path::child(folder, "conftest.py")));
    let files = [own].into_iter().chain(above).filter(|&file| binds(repo, file, &given.name));
    let function = class.into_iter().chain(files.map(Value::File)).find_map(|owner| {
        let function = machine.member(owner, &given.name);
        (function != given.owner && is_fixture(machine, function)).then_some(function)
    })?;
    if let Some(known) = machine.state::<Fixtures>().0.get(&function) {
        return Some(*known);
    }
    machine.state::<Fixtures>().0.insert(function, Value::Unknown);
    let value = machine.call(function, Arguments::unknown(), &given.site);
    machine.state::<Fixtures>().0.insert(function, value);
    Some(value)
}

fn is_fixture(machine: &Machine<'_>, function: Value) -> bool {
    let mut origins = machine.decorators(function).into_iter().map(|decorator| machine.origin(decorator));
    origins.any(|origin| matches!(ends(&origin), ("pytest" | "pytest_asyncio", "fixture" | "fixture()")))
}
