//! `docs http`: the operations as a reference manual. Every description comes from a document.

use std::collections::BTreeMap;
use std::io;

use codeatlas_report::page::{Anchor, Anchors, Block, Entry as Section, PAGE_FORMATS, Page, Prose, Span};
use codeatlas_report::text::Text;
use codeatlas_report::{Format, Report, Surroundings};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::diff::described;
use crate::inventory::{Contract, Entry, Inventory};
use crate::notation::{fields, limits, pieces};
use crate::openapi::{Details, HttpExchange, HttpMessage, HttpParameter};

/// The HTTP reference. Markdown and HTML are the reference itself, and JSON is this summary of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HttpReference {
    pub title: String,
    /// The operations that it lists, each as `METHOD /path`.
    pub operations: Vec<String>,
    /// Those of them that no document describes.
    pub undocumented: Vec<String>,
    /// The names of the schemas that it lists.
    pub schemas: Vec<String>,
    #[serde(skip)]
    page: Page,
}

/// Writes the parts of one contract.
struct Writer<'a> {
    schemas: BTreeMap<&'a str, Anchor>,
}

/// It holds no line numbers, so it changes only when a contract or the name of a handler does.
pub fn reference(inventory: &Inventory<'_>) -> HttpReference {
    let (config, details, mut anchors) = (&inventory.config.docs, inventory.details(), Anchors::default());
    let titles: Vec<&str> = inventory.contracts.iter().filter_map(|own| own.document?.1.title.as_deref()).collect();
    let name = config.public_name.as_deref().or(titles.first().copied().filter(|_| titles.len() == 1));
    let title = name
        .map_or_else(|| "HTTP Reference".to_owned(), |name| format!("{} HTTP Reference", name.trim_end_matches('.')));
    let mut page = Page {
        name: name.unwrap_or(&title).to_owned(),
        title: title.clone(),
        home_url: config.home_url.clone(),
        theme: config.theme.clone(),
        ..Page::default()
    };
    let is_alone = inventory.contracts.len() == 1;
    for contract in &inventory.contracts {
        let own = details.get(contract.id);
        let heading = |name: &str| if is_alone { name.to_owned() } else { format!("{}: {name}", contract.id) };
        let mut section = |level, name: String, label: &str, blocks| Section {
            anchor: anchors.claim(&name),
            level,
            name,
            label: label.to_owned(),
            blocks,
        };
        match is_alone {
            true => page.blocks = introduction(contract, own),
            false => page.entries.push(section(0, contract.id.to_owned(), "contract", introduction(contract, own))),
        }
        let named = own.into_iter().flat_map(|own| &own.schemas);
        let mut schemas: Vec<Section> =
            named.clone().map(|(name, _)| section(1, name.clone(), "schema", Vec::new())).collect();
        let writer = Writer {
            schemas: named.clone().zip(&schemas).map(|((name, _), own)| (name.as_str(), own.anchor.clone())).collect(),
        };
        for (name, operations) in by_tag(inventory, contract, &details) {
            page.entries.push(section(0, heading(&name), "", Vec::new()));
            for (entry, exchange) in operations {
                let label = if exchange.deprecated { "deprecated" } else { "" };
                page.entries.push(section(1, entry.key(), label, writer.operation(entry, &exchange)));
            }
        }
        for (section, (_, schema)) in schemas.iter_mut().zip(named) {
            section.blocks.extend(prose(schema["description"].as_str()));
            if schema["properties"].is_null() || pieces(schema).len() > 1 {
                section.blocks.push(Block::Line([vec![Span::text("Type: ")], writer.typed(schema)].concat()));
            }
            section.blocks.extend(writer.fields(schema));
        }
        page.entries.extend((!schemas.is_empty()).then(|| section(0, heading("Schemas"), "", Vec::new())));
        page.entries.append(&mut schemas);
    }
    if inventory.operations().next().is_none() {
        page.blocks.push(Block::Line(vec![Span::text("No HTTP operation was found here.")]));
    } else if !inventory.gaps.is_empty() {
        let warning = "Static analysis could not follow everything, so operations may be missing. See ";
        page.blocks.push(Block::Warning(vec![Span::text(warning), Span::code("codeatlas scan http"), Span::text(".")]));
    }
    HttpReference {
        title,
        operations: inventory.operations().map(Entry::key).collect(),
        undocumented: inventory.operations().filter(|entry| entry.documented.is_none()).map(Entry::key).collect(),
        schemas: details.values().flat_map(|own| own.schemas.keys().cloned()).collect(),
        page,
    }
}

