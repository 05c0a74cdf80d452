//! The service under test: a server in a sandbox, or one that runs elsewhere.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use codeatlas_model::execution::{HttpWork, Limit};
use serde::Deserialize;
use serde_json::json;
use ureq::http::{HeaderValue, Uri};

use super::messages::{Reply, Request, Response};
use crate::Error;
use crate::fuzz::Run;
use crate::sandbox::{Sandbox, Stop, lock};

/// How much longer than a call the relay inside the sandbox may take.
const GRACE: Duration = Duration::from_secs(5);

pub enum Service {
    Managed { sandbox: Sandbox, replies: Mutex<HashMap<u64, Reply>> },
    Outside { agent: ureq::Agent, base_url: String },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Message {
    Ready,
    Unusable { reason: String },
    Reply { id: u64, reply: Reply },
}

impl Service {
    /// Returns once a managed server listens. No request is made for that.
    pub fn start(run: &Run<'_>, work: &HttpWork, environment: &BTreeMap<String, String>) -> Result<Service, Stop> {
        let limits = &run.plan.limits;
        let Some(server) = &work.server else {
            let settings = crate::web::settings().max_idle_connections(0).allow_non_standard_methods(true);
            let agent = settings.timeout_global(Some(limits.time(Limit::CaseTime))).build().into();
            return Ok(Service::Outside { agent, base_url: work.base_url.clone() });
        };
        let settings = json!({
            "server": server, "environment": environment, "base_url": work.base_url,
            "workers": limits.get(Limit::Concurrency), "timeout_ms": limits.get(Limit::CaseTime),
            "max_body_bytes": max_body_bytes(run),
        });
        let sandbox = run.start("server", "server", &settings)?;
        match sandbox.next(run.clock)? {
            Message::Unusable { reason } => Err(Error(reason).into()),
            _ => Ok(Service::Managed { sandbox, replies: Mutex::default() }),
        }
    }

    /// `id` is new for each call.
    pub fn call(&self, run: &Run<'_>, id: u64, request: &Request) -> Result<Reply, Stop> {
        let (sandbox, replies) = match self {
            Service::Managed { sandbox, replies } => (sandbox, replies),
            Service::Outside { agent, base_url } => {
                return Ok(call_outside(agent, base_url, request, max_body_bytes(run)));
            }
        };
        let (replies, began) = (|| lock(replies), Instant::now());
        sandbox.send(&json!({ "id": id, "request": request }));
        while began.elapsed() < run.plan.limits.time(Limit::CaseTime) + GRACE {
            // Any thread may be the one that gets the reply of another.
            if let Some(Message::Reply { id, reply }) = sandbox.receive(run.clock, Duration::from_millis(2))? {
                replies().insert(id, reply);
            }
            if let Some(reply) = replies().remove(&id) {
                return Ok(reply);
            }
        }
        Ok(Reply::Timeout)
    }

    pub fn remove(&mut self) -> Result<(), Error> {
        if let Service::Managed { sandbox, .. } = self { sandbox.remove() } else { Ok(()) }
    }
}

/// In Base64 and with its headers, a body must fit into one message.
fn max_body_bytes(run: &Run<'_>) -> u64 {
    run.plan.limits.get(Limit::Output) / 2
}

fn call_outside(agent: &ureq::Agent, base_url: &str, request: &Request, max_body_bytes: u64) -> Reply {
    let send = || {
        let address = Uri::try_from([base_url, &request.target()].concat()).map_err(ureq::http::Error::from)?;
        let mut builder = ureq::http::Request::builder().method(request.method.as_str()).uri(address);
        for (name, value) in &request.headers {
            let bytes: Vec<u8> = value.chars().map(|c| c as u8).collect();
            builder = builder.header(name, HeaderValue::from_bytes(&bytes).map_err(ureq::http::Error::from)?);
        }
        match request.body().filter(|body| !body.is_empty() || ["POST", "PUT", "PATCH"].contains(&&*request.method)) {
            Some(body) => agent.run(builder.body(body)?),
            None => agent.run(builder.body(())?),
        }
    };
    match send() {
        Ok(mut response) => {
            let text = |value: &HeaderValue| value.as_bytes().iter().map(|&byte| char::from(byte)).collect();
            let headers = response.headers().iter().map(|(name, value)| (name.to_string(), text(value))).collect();
            let body = response.body_mut().with_config().limit(max_body_bytes).read_to_vec().ok();
            Reply::Response(Response::new(response.status().as_u16(), headers, body))
        }
        Err(ureq::Error::Timeout(_)) => Reply::Timeout,
        Err(_) => Reply::NoConnection,
    }
}
