//! What can be known of a computed string or path without running anything.

use codeatlas_model::facts::Base;
use codeatlas_model::facts::python::{Dotted, Piece};
use codeatlas_model::{Name, path};

use super::Lowerer;
use super::grammar::{Field, Kind, Node, literal, positional, split_attribute};

/// How many expressions one evaluation may look at. Constants can refer to one another.
const MAX_STEPS: u32 = 64;

impl<'t> Lowerer<'_, '_, 't> {
    /// A string as its known and unknown parts, with no two neighbours of the same sort.
    pub(super) fn pieces(&self, node: Node<'t>) -> Vec<Piece> {
        let mut pieces = Vec::new();
        self.evaluate(node, &mut pieces, &mut { MAX_STEPS });
        pieces
    }

    /// A path that is built from `__file__` or literals, relative to the file's folder.
    pub(super) fn location(&self, node: Node<'t>) -> Option<String> {
        self.locate(node, &mut { MAX_STEPS })
    }

    fn evaluate(&self, node: Node<'t>, pieces: &mut Vec<Piece>, steps: &mut u32) {
        *steps = steps.saturating_sub(1);
        let (left, right) = (node.field(Field::Left), node.field(Field::Right));
        match (node.kind(), left, right) {
            _ if *steps == 0 => push(pieces, Piece::Unknown),
            (Kind::String, ..) => {
                for part in node.children() {
                    match part.kind() {
                        Kind::StringContent => push(pieces, Piece::Text(part.text().into())),
                        Kind::Interpolation => part.children().take(1).for_each(|x| self.evaluate(x, pieces, steps)),
                        _ => {}
                    }
                }
            }
            (Kind::Concatenated | Kind::Parenthesized, ..) => {
                node.children().for_each(|part| self.evaluate(part, pieces, steps));
            }
            (Kind::Binary, Some(left), Some(right)) if node.find(Kind::Plus).is_some() => {
                self.evaluate(left, pieces, steps);
                self.evaluate(right, pieces, steps);
            }
            (Kind::Binary, Some(left), Some(right)) if node.find(Kind::Percent).is_some() => {
                let values = if right.kind() == Kind::Sequence { right.children().collect() } else { vec![right] };
                self.fill(left, ('%', &['s', 'd', 'r']), values, pieces, steps);
            }
            (Kind::Conditional, ..) => {
                let mut starts = node.children().step_by(2).map(|branch| {
                    let mut own = Vec::new();
                    self.evaluate(branch, &mut own, steps);
                    affixes(&own).0
                });
                let (first, second) = (starts.next().unwrap_or_default(), starts.next().unwrap_or_default());
                let shared = first.chars().zip(second.chars()).take_while(|(left, right)| left == right);
                push(pieces, Piece::Text(shared.map(|(letter, _)| letter).collect()));
                push(pieces, Piece::Unknown);
            }
            (Kind::Call, ..) => match node.field(Field::Function).and_then(split_attribute) {
                Some((template, "format")) => {
                    self.fill(template, ('{', &['}']), positional(node).collect(), pieces, steps);
                }
                Some((text, method @ ("lower" | "replace" | "strip"))) if text.kind() != Kind::Identifier => {
                    let (mut own, given) = (Vec::new(), positional(node).map(literal).collect::<Vec<_>>());
                    self.evaluate(text, &mut own, steps);
                    own.into_iter().for_each(|piece| push(pieces, changed(piece, method, &given)));
                }
                Some((glue, "join")) if let Some(list) = positional(node).find(|x| x.kind() == Kind::Sequence) => {
                    for (index, part) in list.children().enumerate() {
                        if index > 0 {
                            self.evaluate(glue, pieces, steps);
                        }
                        self.evaluate(part, pieces, steps);
                    }
                }
                _ => push(pieces, Piece::Unknown),
            },
            (Kind::Identifier, ..) if let Some(value) = self.constant(node.text()) => {
                self.evaluate(value, pieces, steps);
            }
            _ => {
                let name = self.dotted(node).and_then(|name| match &name.base {
                    Base::Decl(_) if name.path == ["__module__"] => {
                        Some(Dotted { base: Base::Free("__name__".into()), path: Vec::new() })
                    }
                    Base::Decl(_) => None,
                    Base::Free(own)
                        if self.globals.get(own.as_str()).is_some_and(|global| global.imports.is_empty()) =>
                    {
                        None
                    }
                    _ => Some(name),
                });
                push(pieces, name.map_or(Piece::Unknown, Piece::Name));
            }
        }
    }

