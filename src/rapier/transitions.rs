//! Runs the evaluator's two phases, and makes each body's hold match its state.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle};
use rustc_hash::FxHashSet;

use super::Adapter;
use super::holding::Hold;
use super::loads::Wanted;
use crate::{BodyHandle, BodyKind, Error, IslandId, Policy, State};

/// Under `frontier`, a sleeping island with this many bodies that have no joints stays frozen, so
/// that a touch can wake part of it. Any other is parked: waking it whole costs little, or is likely
/// to be needed anyway.
const LARGE_PILE: usize = 32;

pub(super) type Islands = FxHashSet<IslandId>;

impl Adapter {
    /// The islands that have checking bodies, and so neither sleep whole nor are wholly awake.
    pub(super) fn mixed_islands(&self) -> Result<Islands, Error> {
        let mut mixed = Islands::default();
        for &body in self.evaluator.checking() {
            mixed.extend(self.evaluator.island_of(body)?);
        }
        Ok(mixed)
    }

    pub(super) fn is_in(&self, islands: &Islands, body: BodyHandle) -> Result<bool, Error> {
        if islands.is_empty() {
            return Ok(false);
        }
        let island = self.evaluator.island_of(body)?;
        Ok(island.is_some_and(|island| islands.contains(&island)))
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
            if let Some((handle, Hold::Free, false)) = self.standing(body)?
                && self.evaluator.body(handle)?.can_freeze()
            {
                self.freeze(world, body, false);
            }
            changed.push(body);
        }
        self.carry_out(world, &changed)
    }

    pub(super) fn end_step(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        if let Some(solve) = &mut self.last_solve() {
            self.report_live_loads(world, solve)?;
        }
        let before = self.evaluator.events().len();
        self.evaluator.end_step(world.integration_parameters.dt)?;
        for body in std::mem::take(&mut self.held.slept_in_rapier) {
            if let Some((handle, _, true)) = self.standing(body)?
                && !self.evaluator.sleep(handle)?
            {
                world.wake_up(body, true);
            }
        }
        let mut changed = Vec::new();
        for body in self.changed_bodies(before) {
            // A belt, or a motor that was switched on directly, may have yet to move its bodies.
            let fell_asleep = matches!(self.standing(body)?, Some((_, Hold::Free, false)));
            if fell_asleep
                && (self.follow_joints_of(world, body)? | self.follow_belts_of(world, body)?)
            {
                self.held.unsettled.push(body);
            } else {
                changed.push(body);
            }
        }
        self.find_scales(world, &changed)?;
        self.carry_out(world, &changed)
    }

    /// Makes the holds of these bodies match their states.
    fn carry_out(
        &mut self,
        world: &mut PhysicsWorld,
        changed: &[RigidBodyHandle],
    ) -> Result<(), Error> {
        if changed.is_empty() {
            return Ok(());
        }
        let (mixed, mut seen) = (self.mixed_islands()?, FxHashSet::default());
        let is_frontier = self.evaluator.settings().policy() == Policy::Frontier;
        let (mut to_free, mut to_freeze, mut solve) = (Vec::new(), Vec::new(), self.last_solve());
        for &body in changed {
            let Some((handle, hold, active)) = self.standing(body)? else { continue };
            if let Some(tracked) =
                self.bodies.get_mut(body).filter(|_| hold == Hold::Free && !active)
            {
                tracked.last_solve = solve.as_mut().map(|it| it.timing(world, [Some(body), None]));
            }
            if active {
                to_free.extend((hold != Hold::Free).then_some(body));
            } else if self.is_in(&mixed, handle)? {
                to_freeze.extend((hold == Hold::Free).then_some(body));
            } else {
                if hold == Hold::Free {
                    self.park(world, body);
                }
                if is_frontier && seen.insert(self.evaluator.island_of(handle)?) {
                    self.hold_island(world, handle, &mut to_freeze)?;
                }
            }
        }

        // Loads are read before any type changes, since Rapier's rows depend on the masses.
        for &body in &to_freeze {
            match &mut solve {
                Some(solve) => self.report_loads_of(world, solve, body, Wanted::All)?,
                None => self.forget_loads_of(world, body)?,
            }
        }
        let on_scales =
            if to_freeze.is_empty() { Default::default() } else { self.islands_on_scales()? };
        let stay_warm = self.stay_warm(&to_freeze);
        for (body, stays_warm) in to_freeze.into_iter().zip(stay_warm) {
            if self.admit_to_freezing(world, body, &on_scales)? {
                self.freeze(world, body, stays_warm);
            } else {
                self.park(world, body);
            }
        }
        to_free.into_iter().for_each(|body| self.free(world, body));
        Ok(())
    }

    /// Chooses the hold of an island in which nothing is awake or checking.
    fn hold_island(
        &mut self,
        world: &mut PhysicsWorld,
        member: BodyHandle,
        to_freeze: &mut Vec<RigidBodyHandle>,
    ) -> Result<(), Error> {
        let members = self.evaluator.island_bodies(member)?.into_iter();
        // One that was put to sleep by hand starts checking only at the next phase.
        if members.clone().any(|member| self.evaluator.state(member) == Ok(State::Awake)) {
            return Ok(());
        }
        let members: Vec<_> =
            members.filter_map(|member| self.bodies.rapier_handle(member)).collect();
        let is_frozen = |body: &RigidBodyHandle| self.bodies.is_frozen(*body);
        // A level that was loaded asleep has contacts that were never solved, and so no loads.
        let is_borne = |body: &&RigidBodyHandle| {
            let colliders =
                world.bodies.get(**body).into_iter().flat_map(|rigid| rigid.colliders());
            let mut pairs = colliders.flat_map(|&own| world.contact_pairs_with(own));
            world.impulse_joints_with(**body).next().is_none()
                && (is_frozen(body) || pairs.any(|pair| pair.total_impulse_magnitude() > 0.0))
        };
        if members.len() >= LARGE_PILE
            && members.iter().filter(is_borne).nth(LARGE_PILE - 1).is_some()
        {
            to_freeze.extend(members.iter().filter(|body| !is_frozen(body)));
        } else if members.iter().any(is_frozen) {
            members.into_iter().for_each(|member| self.park_unsolved(world, member));
        }
        Ok(())
    }
}
