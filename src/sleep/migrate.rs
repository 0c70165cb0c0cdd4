//! Moves a running world to another back end.

use super::{Passes, Phase, Sleep};
use crate::backend::{Memory, Wanted};
use crate::rest::{RestReset, RestState, RestThresholds};

impl Sleep {
    /// Timers go on if the old kernels can be read at once; otherwise they restart.
    pub fn set_passes(&mut self, passes: Passes) {
        let mut wanted = self.all_kernel_state();
        let is_judging = matches!(self.phase, Phase::Judging(_));
        let readable = !is_judging && self.world.resident.is_none();
        let memory = readable.then(|| self.kernels.export(&self.world, &wanted).ok()).flatten();
        let slots = 0..self.world.bodies.core.len() as u32;
        let was_grounded =
            slots.map(|slot| self.support.was_grounded(self.islands(), slot)).collect();

        (self.kernels, self.islands) = (passes.kernels, passes.islands);
        self.frontier.set_audited(passes.audited);
        self.world.resident = None;
        self.world.updates = self.kernels.subscribe(&self.world);
        if is_judging {
            self.phase = Phase::Solving;
        }
        let memory = memory.unwrap_or_else(|| self.start_afresh(&mut wanted));
        self.kernels.import(&self.world, &wanted, &memory);
        self.support.rebuild(&mut self.world, self.islands.as_mut(), &self.verdicts, was_grounded);
    }

    /// From now on the kernels read the host's own buffers.
    #[cfg(feature = "gpu")]
    pub fn set_resident(&mut self, host: crate::world::Resident) {
        self.world.resident = Some(host);
    }

    /// Gives up the kernels' state, and returns what to start again from.
    fn start_afresh(&mut self, wanted: &mut Wanted) -> Memory {
        self.frontier.kernels_forgot(&self.world);
        wanted.sleepers.clear();
        wanted.links.clear();
        let mut memory = Memory::default();
        for &slot in &wanted.awake {
            self.resets.add(slot, RestReset::Restart);
            let thresholds =
                RestThresholds::new(self.world.limits(slot), false, self.clock.last_dt);
            let motion = self.world.motion(slot);
            memory.rest.push(RestState::default().after_reset(
                RestReset::Restart,
                &motion,
                &thresholds,
            ));
        }
        memory
    }

    /// The awake bodies whose rest state the kernels hold and will use again, or that says which
    /// test they failed.
    pub(super) fn bodies_with_rest_state(&self) -> Vec<u32> {
        // In the middle of a step every awake body has a state, even one that is due to restart.
        let in_use = |slot: &u32| self.phase != Phase::Between || self.has_rest_state(*slot);
        self.world.active().iter().map(|body| body.index).filter(in_use).collect()
    }

    pub(super) fn all_kernel_state(&self) -> Wanted {
        let (bodies, links) = (self.world.bodies.slots.used(), self.world.links.slots.used());
        Wanted {
            awake: self.bodies_with_rest_state(),
            sleepers: bodies.filter(|&slot| self.frontier.body(slot).state_is_kept).collect(),
            links: links.filter(|&link| self.frontier.link(link).has_taken).collect(),
        }
    }
}
