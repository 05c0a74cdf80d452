//! Reading, validating and listing contracts, and the levels of hooks.

use codeatlas::contract::EffectKind;
use codeatlas::purpose::{
    CheckPurpose, DocsPurpose, InitPurpose, PassiveHook, PurposeLevel, Risk, ScanHooks, ScanPurpose,
};
use codeatlas::{Check, FindingKind};

use crate::project::Project;
use crate::purpose_edits::annotate;

const FILE: &str = "\
# @codeatlas-purpose v1
# module: shop.cart
# language: py
# cohort: shop
# super_cohort: web
# authority: reviewed
# source_basis: author
# purpose: Adds up what a
#   guest owes.
# effects: none
# constraint: Totals are in cents.
# risk: low
# @codeatlas-end
";

fn messages(project: &Project) -> Vec<String> {
    project
        .open()
        .ask(&CheckPurpose::default())
        .unwrap()
        .findings
        .into_iter()
        .map(|own| format!("{} {}", own.line, own.message))
        .collect()
}

fn with_cart(text: &str) -> Project {
    let project = Project::new("");
    project.write("src/shop/cart.py", text);
    project
}

#[test]
fn each_fault_is_named_with_its_line() {
    assert_eq!(messages(&with_cart(FILE)), [""; 0]);
    for (from, to, expected) in [
        ("# risk: low\n", "", "1 This contract is not valid: `risk` is missing"),
        ("risk: low", "risk: tiny", "12 This contract is not valid: `risk`: `tiny` is none of low, medium, high"),
        ("# risk", "# rsik: x\n# risk", "`rsik` is no field; did you mean `risk`?"),
        ("# risk", "# cohort: other\n# risk", "`cohort` stands twice"),
        ("Totals are in cents.", "TODO: say", "`constraint` is a placeholder"),
        ("Totals are in cents.", "<what must hold>", "`constraint` is a placeholder"),
        ("#   guest", "# guest", "9 This contract is not valid: this line is no `key: value`"),
        ("shop.cart", "shop.till", "`shop.till` is another file; this one is `shop.cart`"),
        ("shop.cart", "../../shop/cart", "is no safe name"),
        ("language: py", "language: go", "the file is `py`"),
        ("# risk", "# metric: latency\n# risk", "expected a name and then"),
        ("# @codeatlas-end\n", "", "does not end with `@codeatlas-end`"),
        ("v1", "v2", "its version is `v2`"),
        ("# module: shop.cart", "# symbol: total", "it names `total`, and stands before no definition"),
        (
            "# @codeatlas-end\n",
            &format!("# @codeatlas-end\n{FILE}"),
            "14 This contract is not valid: it is the second for the file",
        ),
        ("# @codeatlas-end\n", "# @codeatlas-end\ndef f(): open('x')\n", "the effect `filesystem` through `open`"),
        (FILE, &format!("'''\n{FILE}'''"), "1 This file has no purpose contract"),
    ] {
        let found = messages(&with_cart(&FILE.replace(from, to)));
        assert!(found.iter().any(|own| own.contains(expected)), "{expected}: {found:?}");
    }
}

#[test]
fn a_file_of_declarations_needs_no_contract() {
    let project = Project::new("");
    ["a.d.ts", "b.d.mts", "c.d.cts"].into_iter().for_each(|file| project.write(file, "export declare const a: 1\n"));
    assert_eq!(messages(&project), [""; 0]);
}

