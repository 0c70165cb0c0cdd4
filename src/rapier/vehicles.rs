//! Lets a ray-cast vehicle sleep.
//!
//! Its wheels are rays, so Rapier knows of no contact, and its controller pushes the chassis at each
//! step, asleep or not. The adapter links the chassis to what the wheels stand on. While it sleeps, each
//! update starts from the velocity with which it fell asleep: the pushes do not add up, it wakes as if it
//! had never slept, and an update that ends otherwise than the last shows that something has changed.

use rapier3d::control::DynamicRayCastVehicleController;
use rapier3d::prelude::{
    Aabb, PhysicsWorld, QueryFilter, RigidBodyHandle, RigidBodyVelocity, Vector,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Adapter;
use super::contact_loads::no_load;
use super::holding::Hold;
use crate::numbers::require;
use crate::{BodyHandle, Error, Link, LinkHandle};

/// By this share the wheels' push may differ between the last simulated step and the first parked one.
const SETTLING: f32 = 0.05;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Vehicle {
    /// The step for which it was last updated.
    updated: u64,
    /// Its velocity before the last update.
    before: RigidBodyVelocity<f32>,
    /// What that added to its velocity and to the speed of its rim, and whether it was parked then.
    push: Option<([Vector; 2], bool)>,
    brakes: Vec<f32>,
    /// What its wheels stand on.
    ground: Vec<(BodyHandle, LinkHandle)>,
}

/// By chassis.
pub(super) type Vehicles = FxHashMap<RigidBodyHandle, Vehicle>;

impl Adapter {
    /// Takes the place of the controller's `update_vehicle`, with the world's `dt`. Call it before each
    /// step, also while the vehicle sleeps.
    ///
    /// The chassis is never frozen. It wakes when its engine pulls, its brakes change, or what a wheel
    /// stands on moves or changes.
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
        require(
            world.bodies.contains(chassis),
            "the vehicle's chassis",
            chassis,
            "a body of this world",
        )?;
        let reach = controller.wheels().iter().fold(0.0, |reach: f32, wheel| {
            reach.max(
                wheel.chassis_connection_point_cs.length()
                    + wheel.suspension_rest_length
                    + wheel.radius,
            )
        });
        // The wheels' friction depends on whether the ground is dynamic.
        self.thaw_region(
            world,
            Aabb::from_half_extents(world.bodies[chassis].translation(), Vector::splat(reach)),
        );
        if !self.vehicles.contains_key(&chassis) {
            self.pins.recheck.push(chassis);
        }
        let vehicle = self.vehicles.entry(chassis).or_default();
        vehicle.updated = self.step;

        vehicle.before = *world.bodies[chassis].vels();
        let dispatcher = world.narrow_phase.query_dispatcher();
        let queries = world.broad_phase.as_query_pipeline_mut(
            dispatcher,
            &mut world.bodies,
            &mut world.colliders,
            filter,
        );
        controller.update_vehicle(world.integration_parameters.dt, queries);

        let (rigid, wheels) = (&mut world.bodies[chassis], controller.wheels());
        let push = [
            rigid.linvel() - vehicle.before.linvel,
            (rigid.angvel() - vehicle.before.angvel) * reach,
        ];
        let is_parked = self.bodies.hold(chassis) == Some(Hold::Parked);
        let differs = vehicle.push.replace((push, is_parked)).is_some_and(|(last, was_parked)| {
            let allowed = if was_parked { 0.0 } else { SETTLING * last[0].length() };
            push[0].distance(last[0]).max(push[1].distance(last[1])) > allowed
        });
        let brakes = wheels.iter().map(|wheel| wheel.brake);
        if is_parked && differs
            || wheels.iter().any(|wheel| wheel.engine_force != 0.0)
            || !vehicle.brakes.is_empty() && brakes.clone().ne(vehicle.brakes.iter().copied())
        {
            rigid.wake_up(true);
        }
        vehicle.brakes = brakes.collect();

        let mut ground = Vec::new();
        for collider in wheels.iter().filter_map(|wheel| wheel.raycast_info().ground_object) {
            ground.extend(self.body_for(collider)?);
        }
        self.link_wheels(chassis, &ground)
    }

    fn link_wheels(
        &mut self,
        chassis: RigidBodyHandle,
        ground: &[BodyHandle],
    ) -> Result<(), Error> {
        let (Some(handle), Some(vehicle)) =
            (self.bodies.handle(chassis), self.vehicles.get_mut(&chassis))
        else {
            return Ok(());
        };
        vehicle.ground.retain(|&(_, link)| self.evaluator.link(link).is_ok());
        for &body in ground.iter().filter(|&&body| body != handle) {
            if !vehicle.ground.iter().any(|known| known.0 == body) {
                // The controller pushes the chassis alone.
                let link = Link::contact(handle, body).with_load(no_load()).with_closing_speed(0.0);
                vehicle.ground.push((body, self.evaluator.add_link(&link, true)?));
            }
        }
        let mut left = vehicle.ground.extract_if(.., |(body, _)| !ground.contains(body));
        left.try_for_each(|(_, link)| self.evaluator.remove_link(link, true))
    }

    /// Undoes the last update of each vehicle that slept through the solve.
    pub(super) fn take_back_idle_pushes(&self, world: &mut PhysicsWorld) {
        let is_asleep = |chassis: &_| world.bodies.get(*chassis).is_some_and(|it| it.is_sleeping());
        let mut idle = self.vehicles.keys().copied().filter(is_asleep).collect();
        super::traces::sort_bodies(&mut idle);
        for chassis in idle {
            world.bodies[chassis].set_vels(self.vehicles[&chassis].before, false);
        }
    }

    /// Takes the wheels off the vehicles that were not updated for this step.
    pub(super) fn drop_abandoned_vehicles(&mut self) -> Result<(), Error> {
        let abandoned = self.vehicles.iter().filter(|(_, vehicle)| vehicle.updated != self.step);
        let mut abandoned = abandoned.map(|(&chassis, _)| chassis).collect();
        super::traces::sort_bodies(&mut abandoned);
        for chassis in abandoned {
            self.link_wheels(chassis, &[])?;
            self.vehicles.remove(&chassis);
        }
        Ok(())
    }
}