/// The operations of a contract under their first tags, with the undocumented ones last.
fn by_tag<'a>(
    inventory: &'a Inventory<'_>,
    contract: &Contract<'_>,
    details: &BTreeMap<&str, Details>,
) -> IndexMap<String, Vec<(&'a Entry<'a>, HttpExchange)>> {
    let mut groups: IndexMap<String, Vec<(&Entry, HttpExchange)>> = IndexMap::new();
    for entry in inventory.operations().filter(|entry| entry.contract == contract.id) {
        let exchange = entry.exchange(details);
        let usual = if contract.document.is_some() && entry.documented.is_none() {
            "Undocumented operations"
        } else {
            "Operations"
        };
        groups
            .entry(exchange.tags.first().map_or(usual, String::as_str).to_owned())
            .or_default()
            .push((entry, exchange));
    }
    groups.sort_by_key(|name, own| (own[0].0.documented.is_none(), name.to_lowercase()));
    groups
}

fn introduction(contract: &Contract<'_>, details: Option<&Details>) -> Vec<Block> {
    let Some((file, document)) = contract.document else {
        return vec![Block::Line(vec![Span::text(
            "These routes come from source. No OpenAPI document gives their schemas.",
        )])];
    };
    let version = document.version.as_ref().map(|version| format!("Version {version}. ")).unwrap_or_default();
    let origin =
        vec![Span::text(format!("{version}From ")), Span::code(file), Span::text(format!(" ({}).", document.format))];
    prose(details.and_then(|own| own.description.as_deref())).into_iter().chain([Block::Detail(origin)]).collect()
}

