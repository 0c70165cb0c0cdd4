//! Scenes of bodies hinged end to end.

use rapier3d::prelude::*;

use super::layout::{Layout, cube, cuboid, damped, dynamic};

pub const PLANKS: usize = 100;
const PLANK: Vector = Vector::new(0.18, 0.05, 1.0);
const PLANK_MASS: f32 = 10.0;

/// Hinges `links` new bodies in a row, from a point on `first`. Returns the last, and its free end.
fn chain(
    layout: &mut Layout,
    first: (RigidBodyHandle, Vector),
    links: usize,
    span: Vector,
    axis: Vector,
    link: impl Fn(Vector) -> (RigidBodyBuilder, ColliderBuilder),
) -> (RigidBodyHandle, Vector) {
    (0..links).fold(first, |(previous, end), _| {
        let (body, shape) = link(end + span / 2.0);
        let next = layout.add(body, shape);
        layout.hinge([previous, next], end, axis);
        (next, end + span)
    })
}

pub fn bridge(layout: &mut Layout) {
    const PITCH: f32 = 0.4;
    const HEIGHT: f32 = 8.0;
    let half_span = PLANKS as f32 * PITCH / 2.0;
    let [left, right] = [-1.0, 1.0].map(|side| {
        let at = Vector::new(side * (half_span + 1.0), HEIGHT / 2.0, 0.0);
        layout.block(at, Vector::new(1.0, HEIGHT / 2.0, 1.5))
    });
    let start = (left, Vector::new(-half_span, HEIGHT, 0.0));
    let plank = |at| (damped(at), cuboid(PLANK).mass(PLANK_MASS));
    let (last, end) = chain(layout, start, PLANKS, Vector::X * PITCH, Vector::Z, plank);
    layout.hinge([last, right], end, Vector::Z);
}

pub fn loaded_bridge(layout: &mut Layout) {
    bridge(layout);
    let middle = layout.dynamic[PLANKS / 2];
    layout.after(1800, move |stage| {
        let half = Vector::new(0.16, 0.15, 0.5);
        stage.lay_on(middle, PLANK.y, half, 5.0 * PLANK_MASS);
    });
}

pub fn heavy_mechanism(layout: &mut Layout) {
    let pivot = Vector::Y * 5.0;
    let beam = layout.block(pivot + Vector::Y * 0.2, Vector::new(1.5, 0.2, 0.3));
    // It is let go a little to one side.
    let tilt = Vector::Z * 0.15;
    let down = Rotation::from_scaled_axis(tilt) * Vector::NEG_Y;
    let link = |at| {
        let shape = cuboid(Vector::new(0.06, 0.24, 0.06));
        (damped(at).rotation(tilt), shape.mass(1.0))
    };
    let last = chain(layout, (beam, pivot), 5, down * 0.5, Vector::Z, link);
    let weight = |at| (damped(at).rotation(tilt), cube(0.8).mass(500.0));
    chain(layout, last, 1, down * 0.8, Vector::Z, weight);
}

pub fn pushed_chain(layout: &mut Layout) {
    layout.ground(15.0);
    let link = |at| (dynamic(at), cuboid(Vector::new(0.2, 0.1, 0.1)).mass(1.0));
    let start = Vector::new(-4.75, 0.1, 0.0);
    let (body, shape) = link(start);
    let first = (layout.add(body, shape), start + Vector::X * 0.25);
    chain(layout, first, 19, Vector::X * 0.5, Vector::Y, link);
    let pushed = layout.dynamic[10];
    layout.after(120, move |stage| stage.push(pushed, Vector::Z * 5.0));
}
