//! `trace code TARGET`: the path from a root that keeps a target alive, or why none does.

use std::collections::BTreeSet;
use std::io;

use codeatlas_db::{FileId, Repo};
use codeatlas_graph::links::{EdgeKind, Node, Part};
use codeatlas_graph::reach::{Reachability, Step, Verdict};
use codeatlas_graph::resolution::resolved;
use codeatlas_model::Role;
use codeatlas_model::facts::{ImportId, Site};
use codeatlas_model::finding::Evidence;
use codeatlas_model::selector::{self, Selector};
use codeatlas_report::Report;
use codeatlas_report::text::{BAD, BOLD, DIM, GOOD, Text, plain};
use schemars::JsonSchema;
use serde::Serialize;

use crate::places::span;
use crate::targets::{nearest, no_such_source, selected_file};

/// How many dead users of a dead target are listed.
const MAX_USERS: usize = 20;

/// Why a file or symbol is alive, or dead.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TraceReport {
    pub target: String,
    pub status: Status,
    /// The context of the root, if one reaches the target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    pub message: String,
    /// A shortest path from a root to the target. Empty unless the target is live.
    pub steps: Vec<TraceStep>,
    /// For a target that is not live: what may use it, and the dead code that does.
    pub evidence: Vec<Evidence>,
    #[serde(skip)]
    is_file: bool,
}

/// Whether a root reaches a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    Live,
    /// No root reaches it, but a boundary may.
    Unknown,
    Dead,
}

/// A file or symbol on a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TraceStep {
    pub id: String,
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    pub line: u32,
    /// How the step before leads here. For the first step, why it is a root.
    pub reason: String,
}

/// A selector that names nothing, or several things.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TargetError(String);

pub fn trace(repo: Repo<'_>, target: &str) -> Result<TraceReport, TargetError> {
    let reach = Reachability::new(repo, true);
    let tracer = Tracer { repo, reach: &reach };
    let candidates = tracer.select(target)?;
    // Variants for different platforms share a selector. One that is live answers for all.
    let node = candidates.iter().copied().min_by_key(|&node| status(&reach.verdict(node))).unwrap_or(candidates[0]);
    let (verdict, target) = (reach.verdict(node), tracer.step(node, String::new()).id);
    let mut report = TraceReport {
        target,
        status: status(&verdict),
        context: None,
        message: String::new(),
        steps: Vec::new(),
        evidence: Vec::new(),
        is_file: node.part.decl().is_none(),
    };
    report.message = match verdict {
        Verdict::Live { role, context, reason, .. } => {
            report.context = Some(context.to_owned());
            report.steps = tracer.path(node, format!("root: {reason}"));
            match role {
                Role::Production => "A production root reaches it",
                Role::Tooling => "Tooling reaches it, and no production root does",
                _ => "Only tests reach it",
            }
        }
        Verdict::Kept(file, site) => {
            let line = span(repo, file, site).line;
            report.steps = tracer.path(node, format!("kept by the `@codeatlas-ignore` comment on line {line}"));
            "No root reaches it, and a comment keeps it"
        }
        Verdict::Doubted(doubt) => {
            let line = doubt.site.map_or(1, |(file, site)| span(repo, file, site).line);
            report.evidence.push(Evidence::new(&doubt.path, line, doubt.message.clone()));
            report.evidence.extend(tracer.users(node));
            "No root reaches it, but something that cannot be analysed may"
        }
        Verdict::Dead => {
            report.evidence = tracer.users(node);
            match (report.evidence.is_empty(), node.part.decl()) {
                (_, Some(_)) if !reach.is_loaded(node.file) => "No root reaches its file",
                (true, Some(_)) => "Nothing refers to it, and it is outside every public surface",
                (true, None) => "Nothing imports it, and no manifest, command or convention makes it a root",
                (false, _) => "Only dead code uses it",
            }
        }
    }
    .to_owned();
    Ok(report)
}

fn status(verdict: &Verdict<'_>) -> Status {
    match verdict {
        Verdict::Live { .. } | Verdict::Kept(..) => Status::Live,
        Verdict::Doubted(_) => Status::Unknown,
        Verdict::Dead => Status::Dead,
    }
}

struct Tracer<'a, 'db> {
    repo: Repo<'db>,
    reach: &'a Reachability<'db>,
}

impl Tracer<'_, '_> {
    fn select(&self, target: &str) -> Result<Vec<Node>, TargetError> {
        let readings = Selector::readings(target.trim());
        for selector in &readings {
            let projects = self.reach.projects.list.iter().map(|project| (project.id, project.folder));
            let Some(file) = selected_file(self.repo, selector, projects).map_err(TargetError)? else { continue };
            return selector.symbol.map_or_else(|| Ok(vec![Node::body(file)]), |symbol| self.declared(file, symbol));
        }
        Err(TargetError(no_such_source(self.repo, readings[0].path)))
    }

    /// The declarations with a symbol, or else with that last name. Rust's `Type::member` is `Type.member`.
    fn declared(&self, file: FileId, symbol: &str) -> Result<Vec<Node>, TargetError> {
        let (path, symbol) = (self.repo.path(file), symbol.replace("::", "."));
        let decls = self.repo.interface(file).iter().filter(|(_, decl)| !decl.hidden);
        let known: Vec<_> = decls.map(|(id, decl)| (id, decl.name.as_str(), decl.symbol())).collect();
        let mut found: Vec<_> = known.iter().filter(|(_, _, own)| *own == symbol).collect();
        if found.is_empty() {
            found.extend(known.iter().filter(|(_, name, _)| *name == symbol));
        }
        let symbols: BTreeSet<&str> = found.iter().map(|(_, _, own)| own.as_str()).collect();
        match symbols.len() {
            0 => {
                let hint = nearest(&symbol, known.iter().map(|(_, _, own)| own.as_str()));
                Err(TargetError(format!("{path} declares no `{symbol}`{hint}")))
            }
            1 => Ok(found.iter().map(|(id, ..)| Node::decl(file, *id)).collect()),
            _ => {
                let choices = Vec::from_iter(symbols).join(", ");
                Err(TargetError(format!("`{symbol}` is ambiguous in {path}; write one of {choices}")))
            }
        }
    }

