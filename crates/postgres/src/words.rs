//! The words of a text that need not be SQL.

/// In lower case.
pub(crate) fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter| !is_word(letter)).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Empty if the text starts with none.
pub(crate) fn first_word(text: &str) -> &str {
    &text[..text.find(|letter| !is_word(letter)).unwrap_or(text.len())]
}

pub(crate) fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}
