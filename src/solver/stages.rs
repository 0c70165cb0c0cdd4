//! The shaders. A stage is a few files with their own bindings, and a kernel is one of its entry points.

use std::num::NonZero;

use super::EVERY_WORLD;
use super::body::{ABSENT, CUBOID, DYNAMIC, KINEMATIC, SPHERE};
use super::buffers::{Batch, Buffers, COLOURS, ROUNDS};
use super::joint::{BALL, HINGE};
use super::scene::MOST_CELLS;
use crate::gpu::{ActiveSet, Gpu};
use crate::{Error, Result};

/// What the CPU may ask for a body, in its script.
pub(super) const PLACE: u32 = 1;
pub(super) const TAKE_AWAY: u32 = 2;

macro_rules! stages {
    ($($($file:literal),+ => $($kernel:ident),+;)+) => {
        #[derive(Clone, Copy)]
        #[allow(non_camel_case_types, reason = "each has the name of its entry point")]
        pub(super) enum Kernel { $($($kernel,)+)+ }

        /// The text of each stage, and its entry points, in the order of [`Kernel`].
        pub(super) const STAGES: &[(&str, &[&str])] = &[$((
            concat!($(include_str!(concat!("wgsl/", $file, ".wgsl"))),+),
            &[$(stringify!($kernel)),+],
        )),+];
    };
}

stages! {
    "clock" => tick, plan_grid, end_search, end_step;
    "script" => follow_script;
    "cells", "bounds" => measure_bodies;
    "cells", "grid" => empty_buckets, file_bodies;
    "cells", "members", "pairs" => pair_by_cells, pair_with_large;
    "manifolds", "spheres", "cuboids" => find_manifolds;
    "memory" => recall, remember;
    "contact_list" => empty_places, list_contacts, publish_forces;
    "joint_list" => list_joints, publish_loads;
    "awake_joints" => link_joints;
    "colours" => claim_colours, fill_batches;
    "members", "motion" => apply_forces, end_warm_start, advance, repeat_impulses, finish_bodies;
    "sweep", "contacts", "joints" => warm_start, push, relax;
}

/// What comes before each stage's own text.
pub(super) fn prelude() -> String {
    let constants = [
        ("NONE", u32::MAX),
        ("AWAKE", 2),
        ("EVERY_WORLD", EVERY_WORLD),
        ("ABSENT", ABSENT),
        ("DYNAMIC", DYNAMIC),
        ("KINEMATIC", KINEMATIC),
        ("CUBOID", CUBOID),
        ("SPHERE", SPHERE),
        ("BALL", BALL),
        ("HINGE", HINGE),
        ("PLACE", PLACE),
        ("TAKE_AWAY", TAKE_AWAY),
        ("MOST_CELLS", MOST_CELLS),
        ("COLOURS", COLOURS),
        ("NO_COLOUR", COLOURS),
        ("ROUNDS", ROUNDS),
    ];
    let mut text = crate::device::flags::wgsl();
    text.extend(constants.map(|(name, value)| format!("const {name} = {value}u;\n")));
    text + include_str!("wgsl/types.wgsl")
        + include_str!("wgsl/link_types.wgsl")
        + include_str!("wgsl/common.wgsl")
}

/// Reads a line such as `@group(0) @binding(3) var<storage, read> states: array<u32>;`.
pub(super) fn declaration(line: &str) -> Option<(&str, wgpu::BindGroupLayoutEntry)> {
    let (binding, rest) = line.strip_prefix("@group(0) @binding(")?.split_once(") var<")?;
    let (space, rest) = rest.split_once("> ")?;
    let name = rest.split_once(':')?.0;
    let ty = match space {
        "uniform" => wgpu::BufferBindingType::Uniform,
        _ => wgpu::BufferBindingType::Storage { read_only: space == "storage, read" },
    };
    let ty = wgpu::BindingType::Buffer {
        ty,
        has_dynamic_offset: name == "batch",
        min_binding_size: None,
    };
    let (binding, visibility) = (binding.parse().ok()?, wgpu::ShaderStages::COMPUTE);
    Some((name, wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }))
}

