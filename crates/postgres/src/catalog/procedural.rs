//! `DO` blocks, calls of functions and broken statements: what they surely do, and what they may.
//!
//! Bodies are read as tokens. A statement that a block runs before its first branch is applied. Any other DDL becomes a
//! boundary that reaches the tables which it names, or all if its text is computed.

use std::collections::BTreeSet;

use pg_query::protobuf::DoStmt;
use rustc_hash::FxHashSet;

use super::CatalogBoundaryKind;
use super::fold::Folder;
use crate::sql::{self, Fault, Token, Tree, text_of, tokens, typed};

/// What statements of unknown effect may change.
#[derive(Default)]
struct Reach {
    is_any_ddl: bool,
    tables: BTreeSet<String>,
    /// Those of the tables whose columns may differ.
    reshaped: BTreeSet<String>,
    /// It may create or reshape a table of any name.
    any_table: bool,
    /// The functions that were looked into.
    seen: FxHashSet<String>,
}

impl Folder {
    pub(super) fn run_block(&mut self, block: &DoStmt) {
        let option = |name: &str| text_of(typed!(block.args, DefElem).find(|own| own.defname == name)?.arg.as_deref()?);
        let mut reach = Reach::default();
        if option("language").is_some_and(|language| language != "plpgsql") {
            (reach.is_any_ddl, reach.any_table) = (true, true);
        } else {
            let body = option("as").unwrap_or("");
            let tokens = tokens(body).0;
            // After an error, a handler undoes the block, unless all that failed was to make something twice.
            let handled = tokens.windows(3).filter(|words| words[0].is("exception") && words[1].is("when"));
            let mut is_sure =
                handled.map(|words| words[2].text.to_ascii_lowercase()).all(|own| own.starts_with("duplicate_"));
            for piece in tokens.split(|token| token.is(";")) {
                let (lead, statement) = piece.split_at(statement_start(piece));
                let branches = ["if", "case", "loop", "exception", "return", "exit"];
                is_sure &= !lead.iter().chain(statement.first()).any(|word| word.is_any(&branches));
                let text = statement.first().zip(statement.last()).map(|(first, last)| &body[first.start..last.end()]);
                let is_ddl = statement.first().is_some_and(|word| is_ddl_word(word) || word.is("comment"));
                match text.filter(|_| is_sure && is_ddl).map(|text| (sql::parse(text), text)) {
                    Some((Ok(tree), text)) => self.apply(&tree, text),
                    _ => self.reach_of(piece, &mut reach),
                }
            }
        }
        self.doubt(CatalogBoundaryKind::ProceduralCode, "A DO block", reach);
    }

    pub(super) fn run_calls(&mut self, tree: &Tree, text: &str) {
        let mut reach = Reach::default();
        let tokens = tokens(text).0;
        self.reach_of_calls(&tokens, &mut reach);
        if let Tree::SelectStmt(select) = tree {
            let targets = typed!(select.target_list, ResTarget).filter_map(|target| target.val.as_deref());
            for call in targets.flat_map(|target| typed!(std::slice::from_ref(target), FuncCall)) {
                let name = sql::Qualified::listed(&call.funcname).name;
                let arguments: Vec<&str> = call.args.iter().filter_map(text_of).collect();
                match (name, &arguments[..]) {
                    ("set_config", ["search_path", path, ..]) => {
                        self.set_search_path(path.split(',').map(|schema| schema.trim().trim_matches('"')));
                    }
                    // An extension's function that is given the name of a table, as `AddGeometryColumn` is.
                    _ if !self.bodies.contains_key(name) && self.catalog.may_have("") => {
                        let known = |name: &&str| self.find_table(sql::Qualified { schema: "", name }).is_some();
                        arguments.into_iter().filter(known).for_each(|table| reach.add(Some(table.to_owned()), true));
                    }
                    _ => {}
                }
            }
        }
        self.doubt(CatalogBoundaryKind::ProceduralCode, "A called function", reach);
    }

