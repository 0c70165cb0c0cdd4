//! Makes up for what version 1 did not store.

use std::cmp::Reverse;

use super::format::{Additions, Saved, flag, wake};
use crate::backend::{Memory, Wanted};
use crate::equilibrium::balance;
use crate::rest::RestState;
use crate::rest::thresholds::delay_ticks;
use crate::sleep::lost_links::{Loss, LostLinks};
use crate::sleep::{History, Phase, Sleep};
use crate::{LinkKind, Settings};

/// Load that sleepers had passed on among themselves is dropped. Those that it came from pass it on
/// again when they are next checked.
pub(super) fn upgrade(saved: &mut Saved) -> Additions {
    saved.balance_states.clear();
    saved.taken.clear();
    saved.links.iter_mut().for_each(|link| link.has_taken = false);
    saved.bodies.iter_mut().for_each(|body| body.flags &= !flag::STATE_IS_KEPT);
    let holding = saved.bodies.iter().filter(|body| body.flags & flag::HOLDS_LOAD != 0);
    let sudden = saved.bodies.iter().filter(|body| body.wake & wake::SUDDEN != 0);
    Additions {
        margin: Settings::new(saved.settings.preset).margin,
        loads: holding.map(|body| (body.slot, balance::HOLDING)).collect(),
        jolts: sudden.map(|body| (body.slot, f32::INFINITY, false)).collect(),
        swings: vec![0; saved.rest.len()],
        ..Additions::default()
    }
}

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
