//! Game code that acts on the world as Rapier's guide teaches, and knows nothing of the adapter.

use islesleep::Policy;
use islesleep::rapier::Adapter;
use rapier3d::prelude::*;

use crate::rig::{
    GRAVITY, Rig, assert_near, copy, cube, dynamic, each_policy, evaluator, fixed, settings,
};

#[test]
fn a_flag_that_is_added_to_a_colliders_events_brings_them() {
    each_policy(|mut rig| {
        let [falling, resting] =
            [(5.0, 3.0), (0.0, 0.5)].map(|(x, y)| rig.add(dynamic(x, y, 0.0), cube()));
        rig.run(5);
        for shape in [falling, resting].map(|body| rig.collider(body)) {
            let shape = &mut rig.world.colliders[shape];
            assert_eq!(shape.active_events(), ActiveEvents::empty());
            shape.set_active_events(shape.active_events() | ActiveEvents::COLLISION_EVENTS);
        }
        rig.run(120);
        assert!(matches!(rig.events()[..], [CollisionEvent::Started(..)]));
        rig.edit(resting).set_linvel(Vector::Y * 5.0, true);
        rig.run(10);
        assert!(matches!(rig.events()[..], [CollisionEvent::Stopped(..)]));
    });
}

/// How many of its diameters a ball of 1 cm rolls in ten seconds, at one a second.
fn roll_of_a_small_ball(rig: &mut Rig) -> f32 {
    rig.world.integration_parameters.length_unit = 0.01;
    let ball = dynamic(0.0, 0.005, 0.0).linvel(Vector::X * 0.01).angvel(Vector::Z * -2.0);
    let ball = rig.add(ball, ColliderBuilder::ball(0.005));
    rig.run(600);
    rig.at(ball).x / 0.01
}

#[test]
fn the_worlds_length_unit_is_followed() {
    each_policy(|mut rig| {
        let rolled = roll_of_a_small_ball(&mut rig);
        assert!((rolled - 10.0).abs() < 0.2, "{rolled}");
        rig.world.integration_parameters.length_unit = 3.0;
        rig.run(1);
        assert_eq!(rig.sleep.evaluator().settings().length_unit(), 3.0);
    });
}

#[test]
fn a_length_unit_that_the_evaluator_was_given_is_kept() {
    let mut rig = Rig::with(settings(Policy::Island).with_length_unit(2.0));
    assert!(roll_of_a_small_ball(&mut rig) < 1.0);
    assert_eq!(rig.sleep.evaluator().settings().length_unit(), 2.0);
}

/// A row of crates that touch, and are frozen.
fn frozen_row(rig: &mut Rig, count: usize) -> Vec<RigidBodyHandle> {
    let row: Vec<_> = (0..count).map(|i| rig.stack::<1>(i as f32)[0]).collect();
    rig.restless_on(0.0, 1.0);
    rig.run(180);
    rig.assert_frozen(&row);
    row
}

#[test]
fn an_impulse_moves_every_frozen_crate_with_or_without_the_wake_flag() {
    for wake in [true, false] {
        let [ours, right] = Rig::against_sleep_off(|rig| {
            let row = frozen_row(rig, 24);
            row.iter().for_each(|&it| rig.world.bodies[it].apply_impulse(Vector::Z * 3.0, wake));
            rig.run(60);
            row.iter().map(|&it| rig.at(it)).collect::<Vec<_>>()
        });
        for (ours, right) in ours.into_iter().zip(right) {
            assert!(right.z > 0.8, "{right}");
            assert_near(ours, right, 0.02);
        }
    }
}

/// Where the last of three frozen crates is after four seconds of a force that depends on the time and on
/// its height.
fn place_under(force: fn(f32, f32) -> Vector, wake: bool) -> [Vector; 2] {
    Rig::against_sleep_off(|rig| {
        let row = frozen_row(rig, 3);
        for step in 0..240 {
            for &body in &row {
                let body = &mut rig.world.bodies[body];
                body.reset_forces(wake);
                body.add_force(force(step as f32 / 60.0, body.translation().y), wake);
            }
            rig.run(1);
        }
        rig.at(row[2])
    })
}

#[test]
fn frozen_crates_slide_when_a_force_grows_past_their_friction() {
    let [ours, right] = place_under(|time, _| Vector::Z * 2.0 * time, true);
    assert!(right.z > 1.0, "{right}");
    assert_near(ours, right, 0.05 * right.z);
}

/// Their friction is 4.9 N, and the wake limit 0.85 N more.
#[test]
fn without_the_wake_flag_they_slide_once_the_excess_passes_the_wake_limit() {
    let [held, _] = place_under(|time, _| Vector::Z * (3.0 * time).min(4.5), false);
    let [moved, _] = place_under(|time, _| Vector::Z * (3.0 * time).min(6.0), false);
    assert!(held.z.abs() < 1e-3 && moved.z > 0.5, "{held}, {moved}");
}

