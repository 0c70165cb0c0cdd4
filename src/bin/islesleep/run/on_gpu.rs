//! `run` for the scenes that are solved on the GPU.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Instant;

use anyhow::{Context, anyhow};
use islesleep::solver::Scene;
use islesleep::{BodyKind, Error, GpuError, Settings, wgpu};

use super::filmed::{Filmed, Names};
use super::gpu_scene::GpuScene;
use super::{
    Args, Decider, Outcome, Rules, SURVEYED, Summary, WholeRun, no_such_body, quantile,
    write_poses, write_report,
};
use crate::exit::bad_input;
use crate::hosted::Hosted;
use crate::options::{BackendChoice, Opened};
use crate::output::{OutputFile, Progress, grouped, note};
use crate::report::{Census, Recording};

/// Steps that may be on the device at once, as the frames of a game would be.
const IN_FLIGHT: usize = 3;

pub(super) fn run(
    args: &Args,
    report: Option<OutputFile>,
    poses: Option<OutputFile>,
) -> anyhow::Result<Summary> {
    let (opened, label) = (open(args)?, args.scene.scene.name);
    let gpu = opened.gpu().context("no GPU was opened")?;
    let settings = (args.sleep == Decider::Islesleep).then(|| args.settings());
    let GpuScene { scene, settling, steps } =
        GpuScene::new(&args.scene, settings.map(|it| it.policy()), &gpu.device().limits())?;
    let rules =
        settings.map_or_else(|| Rules::off_on(&opened), |settings| Rules::ours(&settings, &opened));
    let build = |is_verified, events| {
        let with_sleep =
            |hosted: Hosted, settings: Settings| hosted.with_sleep(settings, is_verified, events);
        let hosted = Hosted::new(gpu, &scene, settling)
            .and_then(|it| settings.into_iter().try_fold(it, with_sleep));
        hosted.map_err(|error| match error.downcast_ref() {
            Some(Error::Gpu(GpuError::OutOfMemory)) => bad_input(anyhow!(
                "this run has {} bodies, which is more than the adapter has memory for; lower --bodies",
                grouped(scene.bodies().len() as u64)
            )),
            _ => error,
        })
    };

    // These runs are of their own, so that their readbacks are in none of the times.
    if args.backend.verify {
        verify_hosted(build(true, 0)?, steps, label)?;
    }
    let mut frame_log = None;
    if report.is_some() {
        // A body may start checking, wake and fall asleep again in one step.
        let events = 3 * scene.bodies().len() as u32;
        let (mut filmed, mut recording) =
            (Filmed::new(build(false, events)?, &scene)?, Recording::new(label));
        let mut progress = Progress::new(&format!("filming {label}"), Some(steps.into()));
        for _ in 0..steps {
            filmed.step()?;
            recording.after_step(&filmed, scene.dt)?;
            progress.advance();
        }
        frame_log = Some(recording.finish(&filmed)?);
    }

    let mut hosted = build(false, 0)?;
    let mut outcome = drive(&mut hosted, &scene, steps, label)?;
    let there = hosted.dynamic_bodies()?;
    let asked = hosted.evaluator().map(|sleep| gpu.block_on(sleep.inspect())).transpose()?;
    let names = Names::new(&scene);
    let named = |body: islesleep::BodyHandle| names.of(body.index());
    let mut explanation = None;
    if let Some((number, all)) = args.explain.zip(asked.as_ref()) {
        let (body, _) = there.get(number).ok_or_else(|| no_such_body(number, there.len()))?;
        explanation = Some(all.explain(*body)?.describe(named));
    }
    write_poses(poses, &there.iter().map(|(_, body)| body.position).collect::<Vec<_>>())?;
    let survey =
        asked.filter(|_| outcome.census.awake > 0).map(|all| all.survey(SURVEYED).describe(named));
    outcome.slipped = args.scene.audit.then(|| hosted.audit()).transpose()?;
    write_report(report.zip(frame_log), label, &outcome, &rules)?;
    Ok(Summary { scene: label, rules, outcome, verified: args.backend.verify, survey, explanation })
}

/// Takes steps with an evaluator that is verified, and compares after each.
pub fn verify_hosted(mut hosted: Hosted, steps: u32, label: &str) -> anyhow::Result<()> {
    let gpu = hosted.gpu.clone();
    let mut progress = Progress::new(&format!("verifying {label}"), Some(steps.into()));
    for _ in 0..steps {
        hosted.run(1)?;
        hosted.evaluator().map(|sleep| gpu.block_on(sleep.verify())).transpose()?;
        progress.advance();
    }
    Ok(())
}