    /// Puts values into the holes of a template. A hole starts with one character and ends with one of some others.
    fn fill(
        &self,
        template: Node<'t>,
        (start, ends): (char, &[char]),
        values: Vec<Node<'t>>,
        pieces: &mut Vec<Piece>,
        steps: &mut u32,
    ) {
        let Some(text) = literal(self.constant(template.text()).unwrap_or(template)) else {
            return push(pieces, Piece::Unknown);
        };
        let (mut parts, mut values) = (text.split(start), values.into_iter());
        push(pieces, Piece::Text(parts.next().unwrap_or("").into()));
        for part in parts {
            // The name in `%(name)s` may hold a letter that ends a hole.
            let name_end = part.strip_prefix('(').and_then(|name| name.find(')')).map_or(0, |close| close + 2);
            let (key, rest) = part[name_end..].split_once(ends).unwrap_or((part, ""));
            // `{name}` and `{0}` leave the next value to a later hole.
            let takes_next = name_end == 0 && (start == '%' || key.is_empty() || key.starts_with([':', '!']));
            match takes_next.then(|| values.next()).flatten().filter(|_| key.is_empty()) {
                Some(value) => self.evaluate(value, pieces, steps),
                None => push(pieces, Piece::Unknown),
            }
            push(pieces, Piece::Text(rest.into()));
        }
    }

    fn locate(&self, node: Node<'t>, steps: &mut u32) -> Option<String> {
        *steps = steps.checked_sub(1)?;
        match node.kind() {
            Kind::String => literal(node).map(str::to_owned),
            Kind::Identifier if node.text() == "__file__" => Some(path::file_name(self.builder.path).to_owned()),
            Kind::Identifier => self.locate(self.constant(node.text())?, steps),
            Kind::Parenthesized => self.locate(node.children().next()?, steps),
            Kind::Binary if node.find(Kind::Slash).or(node.find(Kind::Plus)).is_some() => {
                self.joined(node.children(), steps)
            }
            Kind::Attribute => match split_attribute(node)? {
                (inner, "parent") => Some(self.locate(inner, steps)? + "/.."),
                (_, "pardir") => Some("..".to_owned()),
                _ => None,
            },
            Kind::Subscript => {
                let (inner, "parents") = split_attribute(node.field(Field::Value)?)? else { return None };
                let levels: u8 = node.field(Field::Subscript)?.text().parse().ok()?;
                Some(self.locate(inner, steps)? + &"/..".repeat(usize::from(levels) + 1))
            }
            Kind::Call => {
                let callee = node.field(Field::Function)?;
                let receiver = split_attribute(callee).map(|(object, _)| object);
                match self.last_name(callee) {
                    "dirname" => Some(self.joined(positional(node), steps)? + "/.."),
                    "join" | "abspath" | "realpath" | "normpath" | "str" | "fspath" | "Path" => {
                        self.joined(positional(node), steps)
                    }
                    "resolve" | "absolute" | "as_posix" | "joinpath" => {
                        self.joined(receiver.into_iter().chain(positional(node)), steps)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn joined(&self, parts: impl Iterator<Item = Node<'t>>, steps: &mut u32) -> Option<String> {
        Some(parts.map(|part| self.locate(part, steps)).collect::<Option<Vec<_>>>()?.join("/"))
    }
}

/// A part of a string after a method of that string was called. `given` holds the arguments that are literals.
fn changed(piece: Piece, method: &str, given: &[Option<&str>]) -> Piece {
    match (piece, method, given) {
        (Piece::Text(text), "lower", []) => Piece::Text(text.to_lowercase()),
        (Piece::Text(text), "replace", [Some(old), Some(new)]) => Piece::Text(text.replace(old, new).into()),
        (piece, _, [] | [Some(_), Some(_)]) => piece,
        _ => Piece::Unknown,
    }
}

/// The known start and end of a computed name.
pub(super) fn affixes(pieces: &[Piece]) -> (Name, Name) {
    let text = |piece: Option<&Piece>| if let Some(Piece::Text(text)) = piece { text.clone() } else { Name::default() };
    (text(pieces.first()), text(pieces.last()))
}

pub(super) fn push(pieces: &mut Vec<Piece>, piece: Piece) {
    match (pieces.last_mut(), piece) {
        (_, Piece::Text(text)) if text.is_empty() => {}
        (Some(Piece::Text(earlier)), Piece::Text(text)) => earlier.push_str(&text),
        (Some(Piece::Unknown), Piece::Unknown) => {}
        (_, piece) => pieces.push(piece),
    }
}
