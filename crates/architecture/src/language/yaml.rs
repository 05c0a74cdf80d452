//! Restricted YAML: one document of mappings, lists and text, in which every node knows its place.

use std::collections::BTreeSet;

use codeatlas_report::text;
use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle, options};

/// The language itself needs five levels.
const MAX_DEPTH: usize = 16;
pub const MAX_BYTES: usize = 4 << 20;

/// Why a file is not valid, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}:{column}: {message}", line = .place.line, column = .place.column)]
pub struct Fault {
    /// Empty until the reader of the file fills it in.
    pub file: String,
    pub(crate) place: Place,
    pub(crate) message: String,
}

/// Both start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub line: u32,
    pub column: u32,
}

pub(crate) struct Node {
    pub place: Place,
    pub value: Value,
}

pub(crate) enum Value {
    Empty,
    Text(String),
    List(Vec<Node>),
    Mapping(Vec<(Word, Node)>),
}

/// A key or a text value.
#[derive(Clone)]
pub(crate) struct Word {
    pub text: String,
    pub place: Place,
}

/// A mapping whose keys are all known.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    pub place: Place,
    entries: &'a [(Word, Node)],
}

pub(crate) type Parsed<T> = Result<T, Fault>;

pub(crate) fn parse(text: &str) -> Parsed<Node> {
    if text.len() > MAX_BYTES {
        return Err(Place::TOP.fault("this file is larger than 4 MiB; split it into modules"));
    }
    let options = options! { emit_unresolved_aliases: true, emit_comments: false, disallow_directives: true };
    // Each open list or mapping, with whether it is a mapping, and its nodes so far.
    let (mut open, mut document): (Vec<(Place, bool, Vec<Node>)>, _) = (Vec::new(), None);
    for item in Parser::new_from_str_with_options(text, options) {
        let (event, span) = item.map_err(|error| {
            let place = Place::of(error.marker());
            let line = text.lines().nth(place.line as usize - 1).unwrap_or("");
            let is_star = line.chars().nth(place.column as usize - 1) == Some('*');
            place.fault(format!("this is not YAML: {}{}", error.info(), if is_star { QUOTE_STARS } else { "" }))
        })?;
        let place = Place::of(&span.start);
        if event.tag().is_some() {
            let place = span.tag_start().map_or(place, |tag| Place::of(&tag));
            return Err(place.fault("tags are not allowed; quote text that starts with `!`"));
        }
        if event.anchor_id().is_some() {
            return Err(place.fault("anchors are not allowed; write the value out, or name it as a component"));
        }
        let node = match event {
            Event::Alias { .. } | Event::UnresolvedAlias { .. } => {
                return Err(place.fault(format!("aliases are not allowed{QUOTE_STARS}")));
            }
            Event::DocumentStart { .. } if document.is_some() => {
                return Err(place.fault("a file holds one document; put this one in a file of its own"));
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                open.push((place, matches!(event, Event::MappingStart { .. }), Vec::new()));
                if open.len() > MAX_DEPTH {
                    return Err(place.fault(format!("this is nested more than {MAX_DEPTH} levels deep")));
                }
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let (place, is_mapping, nodes) = open.pop().expect("the parser balances its events");
                Node { place, value: if is_mapping { mapping(nodes)? } else { Value::List(nodes) } }
            }
            Event::Scalar { value, style, .. } => {
                let is_null =
                    matches!(style, ScalarStyle::Plain { .. }) && matches!(&*value, "~" | "null" | "Null" | "NULL");
                let is_empty = is_null || value.trim().is_empty();
                Node { place, value: if is_empty { Value::Empty } else { Value::Text(value.trim().to_owned()) } }
            }
            _ => continue,
        };
        match open.last_mut() {
            Some((.., nodes)) => nodes.push(node),
            None => document = Some(node),
        }
    }
    document.ok_or_else(|| Place::TOP.fault("this file is empty; it must start with `version: 0.1`"))
}

const QUOTE_STARS: &str = "; quote a pattern that starts with `*`";

fn mapping(nodes: Vec<Node>) -> Parsed<Value> {
    let (mut nodes, mut entries, mut seen) = (nodes.into_iter(), Vec::new(), BTreeSet::new());
    while let (Some(key), Some(mut value)) = (nodes.next(), nodes.next()) {
        let Value::Text(text) = key.value else { return Err(key.place.fault("a key must be text")) };
        if text == "<<" {
            return Err(key.place.fault("merge keys are not allowed"));
        }
        if !seen.insert(text.clone()) {
            return Err(key.place.fault(format!("the key `{text}` is repeated")));
        }
        // The parser places what is missing at the next token, which may be lines away.
        if matches!(value.value, Value::Empty) {
            value.place = key.place;
        }
        entries.push((Word { text, place: key.place }, value));
    }
    Ok(Value::Mapping(entries))
}

