//! A character and a car among crates that a fan keeps frozen, with save and load.
//!
//! The character pushes a crate out of the wall, and the car drives off from where it was parked. The
//! game is saved on the way, loaded, and played to the same end again. `docs/rapier.md` walks through it.
//!
//! Run it with `cargo run --release --example rapier_yard`.

use std::error::Error;

use islesleep::{Backend, Evaluator, Policy, Settings, rapier::Adapter};
use rapier3d::control::{
    DynamicRayCastVehicleController, KinematicCharacterController, WheelTuning,
};
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

/// All that a saved game holds.
#[derive(Serialize, Deserialize)]
struct Game {
    world: PhysicsWorld,
    sleep: Adapter,
    character: RigidBodyHandle,
    car: DynamicRayCastVehicleController,
    frame: u32,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut game = Game::new()?;
    game.play_until(240)?;
    let saved = postcard::to_allocvec(&game)?;
    game.play_until(600)?;

    println!("loading {} bytes", saved.len());
    let mut loaded: Game = postcard::from_bytes(&saved)?;
    loaded.play_until(600)?;
    let mut bodies = game.world.bodies.iter();
    if !bodies.all(|(handle, body)| body.position() == loaded.world.bodies[handle].position()) {
        return Err("the loaded game went another way".into());
    }
    println!("the loaded game ends exactly as the first");
    Ok(())
}

impl Game {
    fn play_until(&mut self, last: u32) -> Result<(), Box<dyn Error>> {
        while self.frame < last {
            self.frame += 1;
            let is_walking = (200..320).contains(&self.frame);
            self.walk(if is_walking { Vector::Z * 1.5 } else { Vector::ZERO });
            self.drive(if (400..480).contains(&self.frame) { 200.0 } else { 0.0 })?;
            self.sleep.step(&mut self.world)?;
            if self.frame.is_multiple_of(120) {
                self.report();
            }
        }
        Ok(())
    }

    fn walk(&mut self, velocity: Vector) {
        let Self { world, character, .. } = self;
        let (dt, pose) = (world.integration_parameters.dt, *world.bodies[*character].position());
        let shape = Capsule::new_y(0.25, 0.2);

        let mut queries = world.broad_phase.as_query_pipeline_mut(
            world.narrow_phase.query_dispatcher(),
            &mut world.bodies,
            &mut world.colliders,
            QueryFilter::new().exclude_rigid_body(*character),
        );
        let (controller, mut hits) = (KinematicCharacterController::default(), Vec::new());
        let moved =
            controller.move_shape(dt, &queries.as_ref(), &shape, &pose, velocity * dt, |hit| {
                hits.push(hit)
            });
        controller.solve_character_collision_impulses(dt, &mut queries, &shape, 80.0, &hits);
        world.bodies[*character]
            .set_next_kinematic_translation(pose.translation + moved.translation);
    }

    fn drive(&mut self, engine_force: f32) -> Result<(), islesleep::Error> {
        for wheel in self.car.wheels_mut() {
            (wheel.engine_force, wheel.brake) = (engine_force, 10.0);
        }
        let filter = QueryFilter::new().exclude_rigid_body(self.car.chassis);
        self.sleep.update_vehicle(&mut self.world, &mut self.car, filter)
    }

    fn report(&self) {
        let Self { world, sleep, frame, .. } = self;
        let frozen = world.bodies.iter().filter(|(handle, _)| sleep.is_frozen(*handle)).count();
        let [character, car] =
            [self.character, self.car.chassis].map(|it| world.bodies[it].translation());
        let state = sleep.state(self.car.chassis).map_or("gone", |state| state.name());
        println!(
            "frame {frame}: {frozen} crates frozen, character at z = {:.1}, car {state} at x = {:.1}",
            character.z, car.x
        );
    }

    fn new() -> Result<Self, islesleep::Error> {
        let mut world = PhysicsWorld::new();
        let floor = RigidBodyBuilder::fixed().translation(Vector::Y * -0.5);
        world.insert(floor, ColliderBuilder::cuboid(50.0, 0.5, 50.0));

        let mut top = RigidBodyHandle::invalid();
        for (row, column) in
            (0..8).flat_map(|row| (0..8 - row).map(move |column| (row as f32, column as f32)))
        {
            let at = Vector::new((column + row / 2.0 - 3.5) * 1.05, row + 0.5, 0.0);
            let shape = ColliderBuilder::cuboid(0.5, 0.5, 0.5).mass(10.0);
            top = world.insert(RigidBodyBuilder::dynamic().translation(at), shape).0;
        }
        let fan = RigidBodyBuilder::dynamic().translation(Vector::Y * 8.2);
        let (fan, _) = world.insert(fan, ColliderBuilder::cuboid(0.8, 0.05, 0.1));
        let motor = RevoluteJointBuilder::new(Vector::Y).local_anchor1(Vector::Y * 0.7);
        world.insert_impulse_joint(top, fan, motor.motor_velocity(3.0, 10.0));

        let character =
            RigidBodyBuilder::kinematic_position_based().translation(Vector::new(-3.8, 0.48, -1.5));
        let (character, _) = world.insert(character, ColliderBuilder::capsule_y(0.25, 0.2));

        let chassis = RigidBodyBuilder::dynamic().translation(Vector::new(5.5, 0.6, 0.0));
        let (chassis, _) =
            world.insert(chassis, ColliderBuilder::cuboid(1.0, 0.2, 0.6).mass(200.0));
        let mut car = DynamicRayCastVehicleController::new(chassis);
        let tuning = WheelTuning {
            suspension_stiffness: 100.0,
            suspension_compression: 4.0,
            suspension_damping: 4.0,
            ..WheelTuning::default()
        };
        for (x, z) in [(0.8, 0.5), (0.8, -0.5), (-0.8, 0.5), (-0.8, -0.5)] {
            car.add_wheel(Vector::new(x, -0.2, z), Vector::NEG_Y, Vector::Z, 0.2, 0.2, &tuning);
        }

        let settings = Settings::default().with_policy(Policy::Frontier);
        let sleep = Adapter::new(Evaluator::new(settings, Backend::cpu())?);
        Ok(Self { world, sleep, character, car, frame: 0 })
    }
}