#[test]
fn frozen_crates_float_when_water_rises() {
    // They are half as dense as the water, which rises by half a metre a second.
    let lift =
        |time: f32, y: f32| Vector::Y * 2.0 * GRAVITY * (0.5 * time - y + 0.5).clamp(0.0, 1.0);
    // Without the wake flag they start later, and so bob out of step.
    for (wake, within) in [(true, 0.05), (false, 0.25)] {
        let [ours, right] = place_under(lift, wake);
        assert!(right.y > 1.8, "{right}");
        assert_near(ours, right, within);
    }
}

/// Two frozen crates, one on the other, with a rope between them.
fn frozen_jointed(rig: &mut Rig) -> [RigidBodyHandle; 2] {
    let stack: [_; 2] = rig.stack(0.0);
    rig.world.insert_impulse_joint(stack[0], stack[1], RopeJoint::new(3.0));
    rig.restless_on(0.0, 2.0);
    rig.run(180);
    rig.assert_frozen(&stack);
    stack
}

#[test]
fn a_velocity_moves_a_frozen_jointed_body_and_its_joint_still_holds() {
    let [ours, right] = Rig::against_sleep_off(|rig| {
        let stack = frozen_jointed(rig);
        rig.world.bodies[stack[1]].set_linvel(Vector::Y * 12.0, true);
        rig.run(30);
        stack.map(|body| rig.at(body))
    });
    assert!(right[0].y > 1.0, "{right:?}");
    (0..2).for_each(|i| assert_near(ours[i], right[i], 0.1));
}

#[test]
fn a_frozen_jointed_body_that_is_made_fixed_stays_when_its_support_goes() {
    let mut rig = Rig::new(Policy::Frontier);
    let [support, top] = frozen_jointed(&mut rig);
    rig.world.bodies[top].set_body_type(RigidBodyType::Fixed, true);
    rig.world.remove_body(support);
    rig.run(90);
    assert!(rig.world.bodies[top].is_fixed());
    assert_near(rig.at(top), Vector::Y * 1.5, 0.01);
}

#[test]
fn a_frozen_body_reads_as_the_game_made_it() {
    let mut rig = Rig::new(Policy::Frontier);
    let stack = frozen_jointed(&mut rig);
    for (body, height) in stack.into_iter().zip([0.5, 1.5]) {
        rig.world.bodies[body].add_force(Vector::NEG_Y * 0.01, false);
        rig.run(2);
        rig.assert_frozen(&stack);
        let (rigid, shape) = (&rig.world.bodies[body], rig.collider(body));
        assert!(rigid.is_dynamic() && rigid.locked_axes().is_empty());
        assert_eq!(rigid.user_force(), Vector::NEG_Y * 0.01);
        assert_eq!(rigid.mass_properties().effective_inv_mass, Vector::ONE);
        let ray = Ray::new(Vector::new(-3.0, height, 0.0), Vector::X);
        for (filter, is_hit) in [
            (QueryFilter::only_dynamic(), true),
            (QueryFilter::exclude_kinematic(), true),
            (QueryFilter::exclude_dynamic(), false),
            (QueryFilter::only_fixed(), false),
        ] {
            let hit = rig.world.cast_ray(&ray, 9.0, true, filter);
            assert_eq!(hit.map(|hit| hit.0), is_hit.then_some(shape));
        }
    }
    assert!(rig.world.impulse_joints().all(|(_, joint)| joint.data.is_enabled()));
}

/// A welded tower of ten with a restless body on top, which is frozen.
fn frozen_mast(rig: &mut Rig) -> [RigidBodyHandle; 10] {
    let mast: [_; 10] = rig.stack(0.0);
    let weld = FixedJointBuilder::new().local_anchor1(Vector::Y).contacts_enabled(false);
    mast.windows(2).for_each(|pair| _ = rig.world.insert_impulse_joint(pair[0], pair[1], weld));
    rig.restless_on(0.0, 10.0);
    rig.run(300);
    rig.assert_frozen(&mast);
    mast
}

#[test]
fn the_inside_of_a_frozen_welded_structure_leaves_rapiers_active_set() {
    let mut rig = Rig::new(Policy::Frontier);
    frozen_mast(&mut rig);
    assert_eq!(rig.world.islands.num_active_bodies(), 2);
}

#[test]
fn a_game_that_goes_through_all_its_joints_mutably_leaves_a_frozen_structure_standing() {
    for period in [1, 100] {
        let mut rig = Rig::new(Policy::Frontier);
        let mast = frozen_mast(&mut rig);
        let before = mast.map(|body| rig.at(body));
        for step in 0..400 {
            if step % period == 0 {
                rig.world.impulse_joints.iter_mut().for_each(|(_, it)| it.data.user_data += 1);
            }
            rig.run(1);
            mast.iter().zip(before).for_each(|(&it, was)| assert_near(rig.at(it), was, 0.003));
        }
        rig.assert_frozen(&mast);
    }
}

