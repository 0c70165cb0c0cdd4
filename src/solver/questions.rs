//! What can be read back. Each answer is a future, as of the steps that have been submitted.

use bytemuck::Pod;

use super::buffers::Counters;
use super::joint::JointRecord;
use super::{Body, Contact, Room, Solver};
use crate::Result;
use crate::device::JointLoad;
use crate::gpu::{Copies, whole};

/// Something that went wrong on the device. It displays its remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// A list had too little room. A full grid only makes the step slow. With too many pairs or manifolds,
    /// bodies pass through each other; with too many contacts, only the published list lacks some. In
    /// those three cases an evaluator finds that list too long, and lets nothing sleep.
    #[error(
        "the solver's list `{list}` has room for {room}, and needed {needed}; enlarge it in Scene::room"
    )]
    Full {
        /// The name of its field in [`Room`].
        list: &'static str,
        /// What it has.
        room: u32,
        /// The most that a step asked for.
        needed: u32,
    },
    /// The table of warm starts was too full to keep one.
    #[error(
        "the solver had no room for a warm start; give Scene::room the manifolds of all bodies, with those of sleepers"
    )]
    Forgot,
    /// The motion of this body, and perhaps of others after it, is not finite. It touches nothing any more.
    #[error(
        "the motion of body {0} is not finite; look for a huge force or speed, and place the body again"
    )]
    Runaway(u32),
    /// The driver ended a search, so bodies may pass through each other. An evaluator lets nothing sleep then.
    #[error(
        "the driver's bound on loops ended a search for pairs; on lavapipe, keep to fewer large bodies"
    )]
    CutShort,
}

/// The answer of [`Solver::report`]. It covers the solver's whole life.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The most that a step has asked of each list.
    pub needed: Room,
    /// What went wrong.
    pub faults: Vec<Fault>,
}

impl Solver {
    /// Ask for it now and then, and look at its faults.
    pub fn report(&self) -> impl Future<Output = Result<Report>> + use<> {
        let (counters, room) = (self.read::<Counters>(&self.buffers["counters"]), self.room);
        async move {
            let counters = counters.await?[0];
            let needed = Room {
                grid: counters.most_entries,
                pairs: counters.most_pairs,
                manifolds: counters.most_manifolds,
                contacts: counters.most_contacts,
            };
            let lists = [
                ("grid", room.grid, needed.grid),
                ("pairs", room.pairs, needed.pairs),
                ("manifolds", room.manifolds, needed.manifolds),
                ("contacts", room.contacts, needed.contacts),
            ];
            let full = lists.into_iter().filter(|(_, room, needed)| needed > room);
            let faults = full
                .map(|(list, room, needed)| Fault::Full { list, room, needed })
                .chain((counters.cut_short != 0).then_some(Fault::CutShort))
                .chain((counters.forgotten != 0).then_some(Fault::Forgot))
                .chain((counters.runaway != u32::MAX).then_some(Fault::Runaway(counters.runaway)));
            Ok(Report { needed, faults: faults.collect() })
        }
    }

    /// Every body, by index. One that is not there has no [kind](Body::kind).
    pub fn bodies(&self) -> impl Future<Output = Result<Vec<Body>>> + use<> {
        self.read(self.body_buffer())
    }

    /// The list of contacts as the last step left it, with `None` for each empty place.
    pub fn contacts(&self) -> impl Future<Output = Result<Vec<Option<Contact>>>> + use<> {
        let counters = self.read::<Counters>(&self.buffers["counters"]);
        let contacts = self.read::<Contact>(&self.buffers["contacts"]);
        async move {
            let listed = contacts.await?.into_iter().take(counters.await?[0].contacts as usize);
            let is_pair = |it: &Contact| it.ends[0] != u32::MAX && it.ends[0] != it.ends[1];
            Ok(listed.map(|contact| Some(contact).filter(is_pair)).collect())
        }
    }

    /// The load of each joint when it was last solved, or `None` if it does not hold.
    pub fn joint_loads(&self) -> impl Future<Output = Result<Vec<Option<JointLoad>>>> + use<> {
        let records = self.read::<JointRecord>(&self.buffers["joints"]);
        let (loads, count) = (self.read::<JointLoad>(&self.buffers["joint_loads"]), self.joints);
        async move {
            let joints = records.await?.into_iter().zip(loads.await?).take(count as usize);
            let holds = |it: JointRecord| it.listed[0] != u32::MAX && it.is_broken == 0;
            Ok(joints.map(|(joint, load)| holds(joint).then_some(load)).collect())
        }
    }

    /// The whole records in any buffer that can be copied from, such as an evaluator's
    /// [states](crate::gpu::ActiveSet::states).
    pub fn read<T: Pod>(
        &self,
        buffer: &wgpu::Buffer,
    ) -> impl Future<Output = Result<Vec<T>>> + use<T> {
        let copy = |encoder: &mut _| Copies::encode(&self.gpu, encoder, [whole(buffer)]);
        let copied = Copies::fetch(&self.gpu, self.allocated.take(), copy);
        async move {
            let words = copied.await?.swap_remove(0);
            let records = bytemuck::cast_slice(&words).chunks_exact(size_of::<T>().max(1));
            Ok(records.filter_map(|it| bytemuck::try_pod_read_unaligned(it).ok()).collect())
        }
    }
}
