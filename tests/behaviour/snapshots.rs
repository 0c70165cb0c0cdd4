//! Snapshots go on as the original would have, on any back end, and damaged ones are refused.

use islesleep::{
    Backend, Body, BodyHandle, Error, Evaluator, ImprovedSleep, Limit, Link, LinkHandle, Profile,
    State,
};

use crate::backends;
use crate::host::*;
use crate::statics::{Hand, loaded_stack};

/// A world with running timers, load on its way to the ground, and edits that are still to act.
fn busy_world(host: &mut Host) -> BodyHandle {
    let [_, _, top] = loaded_stack(host, 0.0, 0.0);
    let hand = Hand::on(host, top, [0.0, 2.0, 0.0]);
    let profile = host.add_profile(&Profile::new().with(Limit::Delay, 0.3)).unwrap();
    let [sleeper, doomed] = host.grounded_stack();
    host.run(DELAY + 1);
    let lift = host.add(Body::kinematic());
    let rider =
        host.put_on(lift, Body::dynamic().with_profile(Some(profile)).with_velocity(along_x(0.02)));
    host.join(Link::sensor(rider, sleeper));
    hand.press(host, along_x(4.0), ZERO, 5);
    host.remove_body(doomed, true).unwrap();
    host.add(Body::dynamic().with_held(true));
    rider
}

#[test]
fn a_snapshot_from_any_back_end_goes_on_with_the_same_events_on_any_other() {
    for mid_step in [false, true] {
        under_both_policies(|host| {
            let rider = busy_world(host);
            if mid_step {
                host.begin_step().unwrap();
            }
            let snapshot = host.snapshot().unwrap();
            let go_on = |host: &mut Host| {
                host.log.clear();
                if mid_step {
                    host.finish_step();
                }
                host.run(100);
                assert_eq!(host.sleeps_of(rider), 1);
                (host.log.clone(), host.snapshot().unwrap())
            };
            let expected = go_on(host);
            for backend in backends::all() {
                let name = backend.name();
                let mut restored = Host::around(Evaluator::restore(&snapshot, backend).unwrap());
                assert!(
                    restored.snapshot().unwrap() == snapshot,
                    "{name} did not restore all of it"
                );
                assert!(go_on(&mut restored) == expected, "it went on differently on {name}");
            }
        });
    }
}

fn snapshot() -> Vec<u8> {
    let mut host = Host::new(&frontier(), Backend::cpu());
    busy_world(&mut host);
    host.snapshot().unwrap()
}

