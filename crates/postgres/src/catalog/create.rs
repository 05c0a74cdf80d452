//! New tables, views and columns.

use pg_query::protobuf::{
    self, ColumnDef, ConstrType, CreateStmt, CreateTableAsStmt, IntoClause, Node, ObjectType, RangeVar, SelectStmt,
    TableLikeClause, TypeName, ViewStmt,
};

use super::constraints::Declared;
use super::fold::{Folder, TEMPORARY};
use super::naming::Among;
use super::{Column, ConstraintKind, Generation, ObjectName, Read, Table, TableKind};
use crate::resolve::resolve;
use crate::sql::{Qualified, Tree, strings, type_text, typed, user_type, written};

/// What `LIKE … INCLUDING` copies, as the parser's bits.
const LIKE_COMMENTS: u32 = 1;
const LIKE_CHECKS: u32 = 1 << 2;
const LIKE_DEFAULTS: u32 = 1 << 3;
const LIKE_GENERATED: u32 = 1 << 4;
const LIKE_IDENTITY: u32 = 1 << 5;
const LIKE_INDEXES: u32 = 1 << 6;

impl Folder {
    pub(super) fn create_table(&mut self, create: &CreateStmt, kind: TableKind) {
        let Some(id) = self.new_table(create.relation.as_ref(), create.if_not_exists) else { return };
        let kind = if create.partspec.is_some() { TableKind::PartitionedTable } else { kind };
        let mut table = Table { defined: Some(self.origin.clone()), ..Table::new(id.clone(), kind) };
        table.is_partition = create.partbound.is_some();
        // A statement of unknown effect may have made it first, with other columns.
        let may_exist = || self.catalog.boundaries.iter().any(|boundary| boundary.tables.contains(&id.name));
        table.columns_complete = create.of_typename.is_none() && !(create.if_not_exists && may_exist());
        for parent in typed!(create.inh_relations, RangeVar) {
            let parent = self.require_table(Qualified::of(parent));
            let parent = &self.catalog.tables[parent];
            table.parents.push(parent.id());
            table.columns_complete &= parent.columns_complete;
            parent.columns.iter().for_each(|column| inherit(&mut table, column));
        }
        let (mut declared, mut likes) = (Vec::new(), Vec::new());
        for element in &create.table_elts {
            match &element.node {
                Some(Tree::ColumnDef(definition)) => {
                    let column = self.column(&id, definition, &mut declared);
                    let is_partition = table.is_partition;
                    match table.column_mut(&column.name) {
                        Some(inherited) => {
                            inherited.nullable &= column.nullable;
                            inherited.default = column.default.or(inherited.default.take());
                            inherited.inherited = is_partition;
                        }
                        None => table.columns.push(column),
                    }
                }
                Some(Tree::Constraint(constraint)) => declared.push(Declared { constraint, column: None }),
                Some(Tree::TableLikeClause(like)) => likes.extend(self.copy_columns(&mut table, like)),
                _ => {}
            }
        }
        self.insert(table);
        self.add_constraints(&id, declared);
        // Nothing is there yet that a constraint could fail on.
        if let Some(position) = self.position_of(&id) {
            self.catalog.tables[position].constraints.iter_mut().for_each(|own| own.validated = true);
        }
        for (source, options) in likes {
            self.copy_constraints(&id, &source, options);
        }
    }

    pub(super) fn create_view(&mut self, view: &ViewStmt) {
        let (Some(id), Some(query)) = (self.new_table(view.view.as_ref(), false), tree_of(&view.query)) else { return };
        let mut table = self.result_table(id, TableKind::View, query, &view.aliases);
        if let Some(old) = self.catalog.table(&table.schema, &table.name) {
            table.comment = old.comment.clone();
        }
        self.insert(table);
    }

