//! Finds the user's edits of the model, by comparing its memory with a copy.

use std::ops::Range;

use pyo3::prelude::*;

use super::live::{Live, own};

/// How many bytes of a queue are compared in one turn.
const BLOCK: usize = 16 * 1024;

/// Arrays that are too large to compare at every call, or to copy.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Queue {
    spans: Vec<Live<u8>>,
    /// Each block's span, its part of that, and its checksum.
    #[pyo3(default, from_py_with = own)]
    blocks: Vec<(usize, Range<usize>, u32)>,
    #[pyo3(default, from_py_with = own)]
    turn: usize,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Edits {
    spans: Vec<Live<u8>>,
    queues: Vec<Queue>,
    #[pyo3(default, from_py_with = own)]
    copies: Vec<Vec<u8>>,
}

impl Queue {
    fn start(&mut self, py: Python) {
        self.blocks.clear();
        for (span, bytes) in self.spans.iter().enumerate() {
            let length = bytes.cells(py).len();
            for part in (0..length).step_by(BLOCK).map(|start| start..length.min(start + BLOCK)) {
                self.blocks.push((span, part.clone(), bytes.checksum(py, part)));
            }
        }
    }

    fn take_turns(&mut self, py: Python, turns: usize) -> bool {
        for _ in 0..turns.min(self.blocks.len()) {
            self.turn = (self.turn + 1) % self.blocks.len();
            let (span, part, seen) = self.blocks[self.turn].clone();
            if self.spans[span].checksum(py, part) != seen {
                // The same edit would be found again in other blocks.
                self.start(py);
                return true;
            }
        }
        false
    }
}

impl Edits {
    pub fn start(&mut self, py: Python) {
        self.copies.resize(self.spans.len(), Vec::new());
        self.spans.iter().zip(&mut self.copies).for_each(|(span, copy)| span.copy_to(py, copy));
        self.queues.iter_mut().for_each(|queue| queue.start(py));
    }

    /// Whether any but the large arrays were edited since the last call.
    pub fn find(&mut self, py: Python) -> bool {
        let mut is_edited = false;
        for (span, copy) in self.spans.iter().zip(&mut self.copies) {
            if span.differs(py, copy) {
                span.copy_to(py, copy);
                is_edited = true;
            }
        }
        is_edited
    }

    /// Whether the next blocks of the large arrays were.
    pub fn find_in_large(&mut self, py: Python, turns: usize) -> bool {
        self.queues.iter_mut().any(|queue| queue.take_turns(py, turns))
    }

    /// Stands for the model as it was last seen.
    pub fn digest(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        self.copies.iter().for_each(|copy| hasher.update(copy));
        let blocks = self.queues.iter().flat_map(|queue| &queue.blocks);
        blocks.for_each(|(_, _, checksum)| hasher.update(&checksum.to_le_bytes()));
        hasher.finalize()
    }
}
