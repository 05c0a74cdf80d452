//! The examples in documentation comments, which `cargo test` compiles against the public API.

use codeatlas_model::facts::rust::{Namespace, PathRole, PathUse, ScopeId};

use super::Lowering;
use super::lexer;
use super::tokens::{Dialect, Found};

impl Lowering<'_, '_> {
    pub(super) fn doctests(&mut self) {
        if !self.text.contains("```") {
            return;
        }
        // The code of the open fence, if it is Rust.
        let mut fence: Option<Option<String>> = None;
        let comments = self.comments.iter().map(|comment| &self.text[comment.clone()]);
        let docs =
            comments.filter_map(|text| ["///", "//!", "/**", "/*!"].iter().find_map(|start| text.strip_prefix(start)));
        for line in docs.flat_map(str::lines) {
            let line = line.trim_start().trim_start_matches("* ");
            match (line.strip_prefix("```"), &mut fence) {
                (Some(info), None) => fence = Some(is_rust(info).then(String::new)),
                (Some(_), Some(_)) => fence.take().flatten().into_iter().for_each(|code| self.doctest(&code)),
                (None, Some(Some(code))) => code.extend([line.strip_prefix("# ").unwrap_or(line), "\n"]),
                (None, _) => {}
            }
        }
    }

    fn doctest(&mut self, code: &str) {
        let tokens = lexer::lex(code, 0);
        let mut found = Found::default();
        found.scan(&tokens, 0..tokens.len(), Dialect::Plain);
        let crates = tokens.windows(3).filter(|words| words[0].code() == "extern" && words[1].code() == "crate");
        let named = crates.map(|words| (words[2].text.into(), Namespace::Type));
        // Only a path that starts with a crate leads out of the example.
        let leaving =
            found.paths.into_iter().filter(|(path, _)| path.contains(':') && !path.starts_with(char::is_uppercase));
        for (path, namespace) in leaving.chain(named).filter(|(path, _)| !path.starts_with("std::")) {
            let (scope, role) = (ScopeId::FILE, PathRole::Doctest);
            self.paths.insert(PathUse { from: None, scope, path, namespace, role, conditional: true });
        }
    }
}

/// Whether rustdoc takes a fence with this info string for Rust.
pub(super) fn is_rust(info: &str) -> bool {
    let mut words = info.split([',', ' ', '\t', '`']).filter(|word| !word.is_empty());
    let is_option = |word: &str| {
        matches!(word, "should_panic" | "no_run" | "compile_fail" | "test_harness" | "standalone_crate")
            || word.starts_with("edition")
            || word.starts_with("ignore")
            || word.strip_prefix('E').is_some_and(|error| error.parse::<u16>().is_ok())
    };
    words.clone().any(|word| word == "rust") || words.all(is_option)
}
