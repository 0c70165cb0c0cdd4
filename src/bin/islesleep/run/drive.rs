//! Steps a scene to its end and measures it, for `run` and `compare` alike.

use anyhow::{Context, anyhow};
use islesleep::rapier::on_device::{Capacities, DeviceHost};
use islesleep::{Error, Evaluator, GpuError, Preset, Settings, State};
use serde::Serialize;

use super::staged::Staged;
use crate::exit::bad_input;
use crate::memory;
use crate::options::{BackendChoice, BackendOptions, EvaluatorChoice, Opened};
use crate::output::{Progress, counted, grouped};
use crate::report::{Census, FrameLog, Recording, Subject};
use crate::scenes::{self, Scene, Simulation, Sleep, StepTime};

pub const SLIPPED: &str = "Slipped is the sleepers that moved in one more second with sleep off.";

/// Rapier needs some kilobytes a body, so more than this would fit on few machines.
const MOST_BODIES: i64 = 10_000_000;
/// No scene's script adds more than one body in this many steps.
const STEPS_A_BODY: u64 = 60;
const METRES_A_STUD: f32 = 0.28;

#[derive(clap::Args)]
pub struct SceneOptions {
    /// The scene to simulate; `islesleep scenes` lists them
    #[arg(default_value = "bridge", value_parser = scene_named)]
    pub scene: &'static Scene,
    /// Steps of 1/60 s to simulate [default: the scene's own]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    steps: Option<u64>,
    /// The size of a scene that scales [default: the scene's own]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MOST_BODIES))]
    pub(super) bodies: Option<u32>,
    /// Which city is built [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub(super) seed: Option<u64>,
    /// Which evaluator decides in a Rapier scene [default: plain]
    #[arg(long, value_enum, ignore_case = true)]
    evaluator: Option<EvaluatorChoice>,
    /// After the run, go on for a second with sleep off, and count the sleepers that slip
    #[arg(long)]
    pub(super) audit: bool,
}

fn scene_named(name: &str) -> Result<&'static Scene, String> {
    scenes::find(name).ok_or_else(|| format!("the scenes are {}", scene_names(|_| true)))
}

fn scene_names(wanted: fn(&&Scene) -> bool) -> String {
    let names: Vec<_> = scenes::all().filter(wanted).map(|scene| scene.name).collect();
    names.join(", ")
}

impl SceneOptions {
    pub fn new(scene: &'static Scene, bodies: u32, steps: u64, evaluator: EvaluatorChoice) -> Self {
        let (steps, bodies, evaluator) = (Some(steps), Some(bodies), Some(evaluator));
        Self { scene, steps, bodies, seed: None, evaluator, audit: false }
    }

    pub fn check(&self) -> anyhow::Result<()> {
        if self.bodies.is_some() && !self.scene.scales {
            return Err(bad_input(anyhow!(
                "{} has a fixed size; leave out --bodies, or choose from {}",
                self.scene.name,
                scene_names(|scene| scene.scales),
            )));
        }
        if self.seed.is_some() && self.scene.name != "city" {
            let name = self.scene.name;
            return Err(bad_input(anyhow!(
                "{name} is always the same; leave out --seed, or choose city"
            )));
        }
        if self.scene.is_on_gpu() && self.evaluator == Some(EvaluatorChoice::Plain) {
            let why = "its contacts never reach the CPU; leave it out";
            let name = self.scene.name;
            return Err(bad_input(anyhow!("--evaluator plain does not apply to {name}: {why}")));
        }
        let each = if self.scene.is_on_gpu() { memory::ON_GPU } else { memory::IN_RAPIER };
        self.bodies.map_or(Ok(()), |bodies| memory::check(bodies, each))
    }

    pub fn steps(&self) -> u64 {
        self.steps.unwrap_or(self.scene.steps)
    }

    pub fn build(&self, sleep: Sleep) -> Simulation {
        Simulation::new(self.scene, self.bodies.map(|count| count as usize), sleep)
    }

    /// Whether a device evaluator was asked for.
    pub fn wants_device(&self) -> bool {
        self.evaluator == Some(EvaluatorChoice::Device)
    }

    /// Opens a back end that suits the evaluator.
    pub fn open(&self, options: &BackendOptions) -> anyhow::Result<Opened> {
        match options.backend {
            _ if !self.wants_device() => options.open(),
            BackendChoice::Auto | BackendChoice::Gpu => options.open_for_device(),
            BackendChoice::Cpu | BackendChoice::Reference => Err(bad_input(anyhow!(
                "--evaluator device runs only on a GPU; use --backend gpu, or leave --evaluator out"
            ))),
        }
    }

