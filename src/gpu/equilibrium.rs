//! The equilibrium pass on the GPU.
//!
//! Loads, and what links and sleepers have taken up, stay in tables by slot. Each step gathers the
//! work's part of them into dense states, sweeps there, and scatters back what must be remembered.

use bytemuck::{Pod, Zeroable};

use super::commands::{Binding, Commands, Elastic};
use super::feed::HostRecords;
use super::pipelines::Module;
use super::rest::MotionRecords;
use super::table::{List, Table, View, Way, span};
use crate::Result;
use crate::equilibrium::{
    BalanceState, LoadRecord, SWEEPS, TRIALS, Taken, Work, WorkBody, WorkLink,
};
use crate::lists::grown;
use crate::world::World;
use crate::world::updates::Updates;

/// The words of the shader's `BodyState`, `LinkState` and `Net`, and where their parts start.
pub(super) const BODY_STATE_WORDS: u32 = 43;
pub(super) const BALANCE_WORD: u32 = 7;
pub(super) const LINK_STATE_WORDS: u32 = 163;
pub(super) const TAKEN_WORD: u32 = 16;
pub(super) const NET_WORDS: u32 = 8;

const OPEN_BODIES: usize = 0;
const COUPLE_LINKS: usize = 1;
const FEEL_BODIES: usize = 2;
const SWEEP_LINKS: usize = 3;
const JUDGE_BODIES: usize = 4;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct EquilibriumParams {
    pub count: u32,
    pub round: u32,
    pub rounds: u32,
    pub alone: u32,
    pub checking: u32,
    pub first_word: u32,
}

/// As many of the work's links as one binding holds.
struct LinkPage {
    links: Elastic,
    states: Elastic,
}

pub(super) struct EquilibriumPass {
    pub balance_state: Table,
    pub taken: Table,
    loads: Table,
    /// By link slot, whether `loads` is current. A load goes up only once a sleeper needs it.
    uploaded: Vec<bool>,
    bodies: Elastic,
    body_states: Elastic,
    nets: Elastic,
    pages: Vec<LinkPage>,
}

const fn words<T>() -> usize {
    size_of::<T>() / 4
}

fn list<'a, T>(buffer: &'a wgpu::Buffer, items: &[T], slot: impl Fn(&T) -> u32) -> List<'a> {
    List {
        buffer,
        view: View::rows(0, words::<T>() as u32),
        count: items.len() as u32,
        keys: span(items.iter().map(slot)),
    }
}

