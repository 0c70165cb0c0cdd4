//! Rapier's character and vehicle controllers, among sleepers.

use islesleep::{Cause, Policy, State};
use rapier3d::control::{
    CharacterLength, DynamicRayCastVehicleController, KinematicCharacterController, WheelTuning,
};
use rapier3d::prelude::*;

use crate::rig::{Rig, assert_near, cube, dynamic, each_policy, kinematic};

const DT: f32 = 1.0 / 60.0;

fn queries<'a>(world: &'a mut PhysicsWorld, without: RigidBodyHandle) -> QueryPipelineMut<'a> {
    let filter = QueryFilter::new().exclude_rigid_body(without);
    let dispatcher = world.narrow_phase.query_dispatcher();
    world.broad_phase.as_query_pipeline_mut(
        dispatcher,
        &mut world.bodies,
        &mut world.colliders,
        filter,
    )
}

/// Moves a character for a step, and returns how many things it hit.
fn walk(rig: &mut Rig, character: RigidBodyHandle, velocity: Vector) -> usize {
    let controller = KinematicCharacterController {
        offset: CharacterLength::Absolute(0.05),
        ..Default::default()
    };
    let mut hits = Vec::new();
    let collider = rig.world.colliders[rig.collider(character)].clone();
    let pose = *rig.world.bodies[character].position();
    let mut queries = queries(&mut rig.world, character);
    let moved = controller.move_shape(
        DT,
        &queries.as_ref(),
        collider.shape(),
        &pose,
        velocity * DT,
        |hit| hits.push(hit),
    );
    controller.solve_character_collision_impulses(DT, &mut queries, collider.shape(), 80.0, &hits);
    rig.world.bodies[character]
        .set_next_kinematic_translation(pose.translation + moved.translation);
    rig.run(1);
    hits.len()
}

fn character(rig: &mut Rig, at: Vector) -> RigidBodyHandle {
    let body = RigidBodyBuilder::kinematic_position_based().translation(at);
    rig.add(body, ColliderBuilder::capsule_y(0.3, 0.15))
}

#[test]
fn a_character_pushes_frozen_crates_as_with_sleep_off() {
    let [ours, right] = Rig::against_sleep_off(|rig| {
        let crates = [0.0, 1.0].map(|x| rig.add(dynamic(x, 0.5, 0.0), cube().mass(10.0)));
        rig.restless_on(1.0, 1.0);
        rig.run(150);
        rig.assert_frozen(&crates);
        let walker = character(rig, Vector::new(-1.5, 0.5, 0.0));
        let hits: usize = (0..120).map(|_| walk(rig, walker, Vector::X * 1.5)).sum();
        assert!(hits > 0);
        [walker, crates[0], crates[1]].map(|body| rig.at(body))
    });
    assert!(right[1].x > 1.0, "{right:?}");
    (0..3).for_each(|i| assert_near(ours[i], right[i], 0.1));
}

#[test]
fn a_character_stands_beside_frozen_crates_and_walks_away_without_waking_them() {
    let mut rig = Rig::new(Policy::Frontier);
    let stack: [_; 3] = rig.frozen_stack();
    let walker = character(&mut rig, Vector::new(-0.72, 0.6, 0.0));
    let wakes = rig.wakes();
    for step in 0..60 {
        walk(&mut rig, walker, if step < 30 { Vector::ZERO } else { Vector::NEG_X });
    }
    assert!(rig.at(walker).x < -1.1);
    rig.assert_frozen(&stack);
    assert_eq!(rig.wakes(), wakes);
}

fn car(rig: &mut Rig, at: Vector) -> DynamicRayCastVehicleController {
    let chassis =
        rig.add(dynamic(at.x, at.y, at.z), ColliderBuilder::cuboid(1.0, 0.2, 0.6).mass(100.0));
    let mut car = DynamicRayCastVehicleController::new(chassis);
    let tuning = WheelTuning {
        suspension_stiffness: 100.0,
        suspension_compression: 4.0,
        suspension_damping: 4.0,
        ..WheelTuning::default()
    };
    for (x, z) in [(0.8, 0.5), (0.8, -0.5), (-0.8, 0.5), (-0.8, -0.5)] {
        car.add_wheel(Vector::new(x, -0.2, z), Vector::NEG_Y, Vector::Z, 0.2, 0.2, &tuning).brake =
            5.0;
    }
    car
}

/// Returns where the car is after each step.
fn drive(rig: &mut Rig, car: &mut DynamicRayCastVehicleController, steps: usize) -> Vec<Vector> {
    let step = |_| {
        if rig.sleep_off {
            car.update_vehicle(DT, queries(&mut rig.world, car.chassis));
        } else {
            let filter = QueryFilter::new().exclude_rigid_body(car.chassis);
            rig.sleep.update_vehicle(&mut rig.world, car, filter).unwrap();
        }
        rig.run(1);
        rig.at(car.chassis)
    };
    (0..steps).map(step).collect()
}

#[track_caller]
fn assert_parked(rig: &Rig, car: &DynamicRayCastVehicleController) {
    if let Some(found) = rig.sleep.explain(car.chassis).unwrap() {
        assert_eq!(found.state, State::Asleep, "{found}");
    }
}

