//! The values of `--format`.

use std::path::Path;

use clap::ValueEnum;
use codeatlas::Format;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum OutputFormat {
    Text,
    Json,
    /// SARIF 2.1.0, for reports with findings
    Sarif,
    /// Annotations for GitHub Actions, for reports with findings
    Github,
    /// For reports with findings, `docs`, `scan hooks` and `test proposal`
    #[value(alias = "md")]
    Markdown,
    /// For `docs` and `scan hooks`
    Html,
    /// For `scan code` and `inspect architecture`
    Mermaid,
    /// For `scan http`
    HqaInventory,
}

impl OutputFormat {
    /// The one that a file's extension suggests.
    pub fn of_file(file: &Path) -> Option<OutputFormat> {
        match file.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" => Some(OutputFormat::Json),
            "sarif" => Some(OutputFormat::Sarif),
            "md" | "markdown" => Some(OutputFormat::Markdown),
            "html" | "htm" => Some(OutputFormat::Html),
            _ => None,
        }
    }

    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

impl From<OutputFormat> for Format {
    fn from(format: OutputFormat) -> Format {
        match format {
            OutputFormat::Text => Format::Text,
            OutputFormat::Json => Format::Json,
            OutputFormat::Sarif => Format::Sarif,
            OutputFormat::Github => Format::Github,
            OutputFormat::Markdown => Format::Markdown,
            OutputFormat::Html => Format::Html,
            OutputFormat::Mermaid => Format::Mermaid,
            OutputFormat::HqaInventory => Format::HqaInventory,
        }
    }
}
