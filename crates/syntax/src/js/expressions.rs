//! The walk over everything that declares only locals: expressions and the statements of bodies.

use codeatlas_model::facts::js::ModuleSystem;
use codeatlas_model::facts::{ImportId, ReferenceKind};

use super::grammar::{Field, Kind, Node};
use super::hoist::loop_keyword;
use super::lowerer::{Binding, Context, Lowerer, Step, Tail};

impl<'t> Lowerer<'_, '_, 't> {
    pub fn walk(&mut self, node: Node<'t>) {
        match node.kind() {
            Kind::Identifier | Kind::Member | Kind::Subscript | Kind::This | Kind::Call | Kind::Await => {
                self.value(node, None);
            }
            Kind::TypeName | Kind::QualifiedType => self.type_name(node, None),
            Kind::Property | Kind::Number | Kind::Boolean | Kind::Regex | Kind::JsxInert | Kind::Import => {}
            Kind::PrivateName => self.access(node.text()),
            Kind::String => self.string(node),
            Kind::Template | Kind::Binary | Kind::New => {
                self.joined_path(node);
                self.walk_children(node);
            }
            Kind::LiteralType => node.children().filter_map(Node::string).for_each(|name| self.force_access(name)),
            Kind::Assignment => self.assignment(node),
            Kind::JsxTag => self.jsx_tag(node),
            Kind::ExpressionStatement => node.children().for_each(|expression| self.discarded(expression)),
            Kind::Return => node.children().for_each(|value| self.returned(value)),
            Kind::Declarator => self.declarator(node),
            Kind::Function | Kind::FunctionExpression | Kind::Arrow | Kind::Method => self.function(node, None),
            Kind::FunctionType | Kind::Interface | Kind::TypeAlias => {
                self.within(Context { in_type: true, ..self.context }, |this| this.function(node, None));
            }
            Kind::MethodSignature | Kind::PropertySignature => self.signature(node),
            Kind::Class | Kind::ClassExpression => self.class(node, None),
            Kind::Block | Kind::SwitchBody | Kind::For => self.scoped(|this| {
                this.hoist_block(node);
                this.walk_children(node);
            }),
            Kind::ForIn | Kind::Catch => self.binder(node),
            Kind::Try => node.children().for_each(|part| {
                let guarded = self.context.guarded || part.role() == Field::Body;
                self.within(Context { guarded, ..self.context }, |this| this.walk(part));
            }),
            Kind::Parameter => node.children().for_each(|part| match part.role() {
                Field::Pattern => self.pattern(part),
                Field::Name => {}
                _ => self.walk(part),
            }),
            Kind::ShorthandPattern => {
                self.access(node.text());
                self.identifier(node, None);
            }
            Kind::PairPattern => {
                node.field(Field::Key).and_then(Node::key).into_iter().for_each(|key| self.access(key));
                self.walk_children(node);
            }
            Kind::Export => self.nested_export(node),
            Kind::Ambient | Kind::Namespace | Kind::Enum => self.ambient(node),
            Kind::ImportAlias => node.children().skip(1).for_each(|target| self.walk(target)),
            Kind::TypeAnnotation | Kind::TypeArguments | Kind::TypeQuery => {
                self.within(Context { in_type: true, ..self.context }, |this| this.walk_children(node));
            }
            Kind::ConditionalType => self.conditional_type(node),
            Kind::Infer => node.children().skip(1).for_each(|bound| self.walk(bound)),
            Kind::IndexSignature => self.index_signature(node),
            _ => self.walk_children(node),
        }
    }

    pub fn walk_children(&mut self, node: Node<'t>) {
        for child in node.children() {
            self.walk(child);
        }
    }

