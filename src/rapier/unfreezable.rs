//! Tells the evaluator which bodies a change of type cannot hold still.
//!
//! Rapier moves the links of a multibody and the frames of a soft body whatever their type, and
//! reports no usable force for what is joined to them, or touches a soft body.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle};
use rustc_hash::FxHashSet;

use super::Adapter;
use crate::{Error, Policy, Wake};

/// Whether a body is a moving link of a multibody, or a frame of a soft body.
pub(super) fn is_special(world: &PhysicsWorld, body: RigidBodyHandle) -> bool {
    let is_link = world.multibody_joints.rigid_body_link(body).is_some();
    let rigid = world.bodies.get(body);
    rigid.is_some_and(|rigid| rigid.is_soft_frame() || (is_link && rigid.is_dynamic()))
}

fn unfreezable(world: &PhysicsWorld) -> FxHashSet<RigidBodyHandle> {
    let links = world.multibody_joints.multibodies().flat_map(|multibody| multibody.links());
    let mut special: Vec<_> = links.map(|link| link.rigid_body_handle()).collect();
    let mut found = FxHashSet::default();
    for (_, soft) in world.soft_bodies.iter() {
        found.extend(soft.particle_attachments().iter().map(|pin| pin.body));
        for frame in soft.live_clusters().map(|(_, cluster)| cluster.proxy()) {
            let colliders = world.bodies.get(frame).into_iter().flat_map(|rigid| rigid.colliders());
            let pairs = colliders.flat_map(|&own| world.contact_pairs_with(own));
            let sides = pairs.flat_map(|pair| [pair.collider1, pair.collider2]);
            found.extend(sides.filter_map(|side| world.colliders.get(side)?.parent()));
            special.push(frame);
        }
    }
    for body in special {
        found.insert(body);
        if is_special(world, body) {
            found.extend(world.impulse_joints.attached_joints(body).flat_map(|(a, b, ..)| [a, b]));
        }
    }
    found
}

impl Adapter {
    pub(super) fn mark_unfreezable(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        if self.evaluator.settings().policy() != Policy::Frontier {
            return Ok(());
        }
        let dynamic = unfreezable(world).into_iter().filter(|&body| self.bodies.is_dynamic(body));
        let now: FxHashSet<_> = dynamic.filter_map(|body| self.bodies.handle(body)).collect();
        for &handle in now.symmetric_difference(&self.held.unfreezable) {
            let Some(body) = self.bodies.rapier_handle(handle) else { continue };
            let marked = self.evaluator.body(handle)?.with_can_freeze(!now.contains(&handle));
            self.evaluator.edit_body(handle, &marked, Wake::from(self.bodies.is_frozen(body)))?;
        }
        self.held.unfreezable = now;
        Ok(())
    }
}
