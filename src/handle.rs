//! Generational handles, and the allocator behind them.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The most bodies that one evaluator holds.
pub const MAX_BODIES: usize = 1 << 27;
/// The most links that one evaluator holds.
pub const MAX_LINKS: usize = 1 << 29;
/// The most shared profiles that one evaluator holds.
pub const MAX_PROFILES: usize = 1 << 24;

/// No slot, row or island.
pub(crate) const NONE: u32 = u32::MAX;

macro_rules! handle {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        ///
        /// A handle is refused once its object is removed, and by every other evaluator. It stays
        /// valid in a clone, and in an evaluator restored from a snapshot.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name {
            pub(crate) index: u32,
            pub(crate) generation: u32,
        }

        impl $name {
            /// A small number for indexing the host's own arrays. Numbers count up from zero, and
            /// that of a removed object is used again after the next phase of a step.
            pub const fn index(self) -> usize {
                self.index as usize
            }

            /// The handle as one number, for a user-data field.
            pub const fn to_bits(self) -> u64 {
                (self.generation as u64) << 32 | self.index as u64
            }

            /// The inverse of [`to_bits`](Self::to_bits).
            pub const fn from_bits(bits: u64) -> Self {
                Self { index: bits as u32, generation: (bits >> 32) as u32 }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "#{}", self.index)
            }
        }
    };
}

handle!(
    /// Names a body.
    BodyHandle
);
handle!(
    /// Names a link.
    LinkHandle
);
handle!(
    /// Names a profile that bodies share.
    ProfileHandle
);

/// The first generation of a new evaluator's slots.
///
/// Steps of the golden ratio keep evaluators far apart: among a thousand of them, a slot must be
/// reused about a million times before one's handle could pass for another's.
pub(crate) fn next_first_generation() -> u32 {
    static EVALUATORS: AtomicU32 = AtomicU32::new(0);
    EVALUATORS.fetch_add(1, Ordering::Relaxed).wrapping_mul(0x9e37_79b8) | 1
}

/// Hands out slots. A slot's generation is odd while it is in use.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slots {
    pub first_generation: u32,
    pub generations: Vec<u32>,
    pub free: Vec<u32>,
    /// Freed since the last phase. The island pass may still refer to these.
    pub retired: Vec<u32>,
}

impl Slots {
    pub fn new(first_generation: u32) -> Self {
        Self { first_generation, ..Self::default() }
    }

    pub fn allocate(&mut self, what: &'static str, limit: usize) -> Result<u32> {
        if let Some(slot) = self.free.pop() {
            self.advance(slot);
            return Ok(slot);
        }
        if self.generations.len() >= limit {
            return Err(Error::TooMany { what, limit });
        }
        self.generations.push(self.first_generation);
        Ok(self.generations.len() as u32 - 1)
    }

    pub fn release(&mut self, slot: u32) {
        self.advance(slot);
        self.retired.push(slot);
    }

    fn advance(&mut self, slot: u32) {
        let generation = &mut self.generations[slot as usize];
        *generation = generation.wrapping_add(1);
    }

    #[inline]
    pub fn recycle(&mut self) {
        if self.retired.is_empty() {
            return;
        }
        // Sorted, so that the order of reuse does not depend on the order of any body's links.
        self.retired.sort_unstable_by(|a, b| b.cmp(a));
        self.free.append(&mut self.retired);
    }

    #[inline]
    pub fn holds(&self, slot: u32, generation: u32) -> bool {
        generation & 1 == 1 && self.generations.get(slot as usize) == Some(&generation)
    }

    pub fn in_use(&self, slot: u32) -> bool {
        self.generations.get(slot as usize).is_some_and(|generation| generation & 1 == 1)
    }

    /// One more than the highest slot ever used.
    pub fn span(&self) -> usize {
        self.generations.len()
    }

    pub fn count(&self) -> usize {
        self.span() - self.free.len() - self.retired.len()
    }

    pub fn used(&self) -> impl Iterator<Item = u32> + '_ {
        (0..self.span() as u32).filter(|&slot| self.in_use(slot))
    }

    /// Whether every unused slot is listed exactly once.
    pub fn is_consistent(&self) -> bool {
        let mut listed: Vec<u32> = self.free.iter().chain(&self.retired).copied().collect();
        listed.sort_unstable();
        let unused = (0..self.span() as u32).filter(|&slot| !self.in_use(slot));
        self.first_generation & 1 == 1 && listed.into_iter().eq(unused)
    }
}
