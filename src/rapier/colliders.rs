//! Follows Rapier's colliders, and borrows the flags through which contacts reach the adapter.

use std::hash::{Hash, Hasher};

use rapier3d::prelude::{
    ActiveCollisionTypes, ActiveEvents, Collider, ColliderHandle, PhysicsWorld, RigidBodyHandle,
};
use rustc_hash::FxHasher;

use super::Adapter;
use super::slots::Slots;
use crate::{Body, BodyHandle, Error, Wake};

pub(super) struct Tracked {
    pub parent: Option<RigidBodyHandle>,
    /// The static body that stands for a collider without a parent, from its first link on.
    pub stand_in: Option<BodyHandle>,
    /// Whether collision events are on only because the adapter needs them.
    pub borrowed_events: bool,
    /// The collision types that were added to the user's while the parent is frozen.
    pub added_types: ActiveCollisionTypes,
    fingerprint: u64,
}

pub(super) type Colliders = Slots<Tracked>;

impl Colliders {
    /// Whether the user asked for this collider's collision events.
    pub fn is_watched(&self, handle: ColliderHandle, collider: &Collider) -> bool {
        let events = collider.active_events();
        events.contains(ActiveEvents::COLLISION_EVENTS)
            && self.get(handle.0).is_none_or(|own| !own.borrowed_events)
    }
}

/// A hash of what decides a collider's contacts and mass, apart from its parent's pose.
fn fingerprint(collider: &Collider) -> u64 {
    let mut hasher = FxHasher::default();
    let pose = collider.position_wrt_parent();
    let pose = pose.unwrap_or(collider.position());
    let bounds = collider.shape().compute_local_aabb();
    let vectors = [pose.translation, bounds.mins, bounds.maxs].map(|vector| vector.to_array());
    let scalars = [collider.friction(), collider.contact_skin(), collider.mass()];
    let floats = vectors.into_iter().flatten().chain(scalars);
    for float in floats.chain(pose.rotation.to_array()) {
        float.to_bits().hash(&mut hasher);
    }
    std::ptr::from_ref(collider.shape()).addr().hash(&mut hasher);
    (collider.collision_groups(), collider.solver_groups()).hash(&mut hasher);
    (collider.is_sensor(), collider.is_enabled()).hash(&mut hasher);
    hasher.finish()
}

impl Adapter {
    /// Brings a collider up to date. `edited` counts it as changed whatever its fingerprint says.
    pub(super) fn follow_collider(
        &mut self,
        world: &mut PhysicsWorld,
        handle: ColliderHandle,
        edited: bool,
    ) -> Result<(), Error> {
        let Some(collider) = world.colliders.get(handle) else {
            return self.forget_collider(world, handle);
        };
        let (parent, print) = (collider.parent(), fingerprint(collider));
        let (sensor, enabled) = (collider.is_sensor(), collider.is_enabled());
        if let Some(removed) = self.colliders.displaced_by(handle.0) {
            self.forget_collider(world, ColliderHandle(removed))?;
        }
        let tracked = self.colliders.get(handle.0);
        if tracked.is_some_and(|tracked| tracked.parent != parent) {
            self.forget_collider(world, handle)?;
        }

        let changed = match self.colliders.get_mut(handle.0) {
            Some(tracked) => std::mem::replace(&mut tracked.fingerprint, print) != print || edited,
            None => {
                let tracked = Tracked {
                    parent,
                    stand_in: None,
                    borrowed_events: false,
                    added_types: ActiveCollisionTypes::empty(),
                    fingerprint: print,
                };
                self.colliders.insert(handle.0, tracked);
                // A body that arrives with its colliders has not changed.
                parent.is_none_or(|parent| {
                    self.bodies.get(parent).is_none_or(|b| b.born != self.step)
                })
            }
        };
        if changed {
            self.shape_changed(world, handle, sensor)?;
        }
        if !enabled {
            return self.drop_pairs_of(handle);
        }
        self.edits.placed.push(handle);
        self.borrow_events(world, handle);
        self.adopt_pairs_of(world, handle)
    }

