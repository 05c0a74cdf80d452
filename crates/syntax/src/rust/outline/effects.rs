//! What a body does directly, by where the paths that it calls come from.

use codeatlas_model::Name;
use codeatlas_model::contract::EffectKind::{self, *};
use compact_str::format_compact;
use rustc_hash::FxHashMap;

use crate::rust::branches;
use crate::rust::grammar::{Field, Kind, Node};
use crate::rust::imports::leaves;
use crate::rust::lexer::{self, TokenKind};
use crate::rust::paths::{head, identifier};

/// Each path stands for itself and all below it.
#[rustfmt::skip]
const CALLS: &[(EffectKind, &[&str])] = &[
    (Filesystem, &["std::fs", "std::os::unix::fs", "std::os::windows::fs", "tokio::fs", "async_std::fs", "fs_err",
        "tempfile", "walkdir::WalkDir", "glob::glob", "memmap2", "ignore::WalkBuilder", "ignore::Walk"]),
    (Network, &["std::net::TcpStream", "std::net::TcpListener", "std::net::UdpSocket", "std::os::unix::net",
        "tokio::net", "async_std::net", "reqwest::get", "reqwest::Client", "reqwest::blocking", "ureq", "axum::serve",
        "actix_web::HttpServer", "socket2::Socket"]),
    (Database, &["sqlx::query", "sqlx::query_as", "sqlx::query_scalar", "sqlx::migrate", "sqlx::PgPool", "sqlx::Pool",
        "diesel::insert_into", "diesel::update", "diesel::delete", "diesel::sql_query", "diesel::select",
        "diesel::PgConnection", "rusqlite::Connection", "tokio_postgres::connect", "postgres::Client", "redis::cmd",
        "redis::Client"]),
    (Process, &["std::process::Command", "std::process::exit", "std::process::abort", "tokio::process::Command"]),
    (Environment, &["std::env", "dotenvy", "dotenv"]),
    (Console, &["std::io::stdin", "std::io::stdout", "std::io::stderr", "tokio::io::stdin", "tokio::io::stdout",
        "tokio::io::stderr"]),
    (Time, &["std::time::Instant::now", "std::time::SystemTime::now", "std::thread::sleep", "tokio::time::sleep",
        "tokio::time::timeout", "tokio::time::interval", "tokio::time::Instant::now", "chrono::Utc::now",
        "chrono::Local::now", "time::OffsetDateTime::now_utc", "time::OffsetDateTime::now_local", "jiff::Zoned::now",
        "jiff::Timestamp::now"]),
    (Randomness, &["rand::random", "rand::random_range", "rand::rng", "rand::thread_rng", "getrandom", "fastrand",
        "uuid::Uuid::new_v4", "uuid::Uuid::now_v7"]),
];

const PRINTING_MACROS: &[&str] = &["print", "println", "eprint", "eprintln", "dbg"];

/// Methods that change a `static` through a shared reference.
#[rustfmt::skip]
const WRITING_METHODS: &[&str] = &[
    "store", "swap", "set", "lock", "write", "fetch_add", "fetch_sub", "fetch_or", "fetch_and", "compare_exchange",
    "with_borrow_mut",
];

/// What the names of a module stand for.
#[derive(Default)]
pub(super) struct Origins {
    names: FxHashMap<Name, Origin>,
}

enum Origin {
    Import(Name),
    Static,
    Declared,
}

impl Origins {
    pub fn of_module(source: &str, body: Node<'_>) -> Origins {
        Origins::with_calls(source, body, 0)
    }

    /// With the imports that macros such as `cfg_if!` pass on.
    fn with_calls(source: &str, body: Node<'_>, depth: usize) -> Origins {
        let mut origins = Origins::of(body.children());
        let calls = body.children().filter(|node| matches!(node.kind(), Kind::MacroCall | Kind::Statement));
        for call in calls.filter(|call| call.text().contains("use ")) {
            for branch in branches::of_call(source, call.range(), depth).unwrap_or_default() {
                for (name, origin) in Origins::with_calls(source, branch.tree.root(), depth + 1).names {
                    origins.names.entry(name).or_insert(origin);
                }
            }
        }
        origins
    }

