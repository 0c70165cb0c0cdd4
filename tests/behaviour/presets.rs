//! Each preset's limits, 2% below and 2% above, and its switches.

use glam::Vec3;
use islesleep::{Body, BodyHandle, Limit, Link, Motion, Policy, Preset, Settings, State};

use crate::host::*;
use crate::must_stay_awake::motorised;
use crate::statics::{Hand, unheld};

const OFF: f32 = f32::INFINITY;

/// A limit under `default`, `roblox`, `rapier`, `unity` and `agx`.
type Row = [f32; 5];
const PRESETS: [Preset; 5] =
    [Preset::Default, Preset::Roblox, Preset::Rapier, Preset::Unity, Preset::Agx];

/// Runs `script` on both sides of each preset's limit, with a value and whether it is too much.
/// Where the test is off, a value far above all the other presets' limits must pass.
fn around(row: Row, settings: impl Fn(Preset) -> Settings, script: impl Fn(&mut Host, f32, bool)) {
    for (rules, limit) in PRESETS.into_iter().zip(row) {
        let trials: &[_] = if limit == OFF {
            &[(2.0, false)]
        } else {
            &[(limit * 0.98, false), (limit * 1.02, true)]
        };
        for &(value, over) in trials {
            println!("{rules}: {value} against a limit of {limit}");
            everywhere(settings(rules), |host| script(host, value, over));
        }
    }
}

/// Checks one rest test. `motion` takes the value on trial and the time.
fn rest_limit(row: Row, radius: f32, others_off: &[Limit], motion: impl Fn(f32, f32) -> Motion) {
    let settings =
        |rules| others_off.iter().fold(preset(rules), |all, &limit| all.with_limit(limit, OFF));
    around(row, settings, |host, value, over| {
        let body =
            host.grounded(Body::dynamic().with_radius(radius).with_motion(motion(value, 0.0)));
        // It may sleep only once the acceleration filter has caught up.
        for step in 1..=240 {
            if step == 1 || step == 120 {
                host.edit(body, true, |body| body.with_can_sleep(step == 120));
            }
            host.step_with(|_, now| *now = motion(value, step as f32 * DT));
        }
        host.expect(if over { State::Awake } else { State::Asleep }, &[body]);
    });
}

fn moving(speed: f32) -> Motion {
    Motion { velocity: (Vec3::new(0.6, 0.0, -0.8) * speed).into(), ..Motion::IDENTITY }
}

fn spinning(rate: f32) -> Motion {
    Motion { angular_velocity: (Vec3::new(0.0, 0.8, 0.6) * rate).into(), ..Motion::IDENTITY }
}

#[test]
fn linear_speed() {
    rest_limit([0.1, 0.33, 0.1, 0.15, 0.3], 0.5, &[], |speed, _| moving(speed));
}

#[test]
fn rotational_speed_on_the_sphere() {
    rest_limit([0.1, 0.42, 0.1, OFF, OFF], 40.0, &[], |speed, _| spinning(speed / 40.0));
}

#[test]
fn angular_speed() {
    rest_limit([OFF, OFF, std::f32::consts::FRAC_PI_2, 0.14, 0.1], 0.01, &[], |rate, _| {
        spinning(rate)
    });
}

#[test]
fn angular_speed_at_radius_zero() {
    rest_limit([OFF, OFF, 0.5, 0.14, 0.1], 0.0, &[], |rate, _| spinning(rate));
}

#[test]
fn drift_of_position() {
    rest_limit([0.03, 0.33, 0.1, OFF, OFF], 0.5, &[], |speed, time| {
        Motion::at(along_x(speed * time))
    });
}

#[test]
fn drift_of_orientation() {
    rest_limit([0.03, 0.42, 0.1, OFF, OFF], 2.0, &[], |speed, time| {
        let mut motion = Motion::IDENTITY;
        turn(&mut motion, Vec3::Z * speed / 2.0 * time);
        motion
    });
}

#[test]
fn linear_acceleration() {
    rest_limit([0.067, 0.24, OFF, OFF, 0.067], 0.5, &[Limit::LinearSpeed], |rate, time| {
        moving(rate * time)
    });
}

#[test]
fn rotational_acceleration() {
    let speeds = [Limit::RotationalSpeed, Limit::AngularSpeed];
    rest_limit([0.067, 0.24, OFF, OFF, 0.067], 2.0, &speeds, |rate, time| {
        spinning(rate / 2.0 * time)
    });
}

#[test]
fn delay() {
    around([0.5, 0.5, 0.5, 0.4, 0.7], preset, |host, seconds, over| {
        let body = host.grounded(Body::dynamic().with_can_sleep(true));
        host.dt = seconds / 40.0;
        host.run(40);
        assert_eq!(host.is(State::Asleep, body), over);
    });
}

