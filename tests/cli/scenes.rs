//! What must hold for every scene.

use serde_json::Value;

use crate::program::{Folder, assert_holds, islesleep};

fn scenes() -> Vec<Value> {
    let scenes = islesleep("scenes --json").json().as_array().unwrap().clone();
    assert!(scenes.len() >= 14);
    scenes
}

#[test]
fn the_list_names_and_describes_each_scene() {
    let listed = islesleep("scenes");
    let scenes = scenes();
    assert_eq!(listed.text().lines().count(), scenes.len());
    for (line, scene) in listed.text().lines().zip(scenes) {
        assert_eq!(line.split(' ').next(), scene["name"].as_str());
        assert_holds(line, scene["description"].as_str().unwrap());
    }
}

/// Scenes that scale run small, since a trace holds every contact's load at every step.
fn replays_to_the_same_decisions(options: &str) {
    let folder = Folder::new();
    for scene in scenes().into_iter().filter(|scene| scene["solver"] == "rapier") {
        let name = scene["name"].as_str().unwrap();
        let size = if scene["scales"] == true { "--bodies 92" } else { "" };
        // Five seconds of a long level show all that its other steps would.
        let is_long = scene["scales"] == true && scene["steps"].as_u64() > Some(1000);
        let steps = if is_long && !options.contains("--steps") { "--steps 300" } else { "" };
        let line = format!(
            "run {name} {size} {steps} {options} --backend cpu --json --record trace.jsonl"
        );
        let ran = folder.run(&line).json();
        let replayed = folder.run("replay trace.jsonl --backend reference --json");
        let last: Value = serde_json::from_str(replayed.text().lines().last().unwrap()).unwrap();
        assert_eq!(last["step"], ran["steps"], "{name}");
        assert_eq!(last["asleep"].as_array().unwrap().len(), ran["asleep"], "{name}");
        for key in ["decision_hash", "wakes", "sleeps"] {
            assert_eq!(last[key], ran[key], "{key} of {name}");
        }
    }
}

#[test]
fn each_scene_replays_to_the_same_decisions_under_frontier() {
    replays_to_the_same_decisions("--policy frontier");
}

#[test]
fn each_scene_replays_to_the_same_decisions_under_island() {
    replays_to_the_same_decisions("--policy island");
}

#[test]
fn a_trace_carries_its_preset_and_switch() {
    replays_to_the_same_decisions("--preset roblox --improved-sleep disabled --steps 90");
}
