//! The user's changes, under both policies.

use islesleep::rapier::Adapter;
use islesleep::{Policy, Preset, Settings, State};
use rapier3d::prelude::*;

use crate::rig::{Rig, assert_near, cube, dynamic, each_policy, evaluator, settings};

/// Takes the bottom box of a sleeping stack away, and checks that the others come down.
fn assert_stack_falls(remove: impl Fn(&mut Rig, RigidBodyHandle)) {
    each_policy(|mut rig| {
        let [a, b, c] = rig.sleeping_stack();
        remove(&mut rig, a);
        rig.run(120);
        assert!((rig.at(b).y - 0.5).abs() < 0.02, "{}", rig.at(b));
        assert!((rig.at(c).y - 1.5).abs() < 0.02, "{}", rig.at(c));
    });
}

#[test]
fn a_stack_falls_when_its_support_is_removed() {
    assert_stack_falls(|rig, body| drop(rig.world.remove_body(body)));
}

#[test]
fn a_stack_falls_when_its_support_is_replaced_directly() {
    assert_stack_falls(|rig, body| {
        rig.world.remove_body(body);
        rig.add(dynamic(9.0, 0.5, 0.0), cube());
    });
}

#[test]
fn a_stack_falls_when_its_support_is_teleported() {
    let away = Vector::new(9.0, 0.5, 0.0);
    assert_stack_falls(|rig, body| rig.edit(body).set_translation(away, true));
    assert_stack_falls(|rig, body| {
        rig.world.bodies[body].set_translation(away, true);
        rig.sleep.resync();
    });
}

#[test]
fn a_stack_falls_when_its_support_is_disabled() {
    assert_stack_falls(|rig, body| rig.edit(body).set_enabled(false));
    assert_stack_falls(|rig, body| {
        rig.world.bodies[body].set_enabled(false);
        rig.sleep.resync();
    });
}

#[test]
fn a_stack_falls_when_its_support_stops_colliding() {
    let edits: [fn(&mut Collider); 3] = [
        |collider| collider.set_sensor(true),
        |collider| collider.set_enabled(false),
        |collider| collider.set_collision_groups(InteractionGroups::none()),
    ];
    for edit in edits {
        assert_stack_falls(|rig, body| {
            let collider = rig.collider(body);
            edit(&mut rig.world.colliders[collider]);
        });
        assert_stack_falls(|rig, body| {
            let collider = rig.collider(body);
            edit(&mut rig.world.colliders[collider]);
            rig.sleep.resync();
        });
    }
    assert_stack_falls(|rig, body| {
        let collider = rig.collider(body);
        rig.world.remove_collider(collider).unwrap();
    });
}

#[test]
fn a_stack_follows_a_floor_that_is_lowered() {
    each_policy(|mut rig| {
        let [_, top] = rig.sleeping_stack();
        rig.edit(rig.ground).set_translation(Vector::Y * -1.0, false);
        rig.run(60);
        assert!((rig.at(top).y - 1.0).abs() < 0.02, "{}", rig.at(top));
    });
}

#[test]
fn a_collider_without_a_body_supports_and_is_missed() {
    each_policy(|mut rig| {
        let shelf = ColliderBuilder::cuboid(2.0, 0.5, 2.0).translation(Vector::new(9.0, 2.5, 0.0));
        let shelf = rig.world.insert_collider(shelf, None);
        let shelved = rig.add(dynamic(9.0, 3.5, 0.0), cube());
        let [other] = rig.stack(0.0);
        rig.run(120);
        rig.assert_parked(&[shelved, other]);
        rig.world.remove_collider(shelf).unwrap();
        rig.run(1);
        rig.assert_awake(&[shelved]);
        rig.assert_parked(&[other]);
    });
}

#[test]
fn looking_and_writing_the_same_values_wakes_nothing() {
    each_policy(|mut rig| {
        let stack: [_; 3] = rig.sleeping_stack();
        let before = stack.map(|body| rig.at(body));
        for _ in 0..5 {
            for body in stack {
                let rigid = rig.edit(body);
                rigid.set_position(*rigid.position(), true);
                rigid.set_gravity_scale(1.0, true);
            }
            rig.run(1);
            rig.sleep.resync();
            rig.run(1);
        }
        assert_eq!(rig.wakes(), 0);
        for (body, before) in stack.into_iter().zip(before) {
            assert_near(rig.at(body), before, 1e-5);
        }
    });
}

#[test]
fn a_force_at_each_step_keeps_a_body_awake_only_with_the_wake_flag() {
    for (wake, state) in [(false, State::Asleep), (true, State::Awake)] {
        each_policy(|mut rig| {
            let [body] = rig.stack(0.0);
            for _ in 0..90 {
                rig.edit(body).reset_forces(false);
                rig.edit(body).add_force(Vector::NEG_Y, wake);
                rig.run(1);
            }
            assert_eq!(rig.state(body), state);
        });
    }
}

