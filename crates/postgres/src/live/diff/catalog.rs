//! Tables, columns, types and the other objects, as code that was written for the earlier ones meets them.

use codeatlas_model::contract::Compatibility::{self, Breaking, Compatible, Review};

use super::{Change, Pairs, keys};
use crate::catalog::{Catalog, Column, Generation, ObjectName, Table, TableKind, UserType};

pub(super) struct Changes {
    all: Vec<Change>,
    /// Other versions print the same expression in other words.
    pub is_same_server: bool,
}

/// An object, with the names by which SQL mentions it.
pub(super) struct Object {
    pub noun: &'static str,
    pub id: String,
    pub names: Vec<String>,
}

pub(super) fn compare(old: &Catalog, new: &Catalog, is_same_server: bool) -> Vec<Change> {
    let mut changes = Changes { all: Vec::new(), is_same_server };
    let tables = Pairs::by(&old.tables, &new.tables, |own| (&own.schema, &own.name));
    changes.presence(&tables, Object::table);
    tables.kept.iter().for_each(|(old, new)| changes.table(old, new));

    let types = Pairs::by(&old.types, &new.types, |own| (&own.schema, &own.name));
    changes.presence(&types, |own| Object::new("type", &own.schema, &own.name));
    types.kept.iter().for_each(|(old, new)| changes.user_type(old, new));

    for (noun, old, new) in [("sequence", &old.sequences, &new.sequences), ("function", &old.functions, &new.functions)]
    {
        changes.presence(&Pairs::by(old, new, |own| own), |own: &ObjectName| Object::new(noun, &own.schema, &own.name));
    }
    let extension = |name: &String| Object { noun: "extension", id: name.clone(), names: vec![name.clone()] };
    changes.presence(&Pairs::by(&old.extensions, &new.extensions, |own| own), extension);
    changes.all
}

/// Whether the second type holds every value of the first, and drivers decode both alike.
pub(super) fn is_widened(old: &str, new: &str) -> bool {
    fn parts(text: &str) -> (&str, Vec<i64>) {
        let Some((name, numbers)) = text.strip_suffix(')').and_then(|own| own.split_once('(')) else {
            return (text, Vec::new());
        };
        (name, numbers.split(',').filter_map(|number| number.parse().ok()).collect())
    }
    if let (Some(old), Some(new)) = (old.strip_suffix("[]"), new.strip_suffix("[]")) {
        return is_widened(old, new);
    }
    let ((old, before), (new, after)) = (parts(old), parts(new));
    match (old, new, &before[..], &after[..]) {
        ("character varying" | "text", "character varying" | "text", _, []) | ("numeric", "numeric", _, []) => true,
        ("character varying" | "bit varying", _, [before], [after]) => old == new && after >= before,
        ("numeric", "numeric", [digits, scale], [more_digits, more_scale]) => {
            more_scale >= scale && more_digits - more_scale >= digits - scale
        }
        _ => false,
    }
}

impl Changes {
    /// `clause` follows the object's name in a sentence.
    pub fn note(&mut self, verdict: Compatibility, object: &Object, aspect: &'static str, clause: &str) {
        let message = format!("The {} `{}` {clause}", object.noun, object.id);
        self.all.push(Change { verdict, object: object.id.clone(), aspect, message, names: object.names.clone() });
    }

    fn presence<T>(&mut self, pairs: &Pairs<'_, T>, object: impl Fn(&T) -> Object) {
        pairs.removed.iter().for_each(|own| self.note(Breaking, &object(own), "removed", "is gone"));
        pairs.added.iter().for_each(|own| self.note(Compatible, &object(own), "added", "is new"));
    }

