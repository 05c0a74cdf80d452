//! Statements and patterns.

use codeatlas_model::facts::bodies::{Entry, Expr, For, Pattern, Yields};

use super::Coder;
use crate::js::grammar::{Field, Kind, Node};
use crate::js::hoist::{declared_by, loop_keyword, named};
use crate::js::modules::declared_names;
use crate::js::parts::is_constant;

impl<'t> Coder<'t> {
    /// The statements of a file or function.
    pub(super) fn function_statements(&mut self, body: Node<'t>) -> Vec<Expr> {
        let outer = std::mem::take(&mut self.scope);
        let statements = self.statements(body.children());
        let hoisted = std::mem::replace(&mut self.scope, outer).hoisted;
        hoisted.into_iter().map(|name| Expr::bind(name, Expr::Nothing)).chain(statements).collect()
    }

    /// Imports come first, and then functions, as the language binds them.
    fn statements(&mut self, nodes: impl Iterator<Item = Node<'t>>) -> Vec<Expr> {
        let mut nodes: Vec<Node<'t>> = nodes.collect();
        nodes.sort_by_key(|statement| match declared_by(*statement).kind() {
            Kind::Function => 0,
            Kind::Import => 1,
            Kind::Export if statement.field(Field::Source).is_some() => 1,
            _ => 2,
        });
        nodes.into_iter().map(|statement| self.statement(statement)).filter(|code| !code.is_inert()).collect()
    }

    fn block(&mut self, nodes: impl Iterator<Item = Node<'t>>) -> Expr {
        let qualifier = self.qualifier.take();
        self.scope.blocks += 1;
        let statements = self.statements(nodes);
        self.scope.blocks -= 1;
        self.qualifier = qualifier;
        Expr::Block(statements)
    }

    fn nested(&mut self, statement: Option<Node<'t>>) -> Expr {
        match statement {
            Some(block) if block.kind() == Kind::Block => self.deeper(|coder| coder.block(block.children())),
            Some(statement) => self.block(std::iter::once(statement)),
            None => Expr::Nothing,
        }
    }

    pub(super) fn statement(&mut self, node: Node<'t>) -> Expr {
        self.deeper(|coder| match node.kind() {
            Kind::Import => coder.import(node),
            Kind::Export => coder.export(node),
            Kind::Ambient => Expr::Nothing,
            Kind::Block => coder.block(node.children()),
            Kind::ExpressionStatement => match node.children().next() {
                Some(inner) if inner.kind() == Kind::Namespace => coder.declaration(inner, node),
                Some(inner) => coder.commonjs(inner).unwrap_or_else(|| coder.expression(inner)),
                None => Expr::Nothing,
            },
            Kind::If => {
                let condition = coder.optional(node.field(Field::Condition));
                let then = coder.nested(node.field(Field::Consequence));
                let otherwise = node.field(Field::Alternative).and_then(|clause| clause.children().next());
                Expr::branch(condition, then, coder.nested(otherwise))
            }
            Kind::For => coder.counting_loop(node),
            Kind::ForIn => coder.each(node),
            Kind::Try => coder.attempt(node),
            Kind::Return => Expr::Return(Box::new(coder.optional(node.children().next()))),
            Kind::Jump if coder.scope.in_switch && node.text().starts_with("break") => Expr::Nothing,
            Kind::Jump => Expr::Skip,
            Kind::Effect => Expr::Sequence(vec![coder.optional(node.children().next()), Expr::Throw]),
            Kind::Compound => match (node.find(Kind::SwitchBody), node.field(Field::Condition)) {
                (Some(cases), _) => coder.switch(node, cases),
                (None, Some(condition)) => {
                    let condition = coder.expression(condition);
                    Expr::Sequence(vec![
                        condition,
                        coder.repeat(Pattern::Ignore, Expr::Unknown, Yields::Elements, node),
                    ])
                }
                _ => node.field(Field::Body).map_or(Expr::Nothing, |body| coder.statement(body)),
            },
            _ => coder.declaration(node, node),
        })
    }

    /// `statement` holds the decorators that stand before `export`.
    pub(super) fn declaration(&mut self, node: Node<'t>, statement: Node<'t>) -> Expr {
        if matches!(node.kind(), Kind::Lexical | Kind::Var) {
            let is_prop = statement.kind() == Kind::Export
                && self.source.instance.contains(&node.range().start)
                && !is_constant(node);
            return Expr::Sequence(node.children().map(|own| self.variable(own, node.kind(), is_prop)).collect());
        }
        let Some((name, ..)) = named(node) else { return Expr::Nothing };
        let value = self.declaring(name.text(), |coder| match node.kind() {
            Kind::Function => node.field(Field::Body).map(|_| coder.function(node, name.text(), Vec::new())),
            Kind::Class => Some(coder.class(node, statement)),
            Kind::Enum => Some(coder.enumeration(node)),
            Kind::ImportAlias => Some(coder.optional(node.children().nth(1))),
            Kind::Namespace => coder.namespace(node),
            _ => None,
        });
        value.map_or(Expr::Nothing, |value| Expr::bind(name.text(), value))
    }

