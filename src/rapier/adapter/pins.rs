//! Tells the evaluator which bodies must not be frozen. Such a body is *pinned*.
//!
//! Most reasons are looked for only when a body is about to freeze. Now and then the awake bodies
//! that are pinned are looked at again.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::belts;
use super::engine::prelude::{PhysicsWorld, RigidBodyHandle};
use super::mirror::{Islands, Mirror};
use super::records::sort_bodies;
use super::scales::Scales;
use super::solve::is_special;
use crate::{Error, Policy, Wake};

/// The steps between those looks.
const REVIEW_PERIOD: u64 = 32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pins {
    /// Those that the user keeps from freezing.
    by_user: FxHashSet<RigidBodyHandle>,
    scales: Scales,
    /// Bodies that may have a new reason, and may be frozen already.
    recheck: Vec<RigidBodyHandle>,
}

/// Rapier moves the links of a multibody and the frames of a soft body whatever their locks, and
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

/// Whether the user's own code acts on a body, as on a car or through a declared link.
pub type IsDriven<'a> = &'a dyn Fn(RigidBodyHandle) -> bool;

fn pin(mirror: &mut Mirror, body: RigidBodyHandle, pinned: bool) -> Result<(), Error> {
    let wake = Wake::from(mirror.bodies.is_frozen(body));
    if let Some(tracked) = mirror.bodies.get_mut(body).filter(|it| it.pinned != pinned) {
        tracked.pinned = pinned;
        let marked = mirror.evaluator.body(tracked.handle)?.with_can_freeze(!pinned);
        mirror.evaluator.edit_body(tracked.handle, &marked, wake)?;
    }
    Ok(())
}

impl Pins {
    pub fn set_by_user(&mut self, body: RigidBodyHandle, pinned: bool) {
        if !pinned {
            self.by_user.remove(&body);
        } else if self.by_user.insert(body) {
            self.recheck.push(body);
        }
    }

    /// For bodies that may have a new reason.
    pub fn recheck(&mut self, bodies: impl IntoIterator<Item = RigidBodyHandle>) {
        self.recheck.extend(bodies);
    }

    /// Whether a dynamic body has a reason of these kinds not to freeze.
    fn is_unfit(
        &self,
        mirror: &Mirror,
        world: &PhysicsWorld,
        body: RigidBodyHandle,
        on_scales: &Islands,
    ) -> Result<bool, Error> {
        let Some(handle) = mirror.bodies.handle(body) else { return Ok(false) };
        Ok(self.by_user.contains(&body)
            || belts::is_on_belt(mirror, world, body)
            || mirror.is_in(on_scales, handle)?)
    }

    /// Pins those of these bodies that must not freeze.
    pub fn screen(
        &self,
        mirror: &mut Mirror,
        world: &PhysicsWorld,
        freezing: &[RigidBodyHandle],
    ) -> Result<(), Error> {
        if freezing.is_empty() {
            return Ok(());
        }
        let on_scales = self.scales.islands(mirror)?;
        for &body in freezing {
            if self.is_unfit(mirror, world, body, &on_scales)? {
                pin(mirror, body, true)?;
            }
        }
        Ok(())
    }

    /// Pins the islands of new scales among the checking bodies, and among those that have `changed`.
    pub fn find_scales(
        &mut self,
        mirror: &mut Mirror,
        world: &PhysicsWorld,
        changed: &[RigidBodyHandle],
    ) -> Result<(), Error> {
        let on_scales = self.scales.find(mirror, world, changed)?;
        on_scales.into_iter().try_for_each(|body| pin(mirror, body, true))
    }

    pub fn review(
        &mut self,
        mirror: &mut Mirror,
        world: &PhysicsWorld,
        is_driven: IsDriven,
    ) -> Result<(), Error> {
        let mut recheck = std::mem::take(&mut self.recheck);
        for body in std::mem::take(&mut mirror.edits.come_or_gone) {
            if !world.bodies.contains(body) {
                self.by_user.remove(&body);
                self.scales.forget(body);
            } else if is_driven(body) {
                recheck.push(body);
            }
        }
        recheck.retain(|&body| mirror.bodies.is_dynamic(body));
        for body in recheck {
            if is_driven(body) || self.by_user.contains(&body) {
                pin(mirror, body, true)?;
            }
        }
        let is_due = mirror.step.is_multiple_of(REVIEW_PERIOD);
        if is_due {
            belts::review_belts(mirror, world)?;
        }
        if mirror.evaluator.settings().policy() != Policy::Frontier {
            return Ok(());
        }
        let special = special_and_attached(world);
        for &body in &special {
            pin(mirror, body, mirror.bodies.is_dynamic(body))?;
        }
        if !is_due {
            return Ok(());
        }
        self.scales.review(mirror, world)?;
        let (on_scales, special) = (self.scales.islands(mirror)?, FxHashSet::from_iter(special));
        let awake =
            mirror.evaluator.active().iter().filter_map(|&it| mirror.bodies.rapier_handle(it));
        let pinned = awake.filter(|&body| mirror.bodies.get(body).is_some_and(|it| it.pinned));
        for body in pinned.collect::<Vec<_>>() {
            let stays = special.contains(&body)
                || is_driven(body)
                || self.is_unfit(mirror, world, body, &on_scales)?;
            pin(mirror, body, stays)?;
        }
        Ok(())
    }
}
