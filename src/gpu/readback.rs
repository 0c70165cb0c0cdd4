//! Gets bytes back from the GPU, by waiting, polling or awaiting.

use futures_intrusive::channel::shared::{OneshotReceiver, oneshot_channel};

use super::Gpu;
use super::device::ready_now;
use crate::{GpuError, Result};

/// Bytes on their way.
pub(crate) struct Readback {
    buffer: wgpu::Buffer,
    size: u64,
    /// Whether the mapping worked. It closes with no answer if the encoder is never submitted.
    receiver: OneshotReceiver<bool>,
    answer: Option<Option<bool>>,
    /// If the encoder was ours: its submission, unless that failed.
    pub submission: Option<Option<wgpu::SubmissionIndex>>,
}

impl Readback {
    /// Maps the start of `buffer` once the encoder has been submitted and has run.
    pub fn after(encoder: &wgpu::CommandEncoder, buffer: &wgpu::Buffer, size: u64) -> Self {
        let (sender, receiver) = oneshot_channel();
        encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, ..size, move |result| {
            // Nobody listens if the back end was dropped meanwhile.
            let _ = sender.send(result.is_ok());
        });
        Self { buffer: buffer.clone(), size, receiver, answer: None, submission: None }
    }

    /// Completes when the bytes are there, or will never be. Something else must poll the device.
    pub async fn arrival(&mut self) {
        if self.answer.is_none() {
            self.answer = Some(self.receiver.receive().await);
        }
    }

    /// Whether [`read`](Self::read) may be called. Only our own submissions are polled for.
    pub fn has_arrived(&mut self, gpu: &Gpu, wait: bool) -> Result<bool> {
        if self.answer.is_none() && self.submission.is_some() {
            let until_done = wgpu::PollType::Wait {
                submission_index: self.submission.clone().flatten(),
                timeout: Some(gpu.timeout),
            };
            gpu.poll(if wait { until_done } else { wgpu::PollType::Poll })?;
        }
        if ready_now(self.arrival()).is_none() && wait {
            // Another thread that polls the device may have taken our callback, and not yet run it.
            let start = std::time::Instant::now();
            while ready_now(self.arrival()).is_none() {
                if start.elapsed() > gpu.timeout {
                    return Err(GpuError::Timeout(gpu.timeout).into());
                }
                std::thread::yield_now();
            }
        }
        Ok(self.answer.is_some())
    }

    pub fn read<T>(self, use_bytes: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let lost = |why: &str| GpuError::Lost(why.to_owned());
        match self.answer.flatten() {
            Some(true) => {}
            Some(false) => return Err(lost("a buffer could not be mapped").into()),
            None => {
                return Err(lost("the command encoder was dropped without being submitted").into());
            }
        }
        let view =
            self.buffer.get_mapped_range(..self.size).map_err(|error| lost(&error.to_string()))?;
        let outcome = use_bytes(&view);
        drop(view);
        self.buffer.unmap();
        outcome
    }
}