impl Writer<'_> {
    fn operation(&self, entry: &Entry<'_>, exchange: &HttpExchange) -> Vec<Block> {
        let mut blocks: Vec<Block> =
            [&exchange.summary, &exchange.description].into_iter().flat_map(|own| prose(own.as_deref())).collect();
        blocks.dedup();
        if !exchange.security.is_empty() {
            let choices: Vec<String> = exchange.security.iter().map(|choice| described(choice)).collect();
            blocks.push(Block::Line(vec![Span::text(format!("Security: {}", choices.join(", or ")))]));
        }
        blocks.extend(self.parameters("Parameter", &exchange.parameters));
        if let Some(body) = &exchange.body {
            let title = if body.required { "Request body: " } else { "Optional request body: " };
            blocks.push(Block::Line([vec![Span::text(title)], self.content(body)].concat()));
            blocks.extend(prose(body.description.as_deref()));
            blocks.extend(self.parts(body));
        }
        let row = |(status, own): (&String, &HttpMessage)| {
            vec![vec![Span::code(status)], self.content(own), cell(own.description.as_deref())]
        };
        let rows: Vec<_> = exchange.responses.iter().map(row).collect();
        blocks.extend((!rows.is_empty()).then(|| Block::Table(vec!["Status", "Body", "Description"], rows)));
        for (status, response) in &exchange.responses {
            let parts = self.parts(response);
            blocks.extend((!parts.is_empty()).then(|| Block::Line(vec![Span::text("Response "), Span::code(status)])));
            blocks.extend(parts);
        }
        let mut handlers: Vec<String> =
            (entry.routes.iter().map(|route| route.handler.as_ref().unwrap_or(&route.registered)))
                .map(|place| codeatlas_model::selector::node_id(&place.path, place.symbol.as_deref()))
                .collect();
        handlers.dedup();
        blocks.extend(
            (!handlers.is_empty()).then(|| Block::Detail(Span::list("Source: ", handlers.into_iter().map(Span::code)))),
        );
        blocks
    }

    /// Such as `Pet as application/json, application/xml`.
    fn content(&self, message: &HttpMessage) -> Vec<Span> {
        let one = |(schema, media): (&Value, Vec<&str>)| {
            [self.typed(schema), vec![Span::text(format!(" as {}", media.join(", ")))]].concat()
        };
        by_schema(message).into_iter().map(one).collect::<Vec<_>>().join(&Span::text(", or "))
    }

    /// The fields that its schemas write out, and its headers.
    fn parts(&self, message: &HttpMessage) -> Vec<Block> {
        let fields = by_schema(message).into_iter().filter_map(|(schema, _)| self.fields(schema));
        fields.chain(self.parameters("Header", &message.headers)).collect()
    }

    fn parameters(&self, title: &'static str, parameters: &[HttpParameter]) -> Option<Block> {
        let row = |one: &HttpParameter| {
            let description = one.description.as_deref().or(one.schema["description"].as_str());
            let mut row = self.row(&one.name, &one.schema, one.required, description);
            row.insert(1, vec![Span::text(&one.location)]);
            row
        };
        (!parameters.is_empty()).then(|| {
            Block::Table(vec![title, "In", "Type", "Required", "Description"], parameters.iter().map(row).collect())
        })
    }

    fn fields(&self, schema: &Value) -> Option<Block> {
        let rows = fields(schema)
            .into_iter()
            .map(|own| self.row(&own.path, own.schema, own.required, own.schema["description"].as_str()));
        let rows: Vec<_> = rows.collect();
        (!rows.is_empty()).then(|| Block::Table(vec!["Field", "Type", "Required", "Description"], rows))
    }

    fn row(&self, name: &str, schema: &Value, required: bool, description: Option<&str>) -> Vec<Vec<Span>> {
        vec![
            vec![Span::code(name)],
            self.typed(schema),
            vec![Span::text(if required { "yes" } else { "no" })],
            cell(description),
        ]
    }

    fn typed(&self, schema: &Value) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        for (text, is_name) in pieces(schema) {
            let target = self.schemas.get(text.as_str()).filter(|_| is_name);
            match spans.last_mut().filter(|last| last.target.is_none() && target.is_none()) {
                Some(last) => last.text += &text,
                None => spans.push(Span::text(text).linked(target)),
            }
        }
        let limits = limits(schema);
        spans.extend((!limits.is_empty()).then(|| Span::text(format!(", {limits}"))));
        spans
    }
}

fn prose(markdown: Option<&str>) -> Option<Block> {
    markdown.map(|markdown| Block::Prose(Prose::new(markdown, &|_| None)))
}

/// A cell holds no blocks, so only the code in a description keeps its form.
fn cell(description: Option<&str>) -> Vec<Span> {
    let line = description.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let marks = [Span::text as fn(String) -> Span, Span::code].into_iter().cycle();
    line.split('`').zip(marks).filter(|(text, _)| !text.is_empty()).map(|(text, mark)| mark(text.to_owned())).collect()
}

/// Each distinct schema with its media types.
fn by_schema(message: &HttpMessage) -> Vec<(&Value, Vec<&str>)> {
    let mut all: Vec<(&Value, Vec<&str>)> = Vec::new();
    for (media, schema) in &message.content {
        match all.iter_mut().find(|(other, _)| *other == schema) {
            Some((_, own)) => own.push(media),
            None => all.push((schema, vec![media])),
        }
    }
    all
}

impl Report for HttpReference {
    const FORMATS: &'static [Format] = PAGE_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        self.page.write_text(text)
    }

    fn write_as(&self, format: Format, _: &Surroundings<'_>, out: &mut dyn io::Write) -> io::Result<()> {
        self.page.write(format, out)
    }
}
