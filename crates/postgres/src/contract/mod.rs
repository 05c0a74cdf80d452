//! The identity and the typed contract of a query: what it takes, gives, touches and does, and whether generated
//! inputs may ever be sent to it.

mod effects;
mod functions;
mod placeholders;
mod policy;
#[cfg(test)]
mod tests;
mod types;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub(crate) use self::placeholders::MAX_POSITION;
pub use self::policy::{LeadingComment, leading_comment};
pub use self::types::*;
use crate::catalog::Catalog;
use crate::resolve::{Missing, Resolved, Use, resolve};
use crate::sql::{self, DEFAULT_SCHEMA};

/// A contract, with what a check reports. All offsets are bytes of the query's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Described {
    pub contract: QueryContract,
    /// One for each statement that does not parse.
    pub faults: Vec<sql::Fault>,
    /// The first thing that is wrong with the placeholders.
    pub placeholder_fault: Option<sql::Fault>,
    /// What the catalog lacks. Nothing counts after a statement that may have created it.
    pub missing: Vec<Missing>,
    /// The tables that its own DDL creates, such as temporary ones.
    pub creates: Vec<String>,
}

/// `query_` and a SHA-256. Spacing, comments, the case of keywords and the place in the file do not count.
/// `occurrence` tells equal queries of one file apart, from 0: count those whose id for 0 is the same.
pub fn query_id(path: &str, text: &str, occurrence: usize) -> String {
    let mut digest = Sha256::new_with_prefix(format!("{path}\0{occurrence}"));
    let (tokens, fault) = sql::tokens(text);
    let rest = fault.and_then(|fault| text.get(fault.offset..)).unwrap_or_default();
    for token in tokens.iter().filter(|token| !token.is(";")) {
        let word = token.name().filter(|_| !token.text.starts_with('"'));
        digest.update(format!("\0{}", word.unwrap_or_else(|| token.text.replace("\r\n", "\n"))));
    }
    rest.split_whitespace().for_each(|word| digest.update(format!("\0{word}")));
    digest.finalize().iter().fold("query_".to_owned(), |id, byte| id + &format!("{byte:02x}"))
}

/// `text` is what a server gets, with `$n` placeholders. Policy is added by [`QueryContract::obey_comment`] and
/// [`QueryContract::obey_config`].
pub fn describe(text: &str, catalog: Option<&Catalog>) -> Described {
    let (placeholders, placeholder_fault) = placeholders::read(text);
    let contract = QueryContract { placeholders, ..QueryContract::unknown(catalog.is_some()) };
    let mut all =
        Described { contract, faults: Vec::new(), placeholder_fault, missing: Vec::new(), creates: Vec::new() };
    let (empty, statements) = (Catalog::default(), sql::split(text));
    let (mut class, mut found) = (StatementClass::Query, Resolved::default());
    for statement in &statements {
        let tree = match sql::parse(statement.text) {
            Ok(tree) => tree,
            Err(fault) => {
                // A placeholder that is too large for the scanner is reported once, as a placeholder.
                if !(all.placeholder_fault.is_some() && placeholders::is_about_one(&fault)) {
                    all.faults.push(sql::Fault { offset: statement.start + fault.offset, ..fault });
                }
                class = StatementClass::Unknown;
                continue;
            }
        };
        let own = resolve(catalog.unwrap_or(&empty), &[DEFAULT_SCHEMA], &tree);
        if catalog.is_some() && class <= StatementClass::TransactionControl && !all.contract.may_move_names() {
            let moved = own.missing.iter().map(|one| Missing { offset: statement.start + one.offset, ..one.clone() });
            all.missing.extend(moved);
        }
        all.creates.extend(effects::created_table(&tree));
        class = class.max(all.contract.note_effects(&tree, &own, catalog.unwrap_or(&empty)));
        for (position, data_type) in own.parameters {
            let known = found.parameters.entry(position).or_default();
            *known = known.take().or(data_type);
        }
        found.uses.extend(own.uses);
        (found.outputs, found.outputs_complete) = (own.outputs, own.outputs_complete);
    }
    if !statements.is_empty() {
        all.contract.class = class;
    }
    all.contract.take_shapes(found, catalog.unwrap_or(&empty));
    all.block(statements.len());
    all
}

/// The contract of a query whose text is put together at run time. `reason` says what is not known.
pub fn describe_dynamic(reason: &str, catalog: Option<&Catalog>) -> QueryContract {
    let mut contract = QueryContract::unknown(catalog.is_some());
    contract.effects.push(QueryEffect::Unknown);
    contract.block(QueryBlockKind::DynamicSql, reason);
    contract.judge();
    contract
}

