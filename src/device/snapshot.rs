//! The evaluator's buffers as versioned bytes.

use serde::{Deserialize, Serialize};

use super::DeviceEvaluator;
use super::bits::{AXIS_WORD, FRICTION_WORD, POINT_WORD, TORQUE_WORD};
use super::layout::{Layout, STORED};
use super::migrate_v1;
use crate::envelope::{Envelope, damaged};
use crate::{Error, Result};

const ENVELOPE: Envelope =
    Envelope { magic: b"isledevc", source: "DeviceEvaluator::snapshot()", version: 2 };

/// What two feeds must share for the one's words to mean the same under the other.
#[derive(Serialize, Deserialize)]
struct Shape {
    layout: Layout,
    radii: [u32; 2],
    profiles: u32,
}

impl Shape {
    /// Version 1 has the same capacities, and of the rest only whether it was under `frontier`.
    fn of_version_1(body: &[u8], own: Layout) -> postcard::Result<(Self, Vec<Vec<u32>>)> {
        let ([bodies, contacts, joints, worlds, events, loads], radii, profiles, copies): (
            [u32; 6],
            _,
            _,
            _,
        ) = postcard::from_bytes(body)?;
        let load_words = if (loads > 0) == own.is_frontier() { own.load_words } else { loads };
        let layout = Layout { bodies, contacts, joints, worlds, events, load_words, ..own };
        Ok((Self { layout, radii, profiles }, copies))
    }

    /// All of it, each part in a host's words.
    fn describe(&self) -> [String; 13] {
        let Layout { bodies, contacts, joints, worlds, events, load_words, parts } = self.layout;
        let has = |is_there, what| format!("{}{what}", if is_there { "" } else { "no " });
        let radius = |place: u32| f32::from_bits(place << 12);
        let loads = match load_words {
            ..=AXIS_WORD => "only the forces of contacts",
            POINT_WORD => "the normals of contacts, but no points or frictions",
            FRICTION_WORD => "the points of contacts, but no frictions",
            TORQUE_WORD => "the frictions of contacts, but no loads of joints",
            _ => "the loads of joints",
        };
        [
            format!("the policy {}", if self.layout.is_frontier() { "frontier" } else { "island" }),
            format!("room for {bodies} bodies"),
            format!("room for {contacts} contacts"),
            format!("room for {joints} joints"),
            format!("{worlds} worlds"),
            format!("room for {events} events"),
            format!("{} profiles", self.profiles),
            format!(
                "radii from {} to {}",
                radius(self.radii[0]),
                radius(self.radii[0].wrapping_add(self.radii[1]).wrapping_sub(1))
            ),
            loads.to_owned(),
            has(parts.classes, "radii or profiles for single bodies"),
            has(parts.inertias, "inertias"),
            has(parts.applied, "gravity scales or applied forces"),
            has(parts.locks, "locked axes"),
        ]
    }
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
    /// device, but the feed must have the same capacities, parts, radii and number of profiles. Under other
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
        let opened = match version {
            1 => Shape::of_version_1(body, self.layout),
            _ => postcard::from_bytes(body),
        };
        let (saved, mut copies) = opened.map_err(damaged)?;
        let mut parts = saved.describe().into_iter().zip(self.shape().describe());
        if let Some((saved, own)) = parts.find(|(saved, own)| saved != own) {
            return Err(Error::Snapshot(format!(
                "it has {saved}, and this evaluator has {own}; restore it into one with the same feed and policy"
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