    /// Walks an expression of which only the members in `tail` are read.
    pub fn value(&mut self, node: Node<'t>, tail: Tail<'_>) {
        match node.kind() {
            Kind::Identifier => {
                if matches!(node.text(), "fetch" | "$fetch" | "useFetch" | "XMLHttpRequest" | "EventSource") {
                    self.uses.requesters.push(self.context.owner);
                }
                self.identifier(node, tail)
            }
            Kind::Member | Kind::Subscript => match node.member() {
                Some((_, "exports")) if self.is_exports(node) => self.refer_own_exports(tail),
                Some((object, name)) => {
                    if node.kind() == Kind::Subscript || object.kind() == Kind::Parenthesized {
                        self.force_access(name);
                    }
                    self.access(name);
                    self.value(object, Some(&Step(name, tail)));
                }
                None => self.computed_member(node, false),
            },
            // In an exported method, `this` is the exports object.
            Kind::This if self.context.class.is_none() && self.interface.system != ModuleSystem::Esm => {
                self.refer_own_exports(tail);
            }
            Kind::This => {}
            Kind::Call => self.call(node, tail),
            Kind::Parenthesized | Kind::Cast | Kind::Await => {
                let mut parts = node.children();
                let Some(inner) = parts.next() else { return };
                if node.kind() != Kind::Await || !self.promised_module(inner, tail) {
                    self.value(inner, tail);
                }
                self.within(Context { in_type: true, ..self.context }, |this| parts.for_each(|part| this.walk(part)));
            }
            _ => self.walk(node),
        }
    }

    /// Walks a function, or anything else that has type parameters and parameters. The first parameter may receive
    /// a `module`.
    pub fn function(&mut self, node: Node<'t>, module: Option<ImportId>) {
        let context = Context { functions: self.context.functions + 1, ..self.context };
        if let Some(name) = node.find(Kind::ComputedName) {
            self.walk(name);
        }
        self.scoped(|this| {
            let outer = std::mem::replace(&mut this.context, context);
            for part in node.children() {
                match (part.kind(), part.role()) {
                    (Kind::Identifier, Field::Name) if node.kind() == Kind::FunctionExpression => {
                        this.values.bind(part.text(), Binding::Local(None));
                    }
                    (_, Field::Name) => {}
                    (Kind::TypeParameters, _) => this.type_parameters(part),
                    (Kind::Parameters, _) => {
                        for parameter in part.children() {
                            let plain = parameter.field(Field::Pattern).unwrap_or(parameter);
                            this.bind_local(Some(plain), parameter.field(Field::Type));
                        }
                        part.children().for_each(|parameter| this.pattern(parameter));
                        if let (Some(import), Some(parameter)) = (module, part.children().next()) {
                            this.receive_module(parameter.field(Field::Pattern).unwrap_or(parameter), import);
                        }
                    }
                    (_, Field::Parameter) => match module {
                        Some(import) => this.receive_module(part, import),
                        None => this.bind_local(Some(part), None),
                    },
                    (Kind::Block, Field::Body) => this.body(part),
                    (_, Field::Body) if node.kind() == Kind::Arrow => {
                        this.context.signature &= part.is_function();
                        this.returned(part);
                    }
                    _ => this.walk(part),
                }
            }
            this.context = outer;
        });
    }

    pub fn body(&mut self, block: Node<'t>) {
        self.context.signature = false;
        block.children().filter(|statement| statement.kind() != Kind::Var).for_each(|inner| self.hoist_vars(inner));
        self.hoist_block(block);
        self.walk_children(block);
    }

    /// The class of a `new` expression is part of the type that the owner's users see.
    pub fn expose(&mut self, value: Node<'t>) {
        if let Some(class) = value.field(Field::Constructor).and_then(|class| self.target(class)) {
            self.builder.refer(self.context.owner, class.base, class.path, ReferenceKind::Signature);
        }
    }

    fn returned(&mut self, value: Node<'t>) {
        if self.context.owner.is_some() && value.bare().kind() == Kind::New {
            self.expose(value.bare());
        }
        self.walk(value);
    }

