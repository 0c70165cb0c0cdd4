//! What the host of a device evaluator tells it, and no call of an `Evaluator` does. The evaluator that
//! verifies one is told through these.

use super::{Sleep, strict};
use crate::rest::thresholds::delay_ticks;
use crate::sleep::requests::Jolt;
use crate::{Motion, Reason, Wake};

impl Sleep {
    /// A body that has rested is in balance, whatever its loads say. Call it before a step's edits.
    pub fn infer_all_loads(&mut self) {
        self.world.infers_all_loads = true;
        self.frontier.infer_loads(&self.world);
    }

    pub fn now(&self) -> u64 {
        self.clock.now.ticks
    }

    /// The tick at which the body's world was last reset.
    pub fn set_birth(&mut self, slot: u32, birth: u64) {
        self.world.births.remove(&slot);
        self.world.births.extend((birth > 0).then_some((slot, birth)));
    }

    /// Stores a motion, valid or not, and wakes nothing.
    pub fn overwrite_motion(&mut self, slot: u32, motion: &Motion) {
        self.world.set_motion(self.world.row(slot), motion);
    }

    /// It is bodies that are driven there, and not links.
    pub fn set_driven(&mut self, slot: u32, is_driven: bool) {
        self.world.link_counts.driven.remove(&slot);
        self.world.link_counts.driven.extend(is_driven.then_some((slot, 1)));
        strict::update(&mut self.world, slot, self.support.has(slot));
    }

    /// The solver has been without the links that were just removed. Where it gives no velocities, a fall may
    /// take the whole delay to show.
    pub fn count_losses(&mut self, is_blind: bool) {
        let least = |slot| if is_blind { delay_ticks(self.world.limits(slot)) } else { 1 };
        self.lost_links.backdate(&self.world, least);
    }

    /// After a fault, nothing falls asleep in a step of `dt`.
    pub fn veto(&mut self, dt: f32) {
        let ticks = (self.clock.now.after(dt).ticks - self.clock.now.ticks) as u32;
        self.world.active().iter().for_each(|body| self.lost_links.wait(body.index, ticks + 1));
    }

    pub fn wake_island(&mut self, slot: u32) {
        self.wake_rules().body(slot, Wake::Strong, Jolt::ISLAND, Reason::Requested, None);
    }

    pub fn wake_everything(&mut self, reason: Reason) {
        self.wake_rules().everything(Wake::Strong, reason);
    }
}
