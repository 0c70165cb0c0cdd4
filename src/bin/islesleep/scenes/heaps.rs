//! Game levels in which something keeps disturbing a loose heap.

use rapier3d::prelude::*;

use super::layout::{Layout, Random, cube, cuboid, dynamic, highest, size_for};
use super::piles::{cell, side_for};

const STEPS_A_SECOND: u64 = 60;

/// A settled heap of boxes and rocks about the origin. Gives the side of the square that it fell from.
fn rubble(layout: &mut Layout, bodies: usize) -> f32 {
    const LAYERS: usize = 8;
    const PITCH: f32 = 0.9;
    let (side, mut random) = (side_for(bodies.div_ceil(LAYERS)), Random::new());
    layout.ground(side as f32 * PITCH + 40.0);
    for i in 0..bodies {
        let at = cell(i % (side * side), side, PITCH)
            + Vector::Y * PITCH * (0.6 + (i / (side * side)) as f32);
        let boxy = cuboid(random.vector() * 0.05 + 0.27);
        let corners: Vec<_> =
            (0..12).map(|_| random.vector().normalize_or(Vector::Y) * 0.36).collect();
        let rock = ColliderBuilder::convex_hull(&corners).filter(|_| random.vector().x > 0.0);
        let body = dynamic(at + random.vector() * 0.05).rotation(random.vector() * 0.3);
        layout.add(body, rock.unwrap_or(boxy).density(1500.0).friction(0.8));
    }
    layout.settle();
    side as f32 * PITCH
}

pub fn dozer(layout: &mut Layout, bodies: usize) {
    const HALF: Vector = Vector::new(0.1, 0.5, 1.0);
    /// A rock that has gone this far counts as moved.
    const MOVED: f32 = 0.25;
    let edge = rubble(layout, bodies) / 2.0;
    let place = |world: &PhysicsWorld, rock: RigidBodyHandle| world.bodies[rock].translation();
    let rocks: Vec<_> = layout.dynamic.iter().map(|&it| (it, place(&layout.world, it))).collect();
    // The heap spreads as it falls, and the blade goes through what has spilled over the square's edge.
    let start = Vector::new(-edge - 6.0, HALF.y, edge + 1.0 + HALF.z);
    let blade = RigidBodyBuilder::kinematic_velocity_based().translation(start).linvel(Vector::X);
    layout.world.insert(blade, cuboid(HALF));
    layout.gauge("rocks moved", move |stage| {
        rocks.iter().filter(|&&(it, was)| place(&stage.world, it).distance(was) > MOVED).count()
            as f32
    });
}

pub fn walker(layout: &mut Layout, bodies: usize) {
    const SPEED: f32 = 2.5;
    const JUMP: f32 = 4.5;
    let radius = rubble(layout, bodies) / 4.0;
    let mut last = Vector::new(radius, highest(&layout.world, &layout.dynamic) + 1.3, 0.0);
    let walker = layout
        .add(dynamic(last).lock_rotations(), ColliderBuilder::capsule_y(0.55, 0.35).mass(80.0));
    layout.always(move |stage, done| {
        let body = &stage.world.bodies[walker];
        let (out, distance) = body.translation().with_y(0.0).normalize_and_length();
        let heading = (Vector::Y.cross(out) + out * (radius - distance)).normalize();
        let jumps = (done + 1).is_multiple_of(5 * STEPS_A_SECOND / 2);
        stage.push(walker, (heading * SPEED).with_y(if jumps { JUMP } else { body.linvel().y }));
    });
    let mut walked = 0.0;
    layout.gauge("walked, m", move |stage| {
        let now = stage.world.bodies[walker].translation();
        walked += (now - std::mem::replace(&mut last, now)).with_y(0.0).length();
        walked
    });
}

