//! Edits bodies and colliders without Rapier's hearing of it.
//!
//! Rapier lists whatever is handed out mutably. One listed body makes it go through all its pairs,
//! which for a large sleeping pile takes longer than the rest of the step. So an edit is made on a
//! copy, which then replaces the object along with its mark of being listed, and the list is put back as
//! it was. That suits only values which Rapier reads afresh at each step.

use std::ops::IndexMut;

use super::engine::prelude::{
    Collider, ColliderChanges, ColliderHandle, ColliderSet, RigidBody, RigidBodyChanges,
    RigidBodyHandle, RigidBodySet,
};
use super::records;

/// One of Rapier's sets, with its list of the objects that were handed out.
pub trait Set<Handle>: IndexMut<Handle, Output = Self::Object> {
    type Object: Clone;
    fn find(&self, handle: Handle) -> Option<&Self::Object>;
    fn list(&self) -> Vec<Handle>;
    fn is_listed(object: &Self::Object) -> bool;
    /// Leaves the objects' marks as they are.
    fn clear_list(&mut self);
}

impl Set<RigidBodyHandle> for RigidBodySet {
    type Object = RigidBody;

    fn find(&self, handle: RigidBodyHandle) -> Option<&RigidBody> {
        self.get(handle)
    }

    fn list(&self) -> Vec<RigidBodyHandle> {
        records::listed_bodies(self)
    }

    fn is_listed(body: &RigidBody) -> bool {
        records::body_changes(body).contains(RigidBodyChanges::IN_MODIFIED_SET)
    }

    fn clear_list(&mut self) {
        // It empties the list, to fill it again as it goes.
        drop(self.iter_mut());
    }
}

impl Set<ColliderHandle> for ColliderSet {
    type Object = Collider;

    fn find(&self, handle: ColliderHandle) -> Option<&Collider> {
        self.get(handle)
    }

    fn list(&self) -> Vec<ColliderHandle> {
        records::listed_colliders(self)
    }

    fn is_listed(collider: &Collider) -> bool {
        records::collider_changes(collider).contains(ColliderChanges::IN_MODIFIED_SET)
    }

    fn clear_list(&mut self) {
        self.take_modified();
    }
}

/// Calls `edit` on each of these objects, with its place among them.
pub fn edit<Handle: Copy, S: Set<Handle>>(
    set: &mut S,
    handles: &[Handle],
    mut edit: impl FnMut(usize, &mut S::Object),
) {
    if handles.is_empty() {
        return;
    }
    let listed = set.list();
    for (place, &handle) in handles.iter().enumerate() {
        if let Some(object) = set.find(handle) {
            let mut copy = object.clone();
            edit(place, &mut copy);
            set[handle] = copy;
        }
    }
    let is_unmarked = |&&handle: &&Handle| set.find(handle).is_some_and(|it| !S::is_listed(it));
    let Some(&unmarked) = handles.iter().find(is_unmarked) else { return };
    set.clear_list();
    // Rapier lists a handle only if its object has no mark, so one without stands in for a moment.
    for handle in listed {
        if set.find(handle).is_some() {
            let blank = set[unmarked].clone();
            let object = std::mem::replace(&mut set[handle], blank);
            set[handle] = object;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::engine::prelude::*;
    use super::*;

    #[test]
    fn an_edit_leaves_the_list_as_it_was_and_later_ones_are_listed() {
        let mut world = PhysicsWorld::new();
        let [a, b, c] = [(); 3].map(|()| world.insert_body(RigidBodyBuilder::dynamic()));
        world.step();
        world.bodies[b].set_translation(Vector::X, true);
        edit(&mut world.bodies, &[a, b, c], |_, body| body.user_data = 7);
        assert!(world.bodies.iter().all(|(_, body)| body.user_data == 7));
        assert_eq!(world.bodies.list(), [b]);
        assert!(records::body_changes(&world.bodies[b]).contains(RigidBodyChanges::POSITION));
        world.bodies[c].user_data = 8;
        assert_eq!(world.bodies.list(), [b, c]);
    }

    #[test]
    fn so_it_is_with_colliders() {
        let mut world = PhysicsWorld::new();
        let [a, b] = [(); 2].map(|()| world.insert_collider(ColliderBuilder::ball(1.0), None));
        world.step();
        world.colliders[b].set_friction(0.1);
        edit(&mut world.colliders, &[a], |_, collider| collider.user_data = 7);
        assert_eq!((world.colliders.list(), world.colliders[a].user_data), (vec![b], 7));
        world.colliders[a].user_data = 8;
        assert_eq!(world.colliders.list(), [b, a]);
    }
}
