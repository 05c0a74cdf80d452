//! An inspection for a terminal.

use std::io;

use codeatlas_report::text::{BOLD, DIM, Text, plain};
use codeatlas_report::{Report, counted};

use super::{InspectedQuery, InspectedTable, InspectedUser, PostgresInspection};
use crate::catalog::{Column, Origin, Removal};
use crate::described::PostgresQuery;
use crate::notation::{constraint_text, default_text, index_text, one_line, short_name};
use crate::scan::{InContract, PostgresMigration, write_boundaries};

const SHOWN_SQL_LINES: usize = 60;

impl Report for PostgresInspection {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let (tables, near): (Vec<_>, Vec<_>) = self.tables.iter().partition(|own| own.distance == 0);
        let (queries, users): (Vec<_>, Vec<_>) = self.queries.iter().partition(|own| own.distance == 0);
        tables.into_iter().try_for_each(|own| write_table(text, own))?;
        queries.into_iter().try_for_each(|own| write_query(text, &own.query))?;
        self.migrations.iter().try_for_each(|own| write_migration(text, own))?;
        section(text, "Dropped or renamed", self.removals.iter().map(|own| removal(&own.item)))?;
        section(text, "Used by", users.into_iter().map(user))?;
        let named = |own: &InspectedUser| format!("{}:{}  {}", own.path, own.line, own.symbol.as_deref().unwrap_or(""));
        section(text, "Named by Diesel code", self.diesel_users.iter().map(|own| named(own).trim_end().to_owned()))?;
        section(text, "Tables nearby", near.into_iter().map(neighbour))?;
        if self.omitted_nodes > 0 {
            let count = self.omitted_nodes;
            text.line(format_args!("{DIM}{count} more; raise --depth or --max-nodes to see them{DIM:#}\n"))?;
        }
        text.findings(&self.findings, usize::MAX)?;
        write_boundaries(text, &self.boundaries)
    }
}

fn write_table(text: &mut Text<'_>, inspected: &InspectedTable) -> io::Result<()> {
    let InspectedTable { contract, named_columns, table, dependents, .. } = inspected;
    title(text, &table.id().to_string(), &format!("{} of {contract}", table.kind.as_str().replace('_', " ")))?;
    let is_shown =
        |columns: &[String]| named_columns.is_empty() || columns.iter().any(|own| named_columns.contains(own));
    table.comment.iter().try_for_each(|own| row(text, "comment", own))?;
    table.defined.iter().try_for_each(|own| row(text, "created", &place(own)))?;
    for own in table.columns.iter().filter(|own| is_shown(std::slice::from_ref(&own.name))) {
        row(text, "column", &column(own))?;
        own.defined
            .iter()
            .filter(|_| !named_columns.is_empty())
            .try_for_each(|own| row(text, "  added", &place(own)))?;
    }
    if !table.columns_complete {
        row(text, "column", "perhaps others")?;
    }
    for own in table.constraints.iter().filter(|own| is_shown(&own.columns)) {
        row(text, "constraint", &format!("{}: {}", own.name, constraint_text(own)))?;
    }
    for own in table.own_indexes().filter(|own| is_shown(&own.columns)) {
        row(text, "index", &format!("{}: {}", own.name, index_text(own)))?;
    }
    row(text, "inherits", &joined(table.parents.iter().map(short_name)))?;
    row(text, "reads", &joined(table.reads.iter().map(|own| short_name(&own.table))))?;
    row(text, "dependents", &joined(dependents.iter().map(short_name)))?;
    text.line("")
}

