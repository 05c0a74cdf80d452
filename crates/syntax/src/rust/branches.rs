//! The arguments of a macro call, parsed as items.

use std::ops::Range;

use super::grammar::{self, Kind, Node, Tree};
use super::items::kind_of;
use super::lexer::{self, Token};

/// Each level of macro calls around items parses them once more.
pub(super) const MAX_MACRO_DEPTH: usize = 8;

const ITEM_KEYWORDS: &[&str] =
    &["fn", "mod", "use", "struct", "enum", "impl", "trait", "type", "const", "static", "extern", "macro_rules"];

pub(crate) struct Branch<'s> {
    pub tree: Tree<'s>,
    /// What stands between its brackets.
    pub range: Range<usize>,
    /// The tokens of the `cfg` predicate under which it is taken, if no earlier branch is.
    pub predicate: Option<Range<usize>>,
}

/// The items in the call at a range, which stands in `depth` others.
pub(crate) fn of_call(source: &str, call: Range<usize>, depth: usize) -> Option<Vec<Branch<'_>>> {
    let tokens = (depth < MAX_MACRO_DEPTH).then(|| lexer::lex_range(source, call))?;
    parse(source, &tokens, lexer::call_bracket(&tokens)?)
}

/// All the arguments of the call whose bracket is at `open`, or each branch of `cfg_if!` and `cfg_select!`.
pub(super) fn parse<'s>(source: &'s str, tokens: &[Token<'s>], open: usize) -> Option<Vec<Branch<'s>>> {
    let text = |index: usize| tokens.get(index).map_or("", Token::code);
    let outermost = || lexer::outermost(tokens, open + 1..tokens[open].close);
    let branch = |open: usize, predicate: Option<Range<usize>>| {
        let range = tokens[open].end()..tokens.get(tokens[open].close)?.start;
        let tree = grammar::parse(source, range.clone()).ok()?;
        (tree.errors.is_empty() && tree.root().children().all(is_item)).then_some(Branch { tree, range, predicate })
    };
    if text(open + 1) == "if" && text(open + 2) == "#" {
        let mut predicate = None;
        let branches = outermost().filter_map(|index| match text(index) {
            "[" if text(index + 1) == "cfg" && text(index + 2) == "(" => {
                predicate = Some(index + 3..tokens[index + 2].close);
                None
            }
            "{" => Some(branch(index, predicate.take())),
            _ => None,
        });
        branches.collect()
    } else if matches!(text(open - 2), "cfg_select" | "cfg_match") {
        let mut start = open + 1;
        let arms = outermost().filter(|&index| text(index) == "=>").map(|arrow| {
            let body = tokens.get(arrow + 1).filter(|body| body.code() == "{")?;
            let first = std::mem::replace(&mut start, body.close + 1 + usize::from(text(body.close + 1) == ","));
            branch(arrow + 1, Some(first..arrow).filter(|_| text(first) != "_"))
        });
        arms.collect()
    } else {
        let declares = |index| ITEM_KEYWORDS.contains(&text(index)) || (text(index) == "!" && text(index + 1) == "{");
        let pastes = tokens.windows(2).any(|pair| pair[0].code() == "[" && pair[1].code() == "<");
        (!pastes && outermost().any(declares)).then(|| Some(vec![branch(open, None)?]))?
    }
}

fn is_item(node: Node<'_>) -> bool {
    match node.kind() {
        Kind::Statement => node.children().all(|call| call.kind() == Kind::MacroCall),
        Kind::Attribute | Kind::InnerAttribute | Kind::EmptyStatement | Kind::Use | Kind::ExternCrate => true,
        Kind::Module | Kind::ForeignModule | Kind::Impl | Kind::MacroCall | Kind::MacroDefinition => true,
        _ => kind_of(node).is_some(),
    }
}
