//! Finds the bodies that Rapier simulates although the evaluator has let them sleep.
//!
//! Rapier wakes a parked island whole, and for reasons of its own too. The evaluator follows, so
//! that its states stay true.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle, Vector};

use super::Adapter;
use super::holding::Hold;
use crate::{Error, Limit, Wake};

impl Adapter {
    /// Goes through Rapier's active set for bodies that the evaluator does not expect there.
    pub(super) fn find_simulated_sleepers(
        &mut self,
        world: &mut PhysicsWorld,
    ) -> Vec<RigidBodyHandle> {
        self.end_hurry(world);
        let is_parked = |body: &RigidBodyHandle| self.bodies.hold(*body) == Some(Hold::Parked);
        world.islands.active_bodies().filter(is_parked).collect()
    }

    /// Wakes those that Rapier woke or moved. The rest are only waiting for Rapier to split their
    /// island, or were stirred by a neighbour's change of type, and are parked again.
    pub(super) fn follow_simulated_sleepers(
        &mut self,
        world: &mut PhysicsWorld,
        found: &[RigidBodyHandle],
    ) -> Result<(), Error> {
        let only_stirred =
            std::mem::take(&mut self.held.retyped) & !std::mem::take(&mut self.held.disturbed);
        for &body in found {
            let (Some(tracked), Some(rigid)) = (self.bodies.get_mut(body), world.bodies.get(body))
            else {
                continue;
            };
            let (handle, inv_dt) = (tracked.handle, world.integration_parameters.inv_dt());
            let motion = tracked.place.advance(rigid, inv_dt);
            let surface =
                Vector::from(motion.angular_velocity) * rigid.mass_properties().max_extent();
            let mut moved = false;
            for (velocity, limit) in
                [(motion.velocity.into(), Limit::LinearSpeed), (surface, Limit::RotationalSpeed)]
            {
                moved |= velocity.is_nan()
                    || velocity.length() > self.evaluator.limit_of(handle, limit)?;
            }
            self.evaluator.report(handle, &motion)?;
            let restarted = !rigid.activation().is_eligible_for_sleep();
            if moved || restarted && !only_stirred {
                self.evaluator.wake(handle, Wake::Strong)?;
            } else if restarted {
                self.park(world, body);
            }
        }
        Ok(())
    }
}
