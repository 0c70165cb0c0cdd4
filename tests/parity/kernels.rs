//! The rest kernel gives the same bits everywhere.

use fastrand::Rng;
use glam::{Quat, Vec3};
use islesleep::{
    Backend, Body, BodyHandle, CpuOptions, Limit, Link, Motion, Policy, Preset, Settings,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::twins::{DT, Twins};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..ProptestConfig::default()
    }
}

pub fn direction(rng: &mut Rng) -> Vec3 {
    let any = Vec3::from_array([(); 3].map(|()| rng.f32() - 0.5));
    if rng.bool() { any.try_normalize().unwrap_or(Vec3::X) } else { Vec3::AXES[rng.usize(..3)] }
}

/// A vector whose length is within a few ulps of `limit`, or well on either side of it.
fn near(rng: &mut Rng, limit: f32) -> Vec3 {
    let limit = if limit.is_finite() { limit } else { 1.0 };
    let length = match rng.u8(..4) {
        0 => limit * rng.f32() * 3.0,
        1 => limit * (1.0 + (rng.f32() - 0.5) / 2000.0),
        _ => f32::from_bits((limit.to_bits() + rng.u32(..9)).saturating_sub(4)),
    };
    direction(rng) * length
}

/// Puts one quantity at the edge of one test.
fn tease(rng: &mut Rng, motion: &mut Motion, radius: f32, settings: &Settings) {
    let limit = |limit| settings.limit(limit);
    let window = limit(Limit::Delay) / if rng.bool() { 1.0 } else { 100.0 };
    let add = |to: &mut [f32; 3], change: Vec3| *to = (Vec3::from(*to) + change).into();
    match rng.u8(..12) {
        0 => motion.velocity = near(rng, limit(Limit::LinearSpeed)).into(),
        1 => motion.angular_velocity = near(rng, limit(Limit::RotationalSpeed) / radius).into(),
        2 => motion.velocity = near(rng, limit(Limit::NeighbourLinearSpeed)).into(),
        3 => motion.angular_velocity = near(rng, limit(Limit::AngularSpeed)).into(),
        4 => add(&mut motion.position, near(rng, limit(Limit::LinearDrift) * window)),
        5 => {
            let turn = near(rng, limit(Limit::RotationalDrift) * window / radius);
            motion.rotation =
                (Quat::from_scaled_axis(turn) * Quat::from_array(motion.rotation)).into();
        }
        6 => add(&mut motion.velocity, near(rng, limit(Limit::LinearAcceleration) * (0.1 + DT))),
        7 => add(
            &mut motion.angular_velocity,
            near(rng, limit(Limit::RotationalAcceleration) * (0.1 + DT) / radius),
        ),
        8 => motion.rotation = motion.rotation.map(|c| -c),
        9 => motion.velocity[rng.usize(..3)] = [1e-42, -0.0, 3e17, 4e3][rng.usize(..4)],
        _ => (motion.velocity, motion.angular_velocity) = Default::default(),
    }
}

fn run(twins: &mut Twins, seed: u64, count: usize, steps: u32) {
    let mut rng = Rng::with_seed(seed);
    let settings = twins.reference().settings();
    let ground = twins.each(|twin| twin.add_body(&Body::fixed()));
    let mut bodies: Vec<BodyHandle> = Vec::new();
    let mut add = |twins: &mut Twins, rng: &mut Rng| {
        let position = direction(rng) * 10f32.powf(rng.f32() * 6.0 - 2.0);
        let body = Body::dynamic()
            .with_can_sleep(true)
            .with_position(position)
            .with_radius(10f32.powf(f32::from(rng.u16(..600)) / 100.0 - 3.0));
        let body = body.with_rotation(Quat::from_scaled_axis(direction(rng) * 3.0));
        let handle = twins.each(|twin| twin.add_body(&body));
        let support =
            if rng.u8(..4) == 0 { bodies.last().copied() } else { rng.bool().then_some(ground) };
        if let Some(support) = support.filter(|&support| twins.reference().state(support).is_ok()) {
            twins.each(|twin| twin.add_link(&Link::contact(handle, support), true));
        }
        bodies.push(handle);
    };
    (0..count).for_each(|_| add(twins, &mut rng));

    for step in 0..steps {
        let victim = twins.reference().bodies().nth(1 + rng.usize(..count));
        match (victim, rng.u8(..6)) {
            (Some(victim), 0) => twins.each(|twin| twin.remove_body(victim, true)),
            (Some(victim), 1) => twins.each(|twin| twin.wake(victim, islesleep::Wake::Weak)),
            (_, 2) => add(twins, &mut rng),
            _ => {}
        }
        twins.each(|twin| twin.begin_step().map(<[_]>::to_vec));
        let reference = twins.reference();
        let motions = reference.active().iter().map(|&body| {
            let mut motion = reference.motion(body).unwrap();
            if motion.position[0].is_nan() || motion.position[0].is_infinite() {
                motion.position[0] = 0.0;
            }
            match rng.u16(..400) {
                0 => motion.position[0] = if rng.bool() { f32::NAN } else { f32::NEG_INFINITY },
                1..40 => {
                    tease(&mut rng, &mut motion, reference.body(body).unwrap().radius(), &settings)
                }
                _ => {}
            }
            motion
        });
        let motions: Vec<Motion> = motions.collect();
        twins.each(|twin| twin.report_all(&motions));
        let dt = [0.0, 1e-4, 0.9, DT][rng.usize(..30).min(3)];
        twins.each(|twin| twin.end_step(dt).map(<[_]>::to_vec));
        if step % 8 == 0 || step + 1 == steps {
            twins.assert_identical();
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn back_ends_agree_at_the_edge_of_every_limit(
        seed: u64,
        boundary in prop::sample::select(vec![2usize, 16, 64, 256, 1024, 2048, 4096]),
        offset in 0..4usize,
        preset in prop::sample::select(Preset::ALL),
        policy in prop::sample::select(Policy::ALL),
    ) {
        let settings = Settings::new(preset).with_policy(if boundary > 1024 { Policy::Island } else { policy });
        let mut twins = Twins::everywhere(settings.with_limit(Limit::Delay, 0.2));
        run(&mut twins, seed, (boundary + offset - 2).max(1), 48);
        prop_assert!(boundary < 64 || twins.reference().totals().sleeps > 0);
    }
}

#[test]
fn threads_change_no_decision() {
    let backends =
        [1, 2, 3, 7].map(|threads| Backend::cpu_with(CpuOptions::new().with_threads(threads)));
    let mut twins = Twins::on(Settings::default().with_limit(Limit::Delay, 0.1), backends);
    #[cfg(feature = "parallel")]
    rayon::ThreadPoolBuilder::new()
        .num_threads(7)
        .build()
        .unwrap()
        .install(|| run(&mut twins, 5, 120_001, 10));
    #[cfg(not(feature = "parallel"))]
    run(&mut twins, 5, 1001, 10);
    assert!(twins.reference().totals().sleeps > 0);
}
