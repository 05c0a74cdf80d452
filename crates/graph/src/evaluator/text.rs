//! Texts with holes. A hole is an unknown part. It is written into the text itself, as its name between two private
//! characters, so that ordinary string functions keep it.

const OPEN: char = '\u{E000}';
const CLOSE: char = '\u{E001}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Known(&'a str),
    /// With the name of the variable that it comes from.
    Hole(&'a str),
}

impl Piece<'_> {
    /// How many bytes of its text it takes.
    pub fn width(self) -> usize {
        match self {
            Piece::Known(known) => known.len(),
            Piece::Hole(name) => OPEN.len_utf8() + name.len() + CLOSE.len_utf8(),
        }
    }
}

pub fn hole(name: &str) -> String {
    let name: String = name.chars().filter(|c| c.is_alphanumeric() || *c == '_').collect();
    format!("{OPEN}{}{CLOSE}", if name.is_empty() { "value" } else { &name })
}

pub fn is_known(text: &str) -> bool {
    !text.contains(OPEN)
}

/// Whether no character of it is known, though it is not empty.
pub fn is_unknown(text: &str) -> bool {
    !text.is_empty() && pieces(text).all(|piece| matches!(piece, Piece::Hole(_)))
}

/// What stands before the first hole.
pub fn known_start(text: &str) -> &str {
    text.split(OPEN).next().unwrap_or(text)
}

/// What stands after the last hole.
pub(super) fn known_end(text: &str) -> &str {
    text.rsplit(CLOSE).next().unwrap_or(text)
}

pub fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, rest) = match text.strip_prefix(OPEN) {
            Some(rest) => {
                let (name, rest) = rest.split_once(CLOSE).unwrap_or((rest, ""));
                (Piece::Hole(name), rest)
            }
            None if text.is_empty() => return None,
            None => {
                let (known, rest) = text.split_at(known_start(text).len());
                (Piece::Known(known), rest)
            }
        };
        text = rest;
        Some(piece)
    })
}

/// With each hole as `{name}`.
pub fn shown(text: &str) -> String {
    text.replace(OPEN, "{").replace(CLOSE, "}")
}

/// Changes the known parts only.
pub(super) fn map_known(text: &str, mut change: impl FnMut(&str) -> String) -> String {
    let changed = pieces(text).map(|piece| match piece {
        Piece::Known(known) => change(known),
        Piece::Hole(name) => hole(name),
    });
    changed.collect()
}

/// Whether no hole of it was cut in two.
pub(super) fn is_whole(text: &str) -> bool {
    let marks: Vec<char> = text.chars().filter(|c| [OPEN, CLOSE].contains(c)).collect();
    marks.chunks(2).all(|pair| pair == [OPEN, CLOSE])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_survive_string_functions() {
        let text = format!("/API/{}/Items", hole("user.Id"));
        assert_eq!(shown(&map_known(&text, str::to_lowercase)), "/api/{userId}/items");
        assert_eq!((known_start(&text), known_end(&text)), ("/API/", "/Items"));
        assert!(is_unknown(&hole("a")) && !is_unknown(&text) && !is_known(&text) && !is_unknown(""));
    }
}
