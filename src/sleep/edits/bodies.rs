//! Adding, changing, waking and removing bodies.

use crate::handle::MAX_BODIES;
use crate::rest::thresholds::filter_units;
use crate::sleep::frontier::sudden::{self, Shove};
use crate::sleep::requests::Jolt;
use crate::sleep::{History, Sleep, strict};
use crate::world::World;
use crate::world::bodies::{Status, Wrench};
use crate::world::classes::ClassKey;
use crate::{Body, BodyHandle, BodyKind, Motion, Reason, Result, Wake};

impl Sleep {
    pub fn add_body(&mut self, body: &Body) -> Result<BodyHandle> {
        let slot = self.world.bodies.slots.allocate("bodies", MAX_BODIES)?;
        self.world.clear_slot(slot);
        self.world.place(slot, body);
        self.ledger.set_history(slot, History::NEW);
        strict::update(&mut self.world, slot, false);
        let is_dynamic = body.kind == BodyKind::Dynamic;
        if is_dynamic && body.held {
            self.world.set_status(slot, Status::Held);
        } else if is_dynamic && body.asleep && self.world.limits(slot).can_sleep {
            self.start_asleep(slot);
        } else {
            self.start_as(slot, body.kind);
        }
        Ok(self.world.bodies.handle(slot))
    }

    pub fn admit(&mut self, slot: u32) {
        if self.world.status(slot) == Status::Held {
            self.arrivals.expect(slot);
        }
    }

    pub fn remove_body(&mut self, slot: u32, wake: Wake) {
        self.frontier.before_edit(&self.world, wake);
        self.wake_rules().body_removed(slot, wake);
        self.lose_all_links(slot, wake);
        while let Some(&end) = self.world.links.of(slot).last() {
            self.disconnect(end.link());
            self.world.links.remove(end.link());
        }
        self.withdraw(slot);
        self.world.remove(slot);
    }

    /// Replaces all of a body's description but its motion.
    pub fn set_properties(&mut self, slot: u32, new: &Body, wake: Wake) {
        // A default inertia and the same one spelt out are no change.
        let essence = |body: &Body| {
            let sleeps = body.can_sleep.unwrap_or(self.world.settings.can_sleep_by_default);
            let plain = Body { motion: Motion::IDENTITY, asleep: false, held: false, ..*body };
            plain.with_inertia(body.inertia()).with_can_sleep(sleeps)
        };
        let old = self.world.body(slot);
        let changed = essence(new) != essence(&old);
        self.world.set_properties(slot, new);
        self.frontier.body_changed(slot);
        self.reclassify(slot, ClassKey::of(new));
        if new.kind != old.kind {
            self.change_kind(slot, new.kind, wake);
        } else if changed {
            self.shape_changed(slot, wake);
        }
    }

    pub(super) fn reclassify(&mut self, slot: u32, key: ClassKey) {
        if *self.world.class_key(slot) != key {
            let old_units = filter_units(self.world.limits(slot));
            self.world.reclassify(slot, key);
            self.follow_limits(slot, old_units);
        }
    }

    fn change_kind(&mut self, slot: u32, kind: BodyKind, wake: Wake) {
        let links: Vec<u32> = self.world.links.of(slot).iter().map(|end| end.link()).collect();
        self.lose_all_links(slot, wake);
        links.iter().for_each(|&link| self.disconnect(link));
        self.withdraw(slot);
        self.start_as(slot, kind);
        strict::update(&mut self.world, slot, false);
        links.iter().for_each(|&link| self.connect(link));
        self.wake_rules().kind_changed(slot, wake);
    }

    /// A strong wake restarts the timers of the bodies that lose these links, which is wait enough.
    fn lose_all_links(&mut self, slot: u32, wake: Wake) {
        if wake == Wake::Weak {
            for end in self.world.links.of(slot) {
                self.lost_links.lost(&self.world, end.link());
            }
        }
    }

    pub fn shape_changed(&mut self, slot: u32, wake: Wake) {
        self.wake_rules().body_changed(slot, wake, |_, _| Jolt::NONE);
    }

    /// With `unseen`, the old motion is not known to be current, so this is a sudden change.
    pub fn set_motion(&mut self, slot: u32, new: &Motion, wake: Wake, unseen: bool) {
        let old = self.world.motion(slot);
        self.world.set_motion(self.world.row(slot), new);
        self.frontier.body_changed(slot);
        let displaced = !new.same_pose(&old);
        if !displaced && new.same_velocity(&old) && !unseen {
            return;
        }
        let (was_moving, dt) = (self.movers.moved_lately(slot), self.clock.last_dt);
        let shove = Shove::new(&self.world, slot, &old, was_moving, dt);
        let jolt =
            |world: &World, body| if unseen { Jolt::ISLAND } else { shove.jolt(world, body) };
        if self.world.status(slot) == Status::Kinematic {
            self.movers.note(&self.world, slot, displaced && wake != Wake::No);
        }
        self.wake_rules().body_changed(slot, wake, jolt);
    }

    /// Applying a force is always a change, even if it is that of the step before.
    pub fn set_force(&mut self, slot: u32, new: Wrench, wake: Wake) {
        if new != Wrench::default() || new != self.world.applied(slot) {
            self.world.set_applied(slot, new);
            self.frontier.body_changed(slot);
            self.wake_rules().body(slot, wake, Jolt::NONE, Reason::Edited, None);
        }
    }

    pub fn apply_impulse(&mut self, slot: u32, impulse: [f32; 3], wake: Wake) {
        if impulse != [0.0; 3] {
            let jolt = sudden::impulse(&self.world, slot, impulse);
            self.wake_rules().body(slot, wake, jolt, Reason::Edited, None);
        }
    }

    pub fn wake(&mut self, slot: u32, wake: Wake) {
        self.wake_rules().by_hand(slot, wake);
    }

    pub fn wake_all(&mut self) {
        self.wake_rules().everything(Wake::Strong, Reason::Requested);
    }

    pub fn wake_region(&mut self, centre: [f32; 3], radius: f32) {
        self.wake_rules().region(centre, radius);
    }
}
