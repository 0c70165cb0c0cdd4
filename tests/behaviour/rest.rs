//! The rest tests, the timer and strict rest.

use glam::Vec3;
use islesleep::{Body, ImprovedSleep, Limit, Link, Motion, Profile, State};

use crate::host::*;
use crate::must_stay_awake::motorised;

#[test]
fn a_large_body_turning_slowly_stays_awake_while_a_small_one_sleeps() {
    under_both_policies(|host| {
        let [large, small] = [10.0, 0.1].map(|radius| {
            host.grounded(Body::dynamic().with_radius(radius).with_angular_velocity(along_x(0.05)))
        });
        host.run(100);
        host.expect(State::Awake, &[large]);
        host.expect(State::Asleep, &[small]);
    });
}

#[test]
fn creep_and_turning_that_the_velocity_does_not_show_keep_a_body_awake() {
    under_both_policies(|host| {
        let [creeping, turning] = [(); 2].map(|()| host.grounded(Body::dynamic()));
        host.run_with(200, |body, motion| match body == creeping {
            true => motion.position[0] += 0.04 * DT,
            false => turn(motion, Vec3::Y * 0.08 * DT),
        });
        assert_eq!((host.sleeps_of(creeping), host.sleeps_of(turning)), (0, 0));
    });
}

#[test]
fn drift_of_position_and_of_rotation_are_judged_apart() {
    everywhere(island(), |host| {
        host.grounded(
            Body::dynamic().with_velocity(along_x(0.027)).with_angular_velocity([0.0, 0.054, 0.0]),
        );
        host.settle_after_the_delay();
    });
}

#[test]
fn a_throw_does_not_sleep_at_its_top_even_with_no_delay() {
    everywhere(
        island().with_limit(Limit::Delay, 0.0).with_strict_when_unsupported(false),
        |host| {
            let body = host.add(Body::dynamic().with_velocity([0.0, 30.0 * G * DT, 0.0]));
            host.run_with(60, |_, motion| {
                motion.velocity[1] -= G * DT;
                coast(motion, DT);
            });
            assert_eq!(host.sleeps_of(body), 0);
        },
    );
}

#[test]
fn solver_noise_passes_the_acceleration_test() {
    everywhere(island(), |host| {
        let body = host.grounded(Body::dynamic());
        // From step to step this is 0.36 m/s², five times the limit.
        let mut noise = 0.003;
        host.run_with(DELAY + 1, |_, motion| {
            noise = -noise;
            motion.velocity[1] = noise;
        });
        host.expect(State::Asleep, &[body]);
    });
}

#[test]
fn one_failed_test_restarts_the_timer_and_the_anchor() {
    under_both_policies(|host| {
        host.grounded(Body::dynamic());
        host.run(DELAY - 2);
        host.step_with(|_, motion| motion.position[0] += 1.0);
        host.settle_after_the_delay();
    });
}

#[test]
fn a_body_that_stops_from_speed_rests_for_the_delay_and_for_at_least_two_steps() {
    for (dt, steps) in [(DT, DELAY), (2.0, 2)] {
        under_both_policies(|host| {
            host.dt = dt;
            host.grounded(Body::dynamic().with_velocity(along_x(5.0)));
            host.run(3);
            host.step_with(|_, motion| motion.velocity = ZERO);
            assert_eq!(1 + host.settle(), steps);
        });
    }
}

#[test]
fn a_ready_body_stays_ready_while_it_creeps_under_the_limit() {
    for wait in [100, 113, 1000] {
        everywhere(island(), |host| {
            let creeping = host.grounded(Body::dynamic().with_velocity(along_x(0.025)));
            let restless = host.put_on(creeping, insomniac());
            host.run(wait);
            host.remove_body(restless, false).unwrap();
            assert_eq!(host.settle(), 1);
        });
    }
}

#[test]
fn the_delay_is_in_seconds_whatever_the_step() {
    for dt in [0.001, 1.0 / 240.0, 1.0 / 30.0, 0.13, 2.0] {
        everywhere(island(), |host| {
            host.dt = dt;
            host.grounded(Body::dynamic().with_velocity(along_x(0.02)));
            let seconds = host.settle() as f32 * dt;
            assert!((0.499..=0.501 + dt).contains(&seconds), "{seconds} s with steps of {dt}");
        });
    }
}

