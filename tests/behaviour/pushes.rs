//! What a steady push or a small load wakes under `frontier`, and for how long.

use glam::Vec3;
use islesleep::{Body, BodyHandle, Evaluator, Link, LinkHandle, Load, Reason, State};

use crate::backends;
use crate::host::*;
use crate::statics::{resting, unheld};

/// The force that slides one body of a field.
const GRIP: f32 = 0.5 * G;
/// Over the rest limit of such a body, and under its wake limit.
const NUDGE: f32 = 0.5;

/// Sleeping bodies of 1 kg on the ground, each touching its four neighbours. They come with the number of
/// contacts between them and the middle of the first rank, in that order.
fn field(host: &mut Host, long: i32, wide: i32) -> Vec<(i32, BodyHandle)> {
    let (ground, mut bodies) = (host.ground(), Vec::<(i32, BodyHandle)>::new());
    for (x, z) in (0..long).flat_map(|x| (0..wide).map(move |z| (x, z))) {
        let centre = Vec3::new(x as f32, 0.0, (z - wide / 2) as f32);
        let body = host.add(Body::dynamic().with_position(centre));
        host.join(Link::contact(body, ground).with_load(resting(centre, G, 0.5)));
        for (has_one, back, normal) in [(x > 0, wide, Vec3::X), (z > 0, 1, Vec3::Z)] {
            if has_one {
                let load = Load::new().with_force(ZERO).with_normal(normal).with_friction(0.5);
                let other = bodies[bodies.len() - back as usize].1;
                host.join(Link::contact(body, other).with_load(load));
            }
        }
        bodies.push((x + (z - wide / 2).abs(), body));
    }
    host.settle();
    bodies.sort();
    bodies
}

#[derive(Clone, Copy)]
struct Pusher {
    body: BodyHandle,
    link: LinkHandle,
}

impl Pusher {
    /// It has just been added, and so is a cause.
    fn new(host: &mut Host, target: BodyHandle) -> Self {
        let body = host.add(insomniac().with_position(along_x(-1.0)));
        let link = host.join(Link::contact(target, body).with_load(Self::load(0.0)));
        Self { body, link }
    }

    /// It has stood still for too long to be a cause.
    fn idle(host: &mut Host, target: BodyHandle) -> Self {
        let pusher = Self::new(host, target);
        host.run(2 * DELAY);
        pusher
    }

    fn load(force: f32) -> Load {
        Load::new().with_normal(Vec3::X).with_force(along_x(force))
    }

    /// The solver finds this force, though nothing has happened to the pusher.
    fn lean(self, host: &mut Host, force: f32, steps: u32) {
        host.report_load(self.link, &Self::load(force)).unwrap();
        host.run(steps);
    }

    /// The host applies this force to the pusher, which passes it on.
    fn force(self, host: &mut Host, force: f32, steps: u32) {
        for _ in 0..steps {
            host.set_force(self.body, along_x(force), ZERO, true).unwrap();
            self.lean(host, force, 1);
        }
    }
}

/// Checks that just the bodies within this many contacts of the first have woken, once, as `pushed`.
#[track_caller]
fn assert_tried(host: &Host, bodies: &[(i32, BodyHandle)], reach: i32) {
    for &(distance, body) in bodies {
        let wakes = host.log.iter().filter(|(_, event)| event.body() == body && event.woke());
        let reasons: Vec<_> = wakes.map(|(_, event)| event.reason()).collect();
        assert_eq!(reasons, [Reason::Pushed][..usize::from(distance <= reach)], "at {distance}");
    }
}

#[test]
fn a_shift_of_load_with_no_cause_tries_nothing() {
    for (long, wide) in [(4, 5), (40, 1), (12, 5)] {
        everywhere(frontier(), |host| {
            let bodies = field(host, long, wide);
            Pusher::idle(host, bodies[0].1).lean(host, NUDGE, 4 * DELAY);
            assert_eq!(host.totals().wakes, 0);
        });
    }
}

#[test]
fn a_cause_that_shifts_no_load_tries_nothing() {
    everywhere(frontier(), |host| {
        let bodies = field(host, 4, 5);
        Pusher::new(host, bodies[0].1).force(host, NUDGE / 10.0, 4 * DELAY);
        assert_eq!(host.totals().wakes, 0);
    });
}

