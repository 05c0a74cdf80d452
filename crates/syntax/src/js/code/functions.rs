//! Functions and classes.

use codeatlas_model::facts::bodies::{Class, Entry, Expr, Function, Key, Parameter, Pattern, Takes};

use super::Coder;
use crate::js::grammar::{Field, Kind, Node};
use crate::js::parts::{decorators, member_name, parameter_parts, parameters_of};

const CONSTRUCTOR: &str = "constructor";

impl<'t> Coder<'t> {
    pub(super) fn function(&mut self, node: Node<'t>, name: &str, decorators: Vec<Expr>) -> Expr {
        let function = self.function_of(node, name);
        self.bodies.add_function(Function { decorators, ..function })
    }

    fn function_of(&mut self, node: Node<'t>, name: &str) -> Function {
        let (qualifier, own_name) = (self.qualifier.take(), node.field(Field::Name));
        let declared = parameters_of(node).filter(|part| parameter_parts(*part).0.kind() != Kind::This);
        let parameters = declared.map(|parameter| self.parameter(parameter)).collect();
        let body = match node.field(Field::Body) {
            Some(body) if body.kind() == Kind::Block => {
                Expr::Sequence(self.function_statements(body).into_iter().chain([Expr::Nothing]).collect())
            }
            body => self.optional(body),
        };
        self.qualifier = qualifier;
        Function {
            name: own_name.and_then(Node::key).unwrap_or(name).into(),
            symbol: self.symbol.clone(),
            line: self.position(own_name.unwrap_or(node)).0,
            receiver: (node.kind() != Kind::Arrow).then(this),
            parameters,
            decorators: Vec::new(),
            getter: node.kind() == Kind::Method && own_name.is_some_and(|own| follows(node, own, "get")),
            body,
        }
    }

    fn parameter(&mut self, node: Node<'t>) -> Parameter {
        let (target, default) = parameter_parts(node);
        let (mut pattern, takes) = match self.pattern(target) {
            Pattern::Rest(inner) => (*inner, Takes::OtherPositions),
            pattern => (pattern, Takes::One),
        };
        if let Some(default) = default {
            pattern = Pattern::Default(Box::new(pattern), Box::new(self.expression(default)));
        }
        Parameter { pattern, takes, hint: node.field(Field::Type).and_then(hint), decorators: self.decorators(node) }
    }

    fn decorators(&mut self, node: Node<'t>) -> Vec<Expr> {
        decorators(node).map(|decorator| self.optional(decorator.children().next())).collect()
    }

    /// `statement` holds the decorators that stand before `export`.
    pub(super) fn class(&mut self, node: Node<'t>, statement: Node<'t>) -> Expr {
        let line = self.position(node.field(Field::Name).unwrap_or(node)).0;
        let mut class = Class { symbol: self.symbol.clone(), line, ..Class::default() };
        if statement.kind() == Kind::Export {
            class.decorators = self.decorators(statement);
        }
        class.decorators.extend(self.decorators(node));
        let clause = node.find(Kind::Heritage).map(|outer| outer.find(Kind::Heritage).unwrap_or(outer));
        let base = clause.filter(|clause| clause.text().starts_with("extends")).and_then(|own| own.children().next());
        class.bases.extend(base.map(|base| self.expression(base)));
        let (mut decorators, mut initializers, mut constructor) = (Vec::new(), Vec::new(), None);
        for member in node.field(Field::Body).into_iter().flat_map(Node::children) {
            if member.kind() == Kind::Decorator {
                decorators.push(self.optional(member.children().next()));
                continue;
            }
            let mut decorators = std::mem::take(&mut decorators);
            let Some((key, name)) = member_name(member).and_then(|key| Some((key, key.key()?))) else { continue };
            match (member.kind(), member.field(Field::Value)) {
                (Kind::Method, _) if name == CONSTRUCTOR => constructor = Some(member),
                (Kind::Method, _) if !follows(member, key, "set") => {
                    decorators.extend(self.decorators(member));
                    let method = self.declaring(name, |coder| coder.function(member, name, decorators));
                    class.body.push(Expr::bind(name, method));
                }
                (Kind::FieldDefinition, Some(value)) => {
                    let value = match value.bare().is_function() {
                        true => self.declaring(name, |coder| coder.named_value(value, name)),
                        false => self.expression(value),
                    };
                    match member.find(Kind::Static) {
                        Some(_) => class.body.push(Expr::bind(name, value)),
                        None => initializers.push(set_field(name, value)),
                    }
                }
                (Kind::FieldDefinition, None) => {
                    class.fields.push((name.into(), member.field(Field::Type).and_then(hint)))
                }
                _ => {}
            }
        }
        if constructor.is_some() || !initializers.is_empty() || !class.fields.is_empty() {
            let function = self.constructor(constructor, initializers, &class);
            class.body.push(Expr::bind(CONSTRUCTOR, self.bodies.add_function(function)));
            class.constructor = Some(CONSTRUCTOR.into());
        }
        self.bodies.add_class(class)
    }

