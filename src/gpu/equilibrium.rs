//! The equilibrium kernel on the GPU.
//!
//! Loads, and what links and sleepers have taken up, stay in tables by slot. Relaxing and watching
//! each gather their part of them into dense states, and scatter back what must be remembered.

use bytemuck::{Pod, Zeroable};

use super::commands::Commands;
use super::dense::{Dense, EquilibriumParams, Run, words};
use super::feed::HostRecords;
use super::pipelines::Module;
use super::rest::MotionRecords;
use super::stable::StableList;
use super::table::{Table, Way, span};
use crate::Result;
use crate::equilibrium::{BalanceState, LoadRecord, SWEEPS, TRIALS, Taken, Work, WorkBody};
use crate::lists::grown;
use crate::world::World;
use crate::world::updates::Updates;

/// The words of the shaders' `LinkState` and `EndLoad`, and where what was taken up starts.
pub(crate) const LINK_STATE_WORDS: u32 = 163;
pub(super) const TAKEN_WORD: u32 = 16;
pub(super) const END_LOAD_WORDS: u32 = 9;

// Both shaders start with these two entry points.
const OPEN_BODIES: usize = 0;
const ADD_LINKS: usize = 1;
const FEEL_BODIES: usize = 2;
const SWEEP_LINKS: usize = 3;
const JUDGE_RELAXED: usize = 4;
const JUDGE_WATCHED: usize = 2;

/// A link as one checking body sees it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct WatchedEnd {
    pub link: u32,
    /// A place among the watched bodies.
    pub body: u32,
    pub sense: i32,
    pub has_point: u32,
}

pub(super) struct EquilibriumPass {
    pub balance_state: Table,
    pub taken: Table,
    loads: Table,
    /// By link slot, whether `loads` is current. A load goes up only once a sleeper needs it.
    uploaded: Vec<bool>,
    watched: StableList<WorkBody>,
    ends: StableList<WatchedEnd>,
    relaxing: Dense,
    watching: Dense,
    /// Empty between steps.
    unordered: Vec<u8>,
}

impl EquilibriumPass {
    pub fn new(commands: &Commands) -> Self {
        Self {
            balance_state: Table::new(
                commands,
                "islesleep balance states",
                words::<BalanceState>(),
            ),
            taken: Table::new(commands, "islesleep taken loads", words::<Taken>()),
            loads: Table::new(commands, "islesleep link loads", words::<LoadRecord>()),
            uploaded: Vec::new(),
            watched: StableList::default(),
            ends: StableList::default(),
            relaxing: Dense::new(Module::Equilibrium, LINK_STATE_WORDS),
            watching: Dense::new(Module::Watch, END_LOAD_WORDS),
            unordered: Vec::new(),
        }
    }

    pub fn bytes(&self) -> u64 {
        let tables = [&self.balance_state, &self.taken, &self.loads].map(Table::bytes);
        tables.iter().sum::<u64>() + self.relaxing.bytes() + self.watching.bytes()
    }

    /// Uploads what has changed of the work, and the loads that it needs and the GPU lacks.
    pub fn update(
        &mut self,
        commands: &mut Commands,
        world: &World,
        updates: &mut Updates,
        work: &Work,
    ) -> Result<()> {
        for link in updates.loads.take() {
            if let Some(uploaded) = self.uploaded.get_mut(link as usize) {
                *uploaded = false;
            }
        }
        self.watched.update(work.watched.iter().map(|body| (body.slot, *body)));
        self.ends.update(work.watched.iter().flat_map(|&WorkBody { slot, .. }| {
            let body = self.watched.place(slot);
            world.links.active_of(slot).map(move |end| {
                let (link, sense) = (end.link(), world.links.sign_for(end.link(), slot) as i32);
                let end = WatchedEnd { link, body, sense, has_point: world.has_point(link).into() };
                (2 * link + u32::from(sense < 0), end)
            })
        }));
        // Every link that relaxes is watched too.
        let links = self.ends.entries.iter().map(|end| end.link);
        let stale = links.filter(|&link| !std::mem::replace(grown(&mut self.uploaded, link), true));
        self.loads.write_each(commands, stale.map(|link| (link, LoadRecord::of(world, link))))?;
        self.relaxing.upload(commands, &work.bodies, &work.links)?;
        self.watching.upload(commands, &self.watched.entries, &self.ends.entries)?;
        self.taken.grow(commands, span(work.links.iter().map(|link| link.slot)).end)?;
        self.balance_state.grow(commands, span(work.slots()).end)
    }