#[test]
fn a_nudge_tries_a_small_island_or_a_slender_structure_whole() {
    // A search ends after 64 rings. With the pusher, the last island is one body too large to be small,
    // and only its first two rings are slender.
    for (long, wide, reach) in [(6, 5, 7), (40, 1, 39), (80, 1, 63), (8, 4, 1)] {
        everywhere(frontier(), |host| {
            let bodies = field(host, long, wide);
            Pusher::new(host, bodies[0].1).lean(host, NUDGE, DELAY / 2);
            assert_tried(host, &bodies, reach);
        });
    }
}

#[test]
fn a_forcing_cause_tries_as_much_of_a_wide_structure_as_it_can_slide_and_half_as_much_again() {
    // Within 1, 2, 3, 4 and 6 contacts there are 4, 9, 14, 19 and 29 bodies. No push reaches over 32.
    for (slides, reach) in [(2.0, 1), (5.0, 2), (9.0, 3), (10.0, 4), (40.0, 6)] {
        everywhere(frontier(), |host| {
            let bodies = field(host, 12, 5);
            Pusher::idle(host, bodies[0].1).force(host, slides * GRIP, 1);
            assert_tried(host, &bodies, reach);
        });
    }
}

#[test]
fn a_cause_that_is_not_forced_tries_only_the_slender_part_of_a_wide_structure() {
    everywhere(frontier(), |host| {
        let bodies = field(host, 12, 5);
        Pusher::new(host, bodies[0].1).lean(host, 10.0 * GRIP, 1);
        assert_tried(host, &bodies, 1);
    });
}

#[test]
fn what_is_tried_stays_awake_while_the_cause_lasts_and_no_longer() {
    for (long, wide, force, tried) in [(4, 5, NUDGE, 20), (40, 1, NUDGE, 40), (12, 5, 50.0, 19)] {
        everywhere(frontier(), |host| {
            let bodies = field(host, long, wide);
            let pusher = Pusher::idle(host, bodies[0].1);
            let sleeps = host.totals().sleeps;
            pusher.force(host, force, 5 * DELAY);
            pusher.lean(host, 0.0, DELAY - 2);
            assert_eq!((host.active().len(), host.totals().sleeps), (tried + 1, sleeps));
            host.run(DELAY / 2);
            assert_eq!(host.active(), [pusher.body]);
        });
    }
}

#[test]
fn a_snapshot_or_a_clone_in_the_middle_of_a_trial_goes_on_identically() {
    for steps in [1, 2 * DELAY] {
        everywhere(frontier(), |host| {
            let bodies = field(host, 12, 5);
            let pusher = Pusher::idle(host, bodies[0].1);
            pusher.force(host, 10.0 * GRIP, steps);
            let (snapshot, clone) = (host.snapshot().unwrap(), host.try_clone().unwrap());
            let go_on = |host: &mut Host| {
                host.log.clear();
                pusher.lean(host, 0.0, 3 * DELAY);
                assert_eq!(host.sleeps_of(bodies[0].1), 1);
                (host.log.clone(), host.snapshot().unwrap())
            };
            let expected = go_on(host);
            let restore = |backend| Evaluator::restore(&snapshot, backend).unwrap();
            for copy in backends::all().into_iter().map(restore).chain([clone]) {
                assert!(go_on(&mut Host::around(copy)) == expected);
            }
        });
    }
}

#[test]
fn a_body_that_a_check_wakes_is_simulated_until_its_load_would_show_in_short_steps() {
    // The load is just over the wake limit. With none, the body shows when it is free to sleep again.
    for (acceleration, awake_for) in [(0.9, 200..201), (0.0, 8..10)] {
        everywhere(frontier(), |host| {
            let body = unheld(host, Body::dynamic());
            let pusher = Pusher::idle(host, body);
            host.dt = 0.002;
            while !host.is(State::Awake, body) {
                pusher.lean(host, 5.0, 1);
            }
            host.edit(pusher.body, false, |it| it.with_can_sleep(true));
            let is_simulated = |_: &u32| {
                host.step_with(|solved, motion| {
                    motion.velocity[0] += if solved == body { acceleration * 0.002 } else { 0.0 };
                    coast(motion, 0.002);
                });
                host.solved.contains(&body)
            };
            let steps = (0..200).take_while(is_simulated).count();
            assert!(awake_for.contains(&steps), "{steps} steps at {acceleration}");
        });
    }
}
