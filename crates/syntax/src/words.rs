//! What can be learned from text without parsing it.

use codeatlas_model::facts::{Import, ImportKind};
use codeatlas_model::{Language, Name, name_hash};
use rustc_hash::FxHashSet;

/// No path that people write is longer.
const MAX_MENTION_BYTES: usize = 300;

/// The hashes of all identifiers and file stems in a text.
pub(crate) fn word_hashes(text: &str) -> Vec<u32> {
    let words = text.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '$' | '-')));
    let parts = words.flat_map(|word| word.split('-').chain(word.contains('-').then_some(word)));
    let named = parts.filter(|word| word.chars().next().is_some_and(|first| !first.is_ascii_digit()));
    let mut hashes: Vec<u32> = named.map(name_hash).collect::<FxHashSet<_>>().into_iter().collect();
    hashes.sort_unstable();
    hashes
}

/// The words of a text that may name a source file: those with a slash or a source extension and, if `dotted`, module
/// paths such as `app.tasks`.
pub(crate) fn mentions(text: &str, imports: &[Import], dotted: bool) -> Vec<Name> {
    let bytes = text.as_bytes();
    let (mut found, mut joined) = (FxHashSet::default(), Vec::new());
    let mut end = 0;
    while let Some(next) = memchr::memchr2(b'/', b'.', &bytes[end..]) {
        let hit = end + next;
        let start = hit - bytes[end..hit].iter().rev().take_while(|&&byte| is_path_byte(byte)).count();
        end = hit + bytes[hit..].iter().take_while(|&&byte| is_path_byte(byte)).count();
        let word = text[start..end].trim_end_matches('.');
        if word.len() <= MAX_MENTION_BYTES && may_name_source(word, dotted) {
            found.insert(word);
            joined.extend(Language::of_path(word).and_then(|_| with_folders(&text[..start], word)));
        }
    }
    // A string that only may be a path stays a mention, since it may be relative to any folder.
    for import in imports.iter().filter(|import| import.kind != ImportKind::Path) {
        found.remove(import.specifier.as_str());
    }
    let mut mentions: Vec<Name> = found.into_iter().map(Name::from).chain(joined).collect();
    mentions.sort_unstable();
    mentions.dedup();
    mentions
}

/// The whole path of a quoted file name that follows its quoted folders, as in `join('db', 'seed.js')`.
fn with_folders(mut before: &str, file: &str) -> Option<Name> {
    const QUOTES: [char; 2] = ['"', '\''];
    let mut whole = file.to_owned();
    while let Some(rest) = before.strip_suffix(QUOTES).and_then(|own| own.trim_end().strip_suffix([',', '/']))
        && let Some(rest) = rest.trim_end().strip_suffix(QUOTES)
    {
        let length = rest.bytes().rev().take(MAX_MENTION_BYTES).take_while(|&byte| is_path_byte(byte)).count();
        let Some((start, folder)) = rest.split_at_checked(rest.len() - length) else { break };
        if folder.is_empty()
            || !start.ends_with(QUOTES)
            || Language::of_path(folder).is_some()
            || whole.len() + length >= MAX_MENTION_BYTES
        {
            break;
        }
        (whole, before) = (format!("{}/{whole}", folder.trim_end_matches('/')), start);
    }
    (whole.len() > file.len()).then(|| whole.into())
}

fn is_path_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || matches!(byte, b'/' | b'.' | b'_' | b'-' | b'@' | b'+' | b'~')
}

fn may_name_source(word: &str, dotted: bool) -> bool {
    if word.starts_with("//") || word.ends_with('/') {
        return false;
    }
    let starts_name = |part: &str| part.starts_with(|c: char| c.is_alphabetic() || c == '_');
    Language::of_path(word).is_some()
        || word.trim_start_matches('/').contains('/')
        || (dotted && word.contains('.') && word.split('.').all(starts_name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_found_in_prose() {
        let text = "Run `node scripts/seed.js` or tools/größe. See https://example.com/a.js, v1.2 and app.tasks:run.";
        assert_eq!(mentions(text, &[], true), ["app.tasks", "scripts/seed.js", "tools/größe"]);
        assert_eq!(mentions(text, &[], false), ["scripts/seed.js", "tools/größe"]);
    }
}
