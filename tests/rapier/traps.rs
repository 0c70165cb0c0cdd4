//! What would go wrong if a body were just made immovable in Rapier.

use islesleep::{Policy, Reason, State};
use rapier3d::prelude::*;

use crate::rig::{GRAVITY, Rig, assert_near, cube, dynamic, kinematic, watched};

#[test]
fn an_impulse_a_velocity_and_a_force_all_reach_a_frozen_body() {
    let edits: [fn(&mut RigidBody); 3] = [
        |body| body.apply_impulse(Vector::X * 4.0, true),
        |body| body.set_linvel(Vector::X * 4.0, true),
        |body| body.add_force(Vector::X * 30.0, true),
    ];
    for edit in edits {
        let [ours, right] = Rig::against_sleep_off(|rig| {
            let [_, top] = rig.frozen_stack();
            edit(rig.edit(top));
            rig.run(10);
            rig.at(top)
        });
        assert!(right.x > 0.2);
        assert_near(ours, right, 0.02);
    }
}

#[test]
fn a_ball_hands_its_momentum_to_a_frozen_stack() {
    for ccd in [false, true] {
        let [ours, right] = Rig::against_sleep_off(|rig| {
            let [bottom, top] = rig.frozen_stack();
            let ball = dynamic(-3.0, 1.7, 0.0).linvel(Vector::X * 12.0).ccd_enabled(ccd);
            let ball = rig.add(ball, ColliderBuilder::ball(0.3).mass(2.0));
            rig.run(20);
            [ball, bottom, top].map(|body| rig.at(body))
        });
        assert!(right[2].x > 0.5);
        for (ours, right) in ours.into_iter().zip(right) {
            assert_near(ours, right, 0.03);
        }
    }
}

#[test]
fn a_blow_to_an_awake_body_wakes_the_frozen_ones_behind_it() {
    let [ours, right] = Rig::against_sleep_off(|rig| {
        rig.add(dynamic(0.0, 0.5, 0.0).can_sleep(false), cube());
        let row = [1.0, 2.0].map(|x| rig.add(dynamic(x, 0.5, 0.0), cube()));
        rig.run(120);
        rig.assert_frozen(&row);
        let ball = dynamic(-2.0, 0.6, 0.0).linvel(Vector::X * 10.0);
        rig.add(ball, ColliderBuilder::ball(0.3).mass(3.0));
        rig.run(25);
        rig.at(row[1])
    });
    assert!(right.x > 2.5);
    assert_near(ours, right, 0.03);
}

#[test]
fn a_near_miss_wakes_nothing() {
    let mut rig = Rig::new(Policy::Frontier);
    let stack: [_; 3] = rig.frozen_stack();
    let ball = dynamic(-3.0, 2.0, 0.9).linvel(Vector::X * 12.0);
    rig.add(ball, ColliderBuilder::ball(0.3));
    rig.run(30);
    rig.assert_frozen(&stack);
    assert_eq!(rig.wakes(), 0);
}

#[test]
fn a_kinematic_body_pushes_the_frozen_body_in_its_path() {
    for position_based in [false, true] {
        let [ours, right] = Rig::against_sleep_off(|rig| {
            let [bottom, _] = rig.frozen_stack();
            let pusher = rig.add(
                kinematic(-1.1, 0.3).linvel(Vector::X * 0.1),
                ColliderBuilder::cuboid(0.5, 0.2, 0.5),
            );
            if position_based {
                rig.world.bodies[pusher].set_body_type(RigidBodyType::KinematicPositionBased, true);
            }
            for _ in 0..240 {
                if position_based {
                    let next = rig.at(pusher) + Vector::X * (0.1 / 60.0);
                    rig.world.bodies[pusher].set_next_kinematic_translation(next);
                }
                rig.run(1);
            }
            rig.at(bottom)
        });
        assert!(right.x > 0.25);
        assert_near(ours, right, 0.005);
    }
}

#[test]
fn freezing_and_thawing_send_no_collision_events() {
    let mut rig = Rig::new(Policy::Frontier);
    let stack = [0.5, 1.5, 2.5].map(|y| rig.add(dynamic(0.0, y, 0.0), watched(cube())));
    rig.restless_on(0.0, 3.0);
    for body in [RigidBodyBuilder::fixed(), kinematic(0.0, 0.0)] {
        rig.add(body, watched(ColliderBuilder::ball(0.8).sensor(true)));
    }
    rig.run(1);
    assert_eq!(rig.events().len(), 6);
    rig.run(120);
    rig.assert_frozen(&stack);
    rig.sleep.evaluator_mut().wake_all().unwrap();
    rig.run(2);
    rig.assert_awake(&stack);
    rig.run(120);
    rig.assert_frozen(&stack);
    assert!(rig.events().is_empty());
}

