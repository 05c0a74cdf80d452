//! What each language's rules make of a change to a contract.
//!
//! `breaking` needs a use that worked and no longer does, and `compatible` needs every use to keep working. Names in
//! types are not resolved, so whatever an alias, a coercion or a decorator could turn the other way is for review.

mod calls;
mod declarations;
mod generics;
mod knowledge;
mod members;
mod nominal;
mod renaming;
mod structural;
mod types;

use codeatlas_model::Family;
use codeatlas_model::contract::{Compatibility, Contract, Modifier, SymbolKind};
use codeatlas_model::language::LanguageName;
use codeatlas_report::cut;

pub(super) use self::knowledge::Knowledge;
use super::inventory::family_of;
use super::is_word;

/// One difference, with what it means.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reason {
    pub compatibility: Compatibility,
    /// A clause that follows the symbol's name and a colon.
    pub text: String,
}

/// Gathers the reasons for one public name.
pub(super) struct Judge<'a> {
    pub language: LanguageName,
    /// The name, without that of its owner.
    pub name: &'a str,
    /// The declared name of the type that it is or belongs to.
    pub type_name: &'a str,
    /// Its owner before and after the change.
    pub owner: Option<(&'a Contract, &'a Contract)>,
    /// Consumers cannot import it, or its owner.
    pub supporting: bool,
    pub before: &'a Knowledge<'a>,
    pub after: &'a Knowledge<'a>,
    /// The type parameters in scope, before or after.
    pub generics: Vec<String>,
    pub reasons: Vec<Reason>,
}

impl Judge<'_> {
    fn family(&self) -> Family {
        family_of(self.language)
    }

    /// Whether types match by name, and not by their members.
    fn is_nominal(&self) -> bool {
        matches!(self.family(), Family::Rust | Family::Go)
    }

    fn owner_is(&self, kind: SymbolKind) -> bool {
        self.owner.is_some_and(|(old, _)| old.kind == kind)
    }

    fn owner_had(&self, modifier: Modifier) -> bool {
        self.owner.is_some_and(|(old, _)| old.has(modifier))
    }

    /// Whether consumers write values of the owner themselves, member by member.
    fn owner_is_structural(&self) -> bool {
        let is_record = self.family() == Family::Js && self.owner_is(SymbolKind::Type);
        is_record || self.owner_is(SymbolKind::Interface) || self.owner_had(Modifier::Structural)
    }

    /// Whether consumers write this member too, beside using it.
    fn is_implemented(&self, member: &Contract) -> bool {
        !self.owner_had(Modifier::Sealed)
            && (member.has(Modifier::Abstract) || self.owner_is(SymbolKind::Trait) || self.owner_is_structural())
    }

    fn say(&mut self, compatibility: Compatibility, text: impl Into<String>) {
        self.reasons.push(Reason { compatibility, text: text.into() });
    }

    fn compatible(&mut self, text: impl Into<String>) {
        self.say(Compatibility::Compatible, text);
    }

    fn review(&mut self, text: impl Into<String>) {
        self.say(Compatibility::Review, text);
    }

    fn breaking(&mut self, text: impl Into<String>) {
        self.say(Compatibility::Breaking, text);
    }

    /// Breaking where that is certain, and else for review.
    fn breaking_if(&mut self, is_certain: bool, text: impl Into<String>) {
        self.say(if is_certain { Compatibility::Breaking } else { Compatibility::Review }, text);
    }

    /// Compatible where that is certain, and else for review.
    fn compatible_if(&mut self, is_certain: bool, text: impl Into<String>) {
        self.say(if is_certain { Compatibility::Compatible } else { Compatibility::Review }, text);
    }

    /// Hands over for review those of the reasons since `from` that had `verdict`.
    fn doubt(&mut self, from: usize, verdict: Compatibility) {
        let decided = self.reasons[from..].iter_mut().filter(|reason| reason.compatibility == verdict);
        decided.for_each(|reason| reason.compatibility = Compatibility::Review);
    }
}

/// The entries of `list` that `other` lacks.
fn missing_from<'a, T: PartialEq>(other: &[T], list: &'a [T]) -> Vec<&'a T> {
    list.iter().filter(|entry| !other.contains(entry)).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word(c)).filter(|word| !word.is_empty())
}

/// The name of a type without its arguments.
fn head(text: &str) -> &str {
    text.split(['<', '[']).next().unwrap_or(text)
}

/// The name of a type without its arguments and modules.
fn bare_name(text: &str) -> &str {
    head(text).rsplit([':', '.']).next().unwrap_or(text)
}

/// Text from the source as a message quotes it. Signatures show it in full.
fn quote(text: &str) -> String {
    format!("`{}`", cut(&text.replace('`', "'"), 60))
}

/// Two versions of a text. Where the quotes would end before they differ, they start later.
fn from_to(old: &str, new: &str) -> String {
    let start = common_start(old, new, 16);
    let is_long = start > 24 && old.len().max(new.len()) > 60;
    let [old, new] = [old, new].map(|text| if is_long { quote(&format!("…{}", &text[start..])) } else { quote(text) });
    format!("from {old} to {new}")
}

/// Where to start showing two texts, so that `context` characters come before their first difference.
pub(super) fn common_start(old: &str, new: &str, context: usize) -> usize {
    let shared = old.chars().zip(new.chars()).take_while(|(left, right)| left == right).count();
    old.char_indices().nth(shared.saturating_sub(context)).map_or(0, |(at, _)| at)
}
