//! Finds the sleepers that are welded to a static body, directly or through other sleepers. No load
//! can move one, so it is as good as the ground, and nothing need be passed on through it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::world::World;
use crate::world::bodies::Status;
use crate::{FreeAxes, LinkKind};

/// Whether the host has said that a link holds in every way, and under any load.
pub(crate) fn is_weld(world: &World, link: u32) -> bool {
    let load = world.links.load(link);
    world.links.record(link).kind == LinkKind::Joint
        && load.force.is_some()
        && !load.may_break()
        && [load.free_linear, load.free_angular] == [FreeAxes::None; 2]
}

/// By slot, the answers so far. They hold until a weld, or the state of a welded body, changes.
#[derive(Default)]
pub(super) struct Anchors(pub FxHashMap<u32, bool>);

impl Anchors {
    pub fn holds(&mut self, world: &World, slot: u32) -> bool {
        if let Some(&known) = self.0.get(&slot) {
            return known;
        }
        // The search marks all that it meets as loose, and ends at the first proof that they are not.
        let (mut met, mut done) = (vec![slot], 0);
        self.0.insert(slot, false);
        while let Some(&body) = met.get(done) {
            done += 1;
            for end in world.links.active_of(body).filter(|end| is_weld(world, end.link())) {
                let status = world.status(end.other);
                if status == Status::Static || self.0.get(&end.other) == Some(&true) {
                    self.0.extend(met.into_iter().map(|body| (body, true)));
                    return true;
                }
                if status.is_sleeper() && self.0.insert(end.other, false).is_none() {
                    met.push(end.other);
                }
            }
        }
        false
    }
}

/// The sleepers that are welded to these awake bodies, directly or not.
pub(crate) fn welded_to(world: &World, awake: &[u32]) -> FxHashSet<u32> {
    let mut found = FxHashSet::default();
    let mut open: Vec<u32> = awake.iter().copied().filter(|&slot| world.has_joint(slot)).collect();
    while let Some(slot) = open.pop() {
        let welds = world.links.active_of(slot).filter(|end| is_weld(world, end.link()));
        let sleepers = welds.map(|end| end.other).filter(|&other| world.status(other).is_sleeper());
        open.extend(sleepers.filter(|&other| found.insert(other)));
    }
    found
}
