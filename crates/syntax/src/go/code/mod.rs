//! Code for the evaluator. The names of the package and of its imports stay free, for the binder.

mod expressions;
mod statements;
mod types;

use codeatlas_model::Name;
use codeatlas_model::facts::bodies::{Bodies, Expr, Function, MAX_DEPTH, Parameter, Pattern, Takes};
use rustc_hash::{FxHashMap, FxHashSet};

use super::grammar::{self, Field, Kind, Node, bare_type, names, receiver_type, specifications};
use crate::lines::Lines;
use crate::tree::Refusal;

pub(crate) fn lower(text: &str) -> Result<Bodies, Refusal> {
    let (tree, _) = grammar::parse(text)?;
    let all = tree.root().descendants();
    let types = all.clone().filter(|node| matches!(node.kind(), Kind::TypeSpec | Kind::TypeAlias));
    let addresses = all.filter(|node| node.kind() == Kind::Unary && node.text().starts_with('&'));
    let mut coder = Coder {
        bodies: Bodies::default(),
        lines: Lines::new(text),
        types: types.filter_map(|spec| Some((spec.field(Field::Name)?.text(), spec.field(Field::Type)?))).collect(),
        addressed: addresses.filter_map(|address| address.field(Field::Operand)).map(Node::text).collect(),
        symbol: Name::default(),
        results: None,
        in_switch: false,
        depth: 0,
    };
    coder.file(tree.root());
    Ok(coder.bodies)
}

struct Coder<'t> {
    bodies: Bodies,
    lines: Lines<'t>,
    /// What the file's types are defined as. Literals may leave the types of their elements out.
    types: FxHashMap<&'t str, Node<'t>>,
    /// Variables whose address is taken somewhere, so that unseen code may fill them.
    addressed: FxHashSet<&'t str>,
    /// The declaration that is being lowered.
    symbol: Name,
    /// The results of the innermost function.
    results: Option<Node<'t>>,
    /// A `break` here leaves a `switch`, not a loop.
    in_switch: bool,
    depth: usize,
}

impl<'t> Coder<'t> {
    fn file(&mut self, root: Node<'t>) {
        for node in root.children() {
            match node.kind() {
                Kind::Function | Kind::Method => {
                    let name = node.field(Field::Name).map_or("", Node::text);
                    let receiver = receiver_type(node);
                    self.symbol = receiver.map_or(name.into(), |of| format!("{}.{name}", bare_type(of).text()).into());
                    let function = self.function(node);
                    self.item(function);
                }
                Kind::Declaration => specifications(node).for_each(|spec| self.specification(spec)),
                Kind::Error => self.file(node),
                _ => {}
            }
        }
    }

    fn specification(&mut self, spec: Node<'t>) {
        let values: Vec<Node<'t>> = spec.field(Field::Value).into_iter().flat_map(Node::children).collect();
        let count = names(spec).count();
        for (index, name) in names(spec).enumerate() {
            self.symbol = name.text().into();
            let value = match (spec.kind(), values.as_slice()) {
                (Kind::TypeSpec | Kind::TypeAlias, _) => self.definition(spec),
                (_, &[several]) if count > 1 => {
                    Expr::Index(Box::new(self.expression(several)), Box::new(Expr::Integer(index as i64)))
                }
                // Any file of the package may set it, so only what is filled in place has a start value.
                (_, []) => match spec.field(Field::Type).map(|declared| self.zero(declared)) {
                    Some(container @ (Expr::List(_) | Expr::Instance(..))) => container,
                    _ => Expr::Unknown,
                },
                (_, values) => values.get(index).map_or(Expr::Unknown, |value| self.expression(*value)),
            };
            self.item(value);
        }
    }

    /// A file may have any number of `init` and `_`, and nothing can name them.
    fn item(&mut self, value: Expr) {
        match self.symbol.as_str() {
            "init" | "_" => self.bodies.top.extend(Some(value).filter(|value| !value.is_inert())),
            _ => self.bodies.items.push((self.symbol.clone(), value)),
        }
    }

    fn function(&mut self, node: Node<'t>) -> Expr {
        let results = node.field(Field::Result);
        let outer = (std::mem::replace(&mut self.results, results), std::mem::replace(&mut self.in_switch, false));
        let mut body: Vec<Expr> = self.named_results().map(|name| Expr::bind(name, Expr::Unknown)).collect();
        body.push(node.field(Field::Body).map_or(Expr::Return(Box::default()), |body| self.statement(body)));
        body.push(Expr::Nothing);
        (self.results, self.in_switch) = outer;
        let function = Function {
            name: node.field(Field::Name).map_or("", Node::text).into(),
            symbol: self.symbol.clone(),
            line: self.lines.line(node.field(Field::Name).unwrap_or(node).range().start),
            receiver: parameters(node.field(Field::Receiver)).pop(),
            parameters: parameters(node.field(Field::Parameters)),
            body: Expr::Sequence(body),
            ..Function::default()
        };
        self.bodies.add_function(function)
    }

    fn named_results(&self) -> impl Iterator<Item = &'t str> + use<'t> {
        let list = self.results.filter(|results| results.kind() == Kind::ParameterList);
        list.into_iter().flat_map(Node::children).flat_map(names).map(Node::text)
    }

    /// Lowers one level further down, if the limit allows.
    fn nested(&mut self, lower: impl FnOnce(&mut Self) -> Option<Expr>) -> Expr {
        if self.depth >= MAX_DEPTH / 2 {
            return Expr::Unknown;
        }
        self.depth += 1;
        let code = lower(self);
        self.depth -= 1;
        code.unwrap_or_default()
    }
}

fn parameters(list: Option<Node<'_>>) -> Vec<Parameter> {
    let mut parameters = Vec::new();
    for group in list.into_iter().flat_map(Node::children) {
        let unnamed = group.field(Field::Name).is_none().then_some("_");
        for name in names(group).map(Node::text).chain(unnamed) {
            let mut parameter = Parameter::new(pattern(name));
            match group.kind() {
                Kind::VariadicParameter => parameter.takes = Takes::OtherPositions,
                _ => parameter.hint = group.field(Field::Type).and_then(types::hint),
            }
            parameters.push(parameter);
        }
    }
    parameters
}

fn pattern(name: &str) -> Pattern {
    if name == "_" { Pattern::Ignore } else { Pattern::Name(name.into()) }
}
