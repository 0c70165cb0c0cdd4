//! Rapier's ray-cast car, which only `rapier3d` has.

use rapier3d::control::{DynamicRayCastVehicleController, Wheel};
use rapier3d::prelude::{PhysicsWorld, QueryFilter};

use super::Adapter;
use super::adapter::Wheels;
use crate::Error;
use crate::numbers::require;

fn reach(wheel: &Wheel) -> f32 {
    wheel.chassis_connection_point_cs.length() + wheel.suspension_rest_length + wheel.radius
}

impl Adapter {
    /// Takes the place of the controller's `update_vehicle`, with the world's `dt`, for a car that may
    /// fall asleep. Call it before each step, also while the car sleeps.
    ///
    /// The chassis is never frozen. It wakes when its engine pulls, its brakes change, or what a wheel
    /// stands on moves or changes. Under Rapier's own sleep only an engine that pulls forwards does that.
    ///
    /// # Errors
    ///
    /// If the chassis is not in the world.
    pub fn update_vehicle(
        &mut self,
        world: &mut PhysicsWorld,
        controller: &mut DynamicRayCastVehicleController,
        filter: QueryFilter,
    ) -> Result<(), Error> {
        let chassis = controller.chassis;
        let is_there = world.bodies.contains(chassis);
        require(is_there, "the vehicle's chassis", chassis, "a body of this world")?;
        let before = *world.bodies[chassis].vels();
        let queries = world.broad_phase.as_query_pipeline_mut(
            world.narrow_phase.query_dispatcher(),
            &mut world.bodies,
            &mut world.colliders,
            filter,
        );
        controller.update_vehicle(world.integration_parameters.dt, queries);

        let wheels = controller.wheels();
        let wheels = Wheels {
            before,
            reach: wheels.iter().map(reach).fold(0.0, f32::max),
            pull: wheels.iter().any(|wheel| wheel.engine_force != 0.0),
            brakes: wheels.iter().map(|wheel| wheel.brake).collect(),
            ground: wheels.iter().filter_map(|wheel| wheel.raycast_info().ground_object).collect(),
        };
        self.follow_wheels(world, chassis, wheels)
    }
}
