//! Expressions.

use codeatlas_model::facts::bodies::{Entry, Expr, Key, TAGGED};

use super::Coder;
use crate::js::grammar::{Field, Kind, Node};
use crate::js::parts::{entry_parts, is_exports, unescape};

impl<'t> Coder<'t> {
    pub(super) fn optional(&mut self, node: Option<Node<'t>>) -> Expr {
        node.map_or(Expr::Nothing, |node| self.expression(node))
    }

    /// A function takes the name that it is assigned to.
    pub(super) fn named_value(&mut self, value: Node<'t>, name: &str) -> Expr {
        match value.bare() {
            function if function.is_function() => self.deeper(|coder| coder.function(function, name, Vec::new())),
            _ => self.expression(value),
        }
    }

    pub(super) fn expression(&mut self, node: Node<'t>) -> Expr {
        let node = node.bare();
        self.deeper(|coder| match node.kind() {
            // The empty specifier is the file itself.
            Kind::Identifier | Kind::Member if is_exports(node) => Expr::Import("".into()),
            Kind::Identifier if node.text() == "undefined" => Expr::Nothing,
            Kind::Identifier | Kind::This | Kind::Super | Kind::MetaProperty => Expr::Name(node.text().into()),
            Kind::Nothing => Expr::Nothing,
            Kind::Boolean => Expr::Bool(node.text() == "true"),
            Kind::Number => node.text().replace('_', "").parse().map_or(Expr::Unknown, Expr::Integer),
            Kind::String => Expr::Text(unescape(node.string().unwrap_or("")).into()),
            Kind::Template => coder.template(node),
            Kind::Regex => {
                let (source, flags) = node.text().get(1..).and_then(|own| own.rsplit_once('/')).unwrap_or_default();
                Expr::Regex(Box::new([source.into(), flags.into()]))
            }
            Kind::Array => Expr::List(node.children().map(|element| coder.argument(element)).collect()),
            Kind::Object => Expr::Record(node.children().map(|entry| coder.entry(entry)).collect()),
            Kind::Member | Kind::Subscript => match node.member() {
                Some((object, name)) => coder.expression(object).member(name),
                None => {
                    let object = coder.optional(node.field(Field::Object));
                    Expr::Index(Box::new(object), Box::new(coder.optional(node.field(Field::Index))))
                }
            },
            Kind::Call | Kind::New => coder.call(node),
            Kind::Await | Kind::JsxExpression => coder.optional(node.children().next()),
            Kind::Sequence => Expr::Sequence(node.children().map(|part| coder.expression(part)).collect()),
            Kind::Assignment | Kind::Effect => coder.assignment(node),
            Kind::Binary => coder.binary(node),
            Kind::Unary if node.text().starts_with('!') => Expr::Not(Box::new(coder.optional(node.children().next()))),
            Kind::Unary if let Ok(number) = node.text().parse() => Expr::Integer(number),
            Kind::Ternary => {
                let [condition, then, otherwise] = [Field::Condition, Field::Consequence, Field::Alternative]
                    .map(|field| coder.optional(node.field(field)));
                Expr::branch(condition, then, otherwise)
            }
            Kind::FunctionExpression | Kind::Arrow | Kind::Method => coder.function(node, "", Vec::new()),
            Kind::ClassExpression => coder.class(node, node),
            Kind::JsxTag => coder.element(node),
            Kind::TypeArguments | Kind::JsxInert => Expr::Unknown,
            // `make<T>` without a call.
            Kind::Other if node.find(Kind::TypeArguments).is_some() => coder.optional(node.children().next()),
            _ => Expr::opaque(node.children().map(|part| coder.expression(part))),
        })
    }

    pub(super) fn entry(&mut self, entry: Node<'t>) -> Entry {
        let Some((key, value)) = entry_parts(entry) else { return self.argument(entry) };
        // What an object holds is no declaration.
        let qualifier = self.qualifier.take();
        let entry = match key.key() {
            Some(name) => Entry::named(name, self.named_value(value, name)),
            None => Entry { key: Key::Computed(self.optional(key.children().next())), value: self.expression(value) },
        };
        self.qualifier = qualifier;
        entry
    }

    fn argument(&mut self, node: Node<'t>) -> Entry {
        match node.kind() {
            Kind::Spread => Entry { key: Key::Spread, value: self.optional(node.children().next()) },
            _ => Entry::positional(self.expression(node)),
        }
    }

    fn template(&mut self, node: Node<'t>) -> Expr {
        let mut parts: Vec<Expr> = Vec::new();
        for part in node.children() {
            match (part.kind(), parts.last_mut()) {
                (Kind::Substitution, _) => parts.push(self.optional(part.children().next())),
                (_, Some(Expr::Text(text))) => text.push_str(&unescape(part.text())),
                _ => parts.push(Expr::Text(unescape(part.text()).into())),
            }
        }
        Expr::Template(parts)
    }

