//! When a `state` line takes effect, and what counts as moving while held asleep.

use crate::*;

fn state_at(x: f32) -> String {
    format!(r#"{{"op":"state","id":"a","position":[{x},0,0]}}"#)
}

const WAKE: &str = r#"{"op":"wake","id":"a","strong":false}"#;

#[test]
fn drift_in_the_step_of_a_wake_is_measured_from_the_pose_before_it() {
    // After a weak wake it would sleep again at once, had it not moved.
    assert_eq!(
        state(&play(&[ON_THE_FLOOR, SETTLE, &state_at(1.0), WAKE, STEP]), "a"),
        State::Awake
    );
    let before_the_step = [ON_THE_FLOOR, SETTLE, &state_at(1.0), WAKE, r#"{"op":"begin"}"#, STEP];
    assert_eq!(state(&play(&before_the_step), "a"), State::Asleep);
}

#[test]
fn state_lines_build_on_each_other_and_a_later_edit_wins() {
    let velocity = r#"{"op":"state","id":"a","velocity":[3,0,0]}"#;
    let a = body(&play(&[ON_THE_FLOOR, &state_at(1.0), velocity, SETTLE]), "a");
    assert_eq!((a.position(), a.velocity()), ([1.0, 0.0, 0.0], [3.0, 0.0, 0.0]));
    let teleport = r#"{"op":"edit","id":"a","position":[2,0,0]}"#;
    let a = body(&play(&[ON_THE_FLOOR, &state_at(1.0), velocity, teleport, STEP]), "a");
    assert_eq!((a.position(), a.velocity()), ([2.0, 0.0, 0.0], [3.0, 0.0, 0.0]));
}

#[test]
fn a_new_contact_closes_at_the_speed_of_the_state_before_it() {
    let world = r#"{"op":"world","policy":"frontier"}"#;
    let (ball, hit) = (
        r#"{"op":"body","id":"ball","can_sleep":false}"#,
        r#"{"op":"link","id":2,"a":"ball","b":"a"}"#,
    );
    let fast = r#"{"op":"state","id":"ball","velocity":[5,0,0]}"#;
    let player = play(&[world, ON_THE_FLOOR, ball, SETTLE, fast, hit, STEP]);
    assert_eq!(player.evaluator().events()[0].reason(), islesleep::Reason::Impact);
}

#[test]
fn a_kinematic_state_wakes_its_rider_before_the_solver() {
    let lift = ON_THE_FLOOR.replace("static", "kinematic");
    let rise = r#"{"op":"state","id":"floor","position":[0,0.001,0]}"#;
    let player = play(&[&lift, SETTLE, &state_at(0.001), rise, STEP]);
    assert_eq!((player.simulated_body_steps(), player.skipped_body_steps()), (31, 30));
    assert_eq!(player.strays(), []);
}

#[test]
fn a_state_never_wakes_a_sleeper_but_its_farthest_move_is_listed() {
    let player = play(&[
        ON_THE_FLOOR,
        SETTLE,
        &state_at(0.125),
        STEP,
        &state_at(0.25),
        STEP,
        &state_at(0.0),
        STEP,
    ]);
    assert_eq!(state(&player, "a"), State::Asleep);
    let [stray] = &player.strays()[..] else { panic!("one body moved") };
    assert_eq!(
        (&stray.id, stray.distance, stray.share(), stray.step),
        (&"a".into(), 0.25, 0.5, 62)
    );
}

#[test]
fn turning_counts_as_moving_and_a_removed_body_is_still_listed() {
    let half_turn = r#"{"op":"state","id":"a","rotation":[0,1,0,0]}"#;
    let player =
        play(&[ON_THE_FLOOR, SETTLE, half_turn, STEP, r#"{"op":"remove","id":"a"}"#, STEP]);
    assert_eq!(player.strays()[0].share(), 2.0);
}

#[test]
fn moves_that_sleep_would_not_have_stopped_are_not_listed() {
    for cause in [
        WAKE,
        r#"{"op":"edit","id":"a","position":[1,0,0],"wake":false}"#,
        r#"{"op":"shift_origin","origin":[-1,0,0]}"#,
    ] {
        let player =
            play(&[ON_THE_FLOOR, SETTLE, &state_at(0.0), STEP, cause, &state_at(1.0), STEP]);
        assert_eq!(player.strays(), [], "{cause}");
    }
    let push = r#"{"op":"edit","id":"a","impulse":[1,0,0]}"#;
    assert_eq!(play(&[ON_THE_FLOOR, SETTLE, &state_at(1.0), push, STEP]).strays(), []);
}

#[test]
fn solver_output_that_is_not_finite_keeps_the_body_awake_and_the_replay_going() {
    for line in [
        r#"{"op":"state","id":"a","velocity":[-Infinity,0,0]}"#,
        r#"{"op":"link","id":1,"force":[NaN,0,0]}"#,
    ] {
        let player = play(&[ON_THE_FLOOR, SETTLE, line, STEP]);
        assert_eq!(
            (state(&player, "a"), player.evaluator().invalid_bodies().len()),
            (State::Awake, 1)
        );
    }
}
