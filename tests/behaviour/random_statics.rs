//! Random checking bodies against Newton and Euler in `f64`. All back ends share the inferred loads
//! and the choice of the equilibrium kernel's units, so comparing back ends cannot check those.

use fastrand::Rng;
use glam::{DQuat, DVec3};
use islesleep::{Backend, Body, BodyHandle, FreeAxes, Link, LinkHandle, Load, LockedAxes, State};

use crate::host::*;

/// The `default` preset's wake limit.
const WAKE: f64 = 0.85;

fn direction(random: &mut Rng) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.f64() - 0.5)).normalize()
}

/// Ten to a power in this range.
fn magnitude(random: &mut Rng, from: f64, to: f64) -> f64 {
    10f64.powf(from + (to - from) * random.f64())
}

fn load(force: DVec3, point: DVec3) -> Load {
    Load::new().with_force(force.as_vec3()).with_point(point.as_vec3())
}

/// A joint to the ground that takes up nothing.
fn tether(host: &mut Host, body: BodyHandle, load: Load) {
    let ground = host.ground();
    let free = load.with_free_linear(FreeAxes::All).with_free_angular(FreeAxes::All);
    host.join(Link::joint(body, ground).with_load(free));
}

/// Lets the bodies freeze, changes a link's load, and says whether that wakes the first of them.
fn wakes(host: &mut Host, bodies: &[BodyHandle], link: LinkHandle, new: &Load) -> bool {
    host.run(3 * DELAY);
    assert_eq!(host.totals().wakes, 0, "the set-up should be in balance");
    host.expect(State::Checking, &bodies[..1]);
    host.report_load(link, new).unwrap();
    host.run(150);
    assert_eq!(host.invalid_bodies(), []);
    bodies.iter().any(|&body| host.wakes_of(body) > 0)
}

/// One body of any size and shape, pushed off centre. Its tether balances it at first, with a load
/// that is given or left to be inferred.
fn pushed_body(seed: u64, is_inferred: bool, share_of_limit: f64) -> bool {
    let random = &mut Rng::with_seed(seed);
    let unit = [1.0, 100.0, 0.28][random.usize(..3)];
    let (mass, radius) = (magnitude(random, -3.0, 5.0), unit * magnitude(random, -1.5, 1.5));
    let inertia =
        DVec3::from([(); 3].map(|()| mass * radius * radius * magnitude(random, -1.5, -0.3)));
    let [rotation, frame] = [(); 2].map(|()| DQuat::from_scaled_axis(3.0 * direction(random)));
    let locks = [(); 2].map(|()| [random.u8(..6) == 0, random.u8(..6) == 0, false]);
    let (gravity, scale) = (9.81 * unit * direction(random), 2.0 * random.f64());
    let weight = gravity.length() * mass;
    let (force, torque) = (weight * direction(random), 0.2 * weight * radius * direction(random));
    let centre = 3.0 * radius * direction(random);

    let settings = frontier().with_length_unit(unit as f32).with_gravity(gravity.as_vec3());
    let host = &mut Host::new(&settings, Backend::cpu());
    let body = Body::dynamic()
        .with_position(centre.as_vec3())
        .with_rotation(rotation.as_quat())
        .with_mass(mass as f32)
        .with_radius(radius as f32)
        .with_inertia(inertia.as_vec3())
        .with_inertia_frame(frame.as_quat())
        .with_locked_axes(LockedAxes::new(locks[0], locks[1]))
        .with_gravity_scale(scale as f32)
        .with_force(force.as_vec3())
        .with_torque(torque.as_vec3());
    let (body, hand) = (host.add(body), host.add(insomniac()));

    // The hand is the link's first body as often as its second.
    let (press, arm) = (weight * direction(random), radius * random.f64() * direction(random));
    let (sign, link) = if random.bool() {
        (1.0, Link::contact(body, hand))
    } else {
        (-1.0, Link::contact(hand, body))
    };
    let link = host.join(link.with_load(load(sign * press, centre + arm)));
    let known = load(-(gravity * scale * mass + force + press), centre)
        .with_torque((-(torque + arm.cross(press))).as_vec3());
    tether(host, body, if is_inferred { Load::new() } else { known });

    let push = direction(random);
    let free = |vector: DVec3, locks: [bool; 3]| DVec3::select(locks.into(), DVec3::ZERO, vector);
    let turning = (rotation * frame).inverse() * free(arm.cross(push), locks[1]) / inertia;
    let for_each_newton = (free(push, locks[0]).length() / mass).max(turning.length() * radius);
    let push = push * share_of_limit * WAKE * unit / for_each_newton;
    wakes(host, &[body], link, &load(sign * (press + push), centre + arm))
}

#[test]
fn a_checking_body_wakes_just_when_a_change_of_load_passes_the_limit() {
    for (seed, is_inferred) in (0..150).flat_map(|seed| [(seed, false), (seed, true)]) {
        let woke = [0.95, 1.05].map(|share| pushed_body(seed, is_inferred, share));
        assert_eq!(woke, [false, true], "seed {seed}, inferred: {is_inferred}");
    }
}

/// Two bodies of unequal mass and size, welded, and pushed through their common centre.
fn pushed_pair(seed: u64, share_of_limit: f64) -> bool {
    let random = &mut Rng::with_seed(seed);
    let host = &mut Host::new(&frontier().with_gravity(ZERO), Backend::cpu());
    let (base, along) = (magnitude(random, -2.0, 3.0), direction(random));
    let masses = [base, base * magnitude(random, -1.0, 1.0)];
    let bodies = [0, 1].map(|side| {
        let body = Body::dynamic().with_position((along * side as f64).as_vec3());
        host.add(
            body.with_mass(masses[side] as f32).with_radius(magnitude(random, -0.3, 0.5) as f32),
        )
    });
    let unloaded = load(DVec3::ZERO, along / 2.0);
    host.join(Link::joint(bodies[0], bodies[1]).with_load(unloaded));
    tether(host, bodies[0], unloaded);
    let hand = host.add(insomniac());
    let link = host.join(Link::contact(bodies[0], hand).with_load(unloaded));
    let push = along * share_of_limit * WAKE * (masses[0] + masses[1]);
    wakes(host, &bodies, link, &load(push, DVec3::ZERO))
}

#[test]
fn welded_sleepers_answer_a_push_with_their_joint_mass() {
    for seed in 0..50 {
        assert_eq!([0.9, 1.1].map(|share| pushed_pair(seed, share)), [false, true], "seed {seed}");
    }
}
