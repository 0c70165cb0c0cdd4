//! What the solver owes to an evaluator.

use glam::Vec3;
use islesleep::Policy;
use islesleep::solver::{Body, Joint, NEVER, Scene};

use crate::run::{FLOOR, G, Run, assert_near, crate_at, floor, on_a_floor, roomy};

/// Bodies 1 to 7.
fn stack() -> Scene {
    let mut scene = on_a_floor();
    for level in 0..7 {
        scene.add(crate_at([0.0, 0.5 + level as f32, 0.0]));
    }
    scene
}

/// Of the top crate, in any of so many steps.
fn top_speed(run: &mut Run, steps: u32) -> f32 {
    (0..steps).map(|_| Vec3::from(run.steps(1).body(7).velocity).length()).fold(0.0, f32::max)
}

#[test]
fn a_stack_thaws_with_its_forces_and_without_a_jolt() {
    let mut run = Run::new(&roomy(&stack()));
    let cold_start = top_speed(&mut run, 10);
    // It must be truly still, or it would only go on with the motion that sleep cut short.
    run.steps(300);
    let mut run = run.now_with_sleep(Policy::Island);
    assert!(!run.steps(120).is_awake(1));
    assert_eq!(run.places().iter().flatten().count(), 0);
    run.solver.set_force(7, [0.0; 3]).unwrap();
    assert_near(run.steps(1).force(1, FLOOR), Vec3::Y * 140.0 * G);
    let thaw = top_speed(&mut run, 10);
    println!("{thaw} m/s on thawing, {cold_start} from cold");
    assert!(thaw < 0.02 * cold_start);
}

#[test]
fn a_contact_with_a_sleeper_keeps_its_depth_and_force() {
    let mut scene = stack();
    let rotor = scene.add(Body::cuboid([0.4, 0.05, 0.1]).at([0.0, 7.2, 0.0]));
    scene.join(Joint::hinge([rotor, 7], [0.0, 7.2, 0.0], Vec3::Y).with_motor(3.0, 1.0));
    let mut runs = [Run::new(&scene), Run::with_sleep(&scene, Policy::Frontier)];
    runs.iter_mut().for_each(|run| _ = run.steps(300));
    let lowest = (1..=7).find(|&body| runs[1].is_awake(body)).unwrap();
    assert!(lowest > 1);
    let depth = |run: &Run| Vec3::Y * (1.0 - (run.position(lowest) - run.position(lowest - 1)).y);
    assert_near(depth(&runs[1]), depth(&runs[0]));
    assert_near(runs[1].force(lowest, lowest - 1), runs[0].force(lowest, lowest - 1));
}

#[test]
fn a_sleeper_takes_a_blow_in_the_step_in_which_it_is_struck() {
    let mut scene = on_a_floor();
    let target = scene.add(crate_at([0.0, 0.5, 0.0]));
    let ball =
        Body::sphere(0.2).at([-2.0, 0.55, 0.0]).with_velocity([20.0, 0.0, 0.0]).with_mass(5.0);
    scene.add_during(ball, 100..NEVER);
    let [mut awake, mut run] = [Run::new(&scene), Run::with_sleep(&scene, Policy::Island)];
    assert!(!run.steps(99).is_awake(target));
    assert_near(run.steps(20).body(target).velocity, awake.steps(119).body(target).velocity);
}

#[test]
fn a_large_kinematic_body_finds_the_sleepers_in_its_way() {
    let mut scene = on_a_floor();
    let target = scene.add(crate_at([0.0, 0.5, 0.0]));
    scene.add(
        Body::cuboid([0.5, 50.0, 50.0])
            .at([-3.0, 0.0, 0.0])
            .kinematic(NEVER)
            .with_velocity(Vec3::X),
    );
    scene.add(crate_at([9.0, 0.5, 0.0]));
    let mut run = Run::with_sleep(&scene, Policy::Island);
    assert!(!run.steps(100).is_awake(target));
    assert_near(run.steps(80).position(target), [1.0, 0.5, 0.0]);
}

#[test]
fn sleepers_fall_when_their_shelf_goes_or_their_weld_is_cut() {
    let mut scene = Scene::new();
    scene.add_during(floor(), 1..101);
    let vase = scene.add(crate_at([0.0, 0.5, 0.0]));
    let [hook, lamp] =
        [crate_at([5.0, 20.0, 0.0]).fixed(), crate_at([5.0, 19.0, 0.0])].map(|it| scene.add(it));
    let weld = scene.join(Joint::weld([lamp, hook], [5.0, 19.5, 0.0]));
    let mut run = Run::with_sleep(&scene, Policy::Island);
    assert!(!run.steps(100).is_awake(vase) && !run.is_awake(lamp));
    run.solver.cut(weld).unwrap();
    run.steps(30);
    [vase, lamp].iter().for_each(|&it| assert_near(run.body(it).velocity, Vec3::NEG_Y * G / 2.0));
}

#[test]
fn a_world_that_sleeps_wakes_when_it_begins_again() {
    let mut scene = on_a_floor();
    let dropped = scene.add(crate_at([0.0, 1.0, 0.0]));
    scene.repeat(0, 121, 120);
    let mut run = Run::with_sleep(&scene, Policy::Island);
    let falling = run.steps(10).position(dropped);
    assert!(!run.steps(110).is_awake(dropped));
    assert_eq!(run.steps(10).position(dropped), falling);
}
