//! The gate: one proposal, its evidence and its decision.
#![cfg(unix)]

use codeatlas::models::EngineError;
use codeatlas::proposal::{
    ApplyProposal, Decision, Dimension, DocsProposal, GateOptions, GateStatus, Grade, MetricChange, Proposal,
    ProposalState, RevertProposal, TestProposal,
};
use codeatlas::purpose::{Goal, GoalDirection, Risk};

use crate::model::Asked;
use crate::project::{Project, testdata};

pub const TARGET: &str = "shop/cart.py";

pub fn shop() -> Project {
    Project::new(std::fs::read(testdata().join("proposal/shop.txtar")).unwrap())
}

pub fn gate() -> GateOptions {
    let mut gate = GateOptions::default();
    // Starting Python for it would take most of the time.
    (gate.compile_command, gate.test_command) = (Some("true".to_owned()), Some("python3 -S {tests}".to_owned()));
    gate
}

pub fn source(project: &Project) -> String {
    std::fs::read_to_string(project.root().join(TARGET)).unwrap()
}

fn judge(project: &Project, (from, to): (&str, &str), gate: GateOptions) -> Proposal {
    assert!(source(project).contains(from), "{from}");
    let mut test = TestProposal::new(TARGET, source(project).replacen(from, to, 1));
    test.gate = gate;
    project.open().ask(&test).unwrap()
}

const HARMLESS: (&str, &str) = ("cents = 0", "cents = 0  # None yet.");

#[test]
fn each_kind_of_harm_gets_its_decision() {
    use Decision::{Merge, Reject, Review};
    let (project, original) = (shop(), source(&shop()));
    for (edit, decision, dimension, reason) in [
        (HARMLESS, Merge, None, ""),
        (("cents = 0", "cents = 0"), Reject, Some(Dimension::Engine), "changes nothing"),
        (("cents = 0", "cents = = 0"), Reject, Some(Dimension::Compile), "syntax error"),
        (("cents = 0", "cents = 1"), Reject, Some(Dimension::Tests), "failed with exit status: 1"),
        (("def total(prices)", "def total(prices, tax)"), Reject, Some(Dimension::Api), "`total`"),
        (
            ("def total(prices)", "def total(prices, tax=0)"),
            Review,
            Some(Dimension::Api),
            "is now `def total(prices, tax=0)`",
        ),
        (
            ("cents = 0", "cents = 0; open('/dev/null')"),
            Review,
            Some(Dimension::Effects),
            "`total` gains the effect `filesystem`",
        ),
        (("LIMIT = 100", "LIMIT = 100\nimport os"), Review, Some(Dimension::Effects), "It now uses `import os`"),
        (("_rounded(cents)\n", "cents\n"), Review, Some(Dimension::DeadCode), "`_rounded` is never used"),
        (("LIMIT = 100", "LIMIT = 100\nfrom shop import web"), Reject, Some(Dimension::Architecture), "web"),
        (("LIMIT = 100", "LIMIT = 100\nfrom .gone import x"), Reject, Some(Dimension::Check), "gone"),
        (
            ("The total is in cents.", "Anything goes."),
            Reject,
            Some(Dimension::Constraints),
            "FAIL \"The total is in cents.\" of `total`",
        ),
        (
            ("The total is in cents.", "The total is in whole cents."),
            Review,
            Some(Dimension::Contract),
            "`constraint` changed",
        ),
        (("cohort: shop", "cohort: other"), Reject, Some(Dimension::Contract), "`cohort` changed"),
        (("# risk: low\n", ""), Reject, Some(Dimension::Contract), "`risk` is missing"),
        (("return 5", "return 6"), Reject, Some(Dimension::Contract), "`fee` is frozen"),
        (
            ("cents = 0", &format!("cents = 0{}", "\n    cents += 0".repeat(300))),
            Review,
            Some(Dimension::Risk),
            "it changes 300 lines",
        ),
    ] {
        let proposal = judge(&project, edit, gate());
        assert_eq!(
            (proposal.decision, proposal.dimension()),
            (decision, dimension),
            "{edit:?}: {:?}",
            proposal.reasons
        );
        assert!(proposal.reasons.first().is_none_or(|own| own.message.contains(reason)), "{:?}", proposal.reasons);
    }
    assert_eq!(source(&project), original);
}

#[test]
fn what_is_not_known_is_no_merge() {
    let (project, mut untested) = (shop(), GateOptions::default());
    let proposal = judge(&project, HARMLESS, untested.clone());
    assert_eq!(
        (proposal.decision, proposal.risk, proposal.gates[0].status),
        (Decision::Review, Risk::High, GateStatus::Passed)
    );
    assert_eq!(
        (proposal.evidence.affected_tests, proposal.evidence.changed_sections),
        (vec!["tests/test_cart.py".to_owned()], vec!["total".to_owned()])
    );
    untested.max_risk = Some(Risk::High);
    assert_eq!(judge(&project, HARMLESS, untested.clone()).decision, Decision::Merge);
    // Only Python's own compiler knows that this is wrong.
    assert_eq!(
        judge(&project, ("LIMIT = 100", "LIMIT = 100\nbreak"), untested.clone()).dimension(),
        Some(Dimension::Compile)
    );
    project.write(TARGET, "def total(prices):\n    cents = 0\n");
    assert_eq!(judge(&project, HARMLESS, untested).dimension(), Some(Dimension::Contract));
}

