//! Random piles and linkages are disturbed, and must not be left frozen out of balance.

use fastrand::Rng;
use islesleep::{Policy, State};
use rapier3d::prelude::*;

use crate::rig::{Rig, dynamic, settings};

const SEEDS: u64 = 100;
/// In this pile, freezing some bodies jolts the others, which are then a cause for trying them.
const JOLTS_ITSELF: u64 = 3635;
/// The `default` preset's wake acceleration.
const WAKE_LIMIT: f32 = 0.85;

fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * rng.f32()
}

fn direction(rng: &mut Rng) -> Vector {
    Vector::from_array([(); 3].map(|()| between(rng, -1.0, 1.0))).normalize()
}

fn damped(at: Vector) -> RigidBodyBuilder {
    dynamic(at.x, at.y, at.z).linear_damping(1.0).angular_damping(1.0)
}

fn pile(rig: &mut Rig, rng: &mut Rng) -> Vec<RigidBodyHandle> {
    (0..rng.usize(8..24))
        .map(|i| {
            let at = direction(rng).with_y(0.0) * 0.9 + Vector::Y * (0.6 + 0.9 * i as f32);
            let [x, z] = [(); 2].map(|()| between(rng, 0.3, 0.8));
            let shape = ColliderBuilder::cuboid(x, between(rng, 0.15, 0.35), z);
            let body = damped(at).rotation(Vector::Y * between(rng, 0.0, 3.0));
            rig.add(body, shape.density(between(rng, 0.5, 2.0)))
        })
        .collect()
}

/// A tree of hinges and ball joints that hangs from a point, low enough to reach the floor at times.
fn linkage(rig: &mut Rig, rng: &mut Rng) -> Vec<RigidBodyHandle> {
    // With more substeps the joints stretch less, and more of them freeze.
    rig.world.integration_parameters.num_solver_iterations = [4, 12, 20][rng.usize(..3)];
    let mut ends = vec![(rig.ground, Vector::Y * between(rng, 2.0, 6.0))];
    for _ in 0..rng.usize(4..12) {
        let (parent, pin) = ends[ends.len() - 1 - rng.usize(..ends.len().min(2))];
        let span = direction(rng).with_y(-0.3).normalize() * between(rng, 0.5, 0.8);
        let shape = ColliderBuilder::cuboid(span.length() / 2.0 - 0.05, 0.08, 0.08);
        let along = Rotation::from_rotation_arc(Vector::X, span.normalize());
        let shape = shape.rotation(along.to_scaled_axis()).mass(between(rng, 0.5, 2.0));
        let link = rig.add(damped(pin + span / 2.0), shape);
        let mut joint: GenericJoint = match rng.bool() {
            true => RevoluteJoint::new(span.cross(Vector::Y).normalize()).into(),
            false => SphericalJoint::new().into(),
        };
        joint.set_local_anchor1(pin - rig.at(parent));
        joint.set_local_anchor2(-span / 2.0).set_contacts_enabled(false);
        rig.world.insert_impulse_joint(parent, link, joint);
        ends.push((link, pin + span));
    }
    ends[1..].iter().map(|&(link, _)| link).collect()
}

fn disturb(rig: &mut Rig, rng: &mut Rng, bodies: &mut Vec<RigidBodyHandle>) {
    let body = bodies[rng.usize(1..bodies.len())];
    let (mass, push) = (rig.world.bodies[body].mass(), direction(rng));
    match rng.u8(..5) {
        0 => rig.edit(body).apply_impulse(push * mass * between(rng, 0.05, 0.25), true),
        1 => rig.edit(body).apply_impulse(push * mass * between(rng, 1.0, 5.0), true),
        2 => {
            // A lasting force on the restless body reaches the others only as load.
            let force =
                push * rig.world.bodies[bodies[0]].mass() * WAKE_LIMIT * between(rng, 2.0, 4.0);
            rig.edit(bodies[0]).reset_forces(true);
            rig.edit(bodies[0]).add_force(force, true);
        }
        3 => {
            let ball = damped(rig.at(body) + Vector::Y * 6.0).linvel(Vector::Y * -6.0);
            bodies.push(rig.add(ball, ColliderBuilder::cuboid(0.2, 0.2, 0.2).mass(mass)));
        }
        _ => {
            bodies.retain(|&other| other != body);
            rig.world.remove_body(body);
        }
    }
}

