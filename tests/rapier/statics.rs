//! The loads that the adapter reads from Rapier, against worked statics.

use islesleep::{Body, FreeAxes, Link, Load, Policy, State};
use rapier3d::prelude::*;

use crate::rig::{GRAVITY, Rig, assert_near, cube, dynamic, evaluator, settings};

/// The force on `body` from its links to `from`, and their torque about `about`.
fn load(rig: &Rig, body: RigidBodyHandle, from: RigidBodyHandle, about: Vector) -> [Vector; 2] {
    let evaluator = rig.sleep.evaluator();
    let [body, from] = [body, from].map(|body| rig.sleep.handle(body).unwrap());
    let (mut force, mut torque) = (Vector::ZERO, Vector::ZERO);
    for link in evaluator.links_of(body).unwrap() {
        let link = evaluator.link(link).unwrap();
        let sign = match [link.a(), link.b()] {
            ends if ends == [body, from] => 1.0,
            ends if ends == [from, body] => -1.0,
            _ => continue,
        };
        let load = link.load();
        let Some(on_a) = load.force() else { continue };
        let on_body = Vector::from(on_a) * sign;
        force += on_body;
        torque += (Vector::from(load.point().unwrap()) - about).cross(on_body);
        torque += Vector::from(load.torque()) * sign;
    }
    [force, torque]
}

/// Checks that `from` holds `body` against a force at its centre and a torque, to 2%.
#[track_caller]
fn assert_holds(rig: &Rig, from: RigidBodyHandle, body: RigidBodyHandle, applied: [Vector; 2]) {
    let [force, torque] = load(rig, body, from, rig.world.bodies[body].center_of_mass());
    assert_near(force, -applied[0], 0.02 * applied[0].length());
    assert_near(torque, -applied[1], 0.02 * applied[0].length());
}

fn weight(mass: f32) -> [Vector; 2] {
    [Vector::NEG_Y * mass * GRAVITY, Vector::ZERO]
}

/// Keeps a body's island from sleeping whole, and adds no load to speak of.
fn keep_watched(rig: &mut Rig, body: RigidBodyHandle) {
    let speck = RigidBodyBuilder::dynamic().translation(rig.at(body)).can_sleep(false);
    let speck =
        rig.add(speck.gravity_scale(0.0), ColliderBuilder::ball(0.1).mass(1e-3).sensor(true));
    rig.world.insert_impulse_joint(body, speck, SphericalJoint::new());
}

#[test]
fn each_box_of_a_stack_carries_those_above() {
    let mut rig = Rig::new(Policy::Frontier);
    let [a, b, c] = rig.frozen_stack();
    assert_holds(&rig, rig.ground, a, weight(3.01));
    assert_holds(&rig, a, b, weight(2.01));
    assert_holds(&rig, b, c, weight(1.01));
}

#[test]
fn friction_holds_a_push_and_a_twist_under_either_model_and_any_substeps() {
    for model in [FrictionModel::Simplified, FrictionModel::Coulomb] {
        for (substeps, extra, dt) in [(4, 0, 1.0 / 60.0), (7, 0, 1.0 / 100.0), (4, 5, 1.0 / 60.0)] {
            let mut rig = Rig::new(Policy::Frontier);
            let parameters = &mut rig.world.integration_parameters;
            (parameters.friction_model, parameters.dt) = (model, dt);
            parameters.num_solver_iterations = substeps;
            let body = rig.add(dynamic(3.0, 0.5, 2.0).additional_solver_iterations(extra), cube());
            keep_watched(&mut rig, body);
            let (push, twist) = (Vector::new(1.5, 0.0, -1.0), Vector::Y * 0.8);
            rig.edit(body).add_force(push, true);
            rig.edit(body).add_torque(twist, true);
            rig.run(120);
            rig.assert_frozen(&[body]);
            assert_holds(&rig, rig.ground, body, [weight(1.0)[0] + push, twist]);
        }
    }
}

#[test]
fn a_slope_holds_a_box_with_friction() {
    let mut rig = Rig::new(Policy::Frontier);
    let tilt = Vector::Z * 0.3;
    let ramp = RigidBodyBuilder::fixed().translation(Vector::Y * 5.0).rotation(tilt);
    let ramp = rig.add(ramp, ColliderBuilder::cuboid(4.0, 0.5, 4.0));
    let at = Vector::Y * 5.0 + Rotation::from_scaled_axis(tilt) * Vector::Y;
    let body = rig.add(RigidBodyBuilder::dynamic().translation(at).rotation(tilt), cube());
    keep_watched(&mut rig, body);
    rig.run(120);
    rig.assert_frozen(&[body]);
    assert_holds(&rig, ramp, body, weight(1.0));
}

/// Fixes a turned 2 kg bar to the ground's body, so that each row of the joint has work to do.
fn cantilever(rig: &mut Rig, z: f32, joint: impl Into<GenericJoint>) -> RigidBodyHandle {
    let body = dynamic(0.6, 5.2, z + 0.4).rotation(Vector::new(0.3, 0.5, -0.2));
    let body = body.linear_damping(2.0).angular_damping(2.0);
    let bar = rig.add(body, ColliderBuilder::cuboid(0.6, 0.2, 0.3).mass(2.0));
    let frame = Pose::new(Vector::new(0.0, 5.0, z), Vector::new(0.2, -0.4, 0.3));
    let mut joint = joint.into();
    joint.local_frame1 = rig.world.bodies[rig.ground].position().inv_mul(&frame);
    joint.local_frame2 = rig.world.bodies[bar].position().inv_mul(&frame);
    rig.world.insert_impulse_joint(rig.ground, bar, joint);
    keep_watched(rig, bar);
    bar
}

