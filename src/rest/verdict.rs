//! The four bits that the rest kernel gives for each awake body.

use std::ops::Range;

use crate::world::World;
use crate::world::rows::LANES;

/// Passed every test, and has not yet rested for the delay.
pub(crate) const RESTING: u8 = 0;
pub(crate) const READY: u8 = 1;
/// A failed test gives its number plus one.
pub(crate) const SPEEDING: u8 = 2;
pub(crate) const DRIFTING: u8 = 4;
pub(crate) const TURNING: u8 = 5;
/// Both acceleration tests give this.
pub(crate) const ACCELERATING: u8 = 6;
pub(crate) const INVALID: u8 = 7;
pub(crate) const CODE: u8 = 7;
/// Faster than the neighbour limits.
pub(crate) const FAST: u8 = 8;

pub(crate) const NAMES: [&str; 8] = [
    "the delay",
    "the delay",
    "linear speed",
    "rotational speed",
    "linear drift",
    "rotational drift",
    "acceleration",
    "finite values",
];

/// Rows are in stretches of this many, so that a step in which few verdicts change visits few.
pub(crate) const STRETCH: usize = 1024;

/// What may be true of a stretch.
mod doubt {
    /// The CPU has written to it since a GPU's verdicts were unpacked.
    pub const WRITTEN: u8 = 1;
    /// It has changed since the ready rows were counted.
    pub const UNCOUNTED: u8 = 2;
    pub const HAS_INVALID: u8 = 4;
    pub const ALL: u8 = WRITTEN | UNCOUNTED | HAS_INVALID;
}

/// The kernel's last word on each awake row. Both columns are padded to whole blocks.
#[derive(Clone, Default)]
pub(crate) struct Verdicts {
    by_row: Vec<u8>,
    /// One for each row that was ready when they were last counted, else zero.
    counted: Vec<u8>,
    awake: usize,
    /// The [`doubt`]s about each stretch, and about all.
    doubts: Vec<u8>,
    common_doubts: u8,
}

impl Verdicts {
    /// The verdict of an awake body.
    #[inline]
    pub fn of(&self, world: &World, slot: u32) -> u8 {
        self.by_row[world.row(slot)]
    }

    #[inline]
    pub fn is_ready(&self, world: &World, slot: u32) -> bool {
        self.of(world, slot) & CODE == READY
    }

    /// Whether the body failed a test in the last step, or could not be judged.
    pub fn is_failing(&self, world: &World, slot: u32) -> bool {
        self.of(world, slot) & CODE > READY
    }

    #[inline]
    pub fn is_fast(&self, world: &World, slot: u32) -> bool {
        self.of(world, slot) & FAST != 0
    }

    /// Whether the row was ready at the last [`recount_ready`](Self::recount_ready).
    #[inline]
    pub fn was_counted_ready(&self, row: usize) -> bool {
        self.counted[row] == 1
    }

    /// For a kernel to fill.
    pub fn by_row(&mut self) -> &mut [u8] {
        self.common_doubts = doubt::ALL;
        &mut self.by_row
    }

    /// Takes them from a kernel that gives two in a byte, the earlier in the low bits, and that says which
    /// stretches have changed since the last call.
    #[cfg(feature = "gpu")]
    pub fn unpack(&mut self, packed: &[u8], has_changed: impl Fn(usize) -> bool) {
        let common = std::mem::take(&mut self.common_doubts);
        let stretches = self.by_row.chunks_mut(STRETCH).zip(packed.chunks(STRETCH / 2));
        for (stretch, ((rows, packed), doubts)) in stretches.zip(&mut self.doubts).enumerate() {
            if (*doubts | common) & doubt::WRITTEN == 0 && !has_changed(stretch) {
                continue;
            }
            for (pair, &byte) in rows.as_chunks_mut().0.iter_mut().zip(packed) {
                *pair = ((u16::from(byte) | u16::from(byte) << 4) & 0x0f0f).to_le_bytes();
            }
            let has_invalid = rows.iter().fold(false, |has, row| has | (row & CODE == INVALID));
            *doubts = doubt::UNCOUNTED | if has_invalid { doubt::HAS_INVALID } else { 0 };
        }
    }

