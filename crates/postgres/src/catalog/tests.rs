use super::*;

fn folded(text: &str) -> Catalog {
    fold([Script { path: "1.sql", text, unread: None }])
}

/// Each table on a line: its columns, and the names of its constraints and indexes. `?` marks unknown columns.
fn outline(text: &str) -> Vec<String> {
    let line = |table: &Table| {
        let column = |own: &Column| {
            let data_type = own.data_type.as_deref().unwrap_or("?");
            format!("{} {data_type}{}", own.name, if own.nullable { "" } else { "!" })
        };
        let columns: Vec<String> = table.columns.iter().map(column).collect();
        let names = table.constraints.iter().map(|own| &own.name).chain(table.indexes.iter().map(|own| &own.name));
        let names: String =
            names.collect::<std::collections::BTreeSet<_>>().iter().map(|own| format!(" {own}")).collect();
        format!("{}({}){}{names}", table.id(), columns.join(", "), if table.columns_complete { "" } else { "?" })
    };
    folded(text).tables.iter().map(line).collect()
}

#[test]
fn types_and_chosen_names_are_those_of_a_server() {
    let script = "CREATE TABLE a (id serial PRIMARY KEY UNIQUE, code varchar(8) UNIQUE CHECK (code <> ''), \
        at timestamptz(3)[], price decimal(9), CHECK (price > 0), CHECK (price < 9), CHECK (price > id));
        CREATE TABLE b (a int REFERENCES a, span interval day to second);
        CREATE INDEX ON a (lower(code), (id + 1), code); CREATE INDEX ON b (a); CREATE INDEX ON b (a)";
    let first = "public.a(id integer!, code character varying(8), at timestamp(3) with time zone[], price numeric(9,0)) \
        a_check a_code_check a_code_key a_lower_expr_code_idx a_pkey a_price_check a_price_check1";
    assert_eq!(outline(script), [first, "public.b(a integer, span interval day to second) b_a_fkey b_a_idx b_a_idx1"]);
}

#[test]
fn renames_are_followed_into_keys_expressions_and_types() {
    let catalog = folded(
        "CREATE TYPE mood AS ENUM ('low', 'high'); CREATE SCHEMA app;
        CREATE TABLE a (id int PRIMARY KEY CHECK (id > 0), mood mood[]); CREATE TABLE b (a int REFERENCES a);
        ALTER TABLE a RENAME id TO \"Key\"; ALTER TABLE a RENAME TO c; ALTER TABLE c SET SCHEMA app;
        ALTER TYPE mood ADD VALUE 'even' BEFORE 'high'; ALTER TYPE mood RENAME TO \"Level\";
        ALTER INDEX app.a_pkey RENAME TO c_pkey",
    );
    let (moved, other) = (catalog.table("app", "c").unwrap(), catalog.table("public", "b").unwrap());
    assert_eq!(moved.columns[1].data_type.as_deref(), Some("\"Level\"[]"));
    assert_eq!(moved.constraints[0].expression.as_deref(), Some("\"Key\" > 0"));
    assert_eq!(moved.primary_key().unwrap().name, "c_pkey");
    let target = other.constraints[0].references.as_ref().unwrap();
    assert_eq!((target.table.to_string(), &target.columns[..]), ("app.c".to_owned(), &["Key".to_owned()][..]));
    assert_eq!(catalog.types[0].values, ["low", "even", "high"]);
    assert_eq!(catalog.removal(&ObjectName::new("", "a"), Some("id")).unwrap().renamed_to.as_deref(), Some("Key"));
}

#[test]
fn a_drop_takes_what_depends_on_it() {
    let script = "CREATE TABLE a (id int UNIQUE, kept int, twice int GENERATED ALWAYS AS (id * 2) STORED);
        CREATE TABLE b (a int REFERENCES a (id)); CREATE TABLE child (own int) INHERITS (a);
        CREATE INDEX partial ON a (kept) WHERE id > 0;
        CREATE VIEW whole AS SELECT * FROM a; CREATE VIEW above AS SELECT 1 FROM whole;
        CREATE VIEW part (n) AS SELECT kept, count(*) FROM a GROUP BY 1;
        ALTER TABLE a DROP id CASCADE";
    let left = [
        "public.a(kept integer)",
        "public.b(a integer)",
        "public.child(kept integer, own integer)",
        "public.part(n integer, count bigint)",
    ];
    assert_eq!(outline(script), left);
}

#[test]
fn a_drop_without_cascade_takes_no_view_or_column() {
    let whole_rows = "CREATE TABLE a (x int, y int); CREATE VIEW v AS SELECT to_jsonb(a) FROM a; ALTER TABLE a DROP y";
    assert_eq!(outline(whole_rows), ["public.a(x integer)", "public.v(to_jsonb ?)"]);
    assert_eq!(folded(whole_rows).tables[1].reads[0].columns, ["x"]);
    let retyped = "CREATE TYPE mood AS ENUM (); CREATE TABLE a (x mood);
        DO $$ BEGIN IF true THEN ALTER TABLE a ALTER x TYPE text; END IF; END $$; DROP TYPE mood";
    assert_eq!(outline(retyped), ["public.a(x mood)?"]);
}

