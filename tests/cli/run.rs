//! `run`: its figures, its back ends and its summary.

use serde_json::{Value, json};

use crate::program::{Folder, assert_holds, islesleep, without_a_gpu};

const STACKS: &str = "run stacks --bodies 40 --json";

fn pick<const N: usize>(result: &Value, keys: [&str; N]) -> Value {
    keys.map(|key| result.get(key).unwrap_or_else(|| panic!("no {key}")).clone()).into()
}

#[test]
fn with_no_arguments_the_bridge_settles_under_frontier() {
    let result = islesleep("run --backend cpu --json").json();
    assert_eq!(
        pick(&result, ["scene", "backend", "adapter", "policy", "preset"]),
        json!(["bridge", "cpu", null, "frontier", "default"])
    );
    assert_eq!(
        pick(&result, ["bodies", "pending", "awake", "checking", "asleep"]),
        json!([100, 0, 0, 0, 100])
    );
    let number = |key: &str| result[key].as_f64().unwrap();
    assert_eq!(number("sleeps") - number("wakes"), 100.0);
    assert!(number("settled_step") < number("steps"));
    assert!(number("host_step_ms") > 0.0 && number("evaluate_ms") > 0.0);
}

#[test]
fn the_settled_step_is_the_first_that_ends_with_all_asleep() {
    for sleep in ["islesleep", "host"] {
        let run = |steps| {
            islesleep(&format!("{STACKS} --backend cpu --sleep {sleep} --steps {steps}")).json()
        };
        let long = run(200);
        let settled = long["settled_step"].as_u64().unwrap();
        assert_eq!(pick(&run(settled), ["settled_step", "asleep"]), json!([settled, 40]));
        let early = run(settled - 1);
        assert!(early["settled_step"].is_null() && early["asleep"] != 40);
        assert_eq!(pick(&long, ["wakes", "sleeps"]), json!([0, 40]), "being added is no wake");
    }
}

#[test]
fn a_lone_body_is_skipped_from_the_first_solve_after_it_sleeps() {
    // We decide after a step's solver, and Rapier before it.
    for (sleep, sooner) in [("islesleep", 0.0), ("host", 1.0)] {
        let line =
            format!("run stacks --bodies 1 --steps 200 --backend cpu --json --sleep {sleep}");
        let result = islesleep(&line).json();
        let settled = result["settled_step"].as_f64().unwrap();
        assert_eq!(result["skipped"], (200.0 - settled + sooner) / 200.0);
    }
}

#[test]
fn a_disturbance_moves_the_settled_step_past_it() {
    let result = islesleep("run pushed-chain --backend cpu --json").json();
    assert!(result["wakes"].as_u64().unwrap() > 0);
    let settled = result["settled_step"].as_u64().unwrap();
    let then =
        islesleep(&format!("run pushed-chain --backend cpu --json --steps {settled}")).json();
    assert_eq!(then["wakes"], result["wakes"]);
}

#[test]
fn with_sleep_off_nothing_sleeps_and_no_back_end_is_opened() {
    let result = without_a_gpu(&format!("{STACKS} --sleep off --backend gpu")).json();
    assert_eq!(
        pick(&result, ["awake", "sleeps", "skipped", "settled_step", "backend", "decision_hash"]),
        json!([40, 0, 0.0, null, null, null])
    );
}

#[test]
fn every_back_end_verifies_and_gives_one_hash() {
    let results = ["reference", "cpu", "gpu"].map(|backend| {
        let result = islesleep(&format!("{STACKS} --verify --backend {backend}")).json();
        assert_eq!(result["backend"], backend);
        assert_eq!(result["adapter"].is_string(), backend == "gpu");
        result["decision_hash"].as_str().unwrap().to_owned()
    });
    assert!(results.iter().all(|hash| *hash == results[0]), "{results:?}");
    let other = islesleep(&format!("{STACKS} --backend cpu --preset unity")).json();
    assert_ne!(other["decision_hash"], results[0]);
}

#[test]
fn auto_takes_the_cpu_for_a_host_on_the_cpu_and_says_why() {
    let adapters = islesleep("adapters --json").json();
    let adapters = adapters.as_array().unwrap();
    assert!(!adapters.is_empty(), "install a GPU driver; a software one will do");
    let table = islesleep("adapters");
    assert_holds(table.text(), adapters[0]["name"].as_str().unwrap());

    let ended = islesleep(STACKS);
    assert_eq!(ended.json()["backend"], "cpu");
    assert_holds(&ended.stderr, "Picked the cpu back end: this host's motion is on the CPU");
}

#[test]
fn with_no_driver_auto_runs_and_gpu_fails_with_a_remedy() {
    assert_eq!(without_a_gpu(STACKS).json()["backend"], "cpu");
    assert_eq!(without_a_gpu("adapters --json").json(), json!([]));
    let failed = without_a_gpu(&format!("{STACKS} --backend gpu"));
    assert_eq!((failed.status, failed.stdout.as_str()), (Some(1), ""));
    assert_holds(&failed.stderr, "--backend cpu");
}

#[test]
fn the_policy_and_the_switch_change_what_sleeps() {
    let run = |options| {
        islesleep(&format!("run rotor-pile --bodies 56 --steps 200 --backend cpu --json {options}"))
            .json()
    };
    assert_eq!(pick(&run("--policy ISLAND"), ["policy", "asleep"]), json!(["island", 0]));
    assert!(run("--policy frontier")["asleep"].as_u64().unwrap() > 30);

    let awake = |switch| {
        let line =
            format!("run slow-hinge --steps 120 --backend cpu --json --improved-sleep {switch}");
        islesleep(&line).json()["awake"].as_u64().unwrap()
    };
    assert!(awake("default") == awake("enabled") && awake("enabled") > awake("disabled"));
}

#[test]
fn roblox_limits_are_converted_from_studs() {
    let folder = Folder::new();
    for (preset, unit) in [("roblox", 0.28), ("unity", 1.0)] {
        folder
            .run(&format!("{STACKS} --backend cpu --steps 1 --record t --preset {preset}"))
            .json();
        let world: Value = serde_json::from_str(folder.read("t").lines().next().unwrap()).unwrap();
        assert_eq!(world["length_unit"].as_f64().unwrap_or(1.0), unit);
    }
}

#[test]
fn a_scene_that_does_not_settle_ends_with_the_reason() {
    let restless = islesleep("run spinners --backend cpu");
    assert_holds(restless.text(), "Why it has not settled");
    assert_holds(restless.text(), "rotational");
    let settled = islesleep("run stacks --bodies 40 --backend cpu");
    assert_holds(settled.text(), "all asleep from step");
    assert!(!settled.text().contains("Why it has not settled"));
}

#[test]
fn a_far_box_names_the_rotor_that_holds_it_awake() {
    let line = "run rotor-pile --bodies 56 --steps 200 --backend cpu --policy island --explain 1";
    let ended = islesleep(line);
    let explanation = ended.text().split("\n\n").last().unwrap();
    assert_holds(explanation, "rotational_speed");
    assert!(explanation.starts_with("body 1 "), "{explanation}");
    assert_holds(explanation, "is held by body 55 ");
}
