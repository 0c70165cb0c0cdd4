//! The awake bodies that may be putting a new load on sleepers.
//!
//! Waking part of a heap shifts the forces all round that part, though nothing has changed. If each such
//! shift woke more, the whole heap would follow. So a shift counts only near a *cause*: a body that was
//! added or edited, or has moved, within the last delay.

use glam::Vec3;

use crate::Reason;
use crate::lists::grown;
use crate::rest::thresholds::delay_ticks;
use crate::rest::{Verdicts, verdict};
use crate::world::World;

/// For how long a body is a cause.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::sleep) struct Stir {
    /// In ticks.
    pub until: u64,
    /// The host is moving it, and it has not got going.
    pub is_forced: bool,
}

#[derive(Clone, Default)]
pub(super) struct Causes {
    by_slot: Vec<Stir>,
}

impl Causes {
    pub fn stir(&self, slot: u32) -> Stir {
        self.by_slot.get(slot as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub fn set(&mut self, slot: u32, stir: Stir) {
        if self.stir(slot) != stir {
            *grown(&mut self.by_slot, slot) = stir;
        }
    }

    #[inline]
    fn renew(&mut self, world: &World, slot: u32, now: u64, is_forced: bool) {
        let until = now + u64::from(delay_ticks(world.limits(slot)).max(1));
        *grown(&mut self.by_slot, slot) = Stir { until, is_forced };
    }

    pub fn is_cause(&self, slot: u32, now: u64) -> bool {
        self.stir(slot).until > now
    }

    /// Whether a cause has more behind it than its weight, and gets nowhere.
    pub fn is_forcing(&self, world: &World, verdicts: &Verdicts, slot: u32) -> bool {
        let is_pulled = Vec3::from(world.applied(slot)[0]) != Vec3::ZERO;
        (self.stir(slot).is_forced || is_pulled || world.is_driven(slot))
            && !verdicts.is_fast(world, slot)
    }

    /// For a body whose timer restarts. A character whose velocity is set at each step is not forced
    /// until it has stood still for the delay.
    #[inline]
    pub fn restarted(&mut self, world: &World, slot: u32, reason: Reason, now: u64) {
        let is_under_way = self.is_cause(slot, now) && !self.stir(slot).is_forced;
        match reason {
            Reason::Added => self.renew(world, slot, now, false),
            Reason::SupportChanged => self.renew(world, slot, now, true),
            // The reasons before that one are the host's edits.
            _ if reason < Reason::SupportChanged && !is_under_way => {
                self.renew(world, slot, now, true);
            }
            _ => {}
        }
    }

    /// A body that creeps stays a cause, but becomes one only if a motor moves it: thawed bodies creep too.
    pub fn follow_motion(&mut self, world: &World, verdicts: &Verdicts, now: u64) {
        verdicts.for_each_with(verdict::SPEEDING, |row| {
            self.renew(world, world.rows.slot(row), now, false);
        });
        for code in [verdict::DRIFTING, verdict::TURNING] {
            verdicts.for_each_with(code, |row| {
                let slot = world.rows.slot(row);
                if self.is_cause(slot, now) {
                    self.renew(world, slot, now, self.stir(slot).is_forced);
                } else if world.is_driven(slot) {
                    self.renew(world, slot, now, true);
                }
            });
        }
    }
}
