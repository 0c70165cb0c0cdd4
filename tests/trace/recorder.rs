//! The library's recorder. `tests/model` checks that random runs replay exactly.

use std::io::{self, Write};

use islesleep::{Error, Evaluator, Motion, Settings};

use crate::*;

fn evaluator() -> Evaluator {
    Evaluator::new(Settings::default(), Backend::cpu()).unwrap()
}

fn run(evaluator: &mut Evaluator, steps: u32) {
    for _ in 0..steps {
        evaluator.begin_step().unwrap();
        evaluator.end_step(1.0 / 60.0).unwrap();
    }
}

fn replayed(evaluator: &mut Evaluator) -> Replay {
    try_play(evaluator.finish_recording::<Vec<u8>>().unwrap()).unwrap()
}

#[test]
fn numbers_come_back_with_the_same_bits() {
    let mut sleep = evaluator();
    sleep.record(Vec::new()).unwrap();
    let handle = sleep.add_body(&Body::dynamic()).unwrap();
    let motion = Motion {
        position: [f32::from_bits(0x15ae_43fd), -0.0, f32::from_bits(1)],
        rotation: [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX],
        velocity: [0.1, 1.0 / 3.0, 16_777_216.0],
        ..Motion::IDENTITY
    };
    sleep.report(handle, &motion).unwrap();
    assert_eq!(
        bytemuck::bytes_of(&body(&replayed(&mut sleep), 0).motion()),
        bytemuck::bytes_of(&motion)
    );
}

#[test]
fn a_late_start_writes_the_world_as_it_stands() {
    for steps_before in [0, 40] {
        let mut sleep = evaluator();
        let bodies = [
            Body::fixed(),
            Body::dynamic(),
            Body::dynamic().with_can_sleep(false),
            Body::dynamic().with_held(true),
        ];
        let [floor, sleeper, ..] = bodies.map(|body| sleep.add_body(&body).unwrap());
        sleep.add_link(&Link::contact(sleeper, floor), true).unwrap();
        run(&mut sleep, steps_before);
        sleep.record(Vec::new()).unwrap();
        run(&mut sleep, 40 - steps_before + 1);
        let player = replayed(&mut sleep);
        assert_eq!(
            [1, 2, 3].map(|id| state(&player, id)),
            [State::Asleep, State::Awake, State::Pending]
        );
        assert_eq!(player.evaluator().decision_hash() == sleep.decision_hash(), steps_before == 0);
    }
}

#[derive(Debug)]
struct FullDisk;

impl Write for FullDisk {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(io::Error::other("no space left"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_failed_write_fails_no_step_and_is_returned_at_the_end() {
    let mut sleep = evaluator();
    sleep.record(FullDisk).unwrap();
    run(&mut sleep, 3);
    assert!(
        sleep.finish_recording::<FullDisk>().unwrap_err().to_string().contains("no space left")
    );
    sleep.record(Vec::new()).unwrap();
}

#[test]
fn a_recording_that_is_never_finished_loses_no_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut sleep = evaluator();
    sleep.record(file.reopen().unwrap()).unwrap();
    sleep.add_body(&Body::fixed()).unwrap();
    drop(sleep);
    assert_eq!(try_play(std::fs::read(file.path()).unwrap()).unwrap().bodies().count(), 1);
}

#[test]
fn calls_out_of_order_are_refused_and_the_recording_goes_on() {
    let mut sleep = evaluator();
    assert!(sleep.finish_recording::<Vec<u8>>().is_err());
    sleep.begin_step().unwrap();
    assert!(matches!(sleep.record(Vec::new()), Err(Error::OutOfOrder { .. })));
    sleep.end_step(0.0).unwrap();

    sleep.record(Vec::new()).unwrap();
    assert!(matches!(sleep.record(FullDisk), Err(Error::OutOfOrder { .. })));
    assert!(sleep.finish_recording::<FullDisk>().is_err());
    sleep.set_backend(Backend::reference()).unwrap();
    run(&mut sleep, 2);
    assert_eq!(replayed(&mut sleep).evaluator().totals().steps, 2);
}
