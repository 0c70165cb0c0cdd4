//! Sees contacts with frozen bodies coming.
//!
//! Rapier finds contacts and solves them in one call, and a ball that meets a frozen box in that
//! call stops dead. So the adapter links such pairs beforehand, and the evaluator wakes what it
//! must. Nor does Rapier solve a contact that it has just found between a parked body and a fixed or
//! kinematic one, so those come from here too.

use super::engine::parry::bounding_volume::BoundingVolume;
use super::engine::parry::query::ShapeCastOptions;
use super::engine::prelude::{
    ActiveHooks, AngVector, Collider, ColliderHandle, PairFilterContext, PhysicsHooks,
    PhysicsWorld, Pose, RigidBody, RigidBodyType, RigidBodyVelocity, Vector,
};

use super::mirror::{Hold, Islands, Mirror, PairKey};
use super::motion::kinematic_velocity;
use super::records::is_on;
use super::space;
use crate::{Error, Limit};

/// A speed that moves nothing within a step.
const CREEP: f32 = 1.0e-5;

/// A solid collider, where it will be when the step starts and as it will move.
struct Mover<'a> {
    handle: ColliderHandle,
    collider: &'a Collider,
    body: Option<&'a RigidBody>,
    pose: Pose,
    velocity: Vector,
    spin: AngVector,
}

impl<'a> Mover<'a> {
    fn new(world: &'a PhysicsWorld, handle: ColliderHandle) -> Option<Self> {
        let collider =
            world.colliders.get(handle).filter(|it| !it.is_sensor() && is_on(world, it))?;
        let body = collider.parent().and_then(|body| world.bodies.get(body));
        // A collider catches up with its body's edits only in the next step.
        let pose = match body.zip(collider.position_wrt_parent()) {
            Some((body, offset)) => body.position() * offset,
            None => *collider.position(),
        };
        let inv_dt = world.integration_parameters.inv_dt();
        let velocities = body.map(|body| kinematic_velocity(body, inv_dt));
        let (velocity, spin) = velocities.unwrap_or_default();
        (pose.is_finite() && velocity.is_finite() && spin.is_finite()).then_some(Self {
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
        RigidBodyVelocity::new(self.velocity, self.spin).velocity_at_point(point, centre)
    }

    /// No point of it goes round its centre faster than this.
    fn turning_speed(&self) -> f32 {
        let spin = space::angular(self.spin).length();
        spin * self
            .body
            .filter(|_| spin > 0.0)
            .map_or(0.0, |body| body.mass_properties().max_extent())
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

pub fn link_coming_contacts(
    mirror: &mut Mirror,
    world: &PhysicsWorld,
    hooks: &dyn PhysicsHooks,
) -> Result<(), Error> {
    let mut movers = std::mem::take(&mut mirror.edits.placed);
    if mirror.bodies.frozen == 0 {
        if mirror.evaluator.counts().asleep == 0 {
            return Ok(());
        }
        movers.retain(|&mover| {
            !mirror.colliders.parent_of(mover).is_some_and(|it| mirror.bodies.is_dynamic(it))
        });
    }
    let active = if mirror.bodies.frozen == 0 { &[] } else { mirror.evaluator.active() };
    for &handle in active {
        let Some(body) =
            mirror.bodies.rapier_handle(handle).and_then(|body| world.bodies.get(body))
        else {
            continue;
        };
        let reach = body.mass_properties().max_extent();
        let speed = body.linvel().length() + space::angular(body.angvel()).length() * reach;
        // Two bodies at half the impact speed may meet, and a slower one may be heavy.
        let impact =
            mirror.evaluator.limit_of(handle, Limit::ImpactSpeed)?.min(mirror.bodies.touchiest);
        let is_heavy = speed * body.mass() > impact * mirror.bodies.lightest;
        if speed > impact / 2.0 || is_heavy && speed > impact / 16.0 {
            movers.extend(body.colliders());
        }
    }
    let kinematic = mirror.bodies.moving.iter().filter_map(|&body| world.bodies.get(body));
    movers.extend(kinematic.flat_map(RigidBody::colliders));

    let mixed = mirror.mixed_islands()?;
    for mover in movers.into_iter().filter_map(|handle| Mover::new(world, handle)) {
        look_ahead_of(mirror, world, hooks, &mixed, &mover)?;
    }
    Ok(())
}

fn look_ahead_of(
    mirror: &mut Mirror,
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
    let dynamic = mover.collider.parent().is_some_and(|body| mirror.bodies.is_dynamic(body));

    let queries = world.query_pipeline();
    for (handle, collider) in queries.intersect_aabb_conservative(bounds) {
        let key = PairKey::new(mover.handle, handle);
        let Some(body) = collider.parent().filter(|&body| Some(body) != mover.collider.parent())
        else {
            continue;
        };
        // An awake body would pass the blow on to the frozen ones of its island.
        let matters = match mirror.bodies.handle(body) {
            _ if mirror.pairs.by_key.contains_key(&key) => false,
            _ if mirror.bodies.is_frozen(body) => true,
            _ if !dynamic && mirror.bodies.hold(body) == Some(Hold::Parked) => true,
            Some(handle) => mirror.is_in(mixed, handle)?,
            None => false,
        };
        let Some(other) = matters.then(|| Mover::new(world, handle)).flatten() else {
            continue;
        };
        if may_push(world, hooks, [mover, &other])
            && let Some(closing_speed) = mover.meets(&other, world)
        {
            mirror.expect_pair(key, closing_speed)?;
        }
    }
    Ok(())
}

/// Whether Rapier's filters let two colliders exert a force on each other.
fn may_push(world: &PhysicsWorld, hooks: &dyn PhysicsHooks, sides: [&Mover; 2]) -> bool {
    let [a, b] = sides.map(|side| side.collider);
    let [first, second] =
        sides.map(|it| it.body.map_or(RigidBodyType::Fixed, RigidBody::body_type));
    if !(a.active_collision_types() | b.active_collision_types()).test(first, second)
        || !a.collision_groups().test(b.collision_groups())
        || !a.solver_groups().test(b.solver_groups())
    {
        return false;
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
    let context = PairFilterContext {
        bodies: &world.bodies,
        colliders: &world.colliders,
        collider1: sides[0].handle,
        collider2: sides[1].handle,
        rigid_body1: a.parent(),
        rigid_body2: b.parent(),
    };
    !(a.active_hooks() | b.active_hooks()).contains(ActiveHooks::FILTER_CONTACT_PAIRS)
        || hooks.filter_contact_pair(&context).is_some_and(|flags| !flags.is_empty())
}
