//! Which routes belong to a configured contract.

use codeatlas_model::config::http::HttpContract;
use codeatlas_model::path;

use crate::source::{ANY_METHOD, Route};
use crate::template::loose_shape;

pub(crate) const METHODS: [&str; 8] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"];
const RARE_METHODS: [&str; 10] =
    ["CONNECT", "QUERY", "SEARCH", "PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK"];

/// The method in upper case and the path of `METHOD /path`.
pub fn operation_key(text: &str) -> Option<(String, &str)> {
    let (method, path) = text.trim().split_once(char::is_whitespace)?;
    let (method, path) = (method.to_ascii_uppercase(), path.trim_start());
    let known = METHODS.iter().chain(&RARE_METHODS).any(|own| *own == method) || method == ANY_METHOD;
    (known && path.starts_with(['/', '{'])).then_some((method, path))
}

pub(crate) fn is_in_roots(contract: &HttpContract, file: &str) -> bool {
    let holds = |root: &String| root == file || path::below(root, file).is_some();
    contract.source_roots.is_empty() || contract.source_roots.iter().any(holds)
}

/// Whether a route is registered or handled in the contract's roots, or its application is made there.
pub(crate) fn owns(contract: &HttpContract, route: &Route) -> bool {
    let mut places = [&route.registered, &route.application].into_iter().chain(&route.handler);
    places.any(|place| is_in_roots(contract, &place.path))
}

/// Whether the path filters, and after them the operation filters, keep an operation.
pub(crate) fn keeps(contract: &HttpContract, method: &str, path: &str) -> bool {
    let matches = |pattern: &String| matches_pattern(pattern, path);
    let names =
        |key: &String| operation_key(key).is_some_and(|key| key.0 == method && loose_shape(key.1) == loose_shape(path));
    (contract.source_include_paths.is_empty() || contract.source_include_paths.iter().any(matches))
        && !contract.source_exclude_paths.iter().any(matches)
        && (contract.source_include_operations.is_empty() || contract.source_include_operations.iter().any(names))
        && !contract.source_exclude_operations.iter().any(names)
}

/// Braces are a variable of any name here, not the alternatives of a glob. `/a/**` takes `/a` too.
fn matches_pattern(pattern: &str, path: &str) -> bool {
    let escape = |c: char| ["\\", ""][usize::from(!"{}[]!?\\".contains(c))].chars().chain([c]);
    let (pattern, path) = (loose_shape(pattern).chars().flat_map(escape).collect::<String>(), loose_shape(path));
    fast_glob::glob_match(&pattern, &path)
        || pattern.strip_suffix("/**").is_some_and(|start| fast_glob::glob_match(start, &path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns() {
        for (pattern, path, expected) in [
            ("/v1/**", "/v1/a/{id}", true),
            ("/v1/**", "/v1", true),
            ("/v1/**", "/v10", false),
            ("/**", "/", true),
            ("/v1/*", "/v1/a/b", false),
            ("/v*/a/{x}", "/v2/a/{id}/", true),
            ("/a/{id}", "/a/id", false),
        ] {
            assert_eq!(matches_pattern(pattern, path), expected, "{pattern} and {path}");
        }
    }
}
