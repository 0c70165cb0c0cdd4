//! What an adapter does to a world before its first step.
//!
//! A world that was saved with release 0.1 holds its frozen bodies as kinematic or fixed ones, and has
//! flags of ours on its colliders.

use serde::{Deserialize, Serialize};

use super::engine::prelude::{
    ActiveCollisionTypes, ActiveEvents, AngVector, PhysicsWorld, RigidBody, RigidBodyHandle,
    RigidBodyType, Vector,
};
use super::timer::{NEVER, OwnSleep};
use super::{in_step, records};
use crate::Error;

/// A collider's event flags from this bit up are the collision types that release 0.1 added to it.
const TYPES_SHIFT: u32 = 16;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Takeover {
    /// The force and torque that the user gave such bodies, and that Rapier could not hold for them.
    pub forces: Vec<(RigidBodyHandle, (Vector, AngVector))>,
}

fn is_stand_in(body: &RigidBody) -> bool {
    let OwnSleep { linear, angular, delay } = body.activation().into();
    !body.is_dynamic() && linear == angular && (NEVER..=f32::MAX).contains(&linear) && delay == 0.0
}

impl Takeover {
    pub fn prepare(&self, world: &mut PhysicsWorld) -> Result<(), Error> {
        records::check_names()?;
        self.mend_stand_ins(world);
        Ok(())
    }

    /// Makes the frozen bodies of release 0.1 into those of this one.
    pub fn mend_stand_ins(&self, world: &mut PhysicsWorld) {
        let stand_ins = world.bodies.iter().filter(|(_, rigid)| is_stand_in(rigid));
        for body in stand_ins.map(|(body, _)| body).collect::<Vec<_>>() {
            let rigid = &mut world.bodies[body];
            rigid.set_body_type(RigidBodyType::Dynamic, false);
            OwnSleep::FROZEN.write(rigid.activation_mut());
        }
        for &(body, (force, torque)) in &self.forces {
            if let Some(rigid) = world.bodies.get_mut(body) {
                rigid.reset_forces(false);
                rigid.reset_torques(false);
                rigid.add_force(force, false);
                rigid.add_torque(torque, false);
            }
        }
        let marked = world.colliders.iter().filter(|(_, it)| it.active_events().bits() >= 1 << 15);
        for handle in marked.map(|(handle, _)| handle).collect::<Vec<_>>() {
            let collider = &mut world.colliders[handle];
            let events = collider.active_events().bits();
            let added = ActiveCollisionTypes::from_bits_retain((events >> TYPES_SHIFT) as u16);
            collider.set_active_collision_types(collider.active_collision_types() - added);
            collider.set_active_events(ActiveEvents::from_bits_retain(events % (1 << TYPES_SHIFT)));
            in_step::return_flags(collider);
        }
    }
}
