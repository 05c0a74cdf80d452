//! The `$n` of a query. Only numbers that occur are kept, so a large one costs nothing.

use std::collections::BTreeSet;

use crate::sql::{Fault, TokenKind, tokens};

pub(crate) const MAX_POSITION: u32 = 1024;
const MAX_QUOTED_DIGITS: usize = 20;

/// The numbers in the order of the text, and the first thing that is wrong with them.
pub(super) fn read(text: &str) -> (Vec<u32>, Option<Fault>) {
    if !text.contains('$') {
        return (Vec::new(), None);
    }
    let (tokens, cut) = tokens(text);
    let is_any = |position: usize, words: &[&str]| tokens.get(position).is_some_and(|own| own.is_any(words));
    // In these statements a `$n` is a parameter of what they define.
    if is_any(0, &["create", "prepare"])
        && (0..4).any(|position| is_any(position, &["function", "procedure", "prepare"]))
    {
        return (Vec::new(), None);
    }
    let found: Vec<(u32, usize)> = tokens
        .iter()
        .filter(|token| token.kind == TokenKind::Param)
        .map(|token| (token.text[1..].parse().unwrap_or(u32::MAX), token.start))
        .collect();
    let fault = |offset: usize, message: String| Fault { message, offset, is_limit: false };
    let too_large = |offset: usize| {
        let digits: String =
            text[offset..].chars().skip(1).take_while(char::is_ascii_digit).take(MAX_QUOTED_DIGITS).collect();
        fault(offset, format!("`${digits}` is past the limit of {MAX_POSITION} placeholders"))
    };
    let numbers: BTreeSet<u32> = found.iter().map(|(number, _)| *number).collect();
    let out_of_range = found.iter().find_map(|&(number, offset)| match number {
        0 => Some(fault(offset, "`$0` is no placeholder: they start at `$1`".to_owned())),
        1..=MAX_POSITION => None,
        _ => Some(too_large(offset)),
    });
    let unscanned = cut.as_ref().filter(|cut| is_about_one(cut)).map(|cut| too_large(cut.offset));
    // Where the scanner stopped early, the number may stand in the rest.
    let gap = (1..).zip(&numbers).find(|(expected, number)| expected != *number).filter(|_| cut.is_none());
    let skipped = gap.and_then(|(missing, next)| {
        let (_, offset) = found.iter().find(|(number, _)| number == next)?;
        Some(fault(*offset, format!("`${next}` is used and `${missing}` is not")))
    });
    (found.into_iter().map(|(number, _)| number).collect(), out_of_range.or(unscanned).or(skipped))
}

/// The scanner refuses a number that does not fit 32 bits.
pub(super) fn is_about_one(fault: &Fault) -> bool {
    fault.message.starts_with("parameter number too large")
}
