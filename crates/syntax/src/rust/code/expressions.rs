//! Expressions that give a value.

use codeatlas_model::facts::bodies::{Entry, Expr, Key, MAX_DEPTH};

use super::Lowering;
use crate::rust::grammar::{Field, Kind, Node};
use crate::rust::literals;
use crate::rust::paths::head;
use crate::spelling::operator;

/// Functions whose result is, to the evaluator, their only argument.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "Ok", "Some", "Box::new", "Box::pin", "Arc::new", "Arc::clone", "Rc::new", "Rc::clone", "String::from", "Vec::from",
    "Cow::Borrowed", "Cow::Owned", "Cow::from", "Mutex::new", "RwLock::new",
];

/// Types whose `new` takes a function that gives their value.
const LAZY_CELLS: &[&str] = &["Lazy::new", "LazyCell::new", "LazyLock::new"];

/// Methods whose result is, to the evaluator, their receiver. Each with how many arguments it takes. `clone` is not
/// among them, for a copy of a router goes its own way.
#[rustfmt::skip]
const CONVERSIONS: &[(&str, usize)] = &[
    ("as_deref", 0), ("as_mut", 0), ("as_ref", 0), ("as_slice", 0), ("as_str", 0), ("borrow", 0),
    ("cloned", 0), ("collect", 0), ("context", 1), ("copied", 0), ("expect", 1), ("into", 0), ("into_iter", 0),
    ("into_owned", 0), ("iter", 0), ("map_err", 1), ("ok", 0), ("parse", 0), ("to_owned", 0), ("to_string", 0),
    ("to_vec", 0), ("try_into", 0), ("unwrap", 0), ("with_context", 1),
];

