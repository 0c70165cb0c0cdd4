//! Which part of an island is simulated under `frontier`.

use islesleep::{Body, BodyHandle, Link, Load, State};

use crate::host::*;
use crate::statics::{loaded_stack, resting};

/// A sleeping stack of four with an awake body on top, which comes last.
fn stack_with_a_rider(host: &mut Host) -> [BodyHandle; 5] {
    let [a, b, c, d] = loaded_stack(host, 1.0, 1.0);
    let rider = host.add(insomniac().with_position([0.0, 4.5, 0.0]));
    host.join(Link::contact(rider, d).with_load(resting([0.0, 4.0, 0.0], G, 1.0)));
    host.run(2 * DELAY);
    [a, b, c, d, rider]
}

#[test]
fn only_the_sleeper_next_to_an_awake_body_is_checking() {
    everywhere(frontier(), |host| {
        let [a, b, c, d, rider] = stack_with_a_rider(host);
        host.expect(State::Asleep, &[a, b, c]);
        assert_eq!((host.checking(), host.active()), (&[d][..], &[rider][..]));
        host.edit(rider, false, |body| body.with_can_sleep(true));
        host.settle();
        host.expect(State::Asleep, &[d, rider]);
        assert_eq!(host.totals().wakes, 0);
    });
}

#[test]
fn a_fast_neighbour_wakes_a_checking_body_and_keeps_it_awake() {
    everywhere(frontier(), |host| {
        let [a, b, c, d, rider] = stack_with_a_rider(host);
        host.run_with(100, |body, motion| {
            motion.velocity[0] = if body == rider { 0.2 } else { 0.0 }
        });
        host.expect(State::Awake, &[d]);
        host.expect(State::Checking, &[c]);
        host.expect(State::Asleep, &[a, b]);
        assert_eq!(host.totals().wakes, 1);
    });
}

#[test]
fn a_gentle_new_contact_makes_a_sleeper_checking_and_a_fast_one_wakes_what_it_can_move() {
    for (speed, sudden) in [(0.05, false), (1.0, true)] {
        everywhere(frontier(), |host| {
            let [a, b, c] = loaded_stack(host, 0.0, 1.0);
            host.settle();
            let ball = host.add(
                Body::dynamic().with_position([0.0, 3.5, 0.0]).with_velocity([0.0, -speed, 0.0]),
            );
            host.step();
            host.touch(ball, c);
            host.next_solve_has(&[ball, a, b, c][..if sudden { 4 } else { 1 }]);
            assert!(sudden || host.is(State::Checking, c));
        });
    }
}

#[test]
fn a_kick_or_a_teleport_wakes_what_it_can_move_before_the_solver() {
    let changes: [fn(&mut Host, BodyHandle); 4] = [
        |host, body| host.set_velocity(body, along_x(0.3), ZERO, true).unwrap(),
        |host, body| host.set_velocity(body, ZERO, along_x(0.6), true).unwrap(),
        |host, body| host.apply_impulse(body, along_x(0.3), true).unwrap(),
        |host, body| host.set_pose(body, along_x(5.0), UPRIGHT, true).unwrap(),
    ];
    for change in changes {
        for target in [3, 4] {
            everywhere(frontier(), |host| {
                let bodies = stack_with_a_rider(host);
                change(host, bodies[target]);
                host.next_solve_has(&bodies[target - 1..]);
            });
        }
    }
}

#[test]
fn a_gentle_push_wakes_the_body_that_gets_it_and_with_a_margin_what_leans_on_that() {
    everywhere(frontier(), |host| {
        let [a, b, c, d] = loaded_stack(host, 0.0, 1.0);
        host.settle();
        host.apply_impulse(c, along_x(0.05), true).unwrap();
        host.next_solve_has(&[c, d]);
        host.expect(State::Checking, &[b]);
        host.expect(State::Asleep, &[a]);
    });
    everywhere(frontier().with_margin(false), |host| {
        let [a, b, c, d] = loaded_stack(host, 0.0, 1.0);
        host.settle();
        host.apply_impulse(c, along_x(0.05), true).unwrap();
        host.next_solve_has(&[c]);
        host.expect(State::Checking, &[b, d]);
        host.expect(State::Asleep, &[a]);
    });
}

