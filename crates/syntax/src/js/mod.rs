//! JavaScript, TypeScript, Svelte, and the documents that host their code.
//!
//! Each scope is hoisted and then walked, so every name is bound before anything refers to it.

mod classes;
pub(crate) mod code;
mod commonjs;
mod declarations;
pub(crate) mod documents;
mod effects;
mod expressions;
pub(crate) mod grammar;
mod hoist;
mod jsdoc;
mod literals;
mod loads;
mod lowerer;
mod mask;
mod members;
mod modules;
pub(crate) mod outline;
mod parts;
mod paths;
mod types;

use codeatlas_model::Language;

use self::documents::Source;
pub use self::literals::literals;
use self::lowerer::Lowerer;
use crate::builder::Builder;
use crate::tree::Refusal;

pub(crate) fn lower(builder: &mut Builder<'_>) -> Result<(), Refusal> {
    let source = Source::of(builder.language, builder.text);
    let parsed = grammar::parse(&source.code, source.dialect).map_err(|refusal| {
        let offset = source.place(refusal.offset..refusal.offset).start;
        Refusal { offset, ..refusal }
    })?;
    let comments = parsed.tree.comments.iter().map(|comment| source.place(comment.clone()));
    comments.chain(source.comments.iter().cloned()).for_each(|comment| builder.comment(comment));
    // Pages are often templates, and prose can look like an import.
    if let Some(error) = parsed.tree.errors.first()
        && !matches!(builder.language, Language::Html | Language::Mdx)
    {
        builder.syntax_error(source.place(error.clone()).start);
    }
    Lowerer::new(builder, &source).lower(&parsed);
    Ok(())
}

#[cfg(test)]
mod tests {
    use codeatlas_model::Language;

    fn parses(path: &str, text: &str) -> bool {
        crate::lower(path, Language::of_path(path), text.as_bytes()).uses.unparsed.is_none()
    }

    #[test]
    fn gaps_of_the_grammar_are_masked() {
        for text in [
            "export default function (name: string): void;",
            "declare module 'a' {\n  global { var b: 1 }\n}",
            "interface A {\n  b: 1\n  in: 2\n  abstract?: 3\n}",
            "interface A<\n  // Covariant.\n  out T extends B,\n> {}",
            "interface A {\r\n  (a: 1): B\r\n  <T>(a: T): B\r\n}",
            "type A = [string: 1, any?: 2] | { [K in keyof readonly 1[]]: 1 };",
            "type A = import('a', { with: { 'resolution-mode': 'import' } }).B<1>;",
            "for (using a of b) {} for (await using c of d) {}",
            "const a = styled.div<{ b: () => void }>`color: red`;",
        ] {
            assert!(parses("a.ts", text) && parses("a.tsx", text), "{text}");
        }
        assert!(!parses("a.ts", "function ( {"));
    }

    #[test]
    fn a_decorator_may_stand_before_an_export() {
        let outline = crate::outline("a.js", Language::JavaScript, "@abcdé export default class {}".as_bytes());
        assert_eq!(outline.items[0].name, "default");
    }

    #[test]
    fn a_document_may_end_anywhere() {
        let text = "---\né\n---\nimport é from 'é'\n\n<!-- é --><script src=é.js>/** @import {é} from 'é' */</script>\
            <É a='{`${é}\\é`}' use:é {.../é[/]/}>{#each é as é, i (é)}{:else if é}{/each}{#await é then é}{/await}</É>";
        for path in ["a.svelte", "a.vue", "a.astro", "a.mdx", "a.html", "a.js", "a.tsx"] {
            for (end, _) in text.char_indices() {
                let facts = crate::lower(path, Language::of_path(path), &text.as_bytes()[..end]);
                assert_eq!(facts.imports.len(), facts.spans.imports.len());
            }
        }
    }
}
