//! A 2D wall with a fan on it, under Rapier's own sleep and under `frontier`. After ten seconds a ball
//! hits its side. Both runs are timed from their first step to their last.
//!
//! Run it with `cargo run --release --features rapier2d --example rapier_2d_wall`.

use std::time::{Duration, Instant};

use islesleep::rapier_2d::Adapter;
use islesleep::rapier2d::prelude::*;
use islesleep::{Backend, Evaluator, Policy, Settings};

const ROWS: usize = 40;

fn main() -> Result<(), islesleep::Error> {
    let (mut plain, mut world) = (level(), level());
    let settings = Settings::default().with_policy(Policy::Frontier);
    let mut sleep = Adapter::new(Evaluator::new(settings, Backend::cpu())?);

    let (mut rapiers, mut ours) = (Duration::ZERO, Duration::ZERO);
    for frame in 1..=1800 {
        if frame == 600 {
            throw_ball(&mut plain);
            throw_ball(&mut world);
        }
        let start = Instant::now();
        plain.step();
        let between = Instant::now();
        sleep.step(&mut world)?;
        (rapiers, ours) = (rapiers + (between - start), ours + between.elapsed());
        if frame % 150 == 0 {
            println!("frame {frame:4}: {:3} bodies awake", sleep.evaluator().counts().awake);
        }
    }
    let gain = rapiers.as_secs_f64() / ours.as_secs_f64();
    println!("Rapier's own sleep: {rapiers:.2?}; frontier: {ours:.2?}; gain: {gain:.1}");
    Ok(())
}

fn level() -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    let floor = RigidBodyBuilder::fixed().translation(Vector::Y * -0.5);
    world.insert(floor, ColliderBuilder::cuboid(100.0, 0.5));

    let mut top = RigidBodyHandle::invalid();
    for row in 0..ROWS {
        for column in 0..ROWS - row {
            let x = (column as f32 - (ROWS - 1 - row) as f32 / 2.0) * 1.05;
            let body = RigidBodyBuilder::dynamic().translation(Vector::new(x, row as f32 + 0.5));
            top = world.insert(body, ColliderBuilder::cuboid(0.5, 0.5)).0;
        }
    }

    let fan = RigidBodyBuilder::dynamic().translation(Vector::Y * (ROWS as f32 + 0.5));
    let (fan, _) = world.insert(fan, ColliderBuilder::cuboid(0.4, 0.03));
    let motor = RevoluteJointBuilder::new().local_anchor1(Vector::Y).motor_velocity(3.0, 10.0);
    world.insert_impulse_joint(top, fan, motor);
    world
}

fn throw_ball(world: &mut PhysicsWorld) {
    let ball =
        RigidBodyBuilder::dynamic().translation(Vector::new(-20.0, 9.0)).linvel(Vector::X * 12.0);
    world.insert(ball.angular_damping(2.0), ColliderBuilder::ball(0.3).density(5.0));
}
