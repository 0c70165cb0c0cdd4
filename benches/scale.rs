//! Ten million bodies and 27 million links on `cpu` and on a device with wgpu's default limits:
//! checks that their decisions are equal, and counts their memory. It needs about 12 GiB.
//!
//! `cargo bench --bench scale`, or `BODIES=1000000 cargo bench --bench scale`

#[path = "../src/bin/islesleep/bench/worlds.rs"]
#[allow(dead_code, reason = "`islesleep bench` uses the rest")]
mod worlds;

use std::error::Error;
use std::time::Duration;

use islesleep::gpu::Gpu;
use islesleep::{Backend, Body, BodyHandle, Evaluator, Link, Load, Motion, Policy, Settings, wgpu};
use worlds::Graph;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Runs a stage, and returns the bytes that it left on the heap and that it gave for the device.
fn measured(stage: impl FnOnce() -> Outcome<f64>) -> Outcome<[f64; 2]> {
    let mut device = Ok(0.0);
    let heap = allocation_counter::measure(|| device = stage());
    Ok([heap.bytes_current as f64, device?])
}

fn default_device() -> Outcome<Gpu> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&options))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    Ok(Gpu::borrow(&device, &queue)?.with_timeout(Duration::from_secs(600)))
}

/// Steps with every body awake and moving, so that memory is at its steady most. Returns the bytes
/// on the device.
fn steady(sleep: &mut Evaluator) -> Outcome<f64> {
    for _ in 0..6 {
        sleep.begin_step()?;
        let residue = sleep.totals().steps as f32 * 1e-6;
        sleep.report_all(&vec![
            Motion { velocity: [residue; 3], ..Motion::IDENTITY };
            sleep.active().len()
        ])?;
        sleep.end_step(1e-3)?;
    }
    Ok(sleep.traffic().device_bytes as f64)
}

/// Lets the pile sleep around a few restless bodies, and then around none.
fn settle(sleep: &mut Evaluator, bodies: &[BodyHandle]) -> Outcome<f64> {
    let mut device_bytes = 0;
    for step in 0..6 {
        sleep.begin_step()?;
        for &body in bodies.iter().step_by(bodies.len() / 9) {
            sleep.report(body, &Motion::at([(step + 1).min(3) as f32; 3]))?;
        }
        sleep.end_step(0.6)?;
        if step == 2 && sleep.counts().awake == 0 {
            return Err("the restless bodies fell asleep".into());
        }
        device_bytes = device_bytes.max(sleep.traffic().device_bytes);
    }
    Ok(device_bytes as f64)
}

fn run(graph: &Graph, policy: Policy, backend: Backend) -> Outcome<u64> {
    let mut bodies = Vec::with_capacity(graph.bodies);
    let mut sleep =
        Evaluator::new(Settings::default().with_policy(policy).with_gravity([0.0; 3]), backend)?;
    let ground = sleep.add_body(&Body::fixed())?;
    let unlinked = measured(|| {
        sleep.reserve(graph.bodies, 0);
        for _ in 0..graph.bodies {
            bodies.push(sleep.add_body(&Body::dynamic())?);
        }
        steady(&mut sleep)
    })?;
    let linked = measured(|| {
        sleep.reserve(0, graph.links.len() + 1);
        sleep.add_link(&Link::contact(bodies[0], ground), true)?;
        let load =
            if policy == Policy::Frontier { Load::new().with_force([0.0; 3]) } else { Load::new() };
        for &[a, b] in &graph.links {
            sleep.add_link(
                &Link::contact(bodies[a as usize], bodies[b as usize]).with_load(load),
                true,
            )?;
        }
        steady(&mut sleep)
    })?;
    let settled = measured(|| settle(&mut sleep, &bodies))?;

    let (per_body, per_link) = (graph.bodies as f64, graph.links.len() as f64);
    println!(
        "| {policy} | {} | {:.0} | {:.0} | {:.0} | {:.0} | {:.0} | {:.0} | {} | {:016x} |",
        sleep.backend().name(),
        unlinked[0] / per_body,
        linked[0] / per_link,
        (unlinked[0] + linked[0] + settled[0]) / 1e6,
        unlinked[1] / per_body,
        (linked[1] - unlinked[1]) / per_link,
        settled[1] / 1e6,
        sleep.counts().asleep,
        sleep.decision_hash(),
    );
    Ok(sleep.decision_hash())
}

fn main() -> Outcome<()> {
    let bodies = std::env::var("BODIES").map_or(Ok(10_000_000), |text| text.parse::<usize>())?;
    let (graph, gpu) = (Graph::pile(bodies.max(1000)), default_device()?);
    println!("{} bodies, {} links, {}\n", graph.bodies, graph.links.len(), gpu.adapter_info().name);
    println!(
        "| policy | back end | heap B/body | heap B/link | heap MB, settled | device B/body | device B/link | device MB, most | asleep | decision hash |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|---|");
    for &policy in Policy::ALL {
        if run(&graph, policy, Backend::cpu())? != run(&graph, policy, Backend::gpu(&gpu))? {
            return Err(format!("cpu and gpu decided differently under {policy}").into());
        }
    }
    Ok(())
}
