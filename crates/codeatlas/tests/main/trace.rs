use codeatlas::{Format, Status, TraceCode, TraceReport};

use crate::project::Project;

const SHOP: &str = r#"
-- shop/package.json --
{ "private": true, "scripts": { "start": "node main.js" } }
-- shop/main.js --
import { total } from './cart.js';
import { round } from './money.js';
total();
-- shop/cart.js --
import { round, floor } from './money.js';
export function total() { return round(1); }
function discount() { return floor(1); }
-- shop/money.js --
export const round = (amount) => amount;
export const floor = (amount) => amount;
-- shop/seed.js --
console.log('seeding');
-- README.md --
Run `node shop/seed.js` once.
"#;

fn trace(target: &str) -> Result<TraceReport, String> {
    Project::new(SHOP).open().ask(&TraceCode::new(target)).map_err(|error| error.to_string())
}

#[test]
fn a_live_symbol_has_a_path_from_its_root() {
    for target in ["shop/money.js#round", "./shop/money.js#round", "shop::money.js#round", "money.js#round"] {
        let report = trace(target).unwrap();
        let ids: Vec<&str> = report.steps.iter().map(|step| step.id.as_str()).collect();
        assert_eq!(ids, ["shop/main.js", "shop/cart.js#total", "shop/money.js#round"]);
        assert!(report.steps[0].reason.contains("start"), "{}", report.steps[0].reason);
    }
}

#[test]
fn a_dead_symbol_names_its_dead_users() {
    let report = trace("shop/money.js#floor").unwrap();
    assert_eq!((report.status, report.steps.len()), (Status::Dead, 0));
    assert_eq!((report.evidence[0].path.as_str(), report.evidence[0].line), ("shop/cart.js", 3));
}

#[test]
fn a_doubted_file_names_the_doubt() {
    let report = trace("shop/seed.js").unwrap();
    assert_eq!((report.status, report.evidence[0].path.as_str()), (Status::Unknown, "README.md"));
}

#[test]
fn a_wrong_target_gets_the_nearest_right_one() {
    assert!(trace("shop/mony.js").unwrap_err().ends_with("did you mean `shop/money.js`?"));
    assert!(trace("shop/money.js#rounds").unwrap_err().ends_with("did you mean `round`?"));
    assert!(trace("shop").unwrap_err().contains("is a folder"));
}

#[test]
fn a_member_may_be_written_as_in_rust_and_a_path_may_hold_a_hash() {
    let project = Project::new("-- c#/cart.rs --\nstruct Cart;\nimpl Cart { fn total(&self) {} }\n");
    let (mut repository, mut out) = (project.open(), Vec::new());
    assert_eq!(repository.ask(&TraceCode::new("c#/cart.rs#Cart::total")).unwrap().target, "c#/cart.rs#Cart.total");
    let report = repository.ask(&TraceCode::new("c#/cart.rs")).unwrap();
    repository.printer().write::<TraceCode>(&report, Format::Text, &mut out).unwrap();
    assert!(String::from_utf8(out).unwrap().contains("@codeatlas-ignore unreachable_file"));
}
