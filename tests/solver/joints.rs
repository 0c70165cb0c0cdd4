//! Joints against worked statics. The load is on a joint's first body.

use glam::{Quat, Vec3};
use islesleep::solver::{Body, Joint, Scene};
use islesleep::{FreeAxes, Load};

use crate::run::{G, Run, assert_near, crate_at, gpu};

/// A beam of 2 m and 30 kg reaches along x from a joint at the origin, inside a post. It is body 1.
fn beam_on(joint: Joint) -> Scene {
    let mut scene = Scene::new();
    scene.add(Body::cuboid([0.3; 3]).with_rotation(Quat::from_rotation_y(0.7)).fixed());
    scene.add(Body::cuboid([1.0, 0.1, 0.1]).at(Vec3::X).with_mass(30.0));
    scene.join(joint);
    scene
}

const ENDS: [u32; 2] = [1, 0];
const WEIGHT: f32 = 30.0 * G;

#[test]
fn each_weld_of_a_cantilever_carries_the_weight_and_moment_beyond_it() {
    let mut scene = beam_on(Joint::weld(ENDS, Vec3::ZERO));
    for beam in 2..=4 {
        let start = Vec3::X * 2.0 * (beam - 1) as f32;
        scene.add(
            scene.bodies()[1].at(start + Vec3::X).with_rotation(Quat::from_rotation_x(beam as f32)),
        );
        scene.join(Joint::weld([beam, beam - 1], start));
    }
    let mut run = Run::new(&scene);
    run.steps(300);
    for weld in 0..4 {
        let (beyond, [force, torque]) = ((4 - weld) as f32, run.load(weld).unwrap());
        assert_near(force, Vec3::Y * beyond * WEIGHT);
        assert_near(torque, Vec3::Z * beyond * WEIGHT * beyond);
    }
    assert_near(run.position(4), [7.0, 0.0, 0.0]);
}

#[test]
fn a_door_s_hinge_carries_its_weight_and_moment_and_lets_it_swing() {
    let mut run = Run::new(&beam_on(Joint::hinge(ENDS, Vec3::ZERO, Vec3::Y)));
    let [force, torque] = run.steps(60).load(0).unwrap();
    assert_near(force, Vec3::Y * WEIGHT);
    assert_near(torque, Vec3::Z * WEIGHT);
    let load = Load::from(gpu().block_on(run.solver.joint_loads()).unwrap()[0].unwrap());
    assert_eq!(load.free_linear(), FreeAxes::None);
    let FreeAxes::Along(axis) = load.free_angular() else { panic!("{load:?}") };
    assert_near(axis, Vec3::Y);

    // The moment of inertia about the hinge is 40.1 kg m².
    run.solver.set_force(1, [0.0, 0.0, -4.01]).unwrap();
    assert_near(run.steps(60).body(1).spin, Vec3::Y * 0.1);
}

#[test]
fn the_ball_joints_of_a_chain_that_is_pulled_aside_carry_force_and_no_torque() {
    let mut scene = Scene::new();
    scene.add(Body::sphere(0.1).fixed());
    for link in 1..=3 {
        let body = Body::cuboid([0.1, 0.5, 0.1]).at([0.0, 0.5 - link as f32, 0.0]).with_mass(10.0);
        let pull = if link == 3 { Vec3::X * 50.0 } else { Vec3::ZERO };
        scene.add(body.with_drag(4.0).with_force(pull));
        scene.join(Joint::ball([link, link - 1], [0.0, 1.0 - link as f32, 0.0]));
    }
    let mut run = Run::new(&scene);
    run.steps(360);
    for joint in 0..3 {
        let [force, torque] = run.load(joint).unwrap();
        assert_near(force, [-50.0, (3 - joint) as f32 * 10.0 * G, 0.0]);
        assert_eq!(torque, Vec3::ZERO);
    }
}

