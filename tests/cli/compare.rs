//! `compare`: its rows are the runs that `run` gives.

use glam::Vec3;

use crate::program::{Folder, assert_holds, islesleep};

const SCENE: &str = "slow-slider --backend cpu";

#[test]
fn each_row_matches_the_same_run_made_alone() {
    let folder = Folder::new();
    let rows = folder.run(&format!("compare {SCENE} --json")).json();
    let alone = [
        "--sleep off",
        "--sleep host",
        "--policy island",
        "--policy frontier --improved-sleep disabled",
        "--policy frontier --improved-sleep enabled",
    ];
    assert_eq!(rows.as_array().unwrap().len(), alone.len());
    let mut with_sleep_off = Vec::new();
    for (row, options) in rows.as_array().unwrap().iter().zip(alone) {
        let ran = folder.run(&format!("run {SCENE} --json --poses poses.json {options}")).json();
        for key in ["sleep", "policy", "settled_step", "wakes", "skipped", "decision_hash"] {
            assert_eq!(row.get(key).unwrap(), &ran[key], "{key} with {options}");
        }
        let poses: Vec<[f32; 3]> = serde_json::from_str(&folder.read("poses.json")).unwrap();
        if with_sleep_off.is_empty() {
            with_sleep_off = poses.clone();
        }
        let errors =
            poses.iter().zip(&with_sleep_off).map(|(&a, &b)| Vec3::from(a).distance(b.into()));
        assert_eq!(row["position_error_max"], errors.fold(0.0, f32::max), "{options}");
    }
    let error = |row: usize| rows[row]["position_error_max"].as_f64().unwrap();
    assert!(error(1) > 10.0 * error(4), "Rapier's own sleep stops the servo short");
}

#[test]
fn the_table_has_a_row_for_each_run() {
    let ended = islesleep(&format!("compare {SCENE} --steps 60"));
    for start in ["| sleep off ", "| Rapier's own", "| island ", "| frontier, ", "| frontier "] {
        assert_holds(ended.text(), start);
    }
}
