//! The statements of a file or namespace.

use codeatlas_model::contract::{CallableContract, Contract, Modifier, SymbolKind};
use codeatlas_model::facts::Visibility;
use codeatlas_model::facts::js::LinkRole;
use codeatlas_model::facts::outline::{Item, ItemId};
use codeatlas_model::{Name, path};

use super::comments::Doc;
use super::printer::unwrapped;
use super::signatures::{shown, shown_generics, shown_type};
use super::wiring::{chain, dotted, required};
use super::{Site, Walker};
use crate::js::grammar::{Dialect, Field, Kind, Node};
use crate::js::hoist::{declared_by, named};
use crate::js::modules::renaming;
use crate::js::parts::{entry_parts, export_assignment, is_constant, is_exports, own_name};

impl<'t> Walker<'_, '_, 't> {
    pub(super) fn file(&mut self, root: Node<'t>) {
        let is_ambient = path::without_extension(self.out.path).ends_with(".d");
        self.block(root, None, is_ambient);
        for statement in root.children().filter(|statement| statement.kind() == Kind::ExpressionStatement) {
            self.expando(statement);
        }
        self.hidden_exports(root);
        let tree = self.printer.tree;
        let mut statements = root.children().peekable();
        for comment in &tree.comments {
            while statements.next_if(|statement| statement.range().end <= comment.start).is_some() {}
            let is_nested = statements.peek().is_some_and(|statement| statement.range().start < comment.start);
            let Some(doc) = Doc::of(&tree.text()[comment.clone()]).filter(|_| !is_nested) else { continue };
            if doc.is_about_file() && self.out.outline.docs.is_empty() {
                let tags = ["@module", "@packageDocumentation"];
                let lines = doc.0.lines().filter(|line| !tags.iter().any(|tag| line.trim_start().starts_with(tag)));
                let lines = lines.map(|line| line.trim_start_matches("@fileoverview ").trim_start_matches("@file "));
                self.out.outline.docs = lines.collect::<Vec<_>>().join("\n");
            } else if self.source.dialect == Dialect::JavaScript {
                doc.split(&["typedef", "callback"]).into_iter().for_each(|doc| self.typedef(doc, comment.clone()));
            }
        }
    }

    fn block(&mut self, block: Node<'t>, parent: Option<ItemId>, is_ambient: bool) {
        let is_list = |statement: &Node<'t>| declared_by(*statement).kind() == Kind::Export;
        let exports_all = is_ambient && !block.children().any(|statement| is_list(&statement));
        for statement in block.children() {
            let is_exported =
                statement.kind() == Kind::Export && !self.source.instance.contains(&statement.range().start);
            let visibility = if is_exported || exports_all { Visibility::Public } else { Visibility::Private };
            self.statement(statement, parent, visibility, is_ambient);
        }
        for statement in block.children().filter(is_list) {
            if statement.field(Field::Source).is_some() || self.source.instance.contains(&statement.range().start) {
                continue;
            }
            let listed = statement.find(Kind::ExportClause).into_iter().flat_map(Node::children);
            for (specifier, (name, exported)) in listed.filter_map(|own| Some((own, renaming(own)?))) {
                if parent.is_none() || (name == exported && self.known.contains_key(&(parent, name.into()))) {
                    self.publish(parent, name);
                } else {
                    let site = Site { name: exported.to_owned(), ..self.site(parent, specifier, specifier.range()) };
                    self.alias(&site, name);
                }
            }
            statement.find(Kind::Identifier).into_iter().for_each(|name| self.publish(parent, name.text()));
        }
    }

    fn publish(&mut self, parent: Option<ItemId>, name: &str) {
        for &id in self.known.get(&(parent, Name::from(name))).into_iter().flatten() {
            self.out.item(id).visibility = Visibility::Public;
        }
    }