    fn call(&mut self, node: Node<'t>) -> Expr {
        let Some(callee) = node.callee().map(Node::bare) else { return Expr::Unknown };
        let first = node.arguments().next();
        match (callee.text(), first.and_then(Node::string)) {
            ("require" | "import", Some(specifier)) => return Expr::Import(specifier.into()),
            ("$state" | "$state.raw" | "$state.snapshot" | "$derived", _) => return self.optional(first),
            ("$derived.by", _) => return self.optional(first).call(Vec::new(), self.position(callee)),
            ("$props" | "$bindable", _) => return Expr::Unknown,
            _ => {}
        }
        let target = match callee.kind() {
            Kind::ImportKeyword => Expr::Name("require".into()),
            // Frameworks hand their own `fetch` to code, under that name.
            Kind::Identifier if callee.text() == "fetch" => {
                Expr::Or(Box::new([Expr::Name("fetch".into()), Expr::Name("globalThis".into()).member("fetch")]))
            }
            _ => self.expression(callee),
        };
        let arguments = match node.field(Field::Arguments).filter(|own| own.kind() == Kind::Template) {
            Some(template) => self.tag_arguments(template),
            None => node.arguments().map(|argument| self.argument(argument)).collect(),
        };
        target.call(arguments, self.position(callee.field(Field::Property).unwrap_or(callee)))
    }

    fn tag_arguments(&mut self, template: Node<'t>) -> Vec<Entry> {
        const MAX_NAME_BYTES: usize = 80;
        let (mut texts, mut names, mut values) = (vec![String::new()], Vec::new(), Vec::new());
        for part in template.children() {
            if part.kind() == Kind::Substitution {
                let value = part.children().next();
                names.push(value.map(Node::text).filter(|own| own.len() <= MAX_NAME_BYTES).unwrap_or("").to_owned());
                values.push(Entry::positional(self.optional(value)));
                texts.push(String::new());
            } else if let Some(text) = texts.last_mut() {
                text.push_str(&unescape(part.text()));
            }
        }
        let list = |all: Vec<String>| {
            Expr::List(all.into_iter().map(|own| Entry::positional(Expr::Text(own.into()))).collect())
        };
        [Entry::positional(list(texts))].into_iter().chain(values).chain([Entry::named(TAGGED, list(names))]).collect()
    }

    /// A component is called with its props. Of a plain element, only the code in its attributes is left.
    fn element(&mut self, tag: Node<'t>) -> Expr {
        let mut props = Vec::new();
        for attribute in tag.children() {
            match (attribute.kind(), attribute.children().next()) {
                (Kind::JsxAttribute, Some(name)) => {
                    let value = attribute.children().nth(1).map_or(Expr::Bool(true), |value| self.expression(value));
                    props.push(Entry::named(name.text(), value));
                }
                (Kind::JsxExpression, Some(spread)) => props.push(self.argument(spread)),
                _ => {}
            }
        }
        match tag
            .field(Field::Name)
            .filter(|name| name.kind() == Kind::Member || name.text().starts_with(char::is_uppercase))
        {
            Some(name) => {
                // Its children are not in the record, so it is left open.
                props.insert(0, Entry { key: Key::Spread, value: Expr::Unknown });
                self.expression(name).call(vec![Entry::positional(Expr::Record(props))], self.position(name))
            }
            None => Expr::opaque(props.into_iter().map(|entry| entry.value)),
        }
    }

    fn assignment(&mut self, node: Node<'t>) -> Expr {
        let Some((left, operator, right)) = node.operation() else {
            return match node.field(Field::Argument).map(|target| self.expression(target)) {
                Some(target) => Expr::Assign(Box::new(target), Box::new(Expr::Unknown)),
                None => Expr::opaque([self.optional(node.children().next())]),
            };
        };
        if let Some(export) = self.commonjs(node) {
            return Expr::Sequence(vec![export, self.expression(left)]);
        }
        if matches!(left.kind(), Kind::ObjectPattern | Kind::ArrayPattern) {
            return Expr::Let(self.pattern(left), Box::new(self.expression(right)));
        }
        let (target, value) = (self.expression(left), self.expression(right));
        let old = if target.is_inert() { target.clone() } else { Expr::Unknown };
        let value = match operator {
            "=" => value,
            "+=" => Expr::Add(vec![old, value]),
            "||=" | "??=" => Expr::Or(Box::new([old, value])),
            _ => Expr::opaque([value]),
        };
        Expr::Assign(Box::new(target), Box::new(value))
    }

    fn binary(&mut self, node: Node<'t>) -> Expr {
        let Some((mut left, operator, right)) = node.operation() else { return Expr::Unknown };
        if operator == "+" {
            let mut parts = vec![right];
            while let Some((inner, "+", part)) = left.operation().filter(|_| left.kind() == Kind::Binary) {
                parts.push(part);
                left = inner;
            }
            return Expr::Add(parts.into_iter().chain([left]).rev().map(|part| self.expression(part)).collect());
        }
        let sides = [self.expression(left), self.expression(right)];
        match (operator, sides) {
            ("&&", [left, right]) => Expr::branch(left, right, Expr::Bool(false)),
            ("||" | "??", sides) => Expr::Or(Box::new(sides)),
            ("==" | "===", sides) => Expr::Equal(Box::new(sides)),
            ("!=" | "!==", sides) => Expr::Not(Box::new(Expr::Equal(Box::new(sides)))),
            (_, sides) => Expr::opaque(sides),
        }
    }
}
