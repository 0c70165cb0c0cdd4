//! Runs a scene under our sleep, Rapier's own, or none.

use std::time::{Duration, Instant};

use islesleep::rapier::Adapter;
use islesleep::rapier::on_device::DeviceHost;
use islesleep::{BodyHandle, Counts, Error, Evaluator, State, Totals};
use rapier3d::prelude::*;

use super::Scene;
use super::layout::{Action, Gauge, Layout};
use super::stage::Stage;

/// The audit lasts a second, and a body that moves this far in it has slipped.
const AUDIT_STEPS: u32 = 60;
const SLIP: f32 = 0.05;

/// Who decides sleep.
pub enum Sleep {
    /// This evaluator, through the adapter.
    Islesleep(Box<Evaluator>),
    /// Rapier's own timers.
    Host,
    /// Nobody: every body is simulated at every step.
    Off,
}

impl Sleep {
    /// Lets an evaluator decide.
    pub fn islesleep(evaluator: Evaluator) -> Self {
        Self::Islesleep(Box::new(evaluator))
    }
}

/// Where one step's time went.
#[derive(Clone, Copy, Debug)]
pub struct StepTime {
    /// Rapier's step.
    pub host: Duration,
    /// The adapter and the evaluator, with the script.
    pub evaluate: Duration,
}

impl StepTime {
    /// Both together.
    pub fn whole(self) -> Duration {
        self.host + self.evaluate
    }
}

fn keep_awake(world: &mut PhysicsWorld, bodies: &[RigidBodyHandle]) {
    for &body in bodies {
        *world.bodies[body].activation_mut() = RigidBodyActivation::cannot_sleep();
        world.wake_up(body, true);
    }
}

/// A scene in progress.
pub struct Simulation {
    stage: Stage,
    script: Vec<Action>,
    gauges: Vec<(&'static str, Gauge)>,
    /// Each gauge's last value.
    readings: Vec<f32>,
    sleep_off: bool,
    /// How many of the dynamic bodies have been through a step.
    stepped: usize,
    steps: u64,
}

impl Simulation {
    /// Builds a scene, with about `bodies` dynamic bodies if it scales.
    ///
    /// The evaluator hears of nothing until the first step.
    pub fn new(scene: &Scene, bodies: Option<usize>, sleep: Sleep) -> Self {
        let mut layout = Layout::default();
        (scene.build)(&mut layout, bodies.unwrap_or(scene.bodies));
        let sleep_off = matches!(sleep, Sleep::Off);
        let adapter = match sleep {
            Sleep::Islesleep(evaluator) => Some(Adapter::new(*evaluator)),
            Sleep::Host | Sleep::Off => None,
        };
        Self {
            stage: Stage { world: layout.world, dynamic: layout.dynamic, adapter, device: None },
            script: layout.script,
            readings: vec![0.0; layout.gauges.len()],
            gauges: layout.gauges,
            sleep_off,
            stepped: 0,
            steps: 0,
        }
    }

    /// Has a device evaluator decide, in a scene that was built for Rapier's own sleep.
    pub fn on_device(mut self, host: DeviceHost) -> Self {
        self.stage.device = Some(host);
        self
    }

    /// Plays what the script has for this step, then takes the step.
    pub fn step(&mut self) -> Result<StepTime, Error> {
        let start = Instant::now();
        for action in &mut self.script {
            action(&mut self.stage, self.steps);
        }
        let Stage { world, dynamic, adapter, device } = &mut self.stage;
        if self.sleep_off {
            keep_awake(world, &dynamic[self.stepped..]);
        }
        self.stepped = dynamic.len();
        self.steps += 1;

        let time = if let Some(adapter) = adapter {
            let mut host = Duration::ZERO;
            adapter.step_with(world, &(), &(), |world, hooks, events| {
                let start = Instant::now();
                world.step_with_events(hooks, events);
                host = start.elapsed();
            })?;
            StepTime { host, evaluate: start.elapsed().saturating_sub(host) }
        } else if let Some(device) = device {
            let mut host = Duration::ZERO;
            device.step_with(world, |world| {
                let start = Instant::now();
                world.step();
                host = start.elapsed();
            })?;
            StepTime { host, evaluate: start.elapsed().saturating_sub(host) }
        } else {
            world.step();
            StepTime { host: start.elapsed(), evaluate: Duration::ZERO }
        };
        for (reading, (_, gauge)) in self.readings.iter_mut().zip(&mut self.gauges) {
            *reading = gauge(&self.stage);
        }
        Ok(time)
    }

