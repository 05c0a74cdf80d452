//! Small questions that several toolchains ask.

use codeatlas_db::{FileId, Listing};
use codeatlas_model::{Disposition, path};

/// Whether a list that spaces separate holds `word`.
pub(crate) fn lists(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// Whether a path shows that its file is a fixture, vendored or built, and so speaks for another project.
pub(crate) fn is_copied(file: &str) -> bool {
    matches!(Disposition::of_path(file), Disposition::Fixture | Disposition::Generated)
}

/// The file that `relative` names from the folder of `from`, or else from the nearest folder above that.
pub(crate) fn file_near(listing: &Listing, from: &str, relative: &str) -> Option<FileId> {
    path::ancestors(from).find_map(|folder| listing.get(&path::join(folder, relative)?))
}

/// How many segments two paths have in common at their start.
pub(crate) fn common_segments(left: &str, right: &str) -> usize {
    left.split('/').zip(right.split('/')).take_while(|(left, right)| left == right).count()
}

/// The line that holds a byte of a text.
pub(crate) fn line_at(text: &str, offset: usize) -> u32 {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u32 + 1
}

/// The line of a mistake in TOML, and what completes "This file …".
pub(crate) fn toml_fault(text: &str, error: &toml::de::Error) -> (u32, String) {
    (line_at(text, error.span().map_or(0, |span| span.start)), format!("is not valid TOML: {}", error.message()))
}
