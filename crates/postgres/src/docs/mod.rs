//! The report of `docs postgres`: the tables that the migrations leave, and the files that query them.

mod diagram;

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use codeatlas_db::Repo;
use codeatlas_model::language::LanguageName;
use codeatlas_report::page::{Anchor, Anchors, Block, Entry, PAGE_FORMATS, Page, Span};
use codeatlas_report::text::Text;
use codeatlas_report::{Format, Report, Surroundings, counted};
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::{Catalog, ObjectName, Table, TableKind, UserType};
use crate::described::queries;
use crate::migrations::{catalog, contracts};
use crate::notation::{constraint_text, default_text, index_text, neighbours, short_name};
use crate::resolve::Access;
use crate::scan::{NO_MIGRATIONS, is_selected};
use crate::source::diesel;

/// A reference of the databases. As JSON it says what the page lists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PostgresReference {
    pub title: String,
    /// The tables and views, each as `schema.name`, after `contract::` if there are several contracts.
    pub tables: Vec<String>,
    /// The types, named likewise.
    pub types: Vec<String>,
    #[serde(skip)]
    page: Page,
}

/// Writes the parts of one contract.
struct Writer<'a> {
    tables: BTreeMap<ObjectName, Anchor>,
    types: BTreeMap<String, Anchor>,
    /// For each table, the tables and views that depend on it.
    dependents: BTreeMap<&'a ObjectName, BTreeSet<ObjectName>>,
    /// For each table, the files that read it, and those that write it.
    users: BTreeMap<(&'a ObjectName, bool), BTreeSet<&'a str>>,
}

/// It holds no line numbers, so it changes only when a table or the set of its users does.
pub fn reference(repo: Repo<'_>, languages: &[LanguageName]) -> PostgresReference {
    let (config, all, mut anchors) = (&repo.config().docs, &contracts(repo).all, Anchors::default());
    let name = config.public_name.as_deref();
    let title = format!("{} Database Reference", name.unwrap_or("")).trim().to_owned();
    let page = Page {
        name: name.unwrap_or(&title).to_owned(),
        title: title.clone(),
        home_url: config.home_url.clone(),
        theme: config.theme.clone(),
        blocks: all.is_empty().then(|| sentence(NO_MIGRATIONS)).into_iter().collect(),
        ..Page::default()
    };
    let mut reference = PostgresReference { title, tables: Vec::new(), types: Vec::new(), page };
    let mut queries = queries(repo);
    queries.retain(|query| !query.test && query.doubt.is_none() && is_selected(repo, languages, &query.path));
    let mut built = diesel::uses(repo);
    built.retain(|used| !used.test && is_selected(repo, languages, &used.path));
    for (position, contract) in all.iter().enumerate() {
        let (id, own) = (&contract.settings.id, catalog(repo, position));
        let prefix = if all.len() == 1 { String::new() } else { format!("{id}::") };
        reference.tables.extend(own.tables.iter().map(|table| format!("{prefix}{}", table.id())));
        reference.types.extend(own.types.iter().map(|one| format!("{prefix}{}.{}", one.schema, one.name)));
        let queries = queries.iter().filter(|query| query.contract.as_ref() == Some(id));
        let in_sql = queries.flat_map(|query| {
            query.query_contract.tables.iter().map(move |used| (&*query.path, &used.table, used.access))
        });
        let in_diesel = built.iter().filter(|used| contracts(repo).of_file(&used.path).contains(&position));
        let uses = in_sql.chain(in_diesel.map(|used| (&*used.path, &used.table, used.access)));
        let writer = Writer::new(own, uses, &prefix, &mut anchors);
        let mut group = |name: &str, blocks| {
            let name = if all.len() == 1 { name.to_owned() } else { format!("{id}: {name}") };
            Entry { anchor: anchors.claim(&name), level: 0, name, label: String::new(), blocks }
        };
        let entries = &mut reference.page.entries;
        let (views, tables): (Vec<&Table>, Vec<&Table>) = own.tables.iter().partition(|table| table.is_view());
        entries.push(group("Tables", introduction(own)));
        entries.extend(tables.into_iter().map(|table| writer.table(table)));
        entries.extend((!views.is_empty()).then(|| group("Views", Vec::new())));
        entries.extend(views.into_iter().map(|view| writer.table(view)));
        entries.extend((!own.types.is_empty()).then(|| group("Types", Vec::new())));
        entries.extend(own.types.iter().map(|one| writer.user_type(one)));
        if !own.tables.is_empty() {
            entries
                .push(group("Diagram", vec![Block::Code("mermaid", vec![Span::text(diagram::diagram(&own.tables))])]));
        }
    }
    reference
}

