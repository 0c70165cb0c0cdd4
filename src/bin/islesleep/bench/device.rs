//! `bench --case device`: the device evaluator, pass by pass.

use std::time::Duration;

use anyhow::ensure;
use islesleep::gpu::Gpu;
use islesleep::{Policy, Settings};
use serde::Serialize;

use super::cases::Case;
use super::measure::{Runner, Setup, median_ms, timed};
use super::piles::{self, PILE, Piles, TooLarge};
use super::rig::{DT, LONG_STEP};
use crate::grains::Grains;
use crate::grains::scene::Scene;
use crate::output::{Progress, grouped, note};
use crate::run::milliseconds;
use crate::table::Table;

/// A heap has half as many grains as the piles have bodies, up to this.
const MOST_GRAINS: u32 = 50_000;

pub const LEGEND: &str =
    "A step is recorded, submitted and waited for. `kernel` adds up the device's timestamps.";

/// Times are medians, and all is for one step.
#[derive(Serialize)]
pub struct DeviceRow {
    case: Case,
    /// `piles`, with no solver; or `grains`, whose step includes their solver's.
    world: &'static str,
    policy: Policy,
    bodies: u32,
    contacts: u32,
    awake: usize,
    step_ms: f64,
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

fn median_of(runner: &Runner, mut work: impl FnMut() -> anyhow::Result<()>) -> anyhow::Result<f64> {
    Ok(median_ms(&runner.sample(|| time(&mut work))?, |&time| Some(time)).unwrap_or_default())
}

pub fn measure_all(runner: &Runner, gpu: &Gpu, sizes: &[usize]) -> anyhow::Result<Vec<DeviceRow>> {
    let (mut rows, mut progress) =
        (Vec::new(), Progress::new("bench", Some(sizes.len() as u64 + 1)));
    for &bodies in sizes {
        rows.extend(on_piles(runner, gpu, bodies as u32)?);
        progress.advance();
    }
    let heaps: std::collections::BTreeSet<u32> =
        sizes.iter().map(|&size| MOST_GRAINS.min(size as u32 / 2)).collect();
    for grains in heaps {
        for &policy in Policy::ALL {
            rows.push(on_grains(runner, gpu, grains, policy)?);
        }
    }
    Ok(rows)
}

/// Under both policies, with all awake and with one pile.
fn on_piles(runner: &Runner, gpu: &Gpu, bodies: u32) -> anyhow::Result<Vec<DeviceRow>> {
    let (mut rows, mut awake) = (Vec::new(), vec![bodies, PILE.min(bodies)]);
    awake.dedup();
    for (&policy, awake) in
        Policy::ALL.iter().flat_map(|policy| awake.iter().map(move |&awake| (policy, awake)))
    {
        match measure(runner, gpu, Piles { bodies, awake }, policy) {
            Err(error) if error.is::<TooLarge>() => {
                note(format_args!("leaving out `device` at {} bodies: {error}", grouped(bodies)));
                break;
            }
            row => rows.push(row?),
        }
    }
    Ok(rows)
}

fn measure(runner: &Runner, gpu: &Gpu, piles: Piles, policy: Policy) -> anyhow::Result<DeviceRow> {
    // Timestamps split the passes, so the whole step is timed without them.
    let mut sleep = piles.device_evaluator(&gpu.clone().with_kernel_timing(false), policy)?;
    let step_ms = median_of(runner, || piles::step(gpu, &mut sleep, DT))?;
    let (report, footprint) = (gpu.block_on(sleep.report())?, sleep.footprint());
    ensure!(
        report.faults.is_empty() && report.counts.awake == piles.awake as usize,
        "the piles went wrong: {:?}",
        report.faults
    );
    drop(sleep);

    let mut sleep = piles.device_evaluator(gpu, policy)?;
    let samples = runner.sample(|| {
        piles::step(gpu, &mut sleep, DT)?;
        Ok(gpu.block_on(sleep.pass_times())?)
    })?;
    drop(sleep);
    let mut passes: Vec<PassTime> = Vec::new();
    for (place, &(name, _)) in samples[0].iter().enumerate() {
        let ms = median_ms(&samples, |sample| Some(sample[place].1)).unwrap_or_default();
        match passes.iter_mut().find(|pass| pass.name == name) {
            Some(pass) => pass.ms += ms,
            None => passes.push(PassTime { name, ms }),
        }
    }

    let mut peers = Vec::new();
    if policy == Policy::Island {
        let setup = Setup::Gpu { gpu: gpu.clone(), resident: true };
        let mut rig = setup.rig(piles.evaluator(setup.evaluator()?)?, Vec::new())?;
        rig.step(LONG_STEP)?;
        peers.push(PeerTime {
            peer: "resident",
            peer_ms: median_of(runner, || Ok(rig.step(DT).map(drop)?))?,
        });
    }
    Ok(DeviceRow {
        case: Case::Device,
        world: "piles",
        policy,
        bodies: piles.bodies,
        contacts: piles.contacts(piles.bodies).count() as u32,
        awake: report.counts.awake,
        step_ms,
        kernel_ms: passes.iter().map(|pass| pass.ms).reduce(|sum, ms| sum + ms),
        passes,
        dispatches: footprint.dispatches,
        bytes: footprint.bytes,
        software: gpu.is_software(),
        peers,
    })
}

/// What deciding adds to the step of `pour`'s solver when nothing may sleep. The two take turns.
fn on_grains(runner: &Runner, gpu: &Gpu, grains: u32, policy: Policy) -> anyhow::Result<DeviceRow> {
    let (gpu, scene) = (gpu.clone().with_kernel_timing(false), Scene::pour(grains, 0));
    let settings = Settings::default().with_policy(policy).with_sleep_enabled(false);
    let mut heap = Grains::new(&gpu, &scene)?.with_sleep(settings, false)?;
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
        world: "grains",
        policy,
        bodies: grains,
        contacts: heap.read(&heap.solver.clock)?[0],
        awake: report.map_or(0, |report| report.counts.awake),
        step_ms,
        kernel_ms: None,
        passes: Vec::new(),
        dispatches: footprint.map_or(0, |it| it.dispatches),
        bytes: footprint.map_or(0, |it| it.bytes),
        software: gpu.is_software(),
        peers: vec![PeerTime { peer: "sleep off", peer_ms }],
    })
}