#[test]
fn a_step_of_no_time_freezes_the_timers() {
    under_both_policies(|host| {
        let body = host.grounded(Body::dynamic().with_velocity(along_x(0.02)));
        host.run(DELAY - 10);
        host.dt = 0.0;
        host.run(200);
        host.expect(State::Awake, &[body]);
        host.dt = DT;
        assert!((10..=11).contains(&host.settle()));
    });
}

#[test]
fn a_timer_never_wraps() {
    for steps in 1..12 {
        everywhere(island(), |host| {
            let body = host.grounded(Body::dynamic());
            let restless = host.put_on(body, insomniac());
            host.dt = 1024.0;
            host.run(steps);
            host.dt = DT;
            host.remove_body(restless, false).unwrap();
            assert_eq!(host.settle(), 1);
        });
    }
}

#[test]
fn a_quaternion_and_its_negative_are_one_orientation() {
    under_both_policies(|host| {
        let body = host.add(Body::dynamic().with_rotation([0.5; 4]));
        host.run_with(DELAY + 1, |_, motion| motion.rotation = motion.rotation.map(|q| -q));
        host.expect(State::Asleep, &[body]);
        let Motion { position, rotation, .. } = host.motion(body).unwrap();
        host.set_pose(body, position, rotation.map(|q| -q), true).unwrap();
        host.next_solve_has(&[]);
    });
}

#[test]
fn strict_rest_is_a_hundredth_of_the_drift_limit() {
    under_both_policies(|host| {
        let [slow, fast] = [0.98, 1.02].map(|share| {
            let body = Body::dynamic().with_velocity(along_x(0.0003 * share));
            [host.add(body), motorised(host, body)]
        });
        host.run(200);
        host.expect(State::Asleep, &slow);
        host.expect(State::Awake, &fast);
    });
}

#[test]
fn strict_rest_covers_a_whole_unsupported_island_but_only_the_ends_of_a_driven_link() {
    everywhere(island(), |host| {
        let creeping = || Body::dynamic().with_velocity(along_x(0.01));
        let (floating, motor) = (host.add(Body::dynamic()), motorised(host, Body::dynamic()));
        let [on_floating, on_motor] =
            [floating, motor].map(|support| host.put_on(support, creeping()));
        host.run(200);
        host.expect(State::Awake, &[floating, on_floating]);
        host.expect(State::Asleep, &[motor, on_motor]);
    });
}

#[test]
fn an_island_counts_as_supported_for_one_delay_after_it_loses_the_ground() {
    for (airborne, state) in [(DELAY - 3, State::Asleep), (DELAY + 3, State::Awake)] {
        everywhere(island(), |host| {
            let (ground, body) =
                (host.ground(), host.add(Body::dynamic().with_velocity(along_x(0.02))));
            let (contact, restless) = (host.touch(body, ground), host.put_on(body, insomniac()));
            host.run(2 * DELAY);
            host.remove_link(contact, true).unwrap();
            host.run(airborne);
            host.remove_body(restless, false).unwrap();
            host.step();
            host.expect(state, &[body]);
        });
    }
}

#[test]
fn a_sensor_link_is_no_support() {
    under_both_policies(|host| {
        let (zone, body) = (host.ground(), host.add(Body::dynamic().with_velocity(along_x(0.01))));
        host.join(Link::sensor(body, zone));
        host.run(100);
        assert_eq!(host.sleeps_of(body), 0);
    });
}