/// Checks a limit of `frontier`, which the presets other than `roblox` take from `default`.
fn frontier_limit(default: f32, roblox: f32, disturb: impl Fn(&mut Host, BodyHandle, f32)) {
    let settings =
        |rules| preset(rules).with_policy(Policy::Frontier).with_can_sleep_by_default(true);
    around([default, roblox, default, default, default], settings, |host, value, over| {
        // The inertia is 0.4 × 2.5 × 2² = 4.
        let body = unheld(host, Body::dynamic().with_mass(2.5).with_radius(2.0));
        host.settle();
        disturb(host, body, value);
        assert_eq!(host.wakes_of(body) > 0, over);
    });
}

fn neighbour_with(host: &mut Host, body: BodyHandle, motion: Motion) {
    host.put_on(body, insomniac());
    host.run(2);
    host.run_with(5, |_, now| *now = motion);
}

#[test]
fn neighbour_linear_speed() {
    frontier_limit(0.134, 0.48, |host, body, speed| neighbour_with(host, body, moving(speed)));
}

#[test]
fn neighbour_rotational_speed() {
    frontier_limit(0.134, 0.48, |host, body, speed| {
        neighbour_with(host, body, spinning(speed / 0.5))
    });
}

#[test]
fn wake_linear_acceleration() {
    frontier_limit(0.85, 16.9, |host, body, rate| {
        Hand::on(host, body, ZERO).press(host, along_x(2.5 * rate), ZERO, 150)
    });
}

#[test]
fn wake_rotational_acceleration() {
    frontier_limit(0.85, 16.9, |host, body, rate| {
        Hand::on(host, body, ZERO).press(host, ZERO, along_x(2.0 * rate), 150)
    });
}

#[test]
fn impact_speed() {
    frontier_limit(0.28, 1.0, |host, body, speed| {
        let ball = host.add(Body::dynamic());
        host.join(Link::contact(ball, body).with_closing_speed(speed));
        host.step();
    });
}

/// Runs `script` under each preset, with what that preset's switch should be.
fn switch(expected: [bool; 5], script: impl Fn(&mut Host) -> bool) {
    for (rules, expected) in PRESETS.into_iter().zip(expected) {
        everywhere(preset(rules), |host| assert_eq!(script(host), expected, "under {rules}"));
    }
}

fn stays_awake(host: &mut Host, add: impl FnOnce(&mut Host, Body) -> BodyHandle) -> bool {
    let body = add(host, Body::dynamic().with_can_sleep(true).with_velocity(along_x(0.01)));
    host.run(100);
    host.is(State::Awake, body)
}

fn wakes_after(host: &mut Host, change: impl FnOnce(&mut Host, BodyHandle)) -> bool {
    let ground = host.ground();
    let body = host.put_on(ground, Body::dynamic().with_can_sleep(true));
    host.settle();
    change(host, ground);
    host.step();
    host.is(State::Awake, body)
}

#[test]
fn strict_rest_for_driven_links() {
    switch([true, true, false, false, false], |host| stays_awake(host, motorised));
}

#[test]
fn strict_rest_for_unsupported_islands() {
    switch([true, false, false, false, false], |host| stays_awake(host, Host::add));
}

#[test]
fn a_gravity_change_wakes() {
    switch([true, true, false, false, false], |host| {
        wakes_after(host, |host, _| host.set_gravity(ZERO, true).unwrap())
    });
}

#[test]
fn a_moved_static_body_wakes() {
    let lower =
        |host: &mut Host, ground| host.set_pose(ground, [0.0, -1.0, 0.0], UPRIGHT, true).unwrap();
    switch([true, true, true, false, true], |host| wakes_after(host, lower));
}

#[test]
fn bodies_may_sleep_unless_told_otherwise() {
    switch([true, true, true, true, false], |host| {
        host.grounded(Body::dynamic());
        host.run(100);
        host.is_settled()
    });
}

#[test]
fn the_table_in_the_docs_gives_each_presets_limits() {
    let page = include_str!("../../docs/presets.md");
    for &limit in Limit::ALL {
        let row =
            page.lines().find_map(|line| line.strip_prefix(&format!("| `{limit}` |"))).unwrap();
        let cells: Vec<_> =
            row.split_terminator('|').map(|cell| cell.trim_matches([' ', '*'])).collect();
        assert_eq!(cells.len(), PRESETS.len());
        for (cell, rules) in cells.into_iter().zip(PRESETS) {
            let (shown, real) =
                (cell.replace('–', "inf").parse::<f32>().unwrap(), preset(rules).limit(limit));
            assert!(shown == real || (shown - real).abs() < 1e-4, "{limit} under {rules}");
        }
    }
}
