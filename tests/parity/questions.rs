//! The questions that do not block.

use islesleep::{Backend, Error, Evaluator, Motion, wgpu};

use crate::devices;
use crate::piles::frontier;
use crate::resident::pairs;
use crate::twins::DT;

fn step(sleep: &mut Evaluator, speed: f32) {
    sleep.begin_step().unwrap();
    let first = sleep.active()[0];
    sleep.report(first, &Motion { velocity: [speed, 0.0, 0.0], ..Motion::IDENTITY }).unwrap();
    sleep.end_step(DT).unwrap();
}

#[test]
fn an_async_answer_is_that_of_its_call_although_steps_go_on() {
    let gpu = devices::cramped();
    for backend in [Backend::cpu(), Backend::gpu(gpu), Backend::gpu(gpu).verified()] {
        let mut sleep = Evaluator::new(frontier(), backend).unwrap();
        let bodies = pairs(&mut sleep, 6000).unwrap();
        (0..10).for_each(|_| step(&mut sleep, 2.0));
        let expected = (sleep.explain(bodies[0]), sleep.survey(3), sleep.snapshot());
        let asked = (sleep.explain_async(bodies[0]), sleep.survey_async(3), sleep.snapshot_async());
        (0..3).for_each(|_| step(&mut sleep, 5.0));
        sleep.remove_body(bodies[0], true).unwrap();
        assert_eq!(
            pollster::block_on(sleep.explain_async(bodies[0])),
            Err(Error::StaleBody(bodies[0]))
        );
        drop(sleep);

        gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let answers = std::thread::spawn(|| {
            pollster::block_on(async { (asked.0.await, asked.1.await, asked.2.await) })
        });
        assert!(expected.2.is_ok() && answers.join().unwrap() == expected);
    }
}
