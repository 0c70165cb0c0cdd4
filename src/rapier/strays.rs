//! Watches the bodies that Rapier simulates although the evaluator has let them sleep.
//!
//! Rapier may have woken such a body for a reason that the evaluator has not heard of. Or it is
//! waiting: for the rest of Rapier's island, or for the moment to freeze. Either way its real
//! motion is known, and it wakes if it moves.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle, Vector};

use super::Adapter;
use super::holding::Hold;
use crate::{BodyKind, Error, Limit};

pub(super) struct Stray {
    pub body: RigidBodyHandle,
    /// Rapier has restarted its timer.
    pub restarted: bool,
    /// For how long it has been simulated while asleep, in seconds; zero if Rapier just woke it.
    pub waited: f32,
    /// It is too fast to be at rest.
    pub moved: bool,
}

impl Adapter {
    /// Goes through Rapier's active set for bodies that the evaluator does not expect there.
    pub(super) fn find_strays(&mut self, world: &mut PhysicsWorld) -> Result<Vec<Stray>, Error> {
        self.end_hurry(world);
        let gauge = self.gauge(world);
        let (mut strays, mut unknown) = (Vec::new(), false);
        for body in world.islands.active_bodies() {
            let Some(tracked) = self.bodies.get_mut(body) else {
                unknown = true;
                continue;
            };
            if tracked.hold == Hold::Free && tracked.kind == BodyKind::Dynamic {
                continue;
            }
            let rigid = &world.bodies[body];
            if tracked.kind != BodyKind::Dynamic {
                let kinematic = tracked.kind == BodyKind::Kinematic;
                if rigid.is_dynamic() || rigid.is_kinematic() != kinematic {
                    self.edits.unseen.push(body);
                }
                continue;
            }
            let frozen = tracked.hold == Hold::Frozen;
            if frozen && rigid.is_fixed() {
                continue;
            }

            let motion = tracked.tracker.advance(rigid, &gauge);
            let rules = self.evaluator.limits_of(tracked.handle);
            let exceeds = |speed: [f32; 3], scale: f64, limits: [Limit; 2]| {
                let speed = f64::from(Vector::from(speed).length()) * scale;
                limits.into_iter().any(|limit| speed > rules.get(limit))
            };
            let moved = exceeds(motion.velocity, 1.0, [Limit::LinearSpeed, Limit::LinearDrift])
                || exceeds(
                    motion.angular_velocity,
                    rules.radius,
                    [Limit::RotationalSpeed, Limit::RotationalDrift],
                )
                || frozen && (rigid.is_moving() || rigid.is_dynamic());
            if frozen && !moved {
                continue;
            }
            self.evaluator.report(tracked.handle, &motion)?;
            let dt = world.integration_parameters.dt;
            let waited = tracked.wait.advance(self.step, dt, tracked.tracker.place);
            let restarted = !rigid.activation().is_eligible_for_sleep();
            strays.push(Stray { body, restarted, waited, moved });
        }
        if unknown {
            self.scan(world, false)?;
            self.follow_queued(world)?;
        }
        Ok(strays)
    }
}
