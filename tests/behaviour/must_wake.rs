//! Sleepers that engines have been known to leave hanging.

use islesleep::{Body, BodyKind, Link, Preset, State};

use crate::host::*;

#[test]
fn removing_the_bottom_of_a_stack_wakes_the_rest_before_the_solve() {
    everywhere(island(), |host| {
        let [a, b, c] = host.grounded_stack();
        host.settle();
        host.remove_body(a, true).unwrap();
        host.next_solve_has(&[b, c]);
    });
}

#[test]
fn removing_a_static_shelf_wakes_only_what_stood_on_it() {
    under_both_policies(|host| {
        let (floor, shelf) = (host.ground(), host.ground());
        host.touch(floor, shelf);
        let ([a, b], [c, d]) = (host.stack(shelf), host.stack(shelf));
        host.stack::<2>(floor);
        host.settle();
        host.remove_body(shelf, true).unwrap();
        host.next_solve_has(&[a, b, c, d]);
    });
}

#[test]
fn a_support_that_changes_shape_wakes_its_sleeper_unless_it_is_static_under_unity() {
    for (rules, kind, wakes) in [
        (Preset::Default, BodyKind::Static, true),
        (Preset::Unity, BodyKind::Static, false),
        (Preset::Unity, BodyKind::Kinematic, true),
    ] {
        everywhere(preset(rules), |host| {
            let support = host.add(Body::new(kind));
            let sleeper = host.stack::<1>(support);
            host.settle();
            host.shape_changed(support, true).unwrap();
            host.next_solve_has(if wakes { &sleeper } else { &[] });
        });
    }
}

#[test]
fn a_static_body_moved_into_a_sleeper_wakes_it_except_under_unity() {
    for (rules, wakes) in [(Preset::Default, true), (Preset::Unity, false)] {
        everywhere(preset(rules), |host| {
            let sleeper = host.grounded_stack::<1>();
            let wall = host.add(Body::fixed().with_position(along_x(9.0)));
            host.settle();
            host.set_pose(wall, along_x(0.9), UPRIGHT, true).unwrap();
            host.touch(wall, sleeper[0]);
            host.next_solve_has(if wakes { &sleeper } else { &[] });
        });
    }
}

#[test]
fn removing_a_load_wakes_its_platform_unless_the_wake_flag_is_off() {
    for wake in [true, false] {
        everywhere(island(), |host| {
            let [platform, load] = host.grounded_stack();
            host.settle();
            host.remove_body(load, wake).unwrap();
            host.next_solve_has(&[platform][..usize::from(wake)]);
        });
    }
}

#[test]
fn new_gravity_wakes_all_but_the_same_gravity_wakes_none() {
    everywhere(island().with_gravity(ZERO), |host| {
        let (floating, standing) = (host.add(Body::dynamic()), host.grounded(Body::dynamic()));
        host.settle();
        host.set_gravity([0.0, -G, 0.0], true).unwrap();
        host.next_solve_has(&[floating, standing]);
        host.settle();
        host.set_gravity([0.0, -G, 0.0], true).unwrap();
        host.next_solve_has(&[]);
    });
}

#[test]
fn new_gravity_wakes_nothing_under_rapier() {
    everywhere(preset(Preset::Rapier).with_gravity(ZERO), |host| {
        host.add(Body::dynamic());
        host.settle();
        host.set_gravity([0.0, -G, 0.0], true).unwrap();
        host.next_solve_has(&[]);
    });
}

#[test]
fn a_joint_target_changed_just_before_sleep_restarts_the_whole_delay() {
    under_both_policies(|host| {
        let (a, b) = (host.grounded(Body::dynamic()), host.add(Body::dynamic()));
        let joint = host.join(Link::joint(a, b));
        host.run(DELAY - 1);
        host.link_changed(joint, true).unwrap();
        host.settle_after_the_delay();
        assert_eq!(host.totals().sleeps, 2);
    });
}

#[test]
fn pushing_one_end_of_a_hinged_chain_wakes_all_of_it() {
    under_both_policies(|host| {
        let [a, b, c] = [(); 3].map(|()| host.add(Body::dynamic()));
        host.join(Link::joint(a, b));
        host.join(Link::joint(b, c));
        host.settle();
        host.apply_impulse(a, along_x(0.01), true).unwrap();
        host.next_solve_has(&[a, b, c]);
    });
}

#[test]
fn a_slow_awake_body_wakes_the_sleeper_that_it_touches() {
    everywhere(island(), |host| {
        let [bottom, top] = host.grounded_stack();
        host.settle();
        let slow = host.grounded(Body::dynamic().with_velocity(along_x(0.001)));
        host.run(5);
        host.touch(slow, top);
        host.next_solve_has(&[slow, bottom, top]);
    });
}

#[test]
fn a_teleport_wakes_both_bodies_which_then_sleep_as_two_islands() {
    under_both_policies(|host| {
        let [a] = host.grounded_stack();
        let b = host.add(Body::dynamic());
        let contact = host.touch(a, b);
        host.settle();
        assert_eq!(host.island_count(), 1);
        host.set_pose(b, along_x(50.0), UPRIGHT, true).unwrap();
        host.next_solve_has(&[a, b]);
        host.remove_link(contact, true).unwrap();
        host.settle();
        assert_eq!(host.island_count(), 2);
        host.wake(b, true).unwrap();
        host.next_solve_has(&[b]);
    });
}

#[test]
fn an_explosion_wakes_only_the_islands_that_it_reaches() {
    everywhere(island(), |host| {
        // The sphere reaches the surface of the second stack's lowest box, but not its centre.
        let stacks = [0.0, 2.4, 2.6, 30.0].map(|x| {
            let ground = host.add(Body::fixed().with_position([x, -1.0, 0.0]).with_radius(100.0));
            host.stack::<4>(ground)
        });
        host.settle();
        host.wake_region(ZERO, 2.0).unwrap();
        host.next_solve_has(stacks[..2].as_flattened());
        host.expect(State::Asleep, stacks[2..].as_flattened());
    });
}
