//! `bench --case device`: the device evaluator, pass by pass, beside a plain read of its input.

mod host;
mod tables;
mod worlds;

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::ensure;
use islesleep::gpu::Gpu;
use islesleep::solver::Scene;
use islesleep::{Policy, Settings};
use serde::Serialize;

pub use self::host::TooLarge;
pub use self::tables::write_tables;
pub use self::worlds::{Piles, World};

use self::host::Host;
use super::case::Case;
use super::measure::{Runner, Setup, median_ms, timed};
use super::rig::{DT, LONG_STEP, Lap};
use crate::hosted::Hosted;
use crate::output::{Progress, grouped, note};

/// A heap has half as many grains as the piles have bodies, up to this.
const MOST_GRAINS: u32 = 10_000;
/// `churn` runs for a delay and more before it is timed, so that what rests in it sleeps.
const CHURN_WARM_UP: usize = 45;

/// All is for one step. `step_ms` is a mean, so that a rare but dear step counts; other times are medians.
#[derive(Serialize)]
pub struct DeviceRow {
    case: Case,
    world: World,
    policy: Policy,
    bodies: u32,
    contacts: u32,
    awake: usize,
    step_ms: f64,
    /// The step's time over that of a plain read.
    reads: Option<f64>,
    kernel_ms: Option<f64>,
    passes: Vec<PassTime>,
    dispatches: usize,
    /// Of the evaluator's own buffers.
    bytes: u64,
    software: bool,
    peers: Vec<PeerTime>,
}

#[derive(Serialize)]
struct PassTime {
    name: &'static str,
    ms: f64,
}

#[derive(Serialize)]
struct PeerTime {
    peer: &'static str,
    peer_ms: f64,
}