    pub(super) fn create_as(&mut self, create: &CreateTableAsStmt) {
        let is_view = create.objtype() == ObjectType::ObjectMatview;
        let kind = if is_view { TableKind::MaterializedView } else { TableKind::Table };
        if let (Some(into), Some(query)) = (&create.into, tree_of(&create.query)) {
            self.create_into(into, kind, query, create.if_not_exists);
        }
    }

    pub(super) fn select_into(&mut self, select: &SelectStmt, tree: &Tree) {
        select.into_clause.iter().for_each(|into| self.create_into(into, TableKind::Table, tree, false));
    }

    /// Its constraints that belong to the table are added to `declared`.
    pub(super) fn column<'a>(
        &mut self,
        table: &ObjectName,
        definition: &'a ColumnDef,
        declared: &mut Vec<Declared<'a>>,
    ) -> Column {
        let mut column = Column {
            name: definition.colname.clone(),
            data_type: definition.type_name.as_ref().map(|written| self.type_of(written)),
            nullable: true,
            defined: Some(self.origin.clone()),
            ..Column::default()
        };
        let counter = match column.data_type.as_deref() {
            Some("smallserial" | "serial2") => Some("smallint"),
            Some("serial" | "serial4") => Some("integer"),
            Some("bigserial" | "serial8") => Some("bigint"),
            _ => None,
        };
        if let Some(counter) = counter {
            let sequence = self.own_sequence(table, &column.name);
            let name = user_type(&sequence.schema, &sequence.name).replace('\'', "''");
            column.default = Some(format!("nextval('{name}'::regclass)"));
            (column.data_type, column.nullable) = (Some(counter.to_owned()), false);
        }
        for constraint in typed!(definition.constraints, Constraint) {
            match constraint.contype() {
                ConstrType::ConstrNotnull => column.nullable = false,
                ConstrType::ConstrDefault => column.default = default_of(constraint.raw_expr.as_deref()),
                ConstrType::ConstrIdentity => {
                    (column.generation, column.nullable) = (Some(identity(constraint)), false);
                    self.own_sequence(table, &column.name);
                }
                ConstrType::ConstrGenerated => {
                    column.default = constraint.raw_expr.as_deref().map(written);
                    column.generation = Some(Generation::Expression);
                }
                _ => declared.push(Declared { constraint, column: Some(&definition.colname) }),
            }
        }
        column
    }

    pub(super) fn own_sequence(&mut self, table: &ObjectName, column: &str) -> ObjectName {
        let name = self.choose_name(table, &[column.to_owned()], "seq", Among::Relations);
        let sequence = ObjectName::new(&table.schema, &name);
        self.catalog.sequences.push(sequence.clone());
        self.owners.insert(sequence.clone(), (table.clone(), column.to_owned()));
        sequence
    }

    pub(super) fn type_of(&self, written: &TypeName) -> String {
        let name = Qualified::listed(&written.names);
        let own = self.find_type(name).map(|position| self.catalog.types[position].schema.as_str());
        type_text(written, own.unwrap_or(name.schema))
    }

    /// `None` if the table is there and may be.
    fn new_table(&self, relation: Option<&RangeVar>, if_not_exists: bool) -> Option<ObjectName> {
        let relation = relation?;
        let id = match relation.relpersistence.as_str() {
            "t" => ObjectName::new(TEMPORARY, &relation.relname),
            _ => self.place(Qualified::of(relation)),
        };
        (!if_not_exists || self.position_of(&id).is_none()).then_some(id)
    }

    fn create_into(&mut self, into: &IntoClause, kind: TableKind, query: &Tree, if_not_exists: bool) {
        let Some(id) = self.new_table(into.rel.as_ref(), if_not_exists) else { return };
        let mut table = self.result_table(id, kind, query, &into.col_names);
        if kind == TableKind::Table {
            table.reads.clear();
        }
        self.insert(table);
    }

    fn result_table(&self, id: ObjectName, kind: TableKind, query: &Tree, aliases: &[Node]) -> Table {
        let path: Vec<&str> = self.schemas_for(Qualified::default()).collect();
        let resolved = resolve(&self.catalog, &path, query);
        let (defined, mut aliases) = (Some(self.origin.clone()), strings(aliases));
        let columns = resolved.outputs.into_iter().map(|output| Column {
            name: aliases.next().map_or(output.name, str::to_owned),
            data_type: output.data_type,
            nullable: true,
            defined: defined.clone(),
            ..Column::default()
        });
        let mut table = Table { columns: columns.collect(), defined: defined.clone(), ..Table::new(id, kind) };
        table.columns_complete = resolved.outputs_complete;
        for used in resolved.uses {
            if table.reads.last().is_none_or(|last| last.table != used.table) {
                table.reads.push(Read { table: used.table, columns: Vec::new() });
            }
            table.reads.last_mut().expect("just pushed").columns.extend(used.column);
        }
        table
    }

    /// Gives the table that is copied, with what else to copy from it.
    fn copy_columns(&mut self, table: &mut Table, like: &TableLikeClause) -> Option<(Table, u32)> {
        let source = self.require_table(Qualified::of(like.relation.as_ref()?));
        let source = self.catalog.tables[source].clone();
        let includes = |bit: u32| like.options & bit != 0;
        table.columns_complete &= source.columns_complete;
        for mut column in source.columns.iter().cloned() {
            let keeps = includes(match column.generation {
                Some(Generation::Expression) => LIKE_GENERATED,
                Some(_) => LIKE_IDENTITY,
                None => LIKE_DEFAULTS,
            });
            if !keeps {
                (column.default, column.generation) = (None, None);
            } else if column.generation.is_some_and(|own| own != Generation::Expression) {
                self.own_sequence(&table.id(), &column.name);
            }
            let comment = column.comment.take().filter(|_| includes(LIKE_COMMENTS));
            table.columns.push(Column { comment, inherited: false, defined: Some(self.origin.clone()), ..column });
        }
        Some((source, like.options))
    }

    fn copy_constraints(&mut self, id: &ObjectName, source: &Table, options: u32) {
        let Some(position) = self.position_of(id) else { return };
        let checks = source.constraints.iter().filter(|own| own.kind == ConstraintKind::Check);
        let checks = checks.filter(|_| options & LIKE_CHECKS != 0);
        self.catalog.tables[position]
            .constraints
            .extend(checks.map(|own| super::Constraint { validated: true, ..own.clone() }));
        for index in source.indexes.iter().filter(|_| options & LIKE_INDEXES != 0) {
            let constraint = source.constraints.iter().find(|own| own.name == index.name);
            let kind = constraint.map(|own| own.kind);
            let name = self.index_name(id, kind, &index.first_names);
            let table = &mut self.catalog.tables[position];
            table.constraints.extend(constraint.map(|own| super::Constraint { name: name.clone(), ..own.clone() }));
            table.indexes.push(super::Index { name, ..index.clone() });
        }
    }
}

/// Gives a table the column of a parent. An identity is not inherited.
pub(super) fn inherit(table: &mut Table, column: &Column) {
    match table.column_mut(&column.name) {
        Some(own) => own.nullable &= column.nullable,
        None => {
            let generation = column.generation.filter(|own| *own == Generation::Expression);
            table.columns.push(Column { inherited: true, generation, comment: None, ..column.clone() });
        }
    }
}

pub(super) fn identity(constraint: &protobuf::Constraint) -> Generation {
    if constraint.generated_when == "a" { Generation::IdentityAlways } else { Generation::IdentityByDefault }
}

/// A default of `NULL` is none.
pub(super) fn default_of(expression: Option<&Node>) -> Option<String> {
    expression.filter(|node| !matches!(&node.node, Some(Tree::AConst(constant)) if constant.isnull)).map(written)
}

fn tree_of(node: &Option<Box<Node>>) -> Option<&Tree> {
    node.as_ref()?.node.as_ref()
}