    /// Writes its verdicts into `verdicts` from `first_word`.
    pub fn judge(
        &mut self,
        commands: &mut Commands,
        work: &Work,
        motion: MotionRecords<'_>,
        host_loads: &[(u32, HostRecords<'_>)],
        (verdicts, first_word): (&wgpu::Buffer, u32),
    ) -> Result<()> {
        let plain = EquilibriumParams::default();
        let from = |index: usize| EquilibriumParams {
            first_verdict: 8 * first_word + index as u32,
            ..plain
        };
        if !work.bodies.is_empty() {
            let lists = (&work.bodies[..], &work.links[..]);
            let run = self.relaxing.open(commands, lists, motion, &self.balance_state, verdicts)?;
            run.copy_links(
                commands,
                Way::Gather,
                &self.taken.from(0),
                TAKEN_WORD,
                words::<Taken>(),
            )?;
            add_loads(commands, &run, (&self.loads, words::<LoadRecord>()), host_loads)?;
            for (alone, rounds) in [(0, SWEEPS), (1, TRIALS)] {
                for round in 0..rounds {
                    let params = EquilibriumParams { round, rounds, alone, ..plain };
                    run.over_bodies(commands, FEEL_BODIES, params)?;
                    run.over_links(commands, SWEEP_LINKS, params)?;
                }
            }
            run.over_bodies(commands, JUDGE_RELAXED, from(work.watched.len()))?;
            run.copy_links(
                commands,
                Way::Scatter,
                &self.taken.from(0),
                TAKEN_WORD,
                words::<Taken>(),
            )?;
            run.copy_balance_states(commands, Way::Scatter)?;
        }
        if !work.watched.is_empty() {
            let lists = (&self.watched.entries[..], &self.ends.entries[..]);
            let run = self.watching.open(commands, lists, motion, &self.balance_state, verdicts)?;
            add_loads(commands, &run, (&self.loads, END_LOAD_WORDS as usize), host_loads)?;
            run.over_bodies(commands, JUDGE_WATCHED, from(0))?;
            run.copy_balance_states(commands, Way::Scatter)?;
        }
        Ok(())
    }

    /// Takes the verdicts of the watched bodies from the order of their places to that of the work.
    pub fn put_in_order(&mut self, work: &Work, verdicts: &mut [u8]) {
        self.unordered.extend(&verdicts[..work.watched.len()]);
        for (verdict, body) in verdicts.iter_mut().zip(&work.watched) {
            *verdict = self.unordered[self.watched.place(body.slot) as usize];
        }
        self.unordered.clear();
    }
}

/// Gathers the first `width` words of each load, lays a resident host's over them, and sums.
fn add_loads<L: Pod>(
    commands: &mut Commands,
    run: &Run<'_, L>,
    (loads, width): (&Table, usize),
    host_loads: &[(u32, HostRecords<'_>)],
) -> Result<()> {
    run.copy_links(commands, Way::Gather, &loads.from(0), 0, width)?;
    for (word, records) in host_loads {
        run.copy_links(commands, Way::Gather, records, *word, 3)?;
    }
    run.over_bodies(commands, OPEN_BODIES, EquilibriumParams::default())?;
    run.over_links(commands, ADD_LINKS, EquilibriumParams::default())
}
