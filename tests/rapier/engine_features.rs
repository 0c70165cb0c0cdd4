//! The rest of what a Rapier world can hold.

use islesleep::{Policy, State};
use rapier3d::prelude::*;

use crate::rig::{GRAVITY, Rig, assert_near, cube, dynamic};

/// A two-link multibody that hangs from `root` at a point, let go to one side.
fn pendulum(rig: &mut Rig, root: RigidBodyHandle, anchor: Vector) -> [RigidBodyHandle; 2] {
    let top = rig.world.bodies[root].position() * anchor;
    let (mut parent, mut anchor) = (root, anchor);
    [0.5, 1.5].map(|x| {
        let link =
            rig.add(dynamic(top.x + x, top.y, top.z), ColliderBuilder::cuboid(0.4, 0.1, 0.1));
        let hinge = RevoluteJointBuilder::new(Vector::Z).local_anchor1(anchor);
        let hinge = hinge.local_anchor2(Vector::X * -0.5).motor_velocity(0.0, 3.0);
        rig.world.insert_multibody_joint(parent, link, hinge).unwrap();
        (parent, anchor) = (link, Vector::X * 0.5);
        link
    })
}

#[test]
fn a_multibody_sleeps_and_wakes_as_one() {
    for policy in [Policy::Island, Policy::Frontier] {
        let mut rig = Rig::new(policy);
        let ground = rig.ground;
        let links = pendulum(&mut rig, ground, Vector::Y * 5.5);
        rig.run(3000);
        rig.assert_parked(&links);
        assert_near(rig.at(links[1]), Vector::Y * 3.5, 0.03);

        let (joint, ..) = rig.world.multibody_joints.joint_between(links[0], links[1]).unwrap();
        rig.world.remove_multibody_joint(joint);
        rig.run(1);
        rig.assert_awake(&links);
        rig.run(120);
        assert!(rig.at(links[1]).y < 1.0);
    }
}

#[test]
fn a_multibodys_slow_motor_keeps_it_awake_and_its_links_are_never_frozen() {
    let mut rig = Rig::new(Policy::Frontier);
    let [below] = rig.stack(0.0);
    let base = rig.add(dynamic(0.0, 1.5, 0.0), cube());
    let arm = rig.add(dynamic(0.0, 2.3, 0.0), ColliderBuilder::cuboid(0.5, 0.1, 0.1));
    let motor = RevoluteJointBuilder::new(Vector::Y).local_anchor1(Vector::Y * 0.8);
    rig.world.insert_multibody_joint(base, arm, motor.motor_velocity(0.02, 1000.0));
    for _ in 0..300 {
        rig.run(1);
        assert!(!rig.sleep.is_frozen(base) && !rig.sleep.is_frozen(arm));
    }
    rig.assert_frozen(&[below]);
    let turned = rig.world.bodies[arm].rotation().to_scaled_axis().y;
    assert!((turned - 0.1).abs() < 0.005, "{turned}");
}

#[test]
fn a_disabled_body_leaves_the_evaluator_and_comes_back_with_its_joint() {
    let mut rig = Rig::new(Policy::Island);
    let [a, b] = [0.0, 3.0].map(|x| rig.add(dynamic(x, 0.5, 0.0), cube()));
    rig.world.insert_impulse_joint(a, b, RopeJoint::new(5.0));
    rig.run(60);
    rig.edit(a).set_enabled(false);
    rig.run(60);
    assert_eq!(rig.sleep.state(a), None);
    rig.assert_parked(&[b]);
    rig.edit(a).set_enabled(true);
    rig.run(120);
    rig.assert_parked(&[a, b]);
    assert_eq!(rig.sleep.evaluator().island_count(), 1);
}

