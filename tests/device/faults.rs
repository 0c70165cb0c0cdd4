//! Bad input is refused with its remedy, or keeps bodies awake and raises a fault.

use islesleep::device::flags::*;
use islesleep::device::{Culprit, DeviceEvaluator, DeviceFeed, Fault, Pairs};
use islesleep::gpu::Field;
use islesleep::{Error, GpuError, Preset, Settings, State, wgpu};

use crate::host::*;

#[test]
fn a_fault_lets_nothing_sleep_and_wakes_everything() {
    type Spoil = fn(&mut Host);
    let cases: [(Fault, Spoil); 7] = [
        (Fault::BadIndex, |host| host.lay(3, 64, 1.0)),
        (Fault::BadIndex, |host| host.lay(3, u32::MAX, 1.0)),
        (Fault::BadIndex, |host| host.lay(3, 3, 1.0)),
        (Fault::BadIndex, |host| host.weld(3, 40)),
        (Fault::TooManyLinks, |host| (0..300).for_each(|_| host.lay(3, 2, 1.0))),
        (Fault::BadFlag, |host| host.flag(2, 1 << 31)),
        (Fault::BadWorld, |host| {
            host.add(ADD_STATIC);
            host.bodies[4].world = WORLDS as u32;
        }),
    ];
    for (fault, spoil) in cases {
        let mut host = Host::new(island());
        let asleep = host.stack(1)[1];
        host.run(DELAY);
        let nearly = host.stack(1)[1];
        host.run(DELAY - 1);
        spoil(&mut host);
        host.run(1);
        assert!(host.report().faults.contains(&fault), "{fault}");
        host.expect(State::Awake, &[nearly]);

        host.contacts.truncate(2);
        host.joints.clear();
        host.run(1);
        assert_eq!(host.solved(&[asleep, nearly]), [asleep, nearly], "{fault}");
        host.run(DELAY);
        let report = host.report();
        assert_eq!((report.counts.asleep, report.faults), (2, vec![]), "{fault}");
    }
}

#[test]
fn a_fault_names_its_list_and_the_lowest_index_until_it_is_reported() {
    type Spoil = fn(&mut Host);
    let cases: [(Fault, Culprit, Spoil); 9] = [
        (Fault::BadIndex, Culprit::Contact(2), |host| (0..3).for_each(|_| host.lay(2, 50, 1.0))),
        (Fault::BadIndex, Culprit::Joint(1), |host| host.weld(2, 50)),
        (Fault::TooManyLinks, Culprit::Contact(256), |host| {
            (0..300).for_each(|_| host.lay(2, 1, 0.0))
        }),
        (Fault::TooManyLinks, Culprit::Joint(64), |host| (0..70).for_each(|_| host.weld(2, 1))),
        (Fault::BadFlag, Culprit::Body(2), |host| host.flag(2, 1 << 31)),
        (Fault::BadProperty, Culprit::Body(1), |host| {
            host.bodies[1].mass = 0.0;
            host.flag(1, WAKE);
        }),
        (Fault::BadLoad, Culprit::Contact(1), |host| host.contacts[1].force[0] = f32::NAN),
        (Fault::BadLoad, Culprit::Joint(0), |host| host.joints[0].load.torque[2] = f32::INFINITY),
        (Fault::BadMotion, Culprit::Body(2), |host| host.motion(2).position[1] = f32::NAN),
    ];
    for (fault, culprit, spoil) in cases {
        let mut host = Host::with_feed(frontier(), 64, Buffers::full);
        host.stack(2);
        host.weld(1, 2);
        host.run(DELAY - 1);
        let sound = (host.bodies.clone(), host.contacts.clone(), host.joints.clone());
        spoil(&mut host);
        host.run(1);
        host.expect(State::Awake, &[1, 2]);
        (host.bodies, host.contacts, host.joints) = sound;
        host.run(2);
        let problems = host.report().problems;
        assert_eq!(
            problems.iter().map(|it| (it.fault, it.culprit)).collect::<Vec<_>>(),
            [(fault, Some(culprit))]
        );

        host.flag(2, 1 << 30);
        host.run(1);
        assert_eq!(host.report().problems[0].culprit, Some(Culprit::Body(2)));
    }
}

#[test]
fn an_explanation_gives_the_fault_that_keeps_a_body_awake() {
    let mut host = Host::new(island());
    host.stack(1);
    host.weld(9, 10);
    host.run(2 * DELAY);
    host.report();
    let said = host.inspect().explain(1).unwrap().to_string();
    assert!(
        said.starts_with("#1 is awake: it is kept awake by a fault (joint 0: a pair names"),
        "{said}"
    );
}

