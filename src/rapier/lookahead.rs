//! Sees contacts with frozen bodies coming.
//!
//! Rapier finds contacts and solves them in one call, and a ball that meets a frozen box in that
//! call stops dead. So the adapter links such pairs beforehand, and the evaluator wakes what it
//! must. Rapier also finds no pair between a frozen body and a kinematic one, and does not solve one
//! that it found between a parked body and a fixed or kinematic one. Those come from here too.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::ShapeCastOptions;
use rapier3d::prelude::{
    ActiveHooks, Collider, ColliderHandle, CollisionEventFlags, PairFilterContext, PhysicsHooks,
    PhysicsWorld, Pose, RigidBody, SolverFlags, Vector,
};

use super::Adapter;
use super::colliders::is_watched;
use super::contacts::PairKey;
use super::event_filter::{own_types_meet, types_meet};
use super::holding::Hold;
use super::motion::kinematic_velocity;
use super::traces::is_on;
use super::transitions::Islands;
use crate::{Error, Limit};

/// A speed that moves nothing within a step.
const CREEP: f32 = 1.0e-5;

/// A collider, where it will be when the step starts and as it will move.
struct Mover<'a> {
    handle: ColliderHandle,
    collider: &'a Collider,
    body: Option<&'a RigidBody>,
    pose: Pose,
    velocity: Vector,
    spin: Vector,
}

impl<'a> Mover<'a> {
    fn new(world: &'a PhysicsWorld, handle: ColliderHandle) -> Option<Self> {
        let collider = world.colliders.get(handle).filter(|it| is_on(world, it))?;
        let body = collider.parent().and_then(|body| world.bodies.get(body));
        // A collider catches up with its body's edits only in the next step.
        let pose = match body.zip(collider.position_wrt_parent()) {
            Some((body, offset)) => body.position() * offset,
            None => *collider.position(),
        };
        let inv_dt = world.integration_parameters.inv_dt();
        let velocities = body.map(|body| kinematic_velocity(body, inv_dt));
        let (velocity, spin) = velocities.unwrap_or_default();
        (pose.is_finite() && (velocity + spin).is_finite()).then_some(Self {
            handle,
            collider,
            body,
            pose,
            velocity,
            spin,
        })
    }

    fn velocity_at(&self, point: Vector) -> Vector {
        let centre = self.body.map_or(point, RigidBody::center_of_mass);
        self.velocity + self.spin.cross(point - centre)
    }

    /// No point of it goes round its centre faster than this.
    fn turning_speed(&self) -> f32 {
        let turning = self.body.filter(|_| self.spin != Vector::ZERO);
        self.spin.length() * turning.map_or(0.0, |body| body.mass_properties().max_extent())
    }

    fn overlaps(&self, other: &Self, world: &PhysicsWorld) -> bool {
        let (own, others) = (self.collider.shape(), other.collider.shape());
        let queries = world.narrow_phase.query_dispatcher();
        let hit = queries.intersection_test(&self.pose.inv_mul(&other.pose), own, others);
        hit.is_ok_and(|hit| hit.intersecting)
    }

    /// The closing speed, if the two are in contact by the end of this step.
    fn meets(&self, other: &Self, world: &PhysicsWorld) -> Option<f32> {
        let parameters = &world.integration_parameters;
        let skins = self.collider.contact_skin() + other.collider.contact_skin();
        let margin = parameters.prediction_distance() + skins;
        let (approach, turning) =
            (other.velocity - self.velocity, self.turning_speed() + other.turning_speed());
        let options = ShapeCastOptions {
            target_distance: margin + turning * parameters.dt,
            ..ShapeCastOptions::with_max_time_of_impact(parameters.dt)
        };
        // A cast with no velocity finds nothing, not even an overlap.
        let approach = if approach.length() < CREEP { Vector::Y * CREEP } else { approach };
        let hit = world.narrow_phase.query_dispatcher().cast_shapes(
            &self.pose.inv_mul(&other.pose),
            self.pose.rotation.inverse() * approach,
            self.collider.shape(),
            other.collider.shape(),
            options,
        );
        let Ok(hit) = hit else {
            return Some((approach.length() + turning).min(f32::MAX));
        };
        let hit = hit?;
        let (point, normal) = (self.pose * hit.witness1, self.pose.rotation * hit.normal1);
        let closing = (self.velocity_at(point) - other.velocity_at(point)).dot(normal);
        Some(if closing.is_nan() { f32::MAX } else { closing.clamp(0.0, f32::MAX) })
    }
}

impl Adapter {
    pub(super) fn look_ahead(
        &mut self,
        world: &PhysicsWorld,
        hooks: &dyn PhysicsHooks,
    ) -> Result<(), Error> {
        let mut movers = std::mem::take(&mut self.edits.placed);
        if self.held.frozen == 0 {
            if self.evaluator.counts().asleep == 0 {
                return Ok(());
            }
            movers.retain(|&mover| {
                !self.parent_of(mover).is_some_and(|it| self.bodies.is_dynamic(it))
            });
        }
        let active = if self.held.frozen == 0 { &[] } else { self.evaluator.active() };
        for &handle in active {
            let Some(body) =
                self.bodies.rapier_handle(handle).and_then(|body| world.bodies.get(body))
            else {
                continue;
            };
            let reach = body.mass_properties().max_extent();
            let speed = body.linvel().length() + body.angvel().length() * reach;
            // Two bodies at half the impact speed may meet, and a slower one may be heavy.
            let impact =
                self.evaluator.limit_of(handle, Limit::ImpactSpeed)?.min(self.held.touchiest);
            let is_heavy = speed * body.mass() > impact * self.held.lightest;
            if speed > impact / 2.0 || is_heavy && speed > impact / 16.0 {
                movers.extend(body.colliders());
            }
        }
        let kinematic = self.bodies.moving.iter().filter_map(|&body| world.bodies.get(body));
        movers.extend(kinematic.flat_map(RigidBody::colliders));

        let mixed = self.mixed_islands()?;
        for mover in movers.into_iter().filter_map(|handle| Mover::new(world, handle)) {
            self.look_ahead_of(world, hooks, &mixed, &mover)?;
        }
        Ok(())
    }

