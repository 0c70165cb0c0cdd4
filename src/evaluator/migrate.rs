//! Moves a running world to another back end.

use super::{Evaluator, Phase};
use crate::backend::{Memory, Wanted};
use crate::islands::Changes;
use crate::rest::{RestReset, RestState};
use crate::world::bodies::flag;
use crate::world::dirty::Dirty;
use crate::world::links::role;
use crate::{Backend, Result};

impl Evaluator {
    /// Goes on with another back end, at any point of a step. This is also the way on after a
    /// [GPU fault](crate::GpuError).
    ///
    /// Every body, link, handle and state is kept. So are the timers, if the old back end can
    /// still be read; otherwise they restart, and nothing sleeps early. A step whose verdicts were
    /// on their way goes back to before its end, so end it again. A resident feed is unbound.
    ///
    /// # Errors
    /// If the new back end cannot be opened. The old one then stays.
    pub fn set_backend(&mut self, backend: Backend) -> Result<()> {
        let (kernels, islands) = backend.open()?;
        let mut wanted = self.all_kernel_state();
        let readable = self.idle("set_backend").is_ok() && self.resident.is_none();
        let memory = readable.then(|| self.kernels.export(&self.world, &wanted).ok()).flatten();
        let slots = 0..self.world.bodies.core.len() as u32;
        let was_grounded = slots.map(|slot| self.was_grounded(slot)).collect();

        (self.kernels, self.islands, self.backend, self.resident) =
            (kernels, islands, backend, None);
        if let Phase::Judging(_) = self.phase {
            self.phase = Phase::Solving;
        }
        let world = &mut self.world;
        for list in [
            &mut world.restated,
            &mut world.rows.changed,
            &mut world.rows.moved,
            &mut world.links.reloaded,
        ] {
            *list = Dirty::new(false);
        }
        self.kernels.attach(world);
        let memory = memory.unwrap_or_else(|| self.forget(&mut wanted));
        self.kernels.import(&self.world, &wanted, &memory);
        self.rebuild_islands(was_grounded);
        Ok(())
    }

    /// Gives up the kernels' state, and returns what to start again from.
    fn forget(&mut self, wanted: &mut Wanted) -> Memory {
        for slot in wanted.sleepers.drain(..) {
            self.world.set_flag(slot, flag::REMEMBERED, false);
            // It may hold load that was passed on to it.
            self.hold(slot);
        }
        for link in wanted.links.drain(..) {
            self.world.links.set_taken(link, false);
        }
        let mut memory = Memory::default();
        for &slot in &wanted.awake {
            self.reseed(slot, RestReset::Restart);
            let (motion, thresholds) =
                (self.world.motion(slot), self.world.thresholds(self.world.row(slot)));
            memory.rest.push(RestState::default().after_reset(
                RestReset::Restart,
                &motion,
                thresholds,
            ));
        }
        memory
    }

    /// The awake bodies whose rest state the kernels hold and will use again.
    pub(super) fn seeded_slots(&self) -> Vec<u32> {
        // In the middle of a step every awake body has a state, even one that is due to restart.
        let in_use = |slot: &u32| {
            self.phase != Phase::Between || self.seed_due(*slot) <= Some(RestReset::Filter)
        };
        self.active().iter().map(|body| body.index).filter(in_use).collect()
    }

    pub(super) fn all_kernel_state(&self) -> Wanted {
        let world = &self.world;
        Wanted {
            awake: self.seeded_slots(),
            sleepers: world
                .bodies
                .slots
                .used()
                .filter(|&slot| world.has(slot, flag::REMEMBERED))
                .collect(),
            links: world.links.slots.used().filter(|&link| world.links.has_taken(link)).collect(),
        }
    }

    /// Tells a new island pass of the whole world.
    pub(super) fn rebuild_islands(&mut self, was_grounded: Vec<bool>) {
        let world = &self.world;
        let joins =
            world.links.slots.used().filter(|&link| world.links.role(link) & role::JOIN != 0);
        let everything = Changes {
            entered: world
                .bodies
                .slots
                .used()
                .filter(|&slot| world.status(slot).is_member())
                .collect(),
            joined: joins.map(|link| world.links.records[link as usize].bodies).collect(),
            ..Changes::default()
        };
        self.islands.update(world, &everything);
        let lifted = self.due.changes.loosened().collect();
        self.due.changes = Changes { lifted, ..Changes::default() };
        self.due.was_grounded = Some(was_grounded);
    }
}
