//! Makes up for what version 1 did not store.

use std::cmp::Reverse;

use crate::LinkKind;
use crate::backend::{Memory, Wanted};
use crate::rest::RestState;
use crate::rest::thresholds::delay_ticks;
use crate::sleep::lost_links::{Loss, LostLinks};
use crate::sleep::{History, Phase, Sleep};

impl Sleep {
    /// All that it has of lost links is the bodies that may have lost their way to the ground since
    /// the last phase. Each of those waits as long as any could have to.
    pub(super) fn assume_lost_links(&mut self) {
        let members =
            self.world.changes.loosened().filter(|&slot| self.world.status(slot).is_member());
        let losses = members.map(|slot| {
            let ticks = Reverse(delay_ticks(self.world.limits(slot)).max(1));
            Loss {
                slot,
                partner: History::NOBODY,
                kind: LinkKind::Contact,
                counts: false,
                ticks,
                link: 0,
            }
        });
        self.lost_links = LostLinks::restore(losses.collect(), Vec::new());
    }

    /// A body whose timer is about to restart has no rest state, so which test it failed is lost.
    pub(super) fn pad_rest_states(&self, wanted: &Wanted, memory: &mut Memory) {
        let mut stored = std::mem::take(&mut memory.rest).into_iter();
        for &slot in &wanted.awake {
            let is_missing = self.phase == Phase::Between && self.is_restarting(slot);
            memory.rest.extend(if is_missing { Some(RestState::default()) } else { stored.next() });
        }
        memory.rest.extend(stored);
    }
}