#[test]
fn links_between_frozen_bodies_outlive_rapiers_contacts() {
    let mut rig = Rig::new(Policy::Frontier);
    let [a, b, c] = [0.5, 1.5, 2.5].map(|y| rig.add(dynamic(0.0, y, 0.0), watched(cube())));
    rig.restless_on(0.0, 3.0);
    rig.crowd();
    rig.run(120);
    let pair = [a, b].map(|body| rig.collider(body));
    assert!(!rig.world.contact_pair(pair[0], pair[1]).unwrap().has_any_active_contact());
    rig.events();

    rig.world.remove_body(a).unwrap();
    rig.run(1);
    rig.assert_awake(&[b, c]);
    // One for the floor, which Rapier sends, and two for the boxes that it has forgotten.
    let events = rig.events();
    assert_eq!(events.len(), 3);
    assert!(events.iter().all(|event| event.stopped() && event.removed()));
    assert!(events.iter().any(|event| [event.collider1(), event.collider2()] == pair));
}

#[test]
fn a_moving_sensor_sees_frozen_bodies_and_wakes_none() {
    let [ours, right] = Rig::against_sleep_off(|rig| {
        let stack: [_; 2] = rig.frozen_stack();
        let sensor = watched(ColliderBuilder::ball(0.2).sensor(true));
        rig.add(kinematic(-1.01, 0.5).linvel(Vector::X * 2.0), sensor);
        let mut heard = Vec::new();
        for step in 0..60 {
            rig.run(1);
            rig.assert_frozen(&stack);
            heard.extend(rig.events().iter().map(|event| (step, event.started(), event.sensor())));
        }
        heard
    });
    assert_eq!(right.len(), 2);
    assert_eq!(ours, right);
}

#[test]
fn a_fixed_sensor_can_be_polled_for_a_frozen_body() {
    let mut rig = Rig::new(Policy::Frontier);
    let zone = rig.world.insert_collider(ColliderBuilder::ball(0.8).sensor(true), None);
    let [bottom, _] = rig.frozen_stack();
    assert_eq!(rig.world.intersection_pair(zone, rig.collider(bottom)), Some(true));
}

#[test]
fn a_loaded_chain_sleeps_although_rapier_reports_it_moving() {
    let mut rig = Rig::new(Policy::Island);
    let (mut above, mut anchor) = (rig.ground, Vector::Y * 10.5);
    let links = [1.0, 1.0, 1.0, 1.0, 1.0, 500.0].map(|mass| {
        let top = rig.world.bodies[above].position() * anchor;
        let body = dynamic(0.01, top.y - 0.25, 0.0).linear_damping(2.0).angular_damping(2.0);
        let link = rig.add(body, ColliderBuilder::ball(0.2).mass(mass));
        let joint = SphericalJointBuilder::new().local_anchor1(anchor);
        rig.world.insert_impulse_joint(above, link, joint.local_anchor2(Vector::Y * 0.25));
        (above, anchor) = (link, Vector::Y * -0.25);
        link
    });
    let mut residue = 0.0;
    for _ in 0..600 {
        if rig.sleep.state(links[0]) == Some(State::Awake) {
            let speeds = links.map(|link| rig.world.bodies[link].linvel().length());
            residue = speeds.into_iter().fold(0.0, f32::max);
        }
        rig.run(1);
    }
    rig.assert_parked(&links);
    assert!(residue > 0.5, "{residue} m/s at the last step awake");
}

#[test]
fn a_spin_of_half_a_turn_a_step_is_not_taken_for_rest() {
    let mut rig = Rig::new(Policy::Island);
    // Rapier turns a body by 2 atan(ω h / 2) in each of four substeps: here, a quarter turn each.
    let body = dynamic(0.0, 2.0, 0.0).angvel(Vector::Y * 480.0).allow_fast_rotation(true);
    let top = rig.add(body, ColliderBuilder::ball(0.5));
    let hinge = RevoluteJointBuilder::new(Vector::Y).local_anchor1(Vector::Y * 2.5);
    rig.world.insert_impulse_joint(rig.ground, top, hinge);
    rig.run(1);
    assert!(rig.world.bodies[top].rotation().w.abs() > 0.9999, "the pose aliases");
    rig.run(120);
    rig.assert_awake(&[top]);
}

#[test]
fn a_frozen_body_keeps_its_contact_with_the_floor_and_the_force_there() {
    let mut rig = Rig::new(Policy::Frontier);
    let [a] = rig.frozen_stack();
    rig.run(120);
    let pair = rig.world.contact_pair(rig.collider(rig.ground), rig.collider(a)).unwrap();
    let force = pair.total_impulse_magnitude() / rig.world.integration_parameters.dt;
    assert!(
        pair.has_any_active_contact() && (force / (1.01 * GRAVITY) - 1.0).abs() < 0.02,
        "{force}"
    );
}

#[test]
fn the_inside_of_a_large_frozen_pile_leaves_rapiers_active_set() {
    let mut rig = Rig::new(Policy::Frontier);
    rig.crowd();
    let stack: [_; 6] = rig.frozen_stack();
    assert!(rig.world.active_bodies().all(|(body, _)| !stack[..5].contains(&body)));
    // The restless body, and the box that it lies on.
    assert_eq!(rig.world.islands.num_active_bodies(), 2);
}

