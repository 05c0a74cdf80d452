//! Overloads, parameters and results.

use codeatlas_model::Family;
use codeatlas_model::contract::{Compatibility, Outcome, Parameter, ParameterRole, Receiver, Shape, Signature, Type};
use codeatlas_model::facts::python::is_dunder;
use codeatlas_model::language::LanguageName;
use codeatlas_report::counted;
use rustc_hash::FxHashSet;

use super::generics::Generic;
use super::types::Flow;
use super::{Judge, quote};

/// Up to this many pairs of overloads, each is compared with each.
const COMPARED_OVERLOADS: usize = 1024;

impl Judge<'_> {
    pub(super) fn overloads(&mut self, old: &[Signature], new: &[Signature], is_implemented: bool) {
        if let ([old], [new]) = (old, new) {
            return self.signature(old, new, is_implemented);
        }
        let fewest =
            |all: &[Signature]| all.iter().map(|own| own.parameters.iter().filter(|own| own.required).count()).min();
        if fewest(new) > fewest(old) && self.language != LanguageName::Js && !old.iter().any(takes_anything) {
            return self.breaking("every overload now needs more arguments");
        }
        if let Some(keyword) = lost_keyword(old, new).filter(|_| !self.is_called_by_position()) {
            return self.breaking(format!("no overload takes the keyword {}", quote(keyword)));
        }
        let from = self.reasons.len();
        if old.len() == new.len() {
            for (index, (before, after)) in old.iter().zip(new).enumerate() {
                let start = self.reasons.len();
                self.signature(before, after, is_implemented);
                // An overload that takes more may take calls from a later one.
                if index + 1 < old.len() {
                    self.doubt(start, Compatibility::Compatible);
                }
                for reason in &mut self.reasons[start..] {
                    reason.text = format!("in overload {}, {}", index + 1, reason.text);
                }
            }
            // Another overload may take the calls that this one no longer does.
            return self.doubt(from, Compatibility::Breaking);
        }
        let is_python = self.family() == Family::Python;
        let mut verdict = |before: &Signature, after: &Signature| {
            self.signature(before, after, is_implemented);
            self.reasons.drain(from..).map(|reason| reason.compatibility).max()
        };
        let is_extended = if is_python && old.len() * new.len() <= COMPARED_OVERLOADS {
            // One body serves all overloads, so their order decides nothing at run time.
            old.iter().all(|before| new.iter().any(|after| verdict(before, after) <= Some(Compatibility::Compatible)))
        } else {
            new.len() > old.len() && old.iter().zip(new).all(|(before, after)| verdict(before, after).is_none())
        };
        let text = format!("it has {} where it had {}", counted(new.len(), "signature"), old.len());
        self.compatible_if(is_extended && !is_implemented, text);
    }

    fn signature(&mut self, old: &Signature, new: &Signature, is_implemented: bool) {
        self.receiver(old.receiver, new.receiver, is_implemented);
        self.type_parameters(&old.type_parameters, &new.type_parameters, Generic::Function, is_implemented);
        let from = self.reasons.len();
        self.parameters(&old.parameters, &new.parameters, is_implemented);
        // Position by position, one parameter more or less would read as a change to every later one.
        if let Some(text) = shift(&old.parameters, &new.parameters) {
            let worst = self.reasons.drain(from..).map(|reason| reason.compatibility).max();
            self.breaking_if(worst == Some(Compatibility::Breaking), text);
        }
        // Only in TypeScript may an implementation take fewer arguments than its callers give.
        if is_implemented && self.family() != Family::Js {
            self.doubt(from, Compatibility::Compatible);
        }
        self.outcome(&old.result, &new.result, is_implemented);
    }

    fn receiver(&mut self, old: Option<Receiver>, new: Option<Receiver>, is_implemented: bool) {
        use Receiver::{Mutable, Reference, Value};
        let shown = |receiver: Option<Receiver>| receiver.map_or("none", Receiver::as_str);
        let text = format!("its receiver changed from {} to {}", shown(old), shown(new));
        match (self.family(), old, new) {
            _ if old == new => {}
            (Family::Go, Some(Mutable), Some(Value)) => {
                self.compatible("values now have it too, and not only pointers")
            }
            (Family::Go, Some(Value), Some(Mutable)) => self.breaking("only pointers have it now"),
            (Family::Rust, ..) if is_implemented => self.breaking(text),
            (Family::Rust, Some(Reference), Some(Mutable)) | (Family::Rust, Some(_), None) => self.breaking(text),
            (Family::Rust, Some(Mutable), Some(Reference)) => self.compatible(text),
            // The modifier `static` tells of it.
            (Family::Js, ..) => {}
            _ => self.review(text),
        }
    }

    /// The interpreter gives the arguments of special methods by position.
    fn is_called_by_position(&self) -> bool {
        self.owner.is_some() && is_dunder(self.name) && !["__init__", "__new__", "__call__"].contains(&self.name)
    }

    fn parameters(&mut self, old: &[Parameter], new: &[Parameter], is_implemented: bool) {
        let is_special = self.is_called_by_position();
        let mut has_moved = false;
        let is_named = |own: &Parameter| {
            own.role == ParameterRole::Keyword || (own.role == ParameterRole::PositionalOrKeyword && !is_special)
        };
        let places = |all: &[Parameter]| all.iter().take_while(|own| is_positional(own)).count();
        let takes_more_places = with_role(new, ParameterRole::Variadic).is_some();
        let takes_more_names = with_role(new, ParameterRole::VariadicKeyword).is_some();
        let mut is_matched = vec![false; new.len()];
        for (place, before) in old.iter().enumerate() {
            let name = quote(&before.name);
            let same_name = new.iter().position(|own| own.name == before.name && !is_variadic(own));
            let same_place = (is_positional(before) && place < places(new)).then_some(place);
            let found = match before.role {
                _ if is_variadic(before) => with_role(new, before.role),
                _ if is_named(before) => {
                    same_name.or(same_place.filter(|at| old.iter().all(|own| own.name != new[*at].name)))
                }
                _ => same_place,
            };
            let Some(at) = found else {
                self.parameter_gone(before, old, new);
                continue;
            };
            let after = &new[at];
            is_matched[at] = true;
            if is_named(before) && after.name != before.name {
                self.breaking_if(!takes_more_names, format!("the keyword {name} is now {}", quote(&after.name)));
            } else if is_named(before) && !is_named(after) {
                self.breaking_if(!takes_more_names, format!("{name} can no longer be given by keyword"));
            } else if is_positional(before) && !is_positional(after) {
                self.breaking_if(!takes_more_places, format!("{name} can no longer be given by position"));
            } else if is_positional(before) && at != place {
                // The first to move takes the others along.
                if !std::mem::replace(&mut has_moved, true) {
                    self.breaking(format!("{name} moved from position {} to {}", place + 1, at + 1));
                }
            } else if is_positional(before) && before.name != "_" && after.name != before.name && same_name.is_some() {
                self.review(format!("the name {name} is now that of another position"));
            } else if before.role != after.role {
                self.compatible(format!("{name} can now be given by position or keyword"));
            }
            self.parameter(before, after, is_implemented);
        }
        for (after, _) in new.iter().zip(is_matched).filter(|(_, is_matched)| !is_matched) {
            self.parameter_added(after, old);
        }
    }

    fn parameter_gone(&mut self, gone: &Parameter, old: &[Parameter], new: &[Parameter]) {
        let takes_more_places = with_role(new, ParameterRole::Variadic).is_some();
        let takes_more_names = with_role(new, ParameterRole::VariadicKeyword).is_some();
        let is_absorbed = match gone.role {
            // What it took may now be spelled out.
            _ if is_variadic(gone) => new.iter().any(|own| old.iter().all(|old| old.name != own.name)),
            ParameterRole::Positional => takes_more_places,
            ParameterRole::Keyword => takes_more_names,
            _ => takes_more_places && takes_more_names,
        };
        let is_certain = self.is_nominal() && !takes_more_places
            || self.family() == Family::Go
            || !is_absorbed && self.is_checked(gone);
        self.breaking_if(is_certain, format!("the parameter {} is gone", quote(&gone.name)));
    }

    fn parameter_added(&mut self, added: &Parameter, old: &[Parameter]) {
        let name = quote(&added.name);
        match self.family() {
            Family::Go if is_variadic(added) => {
                self.breaking(format!("it has the new parameter {name}, so calls compile and its type differs"));
            }
            Family::Go => self.breaking(format!("it has the new parameter {name}")),
            family if added.required => {
                let may_be_left_out =
                    family == Family::Js && added.declared_type.as_ref().is_some_and(|own| own.text.contains("void"));
                let is_certain = self.is_checked(added) && !old.iter().any(is_variadic) && !may_be_left_out;
                self.breaking_if(is_certain, format!("it has the new required parameter {name}"));
            }
            _ => {
                let takes_from_rest = is_positional(added) && with_role(old, ParameterRole::Variadic).is_some();
                self.compatible_if(!takes_from_rest, format!("it has the new optional parameter {name}"));
            }
        }
    }

    fn parameter(&mut self, old: &Parameter, new: &Parameter, is_implemented: bool) {
        let name = quote(&old.name);
        match (old.required, new.required, &old.default, &new.default) {
            (false, true, ..) => self.breaking_if(self.is_checked(new), format!("{name} is now required")),
            (true, false, ..) => self.compatible_if(!is_implemented, format!("{name} is now optional")),
            (.., before, after) if before != after => {
                let shown = |default: &Option<String>| default.as_deref().map_or("none".to_owned(), quote);
                self.review(format!("the default of {name} changed from {} to {}", shown(before), shown(after)));
            }
            _ => {}
        }
        let flow = if is_implemented { Flow::Both { is_given: true, is_read: self.is_nominal() } } else { Flow::In };
        let is_optional = self.family() == Family::Js && !new.required && !is_variadic(new);
        self.typed(
            &format!("the type of {name}"),
            old.declared_type.as_ref(),
            new.declared_type.as_ref(),
            flow,
            is_optional,
        );
    }

    /// JavaScript accepts any number of arguments, unless a type says otherwise.
    fn is_checked(&self, parameter: &Parameter) -> bool {
        !matches!(self.language, LanguageName::Js | LanguageName::Svelte) || parameter.declared_type.is_some()
    }

    fn outcome(&mut self, old: &Outcome, new: &Outcome, is_implemented: bool) {
        let (before, after) = (old.declared_type.as_ref(), new.declared_type.as_ref());
        // A declared result in TypeScript is what callers get, however the body makes it.
        let is_declared = self.family() == Family::Js && before.is_some() && after.is_some();
        if old.asynchronous != new.asynchronous && !is_declared {
            let plain = if old.asynchronous { after } else { before };
            let is_never_awaited = plain.map_or(self.family() == Family::Rust, is_plain_value);
            let text = if new.asynchronous { "it is now `async`" } else { "it is no longer `async`" };
            return self.breaking_if(is_never_awaited, text);
        }
        // Under a declared result, whether a plain Python function yields is not recorded.
        let is_hidden = self.family() == Family::Python && !new.asynchronous && before.or(after).is_some();
        if old.generator != new.generator && !is_declared && !is_hidden {
            self.review(if new.generator { "it is now a generator" } else { "it is no longer a generator" });
        }
        let unit = self.is_nominal().then(|| Type::new("()", Shape::Unit, Vec::new()));
        let flow = if is_implemented { Flow::Both { is_given: self.is_nominal(), is_read: true } } else { Flow::Out };
        self.typed("its result", before.or(unit.as_ref()), after.or(unit.as_ref()), flow, false);
    }
}