    fn identifier(&mut self, node: Node<'t>, tail: Tail<'_>) {
        let name = node.text();
        match self.value_binding(name) {
            Some(Binding::Local(_)) => {}
            Some(binding) => {
                self.refer(binding, tail, ReferenceKind::Value);
                if self.context.in_type && self.context.signature {
                    self.refer(binding, tail, ReferenceKind::Signature);
                }
            }
            None if name == "exports" => self.refer_own_exports(tail),
            None => self.masked_import(node, tail),
        }
    }

    fn declarator(&mut self, node: Node<'t>) {
        if let Some(&import) = self.aliased.get(&node.range().start) {
            self.builder.load(self.context.owner, import);
            return self.walk_around_required(node);
        }
        for part in node.children() {
            match part.role() {
                Field::Name => self.pattern(part),
                Field::Value => self.destructure(node.field(Field::Name), part),
                _ => self.walk(part),
            }
        }
    }

    /// Taking fixed names out of a namespace uses those names only.
    fn destructure(&mut self, pattern: Option<Node<'t>>, value: Node<'t>) {
        let key = |entry: Node<'t>| match entry.kind() {
            Kind::ShorthandPattern => entry.key(),
            _ => entry.field(Field::Key).or_else(|| entry.field(Field::Left))?.key(),
        };
        let object = pattern.filter(|pattern| pattern.kind() == Kind::ObjectPattern);
        let keys = object.and_then(|object| object.children().map(key).collect::<Option<Vec<_>>>());
        match keys {
            Some(keys) if !keys.is_empty() && (self.target(value).is_some() || self.required(value).is_some()) => {
                keys.into_iter().for_each(|key| self.value(value, Some(&Step(key, None))));
            }
            _ => self.walk(value),
        }
    }

    /// Walks the keys, defaults and types of a pattern that binds its names.
    fn pattern(&mut self, node: Node<'t>) {
        match node.kind() {
            Kind::Identifier | Kind::This => {}
            Kind::ShorthandPattern => self.access(node.text()),
            Kind::ObjectPattern | Kind::ArrayPattern | Kind::RestPattern | Kind::PairPattern | Kind::DefaultPattern => {
                for part in node.children() {
                    match (part.role(), part.kind()) {
                        (Field::Right, _) | (Field::Key, Kind::ComputedName) => self.walk(part),
                        (Field::Key, _) => part.key().into_iter().for_each(|key| self.access(key)),
                        _ => self.pattern(part),
                    }
                }
            }
            _ => self.walk(node),
        }
    }

    fn assignment(&mut self, node: Node<'t>) {
        for part in node.children() {
            match (part.role(), part.kind()) {
                // Writing a computed member calls no method.
                (Field::Left, Kind::Subscript) if part.member().is_none() => self.walk_children(part),
                (Field::Right, _) => self.destructure(node.field(Field::Left), part),
                _ => self.walk(part),
            }
        }
    }

    /// A loop or `catch` clause with a variable of its own.
    fn binder(&mut self, node: Node<'t>) {
        let declares = node.kind() == Kind::Catch || loop_keyword(node).is_some();
        let variable = node.field(Field::Parameter).or_else(|| node.field(Field::Left)).filter(|_| declares);
        self.scoped(|this| {
            node.field(Field::Right).into_iter().for_each(|iterated| this.walk(iterated));
            this.bind_local(variable, None);
            for part in node.children() {
                match part.role() {
                    Field::Right => {}
                    Field::Left | Field::Parameter if declares => this.pattern(part),
                    _ => this.walk(part),
                }
            }
        });
    }

    fn jsx_tag(&mut self, node: Node<'t>) {
        if self.uses.jsx_owners.last() != Some(&self.context.owner) {
            self.uses.jsx_owners.push(self.context.owner);
        }
        for part in node.children() {
            let intrinsic =
                part.kind() == Kind::Identifier && part.text().starts_with(|c: char| c.is_ascii_lowercase());
            if !intrinsic {
                self.walk(part);
            }
        }
    }
}
