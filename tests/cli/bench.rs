//! `bench`. Its times are never asserted.

use crate::program::islesleep;

#[test]
fn every_case_gives_rows_with_the_keys_that_scripts_read() {
    let rows = islesleep("bench --quick --bodies 200 --json").json();
    let rows = rows.as_array().unwrap();
    for case in [
        "all-awake",
        "rest-kernel",
        "mostly-asleep",
        "churn",
        "ring-cut",
        "hub-removed",
        "mass-wake",
        "mass-sleep",
        "frontier",
    ] {
        assert!(rows.iter().any(|row| row["case"] == case), "no row for {case}");
    }
    for row in rows {
        for key in
            ["bodies", "awake", "threads", "step_ms", "upload_bytes", "readback_bytes", "submits"]
        {
            assert!(row[key].is_number(), "{key} in {row}");
        }
        assert_eq!(row["awake"], if row["case"] == "mostly-asleep" { 100 } else { 200 }, "{row}");
        assert_eq!(row["checking"], if row["case"] == "frontier" { 200 } else { 0 }, "{row}");
        assert_eq!(row["submits"], u8::from(row["backend"] == "gpu"), "{row}");
        assert_eq!(row["peer"].is_string(), row["peer_ms"].is_number(), "{row}");
    }
    assert!(rows.iter().any(|row| row["peer"] == "rapier"));
    assert!(rows.iter().any(|row| row["feed"] == "resident" && row["upload_bytes"] == 32));
}
