//! The buffers of one equilibrium shader: a list of bodies, one of links, and a dense state for each
//! entry, into which what it needs is gathered from the tables.

use bytemuck::{Pod, Zeroable};

use super::commands::{Binding, Commands, Elastic};
use super::pipelines::Module;
use super::rest::MotionRecords;
use super::table::{List, Records, Table, View, Way, span};
use crate::Result;
use crate::equilibrium::{BalanceState, WorkBody};

/// The words of the shaders' `BodyState` and `Net`, and where the balance state starts.
pub(crate) const BODY_STATE_WORDS: u32 = 49;
pub(super) const BALANCE_WORD: u32 = 7;
pub(crate) const NET_WORDS: u32 = 9;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct EquilibriumParams {
    pub count: u32,
    pub round: u32,
    pub rounds: u32,
    pub alone: u32,
    pub first_verdict: u32,
}

pub(super) const fn words<T>() -> usize {
    size_of::<T>() / 4
}

/// Entries whose first word is their slot.
fn list<'a, T: Pod>(buffer: &'a wgpu::Buffer, entries: &[T]) -> List<'a> {
    let slots = bytemuck::cast_slice::<T, u32>(entries).iter().step_by(words::<T>());
    List {
        buffer,
        view: View::rows(0, words::<T>() as u32),
        count: entries.len() as u32,
        keys: span(slots.copied()),
    }
}

pub(super) struct Dense {
    module: Module,
    link_state_words: u32,
    bodies: Elastic,
    body_states: Elastic,
    nets: Elastic,
    /// As many links as one binding holds, and their states.
    pages: Vec<[Elastic; 2]>,
}

impl Dense {
    pub fn new(module: Module, link_state_words: u32) -> Self {
        Self {
            module,
            link_state_words,
            bodies: Elastic::storage("islesleep work bodies"),
            body_states: Elastic::storage("islesleep body states"),
            nets: Elastic::storage("islesleep nets"),
            pages: Vec::new(),
        }
    }

    pub fn bytes(&self) -> u64 {
        let pages = self.pages.iter().flatten();
        pages.chain([&self.bodies, &self.body_states, &self.nets]).map(Elastic::bytes).sum()
    }

    /// The passes over bodies bind a page of links too, so there is always one.
    fn paged<'a, L>(
        &self,
        commands: &Commands,
        links: &'a [L],
    ) -> impl Iterator<Item = &'a [L]> + use<'a, L> {
        let per_page = (commands.gpu.max_binding() / u64::from(4 * self.link_state_words)) as usize;
        links.chunks(per_page).chain(links.is_empty().then_some(&[][..]))
    }

    pub fn upload<L: Pod>(
        &mut self,
        commands: &mut Commands,
        bodies: &[WorkBody],
        links: &[L],
    ) -> Result<()> {
        if bodies.is_empty() {
            return Ok(());
        }
        commands.keep_equal(&mut self.bodies, bytemuck::cast_slice(bodies))?;
        for (index, chunk) in self.paged(commands, links).enumerate() {
            if index == self.pages.len() {
                self.pages
                    .push(["islesleep work links", "islesleep link states"].map(Elastic::storage));
            }
            commands.keep_equal(&mut self.pages[index][0], bytemuck::cast_slice(chunk))?;
        }
        Ok(())
    }

    /// Binds what was uploaded, which must be some bodies, and gathers their poses and states.
    pub fn open<'a, L: Pod>(
        &mut self,
        commands: &mut Commands,
        (bodies, links): (&'a [WorkBody], &'a [L]),
        motion: MotionRecords<'_>,
        balance_states: &'a Table,
        verdicts: &wgpu::Buffer,
    ) -> Result<Run<'a, L>> {
        let bytes = |count: usize, words: u32| 4 * count as u64 * u64::from(words);
        let listed = commands.fit(&mut self.bodies, size_of_val(bodies) as u64)?;
        let states = commands.fit(&mut self.body_states, bytes(bodies.len(), BODY_STATE_WORDS))?;
        let nets = commands.fit(&mut self.nets, bytes(bodies.len(), NET_WORDS))?;
        let (module, link_state_words, mut pages) =
            (self.module, self.link_state_words, Vec::new());
        for (chunk, page) in self.paged(commands, links).zip(&mut self.pages) {
            let links = commands.fit(&mut page[0], size_of_val(chunk) as u64)?;
            let link_states = commands.fit(&mut page[1], bytes(chunk.len(), link_state_words))?;
            pages.push((
                chunk,
                [&listed, &links, &states, &link_states, &nets, verdicts].map(Binding::from),
            ));
        }
        let run = Run { module, link_state_words, bodies, balance_states, pages };
        run.copy_bodies(commands, Way::Gather, motion[0], 0, 3)?;
        run.copy_bodies(commands, Way::Gather, motion[1], 3, 4)?;
        run.copy_balance_states(commands, Way::Gather)?;
        Ok(run)
    }
}

/// A shader with its buffers bound.
pub(super) struct Run<'a, L> {
    module: Module,
    link_state_words: u32,
    bodies: &'a [WorkBody],
    balance_states: &'a Table,
    pages: Vec<(&'a [L], [Binding; 6])>,
}

impl<L: Pod> Run<'_, L> {
    fn copy_bodies(
        &self,
        commands: &mut Commands,
        way: Way,
        records: &dyn Records,
        word: u32,
        width: usize,
    ) -> Result<()> {
        let [bodies, _, states, ..] = &self.pages[0].1;
        let view = View::rows(word, BODY_STATE_WORDS);
        list(&bodies.buffer, self.bodies).copy(commands, way, records, &states.buffer, view, width)
    }

    pub fn copy_balance_states(&self, commands: &mut Commands, way: Way) -> Result<()> {
        self.copy_bodies(
            commands,
            way,
            &self.balance_states.from(0),
            BALANCE_WORD,
            words::<BalanceState>(),
        )
    }

    /// Copies `width` words for each link, between its record and its state from `word` on.
    pub fn copy_links(
        &self,
        commands: &mut Commands,
        way: Way,
        records: &dyn Records,
        word: u32,
        width: usize,
    ) -> Result<()> {
        let view = View::rows(word, self.link_state_words);
        self.pages.iter().try_for_each(|(chunk, [_, links, _, states, ..])| {
            list(&links.buffer, chunk).copy(commands, way, records, &states.buffer, view, width)
        })
    }

    pub fn over_bodies(
        &self,
        commands: &mut Commands,
        entry: usize,
        params: EquilibriumParams,
    ) -> Result<()> {
        let (bindings, count) = (self.pages[0].1.to_vec(), self.bodies.len() as u32);
        commands.dispatch(
            self.module,
            entry,
            bindings,
            &EquilibriumParams { count, ..params },
            count,
        )
    }

    pub fn over_links(
        &self,
        commands: &mut Commands,
        entry: usize,
        params: EquilibriumParams,
    ) -> Result<()> {
        self.pages.iter().try_for_each(|(chunk, bindings)| {
            let count = chunk.len() as u32;
            commands.dispatch(
                self.module,
                entry,
                bindings.to_vec(),
                &EquilibriumParams { count, ..params },
                count,
            )
        })
    }
}