#[test]
fn a_direct_push_on_a_sleeping_island_is_followed() {
    each_policy(|mut rig| {
        let stack: [_; 2] = rig.stack(0.0);
        rig.run(120);
        rig.world.bodies[stack[1]].apply_impulse(Vector::Y * 2.0, true);
        rig.run(2);
        rig.assert_awake(&stack[1..]);
        assert!(rig.at(stack[1]).y > 1.55);
        rig.run(120);
        rig.assert_parked(&stack);
    });
}

#[test]
fn a_slow_motor_runs_however_it_was_switched_on() {
    for direct in [false, true] {
        each_policy(|mut rig| {
            let door = rig.add(dynamic(0.0, 2.0, 0.0), cube());
            let hinge = RevoluteJointBuilder::new(Vector::Y).local_anchor1(Vector::Y * 2.5);
            let hinge =
                rig.world.insert_impulse_joint(rig.ground, door, hinge.motor_velocity(0.0, 1000.0));
            rig.run(60);
            rig.assert_parked(&[door]);
            let joint = match direct {
                true => rig.world.impulse_joints.get_mut(hinge, true),
                false => rig.sleep.impulse_joint_mut(&mut rig.world, hinge, true),
            };
            joint.unwrap().data.set_motor_velocity(JointAxis::AngX, 0.01, 1000.0);
            rig.run(300);
            let turned = rig.world.bodies[door].rotation().to_scaled_axis().y;
            assert!((turned - 0.05).abs() < 0.001, "{turned}");
        });
    }
}

#[test]
fn a_hanging_body_falls_when_its_joint_goes() {
    let removals: [fn(&mut Rig, ImpulseJointHandle); 4] = [
        |rig, joint| assert!(rig.world.impulse_joints.remove(joint, false).is_some()),
        |rig, joint| assert!(rig.world.remove_impulse_joint(joint).is_some()),
        |rig, joint| {
            let joint = rig.sleep.impulse_joint_mut(&mut rig.world, joint, true);
            joint.unwrap().data.set_enabled(false);
        },
        // Another joint takes its slot, so the count stays as it was.
        |rig, joint| {
            rig.world.remove_impulse_joint(joint);
            let [other] = rig.stack(9.0);
            rig.world.insert_impulse_joint(rig.ground, other, RopeJoint::new(20.0));
        },
    ];
    for remove in removals {
        each_policy(|mut rig| {
            let body = rig.add(dynamic(0.0, 2.0, 0.0), cube());
            let joint = FixedJointBuilder::new().local_anchor1(Vector::Y * 2.5);
            let joint = rig.world.insert_impulse_joint(rig.ground, body, joint);
            if rig.sleep.evaluator().settings().policy() == Policy::Frontier {
                rig.restless_on(0.0, 2.5);
            }
            rig.run(60);
            assert_ne!(rig.state(body), State::Awake);
            remove(&mut rig, joint);
            rig.run(60);
            assert!(rig.at(body).y < 0.6);
        });
    }
}

#[test]
fn a_change_of_gravity_wakes_unless_the_preset_says_otherwise() {
    for (preset, rises) in [(Preset::Default, true), (Preset::Rapier, false)] {
        let mut rig = Rig::with(Settings::new(preset));
        let [body] = rig.sleeping_stack();
        rig.world.gravity = Vector::Y;
        rig.run(60);
        assert_eq!(rig.at(body).y > 0.9, rises);
    }
}

#[test]
fn a_level_loads_asleep_and_a_body_can_be_put_to_sleep_in_the_air() {
    each_policy(|mut rig| {
        let stack = [0.5, 1.5].map(|y| rig.add(dynamic(0.0, y, 0.0).sleeping(true), cube()));
        let falling = [5.0, 8.0].map(|x| rig.add(dynamic(x, 9.0, 0.0), cube()));
        rig.run(10);
        rig.edit(falling[0]).sleep();
        rig.world.bodies[falling[1]].sleep();
        let height = rig.at(falling[0]).y;
        rig.run(30);
        rig.assert_parked(&stack);
        rig.assert_parked(&falling);
        assert_eq!(rig.at(stack[1]).y, 1.5);
        assert_eq!(falling.map(|body| rig.at(body).y), [height; 2]);
        assert_eq!(rig.wakes(), 0);
    });
}

#[test]
fn a_bodys_own_delay_and_its_refusal_to_sleep_carry_over() {
    each_policy(|mut rig| {
        let [[patient], [restless], [usual]] = [0.0, 3.0, 6.0].map(|x| rig.stack(x));
        rig.world.bodies[patient].activation_mut().time_until_sleep = 2.0;
        rig.run(1);
        *rig.edit(restless).activation_mut() = RigidBodyActivation::cannot_sleep();
        rig.run(100);
        rig.assert_parked(&[usual]);
        rig.assert_awake(&[patient, restless]);
        rig.run(60);
        rig.assert_parked(&[patient]);
        rig.assert_awake(&[restless]);
    });
}