impl Place {
    pub const TOP: Place = Place { line: 1, column: 1 };

    fn of(marker: &Marker) -> Place {
        Place { line: marker.line().max(1) as u32, column: marker.col() as u32 + 1 }
    }

    pub fn fault(self, message: impl Into<String>) -> Fault {
        Fault { file: String::new(), place: self, message: message.into() }
    }
}

impl Fault {
    pub(crate) fn within(self, file: &str) -> Fault {
        Fault { file: file.to_owned(), ..self }
    }
}

impl Node {
    pub fn word(&self) -> Parsed<Word> {
        match &self.value {
            Value::Text(text) => Ok(Word { text: text.clone(), place: self.place }),
            _ => Err(self.expected("text")),
        }
    }

    /// A list, for which one text may stand alone.
    pub fn items(&self) -> Parsed<&[Node]> {
        match &self.value {
            Value::List(items) => Ok(items),
            Value::Text(_) => Ok(std::slice::from_ref(self)),
            _ => Err(self.expected("a list, such as `[a, b]` or `[]`")),
        }
    }

    pub fn words(&self) -> Parsed<Vec<Word>> {
        self.items()?.iter().map(Node::word).collect()
    }

    pub fn entries(&self) -> Parsed<&[(Word, Node)]> {
        match &self.value {
            Value::Mapping(entries) => Ok(entries),
            _ => Err(self.expected("a mapping of `key: value`")),
        }
    }

    pub fn fields(&self, known: &[&str]) -> Parsed<Fields<'_>> {
        let entries = self.entries()?;
        match entries.iter().find(|(key, _)| !known.contains(&key.text.as_str())) {
            Some((key, _)) => Err(key.unknown("key", known)),
            None => Ok(Fields { place: self.place, entries }),
        }
    }

    /// The one of `all` that the node spells, in any letter case.
    pub fn choice<T: Copy>(&self, all: &[T], spelling: fn(T) -> &'static str) -> Parsed<T> {
        let word = self.word()?;
        let chosen = all.iter().copied().find(|&one| spelling(one).eq_ignore_ascii_case(&word.text));
        chosen.ok_or_else(|| word.unknown("value", &all.iter().map(|&one| spelling(one)).collect::<Vec<_>>()))
    }

    fn expected(&self, what: &str) -> Fault {
        let found = match self.value {
            Value::Empty => "nothing",
            Value::Text(_) => "text",
            Value::List(_) => "a list",
            Value::Mapping(_) => "a mapping",
        };
        self.place.fault(format!("expected {what}, and found {found}"))
    }
}

impl Word {
    fn unknown(&self, what: &str, known: &[&str]) -> Fault {
        let hint = did_you_mean(&self.text, known.iter().copied());
        self.place.fault(format!("unknown {what} `{}`{hint} Valid here: {}", self.text, known.join(", ")))
    }
}

impl<'a> Fields<'a> {
    pub fn entry(self, key: &str) -> Option<&'a (Word, Node)> {
        self.entries.iter().find(|(own, _)| own.text == key)
    }

    pub fn get(self, key: &str) -> Option<&'a Node> {
        self.entry(key).map(|(_, node)| node)
    }

    pub fn required(self, key: &str) -> Parsed<&'a Node> {
        self.get(key).ok_or_else(|| self.place.fault(format!("the key `{key}` is missing")))
    }

    pub fn text(self, key: &str) -> Parsed<Option<String>> {
        self.get(key).map(|node| Ok(node.word()?.text)).transpose()
    }

    pub fn words(self, key: &str) -> Parsed<Vec<Word>> {
        self.get(key).map_or(Ok(Vec::new()), Node::words)
    }

    pub fn entries(self, key: &str) -> Parsed<&'a [(Word, Node)]> {
        self.get(key).map_or(Ok(&[]), Node::entries)
    }

    pub fn flag(self, key: &str, default: bool) -> Parsed<bool> {
        self.get(key).map_or(Ok(default), |node| node.choice(&[true, false], |on| if on { "true" } else { "false" }))
    }
}

/// Ends a sentence about a wrong name, with the known one that is most like it if any comes close.
pub(crate) fn did_you_mean<'a>(wrong: &str, known: impl Iterator<Item = &'a str>) -> String {
    text::did_you_mean(text::likest(wrong, known, 0.75))
}
