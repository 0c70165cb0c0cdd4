//! Moves a running world to another back end, or copies it to one.

use super::{Passes, Phase, Sleep};
use crate::Result;
use crate::backend::{Job, Memory, Wanted};
use crate::rest::{RestReset, RestState, RestThresholds};

impl Sleep {
    /// Timers go on if the old kernels can be read at once; otherwise they restart.
    pub fn set_passes(&mut self, passes: Passes) {
        let is_judging = matches!(self.phase, Phase::Judging(_));
        let wanted = self.all_kernel_state();
        let readable = !is_judging && self.world.resident.is_none();
        let memory = readable.then(|| self.kernels.export(&self.world, &wanted).ok()).flatten();
        let was_grounded = self.were_grounded();
        (self.kernels, self.islands) = (passes.kernels, passes.islands);
        if is_judging {
            self.phase = Phase::Solving;
        }
        self.resume(passes.audited, wanted, memory, was_grounded);
    }

    /// A copy that runs on `passes`. No verdicts may be on their way.
    pub fn duplicate(&self, passes: Passes) -> Result<Self> {
        let wanted = self.all_kernel_state();
        let memory = self.kernels.export(&self.world, &wanted)?;
        let mut copy = Self {
            world: self.world.clone(),
            kernels: passes.kernels,
            islands: passes.islands,
            thresholds: self.thresholds.clone(),
            job: Job::default(),
            verdicts: self.verdicts.clone(),
            arrivals: self.arrivals.clone(),
            frontier: self.frontier.duplicate(),
            lost_links: self.lost_links.clone(),
            movers: self.movers.clone(),
            requests: self.requests.clone(),
            spreading: Default::default(),
            resets: self.resets.clone(),
            support: self.support.clone(),
            phase: self.phase,
            clock: self.clock,
            ledger: self.ledger.clone(),
            slots: Vec::new(),
            rows: Vec::new(),
        };
        copy.resume(passes.audited, wanted, Some(memory), self.were_grounded());
        Ok(copy)
    }

    fn were_grounded(&self) -> Vec<bool> {
        let slots = 0..self.world.bodies.core.len() as u32;
        slots.map(|slot| self.support.was_grounded(self.islands(), slot)).collect()
    }

    /// Tells new kernels and a new island pass what the old ones knew.
    fn resume(
        &mut self,
        audited: bool,
        mut wanted: Wanted,
        memory: Option<Memory>,
        was_grounded: Vec<bool>,
    ) {
        self.frontier.set_audited(audited);
        self.world.resident = None;
        self.world.updates = self.kernels.subscribe(&self.world);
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