pub fn warehouse(layout: &mut Layout, bodies: usize) {
    const LAYERS: usize = 6;
    const EDGE: f32 = 0.8;
    const PITCH: f32 = 1.05 * EDGE;
    let top = size_for(bodies, 1, |top| (top..top + LAYERS).map(|side| side * side).sum());
    let shape = || cube(EDGE).density(100.0);
    layout.ground(top as f32 + 40.0);
    for (layer, side) in (top..top + LAYERS).rev().enumerate() {
        for i in 0..side * side {
            layout.add(
                dynamic(cell(i, side, PITCH) + Vector::Y * EDGE * (layer as f32 + 0.5)),
                shape(),
            );
        }
    }
    let mut random = Random::new();
    layout.always(move |stage, done| {
        if done.is_multiple_of(STEPS_A_SECOND) {
            let over = random.vector() * top as f32 * PITCH / 2.0;
            stage.add(dynamic(over.with_y(7.0)).rotation(random.vector() * 0.3), shape());
        }
    });
    layout.gauge_mean_height();
}

pub fn ragdolls(layout: &mut Layout, bodies: usize) {
    /// Each limb's parent, the joint to it, and its far end, for a figure that lies along z. The
    /// limbs of the left side follow, mirrored.
    const LIMBS: [(Option<usize>, [f32; 2], [f32; 2]); 4] = [
        (None, [0.2, 0.25], [0.5, 0.25]),
        (Some(0), [0.5, 0.25], [0.8, 0.25]),
        (None, [0.1, -0.3], [0.1, -0.75]),
        (Some(2), [0.1, -0.75], [0.1, -1.2]),
    ];
    let mut random = Random::new();
    layout.ground(40.0);
    let mut twitching = None;
    for figure in 0..bodies.div_ceil(10) {
        let origin = (random.vector() * 0.6).with_y(0.4 + 0.4 * figure as f32);
        let turn = Rotation::from_rotation_y(random.vector().x * std::f32::consts::PI);
        let at = |[x, z]: [f32; 2]| origin + turn * Vector::new(x, 0.0, z);
        let part = |layout: &mut Layout, centre: Vector, shape: ColliderBuilder| {
            let body = dynamic(centre).rotation(turn.to_scaled_axis()).angular_damping(1.0);
            layout.add(body, shape.density(1000.0).friction(0.8))
        };
        let socket = || {
            let axes = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];
            axes.into_iter()
                .fold(SphericalJointBuilder::new(), |joint, axis| joint.limits(axis, [-0.8, 0.8]))
        };
        let torso = part(layout, origin, cuboid(Vector::new(0.18, 0.1, 0.3)));
        let head = part(layout, at([0.0, 0.44]), ColliderBuilder::ball(0.12));
        layout.join([torso, head], at([0.0, 0.31]), Vector::Y, socket());
        for mirror in [1.0, -1.0] {
            let mut limbs = Vec::new();
            for (parent, near, far) in LIMBS {
                let [near, far] = [near, far].map(|[x, z]| at([x * mirror, z]));
                let half =
                    turn.inverse() * (far - near).normalize() * (far.distance(near) / 2.0 - 0.06);
                let limb = part(
                    layout,
                    near.midpoint(far),
                    ColliderBuilder::capsule_from_endpoints(-half, half, 0.06),
                );
                let hinge = RevoluteJointBuilder::new(Vector::X).limits([-1.2, 1.2]);
                match parent {
                    None => _ = layout.join([torso, limb], near, Vector::Y, socket()),
                    Some(parent) if twitching.is_none() => {
                        let motor = hinge.motor_velocity(0.0, 50.0).motor_max_force(20.0);
                        twitching =
                            Some(layout.join([limbs[parent], limb], near, Vector::Y, motor));
                    }
                    Some(parent) => _ = layout.join([limbs[parent], limb], near, Vector::Y, hinge),
                }
                limbs.push(limb);
            }
        }
    }
    layout.always(move |stage, done| {
        if let Some(elbow) = twitching.filter(|_| done.is_multiple_of(20)) {
            stage.drive(elbow, JointAxis::AngX, if done.is_multiple_of(40) { 2.0 } else { -2.0 });
        }
    });
    layout.gauge_height();
}
