//! The edges that declarations and imports make, and those of names that the links of the graph have resolved.

use codeatlas_db::FileId;
use codeatlas_graph::imported::{self, Imported};
use codeatlas_graph::links::{self, Links};
use codeatlas_model::Family;
use codeatlas_model::contract::SymbolKind;
use codeatlas_model::facts::{Site, Span};
use rustc_hash::FxHashSet;

use super::lines::Written;
use super::resolver::{is_type, is_variable};
use super::value::{Target, Value};
use super::{Linker, Method, Open};
use crate::EdgeKind;
use crate::reading::term::Term;

impl Linker<'_, '_> {
    /// What each type derives from, and which type each method belongs to.
    pub(super) fn declarations(&mut self) {
        let (symbols, file) = (self.symbols, self.file);
        for (symbol, position) in self.resolver.declared(file).symbols.iter().zip(0..) {
            for base in &symbol.bases {
                let line = symbols.item(position).map_or(1, |item| item.span.line);
                let kind = if base.implements { EdgeKind::Implements } else { EdgeKind::Extends };
                if let Some(to) = self.resolver.named_type(file, &base.term) {
                    self.link(self.own(position), to, kind, false, line);
                }
            }
        }
        for item in &symbols.outline.items {
            if item.contract.kind == SymbolKind::Implementation {
                let implemented = symbols.bases(item).pop().and_then(|base| self.type_of(base.term));
                let subject = symbols.subject(item).and_then(|subject| self.type_of(subject));
                if let Some(to) = implemented.filter(|own| self.resolver.symbol(*own).kind == SymbolKind::Trait) {
                    self.link(subject.unwrap_or(self.own(0)), to, EdgeKind::Implements, false, item.span.line);
                }
            }
            let is_method = matches!(item.contract.kind, SymbolKind::Method | SymbolKind::Property);
            let Some(symbol) = symbols.find(&item.symbol()).filter(|_| is_method) else { continue };
            let owner = symbols.owner(item).and_then(|owner| self.type_of(owner));
            let block = item.parent.map(|parent| symbols.outline.item(parent));
            let block = block.filter(|block| block.contract.kind == SymbolKind::Implementation);
            let implemented = block.and_then(|block| self.type_of(symbols.bases(block).pop()?.term));
            let overridden = match (symbols.family, implemented, owner) {
                (Family::Rust, Some(implemented), _) => self.resolver.inherited(implemented, &item.name, 0),
                (Family::Js | Family::Python, _, Some(owner)) => self.resolver.inherited(owner, &item.name, 1),
                _ => None,
            };
            if let Some(Value::Symbol(to)) = overridden.filter(|_| item.name != "__init__") {
                self.link(self.own(symbol), to, EdgeKind::Overrides, false, item.span.line);
            }
            let is_required = owner
                .is_some_and(|own| matches!(self.resolver.symbol(own).kind, SymbolKind::Interface | SymbolKind::Trait));
            let signatures = item.contract.callable.iter().flat_map(|callable| &callable.signatures);
            let arity = signatures.map(|signature| signature.parameters.len() as u32).next().unwrap_or(0);
            let (name, test) = (item.name.clone(), item.test);
            self.linked.methods.push(Method { symbol, name, arity, owner, implemented, is_required, test });
        }
    }

    /// Adds what the code names and no other edge shows: types, constants, functions that are passed on.
    pub(super) fn references(&mut self, links: &Links) {
        let (repo, file) = (self.resolver.repo, self.file);
        let (spans, interface) = (repo.spans(file), repo.interface(file));
        let owners = self.owners_by_line();
        let imports: FxHashSet<u32> = spans.imports.iter().flat_map(|span| span.first_line..=span.last_line).collect();
        let mut shown: FxHashSet<(Target, Target)> = self.edges.keys().map(|edge| (edge.from, edge.to)).collect();
        let named = links.edges.iter().filter(|edge| edge.kind == links::EdgeKind::Refers);
        let mut named: Vec<_> = named.filter_map(|edge| Some((edge.from.decl(), self.node(edge.to)?))).collect();
        named.sort_by_cached_key(|(from, to)| (*from, repo.path(to.file), to.symbol));
        for (decl, to) in named {
            let symbol = self.resolver.symbol(to);
            let kind = match symbol.kind {
                SymbolKind::Macro => EdgeKind::Calls,
                kind if is_type(kind) => EdgeKind::UsesType,
                _ => EdgeKind::References,
            };
            let from = decl.and_then(|decl| self.symbols.find(&interface.decl(decl).symbol())).unwrap_or(0);
            let span = decl.map(|decl| spans.of(Site::Decl(decl)));
            let (first, last) = span.map_or((1, u32::MAX), |span| (span.first_line, span.last_line));
            let word = symbol.name.rsplit('.').next().unwrap_or("");
            let is_declaring = decl.is_some_and(|decl| interface.decl(decl).name == word);
            let mut lines = self.lines_naming(to, word, (first, last), span.filter(|_| is_declaring));
            lines.retain(|own| decl.is_some() || !imports.contains(&own.line));
            let is_quoted = lines.iter().all(|own| own.is_quoted);
            let lines = lines.iter().filter(|own| own.is_quoted == is_quoted).map(|own| own.line);
            let places = lines.map(|line| (owners.get(line as usize).copied().unwrap_or(0), line));
            let mut places: Vec<(u32, u32)> = places.filter(|(owner, _)| self.counts_for(*owner, from)).collect();
            let is_renamed = self.lines.within(word, first, last).is_empty() && !symbol.name.contains('.');
            places.extend(is_renamed.then_some((from, span.map_or(1, |span| span.line))));
            places.retain(|(owner, _)| self.own(*owner) != to && !shown.contains(&(self.own(*owner), to)));
            for (owner, line) in places {
                // The links follow some imports that the binder does not, such as those of a declaration file.
                let is_called = symbol.kind == SymbolKind::Function && self.called.contains(&(line, word.into()));
                self.link(self.own(owner), to, if is_called { EdgeKind::Calls } else { kind }, is_renamed, line);
                shown.insert((self.own(owner), to));
            }
        }
        for boundary in &links.boundaries {
            let from = boundary.from.and_then(|decl| self.symbols.find(&interface.decl(decl).symbol()));
            let open = Open::Construct(boundary.kind, boundary.message.clone());
            self.leave_open(from.unwrap_or(0), open, spans.of(boundary.site).line);
        }
    }

