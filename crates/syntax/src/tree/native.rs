//! Two shortcuts through tree-sitter's own structs, written in `native.c`.

use tree_sitter::ffi::{TSLanguage, TSNode};
use tree_sitter::{Language, Tree};

/// A node that a cursor would visit.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Visible {
    pub start: u32,
    pub end: u32,
    /// The first node that is not a descendant.
    pub after: u32,
    pub symbol: u16,
    /// Zero for none.
    pub field: u16,
    /// The parser invented it.
    pub is_missing: bool,
}

unsafe extern "C" {
    fn codeatlas_list_nodes(root: TSNode, nodes: *mut Visible, capacity: u32) -> u32;
    fn codeatlas_table_length(language: *const TSLanguage) -> usize;
    fn codeatlas_expand(language: *const TSLanguage, table: *mut u16) -> *const TSLanguage;
}

/// All nodes, each before its children. A cursor takes five times as long, since it finds its place anew at each step.
pub(super) fn list_nodes(tree: &Tree) -> Vec<Visible> {
    let root = tree.root_node();
    let capacity = root.descendant_count();
    let mut nodes = Vec::with_capacity(capacity);
    // SAFETY: The tree outlives the call, which writes no more than `capacity` nodes and says how many.
    unsafe {
        let count = codeatlas_list_nodes(root.into_raw(), nodes.as_mut_ptr(), capacity as u32);
        nodes.set_len(count as usize);
    }
    assert_eq!(nodes.len(), capacity, "tree-sitter counts the nodes that a cursor visits");
    nodes
}

/// The same grammar with a parse table that is indexed, where most of the original's rows are searched. It takes up to
/// 5 MiB, which are never freed. Only text without errors is sure to get the same tree.
pub(super) fn expanded(language: &Language) -> Language {
    let language = language.clone().into_raw();
    // SAFETY: Our grammars are static. The table has the length that was asked for, and lives as long as the copy.
    unsafe {
        let table = vec![0; codeatlas_table_length(language)].leak();
        Language::from_raw(codeatlas_expand(language, table.as_mut_ptr()))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use super::*;
    use crate::tree::{EXPAND_AFTER_BYTES, Grammar};

    /// Each has aliases, fields of hidden nodes, and extras.
    fn samples() -> [(Language, &'static str); 6] {
        let script = "// a\nimport a, { b as c } from './a';\nexport default class D extends c { #e = 1; get f() { /* g */ \
            for (const { h, ...i } of a?.j ?? []) if (h) return `${i}é`; else k: while (1) break k } }\nl = async m => /n/g";
        let typed = "declare namespace A.B { type C<D> = D extends (infer E)[] ? { [F in keyof E]?: 1 } : never }\n\
            @g() abstract class H<in I> implements J { constructor(private k: I, /* l */ m?: typeof n) {} }\nenum O { P = 1 }";
        let python = "from . import a as b  # c\n@d\nasync def e(f: int = 1, *g, **h) -> list[str]:\n    with i as (j, k):\n        \
            return [f'{l!r:>{m}}' for l in g if l not in h] + \\\n  [lambda: 0]\nmatch n:\n    case O(p=1) | {'q': r}: pass\n";
        let rust = "//! a\nuse b::{c as d, e::*};\n#[f(g = \"h\")]\nimpl<'i, J: K> L for M<J> where J: 'i {\n    /// n\n    fn o(&self) \
            -> u8 { match self.p::<J>()? { Q { r, .. } if r > 1 => s!(r#\"t\"#), _ => |u| u } }\n}";
        let go = "package a\nimport b \"c\"\n// d\nfunc (e *F[G]) h(i, j int, k ...chan<- any) (l error) {\n\tfor m := range k { \
            switch n := m.(type) { case b.O: go p(n[1:], struct{ Q `r` }{}) } }\n\treturn\n}\n";
        [
            (tree_sitter_javascript::LANGUAGE.into(), script),
            (tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), typed),
            (tree_sitter_typescript::LANGUAGE_TSX.into(), "const a = <B c={d as E} {...f}>g {/* h */}<i.j /></B>;"),
            (tree_sitter_python::LANGUAGE.into(), python),
            (tree_sitter_rust::LANGUAGE.into(), rust),
            (tree_sitter_go::LANGUAGE.into(), go),
        ]
    }

    fn parse(language: &Language, text: &[u8]) -> Tree {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(language).unwrap();
        parser.parse(text, None).unwrap()
    }

    fn visit(cursor: &mut tree_sitter::TreeCursor<'_>, nodes: &mut Vec<Visible>) {
        let (node, index, field) = (cursor.node(), nodes.len(), cursor.field_id().map_or(0, |id| id.get()));
        let (start, end) = (node.start_byte() as u32, node.end_byte() as u32);
        nodes.push(Visible { start, end, after: 0, symbol: node.kind_id(), field, is_missing: node.is_missing() });
        if cursor.goto_first_child() {
            visit(cursor, nodes);
            while cursor.goto_next_sibling() {
                visit(cursor, nodes);
            }
            cursor.goto_parent();
        }
        nodes[index].after = nodes.len() as u32;
    }

    #[test]
    fn the_shortcuts_give_what_a_cursor_finds_whatever_was_parsed_before() {
        for (language, sample) in samples() {
            let (grammar, sample) =
                (Grammar::<crate::python::detailed::Kind>::new(language.clone()), sample.as_bytes());
            grammar.parsed_bytes.store(EXPAND_AFTER_BYTES, Ordering::Relaxed);
            let cut = (0..sample.len()).map(|end| sample[..end].to_vec());
            let holed = (0..sample.len() - 3).map(|at| [&sample[..at], &sample[at + 3..]].concat());
            for text in cut.chain(holed).chain([[sample, b"\n"].concat().repeat(40)]) {
                let mut expected = Vec::new();
                visit(&mut parse(&language, &text).walk(), &mut expected);
                let listed = list_nodes(&grammar.run_parser(&text, usize::MAX).unwrap());
                assert_eq!(listed, expected, "{}", String::from_utf8_lossy(&text));
            }
        }
    }
}