struct Stage {
    layout: wgpu::BindGroupLayout,
    /// The number of each binding, and the name of its buffer.
    bindings: Vec<(u32, String)>,
}

pub(super) struct Stages {
    stages: Vec<Stage>,
    /// For each kernel, with its stage.
    pipelines: Vec<(usize, wgpu::ComputePipeline)>,
    /// For the kernels that search, and for the others.
    workgroups: [u32; 2],
}

/// The solver's bindings of a set of bodies or joints, from [`Solver::bind`](super::Solver::bind).
#[derive(Clone, Debug)]
pub struct Bound(Vec<wgpu::BindGroup>);

impl Stages {
    /// For a scene with as much work as so many bodies usually give.
    pub fn compile(gpu: &Gpu, bodies: u32) -> Self {
        let (mut stages, mut pipelines, prelude) = (Vec::new(), Vec::new(), prelude());
        for &(text, kernels) in STAGES {
            let source = prelude.clone() + text;
            let (names, entries): (Vec<_>, Vec<_>) = source.lines().filter_map(declaration).unzip();
            let bindings =
                entries.iter().zip(names).map(|(it, name)| (it.binding, name.to_owned()));
            let compiled = gpu.compiled(&source, kernels, &entries, None);
            pipelines.extend(compiled.pipelines.into_iter().map(|it| (stages.len(), it)));
            stages.push(Stage { layout: compiled.layout, bindings: bindings.collect() });
        }
        // A search takes hundreds of turns of a loop for each body, and the other kernels tens.
        let workgroups = [32, 512].map(|each| gpu.workgroups(bodies.into(), each));
        Self { stages, pipelines, workgroups }
    }

    pub fn bind(&self, device: &wgpu::Device, buffers: &Buffers, set: &ActiveSet) -> Result<Bound> {
        let resource = |name: &str| -> Result<_> {
            let buffer = match name {
                "list" => Some(set.list()),
                "states" => Some(set.states()),
                "args" => Some(set.dispatch_args()),
                "batch" => buffers.get("batches"),
                _ => buffers.get(name),
            };
            let buffer =
                buffer.ok_or_else(|| Error::Invariant(format!("the solver has no {name}")))?;
            let size = NonZero::new(size_of::<Batch>() as u64).filter(|_| name == "batch");
            Ok(wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size }))
        };
        let group = |stage: &Stage| {
            let entries = stage.bindings.iter().map(|(binding, name)| {
                Ok(wgpu::BindGroupEntry { binding: *binding, resource: resource(name)? })
            });
            let (layout, entries) = (&stage.layout, &entries.collect::<Result<Vec<_>>>()?);
            Ok(device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            }))
        };
        self.stages.iter().map(group).collect::<Result<_>>().map(Bound)
    }

    /// Records the kernels in turn. A sweep runs once for each batch.
    pub fn run(&self, encoder: &mut wgpu::CommandEncoder, bound: &Bound, kernels: &[Kernel]) {
        use Kernel::*;
        let descriptor =
            wgpu::ComputePassDescriptor { label: Some("solver"), timestamp_writes: None };
        let mut pass = encoder.begin_compute_pass(&descriptor);
        for &kernel in kernels {
            let (stage, pipeline) = &self.pipelines[kernel as usize];
            let workgroups = match kernel {
                tick | plan_grid | end_search | end_step => 1,
                file_bodies | pair_by_cells | pair_with_large | find_manifolds | recall
                | remember => self.workgroups[0],
                _ => self.workgroups[1],
            };
            let is_sweep = matches!(kernel, warm_start | push | relax);
            pass.set_pipeline(pipeline);
            for batch in 0..=if is_sweep { COLOURS } else { 0 } {
                let offset = is_sweep.then_some(batch * size_of::<Batch>() as u32);
                pass.set_bind_group(0, &bound.0[*stage], offset.as_slice());
                pass.dispatch_workgroups(workgroups, 1, 1);
            }
        }
    }
}
