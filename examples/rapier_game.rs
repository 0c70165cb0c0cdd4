//! A small Rapier game that hands sleep to islesleep. The lines that it took are marked.
//!
//! A fan spins on a wall of crates, which in Rapier alone keeps every crate awake. After three
//! seconds the player kicks one.
//!
//! Run it with `cargo run --release --example rapier_game`.

use islesleep::{Backend, Evaluator, Policy, Settings, rapier::Adapter}; // new
use rapier3d::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = PhysicsWorld::new();
    let kicked = build_level(&mut world);
    let settings = Settings::default().with_policy(Policy::Frontier); // new
    let mut sleep = Adapter::new(Evaluator::new(settings, Backend::cpu())?); // new

    for frame in 1..=480 {
        if frame == 180 {
            world.bodies[kicked].apply_impulse(Vector::Z * 4.0, true);
        }
        sleep.step(&mut world)?; // was: world.step()

        if frame % 40 == 0 {
            println!("frame {frame:3}: {:2} bodies active", world.islands.num_active_bodies());
        }
    }
    Ok(())
}

/// Builds the floor, the wall and the fan, and returns a crate at the wall's foot.
fn build_level(world: &mut PhysicsWorld) -> RigidBodyHandle {
    let floor = RigidBodyBuilder::fixed().translation(Vector::Y * -0.5);
    world.insert(floor, ColliderBuilder::cuboid(30.0, 0.5, 30.0));

    let mut crates = Vec::new();
    for row in 0..10 {
        for column in 0..10 - row {
            let x = (column as f32 + row as f32 / 2.0 - 4.5) * 1.05;
            let body =
                RigidBodyBuilder::dynamic().translation(Vector::new(x, row as f32 + 0.5, 0.0));
            crates.push(world.insert(body, ColliderBuilder::cuboid(0.5, 0.5, 0.5)).0);
        }
    }

    let fan = RigidBodyBuilder::dynamic().translation(Vector::Y * 10.2);
    let (fan, _) = world.insert(fan, ColliderBuilder::cuboid(0.8, 0.05, 0.1));
    let motor = RevoluteJointBuilder::new(Vector::Y)
        .local_anchor1(Vector::Y * 0.7)
        .motor_velocity(3.0, 10.0);
    world.insert_impulse_joint(crates[crates.len() - 1], fan, motor);
    crates[0]
}
