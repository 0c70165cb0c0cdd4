//! What a resident host may do between the calls of a step, and after the last step.

use islesleep::{
    Backend, Body, BodyHandle, Error, Evaluator, GpuError, Motion, Settings, State, wgpu,
};

use crate::devices;
use crate::piles::frontier;
use crate::resident::{Host, buffer, pairs};
use crate::twins::{DT, Twins};

fn world(bodies: usize) -> (Evaluator, Host, Vec<BodyHandle>) {
    let mut sleep = Evaluator::new(Settings::default(), Backend::gpu(devices::shared())).unwrap();
    let bodies = pairs(&mut sleep, bodies).unwrap();
    let host = Host::attach(devices::shared(), &mut sleep);
    (sleep, host, bodies)
}

fn settle(sleep: &mut Evaluator, host: &mut Host) {
    let settled = (0..100).any(|_| host.step(sleep, |_, _| {}).is_ok() && sleep.is_settled());
    assert!(settled, "{:?}", sleep.survey(1));
}

#[test]
fn the_solver_gets_a_count_and_a_list_that_agree_whatever_is_edited_after_it() {
    let edits: [fn(&mut Evaluator, BodyHandle); 2] = [
        |sleep, body| assert!(sleep.sleep(body).unwrap()),
        |sleep, body| sleep.remove_body(body, true).unwrap(),
    ];
    for edit in edits {
        let (mut sleep, mut host, bodies) = world(6);
        sleep.begin_step().unwrap();
        let mut encoder = host.encoder();
        let active = sleep.encode_active_set(&mut encoder).unwrap();
        // These copies see what a solver in their place would.
        let seen =
            buffer(&host.gpu, 40, wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST);
        encoder.copy_buffer_to_buffer(active.dispatch_args(), 0, &seen, 0, 16);
        encoder.copy_buffer_to_buffer(active.list(), 0, &seen, 16, 24);
        let list = sleep.active().iter().map(|body| body.index() as u32);
        let expected: Vec<u32> = [1, 1, 1, 6].into_iter().chain(list).collect();
        edit(&mut sleep, bodies[1]);
        sleep.encode_end_step(&mut encoder, DT).unwrap();
        host.gpu.queue().submit([encoder.finish()]);
        assert_eq!(host.read(&seen, 10), expected);
        host.active = Some(active);
        host.assert_sees_the_active_set(&sleep);
    }
}

#[test]
fn the_states_are_current_once_everything_has_settled() {
    let (mut sleep, mut host, bodies) = world(5000);
    settle(&mut sleep, &mut host);
    host.assert_sees_the_active_set(&sleep);
    for body in [bodies[0], bodies[4999]] {
        sleep.wake(body, true).unwrap();
    }
    settle(&mut sleep, &mut host);
    assert_eq!(sleep.traffic().upload_bytes, 32 + 4 * 4 + 16, "only what changed goes up");
    host.assert_sees_the_active_set(&sleep);
}

#[test]
fn the_active_set_can_be_refreshed_between_steps() {
    let (mut sleep, mut host, bodies) = world(10);
    host.step(&mut sleep, |_, _| {}).unwrap();
    sleep.sleep(bodies[2]).unwrap();
    host.set_motion(sleep.add_body(&Body::dynamic()).unwrap().index(), &Motion::IDENTITY);
    let mut encoder = host.encoder();
    host.active = Some(sleep.encode_active_set(&mut encoder).unwrap());
    host.assert_sees_the_active_set(&sleep);
    // These outgrow the buffers.
    for _ in 0..300 {
        host.set_motion(sleep.add_body(&Body::dynamic()).unwrap().index(), &Motion::IDENTITY);
    }
    host.active = Some(sleep.encode_active_set(&mut encoder).unwrap());
    host.assert_sees_the_active_set(&sleep);
    settle(&mut sleep, &mut host);
}

