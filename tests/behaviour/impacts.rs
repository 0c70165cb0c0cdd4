//! How far a sudden change reaches under `frontier`.

use islesleep::{Body, BodyHandle, Link, Load, Reason};

use crate::host::*;
use crate::statics::resting;

/// Sleeping bodies of this mass, side by side on the ground, each touching the next.
fn row(host: &mut Host, count: usize, mass: f32, known: bool) -> Vec<BodyHandle> {
    let (ground, mut bodies) = (host.ground(), Vec::new());
    let or_unknown = |load: Load| if known { load } else { Load::new() };
    for x in (0..count).map(|index| index as f32) {
        let body = host.add(Body::dynamic().with_mass(mass).with_position([x, 0.0, 0.0]));
        host.join(Link::contact(body, ground).with_load(or_unknown(resting(
            [x, -0.5, 0.0],
            mass * G,
            0.5,
        ))));
        if let Some(&last) = bodies.last() {
            host.join(
                Link::contact(body, last).with_load(or_unknown(Load::new().with_force(ZERO))),
            );
        }
        bodies.push(body);
    }
    host.settle();
    bodies
}

/// Has a new body strike each of `targets` with `points` links. Gives it.
fn strike(
    host: &mut Host,
    targets: &[BodyHandle],
    [mass, speed]: [f32; 2],
    points: usize,
) -> BodyHandle {
    let striker = host.add(Body::dynamic().with_mass(mass).with_velocity(along_x(speed)));
    host.step();
    for &target in targets.iter().flat_map(|target| std::iter::repeat_n(target, points)) {
        host.join(Link::contact(striker, target).with_load(Load::new().with_force(ZERO)));
    }
    striker
}

#[test]
fn a_contact_wakes_the_mass_that_takes_its_momentum_under_the_impact_speed() {
    // Bricks of 10 kg each take 2.8 kg m/s.
    let bullet = ([0.002, 200.0], 1);
    let (ball, giant, nudge) = (([5.0, 4.0], 8), ([2000.0, 0.25], 40), ([10.0, 0.25], 0));
    for (blow, woken) in [bullet, ball, giant, nudge] {
        for points in [1, 4] {
            everywhere(frontier(), |host| {
                let bricks = row(host, 40, 10.0, true);
                let striker = strike(host, &bricks[..1], blow, points);
                host.next_solve_has(&[&bricks[..woken], &[striker]].concat());
            });
        }
    }
}

#[test]
fn a_point_that_is_nowhere_near_a_spinning_body_does_not_make_its_touch_a_blow() {
    for (spin, woken) in [(0.2, 0), (2.0, 4)] {
        everywhere(frontier(), |host| {
            let bricks = row(host, 40, 10.0, true);
            let wheel = Body::dynamic().with_mass(10.0).with_radius(0.5);
            let wheel = host
                .add(wheel.with_position([40.0, 0.0, 0.0]).with_angular_velocity([0.0, spin, 0.0]));
            host.step();
            let unused = Load::new().with_force(ZERO).with_point(ZERO).with_normal(ZERO);
            host.join(Link::contact(wheel, bricks[39]).with_load(unused));
            host.next_solve_has(&[&bricks[40 - woken..], &[wheel]].concat());
        });
    }
}

#[test]
fn a_kinematic_body_wakes_the_mass_that_takes_the_momentum_of_what_it_strikes() {
    for (speed, woken) in [(0.2, 1), (1.0, 4), (5.0, 18)] {
        everywhere(frontier(), |host| {
            let bricks = row(host, 120, 10.0, true);
            let blade = host.add(Body::kinematic().with_velocity(along_x(speed)));
            host.step();
            host.join(Link::contact(blade, bricks[0]).with_load(Load::new().with_force(ZERO)));
            (0..5).for_each(|_| host.next_solve_has(&bricks[..woken]));
        });
    }
}

#[test]
fn the_wake_spreads_in_rings_whatever_the_order_of_the_contacts() {
    for targets in [[10, 30], [30, 10]] {
        everywhere(frontier().with_margin(false), |host| {
            let bricks = row(host, 40, 10.0, true);
            for target in targets {
                host.apply_impulse(bricks[target], along_x(12.0), true).unwrap();
            }
            host.next_solve_has(&[&bricks[8..13], &bricks[28..33]].concat());
            assert_eq!(host.explain(bricks[8]).unwrap().last_wake, Some(Reason::Island));
            assert_eq!(host.explain(bricks[8]).unwrap().woken_by, Some(bricks[10]));
        });
    }
}

#[test]
fn unknown_loads_or_momentum_beyond_the_last_ring_wake_the_whole_island() {
    for (known, blow) in [(false, [0.002, 200.0]), (true, [100.0, 2.5])] {
        everywhere(frontier(), |host| {
            let bricks = row(host, 120, 10.0, known);
            let striker = strike(host, &bricks[..1], blow, 1);
            host.next_solve_has(&[&bricks[..], &[striker]].concat());
        });
    }
}

#[test]
fn a_body_that_was_only_reached_freezes_again_sooner_than_the_one_that_was_struck() {
    everywhere(frontier(), |host| {
        let bricks = row(host, 10, 10.0, true);
        host.apply_impulse(bricks[0], along_x(12.0), true).unwrap();
        host.next_solve_has(&bricks[..5]);
        host.run(DELAY / 2);
        host.next_solve_has(&bricks[..1]);
    });
}
