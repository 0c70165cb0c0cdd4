//! The `reference` back end: plain scalar rules, and islands rebuilt from scratch in every phase.
//! It is the oracle for the others, and trades all speed for being easy to check by eye.

mod equilibrium;
pub(crate) mod frontier;
mod graph;
mod islands;
pub(crate) mod rest;
mod verified;

pub(crate) use islands::ReferenceIslands;
pub(crate) use verified::{first_difference, verified};

use crate::Result;
use crate::backend::{Job, Kernels, Memory, Remembered, Wanted, WorldView};
use crate::lists::grown;
use crate::rest::{RestReset, RestState, Verdicts};
use crate::world::World;
use crate::world::updates::Updates;

#[derive(Default)]
pub(crate) struct ReferenceKernels {
    /// By slot.
    states: Vec<RestState>,
    remembered: Remembered,
}

impl Kernels for ReferenceKernels {
    fn reset(&mut self, view: WorldView<'_>, resets: &[(u32, RestReset)]) {
        let world = view.world;
        for &(row, reset) in resets {
            let row = row as usize;
            let state = grown(&mut self.states, world.rows.slot(row));
            *state = state.after_reset(reset, &world.rows.motion(row), view.thresholds(row));
        }
    }

    fn launch(
        &mut self,
        view: WorldView<'_>,
        _: &mut Updates,
        job: &Job,
        verdicts: &mut Verdicts,
        balances: &mut Vec<u8>,
    ) -> Result<()> {
        let world = view.world;
        for row in 0..world.rows.awake {
            let state = grown(&mut self.states, world.rows.slot(row));
            verdicts.by_row()[row] =
                rest::rest(&world.rows.motion(row), view.thresholds(row), &job.step, state);
        }
        let relaxed = equilibrium::relax(world, &job.work, &mut self.remembered);
        *balances = [equilibrium::watch(world, &job.work, &mut self.remembered), relaxed].concat();
        Ok(())
    }

    fn export(&self, _: &World, wanted: &Wanted) -> Result<Memory> {
        let rest = wanted.awake.iter().map(|&slot| self.states[slot as usize]).collect();
        Ok(self.remembered.export(wanted, rest))
    }

    fn import(&mut self, _: &World, wanted: &Wanted, memory: &Memory) {
        for (&slot, &state) in wanted.awake.iter().zip(&memory.rest) {
            *grown(&mut self.states, slot) = state;
        }
        self.remembered.import(wanted, memory);
    }
}