#[test]
fn a_motor_lifts_a_beam_at_its_speed_with_the_torque_that_this_takes() {
    let mut run =
        Run::new(&beam_on(Joint::hinge(ENDS, Vec3::ZERO, Vec3::Z).with_motor(0.25, 1000.0)));
    let beam = run.steps(120).body(1);
    assert_near(beam.spin, Vec3::Z * 0.25);
    assert_near(beam.position, [0.5_f32.cos(), 0.5_f32.sin(), 0.0]);
    assert_near(run.load(0).unwrap()[1], Vec3::Z * WEIGHT * 0.5_f32.cos());
}

#[test]
fn a_motor_gives_no_more_than_its_torque() {
    let mut scene = beam_on(Joint::hinge(ENDS, Vec3::ZERO, Vec3::Y).with_motor(10.0, 20.05));
    scene.gravity = [0.0; 3];
    let mut run = Run::new(&scene);
    assert_near(run.steps(120).body(1).spin, Vec3::Y);
    assert_near(run.load(0).unwrap()[1], Vec3::Y * 20.05);
}

/// Presses ever harder on the beam, by 1% of `rating` in a tenth of a second. Gives the load at which it falls.
fn breaking_load(weld: Joint, rating: f32) -> f32 {
    let mut run = Run::new(&beam_on(weld));
    run.steps(30);
    let load = (30..120).map(|percent| percent as f32 / 100.0 * rating).find(|load| {
        run.solver.set_force(1, Vec3::NEG_Y * (load - WEIGHT)).unwrap();
        run.steps(6).load(0).is_none()
    });
    run.solver.remove(0).unwrap();
    assert!(run.steps(30).position(1).y < -1.0);
    load.unwrap()
}

#[test]
fn a_weld_breaks_within_5_percent_of_its_rating_in_force_or_torque() {
    let weld = Joint::weld(ENDS, Vec3::ZERO);
    // The load acts a metre out, so the torque has the same number.
    for weld in
        [weld.with_strength(1000.0, f32::INFINITY), weld.with_strength(f32::INFINITY, 1000.0)]
    {
        let load = breaking_load(weld, 1000.0);
        println!("broke at {load}");
        assert!((950.0..=1050.0).contains(&load), "{load}");
    }
}

#[test]
fn jointed_bodies_collide_only_once_the_joint_is_cut() {
    let mut scene = Scene::new();
    scene.add(crate_at([0.0; 3]).fixed());
    scene.add(crate_at([0.0, 1.0, 0.0]));
    scene.join(Joint::weld(ENDS, [0.0, 0.5, 0.0]));
    let mut run = Run::new(&scene);
    assert_eq!(run.steps(30).touches(1, 0), []);
    run.solver.cut(0).unwrap();
    assert_near(run.steps(60).force(1, 0), Vec3::Y * 20.0 * G);
    assert_eq!(run.load(0), None);
}

#[test]
fn a_hub_holds_more_welds_than_there_are_colours() {
    let mut scene = Scene::new();
    scene.add(Body::sphere(0.1).at(Vec3::Y * 2.0).fixed());
    let hub = scene.add(Body::sphere(0.9).with_mass(200.0));
    scene.join(Joint::weld([hub, 0], Vec3::Y));
    for spoke in 0..20 {
        let turn = Quat::from_rotation_y(spoke as f32 * std::f32::consts::TAU / 20.0);
        let body = Body::cuboid([0.5, 0.05, 0.05]).at(turn * Vec3::X * 1.5).with_rotation(turn);
        let body = scene.add(body.with_mass(5.0));
        scene.join(Joint::weld([body, hub], turn * Vec3::X));
    }
    let mut run = Run::new(&scene);
    assert_near(run.steps(240).load(0).unwrap()[0], Vec3::Y * 300.0 * G);
    (1..=20).for_each(|weld| assert_near(run.load(weld).unwrap()[0], Vec3::Y * 5.0 * G));
}