    pub(super) fn broken(&mut self, text: &str, fault: &Fault) {
        // What lies past a limit may be huge, and is not read.
        let (tokens, unread) = tokens(if fault.is_limit { &text[..fault.offset] } else { text });
        let mut reach = Reach::default();
        // A missing semicolon joins statements, and an open quote hides them.
        (0..tokens.len()).filter(|&at| is_ddl_word(&tokens[at])).take(64).for_each(|at| reach.add_ddl(&tokens[at..]));
        let is_known = tokens.first().is_some_and(|word| word.kind != sql::TokenKind::Ident);
        if unread.is_some() || !is_known {
            reach.add(None, true);
        }
        if fault.is_limit {
            reach.reshaped.clone_from(&reach.tables);
        }
        let subject = format!("A statement that cannot be read ({})", fault.message);
        self.doubt(CatalogBoundaryKind::BrokenStatement, &subject, reach);
    }

    fn reach_of(&self, piece: &[Token<'_>], reach: &mut Reach) {
        self.reach_of_calls(piece, reach);
        reach.add_statement(piece);
    }

    fn reach_of_calls(&self, caller: &[Token<'_>], reach: &mut Reach) {
        let mut pending = called(caller);
        while let Some(function) = pending.pop() {
            let Some(overloads) = self.bodies.get(&function).filter(|_| reach.seen.insert(function)) else { continue };
            for body in overloads.values() {
                let tokens = tokens(body).0;
                tokens.split(|token| token.is(";")).for_each(|piece| reach.add_statement(piece));
                pending.extend(called(&tokens));
            }
        }
    }

    fn doubt(&mut self, kind: CatalogBoundaryKind, subject: &str, reach: Reach) {
        if !reach.is_any_ddl {
            return;
        }
        let all = &self.catalog.tables;
        let reshaped: Vec<usize> = match reach.any_table {
            true => (0..all.len()).collect(),
            // Partitions and children get the columns of their parent.
            false => (0..all.len())
                .filter(|&at| reach.reshaped.contains(&all[at].name))
                .flat_map(|at| self.family(at))
                .collect(),
        };
        reshaped.into_iter().for_each(|at| self.catalog.tables[at].columns_complete = false);
        let tables: Vec<String> = reach.tables.into_iter().collect();
        let what = match (reach.any_table, tables.is_empty()) {
            (true, _) => "any table".to_owned(),
            (false, false) => tables.join(", "),
            (false, true) => "types, indexes or constraints".to_owned(),
        };
        self.boundary(kind, format!("{subject} may change {what}"), tables, reach.any_table);
    }
}

impl Reach {
    /// `None` is a table whose name is computed.
    fn add(&mut self, table: Option<String>, reshapes: bool) {
        self.is_any_ddl = true;
        self.any_table |= reshapes && table.is_none();
        self.reshaped.extend(table.clone().filter(|_| reshapes));
        self.tables.extend(table);
    }

    fn add_statement(&mut self, piece: &[Token<'_>]) {
        match &piece[statement_start(piece)..] {
            [first, rest @ ..] if first.is("execute") => {
                // The text starts with a constant, perhaps as the pattern of `format`.
                let start = rest.iter().find(|token| !token.is("format") && !token.is("(")).and_then(Token::string);
                let is_whole = rest.len() <= 1 || rest[0].is("format") && rest.iter().all(|token| !token.is("||"));
                // `?` is a token that is no name.
                let text = start.map(|text| without_placeholders(&text) + if is_whole { "" } else { "? ?" });
                match text.as_deref().map(|text| tokens(text).0) {
                    Some(words) if words.first().is_some_and(|word| word.name().is_some()) => {
                        words.split(|token| token.is(";")).for_each(|statement| self.add_ddl(statement));
                    }
                    _ => self.add(None, true),
                }
            }
            statement => self.add_ddl(statement),
        }
    }

    fn add_ddl(&mut self, statement: &[Token<'_>]) {
        let Some((verb, rest)) = statement.split_first().filter(|(verb, _)| is_ddl_word(verb)) else { return };
        let modifiers = ["or", "replace", "unique", "unlogged", "materialized", "foreign", "recursive"];
        let Some(at) = rest.iter().position(|word| !word.is_any(&modifiers)) else { return };
        let (kind, rest) = (&rest[at], &rest[at + 1..]);
        let has = |word: &str| rest.iter().any(|token| token.is(word));
        let after =
            |word: &str| rest.iter().position(|token| token.is(word)).and_then(|at| table_name(&rest[at + 1..]).0);
        if kind.is("table") || kind.is("view") {
            let (name, actions) = table_name(rest);
            let is_renamed = actions.first().is_some_and(|word| word.is("rename"))
                && actions.get(1).is_some_and(|word| word.is("to"));
            if is_renamed {
                self.add(after("to"), true);
            }
            self.add(name, !verb.is("alter") || reshapes(actions));
        } else if kind.is("index") {
            self.add(after("on"), false);
        } else if kind.name().is_none() || (verb.is("drop") && (kind.is("schema") || kind.is("type") && has("cascade")))
        {
            self.add(None, true);
        } else if kind.is_any(&["type", "domain", "sequence"]) {
            self.add(None, false);
        }
    }
}

fn is_ddl_word(word: &Token<'_>) -> bool {
    word.is_any(&["create", "alter", "drop"])
}

/// Where the statement starts in what stands between two semicolons of PL/pgSQL.
fn statement_start(piece: &[Token<'_>]) -> usize {
    let opens = |word: &Token<'_>| word.is_any(&["begin", "then", "else", "loop"]);
    let runs = |word: &Token<'_>| is_ddl_word(word) || word.is("execute") || word.is("comment");
    let start = (0..piece.len()).find(|&at| runs(&piece[at]) && (at == 0 || opens(&piece[at - 1])));
    start.unwrap_or(piece.len())
}

fn called(tokens: &[Token<'_>]) -> Vec<String> {
    tokens.windows(2).filter(|pair| pair[1].is("(")).filter_map(|pair| pair[0].name()).collect()
}

/// The table that the words after `TABLE` name, unless it is computed, and what follows it.
fn table_name<'a, 'b>(words: &'a [Token<'b>]) -> (Option<String>, &'a [Token<'b>]) {
    let skipped = ["if", "not", "exists", "only"];
    let mut rest = &words[words.iter().take_while(|word| word.is_any(&skipped)).count()..];
    while rest.get(1).is_some_and(|next| next.is(".")) {
        rest = &rest[2..];
    }
    let Some((first, mut after)) = rest.split_first() else { return (None, rest) };
    let (mut name, mut end) = (first.name(), first.end());
    // A placeholder may be a part of the name.
    while let Some(part) = after.first().filter(|next| next.start == end && !next.is("(") && !next.is(",")) {
        (name, end, after) = (None, part.end(), &after[1..]);
    }
    (name.filter(|name| !name.contains('?')), after)
}

/// Whether the actions of an `ALTER TABLE` may add, drop, rename or retype a column.
fn reshapes(actions: &[Token<'_>]) -> bool {
    let others = ["constraint", "primary", "unique", "foreign", "check", "exclude"];
    let mut starts = std::iter::once(0).chain((1..actions.len()).filter(|&at| actions[at - 1].is(",")));
    actions.is_empty()
        || starts.any(|at| match &actions[at..] {
            [verb, next, ..] if verb.is_any(&["add", "drop", "rename"]) => !next.is_any(&others),
            [verb, ..] => verb.is("alter") || (at == 0 && verb.name().is_none()),
            [] => false,
        })
}

/// With `?` for each `%I`, `%s` or `%1$L` of a pattern.
fn without_placeholders(pattern: &str) -> String {
    let mut parts = pattern.split('%');
    let head = parts.next().unwrap_or("").to_owned();
    parts.fold(head, |text, part| {
        let rest = part.trim_start_matches(|own: char| own.is_ascii_digit() || "$-*".contains(own));
        format!("{text}?{}", rest.strip_prefix(['I', 'L', 's']).unwrap_or(part))
    })
}