#[test]
fn a_contract_reads_the_same_however_it_is_typed() {
    let read = |file: &str, text: String| {
        let project = Project::new("");
        project.write(file, text);
        let own = project.open().ask(&ScanPurpose::default()).unwrap().contracts.remove(0);
        (own.purpose, own.constraints, own.risk, own.super_cohort)
    };
    let (expected, typescript) =
        (read("shop/cart.py", FILE.to_owned()), FILE.replace("language: py", "language: TypeScript"));
    assert_eq!(expected.0, "Adds up what a guest owes.");
    for (file, text) in [
        (
            "Shop/Cart.py",
            format!("\u{feff}{}", FILE.replace("# risk: low", "#\n\n#RISK :  Low ").replace('\n', "\r\n")),
        ),
        ("shop/cart/__init__.py", FILE.replace("super_cohort", "Super-Cohort").replace("-purpose", "-Purpose")),
        ("shop/cart.ts", format!("/**\n{} */\nexport {{}}", typescript.replace('#', " *"))),
        ("cart.ts", format!("/*\n{}*/", typescript.replace('#', "   "))),
        ("shop/cart.svelte", format!("<!--\n{}-->\n<p />", FILE.replace("# ", "").replace(": py", ": svelte"))),
        ("shop/cart.rs", FILE.replace('#', "//!").replace(": py", ": rust")),
    ] {
        assert_eq!(read(file, text), expected, "{file}");
    }
}

#[test]
fn the_examples_of_the_skill_and_the_specification_are_what_they_say() {
    let blocks = |text: &'static str| text.split("```python\n").skip(1).map(|own| own.split("```").next().unwrap());
    let valid = blocks(include_str!("../../src/purpose/SKILL.md"))
        .map(|own| messages(&with_cart(&format!("{FILE}\n{own}"))).is_empty());
    assert_eq!(valid.collect::<Vec<_>>(), [true, true, false]);
    // This example is also the sample of the format's first version.
    let project = with_cart(blocks(include_str!("../../../../spec/purpose/contract.md")).next().unwrap());
    assert!(messages(&project).is_empty() && project.open().ask(&ScanPurpose::default()).unwrap().contracts.len() == 2);
}

const SHOP: &str = "\
-- pyproject.toml --
[project]
name = 'shop'
-- shop/__init__.py --
from .cart import total, save, stamp, count, run, login
-- shop/cart.py --
import subprocess, time
calls = 0
def total(prices):
    '''Adds the prices up.

    More.'''
    return _add(prices)
def _add(prices): return sum(prices)
def _unused(): open('x')
def save(): _write()
def _write(): open('x', 'w')
def stamp(): return time.time()
def count():
    global calls
    calls += 1
def run(): subprocess.run(['x'])
def login(userPassword): pass
class Cart: ...
-- tests/test_cart.py --
from shop import total
def test_total(): total([])
";

#[test]
fn a_draft_holds_the_docs_signature_effects_callers_and_tests() {
    let drafts = Project::new(SHOP).open().ask(&InitPurpose::default()).unwrap().contracts;
    let of = |symbol: &str| drafts.iter().find(|own| own.symbol.as_deref() == Some(symbol)).unwrap();
    let total = of("total");
    assert_eq!(
        [&total.purpose, &total.interface, &total.tests],
        ["Adds the prices up.", "def total(prices)", "tests/test_cart.py"]
    );
    assert_eq!([&of("_add").used_by, &of("_add").purpose], ["total", "Not documented. Its name says: add."]);
    assert_eq!(
        (&of("save").effects[..], [total, of("save"), of("run")].map(|own| own.risk)),
        (&[EffectKind::Filesystem][..], [Risk::Low, Risk::Medium, Risk::High])
    );
    assert!(drafts.iter().all(|own| own.block().contains("# authority: draft\n") && own.path.starts_with("shop/")));
}

#[test]
fn contracts_are_filtered_shown_and_summed_up() {
    let (project, mut scan) = (Project::new(SHOP), ScanPurpose::default());
    annotate(&project);
    (scan.filter.risk, scan.filter.cohort) = (Some(Risk::High), Some("SHOP".to_owned()));
    let ids = |scan: &ScanPurpose| {
        project.open().ask(scan).map(|own| own.contracts.iter().map(|own| own.id()).collect::<Vec<_>>())
    };
    assert_eq!(ids(&scan).unwrap(), ["shop/cart.py", "shop/cart.py#run"]);
    scan.filter.level = Some(PurposeLevel::File);
    assert_eq!(ids(&scan).unwrap(), ["shop/cart.py"]);
    (scan.filter, scan.show) = (Default::default(), Some("shop.cart#total".to_owned()));
    assert_eq!(ids(&scan).unwrap(), ["shop/cart.py#total"]);
    scan.show = Some("shop.cart#totl".to_owned());
    assert!(ids(&scan).unwrap_err().to_string().contains("did you mean `shop.cart#total`"));
    assert_eq!(project.open().ask(&DocsPurpose::default()).unwrap().counts["level"]["definition"], 10);
}

