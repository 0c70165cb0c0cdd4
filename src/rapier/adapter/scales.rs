//! Keeps contact force events true.
//!
//! Rapier solves no contact of a frozen body but those with awake ones, and a frozen body weighs
//! nothing. So a body is a *scale* if a resting contact of its is near the force at which it sends
//! events, and no body of its island freezes. Contacts far below that force, as those of a game that
//! listens only for impacts, freeze as any other, and are watched while they take up load.

use glam::Vec3;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::engine::prelude::{PhysicsWorld, RigidBodyHandle};
use super::forces::pair_loads;
use super::mirror::{Hold, Islands, Mirror, force_threshold};
use super::records::sort_bodies;
use crate::{Error, Policy, State};

/// The shares of its threshold from which a contact makes a scale, and under which it no longer does.
const NEAR: f32 = 0.5;
const FAR: f32 = 0.25;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Scales(FxHashSet<RigidBodyHandle>);

/// Those of these bodies that have a contact at this share of its threshold, or of unknown force.
fn near_threshold(
    mirror: &Mirror,
    world: &PhysicsWorld,
    bodies: Vec<RigidBodyHandle>,
    share: f32,
) -> Result<Vec<RigidBodyHandle>, Error> {
    let (mut keys, mut bounds) = (Vec::new(), Vec::new());
    for body in bodies {
        for key in mirror.bodies.handle(body).map(|it| mirror.pairs_of(it)).unwrap_or_default() {
            let sides = key.colliders().into_iter().filter_map(|side| world.colliders.get(side));
            let least = sides.map(force_threshold).fold(f32::MAX, f32::min);
            if least < f32::MAX && !mirror.pairs.by_key[&key].sensor {
                keys.push(key);
                bounds.push((body, least * share));
            }
        }
    }
    let loads = pair_loads(mirror, world, &keys)?.into_iter().zip(bounds);
    let near = loads.filter(|(load, (_, bound))| {
        load.force().is_none_or(|force| Vec3::from(force).length() >= *bound)
    });
    let mut near = near.map(|(_, (body, _))| body).collect();
    sort_bodies(&mut near);
    Ok(near)
}

impl Scales {
    /// Looks among the checking bodies, and those of `changed` that have just fallen asleep. Returns all
    /// bodies of the islands in which it found one.
    pub fn find(
        &mut self,
        mirror: &Mirror,
        world: &PhysicsWorld,
        changed: &[RigidBodyHandle],
    ) -> Result<Vec<RigidBodyHandle>, Error> {
        let Mirror { evaluator, bodies, colliders, .. } = mirror;
        if !colliders.may_have_scales || evaluator.settings().policy() != Policy::Frontier {
            return Ok(Vec::new());
        }
        let checking = evaluator.checking().iter().filter_map(|&it| bodies.rapier_handle(it));
        let fell_asleep = changed.iter().copied().filter(|&body| {
            bodies.hold(body) == Some(Hold::Free) && mirror.state(body) == Some(State::Asleep)
        });
        let is_new = |&body: &_| bodies.is_dynamic(body) && !self.0.contains(&body);
        let candidates = checking.chain(fell_asleep).filter(is_new).collect();
        let (mut done, mut members) = (Islands::default(), Vec::new());
        for body in near_threshold(mirror, world, candidates, NEAR)? {
            self.0.insert(body);
            let Some(handle) = bodies.handle(body) else { continue };
            if evaluator.island_of(handle)?.is_some_and(|island| done.insert(island)) {
                members.extend(evaluator.island_bodies(handle)?);
            }
        }
        Ok(members.into_iter().filter_map(|member| bodies.rapier_handle(member)).collect())
    }

    /// Lets go of the awake scales whose forces have fallen.
    pub fn review(&mut self, mirror: &Mirror, world: &PhysicsWorld) -> Result<(), Error> {
        let awake =
            mirror.evaluator.active().iter().filter_map(|&it| mirror.bodies.rapier_handle(it));
        let awake = awake.filter(|body| self.0.remove(body)).collect();
        self.0.extend(near_threshold(mirror, world, awake, FAR)?);
        Ok(())
    }

    pub fn forget(&mut self, body: RigidBodyHandle) {
        self.0.remove(&body);
    }

    pub fn islands(&self, mirror: &Mirror) -> Result<Islands, Error> {
        let scales = self.0.iter().filter_map(|&body| mirror.bodies.handle(body));
        scales.filter_map(|handle| mirror.evaluator.island_of(handle).transpose()).collect()
    }
}
