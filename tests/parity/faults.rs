//! A GPU that fails is an error, and the world goes on elsewhere.

use std::time::Duration;

use islesleep::gpu::Gpu;
use islesleep::{
    Backend, BodyHandle, Error, Evaluator, GpuError, Motion, Policy, Result, Settings, State, wgpu,
};

use crate::devices::{self, device_with};
use crate::resident::{Host, pairs};
use crate::twins::DT;

const MOVING: Motion = Motion { velocity: [1.0, 0.0, 0.0], ..Motion::IDENTITY };

/// Twenty pairs on the ground, of which the first never comes to rest.
fn world(gpu: &Gpu, policy: Policy) -> (Evaluator, Vec<BodyHandle>) {
    let mut sleep =
        Evaluator::new(Settings::default().with_policy(policy), Backend::gpu(gpu)).unwrap();
    let bodies = pairs(&mut sleep, 40).unwrap();
    sleep.report(bodies[0], &MOVING).unwrap();
    (sleep, bodies)
}

fn assert_right_bodies_sleep(sleep: &Evaluator, bodies: &[BodyHandle], step: u32) {
    sleep.validate().unwrap();
    assert_eq!((sleep.bodies().count(), sleep.links().count()), (41, 40));
    for (index, &body) in bodies.iter().enumerate() {
        let asleep = sleep.state(body).unwrap() == State::Asleep;
        assert!(!asleep || index > 1 && step >= 30, "body {index} slept early, at step {step}");
        assert!(asleep || index <= 1 || step < 80, "body {index} never slept");
    }
}

#[test]
fn a_host_fed_world_survives_losing_its_device_in_any_phase() {
    for (phase, loss_step) in (0..4).flat_map(|phase| [(phase, 1), (phase, 20), (phase, 40)]) {
        let gpu = device_with(wgpu::Limits::default());
        let (mut sleep, bodies) = world(&gpu, Policy::Island);
        let mut faults = 0;
        for step in 1..=80 {
            let lose_in =
                |now: u32| (now == phase && step == loss_step).then(|| gpu.device().destroy());
            lose_in(0);
            sleep.begin_step().unwrap();
            lose_in(1);
            sleep.report(bodies[0], &Motion { position: [step as f32; 3], ..MOVING }).unwrap();
            let mut end = || -> Result<()> {
                sleep.submit_step(DT)?;
                lose_in(2);
                while sleep.try_finish_step()?.is_none() {
                    std::thread::yield_now();
                }
                Ok(())
            };
            if let Err(error) = end() {
                assert!(matches!(error, Error::Gpu(GpuError::Lost(_))), "{error}");
                assert_eq!(sleep.end_step(DT), Err(error), "a lost back end stays lost");
                faults += 1;
                sleep
                    .set_backend(if loss_step == 20 {
                        Backend::gpu(devices::shared())
                    } else {
                        Backend::cpu()
                    })
                    .unwrap();
                sleep.end_step(DT).unwrap();
            }
            lose_in(3);
            assert_right_bodies_sleep(&sleep, &bodies, step);
        }
        assert_eq!(faults, 1, "phase {phase} of step {loss_step}");
    }
}

#[test]
fn a_resident_host_attaches_a_new_device_after_a_loss_in_any_phase() {
    for phase in 0..5 {
        let gpu = device_with(wgpu::Limits::default());
        // The host's own calls fail on a lost device too, and that is for its handler.
        gpu.device().on_uncaptured_error(std::sync::Arc::new(|_| {}));
        let (mut sleep, bodies) = world(&gpu, Policy::Island);
        let mut host = Host::attach(&gpu, &mut sleep);
        let mut faults = 0;
        for step in 1..=80 {
            let lose_in = |now: u32| (now == phase && step == 20).then(|| gpu.device().destroy());
            lose_in(0);
            sleep.begin_step().unwrap();
            let rest_of_step = |sleep: &mut Evaluator, host: &Host| -> Result<()> {
                let mut encoder = host.encoder();
                lose_in(1);
                sleep.encode_active_set(&mut encoder)?;
                lose_in(2);
                sleep.encode_end_step(&mut encoder, DT)?;
                lose_in(3);
                host.gpu.queue().submit([encoder.finish()]);
                lose_in(4);
                while sleep.try_finish_step()?.is_none() {
                    let _ = host.gpu.device().poll(wgpu::PollType::Poll);
                }
                Ok(())
            };
            if let Err(error) = rest_of_step(&mut sleep, &host) {
                assert!(matches!(error, Error::Gpu(GpuError::Lost(_))), "{error}");
                faults += 1;
                sleep.set_backend(Backend::gpu(devices::shared())).unwrap();
                host = Host::attach(devices::shared(), &mut sleep);
                rest_of_step(&mut sleep, &host).unwrap();
            }
            assert_right_bodies_sleep(&sleep, &bodies, step);
        }
        assert_eq!(faults, 1, "phase {phase}");
    }
}

#[test]
fn a_device_that_does_not_answer_in_time_is_an_error() {
    let gpu = device_with(wgpu::Limits::default()).with_timeout(Duration::ZERO);
    let mut sleep = Evaluator::new(Settings::default(), Backend::gpu(&gpu)).unwrap();
    pairs(&mut sleep, 200_000).unwrap();
    sleep.begin_step().unwrap();
    assert_eq!(sleep.end_step(DT), Err(GpuError::Timeout(Duration::ZERO).into()));
    sleep.set_backend(Backend::cpu()).unwrap();
    sleep.end_step(DT).unwrap();
    assert_eq!(sleep.counts().awake, 200_000);
}

#[test]
fn a_device_with_too_low_a_limit_is_refused_by_name() {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 1024, ..wgpu::Limits::default() };
    let (device, queue) = devices::raw_device_with(limits);
    let error = Gpu::borrow(&device, &queue).unwrap_err();
    assert!(matches!(
        error,
        Error::Gpu(GpuError::LimitTooLow {
            limit: "max_storage_buffer_binding_size",
            have: 1024,
            ..
        })
    ));
}

#[test]
fn a_checking_set_that_the_device_cannot_hold_is_an_error_that_the_cpu_gets_past() {
    let mut sleep = Evaluator::new(
        Settings::default().with_policy(Policy::Frontier),
        Backend::gpu(devices::cramped()),
    )
    .unwrap();
    for body in pairs(&mut sleep, 4000).unwrap().into_iter().step_by(2) {
        sleep.edit_body(body, &islesleep::Body::dynamic().with_can_sleep(false), true).unwrap();
    }
    let error = (0..40).find_map(|_| {
        sleep.begin_step().unwrap();
        sleep.end_step(DT).err()
    });
    assert!(matches!(error, Some(Error::Gpu(GpuError::LimitTooLow { .. }))), "{error:?}");
    sleep.set_backend(Backend::cpu()).unwrap();
    sleep.end_step(DT).unwrap();
    assert_eq!(sleep.counts().checking, 2000);
}
