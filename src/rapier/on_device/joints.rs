//! Lists Rapier's impulse joints with their loads, and flags the ends of those that change.

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::prelude::{GenericJoint, ImpulseJointHandle, PhysicsWorld, RigidBodyHandle, Vector};
use rustc_hash::FxHashSet;

use super::bodies::{Bodies, index};
use super::buffers::JointRow;
use super::contacts::listed;
use crate::device::JointLoad;
use crate::device::flags::WAKE;
use crate::rapier::adapter::freeze_groups::{harmless_stretch, is_stretched};
use crate::rapier::adapter::joint_loads::joint_load;
use crate::rapier::adapter::loads::{with_lost_momentum, without_jolt};
use crate::rapier::adapter::mirror::joints::{is_driven, settings_of};
use crate::rapier::adapter::solve::Solve;
use crate::{FreeAxes, Limit, Load, Settings};

struct Joint {
    ends: [RigidBodyHandle; 2],
    settings: GenericJoint,
    /// As of the last solve in which it took part.
    load: Load,
    /// What freezing one end has added to the force and torque that Rapier reports.
    excess: [Vector; 2],
    together: bool,
}

#[derive(Default)]
pub(super) struct Joints {
    /// By the parts of their handles, so that the order is the same in every run.
    known: BTreeMap<(u32, u32), Joint>,
    /// Pairs that touch, and must freeze together. The feed can say that only of a joint, so each is
    /// listed as one that holds nothing. They come and go at awake bodies, and so need no flag.
    ties: BTreeSet<[u32; 2]>,
}

fn row(ends: [u32; 2], load: Load, together: bool) -> JointRow {
    let mut load = JointLoad::from(load);
    load.freedom |= if together { JointLoad::TOGETHER } else { 0 };
    JointRow { ends, load }
}

impl Joints {
    pub fn rows(&self) -> Vec<JointRow> {
        let loose = Load::new().with_free_linear(FreeAxes::All).with_free_angular(FreeAxes::All);
        let joints = self.known.values().map(|it| row(it.ends.map(index), it.load, it.together));
        joints.chain(self.ties.iter().map(|&ends| row(ends, loose, true))).collect()
    }

    /// Wakes the ends of each joint that came, went or changed, and has those of motors driven.
    pub fn follow_edits(&mut self, world: &PhysicsWorld, bodies: &mut Bodies) {
        let (mut old, mut changed) = (std::mem::take(&mut self.known), Vec::new());
        let mut driven = FxHashSet::default();
        for (handle, joint) in world.impulse_joints.iter() {
            let (ends, settings) = ([joint.body1(), joint.body2()], settings_of(&joint.data));
            let moves = ends.into_iter().any(|end| bodies.is_dynamic(end));
            if !settings.is_enabled() || ends[0] == ends[1] || !moves {
                continue;
            }
            let key = handle.into_raw_parts();
            let known = old.remove(&key);
            if known.as_ref().is_none_or(|it| (it.ends, it.settings) != (ends, settings)) {
                changed.extend(known.iter().flat_map(|it| it.ends).chain(ends));
            }
            driven.extend(ends.into_iter().filter(|_| is_driven(&settings)));
            let (load, excess, together) =
                known.map(|it| (it.load, it.excess, it.together)).unwrap_or_default();
            self.known.insert(key, Joint { ends, settings, load, excess, together });
        }
        for end in changed.into_iter().chain(old.values().flat_map(|gone| gone.ends)) {
            // On the ground, the flag would wake all that rests there.
            if bodies.is_dynamic(end) {
                bodies.flags[index(end) as usize] |= WAKE;
            }
        }
        bodies.follow_switches(&driven);
        let is_there = |&end: &u32| bodies.at(end as usize).is_some_and(|it| bodies.is_dynamic(it));
        self.ties.retain(|ends| ends.iter().all(is_there));
    }

    /// Reads the joints that took part in the solve, as the adapter does.
    pub fn read_loads(&mut self, world: &PhysicsWorld, solve: &mut Solve, bodies: &Bodies) {
        for (&(slot, generation), joint) in &mut self.known {
            let (handle, ends) = (ImpulseJointHandle::from_raw_parts(slot, generation), joint.ends);
            let was_solved = ends.into_iter().any(|end| bodies.is_awake(end));
            let Some(mut load) =
                was_solved.then(|| joint_load(world, solve, &|_| false, handle)).flatten()
            else {
                continue;
            };
            if ends.into_iter().all(|end| bodies.is_dynamic(end)) {
                let set =
                    ends.map(|end| bodies.get(end)?.set_velocity.filter(|_| bodies.is_awake(end)));
                load = with_lost_momentum(world, ends, set, load, solve.dt);
            }
            let solves = ends.into_iter().find_map(|end| bodies.get(end)?.frozen_for);
            let since = solves.map(|solves| solves as f32 * solve.dt);
            joint.load = without_jolt(load, joint.load, since, &mut joint.excess);
        }
    }

    /// Has each body with a stretched joint freeze only together with all that it is linked to. A joint
    /// with a frozen end stays as it was.
    pub fn group_stretched(&mut self, world: &PhysicsWorld, settings: &Settings, bodies: &Bodies) {
        let speed = settings.limit(Limit::LinearSpeed);
        let slack = harmless_stretch(speed, world.integration_parameters.dt);
        let joints = world.impulse_joints.iter().filter(|(_, it)| is_stretched(world, it, slack));
        let stretched: FxHashSet<_> = joints.flat_map(|(_, it)| [it.body1(), it.body2()]).collect();
        let are_awake = |ends: &[RigidBodyHandle; 2]| ends.iter().all(|&end| bodies.is_awake(end));
        let has_stretch =
            |ends: &[RigidBodyHandle; 2]| ends.iter().any(|it| stretched.contains(it));
        for joint in self.known.values_mut().filter(|joint| are_awake(&joint.ends)) {
            joint.together = has_stretch(&joint.ends);
        }
        let is_awake = |&end: &u32| bodies.at(end as usize).is_some_and(|it| bodies.is_awake(it));
        self.ties.retain(|ends| !ends.iter().any(is_awake));
        let touching = listed(world, bodies).map(|it| it.ends);
        self.ties.extend(touching.filter(are_awake).filter(has_stretch).map(|it| it.map(index)));
    }
}
