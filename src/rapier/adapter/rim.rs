//! Finds the *rim*: the frozen bodies that Rapier may wake in the coming step.
//!
//! A frozen body that touches nothing simulated is an island of its own to Rapier, and sleeps there. A
//! touch wakes it in the middle of a step, so its axes must be locked by then. Locking one in vain costs
//! little and changes nothing. So each moving body looks around itself now and then, with room to
//! spare, and what it finds stays in the rim until its next look is past.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::engine::parry::bounding_volume::BoundingVolume;
use super::engine::prelude::{PhysicsWorld, RigidBody, RigidBodyHandle};
use super::mirror::{Bodies, Mirror};
use super::motion::{Place, kinematic_velocity};
use super::slots::Slots;
use super::{records, space};

/// The most steps between a body's looks.
const PERIOD: u64 = 16;
/// How far it may move between them, as a share of its radius.
const ROOM: f32 = 0.1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rim {
    /// The step at which each member last had a reason to be one.
    members: FxHashMap<RigidBodyHandle, u64>,
    /// Where each body was at its last look, and the step.
    looks: Slots<(Place, u64)>,
}

impl Rim {
    /// In no particular order.
    pub fn members(&self) -> impl Iterator<Item = RigidBodyHandle> {
        self.members.keys().copied()
    }

    pub fn contains(&self, body: RigidBodyHandle) -> bool {
        self.members.contains_key(&body)
    }

    pub fn update(&mut self, mirror: &Mirror, world: &PhysicsWorld) {
        let (bodies, step) = (&mirror.bodies, mirror.step);
        self.members.retain(|&body, _| bodies.is_frozen(body));
        if bodies.frozen == 0 {
            return;
        } else if world.query_pipeline().bvh.is_empty() {
            // After a step of no length, Rapier's pipeline may keep the tree until the next.
            let all = world.bodies.iter().take_while(|_| world.integration_parameters.dt > 0.0);
            let frozen = all.map(|(body, _)| body).filter(|&body| bodies.is_frozen(body));
            self.members.extend(frozen.map(|body| (body, step)));
        }
        let colliders = records::listed_colliders(&world.colliders).into_iter();
        let reshaped = colliders.filter_map(|it| world.colliders.get(it)?.parent());
        let rejoined = records::joined(world).into_flattened().into_iter();
        let rejoined = rejoined.chain(records::jointed(world));
        for body in reshaped.chain(rejoined).chain(bodies.rewired.iter().copied()) {
            self.looks.remove(body.0);
            self.visit(bodies, world, body, step);
        }
        for body in world.islands.active_bodies().chain(records::listed_bodies(&world.bodies)) {
            self.visit(bodies, world, body, step);
        }
        self.add_neighbours_of_edits(bodies, world, step);
        if !world.impulse_joints.is_empty() {
            self.add_jointed(bodies, world, step);
        }
        self.drop_idle(bodies, world, step);
    }

    /// For a body that Rapier may simulate.
    fn visit(&mut self, bodies: &Bodies, world: &PhysicsWorld, body: RigidBodyHandle, step: u64) {
        let Some(rigid) = world.bodies.get(body).filter(|it| !it.is_fixed()) else { return };
        if bodies.is_frozen(body) {
            self.members.insert(body, step);
            return;
        }
        let parameters = &world.integration_parameters;
        let (place, radius) = (Place::of(rigid), rigid.mass_properties().max_extent());
        // CCD may find contacts on the way.
        let (velocity, spin) = kinematic_velocity(rigid, parameters.inv_dt());
        let (shift, swing) = (velocity * parameters.dt, space::angular(spin).length() * radius);
        let ahead = shift.length() + swing * parameters.dt;
        let is_fresh = |&(from, at): &(Place, u64)| {
            step < at + PERIOD && from.distance(place, radius) + ahead <= ROOM * radius
        };
        // A soft body's surface moves apart from its frame.
        if self.looks.get(body.0).is_some_and(is_fresh) && !rigid.is_soft_frame() {
            return;
        }
        self.looks.insert(body.0, (place, step));

        let reach = ROOM * radius + swing * parameters.dt + parameters.prediction_distance();
        let queries = world.query_pipeline();
        for own in rigid.colliders().iter().filter_map(|&own| world.colliders.get(own)) {
            let pose = rigid.position() * own.position_wrt_parent().copied().unwrap_or_default();
            let reach = (reach + own.contact_skin()).max(0.0);
            let bounds = own.shape().compute_aabb(&pose).loosened(reach);
            let near =
                queries.intersect_aabb_conservative(bounds.merged(&bounds.translated(shift)));
            let near = near.filter_map(|(_, other)| other.parent());
            self.members.extend(near.filter(|&it| bodies.is_frozen(it)).map(|it| (it, step)));
        }
        let jointed = world.impulse_joints_with(body).flat_map(|(a, b, ..)| [a, b]);
        self.members.extend(jointed.filter(|&it| bodies.is_frozen(it)).map(|it| (it, step)));
    }

