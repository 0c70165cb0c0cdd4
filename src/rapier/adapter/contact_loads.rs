//! Reads the force at each point of a contact from Rapier's impulses.
//!
//! A point's `impulse` is its push over the whole step. Friction is only in the warm-start fields,
//! which hold the last substep. Under Rapier's default friction model in 3D they hold one force and one
//! twist for the whole manifold, repeated at each point.

use glam::Vec3;

use super::description::LARGEST;
use super::engine::prelude::{
    ColliderHandle, ContactManifold, ContactPair, PhysicsWorld, RigidBodyHandle, SolverFlags,
    Vector,
};
use super::solve::is_special;
use super::space;
use crate::Load;

/// One point of a manifold. Forces are those on the manifold's first body.
#[derive(Clone, Copy, Default)]
struct Point {
    at: Vec3,
    push: f32,
    friction: Vec3,
}

/// The load of a contact at which nothing bears. Without a normal it takes up nothing either.
pub fn no_load() -> Load {
    Load::new().with_force(Vec3::ZERO)
}

/// Replaces `loads` with at least one, on the body of the collider `own`.
pub fn contact_loads(
    world: &PhysicsWorld,
    pair: &ContactPair,
    own: ColliderHandle,
    times: [f32; 2],
    loads: &mut Vec<Load>,
) {
    loads.clear();
    let (sign, mut room) = (if pair.collider1 == own { 1.0 } else { -1.0 }, Default::default());
    for manifold in pair.solver_manifolds() {
        let data = &manifold.data;
        if !data.solver_flags.contains(SolverFlags::COMPUTE_RIGID_IMPULSES) {
            continue;
        }
        let normal = space::linear(data.normal);
        for point in points(world, manifold, times, &mut room) {
            let force = (point.friction - normal * point.push) * sign;
            let size = force.abs() + point.at.abs() + normal.abs();
            if size.cmplt(Vec3::splat(LARGEST)).all() && normal != Vec3::ZERO {
                let load = Load::new().with_force(force).with_point(point.at);
                let load = load.with_normal(normal * -sign);
                let friction = if data.friction > 0.0 { data.friction.min(LARGEST) } else { 0.0 };
                loads.push(load.with_friction(friction));
            }
        }
    }
    if loads.is_empty() {
        loads.push(no_load());
    }
}

/// The points that bear, or that would at the slightest push. Rapier solves at most four.
fn points<'a>(
    world: &PhysicsWorld,
    manifold: &ContactManifold,
    [dt, substep]: [f32; 2],
    room: &'a mut [Point; 4],
) -> &'a [Point] {
    let data = &manifold.data;
    // The solver's arm on a side that cannot give way is a point in world space.
    let origin = |body: Option<RigidBodyHandle>, yields: bool| {
        let body = body.filter(|_| yields).and_then(|body| world.bodies.get(body));
        body.map_or(Vector::ZERO, |body| body.center_of_mass())
    };
    let origins = origin(data.rigid_body1, data.relative_dominance <= 0)
        + origin(data.rigid_body2, data.relative_dominance >= 0);
    let slack = world.integration_parameters.allowed_linear_error();

    let (mut count, mut centre, mut twist) = (0, Vec3::ZERO, 0.0);
    for contact in data.solver_contacts.iter().take(room.len()) {
        let Some(point) = manifold.points.get(contact.contact_indices()[0] as usize) else {
            continue;
        };
        let at = space::linear(origins + point.data.solver_dp1 + point.data.solver_dp2) / 2.0;
        centre += at / data.solver_contacts.len() as f32;
        let (friction, turn) = space::friction(&point.data, data.normal);
        twist = turn / substep;
        let gap = |(first, second): (Vector, Vector)| (second - first).dot(data.normal);
        if point.data.impulse > 0.0
            || gap(data.solver_contact_world_points(contact, &world.bodies)) <= slack
        {
            room[count] =
                Point { at, push: point.data.impulse.max(0.0) / dt, friction: friction / substep };
            count += 1;
        }
    }

    // Contacts with a multibody have friction at each point under either model.
    let mut bodies = [data.rigid_body1, data.rigid_body2].into_iter().flatten();
    if space::repeats_friction(&world.integration_parameters)
        && !bodies.any(|body| is_special(world, body))
    {
        share_friction(&mut room[..count], centre, -space::linear(data.normal), twist, slack);
    }
    &room[..count]
}

/// Shares a manifold's friction at `centre`, and its twist about `axis`, among its points.
///
/// Each gets a share in proportion to its push.
fn share_friction(points: &mut [Point], centre: Vec3, axis: Vec3, twist: f32, slack: f32) {
    let Some(friction) = points.first().map(|point| point.friction) else {
        return;
    };
    let total: f32 = points.iter().map(|point| point.push).sum();
    if total <= 0.0 {
        points.iter_mut().for_each(|point| point.friction = Vec3::ZERO);
        return;
    }
    let offset: Vec3 = points.iter().map(|point| (point.at - centre) * point.push).sum();
    let offset = offset / total;
    let twist = twist - offset.cross(friction).dot(axis);
    let arm = |point: &Point| axis.cross(point.at - centre - offset);
    let moment: f32 = points.iter().map(|point| point.push * arm(point).length_squared()).sum();
    // Points that all but coincide cannot carry a twist, and dividing by their moment is all noise.
    let turning = if moment > total * slack * slack { twist / moment } else { 0.0 };
    for point in points {
        point.friction = (friction / total + arm(point) * turning) * point.push;
    }
}

/// Trims a point's friction to its own cone, which Rapier's default model keeps only for the whole
/// manifold. The evaluator would let the excess go, and pass the jolt on through a whole pile.
pub fn keep_in_cone(load: &mut Load) {
    let (Some(force), Some(normal)) = (load.force(), load.normal()) else { return };
    let (force, normal) = (Vec3::from(force), Vec3::from(normal));
    let push = force.dot(normal).max(0.0);
    let friction = force.reject_from_normalized(normal).clamp_length_max(push * load.friction());
    *load = load.with_force(normal * push + friction);
}
