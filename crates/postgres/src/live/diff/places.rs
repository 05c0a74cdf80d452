//! A server does not say which statement made an object, so a change is placed by the names that it involves.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::live::Plan;
use crate::sql::tokens;

type Place<'a> = (&'a str, u32);

pub(super) struct Places<'a> {
    /// The statements of the new and edited scripts, each with the names in it.
    statements: Vec<(Place<'a>, FxHashSet<String>)>,
    /// Positions in `statements`.
    by_name: FxHashMap<String, Vec<usize>>,
    fallback: Place<'a>,
}

impl<'a> Places<'a> {
    /// `changed` holds positions of the plan's scripts.
    pub fn new(plan: &'a Plan, changed: &[usize]) -> Places<'a> {
        let last = changed.last().map(|&at| &plan.scripts[at]).or(plan.scripts.last());
        let fallback = (last.map_or(&plan.contract, |script| &script.path).as_str(), 1);
        let mut places = Places { statements: Vec::new(), by_name: FxHashMap::default(), fallback };
        for script in changed.iter().map(|&at| &plan.scripts[at]) {
            for statement in &script.statements {
                let words = tokens(&script.text[statement.span.clone()]).0;
                if words.first().is_some_and(|verb| verb.is_any(&["insert", "update", "delete", "comment"])) {
                    continue;
                }
                let names: FxHashSet<String> = words.iter().filter_map(|word| word.name().or(word.string())).collect();
                for name in &names {
                    places.by_name.entry(name.clone()).or_default().push(places.statements.len());
                }
                places.statements.push(((&script.path, statement.line), names));
            }
        }
        places
    }

    /// The first statement that holds the most of the names, where a later name outweighs all before it.
    pub fn of(&self, names: &[String]) -> Place<'a> {
        let candidates = names.iter().filter_map(|name| self.by_name.get(name));
        // One name must be there, and the rarest leaves the least to search.
        let candidates = candidates.min_by_key(|all| all.len()).into_iter().flatten().map(|&at| &self.statements[at]);
        let lacks = |own: &FxHashSet<String>| names.iter().rev().map(|name| !own.contains(name)).collect::<Vec<_>>();
        candidates.min_by_key(|(_, own)| lacks(own)).map_or(self.fallback, |(place, _)| *place)
    }
}
