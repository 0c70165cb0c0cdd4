//! What saving a Rapier game costs, and writing a force on each frozen body.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use islesleep::rapier::Adapter;
use islesleep::{Backend, Evaluator, Policy, Settings};
use rapier3d::{self as engine, prelude::*};

#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/rapier/rig.rs"]
mod rig;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/support/rapier.rs"]
mod tools;
use rig::{Rig, copy, cube, dynamic};

/// A stepped heap of 1,015 crates, with a restless body on top, after this many steps.
fn heap(steps: usize) -> Rig {
    let mut rig = Rig::new(Policy::Frontier);
    let settings = Settings::default().with_policy(Policy::Frontier);
    rig.sleep = Adapter::new(Evaluator::new(settings, Backend::cpu()).unwrap());
    for level in 0..14 {
        let side = 14 - level;
        for index in 0..side * side {
            let [x, z] =
                [index % side, index / side].map(|i| 1.05 * (i as f32 - (side - 1) as f32 / 2.0));
            rig.add(dynamic(x, level as f32 + 0.5, z), cube());
        }
    }
    rig.restless_on(0.0, 14.0);
    (0..steps).for_each(|_| rig.sleep.step(&mut rig.world).unwrap());
    rig
}

fn saving(criterion: &mut Criterion) {
    for (name, Rig { world, sleep, .. }) in [("awake", heap(10)), ("frozen", heap(300))] {
        let mut group = criterion.benchmark_group(name);
        group.bench_function("clone the world", |it| it.iter(|| copy(&world)));
        group.bench_function("clone the adapter", |it| it.iter(|| sleep.try_clone().unwrap()));
        group.bench_function("serialise the world", |it| it.iter(|| postcard::to_allocvec(&world)));
        group.bench_function("serialise the adapter", |it| it.iter(|| sleep.snapshot().unwrap()));
    }
}

fn forces(criterion: &mut Criterion) {
    let Rig { mut world, mut sleep, .. } = heap(300);
    let bodies: Vec<_> = world.bodies.iter().map(|(handle, _)| handle).collect();
    for pushed in [0, 120] {
        criterion.bench_function(&format!("step with forces on {pushed} frozen bodies"), |it| {
            it.iter(|| {
                for &body in &bodies[1..1 + pushed] {
                    let body = &mut world.bodies[body];
                    body.reset_forces(false);
                    body.add_force(black_box(Vector::NEG_Y * 0.01), false);
                }
                sleep.step(&mut world).unwrap();
            });
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).measurement_time(Duration::from_secs(2)).warm_up_time(Duration::from_secs(1));
    targets = saving, forces
}
criterion_main!(benches);
