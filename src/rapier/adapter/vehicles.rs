//! Lets a ray-cast vehicle sleep.
//!
//! Its wheels are rays, so Rapier knows of no contact, and its controller pushes the chassis at each
//! step, asleep or not. The adapter links the chassis to what the wheels stand on. While it sleeps, each
//! update starts from the velocity with which it fell asleep: the pushes do not add up, it wakes as if it
//! had never slept, and an update that ends otherwise than the last shows that something has changed.

use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::contact_loads::no_load;
use super::engine::prelude::{ColliderHandle, PhysicsWorld, RigidBodyHandle, RigidBodyVelocity};
use super::mirror::{Hold, Mirror};
use super::records::sort_bodies;
use super::space;
use crate::{BodyHandle, Error, Link, LinkHandle};

/// By this share the wheels' push may differ between the last simulated step and the first parked one.
const SETTLING: f32 = 0.05;

/// A vehicle whose controller has just been updated.
pub struct Wheels {
    /// The velocity of its chassis before that.
    pub before: RigidBodyVelocity<f32>,
    /// No wheel reaches farther from its centre.
    pub reach: f32,
    /// Whether its engine pulls.
    pub pull: bool,
    pub brakes: Vec<f32>,
    pub ground: Vec<ColliderHandle>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Vehicle {
    /// The step for which it was last updated.
    updated: u64,
    /// Its velocity before the last update.
    before: RigidBodyVelocity<f32>,
    /// What that added to its velocity and to the speed of its rim, and whether it was parked then.
    push: Option<([Vec3; 2], bool)>,
    brakes: Vec<f32>,
    /// What its wheels stand on.
    ground: Vec<(BodyHandle, LinkHandle)>,
}

impl Vehicle {
    fn link_wheels(
        &mut self,
        mirror: &mut Mirror,
        chassis: RigidBodyHandle,
        ground: &[BodyHandle],
    ) -> Result<(), Error> {
        let Mirror { evaluator, bodies, .. } = mirror;
        let Some(handle) = bodies.handle(chassis) else { return Ok(()) };
        self.ground.retain(|&(_, link)| evaluator.link(link).is_ok());
        for &body in ground.iter().filter(|&&body| body != handle) {
            if !self.ground.iter().any(|known| known.0 == body) {
                // The controller pushes the chassis alone.
                let link = Link::contact(handle, body).with_load(no_load()).with_closing_speed(0.0);
                self.ground.push((body, evaluator.add_link(&link, true)?));
            }
        }
        let mut left = self.ground.extract_if(.., |(body, _)| !ground.contains(body));
        left.try_for_each(|(_, link)| evaluator.remove_link(link, true))
    }
}

/// By chassis.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Vehicles(FxHashMap<RigidBodyHandle, Vehicle>);

impl Vehicles {
    pub fn contains(&self, chassis: RigidBodyHandle) -> bool {
        self.0.contains_key(&chassis)
    }

    pub fn follow(
        &mut self,
        mirror: &mut Mirror,
        world: &mut PhysicsWorld,
        chassis: RigidBodyHandle,
        wheels: Wheels,
    ) -> Result<(), Error> {
        let (vehicle, rigid) = (self.0.entry(chassis).or_default(), &mut world.bodies[chassis]);
        let gain = *rigid.vels() - wheels.before;
        let push = [space::linear(gain.linvel), space::angular(gain.angvel) * wheels.reach];
        let is_parked = mirror.bodies.hold(chassis) == Some(Hold::Parked);
        let differs = vehicle.push.replace((push, is_parked)).is_some_and(|(last, was_parked)| {
            let allowed = if was_parked { 0.0 } else { SETTLING * last[0].length() };
            push[0].distance(last[0]).max(push[1].distance(last[1])) > allowed
        });
        let has_new_brakes = !vehicle.brakes.is_empty() && wheels.brakes != vehicle.brakes;
        if is_parked && differs || wheels.pull || has_new_brakes {
            rigid.wake_up(true);
        }
        (vehicle.updated, vehicle.before, vehicle.brakes) =
            (mirror.step, wheels.before, wheels.brakes);

        let mut ground = Vec::new();
        for collider in wheels.ground {
            ground.extend(mirror.colliders.body_for(
                &mut mirror.evaluator,
                &mirror.bodies,
                collider,
            )?);
        }
        vehicle.link_wheels(mirror, chassis, &ground)
    }

    /// Undoes the last update of each vehicle that slept through the solve.
    pub fn take_back_idle_pushes(&self, world: &mut PhysicsWorld) {
        let is_asleep = |chassis: &_| world.bodies.get(*chassis).is_some_and(|it| it.is_sleeping());
        let mut idle = self.0.keys().copied().filter(is_asleep).collect();
        sort_bodies(&mut idle);
        for chassis in idle {
            world.bodies[chassis].set_vels(self.0[&chassis].before, false);
        }
    }

    /// Takes the wheels off the vehicles that were not updated for this step.
    pub fn drop_abandoned(&mut self, mirror: &mut Mirror) -> Result<(), Error> {
        let mut abandoned: Vec<_> = self.0.extract_if(|_, it| it.updated != mirror.step).collect();
        abandoned.sort_unstable_by_key(|(chassis, _)| chassis.into_raw_parts());
        abandoned.into_iter().try_for_each(|(chassis, mut it)| it.link_wheels(mirror, chassis, &[]))
    }
}
