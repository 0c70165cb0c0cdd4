//! Runs the evaluator's two phases, and makes each body's hold match its state.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle, Vector};
use rustc_hash::FxHashSet;

use super::Adapter;
use super::holding::Hold;
use crate::{BodyHandle, BodyKind, Error, IslandId, Limit, Policy, State, Wake};

/// A body that Rapier simulated in this step, although the evaluator holds it still.
pub(super) struct Stray {
    pub body: RigidBodyHandle,
    /// Rapier woke it. If not, it only waits for the rest of Rapier's island.
    pub woken: bool,
    /// It moved faster than the world's speed limits.
    moved: bool,
}

/// The islands that have checking bodies, and so neither sleep whole nor are wholly awake.
pub(super) type MixedIslands = FxHashSet<IslandId>;

impl Adapter {
    pub(super) fn mixed_islands(&self) -> Result<MixedIslands, Error> {
        let mut mixed = MixedIslands::default();
        for &body in self.evaluator.checking() {
            mixed.extend(self.evaluator.island_of(body)?);
        }
        Ok(mixed)
    }

    pub(super) fn is_in(&self, islands: &MixedIslands, body: BodyHandle) -> Result<bool, Error> {
        if islands.is_empty() {
            return Ok(false);
        }
        let island = self.evaluator.island_of(body)?;
        Ok(island.is_some_and(|island| islands.contains(&island)))
    }

    /// One of the world's limits, in the world's lengths.
    pub(super) fn speed_limit(&self, limit: Limit) -> f32 {
        let settings = self.evaluator.settings();
        settings.limit(limit) * settings.length_unit()
    }