#[test]
fn a_doubt_reaches_partitions_and_a_table_that_may_exist_already() {
    let script = "CREATE TABLE a (x int) PARTITION BY LIST (x); CREATE TABLE a1 PARTITION OF a DEFAULT;
        DO $$ BEGIN IF true THEN ALTER TABLE a ADD y int; CREATE TABLE b (y int); END IF; END $$;
        CREATE TABLE IF NOT EXISTS b (); CREATE TABLE IF NOT EXISTS c ()";
    assert_eq!(outline(script), ["public.a(x integer)?", "public.a1(x integer)?", "public.b()?", "public.c()"]);
}

#[test]
fn what_is_temporary_or_rolled_back_leaves_nothing() {
    let script = "CREATE TABLE a (x int); CREATE TEMP TABLE a (y int); ALTER TABLE a ADD z int;
        BEGIN; CREATE TABLE b (); ROLLBACK;
        BEGIN; CREATE TABLE c (); SAVEPOINT s; DROP TABLE c; ROLLBACK TO s; COMMIT;
        CREATE SCHEMA app; SET search_path TO missing, app; CREATE TABLE d (LIKE public.a)";
    assert_eq!(outline(script), ["app.d(x integer)", "public.a(x integer)", "public.c()"]);
}

#[test]
fn a_block_is_applied_up_to_its_first_branch() {
    let script = "CREATE TABLE a (x int); CREATE TABLE b (x int);
        DO $$ BEGIN ALTER TABLE a ADD UNIQUE (x); EXCEPTION WHEN duplicate_object THEN NULL; END $$;
        DO $$ BEGIN IF random() > 0.5 THEN ALTER TABLE b ADD y int; CREATE TABLE c (); ALTER TABLE a ADD CHECK (x > 0); END IF; END $$";
    assert_eq!(outline(script), ["public.a(x integer) a_x_key", "public.b(x integer)?"]);
    let catalog = folded(script);
    assert_eq!((catalog.may_have("c"), catalog.may_have("d"), catalog.boundaries[0].origin.line), (true, false, 3));
}

#[test]
fn a_function_is_a_boundary_only_if_it_is_called_and_may_change_a_table() {
    let reach = |body: &str, call: &str| {
        let function =
            format!("CREATE FUNCTION inner_(t text) RETURNS void AS $$ BEGIN {body}; END $$ LANGUAGE plpgsql");
        let outer = "CREATE FUNCTION f() RETURNS void AS 'SELECT inner_(''a'')' LANGUAGE sql";
        let catalog = folded(&format!("CREATE TABLE a (); {function}; {outer}; {call}; CREATE TABLE later ()"));
        assert!(catalog.tables[1].columns_complete);
        (catalog.boundaries.len(), catalog.tables[0].columns_complete, catalog.may_have("other"))
    };
    assert_eq!(reach("EXECUTE format('ALTER TABLE %I ADD x int', t)", "SELECT 1"), (0, true, false));
    assert_eq!(reach("EXECUTE format('ALTER TABLE %I ADD x int', t)", "SELECT f()"), (1, false, true));
    assert_eq!(reach("EXECUTE 'CREATE TABLE part_' || t || '()'", "SELECT f()"), (1, false, true));
    assert_eq!(reach("EXECUTE t", "SELECT f()"), (1, false, true));
    assert_eq!(reach("EXECUTE format('ALTER TABLE a DROP CONSTRAINT %I', t)", "SELECT f()"), (1, true, false));
    assert_eq!(reach("EXECUTE format('CREATE TRIGGER x BEFORE UPDATE ON %s', t)", "SELECT f()"), (0, true, false));
}

#[test]
fn what_cannot_be_read_or_was_made_elsewhere_is_a_boundary() {
    let script = "CREATE TABLE a (x int); CREATE TABLE b (x int); ALTER TABLE a ADD y int int; ALTER TABLE b ADD y int";
    assert_eq!(outline(script), ["public.a(x integer)?", "public.b(x integer, y integer)"]);
    assert_eq!(outline("CREATE TABLE a (); DO $$ BEGIN EXECUTE 'open; END $$"), ["public.a()?"]);
    let (open, close) = ("(".repeat(300), ")".repeat(300));
    let deep = format!("CREATE TABLE a (); CREATE TABLE b (); ALTER TABLE a ADD CHECK {open}true{close}, ADD y int");
    assert_eq!(outline(&deep), ["public.a()?", "public.b()"]);
    assert_eq!(outline("ALTER TABLE old ADD y int"), ["public.old(y integer)?"]);
    assert_eq!(folded("ALTER TABLE old ADD y int").boundaries[0].kind, CatalogBoundaryKind::MissingTable);
    assert_eq!(folded("ALTER TABLE IF EXISTS old ADD y int; CREATE EXTENSION citext").boundaries, []);
}

#[test]
fn a_copied_index_is_named_after_the_columns_that_it_was_made_on() {
    let script = "CREATE TABLE a (x int UNIQUE); ALTER TABLE a RENAME x TO y; CREATE TABLE b (LIKE a INCLUDING ALL)";
    assert_eq!(outline(script)[1], "public.b(y integer) b_x_key");
}

#[test]
fn what_a_view_reads_stays_sorted_through_renames() {
    let catalog =
        folded("CREATE TABLE a (x int, y int); CREATE VIEW b AS SELECT * FROM a; ALTER TABLE a RENAME x TO z");
    assert_eq!(catalog.tables[1].reads[0].columns, ["y", "z"]);
}
