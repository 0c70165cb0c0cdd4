//! `bench --case frontier`: what it costs to check a body.

use std::time::Instant;

use islesleep::{Body, Evaluator, Link, LinkHandle, Load, Policy, Settings, wgpu};
use wgpu::util::DeviceExt;

use super::measure::{Runner, Sample, Setup};
use super::rig::{DT, LONG_STEP, Rig};

const GRAVITY: f32 = 9.81;
/// A rider's load swings by this share of its weight, from step to step.
const VIBRATION: f32 = 0.2;

fn contact(point: [f32; 3], kilograms: f32) -> Load {
    let load = Load::new().with_point(point).with_normal([0.0, 1.0, 0.0]).with_friction(0.6);
    load.with_force([0.0, kilograms * GRAVITY, 0.0])
}

/// Cubes that stand on the ground with four contacts, each under a rider that never sleeps. Gives
/// the riders' contacts.
fn build(sleep: &mut Evaluator, cubes: usize) -> islesleep::Result<Vec<LinkHandle>> {
    let ground = sleep.add_body(&Body::fixed())?;
    let add = |_| {
        let cube =
            sleep.add_body(&Body::dynamic().with_radius(0.87).with_inertia([1.0 / 6.0; 3]))?;
        for (x, z) in [(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)] {
            sleep.add_link(
                &Link::contact(cube, ground).with_load(contact([x, -0.5, z], 0.5)),
                true,
            )?;
        }
        let rider = sleep.add_body(&Body::dynamic().with_can_sleep(false))?;
        sleep.add_link(&Link::contact(rider, cube).with_load(contact([0.0, 0.5, 0.0], 1.0)), true)
    };
    (0..cubes).map(add).collect()
}

/// Times whole steps, with the reports of the loads, in which this many bodies are checking.
pub fn sample(runner: &Runner, setup: &Setup, bodies: usize) -> anyhow::Result<(Rig, Vec<Sample>)> {
    let mut sleep =
        Evaluator::new(Settings::default().with_policy(Policy::Frontier), setup.backend())?;
    let riders = build(&mut sleep, bodies)?;
    let loads = [-VIBRATION, VIBRATION].map(|swing| contact([0.0, 0.5, 0.0], 1.0 + swing));
    // A resident host's solver would write its forces on the device. Two buffers stand in for that.
    let mut forces = Vec::new();
    if let Setup::Gpu { gpu, resident: true } = setup {
        let all =
            sleep.links().map(|link| Ok(sleep.link(link)?.load().force().unwrap_or_default()));
        let mut all = all.collect::<islesleep::Result<Vec<_>>>()?;
        for load in loads {
            riders.iter().for_each(|link| all[link.index()] = load.force().unwrap_or_default());
            forces.push(gpu.device().create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("bench forces"),
                contents: bytemuck::cast_slice(&all),
                usage: wgpu::BufferUsages::STORAGE,
            }));
        }
    }
    let is_host_fed = forces.is_empty();
    let mut rig = setup.rig(sleep, forces)?;
    rig.step(LONG_STEP)?;
    let samples = runner.sample(|| {
        let start = Instant::now();
        if is_host_fed {
            let load = &loads[rig.sleep.totals().steps as usize % 2];
            riders.iter().try_for_each(|&link| rig.sleep.report_load(link, load))?;
        }
        let reports = start.elapsed();
        let mut lap = rig.step(DT)?;
        lap.report += reports;
        Ok(Sample::of_step(lap, &rig.sleep))
    })?;
    let is_steady = rig.sleep.counts().checking == bodies && rig.sleep.totals().wakes == 0;
    anyhow::ensure!(is_steady, "the cubes did not stay checking");
    Ok((rig, samples))
}
