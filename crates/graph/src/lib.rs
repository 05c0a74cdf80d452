//! One graph of files and symbols for all languages: manifests, resolution, linking, roots and reachability.
//!
//! Each language implements [`toolchain::Toolchain`]. Everything after linking is the same for all of them.

// @codeatlas-purpose v1
// module: crates.graph.src.lib
// language: rs
// cohort: core
// super_cohort: codeatlas
// authority: reviewed
// source_basis: author
// purpose: Joins the files of all languages into one graph, and tells what each root reaches.
// effects: none
// constraint: What cannot be resolved becomes a boundary with a stated reach.
// constraint: No result depends on the order of file ids.
// risk: high
// @codeatlas-end

#![deny(clippy::disallowed_methods)]

mod commands;
pub mod configured;
pub mod cycles;
pub mod evaluator;
pub mod globs;
mod go;
mod ignored;
pub mod imported;
mod js;
pub mod links;
pub mod mentions;
pub mod projects;
mod python;
pub mod reach;
pub mod resolution;
mod rust;
mod shared;
pub mod surface;
pub mod survey;
pub mod testing;
mod toolchain;
pub mod users;

pub use crate::js::binder::package as js_package;
pub use crate::js::consumers;
pub use crate::js::{FrameworkUse, uses_of_framework};
pub use crate::rust::binder::naming as rust_naming;
pub use crate::rust::macro_modules::MacroModules;
