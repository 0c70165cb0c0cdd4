//! Reads an evaluator's buffers back.

use super::DeviceEvaluator;
use super::buffers::Own;
use super::columns::Control;
use super::kernels::Kernels;
use super::table::Column;
use crate::backend::Awaited;
use crate::gpu::{Copies, Gpu, whole};
use crate::{Error, Result};

impl DeviceEvaluator {
    /// Submits what `record` records now. The future borrows nothing.
    pub(super) fn read_back(
        &mut self,
        record: impl FnOnce(&Gpu, &Kernels, &mut wgpu::CommandEncoder) -> Copies,
    ) -> Awaited<'static, Result<Vec<Vec<u32>>>> {
        self.readbacks += 1;
        let (gpu, allocated) = (&self.gpu, self.allocated.take());
        Copies::fetch(gpu, allocated, |encoder| record(gpu, &self.kernels, encoder))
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
