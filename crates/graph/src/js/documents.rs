//! Finds and parses manifests and configuration. They are cached by shard, so a new file parses few of them again.

use std::collections::BTreeSet;

use codeatlas_db::{Db, FileId, Packed, Repo, Shard, persisted};
use codeatlas_model::{Disposition, Language, Name, path};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::data::Data;
use crate::shared::toml_fault;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Document {
    pub file: FileId,
    pub path: Name,
    pub kind: Kind,
    pub data: Data,
    /// The line and the cause, if it could not be parsed.
    pub error: Option<(u32, String)>,
    /// The line of each dependency of a `package.json`.
    pub lines: Vec<(Name, u32)>,
    /// The words of configuration code, whose data holds only what could be evaluated.
    pub words: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Kind {
    Package,
    /// `deno.json` or `jsr.json`.
    Deno,
    Workspaces,
    Compiler,
    /// Configuration of a tool that is known by name.
    Tool,
    /// Named like configuration, which it is if it lies beside a manifest.
    MaybeTool,
    /// Its data is the list of what a style sheet imports.
    Style,
    /// Its data is the list of words in a script or CI file.
    Commands,
}

/// Tools whose configuration is recognised in any folder.
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "astro", "ava", "babel", "commitlint", "craco", "cypress", "docusaurus", "drizzle", "electron", "esbuild", "eslint",
    "farm", "jest", "karma", "lint-staged", "metro", "mocha", "next", "nitro", "nuxt", "playwright", "postcss",
    "prettier", "protractor", "react-router", "remix", "rolldown", "rollup", "rsbuild", "rslib", "rspack", "stylelint",
    "svelte", "tailwind", "tsdown", "tsup", "vite", "vitest", "wdio", "web-test-runner", "webpack", "wxt",
];

/// Configuration that is not named `tool.config.*` or `.toolrc`, without its extension.
#[rustfmt::skip]
const CODE_STEMS: &[&str] = &[
    "Gruntfile", "gruntfile", "Gulpfile", "gulpfile", "gulpfile.babel", "knexfile", "knip", "dangerfile", "plopfile",
    "gatsby-config", "config-overrides", "ember-cli-build", "testem", "serverless", "ormconfig", "vitest.workspace",
    "vitest.projects", "webpack.mix", "yarn.config", "codegen", "cucumber", "wallaby", "typedoc", "electron-builder",
];
#[rustfmt::skip]
const DATA_STEMS: &[&str] = &[
    "angular", "project", "ng-package", "nest-cli", "nodemon", "wrangler", "serverless", "action", "manifest",
    "vercel", "netlify", "firebase", "import_map", "import-map", "importmap", "typedoc", "jest-e2e", "cypress", "cdk",
    "app", "eas", "nx", "turbo", "biome", "knip", "bunfig", "jasmine", "ormconfig", "codegen", "components", "template",
];

impl Document {
    pub fn folder(&self) -> &str {
        path::parent(&self.path)
    }

    /// The tool that the file's name points at: `eslint` for `.eslintrc.json` and `eslint.config.js`.
    pub fn tool(&self) -> &str {
        match path::file_name(self.folder()) {
            ".storybook" => "storybook",
            ".vitepress" => "vitepress",
            _ => tool_name(path::file_name(&self.path)),
        }
    }
}

/// All documents, in path order.
pub(super) fn all(repo: Repo<'_>) -> Vec<&Document> {
    let files = repo.listing().files().iter().filter(|file| kind_of(&file.path, file.language).is_some());
    let document = |file: FileId| {
        let documents = repo.unpack(shard_documents(repo.db, repo.shard_of(file)));
        documents.iter().find(|document| document.file == file)
    };
    files.filter_map(|file| document(file.id)).collect()
}

/// JSON with comments. A file with no value in it is `Null`.
pub(super) fn json(text: &str) -> Result<Data, (u32, String)> {
    jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default())
        .map(Data::from)
        .map_err(|error| (error.line_display() as u32, format!("is not valid JSON: {}", error.kind())))
}

persisted!(shard_documents);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn shard_documents(db: &dyn Db, shard: Shard) -> Packed<Vec<Document>> {
    let repo = Repo::new(db);
    let read = |(file, language)| {
        let path = repo.path(file);
        let kind = kind_of(path, language)?;
        let text = repo.text(file);
        let parsed = match &text {
            Some(text) => parse(path, kind, language, text),
            None => Err((1, "cannot be read".to_owned())),
        };
        let (data, error) = parsed.map_or_else(|error| (Data::Null, Some(error)), |data| (data, None));
        let text = text.unwrap_or_default();
        let lines = if kind == Kind::Package { dependency_lines(&text, &data) } else { Vec::new() };
        let words: BTreeSet<&str> = command_words(if language.is_some() { &text } else { "" }).collect();
        let words = words.into_iter().map(Name::from).collect();
        Some(Document { file, path: path.into(), kind, data, error, lines, words })
    };
    repo.pack(repo.files_of(shard).filter_map(read).collect())
}

