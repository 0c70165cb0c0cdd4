//! The buffers that the device reads, and the way back for its states.

use std::mem::offset_of;
use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use rapier3d::prelude::PhysicsWorld;
use wgpu::BufferUsages as Usage;

use crate::device::{DeviceEvaluator, DeviceFeed, JointLoad, Pairs};
use crate::gpu::{Field, Gpu, Readback};
use crate::{Body, GpuError, Load, Motion, Result};

/// From a bullet to a locomotive. A larger body that is not static is a fault.
const RADII: RangeInclusive<f32> = 1.0 / 64.0..=32.0;
/// A body changes its state at most once in each phase of a step.
const EVENTS_A_BODY: u32 = 3;

/// How much a [`DeviceHost`](super::DeviceHost) can hold. The device's memory and time grow with each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacities {
    /// Bodies of any kind.
    pub bodies: u32,
    /// Points of contact, as when all bodies are awake.
    pub contacts: u32,
    /// Joints, and contacts of the bodies whose joints are stretched.
    pub joints: u32,
}

impl Capacities {
    /// Enough for a world that gains up to `added` bodies, each of which may rest on eight faces.
    pub fn for_world(world: &PhysicsWorld, added: usize) -> Self {
        let times = |count: usize, each| count.saturating_mul(each).try_into().unwrap_or(u32::MAX);
        // The capacities are compiled into the shaders. With few different ones, a driver's cache has them.
        let bodies =
            world.bodies.len().saturating_add(added).max(1).div_ceil(1024).saturating_mul(1024);
        let joints = times((world.impulse_joints.len() + 1).next_multiple_of(512), 8);
        Self { bodies: times(bodies, 1), contacts: times(bodies, 32), joints }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BodyRow {
    motion: Motion,
    radius: f32,
    mass: f32,
    inertia: [f32; 3],
    inertia_frame: [f32; 4],
    gravity_scale: f32,
    locked_axes: u32,
    force: [f32; 3],
    torque: [f32; 3],
}

impl From<&Body> for BodyRow {
    fn from(body: &Body) -> Self {
        let locks = body.locked_axes().linear().into_iter().chain(body.locked_axes().angular());
        Self {
            motion: body.motion(),
            radius: body.radius(),
            mass: body.mass(),
            inertia: body.inertia(),
            inertia_frame: body.inertia_frame(),
            gravity_scale: body.gravity_scale(),
            locked_axes: locks.zip(0..).map(|(is_locked, bit)| u32::from(is_locked) << bit).sum(),
            force: body.force(),
            torque: body.torque(),
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ContactRow {
    pub ends: [u32; 2],
    pub force: [f32; 3],
    pub point: [f32; 3],
    pub normal: [f32; 3],
    pub friction: f32,
}

impl ContactRow {
    pub fn new(ends: [u32; 2], load: &Load) -> Self {
        let [force, point, normal] =
            [load.force(), load.point(), load.normal()].map(Option::unwrap_or_default);
        Self { ends, force, point, normal, friction: load.friction() }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct JointRow {
    pub ends: [u32; 2],
    pub load: JointLoad,
}

pub(super) struct Buffers {
    gpu: Gpu,
    capacities: Capacities,
    flags: wgpu::Buffer,
    bodies: wgpu::Buffer,
    contacts: wgpu::Buffer,
    joints: wgpu::Buffer,
    /// Of the contacts, then of the joints.
    counts: wgpu::Buffer,
    /// A copy that the CPU can read.
    states: wgpu::Buffer,
}

macro_rules! field {
    ($buffer:expr, $row:ty, $($name:ident).+) => {
        Field::new(&$buffer, offset_of!($row, $($name).+) as u64, size_of::<$row>() as u64)
    };
}

impl Buffers {
    pub fn new(gpu: &Gpu, capacities: Capacities) -> Result<Self> {
        let create = |count: u32, each: usize, usage| {
            let (size, usage) = (u64::from(count.max(1)) * each as u64, usage | Usage::COPY_DST);
            gpu.check_binding(size)?;
            let label = Some("islesleep device host");
            let wanted = wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false };
            gpu.guarded(|| Ok(gpu.device().create_buffer(&wanted))).0
        };
        let fed = Usage::STORAGE | Usage::COPY_SRC;
        Ok(Self {
            gpu: gpu.clone(),
            capacities,
            contacts: create(capacities.contacts, size_of::<ContactRow>(), fed)?,
            joints: create(capacities.joints, size_of::<JointRow>(), fed)?,
            bodies: create(capacities.bodies, size_of::<BodyRow>(), fed)?,
            flags: create(capacities.bodies, size_of::<u32>(), fed)?,
            counts: create(2, size_of::<u32>(), fed)?,
            states: create(capacities.bodies, size_of::<u32>(), Usage::MAP_READ)?,
        })
    }

    pub fn feed(&self) -> DeviceFeed {
        let Self { capacities, flags, bodies, contacts, joints, counts, .. } = self;
        let pairs = |ends, offset, room| Pairs::new(ends, Field::new(counts, offset, 4), room);
        let touching = pairs(field!(contacts, ContactRow, ends), 0, capacities.contacts);
        DeviceFeed::new(
            capacities.bodies,
            flags,
            field!(bodies, BodyRow, motion.position),
            touching,
        )
        .with_rotations(field!(bodies, BodyRow, motion.rotation))
        .with_velocities(field!(bodies, BodyRow, motion.velocity))
        .with_angular_velocities(field!(bodies, BodyRow, motion.angular_velocity))
        .with_radii(field!(bodies, BodyRow, radius), RADII)
        .with_masses(field!(bodies, BodyRow, mass))
        .with_inertias(field!(bodies, BodyRow, inertia))
        .with_inertia_frames(field!(bodies, BodyRow, inertia_frame))
        .with_gravity_scales(field!(bodies, BodyRow, gravity_scale))
        .with_locked_axes(field!(bodies, BodyRow, locked_axes))
        .with_applied_forces(field!(bodies, BodyRow, force))
        .with_applied_torques(field!(bodies, BodyRow, torque))
        .with_forces(field!(contacts, ContactRow, force))
        .with_points(field!(contacts, ContactRow, point))
        .with_normals(field!(contacts, ContactRow, normal))
        .with_frictions(field!(contacts, ContactRow, friction))
        .with_joints(pairs(field!(joints, JointRow, ends), 4, capacities.joints))
        .with_joint_loads(field!(joints, JointRow, load))
        .with_event_capacity(capacities.bodies.saturating_mul(EVENTS_A_BODY))
    }

    fn write<T: Pod>(&self, what: &'static str, buffer: &wgpu::Buffer, rows: &[T]) -> Result<()> {
        let (need, room) = (rows.len(), buffer.size() as usize / size_of::<T>());
        if need > room {
            let problem = format!("holds {room}, and {need} are needed; raise its Capacities");
            return Err(GpuError::HostBuffer { what, problem }.into());
        }
        self.write_at(buffer, 0, rows)
    }

    fn write_at<T: Pod>(&self, buffer: &wgpu::Buffer, offset: u64, rows: &[T]) -> Result<()> {
        let write = || {
            self.gpu.queue().write_buffer(buffer, offset, bytemuck::cast_slice(rows));
            Ok(())
        };
        self.gpu.guarded(write).0
    }

    pub fn write_flags(&self, flags: &[u32]) -> Result<()> {
        self.write("flag", &self.flags, flags)
    }

    pub fn write_bodies(&self, rows: &[BodyRow]) -> Result<()> {
        self.write("body", &self.bodies, rows)
    }

    pub fn write_contacts(&self, rows: &[ContactRow]) -> Result<()> {
        self.write("contact", &self.contacts, rows)?;
        self.write_at(&self.counts, 0, &[rows.len() as u32])
    }

    pub fn write_joints(&self, rows: &[JointRow]) -> Result<()> {
        self.write("joint", &self.joints, rows)?;
        self.write_at(&self.counts, 4, &[rows.len() as u32])
    }

    /// Submits one phase of a step, and waits for the states that it leaves.
    pub fn run(
        &self,
        evaluator: &mut DeviceEvaluator,
        phase: impl FnOnce(&mut DeviceEvaluator, &mut wgpu::CommandEncoder) -> Result<()>,
    ) -> Result<Vec<u32>> {
        let Self { gpu, states, .. } = self;
        let submit = || {
            let mut encoder = gpu.device().create_command_encoder(&Default::default());
            phase(evaluator, &mut encoder)?;
            encoder.copy_buffer_to_buffer(evaluator.active().states(), 0, states, 0, states.size());
            let readback = Readback::after(&encoder, states, states.size());
            gpu.queue().submit([encoder.finish()]);
            Ok(readback)
        };
        let mut readback = gpu.guarded(submit).0?;
        gpu.block_on(async {
            readback.arrival().await;
            readback.read(|bytes| Ok(bytemuck::cast_slice(bytes).to_vec()))
        })
    }
}
