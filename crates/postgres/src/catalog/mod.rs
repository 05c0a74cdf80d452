//! The tables, types and functions of a database, and the fold that finds them in migrations without a server.
//!
//! These types are packed into the index, so no field may be skipped when it is serialized.

mod alter;
mod constraints;
mod create;
mod drops;
mod fold;
mod naming;
mod objects;
mod procedural;
mod renames;
#[cfg(test)]
mod tests;

use codeatlas_model::spelled;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::fold::{Script, fold};
use crate::sql::DEFAULT_SCHEMA;

/// The objects of a database. Each list is sorted by schema and name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Catalog {
    /// Views too.
    pub tables: Vec<Table>,
    pub types: Vec<UserType>,
    pub sequences: Vec<ObjectName>,
    /// Functions, procedures and aggregates. Overloads share one entry.
    pub functions: Vec<ObjectName>,
    pub extensions: Vec<String>,
    /// The tables and columns that migrations dropped or renamed, in their order. A name may have come back since.
    pub removals: Vec<Removal>,
    /// What the migrations may have changed besides, in their order.
    pub boundaries: Vec<CatalogBoundary>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ObjectName {
    pub schema: String,
    pub name: String,
}

/// A statement of a migration.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Origin {
    pub path: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Table {
    pub schema: String,
    pub name: String,
    pub kind: TableKind,
    /// In their order, inherited ones too.
    pub columns: Vec<Column>,
    /// False if it may have other columns than these.
    pub columns_complete: bool,
    /// Those declared on this table, by name. Inherited ones are listed on the parent, and `NOT NULL` on the column.
    pub constraints: Vec<Constraint>,
    /// Those declared on this table, by name, with the ones behind its constraints.
    pub indexes: Vec<Index>,
    /// The tables that it inherits from or is a partition of.
    pub parents: Vec<ObjectName>,
    pub is_partition: bool,
    /// What a view reads.
    pub reads: Vec<Read>,
    pub comment: Option<String>,
    pub defined: Option<Origin>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Read {
    pub table: ObjectName,
    pub columns: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Column {
    pub name: String,
    /// As `format_type` prints it. Unknown for some results of a query.
    #[serde(rename = "type")]
    pub data_type: Option<String>,
    pub nullable: bool,
    /// The default, or the expression of a generated column.
    pub default: Option<String>,
    pub generation: Option<Generation>,
    /// The table has it from a parent alone.
    pub inherited: bool,
    pub comment: Option<String>,
    pub defined: Option<Origin>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Constraint {
    pub name: String,
    pub kind: ConstraintKind,
    pub columns: Vec<String>,
    /// That of a check.
    pub expression: Option<String>,
    pub references: Option<Reference>,
    /// False after `NOT VALID`.
    pub validated: bool,
}

/// What a foreign key points at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reference {
    pub table: ObjectName,
    pub columns: Vec<String>,
    pub on_delete: Action,
    pub on_update: Action,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Index {
    pub name: String,
    pub unique: bool,
    /// Such as `btree`.
    pub method: String,
    /// Each column or expression, as SQL.
    pub keys: Vec<String>,
    pub predicate: Option<String>,
    /// Every column that it needs.
    pub columns: Vec<String>,
    /// What a copy is named after: its columns as they were called when it was made. Empty after the fold.
    #[serde(skip)]
    pub(crate) first_names: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct UserType {
    pub schema: String,
    pub name: String,
    pub kind: TypeKind,
    /// The labels of an enum, in order.
    pub values: Vec<String>,
    /// What a domain is based on.
    pub base: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Removal {
    /// By the name that it had then.
    pub table: ObjectName,
    pub column: Option<String>,
    pub renamed_to: Option<String>,
    pub origin: Origin,
}

/// A statement whose effect on the catalog is not known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CatalogBoundary {
    pub kind: CatalogBoundaryKind,
    pub origin: Origin,
    /// A sentence without its full stop.
    pub message: String,
    /// The names of the tables that it may create, change or drop.
    pub tables: Vec<String>,
    /// It may create tables of any name.
    pub any_table: bool,
}

spelled! {
    TableKind {
        Table = "table",
        PartitionedTable = "partitioned_table",
        ForeignTable = "foreign_table",
        View = "view",
        MaterializedView = "materialized_view",
    }
}

spelled! {
    Generation {
        IdentityAlways = "identity_always",
        IdentityByDefault = "identity_by_default",
        Expression = "expression",
    }
}

spelled! {
    ConstraintKind {
        PrimaryKey = "primary_key",
        Unique = "unique",
        ForeignKey = "foreign_key",
        Check = "check",
        Exclusion = "exclusion",
    }
}

spelled! {
    Action {
        NoAction = "no_action",
        Restrict = "restrict",
        Cascade = "cascade",
        SetNull = "set_null",
        SetDefault = "set_default",
    }
}

spelled! {
    TypeKind {
        Enum = "enum",
        Domain = "domain",
        Composite = "composite",
        Range = "range",
    }
}

spelled! {
    CatalogBoundaryKind {
        /// A `DO` block or a called function runs DDL under a condition, or from a computed text.
        ProceduralCode = "procedural_code",
        BrokenStatement = "broken_statement",
        /// A migration is missing, is code, or includes other files.
        UnreadMigration = "unread_migration",
        /// A migration changes a table that none before it created.
        MissingTable = "missing_table",
        /// An extension or a foreign schema brings tables of its own.
        OutsideObjects = "outside_objects",
    }
}

impl Catalog {
    pub fn table(&self, schema: &str, name: &str) -> Option<&Table> {
        Some(&self.tables[self.position(schema, name).ok()?])
    }

    /// Whether a table that is not listed may exist all the same.
    pub fn may_have(&self, name: &str) -> bool {
        self.boundaries.iter().any(|boundary| boundary.any_table || boundary.tables.iter().any(|own| own == name))
    }

    /// The last migration that took a table or one of its columns away.
    pub fn removal(&self, table: &ObjectName, column: Option<&str>) -> Option<&Removal> {
        self.removals.iter().rfind(|removal| removal.table == *table && removal.column.as_deref() == column)
    }

    fn position(&self, schema: &str, name: &str) -> Result<usize, usize> {
        self.tables.binary_search_by(|table| (table.schema.as_str(), table.name.as_str()).cmp(&(schema, name)))
    }
}

impl ObjectName {
    pub fn new(schema: &str, name: &str) -> ObjectName {
        ObjectName { schema: if schema.is_empty() { DEFAULT_SCHEMA } else { schema }.to_owned(), name: name.to_owned() }
    }
}

impl std::fmt::Display for ObjectName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}.{}", self.schema, self.name)
    }
}

impl Table {
    pub fn new(ObjectName { schema, name }: ObjectName, kind: TableKind) -> Table {
        Table {
            schema,
            name,
            kind,
            columns: Vec::new(),
            columns_complete: true,
            constraints: Vec::new(),
            indexes: Vec::new(),
            parents: Vec::new(),
            is_partition: false,
            reads: Vec::new(),
            comment: None,
            defined: None,
        }
    }

    pub fn id(&self) -> ObjectName {
        ObjectName::new(&self.schema, &self.name)
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    pub fn primary_key(&self) -> Option<&Constraint> {
        self.constraints.iter().find(|constraint| constraint.kind == ConstraintKind::PrimaryKey)
    }

    pub(crate) fn is_view(&self) -> bool {
        matches!(self.kind, TableKind::View | TableKind::MaterializedView)
    }

    /// Without those behind constraints, which stand for them.
    pub(crate) fn own_indexes(&self) -> impl Iterator<Item = &Index> {
        self.indexes
            .iter()
            .filter(|index| !self.constraints.iter().any(|own| own.name == index.name && own.has_index()))
    }

    fn column_mut(&mut self, name: &str) -> Option<&mut Column> {
        self.columns.iter_mut().find(|column| column.name == name)
    }
}

impl Constraint {
    /// Whether an index of the same name enforces it.
    pub(crate) fn has_index(&self) -> bool {
        !matches!(self.kind, ConstraintKind::Check | ConstraintKind::ForeignKey)
    }
}

impl Removal {
    /// What the migration does, as the end of a sentence.
    pub(crate) fn fate(&self) -> String {
        self.renamed_to.as_ref().map_or_else(|| "drops it".to_owned(), |name| format!("renames it to {name}"))
    }
}

impl Action {
    /// From the letter that the parser and `pg_constraint` use.
    pub fn of(letter: &str) -> Action {
        match letter {
            "r" => Action::Restrict,
            "c" => Action::Cascade,
            "n" => Action::SetNull,
            "d" => Action::SetDefault,
            _ => Action::NoAction,
        }
    }
}