    fn statement(&mut self, statement: Node<'t>, parent: Option<ItemId>, visibility: Visibility, is_ambient: bool) {
        let node = declared_by(statement);
        match node.kind() {
            Kind::Lexical | Kind::Var => return self.variables(node, statement, parent, visibility),
            Kind::Export => match (node.field(Field::Value), export_assignment(node)) {
                (Some(value), _) => self.exported("default", None, value, statement),
                (None, Some(value)) => self.assign_module(value, statement),
                _ => {}
            },
            Kind::ExpressionStatement if parent.is_none() => {
                node.children().take(1).for_each(|expression| self.commonjs(expression, statement))
            }
            Kind::Namespace if named(node).is_none() && parent.is_none() && is_ambient && !self.is_module() => {
                self.computed(None, node)
            }
            Kind::Namespace if named(node).is_none() && parent.is_none() && self.is_module() => self.augmentation(node),
            _ => {}
        }
        let Some((name, ..)) = named(node) else { return };
        let mut site = Site { visibility, ..self.site(parent, name, statement.range()) };
        if site.name.trim().is_empty() || !site.name.chars().all(|c| c.is_alphanumeric() || "_$".contains(c)) {
            site.name = "default".to_owned();
        }
        match node.kind() {
            Kind::Function => _ = self.function(&site, SymbolKind::Function, node),
            Kind::Class => self.class(&site, node, statement),
            Kind::Interface => self.interface(&site, node),
            Kind::TypeAlias => self.type_alias(&site, node),
            Kind::Enum => self.enumeration(&site, node),
            Kind::ImportAlias => {
                node.children().nth(1).and_then(dotted).into_iter().for_each(|target| self.alias(&site, &target))
            }
            _ => {
                let is_declared = statement.field(Field::Declaration).unwrap_or(statement).kind() == Kind::Ambient;
                self.namespace(site, node, is_ambient || is_declared);
            }
        }
    }

    fn is_module(&self) -> bool {
        self.printer.tree.root().children().any(|statement| matches!(statement.kind(), Kind::Import | Kind::Export))
    }

    fn augmentation(&mut self, node: Node<'t>) {
        let (Some(name), Some(body)) = (node.field(Field::Name), node.field(Field::Body)) else { return };
        let contract = Contract::new(SymbolKind::Module, String::new());
        let item = Item { hidden: true, ..Item::new("", Visibility::Private, contract) };
        let id = self.out.add(item, self.source.place(name.range()), self.source.place(node.range()));
        self.out.outline.js.augmentations.push((id, name.text().trim_matches(['"', '\'']).into()));
        self.block(body, Some(id), true);
    }

    fn namespace(&mut self, mut site: Site, node: Node<'t>, is_ambient: bool) {
        let inner = node.field(Field::Name).map(|name| chain(name).1).unwrap_or_default();
        for name in [site.name.clone()].into_iter().chain(inner.into_iter().map(str::to_owned)) {
            site.name = name;
            let id = match self.earlier(&site, |_| true) {
                Some(id) => id,
                None => self.add(&site, Contract::new(SymbolKind::Module, format!("namespace {}", site.name))),
            };
            self.merge(id, &site);
            (site.parent, site.visibility) = (Some(id), Visibility::Public);
        }
        let first = self.out.outline.items.len();
        node.field(Field::Body).into_iter().for_each(|body| self.block(body, site.parent, is_ambient));
        // What a namespace adds to a class or interface is no member of its instances.
        let is_plain = site.parent.is_some_and(|id| self.out.item(id).contract.kind == SymbolKind::Module);
        for item in self.out.outline.items[first..].iter_mut().filter(|item| !is_plain && item.parent == site.parent) {
            item.contract.modifiers.push(Modifier::Static);
        }
    }

    fn type_alias(&mut self, site: &Site, node: Node<'t>) {
        let Some(value) = node.field(Field::Value).map(unwrapped) else { return };
        let mut contract = Contract::new(SymbolKind::Type, String::new());
        contract.type_parameters = self.printer.type_parameters(node);
        let head = format!("type {}{}", site.name, shown_generics(&contract.type_parameters));
        let is_mapped = |member: Node<'t>| member.find(Kind::MappedClause).is_some();
        if value.kind() == Kind::ObjectType && !value.children().any(is_mapped) {
            contract.signature = format!("{head} = {{ … }}");
            contract.modifiers.push(Modifier::Structural);
            let id = self.add(site, contract);
            return self.members(id, value);
        }
        let declared = self.printer.declared(value);
        contract.signature = format!("{head} = {}", declared.text);
        contract.declared_type = Some(declared);
        self.add(site, contract);
    }