fn write_query(text: &mut Text<'_>, query: &PostgresQuery) -> io::Result<()> {
    let own = &query.query_contract;
    title(text, &format!("{}:{}", query.path, query.line), query.symbol.as_deref().unwrap_or(""))?;
    let lines = query.sql.trim_matches('\n').trim_end().lines();
    let indent = lines.clone().filter_map(|line| line.find(|own| own != ' ')).min().unwrap_or(0);
    for line in lines.take(SHOWN_SQL_LINES) {
        text.line(format_args!("  {DIM}|{DIM:#} {}", plain(&line.get(indent..).unwrap_or("").replace('\t', "    "))))?;
    }
    row(text, "id", &query.id)?;
    row(text, "class", &format!("{}, sent by {}", own.class, query.library))?;
    row(text, "contract", query.contract.as_deref().unwrap_or(""))?;
    let typed = |name: String, data_type: &Option<String>| {
        [name].into_iter().chain(data_type.clone()).collect::<Vec<_>>().join(" ")
    };
    row(
        text,
        "parameters",
        &joined(own.parameters.iter().map(|one| typed(format!("${}", one.position), &one.data_type))),
    )?;
    row(text, "result", &joined(own.result.iter().map(|one| typed(one.name.clone(), &one.data_type))))?;
    for used in &own.tables {
        let columns = if used.columns.is_empty() { String::new() } else { format!(" ({})", used.columns.join(", ")) };
        row(text, used.access.as_str(), &(short_name(&used.table) + &columns))?;
    }
    row(text, "constraints", &joined(own.constraints.iter().map(|one| one.name.clone())))?;
    row(text, "effects", &joined(own.effects.iter().map(ToString::to_string)))?;
    row(text, "eligibility", own.eligibility.as_str())?;
    own.block_reasons.iter().try_for_each(|one| row(text, "", &format!("{}: {}", one.kind, one.message)))?;
    text.line("")
}

fn write_migration(
    text: &mut Text<'_>,
    InContract { contract, item }: &InContract<PostgresMigration>,
) -> io::Result<()> {
    title(text, &item.path, &format!("{} migration of {contract}", item.stage))?;
    row(text, "version", &format!("{} ({})", item.version, item.tool))?;
    row(text, "transaction", if item.in_transaction { "yes" } else { "no" })?;
    row(text, "sha256", &item.sha256)?;
    text.line("")
}

fn column(column: &Column) -> String {
    let parts = [
        Some(column.name.clone()),
        column.data_type.clone(),
        (!column.nullable).then(|| "NOT NULL".to_owned()),
        default_text(column).map(|own| if column.generation.is_some() { own } else { format!("DEFAULT {own}") }),
        column.comment.as_ref().and_then(|own| Some(format!(" -- {}", own.lines().next()?))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn removal(Removal { table, column, renamed_to, origin }: &Removal) -> String {
    let name = column.iter().fold(short_name(table), |table, column| format!("{table}.{column}"));
    format!("{name}{}  {}", renamed_to.as_ref().map(|new| format!(", now {new}")).unwrap_or_default(), place(origin))
}

fn user(InspectedQuery { query, .. }: &InspectedQuery) -> String {
    format!("{}:{}  {}", query.path, query.line, one_line(&query.sql))
}

fn neighbour(InspectedTable { table, distance, .. }: &InspectedTable) -> String {
    format!("{}  {}, {} away", table.id(), counted(table.columns.len(), "column"), counted(*distance, "step"))
}

fn place(origin: &Origin) -> String {
    format!("{}:{}", origin.path, origin.line)
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn title(text: &mut Text<'_>, name: &str, remark: &str) -> io::Result<()> {
    text.line(format_args!("{BOLD}{}{BOLD:#}{}", plain(name), plain(format!("  {remark}").trim_end())))
}

/// Nothing is written for an empty value.
fn row(text: &mut Text<'_>, title: &str, value: &str) -> io::Result<()> {
    if value.is_empty() { Ok(()) } else { text.line(format_args!("  {DIM}{title:12}{DIM:#} {}", plain(value))) }
}

fn section(text: &mut Text<'_>, name: &str, mut lines: impl ExactSizeIterator<Item = String>) -> io::Result<()> {
    if lines.len() == 0 {
        return Ok(());
    }
    title(text, name, "")?;
    lines.try_for_each(|line| text.line(format_args!("  {}", plain(&line))))?;
    text.line("")
}
