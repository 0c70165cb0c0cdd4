//! `--evaluator device` on the Rapier scenes.

use serde_json::Value;

use crate::program::{Folder, assert_holds, islesleep, without_a_gpu};

fn keys(run: &Value) -> Vec<&String> {
    run.as_object().unwrap().keys().collect()
}

#[test]
fn a_wall_verifies_and_gives_the_same_keys_and_files() {
    let (folder, line) =
        (Folder::new(), "run wall --bodies 11 --steps 90 --audit --explain 0 --json");
    let more = "--evaluator device --backend gpu --verify --poses p.json --report r.html";
    let run = folder.run(&format!("{line} {more}")).json();
    assert_eq!(keys(&run), keys(&islesleep(line).json()));
    assert!(run["verified"] == true && run["backend"] == "gpu" && run["slipped"] == 0, "{run}");
    assert!(run["skipped"].as_f64() > Some(0.1) && run["awake"] != 0, "{run}");
    assert_holds(run["explanation"].as_str().unwrap(), "body 0 is ");
    assert_holds(run["survey"].as_str().unwrap(), "body 10");
    assert_eq!(serde_json::from_str::<Vec<[f32; 3]>>(&folder.read("p.json")).unwrap().len(), 11);
    assert_holds(&folder.read("r.html"), "device evaluator on");
}

#[test]
fn edits_motors_and_kinematic_bodies_wake_what_they_move() {
    for (scene, wakes) in [
        ("pushed-chain --steps 240", 20),
        ("pulled-support --steps 180", 5),
        ("seesaw --steps 240", 3),
        ("pusher --bodies 4 --steps 110", 4),
    ] {
        let folder = Folder::new();
        let ours = "--evaluator device --policy island --verify --poses ours.json";
        let run = folder.run(&format!("run {scene} {ours} --json")).json();
        assert!(run["wakes"].as_u64() >= Some(wakes), "{run}");
        folder.run(&format!("run {scene} --sleep off --poses off.json")).text();
        let [ours, off] = ["ours.json", "off.json"]
            .map(|name| serde_json::from_str::<Vec<[f32; 3]>>(&folder.read(name)).unwrap());
        for (ours, off) in ours.concat().into_iter().zip(off.concat()) {
            assert!((ours - off).abs() < 0.02, "{scene}: {ours}, and {off} with sleep off");
        }
    }
}

#[test]
fn a_slow_giant_pushes_a_frozen_wall_as_far_as_with_sleep_off() {
    let folder = Folder::new();
    let [start, right, found] =
        ["--steps 0", "--sleep off", "--evaluator device --verify"].map(|way| {
            folder.run(&format!("run slow-giant {way} --poses p.json")).text();
            serde_json::from_str::<Vec<[f32; 3]>>(&folder.read("p.json")).unwrap()[0][2]
        });
    let (right, found) = (start - right, start - found);
    assert!(right > 0.3 && (found / right - 1.0).abs() < 0.1, "{found} m, not {right}");
}

#[test]
fn compare_skips_as_much_as_with_an_evaluator() {
    let line = "compare stacks --bodies 10 --steps 60 --audit --json";
    let device = islesleep(&format!("{line} --evaluator device --verify")).json();
    let plain = islesleep(line).json();
    for row in 2..5 {
        let (device, plain) = (&device[row], &plain[row]);
        assert_eq!(keys(device), keys(plain));
        assert!(device["backend"] == "gpu" && device["slipped"] == 0, "{device}");
        assert!(device["position_error_max"].as_f64() < Some(0.005), "{device}");
    }
    for key in ["asleep", "settled_step", "wakes"] {
        assert_eq!(device[2][key], plain[2][key], "{key}");
    }
    assert_eq!(device[2]["asleep"], 10);
}

#[test]
fn a_run_of_no_steps_works() {
    let line = "run seesaw --evaluator device --steps 0 --explain 0 --report r.html --json";
    assert_eq!(islesleep(line).json()["pending"], 3);
}

#[test]
fn what_does_not_apply_is_refused_with_a_remedy() {
    for (line, remedy) in [
        ("run wall --evaluator device --backend cpu", "use --backend gpu"),
        ("compare wall --evaluator device --backend reference", "use --backend gpu"),
        ("run wall --evaluator device --sleep off", "use --sleep islesleep"),
        ("run wall --evaluator device --record t.jsonl", "leave out --record"),
        ("run wall --evaluator device --steps 99000000000", "lower --bodies or --steps"),
        ("run pour --evaluator plain", "leave it out"),
    ] {
        let ended = islesleep(line);
        assert_eq!(ended.status, Some(2), "{line}");
        assert_holds(&ended.stderr, remedy);
    }
    let ended = without_a_gpu("run wall --evaluator device");
    assert_eq!(ended.status, Some(1));
    assert_holds(&ended.stderr, "--evaluator device needs a GPU");
}
