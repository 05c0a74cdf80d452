//! Policies: exceptions that change what a finding does to a verdict, for a reason and for a time.

use codeatlas_model::finding::Finding;
use codeatlas_model::{path, spelled};
use fast_glob::glob_match;
use jiff::Timestamp;

use crate::language::yaml::{self, Fault, Node, Parsed, Word};
use crate::language::{check_version, id, path_pattern};
use crate::observation::instant;

/// One policy file.
pub struct Policy {
    pub(crate) file: String,
    pub(crate) exceptions: Vec<Exception>,
}

pub(crate) struct Exception {
    pub id: Word,
    /// The id of a rule, or of a component whose binding is at fault.
    pub rule: Word,
    paths: Vec<String>,
    specifiers: Vec<String>,
    pub disposition: Leniency,
    pub reason: String,
    pub expires: Timestamp,
}

spelled! {
    /// What an exception makes of a finding.
    Leniency {
        /// It is reported, and does not gate.
        Advisory = "advisory",
        /// It is listed apart from the findings.
        Waived = "waived",
    }
}

impl Policy {
    /// `file` is what faults and reports call it.
    pub fn read(file: &str, text: &str) -> Result<Policy, Fault> {
        let read = || {
            let document = yaml::parse(text)?;
            check_version(&document)?;
            let exceptions = document.fields(&["version", "description", "exceptions"])?.required("exceptions")?;
            exceptions.entries()?.iter().map(|(name, node)| Exception::read(name, node)).collect::<Parsed<_>>()
        };
        Ok(Policy { file: file.to_owned(), exceptions: read().map_err(|fault| fault.within(file))? })
    }
}

impl Exception {
    fn read(name: &Word, node: &Node) -> Parsed<Exception> {
        id(name)?;
        let fields = node.fields(&["rule", "paths", "specifiers", "disposition", "reason", "expires"])?;
        let (expires, disposition) = (fields.required("expires")?.word()?, fields.get("disposition"));
        // An empty list would widen the exception to everything.
        let some = |key| match (fields.get(key), fields.words(key)?) {
            (Some(node), words) if words.is_empty() => Err(node.place.fault("this list must not be empty")),
            (_, words) => Ok(words),
        };
        Ok(Exception {
            id: name.clone(),
            rule: fields.required("rule")?.word()?,
            paths: some("paths")?.iter().map(path_pattern).collect::<Parsed<_>>()?,
            specifiers: some("specifiers")?.into_iter().map(|word| word.text).collect(),
            disposition: disposition
                .map_or(Ok(Leniency::Waived), |node| node.choice(Leniency::ALL, Leniency::as_str))?,
            reason: fields.required("reason")?.word()?.text,
            expires: instant(&expires.text).map_err(|message| expires.place.fault(message))?,
        })
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        let holds = |pattern: &String| {
            let mut around = path::ancestors(&finding.path).map(path::shown).chain([finding.path.as_str()]);
            around.any(|place| place == pattern || matches(pattern, place))
        };
        finding.symbol.as_ref() == Some(&self.rule.text)
            && (self.paths.is_empty() || self.paths.iter().any(holds))
            && (self.specifiers.is_empty()
                || finding.specifier.as_ref().is_some_and(|own| self.specifiers.contains(own)))
    }
}

/// The folders that a pattern and a path start with stand for themselves, even if their names have brackets.
fn matches(pattern: &str, place: &str) -> bool {
    let mut ends =
        path::ancestors(place).filter_map(|folder| path::below(folder, pattern).zip(path::below(folder, place)));
    ends.any(|(glob, rest)| glob_match(glob, rest))
}
