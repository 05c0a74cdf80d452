//! The index of words: which nodes have one in their name, path or docs. A search decodes a page or two of it.

use codeatlas_code::targets::is_misspelling;
use codeatlas_db::{Db, Packed, Repo, Workspace, persisted};
use codeatlas_model::contract::SymbolKind;
use codeatlas_model::{Disposition, Name, path};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::NodeId;
use crate::graph::layout::Layout;
use crate::reading::{self, Label};

/// A page ends once its terms and postings come to this many.
const PAGE_SIZE: usize = 4096;
/// Starts the term of a name or symbol exactly as it is written. No word holds it.
const EXACT: char = '=';
/// Starts the term of all the words of one, joined.
const JOINED: char = '+';

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Terms {
    /// Each with its first term.
    pages: Packed<Vec<(Name, Packed<Page>)>>,
    /// For each node, as [`Prior`] reads it.
    priors: Packed<Vec<u8>>,
}

/// Sorted terms. A posting is a [`Field`] in its two low bits, and above them the distance from the node before.
type Page = Vec<(Name, Vec<u32>)>;

/// Where a word stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Field {
    Name,
    /// In the name of the type that it is a member of.
    Owner,
    /// In the folders of a file.
    Folder,
    Docs,
}

/// What counts for a node whatever is searched for.
#[derive(Clone, Copy)]
pub(crate) struct Prior(u8);

impl Prior {
    const MINOR: u8 = 16;
    const ASIDE: u8 = 32;

    pub fn words(self) -> usize {
        usize::from(self.0 & 15)
    }

    /// A field, a variant or a variable.
    pub fn is_minor(self) -> bool {
        self.0 & Prior::MINOR != 0
    }

    /// A test, tooling or generated code.
    pub fn is_aside(self) -> bool {
        self.0 & Prior::ASIDE != 0
    }
}

impl Terms {
    pub fn of(repo: Repo<'_>) -> &Terms {
        term_index(repo.db, repo.workspace)
    }

    pub fn prior(&self, repo: Repo<'_>, node: NodeId) -> Prior {
        Prior(self.priors.get(repo.db.store())[node.0 as usize])
    }

    /// Visits the nodes with a term that is `word` or, if `by_prefix`, starts with it. It gives the term too.
    pub fn visit(&self, repo: Repo<'_>, word: &str, by_prefix: bool, mut visit: impl FnMut(NodeId, Field, &str)) {
        let pages = self.pages.get(repo.db.store());
        let fits = |term: &Name| if by_prefix { term.starts_with(word) } else { term == word };
        let first = pages.partition_point(|(start, _)| start.as_str() <= word).saturating_sub(1);
        for (_, page) in pages.iter().skip(first).take_while(|(start, _)| start.as_str() <= word || fits(start)) {
            for (term, postings) in page.get(repo.db.store()).iter().filter(|(term, _)| fits(term)) {
                let mut node = 0;
                for posting in postings {
                    node += posting >> 2;
                    let field = [Field::Name, Field::Owner, Field::Folder, Field::Docs][(posting & 3) as usize];
                    visit(NodeId(node), field, term);
                }
            }
        }
    }

    /// The nodes with this name, symbol or file name. The flag says that it is the whole symbol.
    pub fn named(&self, repo: Repo<'_>, name: &str) -> Vec<(NodeId, bool)> {
        self.marked(repo, &format!("{EXACT}{name}"))
    }

    /// As [`Terms::named`], whatever the letter case and the marks between words.
    pub fn spelled_like(&self, repo: Repo<'_>, name: &str) -> Vec<(NodeId, bool)> {
        // Marks alone are no spelling of `_` or `$`.
        if name.contains(char::is_alphanumeric) { self.marked(repo, &joined(name)) } else { Vec::new() }
    }

    /// The nodes whose name or symbol is a few slips away. The first letter must be right, so few pages are read.
    pub fn misspelled_as(&self, repo: Repo<'_>, name: &str) -> Vec<NodeId> {
        let (typed, mut found) = (joined(name), Vec::new());
        let start: String = typed.chars().take(2).collect();
        if start.len() > JOINED.len_utf8() {
            self.visit(repo, &start, true, |node, _, term| {
                found.extend(is_misspelling(&typed[JOINED.len_utf8()..], &term[JOINED.len_utf8()..]).then_some(node));
            });
        }
        found
    }

