//! The report of `scan http`.

use std::io;

use codeatlas_model::config::http::HttpContract;
use codeatlas_model::{BoundaryKind, selector};
use codeatlas_report::text::{BOLD, DIM, Text, plain};
use codeatlas_report::{Format, Report, Surroundings, counted, json};
use schemars::JsonSchema;
use serde::Serialize;

use crate::inventory::{Contract, Entry, Inventory};
use crate::source::{Gap, Place, Route};
use crate::{filter, hqa};

/// The operations that source serves and OpenAPI documents describe.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpInventory {
    pub contracts: Vec<HttpContractSummary>,
    /// The documents that were found, and describe another server or repeat one of a contract.
    pub other_documents: Vec<String>,
    /// By path and method.
    pub operations: Vec<HttpOperation>,
    /// What is served for a browser to show, by path.
    pub pages: Vec<HttpOperation>,
    pub boundaries: Vec<HttpBoundary>,
}

/// A set of routes, and the document that describes them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpContractSummary {
    /// Without configuration, the path of its document, or else `source`.
    pub id: String,
    pub configured: bool,
    /// Without a document, nothing is known of bodies and responses.
    pub schema_present: bool,
    /// The path of its document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub openapi: Option<String>,
    /// Such as `OpenAPI 3.1.0` or `Swagger 2.0`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// The configuration says that static analysis finds all of its routes.
    pub source_complete: bool,
    /// How many of its operations source serves, the document describes, and both.
    pub served: usize,
    pub documented: usize,
    pub matched: usize,
}

/// One method at one path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpOperation {
    /// In upper case. `ANY` takes every method.
    pub method: String,
    /// Fully mounted, with each parameter, wildcard and unknown part as `{name}`.
    pub path: String,
    /// The id of its contract.
    pub contract: String,
    /// Where source registers it. Empty if only a document knows it.
    pub routes: Vec<HttpRoute>,
    /// Where a document describes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub openapi: Option<HttpDocumented>,
}

/// An operation of an OpenAPI document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpDocumented {
    pub path: String,
    pub line: u32,
    /// Its path as the document writes it.
    pub template: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    pub deprecated: bool,
    pub statuses: Vec<String>,
}

/// One registration of an operation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpRoute {
    /// Such as `express`, or `directive` for a comment.
    pub framework: String,
    /// The mounted path in the framework's own syntax.
    pub pattern: String,
    /// The `{name}`s of the path that are no parameters, but parts that could not be evaluated.
    pub unknown_parts: Vec<String>,
    /// It is registered in a branch that may not run.
    pub conditional: bool,
    pub registered: HttpPlace,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handler: Option<HttpPlace>,
    /// Where the application that serves it is made.
    pub application: HttpPlace,
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpPlace {
    pub path: String,
    pub line: u32,
    /// The declaration that holds the line or stands there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// A selector for the file or symbol, as `trace code` takes it.
    pub node_id: String,
}

/// A place where operations may be hidden, or not be known in full.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpBoundary {
    pub path: String,
    pub line: u32,
    pub kind: BoundaryKind,
    pub message: String,
    /// The known start of the paths that it may concern. Empty for any.
    pub prefix: String,
}

/// Lists what the path patterns and the `METHOD /path` keys keep. Empty ones keep all.
pub fn scan(inventory: &Inventory<'_>, paths: &[String], operations: &[String]) -> HttpInventory {
    let (source_include_paths, source_include_operations) = (paths.to_vec(), operations.to_vec());
    let wanted = HttpContract { source_include_paths, source_include_operations, ..HttpContract::default() };
    let entries = || inventory.entries.iter().filter(|entry| filter::keeps(&wanted, entry.method, &entry.path));
    let listed = |page| entries().filter(|entry| entry.page == page).map(operation).collect();
    HttpInventory {
        contracts: inventory.contracts.iter().map(|contract| summary(inventory, contract)).collect(),
        other_documents: inventory.other_documents.iter().map(|file| (*file).to_owned()).collect(),
        operations: listed(false),
        pages: listed(true),
        boundaries: inventory.gaps.iter().map(HttpBoundary::from).collect(),
    }
}

fn summary(inventory: &Inventory<'_>, contract: &Contract<'_>) -> HttpContractSummary {
    let own = || inventory.operations().filter(|entry| entry.contract == contract.id);
    HttpContractSummary {
        id: contract.id.to_owned(),
        configured: contract.config.is_some(),
        schema_present: contract.document.is_some(),
        openapi: contract.document.map(|(file, _)| file.to_owned()),
        format: contract.document.map(|(_, document)| document.format.clone()),
        source_complete: contract.config.is_some_and(|own| own.source_complete),
        served: own().filter(|entry| !entry.routes.is_empty()).count(),
        documented: own().filter(|entry| entry.documented.is_some()).count(),
        matched: own().filter(|entry| entry.documented.is_some() && !entry.routes.is_empty()).count(),
    }
}

pub(crate) fn operation(entry: &Entry<'_>) -> HttpOperation {
    HttpOperation {
        method: entry.method.to_owned(),
        path: entry.path.clone(),
        contract: entry.contract.to_owned(),
        routes: entry.routes.iter().map(|found| route(found)).collect(),
        openapi: entry.documented.map(|(_, own)| HttpDocumented {
            path: own.place.path.to_string(),
            line: own.place.line,
            template: own.path.clone(),
            operation_id: own.operation_id.clone(),
            summary: own.summary.clone(),
            deprecated: own.deprecated,
            statuses: own.statuses.clone(),
        }),
    }
}