/// The passes over bodies bind a page of links too, so there is always one.
fn link_pages<'a>(
    commands: &Commands,
    work: &'a Work,
) -> impl Iterator<Item = &'a [WorkLink]> + use<'a> {
    let per_page = (commands.gpu.max_binding() / u64::from(4 * LINK_STATE_WORDS)) as usize;
    work.links.chunks(per_page).chain(work.links.is_empty().then_some(&[][..]))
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
            bodies: Elastic::storage("islesleep work bodies"),
            body_states: Elastic::storage("islesleep body states"),
            nets: Elastic::storage("islesleep nets"),
            pages: Vec::new(),
        }
    }

    pub fn bytes(&self) -> u64 {
        let pages = self.pages.iter().flat_map(|page| [&page.links, &page.states]);
        let dense = pages.chain([&self.bodies, &self.body_states, &self.nets]).map(Elastic::bytes);
        dense.chain([&self.balance_state, &self.taken, &self.loads].map(Table::bytes)).sum()
    }

    /// Uploads the work, and the loads that it needs and the GPU lacks.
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
        let slots = || work.links.iter().map(|link| link.slot);
        let stale =
            slots().filter(|&link| !std::mem::replace(grown(&mut self.uploaded, link), true));
        self.loads.write_each(commands, stale.map(|link| (link, LoadRecord::of(world, link))))?;
        if !work.bodies.is_empty() {
            commands.keep_equal(&mut self.bodies, bytemuck::cast_slice(&work.bodies))?;
            for (index, chunk) in link_pages(commands, work).enumerate() {
                if index == self.pages.len() {
                    self.pages.push(LinkPage {
                        links: Elastic::storage("islesleep work links"),
                        states: Elastic::storage("islesleep link states"),
                    });
                }
                commands.keep_equal(&mut self.pages[index].links, bytemuck::cast_slice(chunk))?;
            }
        }
        self.taken.grow(commands, span(slots()).end)?;
        self.balance_state.grow(commands, span(work.bodies.iter().map(|body| body.slot)).end)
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
        if work.bodies.is_empty() {
            return Ok(());
        }
        let bytes = |count: usize, words: u32| 4 * count as u64 * u64::from(words);
        let bodies = commands.fit(&mut self.bodies, size_of_val(&work.bodies[..]) as u64)?;
        let body_states =
            commands.fit(&mut self.body_states, bytes(work.bodies.len(), BODY_STATE_WORDS))?;
        let nets = commands.fit(&mut self.nets, bytes(work.bodies.len(), NET_WORDS))?;
        let body_list = list(&bodies, &work.bodies, |body: &WorkBody| body.slot);
        let in_body = |word: u32| View::rows(word, BODY_STATE_WORDS);
        body_list.copy(commands, Way::Gather, motion[0], &body_states, in_body(0), 3)?;
        body_list.copy(commands, Way::Gather, motion[1], &body_states, in_body(3), 4)?;
        body_list.copy(
            commands,
            Way::Gather,
            &self.balance_state.from(0),
            &body_states,
            in_body(BALANCE_WORD),
            words::<BalanceState>(),
        )?;

        let in_link = |word: u32| View::rows(word, LINK_STATE_WORDS);
        let mut pages = Vec::new();
        for (page, chunk) in self.pages.iter_mut().zip(link_pages(commands, work)) {
            let links = commands.fit(&mut page.links, size_of_val(chunk) as u64)?;
            let states = commands.fit(&mut page.states, bytes(chunk.len(), LINK_STATE_WORDS))?;
            let link_list = list(&links, chunk, |link: &WorkLink| link.slot);
            link_list.copy(
                commands,
                Way::Gather,
                &self.loads.from(0),
                &states,
                in_link(0),
                words::<LoadRecord>(),
            )?;
            link_list.copy(
                commands,
                Way::Gather,
                &self.taken.from(0),
                &states,
                in_link(TAKEN_WORD),
                words::<Taken>(),
            )?;
            for (word, records) in host_loads {
                link_list.copy(commands, Way::Gather, records, &states, in_link(*word), 3)?;
            }
            let bindings =
                [&bodies, &links, &body_states, &states, &nets, verdicts].map(Binding::from);
            pages.push((chunk, bindings));
        }

        let mut run = |entry: usize, params: EquilibriumParams| {
            let over_links = matches!(entry, COUPLE_LINKS | SWEEP_LINKS);
            pages.iter().take(if over_links { pages.len() } else { 1 }).try_for_each(
                |(chunk, bindings)| {
                    let count = if over_links { chunk.len() } else { work.bodies.len() } as u32;
                    commands.dispatch(
                        Module::Equilibrium,
                        entry,
                        bindings.to_vec(),
                        &EquilibriumParams { count, ..params },
                        count,
                    )
                },
            )
        };
        let params = EquilibriumParams {
            checking: work.checking as u32,
            first_word,
            ..EquilibriumParams::default()
        };
        run(OPEN_BODIES, params)?;
        run(COUPLE_LINKS, params)?;
        for (alone, rounds) in [(0, SWEEPS), (1, TRIALS)] {
            for round in 0..rounds {
                // Without `first_word`, the sweeps' parameters do not change with the active set.
                let params =
                    EquilibriumParams { round, rounds, alone, ..EquilibriumParams::default() };
                run(FEEL_BODIES, params)?;
                run(SWEEP_LINKS, params)?;
            }
        }
        run(JUDGE_BODIES, params)?;

        for (chunk, [_, links, _, states, ..]) in &pages {
            let link_list = list(&links.buffer, chunk, |link: &WorkLink| link.slot);
            link_list.copy(
                commands,
                Way::Scatter,
                &self.taken.from(0),
                &states.buffer,
                in_link(TAKEN_WORD),
                words::<Taken>(),
            )?;
        }
        body_list.copy(
            commands,
            Way::Scatter,
            &self.balance_state.from(0),
            &body_states,
            in_body(BALANCE_WORD),
            words::<BalanceState>(),
        )
    }
}
