//! The tables, subqueries and joins of a `FROM`, and the look-up of columns in them.

use pg_query::protobuf::{Alias, ColumnRef, JoinExpr, JoinType, Node, RangeFunction, RangeVar};

use super::{Access, Field, Missing, Output, Resolver, Shape, Use};
use crate::catalog::ObjectName;
use crate::sql::{Qualified, Tree, output_name, strings, type_text, typed};

/// Every table has these.
const SYSTEM_COLUMNS: [&str; 6] = ["ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"];
/// Built-in functions of a whole row. `count` is left out: `t.count` nearly always meant a column.
const ROW_FUNCTIONS: [&str; 6] = ["to_json", "to_jsonb", "row_to_json", "json_agg", "jsonb_agg", "array_agg"];

/// What one query can name.
#[derive(Default)]
pub(super) struct Level {
    pub common: Vec<(String, Shape)>,
    pub ranges: Vec<Range>,
    /// What `*` gives: the columns of all ranges, with those of a `USING` once.
    pub all: Shape,
}

#[derive(Clone)]
pub(super) struct Range {
    pub name: String,
    pub table: Option<ObjectName>,
    pub shape: Shape,
}

impl Resolver<'_> {
    pub(super) fn level(&mut self) -> &mut Level {
        self.levels.last_mut().expect("a statement opens a level")
    }

    pub(super) fn add_from(&mut self, items: &[Node]) {
        items.iter().for_each(|item| self.add_item(item));
    }

    pub(super) fn add_range(&mut self, range: Range) {
        let level = self.level();
        level.all.fields.extend(range.shape.fields.iter().cloned());
        level.all.is_open |= range.shape.is_open;
        level.ranges.push(range);
    }

    /// A table of the catalog, never a `WITH` query.
    pub(super) fn table(&mut self, relation: &RangeVar, access: Access) -> Range {
        let Qualified { schema, name } = Qualified::of(relation);
        let schemas = if schema.is_empty() { self.search_path } else { std::slice::from_ref(&schema) };
        let table = schemas.iter().find_map(|schema| self.catalog.table(schema, name));
        let is_system =
            matches!(schema, "pg_catalog" | "information_schema") || (schema.is_empty() && name.starts_with("pg_"));
        if table.is_none() && is_system {
            return aliased(name, None, Shape::open(), relation.alias.as_ref());
        }
        let id = table.map_or_else(|| ObjectName::new(schema, name), |table| table.id());
        self.found.uses.insert(Use { table: id.clone(), column: None, access });
        let shape = match table {
            Some(table) => {
                let fields = table.columns.iter().map(|column| Field {
                    output: Output {
                        name: column.name.clone(),
                        data_type: column.data_type.clone(),
                        nullable: Some(column.nullable),
                    },
                    source: Some((id.clone(), column.name.clone())),
                });
                Shape { fields: fields.collect(), is_open: !table.columns_complete }
            }
            None => {
                // A sequence can be read like a table.
                if !self.catalog.sequences.contains(&id) {
                    self.found.missing.push(Missing {
                        tables: vec![id.clone()],
                        column: None,
                        offset: relation.location as usize,
                    });
                }
                Shape::open()
            }
        };
        aliased(name, Some(id), shape, relation.alias.as_ref())
    }

    /// The columns that a `*` or `NAME.*` stands for, if the reference is one.
    pub(super) fn star(&mut self, reference: &ColumnRef) -> Option<Shape> {
        typed!(reference.fields, AStar).next()?;
        let shape = match strings(&reference.fields).next_back() {
            Some(name) => self.range(name).map_or_else(Shape::open, |range| range.shape.clone()),
            None => self.level().all.clone(),
        };
        shape.fields.iter().for_each(|field| self.note(field, Access::Read));
        Some(shape)
    }

    pub(super) fn column(&mut self, reference: &ColumnRef) -> Output {
        let Qualified { schema: qualifier, name } = Qualified::listed(&reference.fields);
        let (mut is_open, mut tables, mut found) = (false, Vec::new(), None);
        if qualifier.is_empty() {
            for level in self.levels.iter().rev() {
                found = level.all.field(name).cloned();
                if found.is_some() {
                    break;
                }
                is_open |= level.all.is_open;
                tables.extend(level.ranges.iter().filter_map(|range| range.table.clone()));
            }
            // The name of a range stands for its whole row.
            if let Some(range) = self.range(name).filter(|_| found.is_none()).cloned() {
                range.shape.fields.iter().for_each(|field| self.note(field, Access::Read));
                return Output::default();
            }
        } else {
            let Some(range) = self.range(qualifier) else { return Output::default() };
            // `row.f` also calls `f(row)`.
            is_open = range.shape.is_open
                || ROW_FUNCTIONS.contains(&name)
                || self.catalog.functions.iter().any(|function| function.name == name);
            (found, tables) = (range.shape.field(name).cloned(), range.table.iter().cloned().collect());
        }
        match found {
            Some(field) => {
                self.note(&field, Access::Read);
                return field.output;
            }
            None if is_open || SYSTEM_COLUMNS.contains(&name) => {}
            None => self.miss(tables, name, reference.location),
        }
        Output::default()
    }

    /// A column that a statement writes, with its type.
    pub(super) fn target(&mut self, range: &Range, name: &str, location: i32, access: Access) -> Option<String> {
        let Some(field) = range.shape.field(name) else {
            if !range.shape.is_open {
                self.miss(range.table.iter().cloned().collect(), name, location);
            }
            return None;
        };
        self.note(field, access);
        field.output.data_type.clone()
    }

    pub(super) fn note(&mut self, field: &Field, access: Access) {
        if let Some((table, column)) = field.source.clone() {
            self.found.uses.insert(Use { table, column: Some(column), access });
        }
    }

    fn miss(&mut self, mut tables: Vec<ObjectName>, column: &str, location: i32) {
        tables.sort();
        tables.dedup();
        self.found.missing.push(Missing { tables, column: Some(column.to_owned()), offset: location.max(0) as usize });
    }

    fn range(&self, name: &str) -> Option<&Range> {
        self.levels.iter().rev().flat_map(|level| &level.ranges).find(|range| range.name == name)
    }

    fn add_item(&mut self, item: &Node) {
        let range = match &item.node {
            Some(Tree::RangeVar(relation)) => {
                let mut common = self.levels.iter().rev().flat_map(|level| level.common.iter().rev());
                match common.find(|(name, _)| relation.schemaname.is_empty() && *name == relation.relname) {
                    Some((name, shape)) => aliased(name, None, shape.clone(), relation.alias.as_ref()),
                    None => self.table(relation, Access::Read),
                }
            }
            Some(Tree::RangeSubselect(inner)) => {
                // Only a lateral subquery sees the ranges beside it.
                let level = self.level();
                let hidden =
                    (!inner.lateral).then(|| (std::mem::take(&mut level.ranges), std::mem::take(&mut level.all)));
                let shape = self.query(inner.subquery.as_deref());
                if let Some(hidden) = hidden {
                    let level = self.level();
                    (level.ranges, level.all) = hidden;
                }
                aliased("", None, shape, inner.alias.as_ref())
            }
            Some(Tree::RangeFunction(call)) => self.function_range(call),
            Some(Tree::RangeTableSample(sample)) => {
                sample.args.iter().for_each(|argument| drop(self.expression(argument, None)));
                return sample.relation.iter().for_each(|relation| self.add_item(relation));
            }
            Some(Tree::JoinExpr(join)) => return self.add_join(join),
            _ => {
                self.found.is_partial = true;
                aliased("", None, Shape::open(), None)
            }
        };
        self.add_range(range);
    }

    fn function_range(&mut self, call: &RangeFunction) -> Range {
        let calls: Vec<&Node> = typed!(call.functions, List).filter_map(|pair| pair.items.first()).collect();
        calls.iter().for_each(|call| drop(self.expression(call, None)));
        let fields = typed!(call.coldeflist, ColumnDef).map(|column| {
            let data_type = column.type_name.as_ref().map(|own| type_text(own, Qualified::listed(&own.names).schema));
            Field { output: Output { name: column.colname.clone(), data_type, nullable: None }, source: None }
        });
        let shape = Shape { fields: fields.collect(), is_open: call.coldeflist.is_empty() || call.ordinality };
        let name = calls.first().and_then(|call| output_name(call)).unwrap_or_default();
        aliased(&name, None, shape, call.alias.as_ref())
    }

    fn add_join(&mut self, join: &JoinExpr) {
        let counts = |resolver: &mut Self| (resolver.level().ranges.len(), resolver.level().all.fields.len());
        let start = counts(self);
        join.larg.iter().for_each(|left| self.add_item(left));
        let middle = counts(self);
        join.rarg.iter().for_each(|right| self.add_item(right));
        join.quals.iter().for_each(|condition| drop(self.expression(condition, None)));

        let level = self.level();
        let is_open = level.all.is_open;
        let mut right = level.all.fields.split_off(middle.1);
        let mut left = level.all.fields.split_off(start.1);
        let (left_ranges, right_ranges) = level.ranges[start.0..].split_at_mut(middle.0 - start.0);
        let outer = [(&mut left, left_ranges, JoinType::JoinRight), (&mut right, right_ranges, JoinType::JoinLeft)];
        for (fields, ranges, _) in
            outer.into_iter().filter(|own| [own.2, JoinType::JoinFull].contains(&join.jointype()))
        {
            let all = fields.iter_mut().chain(ranges.iter_mut().flat_map(|range| &mut range.shape.fields));
            all.for_each(|field| field.output.nullable = Some(true));
        }
        let tables: Vec<ObjectName> = level.ranges[start.0..].iter().filter_map(|range| range.table.clone()).collect();
        let names = left.iter().map(|field| field.output.name.clone());
        let natural = names.filter(|name| join.is_natural && right.iter().any(|field| field.output.name == *name));
        let shared: Vec<String> = natural.chain(strings(&join.using_clause).map(str::to_owned)).collect();
        let mut fields = Vec::new();
        for name in &shared {
            let take = |side: &mut Vec<Field>| Some(side.remove(side.iter().position(|own| own.output.name == *name)?));
            let sides = [take(&mut left), take(&mut right)];
            sides.iter().flatten().for_each(|field| self.note(field, Access::Read));
            if sides.iter().any(Option::is_none) && !is_open {
                self.miss(tables.clone(), name, 0);
            }
            fields.extend(sides.into_iter().flatten().next());
        }
        fields.extend(left.into_iter().chain(right));
        let joined = aliased("", None, Shape { fields, is_open }, join.alias.as_ref());
        let level = self.level();
        level.all.fields.extend(joined.shape.fields.iter().cloned());
        if join.alias.is_some() {
            level.ranges.push(joined);
        }
    }
}

fn aliased(name: &str, table: Option<ObjectName>, shape: Shape, alias: Option<&Alias>) -> Range {
    match alias {
        Some(alias) => Range { name: alias.aliasname.clone(), table, shape: shape.renamed(strings(&alias.colnames)) },
        None => Range { name: name.to_owned(), table, shape },
    }
}