impl Lowering<'_> {
    pub(super) fn field(&mut self, node: Node<'_>, field: Field) -> Expr {
        node.field(field).map_or(Expr::Unknown, |child| self.expression(child))
    }

    pub(super) fn expression(&mut self, node: Node<'_>) -> Expr {
        if self.depth + 2 > MAX_DEPTH {
            return Expr::Unknown;
        }
        self.depth += 2;
        let lowered = self.unbounded(node);
        self.depth -= 2;
        lowered
    }

    fn unbounded(&mut self, node: Node<'_>) -> Expr {
        match node.kind() {
            Kind::Text => Expr::Text(literals::string(node.text()).into()),
            Kind::Character => {
                let inner = node.text().strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
                inner.map_or(Expr::Unknown, |inner| Expr::Text(literals::unescape(inner).into()))
            }
            Kind::Integer => literals::integer(node.text()).map_or(Expr::Unknown, Expr::Integer),
            Kind::Boolean => Expr::Bool(node.text() == "true"),
            Kind::Unit => Expr::Nothing,
            Kind::Identifier | Kind::PathKeyword | Kind::ScopedIdentifier => {
                head(node).map_or(Expr::Unknown, |path| self.value(&path))
            }
            Kind::GenericFunction => self.field(node, Field::Function),
            Kind::FieldAccess => {
                let member = node.field(Field::Member).map_or("", |member| self.name(member));
                let object = self.field(node, Field::Value);
                match member.parse() {
                    Ok(position) => Expr::Index(Box::new(object), Box::new(Expr::Integer(position))),
                    Err(_) => object.member(member),
                }
            }
            Kind::Call => self.call(node),
            Kind::MacroCall => self.macro_call(node.range()),
            Kind::Closure => self.function(node, &[]),
            Kind::List if node.field(Field::Length).is_none() => Expr::List(self.entries(node)),
            Kind::StructLiteral => self.struct_literal(node),
            Kind::Wrapper | Kind::Try | Kind::Unsafe | Kind::ValuePattern | Kind::Statement => {
                let inner = node.children().find(|inner| inner.kind() != Kind::Mutable);
                inner.map_or(Expr::Unknown, |inner| self.expression(inner))
            }
            Kind::Unary if let Some(operand) = node.children().next() => match node.text().chars().next() {
                Some('*') => self.expression(operand),
                Some('!') => Expr::Not(Box::new(self.expression(operand))),
                _ => Expr::opaque([self.expression(operand)]),
            },
            Kind::Index | Kind::Binary | Kind::Assignment | Kind::CompoundAssignment => self.operation(node),
            Kind::Block => self.block(node),
            Kind::If => self.branch(node),
            Kind::Let => self.binding_condition(node),
            Kind::LetChain => {
                let conditions: Vec<Expr> = node.children().map(|condition| self.expression(condition)).collect();
                Expr::opaque(conditions)
            }
            Kind::Match => self.match_expression(node),
            Kind::For | Kind::Loop => self.repetition(node),
            Kind::Return => {
                Expr::Return(Box::new(node.children().next().map_or(Expr::Nothing, |value| self.expression(value))))
            }
            Kind::Jump => Expr::Skip,
            _ => Expr::opaque(node.children().map(|child| self.expression(child)).collect::<Vec<_>>()),
        }
    }

    pub(super) fn entries(&mut self, list: Node<'_>) -> Vec<Entry> {
        let elements = list.children().filter(|element| element.kind() != Kind::Attribute);
        elements.map(|element| Entry::positional(self.expression(element))).collect()
    }

    fn call(&mut self, node: Node<'_>) -> Expr {
        let (Some(mut callee), Some(list)) = (node.field(Field::Function), node.field(Field::Arguments)) else {
            return Expr::Unknown;
        };
        if callee.kind() == Kind::GenericFunction {
            callee = callee.field(Field::Function).unwrap_or(callee);
        }
        let last = callee.field(Field::Member).or(callee.field(Field::Name)).unwrap_or(callee);
        let place = self.lines.position(last.range().start);
        let count = list.children().count();
        if callee.kind() == Kind::FieldAccess && CONVERSIONS.contains(&(last.text(), count)) {
            return self.field(callee, Field::Value);
        }
        let (path, mut arguments) = (head(callee).unwrap_or_default(), self.entries(list));
        let is =
            |known: &&str| path.strip_suffix(known).is_some_and(|start| start.is_empty() || start.starts_with("std::"));
        match path.as_str() {
            _ if count == 1
                && WRAPPERS.iter().any(is)
                && let Some(only) = arguments.pop() =>
            {
                only.value
            }
            _ if count == 1
                && LAZY_CELLS.iter().any(|known| path.ends_with(known))
                && let Some(only) = arguments.pop() =>
            {
                only.value.call(Vec::new(), place)
            }
            "Err" => Expr::Sequence(arguments.into_iter().map(|entry| entry.value).chain([Expr::Throw]).collect()),
            "String::new" | "String::with_capacity" => Expr::Text("".into()),
            "Vec::new" | "Vec::with_capacity" => Expr::List(Vec::new()),
            _ => {
                let callee = self.expression(callee);
                match callee {
                    Expr::Member(text, method)
                        if method == "push_str"
                            && text.is_inert()
                            && let Some(more) = arguments.pop() =>
                    {
                        Expr::Assign(text.clone(), Box::new(Expr::Add(vec![*text, more.value])))
                    }
                    callee => callee.call(arguments, place),
                }
            }
        }
    }

    fn struct_literal(&mut self, node: Node<'_>) -> Expr {
        let mut entries = Vec::new();
        for field in node.field(Field::Body).into_iter().flat_map(Node::children) {
            let Some(last) = field.children().last() else { continue };
            let value = self.expression(last);
            match field.kind() {
                // The base gives only what the other fields leave open.
                Kind::BaseFields => entries.insert(0, Entry { key: Key::Spread, value }),
                _ => entries.push(Entry::named(self.name(field.field(Field::Member).unwrap_or(last)), value)),
            }
        }
        let class = node.field(Field::Name).and_then(head).map_or(Expr::Unknown, |path| self.path(&path));
        Expr::Instance(Box::new(class), entries)
    }

    fn operation(&mut self, node: Node<'_>) -> Expr {
        let mut operands = node.children();
        let (Some(first), Some(second)) = (operands.next(), operands.next()) else { return Expr::Unknown };
        let between = self.text.get(first.range().end..second.range().start).unwrap_or("");
        let (left, right) = (self.expression(first), self.expression(second));
        let assign = |target: Expr, value: Expr| Expr::Assign(Box::new(target), Box::new(value));
        match (node.kind(), operator(between)) {
            (Kind::Index, _) => Expr::Index(Box::new(left), Box::new(right)),
            (Kind::Assignment, _) => assign(left, right),
            (Kind::CompoundAssignment, "+=") if left.is_inert() => assign(left.clone(), Expr::Add(vec![left, right])),
            (Kind::CompoundAssignment, _) => assign(left, Expr::opaque([right])),
            (_, "+") => Expr::Add(vec![left, right]),
            (_, "==") => Expr::Equal(Box::new([left, right])),
            (_, "!=") => Expr::Not(Box::new(Expr::Equal(Box::new([left, right])))),
            (_, "&&") => Expr::branch(left, right, Expr::Bool(false)),
            (_, "||") => Expr::Or(Box::new([left, right])),
            _ => Expr::opaque([left, right]),
        }
    }
}
