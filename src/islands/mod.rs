//! Which bodies belong together.
//!
//! An island pass sees links, statuses and verdicts, never a float, and knows no policy. Edits only
//! add to the world's journal of [`Changes`]; each phase of a step brings the islands up to date
//! with it, exactly.

mod partition;
mod split;
mod whole;

pub(crate) use partition::Partition;

use crate::error::Difference;
use crate::rest::Verdicts;
use crate::sets::Bits;
use crate::world::World;
use crate::world::graph::Changes;

/// What an island pass reads of the bodies.
#[derive(Clone, Copy)]
pub(crate) struct Facts<'a> {
    pub world: &'a World,
    pub verdicts: &'a Verdicts,
    /// The bodies that support their island without a link to the ground.
    pub graced: &'a Bits,
    /// The bodies that were last told that their island is supported.
    pub supported: &'a Bits,
}

/// A body that a wake has reached. Where several reach one body, the lowest rank counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reached {
    pub slot: u32,
    pub rank: u32,
}

/// An island pass. Methods append to the lists that they are given, which start empty. The hints
/// among their arguments let a pass do work in proportion to what changed.
pub(crate) trait Islands: Send + Sync {
    fn update(&mut self, facts: Facts<'_>, changes: &Changes);

    /// The body's island as of the last update, or `NONE`.
    fn label(&self, slot: u32) -> u32;

    fn count(&self) -> usize;

    fn members(&self, label: u32) -> Vec<u32>;

    /// How many members there are.
    fn size(&self, label: u32) -> usize {
        self.members(label).len()
    }

    fn has_sleepers(&self, world: &World, label: u32) -> bool {
        self.members(label).into_iter().any(|slot| !world.is_awake(slot))
    }

    /// Whether the body's island had a link to the ground at the last update.
    fn is_grounded(&self, slot: u32) -> bool;

    /// Notes that a body entered or left the active set.
    fn set_awake(&mut self, _slots: &[u32], _awake: bool) {}

    /// Lists the bodies that are wrong about their support, given those whose grace began or ended.
    fn support(&mut self, facts: Facts<'_>, regraced: &[u32], flips: &mut Vec<(u32, bool)>);

    /// Lists, once each, the sleepers in the islands of `sources`, whose ranks ascend.
    fn spread(&mut self, world: &World, sources: &[Reached], sleepers: &mut Vec<Reached>);

    /// Lists, in order, the awake rows of the islands whose awake bodies are all ready, given the
    /// rows that became ready or stopped being so.
    fn ready_rows(&mut self, facts: Facts<'_>, flipped: &[u32], rows: &mut Vec<u32>);

    /// Says of each body whether any body of its island is awake.
    fn have_awake(&mut self, world: &World, bodies: &[u32], answers: &mut Vec<bool>);

    /// Frees the lists that a burst of changes left large.
    fn trim(&mut self) {}

    /// Checks the pass's own bookkeeping.
    fn validate(&self, _facts: Facts<'_>) -> Result<(), String> {
        Ok(())
    }

    /// The first difference from the reference since the last call, if this pass is verified.
    fn take_difference(&mut self) -> Option<Difference> {
        None
    }
}
