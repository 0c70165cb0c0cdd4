//! What the host's solver produced.

use crate::sleep::Sleep;
use crate::sleep::requests::Jolt;
use crate::{Load, Motion, Reason, Wake};

impl Sleep {
    /// The rest kernel finds an awake body's bad values; those of the others are found here.
    #[inline]
    pub fn report(&mut self, slot: u32, motion: &Motion) {
        if self.world.is_awake(slot) {
            self.world.set_motion(self.world.row(slot), motion);
        } else {
            self.report_inactive(slot, motion);
        }
    }

    fn report_inactive(&mut self, slot: u32, motion: &Motion) {
        let valid = motion.check().is_ok();
        if !valid {
            self.note_invalid(slot);
        }
        if !self.world.status(slot).is_ground() {
            self.frontier.body_changed(slot);
            self.world.set_motion(self.world.row(slot), motion);
        } else if valid {
            self.set_motion(slot, motion, Wake::Strong, false);
        } else {
            self.wake_rules().supported_by(slot, Wake::Strong, |_, _| Jolt::NONE);
        }
    }

    #[inline]
    pub fn report_active(&mut self, motion_of_row: impl Fn(usize) -> Motion) {
        self.world.set_awake_motions(motion_of_row);
    }

    /// A link keeps its last load in place of a bad one.
    pub fn report_load(&mut self, link: u32, load: &Load) {
        if load.check().is_ok() {
            self.frontier.store_load(&mut self.world, link, load);
            return;
        }
        for (end, _) in self.world.links.active_ends(link) {
            if self.world.status(end).is_member() {
                self.note_invalid(end);
            }
        }
    }

    fn note_invalid(&mut self, slot: u32) {
        self.ledger.note_invalid(&self.world, slot);
        self.wake_rules().body(slot, Wake::Strong, Jolt::NONE, Reason::InvalidValue, None);
    }
}
