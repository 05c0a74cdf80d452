//! The constraints and indexes of a table that both sides have. A new rule may refuse rows that were fine.

use codeatlas_model::contract::Compatibility::{Breaking, Compatible, Review};

use super::Pairs;
use super::catalog::{Changes, Object};
use crate::catalog::{Constraint, Index, Table};

pub(super) fn compare(changes: &mut Changes, old: &Table, new: &Table) {
    constraints(changes, old, new);
    indexes(changes, old, new);
}

fn constraints(changes: &mut Changes, old: &Table, table: &Table) {
    let rule = |own: &Constraint| {
        let target = own.references.clone().map(|own| (own.table, own.columns, own.on_delete, own.on_update));
        (own.kind, own.columns.clone(), target, own.expression.clone())
    };
    let object = |own: &Constraint| Object::member("constraint", table, &own.name, &own.columns);
    let pairs = Pairs::by(&old.constraints, &table.constraints, |own| (&own.name, rule(own)));
    let pairs = pairs.then(rule).then(|own| &own.name);
    for own in pairs.removed {
        // `ON CONFLICT` needs a key, and code counts on what it promises.
        changes.note(if own.has_index() { Breaking } else { Review }, &object(own), "removed", "is gone");
    }
    for own in pairs.added {
        changes.note(Breaking, &object(own), "added", &format!("is new: {}", described(own)));
    }
    for (before, after) in pairs.kept {
        if rule(before) != rule(after) {
            let is_wording = !changes.is_same_server && before.expression.is_some() && before.columns == after.columns;
            let clause = format!("is now {}, not {}", described(after), described(before));
            changes.note(if is_wording { Review } else { Breaking }, &object(after), "rule", &clause);
        } else if before.name != after.name {
            changes.note(Review, &object(after), "name", &format!("was named `{}`", before.name));
        } else if before.validated != after.validated {
            let clause = if after.validated { "now holds for old rows too" } else { "no longer holds for old rows" };
            changes.note(Review, &object(after), "validated", clause);
        }
    }
}

fn indexes(changes: &mut Changes, old: &Table, table: &Table) {
    let rule = |own: &Index| (own.unique, own.keys.clone(), own.predicate.clone());
    let object =
        |own: &Index| Object::member(if own.unique { "unique index" } else { "index" }, table, &own.name, &own.columns);
    let pairs = Pairs::by(old.own_indexes(), table.own_indexes(), |own| (&own.name, rule(own)));
    let pairs = pairs.then(rule).then(|own| &own.name);
    for own in pairs.removed {
        // `ADD CONSTRAINT … USING INDEX` keeps the promise.
        let is_kept = table.indexes.iter().any(|other| rule(other) == rule(own));
        changes.note(if own.unique && !is_kept { Breaking } else { Review }, &object(own), "removed", "is gone");
    }
    for own in pairs.added {
        changes.note(
            if own.unique { Breaking } else { Compatible },
            &object(own),
            "added",
            &format!("is new: {}", covered(own)),
        );
    }
    for (before, after) in pairs.kept {
        if rule(before) != rule(after) {
            let is_wording =
                !changes.is_same_server && before.unique == after.unique && before.columns == after.columns;
            let verdict = if (before.unique || after.unique) && !is_wording { Breaking } else { Review };
            changes.note(
                verdict,
                &object(after),
                "rule",
                &format!("is now {}, not {}", covered(after), covered(before)),
            );
        } else if before.name != after.name {
            changes.note(Compatible, &object(after), "name", &format!("was named `{}`", before.name));
        } else if before != after {
            changes.note(Compatible, &object(after), "method", "has another method, or includes other columns");
        }
    }
}

fn described(constraint: &Constraint) -> String {
    let inner = constraint.expression.clone().unwrap_or_else(|| constraint.columns.join(", "));
    let target = constraint.references.as_ref().map(|own| {
        format!(
            " references {} ({}) on delete {} on update {}",
            own.table,
            own.columns.join(", "),
            own.on_delete,
            own.on_update
        )
        .replace(" on delete no_action", "")
        .replace(" on update no_action", "")
    });
    format!("{} ({inner}){}", constraint.kind.as_str().replace('_', " "), target.unwrap_or_default())
}

fn covered(index: &Index) -> String {
    let rows = index.predicate.as_ref().map(|predicate| format!(" where {predicate}"));
    format!("{}on ({}){}", if index.unique { "unique " } else { "" }, index.keys.join(", "), rows.unwrap_or_default())
}