    /// The constructor as it runs: fields and parameter properties are set after the call of `super`, or else first.
    fn constructor(&mut self, written: Option<Node<'t>>, initializers: Vec<Expr>, class: &Class) -> Function {
        let mut function = written.map(|written| self.function_of(written, CONSTRUCTOR)).unwrap_or_else(|| {
            let rest = Parameter { takes: Takes::OtherPositions, ..Parameter::new(Pattern::Name("arguments".into())) };
            let passed = vec![Entry { key: Key::Spread, value: Expr::Name("arguments".into()) }];
            let call = (!class.bases.is_empty()).then(|| Expr::Name("super".into()).call(passed, (class.line, 1)));
            let body = Expr::Sequence(call.into_iter().chain([Expr::Nothing]).collect());
            let (name, symbol, line) = (CONSTRUCTOR.into(), class.symbol.clone(), class.line);
            Function { name, symbol, line, receiver: Some(this()), parameters: vec![rest], body, ..Function::default() }
        });
        let properties = written.into_iter().flat_map(parameters_of).filter_map(|parameter| {
            let name = parameter_parts(parameter).0;
            let marks = parameter.text().get(..name.range().start - parameter.range().start)?.trim_end();
            let is_property = parameter.find(Kind::Accessibility).is_some() || marks.ends_with("readonly");
            is_property.then(|| set_field(name.text(), Expr::Name(name.text().into())))
        });
        if let Expr::Sequence(statements) = &mut function.body {
            let calls_super =
                |code: &Expr| matches!(code, Expr::Call(call) if call.callee == Expr::Name("super".into()));
            let start = statements.iter().position(calls_super).map_or(0, |position| position + 1);
            statements.splice(start..start, properties.chain(initializers));
        }
        function
    }
}

/// Whether a keyword stands right before the name of a member. A decorator may end in the same letters.
fn follows(member: Node<'_>, name: Node<'_>, keyword: &str) -> bool {
    let before = member.text().get(..name.range().start - member.range().start);
    before.and_then(|text| text.split_whitespace().next_back()) == Some(keyword)
}

fn this() -> Parameter {
    Parameter::new(Pattern::Name("this".into()))
}

fn set_field(name: &str, value: Expr) -> Expr {
    Expr::Assign(Box::new(Expr::Name("this".into()).member(name)), Box::new(value))
}

/// The name that a type starts with.
pub(super) fn hint(mut node: Node<'_>) -> Option<Expr> {
    loop {
        node = match node.kind() {
            Kind::TypeName | Kind::QualifiedType => {
                let (first, rest) = match crate::js::mask::import_call(node.text()) {
                    Some((specifier, length)) => (Expr::Import(specifier.into()), &node.text()[length..]),
                    None => {
                        let (name, rest) = node.text().split_at(node.text().find('.').unwrap_or(node.text().len()));
                        (Expr::Name(name.into()), rest)
                    }
                };
                return Some(rest.split('.').skip(1).take(8).fold(first, Expr::member));
            }
            Kind::TypeAnnotation | Kind::GenericType | Kind::UnionType | Kind::IntersectionType => {
                node.children().next()?
            }
            _ => return None,
        };
    }
}
