//! One verdict across languages, on the shop in `testdata/verdict`.

use std::collections::BTreeSet;

use codeatlas::{Check, CheckReport, Format, InspectCode, Request, TracePath, UsageTests};

use crate::base::{branch, edit};
use crate::project::{Project, split, testdata};

struct Shop {
    project: Project,
    header: String,
    files: Vec<(String, Vec<u8>)>,
}

impl Shop {
    fn new() -> Shop {
        let (header, files) = split(&std::fs::read(testdata().join("verdict/shop.txtar")).unwrap());
        let shop = Shop { project: Project::new(""), header, files };
        shop.apply("base/");
        branch(&shop.project);
        shop
    }

    fn apply(&self, folder: &str) {
        for (path, content) in self.files.iter().filter_map(|(path, own)| Some((path.strip_prefix(folder)?, own))) {
            if content == b"DELETED\n" { self.project.remove(path) } else { self.project.write(path, content) }
        }
    }

    /// The index must change no answer.
    fn check(&self) -> CheckReport {
        let mut repository = self.project.open_indexed();
        let report = repository.ask(&Check::since("main")).unwrap();
        repository.save().unwrap();
        assert_eq!(report, self.project.open().ask(&Check::since("main")).unwrap());
        report
    }

    fn written<R: Request>(&self, request: &R, format: Format) -> String {
        let (mut repository, mut out) = (self.project.open(), Vec::new());
        match repository.ask(request) {
            Ok(report) => repository.printer().write::<R>(&report, format, &mut out).unwrap(),
            Err(error) => return error.to_string(),
        }
        String::from_utf8(out).unwrap()
    }
}

fn findings(report: &CheckReport, gates: bool) -> BTreeSet<String> {
    report.findings.iter().filter(|own| own.gates == gates).map(|own| format!("{} {}", own.kind, own.path)).collect()
}

#[test]
fn each_break_gates_and_its_repair_passes() {
    let header = Shop::new().header;
    let lines: Vec<Vec<&str>> =
        header.lines().filter(|line| !line.starts_with('#')).map(|line| line.splitn(3, ' ').collect()).collect();
    let lines: Vec<&Vec<&str>> = lines.iter().filter(|words| words.len() == 3).collect();
    for case in lines.chunk_by(|left, right| left[0] == right[0]) {
        let (name, shop) = (case[0][0], Shop::new());
        assert!(shop.check().findings.is_empty());
        shop.apply(&format!("{name}/break/"));
        let report = shop.check();
        let gating = case.iter().filter(|words| words[1] == "gates").map(|words| words[2].to_owned());
        assert_eq!(findings(&report, true), gating.collect(), "{name}");
        let evidence: Vec<&str> =
            report.findings.iter().flat_map(|own| &own.evidence).map(|own| &*own.message).collect();
        let selection = report.selection.as_ref().unwrap();
        for words in case {
            let is_selected = selection.tests.iter().any(|test| test.path == words[2]);
            let holds = match words[1] {
                "advises" => findings(&report, false).contains(words[2]),
                "shows" => evidence.iter().any(|own| own.contains(words[2])),
                "selects" => is_selected,
                "skips" => !is_selected,
                verb => verb == "gates",
            };
            assert!(holds, "{words:?}\n{evidence:#?}\n{selection:#?}");
        }
        let mut usage = UsageTests::default();
        usage.base = Some("main".to_owned());
        assert_eq!(shop.project.open().ask(&usage).unwrap().selection, *selection, "{name}");
        shop.apply(&format!("{name}/repair/"));
        assert_eq!(findings(&shop.check(), true), BTreeSet::new(), "{name}, repaired");
    }
}

#[test]
fn a_comment_fits_on_one_screen() {
    let shop = Shop::new();
    ["route/break/", "column/break/"].iter().for_each(|change| shop.apply(change));
    shop.project.write("android/Cart.kt", "");
    let comment = shop.written(&Check::since("main"), Format::Markdown);
    let open: Vec<&str> = comment.split("<details>").next().unwrap().lines().filter(|line| !line.is_empty()).collect();
    let starts = [
        "## CodeAtlas: 5 gating findings",
        "3 files changed since",
        "- **broken_http_call** This calls `GET /api/items`, which the change removed: `web/src/routes/+page.ts:2`",
        "  - At the merge base, `list` answered it (`src/main.rs:8`) → `list` now answers `GET /api/products`",
        "- **dropped_column_in_use** The column public.items.price is still used here, but a migration drops it: \
         `server/src/items.rs:10`, `server/src/schema.rs:5`, `worker/stock/count.py:5`",
        "  - This statement drops it (`migrations/002_drop.sql:1`) → Diesel declares it here (`src/schema.rs:5`) → `list` uses",
        "- **unsafe_migration** Dropping a column",
        "**Tests to run:** 4 of 4 test files",
        "**Not analysed.** code: Kotlin is not read (1 file) (`android/Cart.kt`).",
    ];
    assert!(
        open.len() == starts.len() && open.iter().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{comment}"
    );
}

