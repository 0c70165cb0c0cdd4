//! `bench --case levels`: whole runs of game levels, against Rapier's own sleep.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Context;
use islesleep::{Evaluator, Policy, Preset, Settings};
use serde::Serialize;

use super::case::Case;
use super::measure::Setup;
use crate::output::grouped;
use crate::run::WholeRun;
use crate::scenes::{self, Simulation, Sleep};
use crate::table::{self, Table};

/// A scene, and the presets of `frontier` and of `island`.
pub type Level = (&'static str, Preset, Preset);

/// Where everything moves and then all rests, the `default` preset waits for a truer rest than
/// Rapier does. Those scenes are run under both.
pub const LEVELS: &[Level] = &[
    ("walker", Preset::Default, Preset::Default),
    ("dozer", Preset::Default, Preset::Default),
    ("tower", Preset::Default, Preset::Default),
    ("warehouse", Preset::Default, Preset::Default),
    ("wall", Preset::Default, Preset::Rapier),
    ("frame", Preset::Default, Preset::Rapier),
    ("slow-giant", Preset::Default, Preset::Rapier),
    ("ragdolls", Preset::Default, Preset::Rapier),
    ("rotor-pile", Preset::Default, Preset::Rapier),
    ("truck", Preset::Default, Preset::Rapier),
    ("collapse", Preset::Default, Preset::Rapier),
    ("pusher", Preset::Default, Preset::Rapier),
    ("marbles", Preset::Default, Preset::Rapier),
    ("stacks", Preset::Rapier, Preset::Rapier),
    ("stacks", Preset::Default, Preset::Default),
    ("rain", Preset::Rapier, Preset::Rapier),
    ("rain", Preset::Default, Preset::Default),
    ("bridge", Preset::Rapier, Preset::Rapier),
    ("bridge", Preset::Default, Preset::Default),
];

/// A level's runs take turns of this many steps, so that a machine's changing load falls on all
/// alike.
const TURN: u64 = 30;
/// With `--quick`, a level has an eighth of its bodies and at most this many steps.
const QUICK_STEPS: u64 = 300;

/// One level under one way of sleeping.
#[derive(Serialize)]
struct Run {
    preset: Option<Preset>,
    #[serde(flatten)]
    times: WholeRun,
    /// The part of the total that the adapter and the evaluator took.
    evaluate_ms: f64,
    slipped: usize,
    /// By the level's own measures.
    outcome: BTreeMap<&'static str, f32>,
}

#[derive(Serialize)]
pub struct LevelRow {
    case: Case,
    level: &'static str,
    backend: &'static str,
    /// The adapter is a software driver, so the times are no GPU's.
    software: bool,
    bodies: usize,
    steps: u64,
    off: Run,
    rapier: Run,
    island: Run,
    frontier: Run,
}

struct Running {
    simulation: Simulation,
    preset: Option<Preset>,
    times: WholeRun,
    evaluate: Duration,
}

impl Running {
    fn go_to(&mut self, step: u64) -> islesleep::Result<()> {
        while self.simulation.steps() < step {
            let time = self.simulation.step()?;
            self.times.add(self.simulation.steps(), time);
            self.evaluate += time.evaluate;
        }
        Ok(())
    }

    fn finish(self) -> Run {
        Run {
            preset: self.preset,
            times: self.times,
            evaluate_ms: self.evaluate.as_secs_f64() * 1e3,
            outcome: self.simulation.readings().collect(),
            slipped: self.simulation.audit(),
        }
    }
}

/// `bodies` holds for the levels that scale.
pub fn measure(
    &(level, frontier, island): &Level,
    setup: &Setup,
    bodies: Option<usize>,
    quick: bool,
) -> anyhow::Result<LevelRow> {
    let scene = scenes::find(level).with_context(|| format!("there is no scene {level}"))?;
    let bodies = bodies.or(quick.then_some(scene.bodies / 8));
    let steps = if quick { scene.steps.min(QUICK_STEPS) } else { scene.steps };
    let start = |sleep, preset| Running {
        simulation: Simulation::new(scene, bodies, sleep),
        preset,
        times: WholeRun::default(),
        evaluate: Duration::ZERO,
    };
    let ours = |policy, preset| {
        let evaluator = Evaluator::new(Settings::new(preset).with_policy(policy), setup.backend())?;
        anyhow::Ok(start(Sleep::islesleep(evaluator), Some(preset)))
    };
    let mut runs = [
        start(Sleep::Off, None),
        start(Sleep::Host, None),
        ours(Policy::Island, island)?,
        ours(Policy::Frontier, frontier)?,
    ];
    for turn in 1..=steps.div_ceil(TURN) {
        runs.iter_mut()
            .try_for_each(|run| run.go_to(steps.min(turn * TURN)))
            .with_context(|| format!("{level} stopped"))?;
    }
    let bodies = runs[0].simulation.dynamic_bodies().len();
    let [off, rapier, island, frontier] = runs.map(Running::finish);
    let (backend, software) = (setup.backend().name(), setup.is_software());
    Ok(LevelRow {
        case: Case::Levels,
        level,
        backend,
        software,
        bodies,
        steps,
        off,
        rapier,
        island,
        frontier,
    })
}

pub const LEGEND: &str = "\
A gain is the whole run's time under Rapier's own sleep over that under ours; under 1 is a loss.
Deciding is the adapter's and the evaluator's time under frontier, as a share of the run with sleep off.
Worst step, slipped and outcome give Rapier's own sleep, and then frontier.";

pub fn table(rows: &[LevelRow]) -> Table {
    let mut table = table::with_headings(&[
        "level",
        ">bodies",
        ">Rapier, ms",
        ">frontier gain",
        ">island gain",
        ">deciding",
        ">worst step, ms",
        ">slipped",
        "outcome",
    ]);
    for LevelRow { level, bodies, off, rapier, island, frontier, .. } in rows {
        let gain = |ours: &Run| {
            let preset = ours.preset.filter(|&preset| preset != Preset::Default);
            let note = preset.map(|preset| format!("({preset} preset) ")).unwrap_or_default();
            format!("{note}{:.2}", rapier.times.total_ms / ours.times.total_ms)
        };
        let worst = |run: &Run| run.times.worst_step_ms.unwrap_or_default();
        let outcomes = rapier
            .outcome
            .iter()
            .map(|(name, theirs)| format!("{name}: {theirs:.2} / {:.2}", frontier.outcome[name]));
        table.add_row([
            level.to_string(),
            grouped(*bodies).to_string(),
            grouped(rapier.times.total_ms.round() as u64).to_string(),
            gain(frontier),
            gain(island),
            format!("{:.0}%", 100.0 * frontier.evaluate_ms / off.times.total_ms),
            format!("{:.1} / {:.1}", worst(rapier), worst(frontier)),
            format!("{} / {}", rapier.slipped, frontier.slipped),
            outcomes.collect::<Vec<_>>().join("; "),
        ]);
    }
    table
}
