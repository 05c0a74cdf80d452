//! SQL in tagged templates. A plain value in one is a parameter, and other SQL in one becomes part of it.

use codeatlas_graph::evaluator::{Call, Machine, Value, text};
use codeatlas_model::facts::bodies::TAGGED;

use super::notes::Noting;
use super::placeholders::{self, Style};
use super::{DynamicReason, Library};
use crate::words::is_word;

/// With more ways to spell a text, the part that varies is a hole.
const MAX_FORMS: usize = 16;
/// Fragments that nest twice in one another double at each level, so one that is longer than this is a hole.
const MAX_FRAGMENT_BYTES: usize = 64 << 10;

/// The property of a handle whose text came as a plain string.
const RAW: &str = "<raw>";

/// Members of a tag that make a parameter of a value.
#[rustfmt::skip]
const ENCODERS: &[&str] = &[
    "json", "jsonb", "array", "typed", "binary", "date", "timestamp", "interval", "uuid", "param", "placeholder", "val",
    "value",
];
/// Members of a tag that write into the text.
#[rustfmt::skip]
const WRITERS: &[&str] = &[
    "identifier", "join", "unnest", "literalValue", "ref", "table", "id", "lit", "literal", "fromList", "empty",
];

/// The note for a tagged template. `None` if the call is none.
pub(super) fn tagged(machine: &mut Machine<'_>, library: Library, call: &Call) -> Option<Value> {
    let (texts, values) = parts(machine, call)?;
    let names = machine.elements(call.arguments.named(TAGGED)).unwrap_or_default();
    let (mut forms, mut reason) = (vec![texts[0].clone()], None);
    for (position, (value, after)) in values.iter().zip(&texts[1..]).enumerate() {
        let source = names.get(position).and_then(|name| machine.known_text(*name));
        let name =
            source.as_deref().filter(|own| own.chars().all(|own| is_word(own) || ".$".contains(own))).unwrap_or("");
        let mut endings = Vec::new();
        for one in machine.alternatives(*value) {
            let (own, why) = embedded(machine, one, name);
            endings.extend(own);
            reason = reason.or(why);
        }
        endings.sort();
        endings.dedup();
        if forms.len() * endings.len() > MAX_FORMS || endings.iter().any(|own| own.len() > MAX_FRAGMENT_BYTES) {
            endings = vec![text::hole(name)];
        }
        match endings.as_slice() {
            [only] => forms.iter_mut().for_each(|form| form.extend([only.as_str(), after])),
            _ => {
                forms =
                    forms.iter().flat_map(|form| endings.iter().map(move |own| format!("{form}{own}{after}"))).collect()
            }
        }
    }
    Some(machine.hold_forms(library, forms, reason))
}

/// The text of a tagged template with its values written into it.
pub(super) fn spliced(machine: &mut Machine<'_>, call: &Call) -> Option<Value> {
    let (texts, values) = parts(machine, call)?;
    let mut all = vec![(machine.new_text(&texts[0]), "")];
    for (value, after) in values.iter().zip(&texts[1..]) {
        all.extend([(*value, ""), (machine.new_text(after), "")]);
    }
    Some(machine.concatenated(&all))
}

/// What a call of a tag or of one of its members gives, if that is for use in a template.
pub(super) fn helper(machine: &mut Machine<'_>, library: Library, call: &Call) -> Option<Value> {
    let (name, first) = (call.name.as_str(), call.arguments.at(0));
    let is_raw = matches!(
        (library, name),
        (Library::PostgresJs, "unsafe") | (Library::Prisma | Library::Drizzle | Library::Kysely, "raw")
    );
    if is_raw {
        let held = machine.hold(library, first, Style::Server);
        machine.set_member(held, RAW, Value::Bool(true));
        return Some(held);
    }
    let is_tag_itself = library == Library::PostgresJs && call.origin.ends_with("()");
    let is_of_tag = library == Library::PostgresJs
        || ["sql.", "Prisma.", "createSqlTag()."].iter().any(|own| call.origin.contains(own));
    if is_of_tag && ENCODERS.contains(&name) {
        return Some(Value::Unknown);
    }
    (is_tag_itself || is_of_tag && WRITERS.contains(&name)).then(|| {
        // The fragments that `join` is given are known, though not how often each occurs.
        let mut inner: Vec<String> = Vec::new();
        for one in machine.flattened(first) {
            if let Some(note) = machine.note_of(one) {
                note.is_embedded = true;
                inner.extend(note.forms.first().cloned());
            }
        }
        inner.push(text::hole(if is_tag_itself { "value" } else { name }));
        part(machine, library, inner.join(" "))
    })
}

/// What a helper of an unknown library gives.
pub(super) fn unknown_part(machine: &mut Machine<'_>, name: &str) -> Value {
    part(machine, Library::Unknown, text::hole(name))
}

/// Adds to SQL that is held. The addition may be under a condition.
pub(super) fn append(machine: &mut Machine<'_>, held: Value, more: Value) {
    let added = match machine.text(more) {
        Some(text) => text.to_string(),
        None => embedded(machine, more, "").0.pop().unwrap_or_default(),
    };
    if let Some(note) = machine.note_of(held) {
        note.reason = Some(DynamicReason::Builder);
        note.forms.iter_mut().filter(|form| form.len() < MAX_FRAGMENT_BYTES).for_each(|form| form.push_str(&added));
    }
}

/// What a helper gives is never a query or a fragment of its own.
fn part(machine: &mut Machine<'_>, library: Library, form: String) -> Value {
    let held = machine.hold_forms(library, vec![form], Some(DynamicReason::Helper));
    machine.note_of(held).into_iter().for_each(|note| note.is_part = true);
    held
}

/// The texts of a template, and the values between them. A function may have handed them on to the real tag.
fn parts<'a>(machine: &Machine<'_>, call: &'a Call) -> Option<(Vec<String>, &'a [Value])> {
    let (first, values) = call.arguments.positional.split_first()?;
    let texts: Option<Vec<String>> =
        machine.elements(*first)?.into_iter().map(|own| Some(machine.text(own)?.to_string())).collect();
    let texts = texts.filter(|texts| texts.len() == values.len() + 1)?;
    let is_tagged = matches!(call.arguments.named(TAGGED), Value::List(_));
    (is_tagged || super::signs::is_statement(&texts.concat())).then_some((texts, values))
}

/// The ways in which a value may be spelled in a template, and why that makes the text dynamic.
fn embedded(machine: &mut Machine<'_>, value: Value, name: &str) -> (Vec<String>, Option<DynamicReason>) {
    let is_raw = machine.property(value, RAW).is_some();
    if let Some(note) = machine.note_of(value) {
        note.is_embedded = true;
        return (note.forms.clone(), note.reason.or(is_raw.then_some(DynamicReason::RawFragment)));
    }
    let origin = machine.origin(value);
    if origin.ends_with("Prisma.empty") {
        return (vec![String::new()], None);
    }
    // A table, a column or a condition of a builder is written into the text, and so is each fragment of a list.
    let is_of_builder = origin.starts_with("drizzle-orm") || origin.starts_with("kysely");
    let held: Vec<Value> = machine.flattened(value).into_iter().filter(|one| machine.handle(*one).is_some()).collect();
    held.iter().for_each(|one| machine.note_of(*one).into_iter().for_each(|note| note.is_embedded = true));
    match is_of_builder || !held.is_empty() {
        true => (vec![text::hole(name)], Some(DynamicReason::Helper)),
        false => (vec![placeholders::single(name)], None),
    }
}
