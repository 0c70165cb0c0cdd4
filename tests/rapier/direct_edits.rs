//! Changes that the adapter must find by itself.

use islesleep::rapier::{Adapter, Sets};
use islesleep::{Policy, State};
use rapier3d::prelude::*;

use crate::rig::{Rig, assert_near, cube, dynamic, each_policy, evaluator, fixed, settings};

#[test]
fn a_sleeper_answers_each_edit_that_leaves_a_trace() {
    type Edit = fn(&mut PhysicsWorld, RigidBodyHandle, ColliderHandle);
    let edits: [(&str, Edit); 9] = [
        ("pose", |world, body, _| {
            world.bodies[body].set_translation(Vector::splat(0.5) * 9.0, false)
        }),
        ("velocity", |world, body, _| world.bodies[body].set_linvel(Vector::X * 12.0, true)),
        ("disabled", |world, body, _| world.bodies[body].set_enabled(false)),
        ("removed", |world, body, _| drop(world.remove_body(body))),
        ("sensor", |world, _, shape| world.colliders[shape].set_sensor(true)),
        ("groups", |world, _, shape| {
            world.colliders[shape].set_collision_groups(InteractionGroups::none())
        }),
        ("shape", |world, _, shape| {
            world.colliders[shape].set_shape(SharedShape::cuboid(0.5, 0.01, 0.5))
        }),
        ("in place", |world, _, shape| {
            world.colliders[shape].shape_mut().as_cuboid_mut().unwrap().half_extents.y = 0.01;
        }),
        ("offset", |world, _, shape| {
            world.colliders[shape].set_translation_wrt_parent(Vector::Z * 3.0)
        }),
    ];
    for (name, edit) in edits {
        each_policy(|mut rig| {
            let [a, b] = rig.sleeping_stack();
            let shape = rig.collider(a);
            edit(&mut rig.world, a, shape);
            rig.run(90);
            assert!(rig.at(b).y < 0.6, "{name}: {}", rig.at(b));
        });
    }
}

#[test]
fn a_box_between_two_stacks_falls_when_the_one_under_it_stops_colliding() {
    let mut rig = Rig::new(Policy::Frontier);
    let [_, [a, b], _] = [0.0, 1.0, 2.0].map(|x| rig.stack(x));
    rig.restless_on(0.0, 2.0);
    rig.run(150);
    rig.assert_frozen(&[a, b]);
    let shape = rig.collider(a);
    rig.world.colliders[shape].set_sensor(true);
    rig.run(1);
    rig.assert_awake(&[a, b]);
}

#[test]
fn a_wake_flag_keeps_a_pushed_body_from_freezing() {
    let mut rig = Rig::new(Policy::Frontier);
    let [a] = rig.frozen_stack();
    rig.world.wake_up(a, true);
    rig.run(1);
    for _ in 0..120 {
        rig.world.bodies[a].apply_impulse(Vector::X * 0.001, true);
        rig.run(1);
        rig.assert_awake(&[a]);
    }
}

#[test]
fn looking_at_everything_wakes_nothing() {
    each_policy(|mut rig| {
        rig.sleeping_stack::<4>();
        let wakes = rig.wakes();
        for _ in 0..60 {
            rig.world.bodies.iter_mut().for_each(|(_, body)| body.user_data += 1);
            rig.world.colliders.iter_mut().for_each(|(_, shape)| shape.user_data += 1);
            rig.run(1);
        }
        assert_eq!(rig.wakes(), wakes);
    });
}

#[test]
fn a_frozen_body_that_is_made_fixed_stays_fixed() {
    for resync in [false, true] {
        let mut rig = Rig::new(Policy::Frontier);
        let [a, b] = rig.frozen_stack();
        rig.world.bodies[b].set_body_type(RigidBodyType::Fixed, true);
        if resync {
            rig.sleep.resync();
        }
        rig.run(1);
        rig.world.remove_body(a);
        rig.run(60);
        assert!(rig.world.bodies[b].is_fixed() && !rig.sleep.is_frozen(b));
        assert_near(rig.at(b), Vector::Y * 1.5, 0.01);
    }
}

#[test]
fn a_body_that_is_told_that_it_cannot_sleep_never_does() {
    for steps in [5, 150] {
        each_policy(|mut rig| {
            let [a] = rig.stack(0.0);
            rig.run(steps);
            *rig.world.bodies[a].activation_mut() = RigidBodyActivation::cannot_sleep();
            rig.run(120);
            rig.assert_awake(&[a]);
        });
    }
}