#[test]
fn removing_a_body_that_carries_load_wakes_what_it_held_up() {
    everywhere(frontier().with_margin(false), |host| {
        let [a, b, c, d, rider] = stack_with_a_rider(host);
        host.remove_body(c, true).unwrap();
        host.next_solve_has(&[b, d, rider]);
        host.expect(State::Checking, &[a]);
    });
    everywhere(frontier().with_margin(false), |host| {
        let [a, b, c, d, rider] = stack_with_a_rider(host);
        host.remove_body(a, true).unwrap();
        host.next_solve_has(&[b, c, d, rider]);
    });
}

#[test]
fn removing_a_joint_that_carries_load_wakes_its_ends() {
    everywhere(frontier(), |host| {
        let [.., c] = loaded_stack::<3>(host, 1.0, 1.0);
        let hanging = host.add(Body::dynamic().with_position([0.0, 2.0, 0.0]));
        let load = Load::new().with_force([0.0, G, 0.0]).with_point([0.0, 2.5, 0.0]);
        let rope = host.join(Link::joint(hanging, c).with_load(load));
        host.settle();
        host.remove_link(rope, true).unwrap();
        host.next_solve_has(&[c, hanging]);
    });
}

#[test]
fn losing_a_contact_with_an_awake_body_is_only_a_change_of_load() {
    everywhere(frontier(), |host| {
        let [a, b, c, d, rider] = stack_with_a_rider(host);
        let contact = host.links_of(rider).unwrap().next().unwrap();
        host.remove_link(contact, true).unwrap();
        (0..200).for_each(|_| host.next_solve_has(&[rider]));
        host.expect(State::Asleep, &[a, b, c, d]);
    });
}

#[test]
fn an_unsupported_island_sleeps_whole_or_not_at_all() {
    everywhere(frontier().with_gravity(ZERO), |host| {
        let restless = host.add(insomniac());
        let [a, b] = host.stack(restless);
        host.run(200);
        assert_eq!(host.totals().sleeps, 0);
        host.edit(restless, false, |body| body.with_can_sleep(true));
        host.settle();
        host.apply_impulse(b, along_x(0.001), true).unwrap();
        host.next_solve_has(&[restless, a, b]);
    });
}

#[test]
fn a_part_that_is_frozen_thaws_when_its_island_is_no_longer_supported() {
    everywhere(frontier().with_gravity(ZERO), |host| {
        let (ground, restless) = (host.ground(), host.add(insomniac()));
        let contact = host.touch(restless, ground);
        let [a, b] = host.stack(restless);
        host.run(2 * DELAY);
        host.expect(State::Asleep, &[b]);
        host.remove_link(contact, true).unwrap();
        host.run(DELAY + 2);
        host.expect(State::Awake, &[a, b]);
    });
}

#[test]
fn the_ends_of_a_together_link_freeze_and_thaw_as_one() {
    everywhere(frontier(), |host| {
        let [a, b] = [host.grounded(Body::dynamic()), host.grounded(insomniac())];
        host.join(Link::joint(a, b).with_together(true));
        host.run(100);
        host.expect(State::Awake, &[a, b]);
        host.edit(b, false, |body| body.with_can_sleep(true));
        host.settle();
        host.wake(a, true).unwrap();
        host.next_solve_has(&[a, b]);
    });
}

#[test]
fn switching_to_the_island_policy_leaves_no_body_checking() {
    for wake in [true, false] {
        everywhere(frontier(), |host| {
            let bodies = stack_with_a_rider(host);
            host.set_settings(&island(), wake).unwrap();
            host.next_solve_has(&bodies);
        });
    }
}

#[test]
fn a_body_whose_support_creeps_away_is_not_left_floating() {
    let known = resting([0.0, 1.0, 0.0], G, 1.0);
    for load in [known, Load::new(), Load::new().with_normal([0.0, 1.0, 0.0])] {
        everywhere(frontier(), |host| {
            let (support, wall) = (host.grounded(insomniac()), host.ground());
            let body = host.add(Body::dynamic().with_position([0.0, 1.5, 0.0]));
            host.touch(body, wall);
            let contact = host.join(Link::contact(body, support).with_load(load));
            host.run(2 * DELAY);
            host.remove_link(contact, true).unwrap();
            host.run(5);
            host.expect(State::Awake, &[body]);
        });
    }
}

#[test]
fn a_passer_by_of_unknown_load_wakes_nothing() {
    everywhere(frontier(), |host| {
        let body = host.grounded(Body::dynamic());
        host.settle();
        let passer_by = host.grounded(insomniac());
        let contact = host.touch(passer_by, body);
        host.run(5);
        host.remove_link(contact, true).unwrap();
        host.run(DELAY);
        assert_eq!(host.wakes_of(body), 0);
    });
}
