//! The evaluator's buffers as versioned bytes.

use serde::{Deserialize, Serialize};

use super::DeviceEvaluator;
use super::layout::{Layout, STORED};
use crate::envelope::{Envelope, damaged};
use crate::{Error, Result};

const ENVELOPE: Envelope =
    Envelope { magic: b"isledevc", source: "DeviceEvaluator::snapshot()", version: 1 };

/// What two feeds must share for the one's words to mean the same under the other.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Shape {
    layout: Layout,
    radii: [u32; 2],
    profiles: u32,
}

impl DeviceEvaluator {
    fn shape(&self) -> Shape {
        Shape {
            layout: self.layout,
            radii: self.terms.radii,
            profiles: self.terms.profiles.len() as u32,
        }
    }

    /// All that the evaluator remembers, as versioned bytes. The host saves its own buffers, with the flags.
    ///
    /// # Errors
    /// If only part of a step has been submitted, or the device is lost or out of memory.
    pub fn snapshot(&mut self) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        let (shape, names) = (self.shape(), self.layout.buffers().map(|(name, ..)| name));
        let copied = self.read_between_steps("snapshot", &names[..STORED]);
        async move { ENVELOPE.seal(&(shape, copied.await?)) }
    }

    /// Goes back to a snapshot, from the start of the queue's next submission. It may be of another
    /// device, but the feed must have the same capacities, radii and number of profiles. Under other
    /// settings than its own, everything wakes.
    ///
    /// # Errors
    /// If the bytes are damaged or of another feed, this evaluator is verified, or the device is lost.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<()> {
        if self.verifier.is_some() {
            return Err(Error::Unsupported {
                what: "the reference cannot start from a snapshot",
                remedy: "restore into an evaluator that is not verified",
            });
        }
        let (saved, copies): (Shape, Vec<Vec<u32>>) =
            postcard::from_bytes(ENVELOPE.open(bytes)?.1).map_err(damaged)?;
        if saved != self.shape() {
            let own = self.shape();
            return Err(Error::Snapshot(format!(
                "it is of {saved:?}, and this evaluator of {own:?}; make one with the same feed and policy"
            )));
        }
        let buffers = self.layout.buffers().map(|(name, ..)| self.kernels.buffer(name));
        if !copies
            .iter()
            .map(|words| 4 * words.len() as u64)
            .eq(buffers[..STORED].iter().map(|it| it.size()))
        {
            return Err(damaged("a buffer has the wrong length"));
        }
        let (outcome, _) = self.gpu.guarded(|| {
            buffers.iter().zip(&copies).for_each(|(buffer, words)| {
                self.gpu.queue().write_buffer(buffer, 0, bytemuck::cast_slice(words))
            });
            Ok(())
        });
        (self.phase, self.has_begun) = (0, true);
        outcome
    }
}
