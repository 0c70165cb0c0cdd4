//! What the device is told, which no run of a scene shows.

use rapier3d::prelude::*;

use super::bodies::index;
use super::{Capacities, DeviceHost, contacts};
use crate::device::JointLoad;
use crate::device::flags::*;
use crate::gpu::Gpu;
use crate::rapier::adapter::solve::{Solve, Timing};
use crate::{Policy, Settings};

fn cube(
    world: &mut PhysicsWorld,
    body: RigidBodyBuilder,
    at: Vector,
    mass: f32,
) -> RigidBodyHandle {
    world.insert(body.translation(at), ColliderBuilder::cuboid(0.5, 0.5, 0.5).mass(mass)).0
}

/// A crate of 2 kg on a fixed one.
fn site(policy: Policy) -> (PhysicsWorld, DeviceHost, [RigidBodyHandle; 2]) {
    let mut world = PhysicsWorld::new();
    let top = cube(&mut world, RigidBodyBuilder::dynamic(), Vector::Y, 2.0);
    let base = cube(&mut world, RigidBodyBuilder::fixed(), Vector::ZERO, 1.0);
    let (gpu, settings) = (Gpu::open().unwrap(), Settings::default().with_policy(policy));
    let host = DeviceHost::new(&gpu, settings, Capacities::for_world(&world, 4)).unwrap();
    (world, host.verified().unwrap(), [top, base])
}

fn run(world: &mut PhysicsWorld, host: &mut DeviceHost, steps: u32) {
    (0..steps).for_each(|_| host.step(world).unwrap());
}

#[test]
fn loads_bear_the_weights_and_a_stretched_joint_ties_its_contacts() {
    let (mut world, mut host, [top, base]) = site(Policy::Frontier);
    // A weight rests on a link, which a servo holds to an anchor that is welded to the base.
    let awake = || RigidBodyBuilder::dynamic().can_sleep(false).linear_damping(20.0);
    let link = cube(&mut world, awake(), Vector::X * 3.0, 28.0);
    let weight = cube(&mut world, awake(), Vector::new(3.0, 1.0, 0.0), 3.0);
    let slider = PrismaticJointBuilder::new(Vector::X).local_anchor2(Vector::Z * -2.0);
    let servo = slider.motor_position(0.0, 100.0, 10.0);
    let anchor = cube(&mut world, awake(), Vector::new(3.0, 0.0, 2.0), 200.0);
    world.insert_impulse_joint(
        anchor,
        base,
        FixedJointBuilder::new().local_anchor2(Vector::new(3.0, 0.0, 2.0)),
    );
    world.insert_impulse_joint(link, anchor, servo);
    world.bodies[top].activation_mut().normalized_linear_threshold = -1.0;
    run(&mut world, &mut host, 240);

    let rows = contacts::solved(&world, &mut Solve::new(Timing::whole(&world), true), &host.bodies);
    let corners: Vec<_> = rows.iter().filter(|row| row.ends == [top, base].map(index)).collect();
    assert_eq!(corners.len(), 4);
    for row in &corners {
        assert_eq!((row.normal.map(f32::round), row.friction), ([0.0, 1.0, 0.0], 0.5));
        assert!((row.point[1] - 0.5).abs() < 0.01);
    }
    let borne: f32 = corners.iter().map(|row| row.force[1]).sum();
    assert!((borne - 2.0 * 9.81).abs() < 0.1, "{borne}");

    let [weld, slider, tie] = host.joints.rows()[..] else { panic!("two joints and a tie") };
    assert!((weld.load.force[1] - 231.0 * 9.81).abs() < 20.0, "{:?}", weld.load);
    assert!((slider.load.force[1] - 31.0 * 9.81).abs() < 6.0, "{:?}", slider.load);
    assert_eq!([weld.load.freedom, slider.load.freedom], [0, 1 | JointLoad::TOGETHER]);
    assert_eq!((tie.ends, tie.load.freedom), ([link, weight].map(index), 15 | JointLoad::TOGETHER));
}

#[test]
fn only_real_changes_are_flagged() {
    let (mut world, mut host, [top, base]) = site(Policy::Island);
    let flags = |world: &mut PhysicsWorld, host: &mut DeviceHost| {
        host.step(world).unwrap();
        [top, base].map(|body| host.bodies.flags[index(body) as usize])
    };
    assert_eq!(flags(&mut world, &mut host), [ADD_DYNAMIC, ADD_STATIC]);
    run(&mut world, &mut host, 40);
    host.body_mut(&mut world, top).unwrap().set_linvel(Vector::ZERO, true);
    assert_eq!((flags(&mut world, &mut host), host.is_frozen(top)), ([0, 0], true));
    host.body_mut(&mut world, top).unwrap().add_force(Vector::X, false);
    assert_eq!((flags(&mut world, &mut host), host.is_frozen(top)), ([WAKE, 0], false));
    host.set_can_freeze(top, false);
    assert_eq!(flags(&mut world, &mut host), [NEVER_FREEZE, 0]);

    let motor = PrismaticJointBuilder::new(Vector::Y).motor_velocity(0.1, 1.0);
    let joint = world.insert_impulse_joint(base, top, motor);
    assert_eq!(flags(&mut world, &mut host), [WAKE | DRIVEN, 0]);
    assert_eq!(flags(&mut world, &mut host), [0, 0]);
    world.impulse_joints.remove(joint, false);
    assert_eq!(flags(&mut world, &mut host), [WAKE | UNDRIVEN, 0]);

    run(&mut world, &mut host, 60);
    assert!(host.is_frozen(top));
    world.remove_body(base);
    assert_eq!((flags(&mut world, &mut host), host.is_frozen(top)), ([0, REMOVE], false));
    assert!(world.bodies[top].linvel().y < -0.1);
}

#[test]
fn a_sleeper_wakes_before_a_blow_is_solved() {
    let (mut world, mut host, [top, _]) = site(Policy::Island);
    run(&mut world, &mut host, 40);
    let thrown = RigidBodyBuilder::dynamic().gravity_scale(0.0).linvel(Vector::X * 3.0);
    let thrown = cube(&mut world, thrown, Vector::new(-1.5, 1.05, 0.0), 200.0);
    assert!(host.is_frozen(top));
    run(&mut world, &mut host, 15);
    assert!([thrown, top].iter().all(|&body| world.bodies[body].linvel().x > 2.8));
}

#[test]
fn a_world_that_it_cannot_hold_is_refused_and_given_back() {
    let (mut world, mut host, [top, _]) = site(Policy::Island);
    run(&mut world, &mut host, 40);
    for place in 1..=1024 {
        cube(&mut world, RigidBodyBuilder::fixed(), Vector::X * 2.0 * place as f32, 1.0);
    }
    assert!(host.step(&mut world).unwrap_err().to_string().contains("raise its Capacities"));
    world.colliders.insert(ColliderBuilder::ball(1.0));
    assert!(host.step(&mut world).unwrap_err().to_string().contains("use an Adapter"));

    assert!(world.bodies[top].is_kinematic());
    host.release(&mut world);
    let (rigid, usual) = (&world.bodies[top], RigidBodyActivation::active());
    assert!(rigid.is_dynamic() && rigid.activation().time_until_sleep == usual.time_until_sleep);
    let types = world.colliders[rigid.colliders()[0]].active_collision_types();
    assert_eq!(types, ActiveCollisionTypes::default());
}
