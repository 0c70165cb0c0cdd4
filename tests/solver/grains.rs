//! Heaps of grains, with sleep.

use glam::Vec3;
use islesleep::solver::{Body, NEVER, Scene};
use islesleep::{BodyKind, Policy};

use crate::run::{Run, gpu};

fn settle(run: &mut Run) {
    let is_settled = (0..40).any(|_| run.steps(30).states().iter().all(|&state| state != 2));
    let sleep = &mut run.sleep.as_mut().unwrap().0;
    assert!(is_settled, "{}", gpu().block_on(sleep.inspect()).unwrap().survey(5));
}

#[test]
fn nothing_floats_when_a_trapdoor_opens_under_a_sleeping_heap() {
    const CELLAR: f32 = -2.0;
    let mut scene = Scene::new();
    let slab = |x: f32, half: f32| Body::cuboid([half, 0.05, 5.0]).at([x, -0.05, 0.0]).fixed();
    let door = scene.add(slab(0.0, 0.25));
    [-5.25, 5.25].iter().for_each(|&x| _ = scene.add(slab(x, 5.0)));
    scene.add(Body::cuboid([20.0, 0.5, 20.0]).at([0.0, CELLAR - 0.5, 0.0]).fixed());
    Scene::pour(800, 0).bodies()[1..].iter().for_each(|&grain| _ = scene.add(grain));
    for policy in [Policy::Island, Policy::Frontier] {
        let mut run = Run::with_sleep(&scene, policy);
        settle(&mut run);
        run.solver.remove(door).unwrap();
        settle(&mut run);

        let grains = run.bodies().into_iter().filter(|body| body.kind() == Some(BodyKind::Dynamic));
        let (places, radius): (Vec<Vec3>, _) =
            (grains.map(|body| body.position.into()).collect(), 0.051);
        assert!(places.iter().filter(|at| at.y < 0.0).count() > 100);
        for at in &places {
            let is_on_ground =
                at.y < CELLAR + radius || at.y.abs() < radius && at.x.abs() > 0.25 - radius;
            let is_held =
                places.iter().any(|other| other.y < at.y && other.distance(*at) < 2.0 * radius);
            assert!(is_on_ground || is_held, "a grain floats at {at}");
        }
    }
}

/// Each body's motion as bits, with its state.
fn view(run: &Run) -> Vec<(Vec<u32>, u32)> {
    let bits = |it: Body| {
        let words = [&it.position[..], &it.velocity, &it.spin, &it.rotation].concat();
        words.into_iter().map(f32::to_bits).collect()
    };
    run.bodies().into_iter().map(bits).zip(run.states()).collect()
}

#[test]
fn of_a_thousand_worlds_a_reset_one_goes_on_as_a_fresh_one_and_the_others_are_unchanged() {
    const RESET: u32 = 77;
    const OWN: std::ops::Range<usize> = 1 + 5 * 600..1 + 5 * 601;
    for policy in [Policy::Island, Policy::Frontier] {
        let [mut plain, mut reset] = [NEVER, RESET].map(|step| {
            let mut scene = Scene::heaps(5, 1000);
            (0..1000).for_each(|world| {
                scene.repeat(world, if world == 600 { step } else { NEVER }, NEVER)
            });
            Run::with_sleep(&scene, policy)
        });
        let (mut fresh, mut slept) = (Vec::new(), false);
        for step in 1..2 * RESET {
            let [mut expected, got] = [&mut plain, &mut reset].map(|run| view(run.steps(1)));
            fresh.push(expected[OWN].to_vec());
            if step >= RESET {
                expected.splice(OWN, fresh[(step - RESET) as usize].clone());
                slept |= got[OWN].iter().any(|(_, state)| *state == 4);
            }
            assert!(got == expected, "step {step}");
        }
        assert!(slept);
    }
}
