//! Copies of parts of buffers, on their way to the CPU.

use std::ops::Range;

use super::DeviceEvaluator;
use super::columns::Control;
use super::kernels::Kernels;
use super::layout::Own;
use super::table::Column;
use crate::backend::Awaited;
use crate::gpu::{Gpu, Readback};
use crate::{Error, Result};

/// A range of bytes.
pub(super) type Part<'a> = (&'a wgpu::Buffer, Range<u64>);

pub(super) fn whole(buffer: &wgpu::Buffer) -> Part<'_> {
    (buffer, 0..buffer.size() & !3)
}

pub(super) struct Copies(Vec<Readback>);

impl Copies {
    /// Copies the parts as they are at this point of the encoder.
    pub fn encode<'a>(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        parts: impl IntoIterator<Item = Part<'a>>,
    ) -> Self {
        let copy = |(buffer, bytes): Part<'_>| {
            let size = bytes.end - bytes.start;
            let staging = gpu.device().create_buffer(&wgpu::BufferDescriptor {
                label: Some("islesleep device readback"),
                size,
                usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            });
            encoder.copy_buffer_to_buffer(buffer, bytes.start, &staging, 0, size);
            Readback::after(encoder, &staging, size)
        };
        Self(parts.into_iter().map(copy).collect())
    }

    pub async fn words(self) -> Result<Vec<Vec<u32>>> {
        let mut parts = Vec::new();
        for mut readback in self.0 {
            readback.arrival().await;
            parts.push(readback.read(|bytes| {
                let mut words = vec![0; bytes.len() / 4];
                bytemuck::cast_slice_mut(&mut words).copy_from_slice(bytes);
                Ok(words)
            })?);
        }
        Ok(parts)
    }
}

impl DeviceEvaluator {
    /// Submits what `record` records now. The future borrows nothing.
    pub(super) fn read_back(
        &mut self,
        record: impl FnOnce(&Gpu, &Kernels, &mut wgpu::CommandEncoder) -> Copies,
    ) -> Awaited<'static, Result<Vec<Vec<u32>>>> {
        let (gpu, allocated) = (&self.gpu, self.allocated.take());
        let (copies, memory) = gpu.guarded(|| {
            let mut encoder = gpu.device().create_command_encoder(&Default::default());
            let copies = record(gpu, &self.kernels, &mut encoder);
            gpu.queue().submit([encoder.finish()]);
            Ok(copies)
        });
        self.readbacks += 1;
        Box::pin(async {
            for answer in [allocated, memory].into_iter().flatten() {
                answer.await?;
            }
            copies?.words().await
        })
    }

    /// Copies of whole buffers, of which the first is the control's, between two steps.
    pub(super) fn read_between_steps(
        &mut self,
        call: &'static str,
        buffers: &[Own],
    ) -> Awaited<'static, Result<Vec<Vec<u32>>>> {
        let copied = self.read_back(|gpu, kernels, encoder| {
            Copies::encode(gpu, encoder, buffers.iter().map(|&own| whole(kernels.buffer(own))))
        });
        let (layout, buffers) = (self.layout, buffers.to_vec());
        let is_open = Control::is_open.range(&layout).start;
        Box::pin(async move {
            let (copies, remedy) = (copied.await?, "submit the rest of the step first");
            if copies[0][is_open] == 0 {
                Ok(buffers
                    .iter()
                    .zip(copies)
                    .map(|(own, words)| own.copy_from(layout, words))
                    .collect())
            } else {
                Err(Error::OutOfOrder { call, remedy })
            }
        })
    }
}
