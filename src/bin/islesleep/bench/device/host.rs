//! A host with no solver: it shows a device evaluator the frames of a world.

use islesleep::device::flags::{ADD_DYNAMIC, ADD_STATIC};
use islesleep::device::{DeviceEvaluator, DeviceFeed, Pairs};
use islesleep::gpu::{Field, Gpu};
use islesleep::{Error, GpuError, Motion, Policy, Settings, wgpu};

use super::worlds::{Churn, Frame, Piles, World};
use crate::bench::rig::{DT, LONG_STEP};

/// The world does not fit in the adapter's buffers.
#[derive(Debug, thiserror::Error)]
#[error("it does not fit in this adapter's buffers")]
pub struct TooLarge;

pub struct Host {
    gpu: Gpu,
    pub sleep: DeviceEvaluator,
    /// How many the feed has room for.
    pub contacts: u32,
    bodies: u32,
    /// Motions, pairs, forces and the count of pairs.
    buffers: [wgpu::Buffer; 4],
    churn: Option<Churn>,
    steps: usize,
}

fn buffer(gpu: &Gpu, words: u64) -> anyhow::Result<wgpu::Buffer> {
    let size = 4 * words;
    anyhow::ensure!(size <= gpu.device().limits().max_buffer_size, TooLarge);
    let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
    let descriptor =
        wgpu::BufferDescriptor { label: Some("bench"), size, usage, mapped_at_creation: false };
    let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let buffer = gpu.device().create_buffer(&descriptor);
    anyhow::ensure!(pollster::block_on(scope.pop()).is_none(), TooLarge);
    Ok(buffer)
}

fn filled(gpu: &Gpu, words: impl Iterator<Item = u32>) -> anyhow::Result<wgpu::Buffer> {
    let words: Vec<_> = words.collect();
    let buffer = buffer(gpu, words.len() as u64)?;
    gpu.queue().write_buffer(&buffer, 0, bytemuck::cast_slice(&words));
    Ok(buffer)
}

/// Submits what `record` records, and waits for it.
fn run(
    gpu: &Gpu,
    record: impl FnOnce(&mut wgpu::CommandEncoder) -> islesleep::Result<()>,
) -> anyhow::Result<()> {
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    record(&mut encoder)?;
    gpu.queue().submit([encoder.finish()]);
    gpu.device().poll(wgpu::PollType::wait_indefinitely())?;
    Ok(())
}

impl Host {
    /// What can sleep in the world does, and its contacts are no longer listed.
    pub fn new(gpu: &Gpu, piles: Piles, policy: Policy) -> anyhow::Result<Self> {
        let Piles { world, bodies } = piles;
        let churn = (world == World::Churn).then(|| Churn::new(bodies));
        let first = churn.as_ref().map_or_else(|| piles.frame(|_| true), |churn| churn.frame(0));
        let contacts = churn.as_ref().map_or(first.pairs.len() as u32, Churn::room);
        let (all, links) = (u64::from(bodies) + 1, u64::from(contacts));
        let [motions, pairs, forces, count] =
            [13 * all, 2 * links, 3 * links, 1].map(|words| buffer(gpu, words));
        let buffers = [motions?, pairs?, forces?, count?];

        let at = |offset| Field::new(&buffers[0], offset, size_of::<Motion>() as u64);
        let listed =
            Pairs::new(Field::new(&buffers[1], 0, 8), Field::new(&buffers[3], 0, 4), contacts);
        let flags = filled(gpu, (0..bodies).map(|_| ADD_DYNAMIC).chain([ADD_STATIC]))?;
        let homes = filled(gpu, (0..bodies).map(|body| piles.home(body).0).chain([u32::MAX]))?;
        let feed = DeviceFeed::new(bodies + 1, &flags, at(0), listed)
            .with_rotations(at(12))
            .with_velocities(at(28))
            .with_angular_velocities(at(40))
            .with_forces(Field::new(&buffers[2], 0, 12))
            .with_mass(1.0)
            .with_worlds(Field::new(&homes, 0, 4), &buffer(gpu, piles.home(0).1.into())?);
        let sleep = match DeviceEvaluator::new(gpu, Settings::default().with_policy(policy), &feed)
        {
            Err(Error::Gpu(GpuError::LimitTooLow { .. } | GpuError::OutOfMemory)) => {
                return Err(TooLarge.into());
            }
            made => made?,
        };

        let mut host = Self { gpu: gpu.clone(), sleep, contacts, bodies, buffers, churn, steps: 0 };
        host.show(&first)?;
        if host.churn.is_none() {
            host.step_by(LONG_STEP)?;
            host.show(&piles.frame(|body| piles.is_awake(body)))?;
        }
        Ok(host)
    }

    fn show(&self, frame: &Frame) -> anyhow::Result<()> {
        let count = (frame.pairs.len() as u32).to_le_bytes();
        let contents = [
            bytemuck::cast_slice(&frame.motions),
            bytemuck::cast_slice(&frame.pairs),
            bytemuck::cast_slice(&frame.forces),
            &count[..],
        ];
        for (buffer, bytes) in self.buffers.iter().zip(contents) {
            self.gpu.queue().write_buffer(buffer, 0, bytes);
        }
        run(&self.gpu, |_| Ok(()))
    }

    /// Uploads the next frame, if it is another.
    pub fn advance(&mut self) -> anyhow::Result<()> {
        self.steps += 1;
        self.churn.as_ref().map_or(Ok(()), |churn| self.show(&churn.frame(self.steps)))
    }

    /// Takes a step, and waits for it.
    pub fn step(&mut self) -> anyhow::Result<()> {
        self.step_by(DT)
    }

    fn step_by(&mut self, dt: f32) -> anyhow::Result<()> {
        run(&self.gpu, |encoder| {
            self.sleep.encode_begin_step(encoder, dt)?;
            self.sleep.encode_wakes(encoder)?;
            self.sleep.encode_end_step(encoder)
        })
    }

    /// Gives a function that runs `plain_read.wgsl` on this host's buffers, and waits for it.
    pub fn plain_read(&self) -> anyhow::Result<impl Fn() -> anyhow::Result<()> + use<>> {
        let (gpu, device) = (self.gpu.clone(), self.gpu.device());
        let sizes =
            format!("const BODIES = {}u;\nconst CONTACTS = {}u;\n", self.bodies, self.contacts);
        let source = wgpu::ShaderSource::Wgsl((sizes + include_str!("plain_read.wgsl")).into());
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("plain read"),
            layout: None,
            module: &device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let results = buffer(&gpu, self.bodies.into())?;
        let entries: Vec<_> = (0..)
            .zip([&self.buffers[0], &self.buffers[1], &results])
            .map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        let layout = pipeline.get_bind_group_layout(0);
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });
        // Four bodies to a thread.
        let groups =
            self.bodies.div_ceil(256).min(device.limits().max_compute_workgroups_per_dimension);
        Ok(move || {
            run(&gpu, |encoder| {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(&pipeline);
                pass.set_bind_group(0, &bindings, &[]);
                pass.dispatch_workgroups(groups, 1, 1);
                Ok(())
            })
        })
    }
}