#[test]
fn every_collider_of_a_body_counts_for_its_size_and_its_links() {
    for policy in [Policy::Island, Policy::Frontier] {
        let mut rig = Rig::new(policy);
        // A table: its top lies on two boxes, through one leg each.
        let [[left], [right]] = [-2.0, 2.0].map(|x| rig.stack(x));
        let table = rig.add(dynamic(0.0, 2.1, 0.0), ColliderBuilder::cuboid(2.5, 0.1, 0.5));
        let legs = [-2.0, 2.0].map(|x| {
            let leg = ColliderBuilder::cuboid(0.3, 0.5, 0.3).translation(Vector::new(x, -0.6, 0.0));
            rig.world.insert_collider(leg, Some(table))
        });
        if policy == Policy::Frontier {
            rig.restless_on(0.0, 2.2);
        }
        rig.run(120);
        assert!([left, right, table].iter().all(|&body| rig.state(body) != State::Awake));
        let held = rig.sleep.evaluator().body(rig.sleep.handle(table).unwrap()).unwrap();
        assert!((held.mass() - 1.72).abs() < 1e-3 && held.radius() > 2.55);

        rig.world.remove_collider(legs[1]).unwrap();
        rig.run(60);
        assert!(rig.at(table).y < 1.8);
    }
}

#[test]
fn compound_shapes_freeze_on_a_triangle_mesh_and_on_a_half_space() {
    let corners = [(-9.0, -9.0), (9.0, -9.0), (9.0, 9.0), (-9.0, 9.0)];
    let corners = corners.map(|(x, z)| Vector::new(x, 0.0, z)).to_vec();
    let mesh = ColliderBuilder::trimesh(corners, vec![[0, 2, 1], [0, 3, 2]]).unwrap();
    for floor in [mesh, ColliderBuilder::new(SharedShape::halfspace(Vector::Y))] {
        let mut rig = Rig::new(Policy::Frontier);
        rig.add(RigidBodyBuilder::fixed().translation(Vector::Y * 3.0), floor);
        let half = |x| (Pose::translation(x, 0.0, 0.0), SharedShape::cuboid(0.25, 0.5, 0.5));
        let shape = ColliderBuilder::compound(vec![half(-0.25), half(0.25)]);
        let stack = [3.5, 4.5].map(|y| rig.add(dynamic(0.0, y, 0.0), shape.clone()));
        rig.restless_on(0.0, 5.0);
        rig.run(240);
        rig.assert_frozen(&stack);
        assert_eq!(rig.wakes(), 0);
    }
}

#[test]
fn a_bullet_moves_a_frozen_box_also_when_ccd_splits_the_step() {
    for substeps in [1, 4] {
        let [ours, right] = Rig::against_sleep_off(|rig| {
            rig.world.integration_parameters.max_ccd_substeps = substeps;
            let [target] = rig.frozen_stack();
            let bullet = dynamic(-7.0, 0.5, 0.0).linvel(Vector::X * 150.0).ccd_enabled(true);
            rig.add(bullet, ColliderBuilder::ball(0.05).mass(0.03));
            rig.run(15);
            rig.at(target)
        });
        assert!(right.x > 0.3, "{right}");
        assert_near(ours, right, 0.03);
    }
}

#[test]
fn a_step_of_no_time_runs_no_timer() {
    let mut rig = Rig::new(Policy::Frontier);
    let frozen: [_; 2] = rig.frozen_stack();
    let fresh: [_; 2] = rig.stack(5.0);
    rig.run(5);
    rig.world.integration_parameters.dt = 0.0;
    rig.run(200);
    rig.assert_awake(&fresh);
    rig.assert_frozen(&frozen);
}

#[test]
fn a_body_that_rapier_quarantines_harms_no_other() {
    let mut rig = Rig::new(Policy::Frontier);
    let stack: [_; 2] = rig.frozen_stack();
    let [[edited], [direct]] = [5.0, 8.0].map(|x| rig.stack(x));
    rig.run(5);
    rig.edit(edited).set_linvel(Vector::NAN, true);
    rig.world.bodies[direct].set_linvel(Vector::NAN, true);
    rig.run(5);
    assert_eq!([edited, direct].map(|body| rig.sleep.state(body)), [None; 2]);
    rig.assert_frozen(&stack);
}

