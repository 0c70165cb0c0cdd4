//! Joints from arrays of pairs, and their loads.

use std::collections::{BTreeMap, VecDeque};

use islesleep::{Link, LinkKind, Load, State, Wake};

use crate::arrays::PairView;
use crate::error::Result;
use crate::links::for_each_pair;
use crate::loads::LoadView;
use crate::world::{Joint, World};

/// The joints that are asked for between two bodies.
#[derive(Default)]
struct Wanted {
    /// The rows that have no link yet, and whether each is reversed.
    rows: VecDeque<(usize, bool)>,
    is_driven: bool,
    is_linked: bool,
}

impl World {
    /// Adds, edits and removes joints until they are these. Repeats of a pair come and go without a wake.
    pub fn match_joints(&mut self, joints: PairView, driven: &[bool]) -> Result {
        let mut wanted = BTreeMap::<_, Wanted>::new();
        for_each_pair((&self.bodies, self.per_world), ("joints", joints), |row, a, b| {
            let pair = wanted.entry((a.min(b), a.max(b))).or_default();
            pair.rows.push_back((row, b < a));
            pair.is_driven |= driven[row];
            Ok(())
        })?;
        self.joints.clear();
        for handle in self.sleep.links().collect::<Vec<_>>() {
            let link = self.sleep.link(handle)?;
            if link.kind() != LinkKind::Joint {
                continue;
            }
            let Some(pair) = wanted.get_mut(&(link.a(), link.b())) else {
                self.sleep.remove_link(handle, true)?;
                continue;
            };
            // A repeat that has carried a load of its own is missed.
            let Some((row, is_reversed)) = pair.rows.pop_front() else {
                self.sleep.remove_link(handle, !link.together())?;
                continue;
            };
            if pair.is_driven != link.driven() {
                self.sleep.edit_link(handle, &link.with_driven(pair.is_driven), true)?;
            }
            pair.is_linked = true;
            self.joints.push(Joint { row, link: handle, is_reversed });
        }
        for ((a, b), pair) in wanted {
            // Until its load is known, `frontier` may not freeze one end alone.
            let joint = Link::joint(a, b).with_driven(pair.is_driven).with_together(true);
            for (row, is_reversed) in pair.rows {
                let link = self.sleep.add_link(&joint, !pair.is_linked || self.has_joint_loads)?;
                self.joints.push(Joint { row, link, is_reversed });
            }
        }
        Ok(())
    }

    /// Checks the loads, and gives one for each of [`World::joints`].
    pub fn read_joint_loads(&self, loads: &LoadView) -> Result<Vec<Load>> {
        let sign = |joint: &Joint| if joint.is_reversed { -1.0 } else { 1.0 };
        self.joints.iter().map(|joint| loads.signed_row(joint.row, sign(joint))).collect()
    }

    /// Reports the loads of the joints that the solver has handled.
    pub fn report_joint_loads(&mut self, loads: &[Load]) -> Result {
        self.has_joint_loads = true;
        for (joint, load) in self.joints.iter().zip(loads) {
            let link = self.sleep.link(joint.link)?;
            if [link.a(), link.b()].iter().all(|&end| self.sleep.state(end) != Ok(State::Awake)) {
                continue;
            }
            if link.together() {
                self.sleep.edit_link(joint.link, &link.with_together(false), Wake::No)?;
            }
            self.sleep.report_load(joint.link, load)?;
        }
        Ok(())
    }

    /// Once loads are no longer given, the last ones cannot be trusted.
    pub fn forget_joint_loads(&mut self) -> Result {
        if !std::mem::take(&mut self.has_joint_loads) {
            return Ok(());
        }
        for handle in self.sleep.links().collect::<Vec<_>>() {
            let link = self.sleep.link(handle)?;
            if link.kind() == LinkKind::Joint && !link.together() {
                let unknown = link.with_together(true).with_load(Load::new());
                self.sleep.edit_link(handle, &unknown, true)?;
            }
        }
        Ok(())
    }
}