pub(super) fn kind_of(file: &str, language: Option<Language>) -> Option<Kind> {
    let (name, folder) = (path::file_name(file), path::parent(file));
    let (stem, extension) = (path::without_extension(name), path::extension(name).unwrap_or(""));
    let code = matches!(language, Some(Language::JavaScript | Language::TypeScript | Language::Tsx));
    if language.is_some() && !code {
        return None;
    }
    let data = matches!(extension, "json" | "jsonc" | "json5" | "yml" | "yaml" | "toml" | "");
    let dotted = name.starts_with('.') && (code || stem.split('.').any(|part| part.ends_with("rc")));
    let configures = dotted || stem.split('.').skip(1).any(|part| matches!(part, "config" | "conf"));
    let hidden_config = matches!(
        (path::file_name(folder), stem),
        (".storybook", "main") | (".vitepress" | ".vuepress" | ".changeset", "config")
    );
    let bundler = stem.starts_with("webpack.") && !stem.ends_with(".d") && !file.contains("src/");
    let kind = match name {
        "package.json" => Kind::Package,
        "deno.json" | "deno.jsonc" | "jsr.json" | "jsr.jsonc" => Kind::Deno,
        "pnpm-workspace.yaml" | "lerna.json" | "rush.json" => Kind::Workspaces,
        "Makefile"
        | "Justfile"
        | "justfile"
        | "Procfile"
        | "Dockerfile"
        | ".gitlab-ci.yml"
        | ".travis.yml"
        | "lefthook.yml"
        | ".pre-commit-config.yaml" => Kind::Commands,
        _ if extension == "json" && (stem.starts_with("tsconfig") || stem.starts_with("jsconfig")) => Kind::Compiler,
        _ if extension == "json" && stem.starts_with("deno.") => Kind::Deno,
        _ if extension == "json" && stem.ends_with(".tsconfig") => Kind::Compiler,
        _ if matches!(extension, "css" | "scss" | "sass" | "less" | "pcss") => Kind::Style,
        _ if !code && (extension == "sh" || folder == ".github/workflows" || folder.ends_with(".husky")) => {
            Kind::Commands
        }
        _ if !code && !data => return None,
        _ if hidden_config || (code && bundler) || (configures && TOOLS.contains(&tool_name(name))) => Kind::Tool,
        // Only that of a browser extension matters, and many other things have a manifest.
        _ if stem == "manifest"
            && file.matches('/').count() > 2
            && !file.contains("extension")
            && !folder.ends_with("public") =>
        {
            return None;
        }
        _ if !code && DATA_STEMS.contains(&stem) => Kind::Tool,
        _ if configures || (code && CODE_STEMS.contains(&stem)) => Kind::MaybeTool,
        _ => return None,
    };
    let skipped = match Disposition::of_path(file) {
        Disposition::Fixture | Disposition::Generated => !matches!(kind, Kind::Package | Kind::Compiler),
        Disposition::Test => code && (stem.ends_with(".test") || stem.ends_with(".spec")),
        _ => false,
    };
    (!skipped).then_some(kind)
}

pub(super) fn tool_name(name: &str) -> &str {
    let first = name.trim_start_matches('.').split('.').next().unwrap_or(name);
    first.strip_suffix("rc").filter(|_| name.starts_with('.')).unwrap_or(first)
}

fn parse(file: &str, kind: Kind, language: Option<Language>, text: &str) -> Result<Data, (u32, String)> {
    let list = |words: BTreeSet<&str>| Ok(Data::List(words.into_iter().map(|word| Data::Text(word.into())).collect()));
    match (kind, path::extension(file)) {
        (Kind::Commands, _) => list(command_words(text).collect()),
        (Kind::Style, _) => list(style_imports(text).collect()),
        _ if language.is_some() => Ok(Value::Array(codeatlas_syntax::js::literals(file, text)).into()),
        (_, Some("toml")) => toml::from_str::<Value>(text).map(Data::from).map_err(|error| toml_fault(text, &error)),
        (_, Some("yml" | "yaml")) => yaml(text),
        // An rc file without an extension is JSON or YAML.
        (_, None) if !text.trim_start().starts_with(['{', '/']) => yaml(text),
        _ => json(text),
    }
}

/// What a style sheet imports, and each `url()` that may lead into a package.
fn style_imports(text: &str) -> impl Iterator<Item = &str> {
    const RULES: &[&str] = &["@import", "@use", "@forward", "@plugin", "@config", "@reference"];
    let lines = text.lines().filter(|line| RULES.iter().any(|rule| line.trim_start().starts_with(rule)));
    let imported = lines.flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2));
    let urls = text.split("url(").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0.trim_matches(['"', '\''])));
    let is_bare = |url: &str| !url.starts_with(['.', '/', '#']) && !url.contains(':');
    imported.chain(urls.filter(move |url| is_bare(url) || url.contains("node_modules/")))
}

/// The words of a command line that may name a package or one of its programs.
pub(super) fn command_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '@' | '/' | '.' | '_' | '-')))
}

fn yaml(text: &str) -> Result<Data, (u32, String)> {
    serde_saphyr::from_str::<Value>(text).map(Data::from).map_err(|error| {
        (error.location().map_or(1, |location| location.line() as u32), "is not valid YAML".to_owned())
    })
}

fn dependency_lines(text: &str, manifest: &Data) -> Vec<(Name, u32)> {
    let mut lines = Vec::new();
    for section in ["dependencies", "devDependencies"] {
        let (mut offset, mut line) = (0, 1);
        let mut advance = |key: &str| {
            let step = text[offset..].find(&format!("\"{key}\"")).unwrap_or(0);
            line += text[offset..offset + step].matches('\n').count() as u32;
            offset += step;
            line
        };
        advance(section);
        lines.extend(manifest.get(section).fields().iter().map(|(name, _)| (name.clone(), advance(name))));
    }
    lines
}