fn introduction(catalog: &Catalog) -> Vec<Block> {
    let columns = counted(catalog.tables.iter().map(|table| table.columns.len()).sum(), "column");
    let mut blocks =
        vec![sentence(&format!("The migrations leave {} with {columns}", counted(catalog.tables.len(), "table")))];
    blocks.extend(listed("Extensions: ", catalog.extensions.iter().map(Span::code)));
    blocks.extend(listed("Functions: ", catalog.functions.iter().map(|own| Span::code(short_name(own)))));
    let doubts = catalog.boundaries.iter();
    blocks.extend(
        doubts.map(|own| Block::Warning(vec![Span::code(&own.origin.path), Span::text(format!(": {}.", own.message))])),
    );
    blocks
}

fn sentence(text: &str) -> Block {
    Block::Line(vec![Span::text(format!("{text}."))])
}

fn listed(title: &str, items: impl Iterator<Item = Span>) -> Option<Block> {
    Some(Span::list(title, items)).filter(|spans| !spans.is_empty()).map(Block::Detail)
}

impl<'a> Writer<'a> {
    fn new(
        catalog: &'a Catalog,
        uses: impl Iterator<Item = (&'a str, &'a ObjectName, Access)>,
        prefix: &str,
        anchors: &mut Anchors,
    ) -> Writer<'a> {
        let tables = catalog.tables.iter().map(|own| (own.id(), anchors.claim(&format!("{prefix}{}", own.id()))));
        let tables = tables.collect();
        let names = catalog.types.iter().map(|own| short_name(&ObjectName::new(&own.schema, &own.name)));
        let types = names.map(|name| (name.clone(), anchors.claim(&format!("{prefix}type {name}")))).collect();
        let mut writer = Writer { tables, types, dependents: BTreeMap::new(), users: BTreeMap::new() };
        for table in &catalog.tables {
            neighbours(table).for_each(|other| writer.dependents.entry(other).or_default().extend([table.id()]));
        }
        for (file, table, access) in uses {
            writer.users.entry((table, access != Access::Read)).or_default().insert(file);
        }
        writer
    }

    fn table(&self, table: &Table) -> Entry {
        let id = table.id();
        let mut blocks: Vec<Block> = table.comment.iter().map(|text| Block::Line(vec![Span::text(text)])).collect();
        let code = |text: Option<String>| text.into_iter().map(Span::code).collect::<Vec<_>>();
        let rows = table.columns.iter().map(|column| {
            let data_type =
                column.data_type.iter().map(|own| Span::code(own).linked(self.types.get(own.trim_end_matches("[]"))));
            vec![
                vec![Span::code(&column.name)],
                data_type.collect(),
                vec![Span::text(if column.nullable { "yes" } else { "no" })],
                code(default_text(column)),
                column.comment.iter().map(Span::text).collect(),
            ]
        });
        let titles = vec!["Column", "Type", "Nullable", "Default", "Description"];
        blocks.extend((!table.columns.is_empty()).then(|| Block::Table(titles, rows.collect())));
        blocks
            .extend((!table.columns_complete).then(|| Block::Warning(vec![Span::text("It may have other columns.")])));
        let constraints = table.constraints.iter().map(|own| (&own.name, constraint_text(own)));
        let rows = constraints.chain(table.own_indexes().map(|own| (&own.name, index_text(own))));
        let rows: Vec<_> = rows.map(|(name, text)| vec![vec![Span::code(name)], vec![Span::code(text)]]).collect();
        blocks.extend((!rows.is_empty()).then(|| Block::Table(vec!["Constraint or index", "Definition"], rows)));
        let link = |other: &ObjectName| Span::code(short_name(other)).linked(self.tables.get(other));
        blocks.extend(listed("Depends on: ", neighbours(table).collect::<BTreeSet<_>>().into_iter().map(link)));
        blocks.extend(listed("Depended on by: ", self.dependents.get(&id).into_iter().flatten().map(link)));
        for (title, writes) in [("Read in: ", false), ("Written in: ", true)] {
            blocks.extend(listed(
                title,
                self.users.get(&(&id, writes)).into_iter().flatten().map(|own| Span::code(*own)),
            ));
        }
        blocks.extend(listed("Created in: ", table.defined.iter().map(|origin| Span::code(&origin.path))));
        let label = if table.kind == TableKind::Table { String::new() } else { table.kind.as_str().replace('_', " ") };
        Entry { anchor: self.tables[&id].clone(), level: 1, name: short_name(&id), label, blocks }
    }

    fn user_type(&self, own: &UserType) -> Entry {
        let name = short_name(&ObjectName::new(&own.schema, &own.name));
        let (values, base) = (own.values.iter().map(Span::code), own.base.iter().map(Span::code));
        let blocks = listed("Values: ", values).into_iter().chain(listed("Based on: ", base)).collect();
        Entry { anchor: self.types[&name].clone(), level: 1, name, label: own.kind.to_string(), blocks }
    }
}

impl Report for PostgresReference {
    const FORMATS: &'static [Format] = PAGE_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        self.page.write_text(text)
    }

    fn write_as(&self, format: Format, _: &Surroundings<'_>, out: &mut dyn io::Write) -> io::Result<()> {
        self.page.write(format, out)
    }
}