#[test]
fn a_step_whose_encoder_was_dropped_can_be_recorded_again() {
    let mut twins = Twins::on(frontier().with_gravity([0.0; 3]), [Backend::gpu(devices::shared())]);
    let bodies = twins.each(|twin| pairs(twin, 200));
    let mut host = Host::attach(devices::shared(), &mut twins.0[1]);
    for (step, &sleeper) in bodies.iter().enumerate().take(90) {
        // Wakes, a world that outgrows its tables, and new thresholds all make commands.
        let new = Body::dynamic().with_radius(1.0 + step as f32);
        for _ in 0..5 {
            host.set_motion(twins.each(|twin| twin.add_body(&new)).index(), &Motion::IDENTITY);
        }
        twins.each(|twin| twin.wake(sleeper, true));
        twins.each(|twin| twin.begin_step().map(<[_]>::to_vec));
        let [reference, sleep] = &mut twins.0[..] else { unreachable!() };
        reference.end_step(DT).unwrap();

        for attempt in 0..=step % 2 {
            let mut encoder = host.encoder();
            sleep.encode_active_set(&mut encoder).unwrap();
            if step % 5 == 0 && attempt == 0 {
                host.gpu.queue().submit([std::mem::replace(&mut encoder, host.encoder()).finish()]);
            }
            if step % 3 > 0 {
                sleep.encode_end_step(&mut encoder, DT).unwrap();
            }
            drop(encoder);
            if step % 3 == 2 {
                let error = pollster::block_on(sleep.finish_step()).unwrap_err();
                assert!(matches!(error, Error::OutOfOrder { .. }), "{error}");
                assert!(error.to_string().contains("record the step again"), "{error}");
            }
        }
        let mut encoder = host.encoder();
        host.active = Some(sleep.encode_active_set(&mut encoder).unwrap());
        host.gpu.queue().submit([encoder.finish()]);
        host.assert_sees_the_active_set(sleep);
        let mut encoder = host.encoder();
        sleep.encode_end_step(&mut encoder, DT).unwrap();
        host.gpu.queue().submit([encoder.finish()]);
        host.wait();
        pollster::block_on(sleep.finish_step()).unwrap();
        twins.each(|twin| Ok((twin.decision_hash(), twin.survey(usize::MAX)?)));
    }
    assert!(twins.reference().totals().wakes > 20);
}

#[test]
fn a_step_is_not_judged_without_its_first_encoder() {
    let (mut sleep, host, _) = world(4);
    sleep.begin_step().unwrap();
    sleep.encode_active_set(&mut host.encoder()).unwrap();
    let error = sleep.encode_end_step(&mut host.encoder(), DT).unwrap_err();
    assert!(error.to_string().contains("call encode_active_set"), "{error}");

    // Once the second has run without the first, the timers cannot be trusted.
    let (mut first, mut second) = (host.encoder(), host.encoder());
    sleep.encode_active_set(&mut first).unwrap();
    sleep.encode_end_step(&mut second, DT).unwrap();
    drop(first);
    host.gpu.queue().submit([second.finish()]);
    host.wait();
    let error = pollster::block_on(sleep.finish_step()).unwrap_err();
    assert!(matches!(error, Error::Gpu(GpuError::Lost(_))), "{error}");
}

#[test]
fn the_empty_encoder_of_a_sleeping_world_need_not_be_submitted() {
    let (mut sleep, mut host, _) = world(4);
    settle(&mut sleep, &mut host);
    sleep.begin_step().unwrap();
    sleep.encode_active_set(&mut host.encoder()).unwrap();
    sleep.encode_end_step(&mut host.encoder(), DT).unwrap();
    assert_eq!(sleep.try_finish_step(), Ok(Some(&[][..])));
}

#[test]
fn putting_a_sleeper_back_where_it_was_added_wakes_it() {
    let (mut sleep, mut host, bodies) = world(2);
    let as_added = sleep.body(bodies[1]).unwrap();
    host.step(&mut sleep, |host, _| host.set_motion(bodies[1].index(), &Motion::at([3.0; 3])))
        .unwrap();
    settle(&mut sleep, &mut host);
    host.set_motion(bodies[1].index(), &as_added.motion());
    sleep.edit_body(bodies[1], &as_added, true).unwrap();
    sleep.begin_step().unwrap();
    assert_eq!(sleep.state(bodies[1]), Ok(State::Awake));
}

#[test]
fn an_encoder_from_between_steps_need_not_be_submitted() {
    let (mut sleep, mut host, _) = world(10);
    let mut unused = host.encoder();
    host.active = Some(sleep.encode_active_set(&mut unused).unwrap());
    host.assert_sees_the_active_set(&sleep);
    settle(&mut sleep, &mut host);
    assert_eq!(sleep.totals().steps, 30);
}

#[test]
fn a_step_that_is_recorded_again_reads_the_feed_that_is_bound_then() {
    let (mut sleep, old, bodies) = world(2);
    old.set_motion(bodies[0].index(), &Motion::at([7.0; 3]));
    sleep.begin_step().unwrap();
    sleep.encode_active_set(&mut old.encoder()).unwrap();
    let host = Host::attach(devices::shared(), &mut sleep);
    let mut encoder = host.encoder();
    sleep.encode_active_set(&mut encoder).unwrap();
    sleep.encode_end_step(&mut encoder, 1.0).unwrap();
    host.gpu.queue().submit([encoder.finish()]);
    host.wait();
    pollster::block_on(sleep.finish_step()).unwrap();
    assert!(sleep.is_settled(), "an anchor came from the old buffer");
}