    fn enumeration(&mut self, site: &Site, node: Node<'t>) {
        let is_const = is_constant(node);
        let head = if is_const { "const enum" } else { "enum" };
        let mut contract = Contract::new(SymbolKind::Enum, format!("{head} {}", site.name));
        contract.modifiers.extend(is_const.then_some(Modifier::Const));
        let id = self.earlier(site, |own| own.kind == SymbolKind::Enum).unwrap_or_else(|| self.add(site, contract));
        let mut next = Some(0i64);
        for member in node.field(Field::Body).into_iter().flat_map(Node::children) {
            let name = member.field(Field::Name).filter(|_| member.kind() == Kind::EnumAssignment).unwrap_or(member);
            let site = self.site(Some(id), name, member.range());
            let value = member.field(Field::Value).map(|value| self.printer.print(value));
            let value = value.or(next.map(|number| number.to_string()));
            next = value.as_ref().and_then(|value| value.parse::<i64>().ok()?.checked_add(1));
            let shown = value.as_ref().map(|value| format!(" = {value}")).unwrap_or_default();
            let mut contract = Contract::new(SymbolKind::Variant, format!("{}{shown}", site.name));
            contract.value = value;
            self.add(&site, contract);
        }
    }

    /// `@typedef` and `@callback`, which a module exports.
    fn typedef(&mut self, doc: Doc, place: std::ops::Range<usize>) {
        let all = doc.all(&["typedef", "callback"]);
        let Some(tagged) = all.first().filter(|tagged| !tagged.name.is_empty()) else { return };
        let description = [&doc.description(), tagged.description].join("\n");
        let marks = ["internal", "deprecated"].into_iter().filter(|tag| doc.has(&[tag])).map(|tag| format!("\n@{tag}"));
        let site = Site {
            parent: None,
            visibility: Visibility::Public,
            name: tagged.name.to_owned(),
            at: place.start..place.start + 3,
            whole: place,
            doc: Doc(std::iter::once(description).chain(marks).collect()),
            modifiers: Vec::new(),
        };
        let (mut contract, fields) = (Contract::new(SymbolKind::Type, String::new()), doc.all(&["property", "prop"]));
        if doc.has(&["callback"]) {
            let signature = self.printer.documented_signature(&doc);
            contract.signature = format!("type {} = {}", site.name, shown("", &signature));
            contract.callable = Some(CallableContract::new(vec![signature]));
        } else {
            contract.type_parameters = self.printer.templates(&doc);
            contract.declared_type =
                tagged.written.filter(|_| fields.is_empty()).map(|own| self.printer.documented(own));
            contract.modifiers.extend((!fields.is_empty()).then_some(Modifier::Structural));
            let value = contract.declared_type.as_ref().map_or("{ … }", |declared| &declared.text);
            contract.signature = format!("type {}{} = {value}", site.name, shown_generics(&contract.type_parameters));
        }
        let id = self.add(&site, contract);
        self.out.outline.js.implicit_exports.push(id);
        for field in fields.iter().filter(|field| !field.name.contains('.')) {
            let declared = self.printer.documented_parameter(field, &fields);
            let shown =
                format!("{}{}{}", field.name, if field.optional { "?" } else { "" }, shown_type(declared.as_ref()));
            let mut contract = Contract::new(SymbolKind::Field, shown);
            contract.declared_type = declared;
            contract.modifiers.extend(field.optional.then_some(Modifier::Optional));
            let (name, doc) = (field.name.to_owned(), Doc(field.description.to_owned()));
            self.add(&Site { parent: Some(id), name, doc, ..site.clone() }, contract);
        }
    }