#[test]
fn a_delay_that_is_written_alone_is_kept() {
    each_policy(|mut rig| {
        let [a] = rig.stack(0.0);
        rig.run(5);
        rig.world.bodies[a].activation_mut().time_until_sleep = 2.0;
        rig.run(100);
        rig.assert_awake(&[a]);
        rig.run(60);
        rig.assert_parked(&[a]);
        rig.sleep.release(&mut rig.world);
        assert_eq!(rig.world.bodies[a].activation().time_until_sleep, 2.0);
    });
}

#[test]
fn a_motor_that_is_switched_on_between_frozen_bodies_runs() {
    let mut rig = Rig::new(Policy::Frontier);
    let [base] = rig.stack(0.0);
    let arm = rig.add(dynamic(0.0, 0.5, 1.2), ColliderBuilder::cuboid(0.1, 0.1, 0.1));
    let hinge = RevoluteJointBuilder::new(Vector::Z).local_anchor1(Vector::Z * 1.2);
    let hinge = rig.world.insert_impulse_joint(base, arm, hinge);
    rig.restless_on(0.0, 1.0);
    rig.run(200);
    rig.assert_frozen(&[base, arm]);
    let joint = rig.world.impulse_joints.get_mut(hinge, true).unwrap();
    joint.data.set_motor_velocity(JointAxis::AngX, 2.0, 50.0);
    rig.run(30);
    assert_near(rig.world.bodies[arm].angvel(), Vector::Z * 2.0, 0.05);
}

#[test]
fn an_edit_before_the_first_step_on_a_sleeping_world_counts() {
    each_policy(|mut rig| {
        let [a] = rig.stack(0.0);
        (0..200).for_each(|_| rig.world.step());
        assert!(rig.world.bodies[a].is_sleeping());
        let shape = rig.collider(a);
        rig.world.colliders[shape].set_collision_groups(InteractionGroups::none());
        rig.run(60);
        assert!(rig.at(a).y < -3.0, "{}", rig.at(a));
    });
}

#[test]
fn editing_one_tile_wakes_only_the_box_on_it() {
    each_policy(|mut rig| {
        let level = rig.world.insert_body(fixed(0.0, 2.0));
        let tiles: Vec<_> = (0..20)
            .map(|i| {
                let x = 3.0 * i as f32;
                let tile =
                    rig.world.insert_collider(cube().translation(Vector::X * x), Some(level));
                (tile, rig.add(dynamic(x, 3.0, 0.0), cube()))
            })
            .collect();
        rig.run(90);
        let wakes = rig.wakes();
        rig.world.colliders[tiles[7].0].set_friction(0.1);
        rig.run(1);
        rig.assert_awake(&[tiles[7].1]);
        assert_eq!(rig.wakes(), wakes + 1);
    });
}

#[test]
fn a_wall_that_appears_inside_a_sleeper_pushes_it_out() {
    each_policy(|mut rig| {
        let [a] = rig.sleeping_stack();
        rig.add(fixed(-0.8, 0.5), cube());
        rig.run(120);
        assert!((0.19..0.25).contains(&rig.at(a).x), "{}", rig.at(a));
    });
}

#[test]
fn contacts_that_are_detected_between_steps_are_followed() {
    for direct in [false, true] {
        each_policy(|mut rig| {
            let [a] = rig.sleeping_stack();
            let shelf = rig.add(fixed(5.0, 2.0), cube());
            let b = rig.add(dynamic(5.0, 4.0, 0.0), cube());
            for _ in 0..150 {
                rig.run(1);
                match direct {
                    true => rig.world.detect_collisions(&(), &()),
                    false => rig.sleep.detect_collisions(&mut rig.world, &(), &rig.heard).unwrap(),
                }
            }
            assert_eq!(rig.state(b), State::Asleep);
            assert_ne!(rig.state(a), State::Awake);
            let links = rig.sleep.evaluator().links_of(rig.sleep.handle(b).unwrap()).unwrap();
            assert_eq!(links.count(), 1);
            assert!(rig.events().is_empty());
            rig.world.remove_body(shelf);
            rig.run(90);
            assert_near(rig.at(b), Vector::new(5.0, 0.5, 0.0), 0.05);
        });
    }
}

#[test]
fn a_copy_of_a_frozen_body_falls() {
    let mut rig = Rig::new(Policy::Frontier);
    let [a] = rig.frozen_stack();
    let mut copy = rig.world.bodies[a].clone();
    copy.set_translation(Vector::new(5.0, 3.0, 0.0), true);
    let (copy, _) = rig.world.insert(copy, cube());
    rig.run(90);
    assert_near(rig.at(copy), Vector::new(5.0, 0.5, 0.0), 0.05);
}

