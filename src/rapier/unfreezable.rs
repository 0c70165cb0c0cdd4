//! Tells the evaluator which bodies must not be frozen. Such a body is *pinned*.
//!
//! Most reasons are looked for only when a body is about to freeze. Now and then the awake bodies
//! that are pinned are looked at again.

use rapier3d::prelude::{ActiveCollisionTypes, JointEnabled, PhysicsWorld, RigidBodyHandle};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Adapter;
use super::traces::sort_bodies;
use super::transitions::Islands;
use crate::{Error, Policy, Wake};

/// The steps between those looks.
const REVIEW_PERIOD: u64 = 32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Pins {
    /// Those that the user keeps from freezing.
    by_user: FxHashSet<RigidBodyHandle>,
    /// See `scales.rs`.
    pub scales: FxHashSet<RigidBodyHandle>,
    /// Bodies that may have a new reason, and may be frozen already.
    pub recheck: Vec<RigidBodyHandle>,
}

impl Pins {
    pub fn forget(&mut self, body: RigidBodyHandle) {
        self.by_user.remove(&body);
        self.scales.remove(&body);
    }
}

/// Whether a body is a moving link of a multibody, or a frame of a soft body.
pub(super) fn is_special(world: &PhysicsWorld, body: RigidBodyHandle) -> bool {
    let is_link = world.multibody_joints.rigid_body_link(body).is_some();
    let rigid = world.bodies.get(body);
    rigid.is_some_and(|rigid| rigid.is_soft_frame() || (is_link && rigid.is_dynamic()))
}

/// Rapier moves the links of a multibody and the frames of a soft body whatever their type, and
/// reports no usable force for what is joined to them, or touches a soft body.
fn special_and_attached(world: &PhysicsWorld) -> Vec<RigidBodyHandle> {
    let links = world.multibody_joints.multibodies().flat_map(|multibody| multibody.links());
    let mut special: Vec<_> = links.map(|link| link.rigid_body_handle()).collect();
    let mut found = Vec::new();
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
        found.push(body);
        if is_special(world, body) {
            found.extend(world.impulse_joints.attached_joints(body).flat_map(|(a, b, ..)| [a, b]));
        }
    }
    sort_bodies(&mut found);
    found
}

impl Adapter {
    /// Keeps a body from ever being frozen, or lets it be again. It is then dynamic inside Rapier at
    /// all times, and falls asleep only when all that is awake in its island does.
    pub fn set_can_freeze(&mut self, body: RigidBodyHandle, can_freeze: bool) {
        if can_freeze {
            self.pins.by_user.remove(&body);
        } else if self.pins.by_user.insert(body) {
            self.pins.recheck.push(body);
        }
    }

    pub(super) fn pin(&mut self, body: RigidBodyHandle, pinned: bool) -> Result<(), Error> {
        let wake = Wake::from(self.bodies.is_frozen(body));
        if let Some(tracked) = self.bodies.get_mut(body).filter(|it| it.pinned != pinned) {
            tracked.pinned = pinned;
            let marked = self.evaluator.body(tracked.handle)?.with_can_freeze(!pinned);
            self.evaluator.edit_body(tracked.handle, &marked, wake)?;
        }
        Ok(())
    }

    /// Whether a dynamic body has a reason other than [`special_and_attached`] not to freeze.
    fn is_unfit(
        &self,
        world: &PhysicsWorld,
        body: RigidBodyHandle,
        on_scales: &Islands,
    ) -> Result<bool, Error> {
        let (Some(handle), Some(rigid)) = (self.bodies.handle(body), world.bodies.get(body)) else {
            return Ok(false);
        };
        // No type that it could have would keep it apart from those that it passes through.
        let is_ghost = rigid.colliders().iter().any(|&own| {
            let types = self.colliders.own_types(own, &world.colliders[own]);
            !types.contains(ActiveCollisionTypes::DYNAMIC_DYNAMIC)
        });
        // Rapier holds a disabled end as fixed, and panics at a joint with two fixed ends.
        let is_tied_to_disabled = world.impulse_joints_with(body).any(|(a, b, _, joint)| {
            joint.data.enabled != JointEnabled::Disabled
                && [a, b].iter().any(|&end| self.bodies.get(end).is_none())
        });
        Ok(is_ghost
            || is_tied_to_disabled
            || self.pins.by_user.contains(&body)
            || self.declared.names(body)
            || self.vehicles.contains_key(&body)
            || self.is_on_belt(world, body)
            || self.is_in(on_scales, handle)?)
    }

    /// Returns whether a body may be frozen, and pins it if not.
    pub(super) fn admit_to_freezing(
        &mut self,
        world: &PhysicsWorld,
        body: RigidBodyHandle,
        on_scales: &Islands,
    ) -> Result<bool, Error> {
        if self.is_unfit(world, body, on_scales)? {
            self.pin(body, true)?;
        }
        let Some(handle) = self.bodies.handle(body) else { return Ok(false) };
        Ok(self.evaluator.body(handle)?.can_freeze())
    }

    pub(super) fn review_pins(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        let recheck = std::mem::take(&mut self.pins.recheck);
        let is_due = self.step.is_multiple_of(REVIEW_PERIOD);
        if is_due {
            self.review_belts(world)?;
        }
        if self.evaluator.settings().policy() != Policy::Frontier {
            return Ok(());
        }
        let special = special_and_attached(world);
        for &body in &special {
            self.pin(body, self.bodies.is_dynamic(body))?;
        }
        for body in
            recheck.into_iter().filter(|&body| self.bodies.is_dynamic(body)).collect::<Vec<_>>()
        {
            self.admit_to_freezing(world, body, &Islands::default())?;
        }
        if !is_due {
            return Ok(());
        }
        self.review_scales(world)?;
        let (on_scales, special) = (self.islands_on_scales()?, FxHashSet::from_iter(special));
        let awake = self.evaluator.active().iter().filter_map(|&it| self.bodies.rapier_handle(it));
        let pinned = awake.filter(|&body| self.bodies.get(body).is_some_and(|it| it.pinned));
        for body in pinned.collect::<Vec<_>>() {
            self.pin(body, special.contains(&body) || self.is_unfit(world, body, &on_scales)?)?;
        }
        Ok(())
    }
}
