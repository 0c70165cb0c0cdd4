//! The equilibrium kernel gives the same bits everywhere.

use std::collections::BTreeSet;

use fastrand::Rng;
use glam::{Quat, Vec3};
use islesleep::{
    Backend, Body, BodyHandle, FreeAxes, ImprovedSleep, Limit, Link, LinkHandle, LinkKind, Load,
    LockedAxes, Policy, Reason, Settings,
};
use proptest::prelude::*;

use crate::devices;
use crate::kernels::{direction, seeded};
use crate::twins::{DT, Twins};

pub fn frontier() -> Settings {
    Settings::default().with_policy(Policy::Frontier).with_limit(Limit::Delay, 0.1)
}

fn free_axes(rng: &mut Rng) -> FreeAxes {
    let axis = direction(rng).into();
    [FreeAxes::None, FreeAxes::None, FreeAxes::Along(axis), FreeAxes::AllBut(axis), FreeAxes::All]
        [rng.usize(..5)]
}

/// Columns of bodies that carry each other's weight, braced at random, each under a restless body.
pub struct Pile {
    pub rng: Rng,
    /// The links of the restless bodies, with the weight of the body below.
    pub live: Vec<(LinkHandle, f32)>,
}

impl Pile {
    pub fn build(twins: &mut Twins, seed: u64, columns: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let ground = twins.each(|twin| twin.add_body(&Body::fixed()));
        let (mass_unit, size) =
            (10f32.powf(rng.f32() * 10.0 - 5.0), 10f32.powf(rng.f32() * 4.0 - 2.0));
        let (mut live, mut all) = (Vec::new(), Vec::<(BodyHandle, Vec3)>::new());
        for column in 0..columns {
            let masses: Vec<f32> =
                (0..rng.usize(1..6)).map(|_| mass_unit * 10f32.powf(rng.f32() * 2.0)).collect();
            let mut below = ground;
            for (level, &mass) in masses.iter().enumerate() {
                let position = Vec3::new(column as f32, level as f32, 0.0) * size;
                let body = Body::dynamic()
                    .with_mass(mass)
                    .with_radius(size)
                    .with_position(position)
                    .with_rotation(Quat::from_scaled_axis(direction(&mut rng) * 2.0))
                    .with_inertia_frame(Quat::from_scaled_axis(direction(&mut rng)))
                    .with_inertia([(); 3].map(|()| mass * size * size * rng.f32().powi(2)))
                    .with_torque(direction(&mut rng) * mass * size * 0.02)
                    .with_locked_axes(LockedAxes::new(
                        [rng.u8(..9) == 0; 3],
                        [rng.u8(..9) == 0, false, rng.u8(..9) == 0],
                    ));
                let body = twins.each(|twin| twin.add_body(&body));
                let corners = rng.choice([1, 4, 4]).unwrap();
                for corner in [Vec3::X, Vec3::Z, -Vec3::X, -Vec3::Z].into_iter().take(corners) {
                    let arm = if corners == 1 { -Vec3::Y } else { corner - Vec3::Y };
                    let load = Load::new()
                        .with_force(
                            Vec3::Y * 9.81 * masses[level..].iter().sum::<f32>() / corners as f32,
                        )
                        .with_point(position + arm * size / 2.0)
                        .with_normal(Vec3::Y + direction(&mut rng) * 0.1)
                        .with_friction(rng.f32())
                        .with_free_linear(free_axes(&mut rng))
                        .with_free_angular(free_axes(&mut rng));
                    let kind = if corners == 1 && rng.bool() {
                        LinkKind::Joint
                    } else {
                        LinkKind::Contact
                    };
                    twins.each(|twin| {
                        twin.add_link(&Link::new(kind, body, below).with_load(load), true)
                    });
                }
                if let Some(&(other, at)) = all.iter().rev().nth(rng.usize(..12)) {
                    let load = Load::new()
                        .with_force([0.0; 3])
                        .with_point((position + at) / 2.0)
                        .with_breaking_force([0.0, 0.0, 3.0, 300.0][rng.usize(..4)])
                        .with_breaking_torque([0.0, 0.0, 0.0, 5.0][rng.usize(..4)])
                        .with_free_angular(free_axes(&mut rng));
                    let brace =
                        Link::joint(other, body).with_load(load).with_together(rng.u8(..8) == 0);
                    twins.each(|twin| twin.add_link(&brace, true));
                }
                all.push((body, position));
                below = body;
            }
            if rng.u8(..3) > 0 {
                let restless =
                    twins.each(|twin| twin.add_body(&Body::dynamic().with_can_sleep(false)));
                let load = Load::new()
                    .with_normal(-Vec3::Y)
                    .with_force([0.0; 3])
                    .with_point(all[all.len() - 1].1 + direction(&mut rng) * size / 2.0);
                let link = twins.each(|twin| {
                    twin.add_link(&Link::contact(below, restless).with_load(load), true)
                });
                live.push((link, masses[masses.len() - 1] * 9.81));
            }
        }
        Self { rng, live }
    }

