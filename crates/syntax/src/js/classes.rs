//! Classes. Methods are declarations; constructors and fields live with their class.

use codeatlas_model::facts::js::Caution;
use codeatlas_model::facts::{Decl, DeclId, DeclKind, Owner, ReferenceKind, Visibility};

use super::grammar::{Field, Kind, Node};
use super::lowerer::{Binding, Context, Lowerer, Meaning};
use super::parts::{decorators, member_name};

/// Their class decorators only attach metadata: a class that nothing names is never created.
const INERT_DECORATORS: &[&str] = &["@angular/core", "@nestjs/common"];

impl<'t> Lowerer<'_, '_, 't> {
    /// `statement` holds the decorators that stand before `export`.
    pub fn declared_class(&mut self, node: Node<'t>, statement: Node<'t>, id: DeclId) {
        let outer = decorators(statement).filter(|_| statement.kind() == Kind::Export);
        for decorator in outer.clone().chain(decorators(node)) {
            let name = decorator.children().next().map(|inner| inner.callee().unwrap_or(inner));
            if !name.and_then(|name| self.origin(name)).is_some_and(|(package, _)| INERT_DECORATORS.contains(&package))
            {
                self.caution(id, Caution::Implicit);
            }
            self.interface.heritage.push((id, None));
        }
        self.inherit(id, node);
        self.owned_by(Some(id), |this| {
            outer.for_each(|decorator| this.walk(decorator));
            this.class(node, Some(id));
        });
    }

    pub fn class(&mut self, node: Node<'t>, id: Owner) {
        self.scoped(|this| {
            for part in node.children() {
                match (part.kind(), part.role()) {
                    (_, Field::Name) if node.kind() == Kind::ClassExpression => {
                        this.bind(part.text(), Meaning::Both, id.map_or(Binding::Local(None), Binding::Decl));
                    }
                    (_, Field::Name) => {}
                    (Kind::TypeParameters, _) => this.type_parameters(part),
                    (_, Field::Body) => {
                        this.within(Context { class: Some(id), ..this.context }, |this| this.class_body(part, id));
                    }
                    _ => this.walk(part),
                }
            }
        });
    }

    /// Records what a class or interface extends and implements.
    pub fn inherit(&mut self, id: DeclId, node: Node<'t>) {
        for clause in node.children().filter(|part| part.kind() == Kind::Heritage) {
            self.inherit(id, clause);
            for base in clause.children().filter(|base| !matches!(base.kind(), Kind::Heritage | Kind::TypeArguments)) {
                let target = self.target(base);
                if let Some(target) = target.clone() {
                    self.builder.refer(Some(id), target.base, target.path, ReferenceKind::Signature);
                }
                self.interface.heritage.push((id, target));
            }
        }
    }

    /// A member of an interface, or an abstract one. Whatever implements it needs a member of that name.
    pub fn signature(&mut self, node: Node<'t>) {
        if let Some(name) = node.field(Field::Name).and_then(Node::key) {
            let holds_function = || {
                let annotated = node.field(Field::Type).and_then(|annotation| annotation.children().next());
                annotated.is_some_and(|annotated| annotated.kind() == Kind::FunctionType)
            };
            if node.kind() == Kind::MethodSignature || holds_function() {
                self.access(name);
            }
        }
        self.function(node, None);
    }

    fn class_body(&mut self, body: Node<'t>, class: Owner) {
        let members: Vec<_> = body.children().collect();
        let mut next = 0;
        while next < members.len() {
            // Decorators and overloads stand before their method.
            let leads = |member: &&Node<'t>| matches!(member.kind(), Kind::Decorator | Kind::MethodSignature);
            let end = (next + members[next..].iter().take_while(leads).count()).min(members.len() - 1);
            let member = members[end];
            let name = member_name(member).and_then(Node::key);
            let is_own =
                |lead: &&Node<'t>| lead.kind() == Kind::Decorator || member_name(**lead).and_then(Node::key) == name;
            let start = end - members[next..end].iter().rev().take_while(is_own).count();
            members[next..start].iter().for_each(|&signature| self.walk(signature));
            self.class_member(&members[start..end], member, class);
            next = end + 1;
        }
    }

    fn class_member(&mut self, leads: &[Node<'t>], member: Node<'t>, class: Owner) {
        let method = class.and_then(|class| self.declare_method(leads, member, class));
        if let Some(class) = class {
            let runs_at_load = member.find(Kind::Static).is_some()
                && member.field(Field::Value).is_some_and(|value| !self.is_pure(value));
            if member.kind() == Kind::StaticBlock {
                self.caution(class, Caution::Implicit);
            } else if runs_at_load {
                self.caution(class, Caution::Effects);
            }
        }
        let signature = self.context.signature && visibility(member) != Visibility::Private;
        let context = Context { owner: method.or(self.context.owner), signature, ..self.context };
        self.within(context, |this| {
            for &lead in leads {
                if lead.kind() == Kind::Decorator { this.walk(lead) } else { this.function(lead, None) }
            }
            if member.kind() != Kind::FieldDefinition {
                return this.walk(member);
            }
            this.context.functions += 1;
            member.children().filter(|part| part.kind() != Kind::PrivateName).for_each(|part| this.walk(part));
        });
    }

    fn declare_method(&mut self, leads: &[Node<'t>], member: Node<'t>, class: DeclId) -> Option<DeclId> {
        let is_method = member.kind() == Kind::Method
            || (member.kind() == Kind::FieldDefinition && member.field(Field::Value)?.bare().is_function());
        let name = member_name(member).filter(|name| matches!(name.kind(), Kind::Property | Kind::PrivateName))?;
        if !is_method || name.text() == "constructor" {
            return None;
        }
        let whole = leads.first().unwrap_or(&member).range().start..member.range().end;
        let decl = Decl { parent: Some(class), ..Decl::new(name.text(), DeclKind::Method, visibility(member)) };
        let id = self.declare(decl, name.text(), name.range(), whole);
        if leads.iter().copied().chain(member.children()).any(|part| part.kind() == Kind::Decorator) {
            self.caution(id, Caution::Implicit);
        }
        Some(id)
    }
}

fn visibility(member: Node<'_>) -> Visibility {
    match member.find(Kind::Accessibility).map(Node::text) {
        Some("private") => Visibility::Private,
        Some("protected") => Visibility::Restricted,
        _ if member_name(member).is_some_and(|name| name.kind() == Kind::PrivateName) => Visibility::Private,
        _ => Visibility::Public,
    }
}