#[test]
fn a_body_can_change_its_type_and_change_back() {
    each_policy(|mut rig| {
        let [bottom, top] = rig.sleeping_stack();
        rig.edit(bottom).set_body_type(RigidBodyType::KinematicVelocityBased, true);
        rig.edit(bottom).set_linvel(Vector::Y * 0.02, true);
        rig.run(300);
        assert!((rig.at(top).y - 1.6).abs() < 0.01, "{}", rig.at(top));
        rig.edit(bottom).set_body_type(RigidBodyType::Fixed, true);
        rig.run(120);
        assert_ne!(rig.state(top), State::Awake);
        rig.edit(bottom).set_body_type(RigidBodyType::Dynamic, true);
        rig.run(120);
        assert!((rig.at(top).y - 1.5).abs() < 0.01, "{}", rig.at(top));
        assert_ne!(rig.state(bottom), State::Awake);
    });
}

#[test]
fn a_running_world_is_taken_over_and_given_back() {
    let mut rig = Rig::new(Policy::Frontier);
    let (stack, resting): ([_; 3], [_; 2]) = (rig.stack(0.0), rig.stack(5.0));
    rig.restless_on(0.0, 3.0);
    for _ in 0..60 {
        rig.world.step();
    }
    rig.run(60);
    rig.assert_frozen(&stack);
    rig.assert_parked(&resting);
    assert_eq!(rig.wakes(), 0);

    let idle = Adapter::new(evaluator(settings(Policy::Island)));
    std::mem::replace(&mut rig.sleep, idle).release(&mut rig.world);
    for body in stack.into_iter().chain(resting) {
        let collider = &rig.world.colliders[rig.collider(body)];
        assert_eq!(collider.active_events(), ActiveEvents::empty());
        assert_eq!(collider.active_collision_types(), ActiveCollisionTypes::default());
        assert!(rig.world.bodies[body].is_dynamic());
        assert_eq!(rig.world.bodies[body].activation().time_until_sleep, 0.5);
    }
    rig.world.step();
    assert!(rig.world.bodies[resting[0]].is_sleeping());
    assert!(!rig.world.bodies[stack[0]].is_sleeping());
}

#[test]
fn a_released_evaluator_serves_a_new_adapter_without_doubling_the_bodies() {
    let mut rig = Rig::new(Policy::Frontier);
    let stack: [_; 3] = rig.frozen_stack();
    let before = rig.sleep.evaluator().counts().total();
    let idle = Rig::new(Policy::Island).sleep;
    let evaluator = std::mem::replace(&mut rig.sleep, idle).release(&mut rig.world);
    rig.sleep = islesleep::rapier::Adapter::new(evaluator);
    rig.run(1);
    assert_eq!(rig.sleep.evaluator().counts().total(), before);
    assert_eq!(rig.sleep.explain(stack[0]).unwrap().unwrap().state, islesleep::State::Awake);
}

#[test]
fn switching_the_policy_or_sleep_itself_thaws_everything() {
    let frontier = settings(Policy::Frontier);
    for new in [settings(Policy::Island), frontier.with_sleep_enabled(false)] {
        let mut rig = Rig::new(Policy::Frontier);
        let stack: [_; 3] = rig.frozen_stack();
        rig.sleep.evaluator_mut().set_settings(&new, true).unwrap();
        rig.run(60);
        rig.assert_awake(&stack);
    }
}

#[test]
fn a_step_that_is_refused_can_be_taken_again() {
    let breaks: [fn(&mut PhysicsWorld); 2] =
        [|world| world.gravity.x = f32::NAN, |world| world.integration_parameters.dt = -1.0];
    for spoil in breaks {
        each_policy(|mut rig| {
            let [bottom, top] = rig.sleeping_stack();
            let good = (rig.world.gravity, rig.world.integration_parameters);
            rig.world.remove_body(bottom);
            spoil(&mut rig.world);
            assert!(rig.sleep.step(&mut rig.world).is_err());
            (rig.world.gravity, rig.world.integration_parameters) = good;
            rig.run(60);
            assert!(rig.at(top).y < 0.6);
        });
    }
}

#[test]
fn stale_handles_get_nothing() {
    let mut rig = Rig::new(Policy::Frontier);
    let [body] = rig.frozen_stack();
    rig.world.remove_body(body).unwrap();
    assert!(
        rig.sleep.impulse_joint_mut(&mut rig.world, ImpulseJointHandle::invalid(), true).is_none()
    );
    rig.sleep.set_can_freeze(body, false);
    rig.sleep.declare_link(body, rig.ground);
    rig.run(1);
    assert_eq!(rig.sleep.state(body), None);
}