    /// Turns a ready body into one that merely rests.
    pub fn withhold_ready(&mut self, world: &World, slot: u32) {
        if self.is_ready(world, slot) {
            self.by_row[world.row(slot)] &= FAST;
            self.doubts[world.row(slot) / STRETCH] = doubt::ALL;
        }
    }

    /// Follows the length of the active set. Until it is judged, a body may be as fast as any.
    pub fn resize(&mut self, awake: usize) {
        let before = std::mem::replace(&mut self.awake, awake);
        if awake > self.by_row.len() {
            self.by_row.resize(awake.next_multiple_of(LANES), 0);
            self.counted.resize(self.by_row.len(), 0);
            self.doubts.resize(awake.div_ceil(STRETCH), 0);
        }
        if awake > before {
            self.by_row[before..awake].fill(RESTING | FAST);
            self.counted[before..awake].fill(0);
            self.doubts[before / STRETCH..awake.div_ceil(STRETCH)].fill(doubt::ALL);
        }
    }

    pub fn row_moved(&mut self, from: usize, to: usize) {
        (self.by_row[to], self.counted[to]) = (self.by_row[from], self.counted[from]);
        self.doubts[to / STRETCH] = doubt::ALL;
    }

    /// The blocks of awake rows in a stretch, if there is this doubt about it.
    #[inline]
    fn blocks_in_doubt(&self, stretch: usize, doubt: u8) -> Range<usize> {
        let is_in_doubt = doubt & !(self.doubts[stretch] | self.common_doubts) == 0;
        let end = if is_in_doubt { self.awake.min((stretch + 1) * STRETCH) } else { 0 };
        stretch * STRETCH / LANES..end.div_ceil(LANES)
    }

    /// Visits the awake rows whose verdict has this code, in order. It passes over the others a
    /// block at a time.
    #[inline]
    pub fn for_each_with(&self, code: u8, mut visit: impl FnMut(usize)) {
        let (blocks, doubt) =
            (self.by_row.as_chunks().0, if code == INVALID { doubt::HAS_INVALID } else { 0 });
        for stretch in 0..self.awake.div_ceil(STRETCH) {
            for index in self.blocks_in_doubt(stretch, doubt) {
                for_each_lane(lanes_with(&blocks[index], code), index, self.awake, &mut visit);
            }
        }
    }

    /// Brings `counted` up to date, and lists the rows in which it changed.
    pub fn recount_ready(&mut self, flipped: &mut Vec<u32>) {
        for stretch in 0..self.awake.div_ceil(STRETCH) {
            for index in self.blocks_in_doubt(stretch, doubt::UNCOUNTED) {
                let ready = lanes_with(&self.by_row.as_chunks().0[index], READY);
                let counted = &mut self.counted.as_chunks_mut().0[index];
                let changes =
                    ready ^ u128::from_le_bytes(std::mem::replace(counted, ready.to_le_bytes()));
                for_each_lane(changes, index, self.awake, |row| flipped.push(row as u32));
            }
            self.doubts[stretch] &= !doubt::UNCOUNTED;
        }
    }
}

/// Visits the rows below `end` of a block whose byte in `lanes` is one.
#[inline]
fn for_each_lane(mut lanes: u128, block: usize, end: usize, mut visit: impl FnMut(usize)) {
    while lanes != 0 {
        let row = block * LANES + lanes.trailing_zeros() as usize / 8;
        if row < end {
            visit(row);
        }
        lanes &= lanes - 1;
    }
}

/// A byte for each lane: one if its verdict has this code.
#[inline]
fn lanes_with(verdicts: &[u8; LANES], code: u8) -> u128 {
    const { assert!(CODE == 7) };
    const ONES: u128 = u128::MAX / 255;
    // Adding seven carries into the fourth bit of every byte that differs.
    let differences = u128::from_le_bytes(*verdicts) & (ONES * 7) ^ (ONES * u128::from(code));
    !(differences + ONES * 7) >> 3 & ONES
}
