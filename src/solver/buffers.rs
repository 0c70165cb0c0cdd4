//! The solver's buffers, under the names by which the shaders declare them.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use wgpu::BufferUsages as Usage;
use wgpu::util::DeviceExt;

use super::joint::JointRecord;
use super::scene::Script;
use super::{Body, Room, Scene};
use crate::device::JointLoad;
use crate::gpu::{ActiveSet, Gpu};
use crate::numbers::require;
use crate::{MAX_LINKS, Result};

/// Each costs a dispatch in every sweep. A brick in a wall has six links, and a grain in a heap as many.
pub(super) const COLOURS: u32 = 8;
/// Of colouring, in a step. A link that wins no colour tries again in the next step.
pub(super) const ROUNDS: u32 = 5;

/// The bytes of each record that only the shaders know.
pub(super) mod bytes {
    pub const CLOCK: u64 = 28;
    pub const MOTION: u64 = 144;
    pub const TALLY: u64 = 48;
    pub const BOUNDS: u64 = 48;
    pub const ENTRY: u64 = 12;
    pub const MANIFOLD: u64 = 288;
    pub const LINK: u64 = 24;
    pub const MEMORY: u64 = 176;
}

/// A point at which two bodies touch, as the solver lists it.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Contact {
    /// The bodies. In an empty place of the list the first is `u32::MAX`.
    pub ends: [u32; 2],
    /// Where the force acts.
    pub point: [f32; 3],
    /// The direction in which it pushes the first body.
    pub normal: [f32; 3],
    /// On the first body, in newtons: the mean over the step, with friction.
    pub force: [f32; 3],
    /// The coefficient of friction.
    pub friction: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Config {
    pub gravity: [f32; 3],
    pub dt: f32,
    pub substep: f32,
    pub cell: f32,
    pub joints: u32,
    pub is_scripted: u32,
    pub buckets: u32,
    pub grid_room: u32,
    padding: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Counters {
    pub contacts: u32,
    pub joints: u32,
    pub held_places: u32,
    pub entries: u32,
    pub wanted_entries: u32,
    pub must_refile: u32,
    pub movers: u32,
    pub pairs: u32,
    pub manifolds: u32,
    pub awake_joints: u32,
    pub large_searchers: u32,
    pub joints_changed: u32,
    pub most_entries: u32,
    pub most_pairs: u32,
    pub most_manifolds: u32,
    pub most_contacts: u32,
    pub forgotten: u32,
    pub runaway: u32,
    pub cut_short: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Batch {
    pub manifolds: u32,
    pub joints: u32,
    pub start: u32,
    pub end: u32,
    pub colour: u32,
    alignment: [u32; 3],
    pub padding: [[u32; 4]; 14],
}

pub(super) type Buffers = BTreeMap<&'static str, wgpu::Buffer>;

fn buckets(bodies: u32) -> u32 {
    (4 * bodies).next_power_of_two()
}

/// The buffers that start with nothing in them, and their bytes.
fn zeroed(scene: &Scene, room: Room) -> [(&'static str, u64); 18] {
    let (count, joints) = (scene.bodies.len() as u32, scene.joints.len() as u32);
    let links = room.manifolds + joints;
    [
        ("clock", 1, bytes::CLOCK.next_multiple_of(16)),
        ("bodies", count, size_of::<Body>() as u64),
        ("motions", count, bytes::MOTION),
        ("tallies", count, bytes::TALLY),
        ("bounds", count, bytes::BOUNDS),
        ("flags", count, 4),
        ("sleepless", count, 4),
        ("movers", count, 4),
        ("resets", scene.worlds(), 4),
        ("buckets", buckets(count), 4),
        ("entries", count + room.grid, bytes::ENTRY),
        ("pairs", room.pairs, 8),
        ("manifolds", room.manifolds, bytes::MANIFOLD),
        ("memories", room.manifolds + room.manifolds / 2, bytes::MEMORY),
        ("links", links, bytes::LINK),
        ("order", COLOURS * count + links, 4),
        ("contacts", room.contacts, size_of::<Contact>() as u64),
        ("joint_loads", joints.max(1), size_of::<JointLoad>() as u64),
    ]
    .map(|(name, records, each)| (name, u64::from(records) * each))
}

/// The bytes of the largest buffer.
pub(super) fn largest(scene: &Scene, room: Room) -> Result<u64> {
    let sizes = [room.grid, room.pairs, room.manifolds, room.contacts];
    let is_sized = sizes.iter().all(|&size| (1..=MAX_LINKS).contains(&(size as usize)));
    require(is_sized, "the room", room, "from 1 to MAX_LINKS for each list")?;
    // The other buffers that are filled are smaller than one of these.
    let scripts = scene.bodies.len() as u64 * size_of::<Script>() as u64;
    let joints = scene.joints.len() as u64 * size_of::<JointRecord>() as u64;
    Ok(zeroed(scene, room).iter().fold(scripts.max(joints), |most, it| most.max(it.1)))
}

pub(super) fn allocate(
    gpu: &Gpu,
    scene: &Scene,
    scripts: &[Script],
    room: Room,
) -> Result<Buffers> {
    gpu.check_binding(largest(scene, room)?)?;
    let starts: Vec<Body> = scripts.iter().map(|script| script.start).collect();
    let records = scene.joints.iter().map(|joint| joint.record(&starts));
    let mut records = records.collect::<Result<Vec<_>>>()?;
    let (count, joints) = (scripts.len() as u32, records.len() as u32);
    // A buffer cannot be empty.
    records.resize(records.len().max(1), JointRecord::zeroed());

    let config = Config {
        gravity: scene.gravity,
        dt: scene.dt,
        substep: scene.dt / scene.substeps as f32,
        cell: scene.cell(),
        joints,
        is_scripted: 1,
        buckets: buckets(count),
        grid_room: room.grid,
        padding: [0; 2],
    };
    // The first step finds the list of contacts too long, and so empties all its places.
    let counters =
        Counters { contacts: room.contacts, joints, runaway: u32::MAX, ..Counters::zeroed() };
    let links = room.manifolds + joints;
    let (batches, every_index) = (batches(count, links), Vec::from_iter(0..count.max(joints)));
    let (joints_of, args) = (joints_of(scene), [count, joints].map(|length| [0, 0, 0, length]));
    let filled: [(_, &[u8]); 9] = [
        ("config", bytes_of(&config)),
        ("counters", bytes_of(&counters)),
        ("batches", cast_slice(&batches)),
        ("scripts", cast_slice(scripts)),
        ("joints", cast_slice(&records)),
        ("joints_of", cast_slice(&joints_of)),
        ("every_index", cast_slice(&every_index)),
        ("every_body", cast_slice(&args[0])),
        ("every_joint", cast_slice(&args[1])),
    ];

    let usage = Usage::STORAGE | Usage::UNIFORM | Usage::COPY_SRC | Usage::COPY_DST;
    let filled = filled.map(|(name, contents)| {
        let descriptor = wgpu::util::BufferInitDescriptor { label: Some(name), contents, usage };
        (name, gpu.device().create_buffer_init(&descriptor))
    });
    let zeroed = zeroed(scene, room).map(|(name, size)| {
        let descriptor =
            wgpu::BufferDescriptor { label: Some(name), size, usage, mapped_at_creation: false };
        (name, gpu.device().create_buffer(&descriptor))
    });
    Ok(filled.into_iter().chain(zeroed).collect())
}

/// What stands in for an evaluator's sets when sleep is off: all the bodies, and all the joints.
pub(super) fn whole_sets(buffers: &Buffers) -> [ActiveSet; 2] {
    let set =
        |args| ActiveSet::new(["every_index", "sleepless", args].map(|it| buffers[it].clone()));
    [set("every_body"), set("every_joint")]
}

/// A colour has no more links than there are bodies. The last batch is for those with none, which may be all.
fn batches(bodies: u32, links: u32) -> Vec<Batch> {
    let batch = |colour| {
        let (start, room) = (colour * bodies, if colour < COLOURS { bodies } else { links });
        Batch { start, end: start + room, colour, ..Batch::zeroed() }
    };
    (0..=COLOURS).map(batch).collect()
}

/// For each body and one more, where its joints begin in this same list; then the joints, by body.
fn joints_of(scene: &Scene) -> Vec<u32> {
    let ends = (0..).zip(&scene.joints).flat_map(|(index, it)| it.ends.map(|body| (body, index)));
    let mut ends: Vec<(u32, u32)> = ends.collect();
    ends.sort_unstable();
    let bodies = scene.bodies.len() as u32;
    let start = |body| bodies + 1 + ends.partition_point(|end| end.0 < body) as u32;
    (0..=bodies).map(start).chain(ends.iter().map(|end| end.1)).collect()
}
