//! The public API: what it is, and what a change does to it.

mod baseline;
mod blocks;
mod declarations;
mod diff;
mod effects;
mod inventory;
mod published;
mod rules;
mod scan;
mod scan_output;
mod versions;

pub use self::baseline::{ApiBaseline, ApiDeclaration, ApiGap, ApiModule, ApiPackage, baseline, package_digests};
pub use self::declarations::Declarations;
pub(crate) use self::declarations::place;
pub use self::diff::{ApiDiffReport, diff, summary_of_changes, write_changes};
pub use self::effects::Effects;
pub use self::inventory::{ApiBoundary, Inventory, Module, PublicName, Symbol};
pub use self::published::{Published, published};
pub use self::scan::{ScanModule, ScanReport, ScanScope, ScanSymbol, ScanVisibility, SourcePolicy, scan};
pub use self::versions::{Bump, BumpLevel};

/// Whether a character may be part of a name in a signature.
pub(crate) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}