pub fn table(rows: &[DeviceRow]) -> Table {
    let mut table = Table::new(&[
        "world",
        "policy",
        ">bodies",
        ">contacts",
        ">awake",
        ">step ms",
        ">kernel ms",
        ">dispatches",
        ">bytes",
        "peers, ms",
    ]);
    for row in rows {
        let peers: Vec<_> = row
            .peers
            .iter()
            .map(|it| format!("{} {}", it.peer, milliseconds(Some(it.peer_ms))))
            .collect();
        table.row([
            row.world.to_owned(),
            row.policy.to_string(),
            grouped(row.bodies).to_string(),
            grouped(row.contacts).to_string(),
            grouped(row.awake).to_string(),
            milliseconds(Some(row.step_ms)),
            milliseconds(row.kernel_ms),
            row.dispatches.to_string(),
            grouped(row.bytes).to_string(),
            peers.join(", "),
        ]);
    }
    table
}

/// The passes of the largest world, if the device has timestamps.
pub fn pass_table(rows: &[DeviceRow]) -> Option<Table> {
    let most = rows.iter().filter(|row| !row.passes.is_empty()).map(|row| row.bodies).max()?;
    let rows: Vec<_> =
        rows.iter().filter(|row| row.bodies == most && !row.passes.is_empty()).collect();
    let mut headings = vec![format!("ms, of {} bodies", grouped(most))];
    headings
        .extend(rows.iter().map(|row| format!(">{}, {} awake", row.policy, grouped(row.awake))));
    let mut table = Table::new(&headings.iter().map(String::as_str).collect::<Vec<_>>());
    for &PassTime { name, .. } in &rows.iter().max_by_key(|row| row.passes.len())?.passes {
        let time = |row: &&DeviceRow| {
            milliseconds(row.passes.iter().find(|pass| pass.name == name).map(|pass| pass.ms))
        };
        table.row([name.to_owned()].into_iter().chain(rows.iter().map(time)));
    }
    Some(table)
}
