//! Contracts and docs.

mod comments;
mod effects;
mod members;
mod printer;
mod signatures;
mod statements;
mod svelte;
mod values;
mod wiring;

use std::ops::Range;

use codeatlas_model::contract::{Contract, Modifier, SymbolKind};
use codeatlas_model::facts::Visibility;
use codeatlas_model::facts::outline::{Item, ItemId};
use codeatlas_model::{Language, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use self::comments::Doc;
use self::printer::Printer;
use super::documents::Source;
use super::grammar::{self, Dialect, Node};
use crate::lines::Lines;
use crate::outliner::Outliner;
use crate::tree::Refusal;

struct Walker<'o, 's, 't> {
    out: &'o mut Outliner<'s>,
    source: &'t Source<'t>,
    lines: Lines<'s>,
    printer: Printer<'t>,
    /// For each imported name, the specifier and the path from that module's exports.
    imports: FxHashMap<String, (String, Vec<String>)>,
    /// The names that the file declares at its top.
    declared: FxHashSet<&'t str>,
    /// The items by owner and name, which later declarations may merge with.
    known: FxHashMap<(Option<ItemId>, Name), Vec<ItemId>>,
    /// Functions that have signatures without a body. Callers do not see the one with the body.
    overloaded: FxHashSet<ItemId>,
}

/// Where an item stands, and what is said about it there.
#[derive(Clone)]
struct Site {
    parent: Option<ItemId>,
    visibility: Visibility,
    name: String,
    at: Range<usize>,
    whole: Range<usize>,
    doc: Doc,
    modifiers: Vec<Modifier>,
}

pub(crate) fn walk(out: &mut Outliner<'_>) -> Result<(), Refusal> {
    let source = Source::of(out.language, out.text);
    let parsed = grammar::parse(&source.code, source.dialect)?;
    let (lines, printer, root) = (Lines::new(out.text), Printer::new(&parsed.tree), parsed.tree.root());
    let (imports, declared, known, overloaded) = Default::default();
    let mut walker = Walker { out, source: &source, lines, printer, imports, declared, known, overloaded };
    walker.read_bindings(root);
    walker.file(root);
    if walker.out.language == Language::Svelte {
        walker.component(root);
    }
    walker.out.outline.js.links.sort();
    walker.out.outline.js.links.dedup();
    Ok(())
}

impl<'t> Walker<'_, '_, 't> {
    fn site(&mut self, parent: Option<ItemId>, name: Node<'t>, whole: Range<usize>) -> Site {
        let (doc, visibility) = (self.doc_before(whole.start), Visibility::Public);
        Site { parent, visibility, name: self.printer.key(name), at: name.range(), whole, doc, modifiers: Vec::new() }
    }

    /// The doc comment that stands before an offset, with at most other comments between.
    fn doc_before(&self, mut offset: usize) -> Doc {
        let (code, comments) = (self.printer.tree.text(), &self.printer.tree.comments);
        let mut found: Option<Doc> = None;
        for comment in comments[..comments.partition_point(|comment| comment.end <= offset)].iter().rev() {
            if !code[comment.end..offset].trim_start().is_empty() {
                break;
            }
            offset = comment.start;
            let Some(doc) = Doc::of(&code[comment.clone()]) else { continue };
            match &mut found {
                _ if doc.is_about_file() || doc.has(&["typedef", "callback", "import", "license"]) => break,
                Some(later) if doc.has(&["overload"]) => *later = Doc([doc.0, later.0.clone()].join("\n")),
                Some(_) => break,
                None => found = Some(doc),
            }
        }
        found.unwrap_or_default()
    }

    /// The comment as a source of types, which it is in JavaScript only.
    fn types(&self, site: &Site) -> Doc {
        if self.source.dialect == Dialect::JavaScript { site.doc.clone() } else { Doc::default() }
    }

    /// An earlier item of the same owner and name that `fits` accepts.
    fn earlier(&self, site: &Site, fits: impl Fn(&Contract) -> bool) -> Option<ItemId> {
        let is_static = site.modifiers.contains(&Modifier::Static);
        self.known.get(&(site.parent, site.name.as_str().into()))?.iter().copied().find(|&id| {
            let contract = &self.out.outline.item(id).contract;
            contract.has(Modifier::Static) == is_static && fits(contract)
        })
    }

    /// Adds an item, with links for the names that were printed since the last one. It takes over an earlier namespace
    /// of its name.
    fn add(&mut self, site: &Site, mut contract: Contract) -> ItemId {
        contract.modifiers.extend(&site.modifiers);
        if site.doc.has(&["deprecated"]) {
            contract.modifiers.push(Modifier::Deprecated);
        }
        let mut item = Item::new(&site.name, site.visibility, contract);
        item.parent = site.parent;
        item.qualifier = site.parent.map(|parent| self.out.outline.item(parent).symbol().into()).unwrap_or_default();
        item.internal = site.doc.has(&["internal"]);
        item.docs = site.doc.0.clone();
        let id = match self.earlier(site, |earlier| earlier.kind == SymbolKind::Module) {
            Some(id) => {
                self.out.item(id).contract = item.contract;
                self.merge(id, site);
                id
            }
            None => {
                let name = item.name.clone();
                let id = self.out.add(item, self.source.place(site.at.clone()), self.source.place(site.whole.clone()));
                self.known.entry((site.parent, name)).or_default().push(id);
                id
            }
        };
        self.link_printed(id);
        id
    }

    /// Adds what a further declaration of an item says about it.
    fn merge(&mut self, id: ItemId, site: &Site) {
        let item = self.out.item(id);
        item.visibility = item.visibility.max(site.visibility);
        if item.docs.trim().is_empty() {
            item.docs = site.doc.0.clone();
        }
        self.link_printed(id);
    }

    /// Records that code adds names which cannot be listed.
    fn computed(&mut self, owner: Option<ItemId>, node: Node<'t>) {
        let line = self.lines.line(self.source.place(node.range()).start);
        self.out.outline.js.computed.push((owner, line));
    }
}
