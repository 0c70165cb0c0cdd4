//! A town is wrecked bit by bit, in a solver that never leaves the GPU, and what stands still sleeps.
//!
//! Run it with `cargo run --release --example gpu_city`, and a number of bodies if you like.

use islesleep::device::DeviceEvaluator;
use islesleep::gpu::Gpu;
use islesleep::solver::{Scene, Solver};
use islesleep::{Policy, Settings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bodies = std::env::args().nth(1).map_or(Ok(1000), |number| number.parse());
    let bodies = bodies.map_err(|_| "the argument must be a number of bodies")?;
    let gpu = Gpu::open()?;
    let solver = Solver::new(&gpu, &Scene::city(bodies, 0)?)?;
    let settings = Settings::default().with_policy(Policy::Frontier);
    let mut sleep = DeviceEvaluator::new(&gpu, settings, &solver.feed())?;
    let sets = [
        solver.bind(sleep.active())?,
        solver.bind(sleep.woken())?,
        solver.bind(sleep.awake_joints())?,
    ];

    for tenth in 1..=100 {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        (0..6).try_for_each(|_| solver.encode_step_with(&mut encoder, &mut sleep, &sets))?;
        gpu.queue().submit([encoder.finish()]);

        if let Some(&fault) = gpu.block_on(solver.report())?.faults.first() {
            return Err(fault.into());
        }
        let report = gpu.block_on(sleep.report())?;
        if let Some(&problem) = report.problems.first() {
            return Err(problem.into());
        }
        if tenth % 10 == 0 {
            let (second, counts) = (tenth / 10, report.counts);
            println!(
                "{second:2} s: {} awake, {} checking, {} asleep",
                counts.awake, counts.checking, counts.asleep
            );
        }
    }
    Ok(())
}
