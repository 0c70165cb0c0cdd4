//! Frozen bodies among Rapier's filters, hooks and solver settings. The result must not change.

use islesleep::{Limit, Policy, Profile, State};
use rapier3d::prelude::*;

use crate::rig::{Rig, assert_near, cube, dynamic, each_policy, kinematic, settings};

#[test]
fn a_joint_to_a_disabled_body_acts_as_in_plain_rapier() {
    for steps in [5, 150] {
        let [ours, right] = Rig::against_sleep_off(|rig| {
            let [a, b] = rig.stack(0.0);
            rig.restless_on(0.0, 2.0);
            let disabled = rig.add(dynamic(3.0, 0.5, 0.0).enabled(false), cube());
            rig.run(steps);
            rig.world.insert_impulse_joint(a, disabled, RopeJointBuilder::new(100.0));
            rig.run(200);
            [rig.at(a), rig.at(b)]
        });
        (0..2).for_each(|i| assert_near(ours[i], right[i], 0.01));
    }
}

#[test]
fn debris_meets_frozen_debris_as_its_collision_types_say() {
    use ActiveCollisionTypes as Types;
    for (types, height) in [
        (Types::DYNAMIC_DYNAMIC | Types::DYNAMIC_FIXED, 1.5),
        (Types::DYNAMIC_KINEMATIC | Types::DYNAMIC_FIXED, 0.5),
    ] {
        let mut rig = Rig::new(Policy::Frontier);
        let debris = cube().active_collision_types(types);
        let a = rig.add(dynamic(0.0, 0.5, 0.0), debris.clone().mass(100.0));
        rig.restless_on(0.35, 1.0);
        rig.run(150);
        assert!(rig.sleep.is_frozen(a) || height < 1.0);
        let b = rig.add(dynamic(-0.3, 1.503, 0.0), debris);
        rig.run(90);
        assert!((rig.at(b).y - height).abs() < 0.02, "{}", rig.at(b));
    }
}

#[test]
fn a_kinematic_body_passes_through_frozen_debris_that_leaves_it_out() {
    let mut rig = Rig::new(Policy::Frontier);
    let types = ActiveCollisionTypes::DYNAMIC_DYNAMIC | ActiveCollisionTypes::DYNAMIC_FIXED;
    let a = rig.add(dynamic(0.0, 0.5, 0.0), cube().active_collision_types(types));
    rig.restless_on(0.0, 1.0);
    rig.run(150);
    let types = ActiveCollisionTypes::KINEMATIC_KINEMATIC;
    let ghost = crate::rig::watched(ColliderBuilder::ball(0.2)).active_collision_types(types);
    rig.add(kinematic(-2.0, 0.5).linvel(Vector::X * 2.0), ghost);
    for _ in 0..120 {
        rig.run(1);
        rig.assert_frozen(&[a]);
    }
    assert!(rig.events().is_empty());
}

#[test]
fn a_dominant_body_pushes_a_frozen_one_however_slowly() {
    let [ours, right] = Rig::against_sleep_off(|rig| {
        let a = rig.add(dynamic(0.0, 0.5, 0.0), cube().mass(100.0));
        rig.restless_on(0.0, 1.0);
        rig.run(150);
        rig.assert_frozen(&[a]);
        let body = dynamic(-0.7, 0.5, 0.0).dominance_group(5).gravity_scale(0.0).can_sleep(false);
        rig.add(body.linvel(Vector::X * 0.05), ColliderBuilder::ball(0.1));
        rig.run(360);
        rig.at(a)
    });
    assert!(right.x > 0.1, "{right}");
    assert_near(ours, right, 0.02);
}

#[test]
fn a_pile_with_a_low_impact_speed_wakes_before_a_blow() {
    let mut rig = Rig::with(settings(Policy::Frontier).with_limit(Limit::ImpactSpeed, 50.0));
    let a = rig.add(
        dynamic(0.0, 0.5, 0.0),
        cube().friction(0.0).friction_combine_rule(CoefficientCombineRule::Min),
    );
    rig.restless_on(0.0, 1.0);
    rig.run(1);
    let handle = rig.sleep.handle(a).unwrap();
    let evaluator = rig.sleep.evaluator_mut();
    let touchy = evaluator.add_profile(&Profile::new().with(Limit::ImpactSpeed, 0.3)).unwrap();
    evaluator
        .edit_body(handle, &evaluator.body(handle).unwrap().with_profile(touchy), true)
        .unwrap();
    rig.run(150);
    rig.assert_frozen(&[a]);
    let ball = dynamic(-0.94, 0.5, 0.0).gravity_scale(0.0).linvel(Vector::X * 3.0);
    rig.add(ball, ColliderBuilder::ball(0.1).mass(1.0));
    rig.run(15);
    assert_near(rig.world.bodies[a].linvel(), Vector::X * 1.5, 0.05);
}

#[test]
fn a_stack_with_a_heavy_top_hardly_dips_when_it_thaws() {
    let (alone, mut crowded) = (Rig::new(Policy::Frontier), Rig::new(Policy::Frontier));
    // Cubes would bear some of the stack on their corners, and only until Rapier looks at those anew.
    let slab = ColliderBuilder::cuboid(0.5, 0.4, 0.5);
    (1..=32).for_each(|x| _ = crowded.add(dynamic(x as f32, 0.4, 0.0), slab.clone()));
    let dips = [alone, crowded].map(dip_of_a_heavy_top);
    assert!(dips.iter().all(|&dip| dip < 0.0001), "{dips:?}");
}

