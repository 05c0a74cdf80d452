//! A Svelte component, whose props are its fields.

use codeatlas_model::contract::{Contract, Modifier, Shape, SymbolKind, Type};
use codeatlas_model::facts::Visibility;
use codeatlas_model::facts::js::LinkRole;
use codeatlas_model::facts::outline::ItemId;
use codeatlas_model::path;

use super::comments::Doc;
use super::printer::{operands, unwrapped};
use super::signatures::{literal_type, shown_type};
use super::{Site, Walker};
use crate::js::grammar::{Field, Kind, Node};
use crate::js::hoist::declared_by;
use crate::js::modules::renaming;
use crate::js::parts::{is_constant, parameter_parts};
use crate::lines::dedent;

impl<'t> Walker<'_, '_, 't> {
    pub(super) fn component(&mut self, root: Node<'t>) {
        let text = self.out.text;
        let comments = self.source.comments.iter().filter_map(|comment| text.get(comment.start + 4..comment.end));
        let docs = comments.filter_map(|inner| inner.trim_start().strip_prefix("@component")).next().unwrap_or("");
        let site = Site {
            parent: None,
            visibility: Visibility::Public,
            name: "default".to_owned(),
            at: 0..0,
            whole: 0..self.source.code.len(),
            doc: Doc(dedent(docs.trim_end_matches("-->"))),
            modifiers: Vec::new(),
        };
        let name = path::without_extension(path::file_name(self.out.path));
        let id = self.add(&site, Contract::new(SymbolKind::Component, format!("component {name}")));
        self.out.outline.js.implicit_exports.push(id);
        let instance = self.source.instance.clone();
        let statements = root.children().filter(|statement| instance.contains(&statement.range().start));
        let exports = statements.clone().filter_map(|statement| statement.find(Kind::ExportClause));
        let renamed: Vec<_> = exports.flat_map(Node::children).filter_map(renaming).collect();
        for statement in statements {
            let node = declared_by(statement);
            let is_variable = matches!(node.kind(), Kind::Lexical | Kind::Var);
            for declarator in
                node.children().filter(|_| is_variable).chain((node.kind() == Kind::Function).then_some(node))
            {
                let Some(name) = declarator.field(Field::Name) else { continue };
                let (annotation, value) = (declarator.field(Field::Type), declarator.field(Field::Value));
                let mut site = self.site(Some(id), name, statement.range());
                if value.and_then(|value| value.bare().callee()).is_some_and(|callee| callee.text() == "$props") {
                    self.runes(id, name, annotation, &self.types(&site));
                    continue;
                }
                match renamed.iter().find(|(local, _)| *local == name.text()) {
                    Some((_, exported)) => site.name = (*exported).to_owned(),
                    None if statement.kind() != Kind::Export => continue,
                    None => {}
                }
                if is_variable && !is_constant(node) {
                    self.prop(site, annotation, value);
                } else if is_variable {
                    site.modifiers.extend([Modifier::Readonly, Modifier::Optional]);
                    self.value(&site, SymbolKind::Field, annotation, value, true);
                } else {
                    self.function(&site, SymbolKind::Method, node);
                }
            }
        }
    }

    /// `let { … }: Props = $props()`. The type says what the props are, or else the pattern.
    fn runes(&mut self, id: ItemId, pattern: Node<'t>, annotation: Option<Node<'t>>, types: &Doc) {
        if let Some(declared) = annotation.and_then(|annotation| annotation.children().next()).map(unwrapped) {
            let parts = if declared.kind() == Kind::IntersectionType { operands(declared) } else { vec![declared] };
            for part in parts {
                if part.kind() == Kind::ObjectType {
                    self.members(id, part);
                    continue;
                }
                if part.kind() != Kind::TypeName || !self.declared.contains(part.text()) {
                    let base = self.printer.declared(part);
                    self.out.item(id).contract.bases.push(base);
                    self.link_printed(id);
                }
                self.extend(id, part);
            }
        } else if let Some(written) = types.written(&["type"]) {
            let declared = self.printer.documented(written);
            self.documented_props(id, pattern, declared);
        } else {
            for entry in pattern.children() {
                let (inner, default) = parameter_parts(entry.field(Field::Value).unwrap_or(entry));
                if entry.kind() == Kind::RestPattern {
                    self.computed(Some(id), entry);
                    continue;
                }
                let is_bindable = |value: &Node<'t>| value.callee().is_some_and(|callee| callee.text() == "$bindable");
                let default = default.filter(is_bindable).map_or(default, |call| call.arguments().next());
                let site = self.site(Some(id), entry.field(Field::Key).unwrap_or(inner), entry.range());
                self.prop(site, None, default);
            }
            if pattern.kind() == Kind::Identifier {
                self.computed(Some(id), pattern);
            }
        }
    }

    fn documented_props(&mut self, id: ItemId, pattern: Node<'t>, declared: Type) {
        self.printer.names.retain(|(_, name)| *name != declared.text);
        self.link_printed(id);
        match declared.shape {
            Shape::Named if declared.parts.is_empty() => self.link(id, LinkRole::Extends, &declared.text),
            Shape::Record => {
                for field in declared.fields {
                    let site =
                        Site { name: field.name, doc: Doc::default(), ..self.site(Some(id), pattern, pattern.range()) };
                    self.typed_prop(site, Some(field.declared_type), !field.required);
                }
            }
            _ => {
                self.out.item(id).contract.bases.push(declared);
                self.computed(Some(id), pattern);
            }
        }
    }

    fn prop(&mut self, site: Site, annotation: Option<Node<'t>>, default: Option<Node<'t>>) {
        let declared = annotation.map(|annotation| self.printer.declared(annotation));
        let documented = self.types(&site).written(&["type"]).map(|written| self.printer.documented(written));
        self.typed_prop(site, declared.or(documented).or_else(|| default.and_then(literal_type)), default.is_some());
    }

    fn typed_prop(&mut self, site: Site, declared: Option<Type>, is_optional: bool) {
        let shown = format!("{}{}{}", site.name, if is_optional { "?" } else { "" }, shown_type(declared.as_ref()));
        let mut contract = Contract::new(SymbolKind::Field, shown);
        contract.declared_type = declared;
        contract.modifiers.extend(is_optional.then_some(Modifier::Optional));
        self.add(&site, contract);
    }
}
