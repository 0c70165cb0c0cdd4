//! What a step reads back: two timestamps, a ticket that proves whose it is, four bits for each
//! awake body, and then four for each of the equilibrium kernel's bodies.

use std::time::Duration;

use wgpu::BufferUsages as Usage;

use super::Gpu;
use super::commands::{Commands, Elastic, Globals};
use crate::backend::Job;
use crate::rest::Verdicts;
use crate::{GpuError, Result};

const TIMESTAMPS: usize = 16;

pub(super) struct VerdictBuffers {
    verdicts: Elastic,
    staging: Elastic,
    timer: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    ticket: u32,
}

impl VerdictBuffers {
    pub fn new(gpu: &Gpu) -> Self {
        let timer = gpu.timed.then(|| {
            let label = Some("islesleep timestamps");
            let queries =
                wgpu::QuerySetDescriptor { label, ty: wgpu::QueryType::Timestamp, count: 2 };
            let usage = Usage::QUERY_RESOLVE | Usage::COPY_SRC;
            let buffer = wgpu::BufferDescriptor {
                label,
                size: TIMESTAMPS as u64,
                usage,
                mapped_at_creation: false,
            };
            (gpu.device.create_query_set(&queries), gpu.device.create_buffer(&buffer))
        });
        Self {
            verdicts: Elastic::storage("islesleep verdicts"),
            staging: Elastic::new("islesleep readback", Usage::MAP_READ | Usage::COPY_DST),
            timer,
            ticket: 0,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.verdicts.bytes() + self.staging.bytes()
    }

    /// Plans a step around the dispatches of `judge`, which gets the buffer to fill and the word at
    /// which the equilibrium kernel's bits start. Returns the buffer and size to read back.
    pub fn plan(
        &mut self,
        commands: &mut Commands,
        job: &Job,
        awake: usize,
        judge: impl FnOnce(&mut Commands, (&wgpu::Buffer, u32)) -> Result<()>,
    ) -> Result<(wgpu::Buffer, u64)> {
        let (work, first_balance) = (&job.work, 1 + awake.div_ceil(8));
        let size =
            4 * (first_balance + (work.watched.len() + work.bodies.len()).div_ceil(8)) as u64;
        let verdicts = commands.fit(&mut self.verdicts, size)?;
        let staging = commands.fit(&mut self.staging, TIMESTAMPS as u64 + size)?;
        self.ticket = self.ticket.checked_add(1).unwrap_or(1);
        let (buffer, globals) = (
            commands.globals.clone(),
            Globals { step: job.step, pace: work.pace, ticket: self.ticket },
        );
        commands.write(&buffer, 0, bytemuck::bytes_of(&globals));
        commands.clear(&verdicts, size);
        commands.copy(&buffer, std::mem::offset_of!(Globals, ticket) as u64, &verdicts, 0, 4);

        let timer = self.timer.as_ref().filter(|_| awake + work.watched.len() > 0);
        commands
            .timed(timer.cloned(), |commands| judge(commands, (&verdicts, first_balance as u32)))?;
        if let Some((_, timestamps)) = timer {
            commands.copy(timestamps, 0, &staging, 0, TIMESTAMPS as u64);
        }
        commands.copy(&verdicts, 0, &staging, TIMESTAMPS as u64, size);
        Ok((staging, TIMESTAMPS as u64 + size))
    }

    /// Returns the kernels' time, if it was measured.
    pub fn unpack(
        &self,
        gpu: &Gpu,
        bytes: &[u8],
        job: &Job,
        awake: usize,
        verdicts: &mut Verdicts,
        balances: &mut Vec<u8>,
    ) -> Result<Option<Duration>> {
        let (timestamps, bytes) = bytes.split_at(TIMESTAMPS);
        let (ticket, bytes) = bytes.split_at(4);
        if ticket != self.ticket.to_le_bytes() {
            return Err(GpuError::Lost("the step's commands did not run".to_owned()).into());
        }
        let (rest, balance) = bytes.split_at(4 * awake.div_ceil(8));
        verdicts.unpack(rest);
        let count = job.work.watched.len() + job.work.bodies.len();
        balances.extend((0..count).map(|index| balance[index / 2] >> (index % 2 * 4) & 15));
        Ok((self.timer.is_some() && awake + balances.len() > 0).then(|| {
            let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(timestamps);
            let nanos =
                end.saturating_sub(start) as f64 * f64::from(gpu.queue.get_timestamp_period());
            Duration::from_nanos(nanos as u64)
        }))
    }
}