#[track_caller]
fn assert_same_path([ours, right]: [Vec<Vector>; 2], least: f32) {
    assert!(right[0].distance(right[right.len() - 1]) > least, "{:?}", right.last());
    for (a, b) in ours.iter().zip(&right) {
        assert_near(*a - ours[0], *b - right[0], 0.002 + 0.005 * b.distance(right[0]));
    }
}

#[test]
fn a_parked_car_pulls_away_as_with_sleep_off() {
    for (force, beside_pile) in [(75.0, false), (-75.0, false), (75.0, true)] {
        let paths = Rig::against_sleep_off(|rig| {
            let mut car = car(rig, Vector::new(1.499, 0.58, 0.0));
            let pile: Option<[_; 3]> = beside_pile.then(|| rig.stack(0.0));
            rig.restless_on(0.0, if beside_pile { 3.0 } else { 0.0 });
            drive(rig, &mut car, 400);
            rig.assert_frozen(pile.as_ref().map_or(&[], |pile| pile));
            if !beside_pile {
                assert_parked(rig, &car);
            } else if let Some(found) = rig.sleep.explain(car.chassis).unwrap() {
                assert_eq!(found.cause, Cause::CannotFreeze);
            }
            car.wheels_mut().iter_mut().for_each(|wheel| wheel.engine_force = force);
            drive(rig, &mut car, 180)
        });
        assert_same_path(paths, 12.9);
    }
}

#[test]
fn rapiers_own_car_reverses_away_from_frozen_crates() {
    let [ours, right] = Rig::against_sleep_off(|rig| {
        let mut car = car(rig, Vector::new(-1.499, 0.58, 0.0));
        let pile: [_; 3] = rig.stack(0.0);
        rig.restless_on(0.0, 3.0);
        for step in 0..550 {
            if step == 400 {
                rig.assert_frozen(&pile);
                car.wheels_mut().iter_mut().for_each(|wheel| wheel.engine_force = -75.0);
            }
            car.update_vehicle(DT, queries(&mut rig.world, car.chassis));
            rig.run(1);
        }
        rig.at(car.chassis)
    });
    assert!(right.x < -9.5, "{right}");
    assert_near(ours, right, 0.1);
}

#[test]
fn a_parked_car_rolls_when_its_brake_is_let_off() {
    let paths = Rig::against_sleep_off(|rig| {
        rig.world.gravity = Vector::new(0.2, -9.81, 0.0);
        let mut car = car(rig, Vector::Y * 0.58);
        drive(rig, &mut car, 300);
        assert_parked(rig, &car);
        car.wheels_mut().iter_mut().for_each(|wheel| wheel.brake = 0.0);
        drive(rig, &mut car, 180)
    });
    assert_same_path(paths, 0.5);
}

#[test]
fn a_parked_car_that_is_woken_stays_on_its_springs() {
    let mut rig = Rig::new(Policy::Frontier);
    let mut car = car(&mut rig, Vector::Y * 0.58);
    let parked = drive(&mut rig, &mut car, 300)[299];
    assert_parked(&rig, &car);
    rig.world.wake_up(car.chassis, true);
    drive(&mut rig, &mut car, 30).into_iter().for_each(|at| assert_near(at, parked, 0.001));
}

#[test]
fn a_car_sinks_when_its_springs_soften_as_it_falls_asleep() {
    for late in 0..3 {
        let mut rig = Rig::new(Policy::Island);
        let mut car = car(&mut rig, Vector::Y * 0.58);
        while rig.sleep.state(car.chassis) != Some(State::Asleep) {
            drive(&mut rig, &mut car, 1);
        }
        drive(&mut rig, &mut car, late);
        let before = rig.at(car.chassis).y;
        car.wheels_mut().iter_mut().for_each(|wheel| wheel.suspension_stiffness = 40.0);
        assert!(drive(&mut rig, &mut car, 60)[59].y < before - 0.02, "{late}");
    }
}

#[test]
fn a_parked_car_goes_down_with_its_lift() {
    let paths = Rig::against_sleep_off(|rig| {
        let lift = rig.add(kinematic(0.0, 3.0), ColliderBuilder::cuboid(3.0, 0.1, 3.0));
        let mut car = car(rig, Vector::Y * 3.68);
        drive(rig, &mut car, 300);
        assert_parked(rig, &car);
        rig.world.bodies[lift].set_linvel(Vector::Y * -0.02, true);
        drive(rig, &mut car, 300)
    });
    assert_same_path(paths, 0.09);
}

#[test]
fn a_declared_link_wakes_like_a_contact_until_it_is_retracted() {
    each_policy(|mut rig| {
        let [a] = rig.stack(0.0);
        let lift = rig.add(kinematic(9.0, 3.0), cube());
        rig.sleep.declare_link(a, lift);
        rig.run(90);
        rig.assert_parked(&[a]);
        rig.edit(lift).set_linvel(Vector::Y, true);
        rig.run(90);
        rig.assert_awake(&[a]);

        // It outlasts a time without one of its bodies.
        for enabled in [false, true] {
            rig.edit(a).set_enabled(enabled);
            rig.run(90);
        }
        rig.assert_awake(&[a]);
        rig.sleep.retract_link(lift, a);
        rig.run(90);
        rig.assert_parked(&[a]);
    });
}
