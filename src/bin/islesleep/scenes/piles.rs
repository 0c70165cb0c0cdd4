//! Scenes of loose boxes.

use rapier3d::prelude::*;

use super::layout::{Layout, Random, cube, cuboid, damped, dynamic, size_for};

/// The place of cell `index` in a square grid that is centred on the origin.
pub fn cell(index: usize, side: usize, pitch: f32) -> Vector {
    let centred = |i: usize| (i as f32 - (side - 1) as f32 / 2.0) * pitch;
    Vector::new(centred(index % side), 0.0, centred(index / side))
}

/// The side of the smallest square grid with room for `cells`.
pub fn side_for(cells: usize) -> usize {
    cells.saturating_sub(1).isqrt() + 1
}

pub fn stacks(layout: &mut Layout, bodies: usize) {
    const HEIGHT: usize = 5;
    const PITCH: f32 = 2.0;
    let side = side_for(bodies.div_ceil(HEIGHT));
    layout.ground(side as f32 * PITCH / 2.0 + 2.0);
    for i in 0..bodies {
        // Each box starts a centimetre above the one below.
        let height = 0.51 + (i % HEIGHT) as f32 * 1.01;
        let at = cell(i / HEIGHT, side, PITCH) + Vector::Y * height;
        layout.add(dynamic(at), cube(1.0));
    }
}

pub fn rain(layout: &mut Layout, bodies: usize) {
    const LAYERS: usize = 10;
    const PITCH: f32 = 1.8;
    let side = side_for(bodies.div_ceil(LAYERS));
    let half = side as f32 * PITCH / 2.0 + 0.5;
    layout.ground(half + 20.0);
    for out in [Vector::X, Vector::NEG_X, Vector::Z, Vector::NEG_Z] {
        let along = Vector::new(out.z, 0.0, out.x).abs();
        let extent = along * half + out.abs() * 0.25 + Vector::Y * 1.5;
        layout.block(out * (half + 0.25) + Vector::Y * 1.5, extent);
    }

    let mut random = Random::new();
    for i in 0..bodies {
        let layer = i / (side * side);
        let at = cell(i % (side * side), side, PITCH) + Vector::Y * (2.0 + 2.0 * layer as f32);
        let body = dynamic(at + random.vector() * 0.15).rotation(random.vector());
        layout.add(body, cuboid(random.vector() * 0.1 + 0.4));
    }
}

/// The distance between the centres of neighbours in one level of the pyramid.
const PYRAMID_PITCH: f32 = 1.05;

/// The height of the square pyramid whose number of boxes is nearest to `boxes`.
fn pyramid_levels(boxes: usize) -> usize {
    size_for(boxes, 1, |levels| levels * (levels + 1) * (2 * levels + 1) / 6)
}

pub fn rotor_pile(layout: &mut Layout, bodies: usize) {
    let levels = pyramid_levels(bodies);
    layout.ground(levels as f32 + 60.0);
    let mut top = RigidBodyHandle::invalid();
    for level in 0..levels {
        let side = levels - level;
        for i in 0..side * side {
            let at = cell(i, side, PYRAMID_PITCH) + Vector::Y * (level as f32 + 0.5);
            top = layout.add(dynamic(at), cube(1.0));
        }
    }
    let hub = Vector::Y * (levels as f32 + 0.15);
    let rotor = layout.add(dynamic(hub), cuboid(Vector::new(1.0, 0.05, 0.15)));
    let motor = RevoluteJointBuilder::new(Vector::X).motor_velocity(3.0, 10.0);
    layout.join([top, rotor], hub, Vector::Y, motor);
}

pub fn rotor_pile_hit(layout: &mut Layout, bodies: usize) {
    rotor_pile(layout, bodies);
    // The ball starts 3 m from the face, a quarter of the way up.
    let levels = pyramid_levels(bodies);
    let level = levels / 4;
    let face = (levels - level) as f32 * PYRAMID_PITCH / 2.0;
    let start = Vector::new(-face - 3.0, level as f32 + 0.85, 0.2);
    layout.after(180, move |stage| {
        let ball = damped(start).linear_damping(0.0).angular_damping(3.0);
        stage.add(ball.linvel(Vector::X * 12.0), ColliderBuilder::ball(0.5).density(5.0));
    });
}