fn dip_of_a_heavy_top(mut rig: Rig) -> f32 {
    let stack: [_; 6] = rig.stack(0.0);
    let top = rig.add(dynamic(0.0, 6.5, 0.0), cube().mass(10.0));
    rig.restless_on(0.0, 7.0);
    // It sinks for seconds, too slowly to keep it awake.
    for _ in 0..300 {
        rig.sleep.evaluator_mut().wake_all().unwrap();
        rig.run(1);
    }
    rig.run(300);
    rig.assert_frozen(&stack);
    rig.assert_frozen(&[top]);
    let height = rig.at(top).y;
    rig.sleep.evaluator_mut().wake_all().unwrap();
    (0..25).fold(0.0, |dip: f32, _| {
        rig.run(1);
        dip.max(height - rig.at(top).y)
    })
}

struct NoContactIsFoundAnew;

impl PhysicsHooks for NoContactIsFoundAnew {
    fn filter_contact_pair(&self, context: &PairFilterContext) -> Option<SolverFlags> {
        panic!("Rapier took a new look at {:?}", context.rigid_body2)
    }
}

#[test]
fn forces_without_the_wake_flag_leave_bodies_frozen_and_are_kept() {
    let mut rig = Rig::new(Policy::Frontier);
    let wall = rig.wall(15, &cube().active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS));
    rig.run(150);
    rig.assert_frozen(&wall);
    rig.hooks = Box::new(NoContactIsFoundAnew);
    for step in 0..30 {
        for &body in &wall {
            let body = rig.edit(body);
            assert!(body.is_dynamic() && body.user_force() == Vector::NEG_Y * 0.01 * step as f32);
            body.reset_forces(false);
            body.add_force(Vector::NEG_Y * 0.01 * (step + 1) as f32, false);
        }
        rig.run(1);
    }
    rig.hooks = Box::new(());
    rig.assert_frozen(&wall);
    rig.sleep.evaluator_mut().wake_all().unwrap();
    rig.run(1);
    assert_eq!(rig.world.bodies[wall[5]].user_force(), Vector::NEG_Y * 0.01 * 30.0);
}

#[test]
fn a_body_can_be_kept_from_freezing() {
    let mut rig = Rig::new(Policy::Frontier);
    let [a, b, c] = rig.stack(0.0);
    rig.sleep.set_can_freeze(c, false);
    rig.restless_on(0.0, 3.0);
    rig.run(200);
    rig.assert_awake(&[c]);
    rig.assert_frozen(&[a, b]);
    rig.sleep.set_can_freeze(c, true);
    rig.run(200);
    rig.assert_frozen(&[a, b, c]);

    let mut rig = Rig::new(Policy::Frontier);
    let [a, b] = rig.frozen_stack();
    rig.sleep.set_can_freeze(a, false);
    rig.run(1);
    rig.assert_awake(&[a]);
    rig.sleep.set_can_freeze(b, false);
    rig.run(90);
    rig.assert_awake(&[a, b]);
}

/// A collider whose surface moves along x at this speed.
struct Belt(ColliderHandle, f32);

fn make_floor_a_belt(rig: &mut Rig, speed: f32) {
    let belt = rig.collider(rig.ground);
    rig.world.colliders[belt].set_active_hooks(ActiveHooks::MODIFY_SOLVER_CONTACTS);
    rig.hooks = Box::new(Belt(belt, speed));
}

impl PhysicsHooks for Belt {
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let speed = if context.collider1 == self.0 { self.1 } else { -self.1 };
        for contact in context.rigid_mut().unwrap().solver_contacts.iter_mut() {
            contact.tangent_velocity = Vector::X * speed;
        }
    }
}

#[test]
fn parcels_that_queue_on_a_belt_all_move_on_when_the_gate_lifts() {
    for restless in [false, true] {
        each_policy(|mut rig| {
            make_floor_a_belt(&mut rig, 0.1);
            let gate = rig.add(kinematic(1.0, 0.51), cube().friction(0.0));
            let parcels =
                [0, 1, 2, 3, 4].map(|i| rig.add(dynamic(-1.02 * i as f32, 0.5, 0.0), cube()));
            if restless {
                rig.restless_on(0.0, 1.0);
            }
            rig.run(400);
            let before = parcels.map(|parcel| rig.at(parcel));
            rig.edit(gate).set_linvel(Vector::Y * 4.0, true);
            rig.run(315);
            for (parcel, before) in parcels.into_iter().zip(before) {
                assert_near(rig.at(parcel), before + Vector::X * 0.5, 0.05);
                assert_eq!(rig.state(parcel), State::Awake);
            }
        });
    }
}

#[test]
fn a_belt_under_the_speed_limits_goes_on_carrying() {
    each_policy(|mut rig| {
        make_floor_a_belt(&mut rig, 0.01);
        let [a] = rig.stack(0.0);
        rig.run(600);
        assert!((rig.at(a).x - 0.1).abs() < 0.005, "{}", rig.at(a));
    });
}
