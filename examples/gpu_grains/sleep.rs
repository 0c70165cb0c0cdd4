//! All that the solver needs in order to sleep.

use islesleep::device::{DeviceEvaluator, DeviceFeed, Pairs};
use islesleep::gpu::Field;
use islesleep::{Result, wgpu};

use super::scene::{DT, FRICTION, RADIUS};
use super::solver::{Bound, Solver};

#[rustfmt::skip]
pub fn feed(solver: &Solver) -> DeviceFeed {
    let body = |offset| Field::new(&solver.bodies, offset, 64);
    let contact = |offset| Field::new(&solver.contacts, offset, 32);
    let pairs = Pairs::new(contact(0), Field::new(&solver.clock, 0, 4), solver.contact_room);
    DeviceFeed::new(solver.count, &solver.flags, body(0), pairs)
        .with_velocities(body(16)).with_angular_velocities(body(32)).with_rotations(body(48))
        .with_radius(RADIUS).with_mass(1.0).with_worlds(body(12), &solver.resets)
        .with_forces(contact(8)).with_normals(contact(20)).with_friction(FRICTION)
}

/// Takes the solver's bindings of `sleep.active()` and `sleep.woken()`.
#[rustfmt::skip]
pub fn step(solver: &Solver, sleep: &mut DeviceEvaluator, [active, woken]: &[Bound; 2],
    encoder: &mut wgpu::CommandEncoder) -> Result<()> {
    solver.direct(encoder, active); // sets the flags of what it adds and removes
    sleep.encode_begin_step(encoder, DT)?;
    solver.collide(encoder, active);
    sleep.encode_wakes(encoder)?;
    solver.collide(encoder, woken);
    solver.solve(encoder, active);
    sleep.encode_end_step(encoder)
}
