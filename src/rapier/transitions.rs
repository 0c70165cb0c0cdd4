//! Runs the evaluator's two phases, and makes each body's hold match its state.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle};
use rustc_hash::FxHashSet;

use super::Adapter;
use super::freezing::Resting;
use super::holding::Hold;
use super::solve::Solve;
use super::strays::Stray;
use crate::{BodyHandle, BodyKind, Error, IslandId, Limit, State, Wake};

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
                Some((_, Hold::Free, false)) => {
                    self.park(world, body);
                    self.forget_loads_of(world, body)?;
                }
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
        let mut solve = Solve::last(world);
        if let Some(solve) = &mut solve {
            self.report_live_loads(world, solve, strays)?;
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
        let (mut to_free, mut resting) = (Vec::new(), Vec::new());
        for &body in &changed {
            match self.standing(body)? {
                Some((_, Hold::Parked | Hold::Frozen, true)) => to_free.push(body),
                Some((handle, Hold::Free, false)) => {
                    resting.push(Resting { body, handle, waited: 0.0, parked: false });
                }
                _ => {}
            }
        }
        for &Stray { body, restarted, waited, moved } in strays {
            let Some((handle, _, false)) = self.standing(body)? else {
                continue;
            };
            if moved {
                self.evaluator.wake(handle, Wake::Strong)?;
            } else if restarted && waited == 0.0 && !retyped && !self.is_in(&mixed, handle)? {
                // Rapier had a reason that the evaluator has not heard of, such as a direct edit.
                self.evaluator.wake(handle, Wake::Strong)?;
            } else {
                resting.push(Resting { body, handle, waited, parked: !restarted });
            }
        }
        self.hold_still(world, solve, &mixed, &resting)?;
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
                for &member in &members {
                    self.park_unsolved(world, member);
                }
                for member in members {
                    self.forget_loads_of(world, member)?;
                }
            }
        }
        Ok(())
    }
}
