//! Whole runs: their times, the audit, and the table of levels. No time is held to a figure.

use crate::program::{assert_holds, islesleep};

fn ms(run: &serde_json::Value, key: &str) -> f64 {
    run[key].as_f64().unwrap()
}

#[test]
fn the_audit_counts_the_sleepers_that_slip_and_no_others() {
    let slipped = |options: &str| {
        islesleep(&format!("run {options} --backend cpu --json")).json()["slipped"].clone()
    };
    // Rapier's own sleep stops the bridge at the end of a swing.
    assert!(slipped("bridge --sleep host --audit").as_u64() > Some(10));
    assert_eq!(slipped("bridge --audit"), 0);
    // These fall by metres in the audit's second, but were being simulated.
    assert_eq!(slipped("rain --bodies 20 --steps 5 --audit"), 0);
    assert!(slipped("stacks --bodies 5").is_null());
}

#[test]
fn the_audit_changes_nothing_else_of_a_run() {
    let [plain, audited] = ["", "--audit"].map(|audit| {
        islesleep(&format!("compare wall --bodies 16 --steps 200 --backend cpu --json {audit}"))
            .json()
    });
    for (plain, audited) in plain.as_array().unwrap().iter().zip(audited.as_array().unwrap()) {
        for key in ["steps", "awake", "skipped", "decision_hash", "position_error_max"] {
            assert_eq!(plain[key], audited[key], "{key}");
        }
        assert!(plain["slipped"].is_null() && audited["slipped"] == 0, "{audited}");
    }
}

#[test]
fn the_total_holds_every_step_and_the_worst_is_not_the_first() {
    let run = |steps| {
        islesleep(&format!("run stacks --bodies 50 --backend cpu --json --steps {steps}")).json()
    };
    let [one, two] = [1, 2].map(run);
    assert!(one["worst_step_ms"].is_null());
    // The last quarter of such a run is its last step.
    assert!((ms(&one, "total_ms") - ms(&one, "step_ms")).abs() < 1e-9);
    assert!((ms(&two, "worst_step_ms") - ms(&two, "step_ms")).abs() < 1e-9);
    assert!(ms(&two, "total_ms") > ms(&two, "worst_step_ms"));
}

#[test]
fn each_level_is_run_four_ways_and_does_what_it_is_for() {
    let rows = islesleep("bench --case levels --quick --backend cpu --json").json();
    let row =
        |level: &str| rows.as_array().unwrap().iter().find(|row| row["level"] == level).unwrap();
    for level in [
        "walker",
        "dozer",
        "tower",
        "warehouse",
        "wall",
        "frame",
        "slow-giant",
        "ragdolls",
        "rotor-pile",
        "stacks",
        "rain",
        "bridge",
    ] {
        for (way, is_ours) in
            [("off", false), ("rapier", false), ("island", true), ("frontier", true)]
        {
            let run = &row(level)[way];
            assert!(ms(run, "total_ms") > ms(run, "evaluate_ms"), "{run}");
            assert_eq!(ms(run, "evaluate_ms") > 0.0, is_ours, "{run}");
        }
    }
    // Five seconds, with sleep off.
    for (level, gauge, expected) in [
        ("walker", "walked, m", 8.0..12.5),
        ("tower", "height, m", 9.6..9.8),
        ("tower", "tunnelled", 0.0..0.5),
        ("frame", "spin, rad/s", 39.0..41.0),
        ("slow-giant", "pushed, m", 0.1..0.25),
    ] {
        let found = row(level)["off"]["outcome"][gauge].as_f64().unwrap();
        assert!(expected.contains(&found), "{level}: {gauge} is {found}");
    }
}

#[test]
fn the_table_of_levels_says_what_a_loss_is_and_has_no_report() {
    let table = islesleep("bench --case levels --quick --bodies 4 --backend cpu");
    assert_holds(table.text(), "| walker ");
    assert_holds(table.text(), "under 1 is a loss");
    let refused = islesleep("bench --case levels --report levels.html");
    assert_eq!(refused.status, Some(2));
    assert_holds(&refused.stderr, "compare LEVEL --report");
}