/// Runs until nothing has moved, woken or slept for two seconds, or for eighty: Rapier keeps a few
/// linkages moving for ever.
fn settle(rig: &mut Rig, bodies: &[RigidBodyHandle], seed: u64) {
    let mut still = false;
    for _ in 0..40 {
        let before: Vec<_> = bodies.iter().map(|&body| rig.at(body)).collect();
        let totals = rig.sleep.evaluator().totals();
        rig.run(120);
        let now = rig.sleep.evaluator().totals();
        still = bodies.iter().zip(before).all(|(&body, at)| rig.at(body).distance(at) < 0.005);
        if still && (now.wakes, now.sleeps) == (totals.wakes, totals.sleeps) {
            return;
        }
    }
    assert!(!still, "seed {seed} flaps: {}", rig.sleep.evaluator_mut().survey(3).unwrap());
}

/// A body that was not simulated, and how far it strayed in a second with sleep off.
#[derive(Debug)]
struct Sleeper {
    #[expect(dead_code, reason = "it is printed")]
    seed: u64,
    metres: f32,
    radius: f32,
}

fn sleepers(
    build: fn(&mut Rig, &mut Rng) -> Vec<RigidBodyHandle>,
    seeds: impl Iterator<Item = u64>,
) -> Vec<Sleeper> {
    let (mut ended_frozen, mut sleepers) = (0, Vec::new());
    for seed in seeds {
        let (mut rig, mut rng) = (Rig::new(Policy::Frontier), Rng::with_seed(seed));
        let mut bodies = build(&mut rig, &mut rng);
        // One body never sleeps, so that the others freeze rather than sleep as an island.
        let restless = rng.usize(..bodies.len());
        bodies.swap(0, restless);
        *rig.edit(bodies[0]).activation_mut() = RigidBodyActivation::cannot_sleep();
        for _ in 0..3 {
            settle(&mut rig, &bodies, seed);
            disturb(&mut rig, &mut rng, &mut bodies);
        }
        settle(&mut rig, &bodies, seed);
        ended_frozen += u64::from(bodies.iter().any(|&body| rig.sleep.is_frozen(body)));

        bodies.retain(|&body| rig.state(body) != State::Awake);
        let mut strayed: Vec<_> = bodies.iter().map(|&body| (rig.at(body), 0.0f32)).collect();
        let off = settings(Policy::Frontier).with_sleep_enabled(false);
        rig.sleep.evaluator_mut().set_settings(&off, true).unwrap();
        for _ in 0..60 {
            rig.run(1);
            rig.assert_awake(&bodies);
            for (&body, (from, most)) in bodies.iter().zip(&mut strayed) {
                *most = most.max(rig.at(body).distance(*from));
            }
        }
        sleepers.extend(bodies.iter().zip(strayed).map(|(&body, (_, metres))| Sleeper {
            seed,
            metres,
            radius: rig.world.bodies[body].mass_properties().max_extent(),
        }));
    }
    assert!(5 * ended_frozen > SEEDS, "only {ended_frozen} ended with frozen bodies");
    sleepers
}

#[test]
fn disturbed_piles_pass_the_audit() {
    let all = sleepers(pile, (0..SEEDS).chain([JOLTS_ITSELF]));
    let slipped: Vec<_> = all.iter().filter(|sleeper| sleeper.metres >= 0.05).collect();
    assert!(200 * slipped.len() <= all.len(), "of {}: {slipped:?}", all.len());
}

#[test]
fn disturbed_linkages_are_left_in_balance() {
    let mut moved = sleepers(linkage, 0..SEEDS);
    moved.retain(|sleeper| sleeper.metres >= 0.1 * sleeper.radius);
    assert!(moved.is_empty(), "{moved:?}");
}