#[test]
fn bare_check_asks_for_contracts_only_where_the_configuration_does() {
    let project = Project::new(SHOP);
    let kinds = || {
        let findings = project.open().ask(&Check::default()).unwrap().findings.into_iter();
        findings
            .filter(|own| own.gates && own.kind.as_str().ends_with("contract"))
            .map(|own| (own.kind, own.node_id.unwrap()))
            .collect::<Vec<_>>()
    };
    assert!(kinds().is_empty());
    project.write("codeatlas.json", r#"{ "purpose": { "include": ["tests"], "definitions": true } }"#);
    assert_eq!(
        kinds(),
        ["tests/test_cart.py", "tests/test_cart.py#test_total"].map(|id| (FindingKind::MissingContract, id.to_owned()))
    );
    annotate(&project);
    assert!(kinds().is_empty());
    project.write(
        "codeatlas.json",
        r#"{ "purpose": { "include": ["tests"] }, "severity": { "draft_contract": "error" } }"#,
    );
    assert_eq!(kinds()[0].0, FindingKind::DraftContract);
}

#[test]
fn each_section_gets_its_level() {
    let project = Project::new(SHOP);
    let levels = || project.open().ask(&ScanHooks::default()).unwrap().sections;
    let found: Vec<_> = levels()
        .into_iter()
        .map(|own| format!("{} {} {}", own.symbol.unwrap(), own.level, own.passive_hooks.len()))
        .collect();
    let expected = [
        "total 2 4",
        "_add 1 4",
        "_unused 0 0",
        "save 5 0",
        "_write 5 0",
        "stamp 3 3",
        "count 4 0",
        "run 6 0",
        "login 6 0",
        "Cart 0 0",
    ];
    assert_eq!(found, expected);
    project
        .write("shop/cart.py", "def total(task): return task()\n# @codeatlas-fuzz deny: It pays.\ndef save(): pass\n");
    let [total, save] = &levels()[..] else { panic!() };
    assert!(total.uncertain && !total.passive_hooks.contains(&PassiveHook::Shapes) && save.prohibited);
    project.write("codeatlas.json", r#"{ "purpose": { "prohibited": ["shop/"] } }"#);
    assert!(levels().iter().all(|own| own.prohibited));
}

#[cfg(feature = "review")]
#[test]
fn a_model_refines_the_editable_fields_and_nothing_is_written() {
    use codeatlas::purpose::RunPurpose;
    let (project, asked, mut run) = (Project::new(SHOP), crate::model::Asked::default(), RunPurpose::default());
    let source = || std::fs::read(project.root().join("shop/cart.py")).unwrap();
    run.models = asked.model(|own| match own.prompt.contains("`purpose` is a placeholder") {
        true => {
            r#"{ "Purpose": "Sums\nprices.", "constraints": ["It is exact."], "authority": "reviewed", "risk": "low" }"#
                .into()
        }
        false => r#"{ "purpose": "TODO" }"#.into(),
    });
    let before = source();
    run.target = "shop/cart.py#total".to_owned();
    let refinement = project.open().ask(&run).unwrap().refinements.remove(0);
    let changes: Vec<_> = refinement.changes.iter().map(|own| format!("{} {:?}", own.field, own.after)).collect();
    assert_eq!(
        (changes, refinement.ignored),
        (
            vec![r#"purpose ["Sums prices."]"#.to_owned(), r#"constraint ["It is exact."]"#.to_owned()],
            vec!["authority".to_owned()]
        )
    );
    assert!(refinement.contract.unwrap().block().contains("authority: draft") && source() == before);
    assert!(
        asked.questions()[0].prompt.contains("return _add(prices)") && project.open().ask(&run).unwrap().run.calls == 0
    );
}
