//! Collects the facts of one file while a front end walks its tree.

use std::ops::Range;

use codeatlas_model::directive::{self, Directive, Instruction};
use codeatlas_model::facts::{
    Base, Decl, DeclId, Dynamic, Facts, Import, ImportId, InterfaceDetails, Owner, Reference, ReferenceKind, Site,
    Span, Unparsed, UsesDetails,
};
use codeatlas_model::source::{HEADER_BYTES, says_generated};
use codeatlas_model::{BoundaryKind, Language, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lines::{Lines, Place};
use crate::tree::{Refusal, Syntax, Tree};
use crate::words;

/// Ranges are byte offsets into [`Builder::text`].
pub(crate) struct Builder<'s> {
    pub path: &'s str,
    pub language: Language,
    pub text: &'s str,
    facts: Facts,
    imports: FxHashMap<Import, ImportId>,
    references: FxHashSet<Reference>,
    accesses: FxHashSet<(Owner, Name)>,
    decl_places: Vec<Place>,
    import_places: Vec<Place>,
    dynamic_places: Vec<Place>,
    directives: Vec<(Instruction, Range<usize>, Range<usize>)>,
    first_error: Option<usize>,
}

impl<'s> Builder<'s> {
    pub fn new(path: &'s str, language: Language, text: &'s str) -> Builder<'s> {
        Builder {
            path,
            language,
            text,
            facts: Facts::default(),
            imports: FxHashMap::default(),
            references: FxHashSet::default(),
            accesses: FxHashSet::default(),
            decl_places: Vec::new(),
            import_places: Vec::new(),
            dynamic_places: Vec::new(),
            directives: Vec::new(),
            first_error: None,
        }
    }

    /// `whole` covers the decorators and attributes too: it is what deleting the declaration would remove.
    pub fn declare(&mut self, decl: Decl, name: Range<usize>, whole: Range<usize>) -> DeclId {
        self.facts.interface.decls.push(decl);
        self.decl_places.push((name, whole));
        DeclId(self.decl_places.len() as u32 - 1)
    }

    pub fn decl(&mut self, id: DeclId) -> &mut Decl {
        &mut self.facts.interface.decls[id.0 as usize]
    }

    /// Takes a construct into a declaration that it directly follows, as an overload does.
    pub fn extend(&mut self, id: DeclId, next: Range<usize>) {
        let whole = &mut self.decl_places[id.0 as usize].1;
        let is_filler =
            |line: &str| line.trim_matches([' ', '\t', ';']).is_empty() || line.trim().starts_with(['/', '*']);
        if self.text.get(whole.end..next.start).is_some_and(|gap| gap.lines().all(is_filler)) {
            whole.end = next.end;
        }
    }

    /// Equal imports share one id, and the place of the first.
    pub fn import(&mut self, import: Import, specifier: Range<usize>, whole: Range<usize>) -> ImportId {
        *self.imports.entry(import).or_insert_with_key(|import| {
            self.facts.imports.push(import.clone());
            self.import_places.push((specifier, whole));
            ImportId(self.import_places.len() as u32 - 1)
        })
    }

    pub fn specifier(&self, id: ImportId) -> &str {
        &self.facts.imports[id.0 as usize].specifier
    }

    /// Records that the code of `from` carries out an import.
    pub fn load(&mut self, from: Owner, import: ImportId) {
        self.refer(from, Base::Import(import), Vec::new(), ReferenceKind::Load);
    }

    pub fn refer(&mut self, from: Owner, base: Base, path: Vec<Name>, kind: ReferenceKind) {
        self.references.insert(Reference { from, base, path, kind });
    }

    /// Records a member name read from a value of unknown type.
    pub fn access(&mut self, from: Owner, member: &str) {
        self.accesses.insert((from, member.into()));
    }

    pub fn dynamic(&mut self, dynamic: Dynamic, range: Range<usize>) {
        self.facts.uses.dynamics.push(dynamic);
        self.dynamic_places.push((range.clone(), range));
    }

    pub fn set_details(&mut self, interface: InterfaceDetails, uses: UsesDetails) {
        self.facts.interface.details = interface;
        self.facts.uses.details = uses;
    }

    /// Takes the comments and syntax errors of a tree that is being lowered.
    pub fn absorb<K: Syntax>(&mut self, tree: &Tree<'_, K>) {
        for comment in &tree.comments {
            self.comment(comment.clone());
        }
        if let Some(error) = tree.errors.first() {
            self.syntax_error(error.start);
        }
    }

    /// Makes the file a boundary that reaches whatever it names.
    pub fn syntax_error(&mut self, offset: usize) {
        self.first_error = Some(self.first_error.map_or(offset, |first| first.min(offset)));
    }

    /// Reads a comment or docstring for directives, and for a header that says the file is generated.
    pub fn comment(&mut self, range: Range<usize>) {
        let comment = self.text.get(range.clone()).unwrap_or("");
        if range.start < HEADER_BYTES && says_generated(comment) {
            self.facts.interface.generated = true;
        }
        if !comment.contains(directive::MARKER) {
            return;
        }
        let mut start = range.start;
        for line in comment.split_inclusive('\n') {
            if let (Some(instruction), Some(marker)) = (directive::parse(line), line.find(directive::MARKER)) {
                self.directives.push((instruction, start + marker..start + line.trim_end().len(), range.clone()));
            }
            start += line.len();
        }
    }

    /// The facts of a file that was not lowered.
    pub fn refuse(mut self, refusal: Refusal) -> Facts {
        self.mark_unparsed(refusal.kind, refusal.message, refusal.offset);
        self.finish()
    }

    pub fn finish(mut self) -> Facts {
        if let Some(offset) = self.first_error {
            self.mark_unparsed(BoundaryKind::ParseError, "has syntax that could not be parsed".to_owned(), offset);
        }
        let mut lines = Lines::new(self.text);
        let mut facts = self.facts;
        facts.spans.decls = self.decl_places.iter().map(|place| lines.span(place)).collect();
        facts.spans.imports = self.import_places.iter().map(|place| lines.span(place)).collect();
        facts.spans.dynamics = self.dynamic_places.iter().map(|place| lines.span(place)).collect();
        self.directives.sort_by_key(|(_, range, _)| range.start);
        let sites = if self.directives.is_empty() { FxHashMap::default() } else { sites_by_line(&facts) };
        for (instruction, range, comment) in self.directives {
            let targets = sites.get(&lines.annotated_line(&comment)).cloned().unwrap_or_default();
            facts.spans.directives.push(lines.span(&(range.clone(), range)));
            facts.uses.directives.push(Directive { instruction, targets });
        }
        facts.uses.references = self.references.into_iter().collect();
        facts.uses.references.sort_unstable();
        facts.uses.accesses = self.accesses.into_iter().collect();
        facts.uses.accesses.sort_unstable();
        facts.interface.shebang = self.text.starts_with("#!") && !self.text.starts_with("#![");
        facts.mentions = words::mentions(self.text, &facts.imports, false);
        facts
    }

    fn mark_unparsed(&mut self, kind: BoundaryKind, message: String, offset: usize) {
        self.facts.uses.unparsed = Some(Unparsed { kind, message, words: Some(words::word_hashes(self.text)) });
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        self.facts.spans.unparsed = Some(Span::of_line(memchr::memchr_iter(b'\n', before).count() as u32 + 1));
    }
}

/// Sorts a list and drops its repeats, so that moving or repeating code changes no fact.
pub(crate) fn make_set<T: Ord>(list: &mut Vec<T>) {
    list.sort_unstable();
    list.dedup();
}

/// The sites that a comment on or before each line would annotate.
fn sites_by_line(facts: &Facts) -> FxHashMap<u32, Vec<Site>> {
    let spans = &facts.spans;
    let decls = spans.decls.iter().zip(0..).map(|(span, index)| (Site::Decl(DeclId(index)), span));
    let imports = spans.imports.iter().zip(0..).map(|(span, index)| (Site::Import(ImportId(index)), span));
    let dynamics = spans.dynamics.iter().zip(0..).map(|(span, index)| (Site::Dynamic(index), span));
    let mut sites: FxHashMap<u32, Vec<Site>> = FxHashMap::default();
    for (site, span) in decls.chain(imports).chain(dynamics) {
        sites.entry(span.line).or_default().push(site);
        // A declaration can start with doc comments, and the next line of code is then one of its attributes.
        let leading = if matches!(site, Site::Decl(_)) { span.line } else { span.line.min(span.first_line + 1) };
        for line in span.first_line..leading {
            sites.entry(line).or_default().push(site);
        }
    }
    sites
}
