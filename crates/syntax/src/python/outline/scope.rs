//! What a module or class body binds, by name.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::types::spell;
use crate::python::detailed::{Field, Kind, Node, Tree, bare, string, targets, undecorated};
use crate::python::is_main_test;

/// Statements under more branches than this share the conditions of the outer ones.
const MAX_CONDITIONS: usize = 16;

/// Every binding of one name, in source order.
pub(super) struct Group<'t> {
    pub bindings: Vec<Binding<'t>>,
    main: usize,
}

#[derive(Clone)]
pub(super) struct Binding<'t> {
    pub name: Node<'t>,
    /// A definition with its decorators, or an assignment.
    pub whole: Node<'t>,
    /// What is assigned, unless that is unpacked.
    pub value: Option<Node<'t>>,
    /// The string that follows an assignment.
    pub docstring: Option<Node<'t>>,
    pub place: Place,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Place {
    /// The start of the block that it stands in.
    block: usize,
    conditions: Vec<String>,
    /// Under `if TYPE_CHECKING`.
    type_only: bool,
}

struct Gatherer<'t> {
    tree: &'t Tree<'t>,
    groups: Vec<Vec<Binding<'t>>>,
    by_name: FxHashMap<&'t str, usize>,
}

pub(super) fn gather<'t>(tree: &'t Tree<'t>, body: Node<'t>) -> Vec<Group<'t>> {
    let mut gatherer = Gatherer { tree, groups: Vec::new(), by_name: FxHashMap::default() };
    gatherer.block(body, &Place::default());
    gatherer.groups.into_iter().filter(|bindings| !bindings.is_empty()).map(Group::new).collect()
}

impl<'t> Group<'t> {
    /// A definition says more than an annotation, and that more than a value. Of the branches that define a name the
    /// first counts, and in one block the last definition does.
    pub fn new(bindings: Vec<Binding<'t>>) -> Group<'t> {
        let rank = |binding: &Binding<'_>| match binding.whole.kind() {
            Kind::Assignment => u8::from(binding.whole.field(Field::Type).is_some()),
            _ => 2,
        };
        let best = bindings.iter().map(rank).max().unwrap_or(0);
        let mut main = bindings.iter().position(|binding| rank(binding) == best).unwrap_or(0);
        if undecorated(bindings[main].whole).kind() == Kind::Class {
            let replaces = |other: &Binding<'_>| rank(other) == best && other.place == bindings[main].place;
            main = bindings.iter().rposition(replaces).unwrap_or(main);
        }
        Group { bindings, main }
    }

    pub fn main(&self) -> &Binding<'t> {
        &self.bindings[self.main]
    }

    /// Takes an assignment in a method, if that is the first to declare the attribute's type.
    pub fn annotate(&mut self, binding: Binding<'t>) {
        let own = self.main().whole;
        if own.kind() == Kind::Assignment
            && own.field(Field::Type).is_none()
            && binding.whole.field(Field::Type).is_some()
        {
            self.main = self.bindings.len();
            self.bindings.push(binding);
        }
    }

    pub fn name(&self) -> &'t str {
        self.main().name.text()
    }

    /// The definitions that belong with the main one: its overloads and setters.
    pub fn definitions(&self) -> impl Iterator<Item = Node<'t>> {
        let beside = self.bindings.iter().filter(|binding| binding.place == self.main().place);
        beside.map(|binding| binding.whole).filter(|whole| undecorated(*whole).kind() == Kind::Function)
    }

    pub fn range(&self) -> Range<usize> {
        let own = self.main().whole.range();
        own.start..self.definitions().last().map_or(own.end, |last| last.range().end.max(own.end))
    }

    /// Those that every binding stands under.
    pub fn conditions(&self) -> Vec<String> {
        let is_shared = |own: &&String| self.bindings.iter().all(|other| other.place.conditions.contains(own));
        self.main().place.conditions.iter().filter(is_shared).cloned().collect()
    }

    pub fn is_type_only(&self) -> bool {
        self.bindings.iter().all(|binding| binding.place.type_only)
    }
}

impl<'t> Gatherer<'t> {
    fn block(&mut self, block: Node<'t>, place: &Place) {
        let place = &Place { block: block.range().start, ..place.clone() };
        let mut statements = block.children().peekable();
        while let Some(statement) = statements.next() {
            match statement.kind() {
                Kind::ExpressionStatement => {
                    let next = statements.peek().filter(|next| next.kind() == Kind::ExpressionStatement);
                    let docstring = next.and_then(|next| next.children().next()).filter(|x| string(*x).is_some());
                    statement.find(Kind::Assignment).into_iter().for_each(|x| self.assignment(x, docstring, place));
                }
                Kind::Function | Kind::Class | Kind::Decorated | Kind::TypeAlias => {
                    let left = statement.field(Field::Left).map(bare);
                    let left = left.map(|left| {
                        left.find(Kind::Identifier).filter(|_| left.kind() == Kind::GenericType).unwrap_or(left)
                    });
                    if let Some(name) = left.or(undecorated(statement).field(Field::Name)) {
                        self.bind(Binding {
                            name,
                            whole: statement,
                            value: None,
                            docstring: None,
                            place: place.clone(),
                        });
                    }
                }
                Kind::Delete if place.conditions.is_empty() => {
                    for name in statement.children().flat_map(targets) {
                        self.by_name.remove(name.text()).into_iter().for_each(|index| self.groups[index].clear());
                    }
                }
                Kind::If => self.branches(statement, place),
                Kind::Block | Kind::Try | Kind::Except | Kind::Else | Kind::Finally | Kind::With | Kind::Error => {
                    self.block(statement, place);
                }
                Kind::Match | Kind::Case => self.block(statement, place),
                _ => {}
            }
        }
    }

    fn branches(&mut self, statement: Node<'t>, place: &Place) {
        let mut rest = place.clone();
        let alternatives = statement.children().filter(|child| child.role() == Field::Alternative);
        for clause in std::iter::once(statement).chain(alternatives) {
            let mut own = rest.clone();
            if let Some(condition) = clause.field(Field::Condition).map(bare) {
                let text = spell(self.tree, condition);
                if is_main_test(condition.text()) {
                    continue;
                } else if text.ends_with("TYPE_CHECKING") {
                    own.type_only |= condition.kind() != Kind::Not && condition.kind() != Kind::Boolean;
                } else if rest.conditions.len() < MAX_CONDITIONS {
                    rest.conditions.push(format!("not ({text})"));
                    own.conditions.push(text);
                }
            }
            clause.find(Kind::Block).into_iter().for_each(|block| self.block(block, &own));
        }
    }

    fn assignment(&mut self, whole: Node<'t>, docstring: Option<Node<'t>>, place: &Place) {
        let chain = std::iter::successors(Some(whole), |link| link.find(Kind::Assignment));
        let value = chain.clone().last().and_then(|last| last.field(Field::Right)).map(bare);
        for left in chain.filter_map(|link| link.field(Field::Left)) {
            for name in targets(left) {
                let value = value.filter(|_| left.kind() == Kind::Identifier);
                self.bind(Binding { name, whole, value, docstring, place: place.clone() });
            }
        }
    }

    fn bind(&mut self, binding: Binding<'t>) {
        if binding.name.kind() == Kind::Identifier && binding.name.text() != "_" {
            let index = *self.by_name.entry(binding.name.text()).or_insert(self.groups.len());
            self.groups.resize_with(self.groups.len().max(index + 1), Vec::new);
            self.groups[index].push(binding);
        }
    }
}