#[test]
fn the_older_behaviour_misses_hidden_turning_and_stops_slow_motors() {
    for (switch, state) in [
        (ImprovedSleep::Default, State::Awake),
        (ImprovedSleep::Enabled, State::Awake),
        (ImprovedSleep::Disabled, State::Asleep),
    ] {
        everywhere(island().with_improved_sleep(switch), |host| {
            let slow = Body::dynamic().with_velocity(along_x(0.01));
            let bodies = [host.grounded(Body::dynamic()), host.add(slow), motorised(host, slow)];
            let creeping = host.grounded(Body::dynamic().with_velocity(along_x(0.05)));
            host.run_with(100, |body, motion| match body == bodies[0] {
                true => turn(motion, Vec3::Y * DT),
                false => coast(motion, DT),
            });
            host.expect(state, &bodies);
            host.expect(State::Awake, &[creeping]);
        });
    }
}

#[test]
fn lengths_scale_with_the_length_unit_and_angles_do_not() {
    for unit in [0.001, 100.0] {
        everywhere(island().with_length_unit(unit).with_limit(Limit::AngularSpeed, 0.01), |host| {
            let [slow, fast] = [0.98, 1.02].map(|share| {
                let body = Body::dynamic().with_radius(unit);
                [
                    host.grounded(body.with_velocity(along_x(0.03 * unit * share))),
                    host.grounded(body.with_angular_velocity(along_x(0.01 * share))),
                ]
            });
            host.run(100);
            host.expect(State::Asleep, &slow);
            host.expect(State::Awake, &fast);
        });
    }
}

#[test]
fn limits_hold_to_half_a_percent_from_millimetre_to_kilometre_bodies_far_from_the_origin() {
    for radius in [0.001, 1.0, 1000.0] {
        everywhere(island(), |host| {
            let [slow, fast] = [0.995, 1.005].map(|share| {
                let body = Body::dynamic().with_radius(radius).with_position([10_000.0; 3]);
                let direction = Vec3::new(1.0, -2.0, 2.0) / 3.0;
                [
                    host.grounded(body.with_velocity(direction * 0.1 * share)),
                    host.grounded(body.with_angular_velocity(direction * 0.1 * share / radius)),
                ]
            });
            host.run_with(100, |_, _| ());
            host.expect(State::Asleep, &slow);
            host.expect(State::Awake, &fast);
        });
    }
}

#[test]
fn a_body_overrides_its_profile_which_overrides_the_world() {
    everywhere(island(), |host| {
        let delay = |seconds| Profile::new().with(Limit::Delay, seconds);
        let shared = Some(host.add_profile(&delay(1.0)).unwrap());
        let bodies = [
            host.grounded(Body::dynamic()),
            host.grounded(Body::dynamic().with_profile(shared)),
            host.grounded(Body::dynamic().with_profile(shared).with_limits(delay(1.5))),
        ];
        for asleep in 1..=3 {
            host.run(DELAY + 1);
            host.expect(State::Asleep, &bodies[..asleep]);
            host.expect(State::Awake, &bodies[asleep..]);
        }
    });
}

#[test]
fn an_island_sleeps_at_the_first_step_at_which_all_its_bodies_are_ready() {
    everywhere(island(), |host| {
        let stack = host.grounded_stack::<3>();
        host.run(20);
        host.wake(stack[1], true).unwrap();
        host.settle_after_the_delay();
        assert!(host.events().len() == 3 && host.events().iter().all(|event| event.slept()));
    });
}

#[test]
fn a_split_lets_the_ready_piece_sleep_at_once() {
    everywhere(island(), |host| {
        let (calm, restless) = (host.grounded_stack::<3>(), host.grounded(insomniac()));
        let bridges = [host.touch(calm[2], restless), host.touch(calm[2], restless)];
        host.run(100);
        for (bridge, state) in bridges.into_iter().zip([State::Awake, State::Asleep]) {
            host.remove_link(bridge, true).unwrap();
            host.step();
            host.expect(state, &calm);
        }
    });
}

#[test]
fn static_and_kinematic_bodies_never_join_islands() {
    under_both_policies(|host| {
        for support in [Body::fixed(), Body::kinematic()] {
            let support = host.add(support);
            let (calm, _) =
                (host.put_on(support, Body::dynamic()), host.put_on(support, insomniac()));
            host.run(DELAY + 1);
            host.expect(State::Asleep, &[calm]);
        }
        assert_eq!(host.island_count(), 4);
    });
}
