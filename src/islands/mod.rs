//! Which bodies belong together, and so which sleep and wake.
//!
//! An island pass sees links, statuses and verdicts, never a float. Edits only add to a journal of
//! [`Changes`]; each phase of a step starts by bringing the islands up to date with it, exactly.

mod partition;
mod policy;
mod split;

pub(crate) use partition::Partition;

use crate::world::World;
use crate::{BodyHandle, Reason};

/// What happened to the graph since the last phase. Entries may repeat or be undone by later ones.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    /// Bodies that became members, and that stopped being members.
    pub entered: Vec<u32>,
    pub left: Vec<u32>,
    /// Pairs of members that gained a link, and that lost one.
    pub joined: Vec<[u32; 2]>,
    pub cut: Vec<[u32; 2]>,
    /// Bodies that gained their first link to the ground, and that lost their last.
    pub landed: Vec<u32>,
    pub lifted: Vec<u32>,
}

impl Changes {
    pub fn clear(&mut self) {
        self.entered.clear();
        self.left.clear();
        self.joined.clear();
        self.cut.clear();
        self.landed.clear();
        self.lifted.clear();
    }

    /// The bodies that may have lost their way to the ground.
    pub fn loosened(&self) -> impl Iterator<Item = u32> + '_ {
        self.cut.iter().flatten().chain(&self.lifted).copied()
    }
}

/// A wake that is due at the next phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WakeRequest {
    pub slot: u32,
    pub reason: Reason,
    pub by: BodyHandle,
    pub bits: u8,
}

impl WakeRequest {
    pub const WAKE: u8 = 1;
    /// The sleepers that it reaches must rest for the whole delay again.
    pub const STRONG: u8 = 1 << 1;
    /// So must the body itself, if it is awake already.
    pub const RESTART: u8 = 1 << 2;
    /// It reaches the whole island, even under `frontier`.
    pub const WHOLE: u8 = 1 << 3;

    pub fn is(&self, bit: u8) -> bool {
        self.bits & bit != 0
    }
}

/// A sleeper that wakes, and the index of the request that reached it: a strong one if any did, and
/// among equals the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Woken {
    pub slot: u32,
    pub request: u32,
}

/// An island pass. Methods append to the lists that they are given, which start empty. The hints
/// among their arguments let a pass do work in proportion to what changed.
pub(crate) trait Islands: Send + Sync {
    fn update(&mut self, world: &World, changes: &Changes);

    /// The body's island as of the last update, or `NONE`.
    fn label(&self, slot: u32) -> u32;

    fn count(&self) -> usize;

    fn members(&self, label: u32) -> Vec<u32>;

    /// Whether the body's island had a link to the ground at the last update.
    fn is_grounded(&self, slot: u32) -> bool;

    /// Notes that a body entered or left the active set.
    fn set_awake(&mut self, _slots: &[u32], _awake: bool) {}

    /// Lists the bodies whose `SUPPORTED` flag is wrong, given those whose grace began or ended.
    fn support(&mut self, world: &World, regraced: &[u32], flips: &mut Vec<(u32, bool)>);

    /// Lists, by slot, the sleepers that the requests wake. The requests are on members, and sorted.
    fn spread(&mut self, world: &World, requests: &[WakeRequest], woken: &mut Vec<Woken>);

    /// Lists, in order, the rows that stop being simulated, given those that became ready or
    /// stopped being so.
    fn sleepers(&mut self, world: &World, flipped: &[u32], rows: &mut Vec<u32>);

    /// Lists, by slot, the sleepers that must be checking. Each is among `suspects` or is linked
    /// to one of the newly `awake`.
    fn watch(&mut self, world: &World, suspects: &[u32], awake: &[u32], checking: &mut Vec<u32>);

    /// Says of each body whether any body of its island is awake.
    fn have_awake(&mut self, world: &World, bodies: &[u32], answers: &mut Vec<bool>);

    /// Frees the lists that a burst of changes left large.
    fn trim(&mut self) {}

    /// Checks the pass's own bookkeeping.
    fn validate(&self, _world: &World) -> Result<(), String> {
        Ok(())
    }

    /// The first difference from the reference since the last call, if this pass is verified.
    fn take_difference(&mut self) -> Option<crate::error::Difference> {
        None
    }
}
