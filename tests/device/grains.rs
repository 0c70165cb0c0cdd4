//! The solver of `examples/gpu_grains`, with real physics.

#[path = "../../src/bin/islesleep/grains.rs"]
#[allow(dead_code, reason = "the command line uses the rest")]
mod solved;

use glam::Vec3;
use solved::Grains;
use solved::scene::{NEVER, RADIUS, Scene};
use solved::solver::Body;

use crate::host::{frontier, gpu, island};

fn awake(grains: &mut Grains) -> usize {
    grains.report().unwrap().unwrap().counts.awake
}

fn settle(grains: &mut Grains) {
    let is_settled = (0..40).any(|_| grains.run(30).is_ok() && awake(grains) == 0);
    assert!(
        is_settled,
        "{}",
        gpu().block_on(grains.evaluator().unwrap().inspect()).unwrap().survey(5)
    );
}

#[test]
fn nothing_floats_when_the_trapdoor_opens_under_a_sleeping_heap() {
    for settings in [island(), frontier()] {
        let scene = Scene::pour(800, 0);
        let mut grains = Grains::new(gpu(), &scene).unwrap().with_sleep(settings, false).unwrap();
        settle(&mut grains);
        let opens = grains.steps + 1;
        grains.solver.schedule(gpu().queue(), NEVER, opens);
        settle(&mut grains);

        let places: Vec<Vec3> =
            grains.grains().unwrap().iter().map(|(_, body)| body.position.into()).collect();
        assert!(places.iter().filter(|at| at.y < 0.0).count() > 100);
        for at in &places {
            let is_on_ground = at.y < RADIUS - 2.0
                || at.y.abs() < RADIUS && at.with_y(0.0).length() > scene.door - RADIUS;
            let is_held =
                places.iter().any(|other| other.y < at.y && other.distance(*at) < 2.0 * RADIUS);
            assert!(is_on_ground || is_held, "a grain floats at {at}");
        }
        assert!(grains.audit(opens).unwrap() <= 4);
    }
}

#[test]
fn a_heap_that_is_poured_on_stays_frozen_in_part_and_passes_the_audit() {
    let mut grains =
        Grains::new(gpu(), &Scene::pour(2000, 240)).unwrap().with_sleep(frontier(), false).unwrap();
    grains.run(240).unwrap();
    let awake = awake(&mut grains);
    assert!((15..700).contains(&awake), "{awake}");
    assert!(grains.audit(NEVER).unwrap() <= 10);
}

/// Each body's motion as bits, with its state.
fn view(grains: &mut Grains) -> Vec<(Vec<u32>, u32)> {
    let states = grains.evaluator().unwrap().active().states().clone();
    let bits = |it: Body| {
        [&it.position[..], &it.velocity, &it.spin, &it.rotation]
            .concat()
            .into_iter()
            .map(f32::to_bits)
            .collect()
    };
    grains.bodies().unwrap().into_iter().map(bits).zip(grains.read(&states).unwrap()).collect()
}

#[test]
fn of_a_thousand_worlds_a_reset_one_goes_on_as_a_fresh_one_and_the_others_are_unchanged() {
    const RESET: u32 = 77;
    for settings in [island(), frontier()] {
        // Worlds of five grains, of which one starts again.
        let build = |reset: u32| {
            let mut scene = Scene::worlds_of(5, 1000);
            scene.starts.iter_mut().for_each(|start| start.step = 1);
            scene.starts[7 * 600..7 * 601].iter_mut().for_each(|start| start.step = reset);
            Grains::new(gpu(), &scene).unwrap().with_sleep(settings, false).unwrap()
        };
        let (mut plain, mut reset, mut fresh, mut slept) =
            (build(1), build(RESET), Vec::new(), false);
        for step in 1..2 * RESET {
            let [mut expected, got] = [&mut plain, &mut reset]
                .map(|grains| grains.run(1).map(|()| view(grains)).unwrap());
            fresh.push(expected[7 * 600..7 * 601].to_vec());
            if step >= RESET {
                expected.splice(7 * 600..7 * 601, fresh[(step - RESET) as usize].clone());
                slept |= got[7 * 600..7 * 601].iter().any(|(_, state)| *state == 4);
            }
            assert!(got == expected, "step {step}");
        }
        assert!(slept);
    }
}
