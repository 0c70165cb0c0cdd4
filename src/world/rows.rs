//! Every body's motion, in columns, with the awake bodies first.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec4};

use super::dirty::Dirty;
use crate::rest::verdict;
use crate::{BodyHandle, Motion};

/// Rows in a block: the widest vector, and one cache line of each column.
pub(crate) const LANES: usize = 16;

/// The [`Motion`]s of one block of rows, a column for each word.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct MotionBlock(pub [[f32; LANES]; 13]);

/// Each column but `handles` is padded to whole blocks.
#[derive(Default)]
pub(crate) struct Rows {
    /// Rows below this are the active set.
    pub awake: usize,
    pub handles: Vec<BodyHandle>,
    pub motions: Vec<MotionBlock>,
    /// Twice the body's class, plus one under strict rest.
    pub threshold_ids: Vec<u32>,
    /// The rest kernel's last word on each awake body.
    pub verdicts: Vec<u8>,
    /// One for each awake body that the island pass last heard to be ready, else zero.
    pub counted: Vec<u8>,
    /// Rows whose body or thresholds changed.
    pub changed: Dirty,
    /// Slots whose motion changed.
    pub moved: Dirty,
}

impl Rows {
    pub fn push(&mut self, handle: BodyHandle, motion: &Motion) -> u32 {
        let row = self.handles.len();
        if row == self.threshold_ids.len() {
            self.motions.push(MotionBlock::zeroed());
            self.threshold_ids.extend([0; LANES]);
            self.verdicts.extend([0; LANES]);
            self.counted.extend([0; LANES]);
        }
        self.handles.push(handle);
        self.write(row, motion);
        self.moved.insert(handle.index);
        row as u32
    }

    #[inline]
    pub fn slot(&self, row: usize) -> u32 {
        self.handles[row].index
    }

    #[inline]
    pub fn motion(&self, row: usize) -> Motion {
        let mut words = [0.0; 13];
        for (word, column) in words.iter_mut().zip(&self.motions[row / LANES].0) {
            *word = column[row % LANES];
        }
        bytemuck::cast(words)
    }

    #[inline]
    pub fn set_motion(&mut self, row: usize, motion: &Motion) {
        if self.moved.is_on() && !self.motion(row).same_bits(motion) {
            self.moved.insert(self.slot(row));
        }
        self.write(row, motion);
    }

    #[inline]
    fn write(&mut self, row: usize, motion: &Motion) {
        for (column, &word) in self.motions[row / LANES].0.iter_mut().zip(motion.words()) {
            column[row % LANES] = word;
        }
    }

    /// Sets the motion of every awake body.
    #[inline]
    pub fn set_awake_motions(&mut self, motion_of: impl Fn(usize) -> Motion) {
        let whole_blocks = if self.moved.is_on() { 0 } else { self.awake / LANES };
        for (index, block) in self.motions[..whole_blocks].iter_mut().enumerate() {
            // Four rows of four words at a time, as a matrix that vector instructions transpose.
            for lane in (0..LANES).step_by(4) {
                let row = index * LANES + lane;
                let four =
                    [motion_of(row), motion_of(row + 1), motion_of(row + 2), motion_of(row + 3)];
                for word in [0, 4, 8] {
                    let part = |i: usize| Vec4::from_slice(&four[i].words()[word..]);
                    let columns = Mat4::from_cols(part(0), part(1), part(2), part(3)).transpose();
                    for i in 0..4 {
                        columns.col(i).write_to_slice(&mut block.0[word + i][lane..]);
                    }
                }
                for (last, motion) in block.0[12][lane..].iter_mut().zip(&four) {
                    *last = motion.words()[12];
                }
            }
        }
        for row in whole_blocks * LANES..self.awake {
            self.set_motion(row, &motion_of(row));
        }
    }

    /// Visits the awake rows whose verdict has this code, in order. It passes over the others a
    /// block at a time.
    #[inline]
    pub fn for_each_with(&self, code: u8, mut visit: impl FnMut(usize)) {
        let blocks = &self.verdicts.as_chunks::<LANES>().0[..self.awake.div_ceil(LANES)];
        for (index, block) in blocks.iter().enumerate() {
            for_each_lane(lanes_with(block, code), index, self.awake, &mut visit);
        }
    }

    /// Brings `counted` up to date, and lists the rows in which it changed.
    pub fn recount_ready(&mut self, flipped: &mut Vec<u32>) {
        let blocks = &self.verdicts.as_chunks::<LANES>().0[..self.awake.div_ceil(LANES)];
        for (index, (block, counted)) in
            blocks.iter().zip(self.counted.as_chunks_mut().0).enumerate()
        {
            let ready = lanes_with(block, verdict::READY);
            let changes =
                ready ^ u128::from_le_bytes(std::mem::replace(counted, ready.to_le_bytes()));
            for_each_lane(changes, index, self.awake, |row| flipped.push(row as u32));
        }
    }

    pub fn set_threshold_id(&mut self, row: usize, id: u32) {
        if self.threshold_ids[row] != id {
            self.threshold_ids[row] = id;
            self.changed.insert(row as u32);
        }
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        let (motion_a, motion_b) = (self.motion(a), self.motion(b));
        self.write(a, &motion_b);
        self.write(b, &motion_a);
        self.handles.swap(a, b);
        self.threshold_ids.swap(a, b);
        self.verdicts.swap(a, b);
        self.counted.swap(a, b);
        self.changed.insert(a.min(b) as u32);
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
    const { assert!(verdict::CODE == 7) };
    const ONES: u128 = u128::MAX / 255;
    // Adding seven carries into the fourth bit of every byte that differs.
    let differences = u128::from_le_bytes(*verdicts) & (ONES * 7) ^ (ONES * u128::from(code));
    !(differences + ONES * 7) >> 3 & ONES
}
