//! The ray-cast vehicle, which only `bevy_rapier3d` has.

use bevy::prelude::*;
use bevy_rapier3d::prelude::*;

use crate::in_3d::cases::game::{Game, assert_near, twins};

#[test]
fn a_car_that_has_stood_drives_off_as_without_the_plugin() {
    let [plain, ours] = twins(|sleep| {
        let mut game = Game::with(sleep, |_| ());
        game.block(RigidBody::Fixed, [0.0, -0.5], [50.0, 0.5]);
        let tuning =
            WheelTuning { suspension_stiffness: 60.0, suspension_damping: 6.0, ..default() };
        let wheels = [[0.8, 0.8], [0.8, -0.8], [-0.8, 0.8], [-0.8, -0.8]].map(|[x, z]| {
            VehicleWheel::new(Vec3::new(x, -0.2, z), -Vec3::Y, Vec3::Z, 0.4, 0.2, tuning)
        });
        let car = game.block(RigidBody::Dynamic, [0.0, 0.8], [1.0, 0.2]);
        game.insert(car, RayCastVehicleController::new(wheels.into()));
        game.run(240);
        let mut controller = game.edit::<RayCastVehicleController>(car);
        controller.wheels.iter_mut().for_each(|wheel| wheel.engine_force = 2.0);
        assert!(game.sleeps(car));
        game.run(60);
        game.place(car)
    });
    assert!(ours.x.abs() > 1.0);
    assert_near(plain, ours, 0.05);
}
