//! The fields of a contract, to and from the entries of its block.

use codeatlas_model::config::purpose::Risk;
use codeatlas_model::contract::EffectKind;
use codeatlas_model::language::LanguageName;
use codeatlas_model::purpose::Entry;
use codeatlas_model::{Language, path, spelled};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::reply::choice;

const OF_FILES: &[&str] = &["module", "language", "cohort", "super_cohort"];
/// No model and no proposal changes these.
pub(crate) const LOCKED: &[&str] =
    &["module", "symbol", "language", "authority", "source_basis", "cohort", "super_cohort"];
pub(crate) const EDITABLE: &[&str] =
    &["purpose", "interface", "effects", "used_by", "tests", "constraint", "risk", "metric"];

/// What a file or a definition is for, and what a change to it must keep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PurposeContract {
    pub path: String,
    /// The contract of the file has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// Where its block starts, or for a new draft its definition.
    pub line: u32,
    /// A definition has the module, the language and the cohorts of its file.
    pub module: String,
    pub language: LanguageName,
    pub authority: Authority,
    pub source_basis: Vec<Basis>,
    pub cohort: String,
    pub super_cohort: String,
    pub purpose: String,
    /// This and the next two are for readers, and may be empty.
    pub interface: String,
    pub used_by: String,
    pub tests: String,
    pub effects: Vec<EffectKind>,
    pub constraints: Vec<String>,
    pub risk: Risk,
    pub metrics: Vec<Goal>,
}

/// A number that a benchmark prints, and which way is better.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Goal {
    pub name: String,
    pub direction: GoalDirection,
}

spelled! {
    /// Which way a metric is better.
    GoalDirection {
        Minimize = "minimize",
        Maximize = "maximize",
    }
}

spelled! {
    /// Who stands behind a contract.
    Authority {
        /// A program wrote it.
        Draft = "draft",
        /// A maintainer has read it, and means it.
        Reviewed = "reviewed",
        /// The same, and no proposal may change its code.
        Frozen = "frozen",
    }
}

spelled! {
    /// What a contract was written from.
    Basis {
        Name = "name",
        Docs = "docs",
        Signature = "signature",
        Effects = "effects",
        Callers = "callers",
        Tests = "tests",
        /// What its writer knows of the code.
        Author = "author",
    }
}

/// A line, and what is wrong there.
pub(super) type Fault = (u32, String);

/// Reads the entries of one block, and notes all that is wrong with them.
struct Fields<'a> {
    entries: &'a [Entry],
    line: u32,
    faults: Vec<Fault>,
}

impl Goal {
    pub fn new(name: impl Into<String>, direction: GoalDirection) -> Goal {
        Goal { name: name.into(), direction }
    }

    fn parse(text: &str) -> Result<Goal, String> {
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [name, direction] => Ok(Goal::new(name, choice(direction, GoalDirection::ALL)?)),
            _ => Err("expected a name and then `minimize` or `maximize`".to_owned()),
        }
    }
}

impl PurposeContract {
    /// `path` or `path#symbol`.
    pub fn id(&self) -> String {
        codeatlas_model::selector::node_id(&self.path, self.symbol.as_deref())
    }

    /// The block as a comment, in the style of its language.
    pub fn block(&self) -> String {
        let style = match self.language {
            LanguageName::Py => Language::Python,
            LanguageName::Svelte if self.symbol.is_none() => Language::Html,
            _ => Language::Rust,
        };
        codeatlas_model::purpose::format(&self.entries(), style, "").join("\n") + "\n"
    }

    #[doc(hidden)]
    pub fn entries(&self) -> Vec<(&'static str, String)> {
        let list = |all: Vec<&str>| if all.is_empty() { "none".to_owned() } else { all.join(", ") };
        let own = [
            ("module", self.module.clone()),
            ("symbol", self.symbol.clone().unwrap_or_default()),
            ("language", self.language.as_str().to_owned()),
            ("cohort", self.cohort.clone()),
            ("super_cohort", self.super_cohort.clone()),
            ("authority", self.authority.to_string()),
            ("source_basis", list(self.source_basis.iter().map(|own| own.as_str()).collect())),
            ("purpose", self.purpose.clone()),
            ("interface", self.interface.clone()),
            ("effects", list(self.effects.iter().map(|own| own.as_str()).collect())),
            ("used_by", self.used_by.clone()),
            ("tests", self.tests.clone()),
        ];
        let constraints = self.constraints.iter().map(|own| ("constraint", own.clone()));
        let metrics = self.metrics.iter().map(|own| ("metric", format!("{} {}", own.name, own.direction)));
        let all = own.into_iter().chain(constraints).chain(metrics).chain([("risk", self.risk.to_string())]);
        all.filter(|(key, value)| !value.is_empty() && (self.symbol.is_none() || !OF_FILES.contains(key))).collect()
    }

