//! The rest kernel, the island pass and the whole step, from a thousand to ten million bodies.
//!
//! `cargo bench --bench step -- FILTER` runs those whose name contains the filter.

#[path = "../src/bin/islesleep/bench/rig.rs"]
mod rig;
#[path = "../src/bin/islesleep/bench/worlds.rs"]
#[allow(dead_code, reason = "`islesleep bench` uses the rest")]
mod worlds;

use std::time::{Duration, Instant};

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use islesleep::gpu::Gpu;
use islesleep::{Backend, Body, CpuOptions, Evaluator, Settings};
use rig::{DT, LONG_STEP, Rig};
use worlds::{Churn, Graph};

const SIZES: [usize; 5] = [1000, 10_000, 100_000, 1_000_000, 10_000_000];

/// Measures what `open` returns at each size. A world is built only if it passes the filter.
fn at_each_size<Once: FnMut() -> Duration>(
    criterion: &mut Criterion,
    group: &str,
    name: &str,
    open: impl Fn(usize) -> Once,
) {
    let mut group = criterion.benchmark_group(group);
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for bodies in SIZES {
        let mut opened = None;
        group.throughput(Throughput::Elements(bodies as u64));
        group.bench_function(BenchmarkId::new(name, bodies), |bencher| {
            let once = opened.get_or_insert_with(|| open(bodies));
            bencher.iter_custom(|times| (0..times).map(|_| once()).sum());
        });
    }
}

fn evaluator(backend: &Backend) -> Evaluator {
    Evaluator::new(Settings::default(), backend.clone()).unwrap()
}

fn one_thread() -> Backend {
    Backend::cpu_with(CpuOptions::new().with_threads(1))
}

fn rest_kernel(criterion: &mut Criterion) {
    let width =
        |bits| Backend::cpu_with(CpuOptions::new().with_threads(1).with_max_vector_bits(bits));
    for (name, backend) in [
        ("portable", width(0)),
        ("usual", one_thread()),
        ("widest", width(512)),
        ("threads", Backend::cpu()),
    ] {
        at_each_size(criterion, "rest-kernel", name, |bodies| {
            let mut sleep = evaluator(&backend);
            for _ in 0..bodies {
                sleep.add_body(&Body::dynamic().with_can_sleep(false)).unwrap();
            }
            let mut rig = Rig::host_fed(sleep);
            move || rig.step(DT).unwrap().end
        });
    }
}

fn island_pass(criterion: &mut Criterion) {
    at_each_size(criterion, "islands", "churn", |bodies| {
        let (graph, mut sleep) = (Graph::pile(bodies), evaluator(&one_thread()));
        let built = graph.build(&mut sleep, &Body::dynamic().with_can_sleep(false)).unwrap();
        let mut churn = Churn::new(graph, built);
        let mut rig = Rig::host_fed(sleep);
        rig.step(DT).unwrap();
        move || {
            churn.choose();
            let start = Instant::now();
            churn.apply(&mut rig.sleep).unwrap();
            start.elapsed() + rig.step(DT).unwrap().begin
        }
    });
    at_each_size(criterion, "islands", "union-find", |bodies| {
        let (graph, mut parents) = (Graph::pile(bodies), Vec::new());
        move || {
            let start = Instant::now();
            std::hint::black_box(graph.union_find(&mut parents));
            start.elapsed()
        }
    });
}

fn whole_step(criterion: &mut Criterion) {
    let mut setups = vec![("cpu".to_owned(), Backend::cpu(), None)];
    if let Ok(gpu) = Gpu::open() {
        let name = if gpu.is_software() { "software-driver" } else { "gpu" };
        setups.push((name.to_owned(), Backend::gpu(&gpu), None));
        setups.push((format!("{name}-resident"), Backend::gpu(&gpu), Some(gpu)));
    }
    for (group, awake) in [("all-awake", usize::MAX), ("100-awake", 100)] {
        for (name, backend, resident) in &setups {
            at_each_size(criterion, group, name, |bodies| {
                let mut sleep = evaluator(backend);
                worlds::stacks(&mut sleep, bodies, bodies.min(awake)).unwrap();
                let mut rig = match resident {
                    Some(gpu) => Rig::resident(sleep, gpu, Vec::new()).unwrap(),
                    None => Rig::host_fed(sleep),
                };
                rig.step(LONG_STEP).unwrap();
                move || rig.step(DT).map(|lap| lap.begin + lap.report + lap.end).unwrap()
            });
        }
    }
}

criterion_group!(benches, rest_kernel, island_pass, whole_step);
criterion_main!(benches);
