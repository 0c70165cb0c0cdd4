//! Bodies that engines have been known to keep awake for nothing.

use islesleep::{Body, Limit, Link, Preset, Profile, State};

use crate::host::*;
use crate::must_stay_awake::motorised;

#[test]
fn a_flickering_ground_contact_with_pose_noise_sleeps() {
    under_both_policies(|host| {
        let (ground, body) = (host.ground(), host.add(Body::dynamic()));
        let mut noise = fastrand::Rng::with_seed(1);
        let mut contact = None;
        for _ in 0..=DELAY {
            contact = match contact {
                None => Some(host.touch(body, ground)),
                Some(link) => host.remove_link(link, true).map(|()| None).unwrap(),
            };
            // Enough to fail strict rest, which must not apply in the steps with no contact.
            host.step_with(|_, motion| motion.position[1] = 0.001 * noise.f32());
            if host.is_settled() {
                break;
            }
        }
        host.expect(State::Asleep, &[body]);
    });
}

#[test]
fn a_sensor_link_wakes_and_merges_nothing() {
    under_both_policies(|host| {
        let (sleeper, other) = (host.grounded(Body::dynamic()), host.grounded(Body::dynamic()));
        host.settle();
        let fast = host.add(Body::dynamic().with_velocity(along_x(9.0)));
        let mover = host.add(Body::kinematic().with_velocity(along_x(9.0)));
        let wall = host.ground();
        let sensors = [other, fast, mover, wall].map(|body| host.join(Link::sensor(sleeper, body)));
        host.next_solve_has(&[fast]);
        host.expect(State::Asleep, &[sleeper, other]);
        assert_eq!(host.island_count(), 3);
        host.remove_body(wall, true).unwrap();
        sensors[..3].iter().for_each(|&link| host.remove_link(link, true).unwrap());
        host.next_solve_has(&[fast]);
    });
}

#[test]
fn a_constant_force_each_step_lets_a_body_sleep_only_with_the_wake_flag_off() {
    everywhere(island(), |host| {
        let body = host.grounded(Body::dynamic());
        for (wake, state) in [(false, State::Asleep), (true, State::Awake)] {
            for _ in 0..3 * DELAY {
                host.set_force(body, [0.0, -5.0, 0.0], ZERO, wake).unwrap();
                host.step();
            }
            host.expect(state, &[body]);
        }
        assert_eq!((host.sleeps_of(body), host.wakes_of(body)), (1, 1));
    });
}

#[test]
fn an_idle_motor_and_a_stalled_one_sleep() {
    under_both_policies(|host| {
        motorised(host, Body::dynamic());
        let (stalled, wall) = (motorised(host, Body::dynamic()), host.ground());
        host.touch(stalled, wall);
        host.settle_after_the_delay();
    });
}

#[test]
fn a_body_added_asleep_stays_asleep() {
    under_both_policies(|host| {
        let body = host.grounded(Body::dynamic().with_asleep(true));
        host.run(100);
        host.expect(State::Asleep, &[body]);
        assert_eq!(host.wakes_of(body), 0);
    });
}

#[test]
fn a_body_teleported_and_then_put_to_sleep_stays_asleep() {
    for steps_before in [0, 5, 100] {
        under_both_policies(|host| {
            let body = host.grounded(Body::dynamic());
            host.run(steps_before);
            host.set_pose(body, along_x(7.0), UPRIGHT, true).unwrap();
            assert!(host.sleep(body).unwrap());
            (0..100).for_each(|_| host.next_solve_has(&[]));
            host.expect(State::Asleep, &[body]);
        });
    }
}

#[test]
fn under_agx_only_a_body_that_opts_in_sleeps() {
    everywhere(preset(Preset::Agx), |host| {
        let plain = host.grounded(Body::dynamic());
        let opted_in = host.grounded(Body::dynamic().with_can_sleep(true));
        host.run(200);
        host.expect(State::Awake, &[plain]);
        host.expect(State::Asleep, &[opted_in]);
    });
}

#[test]
fn bodies_that_share_a_profile_follow_its_edit() {
    under_both_policies(|host| {
        let delay = |seconds| Profile::new().with(Limit::Delay, seconds);
        let shared = host.add_profile(&delay(100.0)).unwrap();
        let pair = [(); 2].map(|()| host.grounded(Body::dynamic().with_profile(Some(shared))));
        let outsider = host.grounded(Body::dynamic());
        host.run(100);
        host.edit_profile(shared, &delay(0.1), true).unwrap();
        host.run(7);
        host.expect(State::Asleep, &pair);
        host.edit_profile(shared, &delay(0.2), true).unwrap();
        host.next_solve_has(&pair);
        assert_eq!(host.wakes_of(outsider), 0);
    });
}
