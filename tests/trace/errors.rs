//! A refusal names the line, the field and the remedy.

use std::io::{BufReader, Read};

use islesleep::trace::{MAX_LINE_BYTES, MAX_NESTING};

use crate::*;

/// A bad line, the field to blame, and words that the message must hold.
const REFUSALS: &[(&str, Option<&str>, &str)] = &[
    ("step", None, "not a JSON object"),
    (r#"[{"op":"step"}]"#, None, "JSON array"),
    (r#"{"op":"step""#, None, "cut short"),
    (r#"{"op":"step"} {"op":"step"}"#, None, "column 15"),
    (r#"{"id":"a"}"#, Some("op"), "missing"),
    (r#"{"op":"jump"}"#, Some("op"), "`unlink`"),
    (r#"{"op":"world"}"#, Some("op"), "first line"),
    (r#"{"op":"world","version":2,"new":1}"#, Some("version"), "reads version 1"),
    (r#"{"op":"state","id":"a","velocty":[1,0,0]}"#, Some("velocty"), "`velocity`"),
    (r#"{"op":"state","id":"a","mass":1}"#, Some("mass"), "unknown field of `state`"),
    (r#"{"op":"step","dt":1,"DT":2}"#, Some("DT"), "twice"),
    (r#"{"op":"step","dt":-1}"#, Some("dt"), "zero or more"),
    (r#"{"op":"step","count":1.5}"#, Some("count"), "whole number"),
    (r#"{"op":"step","count":1e18}"#, Some("count"), "whole number"),
    (r#"{"op":"body"}"#, Some("id"), "missing"),
    (r#"{"op":"body","id":1.5}"#, Some("id"), "whole number"),
    (r#"{"op":"body","id":"a"}"#, Some("id"), "`edit`"),
    (r#"{"op":"body","id":0,"kind":"soft"}"#, Some("kind"), "`kinematic`"),
    (r#"{"op":"body","id":0,"mass":0}"#, Some("mass"), "above"),
    (r#"{"op":"body","id":0,"mass":"1,5"}"#, Some("mass"), "a number"),
    (r#"{"op":"body","id":0,"radius":-1}"#, Some("radius"), "zero or more"),
    (r#"{"op":"body","id":0,"position":[1,2]}"#, Some("position"), "three numbers"),
    (r#"{"op":"body","id":0,"rotation":[0,0,0,0]}"#, Some("rotation"), "length 1"),
    (
        r#"{"op":"body","id":0,"velocity":[0,0,0],"angular_velocity":[1e39,0,0]}"#,
        Some("angular_velocity"),
        "finite",
    ),
    (
        r#"{"op":"body","id":0,"inertia":[[1,0,0],[0,1,0],[0,0,1]]}"#,
        Some("inertia"),
        "`inertia_frame`",
    ),
    (
        r#"{"op":"body","id":0,"locked_axes":[true,false,true]}"#,
        Some("locked_axes"),
        "which angular",
    ),
    (r#"{"op":"body","id":0,"locked_axes":5}"#, Some("locked_axes"), "which angular"),
    (
        r#"{"op":"body","id":0,"locked_axes":{"linear":[[1,1,0]]}}"#,
        Some("locked_axes"),
        "world's axes",
    ),
    (r#"{"op":"body","id":0,"limits":{"dely":1}}"#, Some("limits"), "`delay`"),
    (r#"{"op":"body","id":0,"limits":{"delay":-1}}"#, Some("limits"), "delay is -1"),
    (r#"{"op":"body","id":0,"profile":"p"}"#, Some("profile"), "no profile \"p\""),
    (r#"{"op":"edit","id":"A"}"#, Some("id"), "no body \"A\""),
    (r#"{"op":"edit","id":"a","wake":"no"}"#, Some("wake"), "true, false"),
    (r#"{"op":"edit","id":"a","impulse":[NaN,0,0]}"#, Some("impulse"), "finite"),
    (r#"{"op":"link","id":2,"a":"a"}"#, Some("b"), "missing"),
    (r#"{"op":"link","id":2,"a":"a","b":"a"}"#, Some("b"), "two different bodies"),
    (r#"{"op":"link","id":2,"a":"ghost","b":"a"}"#, Some("a"), "`body` line"),
    (r#"{"op":"link","id":1,"friction":-1}"#, Some("friction"), "zero or more"),
    (r#"{"op":"link","id":1,"free_linear":[0,0,0]}"#, Some("free_linear"), "vectors"),
    (
        r#"{"op":"link","id":1,"free_linear":[[1,0,0],[2,0,0]]}"#,
        Some("free_linear"),
        "new direction",
    ),
    (r#"{"op":"link","id":1,"free_axes":[0,0,1]}"#, Some("free_axes"), "which angular"),
    (r#"{"op":"link","id":1,"free_axes":"x","free_linear":"y"}"#, Some("free_axes"), "one form"),
    (r#"{"op":"unlink","id":"1"}"#, Some("id"), "so write 1"),
    (r#"{"op":"gravity","value":[0,Infinity,0]}"#, Some("value"), "finite"),
    (r#"{"op":"settings","length_unit":0}"#, Some("length_unit"), "from 1e-9"),
];

#[test]
fn a_bad_line_is_refused_with_its_number_its_field_and_a_remedy() {
    for &(line, field, words) in REFUSALS {
        // Blank lines count, and CRLF counts once.
        let error = try_play(format!("{ON_THE_FLOOR}\r\n\r\n{line}\n{STEP}")).expect_err(line);
        let message = error.to_string();
        assert_eq!((error.line(), error.field()), (Some(6), field), "{message}");
        assert!(
            message.starts_with("line 6") && message.contains(words) && message.contains("; "),
            "{message}"
        );
        assert!(error.evaluator_error().is_none());
    }
}

#[test]
fn a_bad_world_line_and_a_second_begin_are_refused() {
    let error = try_play("\n{\"op\":\"world\",\"gravity\":[NaN,0,0]}").unwrap_err();
    assert_eq!((error.line(), error.field()), (Some(2), Some("gravity")));
    assert_eq!(try_play("{\"op\":\"begin\"}\n".repeat(2)).unwrap_err().line(), Some(2));
}

#[test]
fn bytes_that_are_not_text_are_refused() {
    let error = try_play(*b"\x1f\x8b\x08\0\0\0").unwrap_err();
    assert!(error.to_string().contains("decompress"), "{error}");
}

#[test]
fn an_endless_line_is_refused_once_it_passes_the_limit() {
    let mut endless = std::io::repeat(b' ').take(u64::MAX);
    let error =
        Player::new(BufReader::new(&mut endless), Backend::cpu(), Overrides::new()).unwrap_err();
    assert!(error.to_string().contains(&MAX_LINE_BYTES.to_string()));
    assert!(u64::MAX - endless.limit() < 2 * MAX_LINE_BYTES as u64);
    let longest = format!("{STEP}{}", " ".repeat(MAX_LINE_BYTES - STEP.len()));
    assert_eq!(play(&[&longest, STEP]).evaluator().totals().steps, 2);
}

#[test]
fn deep_nesting_is_refused_and_a_long_value_is_not_echoed() {
    let nested = try_play(format!(r#"{{"op":{}"#, "[".repeat(100_000))).unwrap_err().to_string();
    assert!(nested.contains(&format!("{MAX_NESTING} levels")), "{nested}");
    let long = try_play(format!(r#"{{"op":"wake","id":"{}"}}"#, "[".repeat(100_000)))
        .unwrap_err()
        .to_string();
    assert!(long.contains("no body") && long.len() < 300, "{long}");
}
