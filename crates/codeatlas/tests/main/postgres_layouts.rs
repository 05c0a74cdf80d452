//! Each migration tool is told by its layout, and has its own order, sections and transactions.

use codeatlas::ScanPostgres;

use crate::project::Project;

/// Each migration as `tool version`, with `!` if it runs outside a transaction, and then the tables that they leave.
/// Files saved with a BOM and CRLF must give the same.
fn found(archive: &str) -> String {
    let [clean, saved] =
        [archive.to_owned(), archive.replace('\n', "\r\n").replace(" --\r\n", " --\n\u{feff}")].map(|own| {
            let inventory = Project::new(own).open().ask(&ScanPostgres::default()).unwrap();
            let migrations = inventory.contracts.iter().flat_map(|contract| &contract.migrations);
            let (told, digests): (Vec<_>, Vec<_>) = migrations
                .map(|own| {
                    (
                        format!("{} {}{}", own.tool, own.version, if own.in_transaction { "" } else { "!" }),
                        own.sha256.clone(),
                    )
                })
                .unzip();
            let tables: Vec<_> = inventory.catalog.tables.iter().map(|table| table.item.name.as_str()).collect();
            (format!("{}: {}", told.join(", "), tables.join(" ")), digests)
        });
    assert_eq!(clean, saved);
    clean.0
}

#[test]
fn plain_files_go_by_the_value_of_their_numbers() {
    let archive = "
-- db/migrations/2_créer tables.SQL --
CREATE TABLE a (id serial);
-- db/migrations/10_rename.sql --
ALTER TABLE a RENAME TO b;
-- db/migrations/11_index.sql --
CREATE INDEX CONCURRENTLY ON b (id);
-- db/migrations/11_index.down.sql --
DROP TABLE b;
-- db/migrations/seed.sql --
CREATE TABLE seeded (id int);
";
    assert_eq!(found(archive), "plain 2_créer tables.SQL, plain 10_rename.sql, plain 11_index.sql!: b");
}

#[test]
fn a_name_that_ends_like_a_way_down_is_one_only_beside_its_way_up() {
    let archive = "
-- db/1_a_up.sql --
CREATE TABLE a (id serial);
-- db/1_a_down.sql --
DROP TABLE a;
-- db/2_thumbs_down.sql --
CREATE TABLE b ();
-- db/3_c.sql --
CREATE TABLE c ();
-- db/3_c_rollback.sql --
DROP TABLE c;
";
    assert_eq!(found(archive), "plain 1_a_up.sql, plain 2_thumbs_down.sql, plain 3_c.sql: a b c");
}

#[test]
fn diesel_ignores_dashes_and_reads_its_metadata() {
    let archive = "
-- migrations/2020-03-01-000000_rename/up.sql --
ALTER TABLE a RENAME TO b;
-- migrations/2020-03-01-000000_rename/metadata.toml --
run_in_transaction = false
-- migrations/20200101000000_create/up.sql --
CREATE TABLE a (id serial);
-- migrations/20200101000000_create/down.sql --
DROP TABLE a;
";
    assert_eq!(found(archive), "diesel 20200101000000, diesel 20200301000000!: b");
}

#[test]
fn sqlx_takes_both_kinds_of_file() {
    let archive = r#"
-- Cargo.toml --
[package]
name = "shop"
[dependencies]
sqlx = { version = "0.8", features = ["postgres"] }
-- migrations/9_create.up.sql --
CREATE TABLE a (id int);
-- migrations/9_create.down.sql --
DROP TABLE a;
-- migrations/10_index.sql --
-- no-transaction
CREATE INDEX CONCURRENTLY ON a (id);
"#;
    assert_eq!(found(archive), "sqlx 9, sqlx 10!: a");
}

#[test]
fn prisma_counts_only_with_the_provider_postgresql() {
    let archive = r#"
-- prisma/migrations/migration_lock.toml --
provider = "postgresql"
-- prisma/migrations/20240102_b/migration.sql --
ALTER TABLE "User" RENAME TO "Member";
-- prisma/migrations/20240101_a/migration.sql --
CREATE TABLE "User" (id int);
"#;
    assert_eq!(found(archive), "prisma 20240101_a, prisma 20240102_b: Member");
    assert_eq!(found(&archive.replace("postgresql", "mysql")), ": ");
}

#[test]
fn drizzle_follows_its_journal() {
    let archive = r#"
-- drizzle/meta/_journal.json --
{ "dialect": "postgresql", "entries": [{ "tag": "0001_first" }, { "tag": "0000_second" }] }
-- drizzle/0001_first.sql --
CREATE TABLE a (id int)--> statement-breakpoint
CREATE TABLE c (id int);
-- drizzle/0000_second.sql --
ALTER TABLE a RENAME TO b;
-- drizzle/0002_not_listed.sql --
DROP TABLE c;
"#;
    assert_eq!(found(archive), "drizzle 0001_first, drizzle 0000_second: b c");
}

#[test]
fn flyway_runs_versions_and_then_repeatables_and_no_undo() {
    let archive = "
-- db/migration/R__views.sql --
CREATE OR REPLACE VIEW v AS SELECT id FROM b;
-- db/migration/V1.10__rename.sql --
ALTER TABLE a RENAME TO b;
-- db/migration/V1.10__rename.sql.conf --
executeInTransaction=false
-- db/migration/U1.10__rename.sql --
ALTER TABLE b RENAME TO a;
-- db/migration/old/V1_2__create.sql --
CREATE TABLE a (id serial);
";
    assert_eq!(found(archive), "flyway 1.2, flyway 1.10!, flyway views: b v");
}

#[test]
fn dbmate_and_goose_run_their_up_sections() {
    let dbmate = "
-- db/migrations/20240101_create.sql --
-- migrate:up
CREATE TABLE a (id serial);
-- migrate:down
DROP TABLE a;
-- db/migrations/20240102_index.sql --
-- migrate:up transaction:false
CREATE INDEX CONCURRENTLY ON a (id);
-- migrate:down
";
    assert_eq!(found(dbmate), "dbmate 20240101, dbmate 20240102!: a");
    let goose = "
-- migrations/9_create.sql --
-- +goose Up
-- +goose StatementBegin
CREATE TABLE a (id serial)
-- +goose StatementEnd
CREATE TABLE c (id int);
-- +goose Down
DROP TABLE a;
-- migrations/10_rename.sql --
-- +goose NO TRANSACTION
-- +goose Up
ALTER TABLE a RENAME TO b;
";
    assert_eq!(found(goose), "goose 9, goose 10!: b c");
}

#[test]
fn golang_migrate_takes_the_files_that_migrate_up() {
    let archive = "
-- store/9_create.up.sql --
CREATE TABLE a (id serial);
-- store/9_create.down.sql --
DROP TABLE a;
-- store/10_rename.up.sql --
BEGIN;
ALTER TABLE a RENAME TO b;
COMMIT;
";
    assert_eq!(found(archive), "golang-migrate 9, golang-migrate 10!: b");
}

#[test]
fn sql_of_an_unknown_or_another_database_makes_no_contract() {
    let project = Project::new("-- migrations/1_a.sql --\nCREATE TABLE a (id int);\n");
    let inventory = project.open().ask(&ScanPostgres::default()).unwrap();
    assert!(inventory.contracts.is_empty() && inventory.passed_over[0].path == "migrations");
    assert_eq!(found("-- migrations/1_a.sql --\nCREATE TABLE a (id int AUTO_INCREMENT);\n"), ": ");
    assert_eq!(found("-- migrations/1_a.sql --\nCREATE TABLE a (serial text, extension text);\n"), ": ");
}
