//! Code for the evaluator.

mod definitions;
mod expressions;
mod texts;

use codeatlas_model::facts::bodies::{Bodies, Expr, For, MAX_DEPTH, Pattern, Yields};
use codeatlas_model::{Language, Name};

use super::detailed::{Field, GRAMMAR, Kind, Node, bare, imported};
use super::module_name;
use crate::lines::Lines;
use crate::tree::Refusal;

/// The variable, which no code can name, that holds what a function yielded last.
const YIELDED: &str = "<yielded>";

pub(crate) fn lower(language: Language, text: &str) -> Result<Bodies, Refusal> {
    // The cells of a notebook have no lines in its file, so nothing found in them could be shown.
    if language == Language::Notebook {
        return Ok(Bodies::default());
    }
    let tree = GRAMMAR.parse(text)?;
    let mut lowerer = Lowerer { bodies: Bodies::default(), lines: Lines::new(text), scope: Scope::default(), depth: 0 };
    lowerer.bodies.top = lowerer.statements(tree.root());
    Ok(lowerer.bodies)
}

struct Lowerer<'t> {
    bodies: Bodies,
    lines: Lines<'t>,
    scope: Scope<'t>,
    depth: usize,
}

#[derive(Default)]
struct Scope<'t> {
    /// That of the innermost declaration.
    symbol: Name,
    is_class: bool,
    /// Inside a function, where nothing is a declaration.
    is_local: bool,
    /// The names of `global` and `nonlocal` statements.
    outer_names: Vec<&'t str>,
}

impl<'t> Lowerer<'t> {
    fn statements(&mut self, block: Node<'t>) -> Vec<Expr> {
        block.children().map(|statement| self.lower(statement)).filter(|lowered| !lowered.is_inert()).collect()
    }

    fn optional(&mut self, node: Option<Node<'t>>) -> Expr {
        node.map_or(Expr::Nothing, |node| self.lower(node))
    }

    fn lower(&mut self, node: Node<'t>) -> Expr {
        // One node can become several levels.
        if self.depth * 2 >= MAX_DEPTH {
            return Expr::Unknown;
        }
        self.depth += 1;
        let lowered = self.statement(node).unwrap_or_else(|| self.expression(node));
        self.depth -= 1;
        lowered
    }

    fn statement(&mut self, node: Node<'t>) -> Option<Expr> {
        Some(match node.kind() {
            Kind::Block | Kind::Error => Expr::Sequence(self.statements(node)),
            Kind::ExpressionStatement | Kind::Else | Kind::Finally if node.children().count() == 1 => {
                self.optional(node.children().next())
            }
            Kind::Function | Kind::Class | Kind::Decorated => self.definition(node),
            Kind::Assignment => self.assignment(node),
            Kind::AugmentedAssignment => {
                let (left, right) = (node.field(Field::Left)?, self.optional(node.field(Field::Right)));
                let value = match node.find(Kind::Plus) {
                    Some(_) => Expr::Add(vec![self.lower(left), right]),
                    None => Expr::opaque([right]),
                };
                self.assign(left, value)
            }
            Kind::Import | Kind::ImportFrom => self.import(node),
            Kind::If if self.scope.symbol.is_empty() && node.field(Field::Condition).is_some_and(is_type_checking) => {
                // Hints name these imports. They never run, so they must not load a file before its time.
                let statements = node.find(Kind::Block)?.children();
                for import in statements.filter(|own| matches!(own.kind(), Kind::Import | Kind::ImportFrom)) {
                    self.bodies.items.extend(bindings(import).map(|(name, module)| (name.into(), module)));
                }
                self.optional(node.field(Field::Alternative).and_then(|otherwise| otherwise.find(Kind::Block)))
            }
            Kind::If => {
                let alternatives = node.children().filter(|child| child.role() == Field::Alternative);
                let clauses = std::iter::once(node).chain(alternatives).map(|clause| {
                    let condition = clause.field(Field::Condition).map(|condition| self.lower(condition));
                    (condition, self.optional(clause.find(Kind::Block)))
                });
                chain(clauses.collect())
            }
            Kind::Match => {
                let subjects = node.children().filter(|child| child.kind() != Kind::Block);
                let mut parts: Vec<Expr> = subjects.map(|subject| self.lower(subject)).collect();
                let cases = node.find(Kind::Block)?.children();
                parts.push(chain(
                    cases.map(|case| (Some(Expr::Unknown), self.optional(case.find(Kind::Block)))).collect(),
                ));
                Expr::Sequence(parts)
            }
            Kind::Try => {
                let parts = node.children().map(|part| match part.kind() {
                    Kind::Except => Expr::branch(Expr::Unknown, self.optional(part.find(Kind::Block)), Expr::Nothing),
                    _ => self.lower(part),
                });
                Expr::Sequence(parts.collect())
            }
            Kind::With => {
                let items = node.children().next()?.children().filter_map(|item| item.field(Field::Value));
                let mut parts: Vec<Expr> = items.map(|item| self.managed(item)).collect();
                parts.push(self.optional(node.field(Field::Body)));
                Expr::Sequence(parts)
            }
            Kind::AsPattern => {
                let value = Expr::Managed(Box::new(self.optional(node.children().next())));
                self.assign(node.field(Field::Alias)?.children().next().or(node.field(Field::Alias))?, value)
            }
            Kind::For | Kind::While => {
                let pattern = node.field(Field::Left).map_or(Pattern::Ignore, pattern);
                let over = match node.field(Field::Right) {
                    Some(over) => self.lower(over),
                    None => Expr::opaque([self.optional(node.field(Field::Condition))]),
                };
                let each = repeat(pattern, over, self.optional(node.field(Field::Body)));
                Expr::Sequence(vec![each, self.optional(node.field(Field::Alternative))])
            }
            Kind::Return => Expr::Return(Box::new(self.optional(node.children().next()))),
            Kind::Raise => Expr::Sequence(vec![self.optional(node.children().next()), Expr::Throw]),
            Kind::Skip => Expr::Skip,
            Kind::Global => {
                self.scope.outer_names.extend(node.children().map(Node::text));
                Expr::Nothing
            }
            Kind::Pass | Kind::TypeAlias | Kind::Delete => Expr::Nothing,
            _ => return None,
        })
    }