    fn commonjs(&mut self, expression: Node<'t>, statement: Node<'t>) {
        let mut arguments = expression.arguments();
        if expression.callee().is_some_and(|callee| callee.text() == "Object.assign")
            && arguments.next().is_some_and(is_exports)
        {
            return arguments
                .filter(|own| own.kind() == Kind::Object)
                .for_each(|own| self.assign_module(own, statement));
        }
        let sides = expression.field(Field::Left).zip(expression.field(Field::Right));
        let Some((left, value)) = sides.filter(|_| expression.kind() == Kind::Assignment) else { return };
        if is_exports(left) && value.kind() == Kind::Assignment {
            self.commonjs(value, statement);
        } else if is_exports(left) {
            self.assign_module(value, statement);
        } else if let Some((_, name)) =
            left.member().filter(|(object, name)| is_exports(*object) && *name != "__esModule")
        {
            self.exported(name, left.children().last(), value, statement);
        }
    }

    fn assign_module(&mut self, value: Node<'t>, statement: Node<'t>) {
        if value.kind() != Kind::Object {
            return self.exported("module.exports", None, value, statement);
        }
        for entry in value.children() {
            match entry_parts(entry).and_then(|(key, value)| Some((key.key()?, key, value))) {
                Some((name, key, value)) => self.exported(name, Some(key), value, entry),
                None => {
                    let spread = entry.children().next().filter(|_| entry.kind() == Kind::Spread);
                    if !spread.is_some_and(|own| required(own).is_some() || self.imports.contains_key(own.text())) {
                        self.computed(None, entry);
                    }
                }
            }
        }
    }

    /// Names an exported value as the facts do.
    fn exported(&mut self, name: &str, at: Option<Node<'t>>, value: Node<'t>, whole: Node<'t>) {
        if value.kind() == Kind::Identifier && self.declared.contains(value.text()) {
            return self.publish(None, value.text());
        }
        if required(value).is_some() || self.imports.contains_key(value.text()) {
            return;
        }
        let at = at.or_else(|| own_name(value));
        let (place, doc) = (at.unwrap_or(whole).range(), self.doc_before(whole.range().start));
        let (name, visibility) = (at.and_then(Node::key).unwrap_or(name).to_owned(), Visibility::Public);
        let site = Site { parent: None, visibility, name, at: place, whole: whole.range(), doc, modifiers: Vec::new() };
        // Compilers set each export to `void 0` first.
        if value.kind() != Kind::Assignment && value.text() != "void 0" {
            self.value(&site, SymbolKind::Constant, None, Some(value), true);
        }
    }

    /// Finds where CommonJS exports are changed in a way that the facts do not list.
    fn hidden_exports(&mut self, root: Node<'t>) {
        for statement in root.children().filter(|statement| statement.text().contains("exports")) {
            let listed = statement.find(Kind::Assignment).or(statement.find(Kind::Call));
            let is_listed = |node: Node<'t>| {
                let listed = listed.filter(|_| statement.kind() == Kind::ExpressionStatement);
                let chained = std::iter::successors(listed, |outer| outer.field(Field::Right));
                chained.take(8).any(|own| own.range() == node.range())
            };
            let is_hidden = |node: &Node<'t>| match node.kind() {
                Kind::Assignment if let Some(left) = node.field(Field::Left) => {
                    let is_member = left.field(Field::Object).is_some_and(is_exports);
                    (is_member && left.member().is_none()) || ((is_member || is_exports(left)) && !is_listed(*node))
                }
                Kind::Call => {
                    let is_plain = node.callee().is_some_and(|callee| callee.text() == "Object.assign")
                        && node.arguments().skip(1).all(|argument| argument.kind() == Kind::Object);
                    let is_flag = node.arguments().any(|argument| argument.string() == Some("__esModule"));
                    node.arguments().any(is_exports) && !is_flag && !(is_plain && is_listed(*node))
                }
                _ => false,
            };
            if let Some(node) = statement.descendants().find(is_hidden).filter(|_| !self.is_module()) {
                return self.computed(None, node);
            }
        }
    }

    /// An item that is another name for `target`.
    pub(super) fn alias(&mut self, site: &Site, target: &str) {
        let mut contract = Contract::new(SymbolKind::Constant, format!("const {} = {target}", site.name));
        contract.value = Some(target.to_owned());
        let id = self.add(site, contract);
        self.link(id, LinkRole::Alias, target);
    }
}