    fn table(&mut self, old: &Table, new: &Table) {
        if old.kind != new.kind {
            let is_stored = |own: &Table| matches!(own.kind, TableKind::Table | TableKind::PartitionedTable);
            let verdict = if is_stored(old) && is_stored(new) { Review } else { Breaking };
            self.note(
                verdict,
                &Object::table(old),
                "kind",
                &format!("is now a {}", new.kind.as_str().replace('_', " ")),
            );
        }
        if old.parents != new.parents {
            self.note(Review, &Object::table(new), "parents", "now belongs to other parents");
        }
        let columns = Pairs::by(&old.columns, &new.columns, |own| &own.name);
        // What a parent passes on is reported there.
        let object = |own: &Column| (!own.inherited).then(|| Object::member("column", new, &own.name, &[]));
        for gone in columns.removed.into_iter().filter_map(object) {
            self.note(Breaking, &gone, "removed", "is gone");
        }
        for (column, added) in columns.added.into_iter().filter_map(|own| Some((own, object(own)?))) {
            match is_required(column) {
                true => self.note(Breaking, &added, "added", "is new, required and has no default, so inserts fail"),
                false => self.note(Compatible, &added, "added", "is new"),
            }
        }
        for (before, after) in columns.kept.into_iter().filter(|(before, after)| before != after) {
            self.column(before, after, &Object::member("column", new, &after.name, &[]));
        }
        keys::compare(self, old, new);
    }

    fn column(&mut self, old: &Column, new: &Column, object: &Object) {
        let [before, after] = [old, new].map(|own| own.data_type.as_deref().unwrap_or("unknown"));
        if before != after {
            let verdict = if is_widened(before, after) { Compatible } else { Breaking };
            self.note(verdict, object, "type", &format!("is now {after}, not {before}"));
        }
        match (old.nullable, new.nullable) {
            (true, false) => self.note(Breaking, object, "nullable", "no longer takes null"),
            (false, true) => self.note(Review, object, "nullable", "may now be null"),
            _ => {}
        }
        if (&old.default, old.generation) == (&new.default, new.generation) {
            return;
        }
        let is_computed =
            |own: &Column| matches!(own.generation, Some(Generation::IdentityAlways | Generation::Expression));
        let (verdict, clause) = match new.default.as_deref() {
            _ if is_computed(new) && !is_computed(old) => {
                (Breaking, "is now generated, so writes to it fail".to_owned())
            }
            _ if is_required(new) => (Breaking, "is required and has lost its default, so inserts fail".to_owned()),
            _ if old.generation != new.generation => (Review, "gets its values in another way".to_owned()),
            None => (Review, "has lost its default".to_owned()),
            Some(default) if old.default.is_none() => (Compatible, format!("now defaults to {default}")),
            Some(default) => (Review, format!("now defaults to {default}")),
        };
        self.note(verdict, object, "default", &clause);
    }

    fn user_type(&mut self, old: &UserType, new: &UserType) {
        let object = Object::new("type", &new.schema, &new.name);
        if old.kind != new.kind {
            return self.note(Breaking, &object, "kind", &format!("is now of the kind {}, not {}", new.kind, old.kind));
        }
        if let Some((before, after)) = old.base.as_ref().zip(new.base.as_ref()).filter(|(old, new)| old != new) {
            let verdict = if is_widened(before, after) { Compatible } else { Breaking };
            self.note(verdict, &object, "type", &format!("is now based on {after}, not {before}"));
        }
        let values = Pairs::by(&old.values, &new.values, |own| own);
        let names = |value: &String| vec![new.name.clone(), value.clone()];
        self.presence(&values, |value| Object {
            noun: "value",
            id: format!("{}.{value}", object.id),
            names: names(value),
        });
        let still_there = new.values.iter().filter(|value| !values.added.contains(value));
        if !still_there.eq(values.kept.iter().map(|(old, _)| *old)) {
            self.note(Breaking, &object, "order", "sorts its values in another order");
        }
    }
}

impl Object {
    fn new(noun: &'static str, schema: &str, name: &str) -> Object {
        Object { noun, id: format!("{schema}.{name}"), names: vec![name.to_owned()] }
    }

    fn table(table: &Table) -> Object {
        Object::new(if table.is_view() { "view" } else { "table" }, &table.schema, &table.name)
    }

    /// The server may have chosen the name, and then only the columns are written.
    pub fn member(noun: &'static str, table: &Table, name: &str, columns: &[String]) -> Object {
        let names = columns.iter().map(String::as_str).chain([table.name.as_str(), name]).map(str::to_owned);
        Object { noun, id: format!("{}.{name}", table.id()), names: names.collect() }
    }
}

/// Whether an insert must give it a value.
fn is_required(column: &Column) -> bool {
    !column.nullable && column.default.is_none() && column.generation.is_none()
}