    pub(super) fn imports(&mut self, imports: &[Imported]) {
        let repo = self.resolver.repo;
        let used: FxHashSet<FileId> = self.edges.keys().map(|edge| edge.to.file).collect();
        for import in imports {
            let imported::Target::Files(files) = &import.target else { continue };
            let mut files: Vec<FileId> = files.iter().copied().filter(|&own| repo.language(own).is_some()).collect();
            files.sort_by_key(|&own| repo.path(own));
            // A Go package is stood for by those of its files that are used.
            if self.symbols.family == Family::Go {
                let first = files.first().copied();
                files.retain(|own| used.contains(own));
                files.extend(first.filter(|_| files.is_empty()));
            }
            let line = repo.spans(self.file).of(import.site).line;
            for file in files {
                self.link(self.own(0), Target { file, symbol: 0 }, EdgeKind::Imports, import.uncertain, line);
            }
        }
    }

    /// Where `word` stands for a target between two lines. `declaring` is a declaration there that has it as its name.
    fn lines_naming(&self, to: Target, word: &str, (first, last): (u32, u32), declaring: Option<Span>) -> Vec<Written> {
        // The bare word may be the name of a declaration here: the one that uses the target, or another.
        let is_taken = self.symbols.find(word).is_some_and(|own| self.own(own) != to);
        let own_name = declaring.and_then(|span| self.lines.within(word, span.line, span.line).first());
        let is_use =
            |own: &&Written| (own.is_qualified || !is_taken) && own_name.is_none_or(|name| !std::ptr::eq(name, *own));
        self.lines.within(word, first, last).iter().filter(is_use).copied().collect()
    }

    /// The links count some members as part of their type, and a value with effects as part of its file.
    fn counts_for(&self, symbol: u32, whole: u32) -> bool {
        let name = |own: u32| self.symbols.list[own as usize].0.as_str();
        match whole {
            _ if symbol == whole => true,
            0 => self.symbols.item(symbol).is_some_and(|item| is_variable(item.contract.kind)),
            _ => name(symbol).starts_with(name(whole)),
        }
    }

    fn type_of(&mut self, term: Term) -> Option<Target> {
        let found = self.resolver.named_type(self.file, &term);
        self.kept.push(term);
        found
    }

    fn node(&mut self, node: links::Node) -> Option<Target> {
        let decl = self.resolver.repo.interface(node.file).decl(node.part.decl()?);
        self.resolver.find(node.file, &decl.symbol()).filter(|_| !decl.hidden)
    }

    /// The innermost symbol around each line. Of those on one line, it is the outermost.
    fn owners_by_line(&self) -> Vec<u32> {
        let (mut owners, mut starts) = (Vec::<u32>::new(), FxHashSet::default());
        for item in &self.symbols.outline.items {
            let Some(position) = self.symbols.find(&item.symbol()).filter(|_| !item.hidden) else { continue };
            let (first, last) = (item.span.first_line as usize, item.span.last_line as usize);
            // Python declares a field in the code of a method, which keeps that line.
            let is_in_code = item.contract.callable.is_none()
                && owners
                    .get(first)
                    .and_then(|own| self.symbols.item(*own))
                    .is_some_and(|own| own.contract.callable.is_some());
            if starts.insert(first) && !is_in_code && first <= last {
                owners.resize(owners.len().max(last + 1), 0);
                owners[first..=last].fill(position);
            }
        }
        owners
    }
}