#[track_caller]
fn refusal(bytes: &[u8]) -> String {
    match Evaluator::restore(bytes, Backend::cpu()) {
        Err(Error::Snapshot(why)) => why,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

#[test]
fn a_truncated_or_extended_snapshot_is_refused() {
    let whole = snapshot();
    (0..whole.len()).for_each(|length| drop(refusal(&whole[..length])));
    refusal(&[&whole[..], &[0]].concat());
}

#[test]
fn a_snapshot_with_any_bit_flipped_is_refused() {
    let mut bytes = snapshot();
    for bit in 0..8 * bytes.len() {
        bytes[bit / 8] ^= 1 << (bit % 8);
        refusal(&bytes);
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
}

#[test]
fn a_later_version_and_an_absurd_size_are_refused_by_name() {
    let (mut later, mut huge) = (snapshot(), snapshot());
    later[8] = 200;
    assert!(refusal(&later).contains("version 200"));
    huge[12..20].fill(0x7f);
    assert!(refusal(&huge).contains("past the limit"));
}

#[test]
fn damage_behind_a_right_checksum_is_refused_or_leaves_a_whole_evaluator() {
    let sound = snapshot();
    let end = sound.len() - 4;
    for (at, change) in (20..end).flat_map(|at| [(at, 1), (at, 0x7f)]) {
        let mut bytes = sound.clone();
        bytes[at] ^= change;
        let checksum = crc32fast::hash(&bytes[..end]);
        bytes[end..].copy_from_slice(&checksum.to_le_bytes());
        if let Ok(mut evaluator) = Evaluator::restore(&bytes, Backend::cpu()) {
            // The damage may have put it in the middle of a step.
            let _ = evaluator.end_step(DT);
            Host::around(evaluator).run(2);
        }
    }
}

/// The fixture is `trace-v1.jsonl` after step 24. Every later release must read it as it is.
#[test]
fn a_version_1_snapshot_goes_on_where_it_stopped() {
    let [floor, _lift, base, top, fan, rider, slider, late] =
        std::array::from_fn(|index| BodyHandle::from_bits(1 << 32 | index as u64));
    for backend in backends::all() {
        let mut host = Host::around(
            Evaluator::restore(include_bytes!("../fixtures/snapshot-v1.bin"), backend).unwrap(),
        );
        assert_eq!((host.totals().steps, host.links().count(), host.island_count()), (24, 6, 4));
        assert_eq!(
            host.settings(),
            frontier()
                .with_gravity([0.0, -10.0, 0.0])
                .with_limit(Limit::Delay, 0.25)
                .with_improved_sleep(ImprovedSleep::Enabled)
        );
        let described = host.body(base).unwrap();
        assert_eq!(
            (described.mass(), described.force(), described.position()),
            (2.5, [0.0, -1.0, 0.0], [0.0, 0.5, 0.0])
        );
        host.expect(State::Awake, &[top, fan, rider]);
        host.expect(State::Checking, &[base]);
        host.expect(State::Asleep, &[slider, late]);

        // The rider's profile has a delay of 60 steps, and it has rested for two of them.
        host.run(57);
        host.expect(State::Awake, &[rider]);
        host.step();
        host.expect(State::Asleep, &[rider]);
        host.remove_body(floor, true).unwrap();
        host.step();
        assert_eq!((host.wakes_of(slider), host.wakes_of(late)), (1, 0));
    }
}

/// Worlds as earlier releases stored them, with what those then said of each.
#[test]
fn snapshots_of_versions_1_and_2_keep_every_handle_state_and_due_wake() {
    #[derive(serde::Deserialize)]
    struct Stored {
        snapshot: String,
        mid_step: bool,
        states: Vec<(u64, State)>,
        links: Vec<u64>,
        due_to_wake: Vec<usize>,
    }
    let first = include_str!("../fixtures/snapshots-v1.jsonl").lines();
    for line in first.chain(include_str!("../fixtures/snapshots-v2.jsonl").lines()) {
        let stored: Stored = serde_json::from_str(line).unwrap();
        let byte = |at| u8::from_str_radix(&stored.snapshot[at..at + 2], 16).unwrap();
        let bytes: Vec<u8> = (0..stored.snapshot.len()).step_by(2).map(byte).collect();
        for backend in backends::all() {
            let mut sleep = Evaluator::restore(&bytes, backend).unwrap();
            let states = sleep.bodies().map(|body| (body.to_bits(), sleep.state(body).unwrap()));
            assert_eq!(states.collect::<Vec<_>>(), stored.states);
            assert_eq!(sleep.links().map(LinkHandle::to_bits).collect::<Vec<_>>(), stored.links);

            let events = if stored.mid_step { sleep.end_step(0.0) } else { sleep.begin_step() };
            let woken: Vec<_> =
                events.unwrap().iter().filter(|e| e.woke()).map(|e| e.body().index()).collect();
            assert!(stored.due_to_wake.iter().all(|body| woken.contains(body)), "{woken:?}");
            sleep.validate().unwrap();
        }
    }
}

#[test]
fn explanations_are_the_same_after_a_restore() {
    everywhere(island(), |host| {
        // Two equally short ways to a body that failed a test, and was then woken.
        let runner = host.add(Body::dynamic().with_velocity(along_x(2.0)));
        let [left, right, waiting] = [(); 3].map(|()| host.add(Body::dynamic()));
        let spare = host.touch(runner, waiting);
        for (a, b) in [(runner, left), (runner, right), (left, waiting), (right, waiting)] {
            host.touch(a, b);
        }
        host.remove_link(spare, true).unwrap();
        host.run(2 * DELAY);
        host.wake(runner, true).unwrap();

        for backend in backends::all() {
            let restored = Evaluator::restore(&host.snapshot().unwrap(), backend).unwrap();
            for body in host.bodies() {
                assert_eq!(restored.explain(body), host.explain(body));
            }
            assert_eq!(restored.survey(9), host.survey(9));
        }
    });
}
