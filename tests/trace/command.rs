//! `islesleep replay`, as a script would use it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::*;

fn start(arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_islesleep"));
    command.args(["replay", "--backend", "cpu"]).args(arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Ran {
    pub fn lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub fn replay(arguments: &[&str], input: &[&str]) -> Ran {
    let mut child = start(arguments);
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.join("\n"));
    // A refusal may come before all the input has been read.
    let feeder = std::thread::spawn(move || drop(stdin.write_all(input.as_bytes())));
    let output = child.wait_with_output().unwrap();
    feeder.join().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: output.status.code().unwrap(), out, err }
}

#[test]
fn each_step_line_prints_one_line_with_running_totals() {
    let restless = r#"{"op":"body","id":2,"can_sleep":false}"#;
    let input = [
        ON_THE_FLOOR,
        restless,
        SETTLE,
        r#"{"op":"step","count":0}"#,
        r#"{"op":"wake","id":"a"}"#,
        STEP,
    ];
    let ran = replay(&["-", "--json"], &input);
    let hash = format!("{:016x}", play(&input).evaluator().decision_hash());
    let last = r#"{"step":61,"awake":["a",2],"checking":[],"asleep":[],"islands":2,"wakes":1,"sleeps":1,"decision_hash":"#;
    assert!(ran.out.ends_with(&format!("{last}\"{hash}\"}}\n")), "{}", ran.out);
    let lines = ran.lines();
    assert_eq!(
        (ran.status, lines.len(), &lines[0]["asleep"], &lines[0]),
        (0, 3, &json!(["a"]), &lines[1])
    );
}

#[test]
fn a_line_is_printed_before_the_next_is_read_and_a_closed_pipe_ends_it_quietly() {
    let mut child = start(&["-", "--json"]);
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    writeln!(input, "{STEP}").unwrap();
    let mut line = String::new();
    output.read_line(&mut line).unwrap();
    assert!(line.starts_with(r#"{"step":1,"#));
    drop(output);
    while writeln!(input, "{STEP}").is_ok() {}
    let ended = child.wait_with_output().unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty(), "{ended:?}");
}

#[test]
fn options_override_the_world_line_and_later_settings() {
    let world = r#"{"op":"world","preset":"agx","policy":"island","improved_sleep":"enabled"}"#;
    let scene = r#"{"op":"body","id":"b","can_sleep":false}
        {"op":"link","id":2,"a":"a","b":"b"}
        {"op":"body","id":"drifter"}"#;
    let drift = format!("{{\"op\":\"state\",\"id\":\"drifter\",\"position\":[0.001,0,0]}}\n{STEP}");
    let input = [
        world,
        ON_THE_FLOOR,
        scene,
        &world.replace("world", "settings"),
        STEP,
        &drift,
        r#"{"op":"step","count":29}"#,
    ];
    let end =
        |options: &[&str]| replay(&[&["-", "--json"], options].concat(), &input).lines()[2].clone();
    assert_eq!(end(&[])["awake"], json!(["a", "b", "drifter"]));
    let frontier = end(&["--preset", "default", "--policy", "frontier"]);
    assert_eq!((&frontier["checking"], &frontier["asleep"]), (&json!(["a"]), &json!([])));
    assert_eq!(
        end(&["--preset", "default", "--improved-sleep", "disabled"])["asleep"],
        json!(["drifter"])
    );
}

#[test]
fn the_summary_gives_the_share_skipped_and_the_bodies_that_moved_asleep() {
    let moved = r#"{"op":"state","id":"a","position":[0.1,0,0]}"#;
    let ran = replay(&["-"], &[ON_THE_FLOOR, SETTLE, moved, SETTLE]);
    assert!(ran.out.contains("75.0% of body-steps (90 of 120)"), "{}", ran.out);
    assert!(
        ran.out.contains("a moved by 0.100000 m (20.000% of its radius), at step 61"),
        "{}",
        ran.out
    );
    assert!(
        replay(&["-", "--json"], &[ON_THE_FLOOR, SETTLE, moved, STEP]).err.contains("a moved by")
    );
    assert!(replay(&["-"], &[ON_THE_FLOOR, SETTLE]).out.contains("Moved while held asleep: none"));
}

#[test]
fn in_a_heap_a_far_body_is_explained_by_the_one_that_jitters() {
    let mut trace = String::from(ON_THE_FLOOR);
    for i in 0..400 {
        // Rows of twenty, each body on the one below and beside the one before.
        let below = if i < 20 { json!("floor") } else { json!(i - 20) };
        let beside = if i == 0 { json!("a") } else { json!(i - 1) };
        trace += &format!("{}\n", json!({"op": "body", "id": i}));
        for (name, other) in [("below", below), ("beside", beside)] {
            trace += &format!(
                "{}\n",
                json!({"op": "link", "id": format!("{name} {i}"), "a": i, "b": other})
            );
        }
    }
    for step in 0..90 {
        trace += &format!(
            "{}\n{STEP}\n",
            json!({"op": "state", "id": 390, "velocity": [0.2 - 0.4 * f64::from(step % 2), 0, 0]})
        );
    }
    let text = replay(&["-", "--explain", "a"], &[&trace]).out;
    assert!(
        text.contains("a is awake: it is held by 390")
            && text.contains("fails linear_speed (0.200"),
        "{text}"
    );
    let line = replay(&["-", "--json", "--explain", "0"], &[&trace]).lines().pop().unwrap();
    let cause = &line["details"]["cause"];
    assert_eq!(
        (&line["explain"], &cause["body"], &cause["because"]["test"]),
        (&json!(0), &json!(390), &json!("linear_speed"))
    );
    assert_eq!(cause["chain"].as_array().unwrap().last(), Some(&json!(390)));
}

#[test]
fn explain_tells_a_number_from_the_same_digits_in_a_string() {
    let input =
        [r#"{"op":"body","id":-7}"#, r#"{"op":"body","id":"-7","can_sleep":false}"#, SETTLE];
    assert!(replay(&["-", "--explain", "-7"], &input).out.contains("-7 is asleep"));
    assert!(replay(&["-", "--explain", r#""-7""#], &input).out.contains("may not sleep"));
}

#[test]
fn bad_input_ends_with_status_2_and_leaves_no_report() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).to_str().unwrap().to_owned();
    let (report, missing) = (path("report.html"), path("missing.jsonl"));
    for (arguments, words) in [
        (&["-", "--report", &report][..], "standard input: line 2, field `id`"),
        (&[&missing], "missing.jsonl"),
        (&[&path("")], "is a folder"),
    ] {
        let ran = replay(arguments, &[STEP, r#"{"op":"wake","id":"\u001b[2J"}"#]);
        assert!(ran.status == 2 && ran.out.is_empty() && ran.err.contains(words), "{}", ran.err);
        assert!(!ran.err.contains('\u{1b}'));
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    let ran = replay(&["-", "--explain", "b"], &[ON_THE_FLOOR, STEP]);
    assert!(ran.status == 2 && ran.err.contains("no body `b`"), "{}", ran.err);
}

#[test]
fn a_report_is_written_but_never_over_the_trace() {
    let folder = tempfile::tempdir().unwrap();
    let [trace, report] = ["trace.jsonl", "report.html"]
        .map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    std::fs::write(&trace, [ON_THE_FLOOR, SETTLE].concat()).unwrap();
    assert_eq!(replay(&[&trace, "--report", &trace], &[]).status, 2);
    assert_eq!(replay(&[&trace, "--report", &report], &[]).status, 0);
    assert!(std::fs::read_to_string(report).unwrap().contains("</html>"));
}

#[test]
fn an_empty_trace_gets_a_warning() {
    let ran = replay(&["-", "--json"], &[]);
    assert!(
        ran.status == 0 && ran.out.is_empty() && ran.err.contains("has no steps"),
        "{}",
        ran.err
    );
}

#[test]
fn a_trace_with_z_up_and_no_gravity_gets_a_warning_under_frontier() {
    let world = r#"{"op":"body","id":"floor","kind":"static"}
{"op":"body","id":"a"}
{"op":"body","id":"top","position":[0,0,1],"can_sleep":false}
{"op":"link","id":1,"a":"floor","b":"a","force":[0,0,-19.62],"normal":[0,0,-1]}
{"op":"link","id":2,"a":"top","b":"a","force":[0,0,9.81],"normal":[0,0,1]}
{"op":"step","count":200}"#;
    let warnings = |first| replay(&["-", "--policy", "frontier"], &[first, world]).err;
    assert_eq!(
        warnings("").matches("down is [0.0, 0.0, -1.0]; set `gravity`").count(),
        1,
        "{}",
        warnings("")
    );
    assert!(!warnings(r#"{"op":"world","gravity":[0,0,-9.81]}"#).contains("warning"));
}

#[test]
fn a_report_is_written_although_the_reader_has_left() {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("r.html");
    let mut child = start(&["-", "--json", "--report", report.to_str().unwrap()]);
    drop(child.stdout.take());
    write!(child.stdin.take().unwrap(), "{ON_THE_FLOOR}{STEP}\n{SETTLE}").unwrap();
    assert!(child.wait().unwrap().success());
    assert!(std::fs::read_to_string(report).unwrap().contains(r#"["skipped","50.8%"]"#));
}

#[test]
fn a_very_long_step_line_shows_progress_under_json() {
    let mut child = start(&["-", "--json"]);
    write!(child.stdin.take().unwrap(), r#"{ON_THE_FLOOR}{{"op":"step","count":4000000000}}"#)
        .unwrap();
    let first = BufReader::new(child.stderr.take().unwrap()).lines().next();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(first.unwrap().unwrap().starts_with("steps: "));
}
