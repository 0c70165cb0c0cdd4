//! Follows Rapier's colliders, and borrows the flags through which contacts reach the adapter.

use rapier3d::prelude::{
    ActiveCollisionTypes, ActiveEvents, ActiveHooks, Collider, ColliderHandle, PhysicsWorld,
    RigidBodyHandle,
};
use serde::{Deserialize, Serialize};

use super::Adapter;
use super::scales::threshold;
use super::slots::Slots;
use super::traces::is_on;
use crate::{Body, BodyHandle, Error};

/// Collision events that are on only because the adapter needs them. Rapier ignores the second bit,
/// which goes when the user sets the flags, and stays in a saved world.
const BORROWED: ActiveEvents =
    ActiveEvents::COLLISION_EVENTS.union(ActiveEvents::from_bits_retain(1 << 15));
/// The event flags from this bit up repeat the added collision types, for a saved world.
const TYPES_SHIFT: u32 = 16;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tracked {
    pub parent: Option<RigidBodyHandle>,
    /// The static body that stands for it from its first link on, if it has no parent or a disabled one.
    /// Rapier goes on colliding one that was attached to a disabled body.
    pub stand_in: Option<BodyHandle>,
    /// The collision types that were added to the user's while the parent is frozen.
    added_types: ActiveCollisionTypes,
    fingerprint: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Colliders {
    pub slots: Slots<Tracked>,
    /// Whether any collider has ever had a hook that modifies contacts.
    pub may_have_belts: bool,
    /// Whether any has ever asked for contact force events.
    pub may_have_scales: bool,
}

impl Colliders {
    pub fn get(&self, collider: ColliderHandle) -> Option<&Tracked> {
        self.slots.get(collider.0)
    }

    /// The collision types that the user gave a collider.
    pub fn own_types(&self, handle: ColliderHandle, collider: &Collider) -> ActiveCollisionTypes {
        let types = collider.active_collision_types();
        // If some are missing, the user has set the types since.
        let added = self.get(handle).map(|it| it.added_types).filter(|&it| types.contains(it));
        added.map_or(types, |added| types - added)
    }
}

/// Whether the user asked for this collider's collision events.
pub(super) fn is_watched(collider: &Collider) -> bool {
    collider.active_events() & BORROWED == ActiveEvents::COLLISION_EVENTS
}

/// A checksum of what decides a collider's contacts and mass, apart from its parent's pose.
fn fingerprint(collider: &Collider, types: ActiveCollisionTypes, is_on: bool) -> u32 {
    let pose = collider.position_wrt_parent().unwrap_or(collider.position());
    let is_rigid = collider.deformable_mesh_ref().is_none();
    let shape = is_rigid.then(|| (pose, collider.shape().compute_local_aabb(), collider.mass()));
    let surface = (collider.material(), collider.contact_skin(), threshold(collider));
    let filters = (collider.collision_groups(), collider.solver_groups(), collider.active_hooks());
    let all = (shape, surface, filters, types, collider.is_sensor(), is_on);
    postcard::to_slice(&all, &mut [0; 192]).map_or(0, |bytes| crc32fast::hash(bytes))
}

/// Why a collider is looked at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    /// It may have changed.
    Touched,
    /// It counts as changed, whatever its fingerprint says.
    Edited,
    /// It may also have pairs of which the adapter has not heard.
    Thorough,
}

impl Adapter {
    /// Brings a collider up to date.
    pub(super) fn follow_collider(
        &mut self,
        world: &mut PhysicsWorld,
        handle: ColliderHandle,
        look: Look,
    ) -> Result<(), Error> {
        let Some(parent) = world.colliders.get(handle).map(Collider::parent) else {
            return self.forget_collider(world, handle);
        };
        if let Some(removed) = self.colliders.slots.displaced_by(handle.0) {
            self.forget_collider(world, ColliderHandle(removed))?;
        }
        let has_body = parent.is_some_and(|parent| self.bodies.get(parent).is_some());
        if self
            .colliders
            .get(handle)
            .is_some_and(|it| it.parent != parent || has_body && it.stand_in.is_some())
        {
            self.forget_collider(world, handle)?;
        }
        let is_new = self.colliders.get(handle).is_none();
        if is_new {
            // It may have been copied or saved while its body was frozen.
            let added = world.colliders[handle].active_events().bits() >> TYPES_SHIFT;
            let added_types = ActiveCollisionTypes::from_bits_retain(added as u16);
            self.colliders
                .slots
                .insert(handle.0, Tracked { parent, stand_in: None, added_types, fingerprint: 0 });
            self.set_added_types(world, handle, ActiveCollisionTypes::empty());
        }

        let collider = &world.colliders[handle];
        let is_on = is_on(world, collider);
        let print = fingerprint(collider, self.colliders.own_types(handle, collider), is_on);
        let tracked = self.colliders.slots.get_mut(handle.0);
        let differs =
            tracked.is_some_and(|it| std::mem::replace(&mut it.fingerprint, print) != print);
        let is_changed = is_new || differs || look == Look::Edited;
        // A body that arrives with its colliders has not changed.
        let is_arriving = is_new
            && parent.is_some_and(|parent| {
                self.bodies.get(parent).is_some_and(|it| it.born == self.step)
            });
        if is_changed && !is_arriving {
            self.collider_changed(handle)?;
        }
        if !is_on {
            self.drop_pairs_of(handle)?;
        } else if is_changed {
            self.edits.placed.push(handle);
        }
        self.colliders.may_have_belts |=
            collider.active_hooks().contains(ActiveHooks::MODIFY_SOLVER_CONTACTS);
        self.colliders.may_have_scales |= threshold(collider) < f32::MAX;

        // One side of a pair is enough.
        let events = collider.active_events();
        if !events.contains(ActiveEvents::COLLISION_EVENTS)
            && parent.is_some_and(|body| self.bodies.is_dynamic(body))
        {
            world.colliders[handle].set_active_events(events | BORROWED);
        }
        if is_new || look == Look::Thorough { self.adopt_pairs_of(world, handle) } else { Ok(()) }
    }