    /// New forces for some of the live links, from slight to crushing.
    pub fn shoves(&mut self) -> Vec<(LinkHandle, [f32; 3])> {
        let rng = &mut self.rng;
        let shove = |&(link, weight): &(LinkHandle, f32)| {
            let size =
                weight * if rng.u8(..40) == 0 { 1e5 } else { 10f32.powf(rng.f32() * 3.0 - 2.5) };
            (rng.u8(..12) == 0).then(|| (link, ((direction(rng) * 0.6 - Vec3::Y) * size).into()))
        };
        self.live.iter().filter_map(shove).collect()
    }
}

/// Returns the reasons that came up.
fn run(twins: &mut Twins, seed: u64, columns: usize) -> BTreeSet<Reason> {
    let mut pile = Pile::build(twins, seed, columns);
    let mut reasons = BTreeSet::new();
    for step in 0..60 {
        twins.each(|twin| twin.begin_step().map(<[_]>::to_vec));
        for (link, force) in pile.shoves() {
            twins.each(|twin| twin.report_load(link, &twin.link(link)?.load().with_force(force)));
        }
        reasons.extend(
            twins
                .each(|twin| twin.end_step(DT).map(<[_]>::to_vec))
                .iter()
                .map(|event| event.reason()),
        );
        if step % 4 == 3 {
            twins.assert_identical();
        }
    }
    reasons
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn back_ends_agree_on_every_bit_of_a_loaded_pile(seed: u64, columns in 1..12usize, improved in prop::sample::select(ImprovedSleep::ALL)) {
        let reasons = run(&mut Twins::everywhere(frontier().with_improved_sleep(improved)), seed, columns);
        prop_assert!(reasons.contains(&Reason::Rested));
    }
}

#[test]
fn back_ends_agree_on_a_pile_that_meets_every_verdict_and_needs_several_pages() {
    let reasons = run(&mut Twins::everywhere(frontier()), 3, 90);
    for reason in [
        Reason::Watched,
        Reason::Unwatched,
        Reason::Unbalanced,
        Reason::Stranded,
        Reason::InvalidValue,
    ] {
        assert!(reasons.contains(&reason), "{reason} never came up");
    }
}

#[test]
fn a_pile_is_checked_alike_past_the_first_page_of_every_table() {
    let mut twins = Twins::on(frontier(), [Backend::gpu(devices::cramped())]);
    twins.each(|twin| {
        let ground = twin.add_body(&Body::fixed())?;
        (0..5000).try_for_each(|_| {
            let body = twin.add_body(&Body::dynamic())?;
            twin.add_link(&Link::contact(body, ground), true).map(drop)
        })
    });
    assert!(run(&mut twins, 0, 40).contains(&Reason::Unbalanced));
}
