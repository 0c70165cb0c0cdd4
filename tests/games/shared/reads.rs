//! Compares what a game can read of its world with the same of its twin.
//!
//! Only these are left out: `is_sleeping`, the activation settings, and the contacts between two sleepers.

use std::fmt::Debug;

use islesleep::State;

use super::engine::parry::query;
use super::engine::prelude::*;
use super::game::Game;
use super::tools::Touching;

/// The distance between two colliders, as their bodies stand.
pub fn gap(world: &PhysicsWorld, pair: [ColliderHandle; 2]) -> f32 {
    let [a, b] = pair.map(|handle| {
        let collider = &world.colliders[handle];
        let parent = collider.parent().zip(collider.position_wrt_parent());
        (
            parent.map_or(*collider.position(), |(body, offset)| {
                world.bodies[body].position() * offset
            }),
            collider.shape(),
        )
    });
    query::contact(&a.0, a.1, &b.0, b.1, 1.0).unwrap().map_or(1.0, |contact| contact.dist)
}

fn read_body(it: &RigidBody) -> impl PartialEq + Debug {
    let kind =
        (it.body_type(), it.is_enabled(), it.dominance_group(), it.locked_axes(), it.user_data);
    let forces = (it.user_force(), it.user_torque(), it.gravity_scale(), it.linear_damping());
    let solving =
        (it.additional_solver_iterations(), it.additional_pgs_iterations(), it.is_ccd_enabled());
    // Rapier keeps a position-based body's velocity to itself, and a disabled one's mass until it is enabled.
    let motion = it.is_dynamic().then(|| *it.vels());
    let mass = it.is_enabled().then(|| (it.mass(), it.mass_properties().effective_inv_mass));
    (kind, forces, solving, (*it.position(), motion, mass), it.colliders().to_vec())
}

fn read_collider(it: &Collider) -> impl PartialEq + Debug {
    let flags = (it.active_events(), it.active_hooks(), it.active_collision_types());
    let groups = (it.collision_groups(), it.solver_groups(), it.is_sensor(), it.is_enabled());
    let matter =
        (it.friction(), it.density(), it.contact_skin(), it.contact_force_event_threshold());
    (flags, groups, matter, it.parent(), it.position_wrt_parent().copied(), it.user_data)
}

fn read_joint(it: &ImpulseJoint) -> impl PartialEq + Debug {
    let mut data = it.data;
    data.motors.iter_mut().for_each(|motor| motor.impulse = 0.0);
    (it.body1(), it.body2(), data)
}

impl Game {
    pub fn compare_objects(&self) {
        let Self { world, twin, .. } = self;
        let sizes =
            |it: &PhysicsWorld| [it.bodies.len(), it.colliders.len(), it.impulse_joints.len()];
        assert_eq!(sizes(world), sizes(twin));
        for (handle, body) in world.bodies.iter() {
            assert_eq!(read_body(body), read_body(&twin.bodies[handle]), "{handle:?}");
        }
        for (handle, collider) in world.colliders.iter() {
            assert_eq!(
                read_collider(collider),
                read_collider(&twin.colliders[handle]),
                "{handle:?}"
            );
        }
        for (handle, joint) in world.impulse_joints() {
            let right = twin.impulse_joints.get(handle).unwrap();
            assert_eq!(read_joint(joint), read_joint(right), "{handle:?}");
        }
    }

    /// Casts a ray at a body, under each filter for the kinds of body.
    pub fn compare_queries(&mut self) {
        let Some(target) = self.any_body() else { return };
        let (at, offset) = (self.world.bodies[target].translation(), self.vector(3.0));
        let ray = Ray::new(at + offset, -offset);
        for filter in [
            QueryFilter::only_dynamic(),
            QueryFilter::exclude_dynamic(),
            QueryFilter::only_fixed(),
            QueryFilter::exclude_kinematic().exclude_sensors(),
        ] {
            let ours = self.world.cast_ray(&ray, 2.0, true, filter).map(|(_, time)| time);
            // A step of no length may leave Rapier without its tree, so the twin tries every collider.
            let seen = self.twin.colliders.iter_enabled();
            let seen = seen.filter(|&(handle, it)| filter.test(&self.twin.bodies, handle, it));
            let hits =
                seen.filter_map(|(_, it)| it.shape().cast_ray(it.position(), &ray, 2.0, true));
            assert_eq!(ours, hits.reduce(f32::min), "{ray:?}, {:?}", filter.flags);
        }
    }

    /// The twin has found its contacts where the bodies stood as the game's step began.
    pub fn compare_contacts(&self) {
        let [polled, right] =
            [&self.world, &self.twin].map(|it| Touching::in_world(it, |_| true).0);
        let told = &self.touching.0;
        let doubtful = right.symmetric_difference(&polled).chain(right.symmetric_difference(told));
        for key @ &(pair, is_sensor) in doubtful {
            let pair =
                pair.map(|(index, generation)| ColliderHandle::from_raw_parts(index, generation));
            if pair.iter().any(|side| self.switched.contains(side)) {
                continue;
            }
            let sides =
                pair.map(|side| self.twin.colliders.get(side).expect("a pair never stopped"));
            let asks =
                sides.iter().any(|it| it.active_events().contains(ActiveEvents::COLLISION_EVENTS));
            // A body that has just woken still has the contacts with which it slept.
            let slept = |side: &&Collider| {
                let handle = side.parent().and_then(|body| self.sleep.handle(body));
                let mut events = self.sleep.evaluator().events().iter();
                side.parent()
                    .and_then(|it| self.sleep.state(it))
                    .is_some_and(|it| it != State::Awake)
                    || events.any(|event| Some(event.body()) == handle)
            };
            let is_dynamic = |side: &&Collider| {
                side.parent().is_some_and(|it| self.twin.bodies[it].is_dynamic())
            };
            let is_hidden = !is_sensor && sides.iter().all(|side| is_dynamic(side) && slept(side));
            let is_true = right.contains(key);
            if (asks && told.contains(key) != is_true)
                || (!is_hidden && polled.contains(key) != is_true)
            {
                // Pairs come and go within the distance for which Rapier reuses its contacts.
                let gap = gap(&self.twin, pair);
                let (told, polled) = (told.contains(key), polled.contains(key));
                assert!(
                    (-0.005..0.1).contains(&gap),
                    "{pair:?} at {gap}: {is_true}, told {told}, polled {polled}"
                );
            }
        }
    }
}
