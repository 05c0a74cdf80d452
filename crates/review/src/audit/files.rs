//! Which files an audit covers. Source in any language counts, so what is not known to be something else is source.

use std::collections::HashSet;

use codeatlas_model::config::Config;
use codeatlas_model::source::{HEADER_BYTES, says_generated};
use codeatlas_model::{Disposition, Language, path, spelled};
use schemars::JsonSchema;
use serde::Serialize;

use crate::patterns::Patterns;

#[rustfmt::skip]
const DATA_EXTENSIONS: &[&str] = &[
    "adoc", "asc", "bib", "cer", "cfg", "conf", "config", "crt", "csproj", "dat", "diff", "env", "example", "geojson",
    "golden", "har", "in", "ini", "jks", "json", "json5", "jsonc", "jsonl", "key", "list", "log", "markdown", "md",
    "mod", "ndjson", "org", "out", "p12", "patch", "pbxproj", "pem", "plist", "properties", "props", "pub", "resx",
    "rst", "rtf", "sample", "sarif", "sln", "stderr", "stdout", "tex", "tfstate", "tfvars", "toml", "txt", "txtar",
    "typed", "webmanifest", "work", "xlf", "xml", "xsd", "yaml", "yml",
];
/// Besides these, a file without an extension is source if it names its interpreter.
#[rustfmt::skip]
const SOURCE_NAMES: &[&str] = &[
    "build", "cmakelists.txt", "containerfile", "dockerfile", "gemfile", "gnumakefile", "jenkinsfile", "justfile",
    "makefile", "rakefile", "vagrantfile",
];
#[rustfmt::skip]
const GENERATED_ENDINGS: &[&str] = &[
    ".d.ts", ".d.mts", ".d.cts", ".g.cs", ".g.i.cs", ".designer.cs", ".generated.cs", ".g.dart", ".freezed.dart",
    ".pb.go", ".pb.cc", ".pb.h", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py", ".ambr", ".lockfile", ".lock.hcl", ".resolved",
];

/// What git says of the files.
#[derive(Default)]
pub struct Marks {
    /// With none, all are.
    pub tracked: Option<HashSet<String>>,
    pub generated: HashSet<String>,
}

/// A file that the audit leaves out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SkippedFile {
    pub path: String,
    pub reason: SkipReason,
}

spelled! {
    /// Why an audit leaves a file out.
    SkipReason {
        /// It cannot be read, or is past the limit on size.
        Unreadable = "unreadable",
        /// Git does not track it.
        Untracked = "untracked",
        /// The configuration says so.
        Excluded = "excluded",
        /// No lens applies to it.
        NoLens = "no_lens",
        /// A tool wrote it, or it is a copy of another project's.
        Generated = "generated",
        Empty = "empty",
        /// It is a document, data or binary.
        NotSource = "not_source",
    }
}

pub(super) struct Choice<'a> {
    marks: &'a Marks,
    include: Patterns,
    exclude: Patterns,
}

impl<'a> Choice<'a> {
    pub fn new(config: &Config, marks: &'a Marks) -> Choice<'a> {
        Choice { marks, include: Patterns::new(&config.audit.include), exclude: Patterns::new(&config.audit.exclude) }
    }

    /// `text` is nothing if the file cannot be read.
    pub fn reason_to_skip(&self, file: &str, text: Option<&str>) -> Option<SkipReason> {
        let is_forced = self.include.matches(file);
        Some(match text {
            _ if !is_forced && !is_source(file, text.unwrap_or("")) => SkipReason::NotSource,
            _ if self.exclude.matches(file) => SkipReason::Excluded,
            _ if !is_forced && self.marks.tracked.as_ref().is_some_and(|all| !all.contains(file)) => {
                SkipReason::Untracked
            }
            _ if !is_forced && self.is_generated(file, text.unwrap_or("")) => SkipReason::Generated,
            None => SkipReason::Unreadable,
            Some(text) if text.contains("\0\0") || text.contains('\0') && text.contains('\u{fffd}') => {
                SkipReason::NotSource
            }
            Some(text) if text.trim().is_empty() => SkipReason::Empty,
            Some(_) => return None,
        })
    }

    fn is_generated(&self, file: &str, text: &str) -> bool {
        let name = path::file_name(file).to_ascii_lowercase();
        let is_in = |folder: &str| path::parent(file).split('/').any(|own| own == folder);
        let header = text[..text.floor_char_boundary(HEADER_BYTES)].lines().map(str::trim_start);
        // The language may be unknown, but a comment starts with no letter.
        let mut comments = header.filter(|line| !line.starts_with(char::is_alphanumeric));
        self.marks.generated.contains(file)
            || Disposition::of_path(file) == Disposition::Generated
            || GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending))
            // Entity Framework's. The `migrations` of other tools are mostly written by hand.
            || is_in("Migrations")
            || is_in("__snapshots__")
            || comments.any(says_generated)
    }
}

fn is_source(file: &str, text: &str) -> bool {
    let name = path::file_name(file).to_ascii_lowercase();
    match path::extension(&name) {
        _ if Language::of_path(file).is_some() || SOURCE_NAMES.contains(&name.as_str()) => true,
        // Such as `.env.production`, which may hold secrets.
        _ if name.starts_with('.') => text.starts_with("#!"),
        // Such as `COPYING.LESSER`, and not `LicenseService.java`.
        _ if ["LICENSE", "LICENCE", "COPYING"].iter().any(|start| path::file_name(file).starts_with(start)) => false,
        Some(extension) => !DATA_EXTENSIONS.contains(&extension),
        None => text.starts_with("#!"),
    }
}