    fn path(&self, target: Node, start_reason: String) -> Vec<TraceStep> {
        let mut steps = Vec::new();
        let mut node = target;
        loop {
            let (before, reason) = match self.reach.step_to(node) {
                Some(Step::Edge(from, kind)) => (from, self.edge_reason(from, kind, node)),
                Some(Step::Holds(from)) => (from, "holds it".to_owned()),
                Some(Step::Member(from)) => {
                    (from, "a member of a live type that is used by name or by the language".to_owned())
                }
                Some(Step::Boundary(from, index)) => {
                    (from, format!("possibly: {}", self.reach.links(from.file).boundaries[index as usize].message))
                }
                Some(Step::Public) => match self.reach.verdict(node) {
                    Verdict::Live { root, .. } if Node::body(root) != node => {
                        steps.push(self.step(node, "public API".to_owned()));
                        node = Node::body(root);
                        break;
                    }
                    _ => break,
                },
                Some(Step::Start) | None => break,
            };
            steps.push(self.step(node, reason));
            node = before;
        }
        steps.push(self.step(node, start_reason));
        steps.reverse();
        // A file's body and its exports are one step to a reader.
        steps.dedup_by(|later, earlier| later.id == earlier.id);
        steps
    }

    fn edge_reason(&self, from: Node, kind: EdgeKind, to: Node) -> String {
        match kind {
            EdgeKind::Loads => match self.import_of(from.file, to.file) {
                Some(import) => format!("imported on line {}", span(self.repo, from.file, Site::Import(import)).line),
                None => "compiled with it".to_owned(),
            },
            EdgeKind::Refers if to.part == Part::EXPORTS => "used as a whole".to_owned(),
            EdgeKind::Refers => "referred to".to_owned(),
            EdgeKind::Keeps => "used by the language or a framework".to_owned(),
            EdgeKind::Tests => "run as a test".to_owned(),
            EdgeKind::Exports | EdgeKind::Exposes => "exported".to_owned(),
        }
    }

    fn import_of(&self, file: FileId, target: FileId) -> Option<ImportId> {
        let position = resolved(self.repo, file).imports.iter().position(|import| import.targets().contains(&target));
        position.map(|index| ImportId(index as u32))
    }

    /// The code that uses a node which is not live.
    fn users(&self, target: Node) -> Vec<Evidence> {
        let mut users = Vec::new();
        for &file in &self.reach.projects.sources {
            let edges = self.reach.links(file).edges.iter();
            let mut parts: Vec<Part> = edges
                .filter(|edge| {
                    edge.to == target && matches!(edge.kind, EdgeKind::Loads | EdgeKind::Refers | EdgeKind::Keeps)
                })
                .map(|edge| edge.from)
                .filter(|&part| Node { file, part } != target)
                .collect();
            parts.dedup();
            for part in parts.into_iter().take(MAX_USERS - users.len()) {
                let user = self.step(Node { file, part }, String::new());
                let import = self.import_of(file, target.file).filter(|_| part.decl().is_none());
                let line = import.map_or(user.line, |import| span(self.repo, file, Site::Import(import)).line);
                users.push(Evidence::new(&user.path, line, format!("`{}` uses it, and no root reaches that", user.id)));
            }
        }
        users
    }

    fn step(&self, node: Node, reason: String) -> TraceStep {
        let path = self.repo.path(node.file);
        let symbol = node.part.decl().map(|decl| self.repo.interface(node.file).decl(decl).symbol());
        let line = span(self.repo, node.file, node.part.decl().map_or(Site::File, Site::Decl)).line;
        TraceStep { id: selector::node_id(path, symbol.as_deref()), path: path.to_owned(), symbol, line, reason }
    }
}

impl Report for TraceReport {
    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        let (style, word) = match self.status {
            Status::Live => (GOOD, "live"),
            Status::Unknown => (BOLD, "possibly dead"),
            Status::Dead => (BAD, "dead"),
        };
        text.line(format_args!("{} is {style}{word}{style:#}. {}.", plain(&self.target), self.message))?;
        for (index, step) in self.steps.iter().enumerate() {
            let arrow = if index == 0 { "  " } else { "->" };
            let place = step.symbol.as_ref().map_or_else(String::new, |_| format!(" (line {})", step.line));
            text.line(format_args!("  {arrow} {}{place}  {DIM}{}{DIM:#}", plain(&step.id), plain(&step.reason)))?;
        }
        for evidence in &self.evidence {
            text.line(format_args!("  {}:{}  {}", plain(&evidence.path), evidence.line, plain(&evidence.message)))?;
        }
        if self.status != Status::Live {
            let kind = if self.is_file { "unreachable_file" } else { "unused_symbol" };
            text.line(format_args!(
                "{DIM}If it is in use, say so in a comment:{DIM:#} @codeatlas-ignore {kind}: REASON"
            ))?;
        }
        Ok(())
    }
}
