//! Files of version 1, which every later release must read. Never edit or regenerate them.

use serde_json::json;

use crate::command::replay;

#[test]
fn a_version_1_trace_still_plays() {
    let trace = include_str!("../fixtures/trace-v1.jsonl");
    let lines = replay(&["-", "--json", "--verify"], &[trace]).lines();
    let got: Vec<_> =
        lines.iter().map(|line| json!([line["step"], line["awake"], line["checking"]])).collect();
    let expected = [
        // The fan never sleeps, and body 7 has a longer delay.
        json!([6, ["fan", 7], ["top"]]),
        json!([21, ["fan"], ["top"]]),
        // The lift moves.
        json!([22, ["fan", 7], ["top"]]),
        // The fan pushes harder than friction holds.
        json!([32, ["top", "fan", 7], ["base"]]),
        json!([33, ["top", "fan", 7], ["base"]]),
        // Losing the fan shifts the load on the base, which is tried and then sleeps with its island.
        json!([39, [], []]),
        // The region wakes one body, and the weakly woken one sleeps again at once.
        json!([40, ["café"], []]),
        // Its velocity is not a number.
        json!([46, [7], []]),
    ];
    assert_eq!(got, expected);
}

#[test]
fn the_example_in_the_reference_prints_what_the_reference_shows() {
    let page = include_str!("../../docs/trace-format.md");
    let blocks: Vec<_> =
        page.split("```json").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    let mut first = replay(&["-", "--json"], &[blocks[0]]).lines().remove(0);
    first["decision_hash"] = json!("…");
    assert_eq!(first, serde_json::from_str::<serde_json::Value>(blocks[1]).unwrap());
}
