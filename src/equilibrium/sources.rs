//! What the equilibrium kernel's work is drawn from.

use rustc_hash::FxHashMap;

use crate::sets::Bits;
use crate::world::World;
use crate::world::bodies::Wrench;

/// Where the state that the kernel keeps between steps still holds. Elsewhere it starts afresh.
#[derive(Clone, Default)]
pub(crate) struct Kept {
    /// Sleepers whose [`BalanceState`](super::BalanceState) holds.
    pub bodies: Bits,
    /// Links whose [`Taken`](super::Taken) holds.
    pub links: Bits,
}

#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub world: &'a World,
    pub kept: &'a Kept,
    /// By body, what its links of unknown load exert.
    pub inferred: &'a FxHashMap<u32, Wrench>,
}
