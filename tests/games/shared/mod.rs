//! The tests that are the same in 2D and 3D.

mod edits;
mod game;
mod reads;
mod structures;
#[path = "../../support/rapier.rs"]
mod tools;

use self::engine::prelude::*;
use super::{Adapter, engine};

/// In 2D, z is dropped.
fn vector(x: f32, y: f32, z: f32) -> Vector {
    Vector::from_slice(&[x, y, z])
}

fn cuboid(x: f32, y: f32, z: f32) -> ColliderBuilder {
    ColliderBuilder::new(SharedShape::new(Cuboid::new(vector(x, y, z))))
}

fn dynamic(x: f32, y: f32) -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic().translation(vector(x, y, 0.0))
}

/// The floor is at height zero.
fn world_with_floor() -> (PhysicsWorld, RigidBodyHandle) {
    let mut world = PhysicsWorld::new();
    let floor = RigidBodyBuilder::fixed().translation(Vector::Y * -0.5);
    let (ground, _) = world.insert(floor, cuboid(100.0, 0.5, 100.0));
    (world, ground)
}