#[test]
fn separate_sets_step_as_a_world_does() {
    let [mut whole, mut apart] = [(); 2].map(|()| Rig::new(Policy::Frontier));
    let [a, ..] = whole.frozen_stack::<3>();
    apart.stack::<3>(0.0);
    apart.restless_on(0.0, 3.0);
    let mut sleep = Adapter::new(evaluator(settings(Policy::Frontier)));
    let mut sets = || {
        let world = &mut apart.world;
        let sets = Sets {
            physics_pipeline: &mut world.physics_pipeline,
            gravity: world.gravity,
            integration_parameters: &world.integration_parameters,
            islands: &mut world.islands,
            broad_phase: &mut world.broad_phase,
            narrow_phase: &mut world.narrow_phase,
            bodies: &mut world.bodies,
            colliders: &mut world.colliders,
            impulse_joints: &mut world.impulse_joints,
            multibody_joints: &mut world.multibody_joints,
            soft_bodies: &mut world.soft_bodies,
            ccd_solver: &mut world.ccd_solver,
        };
        if sleep.evaluator().totals().steps == 150 {
            sets.bodies[a].apply_impulse(Vector::X * 4.0, true);
        }
        sleep.step_sets(sets, &(), &()).unwrap();
    };
    (0..200).for_each(|_| sets());
    whole.edit(a).apply_impulse(Vector::X * 4.0, true);
    whole.run(50);
    assert!(whole.at(a).x > 0.2);
    for (handle, body) in whole.world.bodies.iter() {
        assert_eq!(body.position(), apart.world.bodies[handle].position());
    }
}

#[test]
fn a_survey_names_rapiers_handles() {
    let mut rig = Rig::new(Policy::Island);
    rig.stack::<2>(0.0);
    let restless = rig.restless_on(0.0, 2.0);
    rig.run(90);
    let survey = rig.sleep.survey(1).unwrap();
    let (index, generation) = restless.into_raw_parts();
    let expected =
        format!("RigidBodyHandle({index}, {generation}) may not sleep, and keeps 2 more");
    assert!(survey.contains(&expected), "{survey}");
}

#[test]
fn a_frozen_body_that_is_turned_upside_down_in_weight_flies_off() {
    let mut rig = Rig::new(Policy::Frontier);
    let [_, b] = rig.frozen_stack();
    rig.world.bodies[b].set_gravity_scale(-1.0, true);
    rig.run(1);
    rig.assert_awake(&[b]);
    rig.run(30);
    assert!(rig.at(b).y > 2.5);
}

#[test]
fn a_joint_between_fixed_bodies_does_not_hide_the_removal_of_another() {
    each_policy(|mut rig| {
        let [lamp, post] = [dynamic(0.0, 3.0, 0.0), fixed(9.0, 0.5)].map(|it| rig.add(it, cube()));
        let weld = FixedJointBuilder::new().local_anchor2(Vector::Y * 3.5);
        let spare = rig.world.insert_impulse_joint(post, rig.ground, weld);
        rig.world.impulse_joints.remove(spare, false);
        let hook = rig.world.insert_impulse_joint(lamp, rig.ground, weld);
        rig.run(90);
        rig.world.insert_impulse_joint(post, rig.ground, weld);
        rig.world.impulse_joints.remove(hook, false);
        rig.run(90);
        assert!(rig.at(lamp).y < 0.6);
    });
}

/// Rapier itself wakes the parked bodies on a body that gains a collider.
#[test]
fn a_tile_that_is_added_to_the_level_thaws_nothing_far_from_it() {
    let mut rig = Rig::new(Policy::Frontier);
    let stack: [_; 2] = rig.frozen_stack();
    let tile = cube().translation(Vector::X * 50.0).density(1e4);
    rig.world.colliders.insert_with_parent(tile, rig.ground, &mut rig.world.bodies);
    rig.run(2);
    rig.sleep.resync();
    rig.run(2);
    rig.assert_frozen(&stack);
    assert_eq!(rig.wakes(), 0);
}

#[test]
fn a_released_body_that_was_frozen_falls() {
    let mut rig = Rig::new(Policy::Frontier);
    let [a, b] = rig.frozen_stack();
    rig.sleep.release(&mut rig.world);
    assert!(rig.world.bodies[b].is_dynamic() && !rig.world.bodies[b].is_sleeping());
    rig.world.remove_body(a);
    (0..60).for_each(|_| rig.world.step());
    assert!(rig.world.bodies[b].translation().y < 0.6);
}
