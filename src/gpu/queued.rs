//! Writes to the kernels' state that wait for the next commands.

use std::mem::offset_of;

use bytemuck::Pod;

use super::commands::Commands;
use super::dense::words;
use super::equilibrium::EquilibriumPass;
use super::rest::RestPass;
use crate::Result;
use crate::backend::{Memory, Wanted, WorldView};
use crate::equilibrium::{BalanceState, Taken};
use crate::rest::{RestReset, RestState};

const FILTER_WORD: usize = offset_of!(RestState, filter) / 4;
const SWINGS_WORD: usize = offset_of!(RestState, swings) / 4;

/// Entries are a slot and then the words.
enum Write {
    Rest(Vec<u32>),
    Filter(Vec<u32>),
    Swings(Vec<u32>),
    BalanceState(Vec<u32>),
    Taken(Vec<u32>),
}

#[derive(Default)]
pub(super) struct QueuedWrites(Vec<Write>);

fn entries<T: Pod>(records: impl Iterator<Item = (u32, T)>) -> Vec<u32> {
    let mut words = Vec::new();
    for (slot, record) in records {
        words.push(slot);
        words.extend_from_slice(bytemuck::cast_slice(&[record]));
    }
    words
}

impl QueuedWrites {
    /// Starts rest states again from the motion that the host reported.
    pub fn reset(&mut self, view: WorldView<'_>, resets: &[(u32, RestReset)]) {
        let state = |&(row, reset): &(u32, RestReset)| {
            let (rows, row) = (&view.world.rows, row as usize);
            (
                rows.slot(row),
                RestState::default().after_reset(reset, &rows.motion(row), view.thresholds(row)),
            )
        };
        let whole = resets.iter().filter(|(_, reset)| *reset != RestReset::Filter).map(state);
        let filters = resets.iter().filter(|(_, reset)| *reset == RestReset::Filter).map(state);
        self.0.push(Write::Rest(entries(whole)));
        self.0.push(Write::Swings(entries(
            filters.clone().map(|(slot, state)| (slot, state.swings)),
        )));
        self.0.push(Write::Filter(entries(filters.map(|(slot, state)| (slot, state.filter)))));
    }

    pub fn import(&mut self, wanted: &Wanted, memory: &Memory) {
        fn pairs<T: Pod>(slots: &[u32], records: &[T]) -> Vec<u32> {
            entries(slots.iter().copied().zip(records.iter().copied()))
        }
        self.0.push(Write::Rest(pairs(&wanted.awake, &memory.rest)));
        self.0.push(Write::BalanceState(pairs(&wanted.sleepers, &memory.balance_state)));
        self.0.push(Write::Taken(pairs(&wanted.links, &memory.taken)));
    }

    pub fn forget_rest_states(&mut self) {
        self.0.retain(|write| matches!(write, Write::BalanceState(_) | Write::Taken(_)));
    }

    pub fn plan(
        &mut self,
        commands: &mut Commands,
        rest: &mut RestPass,
        equilibrium: &mut EquilibriumPass,
    ) -> Result<()> {
        self.0.drain(..).try_for_each(|write| match write {
            Write::Rest(entries) => rest.states.write(commands, 0, words::<RestState>(), &entries),
            Write::Filter(entries) => rest.states.write(commands, FILTER_WORD, 6, &entries),
            Write::Swings(entries) => rest.states.write(commands, SWINGS_WORD, 1, &entries),
            Write::BalanceState(entries) => {
                equilibrium.balance_state.write(commands, 0, words::<BalanceState>(), &entries)
            }
            Write::Taken(entries) => {
                equilibrium.taken.write(commands, 0, words::<Taken>(), &entries)
            }
        })
    }
}
