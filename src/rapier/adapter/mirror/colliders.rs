//! The table of Rapier's colliders, by which their edits are found.

use serde::{Deserialize, Serialize};

use super::bodies::Bodies;
use super::engine::prelude::{
    ActiveEvents, ActiveHooks, Collider, ColliderHandle, RigidBodyHandle,
};
use super::slots::Slots;
use crate::{Body, BodyHandle, Error, Evaluator};

#[derive(Clone, Serialize, Deserialize)]
pub struct Tracked {
    pub parent: Option<RigidBodyHandle>,
    /// The static body that stands for it from its first link on, if it has no parent or a disabled one.
    /// Rapier goes on colliding one that was attached to a disabled body.
    pub stand_in: Option<BodyHandle>,
    pub fingerprint: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Colliders {
    pub slots: Slots<Tracked>,
    /// Whether any collider has ever had a hook.
    pub may_have_hooks: bool,
    /// Whether any has ever had one that modifies contacts.
    pub may_have_belts: bool,
    /// Whether any has ever asked for contact force events.
    pub may_have_scales: bool,
}

/// The force above which a collider's contacts send events.
pub fn force_threshold(collider: &Collider) -> f32 {
    let asks = collider.active_events().contains(ActiveEvents::CONTACT_FORCE_EVENTS);
    if asks { collider.contact_force_event_threshold() } else { f32::MAX }
}

/// A checksum of what decides a collider's contacts and mass, apart from its parent's pose.
fn fingerprint(collider: &Collider, is_on: bool) -> u32 {
    let pose = collider.position_wrt_parent().unwrap_or(collider.position());
    let is_rigid = collider.deformable_mesh_ref().is_none();
    let shape = is_rigid.then(|| (pose, collider.shape().compute_local_aabb(), collider.mass()));
    let surface = (collider.material(), collider.contact_skin(), force_threshold(collider));
    let filters = (collider.collision_groups(), collider.solver_groups(), collider.active_hooks());
    let all =
        (shape, surface, filters, collider.active_collision_types(), collider.is_sensor(), is_on);
    postcard::to_slice(&all, &mut [0; 192]).map_or(0, |bytes| crc32fast::hash(bytes))
}

impl Colliders {
    pub fn get(&self, collider: ColliderHandle) -> Option<&Tracked> {
        self.slots.get(collider.0)
    }

    pub fn parent_of(&self, handle: ColliderHandle) -> Option<RigidBodyHandle> {
        self.get(handle)?.parent
    }

    /// Notes a collider as it is now, and returns whether it is new or has changed.
    pub fn update(&mut self, handle: ColliderHandle, collider: &Collider, is_on: bool) -> bool {
        let hooks = collider.active_hooks();
        self.may_have_hooks |= !hooks.is_empty();
        self.may_have_belts |= hooks.contains(ActiveHooks::MODIFY_SOLVER_CONTACTS);
        self.may_have_scales |= force_threshold(collider) < f32::MAX;
        let fingerprint = fingerprint(collider, is_on);
        if let Some(known) = self.slots.get_mut(handle.0) {
            return std::mem::replace(&mut known.fingerprint, fingerprint) != fingerprint;
        }
        self.slots
            .insert(handle.0, Tracked { parent: collider.parent(), stand_in: None, fingerprint });
        true
    }

    /// The evaluator's body for a collider that is about to get a link.
    pub fn body_for(
        &mut self,
        evaluator: &mut Evaluator,
        bodies: &Bodies,
        handle: ColliderHandle,
    ) -> Result<Option<BodyHandle>, Error> {
        let Some(tracked) = self.slots.get_mut(handle.0) else { return Ok(None) };
        if let Some(body) = tracked.parent.and_then(|parent| bodies.handle(parent)) {
            return Ok(Some(body));
        } else if tracked.stand_in.is_none() {
            tracked.stand_in = Some(evaluator.add_body(&Body::fixed())?);
        }
        Ok(tracked.stand_in)
    }

    pub fn with_stand_in(&self, body: BodyHandle) -> Option<ColliderHandle> {
        let mut all = self.slots.indices().map(ColliderHandle);
        all.find(|&it| self.get(it).is_some_and(|it| it.stand_in == Some(body)))
    }
}