    /// Builds the scene for an evaluator. With `--verify`, first takes the whole run with the reference
    /// beside it. That run is one of its own, so that the reference is in none of the times.
    pub fn build_ours(&self, settings: Settings, opened: &Opened) -> anyhow::Result<Simulation> {
        if opened.verifies() {
            self.verify(settings, opened)?;
        }
        self.build_with(settings, opened, false)
    }

    /// Takes the whole run with the reference beside the evaluator.
    pub fn verify(&self, settings: Settings, opened: &Opened) -> anyhow::Result<()> {
        let mut simulation = self.build_with(settings, opened, true)?;
        drive(&mut simulation, self.steps(), &format!("verifying {}", self.scene.name), None)?;
        Ok(())
    }

    fn build_with(
        &self,
        settings: Settings,
        opened: &Opened,
        is_verified: bool,
    ) -> anyhow::Result<Simulation> {
        let Some(gpu) = opened.gpu().filter(|_| self.wants_device()) else {
            let backend = if is_verified { opened.backend() } else { opened.alone() };
            return Ok(self.build(Sleep::islesleep(Evaluator::new(settings, backend)?)));
        };
        let simulation = self.build(Sleep::Host);
        let added = (self.steps() / STEPS_A_BODY + 1).try_into().unwrap_or(usize::MAX);
        let room = Capacities::for_world(simulation.world(), added);
        let host = DeviceHost::new(gpu, settings, room).map_err(|error| match error {
            Error::Gpu(GpuError::LimitTooLow { limit, have, need, .. }) if limit.ends_with("_size") => {
                bad_input(anyhow!(
                    "this run needs a {limit} of {need}, and the adapter's is {have}; lower --bodies or --steps"
                ))
            }
            other => other.into(),
        })?;
        Ok(simulation.on_device(if is_verified { host.verified()? } else { host }))
    }

    /// With `--audit`, how many bodies slip.
    pub fn audit(&self, simulation: Simulation) -> Option<usize> {
        self.audit.then(|| simulation.audit())
    }
}

/// A preset's settings for a world in metres, as every scene is.
pub fn in_metres(preset: Preset) -> Settings {
    let unit = if preset == Preset::Roblox { METRES_A_STUD } else { 1.0 };
    Settings::new(preset).with_length_unit(unit)
}

/// The time of all steps together, and of the slowest after the first, which takes the world in.
#[derive(Clone, Copy, Default, Serialize)]
pub struct WholeRun {
    pub total_ms: f64,
    pub worst_step_ms: Option<f64>,
}

impl WholeRun {
    /// `step` counts from one.
    pub fn add(&mut self, step: u64, time: StepTime) {
        let ms = time.whole().as_secs_f64() * 1e3;
        self.total_ms += ms;
        if step > 1 {
            self.worst_step_ms = Some(self.worst_step_ms.map_or(ms, |worst| worst.max(ms)));
        }
    }
}

/// What came of a run. The field names are the keys of `--json`.
#[derive(Serialize)]
pub struct Outcome {
    pub steps: u64,
    pub bodies: usize,
    #[serde(flatten)]
    pub census: Census,
    pub settled_step: Option<u64>,
    pub wakes: u64,
    pub sleeps: u64,
    /// The share of body-steps that the solver did not simulate, from 0 to 1.
    pub skipped: f64,
    pub decision_hash: Option<String>,
    #[serde(flatten)]
    pub times: WholeRun,
    /// How many sleepers the audit moved.
    pub slipped: Option<usize>,
    /// Of the GPU scenes: how often the evaluator made the CPU wait for the device.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waits: Option<u64>,
    /// These times are medians over the last quarter of the run.
    pub host_step_ms: Option<f64>,
    pub evaluate_ms: Option<f64>,
    pub step_ms: Option<f64>,
}

impl Outcome {
    pub fn size(&self) -> String {
        let steps = counted(self.steps, "step", "steps");
        format!("{}, {steps}", counted(self.bodies, "body", "bodies"))
    }

    pub fn skipped_percent(&self) -> String {
        format!("{:.1}%", 100.0 * self.skipped)
    }