#[test]
fn impulses_in_place_of_forces_are_a_fault_until_they_are_divided_by_the_step() {
    for substeps in [1.0, 8.0] {
        let mut host = Host::new(frontier());
        let stack = host.stack(6);
        host.contacts.iter_mut().for_each(|it| it.force[1] *= DT / substeps);
        host.run(DELAY + 1);
        assert_eq!(host.report().faults, [Fault::Impulses]);
        host.expect(State::Awake, &stack[1..]);
        host.contacts.iter_mut().for_each(|it| it.force[1] /= DT / substeps);
        host.run(DELAY + 1);
        assert_eq!(host.report().faults, []);
        host.expect(State::Asleep, &stack[1..]);
    }
}

#[test]
fn an_empty_place_in_a_list_is_no_fault_whatever_else_it_holds() {
    for settings in [island(), frontier()] {
        let mut host = Host::with_feed(settings, 64, Buffers::full);
        host.lay(Pairs::EMPTY, 1000, f32::NAN);
        host.weld(Pairs::EMPTY, 1);
        host.joints[0].load.force = [f32::NAN; 3];
        let stack = host.stack(2);
        host.run(DELAY + 1);
        host.expect(State::Asleep, &stack[1..]);
        assert_eq!(host.report().faults, []);
    }
}

#[test]
fn manifolds_that_are_padded_with_zeros_stay_frozen_and_pass_load_on() {
    for normal in [[0.0; 3], [0.0, 1.0, 0.0]] {
        let mut host = Host::with_feed(frontier(), 64, Buffers::full);
        let stack = host.stack(8);
        host.flag(stack[8], NEVER_SLEEP);
        stack.iter().for_each(|&body| host.motion(body).position = [500.0, body as f32, 0.0]);
        for place in 0..8 {
            host.contacts[place].point = [500.0, place as f32 + 0.5, 0.0];
            let unused =
                Contact { force: [0.0; 3], point: [0.0; 3], normal, ..host.contacts[place] };
            host.contacts.extend([unused; 3]);
        }
        host.run(2 * DELAY);
        host.contacts[7].force[1] += 3.0 * G;
        host.run(4 * DELAY);
        let report = host.report();
        assert_eq!((report.counts.awake, report.totals.wakes, report.faults), (1, 0, vec![]));
    }
}

#[test]
fn the_pairs_of_sleepers_can_overflow_too() {
    let mut host = Host::unverified(island(), 8, Buffers::usual);
    for _ in 0..2 {
        let stack = host.stack(1);
        (0..29).for_each(|_| host.lay(stack[1], stack[0], 0.0));
        host.run(DELAY + 1);
    }
    let report = host.report();
    assert_eq!((report.counts.awake, report.faults), (2, vec![Fault::TooManyLinks]));
}

#[test]
fn contacts_that_come_and_go_never_overflow_a_list_that_holds_them() {
    for settings in [island(), frontier()] {
        let mut host = Host::with_feed(settings, 80, Buffers::usual);
        let grounds: Vec<_> = (0..16).map(|_| host.add(ADD_STATIC)).collect();
        let bodies: Vec<_> = (0..64).map(|_| host.add(ADD_DYNAMIC)).collect();
        host.dt = 0.002;
        for step in 0..300 {
            host.contacts.clear();
            for (&body, nth) in bodies.iter().flat_map(|body| (0..4).map(move |nth| (body, nth))) {
                host.lay(body, grounds[(2 * step + nth) % 16], 0.25);
            }
            host.run(1);
        }
        assert_eq!(host.report().faults, []);
    }
}

#[test]
fn a_bad_radius_or_mass_keeps_that_body_awake_until_it_is_corrected() {
    let mut host = Host::new(frontier());
    let bad =
        [(2.1, 1.0), (f32::NAN, 1.0), (-1.0, 1.0), (1.0, 0.0), (1.0, f32::INFINITY), (1.0, 1.0)];
    let bodies = bad.map(|(radius, mass)| {
        let body = host.stack(1)[1];
        (host.bodies[body as usize].radius, host.bodies[body as usize].mass) = (radius, mass);
        body
    });
    host.run(2 * DELAY);
    assert_eq!(
        (host.report().faults, host.solved(&bodies)),
        (vec![Fault::BadProperty], bodies[..5].to_vec())
    );
    host.bodies[1].radius = 2.0;
    host.flag(1, WAKE);
    host.run(2 * DELAY);
    host.expect(State::Asleep, &[1]);
}

#[test]
fn half_a_step_is_a_fault_and_a_dropped_encoder_is_none() {
    let mut host = Host::unverified(island(), 64, Buffers::usual);
    let stack = host.stack(2);
    host.run(DELAY);
    let mut dropped = gpu().device().create_command_encoder(&Default::default());
    host.sleep.encode_begin_step(&mut dropped, 0.3).unwrap();
    host.sleep.encode_wakes(&mut dropped).unwrap();
    drop(dropped);
    host.run(1);
    assert_eq!((host.report().faults, host.solved(&stack)), (vec![], vec![]));

    submit(gpu(), |encoder| host.sleep.encode_begin_step(encoder, DT)).unwrap();
    assert!(matches!(gpu().block_on(host.sleep.snapshot()), Err(Error::OutOfOrder { .. })));
    assert!(matches!(
        submit(gpu(), |encoder| host.sleep.encode_end_step(encoder)),
        Err(Error::OutOfOrder { .. })
    ));
    host.run(1);
    assert_eq!((host.report().faults, host.solved(&stack).len()), (vec![Fault::UnfinishedStep], 2));
    host.run(DELAY + 1);
    host.expect(State::Asleep, &stack[1..]);
}

