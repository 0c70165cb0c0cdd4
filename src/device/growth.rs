//! Going over to other buffers of the host's, which may be larger.

use super::buffers::Own;
use super::columns::Control;
use super::inputs::refuse;
use super::kernels::constant;
use super::layout::{Layout, counts_after_growth};
use super::rules::Terms;
use super::snapshot::Shape;
use super::table::Column;
use super::verify::check_copyable;
use super::{DeviceEvaluator, DeviceFeed};
use crate::{Error, Result};

impl DeviceEvaluator {
    /// Goes over to the buffers of another feed, for all that is recorded from now on. Nothing is compiled, nothing
    /// wakes, and every timer goes on. The feed must have the same parts, strides, radii and profiles, and room for
    /// as many worlds and events.
    ///
    /// With the same capacities this records nothing, and may be called at any point, as when a solver swaps two
    /// buffers. Larger ones take a call between steps, which records a copy of all that the evaluator holds. Submit
    /// that encoder, and bind [`active`](Self::active) and the other sets anew.
    ///
    /// # Errors
    /// If the feed is invalid, smaller or of another form, or the device cannot hold it. Nothing has changed then.
    pub fn set_feed(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        feed: &DeviceFeed,
    ) -> Result<()> {
        let (settings, links_a_block) = (self.terms.settings, self.layout.links_a_block);
        let (terms, layout) =
            (Terms::new(settings, feed)?, Layout { links_a_block, ..feed.layout(&settings)? });
        if let Some([old, new]) =
            Shape::of(self.layout, &self.terms).misfit(&Shape::of(layout, &terms))
        {
            return refuse(
                "feed",
                format!("has {new}, and the evaluator has {old}; that needs a new evaluator"),
            );
        } else if terms != self.terms || feed.workgroup_size != self.workgroup_size {
            return refuse(
                "feed",
                "has other profiles, another friction or another workgroup size; that needs a new evaluator",
            );
        } else if layout != self.layout && self.phase != 0 {
            return Err(Error::OutOfOrder {
                call: "set_feed",
                remedy: "raise the capacities between two steps",
            });
        }
        let inputs = feed.inputs(&self.gpu, &layout)?;
        if let Some((new, _)) =
            inputs.iter().zip(&self.inputs).find(|(new, old)| !new.is_read_as(old))
        {
            return refuse(
                new.name,
                "has come, gone, or changed its stride or its form; that needs a new evaluator",
            );
        }
        if self.verifier.is_some() {
            check_copyable(&inputs)?;
        }

        let (larger, allocated) = self.gpu.guarded(|| self.kernels.allocate_for(&layout));
        let (larger, counts) = (larger?, counts_after_growth(&self.layout, &layout));
        let (outcome, _) = self.gpu.guarded(|| {
            self.kernels.set_buffers(encoder, &layout, &inputs, larger);
            if let Some(counts) = counts {
                let (bytes, usage) = (bytemuck::bytes_of(&counts), wgpu::BufferUsages::COPY_SRC);
                let counts = constant(self.gpu.device(), "islesleep counts of pairs", bytes, usage);
                let start = 4 * Control::old_pairs.range(&layout).start as u64;
                encoder.copy_buffer_to_buffer(
                    &counts,
                    0,
                    self.kernels.buffer(Own::Control),
                    start,
                    None,
                );
            }
            Ok(())
        });
        self.allocated = self.allocated.take().or(allocated);
        (self.layout, self.inputs) = (layout, inputs);
        self.sets = self.kernels.sets();
        outcome
    }
}
