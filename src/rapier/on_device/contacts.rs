//! Lists Rapier's contacts, with one row for each point.

use rapier3d::prelude::{ColliderHandle, ContactPair, PhysicsWorld, RigidBodyHandle, SolverFlags};

use super::bodies::{Bodies, index};
use super::buffers::ContactRow;
use crate::Load;
use crate::rapier::adapter::contact_loads::{contact_loads, keep_in_cone, no_load};
use crate::rapier::adapter::solve::Solve;

/// A pair that the device must be shown.
pub(super) struct Listed<'a> {
    pair: &'a ContactPair,
    /// In the order of their indices, which is the same at every step.
    pub ends: [RigidBodyHandle; 2],
    /// The collider of the first end.
    first: ColliderHandle,
}

impl Listed<'_> {
    /// Where the solver may push, with the direction in which it would push the first end.
    fn points<'a>(&'a self, world: &'a PhysicsWorld) -> impl Iterator<Item = Load> + 'a {
        let sign = if self.first == self.pair.collider1 { -1.0 } else { 1.0 };
        let manifolds = self.pair.solver_manifolds().iter().map(|manifold| &manifold.data);
        let pushing = manifolds
            .filter(|data| data.solver_flags.contains(SolverFlags::COMPUTE_RIGID_IMPULSES));
        pushing.flat_map(move |data| {
            data.solver_contacts.iter().map(move |contact| {
                let (first, second) = data.solver_contact_world_points(contact, &world.bodies);
                no_load().with_point(first.midpoint(second)).with_normal(data.normal * sign)
            })
        })
    }
}

/// The pairs of the awake bodies, and those of sleepers with ground that was added, moved or edited.
/// The device keeps the rest.
pub(super) fn listed<'a>(
    world: &'a PhysicsWorld,
    bodies: &'a Bodies,
) -> impl Iterator<Item = Listed<'a>> {
    let is_stirred = |end| match bodies.is_dynamic(end) {
        true => bodies.is_awake(end),
        false => bodies.flags.get(index(end) as usize).is_some_and(|&flags| flags != 0),
    };
    world.narrow_phase.contact_pairs().filter_map(move |pair| {
        let side = |collider| Some((world.colliders.get(collider)?.parent()?, collider));
        let mut sides = [side(pair.collider1)?, side(pair.collider2)?];
        sides.sort_by_key(|&(body, _)| index(body));
        let ends = sides.map(|(body, _)| body);
        let is_wanted = pair.has_any_active_contact()
            && ends.into_iter().any(is_stirred)
            && ends.into_iter().any(|end| bodies.is_dynamic(end));
        is_wanted.then_some(Listed { pair, ends, first: sides[0].1 })
    })
}

/// The contacts of the coming solve, which have no forces yet.
pub(super) fn coming(world: &PhysicsWorld, bodies: &Bodies) -> Vec<ContactRow> {
    let mut rows = Vec::new();
    for it in listed(world, bodies) {
        rows.extend(it.points(world).map(|point| ContactRow::new(it.ends.map(index), &point)));
    }
    rows
}

/// The contacts of the solve that just ran, with their loads.
pub(super) fn solved(world: &PhysicsWorld, solve: &mut Solve, bodies: &Bodies) -> Vec<ContactRow> {
    let (mut rows, mut loads) = (Vec::new(), Vec::new());
    for it in listed(world, bodies) {
        let Some(first) = it.points(world).next() else { continue };
        loads.clear();
        if it.ends.into_iter().any(|end| bodies.is_awake(end)) {
            let times = [solve.dt, solve.substep(world, it.ends.map(Some))];
            contact_loads(world, it.pair, it.first, times, &mut loads);
            loads.retain(|load| load.point().is_some());
            loads.iter_mut().for_each(keep_in_cone);
        }
        if loads.is_empty() {
            // The two are near, and nothing bears. Without a normal the link takes up nothing.
            loads.push(first.with_normal([0.0; 3]));
        }
        rows.extend(loads.iter().map(|load| ContactRow::new(it.ends.map(index), load)));
    }
    rows
}