#[test]
fn a_huge_change_fits_in_a_comment() {
    let shop = Shop::new();
    let name = |number| format!("function {}{number}() {{}}\n", "long".repeat(200));
    edit(
        &shop.project,
        "web/src/lib/money.ts",
        "function round",
        &((0..300).map(name).collect::<String>() + "function round"),
    );
    let comment = shop.written(&Check::since("main"), Format::Markdown);
    assert!(comment.starts_with("## CodeAtlas: 300 gating") && comment.len() < 65_536, "{}", comment.len());
}

#[test]
fn a_break_with_no_known_victim_gates_only_where_the_configuration_says() {
    let shop = Shop::new();
    ["route/break/", "route/repair/"].iter().for_each(|change| shop.apply(change));
    edit(&shop.project, "codeatlas.json", "} }", r#"}, "severity": { "operation_removed": "error" } }"#);
    assert_eq!(findings(&shop.check(), true), BTreeSet::from(["operation_removed server/src/main.rs".to_owned()]));
}

#[test]
fn the_api_of_a_program_only_advises() {
    let manifest = "-- Cargo.toml --\n[package]\nname = \"till\"\nversion = \"0.1.0\"\n";
    for (more, expected) in
        [("", Some(true)), ("-- src/main.rs --\nfn main() {}\n", Some(false)), ("publish = false\n", None)]
    {
        let project = crate::base::branched(&format!("{manifest}{more}-- src/lib.rs --\npub fn open() {{}}\n"));
        project.write("src/lib.rs", "");
        let report = project.open().ask(&Check::since("main")).unwrap();
        assert_eq!(report.findings.first().map(|finding| finding.gates), expected, "{more}");
    }
}

#[test]
fn a_major_version_excuses_a_break_in_a_package_that_moved() {
    let shop = Shop::new();
    std::fs::rename(shop.project.root().join("sdk"), shop.project.root().join("kit")).unwrap();
    edit(&shop.project, "kit/index.ts", "close()", "close(reason: string)");
    assert_eq!(findings(&shop.check(), true), BTreeSet::from(["api_changed kit/index.ts".to_owned()]));
    edit(&shop.project, "kit/package.json", "1.4.0", "2.0.0");
    assert_eq!(findings(&shop.check(), true), BTreeSet::new());
}

#[test]
fn what_cannot_be_read_is_listed_and_fails_nothing() {
    let shop = Shop::new();
    edit(&shop.project, "worker/pyproject.toml", "\"psycopg\"", "\"psycopg\", \"sqlalchemy\"");
    shop.project.write("openapi.yaml", "openapi: 3.1.0\npaths: [\n");
    shop.apply("edited/repair/");
    let report = shop.check();
    let subjects: Vec<&str> = report.unanalysed.iter().map(|own| own.subject.as_str()).collect();
    assert!(report.passed && subjects == ["http", "postgres"], "{:#?}", report.unanalysed);
    assert!(
        report.selection.unwrap().changes.iter().any(|own| own.kind.as_str() == "migration" && own.fallback.is_some())
    );
}

#[test]
fn a_path_leads_from_a_test_or_a_page_to_a_migration() {
    let shop = Shop::new();
    let expected = "\
page:/
  :1 is handled by web/src/routes/+page.ts#load
  :2 requests GET /api/items
  :8 is handled by server/src/items.rs#list
  :6 calls server/src/items.rs#prices
  :10 reads column:public.items.price
";
    assert_eq!(shop.written(&TracePath::new("page:/", "items.price"), Format::Text), expected);
    let expected = "\
worker/tests/test_stock.py#test_worth
  :5 calls worker/stock/count.py#worth
  :5 sends query:worker/stock/count.py:5
  :5 reads table:public.items
  :1 is created by migrations/001_start.sql
";
    assert_eq!(shop.written(&TracePath::new("test_worth", "./migrations/001_start.sql"), Format::Text), expected);
}

#[test]
fn operations_and_columns_can_be_inspected() {
    let shop = Shop::new();
    let operation = "\
POST /api/orders  server/src/main.rs:8  operation
  is handled by: server/src/orders.rs#place server/src/main.rs:8
  requested by: web/src/lib/orders.ts#order :3
";
    for target in ["POST /api/orders", "post  /api/orders/", "/api/orders"] {
        assert_eq!(shop.written(&InspectCode::new([target]), Format::Text), operation);
    }
    let column = shop.project.open().ask(&InspectCode::new(["column:items.price"])).unwrap();
    let users: Vec<String> = column.edges.iter().map(|edge| format!("{} {}", edge.from, edge.kind)).collect();
    let expected = [
        "column:public.items.price created_by",
        "server/src/items.rs#prices reads",
        "query:worker/stock/count.py:5 reads",
        "server/src/schema.rs declares",
    ];
    assert_eq!(users, expected);
    assert!(
        shop.written(&InspectCode::new(["POST /api/order"]), Format::Text)
            .ends_with("did you mean `POST /api/orders`?")
    );
}
