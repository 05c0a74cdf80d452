//! The options of each subject's commands, and the requests that they make.

pub mod api;
pub mod architecture;
pub mod audit;
pub mod code;
mod comparison;
pub mod docs;
pub mod fuzz;
pub mod http;
pub mod lexicon;
pub mod live;
pub mod map;
pub mod models;
pub mod navigation;
pub mod outline;
pub mod postgres;
pub mod proposal;
pub mod purpose;
pub mod testing;
mod values;

pub use codeatlas::internal::with;
