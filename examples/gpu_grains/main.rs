//! Grains pour on a heap, in a solver that never leaves the GPU. `sleep.rs` is all that it takes to let
//! them sleep.

#![allow(dead_code, reason = "the command line and the tests use the rest")]

mod scene;
mod sleep;
mod solver;

use islesleep::device::DeviceEvaluator;
use islesleep::gpu::Gpu;
use islesleep::{Policy, Settings};

use crate::scene::{SETTLING, Scene};
use crate::solver::Solver;

const POURING: u32 = 300;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Gpu::open()?;
    let solver = Solver::new(gpu.device(), &Scene::pour(2000, POURING));
    let settings = Settings::default().with_policy(Policy::Frontier);
    let mut sleep = DeviceEvaluator::new(&gpu, settings, &sleep::feed(&solver))?;
    let sets = [sleep.active(), sleep.woken()].map(|set| solver.bind(set));

    for second in 1..=60 {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        (0..60).try_for_each(|_| sleep::step(&solver, &mut sleep, &sets, &mut encoder))?;
        gpu.queue().submit([encoder.finish()]);

        let report = gpu.block_on(sleep.report())?;
        if let Some(&problem) = report.problems.first() {
            return Err(problem.into());
        }
        let counts = report.counts;
        println!(
            "{second:2} s: {} awake, {} checking, {} asleep",
            counts.awake, counts.checking, counts.asleep
        );
        if 60 * second > SETTLING + POURING && counts.asleep == counts.total() {
            return Ok(());
        }
    }
    Err(gpu.block_on(sleep.inspect())?.survey(5).to_string().into())
}
