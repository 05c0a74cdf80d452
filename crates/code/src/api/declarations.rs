//! Ties the items of outlines to the nodes of the graph.

use codeatlas_db::{FileId, Repo};
use codeatlas_graph::links::{self, Node};
use codeatlas_model::directive::Instruction;
use codeatlas_model::facts::outline::Item;
use codeatlas_model::facts::{DeclId, Site, Span};
use codeatlas_model::finding::Finding;
use rustc_hash::FxHashMap;

use super::SourcePolicy;

/// The declarations of a file by qualifier and name.
type ByName<'db> = FxHashMap<(&'db str, &'db str), Vec<DeclId>>;

pub struct Declarations<'db> {
    repo: Repo<'db>,
    files: FxHashMap<FileId, ByName<'db>>,
}

impl<'db> Declarations<'db> {
    pub fn new(repo: Repo<'db>) -> Declarations<'db> {
        Declarations { repo, files: FxHashMap::default() }
    }

    /// The nodes with the item's symbol. An item that cannot be dead by itself, such as a field, may have none.
    pub fn nodes(&mut self, file: FileId, item: &'db Item) -> Vec<Node> {
        let by_name = self.files.entry(file).or_insert_with(|| {
            let mut by_name = ByName::default();
            for (id, decl) in self.repo.interface(file).iter() {
                by_name.entry((&decl.qualifier, &decl.name)).or_default().push(id);
            }
            by_name
        });
        let decls = by_name.get(&(item.qualifier.as_str(), item.name.as_str()));
        decls.into_iter().flatten().map(|decl| Node::decl(file, *decl)).collect()
    }

    /// What the comments on an item ask for.
    pub fn source_policy(&mut self, file: FileId, item: &'db Item) -> Option<SourcePolicy> {
        links::of_file(self.repo, file).directives.iter().find_map(|directive| {
            let Instruction::DenyFuzzing { reason } = &directive.instruction else { return None };
            let mut own = self.nodes(file, item).into_iter().filter_map(|node| node.part.decl());
            own.any(|decl| directive.targets.contains(&Site::Decl(decl)))
                .then(|| SourcePolicy { fuzz_deny: Some(reason.clone()) })
        })
    }
}

/// Points a finding at a declaration.
pub(crate) fn place(finding: &mut Finding, span: Span) {
    (finding.line, finding.column, finding.end_column) = (span.line, span.column, span.column + span.width);
    (finding.first_line, finding.last_line) = (span.first_line, span.last_line);
}