#[test]
fn contracts_and_zones_also_hold_code_that_is_in_no_function() {
    let project = shop();
    let block = |symbol: &str, authority: &str, risk: &str| {
        format!(
            "# @codeatlas-purpose v1\n# symbol: {symbol}\n# authority: {authority}\n# source_basis: author\n\
             # purpose: Sets a rate.\n# effects: none\n# constraint: The bank sets it.\n# risk: {risk}\n# @codeatlas-end\n"
        )
    };
    let added = [
        block("TAX", "frozen", "low") + "TAX = [1]\n",
        block("Rates", "frozen", "low") + "class Rates:\n    usual = [2]\n",
        block("Till", "reviewed", "high") + "class Till:\n    def ring(self):\n        return [3]\n",
    ];
    project.write(TARGET, source(&project) + &added.concat());
    let mut options = gate();
    options.test_command = Some("true".to_owned());
    let first_reason = |from| judge(&project, (from, "[9]"), options.clone()).reasons.remove(0).message;
    assert_eq!(first_reason("[1]"), "The contract of `TAX` is frozen");
    assert_eq!(first_reason("[2]"), "The contract of `Rates` is frozen");
    assert_eq!(first_reason("[3]"), "The risk is high, and may be medium: the contract of `Till` says so");
    assert_eq!(judge(&project, ("cost 50", "cost 5"), options.clone()).decision, Decision::Merge);
    project.write("codeatlas.json", r#"{ "purpose": { "prohibited": ["shop/"] } }"#);
    assert_eq!(first_reason("cost 50"), "The file is a prohibited zone: `purpose.prohibited` names it");
}

#[test]
fn the_commands_see_the_copy_and_never_the_source() {
    let (project, mut options) = (shop(), gate());
    project.write(".gitignore", "node_modules\n.env\n");
    project.write("node_modules/left/index.js", "");
    project.write(".env", "");
    project.write("codeatlas.json", r#"{ "proposal": { "shared": [".env"] } }"#);
    std::os::unix::fs::symlink("../shop", project.root().join("node_modules/shop")).unwrap();
    let root = project.root().canonicalize().unwrap();
    let line = format!(
        "grep -q yet node_modules/shop/cart.py && grep -q yet {0}/{TARGET} && (cd {0}&& grep -q yet {TARGET}) \
         && test src{0} != src. && ls node_modules/left .env && rm -r tests",
        root.display()
    );
    options.test_command = Some(line);
    assert_eq!(judge(&project, HARMLESS, options.clone()).gates[1].status, GateStatus::Passed);
    assert!(root.join("tests/test_cart.py").exists());
    (options.test_command, options.timeout) = (Some("sleep 600".to_owned()), std::time::Duration::from_millis(300));
    assert!(judge(&project, HARMLESS, options).reasons[0].message.contains("did not finish"));
}

#[test]
fn a_metric_counts_only_beyond_its_noise() {
    let (project, mut options) = (shop(), gate());
    // Its runs print 0, 1 or 2 more than the number in the comment.
    let line = "echo >>runs; echo \"METRIC: cost $(( $(grep -o 'cost [0-9]*' shop/cart.py | cut -c6-) + $(wc -l <runs) % 3 ))\"";
    (options.benchmark_command, options.goals) =
        (Some(line.to_owned()), vec![Goal::new("cost", GoalDirection::Minimize)]);
    for (cost, change, decision) in [
        ("cost 40", MetricChange::Improved, Decision::Merge),
        ("cost 52", MetricChange::WithinNoise, Decision::Merge),
        ("cost 60", MetricChange::Regressed, Decision::Reject),
    ] {
        let proposal = judge(&project, ("cost 50", cost), options.clone());
        assert_eq!((proposal.metrics[0].change, proposal.decision, proposal.metrics[0].noise), (change, decision, 2.0));
    }
    options.benchmark_command = Some("echo METRIC: cost NaN".to_owned());
    assert_eq!(judge(&project, HARMLESS, options).decision, Decision::Review);

    let mut docs = DocsProposal::default();
    docs.reports = Some(project.index());
    let all = project.open().ask(&docs).unwrap();
    assert_eq!(all.pareto_frontier.iter().map(|own| &own.id).collect::<Vec<_>>(), [&all.proposals[0].id]);
    assert_eq!(
        (all.noise_floor["cost"].floor, all.noise_floor["cost"].within_noise, all.engine_comparison["file"].merge),
        (Some(2.0), 1, 2)
    );
    let files =
        ["engine_comparison.json", "pareto_frontier.json", "noise_floor_report.json", "recommended_next_run.yaml"];
    assert!(files.iter().all(|file| project.index().join(file).exists()));
    docs.objectives = vec![Goal::new("cost", GoalDirection::Maximize)];
    assert_eq!(project.open().ask(&docs).unwrap().pareto_frontier[0].id, all.proposals[1].id);
}

#[test]
fn a_model_grades_and_predicts_and_its_failure_stops_nothing() {
    let (project, asked, mut options) = (shop(), Asked::default(), gate());
    let grades = r#"[{ "number": 1, "grade": "pass" }, { "number": 2, "grade": "FAIL", "reason": "Now in euros" }]"#;
    options.grader = Some(asked.model(|_| grades.to_owned()));
    options.predictor = Some(
        asked.model(|_| r#"{ "expected_decision": "reject", "expected_failure_mode": "constraints" }"#.to_owned()),
    );
    let proposal = judge(&project, HARMLESS, options.clone());
    assert_eq!(
        proposal.constraints.iter().map(|own| own.grade).collect::<Vec<_>>(),
        [Grade::Pass, Grade::Fail, Grade::Partial]
    );
    let attribution = proposal.attribution_summary.unwrap();
    assert_eq!((attribution.prediction_was_correct, attribution.delta_assessment.as_str()), (Some(true), "no_data"));
    assert!(
        asked
            .questions()
            .iter()
            .all(|own| own.prompt.contains("None yet") && own.prompt.contains("The total is in cents."))
    );

    (options.grader, options.predictor) =
        (Some(asked.engine(|_| Err(EngineError::unusable("down")))), Some(asked.model(|_| "Dunno".to_owned())));
    let proposal = judge(&project, ("cents = 0", "cents = 0  # Again."), options);
    assert!(
        proposal.decision == Decision::Review && proposal.constraints.iter().all(|own| own.grade == Grade::Partial)
    );
    assert!(
        proposal.prediction_summary.unwrap().error.is_some()
            && proposal.attribution_summary.unwrap().prediction_was_correct.is_none()
    );
}

#[test]
fn a_proposal_is_applied_and_reverted_only_on_the_file_that_it_knows() {
    use std::os::unix::fs::PermissionsExt;
    let (project, mut auto) = (shop(), gate());
    let (original, file) = (source(&project), project.root().join(TARGET));
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o751)).unwrap();
    let apply =
        |id: &str| project.open().ask(&ApplyProposal::new(id)).map(|own| own.written).map_err(|own| own.to_string());
    let revert =
        |id: &str| project.open().ask(&RevertProposal::new(id)).map(|own| own.written).map_err(|own| own.to_string());
    auto.auto_merge = true;
    let (rejected, waiting) =
        (judge(&project, ("cents = 0", "cents = 1"), auto.clone()), judge(&project, ("cost 50", "cost 5"), gate()));
    assert!(
        apply(&rejected.id).unwrap_err().contains("was rejected")
            && revert(&waiting.id).unwrap_err().contains("never applied")
    );
    let merged = judge(&project, HARMLESS, auto);
    assert!(merged.state == ProposalState::Applied && source(&project).contains("None yet"));
    assert!(apply(&waiting.id).unwrap_err().contains("has changed since"));
    // The ledger alone is enough.
    let mut names: Vec<_> = std::fs::read_dir(&merged.folder).unwrap().map(|own| own.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(
        names,
        [
            "after.py",
            "before.py",
            "constraint_grade.json",
            "decision.json",
            "diff.patch",
            "metrics.json",
            "rationale.md"
        ]
    );
    std::fs::remove_dir_all(&merged.folder).unwrap();
    assert_eq!((revert(&merged.id), revert(&merged.id), source(&project)), (Ok(true), Ok(false), original));
    assert_eq!((apply(&waiting.id[17..]), file.metadata().unwrap().permissions().mode() & 0o777), (Ok(true), 0o751));
    project.write(TARGET, "edited = True\n");
    assert!(revert(&waiting.id).unwrap_err().contains("has changed since") && source(&project) == "edited = True\n");
}

#[test]
fn the_first_version_of_a_proposal_still_opens_and_applies() {
    let (project, sample) = (shop(), testdata().join("formats/ledger.v1.proposals.sqlite"));
    let decision = testdata().join("formats/proposal.v1.json");
    std::fs::copy(sample, project.ledger()).unwrap();
    let (mut stored, row): (Proposal, _) = (
        serde_json::from_slice(&std::fs::read(decision).unwrap()).unwrap(),
        project.open().ask(&DocsProposal::default()).unwrap().proposals,
    );
    stored.state = ProposalState::Reverted;
    assert_eq!(row, [stored]);
    project.open().ask(&ApplyProposal::new(&row[0].id)).unwrap();
    assert!(source(&project).contains("None yet"));
}