#[test]
fn a_frozen_island_passes_to_rapiers_own_sleep_when_its_last_body_rests() {
    let mut rig = Rig::new(Policy::Frontier);
    let stack: [_; 4] = rig.stack(0.0);
    rig.world.insert_impulse_joint(stack[0], stack[1], RopeJoint::new(2.0));
    let restless = rig.restless_on(0.0, 4.0);
    rig.run(120);
    rig.assert_frozen(&stack);
    let before = stack.map(|body| rig.at(body));
    *rig.edit(restless).activation_mut() = RigidBodyActivation::active();
    rig.run(60);
    rig.assert_parked(&stack);
    assert_eq!(rig.world.islands.num_active_bodies(), 0);
    assert_eq!(rig.wakes(), 0);
    for (body, before) in stack.into_iter().zip(before) {
        assert_near(rig.at(body), before, 1e-5);
    }
}

#[test]
fn a_gentle_touch_leaves_a_frozen_stack_checking_after_one_trial_if_it_shifts_the_load() {
    for (mass, wakes) in [(0.002, 0), (0.5, 4)] {
        let mut rig = Rig::new(Policy::Frontier);
        let stack: [_; 4] = rig.frozen_stack();
        let shape = ColliderBuilder::cuboid(0.1, 0.1, 0.1).mass(mass);
        rig.add(dynamic(0.3, rig.at(stack[3]).y + 0.6, 0.0), shape);
        rig.run(200);
        rig.assert_frozen(&stack);
        assert_eq!(rig.state(stack[3]), State::Checking);
        assert_eq!(rig.wakes(), wakes);
    }
}

#[test]
fn a_gentle_weight_tips_a_frozen_seesaw() {
    let [ours, right] = Rig::against_sleep_off(|rig| {
        let beam = dynamic(0.0, 0.6, 0.0).angular_damping(1.0);
        let beam = rig.add(beam, ColliderBuilder::cuboid(3.0, 0.05, 0.5).mass(10.0));
        let hinge = RevoluteJointBuilder::new(Vector::Z).local_anchor1(Vector::Y * 1.5);
        rig.world.insert_impulse_joint(rig.ground, beam, hinge.local_anchor2(Vector::Y * 0.4));
        let ends = [-2.5, 2.5].map(|x| rig.add(dynamic(x, 1.15, 0.0), cube().mass(5.0)));
        rig.restless_on(0.0, 0.65);
        rig.run(150);
        rig.assert_frozen(&[beam, ends[0], ends[1]]);
        let weight = ColliderBuilder::cuboid(0.3, 0.1, 0.3).mass(4.0);
        rig.add(dynamic(2.5, rig.at(ends[1]).y + 0.6, 0.0), weight);
        rig.run(400);
        rig.at(ends[1])
    });
    assert!(right.y < 0.75);
    assert_near(ours, right, 0.03);
}

#[test]
fn what_lies_on_an_awake_body_is_not_frozen_and_does_not_flap() {
    let mut rig = Rig::new(Policy::Frontier);
    let [below] = rig.stack(0.0);
    rig.add(dynamic(0.0, 1.5, 0.0).can_sleep(false), cube());
    let above = [2.5, 3.5].map(|y| rig.add(dynamic(0.0, y, 0.0), cube()));
    rig.run(600);
    rig.assert_frozen(&[below]);
    rig.assert_awake(&above);
    // A body that only may not sleep passes for the ground until a check says otherwise, so each is frozen once.
    assert_eq!(rig.wakes(), 2);
    rig.run(1200);
    assert_eq!(rig.wakes(), 2);
}

/// A wall of 55 cubes that has fallen asleep whole. The last is on top.
fn sleeping_wall(rig: &mut Rig) -> Vec<RigidBodyHandle> {
    let wall = rig.wall(10, &cube());
    rig.run(120);
    rig.assert_frozen(&wall);
    wall
}

#[test]
fn removing_a_body_from_a_frozen_wall_wakes_only_what_it_held_up_and_what_those_push() {
    for removed in [40, 49, 52] {
        let mut rig = Rig::new(Policy::Frontier);
        let wall = sleeping_wall(&mut rig);
        rig.world.remove_body(wall[removed]);
        rig.run(1);
        rig.assert_awake(&wall[54..]);
        rig.assert_frozen(&wall[..19]);
        for &body in &wall[19..27] {
            let woke = rig.sleep.explain(body).unwrap().unwrap().last_wake;
            assert!(matches!(woke, None | Some(Reason::Pushed)), "{woke:?}");
        }
    }
}

#[test]
fn a_very_slow_giant_keeps_its_momentum_at_a_frozen_wall() {
    let [ours, right] = Rig::against_sleep_off(|rig| {
        let wall = sleeping_wall(rig);
        let giant = dynamic(0.0, 0.4, 1.0).linvel(Vector::Z * -0.11).lock_rotations();
        let gliding = ColliderBuilder::cuboid(0.4, 0.4, 0.4).friction(0.0).mass(2000.0);
        rig.add(giant, gliding.friction_combine_rule(CoefficientCombineRule::Min));
        rig.run(120);
        -rig.at(wall[0]).z
    });
    assert!(right > 0.08 && (ours - right).abs() < 0.02, "{ours}, not {right}");
}
