//! Every body's motion, in columns, with the awake bodies first.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec4};

use super::updates::Dirty;
use crate::{BodyHandle, Motion};

/// Rows in a block: the widest vector, and one cache line of each column.
pub(crate) const LANES: usize = 16;

/// The [`Motion`]s of one block of rows, a column for each word.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct MotionBlock(pub [[f32; LANES]; 13]);

impl MotionBlock {
    /// For each lane, zero if its bits are the same in both.
    #[inline]
    fn differences(&self, other: &Self) -> [u32; LANES] {
        let mut bits = [0; LANES];
        for (ours, theirs) in self.0.iter().zip(&other.0) {
            for lane in 0..LANES {
                bits[lane] |= ours[lane].to_bits() ^ theirs[lane].to_bits();
            }
        }
        bits
    }
}

/// Each column but `handles` is padded to whole blocks.
#[derive(Clone, Default)]
pub(crate) struct Rows {
    /// Rows below this are the active set.
    pub awake: usize,
    pub handles: Vec<BodyHandle>,
    pub motions: Vec<MotionBlock>,
    /// Twice the body's class, plus one under strict rest.
    pub threshold_ids: Vec<u32>,
}

impl Rows {
    pub(super) fn push(&mut self, handle: BodyHandle, motion: &Motion) -> u32 {
        let row = self.handles.len();
        if row == self.threshold_ids.len() {
            self.motions.push(MotionBlock::zeroed());
            self.threshold_ids.extend([0; LANES]);
        }
        self.handles.push(handle);
        self.write(row, motion);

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
    pub(super) fn set_motion(&mut self, row: usize, motion: &Motion, moved: &mut Dirty) {
        if moved.is_on() && !self.motion(row).same_bits(motion) {
            moved.insert(self.slot(row));
        }
        self.write(row, motion);
    }

    #[inline]
    fn write(&mut self, row: usize, motion: &Motion) {
        for (column, &word) in self.motions[row / LANES].0.iter_mut().zip(motion.words()) {
            column[row % LANES] = word;
        }
    }

    /// Sets the motion of every awake body, and lists those that changed in `moved`.
    #[inline]
    pub(super) fn write_awake(&mut self, motion_of: impl Fn(usize) -> Motion, moved: &mut Dirty) {
        let whole_blocks = self.awake / LANES;
        for (index, block) in self.motions[..whole_blocks].iter_mut().enumerate() {
            let before = if moved.is_on() { Some(*block) } else { None };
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
            if let Some(before) = before {
                let changed =
                    block.differences(&before).into_iter().zip(&self.handles[index * LANES..]);
                changed
                    .filter(|(bits, _)| *bits != 0)
                    .for_each(|(_, body)| moved.insert(body.index));
            }
        }
        for row in whole_blocks * LANES..self.awake {
            self.set_motion(row, &motion_of(row), moved);
        }
    }

    pub(super) fn swap(&mut self, a: usize, b: usize) {
        let (motion_a, motion_b) = (self.motion(a), self.motion(b));
        self.write(a, &motion_b);
        self.write(b, &motion_a);
        self.handles.swap(a, b);
        self.threshold_ids.swap(a, b);
    }
}
