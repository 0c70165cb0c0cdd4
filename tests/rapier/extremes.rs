//! Values that Rapier takes and the evaluator would refuse never stop the world.

use islesleep::State;
use rapier3d::prelude::*;

use crate::rig::{Rig, cube, dynamic, each_policy, fixed, kinematic};

#[track_caller]
fn assert_listed(rig: &Rig, body: RigidBodyHandle) {
    assert_eq!(rig.state(body), State::Awake);
    assert!(rig.sleep.evaluator().invalid_bodies().contains(&rig.sleep.handle(body).unwrap()));
}

#[test]
fn a_very_long_delay_keeps_a_body_awake() {
    for delay in [9999.0, f32::MAX, f32::INFINITY, f32::NAN] {
        each_policy(|mut rig| {
            let [a] = rig.stack(0.0);
            rig.world.bodies[a].activation_mut().time_until_sleep = delay;
            rig.run(90);
            rig.assert_awake(&[a]);
            assert_eq!(rig.sleep.evaluator().survey(1).unwrap().blockers.len(), 1);
            rig.edit(a).activation_mut().time_until_sleep = 0.1;
            rig.run(20);
            rig.assert_parked(&[a]);
        });
    }
}

#[test]
fn a_body_with_a_huge_value_stays_awake_and_listed_until_it_is_mended() {
    let edits: [fn(&mut RigidBody); 4] = [
        |body| body.set_translation(Vector::splat(1e20), true),
        |body| body.add_force(Vector::NEG_Y * 1e20, true),
        |body| body.add_torque(Vector::Y * 1e20, true),
        |body| body.set_gravity_scale(1e20, true),
    ];
    for (edit, steps) in edits.into_iter().flat_map(|edit| [(edit, 0), (edit, 150)]) {
        each_policy(|mut rig| {
            let a = rig.add(dynamic(9.0, 0.5, 0.0).lock_rotations().lock_translations(), cube());
            rig.run(steps);
            edit(rig.edit(a));
            let [other] = rig.sleeping_stack();
            assert_listed(&rig, a);
            assert_ne!(rig.state(other), State::Awake);

            let body = rig.edit(a);
            body.set_translation(Vector::new(9.0, 0.5, 0.0), true);
            body.set_gravity_scale(1.0, true);
            body.reset_forces(true);
            body.reset_torques(true);
            rig.run(120);
            assert_eq!(rig.state(a), State::Asleep);
        });
    }
}

#[test]
fn far_and_fast_bodies_of_each_type_are_taken() {
    each_policy(|mut rig| {
        let [a] = rig.sleeping_stack();
        rig.add(fixed(1e20, 0.0), cube());
        rig.add(kinematic(0.0, 1e20).linvel(Vector::X * 1e19), cube());
        let shot = rig.add(dynamic(-3.0, 0.5, 0.0).linvel(Vector::X * 1e19), cube());
        rig.run(5);
        rig.edit(shot).set_linvel(Vector::Y * 1e30, true);
        rig.run(200);
        assert!(rig.sleep.state(a).is_some());
    });
}

#[test]
fn the_largest_friction_holds() {
    each_policy(|mut rig| {
        let a = rig.add(dynamic(0.0, 0.5, 0.0), cube().friction(f32::MAX));
        rig.restless_on(0.0, 1.0);
        rig.run(200);
        assert!(rig.at(a).distance(Vector::Y * 0.5) < 0.01);
    });
}

#[test]
fn a_solver_that_explodes_harms_no_other_island() {
    each_policy(|mut rig| {
        let [a, b] = rig.sleeping_stack();
        let spring = SpringJointBuilder::new(0.0, -1e30, -1e30).local_anchor1(Vector::X);
        let far = rig.add(dynamic(0.0, 0.5, 3.0), cube().restitution(1e30));
        rig.world.insert_impulse_joint(b, far, spring);
        rig.add(dynamic(0.0, 3.0, 3.0), cube().mass(1e30));
        rig.edit(a).apply_impulse(Vector::splat(1e19), true);
        let other = rig.add(dynamic(90.0, 0.5, 90.0), cube());
        rig.run(200);
        rig.assert_parked(&[other]);
    });
}
