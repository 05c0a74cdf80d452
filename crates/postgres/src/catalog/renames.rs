//! New names and schemas for objects, followed into all that refers to them.

use pg_query::protobuf::{AlterObjectSchemaStmt, ObjectType, RenameStmt};

use super::fold::Folder;
use super::{Generation, ObjectName, Table};
use crate::sql::{Qualified, quoted, tokens, user_type};

impl Folder {
    pub(super) fn rename(&mut self, rename: &RenameStmt) {
        let (old, new) = (rename.subname.as_str(), rename.newname.as_str());
        let relation = rename.relation.as_ref().map(Qualified::of);
        let written = relation.or(rename.object.as_deref().map(Qualified::object)).unwrap_or_default();
        match rename.rename_type() {
            ObjectType::ObjectSchema => self.rename_schema(old, new),
            ObjectType::ObjectColumn | ObjectType::ObjectTabconstraint => {
                if rename.missing_ok && self.find_table(written).is_none() {
                    return;
                }
                let position = self.require_table(written);
                if rename.rename_type() == ObjectType::ObjectColumn {
                    self.family(position).into_iter().for_each(|member| self.rename_column(member, old, new));
                } else {
                    self.rename_constraint(position, old, new, false);
                }
            }
            kind => self.relocate(kind, written, rename.missing_ok, |id| ObjectName::new(&id.schema, new)),
        }
    }

    pub(super) fn set_schema(&mut self, alter: &AlterObjectSchemaStmt) {
        let relation = alter.relation.as_ref().map(Qualified::of);
        let written = relation.or(alter.object.as_deref().map(Qualified::object)).unwrap_or_default();
        self.relocate(alter.object_type(), written, alter.missing_ok, |id| ObjectName::new(&alter.newschema, &id.name));
    }

    fn relocate(
        &mut self,
        kind: ObjectType,
        written: Qualified<'_>,
        missing_ok: bool,
        to: impl Fn(&ObjectName) -> ObjectName,
    ) {
        use self::ObjectType::*;
        match kind {
            // `ALTER TABLE` and `ALTER INDEX` rename a relation of any kind.
            ObjectTable | ObjectView | ObjectMatview | ObjectForeignTable | ObjectIndex | ObjectSequence => {
                let has_table = self.find_table(written).is_some();
                if let Some(position) = self.find_index(written).filter(|_| !has_table) {
                    let new = to(&ObjectName::new("", written.name));
                    self.rename_constraint(position, written.name, &new.name, true);
                } else if let Some(id) = self.find(written, |id| !has_table && self.catalog.sequences.contains(id)) {
                    self.move_sequence(&id, to(&id));
                } else if has_table || (kind == ObjectTable && !missing_ok) {
                    let position = self.require_table(written);
                    self.move_table(position, to(&self.catalog.tables[position].id()));
                }
            }
            ObjectType | ObjectDomain => {
                if let Some(position) = self.find_type(written) {
                    let own = &self.catalog.types[position];
                    self.move_type(position, to(&ObjectName::new(&own.schema, &own.name)));
                }
            }
            ObjectFunction | ObjectProcedure | ObjectRoutine | ObjectAggregate => {
                if let Some(id) = self.find(written, |id| self.catalog.functions.contains(id)) {
                    let new = to(&id);
                    let bodies = self.bodies.remove(&id.name).unwrap_or_default();
                    self.bodies.entry(new.name.clone()).or_default().extend(bodies);
                    self.catalog.functions.retain(|own| *own != id && *own != new);
                    self.catalog.functions.push(new);
                }
            }
            _ => {}
        }
    }

    fn move_table(&mut self, position: usize, new: ObjectName) {
        let table = self.catalog.tables.remove(position);
        let old = table.id();
        self.insert(Table { schema: new.schema.clone(), name: new.name.clone(), ..table });
        for table in &mut self.catalog.tables {
            let targets = table.constraints.iter_mut().filter_map(|own| Some(&mut own.references.as_mut()?.table));
            let names = targets.chain(&mut table.parents).chain(table.reads.iter_mut().map(|read| &mut read.table));
            names.filter(|name| **name == old).for_each(|name| *name = new.clone());
        }
        let mut owned = Vec::new();
        for (sequence, (owner, _)) in self.owners.iter_mut().filter(|(_, (owner, _))| *owner == old) {
            *owner = new.clone();
            owned.push(sequence.clone());
        }
        for sequence in owned.iter().filter(|sequence| sequence.schema != new.schema) {
            self.move_sequence(sequence, ObjectName::new(&new.schema, &sequence.name));
        }
        self.note_removal(old, None, Some(&new.to_string()));
    }