    fn marked(&self, repo: Repo<'_>, term: &str) -> Vec<(NodeId, bool)> {
        let mut found = Vec::new();
        self.visit(repo, term, false, |node, field, _| found.push((node, field == Field::Name)));
        found
    }
}

/// The words of a name or a text, in lower case and without the `s` of a plural: `parseHTTPHeaders` has `parse`, `http`
/// and `header`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = Name> + use<> {
    let singular = |word: &str| match word.strip_suffix('s') {
        Some(stem) if stem.len() > 2 && !stem.ends_with('s') => Name::from(stem),
        _ => Name::from(word),
    };
    codeatlas_model::words::term(text).split_whitespace().map(singular).collect::<Vec<_>>().into_iter()
}

/// What `parse`, `parser`, `parsed` and `parsing` share.
pub(crate) fn stem(word: &str) -> &str {
    let mut stems = ["ing", "ion", "ed", "er", "ly", "e"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    stems.find(|stem| stem.len() > 3).unwrap_or(word)
}

fn joined(name: &str) -> Name {
    std::iter::once(JOINED).chain(name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)).collect()
}

persisted!(term_index);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn term_index(db: &dyn Db, _workspace: Workspace) -> Terms {
    let repo = Repo::new(db);
    let (mut terms, mut priors) = (FxHashMap::<Name, (u32, Vec<u32>)>::default(), Vec::new());
    for laid in &Layout::of(repo).files {
        for (label, node) in reading::labels(repo, laid.file).iter().zip(laid.first..) {
            // A term counts for a node in the first field that has it.
            let prior = describe(repo.path(laid.file), label, |term, field| {
                let (last, postings) = terms.entry(term).or_default();
                if postings.is_empty() || *last != node {
                    postings.push((node - std::mem::replace(last, node)) << 2 | field as u32);
                }
            });
            priors
                .push(prior | if label.test || laid.disposition != Disposition::Maintained { Prior::ASIDE } else { 0 });
        }
    }
    let mut terms: Page = terms.into_iter().map(|(term, (_, postings))| (term, postings)).collect();
    terms.sort_unstable_by(|left, right| left.0.cmp(&right.0));
    let (mut pages, mut size) = (Vec::<Page>::new(), PAGE_SIZE);
    for term in terms {
        if size >= PAGE_SIZE {
            pages.push(Page::new());
            size = 0;
        }
        size += 4 + term.1.len();
        pages.last_mut().expect("just added").push(term);
    }
    let pages = pages.into_iter().map(|page| (page[0].0.clone(), Packed::encode(db.store(), &page)));
    Terms { pages: repo.pack(pages.collect()), priors: repo.pack(priors) }
}

/// Passes on the terms of a node, and returns its prior.
fn describe(file: &str, label: &Label, mut add: impl FnMut(Name, Field)) -> u8 {
    let (owner, name) = label.symbol.split_at(label.name_start as usize);
    let (whole, name) = match label.kind {
        Some(_) => (label.symbol.as_str(), name),
        None => (path::file_name(file), path::without_extension(path::file_name(file))),
    };
    for (text, field) in [(whole, Field::Name), (name, Field::Owner)] {
        add(std::iter::once(EXACT).chain(text.chars()).collect(), field);
        add(joined(text), field);
    }
    let count = words(name).map(|word| add(word, Field::Name)).count();
    words(owner).for_each(|word| add(word, Field::Owner));
    if label.kind.is_none() {
        words(path::parent(file)).for_each(|word| add(word, Field::Folder));
    }
    words(&label.summary).filter(|word| word.len() > 2).for_each(|word| add(word, Field::Docs));
    let is_minor = matches!(label.kind, Some(SymbolKind::Field | SymbolKind::Variant | SymbolKind::Variable));
    count.min(15) as u8 | if is_minor { Prior::MINOR } else { 0 }
}
