//! The acceleration test lets a tremble pass, and nothing that is sustained.

use std::f32::consts::TAU;

use islesleep::{Body, State};

use crate::host::*;

/// Whether a supported body that moves along x and y at this velocity sleeps within five seconds.
fn check(case: &str, dt: f32, sleeps: bool, velocity: impl Fn(f32) -> [f32; 2]) {
    everywhere(island(), |host| {
        // An island of many is ready only when all of them are at once.
        let (bodies, mut places) = (host.grounded_stack::<12>(), [[0.0; 2]; 12]);
        host.dt = dt;
        for step in 0..(5.0 / dt) as u32 {
            host.run_with(1, |body, motion| {
                let index = bodies.iter().position(|&other| other == body).unwrap();
                let velocity = velocity(step as f32 * dt + 0.37 * index as f32);
                places[index] = [0, 1].map(|i| places[index][i] + velocity[i] * dt);
                motion.position[..2].copy_from_slice(&places[index]);
                motion.velocity[..2].copy_from_slice(&velocity);
            });
        }
        assert_eq!(host.is(State::Asleep, bodies[0]), sleeps, "{case} at {dt}");
    });
}

#[test]
fn a_tremble_within_the_speed_and_drift_limits_is_rest() {
    for dt in [1.0 / 60.0, 1.0 / 240.0] {
        for (hertz, speed) in [(1.5, 0.03), (4.0, 0.09), (13.0, 0.09), (13.0, 0.008)] {
            let phase = |time: f32| time * hertz * TAU;
            check("to and fro", dt, true, |time| [speed * phase(time).sin(), 0.0]);
            check("in a circle", dt, true, |time| {
                [speed * phase(time).sin(), speed * phase(time).cos()]
            });
        }
    }
}

#[test]
fn a_tremble_that_is_too_fast_or_goes_somewhere_is_not() {
    let tremble = |time: f32| (time * 7.0 * TAU).sin();
    check("too fast", 1.0 / 60.0, false, |time| [0.12 * tremble(time), 0.0]);
    check("creeping", 1.0 / 60.0, false, |time| [0.05 * tremble(time), 0.04]);
}

#[test]
fn a_slow_swing_and_a_fall_after_a_bounce_are_sustained() {
    everywhere(island(), |host| {
        let body = host.grounded(Body::dynamic());
        // It lands at 0.02 m/s, bounces, and then falls at 0.1 m/s². The drift test sees none of it.
        for step in 0..66 {
            let speed = if step < 5 { -0.02 } else { 0.02 - 0.1 * (step - 5) as f32 / 60.0 };
            host.run_with(1, |_, motion| motion.velocity[1] = speed);
            host.expect(State::Awake, &[body]);
        }
    });
    check("a swing of 4 s", 1.0 / 60.0, false, |time| [0.06 * (time * TAU / 4.0).sin(), 0.0]);
}

#[test]
fn a_jolt_delays_sleep_only_while_it_lasts() {
    everywhere(island(), |host| {
        let body = host.grounded(Body::dynamic());
        host.run(DELAY - 3);
        host.run_with(3, |_, motion| motion.velocity[0] = 0.05);
        host.expect(State::Awake, &[body]);
        host.run(DELAY / 2);
        host.expect(State::Asleep, &[body]);
    });
}

#[test]
fn a_trembling_body_that_loses_its_support_on_the_way_up_still_falls() {
    everywhere(island(), |host| {
        let (sled, body) = (host.grounded(insomniac()), host.add(Body::dynamic()));
        let (wall, contact) = (host.ground(), host.touch(body, sled));
        host.touch(body, wall);
        let mut speed = 0.08;
        for _ in 0..2 * DELAY {
            speed = -speed;
            host.run_with(1, |moving, motion| {
                motion.velocity[1] = if moving == body { speed } else { 0.0 }
            });
        }
        host.remove_link(contact, true).unwrap();
        for _ in 0..3 {
            speed -= G / 60.0;
            host.run_with(1, |moving, motion| {
                motion.velocity[1] = if moving == body { speed } else { 0.0 }
            });
            host.expect(State::Awake, &[body]);
        }
    });
}