    /// Goes through Rapier's active set for bodies that the evaluator does not expect there.
    pub(super) fn find_strays(&mut self, world: &mut PhysicsWorld) -> Result<Vec<Stray>, Error> {
        self.end_hurry(world);
        let inv_dt = world.integration_parameters.inv_dt();
        let limit = self.speed_limit(Limit::LinearSpeed);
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
                if rigid.is_dynamic()
                    || rigid.is_kinematic() != (tracked.kind == BodyKind::Kinematic)
                {
                    self.edits.unseen.push(body);
                }
                continue;
            }
            if tracked.hold == Hold::Frozen && rigid.is_fixed() {
                continue;
            }
            let motion = tracked.advance(rigid, inv_dt);
            let spin = Vector::from(motion.angular_velocity).length();
            let speed = Vector::from(motion.velocity).length();
            let moved = speed.max(spin * rigid.mass_properties().max_extent()) > limit;
            if tracked.hold == Hold::Frozen && !moved && !rigid.is_moving() && !rigid.is_dynamic() {
                continue;
            }
            self.evaluator.report(tracked.handle, &motion)?;
            strays.push(Stray {
                body,
                woken: !rigid.activation().is_eligible_for_sleep(),
                moved: moved || tracked.hold == Hold::Frozen,
            });
        }
        if unknown {
            self.scan(world, false)?;
            self.follow_queued(world)?;
        }
        Ok(strays)
    }

    /// The bodies that this step's events name, from event number `from` on.
    fn changed_bodies(&self, from: usize) -> Vec<RigidBodyHandle> {
        let events = self.evaluator.events().iter().skip(from);
        events.filter_map(|event| self.bodies.rapier_handle(event.body())).collect()
    }

    /// The handle and hold of a dynamic body, and whether the evaluator wants it simulated.
    fn standing(&self, body: RigidBodyHandle) -> Result<Option<(BodyHandle, Hold, bool)>, Error> {
        let Some(tracked) = self.bodies.get(body) else {
            return Ok(None);
        };
        if tracked.kind != BodyKind::Dynamic {
            return Ok(None);
        }
        let state = self.evaluator.state(tracked.handle)?;
        let active = matches!(state, State::Awake | State::Pending);
        Ok(Some((tracked.handle, tracked.hold, active)))
    }

    pub(super) fn begin_step(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        self.evaluator.begin_step()?;
        let mut changed = self.changed_bodies(0);
        changed.append(&mut self.held.unsettled);
        for body in std::mem::take(&mut self.held.lent_frozen) {
            if let Some((_, _, false)) = self.standing(body)? {
                self.freeze(world, body);
            }
            changed.push(body);
        }
        // Nothing else freezes here: a body's loads are read from a solve that it took part in.
        for &body in &changed {
            match self.standing(body)? {
                Some((_, Hold::Parked | Hold::Frozen, true)) => self.free(world, body),
                Some((_, Hold::Free, false)) => self.park(world, body),
                _ => {}
            }
        }
        if self.held.frozen > 0 && !changed.is_empty() {
            let mixed = self.mixed_islands()?;
            self.park_frozen_islands(world, &changed, &mixed)?;
        }
        Ok(())
    }

    pub(super) fn end_step(
        &mut self,
        world: &mut PhysicsWorld,
        strays: &[Stray],
    ) -> Result<(), Error> {
        let frontier = self.evaluator.settings().policy() == Policy::Frontier;
        let mut solve = frontier.then(|| self.last_solve(world)).flatten();
        if let Some(solve) = &mut solve {
            self.report_frontier_loads(world, solve, strays)?;
        }
        let before = self.evaluator.events().len();
        self.evaluator.end_step(world.integration_parameters.dt)?;
        let retyped = std::mem::take(&mut self.held.retyped);
        for body in std::mem::take(&mut self.held.slept_in_rapier) {
            if let Some((handle, _, true)) = self.standing(body)?
                && !self.evaluator.sleep(handle)?
            {
                world.wake_up(body, true);
            }
        }
        let changed = self.changed_bodies(before);
        if changed.is_empty() && strays.is_empty() {
            return Ok(());
        }

        let mixed = self.mixed_islands()?;
        let (mut to_free, mut to_still) = (Vec::new(), Vec::new());
        for &body in &changed {
            match self.standing(body)? {
                Some((_, Hold::Parked | Hold::Frozen, true)) => to_free.push(body),
                Some((handle, Hold::Free, false)) => to_still.push((body, handle, true)),
                _ => {}
            }
        }
        for stray in strays {
            let Some((handle, _, false)) = self.standing(stray.body)? else {
                continue;
            };
            if stray.moved {
                self.evaluator.wake(handle, Wake::Strong)?;
            } else if stray.woken && !self.is_in(&mixed, handle)? {
                // Rapier had a reason that the evaluator has not heard of, such as a direct edit.
                let wake = if retyped { Wake::Weak } else { Wake::Strong };
                self.evaluator.wake(handle, wake)?;
            } else {
                to_still.push((stray.body, handle, stray.woken));
            }
        }

        // Loads are read before any type changes, since Rapier's rows depend on the masses.
        let mut to_freeze = Vec::new();
        for (body, handle, needs_parking) in to_still {
            if needs_parking && self.follow_joints_of(world, body)? {
                self.held.unsettled.push(body);
            } else if let Some(solve) = &mut solve
                && self.is_in(&mixed, handle)?
                && Self::can_freeze(world, body)
            {
                self.follow_body(world, body, Default::default(), Wake::No)?;
                self.report_loads_of(world, solve, body, |_, _| true)?;
                to_freeze.push(body);
            } else if needs_parking {
                self.park(world, body);
            }
        }
        for body in to_freeze {
            self.freeze(world, body);
        }
        for body in to_free {
            self.free(world, body);
        }
        self.park_frozen_islands(world, &changed, &mixed)
    }

    /// Hands islands in which nothing is awake any more to Rapier's own sleep.
    fn park_frozen_islands(
        &mut self,
        world: &mut PhysicsWorld,
        changed: &[RigidBodyHandle],
        mixed: &MixedIslands,
    ) -> Result<(), Error> {
        let mut seen = mixed.clone();
        for &body in changed {
            if self.held.frozen == 0 {
                break;
            }
            let Some((handle, _, false)) = self.standing(body)? else {
                continue;
            };
            let island = self.evaluator.island_of(handle)?;
            if !island.is_some_and(|island| seen.insert(island)) {
                continue;
            }
            let members = self.evaluator.island_bodies(handle)?;
            let members =
                members.into_iter().filter_map(|member| self.bodies.rapier_handle(member));
            let members: Vec<_> = members.collect();
            if members.iter().any(|&member| self.bodies.is_frozen(member)) {
                for member in members {
                    self.park_unsolved(world, member);
                }
            }
        }
        Ok(())
    }
}
