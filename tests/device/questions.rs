//! Reports, explanations and snapshots.

use islesleep::device::flags::*;
use islesleep::{Cause, Error, Reason, State};

use crate::host::*;

#[test]
fn a_report_takes_the_events_in_order_and_counts_those_that_did_not_fit() {
    let mut host = Host::with_feed(island(), 64, |it| it.usual().with_event_capacity(4));
    host.stack(2);
    host.run(DELAY);
    let events: Vec<_> = host
        .report()
        .events
        .iter()
        .map(|(step, it)| (*step, it.body().index(), it.from(), it.reason()))
        .collect();
    let [added, rested] = [(1, State::Pending, Reason::Added), (30, State::Awake, Reason::Rested)]
        .map(|(step, from, why)| [1, 2].map(|body| (step, body, from, why)));
    assert_eq!(events, [added, rested].concat());
    host.stack(7);
    host.run(1);
    let report = host.report();
    assert_eq!(
        (report.events.len(), report.missed_events, report.totals.steps, report.totals.sleeps),
        (4, 3, 31, 2)
    );
    assert_eq!(host.report().events, []);
}

#[test]
fn an_inspection_names_the_body_that_keeps_a_stack_awake() {
    let mut host = Host::new(island());
    let (stack, asleep) = (host.stack(4), host.stack(1)[1]);
    host.motion(stack[4]).velocity[0] = 2.0;
    host.run(2 * DELAY);
    let all = host.inspect();
    let says = |body| all.explain(body).unwrap().to_string();
    assert_eq!(
        says(1),
        "#1 is awake: it is held by #4 (3 links away by #2 > #3 > #4), which fails linear_speed (2.00 against a limit of 0.100)."
    );
    assert_eq!(
        [0, asleep].map(|body| all.explain(body).unwrap().cause),
        [Cause::NotDynamic, Cause::Asleep]
    );
    assert!(
        [40, 64, u32::MAX]
            .into_iter()
            .all(|body| all.explain(body).is_err() && all.state(body).is_none())
    );
    let survey = all.survey(5);
    assert_eq!((survey.cost.restless, survey.cost.held, survey.blockers.len()), (1, 3, 1));
    assert_eq!((survey.blockers[0].body.index(), survey.blockers[0].keeps_awake), (4, 3));
}

#[test]
fn steps_in_one_encoder_read_nothing_back_and_take_few_dispatches() {
    let mut host = Host::unverified(island(), 64, Buffers::usual);
    host.stack(3);
    host.run(1);
    submit(gpu(), |encoder| {
        for dt in [0.2, 0.1, 0.15, 0.04] {
            host.sleep.encode_begin_step(encoder, dt).unwrap();
            host.sleep.encode_wakes(encoder).unwrap();
            host.sleep.encode_end_step(encoder).unwrap();
        }
    });
    let footprint = host.sleep.footprint();
    assert!(footprint.readbacks == 0 && footprint.dispatches <= 34, "{footprint:?}");
    assert_eq!(
        host.report().events.last().map(|(step, event)| (*step, event.to())),
        Some((5, State::Asleep))
    );
}

/// A frozen stack under a restless body, and one that has rested for half the delay.
fn saved_world() -> Host {
    let mut host = Host::unverified(frontier(), 16, Buffers::usual);
    host.stack(4);
    host.flag(4, NEVER_SLEEP);
    host.run(DELAY + 5);
    host.stack(2);
    host.run(DELAY / 2);
    host
}

fn future_of(host: &mut Host) -> islesleep::device::Report {
    host.run(DELAY);
    host.contacts[3].force[0] = G;
    host.run(DELAY);
    host.report()
}

#[test]
fn a_snapshot_goes_on_as_the_original_does_and_so_does_the_stored_one() {
    let mut host = saved_world();
    let bytes = gpu().block_on(host.sleep.snapshot()).unwrap();
    let expected = future_of(&mut host);
    assert!(expected.totals.wakes > 0);
    let [copy, stored] =
        [bytes, std::fs::read("tests/fixtures/device-v1.bin").unwrap()].map(|bytes| {
            let mut copy = Host::unverified(frontier(), 16, Buffers::usual);
            (copy.bodies, copy.flags, copy.contacts) =
                (host.bodies.clone(), host.flags.clone(), host.contacts.clone());
            copy.contacts[3].force[0] = 0.0;
            copy.sleep.restore(&bytes).unwrap();
            future_of(&mut copy)
        });
    assert_eq!(copy, expected);
    // Its links had no loads, so more of the stack wakes to find them.
    assert!(stored.totals.wakes >= expected.totals.wakes && stored.faults.is_empty());
    assert_eq!((stored.counts, stored.totals.steps), (expected.counts, expected.totals.steps));
}

#[test]
fn a_damaged_or_foreign_snapshot_is_refused_and_changes_nothing() {
    let mut host = saved_world();
    let bytes = gpu().block_on(host.sleep.snapshot()).unwrap();
    let foreign = gpu().block_on(Host::new(frontier()).sleep.snapshot()).unwrap();
    let mut flipped = bytes.clone();
    flipped[100] ^= 1;
    for bad in [&[], &bytes[..50], &flipped[..], &foreign] {
        assert!(matches!(host.sleep.restore(bad), Err(Error::Snapshot(_))));
    }
    let refusal = host.sleep.restore(&foreign).unwrap_err().to_string();
    assert!(
        refusal.contains("it has the policy frontier, and this evaluator has the policy island"),
        "{refusal}"
    );
    assert_eq!(gpu().block_on(host.sleep.snapshot()).unwrap(), bytes);
}
