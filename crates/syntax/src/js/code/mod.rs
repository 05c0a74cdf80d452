//! Code for the evaluator.

mod expressions;
mod functions;
mod modules;
mod statements;

use codeatlas_model::facts::bodies::{Bodies, Expr, MAX_DEPTH};
use codeatlas_model::{Language, Name};

use super::documents::Source;
use super::grammar::{self, Node};
use crate::lines::Lines;
use crate::tree::Refusal;

struct Coder<'t> {
    source: &'t Source<'t>,
    lines: Lines<'t>,
    bodies: Bodies,
    depth: usize,
    /// The declaration that the code belongs to.
    symbol: Name,
    /// The symbols of what is declared here start with this. Nothing is declared inside a function.
    qualifier: Option<String>,
    scope: FunctionScope<'t>,
}

#[derive(Default)]
struct FunctionScope<'t> {
    /// How many blocks are open.
    blocks: u32,
    /// The `var`s of those blocks, which belong to the whole function.
    hoisted: Vec<&'t str>,
    /// A `break` here ends a `switch`, not a loop.
    in_switch: bool,
}

pub(crate) fn lower(language: Language, text: &str) -> Result<Bodies, Refusal> {
    let source = Source::of(language, text);
    let parsed = grammar::parse(&source.code, source.dialect)?;
    let (bodies, symbol, scope) = Default::default();
    let (lines, qualifier) = (Lines::new(text), Some(String::new()));
    let mut coder = Coder { source: &source, lines, bodies, depth: 0, symbol, qualifier, scope };
    coder.bodies.top = coder.function_statements(parsed.tree.root());
    Ok(coder.bodies)
}

impl<'t> Coder<'t> {
    fn position(&self, node: Node<'t>) -> (u32, u32) {
        self.lines.position(self.source.place(node.range()).start)
    }

    fn deeper(&mut self, lower: impl FnOnce(&mut Self) -> Expr) -> Expr {
        if self.depth >= MAX_DEPTH {
            return Expr::Unknown;
        }
        self.depth += 1;
        let code = lower(self);
        self.depth -= 1;
        code
    }

    /// Lowers the code of a declaration, if one of that name can stand here.
    fn declaring<T>(&mut self, name: &str, lower: impl FnOnce(&mut Self) -> T) -> T {
        let Some(qualifier) = &self.qualifier else { return lower(self) };
        let symbol = [qualifier, name].concat();
        let outer = (self.qualifier.replace(format!("{symbol}.")), std::mem::replace(&mut self.symbol, symbol.into()));
        let result = lower(self);
        (self.qualifier, self.symbol) = outer;
        result
    }

    /// A name that no code can spell, for a value that is needed twice.
    fn temporary(node: Node<'t>) -> Name {
        format!("#{}", node.range().start).into()
    }
}
