//! Keeps contact force events true.
//!
//! Rapier solves no contact of a frozen body but those with awake ones, and a frozen body weighs
//! nothing. So a body is a *scale* if a resting contact of its is near the force at which it sends
//! events, and no body of its island freezes. Contacts far below that force, as those of a game that
//! listens only for impacts, freeze as any other, and are watched while they take up load.

use rapier3d::prelude::{ActiveEvents, Collider, PhysicsWorld, RigidBodyHandle, Vector};

use super::Adapter;
use super::holding::Hold;
use super::traces::sort_bodies;
use super::transitions::Islands;
use crate::{Error, Policy, State};

/// The shares of its threshold from which a contact makes a scale, and under which it no longer does.
const NEAR: f32 = 0.5;
const FAR: f32 = 0.25;

/// The force above which a collider's contacts send events.
pub(super) fn threshold(collider: &Collider) -> f32 {
    let asks = collider.active_events().contains(ActiveEvents::CONTACT_FORCE_EVENTS);
    if asks { collider.contact_force_event_threshold() } else { f32::MAX }
}

impl Adapter {
    /// Those of these bodies that have a contact at this share of its threshold, or of unknown force.
    fn near_threshold(
        &self,
        world: &PhysicsWorld,
        bodies: Vec<RigidBodyHandle>,
        share: f32,
    ) -> Result<Vec<RigidBodyHandle>, Error> {
        let (mut keys, mut bounds) = (Vec::new(), Vec::new());
        for body in bodies {
            for key in self.bodies.handle(body).map(|it| self.pairs_of(it)).unwrap_or_default() {
                let sides =
                    key.colliders().into_iter().filter_map(|side| world.colliders.get(side));
                let least = sides.map(threshold).fold(f32::MAX, f32::min);
                if least < f32::MAX && !self.pairs.by_key[&key].sensor {
                    keys.push(key);
                    bounds.push((body, least * share));
                }
            }
        }
        let loads = self.pair_loads(world, &keys)?.into_iter().zip(bounds);
        let near = loads.filter(|(load, (_, bound))| {
            load.force().is_none_or(|force| Vector::from(force).length() >= *bound)
        });
        let mut near = near.map(|(_, (body, _))| body).collect();
        sort_bodies(&mut near);
        Ok(near)
    }

    /// Looks among the checking bodies, and those of `changed` that have just fallen asleep.
    pub(super) fn find_scales(
        &mut self,
        world: &PhysicsWorld,
        changed: &[RigidBodyHandle],
    ) -> Result<(), Error> {
        if !self.colliders.may_have_scales || self.evaluator.settings().policy() != Policy::Frontier
        {
            return Ok(());
        }
        let checking =
            self.evaluator.checking().iter().filter_map(|&it| self.bodies.rapier_handle(it));
        let fell_asleep = changed.iter().copied().filter(|&body| {
            self.bodies.hold(body) == Some(Hold::Free) && self.state(body) == Some(State::Asleep)
        });
        let is_new = |&body: &_| self.bodies.is_dynamic(body) && !self.pins.scales.contains(&body);
        let candidates = checking.chain(fell_asleep).filter(is_new).collect();
        let mut done = Islands::default();
        for body in self.near_threshold(world, candidates, NEAR)? {
            self.pins.scales.insert(body);
            let Some(handle) = self.bodies.handle(body) else { continue };
            if self.evaluator.island_of(handle)?.is_some_and(|island| done.insert(island)) {
                for member in self.evaluator.island_bodies(handle)? {
                    self.bodies.rapier_handle(member).map_or(Ok(()), |it| self.pin(it, true))?;
                }
            }
        }
        Ok(())
    }

    /// Lets go of the awake scales whose forces have fallen.
    pub(super) fn review_scales(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        let awake = self.evaluator.active().iter().filter_map(|&it| self.bodies.rapier_handle(it));
        let awake = awake.filter(|body| self.pins.scales.remove(body)).collect();
        let near = self.near_threshold(world, awake, FAR)?;
        self.pins.scales.extend(near);
        Ok(())
    }

    pub(super) fn islands_on_scales(&self) -> Result<Islands, Error> {
        let scales = self.pins.scales.iter().filter_map(|&body| self.bodies.handle(body));
        scales.filter_map(|handle| self.evaluator.island_of(handle).transpose()).collect()
    }
}
