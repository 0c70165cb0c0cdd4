//! Which resting bodies `frontier` goes on simulating.

use islesleep::{Backend, Body, BodyHandle, Evaluator, Link, Load, Preset, Settings, State};

use crate::host::*;
use crate::statics::{Hand, loaded_stack, resting, unheld};

/// Runs with one body too fast to rest, but slower than the neighbour limit.
fn creep(host: &mut Host, mover: BodyHandle, steps: u32) {
    let speed = 1.2 * host.settings().limit(islesleep::Limit::LinearSpeed);
    host.run_with(steps, |body, motion| {
        motion.velocity[0] = if body == mover { speed } else { 0.0 }
    });
}

#[test]
fn a_ring_around_what_moves_stays_awake_with_all_that_leans_on_it() {
    everywhere(frontier(), |host| {
        let [a, b, c, d, e, f] = loaded_stack(host, 0.0, 1.0);
        creep(host, d, 3 * DELAY);
        host.expect(State::Awake, &[c, d, e, f]);
        host.expect(State::Checking, &[b]);
        host.expect(State::Asleep, &[a]);
    });
}

#[test]
fn an_island_that_has_grown_by_a_tenth_on_frozen_bodies_is_simulated_whole_once() {
    for (old, enough) in [(100, 256), (2700, 299)] {
        let mut host = Host::new(&frontier(), Backend::cpu());
        let slab = host.grounded(Body::dynamic());
        let lay = |host: &mut Host| {
            let (body, load) = (host.add(Body::dynamic()), Load::new().with_force(ZERO));
            host.join(Link::contact(body, slab).with_load(load));
            body
        };
        let oldest = (1..old).map(|_| lay(&mut host)).collect::<Vec<_>>()[0];
        host.settle();
        for (arriving, wakes) in [(enough - 2, 0), (1, 0), (1, 1), (enough - 1, 1)] {
            // A snapshot remembers who is new.
            host = Host::around(
                Evaluator::restore(&host.snapshot().unwrap(), Backend::cpu()).unwrap(),
            );
            (0..arriving).for_each(|_| _ = lay(&mut host));
            host.settle();
            assert_eq!(host.explain(oldest).unwrap().wakes, wakes, "{old}, {arriving}");
        }
    }
}

#[test]
fn the_roblox_preset_has_no_margin() {
    everywhere(Settings::new(Preset::Roblox).with_policy(frontier().policy()), |host| {
        let [.., c, d, e, _] = loaded_stack::<6>(host, 0.0, 1.0);
        creep(host, d, DELAY);
        assert_eq!((host.active(), host.checking()), (&[d][..], &[c, e][..]));
        assert_eq!(host.about_to_freeze().count(), 0);
    });
}

#[test]
fn a_body_leans_from_a_tenth_of_its_weight_summed_over_its_points() {
    for (share, leans) in [(0.08, false), (0.12, true)] {
        everywhere(frontier(), |host| {
            let [bottom, _, top] = loaded_stack(host, share, 1.0);
            let (shelf, plank) =
                (host.ground(), host.add(Body::dynamic().with_position([0.0, 3.5, 0.0])));
            host.join(Link::contact(plank, shelf).with_load(resting(
                [0.0, 3.0, 0.0],
                (1.0 - share) * G,
                1.0,
            )));
            for _ in 0..4 {
                host.join(Link::contact(plank, top).with_load(resting(
                    [0.0, 3.0, 0.0],
                    share * G / 4.0,
                    1.0,
                )));
            }
            creep(host, bottom, 3 * DELAY);
            assert_eq!(host.is(State::Awake, plank), leans, "{share}");
        });
    }
}

#[test]
fn only_bodies_that_were_about_to_freeze_do_so_without_their_island() {
    everywhere(frontier(), |host| {
        let stack = loaded_stack::<8>(host, 0.0, 1.0);
        let mut rounds = 0;
        for _ in 0..3 * DELAY {
            let named: Vec<_> = host.about_to_freeze().collect();
            creep(host, stack[7], 1);
            assert!(
                host.events().iter().all(|event| !event.slept() || named.contains(&event.body()))
            );
            rounds += u32::from(!named.is_empty());
        }
        assert_eq!((host.counts().awake, rounds), (2, 1));
    });
}

#[test]
fn nothing_freezes_in_an_island_of_which_much_moves_unless_a_third_is_loose_and_may() {
    // The body next to the last mover is in the margin.
    let cases = [(true, 2, true), (true, 10, false), (false, 25, true), (false, 26, false)];
    for (jointed, movers, freezes) in cases {
        everywhere(frontier(), |host| {
            let bodies = host.grounded_stack::<40>();
            for pair in bodies.windows(2).filter(|_| jointed) {
                host.join(Link::joint(pair[0], pair[1]));
            }
            host.run_with(3 * DELAY, |body, motion| {
                motion.velocity[0] = if bodies[..movers].contains(&body) { 0.12 } else { 0.0 }
            });
            assert_eq!(host.totals().sleeps > 0, freezes, "{movers}");
        });
    }
}

#[test]
fn a_body_that_its_forces_wake_again_and_again_waits_longer_each_time() {
    everywhere(frontier(), |host| {
        let body = unheld(host, Body::dynamic());
        Hand::on(host, body, ZERO).press(host, along_x(5.0), ZERO, 40 * DELAY);
        let wakes = host.log.iter().filter(|(_, event)| event.woke()).map(|(step, _)| *step);
        let gaps: Vec<_> =
            wakes.collect::<Vec<_>>().windows(2).map(|pair| pair[1] - pair[0]).collect();
        assert!((5..=8).contains(&gaps.len()) && gaps.is_sorted(), "{gaps:?}");
    });
}

#[test]
fn a_body_that_cannot_freeze_sleeps_only_with_its_island_and_never_checks() {
    everywhere(frontier(), |host| {
        let ground = host.ground();
        let [a, b, c] =
            [true, false, true].map(|can| host.add(Body::dynamic().with_can_freeze(can)));
        let restless = host.add(insomniac());
        for (body, other) in [(a, ground), (a, b), (b, c), (c, restless)] {
            host.join(Link::contact(body, other).with_load(Load::new()));
        }
        host.run(3 * DELAY);
        host.expect(State::Awake, &[b]);
        host.expect(State::Checking, &[a, c]);

        host.edit(restless, false, |body| body.with_can_sleep(true));
        host.settle();
        host.wake(c, true).unwrap();
        host.next_solve_has(&[b, c]);
        host.settle();
        let passer_by = host.grounded(insomniac());
        host.touch(passer_by, b);
        host.next_solve_has(&[b, passer_by]);
        assert!(
            !host.log.iter().any(|(_, event)| event.body() == b && event.to() == State::Checking)
        );
    });
}
