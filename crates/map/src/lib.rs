//! The typed graph: files and declarations, with the calls, constructions, inheritance, uses and imports between them.
//!
//! Run each of [`STAGES`] over all shards, and then read a [`Graph`]. It decodes only what is asked of it.
//!
//! | Stage | Keyed by | Runs again when |
//! |---|---|---|
//! | `reading`: nodes, and the types that they declare | shard | A file of the shard changes |
//! | `linking`: edges | shard | Also when a declaration or an import that it looked at changes |
//! | `graph`: numbers, dispatch, incoming edges, centrality | | A node or an edge comes or goes |
//! | `vocabulary`: the words of whole files | shard | With `reading` |
//! | `search`: the words of names, paths and docs | | A name or the start of its docs changes |

// @codeatlas-purpose v1
// module: crates.map.src.lib
// language: rs
// cohort: subjects
// super_cohort: codeatlas
// authority: reviewed
// source_basis: author
// purpose: Lets a reader find a declaration, and follow what it uses and what uses it, within a budget of tokens.
// effects: none
// constraint: An edge that is not sure is marked as possible.
// constraint: The pages of a slice add up to the whole, with nothing twice.
// risk: medium
// @codeatlas-end

#![deny(clippy::disallowed_methods)]

mod graph;
mod linking;
mod outline;
mod reading;
mod reports;
mod search;
mod views;
mod vocabulary;

use codeatlas_db::{Db, Shard};
pub use codeatlas_report::cut;

pub use crate::graph::{Boundary, Edge, EdgeKind, Graph, Node, NodeId, Overlay, SourceFile, nodes_of_file};
pub use crate::outline::{
    Described, Description, IndexTier, OutlineEntry, OutlineKind, OutlinePeek, OutlineSymbol, OutlineTree, Tiers,
    described_content, folder_unit, outline_files, peek, stored_path, tree,
};
pub use crate::reading::first_paragraph;
pub use crate::reports::*;
pub use crate::views::{MapInputs, MapRoute, Views, guidance_block, views};

/// What the driver runs for each shard, in parallel and one after the other. [`nodes_of_file`] needs none of them.
pub const STAGES: [fn(&dyn Db, Shard); 2] = [reading::warm, linking::warm];
/// What [`views`] needs after those.
pub const MAP_STAGES: [fn(&dyn Db, Shard); 1] = [views::warm];