fn route(route: &Route) -> HttpRoute {
    let unknown = route.variables.iter().filter(|variable| variable.matches == crate::source::Matches::Unknown);
    HttpRoute {
        framework: route.framework.to_string(),
        pattern: route.pattern.clone(),
        unknown_parts: unknown.map(|variable| variable.name.to_string()).collect(),
        conditional: route.conditional,
        registered: place(&route.registered),
        handler: route.handler.as_ref().map(place),
        application: place(&route.application),
    }
}

pub(crate) fn place(place: &Place) -> HttpPlace {
    let (symbol, node_id) = (place.symbol.as_deref(), selector::node_id(&place.path, place.symbol.as_deref()));
    HttpPlace { path: place.path.to_string(), line: place.line, symbol: symbol.map(str::to_owned), node_id }
}

impl From<&Gap> for HttpBoundary {
    fn from(gap: &Gap) -> HttpBoundary {
        let Gap { place, kind, prefix, message } = gap.clone();
        HttpBoundary { path: place.path.into(), line: place.line, kind, message, prefix }
    }
}

impl HttpOperation {
    /// As `METHOD /path`.
    pub fn key(&self) -> String {
        format!("{} {}", self.method, self.path)
    }
}

impl HttpInventory {
    /// The first few boundaries, and a line for each contract.
    #[doc(hidden)]
    pub fn write_summary(&self, text: &mut Text<'_>, boundaries: usize) -> io::Result<()> {
        write_boundaries(text, &self.boundaries, boundaries)?;
        let (described, others) = self.contracts.iter().partition::<Vec<_>, _>(|contract| contract.schema_present);
        for contract in described.into_iter().chain(others) {
            let HttpContractSummary { id, served, documented, matched, .. } = contract;
            let name = if contract.configured { format!("{BOLD}{}{BOLD:#}: ", plain(id)) } else { String::new() };
            let served = counted(*served, "operation");
            match contract.openapi.as_ref().zip(contract.format.as_ref()) {
                Some((file, format)) => text.line(format_args!(
                    "{name}{served} in source, {documented} in {} ({}), {matched} in both",
                    plain(file),
                    plain(format)
                ))?,
                None => {
                    text.line(format_args!("{name}{served} in source, with no OpenAPI document and so no schemas"))?
                }
            }
        }
        if let [first, others @ ..] = self.other_documents.as_slice() {
            let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            text.line(format_args!("{DIM}Left out, as a copy or about other routes: {}{more}{DIM:#}", plain(first)))?;
        }
        Ok(())
    }
}

impl Report for HttpInventory {
    const FORMATS: &'static [Format] = &[Format::Text, Format::Json, Format::HqaInventory];

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let described = self.contracts.iter().filter(|contract| contract.schema_present);
        let described: Vec<&str> = described.map(|contract| contract.id.as_str()).collect();
        for (title, list) in [("operations", &self.operations), ("pages", &self.pages)] {
            if list.is_empty() {
                continue;
            }
            text.line(format_args!("{BOLD}{title}{BOLD:#}: {}", list.len()))?;
            let width = list.iter().map(|one| one.path.chars().count()).max().unwrap_or(0).min(60);
            for one in list {
                let handler = one.routes.first().map(|route| route.handler.as_ref().unwrap_or(&route.registered));
                let is_missing = title == "operations" && described.contains(&one.contract.as_str());
                let place = match (handler, &one.openapi) {
                    (Some(place), None) if is_missing => format!("{place} (undocumented)"),
                    (Some(place), _) => place.to_string(),
                    (None, Some(own)) => format!("{}:{} (no route)", own.path, own.line),
                    (None, None) => String::new(),
                };
                let (method, path) = (plain(&one.method), plain(&one.path));
                text.line(format_args!("  {method:7} {path:width$}  {DIM}{}{DIM:#}", plain(&place)))?;
            }
            text.line("")?;
        }
        self.write_summary(text, usize::MAX)?;
        text.line(format_args!(
            "{}, {}",
            counted(self.operations.len(), "operation"),
            counted(self.pages.len(), "page")
        ))
    }

    fn write_as(&self, _: Format, _: &Surroundings<'_>, out: &mut dyn io::Write) -> io::Result<()> {
        json::write(&hqa::application(self), json::BROKEN_LEVELS, out)
    }
}

impl std::fmt::Display for HttpPlace {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.path, self.line)?;
        self.symbol.iter().try_for_each(|symbol| write!(formatter, " {symbol}"))
    }
}

pub(crate) fn write_boundaries(text: &mut Text<'_>, boundaries: &[HttpBoundary], limit: usize) -> io::Result<()> {
    if boundaries.is_empty() {
        return Ok(());
    }
    text.line(format_args!("{BOLD}boundaries{BOLD:#}: {}", boundaries.len()))?;
    for HttpBoundary { path, line, kind, message, .. } in boundaries.iter().take(limit) {
        text.line(format_args!("  {}:{line}  {kind}: {}", plain(path), plain(message)))?;
    }
    text.more(boundaries.len(), limit)?;
    text.line("")
}
