//! `run`: simulates a scene, with the evaluator deciding sleep.

mod drive;
mod filmed;
mod gpu_scene;
mod on_gpu;
mod staged;
mod summary;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::anyhow;
use clap::ValueEnum;
use islesleep::{ImprovedSleep, Policy, Preset, Settings};
use serde::Serialize;

use crate::exit::bad_input;
use crate::options::{BackendOptions, OutputOptions, RuleOptions};
use crate::output::{OutputFile, note, print_json, same_file};
use crate::report::{self, FrameLog, Recording};
use crate::scenes::{Simulation, Sleep};
pub use drive::{
    Outcome, SLIPPED, SceneOptions, WholeRun, drive, in_metres, milliseconds, quantile,
};
pub use on_gpu::verify_hosted;
use staged::Staged;
pub use summary::Rules;
use summary::Summary;

/// How many of the worst bodies the summary of a restless scene names.
const SURVEYED: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scene: SceneOptions,
    /// Who decides sleep
    #[arg(long, value_enum, ignore_case = true, default_value = "islesleep")]
    sleep: Decider,
    #[command(flatten)]
    backend: BackendOptions,
    #[command(flatten)]
    rules: RuleOptions,
    /// Say why this body is in its state at the end; bodies count from 0, in the order of --poses
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    explain: Option<usize>,
    #[command(flatten)]
    output: OutputOptions,
    /// Write the final positions of the dynamic bodies, as a JSON array of [x, y, z]
    #[arg(long, value_name = "FILE")]
    poses: Option<PathBuf>,
    /// Write a trace, which `replay` reads
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Decider {
    /// The evaluator
    Islesleep,
    /// Rapier's own timers
    Host,
    /// Nobody: every body is always simulated
    Off,
}

pub fn main(args: &Args) -> anyhow::Result<()> {
    args.check()?;
    let report = args.output.open_report()?;
    let poses = args.poses.as_deref().map(OutputFile::create).transpose()?;
    let summary = match args.scene.scene.is_on_gpu() {
        true => on_gpu::run(args, report, poses)?,
        false => in_rapier(args, report, poses)?,
    };
    if args.output.json {
        print_json(&summary)?;
    } else {
        write!(io::stdout(), "{summary}")?;
    }
    Ok(())
}

fn write_poses(file: Option<OutputFile>, positions: &impl Serialize) -> anyhow::Result<()> {
    let Some(mut file) = file else { return Ok(()) };
    serde_json::to_writer(&mut file, positions)?;
    writeln!(file)?;
    file.commit()
}

fn write_report(
    report: Option<(OutputFile, FrameLog)>,
    scene: &str,
    outcome: &Outcome,
    rules: &Rules,
) -> anyhow::Result<()> {
    let Some((file, frame_log)) = report else { return Ok(()) };
    let frame_log = frame_log.with_caption(format!("{}; {rules}", outcome.size()));
    report::write_playback(file, scene, vec![outcome.described_in(frame_log)])
}

fn in_rapier(
    args: &Args,
    report: Option<OutputFile>,
    poses: Option<OutputFile>,
) -> anyhow::Result<Summary> {
    let trace = args.record.as_deref().map(OutputFile::create).transpose()?;

    let (mut simulation, rules) = args.open()?;
    if let Some((file, evaluator)) = trace.zip(simulation.evaluator_mut()) {
        evaluator.record(file)?;
    }
    let scene = args.scene.scene.name;
    let recording = report.is_some().then(|| Recording::new(scene));
    let (mut outcome, frame_log) = drive(&mut simulation, args.scene.steps(), scene, recording)?;
    let explanation = args.explain.map(|number| explain(&simulation, number)).transpose()?;

    // Files come before the summary, whose reader may have left.
    if let Some(evaluator) = simulation.evaluator_mut().filter(|_| args.record.is_some()) {
        evaluator.finish_recording::<OutputFile>()?.commit()?;
    }
    write_poses(poses, &simulation.positions())?;

    let restless = outcome.settled_step.is_none() && outcome.steps > 0;
    let staged = Staged::new(&simulation);
    let survey = if restless { staged.ranking(SURVEYED)? } else { None };
    let survey = survey.map(|survey| survey.describe(|body| staged.name_of(body)));
    outcome.slipped = args.scene.audit(simulation);
    write_report(report.zip(frame_log), scene, &outcome, &rules)?;
    let verified = args.backend.verify;
    Ok(Summary { scene, rules, outcome, verified, survey, explanation })
}

impl Args {
    fn check(&self) -> anyhow::Result<()> {
        self.scene.check()?;
        let files = [
            ("--poses", &self.poses),
            ("--record", &self.record),
            ("--report", &self.output.report),
        ];
        let given = files.iter().filter_map(|(option, path)| Some((option, path.as_ref()?)));
        for (at, (option, path)) in given.clone().enumerate() {
            if let Some((other, _)) = given.clone().take(at).find(|(_, it)| same_file(it, path)) {
                let clash = anyhow!("{other} and {option} name the same file; give each its own");
                return Err(bad_input(clash));
            }
        }
        if self.scene.wants_device() && self.record.is_some() {
            let remedy = "leave out --record or --evaluator device";
            return Err(bad_input(anyhow!("a device evaluator writes no trace; {remedy}")));
        }
        if self.sleep == Decider::Islesleep {
            return Ok(());
        }
        let needs_us = [
            ("--evaluator device", self.scene.wants_device()),
            ("--verify", self.backend.verify),
            ("--record", self.record.is_some()),
            ("--explain", self.explain.is_some()),
        ];
        if let Some((option, _)) = needs_us.iter().find(|(_, given)| *given) {
            let remedy = "leave it out, or use --sleep islesleep";
            return Err(bad_input(anyhow!("{option} needs the evaluator; {remedy}")));
        }
        let RuleOptions { policy, preset, improved_sleep } = self.rules;
        if policy.is_some() || preset.is_some() || improved_sleep.is_some() {
            note("warning: --policy, --preset and --improved-sleep need --sleep islesleep to act");
        }
        Ok(())
    }

    fn settings(&self) -> Settings {
        in_metres(self.rules.preset.unwrap_or(Preset::Default))
            .with_policy(self.rules.policy.unwrap_or(Policy::Frontier))
            .with_improved_sleep(self.rules.improved_sleep.unwrap_or(ImprovedSleep::Default))
    }

    fn open(&self) -> anyhow::Result<(Simulation, Rules)> {
        match self.sleep {
            Decider::Host => Ok((self.scene.build(Sleep::Host), Rules::host())),
            Decider::Off => Ok((self.scene.build(Sleep::Off), Rules::off())),
            Decider::Islesleep => {
                let (opened, settings) = (self.scene.open(&self.backend)?, self.settings());
                Ok((self.scene.build_ours(settings, &opened)?, Rules::ours(&settings, &opened)))
            }
        }
    }
}

/// Scenes add bodies as they go, so a number can be judged only at the end.
fn explain(simulation: &Simulation, number: usize) -> anyhow::Result<String> {
    let bodies = simulation.dynamic_bodies();
    let &body = bodies.get(number).ok_or_else(|| no_such_body(number, bodies.len()))?;
    Staged::new(simulation).describe(body)
}

fn no_such_body(number: usize, count: usize) -> anyhow::Error {
    let remedy = format!("the scene has {count} bodies, numbered from 0");
    bad_input(anyhow!("there is no body {number} to explain; {remedy}"))
}