    fn move_sequence(&mut self, old: &ObjectName, new: ObjectName) {
        let [before, after] = [old, &new].map(|id| format!("nextval('{}'", user_type(&id.schema, &id.name)));
        let columns = self.catalog.tables.iter_mut().flat_map(|table| &mut table.columns);
        for default in columns.filter_map(|column| column.default.as_mut()).filter(|own| own.starts_with(&before)) {
            default.replace_range(..before.len(), &after);
        }
        if let Some(owner) = self.owners.remove(old) {
            self.owners.insert(new.clone(), owner);
        }
        self.names.insert(new.name.clone());
        self.catalog.sequences.retain(|own| own != old);
        self.catalog.sequences.push(new);
    }

    fn move_type(&mut self, position: usize, new: ObjectName) {
        let own = &mut self.catalog.types[position];
        let (before, after) = (user_type(&own.schema, &own.name), user_type(&new.schema, &new.name));
        (own.schema, own.name) = (new.schema, new.name);
        let columns = self.catalog.tables.iter_mut().flat_map(|table| &mut table.columns);
        let bases = self.catalog.types.iter_mut().map(|own| &mut own.base);
        let texts = columns.map(|column| &mut column.data_type).chain(bases).flatten();
        for text in texts.filter(|text| text.trim_end_matches("[]") == before) {
            text.replace_range(..before.len(), &after);
        }
    }

    fn rename_schema(&mut self, old: &str, new: &str) {
        if old == new {
            return;
        }
        while let Some(position) = self.catalog.tables.iter().position(|table| table.schema == old) {
            self.move_table(position, ObjectName::new(new, &self.catalog.tables[position].name));
        }
        while let Some(position) = self.catalog.types.iter().position(|own| own.schema == old) {
            self.move_type(position, ObjectName::new(new, &self.catalog.types[position].name));
        }
        while let Some(sequence) = self.catalog.sequences.iter().find(|own| own.schema == old).cloned() {
            self.move_sequence(&sequence, ObjectName::new(new, &sequence.name));
        }
        self.catalog.functions.iter_mut().filter(|own| own.schema == old).for_each(|own| own.schema = new.to_owned());
        self.schemas.remove(old);
        self.schemas.insert(new.to_owned());
    }

    /// A key and its index share their name.
    fn rename_constraint(&mut self, position: usize, old: &str, new: &str, is_index: bool) {
        let table = &mut self.catalog.tables[position];
        let mut has_index = is_index;
        if let Some(constraint) = table.constraints.iter_mut().find(|own| own.name == old) {
            let is_key = constraint.has_index();
            has_index |= is_key;
            if is_key || !is_index {
                constraint.name = new.to_owned();
            }
        }
        table.indexes.iter_mut().filter(|own| has_index && own.name == old).for_each(|own| own.name = new.to_owned());
        self.names.insert(new.to_owned());
    }

    fn rename_column(&mut self, position: usize, old: &str, new: &str) {
        let rename = |name: &mut String| {
            if name == old {
                *name = new.to_owned();
            }
        };
        let rewrite = |expression: &mut String| *expression = with_column_renamed(expression, old, new);
        let table = &mut self.catalog.tables[position];
        let id = table.id();
        for column in &mut table.columns {
            rename(&mut column.name);
            column.default.iter_mut().filter(|_| column.generation == Some(Generation::Expression)).for_each(rewrite);
        }
        for constraint in &mut table.constraints {
            constraint.columns.iter_mut().for_each(rename);
            constraint.expression.iter_mut().for_each(rewrite);
        }
        for index in &mut table.indexes {
            index.columns.iter_mut().for_each(rename);
            index.keys.iter_mut().chain(&mut index.predicate).for_each(rewrite);
        }
        for table in &mut self.catalog.tables {
            let targets = table.constraints.iter_mut().filter_map(|own| own.references.as_mut());
            targets.filter(|target| target.table == id).flat_map(|target| &mut target.columns).for_each(rename);
            table.reads.iter_mut().filter(|read| read.table == id).flat_map(|read| &mut read.columns).for_each(rename);
        }
        self.owners.values_mut().filter(|(owner, _)| *owner == id).for_each(|(_, column)| rename(column));
        self.note_removal(id, Some(old), Some(new));
    }
}

fn with_column_renamed(expression: &str, old: &str, new: &str) -> String {
    let (tokens, mut text) = (tokens(expression).0, expression.to_owned());
    for (at, token) in tokens.iter().enumerate().rev() {
        // The same word may be a function, a table or a type. Keywords are in capitals, as it is deparsed.
        let is_other =
            tokens.get(at + 1).is_some_and(|next| next.is("(") || next.is(".")) || (at > 0 && tokens[at - 1].is("::"));
        if token.text == quoted(old) && !is_other {
            text.replace_range(token.start..token.end(), &quoted(new));
        }
    }
    text
}