    fn of<'t>(nodes: impl Iterator<Item = Node<'t>>) -> Origins {
        let mut names = FxHashMap::default();
        for node in nodes {
            let origin = match node.kind() {
                Kind::Use => {
                    let named = leaves(node).into_iter().filter_map(|leaf| Some((leaf.name?, leaf.path)));
                    names.extend(named.map(|(name, path)| (identifier(name).into(), Origin::Import(path))));
                    continue;
                }
                Kind::Static => Origin::Static,
                Kind::Module | Kind::MacroDefinition => Origin::Declared,
                _ => continue,
            };
            names.extend(node.field(Field::Name).map(|name| (identifier(name).into(), origin)));
        }
        Origins { names }
    }

    /// The path of a name that is imported from the standard library.
    pub fn standard(&self, name: &str) -> Option<&str> {
        let Origin::Import(path) = self.names.get(name)? else { return None };
        let path = path.trim_start_matches(':');
        matches!(path.split_once("::")?.0, "std" | "core" | "alloc").then_some(path)
    }

    pub fn effects(&self, body: Node<'_>) -> Vec<(EffectKind, Name)> {
        let locals = Origins::of(body.descendants());
        let origin = |name: &str| locals.names.get(name).or_else(|| self.names.get(name));
        let of_call = |path: &str| {
            let (first, rest) = path.split_at(path.find(':').unwrap_or(path.len()));
            let full = match origin(first) {
                Some(Origin::Import(start)) => format_compact!("{start}{rest}"),
                None if !rest.is_empty() => path.into(),
                _ => return None,
            };
            let full = full.trim_start_matches(':');
            let covers =
                |known: &&str| full.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'));
            CALLS.iter().find(|(_, known)| known.iter().any(covers)).map(|(kind, _)| (*kind, Name::from(full)))
        };
        let of_write = |mut target: Node<'_>| {
            while matches!(target.kind(), Kind::FieldAccess | Kind::Index | Kind::Unary) {
                target = target.children().next()?;
            }
            matches!(origin(target.text()), Some(Origin::Static)).then(|| (GlobalState, Name::from(target.text())))
        };
        let mut effects = Vec::new();
        for node in body.descendants() {
            match node.kind() {
                Kind::Unsafe => effects.push((Unchecked, "unsafe".into())),
                Kind::Assignment | Kind::CompoundAssignment => {
                    effects.extend(node.field(Field::Left).and_then(of_write))
                }
                Kind::Call if let Some(callee) = node.field(Field::Function) => {
                    let callee = callee
                        .field(Field::Function)
                        .filter(|_| callee.kind() == Kind::GenericFunction)
                        .unwrap_or(callee);
                    let writes = callee.field(Field::Member).is_some_and(|own| WRITING_METHODS.contains(&own.text()));
                    effects.extend(if writes {
                        of_write(callee)
                    } else {
                        head(callee).and_then(|path| of_call(&path))
                    });
                }
                Kind::MacroCall if let Some(path) = node.field(Field::Macro).and_then(head) => {
                    let name = path.trim_start_matches("std::");
                    let prints = PRINTING_MACROS.contains(&name) && origin(name).is_none();
                    effects.extend(if prints { Some((Console, format_compact!("{name}!"))) } else { of_call(&path) });
                    effects.extend(called_among_tokens(node.text()).iter().filter_map(|path| of_call(path)));
                }
                _ => {}
            }
        }
        effects
    }
}

/// The paths that stand before a `(` in the arguments of a macro.
fn called_among_tokens(code: &str) -> Vec<Name> {
    let (mut called, mut path, mut previous) = (Vec::new(), Name::default(), "");
    for token in lexer::lex(code, 0) {
        match token.kind {
            TokenKind::Word if previous == "::" => path.push_str(token.text),
            TokenKind::Word if previous != "." => path = token.text.into(),
            _ if token.code() == "::" => path.push_str("::"),
            _ => called.extend(Some(std::mem::take(&mut path)).filter(|path| token.code() == "(" && !path.is_empty())),
        }
        previous = token.code();
    }
    called
}
