//! Going over to other buffers. The random sequences do so too.

use islesleep::device::flags::*;
use islesleep::device::{DeviceFeed, Report};
use islesleep::gpu::Field;
use islesleep::{Error, Settings, State};

use crate::host::*;

/// A stack that sleeps, one that is half way there, and a jointed pair under a restless body.
fn begun(mut host: Host) -> Host {
    host.stack(3);
    host.stack(3);
    host.weld(6, 7);
    host.flag(7, NEVER_SLEEP);
    host.run(DELAY + 5);
    host.stack(2);
    host.run(DELAY / 2);
    host
}

/// With bodies in a second block of the tables, and the ground taken from under the sleepers.
fn future_of(mut host: Host) -> Report {
    host.report();
    (0..1100).for_each(|_| _ = host.add(0));
    let far = host.stack(2);
    host.run(DELAY / 2);
    host.expect(State::Asleep, &[1, 2, 3, 9, 10]);
    host.part(0, 1);
    host.flag(0, REMOVE);
    host.run(1);
    assert_eq!(host.solved(&[1, 2, 3, 9, 10]), [1, 2, 3]);
    host.run(DELAY / 2);
    host.expect(State::Asleep, &far[1..]);
    host.report()
}

#[test]
fn a_world_that_grows_or_is_restored_into_more_room_goes_on_as_one_that_always_had_it() {
    for settings in [island(), frontier()] {
        let roomy = || Host::unverified(settings, 1200, Buffers::usual);
        let expected = future_of(begun(roomy()));
        assert_eq!(expected.faults, []);

        let mut grown = begun(Host::with_feed(settings, 16, Buffers::usual));
        let (bytes, mut restored) =
            (gpu().block_on(grown.sleep.snapshot()).unwrap(), begun(roomy()));
        restored.run(3);
        restored.sleep.restore(&bytes).unwrap();
        grown.move_to(1200, Buffers::usual);
        assert_eq!(future_of(grown), expected);
        assert_eq!(future_of(restored), expected);
    }
}

#[test]
fn buffers_may_be_swapped_within_a_step_and_fields_may_move() {
    let mut host = Host::new(island());
    let body = host.stack(1)[1];
    host.run(DELAY - 1);
    let sets = [host.sleep.active().clone(), host.sleep.woken().clone()];
    // The other buffer has the body elsewhere, and at another offset.
    let other = buffer(gpu(), 12 + 64 * size_of::<Record>());
    gpu().queue().write_buffer(
        &other,
        12 + size_of::<Record>() as u64,
        bytemuck::bytes_of(&3.0_f32),
    );
    let swapped =
        host.buffers.usual().with_velocities(Field::new(&other, 12, size_of::<Record>() as u64));
    submit(gpu(), |encoder| {
        host.sleep.encode_begin_step(encoder, DT)?;
        host.sleep.encode_wakes(encoder)?;
        host.sleep.set_feed(encoder, &swapped)?;
        host.sleep.encode_end_step(encoder)
    })
    .unwrap();
    gpu().block_on(host.sleep.verify()).unwrap();
    assert!(host.inspect().explain(body).unwrap().to_string().contains("linear_speed (3.00"));
    assert_eq!(sets.each_ref(), [host.sleep.active(), host.sleep.woken()]);
}

#[test]
fn a_feed_of_another_form_is_refused_with_its_cause_and_changes_nothing() {
    let mut host = begun(Host::new(Settings::default()));
    let (small, it) = (Buffers::new(8), Buffers::new(100));
    let cases: [(DeviceFeed, &str); 6] = [
        (small.usual(), "has room for 8 bodies, and the evaluator has room for 64 bodies"),
        (it.usual().with_event_capacity(9), "has room for 9 events"),
        (it.usual().with_velocities(Field::new(&it.bodies, 0, 12)), "velocity"),
        (it.usual().with_wxyz(), "rotation"),
        (it.usual().with_workgroup_size(32), "workgroup size"),
        (it.usual().with_rotations(Field::new(&it.counts, 0, 16)), "bind a larger one"),
    ];
    for (feed, cause) in cases {
        let error =
            submit(gpu(), |encoder| host.sleep.set_feed(encoder, &feed)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    host.run(DELAY / 2);
    host.expect(State::Asleep, &[1, 2, 3, 9, 10]);
    let within_a_step = submit(gpu(), |encoder| {
        host.sleep.encode_begin_step(encoder, DT)?;
        host.sleep.set_feed(encoder, &it.usual())
    });
    assert!(matches!(within_a_step, Err(Error::OutOfOrder { .. })));
}