#[test]
fn a_body_that_is_held_for_a_minute_does_not_creep() {
    let mut rig = Rig::new(Policy::Frontier);
    let lopsided = cube().translation(Vector::new(0.3, 0.0, 0.7));
    let body = rig.add(dynamic(81.3, 0.5, -77.7).rotation(Vector::Y * 0.7), lopsided);
    let top = rig.world.bodies[body].center_of_mass() + Vector::Y * 0.6;
    rig.add(dynamic(top.x, top.y, top.z).can_sleep(false), ColliderBuilder::cuboid(0.1, 0.1, 0.1));
    rig.run(180);
    let before = rig.at(body);
    rig.run(3600);
    rig.assert_frozen(&[body]);
    assert_near(rig.at(body), before, 1e-4);
    assert_eq!(rig.wakes(), 0);
}

#[test]
fn frozen_bodies_stay_put_when_rapier_reuses_no_contacts() {
    let mut rig = Rig::new(Policy::Frontier);
    rig.world.integration_parameters.contact_recycling = false;
    let stack: [_; 4] = rig.frozen_stack();
    rig.run(120);
    rig.assert_frozen(&stack);
    assert_eq!((rig.world.islands.num_active_bodies(), rig.wakes()), (2, 0));
}

#[test]
fn a_frozen_stack_stands_through_pauses_while_a_ball_rolls_up_to_it() {
    let mut rig = Rig::new(Policy::Frontier);
    let row = frozen_row(&mut rig, 8);
    let ball = dynamic(7.0, 0.1, 1.5).linvel(Vector::NEG_Z * 0.5).angvel(Vector::NEG_X * 5.0);
    let ball = rig.add(ball, ColliderBuilder::ball(0.1));
    for step in 0..600 {
        rig.world.integration_parameters.dt = if step % 3 == 0 { 1.0 / 60.0 } else { 0.0 };
        rig.run(1);
        assert_near(rig.at(row[7]), Vector::new(7.0, 0.5, 0.0), 0.002);
    }
    assert!(rig.at(ball).z < 0.7, "{}", rig.at(ball));
    rig.assert_frozen(&row[..5]);
}

#[test]
fn a_body_that_only_turns_keeps_what_it_rests_on_from_freezing() {
    let mut rig = Rig::new(Policy::Frontier);
    let [base] = rig.stack(0.0);
    let pinned = dynamic(0.0, 1.49, 0.0).lock_translations().can_sleep(false);
    let pinned = rig.add(pinned, ColliderBuilder::ball(0.5));
    rig.run(180);
    rig.assert_awake(&[base]);
    assert!(rig.world.bodies[pinned].angvel().length() < 0.01);
    rig.edit(pinned).lock_translations(false, true);
    rig.run(180);
    rig.assert_frozen(&[base]);
}

#[test]
fn a_weld_passes_on_a_load_that_comes_just_after_its_other_end_froze() {
    let [ours, right] = Rig::against_sleep_off(|rig| {
        let ([post], [prop]) = (rig.stack(0.0), rig.stack(2.0));
        let weight = rig.add(dynamic(2.0, 1.5, 0.0), cube().mass(3.0));
        let weld = FixedJointBuilder::new().local_anchor1(Vector::new(2.0, 1.0, 0.0));
        rig.world.insert_impulse_joint(post, weight, weld);
        rig.restless_on(0.0, 1.0);
        for _ in 0..200 {
            rig.run(usize::from(!rig.sleep.is_frozen(post)));
        }
        rig.assert_frozen(&[post]);
        rig.world.remove_body(prop);
        rig.run(120);
        rig.at(weight)
    });
    assert!(right.y < 1.0, "{right}");
    assert_near(ours, right, 0.05);
}

#[test]
fn crates_fall_in_another_world_of_the_same_age_when_their_shelf_is_removed() {
    for has_adapter in [false, true] {
        each_policy(|mut rig| {
            let shelf = rig.add(fixed(0.0, 2.0), ColliderBuilder::cuboid(9.0, 0.5, 1.0));
            let crates =
                [0, 1, 2, 3, 4, 5, 6, 7].map(|x| rig.add(dynamic(x as f32, 3.0, 0.0), cube()));
            rig.restless_on(0.0, 3.5);
            let mut other = copy(&rig.world);
            crates.iter().for_each(|&it| {
                let at = other.bodies[it].translation();
                other.bodies[it].set_translation(at + Vector::Z * 0.2, true);
            });
            let mut sleep = Adapter::new(evaluator(rig.sleep.evaluator().settings()));
            for _ in 0..180 {
                if has_adapter { sleep.step(&mut other).unwrap() } else { other.step() }
            }
            rig.run(180);
            rig.world = other;
            rig.run(1);
            rig.world.remove_body(shelf);
            rig.run(120);
            crates.iter().for_each(|&it| assert!(rig.at(it).y < 0.6, "{}", rig.at(it)));
        });
    }
}
