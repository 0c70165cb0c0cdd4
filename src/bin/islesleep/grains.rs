//! The GPU scenes: the solver of `examples/gpu_grains`, with or without a device evaluator. Tests include
//! this file by path.

#[path = "../../../examples/gpu_grains/scene.rs"]
pub mod scene;
#[path = "../../../examples/gpu_grains/sleep.rs"]
mod sleep;
#[path = "../../../examples/gpu_grains/solver.rs"]
pub mod solver;

use anyhow::Context;
use glam::Vec3;
use islesleep::device::{DeviceEvaluator, Report};
use islesleep::gpu::Gpu;
use islesleep::{Settings, wgpu};

use self::scene::{NEVER, RADIUS, SETTLING, STATICS, Scene};
use self::solver::{Body, Bound, Solver};

pub struct Grains {
    pub gpu: Gpu,
    pub solver: Solver,
    pub each_world: u32,
    /// With the solver's bindings of its two sets.
    pub sleep: Option<(DeviceEvaluator, [Bound; 2])>,
    /// How many the solver has taken.
    pub steps: u32,
    all: Bound,
}

impl Grains {
    /// With sleep off. A scene without episodes has settled.
    pub fn new(gpu: &Gpu, scene: &Scene) -> anyhow::Result<Self> {
        let solver = Solver::new(gpu.device(), scene);
        let all = solver.bind_all();
        let mut grains = Self {
            gpu: gpu.clone(),
            solver,
            each_world: scene.each_world,
            sleep: None,
            steps: 0,
            all,
        };
        grains.run(if scene.episode == NEVER { SETTLING } else { 0 })?;
        Ok(grains)
    }

    pub fn with_sleep(self, settings: Settings, is_verified: bool) -> anyhow::Result<Self> {
        let sleep = DeviceEvaluator::new(&self.gpu, settings, &sleep::feed(&self.solver))?;
        let sets = [sleep.active(), sleep.woken()].map(|set| self.solver.bind(set));
        Ok(Self {
            sleep: Some((if is_verified { sleep.verified()? } else { sleep }, sets)),
            ..self
        })
    }

    pub fn evaluator(&mut self) -> Option<&mut DeviceEvaluator> {
        self.sleep.as_mut().map(|(sleep, _)| sleep)
    }

    pub fn encode_step(&mut self, encoder: &mut wgpu::CommandEncoder) -> islesleep::Result<()> {
        self.steps += 1;
        match &mut self.sleep {
            Some((sleep, sets)) => sleep::step(&self.solver, sleep, sets, encoder)?,
            None => self.solver.step(encoder, &self.all),
        }
        Ok(())
    }

    /// Takes steps, and waits for them.
    pub fn run(&mut self, steps: u32) -> anyhow::Result<()> {
        for _ in 0..steps {
            let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
            self.encode_step(&mut encoder)?;
            self.wait_for(self.gpu.queue().submit([encoder.finish()]))?;
        }
        Ok(())
    }

    pub fn wait_for(
        &self,
        submission: impl Into<Option<wgpu::SubmissionIndex>>,
    ) -> anyhow::Result<()> {
        self.gpu
            .device()
            .poll(wgpu::PollType::Wait { submission_index: submission.into(), timeout: None })?;
        Ok(())
    }

    /// The evaluator's report, in which a fault is an error.
    pub fn report(&mut self) -> anyhow::Result<Option<Report>> {
        let asked = self.evaluator().map(DeviceEvaluator::report);
        let report = asked.map(|report| self.gpu.block_on(report)).transpose()?;
        match report.iter().flat_map(|report| &report.problems).next() {
            Some(&problem) => Err(problem.into()),
            None => Ok(report),
        }
    }

    pub fn read<T: bytemuck::Pod + Send>(&self, buffer: &wgpu::Buffer) -> anyhow::Result<Vec<T>> {
        let (sender, receiver) = std::sync::mpsc::channel();
        wgpu::util::DownloadBuffer::read_buffer(
            self.gpu.device(),
            self.gpu.queue(),
            &buffer.slice(..),
            move |bytes| {
                let _ = sender.send(bytes.map(|bytes| bytemuck::pod_collect_to_vec(&bytes)));
            },
        );
        self.gpu.device().poll(wgpu::PollType::wait_indefinitely())?;
        receiver.recv()?.context("cannot read the solver's buffers")
    }

    pub fn bodies(&self) -> anyhow::Result<Vec<Body>> {
        self.read(&self.solver.bodies)
    }

    /// The grains that are there, each with its index.
    pub fn grains(&self) -> anyhow::Result<Vec<(u32, Body)>> {
        let is_grain =
            |(index, body): &(u32, Body)| index % self.each_world >= STATICS && body.world != NEVER;
        Ok((0..).zip(self.bodies()?).filter(is_grain).collect())
    }

    /// Goes on for a second with sleep off and nothing new, and counts the sleepers that move by half a
    /// radius.
    pub fn audit(mut self, opens: u32) -> anyhow::Result<usize> {
        let Some((sleep, _)) = self.sleep.take() else { return Ok(0) };
        let (states, before): (Vec<u32>, _) = (self.read(sleep.active().states())?, self.bodies()?);
        self.solver.schedule(self.gpu.queue(), self.steps, opens);
        self.run(60)?;
        let moved = before
            .iter()
            .zip(self.bodies()?)
            .map(|(old, new)| Vec3::from(old.position).distance(new.position.into()));
        Ok(states
            .into_iter()
            .zip(moved)
            .filter(|&(state, moved)| state > 2 && moved > RADIUS / 2.0)
            .count())
    }
}
