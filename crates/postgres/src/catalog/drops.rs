//! Dropping objects, with what depends on them. A drop that succeeds without `CASCADE` has nothing more to take.

use pg_query::protobuf::{DropBehavior, DropStmt, ObjectType};

use super::fold::Folder;
use super::{Generation, Index, ObjectName, Table};
use crate::sql::{Qualified, Tree, quoted, tokens, user_type};

impl Folder {
    pub(super) fn drop_objects(&mut self, drop: &DropStmt) {
        let cascades = drop.behavior() == DropBehavior::DropCascade;
        for object in &drop.objects {
            let written = Qualified::object(object);
            match drop.remove_type() {
                ObjectType::ObjectTable
                | ObjectType::ObjectView
                | ObjectType::ObjectMatview
                | ObjectType::ObjectForeignTable => {
                    if let Some(position) = self.find_table(written) {
                        self.drop_table(self.catalog.tables[position].id());
                    }
                }
                ObjectType::ObjectIndex => {
                    if let Some(position) = self.find_index(written) {
                        self.drop_index(position, written.name, cascades);
                    }
                }
                ObjectType::ObjectSequence => {
                    let sequence = self.find(written, |id| self.catalog.sequences.contains(id));
                    sequence.into_iter().for_each(|sequence| self.drop_sequence(&sequence));
                }
                ObjectType::ObjectType | ObjectType::ObjectDomain => {
                    self.find_type(written).into_iter().for_each(|position| self.drop_type(position, cascades));
                }
                ObjectType::ObjectFunction
                | ObjectType::ObjectProcedure
                | ObjectType::ObjectRoutine
                | ObjectType::ObjectAggregate => {
                    if let Some(Tree::ObjectWithArgs(function)) = &object.node {
                        self.drop_function(function, cascades);
                    }
                }
                ObjectType::ObjectExtension => self.catalog.extensions.retain(|own| own != written.name),
                ObjectType::ObjectSchema => self.drop_schema(written.name),
                _ => {}
            }
        }
    }

    /// The table that has an index.
    pub(super) fn find_index(&self, written: Qualified<'_>) -> Option<usize> {
        let has = |table: &Table| table.indexes.iter().any(|index| index.name == written.name);
        let within = |schema| self.catalog.tables.iter().position(|table| table.schema == schema && has(table));
        self.schemas_for(written).find_map(within)
    }

    pub(super) fn drop_column(&mut self, id: &ObjectName, name: &str, recurses: bool, cascades: bool) {
        let Some(position) = self.position_of(id) else { return };
        let table = &mut self.catalog.tables[position];
        let Some(at) = table.columns.iter().position(|column| column.name == name) else { return };
        table.columns.remove(at);
        let is_named = |columns: &[String]| columns.iter().any(|column| column == name);
        let indexes: Vec<Index> = table.indexes.extract_if(.., |index| is_named(&index.columns)).collect();
        table.constraints.retain(|own| !is_named(&own.columns) && indexes.iter().all(|index| index.name != own.name));
        let computed = table.columns.iter().filter(|column| column.generation == Some(Generation::Expression));
        let computed = computed.filter(|column| column.default.as_deref().is_some_and(|text| names(text, name, false)));
        let mut next: Vec<(ObjectName, String)> = computed.map(|column| (id.clone(), column.name.clone())).collect();
        self.note_removal(id.clone(), Some(name), None);
        self.drop_sequences_of(id, Some(name));

        let (tables, mut views) = (&self.catalog.tables, Vec::new());
        let still_given = |child: &Table| {
            child
                .parents
                .iter()
                .filter_map(|parent| self.position_of(parent))
                .any(|at| tables[at].column(name).is_some())
        };
        let orphans = tables.iter().filter(|child| child.parents.contains(id) && !still_given(child));
        let orphans: Vec<ObjectName> = orphans.map(Table::id).collect();
        for table in &mut self.catalog.tables {
            let points_here = |own: &super::Reference| own.table == *id && is_named(&own.columns);
            table.constraints.retain(|own| !own.references.as_ref().is_some_and(points_here));
            if let Some(read) = table.reads.iter_mut().find(|read| read.table == *id && is_named(&read.columns)) {
                // A view that takes whole rows, as with `to_jsonb(t)`, reads each column and depends on none.
                read.columns.retain(|column| column != name);
                views.extend(cascades.then(|| table.id()));
            }
            if !table.parents.is_empty() && orphans.contains(&table.id()) {
                let was_inherited = table.column_mut(name).is_some_and(|own| std::mem::take(&mut own.inherited));
                next.extend((was_inherited && recurses).then(|| (table.id(), name.to_owned())));
            }
        }
        views.into_iter().for_each(|view| self.drop_table(view));
        next.into_iter().for_each(|(table, column)| self.drop_column(&table, &column, true, cascades));
    }

    pub(super) fn drop_constraint(&mut self, position: usize, name: &str) {
        let constraints = &mut self.catalog.tables[position].constraints;
        let dropped = constraints.iter().position(|own| own.name == name).map(|at| constraints.remove(at));
        if dropped.is_some_and(|own| own.has_index()) {
            self.drop_index(position, name, true);
        }
    }

