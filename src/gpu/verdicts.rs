//! What a step reads back: two timestamps, a ticket that proves whose it is, four bits for each
//! awake body, four for each of the equilibrium kernel's bodies, and one for each stretch of awake
//! bodies that says whether any of their verdicts has changed.

use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use wgpu::BufferUsages as Usage;

use super::Gpu;
use super::commands::{Commands, Elastic, Globals};
use super::pipelines::Module;
use crate::backend::Job;
use crate::rest::Verdicts;
use crate::rest::verdict::STRETCH;
use crate::{GpuError, Result};

const TIMESTAMPS: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ChangesParams {
    pub count: u32,
    pub stretch: u32,
    pub first_change: u32,
}

pub(super) struct VerdictBuffers {
    verdicts: Elastic,
    staging: Elastic,
    timer: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    ticket: u32,
    /// The verdicts of the last step that ran.
    previous: Elastic,
    /// The ticket of the step whose verdicts are both there and on the CPU.
    shared: Option<u32>,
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
            previous: Elastic::storage("islesleep previous verdicts"),
            shared: None,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.verdicts.bytes() + self.staging.bytes() + self.previous.bytes()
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
        let first_change = first_balance + (work.watched.len() + work.bodies.len()).div_ceil(8);
        let size = 4 * (first_change + awake.div_ceil(32 * STRETCH)) as u64;
        let (count, old_size) = (awake.div_ceil(8) as u32, self.previous.bytes());
        let previous = commands.fit(&mut self.previous, 4 * u64::from(count))?;
        self.shared =
            self.shared.filter(|&ticket| ticket == self.ticket && previous.size() == old_size);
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
        commands.timed(timer.cloned(), |commands| {
            judge(commands, (&verdicts, first_balance as u32))?;
            let params = ChangesParams {
                count,
                stretch: STRETCH as u32 / 8,
                first_change: first_change as u32,
            };
            commands.dispatch(
                Module::Changes,
                0,
                vec![(&previous).into(), (&verdicts).into()],
                &params,
                count,
            )
        })?;
        if let Some((_, timestamps)) = timer {
            commands.copy(timestamps, 0, &staging, 0, TIMESTAMPS as u64);
        }
        commands.copy(&verdicts, 0, &staging, TIMESTAMPS as u64, size);
        Ok((staging, TIMESTAMPS as u64 + size))
    }

    /// Returns the kernels' time, if it was measured.
    pub fn unpack(
        &mut self,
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
        let count = job.work.watched.len() + job.work.bodies.len();
        let (changes, knows_previous) = (&balance[4 * count.div_ceil(8)..], self.shared.is_some());
        verdicts.unpack(rest, |stretch| {
            !knows_previous || changes[stretch / 8] >> (stretch % 8) & 1 == 1
        });
        self.shared = Some(self.ticket);
        balances.extend((0..count).map(|index| balance[index / 2] >> (index % 2 * 4) & 15));
        Ok((self.timer.is_some() && awake + balances.len() > 0).then(|| {
            let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(timestamps);
            let nanos =
                end.saturating_sub(start) as f64 * f64::from(gpu.queue.get_timestamp_period());
            Duration::from_nanos(nanos as u64)
        }))
    }
}