    /// Passes a change of one collider on to its body.
    fn shape_changed(
        &mut self,
        world: &mut PhysicsWorld,
        handle: ColliderHandle,
        sensor: bool,
    ) -> Result<(), Error> {
        let Some(tracked) = self.colliders.get(handle.0) else {
            return Ok(());
        };
        let parent = tracked.parent;
        let body = tracked.stand_in.or_else(|| self.bodies.handle(parent?));
        let dynamic = parent.is_some_and(|parent| self.bodies.is_dynamic(parent));
        // A new part or a sensor of the level bears on nothing that the level's other parts carry.
        if let Some(body) = body
            && (dynamic || (!sensor && !self.pairs_of_collider(handle).is_empty()))
        {
            self.evaluator.shape_changed(body, true)?;
        }
        self.follow_mass(world, parent)
    }

    fn follow_mass(
        &mut self,
        world: &mut PhysicsWorld,
        parent: Option<RigidBodyHandle>,
    ) -> Result<(), Error> {
        let Some(parent) = parent.filter(|&parent| self.bodies.is_dynamic(parent)) else {
            return Ok(());
        };
        if let Some(body) = world.bodies.get_mut(parent) {
            body.recompute_mass_properties_from_colliders(&world.colliders);
        }
        self.follow_body(world, parent, Default::default(), Wake::Strong)
    }

    pub(super) fn forget_collider(
        &mut self,
        world: &mut PhysicsWorld,
        handle: ColliderHandle,
    ) -> Result<(), Error> {
        let Some(tracked) = self.colliders.get(handle.0) else {
            return Ok(());
        };
        let parent = tracked.parent;
        match tracked.stand_in {
            Some(stand_in) => self.remove_linked(stand_in)?,
            None => self.drop_pairs_of(handle)?,
        }
        self.release_collider(world, handle);
        self.colliders.remove(handle.0);
        self.follow_mass(world, parent)
    }

    /// The evaluator's body for a collider, if it has one.
    pub(super) fn body_of(&self, handle: ColliderHandle) -> Option<BodyHandle> {
        let tracked = self.colliders.get(handle.0)?;
        match tracked.parent {
            Some(parent) => self.bodies.handle(parent),
            None => tracked.stand_in,
        }
    }

    /// The evaluator's body for a collider that is about to get a link.
    pub(super) fn body_for(&mut self, handle: ColliderHandle) -> Result<Option<BodyHandle>, Error> {
        if let Some(tracked) = self.colliders.get_mut(handle.0)
            && tracked.parent.is_none()
            && tracked.stand_in.is_none()
        {
            tracked.stand_in = Some(self.evaluator.add_body(&Body::fixed())?);
        }
        Ok(self.body_of(handle))
    }

    pub(super) fn parent_of(&self, handle: ColliderHandle) -> Option<RigidBodyHandle> {
        self.colliders.get(handle.0)?.parent
    }

    /// Turns collision events on for a collider of a dynamic body. One side of a pair is enough.
    fn borrow_events(&mut self, world: &mut PhysicsWorld, handle: ColliderHandle) {
        let events = world.colliders[handle].active_events();
        if let Some(tracked) = self.colliders.get_mut(handle.0)
            && tracked.parent.is_some_and(|body| self.bodies.is_dynamic(body))
            && !events.contains(ActiveEvents::COLLISION_EVENTS)
        {
            tracked.borrowed_events = true;
            world.colliders[handle].set_active_events(events | ActiveEvents::COLLISION_EVENTS);
        }
    }

    /// Gives a collider the user's own flags back.
    pub(super) fn release_collider(&mut self, world: &mut PhysicsWorld, handle: ColliderHandle) {
        self.set_added_types(world, handle, ActiveCollisionTypes::empty());
        if let Some(tracked) = self.colliders.get_mut(handle.0)
            && std::mem::take(&mut tracked.borrowed_events)
            && let Some(collider) = world.colliders.get_mut(handle)
        {
            collider.set_active_events(collider.active_events() - ActiveEvents::COLLISION_EVENTS);
        }
    }

    pub(super) fn release_colliders(&mut self, world: &mut PhysicsWorld) {
        for index in self.colliders.indices().collect::<Vec<_>>() {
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
        if let Some(tracked) = self.colliders.get_mut(handle.0)
            && tracked.added_types != types
            && let Some(collider) = world.colliders.get_mut(handle)
        {
            let own = collider.active_collision_types() - tracked.added_types;
            tracked.added_types = types - own;
            collider.set_active_collision_types(own | types);
        }
    }
}