    /// Wakes a collider's body or, if that is not dynamic, what touches this part of it.
    fn collider_changed(&mut self, handle: ColliderHandle) -> Result<(), Error> {
        let parent = self.parent_of(handle).filter(|&parent| self.bodies.is_dynamic(parent));
        if let Some(body) = parent.and_then(|parent| self.bodies.handle(parent)) {
            self.edits.reshaped.extend(parent);
            return self.evaluator.shape_changed(body, true);
        }
        for key in self.pairs.of_collider(handle) {
            self.evaluator.link_changed(self.pairs.by_key[&key].link, true)?;
        }
        Ok(())
    }

    fn forget_collider(
        &mut self,
        world: &mut PhysicsWorld,
        handle: ColliderHandle,
    ) -> Result<(), Error> {
        let Some(&Tracked { parent, stand_in, .. }) = self.colliders.get(handle) else {
            return Ok(());
        };
        match stand_in {
            Some(stand_in) => self.remove_linked(stand_in)?,
            None => self.drop_pairs_of(handle)?,
        }
        self.release_collider(world, handle);
        self.colliders.slots.remove(handle.0);
        self.edits.reshaped.extend(parent.filter(|&parent| self.bodies.is_dynamic(parent)));
        Ok(())
    }

    /// The evaluator's body for a collider that is about to get a link.
    pub(super) fn body_for(&mut self, handle: ColliderHandle) -> Result<Option<BodyHandle>, Error> {
        let Some(tracked) = self.colliders.slots.get_mut(handle.0) else { return Ok(None) };
        if let Some(body) = tracked.parent.and_then(|parent| self.bodies.handle(parent)) {
            return Ok(Some(body));
        } else if tracked.stand_in.is_none() {
            tracked.stand_in = Some(self.evaluator.add_body(&Body::fixed())?);
        }
        Ok(tracked.stand_in)
    }

    pub(super) fn parent_of(&self, handle: ColliderHandle) -> Option<RigidBodyHandle> {
        self.colliders.get(handle)?.parent
    }

    /// Gives a collider the user's own flags back.
    pub(super) fn release_collider(&mut self, world: &mut PhysicsWorld, handle: ColliderHandle) {
        self.set_added_types(world, handle, ActiveCollisionTypes::empty());
        if world.colliders.get(handle).is_some_and(|it| it.active_events().contains(BORROWED)) {
            let collider = &mut world.colliders[handle];
            collider.set_active_events(collider.active_events() - BORROWED);
        }
    }

    pub(super) fn release_colliders(&mut self, world: &mut PhysicsWorld) {
        for index in self.colliders.slots.indices().collect::<Vec<_>>() {
            self.release_collider(world, ColliderHandle(index));
        }
    }

    /// Makes a collider's collision types the user's and `types`.
    pub(super) fn set_added_types(
        &mut self,
        world: &mut PhysicsWorld,
        handle: ColliderHandle,
        types: ActiveCollisionTypes,
    ) {
        let Some(collider) = world.colliders.get(handle) else { return };
        let own = self.colliders.own_types(handle, collider);
        if let Some(tracked) = self.colliders.slots.get_mut(handle.0)
            && tracked.added_types != types - own
        {
            tracked.added_types = types - own;
            let collider = &mut world.colliders[handle];
            collider.set_active_collision_types(own | types);
            let events = collider.active_events().bits() % (1 << TYPES_SHIFT);
            let added = u32::from(tracked.added_types.bits()) << TYPES_SHIFT;
            collider.set_active_events(ActiveEvents::from_bits_retain(events | added));
        }
    }
}