fn time(work: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<Duration> {
    let (time, outcome) = timed(work);
    outcome.map(|()| time)
}

pub fn measure_all(
    runner: &Runner,
    gpu: &Gpu,
    sizes: &[usize],
    worlds: &[World],
) -> anyhow::Result<Vec<DeviceRow>> {
    let is_wanted = |world| worlds.is_empty() || worlds.contains(&world);
    let jobs = World::without_solver().filter(|&(world, _)| is_wanted(world));
    let jobs: Vec<_> =
        sizes.iter().flat_map(|&size| jobs.clone().map(move |job| (size as u32, job))).collect();
    let (mut rows, mut progress) = (Vec::new(), Progress::new("bench", Some(jobs.len() as u64)));
    for (bodies, (world, policy)) in jobs {
        match measure(runner, gpu, Piles { world, bodies }, policy) {
            Err(error) if error.is::<TooLarge>() => {
                let (world, bodies) = (world.name(), grouped(bodies));
                note(format_args!(
                    "leaving out `{world}` under {policy} at {bodies} bodies: {error}"
                ));
            }
            row => rows.push(row?),
        }
        progress.advance();
    }
    let heaps: BTreeSet<u32> = sizes.iter().map(|&size| MOST_GRAINS.min(size as u32 / 2)).collect();
    for grains in heaps.into_iter().filter(|_| is_wanted(World::Grains)) {
        for &policy in Policy::ALL {
            rows.push(on_grains(runner, gpu, grains, policy)?);
        }
    }
    Ok(rows)
}

fn warm_host(gpu: &Gpu, piles: Piles, policy: Policy) -> anyhow::Result<Host> {
    let mut host = Host::new(gpu, piles, policy)?;
    for _ in (0..CHURN_WARM_UP).filter(|_| piles.world == World::Churn) {
        host.advance()?;
        host.step()?;
    }
    Ok(host)
}

/// Fails if the world is not as it should be.
fn count_awake(gpu: &Gpu, host: &mut Host, piles: Piles) -> anyhow::Result<usize> {
    let report = gpu.block_on(host.sleep.report())?;
    let awake = report.counts.awake;
    let expected = (0..piles.bodies).filter(|&body| piles.is_awake(body)).count();
    ensure!(
        report.faults.is_empty() && (awake == expected || piles.world == World::Churn),
        "`{}` went wrong: {awake} bodies are awake, with the faults {:?}",
        piles.world.name(),
        report.faults
    );
    Ok(awake)
}

/// Fails with [`TooLarge`] if the adapter cannot hold the world.
pub fn measure(
    runner: &Runner,
    gpu: &Gpu,
    piles: Piles,
    policy: Policy,
) -> anyhow::Result<DeviceRow> {
    // Timestamps split the passes, so the whole step is timed without them.
    let mut host = warm_host(&gpu.clone().with_kernel_timing(false), piles, policy)?;
    let read = host.plain_read()?;
    // How far the timed steps get in `churn` depends on the machine.
    let awake = count_awake(gpu, &mut host, piles)?;
    let times = runner.sample(|| {
        host.advance()?;
        Ok([time(|| host.step())?, time(&read)?])
    })?;
    let [step_ms, read_ms] = [0, 1].map(|side| {
        times.iter().map(|pair| 1e3 * pair[side].as_secs_f64()).sum::<f64>() / times.len() as f64
    });
    count_awake(gpu, &mut host, piles)?;
    let (contacts, footprint) = (host.contacts, host.sleep.footprint());
    drop((host, read));

    let passes = time_passes(runner, warm_host(gpu, piles, policy)?, gpu)?;
    let mut peers = vec![PeerTime { peer: "plain read", peer_ms: read_ms }];
    if policy == Policy::Island && matches!(piles.world, World::Fast | World::Hundred) {
        peers.extend(time_resident(runner, gpu, piles)?);
    }
    Ok(DeviceRow {
        case: Case::Device,
        world: piles.world,
        policy,
        bodies: piles.bodies,
        contacts,
        awake,
        step_ms,
        reads: Some(step_ms / read_ms),
        kernel_ms: passes.iter().map(|pass| pass.ms).reduce(|sum, ms| sum + ms),
        passes,
        dispatches: footprint.dispatches,
        bytes: footprint.bytes,
        software: gpu.is_software(),
        peers,
    })
}

/// The dispatches of one pass are added up.
fn time_passes(runner: &Runner, mut host: Host, gpu: &Gpu) -> anyhow::Result<Vec<PassTime>> {
    let samples = runner.sample(|| {
        host.advance()?;
        host.step()?;
        Ok(gpu.block_on(host.sleep.pass_times())?)
    })?;
    let mut passes: Vec<PassTime> = Vec::new();
    for (place, &(name, _)) in samples[0].iter().enumerate() {
        let ms = median_ms(&samples, |sample| Some(sample[place].1)).unwrap_or_default();
        match passes.iter_mut().find(|pass| pass.name == name) {
            Some(pass) => pass.ms += ms,
            None => passes.push(PassTime { name, ms }),
        }
    }
    Ok(passes)
}

/// The same world in an `Evaluator` with a resident feed: a whole step, and the calling thread's part of it.
fn time_resident(runner: &Runner, gpu: &Gpu, piles: Piles) -> anyhow::Result<[PeerTime; 2]> {
    let setup = Setup::Gpu { gpu: gpu.clone().with_kernel_timing(false), resident: true };
    let mut rig = setup.rig(piles.evaluator(setup.evaluator()?)?, Vec::new())?;
    rig.step(LONG_STEP)?;
    let laps = runner.sample(|| Ok(rig.step(DT)?))?;
    let peer = |peer, part: fn(&Lap) -> Duration| PeerTime {
        peer,
        peer_ms: median_ms(&laps, |lap| Some(part(lap))).unwrap_or_default(),
    };
    Ok([
        peer("resident", |lap| lap.begin + lap.end),
        peer("resident, caller", |lap| lap.begin + lap.end - lap.waiting),
    ])
}

/// What deciding adds to the step of `pour`'s solver when nothing may sleep. The two take turns.
fn on_grains(runner: &Runner, gpu: &Gpu, grains: u32, policy: Policy) -> anyhow::Result<DeviceRow> {
    let (gpu, scene) = (gpu.clone().with_kernel_timing(false), Scene::pour(grains, 0));
    let settings = Settings::default().with_policy(policy).with_sleep_enabled(false);
    let mut heap = Hosted::new(&gpu, &scene, Scene::SETTLING)?.with_sleep(settings, false, 0)?;
    let times = Runner { budget: 5 * runner.budget }.sample(|| {
        let (with, sleep) = (time(|| heap.run(1))?, heap.sleep.take());
        let without = time(|| heap.run(1))?;
        heap.sleep = sleep;
        Ok([with, without])
    })?;
    let [step_ms, peer_ms] =
        [0, 1].map(|side| median_ms(&times, |pair| Some(pair[side])).unwrap_or_default());
    let (report, footprint) = (heap.report()?, heap.evaluator().map(|sleep| sleep.footprint()));
    Ok(DeviceRow {
        case: Case::Device,
        world: World::Grains,
        policy,
        bodies: grains,
        contacts: gpu.block_on(heap.solver.contacts())?.into_iter().flatten().count() as u32,
        awake: report.map_or(0, |report| report.counts.awake),
        step_ms,
        reads: None,
        kernel_ms: None,
        passes: Vec::new(),
        dispatches: footprint.map_or(0, |it| it.dispatches),
        bytes: footprint.map_or(0, |it| it.bytes),
        software: gpu.is_software(),
        peers: vec![PeerTime { peer: "sleep off", peer_ms }],
    })
}
