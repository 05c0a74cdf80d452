//! The life of the database that a plan runs in.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use codeatlas_postgres::live::{OLDEST_SERVER, Plan, Receipt};
use codeatlas_postgres::sql::quoted;
use postgres::error::SqlState;

use super::Address;
use super::session::{LIMITS, Session};
use crate::Error;
use crate::interrupts::Delay;
use crate::process::TICK;

/// A migration may lift the server's limits, but not this one.
const RUN_MINUTES: u64 = 30;

/// What the server refuses of the plan is in the receipt. An error means that there is no verdict.
pub fn run(plan: &Plan, address: &Address) -> Result<Receipt, Error> {
    if let Some(place) = plan.first_outside().filter(|_| address.is_shared) {
        return Err(Error(format!(
            "{place} would change {} outside the database that is made for the run; \
             remove the contract's targets, so that it runs on a throwaway cluster",
            address.name
        )));
    }
    let failed = |action: &str, error: postgres::Error| {
        let is_denied = error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE);
        let fix = if is_denied { "; use a role with CREATEDB" } else { "" };
        Error(format!("cannot {action} on {}: {}{fix}", address.name, address.cause(&error)))
    };
    let mut admin = address.connect(None, LIMITS)?;
    let version = admin.query_one("SELECT pg_catalog.current_setting('server_version_num')::int / 10000", &[]);
    let server_version = version.map_err(|error| failed("read the version", error))?.get::<_, i32>(0) as u32;
    if server_version < OLDEST_SERVER {
        return Err(Error(format!("{} runs PostgreSQL {server_version}; use {OLDEST_SERVER} or later", address.name)));
    }

    let (delay, database) = (Delay::new(), format!("codeatlas_{:016x}", fastrand::u64(..)));
    let create = format!("CREATE DATABASE {database} TEMPLATE template0 CONNECTION LIMIT 8");
    admin.batch_execute(&create).map_err(|error| failed("create a database", error))?;
    drop(admin);
    let remove = |statement: &str, what: &str| {
        let removed = address.connect(None, LIMITS).map_err(|cause| Error(format!("{what} is left behind: {cause}")));
        removed?.batch_execute(statement).map_err(|error| failed(&format!("remove {what}"), error))
    };
    let mut session = Session { address, database: &database, roles: Vec::new() };
    let (finished, removed) = std::thread::scope(|threads| {
        let (sender, receiver) = mpsc::channel();
        let session = &mut session;
        threads.spawn(move || sender.send(session.run(plan, server_version)).is_ok());
        let began = Instant::now();
        let finished = loop {
            match receiver.recv_timeout(TICK) {
                Ok(receipt) => break receipt,
                Err(RecvTimeoutError::Disconnected) => break Err(Error("the replay broke off".to_owned())),
                Err(_) if delay.is_interrupted() => break Err(Error("the replay was interrupted".to_owned())),
                Err(_) if began.elapsed().as_secs() >= RUN_MINUTES * 60 => {
                    break Err(Error(format!("the replay has not ended in {RUN_MINUTES} minutes")));
                }
                Err(_) => {}
            }
        };
        // This also ends a session that still runs, and so its thread.
        (finished, remove(&format!("DROP DATABASE {database} WITH (FORCE)"), &format!("the database {database}")))
    });
    removed?;
    for role in session.roles.iter().rev().map(|role| quoted(role)) {
        remove(&format!("DROP ROLE IF EXISTS {role}"), &format!("the role {role}"))?;
    }
    finished
}
