//! `docs code`: the public API as a reference manual. Every description comes from the source.

mod comments;
mod entries;
mod jsdoc;
mod links;
mod restructured;
mod wrapping;

use std::io;

use codeatlas_db::Repo;
use codeatlas_model::language::LanguageName;
use codeatlas_report::page::{Block, PAGE_FORMATS, Page, Span};
use codeatlas_report::text::Text;
use codeatlas_report::{Format, Report, Surroundings};
use schemars::JsonSchema;
use serde::Serialize;

use self::entries::{Layout, package_name};
use crate::api::Inventory;

/// The API reference. Markdown and HTML are the reference itself, and JSON is this summary of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ApiReference {
    /// False if `docs.require_descriptions` is set and one is missing.
    pub passed: bool,
    pub title: String,
    /// The file that `docs.output` names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    pub modules: usize,
    /// The declarations that it documents. One with several public names counts once.
    pub symbols: usize,
    /// By path and line.
    pub missing_descriptions: Vec<MissingDescription>,
    #[serde(skip)]
    page: Page,
}

/// A documented declaration that has no doc comment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct MissingDescription {
    pub path: String,
    pub line: u32,
    pub module: String,
    /// As a consumer writes it.
    pub symbol: String,
}

/// The reference of the API in `languages`, or else in the configured ones. Call it outside queries.
pub fn reference(repo: Repo<'_>, languages: &[LanguageName]) -> ApiReference {
    let (config, inventory) = (&repo.config().docs, Inventory::new(repo, languages));
    let layout = Layout::new(repo, &inventory);
    let only_package = inventory.modules.first().filter(|first| {
        !matches!(first.package, "" | ".") && inventory.modules.iter().all(|module| module.package == first.package)
    });
    let name = config.public_name.as_deref().or(only_package.map(package_name));
    let title = name.map_or_else(|| "API Reference".to_owned(), |name| format!("{name} API Reference"));
    let title = config.title.clone().unwrap_or(title);
    let mut page = Page {
        name: name.unwrap_or(&title).to_owned(),
        title: title.clone(),
        description: config.description.clone(),
        home_url: config.home_url.clone(),
        canonical_url: config.canonical_url.clone(),
        theme: config.theme.clone(),
        blocks: Vec::new(),
        entries: layout.entries(),
    };
    if let Some(name) = config.public_name.as_ref().filter(|name| !title.contains(*name) && config.home_url.is_none()) {
        page.blocks.push(Block::Line(vec![Span::text(format!("The public API of {name}."))]));
    }
    if page.entries.is_empty() {
        page.blocks.push(Block::Line(vec![Span::text("No package here has a public API.")]));
    }
    let missing_descriptions = layout.missing_descriptions();
    ApiReference {
        passed: !config.require_descriptions || missing_descriptions.is_empty(),
        title,
        output: config.output.clone(),
        modules: page.entries.iter().filter(|entry| entry.level == 0).count(),
        symbols: layout.documented().count(),
        missing_descriptions,
        page,
    }
}

impl Report for ApiReference {
    const FORMATS: &'static [Format] = PAGE_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        self.page.write_text(text)
    }

    fn write_as(&self, format: Format, _: &Surroundings<'_>, out: &mut dyn io::Write) -> io::Result<()> {
        self.page.write(format, out)
    }

    fn failures(&self) -> Vec<String> {
        let describe = |MissingDescription { path, line, symbol, .. }: &MissingDescription| {
            format!("{path}:{line}: `{symbol}` has no description, and docs.require_descriptions is set")
        };
        self.missing_descriptions.iter().filter(|_| !self.passed).map(describe).collect()
    }

    fn passed(&self) -> bool {
        self.passed
    }
}