    fn look_ahead_of(
        &mut self,
        world: &PhysicsWorld,
        hooks: &dyn PhysicsHooks,
        mixed: &Islands,
        mover: &Mover,
    ) -> Result<(), Error> {
        let parameters = &world.integration_parameters;
        let margin = parameters.prediction_distance() + mover.collider.contact_skin();
        let reach = (margin + mover.turning_speed() * parameters.dt).clamp(0.0, f32::MAX);
        let bounds = mover.collider.shape().compute_aabb(&mover.pose).loosened(reach);
        let bounds = bounds.merged(&bounds.translated(mover.velocity * parameters.dt));
        let dynamic = mover.collider.parent().is_some_and(|body| self.bodies.is_dynamic(body));
        if !dynamic {
            self.end_muted_overlaps(world, hooks, mover)?;
        }

        let queries = world.query_pipeline();
        for (handle, collider) in queries.intersect_aabb_conservative(bounds) {
            let key = PairKey::new(mover.handle, handle);
            let Some(body) =
                collider.parent().filter(|&body| Some(body) != mover.collider.parent())
            else {
                continue;
            };
            // An awake body would pass the blow on to the frozen ones of its island.
            let matters = match self.bodies.handle(body) {
                _ if self.pairs.by_key.contains_key(&key) => false,
                _ if self.bodies.is_frozen(body) => true,
                _ if !dynamic && self.bodies.hold(body) == Some(Hold::Parked) => true,
                Some(handle) => self.is_in(mixed, handle)?,
                None => false,
            };
            let Some(other) = matters.then(|| Mover::new(world, handle)).flatten() else {
                continue;
            };
            let sensor = mover.collider.is_sensor() || collider.is_sensor();
            let seen_by_rapier = types_meet(&world.bodies, [mover.collider, collider]);
            if (sensor && seen_by_rapier)
                || !self.may_meet(world, hooks, [mover, &other], seen_by_rapier)
            {
                continue;
            }
            let met = if sensor {
                mover.overlaps(&other, world).then_some(0.0)
            } else {
                mover.meets(&other, world)
            };
            let Some(closing_speed) = met else { continue };
            if let Some(pair) = self.add_pair(key, sensor, closing_speed, true)? {
                pair.muted = true;
                self.pairs.expected.push(key);
                if sensor && (is_watched(mover.collider) || is_watched(collider)) {
                    self.ledger.tell_started(key, true);
                }
            }
        }
        Ok(())
    }

    /// Ends the overlaps with frozen bodies that a move or an edit has ended.
    fn end_muted_overlaps(
        &mut self,
        world: &PhysicsWorld,
        hooks: &dyn PhysicsHooks,
        mover: &Mover,
    ) -> Result<(), Error> {
        for key in self.pairs.of_collider(mover.handle) {
            let pair = &self.pairs.by_key[&key];
            if pair.sensor
                && pair.muted
                && let [Some(a), Some(b)] = key.colliders().map(|side| Mover::new(world, side))
                && !((a.collider.is_sensor() || b.collider.is_sensor())
                    && self.may_meet(world, hooks, [&a, &b], false)
                    && a.overlaps(&b, world))
            {
                self.drop_pair(key, false, CollisionEventFlags::empty())?;
            }
        }
        Ok(())
    }

    /// Whether Rapier's filters would let two colliders meet if nothing were frozen. A contact that
    /// exerts no force still sends events, and counts unless `must_push`.
    fn may_meet(
        &self,
        world: &PhysicsWorld,
        hooks: &dyn PhysicsHooks,
        sides: [&Mover; 2],
        must_push: bool,
    ) -> bool {
        let [a, b] = sides.map(|side| side.collider);
        let pair = sides.map(|side| (side.handle, side.collider));
        if !own_types_meet(&world.bodies, &self.bodies, &self.colliders, pair)
            || !a.collision_groups().test(b.collision_groups())
        {
            return false;
        }
        let context = PairFilterContext {
            bodies: &world.bodies,
            colliders: &world.colliders,
            collider1: sides[0].handle,
            collider2: sides[1].handle,
            rigid_body1: a.parent(),
            rigid_body2: b.parent(),
        };
        let active = a.active_hooks() | b.active_hooks();
        if a.is_sensor() || b.is_sensor() {
            return !active.contains(ActiveHooks::FILTER_INTERSECTION_PAIR)
                || hooks.filter_intersection_pair(&context);
        }
        if let Some((a, b)) = a.parent().zip(b.parent()) {
            let mut joints = world.impulse_joints.joints_between(a, b);
            let multibody = |body| Some(world.multibody_joints.rigid_body_link(body)?.multibody);
            // The links of one multibody are never frozen against each other.
            if joints.any(|(_, joint)| !joint.data.contacts_enabled)
                || multibody(a).is_some_and(|own| multibody(b) == Some(own))
            {
                return false;
            }
        }
        let flags = match active.contains(ActiveHooks::FILTER_CONTACT_PAIRS) {
            true => hooks.filter_contact_pair(&context),
            false => Some(SolverFlags::default()),
        };
        flags.is_some_and(|flags| {
            !must_push || !flags.is_empty() && a.solver_groups().test(b.solver_groups())
        })
    }
}
