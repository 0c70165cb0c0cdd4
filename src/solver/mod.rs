//! An example: a rigid-body solver that never leaves the GPU, as a host for a
//! [`DeviceEvaluator`](crate::device::DeviceEvaluator).
//!
//! **It is outside the library's promises.** It is here to be read and to run our scenes, and any release
//! may change it. It has cuboids and spheres, friction, kinematic bodies, welds that break, ball joints,
//! hinges and motors. `docs/example-solver.md` walks through a step, and `sleep.rs` is all its code for sleep.
//!
//! ```no_run
//! # fn run(gpu: &islesleep::gpu::Gpu) -> islesleep::Result<()> {
//! use islesleep::device::DeviceEvaluator;
//! use islesleep::solver::{Body, Scene, Solver};
//!
//! let mut scene = Scene::new();
//! scene.add(Body::cuboid([10.0, 0.5, 10.0]).at([0.0, -0.5, 0.0]).fixed());
//! scene.add(Body::cuboid([0.5; 3]).at([0.0, 2.0, 0.0]).with_mass(20.0));
//! let solver = Solver::new(gpu, &scene)?;
//! let mut sleep = DeviceEvaluator::new(gpu, Default::default(), &solver.feed())?;
//! let sets = [solver.bind(sleep.active())?, solver.bind(sleep.woken())?, solver.bind(sleep.awake_joints())?];
//!
//! let mut encoder = gpu.device().create_command_encoder(&Default::default());
//! for _ in 0..120 {
//!     solver.encode_step_with(&mut encoder, &mut sleep, &sets)?;
//! }
//! gpu.queue().submit([encoder.finish()]);
//! # Ok(())
//! # }
//! ```

mod body;
mod buffers;
mod city;
mod edits;
mod fields;
mod grains;
mod joint;
mod questions;
mod scene;
#[cfg(test)]
mod shader_tests;
mod sleep;
mod stages;

use std::cell::Cell;
use std::ops::RangeInclusive;

pub use body::{Body, EVERY_WORLD, NEVER};
pub use buffers::Contact;
pub use joint::Joint;
pub use questions::{Fault, Report};
pub use scene::{Room, Scene};
pub use stages::Bound;

use self::buffers::{Buffers, ROUNDS, whole_sets};
use self::stages::Kernel::{self, *};
use self::stages::Stages;
use crate::gpu::{ActiveSet, Gpu, LateAnswer, check_binding};
use crate::{Policy, Result, device};

/// Simulates a [`Scene`]. It records into the caller's encoder, and never waits. See the [module](self).
pub struct Solver {
    gpu: Gpu,
    buffers: Buffers,
    stages: Stages,
    /// The bindings for sleep off.
    all: Bound,
    all_joints: Bound,
    bodies: u32,
    joints: u32,
    worlds: u32,
    room: Room,
    radii: RangeInclusive<f32>,
    dt: f32,
    substeps: u32,
    /// A browser's word on the shaders and buffers, which the first question awaits.
    allocated: Cell<Option<LateAnswer>>,
}

impl Solver {
    /// Compiles the shaders and allocates all that the scene needs. Its bodies appear in the first step.
    ///
    /// # Errors
    /// If a value of the scene is not valid, or the device cannot hold it.
    pub fn new(gpu: &Gpu, scene: &Scene) -> Result<Self> {
        let (solver, allocated) = gpu.guarded(|| {
            let scripts = scene.scripts()?;
            let (bodies, room) = (scripts.len() as u32, scene.room());
            let buffers = buffers::allocate(gpu, scene, &scripts, room)?;
            let stages = Stages::compile(gpu, bodies.max(room.pairs / 16).max(room.manifolds / 5));
            let radii = scene.bodies.iter().map(Body::radius);
            let [all, all_joints] =
                whole_sets(&buffers).map(|set| stages.bind(gpu.device(), &buffers, &set));
            Ok(Self {
                gpu: gpu.clone(),
                all: all?,
                all_joints: all_joints?,
                buffers,
                stages,
                bodies,
                joints: scene.joints.len() as u32,
                worlds: scene.worlds(),
                room,
                radii: radii.clone().fold(f32::MAX, f32::min)..=radii.fold(0.0, f32::max),
                dt: scene.dt,
                substeps: scene.substeps,
                allocated: Cell::new(None),
            })
        });
        solver.inspect(|solver| solver.allocated.set(allocated))
    }

    /// Whether a device with these limits can bind the buffers of a scene's solver, and of an evaluator with
    /// this policy. It allocates nothing, and cannot tell whether there is memory for them all.
    ///
    /// # Errors
    /// [`LimitTooLow`](crate::GpuError::LimitTooLow) with the size of the largest, or if a size is not valid.
    pub fn check_fit(scene: &Scene, policy: Option<Policy>, limits: &wgpu::Limits) -> Result<()> {
        let room = scene.room();
        let capacities = [scene.count()?, room.contacts, scene.joints.len() as u32, scene.worlds()];
        let own = buffers::largest(scene, room)?;
        check_binding(
            limits,
            policy.map_or(own, |it| own.max(device::largest_buffer(it, capacities))),
        )
    }

    /// A [`Body`] for each index, to draw from.
    pub fn body_buffer(&self) -> &wgpu::Buffer {
        &self.buffers["bodies"]
    }

    /// Binds one of the sets of an evaluator that was made from this solver's [feed](Self::feed).
    ///
    /// # Errors
    /// If the device refuses its buffers.
    pub fn bind(&self, set: &ActiveSet) -> Result<Bound> {
        self.gpu.guarded(|| self.stages.bind(self.gpu.device(), &self.buffers, set)).0
    }

    /// Records a step with sleep off.
    pub fn encode_step(&self, encoder: &mut wgpu::CommandEncoder) {
        self.direct(encoder);
        self.collide(encoder, &self.all);
        self.solve(encoder, &self.all, &self.all_joints);
    }

    /// Places and removes what is due.
    fn direct(&self, encoder: &mut wgpu::CommandEncoder) {
        self.stages.run(encoder, &self.all, &[empty_places, tick, follow_script, list_joints]);
    }

    /// Brings the grid up to date, and lists the contacts of these bodies and of the movers.
    fn collide(&self, encoder: &mut wgpu::CommandEncoder, active: &Bound) {
        self.stages.run(encoder, active, &[measure_bodies, plan_grid, empty_buckets, file_bodies]);
        self.add_contacts(encoder, active);
    }

    /// Lists those contacts of these bodies that the step has not listed yet.
    fn add_contacts(&self, encoder: &mut wgpu::CommandEncoder, set: &Bound) {
        let kernels =
            [pair_by_cells, pair_with_large, find_manifolds, recall, list_contacts, end_search];
        self.stages.run(encoder, set, &kernels);
    }

    /// Moves these bodies, and publishes the loads of their links.
    fn solve(&self, encoder: &mut wgpu::CommandEncoder, active: &Bound, joints: &Bound) {
        self.stages.run(encoder, joints, &[link_joints]);
        let kernels: [&[Kernel]; 4] = [
            &[claim_colours; ROUNDS as usize],
            &[fill_batches, apply_forces, warm_start, end_warm_start, push, advance, relax],
            &[repeat_impulses, push, advance, relax].repeat(self.substeps as usize - 1),
            &[finish_bodies, remember, publish_forces, publish_loads, end_step],
        ];
        self.stages.run(encoder, active, &kernels.concat());
    }
}

impl std::fmt::Debug for Solver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Solver")
            .field("bodies", &self.bodies)
            .field("room", &self.room)
            .finish_non_exhaustive()
    }
}
