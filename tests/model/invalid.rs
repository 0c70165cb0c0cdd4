//! Calls that must be refused.

use islesleep::{Body, Error, Limit, Link, Load, Motion, Profile};

use crate::host::{RandomHost, pick};

/// Makes one invalid call, and gives its number and its result.
pub fn call(host: &mut RandomHost) -> (u32, Result<(), Error>) {
    let random = &mut host.random;
    let (body, other) = (host.bodies[0], host.bodies[1]);
    let wild = pick(random, &[f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
    let negative = pick(random, &[f32::NAN, -1.0, f32::NEG_INFINITY]);
    let mut vector = [0.0; 3];
    vector[random.usize(..3)] = wild;
    let bad_body = match random.u32(0..8) {
        0 => Body::dynamic().with_mass(pick(random, &[0.0, wild, negative])),
        1 => Body::dynamic().with_radius(pick(random, &[wild, negative])),
        2 => Body::dynamic().with_rotation([pick(random, &[0.0, wild]); 4]),
        3 => Body::dynamic().with_inertia([1.0, negative, 1.0]),
        4 => Body::dynamic().with_gravity_scale(wild),
        5 => Body::dynamic().with_force(vector),
        6 => Body::dynamic().with_limits(Profile::new().with(Limit::Delay, negative)),
        _ => Body::dynamic().with_mass(7.0).with_position([1.0; 3]).with_inertia_frame([0.0; 4]),
    };
    let bad_limit = pick(random, Limit::ALL);
    let (solving, e) = (host.solving, &mut host.evaluator);
    let choice = random.u32(0..24);
    let result = match (choice, host.stale) {
        (0, (Some(gone), ..)) => e.remove_body(gone, true),
        (1, (Some(gone), ..)) => e.add_link(&Link::joint(body, gone), true).map(drop),
        (2, (Some(gone), ..)) => e.report(gone, &Motion::IDENTITY),
        (3, (Some(gone), ..)) => e.wake(gone, true),
        (4, (Some(gone), ..)) => e.sleep(gone).map(drop),
        (5, (_, Some(gone), _)) => e.remove_link(gone, true),
        (6, (_, Some(gone), _)) => e.report_load(gone, &Load::new()),
        (7, (_, Some(gone), _)) => e.edit_link(gone, &Link::joint(body, other), true),
        (8, (.., Some(gone))) => e.edit_body(body, &Body::dynamic().with_profile(Some(gone)), true),
        (9, (.., Some(gone))) => e.remove_profile(gone, true),
        (10, _) => e.add_body(&bad_body).map(drop),
        (11 | 12, _) => e.edit_body(body, &bad_body, true),
        (13, _) => e.add_link(&Link::contact(body, body), true).map(drop),
        (14, _) => e
            .add_link(
                &Link::contact(body, other).with_load(Load::new().with_friction(negative)),
                true,
            )
            .map(drop),
        (15, _) => e.add_profile(&Profile::new().with(bad_limit, negative)).map(drop),
        (16, _) => e.set_settings(&e.settings().with_limit(bad_limit, negative), true),
        (17, _) => e.set_gravity(vector, true),
        (18, _) => e.shift_origin(vector),
        (19, _) => e.wake_region([0.0; 3], negative),
        (20, _) => e.apply_impulse(body, vector, true),
        (21, _) => e.report_all(&vec![Motion::IDENTITY; e.active().len() + 1]),
        (22, _) => e.end_step(pick(random, &[wild, negative])).map(drop),
        _ if solving => e.begin_step().map(drop),
        _ => e.end_step(0.1).map(drop),
    };
    (choice, result)
}
