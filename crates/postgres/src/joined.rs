//! Tables and columns, tied to the migrations that create them and to the queries and the code that use them.

use codeatlas_db::Repo;
use codeatlas_model::joined::{End, Joined, ThingKind, TieKind};
use rustc_hash::FxHashMap;

use crate::catalog::Origin;
use crate::migrations::{catalog, contracts};
use crate::resolve::Access;
use crate::source::{self, Found, Library, diesel};
use crate::usage::{PostgresUser, Users};

struct Joiner<'a> {
    joined: &'a mut Joined,
    found: &'a Found,
    /// The migrations and queries that are there already, by id.
    known: FxHashMap<String, usize>,
}

/// Call it outside queries.
pub fn join(repo: Repo<'_>, joined: &mut Joined) {
    let (found, uses) = (source::found(repo), diesel::uses(repo));
    let mut joiner = Joiner { joined, found: &found, known: FxHashMap::default() };
    for (position, contract) in contracts(repo).all.iter().enumerate() {
        let users = Users::new(repo, position, &found, &uses);
        for table in catalog(repo, position).tables.iter().filter(|table| contract.owns(repo, table)) {
            let (Some(created), id) = (&table.defined, table.id()) else { continue };
            let declared = diesel::tables(repo).iter().filter(|own| own.name == id);
            let whole = joiner.object(format!("table:{id}"), ThingKind::Table, created, "", users.of(&id, None));
            declared.clone().for_each(|own| joiner.declare(whole, &own.path, own.line));
            for column in &table.columns {
                let (name, about) = (format!("column:{id}.{}", column.name), column.data_type.as_deref().unwrap_or(""));
                let (added, users) = (column.defined.as_ref().unwrap_or(created), users.of(&id, Some(&column.name)));
                let own = joiner.object(name, ThingKind::Column, added, about, users);
                joiner.joined.things[own].owner = Some(whole);
                for table in declared.clone() {
                    let lines = table.columns.iter().filter(|other| other.name == column.name).map(|other| other.line);
                    lines.for_each(|line| joiner.declare(own, &table.path, line));
                }
            }
        }
    }
}

impl Joiner<'_> {
    fn object(&mut self, id: String, kind: ThingKind, origin: &Origin, about: &str, users: Vec<PostgresUser>) -> usize {
        let place = (origin.path.as_str(), origin.line);
        let own = self.joined.add(id, kind, place, about);
        let add = |id: &String| self.joined.add(id.clone(), ThingKind::Migration, (id, 1), "");
        let migration = *self.known.entry(origin.path.clone()).or_insert_with_key(add);
        self.joined.tie(End::Thing(own), TieKind::CreatedBy, End::Thing(migration), place);
        for user in users {
            let kind = if user.access.is_none_or(|own| own == Access::Read) { TieKind::Reads } else { TieKind::Writes };
            let from = self.user(&user);
            let tie = self.joined.tie(from, kind, End::Thing(own), (&user.path, user.line));
            (tie.possible, tie.test) = (user.access.is_none(), user.test);
        }
        own
    }

    /// The query at the place of a user, or else its code.
    fn user(&mut self, user: &PostgresUser) -> End {
        let (code, place) = (End::code(&user.path, user.symbol.as_deref()), (user.path.as_str(), user.line));
        let queries = &self.found.queries;
        let Ok(at) = queries.binary_search_by_key(&place, |query| (&query.path, query.line)) else { return code };
        let add = |id: &String| {
            let query = self.joined.add(id.clone(), ThingKind::Query, place, &queries[at].text);
            if user.library != Library::File {
                self.joined.tie(code, TieKind::Sends, End::Thing(query), place).test = user.test;
            }
            query
        };
        End::Thing(*self.known.entry(format!("query:{}:{}", user.path, user.line)).or_insert_with_key(add))
    }

    fn declare(&mut self, object: usize, file: &str, line: u32) {
        self.joined.tie(End::code(file, None), TieKind::Declares, End::Thing(object), (file, line));
    }
}