#[test]
fn a_body_without_mass_or_colliders_is_accepted() {
    let mut rig = Rig::new(Policy::Frontier);
    let bare = rig.world.insert_body(dynamic(0.0, 5.0, 0.0));
    rig.run(60);
    rig.assert_parked(&[bare]);
    rig.world.insert_collider(cube(), Some(bare));
    rig.run(120);
    assert!(rig.at(bare).y < 0.6);
}

#[test]
fn a_slow_platform_keeps_its_rider_awake_until_it_stops() {
    for policy in [Policy::Island, Policy::Frontier] {
        let mut rig = Rig::new(policy);
        let platform = RigidBodyBuilder::kinematic_velocity_based().translation(Vector::Y * 2.0);
        let platform = rig.add(platform, ColliderBuilder::cuboid(2.0, 0.5, 2.0));
        let rider = rig.add(dynamic(0.0, 3.0, 0.0), cube());
        for _ in 0..2 {
            rig.run(120);
            rig.assert_parked(&[rider]);
            rig.world.bodies[platform].set_linvel(Vector::X * 1e-4, true);
            for _ in 0..90 {
                rig.run(1);
                rig.assert_awake(&[rider]);
            }
            rig.edit(platform).set_linvel(Vector::ZERO, true);
        }
    }
}

#[test]
fn the_users_hooks_and_handler_are_passed_on() {
    struct Ghosts;
    impl PhysicsHooks for Ghosts {
        fn filter_contact_pair(&self, _: &PairFilterContext) -> Option<SolverFlags> {
            None
        }
    }

    let mut rig = Rig::new(Policy::Frontier);
    rig.hooks = Box::new(Ghosts);
    let scale = cube().active_events(ActiveEvents::CONTACT_FORCE_EVENTS);
    rig.add(dynamic(0.0, 0.5, 5.0), scale.contact_force_event_threshold(0.0));
    let stack: [_; 2] = rig.frozen_stack();
    let force = *rig.heard.forces.lock().unwrap().last().unwrap();
    assert!((force - GRAVITY).abs() < 0.1, "{force}");
    assert!(rig.events().is_empty(), "no collider asked for collision events");

    // The look-ahead asks the hook too, so a ghost that flies through the stack wakes nothing.
    let ghost = dynamic(-2.0, 1.0, 0.0).linvel(Vector::X * 10.0).gravity_scale(0.0);
    let shape = ColliderBuilder::ball(0.3).active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS);
    let ghost = rig.add(ghost, shape);
    rig.run(30);
    assert!(rig.at(ghost).x > 2.9);
    rig.assert_frozen(&stack);
    assert_eq!(rig.wakes(), 0);
}

#[test]
fn a_soft_body_sleeps_with_what_it_touches_and_none_of_that_freezes() {
    for policy in [Policy::Island, Policy::Frontier] {
        let mut rig = Rig::new(policy);
        let [table] = rig.stack(0.0);
        let jelly = SoftBodyBuilder::cuboid(Vector::Y * 1.5, Vector::splat(0.3), 3, 3, 3);
        let jelly = rig.world.insert_soft_body(jelly.mass(0.5).linear_damping(1.0));
        let frame = rig.world.soft_bodies.get(jelly).unwrap().root_body();
        for _ in 0..2 {
            for _ in 0..600 {
                rig.run(1);
                assert!(!rig.sleep.is_frozen(table) && !rig.sleep.is_frozen(frame));
            }
            rig.assert_parked(&[table, frame]);
            let resting = rig.at(frame).y;
            let soft = rig.world.soft_bodies.get_mut(jelly).unwrap();
            soft.apply_impulse(Vector::Y * 2.0, true);
            rig.run(5);
            rig.assert_awake(&[frame]);
            assert!(rig.at(frame).y > resting + 0.05);
        }
        rig.world.remove_soft_body(jelly).unwrap();
        rig.run(120);
        assert_eq!(rig.sleep.state(frame), None);
        rig.assert_parked(&[table]);
    }
}