    /// How the run has turned out so far, by the scene's own measures.
    pub fn readings(&self) -> impl Iterator<Item = (&'static str, f32)> + '_ {
        self.gauges.iter().map(|(name, _)| *name).zip(self.readings.iter().copied())
    }

    /// Simulates every body from now on.
    pub fn turn_sleep_off(&mut self) {
        let Stage { world, dynamic, adapter, device } = &mut self.stage;
        if let Some(adapter) = adapter.take() {
            adapter.release(world);
        } else if let Some(device) = device.take() {
            device.release(world);
        }
        keep_awake(world, dynamic);
        self.sleep_off = true;
    }

    /// Ends the script, goes on for a second with sleep off, and counts the bodies that were not
    /// being simulated and now slip.
    pub fn audit(mut self) -> usize {
        let Stage { world, dynamic, .. } = &self.stage;
        let skipped = dynamic.iter().copied().filter(|&body| !self.is_simulated(body));
        let skipped: Vec<_> =
            skipped.map(|body| (body, world.bodies[body].translation())).collect();
        self.turn_sleep_off();
        let mut world = self.stage.world;
        (0..AUDIT_STEPS).for_each(|_| world.step());
        skipped
            .into_iter()
            .filter(|&(body, was)| world.bodies[body].translation().distance(was) >= SLIP)
            .count()
    }

    /// Whether every body is always simulated.
    pub fn is_sleep_off(&self) -> bool {
        self.sleep_off
    }

    /// The number of steps taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Rapier's world.
    pub fn world(&self) -> &PhysicsWorld {
        &self.stage.world
    }

    /// The evaluator, if one decides.
    pub fn evaluator(&self) -> Option<&Evaluator> {
        self.stage.adapter.as_ref().map(Adapter::evaluator)
    }

    /// The evaluator, to record it.
    pub fn evaluator_mut(&mut self) -> Option<&mut Evaluator> {
        self.stage.adapter.as_mut().map(Adapter::evaluator_mut)
    }

    /// The host of the device evaluator, if one decides.
    pub fn device(&self) -> Option<&DeviceHost> {
        self.stage.device.as_ref()
    }

    /// The counts, totals and decision hash of whichever evaluator decides.
    pub fn decisions(&self) -> Option<(Counts, Totals, u64)> {
        let report = self.device().map(DeviceHost::report);
        let on_device = report.map(|it| (it.counts, it.totals, it.decision_hash));
        self.evaluator().map(|it| (it.counts(), it.totals(), it.decision_hash())).or(on_device)
    }

    /// The dynamic bodies in order of creation.
    pub fn dynamic_bodies(&self) -> &[RigidBodyHandle] {
        &self.stage.dynamic
    }

    /// Where each of [`Self::dynamic_bodies`] is.
    pub fn positions(&self) -> Vec<[f32; 3]> {
        let position = |&body: &RigidBodyHandle| self.world().bodies[body].translation().to_array();
        self.stage.dynamic.iter().map(position).collect()
    }

    /// The evaluator's handle for one of Rapier's bodies, from its first step on.
    pub fn handle(&self, body: RigidBodyHandle) -> Option<BodyHandle> {
        match &self.stage.adapter {
            Some(adapter) => adapter.handle(body),
            None => self.device()?.handle(body),
        }
    }

    /// Rapier's handle for one of the evaluator's bodies.
    pub fn rapier_handle(&self, body: BodyHandle) -> Option<RigidBodyHandle> {
        match &self.stage.adapter {
            Some(adapter) => adapter.rapier_handle(body),
            None => self.device()?.rapier_handle(body),
        }
    }

    /// The state of a dynamic body, whoever decides.
    pub fn state(&self, body: RigidBodyHandle) -> State {
        if let Some(device) = self.device() {
            return device.state(body).unwrap_or(State::Pending);
        }
        match &self.stage.adapter {
            Some(adapter) => adapter.state(body).unwrap_or(State::Pending),
            None if self.steps == 0 => State::Pending,
            None if self.world().bodies[body].is_sleeping() => State::Asleep,
            None => State::Awake,
        }
    }

    /// The size of the active set.
    pub fn awake(&self) -> usize {
        self.decisions().map_or_else(|| self.simulated(), |(counts, ..)| counts.awake)
    }

    /// How many dynamic bodies Rapier simulates. That includes sleepers which wait to be frozen.
    pub fn simulated(&self) -> usize {
        self.world().islands.active_bodies().filter(|&body| self.is_simulated(body)).count()
    }

    pub fn is_simulated(&self, body: RigidBodyHandle) -> bool {
        let rigid = &self.world().bodies[body];
        let is_frozen = self.stage.adapter.as_ref().is_some_and(|it| it.is_frozen(body));
        rigid.is_dynamic() && !rigid.is_sleeping() && !is_frozen
    }
}