    /// Those of one column, or of all.
    pub(super) fn drop_sequences_of(&mut self, table: &ObjectName, column: Option<&str>) {
        let owned = self.owners.iter().filter(|(_, own)| own.0 == *table && column.is_none_or(|name| own.1 == name));
        let owned: Vec<ObjectName> = owned.map(|(sequence, _)| sequence.clone()).collect();
        owned.iter().for_each(|sequence| self.drop_sequence(sequence));
    }

    fn drop_table(&mut self, id: ObjectName) {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            let Some(position) = self.position_of(&id) else { continue };
            self.catalog.tables.remove(position);
            self.drop_sequences_of(&id, None);
            for table in &mut self.catalog.tables {
                table.constraints.retain(|own| own.references.as_ref().is_none_or(|target| target.table != id));
                if table.parents.contains(&id) || table.reads.iter().any(|read| read.table == id) {
                    pending.push(table.id());
                }
            }
            self.note_removal(id, None, None);
        }
    }

    fn drop_index(&mut self, position: usize, name: &str, cascades: bool) {
        let table = &mut self.catalog.tables[position];
        let Some(at) = table.indexes.iter().position(|index| index.name == name) else { return };
        let (dropped, id) = (table.indexes.remove(at), table.id());
        let serves = |index: &Index, columns: &[String]| {
            let is_key = |column: &String| index.keys.iter().any(|key| key.trim_end_matches(" DESC") == quoted(column));
            index.unique && index.predicate.is_none() && index.keys.len() == columns.len() && columns.iter().all(is_key)
        };
        // A foreign key holds on to the oldest index that serves it.
        let older = table.indexes[..at].to_vec();
        let is_lost = |columns: &[String]| serves(&dropped, columns) && !older.iter().any(|own| serves(own, columns));
        for table in self.catalog.tables.iter_mut().filter(|_| cascades) {
            let keeps = |target: &super::Reference| target.table != id || !is_lost(&target.columns);
            table.constraints.retain(|own| own.references.as_ref().is_none_or(keeps));
        }
    }

    fn drop_sequence(&mut self, sequence: &ObjectName) {
        self.catalog.sequences.retain(|own| own != sequence);
        self.owners.remove(sequence);
        let call = format!("nextval('{}'", user_type(&sequence.schema, &sequence.name));
        for column in self.catalog.tables.iter_mut().flat_map(|table| &mut table.columns) {
            column.default.take_if(|default| default.starts_with(&call));
        }
    }

    fn drop_type(&mut self, position: usize, cascades: bool) {
        let dropped = self.catalog.types.remove(position);
        if !cascades {
            return;
        }
        let text = user_type(&dropped.schema, &dropped.name);
        let is_of = |own: &Option<String>| own.as_deref().is_some_and(|own| own.trim_end_matches("[]") == text);
        let columns = self.catalog.tables.iter().flat_map(|table| {
            table.columns.iter().filter(|own| is_of(&own.data_type)).map(|own| (table.id(), own.name.clone()))
        });
        for (table, column) in columns.collect::<Vec<_>>() {
            self.drop_column(&table, &column, true, true);
        }
        while let Some(domain) = self.catalog.types.iter().position(|own| is_of(&own.base)) {
            self.drop_type(domain, true);
        }
    }

    /// Takes the defaults, checks and indexes that call a function.
    pub(super) fn drop_callers(&mut self, function: &str) {
        let calls = |text: &String| names(text, function, true);
        for table in &mut self.catalog.tables {
            table.columns.iter_mut().for_each(|column| drop(column.default.take_if(|text| calls(text))));
            table.constraints.retain(|own| !own.expression.as_ref().is_some_and(calls));
            table.indexes.retain(|index| !index.keys.iter().chain(&index.predicate).any(calls));
        }
    }

    fn drop_schema(&mut self, schema: &str) {
        let tables = self.catalog.tables.iter().filter(|table| table.schema == schema).map(Table::id);
        tables.collect::<Vec<_>>().into_iter().for_each(|table| self.drop_table(table));
        while let Some(position) = self.catalog.types.iter().position(|own| own.schema == schema) {
            self.drop_type(position, true);
        }
        let sequences = self.catalog.sequences.iter().filter(|own| own.schema == schema).cloned();
        sequences.collect::<Vec<_>>().iter().for_each(|sequence| self.drop_sequence(sequence));
        self.catalog.functions.retain(|own| own.schema != schema);
        self.schemas.remove(schema);
    }
}

/// Whether an expression names a column, or calls a function.
fn names(expression: &str, name: &str, as_call: bool) -> bool {
    let tokens = tokens(expression).0;
    let is_call = |at: usize| tokens.get(at + 1).is_some_and(|next| next.is("("));
    (0..tokens.len()).any(|at| tokens[at].name().as_deref() == Some(name) && is_call(at) == as_call)
}
