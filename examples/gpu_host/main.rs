//! A host whose solver is on the GPU: a field of a million hanging chain links, crossed by a gust.
//! Chains wake as it reaches them and sleep behind it. `docs/resident-feed.md` walks through it.
//!
//! `cargo run --release --example gpu_host`

mod solver;

use std::error::Error;
use std::ops::Range;
use std::time::{Duration, Instant};

use islesleep::gpu::{ActiveSet, Feed, Field, Gpu};
use islesleep::wgpu::{self, BufferUsages as Usage};
use islesleep::{Backend, Body, BodyHandle, Evaluator, Link, Settings};
use solver::{DT, LINKS, ROWS, STRIDE, Solver};

const BODIES: u32 = 1_000_000;
const STEPS: u32 = 600;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The chains that the gust pushes: a row, and the next one every fifth step.
fn gust(step: u32) -> Range<u32> {
    step / 5 * ROWS..(step / 5 + 1) * ROWS
}

/// Describes the field. Body `n` of the host's buffer must get the handle with index `n`, which
/// adding them in order gives.
fn describe(sleep: &mut Evaluator) -> islesleep::Result<Vec<BodyHandle>> {
    let link = |body| {
        Body::dynamic()
            .with_position(solver::rest_position(body))
            .with_radius(0.05)
            .with_asleep(true)
    };
    let bodies: Vec<_> =
        (0..BODIES).map(|body| sleep.add_body(&link(body))).collect::<Result<_, _>>()?;
    let ceiling = sleep.add_body(&Body::fixed())?;
    for chain in bodies.chunks(LINKS as usize) {
        let mut above = ceiling;
        for &body in chain {
            sleep.add_link(&Link::joint(body, above), true)?;
            above = body;
        }
    }
    Ok(bodies)
}

/// Returns each step's time, and how many bodies it integrated.
fn with_sleep(gpu: &Gpu) -> Outcome<Vec<(Duration, usize)>> {
    let (device, queue) = (gpu.device(), gpu.queue());
    // The feed covers every body index, the ceiling's too.
    let solver = Solver::new(device, BODIES + 1);
    let mut sleep = Evaluator::new(Settings::default(), Backend::gpu(gpu))?;
    let bodies = describe(&mut sleep)?;
    let at = |offset| Field::new(&solver.bodies, offset, STRIDE);
    sleep.bind_feed(&Feed::new(at(0), at(16), at(32), at(48)))?;

    let mut bound: Option<(ActiveSet, wgpu::BindGroup)> = None;
    let mut steps = Vec::new();
    for step in 0..STEPS {
        let start = Instant::now();
        // The shader applies the wind. The evaluator only has to hear of it.
        queue.write_buffer(
            &solver.gust,
            0,
            bytemuck::bytes_of(&[gust(step).start, gust(step).end]),
        );
        for chain in gust(step) {
            sleep.wake(bodies[(chain * LINKS) as usize], true)?;
        }

        sleep.begin_step()?;
        let integrated = sleep.active().len();
        let mut encoder = device.create_command_encoder(&Default::default());
        let active = sleep.encode_active_set(&mut encoder)?;
        bound.take_if(|(old, _)| *old != active);
        let (_, group) = bound.get_or_insert_with(|| {
            (active.clone(), solver.bind(device, active.list(), active.dispatch_args()))
        });
        solver.record(&mut encoder, group, active.dispatch_args());
        sleep.encode_end_step(&mut encoder, DT)?;
        queue.submit([encoder.finish()]);

        // A game would render here, and poll without waiting.
        while sleep.try_finish_step()?.is_none() {
            device.poll(wgpu::PollType::wait_indefinitely())?;
        }
        steps.push((start.elapsed(), integrated));
    }
    let totals = sleep.totals();
    println!(
        "{} links woke and {} fell asleep again in {STEPS} steps.",
        totals.wakes, totals.sleeps
    );
    Ok(steps)
}

/// The same solver over every body, with no evaluator at all.
fn without_sleep(gpu: &Gpu) -> Outcome<Vec<(Duration, usize)>> {
    let (device, queue) = (gpu.device(), gpu.queue());
    let solver = Solver::new(device, BODIES);
    let list = solver::buffer(device, "every body", &Vec::from_iter(0..BODIES), Usage::STORAGE);
    let args = solver::buffer(
        device,
        "arguments",
        &[BODIES.div_ceil(64), 1, 1, BODIES],
        Usage::INDIRECT | Usage::UNIFORM,
    );
    let group = solver.bind(device, &list, &args);
    let step = |step: u32| {
        let start = Instant::now();
        queue.write_buffer(
            &solver.gust,
            0,
            bytemuck::bytes_of(&[gust(step).start, gust(step).end]),
        );
        let mut encoder = device.create_command_encoder(&Default::default());
        solver.record(&mut encoder, &group, &args);
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok((start.elapsed(), BODIES as usize))
    };
    (0..STEPS / 10).map(step).collect()
}

/// Medians over the second half, when the gust's wake has its full length.
fn summarise(label: &str, mut steps: Vec<(Duration, usize)>) {
    let (mut times, mut counts): (Vec<_>, Vec<_>) =
        steps.split_off(steps.len() / 2).into_iter().unzip();
    times.sort_unstable();
    counts.sort_unstable();
    let middle = times.len() / 2;
    println!("{label}: {:.2?} a step, {} bodies integrated", times[middle], counts[middle]);
}

fn main() -> Outcome<()> {
    // An engine lends the device that it has: `Gpu::borrow(&device, &queue)`.
    let gpu = Gpu::open()?;
    let caveat =
        if gpu.is_software() { ", a software driver whose times are not a GPU's" } else { "" };
    println!("{BODIES} chain links on {}{caveat}.", gpu.adapter_info().name);
    summarise("With sleep", with_sleep(&gpu)?);
    summarise("Without sleep", without_sleep(&gpu)?);
    Ok(())
}
