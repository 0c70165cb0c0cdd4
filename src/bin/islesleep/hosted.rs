//! A GPU scene in the example solver, with or without a device evaluator.

use glam::Vec3;
use islesleep::device::{DeviceEvaluator, Report};
use islesleep::gpu::Gpu;
use islesleep::solver::{Body, Bound, Scene, Solver};
use islesleep::{BodyKind, Settings, wgpu};

/// In the audit a body slips by this, or by half its radius if that is less.
const SLIP: f32 = 0.05;
/// In the states of an active set.
const AWAKE: u32 = 2;

pub struct Hosted {
    pub gpu: Gpu,
    pub solver: Solver,
    /// With the solver's bindings of its sets.
    pub sleep: Option<(DeviceEvaluator, [Bound; 3])>,
    /// How many the solver has taken.
    pub steps: u32,
}

impl Hosted {
    /// With sleep off, after so many steps.
    pub fn new(gpu: &Gpu, scene: &Scene, settling: u32) -> anyhow::Result<Self> {
        let solver = Solver::new(gpu, scene)?;
        let mut hosted = Self { gpu: gpu.clone(), solver, sleep: None, steps: 0 };
        hosted.run(settling)?;
        Ok(hosted)
    }

    /// The evaluator has room for so many `events` between two reports.
    pub fn with_sleep(
        self,
        settings: Settings,
        is_verified: bool,
        events: u32,
    ) -> anyhow::Result<Self> {
        let feed = self.solver.feed().with_event_capacity(events);
        let sleep = DeviceEvaluator::new(&self.gpu, settings, &feed)?;
        let sets = [
            self.solver.bind(sleep.active())?,
            self.solver.bind(sleep.woken())?,
            self.solver.bind(sleep.awake_joints())?,
        ];
        let sleep = if is_verified { sleep.verified()? } else { sleep };
        Ok(Self { sleep: Some((sleep, sets)), ..self })
    }

    pub fn evaluator(&mut self) -> Option<&mut DeviceEvaluator> {
        self.sleep.as_mut().map(|(sleep, _)| sleep)
    }

    pub fn encode_step(&mut self, encoder: &mut wgpu::CommandEncoder) -> islesleep::Result<()> {
        self.steps += 1;
        match &mut self.sleep {
            Some((sleep, sets)) => self.solver.encode_step_with(encoder, sleep, sets)?,
            None => self.solver.encode_step(encoder),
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
        let wait = wgpu::PollType::Wait { submission_index: submission.into(), timeout: None };
        self.gpu.device().poll(wait)?;
        Ok(())
    }

    /// The evaluator's report. A fault of its own or of the solver's is an error.
    pub fn report(&mut self) -> anyhow::Result<Option<Report>> {
        if let Some(&fault) = self.gpu.block_on(self.solver.report())?.faults.first() {
            return Err(fault.into());
        }
        let asked = self.evaluator().map(DeviceEvaluator::report);
        let report = asked.map(|report| self.gpu.block_on(report)).transpose()?;
        match report.iter().flat_map(|report| &report.problems).next() {
            Some(&problem) => Err(problem.into()),
            None => Ok(report),
        }
    }

    pub fn read(&self, buffer: &wgpu::Buffer) -> anyhow::Result<Vec<u32>> {
        Ok(self.gpu.block_on(self.solver.read(buffer))?)
    }

    pub fn bodies(&self) -> anyhow::Result<Vec<Body>> {
        Ok(self.gpu.block_on(self.solver.bodies())?)
    }

    /// Those that are there, each with its index.
    pub fn dynamic_bodies(&self) -> anyhow::Result<Vec<(u32, Body)>> {
        let is_dynamic = |(_, body): &(u32, Body)| body.kind() == Some(BodyKind::Dynamic);
        Ok((0..).zip(self.bodies()?).filter(is_dynamic).collect())
    }

    /// Ends the scene's script, which stops its kinematic bodies too, and goes on for a second with sleep off.
    /// It counts the sleepers that slip.
    pub fn audit(mut self) -> anyhow::Result<usize> {
        let Some((sleep, _)) = self.sleep.take() else { return Ok(0) };
        let (states, before) = (self.read(sleep.active().states())?, self.bodies()?);
        self.solver.stop_script()?;
        for (index, _) in
            (0..).zip(&before).filter(|(_, it)| it.kind() == Some(BodyKind::Kinematic))
        {
            self.solver.set_velocity(index, [0.0; 3])?;
        }
        self.run(60)?;
        let has_slipped = |(old, new): (&Body, Body)| {
            Vec3::from(old.position).distance(new.position.into()) > SLIP.min(old.radius() / 2.0)
        };
        let slips = before.iter().zip(self.bodies()?).map(has_slipped);
        Ok(slips.zip(states).filter(|&(has_slipped, state)| has_slipped && state > AWAKE).count())
    }
}
