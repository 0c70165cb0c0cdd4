//! The evaluator's buffers as versioned bytes.

use serde::{Deserialize, Serialize};

use super::DeviceEvaluator;
use super::layout::{Layout, STORED};
use super::migrate_v1;
use crate::envelope::{Envelope, damaged};
use crate::{Error, Result};

const ENVELOPE: Envelope =
    Envelope { magic: b"isledevc", source: "DeviceEvaluator::snapshot()", version: 2 };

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
        let (shape, copied) = (self.shape(), self.read_between_steps("snapshot", &STORED));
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
                what: "the evaluator that verifies this one cannot start from a snapshot",
                remedy: "restore into an evaluator that is not verified",
            });
        }
        let (version, body) = ENVELOPE.open(bytes)?;
        let (mut saved, mut copies): (Shape, Vec<Vec<u32>>) =
            postcard::from_bytes(body).map_err(damaged)?;
        if version == 1 && saved.layout.is_frontier() == self.layout.is_frontier() {
            saved.layout.load_words = self.layout.load_words;
        }
        if saved != self.shape() {
            let own = self.shape();
            return Err(Error::Snapshot(format!(
                "it is of {saved:?}, and this evaluator of {own:?}; make one with the same feed and policy"
            )));
        }
        if version == 1 {
            copies = migrate_v1::upgrade(self.layout, copies)?;
        }
        let buffers = STORED.map(|own| self.kernels.buffer(own));
        if !copies.iter().map(|words| 4 * words.len() as u64).eq(buffers.map(wgpu::Buffer::size)) {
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
