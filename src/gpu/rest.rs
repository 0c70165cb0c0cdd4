//! The rest pass on the GPU: the list of awake rows, their states, and the dispatches over them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::commands::{Binding, Commands};
use super::pipelines::Module;
use super::table::{Records, Table, View, span};
use crate::Result;
use crate::backend::WorldView;
use crate::rest::{RestState, RestThresholds};
use crate::world::updates::Updates;

/// Rows whose range of slots is kept, so that a window of slots visits few rows in vain.
const ROWS_PER_RANGE: usize = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RestParams {
    pub list: View,
    pub state: View,
    pub position: View,
    pub rotation: View,
    pub velocity: View,
    pub spin: View,
    pub count: u32,
    pub first_entry: u32,
    pub first_slot: u32,
    pub end_slot: u32,
}

/// Positions, rotations, velocities and angular velocities.
pub(super) type MotionRecords<'a> = [&'a dyn Records; 4];

pub(super) struct RestPass {
    /// By slot, so that nothing moves when the rows do.
    pub states: Table,
    /// By row: a slot and the id of its thresholds.
    rows: Table,
    slot_ranges: Vec<Range<u32>>,
    /// By class: its ordinary and its strict thresholds.
    threshold_table: Table,
}

impl RestPass {
    pub fn new(commands: &Commands) -> Self {
        Self {
            states: Table::new(commands, "islesleep rest states", size_of::<RestState>() / 4),
            rows: Table::new(commands, "islesleep awake rows", 2),
            slot_ranges: Vec::new(),
            threshold_table: Table::unpaged(
                "islesleep thresholds",
                size_of::<[RestThresholds; 2]>() / 4,
            ),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.states.bytes() + self.rows.bytes() + self.threshold_table.bytes()
    }

    /// Follows changes to the thresholds and to these awake rows, which ascend.
    pub fn update(
        &mut self,
        commands: &mut Commands,
        view: WorldView<'_>,
        updates: &mut Updates,
        changed: &[u32],
    ) -> Result<()> {
        let world = view.world;
        let (by_class, classes) =
            (view.threshold_table.as_chunks::<2>().0, updates.thresholds.take());
        self.threshold_table.write_each(
            commands,
            classes.into_iter().map(|class| (class, by_class[class as usize])),
        )?;
        self.states.grow(commands, world.bodies.core.len() as u32)?;
        let rows = &world.rows;
        let entries = changed
            .iter()
            .map(|&row| (row, [rows.slot(row as usize), rows.threshold_ids[row as usize]]));
        self.rows.write_each(commands, entries)?;

        self.slot_ranges.resize(rows.awake.div_ceil(ROWS_PER_RANGE), 0..0);
        for run in
            changed.chunk_by(|a, b| *a as usize / ROWS_PER_RANGE == *b as usize / ROWS_PER_RANGE)
        {
            let index = run[0] as usize / ROWS_PER_RANGE;
            let handles =
                rows.handles[index * ROWS_PER_RANGE..rows.awake].iter().take(ROWS_PER_RANGE);
            self.slot_ranges[index] = span(handles.map(|body| body.index));
        }
        Ok(())
    }

    /// Calls `visit` for each window of the slots, with its bindings after the list's.
    fn for_each_window(
        &self,
        slots: Range<u32>,
        motion: MotionRecords<'_>,
        mut visit: impl FnMut(&[Binding], RestParams) -> Result<()>,
    ) -> Result<()> {
        let mut first_slot = slots.start;
        while let Some(threshold_table) =
            self.threshold_table.first_page().filter(|_| first_slot < slots.end)
        {
            let [position, rotation, velocity, spin] =
                motion.map(|records| records.window(first_slot));
            let windows =
                [position, rotation, velocity, spin, self.states.from(0).window(first_slot)];
            let [position, rotation, velocity, spin, state] =
                windows.each_ref().map(|window| window.view);
            let end_slot = windows.iter().fold(slots.end, |end, window| end.min(window.end));
            let bindings: Vec<Binding> = [threshold_table.into()]
                .into_iter()
                .chain(windows.map(|window| window.binding))
                .collect();
            let list = View::default();
            visit(
                &bindings,
                RestParams {
                    list,
                    state,
                    position,
                    rotation,
                    velocity,
                    spin,
                    count: 0,
                    first_entry: 0,
                    first_slot,
                    end_slot,
                },
            )?;
            first_slot = end_slot;
        }
        Ok(())
    }

    /// Starts states again from the motion in the buffers. Each entry is a slot, the id of its
    /// thresholds and a reset.
    pub fn reset(
        &self,
        commands: &mut Commands,
        motion: MotionRecords<'_>,
        entries: &[[u32; 3]],
    ) -> Result<()> {
        for chunk in entries.chunks(commands.largest_upload() / 3) {
            let (buffer, base) = commands.upload(chunk.as_flattened())?;
            self.for_each_window(
                span(chunk.iter().map(|entry| entry[0])),
                motion,
                |bindings, params| {
                    let params = RestParams {
                        list: View::rows(base, 3),
                        count: chunk.len() as u32,
                        ..params
                    };
                    commands.dispatch(
                        Module::Reset,
                        0,
                        [&[(&buffer).into()], bindings].concat(),
                        &params,
                        params.count,
                    )
                },
            )?;
        }
        Ok(())
    }

    pub fn judge(
        &self,
        commands: &mut Commands,
        motion: MotionRecords<'_>,
        awake: usize,
        verdicts: &wgpu::Buffer,
    ) -> Result<()> {
        let slots = span(
            self.slot_ranges.iter().flat_map(|range| [range.start, range.end.saturating_sub(1)]),
        );
        self.for_each_window(slots, motion, |bindings, params| {
            let meets =
                |range: &Range<u32>| range.start < params.end_slot && range.end > params.first_slot;
            let first = self.slot_ranges.iter().position(meets).unwrap_or(0);
            let past = self.slot_ranges.iter().rposition(meets).map_or(0, |last| last + 1);
            let mut rows =
                (first * ROWS_PER_RANGE) as u32..(past * ROWS_PER_RANGE).min(awake) as u32;
            while !rows.is_empty() {
                let list = self.rows.from(0).window(rows.start);
                let count = list.end.min(rows.end) - rows.start;
                let params =
                    RestParams { list: list.view, count, first_entry: rows.start, ..params };
                commands.dispatch(
                    Module::Rest,
                    0,
                    [&[list.binding], bindings, &[verdicts.into()]].concat(),
                    &params,
                    count,
                )?;
                rows.start += count;
            }
            Ok(())
        })
    }
}
