//! The four bits that the rest kernel gives for each awake body.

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

/// The kernel's last word on each awake row. Both columns are padded to whole blocks.
#[derive(Clone, Default)]
pub(crate) struct Verdicts {
    by_row: Vec<u8>,
    /// One for each row that was ready when they were last counted, else zero.
    counted: Vec<u8>,
    awake: usize,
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
        &mut self.by_row
    }

    /// Fills them from a kernel that gives two in a byte, the earlier in the low bits.
    #[cfg(feature = "gpu")]
    pub fn unpack(&mut self, packed: &[u8]) {
        for (pair, &byte) in self.by_row.as_chunks_mut().0.iter_mut().zip(packed) {
            *pair = ((u16::from(byte) | u16::from(byte) << 4) & 0x0f0f).to_le_bytes();
        }
    }

    /// Turns a ready body into one that merely rests.
    pub fn withhold_ready(&mut self, world: &World, slot: u32) {
        if self.is_ready(world, slot) {
            self.by_row[world.row(slot)] &= FAST;
        }
    }

    /// Follows the length of the active set. Until it is judged, a body may be as fast as any.
    pub fn resize(&mut self, awake: usize) {
        let before = std::mem::replace(&mut self.awake, awake);
        if awake > self.by_row.len() {
            self.by_row.resize(awake.next_multiple_of(LANES), 0);
            self.counted.resize(self.by_row.len(), 0);
        }
        if awake > before {
            self.by_row[before..awake].fill(RESTING | FAST);
            self.counted[before..awake].fill(0);
        }
    }

    pub fn row_moved(&mut self, from: usize, to: usize) {
        (self.by_row[to], self.counted[to]) = (self.by_row[from], self.counted[from]);
    }

    /// Visits the awake rows whose verdict has this code, in order. It passes over the others a
    /// block at a time.
    #[inline]
    pub fn for_each_with(&self, code: u8, mut visit: impl FnMut(usize)) {
        let blocks = &self.by_row.as_chunks::<LANES>().0[..self.awake.div_ceil(LANES)];
        for (index, block) in blocks.iter().enumerate() {
            for_each_lane(lanes_with(block, code), index, self.awake, &mut visit);
        }
    }

    /// Brings `counted` up to date, and lists the rows in which it changed.
    pub fn recount_ready(&mut self, flipped: &mut Vec<u32>) {
        let blocks = &self.by_row.as_chunks::<LANES>().0[..self.awake.div_ceil(LANES)];
        for (index, (block, counted)) in
            blocks.iter().zip(self.counted.as_chunks_mut().0).enumerate()
        {
            let ready = lanes_with(block, READY);
            let changes =
                ready ^ u128::from_le_bytes(std::mem::replace(counted, ready.to_le_bytes()));
            for_each_lane(changes, index, self.awake, |row| flipped.push(row as u32));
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
