//! `setup.py`, read without running it: the strings that are given to each keyword, directly or through variables.

use codeatlas_model::Name;

use super::{Fault, Manifest};
use crate::python::layout::Need;

/// How many variables are followed from a keyword.
const MAX_HOPS: usize = 3;
/// How many statements are read for one variable, since each may name the variable again.
const MAX_ASSIGNMENTS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Token<'t> {
    Word(&'t str),
    Text(&'t str),
    Mark(char),
}

pub(super) fn read(manifest: &mut Manifest<'_>) -> Result<(), Fault> {
    let tokens = tokens(manifest.text);
    let is_used = |word| tokens.contains(&Token::Word(word));
    if !is_used("setup") || !(is_used("setuptools") || is_used("distutils") || is_used("skbuild")) {
        return Ok(());
    }
    let call = tokens.windows(2).rposition(|pair| pair == [Token::Word("setup"), Token::Mark('(')]).unwrap_or(0);
    let given = |keyword| {
        let direct = value(&tokens, &tokens[call..], keyword, MAX_HOPS);
        if direct.is_empty() { value(&tokens, &tokens, keyword, MAX_HOPS) } else { direct }
    };
    manifest.packaging.built = true;
    manifest.packaging.takes_source_folder = true;
    manifest.project.name = manifest.project.name.take().or(texts(&given("name")).next().map(Name::from));
    for pair in texts(&given("package_dir")).collect::<Vec<_>>().chunks_exact(2) {
        manifest.package_folder(pair[0], pair[1]);
    }
    let packages = given("packages");
    if packages.iter().any(|token| matches!(token, Token::Word(word) if word.starts_with("find_"))) {
        manifest.packaging.discovers = true;
        let first = packages.iter().position(|token| matches!(token, Token::Text(_)));
        if let Some([.., Token::Word(word), Token::Mark('(' | '='), Token::Text(folder)]) =
            first.map(|x| &packages[..=x])
            && !matches!(*word, "include" | "exclude")
        {
            manifest.package_folder("", folder);
        }
        manifest.packaging.names.extend(texts(&value(&tokens, &packages, "include", MAX_HOPS)).map(Name::from));
    } else {
        manifest.packaging.discovers |= is_computed(&packages);
        manifest.packaging.names.extend(texts(&packages).map(Name::from));
    }
    manifest.packaging.names.extend(texts(&given("py_modules")).map(Name::from));
    texts(&given("scripts")).for_each(|script| manifest.entry(script));
    let entries = given("entry_points");
    texts(&entries).flat_map(str::lines).filter(|line| line.contains('=')).for_each(|entry| manifest.entry(entry));

    let required = given("install_requires");
    let is_literal = !required.iter().any(|token| matches!(token, Token::Mark('(' | '.')));
    manifest.project.lists_dependencies |= is_literal && !required.is_empty() && !is_computed(&required);
    texts(&required).filter(|_| is_literal).for_each(|wanted| manifest.require(wanted, Need::Runtime, None));
    for keyword in ["extras_require", "tests_require", "setup_requires"] {
        texts(&given(keyword)).for_each(|wanted| manifest.require(wanted, Need::Other, None));
    }
    manifest.project.compiles |= is_used("ext_modules") || is_used("rust_extensions") || is_used("cffi_modules");
    for window in tokens.windows(3) {
        if let [Token::Word(class), Token::Mark('('), Token::Text(module)] = window
            && class.ends_with("Extension")
        {
            manifest.project.built_modules.push((*module).into());
        }
    }
    Ok(())
}

/// The tokens of what `within` assigns or passes to `name`, with the values of variables in their place.
fn value<'t>(all: &[Token<'t>], within: &[Token<'t>], name: &str, hops: usize) -> Vec<Token<'t>> {
    let binds = |pair: &[Token<'_>]| {
        pair == [Token::Word(name), Token::Mark('=')] || pair == [Token::Text(name), Token::Mark(':')]
    };
    within.windows(2).position(binds).map_or_else(Vec::new, |start| expression(all, &within[start + 2..], hops))
}

/// The tokens of the expression that `tokens` start with.
fn expression<'t>(all: &[Token<'t>], tokens: &[Token<'t>], hops: usize) -> Vec<Token<'t>> {
    let (mut found, mut depth) = (Vec::new(), 0);
    for (index, &token) in tokens.iter().enumerate() {
        match token {
            Token::Mark('(' | '[' | '{') => depth += 1,
            Token::Mark(')' | ']' | '}' | ',' | '\n') if depth == 0 => break,
            Token::Mark(')' | ']' | '}') => depth -= 1,
            _ => {}
        }
        let is_keyword = tokens.get(index + 1) == Some(&Token::Mark('='));
        let replaced = match token {
            Token::Word(name) if hops > 0 && !is_keyword && found.len() < all.len() => variable(all, name, hops - 1),
            _ => Vec::new(),
        };
        found.extend(if replaced.is_empty() { vec![token] } else { replaced });
    }
    found
}

/// The tokens of all that statements assign or add to a variable, in any branch.
fn variable<'t>(all: &[Token<'t>], name: &str, hops: usize) -> Vec<Token<'t>> {
    let statements = (0..all.len()).filter(|&at| all[at..].starts_with(&[Token::Mark('\n'), Token::Word(name)]));
    let values = statements.filter_map(|at| match &all[at + 2..] {
        [Token::Mark('='), rest @ ..]
        | [Token::Mark('+'), Token::Mark('='), rest @ ..]
        | [Token::Mark('.'), Token::Word("append" | "extend"), Token::Mark('('), rest @ ..] => Some(rest),
        _ => None,
    });
    values.take(MAX_ASSIGNMENTS).flat_map(|rest| expression(all, rest, hops)).collect()
}

/// Whether a name is left in a value, so that its strings may not be all of it.
fn is_computed(value: &[Token<'_>]) -> bool {
    value.iter().any(|token| matches!(token, Token::Word(_)))
}

fn texts<'t>(tokens: &[Token<'t>]) -> impl Iterator<Item = &'t str> {
    tokens.iter().filter_map(|token| if let Token::Text(text) = token { Some(*text) } else { None })
}

fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut depth) = (vec![Token::Mark('\n')], 0);
    while let Some(first) = text.chars().next() {
        let mut length = first.len_utf8();
        match first {
            '#' => length = text.find('\n').unwrap_or(text.len()),
            '"' | '\'' => {
                let quote = &text[..if text.starts_with(&text[..1].repeat(3)) { 3 } else { 1 }];
                let body = &text[quote.len()..];
                let mut ends = body.match_indices(quote).map(|(end, _)| end);
                let is_escaped = |end: &usize| body[..*end].bytes().rev().take_while(|&x| x == b'\\').count() % 2 == 1;
                let end = ends.find(|end| !is_escaped(end)).unwrap_or(body.len());
                tokens.push(Token::Text(&body[..end]));
                length = (end + 2 * quote.len()).min(text.len());
            }
            _ if first.is_alphanumeric() || first == '_' => {
                length = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
                tokens.push(Token::Word(&text[..length]));
            }
            _ if first.is_whitespace() && (first != '\n' || depth > 0) => {}
            _ => {
                depth += i32::from("([{".contains(first)) - i32::from(")]}".contains(first));
                tokens.push(Token::Mark(first));
            }
        }
        text = &text[length..];
    }
    tokens
}
