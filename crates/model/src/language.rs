//! Which front end reads a file.

use serde::{Deserialize, Serialize};

use crate::path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Language {
    JavaScript,
    TypeScript,
    Tsx,
    Svelte,
    Vue,
    Astro,
    Mdx,
    Html,
    Python,
    Notebook,
    Rust,
    Go,
}

/// Languages that import one another and share a toolchain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Family {
    Js,
    Python,
    Rust,
    Go,
}

impl Family {
    pub const ALL: [Family; 4] = [Family::Js, Family::Python, Family::Rust, Family::Go];
}

impl Language {
    /// The language that a file's extension names, in any letter case.
    pub fn of_path(file: &str) -> Option<Language> {
        let extension = crate::Name::from(path::extension(file)?).to_ascii_lowercase();
        Some(match extension.as_str() {
            "js" | "jsx" | "mjs" | "cjs" => Language::JavaScript,
            "ts" | "mts" | "cts" => Language::TypeScript,
            "tsx" => Language::Tsx,
            "svelte" => Language::Svelte,
            "vue" => Language::Vue,
            "astro" => Language::Astro,
            "mdx" => Language::Mdx,
            "html" | "htm" => Language::Html,
            "py" | "pyi" | "pyw" => Language::Python,
            "ipynb" => Language::Notebook,
            "rs" => Language::Rust,
            "go" => Language::Go,
            _ => return None,
        })
    }

    /// The language of a file: by extension, or by the interpreter that a script without one names.
    pub fn of_file(file: &str, content: &[u8]) -> Option<Language> {
        if path::extension(file).is_some() {
            return Language::of_path(file);
        }
        let line = content.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
        std::str::from_utf8(line).ok()?.split_whitespace().find_map(|word| {
            match path::file_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
                "node" | "nodejs" | "zx" => Some(Language::JavaScript),
                "tsx" | "ts-node" | "bun" | "deno" => Some(Language::TypeScript),
                "python" | "pypy" | "uv" => Some(Language::Python),
                _ => None,
            }
        })
    }

    pub fn family(self) -> Family {
        match self {
            Language::Python | Language::Notebook => Family::Python,
            Language::Rust => Family::Rust,
            Language::Go => Family::Go,
            _ => Family::Js,
        }
    }

    /// The name in configuration and reports. A document that only hosts code has none: what it imports counts as
    /// used, and nothing is reported about it.
    pub fn name(self) -> Option<LanguageName> {
        match self {
            Language::JavaScript => Some(LanguageName::Js),
            Language::TypeScript | Language::Tsx => Some(LanguageName::Ts),
            Language::Svelte => Some(LanguageName::Svelte),
            Language::Python => Some(LanguageName::Py),
            Language::Rust => Some(LanguageName::Rs),
            Language::Go => Some(LanguageName::Go),
            Language::Vue | Language::Astro | Language::Mdx | Language::Html | Language::Notebook => None,
        }
    }
}

/// A language as configuration and reports name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LanguageName {
    Js,
    Ts,
    Svelte,
    Py,
    Rs,
    Go,
}

/// Whether a report on these languages has a file. None means all, and every report has the files of no one language.
pub fn is_selected(languages: &[LanguageName], file: &str) -> bool {
    languages.is_empty() || Language::of_path(file).and_then(Language::name).is_none_or(|own| languages.contains(&own))
}

impl LanguageName {
    pub fn as_str(self) -> &'static str {
        match self {
            LanguageName::Js => "js",
            LanguageName::Ts => "ts",
            LanguageName::Svelte => "svelte",
            LanguageName::Py => "py",
            LanguageName::Rs => "rs",
            LanguageName::Go => "go",
        }
    }
}

impl std::str::FromStr for LanguageName {
    type Err = String;

    fn from_str(text: &str) -> Result<LanguageName, String> {
        match text.to_ascii_lowercase().as_str() {
            "js" | "javascript" => Ok(LanguageName::Js),
            "ts" | "typescript" => Ok(LanguageName::Ts),
            "svelte" => Ok(LanguageName::Svelte),
            "py" | "python" => Ok(LanguageName::Py),
            "rs" | "rust" => Ok(LanguageName::Rs),
            "go" => Ok(LanguageName::Go),
            _ => Err("expected js, ts, svelte, py, rs or go".to_owned()),
        }
    }
}
