//! Requests through `net/http` and `httptest`. One counts where it is made, whoever sends it.

use codeatlas_graph::evaluator::{Call, Given, Machine, Value};

use crate::source::requests::{Requesting, without_host};

pub(super) fn is_seed(package: &str, name: &str) -> bool {
    let is_sender = matches!(name, "Get" | "Head" | "Post" | "PostForm" | "Client" | "DefaultClient");
    match package {
        "net/http" => is_sender || name.starts_with("NewRequest"),
        "net/http/httptest" => name.starts_with("New") && name != "NewRecorder",
        _ => false,
    }
}

pub(super) fn call(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let (owner, arguments) = (call.origin.rsplit_once('.')?.0, &call.arguments);
    let is_test = owner == "net/http/httptest";
    let is_client = matches!(owner, "net/http" | "net/http.DefaultClient" | "net/http.Client()")
        || owner.starts_with("net/http/httptest.") && owner.ends_with(".Client()");
    let (method, url) = match call.name.as_str() {
        "String" if owner.starts_with("net/url.") => return address(machine, call.receiver),
        "NewRequest" if is_client || is_test => (arguments.at(0), arguments.at(1)),
        "NewRequestWithContext" if is_client || is_test => (arguments.at(1), arguments.at(2)),
        "Get" | "Head" | "Post" | "PostForm" if is_client => {
            (machine.new_text(call.name.trim_end_matches("Form")), arguments.at(0))
        }
        _ => return None,
    };
    let method =
        if machine.text(method).is_some_and(|method| method.is_empty()) { machine.new_text("GET") } else { method };
    let url = if is_test { without_host(machine, url) } else { url };
    machine.request(if is_test { "httptest" } else { "net/http" }, method, Value::Nothing, url);
    Some(Value::Unknown)
}

pub(super) fn given(machine: &mut Machine<'_>, given: &Given) -> Option<Value> {
    (given.origin == "net/http.Client").then(|| machine.new_outside("net/http.Client()"))
}

/// The text of a `url.URL`: parsed or written as a literal, and then perhaps given a path.
fn address(machine: &mut Machine<'_>, url: Value) -> Option<Value> {
    let made = machine.call_behind(url)?;
    match (machine.property(url, "Path"), made.origin.as_str()) {
        (Some(path), _) => {
            let (separator, host) = (machine.new_text("//"), machine.property(url, "Host").unwrap_or_default());
            let is_rooted = machine.text(path).is_some_and(|path| path.starts_with('/'));
            let slash = machine.new_text(if is_rooted { "" } else { "/" });
            Some(machine.concatenated(&[(separator, ""), (host, "host"), (slash, ""), (path, "path")]))
        }
        (None, "net/url.Parse" | "net/url.ParseRequestURI") => Some(made.arguments.at(0)),
        _ => None,
    }
}
