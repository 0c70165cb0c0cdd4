//! What crosses the bus.

use islesleep::{Backend, Body, Evaluator, Link, Load, Motion, Policy, Settings, Traffic};

use crate::devices;
use crate::resident::{Host, pairs};
use crate::twins::DT;

fn step(sleep: &mut Evaluator, motion: impl Fn(usize) -> Motion) -> Traffic {
    sleep.begin_step().unwrap();
    sleep.report_all(&(0..sleep.active().len()).map(motion).collect::<Vec<_>>()).unwrap();
    sleep.end_step(DT).unwrap();
    sleep.traffic()
}

/// Steps a world in which 100 bodies never sleep, until the others do.
fn mostly_asleep(bodies: usize) -> Evaluator {
    let mut sleep = Evaluator::new(Settings::default(), Backend::gpu(devices::shared())).unwrap();
    for body in pairs(&mut sleep, bodies).unwrap().into_iter().step_by(bodies / 50) {
        sleep.edit_body(body, &Body::dynamic().with_can_sleep(false), true).unwrap();
    }
    while sleep.counts().awake != 100 {
        step(&mut sleep, |_| Motion::IDENTITY);
    }
    sleep
}

#[test]
fn a_step_with_everything_asleep_submits_nothing() {
    for &policy in Policy::ALL {
        let mut sleep = Evaluator::new(
            Settings::default().with_policy(policy),
            Backend::gpu(devices::shared()),
        )
        .unwrap();
        pairs(&mut sleep, 100).unwrap();
        while !sleep.is_settled() {
            assert_eq!(step(&mut sleep, |_| Motion::IDENTITY).submits, 1);
        }
        let traffic = step(&mut sleep, |_| Motion::IDENTITY);
        assert_eq!((traffic.submits, traffic.upload_bytes, traffic.readback_bytes), (0, 0, 0));
    }
}

#[test]
fn only_what_moved_goes_up_however_many_sleep() {
    let traffic = [1000, 100_000].map(|bodies| {
        let mut sleep = mostly_asleep(bodies);
        let steps = (1..5).map(|n| {
            step(&mut sleep, |row| Motion::at([if row < 10 { n as f32 } else { 0.0 }; 3]))
        });
        let Traffic { upload_bytes, readback_bytes, submits, allocations, .. } =
            steps.last().unwrap();
        (upload_bytes, readback_bytes, submits, allocations)
    });
    // The step's constants, then a slot and a motion for each of ten bodies.
    assert_eq!(traffic[0], (32 + 10 * 56, 24 + 4 * 13, 1, 0));
    assert_eq!(traffic[0], traffic[1]);
}

#[test]
fn a_steady_resident_step_moves_only_constants_and_verdicts() {
    let gpu = devices::shared();
    let mut sleep =
        Evaluator::new(Settings::default().with_policy(Policy::Frontier), Backend::gpu(gpu))
            .unwrap();
    let ground = sleep.add_body(&Body::fixed()).unwrap();
    for _ in 0..1000 {
        let [low, high] = [true, false]
            .map(|can_sleep| sleep.add_body(&Body::dynamic().with_can_sleep(can_sleep)).unwrap());
        for (a, b, weight) in [(low, ground, 19.62), (high, low, 9.81)] {
            sleep
                .add_link(
                    &Link::contact(a, b).with_load(Load::new().with_force([0.0, weight, 0.0])),
                    true,
                )
                .unwrap();
        }
    }
    let mut host = Host::attach(gpu, &mut sleep);
    for _ in 0..34 {
        host.step(&mut sleep, |_, _| {}).unwrap();
    }
    let before = host.active.clone();
    for _ in 0..40 {
        host.step(&mut sleep, |_, _| {}).unwrap();
        assert_eq!((sleep.counts().awake, sleep.counts().checking), (1000, 1000));
        let traffic = sleep.traffic();
        assert_eq!((traffic.upload_bytes, traffic.readback_bytes), (32, 24 + 2000 / 2));
        assert_eq!((traffic.submits, traffic.allocations), (0, 0));
    }
    assert_eq!(host.active, before);
}

#[test]
fn a_host_fed_step_can_be_finished_without_blocking() {
    let mut sleep = mostly_asleep(1000);
    let steps = sleep.totals().steps;
    sleep.begin_step().unwrap();
    sleep.submit_step(DT).unwrap();
    while sleep.try_finish_step().unwrap().is_none() {
        std::thread::yield_now();
    }
    assert_eq!(sleep.totals().steps, steps + 1);
}