    fn variable(&mut self, declarator: Node<'t>, keyword: Kind, is_prop: bool) -> Expr {
        let Some(target) = declarator.field(Field::Name) else { return Expr::Nothing };
        let name = (target.kind() == Kind::Identifier).then(|| target.text());
        let (written, is_exported) = super::modules::without_export(declarator.field(Field::Value));
        let mut value = match (written, name) {
            (Some(value), Some(name)) => self.declaring(name, |coder| coder.named_value(value, name)),
            _ => self.optional(written),
        };
        if self.qualifier.is_none() {
            value = value.annotated(declarator.field(Field::Type).and_then(super::functions::hint));
        }
        if is_prop {
            value = Expr::opaque([value]);
        }
        let bound = match name.filter(|_| keyword == Kind::Var && self.scope.blocks > 0) {
            Some(name) => {
                self.scope.hoisted.push(name);
                Expr::Assign(Box::new(Expr::Name(name.into())), Box::new(value))
            }
            None => Expr::Let(self.pattern(target), Box::new(value)),
        };
        match name.filter(|_| is_exported) {
            Some(name) => Expr::Sequence(vec![bound, super::modules::export_whole(Expr::Name(name.into()))]),
            None => bound,
        }
    }

    pub(super) fn pattern(&mut self, node: Node<'t>) -> Pattern {
        let inner = |coder: &mut Self, part: Option<Node<'t>>| part.map_or(Pattern::Ignore, |part| coder.pattern(part));
        match node.kind() {
            Kind::Identifier | Kind::ShorthandPattern => Pattern::Name(node.text().into()),
            Kind::RestPattern => Pattern::Rest(Box::new(inner(self, node.children().next()))),
            Kind::PairPattern => inner(self, node.field(Field::Value)),
            Kind::DefaultPattern => {
                let pattern = inner(self, node.field(Field::Left));
                Pattern::Default(Box::new(pattern), Box::new(self.optional(node.field(Field::Right))))
            }
            Kind::ArrayPattern => {
                let (mut patterns, mut from) = (Vec::new(), node.range().start);
                for element in node.children() {
                    // Each further comma skips a position.
                    let commas = self.source.code.get(from..element.range().start).unwrap_or("").matches(',').count();
                    let skipped = commas.saturating_sub(usize::from(!patterns.is_empty()));
                    patterns.extend(std::iter::repeat_n(Pattern::Ignore, skipped));
                    patterns.push(self.pattern(element));
                    from = element.range().end;
                }
                Pattern::List(patterns)
            }
            Kind::ObjectPattern => {
                let key = |entry: Node<'t>| entry.field(Field::Key).or(entry.field(Field::Left)).unwrap_or(entry).key();
                let entries = node.children().map(|entry| (key(entry).unwrap_or("").into(), self.pattern(entry)));
                Pattern::Record(entries.collect())
            }
            _ => Pattern::Ignore,
        }
    }

    fn enumeration(&mut self, node: Node<'t>) -> Expr {
        let members = node.field(Field::Body).into_iter().flat_map(Node::children);
        let entries = members.filter_map(|member| {
            let value = member.field(Field::Value).map_or(Expr::Unknown, |value| self.expression(value));
            Some(Entry::named(member.field(Field::Name).unwrap_or(member).key()?, value))
        });
        Expr::Record(entries.collect())
    }

    /// A record of what it exports. One that holds only types is nothing, so that it hides no class of its name.
    fn namespace(&mut self, node: Node<'t>) -> Option<Expr> {
        let (mut statements, mut entries) = (Vec::new(), Vec::new());
        for statement in node.field(Field::Body)?.children() {
            let inner = declared_by(statement);
            let code = match statement.kind() {
                Kind::Export => self.deeper(|coder| coder.declaration(inner, statement)),
                _ => self.statement(statement),
            };
            if statement.kind() == Kind::Export && !code.is_inert() {
                declared_names(inner, &mut |name| entries.push(Entry::named(name, Expr::Name(name.into()))));
            }
            statements.push(code);
        }
        (!entries.is_empty()).then(|| Expr::Block(statements.into_iter().chain([Expr::Record(entries)]).collect()))
    }

    fn repeat(&mut self, pattern: Pattern, over: Expr, yields: Yields, node: Node<'t>) -> Expr {
        let in_switch = std::mem::take(&mut self.scope.in_switch);
        let body = self.nested(node.field(Field::Body));
        self.scope.in_switch = in_switch;
        Expr::For(Box::new(For { pattern, over, yields, body }))
    }

