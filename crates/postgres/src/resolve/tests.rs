use super::*;
use crate::catalog::{Script, fold};
use crate::sql::parse;

const SCHEMA: &str = "CREATE TABLE pets (id int PRIMARY KEY, name varchar(9) NOT NULL, owner int);
    CREATE TABLE owners (owner int PRIMARY KEY, town text NOT NULL)";

fn resolved(statement: &str) -> Resolved {
    resolve(&fold([Script { path: "1.sql", text: SCHEMA, unread: None }]), &["public"], &parse(statement).unwrap())
}

fn missing(statement: &str) -> Vec<String> {
    let named = |own: Missing| own.column.unwrap_or_else(|| own.tables[0].to_string());
    resolved(statement).missing.into_iter().map(named).collect()
}

fn uses(statement: &str) -> String {
    let named = |own: Use| Some(format!("{} {}.{}", own.access, own.table.name, own.column?));
    resolved(statement).uses.into_iter().filter_map(named).collect::<Vec<_>>().join(", ")
}

#[test]
fn valid_statements_miss_nothing() {
    for statement in [
        "SELECT name AS n, p, ctid, (SELECT town FROM owners o WHERE o.owner = id) FROM pets p GROUP BY n ORDER BY n",
        "SELECT p.to_jsonb FROM pets p",
        "WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up) SELECT n FROM up UNION SELECT id FROM pets ORDER BY n",
        "SELECT key, x, column1 FROM pets, jsonb_each('{}'), LATERAL (SELECT id AS x) s, (VALUES (1)) v",
        "INSERT INTO pets AS p (id, name) VALUES (1, 'a') ON CONFLICT (id) DO UPDATE SET name = excluded.name || p.name RETURNING *",
        "WITH pets AS (DELETE FROM pets RETURNING id AS gone) SELECT gone FROM pets",
        "UPDATE pets SET (name, owner) = (SELECT town, 1) FROM owners WHERE owners.owner = public.pets.owner",
        "SELECT relname, anything FROM pg_class, information_schema.tables",
        "SELECT j.town, owner FROM (pets JOIN owners USING (owner)) j",
        "MERGE INTO pets p USING owners o ON p.id = o.owner WHEN NOT MATCHED THEN INSERT (id, name) VALUES (o.owner, town)",
    ] {
        assert_eq!(missing(statement), [""; 0], "{statement}");
    }
}

#[test]
fn a_name_is_missing_only_where_nothing_unknown_could_have_it() {
    assert_eq!(
        missing("SELECT nick FROM pets WHERE EXISTS (SELECT 1 FROM owners o WHERE o.name = '')"),
        ["nick", "name"]
    );
    assert_eq!(missing("INSERT INTO pets (id, nick) SELECT a FROM cats"), ["nick", "public.cats"]);
    assert_eq!(missing("SELECT nick, p.age FROM pets p, cats"), ["public.cats", "age"]);
    assert_eq!(missing("SELECT name FROM (SELECT id FROM pets) s"), ["name"]);
    assert_eq!(missing("SELECT 1 FROM pets JOIN owners USING (town)"), ["town"]);
}

#[test]
fn uses_tell_reads_from_writes() {
    assert_eq!(uses("UPDATE pets SET name = 'a' WHERE id = 1"), "read pets.id, update pets.name");
    assert_eq!(
        uses("INSERT INTO pets SELECT owner, town FROM owners"),
        "read owners.owner, read owners.town, insert pets.id, insert pets.name"
    );
    assert_eq!(
        uses("SELECT o.* FROM pets NATURAL JOIN owners o"),
        "read owners.owner, read owners.town, read pets.owner"
    );
}

#[test]
fn results_and_parameters_have_the_types_of_their_columns() {
    let found = resolved(
        "SELECT * FROM pets LEFT JOIN owners USING (owner) WHERE $1 = name AND id = ANY($2) AND f($4) LIMIT $3",
    );
    let outputs: Vec<_> = found.outputs.iter().map(|own| (own.name.as_str(), own.nullable.unwrap())).collect();
    assert_eq!(outputs, [("owner", true), ("id", false), ("name", false), ("town", true)]);
    let parameters: Vec<_> = found.parameters.values().map(Option::as_deref).collect();
    assert_eq!(parameters, [Some("character varying"), Some("integer[]"), Some("bigint"), None]);
    assert_eq!(found.functions.into_iter().collect::<Vec<_>>(), [(String::new(), "f".to_owned())]);
}
