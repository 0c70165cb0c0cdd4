//! The evaluator's buffers as versioned bytes.

use serde::{Deserialize, Serialize};

use super::DeviceEvaluator;
use super::bits::{AXIS_WORD, FRICTION_WORD, POINT_WORD, TORQUE_WORD};
use super::buffers::{Own, STORED};
use super::columns::Control;
use super::layout::{Layout, Parts, counts_after_growth};
use super::migrate_v1;
use super::rules::Terms;
use super::table::{Column, Table};
use crate::envelope::{Envelope, damaged};
use crate::{Error, Result};

const ENVELOPE: Envelope =
    Envelope { magic: b"isledevc", source: "DeviceEvaluator::snapshot()", version: 2 };

/// What gives the words of an evaluator's buffers their meaning.
#[derive(Serialize, Deserialize)]
pub(super) struct Shape {
    layout: Layout,
    radii: [u32; 2],
    profiles: u32,
}

impl Shape {
    pub fn of(layout: Layout, terms: &Terms) -> Self {
        Self { layout, radii: terms.radii, profiles: terms.profiles.len() as u32 }
    }

    /// The first thing in which the other differs, but for more room: as this has it, and as the other does.
    pub fn misfit(&self, other: &Self) -> Option<[String; 2]> {
        let Layout { bodies, contacts, joints, .. } = other.layout;
        let widest = Layout {
            bodies: bodies.max(self.layout.bodies),
            contacts: contacts.max(self.layout.contacts),
            joints: joints.max(self.layout.joints),
            ..self.layout
        };
        let parts = Self { layout: widest, ..*self }.describe().into_iter().zip(other.describe());
        parts.map(<[_; 2]>::from).find(|[own, other]| own != other)
    }

    /// Version 1 has the same capacities, and of the rest only whether it was under `frontier`.
    fn of_version_1(body: &[u8], own: Layout) -> postcard::Result<(Self, Vec<Vec<u32>>)> {
        let ([bodies, contacts, joints, worlds, events, loads], radii, profiles, copies): (
            [u32; 6],
            _,
            _,
            _,
        ) = postcard::from_bytes(body)?;
        let load_words = if (loads > 0) == own.is_frontier() { own.load_words } else { loads };
        let parts = Parts { joints: joints > 0, ..own.parts };
        let layout = Layout { bodies, contacts, joints, worlds, events, load_words, parts, ..own };
        Ok((Self { layout, radii, profiles }, copies))
    }

    /// All of it, each part in a host's words.
    fn describe(&self) -> [String; 14] {
        let Layout { bodies, contacts, joints, worlds, events, load_words, parts, .. } =
            self.layout;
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
            has(parts.joints, "joints"),
            has(parts.classes, "radii or profiles for single bodies"),
            has(parts.inertias, "inertias"),
            has(parts.applied, "gravity scales or applied forces"),
            has(parts.locks, "locked axes"),
        ]
    }
}

/// The buffers of an evaluator with the layout `own`, from copies that were made under another.
fn as_buffers(saved: Layout, own: Layout, copies: Vec<Vec<u32>>) -> Result<Vec<Vec<u32>>> {
    if !copies.iter().map(Vec::len).eq(STORED.map(|it| it.length_of_copy(&saved))) {
        return Err(damaged("a buffer has the wrong length"));
    }
    let as_buffer =
        |(which, words): (Own, _)| which.buffer_from(Table { layout: saved, words }, own);
    Ok(STORED.into_iter().zip(copies).map(as_buffer).collect())
}

impl DeviceEvaluator {
    /// All that the evaluator remembers, as versioned bytes. The host saves its own buffers, with the flags.
    ///
    /// # Errors
    /// If only part of a step has been submitted, or the device is lost or out of memory.
    pub fn snapshot(&mut self) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        let shape = Shape::of(self.layout, &self.terms);
        let copied = self.read_between_steps("snapshot", &STORED);
        async move { ENVELOPE.seal(&(shape, copied.await?)) }
    }

    /// Goes back to a snapshot, from the start of the queue's next submission. It may be of another
    /// device, but the feed must have at least its capacities, and the same parts, radii and number of profiles. Under other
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
        if let Some([saved, own]) = saved.misfit(&Shape::of(self.layout, &self.terms)) {
            return Err(Error::Snapshot(format!(
                "it has {saved}, and this evaluator has {own}; restore it into one with the same feed and policy"
            )));
        }
        if version == 1 {
            copies = migrate_v1::upgrade(saved.layout, copies)?;
        }
        let mut copies = as_buffers(saved.layout, self.layout, copies)?;
        if let Some(counts) = counts_after_growth(&saved.layout, &self.layout) {
            copies[0][Control::old_pairs.range(&self.layout).start..][..6].copy_from_slice(&counts);
        }
        let buffers = STORED.map(|own| self.kernels.buffer(own));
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