fn open(args: &Args) -> anyhow::Result<Opened> {
    let refused = [
        (
            args.sleep == Decider::Host,
            "--sleep host",
            "its solver has no sleep of its own; use --sleep off",
        ),
        (args.record.is_some(), "--record", "its contacts never reach the CPU; leave it out"),
        (
            matches!(args.backend.backend, BackendChoice::Cpu | BackendChoice::Reference),
            "--backend",
            "it runs only on a GPU; leave it out, or use --verify",
        ),
    ];
    if let Some((_, option, why)) = refused.iter().find(|(is_given, ..)| *is_given) {
        return Err(bad_input(anyhow!(
            "{option} does not apply to {}: {why}",
            args.scene.scene.name
        )));
    }
    let opened = Opened::on_any_gpu("this scene")?;
    if opened.gpu().is_some_and(|gpu| gpu.is_software()) {
        note(
            "There is no hardware GPU, so this runs on a software driver. Its times are not a GPU's.",
        );
    }
    Ok(opened)
}

/// How many steps of dynamic bodies there are within these.
fn body_steps(scene: &Scene, steps: Range<u32>) -> u64 {
    let lives = scene
        .bodies()
        .iter()
        .zip(scene.lives())
        .filter(|(body, _)| body.kind() == Some(BodyKind::Dynamic));
    lives
        .map(|(_, life)| {
            u64::from(life.end.min(steps.end).saturating_sub(life.start.max(steps.start)))
        })
        .sum()
}

fn drive(hosted: &mut Hosted, scene: &Scene, steps: u32, label: &str) -> anyhow::Result<Outcome> {
    let (gpu, first_step) = (hosted.gpu.clone(), hosted.steps + 1);
    // How many bodies each step simulated, which is read when the clock has stopped.
    let log = gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: Some("simulated"),
        size: 4 * u64::from(steps.max(1)),
        usage: wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let (mut progress, mut in_flight) = (Progress::new(label, Some(steps.into())), VecDeque::new());
    let (mut times, mut last) = (Vec::new(), Instant::now());
    for step in 0..steps as usize + IN_FLIGHT - 1 {
        if step < steps as usize {
            let mut encoder = gpu.device().create_command_encoder(&Default::default());
            hosted.encode_step(&mut encoder)?;
            if let Some(sleep) = hosted.evaluator() {
                encoder.copy_buffer_to_buffer(
                    sleep.active().dispatch_args(),
                    12,
                    &log,
                    4 * step as u64,
                    4,
                );
            }
            in_flight.push_back(gpu.queue().submit([encoder.finish()]));
        }
        if let Some(oldest) = in_flight.front().cloned().filter(|_| step + 1 >= IN_FLIGHT) {
            hosted.wait_for(oldest)?;
            in_flight.pop_front();
            times.push(std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64() * 1e3);
            progress.advance();
        }
    }
    let waits = hosted.evaluator().map_or(0, |sleep| sleep.footprint().readbacks);

    let (report, bodies) = (hosted.report()?, hosted.dynamic_bodies()?.len());
    let simulated: Vec<u32> = hosted.read(&log)?.into_iter().take(steps as usize).collect();
    let body_steps = body_steps(scene, first_step..first_step + steps);
    let skipped = body_steps.saturating_sub(simulated.iter().copied().map(u64::from).sum());
    let census = match &report {
        _ if steps == 0 => Census { pending: bodies, ..Census::default() },
        Some(report) => report.counts.into(),
        None => Census { awake: bodies, ..Census::default() },
    };
    let totals = report.as_ref().map(|report| report.totals).unwrap_or_default();
    let last_simulated = simulated.iter().rposition(|&count| count > 0).map(|step| step as u64 + 1);
    Ok(Outcome {
        steps: steps.into(),
        bodies,
        census,
        settled_step: last_simulated.filter(|_| census.asleep == bodies),
        wakes: totals.wakes,
        sleeps: totals.sleeps,
        skipped: if report.is_some() { skipped as f64 / body_steps.max(1) as f64 } else { 0.0 },
        decision_hash: report.map(|report| format!("{:016x}", report.decision_hash)),
        times: WholeRun {
            total_ms: times.iter().fold(0.0, |sum, time| sum + time),
            worst_step_ms: times.iter().skip(1).copied().reduce(f64::max),
        },
        slipped: None,
        waits: Some(waits),
        host_step_ms: None,
        evaluate_ms: None,
        step_ms: quantile(times.split_off(times.len() * 3 / 4), 0.5),
    })
}