#[test]
fn each_kind_of_joint_carries_the_weight_and_its_moment() {
    let hinge = || RevoluteJointBuilder::new(Vector::X);
    let slider = || PrismaticJointBuilder::new(Vector::X);
    let joints: [(&str, GenericJoint); 7] = [
        ("fixed", FixedJoint::new().into()),
        ("ball", SphericalJoint::new().into()),
        ("hinge", hinge().into()),
        ("hinge with a servo", hinge().motor_position(0.0, 2000.0, 200.0).into()),
        ("slider with a servo", slider().motor_position(0.0, 200.0, 30.0).into()),
        ("rope", RopeJoint::new(0.5).into()),
        ("spring", SpringJoint::new(0.5, 200.0, 20.0).into()),
    ];
    for (name, joint) in joints {
        println!("{name}");
        let mut rig = Rig::new(Policy::Frontier);
        let bar = cantilever(&mut rig, 0.0, joint);
        rig.run(600);
        rig.assert_frozen(&[bar]);
        assert_holds(&rig, rig.ground, bar, weight(2.0));
    }
}

#[test]
fn a_joint_at_its_limit_stays_frozen_although_its_impulses_chatter() {
    let hinge = RevoluteJointBuilder::new(Vector::X).limits([-0.1, 0.1]);
    let slider = PrismaticJointBuilder::new(Vector::X).limits([-0.1, 0.1]);
    for joint in [GenericJoint::from(hinge), slider.into()] {
        let mut rig = Rig::new(Policy::Frontier);
        let bar = cantilever(&mut rig, 0.0, joint);
        rig.run(600);
        rig.assert_frozen(&[bar]);
        assert_eq!(rig.wakes(), 0);
    }
}

#[test]
fn joints_read_the_same_when_rapier_solves_them_in_batches() {
    let mut rig = Rig::new(Policy::Frontier);
    let bars: Vec<_> =
        (0..70).map(|i| cantilever(&mut rig, 2.0 * i as f32 - 70.0, FixedJoint::new())).collect();
    rig.run(120);
    rig.assert_frozen(&bars);
    for bar in bars {
        assert_holds(&rig, rig.ground, bar, weight(2.0));
    }
}

#[test]
fn a_lever_shares_its_load_between_pivot_and_prop() {
    let mut rig = Rig::new(Policy::Frontier);
    // A 6 kg beam from x = 0 to 4, hinged at 0 and propped at 3: the prop takes two thirds.
    let prop = RigidBodyBuilder::fixed().translation(Vector::new(3.0, 0.5, 0.0));
    let prop = rig.add(prop, ColliderBuilder::ball(0.5));
    let beam = rig.add(dynamic(2.0, 1.1, 0.0), ColliderBuilder::cuboid(2.0, 0.1, 0.3).mass(6.0));
    let hinge = RevoluteJointBuilder::new(Vector::Z)
        .local_anchor1(Vector::Y * 1.6)
        .local_anchor2(Vector::X * -2.0);
    rig.world.insert_impulse_joint(rig.ground, beam, hinge);
    keep_watched(&mut rig, beam);
    rig.run(120);
    rig.assert_frozen(&[beam]);
    for (support, share) in [(prop, 4.0), (rig.ground, 2.0)] {
        let [force, _] = load(&rig, beam, support, Vector::ZERO);
        assert!((force.y - share * GRAVITY).abs() < 0.02 * share * GRAVITY, "{force}");
    }
}

#[test]
fn a_planks_hinges_can_hold_150_times_its_weight() {
    let mut sleep = evaluator(settings(Policy::Frontier));
    let plank = Body::dynamic().with_mass(10.0).with_radius(1.02).with_inertia([3.34, 3.44, 0.116]);
    let [pier, plank, walker] = [Body::fixed(), plank, Body::dynamic().with_can_sleep(false)]
        .map(|body| sleep.add_body(&body).unwrap());
    for side in [-1.0, 1.0] {
        let hinge = Load::new().with_point([0.2 * side, 0.0, 0.0]);
        let hinge = hinge.with_force([15_000.0 * side, 5.0 * GRAVITY, 0.0]);
        let hinge = hinge.with_free_angular(FreeAxes::Along([0.0, 0.0, 1.0]));
        sleep.add_link(&Link::joint(plank, pier).with_load(hinge), true).unwrap();
    }
    let touch = Load::new().with_force([0.0; 3]);
    for _corner in 0..4 {
        sleep.add_link(&Link::contact(plank, walker).with_load(touch), true).unwrap();
    }
    for _ in 0..120 {
        sleep.begin_step().unwrap();
        sleep.end_step(1.0 / 60.0).unwrap();
    }
    assert_eq!((sleep.state(plank).unwrap(), sleep.totals().wakes), (State::Checking, 0));
}
