//! Purpose contracts: what a file or a definition is for, and what a change must keep. spec/purpose/ defines them.

mod check;
mod contract;
mod docs;
mod draft;
mod hooks;
mod inventory;
mod reading;
mod refine;
mod sections;

pub use self::check::{PurposeCheck, check};
pub use self::contract::{Authority, Basis, Goal, GoalDirection, PurposeContract};
pub(crate) use self::contract::{EDITABLE, LOCKED, module_of, named};
pub use self::docs::PurposeReport;
pub use self::draft::{Cohorts, Drafted, draft};
pub use self::hooks::{HookLevel, HookMap, HookSection, PassiveHook, hooks};
pub(crate) use self::hooks::{prohibited_files, prohibition};
pub use self::inventory::{PurposeFilter, PurposeInventory, PurposeLevel, inventory};
pub use self::reading::{Contracts, Scope};
pub use self::refine::{FieldChange, Refinement};
pub(crate) use self::sections::sections;