    /// `line` is that of the block. A definition still lacks the cohorts of its file.
    pub(super) fn read(
        entries: &[Entry],
        (file, language): (&str, LanguageName),
        line: u32,
    ) -> Result<Self, Vec<Fault>> {
        let mut fields = Fields { entries, line, faults: Vec::new() };
        let symbol = fields.optional("symbol");
        fields.check_keys(symbol.is_some());
        let mut of_file = |key| if symbol.is_none() { fields.required(key, |own| Ok(own.to_owned())) } else { None };
        let [cohort, super_cohort] = ["cohort", "super_cohort"].map(|key| of_file(key).unwrap_or_default());
        let module = symbol.is_none().then(|| {
            let wrong = || format!("the file is `{}`", language.as_str());
            fields.required("language", |own| {
                own.parse().ok().filter(|own: &LanguageName| *own == language).ok_or_else(wrong)
            });
            fields.required("module", |own| check_module(own, file))
        });
        let (authority, risk) = (
            fields.required("authority", |own| choice(own, Authority::ALL)),
            fields.required("risk", |own| choice(own, Risk::ALL)),
        );
        let source_basis = fields.required("source_basis", |own| list(own, Basis::ALL));
        let effects = fields.required("effects", |own| {
            if own.eq_ignore_ascii_case("none") { Ok(Vec::new()) } else { list(own, EffectKind::ALL) }
        });
        let purpose = fields.required("purpose", |own| Ok(own.to_owned()));
        fields.required("constraint", |_| Ok(()));
        let (constraints, metrics) =
            (fields.all("constraint", |own| Ok(own.to_owned())), fields.all("metric", Goal::parse));
        let [interface, used_by, tests] =
            ["interface", "used_by", "tests"].map(|key| fields.optional(key).unwrap_or_default());
        let contract = || {
            Some(PurposeContract {
                path: file.to_owned(),
                symbol,
                line,
                module: module.flatten().unwrap_or_else(|| module_of(file)),
                language,
                authority: authority?,
                source_basis: source_basis?,
                cohort,
                super_cohort,
                purpose: purpose?,
                interface,
                used_by,
                tests,
                effects: effects?,
                constraints,
                risk: risk?,
                metrics,
            })
        };
        fields.faults.sort();
        contract().filter(|_| fields.faults.is_empty()).ok_or(fields.faults)
    }
}

impl Fields<'_> {
    fn check_keys(&mut self, is_definition: bool) {
        let mut seen = std::collections::BTreeSet::new();
        for Entry { line, key, value } in self.entries {
            let known = LOCKED.iter().chain(EDITABLE).copied();
            let fault = match key.as_str() {
                "" => "this line is no `key: value`; indent it by two spaces if it continues the one before".to_owned(),
                key if !known.clone().any(|own| own == key) => {
                    format!("`{key}` is no field{}", codeatlas_code::targets::nearest(key, known))
                }
                key if is_definition && OF_FILES.contains(&key) => {
                    format!("`{key}` belongs in the contract of the file")
                }
                key if !seen.insert(key) && !matches!(key, "constraint" | "metric") => format!("`{key}` stands twice"),
                "purpose" | "constraint" | "cohort" | "super_cohort" if is_placeholder(value) => {
                    format!("`{key}` is a placeholder")
                }
                _ if value.is_empty() => format!("`{key}` is empty"),
                _ => continue,
            };
            self.faults.push((*line, fault));
        }
    }

    fn optional(&self, key: &str) -> Option<String> {
        self.entries.iter().find(|own| own.key == key).map(|own| own.value.clone())
    }

    fn required<T>(&mut self, key: &str, read: impl Fn(&str) -> Result<T, String>) -> Option<T> {
        self.faults.extend(self.optional(key).is_none().then(|| (self.line, format!("`{key}` is missing"))));
        self.all(key, read).into_iter().next()
    }

    fn all<T>(&mut self, key: &str, read: impl Fn(&str) -> Result<T, String>) -> Vec<T> {
        let own = self.entries.iter().filter(|own| own.key == key && !own.value.is_empty());
        own.filter_map(|own| {
            read(&own.value).map_err(|why| self.faults.push((own.line, format!("`{key}`: {why}")))).ok()
        })
        .collect()
    }
}

/// The name that a draft gives to a file, such as `flask.json` for `src/flask/json/__init__.py`.
pub(crate) fn module_of(file: &str) -> String {
    let all = segments(path::without_extension(file));
    let rest = all.strip_prefix(&["src".to_owned()]).filter(|own| !own.is_empty()).unwrap_or(&all);
    if rest.is_empty() { "__init__".to_owned() } else { rest.join(".") }
}

/// What a message calls the subject of a contract.
pub(crate) fn named(symbol: Option<&str>) -> String {
    symbol.map_or("the file".to_owned(), |own| format!("`{own}`"))
}

pub(super) fn is_placeholder(text: &str) -> bool {
    let first = text.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
    let whole = text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    first.is_none_or(|word| ["TODO", "TBD", "FIXME", "XXX"].contains(&word))
        || ["tbd", "fixme", "placeholder", "n/a", "fill in"].contains(&whole.as_str())
        || text.to_lowercase().starts_with("todo:")
        || whole.starts_with("lorem ipsum")
        || text.starts_with('<') && text.find('>') == Some(text.len() - 1)
}

fn segments(name: &str) -> Vec<String> {
    let all = name.split(['.', '/']).map(|own| codeatlas_model::purpose::one_line(own).replace('\\', "_"));
    all.filter(|own| !own.is_empty() && own != "__init__").collect()
}

/// One of the two may have more in front, so that the root does not matter.
fn check_module(name: &str, file: &str) -> Result<String, String> {
    use unicode_normalization::UnicodeNormalization;
    let folded = |own: &str| segments(&own.to_lowercase().nfc().collect::<String>());
    let (named, own) = (folded(name), folded(path::without_extension(file)));
    match name.contains('\\') || name.split(['.', '/']).any(str::is_empty) {
        true => Err(format!("`{name}` is no safe name; write `{}`", module_of(file))),
        false if own.ends_with(&named) || named.ends_with(&own) => Ok(name.to_owned()),
        false => Err(format!("`{name}` is another file; this one is `{}`", module_of(file))),
    }
}

fn list<T: Copy + Ord + std::fmt::Display>(text: &str, all: &[T]) -> Result<Vec<T>, String> {
    let mut chosen = text
        .split(',')
        .filter(|own| !own.trim().is_empty())
        .map(|own| choice(own.trim(), all))
        .collect::<Result<Vec<_>, _>>()?;
    chosen.sort_unstable();
    chosen.dedup();
    Ok(chosen)
}
