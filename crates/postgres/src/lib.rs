//! The subject `postgres`: migrations, the catalog that they build, and the queries of the application.

// @codeatlas-purpose v1
// module: crates.postgres.src.lib
// language: rs
// cohort: subjects
// super_cohort: codeatlas
// authority: reviewed
// source_basis: author
// purpose: Builds the catalog that migrations leave, and checks the queries of the application against it, with no
//   server.
// effects: none
// constraint: It talks to no database.
// constraint: SQL whose text is not known is reported as dynamic, and never guessed.
// risk: medium
// @codeatlas-end

#![deny(clippy::disallowed_methods)]

pub mod affected;
pub mod catalog;
pub mod check;
pub mod contract;
pub mod described;
pub mod docs;
pub mod init;
pub mod inspect;
pub mod joined;
pub mod live;
pub mod migrations;
mod notation;
pub mod resolve;
pub mod scan;
pub mod source;
pub mod sql;
pub mod usage;
mod words;