    fn managed(&mut self, item: Node<'t>) -> Expr {
        let lowered = self.lower(item);
        if bare(item).kind() == Kind::AsPattern { lowered } else { Expr::Managed(Box::new(lowered)) }
    }

    fn assignment(&mut self, node: Node<'t>) -> Expr {
        let (Some(left), Some(right)) = (node.field(Field::Left), node.field(Field::Right)) else {
            return Expr::Nothing;
        };
        let annotation = node.field(Field::Type).filter(|_| self.scope.is_local && !self.scope.is_class);
        let value = self.lower(right).annotated(annotation.and_then(|own| self.hint(own, &mut Vec::new())));
        let Some(inner) = right.field(Field::Left).filter(|_| right.kind() == Kind::Assignment) else {
            return self.assign(left, value);
        };
        let again = self.lower(inner);
        Expr::Sequence(vec![value, self.assign(left, again)])
    }

    fn assign(&mut self, target: Node<'t>, value: Expr) -> Expr {
        match target.kind() {
            Kind::Identifier if !self.scope.outer_names.contains(&target.text()) => Expr::bind(target.text(), value),
            Kind::Sequence | Kind::Parenthesized => Expr::Let(pattern(target), Box::new(value)),
            _ => Expr::Assign(Box::new(self.lower(target)), Box::new(value)),
        }
    }

    fn import(&mut self, statement: Node<'t>) -> Expr {
        if let (Some(module), Some(_)) = (statement.field(Field::Module), statement.find(Kind::Wildcard)) {
            return Expr::ImportAll(Box::new(Expr::Import(module_name(module.text()))));
        }
        Expr::Sequence(bindings(statement).map(|(name, value)| Expr::bind(name, value)).collect())
    }
}

/// The names that an import binds.
fn bindings(statement: Node<'_>) -> impl Iterator<Item = (&str, Expr)> {
    imported(statement).map(|import| {
        let module = if import.member.is_some() || import.is_aliased { import.module.as_str() } else { import.bound };
        let module = Expr::Import(module.into());
        (import.bound, import.member.into_iter().fold(module, Expr::member))
    })
}

fn is_type_checking(condition: Node<'_>) -> bool {
    let condition = bare(condition);
    matches!(condition.kind(), Kind::Identifier | Kind::Attribute) && condition.text().ends_with("TYPE_CHECKING")
}

/// Branches, each with its condition. That of an `else` has none.
fn chain(mut clauses: Vec<(Option<Expr>, Expr)>) -> Expr {
    /// Longer chains go on in a new one, so that they do not nest without bound.
    const MAX_LINKS: usize = 64;
    let join = |clauses: Vec<(Option<Expr>, Expr)>| {
        clauses.into_iter().rfold(Expr::Nothing, |otherwise, (condition, then)| match condition {
            Some(condition) => Expr::branch(condition, then, otherwise),
            None => then,
        })
    };
    if clauses.len() > MAX_LINKS {
        let rest =
            clauses.split_off(MAX_LINKS).into_iter().map(|(_, then)| Expr::branch(Expr::Unknown, then, Expr::Nothing));
        clauses.push((None, Expr::Sequence(rest.collect())));
    }
    join(clauses)
}

fn repeat(pattern: Pattern, over: Expr, body: Expr) -> Expr {
    Expr::For(Box::new(For { pattern, over, yields: Yields::Elements, body }))
}

fn pattern(target: Node<'_>) -> Pattern {
    fn within(target: Node<'_>, depth: usize) -> Pattern {
        let mut parts = target.children().map(|part| within(part, depth - 1));
        match target.kind() {
            Kind::Identifier => Pattern::Name(target.text().into()),
            _ if depth == 0 => Pattern::Ignore,
            Kind::Sequence => Pattern::List(parts.collect()),
            Kind::Parenthesized => parts.next().unwrap_or(Pattern::Ignore),
            Kind::Splat => Pattern::Rest(Box::new(parts.next().unwrap_or(Pattern::Ignore))),
            _ => Pattern::Ignore,
        }
    }
    within(target, 16)
}