    /// Adds its figures to a report.
    pub fn described_in(&self, frame_log: FrameLog) -> FrameLog {
        let end = match self.settled_step {
            Some(step) => ("all asleep from", format!("step {}", grouped(step))),
            None => ("awake at the end", grouped(self.census.awake).to_string()),
        };
        let frame_log = frame_log.with_figures([
            end,
            ("wakes", grouped(self.wakes).to_string()),
            ("skipped", self.skipped_percent()),
            ("whole run", format!("{} ms", milliseconds(Some(self.times.total_ms)))),
        ]);
        match self.slipped {
            Some(slipped) => frame_log
                .with_figures([("slipped", grouped(slipped).to_string())])
                .with_term(SLIPPED),
            None => frame_log,
        }
    }
}

/// Runs `steps` steps, filming them when given a recording.
pub fn drive(
    simulation: &mut Simulation,
    steps: u64,
    label: &str,
    mut recording: Option<Recording>,
) -> anyhow::Result<(Outcome, Option<FrameLog>)> {
    let mut progress = Progress::new(label, Some(steps));
    let mut tally = Tally::default();
    let (mut times, mut whole_run) = (Vec::new(), WholeRun::default());
    for step in 1..=steps {
        let time @ StepTime { host, evaluate } =
            simulation.step().with_context(|| format!("{label} stopped at step {step}"))?;
        whole_run.add(step, time);
        if steps - step < steps.div_ceil(4) {
            times.push([host, evaluate].map(|part| part.as_secs_f64() * 1e3));
        }
        tally.count(simulation);
        if let Some(recording) = &mut recording {
            let dt = simulation.world().integration_parameters.dt;
            recording.after_step(&Staged::new(simulation), dt)?;
        }
        progress.advance();
    }
    let median = |part: fn(&[f64; 2]) -> f64| quantile(times.iter().map(part).collect(), 0.5);
    let outcome = Outcome {
        steps,
        bodies: simulation.dynamic_bodies().len(),
        census: Staged::new(simulation).census(),
        settled_step: tally.settled_step,
        wakes: tally.wakes,
        sleeps: tally.sleeps,
        skipped: tally.skipped as f64 / tally.body_steps.max(1) as f64,
        decision_hash: simulation.decisions().map(|(.., hash)| format!("{hash:016x}")),
        times: whole_run,
        slipped: None,
        waits: None,
        host_step_ms: median(|[host, _]| *host),
        evaluate_ms: median(|[_, evaluate]| *evaluate),
        step_ms: median(|[host, evaluate]| host + evaluate),
    };
    let frame_log =
        recording.map(|recording| recording.finish(&Staged::new(simulation))).transpose()?;
    Ok((outcome, frame_log))
}

/// The least value that `share` of them do not exceed.
pub fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let rank = (share * values.len() as f64).ceil() as usize;
    values.get(rank.saturating_sub(1)).copied()
}

/// Running totals, counted alike whoever decides sleep.
#[derive(Default)]
struct Tally {
    wakes: u64,
    sleeps: u64,
    body_steps: u64,
    skipped: u64,
    settled_step: Option<u64>,
    /// Rapier has no sleep events, so its own sleep is followed by comparing states.
    was_asleep: Vec<bool>,
}

impl Tally {
    fn count(&mut self, simulation: &Simulation) {
        let wakes_before = self.wakes;
        let bodies = simulation.dynamic_bodies();
        if let Some((_, totals, _)) = simulation.decisions() {
            (self.wakes, self.sleeps) = (totals.wakes, totals.sleeps);
        } else {
            self.was_asleep.resize(bodies.len(), false);
            for (&body, was_asleep) in bodies.iter().zip(&mut self.was_asleep) {
                let asleep = simulation.state(body) == State::Asleep;
                self.wakes += u64::from(*was_asleep && !asleep);
                self.sleeps += u64::from(asleep && !*was_asleep);
                *was_asleep = asleep;
            }
        }
        let census = Staged::new(simulation).census();
        let simulated = simulation.simulated() as u64;
        self.body_steps += bodies.len() as u64;
        self.skipped += (bodies.len() as u64).saturating_sub(simulated);

        if census.asleep < bodies.len() || self.wakes > wakes_before {
            self.settled_step = None;
        }
        if census.asleep == bodies.len() {
            self.settled_step.get_or_insert(simulation.steps());
        }
    }
}

pub fn milliseconds(time: Option<f64>) -> String {
    time.map_or("-".to_owned(), |time| format!("{time:.*}", if time < 0.1 { 4 } else { 2 }))
}