impl Described {
    fn block(&mut self, statements: usize) {
        let contract = &mut self.contract;
        self.faults.iter().for_each(|fault| contract.block(QueryBlockKind::InvalidSql, &fault.message));
        if let Some(fault) = &self.placeholder_fault {
            contract.block(QueryBlockKind::InvalidPlaceholder, &fault.message);
        }
        match statements {
            0 => contract.block(QueryBlockKind::InvalidSql, "no statement"),
            1 => {}
            count => contract.block(QueryBlockKind::MultipleStatements, &format!("it holds {count} statements")),
        }
        for missing in &self.missing {
            let name = missing.column.clone().or(missing.tables.first().map(ToString::to_string)).unwrap_or_default();
            contract.block(QueryBlockKind::UnknownObject, &format!("no migration creates `{name}`"));
        }
        contract.judge();
    }
}

impl QueryContract {
    /// Whether a server can be asked to prepare it, which runs nothing.
    pub fn can_be_prepared(&self) -> bool {
        use QueryBlockKind::{DynamicSql, InvalidPlaceholder, InvalidSql, MultipleStatements};
        let prevents = |block: &QueryBlock| {
            matches!(block.kind, DynamicSql | InvalidSql | InvalidPlaceholder | MultipleStatements)
        };
        self.class <= StatementClass::Dml && !self.block_reasons.iter().any(prevents)
    }

    fn unknown(has_catalog: bool) -> QueryContract {
        QueryContract {
            class: StatementClass::Unknown,
            placeholders: Vec::new(),
            parameters: Vec::new(),
            result: Vec::new(),
            result_complete: false,
            has_catalog,
            tables: Vec::new(),
            functions: Vec::new(),
            constraints: Vec::new(),
            effects: Vec::new(),
            fuzz_policy: FuzzPolicy::Default,
            denial: None,
            eligibility: Eligibility::Blocked,
            dml_targets: Vec::new(),
            block_reasons: Vec::new(),
        }
    }

    /// Whether a statement so far may have created a table, or changed where names are looked up.
    fn may_move_names(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, QueryEffect::ChangesSession | QueryEffect::Unknown))
    }

    fn take_shapes(&mut self, found: Resolved, catalog: &Catalog) {
        let positions: BTreeSet<u32> = self.placeholders.iter().copied().collect();
        let data_type = |position: u32| found.parameters.get(&i32::try_from(position).ok()?).cloned().flatten();
        self.parameters =
            positions.into_iter().map(|position| QueryParameter { position, data_type: data_type(position) }).collect();
        self.result_complete = found.outputs_complete && self.class != StatementClass::Unknown;
        let columns = found.outputs.into_iter();
        self.result = columns
            .map(|own| ResultColumn { name: own.name, data_type: own.data_type, nullable: own.nullable })
            .collect();
        let mut uses: Vec<Use> = found.uses.into_iter().collect();
        uses.sort_by(|left, right| (&left.table, left.access).cmp(&(&right.table, right.access)));
        for same in uses.chunk_by(|left, right| (&left.table, left.access) == (&right.table, right.access)) {
            let columns = same.iter().filter_map(|own| own.column.clone()).collect();
            self.tables.push(TableUse { table: same[0].table.clone(), access: same[0].access, columns });
        }
        self.constraints = effects::constraints(&self.tables, catalog);
    }

    fn block(&mut self, kind: QueryBlockKind, message: &str) {
        self.block_reasons.push(QueryBlock { kind, message: message.to_owned() });
    }

    fn judge(&mut self) {
        fn tidy<T: Ord>(list: &mut Vec<T>) {
            list.sort();
            list.dedup();
        }
        tidy(&mut self.block_reasons);
        tidy(&mut self.effects);
        tidy(&mut self.functions);
        let changes = |effect: &QueryEffect| {
            matches!(effect, QueryEffect::WritesRows | QueryEffect::AdvancesSequence | QueryEffect::Notifies)
        };
        self.eligibility = match self.block_reasons.first() {
            Some(first) if first.kind == QueryBlockKind::BlockedByPolicy => Eligibility::BlockedByPolicy,
            Some(_) => Eligibility::Blocked,
            None if self.effects.iter().any(changes) => Eligibility::NeedsTargetPolicy,
            None => Eligibility::Eligible,
        };
    }
}
