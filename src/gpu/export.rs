//! Reads the kernels' state back, for explanations, snapshots and other back ends.

use bytemuck::Pod;
use wgpu::BufferUsages as Usage;

use super::Gpu;
use super::commands::Commands;
use super::readback::Readback;
use super::table::{List, Table, View, Way, span};
use crate::Result;
use crate::backend::Memory;

/// Plans a copy of these records into buffers that can be mapped, and gives those.
pub(super) fn plan<T: Pod>(
    commands: &mut Commands,
    table: &Table,
    slots: &[u32],
) -> Result<Vec<wgpu::Buffer>> {
    let (width, mut buffers) = (size_of::<T>() / 4, Vec::new());
    for chunk in slots.chunks(commands.largest_upload() / width) {
        let size = (chunk.len() * size_of::<T>()) as u64;
        let (keys, base) = commands.upload(chunk)?;
        let dense = commands.buffer("islesleep export", size, Usage::STORAGE | Usage::COPY_SRC)?;
        let staging = commands.buffer(
            "islesleep export readback",
            size,
            Usage::MAP_READ | Usage::COPY_DST,
        )?;
        let (view, count) = (View::rows(base, 1), chunk.len() as u32);
        let list = List { buffer: &keys, view, count, keys: span(chunk.iter().copied()) };
        list.copy(
            commands,
            Way::Gather,
            &table.from(0),
            &dense,
            View::rows(0, width as u32),
            width,
        )?;
        commands.copy(&dense, 0, &staging, 0, size);
        buffers.push(staging);
    }
    Ok(buffers)
}

/// The three parts of a [`Memory`] on their way. It needs nothing more of the back end.
pub(super) struct Export(pub [Vec<Readback>; 3]);

impl Export {
    pub fn wait(mut self, gpu: &Gpu) -> Result<Memory> {
        for readback in self.0.iter_mut().flatten() {
            readback.has_arrived(gpu, true)?;
        }
        self.read()
    }

    pub async fn arrival(&mut self) {
        for readback in self.0.iter_mut().flatten() {
            readback.arrival().await;
        }
    }

    /// Only after its arrival.
    pub fn read(self) -> Result<Memory> {
        let [rest, balance_state, taken] = self.0;
        Ok(Memory {
            rest: records(rest)?,
            balance_state: records(balance_state)?,
            taken: records(taken)?,
        })
    }
}

fn records<T: Pod>(readbacks: Vec<Readback>) -> Result<Vec<T>> {
    let mut records = Vec::new();
    for readback in readbacks {
        readback.read(|bytes| {
            records
                .extend(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>));
            Ok(())
        })?;
    }
    Ok(records)
}
