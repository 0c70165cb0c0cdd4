//! Snapshots that a release wrote.

use std::mem::offset_of;

use islesleep::device::flags::*;
use islesleep::{Settings, State};

use crate::host::*;

/// A stack under a restless body, a stack that sleeps whole, a jointed pair, and a stack that has rested for
/// half the delay. The fixtures are of this world, so it must stay as it is.
fn stored_world(settings: Settings) -> Host {
    let feed = |it: &Buffers| it.usual().with_points(it.of_contact(offset_of!(Contact, point)));
    let mut host = Host::unverified(settings, 16, feed);
    host.stack(4);
    host.flag(4, NEVER_SLEEP);
    host.stack(3);
    host.stack(2);
    host.weld(10, 11);
    host.run(2 * DELAY);
    host.stack(2);
    host.run(DELAY / 2);
    host
}

#[test]
fn a_stored_world_has_its_sleepers_and_timers_and_wakes_what_it_must() {
    use State::*;
    let cases = [
        ("island", island(), [Awake; 3], 5),
        ("frontier", frontier(), [Asleep, Asleep, Checking], 8),
    ];
    for (name, settings, under_the_restless, sleeps) in cases {
        let mut host = stored_world(settings);
        let bytes = std::fs::read(format!("tests/fixtures/device-v1-{name}.bin")).unwrap();
        host.sleep.restore(&bytes).unwrap();
        let totals = host.report().totals;
        assert_eq!((totals.steps, totals.sleeps), (75, sleeps));
        for steps in [0, DELAY / 2 - 1] {
            host.run(steps);
            (1..).zip(under_the_restless).for_each(|(body, state)| host.expect(state, &[body]));
            host.expect(Asleep, &[6, 7, 8, 10, 11]);
            host.expect(Awake, &[4, 13, 14]);
        }
        host.run(2);
        host.expect(Asleep, &[13, 14]);

        host.part(5, 6);
        host.flag(5, REMOVE);
        host.flag(10, WAKE);
        host.run(1);
        assert_eq!(host.solved(&[6, 7, 8, 10, 11, 13]), [6, 7, 8, 10, 11]);
        assert_eq!(host.report().faults, []);
    }
}