    /// Rapier wakes all that has a pair with a collider that was changed, moved or removed, however far off.
    fn add_neighbours_of_edits(&mut self, bodies: &Bodies, world: &PhysicsWorld, step: u64) {
        let listed = records::listed_bodies(&world.bodies).into_iter();
        let moved = listed.filter_map(|body| world.bodies.get(body));
        let moved = moved.filter(|it| records::body_changes(it).intersects(records::REFRESHING));
        let mut edited = records::listed_colliders(&world.colliders);
        edited.extend(records::removed_colliders(&world.colliders));
        edited.extend(moved.flat_map(RigidBody::colliders));
        let pairs = edited.into_iter().flat_map(|it| world.contact_pairs_with(it));
        let sides = pairs.flat_map(|pair| [pair.collider1, pair.collider2]);
        let near = sides.filter_map(|side| world.colliders.get(side)?.parent());
        self.members.extend(near.filter(|&it| bodies.is_frozen(it)).map(|it| (it, step)));
    }

    /// Handing a joint out mutably makes it join its bodies' islands again, and leaves no trace before the
    /// step. So the rim takes in what is jointed to an active member, or shares a member's island.
    fn add_jointed(&mut self, bodies: &Bodies, world: &PhysicsWorld, step: u64) {
        let mut pending: Vec<_> = self.members().collect();
        while let Some(body) = pending.pop() {
            let is_active = world.bodies.get(body).is_some_and(|it| !it.is_sleeping());
            for (a, b, ..) in world.impulse_joints_with(body) {
                let other = if a == body { b } else { a };
                if bodies.is_frozen(other)
                    && (is_active || island(world, other) == island(world, body))
                    && self.members.insert(other, step).is_none()
                {
                    pending.push(other);
                }
            }
        }
    }

    /// Lets go of the members that nothing has come near, if only a touch of their own can wake them.
    fn drop_idle(&mut self, bodies: &Bodies, world: &PhysicsWorld, step: u64) {
        let is_due = |seen: u64| step > seen + PERIOD;
        if !self.members.values().copied().any(is_due) {
            return;
        }
        let mut sizes = FxHashMap::<_, usize>::default();
        self.members().for_each(|body| *sizes.entry(island(world, body)).or_default() += 1);
        self.members.retain(|&body, seen| {
            if !is_due(*seen) {
                return true;
            }
            *seen = step;
            sizes[&island(world, body)] > 1 || is_tied(bodies, world, body)
        });
    }
}

fn island(world: &PhysicsWorld, body: RigidBodyHandle) -> Option<u32> {
    world.islands.persistent_island_of(&world.bodies, body)
}

/// Whether a body touches or is jointed to a parked or kinematic one, with which Rapier would wake it.
fn is_tied(bodies: &Bodies, world: &PhysicsWorld, body: RigidBodyHandle) -> bool {
    let colliders = world.bodies.get(body).into_iter().flat_map(RigidBody::colliders);
    let touching = colliders
        .flat_map(|&own| world.contact_pairs_with(own))
        .filter(|pair| pair.has_any_active_contact())
        .flat_map(|pair| [pair.collider1, pair.collider2])
        .filter_map(|side| world.colliders.get(side)?.parent());
    let jointed = world.impulse_joints_with(body).flat_map(|(a, b, ..)| [a, b]);
    touching.chain(jointed).any(|other| {
        !bodies.is_frozen(other) && world.bodies.get(other).is_some_and(|it| !it.is_fixed())
    })
}
