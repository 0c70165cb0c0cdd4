//! Scales and pressure plates work under sleepers.

use islesleep::{Load, Policy};
use rapier3d::prelude::*;

use crate::rig::{GRAVITY, Rig, assert_near, cube, dynamic, each_policy};

/// In kilograms, what a load bears up.
fn borne(load: Option<Load>) -> Vector {
    Vector::from(load.unwrap().force().unwrap()) / GRAVITY
}

/// Lays a weight beside the restless body on a top face.
fn lay_weight(rig: &mut Rig, top: f32, mass: f32) -> RigidBodyHandle {
    rig.add(dynamic(0.25, top + 0.1, 0.0), ColliderBuilder::cuboid(0.1, 0.1, 0.1).mass(mass))
}

#[test]
fn a_contact_of_a_sleeper_shows_the_load_that_it_has_taken_up() {
    each_policy(|mut rig| {
        let stack: [_; 4] = rig.sleeping_stack();
        let [floor, a, b] = [rig.ground, stack[0], stack[1]].map(|body| rig.collider(body));
        let read =
            |rig: &Rig, on, from| borne(rig.sleep.contact_load(&rig.world, on, from).unwrap());
        assert_near(read(&rig, a, floor), Vector::Y * 4.0, 0.05);

        let weight = lay_weight(&mut rig, 4.0, 3.0);
        rig.run(240);
        assert_near(read(&rig, a, floor), Vector::Y * 7.0, 0.35);
        assert_near(read(&rig, a, b), Vector::Y * -6.0, 0.35);
        assert_eq!(read(&rig, floor, a), -read(&rig, a, floor));
        assert_eq!(rig.sleep.contact_load(&rig.world, b, floor), Ok(None));

        rig.world.remove_body(weight);
        rig.run(240);
        assert_near(read(&rig, a, floor), Vector::Y * 4.0, 0.35);
    });
}

#[test]
fn a_joint_of_a_sleeper_shows_the_load_that_it_has_taken_up() {
    each_policy(|mut rig| {
        let shelf = rig.add(dynamic(0.0, 2.0, 0.0), cube().mass(2.0));
        let weld = FixedJointBuilder::new().local_anchor2(Vector::Y * 2.5);
        let weld = rig.world.insert_impulse_joint(shelf, rig.ground, weld);
        rig.restless_on(0.0, 2.5);
        rig.run(150);
        let read = |rig: &Rig| borne(rig.sleep.joint_load(&rig.world, weld).unwrap());
        assert_near(read(&rig), Vector::Y * 2.0, 0.05);
        lay_weight(&mut rig, 2.5, 3.0);
        rig.run(240);
        assert_near(read(&rig), Vector::Y * 5.0, 0.25);
    });
}

/// The forces that a floor with this threshold reports, after a weight is laid on a stack of four.
fn plate(rig: &mut Rig, threshold: f32, weight: f32) -> Vec<f32> {
    let floor = rig.collider(rig.ground);
    rig.world.colliders[floor].set_active_events(ActiveEvents::CONTACT_FORCE_EVENTS);
    rig.world.colliders[floor].set_contact_force_event_threshold(threshold * GRAVITY);
    let stack: [_; 4] = rig.stack(0.0);
    rig.restless_on(0.0, 4.0);
    rig.run(200);
    if threshold > 8.1 {
        rig.assert_frozen(&stack);
    }
    rig.heard.forces.lock().unwrap().clear();
    lay_weight(rig, 4.0, weight);
    rig.run(120);
    rig.heard.forces.lock().unwrap().iter().map(|force| force / GRAVITY).collect()
}

#[test]
fn a_pressure_plate_fires_as_with_sleep_off() {
    for (threshold, weight) in [(0.0, 0.05), (4.03, 0.05), (6.0, 3.0), (9.0, 6.0), (30.0, 1.0)] {
        let [ours, right] =
            Rig::against_sleep_off(|rig| plate(rig, threshold, weight).last().copied());
        assert_eq!(right.is_some(), 4.0 + weight > threshold);
        assert_eq!(ours.is_some(), right.is_some(), "{threshold}");
        assert!((ours.unwrap_or(0.0) - right.unwrap_or(0.0)).abs() < 0.02, "{ours:?} {right:?}");
    }
}

#[test]
fn a_pile_freezes_again_when_its_plate_is_switched_off() {
    let mut rig = Rig::new(Policy::Frontier);
    plate(&mut rig, 0.0, 0.05);
    assert_eq!(rig.sleep.evaluator().counts().awake, 6);
    let floor = rig.collider(rig.ground);
    rig.world.colliders[floor].set_active_events(ActiveEvents::empty());
    rig.run(150);
    assert_eq!(rig.sleep.evaluator().counts().awake, 1);
}

#[test]
fn the_load_on_a_sleeper_does_not_depend_on_later_steps() {
    each_policy(|mut rig| {
        let [a, _] = rig.sleeping_stack();
        rig.world.integration_parameters.dt /= 4.0;
        rig.world.integration_parameters.num_solver_iterations = 1;
        rig.run(5);
        let load = rig.sleep.contact_load(&rig.world, rig.collider(a), rig.collider(rig.ground));
        assert_near(borne(load.unwrap()), Vector::Y * 2.0, 0.05);
    });
}
