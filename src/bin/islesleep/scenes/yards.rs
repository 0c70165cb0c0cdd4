//! Game levels with a vehicle, a collapse, a kinematic machine and things that roll.

use rapier3d::prelude::*;

use super::layout::{Layout, Random, cube, cuboid, damped, dynamic};
use super::piles::{cell, side_for};

/// Layers of 0.6 m crates, side by side and four high, about a point on the ground.
fn block_of_crates(layout: &mut Layout, centre: Vector, side: usize) {
    for i in 0..4 * side * side {
        // Each layer is shifted a little, so that the block is one island.
        let layer = (i / (side * side)) as f32;
        let shift = Vector::new(0.1 * (layer % 2.0), 0.6 * layer + 0.3, 0.1 * (layer % 2.0));
        layout.add(
            dynamic(centre + cell(i % (side * side), side, 0.63) + shift),
            cube(0.6).density(100.0),
        );
    }
}

pub fn truck(layout: &mut Layout, bodies: usize) {
    let side = side_for(bodies.div_ceil(4));
    let half = side as f32 * 0.63 / 2.0;
    layout.ground(half + 60.0);
    block_of_crates(layout, Vector::ZERO, side);
    layout.gauge_mean_height();

    // Its side overlaps the block's by half a crate.
    let start = Vector::new(-half - 8.0, 0.7, half + 0.7);
    let body = layout.add(dynamic(start), cuboid(Vector::new(2.0, 0.3, 1.0)).mass(1500.0));
    let wheels = [(-1.3, -0.8), (-1.3, 0.8), (1.3, -0.8), (1.3, 0.8)].map(|(x, z)| {
        let hub = start + Vector::new(x, -0.3, z);
        let wheel = layout.add(dynamic(hub), ColliderBuilder::ball(0.4).mass(50.0).friction(1.0));
        let motor = RevoluteJointBuilder::new(Vector::X).motor_velocity(0.0, 200.0);
        layout.join([body, wheel], hub, Vector::Z, motor)
    });
    // It drives past at 3 m/s, and back, and parks.
    for (step, speed) in [(60, -7.5), (480, 7.5), (900, 0.0)] {
        layout.after(step, move |stage| {
            wheels.iter().for_each(|&wheel| stage.drive(wheel, JointAxis::AngX, speed));
        });
    }
}

pub fn collapse(layout: &mut Layout, bodies: usize) {
    const STOREYS: usize = 6;
    const BAY: f32 = 2.1;
    let side = side_for(bodies.div_ceil(5 * STOREYS));
    layout.ground(side as f32 * BAY + 60.0);
    for (storey, bay) in
        (0..STOREYS).flat_map(|storey| (0..side * side).map(move |bay| (storey, bay)))
    {
        let floor = cell(bay, side, BAY) + Vector::Y * 1.7 * storey as f32;
        for corner in 0..4 {
            let post = cuboid(Vector::new(0.15, 0.75, 0.15)).density(500.0);
            layout.add(dynamic(floor + cell(corner, 2, 1.6) + Vector::Y * 0.75), post);
        }
        layout.add(
            dynamic(floor + Vector::Y * 1.6),
            cuboid(Vector::new(1.045, 0.1, 1.045)).density(500.0),
        );
    }
    layout.gauge_mean_height();
    let start = cell(0, side, BAY) + Vector::new(-6.0, 1.5, -0.8);
    layout.after(180, move |stage| {
        stage.add(damped(start).linvel(Vector::X * 15.0), ColliderBuilder::ball(0.6).mass(2000.0));
    });
}

pub fn pusher(layout: &mut Layout, bodies: usize) {
    let side = side_for(bodies.div_ceil(4));
    let half = side as f32 * 0.63 / 2.0;
    layout.ground(half + 30.0);
    block_of_crates(layout, Vector::ZERO, side);
    layout.gauge_mean_height();

    let ram = RigidBodyBuilder::kinematic_velocity_based().translation(Vector::new(
        -half - 1.0,
        2.1,
        0.0,
    ));
    let (ram, _) = layout.world.insert(ram, cuboid(Vector::new(0.5, 0.2, 0.5)));
    // It shoves the top layer, and goes a little further at each stroke.
    layout.always(move |stage, done| {
        if done.is_multiple_of(120) {
            stage.push(ram, Vector::X * if done.is_multiple_of(240) { 0.5 } else { -0.3 });
        }
    });
}

pub fn marbles(layout: &mut Layout, bodies: usize) {
    const RADIUS: f32 = 0.15;
    const LAYERS: usize = 4;
    let (side, mut random) = (side_for(bodies.div_ceil(LAYERS)), Random::new());
    let half = side as f32 * 1.1 * RADIUS + 0.05;
    layout.ground(half + 20.0);
    for out in [Vector::X, Vector::NEG_X, Vector::Z, Vector::NEG_Z] {
        let along = Vector::new(out.z, 0.0, out.x).abs() * half;
        layout.block(out * (half + 0.25) + Vector::Y, along + out.abs() * 0.25 + Vector::Y);
    }
    let marble = || ColliderBuilder::ball(RADIUS).density(2500.0);
    for i in 0..bodies {
        let height = 2.2 * RADIUS * (0.6 + (i / (side * side)) as f32);
        let at = cell(i % (side * side), side, 2.2 * RADIUS) + Vector::Y * height;
        layout.add(damped(at + random.vector() * 0.01), marble());
    }
    layout.settle();
    layout.gauge_mean_height();
    layout.always(move |stage, done| {
        if done.is_multiple_of(60) {
            let from = Vector::new(-half / 2.0, 2.0, random.vector().z * half / 2.0);
            stage.add(damped(from).linvel(Vector::X), marble());
        }
    });
}
