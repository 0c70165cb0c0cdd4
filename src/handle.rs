//! Generational handles.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};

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