/// Tells of a parameter that came or went before others, where arguments go by position alone.
fn shift(old: &[Parameter], new: &[Parameter]) -> Option<String> {
    let (shorter, longer) = if old.len() < new.len() { (old, new) } else { (new, old) };
    let at = shorter.iter().zip(longer).position(|(left, right)| left.name != right.name)?;
    let (odd, next) = (&longer[at], &shorter[at]);
    let is_shifted = old.len() != new.len()
        && [odd, next].iter().all(|own| own.role == ParameterRole::Positional && own.name != "_")
        && shorter.iter().all(|own| own.name != odd.name)
        && longer[at..].iter().any(|own| own.name == next.name);
    let (name, next) = (quote(&odd.name), quote(&next.name));
    is_shifted.then(|| match (old.len() < new.len(), odd.required) {
        (true, true) => format!("it has the new required parameter {name} before {next}"),
        (true, false) => format!("it has the new optional parameter {name} before {next}"),
        (false, _) => format!("the parameter {name} is gone, and {next} takes its place"),
    })
}

/// A keyword that some old signature took and no new one does.
fn lost_keyword<'s>(old: &'s [Signature], new: &[Signature]) -> Option<&'s str> {
    let is_keyword = |own: &&Parameter| matches!(own.role, ParameterRole::Keyword | ParameterRole::PositionalOrKeyword);
    let kept = new.iter().flat_map(|own| &own.parameters);
    if kept.clone().any(|own| own.role == ParameterRole::VariadicKeyword) {
        return None;
    }
    let kept: FxHashSet<&str> = kept.filter(is_keyword).map(|own| own.name.as_str()).collect();
    let keywords = old.iter().flat_map(|own| &own.parameters).filter(is_keyword);
    keywords.map(|own| own.name.as_str()).find(|name| !kept.contains(name))
}

fn with_role(parameters: &[Parameter], role: ParameterRole) -> Option<usize> {
    parameters.iter().position(|own| own.role == role)
}

fn is_positional(parameter: &Parameter) -> bool {
    matches!(parameter.role, ParameterRole::Positional | ParameterRole::PositionalOrKeyword)
}

fn is_variadic(parameter: &Parameter) -> bool {
    matches!(parameter.role, ParameterRole::Variadic | ParameterRole::VariadicKeyword)
}

fn takes_anything(signature: &Signature) -> bool {
    signature.parameters.iter().any(is_variadic)
}

/// Whether no value of the type can be awaited.
fn is_plain_value(declared: &Type) -> bool {
    use Shape::*;
    match declared.shape {
        Optional | Union => declared.parts.iter().all(is_plain_value),
        shape => matches!(
            shape,
            Unit | Null
                | Boolean
                | Integer
                | Float
                | Character
                | String
                | Bytes
                | Literal
                | List
                | Set
                | Map
                | Tuple
                | Result
        ),
    }
}
