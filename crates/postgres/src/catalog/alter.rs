//! `ALTER TABLE`.

use pg_query::protobuf::{
    AlterTableCmd, AlterTableStmt, AlterTableType as Change, ConstrType, DropBehavior, ObjectType, RangeVar,
};

use super::constraints::Declared;
use super::create::{default_of, identity, inherit};
use super::fold::Folder;
use super::{Column, Generation, ObjectName};
use crate::sql::{Qualified, Tree, typed};

impl Folder {
    pub(super) fn alter_table(&mut self, alter: &AlterTableStmt) {
        let Some(relation) = &alter.relation else { return };
        let written = Qualified::of(relation);
        let mut commands: Vec<&AlterTableCmd> = typed!(alter.cmds, AlterTableCmd).map(|own| &**own).collect();
        // `ALTER TABLE` also gives sequences and indexes their owner and options.
        commands.retain(|command| pass(command).is_some());
        let is_table = !matches!(alter.objtype(), ObjectType::ObjectType | ObjectType::ObjectIndex);
        if commands.is_empty() || !is_table || (alter.missing_ok && self.find_table(written).is_none()) {
            return;
        }
        let position = self.require_table(written);
        let id = self.catalog.tables[position].id();
        commands.sort_by_key(|command| pass(command));
        for command in commands {
            self.change(&id, relation.inh, command);
        }
    }

    fn change(&mut self, id: &ObjectName, recurses: bool, command: &AlterTableCmd) {
        let Some(position) = self.position_of(id) else { return };
        let (name, definition) = (command.name.as_str(), command.def.as_ref().and_then(|node| node.node.as_ref()));
        let edit = |folder: &mut Folder, recurses: bool, edit: &dyn Fn(&mut Column)| {
            for member in if recurses { folder.family(position) } else { vec![position] } {
                folder.catalog.tables[member].column_mut(name).into_iter().for_each(edit);
            }
        };
        match (command.subtype(), definition) {
            (Change::AtAddColumn, Some(Tree::ColumnDef(definition))) => {
                if self.catalog.tables[position].column(&definition.colname).is_some() {
                    return;
                }
                let mut declared = Vec::new();
                let column = self.column(id, definition, &mut declared);
                for child in self.family(position).into_iter().skip(1) {
                    inherit(&mut self.catalog.tables[child], &column);
                }
                self.catalog.tables[position].columns.push(column);
                self.add_constraints(id, declared);
            }
            (Change::AtDropColumn, _) => {
                self.drop_column(id, name, recurses, command.behavior() == DropBehavior::DropCascade)
            }
            (Change::AtAlterColumnType, Some(Tree::ColumnDef(definition))) => {
                let data_type = definition.type_name.as_ref().map(|written| self.type_of(written));
                edit(self, true, &|column| column.data_type = data_type.clone());
            }
            (Change::AtColumnDefault | Change::AtSetExpression, _) => {
                let default = default_of(command.def.as_deref());
                edit(self, recurses, &|column| column.default = default.clone());
            }
            (Change::AtSetNotNull, _) => edit(self, recurses, &|column| column.nullable = false),
            (Change::AtDropNotNull, _) => edit(self, recurses, &|column| column.nullable = true),
            (Change::AtDropExpression, _) => edit(self, recurses, &|column| {
                if column.generation.take_if(|own| *own == Generation::Expression).is_some() {
                    column.default = None;
                }
            }),
            (Change::AtAddIdentity, Some(Tree::Constraint(constraint))) => {
                edit(self, false, &|column| column.generation = Some(identity(constraint)));
                self.own_sequence(id, name);
            }
            (Change::AtSetIdentity, Some(Tree::List(options))) => {
                let when = typed!(options.items, DefElem).find(|option| option.defname == "generated");
                if let Some(Tree::Integer(letter)) = when.and_then(|option| option.arg.as_ref()?.node.as_ref()) {
                    let is_always = letter.ival == i32::from(b'a');
                    let generation = if is_always { Generation::IdentityAlways } else { Generation::IdentityByDefault };
                    edit(self, false, &|column| column.generation = Some(generation));
                }
            }
            (Change::AtDropIdentity, _) => {
                let column = self.catalog.tables[position].column_mut(name);
                if column.and_then(|own| own.generation.take_if(|own| *own != Generation::Expression)).is_some() {
                    self.drop_sequences_of(id, Some(name));
                }
            }
            (Change::AtAddConstraint, Some(Tree::Constraint(constraint))) => {
                self.add_constraint(id, Declared { constraint, column: None }, &constraint.conname);
            }
            (Change::AtValidateConstraint, _) => {
                let constraints = self.catalog.tables[position].constraints.iter_mut();
                constraints.filter(|own| own.name == name).for_each(|own| own.validated = true);
            }
            (Change::AtDropConstraint, _) => self.drop_constraint(position, name),
            (Change::AtAttachPartition | Change::AtDetachPartition, Some(Tree::PartitionCmd(partition))) => {
                let attaches = command.subtype() == Change::AtAttachPartition;
                if let Some(child) = self.id_of(partition.name.as_ref()) {
                    self.set_parent(&child, id, attaches, true);
                }
            }
            (Change::AtAddInherit | Change::AtDropInherit, Some(Tree::RangeVar(parent))) => {
                if let Some(parent) = self.id_of(Some(parent)) {
                    self.set_parent(id, &parent, command.subtype() == Change::AtAddInherit, false);
                }
            }
            _ => {}
        }
    }

    fn id_of(&mut self, relation: Option<&RangeVar>) -> Option<ObjectName> {
        let position = self.require_table(Qualified::of(relation?));
        Some(self.catalog.tables[position].id())
    }

    fn set_parent(&mut self, child: &ObjectName, parent: &ObjectName, attaches: bool, as_partition: bool) {
        let (Some(child), Some(position)) = (self.position_of(child), self.position_of(parent)) else { return };
        let Ok([child, old]) = self.catalog.tables.get_disjoint_mut([child, position]) else { return };
        child.parents.retain(|own| own != parent);
        child.parents.extend(attaches.then(|| parent.clone()));
        child.is_partition = attaches && as_partition;
        for column in child.columns.iter_mut().filter(|column| old.column(&column.name).is_some()) {
            column.inherited = attaches && as_partition;
        }
    }
}

/// A server runs the commands of one statement in passes, whatever their order. `None` if one changes nothing here.
fn pass(command: &AlterTableCmd) -> Option<u8> {
    Some(match (command.subtype(), command.def.as_ref().and_then(|node| node.node.as_ref())) {
        (Change::AtDropColumn | Change::AtDropConstraint | Change::AtDropNotNull, _) => 0,
        (Change::AtDropIdentity | Change::AtDropExpression, _) | (Change::AtColumnDefault, None) => 0,
        (Change::AtAlterColumnType, _) => 1,
        (Change::AtAddColumn, _) => 2,
        (Change::AtSetNotNull | Change::AtSetExpression, _) => 3,
        (Change::AtAddConstraint, Some(Tree::Constraint(constraint))) => {
            if matches!(constraint.contype(), ConstrType::ConstrCheck | ConstrType::ConstrForeign) { 5 } else { 4 }
        }
        (Change::AtColumnDefault | Change::AtAddIdentity, _) => 5,
        (Change::AtSetIdentity | Change::AtValidateConstraint, _) => 6,
        (Change::AtAttachPartition | Change::AtDetachPartition | Change::AtAddInherit | Change::AtDropInherit, _) => 6,
        _ => return None,
    })
}