#[test]
fn a_step_of_another_length_sends_the_thresholds_of_awake_bodies_only() {
    let settings = Settings::default().with_limit(islesleep::Limit::Delay, 0.0);
    let mut sleep = Evaluator::new(settings, Backend::gpu(devices::shared())).unwrap();
    for index in 0..1000 {
        sleep
            .add_body(&Body::dynamic().with_radius(1.01f32.powi(index)).with_can_sleep(index > 0))
            .unwrap();
    }
    for dt in [0.01, 0.02, 0.03] {
        sleep.begin_step().unwrap();
        sleep.end_step(dt).unwrap();
    }
    assert_eq!(sleep.counts().awake, 1);
    assert!(sleep.traffic().upload_bytes < 400, "{:?}", sleep.traffic());
}

#[test]
fn a_new_contact_uploads_its_neighbourhood_however_many_are_checking() {
    let uploads = [300, 5000].map(|stacks| {
        let settings = Settings::default().with_policy(Policy::Frontier);
        let mut sleep =
            Evaluator::new(settings, Backend::gpu(devices::shared()).verified()).unwrap();
        let ground = sleep.add_body(&Body::fixed()).unwrap();
        let contact = |a, b, weight: f32| {
            Link::contact(a, b).with_load(Load::new().with_force([0.0, 9.81 * weight, 0.0]))
        };
        // The first body comes before every other in each list, and is not checking yet.
        let lows: Vec<_> = (0..stacks).map(|_| sleep.add_body(&Body::dynamic()).unwrap()).collect();
        let rider = |_| sleep.add_body(&Body::dynamic().with_can_sleep(false)).unwrap();
        let riders: Vec<_> = (0..stacks).map(rider).collect();
        sleep.add_link(&contact(lows[0], ground, 1.0), true).unwrap();
        for (&low, &rider) in lows.iter().zip(&riders).skip(1) {
            sleep.add_link(&contact(low, ground, 2.0), true).unwrap();
            sleep.add_link(&contact(rider, low, 1.0), true).unwrap();
        }
        let run = |sleep: &mut Evaluator, steps| {
            (0..steps).map(|_| step(sleep, |_| Motion::IDENTITY).upload_bytes).max().unwrap()
        };
        run(&mut sleep, 40);
        assert_eq!(sleep.counts().checking, stacks - 1);
        let link = sleep.add_link(&contact(riders[0], lows[0], 1.0), true).unwrap();
        let added = run(&mut sleep, 30);
        sleep.remove_link(link, true).unwrap();
        let removed = run(&mut sleep, 120);
        assert_eq!((sleep.counts().checking, sleep.totals().wakes), (stacks - 1, 0));
        added.max(removed)
    });
    assert!(uploads[0] < 3000 && uploads[1] <= uploads[0], "{uploads:?}");
}

/// `verified` would hide a fault here, since it makes the CPU read every verdict.
#[test]
fn the_verdicts_that_the_cpu_passes_over_are_still_true() {
    for &policy in Policy::ALL {
        let mut twins = [Backend::gpu(devices::shared()), Backend::cpu()].map(|backend| {
            let mut sleep =
                Evaluator::new(Settings::default().with_policy(policy), backend).unwrap();
            let ground = sleep.add_body(&Body::fixed()).unwrap();
            let bodies: Vec<_> =
                (0..40_000).map(|_| sleep.add_body(&Body::dynamic()).unwrap()).collect();
            let link = |&body| sleep.add_link(&Link::contact(body, ground), true).unwrap();
            let links: Vec<_> = bodies.iter().map(link).collect();
            (sleep, bodies, links)
        });
        // A few bodies, far apart, stop, turn invalid or lose their link. The rest go on as they were.
        let motion = |body: usize, step: usize| {
            let (since, is_chosen) = (body / 400, body % 3001 == 1);
            let is_invalid = body == 20_000 && (50..60).contains(&step);
            let speed = if is_invalid { f32::NAN } else { f32::from(!is_chosen || step <= since) };
            Motion { velocity: [speed, 0.0, 0.0], ..Motion::IDENTITY }
        };
        let mut invalid_steps = 0;
        for step in 0..150 {
            let outcomes = twins.each_mut().map(|(sleep, bodies, links)| {
                if step == 36 {
                    sleep.remove_link(links[3002], false).unwrap();
                } else if step == 100 {
                    sleep.wake(bodies[1], true).unwrap();
                }
                sleep.begin_step().unwrap();
                let motions = sleep.active().iter().map(|body| motion(body.index() - 1, step));
                sleep.report_all(&motions.collect::<Vec<_>>()).unwrap();
                sleep.end_step(DT).unwrap();
                (sleep.decision_hash(), sleep.invalid_bodies().len())
            });
            assert_eq!(outcomes[0], outcomes[1], "{policy}, step {step}");
            invalid_steps += outcomes[0].1;
        }
        assert_eq!((twins[0].0.totals().sleeps, invalid_steps), (15, 10), "{policy}");
    }
}
