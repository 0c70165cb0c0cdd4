//! Bodies that come and go, and worlds that begin again.

use glam::Vec3;
use islesleep::solver::{Body, EVERY_WORLD, Joint, NEVER, Scene};

use crate::run::{G, Run, assert_near, crate_at, floor, on_a_floor};

#[test]
fn a_body_appears_in_its_step_and_falls_when_its_shelf_goes() {
    let mut scene = Scene::new();
    let shelf = scene.add_during(floor(), 1..41);
    let vase = scene.add_during(crate_at([0.0, 0.5, 0.0]), 10..NEVER);
    let mut run = Run::new(&scene);
    assert_eq!(run.steps(9).body(vase).kind(), None);
    assert_eq!(run.steps(1).touches(vase, shelf).len(), 4);
    assert_near(run.steps(30).position(vase), [0.0, 0.5, 0.0]);
    assert_near(run.steps(30).body(vase).velocity, Vec3::NEG_Y * G / 2.0);
}

#[test]
fn worlds_never_touch_and_each_episode_repeats_the_first() {
    let mut scene = Scene::new();
    scene.add(floor().in_world(EVERY_WORLD));
    for world in 0..2 {
        let [lower, upper] =
            [0.6, 1.8].map(|y| scene.add(crate_at([0.2 * y, y, 0.0]).in_world(world)));
        scene.join(Joint::weld([upper, lower], [0.0, 1.2, 0.0]).with_strength(100.0, 100.0));
        scene.add_during(Body::sphere(0.3).at([0.0, 3.0, 0.0]).in_world(world), 5..NEVER);
    }
    scene.repeat(1, 51, 50);
    let mut run = Run::new(&scene);
    let poses = |run: &Run, first: usize| {
        Vec::from_iter(run.bodies()[first..][..3].iter().map(|it| (it.position, it.rotation)))
    };
    let first = poses(run.steps(50), 4);
    assert_near(run.position(4), run.position(1));
    assert_eq!(run.load(1), None);
    assert!(run.steps(1).load(1).is_some() && run.load(0).is_none());
    assert_eq!(run.body(6).kind(), None);
    assert_eq!(poses(run.steps(49), 4), first);

    run.solver.stop_script().unwrap();
    assert!(run.steps(1).body(6).kind().is_some());
}

#[test]
fn a_kinematic_platform_carries_a_crate_there_and_back() {
    let mut scene = Scene::new();
    let lift = scene.add(floor().kinematic(60).with_velocity([0.0, 0.1, 0.0]));
    let load = scene.add(crate_at([0.0, 0.5, 0.0]));
    let mut run = Run::new(&scene);
    assert_near(run.steps(60).position(load), [0.0, 0.6, 0.0]);
    assert_near(run.steps(60).position(load), [0.0, 0.5, 0.0]);
    assert_near(run.force(load, lift), Vec3::Y * 20.0 * G);
}

#[test]
fn a_ball_can_be_thrown_from_a_spare_index() {
    let mut scene = on_a_floor();
    let spare = scene.add_during(Body::sphere(0.2), NEVER..NEVER);
    let mut run = Run::new(&scene);
    run.steps(5)
        .solver
        .place(spare, Body::sphere(0.3).at([0.0, 9.0, 0.0]).with_velocity([6.0, 0.0, 0.0]))
        .unwrap();
    assert_near(run.steps(60).position(spare), [6.0, 9.0 - G / 2.0, 0.0]);
    run.solver.set_velocity(spare, [0.0, G, 1.0]).unwrap();
    assert_near(run.steps(60).body(spare).velocity, Vec3::Z);
}