#[test]
fn a_bad_feed_is_refused_with_its_cause() {
    let it = Buffers::new(8);
    let usage = wgpu::BufferUsages::COPY_DST;
    let unreadable = gpu().device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 1024,
        usage,
        mapped_at_creation: false,
    });
    let pairs = |capacity| Pairs::new(it.of_contact(0), Field::new(&it.counts, 0, 4), capacity);
    let cases = [
        (island(), it.least().with_velocities(Field::new(&it.counts, 0, 12)), "bind a larger one"),
        (island(), it.least().with_velocities(Field::new(&it.bodies, 2, 12)), "multiples of 4"),
        (
            island(),
            it.least().with_velocities(Field::new(&it.bodies, u64::MAX - 3, 12)),
            "bind a larger one",
        ),
        (island(), it.least().with_velocities(Field::new(&unreadable, 0, 12)), "STORAGE"),
        (
            island(),
            it.least().with_velocities(it.of_body(0).then(4, &it.contacts, 0, 12)),
            "several parts",
        ),
        (island(), DeviceFeed::new(8, &it.bodies, it.of_body(0), pairs(8)), "a buffer of its own"),
        (island(), DeviceFeed::new(0, &it.flags, it.of_body(0), pairs(8)), "number of bodies"),
        (island(), DeviceFeed::new(8, &it.flags, it.of_body(0), pairs(0)), "capacity"),
        (island(), it.least().with_radius(f32::NAN), "radius"),
        (island(), it.least().with_radii(it.of_body(0), 2.0..=1.0), "range of radii"),
        (island(), it.least().with_profiles(it.of_body(0), &[]), "give a profile"),
        (island(), it.least().with_workgroup_size(0), "workgroup size"),
        (island(), it.least().with_event_capacity(u32::MAX), "request higher limits"),
        (Settings::new(Preset::Unity), it.least(), "nothing would show motion"),
        (frontier(), it.least(), "with_forces"),
    ];
    for (settings, feed, cause) in cases {
        let error = DeviceEvaluator::new(gpu(), settings, &feed).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let mut sleep = DeviceEvaluator::new(gpu(), island(), &it.usual()).unwrap();
    assert!(matches!(sleep.set_settings(frontier()), Err(Error::Unsupported { .. })));
    assert!(matches!(
        submit(gpu(), |encoder| sleep.encode_begin_step(encoder, -1.0)),
        Err(Error::InvalidValue { .. })
    ));
    assert!(matches!(gpu().block_on(sleep.verify()), Err(Error::OutOfOrder { .. })));
}

#[test]
fn a_lost_device_is_an_error() {
    let gpu = crate::devices::device_with(wgpu::Limits::default());
    let (flags, values) = (buffer(&gpu, 4), Field::new(&buffer(&gpu, 12), 0, 12));
    let feed = DeviceFeed::new(1, &flags, values.clone(), Pairs::new(values.clone(), values, 1));
    let mut sleep = DeviceEvaluator::new(&gpu, island(), &feed).unwrap();
    gpu.device().destroy();
    assert!(matches!(gpu.block_on(sleep.report()), Err(Error::Gpu(GpuError::Lost(_)))));
}

#[test]
fn verifying_finds_a_difference() {
    let mut host = Host::new(island());
    host.stack(1);
    host.run(1);
    gpu().queue().write_buffer(host.sleep.active().states(), 4, bytemuck::bytes_of(&4u32));
    submit(gpu(), |encoder| host.sleep.encode_begin_step(encoder, DT)).unwrap();
    let found = gpu().block_on(host.sleep.verify());
    assert!(
        matches!(found, Err(Error::Diverged { step: 2, body, .. }) if body.index() == 1),
        "{found:?}"
    );
}

#[test]
fn a_list_that_is_bad_only_before_the_solver_is_a_fault_too() {
    for (count, fault) in [(1, Fault::BadIndex), (1000, Fault::TooManyLinks)] {
        let mut host = Host::new(island());
        host.stack(1);
        host.run(DELAY);
        let list = |count: u32| {
            gpu().queue().write_buffer(&host.buffers.counts, 0, bytemuck::bytes_of(&count))
        };
        gpu().queue().write_buffer(&host.buffers.contacts, 0, &[0x7f; 8]);
        list(count);
        submit(gpu(), |it| {
            host.sleep.encode_begin_step(it, DT).and_then(|()| host.sleep.encode_wakes(it))
        })
        .unwrap();
        list(0);
        submit(gpu(), |it| host.sleep.encode_end_step(it)).unwrap();
        assert!(host.report().faults.contains(&fault));
        host.run(1);
        host.expect(State::Awake, &[1]);
    }
}
