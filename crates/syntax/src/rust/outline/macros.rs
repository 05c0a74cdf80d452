//! `macro_rules!`, and macro calls among items. Nothing is expanded.

use codeatlas_model::contract::{Contract, Shape, SymbolKind, Type};
use codeatlas_model::facts::Visibility;
use codeatlas_model::facts::outline::Item;

use super::marks::{Marks, conditions, spelled};
use super::{Context, Walk};
use crate::rust::attributes::condition;
use crate::rust::branches::{self, Branch, MAX_MACRO_DEPTH};
use crate::rust::grammar::{Field, Node};
use crate::rust::lexer::{self, Token, TokenKind};
use crate::rust::macros::{last_segment, passes_items};
use crate::rust::paths::{head, identifier};
use crate::rust::tokens::makes_no_items;

impl Walk<'_, '_> {
    pub(super) fn macro_definition(&mut self, at: Context<'_>, node: Node<'_>, marks: &Marks) {
        let Some(name) = node.field(Field::Name) else { return };
        let tokens = lexer::lex_range(at.tree.text(), name.range().end..node.range().end);
        let rules = lexer::outermost(&tokens, 1..tokens.first().map_or(0, |open| open.close));
        let matchers = rules.filter(|&open| tokens.get(tokens[open].close + 1).is_some_and(|next| next.code() == "=>"));
        let matchers = matchers.filter_map(|open| tokens.get(open + 1..tokens[open].close));
        // By convention, a rule that starts with `@` is for the macro's own use.
        let public = matchers.filter(|matcher| matcher.first().is_none_or(|first| first.code() != "@"));
        let forms: Vec<String> = public.map(|matcher| format!("{}!({})", identifier(name), spelled(matcher))).collect();
        let mut contract = Contract::new(SymbolKind::Macro, forms.join("\n"));
        contract.attributes = forms;
        let visibility = if marks.macro_export { Visibility::Public } else { Visibility::Private };
        let id = self.add(at, Item::new(identifier(name), visibility, contract), marks, name.range(), node);

        if tokens.windows(3).any(|own| own.iter().map(Token::code).eq(["#", "[", "macro_export"])) {
            self.exporting.insert(identifier(name).into());
        }
        let mut given = marks.below();
        if passes_items(&tokens) {
            let is_cfg = |&at: &usize| tokens[at - 2..=at].iter().map(Token::code).eq(["[", "cfg", "("]);
            let predicates = (2..tokens.len()).filter(is_cfg).map(|open| open + 1..tokens[open].close);
            given.conditions.extend(predicates.flat_map(|predicate| conditions(&tokens, predicate)));
        }
        self.add(Context { parent: Some(id), ..at }, expansion(identifier(name), &tokens), &given, name.range(), node);
    }

    pub(super) fn macro_call(&mut self, at: Context<'_>, node: Node<'_>, marks: &Marks) {
        let Some((name, path)) = node.field(Field::Macro).and_then(|name| Some((name, head(name)?))) else { return };
        let tokens = lexer::lex(node.text(), node.range().start);
        let Some(open) = lexer::call_bracket(&tokens) else {
            return;
        };
        if makes_no_items(last_segment(&path)) {
            return;
        }
        let mut item = expansion(last_segment(&path), &tokens[open..]);
        item.contract.value = Some(path.to_string());
        let id = self.add(at, item, marks, name.range(), node);
        let may_nest = at.macro_depth < MAX_MACRO_DEPTH;
        let branches = may_nest.then(|| branches::parse(at.tree.text(), &tokens, open)).flatten();
        let mut otherwise = marks.clone();
        otherwise.macro_export |= self.exporting.contains(&path);
        for Branch { tree, predicate, .. } in branches.unwrap_or_default() {
            let mut around = otherwise.clone();
            if let Some(predicate) = predicate {
                around.test |= condition(&tokens, predicate.clone()).test;
                around.conditions.extend(conditions(&tokens, predicate.clone()));
                otherwise.conditions.push(format!("not({})", spelled(&tokens[predicate])));
            }
            let around = Marks::inside(&tree, tree.root(), 0).within(&around);
            let macro_depth = at.macro_depth + 1;
            self.items(Context { tree: &tree, parent: Some(id), around: &around, macro_depth, ..at }, tree.root(), 0);
        }
    }
}

/// What tokens may come to once a macro has had them.
fn expansion(name: &str, tokens: &[Token<'_>]) -> Item {
    let is_public = tokens.windows(2).any(|pair| pair[0].code() == "pub" && pair[1].code() != "(");
    let words = tokens.iter().filter(|token| token.kind == TokenKind::Word).map(|token| token.text);
    let types: std::collections::BTreeSet<&str> = words.filter(|word| word.starts_with(char::is_uppercase)).collect();
    let mut contract = Contract::new(SymbolKind::Macro, format!("{name}!"));
    contract.bases = types.into_iter().map(|name| Type::new(name, Shape::Named, Vec::new())).collect();
    let visibility = if is_public { Visibility::Public } else { Visibility::Private };
    Item { hidden: true, ..Item::new(name, visibility, contract) }
}
