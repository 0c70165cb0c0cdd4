//! The wall that sets the number of substeps.

use glam::Vec3;
use islesleep::solver::{Body, Scene};

use crate::run::{FLOOR, G, Run, assert_near, on_a_floor};

/// 20 courses in running bond, one brick thick and free at both ends. Each brick is laid up to 2 mm out of line.
fn wall() -> Scene {
    const PITCH: f32 = 1.02;
    let (mut scene, mut random) = (on_a_floor(), fastrand::Rng::with_seed(0));
    for course in 0..20 {
        let mut joints = vec![0.0, 4.0];
        joints.extend((1..8).filter(|half| half % 2 == course % 2).map(|half| half as f32 / 2.0));
        joints.sort_by(f32::total_cmp);
        for ends in joints.windows(2) {
            let (middle, half) =
                (PITCH * (ends[0] + ends[1]) / 2.0, PITCH * (ends[1] - ends[0]) / 2.0 - 0.01);
            let at = [middle, 0.25 + 0.5 * course as f32, 0.004 * (random.f32() - 0.5)];
            scene.add(Body::cuboid([half, 0.25, 0.25]).at(at).with_density(1800.0));
        }
    }
    scene
}

/// How far any brick is from where it was laid.
fn furthest(run: &Run, scene: &Scene) -> f32 {
    let moved =
        |(now, then): (&Body, &Body)| Vec3::from(now.position).distance(then.position.into());
    run.bodies().iter().zip(scene.bodies()).map(moved).fold(0.0, f32::max)
}

/// A tenth of a brick's thickness.
const OUT_OF_PLACE: f32 = 0.05;

#[test]
fn a_wall_of_20_courses_stands_for_a_minute_and_comes_to_rest() {
    let scene = wall();
    let mut run = Run::new(&scene);
    for second in 1..=60 {
        let moved = furthest(run.steps(60), &scene);
        assert!(moved < OUT_OF_PLACE, "{moved} m after {second} s");
    }
    println!("moved {} m; {} m/s", furthest(&run, &scene), run.top_speed());
    assert!(run.top_speed() < 1e-3, "{}", run.top_speed());
    let mass: f32 = scene.bodies()[1..].iter().map(Body::mass).sum();
    assert_near((1..=4).map(|brick| run.force(brick, FLOOR)).sum::<Vec3>(), Vec3::Y * mass * G);
}

#[test]
fn with_one_substep_less_it_does_not() {
    let mut scene = wall();
    scene.substeps -= 1;
    let mut run = Run::new(&scene);
    assert!((0..60).any(|_| furthest(run.steps(60), &scene) > OUT_OF_PLACE));
}
