//! Slow motion that a plain speed limit would stop.

use glam::{Quat, Vec3};
use islesleep::{Body, BodyHandle, Link, State};

use crate::host::*;

/// A body on a driven joint to the ground.
pub fn motorised(host: &mut Host, body: Body) -> BodyHandle {
    let (ground, body) = (host.ground(), host.add(body));
    host.join(Link::joint(body, ground).with_driven(true));
    body
}

#[test]
fn a_strong_wake_each_step_lets_no_sleep_event_through() {
    under_both_policies(|host| {
        let body = host.grounded(Body::dynamic().with_velocity(along_x(0.001)));
        for _ in 0..300 {
            host.wake(body, true).unwrap();
            host.step();
        }
        assert_eq!(host.sleeps_of(body), 0);
    });
}

#[test]
fn a_creeping_servo_stays_awake_until_it_arrives() {
    under_both_policies(|host| {
        let (speed, target) = (0.01, 0.05);
        let slider = motorised(host, Body::dynamic());
        host.run_with(360, |_, motion| {
            let next = (motion.position[0] + speed * DT).min(target);
            motion.velocity[0] = (next - motion.position[0]) / DT;
            motion.position[0] = next;
        });
        assert_eq!(host.motion(slider).unwrap().position[0], target);
        host.expect(State::Asleep, &[slider]);
    });
}

#[test]
fn a_slow_hinge_motor_turns_all_the_way() {
    for rate in [0.01, 0.05, 0.1] {
        under_both_policies(|host| {
            let cube = Body::dynamic()
                .with_radius(0.25 * 3f32.sqrt())
                .with_angular_velocity([0.0, rate, 0.0]);
            let cube = motorised(host, cube);
            host.run(600);
            let angle = Quat::from_array(host.motion(cube).unwrap().rotation).to_scaled_axis().y;
            assert!(
                (angle / (10.0 * rate) - 1.0).abs() < 1e-3,
                "{rate} rad/s turned it by {angle}"
            );
        });
    }
}

#[test]
fn a_rider_is_awake_until_its_platform_stops() {
    under_both_policies(|host| {
        let speed = along_x(0.0001);
        let platform = host.add(Body::kinematic().with_velocity(speed));
        let rider = host.put_on(platform, Body::dynamic().with_velocity(speed));
        host.run(200);
        assert_eq!(host.sleeps_of(rider), 0);
        host.set_velocity(platform, ZERO, ZERO, true).unwrap();
        assert!(host.settle() <= DELAY + 1);
    });
}

#[test]
fn a_pendulum_in_weak_gravity_swings_on_and_sleeps_only_hanging_still() {
    let (gravity, length) = (0.2f32, 1.0);
    for (amplitude, sleeps) in [(0.6f32, false), (0.0, true)] {
        everywhere(island().with_gravity([0.0, -gravity, 0.0]), |host| {
            let place = |angle: f32| Vec3::new(angle.sin(), -angle.cos(), 0.0) * length;
            let (pivot, bob) =
                (host.ground(), host.add(Body::dynamic().with_position(place(amplitude))));
            host.join(Link::joint(bob, pivot));
            let (mut angle, mut rate) = (amplitude, 0.0);
            let (mut slow_steps, mut longest_slow) = (0, 0);
            host.run_with(1200, |_, motion| {
                rate -= gravity / length * angle.sin() * DT;
                angle += rate * DT;
                motion.position = place(angle).into();
                motion.velocity = (Vec3::Z * rate).cross(place(angle)).into();
                slow_steps = if (rate * length).abs() < 0.1 { slow_steps + 1 } else { 0 };
                longest_slow = longest_slow.max(slow_steps);
            });
            assert_eq!(host.sleeps_of(bob), usize::from(sleeps));
            assert!(
                sleeps || longest_slow > 2 * DELAY,
                "a speed limit alone should have stopped it"
            );
        });
    }
}

#[test]
fn free_fall_in_weak_gravity_goes_on() {
    under_both_policies(|host| {
        host.set_gravity([0.0, -0.1, 0.0], true).unwrap();
        let body = host.add(Body::dynamic());
        host.run_with(300, |_, motion| {
            motion.velocity[1] -= 0.1 * DT;
            coast(motion, DT);
        });
        assert!((host.motion(body).unwrap().position[1] + 1.25).abs() < 0.01);
    });
}

#[test]
fn a_body_with_no_links_sleeps_only_when_it_is_still() {
    under_both_policies(|host| {
        let drifting = host.add(Body::dynamic().with_velocity(along_x(0.002)));
        let still = host.add(Body::dynamic());
        host.run(300);
        assert_eq!(host.sleeps_of(drifting), 0);
        host.expect(State::Asleep, &[still]);
    });
}

#[test]
fn a_never_sleep_body_keeps_its_neighbour_awake_or_checking() {
    for (settings, state) in [(island(), State::Awake), (frontier(), State::Checking)] {
        everywhere(settings, |host| {
            let b = host.grounded(Body::dynamic());
            let never = host.put_on(b, insomniac());
            host.run(200);
            host.expect(State::Awake, &[never]);
            host.expect(state, &[b]);
            assert_eq!(host.totals().wakes, 0);
        });
    }
}