    fn each(&mut self, node: Node<'t>) -> Expr {
        let (Some(left), Some(right)) = (node.field(Field::Left), node.field(Field::Right)) else {
            return Expr::Unknown;
        };
        let is_keys = node.operation().is_some_and(|(_, word, _)| word == "in");
        let is_bound = loop_keyword(node).is_some() || left.kind() == Kind::Identifier;
        let (pattern, over) = (if is_bound { self.pattern(left) } else { Pattern::Ignore }, self.expression(right));
        self.repeat(pattern, over, if is_keys { Yields::Keys } else { Yields::Elements }, node)
    }

    /// `for (let i = 0; i < list.length; i++)` runs over the positions of the list.
    fn counting_loop(&mut self, node: Node<'t>) -> Expr {
        let start = node.children().next().filter(|first| matches!(first.kind(), Kind::Lexical | Kind::Var));
        let counted = || {
            let (counter, operator, limit) = node.field(Field::Condition)?.operation()?;
            let (declarator, (list, member)) = (start?.children().next()?, limit.member()?);
            let starts_at_zero = declarator.field(Field::Name)?.text() == counter.text()
                && declarator.field(Field::Value)?.text() == "0";
            let step = node.children().find(|part| part.kind() == Kind::Effect)?.text();
            let steps_by_one = step.contains("++") || step.ends_with("+= 1");
            (starts_at_zero && steps_by_one && operator == "<" && member == "length").then_some((counter, list))
        };
        if let Some((counter, list)) = counted() {
            let over = self.expression(list);
            return self.repeat(Pattern::Name(counter.text().into()), over, Yields::Keys, node);
        }
        let mut statements = Vec::new();
        start
            .into_iter()
            .for_each(|own| declared_names(own, &mut |name| statements.push(Expr::bind(name, Expr::Unknown))));
        statements.push(self.repeat(Pattern::Ignore, Expr::Unknown, Yields::Elements, node));
        Expr::Block(statements)
    }

    fn switch(&mut self, node: Node<'t>, cases: Node<'t>) -> Expr {
        let (subject, in_switch) = (Self::temporary(node), std::mem::replace(&mut self.scope.in_switch, true));
        let value = Expr::bind(&subject, self.optional(node.field(Field::Value)));
        let (mut arms, mut otherwise, mut condition, mut is_default) = (Vec::new(), Expr::Nothing, None, false);
        for case in cases.children().take(self.room()) {
            match case.field(Field::Value) {
                Some(label) => {
                    let test = Expr::Equal(Box::new([Expr::Name(subject.clone()), self.expression(label)]));
                    condition = Some(condition.map_or(test.clone(), |earlier| Expr::Or(Box::new([earlier, test]))));
                }
                None => is_default = true,
            }
            // A case with no code shares that of the next.
            if case.field(Field::Body).is_some() {
                let body = self.block(case.children().filter(|part| part.role() == Field::Body));
                match condition.take().filter(|_| !std::mem::take(&mut is_default)) {
                    Some(condition) => arms.push((condition, body)),
                    None => (otherwise, is_default) = (body, false),
                }
            }
        }
        self.scope.in_switch = in_switch;
        let chain = arms.into_iter().rfold(otherwise, |rest, (condition, body)| Expr::branch(condition, body, rest));
        Expr::Block(vec![value, chain])
    }

    /// The body of a `try` is taken to run to its end.
    fn attempt(&mut self, node: Node<'t>) -> Expr {
        let body = self.nested(node.field(Field::Body));
        let handler = node.find(Kind::Catch).map_or(Expr::Nothing, |handler| {
            let error = handler.field(Field::Parameter).map_or(Pattern::Ignore, |error| self.pattern(error));
            Expr::Block(vec![Expr::Let(error, Box::new(Expr::Unknown)), self.nested(handler.field(Field::Body))])
        });
        let last = self.nested(node.find(Kind::Compound).and_then(|clause| clause.field(Field::Body)));
        let leaves = node.field(Field::Body).and_then(|body| body.children().last());
        match leaves.is_some_and(|statement| matches!(statement.kind(), Kind::Return | Kind::Effect)) {
            true => Expr::branch(Expr::Unknown, body, Expr::Sequence(vec![last, handler])),
            false => Expr::Sequence(vec![body, Expr::branch(Expr::Unknown, handler, Expr::Nothing), last]),
        }
    }

    /// How many more levels code may nest here.
    fn room(&self) -> usize {
        codeatlas_model::facts::bodies::MAX_DEPTH.saturating_sub(self.depth)
    }
}
