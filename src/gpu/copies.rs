//! Copies of parts of buffers, on their way to the CPU.

use std::ops::Range;

use super::{Gpu, LateAnswer, Readback};
use crate::Result;
use crate::backend::Awaited;

/// A range of bytes.
pub(crate) type Part<'a> = (&'a wgpu::Buffer, Range<u64>);

pub(crate) fn whole(buffer: &wgpu::Buffer) -> Part<'_> {
    (buffer, 0..buffer.size() & !3)
}

pub(crate) struct Copies(Vec<Readback>);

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
                label: Some("islesleep readback"),
                size,
                usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            });
            encoder.copy_buffer_to_buffer(buffer, bytes.start, &staging, 0, size);
            Readback::after(encoder, &staging, size)
        };
        Self(parts.into_iter().map(copy).collect())
    }

    /// Submits what `record` records now. The answer borrows nothing, and first awaits that on `earlier` calls.
    pub fn fetch(
        gpu: &Gpu,
        earlier: Option<LateAnswer>,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Self,
    ) -> Awaited<'static, Result<Vec<Vec<u32>>>> {
        let (copies, memory) = gpu.guarded(|| {
            let mut encoder = gpu.device().create_command_encoder(&Default::default());
            let copies = record(&mut encoder);
            gpu.queue().submit([encoder.finish()]);
            Ok(copies)
        });
        Box::pin(async {
            for answer in [earlier, memory].into_iter().flatten() {
                answer.await?;
            }
            copies?.words().await
        })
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
